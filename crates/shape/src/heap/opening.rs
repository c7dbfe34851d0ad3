//! Materialisation: taking the first or the last cell out of a summary, and turning one round.
//!
//! None of these changes what a state stands for, and all nodes keep their indices.

use invar_lattices::Interval;

use super::{Base, Beyond, Draft, Kind, Language, Link, Node, Set, State, Summary};
use crate::numbers::Number;

/// Subtrees are remembered only so deep, since dropping a language recurses into them.
const MOST_GENERATIONS: u32 = 4;

impl Language {
    /// For a summary with so many outer references.
    fn subtree(&self, kinds: Set, outer: usize) -> Result<Option<Summary>, Beyond> {
        if let Some((_, known)) = self.subtrees.borrow().iter().find(|it| it.0 == kinds) {
            return Ok(Some(known.clone()));
        }
        let outer = (0..outer as u8).map(Base::Outer).collect();
        let (mut draft, mut first) = (Draft { kinds: self.kinds.clone(), outer }, Set::EMPTY);
        for mut index in kinds.iter() {
            if draft.kinds[index].mentions(Base::Parent) {
                let (mut kind, outer) = (draft.kinds[index].clone(), draft.refer(Base::Parent));
                for node in &mut kind.graph.nodes {
                    node.rebase(&mut |base| if base == Base::Parent { outer } else { base });
                }
                index = draft.add(kind)?;
            }
            first |= Set::of(index);
        }
        let Some(subtree) = draft.finish(first, None) else { return Ok(None) };
        subtree.language.generation.set(self.generation.get().saturating_add(1));
        if self.generation.get() < MOST_GENERATIONS {
            self.subtrees.borrow_mut().push((kinds, subtree.clone()));
        }
        Ok(Some(subtree))
    }
}

impl Summary {
    fn draft(&self) -> Draft {
        Draft { kinds: self.language.kinds.clone(), outer: self.outer.clone() }
    }

    /// The trees that start with one of `kinds`, below a cell that is now the block `parent`.
    fn subtree(&self, kinds: Set, parent: Base) -> Result<Option<Self>, Beyond> {
        if kinds == self.language.first {
            return Ok(Some(Self { cells: None, ..self.clone() }));
        }
        let mut subtree = self.language.subtree(kinds, self.outer.len())?;
        for base in subtree.iter_mut().flat_map(|subtree| &mut subtree.outer) {
            *base = if let Base::Outer(index) = *base {
                self.outer[usize::from(index)]
            } else {
                parent
            };
        }
        Ok(subtree)
    }

    /// What is above a last cell of this kind, which is now the block `child`.
    fn trunk(&self, last: usize, child: Base) -> Result<Option<Self>, Beyond> {
        let (mut draft, mut first) = (self.draft(), self.language.first);
        let outer = draft.refer(child);
        for parent in
            self.language.select(|it| it.children.iter().any(|it| it.contains(last))).iter()
        {
            let mut kind = Kind { is_last: true, ..draft.kinds[parent].clone() };
            kind.relink(&mut |base, kinds| match base {
                Base::Child(_) if kinds.contains(last) => Link::To(outer),
                Base::Child(_) => Link::Child(kinds),
                _ => Link::To(base),
            });
            let copy = Set::of(draft.add(kind)?);
            let slots = draft.kinds.iter_mut().flat_map(|kind| &mut kind.children);
            slots.chain([&mut first]).filter(|it| it.contains(parent)).for_each(|it| *it |= copy);
        }
        let old = self.language.select(|kind| kind.is_last);
        let slots = draft.kinds.iter_mut().flat_map(|kind| &mut kind.children);
        slots.chain([&mut first]).for_each(|kinds| *kinds = *kinds - old);
        Ok(draft.finish(first, None))
    }

    /// The same cells with the last as the first, if each on the way points to its parent.
    fn reversed(&self) -> Option<Self> {
        let (language, mut draft) = (&self.language, self.draft());
        let spine = language.spine();
        if (spine & language.children()) - language.select(|it| it.mentions(Base::Parent))
            != Set::EMPTY
        {
            return None;
        }
        for index in spine.iter() {
            let parents = language.select(|it| it.children.iter().any(|it| it.contains(index)));
            draft.kinds[index].is_last = language.first.contains(index);
            if !parents.is_empty() && draft.kinds[index].is_last {
                return None;
            }
            draft.kinds[index].relink(&mut |base, kinds| match base {
                Base::Child(_) if kinds.meets(spine) => Link::To(Base::Parent),
                Base::Child(_) => Link::Child(kinds),
                Base::Parent => Link::Child(parents),
                _ => Link::To(base),
            });
        }
        draft.finish(language.select(|kind| kind.is_last), self.cells.clone())
    }
}

