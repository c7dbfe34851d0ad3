//! The theory of the search for a proof: bounds on linear forms, over the rationals.
//!
//! Interval propagation rounds, and a lemma that depends on rounding has no Farkas coefficients. So
//! it is told only of forms whose coefficients are 1 or -1, and of wrap-arounds, whose quotients
//! have atoms at which explanations stop.

use std::mem::take;

use invar_base::HashMap;
use invar_sat::{self as sat, Lit, Tag, Theory, Var};
use invar_simplex::{
    Implied, Intervals, IntervalsMark, Mark, Rational, Side, Simplex, Status, Step, Variable,
};
use invar_terms::{Op, TermId, Terms};

use super::constraint::expand;

/// The tag of a clause that the theories entail. Any other clause is tagged with its part.
pub(super) const LEMMA: Tag = Tag(u32::MAX - 1);

/// The work between two chances to pause.
pub(super) const SLICE: u64 = 50_000;

/// A division by this or more is taken for a wrap-around, whose quotient has few values.
pub(super) const SMALLEST_WRAP: i64 = 256;
const LONG_CONFLICT: usize = 6;

/// `variable <= limit`
struct Atom {
    variable: Variable,
    limit: Rational,
    /// Whether a clause depends on its being false, and true. Other values are not asserted.
    matters: [bool; 2],
    /// The bounds that last made it false, and true.
    causes: [[Step; 2]; 2],
}

#[derive(Default)]
pub(super) struct Bounds {
    simplex: Simplex,
    intervals: Intervals,
    variables: HashMap<TermId, Variable>,
    /// By Boolean variable.
    atoms: Vec<Option<Atom>>,
    /// How much of the trail has been asserted.
    read: usize,
    levels: Vec<(Mark, IntervalsMark)>,
    /// Whether to pause at each long conflict, and leave its true literals in `long_conflict`.
    pub reports_conflicts: bool,
    pub long_conflict: Vec<Lit>,
}

impl Bounds {
    /// From now on, asserts an `AtMost` or its negation when `lit` is true. At level 0 only.
    pub fn watch(&mut self, terms: &Terms, solver: &sat::Solver, atom: TermId, lit: Lit) {
        let &[form, limit] = terms.operands(atom) else { return };
        let Some(limit) = terms.as_number(limit) else { return };
        if solver.value(lit) == Some(true) {
            self.read = self.read.min(solver.position_of(lit.var()));
        }
        let index = lit.var().index();
        if self.atoms.len() <= index {
            self.atoms.resize_with(index + 1, || None);
        }
        if self.atoms[index].is_none() {
            let (variable, limit) = (self.variable(terms, form), Rational::from(limit));
            self.intervals.watch(variable, &limit, false, index as u32);
            self.atoms[index] =
                Some(Atom { variable, limit, matters: [false; 2], causes: [[Step(0); 2]; 2] });
        }
        if let Some(atom) = &mut self.atoms[index] {
            atom.matters[usize::from(lit.is_positive())] = true;
        }
    }

    fn variable(&mut self, terms: &Terms, term: TermId) -> Variable {
        if let Some(&known) = self.variables.get(&term) {
            return known;
        }
        let variable = if terms.op(term) == Op::Sum {
            let linear = expand(terms, term);
            let mut form = Vec::with_capacity(linear.monomials.len() + 1);
            for (leaf, factor) in &linear.monomials {
                form.push((self.variable(terms, *leaf), Rational::from(factor)));
            }
            if !linear.constant.is_zero() {
                form.push((self.one(), Rational::from(&linear.constant)));
            }
            let sum = self.simplex.define(&form);
            self.intervals.declare(sum);
            let wrap = Rational::from(SMALLEST_WRAP);
            if form.iter().all(|(_, factor)| factor.is_unit() || factor.abs() >= wrap) {
                self.intervals.define(sum, &form);
            }
            sum
        } else {
            let leaf = self.simplex.variable();
            self.intervals.declare(leaf);
            leaf
        };
        self.variables.insert(term, variable);
        variable
    }

    /// A variable that is 1, for the constant of a sum that is nested in a form.
    fn one(&mut self) -> Variable {
        let one = self.simplex.variable();
        self.intervals.declare(one);
        for side in Side::BOTH {
            _ = self.simplex.bound(one, side, Rational::ONE, Lit::TRUE.index() as u32);
        }
        one
    }

    /// The value of a leaf in the present solution.
    pub fn value(&self, leaf: TermId) -> Option<Rational> {
        self.variables.get(&leaf).map(|&variable| self.simplex.value(variable))
    }

