//! Equations between words, and their solution for a variable.
//!
//! An equation keeps the sides that it was written with unless something cancels, because other
//! terms share the circuits of those sides. The exception is `x + a = y + b`, which is `x - y = c`.

use invar_base::Int;

use crate::{BitsOp, Linear, Op, Sort, TermId, Terms, wrap};

/// How many operators are undone on the way to a variable.
const MOST_INVERSIONS: usize = 8;

/// The inverse of an odd number. Each of Newton's steps doubles the number of right bits.
fn inverse(sort: Sort, odd: &Int) -> Int {
    let mut inverse = odd.clone();
    loop {
        let product = wrap(sort, odd * &inverse);
        if product.is_one() {
            return inverse;
        }
        inverse = wrap(sort, &inverse * (Int::from(2) - product));
    }
}

impl Terms {
    pub(in crate::rewrite) fn equal_bits(&mut self, a: TermId, b: TermId) -> TermId {
        let (a, b) = if self.is_constant(a) { (b, a) } else { (a, b) };
        // A bit is only ever compared with 1, however much effort has been spent.
        if self.width(a) == 1 && self.is_all_zeros(b) {
            let one = self.bits(1, 1);
            let is_set = self.equal_bits(a, one);
            return self.not(is_set);
        }
        let rules = |terms: &mut Self| {
            (terms.equal_choices(a, b).or_else(|| terms.equal_choices(b, a)))
                .or_else(|| terms.equal_bitwise(a, b))
                .or_else(|| terms.equal_slices(a, b))
                .or_else(|| terms.equal_sums(a, b))
                .or_else(|| terms.equal_ranges(a, b))
        };
        self.within_effort(&rules).unwrap_or_else(|| self.equation(a, b))
    }

    /// Compares with each branch, where one of the two comparisons is settled.
    fn equal_choices(&mut self, choice: TermId, other: TermId) -> Option<TermId> {
        let [condition, then, otherwise] = self.matches(choice, Op::Ite)?;
        if self.width(choice) == 1 && self.is_choice(choice) && self.is_choice(other) {
            let is_then = self.equal(other, then);
            return Some(self.equal(condition, is_then));
        }
        let is_settled = |branch| branch == other || self.are_distinct(branch, other);
        (is_settled(then) || is_settled(otherwise)).then(|| {
            let [then, otherwise] = [then, otherwise].map(|branch| self.equal(branch, other));
            self.ite(condition, then, otherwise)
        })
    }

    fn equal_bitwise(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        let is_constant = self.is_constant(b);
        let [left, right] = match (self.op(a), self.operands(a)) {
            (Op::Bits(BitsOp::Not), _) if is_constant || self.op(b) == self.op(a) => {
                [a, b].map(|side| self.bit_not(side))
            }
            (Op::Bits(BitsOp::Xor), &[first, second]) if self.is_all_zeros(b) => [first, second],
            (Op::Bits(BitsOp::Xor), &[first, second]) => {
                let others = self.parts(b, BitsOp::Xor).unwrap_or([b; 2]);
                let cancels =
                    |operand| others.contains(&operand) || is_constant && self.is_constant(operand);
                let (moved, kept) = if cancels(first) { (first, second) } else { (second, first) };
                if !cancels(moved) {
                    return None;
                }
                [kept, self.bit_xor(b, moved)]
            }
            _ => self.without_sign_copies(a, b)?,
        };
        Some(self.equal(left, right))
    }

    fn equal_slices(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        let mut cuts = Vec::new();
        for side in [a, b].into_iter().filter(|&side| !self.is_constant(side)) {
            let (segments, mut position) = (self.segments(side), 0);
            if segments.len() == 1 {
                return None;
            }
            for &segment in segments.iter().rev() {
                position += self.width(segment);
                cuts.push(position);
            }
        }
        let equations = self.on_slices(a, b, cuts, Self::equal);
        Some(self.all(&equations))
    }

