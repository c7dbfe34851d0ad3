//! What is known about one check. An answer cannot be written down without its evidence.

use std::rc::Rc;

use invar_interp::Violation;
use invar_ir::{Inputs, Proof};
use invar_report::{Engine, Status};

pub(crate) enum Answer {
    /// No answer yet: why each engine that gave up did so, in order.
    Open(Vec<(Engine, String)>),
    Proved {
        engine: Engine,
        proof: Rc<Proof>,
        is_reached: bool,
    },
    /// The interpreter has replayed `inputs`, and saw `violation`.
    Violated {
        engine: Engine,
        inputs: Inputs,
        violation: Violation,
    },
    /// An engine's evidence did not hold up, which is a fault in Invar.
    Refuted(Engine),
}

impl Answer {
    pub(crate) fn status(&self) -> Status {
        match self {
            Self::Open(_) | Self::Refuted(_) => Status::Unknown,
            Self::Proved { .. } => Status::Proved,
            Self::Violated { .. } => Status::Violated,
        }
    }

    /// Takes in a proof. A second one can only add that the check is never reached.
    pub(crate) fn prove(&mut self, engine: Engine, proof: &Rc<Proof>, is_reached: bool) {
        match self {
            Self::Violated { .. } => debug_assert!(false, "{engine} proved a violated check"),
            Self::Refuted(_) | Self::Proved { is_reached: false, .. } => {}
            Self::Proved { .. } if is_reached => {}
            Self::Open(_) | Self::Proved { .. } => {
                *self = Self::Proved { engine, proof: Rc::clone(proof), is_reached };
            }
        }
    }

    /// Takes in a failing run. The interpreter is the reference, so this outweighs a proof.
    pub(crate) fn violate(&mut self, engine: Engine, inputs: Inputs, violation: Violation) {
        debug_assert!(self.status() != Status::Proved, "{engine} violated a proved check");
        *self = Self::Violated { engine, inputs, violation };
    }

    pub(crate) fn give_up(&mut self, engine: Engine, reason: String) {
        if let Self::Open(reasons) = self {
            reasons.retain(|(earlier, _)| *earlier != engine);
            reasons.push((engine, reason));
        }
    }
}
