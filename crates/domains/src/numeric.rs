//! What the abstract interpreter needs of a numeric domain.

use std::ops::RangeInclusive;

use invar_ir::Comparison;

use crate::{Dimension, Interval, Lattice, Linear, Number, Relation, Term, Truth};

/// A state turned out to stand for nothing, and must be dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Infeasible;

pub type Feasible<T = ()> = Result<T, Infeasible>;

/// One conjunct of a value that is stated as a formula.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Constraint {
    /// The form lies in the range.
    Linear(Linear, Interval),
    /// The dimension less the remainder, which comes last, is a multiple of the modulus. The
    /// modulus is 2 or more, and the remainder is below it and not negative.
    Congruent(Dimension, i128, i128),
    /// The dimension lies in one of the ranges, which are in order and apart.
    Among(Dimension, Vec<Interval>),
}

/// A set of valuations of all dimensions by mathematical integers. A dimension that was never
/// mentioned has any value. Types, memory, branching conditions and calls are all dealt with
/// before a domain sees them.
pub trait Numeric: Lattice + 'static {
    /// Bounds that cost a look-up, from which terms are built.
    fn range(&self, dimension: Dimension) -> Interval;

    /// The best bounds that the domain can find.
    fn bound(&self, term: &Term) -> Interval;

    /// Whether `difference comparison 0` holds. Unlike bounds, it sees gaps and congruences.
    fn decide(&self, difference: &Term, comparison: Comparison) -> Truth;

    /// The values of a term, as the selected scalar domains would store them.
    fn scalar(&self, term: &Term) -> Number;

    fn assign(&mut self, dimension: Dimension, value: &Term);

    fn forget(&mut self, dimension: Dimension);

    /// Keeps the valuations in which a term lies in `range`.
    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible;

    /// Keeps the valuations in which a term is among `values`.
    fn confine(&mut self, term: &Term, values: &Number) -> Feasible;

    /// Keeps the valuations in which `difference comparison 0` holds.
    fn assume(&mut self, difference: &Term, comparison: Comparison) -> Feasible;

    fn meet(&mut self, other: &Self) -> Feasible;

    /// The dimensions in a range that it says anything about, in order.
    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension>;

    /// The relations between dimensions that are worth showing.
    fn relations(&self) -> Vec<Relation>;

    /// All that it knows beyond the range of each dimension.
    fn constraints(&self) -> Vec<Constraint>;

    /// The fuel that this value and its relatives have spent since it was last taken, beyond what
    /// the same operations cost on intervals.
    fn take_work(&self) -> u64;
}
