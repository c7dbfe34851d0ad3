//! The obligations of one pass over the program, in which each loop is unrolled as far as the proof
//! says and then cut (Barnett and Leino, "Weakest-precondition of unstructured programs", 2005).
//!
//! At a cut, the parts of the state that the loop changes become arbitrary, under the invariant.
//! The others are its *frame*, and keep their values, so a proof need say nothing of them. Unlike
//! the paper, the frame is found by running: a round starts with all parts framed, and is run again
//! until every part that is still framed comes back as the very term that it started as.

use invar_base::{Fuel, HashMap, HashSet, IndexSet};
use invar_encode::{Location, Outline, Part, Recursion, State};
use invar_ir::{Function, FunctionId, NodeId, Program};
use invar_smt::terms::TermId;

use crate::evidence::Claim;
use crate::invariant::{Demand, Invariant};
use crate::obligations::{Goal, Mark, Obligations};

/// So many earlier states are kept for the values of dead variables, which facts may still relate.
const MOST_REMEMBERED: usize = 8;

/// A place in the order of execution: a function, a position in its weak topological order and a
/// statement, for each call in progress.
type Key = Vec<u32>;

struct Waiting {
    key: Key,
    state: State,
    from: Option<Location>,
}

/// A loop in progress.
struct Run<'a> {
    head: Location,
    /// The keys inside it are those from its head's up to this.
    keys: std::ops::Range<Key>,
    /// How many more rounds are unrolled, and what is claimed of the rest.
    rounds: u32,
    claim: Option<Claim<'a>>,
    /// Latest first.
    pending: Vec<Waiting>,
    back: Vec<Waiting>,
    exits: Vec<Waiting>,
    cut: Option<Cut>,
}

/// The arbitrary round of a loop.
struct Cut {
    entering: Vec<Waiting>,
    entry: State,
    frame: Vec<(Part, TermId)>,
    invariant: usize,
    /// What to go back to, if the frame turns out too large.
    mark: Mark,
    exits: usize,
}

struct Pass<'o, 'a> {
    obligations: &'o mut Obligations<'a>,
    pending: Vec<Waiting>,
    runs: Vec<Run<'a>>,
    /// The parts that each loop has been seen to change.
    changing: HashSet<(Location, Part)>,
    /// For each loop that was cut, the states in which it and the loops before it were entered.
    entries: HashMap<Location, Vec<State>>,
    /// The nodes at which blocks stop, in the functions that a block has stopped in.
    stops: HashMap<FunctionId, HashSet<NodeId>>,
}

/// `None` if the obligations are too large.
pub async fn derive(
    obligations: &mut Obligations<'_>,
    recursion: Recursion,
    fuel: &Fuel,
) -> Option<()> {
    let (pending, runs, changing, entries, stops) = Default::default();
    let mut pass = Pass { obligations, pending, runs, changing, entries, stops };
    while let Some(start) = pass.next_block() {
        let stops =
            |function, node| pass.stops.get(&function).is_some_and(|all| all.contains(&node));
        let from = start.1;
        for state in pass.obligations.run(start, recursion, &stops, false, fuel).await? {
            pass.arrive(state, from);
        }
    }
    Some(())
}

/// The nodes that follow a loop, and those where paths join. Stopping at the first keeps a block
/// inside its loop, and stopping at the second runs what follows a loop only once.
fn stops_of(program: &Program, outline: &Outline, function: FunctionId) -> HashSet<NodeId> {
    let (order, mut stops, mut entered) =
        (outline.order(function), HashSet::default(), HashSet::default());
    for (here, position) in order.positions.iter().enumerate() {
        let innermost = position.end.map(|_| here).or(position.parent);
        let end = innermost.and_then(|head| order.positions[head].end);
        let successors: IndexSet<NodeId> =
            program.functions[function].nodes[position.node].exit.successors().collect();
        for successor in successors {
            if !entered.insert(successor)
                || end.is_some_and(|end| order.position_of[successor] >= end)
            {
                stops.insert(successor);
            }
        }
    }
    stops
}

impl Pass<'_, '_> {
    /// The earliest state that waits, merged with the others at its place.
    fn next_block(&mut self) -> Option<(State, Option<Location>)> {
        loop {
            let pending = self.runs.last_mut().map_or(&mut self.pending, |run| &mut run.pending);
            let Some(earliest) = pending.last() else {
                if self.runs.is_empty() {
                    return self.obligations.next_start();
                }
                match self.end_round() {
                    None => continue,
                    start => return start,
                }
            };
            let count = pending.iter().rev().take_while(|other| other.key == earliest.key).count();
            let arrived = pending.split_off(pending.len() - count);
            let (encoder, location) = (&self.obligations.encoder, arrived[0].state.location);
            if encoder.outline.is_loop_head(encoder.function(location), location.node) {
                self.begin_loop(arrived);
            } else {
                return Some(self.merged(&arrived));
            }
        }
    }

    fn merged(&mut self, arrived: &[Waiting]) -> (State, Option<Location>) {
        let states = arrived.iter().map(|waiting| waiting.state.clone()).collect();
        (
            self.obligations.encoder.merge_all(states),
            arrived.iter().find_map(|waiting| waiting.from),
        )
    }

