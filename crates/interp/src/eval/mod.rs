//! The general path's expressions: the meaning of every form, on every value.
//!
//! Evaluation never changes the machine. Where it lacks something, such as the value of an
//! unwritten variable, it stops with a [`Need`]. The machine supplies that and tries again, while
//! a mere onlooker learns that there is no value to show.

mod address;
mod formula;
mod guards;
mod heap;
mod load;
mod unknown;

use std::cell::{Cell, RefCell};

pub(crate) use formula::MAX_FORMULA_WORK;
use formula::{Application, Scope, UNDECIDED, When, decided};
use invar_base::Int;
use invar_base::int_ops::BitTest;
use invar_ir::arithmetic::{self, MAX_INTEGER_BITS};
use invar_ir::*;
pub(crate) use unknown::{Choices, Split};

use crate::machine::{Limit, Location, Machine};
use crate::memory::{Block, Byte, Kind, Memory};
use crate::value::{BlockId, Doubts, NOWHERE, NULL, Pointer, Value, wrap};

#[derive(Debug)]
pub(crate) enum Need {
    Variable(VarId),
    Bytes(BlockId, u64, Access),
    /// Values for the twins of these bytes, which were at this place in an earlier state.
    EarlierBytes(Box<Location>, Box<[Byte]>),
    Application(Box<Application>),
    /// The value that this invalid load gives.
    InvalidRead(ExprId),
    Split(Box<Split>),
    Beyond(Limit),
}

pub(crate) type Evaluated<T> = Result<T, Need>;

pub(crate) struct Evaluator<'a> {
    pub machine: &'a Machine<'a>,
    pub memory: &'a Memory,
    pub exprs: &'a Exprs,
    /// What the values so far depend on, and how many nodes they took.
    pub doubts: Cell<Doubts>,
    pub work: Cell<u64>,
    /// What has no defined value is undecided here, and is neither drawn nor a fault.
    is_in_formula: Cell<bool>,
    when: Cell<When>,
    scope: RefCell<Scope>,
}

impl<'a> Evaluator<'a> {
    pub fn new(machine: &'a Machine<'a>, exprs: &'a Exprs) -> Self {
        let memory = &machine.state.memory;
        let (doubts, work, is_in_formula, when, scope) = Default::default();
        Self { machine, memory, exprs, doubts, work, is_in_formula, when, scope }
    }

    /// A clause is a formula, even if it is a plain expression.
    pub fn for_clause(&self, is_clause: bool) -> &Self {
        self.is_in_formula.set(is_clause);
        self
    }

    /// The mark at which memory is being read.
    pub fn mark(&self) -> Option<MarkId> {
        self.past().map(|past| past.mark)
    }

    fn is_live(&self, block: &Block) -> bool {
        self.past().map_or(block.is_live, |past| past.had(block))
    }

    pub fn doubt(&self, doubts: Doubts) {
        self.doubts.set(self.doubts.get().with(doubts));
    }

    fn model(&self) -> DataModel {
        self.machine.program.data_model
    }

