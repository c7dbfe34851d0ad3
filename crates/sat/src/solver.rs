//! The solver's state, and the calls that read it or add to it without searching.

use crate::analyze::Analysis;
use crate::clauses::{ClauseId, Clauses, Header, Watch, Watches};
use crate::integrate::Pending;
use crate::order::Order;
use crate::schedule::Schedule;
use crate::simplify::{Removed, Stage};
use crate::{Lit, Proof, StepId, Tag, Var};

pub(crate) const TRUE: i8 = 1;
pub(crate) const FALSE: i8 = -1;
pub(crate) const UNASSIGNED: i8 = 0;

/// The reason of a decision or an assumption, and of a fixed literal that needs none.
pub(crate) const NO_REASON: ClauseId = ClauseId(u32::MAX);
/// The reason of a literal that the theory has implied and not yet explained.
pub(crate) const UNEXPLAINED: ClauseId = ClauseId(u32::MAX - 1);

/// Meaningful while the variable is assigned.
#[derive(Clone, Copy)]
pub(crate) struct Assignment {
    pub level: u32,
    pub position: u32,
    pub reason: ClauseId,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Flags {
    pub is_decidable: bool,
    pub is_removable: bool,
    pub is_removed: bool,
    /// Its clauses have not changed since an attempt to eliminate it failed.
    pub is_tried: bool,
    pub saved_phase: bool,
    /// Its value on the longest trail without conflict since the last change of phases.
    pub target_phase: Option<bool>,
    pub best_phase: Option<bool>,
}

/// A conflict-driven clause-learning solver. See the [crate documentation](crate).
pub struct Solver {
    /// By literal.
    pub(crate) values: Vec<i8>,
    pub(crate) assignments: Vec<Assignment>,
    pub(crate) flags: Vec<Flags>,
    pub(crate) trail: Vec<Lit>,
    /// Where on the trail each level above 0 starts.
    pub(crate) level_starts: Vec<u32>,
    pub(crate) propagated: usize,
    pub(crate) clauses: Clauses,
    pub(crate) watches: Watches,
    pub(crate) moved_watches: Vec<(Lit, Watch)>,
    pub(crate) order: Order,
    pub(crate) pending: Pending,
    pub(crate) analysis: Analysis,
    pub(crate) schedule: Schedule,
    pub(crate) stage: Stage,
    pub(crate) removed: Removed,
    /// Assumption `i` is the decision of level `i + 1`, which is empty if it was true already.
    pub(crate) assumptions: Vec<Lit>,
    pub(crate) core: Vec<Lit>,
    pub(crate) proof: Option<Proof>,
    /// The proofs of the first literals on the trail, all of level 0.
    pub(crate) unit_steps: Vec<StepId>,
    /// A false literal that the theory has just implied.
    pub(crate) contradicted: Option<Lit>,
    pub(crate) is_refuted: bool,
    pub(crate) is_pausing: bool,
    pub(crate) work: u64,
    pub(crate) conflicts: u64,
}

impl Default for Solver {
    fn default() -> Self {
        Self::new()
    }
}

impl Solver {
    pub fn new() -> Self {
        Self {
            values: vec![TRUE, FALSE],
            assignments: vec![Assignment { level: 0, position: 0, reason: NO_REASON }],
            flags: vec![Flags::default()],
            trail: vec![Lit::TRUE],
            level_starts: Vec::new(),
            propagated: 0,
            clauses: Clauses::default(),
            watches: {
                let mut watches = Watches::default();
                watches.add_variable();
                watches
            },
            moved_watches: Vec::new(),
            order: Order::new(),
            pending: Pending::default(),
            analysis: Analysis::default(),
            schedule: Schedule::new(),
            stage: Stage::Searching,
            removed: Removed::default(),
            assumptions: Vec::new(),
            core: Vec::new(),
            proof: None,
            unit_steps: Vec::new(),
            contradicted: None,
            is_refuted: false,
            is_pausing: false,
            work: 0,
            conflicts: 0,
        }
    }

    /// A solver that records how it derives each clause. It does not simplify its clauses.
    pub fn with_proof() -> Self {
        let mut proof = Proof::default();
        let unit_steps = vec![proof.give(Tag::TRUTH, &[Lit::TRUE])];
        Self { proof: Some(proof), unit_steps, clauses: Clauses::new(true, 0), ..Self::new() }
    }

    /// A variable whose every assignment shows on the trail. It is first tried as false.
    pub fn new_var(&mut self) -> Var {
        let var = Var::new(self.flags.len());
        self.values.extend([UNASSIGNED; 2]);
        self.assignments.push(Assignment { level: 0, position: 0, reason: NO_REASON });
        self.flags.push(Flags { is_decidable: true, ..Flags::default() });
        self.watches.add_variable();
        self.order.add_variable();
        self.work += 4;
        var
    }

    /// A variable that simplification may remove. It then stays off the trail until a clause or an
    /// assumption mentions it, but has a value in a final check and after `Sat`.
    pub fn new_auxiliary_var(&mut self) -> Var {
        let var = self.new_var();
        self.flags[var.index()].is_removable = true;
        var
    }

    /// From the next step of the search on, an auxiliary variable behaves like any other.
    pub fn freeze(&mut self, var: Var) {
        self.flags[var.index()].is_removable = false;
        if self.flags[var.index()].is_removed {
            self.pending.push(&[var.lit(true), var.lit(false)], Header::PERMANENT, StepId::new(0));
        }
    }

