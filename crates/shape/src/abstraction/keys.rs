//! Hashes that say which states, and which kinds of cell, are to be joined.
//!
//! A key has the *skeleton*: the blocks, their pointers other than null, and what each summary may
//! or must mention. By the settings it also has constants. A place that has held more different
//! constants than they allow is a counter, and is left out from then on, so keys are few.

use super::Abstraction;
use crate::heap::{Base, Block, Graph, Node, Root, Set, State, Storage, Summary, Value};
use crate::numbers::{Facts, Number};

/// How many sizes of one site's blocks, or offsets of one pointer, are kept apart at least.
const LAYOUTS: usize = 8;
/// The data of a block with more fields is taken for an array's, and keeps nothing apart.
const MOST_FIELDS: usize = 24;

/// The same on every target.
#[derive(Clone, Copy, Default)]
pub(super) struct Key(pub u64);

impl Key {
    pub fn with(self, word: impl Into<u64>) -> Self {
        let mixed = (self.0 ^ word.into()).wrapping_add(0x2545_f491_4f6c_dd1d);
        let mixed = (mixed ^ mixed >> 31).wrapping_mul(0x9e37_79b9_7f4a_7c15);
        Self((mixed ^ mixed >> 29).wrapping_mul(0xbf58_476d_1ce4_e5b9))
    }

    pub fn with_set(self, set: Set) -> Self {
        set.iter().fold(self, |key, member| key.with(member as u64)).with(u64::MAX)
    }

    fn with_base(self, base: Base) -> Self {
        let (tag, index): (u64, u32) = match base {
            Base::Null => (0, 0),
            Base::Nowhere => (1, 0),
            Base::Freed => (2, 0),
            Base::Function(function) => (3, function.raw()),
            Base::Constant(object) => (4, object.raw()),
            Base::Node(node) => (5, node),
            Base::Last(node) => (6, node),
            Base::Parent => (7, 0),
            Base::Child(slot) => (8, slot.into()),
            Base::Outer(index) => (9, index.into()),
        };
        self.with(tag << 32 | u64::from(index))
    }

    fn of_root(root: Root) -> Self {
        let (tag, first, second): (u8, u32, u32) = match root {
            Root::Object(object) => (0, object.raw(), 0),
            Root::Anchor(index) => (1, index, 0),
            Root::Ghost(index) => (2, index, 0),
            Root::Variable(variable) => (3, variable.raw(), 0),
            Root::Alloca(function, index) => (4, function.raw(), index),
            Root::Result => (5, 0, 0),
        };
        Self::default().with(tag).with(first).with(second)
    }
}

impl Abstraction {
    /// What a number at a place adds to a key.
    fn number_key(
        &mut self,
        place: Key,
        number: &Number,
        facts: &Facts,
        most: usize,
    ) -> Option<Key> {
        if most == 0 {
            return None;
        }
        self.work += 3;
        let (seen, range) = (self.constants.entry(place.0).or_default(), facts.range(number));
        let value = range.hull().as_point();
        if let Some(value) = value.filter(|value| seen.len() <= most && !seen.contains(value)) {
            seen.push(value);
        }
        match value {
            _ if seen.len() > most => None,
            Some(value) => Some(place.with(value as u64).with(1u8)),
            None => (!range.contains(0)).then_some(place),
        }
    }

    /// Adds to the skeleton or to the data.
    fn value_key(
        &mut self,
        keys: &mut [Key; 2],
        place: Key,
        value: &Value,
        facts: &Facts,
        most: usize,
    ) {
        match value {
            Value::Pointer(pointer) if !value.is_zero() => {
                keys[0] = keys[0].with(place.0).with_base(pointer.base);
                if pointer.offset != Number::ZERO {
                    let layouts = self.settings.constants.max(LAYOUTS);
                    let offset = self.number_key(place.with(2u8), &pointer.offset, facts, layouts);
                    keys[0] = keys[0].with(offset.unwrap_or_default().0);
                }
            }
            Value::Pointer(_) if most > 0 => keys[0] = keys[0].with(place.0),
            Value::Same => keys[0] = keys[0].with(place.0).with(3u8),
            Value::Int(number) => {
                let key = self.number_key(place, number, facts, most);
                keys[1] = key.map_or(keys[1], |key| keys[1].with(key.0));
            }
            _ => {}
        }
    }

