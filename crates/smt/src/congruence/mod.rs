//! Congruence closure, after Nieuwenhuis and Oliveras, "Fast congruence closure and extensions"
//! (2007).
//!
//! The graph keeps the classes of terms that the assigned literals make equal. It implies every
//! equality whose sides are in one class, and the negation of every equality whose sides are in
//! classes known to differ.
//!
//! Unlike in the paper, uses are listed by node and not by class, so a merge has no lists to undo,
//! and nodes and edges may arrive at any level. What was derived on their arrival is derived again
//! after each backtrack that undoes it.

mod explain;
mod table;

use invar_base::{HashMap, IndexVec, index_types};
use invar_sat::{Lit, Solver, Tag};
use invar_terms::TermId;

pub(crate) use explain::Suggestion;
use explain::{Cause, Explainer};
use table::{Key, Table};

index_types! {
    pub(crate) struct NodeId;
    struct EdgeId;
}

/// In place of a function in a [`Key`]: the two classes differ.
const APART: u32 = u32::MAX;
/// The function that packs the arguments of an application that has more than two.
const PAIR: u32 = u32::MAX - 1;

/// How a literal bears on the equality of two nodes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Bearing {
    /// The literal is true exactly when the nodes are equal.
    Equality,
    /// The same, where the second node is a truth value. A twin edge handles the negation.
    Truth,
    /// If the literal is true the nodes are equal.
    Condition,
}

#[derive(Clone, Copy)]
struct Edge {
    ends: [NodeId; 2],
    lit: Lit,
    bearing: Bearing,
    /// Another edge of the same variable.
    next: Option<EdgeId>,
}

/// An edge as one of its ends sees it.
#[derive(Clone, Copy)]
struct Watch {
    other: NodeId,
    lit: Lit,
    edge: EdgeId,
}

/// Why two nodes were merged.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Reason {
    Literal(Lit),
    Congruence,
}

struct Node {
    term: TermId,
    /// The function and the arguments, if this is an application. A lone argument stands twice.
    function: u32,
    arguments: [NodeId; 2],
    /// The next member of the class, in a cycle.
    next: NodeId,
    /// For a root: roughly what it costs to merge its class into another.
    weight: u32,
    /// Constants differ from each other, and are always roots.
    is_constant: bool,
    /// The parent in the proof forest.
    proof: Option<(NodeId, Reason)>,
    users: Vec<NodeId>,
    watches: Vec<Watch>,
}

#[derive(Clone, Copy)]
enum Arrival {
    Application(NodeId),
    Edge(EdgeId),
}

enum Undo {
    Merge { absorbed: NodeId, weight: u32, ends: [NodeId; 2] },
    Implication(Lit),
    Arrival(Arrival),
}

#[derive(Default)]
pub(crate) struct Graph {
    nodes: IndexVec<NodeId, Node>,
    roots: IndexVec<NodeId, NodeId>,
    edges: IndexVec<EdgeId, Edge>,
    /// By variable: its newest edge.
    edge_of: Vec<Option<EdgeId>>,
    /// By variable: why the graph implied it, if it did.
    causes: Vec<Option<Cause>>,
    /// Signatures of applications, and pairs of classes that differ, both by their roots. Entries
    /// of former roots stay: they are right again once the merge is undone.
    table: Table,
    arrivals: Vec<Arrival>,
    assigned: Vec<EdgeId>,
    merges: Vec<(NodeId, NodeId, Reason)>,
    undo: Vec<Undo>,
    /// The lengths of `undo` and `table` when each level opened.
    levels: Vec<(usize, usize)>,
    explainer: Explainer,
    /// How often a congruence or a pair of adjacent equalities has been part of an explanation.
    uses: HashMap<(u32, u32), u32>,
    /// Lemmas that would shorten many explanations, for the search to take.
    pub suggestions: Vec<Suggestion>,
    work: u64,
}

/// A conflict has been given to the SAT solver.
struct Conflict;

