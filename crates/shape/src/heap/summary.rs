//! Summary nodes: any number of cells, at least one, that form a tree of private links.
//!
//! Each cell is of one of a few *kinds*. A kind is a block whose pointers may also be to the cell's
//! [`Base::Parent`], to a [`Base::Child`] or to something [`Base::Outer`], and it says which kinds
//! each child may be of. So a summary is a tree automaton, and a list is a tree with one child:
//!
//! | Structure | Kinds, of which the first cell has one marked `>` |
//! |---|---|
//! | A list that ends in null | `>A {next: A or B}`, `>B {next: null}` |
//! | A list segment up to `y` | `>A {next: A or B}`, `>B {next: y}` |
//! | A doubly linked one after `x` | `>A {prev: x, next: B or C}`, `B {prev: parent, next: B or C}`, ... |
//! | A list that is as it was | `>A {next: child 0, old next: child 0}`, ... |
//! | A reversed list | `A {next: child 0, old next: parent}`, ... |
//! | Red is followed by black | `>R {red, next: K or L}`, `>K {black, next: R, K or L}`, ... |
//!
//! Pointers from outside lead to the first cell, which is the root, and perhaps to one more, the
//! *last*. What hangs on a cell and is no tree, such as a ring through it, is *nested* in its kind.

use std::cell::{Cell, OnceCell, RefCell};
use std::rc::Rc;

use invar_lattices::{INFINITY, Interval};

use super::{Base, Beyond, Block, Graph, Set};
use crate::abstraction::Grip;
use crate::numbers::Number;

/// In the masks of a [`Below`], the last cell. The lower bits are outer references.
pub const LAST: u32 = 1 << MOST_OUTER;
const MOST_OUTER: usize = 31;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Kind {
    /// Node 0 is the cell's block, and the others are nested: each cell has its own. So are the
    /// symbols.
    pub graph: Graph,
    /// For each slot, the kinds that the child in it may be of. There is always one child in each.
    pub children: Vec<Set>,
    /// If any kind has this, exactly one cell of each tree does.
    pub is_last: bool,
}

/// What a pointer of a kind is to become.
pub enum Link {
    To(Base),
    /// A child of one of these kinds.
    Child(Set),
}

impl Kind {
    pub fn bases(&self) -> impl Iterator<Item = Base> + '_ {
        self.graph.nodes.iter().flat_map(|node| node.bases())
    }

    pub fn mentions(&self, base: Base) -> bool {
        self.bases().any(|other| other == base)
    }

    /// The bits of what the cell itself mentions or is.
    pub fn own(&self) -> u32 {
        let bit = |base| if let Base::Outer(index) = base { 1 << index } else { 0 };
        self.bases().fold(if self.is_last { LAST } else { 0 }, |bits, base| bits | bit(base))
    }

    /// Redirects its pointers, and numbers its slots by first use. `new` gets the kinds of a child
    /// with its base.
    pub fn relink(&mut self, new: &mut dyn FnMut(Base, Set) -> Link) {
        let old = std::mem::take(&mut self.children);
        let (mut slots, children) = (Vec::new(), &mut self.children);
        let mut translate = |base| {
            let kinds =
                if let Base::Child(slot) = base { old[usize::from(slot)] } else { Set::EMPTY };
            match new(base, kinds) {
                Link::To(base) => base,
                Link::Child(kinds) => {
                    let slot = slots.iter().position(|&known| known == base).unwrap_or_else(|| {
                        slots.push(base);
                        children.push(kinds);
                        slots.len() - 1
                    });
                    Base::Child(slot as u8)
                }
            }
        };
        self.graph.nodes.iter_mut().for_each(|node| node.rebase(&mut translate));
        // A child that only a dropped layer pointed to is still there.
        (0..old.len()).for_each(|slot| _ = translate(Base::Child(slot as u8)));
    }
}

/// What the cells of a tree mention, as masks of outer references and [`LAST`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Below {
    pub may: u32,
    pub must: u32,
    /// What more than one cell may mention.
    pub many: u32,
}

impl Below {
    /// Of no tree at all.
    const NONE: Self = Self { may: 0, must: u32::MAX, many: 0 };

    /// Of a tree whose root is of one of these kinds.
    pub fn either(table: &[Self], kinds: Set) -> Self {
        kinds.iter().map(|kind| table[kind]).fold(Self::NONE, |a, b| Self {
            may: a.may | b.may,
            must: a.must & b.must,
            many: a.many | b.many,
        })
    }

