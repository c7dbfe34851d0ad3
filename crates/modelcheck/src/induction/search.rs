//! The search for invariants, in one theory, and the proofs that follow from them.

use std::rc::Rc;

use invar_base::{Fuel, IndexSet, IndexVec, Int};
use invar_encode::{Encoder, Harm, Location, Theory};
use invar_ir::{
    AnalysedProof, Board, CheckId, CheckKind, Fact, Finding, InductiveProof, Proof, Route,
};
use invar_smt::Answer;
use invar_smt::terms::{Import, Sort, TermId, Terms};

use super::depth::Chain;
use super::guess::Guess;
use super::hints::Hints;
use super::polynomials;
use super::prover::Prover;
use super::runs::{Runner, Sample};
use super::system::{PointId, System};
use super::templates::{Level, MOST_RELATED, ranked, templates};
use super::weakening::Weakening;
use crate::{Context, Invariants, witness};

/// The fuel for one query, at first.
const FIRST_BUDGET: u64 = 1_000_000;
const BUDGET_GROWTH: u64 = 8;
/// How many states of a point are fitted to the linear templates, and how many are kept.
const FITTED_SAMPLES: usize = 24;
const KEPT_SAMPLES: usize = 400;
/// One run gives a point at most this many, so that the inputs vary among those kept.
const SAMPLES_OF_A_RUN: usize = 10;
/// In blocks.
const LONGEST_RUN: u32 = 80;
/// A chain with more terms than this is given up.
const MOST_TERMS: usize = 3_000_000;

pub struct Search<'a> {
    pub encoder: Encoder<'a>,
    pub system: System,
    pub hints: Hints,
    pub runner: Runner,
    /// States that concrete runs were in.
    pub samples: IndexVec<PointId, IndexSet<Sample>>,
    /// Conjuncts that are inductive together.
    pub established: IndexVec<PointId, IndexSet<TermId>>,
    /// The fuel for one query, and whether some query has run out of it.
    pub budget: u64,
    pub was_hurried: bool,
    /// For each entry, the executions of its first blocks.
    bases: Vec<Chain>,
    /// What may happen in those, so that no deeper induction can rule it out.
    spoilt: Vec<Harm>,
}

impl<'a> Search<'a> {
    pub async fn new(context: &Context<'a>, theory: Theory, fuel: &Fuel) -> Option<Self> {
        let mut encoder = Encoder::new(context.program, context.outline(fuel).await, theory);
        let system = System::new(&mut encoder, fuel).await?;
        let (hints, runner) =
            (Hints::new(&system, &mut encoder), Runner::new(&system, &mut encoder));
        fuel.burn(20 * encoder.terms.count() as u64).await;
        Some(Self {
            samples: system.points.iter().map(|_| IndexSet::default()).collect(),
            established: system.points.iter().map(|_| IndexSet::default()).collect(),
            budget: FIRST_BUDGET,
            was_hurried: false,
            bases: Vec::new(),
            spoilt: Vec::new(),
            encoder,
            system,
            hints,
            runner,
        })
    }

    /// Makes concrete runs for about this much fuel, or until they stop finding new states.
    pub async fn sample(&mut self, allowance: u64, fuel: &Fuel) {
        const PATIENCE: u32 = 20;
        let (limit, mut idle) = (fuel.spent() + allowance, 0);
        for entry in (0..self.encoder.program.entries.len()).cycle() {
            let mut taken: IndexVec<PointId, usize> = self.samples.iter().map(|_| 0).collect();
            idle += 1;
            for (point, state) in
                self.runner.run(&self.system, &self.encoder.terms, entry, &[], LONGEST_RUN)
            {
                let samples = &mut self.samples[point];
                if taken[point] < SAMPLES_OF_A_RUN
                    && samples.len() < KEPT_SAMPLES
                    && samples.insert(state)
                {
                    (taken[point], idle) = (taken[point] + 1, 0);
                }
            }
            fuel.burn(self.runner.take_work() + taken.len() as u64).await;
            if idle > PATIENCE || fuel.spent() > limit {
                return;
            }
        }
    }

    /// A solver that knows what is established at the start of a block, and about its calls.
    pub fn prover(&mut self, block: usize) -> Prover {
        let established: IndexVec<PointId, Vec<TermId>> =
            self.established.iter().map(|facts| facts.iter().copied().collect()).collect();
        let mut prover = Prover::new(self.budget);
        for premise in self.premises(block, &|point| &established[point]) {
            prover.assert(&mut self.encoder, premise);
        }
        prover
    }

