//! Explicit values beside the predicates, with dynamic precision adjustment (Beyer, Henzinger and
//! Théoduloz, 2008).
//!
//! A vertex keeps each part of the state that is a constant anyway, until its point has too many
//! combinations: then what varies is dropped there, the least useful first. So a short loop is
//! unrolled, and a long one is not. An *enumerated* part, which is only ever given constants, is
//! tracked in earnest once an interpolant mentions it: a block's exit is split by its value.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap, IndexSet};
use invar_smt::terms::{Evaluator, Model, Op, Sort, Substitution, TermId, Terms};

use super::graph::PointId;
use super::search::Search;

/// How many rounds of a loop are followed one by one, at first, if they depend on no input.
const FIRST_ROOM: usize = 64;
/// A round that does depend on input takes this many times the room.
const UNCERTAIN_WEIGHT: usize = 4;
/// How many combinations of enumerated parts a point may have.
const MOST_COMBINATIONS: usize = 20_000;
const MOST_CELLS: usize = 256;

/// Symbols and their values, in the order of the point's symbols. An array of which only some
/// cells are known is stores into its own symbol.
pub type Values = Rc<[(TermId, TermId)]>;

/// How much a part's value is wanted. One that has no entry matters to no check so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Relevant,
    Enumerated,
}

pub type Interests = HashMap<TermId, Interest>;

/// Which values one point keeps.
#[derive(Default)]
pub struct Tracking {
    pub dropped: HashSet<TermId>,
    /// The first combination since something was last dropped, and what has differed from it.
    first: Option<Values>,
    varying: IndexSet<TermId>,
    /// How many of the combinations have depended on input.
    uncertain: usize,
    extra_room: usize,
}

impl Tracking {
    pub fn with_room(extra_room: usize) -> Self {
        Self { extra_room, ..Self::default() }
    }
}

/// The values as formulas.
pub fn facts(terms: &mut Terms, values: &Values) -> Vec<TermId> {
    let (mut facts, mut pending) = (Vec::new(), Vec::from_iter(values.iter().rev().copied()));
    while let Some((holder, value)) = pending.pop() {
        let (mut cells, mut rest) = (Vec::new(), value);
        while let Some([older, index, element]) = terms.matches(rest, Op::Store) {
            cells.push((terms.select(holder, index), element));
            rest = older;
        }
        if rest == holder { pending.extend(cells) } else { facts.push(terms.equal(holder, value)) }
    }
    facts
}

/// What is plainly known of a part, or a row of one, that has this value.
fn known(terms: &mut Terms, holder: TermId, value: TermId) -> Option<TermId> {
    if !matches!(terms.sort(value), Sort::Array(_)) {
        return terms.is_constant(value).then_some(value);
    }
    let (mut cells, mut rest) = (IndexMap::default(), value);
    while let Some([older, index, element]) =
        terms.matches(rest, Op::Store).filter(|store| terms.is_constant(store[1]))
    {
        cells.entry(index).or_insert(element);
        rest = older;
        if cells.len() > MOST_CELLS {
            return None;
        }
    }
    let is_uniform =
        terms.matches(rest, Op::ConstantArray).is_some_and(|[element]| terms.is_constant(element));
    let is_whole = is_uniform && cells.values().all(|&element| terms.is_constant(element));
    let (mut array, mut indices) =
        (if is_whole { rest } else { holder }, Vec::from_iter(cells.keys().copied()));
    indices.sort_unstable();
    for index in indices {
        let cell = terms.select(holder, index);
        if let Some(element) = known(terms, cell, cells[&index]) {
            array = terms.store(array, index, element);
        }
    }
    (array != holder).then_some(array)
}

/// The values that an exit arrives with, and the formulas that say so where it has a choice.
pub struct Arriving {
    pub values: Values,
    pub conditions: Vec<TermId>,
}

/// `summaries` has the known results of the calls on the way. Without a model, it makes no choice.
pub fn arriving(
    terms: &mut Terms,
    (symbols, given): (&[TermId], &[TermId]),
    (tracking, interests): (&Tracking, &Interests),
    mut summaries: Option<Substitution>,
    mut model: Option<(&Model, &mut Evaluator)>,
) -> Arriving {
    let (mut values, mut conditions) = (Vec::new(), Vec::new());
    for (&symbol, &given) in
        symbols.iter().zip(given).filter(|(symbol, _)| !tracking.dropped.contains(symbol))
    {
        if let Some(value) = known(terms, symbol, given) {
            values.push((symbol, value));
            continue;
        }
        let mut chosen =
            summaries.as_mut().map_or(given, |summaries| summaries.apply(terms, given));
        if let Some((model, evaluator)) =
            model.as_mut().filter(|_| interests.get(&symbol) == Some(&Interest::Enumerated))
        {
            while let Some([condition, then, otherwise]) = terms.matches(chosen, Op::Ite) {
                chosen = if evaluator.holds(terms, model, condition) { then } else { otherwise };
            }
            if terms.sort(chosen) == Sort::Bool {
                chosen = Terms::bool(evaluator.holds(terms, model, chosen));
            }
        }
        if terms.is_constant(chosen) {
            values.push((symbol, chosen));
            conditions.push(terms.equal(given, chosen));
        }
    }
    Arriving { values: values.into(), conditions }
}