    pub fn value(&self, id: ExprId) -> Evaluated<Value> {
        self.work.set(self.work.get() + 1);
        let Expr { ty, ref kind } = self.exprs[id];
        let (machine, code) = (self.machine, self.machine.code);
        let fixed = |slot: Option<u32>| {
            let value = slot.and_then(|slot| machine.decode(machine.cells[slot as usize], ty));
            value.unwrap_or(Value::Pointer(Pointer::to(NOWHERE)))
        };
        Ok(match *kind {
            ExprKind::Int(ref value) => Value::Int(value.clone()),
            ExprKind::Float(bits) => Value::Float(bits),
            ExprKind::Logic(logic) => self.logic(logic)?,
            ExprKind::Null => Value::Pointer(Pointer::to(NULL)),
            ExprKind::Var(variable) => {
                let value = machine.decode(machine.cells[code.variables[variable] as usize], ty);
                self.settled(value.ok_or(Need::Variable(variable))?)
            }
            ExprKind::Object(object) => fixed(Some(code.objects[object])),
            ExprKind::Function(function) => fixed(code.routines[function].address),
            ExprKind::Load(address, access) => self.load(id, &self.pointer(address)?, access)?,
            ExprKind::Unary(op, operand) => self.unary(op, ty, self.value(operand)?)?,
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right)
                if ty == Scalar::BOOL =>
            {
                let (decisive, left) = (op == BinaryOp::Or, decided(self.truth(left))?);
                let right = if left == Some(decisive) { decisive } else { self.truth(right)? };
                Value::truth(
                    Some(right).filter(|_| right == decisive || left.is_some()).ok_or(UNDECIDED)?,
                )
            }
            ExprKind::Binary(op, left, right) => {
                self.binary(op, ty, self.value(left)?, self.value(right)?)?
            }
            ExprKind::Compare(op, left, right) => {
                let ty = self.exprs[left].ty;
                Value::truth(self.compare(op, ty, self.value(left)?, self.value(right)?)?)
            }
            ExprKind::Select(condition, then, otherwise) => {
                self.value(if self.truth(condition)? { then } else { otherwise })?
            }
            ExprKind::Convert(operand) => {
                self.convert(self.value(operand)?, self.exprs[operand].ty, ty)?
            }
            ExprKind::Math(function, first, second) => self.math(function, ty, first, second)?,
            ExprKind::Element { base, index, stride } => {
                let Pointer { base, offset } = self.pointer(base)?;
                Value::Pointer(Pointer { base, offset: offset + self.int(index)? * stride })
            }
            ExprKind::Distance { to, from, stride } => {
                let bytes = self.distance(&self.pointer(to)?, &self.pointer(from)?);
                Value::Int(wrap(ty, bytes / stride.max(1)))
            }
            ExprKind::BlockSize(pointer) => {
                let block = &self.memory.blocks[self.pointer(pointer)?.base];
                Value::Int(wrap(ty, if self.is_live(block) { block.size } else { 0 }.into()))
            }
            ExprKind::SameBlock(first, second) => {
                let base = self.pointer(first)?.base;
                Value::truth(
                    base == self.pointer(second)?.base && self.is_live(&self.memory.blocks[base]),
                )
            }
            ExprKind::Fits(operation) => Value::truth(self.fits(operation)?),
            ExprKind::Written(variable) => {
                Value::truth(machine.cells[code.variables[variable] as usize].is_written())
            }
            ExprKind::Points(fact, pointer) => {
                Value::truth(self.points(fact, &self.pointer(pointer)?))
            }
            ExprKind::InBounds { address, length } => {
                let pointer = self.pointer(address)?;
                let block = &self.memory.blocks[pointer.base];
                let room = Value::Int(block.size - &pointer.offset);
                let (op, ty) = (Comparison::LessOrEqual, self.exprs[length].ty);
                Value::truth(
                    !self.is_live(block)
                        || !matches!(block.kind, Kind::Function(_))
                            && pointer.offset >= Int::ZERO
                            && self.compare(op, ty, self.value(length)?, room)?,
                )
            }
            ExprKind::Loadable(address, access) => {
                Value::truth(self.is_loadable(&self.pointer(address)?, access))
            }
        })
    }

    pub fn truth(&self, id: ExprId) -> Evaluated<bool> {
        match self.value(id)? {
            Value::Int(value) => Ok(!value.is_zero()),
            other => {
                self.compare(Comparison::NotEqual, self.exprs[id].ty, other, Value::truth(false))
            }
        }
    }

    pub fn int(&self, id: ExprId) -> Evaluated<Int> {
        self.number(self.value(id)?)
    }

    /// An integer as a bare number.
    pub fn number(&self, value: Value) -> Evaluated<Int> {
        match value {
            Value::Int(number) => Ok(number),
            Value::Unknown(unknown, _) => Err(Split::each(unknown)),
            Value::Address(number, _) => {
                self.doubt(Doubts::HIDDEN_POINTER);
                Ok(number)
            }
            Value::Float(_) | Value::Pointer(_) => Err(Need::Beyond(Limit::Undefined)),
        }
    }

    pub fn pointer(&self, id: ExprId) -> Evaluated<Pointer> {
        match self.value(id)? {
            Value::Pointer(pointer) => Ok(pointer),
            _ => Err(Need::Beyond(Limit::Undefined)),
        }
    }

    fn float(&self, id: ExprId) -> Evaluated<u128> {
        match self.value(id)? {
            Value::Float(bits) => Ok(bits),
            _ => Err(Need::Beyond(Limit::Undefined)),
        }
    }

    fn unary(&self, op: UnaryOp, ty: Scalar, operand: Value) -> Evaluated<Value> {
        Ok(match (operand, ty) {
            (Value::Float(bits), Scalar::Float(format)) => Value::Float(format.negate(bits)),
            (operand @ Value::Address(..), _) => {
                let start = if op == UnaryOp::Not { Int::NEG_ONE } else { Int::ZERO };
                self.binary(BinaryOp::Subtract, ty, Value::Int(wrap(ty, start)), operand)?
            }
            (operand, _) => {
                Value::Int(wrap(ty, arithmetic::exact_unary(op, &self.number(operand)?)))
            }
        })
    }

    fn binary(&self, op: BinaryOp, ty: Scalar, left: Value, right: Value) -> Evaluated<Value> {
        match (left, right, ty) {
            (Value::Int(left), Value::Int(right), _) => {
                Ok(Value::Int(wrap(ty, self.exact(op, &left, &right)?)))
            }
            (Value::Float(left), Value::Float(right), Scalar::Float(format)) => {
                Ok(Value::Float(format.binary(op, left, right)))
            }
            (left @ Value::Unknown(..), right, _) | (left, right @ Value::Unknown(..), _) => {
                let (unknown, offset) = self.shifted(op, left, right)?;
                self.wrap_unknown(ty, unknown, offset)
            }
            (left, right, _) => self.address_binary(op, ty, &left, &right),
        }
    }

    fn exact(&self, op: BinaryOp, left: &Int, right: &Int) -> Evaluated<Int> {
        let words = |value: &Int| value.bit_len() as u64 / 256;
        self.work.set(self.work.get() + words(left) * (1 + words(right)) + words(right));
        arithmetic::exact(op, left, right).ok_or_else(|| {
            let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
            let is_undefined = right.is_zero() || is_shift && *right < Int::ZERO;
            if is_undefined { self.undefined() } else { Need::Beyond(Limit::IntegerSize) }
        })
    }

    pub fn compare(
        &self,
        op: Comparison,
        ty: Scalar,
        left: Value,
        right: Value,
    ) -> Evaluated<bool> {
        let order = match (&left, &right, ty) {
            (Value::Int(left), Value::Int(right), _) => Some(left.cmp(right)),
            (Value::Float(left), Value::Float(right), Scalar::Float(format)) => {
                format.compare(*left, *right)
            }
            (Value::Pointer(left), Value::Pointer(right), _) => self.pointer_order(op, left, right),
            (Value::Unknown(..), ..) | (_, Value::Unknown(..), _) => {
                return self.compare_unknown(op, left, right);
            }
            _ => self.address_order(op, ty, &left, &right),
        };
        Ok(op.holds(order))
    }

    fn convert(&self, value: Value, from: Scalar, to: Scalar) -> Evaluated<Value> {
        Ok(match (value, from, to) {
            (value, ..) if from == to => value,
            (Value::Pointer(pointer), ..) => self.to_integer(&pointer, to),
            (value, _, Scalar::Pointer) => Value::Pointer(self.to_pointer(value)?),
            (Value::Float(bits), Scalar::Float(from), Scalar::Float(to)) => {
                Value::Float(from.convert(bits, to))
            }
            (Value::Float(bits), Scalar::Float(from), _) => {
                let whole = from.to_int(bits).filter(|whole| arithmetic::fits(to, whole));
                Value::Int(whole.ok_or_else(|| self.undefined())?)
            }
            (value, _, Scalar::Float(format)) => {
                Value::Float(format.from_int(&self.number(value)?))
            }
            (Value::Unknown(unknown, offset), ..) => self.wrap_unknown(to, unknown, offset)?,
            (Value::Address(number, provenance), ..) => self.resized(number, provenance, to),
            (value, ..) => Value::Int(wrap(to, self.number(value)?)),
        })
    }

    fn math(
        &self,
        function: MathFunction,
        ty: Scalar,
        first: ExprId,
        second: Option<ExprId>,
    ) -> Evaluated<Value> {
        use MathFunction::*;
        let Scalar::Float(format) = ty else { return Err(Need::Beyond(Limit::Undefined)) };
        let (first, second) = (self.float(first)?, second.map_or(Ok(0), |id| self.float(id))?);
        let result = format.math(function, first, second);
        self.work.set(self.work.get() + 8);
        let whole = |bits| format.to_int(bits).filter(|whole| format.from_int(whole) == bits);
        let is_exact = match function {
            Abs | CopySign | Floor | Ceil | Truncate | Round | RoundEven | Remainder => true,
            Sqrt => format != FloatFormat::Extended,
            // Libraries agree on a power of whole numbers that needs no rounding.
            Pow => match (whole(first), whole(second).map(u8::try_from), whole(result)) {
                (Some(base), Some(Ok(exponent)), Some(power)) => {
                    base.bit_len() <= 64 && base.pow(exponent.into()) == power
                }
                _ => false,
            },
            _ => false,
        };
        if is_exact {
            return Ok(Value::Float(result));
        }
        self.doubt(if format == FloatFormat::Extended { Doubts::COARSE } else { Doubts::INEXACT });
        let nudged = result.wrapping_add_signed(self.machine.variation.nudge.into());
        let is_ordinary = |bits| format.to_f64(bits).is_normal();
        Ok(Value::Float(if is_ordinary(result) && is_ordinary(nudged) { nudged } else { result }))
    }

    /// The exact result of the operand of a `Fits`, unless it has none.
    pub fn exact_result(&self, operation: ExprId) -> Evaluated<Option<Value>> {
        let (op, left, right) = match self.exprs[operation].kind {
            ExprKind::Unary(_, operand) => {
                (BinaryOp::Subtract, Value::Int(Int::ZERO), self.value(operand)?)
            }
            ExprKind::Binary(op, left, right) => (op, self.value(left)?, self.value(right)?),
            ExprKind::Convert(operand) => {
                return Ok(match (self.value(operand)?, self.exprs[operand].ty) {
                    (Value::Float(bits), Scalar::Float(from)) => from.to_int(bits).map(Value::Int),
                    (value, _) => Some(value),
                });
            }
            _ => return self.value(operation).map(Some),
        };
        if matches!(left, Value::Unknown(..)) || matches!(right, Value::Unknown(..)) {
            let (unknown, offset) = self.shifted(op, left, right)?;
            return Ok(Some(Value::Unknown(unknown, offset)));
        }
        let ty = self.exprs[operation].ty;
        let (left, mut right) = self.bare_operands(op, ty, left, right)?;
        match op {
            // Another check answers for the divisor and the amount.
            BinaryOp::Divide | BinaryOp::Remainder if right.is_zero() => right = Int::ONE,
            BinaryOp::ShiftLeft => right = right.clamp(Int::ZERO, (MAX_INTEGER_BITS / 2).into()),
            _ => {}
        }
        Ok(Some(Value::Int(self.exact(op, &left, &right)?)))
    }

    fn fits(&self, operation: ExprId) -> Evaluated<bool> {
        let ty = self.exprs[operation].ty;
        match (self.exact_result(operation)?, ty.range()) {
            (None, _) => Ok(false),
            (_, None) => Ok(true),
            (Some(result), Some((least, greatest))) => self.is_between(result, &least, &greatest),
        }
    }

    pub fn points(&self, fact: PointerFact, pointer: &Pointer) -> bool {
        let block = &self.memory.blocks[pointer.base];
        match fact {
            PointerFact::NotNull => pointer.base != NULL,
            PointerFact::NotDangling => pointer.base == NULL || self.is_live(block),
            PointerFact::Writable => !block.is_read_only,
            PointerFact::Freeable => {
                let allocations = &self.machine.program.allocations;
                let is_heap = match block.kind {
                    Kind::Allocated(site) => allocations[site].lifetime != Lifetime::Call,
                    kind => matches!(kind, Kind::Given { .. }),
                };
                pointer.offset.is_zero() && (pointer.base == NULL || is_heap && self.is_live(block))
            }
        }
    }
}
