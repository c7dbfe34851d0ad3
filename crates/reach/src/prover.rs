//! The search: the SMT solver proposes a candidate, and lemmas that it breaks are added until it is
//! a heap or none is left.
//!
//! Every lemma is true of all finite heaps, for some value of its new variables, so a refutation is
//! sound whatever the formula. The terms of a lemma are one *generation* later than those that it
//! is about, and a generation is used only once the earlier ones give nothing new.

use invar_base::{Fuel, HashMap, HashSet};
use invar_smt::{Answer, Evaluator, Solver, TermId, Terms};

use crate::binder::literals;
use crate::candidate::{Candidate, Order};
use crate::heap::{Heap, Word};
use crate::logic::{Logic, Meaning};
use crate::refinement::{Breach, breaches, closure_lemma};
use crate::witnesses::{self, Pattern};
use crate::{BinderId, Field, forest};

/// A candidate with more addresses than this is given up.
const MOST_ADDRESSES: usize = 96;

pub enum Outcome {
    Refuted,
    /// Direct evaluation has found the formulas true in it.
    Model(Heap),
    /// The generations that were allowed do not refute this candidate, but it is no model.
    Open(Heap),
    /// The budget is spent, or the solver gave up.
    Unknown,
}

/// `guard` implies `conclusion`. It matters to a candidate that all its subjects matter to.
pub(crate) struct Lemma {
    pub subjects: Vec<TermId>,
    pub guard: TermId,
    pub conclusion: TermId,
}

/// What is known of the formulas that the solver has.
#[derive(Default)]
pub(crate) struct Ground {
    pub lemmas: Vec<Lemma>,
    generations: HashMap<TermId, u32>,
    /// In a bounded search, all addresses that count.
    universe: Option<Vec<TermId>>,
}

impl Ground {
    pub fn generation(&self, term: TermId) -> u32 {
        self.generations.get(&term).copied().unwrap_or(0)
    }

    /// Of the terms with one value, that of the least rank names it.
    pub fn rank(&self, logic: &Logic, term: TermId) -> u64 {
        let is_fixed = term == logic.null() || self.universe.iter().flatten().any(|&it| it == term);
        let generation = if is_fixed { 0 } else { self.generation(term).min(254) + 1 };
        u64::from(generation) << 32 | u64::from(term.raw())
    }
}

/// Decides conjunctions of formulas, and keeps its lemmas from one query to the next.
#[derive(Default)]
pub struct Prover {
    solver: Solver,
    evaluator: Evaluator,
    ground: Ground,
    assertions: Vec<TermId>,
    seen: HashSet<(TermId, bool)>,
    asserted: HashSet<TermId>,
    /// The free links whose order the solver has, and reads of others.
    ordered: Vec<Field>,
    reads: Vec<(Field, TermId)>,
    patterns: Vec<(BinderId, Vec<Pattern>)>,
    witnessed: Vec<(Pattern, TermId, TermId)>,
    /// How many addresses of the universe a new term may take, since the rest are interchangeable.
    choices: usize,
    counted: Vec<Field>,
}

impl Prover {
    /// One that considers only heaps with at most `size` addresses in the `counted` sets. With no
    /// sets, it considers those with exactly so many besides null.
    /// Only finitely many lemmas exist there, so it needs no limit on the depth.
    pub fn bounded(logic: &mut Logic, size: usize, counted: &[Field]) -> Self {
        let mut prover = Self { counted: counted.to_vec(), ..Self::default() };
        let mut taken = vec![logic.null()];
        prover.ground.generations.insert(logic.null(), 0);
        for _ in 0..size {
            let address = logic.address();
            for &other in &taken {
                prover.solver.assert(logic.terms.not_equal(address, other));
            }
            prover.ground.generations.insert(address, 0);
            taken.push(address);
        }
        prover.ground.universe = Some(taken.split_off(1));
        prover
    }

    pub fn assert(&mut self, logic: &mut Logic, formula: TermId) {
        self.assertions.push(formula);
        let reduced = self.introduce(logic, formula, 0);
        self.solver.assert(reduced);
    }

