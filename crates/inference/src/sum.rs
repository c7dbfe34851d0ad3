//! Symbolic values: linear sums of atoms, over the mathematical integers.
//!
//! A pointer is its base plus an offset in bytes, and null is 0. Nothing wraps unless an atom says
//! so, which makes a sum mean the same when it is written in a contract.

use std::cell::RefCell;
use std::ops::{Add, Sub};
use std::rc::Rc;

use invar_base::IndexMap;
use invar_ir::{Access, BinaryOp, ObjectId, Scalar, VarId};

use crate::formula::Formula;

/// An atom with more parts is replaced by an unknown value, so recursion over one is shallow.
const LARGEST_ATOM: u32 = 24;
const MOST_SUMMANDS: usize = 8;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AtomId(u32);

#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Atom {
    /// What a parameter or a global is at the start of the call.
    Entry(VarId),
    Object(ObjectId),
    /// A block that the call has allocated. It holds its own id, as does `Unknown`.
    Fresh(AtomId),
    Unknown(AtomId),
    /// Memory as it was at the start of the call, or just after the write with this id.
    Load(Sum, Access, Option<AtomId>),
    Binary(BinaryOp, Sum, Sum),
    /// Wrapped into the atom's type.
    Wrapped(Sum),
    Choice(Formula, Sum, Sum),
}

#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub struct Sum {
    /// In the order of the atoms, and with no factor 0.
    pub summands: Vec<(AtomId, i128)>,
    pub constant: i128,
}

impl From<i128> for Sum {
    fn from(constant: i128) -> Self {
        Self { summands: Vec::new(), constant }
    }
}

impl From<AtomId> for Sum {
    fn from(atom: AtomId) -> Self {
        Self { summands: vec![(atom, 1)], constant: 0 }
    }
}

impl Sum {
    pub fn as_constant(&self) -> Option<i128> {
        self.summands.is_empty().then_some(self.constant)
    }

    pub fn as_atom(&self) -> Option<AtomId> {
        match self.summands[..] {
            [(atom, 1)] if self.constant == 0 => Some(atom),
            _ => None,
        }
    }

    pub fn factor(&self, atom: AtomId) -> i128 {
        self.summands.iter().find(|it| it.0 == atom).map_or(0, |it| it.1)
    }

    /// `self + factor * other`.
    pub fn plus(&self, factor: i128, other: &Self) -> Self {
        let mut sum = self.clone();
        sum.constant += factor * other.constant;
        for &(atom, own) in &other.summands {
            match sum.summands.binary_search_by_key(&atom, |it| it.0) {
                Ok(at) => sum.summands[at].1 += factor * own,
                Err(at) => sum.summands.insert(at, (atom, factor * own)),
            }
        }
        sum.summands.retain(|it| it.1 != 0);
        sum
    }

    pub fn times(&self, factor: i128) -> Self {
        Self::default().plus(factor, self)
    }

    pub fn shifted(&self, by: i128) -> Self {
        Self { summands: self.summands.clone(), constant: self.constant + by }
    }

    /// Puts values in the place of atoms, all at once. It does not look inside other atoms.
    pub fn with(&self, values: &[(AtomId, Self)]) -> Self {
        let replace = |sum: Self, (atom, value): &(AtomId, Self)| {
            sum.plus(self.factor(*atom), &(value - &Self::from(*atom)))
        };
        values.iter().fold(self.clone(), replace)
    }

    /// The quotient and the rest. A summand goes wholly into one, and the constant rounds down.
    pub fn split(&self, divisor: i128) -> (Self, Self) {
        let whole = self.summands.iter().filter(|it| it.1 % divisor == 0);
        let summands = whole.map(|&(atom, factor)| (atom, factor / divisor)).collect();
        let quotient = Self { summands, constant: self.constant.div_euclid(divisor) };
        let rest = self.plus(-divisor, &quotient);
        (quotient, rest)
    }

    /// Whether it may be multiplied by a factor of another small sum, with room to spare.
    pub fn is_small(&self) -> bool {
        self.constant.unsigned_abs() < 1 << 70
            && self.summands.len() <= MOST_SUMMANDS
            && self.summands.iter().all(|it| is_small_factor(it.1))
    }
}

pub fn is_small_factor(factor: i128) -> bool {
    factor.unsigned_abs() < 1 << 24
}

impl Add for &Sum {
    type Output = Sum;

    fn add(self, other: Self) -> Sum {
        self.plus(1, other)
    }
}

impl Sub for &Sum {
    type Output = Sum;

    fn sub(self, other: Self) -> Sum {
        self.plus(-1, other)
    }
}

/// The least and greatest value of a machine integer of at most 64 bits.
pub fn limits(ty: Scalar) -> Option<(i128, i128)> {
    let Scalar::Int { bits: bits @ ..=64, signed } = ty else { return None };
    let limit = 1i128 << (bits - u8::from(signed));
    Some((if signed { -limit } else { 0 }, limit - 1))
}

