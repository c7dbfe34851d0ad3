//! Runs a second team of engines on a slice, and brings what it finds back to the program.
//!
//! A failing run of the slice is only a candidate, which must replay on the program. A proof of the
//! slice is re-checked there, lifted, and re-checked on the program. If only the second re-check
//! fails, the proof stands, uncertified.

use std::cell::{Cell, OnceCell};
use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_ir::{CheckId, Program, Proof};
use invar_report::{Engine, PipelineStage, Status};
use invar_simplify::{Pass, drop_checks};
use invar_slice::Criterion;
use invar_transform::Derived;

use super::candidates::confirm;
use super::engines::All;
use super::lifting::Lifting;
use super::referee::Referee;
use super::{Findings, LONGEST_TURN, Role, SECOND_OPINION, Team, has_formulas, take_turn};
use crate::answer::Answer;
use crate::pipeline::{Pipeline, size};

/// A slice is made anew when at most one in so many of its checks is open.
const NARROWING: usize = 4;
/// As a percentage of the first team's fuel.
const EQUAL_SHARE: u64 = 100;

pub(super) struct Slices<'a> {
    referee: &'a Referee<'a>,
    engines: &'a All<'a>,
    share: Cell<u64>,
    /// How many checks the last slice was for.
    asked: Cell<usize>,
    deadline: OnceCell<u64>,
}

/// How few of a slice's checks must be open for a new one. The last of several always gets its own.
fn few_of(asked: usize) -> usize {
    (asked / NARROWING).max(usize::from(asked > 1))
}

/// What a team on a slice deserves. On one that is much like the program, it mostly repeats the
/// first team's work.
fn share_for(program: &Program, slice: &Program) -> Option<u64> {
    let (before, after) = (size(program), size(slice));
    match 100 * u64::from(after.statements) / u64::from(before.statements.max(1)) {
        percent if percent <= 50 || after.loops < before.loops => Some(3 * EQUAL_SHARE),
        ..=80 => Some(EQUAL_SHARE / 4),
        _ => None,
    }
}

impl<'a> Slices<'a> {
    pub(super) fn new(referee: &'a Referee<'a>, engines: &'a All<'a>) -> Self {
        Self {
            referee,
            engines,
            share: Cell::new(EQUAL_SHARE),
            asked: Cell::new(usize::MAX),
            deadline: OnceCell::new(),
        }
    }

    /// Whether there is a slice to be made. An engine that the user has chosen works on the program
    /// as it is written, and so do proofs from annotations. Quantifiers are left to `deduction`,
    /// from which a slice would only take fuel.
    pub(super) fn is_due(&self) -> bool {
        let Findings { options, program, role, .. } = self.referee.findings;
        !options.no_slice
            && options.engine.is_none()
            && matches!(role, Role::Original | Role::Modular)
            && (1..=few_of(self.asked.get())).contains(&self.open().len())
            && !has_formulas(program)
    }

    /// The fuel that the work on slices gets, beside what the first team has just spent.
    pub(super) fn share(&self, beside: u64) -> u64 {
        beside * self.share.get() / EQUAL_SHARE
    }

    /// A slice's proofs that are not certified leave their checks on the board. Once nothing else is
    /// there, this gives the first team a deadline, and keeps it.
    pub(super) fn limit_second_opinion(&self, spent: u64) {
        let findings @ Findings { board, program, .. } = self.referee.findings;
        if board.has_open()
            && findings.is_settled()
            && spent > *self.deadline.get_or_init(|| 2 * spent + SECOND_OPINION)
        {
            program.checks.indices().for_each(|check| board.close(check));
        }
    }

    pub(super) fn had_second_opinion(&self) -> bool {
        self.deadline.get().is_some()
    }

    fn open(&self) -> Vec<CheckId> {
        let findings = self.referee.findings;
        let is_open = |&check: &CheckId| findings.is_open(check) && !findings.is_refuted();
        findings.program.checks.indices().filter(is_open).collect()
    }

    /// A slice whose failures are not the program's gives way to one that drops nothing which could
    /// stop an execution.
    pub(super) async fn work(&self, fuel: &Fuel) {
        let findings = self.referee.findings;
        for is_exact in [false, true] {
            let open = self.open();
            if open.is_empty() {
                return;
            }
            self.asked.set(open.len());
            let is_proved = |check| findings.status(check) == Status::Proved;
            let trimmed = drop_checks(&findings.program, &is_proved, fuel).await;
            let criterion = Criterion::checks(open.iter().copied());
            let criterion = &if is_exact { criterion.exact() } else { criterion };
            let pipeline = Pipeline { criterion, passes: &Pass::ALL };
            let derived = pipeline.run(trimmed, PipelineStage::Final, &mut |_, _| {}, fuel).await;
            let Some(share) = share_for(&findings.program, &derived.program) else { return };
            self.share.set(share);
            let was_misled = self.verify(&derived, &open, fuel).await;
            self.share.set(EQUAL_SHARE);
            if !was_misled {
                return;
            }
        }
    }

