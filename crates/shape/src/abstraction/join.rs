//! Join, widening and inclusion.
//!
//! Two graphs with one key have the same nodes in the same order, so there is nothing to search
//! for: blocks are joined byte by byte, and summaries by uniting their kinds and then merging those
//! that have one key. The join gives back its first operand exactly when that includes the second,
//! which is the entailment status of Predator's join.

use std::rc::Rc;

use invar_base::IndexMap;
use invar_lattices::Merge;

use super::Abstraction;
use super::keys::Key;
use crate::heap::*;
use crate::numbers::{Merger, Number};

/// How many languages, and unions of two, are kept for reuse.
const MOST_REMEMBERED: usize = 4096;

/// The addresses of two languages, their outer references, and whether they are not widened.
pub(super) type Union = ([u64; 2], Vec<Base>, bool);

fn join_values(first: &Value, second: &Value, merger: &mut Merger) -> Value {
    match (first, second) {
        (Value::Unwritten, _) | (_, Value::Unwritten) => Value::Unwritten,
        (Value::Int(first), Value::Int(second)) => Value::Int(merger.merge(first, second)),
        (Value::Pointer(first), Value::Pointer(second)) if first.base == second.base => {
            let offset = merger.merge(&first.offset, &second.offset);
            Value::Pointer(Pointer { base: first.base, offset })
        }
        _ if first.is_zero() && second.is_zero() => Value::NULL,
        _ if first == second => first.clone(),
        _ => Value::Any,
    }
}

/// The bytes that both have written, cut wherever either is.
fn join_fields(first: &[Field], second: &[Field], merger: &mut Merger) -> Vec<Field> {
    let (mut joined, mut left, mut right) = (Vec::with_capacity(first.len()), 0, 0);
    while let (Some(a), Some(b)) = (first.get(left), second.get(right)) {
        let (start, end) = (a.offset.max(b.offset), a.end().min(b.end()));
        if a.layer == b.layer && start < end {
            let (a, b) = (a.part(start, end), b.part(start, end));
            joined.push(Field { value: join_values(&a.value, &b.value, merger), ..a });
        }
        let order = (a.layer, a.end()).cmp(&(b.layer, b.end()));
        left += usize::from(order.is_le());
        right += usize::from(order.is_ge());
    }
    joined
}

fn join_blocks(first: &Block, second: &Block, merger: &mut Merger) -> Result<Block, Beyond> {
    let storage = match (first.storage, second.storage) {
        (Storage::Heap(a), Storage::Heap(b)) => Storage::Heap(Sites(a.0 | b.0)),
        (a, b) if a == b => a,
        _ => return Err(Beyond::IRREGULAR),
    };
    if (first.layers, first.is_read_only) != (second.layers, second.is_read_only) {
        return Err(Beyond::IRREGULAR);
    }
    let size = merger.merge(&first.size, &second.size);
    Ok(Block {
        storage,
        size,
        fields: join_fields(&first.fields, &second.fields, merger),
        ..*first
    })
}

impl Abstraction {
    /// Contains both states, which have one key. In a widening the first is the earlier.
    pub fn join(&mut self, first: &State, second: &State, widens: bool) -> Result<State, Beyond> {
        let thresholds = Rc::clone(&self.thresholds);
        let how = if widens { Merge::Widen(&thresholds) } else { Merge::Join };
        let mut merger =
            Merger::new([&first.graph.facts, &second.graph.facts], how, self.settings.counts);
        let joined = |(root, value): &(Root, Value)| {
            (*root, join_values(value, second.get(*root), &mut merger))
        };
        let roots = first.roots.iter().map(joined).filter(|it| it.1 != Value::Unwritten).collect();
        let graph = self.join_graphs(&first.graph, &second.graph, merger, how)?;
        Ok(State {
            roots,
            graph,
            has_hidden_changes: first.has_hidden_changes || second.has_hidden_changes,
        })
    }

    fn join_graphs(
        &mut self,
        first: &Graph,
        second: &Graph,
        mut merger: Merger,
        how: Merge,
    ) -> Result<Graph, Beyond> {
        if first.nodes.len() != second.nodes.len() {
            return Err(Beyond::IRREGULAR);
        }
        let mut nodes = Vec::with_capacity(first.nodes.len());
        for pair in first.nodes.iter().zip(&second.nodes) {
            nodes.push(match pair {
                (Node::Block(a), Node::Block(b)) if Rc::ptr_eq(a, b) && a.is_constant() => {
                    self.work += 2 + a.fields.len() as u64;
                    Node::Block(Rc::clone(a))
                }
                (Node::Block(a), Node::Block(b)) => {
                    self.work += 15 + 8 * a.fields.len() as u64;
                    let joined = join_blocks(a, b, &mut merger)?;
                    Node::Block(if joined == **a { Rc::clone(a) } else { Rc::new(joined) })
                }
                (Node::Summary(a), Node::Summary(b)) if a.has_last() == b.has_last() => {
                    let cells =
                        a.cells.as_ref().zip(b.cells.as_ref()).map(|(a, b)| merger.merge(a, b));
                    Node::Summary(self.join_summaries(a, b, cells, how)?)
                }
                _ => return Err(Beyond::IRREGULAR),
            });
        }
        self.work += merger.work();
        Ok(Graph { nodes, facts: merger.finish() })
    }

