//! The constructors of terms, which simplify as they build.
//!
//! Each rule looks a bounded distance into its operands, and keeps the value of the term under
//! every model.

mod arrays;
mod bits;
mod boolean;
mod division;
mod integers;
mod polynomial;
mod range;

pub(crate) use bits::Effort;
pub use bits::Residues;
use invar_base::Int;
pub use polynomial::Linear;

use crate::fold::fold;
use crate::{Op, Sort, TermId, Terms};

impl Terms {
    /// A term's operator on other operands, of the same sorts.
    pub fn rebuild(&mut self, term: TermId, operands: &[TermId]) -> TermId {
        if self.operands(term) == operands {
            return term;
        }
        self.build(self.op(term), self.sort(term), operands)
    }

    /// The constructor for an operator whose result has this sort.
    pub fn build(&mut self, op: Op, sort: Sort, operands: &[TermId]) -> TermId {
        match op {
            Op::Bool(_) | Op::Number(_) => self.intern(op, sort, &[]),
            Op::Apply(symbol) => self.apply(symbol, operands),
            Op::Not => self.not(operands[0]),
            Op::And => self.all(operands),
            Op::Ite => self.ite(operands[0], operands[1], operands[2]),
            Op::Equal => self.equal(operands[0], operands[1]),
            Op::Sum => self.rebuild_sum(sort, operands),
            Op::Product => operands[1..]
                .iter()
                .fold(operands[0], |product, &next| self.multiply(product, next)),
            Op::AtMost => self.at_most(operands[0], operands[1]),
            Op::Divide => self.divide(operands[0], operands[1]),
            Op::Modulo => self.modulo(operands[0], operands[1]),
            Op::Bits(op) => self.build_bits(op, sort, operands),
            Op::Select => self.select(operands[0], operands[1]),
            Op::Store => self.store(operands[0], operands[1], operands[2]),
            Op::ConstantArray => self.constant_array(sort, operands[0]),
            Op::Difference => self.difference(operands[0], operands[1]),
        }
    }

    /// The value of an operator on numbers, if all its operands are constants.
    fn folded(&mut self, op: Op, sort: Sort, operands: &[TermId]) -> Option<TermId> {
        if !operands.iter().all(|&operand| self.is_constant(operand)) {
            return None;
        }
        let numbers: Vec<&Int> = operands.iter().filter_map(|&each| self.as_number(each)).collect();
        let value = fold(op, sort, self.sort(*operands.last()?), &numbers);
        Some(self.constant(sort, &value))
    }
}
