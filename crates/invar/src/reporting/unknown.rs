//! Says why a check is unknown, and offers one thing to try.

use invar_base::{HashSet, IndexVec};
use invar_ir::{Callee, CheckId, CheckKind, InputSource, Program, Scalar, Statement};
use invar_report::{Engine, Options, Status};

use crate::answer::Answer;
use crate::portfolio::Findings;

pub(super) struct Doubts<'a> {
    program: &'a Program,
    options: &'a Options,
    /// The checks that stand for constructs that cannot be modelled.
    unsupported: HashSet<CheckId>,
    /// The first of those that executions may get to.
    obstacle: Option<CheckId>,
    /// An entry's parameter that may point anywhere.
    loose_pointer: Option<&'a str>,
    has_stopped_at_a_bug: bool,
    is_finished: bool,
}

impl<'a> Doubts<'a> {
    pub(super) fn new(
        findings: &'a Findings,
        answers: &IndexVec<CheckId, Answer>,
        is_finished: bool,
    ) -> Self {
        let Findings { program, options, .. } = findings;
        let mut unsupported = HashSet::default();
        let mut obstacle = None;
        let nodes = program.functions.iter().flat_map(|function| &function.nodes);
        for statement in nodes.flat_map(|node| &node.statements) {
            if let Statement::Unsupported { check, .. }
            | Statement::Call { callee: Callee::Pointer { mismatch: check, .. }, .. } =
                *statement
            {
                unsupported.insert(check);
                let is_in_the_way = match &answers[check] {
                    Answer::Open(reasons) => may_be_met(options, reasons),
                    Answer::Withdrawn => false,
                    answer => answer.status() == Status::Unknown,
                };
                obstacle = obstacle.or(is_in_the_way.then_some(check));
            }
        }
        let has_stopped_at_a_bug = options.property.is_some()
            && answers.iter().any(|answer| answer.status() == Status::Violated);
        let loose_pointer = program.inputs.iter().find_map(|site| {
            let is_parameter = matches!(site.source, InputSource::Parameter(_));
            (is_parameter && site.ty == Scalar::Pointer).then_some(site.name.as_str())
        });
        Self {
            program,
            options,
            unsupported,
            obstacle,
            loose_pointer,
            has_stopped_at_a_bug,
            is_finished,
        }
    }

    /// The message and the hint.
    pub(super) fn explain(
        &self,
        id: CheckId,
        reasons: &[(Engine, String)],
    ) -> (String, Option<String>) {
        let claim = &self.program.checks[id].claim;
        if self.unsupported.contains(&id) {
            let hint = match self.program.checks[id].kind {
                CheckKind::Unsupported if !may_be_met(self.options, reasons) => {
                    "It may be that no execution does this. Let every engine try."
                }
                CheckKind::Unsupported => "Remove it, or replace it with plain C.",
                CheckKind::Variant => {
                    "Give each loop a `loop variant`, and each recursion a `decreases`."
                }
                _ => "Say it with the clauses that Invar knows, or in the code.",
            };
            return (claim.clone(), Some(hint.into()));
        }
        let from = |engine| reasons.iter().find(|(source, _)| *source == engine);
        // A fault in the axioms comes before all else.
        let axioms = from(Engine::Deduction).filter(|it| invar_deduction::blames_axioms(&it.1));
        let shapes = from(Engine::Shape).filter(|_| !self.program.theory.heaps.is_empty());
        let best = axioms.or(shapes).or(from(Engine::Absint)).or(from(Engine::Testing));
        let reason = match best.or(reasons.first()) {
            _ if self.has_stopped_at_a_bug => "the search stopped at the first violation",
            Some((_, reason)) => reason,
            None if self.is_finished => "no engine could decide it",
            None => "the search ended before it found a proof or a failing run",
        };
        (format!("could not tell whether {claim}: {reason}"), Some(self.hint()))
    }

    fn hint(&self) -> String {
        if self.has_stopped_at_a_bug {
            return "Fix the violation first.".into();
        }
        if let Some(obstacle) = self.obstacle {
            let check = &self.program.checks[obstacle];
            let line = self.program.sources.locate(check.span).line;
            return format!("Look at line {line} first: {}.", check.claim);
        }
        if let Some(pointer) = self.loose_pointer {
            return format!(
                "Add a `main` that passes real objects: as it is, `{pointer}` may be any pointer at all."
            );
        }
        match self.options.engine {
            _ if self.options.as_written => {
                "Strengthen the invariants or contracts that it rests on.".into()
            }
            _ if self.options.modular => {
                "Strengthen the contracts of the functions that are called before it.".into()
            }
            _ if !self.options.domains.is_empty() => {
                "Let Invar choose the domains, so that it can relate variables.".into()
            }
            Some(engine) => format!("Let every engine try, and not only `{engine}`."),
            None if self.program.inputs.is_empty() => {
                "Make its loops and recursions shorter, so that Invar can run it to its end.".into()
            }
            None => {
                "Narrow the inputs with `assume(...)`. When they are few, Invar tries them all."
                    .into()
            }
        }
    }
}

/// Whether there is cause to think that executions get to a construct whose check is open. Only
/// the abstract interpreter closes dead code early: another engine may leave it open to the end.
fn may_be_met(options: &Options, reasons: &[(Engine, String)]) -> bool {
    !reasons.is_empty() || options.engine.is_none_or(|engine| engine == Engine::Absint)
}
