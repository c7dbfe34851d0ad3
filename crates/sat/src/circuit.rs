//! A structurally hashed and-inverter graph, with the local two-level rewriting of Brummayer and
//! Biere, "Local two-level and-inverter graph minimization without blowup" (2006).
//!
//! Unlike a plain AIG it keeps exclusive-or, multiplexer and majority gates as single nodes, whether
//! they are asked for or recognised among conjunctions, because each has a better CNF than its parts.
//! The operands of a gate are older than the gate, and are never constant or equal.

mod cnf;
mod words;

use std::ops::{BitXor, Not};

use invar_base::HashMap;

use crate::{Lit, Solver};
pub use words::{Word, signed_width, unsigned_width};

/// The output of a node, or its negation. `edge ^ flag` negates it if `flag` is set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Edge(u32);

impl Edge {
    pub const FALSE: Self = Self(0);
    pub const TRUE: Self = Self(1);

    #[inline(always)]
    pub fn constant(value: bool) -> Self {
        Self(value.into())
    }

    #[inline(always)]
    pub fn is_constant(self) -> bool {
        self.0 < 2
    }

    #[inline(always)]
    fn node(self) -> usize {
        (self.0 >> 1) as usize
    }

    #[inline(always)]
    fn is_negated(self) -> bool {
        self.0 & 1 != 0
    }

    #[inline(always)]
    fn plain(self) -> Self {
        Self(self.0 & !1)
    }
}

impl Not for Edge {
    type Output = Self;

