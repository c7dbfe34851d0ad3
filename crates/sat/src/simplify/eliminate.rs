//! Bounded variable elimination, after Eén and Biere, "Effective preprocessing in SAT through
//! variable and clause elimination" (2005).
//!
//! A variable goes if its clauses have no more resolvents than their own number, plus a margin that
//! grows from round to round. Only permanent clauses take part; learnt clauses that mention a
//! removed variable are dropped at the end.

use crate::clauses::{ClauseId, Header};
use crate::order::key;
use crate::{Lit, Solver, StepId, Var};

const OCCURRENCE_LIMIT: usize = 200;
const RESOLVENT_SIZE_LIMIT: usize = 40;
const PASSES: u32 = 3;

pub(crate) struct Elimination {
    /// By literal. A list may still hold discarded clauses.
    pub(super) occurrences: Vec<Vec<ClauseId>>,
    /// By literal, and clear between uses.
    pub(super) is_marked: Vec<bool>,
    /// Clauses to subsume others with.
    pub(super) uncompared: Vec<ClauseId>,
    /// The last is tried first.
    candidates: Vec<u64>,
    /// Each is ended by `Lit::FALSE`.
    resolvents: Vec<Lit>,
    /// How much of the trail has been applied to the clauses.
    applied: usize,
    passes: u32,
    margin: usize,
    work_limit: u64,
}

impl Elimination {
    pub(super) fn new(solver: &mut Solver, effort: u64) -> Self {
        solver.collect();
        let round = solver.schedule.simplifications;
        let margin = if round < 3 { 0 } else { 1 << ((round - 3) / 2).min(3) };
        if round >= 3 && round % 2 == 1 && round < 10 {
            solver.flags.iter_mut().for_each(|flags| flags.is_tried = false);
        }
        let mut elimination = Self {
            occurrences: vec![Vec::new(); solver.values.len()],
            is_marked: vec![false; solver.values.len()],
            uncompared: Vec::new(),
            candidates: Vec::new(),
            resolvents: Vec::new(),
            applied: solver.trail.len(),
            passes: 0,
            margin,
            work_limit: solver.work + effort / 2 + 100 * solver.clauses.word_count(),
        };
        for &clause in solver
            .clauses
            .listed
            .iter()
            .filter(|&&clause| !solver.clauses.header(clause).is_redundant())
        {
            elimination.connect(clause, solver);
        }
        solver.work += 2 * solver.clauses.word_count();
        elimination
    }

    fn connect(&mut self, clause: ClauseId, solver: &Solver) {
        solver
            .clauses
            .literals(clause)
            .iter()
            .for_each(|lit| self.occurrences[lit.index()].push(clause));
        if !solver.clauses.header(clause).has(Header::COMPARED) {
            self.uncompared.push(clause);
        }
    }

    /// Tells whether it has finished. It cuts its work short when new clauses are waiting.
    pub(super) fn advance(&mut self, solver: &mut Solver, deadline: u64) -> bool {
        while solver.pending.is_empty() && !solver.is_refuted && solver.work < self.work_limit {
            if let Some(&unit) = solver.trail.get(self.applied) {
                self.applied += 1;
                self.apply_unit(unit, solver);
            } else if let Some(clause) = self.uncompared.pop() {
                self.subsume_with(clause, solver);
            } else if let Some(candidate) = self.candidates.pop() {
                self.try_to_eliminate(Var::new(candidate as u32 as usize), solver);
            } else if !self.start_pass(solver) {
                break;
            }
            if solver.work >= deadline {
                return false;
            }
        }
        for position in 0..solver.clauses.listed.len() {
            let clause = solver.clauses.listed[position];
            let is_stale = |lit: &Lit| solver.flags[lit.var().index()].is_removed;
            if solver.clauses.header(clause).is_redundant()
                && solver.clauses.literals(clause).iter().any(is_stale)
            {
                solver.clauses.discard(clause);
            }
        }
        solver.collect();
        true
    }

    fn start_pass(&mut self, solver: &mut Solver) -> bool {
        self.passes += 1;
        for var in (0..self.occurrences.len() / 2).map(Var::new) {
            let flags = solver.flags[var.index()];
            if flags.is_removable && !flags.is_removed && !flags.is_tried {
                let [positive, negative] = [true, false]
                    .map(|value| self.occurrences[var.lit(value).index()].len().min(0x7fff) as u32);
                self.candidates
                    .push(key(!(positive * negative + positive + negative), var.index() as u32));
            }
        }
        self.candidates.sort_unstable();
        solver.work += self.occurrences.len() as u64;
        self.passes <= PASSES && !self.candidates.is_empty()
    }

