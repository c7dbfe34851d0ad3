//! Which cells can be folded into one summary.
//!
//! Seen without the directions of its pointers, a *region* of cells is walked as a tree from the
//! cell at which it is entered. A part that hangs on a cell by one link, with at most a link back
//! from its own first cell, is a child. Any other part is nested in the cell. The region may be
//! entered at one more cell if that points back, as the far end of a doubly linked segment does.
//! Where all this fails, one cell must stay outside: it is a cutpoint, as in forest automata.

use crate::heap::{Base, Field, Graph, NOW, Node, Set, State};

/// Which nodes point into which, other than into themselves.
pub(super) struct Links {
    out: Vec<Set>,
    into: Vec<Set>,
}

impl Links {
    pub fn new(nodes: &[Node]) -> Self {
        let targets = |(index, node): (usize, &Node)| {
            node.bases().filter_map(Base::node).collect::<Set>() - Set::of(index)
        };
        let out: Vec<Set> = nodes.iter().enumerate().map(targets).collect();
        let mut into = vec![Set::EMPTY; nodes.len()];
        for (from, targets) in out.iter().enumerate() {
            targets.iter().for_each(|to| into[to] |= Set::of(from));
        }
        Self { out, into }
    }

    /// One connected part of some nodes.
    pub fn part(&self, nodes: Set) -> Option<Set> {
        let (mut part, mut pending) = (Set::EMPTY, Set::of(nodes.first()?));
        while let Some(node) = pending.first() {
            part |= Set::of(node);
            pending = ((pending | self.out[node] | self.into[node]) & nodes) - part;
        }
        Some(part)
    }

    /// The union of the connected parts of some nodes that pass a test.
    fn parts(&self, mut nodes: Set, is_wanted: impl Fn(Set) -> bool) -> Set {
        let mut wanted = Set::EMPTY;
        while let Some(part) = self.part(nodes) {
            nodes = nodes - part;
            wanted |= if is_wanted(part) { part } else { Set::EMPTY };
        }
        wanted
    }

    fn sources(&self, nodes: Set) -> Set {
        nodes.iter().fold(Set::EMPTY, |all, node| all | self.into[node]) - nodes
    }

    fn targets(&self, nodes: Set) -> Set {
        nodes.iter().fold(Set::EMPTY, |all, node| all | self.out[node]) - nodes
    }
}

/// A pointer from outside a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub from: usize,
    pub node: usize,
    pub is_at_last: bool,
    /// Where only one of the pointers from there is meant, its field.
    pub field: Option<usize>,
}

/// A block or a summary in the tree.
pub(super) struct Step {
    pub node: usize,
    pub parent: Option<usize>,
    pub nested: Set,
}

pub(super) struct Plan {
    /// Each before its children.
    pub steps: Vec<Step>,
    pub last: Option<Entry>,
}

/// If two blocks make a doubly linked ring, the second field by which one leads to the other. That
/// is then a way to the last cell, as it is in a longer ring.
fn ring_of_one(graph: &Graph, from: usize, to: usize) -> Option<usize> {
    let second = |from: usize, to: usize| {
        let fields = graph.nodes[from].as_block()?.fields.iter().enumerate();
        let mut links =
            fields.filter(|it| it.1.layer == NOW && it.1.value.base() == Some(Base::of_node(to)));
        Some(links.nth(1)?.0)
    };
    second(to, from).and(second(from, to))
}

struct Planner<'a> {
    state: &'a mut State,
    links: &'a Links,
    entries: Vec<Entry>,
}

/// The tree that a region is, or else a node to leave out of it. Summaries may be turned round.
pub(super) fn plan(state: &mut State, links: &Links, region: Set) -> Result<Plan, usize> {
    let mut entries = Vec::new();
    for from in links.sources(region).iter() {
        for base in state.graph.nodes[from].bases() {
            let Some(node) = base.node().filter(|&node| region.contains(node)) else { continue };
            let entry =
                Entry { from, node, is_at_last: matches!(base, Base::Last(_)), field: None };
            entries.extend((!entries.contains(&entry)).then_some(entry));
        }
    }
    if let [entry] = entries[..] {
        let field = ring_of_one(&state.graph, entry.from, entry.node);
        entries.extend(field.map(|_| Entry { field, ..entry }));
    }
    let mut planner = Planner { state, links, entries };
    let first = planner.first().ok_or_else(|| {
        planner.entries.first().map_or(region.first().unwrap_or(0), |entry| entry.node)
    })?;
    planner.walk(first, region)
}

