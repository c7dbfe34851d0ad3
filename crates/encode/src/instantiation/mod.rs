//! Tells a solver what quantified formulas and logic definitions mean, as its models demand.
//!
//! Each round looks at the part of a model that makes the goal true, and adds the
//! [consequences](crate::logic) that the model breaks or has not spoken of. Those that it breaks
//! outright come first (Reynolds, Tinelli and de Moura, "Finding conflicting instances of
//! quantified formulas in SMT", 2014). The others bring new terms, which call for more instances, so
//! they are taken in order of *generation*: how many instances it took to come by their terms.

mod matching;
mod recursion;
mod relevance;
mod template;

use invar_base::{Fuel, HashMap, HashSet};
use invar_ir::{Inference, Rule};
use invar_smt::terms::{Import, Op, Sort, TermId, Terms};
use invar_smt::{Answer, Reason, Solver};

use self::matching::Matcher;
use self::relevance::{Ground, Relevance};
pub(crate) use self::template::Template;
use self::template::plain;
use crate::Encoder;
use crate::logic::Consequence;

/// The most instances that one round adds.
const MOST_PER_ROUND: usize = 120;

/// In one generation, instances go first, then drifts, and then unfoldings and laws.
const RANKS: u32 = 3;
/// An exchange of two elements leaves three stretches, in either order.
const DRIFTS_PER_GENERATION: u32 = 6;

/// How hard to look for instances.
#[derive(Clone, Copy)]
pub struct Effort {
    /// The latest generation of terms that instances are made from.
    pub generations: u32,
    /// Whether a model is to satisfy each formula over all of a short range, and not only where
    /// something reads it. That makes states that can be shown or run.
    pub is_thorough: bool,
    /// Whether recursive definitions are unfolded, or left to the laws that speak of them.
    pub unfolds: bool,
    /// Which of the possible inductions on the goal to make, if any.
    pub induction: Option<u32>,
}

impl Effort {
    pub const USUAL: Self =
        Self { generations: 3, is_thorough: false, unfolds: true, induction: None };
    pub const THOROUGH: Self = Self { generations: 24, is_thorough: true, ..Self::USUAL };
}

struct Given {
    /// It matters where all of these do.
    subjects: Vec<TermId>,
    consequence: Consequence,
    generation: u32,
}

/// The instances that one solver has been given. It must not outlive the scope that has them.
#[derive(Default)]
pub struct Instantiator {
    /// In order, so that [`Self::replay`] can make them again.
    pub inferences: Vec<Inference>,
    /// What they say.
    pub lemmas: Vec<TermId>,
    /// Whether nothing was left to add to the last model, at any generation.
    pub is_saturated: bool,
    /// How many inductions have been passed over, and whether one was made.
    inductions: u32,
    pub has_induction: bool,
    given: Vec<Given>,
    witnesses: Vec<TermId>,
    /// By inference, with no witnesses: its consequence, and whether the solver has that.
    tried: HashMap<Inference, (Option<Consequence>, bool)>,
    explained: HashSet<TermId>,
    pinned: usize,
    generations: u32,
}

/// An inference, with its generation and its rank. The least rank goes first.
type Candidate = (Inference, u32, u32);

impl Instantiator {
    /// Notes that the solver has been told that a symbol implies a formula.
    pub fn explain(&mut self, symbol: TermId, conclusion: TermId) {
        let consequence = Consequence { premise: symbol, conclusion };
        self.given.push(Given { subjects: vec![symbol], consequence, generation: 0 });
    }

    /// Like [`Solver::check`], with the instances that the assumptions call for.
    async fn check(
        &mut self,
        encoder: &mut Encoder<'_>,
        solver: &mut Solver,
        assumptions: &[TermId],
        (effort, budget): (Effort, u64),
        fuel: &Fuel,
    ) -> Answer {
        let deadline = fuel.spent().saturating_add(budget);
        loop {
            self.prepare(encoder, solver);
            let left = deadline.saturating_sub(fuel.spent());
            let answer = solver.check(&mut encoder.terms, assumptions, left, fuel).await;
            if answer != Answer::Sat
                || !self.refine(encoder, solver, assumptions, effort, fuel).await
            {
                return answer;
            }
            if left == 0 {
                return Answer::Unknown(Reason::Budget);
            }
        }
    }

