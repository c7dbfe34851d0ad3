//! The circuit of each bit-vector operator.

use invar_base::HashSet;
use invar_sat::{Circuit, Edge, Word};
use invar_terms::{BitsOp, Op, Sort, TermId, Terms};

use super::{Bits, SIZE_LIMIT, constant};
use crate::theory::Host;

/// Whether a term is an operator on bit-vectors. Any other is a leaf: a free word, or a literal.
pub(super) fn is_interpreted(terms: &Terms, term: TermId) -> bool {
    match terms.op(term) {
        Op::Ite | Op::Equal => matches!(terms.sort(terms.operands(term)[1]), Sort::Bits(_)),
        op => matches!(op, Op::Bits(_) | Op::Sum | Op::Product),
    }
}

impl Bits {
    pub(super) fn list_subterms(&mut self, host: &mut Host) {
        let terms = &*host.terms;
        let mut seen = HashSet::default();
        while let Some(term) = self.roots.pop() {
            host.sat.charge(4);
            if self.is_exhausted || self.words.contains_key(&term) || !seen.insert(term) {
                continue;
            }
            self.untranslated.push((!term.raw()).into());
            if let Some((_, monomials)) = terms.as_sum(term) {
                // A sum builds its products itself, with as few multipliers as it can.
                monomials.for_each(|(monomial, _)| self.roots.extend(terms.factors(&monomial)));
            } else if is_interpreted(terms, term) {
                self.roots.extend(terms.operands(term));
            }
        }
        self.untranslated.sort_unstable();
    }

    /// Translates a term whose operands have been translated.
    pub(super) fn translate(&mut self, host: &mut Host, term: TermId) {
        let width = if let Sort::Bits(width) = host.terms.sort(term) { width } else { 1 };
        let is_shift = matches!(
            host.terms.op(term),
            Op::Bits(BitsOp::ShiftLeft | BitsOp::ShiftRight | BitsOp::ShiftRightSigned)
        );
        let layers = if is_shift { width.ilog2() + 2 } else { 1 };
        if !self.has_room(u64::from(width) * u64::from(layers)) {
            return self.untranslated.clear();
        }
        let (is_interpreted, is_formula) =
            (is_interpreted(host.terms, term), host.terms.sort(term) == Sort::Bool);
        let word = if let Some(number) = host.terms.as_number(term) {
            constant(number, width as usize)
        } else if is_formula && is_interpreted {
            self.note_comparison(host.terms, term);
            let settled = self.settled(host.terms, term);
            settled
                .map_or_else(|| self.operation(host, term, 1), |holds| vec![Edge::constant(holds)])
        } else if is_formula {
            let lit = host.literal(term);
            vec![host.sat.fixed(lit).map_or_else(|| self.circuit.input_for(lit), Edge::constant)]
        } else {
            let mut word = match is_interpreted {
                true => self.operation(host, term, width as usize),
                false => self.circuit.input_word(width as usize),
            };
            self.trim(host.terms, term, &mut word);
            word
        };
        host.sat.charge(20 + word.len() as u64 / 4);
        self.remember(term, &word);
    }

    pub(super) fn remember(&mut self, term: TermId, word: &[Edge]) {
        let start = self.edges.len() as u32;
        self.edges.extend_from_slice(word);
        self.words.insert(term, (start, self.edges.len() as u32));
    }

    /// Whether so many more gates or bits fit. If they do not, the theory gives up for good.
    pub(super) fn has_room(&mut self, size: u64) -> bool {
        self.is_exhausted |=
            self.circuit.node_count() as u64 + self.edges.len() as u64 / 8 + size > SIZE_LIMIT;
        !self.is_exhausted
    }

    fn operation(&mut self, host: &mut Host, term: TermId, width: usize) -> Word {
        let operands = host.terms.operands(term);
        let op = match host.terms.op(term) {
            Op::Sum => return self.sum(host.terms, term),
            Op::Product => return self.product(operands, term),
            Op::Ite => {
                let [condition, then, otherwise] = [0, 1, 2].map(|position| operands[position]);
                let (lit, edge) = (host.literal(condition), self.word(condition)[0]);
                self.circuit.name(edge, lit);
                let edge = host.sat.fixed(lit).map_or(edge, Edge::constant);
                let [then, otherwise] = [then, otherwise].map(|branch| self.word(branch).to_vec());
                return self.circuit.choose(edge, &then, &otherwise);
            }
            Op::Bits(op) => Some(op),
            _ => None,
        };
        let [first, last] = [0, operands.len() - 1].map(|position| {
            let (start, end) = self.words[&operands[position]];
            &self.edges[start as usize..end as usize]
        });
        let (circuit, sign) = (&mut self.circuit, first[first.len() - 1]);
        let Some(op) = op else { return vec![circuit.equal(first, last)] };
        match op {
            BitsOp::Not => first.iter().map(|&bit| !bit).collect(),
            BitsOp::And => circuit.bitwise(first, last, Circuit::and),
            BitsOp::Xor => circuit.bitwise(first, last, Circuit::xor),
            BitsOp::UnsignedDivide => {
                self.abstractions.divide(circuit, first, last, term)[..width].to_vec()
            }
            BitsOp::UnsignedRemainder => {
                self.abstractions.divide(circuit, first, last, term)[width..].to_vec()
            }
            BitsOp::ShiftLeft => circuit.shift_left(first, last),
            BitsOp::ShiftRight => circuit.shift_right(first, last, Edge::FALSE),
            BitsOp::ShiftRightSigned => circuit.shift_right(first, last, sign),
            BitsOp::Concat => [last, first].concat(),
            BitsOp::Extract(low) => first[low as usize..][..width].to_vec(),
            BitsOp::SignExtend => [first, &vec![sign; width - first.len()]].concat(),
            BitsOp::UnsignedLess => vec![circuit.less(first, last, false)],
            BitsOp::SignedLess => vec![circuit.less(first, last, true)],
        }
    }
}
