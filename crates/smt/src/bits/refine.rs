//! Multiplication and division by abstraction and refinement, after Niemetz, Preiner and Zohar,
//! "Scalable bit-blasting with abstractions" (2024).
//!
//! The result of a large operation starts as a free word. Each time that a model gets it wrong, the
//! cheapest remedy is applied: a general lemma that the model breaks, then congruence with an
//! operation on the same values, then a few lemmas about the values at hand, and at last the circuit.

use invar_base::int_ops::BitTest;
use invar_base::{HashMap, Int, UBig};
use invar_sat::{self as sat, Circuit, Edge, Word, signed_width, unsigned_width};
use invar_terms::TermId;

use super::lemmas::{division_lemmas, forces, product_lemmas};
use super::{SIZE_LIMIT, constant, number, sums};
use crate::theory::Relevant;

/// An operation with at most so many cells (pairs of bits that meet) gets its circuit at once.
const SMALL_CELLS: u64 = 150;
/// The same for an operation with a constant, whose circuit is simple to reason about.
const SMALL_CONSTANT_CELLS: u64 = 4500;
/// How many like operations one is compared with.
const MOST_COMPARED: usize = 16;
const RANGE_LEMMAS: u32 = 6;
const VALUE_LEMMAS: u32 = 4;
/// Every lemma costs a new search for a model. After this many searches, no more are spent on values.
const PATIENT_ROUNDS: u32 = 64;
/// How many value lemmas are tried where the circuit would be too large.
const LAST_VALUE_LEMMAS: u32 = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Kind {
    Product,
    /// The result is the quotient followed by the remainder.
    Division,
}

impl Kind {
    fn circuit(self, circuit: &mut Circuit, left: &[Edge], right: &[Edge]) -> Word {
        match self {
            Self::Product => circuit.multiply(left, right),
            Self::Division => <[Word; 2]>::from(circuit.divide(left, right)).concat(),
        }
    }

    fn compute(self, width: usize, left: &UBig, right: &UBig) -> UBig {
        let ones = (UBig::ONE << width) - UBig::ONE;
        match self {
            Self::Product => (left * right) & ones,
            Self::Division if right.is_zero() => (left << width) | ones,
            Self::Division => ((left % right) << width) | (left / right),
        }
    }

    fn cells(self, left: &[Edge], right: &[Edge]) -> u64 {
        let size = |word: &[Edge]| match self {
            Self::Product => {
                word[..signed_width(word)].iter().filter(|&&bit| bit != Edge::FALSE).count()
            }
            Self::Division => unsigned_width(word),
        };
        size(left) as u64 * size(right) as u64
    }
}

struct Operation {
    kind: Kind,
    operands: [Word; 2],
    result: Word,
    /// The terms that use the result.
    owners: Vec<TermId>,
    /// General lemmas not yet asserted. They are built when the result is first wrong.
    lemmas: Option<Vec<Edge>>,
    range_lemmas: u32,
    value_lemmas: u32,
}

/// An operation whose result is wrong.
pub(super) struct Error {
    index: usize,
    /// A relevant term that uses the result, while a lemma on its range is worth looking for.
    pub owner: Option<TermId>,
    expected: Int,
    /// An operation on the same values with another result, and whether its operands are swapped.
    rival: Option<(usize, bool)>,
}

#[derive(Default)]
pub(super) struct Abstractions {
    operations: Vec<Operation>,
    /// The operations by the lowest bits that are not constant in each operand.
    similar: HashMap<(Edge, Edge), Vec<u32>>,
    /// Final checks since the last that found every result right.
    rounds: u32,
}

fn signature(left: &[Edge], right: &[Edge]) -> (Edge, Edge) {
    let lowest =
        |word: &[Edge]| word.iter().copied().find(|bit| !bit.is_constant()).unwrap_or(Edge::FALSE);
    (lowest(left), lowest(right))
}

impl Abstractions {
    pub fn multiply(
        &mut self,
        circuit: &mut Circuit,
        left: &[Edge],
        right: &[Edge],
        owner: TermId,
    ) -> Word {
        self.apply(circuit, Kind::Product, left.min(right), left.max(right), owner)
    }

    /// The quotient followed by the remainder.
    pub fn divide(
        &mut self,
        circuit: &mut Circuit,
        dividend: &[Edge],
        divisor: &[Edge],
        owner: TermId,
    ) -> Word {
        self.apply(circuit, Kind::Division, dividend, divisor, owner)
    }