    /// The same in a scope of its own, so that the solver is left as it was.
    pub async fn check_once(
        encoder: &mut Encoder<'_>,
        solver: &mut Solver,
        assumptions: &[TermId],
        limits: (Effort, u64),
        fuel: &Fuel,
    ) -> Answer {
        let has_mentions = encoder.has_mentions();
        has_mentions.then(|| solver.push());
        let answer = Self::default().check(encoder, solver, assumptions, limits, fuel).await;
        has_mentions.then(|| solver.pop());
        answer
    }

    /// Keeps the states of memory apart in the solver's models.
    pub fn prepare(&mut self, encoder: &mut Encoder, solver: &mut Solver) {
        while let Some((&handle, state)) = encoder.formulas.snapshots.states.get_index(self.pinned)
        {
            self.pinned += 1;
            if state.is_some() || self.witnesses.contains(&handle) {
                let number = encoder.terms.int(self.pinned);
                solver.assert(encoder.terms.equal(handle, number));
            }
        }
    }

    /// Gives the solver what its model of the goals calls for, and says whether there was any.
    pub async fn refine(
        &mut self,
        encoder: &mut Encoder<'_>,
        solver: &mut Solver,
        goals: &[TermId],
        effort: Effort,
        fuel: &Fuel,
    ) -> bool {
        self.is_saturated = true;
        if !encoder.has_mentions() {
            return false;
        }
        self.generations = self.generations.min(effort.generations);
        let mut relevance = Relevance::new(solver.model());
        self.gather(encoder, &mut relevance, goals);
        let mut candidates = Vec::new();
        loop {
            self.is_saturated = true;
            let applications: Vec<Ground> = relevance.applications.values().copied().collect();
            for ground in applications {
                self.look_at(encoder, &mut relevance, ground, effort, &mut candidates);
                fuel.burn(encoder.take_work() + relevance.evaluator.take_work()).await;
            }
            for (inference, generation) in recursion::frames(encoder, &mut relevance) {
                if !effort.unfolds && inference.rule != Rule::Frame {
                    continue;
                }
                self.weigh(encoder, &mut relevance, inference, generation, &mut candidates);
            }
            if !candidates.is_empty() || self.is_saturated || self.generations >= effort.generations
            {
                break;
            }
            self.generations += 1;
        }
        let least = candidates.iter().map(|it| it.2).min().map_or(0, |rank| rank.max(1));
        let mut room = MOST_PER_ROUND;
        for rank in 0..=least {
            for (inference, generation, _) in
                candidates.extract_if(.., |it| it.2 == rank).take(room)
            {
                room -= 1;
                self.add(encoder, solver, inference, generation);
            }
        }
        self.prepare(encoder, solver);
        room < MOST_PER_ROUND
    }

    /// Finds all that the goals rest on in a model, through the consequences so far.
    fn gather(&self, encoder: &mut Encoder, relevance: &mut Relevance, goals: &[TermId]) {
        goals.iter().for_each(|&goal| relevance.add(encoder, goal, 0));
        let mut waiting: Vec<&Given> = self.given.iter().collect();
        loop {
            encoder.work += 3 * waiting.len() as u64;
            let matters =
                |given: &Given| given.subjects.iter().all(|it| relevance.terms.contains_key(it));
            let Some(least) = waiting.iter().filter(|it| matters(it)).map(|it| it.generation).min()
            else {
                return;
            };
            let due: Vec<&Given> =
                waiting.extract_if(.., |it| it.generation == least && matters(it)).collect();
            for Given { consequence, .. } in due {
                if relevance.holds(&encoder.terms, consequence.premise) {
                    relevance.add(encoder, consequence.conclusion, least);
                }
            }
        }
    }

