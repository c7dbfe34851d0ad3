//! Bounds that an integer term has in every model, from a look at its top few operators.

use invar_base::Int;
use invar_base::int_ops::DivEuclid;

use crate::{Linear, Op, TermId, Terms};

/// How many terms one question may visit, which also limits the depth of the recursion.
const VISITS: u32 = 24;

impl Terms {
    /// The least and greatest values that a sum can have, if both are plain to see.
    pub(super) fn integer_range(&self, linear: &Linear) -> Option<(Int, Int)> {
        let mut monomials = linear.monomials.iter().map(|(term, factor)| (*term, factor));
        self.range_of_sum(&linear.constant, &mut monomials, &mut { VISITS })
    }

    fn range_of_sum(
        &self,
        constant: &Int,
        monomials: &mut dyn Iterator<Item = (TermId, &Int)>,
        visits: &mut u32,
    ) -> Option<(Int, Int)> {
        let (mut low, mut high) = (constant.clone(), constant.clone());
        for (term, factor) in monomials {
            let (least, most) = self.range_of_term(term, visits)?;
            let (least, most) = if *factor < Int::ZERO { (most, least) } else { (least, most) };
            (low, high) = (low + least * factor, high + most * factor);
        }
        Some((low, high))
    }

    fn range_of_term(&self, term: TermId, visits: &mut u32) -> Option<(Int, Int)> {
        *visits = visits.checked_sub(1)?;
        match (self.op(term), self.operands(term)) {
            (Op::Number(_), _) => self.as_number(term).map(|value| (value.clone(), value.clone())),
            (Op::Modulo, &[_, modulus]) => Some((Int::ZERO, self.as_number(modulus)? - Int::ONE)),
            (Op::Divide, &[dividend, divisor]) => {
                let (divisor, (low, high)) =
                    (self.as_number(divisor)?, self.range_of_term(dividend, visits)?);
                Some((low.div_euclid(divisor), high.div_euclid(divisor)))
            }
            (Op::Ite, &[_, then, otherwise]) => {
                let (a, b) =
                    (self.range_of_term(then, visits)?, self.range_of_term(otherwise, visits)?);
                Some((a.0.min(b.0), a.1.max(b.1)))
            }
            _ => {
                let (constant, mut monomials) = self.as_sum(term)?;
                self.range_of_sum(constant, &mut monomials, visits)
            }
        }
    }
}
