//! Dominators (Lengauer and Tarjan, "A fast algorithm for finding dominators in a flowgraph", 1979,
//! with simple path compression) and their frontiers (Cooper, Harvey and Kennedy, "A simple, fast
//! dominance algorithm", 2001). On a reversed graph they are post-dominators and control
//! dependences.

use crate::lists::Lists;

/// No block.
pub const NONE: usize = usize::MAX;

/// Frontiers may be quadratic in a ladder of `goto`s. These many for each block are affordable.
const FRONTIER_SHARE: usize = 64;

/// The forest of the vertices that have been handled, by their numbers in the search.
struct Forest {
    ancestor: Vec<usize>,
    /// The vertex with the least semidominator on the way to `ancestor`.
    label: Vec<usize>,
    semi: Vec<usize>,
    path: Vec<usize>,
}

impl Forest {
    fn evaluate(&mut self, vertex: usize) -> usize {
        let mut top = vertex;
        while self.ancestor[top] != NONE && self.ancestor[self.ancestor[top]] != NONE {
            self.path.push(top);
            top = self.ancestor[top];
        }
        while let Some(below) = self.path.pop() {
            let above = self.ancestor[below];
            if self.semi[self.label[above]] < self.semi[self.label[below]] {
                self.label[below] = self.label[above];
            }
            self.ancestor[below] = self.ancestor[above];
        }
        self.label[vertex]
    }
}

/// The blocks that block 0 reaches. Each comes after its dominators, and every cycle has an edge that
/// goes back.
pub fn reverse_postorder(successors: &Lists<u32>) -> Vec<usize> {
    let (mut order, mut is_seen) = (Vec::new(), vec![false; successors.len()]);
    let mut path = vec![(0, successors[0].iter().rev())];
    is_seen[0] = true;
    while let Some((vertex, rest)) = path.last_mut() {
        if let Some(next) = rest.map(|&it| it as usize).find(|&next| !is_seen[next]) {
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

/// Each block's immediate dominator: [`NONE`] for the root, and for what it does not reach.
pub fn dominators(root: usize, forward: &Lists<u32>, backward: &Lists<u32>) -> Vec<usize> {
    let mut number = vec![NONE; forward.len()];
    let (mut blocks, mut parent, mut pending) = (Vec::new(), Vec::new(), vec![(root, 0)]);
    while let Some((block, from)) = pending.pop() {
        if number[block] == NONE {
            number[block] = blocks.len();
            pending.extend(forward[block].iter().map(|&next| (next as usize, blocks.len())));
            blocks.push(block);
            parent.push(from);
        }
    }
    let count = blocks.len();
    let semi: Vec<usize> = (0..count).collect();
    let mut forest =
        Forest { ancestor: vec![NONE; count], label: semi.clone(), semi, path: Vec::new() };
    // The vertices with one semidominator are linked through `next`.
    let (mut bucket, mut next, mut idom) = (vec![NONE; count], vec![NONE; count], vec![0; count]);
    for vertex in (1..count).rev() {
        for &before in &backward[blocks[vertex]] {
            if number[before as usize] != NONE {
                let least = forest.evaluate(number[before as usize]);
                forest.semi[vertex] = forest.semi[vertex].min(forest.semi[least]);
            }
        }
        next[vertex] = std::mem::replace(&mut bucket[forest.semi[vertex]], vertex);
        forest.ancestor[vertex] = parent[vertex];
        let mut waiting = std::mem::replace(&mut bucket[parent[vertex]], NONE);
        while waiting != NONE {
            let least = forest.evaluate(waiting);
            let is_lower = forest.semi[least] < forest.semi[waiting];
            idom[waiting] = if is_lower { least } else { parent[vertex] };
            waiting = next[waiting];
        }
    }
    let mut result = vec![NONE; forward.len()];
    for vertex in 1..count {
        if idom[vertex] != forest.semi[vertex] {
            idom[vertex] = idom[idom[vertex]];
        }
        result[blocks[vertex]] = blocks[idom[vertex]];
    }
    result
}

/// Each block's dominance frontier, unless they are too large. The root must reach every block that
/// has an edge, and no edge may enter it.
pub fn frontiers(idom: &[usize], backward: &Lists<u32>) -> Option<Lists<u32>> {
    let (mut pairs, mut last) = (Vec::new(), vec![NONE; idom.len()]);
    for join in (0..idom.len()).filter(|&join| backward[join].len() > 1) {
        for &before in &backward[join] {
            let mut runner = before as usize;
            while runner != idom[join] && std::mem::replace(&mut last[runner], join) != join {
                pairs.push((runner as u32, join as u32));
                runner = idom[runner];
            }
        }
        if pairs.len() > FRONTIER_SHARE * idom.len() {
            return None;
        }
    }
    Some(Lists::new(idom.len(), &pairs))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn reaches(forward: &Lists<u32>, avoided: usize, goal: usize) -> bool {
        let (mut is_seen, mut pending) = (vec![false; forward.len()], vec![0]);
        while let Some(block) = pending.pop() {
            if block != avoided && !std::mem::replace(&mut is_seen[block], true) {
                pending.extend(forward[block].iter().map(|&next| next as usize));
            }
        }
        is_seen[goal]
    }

    #[test]
    fn dominators_and_frontiers_meet_their_definitions() {
        let mut random = fastrand::Rng::with_seed(1);
        for _ in 0..1000 {
            let size = random.u32(2..12);
            let mut edges: Vec<_> = (1..size).map(|to| (random.u32(..to), to)).collect();
            edges.extend((0..random.u32(..10)).map(|_| (random.u32(..size), random.u32(1..size))));
            let size = size as usize;
            let forward = Lists::new(size, &edges);
            let backward = forward.reversed();
            let idom = dominators(0, &forward, &backward);
            let frontiers = frontiers(&idom, &backward).unwrap();
            let dominates = |above, below| !reaches(&forward, above, below);
            for (above, below) in (0..size).flat_map(|a| (0..size).map(move |b| (a, b))) {
                let mut chain = std::iter::successors(Some(below), |&it| idom.get(it).copied());
                assert_eq!(chain.any(|it| it == above), dominates(above, below), "{edges:?}");
                let is_met = backward[below].iter().any(|&it| dominates(above, it as usize))
                    && (above == below || !dominates(above, below));
                assert_eq!(frontiers[above].contains(&(below as u32)), is_met, "{edges:?}");
            }
        }
    }
}
