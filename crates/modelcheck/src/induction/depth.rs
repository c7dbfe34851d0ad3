//! The two halves of k-induction (Sheeran, Singh and Stålmarck), a block at a time.

use invar_base::{Fuel, IndexMap};
use invar_encode::{Encoder, Hazard, Location, Recursion, State};

use super::prover::Prover;

/// Executions of some number of blocks, merged by where they have got to.
pub struct Chain {
    pub frontier: Vec<State>,
    pub prover: Prover,
    pub length: u32,
}

impl Chain {
    pub fn new(frontier: Vec<State>, prover: Prover) -> Self {
        Self { frontier, prover, length: 0 }
    }

    /// Runs one more block, and gives the ways in which that one can fail.
    pub async fn extend(&mut self, encoder: &mut Encoder<'_>, fuel: &Fuel) -> Vec<Hazard> {
        let (mut hazards, mut arrivals) = (Vec::new(), IndexMap::<Location, State>::default());
        for state in std::mem::take(&mut self.frontier) {
            let outcome = encoder.block(state, Recursion::Summarised, &|_, _| false, fuel).await;
            hazards.extend(outcome.hazards);
            for mut arrival in outcome.arrivals {
                if let Some(earlier) = arrivals.get(&arrival.location) {
                    arrival = encoder.merge(earlier.clone(), arrival);
                }
                arrivals.insert(arrival.location, arrival);
            }
        }
        self.frontier = arrivals.into_values().collect();
        self.length += 1;
        hazards
    }
}