/// For a cutpoint at which several ways merely meet, the tree that starts there, and its nodes. All
/// those ways may then lead to the first cell of one summary.
pub(super) fn plan_shared(
    state: &mut State,
    links: &Links,
    region: Set,
    first: usize,
) -> Option<(Plan, Set)> {
    let is_private = |part| (links.sources(part) - region).is_empty();
    let tree = links.parts(region - Set::of(first), is_private) | Set::of(first);
    let (mut beyond, mut more) = (Set::EMPTY, links.targets(tree));
    if tree.len() == 1 || more.meets(region) {
        return None;
    }
    while !more.is_empty() {
        beyond |= more;
        more = links.targets(beyond);
    }
    let has_last =
        |from: usize| state.graph.nodes[from].bases().any(|it| it == Base::Last(first as u32));
    if beyond.contains(first) || links.sources(tree).iter().any(has_last) {
        return None;
    }
    Some((Planner { state, links, entries: Vec::new() }.walk(first, tree).ok()?, tree))
}

/// Whether the first cells of two nodes are of one type.
fn are_alike(first: &Node, second: &Node) -> bool {
    let class = |node: &Node| {
        let kind =
            node.as_summary().and_then(|it| it.language.kinds.get(it.language.first.first()?));
        let block = kind.map_or(node, |kind| &kind.graph.nodes[0]).as_block()?;
        Some((block.c_type, block.size.as_constant()))
    };
    class(first).zip(class(second)).is_some_and(|((a, first), (b, second))| {
        first == second && a.zip(b).is_none_or(|(a, b)| a == b)
    })
}

