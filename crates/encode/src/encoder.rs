//! The encoder: an arena of terms, and all that is known about them.

use std::rc::Rc;

use invar_base::{HashMap, IndexSet};
use invar_ir::*;
use invar_smt::terms::{Sort, TermId, Terms};

use crate::State;
use crate::axioms::Symbols;
use crate::evaluate::Scratch;
use crate::execution::Contexts;
use crate::logic::Formulas;
use crate::memory::{Address, Sight};
use crate::numbers::Table;
use crate::outline::{Outline, SiteId};
use crate::path::Paths;
use crate::pointers::Cases;
use crate::vocabulary::Vocabulary;

/// An encoder is full at about 180 MB.
const MOST_ITEMS: usize = 2_000_000;

/// What machine integers are. Bases are integers in both theories, and `BOOL`s are formulas.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Theory {
    /// Best for linear arithmetic, and the only one with good interpolants.
    Integers,
    /// Exact for every operator.
    Bits,
}

/// How far a model of a formula can be trusted to be an execution.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Precision {
    Exact,
    /// It has a bitwise operator that only [`Theory::Bits`] follows.
    NeedsBits,
    /// It has something that no theory follows: a float's arithmetic, an address, a foreign pointer.
    Approximate,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Mode {
    /// States are cut at cut points, so blocks are pooled.
    Cutting,
    /// All blocks are known.
    Unrolling,
    /// Besides, a foreign pointer is taken to have a block of its own.
    Exploring,
}

/// Makes and runs symbolic states of one program, in one theory.
pub struct Encoder<'a> {
    pub terms: Terms,
    pub program: &'a Program,
    pub outline: Rc<Outline>,
    /// Whether a block lists the states that it goes through.
    pub keeps_states: bool,
    pub(crate) theory: Theory,
    pub(crate) mode: Mode,
    pub(crate) work: u64,
    pub(crate) scratch: Scratch,
    pub(crate) symbols: Symbols,
    pub(crate) paths: Paths,
    pub(crate) contexts: Contexts,
    pub(crate) vocabulary: Vocabulary,
    pub(crate) formulas: Formulas,
    /// The bases that are no block's.
    pub(crate) reserved: [TermId; 3],
    pub(crate) cases: HashMap<TermId, Cases>,
    pub(crate) tables: HashMap<(TermId, Scalar), Table>,
    /// The site of each known block with a pooled base.
    pub(crate) created: Vec<SiteId>,
    /// Whether foreign pointers may point into blocks that others reach.
    pub(crate) entangled: TermId,
    pub(crate) is_narrowed: bool,
    pub(crate) versions: u32,
    pub(crate) sights: IndexSet<Sight>,
    /// If terms are to be put into words: an expression that has had each as its value, or as its
    /// negation.
    pub(crate) sources: Option<HashMap<TermId, (ExprId, bool)>>,
    pub(crate) naming: crate::wording::Naming,
    /// For each symbol that was read through a foreign pointer, that pointer's base.
    pub(crate) given_by: HashMap<TermId, TermId>,
    /// In a program with formulas: each `Havoc`, with the state after it.
    pub(crate) havocs: Vec<(InputId, State, Address)>,
}

fn has_unbounded_values(program: &Program) -> bool {
    let types = program.variables.iter().map(|variable| variable.ty);
    types
        .chain(program.exprs.iter().map(|(_, expr)| expr.ty))
        .any(|ty| matches!(ty, Scalar::Unbounded { .. }))
}

