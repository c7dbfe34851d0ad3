//! The part of a heap that a callee can reach, cut out of its caller's and plugged back.
//!
//! This is the local heap of Rinetzky, Bauer, Reps, Sagiv and Wilhelm ("A semantics for procedure
//! local heaps and its abstractions", 2005). The rest, the *frame*, cannot change during the call.
//! Three kinds of roots tie the two together, and no statement of the callee sees them:
//!
//! - a *cutpoint* is a passed block that the frame points into;
//! - a *stub* stands for a block of the frame that only ghost fields of passed blocks point to;
//! - a *witness* is a number at the entry, to which the callee's results can be related.

use std::rc::Rc;

use invar_ir::{FunctionId, Program};
use invar_lattices::Interval;

use super::back_links::BackLink;
use super::marks::is_flag;
use crate::abstraction::Marking;
use crate::heap::{Base, Beyond, Block, Graph, NOW, Node, Root, State, Storage, Summary, Value};
use crate::numbers::Number;

/// With more, each level of a recursion probably adds one, and there is no fixpoint.
const MOST_TIES: usize = 8;
const MOST_CASES: usize = 256;
const MOST_WITNESSES: usize = 12;

/// The first of the ghost roots that are witnesses, and of the anchors that hold the arguments.
const WITNESSES: u32 = 1 << 16;
const ARGUMENTS: u32 = 1 << 24;

const TOO_SHARED: Beyond =
    Beyond("its recursive calls keep ever more pointers into the cells that they pass on");

/// What a call hands over.
pub struct Handover<'a> {
    pub program: &'a Program,
    pub function: FunctionId,
    /// The globals that the callee may use.
    pub is_shared: &'a dyn Fn(Root) -> bool,
    /// Whether summaries count their cells.
    pub counts: bool,
}

/// A caller's state during a call.
#[derive(Clone, PartialEq, Eq)]
pub struct Frame {
    /// Each passed node is an empty block here.
    state: State,
    is_passed: Vec<bool>,
    /// The root that stands for each cutpoint and stub.
    ties: Vec<(Root, usize)>,
    witnesses: Vec<(Root, Number)>,
    back_links: Vec<BackLink>,
}

impl Summary {
    /// The bits of the outer references that present fields may point to.
    fn present_outer(&self) -> u32 {
        let nodes = self.language.kinds.iter().flat_map(|kind| &kind.graph.nodes);
        let bit = |base| if let Base::Outer(index) = base { 1 << index } else { 0 };
        nodes.flat_map(Node::present_bases).fold(0, |bits, base| bits | bit(base))
    }
}

impl Node {
    /// What a statement can get to from it.
    fn present_bases(&self) -> Vec<Base> {
        match self {
            Self::Block(block) => {
                let present = block.fields.iter().take_while(|field| field.layer == NOW);
                present.filter_map(|field| field.value.base()).collect()
            }
            Self::Summary(summary) => {
                let (bits, outer) = (summary.present_outer(), summary.outer.iter().enumerate());
                outer.filter(|it| bits >> it.0 & 1 == 1).map(|it| *it.1).collect()
            }
        }
    }
}

