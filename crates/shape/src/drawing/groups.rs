//! Sorts the blocks of a state into the nodes that are drawn.
//!
//! A summary is a tree automaton, and the papers draw a doubled circle. So its kinds are drawn as one
//! node for each C type. Where a procedure's changes are shown, the touched cells are a node of their
//! own, between the cells above them and those below.

use invar_base::IndexMap;
use invar_ir::TypeId;

use crate::calls::Touch;
use crate::heap::{Base, Below, Block, Graph, Language, Node, Set};
use crate::numbers::Facts;

/// Where some cells stand to those that a call has touched.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Phase {
    Above,
    Touched(Touch),
    Apart,
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Key {
    /// In the state's graph.
    pub node: usize,
    pub c_type: Option<TypeId>,
    pub phase: Phase,
}

/// Where a pointer of some block may lead.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum End {
    Group(Key),
    /// To a cell below it in its summary.
    Child(Key),
    /// To the cell above it in its summary, which is in this group.
    Parent(Key),
    Null,
    Unknown,
}

/// One block, or one kind of block.
pub struct Member<'a> {
    pub block: &'a Block,
    pub facts: &'a Facts,
    /// For each field.
    pub ends: Vec<Vec<End>>,
}

#[derive(Default)]
pub struct Group<'a> {
    pub members: Vec<Member<'a>>,
    pub may_be_empty: bool,
    pub may_be_many: bool,
}

pub struct Groups<'a> {
    graph: &'a Graph,
    shows_changes: bool,
    pub all: IndexMap<Key, Group<'a>>,
}

impl<'a> Groups<'a> {
    pub fn new(graph: &'a Graph, shows_changes: bool) -> Self {
        let mut groups = Self { graph, shows_changes, all: IndexMap::default() };
        for (index, node) in graph.nodes.iter().enumerate() {
            let whole = Self { graph, shows_changes, all: IndexMap::default() };
            groups.add(index, node, &graph.facts, false, &|base| whole.ends(base));
        }
        groups
    }

    /// Where a base of the state's graph may be drawn.
    pub fn ends(&self, base: Base) -> Vec<End> {
        match base.node() {
            Some(node) => self.entries(node, &self.graph.nodes[node], base),
            None if base == Base::Null => vec![End::Null],
            None => vec![End::Unknown],
        }
    }

    fn entries(&self, top: usize, node: &Node, base: Base) -> Vec<End> {
        match node {
            Node::Block(block) => vec![End::Group(self.key(top, block, false))],
            Node::Summary(summary) => {
                let language = &summary.language;
                let is_last = matches!(base, Base::Last(_));
                let kinds =
                    if is_last { language.select(|kind| kind.is_last) } else { language.first };
                let keys = self.keys(top, language);
                kinds.iter().filter_map(|kind| keys[kind]).map(End::Group).collect()
            }
        }
    }

    fn key(&self, node: usize, block: &Block, is_above: bool) -> Key {
        let phase = match block.touch().filter(|_| self.shows_changes) {
            Some(touch) => Phase::Touched(touch),
            None if is_above => Phase::Above,
            None => Phase::Apart,
        };
        Key { node, c_type: block.c_type, phase }
    }

    /// The group of each kind's own block.
    fn keys(&self, node: usize, language: &Language) -> Vec<Option<Key>> {
        let blocks = || language.kinds.iter().map(|kind| kind.graph.nodes[0].as_block());
        let touched =
            language.kinds.iter().map(|kind| if self.shows_changes { kind.touch_bit() } else { 0 });
        let below = Below::table(&language.kinds, &touched.collect::<Vec<_>>());
        blocks()
            .zip(below)
            .map(|(block, below)| Some(self.key(node, block?, below.may != 0)))
            .collect()
    }

    /// Kinds nest no deeper than folding allows, so this recursion is shallow.
    fn add(
        &mut self,
        top: usize,
        node: &'a Node,
        facts: &'a Facts,
        is_nested: bool,
        ends: &dyn Fn(Base) -> Vec<End>,
    ) {
        let summary = match node {
            Node::Block(block) => {
                let key = self.key(top, block, false);
                return self.add_block(key, block, facts, (is_nested, is_nested), ends);
            }
            Node::Summary(summary) => summary,
        };
        let (language, keys) = (&*summary.language, self.keys(top, &summary.language));
        let outside = Self { all: IndexMap::default(), ..*self };
        for (index, kind) in language.kinds.iter().enumerate() {
            let (Some(key), Some(block)) = (keys[index], kind.graph.nodes[0].as_block()) else {
                continue;
            };
            let among = |kinds: Set| kinds.iter().filter_map(|kind| keys[kind]);
            let parents = language.select(|it| it.children.iter().any(|it| it.contains(index)));
            let inner = |base: Base| match base {
                Base::Node(0) => vec![End::Group(key)],
                Base::Node(own) | Base::Last(own) => {
                    outside.entries(top, &kind.graph.nodes[own as usize], base)
                }
                Base::Child(slot) => {
                    among(kind.children[usize::from(slot)]).map(End::Child).collect()
                }
                Base::Parent => among(parents).map(End::Parent).collect(),
                Base::Outer(outer) => ends(summary.outer[usize::from(outer)]),
                _ => ends(base),
            };
            let own: Vec<u32> = keys.iter().map(|&it| u32::from(it == Some(key))).collect();
            let count = Below::either(&Below::table(&language.kinds, &own), language.first);
            let count = (is_nested || count.must == 0, is_nested || count.many != 0);
            self.add_block(key, block, &kind.graph.facts, count, &inner);
            for nested in &kind.graph.nodes[1..] {
                self.add(top, nested, &kind.graph.facts, true, &inner);
            }
        }
    }

    fn add_block(
        &mut self,
        key: Key,
        block: &'a Block,
        facts: &'a Facts,
        (may_be_empty, may_be_many): (bool, bool),
        ends: &dyn Fn(Base) -> Vec<End>,
    ) {
        let ends = block.fields.iter().map(|it| it.value.base().map(ends).unwrap_or_default());
        let group =
            self.all.entry(key).or_insert_with(|| Group { may_be_empty, ..Group::default() });
        group.may_be_empty &= may_be_empty;
        group.may_be_many |= may_be_many;
        group.members.push(Member { block, facts, ends: ends.collect() });
    }
}