    fn apply_unit(&mut self, unit: Lit, solver: &mut Solver) {
        for lit in [unit, !unit] {
            for clause in std::mem::take(&mut self.occurrences[lit.index()]) {
                solver.work += 4;
                if solver.clauses.header(clause).is_garbage() {
                } else if lit == unit {
                    solver.touch(clause);
                    solver.clauses.discard(clause);
                } else {
                    self.strengthen(clause, lit, solver);
                }
            }
        }
    }

    /// Removes a literal from a clause. The caller removes the clause from that literal's list.
    pub(super) fn strengthen(&mut self, clause: ClauseId, lit: Lit, solver: &mut Solver) {
        solver.touch(clause);
        let position = solver.clauses.literals(clause).iter().position(|&other| other == lit);
        solver
            .clauses
            .remove_literal(clause, position.expect("the clause is in the literal's list"));
        if let [unit] = *solver.clauses.literals(clause) {
            solver.clauses.discard(clause);
            fix(unit, solver);
        } else {
            self.uncompared.push(clause);
        }
    }

    fn try_to_eliminate(&mut self, var: Var, solver: &mut Solver) {
        solver.flags[var.index()].is_tried = true;
        if !solver.flags[var.index()].is_removable || solver.value(var.positive()).is_some() {
            return;
        }
        let mut sides = [true, false]
            .map(|value| std::mem::take(&mut self.occurrences[var.lit(value).index()]));
        for side in &mut sides {
            solver.work += 2 + side.len() as u64;
            side.retain(|&clause| !solver.clauses.header(clause).is_garbage());
        }
        if sides[0].len() + sides[1].len() > OCCURRENCE_LIMIT
            || !self.resolve(var, &mut sides, solver)
        {
            [self.occurrences[var.lit(true).index()], self.occurrences[var.lit(false).index()]] =
                sides;
            return;
        }
        for &clause in sides.iter().flatten() {
            solver.removed.keep(solver.clauses.literals(clause));
            solver.touch(clause);
            solver.clauses.discard(clause);
        }
        solver.remove(var);
        let resolvents = std::mem::take(&mut self.resolvents);
        for resolvent in resolvents.split_inclusive(|&lit| lit == Lit::FALSE) {
            solver.work += 10 + 2 * resolvent.len() as u64;
            match resolvent[..resolvent.len() - 1] {
                [unit] => fix(unit, solver),
                ref literals => {
                    let clause = solver.clauses.add(literals, Header::PERMANENT, StepId::new(0));
                    self.connect(clause, solver);
                }
            }
        }
        self.resolvents = resolvents;
    }

    /// Collects the resolvents, unless there are too many. If some clauses define the variable, the
    /// resolvents among the other clauses follow from the rest.
    fn resolve(&mut self, var: Var, sides: &mut [Vec<ClauseId>; 2], solver: &mut Solver) -> bool {
        let defining =
            self.find_definition(var, sides, solver).unwrap_or([sides[0].len(), sides[1].len()]);
        let mut allowance = sides[0].len() + sides[1].len() + self.margin;
        self.resolvents.clear();
        for (position, &positive) in sides[0].iter().enumerate() {
            let first = solver.clauses.literals(positive);
            let partners =
                if position < defining[0] { &sides[1][..] } else { &sides[1][..defining[1]] };
            first.iter().for_each(|lit| self.is_marked[lit.index()] = lit.var() != var);
            let fits = partners.iter().all(|&negative| {
                let second = solver.clauses.literals(negative);
                solver.work += 1 + second.len() as u64 / 2;
                if second.iter().any(|&lit| self.is_marked[(!lit).index()]) {
                    return true;
                }
                let start = self.resolvents.len();
                self.resolvents.extend(first.iter().filter(|lit| lit.var() != var));
                self.resolvents.extend(
                    second.iter().filter(|lit| lit.var() != var && !self.is_marked[lit.index()]),
                );
                let fits = allowance > 0 && self.resolvents.len() - start <= RESOLVENT_SIZE_LIMIT;
                self.resolvents.push(Lit::FALSE);
                allowance = allowance.saturating_sub(1);
                fits
            });
            first.iter().for_each(|lit| self.is_marked[lit.index()] = false);
            if !fits {
                return false;
            }
        }
        true
    }
}

fn fix(unit: Lit, solver: &mut Solver) {
    match solver.value(unit) {
        None => solver.assign(unit, crate::solver::NO_REASON),
        Some(false) => solver.refute(StepId::new(0)),
        Some(true) => {}
    }
}
