//! What the search starts from: the user's predicates, and what other engines know.

use invar_ir::ExprId;
use invar_smt::terms::TermId;

use super::graph::PointId;
use super::precision::atoms;
use super::search::{FIRST_PATIENCE, Search};
use crate::Invariants;
use crate::induction::analysed_facts;

/// How many of the abstract interpreter's invariants one point takes as predicates.
const MOST_ANALYSED: usize = 32;

impl Search<'_> {
    /// Gives a new point its facts and the user's predicates.
    pub fn furnish(&mut self, point: PointId) {
        for invariants in self.adopted.clone() {
            self.adopt_at(point, &invariants);
        }
        for (formula, _) in self.given_at(point) {
            let (atom, _) = self.encoder.terms.polarity(formula);
            self.graph.points[point].precision.split(&mut self.encoder.terms, atom);
        }
    }

    /// The user's predicates that mean something at a point, as formulas and as they were given.
    pub fn given_at(&mut self, point: PointId) -> Vec<(TermId, ExprId)> {
        let (encoder, place, mut given) =
            (&mut self.encoder, &self.graph.points[point], Vec::new());
        let function = encoder.function(place.location);
        for &(_, predicate) in
            self.given.iter().filter(|it| it.0 == function && place.entry.is_none())
        {
            let state = encoder.canonical(place.location, &[]);
            let formula = encoder.formula(&state, &encoder.program.exprs, predicate);
            given.extend(formula.map(|formula| (formula, predicate)));
        }
        given
    }

    /// Takes the invariants that engines have established since the last call as facts. Tells
    /// whether any is new.
    pub fn adopt(&mut self) -> bool {
        let (shared, mut is_news) = (self.context.invariants(), false);
        for invariants in shared
            .iter()
            .skip(self.heard)
            .filter(|it| it.theory == self.encoder.theory())
            .collect::<Vec<_>>()
        {
            for point in self.graph.points.indices() {
                is_news |= self.adopt_at(point, invariants);
            }
            self.adopted.push(invariants.clone());
        }
        self.heard = shared.len();
        is_news
    }

    pub fn start_over(&mut self) {
        self.graph.restart();
        self.patience = FIRST_PATIENCE;
    }

    fn adopt_at(&mut self, point: PointId, invariants: &Invariants) -> bool {
        let (encoder, place) = (&mut self.encoder, &mut self.graph.points[point]);
        let (route, before) = (encoder.route(place.location), place.facts.len());
        for (_, formula) in
            invariants.formulas.iter().filter(|(at, _)| *at == route && place.entry.is_none())
        {
            place.facts.extend(encoder.import(place.location, &invariants.terms, *formula));
        }
        self.work += invariants.formulas.len() as u64;
        place.facts.len() > before
    }

    /// Tracks what the abstract interpreter has found at a point about the parts that matter.
    pub fn seed(&mut self, point: PointId) {
        let place = &mut self.graph.points[point];
        let mut facts = analysed_facts(self.context, &mut self.encoder, place.location);
        let terms = &self.encoder.terms;
        let matters = |symbol: &TermId| self.interests.parts.contains_key(symbol);
        facts.retain(|&fact| {
            !place.facts.contains(&fact)
                && atoms(terms, &[fact]).len() <= 4
                && terms.variables(&[fact]).iter().any(matters)
        });
        facts.into_iter().take(MOST_ANALYSED).for_each(|fact| place.precision.track(fact));
    }
}