    fn arrive(&mut self, state: State, from: Option<Location>) {
        let Obligations { encoder, evidence, .. } = &*self.obligations;
        let (route, mut key) = (encoder.route(state.location), Key::new());
        for &(function, node, statement) in &route {
            let position = encoder.outline.order(function).position_of[node] as u32;
            key.extend([function.raw(), position, statement]);
            let stops = || stops_of(encoder.program, &encoder.outline, function);
            self.stops.entry(function).or_insert_with(stops);
        }
        let function = encoder.function(state.location);
        let calls = || route.iter().filter(|step| step.0 == function).count() as u32;
        if state.location.node == Function::ENTRY && calls() > evidence.depth(function) {
            return self.obligations.forbid(Goal::Unreachable(state.location), state.path, from);
        }
        self.deliver(Waiting { key, state, from });
    }

    fn deliver(&mut self, waiting: Waiting) {
        let pending = match self.runs.last_mut() {
            Some(run) if waiting.key == run.keys.start => return run.back.push(waiting),
            Some(run) if !run.keys.contains(&waiting.key) => return run.exits.push(waiting),
            Some(run) => &mut run.pending,
            None => &mut self.pending,
        };
        pending.insert(pending.partition_point(|other| other.key >= waiting.key), waiting);
    }

    fn begin_loop(&mut self, back: Vec<Waiting>) {
        let (encoder, head) = (&self.obligations.encoder, back[0].state.location);
        let (rounds, claim) = self.obligations.evidence.at_cut(&encoder.route(head));
        let (order, mut end) = (encoder.outline.order(encoder.function(head)), back[0].key.clone());
        let position = end.len() - 2;
        end[position] = order.positions[end[position] as usize].end.unwrap_or(0) as u32;
        let (keys, pending, exits) = (back[0].key.clone()..end, Vec::new(), Vec::new());
        self.runs.push(Run { head, keys, rounds, claim, pending, back, exits, cut: None });
    }

    /// Returns the start of the next round, unless the loop is over.
    fn end_round(&mut self) -> Option<(State, Option<Location>)> {
        let run = self.runs.last_mut()?;
        let (head, back) = (run.head, std::mem::take(&mut run.back));
        match run.cut.take() {
            Some(cut) if self.shrinks_frame(head, &cut, &back) => {
                self.obligations.take_back(&cut.mark);
                self.runs.last_mut()?.exits.truncate(cut.exits);
                return self.cut(cut.entering, cut.entry);
            }
            Some(cut) => {
                let arrivals = cut.entering.into_iter().chain(back);
                let demands = arrivals.map(|Waiting { state, from, .. }| Demand { state, from });
                self.obligations.invariants[cut.invariant].demands.extend(demands);
            }
            None => {
                let run = self.runs.last_mut()?;
                if !back.is_empty() && run.rounds > 0 {
                    run.rounds -= 1;
                    return Some(self.merged(&back));
                }
                if !back.is_empty() && run.claim.is_some() {
                    let (entry, _) = self.merged(&back);
                    return self.cut(back, entry);
                }
                for Waiting { state, from, .. } in back {
                    self.obligations.forbid(Goal::Unreachable(head), state.path, from);
                }
            }
        }
        self.runs.pop()?.exits.into_iter().for_each(|exit| self.deliver(exit));
        None
    }

    fn cut(&mut self, entering: Vec<Waiting>, entry: State) -> Option<(State, Option<Location>)> {
        let before = entering.iter().find_map(|waiting| self.entries.get(&waiting.from?));
        let mut earlier: Vec<State> =
            [&entry].into_iter().chain(before.into_iter().flatten()).cloned().collect();
        if earlier.len() > MOST_REMEMBERED {
            earlier.remove(MOST_REMEMBERED / 2);
        }
        self.entries.insert(entry.location, earlier.clone());
        let (run, mark) = (self.runs.last_mut()?, self.obligations.mark());
        let (encoder, mut frame, mut changing) =
            (&mut self.obligations.encoder, Vec::new(), Vec::new());
        for &part in &*encoder.parts(run.head) {
            let list =
                if self.changing.contains(&(run.head, part)) { &mut changing } else { &mut frame };
            list.push((part, encoder.value(&entry, part)));
        }
        let mut state = encoder.arbitrary(run.head, &frame);
        state.path = entry.path;
        encoder.keep_marks(&mut state, &entry);
        let invariant = self.obligations.invariants.len();
        self.obligations.invariants.push(Invariant::framed(
            state.clone(),
            changing,
            earlier,
            run.claim.clone()?,
        ));
        self.obligations.assume(invariant, &mut state);
        run.cut = Some(Cut { entering, entry, frame, invariant, mark, exits: run.exits.len() });
        Some((state, Some(run.head)))
    }

    /// Notes the framed parts that a round has changed, and says whether there are any.
    fn shrinks_frame(&mut self, head: Location, cut: &Cut, back: &[Waiting]) -> bool {
        let (encoder, known) = (&mut self.obligations.encoder, self.changing.len());
        for &(part, value) in &cut.frame {
            if back.iter().any(|waiting| !encoder.has_value(&waiting.state, part, value)) {
                self.changing.insert((head, part));
            }
        }
        self.changing.len() > known
    }
}
