//! Discharges obligations, keeping only the conjuncts that are needed and inductive.
//!
//! This is Houdini (Flanagan and Leino, 2001), driven by the goal. All conjuncts that have not been
//! dropped are assumed, each under its switch. A conjunct in the core of a refutation becomes
//! needed, and so is itself owed wherever its invariant is demanded. One that fails there is dropped,
//! and all that rested on it is tried again. In the end every task that still matters has a
//! refutation that rests on needed conjuncts only, and every needed conjunct has all its tasks.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap};
use invar_encode::{Effort, FloatBounds, Instantiator, Precision};
use invar_ir::CheckId;
use invar_smt::Solver;
use invar_smt::terms::{Evaluator, Sort, Substitution, TermId, Terms};

use crate::attempts::{Attempt, Law, Question, Refutation};
use crate::invariant::{Conjunct, Standing, combined};
use crate::obligations::{Obligations, Use};

/// Why a task has no refutation. Later ones say less against the proof.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Failure {
    /// The encoding has a counterexample.
    Broken,
    /// The solver cannot decide it.
    Undecided,
    OutOfFuel,
}

/// What a task is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Debt {
    Obligation(usize),
    /// The law with this index.
    Lemma(usize),
    /// The needed conjuncts of an invariant, at one of its demands: one that all cases share, or
    /// else those of the cases.
    Demand {
        invariant: usize,
        demand: usize,
        common: Option<usize>,
    },
}

/// A formula that must have no model.
pub struct Task {
    pub debt: Debt,
    pub formula: TermId,
    /// What is owed: a choice among conjunctions, each conjunct with its switch.
    pub owed: Vec<Vec<(usize, TermId)>>,
    pub refutation: Option<Rc<Refutation>>,
    is_retired: bool,
}

impl Task {
    fn new(debt: Debt, formula: TermId) -> Self {
        let refutation = (formula == Terms::FALSE).then(Rc::default);
        Self { debt, formula, owed: Vec::new(), refutation, is_retired: false }
    }
}

/// What a use of an invariant grants: each conjunct, common ones first, in the use's state.
pub struct Grant {
    pub arguments: Vec<TermId>,
    pub groups: Vec<Vec<TermId>>,
}

pub struct Prover<'a> {
    pub obligations: Obligations<'a>,
    /// For the quantifiers of invariants, where the program has no formulas of its own.
    pub(crate) instantiator: Instantiator,
    /// Whether it has some. Then a task that has a model gets these attempts, one after another.
    pub(crate) has_formulas: bool,
    pub attempts: Vec<Attempt>,
    pub laws: Vec<Law>,
    /// How many symbols running the program has made.
    pub shared_symbols: u32,
    pub grants: IndexMap<TermId, Grant>,
    pub tasks: Vec<Task>,
    /// By check. The last is for the obligations that all checks rest on.
    failures: Vec<Option<Failure>>,
    /// The least exact of the formulas that had a model, or were not decided.
    pub precision: Precision,
    /// The least telling reason for which a conjunct was dropped.
    worst_drop: Failure,
    /// Whether each task gets a minimal core of its own, for reading.
    pub is_frugal: bool,
    pub solver: Solver,
    pub(crate) floats: FloatBounds,
    /// What has been found of floats.
    pub(crate) bounds: Vec<TermId>,
    /// The invariant and the index of each switch.
    pub switches: IndexMap<TermId, (usize, usize)>,
    /// The task for the cases of each invariant, at each demand.
    case_tasks: HashMap<(usize, usize), usize>,
    seen: HashSet<TermId>,
    explained: HashSet<TermId>,
    /// Each use of an invariant and each law's switch that the solver knows, with what it implies.
    pub(crate) definitions: Vec<(TermId, TermId)>,
    deadline: u64,
}

