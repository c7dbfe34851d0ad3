//! Decides which calls go at each operation, in one pass of lowering after another.
//!
//! A pass has a *horizon*. The stages before it are decided. A later call that has conditions is made
//! or not as an input says, so the program of a pass has all the executions of the final one, and
//! what is proved of it stays true however those calls are decided.

use std::cell::{Cell, LazyCell, RefCell};

use invar_base::{IndexMap, IndexSet};
use invar_front::monitoring::{
    Hook, Insertion, Instrumenter, Operation, OperationKind, Part, Presence, Probe, Question,
    ValueClass,
};
use invar_ir::{Program, Sources, Span, VarId};
use invar_report::{Diagnostic, Options, RuleUse, SourceFile};

use crate::facts::{Aliases, proved_checks};
use crate::rules::{Condition, Rules, Trigger};

/// Each has a copy of its monitor, so this bounds the size of the program.
const MOST_CALLS: u32 = 20_000;

/// A question of one rule about the operations at one place. A macro has several at one place, and
/// a fact is ruled out only if it is for them all.
#[derive(Clone, PartialEq, Eq, Hash)]
struct Query {
    rule: usize,
    question: usize,
    span: Span,
    names: String,
}

impl Query {
    fn new(rule: usize, question: usize, operation: &Operation) -> Self {
        let names = [operation.names, operation.library.as_slice()].concat().join(" ");
        Self { rule, question, span: operation.span, names }
    }
}

pub struct Plan<'r> {
    rules: &'r Rules,
    /// The rules' positions, stage by stage.
    order: Vec<usize>,
    /// Whether each rule of a decided stage applies anywhere.
    has_applied: Vec<bool>,
    ruled_out: IndexSet<Query>,
    pass: Pass,
}

/// The operations that one rule matches.
#[derive(Clone, Default)]
struct Tally {
    applied: Vec<Span>,
    saved: u32,
}

/// What the program of a pass is made to find out.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Aim {
    /// Where the decided rules apply.
    #[default]
    Matches,
    /// The values at the operations of the stage at the horizon.
    Values,
    /// What their pointers point to. It has no calls: a monitor that keeps two pointers in one
    /// variable would make the points-to analysis take them for aliases.
    Targets,
}

impl Aim {
    /// The pass that a condition needs, if any.
    pub fn of(condition: &Condition) -> Option<Self> {
        match condition {
            Condition::Flag { .. } => Some(Self::Matches),
            Condition::Fact { rememberers, .. } if rememberers.is_empty() => Some(Self::Values),
            Condition::Fact { .. } => Some(Self::Targets),
            Condition::Inserted { .. } | Condition::Any(_) => None,
        }
    }
}

#[derive(Default)]
struct Pass {
    horizon: usize,
    aim: Aim,
    tallies: RefCell<Vec<Tally>>,
    calls: Cell<u32>,
    /// The rule whose call was one too many.
    overflow: Cell<Option<usize>>,
    /// A query's position is its ticket.
    probes: RefCell<IndexMap<Query, Vec<Probe>>>,
}

impl<'r> Plan<'r> {
    pub fn new(rules: &'r Rules) -> Self {
        let of_stage = |stage| (0..rules.all.len()).filter(move |&it| rules.all[it].stage == stage);
        Self {
            rules,
            order: (0..rules.stages()).flat_map(of_stage).collect(),
            has_applied: vec![false; rules.all.len()],
            ruled_out: IndexSet::default(),
            pass: Pass::default(),
        }
    }

    pub fn begin_pass(&mut self, horizon: usize, aim: Aim) {
        let tallies = vec![Tally::default(); self.rules.all.len()].into();
        self.pass = Pass { horizon, aim, tallies, ..Pass::default() };
    }

    pub fn check_size(&self) -> Result<(), Diagnostic> {
        let Some(rule) = self.pass.overflow.get() else { return Ok(()) };
        let message = format!("the rules match more than {MOST_CALLS} operations");
        let help = Some("narrow them with `in`, `function` or `variable`".into());
        Err(self.rules.document(rule).error(self.rules.all[rule].places.opening, message, help))
    }

    /// Raises the flags that the pass shows, and rules out what an analysis of its program can.
    pub fn learn(&mut self, program: &Program, options: &Options) {
        self.has_applied =
            self.pass.tallies.take().iter().map(|it| !it.applied.is_empty()).collect();
        let probes = self.pass.probes.take();
        let checks = probes.values().flatten().filter_map(|probe| match *probe {
            Probe::Check(check) => Some(check),
            Probe::Pointer(_) => None,
        });
        let is_proved = LazyCell::new(|| proved_checks(program, &checks.collect::<Vec<_>>()));
        let aliases = LazyCell::new(|| Aliases::new(program, options));
        let remembered = |rules: &[usize]| -> Vec<VarId> {
            let is_it = |query: &Query| {
                rules.contains(&query.rule)
                    && self.rules.all[query.rule].remembered == Some(query.question)
            };
            let probes = probes.iter().filter(|(query, _)| is_it(query)).flat_map(|it| it.1);
            probes
                .filter_map(|probe| if let Probe::Pointer(it) = probe { Some(*it) } else { None })
                .collect()
        };
        for (rule, conditions) in self.rules.all.iter().map(|rule| &rule.conditions).enumerate() {
            for condition in conditions.iter().flat_map(Condition::leaves) {
                let Condition::Fact { question, rememberers } = condition else { continue };
                let targets = LazyCell::new(|| aliases.targets(&remembered(rememberers)));
                let is_refuted = |probe: &Probe| match *probe {
                    Probe::Check(check) => is_proved[check],
                    Probe::Pointer(pointer) => !aliases.may_point_into(pointer, &targets),
                };
                let own =
                    probes.iter().filter(|(it, _)| (it.rule, it.question) == (rule, *question));
                let refuted = own.filter(|(_, all)| !all.is_empty() && all.iter().all(is_refuted));
                self.ruled_out.extend(refuted.map(|(query, _)| query.clone()));
            }
        }
    }

