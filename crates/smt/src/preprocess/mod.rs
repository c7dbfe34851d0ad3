//! Simplifies each batch of assertions before the search sees it.
//!
//! A batch is split into conjuncts. A conjunct that can be solved for a variable defines it, and any
//! other is replaced by true wherever it occurs inside another. The result is equivalent to the
//! batch, given the definitions. A variable is defined only while no live formula of the search has
//! it, every later formula has the definitions applied first, and a definition lasts as long as its
//! scope. So later assertions, assumptions and pops need no repair.

mod branches;
mod reads;
mod rewriter;
pub(crate) mod symmetry;
mod unconstrained;

use invar_base::{Fuel, HashSet, Int};
use invar_terms::{Evaluator, Model, Op, Sort, TermId, Terms, wrap};

use crate::arithmetic::Cases;
use reads::Reads;
use rewriter::Rewriter;

/// Whether the search has a term in one of its live formulas.
pub(crate) type IsLive<'a> = &'a dyn Fn(TermId) -> bool;

/// Each round is a pass over the batch, and the first few find nearly all there is.
const MOST_ROUNDS: usize = 6;
/// How many nested `Ite`s of equations are solved as one.
const DEEPEST_CHOICE: u32 = 6;

#[derive(Default)]
pub(crate) struct Preprocessor {
    /// No definition mentions its own variable or an earlier one.
    definitions: Vec<(TermId, TermId)>,
    /// Applies them.
    rewriter: Rewriter,
    reads: Reads,
    cases: Cases,
}

impl Preprocessor {
    pub fn definition_count(&self) -> usize {
        self.definitions.len()
    }

    pub fn truncate(&mut self, count: usize) {
        if count < self.definitions.len() {
            self.definitions
                .drain(count..)
                .for_each(|(variable, _)| self.rewriter.unbind(variable));
            self.rewriter.forget();
        }
    }

    /// Frees the results that it remembers.
    pub fn forget(&mut self) {
        self.rewriter.forget();
        (self.reads, self.cases) = Default::default();
    }

    /// An equivalent of a formula that is assumed, and so must define nothing.
    pub async fn apply(
        &mut self,
        terms: &mut Terms,
        formula: TermId,
        is_live: IsLive<'_>,
        fuel: &Fuel,
    ) -> TermId {
        let mut formulas = [self.substitute(terms, formula, is_live, fuel).await];
        self.lift(terms, &mut formulas, fuel);
        formulas[0]
    }

    /// Turns what is really a case distinction into Boolean structure.
    fn lift(&mut self, terms: &mut Terms, formulas: &mut [TermId], fuel: &Fuel) {
        if terms.has_arrays() {
            fuel.charge(self.reads.expand(terms, formulas));
        }
        formulas.iter_mut().for_each(|formula| *formula = self.cases.lift(terms, *formula));
    }

    /// The formula with no defined variable.
    async fn substitute(
        &mut self,
        terms: &mut Terms,
        formula: TermId,
        is_live: IsLive<'_>,
        fuel: &Fuel,
    ) -> TermId {
        if self.definitions.is_empty() {
            return formula;
        }
        self.rewriter.rewrite(terms, formula, is_live, fuel).await
    }