    /// For each kind, given what each cell counts for. Trees are finite, so `must` is a greatest
    /// fixpoint.
    pub fn table(kinds: &[Kind], own: &[u32]) -> Vec<Self> {
        let mut table = vec![Self::NONE; kinds.len()];
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, kind) in kinds.iter().enumerate().rev() {
                let mut all = Self { may: own[index], must: own[index], many: 0 };
                for child in kind.children.iter().map(|&kinds| Self::either(&table, kinds)) {
                    all.many |= child.many | all.may & child.may;
                    all.may |= child.may;
                    all.must |= child.must;
                }
                has_changed |= std::mem::replace(&mut table[index], all) != all;
            }
        }
        table
    }

    /// What exactly one cell mentions.
    pub fn once(self) -> u32 {
        self.must & !self.many
    }
}

/// A set of finite trees of cells. Each kind occurs in one of them.
#[derive(Clone, Debug)]
pub struct Language {
    pub kinds: Vec<Kind>,
    /// The kinds of the first cell. They do not mention a parent.
    pub first: Set,
    /// For each kind, of the trees that start with it.
    pub below: Vec<Below>,
    /// How many levels of summaries there are, with this one.
    pub depth: u32,
    pub(crate) grip: OnceCell<Grip>,
    /// What has been found below a first cell, by the kinds that it starts with. Its outer
    /// references are to this language's, or to the parent.
    pub(super) subtrees: RefCell<Vec<(Set, Summary)>>,
    /// How many languages it is a subtree of, one inside the other.
    pub(super) generation: Cell<u32>,
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.first == other.first && self.kinds == other.kinds
    }
}

impl Eq for Language {}

impl Language {
    fn new(kinds: Vec<Kind>, first: Set) -> Self {
        let below = Below::table(&kinds, &kinds.iter().map(Kind::own).collect::<Vec<_>>());
        let nested = kinds.iter().flat_map(|kind| &kind.graph.nodes[1..]);
        let depth = nested.filter_map(|node| Some(node.as_summary()?.language.depth)).max();
        let (grip, subtrees, generation) = Default::default();
        Self { kinds, first, below, depth: depth.unwrap_or(0) + 1, grip, subtrees, generation }
    }

    /// What a whole tree mentions.
    pub fn whole(&self) -> Below {
        Below::either(&self.below, self.first)
    }

    /// What a cell other than the first may mention.
    pub fn deep(&self) -> u32 {
        Below::either(&self.below, self.children()).may
    }

    /// The kinds that a child may be of.
    pub fn children(&self) -> Set {
        self.kinds.iter().flat_map(|kind| &kind.children).fold(Set::EMPTY, |all, &it| all | it)
    }

    pub fn select(&self, is_wanted: impl Fn(&Kind) -> bool) -> Set {
        (0..self.kinds.len()).filter(|&index| is_wanted(&self.kinds[index])).collect()
    }

    /// The kinds on the way from the first cell to the last.
    pub fn spine(&self) -> Set {
        (0..self.kinds.len()).filter(|&index| self.below[index].may & LAST != 0).collect()
    }