impl Planner<'_> {
    fn reverse(&mut self, node: usize) -> bool {
        let is_reversed = self.state.reverse(node);
        let entries = self.entries.iter_mut().filter(|entry| entry.node == node);
        entries.for_each(|entry| entry.is_at_last ^= is_reversed);
        is_reversed
    }

    /// Takes out the entry at which the walk starts.
    fn first(&mut self) -> Option<usize> {
        if matches!(self.entries[..], [a, b] if self.points_back(a) && !self.points_back(b)) {
            self.entries.swap(0, 1);
        }
        let at = (0..self.entries.len())
            .find(|&at| !self.entries[at].is_at_last || self.reverse(self.entries[at].node))?;
        Some(self.entries.remove(at).node)
    }

    /// Whether the very cell that an entry leads to points to where it comes from.
    fn points_back(&self, entry: Entry) -> bool {
        let Node::Summary(summary) = &self.state.graph.nodes[entry.node] else {
            return self.links.out[entry.node].contains(entry.from);
        };
        let bits =
            summary.bits(Base::of_node(entry.from)) | summary.bits(Base::Last(entry.from as u32));
        let language = &summary.language;
        let ends =
            if entry.is_at_last { language.select(|kind| kind.is_last) } else { language.first };
        ends.iter().all(|kind| language.kinds[kind].own() & bits != 0)
    }

    fn walk(mut self, first: usize, region: Set) -> Result<Plan, usize> {
        let entered: Set = self.entries.iter().map(|entry| entry.node).collect();
        let (mut steps, mut pending) = (Vec::new(), vec![(first, None, region)]);
        while let Some((node, parent, region)) = pending.pop() {
            let is_block = self.state.graph.nodes[node].as_block().is_some();
            let is_end = |entry: Entry| (is_block || entry.is_at_last) && self.points_back(entry);
            if entered.contains(node) && !matches!(self.entries[..], [entry] if is_end(entry)) {
                return Err(node);
            }
            let (mut rest, mut nested, mut goes_on) = (region - Set::of(node), Set::EMPTY, false);
            while let Some(part) = self.links.part(rest) {
                rest = rest - part;
                let (is_entered, bridge) = (part.meets(entered), self.bridge(node, part, entered));
                let is_owned = is_block && !is_entered && self.owns(node, part, region);
                match if is_owned { None } else { self.child(node, part - bridge) } {
                    Some(child) if !(is_entered && goes_on) => {
                        nested |= bridge;
                        pending.push((child, Some(node), part - bridge));
                    }
                    None if is_block && !is_entered => nested |= part,
                    _ => {
                        let targets = self.links.out[node] & part;
                        let shared = if targets.len() > 1 { targets & entered } else { Set::EMPTY };
                        let own = if is_block { None } else { targets.first() };
                        return Err(shared.first().or(own).unwrap_or(node));
                    }
                }
                goes_on |= is_entered;
            }
            steps.push(Step { node, parent, nested });
        }
        Ok(Plan { steps, last: self.entries.pop() })
    }

    /// Whether a part is to be nested in a block even if it could be a child, because it could not
    /// if it were longer or a cutpoint went: it points back from a cell of another type, or it is
    /// a [bridge](Self::bridge) to a node outside the block's tree.
    fn owns(&self, block: usize, part: Set, tree: Set) -> bool {
        let (nodes, links) = (&self.state.graph.nodes, self.links);
        let ends = (links.out[block] & links.targets(part)) - tree - links.into[block];
        let is_bridged = |field: &Field| {
            let Some(base @ Base::Node(end)) = field.value.base() else { return false };
            let has = |node: &Node, base| {
                let mut fields = node.as_block().into_iter().flat_map(|block| &block.fields);
                fields.any(|it| it.offset == field.offset && it.value.base() == Some(base))
            };
            // A field by which all cells point to one node is no upper level.
            let is_common = |node: &Node| match node {
                Node::Block(_) => has(node, base),
                Node::Summary(summary) => {
                    let outer = Base::Outer(summary.bits(base).trailing_zeros() as u8);
                    summary.language.kinds.iter().any(|kind| has(&kind.graph.nodes[0], outer))
                }
            };
            ends.contains(end as usize)
                && are_alike(&nodes[block], &nodes[end as usize])
                && !part.iter().any(|node| is_common(&nodes[node]))
        };
        (links.into[block] & part).iter().any(|node| !are_alike(&nodes[block], &nodes[node]))
            || nodes[block].as_block().is_some_and(|block| block.fields.iter().any(is_bridged))
    }

    /// Where a block has a second way to a cell like itself, as the upper level of a skip list has,
    /// the nodes on that way. They can be nested in the block.
    fn bridge(&self, block: usize, part: Set, entered: Set) -> Set {
        let (nodes, targets) = (&self.state.graph.nodes, self.links.out[block] & part);
        if targets.len() < 2 || nodes[block].as_block().is_none() {
            return Set::EMPTY;
        }
        let up_to = |end: usize| {
            let bridge = self.links.parts(part - Set::of(end), |it| it.meets(targets));
            let has_last = |from: usize| nodes[from].bases().any(|it| it == Base::Last(end as u32));
            let is_private = !bridge.meets(entered | self.links.out[end]);
            (is_private && !bridge.iter().chain([block]).any(has_last)).then_some(bridge)
        };
        let mut ends = targets.iter().filter(|&end| are_alike(&nodes[block], &nodes[end]));
        ends.find_map(up_to).unwrap_or_default()
    }

    /// The first node of a part, if the part is a child of one cell of `parent`.
    fn child(&mut self, parent: usize, part: Set) -> Option<usize> {
        let targets = self.links.out[parent] & part;
        let child = targets.first().filter(|_| targets.len() == 1)?;
        if !((self.links.into[parent] & part) - Set::of(child)).is_empty()
            || ring_of_one(&self.state.graph, parent, child).is_some()
        {
            return None;
        }
        let has = |from: usize, base| self.state.graph.nodes[from].bases().any(|it| it == base);
        if has(parent, Base::Last(child as u32))
            && (has(parent, Base::of_node(child)) || !self.reverse(child))
        {
            return None;
        }
        let (nodes, mut back) = (&self.state.graph.nodes, Base::of_node(parent));
        if let Node::Summary(summary) = &nodes[parent] {
            let bits = summary.bits(Base::of_node(child));
            let is_once = bits.is_power_of_two() && summary.language.whole().once() & bits != 0;
            if !is_once || nodes[child].bases().any(|base| base == back) {
                return None;
            }
            let is_linked_back = self.links.out[child].contains(parent);
            if is_linked_back
                && !self.points_back(Entry {
                    from: child,
                    node: parent,
                    is_at_last: true,
                    field: None,
                })
            {
                return None;
            }
            back = Base::Last(parent as u32);
        }
        let is_deep =
            nodes[child].as_summary().is_some_and(|it| it.bits(back) & it.language.deep() != 0);
        (!is_deep).then_some(child)
    }
}
