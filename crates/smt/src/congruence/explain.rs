//! Explanations from the proof forest, and the lemmas that frequent explanations suggest.
//!
//! Resolution over the atoms of the input alone can need exponentially many steps. So a congruence
//! that is often used is turned into Ackermann's lemma (de Moura and Bjørner, "Model-based theory
//! combination", 2008), and two equalities that are often chained get an atom for their ends, which
//! later explanations take as a shortcut.

use invar_sat::{Lit, Solver};
use invar_terms::TermId;

use super::{Graph, NodeId, PAIR, Reason};

/// How often a congruence is used before it is worth a lemma.
const ACKERMANN_THRESHOLD: u32 = 16;
/// How often two equalities are chained before their ends are worth an atom.
const SHORTCUT_THRESHOLD: u32 = 8;
/// Shorter chains cannot hide many alternatives.
const SHORTEST_CHAIN: usize = 6;
/// The counts start afresh when there are this many, so that they favour recent use.
const MOST_COUNTS: usize = 1 << 16;

pub(crate) enum Suggestion {
    /// These applications are equal if their arguments are.
    Ackermann(TermId, TermId),
    /// An atom for the equality of these nodes, to be given to [`Graph::add_shortcut`].
    Shortcut(NodeId, NodeId),
}

/// A true literal and two equalities of the graph, which together entail an implied literal.
#[derive(Clone, Copy)]
pub(super) struct Cause {
    pairs: [[NodeId; 2]; 2],
    lit: Lit,
}

impl Cause {
    pub fn equal(left: NodeId, right: NodeId) -> Self {
        Self { pairs: [[left, right], [left, left]], lit: Lit::TRUE }
    }

    /// The `nodes` differ since they equal the `witnesses`, which differ by `lit`.
    pub fn apart(nodes: [NodeId; 2], witnesses: [NodeId; 2], lit: Lit) -> Self {
        Self { pairs: [[nodes[0], witnesses[0]], [nodes[1], witnesses[1]]], lit }
    }
}

#[derive(Clone, Default)]
struct Marks {
    /// The last path that the node was found on, and its place there.
    path: u64,
    place: u32,
    /// The last explanation that took the node's edge.
    explanation: u64,
    shortcuts: Vec<(NodeId, Lit)>,
}

#[derive(Default)]
pub(super) struct Explainer {
    marks: Vec<Marks>,
    clock: u64,
    pending: Vec<[NodeId; 2]>,
    path: Vec<NodeId>,
}

impl Graph {
    /// Lets explanations cite `lit`, an equality of `ends`, in place of the path between them.
    pub fn add_shortcut(&mut self, [left, right]: [NodeId; 2], lit: Lit) {
        self.explainer.marks[left.index()].shortcuts.push((right, lit));
        self.explainer.marks[right.index()].shortcuts.push((left, lit));
    }

    /// Appends the true literals that entail `lit`. False if the graph did not imply it.
    pub fn explain(&mut self, sat: &Solver, lit: Lit, because: &mut Vec<Lit>) -> bool {
        let Some(&Some(cause)) = self.causes.get(lit.var().index()) else { return false };
        self.justify(sat, cause, sat.position_of(lit.var()), because);
        true
    }

    /// Appends the true literals that put two nodes into one class.
    pub fn explain_equality(
        &mut self,
        sat: &Solver,
        [left, right]: [NodeId; 2],
        because: &mut Vec<Lit>,
    ) {
        match (self.nodes[left].proof, self.nodes[right].proof) {
            (Some((parent, Reason::Literal(lit))), _) if parent == right => because.push(lit),
            (_, Some((parent, Reason::Literal(lit)))) if parent == left => because.push(lit),
            _ => self.justify(sat, Cause::equal(left, right), usize::MAX, because),
        }
    }

