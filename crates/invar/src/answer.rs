//! What is known about one check. An answer cannot be written down without its evidence.

use std::rc::Rc;

use invar_interp::Violation;
use invar_ir::{Inputs, Program, Proof};
use invar_report::{Engine, Status};

pub(crate) enum Answer {
    /// No answer yet: why each engine that gave up did so, in order.
    Open(Vec<(Engine, String)>),
    Proved(Proved),
    /// The interpreter has replayed `inputs`, and saw `violation`.
    Violated {
        engine: Engine,
        inputs: Inputs,
        violation: Box<Violation>,
        shortcut: Option<Shortcut>,
    },
    /// An engine's evidence did not hold up, which is a fault in Invar.
    Refuted(Engine),
    /// It is not asked here: it is not wanted, or has been answered on another program.
    Withdrawn,
}

/// Makes the program that a run was made on, where the whole one takes too long.
pub(crate) type Shortcut = Rc<dyn Fn(&Program) -> Program>;

pub(crate) struct Proved {
    pub(crate) engine: Engine,
    pub(crate) proof: Rc<Proof>,
    pub(crate) is_reached: bool,
    /// Whether the proof was re-checked apart from its engine.
    pub(crate) is_certified: bool,
}

impl Answer {
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Open(_) | Self::Refuted(_) | Self::Withdrawn => Status::Unknown,
            Self::Proved(_) => Status::Proved,
            Self::Violated { .. } => Status::Violated,
        }
    }

    pub(crate) fn is_open(&self) -> bool {
        matches!(self, Self::Open(_))
    }

    pub(crate) fn withdraw(&mut self) {
        if self.is_open() {
            *self = Self::Withdrawn;
        }
    }

    pub(crate) fn wants_rechecking(&self) -> bool {
        matches!(self, Self::Proved(Proved { is_certified: false, .. }))
    }

    /// Takes in a proof. Of two, it keeps one that is certified, and else one that shows that the
    /// check is never reached. That much is remembered either way.
    pub(crate) fn prove(&mut self, new: Proved) {
        match self {
            Self::Violated { .. } => debug_assert!(false, "{} proved a violated check", new.engine),
            Self::Refuted(_) | Self::Withdrawn => {}
            Self::Open(_) => *self = Self::Proved(new),
            Self::Proved(old) => {
                let is_reached = old.is_reached && new.is_reached;
                if (new.is_certified, !new.is_reached) > (old.is_certified, !old.is_reached) {
                    *old = new;
                }
                old.is_reached = is_reached;
            }
        }
    }

    /// Takes in that an engine's proof was found to be wrong. Evidence that held up stands.
    pub(crate) fn refute(&mut self, engine: Engine) {
        if matches!(self, Self::Open(_)) || self.wants_rechecking() {
            *self = Self::Refuted(engine);
        }
    }

    pub(crate) fn give_up(&mut self, engine: Engine, reason: String) {
        if let Self::Open(reasons) = self {
            reasons.retain(|(earlier, _)| *earlier != engine);
            reasons.push((engine, reason));
        }
    }
}
