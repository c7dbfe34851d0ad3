//! The reduction of SubPolyhedra: the best bounds on a form that the equalities and all intervals
//! give together. The paper reduces every variable at once. Here one is reduced when it is asked
//! for, and questions about one component share a tableau.
//!
//! The simplex is exact over the rationals, and its answer is rounded inwards to integers.

use invar_report::Reduction;
use invar_simplex::{Optimum, Rational, Side, Simplex, Variable};

use super::problem::Problem;
use super::{System, basis};
use crate::linear::scale;
use crate::relational::table::Table;
use crate::relational::{Base, search};
use crate::term::distinct;
use crate::*;

/// The largest component that is reduced as a whole.
const MOST_CONSTRAINTS: usize = 48;
/// In a larger one, this many count for a question about one dimension, whose range is mostly as
/// good as it gets.
const FEW_CONSTRAINTS: usize = 6;
/// The fuel after which one bound is given up.
const MOST_WORK: u64 = 100_000;

/// Answers questions about one system.
pub(super) struct Reducer<'a> {
    system: &'a System,
    base: &'a Base,
    /// The bounds of solved forms.
    answers: Table,
    /// That of whole components.
    tableau: Option<Tableau>,
}

impl<'a> Reducer<'a> {
    pub fn new(system: &'a System, base: &'a Base) -> Self {
        Self { system, base, answers: Table::default(), tableau: None }
    }

    /// The bounds without a reduction.
    pub fn glance(&self, form: &Linear) -> Interval {
        let plain = self.base.evaluate(form);
        self.system.slacks.bounds(form).map_or(plain, |slack| plain.clamp(slack))
    }

    pub fn bound(&mut self, form: &Linear) -> Interval {
        let (system, base, plain) = (self.system, self.base, self.glance(form));
        if plain.as_point().is_some() || !form.dimensions().any(|each| system.is_related(each)) {
            return plain;
        }

        let rewriting = system.equalities.rewrite(base, form);
        let (solved, factor) = rewriting.form().clone().normalize();
        let range = match self.answers.bounds(&solved) {
            Some(range) => range,
            None if solved.size() == 0 => Interval::ZERO,
            None => {
                let range = self.solve(form, &solved).clamp(base.evaluate(&solved));
                self.answers.set(base, (solved, range));
                range
            }
        };
        rewriting.conclude(scale(range, factor)).and_then(|it| it.meet(plain)).unwrap_or(plain)
    }

    fn solve(&mut self, form: &Linear, solved: &Linear) -> Interval {
        let (system, base) = (self.system, self.base);
        let related = |form: &Linear| form.only(|each| system.is_related(each));
        let (own, seeds) = (related(form), related(solved));
        if let Some(tableau) = &mut self.tableau
            && seeds.dimensions().all(|each| tableau.variable(each).is_some())
        {
            return tableau.bound(base, solved);
        }
        let nearest = own.dimensions().chain(seeds.dimensions().filter(|&it| !own.mentions(it)));
        let mut near = system.neighbourhood(base, &nearest.collect::<Vec<_>>(), MOST_CONSTRAINTS);
        let mut shortcuts = Vec::new();
        if !near.is_complete && seeds.size() < 2 {
            near.constraints.truncate(FEW_CONSTRAINTS);
        } else if !near.is_complete && !near.is_connected {
            shortcuts = system.shortcuts(base, &seeds.dimensions().collect::<Vec<_>>());
            near.constraints.truncate(FEW_CONSTRAINTS * seeds.size());
        }
        let constraints: Vec<&Relation> = near.constraints.into_iter().chain(&shortcuts).collect();
        let whole = Problem::new(base, &constraints, solved);
        let mut core = whole.clone();
        core.peel(base, solved);
        match &core.constraints[..] {
            [] => core.evaluate(solved),
            _ if system.method.options.reduction == Reduction::Basis => {
                basis::explore(base, &core, solved).clamp(search(base, &whole.constraints, solved))
            }
            left if near.is_complete && 2 * left.len() > whole.constraints.len() => {
                self.tableau.insert(Tableau::new(base, &whole, solved)).bound(base, solved)
            }
            _ => Tableau::new(base, &core, solved).bound(base, solved),
        }
    }
}

struct Tableau {
    simplex: Simplex,
    /// In the order of the simplex's first variables.
    dimensions: Vec<Dimension>,
}

impl Tableau {
    fn new(base: &Base, problem: &Problem, goal: &Linear) -> Self {
        let forms = problem.constraints.iter().map(|constraint| &constraint.0).chain([goal]);
        let dimensions = distinct(forms.flat_map(Linear::dimensions).collect());
        base.charge(60 + 25 * dimensions.len() + 50 * problem.constraints.len());
        let mut tableau = Self { simplex: Simplex::default(), dimensions };
        for index in 0..tableau.dimensions.len() {
            let variable = tableau.simplex.variable();
            tableau.confine(variable, problem.ranges[problem.place(tableau.dimensions[index])]);
        }
        for (form, range) in &problem.constraints {
            let slack = tableau.define(form);
            tableau.confine(slack, *range);
        }
        tableau
    }

    fn variable(&self, dimension: Dimension) -> Option<Variable> {
        self.dimensions.binary_search(&dimension).ok().map(Variable::new)
    }

    /// A variable for the part of a form that the tableau has the dimensions of.
    fn define(&mut self, form: &Linear) -> Variable {
        let summands = form.summands().iter();
        let known =
            summands.filter_map(|&(each, factor)| Some((self.variable(each)?, factor.into())));
        self.simplex.define(&known.collect::<Vec<_>>())
    }

    fn confine(&mut self, variable: Variable, range: Interval) {
        for (side, bound) in [(Side::Lower, range.low()), (Side::Upper, range.high())] {
            if bound.abs() != INFINITY {
                let is_consistent =
                    self.simplex.bound(variable, side, Rational::from_i128(bound), 0);
                debug_assert!(is_consistent, "a range is never empty");
            }
        }
    }

    /// Any range, if there is no solution.
    fn bound(&mut self, base: &Base, form: &Linear) -> Interval {
        let goal = self.define(form);
        let [low, high] =
            Side::BOTH.map(|side| match self.simplex.optimise(goal, side, MOST_WORK) {
                Optimum::Reached(value) => side.tighten(&value).to_i128(),
                Optimum::Unbounded | Optimum::Infeasible | Optimum::Unfinished => None,
            });
        base.charge(40 + self.simplex.take_work() as usize);
        let (low, high) = (low.unwrap_or(-INFINITY), high.unwrap_or(INFINITY));
        let rest = base.evaluate(&form.only(|each| self.variable(each).is_none()));
        Interval::new(low.min(high), high.max(low)) + rest
    }
}
