//! Reduced ordered decision diagrams whose variables have any finite number of values, after
//! Srinivasan, Kam, Malik and Brayton, "Algorithms for discrete function manipulation" (1990).
//!
//! Operations recurse once a variable, so the caller limits how many there are.

use invar_base::{HashMap, HashSet, IndexSet};

pub(super) type Node = u32;
pub(super) const FALSE: Node = 0;
pub(super) const TRUE: Node = 1;

/// For each variable, which of its values are allowed.
pub(super) type Cube = Vec<Vec<bool>>;

pub(super) struct Diagram {
    /// How many values each variable has.
    sizes: Vec<usize>,
    /// A variable, and then a child for each of its values.
    nodes: IndexSet<Vec<u32>>,
    results: HashMap<(bool, Node, Node), Node>,
    pub work: u64,
    /// Operations return `None` once the work is above this.
    pub allowance: u64,
}

impl Diagram {
    pub fn new(sizes: Vec<usize>, allowance: u64) -> Self {
        let nodes = [FALSE, TRUE].into_iter().map(|leaf| vec![u32::MAX, leaf]).collect();
        Self { sizes, nodes, results: HashMap::default(), work: 0, allowance }
    }

    pub fn variable(&self, node: Node) -> usize {
        self.nodes[node as usize][0] as usize
    }

    pub fn children(&self, node: Node) -> &[Node] {
        &self.nodes[node as usize][1..]
    }

    /// That `variable` has an allowed value, and `rest`, which has only later variables.
    pub fn test(
        &mut self,
        variable: usize,
        is_allowed: &dyn Fn(usize) -> bool,
        rest: Node,
    ) -> Node {
        let mut key = vec![variable as u32];
        key.extend(
            (0..self.sizes[variable]).map(|value| if is_allowed(value) { rest } else { FALSE }),
        );
        self.reduce(key)
    }

    fn reduce(&mut self, key: Vec<u32>) -> Node {
        self.work += 10 + key.len() as u64;
        if key[1..].iter().all(|&child| child == key[1]) {
            return key[1];
        }
        self.nodes.insert_full(key).0 as Node
    }

    pub fn and(&mut self, a: Node, b: Node) -> Option<Node> {
        self.apply(false, a, b)
    }

    pub fn xor(&mut self, a: Node, b: Node) -> Option<Node> {
        self.apply(true, a, b)
    }

    fn apply(&mut self, is_xor: bool, a: Node, b: Node) -> Option<Node> {
        let (a, b) = (a.min(b), a.max(b));
        match (is_xor, a) {
            (false, FALSE) => return Some(FALSE),
            (false, TRUE) | (true, FALSE) => return Some(b),
            _ if a == b => return Some(if is_xor { FALSE } else { a }),
            _ => self.work += 2,
        }
        if let Some(&known) = self.results.get(&(is_xor, a, b)) {
            return Some(known);
        }
        if self.work > self.allowance {
            return None;
        }
        let variable = self.variable(a).min(self.variable(b));
        let mut key = vec![variable as u32];
        for value in 0..self.sizes[variable] {
            let [a, b] = [a, b].map(|node| {
                if self.variable(node) == variable { self.children(node)[value] } else { node }
            });
            key.push(self.apply(is_xor, a, b)?);
        }
        let result = self.reduce(key);
        self.results.insert((is_xor, a, b), result);
        Some(result)
    }

    /// At most `most` cubes whose union is `root`, none of which can be widened.
    pub fn cover(&mut self, root: Node, most: usize) -> Option<Vec<Cube>> {
        let (mut cubes, mut uncovered) = (Vec::new(), root);
        while uncovered != FALSE {
            if cubes.len() == most {
                return None;
            }
            let mut cube: Cube = self.sizes.iter().map(|&size| vec![true; size]).collect();
            let (mut node, mut tested) = (uncovered, Vec::new());
            while node != TRUE {
                let (variable, children) = (self.variable(node), self.children(node));
                node = children.iter().copied().filter(|&child| child != FALSE).min()?;
                cube[variable] = children.iter().map(|&child| child == node).collect();
                tested.push(variable);
            }
            let mut covered = TRUE;
            for &variable in tested.iter().rev() {
                cube[variable] = self.widest(root, &cube, variable);
                covered = self.test(variable, &|value| cube[variable][value], covered);
            }
            let gained = self.and(uncovered, covered)?;
            uncovered = self.xor(uncovered, gained)?;
            cubes.push(cube);
        }
        Some(cubes)
    }

    /// The values of one variable with which a cube that is inside `root` stays inside.
    fn widest(&mut self, root: Node, cube: &Cube, variable: usize) -> Vec<bool> {
        let mut is_allowed = vec![true; self.sizes[variable]];
        let (mut seen, mut pending) = (HashSet::default(), vec![(root, None)]);
        while let Some((node, chosen)) = pending.pop() {
            if node > TRUE && seen.insert((node, chosen)) {
                let own = self.variable(node);
                for (value, &child) in self.children(node).iter().enumerate() {
                    if own == variable {
                        pending.push((child, Some(value as u32)));
                    } else if cube[own][value] {
                        pending.push((child, chosen));
                    }
                }
            } else if let (FALSE, Some(value)) = (node, chosen) {
                is_allowed[value as usize] = false;
            }
            self.work += 2;
        }
        is_allowed
    }
}
