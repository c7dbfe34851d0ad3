//! The expressions that numeric domains work on: exact integer arithmetic over dimensions, in
//! which wrapping is an operation of its own and appears only where it may happen.

use std::rc::Rc;

use invar_ir::{BinaryOp, Scalar, arithmetic};

use crate::{Interval, gcd};

/// An integer that a domain tracks. What it stands for is up to the domain's user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Dimension(pub u64);

/// Sorts dimensions, and leaves each once.
pub(crate) fn distinct(mut dimensions: Vec<Dimension>) -> Vec<Dimension> {
    dimensions.sort_unstable();
    dimensions.dedup();
    dimensions
}

/// An expression with bounds on it and on all its parts, which hold in the state that it was built
/// for. They are the forward pass of the HC4 algorithm, done once for all domains.
#[derive(Clone, Debug)]
pub struct Term {
    pub range: Interval,
    pub form: Form,
}

#[derive(Clone, Debug)]
pub enum Form {
    /// Any value in the range.
    Opaque,
    Dimension(Dimension),
    Binary(BinaryOp, Rc<(Term, Term)>),
    Wrap(Scalar, Rc<Term>),
}

impl From<Interval> for Term {
    fn from(range: Interval) -> Self {
        Self { range, form: Form::Opaque }
    }
}

impl Term {
    pub fn constant(value: i128) -> Self {
        Interval::point(value).into()
    }

    pub fn dimension(dimension: Dimension, range: Interval) -> Self {
        Self { range, form: Form::Dimension(dimension) }
    }

    pub fn is_opaque(&self) -> bool {
        matches!(self.form, Form::Opaque)
    }

    pub fn binary(self, op: BinaryOp, other: Self) -> Self {
        let range = self.range.binary(op, other.range);
        match (op, other.range.as_point().filter(|_| other.is_opaque())) {
            _ if self.is_opaque() && other.is_opaque() => range.into(),
            (BinaryOp::Add | BinaryOp::Subtract, Some(0)) | (BinaryOp::Multiply, Some(1)) => self,
            (BinaryOp::ShiftLeft, Some(bits @ 0..64)) => self.times(1 << bits),
            _ => Self { range, form: Form::Binary(op, Rc::new((self, other))) },
        }
    }

    pub fn plus(&self, other: &Self) -> Self {
        self.clone().binary(BinaryOp::Add, other.clone())
    }

    pub fn minus(&self, other: &Self) -> Self {
        self.clone().binary(BinaryOp::Subtract, other.clone())
    }

    pub fn times(self, factor: i128) -> Self {
        self.binary(BinaryOp::Multiply, Self::constant(factor))
    }

    /// The same term, known to lie in `range` wherever it is used.
    pub fn within(self, range: Interval) -> Self {
        Self { range: self.range.clamp(range), ..self }
    }

    pub fn wrap(self, ty: Scalar) -> Self {
        match self.range.wrapping_shift(ty) {
            Some(shift) => self.binary(BinaryOp::Add, Self::constant(shift)),
            None => match self.wrap_constant(ty) {
                Some(range) => range.into(),
                None => Self { range: Interval::of_type(ty), form: Form::Wrap(ty, Rc::new(self)) },
            },
        }
    }

    /// The product of two 64-bit constants may be too large for an interval to hold exactly.
    fn wrap_constant(&self, ty: Scalar) -> Option<Interval> {
        let exact = match (&self.form, self.range.as_point()) {
            (_, Some(value)) => value.into(),
            (Form::Binary(op, operands), _) => {
                let (left, right) = (operands.0.range.as_point()?, operands.1.range.as_point()?);
                arithmetic::exact(*op, &left.into(), &right.into())?
            }
            _ => return None,
        };
        Some(Interval::of_int(&ty.wrap(exact)))
    }

    /// How many nodes it has.
    pub(crate) fn size(&self) -> usize {
        match &self.form {
            Form::Opaque | Form::Dimension(_) => 1,
            Form::Wrap(_, inner) => 1 + inner.size(),
            Form::Binary(_, operands) => 1 + operands.0.size() + operands.1.size(),
        }
    }

    /// Adds the dimensions that it mentions.
    pub(crate) fn collect_dimensions(&self, found: &mut Vec<Dimension>) {
        match &self.form {
            Form::Opaque => {}
            Form::Dimension(dimension) => found.push(*dimension),
            Form::Wrap(_, inner) => inner.collect_dimensions(found),
            Form::Binary(_, operands) => {
                operands.0.collect_dimensions(found);
                operands.1.collect_dimensions(found);
            }
        }
    }

    /// A number that divides every value; 0 if that is the only value.
    pub fn factor(&self) -> u128 {
        match (&self.form, self.range.as_point()) {
            (_, Some(value)) => value.unsigned_abs(),
            (Form::Binary(BinaryOp::Multiply, operands), _) => {
                operands.0.factor().checked_mul(operands.1.factor()).unwrap_or(1)
            }
            (Form::Binary(BinaryOp::Add | BinaryOp::Subtract, operands), _) => {
                gcd(operands.0.factor(), operands.1.factor())
            }
            _ => 1,
        }
    }
}
