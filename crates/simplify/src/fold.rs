//! Rewrites an expression by local rules, given what is known of the things that it names.
//!
//! Each rule keeps the value, and evaluates the same loads and variables in the same order. An
//! operation whose guard would fail is left as it is, for the guard to catch.

use invar_base::Int;
use invar_ir::arithmetic::{exact, exact_unary, fits};
use invar_ir::*;
use invar_transform::map_operands;

use crate::layout::{Field, root, small};
use crate::survey::Survey;

/// A larger address is not worth repeating.
const LARGEST_ADDRESS: u32 = 7;

/// What is known of a variable or a local object at a point.
#[derive(Clone, Copy, Default)]
pub struct Known {
    /// What may stand for the variable, or the size of the object if it is alive.
    pub value: Option<ExprId>,
    pub is_written: bool,
}

pub struct Folder<'a> {
    pub program: &'a mut Program,
    pub survey: &'a Survey,
    pub known: &'a mut dyn FnMut(&Program, Place) -> Known,
}

/// Whether it is a constant offset from an object's start.
pub fn is_address(exprs: &Exprs, id: ExprId) -> bool {
    exprs.size(id) <= LARGEST_ADDRESS && matches!(root(exprs, id), Some((_, Some(_))))
}

/// Whether it has one value in all states.
pub fn is_constant(program: &Program, id: ExprId) -> bool {
    let is_static = |(object, _): (ObjectId, _)| {
        matches!(program.objects[object].storage, ObjectStorage::Static { .. })
    };
    match program.exprs[id].kind {
        ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Null | ExprKind::Function(_) => true,
        _ => is_address(&program.exprs, id) && root(&program.exprs, id).is_some_and(is_static),
    }
}

/// Whether converting between these integer types keeps every value.
pub fn is_widening(from: Scalar, to: Scalar) -> bool {
    match (from, to) {
        (Scalar::Int { bits: few, signed: had_sign }, Scalar::Int { bits, signed }) => {
            from == to || few < bits && (signed || !had_sign)
        }
        _ => from.is_integer() && matches!(to, Scalar::Unbounded { .. }),
    }
}

/// The operand of a conversion that keeps every value.
pub fn widened(exprs: &Exprs, id: ExprId) -> Option<ExprId> {
    let ExprKind::Convert(operand) = exprs[id].kind else { return None };
    is_widening(exprs[operand].ty, exprs[id].ty).then_some(operand)
}

fn is_shift(op: BinaryOp) -> bool {
    matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight)
}

/// The exact result, unless the amount or the divisor fails its guard.
fn result(op: BinaryOp, ty: Scalar, left: &Int, right: &Int) -> Option<Int> {
    let is_too_far = matches!(ty, Scalar::Int { bits, .. } if *right >= bits.into());
    if is_shift(op) && is_too_far { None } else { exact(op, left, right) }
}

