//! Which blocks are certainly held, by the IR's rule for leaks.
//!
//! Only present pointers count. A summary is held as a whole or not at all: from its first cell if
//! each cell points to its children, and from its last if each on the way points to its parent.

use crate::heap::{Base, Below, Graph, Language, NOW, Node, Set, Sites, Storage, Summary};

/// How the cells of a summary hold each other.
#[derive(Clone, Copy, Debug)]
pub struct Grip {
    from_first: bool,
    from_last: bool,
    /// The outer references that some cell certainly holds.
    outer: u32,
    /// Where its live blocks come from.
    sites: Sites,
}

impl Language {
    fn grip(&self) -> Grip {
        *self.grip.get_or_init(|| {
            let sites = |graph: &Graph| graph.nodes.iter().fold(0, |all, it| all | it.sites().0);
            let all = self.kinds.iter().fold(0, |all, kind| all | sites(&kind.graph));
            let (spine, children) = (self.spine(), self.children());
            let (mut from_first, mut from_last, mut own) = (true, true, Vec::new());
            for (index, kind) in self.kinds.iter().enumerate() {
                let mut marking = Marking::new(&kind.graph);
                marking.hold(Base::Node(0));
                let is_whole = marking.lost().0 == 0;
                for (slot, &kinds) in kind.children.iter().enumerate() {
                    let is_held = marking.beyond.contains(&Base::Child(slot as u8));
                    from_first &= is_held || self.has_ended(kinds);
                    from_last &= is_held || self.has_ended(kinds) || kinds.meets(spine);
                }
                from_first &= is_whole;
                from_last &= is_whole
                    && (!(spine & children).contains(index)
                        || marking.beyond.contains(&Base::Parent));
                let bit = |base: &Base| if let Base::Outer(index) = base { 1 << index } else { 0 };
                own.push(marking.beyond.iter().fold(0, |bits, base| bits | bit(base)));
            }
            let outer = Below::either(&Below::table(&self.kinds, &own), self.first).must;
            Grip { from_first, from_last, outer, sites: Sites(all) }
        })
    }

    /// Whether the trees that start with these kinds are only the ghosts of freed cells.
    fn has_ended(&self, kinds: Set) -> bool {
        let (mut seen, mut pending) = (Set::EMPTY, kinds);
        while let Some(index) = pending.first() {
            let kind = &self.kinds[index];
            if kind.graph.nodes.iter().any(|it| it.as_block().is_none_or(|it| it.is_live_in(NOW))) {
                return false;
            }
            seen |= Set::of(index);
            pending = kind.children.iter().fold(pending, |all, &kinds| all | kinds) - seen;
        }
        true
    }
}

impl Node {
    /// Where its live heap blocks come from.
    pub fn sites(&self) -> Sites {
        match self {
            Self::Summary(summary) => summary.language.grip().sites,
            Self::Block(block) => match block.storage {
                Storage::Heap(sites) if block.is_live_in(NOW) => sites,
                _ => Sites::default(),
            },
        }
    }

    /// Whether it starts with a block that an entry's caller has passed in, and so still holds.
    pub fn is_given(&self) -> bool {
        match self {
            Self::Block(block) => block.storage == Storage::Heap(Sites::default()),
            Self::Summary(Summary { language, .. }) => {
                language.first.iter().all(|kind| language.kinds[kind].graph.nodes[0].is_given())
            }
        }
    }
}

/// The nodes of a graph that some pointers certainly hold.
pub struct Marking<'a> {
    graph: &'a Graph,
    is_held: Vec<bool>,
    /// In a kind, the parent, children and outer references that are held.
    beyond: Vec<Base>,
    pending: Vec<Base>,
}

impl<'a> Marking<'a> {
    pub fn new(graph: &'a Graph) -> Self {
        let is_held = vec![false; graph.nodes.len()];
        Self { graph, is_held, beyond: Vec::new(), pending: Vec::new() }
    }

    pub fn is_held(&self, node: usize) -> bool {
        self.is_held[node]
    }

    /// Marks all that a pointer into `base` holds.
    pub fn hold(&mut self, base: Base) {
        self.pending.push(base);
        while let Some(base) = self.pending.pop() {
            let Some(node) = base.node() else {
                self.beyond.extend((!base.is_absolute()).then_some(base));
                continue;
            };
            match &self.graph.nodes[node] {
                _ if self.is_held[node] => continue,
                Node::Block(block) => {
                    let present = block.fields.iter().take_while(|field| field.layer == NOW);
                    self.pending.extend(present.filter_map(|field| field.value.base()));
                }
                Node::Summary(summary) => {
                    let grip = summary.language.grip();
                    if !if matches!(base, Base::Last(_)) { grip.from_last } else { grip.from_first }
                    {
                        continue;
                    }
                    let held =
                        summary.outer.iter().enumerate().filter(|it| grip.outer >> it.0 & 1 == 1);
                    self.pending.extend(held.map(|it| *it.1));
                }
            }
            self.is_held[node] = true;
        }
    }

    /// The sites of the live blocks that may not be held.
    pub fn lost(&self) -> Sites {
        let unheld = self.graph.nodes.iter().zip(&self.is_held).filter(|it| !it.1);
        Sites(unheld.fold(0, |all, (node, _)| all | node.sites().0))
    }
}
