//! Inputs that stand for a set of values, so that one run does the work of many.
//!
//! An unknown can be copied, have a constant added, be converted and be compared. The result is
//! used only if it is right for every value in the set. Otherwise evaluation asks for a [`Split`],
//! and the enumeration, or the quantifier that made it, goes on with each part of the set in turn.

use std::rc::Rc;

use invar_base::Int;
use invar_base::int_ops::BitTest;
use invar_ir::{BinaryOp, Comparison, Scalar};

use super::{Evaluated, Evaluator, Need};
use crate::value::{UnknownId, Value, wrap};

/// A set that ends at plus or minus two to this power has no end: that is far beyond any bound
/// that it is split at, and it is far too large to be tried value by value.
const ENDLESS_BITS: usize = 256;
/// The largest constant that an unknown is added to or compared with.
const MAX_CONSTANT_BITS: usize = 160;

/// A non-empty set of integers, as sorted, disjoint ranges.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Choices(Vec<(Int, Int)>);

#[derive(Debug)]
pub(crate) struct Split {
    pub unknown: UnknownId,
    /// The values in this range are to be parted from the rest. `None` asks for each by itself.
    pub range: Option<(Int, Int)>,
}

impl Split {
    pub(super) fn each(unknown: UnknownId) -> Need {
        Need::Split(Box::new(Self { unknown, range: None }))
    }
}

fn endless() -> Int {
    Int::ONE << ENDLESS_BITS
}

impl Choices {
    pub fn new(range: Option<(Int, Int)>) -> Self {
        Self(vec![range.unwrap_or_else(|| (-endless(), endless()))])
    }

    /// An end that is absent is no limit.
    pub fn between([least, greatest]: [Option<Int>; 2]) -> Option<Self> {
        let is_modest = |end: &Int| end.bit_len() <= MAX_CONSTANT_BITS;
        let fits = least.iter().chain(&greatest).all(is_modest);
        fits.then(|| {
            Self(vec![(least.unwrap_or_else(|| -endless()), greatest.unwrap_or_else(endless))])
        })
    }

    pub fn ranges(&self) -> &[(Int, Int)] {
        &self.0
    }

    pub fn least(&self) -> &Int {
        &self.0[0].0
    }

    pub fn greatest(&self) -> &Int {
        &self.0[self.0.len() - 1].1
    }

    pub fn only(&self) -> Option<&Int> {
        (self.least() == self.greatest()).then(|| self.least())
    }

    /// How many values it has, or `u64::MAX` if more.
    pub fn count(&self) -> u64 {
        let sum: Int = self.0.iter().map(|(least, greatest)| greatest - least + 1).sum();
        u64::try_from(sum).unwrap_or(u64::MAX)
    }

    /// The value nearest to 0.
    pub fn simplest(&self) -> Int {
        let nearest = self.0.iter().map(|(low, high)| Int::ZERO.clamp(low.clone(), high.clone()));
        let size = |value: &Int| if *value < Int::ZERO { 1 - 2 * value } else { 2 * value };
        nearest.min_by_key(size).unwrap_or_default()
    }

    /// The values inside a range, and those outside it.
    pub fn part(&self, least: &Int, greatest: &Int) -> [Option<Self>; 2] {
        let (mut inside, mut outside) = (Vec::new(), Vec::new());
        for (low, high) in &self.0 {
            if low < least {
                outside.push((low.clone(), high.clone().min(least - 1)));
            }
            if low.max(least) <= high.min(greatest) {
                inside.push((low.max(least).clone(), high.min(greatest).clone()));
            }
            if high > greatest {
                outside.push((low.clone().max(greatest + 1), high.clone()));
            }
        }
        [inside, outside].map(|ranges| (!ranges.is_empty()).then_some(Self(ranges)))
    }
}