    /// After [`Outcome::Open`] or [`Outcome::Model`]: what the candidate takes a formula to be, if
    /// it is a part of the assertions or assumptions.
    pub fn claims(&self, logic: &mut Logic, formula: TermId) -> bool {
        let reduced = logic.reduce(formula);
        self.solver.model().satisfies(&logic.terms, reduced)
    }

    /// Searches for a model of the assertions and assumptions, with terms of up to generation
    /// `depth`, until `fuel` has spent `deadline` in all.
    pub async fn check(
        &mut self,
        logic: &mut Logic,
        assumptions: &[TermId],
        depth: u32,
        deadline: u64,
        fuel: &Fuel,
    ) -> Outcome {
        let assumed: Vec<_> = assumptions.iter().map(|&it| self.introduce(logic, it, 0)).collect();
        let formulas = [&self.assertions[..], assumptions].concat();
        let mut roots: Vec<TermId> = formulas.iter().map(|&it| logic.reduce(it)).collect();
        roots.extend(self.ground.universe.iter().flatten());
        let mut level = if self.ground.universe.is_some() { depth } else { 0 };
        while let Some(budget) = deadline.checked_sub(fuel.spent()) {
            match self.solver.check(&mut logic.terms, &assumed, budget, fuel).await {
                Answer::Sat => {}
                Answer::Unsat => return Outcome::Refuted,
                Answer::Unknown(_) => break,
            }
            let model = self.solver.model();
            let candidate = Candidate::new(logic, &self.ground, model, &roots, &mut self.evaluator);
            let count = candidate.classes.len();
            let work = (self.ordered.len() * count * count + self.ground.lemmas.len()) as u64;
            fuel.burn(3 * self.evaluator.take_work() + work).await;
            if count > MOST_ADDRESSES {
                break;
            }
            let before = self.asserted.len();
            let Some(mut heap) = self.complete(logic, &candidate) else {
                if self.asserted.len() == before {
                    break;
                }
                continue;
            };
            let is_model = formulas.iter().all(|&formula| heap.holds(logic, formula));
            let is_refined =
                !is_model && self.refine(logic, &candidate, &mut heap, &mut level, depth);
            fuel.burn(heap.take_work()).await;
            if !is_refined {
                return if is_model { Outcome::Model(heap) } else { Outcome::Open(heap) };
            }
        }
        Outcome::Unknown
    }

    /// The candidate's heap, or none after adding axioms of forests that it breaks.
    fn complete(&mut self, logic: &mut Logic, candidate: &Candidate) -> Option<Heap> {
        let order = |&link: &Field| (link, candidate.order(logic, self.solver.model(), link));
        let orders: Vec<(Field, Order)> = self.ordered.iter().map(order).collect();
        let mut is_forest = true;
        for (link, order) in &orders {
            for clause in forest::broken_axioms(logic, candidate, *link, order) {
                is_forest = false;
                self.add_axiom(logic, clause);
            }
        }
        is_forest.then(|| candidate.complete(logic, &orders))
    }

    /// Adds the lemmas of the lowest level that has new ones. False if none up to `depth` has.
    fn refine(
        &mut self,
        logic: &mut Logic,
        candidate: &Candidate,
        heap: &mut Heap,
        level: &mut u32,
        depth: u32,
    ) -> bool {
        let (mut broken, mut belied) = (Vec::new(), Vec::new());
        for &claim in &candidate.claims {
            broken.extend(breaches(logic, candidate, heap, claim.0));
            belied.extend(closure_lemma(logic, candidate, heap, claim));
        }
        let before = self.asserted.len();
        loop {
            for breach in &broken {
                if self.latest(breach.subjects()) <= *level {
                    let instance = breach.instance(logic);
                    self.add_lemma(logic, instance);
                }
                if self.ground.universe.is_none() {
                    self.add_witnesses(logic, candidate, heap, breach, *level);
                }
            }
            let due: Vec<_> =
                belied.extract_if(.., |it| self.latest(&it.subjects) <= *level).collect();
            due.into_iter().for_each(|lemma| self.add_lemma(logic, lemma));
            if self.asserted.len() > before || *level >= depth.min(u8::MAX.into()) {
                return self.asserted.len() > before;
            }
            *level += 1;
        }
    }