impl<'a> Prover<'a> {
    /// It gives up when `deadline` units of fuel have been spent.
    pub fn new(mut obligations: Obligations<'a>, deadline: u64) -> Self {
        let encoder = &mut obligations.encoder;
        let (program, shared_symbols, mut laws) =
            (encoder.program, encoder.symbol_count(), Vec::new());
        for (index, law) in program.theory.laws.iter().enumerate() {
            let (switch, formula) = (encoder.terms.variable("law", Sort::Bool), encoder.law(index));
            laws.push(Law {
                switch,
                formula,
                standing: Standing::Spare,
                is_axiom: law.check.is_none(),
            });
        }
        let task = |(index, formula)| Task::new(Debt::Obligation(index), formula);
        Self {
            has_formulas: encoder.has_mentions() || !laws.is_empty(),
            attempts: [Effort::USUAL, Effort::THOROUGH].map(Attempt::of).into(),
            laws,
            shared_symbols,
            tasks: obligations.list.iter().map(|it| it.condition).enumerate().map(task).collect(),
            failures: vec![None; obligations.asked.len() + 1],
            obligations,
            instantiator: Instantiator::default(),
            grants: IndexMap::default(),
            precision: Precision::Exact,
            worst_drop: Failure::Broken,
            is_frugal: false,
            solver: Solver::new(),
            floats: FloatBounds::default(),
            switches: IndexMap::default(),
            case_tasks: HashMap::default(),
            seen: HashSet::default(),
            explained: HashSet::default(),
            bounds: Vec::new(),
            definitions: Vec::new(),
            deadline,
        }
    }

    /// Why a check is not shown, if it is not.
    pub fn failure(&self, check: usize) -> Option<Failure> {
        let failure = self.failures[check].or(self.failures[self.failures.len() - 1])?;
        Some(failure.max(self.worst_drop))
    }

    /// Lets the next run try again all that has failed, and all that a law's failing has undone.
    pub fn forgive(&mut self) {
        self.failures.fill(None);
        for law in
            self.laws.iter_mut().filter(|law| law.standing == Standing::Dropped && !law.is_axiom)
        {
            law.standing = Standing::Spare;
        }
    }

    /// Spends nothing more on a check, until it is forgiven.
    pub fn abandon(&mut self, check: CheckId) {
        self.failures[check.index()] = Some(Failure::Undecided);
    }

    fn slot(&self, obligation: usize) -> usize {
        let check = self.obligations.list[obligation].goal.check();
        check.map_or(self.failures.len() - 1, |check| check.index())
    }

    /// Whether a task is part of the proof of some check that has not failed.
    pub fn matters(&self, task: &Task) -> bool {
        match task.debt {
            _ if task.is_retired => false,
            Debt::Obligation(index) => self.failure(self.slot(index)).is_none(),
            Debt::Demand { .. } | Debt::Lemma(_) => self.failure(self.failures.len() - 1).is_none(),
        }
    }

    fn is_open(&self, task: usize) -> bool {
        self.tasks[task].refutation.is_none() && self.matters(&self.tasks[task])
    }

