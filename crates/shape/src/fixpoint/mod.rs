//! One pass: the states that each point may have, found with one worklist for all calls.
//!
//! Points run in weak topological order (Bourdoncle, 1993), a callee's between those of its call,
//! and a loop's head when its body has nothing left. So states travel in batches. At each head they
//! are folded and added to a table, and only those that change it go on. Elsewhere a large batch is
//! joined without folding.

mod contexts;
mod holding;
mod observer;
mod steps;

use std::rc::Rc;

pub use contexts::Context;
use contexts::Layout;
use holding::Held;
use invar_base::{Fuel, HashMap, IndexMap, IndexSet, IndexVec};
use invar_ir::*;
pub use observer::{Event, Observer};

use crate::abstraction::{Abstraction, MOST_BULK, Table};
use crate::calls::Summaries;
use crate::contracts;
use crate::heap::{Beyond, State};
use crate::semantics::World;

/// A larger batch is joined where paths meet.
const LARGE_BATCH: usize = 12;
/// After so much fuel, a pass asks again whether it is wanted.
const PATIENCE: u64 = 100_000;

invar_base::index_types! {
    pub struct ContextId;
}

/// Before a statement, or before the exit after the last.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Point {
    pub context: ContextId,
    pub node: NodeId,
    pub statement: u32,
}

impl Point {
    pub fn next(self) -> Self {
        Self { statement: self.statement + 1, ..self }
    }
}

struct Batch {
    point: Point,
    /// The least runs first.
    rank: Vec<u32>,
    states: Vec<State>,
    /// How many batches it is made of, and the latest of them.
    sources: (u32, u64),
}

pub struct Analysis<'a> {
    pub world: &'a World<'a>,
    pub fuel: &'a Fuel,
    pub abstraction: Abstraction,
    pub observer: Option<Observer<'a>>,
    pub contexts: IndexVec<ContextId, Context>,
    pub summaries: Summaries,
    /// The states of each loop's head.
    pub heads: IndexMap<Point, Table>,
    pub may_fail: IndexVec<CheckId, bool>,
    pub is_reached: IndexVec<CheckId, bool>,
    /// The fuel that it has used and not yet paid.
    pub work: u64,
    /// About how much memory its waiting states and its tables take.
    pub bulk: u64,
    alarms: usize,
    has_leak_checks: bool,
    /// Sorted, with the next to run at the end.
    pending: Vec<Batch>,
    batches_run: u64,
    layouts: IndexVec<FunctionId, Option<Rc<Layout>>>,
    callees: HashMap<(Point, FunctionId), ContextId>,
    held: HashMap<(FunctionId, NodeId, u32), Rc<Held>>,
}

impl<'a> Analysis<'a> {
    /// Unless it `looks_for_leaks`, every leak check may fail.
    pub fn new(
        world: &'a World<'a>,
        abstraction: Abstraction,
        looks_for_leaks: bool,
        fuel: &'a Fuel,
    ) -> Self {
        let program = world.program;
        let none: IndexVec<CheckId, bool> = program.checks.iter().map(|_| false).collect();
        let is_leak = |check: &Check| check.kind == CheckKind::Leak;
        Self {
            world,
            fuel,
            abstraction,
            observer: None,
            contexts: IndexVec::new(),
            summaries: Summaries::default(),
            heads: IndexMap::default(),
            may_fail: program.checks.iter().map(|it| is_leak(it) && !looks_for_leaks).collect(),
            is_reached: none,
            work: (program.checks.len() + program.functions.len()) as u64,
            bulk: 0,
            alarms: 0,
            has_leak_checks: looks_for_leaks && program.checks.iter().any(is_leak),
            pending: Vec::new(),
            batches_run: 0,
            layouts: program.functions.iter().map(|_| None).collect(),
            callees: HashMap::default(),
            held: HashMap::default(),
        }
    }

    pub fn alarm(&mut self, check: CheckId) {
        self.is_reached[check] = true;
        self.alarms += usize::from(!std::mem::replace(&mut self.may_fail[check], true));
    }

    pub fn observe(&mut self, point: Point, event: Event) {
        if let Some(observer) = &mut self.observer {
            observer(self.contexts[point.context].function, point.node, event);
        }
    }

