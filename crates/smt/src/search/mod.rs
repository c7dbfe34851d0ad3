//! One CDCL(T) search over a stack of frames of formulas.
//!
//! Every clause but those that assert a formula is valid, so closing a frame removes nothing. Its
//! formulas are no longer assumed, and the terms that only they needed are no longer decided or
//! told to arithmetic. Such terms still cost a little, so the search keeps count of that waste and
//! says when a fresh one would be cheaper.

mod callbacks;
mod clauses;
mod combination;
mod lemmas;
mod nodes;
mod relevancy;
mod spreading;

use invar_base::{HashSet, IndexSet, Int};
use invar_sat::{self as sat, Lit, Status, Tag};
use invar_terms::{Model, TermId, Terms};

use crate::arithmetic::Arithmetic;
use crate::atoms::{Atoms, EntryId, Kind, Need};
use crate::bits::Bits;
use crate::congruence::Graph;
use callbacks::Callbacks;
use combination::Valuation;
use relevancy::Relevancy;

/// The most work between two looks at the fuel.
pub(crate) const SLICE: u64 = 50_000;
/// Up to this many formulas are assumed one by one, which leaves no clause to retire.
const MOST_ASSUMED: usize = 6;

#[derive(Default)]
pub(crate) struct Search {
    sat: sat::Solver,
    theories: Theories,
    frames: Vec<Frame>,
    assumptions: Vec<Lit>,
    /// Assumptions that switch on clauses, and are made false when their frame closes.
    switches: Vec<Lit>,
    /// The work of the first query, which a fresh search would have to do again.
    start_up: Option<u64>,
    waste: u64,
    work_paid: u64,
    work_at_last_query: u64,
}

/// How long each stack was when the frame opened.
#[derive(Clone, Copy)]
struct Frame {
    assumptions: usize,
    switches: usize,
    roots: usize,
    needs: usize,
}

/// All that the SAT solver calls back into.
#[derive(Default)]
struct Theories {
    atoms: Atoms,
    graph: Graph,
    arithmetic: Arithmetic,
    bits: Bits,
    has_integers: bool,
    has_bits: bool,
    has_functions: bool,

    /// The formulas whose truth values a model must bear out, and whether each is asserted. The
    /// literal of a disjunction that is asserted as a clause, if it has one, may be false.
    roots: Vec<(EntryId, bool)>,
    /// Equalities of arrays that a lemma may need to be false, and arrays that one has as indices.
    lemma_roots: IndexSet<EntryId>,
    /// Needs that are yet to be passed down to operands.
    tasks: Vec<(EntryId, Need)>,
    /// The live needs in the order in which they arose.
    needs: Vec<(EntryId, Need)>,
    live_count: u64,
    dead_count: u64,

    /// Equalities of numbers, which the graph has no use for until there is a function.
    unlinked: Vec<EntryId>,
    /// The pairs of terms that have an edge in the graph.
    linked: HashSet<(TermId, TermId)>,
    /// Above the number of every constant of a named sort.
    first_free_element: Int,
    lemmas: HashSet<Vec<Lit>>,
    suggestions_taken: u64,

    /// How much of the trail has been read.
    head: usize,
    /// Literals that became needed after they were read, and the levels at which they were told.
    told_late: Vec<(Lit, u32)>,
    untold: Vec<Lit>,

    relevancy: Relevancy,
    valuation: Valuation,
    /// How many final checks of this query have found a crowd of disagreements.
    crowded_rounds: u32,
    /// Bit-vectors that should get new guesses before the search goes on.
    to_scatter: Vec<TermId>,
    is_incomplete: bool,
    clause: Vec<Lit>,
}

impl Search {
    pub fn frame_count(&self) -> usize {
        self.frames.len()
    }

    pub fn open_frame(&mut self) {
        self.frames.push(Frame {
            assumptions: self.assumptions.len(),
            switches: self.switches.len(),
            roots: self.theories.roots.len(),
            needs: self.theories.needs.len(),
        });
    }

    /// Leaves at most `count` frames open.
    pub fn close_frames(&mut self, count: usize) {
        let Some(&frame) = self.frames.get(count) else { return };
        self.frames.truncate(count);
        self.assumptions.truncate(frame.assumptions);
        for switch in self.switches.drain(frame.switches..) {
            self.sat.add_clause(&[!switch], Tag::default());
        }
        self.theories.roots.truncate(frame.roots);
        self.theories.release(&mut self.sat, frame.needs);
    }

    /// Asserts formulas in the innermost frame, or for good if there is none. Like all that adds
    /// formulas, it leaves work for [`Search::encode`].
    pub fn assert(&mut self, terms: &mut Terms, formulas: &[TermId]) {
        if !self.frames.is_empty() && formulas.len() <= MOST_ASSUMED {
            return formulas.iter().for_each(|&formula| _ = self.assume(terms, formula));
        }
        self.retreat(terms);
        let switch = (!self.frames.is_empty()).then(|| self.new_switch());
        for &formula in formulas {
            let root = self.theories.assert(terms, &mut self.sat, formula, switch, Need::LIVE);
            self.theories.roots.push((root, true));
        }
    }

    /// Assumes a formula in the innermost frame, and returns the literal that a core names it by.
    pub fn assume(&mut self, terms: &mut Terms, formula: TermId) -> Lit {
        self.retreat(terms);
        let entry = self.theories.atoms.entry(terms, formula);
        let lit = self.theories.require(terms, &mut self.sat, entry, Need::LIVE.only(true));
        self.theories.roots.push((entry, true));
        self.assumptions.push(lit);
        lit
    }