    pub async fn run(&mut self, fuel: &Fuel) {
        // All open tasks are tried at once, and those that prove hard in ever smaller groups.
        let mut groups: Vec<Vec<usize>> = Vec::new();
        loop {
            let is_first = groups.is_empty();
            let mut group = groups.pop().unwrap_or_else(|| (0..self.tasks.len()).collect());
            fuel.charge(group.len() as u64);
            group.retain(|&task| self.is_open(task));
            match (group.is_empty(), is_first) {
                (true, true) => return,
                (true, false) => continue,
                _ => {}
            }
            if self.is_frugal && group.len() > 1 {
                groups.extend(group.into_iter().rev().map(|task| vec![task]));
                continue;
            }
            let formulas: Vec<TermId> =
                group.iter().map(|&task| self.tasks[task].formula).collect();
            let goal = self.obligations.encoder.terms.any(&formulas);
            let left = self.deadline.saturating_sub(fuel.spent());
            if left == 0 {
                self.failures
                    .iter_mut()
                    .for_each(|failure| *failure = failure.or(Some(Failure::OutOfFuel)));
                return;
            }
            let result = match group[..] {
                [task] if self.has_formulas => self.solve(task, left / 2, fuel).await,
                [_] => self.refute(&[goal], left / 2, fuel).await,
                _ => self.refute_plainly(&[goal], left / 8, fuel).await,
            };
            match result {
                Ok(refutation) => self.discharge(&group, refutation),
                Err(Failure::Broken) if self.has_formulas && group.len() > 1 => {
                    let (terms, mut evaluator) =
                        (&self.obligations.encoder.terms, Evaluator::default());
                    let holds = |task: &mut usize| {
                        evaluator.holds(terms, self.solver.model(), self.tasks[*task].formula)
                    };
                    let broken: Vec<Vec<usize>> =
                        group.extract_if(.., holds).map(|task| vec![task]).collect();
                    groups.push(group);
                    groups.extend(broken);
                }
                Err(Failure::Broken) => {
                    self.blame(&group, fuel);
                    groups.push(group);
                }
                Err(_) if group.len() > 1 => {
                    groups.extend(group.chunks(group.len().div_ceil(4)).map(<[usize]>::to_vec));
                }
                Err(failure) => {
                    self.note_precision(group[0]);
                    self.fail(group[0], failure, &mut |_, _| false);
                }
            }
        }
    }

    /// Its core has those of `formulas` that it needs.
    pub async fn refute(
        &mut self,
        formulas: &[TermId],
        budget: u64,
        fuel: &Fuel,
    ) -> Result<Refutation, Failure> {
        if !self.has_formulas {
            return self.refute_plainly(formulas, budget, fuel).await;
        }
        let question = Question { assumed: formulas, laws: self.laws.len(), ..Question::default() };
        let attempt = Attempt { budget, ..Attempt::of(Effort::USUAL) };
        self.attempt(question, attempt, fuel).await.map_err(|setback| setback.failure)
    }

    /// The same, with no law and no instance of the program's own formulas.
    pub async fn refute_plainly(
        &mut self,
        formulas: &[TermId],
        budget: u64,
        fuel: &Fuel,
    ) -> Result<Refutation, Failure> {
        formulas.iter().for_each(|&formula| self.prepare(formula));
        let assumptions = [&self.live_switches(), formulas].concat();
        let (effort, budget) = match self.has_formulas {
            true => {
                (Effort { generations: 0, ..Effort::USUAL }, budget.min(self.attempts[0].budget))
            }
            false => (Effort { generations: 1, ..Effort::USUAL }, budget),
        };
        let core =
            self.search(assumptions, &[], Attempt { budget, ..Attempt::of(effort) }, fuel).await?;
        Ok(Refutation { core, ..Refutation::default() })
    }

    /// Tells the solver the meaning of all that a formula mentions.
    pub(crate) fn prepare(&mut self, formula: TermId) {
        let mut pending = vec![formula];
        while let Some(formula) = pending.pop() {
            let encoder = &mut self.obligations.encoder;
            let axioms = encoder.new_axioms(formula, &mut self.explained);
            axioms.iter().for_each(|&axiom| self.solver.assert(axiom));
            let roots = [axioms.as_slice(), &[formula]].concat();
            for term in encoder.terms.post_order(&roots, &|term| self.seen.contains(&term)) {
                self.seen.insert(term);
                let Obligations { encoder, evidence, uses, .. } = &self.obligations;
                self.floats.meet(
                    encoder,
                    term,
                    evidence.formulas().unwrap_or(&encoder.program.exprs),
                );
                let meaning = match self.laws.iter().find(|law| law.switch == term) {
                    Some(law) => law.formula,
                    None if uses.contains_key(&term) => self.define(term),
                    None => continue,
                };
                self.solver.assert(self.obligations.encoder.terms.implies(term, meaning));
                self.instantiator.explain(term, meaning);
                self.definitions.push((term, meaning));
                pending.push(meaning);
            }
        }
    }