    fn equal_sums(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        if ![a, b].iter().any(|&side| matches!(self.op(side), Op::Sum | Op::Product)) {
            return None;
        }
        let sort = self.sort(a);
        let mut difference = self.combination(a, &Int::NEG_ONE, b);
        let written = difference.monomials.len();
        difference.normalize(sort);
        let Linear { constant, monomials } = &difference;
        let [left, right] = match &monomials[..] {
            [] => return Some(Self::bool(constant.is_zero())),
            [(term, factor)] => {
                // An even factor drops the top bits of the term, and leaves zeros at the bottom.
                let zeros = factor.trailing_zeros()?;
                if constant.trailing_zeros().is_some_and(|own| own < zeros) {
                    return Some(Self::FALSE);
                }
                let width = self.width(a) - zeros as u32;
                let value = -(constant >> zeros) * inverse(sort, &(factor >> zeros));
                [self.extract(*term, 0, width), self.bits(width, value)]
            }
            [(first, one), (second, other)]
                if constant.is_zero() && is_odd(one) && wrap(sort, one + other).is_zero() =>
            {
                [*first, *second]
            }
            // However two pointers are offset, they are compared through one subtraction.
            [(first, one), (second, other)]
                if wrap(sort, one + other).is_zero() && (one.is_one() || other.is_one()) =>
            {
                let monomials = vec![(*first, Int::ONE), (*second, Int::NEG_ONE)];
                let distance = if one.is_one() { -constant } else { constant.clone() };
                [
                    self.sum(sort, Linear { constant: Int::ZERO, monomials }),
                    self.number(sort, distance),
                ]
            }
            _ if monomials.len() < written => self.balance(sort, difference),
            _ => return None,
        };
        // Written with complements or shifts, the same sides can come back.
        ([left, right] != [a, b] && [right, left] != [a, b]).then(|| self.equal(left, right))
    }

    /// The two sides of `difference = 0`, with no subtraction on either.
    fn balance(&mut self, sort: Sort, difference: Linear) -> [TermId; 2] {
        let mut sides =
            [Linear { constant: difference.constant, monomials: Vec::new() }, Linear::default()];
        for (term, factor) in difference.monomials {
            let negated = wrap(sort, -&factor);
            sides[usize::from(negated < factor)].monomials.push((term, factor.min(negated)));
        }
        sides.map(|side| self.sum(sort, side))
    }

    fn equal_ranges(&mut self, a: TermId, b: TermId) -> Option<TermId> {
        let are_apart = |is_signed| {
            let (left, right) = (self.interval(a, is_signed), self.interval(b, is_signed));
            left.1 < right.0 || right.1 < left.0
        };
        (self.is_constant(b)
            && self.as_variable(a).is_none()
            && (are_apart(false) || are_apart(true)))
        .then_some(Self::FALSE)
    }

    /// A variable of which `may_solve` holds, and a term, whose equality says the same as `a = b`.
    /// The term may still contain the variable.
    pub fn solve_bits(
        &mut self,
        a: TermId,
        b: TermId,
        may_solve: &dyn Fn(TermId) -> bool,
    ) -> Option<(TermId, TermId)> {
        let (sort, mut pending) = (self.sort(a), vec![(b, a), (a, b)]);
        for _ in 0..MOST_INVERSIONS {
            let is_solved = |&&(side, _): &&(TermId, TermId)| {
                self.as_variable(side).is_some() && may_solve(side)
            };
            if let Some(&solution) = pending.iter().rfind(is_solved) {
                return Some(solution);
            }
            let (side, value) = pending.pop()?;
            match (self.op(side), self.operands(side)) {
                (Op::Bits(BitsOp::Not), &[inner]) => pending.push((inner, self.bit_not(value))),
                (Op::Bits(BitsOp::Xor), &[first, second]) => {
                    pending.extend([
                        (first, self.bit_xor(value, second)),
                        (second, self.bit_xor(value, first)),
                    ]);
                }
                (Op::Sum, _) => {
                    let mut rest = self.linear(side);
                    let is_free = |(term, factor): &(TermId, Int)| {
                        is_odd(factor) && self.as_variable(*term).is_some() && may_solve(*term)
                    };
                    let Some(position) = rest.monomials.iter().rposition(is_free) else { continue };
                    let (variable, factor) = rest.monomials.remove(position);
                    let rest = self.sum(sort, rest);
                    let multiple = self.subtract(value, rest);
                    return Some((variable, self.scale(multiple, &inverse(sort, &factor))));
                }
                _ => {}
            }
        }
        None
    }
}

fn is_odd(factor: &Int) -> bool {
    factor.trailing_zeros() == Some(0)
}
