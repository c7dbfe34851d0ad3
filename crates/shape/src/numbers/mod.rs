//! The numbers of an abstract heap: data, offsets, sizes, and how many cells a summary has.
//!
//! Each is a linear form over *symbols*, so copies stay equal with no work, and the affine
//! relations of Karr (1976) are held in parametric form. [`Facts`] bounds the symbols and some
//! forms.

mod facts;
mod merging;
mod range;

use std::rc::Rc;

pub use facts::Facts;
pub use merging::Merger;
pub use range::Range;

/// An unknown integer: an index into the [`Facts`] of one graph.
pub type Symbol = u32;

const LARGEST_CONSTANT: u128 = 1 << 80;
const LARGEST_FACTOR: u128 = 1 << 32;
const MOST_TERMS: usize = 8;

/// A constant plus multiples of symbols. Its parts are small enough to compute with in 128 bits.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Number {
    constant: i128,
    /// Sorted by symbol, not empty, and with no factor of 0.
    terms: Option<Rc<[(Symbol, i128)]>>,
}

impl Number {
    pub const ZERO: Self = Self { constant: 0, terms: None };

    /// `None` if it is too large: see [`Facts::constant`].
    pub fn exactly(constant: i128) -> Option<Self> {
        (constant.unsigned_abs() <= LARGEST_CONSTANT).then_some(Self { constant, terms: None })
    }

    fn symbol(symbol: Symbol) -> Self {
        Self { constant: 0, terms: Some(Rc::new([(symbol, 1)])) }
    }

    /// Its value, if it has no symbol. [`Facts::value`] knows more.
    pub fn as_constant(&self) -> Option<i128> {
        self.terms.is_none().then_some(self.constant)
    }

    pub fn constant_part(&self) -> i128 {
        self.constant
    }

    pub fn terms(&self) -> &[(Symbol, i128)] {
        self.terms.as_deref().unwrap_or_default()
    }

    fn factor(&self, symbol: Symbol) -> i128 {
        self.terms().iter().find(|term| term.0 == symbol).map_or(0, |term| term.1)
    }

    /// `self + times * other`, unless that is too large or too long.
    pub fn plus(&self, times: i128, other: &Self) -> Option<Self> {
        let sum = Self::exactly(other.constant.checked_mul(times)?.checked_add(self.constant)?)?;
        if other.terms.is_none() || times == 0 {
            return Some(Self { terms: self.terms.clone(), ..sum });
        }
        let mut terms = self.terms().to_vec();
        for &(symbol, factor) in other.terms() {
            let at = terms.partition_point(|term| term.0 < symbol);
            if terms.get(at).is_none_or(|term| term.0 != symbol) {
                terms.insert(at, (symbol, 0));
            }
            terms[at].1 = factor.checked_mul(times)?.checked_add(terms[at].1)?;
        }
        terms.retain(|term| term.1 != 0);
        let is_small = terms.iter().all(|term| term.1.unsigned_abs() <= LARGEST_FACTOR);
        (is_small && terms.len() <= MOST_TERMS)
            .then(|| Self { terms: (!terms.is_empty()).then(|| terms.into()), ..sum })
    }

    /// The same form, once its facts have been appended to others at `first`.
    pub fn shifted(&self, first: Symbol) -> Self {
        let shift =
            |terms: &[(Symbol, i128)]| terms.iter().map(|it| (it.0 + first, it.1)).collect();
        Self { constant: self.constant, terms: self.terms.as_deref().map(shift) }
    }
}

impl From<i64> for Number {
    fn from(constant: i64) -> Self {
        Self { constant: constant.into(), terms: None }
    }
}

impl From<u64> for Number {
    fn from(constant: u64) -> Self {
        Self { constant: constant.into(), terms: None }
    }
}
