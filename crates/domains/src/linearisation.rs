//! The linear part of a term (Miné, "Symbolic methods to enhance the precision of numerical
//! abstract domains", 2006).
//!
//! What is not linear goes into an interval beside the form. That can be done in two ways, neither
//! of which is always better, so a term has two readings: one replaces such an operation by its
//! range, and one by an operand that bounds it, as `n - 1` does `i % n`.

use invar_ir::BinaryOp;

use crate::linear::scale;
use crate::{Dimension, Form, Interval, Linear, Relation, Term};

/// Says that `denominator * term` is `form` plus some value in `rest`.
#[derive(Clone)]
pub(crate) struct Fraction {
    pub form: Linear,
    pub rest: Interval,
    pub denominator: i64,
}

#[derive(Default)]
struct Reading {
    /// Whether operations that are not linear are compared with an operand.
    compares: bool,
    /// Whether there was one that could be.
    could_compare: bool,
}

impl Fraction {
    pub fn of(term: &Term) -> Self {
        Reading::default().read(term)
    }

    /// The plain reading, and the other one if it differs.
    pub fn readings(term: &Term) -> (Self, Option<Self>) {
        let mut reading = Reading::default();
        let plain = reading.read(term);
        reading.compares = true;
        (plain, reading.could_compare.then(|| reading.read(term)))
    }

    pub fn opaque(range: Interval) -> Self {
        Self { form: Linear::default(), rest: range, denominator: 1 }
    }

    pub fn dimension(dimension: Dimension) -> Self {
        Self { form: Linear::of(dimension), rest: Interval::ZERO, denominator: 1 }
    }

    /// Bounds on the term, from bounds on the form. `None` if it has no integer value.
    pub fn conclude(&self, bounds: Interval) -> Option<Interval> {
        (bounds + self.rest).divide_exactly(self.denominator.into())
    }

    /// What it means that the term lies in `range`.
    pub fn within(self, range: Interval) -> Relation {
        (self.form, scale(range, self.denominator) - self.rest)
    }

    /// What it means that another dimension holds the term's value.
    pub fn held_by(&self, holder: Dimension) -> Option<Relation> {
        if self.form.size() == 0 || self.form.mentions(holder) {
            return None;
        }
        Some((Linear::of(holder).combine(self.denominator, &self.form, -1)?, self.rest))
    }

    /// What a relation says once `target`, which both mention, has been assigned the term.
    pub fn substitute(&self, target: Dimension, relation: &Relation) -> Option<Relation> {
        let (own, theirs) = (self.form.coefficient(target), relation.0.coefficient(target));
        let (ours, theirs) = (own.abs(), -theirs * own.signum());
        let form = relation.0.combine(ours, &self.form, theirs)?;
        let form = form.combine(1, &Linear::of(target), -theirs * self.denominator)?;
        Some((form, scale(relation.1, ours) - scale(self.rest, theirs)))
    }

    /// The same for the term plus some value in `excess`.
    pub fn plus_some(self, excess: Interval) -> Self {
        Self { rest: self.rest + scale(excess, self.denominator), ..self }
    }

    fn times(self, factor: i128) -> Option<Self> {
        let factor = i64::try_from(factor).ok()?;
        let form = self.form.combine(factor, &Linear::default(), 0)?;
        Some(Self { form, rest: scale(self.rest, factor), ..self })
    }

    fn add(self, sign: i64, other: Self) -> Option<Self> {
        let (ours, theirs) = (other.denominator, sign * self.denominator);
        Some(Self {
            form: self.form.combine(ours, &other.form, theirs)?,
            rest: scale(self.rest, ours) + scale(other.rest, theirs),
            denominator: self.denominator * ours,
        })
    }

    /// `by * quotient` is the dividend less a remainder, which has one of these signs.
    fn divided(self, by: i128, may_be_negative: bool, may_be_positive: bool) -> Option<Self> {
        let remainder = Interval::new(
            (1 - by) * i128::from(may_be_negative),
            (by - 1) * i128::from(may_be_positive),
        );
        let whole = Some(self).filter(|own| own.form.size() > 0)?.plus_some(-remainder);
        Some(Self { denominator: whole.denominator * by as i64, ..whole })
    }
}

impl Reading {
    fn read(&mut self, term: &Term) -> Fraction {
        let fraction = self.linear(term).or_else(|| self.compared(term));
        let fraction = fraction.filter(|found| found.denominator < 1 << 16);
        fraction.unwrap_or_else(|| Fraction::opaque(term.range))
    }

    fn linear(&mut self, term: &Term) -> Option<Fraction> {
        let (op, (a, b)) = match &term.form {
            Form::Dimension(dimension) => return Some(Fraction::dimension(*dimension)),
            Form::Binary(op, operands) => (op, &**operands),
            Form::Opaque | Form::Wrap(..) => return None,
        };
        match (op, b.range.as_point()) {
            (BinaryOp::Add, _) => self.read(a).add(1, self.read(b)),
            (BinaryOp::Subtract, _) => self.read(a).add(-1, self.read(b)),
            (BinaryOp::Multiply, Some(factor)) if !a.is_opaque() => self.read(a).times(factor),
            (BinaryOp::Multiply, _) => {
                a.range.as_point().and_then(|factor| self.read(b).times(factor))
            }
            (BinaryOp::Divide, Some(by @ 1..0x10000)) => {
                self.read(a).divided(by, a.range.low() < 0, a.range.high() > 0)
            }
            (BinaryOp::ShiftRight, Some(bits @ 0..16)) => {
                self.read(a).divided(1 << bits, false, true)
            }
            _ => None,
        }
    }

    fn compared(&mut self, term: &Term) -> Option<Fraction> {
        let (operand, excess) = comparison(term).filter(|found| !found.0.is_opaque())?;
        self.could_compare = true;
        self.compares.then(|| self.read(operand).plus_some(excess))
    }
}

/// An operand of an operation that is not linear, and by how much the result exceeds it.
fn comparison(term: &Term) -> Option<(&Term, Interval)> {
    let at_most = Interval::at_most(0);
    let is_from = |least: i128, operand: &Term| operand.range.low() >= least;
    let is_variable = |operand: &Term| operand.range.as_point().is_none();
    let (op, (a, b)) = match &term.form {
        Form::Binary(op, operands) => (op, &**operands),
        // Wrapping only ever lowers a number that is not below the type, and raises the others.
        Form::Wrap(ty, inner) if inner.range.is_finite() => {
            let limits = Interval::of_type(*ty);
            return match () {
                _ if is_from(limits.low(), inner) => Some((inner, at_most)),
                _ if inner.range.high() <= limits.high() => Some((inner, Interval::NATURAL)),
                _ => None,
            };
        }
        _ => return None,
    };
    match op {
        BinaryOp::Remainder if is_from(1, b) && !b.is_opaque() => Some((b, Interval::at_most(-1))),
        BinaryOp::And if is_from(0, b) && !b.is_opaque() => Some((b, at_most)),
        BinaryOp::And | BinaryOp::Remainder if is_from(0, a) && is_variable(b) => {
            Some((a, at_most))
        }
        BinaryOp::Divide | BinaryOp::ShiftRight if is_from(0, a) && is_from(0, b) => {
            Some((a, at_most))
        }
        BinaryOp::Multiply if is_variable(a) && is_variable(b) => {
            let mut orders = [(a, b), (b, a)].into_iter();
            let (own, other) = orders.find(|(own, other)| is_from(0, own) && is_from(1, other))?;
            Some((own, own.range * (other.range - Interval::point(1))))
        }
        _ => None,
    }
}
