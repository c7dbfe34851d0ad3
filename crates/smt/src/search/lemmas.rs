//! The lemmas of functions and arrays. Each is valid, and so is kept for good.
//!
//! A clash of two reads is ruled out by following each, with its own index, to the oldest array on
//! the path between them. One clause for the whole path would be needed anew for every way through
//! a series of `Ite`s, and one for each store would need a new read of each. So the path is cut into
//! runs, at places that do not depend on where it starts, and each run gets a clause.

use invar_sat::{Lit, Solver, Tag};
use invar_terms::{Op, Sort, TermId, Terms};

use super::{SLICE, Theories};
use crate::arrays::{Clash, Edge, Read, VertexId};
use crate::atoms::Need;
use crate::congruence::{NodeId, Suggestion};

/// How many stores a run has on average.
const RUN: u32 = 32;

impl Theories {
    /// A literal that has the value `holds` only if the equality of the two terms has it.
    fn equality(
        &mut self,
        terms: &mut Terms,
        sat: &mut Solver,
        sides: [TermId; 2],
        holds: bool,
    ) -> Lit {
        let formula = terms.equal(sides[0], sides[1]);
        if let Some(truth) = terms.as_bool(formula) {
            return Lit::FALSE ^ truth;
        }
        let (entry, need) = (self.atoms.entry(terms, formula), Need::LEMMA.only(holds));
        let lit = self.require(terms, sat, entry, need);
        sat.charge(5);
        match terms.sort(sides[0]) {
            Sort::Bool => {}
            Sort::Array(_) if !holds => _ = self.lemma_roots.insert(entry),
            _ => self.link(terms, sat, sides, lit),
        }
        lit
    }

    /// Adds that one of `exceptions` holds, or the two terms are equal.
    fn conclude(
        &mut self,
        terms: &mut Terms,
        sat: &mut Solver,
        mut exceptions: Vec<Lit>,
        sides: [TermId; 2],
    ) {
        exceptions.push(self.equality(terms, sat, sides, true));
        exceptions.retain(|&lit| lit != Lit::FALSE);
        if !exceptions.contains(&Lit::TRUE) && !self.lemmas.contains(&exceptions) {
            sat.add_clause(&exceptions, Tag::default());
            self.lemmas.insert(exceptions);
        }
    }

    /// The literal that two arguments differ. They have equal values, so that is tried first.
    fn unless_equal(&mut self, terms: &mut Terms, sat: &mut Solver, sides: [TermId; 2]) -> Lit {
        let known = sat.var_count();
        let lit = self.equality(terms, sat, sides, false);
        if lit.var().index() >= known {
            sat.set_phase(lit);
        }
        !lit
    }

    /// Two applications of one function are equal if their arguments are.
    pub(super) fn add_ackermann(&mut self, terms: &mut Terms, sat: &mut Solver, pair: [TermId; 2]) {
        let mut exceptions = Vec::new();
        for index in 0..terms.operands(pair[0]).len() {
            let sides = pair.map(|application| terms.operands(application)[index]);
            exceptions.push(self.unless_equal(terms, sat, sides));
        }
        self.conclude(terms, sat, exceptions, pair);
    }

    /// Takes as many of the graph's suggestions as the search has earned by its conflicts.
    pub(super) fn take_suggestions(&mut self, terms: &mut Terms, sat: &mut Solver) {
        const ADVANCE: u64 = 100;
        const CONFLICTS_EACH: u64 = 10;
        for suggestion in std::mem::take(&mut self.graph.suggestions) {
            if self.suggestions_taken > ADVANCE + sat.conflicts() / CONFLICTS_EACH {
                break;
            }
            // An equality of arrays would bring its own witness and reads.
            let is_array = |term: &TermId| matches!(terms.sort(*term), Sort::Array(_));
            match suggestion {
                Suggestion::Ackermann(left, right) => {
                    let mut pairs = terms.operands(left).iter().zip(terms.operands(right));
                    if is_array(&left) || pairs.any(|(one, other)| one != other && is_array(one)) {
                        continue;
                    }
                    self.add_ackermann(terms, sat, [left, right]);
                }
                Suggestion::Shortcut(left, right) => {
                    let sides = [self.graph.term(left), self.graph.term(right)];
                    if matches!(terms.sort(sides[0]), Sort::Bool | Sort::Array(_)) {
                        continue;
                    }
                    let formula = terms.equal(sides[0], sides[1]);
                    let lit = self.atoms.literal(terms, sat, formula);
                    self.link(terms, sat, sides, lit);
                    self.graph.add_shortcut([left, right], lit);
                }
            }
            self.suggestions_taken += 1;
        }
    }

