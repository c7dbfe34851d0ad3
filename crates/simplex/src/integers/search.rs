//! Branch and bound over the free parameters of a lattice, in a simplex of its own.
//!
//! The search is depth-first, branches on the last fractional parameter, and skips the other side of
//! a branch that its refutation did not use. Now and then it tries the unit cube test of Bromberger
//! and Weidenbach, "Fast cube tests for LIA constraint solving", on the parameters that are left,
//! which finds a point where they are unbounded and branching might never end.

use invar_base::Fuel;

use super::MOST_ENTRIES;
use super::part::Part;
use crate::{Form, Mark, Optimum, Rational, Side, Simplex, Status, Variable, content};

/// The work between two payments.
const SLICE: u64 = 20_000;

pub(super) enum Ending {
    /// A value for each parameter.
    Point(Vec<Rational>),
    /// No point satisfies the bounds that are marked in `Search::is_used`.
    Empty,
    OutOfWork,
}

/// A constraint of the part is `offset + divisor * variable`.
struct Image {
    variable: Variable,
    divisor: Rational,
}

struct Branch {
    mark: Mark,
    parameter: Variable,
    /// The bound that is left to try.
    other: Option<(Side, Rational)>,
    is_used: bool,
}

pub(super) struct Search<'a> {
    simplex: Simplex,
    parameter_count: usize,
    /// `None` for a constraint that no parameter affects.
    images: Vec<Option<Image>>,
    /// For each constraint and side, whether a refutation used it. The index is the bound's reason,
    /// and the reasons of branches follow.
    pub is_used: Vec<bool>,
    branches: Vec<Branch>,
    is_contradictory: bool,
    pub deadline: u64,
    fuel: &'a Fuel,
}

impl<'a> Search<'a> {
    /// Constraint `i` of the part is `offsets[i] + rows[i]`. Stops when `fuel` has spent `deadline`.
    pub fn new(
        part: &Part,
        rows: Vec<Form>,
        offsets: &[Rational],
        parameter_count: usize,
        deadline: u64,
        fuel: &'a Fuel,
    ) -> Self {
        let mut simplex = Simplex::default();
        for _ in 0..parameter_count {
            simplex.variable();
        }
        let (mut images, mut is_contradictory) = (Vec::new(), false);
        for (index, mut form) in rows.into_iter().enumerate() {
            if form.is_empty() {
                images.push(None);
                continue;
            }
            let divisor = content(&form);
            form.iter_mut().for_each(|(_, factor)| *factor = factor.divide_exactly(&divisor));
            let variable = match &form[..] {
                [(parameter, factor)] if factor.is_one() => *parameter,
                _ => simplex.define(&form),
            };
            for side in Side::BOTH {
                if let Some(bound) = &part.constraints[index].bounds[side as usize] {
                    let limit = side.tighten(&(&(&bound.value - &offsets[index]) / &divisor));
                    let reason = 2 * index as u32 + side as u32;
                    is_contradictory =
                        is_contradictory || !simplex.bound(variable, side, limit, reason);
                }
            }
            images.push(Some(Image { variable, divisor }));
        }
        let (is_used, branches) = (vec![false; 2 * images.len()], Vec::new());
        Self {
            simplex,
            parameter_count,
            images,
            is_used,
            branches,
            is_contradictory,
            deadline,
            fuel,
        }
    }

    fn is_exhausted(&self) -> bool {
        self.fuel.spent() > self.deadline || self.simplex.size() > MOST_ENTRIES
    }

    /// Whether the bounds have a rational solution, unless the work runs out.
    async fn is_feasible(&mut self) -> Option<bool> {
        while !std::mem::take(&mut self.is_contradictory) {
            let status = self.simplex.check(SLICE);
            self.fuel.burn(10 + self.simplex.take_work()).await;
            match status {
                _ if self.is_exhausted() => return None,
                Status::Unfinished => {}
                _ => return Some(status == Status::Feasible),
            }
        }
        Some(false)
    }

    /// For each constraint, how far apart its extreme values are. Where it has none, a number so
    /// large that it only breaks ties. The bounds must be feasible.
    pub async fn widths(&mut self) -> Option<Vec<f64>> {
        let mut widths = Vec::new();
        for image in &self.images {
            let Some(Image { variable, divisor }) = image else {
                widths.push(Some(1.0));
                continue;
            };
            let (mut width, mut sides) = (Some(Rational::ONE), &Side::BOTH[..]);
            while let (Some(sum), [side, rest @ ..]) = (&mut width, sides) {
                match self.simplex.optimise(*variable, *side, SLICE) {
                    Optimum::Reached(extreme) => {
                        *sum += &side.signed(&extreme);
                        sides = rest;
                    }
                    Optimum::Unfinished => {}
                    Optimum::Unbounded | Optimum::Infeasible => width = None,
                }
                self.fuel.burn(self.simplex.take_work()).await;
                if self.is_exhausted() {
                    return None;
                }
            }
            widths.push(width.map(|width| (&width * divisor).approximate()));
        }
        let widest = widths.iter().flatten().fold(1.0, |widest: f64, width| widest.max(*width));
        let fallback = |image: &Option<Image>| {
            let Some(Image { variable, divisor }) = image else { return 1.0 };
            let norm = self.norm(*variable, self.parameter_count);
            1e4 * widest * (&norm * divisor).approximate()
        };
        Some(
            widths
                .iter()
                .zip(&self.images)
                .map(|(width, image)| width.unwrap_or_else(|| fallback(image)))
                .collect(),
        )
    }