impl Graph {
    pub fn add_leaf(&mut self, term: TermId, is_constant: bool) -> NodeId {
        let id = self.nodes.next_idx();
        self.roots.push(id);
        self.nodes.push(Node {
            term,
            function: PAIR,
            arguments: [id; 2],
            next: id,
            weight: 1,
            is_constant,
            proof: None,
            users: Vec::new(),
            watches: Vec::new(),
        })
    }

    /// Adds `term`, which applies `function` to at least one argument.
    pub fn add_application(&mut self, term: TermId, function: u32, arguments: &[NodeId]) -> NodeId {
        let mut packed = arguments[0];
        for &argument in arguments.iter().take(arguments.len() - 1).skip(1) {
            packed = self.add_binary(term, PAIR, [packed, argument]);
        }
        self.add_binary(term, function, [packed, arguments[arguments.len() - 1]])
    }

    fn add_binary(&mut self, term: TermId, function: u32, arguments: [NodeId; 2]) -> NodeId {
        let id = self.add_leaf(term, false);
        (self.nodes[id].function, self.nodes[id].arguments) = (function, arguments);
        for &argument in &arguments[usize::from(arguments[0] == arguments[1])..] {
            self.nodes[argument].users.push(id);
            self.nodes[argument].weight += 1;
        }
        self.arrivals.push(Arrival::Application(id));
        id
    }

    pub fn add_edge(&mut self, ends: [NodeId; 2], lit: Lit, bearing: Bearing) {
        let var = lit.var().index();
        if self.edge_of.len() <= var {
            self.edge_of.resize(var + 1, None);
            self.causes.resize(var + 1, None);
        }
        let next = self.edge_of[var].replace(self.edges.next_idx());
        let edge = self.edges.push(Edge { ends, lit, bearing, next });
        for (end, other) in [(ends[0], ends[1]), (ends[1], ends[0])] {
            let node = &mut self.nodes[end];
            if bearing != Bearing::Condition && !node.is_constant {
                node.watches.push(Watch { other, lit, edge });
                node.weight += 1;
            }
        }
        self.arrivals.push(Arrival::Edge(edge));
    }

    pub fn is_empty(&self) -> bool {
        self.nodes.is_empty()
    }

    pub fn root(&self, node: NodeId) -> NodeId {
        self.roots[node]
    }

    pub fn term(&self, node: NodeId) -> TermId {
        self.nodes[node].term
    }

    /// The parent of `node` in the proof forest, whose trees span the classes.
    pub fn proof_parent(&self, node: NodeId) -> Option<NodeId> {
        self.nodes[node].proof.map(|edge| edge.0)
    }

    pub fn bytes(&self) -> u64 {
        160 * self.nodes.len() as u64 + 80 * self.edges.len() as u64 + 16 * self.uses.len() as u64
    }

    #[inline]
    pub fn assign(&mut self, lit: Lit) {
        let mut next = self.edge_of.get(lit.var().index()).copied().flatten();
        while let Some(edge) = next {
            self.assigned.push(edge);
            next = self.edges[edge].next;
        }
    }

    pub fn open_level(&mut self) {
        self.levels.push((self.undo.len(), self.table.len()));
    }

    pub fn backtrack(&mut self, level: u32) {
        let Some(&(undo_length, table_length)) = self.levels.get(level as usize) else { return };
        self.levels.truncate(level as usize);
        self.table.truncate(table_length);
        self.assigned.clear();
        self.merges.clear();
        while self.undo.len() > undo_length {
            match self.undo.pop() {
                Some(Undo::Merge { absorbed, weight, ends }) => self.split(absorbed, weight, ends),
                Some(Undo::Implication(lit)) => self.causes[lit.var().index()] = None,
                Some(Undo::Arrival(arrival)) => self.arrivals.push(arrival),
                None => {}
            }
        }
    }

