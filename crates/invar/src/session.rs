//! One program under verification: work on it, and ask about it at any time.

use std::rc::Rc;

use invar_base::Task;
use invar_front::{BadPredicate, Purpose};
use invar_instrument::Instrumented;
use invar_interp::Tracer;
use invar_ir::{CheckId, FileId, Origin, Program};
use invar_report::{
    Condition, Diagnostic, Fixpoint, Integers, Knowledge, LineKnowledge, Options, Report, Setup,
    SourceFile,
};

use crate::answer::Answer;
use crate::portfolio::{Findings, Role};
use crate::units::{Unit, Units, View, Whole};
use crate::{Cache, Reader, Refiner, Roster, harness, reporting};

/// How far a [`Session`] has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Progress {
    /// More fuel may settle more checks.
    Working,
    /// The verdict is final. More fuel may still add invariants and suggestions.
    Settled,
    /// There is nothing left to try.
    Finished,
}

/// Dropping a session cancels its work.
pub struct Session {
    pub(crate) files: Rc<[SourceFile]>,
    rules: Vec<invar_report::RuleUse>,
    units: Units,
}

impl Session {
    /// Reads the program. No engine runs until [`Session::advance`].
    pub fn new(files: &[SourceFile], options: &Options, read: Reader) -> Result<Self, Diagnostic> {
        Self::with(files, options, read, Roster::FULL, None)
    }

    /// Like [`Session::new`]. With a cache it works only on the functions whose answers are not in
    /// there, and in the end it reports what it would without one.
    pub fn with(
        files: &[SourceFile],
        options: &Options,
        read: Reader,
        roster: Roster,
        cache: Option<&Cache>,
    ) -> Result<Self, Diagnostic> {
        let Instrumented { program, uses, .. } =
            (roster.compile)(files, options, Purpose::Verify, read, &[])?;
        options.functions.iter().try_for_each(|name| find_function(&program, name))?;
        let units = Units::new(Whole::new(program, options, roster), cache);
        Ok(Self { files: files.into(), rules: uses, units })
    }

    /// Sets the most fuel that one entry may have. Hard entries share it, but each gets at least an
    /// eighth. At first there is no limit.
    pub fn limit(&mut self, fuel: u64) {
        self.units.limit(fuel);
    }

    /// Works for this much more fuel. Only the total matters, not how it is sliced.
    pub fn advance(&mut self, fuel: u64) -> Progress {
        self.units.advance(fuel);
        match &self.units.all {
            all if self.units.is_idle() && all.iter().all(|unit| unit.is_finished) => {
                Progress::Finished
            }
            _ if self.units.is_settled() => Progress::Settled,
            _ => Progress::Working,
        }
    }

    /// Whether all the work that the limit allows has been done.
    pub fn is_exhausted(&self) -> bool {
        self.units.is_idle()
    }

    /// How much of that work has been done.
    pub fn percent(&self) -> u8 {
        self.units.percent()
    }

