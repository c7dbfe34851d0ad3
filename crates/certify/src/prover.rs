//! Discharges obligations, keeping only the conjuncts that are needed and inductive.
//!
//! This is Houdini (Flanagan and Leino, 2001), driven by the goal. All conjuncts that have not been
//! dropped are assumed, each under its switch. A conjunct in the core of a refutation becomes
//! needed, and so is itself owed wherever its invariant is demanded. One that fails there is dropped,
//! and all that rested on it is tried again. In the end every task that still matters has a
//! refutation that rests on needed conjuncts only, and every needed conjunct has all its tasks.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap};
use invar_encode::{FloatBounds, Precision};
use invar_smt::terms::{Evaluator, Sort, Substitution, TermId, Terms};
use invar_smt::{Answer, Reason, Solver};

use crate::instances::Instances;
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
    /// The switches that its refutation rests on, once it has one.
    pub core: Option<Rc<[TermId]>>,
    is_retired: bool,
}

/// What a use of an invariant grants: each conjunct, common ones first, in the use's state.
pub struct Grant {
    pub arguments: Vec<TermId>,
    pub groups: Vec<Vec<TermId>>,
}

pub struct Prover<'a> {
    pub obligations: Obligations<'a>,
    pub instances: Instances,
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
    solver: Solver,
    floats: FloatBounds,
    /// The invariant and the index of each switch.
    pub switches: IndexMap<TermId, (usize, usize)>,
    /// The task for the cases of each invariant, at each demand.
    case_tasks: HashMap<(usize, usize), usize>,
    seen: HashSet<TermId>,
    explained: HashSet<TermId>,
    asserted_instances: usize,
    definitions: Vec<TermId>,
    deadline: u64,
}

impl<'a> Prover<'a> {
    /// It gives up when `deadline` units of fuel have been spent.
    pub fn new(obligations: Obligations<'a>, deadline: u64) -> Self {
        let task = |(index, formula)| Task {
            debt: Debt::Obligation(index),
            formula,
            owed: Vec::new(),
            core: None,
            is_retired: false,
        };
        Self {
            tasks: obligations.list.iter().map(|it| it.condition).enumerate().map(task).collect(),
            failures: vec![None; obligations.asked.len() + 1],
            obligations,
            instances: Instances::default(),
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
            asserted_instances: 0,
            definitions: Vec::new(),
            deadline,
        }
    }

