//! The refinement loop that the page watches. It runs only as far as the page has asked.

use invar::protocol::{Refinement, RefinementEnd};
use invar::{BadPredicate, Diagnostic, Refiner, Round, RoundOutcome, Session};

use crate::PORTION;
use crate::verification::ERRAND_FUEL;

const MOST_ROUNDS: usize = 50;
/// The source is read again for each predicate, and that cannot be interrupted.
const MOST_PREDICATES: usize = 32;

pub(crate) struct Refining {
    pub(crate) predicates: Vec<String>,
    /// The loop, or how it ended.
    refiner: Result<Refiner, RefinementEnd>,
    rounds: Vec<Round>,
    /// Since the last round.
    spent: u64,
}

impl Refining {
    pub(crate) fn new(session: &Session, predicates: Vec<String>) -> Self {
        let started = match predicates.len() {
            ..=MOST_PREDICATES => session.refiner(&predicates),
            _ => {
                let message =
                    format!("refinement starts from at most {MOST_PREDICATES} predicates");
                let diagnostic =
                    Diagnostic { message, location: None, help: None, source_line: None };
                Err(BadPredicate { index: MOST_PREDICATES, diagnostic })
            }
        };
        let refiner = started.map_err(|BadPredicate { index, diagnostic }| {
            let predicate = predicates.get(index).cloned().unwrap_or_default();
            RefinementEnd::Refused { predicate, error: diagnostic }
        });
        Self { predicates, refiner, rounds: Vec::new(), spent: 0 }
    }

    /// Works for a portion of fuel, or gives the rounds once there are as many as are `wanted`.
    pub(crate) fn work(&mut self, wanted: usize) -> Option<Refinement> {
        if let Ok(refiner) = &mut self.refiner
            && self.rounds.len() < wanted
        {
            let rounds = refiner.advance(PORTION);
            self.spent = if rounds.is_empty() { self.spent + PORTION } else { 0 };
            self.rounds.extend(rounds);
            let is_safe = self.rounds.last().is_some_and(|it| it.outcome == RoundOutcome::Safe);
            if is_safe || refiner.is_finished() {
                self.refiner = Err(RefinementEnd::Finished);
            } else if self.spent >= ERRAND_FUEL || self.rounds.len() >= MOST_ROUNDS {
                self.refiner = Err(RefinementEnd::TooLong);
            }
            return None;
        }
        // A portion may have held several rounds, and the page learns of each when it gets there.
        let rounds = self.rounds[..wanted.min(self.rounds.len())].to_vec();
        let end = self.refiner.as_ref().err().filter(|_| rounds.len() == self.rounds.len());
        Some(Refinement { rounds, end: end.cloned() })
    }
}
