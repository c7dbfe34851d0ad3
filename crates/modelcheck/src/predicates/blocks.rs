//! Adjustable-block encoding (Beyer, Keremoglu and Wendler, "Predicate abstraction with
//! adjustable-block encoding", 2010): all paths from one point to the next, as one formula.
//!
//! A block is encoded with its vertex's explicit values in place, so a branch on a known value or
//! an access through a known pointer is gone before the solver sees it. Vertices that differ in
//! their predicates only share the block, and its incremental solver.

use std::collections::VecDeque;
use std::rc::Rc;

use invar_base::{Fuel, HashMap, HashSet, IndexMap, IndexSet, IndexVec};
use invar_encode::{Aspect, Encoder, Harm, Location, Recursion, State, Subject};
use invar_ir::{CheckId, Exit, Function, FunctionId, NodeId, Order, Origin, Program, Role};
use invar_smt::terms::{Substitution, TermId, Terms};

use super::graph::PointId;
use super::search::Search;
use super::values::{Tracking, Values};
use crate::induction::Prover;

/// How many blocks keep their solver, if they are small.
const MOST_PROVERS: usize = 48;
/// A large block that takes more fuel than this to encode makes the search use smaller ones.
const TOO_LARGE: u64 = 1_000_000;
/// The memory of a link beside its values, in the encoder's small items.
const ITEMS_OF_A_LINK: usize = 10;
/// In nodes.
const LONG_FUNCTION: usize = 30;

invar_base::index_types! {
    pub struct BlockId;
}

/// Where blocks end, beside loop heads and the entries and returns of recursive functions.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Size {
    /// Nowhere.
    Large,
    /// At the start of each long function of the user's.
    Medium,
    /// At the start of each arm of the user's `if`s and `switch`es, so that each block is one path.
    Basic,
}

pub type Stops = HashSet<(FunctionId, NodeId)>;

impl Size {
    pub fn stops(self, program: &Program) -> Stops {
        let mut stops = Stops::default();
        for (id, function) in
            program.functions.iter_enumerated().filter(|it| it.1.origin == Origin::User)
        {
            match self {
                Self::Medium if function.nodes.len() >= LONG_FUNCTION => {
                    _ = stops.insert((id, Function::ENTRY))
                }
                Self::Basic => stops.extend(arms(function).into_iter().map(|arm| (id, arm))),
                Self::Large | Self::Medium => {}
            }
        }
        stops
    }
}

/// The steps that only one step leads to, which is a condition and no loop's test.
fn arms(function: &Function) -> Vec<NodeId> {
    let mut sources: IndexMap<NodeId, Vec<NodeId>> = IndexMap::default();
    for step in function.nodes.indices().filter(|&node| is_step(function, node)) {
        let (mut reached, mut next) =
            (IndexSet::from_iter(function.nodes[step].exit.successors()), 0);
        while let Some(&node) = reached.get_index(next) {
            if is_step(function, node) {
                sources.entry(node).or_default().push(step);
            } else {
                reached.extend(function.nodes[node].exit.successors());
            }
            next += 1;
        }
    }
    let tests: HashSet<NodeId> =
        function.loops.iter().map(|it| first_step(function, it.head)).collect();
    let is_choice =
        |step: NodeId| function.nodes[step].role == Role::Condition && !tests.contains(&step);
    sources.retain(|arm, sources| {
        matches!(sources[..], [only] if is_choice(only)) && !tests.contains(arm)
    });
    sources.into_keys().collect()
}

pub fn is_step(function: &Function, node: NodeId) -> bool {
    matches!(function.nodes[node].role, Role::Statement | Role::Condition)
}

/// The step that mere plumbing leads to, or else the last of the plumbing.
pub fn first_step(function: &Function, mut node: NodeId) -> NodeId {
    for _ in &function.nodes {
        match function.nodes[node].exit {
            Exit::Goto(next) if !is_step(function, node) => node = next,
            _ => break,
        }
    }
    node
}

/// A state of a point, in terms of a block's symbols.
pub struct Link {
    pub point: PointId,
    /// One for each of the point's symbols.
    pub values: Vec<TermId>,
    renaming: Substitution,
}

impl Link {
    /// A formula about the point, as one about the block.
    pub fn instantiate(&mut self, terms: &mut Terms, formula: TermId) -> TermId {
        self.renaming.apply(terms, formula)
    }
}

/// The block gets to a point if `guard` holds.
pub struct Arrival {
    pub link: Link,
    pub guard: TermId,
}

/// A call of a recursive function.
pub struct Call {
    pub site: Location,
    /// The state in which it returns, if `returns` holds.
    pub back: Link,
    pub returns: TermId,
}

pub struct Block {
    /// The fuel that encoding it took.
    pub cost: u64,
    pub start: Link,
    /// The known values of the symbols that the axioms of others speak of.
    pub ties: Vec<TermId>,
    /// The first are to the entries of `calls`, one for each.
    pub exits: Vec<Arrival>,
    pub calls: Vec<Call>,
    pub hazards: Vec<(Harm, TermId)>,
    pub reached: Vec<(CheckId, TermId)>,
    /// For a recording: each node that it may run, in order, and when it does.
    pub visited: Vec<(Location, TermId)>,
}

#[derive(Default)]
pub struct Blocks {
    pub all: IndexVec<BlockId, Block>,
    pub points: HashMap<Location, PointId>,
    ids: HashMap<(PointId, Values), BlockId>,
    orders: HashMap<FunctionId, Order>,
}

/// The solvers of the blocks that were asked about last, each with its block's cost.
#[derive(Default)]
pub struct Provers(VecDeque<(BlockId, u64, Box<Prover>)>);

