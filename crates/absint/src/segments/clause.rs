//! Facts: conjunctions of short disjunctions of bounds on polynomials.
//!
//! A clause is only ever assumed. So one that cannot be expressed is simply absent, like one that
//! is trivially true, and a goal is negated before anything is done to it.

use invar_domains::{Feasible, INFINITY, Infeasible, Interval, Lattice};
use invar_ir::Comparison;

use super::polynomial::{Atom, Polynomial, Substitution};

pub const LONGEST_CLAUSE: usize = 3;
/// Arithmetic on larger finite bounds might not be exact.
const LARGEST_BOUND: i128 = 1 << 90;

/// `form` lies inside or outside `range`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Literal {
    /// Primitive, and with at least one term.
    pub form: Polynomial,
    /// Finite if the form is outside it.
    pub range: Interval,
    pub is_inside: bool,
}

impl Literal {
    pub fn negation(&self) -> Self {
        let Self { form, range, is_inside } = self.clone();
        let (range, is_inside) = match (range.low(), range.high()) {
            (low, INFINITY) if is_inside => (Interval::at_most(low - 1), true),
            (_, high) if !range.is_finite() => (Interval::at_least(high + 1), true),
            _ => (range, !is_inside),
        };
        Self { form, range, is_inside }
    }

    /// What is 0, if it is an equality.
    pub fn zero(&self) -> Option<Polynomial> {
        let value = self.range.as_point().filter(|_| self.is_inside)?;
        self.form.shifted(-value).unless_lost()
    }

    /// The part of `range` in which it can hold, or a little more.
    pub fn narrow(&self, range: Interval) -> Option<Interval> {
        match (self.range.contains(range.low()), self.range.contains(range.high())) {
            _ if self.is_inside => range.meet(self.range),
            (true, _) => range.meet(Interval::at_least(self.range.high() + 1)),
            (_, true) => range.meet(Interval::at_most(self.range.low() - 1)),
            _ => Some(range),
        }
    }

    /// Where it says just that an atom starts at some scalars (0) or ends before them (1): those.
    pub fn limit_on(&self, atom: &Atom) -> Option<(usize, Polynomial)> {
        let factor = self.form.coefficient(std::slice::from_ref(atom));
        let rest = self.form.solve(atom).filter(|it| factor.abs() == 1 && !it.reads_memory())?;
        let range = self.range * Interval::point(factor);
        match (range.low(), range.high()) {
            _ if range.is_finite() => None,
            (low, INFINITY) => Some((0, rest.shifted(low))),
            (_, high) => Some((1, rest.shifted(high + 1))),
        }
    }

    fn implies(&self, other: &Self) -> bool {
        self.form == other.form
            && match (self.is_inside, other.is_inside) {
                (true, true) => self.range.is_within(&other.range),
                (true, false) => self.range.meet(other.range).is_none(),
                (false, true) => false,
                (false, false) => other.range.is_within(&self.range),
            }
    }
}

/// At least one of some literals holds. With none, it is false.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Clause(pub Vec<Literal>);

impl From<Literal> for Clause {
    fn from(literal: Literal) -> Self {
        Self(vec![literal])
    }
}

impl Clause {
    pub const FALSE: Self = Self(Vec::new());

    pub fn new(value: &Polynomial, range: Interval, is_inside: bool) -> Option<Self> {
        let is_usable = |bound: i128| bound.abs() < LARGEST_BOUND || bound.abs() == INFINITY;
        if value.is_lost() || !is_usable(range.low()) || !is_usable(range.high()) {
            return None;
        }
        let numerators = range * Interval::point(value.denominator());
        let (form, factor) = value.primitive();
        let range = (numerators - Interval::point(value.constant())).divide_exactly(factor);
        let truth = match range {
            Some(range) if form.terms().is_empty() => range.contains(0),
            Some(Interval::ALL) => true,
            Some(range) => {
                let inside = Literal { form, range, is_inside: true };
                return Some(if is_inside { inside } else { inside.negation() }.into());
            }
            None => false,
        };
        (truth != is_inside).then_some(Self::FALSE)
    }

    pub fn within(value: &Polynomial, range: Interval) -> Option<Self> {
        Self::new(value, range, true)
    }

    pub fn equal(left: &Polynomial, right: &Polynomial) -> Option<Self> {
        Self::within(&left.minus(right), Interval::ZERO)
    }

    /// `left + gap <= right`.
    pub fn before(left: &Polynomial, right: &Polynomial, gap: i128) -> Option<Self> {
        Self::within(&right.minus(left), Interval::at_least(gap))
    }

