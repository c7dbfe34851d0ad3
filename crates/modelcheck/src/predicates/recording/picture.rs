//! The graph of one round.

use invar_base::{Fuel, HashMap};
use invar_encode::Harm;
use invar_ir::{Check, CheckKind, Span};
use invar_report::{AbstractState, Round, RoundOutcome};
use invar_smt::terms::TermId;

use super::Recorder;
use super::wording::Tracked;
use crate::predicates::abstraction::Counterexample;
use crate::predicates::graph::VertexId;

/// How many states are shown beside those of the counterexample, and with the covered ones.
const MOST_EXPLORED: usize = 45;
const MOST_STATES: usize = 60;

/// The position of each vertex among a round's states.
pub type Shown = HashMap<VertexId, u32>;

impl Recorder<'_> {
    /// The graph, as a round that is safe. The error state of a counterexample comes last.
    pub(super) fn picture(
        &mut self,
        counterexample: Option<&Counterexample>,
        tracked: &Tracked,
        fuel: &Fuel,
    ) -> (Round, Shown) {
        let graph = &self.search.graph;
        let mut wanted = counterexample.map(|it| graph.ancestors(&it.passage)).unwrap_or_default();
        let mut live: Vec<VertexId> = graph.live().collect();
        for &vertex in &live {
            if wanted.len() < MOST_EXPLORED {
                wanted.insert(vertex);
            }
        }
        let mut hidden_states = (live.len() - wanted.len()) as u32;
        live.retain(|vertex| wanted.contains(vertex));

        let (sources, mut states, mut shown) =
            (&self.search.encoder.program.sources, Vec::new(), Shown::default());
        for &id in &live {
            let (graph, position) = (&self.search.graph, states.len() as u32);
            let vertex = &graph.vertices[id];
            let parent =
                vertex.origin.as_ref().and_then(|origin| shown.get(&origin.source).copied());
            let conjuncts: Vec<TermId> =
                graph.points[vertex.point].facts.iter().chain(&vertex.literals).copied().collect();
            let (span, place) = self.place(vertex.point);
            let formula = self.conjunction(conjuncts, fuel);
            states.push(AbstractState {
                parent,
                location: sources.locate(span),
                place,
                formula,
                covered_by: None,
                is_error: false,
            });
            shown.insert(id, position);
        }
        // The graph has no vertex for a state that is covered, but a reader needs to see the way end.
        let vertices = &self.search.graph.vertices;
        for &vertex in &live {
            for (cover, _) in vertices[vertex].exits.iter().flat_map(|exit| &exit.covers) {
                let is_offspring =
                    vertices[*cover].origin.as_ref().is_some_and(|origin| origin.source == vertex);
                match shown.get(cover).filter(|_| states.len() < MOST_STATES) {
                    _ if is_offspring => {}
                    Some(&at) => {
                        let (parent, covered_by) = (Some(shown[&vertex]), Some(at));
                        states.push(AbstractState {
                            parent,
                            covered_by,
                            ..states[at as usize].clone()
                        });
                    }
                    None => hidden_states += 1,
                }
            }
        }
        if let Some(counterexample) = counterexample {
            let (parent, (span, place)) =
                (shown[&counterexample.passage.source], self.failure(counterexample));
            let state = states[parent as usize].clone();
            states.push(AbstractState {
                parent: Some(parent),
                location: sources.locate(span),
                place,
                formula: "true".into(),
                is_error: true,
                ..state
            });
        }
        (
            Round {
                predicates: self.predicates(tracked),
                states,
                hidden_states,
                outcome: RoundOutcome::Safe,
            },
            shown,
        )
    }

    pub(super) fn failure(&self, counterexample: &Counterexample) -> (Span, String) {
        let program = self.search.encoder.program;
        match counterexample.harm {
            Harm::Check(check) => {
                let Check { kind, extent, .. } = program.checks[check];
                let code = program.sources.excerpt(extent);
                let is_plain = matches!(kind, CheckKind::Assertion | CheckKind::ReachError);
                (extent, if is_plain { code } else { format!("{kind} check of {code}") })
            }
            Harm::Limit(_) => {
                self.place(self.search.graph.vertices[counterexample.passage.source].point)
            }
        }
    }
}
