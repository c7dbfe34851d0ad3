//! Polynomials with rational coefficients, and a bounded form of Buchberger's algorithm.
//!
//! An equation that can be solved for a variable with whole coefficients is used to eliminate it,
//! which is all that most assignments of a program need. The others rewrite their greatest monomial,
//! by degree and then youngest variable first. Completion stops when its work is spent: the rules
//! are then too few, but still right.

use std::cmp::Ordering;
use std::collections::VecDeque;

use invar_base::HashMap;
use invar_simplex::{Form, Rational, Reason, Variable, content};

const MOST_TERMS: usize = 256;
const HIGHEST_DEGREE: usize = 12;
/// How many pairs of rules are completed.
const MOST_PAIRS: u32 = 64;

/// Factors with repeats, the youngest first.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct Monomial(pub Vec<Variable>);

impl Monomial {
    pub fn new(factors: Vec<Variable>) -> Self {
        factors.into_iter().fold(Self::default(), Self::with)
    }

    fn with(mut self, factor: Variable) -> Self {
        self.0.insert(self.0.partition_point(|&other| other > factor), factor);
        self
    }

    fn times(&self, other: &Self) -> Self {
        other.0.iter().copied().fold(self.clone(), Self::with)
    }

    /// What is left when the factors of `other` are cancelled as far as they go.
    fn without(&self, other: &Self) -> Self {
        let mut rest = self.clone();
        for factor in &other.0 {
            if let Some(place) = rest.0.iter().position(|own| own == factor) {
                rest.0.remove(place);
            }
        }
        rest
    }

    fn divides(&self, other: &Self) -> bool {
        let mut available = other.0.iter();
        self.0.iter().all(|factor| available.any(|each| each == factor))
    }

    fn order(&self, other: &Self) -> Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

#[derive(Clone, Default)]
pub(super) struct Polynomial {
    /// In ascending order, with no zero.
    pub terms: Vec<(Monomial, Rational)>,
    /// The bounds that were used to derive it, sorted.
    pub reasons: Vec<Reason>,
}

impl Polynomial {
    pub fn add_term(&mut self, monomial: Monomial, coefficient: Rational) {
        match self.terms.binary_search_by(|(other, _)| other.order(&monomial)) {
            Ok(place) => {
                self.terms[place].1 += &coefficient;
                if self.terms[place].1.is_zero() {
                    self.terms.remove(place);
                }
            }
            Err(_) if coefficient.is_zero() => {}
            Err(place) => self.terms.insert(place, (monomial, coefficient)),
        }
    }

    /// Adds `coefficient * monomial * other`, and returns the work that it took.
    fn add_multiple(&mut self, coefficient: &Rational, monomial: &Monomial, other: &Self) -> u64 {
        for (factors, factor) in &other.terms {
            self.add_term(factors.times(monomial), coefficient * factor);
        }
        self.reasons.extend(&other.reasons);
        self.reasons.sort_unstable();
        self.reasons.dedup();
        (10 + coefficient.cost()) * other.terms.len() as u64 + self.reasons.len() as u64
    }

    /// The constant term, and the step between the values that the others can add up to: 0 if there
    /// are none.
    pub fn progression(&self) -> (Rational, Rational) {
        let (constant, rest) = match &self.terms[..] {
            [(monomial, constant), rest @ ..] if monomial.0.is_empty() => (constant.clone(), rest),
            rest => (Rational::ZERO, rest),
        };
        (
            constant,
            content(
                &rest
                    .iter()
                    .map(|(monomial, factor)| (monomial.0[0], factor.clone()))
                    .collect::<Form>(),
            ),
        )
    }