    /// Adds the lemmas for the patterns of a broken quantifier, about terms before `level`: at first
    /// only for the paths that lead to the breach.
    fn add_witnesses(
        &mut self,
        logic: &mut Logic,
        candidate: &Candidate,
        heap: &mut Heap,
        breach: &Breach,
        level: u32,
    ) {
        let known = self.patterns.iter().position(|known| known.0 == breach.binder);
        let known = known.unwrap_or_else(|| {
            self.patterns.push((breach.binder, witnesses::patterns(logic, breach.binder)));
            self.patterns.len() - 1
        });
        let early = candidate.classes.partition_point(|class| class.generation < level);
        for pattern in self.patterns[known].1.clone() {
            let (link, other) = match pattern {
                Pattern::Step(link) | Pattern::Carried(link, _) => (link, link),
                Pattern::Agree(link, other) | Pattern::Inverse(link, other) => (link, other),
            };
            let is_ordered = |link| logic.bases(link).iter().any(|it| self.ordered.contains(it));
            let is_followed = match pattern {
                Pattern::Agree(..) => is_ordered(link) || is_ordered(other),
                _ => is_ordered(link) && is_ordered(other),
            };
            if !is_followed || early < 2 {
                continue;
            }
            let (next, second) =
                (heap.table(logic, link).to_vec(), heap.table(logic, other).to_vec());
            let stated = candidate.successors(logic, link);
            for from in 1..early {
                let path = std::iter::successors(Some(from), |&at| Some(next[at])).take(next.len());
                let mut path: Vec<Word> = path.take_while(|&at| at != 0).collect();
                if candidate.classes[from].generation + 3 > level {
                    path.retain(|at| breach.addresses.contains(at));
                }
                let goes_on = !path.is_empty() && next[from] != 0;
                let targets: Vec<Word> = match pattern {
                    Pattern::Step(_) => {
                        let gaps = path.iter().filter(|&&at| stated[at].is_none());
                        gaps.map(|&at| next[at]).filter(|to| (1..early).contains(to)).collect()
                    }
                    Pattern::Agree(..) if goes_on && second[from] == next[from] => vec![0],
                    Pattern::Inverse(..) if goes_on && second[next[from]] == from => vec![0],
                    Pattern::Carried(..) if goes_on => vec![0],
                    _ => Vec::new(),
                };
                for to in targets {
                    self.add_witness(logic, (pattern, candidate.name(from), candidate.name(to)));
                }
            }
        }
    }

    fn add_witness(&mut self, logic: &mut Logic, witness: (Pattern, TermId, TermId)) {
        if self.witnessed.contains(&witness) {
            return;
        }
        self.witnessed.push(witness);
        let (pattern, from, to) = witness;
        let first_new = logic.binders.len();
        let conclusion = witnesses::lemma(logic, pattern, from, to);
        // A lemma's own quantifiers call for no further induction.
        self.patterns.extend((first_new..logic.binders.len()).map(|id| (id.into(), Vec::new())));
        self.add_lemma(logic, Lemma { subjects: vec![from, to], guard: Terms::TRUE, conclusion });
    }

    fn latest(&self, terms: &[TermId]) -> u32 {
        terms.iter().map(|&term| self.ground.generation(term)).max().unwrap_or(0)
    }

    fn add_lemma(&mut self, logic: &mut Logic, lemma: Lemma) {
        let conclusion = self.introduce(logic, lemma.conclusion, self.latest(&lemma.subjects) + 1);
        self.record(logic, Lemma { conclusion, ..lemma });
    }

    fn record(&mut self, logic: &mut Logic, lemma: Lemma) {
        let formula = logic.terms.implies(lemma.guard, lemma.conclusion);
        let is_new = self.asserted.insert(formula);
        if is_new {
            self.solver.assert(formula);
        }
        let is_same = |known: &Lemma| {
            known.conclusion == lemma.conclusion && known.subjects == lemma.subjects
        };
        if is_new || !self.ground.lemmas.iter().any(is_same) {
            self.ground.lemmas.push(lemma);
        }
    }

