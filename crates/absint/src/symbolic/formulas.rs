//! Formulas over mathematical integers, and the solver that is asked about them.

use std::ops::Index;

use invar_base::{IndexVec, Int};
use invar_domains::{Constraint, Dimension, Interval, Lattice};
use invar_ir::{BinaryOp, Scalar, arithmetic};

invar_base::index_types! {
    /// A formula's operands have smaller ids than it has.
    pub struct FormulaId;
}

/// An integer, or a condition. No place takes both.
#[derive(Clone, Debug, PartialEq)]
pub enum Formula {
    /// Any one integer in its range. A constant has a range of one value.
    Unknown,
    /// The exact result. Where there is none, the value does not matter.
    Binary(BinaryOp, FormulaId, FormulaId),
    Wrap(Scalar, FormulaId),
    /// The operand. Where that is outside this formula's range, the value does not matter.
    Clamp(FormulaId),
    /// The second if the first holds, and else the third.
    Choice(FormulaId, FormulaId, FormulaId),

    Within(FormulaId, Interval),
    Not(FormulaId),
    All(Vec<FormulaId>),
}

impl Formula {
    pub fn operands(&self) -> Vec<FormulaId> {
        match *self {
            Self::Unknown => Vec::new(),
            Self::Wrap(_, a) | Self::Clamp(a) | Self::Within(a, _) | Self::Not(a) => vec![a],
            Self::Binary(_, a, b) => vec![a, b],
            Self::Choice(a, b, c) => vec![a, b, c],
            Self::All(ref parts) => parts.clone(),
        }
    }
}

/// An arena, in which each integer has a range that it lies in wherever its value matters.
#[derive(Clone, Debug, Default)]
pub struct Formulas(IndexVec<FormulaId, (Formula, Interval)>);

impl Index<FormulaId> for Formulas {
    type Output = Formula;

    fn index(&self, id: FormulaId) -> &Formula {
        &self.0[id].0
    }
}

impl Formulas {
    pub fn count(&self) -> usize {
        self.0.len()
    }

    pub fn range(&self, id: FormulaId) -> Interval {
        self.0[id].1
    }

    fn integer(&mut self, formula: Formula, range: Interval) -> FormulaId {
        self.0.push((if range.as_point().is_some() { Formula::Unknown } else { formula }, range))
    }

    fn condition(&mut self, formula: Formula) -> FormulaId {
        self.0.push((formula, Interval::new(0, 1)))
    }

    pub fn unknown(&mut self, range: Interval) -> FormulaId {
        self.integer(Formula::Unknown, range)
    }

    pub fn constant(&mut self, value: i128) -> FormulaId {
        self.unknown(Interval::point(value))
    }

    pub fn binary(&mut self, op: BinaryOp, a: FormulaId, b: FormulaId) -> FormulaId {
        let range = self.range(a).binary(op, self.range(b));
        let is_bit = |id| self.range(id) == Interval::new(0, 1);
        // A solver does better with a choice than with a product or a quotient.
        let (test, arms) = match op {
            BinaryOp::ShiftRight if range == Interval::new(-1, 0) => {
                ((a, Interval::at_most(-1)), [self.constant(-1), self.constant(0)])
            }
            BinaryOp::Multiply if is_bit(a) => ((a, Interval::ZERO), [self.constant(0), b]),
            BinaryOp::And if is_bit(a) && is_bit(b) => ((a, Interval::ZERO), [self.constant(0), b]),
            BinaryOp::Or if is_bit(a) && is_bit(b) => ((a, Interval::ZERO), [b, self.constant(1)]),
            _ => return self.integer(Formula::Binary(op, a, b), range),
        };
        let test = self.within(test.0, test.1);
        self.choice(test, arms[0], arms[1])
    }

    pub fn wrap(&mut self, ty: Scalar, a: FormulaId) -> FormulaId {
        match self.range(a).fits(ty) {
            true => a,
            false => self.integer(Formula::Wrap(ty, a), self.range(a).wrap(ty)),
        }
    }

    /// The caller must see to it that the value matters only where it lies in `range`.
    pub fn clamp(&mut self, a: FormulaId, range: Interval) -> FormulaId {
        self.integer(Formula::Clamp(a), self.range(a).clamp(range))
    }

    pub fn choice(&mut self, test: FormulaId, then: FormulaId, otherwise: FormulaId) -> FormulaId {
        let range = self.range(then).join(&self.range(otherwise));
        self.integer(Formula::Choice(test, then, otherwise), range)
    }

