//! Dominators and their frontiers (Cooper, Harvey and Kennedy, "A simple, fast dominance
//! algorithm", 2001). Post-dominators are those of the reversed graph.

/// Of the vertices that vertex 0 reaches.
pub struct Dominators {
    /// The immediate dominator of each. 0 is its own, and one that is not reached has `usize::MAX`.
    pub parent: Vec<usize>,
    /// In reverse postorder: each comes after its parent, and every cycle has an edge that goes back.
    pub order: Vec<usize>,
    /// Those that are reached, each once, and the last in `order` first.
    pub predecessors: Vec<Vec<usize>>,
}

const NONE: usize = usize::MAX;

fn reverse_postorder(successors: &[Vec<usize>]) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(0, successors[0].iter().rev())];
    is_seen[0] = true;
    while let Some((vertex, rest)) = path.last_mut() {
        if let Some(&next) = rest.find(|&&next| !is_seen[next]) {
            is_seen[next] = true;
            path.push((next, successors[next].iter().rev()));
        } else {
            order.push(*vertex);
            path.pop();
        }
    }
    order.reverse();
    order
}

impl Dominators {
    pub fn new(successors: &[Vec<usize>]) -> Self {
        let order = reverse_postorder(successors);
        let (mut rank, mut parent) = (vec![NONE; successors.len()], vec![NONE; successors.len()]);
        let mut predecessors = vec![Vec::new(); successors.len()];
        // Meeting the deepest predecessors first keeps the walks short where a long chain joins.
        for (position, &vertex) in order.iter().enumerate().rev() {
            rank[vertex] = position;
            for &next in &successors[vertex] {
                if predecessors[next].last() != Some(&vertex) {
                    predecessors[next].push(vertex);
                }
            }
        }
        parent[0] = 0;
        let mut has_changed = true;
        while std::mem::take(&mut has_changed) {
            for &vertex in &order[1..] {
                let known = predecessors[vertex].iter().copied().filter(|&it| parent[it] != NONE);
                let common = known.reduce(|mut a, mut b| {
                    while a != b {
                        let deeper = if rank[a] > rank[b] { &mut a } else { &mut b };
                        *deeper = parent[*deeper];
                    }
                    a
                });
                let common = common.unwrap_or(NONE);
                has_changed |= std::mem::replace(&mut parent[vertex], common) != common;
            }
        }
        Self { parent, order, predecessors }
    }

    /// For each vertex, those of which it dominates a predecessor, and which it does not strictly
    /// dominate. No edge may enter vertex 0.
    pub fn frontiers(&self) -> Vec<Vec<usize>> {
        let mut frontiers = vec![Vec::new(); self.parent.len()];
        for &join in &self.order {
            for mut runner in self.predecessors[join].iter().copied() {
                while runner != self.parent[join] && frontiers[runner].last() != Some(&join) {
                    frontiers[runner].push(join);
                    runner = self.parent[runner];
                }
            }
        }
        frontiers
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Whether every path from 0 to `vertex` passes `gate`.
    fn dominates(graph: &[Vec<usize>], gate: usize, vertex: usize) -> bool {
        let mut cut = graph.to_vec();
        cut[gate].clear();
        gate == vertex || !reverse_postorder(&cut).contains(&vertex)
    }

    #[test]
    fn parents_and_frontiers_meet_their_definitions() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let size = random.usize(2..12);
            let graph: Vec<Vec<usize>> = (0..size)
                .map(|_| (0..random.usize(..4)).map(|_| random.usize(1..size)).collect())
                .collect();
            let tree = Dominators::new(&graph);
            let frontiers = tree.frontiers();
            for &gate in &tree.order {
                for &vertex in &tree.order {
                    let mut above =
                        std::iter::successors(Some(vertex), |&it| Some(tree.parent[it]));
                    let is_above = above.by_ref().take(size).any(|it| it == gate);
                    assert_eq!(is_above, dominates(&graph, gate, vertex), "{graph:?}");
                    let is_near =
                        tree.predecessors[vertex].iter().any(|&it| dominates(&graph, gate, it));
                    let is_frontier = is_near && (gate == vertex || !is_above);
                    assert_eq!(frontiers[gate].contains(&vertex), is_frontier, "{graph:?}");
                }
            }
        }
    }
}
