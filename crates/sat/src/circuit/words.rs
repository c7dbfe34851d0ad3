//! Circuits for arithmetic on words. A word lists its bits from the least significant up, and the
//! operands of one operation have the same width.
//!
//! Every circuit is built from the low end, so a narrow operation shares its gates with the same
//! operation on extended operands. Copies of a sign bit, and zeros, cost no gates.

use super::{Circuit, Edge};

pub type Word = Vec<Edge>;

/// How many bits remain without the zeros at the top.
pub fn unsigned_width(word: &[Edge]) -> usize {
    word.iter().rposition(|&bit| bit != Edge::FALSE).map_or(0, |top| top + 1)
}

/// How many bits remain without the copies of the sign bit.
pub fn signed_width(word: &[Edge]) -> usize {
    word.iter().rposition(|bit| Some(bit) != word.last()).map_or(word.len().min(1), |top| top + 2)
}

impl Circuit {
    pub fn input_word(&mut self, width: usize) -> Word {
        (0..width).map(|_| self.input()).collect()
    }

    /// Applies a gate to each pair of bits.
    pub fn bitwise(
        &mut self,
        left: &[Edge],
        right: &[Edge],
        gate: fn(&mut Self, Edge, Edge) -> Edge,
    ) -> Word {
        self.work += left.len() as u64;
        left.iter().zip(right).map(|(&left, &right)| gate(self, left, right)).collect()
    }

    pub fn choose(&mut self, condition: Edge, then: &[Edge], otherwise: &[Edge]) -> Word {
        self.work += then.len() as u64;
        then.iter()
            .zip(otherwise)
            .map(|(&then, &otherwise)| self.mux(condition, then, otherwise))
            .collect()
    }

    /// A balanced conjunction, which shares more with those of overlapping words than a chain does.
    pub fn all(&mut self, mut bits: Word) -> Edge {
        self.work += bits.len() as u64;
        bits.retain(|&bit| bit != Edge::TRUE);
        bits.dedup();
        if bits.contains(&Edge::FALSE) {
            return Edge::FALSE;
        }
        while bits.len() > 1 {
            let pairs = bits.len().div_ceil(2);
            for pair in 0..pairs {
                bits[pair] =
                    self.and(bits[2 * pair], bits.get(2 * pair + 1).copied().unwrap_or(Edge::TRUE));
            }
            bits.truncate(pairs);
        }
        bits.pop().unwrap_or(Edge::TRUE)
    }

    pub fn is_zero(&mut self, word: &[Edge]) -> Edge {
        self.all(word.iter().map(|&bit| !bit).collect())
    }

    pub fn equal(&mut self, left: &[Edge], right: &[Edge]) -> Edge {
        let agreements =
            self.bitwise(left, right, |circuit, left, right| !circuit.xor(left, right));
        self.all(agreements)
    }

    /// The borrow of `left - right`, which shares its gates with that subtraction.
    pub fn less(&mut self, left: &[Edge], right: &[Edge], is_signed: bool) -> Edge {
        let width = signed_width(left).max(signed_width(right));
        self.work += left.len() as u64;
        let mut borrow = Edge::FALSE;
        for position in 0..width {
            let is_sign = is_signed && position + 1 == width;
            borrow = self.majority(!left[position] ^ is_sign, right[position] ^ is_sign, borrow);
        }
        borrow
    }

    /// Adds `term` to `sum`, or subtracts it, and returns the carry, which is "no borrow".
    pub fn accumulate(&mut self, sum: &mut [Edge], term: &[Edge], subtract: bool) -> Edge {
        self.work += sum.len() as u64;
        let (mut carry, mut previous) = (Edge::constant(subtract), None);
        for (bit, &added) in sum.iter_mut().zip(term) {
            let pair = (*bit, added ^ subtract);
            let half = self.xor(pair.0, pair.1);
            *bit = self.xor(half, carry);
            // The same pair of bits again passes on the carry that it made.
            if previous.replace(pair) != Some(pair) {
                carry = self.majority(pair.0, pair.1, carry);
            }
        }
        carry
    }