    /// The place of the youngest variable that has the coefficient `step` and occurs nowhere else.
    fn solvable(&self, step: &Rational) -> Option<usize> {
        self.terms.iter().rposition(|(monomial, coefficient)| {
            monomial.0.len() == 1
                && coefficient.abs() == *step
                && self.terms.iter().filter(|(other, _)| monomial.divides(other)).count() == 1
        })
    }
}

/// An equation `polynomial = 0`, in which `head` has the coefficient 1.
struct Rule {
    head: Monomial,
    polynomial: Polynomial,
}

#[derive(Default)]
pub(super) struct Rules {
    eliminations: HashMap<Variable, Rule>,
    others: Vec<Rule>,
    pub work: u64,
    allowance: u64,
}

impl Rules {
    /// Rules for the equations `polynomial = 0`, or the reasons why those have no whole solution.
    pub fn complete(
        mut pending: VecDeque<Polynomial>,
        allowance: u64,
    ) -> (Self, Option<Vec<Reason>>) {
        let (mut rules, mut pairs) = (Self { allowance: allowance / 2, ..Self::default() }, 0);
        while let Some(equation) = pending.pop_front() {
            let Some(equation) = rules.reduce(equation) else { continue };
            let Some(last) = equation.terms.len().checked_sub(1) else { continue };
            let (constant, step) = equation.progression();
            if step.is_zero() || !(&constant / &step).is_integer() {
                return (rules, Some(equation.reasons));
            }
            let solvable = equation.solvable(&step);
            let (head, coefficient) = equation.terms[solvable.unwrap_or(last)].clone();

            let mut polynomial = Polynomial::default();
            rules.work += polynomial.add_multiple(
                &(&Rational::ONE / &coefficient),
                &Monomial::default(),
                &equation,
            );
            rules.work += 4 * rules.others.len() as u64;
            let is_outdated = |old: &mut Rule| match solvable {
                Some(_) => old.polynomial.terms.iter().any(|(monomial, _)| head.divides(monomial)),
                None => head.divides(&old.head),
            };
            pending.extend(rules.others.extract_if(.., is_outdated).map(|old| old.polynomial));
            if solvable.is_some() {
                rules.eliminations.insert(head.0[0], Rule { head, polynomial });
                continue;
            }
            for old in &rules.others {
                let missing = old.head.without(&head);
                if pairs < MOST_PAIRS && missing != old.head {
                    let mut overlap = Polynomial::default();
                    rules.work += overlap.add_multiple(&Rational::ONE, &missing, &polynomial);
                    rules.work += overlap.add_multiple(
                        &-&Rational::ONE,
                        &head.without(&old.head),
                        &old.polynomial,
                    );
                    pending.push_back(overlap);
                    pairs += 1;
                }
            }
            rules.others.push(Rule { head, polynomial });
        }
        rules.allowance = rules.work + allowance / 2;
        (rules, None)
    }

    /// A polynomial that no rule rewrites and that has the same value where the equations hold,
    /// unless it is too large or the work is spent.
    pub fn reduce(&mut self, mut polynomial: Polynomial) -> Option<Polynomial> {
        loop {
            let degree = polynomial.terms.last().map_or(0, |(monomial, _)| monomial.0.len());
            if self.work > self.allowance
                || polynomial.terms.len() > MOST_TERMS
                || degree > HIGHEST_DEGREE
            {
                return None;
            }
            self.work += (polynomial.terms.len() * (2 + self.others.len() / 2)) as u64;
            let eliminable = polynomial.terms.iter().rev().find_map(|term| {
                Some((term, term.0.0.iter().find_map(|factor| self.eliminations.get(factor))?))
            });
            let Some(((monomial, coefficient), rule)) = eliminable.or_else(|| {
                polynomial.terms.iter().rev().find_map(|term| {
                    Some((term, self.others.iter().find(|rule| rule.head.divides(&term.0))?))
                })
            }) else {
                return Some(polynomial);
            };
            let (cofactor, coefficient) = (monomial.without(&rule.head), -coefficient);
            self.work += polynomial.add_multiple(&coefficient, &cofactor, &rule.polynomial);
        }
    }
}
