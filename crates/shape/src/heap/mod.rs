//! Abstract heaps.
//!
//! A [`State`] is a symbolic memory graph (Dudka, Peringer and Vojnar, "Byte-precise verification
//! of low-level list manipulation", 2013): blocks of bytes with fields at offsets, and summary
//! nodes. Their list segments are replaced by one more general [`Summary`], a small tree automaton
//! as in forest automata (Habermehl, Holík, Rogalewicz, Šimáček and Vojnar, 2011). So lists, rings,
//! trees and patterns of data are one thing, and heaps have a canonical form that can be hashed.
//!
//! Nodes stand for disjoint sets of blocks. A summary is never empty, and a variable never points
//! into one: it is opened first. So every comparison of variables has a definite answer.

mod block;
mod opening;
mod set;
mod summary;
mod value;

use std::rc::Rc;

pub use block::{Block, END, Field, Layer, NOW, Sites, Storage};
use invar_ir::{FunctionId, ObjectId, VarId};
pub use set::Set;
pub use summary::{Below, Draft, Kind, LAST, Language, Link, Summary};
pub use value::{Base, Pointer, Value};

use crate::numbers::{Facts, Number};

/// Why an analysis cannot go on, as a clause in the user's terms.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Beyond(pub &'static str);

impl Beyond {
    pub const IRREGULAR: Self = Self("its cells are linked too irregularly to be summarised");
    pub const TOO_MANY: Self = Self("its heap takes too many shapes");
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    Block(Rc<Block>),
    Summary(Summary),
}

impl Node {
    pub fn as_block(&self) -> Option<&Block> {
        match self {
            Self::Block(block) => Some(block),
            Self::Summary(_) => None,
        }
    }

    pub fn as_summary(&self) -> Option<&Summary> {
        match self {
            Self::Block(_) => None,
            Self::Summary(summary) => Some(summary),
        }
    }

    /// What it may point into, in any layer.
    pub fn bases(&self) -> impl Iterator<Item = Base> + '_ {
        let (fields, outer): (&[Field], &[Base]) = match self {
            Self::Block(block) => (&block.fields, &[]),
            Self::Summary(summary) => (&[], &summary.outer),
        };
        fields.iter().filter_map(|field| field.value.base()).chain(outer.iter().copied())
    }

    /// Redirects its pointers. `new` may be asked about a base more than once.
    pub fn rebase(&mut self, new: &mut dyn FnMut(Base) -> Base) {
        if self.bases().all(|base| new(base) == base) {
            return;
        }
        match self {
            Self::Block(block) => {
                Rc::make_mut(block).fields.iter_mut().for_each(|it| it.value.rebase(&mut *new));
            }
            Self::Summary(summary) => summary.outer.iter_mut().for_each(|it| *it = new(*it)),
        }
    }

    /// Replaces each of its numbers that has a symbol.
    pub fn renumber(&mut self, new: &mut dyn FnMut(&Number) -> Number) {
        let mut update = |number: &mut Number| {
            if number.as_constant().is_none() {
                *number = new(number);
            }
        };
        match self {
            Self::Block(block) if block.is_constant() => {}
            Self::Block(block) => {
                let block = Rc::make_mut(block);
                update(&mut block.size);
                block.fields.iter_mut().filter_map(|it| it.value.number_mut()).for_each(update);
            }
            Self::Summary(summary) => summary.cells.iter_mut().for_each(update),
        }
    }
}

/// Nodes that point to each other by index, and what is known of their numbers.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Graph {
    pub nodes: Vec<Node>,
    pub facts: Facts,
}

impl Graph {
    /// Returns the base of the new node.
    pub fn add(&mut self, node: Node) -> Base {
        self.nodes.push(node);
        Base::of_node(self.nodes.len() - 1)
    }

    /// The block that a base is, unless it is in a summary or is no node.
    pub fn block(&self, base: Base) -> Option<&Block> {
        self.nodes[base.node()?].as_block()
    }

    pub fn block_mut(&mut self, base: Base) -> Option<&mut Block> {
        match &mut self.nodes[base.node()?] {
            Node::Block(block) => Some(Rc::make_mut(block)),
            Node::Summary(_) => None,
        }
    }

