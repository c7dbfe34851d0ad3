//! Bit-vectors, decided by translation to a circuit and from there to clauses.
//!
//! Definitions are queued and translated together, oldest term first and in slices, so that the
//! circuit knows what is shared before it writes clauses. Large multiplications and divisions start
//! as free words, and `refine` constrains them as models call for it. A term's value is that of its
//! circuit on the values of the inputs, so a term that no atom needs costs no clauses.

mod algebra;
mod blast;
mod lemmas;
mod ranges;
mod refine;
mod sums;
#[cfg(test)]
mod tests;

use invar_base::{HashMap, Int, UBig};
use invar_sat::{self as sat, Circuit, Edge, Lit};
use invar_terms::{Op, Residues, TermId, Terms, Value};

use crate::theory::{Host, Relevant, Verdict};
use algebra::Algebra;
use refine::{Abstractions, Error};

/// The work between two pauses.
const SLICE: u64 = 50_000;
/// After this much, the remaining errors wait for the next model, which may not have them.
const REFINEMENT_WORK: u64 = 4 * SLICE;
/// The most gates, and the most bits of all terms together.
const SIZE_LIMIT: u64 = 4_000_000;

#[derive(Default)]
pub(crate) struct Bits {
    circuit: Circuit,
    /// Where each translated term's bits are in `edges`. A formula has one bit.
    words: HashMap<TermId, (u32, u32)>,
    edges: Vec<Edge>,
    /// Terms to translate, whose subterms have not been listed yet.
    roots: Vec<TermId>,
    /// The ids of terms to translate, the oldest last.
    untranslated: Vec<u64>,
    definitions: Vec<(TermId, Lit, bool)>,
    /// The translated sums, by their newest monomial.
    sums: HashMap<TermId, Vec<TermId>>,
    /// The bounds of the words that have any.
    ranges: HashMap<TermId, Residues>,
    /// The translated comparisons of each word with a constant.
    comparisons: HashMap<TermId, Vec<TermId>>,
    abstractions: Abstractions,
    algebra: Algebra,
    /// A term was too large, so some atoms stay undefined and no model can be trusted.
    is_exhausted: bool,
    /// Work that is neither the circuit's nor charged yet.
    work: u64,
}

impl Bits {
    /// Sees to it that `lit == value` forces `atom == value`.
    pub fn define(&mut self, host: &mut Host, atom: TermId, lit: Lit, value: bool) {
        if host.terms.matches(atom, Op::Equal).is_some_and(|[side, _]| host.terms.width(side) > 1) {
            self.algebra.equations.push((atom, lit ^ !value, value));
        }
        self.roots.push(atom);
        self.definitions.push((atom, lit, value));
    }

    /// Makes the term's value known after the next final check.
    pub fn register_term(&mut self, _: &mut Host, term: TermId) {
        if !self.words.contains_key(&term) {
            self.roots.push(term);
        }
    }

    fn is_idle(&self) -> bool {
        self.roots.is_empty()
            && self.untranslated.is_empty()
            && self.definitions.is_empty()
            && self.circuit.is_encoded()
    }

    /// Does a slice of the queued work, and pauses the search if more is left.
    #[inline]
    pub fn propagate(&mut self, host: &mut Host) {
        if !self.is_idle() {
            self.work_off(host);
        }
    }

    fn work_off(&mut self, host: &mut Host) {
        let deadline = host.sat.work() + SLICE;
        while !self.is_idle() {
            if host.sat.work() >= deadline {
                return host.sat.pause();
            }
            if let Some(id) = self.untranslated.pop() {
                self.translate(host, TermId::from_raw(!(id as u32)));
            } else if !self.roots.is_empty() {
                self.note_bounds(host);
                self.list_subterms(host);
            } else if !self.definitions.is_empty() {
                self.request_definitions();
            } else {
                self.circuit.encode(host.sat, SLICE / 2);
            }
            host.sat.charge(self.circuit.take_work() + std::mem::take(&mut self.work));
        }
    }

    fn request_definitions(&mut self) {
        for (atom, lit, value) in self.definitions.drain(..) {
            if let Some(&(start, _)) = self.words.get(&atom) {
                let edge = self.edges[start as usize];
                self.circuit.name(edge, lit);
                self.circuit.require(lit ^ !value, edge ^ !value);
            }
        }
    }

    pub fn final_check(&mut self, host: &mut Host, relevant: &Relevant) -> Verdict {
        if self.is_exhausted {
            return Verdict::Incomplete;
        }
        if !self.is_idle() {
            self.work_off(host);
            return Verdict::Continue;
        }
        self.circuit.simulate(host.sat);
        let errors = self.abstractions.errors(&self.circuit, host.sat, relevant);
        let verdict = if errors.is_empty() {
            Verdict::Consistent
        } else if let Some(lemma) = self.algebraic_lemma(host) {
            self.circuit.require(Lit::TRUE, lemma);
            Verdict::Continue
        } else {
            self.refine(host, errors)
        };
        host.sat.charge(self.circuit.take_work());
        self.propagate(host);
        verdict
    }

    /// Asks for lemmas against each wrong result.
    fn refine(&mut self, host: &mut Host, errors: Vec<Error>) -> Verdict {
        let (mut verdict, deadline) = (Verdict::Incomplete, host.sat.work() + REFINEMENT_WORK);
        for error in errors {
            if verdict == Verdict::Continue && host.sat.work() > deadline {
                break;
            }
            let bound = error.owner.and_then(|owner| self.range_lemma(host.terms, owner));
            host.sat.charge(100 + self.circuit.take_work());
            for lemma in self.abstractions.remedies(&mut self.circuit, host.sat, error, bound) {
                self.circuit.require(Lit::TRUE, lemma);
                verdict = Verdict::Continue;
            }
        }
        verdict
    }

    /// The value at the last final check. It is 0 for a term that was never translated.
    pub fn value(&self, terms: &Terms, _: &sat::Solver, term: TermId) -> Value {
        let constant = terms.as_number(term).cloned();
        Value::Number(constant.unwrap_or_else(|| number(&self.circuit, self.word(term)).into()))
    }

    /// The literal of a term's bit, if a clause mentions it.
    pub fn literal(&self, term: TermId, position: usize) -> Option<Lit> {
        self.circuit.literal(*self.word(term).get(position)?)
    }

    pub fn bytes(&self) -> u64 {
        self.circuit.bytes()
            + 4 * self.edges.len() as u64
            + 24 * self.words.len() as u64
            + 64 * self.ranges.len() as u64
    }

    fn word(&self, term: TermId) -> &[Edge] {
        self.words.get(&term).map_or(&[], |&(start, end)| &self.edges[start as usize..end as usize])
    }
}

/// The unsigned value of a word at the last simulation.
fn number(circuit: &Circuit, word: &[Edge]) -> UBig {
    let read = |bits: &[Edge]| {
        bits.iter().rev().fold(0, |high, &bit| high << 1 | u64::from(circuit.value(bit)))
    };
    if word.len() <= 64 {
        return read(word).into();
    }
    UBig::from_le_bytes(&word.chunks(8).map(|byte| read(byte) as u8).collect::<Vec<u8>>())
}

/// The low bits of a number in two's complement.
fn constant(number: &Int, width: usize) -> Vec<Edge> {
    use invar_base::int_ops::BitTest;
    (0..width).map(|position| Edge::constant(number.bit(position))).collect()
}
