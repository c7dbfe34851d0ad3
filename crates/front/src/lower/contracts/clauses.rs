//! Checks and assumes clauses part by part, and puts each part into words.

use invar_ir::{CheckId, CheckKind, Duty, ExprId, Failure, Span, Statement, UnknownEffect};

use crate::logic::{Behavior, Clause, FormulaKind, Mode};
use crate::lower::Lowerer;
use crate::lower::logic::parts::Part;
use crate::lower::logic::{Meaning, Reason, Scene};

/// How the checks of some clauses are made and named.
pub struct Claim {
    pub kind: CheckKind,
    pub duty: Duty,
    /// "the postcondition".
    pub noun: &'static str,
    /// What follows the clause's text: " of `f`".
    pub owner: String,
    /// What follows "holds" or "is false": " after a round".
    pub occasion: String,
    /// Where they are reported, if not at the clause.
    pub call: Option<Span>,
    /// The clauses hold only where this does.
    pub guard: Option<Meaning<ExprId>>,
    /// How many parts have been seen. The same part gets the same check on each path.
    pub number: u32,
}

impl Claim {
    pub fn new(kind: CheckKind, noun: &'static str) -> Self {
        let (owner, occasion) = Default::default();
        Self { kind, duty: Duty::Plain, noun, owner, occasion, call: None, guard: None, number: 0 }
    }
}

/// A part that has a check.
pub struct Checked {
    pub check: CheckId,
    pub holds: ExprId,
    pub span: Span,
    pub message: String,
}

/// What becomes of a part that cannot be decided where it is assumed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Doubt {
    /// Only proofs come of what follows, or it was checked just before.
    Ignored,
    /// No run may go on as if it were true.
    Kept,
}

impl Lowerer<'_, '_> {
    /// Sets a claim up for the clauses of a behavior, whose `assumes` are read on entry.
    pub(super) fn enter_behavior(&mut self, claim: &mut Claim, behavior: &Behavior, scene: &Scene) {
        claim.guard = Some(self.behavior_guard(behavior, scene));
        let of_function = claim.owner.find(" of `").map_or("", |at| &claim.owner[at..]);
        let of_behavior = behavior.name.as_ref().map(|name| format!(" in behavior `{name}`"));
        claim.owner = of_behavior.unwrap_or_default() + of_function;
    }

    pub(super) fn behavior_guard(&mut self, behavior: &Behavior, scene: &Scene) -> Meaning<ExprId> {
        self.all_hold(&behavior.assumes, &scene.back_at(scene.pre))
    }

    pub(super) fn all_hold(&mut self, clauses: &[Clause], scene: &Scene) -> Meaning<ExprId> {
        let all = clauses.iter().map(|clause| self.meaning(&clause.formula, scene));
        let all = all.collect::<Meaning<Vec<_>>>()?;
        let holds = self.connect_all(true, &all);
        self.measured(holds, clauses.first().map_or(self.frame.nodes[0].span, |it| it.span))
    }

    pub(super) fn guarded_parts(
        &mut self,
        clause: &Clause,
        guard: Option<&Meaning<ExprId>>,
        scene: &Scene,
    ) -> Vec<Part> {
        let mut parts = self.parts(&clause.formula, scene);
        for part in &mut parts {
            let holds = match (guard, part.holds.clone()) {
                (Some(guard), Ok(holds)) => guard.clone().map(|guard| self.implies(guard, holds)),
                (_, holds) => holds,
            };
            part.holds = holds.map(|holds| self.as_operand(holds));
        }
        parts
    }

    pub(super) fn check_clause(
        &mut self,
        clause: &Clause,
        scene: &Scene,
        claim: &mut Claim,
    ) -> Vec<Checked> {
        let checked = self.prepare_clause(clause, scene, claim);
        for Checked { check, holds, message, .. } in &checked {
            self.emit_clause_check(*check, *holds, message.clone());
        }
        checked
    }

    pub(super) fn emit_clause_check(&mut self, check: CheckId, holds: ExprId, message: String) {
        let holds = self.as_operand(holds);
        let failure = self.program.failures.push(Failure::Clause { message, condition: holds });
        self.emit(Statement::Check { check, holds, failure });
    }

