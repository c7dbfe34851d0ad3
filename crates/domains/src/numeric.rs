//! What the abstract interpreter needs of a numeric domain.

use std::ops::RangeInclusive;

use invar_ir::Comparison;

use crate::{Dimension, Interval, Lattice, Linear, Term};

/// A state turned out to stand for nothing, and must be dropped.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Infeasible;

pub type Feasible<T = ()> = Result<T, Infeasible>;

/// A set of valuations of all dimensions by mathematical integers. A dimension that was never
/// mentioned has any value. Types, memory, branching conditions and calls are all dealt with
/// before a domain sees them.
pub trait Numeric: Lattice + 'static {
    /// Bounds that cost a look-up, from which terms are built.
    fn range(&self, dimension: Dimension) -> Interval;

    /// The best bounds that the domain can find.
    fn bound(&self, term: &Term) -> Interval;

    fn assign(&mut self, dimension: Dimension, value: &Term);

    fn forget(&mut self, dimension: Dimension);

    /// Keeps the valuations in which a term lies in `range`.
    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible;

    fn meet(&mut self, other: &Self) -> Feasible;

    /// The dimensions in a range that it says anything about, in order.
    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension>;

    /// What it knows beyond the range of each dimension.
    fn relations(&self) -> Vec<(Linear, Interval)>;

    /// The fuel that this value and its relatives have spent since it was last taken, beyond what
    /// the same operations cost on intervals.
    fn take_work(&self) -> u64;

    /// Keeps the valuations in which `difference comparison 0` holds.
    fn assume(&mut self, difference: &Term, comparison: Comparison) -> Feasible {
        let bounds = self.bound(difference);
        let left = bounds.satisfying(comparison).ok_or(Infeasible)?;
        // Only what the comparison says is news. The other bound follows from what is known.
        let news = match comparison {
            Comparison::NotEqual if left.low() > 0 => Some(Interval::at_least(1)),
            Comparison::NotEqual if left.high() < 0 => Some(Interval::at_most(-1)),
            _ => Interval::ALL.satisfying(comparison),
        };
        self.restrict(difference, news.unwrap_or(left))
    }
}
