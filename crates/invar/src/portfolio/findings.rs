//! All that has been found out about one program, shared by the portfolio and those who ask.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::rc::Rc;

use invar_absint::Invariants;
use invar_base::IndexVec;
use invar_certify::Reading;
use invar_ir::{Board, CheckId, Program, Proof};
use invar_report::{Gap, Options, Rank, Status};

use crate::answer::Answer;

/// How a program stands to the user's, and so which findings about it count.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Role {
    /// Calls go by contract, and loops by their annotations. It has more executions than the
    /// user's program, so a proof counts and a failure does not.
    Annotated,
    /// Likewise, with the loops kept.
    Modular,
    Original,
    /// The original, where the options forbid proofs that look into bodies or loops.
    Refuting,
    /// The original, only to be run.
    Tested,
    /// A question of Invar's own, to which only a proof is an answer.
    Probe,
}

impl Role {
    pub(crate) fn proves(self) -> bool {
        !matches!(self, Self::Refuting | Self::Tested)
    }

    pub(crate) fn refutes(self) -> bool {
        matches!(self, Self::Original | Self::Refuting | Self::Tested)
    }
}

/// A proof, with the checks that it is of.
type ProofOf = (Rc<Proof>, Vec<CheckId>);

pub(crate) struct Findings {
    pub(crate) program: Rc<Program>,
    pub(crate) options: Rc<Options>,
    pub(crate) role: Role,
    pub(crate) board: Board,
    pub(crate) evidence: Rc<Evidence>,
    pub(crate) gaps: RefCell<BTreeMap<CheckId, Gap>>,
    pub(crate) ranks: RefCell<IndexVec<CheckId, Option<Rank>>>,
    /// What the invariants of the solver engines' proofs say.
    pub(crate) reading: RefCell<Reading>,
    /// The proofs that are yet to be looked at for that.
    pub(crate) unread: RefCell<VecDeque<ProofOf>>,
    /// Grows whenever a report would differ.
    pub(crate) revision: Cell<u64>,
    has_violation: Cell<bool>,
}

/// The findings that explanations are made from. They hold of any program that differs only in
/// where its text stands.
pub(crate) struct Evidence {
    pub(crate) answers: RefCell<IndexVec<CheckId, Answer>>,
    /// Every proof that was handed in and not refuted.
    pub(crate) proofs: RefCell<Vec<ProofOf>>,
    pub(crate) invariants: RefCell<Option<Invariants>>,
}

impl Findings {
    pub(crate) fn new(program: Rc<Program>, options: Rc<Options>, role: Role) -> Self {
        let answers = program.checks.iter().map(|_| Answer::Open(Vec::new())).collect();
        let (proofs, invariants) = Default::default();
        Self {
            board: Board::new(&program),
            evidence: Rc::new(Evidence { answers: RefCell::new(answers), proofs, invariants }),
            gaps: RefCell::default(),
            ranks: RefCell::new(program.checks.iter().map(|_| None).collect()),
            reading: RefCell::default(),
            unread: RefCell::default(),
            revision: Cell::default(),
            has_violation: Cell::default(),
            program,
            options,
            role,
        }
    }

    /// For a question of Invar's own, which every engine and domain may work on.
    pub(crate) fn for_probe(program: Program, options: &Options, role: Role) -> Rc<Self> {
        let options = Options { engine: None, domains: Vec::new(), ..options.clone() };
        Rc::new(Self::new(Rc::new(program), Rc::new(options), role))
    }

    /// Takes a check off the engines' hands, if it is open.
    pub(crate) fn withdraw(&self, check: CheckId) {
        self.board.close(check);
        self.evidence.answers.borrow_mut()[check].withdraw();
    }

    /// `kept` is sorted.
    pub(crate) fn withdraw_all_but(&self, kept: &[CheckId]) {
        let others = self.program.checks.indices().filter(|it| kept.binary_search(it).is_err());
        others.for_each(|check| self.withdraw(check));
    }

    pub(crate) fn note_change(&self) {
        self.revision.set(self.revision.get() + 1);
    }

    /// Takes in a failing run. The interpreter is the reference, so this outweighs a proof.
    pub(super) fn violate(&self, check: CheckId, answer: Answer) {
        debug_assert!(self.status(check) != Status::Proved, "a proved check is violated");
        self.evidence.answers.borrow_mut()[check] = answer;
        self.board.close(check);
        self.has_violation.set(true);
        self.note_change();
    }

    /// Whether one property is asked about, and is violated: then nothing else matters.
    pub(crate) fn is_refuted(&self) -> bool {
        self.options.property.is_some() && self.has_violation.get()
    }

    /// Whether no more work can change a status that matters.
    pub(crate) fn is_settled(&self) -> bool {
        self.is_refuted() || !self.evidence.answers.borrow().iter().any(Answer::is_open)
    }

    /// Whether every open check has been found to fail here, which in an abstraction settles nothing.
    pub(crate) fn is_stuck(&self) -> bool {
        let gaps = self.gaps.borrow();
        self.program.checks.indices().all(|it| !self.board.is_open(it) || gaps.contains_key(&it))
    }

    /// Whether it has no answer, and the engines are still to look for one.
    pub(super) fn is_open(&self, check: CheckId) -> bool {
        self.board.is_open(check) && self.evidence.answers.borrow()[check].is_open()
    }

    pub(crate) fn is_answered(&self, check: CheckId) -> bool {
        self.status(check) != Status::Unknown
    }

    pub(crate) fn has_invariants(&self) -> bool {
        self.evidence.invariants.borrow().is_some()
    }

    pub(crate) fn status(&self, check: CheckId) -> Status {
        self.evidence.answers.borrow()[check].status()
    }

    /// Whether some proof that matters has yet to be re-checked.
    pub(crate) fn wants_rechecking(&self) -> bool {
        !self.is_refuted() && self.evidence.answers.borrow().iter().any(Answer::wants_rechecking)
    }
}