    /// What a block may assume if these facts hold at the points.
    pub fn premises<'f>(
        &mut self,
        block: usize,
        facts: &dyn Fn(PointId) -> &'f Vec<TermId>,
    ) -> Vec<TermId> {
        let (block, terms) = (&mut self.system.blocks[block], &mut self.encoder.terms);
        let mut premises = block.source.map(facts).cloned().unwrap_or_default();
        for back in &mut block.returns {
            for &fact in facts(back.target) {
                let summary = back.instantiate(terms, fact);
                premises.push(terms.implies(back.guard, summary));
            }
        }
        premises
    }

    /// Guesses at one level, and keeps what is inductive. Tells whether that is anything new.
    pub async fn strengthen(&mut self, level: Level, context: &Context<'_>, fuel: &Fuel) -> bool {
        let mut guesses = IndexVec::new();
        for point in self.system.points.indices() {
            let (symbols, arguments) =
                (&self.system.points[point].symbols, self.system.arguments(&self.encoder, point));
            let mut templates =
                templates(&mut self.encoder.terms, &self.hints, symbols, &arguments, level);
            templates[0].claims.extend(match level {
                Level::Polynomial => self.polynomials(point, fuel).await,
                _ => self.hearsay(point, context),
            });
            fuel.burn(self.encoder.take_work() + self.encoder.terms.take_work()).await;
            guesses.push(templates.into_iter().map(Guess::new).collect());
        }
        let Some(found) = Weakening::new(self, guesses).run(FITTED_SAMPLES, fuel).await else {
            return false;
        };
        let is_news = found.iter().any(|facts| !facts.is_empty());
        self.established.iter_mut().zip(found).for_each(|(known, facts)| known.extend(facts));
        if is_news {
            let (terms, formulas) = self.export();
            context.share(Invariants { theory: self.encoder.theory(), terms, formulas });
        }
        is_news
    }

    async fn polynomials(&mut self, point: PointId, fuel: &Fuel) -> Vec<TermId> {
        let symbols = &self.system.points[point].symbols;
        let mut variables = ranked(&self.hints, symbols);
        variables.retain(|&symbol| self.encoder.terms.sort(symbol) == Sort::Int);
        variables.truncate(MOST_RELATED);
        let columns: Vec<usize> = variables
            .iter()
            .filter_map(|variable| symbols.iter().position(|symbol| symbol == variable))
            .collect();
        let project =
            |sample: &Sample| columns.iter().map(|&at| sample[at].number().clone()).collect();
        let states: Vec<Vec<Int>> = self.samples[point].iter().map(project).collect();
        polynomials::fit(&mut self.encoder.terms, &variables, &states, fuel).await
    }

    /// What other engines have found to hold at a point. It need not be inductive here.
    fn hearsay(&mut self, point: PointId, context: &Context) -> Vec<TermId> {
        let (encoder, location) = (&mut self.encoder, self.system.points[point].location);
        let (route, mut claims) = (encoder.route(location), Vec::new());
        for shared in context
            .invariants()
            .iter()
            .filter(|shared| shared.theory == encoder.theory())
            .collect::<Vec<_>>()
        {
            for (_, formula) in shared.formulas.iter().filter(|(place, _)| *place == route) {
                claims.extend(encoder.import(location, &shared.terms, *formula));
            }
        }
        claims.extend(analysed_facts(context, encoder, location));
        claims.retain(|claim| !self.established[point].contains(claim));
        claims
    }

    /// Proves the open checks that the established invariants imply.
    pub async fn conclude(&mut self, board: &Board, fuel: &Fuel) {
        let (mut harms, mut reached) = (Vec::new(), Vec::new());
        let mut provers = Vec::new();
        for block in 0..self.system.blocks.len() {
            let mut prover = self.prover(block);
            let hazards = self.system.blocks[block].hazards.clone();
            self.find_harms(&mut prover, hazards, &mut harms, board, fuel).await;
            provers.push(prover);
        }
        let mut safe = self.safe(&harms, board);
        // Not being reached is the very claim of these.
        let is_claim = |check: CheckId| {
            matches!(
                self.encoder.program.checks[check].kind,
                CheckKind::ReachError | CheckKind::Unsupported | CheckKind::Leak
            )
        };
        reached
            .extend(safe.iter().filter(|&&check| is_claim(check)).map(|&check| Harm::Check(check)));
        for (block, prover) in provers.iter_mut().enumerate() {
            let ways =
                self.system.blocks[block].reached.iter().filter(|(check, _)| safe.contains(check));
            let ways = ways.map(|&(check, condition)| (Harm::Check(check), condition)).collect();
            self.find_harms(prover, ways, &mut reached, board, fuel).await;
        }
        let unreached =
            safe.extract_if(.., |check| !reached.contains(&Harm::Check(*check))).collect();
        self.post(safe, unreached, 1, board);
    }

    /// Proves the open checks that are inductive at this depth, given the established invariants.
    pub async fn induct(&mut self, depth: u32, board: &Board, fuel: &Fuel) {
        if self.system.is_recursive() || self.encoder.terms.count() > MOST_TERMS {
            return;
        }
        self.extend_bases(depth, board, fuel).await;
        self.was_hurried |= self.bases.iter().any(|base| base.prover.was_hurried);
        if self.bases.iter().any(|base| base.length < depth) {
            return;
        }
        let (encoder, mut starts) = (&mut self.encoder, Vec::new());
        // Each start is taken if no earlier one is, so that the paths exclude each other.
        let mut none_yet = Terms::TRUE;
        for point in &self.system.points {
            let (mut state, choice) = (
                encoder.arbitrary(point.location, &[]),
                encoder.terms.variable("start", Sort::Bool),
            );
            let is_start = encoder.terms.and(none_yet, choice);
            let declined = encoder.terms.not(choice);
            none_yet = encoder.terms.and(none_yet, declined);
            encoder.assume(&mut state, is_start);
            starts.push(state);
        }
        let (mut step, mut hazards) =
            (Chain::new(starts, Prover::new(self.budget * u64::from(depth))), Vec::new());
        while step.length < depth && encoder.terms.count() <= MOST_TERMS {
            for state in &mut step.frontier {
                let known = self
                    .system
                    .point_at(state.location)
                    .into_iter()
                    .flat_map(|point| &self.established[point]);
                let known = encoder.terms.all(&known.copied().collect::<Vec<_>>());
                let known = encoder.instantiate(known, state);
                encoder.assume(state, known);
            }
            hazards = step.extend(encoder, fuel).await;
        }
        if step.length == depth {
            let hazards = hazards
                .into_iter()
                .map(|hazard| (hazard.harm, encoder.condition(hazard.path)))
                .collect();
            let mut harms = self.spoilt.clone();
            self.find_harms(&mut step.prover, hazards, &mut harms, board, fuel).await;
            self.post(self.safe(&harms, board), Vec::new(), depth, board);
        }
    }

    /// Raises the fuel for each query, if some query has run out of it. Tells whether one had.
    pub fn raise_budget(&mut self) -> bool {
        self.budget = self.budget.saturating_mul(BUDGET_GROWTH);
        // A base case that went undecided has spoilt its check, and must be tried again.
        if self.bases.iter().any(|base| base.prover.was_hurried) {
            (self.bases, self.spoilt) = Default::default();
        }
        std::mem::take(&mut self.was_hurried)
    }

    /// Looks for failures in the first `depth` blocks of each entry, and reports the real ones.
    async fn extend_bases(&mut self, depth: u32, board: &Board, fuel: &Fuel) {
        let encoder = &mut self.encoder;
        for entry in encoder.program.entries.indices() {
            if self.bases.len() == entry.index() {
                self.bases.push(Chain::new(vec![encoder.initial(entry)], Prover::new(u64::MAX)));
            }
            let base = &mut self.bases[entry.index()];
            while base.length < depth && encoder.terms.count() <= MOST_TERMS {
                let mut hazards = base.extend(encoder, fuel).await;
                hazards.retain(|hazard| matters(hazard.harm, &self.spoilt, board));
                let conditions: Vec<TermId> =
                    hazards.iter().map(|hazard| encoder.condition(hazard.path)).collect();
                base.prover.budget = 4 * self.budget;
                for (at, may_hold) in
                    base.prover.possible(encoder, &conditions, fuel).await.into_iter().enumerate()
                {
                    let (harm, condition) = (hazards[at].harm, &conditions[at..=at]);
                    if !may_hold || self.spoilt.contains(&harm) {
                        continue;
                    }
                    self.spoilt.push(harm);
                    if let Harm::Check(check) = harm
                        && base.prover.check(encoder, condition, fuel).await == Answer::Sat
                    {
                        let (solver, paths) = (&mut base.prover.solver, [hazards[at].path]);
                        witness::report(
                            encoder,
                            solver,
                            condition,
                            (entry, check),
                            &paths,
                            board,
                            fuel,
                        )
                        .await;
                    }
                }
            }
        }
    }

    /// Adds to `harms` those that the prover cannot rule out.
    async fn find_harms(
        &mut self,
        prover: &mut Prover,
        mut hazards: Vec<(Harm, TermId)>,
        harms: &mut Vec<Harm>,
        board: &Board,
        fuel: &Fuel,
    ) {
        hazards.retain(|(harm, _)| matters(*harm, harms, board));
        let conditions: Vec<TermId> = hazards.iter().map(|(_, condition)| *condition).collect();
        let possible = prover.possible(&mut self.encoder, &conditions, fuel).await;
        harms.extend(
            hazards
                .iter()
                .zip(possible)
                .filter(|(_, may_hold)| *may_hold)
                .map(|((harm, _), _)| *harm),
        );
        self.was_hurried |= prover.was_hurried;
    }

    /// The open checks that hold if nothing but `harms` can happen.
    fn safe(&self, harms: &[Harm], board: &Board) -> Vec<CheckId> {
        let is_limited = harms.iter().any(|harm| matches!(harm, Harm::Limit(_)));
        let checks = self.encoder.program.checks.indices();
        checks.filter(|&check| !is_limited && matters(Harm::Check(check), harms, board)).collect()
    }

    fn post(&self, safe: Vec<CheckId>, unreached: Vec<CheckId>, depth: u32, board: &Board) {
        if safe.is_empty() && unreached.is_empty() {
            return;
        }
        let ((terms, invariants), bits) = (self.export(), self.encoder.theory() == Theory::Bits);
        let proof = InductiveProof {
            terms,
            bits,
            invariants,
            quantified: Vec::new(),
            is_complete: false,
            depth,
        };
        board.post(Finding::Proved {
            safe,
            unreached,
            proof: Rc::new(Proof::Inductive(Box::new(proof))),
        });
    }

    /// The established invariants, in an arena of their own.
    fn export(&self) -> (Terms, Vec<(Route, TermId)>) {
        let (mut terms, mut import, mut formulas) = (Terms::new(), Import::default(), Vec::new());
        for (point, facts) in self.system.points.iter().zip(&self.established) {
            let route = self.encoder.route(point.location);
            // The checker prefers earlier conjuncts, and those without cases are easier to read.
            let has_cases = |fact| {
                let terms = &self.encoder.terms;
                terms.is_connective(terms.polarity(fact).0)
            };
            for are_cases in [false, true] {
                for &fact in facts.iter().filter(|&&fact| has_cases(fact) == are_cases) {
                    let fact = import.term(&self.encoder.terms, &mut terms, fact);
                    formulas.push((route.clone(), fact));
                }
            }
        }
        (terms, formulas)
    }
}

/// What the abstract interpreter has found to hold at a loop head, in the vocabulary.
pub fn analysed_facts(context: &Context, encoder: &mut Encoder, location: Location) -> Vec<TermId> {
    let (route, mut claims) = (encoder.route(location), Vec::new());
    let state = encoder.canonical(location, &[]);
    for proof in context.analyses() {
        let Proof::Analysed(analysis) = &*proof else { continue };
        let AnalysedProof { formulas, loops, .. } = &**analysis;
        for fact in loops
            .iter()
            .filter(|facts| route.ends_with(&facts.route))
            .flat_map(|facts| &facts.always)
        {
            if let Fact::Holds(formula) = fact {
                claims.extend(encoder.formula(&state, formulas, *formula));
            }
        }
    }
    claims
}

/// Whether it is still worth asking about a harm, when `known` may happen.
fn matters(harm: Harm, known: &[Harm], board: &Board) -> bool {
    !known.contains(&harm) && !matches!(harm, Harm::Check(check) if !board.is_open(check))
}