impl Handover<'_> {
    fn passes(&self, root: Root) -> bool {
        matches!(root, Root::Anchor(ARGUMENTS..)) || (self.is_shared)(root)
    }

    /// Gives the arguments roots, which follow them until the cut.
    pub fn pin(&self, state: &mut State, arguments: Vec<Value>) {
        (ARGUMENTS..).zip(arguments).for_each(|(at, value)| state.set(Root::Anchor(at), value));
    }

    /// The callee's entry states, each with its frame. There are several where a pointer between
    /// the two is into a summary, which must be opened.
    pub fn cut(&self, mut state: State) -> Result<Vec<(State, Frame)>, Beyond> {
        let back_links = state.hide_back_links(&|root| self.passes(root));
        let (mut pending, mut cases) = (vec![state], Vec::new());
        for _ in 0..MOST_CASES {
            let Some(state) = pending.pop() else { return Ok(cases) };
            let (order, is_passed) = self.passed(&state);
            let mut crossing = self.crossing(&state, &is_passed);
            // Both ends of a back link must be found again.
            let ends = back_links
                .iter()
                .flat_map(|it| it.field.value.base().into_iter().chain([Base::of_node(it.from)]));
            crossing.extend(ends.filter(|base| base.node().is_some_and(|node| is_passed[node])));
            let rooted = state.roots.iter().filter_map(|entry| entry.1.base());
            match crossing.iter().copied().chain(rooted).find(|&it| state.graph.is_summarised(it)) {
                Some(base) => pending.extend(state.open(base)?),
                None => {
                    let (entry, frame) = self.divide(state, order, is_passed, &crossing)?;
                    cases.push((entry, Frame { back_links: back_links.clone(), ..frame }));
                }
            }
        }
        Err(TOO_SHARED)
    }

    /// The nodes that the callee can reach, in an order that depends on their shape alone.
    fn passed(&self, state: &State) -> (Vec<usize>, Vec<bool>) {
        let roots = state.roots.iter().filter(|entry| self.passes(entry.0));
        let mut pending: Vec<Base> = roots.filter_map(|entry| entry.1.base()).rev().collect();
        let (mut order, mut is_passed) = (Vec::new(), vec![false; state.graph.nodes.len()]);
        while let Some(base) = pending.pop() {
            if let Some(node) =
                base.node().filter(|&it| !std::mem::replace(&mut is_passed[it], true))
            {
                order.push(node);
                pending.extend(state.graph.nodes[node].present_bases().into_iter().rev());
            }
        }
        (order, is_passed)
    }

    /// Where the pointers between the two parts lead.
    fn crossing(&self, state: &State, is_passed: &[bool]) -> Vec<Base> {
        let from_roots = state.roots.iter().flat_map(|it| Some((self.passes(it.0), it.1.base()?)));
        let nodes = state.graph.nodes.iter().zip(is_passed);
        let from_nodes = nodes.flat_map(|(node, &side)| node.bases().map(move |base| (side, base)));
        let crosses =
            |&(side, base): &(bool, Base)| base.node().is_some_and(|it| is_passed[it] != side);
        from_roots.chain(from_nodes).filter(crosses).map(|it| it.1).collect()
    }

    fn divide(
        &self,
        mut state: State,
        mut order: Vec<usize>,
        is_passed: Vec<bool>,
        crossing: &[Base],
    ) -> Result<(State, Frame), Beyond> {
        let graph = Graph { nodes: Vec::new(), facts: state.graph.facts.clone() };
        let mut local = State { roots: Vec::new(), graph, has_hidden_changes: false };
        let empty = Rc::new(Block::new(Storage::Call, None, Number::ZERO));
        for &node in &order {
            let passed =
                std::mem::replace(&mut state.graph.nodes[node], Node::Block(empty.clone()));
            local.graph.nodes.push(passed);
        }
        let beyond = local.graph.nodes.iter().flat_map(Node::bases).filter_map(Base::node);
        for node in beyond.collect::<Vec<_>>() {
            if let Some(block) =
                state.graph.nodes[node].as_block().filter(|_| !order.contains(&node))
            {
                let layers = block.layers & !(1 << NOW);
                let stub =
                    Block { layers, ..Block::new(Storage::Call, block.c_type, Number::ZERO) };
                local.graph.add(Node::Block(Rc::new(stub)));
                order.push(node);
            }
        }
        let parameters = &self.program.functions[self.function].parameters;
        state.roots.iter().filter(|it| is_flag(it.0)).for_each(|it| local.set(it.0, Value::Any));
        for (root, value) in state.roots.extract_if(.., |entry| self.passes(entry.0)) {
            match root {
                Root::Anchor(at) => {
                    local.set(Root::Variable(parameters[(at - ARGUMENTS) as usize]), value)
                }
                _ => local.set(root, value),
            }
        }
        let position = |node| order.iter().position(|&it| it == node).unwrap_or(node);
        local.rebase(&mut |base| base.renumbered(position));

        let mut marking = Marking::new(&state.graph);
        let holders = state.roots.iter().filter(|entry| !matches!(entry.0, Root::Ghost(_)));
        holders.filter_map(|entry| entry.1.base()).for_each(|base| marking.hold(base));
        let tied = order.iter().enumerate().filter(|it| crossing.contains(&Base::of_node(*it.1)));
        let mut ties = Vec::new();
        for (number, (inside, &node)) in (0..).zip(tied) {
            let is_held = is_passed[node] && marking.is_held(node);
            let root = if is_held { Root::Anchor(number) } else { Root::Ghost(number) };
            local.set(root, Value::start_of(Base::of_node(inside)));
            ties.push((root, node));
        }
        if ties.len() > MOST_TIES {
            return Err(TOO_SHARED);
        }
        let witnesses = self.witness(&mut local, &state);
        Ok((local, Frame { state, is_passed, ties, witnesses, back_links: Vec::new() }))
    }

    /// Gives witnesses to the integers that are passed, to the number of cells, and to the data in
    /// rooted blocks that the frame knows something of.
    fn witness(&self, local: &mut State, frame: &State) -> Vec<(Root, Number)> {
        let as_int =
            |value: &Value| if let Value::Int(it) = value { Some(it.clone()) } else { None };
        let mut numbers: Vec<_> =
            local.roots.iter().filter_map(|it| as_int(&it.1)).map(Some).collect();
        let cells = local.graph.nodes.iter().try_fold(Number::ZERO, |sum, node| match node {
            Node::Block(block) => {
                sum.plus(1, &u64::from(block.is_heap() && block.is_live_in(NOW)).into())
            }
            Node::Summary(summary) => sum.plus(1, summary.cells.as_ref()?),
        });
        numbers.insert(0, cells.filter(|_| self.counts));
        let facts = &frame.graph.facts;
        let fields = frame.graph.nodes.iter().filter_map(Node::as_block).flat_map(|it| &it.fields);
        let kept = frame.roots.iter().map(|it| &it.1).chain(fields.map(|it| &it.value));
        let kept: Vec<Number> = kept.filter_map(as_int).map(|it| facts.resolve(&it)).collect();
        let is_shared = |number: &Number| {
            let mentions = |symbol| kept.iter().flat_map(Number::terms).any(|it| it.0 == symbol);
            facts.resolve(number).terms().iter().any(|term| mentions(term.0))
        };
        let mut rooted: Vec<usize> = local.rooted().collect();
        rooted.dedup();
        for block in rooted.into_iter().filter_map(|node| local.graph.nodes[node].as_block()) {
            let present = block.fields.iter().take_while(|field| field.layer == NOW);
            numbers.extend(present.filter_map(|it| as_int(&it.value)).filter(is_shared).map(Some));
        }
        let numbered = (WITNESSES..).zip(numbers).filter_map(|it| Some((Root::Ghost(it.0), it.1?)));
        let witnesses: Vec<_> = numbered.take(MOST_WITNESSES).collect();
        witnesses.iter().for_each(|(root, number)| local.set(*root, Value::Int(number.clone())));
        witnesses
    }
}

