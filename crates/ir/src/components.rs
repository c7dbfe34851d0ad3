//! Strongly connected components (Tarjan, 1972), with an explicit stack.

/// Can search one graph many times, each time among fewer vertices, at the cost of those alone.
pub struct Components<'g> {
    successors: &'g [Vec<usize>],
    /// 0 for a vertex that the next search may visit.
    number: Vec<usize>,
}

const FINISHED: usize = usize::MAX;

impl<'g> Components<'g> {
    pub fn new(successors: &'g [Vec<usize>]) -> Self {
        Self { successors, number: vec![0; successors.len()] }
    }

    /// Lets the next search visit these vertices again.
    pub fn reopen(&mut self, vertices: &[usize]) {
        vertices.iter().for_each(|&vertex| self.number[vertex] = 0);
    }

    pub fn is_cyclic(&self, component: &[usize]) -> bool {
        component.len() > 1 || self.successors[component[0]].contains(&component[0])
    }

    /// The components that `roots` reach, each after those that it reaches, and each starting
    /// with the vertex at which the search entered it.
    pub fn search(&mut self, roots: impl IntoIterator<Item = usize>) -> Vec<Vec<usize>> {
        let (mut components, mut open) = (Vec::new(), Vec::new());
        // A vertex, how many of its successors are done, and the lowest number that it reaches.
        let mut path: Vec<(usize, usize, usize)> = Vec::new();
        for root in roots {
            let mut next = Some(root);
            loop {
                if let Some(vertex) = next.take() {
                    if self.number[vertex] == 0 {
                        open.push(vertex);
                        self.number[vertex] = open.len();
                        path.push((vertex, 0, open.len()));
                    } else if let Some(top) = path.last_mut() {
                        top.2 = top.2.min(self.number[vertex]);
                    }
                }
                let Some((vertex, done, lowest)) = path.last_mut() else { break };
                next = self.successors[*vertex].get(*done).copied();
                *done += 1;
                if next.is_some() {
                    continue;
                }
                let (number, lowest) = (self.number[*vertex], *lowest);
                path.pop();
                if lowest == number {
                    let component = open.split_off(number - 1);
                    component.iter().for_each(|&member| self.number[member] = FINISHED);
                    components.push(component);
                } else if let Some(parent) = path.last_mut() {
                    parent.2 = parent.2.min(lowest);
                }
            }
        }
        components
    }
}