struct Known {
    size: u32,
    /// The latest unknown value, block or write that it depends on.
    latest: Option<AtomId>,
}

/// An arena in which equal atoms have equal ids, and later ones have greater ids.
#[derive(Default)]
pub struct Atoms(RefCell<IndexMap<(Rc<Atom>, Scalar), Known>>);

impl Atoms {
    /// The id that the next new atom gets.
    pub fn next(&self) -> AtomId {
        AtomId(self.0.borrow().len() as u32)
    }

    pub fn unknown(&self, ty: Scalar) -> AtomId {
        self.add(ty, Atom::Unknown(self.next()))
    }

    pub fn add(&self, ty: Scalar, atom: Atom) -> AtomId {
        let mut known = Known { size: 1, latest: own_time(&atom) };
        for part in parts(&atom) {
            let inner = &self.0.borrow()[part.0 as usize];
            known = Known { size: known.size + inner.size, latest: known.latest.max(inner.latest) };
        }
        if known.size > LARGEST_ATOM {
            return self.unknown(ty);
        }
        AtomId(self.0.borrow_mut().insert_full((Rc::new(atom), ty), known).0 as u32)
    }

    pub fn get(&self, id: AtomId) -> (Rc<Atom>, Scalar) {
        self.0.borrow().get_index(id.0 as usize).expect("it was added").0.clone()
    }

    pub fn ty(&self, id: AtomId) -> Scalar {
        self.get(id).1
    }

    pub fn range(&self, id: AtomId) -> Option<(i128, i128)> {
        let (atom, ty) = self.get(id);
        match &*atom {
            Atom::Object(_) | Atom::Fresh(_) => Some((1, 1 << 64)),
            Atom::Choice(_, then, otherwise) => {
                let ((a, b), (c, d)) = (self.bounds(then)?, self.bounds(otherwise)?);
                Some((a.min(c), b.max(d)))
            }
            // Signed arithmetic is exact, and need not fit where a check asks whether it does.
            Atom::Binary(BinaryOp::Multiply, left, right) => {
                let ((a, b), (c, d)) = (self.bounds(left)?, self.bounds(right)?);
                let ends =
                    [a.checked_mul(c)?, a.checked_mul(d)?, b.checked_mul(c)?, b.checked_mul(d)?];
                let least = ends.into_iter().min()?;
                Some((if left == right { least.max(0) } else { least }, ends.into_iter().max()?))
            }
            Atom::Binary(BinaryOp::Divide | BinaryOp::Remainder, left, _) => {
                let (least, greatest) = self.bounds(left)?;
                let most = greatest.max(least.checked_neg()?);
                Some((if limits(ty)?.0 == 0 { 0 } else { -most }, most))
            }
            _ => limits(ty),
        }
    }

    /// What the ranges of its atoms say of a sum.
    pub fn bounds(&self, sum: &Sum) -> Option<(i128, i128)> {
        sum.summands.iter().try_fold((sum.constant, sum.constant), |(low, high), &(id, factor)| {
            let (least, greatest) = self.range(id)?;
            let (a, b) = (least.checked_mul(factor)?, greatest.checked_mul(factor)?);
            Some((low.checked_add(a.min(b))?, high.checked_add(a.max(b))?))
        })
    }

    /// The pointer that an address is computed from.
    pub fn base(&self, address: &Sum) -> Option<AtomId> {
        address.summands.iter().map(|it| it.0).find(|&id| self.ty(id) == Scalar::Pointer)
    }

    /// Whether an atom had its value before the one with the id `time` was made.
    pub fn is_older(&self, id: AtomId, time: AtomId) -> bool {
        self.0.borrow()[id.0 as usize].latest < Some(time)
    }

    pub fn is_steady(&self, sum: &Sum, since: AtomId) -> bool {
        sum.summands.iter().all(|it| self.is_older(it.0, since))
    }

    /// Whether the state at the start of the call settles it.
    pub fn is_given(&self, id: AtomId) -> bool {
        self.is_older(id, AtomId(0))
    }

    pub fn mentions(&self, id: AtomId, wanted: AtomId) -> bool {
        id == wanted || parts(&self.get(id).0).into_iter().any(|it| self.mentions(it, wanted))
    }
}

fn own_time(atom: &Atom) -> Option<AtomId> {
    match atom {
        Atom::Fresh(id) | Atom::Unknown(id) => Some(*id),
        Atom::Load(.., write) => *write,
        _ => None,
    }
}

fn parts(atom: &Atom) -> Vec<AtomId> {
    let (mut parts, sums) = match atom {
        Atom::Load(sum, ..) | Atom::Wrapped(sum) => (Vec::new(), vec![sum]),
        Atom::Binary(_, left, right) => (Vec::new(), vec![left, right]),
        Atom::Choice(condition, then, otherwise) => (condition.atoms(), vec![then, otherwise]),
        _ => return Vec::new(),
    };
    parts.extend(sums.into_iter().flat_map(|sum| &sum.summands).map(|it| it.0));
    parts
}