    #[inline(always)]
    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl BitXor<bool> for Edge {
    type Output = Self;

    #[inline(always)]
    fn bitxor(self, negate: bool) -> Self {
        Self(self.0 ^ u32::from(negate))
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Gate {
    Input,
    And([Edge; 2]),
    /// Neither operand is negated.
    Xor([Edge; 2]),
    /// The condition and the first branch are not negated.
    Mux([Edge; 3]),
    /// The oldest operand is not negated.
    Majority([Edge; 3]),
}

impl Gate {
    fn operands(&self) -> &[Edge] {
        match self {
            Self::Input => &[],
            Self::And(operands) | Self::Xor(operands) => operands,
            Self::Mux(operands) | Self::Majority(operands) => operands,
        }
    }
}

#[derive(Clone, Copy)]
struct Node {
    gate: Gate,
    /// Meaningful if `has_literal`.
    literal: Lit,
    has_literal: bool,
    /// How many gates read it, up to 255.
    readers: u8,
    /// How often it has been merged into the clauses of its reader.
    merges: u8,
    /// Bit 0: clauses say that the literal implies the node. Bit 1: the converse.
    encoded: u8,
}

/// A growing circuit, and its translation to the clauses of one solver.
#[derive(Default)]
pub struct Circuit {
    /// Node 0 is the constant false, and is made with the first other node.
    nodes: Vec<Node>,
    table: HashMap<Gate, Edge>,
    encoder: cnf::Encoder,
    /// By node: its value at the last simulation.
    values: Vec<bool>,
    work: u64,
}

impl Circuit {
    pub fn node_count(&self) -> usize {
        self.nodes.len()
    }

    /// An estimate of the memory in use that is the same on every target.
    pub fn bytes(&self) -> u64 {
        64 * self.nodes.len() as u64
    }

    /// The work since the last call, in units of fuel.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    /// A free bit. It gets a variable when a clause needs one.
    pub fn input(&mut self) -> Edge {
        self.push(Gate::Input)
    }

    /// A bit that is the given literal.
    pub fn input_for(&mut self, literal: Lit) -> Edge {
        let edge = self.input();
        let node = &mut self.nodes[edge.node()];
        (node.literal, node.has_literal) = (literal, true);
        edge
    }

    fn push(&mut self, gate: Gate) -> Edge {
        let encoded = if gate == Gate::Input { cnf::BOTH } else { 0 };
        let node =
            Node { gate, literal: Lit::FALSE, has_literal: false, readers: 0, merges: 0, encoded };
        if self.nodes.is_empty() {
            self.nodes.push(Node { has_literal: true, ..node });
        }
        for operand in gate.operands() {
            let readers = &mut self.nodes[operand.node()].readers;
            *readers = readers.saturating_add(1);
        }
        self.work += 2;
        self.nodes.push(node);
        Edge(2 * (self.nodes.len() as u32 - 1))
    }

    fn intern(&mut self, gate: Gate) -> Edge {
        self.work += 5;
        let next = Edge(2 * self.nodes.len() as u32);
        let edge = *self.table.entry(gate).or_insert(next);
        if edge == next { self.push(gate) } else { edge }
    }

    /// The operands of the conjunction under an edge, whether or not the edge negates it.
    fn conjuncts(&self, edge: Edge) -> Option<[Edge; 2]> {
        match self.nodes[edge.node()].gate {
            Gate::And(operands) => Some(operands),
            _ => None,
        }
    }

    pub fn and(&mut self, mut left: Edge, mut right: Edge) -> Edge {
        loop {
            (left, right) = (left.min(right), left.max(right));
            if left == Edge::FALSE || left == !right {
                return Edge::FALSE;
            }
            if left == Edge::TRUE || left == right {
                return right;
            }
            match self
                .simpler_conjunction(left, right)
                .or_else(|| self.simpler_conjunction(right, left))
            {
                Some(simpler) => [left, right] = simpler,
                None => break,
            }
        }
        if let (true, Some(first), Some(second)) =
            (left.is_negated() && right.is_negated(), self.conjuncts(left), self.conjuncts(right))
        {
            for (one, other) in [(0, 0), (0, 1), (1, 0), (1, 1)] {
                if first[one] == !second[other] {
                    return !self.mux(first[one], first[1 - one], second[1 - other]);
                }
            }
        }
        self.intern(Gate::And([left, right]))
    }

    /// Two edges with the same conjunction, one of which is older than the one that it replaces.
    fn simpler_conjunction(&self, outer: Edge, known: Edge) -> Option<[Edge; 2]> {
        let [first, second] = self.conjuncts(outer)?;
        let parts = self.conjuncts(known).filter(|_| !known.is_negated()).unwrap_or([known; 2]);
        let holds = |edge: Edge| edge == known || parts.contains(&edge);
        let rest = if holds(!first) || holds(!second) {
            Edge::FALSE
        } else if holds(first) && (outer.is_negated() || holds(second)) {
            if holds(second) { Edge::TRUE } else { second }
        } else if holds(second) && outer.is_negated() {
            first
        } else if !outer.is_negated() && (first == known || second == known) {
            return Some([outer, Edge::TRUE]);
        } else {
            return None;
        };
        Some([rest ^ outer.is_negated(), known])
    }

    pub fn or(&mut self, left: Edge, right: Edge) -> Edge {
        !self.and(!left, !right)
    }

    pub fn xor(&mut self, left: Edge, right: Edge) -> Edge {
        let negate = left.is_negated() != right.is_negated();
        let (older, newer) = (left.plain().min(right.plain()), left.plain().max(right.plain()));
        let plain = if older == Edge::FALSE {
            newer
        } else if older == newer {
            Edge::FALSE
        } else {
            match self.nodes[newer.node()].gate {
                Gate::Xor([first, second]) if first == older => second,
                Gate::Xor([first, second]) if second == older => first,
                _ => self.intern(Gate::Xor([older, newer])),
            }
        };
        plain ^ negate
    }

    /// `then` if `condition` holds, and else `otherwise`.
    pub fn mux(&mut self, condition: Edge, then: Edge, otherwise: Edge) -> Edge {
        let (then, otherwise) =
            if condition.is_negated() { (otherwise, then) } else { (then, otherwise) };
        let condition = condition.plain();
        if condition == Edge::FALSE {
            return otherwise;
        }
        let (then, otherwise) =
            (self.cofactor(then, condition), self.cofactor(otherwise, !condition));
        if then == otherwise {
            then
        } else if then == !otherwise {
            self.xor(condition, otherwise)
        } else if then.is_constant() {
            let is_true = then == Edge::TRUE;
            self.and(!condition, otherwise ^ is_true) ^ is_true
        } else if otherwise.is_constant() {
            let is_true = otherwise == Edge::TRUE;
            self.and(condition, then ^ is_true) ^ is_true
        } else {
            let negate = then.is_negated();
            self.intern(Gate::Mux([condition, then ^ negate, otherwise ^ negate])) ^ negate
        }
    }

    /// What `edge` comes to where `known` holds, looking through one gate.
    fn cofactor(&self, edge: Edge, known: Edge) -> Edge {
        let plain = match self.nodes[edge.node()].gate {
            _ if edge.is_constant() => return edge,
            _ if edge.plain() == known.plain() => return Edge::constant(edge == known),
            Gate::Mux([condition, then, _]) if condition == known => then,
            Gate::Mux([condition, _, otherwise]) if condition == !known => otherwise,
            Gate::And(operands) if operands.contains(&!known) => Edge::FALSE,
            _ => return edge,
        };
        plain ^ edge.is_negated()
    }

    /// Whether at least two of the three hold.
    pub fn majority(&mut self, first: Edge, second: Edge, third: Edge) -> Edge {
        let (low, high) = (first.min(second), first.max(second));
        let [oldest, middle, newest] = [low.min(third), low.max(high.min(third)), high.max(third)];
        let negate = oldest.is_negated();
        if oldest == middle || middle == newest {
            middle
        } else if oldest == !middle {
            newest
        } else if middle == !newest {
            oldest
        } else if oldest.is_constant() {
            self.and(middle ^ negate, newest ^ negate) ^ negate
        } else {
            self.intern(Gate::Majority([oldest ^ negate, middle ^ negate, newest ^ negate]))
                ^ negate
        }
    }

    /// Evaluates every gate on the solver's values of the inputs. An input without one is false.
    pub fn simulate(&mut self, solver: &Solver) {
        self.values.clear();
        self.extend_simulation(solver);
    }

    /// Evaluates the gates that were made since the last simulation.
    pub fn extend_simulation(&mut self, solver: &Solver) {
        self.work += (self.nodes.len() - self.values.len()) as u64 / 2;
        for node in &self.nodes[self.values.len()..] {
            let value = match node.gate {
                Gate::Input => node.has_literal && solver.value(node.literal) == Some(true),
                Gate::And([left, right]) => self.value(left) & self.value(right),
                Gate::Xor([left, right]) => self.value(left) ^ self.value(right),
                Gate::Mux([condition, then, otherwise]) => {
                    self.value(if self.value(condition) { then } else { otherwise })
                }
                Gate::Majority([first, second, third]) => {
                    let (first, second) = (self.value(first), self.value(second));
                    first & second | (first | second) & self.value(third)
                }
            };
            self.values.push(value);
        }
    }

    /// The value at the last simulation.
    #[inline]
    pub fn value(&self, edge: Edge) -> bool {
        self.values.get(edge.node()).is_some_and(|&value| value) != edge.is_negated()
    }

    /// The literal that stands for an edge in the clauses, if one does.
    pub fn literal(&self, edge: Edge) -> Option<Lit> {
        if edge.is_constant() {
            return Some(Lit::FALSE ^ edge.is_negated());
        }
        let node = &self.nodes[edge.node()];
        node.has_literal.then_some(node.literal ^ edge.is_negated())
    }
}
