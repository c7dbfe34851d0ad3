//! A linear program, and the presolving that settles most of them.
//!
//! A dimension that is in one constraint and not in the goal can be replaced there by its range,
//! with no loss. That peels off every part that is a tree, so chains and stars need no pivot.

use crate::linear::scale;
use crate::relational::Base;
use crate::term::distinct;
use crate::*;

#[derive(Clone)]
pub(super) struct Problem {
    /// Those of the constraints and the goal, in order.
    pub dimensions: Vec<Dimension>,
    pub ranges: Vec<Interval>,
    pub constraints: Vec<Relation>,
}

/// The dimensions of some constraints, in order.
pub(super) fn dimensions_of(constraints: &[&Relation]) -> Vec<Dimension> {
    distinct(constraints.iter().flat_map(|constraint| constraint.0.dimensions()).collect())
}

impl Problem {
    pub fn new(base: &Base, constraints: &[&Relation], goal: &Linear) -> Self {
        let dimensions = dimensions_of(&[constraints, &[&(goal.clone(), Interval::ALL)]].concat());
        base.charge(20 + 6 * dimensions.len() + 6 * constraints.len());
        let ranges = dimensions.iter().map(|&each| base.range(each)).collect();
        Self { dimensions, ranges, constraints: constraints.iter().copied().cloned().collect() }
    }

    pub fn place(&self, dimension: Dimension) -> usize {
        self.dimensions.partition_point(|&other| other < dimension)
    }

    pub fn evaluate(&self, form: &Linear) -> Interval {
        form.evaluate(|each| self.ranges[self.place(each)])
    }

    /// Leaves what bears on the goal by more than a range. Constraints come nearest first, so one
    /// sweep from the back mostly does it.
    pub fn peel(&mut self, base: &Base, goal: &Linear) {
        let mut uses = vec![0usize; self.dimensions.len()];
        let forms = self.constraints.iter().map(|constraint| &constraint.0).chain([goal]);
        forms.flat_map(Linear::dimensions).for_each(|each| uses[self.place(each)] += 1);
        let mut count = usize::MAX;
        while self.constraints.len() < count {
            count = self.constraints.len();
            for index in (0..count).rev() {
                let (form, mut range) = self.constraints[index].clone();
                base.charge(8 + 5 * form.size());
                let shared = form.only(|each| {
                    let is_leaf = uses[self.place(each)] == 1;
                    if is_leaf {
                        range =
                            range - scale(self.ranges[self.place(each)], form.coefficient(each));
                    }
                    !is_leaf
                });
                if shared.size() > 1 && range != Interval::ALL {
                    self.constraints[index] = (shared, range);
                    continue;
                }
                self.constraints.remove(index);
                for &(dimension, factor) in shared.summands() {
                    let place = self.place(dimension);
                    let implied = range.divide_exactly(factor.into()).unwrap_or(Interval::ALL);
                    self.ranges[place] = implied.clamp(self.ranges[place]);
                    uses[place] -= 1;
                }
            }
        }
    }
}
