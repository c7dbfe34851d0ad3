//! Where checks are reported, and what becomes of those that are switched off.

use invar_ir::{
    Check, CheckId, CheckKind, Duty, Exit, ExprId, Failure, Span, Statement, UnknownEffect,
};

use super::Lowerer;
use crate::Purpose;

/// The operator, access or call that a check is about, and the expression around it.
#[derive(Clone, Copy)]
pub struct At {
    pub span: Span,
    pub extent: Span,
}

impl From<Span> for At {
    fn from(span: Span) -> Self {
        Self { span, extent: span }
    }
}

/// What a check claims, and what its failure says. Put into words only if the check is made.
pub trait Wording: FnOnce(&mut Lowerer) -> (String, Failure) {}
impl<F: FnOnce(&mut Lowerer) -> (String, Failure)> Wording for F {}

impl Lowerer<'_, '_> {
    pub(super) fn makes(&self, kind: CheckKind) -> bool {
        let is_claim = matches!(kind, CheckKind::Assertion | CheckKind::ReachError);
        is_claim && self.inserted().is_some()
            || self.options.checks(kind)
                && !(kind == CheckKind::Leak && self.purpose == Purpose::Run)
    }

    /// The check of this kind at this place; in a model, at the user's call.
    pub(super) fn check_at(&mut self, kind: CheckKind, at: At, mut claim: String) -> CheckId {
        if let Some((site, promise)) = self.frame.site.as_ref().zip(promise_of_model(kind)) {
            claim = format!("`{}` {promise}", site.name);
        }
        // A monitor's are not those of the operation that it watches.
        let monitor = self.frame.site.as_ref().filter(|site| site.inserted.is_some());
        self.numbered_check(kind, at, monitor.map_or(0, |site| site.number), claim)
    }

    /// One of several checks of one kind at one place.
    pub(super) fn numbered_check(
        &mut self,
        kind: CheckKind,
        at: At,
        number: u32,
        claim: String,
    ) -> CheckId {
        let (function, At { span, extent }) = match &self.frame.site {
            Some(site) => (site.function, site.span.into()),
            None => (self.frame.id, at),
        };
        *self.checks.entry((function, kind, span, extent, number)).or_insert_with(|| {
            self.program.checks.push(Check {
                kind,
                function,
                span,
                extent,
                claim,
                duty: Duty::Plain,
            })
        })
    }

    /// Makes a check even if it plainly holds. One that is switched off is absent.
    pub(super) fn show_check(
        &mut self,
        kind: CheckKind,
        at: At,
        holds: ExprId,
        wording: impl Wording,
    ) {
        if self.makes(kind) && !self.frame.is_pure {
            let (claim, failure) = wording(self);
            if let Some(inserted) = self.inserted() {
                return self.check_in_monitor(inserted, at, holds, (claim, failure));
            }
            let check = self.check_at(kind, at, claim);
            let failure = self.program.failures.push(failure);
            self.emit(Statement::Check { check, holds, failure });
        }
    }

    pub(super) fn check(&mut self, kind: CheckKind, at: At, holds: ExprId, wording: impl Wording) {
        if self.build.as_truth(holds) != Some(true) {
            self.show_check(kind, at, holds, wording);
        }
    }

    /// A check that what follows relies on. Switched off, it becomes an assumption.
    pub(super) fn guard(&mut self, kind: CheckKind, at: At, holds: ExprId, wording: impl Wording) {
        if self.makes(kind) {
            self.check(kind, at, holds, wording);
        } else {
            self.assume_unchecked(kind, holds);
        }
    }

    pub(super) fn assume_unchecked(&mut self, kind: CheckKind, holds: ExprId) {
        if self.build.as_truth(holds) != Some(true) {
            self.note_assumption(match kind {
                CheckKind::Overflow => "signed arithmetic does not overflow".into(),
                CheckKind::DivisionByZero => "no divisor is 0".into(),
                CheckKind::Shift => "the amount of each shift is in range".into(),
                CheckKind::Conversion => {
                    "each floating value fits the integer it is converted to".into()
                }
                CheckKind::Assertion => "an execution ends where an assertion is false".into(),
                _ => format!("an execution ends where a `{kind}` check would fail"),
            });
            self.assume(holds);
        }
    }

    pub(super) fn assume(&mut self, holds: ExprId) {
        match self.build.as_truth(holds) {
            Some(true) => {}
            Some(false) => {
                self.emit(Statement::Assume(holds));
                self.close(Exit::Halt(None));
            }
            None => self.emit(Statement::Assume(holds)),
        }
    }

    pub(super) fn note_assumption(&mut self, text: String) {
        self.assumptions.insert(text);
    }

    pub(super) fn unsupported(&mut self, span: Span, reason: String, effect: UnknownEffect) {
        let check = self.check_at(CheckKind::Unsupported, span.into(), reason);
        self.emit(Statement::Unsupported { check, effect });
    }
}

/// What a check of this kind claims of a library function.
fn promise_of_model(kind: CheckKind) -> Option<&'static str> {
    Some(match kind {
        CheckKind::Overflow => "does not overflow",
        CheckKind::DivisionByZero => "does not divide by 0",
        CheckKind::Shift => "shifts by a valid amount",
        CheckKind::Conversion => "has a result that fits its type",
        CheckKind::Bounds => "stays inside the objects that it is given",
        CheckKind::NullDereference => "follows no null pointer",
        CheckKind::Dangling => "touches only live memory",
        CheckKind::ReadOnly => "writes to no read-only memory",
        CheckKind::InvalidFree => "gets null or the start of a live heap block",
        CheckKind::Uninitialized => "reads only memory that was written",
        CheckKind::Format => "gets arguments that fit its format",
        CheckKind::Precondition => "gets valid arguments",
        _ => return None,
    })
}