impl Provers {
    pub fn of(&mut self, block: BlockId, blocks: &Blocks, budget: u64) -> &mut Prover {
        let known =
            self.0.iter().position(|entry| entry.0 == block).and_then(|at| self.0.remove(at));
        let entry =
            known.unwrap_or_else(|| (block, blocks.all[block].cost, Box::new(Prover::new(budget))));
        let mut total = 0;
        self.0.truncate(MOST_PROVERS);
        self.0.retain(|&(_, cost, _)| {
            total += cost;
            total <= TOO_LARGE
        });
        self.0.push_front(entry);
        let prover = &mut self.0[0].2;
        prover.budget = budget;
        prover
    }
}

impl Search<'_> {
    /// The block that starts at a point with these values.
    pub async fn block(&mut self, point: PointId, values: Values, fuel: &Fuel) -> BlockId {
        let key = (point, values);
        if let Some(&block) = self.blocks.ids.get(&key) {
            return block;
        }
        let (encoder, place) = (&mut self.encoder, &self.graph.points[point]);
        let known: Vec<_> = key
            .1
            .iter()
            .filter_map(|&(symbol, value)| Some((encoder.part_of(symbol)?, value)))
            .collect();
        let state = match place.entry {
            Some(entry) => encoder.initial(entry),
            None => encoder.canonical(place.location, &known),
        };
        let mut ties = Vec::new();
        for &(part, value) in known
            .iter()
            .filter(|(part, _)| part.subject == Subject::Memory && part.aspect == Aspect::Count)
        {
            let symbol = encoder.symbol(part);
            ties.push(encoder.terms.equal(symbol, value));
        }
        let start = self.link(point, &state);
        let stops = |function, node| self.stops.contains(&(function, node));
        let before = fuel.spent();
        let outcome = self.encoder.block(state, Recursion::Summarised, &stops, fuel).await;

        let mut block = Block {
            cost: fuel.spent() - before,
            start,
            ties,
            exits: Vec::new(),
            calls: Vec::new(),
            hazards: Vec::new(),
            reached: Vec::new(),
            visited: Vec::new(),
        };
        for state in outcome.calls.iter().map(|call| &call.entry).chain(&outcome.arrivals) {
            let target = self.point_at(state.location);
            block.exits.push(Arrival {
                link: self.link(target, state),
                guard: self.encoder.condition(state.path),
            });
        }
        for call in &outcome.calls {
            let target = self.point_at(call.exit.location);
            block.calls.push(Call {
                site: call.site,
                back: self.link(target, &call.exit),
                returns: call.returns,
            });
        }
        for hazard in outcome.hazards {
            block.hazards.push((hazard.harm, self.encoder.condition(hazard.path)));
        }
        for (check, path) in outcome.reached {
            block.reached.push((check, self.encoder.condition(path)));
        }
        for (location, path) in outcome.visited.into_iter().filter(|_| self.is_textbook) {
            block.visited.push((location, self.encoder.condition(path)));
        }
        self.pay(fuel).await;
        let block = self.blocks.all.push(block);
        self.blocks.ids.insert(key, block);
        block
    }

    /// Starts over with smaller blocks if this one is too large to ask about. Tells whether it did.
    pub fn adjust_size(&mut self, block: BlockId) -> bool {
        if self.size != Size::Large || self.blocks.all[block].cost <= TOO_LARGE {
            return false;
        }
        (self.size, self.stops) = (Size::Medium, Size::Medium.stops(self.encoder.program));
        (self.blocks.all, self.blocks.ids, self.provers) = Default::default();
        self.start_over();
        for start in self.graph.live().collect::<Vec<_>>() {
            let vertex = &mut self.graph.vertices[start];
            (vertex.block, vertex.exits, vertex.excused) = Default::default();
            self.graph.enqueue(start);
        }
        true
    }

    fn link(&mut self, point: PointId, state: &State) -> Link {
        let (encoder, symbols) = (&mut self.encoder, &self.graph.points[point].symbols);
        let value = |&symbol: &TermId| {
            encoder.part_of(symbol).map_or(symbol, |part| encoder.value(state, part))
        };
        let values: Vec<TermId> = symbols.iter().map(value).collect();
        self.work += 8 * values.len() as u64;
        self.items += ITEMS_OF_A_LINK + values.len() / 2;
        let pairs = symbols.iter().copied().zip(values.iter().copied());
        Link { point, renaming: pairs.filter(|(symbol, value)| symbol != value).collect(), values }
    }

    pub fn point_at(&mut self, location: Location) -> PointId {
        if let Some(&point) = self.blocks.points.get(&location) {
            return point;
        }
        let parts = self.encoder.parts(location);
        let symbols: Rc<[TermId]> = parts.iter().map(|&part| self.encoder.symbol(part)).collect();
        let rank = rank(&self.encoder, &mut self.blocks.orders, location);
        let point = self.graph.add_point(location, symbols, rank);
        self.blocks.points.insert(location, point);
        self.graph.points[point].tracking = Tracking::with_room(self.extra_room);
        self.furnish(point);
        point
    }
}

/// Recursive functions come first, so that their summaries settle before their callers go on.
fn rank(
    encoder: &Encoder,
    orders: &mut HashMap<FunctionId, Order>,
    location: Location,
) -> Vec<u32> {
    let root = encoder.root(location);
    let mut rank = vec![u32::from(!encoder.outline.is_recursive(root)), root.raw()];
    for (function, node, statement) in encoder.route(location) {
        let order = orders
            .entry(function)
            .or_insert_with(|| Order::new(&encoder.program.functions[function]));
        rank.extend([
            order.position_of.get(node).map_or(u32::MAX, |&position| position as u32),
            statement,
        ]);
    }
    rank
}
