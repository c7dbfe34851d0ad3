//! One program under verification: work on it, and ask about it at any time.

use std::rc::Rc;

use invar_base::Task;
use invar_front::{BadPredicate, Purpose};
use invar_interp::Tracer;
use invar_ir::{CheckId, FileId, Program};
use invar_report::{
    Condition, Diagnostic, Fixpoint, Integers, Iteration, LineKnowledge, Options, Report,
    SourceFile,
};

use crate::answer::Answer;
use crate::portfolio::{self, Findings};
use crate::{Reader, Refiner, harness, reporting};

/// How far a [`Session`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// More fuel may settle more checks.
    Working,
    /// The verdict is final. More fuel may still add invariants.
    Settled,
    /// There is nothing left to try.
    Finished,
}

/// Dropping a session cancels its work.
pub struct Session {
    files: Rc<[SourceFile]>,
    findings: Rc<Findings>,
    portfolio: Option<Task<'static, ()>>,
}

impl Session {
    /// Reads the program. No engine runs until [`Session::advance`].
    pub fn new(files: &[SourceFile], options: &Options, read: Reader) -> Result<Self, Diagnostic> {
        let program = invar_front::compile(files, options, Purpose::Verify, read)?;
        let findings = Rc::new(Findings::new(program, options.clone()));
        let portfolio = Some(Task::new(|fuel| portfolio::run(Rc::clone(&findings), fuel)));
        Ok(Self { files: files.into(), findings, portfolio })
    }

    /// Works for this much more fuel. Only the total matters, not how it is sliced.
    pub fn advance(&mut self, fuel: u64) -> Progress {
        self.portfolio.take_if(|portfolio| portfolio.advance(fuel).is_some());
        match self.portfolio {
            None => Progress::Finished,
            Some(_) if self.findings.is_settled.get() => Progress::Settled,
            Some(_) => Progress::Working,
        }
    }

    /// Whether some proof has not been re-checked. While the session is not finished, more fuel may
    /// change that.
    pub fn has_uncertified_proofs(&self) -> bool {
        self.findings.wants_rechecking()
    }

    /// Grows whenever there is news for [`Session::report`].
    pub fn revision(&self) -> u64 {
        self.findings.revision.get()
    }

    /// The answers so far. A check that is still open is unknown.
    pub fn report(&self) -> Report {
        reporting::report(&self.findings, self.portfolio.is_none())
    }

    /// What holds at a line, if it has a statement and the invariants are in.
    pub fn line_knowledge(&self, file: &str, line: u32) -> Option<LineKnowledge> {
        let invariants = self.findings.invariants.borrow();
        invariants.as_ref()?.at_line(
            &self.findings.program,
            file_named(&self.findings.program, file)?,
            line,
        )
    }

    /// The text of a file that the program is made of, as locations count it.
    pub fn source(&self, file: &str) -> Option<&str> {
        Some(&self.findings.program.sources.files[file_named(&self.findings.program, file)?].text)
    }

    /// Steps through the failing run of a violated check. [`Tracer::step`] is `async`: run it as a
    /// [`Task`].
    pub fn tracer(&self, check: u32) -> Option<Tracer> {
        let check = CheckId::from_raw(check);
        let answers = self.findings.answers.borrow();
        let Answer::Violated { inputs, .. } = answers.get(check)? else { return None };
        Some(Tracer::new(Rc::clone(&self.findings.program), inputs.clone(), check))
    }

    /// C that, compiled with the program, feeds it the inputs that violate a check.
    pub fn harness(&self, check: u32) -> Option<String> {
        let check = CheckId::from_raw(check);
        let answers = self.findings.answers.borrow();
        let Answer::Violated { inputs, violation, .. } = answers.get(check)? else { return None };
        Some(harness::write(&self.findings.program, check, inputs.entry, violation))
    }