    pub fn within(&mut self, a: FormulaId, range: Interval) -> FormulaId {
        self.condition(Formula::Within(a, range))
    }

    pub fn negation(&mut self, condition: FormulaId) -> FormulaId {
        self.condition(Formula::Not(condition))
    }

    pub fn all(&mut self, conditions: Vec<FormulaId>) -> FormulaId {
        self.condition(Formula::All(conditions))
    }

    pub fn any(&mut self, conditions: Vec<FormulaId>) -> FormulaId {
        let negations = conditions.into_iter().map(|condition| self.negation(condition)).collect();
        let none = self.all(negations);
        self.negation(none)
    }

    /// What a domain's constraint says of the formulas that its dimensions stand for.
    pub fn constraint(
        &mut self,
        constraint: &Constraint,
        value: &mut dyn FnMut(&mut Self, Dimension) -> FormulaId,
    ) -> FormulaId {
        match *constraint {
            Constraint::Linear(ref form, range) => {
                let mut sum = None;
                for &(dimension, coefficient) in form.summands() {
                    let (value, factor) =
                        (value(self, dimension), self.constant(coefficient.into()));
                    let product = self.binary(BinaryOp::Multiply, value, factor);
                    sum = Some(sum.map_or(product, |sum| self.binary(BinaryOp::Add, sum, product)));
                }
                let sum = sum.unwrap_or_else(|| self.constant(0));
                self.within(sum, range)
            }
            Constraint::Congruent(dimension, modulus, remainder) => {
                let (value, remainder) = (value(self, dimension), self.constant(remainder));
                let (past, modulus) =
                    (self.binary(BinaryOp::Subtract, value, remainder), self.constant(modulus));
                let rest = self.binary(BinaryOp::Remainder, past, modulus);
                self.within(rest, Interval::ZERO)
            }
            Constraint::Among(dimension, ref pieces) => {
                let value = value(self, dimension);
                let cases = pieces.iter().map(|&piece| self.within(value, piece)).collect();
                self.any(cases)
            }
        }
    }

    /// The value of every formula, with 1 for true, when each unknown is chosen from its range.
    /// `None` stands for a value that is undefined or does not fit.
    pub fn evaluate(
        &self,
        choose: &mut dyn FnMut(FormulaId, Interval) -> i128,
    ) -> IndexVec<FormulaId, Option<i128>> {
        let mut values: IndexVec<FormulaId, Option<i128>> = IndexVec::new();
        for (id, (formula, range)) in self.0.iter_enumerated() {
            let small = |value: Int| i128::try_from(value).ok();
            let value = || match *formula {
                Formula::Unknown => Some(range.as_point().unwrap_or_else(|| choose(id, *range))),
                Formula::Binary(op, a, b) => {
                    small(arithmetic::exact(op, &values[a]?.into(), &values[b]?.into())?)
                }
                Formula::Wrap(ty, a) => small(ty.wrap(values[a]?.into())),
                Formula::Clamp(a) => values[a].filter(|&value| range.contains(value)),
                Formula::Choice(test, a, b) => values[if values[test]? == 1 { a } else { b }],
                Formula::Within(a, range) => Some(range.contains(values[a]?).into()),
                Formula::Not(a) => Some(1 - values[a]?),
                Formula::All(ref parts) if parts.iter().any(|&it| values[it] == Some(0)) => Some(0),
                Formula::All(ref parts) => {
                    parts.iter().all(|&it| values[it].is_some()).then_some(1)
                }
            };
            let value = { value }();
            values.push(value);
        }
        values
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Reply {
    /// There is certainly no model.
    Impossible,
    /// The values that were asked for, in a model. It may be a model of a weaker formula only.
    Model(Vec<i128>),
    /// The fuel is spent. The same question again resumes.
    Unfinished,
    Unknown,
}

/// A solver that holds one condition, its premise, to be true. Every question must come with the
/// same arena, which may have grown.
pub trait Oracle {
    /// Whether `condition` can hold too, and the fuel that it took to say: about `fuel` at most.
    fn ask(
        &mut self,
        formulas: &Formulas,
        condition: Option<FormulaId>,
        wanted: &[FormulaId],
        fuel: u64,
    ) -> (Reply, u64);
}

/// Makes an oracle for a premise.
pub type NewOracle = fn(FormulaId) -> Box<dyn Oracle>;