    /// Draws all consequences of what has been added and assigned. False after a conflict.
    pub fn propagate(&mut self, sat: &mut Solver) -> bool {
        let outcome = self.close(sat);
        sat.charge(std::mem::take(&mut self.work));
        outcome.is_ok()
    }

    fn close(&mut self, sat: &mut Solver) -> Result<(), Conflict> {
        while let Some(arrival) = self.arrivals.pop() {
            if !self.levels.is_empty() {
                self.undo.push(Undo::Arrival(arrival));
            }
            match arrival {
                Arrival::Application(node) => self.sign(node),
                Arrival::Edge(edge) => self.assigned.push(edge),
            }
        }
        self.merge_all(sat)?;
        for index in 0..self.assigned.len() {
            let edge = self.assigned[index];
            let Edge { ends: [left, right], lit, bearing, .. } = self.edges[edge];
            self.work += 1;
            if sat.value(lit) == Some(true) {
                self.merges.push((left, right, Reason::Literal(lit)));
                self.merge_all(sat)?;
            } else if bearing != Bearing::Condition {
                self.review(sat, left, Watch { other: right, lit, edge })?;
            }
        }
        self.assigned.clear();
        Ok(())
    }

    /// Enters the signature of an application, or finds it congruent to the one that has it.
    fn sign(&mut self, node: NodeId) {
        let Node { function, arguments: [left, right], .. } = self.nodes[node];
        let key = [function, self.roots[left].raw(), self.roots[right].raw()];
        self.work += 2;
        match self.table.get(key).map(NodeId::from_raw) {
            None => self.table.push(key, node.raw()),
            Some(twin) if self.roots[twin] == self.roots[node] => {}
            Some(twin) => self.merges.push((node, twin, Reason::Congruence)),
        }
    }

    fn merge_all(&mut self, sat: &mut Solver) -> Result<(), Conflict> {
        let mut done = 0;
        while let Some(&(left, right, reason)) = self.merges.get(done) {
            done += 1;
            if self.roots[left] != self.roots[right] {
                self.merge(sat, left, right, reason)?;
            }
        }
        self.merges.clear();
        Ok(())
    }

    /// The two nodes, with that of the class that is cheaper to visit first.
    fn lighter_first(&self, left: NodeId, right: NodeId) -> [NodeId; 2] {
        let rank = |node: NodeId| {
            let root = &self.nodes[self.roots[node]];
            (root.is_constant, root.weight)
        };
        if rank(left) <= rank(right) { [left, right] } else { [right, left] }
    }

    fn merge(
        &mut self,
        sat: &mut Solver,
        left: NodeId,
        right: NodeId,
        reason: Reason,
    ) -> Result<(), Conflict> {
        let ends = self.lighter_first(left, right);
        let (absorbed, root) = (self.roots[ends[0]], self.roots[ends[1]]);
        let (mut node, mut edge) = (ends[0], (ends[1], reason));
        while let Some((parent, reason)) = self.nodes[node].proof.replace(edge) {
            (node, edge) = (parent, (node, reason));
        }
        let weight = self.nodes[absorbed].weight;
        self.nodes[root].weight += weight;
        self.undo.push(Undo::Merge { absorbed, weight, ends });
        self.relabel(absorbed, root);
        self.splice(absorbed, root);
        if self.nodes[absorbed].is_constant {
            return self.fail(sat, Cause::equal(absorbed, root), Lit::FALSE);
        }
        // After the splice, the absorbed members follow the root, and their former root is last.
        let mut member = root;
        while member != absorbed {
            member = self.nodes[member].next;
            self.work += 4 + self.nodes[member].watches.len() as u64;
            for index in 0..self.nodes[member].watches.len() {
                self.review(sat, member, self.nodes[member].watches[index])?;
            }
            for index in 0..self.nodes[member].users.len() {
                self.sign(self.nodes[member].users[index]);
            }
        }
        Ok(())
    }