    /// Adds a reduced formula that makes no term matter.
    fn add_axiom(&mut self, logic: &mut Logic, axiom: TermId) {
        if self.asserted.insert(axiom) {
            self.solver.assert(axiom);
            for term in logic.terms.subterms(&[axiom]) {
                // Such a term is equal to one that is known, but a later lemma may be about it.
                if let (Some(Meaning::Below(link)), Some(&lower)) =
                    (logic.meaning(term), logic.terms.operands(term).first())
                {
                    self.add_reflexivity(logic, link, lower);
                }
            }
        }
    }

    fn add_reflexivity(&mut self, logic: &mut Logic, link: Field, at: TermId) {
        let axiom = logic.below(link, at, at);
        if self.asserted.insert(axiom) {
            self.solver.assert(axiom);
        }
    }

    /// Reduces a formula, and adds what its new terms call for: a witness for each quantifier that
    /// it may deny, and the axioms that are needed at once.
    fn introduce(&mut self, logic: &mut Logic, formula: TermId, generation: u32) -> TermId {
        let reduced = logic.reduce(formula);
        let (mut pending, mut fresh) = (vec![reduced], Vec::new());
        while let Some(formula) = pending.pop() {
            literals(&logic.terms, formula, &mut |term, holds| {
                let is_new = self.seen.insert((term, holds));
                fresh.extend(is_new.then_some((term, holds)));
                is_new
            });
            for (term, holds) in fresh.drain(..) {
                if let (Some(Meaning::ForAll(id)), false) = (logic.meaning(term), holds) {
                    let mut arguments = logic.terms.operands(term).to_vec();
                    arguments.push(logic.address());
                    let body = logic.binders[id].clone().instance(&mut logic.terms, &arguments);
                    let (guard, denied) = (logic.terms.not(term), logic.terms.not(body));
                    let conclusion = logic.reduce(denied);
                    self.record(logic, Lemma { subjects: vec![term], guard, conclusion });
                    pending.push(conclusion);
                } else {
                    self.add_axioms_of(logic, term, generation);
                }
            }
        }
        for (link, at) in std::mem::take(&mut self.reads) {
            if self.ordered.contains(&link) {
                let is_top = logic.meaning(at) == Some(Meaning::Top(link));
                let axiom = forest::successor_axiom(logic, link, at, is_top);
                self.add_axiom(logic, axiom);
            } else {
                self.reads.push((link, at));
            }
        }
        reduced
    }

    fn add_axioms_of(&mut self, logic: &mut Logic, term: TermId, generation: u32) {
        let (meaning, first) = (logic.meaning(term), logic.terms.operands(term).first().copied());
        if let (Some(Meaning::Below(link) | Meaning::Top(link)), Some(lower)) = (meaning, first) {
            self.add_reflexivity(logic, link, lower);
            if !self.ordered.contains(&link) {
                self.ordered.push(link);
            }
        }
        let is_address = logic.terms.sort(term) == logic.address_sort();
        if !is_address || self.ground.generations.contains_key(&term) {
            return;
        }
        self.ground.generations.insert(term, generation);
        match (meaning, first) {
            (Some(Meaning::Read(link)), Some(at)) if logic.is_link(link) => {
                self.reads.push((link, at));
                let at_null = logic.terms.rebuild(term, &[logic.null()]);
                let axiom = logic.is_null(at_null);
                self.add_axiom(logic, axiom);
            }
            (Some(Meaning::Top(link)), Some(lower)) => {
                let axiom = logic.below(link, lower, term);
                self.add_axiom(logic, axiom);
            }
            _ => {}
        }
        if let Some(universe) = &self.ground.universe {
            // The first terms are the user's, and cannot tell the addresses apart.
            self.choices =
                if generation == 0 { self.choices.saturating_add(1) } else { usize::MAX };
            let sets: Vec<TermId> = self.counted.iter().map(|&set| logic.read(set, term)).collect();
            let is_counted = if sets.is_empty() { Terms::TRUE } else { logic.terms.any(&sets) };
            let mut cases = vec![logic.is_null(term), logic.terms.not(is_counted)];
            cases.extend(universe.iter().take(self.choices).map(|&it| logic.terms.equal(term, it)));
            self.solver.assert(logic.terms.any(&cases));
        }
    }
}
