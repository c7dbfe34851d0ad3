//! Breaks the symmetry of interchangeable constants, after Déharbe, Fontaine, Merz and Woltzenlogel
//! Paleo, "Exploiting symmetry in SMT problems" (2011).
//!
//! If a formula says that a term is one of some constants, and is unchanged when those are permuted,
//! then the term may as well be one of those already told apart, or the first of the others. The
//! clauses keep satisfiability but are no consequences, so they hold for this very formula only.

use invar_base::{Fuel, HashMap, IndexMap, IndexSet};
use invar_terms::{Op, Sort, TermId, Terms};

/// Each set of constants costs three passes over the formula.
const MOST_SETS: usize = 4;

/// Clauses that some model of the formulas satisfies, if they have one.
pub(crate) fn breaking_clauses(terms: &mut Terms, formulas: &[TermId], fuel: &Fuel) -> Vec<TermId> {
    let conjuncts = super::flatten(terms, formulas);
    let mut domains = IndexMap::<Vec<TermId>, Vec<TermId>>::default();
    for &conjunct in &conjuncts {
        if let Some((term, constants)) = domain(terms, conjunct) {
            domains.entry(constants).or_default().push(term);
        }
    }
    fuel.charge(10 * conjuncts.len() as u64);
    let mut formulas = conjuncts.clone();
    for _ in 0..MOST_SETS {
        let gain = |place: &usize| {
            domains.get_index(*place).map(|(set, members)| (members.len(), set.len()))
        };
        let best = (0..domains.len()).max_by_key(gain);
        let Some((constants, members)) = best.and_then(|best| domains.swap_remove_index(best))
        else {
            break;
        };
        if is_symmetric(terms, &formulas, &constants, fuel) {
            break_symmetry(terms, constants, &members, &mut formulas, fuel);
        }
    }
    formulas.split_off(conjuncts.len())
}

/// The term and the sorted constants of `t = c1 || ... || t = cn`.
fn domain(terms: &Terms, formula: TermId) -> Option<(TermId, Vec<TermId>)> {
    let [denied] = terms.matches(formula, Op::Not)?;
    let (mut pending, mut equalities) = (vec![denied], Vec::new());
    while let Some(part) = pending.pop() {
        match terms.op(part) {
            Op::And if equalities.len() < 256 => pending.extend(terms.operands(part)),
            _ => equalities
                .push(terms.matches::<2>(terms.matches::<1>(part, Op::Not)?[0], Op::Equal)?),
        }
    }
    let second = equalities.get(1)?;
    let term = equalities[0].into_iter().find(|side| second.contains(side))?;
    let mut constants = Vec::new();
    for [left, right] in equalities {
        let constant = if left == term { right } else { left };
        terms.as_variable(constant).filter(|_| left == term || right == term)?;
        constants.push(constant);
    }
    constants.sort_unstable();
    constants.dedup();
    matches!(terms.sort(term), Sort::Named(_)).then_some((term, constants))
}

/// A swap and a rotation generate all permutations.
fn is_symmetric(terms: &Terms, formulas: &[TermId], constants: &[TermId], fuel: &Fuel) -> bool {
    let order = terms.subterms(formulas);
    let mut shapes =
        Shapes { terms, known: IndexSet::default(), operators: IndexSet::default(), fuel };
    let original = shapes.of(formulas, &order, &[]);
    original.is_some()
        && [&constants[..constants.len().min(2)], constants]
            .into_iter()
            .all(|cycle| shapes.of(formulas, &order, cycle) == original)
}

/// Numbers terms so that those that differ only in the order and nesting of conjunctions, or in the
/// order of the sides of equalities, have one number.
struct Shapes<'a> {
    terms: &'a Terms,
    /// An operator's number, and those of the operands.
    known: IndexSet<Vec<u32>>,
    operators: IndexSet<(Op, Sort)>,
    fuel: &'a Fuel,
}

impl Shapes<'_> {
    /// The number of the conjunction of the formulas, with each constant of `cycle` replaced by the
    /// next. None if flattening would take more than linear time.
    fn of(&mut self, formulas: &[TermId], order: &[TermId], cycle: &[TermId]) -> Option<u32> {
        let mut numbers = HashMap::<TermId, u32>::default();
        let mut allowance = 100 * (order.len() + formulas.len()) as u64;
        for &term in order {
            let place = cycle.iter().position(|&constant| constant == term);
            let image = place.map_or(term, |place| cycle[(place + 1) % cycle.len()]);
            let operator = (self.terms.op(image), self.terms.sort(image));
            let number =
                self.number(operator, self.terms.operands(image), &numbers, &mut allowance)?;
            numbers.insert(term, number);
        }
        self.number((Op::And, Sort::Bool), formulas, &numbers, &mut allowance)
    }

    fn number(
        &mut self,
        operator: (Op, Sort),
        operands: &[TermId],
        numbers: &HashMap<TermId, u32>,
        allowance: &mut u64,
    ) -> Option<u32> {
        let mut shape = Vec::with_capacity(operands.len() + 1);
        for operand in operands {
            let number = numbers[operand];
            if operator.0 == Op::And && self.terms.op(*operand) == Op::And {
                shape.extend(&self.known[number as usize][1..]);
            } else {
                shape.push(number);
            }
        }
        *allowance = allowance.checked_sub(shape.len() as u64)?;
        self.fuel.charge(15 + shape.len() as u64);
        if matches!(operator.0, Op::And | Op::Equal) {
            shape.sort_unstable();
            shape.dedup();
        }
        shape.insert(0, self.operators.insert_full(operator).0 as u32);
        Some(self.known.insert_full(shape).0 as u32)
    }
}