    fn split(&mut self, absorbed: NodeId, weight: u32, [left, right]: [NodeId; 2]) {
        let root = self.roots[absorbed];
        self.nodes[root].weight -= weight;
        self.splice(absorbed, root);
        self.relabel(absorbed, absorbed);
        // Later merges may have turned the edge around.
        let points_right = self.nodes[left].proof.is_some_and(|(parent, _)| parent == right);
        self.nodes[if points_right { left } else { right }].proof = None;
    }

    /// Joins two cycles, or parts them again.
    fn splice(&mut self, left: NodeId, right: NodeId) {
        let next = self.nodes[left].next;
        self.nodes[left].next = std::mem::replace(&mut self.nodes[right].next, next);
    }

    fn relabel(&mut self, start: NodeId, root: NodeId) {
        let mut member = start;
        loop {
            self.roots[member] = root;
            member = self.nodes[member].next;
            if member == start {
                break;
            }
        }
    }

    /// Brings the literal of an equality in line with the classes of its sides.
    #[inline]
    fn review(&mut self, sat: &mut Solver, node: NodeId, watch: Watch) -> Result<(), Conflict> {
        let Watch { other, lit, edge } = watch;
        let value = sat.value(lit);
        if value == Some(true) {
            return Ok(());
        }
        let (left, right) = (self.roots[node], self.roots[other]);
        if left == right {
            if value.is_some() {
                return self.fail(sat, Cause::equal(node, other), lit);
            }
            self.imply(sat, lit, Cause::equal(node, other));
        } else if self.nodes[left].is_constant && self.nodes[right].is_constant {
            if value.is_none() {
                self.imply(sat, !lit, Cause::apart([node, other], [left, right], Lit::TRUE));
            }
        } else {
            let key: Key = [APART, left.min(right).raw(), left.max(right).raw()];
            match (self.table.get(key), value) {
                (Some(witness), None) => self.deny(sat, node, watch, EdgeId::from_raw(witness)),
                (None, Some(_)) if self.edges[edge].bearing == Bearing::Equality => {
                    self.table.push(key, edge.raw());
                    self.deny_all(sat, self.lighter_first(left, right), edge);
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Implies that no equality holds between two classes, which `witness` sets apart.
    fn deny_all(&mut self, sat: &mut Solver, [light, heavy]: [NodeId; 2], witness: EdgeId) {
        // Two terms have at most one edge.
        if [light, heavy].iter().all(|&root| self.nodes[root].next == root) {
            return;
        }
        let mut member = light;
        loop {
            self.work += 1 + self.nodes[member].watches.len() as u64 / 4;
            for index in 0..self.nodes[member].watches.len() {
                let watch = self.nodes[member].watches[index];
                if self.roots[watch.other] == heavy && sat.value(watch.lit).is_none() {
                    self.deny(sat, member, watch, witness);
                }
            }
            member = self.nodes[member].next;
            if member == light {
                break;
            }
        }
    }

    fn deny(&mut self, sat: &mut Solver, node: NodeId, watch: Watch, witness: EdgeId) {
        let Edge { mut ends, lit, .. } = self.edges[witness];
        if self.roots[ends[0]] != self.roots[node] {
            ends.reverse();
        }
        self.imply(sat, !watch.lit, Cause::apart([node, watch.other], ends, !lit));
    }

    fn imply(&mut self, sat: &mut Solver, lit: Lit, cause: Cause) {
        self.causes[lit.var().index()] = Some(cause);
        self.undo.push(Undo::Implication(lit));
        sat.imply(lit);
    }

    /// Reports that `cause` entails `lit`, which is false.
    fn fail(&mut self, sat: &mut Solver, cause: Cause, lit: Lit) -> Result<(), Conflict> {
        let mut clause = Vec::new();
        self.justify(sat, cause, usize::MAX, &mut clause);
        clause.iter_mut().for_each(|lit| *lit = !*lit);
        clause.extend((lit != Lit::FALSE).then_some(lit));
        sat.conflict(&clause, Tag::default());
        Err(Conflict)
    }
}