    /// `difference comparison 0`, where the difference is an integer.
    pub fn comparing(difference: &Polynomial, comparison: Comparison) -> Option<Self> {
        match comparison {
            Comparison::NotEqual => Self::new(difference, Interval::ZERO, false),
            _ => Self::within(difference, Interval::ALL.satisfying(comparison)?),
        }
    }

    pub fn as_unit(&self) -> Option<&Literal> {
        if let [only] = &self.0[..] { Some(only) } else { None }
    }

    pub fn or(&self, other: &Self) -> Option<Self> {
        let mut literals = self.0.clone();
        for new in &other.0 {
            if literals.iter().any(|old| old.negation().implies(new)) {
                return None;
            }
            if !literals.iter().any(|old| new.implies(old)) {
                literals.retain(|old| !old.implies(new));
                literals.insert(literals.partition_point(|old| old.form <= new.form), new.clone());
            }
        }
        (literals.len() <= LONGEST_CLAUSE).then_some(Self(literals))
    }

    /// Clauses that all hold where this one does not.
    pub fn negation(&self) -> Vec<Self> {
        self.0.iter().map(|literal| literal.negation().into()).collect()
    }

    pub fn implies(&self, other: &Self) -> bool {
        self.0.iter().all(|ours| other.0.iter().any(|theirs| ours.implies(theirs)))
    }

    pub fn substitute(&self, substitution: Substitution) -> Option<Self> {
        self.0.iter().try_fold(Self::FALSE, |clause, Literal { form, range, is_inside }| {
            clause.or(&Self::new(&form.substitute(substitution), *range, *is_inside)?)
        })
    }

    pub fn replace(&self, atom: &Atom, by: &Polynomial) -> Option<Self> {
        if !self.mentions(atom) {
            return Some(self.clone());
        }
        self.substitute(&|found| (found == atom).then(|| by.clone()))
    }

    pub fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        self.0.iter().any(|literal| literal.form.has(test))
    }

    pub fn mentions(&self, atom: &Atom) -> bool {
        self.has(&|found| found == atom)
    }

    /// Each once, those in offsets too.
    pub fn atoms(&self) -> Vec<Atom> {
        let mut atoms = Vec::new();
        self.0.iter().for_each(|literal| literal.form.collect_atoms(&mut atoms));
        atoms
    }
}

/// Adds a clause to others, none of which implies another. Returns whether it was news.
pub fn conjoin(facts: &mut Vec<Clause>, mut clause: Clause) -> Feasible<bool> {
    if facts.iter().any(|known| known.implies(&clause)) {
        return Ok(false);
    }
    if let [new] = &mut clause.0[..] {
        for old in facts.iter().filter_map(Clause::as_unit) {
            if old.form == new.form && new.is_inside {
                new.range = old.narrow(new.range).ok_or(Infeasible)?;
            } else if old.form == new.form && old.is_inside {
                let range = new.narrow(old.range).ok_or(Infeasible)?;
                if range != old.range {
                    (new.range, new.is_inside) = (range, true);
                }
            }
        }
    }
    if clause.0.is_empty() {
        return Err(Infeasible);
    }
    facts.retain(|known| !clause.implies(known));
    facts.push(clause);
    Ok(true)
}

/// Adds a consequence. If it is contradictory there is nothing to describe, and any facts will do.
pub fn derive(facts: &mut Vec<Clause>, clause: Option<Clause>) {
    if let Some(clause) = clause {
        conjoin(facts, clause).ok();
    }
}

pub fn units(facts: &[Clause]) -> impl Iterator<Item = &Literal> {
    facts.iter().filter_map(Clause::as_unit)
}

/// What the equalities among some facts say that an atom is.
pub fn solutions<'a>(facts: &'a [Clause], atom: &'a Atom) -> impl Iterator<Item = Polynomial> {
    let mentioning = units(facts).filter(move |unit| unit.form.atoms().any(|found| found == atom));
    mentioning.filter_map(move |unit| unit.zero()?.solve(atom))
}

/// The sum of multiples of two bounds in which an atom cancels (Fourier and Motzkin).
pub fn cancel(atom: &Atom, first: &Literal, second: &Literal) -> Option<Clause> {
    let [a, b] = [first, second].map(|it| it.form.coefficient(std::slice::from_ref(atom)));
    if a == 0 || b == 0 || !first.is_inside || !second.is_inside {
        return None;
    }
    let sum = first.form.combine(b, &second.form, -a);
    let range = first.range * Interval::point(b) - second.range * Interval::point(a);
    Clause::within(&sum, range).filter(|clause| !clause.mentions(atom))
}