    /// What a use implies: its invariant, as far as the switches are on.
    fn define(&mut self, symbol: TermId) -> TermId {
        let Obligations { encoder, invariants, uses, .. } = &mut self.obligations;
        let Use { invariant: index, ref state } = uses[&symbol];
        let invariant = &mut invariants[index];
        invariant.elaborate(encoder);
        let switches = invariant.switches.iter().enumerate();
        self.switches.extend(switches.map(|(at, switch)| (switch.variable, (index, at))));
        let arguments = invariant.arguments(encoder, state);
        let mut substitution = invariant.substitution(&arguments);
        let mut grant = |conjuncts: &[Conjunct]| {
            let (mut stated, mut guarded) = (Vec::new(), Vec::new());
            for conjunct in conjuncts {
                let formula = conjunct.state(encoder, &mut substitution, true);
                stated.push(formula);
                guarded.push(
                    encoder.terms.implies(invariant.switches[conjunct.switch].variable, formula),
                );
            }
            (stated, encoder.terms.all(&guarded))
        };
        let (groups, conjunctions): (_, Vec<_>) =
            invariant.groups().map(|group| grant(group)).unzip();
        self.grants.insert(symbol, Grant { arguments, groups });
        combined(&mut encoder.terms, &conjunctions)
    }

    fn discharge(&mut self, group: &[usize], refutation: Refutation) {
        let refutation = Rc::new(refutation);
        group.iter().for_each(|&task| self.tasks[task].refutation = Some(Rc::clone(&refutation)));
        for (index, law) in self.laws.iter_mut().enumerate() {
            if law.standing == Standing::Spare && refutation.core.contains(&law.switch) {
                law.standing = Standing::Needed;
                let fails = self.obligations.encoder.terms.not(law.formula);
                self.tasks.extend((!law.is_axiom).then(|| Task::new(Debt::Lemma(index), fails)));
            }
        }
        let mut with_new_cases = Vec::new();
        for switch in &refutation.core {
            let Some(&(index, switch)) = self.switches.get(switch) else { continue };
            let invariant = &mut self.obligations.invariants[index];
            if std::mem::replace(&mut invariant.switches[switch].standing, Standing::Needed)
                == Standing::Needed
            {
                continue;
            }
            match invariant.common.iter().position(|conjunct| conjunct.switch == switch) {
                Some(common) => self.owe(index, Some(common)),
                None if with_new_cases.contains(&index) => {}
                None => with_new_cases.push(index),
            }
        }
        with_new_cases.into_iter().for_each(|invariant| self.owe(invariant, None));
    }

    /// Makes a task at each demand of an invariant: for a common conjunct, or else for its cases.
    fn owe(&mut self, index: usize, common: Option<usize>) {
        let Obligations { encoder, invariants, .. } = &mut self.obligations;
        let invariant = &invariants[index];
        let cases: Vec<&[Conjunct]> = match common {
            Some(common) => vec![&invariant.common[common..=common]],
            None => invariant.cases.iter().map(Vec::as_slice).collect(),
        };
        for (demand, arrival) in invariant.demands.iter().enumerate() {
            let mut substitution =
                invariant.substitution(&invariant.arguments(encoder, &arrival.state));
            let (mut owed, mut choices) = (Vec::new(), Vec::new());
            for case in &cases {
                let (mut own, mut formulas) = (Vec::new(), Vec::new());
                for conjunct in case.iter().filter(|conjunct| invariant.is_needed(conjunct)) {
                    let formula = conjunct.state(encoder, &mut substitution, false);
                    own.push((conjunct.switch, formula));
                    formulas.push(formula);
                }
                owed.push(own);
                choices.push(encoder.terms.all(&formulas));
            }
            let (holds, path) =
                (encoder.terms.any(&choices), encoder.condition(arrival.state.path));
            let fails = encoder.terms.not(holds);
            let formula = encoder.terms.and(path, fails);
            if common.is_none()
                && let Some(old) = self.case_tasks.insert((index, demand), self.tasks.len())
            {
                self.tasks[old].is_retired = true;
            }
            let debt = Debt::Demand { invariant: index, demand, common };
            self.tasks.push(Task { owed, ..Task::new(debt, formula) });
        }
    }

