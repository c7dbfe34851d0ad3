//! The incremental solver: a stack of assertions, and the search that is kept in step with it.
//!
//! The assertions are the only truth. The definitions, the simplified conjuncts and the search are
//! all derived from them, and are derived afresh whenever that is cheaper or safer than repair.

use invar_base::{Fuel, HashSet};
use invar_sat::{Lit, Status};
use invar_terms::{Evaluator, Model, TermId, Terms};

use crate::preprocess::{Preprocessor, symmetry};
use crate::search::{SLICE, Search};

/// The default for [`Solver::limit_memory`].
const MOST_BYTES: u64 = 300 << 20;
/// An easier query is over before looking for symmetry would pay.
const CONFLICTS_BEFORE_SYMMETRY: u64 = 50;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Answer {
    Sat,
    Unsat,
    Unknown(Reason),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reason {
    /// The budget is spent. The same call again resumes.
    Budget,
    /// The formula is beyond the solver's methods, as products of integers can be.
    Incomplete,
    Memory,
    /// The model that the search found failed its check, which is a fault of the solver.
    BadModel,
}

/// Decides conjunctions of formulas. Every call must be given the same [`Terms`], which other
/// solvers may share.
#[derive(Default)]
pub struct Solver {
    assertions: Vec<TermId>,
    /// How many assertions there were at each push.
    scopes: Vec<usize>,
    derived: Derived,
    /// A query was dropped while it was changing what is derived.
    is_torn: bool,
    model: Model,
    evaluator: Evaluator,
    core: Vec<TermId>,
}

#[derive(Default)]
struct Derived {
    memory_limit: Option<u64>,
    preprocessor: Preprocessor,
    batches: Vec<Batch>,
    conjuncts: Vec<TermId>,
    search: Option<Box<Search>>,
    /// How many batches the search has. Each inside a scope has a frame.
    encoded: usize,
    /// The assumptions that the search has, each in a frame after those of the batches.
    assumed: Vec<(TermId, Lit)>,
    /// It is sought once, so that a series of queries does not pay for it each time.
    has_sought_symmetry: bool,
    /// The next query is not the same as the last.
    has_changed: bool,
    /// The search must be replaced before it is given any other query than the last.
    is_spent: bool,
}

/// Assertions of one scope that were simplified together, and the sizes of the stacks after them.
#[derive(Clone, Copy, Default)]
struct Batch {
    assertions: usize,
    definitions: usize,
    conjuncts: usize,
    frames: usize,
}

impl Solver {
    pub fn new() -> Self {
        Self::default()
    }

    /// Makes a query give up once its search needs about this many bytes. The default is 300 MB.
    pub fn limit_memory(&mut self, bytes: u64) {
        self.derived.memory_limit = Some(bytes);
    }

    /// Adds a formula to the innermost scope. The work happens, and is paid for, in the next query.
    pub fn assert(&mut self, formula: TermId) {
        self.assertions.push(formula);
    }

    pub fn push(&mut self) {
        self.scopes.push(self.assertions.len());
    }

    /// Takes back what was asserted since the matching [`Solver::push`], if there is one.
    pub fn pop(&mut self) {
        let Some(length) = self.scopes.pop() else { return };
        self.assertions.truncate(length);
        let derived = &mut self.derived;
        while derived.batches.pop_if(|batch| batch.assertions > length).is_some() {}
        let last = derived.last_batch();
        derived.preprocessor.truncate(last.definitions);
        derived.conjuncts.truncate(last.conjuncts);
        if derived.encoded > derived.batches.len() {
            derived.encoded = derived.batches.len();
            derived.retract(0);
        }
    }

    /// The formulas of all open scopes, as they were given.
    pub fn assertions(&self) -> &[TermId] {
        &self.assertions
    }

    /// Whether the assertions and the assumptions, which may be any formulas, have a model.
    ///
    /// It suspends whenever `fuel` is overdrawn. Once it has spent `budget` it answers
    /// `Unknown(Budget)`, and the same call again resumes with all that it has learnt. Simplifying
    /// and encoding new formulas takes linear time, and is always finished.
    pub async fn check(
        &mut self,
        terms: &mut Terms,
        assumptions: &[TermId],
        budget: u64,
        fuel: &Fuel,
    ) -> Answer {
        let deadline = deadline(terms, budget, fuel);
        self.core.clear();
        let answer = match self.prepare(terms, assumptions, false, fuel).await {
            Ok(()) => {
                // A core would have to account for the symmetry that the assumptions allow.
                let whole = assumptions.is_empty().then_some(&self.assertions[..]);
                self.derived.solve(terms, whole, deadline, fuel).await
            }
            Err(reason) => Answer::Unknown(reason),
        };
        let answer = match answer {
            Answer::Sat => self.check_model(terms, assumptions, fuel),
            Answer::Unsat => {
                let mut blamed: HashSet<Lit> =
                    self.derived.search().core().iter().copied().collect();
                let core = self.derived.assumed.iter().filter(|(_, lit)| blamed.remove(lit));
                self.core.extend(core.map(|&(assumption, _)| assumption));
                answer
            }
            Answer::Unknown(_) => answer,
        };
        self.derived.end_query(answer);
        answer
    }

    /// After `Sat`: a model that evaluation has shown to satisfy the assertions and assumptions.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// After `Unsat`: assumptions that contradict the assertions, in the order they were given.
    pub fn core(&self) -> &[TermId] {
        &self.core
    }

    /// The truth values of `atoms`, which may be any formulas, in every model of the assertions and
    /// assumptions, each once. None if there are more than `limit`, if `budget` is spent, or if the
    /// solver gives up. It leaves the assertions as they were.
    pub async fn enumerate(
        &mut self,
        terms: &mut Terms,
        assumptions: &[TermId],
        atoms: &[TermId],
        limit: usize,
        budget: u64,
        fuel: &Fuel,
    ) -> Option<Vec<Vec<bool>>> {
        let deadline = deadline(terms, budget, fuel);
        let mut answer = Answer::Unknown(Reason::Memory);
        let mut valuations = Vec::new();
        if self.prepare(terms, assumptions, true, fuel).await.is_ok() {
            self.is_torn = true;
            let derived = &mut self.derived;
            derived.search().open_frame();
            let mut literals = Vec::with_capacity(atoms.len());
            for &atom in atoms {
                let atom = derived.apply(terms, atom, fuel).await;
                literals.push(derived.search().observe(terms, atom));
            }
            let switch = derived.search().new_switch();
            let is_encoded = derived.encode(terms, fuel).await.is_ok();
            self.is_torn = false;
            while is_encoded && valuations.len() <= limit {
                answer = self.derived.solve(terms, None, deadline, fuel).await;
                if answer == Answer::Sat {
                    answer = self.check_model(terms, assumptions, fuel);
                }
                if answer != Answer::Sat {
                    break;
                }
                let Self { derived, evaluator, model, .. } = self;
                let search = derived.search();
                let valuation: Vec<bool> =
                    atoms.iter().map(|&atom| evaluator.holds(terms, model, atom)).collect();
                if literals.iter().zip(&valuation).any(|(&lit, &value)| search.holds(lit) != value)
                {
                    let is_too_large = evaluator.has_overflowed();
                    answer =
                        if is_too_large { Answer::Unknown(Reason::Memory) } else { bad_model() };
                    break;
                }
                let mut clause = vec![!switch];
                clause.extend(literals.iter().zip(&valuation).map(|(&lit, &value)| lit ^ value));
                search.add_clause(&clause);
                valuations.push(valuation);
            }
        }
        self.derived.end_query(answer);
        (answer == Answer::Unsat).then_some(valuations)
    }

    /// Brings the search in step with the assertions and assumptions.
    async fn prepare(
        &mut self,
        terms: &mut Terms,
        assumptions: &[TermId],
        is_new_query: bool,
        fuel: &Fuel,
    ) -> Result<(), Reason> {
        if std::mem::replace(&mut self.is_torn, true) {
            self.derived =
                Derived { memory_limit: self.derived.memory_limit, ..Derived::default() };
        }
        fuel.charge(20 + assumptions.len() as u64);
        let derived = &mut self.derived;
        let has_news = derived.last_batch().assertions < self.assertions.len();
        let kept = derived.assumed.iter().zip(assumptions).take_while(|(old, new)| old.0 == **new);
        let kept = if has_news { 0 } else { kept.count() };
        derived.retract(kept);
        derived.has_changed |= is_new_query || has_news || kept < assumptions.len();
        if std::mem::take(&mut derived.has_changed) {
            if derived.is_spent {
                derived.discard_search();
            }
            derived.search().start_query();
        }

        while derived.encoded < derived.batches.len()
            || derived.last_batch().assertions < self.assertions.len()
        {
            if derived.encoded == derived.batches.len() {
                let start = derived.last_batch().assertions;
                let depth = self.scopes.partition_point(|&length| length <= start);
                let end = self.scopes.get(depth).copied().unwrap_or(self.assertions.len());
                derived.add_batch(terms, &self.assertions[start..end], depth, fuel).await;
            }
            derived.assert_next_batch(terms);
            derived.encode(terms, fuel).await?;
        }
        for &assumption in &assumptions[derived.assumed.len()..] {
            let formula = derived.apply(terms, assumption, fuel).await;
            let search = derived.search();
            search.open_frame();
            let lit = search.assume(terms, formula);
            derived.assumed.push((assumption, lit));
            derived.encode(terms, fuel).await?;
        }
        self.is_torn = false;
        Ok(())
    }

    fn check_model(&mut self, terms: &Terms, assumptions: &[TermId], fuel: &Fuel) -> Answer {
        let Self { model, evaluator, derived, .. } = self;
        model.clear();
        evaluator.clear();
        derived.search().fill_model(terms, model);
        derived.preprocessor.complete(terms, model, evaluator);
        let mut formulas = self.assertions.iter().chain(assumptions);
        let holds = formulas.all(|&formula| evaluator.holds(terms, model, formula));
        fuel.charge(evaluator.take_work() + derived.search().take_work());
        match holds {
            _ if evaluator.has_overflowed() => Answer::Unknown(Reason::Memory),
            true => Answer::Sat,
            false => bad_model(),
        }
    }
}

fn bad_model() -> Answer {
    debug_assert!(false, "the model does not bear out the search");
    Answer::Unknown(Reason::BadModel)
}

/// Building the formulas is paid for, if nobody has, but not out of the budget.
fn deadline(terms: &mut Terms, budget: u64, fuel: &Fuel) -> u64 {
    fuel.charge(terms.take_work());
    fuel.spent().saturating_add(budget)
}

impl Derived {
    fn search(&mut self) -> &mut Search {
        self.search.get_or_insert_default()
    }

    fn last_batch(&self) -> Batch {
        self.batches.last().copied().unwrap_or_default()
    }

    /// Closes all frames but those of the batches and of the first `kept` assumptions.
    fn retract(&mut self, kept: usize) {
        self.assumed.truncate(kept);
        let frames = self.batches[..self.encoded].last().map_or(0, |batch| batch.frames) + kept;
        if let Some(search) = &mut self.search {
            self.has_changed |= search.frame_count() > frames;
            search.close_frames(frames);
        }
    }

    fn discard_search(&mut self) {
        (self.search, self.encoded, self.is_spent) = (None, 0, false);
        self.assumed.clear();
        self.preprocessor.forget();
    }

    async fn apply(&mut self, terms: &mut Terms, formula: TermId, fuel: &Fuel) -> TermId {
        let search = self.search.get_or_insert_default();
        self.preprocessor.apply(terms, formula, &|term| search.is_live(term), fuel).await
    }

    async fn add_batch(
        &mut self,
        terms: &mut Terms,
        assertions: &[TermId],
        depth: usize,
        fuel: &Fuel,
    ) {
        let (last, search) = (self.last_batch(), self.search.get_or_insert_default());
        let is_live = &|term| search.is_live(term);
        self.conjuncts.extend(self.preprocessor.simplify(terms, assertions, is_live, fuel).await);
        self.batches.push(Batch {
            assertions: last.assertions + assertions.len(),
            definitions: self.preprocessor.definition_count(),
            conjuncts: self.conjuncts.len(),
            frames: last.frames + usize::from(depth > 0),
        });
    }

    fn assert_next_batch(&mut self, terms: &mut Terms) {
        let start = self.batches[..self.encoded].last().map_or(0, |batch| batch.conjuncts);
        let (batch, search) = (self.batches[self.encoded], self.search.get_or_insert_default());
        if batch.frames > 0 {
            search.open_frame();
        }
        search.assert(terms, &self.conjuncts[start..batch.conjuncts]);
        self.encoded += 1;
    }

    async fn encode(&mut self, terms: &mut Terms, fuel: &Fuel) -> Result<(), Reason> {
        let limit = self.memory_limit.unwrap_or(MOST_BYTES);
        let search = self.search();
        loop {
            let is_done = search.encode(terms);
            fuel.burn(search.take_work() + terms.take_work()).await;
            if is_done {
                return Ok(());
            }
            if search.bytes() > limit {
                return Err(Reason::Memory);
            }
        }
    }

    /// Given the `whole` formula, it may lose models that are symmetric to others. It takes that as
    /// it was asserted, since substitution picks among equations in no symmetric way.
    async fn solve(
        &mut self,
        terms: &mut Terms,
        whole: Option<&[TermId]>,
        deadline: u64,
        fuel: &Fuel,
    ) -> Answer {
        loop {
            let search = self.search.get_or_insert_default();
            let status = search.solve(terms, deadline.saturating_sub(fuel.spent()).min(SLICE));
            fuel.burn(search.take_work()).await;
            match status {
                Status::Sat if search.is_incomplete() => {
                    return Answer::Unknown(Reason::Incomplete);
                }
                Status::Sat => return Answer::Sat,
                Status::Unsat => return Answer::Unsat,
                Status::Paused if search.bytes() > self.memory_limit.unwrap_or(MOST_BYTES) => {
                    return Answer::Unknown(Reason::Memory);
                }
                Status::Paused if fuel.spent() >= deadline => {
                    return Answer::Unknown(Reason::Budget);
                }
                Status::Paused => {}
            }
            if let Some(formulas) = whole
                && !self.has_sought_symmetry
                && search.conflicts() > CONFLICTS_BEFORE_SYMMETRY
            {
                self.has_sought_symmetry = true;
                for clause in symmetry::breaking_clauses(terms, formulas, fuel) {
                    self.is_spent = true;
                    let clause = self.apply(terms, clause, fuel).await;
                    self.search().restrict(terms, clause);
                }
            }
        }
    }

    fn end_query(&mut self, answer: Answer) {
        match answer {
            Answer::Unknown(Reason::Memory) => self.discard_search(),
            // A theory that has given up may go on doing so for terms that are dead by then.
            Answer::Unknown(Reason::Incomplete) => self.is_spent = true,
            _ => self.is_spent |= self.search().end_query(),
        }
    }
}
