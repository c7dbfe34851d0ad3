//! Brings a state to its canonical form.
//!
//! Garbage is dropped, and every heap block that no root points into and that is no cutpoint goes
//! into a summary, even one that is alone. So lists of one cell and of many have one skeleton.

use invar_lattices::Merge;

use super::Abstraction;
use super::planning::{Links, Plan, Step, plan, plan_shared};
use crate::heap::*;
use crate::numbers::{Merger, Number};

/// How deep summaries may be nested. Plain lists of lists need no nesting.
const DEEPEST: u32 = 7;
/// With more cutpoints in one region, they are taken to grow without end.
const MOST_CUTPOINTS: usize = 10;

impl State {
    /// Drops what no root leads to, and numbers the rest in the order in which they do. Returns the
    /// nodes that it has dropped.
    fn compact(&mut self) -> Vec<Option<Node>> {
        let order = self.graph.discover(self.rooted(), &|_| true);
        if order.iter().copied().eq(0..self.graph.nodes.len()) {
            return Vec::new();
        }
        let mut old: Vec<Option<Node>> = self.graph.nodes.drain(..).map(Some).collect();
        let mut new = vec![0; old.len()];
        for (index, &node) in order.iter().enumerate() {
            new[node] = index;
            self.graph.nodes.extend(old[node].take());
        }
        self.rebase(&mut |base| base.renumbered(|node| new[node]));
        old
    }

    /// Forgets which block a dangling pointer is into, unless a root or an object can tell, and
    /// then drops the garbage.
    pub fn collect(&mut self) {
        let nodes = &self.graph.nodes;
        let mut is_gone: Vec<bool> =
            nodes.iter().map(|it| it.as_block().is_some_and(|it| it.layers == 0)).collect();
        let objects = nodes.iter().filter(|node| node.as_block().is_some_and(|it| !it.is_heap()));
        let known = objects.flat_map(Node::bases).filter_map(Base::node).chain(self.rooted());
        known.for_each(|node| is_gone[node] = false);
        if is_gone.contains(&true) {
            self.rebase(&mut |base| {
                if base.node().is_some_and(|it| is_gone[it]) { Base::Freed } else { base }
            });
        }
        self.has_hidden_changes |= self.compact().iter().flatten().any(Node::may_have_changed);
    }

    /// Leaves no summary with a last cell that nothing points to, or with an outer reference that
    /// is no node or is there twice.
    fn tidy_summaries(&mut self) -> Result<(), Beyond> {
        for node in 0..self.graph.nodes.len() {
            let Node::Summary(summary) = &self.graph.nodes[node] else { continue };
            let from_roots = self.roots.iter().filter_map(|entry| entry.1.base());
            let all = || self.graph.nodes.iter().flat_map(Node::bases).chain(from_roots);
            let is_idle = summary.has_last() && !all().any(|base| base == Base::Last(node as u32));
            let is_odd = |&base: &Base| base.is_absolute() || !summary.bits(base).is_power_of_two();
            if is_idle || summary.outer.iter().any(is_odd) {
                let mut draft = Draft::default();
                let first = draft.include(summary, &|_| None)?;
                draft.kinds.iter_mut().for_each(|kind| kind.is_last &= !is_idle);
                let tidied = draft.finish(first, summary.cells.clone()).ok_or(Beyond::IRREGULAR)?;
                self.graph.nodes[node] = Node::Summary(tidied);
            }
        }
        Ok(())
    }
}

impl Abstraction {
    /// Makes a state canonical. It then stands for all that it did, and perhaps for more.
    pub fn fold(&mut self, state: &mut State) -> Result<(), Beyond> {
        self.work += 6 * state.weight();
        state.collect();
        if !self.settings.folds {
            return Ok(());
        }
        if state.graph.nodes.len() > Set::CAPACITY {
            return Err(Beyond("it has too many blocks of memory to follow one by one"));
        }
        state.tidy_summaries()?;
        let nodes = &state.graph.nodes;
        let is_cell =
            |&node: &usize| nodes[node].as_block().is_none_or(|it| it.is_heap() && it.layers != 0);
        let cells = (0..nodes.len()).filter(is_cell).collect::<Set>() - state.rooted().collect();
        let links = Links::new(nodes);
        self.fold_among(state, &links, cells, 1)?;
        state.compact();
        Ok(())
    }

