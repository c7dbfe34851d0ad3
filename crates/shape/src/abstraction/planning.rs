//! Which cells can be folded into one summary.
//!
//! Seen without the directions of its pointers, a *region* of cells is walked as a tree from the
//! cell at which it is entered. A part that hangs on a cell by one link, with at most a link back
//! from its own first cell, is a child. Any other part is nested in the cell. The region may be
//! entered at one more cell if that points back, as the far end of a doubly linked segment does.
//! Where all this fails, one cell must stay outside: it is a cutpoint, as in forest automata.

use crate::heap::{Base, Node, Set, State};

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
}

/// A pointer from outside a region.
#[derive(Clone, Copy, PartialEq)]
pub(super) struct Entry {
    pub from: usize,
    pub node: usize,
    pub is_at_last: bool,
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

struct Planner<'a> {
    state: &'a mut State,
    links: &'a Links,
    entries: Vec<Entry>,
}

/// The tree that a region is, or else a node to leave out of it. Summaries may be turned round.
pub(super) fn plan(state: &mut State, links: &Links, region: Set) -> Result<Plan, usize> {
    let mut entries = Vec::new();
    let outside = region.iter().fold(Set::EMPTY, |all, node| all | links.into[node]) - region;
    for from in outside.iter() {
        for base in state.graph.nodes[from].bases() {
            let Some(node) = base.node().filter(|&node| region.contains(node)) else { continue };
            let entry = Entry { from, node, is_at_last: matches!(base, Base::Last(_)) };
            entries.extend((!entries.contains(&entry)).then_some(entry));
        }
    }
    let mut planner = Planner { state, links, entries };
    let first = planner.first().ok_or_else(|| {
        planner.entries.first().map_or(region.first().unwrap_or(0), |entry| entry.node)
    })?;
    planner.walk(first, region)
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
                let is_entered = part.meets(entered);
                match self.child(node, part) {
                    Some(child) if !(is_entered && goes_on) => {
                        pending.push((child, Some(node), part))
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

    /// The first node of a part, if the part is a child of one cell of `parent`.
    fn child(&mut self, parent: usize, part: Set) -> Option<usize> {
        let targets = self.links.out[parent] & part;
        let child = targets.first().filter(|_| targets.len() == 1)?;
        if !((self.links.into[parent] & part) - Set::of(child)).is_empty() {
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
                && !self.points_back(Entry { from: child, node: parent, is_at_last: true })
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
