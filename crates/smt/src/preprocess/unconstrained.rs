//! Removes multiplications and divisions whose result a free variable can make up for, after
//! Brummayer, "Efficient SMT solving for bit-vectors and the extensional theory of arrays" (2009).
//!
//! Where `x` occurs only in `x + t`, that sum is as free as `x`. Defining `x` as `y - t`, for a new
//! `y`, makes `t` cancel. Unlike replacing the sum by `y`, this is a change of variables that loses
//! no model, so it stays right when a later formula mentions `x`. An equation `x = t` is treated as
//! `x - t = 0`.

use invar_base::{Fuel, HashMap, HashSet};
use invar_terms::{BitsOp, Op, Sort, TermId, Terms};

use super::IsLive;

/// Definitions of variables that are not live, each of a different variable.
pub(super) fn changes_of_variables(
    terms: &mut Terms,
    conjuncts: &[TermId],
    is_live: IsLive,
    fuel: &Fuel,
) -> Vec<(TermId, TermId)> {
    let order = terms.post_order(conjuncts, is_live);
    fuel.charge(8 * order.len() as u64);
    let (mut costly, mut definitions) = (HashSet::default(), Vec::new());
    for &term in &order {
        let is_hard = matches!(
            terms.op(term),
            Op::Product | Op::Bits(BitsOp::UnsignedDivide | BitsOp::UnsignedRemainder)
        );
        let has_costly_part = terms.operands(term).iter().any(|operand| costly.contains(operand));
        if matches!(terms.sort(term), Sort::Bits(_)) && (is_hard || has_costly_part) {
            costly.insert(term);
        }
    }
    if costly.is_empty() {
        return definitions;
    }
    let mut uses = HashMap::<TermId, u32>::default();
    for &operand in order.iter().flat_map(|&term| terms.operands(term)) {
        *uses.entry(operand).or_default() += 1;
    }
    for term in order {
        let operands = terms.operands(term);
        let is_spare = |terms: &Terms, operand| {
            terms.as_variable(operand).is_some() && uses[&operand] == 1 && !is_live(operand)
        };
        if !matches!(terms.op(term), Op::Sum | Op::Equal | Op::Bits(BitsOp::Xor))
            || !operands.iter().any(|operand| costly.contains(operand) && uses[operand] == 1)
        {
            continue;
        }
        let Some(&spare) = operands.iter().find(|&&operand| is_spare(terms, operand)) else {
            continue;
        };
        let whole = terms
            .matches(term, Op::Equal)
            .map_or(term, |[left, right]| terms.subtract(left, right));
        let fresh = terms.variable("free", terms.sort(spare));
        definitions.extend(terms.solve_bits(whole, fresh, &|variable| variable == spare));
    }
    definitions
}