/// Restricts one member after another, each time that which tells the fewest new constants apart.
fn break_symmetry(
    terms: &mut Terms,
    mut interchangeable: Vec<TermId>,
    members: &[TermId],
    clauses: &mut Vec<TermId>,
    fuel: &Fuel,
) {
    let mut members: Vec<(TermId, Vec<TermId>)> =
        members.iter().map(|&member| (member, terms.variables(&[member]))).collect();
    let mut told_apart = Vec::new();
    loop {
        fuel.charge(5 * members.len() as u64);
        let cost = |&place: &usize| {
            members[place].1.iter().filter(|constant| interchangeable.contains(constant)).count()
        };
        let Some(best) = (0..members.len()).min_by_key(cost) else { return };
        let (member, used) = members.remove(best);
        told_apart.extend(interchangeable.extract_if(.., |constant| used.contains(constant)));
        if interchangeable.len() < 2 {
            return;
        }
        told_apart.push(interchangeable.remove(0));
        let choices: Vec<TermId> =
            told_apart.iter().map(|&each| terms.equal(member, each)).collect();
        clauses.push(terms.any(&choices));
    }
}

#[cfg(test)]
mod tests {
    use fastrand::Rng;
    use invar_base::Task;
    use invar_terms::Symbol;

    use super::*;
    use crate::{Answer, Solver};

    const SIZE: usize = 3;

    fn word(
        terms: &mut Terms,
        rng: &mut Rng,
        operation: Symbol,
        letters: &[TermId],
        depth: u32,
    ) -> TermId {
        if depth == 0 || rng.u8(..3) == 0 {
            return letters[rng.usize(..letters.len())];
        }
        let arguments = [(); 2].map(|()| word(terms, rng, operation, letters, depth - 1));
        terms.apply(operation, &arguments)
    }

    /// Random laws of one operation on a small set. Some seeds single out an element.
    fn algebra(terms: &mut Terms, seed: u64) -> Vec<TermId> {
        let (mut rng, sort) = (Rng::with_seed(seed), terms.declare_sort("U"));
        let operation = terms.declare("f", &[sort, sort], sort);
        let elements = [(); SIZE].map(|()| terms.variable("element", sort));
        let special = terms.variable("special", sort);
        let laws: Vec<(u64, bool)> = (0..rng.u8(1..4)).map(|_| (rng.u64(..), rng.bool())).collect();
        let (mut formulas, mut members) = (Vec::new(), vec![special]);
        for (x, y) in (0..SIZE * SIZE).map(|pair| (elements[pair / SIZE], elements[pair % SIZE])) {
            members.push(terms.apply(operation, &[x, y]));
            formulas.extend((x < y).then(|| terms.not_equal(x, y)));
            for &(law, holds) in &laws {
                let rng = &mut Rng::with_seed(law);
                let [left, right] =
                    [(); 2].map(|()| word(terms, rng, operation, &[x, y, special], 2));
                let (equation, exception) = (terms.equal(left, right), terms.equal(x, y));
                let law = terms.literal(equation, holds);
                formulas.push(terms.or(law, exception));
            }
        }
        if seed.is_multiple_of(4) {
            formulas.push(terms.equal(members[rng.usize(..members.len())], elements[SIZE - 1]));
        }
        for member in members {
            let choices = elements.map(|element| terms.equal(member, element));
            formulas.push(terms.any(&choices));
        }
        formulas
    }

    #[test]
    fn the_clauses_keep_satisfiability() {
        let restricted_models = Task::new(|fuel| async move {
            let mut count = 0;
            for seed in 0..400 {
                let (terms, mut solver) = (&mut Terms::new(), Solver::new());
                let mut formulas = algebra(terms, seed);
                let before = solver.check(terms, &formulas, u64::MAX, &fuel).await;
                let clauses = breaking_clauses(terms, &formulas, &fuel);
                count += u32::from(before == Answer::Sat && !clauses.is_empty());
                formulas.extend(clauses);
                assert_eq!(solver.check(terms, &formulas, u64::MAX, &fuel).await, before, "{seed}");
            }
            count
        });
        assert!(restricted_models.finish() > 50);
    }
}