impl Theory {
    /// The theory in which to unroll a program: bit-vectors if it has an operator that the integers
    /// do not follow, or mostly works on bits.
    pub fn suited_to(program: &Program) -> Self {
        let (exprs, mut balance) = (&program.exprs, 0);
        for (_, expr) in exprs.iter().filter(|(_, expr)| expr.ty != Scalar::BOOL) {
            let ExprKind::Binary(op, left, right) = expr.kind else { continue };
            let has_constant = exprs.as_int(left).or(exprs.as_int(right)).is_some();
            balance += match op {
                BinaryOp::And | BinaryOp::Or | BinaryOp::Xor if !has_constant => 16,
                BinaryOp::ShiftLeft | BinaryOp::ShiftRight if exprs.as_int(right).is_none() => 8,
                BinaryOp::And | BinaryOp::Or | BinaryOp::Xor | BinaryOp::ShiftRight => 2,
                BinaryOp::Add | BinaryOp::Subtract => -1,
                _ => 0,
            };
        }
        if balance > 4 && Self::Bits.can_encode(program) { Self::Bits } else { Self::Integers }
    }

    /// Bit-vectors cannot hold unbounded integers.
    pub fn can_encode(self, program: &Program) -> bool {
        self == Self::Integers || !has_unbounded_values(program)
    }
}

impl<'a> Encoder<'a> {
    /// An encoder for states at cut points. A theory that cannot encode the program gives way to
    /// the integers.
    pub fn new(program: &'a Program, outline: Rc<Outline>, theory: Theory) -> Self {
        Self::in_mode(program, outline, theory, Mode::Cutting)
    }

    /// An encoder for running single paths from the start, in which memory stays concrete. It has
    /// no vocabulary, and may leave executions out: see [`Self::take_narrowed`].
    pub fn for_paths(program: &'a Program, outline: Rc<Outline>, theory: Theory) -> Self {
        Self::in_mode(program, outline, theory, Mode::Exploring)
    }

    /// An encoder for states that all come from the start, in which every block is known. It has no
    /// vocabulary.
    pub fn for_unrolling(program: &'a Program, outline: Rc<Outline>, theory: Theory) -> Self {
        Self::in_mode(program, outline, theory, Mode::Unrolling)
    }

    pub(crate) fn in_mode(
        program: &'a Program,
        outline: Rc<Outline>,
        theory: Theory,
        mode: Mode,
    ) -> Self {
        let mut terms = Terms::new();
        Self {
            reserved: [0, 1, 2].map(|base| terms.int(base)),
            entangled: match mode {
                Mode::Cutting => Terms::TRUE,
                Mode::Unrolling => terms.variable("entangled", Sort::Bool),
                Mode::Exploring => Terms::FALSE,
            },
            terms,
            program,
            outline,
            theory: if theory.can_encode(program) { theory } else { Theory::Integers },
            mode,
            keeps_states: false,
            work: 0,
            scratch: Scratch::default(),
            symbols: Symbols::default(),
            paths: Paths::default(),
            contexts: Contexts::default(),
            vocabulary: Vocabulary::default(),
            formulas: Formulas::default(),
            cases: HashMap::default(),
            tables: HashMap::default(),
            created: Vec::new(),
            is_narrowed: false,
            versions: 0,
            sights: IndexSet::default(),
            sources: None,
            naming: Default::default(),
            given_by: HashMap::default(),
            havocs: Vec::new(),
        }
    }

    pub fn theory(&self) -> Theory {
        self.theory
    }

    /// The fuel that is owed for the calls that take none.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work) + self.terms.take_work()
    }

    /// The formula that each foreign pointer has a block of its own, as those of a run have. A model
    /// of it is more likely to replay.
    pub fn is_separate(&mut self) -> TermId {
        if self.mode == Mode::Cutting { Terms::TRUE } else { self.terms.not(self.entangled) }
    }

    /// Whether executions have been left out since this was last asked, which rules out a proof.
    pub fn take_narrowed(&mut self) -> bool {
        std::mem::take(&mut self.is_narrowed)
    }

    /// Whether it should not grow further, given the caller's own number of small items.
    pub fn is_full(&self, items: usize) -> bool {
        let own = self.terms.count()
            + self.paths.count() / 2
            + self.contexts.count()
            + self.symbols.meanings.len()
            + 8 * self.formulas.mentions.len();
        own + items > MOST_ITEMS
    }
}