    pub fn node(&self, point: Point) -> &'a Node {
        &self.world.program.functions[self.contexts[point.context].function].nodes[point.node]
    }

    fn is_head(&self, point: Point) -> bool {
        point.statement == 0 && self.contexts[point.context].layout.order.is_head(point.node)
    }

    fn rank(&self, point: Point, is_head: bool) -> Vec<u32> {
        let context = &self.contexts[point.context];
        let position = context.layout.order.position_of[point.node];
        let own = match context.layout.order.positions[position].end.filter(|_| is_head) {
            Some(end) => [end as u32 - 1, u32::MAX - position as u32],
            None => [position as u32, point.statement],
        };
        [&context.rank[..], &own].concat()
    }

    /// Has a state run from a point.
    pub fn schedule(&mut self, point: Point, state: State) {
        self.work += 3;
        self.bulk += state.weight();
        let at = self.pending.iter().rposition(|batch| batch.point == point).unwrap_or_else(|| {
            let rank = self.rank(point, self.is_head(point));
            self.work += 20 + (rank.len() + self.pending.len()) as u64;
            let at = self.pending.partition_point(|batch| batch.rank > rank);
            self.pending
                .insert(at, Batch { point, rank, states: Vec::new(), sources: (0, u64::MAX) });
            at
        });
        let Batch { states, sources, .. } = &mut self.pending[at];
        *sources = (sources.0 + u32::from(sources.1 != self.batches_run), self.batches_run);
        states.push(state);
    }

    /// Pays for the work so far, of which there may be `limit` on the account.
    async fn pay(&mut self, limit: u64) -> Result<(), Beyond> {
        let fuel = self.fuel;
        fuel.burn(std::mem::take(&mut self.work) + std::mem::take(&mut self.abstraction.work))
            .await;
        if fuel.spent() > limit { Err(Beyond::TOO_MANY) } else { Ok(()) }
    }

    /// Runs every entry to a fixpoint, with at most `effort` of fuel. It stops early, with false,
    /// when it is no longer wanted, and can then be run again to go on.
    pub async fn run(
        &mut self,
        effort: u64,
        is_wanted: &dyn Fn(&Self) -> bool,
    ) -> Result<bool, Beyond> {
        let (program, limit) = (self.world.program, self.fuel.spent().saturating_add(effort));
        let is_new = self.contexts.is_empty();
        for (id, entry) in program.entries.iter_enumerated().filter(|_| is_new) {
            let point = self.start(entry.start, None);
            for given in contracts::start(self.world, id, self.fuel).await? {
                let state = self.world.start(given);
                self.work += 20 * state.weight();
                self.schedule(point, state);
            }
        }
        self.settle(limit, is_wanted).await
    }

    /// Runs what has been scheduled to a fixpoint, until the fuel that is spent passes `limit`.
    pub async fn settle(
        &mut self,
        limit: u64,
        is_wanted: &dyn Fn(&Self) -> bool,
    ) -> Result<bool, Beyond> {
        let (mut alarms, mut asked) = (0, self.fuel.spent());
        while let Some(Batch { mut point, mut states, sources, .. }) = self.pending.pop() {
            self.batches_run += 1;
            self.bulk -= states.iter().map(State::weight).sum::<u64>();
            let is_head = self.is_head(point);
            if is_head || sources.0 > 1 && states.len() > LARGE_BATCH {
                let mut table = self.heads.get_mut(&point).map(std::mem::take).unwrap_or_default();
                let (mut changed, bulk) = (IndexSet::default(), table.bulk());
                for state in states.drain(..) {
                    changed.extend(self.merge(point, state, &mut table, is_head)?);
                    self.pay(limit).await?;
                }
                states.extend(changed.iter().map(|&index| table.get(index as usize).clone()));
                if is_head {
                    self.bulk += table.bulk() - bulk;
                    self.heads.insert(point, table);
                }
            }
            if point.statement == 0 && self.observer.is_some() {
                states.iter().for_each(|state| self.observe(point, Event::Reached(state)));
            }
            let (node, mut next) = (self.node(point), Vec::new());
            while !states.is_empty() {
                for state in states.drain(..) {
                    match node.statements.get(point.statement as usize) {
                        Some(statement) => self.step(point, state, statement, &mut next)?,
                        None => self.exit(point, state, &node.exit)?,
                    }
                    if self.work > 2000 {
                        let running =
                            next.last().map_or(0, |it: &State| next.len() as u64 * it.bulk());
                        if self.bulk + running > MOST_BULK {
                            return Err(Beyond::TOO_MANY);
                        }
                        self.pay(limit).await?;
                    }
                }
                (states, next, point) = (next, states, point.next());
            }
            let has_news = std::mem::replace(&mut alarms, self.alarms) != self.alarms;
            if has_news || self.fuel.spent() > asked + PATIENCE {
                asked = self.fuel.spent();
                if !is_wanted(self) {
                    return Ok(false);
                }
            }
        }
        self.pay(u64::MAX).await?;
        Ok(true)
    }

    /// Returns the index of the entry that it has changed.
    fn merge(
        &mut self,
        point: Point,
        mut state: State,
        table: &mut Table,
        is_head: bool,
    ) -> Result<Option<u64>, Beyond> {
        self.release(point, &mut state);
        if !is_head {
            self.work += 3 * state.weight();
            state.collect();
        } else if self.observer.is_some() {
            let before = state.clone();
            self.abstraction.fold(&mut state)?;
            self.observe(point, Event::Folded { before: &before, after: &state });
        } else {
            self.abstraction.fold(&mut state)?;
        }
        let (index, has_changed) = table.add(&state, &mut self.abstraction, is_head)?;
        if is_head {
            self.observe(
                point,
                Event::Joined { added: &state, result: table.get(index), has_changed },
            );
        }
        Ok(has_changed.then_some(index as u64))
    }
}