    fn look_at(
        &mut self,
        encoder: &mut Encoder,
        relevance: &mut Relevance,
        Ground { term, generation }: Ground,
        effort: Effort,
        candidates: &mut Vec<Candidate>,
    ) {
        let Some(mention) = encoder.formulas.mentions.get(&term) else { return };
        if !relevance.holds(&encoder.terms, mention.guard) {
            return;
        }
        if let Some(definition) = encoder.definition_of(term) {
            let unfolding = plain(Rule::Unfolding, &[term]);
            let cycle = encoder.nature(definition).cycle;
            match cycle {
                Some(_) if !effort.unfolds => self.is_saturated = false,
                Some(_) => {
                    self.weigh(encoder, relevance, unfolding, generation, candidates);
                    if let Some(next) = recursion::next_step(encoder, relevance, term) {
                        self.weigh(encoder, relevance, next, generation + 2, candidates);
                    }
                }
                None if self.is_new(encoder, relevance, &unfolding) => {
                    candidates.push((unfolding, generation, RANKS * generation.saturating_sub(1)))
                }
                None => {}
            }
            return;
        }
        if !relevance.holds(&encoder.terms, term) {
            let mut counterexample = plain(Rule::Counterexample, &[term]);
            if !self.is_new(encoder, relevance, &counterexample) {
                return;
            }
            if let (Some(wanted), 0, false) = (effort.induction, generation, self.has_induction) {
                let measures = encoder.measures(term);
                let measure = measures.get((wanted - self.inductions) as usize);
                self.inductions += measures.len() as u32;
                self.has_induction = measure.is_some();
                if let Some(measure) = measure {
                    self.tried.insert(counterexample.clone(), (None, true));
                    counterexample.values.clone_from(measure);
                }
            }
            return candidates.push((
                counterexample,
                generation,
                RANKS * generation.saturating_sub(1),
            ));
        }
        let Some(template) = encoder.template(term) else { return };
        let ground =
            |&term: &TermId| Some(Ground { term, generation: *relevance.terms.get(&term)? });
        let mut witnesses: Vec<Ground> = self.witnesses.iter().filter_map(ground).collect();
        witnesses.retain(|it| !encoder.formulas.snapshots.states.contains_key(&it.term));
        let mut matcher = Matcher {
            encoder,
            relevance,
            template: &template,
            witnesses: &witnesses,
            limit: self.generations,
            is_thorough: effort.is_thorough,
            is_cut_short: false,
        };
        let matches = matcher.matches();
        self.is_saturated &= !matcher.is_cut_short;
        for found in matches {
            let (cost, subjects) =
                (found.cost().max(generation), [&[term], &found.lenders[..]].concat());
            let instance = Inference { values: found.values, ..plain(Rule::Instance, &subjects) };
            self.weigh(encoder, relevance, instance, cost, candidates);
        }
    }

    /// Whether the solver lacks an inference, or has it only for other paths than the model's.
    fn is_new(
        &mut self,
        encoder: &Encoder,
        relevance: &mut Relevance,
        inference: &Inference,
    ) -> bool {
        match self.tried.get(inference) {
            Some(&(Some(known), _)) if !relevance.holds(&encoder.terms, known.premise) => {
                self.tried.remove(inference).is_some()
            }
            Some(&(known, is_given)) => known.is_some() && !is_given,
            None => true,
        }
    }

    /// Makes an inference a candidate, unless the model is known to bear it out.
    fn weigh(
        &mut self,
        encoder: &mut Encoder,
        relevance: &mut Relevance,
        inference: Inference,
        generation: u32,
        candidates: &mut Vec<Candidate>,
    ) {
        encoder.work += 30;
        if !self.is_new(encoder, relevance, &inference) {
            return;
        }
        if generation > self.generations {
            return self.is_saturated = false;
        }
        let is_law = inference.rule == Rule::Instance && inference.subjects.len() > 1;
        let mut rank = RANKS * generation
            + match inference.rule {
                Rule::Instance | Rule::Frame if !is_law => 1,
                Rule::Unfolding if !inference.values.is_empty() => 1,
                Rule::Drift => 2,
                _ => 3,
            };
        let mut next = generation + 1;
        if inference.rule == Rule::Drift {
            let earlier = self.inferences.iter().filter(|it| it.rule == Rule::Drift).count() as u32;
            next = generation.max(earlier / DRIFTS_PER_GENERATION);
            if next > self.generations {
                return self.is_saturated = false;
            }
            rank += RANKS * (next - generation);
        } else {
            let infer = || (encoder.infer(&mut inference.clone()), false);
            let (Some(Consequence { premise, conclusion }), _) =
                *self.tried.entry(inference.clone()).or_insert_with(infer)
            else {
                return;
            };
            let is_settled = relevance.is_settled(encoder, conclusion);
            let terms = &encoder.terms;
            if !relevance.holds(terms, premise) || is_settled && relevance.holds(terms, conclusion)
            {
                return;
            }
            // A law that brings several new applications is a long shot.
            let is_news = |&term: &TermId| relevance.is_unsettled(term) && encoder.is_mention(term);
            let news = if is_law {
                terms.subterms(&[conclusion]).into_iter().filter(|it| is_news(it)).count()
            } else {
                0
            };
            let delay = news.saturating_sub(1) as u32;
            next -= u32::from(
                inference.rule == Rule::Unfolding
                    && generation == 0
                    && !inference.values.is_empty(),
            );
            if !is_settled && generation + delay > self.generations {
                return self.is_saturated = false;
            }
            rank = if is_settled { 0 } else { rank + RANKS * delay };
        }
        candidates.push((inference, next, rank));
    }

