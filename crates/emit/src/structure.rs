//! Recovers `if`, `switch` and loops from a graph.
//!
//! It follows the dominator tree, like Ramsey's "Beyond Relooper" (2022): a node with one way in
//! is written where that way starts, and any other after the statement that dominates it. Unlike
//! there, C has `goto`, even into a block. So each node is written exactly once whatever the graph,
//! and each edge is the cheapest of falling through, `continue`, `break` and `goto` that is right
//! where it stands. Dominators are those of the forward edges of a weak topological order.

use invar_base::{HashMap, IndexMap, IndexVec};
use invar_ir::{Exit, Function, Node, NodeId, Order};

use crate::names::{SymbolId, mentions};
use crate::tree::{Item, Test, may_fall};

/// Statements nest no deeper than this, but for the logarithm of the graph's size. The rest is
/// written flat, with `goto`.
const DEEPEST: u32 = 64;

/// A node as text.
#[derive(Default)]
pub(crate) struct Piece {
    pub items: Vec<Item>,
    pub ending: Ending,
}

#[derive(Default)]
pub(crate) enum Ending {
    /// The last item leaves the function.
    #[default]
    Stop,
    Goto(NodeId),
    Branch(Test, NodeId, NodeId),
    /// The labels of the cases, and last the default.
    Switch(String, Vec<(String, NodeId)>),
}

#[derive(Clone, Default)]
struct Role {
    is_inlined: bool,
    /// How many nodes are written as part of it.
    weight: usize,
    /// What is written after its own statement, and for a head, after its loop.
    merges: Vec<NodeId>,
    exits: Vec<NodeId>,
    /// For a head, the sources of its back edges.
    latches: Vec<NodeId>,
    /// A lone `return` or the like, which is repeated rather than jumped to.
    tail: Option<Vec<Item>>,
    is_jumped_to: bool,
    /// Whether its last statement is the step of a `for`.
    has_step: bool,
}

/// Where `continue` and `break` lead.
#[derive(Clone, Copy, Default)]
struct Context {
    head: Option<NodeId>,
    /// The node whose last statement has become the step of the `for`.
    latch: Option<NodeId>,
    latch_is_step: bool,
    exit: Option<NodeId>,
    depth: u32,
}

struct Builder<'a> {
    order: &'a Order,
    pieces: IndexVec<NodeId, Piece>,
    roles: IndexVec<NodeId, Role>,
    cases: HashMap<NodeId, Vec<String>>,
    /// Whether the loop that is being written has a `continue`.
    continues: bool,
}

pub(crate) fn structure(
    function: &Function,
    order: &Order,
    pieces: IndexVec<NodeId, Piece>,
) -> Vec<Item> {
    let role = |(piece, node): (&Piece, &Node)| {
        let is_tail = match (&piece.items[..], &piece.ending) {
            ([Item::Do(_), _], Ending::Stop) => matches!(node.exit, Exit::Halt(None)),
            (items, ending) => matches!((items, ending), ([_], Ending::Stop)),
        };
        Role { tail: is_tail.then(|| piece.items.clone()), ..Role::default() }
    };
    let mut roles = pieces.iter().zip(&function.nodes).map(role).collect();
    assign_roles(function, order, &mut roles);
    let mut builder = Builder { order, pieces, roles, cases: HashMap::default(), continues: false };
    builder.sequence(vec![Function::ENTRY], None, Context::default(), false)
}

