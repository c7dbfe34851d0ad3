//! Turns the part of a circuit that is asked for into clauses, after Tseitin.
//!
//! A conjunction absorbs the conjunctions that only it reads, and so does an exclusive-or, up to
//! three inputs. Inner gates are defined in both directions, so that propagation evaluates them. The
//! gate at the top is defined only in the direction asked for (Plaisted and Greenbaum, 1986): an
//! equality of words that is only ever asserted needs no variable for each bit.

use std::collections::VecDeque;

use super::{Circuit, Edge, Gate};
use crate::{Lit, Solver, Tag};

pub(super) const BOTH: u8 = 3;
/// Merging a gate into its reader any number of times could take quadratic space.
const MERGE_LIMIT: u8 = 2;
/// A longer conjunction is cut into pieces, whose variables keep learnt clauses short.
const CONJUNCT_LIMIT: usize = 64;

/// A gate whose clauses wait for the literals of its operands.
struct Frame {
    node: usize,
    directions: u8,
    /// Its operands are `operands[start..]`, and those before `next` have their literals.
    start: usize,
    next: usize,
}

#[derive(Default)]
pub(super) struct Encoder {
    requests: VecDeque<(Lit, Edge)>,
    frames: Vec<Frame>,
    operands: Vec<Edge>,
    literals: Vec<Lit>,
    /// Majority gates that were encoded since the requests last ran out.
    carries: Vec<u32>,
}

impl Circuit {
    /// Asks for clauses by which `premise` forces `edge`. [`Circuit::encode`] makes them.
    pub fn require(&mut self, premise: Lit, edge: Edge) {
        self.encoder.requests.push_back((premise, edge));
    }

    /// Lets `literal` stand for `edge`, unless another does already or it is an input, whose
    /// variable must stay decidable. The caller must mean the two
    /// to be equivalent. Only [`Circuit::require`] makes sure of either direction.
    pub fn name(&mut self, edge: Edge, literal: Lit) {
        if !edge.is_constant()
            && !self.nodes[edge.node()].has_literal
            && self.nodes[edge.node()].gate != Gate::Input
        {
            let node = &mut self.nodes[edge.node()];
            (node.literal, node.has_literal) = (literal ^ edge.is_negated(), true);
        }
    }

    pub fn is_encoded(&self) -> bool {
        self.encoder.requests.is_empty()
    }

    /// Gives the solver about `work` units' worth of the clauses that were asked for.
    pub fn encode(&mut self, solver: &mut Solver, work: u64) {
        let deadline = self.work.saturating_add(work);
        while let Some(&(premise, edge)) = self.encoder.requests.front() {
            if self.work > deadline {
                return;
            }
            if let Some(frame) = self.encoder.frames.last_mut() {
                if let Some(&operand) = self.encoder.operands.get(frame.next) {
                    frame.next += 1;
                    self.open_frame(operand.node(), BOTH);
                } else {
                    self.close_frame(solver);
                }
            } else if self.meet(premise, edge, solver) {
                self.encoder.requests.pop_front();
            }
        }
        while let Some(carry) = self.encoder.carries.pop() {
            self.link_adder(Edge(2 * carry), solver);
        }
    }

    /// If a full adder's sum equals its carry, so do all its inputs. With that, propagation finds
    /// all that follows (Brain, Hadarean, Kroening and Martins, 2016).
    fn link_adder(&mut self, carry: Edge, solver: &mut Solver) {
        let Gate::Majority(inputs) = self.nodes[carry.node()].gate else { return };
        let find_xor = |left: Edge, right: Edge| {
            let gate =
                Gate::Xor([left.plain().min(right.plain()), left.plain().max(right.plain())]);
            Some(*self.table.get(&gate)? ^ (left.is_negated() != right.is_negated()))
        };
        let sum = (0..3).find_map(|last| {
            self.literal(find_xor(
                find_xor(inputs[(last + 1) % 3], inputs[(last + 2) % 3])?,
                inputs[last],
            )?)
        });
        self.work += 10;
        let (Some(sum), carry) = (sum, self.known_literal(carry)) else { return };
        for input in inputs.map(|input| self.known_literal(input)) {
            solver.add_clause(&[!sum, !carry, input], Tag::default());
            solver.add_clause(&[sum, carry, !input], Tag::default());
        }
    }

    /// Tells whether the request is met. If it is not, a frame has been opened.
    fn meet(&mut self, premise: Lit, edge: Edge, solver: &mut Solver) -> bool {
        self.work += 2;
        let direction = 1 << u8::from(edge.is_negated());
        if !edge.is_constant() {
            let node = self.nodes[edge.node()];
            let is_private = !node.has_literal || self.literal(edge) == Some(premise);
            if is_private && node.encoded & direction == 0 && self.split(premise, edge, solver) {
                if self.literal(edge) == Some(premise) && self.encoder.frames.is_empty() {
                    self.nodes[edge.node()].encoded |= direction;
                }
                return self.encoder.frames.is_empty();
            }
            if self.open_frame(edge.node(), if node.has_literal { direction } else { BOTH }) {
                return false;
            }
        }
        let literal = self.known_literal(edge);
        if literal != premise {
            solver.add_clause(&[!premise, literal], Tag::default());
        }
        true
    }