    pub async fn simplify(
        &mut self,
        terms: &mut Terms,
        batch: &[TermId],
        is_live: IsLive<'_>,
        fuel: &Fuel,
    ) -> Vec<TermId> {
        let mut formulas = Vec::with_capacity(batch.len());
        for &formula in batch {
            formulas.push(self.substitute(terms, formula, is_live, fuel).await);
        }
        let mut conjuncts = flatten(terms, &formulas);
        for place in 0..conjuncts.len() {
            branches::add_common_facts(terms, conjuncts[place], &mut conjuncts, fuel);
        }
        for round in 0..MOST_ROUNDS {
            let mut rewriter = Rewriter::default();
            let (mut solved, mut has_structure) = (Vec::new(), false);
            for (place, &conjunct) in conjuncts.iter().enumerate() {
                let is_free = |variable| !is_live(variable) && !rewriter.is_bound(variable);
                if let Some((variable, value)) = solve(terms, conjunct, &is_free, DEEPEST_CHOICE) {
                    rewriter.bind(variable, value);
                    solved.push((variable, Some(place)));
                }
                let (atom, _) = terms.polarity(conjunct);
                has_structure |=
                    !is_live(atom) && (terms.is_connective(atom) || conjuncts.len() > 8);
            }
            fuel.charge(10 * conjuncts.len() as u64);
            if solved.is_empty() {
                for (variable, value) in
                    unconstrained::changes_of_variables(terms, &conjuncts, is_live, fuel)
                {
                    rewriter.bind(variable, value);
                    solved.push((variable, None));
                }
            }
            if solved.is_empty() && (round > 1 || conjuncts.len() < 2 || !has_structure) {
                break;
            }
            conjuncts.iter().for_each(|&conjunct| rewriter.add_fact(terms, conjunct));
            formulas.clear();
            for &conjunct in &conjuncts {
                formulas.push(rewriter.rewrite(terms, conjunct, is_live, fuel).await);
            }
            for (variable, place) in solved {
                let value = rewriter.rewrite(terms, variable, is_live, fuel).await;
                if value != variable {
                    self.definitions.push((variable, value));
                    self.rewriter.define(variable, value);
                    // Rewriting need not see that the definition makes its own equation true.
                    place.into_iter().for_each(|place| formulas[place] = Terms::TRUE);
                }
            }
            if formulas == conjuncts {
                break;
            }
            conjuncts = flatten(terms, &formulas);
        }
        formulas.clone_from(&conjuncts);
        self.lift(terms, &mut formulas, fuel);
        if formulas == conjuncts { conjuncts } else { flatten(terms, &formulas) }
    }

    /// Gives the defined variables their values.
    pub fn complete(&self, terms: &Terms, model: &mut Model, evaluator: &mut Evaluator) {
        for &(variable, definition) in self.definitions.iter().rev() {
            let value = evaluator.value(terms, model, definition).clone();
            model.set(terms, variable, Vec::new(), value);
        }
    }
}

/// The conjuncts of all the formulas, once each.
fn flatten(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    let (mut conjuncts, mut seen, mut pending) =
        (Vec::new(), HashSet::default(), formulas.to_vec());
    pending.reverse();
    while let Some(formula) = pending.pop() {
        match terms.op(formula) {
            Op::Bool(false) => return vec![formula],
            _ if formula == Terms::TRUE || !seen.insert(formula) => {}
            Op::And => pending.extend(terms.operands(formula).iter().rev()),
            _ => conjuncts.push(formula),
        }
    }
    conjuncts
}

/// A variable and a term whose equality is equivalent to the conjunct. Of several it takes the
/// newest, which in a program's formula is the one that is assigned.
fn solve(
    terms: &mut Terms,
    conjunct: TermId,
    may_solve: &dyn Fn(TermId) -> bool,
    depth: u32,
) -> Option<(TermId, TermId)> {
    let is_free = |terms: &Terms, term| terms.as_variable(term).is_some() && may_solve(term);
    let (atom, holds) = terms.polarity(conjunct);
    if let Some([condition, then, otherwise]) = terms.matches(conjunct, Op::Ite) {
        let (variable, then) = solve(terms, then, may_solve, depth.checked_sub(1)?)?;
        let (_, otherwise) = solve(terms, otherwise, &|other| other == variable, depth - 1)?;
        return Some((variable, terms.ite(condition, then, otherwise)));
    }
    if is_free(terms, atom) {
        return Some((atom, Terms::bool(holds)));
    }
    let [left, right] = terms.matches(atom, Op::Equal)?;
    let sort = terms.sort(left);
    if !holds && sort != Sort::Bool {
        return None;
    }
    for (variable, value) in [(right, left), (left, right)] {
        if is_free(terms, variable) {
            return Some((variable, if holds { value } else { terms.not(value) }));
        }
    }
    if matches!(sort, Sort::Bits(_)) {
        return terms.solve_bits(left, right, may_solve);
    }
    if terms.op(left) != Op::Sum && terms.op(right) != Op::Sum {
        return None;
    }
    let mut linear = terms.linear(left);
    linear.add(terms, &Int::NEG_ONE, right);
    linear.normalize(sort);
    let minus_one = wrap(sort, Int::NEG_ONE);
    let place = linear.monomials.iter().rposition(|(term, factor)| {
        (factor.is_one() || *factor == minus_one) && is_free(terms, *term)
    })?;
    let (variable, factor) = linear.monomials.remove(place);
    let rest = terms.sum(sort, linear);
    Some((variable, terms.scale(rest, &-factor)))
}
