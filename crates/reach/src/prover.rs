//! The search: the ground solver proposes a candidate, and lemmas that it breaks are added until it
//! is a heap or none is left.
//!
//! Every lemma is true of all finite heaps, for some value of its new variables, so a refutation is
//! sound whatever the formula. The terms of a lemma are one *generation* later than those that it
//! is about, and a generation is used only once the earlier ones give nothing new.

use invar_base::{Fuel, HashMap, HashSet};
use invar_smt::{TermId, Terms};

use crate::Field;
use crate::binder::literals;
use crate::candidate::{Candidate, justify};
use crate::ground::Ground;
use crate::heap::Heap;
use crate::induction::{Induction, Need};
use crate::logic::{Logic, Meaning};
use crate::refinement::{breaches, closure_lemma};

/// A candidate with more addresses than this is given up.
const MOST_ADDRESSES: usize = 96;

const MOST_LEVELS: u32 = 24;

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

/// How early each term for an address is.
#[derive(Default)]
pub(crate) struct Ages {
    generations: HashMap<TermId, u32>,
    /// In a bounded search, all addresses that count.
    universe: Option<Vec<TermId>>,
}

impl Ages {
    pub fn generation(&self, term: TermId) -> u32 {
        self.generations.get(&term).copied().unwrap_or(0)
    }

    /// Of the terms with one value, that of the least rank names it.
    pub fn rank(&self, logic: &Logic, term: TermId) -> u64 {
        let is_fixed = term == logic.null() || self.universe.iter().flatten().any(|&it| it == term);
        if is_fixed { 0 } else { u64::from(self.generation(term)) + 1 }
    }
}