    /// Meets a request without a variable for the edge, if its gate allows that.
    fn split(&mut self, premise: Lit, edge: Edge, solver: &mut Solver) -> bool {
        let node = &mut self.nodes[edge.node()];
        match node.gate {
            Gate::And(operands) if !edge.is_negated() && node.merges < MERGE_LIMIT => {
                node.merges += 1;
                operands.into_iter().for_each(|operand| self.require(premise, operand));
            }
            Gate::Xor([left, right]) => {
                if !self.open_frame(left.node(), BOTH) && !self.open_frame(right.node(), BOTH) {
                    let (left, right) =
                        (self.known_literal(left), self.known_literal(right) ^ edge.is_negated());
                    solver.add_clause(&[!premise, left, right], Tag::default());
                    solver.add_clause(&[!premise, !left, !right], Tag::default());
                }
            }
            _ => return false,
        }
        true
    }

    fn known_literal(&self, edge: Edge) -> Lit {
        self.literal(edge).expect("operands are encoded first")
    }

    /// Starts on a node, unless it has its literal and those directions already.
    fn open_frame(&mut self, node: usize, directions: u8) -> bool {
        self.work += 1;
        let (gate, directions) = (self.nodes[node].gate, directions & !self.nodes[node].encoded);
        if directions == 0 && self.nodes[node].has_literal {
            return false;
        }
        let operands = &mut self.encoder.operands;
        let start = operands.len();
        operands.extend_from_slice(gate.operands());
        let mut position = start;
        while let Some(&operand) = operands.get(position) {
            let inner = &mut self.nodes[operand.node()];
            let merges = match (gate, inner.gate) {
                (Gate::And(_), Gate::And(_)) => {
                    !operand.is_negated() && operands.len() - start < CONJUNCT_LIMIT
                }
                (Gate::Xor(_), Gate::Xor(_)) => operands.len() - start < 3,
                _ => false,
            };
            if merges && inner.readers == 1 && !inner.has_literal && inner.merges < MERGE_LIMIT {
                inner.merges += 1;
                operands[position] = inner.gate.operands()[0];
                operands.push(inner.gate.operands()[1]);
            } else {
                position += 1;
            }
        }
        self.encoder.frames.push(Frame { node, directions, start, next: start });
        true
    }

    fn close_frame(&mut self, solver: &mut Solver) {
        let Some(Frame { node, directions, start, .. }) = self.encoder.frames.pop() else { return };
        let mut inputs = std::mem::take(&mut self.encoder.literals);
        inputs.clear();
        inputs.extend(
            self.encoder.operands[start..].iter().map(|&operand| self.known_literal(operand)),
        );
        self.encoder.operands.truncate(start);
        if directions == BOTH && matches!(self.nodes[node].gate, Gate::Majority(_)) {
            self.encoder.carries.push(node as u32);
        }
        let node = &mut self.nodes[node];
        if !node.has_literal {
            (node.literal, node.has_literal) = (solver.new_auxiliary_var().positive(), true);
        }
        node.encoded |= directions;
        self.work += 4 + 4 * inputs.len() as u64;
        for negate in [false, true] {
            if directions & 1 << u8::from(negate) != 0 {
                force(node.gate, node.literal ^ negate, negate, &mut inputs, solver);
            }
        }
        self.encoder.literals = inputs;
    }
}

/// Adds clauses by which `premise` forces the gate to be true, or false if `negate` is set.
fn force(gate: Gate, premise: Lit, negate: bool, inputs: &mut Vec<Lit>, solver: &mut Solver) {
    let mut add = |clause: &[Lit]| solver.add_clause(clause, Tag::default());
    match (gate, &inputs[..]) {
        (Gate::And(_), _) if negate => {
            inputs.iter_mut().for_each(|input| *input = !*input);
            inputs.push(!premise);
            add(inputs);
        }
        (Gate::And(_), _) => inputs.iter().for_each(|&input| add(&[!premise, input])),
        (Gate::Xor(_), &[left, right]) => {
            add(&[!premise, left ^ negate, right]);
            add(&[!premise, !left ^ negate, !right]);
        }
        (Gate::Xor(_), &[first, second, third]) => {
            for (one, other) in [(false, false), (false, true), (true, false), (true, true)] {
                add(&[!premise, first ^ one, second ^ other, third ^ (negate ^ one ^ other)]);
            }
        }
        (Gate::Mux(_), &[condition, then, otherwise]) => {
            add(&[!premise, !condition, then ^ negate]);
            add(&[!premise, condition, otherwise ^ negate]);
            // Redundant, but it propagates what both branches agree on.
            add(&[!premise, then ^ negate, otherwise ^ negate]);
        }
        (Gate::Majority(_), &[first, second, third]) => {
            for (one, other) in [(first, second), (first, third), (second, third)] {
                add(&[!premise, one ^ negate, other ^ negate]);
            }
        }
        _ => unreachable!("an input has no clauses, and a gate has its number of operands"),
    }
}