    /// How many cells a tree may have.
    pub fn size(&self) -> Interval {
        let count = self.kinds.len();
        // What is still open after a round for each kind lies on a cycle, or above one.
        let bound = |pick: fn(i128, i128) -> i128| {
            let mut sizes = vec![INFINITY; count];
            let of = |sizes: &[i128], kinds: Set| kinds.iter().map(|it| sizes[it]).reduce(pick);
            for _ in 0..count {
                let mut has_changed = false;
                for (index, kind) in self.kinds.iter().enumerate().rev() {
                    let children = kind.children.iter().filter_map(|&kinds| of(&sizes, kinds));
                    let size = children.fold(1, i128::saturating_add);
                    has_changed |= std::mem::replace(&mut sizes[index], size) != size;
                }
                if !has_changed {
                    break;
                }
            }
            of(&sizes, self.first).unwrap_or(INFINITY)
        };
        Interval::new(bound(i128::min), bound(i128::max))
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Summary {
    pub language: Rc<Language>,
    /// What [`Base::Outer`] means in its kinds, in terms of the graph that it is a node of.
    pub outer: Vec<Base>,
    /// How many cells it has, nested ones aside, if they are counted.
    pub cells: Option<Number>,
}

impl Summary {
    /// The bits that stand for a base in the masks of its language.
    pub fn bits(&self, base: Base) -> u32 {
        (self.outer.iter().enumerate())
            .fold(0, |bits, (at, &it)| bits | u32::from(it == base) << at)
    }

    pub fn has_last(&self) -> bool {
        self.language.whole().may & LAST != 0
    }

    pub(super) fn change_blocks(&mut self, change: &mut dyn FnMut(&mut Block)) {
        let mut kinds = self.language.kinds.clone();
        kinds.iter_mut().for_each(|kind| kind.graph.change_blocks(change));
        self.language = Rc::new(Language::new(kinds, self.language.first));
    }
}

/// A summary in the making.
#[derive(Default)]
pub struct Draft {
    pub kinds: Vec<Kind>,
    pub outer: Vec<Base>,
}

impl Draft {
    /// What a kind calls a base of the graph around the summary.
    pub fn refer(&mut self, base: Base) -> Base {
        if base.is_absolute() {
            return base;
        }
        let known = self.outer.iter().position(|&other| other == base);
        let index = known.unwrap_or_else(|| {
            self.outer.push(base);
            self.outer.len() - 1
        });
        Base::Outer(index.min(MOST_OUTER) as u8)
    }

    /// Returns its index.
    pub fn add(&mut self, kind: Kind) -> Result<usize, Beyond> {
        if self.kinds.len() == Set::CAPACITY || self.outer.len() > MOST_OUTER {
            return Err(Beyond::IRREGULAR);
        }
        self.kinds.push(kind);
        Ok(self.kinds.len() - 1)
    }

    /// Adds the kinds of a summary in their order, and returns those of its first cell. `inner` may
    /// say that one of its outer references is now inside.
    pub fn include(
        &mut self,
        summary: &Summary,
        inner: &dyn Fn(Base) -> Option<Link>,
    ) -> Result<Set, Beyond> {
        let start = self.kinds.len();
        if start + summary.language.kinds.len() > Set::CAPACITY {
            return Err(Beyond::IRREGULAR);
        }
        for kind in &summary.language.kinds {
            let mut kind = kind.clone();
            kind.relink(&mut |base, kinds| match base {
                Base::Child(_) => Link::Child(kinds.shifted(start)),
                Base::Outer(index) => {
                    let outer = summary.outer[usize::from(index)];
                    inner(outer).unwrap_or_else(|| Link::To(self.refer(outer)))
                }
                _ => Link::To(base),
            });
            self.add(kind)?;
        }
        Ok(summary.language.first.shifted(start))
    }

    /// The kinds that occur in some finite tree that starts with one of `first`.
    fn useful(&self, first: Set) -> Set {
        let mut finite = Set::EMPTY;
        loop {
            let ends =
                |&index: &usize| self.kinds[index].children.iter().all(|it| it.meets(finite));
            let more = (0..self.kinds.len()).filter(ends).collect();
            if std::mem::replace(&mut finite, more) == more {
                break;
            }
        }
        let (mut reached, mut pending) = (Set::EMPTY, first & finite);
        while let Some(index) = pending.first() {
            reached |= Set::of(index);
            let children = self.kinds[index].children.iter();
            pending = (children.fold(pending, |all, &kinds| all | kinds) & finite) - reached;
        }
        reached
    }

    /// The summary of the trees that start with one of `first`, if there are any. What none of them
    /// uses is left out, and the rest keeps its order.
    pub fn finish(mut self, first: Set, cells: Option<Number>) -> Option<Summary> {
        let useful = self.useful(first);
        useful.first()?;
        if useful.len() < self.kinds.len() {
            let mut indices = 0..;
            self.kinds.retain(|_| indices.next().is_some_and(|index| useful.contains(index)));
        }
        let packed = |kinds: Set| -> Set {
            useful.iter().enumerate().filter(|it| kinds.contains(it.1)).map(|it| it.0).collect()
        };
        let used = self.kinds.iter().fold(0, |bits, kind| bits | kind.own());
        for kind in &mut self.kinds {
            kind.children.iter_mut().for_each(|kinds| *kinds = packed(*kinds));
            for node in &mut kind.graph.nodes {
                node.rebase(&mut |base| match base {
                    Base::Outer(index) => Base::Outer((used & !(!0 << index)).count_ones() as u8),
                    _ => base,
                });
            }
        }
        let outer = self.outer.iter().enumerate().filter(|it| used >> it.0 & 1 == 1);
        let outer = outer.map(|it| *it.1).collect();
        Some(Summary { language: Rc::new(Language::new(self.kinds, packed(first))), outer, cells })
    }
}