    fn similar(&self, kind: Kind, left: &[Edge], right: &[Edge]) -> impl Iterator<Item = usize> {
        let listed = self
            .similar
            .get(&signature(left, right))
            .into_iter()
            .flatten()
            .map(|&index| index as usize);
        listed.rev().take(MOST_COMPARED).filter(move |&index| self.operations[index].kind == kind)
    }

    fn find(&self, kind: Kind, left: &[Edge], right: &[Edge]) -> Option<usize> {
        self.similar(kind, left, right)
            .find(|&index| self.operations[index].operands == [left, right])
    }

    fn apply(
        &mut self,
        circuit: &mut Circuit,
        kind: Kind,
        left: &[Edge],
        right: &[Edge],
        owner: TermId,
    ) -> Word {
        let is_constant = |word: &[Edge]| word.iter().all(|bit| bit.is_constant());
        let is_linear = is_constant(right) || kind == Kind::Product && is_constant(left);
        if kind.cells(left, right) <= if is_linear { SMALL_CONSTANT_CELLS } else { SMALL_CELLS } {
            return kind.circuit(circuit, left, right);
        }
        if let Some(known) = self.find(kind, left, right) {
            self.operations[known].owners.push(owner);
            return self.operations[known].result.clone();
        }
        let result = match kind {
            Kind::Product => self.free_product(circuit, left, right),
            Kind::Division => circuit.input_word(2 * left.len()),
        };
        self.similar.entry(signature(left, right)).or_default().push(self.operations.len() as u32);
        self.operations.push(Operation {
            kind,
            operands: [left.to_vec(), right.to_vec()],
            result: result.clone(),
            owners: vec![owner],
            lemmas: None,
            range_lemmas: 0,
            value_lemmas: 0,
        });
        result
    }

    /// A word that is free but for the bits that the shapes of the factors settle. Its low bits are
    /// those of a product whose factors have the same low bits.
    fn free_product(&self, circuit: &mut Circuit, left: &[Edge], right: &[Edge]) -> Word {
        let shared = |one: &[Edge], other: &[Edge]| {
            one.iter().zip(other).take_while(|(a, b)| a == b).count()
        };
        let zeros = |word: &[Edge]| word.iter().take_while(|&&bit| bit == Edge::FALSE).count();
        let mut product = vec![Edge::FALSE; zeros(left) + zeros(right)];
        for other in self.similar(Kind::Product, left, right).map(|index| &self.operations[index]) {
            let length = shared(left, &other.operands[0]).min(shared(right, &other.operands[1]));
            if length > product.len() {
                product = other.result[..length].to_vec();
            }
        }
        let unsigned = unsigned_width(left) + unsigned_width(right);
        let signed = signed_width(left) + signed_width(right);
        while product.len() < left.len() {
            product.push(match product.len() {
                position if position >= unsigned => Edge::FALSE,
                position if position >= signed => product[position - 1],
                _ => circuit.input(),
            });
        }
        product.truncate(left.len());
        product
    }

    /// The relevant results that the last simulation got wrong.
    pub fn errors(
        &mut self,
        circuit: &Circuit,
        solver: &mut sat::Solver,
        relevant: &Relevant,
    ) -> Vec<Error> {
        let (mut errors, mut keys) = (Vec::new(), Vec::new());
        let mut classes = HashMap::<_, Vec<(usize, bool, UBig)>>::default();
        for (index, operation) in self.operations.iter().enumerate() {
            solver.charge(3);
            let Some(&owner) = operation.owners.iter().find(|owner| relevant.contains(owner))
            else {
                continue;
            };
            solver.charge(20 + operation.result.len() as u64);
            let [left, right] = operation.operands.each_ref().map(|word| number(circuit, word));
            let expected = operation.kind.compute(operation.operands[0].len(), &left, &right);
            let found = number(circuit, &operation.result);
            let is_swapped = operation.kind == Kind::Product && left > right;
            let values = if is_swapped { (right, left) } else { (left, right) };
            let key = (operation.kind, operation.result.len(), values);
            if found != expected {
                let owner = (operation.range_lemmas < RANGE_LEMMAS).then_some(owner);
                errors.push(Error { index, owner, expected: expected.into(), rival: None });
                keys.push((key.clone(), is_swapped, found.clone()));
            }
            classes.entry(key).or_default().push((index, is_swapped, found));
        }
        for (error, (key, is_swapped, found)) in errors.iter_mut().zip(keys) {
            let rival = classes[&key].iter().take(MOST_COMPARED).find(|peer| peer.2 != found);
            error.rival = rival.map(|peer| (peer.0, peer.1 != is_swapped));
        }
        self.rounds = if errors.is_empty() { 0 } else { self.rounds + 1 };
        errors
    }

