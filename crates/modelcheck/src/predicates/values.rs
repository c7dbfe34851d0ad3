//! Explicit values beside the predicates, with dynamic precision adjustment (Beyer, Henzinger and
//! Théoduloz, 2008).
//!
//! A vertex keeps each part of the state that is a constant anyway, until its point has too many
//! combinations: then what varies is dropped there, the least useful first. So a short loop is
//! unrolled, and a long one is not. An *enumerated* part, which is only ever given constants, is
//! tracked in earnest once an interpolant mentions it: a block's exit is split by its value.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap};
use invar_smt::terms::{Evaluator, Model, Op, Sort, Substitution, TermId, Terms};

use super::graph::PointId;
use super::search::Search;

/// How many rounds of a loop are followed one by one, at first, if they depend on no input.
const FIRST_ROOM: usize = 64;
/// A round that does depend on input takes this many times the room.
const UNCERTAIN_WEIGHT: usize = 4;
/// A large block takes more room too: one more for each so much fuel.
const COST_OF_WEIGHT: u64 = 20_000;
/// How many values an enumerated part may have at a point, and how many combinations all may.
const MOST_VALUES: usize = 256;
const MOST_COMBINATIONS: usize = 20_000;
const MOST_CELLS: usize = 256;
/// A conversion puts this many operators around a choice of constants.
const DEEPEST_CHOICE: u32 = 3;
/// A part counts as enumerated if it is given this many constants for each value that is computed.
const CONSTANTS_PER_COMPUTED: usize = 2;

/// Symbols and their values, in the order of the point's symbols. An array of which only some
/// cells are known is stores into its own symbol.
pub type Values = Rc<[(TermId, TermId)]>;

/// How much a part's value is wanted. One that has no entry matters to no check so far.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Interest {
    Relevant,
    Enumerated,
}

#[derive(Default)]
pub struct Interests {
    pub parts: HashMap<TermId, Interest>,
    /// Exits are split by relevant parts too. That pays in a state machine, whose counters tend to
    /// be small, and where a loop is to be unrolled.
    splits_all: bool,
    enumerated: usize,
}

impl Interests {
    fn of(&self, symbol: TermId) -> Option<Interest> {
        self.parts.get(&symbol).copied()
    }

    /// Whether the search has found a program of control states.
    pub fn is_state_machine(&self) -> bool {
        self.enumerated >= 3
    }

    pub fn splits(&self, symbol: TermId) -> bool {
        self.of(symbol).is_some_and(|interest| self.splits_all || interest == Interest::Enumerated)
    }
}

/// Which values one point keeps.
#[derive(Default)]
pub struct Tracking {
    pub dropped: HashSet<TermId>,
    /// The values that each part has had since something was last dropped, and in how many of the
    /// combinations it had one.
    seen: IndexMap<TermId, (HashSet<TermId>, usize)>,
    combinations: usize,
    /// The room that they have taken.
    weight: usize,
    extra_room: usize,
}

impl Tracking {
    pub fn with_room(extra_room: usize) -> Self {
        Self { extra_room, ..Self::default() }
    }

    /// The parts that a point with this many live combinations has no room for.
    fn unwanted(&self, live: usize, interests: &Interests) -> Vec<TermId> {
        let room = ((FIRST_ROOM + self.extra_room) as u64 * self.combinations as u64
            / self.weight as u64)
            .max(1) as usize;
        let (mut idle, mut counting, mut widest) = (Vec::new(), Vec::new(), None);
        let mut enumerated = 1usize;
        for (&symbol, (values, count)) in self.seen.iter().filter(|_| live >= room) {
            match interests.of(symbol) {
                _ if values.len() == 1 && *count == self.combinations => continue,
                None => idle.push(symbol),
                Some(Interest::Relevant) if values.len() >= room => counting.push(symbol),
                Some(Interest::Enumerated) if values.len() >= MOST_VALUES.max(room) => {
                    counting.push(symbol)
                }
                Some(Interest::Relevant) => {}
                Some(Interest::Enumerated) => {
                    enumerated = enumerated.saturating_mul(values.len()).min(MOST_COMBINATIONS)
                }
            }
            widest = widest.max(Some((
                interests.of(symbol) == Some(Interest::Relevant),
                values.len(),
                symbol,
            )));
        }
        if !idle.is_empty() {
            return idle;
        }
        if counting.is_empty() && live >= MOST_COMBINATIONS.min(room.saturating_mul(enumerated)) {
            counting.extend(widest.map(|(.., symbol)| symbol));
        }
        counting
    }
}

/// The room that a round takes, whose block took this much fuel to encode.
pub fn weight(cost: u64, is_certain: bool) -> usize {
    let weight = 1 + (cost / COST_OF_WEIGHT).min(FIRST_ROOM as u64) as usize;
    if is_certain { weight } else { weight * UNCERTAIN_WEIGHT }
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
        if let Some((model, evaluator)) = model.as_mut().filter(|_| interests.splits(symbol)) {
            chosen = resolved(terms, chosen, (model, evaluator), DEEPEST_CHOICE);
        }
        if terms.is_constant(chosen) {
            values.push((symbol, chosen));
            conditions.push(terms.equal(given, chosen));
        }
    }
    Arriving { values: values.into(), conditions }
}