    /// Returns the symbols that it has made.
    fn add(
        &mut self,
        encoder: &mut Encoder,
        solver: &mut Solver,
        mut inference: Inference,
        generation: u32,
    ) -> Vec<TermId> {
        let key = inference.clone();
        let known = self.tried.get(&key).and_then(|known| known.0);
        let consequence = known.or_else(|| encoder.infer(&mut inference));
        self.tried.insert(key, (consequence, true));
        let Some(consequence) = consequence else { return Vec::new() };
        let lemma = encoder.terms.implies(consequence.premise, consequence.conclusion);
        let axioms = encoder.new_axioms(lemma, &mut self.explained);
        axioms.into_iter().chain([lemma]).for_each(|formula| solver.assert(formula));
        self.given.push(Given { subjects: inference.subjects.clone(), consequence, generation });
        let witnesses = inference.witnesses.clone();
        self.witnesses.extend(&witnesses);
        self.lemmas.push(lemma);
        self.inferences.push(inference);
        witnesses
    }

    /// Makes the inferences that were made in another arena, for the same program. Its first
    /// `shared` symbols are taken to be those of the encoder, which must have as many.
    pub fn replay(
        &mut self,
        encoder: &mut Encoder,
        solver: &mut Solver,
        (source, shared): (&Terms, u32),
        inferences: &[Inference],
    ) {
        let (mut import, mut seen) = (Import::default(), HashSet::default());
        for inference in inferences {
            let mut image = |term: TermId| {
                for part in source.post_order(&[term], &|part| seen.contains(&part)) {
                    seen.insert(part);
                    if let Some(image) = encoder.counterpart(source, shared, part, &mut import) {
                        import.insert(part, image);
                    }
                }
                import.term(source, &mut encoder.terms, term)
            };
            let subjects: Vec<TermId> = inference.subjects.iter().map(|&it| image(it)).collect();
            let values = inference.values.iter().map(|value| value.map(&mut image)).collect();
            let witnesses = self.add(
                encoder,
                solver,
                Inference { values, ..plain(inference.rule, &subjects) },
                1,
            );
            for (&theirs, ours) in inference.witnesses.iter().zip(witnesses) {
                if source.sort(theirs) == encoder.terms.sort(ours) {
                    seen.insert(theirs);
                    import.insert(theirs, ours);
                }
            }
        }
    }
}

impl Encoder<'_> {
    /// What a symbol of another arena, applied to its operands, is here.
    fn counterpart(
        &mut self,
        source: &Terms,
        shared: u32,
        term: TermId,
        import: &mut Import,
    ) -> Option<TermId> {
        let Op::Apply(symbol) = source.op(term) else { return None };
        let operands = source.operands(term).iter();
        let operands: Vec<TermId> =
            operands.map(|&it| import.term(source, &mut self.terms, it)).collect();
        let own = match self.symbols.functions.get(&source.declaration(symbol).name) {
            _ if symbol.raw() < shared => symbol,
            own => *own?,
        };
        let sort: Sort = import.sort(source, &mut self.terms, source.sort(term));
        let declaration = self.terms.declaration(own);
        let sorts = operands.iter().map(|&operand| self.terms.sort(operand));
        (declaration.result == sort && sorts.eq(declaration.parameters.iter().copied()))
            .then_some(())?;
        Some(self.terms.apply(own, &operands))
    }

    /// How many symbols there are. Asking makes one more.
    pub fn symbol_count(&mut self) -> u32 {
        self.terms.declare("", &[], Sort::Bool).raw()
    }
}