    /// Why a check is not shown, if it is not.
    pub fn failure(&self, check: usize) -> Option<Failure> {
        let failure = self.failures[check].or(self.failures[self.failures.len() - 1])?;
        Some(failure.max(self.worst_drop))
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
            Debt::Demand { .. } => self.failure(self.failures.len() - 1).is_none(),
        }
    }

    fn is_open(&self, task: usize) -> bool {
        self.tasks[task].core.is_none() && self.matters(&self.tasks[task])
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
            match self
                .refute(&[goal], if group.len() > 1 { left / 8 } else { left / 2 }, fuel)
                .await
            {
                Ok(core) => self.discharge(&group, &core),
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

    /// Returns the switches and those of `formulas` that a refutation of them all rests on.
    pub async fn refute(
        &mut self,
        formulas: &[TermId],
        budget: u64,
        fuel: &Fuel,
    ) -> Result<Vec<TermId>, Failure> {
        formulas.iter().for_each(|&formula| self.prepare(formula));
        let deadline = fuel.spent().saturating_add(budget);
        let mut assumptions = Vec::new();
        for wanted in [Standing::Needed, Standing::Spare] {
            for (&switch, &(invariant, index)) in &self.switches {
                let standing = self.obligations.invariants[invariant].switches[index].standing;
                assumptions.extend((standing == wanted).then_some(switch));
            }
        }
        assumptions.extend(formulas);
        // Each candidate is left out in turn, latest first, and stays out if the rest suffice.
        let (mut core, mut candidates): (Option<Vec<TermId>>, Vec<TermId>) = (None, Vec::new());
        loop {
            let encoder = &mut self.obligations.encoder;
            fuel.burn(encoder.take_work() + assumptions.len() as u64).await;
            let left = deadline.saturating_sub(fuel.spent());
            let failure =
                match self.solver.check(&mut encoder.terms, &assumptions, left, fuel).await {
                    Answer::Unsat => None,
                    Answer::Sat if self.refine(fuel) && left > 0 => continue,
                    Answer::Sat if left > 0 => Some(Failure::Broken),
                    Answer::Sat | Answer::Unknown(Reason::Budget | Reason::Memory) => {
                        Some(Failure::OutOfFuel)
                    }
                    Answer::Unknown(_) => Some(Failure::Undecided),
                };
            if failure.is_none() {
                let used: HashSet<TermId> = self.solver.core().iter().copied().collect();
                assumptions.retain(|assumption| used.contains(assumption));
                if core.is_none() && self.is_frugal {
                    candidates.clone_from(&assumptions);
                }
                candidates.retain(|candidate| used.contains(candidate));
                core = Some(assumptions);
            }
            let Some(best) = &core else { return Err(failure.unwrap_or(Failure::Undecided)) };
            let Some(candidate) = candidates.pop() else { return Ok(best.clone()) };
            assumptions = best.iter().copied().filter(|&other| other != candidate).collect();
        }
    }

    /// Adds the instances and the bounds on floats that the solver's model breaks, and says whether there were any.
    fn refine(&mut self, fuel: &Fuel) -> bool {
        let lemma = self.floats.lemma(&mut self.obligations.encoder, self.solver.model());
        self.instances.made.extend(lemma.map(|lemma| (Terms::TRUE, lemma)));
        fuel.charge(
            self.instances.refine(&mut self.obligations.encoder.terms, self.solver.model()),
        );
        let has_news = self.instances.made.len() > self.asserted_instances;
        self.prepare(Terms::TRUE);
        has_news
    }

    /// Tells the solver the meaning of all that a formula mentions.
    fn prepare(&mut self, formula: TermId) {
        let mut pending = vec![formula];
        while let Some(formula) = pending.pop() {
            let encoder = &mut self.obligations.encoder;
            let axioms = encoder.new_axioms(formula, &mut self.explained);
            axioms.iter().for_each(|&axiom| self.solver.assert(axiom));
            let roots = [axioms.as_slice(), &[formula]].concat();
            for term in encoder.terms.post_order(&roots, &|term| self.seen.contains(&term)) {
                self.seen.insert(term);
                let Obligations { encoder, evidence, .. } = &self.obligations;
                self.instances.meet(&encoder.terms, term);
                self.floats.meet(
                    encoder,
                    term,
                    evidence.formulas().unwrap_or(&encoder.program.exprs),
                );
                if self.obligations.uses.contains_key(&term) {
                    let definition = self.define(term);
                    self.solver.assert(definition);
                    self.definitions.push(definition);
                    pending.push(definition);
                }
            }
        }
        // An instance's own indices call for no more instances, or there would be no end to them.
        let encoder = &mut self.obligations.encoder;
        for &(symbol, instance) in self.instances.made.iter().skip(self.asserted_instances) {
            let lemma = encoder.terms.implies(symbol, instance);
            self.solver.assert(lemma);
            encoder
                .new_axioms(lemma, &mut self.explained)
                .into_iter()
                .for_each(|it| self.solver.assert(it));
        }
        self.asserted_instances = self.instances.made.len();
    }

    /// That a use implies its invariant, as far as the switches are on.
    fn define(&mut self, symbol: TermId) -> TermId {
        let Obligations { encoder, invariants, uses, .. } = &mut self.obligations;
        let Use { invariant: index, ref state } = uses[&symbol];
        let invariant = &mut invariants[index];
        invariant.elaborate(encoder);
        let switches = invariant.switches.iter().enumerate();
        self.switches.extend(switches.map(|(at, switch)| (switch.variable, (index, at))));
        let arguments = invariant.arguments(encoder, state);
        let (terms, mut substitution) = (&mut encoder.terms, invariant.substitution(&arguments));
        let mut grant = |conjuncts: &[Conjunct]| {
            let (mut stated, mut guarded) = (Vec::new(), Vec::new());
            for conjunct in conjuncts {
                let formula = self.instances.state(terms, conjunct, &mut substitution, true);
                stated.push(formula);
                guarded.push(terms.implies(invariant.switches[conjunct.switch].variable, formula));
            }
            (stated, terms.all(&guarded))
        };
        let (groups, conjunctions): (_, Vec<_>) =
            invariant.groups().map(|group| grant(group)).unzip();
        self.grants.insert(symbol, Grant { arguments, groups });
        let granted = combined(terms, &conjunctions);
        terms.implies(symbol, granted)
    }

    fn discharge(&mut self, group: &[usize], core: &[TermId]) {
        let core: Rc<[TermId]> =
            core.iter().copied().filter(|it| self.switches.contains_key(it)).collect();
        group.iter().for_each(|&task| self.tasks[task].core = Some(Rc::clone(&core)));
        let mut with_new_cases = Vec::new();
        for switch in &*core {
            let (index, switch) = self.switches[switch];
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
                    let formula = self.instances.state(
                        &mut encoder.terms,
                        conjunct,
                        &mut substitution,
                        false,
                    );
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
            let (debt, core) = (
                Debt::Demand { invariant: index, demand, common },
                (formula == Terms::FALSE).then(Rc::default),
            );
            self.tasks.push(Task { debt, formula, owed, core, is_retired: false });
        }
    }

    fn note_precision(&mut self, task: usize) {
        if self.precision != Precision::Approximate {
            let encoder = &mut self.obligations.encoder;
            let all = encoder
                .terms
                .all(&[self.definitions.as_slice(), &[self.tasks[task].formula]].concat());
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
            other.core.take_if(|core| gone.iter().any(|switch| core.contains(switch)));
            if let Debt::Demand { invariant, common: theirs, .. } = other.debt {
                other.is_retired |= (invariant, theirs) == (index, common);
            }
        }
        if common.is_none() {
            self.owe(index, None);
        }
    }
}