    /// A literal that, in the innermost frame, has the formula's truth value in every model.
    pub fn observe(&mut self, terms: &mut Terms, formula: TermId) -> Lit {
        self.retreat(terms);
        let entry = self.theories.atoms.entry(terms, formula);
        self.theories.roots.push((entry, false));
        self.theories.require(terms, &mut self.sat, entry, Need::LIVE)
    }

    /// A literal that is assumed in the innermost frame, and false once that has closed.
    pub fn new_switch(&mut self) -> Lit {
        let switch = self.sat.new_var().positive();
        self.assumptions.push(switch);
        self.switches.push(switch);
        switch
    }

    /// Adds for good a formula that is no consequence of the others, and that a model need not bear
    /// out. The search is then fit for the present query only.
    pub fn restrict(&mut self, terms: &Terms, formula: TermId) {
        self.theories.assert(terms, &mut self.sat, formula, None, Need::LEMMA);
    }

    pub fn add_clause(&mut self, literals: &[Lit]) {
        self.sat.add_clause(literals, Tag::default());
    }

    /// Takes back all decisions, so that what is added next is derived at a level that lasts.
    fn retreat(&mut self, terms: &mut Terms) {
        let callbacks = &mut Callbacks { terms, theories: &mut self.theories };
        self.sat.backtrack(self.assumptions.len() as u32, callbacks);
    }

    /// Works for a slice on the clauses of what has been added. True when none are left.
    pub fn encode(&mut self, terms: &mut Terms) -> bool {
        self.theories.encode(terms, &mut self.sat)
    }

    /// Tells the theories that the query is not the one that they last worked on.
    pub fn start_query(&mut self) {
        self.theories.arithmetic.start_query(&mut self.sat);
        self.theories.crowded_rounds = 0;
    }

    pub fn solve(&mut self, terms: &mut Terms, work: u64) -> Status {
        if !self.theories.to_scatter.is_empty() {
            self.retreat(terms);
            self.theories.scatter(terms, &mut self.sat);
        }
        let callbacks = &mut Callbacks { terms, theories: &mut self.theories };
        self.sat.solve(&self.assumptions, callbacks, work)
    }

    /// After `Sat`: whether a theory gave up, so that there is no model.
    pub fn is_incomplete(&self) -> bool {
        self.theories.is_incomplete
    }

    /// After `Sat`: enters every relevant variable and application.
    pub fn fill_model(&mut self, terms: &Terms, model: &mut Model) {
        self.theories.fill_model(terms, &mut self.sat, model);
    }

    pub fn holds(&self, lit: Lit) -> bool {
        self.sat.value(lit) == Some(true)
    }

    pub fn core(&self) -> &[Lit] {
        self.sat.core()
    }

    pub fn is_live(&self, term: TermId) -> bool {
        self.theories.atoms.is_live(term)
    }

    /// The fuel that the search has cost since this was last asked.
    pub fn take_work(&mut self) -> u64 {
        self.sat.work() - std::mem::replace(&mut self.work_paid, self.sat.work())
    }

    pub fn conflicts(&self) -> u64 {
        self.sat.conflicts()
    }

    pub fn bytes(&self) -> u64 {
        let Theories { atoms, graph, arithmetic, bits, lemmas, linked, .. } = &self.theories;
        let theories = graph.bytes() + arithmetic.bytes() + bits.bytes();
        self.sat.bytes()
            + atoms.bytes()
            + theories
            + 160 * lemmas.len() as u64
            + 24 * linked.len() as u64
    }

    /// Ends a query, and says whether dead terms have by now cost more than a fresh start would.
    pub fn end_query(&mut self) -> bool {
        const NEGLIGIBLE: u64 = 32;
        const FEW_CONFLICTS: u64 = 100;
        let work =
            self.sat.work() - std::mem::replace(&mut self.work_at_last_query, self.sat.work());
        let start_up = *self.start_up.get_or_insert(work);
        let Theories { live_count, dead_count, .. } = self.theories;
        self.waste += work / (live_count + dead_count + 1) * dead_count + dead_count;
        // What a search has learnt is lost with it, so one that has learnt much is kept for longer.
        let tolerated = if self.conflicts() < FEW_CONFLICTS { live_count / 4 } else { live_count };
        dead_count > tolerated + NEGLIGIBLE && self.waste > start_up
    }
}

impl Theories {
    /// Drops all but the first `count` live needs.
    fn release(&mut self, sat: &mut sat::Solver, count: usize) {
        sat.charge((self.needs.len() - count) as u64);
        for (entry, need) in self.needs.drain(count..) {
            let entry = &mut self.atoms.entries[entry];
            entry.need = entry.need.without(need);
            if !entry.need.is_live() {
                self.live_count -= 1;
                self.dead_count += 1;
            }
            // The gates of a circuit may be eliminated, and their values are rebuilt on the
            // assumption that every clause that mentions them is satisfied.
            if let (Need::NONE, Some(lit)) = (entry.need, entry.lit)
                && !matches!(entry.kind, Kind::Not | Kind::Constant | Kind::BitsAtom)
            {
                sat.set_decidable(lit.var(), false);
            }
        }
    }
}
