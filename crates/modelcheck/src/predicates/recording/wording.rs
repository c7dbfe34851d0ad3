//! Formulas and places, as the user would write them.

use invar_base::{Fuel, IndexSet};
use invar_ir::{Function, Origin, Span};
use invar_report::Predicate;
use invar_smt::terms::{TermId, Terms};

use super::Recorder;
use crate::predicates::blocks::{first_step, is_step};
use crate::predicates::graph::PointId;

/// Stands for a formula about something that has no name in the source.
const UNNAMED: &str = "(a fact about memory)";

pub type Tracked = IndexSet<(PointId, TermId)>;

impl Recorder<'_> {
    /// The predicates and facts of every point. Of a formula and its negation, it has one.
    pub(super) fn tracked(&mut self, fuel: &Fuel) -> Tracked {
        let mut tracked = Tracked::default();
        for point in self.search.graph.points.indices() {
            let facts = self.search.graph.points[point].facts.iter().copied().collect();
            let (facts, search) = (self.essential(facts, fuel), &mut self.search);
            for (formula, predicate) in search.given_at(point) {
                let (program, terms) = (search.encoder.program, &mut search.encoder.terms);
                if let Some(text) =
                    program.to_c(&program.exprs, predicate).filter(|_| !terms.is_constant(formula))
                {
                    self.written.entry(terms.not(formula)).or_insert_with(|| format!("!({text})"));
                    self.written.insert(formula, text);
                    tracked.insert((point, formula));
                }
            }
            let place = &search.graph.points[point];
            for &formula in facts.iter().chain(&place.precision.cartesian) {
                if !tracked.contains(&(point, search.encoder.terms.not(formula))) {
                    tracked.insert((point, formula));
                }
            }
        }
        tracked
    }

    pub(super) fn predicates(&self, tracked: &Tracked) -> Vec<Predicate> {
        let sources = &self.search.encoder.program.sources;
        let predicate = |&(point, formula): &(PointId, TermId)| Predicate {
            text: self.text(formula),
            location: Some(sources.locate(self.place(point).0)),
        };
        tracked.iter().map(predicate).collect()
    }

    fn text(&self, formula: TermId) -> String {
        let encoder = &self.search.encoder;
        let truth = encoder.terms.as_bool(formula).map(|truth| truth.to_string());
        let text = truth.or_else(|| self.written.get(&formula).cloned());
        text.or_else(|| encoder.to_c(formula)).unwrap_or_else(|| UNNAMED.into())
    }

    /// Leaves out the conjuncts that follow from the others or from their types: the longest first,
    /// and what the user wrote last.
    fn essential(&mut self, mut conjuncts: Vec<TermId>, fuel: &Fuel) -> Vec<TermId> {
        let weight =
            |it: &TermId| if self.written.contains_key(it) { 0 } else { self.text(*it).len() };
        let weights: Vec<usize> = conjuncts.iter().map(weight).collect();
        self.search.encoder.simplify(&mut conjuncts, &weights, fuel);
        conjuncts.retain(|&conjunct| conjunct != Terms::TRUE);
        conjuncts
    }

    pub(super) fn conjunction(&mut self, conjuncts: Vec<TermId>, fuel: &Fuel) -> String {
        let conjuncts = self.essential(conjuncts, fuel);
        let texts: Vec<String> =
            conjuncts.into_iter().map(|conjunct| self.text(conjunct)).collect();
        let is_alone = texts.len() == 1;
        let needs_brackets = |text: &str| !is_alone && (text.contains("||") || text.contains('?'));
        let texts = texts
            .into_iter()
            .map(|text| if needs_brackets(&text) { format!("({text})") } else { text });
        let texts: Vec<String> = IndexSet::from_iter(texts).into_iter().collect();
        if texts.is_empty() { "true".into() } else { texts.join(" && ") }
    }

    /// Where a point is, and what is written there.
    pub(super) fn place(&self, point: PointId) -> (Span, String) {
        let (encoder, point) = (&self.search.encoder, &self.search.graph.points[point]);
        let program = encoder.program;
        let id = point
            .entry
            .map_or(encoder.function(point.location), |entry| program.entries[entry].subject);
        let (function, node) = (&program.functions[id], point.location.node);
        if point.location.is_return() {
            return (function.span, format!("return from {}", function.name));
        }
        let is_start = node == Function::ENTRY || point.entry.is_some();
        if is_start || function.origin != Origin::User {
            let called = || program.sources.excerpt(function.span);
            return (
                function.span,
                if function.origin == Origin::Model { called() } else { function.name.clone() },
            );
        }
        let header = function.loops.iter().find(|it| it.head == node).map(|it| it.header);
        let step = Some(first_step(function, node)).filter(|&step| is_step(function, step));
        let span = header.unwrap_or(function.nodes[step.unwrap_or(node)].span);
        (span, program.sources.excerpt(span))
    }
}
