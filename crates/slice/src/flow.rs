//! A procedure's control-flow graph, in the form that dominators need.
//!
//! Its *blocks* are the nodes, then one exit, and then *joins*. Edges meet only in joins, two at a
//! time, so a variable that one of `n` cases sets takes `log n` merges and not `n` operands.
//!
//! Post-dominators need a way from every block to the exit. A halt or an endless loop gets an
//! *escape*: a made-up edge to where the branch before it would otherwise have gone. So
//! `if (c) abort(); rest` reads as `if (c) assume(0); rest`, and `rest` does not depend on `c`.
//! Escapes only add paths, so whichever are chosen, no execution is lost.

use invar_ir::{Components, Exit, Function};
use invar_transform::Lists;
use invar_transform::dominators::NONE;

pub(crate) struct Flow {
    /// Also the number of nodes.
    pub exit: usize,
    /// Blocks that the entry does not reach have no edges.
    pub successors: Lists<u32>,
    pub predecessors: Lists<u32>,
    pub escapes: Vec<(u32, u32)>,
    /// Edges between nodes, of which each cycle has one.
    pub back_edges: Vec<(usize, usize)>,
    /// The nodes of each strongly connected part that has a cycle.
    pub cycles: Vec<Vec<usize>>,
}

impl Flow {
    pub fn of_function(function: &Function) -> Self {
        let exit = function.nodes.len();
        let successors = function.nodes.iter().map(|node| match node.exit {
            Exit::Return(_) => vec![exit],
            ref other => other.successors().map(|next| next.index()).collect(),
        });
        Self::new(successors.collect())
    }

    /// A node that goes to one of `count` others, or to none of them.
    pub fn of_choice(count: usize) -> Self {
        let mut successors = vec![vec![count + 1]; count + 1];
        successors[0].extend(1..=count);
        Self::new(successors)
    }

    pub fn len(&self) -> usize {
        self.successors.len()
    }

    pub fn is_reached(&self, block: usize) -> bool {
        block == 0 || !self.predecessors[block].is_empty()
    }

    /// The node or the exit that a block is, or that a join leads to.
    pub fn past_joins(&self, mut block: usize) -> usize {
        while block > self.exit {
            block = self.successors[block][0] as usize;
        }
        block
    }

    fn new(mut nodes: Vec<Vec<usize>>) -> Self {
        let exit = nodes.len();
        nodes.push(Vec::new());
        let mut search = Components::new(&nodes);
        let mut components = search.search([0]);
        let mut component_of = vec![NONE; exit + 1];
        for (index, component) in components.iter().enumerate() {
            component.iter().for_each(|&node| component_of[node] = index);
        }
        let is_closed = |component: &&Vec<usize>| {
            let mut targets = component.iter().flat_map(|&node| &nodes[node]);
            targets.all(|&next| component_of[next] == component_of[component[0]])
        };
        let mut is_sink = vec![false; exit + 1];
        components.iter().filter(is_closed).for_each(|component| is_sink[component[0]] = true);
        components.retain(|component| search.is_cyclic(component));

        let (mut incoming, mut last) = (Vec::new(), vec![NONE; exit + 1]);
        for from in (0..exit).filter(|&from| component_of[from] != NONE) {
            let is_new = |&&to: &&usize| std::mem::replace(&mut last[to], from) != from;
            incoming.extend(nodes[from].iter().filter(is_new).map(|&to| (to as u32, from as u32)));
        }
        let successors = with_joins(&Lists::new(exit + 1, &incoming));
        let mut flow = Self {
            exit,
            predecessors: successors.reversed(),
            successors,
            escapes: Vec::new(),
            back_edges: back_edges(&nodes),
            cycles: components,
        };
        // The last way to stop is most likely the one that the others are exceptions to. An endless
        // loop escapes from the join before its head, since the head may be a branch of its own.
        let sinks = (0..exit).rev().filter(|&node| is_sink[node]).map(|node| {
            if nodes[node].is_empty() { node } else { flow.predecessors[node][0] as usize }
        });
        flow.escapes = flow.escapes_of(sinks.collect());
        flow
    }

    fn escapes_of(&self, sinks: Vec<usize>) -> Vec<(u32, u32)> {
        // For each block that has a way to the exit: its next block on that way, and the round in
        // which the way was found.
        let mut onward = vec![(NONE, NONE); self.len()];
        let mut escapes = Vec::new();
        for (round, sink) in std::iter::once(self.exit).chain(sinks).enumerate() {
            let (mut pending, mut branch) = (vec![sink], None);
            onward[sink] = (sink, round);
            while let Some(block) = pending.pop() {
                for before in self.predecessors[block].iter().map(|&it| it as usize) {
                    if onward[before].1 == NONE {
                        onward[before] = (block, round);
                        pending.push(before);
                    } else if onward[before].1 != round {
                        branch = branch.max(Some(before));
                    }
                }
            }
            if sink != self.exit {
                escapes.push((sink as u32, branch.map_or(self.exit, |it| onward[it].0) as u32));
            }
        }
        escapes
    }

    /// The successors, escapes included.
    pub fn with_escapes(&self) -> Lists<u32> {
        let edges = |from: usize| self.successors[from].iter().map(move |&to| (from as u32, to));
        let all = (0..self.len()).flat_map(edges).chain(self.escapes.iter().copied());
        Lists::new(self.len(), &all.collect::<Vec<_>>())
    }
}

/// The successors in a graph whose edges into each node go through a balanced tree of joins.
fn with_joins(incoming: &Lists<u32>) -> Lists<u32> {
    let (mut edges, mut count) = (Vec::new(), incoming.len() as u32);
    for node in 0..incoming.len() {
        let mut layer = incoming[node].to_vec();
        while layer.len() > 1 {
            let join = |pair: &[u32]| match *pair {
                [left, right] => {
                    edges.extend([(left, count), (right, count)]);
                    count += 1;
                    count - 1
                }
                _ => pair[0],
            };
            layer = layer.chunks(2).map(join).collect();
        }
        edges.extend(layer.first().map(|&from| (from, node as u32)));
    }
    Lists::new(count as usize, &edges)
}

/// The edges that a depth-first search follows to a node that it is still in.
fn back_edges(successors: &[Vec<usize>]) -> Vec<(usize, usize)> {
    let (mut is_open, mut done) = (vec![false; successors.len()], vec![NONE; successors.len()]);
    let (mut path, mut found) = (vec![0], Vec::new());
    (is_open[0], done[0]) = (true, 0);
    while let Some(&node) = path.last() {
        done[node] += 1;
        match successors[node].get(done[node] - 1) {
            None => {
                is_open[node] = false;
                path.pop();
            }
            Some(&next) if done[next] == NONE => {
                (is_open[next], done[next]) = (true, 0);
                path.push(next);
            }
            Some(&next) if is_open[next] => found.push((node, next)),
            Some(_) => {}
        }
    }
    found
}