impl Folder<'_> {
    /// A formula stays as it is: nothing in it is guarded.
    pub fn fold(&mut self, id: ExprId) -> ExprId {
        let folded = if self.program.exprs.has_logic(id) { id } else { self.part(id) };
        if self.program.exprs.size(folded) <= MAX_EXPR_SIZE { folded } else { id }
    }

    fn known(&mut self, place: Place) -> Known {
        (self.known)(self.program, place)
    }

    fn part(&mut self, id: ExprId) -> ExprId {
        match self.program.exprs[id].kind {
            ExprKind::Var(variable) => self.known(Place::Variable(variable)).value.unwrap_or(id),
            ExprKind::Written(variable) => {
                if self.known(Place::Variable(variable)).is_written {
                    self.truth(true)
                } else {
                    id
                }
            }
            ExprKind::Fits(operation) => {
                let operation = self.with_operands_folded(operation);
                match self.fits(operation) {
                    Some(holds) => self.truth(holds),
                    None => self.program.exprs.add(Scalar::BOOL, ExprKind::Fits(operation)),
                }
            }
            ref kind if kind.operands().next().is_none() => id,
            _ => {
                let id = self.with_operands_folded(id);
                self.rule(id).unwrap_or(id)
            }
        }
    }

    fn with_operands_folded(&mut self, id: ExprId) -> ExprId {
        let Expr { ty, mut kind } = self.program.exprs[id].clone();
        map_operands(&mut kind, &mut |operand| self.part(operand));
        if kind == self.program.exprs[id].kind { id } else { self.program.exprs.add(ty, kind) }
    }

    /// An expression of operands that are folded already.
    pub fn make(&mut self, ty: Scalar, kind: ExprKind) -> ExprId {
        let id = self.program.exprs.add(ty, kind);
        self.rule(id).unwrap_or(id)
    }

    fn truth(&mut self, holds: bool) -> ExprId {
        self.program.exprs.int(Scalar::BOOL, u8::from(holds))
    }

    fn int(&self, id: ExprId) -> Option<&Int> {
        self.program.exprs.as_int(id)
    }

    /// The constant for an exact result, which only an unsigned type may wrap.
    fn number(&mut self, ty: Scalar, value: Int) -> Option<ExprId> {
        let may_wrap = matches!(ty, Scalar::Int { signed: false, .. });
        (may_wrap || fits(ty, &value)).then(|| self.program.exprs.int(ty, ty.wrap(value)))
    }

    fn float(&self, id: ExprId) -> Option<(FloatFormat, u128)> {
        match self.program.exprs[id] {
            Expr { ty: Scalar::Float(format), kind: ExprKind::Float(bits) } => Some((format, bits)),
            _ => None,
        }
    }

    fn fits(&mut self, operation: ExprId) -> Option<bool> {
        let Expr { ty, ref kind } = self.program.exprs[operation];
        let value = match *kind {
            ExprKind::Unary(op, operand) => exact_unary(op, self.int(operand)?),
            ExprKind::Binary(op, left, right) => result(op, ty, self.int(left)?, self.int(right)?)?,
            ExprKind::Convert(operand) => {
                let (format, bits) = self.float(operand)?;
                return Some(format.to_int(bits).is_some_and(|whole| fits(ty, &whole)));
            }
            _ => return None,
        };
        Some(fits(ty, &value))
    }

    fn rule(&mut self, id: ExprId) -> Option<ExprId> {
        let Expr { ty, kind } = self.program.exprs[id].clone();
        match kind {
            ExprKind::Unary(op, operand) => self.unary(op, ty, operand),
            ExprKind::Binary(op, left, right) => self.binary(op, ty, left, right),
            ExprKind::Compare(op, left, right) => self.compare(op, left, right),
            ExprKind::Convert(operand) => self.convert(operand, ty),
            ExprKind::Select(condition, then, otherwise) => {
                Some(if self.int(condition)?.is_zero() { otherwise } else { then })
            }
            ExprKind::Element { base, index, .. } => self.int(index)?.is_zero().then_some(base),
            ExprKind::Load(address, access) => {
                let (object, field) = Field::at(&self.program.exprs, address, access)?;
                self.is_read_only(object)?.then(|| field.initial(self.program, object))?
            }
            _ => self.pointer_fact(&kind).map(|holds| self.truth(holds)),
        }
    }

    fn unary(&mut self, op: UnaryOp, ty: Scalar, operand: ExprId) -> Option<ExprId> {
        use Comparison::*;
        let opposite = match (op, &self.program.exprs[operand].kind) {
            (_, ExprKind::Int(value)) => return self.number(ty, exact_unary(op, value)),
            (_, ExprKind::Float(_)) => {
                let (format, bits) = self.float(operand)?;
                ExprKind::Float(format.negate(bits))
            }
            (UnaryOp::Not, &ExprKind::Unary(UnaryOp::Not, inner)) if ty == Scalar::BOOL => {
                return Some(inner);
            }
            (UnaryOp::Not, &ExprKind::Compare(Equal, a, b)) => ExprKind::Compare(NotEqual, a, b),
            (UnaryOp::Not, &ExprKind::Compare(NotEqual, a, b)) => ExprKind::Compare(Equal, a, b),
            _ => return None,
        };
        Some(self.program.exprs.add(ty, opposite))
    }

    fn binary(&mut self, op: BinaryOp, ty: Scalar, left: ExprId, right: ExprId) -> Option<ExprId> {
        use BinaryOp::*;
        if let Scalar::Float(format) = ty {
            let bits = format.binary(op, self.float(left)?.1, self.float(right)?.1);
            return Some(self.program.exprs.add(ty, ExprKind::Float(bits)));
        }
        let is_neutral = |value: &Int| match op {
            Multiply | Divide => value.is_one(),
            And => ty == Scalar::BOOL && value.is_one(),
            Remainder => false,
            _ => value.is_zero(),
        };
        match (self.int(left), self.int(right)) {
            (Some(left), Some(right)) => {
                let has_quotient = op != Remainder || fits(ty, &exact(Divide, left, right)?);
                self.number(ty, result(op, ty, left, right).filter(|_| has_quotient)?)
            }
            (_, Some(value)) => is_neutral(value).then_some(left),
            (Some(value), _) if matches!(op, Add | Multiply | And | Or | Xor) => {
                // The right of a condition is not evaluated where the left decides.
                let decides = ty == Scalar::BOOL && matches!(op, And | Or);
                if is_neutral(value) { Some(right) } else { decides.then_some(left) }
            }
            _ => None,
        }
    }

    fn compare(&mut self, op: Comparison, left: ExprId, right: ExprId) -> Option<ExprId> {
        let exprs = &self.program.exprs;
        let is_equality = matches!(op, Comparison::Equal | Comparison::NotEqual);
        let order = match (exprs[left].ty, self.int(left), self.int(right)) {
            (Scalar::Pointer, ..) if is_equality => {
                self.are_equal(left, right)?.then_some(std::cmp::Ordering::Equal)
            }
            (Scalar::Float(format), ..) => {
                format.compare(self.float(left)?.1, self.float(right)?.1)
            }
            (_, Some(left), Some(right)) => Some(left.cmp(right)),
            (Scalar::BOOL, None, Some(value)) if is_equality => {
                let is_same = value.is_zero() == (op == Comparison::NotEqual);
                let opposite = ExprKind::Unary(UnaryOp::Not, left);
                return Some(if is_same { left } else { self.make(Scalar::BOOL, opposite) });
            }
            (_, _, value) => {
                // What has been widened can be compared as it was.
                let narrow = widened(exprs, left)?;
                let ty = exprs[narrow].ty;
                let other = match value.cloned() {
                    Some(value) if ty == Scalar::BOOL && fits(ty, &value) => {
                        self.number(ty, value)?
                    }
                    _ => widened(exprs, right).filter(|&it| exprs[it].ty == ty)?,
                };
                return Some(self.make(Scalar::BOOL, ExprKind::Compare(op, narrow, other)));
            }
        };
        Some(self.truth(op.holds(order)))
    }

    fn convert(&mut self, operand: ExprId, to: Scalar) -> Option<ExprId> {
        let exprs = &self.program.exprs;
        let from = exprs[operand].ty;
        let kind = match (&exprs[operand].kind, from, to) {
            _ if from == to => return Some(operand),
            (ExprKind::Null, ..) => ExprKind::Int(Int::ZERO),
            (ExprKind::Int(value), _, Scalar::Pointer) => {
                value.is_zero().then_some(ExprKind::Null)?
            }
            (ExprKind::Int(value), _, Scalar::Float(format)) => {
                ExprKind::Float(format.from_int(value))
            }
            (ExprKind::Int(value), ..) => ExprKind::Int(to.wrap(value.clone())),
            (&ExprKind::Float(bits), Scalar::Float(from), Scalar::Float(to)) => {
                ExprKind::Float(from.convert(bits, to))
            }
            (&ExprKind::Float(bits), Scalar::Float(from), _) => {
                ExprKind::Int(from.to_int(bits).filter(|whole| fits(to, whole))?)
            }
            (&ExprKind::Convert(inner), ..) if exprs[inner].ty.is_integer() && to.is_integer() => {
                let loses_no_less = matches!((from, to),
                    (Scalar::Int { bits: kept, .. }, Scalar::Int { bits, .. }) if bits <= kept);
                let is_needless = loses_no_less || is_widening(exprs[inner].ty, from);
                return is_needless.then(|| self.make(to, ExprKind::Convert(inner)));
            }
            _ => return None,
        };
        Some(self.program.exprs.add(to, kind))
    }

    /// The size of an object that is alive.
    fn size(&mut self, object: ObjectId) -> Option<u64> {
        match self.program.objects[object].storage {
            ObjectStorage::Static { size, .. } => Some(size),
            ObjectStorage::Local(_) => {
                let size = self.known(Place::Object(object)).value?;
                small(&self.program.exprs, size)
            }
        }
    }

    /// A constant address in an object that is alive: the object, the offset and the size.
    fn address(&mut self, pointer: ExprId) -> Option<(ObjectId, i64, u64)> {
        let (object, offset) = root(&self.program.exprs, pointer)?;
        Some((object, offset?, self.size(object)?))
    }

    fn is_read_only(&self, object: ObjectId) -> Option<bool> {
        let storage = &self.program.objects[object].storage;
        let is_known = !self.survey.is_sealed[object] && !self.survey.is_open;
        is_known.then_some(matches!(storage, ObjectStorage::Static { read_only: true, .. }))
    }

    fn are_equal(&mut self, left: ExprId, right: ExprId) -> Option<bool> {
        // An address outside its object may happen to be that of something else.
        let [left, right] = [left, right].map(|pointer| match self.program.exprs[pointer].kind {
            ExprKind::Null | ExprKind::Function(_) => Some(Err(pointer)),
            _ => {
                let (object, offset, size) = self.address(pointer)?;
                (u64::try_from(offset).ok()? < size).then_some(Ok((object, offset)))
            }
        });
        Some(left? == right?)
    }

    fn pointer_fact(&mut self, kind: &ExprKind) -> Option<bool> {
        use PointerFact::*;
        match *kind {
            ExprKind::Points(fact, pointer) => match (fact, &self.program.exprs[pointer].kind) {
                (NotNull, ExprKind::Null) => Some(false),
                (NotDangling | Freeable, ExprKind::Null) | (NotNull, ExprKind::Function(_)) => {
                    Some(true)
                }
                _ => {
                    let (object, ..) = self.address(pointer)?;
                    match fact {
                        NotNull | NotDangling => Some(true),
                        Writable => self.is_read_only(object).map(|it| !it),
                        Freeable => Some(false),
                    }
                }
            },
            ExprKind::InBounds { address, length } => {
                let ((_, offset, size), length) = (self.address(address)?, self.int(length)?);
                Some(offset >= 0 && length + offset <= size.into())
            }
            ExprKind::Loadable(address, _) => {
                let (object, ..) = self.address(address)?;
                self.is_read_only(object)?.then_some(true)
            }
            _ => None,
        }
    }
}
