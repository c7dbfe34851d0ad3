//! A weak topological order (Bourdoncle, "Efficient chaotic iteration strategies with widenings",
//! 1993), by splitting components again and again.
//!
//! Every edge goes forward, or else to the head of a component that contains its source. That holds
//! of irreducible graphs too, where a forward edge may enter a component after its head.

use invar_base::IndexVec;

use crate::{Components, Function, Node, NodeId};

#[derive(Clone, Copy, Debug)]
pub struct Position {
    pub node: NodeId,
    /// For a head, the position after its component.
    pub end: Option<usize>,
    /// The head of the innermost component around it, other than its own.
    pub parent: Option<usize>,
}

/// The nodes that the entry reaches.
#[derive(Debug)]
pub struct Order {
    pub positions: Vec<Position>,
    pub position_of: IndexVec<NodeId, usize>,
}

impl Order {
    pub fn new(function: &Function) -> Self {
        // The successor that is searched last is placed first.
        let reversed = |node: &Node| {
            let mut successors: Vec<usize> = node.exit.successors().map(NodeId::index).collect();
            successors.reverse();
            successors
        };
        Self::of_graph(&function.nodes.iter().map(reversed).collect::<Vec<_>>())
    }

    fn of_graph(successors: &[Vec<usize>]) -> Self {
        let mut search = Components::new(successors);
        let mut pending: Vec<_> = search.search([0]).into_iter().map(|part| (part, None)).collect();
        let mut positions = Vec::new();
        let mut position_of: IndexVec<NodeId, usize> =
            successors.iter().map(|_| usize::MAX).collect();
        while let Some((component, parent)) = pending.pop() {
            let (node, here) = (NodeId::new(component[0]), positions.len());
            let end = search.is_cyclic(&component).then_some(here + component.len());
            position_of[node] = here;
            positions.push(Position { node, end, parent });
            if component.len() > 1 {
                search.reopen(&component[1..]);
                let parts = search.search(successors[node.index()].iter().copied());
                pending.extend(parts.into_iter().map(|part| (part, Some(here))));
            }
        }
        Self { positions, position_of }
    }

    pub fn is_head(&self, node: NodeId) -> bool {
        self.positions.get(self.position_of[node]).is_some_and(|position| position.end.is_some())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_edge_goes_forward_or_to_an_enclosing_head() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..2000 {
            let size = random.usize(2..14);
            let graph: Vec<Vec<usize>> = (0..size)
                .map(|_| (0..random.usize(..4)).map(|_| random.usize(1..size)).collect())
                .collect();
            let order = Order::of_graph(&graph);
            for (here, position) in order.positions.iter().enumerate() {
                for &target in &graph[position.node.index()] {
                    let there = order.position_of[NodeId::new(target)];
                    let end = order.positions[there].end;
                    assert!(there > here || end.is_some_and(|end| here < end), "{graph:?}");
                }
                let encloses =
                    |&head: &usize| order.positions[head].end.is_some_and(|end| here < end);
                assert_eq!(position.parent, (0..here).rfind(encloses), "{graph:?}");
            }
        }
    }

    #[test]
    fn a_long_loop_needs_no_deep_stack() {
        const SIZE: usize = 200_000;
        let graph: Vec<_> =
            (1..=SIZE).map(|next| vec![if next == SIZE { 1 } else { next }]).collect();
        assert_eq!(Order::of_graph(&graph).positions[1].end, Some(SIZE));
    }
}