    /// The verification condition of a check: under its proof if it has one, and else under the
    /// invariants that are known. `None` if it is too large to show.
    pub fn condition(&self, check: u32) -> Task<'static, Option<Condition>> {
        let (findings, check) = (Rc::clone(&self.findings), CheckId::from_raw(check));
        Task::new(|fuel| async move { reporting::proofs::condition(&findings, check, &fuel).await })
    }

    /// The obligations of the proofs so far, as an SMT-LIB script in which every `(check-sat)` must
    /// answer `unsat`. `None` if no proof can be exported.
    pub fn certificate(&self) -> Task<'static, Option<String>> {
        let findings = Rc::clone(&self.findings);
        Task::new(|fuel| async move { reporting::proofs::certificate(&findings, &fuel).await })
    }

    /// Records the abstract interpreter's iteration afresh, whichever engine gave the answers.
    /// [`Iteration::TEXTBOOK`] also takes a textbook's unbounded integers, for which +∞ - 1 is +∞.
    pub fn fixpoint(&self, iteration: Iteration) -> Task<'static, Fixpoint> {
        let (files, findings) = (Rc::clone(&self.files), Rc::clone(&self.findings));
        Task::new(|fuel| async move {
            let Findings { program, options, .. } = &*findings;
            let read = |name: &str| text_of(program, name);
            let unbounded = Options { integers: Integers::Math, ..options.clone() };
            let differs = iteration == Iteration::TEXTBOOK && unbounded != *options;
            let own = differs
                .then(|| invar_front::compile(&files, &unbounded, Purpose::Verify, &read).ok())
                .flatten();
            invar_absint::record(
                own.as_ref().unwrap_or(program),
                &options.domains,
                iteration,
                &fuel,
            )
            .await
        })
    }

    /// Starts the refinement loop afresh, from these C conditions alone.
    pub fn refiner(&self, predicates: &[String]) -> Result<Refiner, BadPredicate> {
        let Findings { program, options, .. } = &*self.findings;
        let read = |name: &str| text_of(program, name);
        let (program, given) =
            invar_front::compile_with_predicates(&self.files, options, &read, predicates)
                .map_err(|diagnostic| BadPredicate { index: 0, diagnostic })?;
        Ok(Refiner::new(program, given?))
    }

    /// The program as the engines see it, for those who work on Invar.
    pub fn dump_ir(&self) -> String {
        self.findings.program.to_string()
    }
}

/// Reads an included file as it was when the program was compiled.
fn text_of(program: &Program, name: &str) -> Option<String> {
    Some(program.sources.files[file_named(program, name)?].text.to_string())
}

fn file_named(program: &Program, name: &str) -> Option<FileId> {
    program.sources.files.position(|source| !source.is_built_in && source.name == name)
}

#[cfg(test)]
mod tests {
    use invar_report::{Check, CheckKind, Engine, Status};

    use super::*;

    #[test]
    fn a_textbook_keeps_infinity_infinite() {
        let files =
            [SourceFile::new("a.c", "void f(int x) { if (x > 0) { int y = x - 1; x = y; } }")];
        let session = Session::new(&files, &Options::default(), &|_| None).unwrap();
        let y = |iteration| {
            let steps = session.fixpoint(iteration).finish().steps;
            let mut bindings = steps.into_iter().flat_map(|step| step.state).flatten();
            bindings.find(|binding| binding.name == "y").unwrap().value
        };
        assert_eq!(y(Iteration::TEXTBOOK), "[0, +∞]");
        assert_eq!(y(Iteration::default()), "[0, 2147483646]");
    }

    /// A finished or exhausted session, and the report of its one assertion.
    fn assertion(code: &str, engine: Option<Engine>, fuel: u64) -> (Session, Check) {
        let options = Options { engine, ..Options::default() };
        let mut session =
            Session::new(&[SourceFile::new("a.c", code)], &options, &|_| None).unwrap();
        session.advance(fuel);
        let mut checks = session.report().checks.into_iter();
        (session, checks.find(|check| check.kind == CheckKind::Assertion).unwrap())
    }

    const PRODUCT: &str = r#"#include <assert.h>
        #include <stdio.h>
        int main(void) {
            int a, b, product = 0;
            scanf("%d %d", &a, &b);
            if (a < 0 || a > 10000 || b < 0 || b > 10000) return 0;
            for (int i = 0; i < b; i++) product += a;
            assert(product == a * b);
        }"#;

    #[test]
    fn a_proof_that_cannot_be_rechecked_gives_way_to_one_that_can() {
        let (_, check) = assertion(PRODUCT, None, 100_000_000);
        assert!(check.certified, "{check:?}");
    }

    #[test]
    fn an_unfinished_unrolling_does_not_blame_dead_code() {
        let hint = assertion(PRODUCT, Some(Engine::Bmc), 500_000).1.hint.unwrap();
        assert!(hint.starts_with("Let every engine try"), "{hint}");
    }

    #[test]
    fn a_proof_by_runs_is_explained_by_a_condition_that_is_valid() {
        let code = "#include <assert.h>
            _Bool __VERIFIER_nondet_bool(void);
            int main(void) {
                int head = 0, tail = 0, count = 0;
                for (;;) {
                    if (__VERIFIER_nondet_bool() && count < 7) tail = (tail + 1) % 7, count++;
                    else if (count > 0) head = (head + 1) % 7, count--;
                    assert((head + count) % 7 == tail);
                }
            }";
        let (session, check) = assertion(code, Some(Engine::Testing), 20_000_000);
        assert_eq!(check.status, Status::Proved);
        let condition = session.condition(check.id).finish().unwrap();
        assert!(!condition.obligations.is_empty());
        assert!(condition.obligations.iter().all(|it| it.is_valid == Some(true)));
    }
}