    /// Tells whether it has ended on a failure that is not the program's.
    async fn verify(&self, derived: &Derived, asked: &[CheckId], fuel: &Fuel) -> bool {
        let outer = self.referee.findings;
        let program = Rc::new(derived.program.clone());
        let inner = &Findings::new(program, Rc::clone(&outer.options), outer.role);
        inner.withdraw_all_but(asked);
        let engines = &All::new(inner);
        let referee = &Referee::new(inner, engines);
        // Those two read contracts and heaps as they are written.
        let is_wanted = |engine| !matches!(engine, Engine::Deduction | Engine::Shape);
        let mut team = Team::new(referee, &inner.board, &is_wanted);

        let (mut waiting, mut was_misled) = (asked.to_vec(), false);
        let mut candidates: Vec<(CheckId, Task<'_, bool>)> = Vec::new();
        loop {
            for check in waiting.extract_if(.., |it| !outer.is_open(*it)) {
                inner.withdraw(check);
            }
            let is_working = !waiting.is_empty() && team.round(fuel).await;
            let answered: Vec<_> = waiting.extract_if(.., |it| inner.is_answered(*it)).collect();
            for &check in &answered {
                if let Answer::Violated { engine, inputs, .. } =
                    &inner.evidence.answers.borrow()[check]
                {
                    let (engine, inputs) = (*engine, derived.lift_inputs(&outer.program, inputs));
                    let task = Task::new(|fuel| async move {
                        let Some((violation, shortcut)) =
                            confirm(outer, check, &inputs, &fuel).await
                        else {
                            return false;
                        };
                        let violation = Box::new(violation);
                        let answer = Answer::Violated { engine, inputs, violation, shortcut };
                        outer.violate(check, answer);
                        true
                    });
                    candidates.push((check, task));
                }
            }
            self.take_proofs(derived, engines, &answered, fuel).await;

            for (check, mut task) in std::mem::take(&mut candidates) {
                match take_turn(&mut task, LONGEST_TURN, fuel).await {
                    Some(is_real) => was_misled |= !is_real,
                    None => candidates.extend(outer.is_open(check).then_some((check, task))),
                }
            }
            let is_outdated = waiting.len() <= few_of(asked.len());
            if outer.is_refuted() || (!is_working || is_outdated) && candidates.is_empty() {
                return was_misled;
            }
            if !is_working {
                self.share.set(EQUAL_SHARE);
            }
        }
    }

    async fn take_proofs(
        &self,
        derived: &Derived,
        inner: &All<'_>,
        checks: &[CheckId],
        fuel: &Fuel,
    ) {
        let mut proofs: Vec<(Engine, Rc<Proof>, Vec<CheckId>)> = Vec::new();
        for &check in checks {
            if let Answer::Proved(proved) = &inner.findings.evidence.answers.borrow()[check] {
                match proofs.iter_mut().find(|it| Rc::ptr_eq(&it.1, &proved.proof)) {
                    Some(known) => known.2.push(check),
                    None => proofs.push((proved.engine, Rc::clone(&proved.proof), vec![check])),
                }
            }
        }
        for (engine, proof, checks) in proofs {
            let outlines =
                [self.engines.context.outline(fuel).await, inner.context.outline(fuel).await];
            let lifting = Lifting { source: &self.referee.findings.program, derived, outlines };
            let lifted = Rc::new(lifting.lift(&proof, fuel).await);
            self.referee.take_lifted(engine, lifted, checks, fuel).await;
        }
    }
}

#[cfg(test)]
mod tests {
    use invar_front::Purpose;
    use invar_report::{Options, Property, SourceFile};

    use super::*;

    /// The answer of the team on the slice alone: its status, and whether it is certified.
    fn answer(body: &str) -> (Status, bool) {
        let code = format!(
            "void reach_error(void); unsigned any(void);
             struct pair {{ unsigned up, down; }};
             static void step(struct pair *p) {{ p->up += 3; p->down -= 3; }}
             int main(void) {{
               unsigned noise = any(), n = any();
               while (any()) noise = noise * noise + 1;
               {body}
             }}"
        );
        let options = Options { property: Some(Property::UnreachCall), ..Options::default() };
        let files = [SourceFile::new("a.c", code)];
        let program = invar_front::compile(&files, &options, Purpose::Verify, &|_| None).unwrap();
        let findings = &Findings::new(Rc::new(program), Rc::new(options), Role::Original);
        let engines = &All::new(findings);
        let referee = &Referee::new(findings, engines);
        let slices = &Slices::new(referee, engines);
        Task::new(|fuel| async move { slices.work(&fuel).await }).advance(30_000_000);
        let answer = &findings.evidence.answers.borrow()[CheckId::new(0)];
        (answer.status(), !answer.wants_rechecking())
    }

    #[test]
    fn proofs_are_certified_on_the_program() {
        for body in [
            "struct pair p = {0, n}; while (any()) step(&p); if (p.up + p.down != n) reach_error();",
            "unsigned k = 5, i = 0; while (any()) if (i < k) i++; if (i > k) reach_error();",
            "unsigned m = n; for (int i = 0; i < 4; i++) m = m >> 8 | m << 24; if (m != n) reach_error();",
            "int a[1000]; for (int i = 0; i < 1000; i++) a[i] = i; if (n < 1000 && a[n] != n) reach_error();",
        ] {
            assert_eq!(answer(body), (Status::Proved, true), "{body}");
        }
    }

    #[test]
    fn a_failure_counts_only_if_the_program_has_it() {
        assert_eq!(answer("if (n == 77) reach_error();").0, Status::Violated);
        let stopped = "noise |= 1; while (noise) noise += 2; if (n == 77) reach_error();";
        assert_ne!(answer(stopped).0, Status::Violated);
    }
}