    fn join_summaries(
        &mut self,
        first: &Summary,
        second: &Summary,
        cells: Option<Number>,
        how: Merge,
    ) -> Result<Summary, Beyond> {
        self.work += 20;
        if first.outer == second.outer && first.language == second.language {
            return Ok(Summary { cells, ..first.clone() });
        }
        let address = |summary: &Summary| Rc::as_ptr(&summary.language).addr() as u64;
        let outer = first.outer.iter().chain(&second.outer).copied().collect();
        let question = ([address(first), address(second)], outer, matches!(how, Merge::Join));
        if let Some((joined, _)) = self.unions.get(&question) {
            return Ok(Summary { cells, ..joined.clone() });
        }
        let mut draft = Draft { kinds: first.language.kinds.clone(), outer: first.outer.clone() };
        let starts = first.language.first | draft.include(second, &|_| None)?;
        let mut joined = self.condense(draft, starts, cells, how)?;
        if joined.language == first.language {
            joined.language = Rc::clone(&first.language);
        }
        if self.unions.len() == MOST_REMEMBERED {
            self.unions.clear();
        }
        let operands = [first, second].map(|it| Rc::clone(&it.language));
        self.unions.insert(question, (joined.clone(), operands));
        Ok(joined)
    }

    /// For each kind, the letters of all cells that its trees may have.
    fn alphabets(&mut self, kinds: &[Kind]) -> Vec<u64> {
        if !self.settings.recalls {
            return vec![0; kinds.len()];
        }
        let mut table: Vec<u64> = kinds.iter().map(|kind| self.letter(&kind.graph)).collect();
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for (index, kind) in kinds.iter().enumerate() {
                let children = kind.children.iter().flat_map(|kinds| kinds.iter());
                let all = children.fold(table[index], |all, child| all | table[child]);
                has_changed |= std::mem::replace(&mut table[index], all) != all;
            }
        }
        table
    }

    /// Merges the kinds that look alike, and have the same mentioned below each of their slots. So
    /// what one cell of a tree mentions, or is its last, is still mentioned by one cell.
    pub(super) fn condense(
        &mut self,
        draft: Draft,
        first: Set,
        cells: Option<Number>,
        how: Merge,
    ) -> Result<Summary, Beyond> {
        let Draft { kinds, outer } = draft;
        self.work += 100 + 60 * kinds.len() as u64;
        let below = Below::table(&kinds, &kinds.iter().map(Kind::own).collect::<Vec<_>>());
        let alphabets = self.alphabets(&kinds);
        let touches = self
            .counts_touches
            .then(|| Below::table(&kinds, &kinds.iter().map(Kind::touch_bit).collect::<Vec<_>>()));
        let (mut merged, mut classes) = (IndexMap::<u64, Kind>::default(), Vec::new());
        for kind in kinds {
            let mut key = self.graph_key(&kind.graph).with(kind.is_last);
            for &children in &kind.children {
                let Below { may, must, .. } = Below::either(&below, children);
                let letters = children.iter().fold(0, |all, child| all | alphabets[child]);
                key = key.with(may).with(must).with(letters);
                key = touches.iter().fold(key, |key, it| key.with(Below::either(it, children).may));
            }
            key = touches.iter().fold(key, |key, _| key.with(kind.touch_bit()));
            let Some((class, _, known)) = merged.get_full_mut(&key.0) else {
                classes.push(merged.insert_full(key.0, kind).0);
                continue;
            };
            classes.push(class);
            if (known.children.len(), known.is_last) != (kind.children.len(), kind.is_last) {
                return Err(Beyond::IRREGULAR);
            }
            known.children.iter_mut().zip(&kind.children).for_each(|(all, &more)| *all |= more);
            if known.graph != kind.graph {
                let merger =
                    Merger::new([&known.graph.facts, &kind.graph.facts], how, self.settings.counts);
                known.graph = self.join_graphs(&known.graph, &kind.graph, merger, how)?;
            }
        }
        let classes_of = |kinds: Set| kinds.iter().map(|kind| classes[kind]).collect();
        let all = merged.keys().fold(Key::default(), |all, &key| all.with(key));
        let mut kinds: Vec<Kind> = merged.into_values().collect();
        kinds.iter_mut().flat_map(|kind| &mut kind.children).for_each(|it| *it = classes_of(*it));
        let first = classes_of(first);
        let key = kinds
            .iter()
            .flat_map(|kind| &kind.children)
            .fold(all.with_set(first), |key, &it| key.with_set(it));
        let mut summary = Draft { kinds, outer }.finish(first, cells).ok_or(Beyond::IRREGULAR)?;
        self.has_generalised = self.has_generalised || !summary.language.size().is_finite();
        if self.languages.len() == MOST_REMEMBERED {
            self.languages.clear();
        }
        match self.languages.get(&key.0) {
            Some(known) if *known == summary.language => summary.language = Rc::clone(known),
            _ => _ = self.languages.insert(key.0, Rc::clone(&summary.language)),
        }
        Ok(summary)
    }
}
