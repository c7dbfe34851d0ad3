//! The values of constant expressions, wherever C needs one before the program runs.
//!
//! Like gcc, it folds more than the standard asks for, and lets an operation that overflows wrap.

use std::cmp::Ordering;

use invar_base::Int;
use invar_ir::{BinaryOp, Scalar, Span, arithmetic};

use crate::module::{Constant, External, Module, Piece};
use crate::tree::{Term, TermKind};
use crate::types::Type;

pub struct Evaluator<'m, 'a> {
    module: &'m Module<'a>,
    /// A static initialiser may read `const` objects.
    reads_objects: bool,
    /// An operation overflowed, so at run time a check would fail.
    pub has_wrapped: bool,
    /// The first operation, other than a shift, whose signed result did not fit, and its type.
    pub overflow: Option<(Span, Type)>,
}

impl<'a> Module<'a> {
    pub fn evaluator(&self, reads_objects: bool) -> Evaluator<'_, 'a> {
        Evaluator { module: self, reads_objects, has_wrapped: false, overflow: None }
    }

    pub fn integer_constant(&self, term: &Term) -> Option<Int> {
        self.evaluator(false).integer(term).filter(|_| self.types.is_integer(term.ty))
    }
}

impl Evaluator<'_, '_> {
    pub fn value(&mut self, term: &Term) -> Option<Constant> {
        let ty = self.module.types.scalar(term.ty)?;
        let of_truth = |truth: bool| Some(Constant::Int(u8::from(truth).into()));
        match &term.kind {
            TermKind::Int(value) => Some(Constant::Int(value.clone())),
            TermKind::Float(bits) => Some(Constant::Float(*bits)),
            TermKind::Address(place) => self.address(place),
            TermKind::Convert(operand) if self.module.types.is_bool(term.ty) => {
                of_truth(self.truth(operand)?)
            }
            TermKind::Convert(operand) => self.convert(operand, ty),
            TermKind::Unary { op, operand, .. } => match (self.value(operand)?, ty) {
                (Constant::Int(value), _) => {
                    Some(self.fit(term, ty, arithmetic::exact_unary(*op, &value)))
                }
                (Constant::Float(bits), Scalar::Float(format)) => {
                    Some(Constant::Float(format.negate(bits)))
                }
                _ => None,
            },
            TermKind::Binary { op, left, right, .. } => self.binary(term, *op, left, right, ty),
            TermKind::Compare { comparison, is_mirrored, left, right } => {
                let order = self.order(left, right)?;
                of_truth(comparison.holds(if *is_mirrored {
                    order.map(|it| it.reverse())
                } else {
                    order
                }))
            }
            TermKind::Offset { pointer, index, is_backward } => {
                let bytes = self.integer(index)? * self.stride(pointer.ty)?;
                let pointer = self.value(pointer)?;
                self.moved(pointer, if *is_backward { -bytes } else { bytes })
            }
            TermKind::Distance(to, from) => {
                let stride = self.stride(to.ty)?.max(1);
                let bytes = difference(self.value(to)?, self.value(from)?)?;
                Some(Constant::Int(ty.wrap(bytes) / stride))
            }
            TermKind::Not(operand) => of_truth(!self.truth(operand)?),
            TermKind::Logical { is_and, operands } => {
                for operand in operands {
                    if self.truth(operand)? != *is_and {
                        return of_truth(!is_and);
                    }
                }
                of_truth(*is_and)
            }
            TermKind::Conditional(parts) => {
                let chosen = if self.truth(&parts[0])? { 1 } else { 2 };
                self.value(&parts[chosen])
            }
            _ if self.reads_objects && term.is_lvalue() => self.read(term, ty),
            _ => None,
        }
    }

    pub fn integer(&mut self, term: &Term) -> Option<Int> {
        if let Constant::Int(value) = self.value(term)? { Some(value) } else { None }
    }

    pub fn truth(&mut self, term: &Term) -> Option<bool> {
        Some(match (self.value(term)?, self.module.types.scalar(term.ty)?) {
            (Constant::Int(value), _) => !value.is_zero(),
            (Constant::Float(bits), Scalar::Float(format)) => {
                format.compare(bits, 0) != Some(Ordering::Equal)
            }
            _ => true,
        })
    }

    pub fn address(&mut self, place: &Term) -> Option<Constant> {
        match &place.kind {
            TermKind::Global(id) => Some(Constant::Address(External::Global(*id), Int::ZERO)),
            TermKind::Routine(id) => Some(Constant::Address(External::Routine(*id), Int::ZERO)),
            TermKind::Dereference(pointer) => self.value(pointer),
            TermKind::Member { record, offset, first_bit: None } => {
                let start = self.address(record)?;
                self.moved(start, (*offset).into())
            }
            TermKind::Index { array, index } => {
                let bytes = self.integer(index)? * self.module.types.size(place.ty)?;
                let start = self.address(array)?;
                self.moved(start, bytes)
            }
            _ => None,
        }
    }

    fn address_bits(&self) -> u8 {
        8 * self.module.types.model.pointer_bytes()
    }

    fn moved(&self, pointer: Constant, bytes: Int) -> Option<Constant> {
        let bits = self.address_bits();
        match pointer {
            Constant::Int(value) => Some(Constant::Int(Scalar::unsigned(bits).wrap(value + bytes))),
            Constant::Address(base, offset) => {
                Some(Constant::Address(base, Scalar::signed(bits).wrap(offset + bytes)))
            }
            Constant::Float(_) => None,
        }
    }

