//! The obligations of k-induction over cut points (Sheeran, Singh and Stålmarck, 2000).
//!
//! The base runs `depth` blocks from each start, and owes everything on the way. The step runs as
//! many from any state at each cut point, and owes only what the last block does. Every block
//! starts under its cut point's invariant.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, IndexMap, IndexSet};
use invar_encode::{Location, Recursion, State};

use crate::invariant::Demand;
use crate::obligations::{Goal, Obligations};

struct Layers<'o, 'a> {
    obligations: &'o mut Obligations<'a>,
    depth: u32,
    invariants: HashMap<Location, usize>,
    /// The cut points that the proof does not call unreachable, as they are met.
    cuts: IndexSet<Location>,
}

/// `None` if the obligations are too large.
pub async fn derive(obligations: &mut Obligations<'_>, depth: u32, fuel: &Fuel) -> Option<()> {
    let (invariants, cuts) = Default::default();
    let (mut layers, mut stepped) =
        (Layers { obligations, depth: depth.max(1), invariants, cuts }, 0);
    loop {
        let (start, is_base) =
            match (layers.obligations.next_start(), layers.cuts.get_index(stepped)) {
                (Some(start), _) => (start, true),
                (None, Some(&cut)) => {
                    stepped += 1;
                    let mut state = layers.obligations.encoder.canonical(cut, &[]);
                    layers.obligations.assume(layers.invariants[&cut], &mut state);
                    ((state, Some(cut)), false)
                }
                (None, None) => return Some(()),
            };
        layers.follow(start, is_base, fuel).await?;
    }
}

impl Layers<'_, '_> {
    async fn follow(
        &mut self,
        start: (State, Option<Location>),
        is_base: bool,
        fuel: &Fuel,
    ) -> Option<()> {
        let evidence = Rc::clone(&self.obligations.evidence);
        let stops = |function, node| evidence.mentions(function, node);
        let mut layer = vec![start];
        for left in (0..self.depth).rev() {
            let is_granted = !is_base && left > 0;
            let mut next: IndexMap<Location, State> = IndexMap::default();
            for start in layer {
                let from = start.1;
                let arrivals =
                    self.obligations.run(start, Recursion::Summarised, &stops, is_granted, fuel);
                for state in arrivals.await? {
                    if self.arrive(&state, from, is_granted) && left > 0 {
                        let merged = match next.swap_remove(&state.location) {
                            Some(earlier) => self.obligations.encoder.merge(earlier, state),
                            None => state,
                        };
                        next.insert(merged.location, merged);
                    }
                }
            }
            layer = Vec::new();
            for (location, mut state) in next {
                self.obligations.assume(self.invariants[&location], &mut state);
                layer.push((state, Some(location)));
            }
            if layer.is_empty() {
                break;
            }
        }
        Some(())
    }

    /// Says whether executions may go on from there.
    fn arrive(&mut self, state: &State, from: Option<Location>, is_granted: bool) -> bool {
        let (obligations, location) = (&mut *self.obligations, state.location);
        let Some(claim) = obligations.evidence.at_cut(&obligations.encoder.route(location)).1
        else {
            if !is_granted {
                obligations.forbid(Goal::Unreachable(location), state.path, from);
            }
            return false;
        };
        let invariant = obligations.invariant_at(&mut self.invariants, location, claim);
        self.cuts.insert(location);
        if !is_granted {
            obligations.invariants[invariant].demands.push(Demand { state: state.clone(), from });
        }
        true
    }
}