    /// Lemmas that rule out an error, or none if there is nothing left to try. `bound` is one that
    /// the caller has found.
    pub fn remedies(
        &mut self,
        circuit: &mut Circuit,
        solver: &mut sat::Solver,
        error: Error,
        bound: Option<Edge>,
    ) -> Vec<Edge> {
        let Error { index, expected, rival, .. } = error;
        let mut lemmas = self.broken_lemmas(circuit, solver, index);
        lemmas.extend(bound);
        self.operations[index].range_lemmas += u32::from(bound.is_some());
        if lemmas.is_empty() {
            lemmas.extend(rival.map(|rival| self.congruence(circuit, index, rival)));
            lemmas.extend(self.pin_down(circuit, solver, index, &expected));
        }
        lemmas
    }

    fn broken_lemmas(
        &mut self,
        circuit: &mut Circuit,
        solver: &sat::Solver,
        index: usize,
    ) -> Vec<Edge> {
        let mut lemmas = self.operations[index].lemmas.take().unwrap_or_else(|| {
            let Operation { kind, operands: [left, right], result, .. } = &self.operations[index];
            if *kind == Kind::Product {
                return product_lemmas(circuit, left, right, result);
            }
            let (quotient, remainder) = result.split_at(left.len());
            let product = self.find(Kind::Product, quotient.min(right), quotient.max(right));
            let product = product.map(|product| &self.operations[product].result[..]);
            division_lemmas(circuit, [left, right, quotient, remainder], product)
        });
        circuit.extend_simulation(solver);
        let broken = lemmas.extract_if(.., |lemma| !circuit.value(*lemma)).collect();
        self.operations[index].lemmas = Some(lemmas);
        broken
    }

    /// Equal operands give equal results.
    fn congruence(
        &self,
        circuit: &mut Circuit,
        index: usize,
        (rival, is_swapped): (usize, bool),
    ) -> Edge {
        let (own, rival) = (&self.operations[index], &self.operations[rival]);
        let left = circuit.equal(&own.operands[0], &rival.operands[usize::from(is_swapped)]);
        let right = circuit.equal(&own.operands[1], &rival.operands[usize::from(!is_swapped)]);
        let both = circuit.and(left, right);
        forces(circuit, both, &own.result, &rival.result)
    }

    /// A lemma that makes the result right for the present operands, or for all.
    fn pin_down(
        &mut self,
        circuit: &mut Circuit,
        solver: &mut sat::Solver,
        index: usize,
        expected: &Int,
    ) -> Option<Edge> {
        let operation = &mut self.operations[index];
        let Operation { kind, operands, result, .. } = &*operation;
        // The next model should keep the operands and change the result, and not the reverse.
        for (position, &bit) in result.iter().enumerate() {
            circuit
                .literal(bit)
                .into_iter()
                .for_each(|lit| solver.set_phase(lit ^ !expected.bit(position)));
        }
        let fits =
            circuit.node_count() as u64 + 5 * kind.cells(&operands[0], &operands[1]) <= SIZE_LIMIT;
        if fits && (operation.value_lemmas >= VALUE_LEMMAS || self.rounds > PATIENT_ROUNDS) {
            let exact = kind.circuit(circuit, &operands[0], &operands[1]);
            return Some(circuit.equal(result, &exact));
        }
        if operation.value_lemmas >= LAST_VALUE_LEMMAS {
            return None;
        }
        let width = operands[0].len();
        let values = operands.each_ref().map(|word| Int::from(number(circuit, word)));
        let rows = values.each_ref().map(|value| sums::rows(width as u32, value));
        let is_cheap = |side: usize| match kind {
            Kind::Product => rows[side] <= 3 && rows[side] <= rows[1 - side],
            Kind::Division => side == 1 && values[1].bit_len() <= 4,
        };
        // A simple operand is pinned alone, which covers every value of the other.
        let alone = [1, 0].into_iter().find(|&side| is_cheap(side));
        let (mut pinned, mut premise) = (operands.clone(), Edge::TRUE);
        for side in (0..2).filter(|&side| alone.is_none_or(|alone| alone == side)) {
            pinned[side] = constant(&values[side], width);
            let is_pinned = circuit.equal(&operands[side], &pinned[side]);
            premise = circuit.and(premise, is_pinned);
        }
        let exact = match alone {
            Some(_) => kind.circuit(circuit, &pinned[0], &pinned[1]),
            None => constant(expected, result.len()),
        };
        let lemma = forces(circuit, premise, result, &exact);
        operation.value_lemmas += 1;
        Some(lemma)
    }
}
