//! All that has been found out about a program, shared by the portfolio and those who ask.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use invar_absint::Invariants;
use invar_base::IndexVec;
use invar_certify::Reading;
use invar_ir::{CheckId, Program, Proof};
use invar_report::{Options, Status};

use crate::answer::Answer;

pub(crate) struct Findings {
    pub(crate) program: Rc<Program>,
    pub(crate) options: Options,
    pub(crate) answers: RefCell<IndexVec<CheckId, Answer>>,
    /// Every proof that was handed in and not refuted, with the checks that it is of.
    pub(crate) proofs: RefCell<Vec<(Rc<Proof>, Vec<CheckId>)>>,
    pub(crate) invariants: RefCell<Option<Invariants>>,
    /// What the invariants of the solver engines' proofs say.
    pub(crate) reading: RefCell<Reading>,
    /// How many of the proofs have been looked at for that.
    pub(crate) proofs_read: Cell<usize>,
    /// Grows whenever a report would differ.
    pub(crate) revision: Cell<u64>,
    /// No more work can change a status that matters.
    pub(crate) is_settled: Cell<bool>,
    has_violation: Cell<bool>,
}

impl Findings {
    pub(crate) fn new(program: Program, options: Options) -> Self {
        Self {
            answers: RefCell::new(
                program.checks.iter().map(|_| Answer::Open(Vec::new())).collect(),
            ),
            is_settled: Cell::new(program.checks.is_empty()),
            program: Rc::new(program),
            options,
            proofs: RefCell::default(),
            invariants: RefCell::default(),
            reading: RefCell::default(),
            proofs_read: Cell::default(),
            revision: Cell::default(),
            has_violation: Cell::default(),
        }
    }

    pub(super) fn note_change(&self) {
        self.revision.set(self.revision.get() + 1);
        let answers = self.answers.borrow();
        self.has_violation.set(answers.iter().any(|answer| answer.status() == Status::Violated));
        let is_open = |answer: &Answer| matches!(answer, Answer::Open(_));
        self.is_settled.set(self.is_refuted() || !answers.iter().any(is_open));
    }

    /// Whether one property is asked about, and is violated: then nothing else matters.
    pub(super) fn is_refuted(&self) -> bool {
        self.options.property.is_some() && self.has_violation.get()
    }

    /// Whether some proof that matters has yet to be re-checked.
    pub(crate) fn wants_rechecking(&self) -> bool {
        !self.is_refuted() && self.answers.borrow().iter().any(Answer::wants_rechecking)
    }
}