fn assign_roles(function: &Function, order: &Order, roles: &mut IndexVec<NodeId, Role>) {
    let positions = &order.positions;

    let mut sources = vec![Vec::new(); positions.len()];
    for (here, position) in positions.iter().enumerate() {
        let exit = &function.nodes[position.node].exit;
        let is_switch = matches!(exit, Exit::Switch { .. });
        for next in exit.successors() {
            match order.position_of[next] {
                there if there <= here => roles[next].latches.push(position.node),
                there if is_switch && sources[there].last() == Some(&here) => {}
                there => sources[there].push(here),
            }
        }
    }

    let mut dominators = vec![0; positions.len()];
    // The node that best follows each loop: where its test leads, or else where several ways out
    // meet, or else the last in the source.
    let mut best = HashMap::<usize, (bool, bool, u32, usize)>::default();
    let mut left = vec![None; positions.len()];
    for here in 1..positions.len() {
        // From the last source back, so that a chain of them is climbed once.
        let mut dominator = here;
        for mut source in sources[here].iter().rev().copied() {
            dominator = if dominator == here { source } else { dominator };
            while source != dominator {
                (source, dominator) = (source.min(dominator), dominators[source.max(dominator)]);
            }
        }
        dominators[here] = dominator;
        let innermost = positions[dominator].end.map(|_| dominator).or(positions[dominator].parent);
        let loops = std::iter::successors(innermost, |&head| positions[head].parent);
        let mut exited = loops.take_while(|&head| positions[head].end <= Some(here));
        if sources[here].len() > 1 {
            left[here] = exited.last();
        } else {
            left[here] = exited.next();
        }
        if let Some(head) = left[here] {
            let start = function.nodes[positions[here].node].span.start;
            let merit = (sources[here] == [head], sources[here].len() > 1, start, here);
            let known = best.entry(head).or_insert(merit);
            *known = merit.max(*known);
        }
    }

    for here in (1..positions.len()).rev() {
        let (node, is_merge) = (positions[here].node, sources[here].len() > 1);
        let head = left[here].filter(|head| is_merge || best[head].3 == here);
        let parent = positions[head.unwrap_or(dominators[here])].node;
        let halts = matches!(function.nodes[node].exit, Exit::Halt(None));
        let is_in_the_way = halts || head.is_some_and(|head| best[&head].3 != here);
        match (head, is_merge) {
            (_, true) if is_in_the_way && roles[node].tail.is_some() => {}
            (Some(_), _) => roles[parent].exits.push(node),
            (None, true) => roles[parent].merges.push(node),
            (None, false) => roles[node].is_inlined = true,
        }
        roles[node].weight += 1 + function.nodes[node].statements.len();
        roles[parent].weight += roles[node].weight;
    }
}