/// Decides conjunctions of formulas, and keeps its lemmas from one query to the next.
#[derive(Default)]
pub struct Prover {
    ground: Ground,
    ages: Ages,
    lemmas: Vec<Lemma>,
    assertions: Vec<TermId>,
    seen: HashSet<(TermId, bool)>,
    asserted: HashSet<TermId>,
    /// The reads of links that no route has followed yet.
    reads: Vec<(Field, TermId)>,
    induction: Induction,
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
        prover.ages.generations.insert(logic.null(), 0);
        for _ in 0..size {
            let address = logic.address();
            for &other in &taken {
                let differs = logic.terms.not_equal(address, other);
                prover.ground.assert(logic, differs);
            }
            prover.ages.generations.insert(address, 0);
            taken.push(address);
        }
        prover.ages.universe = Some(taken.split_off(1));
        prover
    }

    pub fn assert(&mut self, logic: &mut Logic, formula: TermId) {
        self.assertions.push(formula);
        let reduced = self.introduce(logic, formula, 0);
        self.ground.assert(logic, reduced);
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
        let mut assumed = Vec::new();
        for &assumption in assumptions {
            let reduced = self.introduce(logic, assumption, 0);
            assumed.push(self.ground.encode(logic, reduced));
        }
        let formulas = [&self.assertions[..], assumptions].concat();
        let mut roots: Vec<TermId> = formulas.iter().map(|&it| logic.reduce(it)).collect();
        roots.extend(self.ages.universe.iter().flatten());
        let mut level = if self.ages.universe.is_some() { MOST_LEVELS } else { 0 };
        while let Some(budget) = deadline.checked_sub(fuel.spent()) {
            fuel.charge(logic.terms.take_work());
            match self.ground.solve(logic, &assumed, deadline, fuel).await {
                Some(true) => {}
                Some(false) => return Outcome::Refuted,
                None => break,
            }
            let terms = justify(logic, &self.ground, &self.lemmas, &roots);
            fuel.charge(6 * terms.len() as u64 + self.lemmas.len() as u64);
            match self.ground.has_data(logic, &terms, budget, fuel).await {
                Some(true) => {}
                Some(false) => continue,
                None => break,
            }
            let candidate = Candidate::new(logic, &self.ground, &self.ages, &terms);
            let count = candidate.classes.len();
            if count > MOST_ADDRESSES {
                break;
            }
            let mut heap = candidate.complete(logic, &self.ground);
            fuel.charge((self.ground.ordered.len() * count * count) as u64);
            let is_model = formulas.iter().all(|&formula| heap.holds(logic, formula));
            let is_refined =
                !is_model && self.refine(logic, &candidate, &mut heap, &mut level, depth);
            fuel.burn(heap.take_work()).await;
            if heap.is_spent() {
                break;
            }
            if !is_refined {
                return if is_model { Outcome::Model(heap) } else { Outcome::Open(heap) };
            }
        }
        Outcome::Unknown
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
            let due: Vec<_> =
                belied.extract_if(.., |it| self.latest(&it.subjects) <= *level).collect();
            due.into_iter().for_each(|lemma| self.add_lemma(logic, lemma));
            // Earlier terms come first, and induction about them before instances at later ones.
            for generation in 0..=*level {
                for breach in &broken {
                    if self.latest(breach.subjects()) == generation {
                        let instance = breach.instance(logic);
                        self.add_lemma(logic, instance);
                    }
                }
                if self.ages.universe.is_some() {
                    continue;
                }
                if self.asserted.len() == before && generation < *level {
                    let ordered = &self.ground.ordered;
                    let need =
                        Need { candidate, broken: &broken, ordered, generation, level: *level };
                    if let Some(lemma) = self.induction.next_lemma(logic, heap, &need) {
                        self.add_lemma(logic, lemma);
                    }
                }
                if self.asserted.len() > before {
                    break;
                }
            }
            if self.asserted.len() > before || *level >= depth.min(MOST_LEVELS) {
                return self.asserted.len() > before;
            }
            *level += 1;
        }
    }

    fn latest(&self, terms: &[TermId]) -> u32 {
        terms.iter().map(|&term| self.ages.generation(term)).max().unwrap_or(0)
    }

    fn add_lemma(&mut self, logic: &mut Logic, lemma: Lemma) {
        let conclusion = self.introduce(logic, lemma.conclusion, self.latest(&lemma.subjects) + 1);
        self.record(logic, Lemma { conclusion, ..lemma });
    }

    fn record(&mut self, logic: &mut Logic, lemma: Lemma) {
        let formula = logic.terms.implies(lemma.guard, lemma.conclusion);
        let is_new = self.asserted.insert(formula);
        if is_new {
            self.ground.assert(logic, formula);
        }
        // Its parts are evaluated even where the whole is simpler than they are.
        for part in [lemma.guard, lemma.conclusion] {
            self.ground.encode(logic, part);
        }
        let is_same = |known: &Lemma| {
            known.conclusion == lemma.conclusion && known.subjects == lemma.subjects
        };
        if is_new || !self.lemmas.iter().any(is_same) {
            self.lemmas.push(lemma);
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
        self.ground.encode(logic, reduced);
        for (link, at) in std::mem::take(&mut self.reads) {
            if self.ground.ordered.contains(&link) {
                // It is null, or below where a cycle is cut there, or else above.
                let next = logic.read(link, at);
                let mut cases = vec![logic.is_null(next), logic.below(link, next, at)];
                if logic.meaning(at) != Some(Meaning::Top(link)) {
                    cases.push(logic.below(link, at, next));
                }
                let axiom = logic.terms.any(&cases);
                self.ground.assert(logic, axiom);
            } else {
                self.reads.push((link, at));
            }
        }
        reduced
    }

    fn add_axioms_of(&mut self, logic: &mut Logic, term: TermId, generation: u32) {
        let (meaning, first) = (logic.meaning(term), logic.terms.operands(term).first().copied());
        let is_address = logic.terms.sort(term) == logic.address_sort();
        if !is_address || self.ages.generations.contains_key(&term) {
            return;
        }
        self.ages.generations.insert(term, generation);
        match (meaning, first) {
            (Some(Meaning::Read(link)), Some(at)) if logic.is_link(link) => {
                self.reads.push((link, at));
                let at_null = logic.terms.rebuild(term, &[logic.null()]);
                let axiom = logic.is_null(at_null);
                self.ground.assert(logic, axiom);
            }
            (Some(Meaning::Top(link)), Some(lower)) => {
                let axiom = logic.below(link, lower, term);
                self.ground.assert(logic, axiom);
            }
            _ => {}
        }
        if let Some(universe) = &self.ages.universe {
            // The first terms are the user's, and cannot tell the addresses apart.
            self.choices =
                if generation == 0 { self.choices.saturating_add(1) } else { usize::MAX };
            let sets: Vec<TermId> = self.counted.iter().map(|&set| logic.read(set, term)).collect();
            let is_counted = if sets.is_empty() { Terms::TRUE } else { logic.terms.any(&sets) };
            let mut cases = vec![logic.is_null(term), logic.terms.not(is_counted)];
            cases.extend(universe.iter().take(self.choices).map(|&it| logic.terms.equal(term, it)));
            let is_known = logic.terms.any(&cases);
            self.ground.assert(logic, is_known);
        }
    }
}