    /// Rules out clashes of the last network, as many as fit into about the time of its check.
    pub(super) fn add_array_lemmas(
        &mut self,
        terms: &mut Terms,
        sat: &mut Solver,
        clashes: &[Clash],
    ) {
        let Some(mut arrays) = self.valuation.arrays.pop() else { return };
        let deadline = sat.work() + SLICE + 20 * self.atoms.entries.len() as u64;
        for &clash in clashes {
            let path = arrays.network.path(clash);
            self.rule_out(terms, sat, clash, &path, &|vertex| arrays.nodes[vertex]);
            sat.charge(std::mem::take(&mut arrays.network.work) + terms.take_work());
            if sat.work() > deadline {
                break;
            }
        }
    }

    fn rule_out(
        &mut self,
        terms: &mut Terms,
        sat: &mut Solver,
        [first, last]: Clash,
        path: &[Edge],
        node: &dyn Fn(VertexId) -> NodeId,
    ) {
        let vertex = |place: usize| if place == 0 { first.array } else { path[place - 1].to };
        let meeting = match (first.index, last.index) {
            (_, None) => path.len(),
            (None, _) => 0,
            _ => (0..=path.len())
                .min_by_key(|&place| self.graph.term(node(vertex(place))))
                .unwrap_or(0),
        };
        let back: Vec<Edge> = (meeting..path.len())
            .rev()
            .map(|place| Edge { to: vertex(place), ..path[place] })
            .collect();
        let mut exceptions = Vec::new();
        let sides = [(first, &path[..meeting]), (last, &back[..])]
            .map(|(read, path)| self.follow(terms, sat, read, path, node, &mut exceptions));
        if let (Some((one, _)), Some((other, _))) = (first.index, last.index) {
            exceptions.push(self.unless_equal(terms, sat, [one, other]));
        }
        self.conclude(terms, sat, exceptions, sides);
    }

    /// Adds the lemmas of all runs of a path but the last. Returns a term that is the element at the
    /// path's end, unless one of the literals that it appends to `exceptions` holds.
    fn follow(
        &mut self,
        terms: &mut Terms,
        sat: &mut Solver,
        read: Read,
        path: &[Edge],
        node: &dyn Fn(VertexId) -> NodeId,
        exceptions: &mut Vec<Lit>,
    ) -> TermId {
        // An index that was made up to read a constant array has its value only once it is relevant.
        if let Some((index, _)) = read.index
            && matches!(terms.sort(index), Sort::Array(_))
        {
            let entry = self.atoms.entry(terms, index);
            self.tasks.push((entry, Need::LEMMA));
            self.lemma_roots.insert(entry);
        }
        let (mut element, mut from, mut run) = (read.element.0, node(read.array), Vec::new());
        for (place, edge) in path.iter().enumerate() {
            let to = node(edge.to);
            match (edge.label, read.index) {
                (Some((written, _)), Some((index, _))) if !terms.are_distinct(index, written) => {
                    run.push(self.equality(terms, sat, [index, written], true));
                }
                (Some(_), _) => {}
                (None, _) => {
                    let start = run.len();
                    self.graph.explain_equality(sat, [from, to], &mut run);
                    run[start..].iter_mut().for_each(|lit| *lit = !*lit);
                }
            }
            from = to;
            let array = self.graph.term(to);
            let is_cut = terms.op(array) != Op::Store
                || (array.raw().wrapping_mul(0x9e37_79b9) >> 16).is_multiple_of(RUN);
            if let Some((index, _)) = read.index
                && is_cut
                && !run.is_empty()
                && place + 1 < path.len()
            {
                let next = terms.select(array, index);
                self.conclude(terms, sat, std::mem::take(&mut run), [element, next]);
                element = next;
            }
        }
        sat.charge(2 * path.len() as u64);
        exceptions.append(&mut run);
        element
    }
}
