//! Shortens clauses by assuming their literals false, one at a time, and propagating (Luo, Li,
//! Xiao, Manyà and Lü, "An effective learnt clause minimization approach", 2017).
//!
//! Frequent literals go first, and clauses are tried in the order of their first literals, so one
//! clause reuses the decisions of the one before. Failed literals are found on the way.

use crate::clauses::{ClauseId, Header};
use crate::order::key;
use crate::reduce::{CORE_GLUE, MIDDLE_GLUE};
use crate::{Lit, NoTheory, Solver, StepId};

pub(crate) struct Vivification {
    /// The last is tried first.
    candidates: Vec<u64>,
    /// By literal: its place among all literals, most frequent first.
    ranks: Vec<u32>,
    work_limit: u64,
    sorted: Vec<u64>,
}

impl Vivification {
    pub fn new(solver: &mut Solver, effort: u64) -> Self {
        let clauses = &solver.clauses;
        let is_candidate = |&clause: &ClauseId| {
            let header = clauses.header(clause);
            let is_useful =
                !header.is_redundant() || (header.glue() <= MIDDLE_GLUE && header.lives() > 0);
            is_useful
                && !header.is_garbage()
                && !header.has(Header::VIVIFIED)
                && clauses.size(clause) > 2
        };
        let chosen: Vec<ClauseId> = clauses.listed.iter().copied().filter(is_candidate).collect();
        let mut ranks = vec![0u32; solver.values.len()];
        for &clause in chosen.iter().filter(|&&clause| clauses.header(clause).is_redundant()) {
            clauses.literals(clause).iter().for_each(|lit| ranks[lit.index()] += 1);
        }
        let mut by_count: Vec<u64> =
            ranks.iter().zip(0..).map(|(&count, lit)| key(!count, lit)).collect();
        by_count.sort_unstable();
        by_count.iter().zip(0..).for_each(|(&entry, rank)| ranks[entry as u32 as usize] = rank);

        let priority = |&clause: &ClauseId| {
            let header = clauses.header(clause);
            let tier = if header.is_redundant() { u32::from(header.glue() > CORE_GLUE) } else { 2 };
            let (mut first, mut second) = (u32::MAX, u32::MAX);
            for rank in clauses.literals(clause).iter().map(|lit| ranks[lit.index()]) {
                (first, second) = (first.min(rank), second.min(first.max(rank)));
            }
            key(!(tier << 30 | first.min(0x3ffff) << 12 | second.min(0xfff)), clause.0)
        };
        let mut candidates: Vec<u64> = chosen.iter().map(priority).collect();
        candidates.sort_unstable();
        solver.work += 3 * (ranks.len() as u64 + clauses.listed.len() as u64);
        Self { candidates, ranks, work_limit: solver.work + effort, sorted: Vec::new() }
    }

    /// Returns at level 0, and tells whether it has finished.
    pub fn advance(&mut self, solver: &mut Solver, deadline: u64) -> bool {
        while let Some(candidate) = self.candidates.pop() {
            self.vivify(ClauseId(candidate as u32), solver);
            // After a new unit, the search loop propagates it and notices a refutation.
            let has_unit = solver.level() == 0 && solver.propagated < solver.trail.len();
            if has_unit || solver.is_refuted || solver.work >= deadline.min(self.work_limit) {
                break;
            }
        }
        solver.backtrack(0, &mut NoTheory);
        self.candidates.is_empty() || solver.work >= self.work_limit
    }

    fn vivify(&mut self, clause: ClauseId, solver: &mut Solver) {
        let header = solver.clauses.header(clause).with(Header::VIVIFIED, true);
        solver.clauses.set_header(clause, header);
        let literals = solver.clauses.literals(clause);
        if literals.iter().any(|&lit| solver.fixed(lit) == Some(true)) {
            return;
        }
        self.sorted.clear();
        self.sorted.extend(literals.iter().map(|lit| key(self.ranks[lit.index()], lit.0)));
        self.sorted.sort_unstable();
        solver.work += 10 + 2 * self.sorted.len() as u64;

        let (implied, conflict) = self.falsify(solver);
        let causes = match (implied, conflict) {
            (Some(lit), _) => vec![lit],
            (_, conflict) => solver.clauses.literals(conflict.unwrap_or(clause)).to_vec(),
        };
        let mut shorter = Vec::new();
        solver.decisions_behind(&causes, &mut shorter, &mut NoTheory);
        shorter.iter_mut().for_each(|decision| *decision = !*decision);
        shorter.extend(implied);
        if shorter.len() < self.sorted.len() {
            solver.backtrack(0, &mut NoTheory);
            solver.touch(clause);
            solver.clauses.discard(clause);
            let header = header
                .with_glue(header.glue().min(shorter.len() as u32))
                .with(Header::COMPARED, false);
            solver.integrate(&mut shorter, header, StepId::new(0), &mut NoTheory);
        } else if conflict.is_some() {
            solver.backtrack(solver.level() - 1, &mut NoTheory);
        }
    }

    /// Decides against the sorted literals until one of them is true or a clause is false. Every
    /// decision left on the trail is the negation of one of them.
    fn falsify(&self, solver: &mut Solver) -> (Option<Lit>, Option<ClauseId>) {
        let mut level = 0;
        for lit in self.sorted.iter().map(|&entry| Lit(entry as u32)) {
            if solver.value(lit).is_some() && solver.level_of(lit.var()) <= level {
                if solver.value(lit) == Some(true) {
                    solver.backtrack(level, &mut NoTheory);
                    return (Some(lit), None);
                }
                continue;
            }
            let next_decision =
                solver.level_starts.get(level as usize).map(|&start| solver.trail[start as usize]);
            if next_decision != Some(!lit) {
                solver.backtrack(level, &mut NoTheory);
                solver.open_level(!lit);
                if let Some(conflict) = solver.propagate() {
                    return (None, Some(conflict));
                }
            }
            level += 1;
        }
        solver.backtrack(level, &mut NoTheory);
        (None, None)
    }
}
