//! Conflict analysis: the first unique implication point, glue (Audemard and Simon, 2009)
//! and cores.
//!
//! Levels of assumptions do not count towards glue: they stay assigned for a whole query (Audemard,
//! Lagniez and Simon, 2013). Nothing here records proofs: `derive` retraces the steps afterwards.

use std::mem::take;

use crate::clauses::{ClauseId, Header};
use crate::reduce::{CORE_GLUE, MIDDLE_GLUE};
use crate::solver::{NO_REASON, UNEXPLAINED};
use crate::{Lit, Solver, StepId, Theory, Var};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mark {
    Clear,
    Seen,
    /// Implied by the literals of the clause.
    Implied,
    NotImplied,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct LevelNote {
    /// The count of glue that last met this level.
    counted: u64,
    /// The conflict in whose clause this level last had a literal, and the first of them on the trail.
    pub conflict: u64,
    pub earliest: u32,
}

/// Scratch space. Marks and signs are clear between uses.
#[derive(Default)]
pub(crate) struct Analysis {
    pub marks: Vec<Mark>,
    pub signs: Vec<i8>,
    pub marked: Vec<Var>,
    learned: Vec<Lit>,
    explanation: Vec<Lit>,
    pub sorted: Vec<u64>,
    pub stack: Vec<(Var, ClauseId, u32)>,
    pub levels: Vec<LevelNote>,
    glue_counts: u64,
}

impl Analysis {
    #[inline(always)]
    pub fn mark(&mut self, var: Var, mark: Mark) {
        self.marks[var.index()] = mark;
        self.marked.push(var);
    }

    pub fn clear_marks(&mut self) {
        self.marked.drain(..).for_each(|var| self.marks[var.index()] = Mark::Clear);
    }
}

impl Solver {
    /// The clause that implied an assigned variable, or `NO_REASON`.
    #[inline]
    pub(crate) fn reason(&mut self, var: Var, theory: &mut dyn Theory) -> ClauseId {
        let assignment = self.assignments[var.index()];
        if assignment.reason == UNEXPLAINED {
            self.assignments[var.index()].reason =
                self.explanation(self.trail[assignment.position as usize], theory);
        }
        self.assignments[var.index()].reason
    }

    pub(crate) fn explanation(&mut self, lit: Lit, theory: &mut dyn Theory) -> ClauseId {
        let mut literals = take(&mut self.analysis.explanation);
        literals.clear();
        let tag = theory.explain(self, lit, &mut literals);
        debug_assert!(
            literals.iter().all(|&cause| self.value(cause) == Some(true)),
            "a cause is not true"
        );
        literals.iter_mut().for_each(|cause| *cause = !*cause);
        literals.insert(0, lit);
        let step = self.given_step(&literals, tag);
        let clause = self.clauses.add(&literals, Header::TRANSIENT, step);
        self.work += 10 + 2 * literals.len() as u64;
        self.analysis.explanation = literals;
        clause
    }

    /// Learns from a false clause with a literal of the current level, and jumps back.
    pub(crate) fn learn_from(&mut self, conflict: ClauseId, theory: &mut dyn Theory) {
        self.conflicts += 1;
        self.analysis.marks.resize(self.flags.len(), Mark::Clear);
        if self.level() == 0 {
            let step = self.derive(conflict, &[], theory);
            return self.refute(step);
        }
        if self.analysis.levels.len() <= self.level() as usize {
            self.analysis.levels.resize(self.level() as usize + 1, LevelNote::default());
        }
        let mut learned = take(&mut self.analysis.learned);
        self.find_implication_point(conflict, &mut learned, theory);
        let analyzed = self.analysis.marked.len();
        self.minimize(&mut learned, theory);
        self.shrink(&mut learned, theory);
        self.bump_causes(analyzed, &learned);
        self.order.decay();
        self.work += 30 + 3 * analyzed as u64;
        let step = self.derive(conflict, &learned, theory);

        let (mut jump, mut second) = (0, 0);
        for (position, lit) in learned.iter().enumerate().skip(1) {
            if self.level_of(lit.var()) > jump {
                (jump, second) = (self.level_of(lit.var()), position);
            }
        }
        let clause = if jump == 0 {
            self.note_conflict(0);
            self.clauses.add(&learned, Header::TRANSIENT, step)
        } else {
            learned.swap(1, second);
            let clause = self.clauses.add(&learned, Header::PERMANENT, step);
            let glue = self.glue(clause);
            self.clauses.set_header(clause, Header::learned(glue).with_lives(lives(glue)));
            self.watches.attach(clause, &learned);
            self.note_conflict(glue);
            clause
        };
        self.backtrack(jump, theory);
        self.assign(learned[0], clause);
        self.analysis.learned = learned;
    }

    /// Resolves until one literal of the current level is left, and puts that one first.
    fn find_implication_point(
        &mut self,
        conflict: ClauseId,
        learned: &mut Vec<Lit>,
        theory: &mut dyn Theory,
    ) {
        learned.clear();
        learned.push(Lit::FALSE);
        let (current, mut clause, mut position, mut open) =
            (self.level(), conflict, self.trail.len(), 0);
        loop {
            self.note_use(clause);
            self.work += 2 + self.clauses.size(clause) as u64 / 2;
            for &lit in self.clauses.literals(clause) {
                if self.analysis.marks[lit.var().index()] != Mark::Clear {
                    continue;
                }
                let assignment = self.assignments[lit.var().index()];
                if assignment.level == 0 {
                    continue;
                }
                self.analysis.mark(lit.var(), Mark::Seen);
                if assignment.level == current {
                    open += 1;
                    continue;
                }
                learned.push(lit);
                let note = &mut self.analysis.levels[assignment.level as usize];
                if note.conflict != self.conflicts || assignment.position < note.earliest {
                    (note.conflict, note.earliest) = (self.conflicts, assignment.position);
                }
            }
            position -= 1;
            while self.analysis.marks[self.trail[position].var().index()] == Mark::Clear {
                position -= 1;
            }
            open -= 1;
            if open == 0 {
                learned[0] = !self.trail[position];
                return;
            }
            clause = self.reason(self.trail[position].var(), theory);
        }
    }

    /// A learnt clause that takes part in a conflict lives longer, and may move up a tier.
    #[inline]
    fn note_use(&mut self, clause: ClauseId) {
        let header = self.clauses.header(clause);
        if header.is_redundant() && header.glue() > CORE_GLUE {
            let glue = self.glue(clause).min(header.glue());
            self.clauses.set_header(clause, header.with_glue(glue).with_lives(lives(glue)));
        } else if header.is_redundant() {
            self.clauses.set_header(clause, header.with_lives(lives(0)));
        }
    }

    /// How many levels of decisions the clause spans, besides one.
    fn glue(&mut self, clause: ClauseId) -> u32 {
        self.analysis.glue_counts += 1;
        let mut levels = 0u32;
        for lit in self.clauses.literals(clause) {
            let level = self.assignments[lit.var().index()].level as usize;
            let note = &mut self.analysis.levels[level];
            levels += u32::from(
                note.counted != self.analysis.glue_counts && level > self.assumptions.len(),
            );
            note.counted = self.analysis.glue_counts;
        }
        levels.saturating_sub(1)
    }

    /// Bumps the variables that were resolved or learnt. Stable mode adds those that imply the
    /// clause's literals (Liang, Ganesh, Poupart and Czarnecki, 2016). Clears all marks.
    fn bump_causes(&mut self, analyzed: usize, learned: &[Lit]) {
        let Analysis { marks, marked, .. } = &mut self.analysis;
        marked.drain(analyzed..).for_each(|var| marks[var.index()] = Mark::Clear);
        if self.order.is_stable() {
            for lit in learned {
                let reason = self.assignments[lit.var().index()].reason;
                if reason != NO_REASON
                    && reason != UNEXPLAINED
                    && self.analysis.marked.len() < 4 * analyzed
                {
                    self.mark_causes(reason);
                }
            }
        }
        self.order.bump(&self.analysis.marked);
        self.analysis.clear_marks();
    }

    /// Appends the decisions that the assignments of `literals` follow from.
    pub(crate) fn decisions_behind(
        &mut self,
        literals: &[Lit],
        decisions: &mut Vec<Lit>,
        theory: &mut dyn Theory,
    ) {
        self.analysis.marks.resize(self.flags.len(), Mark::Clear);
        literals.iter().for_each(|lit| self.analysis.mark(lit.var(), Mark::Seen));
        let mut next = 0;
        while let Some(&var) = self.analysis.marked.get(next) {
            next += 1;
            if self.level_of(var) == 0 {
                continue;
            }
            match self.reason(var, theory) {
                NO_REASON => decisions.push(self.trail[self.position_of(var)]),
                reason => self.mark_causes(reason),
            }
        }
        self.analysis.clear_marks();
    }

    pub(crate) fn mark_causes(&mut self, clause: ClauseId) {
        self.work += 2 + self.clauses.size(clause) as u64 / 2;
        for lit in self.clauses.literals(clause) {
            if self.analysis.marks[lit.var().index()] == Mark::Clear {
                self.analysis.mark(lit.var(), Mark::Seen);
            }
        }
    }

    /// Finds the assumptions that make `failed`, itself an assumption, false.
    pub(crate) fn find_core(&mut self, failed: Lit, theory: &mut dyn Theory) {
        let mut core = take(&mut self.core);
        self.decisions_behind(&[failed], &mut core, theory);
        core.push(failed);
        if self.proof.is_some() {
            let conclusion = self.derive_core(failed, &core, theory);
            self.proof.iter_mut().for_each(|proof| proof.conclusion = conclusion);
        }
        self.core = core;
    }

    fn derive_core(
        &mut self,
        failed: Lit,
        core: &[Lit],
        theory: &mut dyn Theory,
    ) -> Option<StepId> {
        if self.level_of(failed.var()) == 0 {
            self.prove_units(theory);
            return Some(self.unit_steps[self.position_of(failed.var())]);
        }
        let reason = self.reason(failed.var(), theory);
        (reason != NO_REASON).then(|| self.derive(reason, core, theory))
    }
}

fn lives(glue: u32) -> u32 {
    1 + u32::from(glue <= CORE_GLUE) + u32::from(glue <= MIDDLE_GLUE)
}
