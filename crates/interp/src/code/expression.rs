//! Compiles expressions. `None` means that the fast path cannot, and leaves the group to the
//! general one.
//!
//! All operands are computed, even those that a `Select` drops. The predicates of checks are
//! taken to be true, after instructions that give way where they are not.

use invar_ir::*;

use super::compile::{Compiler, Target};
use super::{Instruction, Op, Slot, ZERO};

/// How an integer type lies in a cell. An unbounded integer is there as long as it fits.
#[derive(Clone, Copy)]
struct Width {
    spare: u8,
    signed: bool,
}

fn width(ty: Scalar) -> Option<Width> {
    match ty {
        Scalar::Int { bits: bits @ ..=64, signed } => Some(Width { spare: 64 - bits, signed }),
        Scalar::Unbounded { .. } => Some(Width { spare: 0, signed: true }),
        _ => None,
    }
}

fn float_spare(format: FloatFormat) -> Option<u8> {
    match format {
        FloatFormat::Single => Some(32),
        FloatFormat::Double => Some(0),
        FloatFormat::Extended => None,
    }
}

fn operation(op: Op, spare: u8, a: Slot, b: Slot) -> Instruction {
    Instruction { spare, a, b, ..Instruction::new(op) }
}

fn integer_op(op: BinaryOp, signed: bool) -> Op {
    let (if_signed, if_unsigned) = match op {
        BinaryOp::Add => (Op::AddSigned, Op::Add),
        BinaryOp::Subtract => (Op::SubtractSigned, Op::Subtract),
        BinaryOp::Multiply => (Op::MultiplySigned, Op::Multiply),
        BinaryOp::Divide => (Op::DivideSigned, Op::Divide),
        BinaryOp::Remainder => (Op::RemainderSigned, Op::Remainder),
        BinaryOp::ShiftLeft => (Op::ShiftLeftSigned, Op::ShiftLeft),
        BinaryOp::ShiftRight => (Op::ShiftRightSigned, Op::ShiftRight),
        BinaryOp::And => (Op::And, Op::And),
        BinaryOp::Or => (Op::Or, Op::Or),
        BinaryOp::Xor => (Op::Xor, Op::Xor),
    };
    if signed { if_signed } else { if_unsigned }
}