    fn stride(&self, pointer: Type) -> Option<u64> {
        let (lengths, size) = self.module.types.size_factors(self.module.types.pointee(pointer)?);
        lengths.is_empty().then_some(size)
    }

    fn fit(&mut self, term: &Term, ty: Scalar, exact: Int) -> Constant {
        if matches!(ty, Scalar::Int { signed: true, .. }) && !arithmetic::fits(ty, &exact) {
            self.has_wrapped = true;
            if !matches!(term.kind, TermKind::Binary { op: BinaryOp::ShiftLeft, .. }) {
                self.overflow.get_or_insert((term.span, term.ty));
            }
        }
        Constant::Int(ty.wrap(exact))
    }

    fn convert(&mut self, operand: &Term, to: Scalar) -> Option<Constant> {
        let types = &self.module.types;
        let from = types.scalar(operand.ty)?;
        let bits = self.address_bits();
        Some(match (self.value(operand)?, from, to) {
            (Constant::Int(value), _, Scalar::Float(format)) => {
                Constant::Float(format.from_int(&value))
            }
            (Constant::Int(value), _, Scalar::Pointer) => {
                Constant::Int(Scalar::unsigned(bits).wrap(value))
            }
            (Constant::Int(value), Scalar::Pointer, _) if to.bytes(types.model) > bits / 8 => {
                Constant::Int(to.wrap(Scalar::signed(bits).wrap(value)))
            }
            (Constant::Int(value), ..) => Constant::Int(to.wrap(value)),
            (Constant::Float(value), Scalar::Float(from), Scalar::Float(to)) => {
                Constant::Float(from.convert(value, to))
            }
            (Constant::Float(value), Scalar::Float(from), _) => {
                let exact = from.to_int(value)?;
                self.has_wrapped |= !arithmetic::fits(to, &exact);
                Constant::Int(match to.range() {
                    Some((least, greatest)) => exact.clamp(least, greatest),
                    None => exact,
                })
            }
            (_, _, Scalar::Float(_)) => return None,
            (address, ..) => (to.bytes(types.model) == bits / 8).then_some(address)?,
        })
    }

    fn binary(
        &mut self,
        term: &Term,
        op: BinaryOp,
        left: &Term,
        right: &Term,
        ty: Scalar,
    ) -> Option<Constant> {
        match (op, self.value(left)?, self.value(right)?) {
            (_, Constant::Float(left), Constant::Float(right)) => {
                let Scalar::Float(format) = ty else { return None };
                Some(Constant::Float(format.binary(op, left, right)))
            }
            (_, Constant::Int(left), Constant::Int(right)) => {
                if let (BinaryOp::ShiftLeft | BinaryOp::ShiftRight, Scalar::Int { bits, .. }) =
                    (op, ty)
                {
                    self.has_wrapped |= right >= bits.into();
                }
                self.has_wrapped |= op == BinaryOp::ShiftLeft && left < Int::ZERO;
                if op == BinaryOp::Remainder {
                    self.fit(term, ty, arithmetic::exact(BinaryOp::Divide, &left, &right)?);
                }
                Some(self.fit(term, ty, arithmetic::exact(op, &left, &right)?))
            }
            (BinaryOp::Add, Constant::Int(bytes), address)
            | (BinaryOp::Add, address, Constant::Int(bytes)) => self.moved(address, bytes),
            (BinaryOp::Subtract, address, Constant::Int(bytes)) => self.moved(address, -bytes),
            (BinaryOp::Subtract, to, from) => Some(Constant::Int(ty.wrap(difference(to, from)?))),
            _ => None,
        }
    }

    /// The inner `None` is the order of a NaN.
    fn order(&mut self, left: &Term, right: &Term) -> Option<Option<Ordering>> {
        match (self.value(left)?, self.value(right)?) {
            (Constant::Float(first), Constant::Float(second)) => {
                let Scalar::Float(format) = self.module.types.scalar(left.ty)? else { return None };
                Some(format.compare(first, second))
            }
            (Constant::Address(..), Constant::Int(null)) if null.is_zero() => {
                Some(Some(Ordering::Greater))
            }
            (Constant::Int(null), Constant::Address(..)) if null.is_zero() => {
                Some(Some(Ordering::Less))
            }
            (first, second) => Some(Some(difference(first, second)?.cmp(&Int::ZERO))),
        }
    }

    fn read(&mut self, place: &Term, ty: Scalar) -> Option<Constant> {
        let Constant::Address(External::Global(id), offset) = self.address(place)? else {
            return None;
        };
        let offset = u64::try_from(offset).ok().filter(|_| self.module.is_read_only(id))?;
        let image = self.module.globals[id].initial.as_ref()?;
        image.pieces.iter().rev().find_map(|(start, piece)| match piece {
            Piece::Value(access, value) => {
                (*start == offset && access.ty == ty && access.first_bit.is_none())
                    .then(|| value.clone())
            }
            Piece::Bytes(bytes) => {
                let byte = bytes.get(usize::try_from(offset.checked_sub(*start)?).ok()?)?;
                matches!(ty, Scalar::Int { bits: 8, .. })
                    .then(|| Constant::Int(ty.wrap((*byte).into())))
            }
        })
    }
}

fn difference(to: Constant, from: Constant) -> Option<Int> {
    match (to, from) {
        (Constant::Int(to), Constant::Int(from)) => Some(to - from),
        (Constant::Address(base, to), Constant::Address(other, from)) if base == other => {
            Some(to - from)
        }
        _ => None,
    }
}
