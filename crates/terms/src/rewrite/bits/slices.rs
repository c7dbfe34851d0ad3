//! Concatenation, extraction, extension and shifts.
//!
//! A short concatenation nests to the right, and no two neighbours in it could be one slice. So a
//! word that is stored in bytes and loaded again is the word itself.

use invar_base::Int;

use crate::{BitsOp, Linear, Op, Sort, TermId, Terms};

/// A concatenation of more segments is not regrouped, which would take quadratic time.
const MOST_SEGMENTS: usize = 16;
/// How many concatenations an extraction looks into, on its way to the one part that it needs.
const MOST_DESCENTS: usize = 512;

impl Terms {
    /// The parts of a short concatenation from the highest down, or else the term itself.
    pub(super) fn segments(&self, term: TermId) -> Vec<TermId> {
        let (mut segments, mut rest) = (Vec::new(), term);
        while let Some([high, low]) = self.parts(rest, BitsOp::Concat) {
            if segments.len() + 1 == MOST_SEGMENTS || self.is_concat(high) {
                return vec![term];
            }
            segments.push(high);
            rest = low;
        }
        segments.push(rest);
        segments
    }

    pub(super) fn is_concat(&self, term: TermId) -> bool {
        self.op(term) == Op::Bits(BitsOp::Concat)
    }

    /// Concatenates parts that are listed from the highest down.
    pub(super) fn join(&mut self, parts: &[TermId]) -> TermId {
        let mut merged: Vec<TermId> = Vec::with_capacity(parts.len());
        for &part in parts.iter().rev() {
            for mut high in self.segments(part).into_iter().rev() {
                while let Some(both) = merged.last().and_then(|&low| self.merge(high, low)) {
                    merged.pop();
                    high = both;
                }
                merged.push(high);
            }
        }
        merged[1..].iter().fold(merged[0], |low, &high| {
            self.intern(
                Op::Bits(BitsOp::Concat),
                Sort::Bits(self.width(high) + self.width(low)),
                &[high, low],
            )
        })
    }

    pub fn concat(&mut self, high: TermId, low: TermId) -> TermId {
        let sort = Sort::Bits(self.width(high) + self.width(low));
        self.operation(BitsOp::Concat, sort, &[high, low], &|terms| {
            let is_short = terms.segments(high).len() + terms.segments(low).len() <= MOST_SEGMENTS;
            is_short.then(|| terms.join(&[high, low]))
        })
    }

    /// The word that a term is a slice of, and where the slice starts.
    fn as_slice(&self, term: TermId) -> (TermId, u32) {
        match self.op(term) {
            Op::Bits(BitsOp::Extract(low)) => (self.operands(term)[0], low),
            _ => (term, 0),
        }
    }

    /// Two neighbours as one term that is no concatenation.
    fn merge(&mut self, high: TermId, low: TermId) -> Option<TermId> {
        let width = self.width(high) + self.width(low);
        if let Some(number) = self.folded(Op::Bits(BitsOp::Concat), Sort::Bits(width), &[high, low])
        {
            return Some(number);
        }
        if let (Some([high]), Some([low])) =
            (self.parts(high, BitsOp::Not), self.parts(low, BitsOp::Not))
        {
            return self.merge(high, low).map(|both| self.bit_not(both));
        }
        if self.is_choice(high)
            && self.is_choice(low)
            && self.operands(high)[0] == self.operands(low)[0]
        {
            let [then, otherwise] = [1, 2]
                .map(|branch| self.concat(self.operands(high)[branch], self.operands(low)[branch]));
            return Some(self.ite(self.operands(high)[0], then, otherwise));
        }
        let [(upper, is_upper_extended), (lower, is_lower_extended)] = [high, low].map(|part| {
            self.parts(part, BitsOp::SignExtend).map_or((part, false), |[inner]| (inner, true))
        });
        let ((word, start), (upper_word, upper_start)) =
            (self.as_slice(lower), self.as_slice(upper));
        let end = start + self.width(lower);
        if word != upper_word {
            None
        } else if self.width(upper) == 1 && upper_start + 1 == end {
            Some(self.sign_extend(lower, width))
        } else if upper_start == end && !is_lower_extended {
            let both = self.extract(word, start, self.width(lower) + self.width(upper));
            Some(if is_upper_extended { self.sign_extend(both, width) } else { both })
        } else {
            None
        }
    }