    /// Each summary takes the index of its first node, and the others are left as garbage.
    fn fold_among(
        &mut self,
        state: &mut State,
        links: &Links,
        mut cells: Set,
        depth: u32,
    ) -> Result<(), Beyond> {
        let mut cutpoints = 0;
        while let Some(region) = links.part(cells) {
            self.work += 20 + 20 * region.len() as u64;
            if depth > DEEPEST || cutpoints > MOST_CUTPOINTS {
                return Err(Beyond::IRREGULAR);
            }
            match plan(state, links, region) {
                Ok(plan) => {
                    self.summarise(state, links, &plan, depth)?;
                    cells = cells - region;
                }
                Err(cutpoint) => {
                    cutpoints += 1;
                    cells = cells - Set::of(cutpoint);
                    if let Some((plan, tree)) = plan_shared(state, links, region, cutpoint) {
                        self.summarise(state, links, &plan, depth)?;
                        cells = cells - tree;
                    }
                }
            }
        }
        Ok(())
    }

    fn summarise(
        &mut self,
        state: &mut State,
        links: &Links,
        plan: &Plan,
        depth: u32,
    ) -> Result<(), Beyond> {
        let first = plan.steps[0].node;
        if plan.steps.len() == 1 && state.graph.nodes[first].as_summary().is_some() {
            return Ok(());
        }
        let (mut draft, mut done) = (Draft::default(), Vec::<(&Step, Set)>::new());
        let mut cells = self.settings.counts.then_some(Number::ZERO);
        for step in plan.steps.iter().rev() {
            self.fold_among(state, links, step.nested, depth + 1)?;
            let inner = |base: Base| {
                let node = base.node()?;
                let child = done.iter().find(|it| it.0.node == node).map(|it| Link::Child(it.1));
                child.or((step.parent == Some(node)).then_some(Link::To(Base::Parent)))
            };
            let (start, is_last) =
                (draft.kinds.len(), plan.last.is_some_and(|it| it.node == step.node));
            let (kinds, count) = match &state.graph.nodes[step.node] {
                Node::Summary(summary) => (draft.include(summary, &inner)?, summary.cells.clone()),
                Node::Block(_) => {
                    let kind = self.kind_of(&state.graph, step, &mut draft, &inner);
                    (Set::of(draft.add(kind)?), Some(1u64.into()))
                }
            };
            draft.kinds[start..].iter_mut().for_each(|kind| kind.is_last &= is_last);
            cells = cells.zip(count).map(|(sum, count)| state.graph.facts.sum(&sum, 1, &count));
            done.push((step, kinds));
        }
        let kinds = done.last().map_or(Set::EMPTY, |it| it.1);
        let summary = self.condense(draft, kinds, cells, Merge::Join)?;
        if summary.language.depth > DEEPEST {
            return Err(Beyond::IRREGULAR);
        }
        state.graph.nodes[first] = Node::Summary(summary);
        if let Some(last) = plan.last {
            let old = if last.is_at_last {
                Base::Last(last.node as u32)
            } else {
                Base::of_node(last.node)
            };
            let new = Base::Last(first as u32);
            match last.field.zip(state.graph.block_mut(Base::of_node(last.from))) {
                Some((field, block)) => block.fields[field].value.rebase(|_| new),
                None => state.graph.nodes[last.from]
                    .rebase(&mut |base| if base == old { new } else { base }),
            }
        }
        Ok(())
    }

    /// A block with what is nested in it. Its numbers keep their relations to each other only.
    fn kind_of(
        &mut self,
        graph: &Graph,
        step: &Step,
        draft: &mut Draft,
        inner: &dyn Fn(Base) -> Option<Link>,
    ) -> Kind {
        let order = graph.discover([step.node], &|node| step.nested.contains(node));
        let mut merger = Merger::new([&graph.facts; 2], Merge::Join, self.settings.counts);
        let mut nodes: Vec<Node> = order.iter().map(|&node| graph.nodes[node].clone()).collect();
        nodes.iter_mut().for_each(|node| node.renumber(&mut |number| merger.merge(number, number)));
        self.work += 60 * nodes.len() as u64 + merger.work();
        let graph = Graph { nodes, facts: merger.finish() };
        let mut kind = Kind { graph, children: Vec::new(), is_last: true };
        kind.relink(
            &mut |base, _| match order.iter().position(|&node| base.node() == Some(node)) {
                Some(own) => Link::To(base.renumbered(|_| own)),
                None => inner(base).unwrap_or_else(|| Link::To(draft.refer(base))),
            },
        );
        kind
    }
}