impl Compiler<'_> {
    /// The slot that holds an expression. Whoever uses it tests its tag.
    pub fn value(&mut self, id: ExprId) -> Option<Slot> {
        if let Some(&(_, slot)) = self.computed.iter().find(|(known, _)| *known == id) {
            return Some(slot);
        }
        let slot = self.fresh_value(id)?;
        self.computed.push((id, slot));
        Some(slot)
    }

    fn fresh_value(&mut self, id: ExprId) -> Option<Slot> {
        let Expr { ty, ref kind } = self.program.exprs[id];
        match ty {
            Scalar::Pointer => {}
            Scalar::Float(format) => _ = float_spare(format)?,
            _ => _ = width(ty)?,
        }
        let instruction = match *kind {
            ExprKind::Int(ref value) => return self.integer(ty, value),
            ExprKind::Float(bits) => return Some(self.constant(bits as u64)),
            ExprKind::Null => return Some(ZERO),
            ExprKind::Logic(_) => return None,
            ExprKind::Var(variable) => return Some(self.code.variables[variable]),
            ExprKind::Object(object) => return Some(self.code.objects[object]),
            ExprKind::Function(function) => return self.code.routines[function].address,
            ExprKind::Load(address, access) => return self.load(address, access),
            ExprKind::Convert(operand) => return self.convert(operand, ty),
            ExprKind::Unary(op, operand) => self.unary(op, ty, operand)?,
            ExprKind::Binary(op, left, right) => self.binary(op, ty, left, right)?,
            ExprKind::Compare(op, left, right) => self.compare(op, left, right)?,
            ExprKind::Select(condition, then, otherwise) => {
                let (a, b, c) = (self.value(condition)?, self.value(then)?, self.value(otherwise)?);
                Instruction { c, ..operation(Op::Select, 0, a, b) }
            }
            ExprKind::Math(..) | ExprKind::SameBlock(..) => return None,
            ExprKind::Element { .. } => self.element(Op::Element, id)?,
            ExprKind::Distance { to, from, stride } => {
                let c = u32::try_from(stride).ok().filter(|&stride| stride > 0)?;
                let (a, b) = (self.value(to)?, self.value(from)?);
                let exact = self.compute(Instruction { c, ..operation(Op::Distance, 0, a, b) });
                return Some(self.wrapped(exact, width(ty)?));
            }
            ExprKind::BlockSize(pointer) => {
                let a = self.value(pointer)?;
                let size = self.compute(operation(Op::BlockSize, 0, a, ZERO));
                return Some(self.wrapped(size, width(ty)?));
            }
            ExprKind::Fits(_)
            | ExprKind::Written(_)
            | ExprKind::Points(..)
            | ExprKind::InBounds { .. }
            | ExprKind::Loadable(..) => {
                self.guard(id)?;
                return Some(self.constant(1));
            }
        };
        Some(self.compute(instruction))
    }

    fn unary(&mut self, op: UnaryOp, ty: Scalar, operand: ExprId) -> Option<Instruction> {
        let operand = self.value(operand)?;
        if let Scalar::Float(format) = ty {
            let sign = self.constant(1 << (63 - float_spare(format)?));
            return Some(operation(Op::Xor, 0, operand, sign));
        }
        let Width { spare, signed } = width(ty)?;
        Some(match op {
            UnaryOp::Negate => Instruction {
                is_checked: self.is_checking,
                ..operation(integer_op(BinaryOp::Subtract, signed), spare, ZERO, operand)
            },
            UnaryOp::Not => {
                let ones = self.constant(if signed { u64::MAX } else { u64::MAX >> spare });
                operation(Op::Xor, 0, operand, ones)
            }
        })
    }

    fn binary(&mut self, op: BinaryOp, ty: Scalar, a: ExprId, b: ExprId) -> Option<Instruction> {
        let (a, b) = (self.value(a)?, self.value(b)?);
        if let Scalar::Float(format) = ty {
            let op = match op {
                BinaryOp::Add => Op::FloatAdd,
                BinaryOp::Subtract => Op::FloatSubtract,
                BinaryOp::Multiply => Op::FloatMultiply,
                _ => Op::FloatDivide,
            };
            return Some(operation(op, float_spare(format)?, a, b));
        }
        let Width { spare, signed } = width(ty)?;
        let is_checked = self.is_checking && matches!(ty, Scalar::Int { .. });
        Some(Instruction { is_checked, ..operation(integer_op(op, signed), spare, a, b) })
    }

    fn compare(&mut self, op: Comparison, left: ExprId, right: ExprId) -> Option<Instruction> {
        let (a, b) = (self.value(left)?, self.value(right)?);
        let (equal, less, spare) = match self.program.exprs[left].ty {
            Scalar::Float(format) if op == Comparison::LessOrEqual => {
                return Some(operation(Op::FloatAtMost, float_spare(format)?, a, b));
            }
            Scalar::Float(format) => (Op::FloatEqual, Op::FloatLess, float_spare(format)?),
            Scalar::Pointer => (Op::PointerEqual, Op::PointerLess, 0),
            Scalar::Int { bits: 64, signed: false } => (Op::Equal, Op::Below, 0),
            _ => (Op::Equal, Op::Less, 0),
        };
        Some(match op {
            Comparison::Equal => operation(equal, spare, a, b),
            Comparison::NotEqual => Instruction { flag: true, ..operation(equal, spare, a, b) },
            Comparison::Less => operation(less, spare, a, b),
            Comparison::LessOrEqual => Instruction { flag: true, ..operation(less, spare, b, a) },
        })
    }

    fn convert(&mut self, operand: ExprId, to: Scalar) -> Option<Slot> {
        let (from, a) = (self.program.exprs[operand].ty, self.value(operand)?);
        let instruction = match (from, to) {
            _ if from == to => return Some(a),
            (Scalar::Pointer, _) | (_, Scalar::Pointer) => return None,
            (Scalar::Float(_), Scalar::Float(format)) => {
                operation(Op::FloatFromFloat, float_spare(format)?, a, ZERO)
            }
            (Scalar::Float(format), _) => {
                let double = match format {
                    FloatFormat::Single => self.compute(operation(Op::FloatFromFloat, 0, a, ZERO)),
                    _ => a,
                };
                let Width { spare, signed } = width(to)?;
                Instruction { flag: !signed, ..operation(Op::FloatToInt, spare, double, ZERO) }
            }
            (_, Scalar::Float(format)) => {
                let convert = operation(Op::FloatFromInt, float_spare(format)?, a, ZERO);
                Instruction { flag: !width(from)?.signed, ..convert }
            }
            (_, Scalar::Unbounded { .. }) => return self.signed_value(operand),
            _ => {
                let (from, to) = (width(from)?, width(to)?);
                let is_inside = from.signed == to.signed && from.spare >= to.spare
                    || to.signed && from.spare > to.spare;
                return Some(if is_inside { a } else { self.wrapped(a, to) });
            }
        };
        Some(self.compute(instruction))
    }

    fn wrapped(&mut self, a: Slot, Width { spare, signed }: Width) -> Slot {
        let op = if signed { Op::WrapSigned } else { Op::Wrap };
        if spare == 0 { a } else { self.compute(operation(op, spare, a, ZERO)) }
    }

    /// An integer whose cell, read as signed, is its value.
    fn signed_value(&mut self, id: ExprId) -> Option<Slot> {
        let (exprs, slot) = (&self.program.exprs, self.value(id)?);
        let is_small = exprs.as_int(id).is_some_and(|value| i64::try_from(value).is_ok());
        if exprs[id].ty == Scalar::unsigned(64) && !is_small {
            self.jump(operation(Op::BranchLess, 0, slot, ZERO), Target::General, Target::Next);
        }
        Some(slot)
    }

    /// An instruction with an address in the form `a + b * c`.
    fn element(&mut self, op: Op, address: ExprId) -> Option<Instruction> {
        let ExprKind::Element { base, index, stride } = self.program.exprs[address].kind else {
            return Some(operation(op, 0, self.value(address)?, ZERO));
        };
        let (a, b) = (self.value(base)?, self.signed_value(index)?);
        let is_checked = self.has_check && self.program.exprs.as_int(index).is_none();
        let c = i32::try_from(stride).ok()? as u32;
        Some(Instruction { c, is_checked, ..operation(op, 0, a, b) })
    }

    /// Which of the forms of a load or store makes an access, counting from the one-byte form.
    fn form(&self, access: Access) -> Option<usize> {
        let bytes = access.bytes(self.program.data_model);
        let form = [1, 2, 4, 8].iter().position(|&size| size == bytes)?;
        let form = if access.ty == Scalar::Pointer { form + 2 } else { form };
        access.first_bit.is_none().then_some(form)
    }

    fn load(&mut self, address: ExprId, access: Access) -> Option<Slot> {
        use Op::*;
        let op = [Load1, Load2, Load4, Load8, LoadPointer4, LoadPointer8][self.form(access)?];
        let flag = width(access.ty).is_some_and(|width| width.signed);
        let load = Instruction { flag, ..self.element(op, address)? };
        let slot = self.compute(load);
        Some(match width(access.ty) {
            Some(width) if width.spare % 8 != 0 => self.wrapped(slot, width),
            _ => slot,
        })
    }

    pub fn store(&mut self, address: ExprId, access: Access, value: ExprId) -> Option<()> {
        use Op::*;
        let op =
            [Store1, Store2, Store4, Store8, StorePointer4, StorePointer8][self.form(access)?];
        let mut to = self.value(value)?;
        if let Scalar::Unbounded { bytes } = access.ty {
            to = self.compute(operation(AddSigned, 64 - 8 * bytes, to, ZERO));
        }
        let store = Instruction { to, ..self.element(op, address)? };
        self.emit(store);
        Some(())
    }

    pub fn branch(&mut self, condition: ExprId, then: Target, otherwise: Target) -> Option<()> {
        let exprs = &self.program.exprs;
        let test = match exprs[condition].kind {
            ExprKind::Unary(UnaryOp::Not, inner) => return self.branch(inner, otherwise, then),
            ExprKind::Compare(op, left, right) if exprs[left].ty.is_integer() => {
                self.compare(op, left, right)?
            }
            _ => {
                Instruction { flag: true, ..operation(Op::Equal, 0, self.value(condition)?, ZERO) }
            }
        };
        let op = match test.op {
            Op::Equal => Op::BranchEqual,
            Op::Less => Op::BranchLess,
            _ => Op::BranchBelow,
        };
        let (then, otherwise) = if test.flag { (otherwise, then) } else { (then, otherwise) };
        self.jump(Instruction { op, flag: false, ..test }, then, otherwise);
        Some(())
    }

    /// Gives way to the general path unless the condition holds.
    pub fn guard(&mut self, condition: ExprId) -> Option<()> {
        let exprs = &self.program.exprs;
        match exprs[condition].kind {
            _ if self.is_implied(condition) => {}
            ExprKind::Binary(BinaryOp::And, left, right) => {
                self.guard(left)?;
                self.guard(right)?;
            }
            ExprKind::Fits(operation) => {
                let is_exact = match exprs[operation].kind {
                    ExprKind::Convert(operand) => matches!(exprs[operand].ty, Scalar::Float(_)),
                    _ => width(exprs[operation].ty)?.signed,
                };
                is_exact.then(|| self.value(operation))??;
            }
            ExprKind::Written(variable) => {
                self.compute(operation(Op::Move, 0, self.code.variables[variable], ZERO));
            }
            ExprKind::Points(PointerFact::Freeable, _) => return None,
            ExprKind::Points(fact, pointer) => {
                let live = operation(Op::Live, 0, self.value(pointer)?, ZERO);
                self.emit(Instruction { flag: fact == PointerFact::Writable, ..live });
            }
            ExprKind::InBounds { address, length } => {
                let inside = operation(Op::Inside, 0, self.value(address)?, self.value(length)?);
                self.emit(inside);
            }
            ExprKind::Loadable(address, access) => _ = self.load(address, access)?,
            _ => self.branch(condition, Target::Next, Target::General)?,
        }
        Some(())
    }

    /// Whether another instruction of the group gives way wherever the condition is false.
    fn is_implied(&self, condition: ExprId) -> bool {
        let exprs = &self.program.exprs;
        let evaluates = |kind: ExprKind| self.evaluated.iter().any(|&id| exprs[id].kind == kind);
        let mut accesses = self.accesses.iter();
        match exprs[condition].kind {
            ExprKind::Int(ref value) => !value.is_zero(),
            ExprKind::Written(variable) => evaluates(ExprKind::Var(variable)),
            ExprKind::Fits(operation) => match exprs[operation].kind {
                ExprKind::Binary(BinaryOp::Divide, left, right) => {
                    evaluates(ExprKind::Binary(BinaryOp::Remainder, left, right))
                }
                _ => false,
            },
            ExprKind::Loadable(address, access) => evaluates(ExprKind::Load(address, access)),
            ExprKind::InBounds { address, length } => accesses.any(|&(accessed, access, _)| {
                let bytes = access.bytes(self.program.data_model).into();
                accessed == address && exprs.as_int(length).is_some_and(|length| *length <= bytes)
            }),
            ExprKind::Points(PointerFact::Freeable, _) => false,
            ExprKind::Points(fact, pointer) => accesses.any(|&(address, _, is_write)| {
                let mut bases = std::iter::successors(Some(address), |&id| match exprs[id].kind {
                    ExprKind::Element { base, .. } => Some(base),
                    _ => None,
                });
                (is_write || fact != PointerFact::Writable) && bases.any(|base| base == pointer)
            }),
            _ => false,
        }
    }
}
