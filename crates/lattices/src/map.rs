//! Persistent maps from integers: big-endian Patricia trees (Okasaki and Gill, "Fast Mergeable
//! Integer Maps").
//!
//! A tree's shape depends on its keys alone, and every operation reuses the subtrees that it does
//! not change. So merging or comparing two relatives costs what differs between them. No tree is
//! deeper than a key has bits, which bounds the recursion.

use std::ops::RangeInclusive;
use std::rc::Rc;

#[derive(Clone, Debug)]
pub struct Map<V>(Tree<V>);

type Tree<V> = Option<Rc<Node<V>>>;

#[derive(Clone, Debug)]
enum Node<V> {
    Leaf(u64, V),
    /// The keys agree above the lowest set bit of the number. Those below it go to the first child.
    Branch(u64, [Rc<Node<V>>; 2]),
}

/// What a merge does with a key that only one map has.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Unmatched {
    Keep,
    Drop,
}

impl<V> Node<V> {
    /// The least and greatest key that could be in this subtree.
    fn span(&self) -> (u64, u64) {
        match *self {
            Self::Leaf(key, _) => (key, key),
            Self::Branch(middle, _) => (middle & (middle - 1), middle | (middle - 1)),
        }
    }

    /// The side on which all keys of a span would lie.
    fn side_of(&self, (least, greatest): (u64, u64)) -> Option<(usize, &[Rc<Self>; 2])> {
        let Self::Branch(middle, children) = self else { return None };
        let (first, last) = self.span();
        let is_inside = first <= least && greatest <= last;
        (is_inside && (least >= *middle) == (greatest >= *middle))
            .then_some((usize::from(least >= *middle), children))
    }
}

/// One tree of two whose spans are disjoint.
fn link<V>(a: Rc<Node<V>>, b: Rc<Node<V>>) -> Rc<Node<V>> {
    let (key_a, key_b) = (a.span().0, b.span().0);
    let bit = 1 << (key_a ^ key_b).ilog2();
    let middle = (key_a | bit) & !(bit - 1);
    Rc::new(Node::Branch(middle, if key_a < key_b { [a, b] } else { [b, a] }))
}

/// A branch with new children, which is the old one if they are the same.
fn rebuild<V>(branch: &Rc<Node<V>>, children: [Tree<V>; 2]) -> Tree<V> {
    match (&**branch, children) {
        (Node::Branch(middle, old), [Some(low), Some(high)]) => {
            let is_same = Rc::ptr_eq(&old[0], &low) && Rc::ptr_eq(&old[1], &high);
            Some(if is_same { branch.clone() } else { Rc::new(Node::Branch(*middle, [low, high])) })
        }
        (_, [low, high]) => low.or(high),
    }
}

fn insert<V: Clone>(node: &mut Rc<Node<V>>, key: u64, value: V) {
    let (first, last) = node.span();
    if key < first || last < key {
        *node = link(node.clone(), Rc::new(Node::Leaf(key, value)));
        return;
    }
    match Rc::make_mut(node) {
        Node::Leaf(_, old) => *old = value,
        Node::Branch(middle, children) => {
            insert(&mut children[usize::from(key >= *middle)], key, value);
        }
    }
}

/// `key` is in the tree. Returns whether the tree is its leaf, which the caller must drop.
fn remove<V: Clone>(node: &mut Rc<Node<V>>, key: u64) -> bool {
    if matches!(**node, Node::Leaf(..)) {
        return true;
    }
    if let Node::Branch(middle, children) = Rc::make_mut(node) {
        let side = usize::from(key >= *middle);
        if remove(&mut children[side], key) {
            *node = children[1 - side].clone();
        }
    }
    false
}

type Combine<'a, V> = &'a mut dyn FnMut(u64, &V, &V) -> Option<V>;

fn merge<V: PartialEq>(
    a: &Rc<Node<V>>,
    b: &Rc<Node<V>>,
    unmatched: Unmatched,
    combine: Combine<V>,
) -> Tree<V> {
    if Rc::ptr_eq(a, b) {
        return Some(a.clone());
    }
    let alone = |node: &Rc<Node<V>>| (unmatched == Unmatched::Keep).then(|| node.clone());
    match (&**a, &**b) {
        (Node::Leaf(key, x), Node::Leaf(other, y)) if key == other => {
            combine(*key, x, y).map(|value| match value {
                _ if value == *x => a.clone(),
                _ if value == *y => b.clone(),
                _ => Rc::new(Node::Leaf(*key, value)),
            })
        }
        (Node::Branch(middle, x), Node::Branch(other, y)) if middle == other => {
            rebuild(a, [0, 1].map(|side| merge(&x[side], &y[side], unmatched, combine)))
        }
        _ => {
            if let Some((side, children)) = a.side_of(b.span()) {
                let mut merged = children.each_ref().map(alone);
                merged[side] = merge(&children[side], b, unmatched, combine);
                rebuild(a, merged)
            } else if let Some((side, children)) = b.side_of(a.span()) {
                let mut merged = children.each_ref().map(alone);
                merged[side] = merge(a, &children[side], unmatched, combine);
                rebuild(b, merged)
            } else {
                Some(link(alone(a)?, alone(b)?))
            }
        }
    }
}