impl Frame {
    /// What copying it costs, in fuel.
    pub fn weight(&self) -> u64 {
        self.state.weight()
    }

    /// The caller's state once the callee has returned in this one, unless its numbers rule that
    /// out. `exit` has none of the callee's variables. It may be of a more general entry.
    pub fn plug(&self, exit: &State) -> Result<Option<State>, Beyond> {
        let (mut exit, mut state) = (exit.clone(), self.state.clone());
        let first_symbol = state.graph.facts.append(&exit.graph.facts);
        exit.graph.nodes.iter_mut().for_each(|it| it.renumber(&mut |it| it.shifted(first_symbol)));
        for number in exit.roots.iter_mut().filter_map(|entry| entry.1.number_mut()) {
            *number = number.shifted(first_symbol);
        }
        for (root, before) in &self.witnesses {
            if let Value::Int(after) = exit.get(*root) {
                let difference = state.graph.facts.sum(before, -1, after);
                if !state.graph.facts.assume(&difference, Interval::ZERO) {
                    return Ok(None);
                }
            }
        }
        // The frame's nodes come first, and then those of the exit that are no stubs.
        let mut count = 0;
        let mut place = |is_kept: bool| is_kept.then(|| (count += 1, Base::of_node(count - 1)).1);
        let mut outer: Vec<Option<Base>> = self.is_passed.iter().map(|it| place(!it)).collect();
        let mut stubs = vec![None; exit.graph.nodes.len()];
        for &(root, node) in self.ties.iter().filter(|tie| !self.is_passed[tie.1]) {
            stubs[exit.get(root).base().and_then(Base::node).ok_or(TOO_SHARED)?] = outer[node];
        }
        let inner: Vec<Option<Base>> =
            stubs.iter().map(|stub| stub.or_else(|| place(true))).collect();
        let moved =
            |places: &[Option<Base>], base: Base| match base.node().and_then(|it| places[it]) {
                Some(Base::Node(node)) => base.renumbered(|_| node as usize),
                Some(other) => other,
                None => base,
            };
        exit.rebase(&mut |base| moved(&inner, base));
        for &(root, node) in self.ties.iter().filter(|tie| self.is_passed[tie.1]) {
            outer[node] = Some(exit.get(root).base().ok_or(TOO_SHARED)?);
        }
        state.rebase(&mut |base| moved(&outer, base));
        let mut is_passed = self.is_passed.iter();
        state.graph.nodes.retain(|_| is_passed.next() == Some(&false));
        let returned = exit.graph.nodes.into_iter().zip(stubs).filter(|it| it.1.is_none());
        state.graph.nodes.extend(returned.map(|it| it.0));
        for BackLink { from, field } in &self.back_links {
            let mut field = field.clone();
            field.value.rebase(|base| moved(&outer, base));
            state.graph.restore(moved(&outer, Base::of_node(*from)), field);
        }
        for (root, value) in exit.roots {
            if !matches!(root, Root::Anchor(_) | Root::Ghost(_)) {
                state.set(root, value);
            }
        }
        state.has_hidden_changes |= exit.has_hidden_changes;
        Ok(Some(state))
    }
}