    /// `width` bits, from bit `low` upwards.
    pub fn extract(&mut self, mut a: TermId, mut low: u32, width: u32) -> TermId {
        debug_assert!(width > 0 && low + width <= self.width(a));
        for _ in 0..MOST_DESCENTS {
            self.charge(1);
            let inner = self.operands(a).last().map_or(a, |&inner| inner);
            (a, low) = match self.op(a) {
                Op::Bits(BitsOp::Extract(start)) => (inner, low + start),
                Op::Bits(BitsOp::Concat | BitsOp::SignExtend)
                    if low + width <= self.width(inner) =>
                {
                    (inner, low)
                }
                Op::Bits(BitsOp::Concat) if low >= self.width(inner) => {
                    (self.operands(a)[0], low - self.width(inner))
                }
                _ => break,
            };
        }
        if width == self.width(a) {
            return a;
        }
        self.operation(BitsOp::Extract(low), Sort::Bits(width), &[a], &|terms| {
            terms.push_extract(a, low, width)
        })
    }

    /// Moves an extraction into the operands, where that leaves less to compute.
    fn push_extract(&mut self, a: TermId, low: u32, width: u32) -> Option<TermId> {
        let (first, last) = (*self.operands(a).first()?, *self.operands(a).last()?);
        match self.op(a) {
            Op::Bits(BitsOp::Concat) if (low + 1..low + width).contains(&self.width(last)) => {
                let lower = self.extract(last, low, self.width(last) - low);
                let upper = self.extract(first, 0, width - self.width(lower));
                Some(self.concat(upper, lower))
            }
            Op::Bits(BitsOp::SignExtend) => {
                let start = low.min(self.width(last) - 1);
                let kept = self.extract(last, start, width.min(self.width(last) - start));
                Some(self.sign_extend(kept, width))
            }
            Op::Bits(BitsOp::Not) => {
                let slice = self.extract(last, low, width);
                Some(self.bit_not(slice))
            }
            Op::Bits(op @ (BitsOp::And | BitsOp::Xor))
                if low == 0
                    && self.is_extension(first, width)
                    && self.is_extension(last, width) =>
            {
                let slices = [first, last].map(|operand| self.extract(operand, low, width));
                Some(self.build_bits(op, Sort::Bits(width), &slices))
            }
            Op::Ite
                if low == 0
                    && self.operands(a)[1..]
                        .iter()
                        .all(|&branch| self.is_extension(branch, width)) =>
            {
                let [then, otherwise] =
                    [1, 2].map(|branch| self.extract(self.operands(a)[branch], 0, width));
                Some(self.ite(first, then, otherwise))
            }
            Op::Ite => self.test_choice(a, &|terms, leaf| terms.extract(leaf, low, width)),
            Op::Sum | Op::Product if low == 0 => self.truncate_polynomial(a, width),
            _ => None,
        }
    }

    /// Whether the low `width` bits of a term are all there is to it.
    fn is_extension(&self, term: TermId, width: u32) -> bool {
        match (self.op(term), self.operands(term)) {
            (Op::Bits(BitsOp::SignExtend), &[inner]) => self.width(inner) <= width,
            (Op::Bits(BitsOp::Concat), &[high, low]) => {
                self.is_constant(high) && self.width(low) <= width
            }
            _ => self.is_constant(term),
        }
    }

