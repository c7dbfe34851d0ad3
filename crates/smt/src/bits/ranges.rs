//! Drops the bits that a word's range leaves no freedom.
//!
//! A counter that has been incremented 60 times has 6 bits that matter, but its circuit alone would
//! carry into 60. So each word's bounds follow from its operands', and its top bits become zeros or
//! copies of its sign. A leaf starts from the comparisons with constants that hold for good when it
//! is translated. Those keep their circuits, which is what makes the bounds true.
//! Comparisons that hold only in some models bound a product or a quotient through a lemma.

use invar_base::Int;
use invar_base::int_ops::BitTest;
use invar_sat::{Edge, Word};
use invar_terms::{BitsOp, Op, Residues, Sort, TermId, Terms, signed, wrap};

use super::blast::is_interpreted;
use super::{Bits, constant, number};
use crate::theory::Host;

/// How far below an operation, and among how many for each word, comparisons are looked for.
const GUARD_DEPTH: u32 = 3;
const MOST_COMPARISONS: usize = 16;

/// The word that an atom compares with a constant, whether as signed, and the constant that it is
/// less than if the atom holds.
fn as_bound(terms: &Terms, atom: TermId) -> Option<(TermId, bool, Int)> {
    let &[word, constant] = terms.operands(atom) else { return None };
    let number = terms.as_number(constant)?;
    match (terms.op(atom), terms.op(word), terms.operands(word)) {
        (Op::Bits(BitsOp::UnsignedLess), ..) => Some((word, false, number.clone())),
        (Op::Bits(BitsOp::SignedLess), ..) => Some((word, true, signed(terms.width(word), number))),
        (Op::Equal, Op::Bits(BitsOp::Extract(low)), &[whole])
            if low + 1 == terms.width(whole) && number.is_one() =>
        {
            Some((whole, true, Int::ZERO))
        }
        _ => None,
    }
}

/// What is left of a range where `word < limit` has the value `holds`, if that is less but not nothing.
fn narrowed(
    range: &Residues,
    width: u32,
    (is_signed, limit): (bool, Int),
    holds: bool,
) -> Option<Residues> {
    let (least, most) = range.values(width, is_signed);
    let bounded = if holds {
        Residues(least, most.min(limit - Int::ONE))
    } else {
        Residues(least.max(limit), most)
    };
    (bounded.0 <= bounded.1 && bounded.span() < range.span()).then_some(bounded)
}

impl Bits {
    /// Takes the bounds of untranslated leaves from the definitions that are waiting.
    pub(super) fn note_bounds(&mut self, host: &Host) {
        for &(atom, lit, holds) in &self.definitions {
            let bound =
                (host.sat.fixed(lit) == Some(holds)).then(|| as_bound(host.terms, atom)).flatten();
            let Some((leaf, is_signed, limit)) = bound else { continue };
            if is_interpreted(host.terms, leaf) || self.words.contains_key(&leaf) {
                continue;
            }
            let known = self.residues(host.terms, leaf);
            let bounded = narrowed(&known, host.terms.width(leaf), (is_signed, limit), holds);
            self.ranges.extend(bounded.map(|bounded| (leaf, bounded)));
        }
    }

    /// Remembers a comparison with a constant, as a possible premise of [`Bits::range_lemma`].
    pub(super) fn note_comparison(&mut self, terms: &Terms, atom: TermId) {
        if let Some((word, ..)) = as_bound(terms, atom) {
            self.comparisons.entry(word).or_default().push(atom);
        }
    }

    /// If the last simulation has put a term outside the range that follows from the comparisons
    /// that it made true of the operands: that implication.
    pub(super) fn range_lemma(&mut self, terms: &Terms, term: TermId) -> Option<Edge> {
        let (width, word, mut premises) = (terms.width(term), self.word(term).to_vec(), Vec::new());
        let range = terms.residues(term, &mut |operand| {
            self.guarded_residues(terms, operand, GUARD_DEPTH, &mut premises)
        });
        let value = Int::from(number(&self.circuit, &word));
        if word.is_empty() || wrap(Sort::Bits(width), value - &range.0) <= range.span() {
            return None;
        }
        let mut excess = word;
        self.circuit.accumulate(&mut excess, &constant(&range.0, width as usize), true);
        premises.push(self.circuit.less(&constant(&range.span(), width as usize), &excess, false));
        Some(!self.circuit.all(premises))
    }

    /// The range of a term where `premises` hold, to which it adds comparisons that are true now.
    fn guarded_residues(
        &self,
        terms: &Terms,
        term: TermId,
        depth: u32,
        premises: &mut Vec<Edge>,
    ) -> Residues {
        let (width, mut range) = (terms.width(term), self.residues(terms, term));
        if depth > 0 && terms.operands(term).len() <= 5 && is_interpreted(terms, term) {
            let count = premises.len();
            let derived = terms.residues(term, &mut |operand| {
                self.guarded_residues(terms, operand, depth - 1, premises)
            });
            if derived.span() < range.span() { range = derived } else { premises.truncate(count) }
        }
        for &atom in self.comparisons.get(&term).into_iter().flatten().rev().take(MOST_COMPARISONS)
        {
            let (Some((_, is_signed, limit)), &[edge]) = (as_bound(terms, atom), self.word(atom))
            else {
                continue;
            };
            let holds = self.circuit.value(edge);
            if let Some(bounded) = narrowed(&range, width, (is_signed, limit), holds) {
                range = bounded;
                premises.push(edge ^ !holds);
            }
        }
        range
    }

    fn residues(&self, terms: &Terms, term: TermId) -> Residues {
        let known = |term| self.ranges.get(&term).cloned();
        // A product inside a sum has not been translated by itself.
        let derived = || match terms.op(term) {
            Op::Number(_) | Op::Product => terms.residues(term, &mut |factor| {
                known(factor).unwrap_or_else(|| Residues::all(terms.width(term)))
            }),
            _ => Residues::all(terms.width(term)),
        };
        known(term).unwrap_or_else(derived)
    }

    /// Works out the range of a word that is no constant, and trims its bits to it.
    pub(super) fn trim(&mut self, terms: &Terms, term: TermId, word: &mut Word) {
        let width = terms.width(term);
        let range = match is_interpreted(terms, term) {
            true => terms.residues(term, &mut |operand| self.residues(terms, operand)),
            false => self.residues(terms, term),
        };
        if range.is_all(width) {
            return;
        }
        let (least, most) = range.values(width, true);
        let magnitude =
            |bound: &Int| if *bound < Int::ZERO { (!bound).bit_len() } else { bound.bit_len() };
        let digits = magnitude(&least).max(magnitude(&most));
        let sign = if least >= Int::ZERO || most < Int::ZERO {
            Edge::constant(most < Int::ZERO)
        } else {
            word[digits]
        };
        word[digits..].fill(sign);
        self.ranges.insert(term, range);
    }

    /// The truth value of a comparison, if the ranges of its sides settle it.
    pub(super) fn settled(&self, terms: &Terms, atom: TermId) -> Option<bool> {
        if as_bound(terms, atom).is_some_and(|(word, ..)| !is_interpreted(terms, word)) {
            return None;
        }
        let &[left, right] = terms.operands(atom) else { return None };
        let is_signed = terms.op(atom) != Op::Bits(BitsOp::UnsignedLess);
        let [left, right] = [left, right]
            .map(|side| self.residues(terms, side).values(terms.width(side), is_signed));
        match terms.op(atom) {
            Op::Equal => (left.1 < right.0 || right.1 < left.0).then_some(false),
            _ => (left.1 < right.0 || left.0 >= right.1).then_some(left.1 < right.0),
        }
    }
}