    /// Adds `factor * word` to `sum`, with one row for each end of a run of ones in the factor.
    pub fn accumulate_multiple(
        &mut self,
        sum: &mut [Edge],
        word: &[Edge],
        factor: &dyn Fn(usize) -> bool,
    ) {
        let (width, mut carry) = (sum.len(), false);
        for shift in 0..width {
            if factor(shift) != carry {
                carry = shift + 1 < width && factor(shift + 1) || shift + 1 == width && carry;
                self.accumulate(&mut sum[shift..], word, carry);
            }
        }
    }

    pub fn negate(&mut self, word: &[Edge]) -> Word {
        let mut negation = vec![Edge::FALSE; word.len()];
        self.accumulate(&mut negation, word, true);
        negation
    }

    /// The low half of the product, by shifting and adding.
    pub fn multiply(&mut self, left: &[Edge], right: &[Edge]) -> Word {
        let is_constant = |word: &[Edge]| word.iter().all(|bit| bit.is_constant());
        let is_swapped = is_constant(left) || (!is_constant(right) && left > right);
        let (word, factor) = if is_swapped { (right, left) } else { (left, right) };
        let mut product = vec![Edge::FALSE; word.len()];
        if is_constant(factor) {
            self.accumulate_multiple(&mut product, word, &|position| {
                factor[position] == Edge::TRUE
            });
            return product;
        }
        let rows = signed_width(factor);
        for (shift, &selector) in
            factor[..rows].iter().enumerate().filter(|&(_, &bit)| bit != Edge::FALSE)
        {
            let row: Word =
                word[..word.len() - shift].iter().map(|&bit| self.and(bit, selector)).collect();
            self.accumulate(&mut product[shift..], &row, shift + 1 == rows);
        }
        product
    }

    /// The unsigned quotient and remainder, by restoring division. As in SMT-LIB, a divisor of zero
    /// gives all ones and the dividend.
    pub fn divide(&mut self, dividend: &[Edge], divisor: &[Edge]) -> (Word, Word) {
        let (width, divisor_width) = (dividend.len(), unsigned_width(divisor));
        // Entry `i`: the divisor has no bit from `i` up.
        let mut is_below = vec![Edge::TRUE; width + 1];
        for position in (0..width).rev() {
            is_below[position] = self.and(is_below[position + 1], !divisor[position]);
        }
        let mut quotient = vec![is_below[0]; width];
        let mut remainder = Word::new();
        for position in (0..unsigned_width(dividend)).rev() {
            remainder.insert(0, dividend[position]);
            let mut reduced = remainder.clone();
            let is_enough = self.accumulate(&mut reduced, divisor, true);
            quotient[position] = self.and(is_enough, is_below[remainder.len()]);
            remainder = self.choose(quotient[position], &reduced, &remainder);
            remainder.truncate(divisor_width);
        }
        remainder.resize(width, Edge::FALSE);
        // With a divisor of zero, the truncation has dropped bits of the dividend.
        let dropped =
            self.choose(is_below[0], &dividend[divisor_width..], &remainder[divisor_width..]);
        remainder[divisor_width..].copy_from_slice(&dropped);
        (quotient, remainder)
    }

    /// A barrel shifter towards the low end. `fill` enters at the top.
    pub fn shift_right(&mut self, word: &[Edge], distance: &[Edge], fill: Edge) -> Word {
        let stages = (word.len().next_power_of_two().trailing_zeros() as usize).min(distance.len());
        let mut result = word.to_vec();
        for (stage, &is_set) in distance[..stages].iter().enumerate() {
            let mut shifted = result[1 << stage..].to_vec();
            shifted.resize(word.len(), fill);
            result = self.choose(is_set, &shifted, &result);
        }
        let is_near = self.is_zero(&distance[stages..]);
        self.choose(is_near, &result, &vec![fill; word.len()])
    }

    pub fn shift_left(&mut self, word: &[Edge], distance: &[Edge]) -> Word {
        let reversed: Word = word.iter().rev().copied().collect();
        let mut result = self.shift_right(&reversed, distance, Edge::FALSE);
        result.reverse();
        result
    }
}
