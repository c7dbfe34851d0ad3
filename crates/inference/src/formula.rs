//! Conditions on sums, with negation pushed inwards.

use crate::sum::{AtomId, Sum};

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Formula {
    /// The sum is at most 0.
    AtMost(Sum),
    Zero(Sum),
    NonZero(Sum),
    All(Vec<Formula>),
    Any(Vec<Formula>),
}

impl From<bool> for Formula {
    fn from(truth: bool) -> Self {
        if truth { Self::TRUE } else { Self::FALSE }
    }
}

fn common_factor(sum: &Sum) -> i128 {
    let gcd = |mut a: i128, mut b: i128| {
        while b != 0 {
            (a, b) = (b, a % b);
        }
        a.abs()
    };
    sum.summands.iter().fold(0, |divisor, it| gcd(divisor, it.1))
}

impl Formula {
    pub const TRUE: Self = Self::All(Vec::new());
    pub const FALSE: Self = Self::Any(Vec::new());

    pub fn at_most(left: &Sum, right: &Sum) -> Self {
        let room = right - left;
        match common_factor(&room) {
            0 => (room.constant >= 0).into(),
            divisor => Self::AtMost(room.split(divisor).0.times(-1)),
        }
    }

    pub fn less(left: &Sum, right: &Sum) -> Self {
        Self::at_most(&left.shifted(1), right)
    }

    pub fn equal(left: &Sum, right: &Sum) -> Self {
        let difference = left - right;
        match common_factor(&difference) {
            0 => (difference.constant == 0).into(),
            divisor if difference.constant % divisor != 0 => Self::FALSE,
            divisor => {
                Self::Zero(difference.split(divisor).0.times(difference.summands[0].1.signum()))
            }
        }
    }

    pub fn within(value: &Sum, (least, greatest): (i128, i128)) -> Self {
        Self::all([Self::at_most(&least.into(), value), Self::at_most(value, &greatest.into())])
    }

    pub fn all(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::conjoin(parts.into_iter().collect())
    }

    fn conjoin(parts: Vec<Self>) -> Self {
        let mut all = Vec::new();
        for part in parts.into_iter().flat_map(Self::conjuncts) {
            if part == Self::FALSE || all.contains(&part.not()) {
                return Self::FALSE;
            }
            if !all.contains(&part) {
                all.push(part);
            }
        }
        if all.len() == 1 { all.remove(0) } else { Self::All(all) }
    }

    pub fn any(parts: impl IntoIterator<Item = Self>) -> Self {
        Self::all(parts.into_iter().map(|part| part.not())).not()
    }

    pub fn conjuncts(self) -> Vec<Self> {
        match self {
            Self::All(parts) => parts,
            other => vec![other],
        }
    }

    pub fn not(&self) -> Self {
        match self {
            Self::AtMost(sum) => Self::AtMost(sum.times(-1).shifted(1)),
            Self::Zero(sum) => Self::NonZero(sum.clone()),
            Self::NonZero(sum) => Self::Zero(sum.clone()),
            Self::All(parts) => Self::Any(parts.iter().map(Self::not).collect()),
            Self::Any(parts) => Self::All(parts.iter().map(Self::not).collect()),
        }
    }

    /// As [`Sum::with`].
    pub fn with(&self, values: &[(AtomId, Sum)]) -> Self {
        let zero = &Sum::default();
        match self {
            Self::AtMost(sum) => Self::at_most(&sum.with(values), zero),
            Self::Zero(sum) => Self::equal(&sum.with(values), zero),
            Self::NonZero(sum) => Self::equal(&sum.with(values), zero).not(),
            Self::All(parts) => Self::conjoin(parts.iter().map(|it| it.with(values)).collect()),
            Self::Any(_) => self.not().with(values).not(),
        }
    }

    pub fn sums(&self) -> Vec<&Sum> {
        match self {
            Self::AtMost(sum) | Self::Zero(sum) | Self::NonZero(sum) => vec![sum],
            Self::All(parts) | Self::Any(parts) => parts.iter().flat_map(Self::sums).collect(),
        }
    }

    pub fn atoms(&self) -> Vec<AtomId> {
        self.sums().into_iter().flat_map(|sum| &sum.summands).map(|it| it.0).collect()
    }
}

/// The conditions of one path that takes the place of two, if they differ only at one fork.
pub fn rejoin(first: &[Formula], second: &[Formula]) -> Option<Vec<Formula>> {
    let mut differences = (0..first.len()).filter(|&at| second.get(at) != Some(&first[at]));
    let (fork, mut joined) = (differences.next(), first.to_vec());
    if first.len() != second.len() || differences.next().is_some() {
        return None;
    }
    fork.is_none_or(|at| joined.remove(at).not() == second[at]).then_some(joined)
}

/// Joins paths for as long as any two can be. Together they stand for the same executions.
pub fn rejoin_all(paths: Vec<Vec<Formula>>) -> Vec<Vec<Formula>> {
    let mut joined: Vec<Vec<Formula>> = Vec::new();
    for mut path in paths {
        while let Some((at, both)) =
            (0..joined.len()).rev().find_map(|at| Some((at, rejoin(&joined[at], &path)?)))
        {
            joined.remove(at);
            path = both;
        }
        joined.push(path);
    }
    joined
}