impl Builder<'_> {
    /// Writes the nodes of `work`, last first, and all that they hold. `follow` comes after them.
    fn sequence(
        &mut self,
        mut work: Vec<NodeId>,
        follow: Option<NodeId>,
        outer: Context,
        mut is_in_own_loop: bool,
    ) -> Vec<Item> {
        let (mut out, context) = (Vec::new(), Context { depth: outer.depth + 1, ..outer });
        while let Some(node) = work.pop() {
            if !std::mem::take(&mut is_in_own_loop) {
                out.extend(self.cases.remove(&node).into_iter().flatten().map(Item::Case));
                let (role, is_head) = (&mut self.roles[node], self.order.is_head(node));
                if role.tail.is_some() && !role.is_inlined && !may_fall(&out) {
                    continue;
                }
                if is_head || !role.is_inlined || role.is_jumped_to {
                    out.push(Item::Label(node));
                }
                work.append(&mut role.exits);
                if is_head && context.depth < DEEPEST {
                    out.push(self.repetition(node, work.last().copied().or(follow), context));
                    continue;
                }
            }
            let Piece { mut items, mut ending } = std::mem::take(&mut self.pieces[node]);
            if context.latch == Some(node) {
                items.pop();
            } else if let (true, &Ending::Goto(head)) = (self.roles[node].has_step, &ending) {
                // From an inner loop, any other way back would take the step a second time.
                items.push(Item::Goto(head));
                ending = Ending::Stop;
            }
            out.append(&mut items);
            if !matches!(ending, Ending::Switch(..)) {
                work.append(&mut self.roles[node].merges);
            }
            let next = work.last().copied().or(follow);
            let rest = match ending {
                Ending::Stop => None,
                Ending::Goto(target) => Some(target),
                Ending::Branch(test, then, otherwise) => {
                    self.branch(&mut out, node, test, [then, otherwise], next, context)
                }
                Ending::Switch(value, cases) => {
                    let body = self.switch(node, cases, &mut work, follow, context);
                    out.push(Item::Switch { value, body });
                    None
                }
            };
            match rest {
                Some(target) if self.is_ahead(node, target) => work.push(target),
                Some(target) => out.extend(self.jump(target, next, context)),
                None => {}
            }
        }
        out
    }

    /// Whether a successor is written as part of a node.
    fn is_ahead(&self, node: NodeId, target: NodeId) -> bool {
        self.roles[target].is_inlined
            && self.order.position_of[node] < self.order.position_of[target]
    }

    fn jump(&mut self, target: NodeId, next: Option<NodeId>, context: Context) -> Vec<Item> {
        let to = Some(target);
        if to == next {
            return Vec::new();
        }
        if to == context.head || to == context.latch && context.latch_is_step {
            self.continues = true;
            return vec![Item::Continue];
        }
        if to == context.exit {
            return vec![Item::Break];
        }
        self.roles[target].is_jumped_to = true;
        self.roles[target].tail.clone().unwrap_or_else(|| vec![Item::Goto(target)])
    }

    /// Writes an `if`. Gives the target that is left to write after it, if one arm never gets there.
    fn branch(
        &mut self,
        out: &mut Vec<Item>,
        node: NodeId,
        test: Test,
        targets: [NodeId; 2],
        next: Option<NodeId>,
        context: Context,
    ) -> Option<NodeId> {
        let is_own = targets.map(|target| self.is_ahead(node, target));
        let weight = |arm: usize| match is_own[arm] {
            true => 1 + self.roles[targets[arm]].weight,
            false => usize::from(Some(targets[arm]) != context.exit),
        };
        let light = usize::from(weight(1) < weight(0));
        let (heavy, test) = (1 - light, if light == 0 { test } else { test.negated() });
        let arm = |this: &mut Self, arm: usize, next| match is_own[arm] {
            true => this.sequence(vec![targets[arm]], next, context, false),
            false => this.jump(targets[arm], next, context),
        };
        let first = arm(self, light, next.filter(|_| context.depth < DEEPEST));
        if !may_fall(&first) || context.depth >= DEEPEST {
            out.push(Item::when(test, first));
            return Some(targets[heavy]);
        }
        let second = arm(self, heavy, next);
        if first.is_empty() || !may_fall(&second) {
            out.push(Item::when(test.negated(), second));
            out.extend(first);
        } else if light == 0 {
            out.push(Item::If { test, then: first, otherwise: second });
        } else {
            out.push(Item::If { test: test.negated(), then: second, otherwise: first });
        }
        None
    }

    fn switch(
        &mut self,
        node: NodeId,
        cases: Vec<(String, NodeId)>,
        work: &mut Vec<NodeId>,
        follow: Option<NodeId>,
        outer: Context,
    ) -> Vec<Item> {
        let mut labels = IndexMap::<NodeId, Vec<String>>::default();
        cases.into_iter().for_each(|(label, target)| labels.entry(target).or_default().push(label));
        let mut inside = std::mem::take(&mut self.roles[node].merges);
        let last_merge = inside.first().copied();
        inside.retain(|&it| Some(it) != last_merge);
        inside.extend(labels.keys().filter(|&&target| self.is_ahead(node, target)));
        inside.sort_unstable_by_key(|&it| std::cmp::Reverse(self.order.position_of[it]));
        work.extend(last_merge);
        let exit = work.last().copied().or(follow);
        if outer.depth >= DEEPEST {
            work.append(&mut inside);
        }
        let context = Context { exit: exit.filter(|_| outer.depth < DEEPEST), ..outer };
        for &target in &inside {
            self.cases.extend(labels.get_mut(&target).map(|it| (target, std::mem::take(it))));
        }
        let mut body = Vec::new();
        for (target, labels) in labels {
            if !labels.is_empty() && (Some(target) != context.exit || labels != ["default"]) {
                body.extend(labels.into_iter().map(Item::Case));
                body.extend(self.jump(target, None, context));
            }
        }
        let mut own = self.sequence(inside, None, context, false);
        own.append(&mut body);
        own
    }

    fn repetition(&mut self, head: NodeId, exit: Option<NodeId>, outer: Context) -> Item {
        let step = self.step(head);
        let latch = step.as_ref().map(|_| self.roles[head].latches[0]);
        latch.into_iter().for_each(|latch| self.roles[latch].has_step = true);
        let latch_is_step = latch.is_some_and(|latch| self.pieces[latch].items.len() == 1);
        let context = Context { head: Some(head), latch, latch_is_step, exit, depth: outer.depth };
        let outer_continues = std::mem::take(&mut self.continues);
        let mut body = self.sequence(vec![head], Some(head), context, true);
        let continues = std::mem::replace(&mut self.continues, outer_continues);

        let staying = |item: Option<&Item>| match item? {
            Item::If { test, then, otherwise } if otherwise.is_empty() => {
                matches!(then[..], [Item::Break]).then(|| test.fails.clone())
            }
            _ => None,
        };
        if let test @ Some(_) = staying(body.first()) {
            body.remove(0);
            return Item::Loop { test, tests_last: false, step, body };
        }
        let test = staying(body.last()).filter(|_| !continues && step.is_none());
        body.truncate(body.len() - usize::from(test.is_some()));
        Item::Loop { tests_last: test.is_some(), test, step, body }
    }

    /// The assignment that ends each round, if the loop starts by testing what that writes.
    fn step(&self, head: NodeId) -> Option<(SymbolId, String)> {
        let (&[latch], Piece { items, ending: Ending::Branch(test, ..) }) =
            (&self.roles[head].latches[..], &self.pieces[head])
        else {
            return None;
        };
        let Piece { items: last, ending: Ending::Goto(_) } = &self.pieces[latch] else {
            return None;
        };
        let Item::Assign { target, text, value } = last.last()? else { return None };
        let reads = |text| mentions(text).any(|it| it == *target);
        (items.is_empty() && reads(&test.holds) && reads(value)).then(|| (*target, text.clone()))
    }
}