impl State {
    /// The cases in which a cell of a summary is a block: one for each kind that it may be of. All
    /// pointers to the cell follow it. The first cell keeps its base, and the last gets a new one.
    pub fn open(&self, base: Base) -> Result<Vec<Self>, Beyond> {
        let found = base.node().and_then(|node| Some((node, self.graph.nodes[node].as_summary()?)));
        let Some((node, summary)) = found else { return Ok(vec![self.clone()]) };
        let (language, mut cases) = (&summary.language, Vec::new());
        let last = language.select(|kind| kind.is_last);
        let wants_last = matches!(base, Base::Last(_));
        for kind in (language.first & if wants_last { last } else { Set::ALL }).iter() {
            cases.extend(self.clone().take_out(node, summary, kind, None)?);
        }
        for kind in last.iter().filter(|_| wants_last) {
            if let Some(trunk) = summary.trunk(kind, Base::of_node(self.graph.nodes.len()))? {
                cases.extend(self.clone().take_out(node, summary, kind, Some(trunk))?);
            }
        }
        Ok(cases)
    }

    /// Makes a cell of this kind a block. It is the first, unless there is a `trunk` above it.
    fn take_out(
        mut self,
        node: usize,
        summary: &Summary,
        kind: usize,
        trunk: Option<Summary>,
    ) -> Result<Option<Self>, Beyond> {
        let kind = &summary.language.kinds[kind];
        let old_last = Base::Last(node as u32);
        // The new nodes are the cell if it needs a place, what is nested in it, and its children.
        let cell = if trunk.is_some() { self.graph.nodes.len() } else { node };
        let nested = self.graph.nodes.len() + usize::from(trunk.is_some());
        let children = nested + kind.graph.nodes.len() - 1;
        let (mut last, mut subtrees) = (Base::of_node(cell), Vec::new());
        for (slot, &kinds) in kind.children.iter().enumerate() {
            let Some(subtree) = summary.subtree(kinds, Base::of_node(cell))? else {
                return Ok(None);
            };
            if subtree.has_last() {
                last = Base::Last((children + slot) as u32);
            }
            subtrees.push(Node::Summary(subtree));
        }
        self.rebase(&mut |base| if base == old_last { last } else { base });

        let mut rest: Vec<usize> = (children..children + subtrees.len()).collect();
        if let Some(trunk) = trunk {
            self.graph.nodes[node] = Node::Summary(trunk);
            rest.push(node);
        }
        let first_symbol = self.graph.facts.append(&kind.graph.facts);
        for (index, part) in kind.graph.nodes.iter().enumerate() {
            let mut part = part.clone();
            part.renumber(&mut |number| number.shifted(first_symbol));
            part.rebase(&mut |base| match base {
                Base::Parent => old_last,
                Base::Child(slot) => Base::of_node(children + usize::from(slot)),
                Base::Outer(index) => summary.outer[usize::from(index)],
                _ => base.renumbered(|own| if own == 0 { cell } else { nested + own - 1 }),
            });
            if index == 0 && cell == node {
                self.graph.nodes[node] = part;
            } else {
                self.graph.nodes.push(part);
            }
        }
        self.graph.nodes.extend(subtrees);
        let is_possible = summary.cells.as_ref().is_none_or(|cells| self.share_out(cells, &rest));
        Ok(is_possible.then_some(self))
    }

    /// Divides all but one of `cells` among some summaries. False if that cannot be.
    fn share_out(&mut self, cells: &Number, summaries: &[usize]) -> bool {
        let facts = &mut self.graph.facts;
        let mut left = facts.sum(cells, -1, &1u64.into());
        for &node in summaries {
            if let Node::Summary(summary) = &mut self.graph.nodes[node] {
                let share = facts.fresh(summary.language.size());
                left = facts.sum(&left, -1, &share);
                summary.cells = Some(share);
            }
        }
        facts.assume(&left, Interval::ZERO)
    }

    /// Makes the last cell of a summary its first, and the first its last. False if some link on
    /// the way has no link back.
    pub fn reverse(&mut self, node: usize) -> bool {
        let Some(reversed) = self.graph.nodes[node].as_summary().and_then(Summary::reversed) else {
            return false;
        };
        self.graph.nodes[node] = Node::Summary(reversed);
        self.rebase(&mut |base| match base {
            Base::Node(own) if own as usize == node => Base::Last(own),
            Base::Last(own) if own as usize == node => Base::Node(own),
            _ => base,
        });
        true
    }
}