    fn note_precision(&mut self, task: usize) {
        if self.precision != Precision::Approximate {
            let encoder = &mut self.obligations.encoder;
            let meanings = self
                .definitions
                .iter()
                .map(|&(symbol, meaning)| encoder.terms.implies(symbol, meaning));
            let all: Vec<TermId> = meanings.chain([self.tasks[task].formula]).collect();
            let all = encoder.terms.all(&all);
            // What a call returns is no approximation here, where the summary is all that counts.
            let uses = self
                .obligations
                .uses
                .keys()
                .map(|&it| (it, encoder.terms.variable("", Sort::Bool)));
            let all = Substitution::from_iter(uses).apply(&mut encoder.terms, all);
            self.precision = self.precision.max(encoder.precision(all));
        }
    }

    /// Fails the tasks that the solver's model satisfies.
    fn blame(&mut self, group: &[usize], fuel: &Fuel) {
        let (model, mut evaluator) = (self.solver.model().clone(), Evaluator::default());
        let mut holds = |terms: &Terms, formula| evaluator.holds(terms, &model, formula);
        let terms = &self.obligations.encoder.terms;
        let mut broken: Vec<usize> = group.to_vec();
        broken.retain(|&task| holds(terms, self.tasks[task].formula));
        // The rewriter may have simplified their disjunction, but never changes its value.
        self.note_precision(broken.first().copied().unwrap_or(group[0]));
        for task in broken {
            if self.is_open(task) {
                self.fail(task, Failure::Broken, &mut holds);
            }
        }
        fuel.charge(evaluator.take_work());
    }

    /// Stops assuming a law, and reopens all that rested on it.
    pub fn drop_law(&mut self, index: usize) {
        let law = &mut self.laws[index];
        law.standing = Standing::Dropped;
        for task in &mut self.tasks {
            task.refutation.take_if(|refutation| refutation.core.contains(&law.switch));
            task.is_retired |= task.debt == Debt::Lemma(index);
        }
    }

    /// `holds` tells what is true in the counterexample.
    fn fail(
        &mut self,
        task: usize,
        failure: Failure,
        holds: &mut dyn FnMut(&Terms, TermId) -> bool,
    ) {
        let (index, common) = match self.tasks[task].debt {
            Debt::Obligation(index) => {
                let slot = self.slot(index);
                return self.failures[slot] = Some(failure);
            }
            Debt::Lemma(index) => return self.drop_law(index),
            Debt::Demand { invariant, common, .. } => (invariant, common),
        };
        self.worst_drop = self.worst_drop.max(failure);
        // The nearest case is made to fit. A switch that tells many cases apart is given up last.
        let Obligations { encoder, invariants, .. } = &mut self.obligations;
        let switches = &mut invariants[index].switches;
        let (mut dropped, mut least) = (Vec::new(), u32::MAX);
        for case in &self.tasks[task].owed {
            let broken: Vec<usize> =
                case.iter().filter(|it| !holds(&encoder.terms, it.1)).map(|it| it.0).collect();
            let cost = broken.iter().map(|&switch| switches[switch].variety).sum();
            if !broken.is_empty() && cost < least {
                (dropped, least) = (broken, cost);
            }
        }
        if dropped.is_empty() {
            return self.failures.fill(Some(Failure::Undecided));
        }
        dropped.iter().for_each(|&switch| switches[switch].standing = Standing::Dropped);
        let gone: Vec<TermId> = dropped.iter().map(|&switch| switches[switch].variable).collect();
        for other in &mut self.tasks {
            other.refutation.take_if(|it| gone.iter().any(|switch| it.core.contains(switch)));
            if let Debt::Demand { invariant, common: theirs, .. } = other.debt {
                other.is_retired |= (invariant, theirs) == (index, common);
            }
        }
        if common.is_none() {
            self.owe(index, None);
        }
    }
}