    /// C promotes narrow operands, computes, and truncates. That is the narrow computation.
    fn truncate_polynomial(&mut self, polynomial: TermId, width: u32) -> Option<TermId> {
        let Linear { constant, monomials } = self.linear(polynomial);
        let is_narrow = |monomial: &TermId| {
            self.factors(monomial).iter().all(|&factor| self.is_extension(factor, width))
        };
        if !monomials.iter().all(|(monomial, _)| is_narrow(monomial)) {
            return None;
        }
        let mut narrow = Linear { constant, monomials: Vec::new() };
        for (monomial, coefficient) in monomials {
            let mut product = self.bits(width, 1);
            for position in 0..self.factors(&monomial).len() {
                let factor = self.extract(self.factors(&monomial)[position], 0, width);
                product = self.multiply(product, factor);
            }
            narrow.add(self, &coefficient, product);
        }
        Some(self.sum(Sort::Bits(width), narrow))
    }

    /// To `width` bits in all.
    pub fn zero_extend(&mut self, a: TermId, width: u32) -> TermId {
        if width == self.width(a) {
            return a;
        }
        let zeros = self.bits(width - self.width(a), 0);
        (self.test_choice(a, &|terms, leaf| terms.concat(zeros, leaf)))
            .unwrap_or_else(|| self.concat(zeros, a))
    }

    /// To `width` bits in all.
    pub fn sign_extend(&mut self, a: TermId, width: u32) -> TermId {
        if width == self.width(a) {
            return a;
        }
        self.operation(BitsOp::SignExtend, Sort::Bits(width), &[a], &|terms| {
            if let Some([inner]) = terms.parts(a, BitsOp::SignExtend) {
                return Some(terms.sign_extend(inner, width));
            }
            if let Some([high, low]) =
                terms.parts(a, BitsOp::Concat).filter(|&[high, _]| terms.is_constant(high))
            {
                let high = terms.sign_extend(high, width - terms.width(low));
                return Some(terms.concat(high, low));
            }
            terms.test_choice(a, &|terms, leaf| terms.sign_extend(leaf, width))
        })
    }

    /// The amount has the value's width, in all three shifts.
    pub fn shift_left(&mut self, a: TermId, amount: TermId) -> TermId {
        self.shift(BitsOp::ShiftLeft, a, amount)
    }

    pub fn shift_right(&mut self, a: TermId, amount: TermId) -> TermId {
        self.shift(BitsOp::ShiftRight, a, amount)
    }

    pub fn shift_right_signed(&mut self, a: TermId, amount: TermId) -> TermId {
        self.shift(BitsOp::ShiftRightSigned, a, amount)
    }

    fn shift(&mut self, op: BitsOp, a: TermId, amount: TermId) -> TermId {
        let (width, is_signed) = (self.width(a), op == BitsOp::ShiftRightSigned);
        self.operation(op, self.sort(a), &[a, amount], &|terms| {
            if terms.is_all_zeros(a) || is_signed && terms.is_all_ones(a) {
                return Some(a);
            }
            let (least, most) = terms.interval(amount, false);
            let distance = u32::try_from(&least).unwrap_or(width).min(width - u32::from(is_signed));
            if distance == width || op == BitsOp::ShiftRight && a == amount {
                return Some(terms.bits(width, 0));
            }
            if least != most {
                return None;
            }
            let kept = terms.extract(
                a,
                if op == BitsOp::ShiftLeft { 0 } else { distance },
                width - distance,
            );
            Some(match op {
                BitsOp::ShiftLeft if distance > 0 => {
                    let zeros = terms.bits(distance, 0);
                    terms.concat(kept, zeros)
                }
                BitsOp::ShiftRightSigned => terms.sign_extend(kept, width),
                _ => terms.zero_extend(kept, width),
            })
        })
    }

    /// `[constant, factor]` and `x`, if the term is `constant + factor * x` in disguise: a
    /// complement, or a shift to the left.
    pub(in crate::rewrite) fn as_scaled(&self, term: TermId) -> Option<([Int; 2], TermId)> {
        if let Some([inner]) = self.parts(term, BitsOp::Not) {
            return Some(([Int::NEG_ONE, Int::NEG_ONE], inner));
        }
        let [high, low] = self.parts(term, BitsOp::Concat)?;
        let ([word], constant) = (self.parts(high, BitsOp::Extract(0))?, self.as_number(low)?);
        (self.sort(word) == self.sort(term))
            .then(|| ([constant.clone(), Int::ONE << self.width(low) as usize], word))
    }
}