impl Search<'_> {
    /// Whether a point has room for a vertex with these values. If not, it drops some part and
    /// loses its vertices.
    pub fn admit(&mut self, point: PointId, values: &Values, is_certain: bool) -> bool {
        let place = &mut self.graph.points[point];
        if place.groups.contains_key(values) {
            return true;
        }
        let (tracking, count) = (&mut place.tracking, place.groups.len());
        tracking.uncertain = count.min(tracking.uncertain + usize::from(!is_certain));
        let first = tracking.first.get_or_insert_with(|| values.clone());
        let mut unmatched: IndexSet<(TermId, TermId)> = first.iter().copied().collect();
        tracking
            .varying
            .extend(values.iter().filter(|pair| !unmatched.swap_remove(*pair)).map(|pair| pair.0));
        tracking.varying.extend(unmatched.iter().map(|pair| pair.0));
        self.work += 6 * values.len() as u64;

        let interest = |symbol: &TermId| self.interests.get(symbol).copied();
        let least = tracking.varying.iter().map(interest).min().flatten();
        let is_full = match least {
            Some(Interest::Enumerated) => count >= MOST_COMBINATIONS,
            _ => {
                count + (UNCERTAIN_WEIGHT - 1) * tracking.uncertain
                    >= FIRST_ROOM + tracking.extra_room
            }
        };
        if is_full {
            let mut dropped = std::mem::take(&mut tracking.dropped);
            dropped.extend(tracking.varying.iter().filter(|symbol| interest(symbol) == least));
            let extra_room = if least.is_none() { tracking.extra_room } else { 0 };
            *tracking = Tracking { dropped, extra_room, ..Tracking::default() };
            let vertices = place.vertices();
            self.graph.prune(vertices);
        }
        !is_full
    }

    /// Takes an interest in the parts that a refinement speaks of. Tells whether that makes the
    /// search track some part's values from now on.
    pub async fn take_interest(&mut self, mut symbols: Vec<TermId>, fuel: &Fuel) -> bool {
        symbols.retain(|symbol| !self.interests.contains_key(symbol));
        if symbols.is_empty() {
            return false;
        }
        let mut given: Vec<Vec<TermId>> = vec![Vec::new(); symbols.len()];
        for point in self.graph.points.indices() {
            if self.graph.points[point].location.is_return() {
                continue;
            }
            let block = self.block(point, Values::default(), fuel).await;
            for link in self.blocks.all[block].exits.iter().map(|exit| &exit.link) {
                for (symbol, &value) in
                    self.graph.points[link.point].symbols.iter().zip(&link.values)
                {
                    if let Some(at) = symbols.iter().position(|other| other == symbol) {
                        given[at].push(value);
                    }
                }
                self.work += (link.values.len() * symbols.len()) as u64 / 4;
            }
        }
        let mut is_news = false;
        for (symbol, given) in symbols.into_iter().zip(given) {
            let is_enumerated = is_enumerated(&self.encoder.terms, symbol, given);
            self.interests.insert(
                symbol,
                if is_enumerated { Interest::Enumerated } else { Interest::Relevant },
            );
            for point in self
                .graph
                .points
                .iter_mut()
                .filter(|point| is_enumerated && point.symbols.contains(&symbol))
            {
                point.tracking.dropped.remove(&symbol);
                point.precision.revision += 1;
                is_news = true;
            }
        }
        is_news
    }

    /// Gives the values that were dropped another chance, with more room. Tells whether any were.
    pub fn make_room(&mut self, extra_room: usize) -> bool {
        let is_news = self.graph.points.iter().any(|point| !point.tracking.dropped.is_empty());
        if is_news {
            self.extra_room = extra_room;
            self.graph
                .points
                .iter_mut()
                .for_each(|point| point.tracking = Tracking::with_room(extra_room));
        }
        is_news
    }
}

/// Whether the values that a part is given choose among constants and copies, and compute nothing.
fn is_enumerated(terms: &Terms, symbol: TermId, mut pending: Vec<TermId>) -> bool {
    if terms.sort(symbol) == Sort::Bool {
        return true;
    }
    let (mut seen, mut constants) = (HashSet::default(), 0);
    while let Some(value) = pending.pop() {
        match terms.matches(value, Op::Ite) {
            _ if !seen.insert(value) => {}
            Some([_, then, otherwise]) => pending.extend([then, otherwise]),
            None if terms.is_constant(value) => constants += 1,
            None if terms.as_variable(value).is_none() => return false,
            None => {}
        }
    }
    constants > 1
}