impl Evaluator<'_> {
    fn choices(&self, unknown: UnknownId) -> Rc<Choices> {
        self.bound_choices(unknown).unwrap_or_else(|| self.machine.state.unknowns[&unknown].clone())
    }

    /// The value as a number, if it is an unknown with one choice left.
    pub fn settled(&self, value: Value) -> Value {
        match &value {
            Value::Unknown(unknown, offset) => match self.choices(*unknown).only() {
                Some(only) => Value::Int(only + offset),
                None => value,
            },
            _ => value,
        }
    }

    /// Whether an integer is in a range, which must not be empty.
    pub fn is_between(&self, value: Value, least: &Int, greatest: &Int) -> Evaluated<bool> {
        let Value::Unknown(unknown, offset) = value else {
            return self.number(value).map(|number| *least <= number && number <= *greatest);
        };
        self.is_chosen_between(unknown, least - &offset, greatest - &offset)
    }

    fn is_chosen_between(&self, unknown: UnknownId, least: Int, greatest: Int) -> Evaluated<bool> {
        let choices = self.choices(unknown);
        self.work.set(self.work.get() + choices.0.len() as u64);
        if least <= *choices.least() && *choices.greatest() <= greatest {
            Ok(true)
        } else if choices.0.iter().all(|(low, high)| *high < least || *low > greatest) {
            Ok(false)
        } else {
            Err(Need::Split(Box::new(Split { unknown, range: Some((least, greatest)) })))
        }
    }

    /// The exact result of an operation on an unknown, if that only adds a constant to it.
    pub(super) fn shifted(
        &self,
        op: BinaryOp,
        left: Value,
        right: Value,
    ) -> Evaluated<(UnknownId, Int)> {
        match (op, &left, &right) {
            (BinaryOp::Add, Value::Unknown(unknown, offset), Value::Int(constant))
            | (BinaryOp::Add, Value::Int(constant), Value::Unknown(unknown, offset))
                if constant.bit_len() <= MAX_CONSTANT_BITS =>
            {
                Ok((*unknown, offset + constant))
            }
            (BinaryOp::Subtract, Value::Unknown(unknown, offset), Value::Int(constant))
                if constant.bit_len() <= MAX_CONSTANT_BITS =>
            {
                Ok((*unknown, offset - constant))
            }
            _ => Err(self.each_of_fewer(&left, &right)),
        }
    }

    /// Asks for each value of the operand that has fewer. One at least is an unknown.
    fn each_of_fewer(&self, left: &Value, right: &Value) -> Need {
        let unknowns = [left, right].into_iter().filter_map(|value| match value {
            Value::Unknown(unknown, _) => Some(*unknown),
            _ => None,
        });
        let fewer = unknowns.min_by_key(|&unknown| self.choices(unknown).count());
        fewer.map_or(Need::Beyond(crate::machine::Limit::Undefined), Split::each)
    }

    /// Wraps a sum to a type. All its values must wrap by the same amount.
    pub(super) fn wrap_unknown(
        &self,
        ty: Scalar,
        unknown: UnknownId,
        offset: Int,
    ) -> Evaluated<Value> {
        let Some((least, greatest)) = ty.range() else {
            return Ok(Value::Unknown(unknown, offset));
        };
        let choices = self.choices(unknown);
        if choices.greatest() - choices.least() > (&greatest - &least) * 4 {
            return Err(Split::each(unknown));
        }
        let offset = wrap(ty, choices.least() + offset) - choices.least();
        self.is_chosen_between(unknown, least - &offset, greatest - &offset)?;
        Ok(Value::Unknown(unknown, offset))
    }

    pub(super) fn compare_unknown(
        &self,
        op: Comparison,
        left: Value,
        right: Value,
    ) -> Evaluated<bool> {
        let is_modest = |constant: &Int| constant.bit_len() <= MAX_CONSTANT_BITS;
        let (unknown, bound, is_left) = match (&left, &right) {
            (Value::Unknown(unknown, offset), Value::Int(constant)) if is_modest(constant) => {
                (*unknown, constant - offset, true)
            }
            (Value::Int(constant), Value::Unknown(unknown, offset)) if is_modest(constant) => {
                (*unknown, constant - offset, false)
            }
            (Value::Unknown(a, a_offset), Value::Unknown(b, b_offset)) => {
                let (first, second) = (self.choices(*a), self.choices(*b));
                let order = if a == b {
                    a_offset.cmp(b_offset)
                } else if first.greatest() + a_offset < second.least() + b_offset {
                    std::cmp::Ordering::Less
                } else if first.least() + a_offset > second.greatest() + b_offset {
                    std::cmp::Ordering::Greater
                } else {
                    return Err(self.each_of_fewer(&left, &right));
                };
                return Ok(op.holds(Some(order)));
            }
            _ => return Err(self.each_of_fewer(&left, &right)),
        };
        let (least, greatest) = match (op, is_left) {
            (Comparison::Equal | Comparison::NotEqual, _) => (bound.clone(), bound),
            (Comparison::Less, true) => (-endless(), bound - 1),
            (Comparison::LessOrEqual, true) => (-endless(), bound),
            (Comparison::Less, false) => (bound + 1, endless()),
            (Comparison::LessOrEqual, false) => (bound, endless()),
        };
        Ok(self.is_chosen_between(unknown, least, greatest)? != (op == Comparison::NotEqual))
    }
}
