//! What the search asks of a theory, after Nieuwenhuis, Oliveras and Tinelli, "Solving SAT and SAT
//! modulo theories" (2006).
//!
//! A theory reads assignments from [`Solver::trail`], and remembers how far it has read. It answers
//! through the solver that it is lent: [`Solver::imply`], [`Solver::conflict`],
//! [`Solver::add_clause`], [`Solver::add_lemma`], [`Solver::new_var`], [`Solver::charge`] and
//! [`Solver::pause`]. None of these backtracks or calls the theory back: clauses take effect after
//! the callback has returned.

use crate::{Lit, Solver, Tag};

pub trait Theory {
    /// Unit propagation has ended without conflict. Called at least once before every new level and
    /// every final check, and again whenever it has implied a literal, added a clause or paused.
    fn propagate(&mut self, solver: &mut Solver);

    /// Appends true literals that entail `lit`, all of which were assigned before `lit` was given
    /// to [`Solver::imply`]. Called only if conflict analysis needs them, and only while the
    /// level of that call is still open. The tag goes into the proof.
    fn explain(&mut self, solver: &Solver, lit: Lit, because: &mut Vec<Lit>) -> Tag;

    /// Every decidable variable has a value. The search answers `Sat` if this returns true and has
    /// neither implied a literal, added a clause or a variable, nor paused. Otherwise it goes on.
    fn final_check(&mut self, solver: &mut Solver) -> bool;

    /// A decision or an assumption opens the next level. The theory has seen the whole trail.
    fn open_level(&mut self);

    /// Only `level` levels stay open, and only the first `trail_length` literals stay assigned.
    fn backtrack(&mut self, level: u32, trail_length: usize);

    /// The literal to decide: `proposal`, its negation, or any other unassigned literal.
    fn decide(&mut self, _solver: &Solver, proposal: Lit) -> Lit {
        proposal
    }
}

/// The theory of a purely propositional problem.
pub struct NoTheory;

impl Theory for NoTheory {
    fn propagate(&mut self, _: &mut Solver) {}

    fn explain(&mut self, _: &Solver, _: Lit, _: &mut Vec<Lit>) -> Tag {
        unreachable!("nothing was implied")
    }

    fn final_check(&mut self, _: &mut Solver) -> bool {
        true
    }

    fn open_level(&mut self) {}

    fn backtrack(&mut self, _: u32, _: usize) {}
}
