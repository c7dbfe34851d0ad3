//! The obligations of k-induction over cut points (Sheeran, Singh and Stålmarck, 2000).
//!
//! The base runs `depth` blocks from each start, and owes everything on the way. The step runs as
//! many from any state at each cut point, and owes only what the last block does. Every block
//! starts under its cut point's invariant.
//!
//! A step may be split over the cases of that invariant, each with its constants in place. Operators
//! that the encoding does not follow then fold, as they did for an engine that tracks values.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, IndexMap, IndexSet};
use invar_encode::{Encoder, Location, Part, Recursion, State};
use invar_smt::terms::{Op, TermId, Terms};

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
pub async fn derive(
    obligations: &mut Obligations<'_>,
    depth: u32,
    splits: bool,
    fuel: &Fuel,
) -> Option<()> {
    let (invariants, cuts) = Default::default();
    let mut layers = Layers { obligations, depth: depth.max(1), invariants, cuts };
    let (mut stepped, mut steps) = (0, Vec::new());
    loop {
        let (start, is_base) = if let Some((cut, known)) = steps.pop() {
            let known: Known = known;
            let mut state = layers.obligations.encoder.canonical(cut, &known);
            layers.obligations.assume(layers.invariants[&cut], &mut state);
            ((state, Some(cut)), false)
        } else if let Some(start) = layers.obligations.next_start() {
            (start, true)
        } else {
            let Some(&cut) = layers.cuts.get_index(stepped) else { return Some(()) };
            let cases = if splits { layers.cases_at(cut) } else { vec![Known::new()] };
            steps.extend(cases.into_iter().map(|known| (cut, known)));
            stepped += 1;
            continue;
        };
        layers.follow(start, is_base, fuel).await?;
    }
}

/// Parts with constant values.
type Known = Vec<(Part, TermId)>;

/// The values that a formula's conjuncts give to parts.
fn constants(encoder: &Encoder, formula: TermId) -> Known {
    let (terms, mut known) = (&encoder.terms, Known::new());
    for conjunct in terms.conjuncts(formula) {
        let (symbol, value) = match (terms.matches(conjunct, Op::Equal), terms.polarity(conjunct)) {
            (Some([a, b]), _) if terms.is_constant(a) => (b, a),
            (Some([a, b]), _) => (a, b),
            (None, (atom, holds)) => (atom, Terms::bool(holds)),
        };
        known.extend(
            encoder.part_of(symbol).filter(|_| terms.is_constant(value)).map(|part| (part, value)),
        );
    }
    known
}

impl Layers<'_, '_> {
    /// The constants in each choice of an invariant's widest disjunction. That they cover the
    /// invariant is an obligation like any other.
    fn cases_at(&mut self, cut: Location) -> Vec<Known> {
        let (index, Obligations { encoder, invariants, .. }) =
            (self.invariants[&cut], &mut *self.obligations);
        invariants[index].elaborate(encoder);
        let formulas: Vec<TermId> = invariants[index].common.iter().map(|it| it.formula).collect();
        let mut denials = vec![Terms::FALSE];
        for &formula in &formulas {
            let denial = encoder.terms.not(formula);
            let own = encoder.terms.conjuncts(denial);
            if own.len() > denials.len() {
                denials = own;
            }
        }
        let common: Known = formulas.iter().flat_map(|&it| constants(encoder, it)).collect();
        let mut cases: IndexMap<TermId, Known> = IndexMap::default();
        for denial in denials {
            let choice = encoder.terms.not(denial);
            let (known, mut equations) =
                ([constants(encoder, choice), common.clone()].concat(), Vec::new());
            for &(part, value) in &known {
                let symbol = encoder.symbol(part);
                equations.push(encoder.terms.equal(symbol, value));
            }
            cases.insert(encoder.terms.all(&equations), known);
        }
        let is_covered = encoder.terms.any(&cases.keys().copied().collect::<Vec<_>>());
        let (mut outside, is_outside) =
            (encoder.canonical(cut, &[]), encoder.terms.not(is_covered));
        self.obligations.assume(index, &mut outside);
        self.obligations.encoder.assume(&mut outside, is_outside);
        self.obligations.forbid(Goal::Covered(cut), outside.path, Some(cut));
        cases.into_values().collect()
    }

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
