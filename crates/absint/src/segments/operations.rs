//! The costly operations, as the rest of the analysis calls them.
//!
//! Only [`super::Arrays::new`] names this trait's implementation. So a build that keeps no arrays
//! links none of it.

use invar_domains::{Dimension, Feasible, Interval, Merge, Strided, Term};

use super::{Claim, Clause, Element, Location, Polynomial, Prover, Site, Tables, Write};

/// Declares methods of [`Prover`] again in a trait, each of which calls the original.
macro_rules! operations {
    ($(fn $name:ident($($argument:ident: $ty:ty),*) -> $result:ty;)*) => {
        pub trait Operations {
            $(fn $name(&self, $($argument: $ty),*) -> $result;)*
        }

        impl Operations for Prover<'_> {
            $(fn $name(&self, $($argument: $ty),*) -> $result {
                Prover::$name(self, $($argument),*)
            })*
        }
    };
}

operations! {
    fn polynomial(term: &Term, sites: &[Site]) -> Polynomial;
    fn approximate(term: &Term, given: &mut Vec<Clause>) -> Polynomial;
    fn approximate_offset(term: &Term, offsets: Strided, given: &mut Vec<Clause>) -> Polynomial;
    fn quick_bound(value: &Polynomial, given: &[Clause]) -> Option<Interval>;
    fn bound(value: &Polynomial, given: &[Clause]) -> Option<Interval>;
    fn read(location: &Location, given: &[Clause]) -> Element;
    fn assign(to: Dimension, value: &Polynomial, sites: &[Site], from: Option<Dimension>) -> Tables;
    fn assume(test: Clause, given: &[Clause], sites: &[Site]) -> Feasible<Option<Tables>>;
    fn assume_each(claim: &Claim, sites: &[Site]) -> Tables;
    fn witnesses(claim: &Claim, sites: &[Site]) -> Vec<Term>;
    fn write(write: &Write) -> Tables;
    fn merge(other: &Prover, how: Merge) -> Tables;
    fn is_within(other: &Prover) -> bool;
}

pub(super) type Linkage = for<'a> fn(&'a Prover<'a>) -> &'a dyn Operations;

impl Prover<'_> {
    pub fn operations(&self) -> &dyn Operations {
        (self.shared.linkage)(self)
    }
}