    /// The sum of the magnitudes of a variable's coefficients for the first `count` parameters.
    fn norm(&self, variable: Variable, count: usize) -> Rational {
        let itself = [(variable, Rational::ONE)];
        let terms = self.simplex.definition(variable).unwrap_or(&itself).iter();
        terms
            .filter(|term| term.0.index() < count)
            .fold(Rational::ZERO, |sum, term| &sum + &term.1.abs())
    }

    fn point(&self) -> Vec<Rational> {
        (0..self.parameter_count).map(|x| self.simplex.value(Variable::new(x)).round()).collect()
    }

    /// Keeps the later parameters at their whole values, and seeks a point that is so far inside
    /// every bound that the first `count` can be rounded.
    async fn cube_test(&mut self, count: usize) -> Option<Vec<Rational>> {
        let mark = self.simplex.mark();
        let mut bounds = Vec::new();
        for variable in self.simplex.states.indices() {
            let margin = (&self.norm(variable, count) / &2.into()).floor();
            for side in Side::BOTH {
                if (count..self.parameter_count).contains(&variable.index()) {
                    bounds.push((variable, side, self.simplex.value(variable)));
                } else if let Some((limit, _)) = self.simplex.limit(variable, side) {
                    bounds.push((variable, side, limit - &side.signed(&margin)));
                }
            }
        }
        self.fuel.charge(10 * bounds.len() as u64);
        let fits = bounds.into_iter().all(|(x, side, limit)| self.simplex.bound(x, side, limit, 0));
        let point = (fits && self.is_feasible().await == Some(true)).then(|| self.point());
        self.simplex.backtrack(mark);
        point
    }

    /// Searches until an answer or the deadline. Once `fuel` has spent `patience` it stops at the next
    /// branch, and takes all branches back. Cube tests round at least the first `wide` parameters.
    pub async fn run(&mut self, patience: u64, wide: usize) -> Ending {
        let (mut nodes, mut is_cube_due) = (0u32, true);
        loop {
            let Some(is_feasible) = self.is_feasible().await else { return Ending::OutOfWork };
            if !is_feasible {
                if self.backtrack() {
                    continue;
                }
                return Ending::Empty;
            }
            let mut parameters = (0..self.parameter_count).map(Variable::new);
            let Some(parameter) = parameters.rfind(|&x| !self.simplex.value(x).is_integer()) else {
                return Ending::Point(self.point());
            };
            if std::mem::take(&mut is_cube_due) {
                if let Some(point) = self.cube_test(wide.max(parameter.index() + 1)).await {
                    return Ending::Point(point);
                }
                continue;
            }
            if self.fuel.spent() > patience {
                if let Some(first) = self.branches.drain(..).next() {
                    self.simplex.backtrack(first.mark);
                }
                return Ending::OutOfWork;
            }
            nodes += 1;
            is_cube_due = nodes.is_power_of_two() || nodes.is_multiple_of(64);
            let value = self.simplex.value(parameter);
            let near = if value.round() < value { Side::Upper } else { Side::Lower };
            let other = Some((near.opposite(), near.opposite().tighten(&value)));
            self.branches.push(Branch {
                mark: self.simplex.mark(),
                parameter,
                other,
                is_used: false,
            });
            self.take_branch(parameter, near, near.tighten(&value));
        }
    }

    fn take_branch(&mut self, parameter: Variable, side: Side, limit: Rational) {
        let reason = (self.is_used.len() + self.branches.len() - 1) as u32;
        self.is_contradictory = !self.simplex.bound(parameter, side, limit, reason);
    }

    /// Notes the conflict and moves to the next branch that may avoid it, if there is one.
    fn backtrack(&mut self) -> bool {
        for premise in self.simplex.premises() {
            match (premise.reason as usize).checked_sub(self.is_used.len()) {
                Some(depth) => self.branches[depth].is_used = true,
                None => self.is_used[premise.reason as usize] = true,
            }
        }
        while let Some(branch) = self.branches.last_mut() {
            self.simplex.backtrack(branch.mark);
            if let Some((side, limit)) = branch.other.take().filter(|_| branch.is_used) {
                let parameter = branch.parameter;
                self.take_branch(parameter, side, limit);
                return true;
            }
            self.branches.pop();
        }
        false
    }
}