    /// Adds a clause for good.
    pub fn add_clause(&mut self, literals: &[Lit], tag: Tag) {
        self.give(literals, Header::PERMANENT, tag);
    }

    /// Adds a consequence of the theory, which is forgotten if it stays unused.
    pub fn add_lemma(&mut self, literals: &[Lit], tag: Tag) {
        self.give(literals, Header::learned(literals.len() as u32), tag);
    }

    /// Reports a consequence of the theory whose literals are all false. Only what is learnt from
    /// it is kept.
    pub fn conflict(&mut self, literals: &[Lit], tag: Tag) {
        self.give(literals, Header::TRANSIENT, tag);
    }

    fn give(&mut self, literals: &[Lit], header: Header, tag: Tag) {
        let step = self.given_step(literals, tag);
        self.pending.push(literals, header, step);
    }

    pub(crate) fn given_step(&mut self, literals: &[Lit], tag: Tag) -> StepId {
        self.proof.as_mut().map_or(StepId::new(0), |proof| proof.give(tag, literals))
    }

    /// From a callback: assigns a literal that the theory can explain. Returns false if the literal
    /// is false, which is a conflict: the callback should then return.
    #[inline]
    pub fn imply(&mut self, lit: Lit) -> bool {
        debug_assert!(
            !self.flags[lit.var().index()].is_removed,
            "a theory implied a removed variable"
        );
        match self.values[lit.index()] {
            UNASSIGNED => self.assign(lit, UNEXPLAINED),
            FALSE => _ = self.contradicted.get_or_insert(lit),
            _ => {}
        }
        self.values[lit.index()] == TRUE
    }

    /// From a callback: makes `solve` return `Paused` as soon as the callback has returned.
    pub fn pause(&mut self) {
        self.is_pausing = true;
    }

    /// Counts a theory's work against the limit of `solve`.
    #[inline]
    pub fn charge(&mut self, units: u64) {
        self.work += units;
    }

    /// All work so far, in units of fuel.
    #[inline]
    pub fn work(&self) -> u64 {
        self.work
    }

    pub fn conflicts(&self) -> u64 {
        self.conflicts
    }

    /// An estimate of the memory in use that is the same on every target.
    pub fn bytes(&self) -> u64 {
        let words = self.clauses.word_count()
            + self.clauses.listed.len() as u64
            + self.pending.word_count();
        let proof = self.proof.as_ref().map_or(0, Proof::bytes);
        80 * self.flags.len() as u64
            + 4 * (words + self.removed.word_count())
            + 8 * self.watches.slot_count()
            + proof
    }

    #[inline]
    pub fn var_count(&self) -> usize {
        self.flags.len()
    }

    /// The current value. After `Sat` this is the model, until the next `solve` or `backtrack`.
    #[inline(always)]
    pub fn value(&self, lit: Lit) -> Option<bool> {
        let value = self.values[lit.index()];
        (value != UNASSIGNED).then_some(value == TRUE)
    }

    /// The value, if it holds at level 0 and so for ever.
    #[inline]
    pub fn fixed(&self, lit: Lit) -> Option<bool> {
        self.value(lit).filter(|_| self.level_of(lit.var()) == 0)
    }

    /// The true literals in the order of their assignment, starting with [`Lit::TRUE`].
    #[inline]
    pub fn trail(&self) -> &[Lit] {
        &self.trail
    }

    #[inline(always)]
    pub fn level(&self) -> u32 {
        self.level_starts.len() as u32
    }

    /// The level of an assigned variable.
    #[inline(always)]
    pub fn level_of(&self, var: Var) -> u32 {
        self.assignments[var.index()].level
    }

    /// Where an assigned variable is on the trail.
    #[inline]
    pub fn position_of(&self, var: Var) -> usize {
        self.assignments[var.index()].position as usize
    }

    /// After `Unsat`: assumptions that cannot all hold. Empty if the clauses alone cannot.
    pub fn core(&self) -> &[Lit] {
        &self.core
    }

    pub fn proof(&self) -> Option<&Proof> {
        self.proof.as_ref()
    }

    /// Makes `lit` the next guess for its variable.
    pub fn set_phase(&mut self, lit: Lit) {
        let flags = &mut self.flags[lit.var().index()];
        (flags.saved_phase, flags.target_phase) = (lit.is_positive(), None);
    }

    /// Has the variable decided soon, as if it had been in a conflict.
    pub fn bump(&mut self, var: Var) {
        if var != Lit::TRUE.var() {
            self.order.bump(&[var]);
            self.order.reopen(var);
        }
    }

    /// A variable that is not decidable is assigned only by propagation, so `Sat` may leave it
    /// open. The caller must know that the clauses left open can be satisfied.
    pub fn set_decidable(&mut self, var: Var, is_decidable: bool) {
        self.flags[var.index()].is_decidable = is_decidable;
        if is_decidable {
            self.order.reopen(var);
        }
    }

    #[inline(always)]
    pub(crate) fn assign(&mut self, lit: Lit, reason: ClauseId) {
        self.values[lit.index()] = TRUE;
        self.values[(!lit).index()] = FALSE;
        self.assignments[lit.var().index()] =
            Assignment { level: self.level(), position: self.trail.len() as u32, reason };
        self.trail.push(lit);
    }

    /// How many literals hold at level 0.
    pub(crate) fn fixed_count(&self) -> usize {
        self.level_starts.first().map_or(self.trail.len(), |&start| start as usize)
    }
}
