//! The reduced product of the scalar domains (Cousot and Cousot, "Systematic design of program
//! analysis frameworks", 1979).
//!
//! Signs, constants and intervals are all unions of intervals. So a number is one union and one
//! congruence, which tighten each other, and a domain is a way to *round* those outwards to the
//! nearest set that it can express. The reduced product of several domains is the intersection of
//! their roundings. Operators work on the finest level, and what is stored is rounded.

use std::ops::BitOr;

use invar_ir::{BinaryOp, Scalar};

use super::congruences::Congruence;
use super::constants::Constant;
use super::disintervals::Disinterval;
use super::signs::Sign;
use crate::environment::{Environment, Values};
use crate::{Form, Interval, Lattice, Merge, Term};

/// A set of scalar domains.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Kinds(u8);

impl Kinds {
    pub const SIGNS: Self = Self(1);
    pub const CONSTANTS: Self = Self(2);
    /// Each of the following can express constants, and so has their bit too.
    pub const INTERVALS: Self = Self(4 | 2);
    pub const DISINTERVALS: Self = Self(8 | 4 | 2);
    pub const CONGRUENCES: Self = Self(16 | 2);

    pub fn has(self, other: Self) -> bool {
        self | other == self
    }

    /// Intervals, where nothing was chosen.
    pub fn or_intervals(self) -> Self {
        if self == Self::default() { Self::INTERVALS } else { self }
    }
}

impl BitOr for Kinds {
    type Output = Self;

    fn bitor(self, other: Self) -> Self {
        Self(self.0 | other.0)
    }
}

/// A set of integers that is not empty. It remembers the domains that it was rounded to, and is
/// merged in those.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Number {
    set: Disinterval,
    /// Never a constant: the set says that.
    congruence: Congruence,
    kinds: Kinds,
}

impl From<Interval> for Number {
    fn from(range: Interval) -> Self {
        Self { set: range.into(), congruence: Congruence::ALL, kinds: Kinds::default() }
    }
}

impl Number {
    /// The reduction: the ends of each piece move inwards, to members of the congruence.
    fn reduced(set: Disinterval, congruence: Congruence, kinds: Kinds) -> Option<Self> {
        if congruence == Congruence::ALL {
            return Some(Self { set, congruence, kinds });
        }
        let set = Disinterval::of(set.pieces().iter().filter_map(|&it| congruence.tighten(it)))?;
        let is_constant = set.hull().as_point().is_some() || congruence.modulus == 0;
        Some(Self {
            set,
            congruence: if is_constant { Congruence::ALL } else { congruence },
            kinds,
        })
    }

    /// The result of an operation. If it has none, any set will do.
    fn result(set: Disinterval, congruence: Congruence, kinds: Kinds) -> Self {
        Self::reduced(set, congruence, kinds).unwrap_or_else(|| Interval::ALL.into())
    }

    /// Contains the union of some ranges.
    pub fn among(ranges: &[Interval]) -> Self {
        Self { set: Disinterval::covering(ranges.iter().copied()), ..Interval::ALL.into() }
    }

    /// Contains the numbers that differ from `member` by a multiple of `modulus`.
    pub fn congruent(modulus: i128, member: i128) -> Self {
        let congruence = Congruence::new(modulus.unsigned_abs(), member);
        Self::result(Interval::ALL.into(), congruence, Kinds::default())
    }

    pub fn range(&self) -> Interval {
        self.set.hull()
    }

    /// In order, and apart.
    pub fn pieces(&self) -> &[Interval] {
        self.set.pieces()
    }

    /// A modulus of 2 or more and the remainder of all members, where the pieces do not say it.
    pub fn congruence(&self) -> Option<(i128, i128)> {
        let Congruence { modulus, remainder } = self.congruence;
        (modulus > 1).then_some((modulus, remainder))
    }

    pub fn contains(&self, value: i128) -> bool {
        Self::from(Interval::point(value)).is_within(self)
    }

    /// The best congruence, which a set of single points may have without being told.
    fn residues(&self) -> Congruence {
        let points = self.pieces().iter().map(|&piece| Congruence::of(piece));
        let own = points.reduce(|a, b| a.join(&b)).unwrap_or(Congruence::ALL);
        own.meet(self.congruence).unwrap_or(own)
    }

    pub fn meet(&self, other: &Self) -> Option<Self> {
        let (set, kinds) = (self.set.meet(&other.set)?, self.kinds | other.kinds);
        Self::reduced(set, self.congruence.meet(other.congruence)?, kinds)
    }

    /// Contains the exact results, wherever they are defined.
    pub fn binary(&self, op: BinaryOp, other: &Self) -> Self {
        let congruence = self.residues().binary(op, other.residues());
        Self::result(self.set.binary(op, &other.set), congruence, self.kinds | other.kinds)
    }

    pub fn wrap(&self, ty: Scalar) -> Self {
        if self.range().fits(ty) {
            return self.clone();
        }
        Self::result(self.set.wrap(ty), self.residues().wrap(ty), self.kinds)
    }

    /// The least set that these domains can express together.
    pub(crate) fn round(&self, kinds: Kinds) -> Self {
        let keeps = kinds.has(Kinds::CONGRUENCES) && self.range().as_point().is_none();
        let congruence = if keeps { self.residues() } else { Congruence::ALL };
        Self { set: round(&self.set, kinds.or_intervals()), congruence, kinds }
    }