    pub fn bytes(&self) -> u64 {
        40 * self.simplex.size() + self.intervals.bytes()
    }

    /// Returns false on a conflict in the simplex.
    fn assert(&mut self, lit: Lit) -> bool {
        let Some(Some(atom)) = self.atoms.get(lit.var().index()) else { return true };
        if !atom.matters[usize::from(lit.is_positive())] {
            return true;
        }
        let (side, limit) = if lit.is_positive() {
            (Side::Upper, atom.limit.clone())
        } else {
            (Side::Lower, &atom.limit + &Rational::ONE)
        };
        self.intervals.bound(atom.variable, side, &limit, lit.index() as u32);
        self.simplex.bound(atom.variable, side, limit, lit.index() as u32)
    }

    fn causes(&mut self, steps: &[Step]) -> Vec<Lit> {
        let mut reasons = Vec::new();
        self.intervals.explain(steps, &mut reasons);
        reasons.iter().map(|&reason| Lit::from_index(reason as usize)).collect()
    }

    fn blame_simplex(&mut self, solver: &mut sat::Solver) {
        let premises = self.simplex.premises().iter();
        let causes = premises.map(|each| Lit::from_index(each.reason as usize)).collect();
        self.report(solver, causes);
    }

    fn report(&mut self, solver: &mut sat::Solver, causes: Vec<Lit>) {
        solver.conflict(&causes.iter().map(|&lit| !lit).collect::<Vec<_>>(), LEMMA);
        if self.reports_conflicts && causes.len() >= LONG_CONFLICT {
            self.long_conflict = causes;
            solver.pause();
        }
    }

    fn deduce(&mut self, solver: &mut sat::Solver) {
        while let Some(&lit) = solver.trail().get(self.read) {
            self.read += 1;
            if !self.assert(lit) {
                return self.blame_simplex(solver);
            }
        }
        if !self.intervals.propagate(SLICE) {
            return solver.pause();
        }
        let mut has_implied = false;
        for Implied { token, holds, steps, is_exact } in take(&mut self.intervals.implied) {
            let lit = Var::new(token as usize).lit(holds);
            match (solver.value(lit), &mut self.atoms[token as usize]) {
                (None, Some(atom)) => {
                    atom.causes[usize::from(holds)] = steps;
                    has_implied |= solver.imply(lit);
                    // Explanations that stop at atoms keep lemmas short.
                    if is_exact {
                        self.intervals.alias(steps[0], lit.index() as u32);
                    }
                }
                (Some(false), _) if self.intervals.conflict().is_none() => {
                    let mut causes = self.causes(&steps);
                    causes.push(!lit);
                    return self.report(solver, causes);
                }
                _ => {}
            }
        }
        if let Some(steps) = self.intervals.conflict() {
            let causes = self.causes(&steps);
            return self.report(solver, causes);
        }
        // Unit propagation is cheaper than the simplex.
        if has_implied {
            return;
        }
        match self.simplex.check(SLICE) {
            Status::Feasible => {}
            Status::Infeasible => self.blame_simplex(solver),
            Status::Unfinished => solver.pause(),
        }
    }
}

impl Theory for Bounds {
    fn propagate(&mut self, solver: &mut sat::Solver) {
        self.deduce(solver);
        solver.charge(self.simplex.take_work() + take(&mut self.intervals.work));
    }

    fn explain(&mut self, _: &sat::Solver, lit: Lit, because: &mut Vec<Lit>) -> Tag {
        if let Some(atom) = &self.atoms[lit.var().index()] {
            let steps = atom.causes[usize::from(lit.is_positive())];
            because.extend(self.causes(&steps));
        }
        LEMMA
    }

    fn final_check(&mut self, _: &mut sat::Solver) -> bool {
        true
    }

    fn open_level(&mut self) {
        self.levels.push((self.simplex.mark(), self.intervals.mark()));
    }

    fn backtrack(&mut self, level: u32, trail_length: usize) {
        if let Some(&(bounds, intervals)) = self.levels.get(level as usize) {
            self.simplex.backtrack(bounds);
            self.intervals.backtrack(intervals);
        }
        self.levels.truncate(level as usize);
        self.read = self.read.min(trail_length);
    }

    fn decide(&mut self, _: &sat::Solver, proposal: Lit) -> Lit {
        match self.atoms.get(proposal.var().index()) {
            Some(Some(atom)) if atom.matters == [true; 2] => {
                proposal.var().lit(self.simplex.value(atom.variable) <= atom.limit)
            }
            _ => proposal,
        }
    }
}