    fn views(&self) -> impl Iterator<Item = Rc<View>> + '_ {
        self.units.all.iter().flat_map(|unit| unit.work.views.borrow().clone())
    }

    pub(crate) fn whole(&self) -> Rc<Whole> {
        Rc::clone(&self.units.whole)
    }

    fn program(&self) -> &Program {
        &self.units.whole.program
    }

    /// Whether some proof has not been re-checked. While the session is not finished, more fuel may
    /// change that.
    pub fn has_uncertified_proofs(&self) -> bool {
        self.views().any(|view| view.findings.wants_rechecking())
    }

    /// Changes whenever there is news for [`Session::report`].
    pub fn revision(&self) -> u64 {
        self.units.all.iter().map(Unit::revision).sum()
    }

    /// The answers so far. A check that is still open is unknown.
    pub fn report(&self) -> Report {
        Report { rules: self.rules.clone(), ..reporting::report(&self.units) }
    }

    /// What holds at a line, if it has a statement and the invariants are in.
    pub fn line_knowledge(&self, file: &str, line: u32) -> Option<LineKnowledge> {
        let file = file_named(self.program(), file)?;
        let (mut before, mut after) = (Vec::new(), Some(Vec::new()));
        for findings in self.units.all.iter().map(|unit| unit.work.best_informed()) {
            let Findings { program, evidence, role, .. } = &*findings;
            if *role != Role::Tested && has_line(program, file, line) {
                let known = evidence.invariants.borrow().as_ref()?.at_line(program, file, line)?;
                before.push(known.before);
                after = after.zip(known.after).map(|(all, one)| [all, vec![one]].concat());
            }
        }
        if before.is_empty() && !has_line(self.program(), file, line) {
            return None;
        }
        let after = after.filter(|each| !each.is_empty()).map(Knowledge::either);
        Some(LineKnowledge { before: Knowledge::either(before), after })
    }

    /// The text of a file that the program is made of, as locations count it.
    pub fn source(&self, file: &str) -> Option<&str> {
        Some(&self.program().sources.files[file_named(self.program(), file)?].text)
    }

    /// The findings that a report's answer to a check comes from, and what they call it.
    fn origin(&self, check: u32) -> Option<(Rc<Findings>, CheckId)> {
        let id = CheckId::from_raw(check);
        let standing = |unit: &&Unit| {
            let answers = unit.answers();
            let answer = answers.checks.iter().find(|it| it.id == check);
            answer.map_or((true, None), |it| (false, Some((it.status, it.never_reached.is_some()))))
        };
        let views = self.units.all.iter().min_by_key(standing)?.work.views.borrow().clone();
        let having = || views.iter().filter(|view| view.own(id).is_some());
        let view = having().find(|view| view.refutes(id) || view.proves(id));
        let view = view.or(having().rfind(|view| view.findings.role.proves()))?;
        Some((Rc::clone(&view.findings), view.own(id)?))
    }

    /// Steps through the failing run of a violated check. [`Tracer::step`] is `async`: run it as a
    /// [`Task`].
    pub fn tracer(&self, check: u32) -> Option<Tracer> {
        let (findings, check) = self.origin(check)?;
        let answers = findings.evidence.answers.borrow();
        let Answer::Violated { inputs, shortcut, .. } = &answers[check] else { return None };
        let program = shortcut.as_ref().map(|shorten| Rc::new(shorten(&findings.program)));
        let program = program.unwrap_or_else(|| Rc::clone(&findings.program));
        Some(Tracer::new(program, inputs.clone(), check))
    }

    /// C that, compiled with the program, feeds it the inputs that violate a check.
    pub fn harness(&self, check: u32) -> Option<String> {
        let (findings, check) = self.origin(check)?;
        let answers = findings.evidence.answers.borrow();
        let Answer::Violated { inputs, violation, .. } = &answers[check] else { return None };
        Some(harness::write(&findings.program, check, inputs.entry, violation))
    }

    /// The verification condition of a check: under its proof if it has one, and else under the
    /// invariants that are known. `None` if it is too large to show.
    pub fn condition(&self, check: u32) -> Task<'static, Option<Condition>> {
        let (origin, exists) = (self.origin(check), (check as usize) < self.program().checks.len());
        Task::new(|fuel| async move {
            let Some((findings, check)) = origin else {
                let remark = Some("No call leads to the function that has this check.".into());
                return exists.then(|| Condition { remark, ..Condition::default() });
            };
            reporting::proofs::condition(&findings, check, &fuel).await
        })
    }

    /// The obligations of the proofs so far, as an SMT-LIB script in which every `(check-sat)` must
    /// answer `unsat`. `None` if no proof can be exported.
    pub fn certificate(&self) -> Task<'static, Option<String>> {
        let whole = Rc::clone(&self.units.whole);
        let works: Vec<_> = self.units.all.iter().map(|unit| Rc::clone(&unit.work)).collect();
        Task::new(|fuel| async move { reporting::proofs::certificate(&whole, &works, &fuel).await })
    }

    /// Records the abstract interpreter's iteration afresh, whichever engine gave the answers.
    pub fn fixpoint(&self, setup: Setup) -> Task<'static, Fixpoint> {
        let (files, whole) = (Rc::clone(&self.files), Rc::clone(&self.units.whole));
        Task::new(|fuel| async move {
            let Whole { program, options, roster, .. } = &*whole;
            let read = |name: &str| text_of(program, name);
            let unbounded = Options { integers: Integers::Math, ..(**options).clone() };
            let own = (setup.is_unbounded && unbounded != **options)
                .then(|| (roster.compile)(&files, &unbounded, Purpose::Verify, &read, &[]).ok())
                .flatten()
                .map(|compiled| compiled.program);
            crate::dots::record(own.as_ref().unwrap_or(program), options, &setup, &fuel).await
        })
    }

    /// Starts the refinement loop afresh, from these C conditions alone.
    pub fn refiner(&self, predicates: &[String]) -> Result<Refiner, BadPredicate> {
        let Whole { program, options, roster, .. } = &*self.units.whole;
        let read = |name: &str| text_of(program, name);
        let Instrumented { program, predicates: given, .. } =
            (roster.compile)(&self.files, options, Purpose::Verify, &read, predicates)
                .map_err(|diagnostic| BadPredicate { index: 0, diagnostic })?;
        Ok(Refiner::new(program, given?))
    }

    /// The program as the engines see it, for those who work on Invar.
    pub fn dump_ir(&self) -> String {
        self.program().to_string()
    }
}

fn find_function(program: &Program, name: &str) -> Result<(), Diagnostic> {
    let users = program.functions.iter().filter(|function| function.origin == Origin::User);
    let names = users.map(|function| function.name.as_str());
    if names.clone().any(|defined| defined == name) {
        return Ok(());
    }
    let message = format!("the program defines no function `{name}` to check");
    let help = invar_front::syntax::nearest(name, names).map(|it| format!("did you mean `{it}`?"));
    Err(Diagnostic { message, location: None, help, source_line: None })
}

/// Whether a statement or condition of the user's starts on a line.
fn has_line(program: &Program, file: FileId, line: u32) -> bool {
    let users = program.functions.iter().filter(|function| function.origin == Origin::User);
    let nodes = users.flat_map(|function| &function.nodes);
    let mut steps = nodes.filter(|it| it.role != invar_ir::Role::Hidden && it.span.file == file);
    steps.any(|node| program.sources.files[file].position(node.span.start).0 == line)
}

/// Reads an included file as it was when the program was compiled.
pub(crate) fn text_of(program: &Program, name: &str) -> Option<String> {
    Some(program.sources.files[file_named(program, name)?].text.to_string())
}

pub(crate) fn file_named(program: &Program, name: &str) -> Option<FileId> {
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
        let y = |is_unbounded| {
            let steps = session.fixpoint(Setup { is_unbounded, ..Setup::default() }).finish().steps;
            let mut bindings = steps.into_iter().flat_map(|step| step.state).flatten();
            bindings.find(|binding| binding.name == "y").unwrap().value
        };
        assert_eq!(y(true), "[0, +∞]");
        assert_eq!(y(false), "[0, 2147483646]");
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