    /// As its domains write it. A bound at one of the `limits` of a type shows as infinity, unless
    /// that is 0 or the type is tiny.
    pub fn notation(&self, limits: Interval) -> String {
        let kinds = self.kinds.or_intervals();
        let set = self.set.meet(&limits.into()).unwrap_or_else(|| self.set.clone());
        let written = |piece: &Interval| {
            let end = |bound: i128, limit: i128, infinity: &str| {
                let is_limit = bound == limit && bound.abs() > 1 && piece.as_point().is_none();
                if is_limit { infinity.to_owned() } else { bound.to_string() }
            };
            let low = end(piece.low(), limits.low(), "-∞");
            format!("[{low}, {}]", end(piece.high(), limits.high(), "+∞"))
        };
        let shape = match Constant::of(&set) {
            _ if kinds.has(Kinds::INTERVALS) => {
                set.pieces().iter().map(written).collect::<Vec<_>>().join(" ∪ ")
            }
            Constant::Exactly(value) if kinds.has(Kinds::CONSTANTS) => value.to_string(),
            _ if kinds.has(Kinds::SIGNS) => Sign::of(&set).notation().to_owned(),
            _ => "⊤".to_owned(),
        };
        match self.congruence() {
            None => shape,
            Some(_) if shape == "⊤" || set == limits.into() => self.congruence.notation(),
            Some(_) if set.pieces().len() > 1 => {
                format!("({shape}) ∩ {}", self.congruence.notation())
            }
            Some(_) => format!("{shape} ∩ {}", self.congruence.notation()),
        }
    }
}

fn round(set: &Disinterval, kinds: Kinds) -> Disinterval {
    let rounded = match () {
        _ if kinds.has(Kinds::DISINTERVALS) => return set.clone(),
        _ if kinds.has(Kinds::INTERVALS) => set.hull().into(),
        _ if kinds.has(Kinds::CONSTANTS) => Constant::of(set).members(),
        _ => Interval::ALL.into(),
    };
    with_signs(rounded, set, kinds)
}

/// Gives the signs of `set` back to a larger one, if signs are among the domains.
fn with_signs(larger: Disinterval, set: &Disinterval, kinds: Kinds) -> Disinterval {
    let signed = kinds.has(Kinds::SIGNS).then(|| larger.meet(&Sign::of(set).members()));
    signed.flatten().unwrap_or(larger)
}

impl Lattice for Number {
    fn is_within(&self, other: &Self) -> bool {
        self.set.is_within(&other.set)
            && (other.congruence == Congruence::ALL || self.residues().is_within(&other.congruence))
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let kinds = self.kinds | other.kinds;
        let congruence = match self.residues().join(&other.residues()) {
            joined if joined.modulus > 0 => joined,
            _ => Congruence::ALL,
        };
        let joined = Self { set: self.set.join(&other.set), congruence, kinds }.round(kinds);
        // The other domains have no chains that need a widening.
        if matches!(how, Merge::Join) || !kinds.or_intervals().has(Kinds::INTERVALS) {
            return joined;
        }
        let widened = round(&self.set.merge(&joined.set, how), kinds.or_intervals());
        Self { set: with_signs(widened, &joined.set, kinds), ..joined }
    }
}

impl Values for Number {
    fn range(&self) -> Interval {
        self.range()
    }

    fn is_all(&self) -> bool {
        self.pieces() == [Interval::ALL] && self.congruence == Congruence::ALL
    }

    fn intersect(&self, other: &Self) -> Option<Self> {
        self.meet(other)
    }

    fn evaluate(term: &Term, environment: &Environment<Self>) -> Self {
        let of = |operand| Self::evaluate(operand, environment);
        let own = Self::from(term.range);
        let found = match &term.form {
            Form::Opaque => return own,
            Form::Dimension(dimension) => environment.get(*dimension),
            Form::Binary(op, pair) => of(&pair.0).binary(*op, &of(&pair.1)),
            Form::Wrap(ty, inner) => of(inner).wrap(*ty),
        };
        found.meet(&own).unwrap_or(own)
    }

    fn operands(op: BinaryOp, a: &Self, b: &Self, result: &Self) -> Option<[Self; 2]> {
        let minus = |left: &Self, right| left.binary(BinaryOp::Subtract, right);
        match op {
            BinaryOp::Add => return Some([minus(result, b), minus(result, a)]),
            BinaryOp::Subtract => return Some([result.binary(BinaryOp::Add, b), minus(a, result)]),
            _ => {}
        }
        let side = |index: usize, congruence| {
            let each = |piece| Some(Interval::operands(op, &a.range(), &b.range(), piece)?[index]);
            let set = Disinterval::of(result.pieces().iter().filter_map(each))?;
            Self::reduced(set, congruence, result.kinds)
        };
        let left = side(0, result.residues().left_operands(op, b.residues()))?;
        Some([left, side(1, Congruence::ALL)?])
    }

    fn unwrap(&self, ty: Scalar, wrapped: &Self) -> Option<Self> {
        let sources = wrapped.pieces().iter().filter_map(|&it| self.range().unwrap_from(ty, it));
        Self::reduced(Disinterval::of(sources)?, wrapped.residues().wrap(ty), self.kinds)
    }
}