    /// Whether a base is a cell of a summary, which [`State::open`] can make a block.
    pub fn is_summarised(&self, base: Base) -> bool {
        base.node().is_some_and(|node| self.nodes[node].as_summary().is_some())
    }

    /// The nodes that `starts` may lead to in any layer, through those that `is_inside` allows,
    /// breadth first. Graphs that differ only in their numbering give the same order.
    pub fn discover(
        &self,
        starts: impl IntoIterator<Item = usize>,
        is_inside: &dyn Fn(usize) -> bool,
    ) -> Vec<usize> {
        let mut is_seen = vec![false; self.nodes.len()];
        let mut is_new = |node: &usize| !std::mem::replace(&mut is_seen[*node], true);
        let mut order: Vec<usize> = starts.into_iter().filter(&mut is_new).collect();
        let mut done = 0;
        while let Some(&node) = order.get(done) {
            let next = self.nodes[node].bases().filter_map(Base::node);
            order.extend(next.filter(|&next| is_inside(next)).filter(&mut is_new));
            done += 1;
        }
        order
    }

    /// Changes every block, those of summaries too, as taking or dropping a ghost layer does.
    /// `change` must give a block no pointer to a base that it did not have. The kinds nest no
    /// deeper than folding allows, so this recursion is shallow.
    pub fn change_blocks(&mut self, change: &mut dyn FnMut(&mut Block)) {
        for node in &mut self.nodes {
            match node {
                Node::Block(block) => change(Rc::make_mut(block)),
                Node::Summary(summary) => summary.change_blocks(change),
            }
        }
    }
}

/// A way into the heap. No function is in progress twice in one state, so these need no frame.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Root {
    /// The start of the block of a static object, or of a local one that has one.
    Object(ObjectId),
    /// Held for whoever started the analysis, such as a caller's pointer into the part of the heap
    /// that it passes. It keeps its block from being folded and from leaking.
    Anchor(u32),
    /// It keeps its block from being folded or dropped, but not from leaking.
    Ghost(u32),
    Variable(VarId),
    /// A block from `alloca` in this function's call, numbered from 0.
    Alloca(FunctionId, u32),
    /// What a call is returning.
    Result,
}

/// A set of concrete states, at a point that is kept elsewhere.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct State {
    /// Sorted. One that is absent is [`Value::Unwritten`].
    pub roots: Vec<(Root, Value)>,
    pub graph: Graph,
    /// There may always be heap blocks that no node stands for. This says that some may differ from
    /// what they were at a mark: a node was dropped that [may have
    /// changed](Node::may_have_changed).
    pub has_hidden_changes: bool,
}

impl State {
    pub fn get(&self, root: Root) -> &Value {
        let found = self.roots.binary_search_by_key(&root, |entry| entry.0);
        found.map_or(&Value::Unwritten, |at| &self.roots[at].1)
    }

    pub fn set(&mut self, root: Root, value: Value) {
        match (self.roots.binary_search_by_key(&root, |entry| entry.0), value) {
            (Ok(at), Value::Unwritten) => drop(self.roots.remove(at)),
            (Ok(at), value) => self.roots[at].1 = value,
            (Err(_), Value::Unwritten) => {}
            (Err(at), value) => self.roots.insert(at, (root, value)),
        }
    }

    /// Redirects every pointer.
    pub fn rebase(&mut self, new: &mut dyn FnMut(Base) -> Base) {
        self.roots.iter_mut().for_each(|entry| entry.1.rebase(&mut *new));
        self.graph.nodes.iter_mut().for_each(|node| node.rebase(new));
    }

    /// The nodes that roots point into.
    pub fn rooted(&self) -> impl Iterator<Item = usize> + '_ {
        self.roots.iter().filter_map(|entry| entry.1.base()?.node())
    }

    /// The most memory that it takes, summaries aside, in units of about 80 bytes.
    pub fn bulk(&self) -> u64 {
        let blocks = self.graph.nodes.iter().filter_map(Node::as_block);
        self.weight() + blocks.map(|block| 2 * block.fields.len() as u64).sum::<u64>()
    }

    /// What copying it costs, in fuel.
    pub fn weight(&self) -> u64 {
        (10 + self.roots.len() + 2 * self.graph.nodes.len() + self.graph.facts.size()) as u64
    }
}