fn matches_all<V>(a: &Rc<Node<V>>, b: &Rc<Node<V>>, test: &mut dyn FnMut(&V, &V) -> bool) -> bool {
    Rc::ptr_eq(a, b)
        || match (&**a, &**b) {
            (Node::Leaf(key, x), Node::Leaf(other, y)) => key == other && test(x, y),
            (Node::Branch(middle, x), Node::Branch(other, y)) if middle == other => {
                matches_all(&x[0], &y[0], test) && matches_all(&x[1], &y[1], test)
            }
            _ => b.side_of(a.span()).is_some_and(|(side, y)| matches_all(a, &y[side], test)),
        }
}

fn differ<V: PartialEq>(a: Option<&Rc<Node<V>>>, b: Option<&Rc<Node<V>>>, keys: &mut Vec<u64>) {
    let (a, b) = match (a, b) {
        (Some(a), Some(b)) if Rc::ptr_eq(a, b) => return,
        (Some(a), Some(b)) => (a, b),
        (a, b) => {
            match a.or(b).map(|alone| &**alone) {
                Some(Node::Leaf(key, _)) => keys.push(*key),
                Some(Node::Branch(_, pair)) => {
                    pair.iter().for_each(|x| differ(Some(x), None, keys))
                }
                None => {}
            }
            return;
        }
    };
    match (&**a, &**b) {
        (Node::Leaf(key, x), Node::Leaf(other, y)) if key == other => {
            keys.extend((x != y).then_some(key));
        }
        (Node::Branch(middle, x), Node::Branch(other, y)) if middle == other => {
            (0..2).for_each(|side| differ(Some(&x[side]), Some(&y[side]), keys));
        }
        _ => match a.side_of(b.span()).zip(Some(b)).or(b.side_of(a.span()).zip(Some(a))) {
            Some(((side, children), inner)) => {
                differ(Some(&children[side]), Some(inner), keys);
                differ(Some(&children[1 - side]), None, keys);
            }
            None => [a, b].into_iter().for_each(|alone| differ(Some(alone), None, keys)),
        },
    }
}

impl<V> Default for Map<V> {
    fn default() -> Self {
        Self(None)
    }
}

impl<V: Clone + PartialEq> Map<V> {
    pub fn get(&self, key: u64) -> Option<&V> {
        let mut node = self.0.as_ref()?;
        loop {
            match &**node {
                Node::Leaf(found, value) => return (*found == key).then_some(value),
                Node::Branch(middle, children) => node = &children[usize::from(key >= *middle)],
            }
        }
    }

    pub fn insert(&mut self, key: u64, value: V) {
        if self.get(key) == Some(&value) {
            return;
        }
        match &mut self.0 {
            Some(root) => insert(root, key, value),
            None => self.0 = Some(Rc::new(Node::Leaf(key, value))),
        }
    }

    pub fn remove(&mut self, key: u64) {
        if self.get(key).is_some() && self.0.as_mut().is_some_and(|root| remove(root, key)) {
            self.0 = None;
        }
    }

    /// The entries with these keys, in order.
    pub fn range(&self, keys: RangeInclusive<u64>) -> impl Iterator<Item = (u64, &V)> {
        let mut next = self.0.as_deref();
        let mut pending = Vec::new();
        std::iter::from_fn(move || {
            loop {
                let node = next.take().or_else(|| pending.pop())?;
                let (first, last) = node.span();
                match node {
                    _ if last < *keys.start() || *keys.end() < first => {}
                    Node::Leaf(key, value) => return Some((*key, value)),
                    Node::Branch(middle, [low, _]) if keys.end() < middle => next = Some(low),
                    Node::Branch(middle, [_, high]) if keys.start() >= middle => next = Some(high),
                    Node::Branch(_, [low, high]) => {
                        pending.push(&**high);
                        next = Some(low);
                    }
                }
            }
        })
    }

    pub fn iter(&self) -> impl Iterator<Item = (u64, &V)> {
        self.range(0..=u64::MAX)
    }

    /// Replaces each value for which `change` gives one.
    pub fn update(&mut self, mut change: impl FnMut(u64, &V) -> Option<V>) {
        for (key, value) in self.clone().iter() {
            if let Some(value) = change(key, value) {
                self.insert(key, value);
            }
        }
    }

    pub fn retain(&mut self, mut keep: impl FnMut(u64) -> bool) {
        for (key, _) in self.clone().iter().filter(|(key, _)| !keep(*key)) {
            self.remove(key);
        }
    }

    /// Combines the values of common keys, and drops those that give `None`. Shared subtrees are
    /// skipped, so a value combined with itself must stay as it is.
    pub fn merge(
        &self,
        other: &Self,
        unmatched: Unmatched,
        mut combine: impl FnMut(u64, &V, &V) -> Option<V>,
    ) -> Self {
        Self(match (&self.0, &other.0) {
            (Some(a), Some(b)) => merge(a, b, unmatched, &mut combine),
            (a, b) => a.clone().or(b.clone()).filter(|_| unmatched == Unmatched::Keep),
        })
    }

    /// The keys that only one map has, or that have different values, in order.
    pub fn differences(&self, other: &Self) -> Vec<u64> {
        let mut keys = Vec::new();
        differ(self.0.as_ref(), other.0.as_ref(), &mut keys);
        keys.sort_unstable();
        keys
    }

    /// Whether `other` has every key of this map, with values that pass `test(ours, theirs)`.
    /// Shared subtrees are skipped, so a value must pass against itself.
    pub fn matches_all(&self, other: &Self, mut test: impl FnMut(&V, &V) -> bool) -> bool {
        match (&self.0, &other.0) {
            (Some(a), Some(b)) => matches_all(a, b, &mut test),
            (a, _) => a.is_none(),
        }
    }
}
