//! Complement, conjunction and exclusive or.

use invar_base::Int;
use invar_base::int_ops::{BitTest, UnsignedAbs};

use crate::{BitsOp, Op, TermId, Terms};

/// A mask with more changes between 0 and 1 stays a mask, and does not cut the word into slices.
const MOST_MASK_EDGES: usize = 4;

impl Terms {
    pub fn bit_not(&mut self, a: TermId) -> TermId {
        if let Some([inner]) = self.parts(a, BitsOp::Not) {
            return inner;
        }
        self.operation(BitsOp::Not, self.sort(a), &[a], &|terms| {
            let mut segments = terms.segments(a);
            if segments.len() == 1 {
                return terms.test_choice(a, &Self::bit_not);
            }
            segments.iter_mut().for_each(|segment| *segment = terms.bit_not(*segment));
            Some(terms.join(&segments))
        })
    }

    pub fn bit_or(&mut self, a: TermId, b: TermId) -> TermId {
        let (a, b) = (self.bit_not(a), self.bit_not(b));
        let neither = self.bit_and(a, b);
        self.bit_not(neither)
    }

    pub fn bit_and(&mut self, a: TermId, b: TermId) -> TermId {
        self.operation(BitsOp::And, self.sort(a), &[a.min(b), a.max(b)], &|terms| {
            (terms.absorb(a, b).or_else(|| terms.absorb(b, a)))
                .or_else(|| terms.on_pieces(a, b, Self::bit_and, Self::and))
        })
    }

    /// `a & b`, where `a` settles it or merges with an operand of `b`.
    fn absorb(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        let opposes = |terms: &Self, other| {
            terms.parts(other, BitsOp::Not) == Some([a])
                || terms.parts(a, BitsOp::Not) == Some([other])
        };
        let conjuncts = self.parts(b, BitsOp::And).unwrap_or([b; 2]);
        let denied =
            self.parts(b, BitsOp::Not).and_then(|[inner]| self.parts::<2>(inner, BitsOp::And));
        if self.is_all_zeros(a) || conjuncts.iter().any(|&other| opposes(self, other)) {
            Some(self.bits(self.width(a), 0))
        } else if self.is_all_ones(a) || a == b || conjuncts.contains(&a) {
            Some(b)
        } else if denied.is_some_and(|denied| denied.iter().any(|&other| opposes(self, other))) {
            Some(a)
        } else {
            self.merge_constants(BitsOp::And, a, b)
        }
    }

    /// `constant op (other constant op x)`, with one constant.
    fn merge_constants(&mut self, op: BitsOp, constant: TermId, b: TermId) -> Option<TermId> {
        let [first, second] = self.parts(b, op)?;
        let (other, rest) = if self.is_constant(first) { (first, second) } else { (second, first) };
        let merged = self.folded(Op::Bits(op), self.sort(b), &[constant, other])?;
        Some(self.build_bits(op, self.sort(b), &[merged, rest]))
    }

    pub fn bit_xor(&mut self, a: TermId, b: TermId) -> TermId {
        self.operation(BitsOp::Xor, self.sort(a), &[a.min(b), a.max(b)], &|terms| {
            (terms.cancel(a, b).or_else(|| terms.cancel(b, a)))
                .or_else(|| terms.on_pieces(a, b, Self::bit_xor, Self::not_equal))
        })
    }

    fn cancel(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        match (self.parts(a, BitsOp::Not), self.parts(b, BitsOp::Xor)) {
            _ if a == b => Some(self.bits(self.width(a), 0)),
            _ if self.is_all_zeros(a) => Some(b),
            _ if self.is_all_ones(a) => Some(self.bit_not(b)),
            (Some([inner]), _) => {
                let plain = self.bit_xor(inner, b);
                Some(self.bit_not(plain))
            }
            (_, Some([first, second])) if first == a => Some(second),
            (_, Some([first, second])) if second == a => Some(first),
            _ => self.merge_constants(BitsOp::Xor, a, b),
        }
    }

    /// Applies a bitwise operator to the branches of a choice, to slices, or as a connective.
    fn on_pieces(
        &mut self,
        a: TermId,
        b: TermId,
        operator: fn(&mut Self, TermId, TermId) -> TermId,
        connective: fn(&mut Self, TermId, TermId) -> TermId,
    ) -> Option<TermId> {
        if let Some(choice) = self.on_choice(a, b, operator) {
            return Some(choice);
        }
        let width = self.width(a);
        let is_flag = |term: TermId| {
            self.is_choice(term) && self.interval(term, false) == (Int::ZERO, Int::ONE)
        };
        if is_flag(a) && is_flag(b) || width == 1 && (is_flag(a) || is_flag(b)) {
            let [zero, one] = [0, 1].map(|value| self.bits(width, value));
            let [a, b] = [a, b].map(|flag| self.equal(flag, one));
            let holds = connective(self, a, b);
            return Some(self.ite(holds, one, zero));
        }
        let mut cuts = Vec::new();
        let has_constants = [self.add_cuts(a, &mut cuts), self.add_cuts(b, &mut cuts)];
        if !has_constants.contains(&true) || cuts.is_empty() {
            return None;
        }
        let pieces = self.on_slices(a, b, cuts, operator);
        Some(self.join(&pieces))
    }

    /// Adds the positions at which a term's segments meet, or a simple mask changes. Tells whether
    /// that gives a slice of only zeros or only ones.
    fn add_cuts(&self, term: TermId, cuts: &mut Vec<u32>) -> bool {
        let (mut position, mut has_constant) = (self.width(term), false);
        for segment in self.segments(term) {
            position -= self.width(segment);
            cuts.extend((position > 0).then_some(position));
            let Some(mask) = self.as_number(segment) else { continue };
            let mut edges = (mask ^ (mask >> 1)).unsigned_abs();
            edges.clear_bit(self.width(segment) as usize - 1);
            if edges.count_ones() <= MOST_MASK_EDGES {
                has_constant = true;
                cuts.extend(
                    (0..edges.bit_len())
                        .filter(|&bit| edges.bit(bit))
                        .map(|bit| position + bit as u32 + 1),
                );
            }
        }
        has_constant
    }

    /// Cuts both words at the same positions, and combines each pair of slices, the highest first.
    pub(super) fn on_slices(
        &mut self,
        a: TermId,
        b: TermId,
        mut cuts: Vec<u32>,
        combine: fn(&mut Self, TermId, TermId) -> TermId,
    ) -> Vec<TermId> {
        cuts.extend([0, self.width(a)]);
        cuts.sort_unstable();
        cuts.dedup();
        let mut results = Vec::with_capacity(cuts.len());
        for bounds in cuts.windows(2).rev() {
            let [a, b] = [a, b].map(|word| self.extract(word, bounds[0], bounds[1] - bounds[0]));
            results.push(combine(self, a, b));
        }
        results
    }
}
