//! Quantifiers, without a quantifier for the solver.
//!
//! A fact that is to be shown for all values, or is granted for some, gets a new symbol. The other
//! two kinds become a Boolean symbol that implies each instance. Instances are made as models call
//! for them, at the indices of the array elements that the obligations mention (Bradley, Manna and
//! Sipma, "What's decidable about arrays?", 2006). Each is valid, so any choice of them is sound.

use invar_base::{HashSet, IndexSet, Int};
use invar_smt::terms::{Evaluator, Linear, Model, Op, Sort, Substitution, TermId, Terms};

use crate::invariant::Conjunct;

/// The most tuples that one quantifier is tried at, against one model.
const MOST_TUPLES: usize = 1000;

/// `symbol` implies `body`, for all values of the variables.
struct Universal {
    symbol: TermId,
    variables: Vec<TermId>,
    body: TermId,
    /// The indices at which the body reads arrays, if they depend on a variable.
    patterns: Vec<TermId>,
}

#[derive(Default)]
pub struct Instances {
    universals: Vec<Universal>,
    indices: IndexSet<TermId>,
    /// Each instance so far, with the symbol that implies it, or `true` if it is valid.
    pub made: IndexSet<(TermId, TermId)>,
}

fn substituted(terms: &mut Terms, body: TermId, variables: &[TermId], values: &[TermId]) -> TermId {
    Substitution::from_iter(variables.iter().copied().zip(values.iter().copied()))
        .apply(terms, body)
}

fn index_of(terms: &Terms, term: TermId) -> Option<TermId> {
    matches!(terms.op(term), Op::Select | Op::Store).then(|| terms.operands(term)[1])
}

impl Instances {
    pub fn is_empty(&self) -> bool {
        self.universals.is_empty()
    }

    /// Takes note of a subterm of an obligation.
    pub fn meet(&mut self, terms: &Terms, term: TermId) {
        self.indices.extend(index_of(terms, term));
    }

    /// A conjunct in one state, with no quantifier. If it `is_granted`, the result follows from it.
    /// Otherwise it follows from the result.
    pub fn state(
        &mut self,
        terms: &mut Terms,
        conjunct: &Conjunct,
        substitution: &mut Substitution,
        is_granted: bool,
    ) -> TermId {
        let body = substitution.apply(terms, conjunct.formula);
        let Some(quantifier) = conjunct.quantifier.as_ref().filter(|_| !terms.is_constant(body))
        else {
            return body;
        };
        let variables = quantifier.variables.clone();
        if quantifier.is_universal != is_granted {
            let witness = |&variable: &TermId| terms.variable("j", terms.sort(variable));
            let witnesses: Vec<TermId> = variables.iter().map(witness).collect();
            return substituted(terms, body, &variables, &witnesses);
        }
        let (symbol, body) = (terms.variable("each", Sort::Bool), terms.literal(body, is_granted));
        for instance in &quantifier.instances {
            let values: Vec<TermId> =
                instance.iter().map(|&it| substitution.apply(terms, it)).collect();
            self.made.insert((symbol, substituted(terms, body, &variables, &values)));
        }
        let (mut open, mut patterns) = (HashSet::from_iter(variables.iter().copied()), Vec::new());
        for term in terms.subterms(&[body]) {
            if terms.operands(term).iter().any(|operand| open.contains(operand)) {
                open.insert(term);
            }
            match index_of(terms, term) {
                Some(index) if !open.contains(&index) => _ = self.indices.insert(index),
                Some(index) if !patterns.contains(&index) => patterns.push(index),
                _ => {}
            }
        }
        self.universals.push(Universal { symbol, variables, body, patterns });
        terms.literal(symbol, is_granted)
    }

    /// Adds the instances that a model breaks. Returns the fuel that this took.
    pub fn refine(&mut self, terms: &mut Terms, model: &Model) -> u64 {
        let (mut evaluator, mut values, mut indices) =
            (Evaluator::default(), HashSet::default(), Vec::new());
        for &index in self.indices.iter().rev().filter(|_| !self.universals.is_empty()) {
            if values.insert((terms.sort(index), evaluator.value(terms, model, index).clone())) {
                indices.push(index);
            }
        }
        for universal in &self.universals {
            if !evaluator.holds(terms, model, universal.symbol) {
                continue;
            }
            let mut tuples = vec![Vec::new()];
            for &variable in &universal.variables {
                let mut candidates =
                    IndexSet::from_iter([terms.number(terms.sort(variable), Int::ZERO)]);
                for &pattern in &universal.patterns {
                    let solved =
                        indices.iter().filter_map(|&index| solve(terms, pattern, variable, index));
                    candidates.extend(solved.collect::<Vec<_>>());
                }
                let longer = |tuple: &Vec<TermId>| {
                    candidates
                        .iter()
                        .map(|&value| [tuple.as_slice(), &[value]].concat())
                        .collect::<Vec<_>>()
                };
                tuples = tuples.iter().flat_map(longer).take(MOST_TUPLES).collect();
            }
            for tuple in tuples {
                let instance = substituted(terms, universal.body, &universal.variables, &tuple);
                if !evaluator.holds(terms, model, instance) {
                    self.made.insert((universal.symbol, instance));
                }
            }
        }
        evaluator.take_work()
    }
}

/// A value of `variable` that makes `pattern` equal to `index`, if any does.
fn solve(terms: &mut Terms, pattern: TermId, variable: TermId, index: TermId) -> Option<TermId> {
    let sort = terms.sort(variable);
    if terms.sort(pattern) != sort || terms.sort(index) != sort {
        return None;
    }
    let Linear { monomials, .. } = terms.linear(pattern);
    let (_, factor) = monomials.into_iter().find(|monomial| monomial.0 == variable)?;
    let own = terms.scale(variable, &factor);
    let rest = terms.subtract(pattern, own);
    let (difference, factor) = (terms.subtract(index, rest), terms.number(sort, factor));
    Some(match sort {
        Sort::Int => terms.divide(difference, factor),
        _ => terms.unsigned_divide(difference, factor),
    })
}