    pub fn uses(&self, sources: &Sources) -> Vec<RuleUse> {
        let mut tallies = self.pass.tallies.take();
        let use_of = |&index: &usize| {
            let (rule, Tally { applied, saved }) = (&self.rules.all[index], &mut tallies[index]);
            applied.sort_unstable();
            RuleUse {
                name: rule.name.clone(),
                location: self.rules.document(index).locate(rule.places.whole),
                stage: rule.stage as u32 + 1,
                monitor: self.rules.hooks[index].monitor.clone(),
                inserted: applied.len() as u32,
                places: applied.iter().map(|&span| sources.locate(span)).collect(),
                saved: *saved,
            }
        };
        self.order.iter().map(use_of).collect()
    }

    /// A fact that no analysis has ruled out may hold. `here` is what earlier rules have inserted.
    fn may_hold(&self, condition: &Condition, at: (usize, &Operation), here: &[Insertion]) -> bool {
        match condition {
            Condition::Fact { question, .. } => {
                !self.ruled_out.contains(&Query::new(at.0, *question, at.1))
            }
            Condition::Flag { setters, is_set } => {
                setters.iter().any(|&setter| self.has_applied[setter]) == *is_set
            }
            Condition::Inserted { rules, is_there } => {
                here.iter().any(|insertion| rules.contains(&insertion.hook)) == *is_there
            }
            Condition::Any(leaves) => leaves.iter().any(|leaf| self.may_hold(leaf, at, here)),
        }
    }

    /// `inserter` is the rule that has inserted the operation, if it is a call of a monitor.
    fn plan_at(&self, operation: &Operation, inserter: Option<usize>) -> Vec<Insertion> {
        let (Rules { all, hooks, .. }, pass) = (self.rules, &self.pass);
        let trigger =
            inserter.map_or(Trigger::Operation(operation.kind), |_| Trigger::InsertedCall);
        let mut here = Vec::new();
        for &index in &self.order {
            let (rule, hook) = (&all[index], &hooks[index]);
            let sees = |it: usize| hooks[it].unit == hook.unit && all[it].stage < rule.stage;
            if !rule.matches(trigger, operation) || !inserter.is_none_or(sees) {
                continue;
            }
            let applies = rule.stage > pass.horizon
                || rule.conditions.iter().all(|it| self.may_hold(it, (index, operation), &here));
            if !applies {
                pass.tallies.borrow_mut()[index].saved += 1;
                continue;
            }
            pass.tallies.borrow_mut()[index].applied.push(operation.span);
            if hook.monitor.is_some() && pass.calls.replace(pass.calls.get() + 1) >= MOST_CALLS {
                pass.overflow.set(pass.overflow.get().or(Some(index)));
                break;
            }
            let around = hook.monitor.as_deref().map(|monitor| {
                let (kind, class) = (OperationKind::Call, ValueClass::Other);
                let call = Operation {
                    kind,
                    class,
                    names: &[monitor],
                    is_of_register: false,
                    is_one_case: false,
                    ..*operation
                };
                self.plan_at(&call, Some(index))
            });
            here.push(Insertion {
                hook: index,
                presence: match pass.aim {
                    Aim::Targets => Presence::Never,
                    _ if rule.stage < pass.horizon || rule.conditions.is_empty() => {
                        Presence::Always
                    }
                    _ => Presence::Perhaps,
                },
                asked: self.ask(index, operation),
                around: around.unwrap_or_default(),
            });
        }
        here
    }

    /// The conditions of the stage at the horizon are probed, and what earlier stages remember.
    fn ask(&self, index: usize, operation: &Operation) -> Vec<(usize, usize)> {
        let (rule, pass) = (&self.rules.all[index], &self.pass);
        let questions = &self.rules.hooks[index].questions;
        let is_asked = |&question: &usize| {
            let is_of_target = questions[question].1 == Question::Target;
            let is_due = match rule.remembered == Some(question) {
                true => rule.stage < pass.horizon,
                false => rule.stage == pass.horizon,
            };
            is_due && pass.aim == if is_of_target { Aim::Targets } else { Aim::Values }
        };
        let ticket = |question| {
            let mut probes = pass.probes.borrow_mut();
            let entry = probes.entry(Query::new(index, question, operation));
            let ticket = entry.index();
            entry.or_default();
            (question, ticket)
        };
        (0..questions.len()).filter(is_asked).map(ticket).collect()
    }
}

impl Instrumenter for Plan<'_> {
    fn units(&self) -> &[SourceFile] {
        &self.rules.units
    }

    fn hooks(&self) -> &[Hook] {
        &self.rules.hooks
    }

    fn plan(&self, operation: &Operation) -> Vec<Insertion> {
        self.plan_at(operation, None)
    }

    fn is_probing(&self) -> bool {
        self.pass.aim != Aim::Matches
    }

    fn note_probe(&self, ticket: usize, probe: Probe) {
        self.pass.probes.borrow_mut()[ticket].push(probe);
    }

    fn refuse(&self, hook: usize, part: Part, message: String, help: Option<String>) -> Diagnostic {
        let places = &self.rules.all[hook].places;
        let range = match part {
            Part::Monitor => places.monitor,
            Part::Arguments => places.list,
            Part::Argument(position) => places.arguments[position],
            Part::Question(position) => places.questions[position],
        };
        self.rules.document(hook).error(range, message, help)
    }
}