/// A value with the choices made that a model makes, under at most `depth` operators.
fn resolved(
    terms: &mut Terms,
    mut value: TermId,
    (model, evaluator): (&Model, &mut Evaluator),
    depth: u32,
) -> TermId {
    while let Some([condition, then, otherwise]) = terms.matches(value, Op::Ite) {
        value = if evaluator.holds(terms, model, condition) { then } else { otherwise };
    }
    if terms.sort(value) == Sort::Bool {
        return Terms::bool(evaluator.holds(terms, model, value));
    }
    if depth == 0 || !is_arithmetic(terms, value) {
        return value;
    }
    let mut operands = terms.operands(value).to_vec();
    for operand in &mut operands {
        *operand = resolved(terms, *operand, (model, evaluator), depth - 1);
        if !terms.is_constant(*operand) {
            return value;
        }
    }
    terms.rebuild(value, &operands)
}

fn is_arithmetic(terms: &Terms, value: TermId) -> bool {
    matches!(terms.op(value), Op::Sum | Op::Modulo | Op::Divide | Op::Bits(_))
}

impl Search<'_> {
    /// Whether a point has room for a vertex with these values. If not, it drops some part and
    /// loses its vertices.
    pub fn admit(&mut self, point: PointId, values: &Values, weight: usize) -> bool {
        let place = &mut self.graph.points[point];
        if place.groups.contains_key(values) {
            return true;
        }
        let tracking = &mut place.tracking;
        tracking.combinations += 1;
        tracking.weight += weight;
        for &(symbol, value) in values.iter() {
            let (seen, count) = tracking.seen.entry(symbol).or_default();
            seen.insert(value);
            *count += 1;
        }
        self.work += 6 * tracking.seen.len() as u64;
        let unwanted = tracking.unwanted(place.groups.len(), &self.interests);
        if unwanted.is_empty() {
            return true;
        }
        // The room was made for the parts that matter. It has been used once one of them goes.
        let is_used = unwanted.iter().any(|&symbol| self.interests.of(symbol).is_some());
        let mut dropped = std::mem::take(&mut tracking.dropped);
        dropped.extend(unwanted);
        *tracking = Tracking {
            dropped,
            ..Tracking::with_room(if is_used { 0 } else { tracking.extra_room })
        };
        let vertices = place.vertices();
        self.graph.prune(vertices);
        false
    }

    /// Takes an interest in the parts that a refinement speaks of. Tells whether that makes the
    /// search track some part's values from now on.
    pub async fn take_interest(&mut self, mut symbols: Vec<TermId>, fuel: &Fuel) -> bool {
        symbols.retain(|symbol| !self.interests.parts.contains_key(symbol));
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
        for (&symbol, given) in symbols.iter().zip(given) {
            let is_enumerated = is_enumerated(&self.encoder.terms, symbol, given);
            self.interests.parts.insert(
                symbol,
                if is_enumerated { Interest::Enumerated } else { Interest::Relevant },
            );
            self.interests.enumerated += usize::from(is_enumerated);
        }
        self.interests.splits_all |= self.interests.enumerated > 0;
        symbols.retain(|&symbol| self.interests.splits(symbol));
        for point in &mut self.graph.points {
            for symbol in symbols.iter().filter(|symbol| point.symbols.contains(symbol)) {
                point.tracking.dropped.remove(symbol);
                point.precision.revision += 1;
            }
        }
        !symbols.is_empty()
    }

    /// Gives the values that were dropped another chance, with more room. Tells whether any were.
    pub fn make_room(&mut self, extra_room: usize) -> bool {
        let is_news = self.graph.points.iter().any(|point| !point.tracking.dropped.is_empty());
        if is_news {
            self.interests.splits_all = true;
            self.extra_room = extra_room;
            self.graph
                .points
                .iter_mut()
                .for_each(|point| point.tracking = Tracking::with_room(extra_room));
        }
        is_news
    }
}

/// Whether the values that a part is given choose among constants and copies, all but a few.
fn is_enumerated(terms: &Terms, symbol: TermId, mut pending: Vec<TermId>) -> bool {
    if terms.sort(symbol) == Sort::Bool {
        return true;
    }
    let (mut seen, mut constants, mut computed) = (HashSet::default(), 0, 0);
    while let Some(value) = pending.pop() {
        match terms.matches(value, Op::Ite) {
            _ if !seen.insert(value) => {}
            Some([_, then, otherwise]) => pending.extend([then, otherwise]),
            None if terms.is_constant(value) => constants += 1,
            None if terms.as_variable(value).is_none() => {
                computed += 1;
                let operands = terms.operands(value).iter().filter(|&&it| !terms.is_constant(it));
                pending.extend(operands.filter(|_| is_arithmetic(terms, value)));
            }
            None => {}
        }
    }
    constants > 1 + CONSTANTS_PER_COMPUTED * computed
}