    /// Makes the checks of a clause, and emits all but their statements.
    pub(super) fn prepare_clause(
        &mut self,
        clause: &Clause,
        scene: &Scene,
        claim: &mut Claim,
    ) -> Vec<Checked> {
        if clause.mode == Mode::Admit {
            let text = self.excerpt(clause.formula.span);
            self.note_assumption(format!("`{text}`, which is admitted, holds"));
            self.assume_clause(clause, claim.guard.as_ref(), scene, Doubt::Kept);
            return Vec::new();
        }
        let parts = self.guarded_parts(clause, claim.guard.as_ref(), scene);
        let (mut checked, is_whole) = (Vec::new(), parts.len() == 1);
        for part in parts {
            claim.number += 1;
            let span =
                claim.call.unwrap_or_else(|| self.place_of_part(clause.span, part.outer, is_whole));
            let (kind, number) =
                (claim.kind, claim.number << 1 | u32::from(claim.duty == Duty::Preserved));
            let subject = self.subject(clause, &part, claim);
            match part.holds {
                Ok(holds) if !self.makes(kind) => self.assume_unchecked(kind, holds),
                Ok(holds) => {
                    let text = format!("{subject} holds{}", claim.occasion);
                    let check = self.numbered_check(kind, span.into(), number, text);
                    self.program.checks[check].duty = claim.duty;
                    let message = format!("{subject} is false{}", claim.occasion);
                    checked.push(Checked {
                        check,
                        holds,
                        span: part.inner.unwrap_or(part.outer),
                        message,
                    });
                }
                // What follows a call that may break its precondition is no bug of its own.
                Err(reason) if claim.call.is_some() => {
                    let kind = if self.makes(kind) { kind } else { CheckKind::Unsupported };
                    let text = format!("Invar cannot check {subject}: {}", reason.text);
                    let check = self.numbered_check(kind, span.into(), number, text);
                    self.frame.ledger.blockers.push(check);
                }
                Err(reason) => self.leave_undecided(kind, span, &reason.text),
            }
        }
        checked
    }

    /// Stops runs at the parts of a precondition that cannot be checked, after all that can.
    pub(super) fn emit_blockers(&mut self) {
        for check in std::mem::take(&mut self.frame.ledger.blockers) {
            self.emit(Statement::Unsupported { check, effect: UnknownEffect::Nothing });
        }
    }

    /// A check is reported on the line where its clause starts.
    fn place_of_part(&self, clause: Span, part: Span, is_whole: bool) -> Span {
        let is_inside =
            clause.file == part.file && clause.start <= part.start && part.end <= clause.end;
        let is_on_line =
            || !self.module.sources.text(Span { end: part.start, ..clause }).contains('\n');
        if !is_whole && is_inside && is_on_line() { part } else { clause }
    }

    fn subject(&self, clause: &Clause, part: &Part, claim: &Claim) -> String {
        let name = clause.name.as_ref().map(|name| format!("{name}: ")).unwrap_or_default();
        let whole = format!("{} `{name}{}`{}", claim.noun, self.excerpt(part.outer), claim.owner);
        match part.inner.filter(|&inner| inner != part.outer) {
            Some(inner) => format!("`{}`, in {whole},", self.excerpt(inner)),
            None => whole,
        }
    }

    /// Gives the parts that are assumed.
    pub(super) fn assume_clause(
        &mut self,
        clause: &Clause,
        guard: Option<&Meaning<ExprId>>,
        scene: &Scene,
        doubt: Doubt,
    ) -> Vec<ExprId> {
        let mut assumed = Vec::new();
        if clause.mode == Mode::Check && doubt == Doubt::Ignored {
            return assumed;
        }
        for part in self.guarded_parts(clause, guard, scene) {
            match part.holds {
                Ok(holds) => {
                    // What follows a false one stays in the graph, to be shown as never reached.
                    if self.build.as_truth(holds) != Some(true) {
                        self.emit(Statement::Assume(holds));
                    }
                    assumed.push(holds);
                }
                Err(_) if doubt == Doubt::Ignored => {}
                Err(reason) => {
                    self.doubt(part.outer, &reason, guard.and_then(|it| it.clone().ok()))
                }
            }
        }
        assumed
    }

    /// Assumes what cannot be decided, where a guard holds: proofs go on without it, and runs stop.
    pub(super) fn doubt(&mut self, span: Span, reason: &Reason, guard: Option<ExprId>) {
        let function = self.program.functions[self.frame.id].name.clone();
        self.warn_unused(function.trim_start_matches("start of "), span, reason);
        let perhaps = self.undecided(reason.span);
        let holds = guard.map_or(perhaps, |guard| self.implies(guard, perhaps));
        self.assume(holds);
    }

    /// A check that a proof may pass and that no run can fail: where `holds` is false, Invar does
    /// not know whether anything is wrong.
    pub(super) fn check_softly(&mut self, check: CheckId, holds: ExprId) {
        let perhaps = self.undecided(self.program.checks[check].span);
        let holds = self.build.or(holds, perhaps);
        let message = format!("it may not be true that {}", self.program.checks[check].claim);
        self.emit_clause_check(check, holds, message);
    }

    pub(super) fn unsupported_clause(&mut self, clause: &Clause) {
        let reason = match &clause.formula.kind {
            FormulaKind::Unsupported(reason) => reason.to_string(),
            _ => format!("Invar cannot check `{}` clauses", clause.keyword),
        };
        self.leave_undecided(CheckKind::Unsupported, clause.span, &reason);
    }

    /// `assert`, `check` and `admit`, and the clauses of a statement's contract.
    pub fn assertion(&mut self, clause: &Clause) {
        let mut claim = match clause.keyword {
            "requires" => Claim::new(CheckKind::Precondition, "the precondition"),
            "ensures" => Claim::new(CheckKind::Postcondition, "the postcondition"),
            _ => Claim::new(CheckKind::Assertion, "the assertion"),
        };
        self.check_clause(clause, &Scene::of_body(self.frame.ledger.pre), &mut claim);
    }
}