    /// Explains `cause` by literals among the first `horizon` of the trail.
    pub(super) fn justify(
        &mut self,
        sat: &Solver,
        cause: Cause,
        horizon: usize,
        because: &mut Vec<Lit>,
    ) {
        self.explainer.marks.resize(self.nodes.len(), Marks::default());
        self.explainer.clock += 1;
        let explanation = self.explainer.clock;
        because.extend((cause.lit != Lit::TRUE).then_some(cause.lit));
        self.explainer.pending.extend(cause.pairs);
        while let Some([from, to]) = self.explainer.pending.pop() {
            if from == to {
                continue;
            }
            let turn = self.find_path(from, to);
            let length = self.explainer.path.len();
            self.work += 3 * length as u64;
            let (mut place, mut chain_start) = (0, None);
            while place + 1 < length {
                let node = self.explainer.path[place];
                let (next, reason) = match self.best_shortcut(sat, place, horizon) {
                    Some((next, lit)) => (next, Some(Reason::Literal(lit))),
                    None => {
                        let child = self.explainer.path[place + usize::from(place >= turn)];
                        let mark = &mut self.explainer.marks[child.index()].explanation;
                        let is_new = std::mem::replace(mark, explanation) != explanation;
                        (place + 1, self.nodes[child].proof.filter(|_| is_new).map(|edge| edge.1))
                    }
                };
                let (start, end) = (chain_start.take(), self.explainer.path[next]);
                match reason {
                    Some(Reason::Literal(lit)) => {
                        because.extend((lit != Lit::TRUE).then_some(lit));
                        chain_start = Some(node);
                        if let Some(start) = start
                            && length > SHORTEST_CHAIN
                            && self.count(start.max(end), start.min(end)) == SHORTCUT_THRESHOLD
                        {
                            self.suggestions.push(Suggestion::Shortcut(start, end));
                        }
                    }
                    Some(Reason::Congruence) => self.expand(node, end),
                    None => {}
                }
                place = next;
            }
        }
    }

    fn expand(&mut self, left: NodeId, right: NodeId) {
        for side in 0..2 {
            let pair = [self.nodes[left].arguments[side], self.nodes[right].arguments[side]];
            if side == 0 || self.explainer.pending.last() != Some(&pair) {
                self.explainer.pending.push(pair);
            }
        }
        if self.nodes[left].function != PAIR
            && self.count(left.min(right), left.max(right)) == ACKERMANN_THRESHOLD
        {
            self.suggestions.push(Suggestion::Ackermann(self.term(left), self.term(right)));
        }
    }

    /// Counts one more use. Congruences and chains give their nodes in opposite orders.
    fn count(&mut self, first: NodeId, second: NodeId) -> u32 {
        if self.uses.len() >= MOST_COUNTS {
            self.uses.clear();
        }
        let count = self.uses.entry((first.raw(), second.raw())).or_default();
        *count = count.saturating_add(1);
        *count
    }

    /// Lists the nodes between two of one class, and returns the place of their common ancestor.
    fn find_path(&mut self, from: NodeId, to: NodeId) -> usize {
        let Explainer { marks, clock, path, .. } = &mut self.explainer;
        let parent = |node: &NodeId| self.nodes[*node].proof.map(|edge| edge.0);
        let ancestors = |node| std::iter::successors(Some(node), parent);
        *clock += 1;
        ancestors(from).for_each(|node| marks[node.index()].path = *clock);
        let top = ancestors(to).find(|node| marks[node.index()].path == *clock);
        path.clear();
        path.extend(ancestors(from).take_while(|&node| Some(node) != top));
        let turn = path.len();
        path.extend(ancestors(to).take_while(|&node| Some(node) != top));
        path.extend(top);
        path[turn..].reverse();
        *clock += 1;
        for (place, node) in path.iter().enumerate() {
            (marks[node.index()].path, marks[node.index()].place) = (*clock, place as u32);
        }
        turn
    }

    /// The furthest place on the path that a true shortcut leads to from `place`.
    fn best_shortcut(&self, sat: &Solver, place: usize, horizon: usize) -> Option<(usize, Lit)> {
        let Explainer { marks, clock, path, .. } = &self.explainer;
        let mut best = None;
        for &(other, lit) in &marks[path[place].index()].shortcuts {
            let target = &marks[other.index()];
            if target.path == *clock
                && target.place as usize > best.map_or(place + 1, |(furthest, _)| furthest)
                && sat.value(lit) == Some(true)
                && sat.position_of(lit.var()) < horizon
            {
                best = Some((target.place as usize, lit));
            }
        }
        best
    }
}