    /// Its skeleton, and its class with its data.
    fn block_keys(&mut self, block: &Block, facts: &Facts) -> [Key; 2] {
        self.work += 4 + 2 * block.fields.len() as u64;
        let (storage, sites) = match block.storage {
            Storage::Heap(sites) => (u64::from(sites.0 == 0), sites.0),
            Storage::Call => (2, 0),
            Storage::Object(object) => (3 + u64::from(object.raw()), 0),
        };
        let mut class =
            Key::default().with(storage).with(block.c_type.map_or(u32::MAX, |it| it.raw()));
        if block.c_type.is_none() {
            let layouts = self.settings.constants.max(LAYOUTS);
            let size = self.number_key(class.with(sites), &block.size, facts, layouts);
            class = class.with(size.and(facts.value(&block.size)).unwrap_or(-1) as u64);
        } else {
            class = class.with(block.size.as_constant().is_some());
        }
        let mut keys = [Key::default().with(block.layers).with(block.is_read_only), class];
        let is_record = block.fields.len() <= MOST_FIELDS || !self.settings.folds;
        let most = if is_record { self.settings.constants } else { 0 };
        for field in &block.fields {
            self.value_key(
                &mut keys,
                class.with(field.layer).with(field.offset),
                &field.value,
                facts,
                most,
            );
        }
        keys
    }

    fn summary_key(&mut self, summary: &Summary) -> Key {
        let whole = summary.language.whole();
        // A sum, since the order of outer references is arbitrary.
        let mentions =
            summary.outer.iter().enumerate().map(|(index, &base)| {
                Key::default().with_base(base).with(whole.must >> index & 1).0
            });
        let key = Key(mentions.fold(0, u64::wrapping_add)).with(summary.has_last());
        let touched = summary.language.kinds.iter().filter(|_| self.counts_touches);
        let key = touched
            .map(|it| it.touch_bit())
            .reduce(|all, it| all | it)
            .map_or(key, |it| key.with(it));
        let kinds = summary.language.kinds.iter().filter(|_| self.settings.recalls);
        let kinds: Vec<&Graph> = kinds.map(|kind| &kind.graph).collect();
        key.with(kinds.into_iter().fold(0, |letters, graph| letters | self.letter(graph)))
    }

    /// One bit for the class and data of a kind's cell.
    pub(super) fn letter(&mut self, kind: &Graph) -> u64 {
        let Some(block) = kind.nodes[0].as_block() else { return 0 };
        let key = self.block_keys(block, &kind.facts)[1].0;
        1 << (self.letters.insert_full(key).0 % 64)
    }

    pub(super) fn graph_key(&mut self, graph: &Graph) -> Key {
        graph.nodes.iter().fold(Key::default(), |key, node| match node {
            Node::Block(block) => {
                let [skeleton, data] = self.block_keys(block, &graph.facts);
                key.with(skeleton.0).with(data.0)
            }
            Node::Summary(summary) => key.with(self.summary_key(summary).0),
        })
    }

    /// States with equal keys can be joined. Their nodes must be in canonical order.
    pub fn key(&mut self, state: &State) -> u64 {
        let mut keys = [self.graph_key(&state.graph), Key::default()];
        for (root, value) in &state.roots {
            let most = self.settings.constants;
            self.value_key(&mut keys, Key::of_root(*root), value, &state.graph.facts, most);
        }
        keys[0].with(keys[1].0).0
    }
}
