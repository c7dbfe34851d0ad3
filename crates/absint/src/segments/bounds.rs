//! Bounds on a polynomial, given some literals and the numeric domain.
//!
//! Atoms that the domain does not know are cancelled against the literals, one at a time, and the
//! domain bounds what is left. Each step is a sum of valid inequalities, so the search may stop
//! anywhere.

use invar_domains::{Dimension, INFINITY, Interval, Term, gcd};

use super::clause::{Clause, Literal, units};
use super::polynomial::{Atom, Polynomial};
use super::prover::Prover;

/// How many forms one search looks at.
const MOST_STEPS: u32 = 28;
/// How many literals on scalars alone are chained.
const LONGEST_CHAIN: u32 = 2;

/// The way to a form: the literals that it has used, and which of its bounds are still of use.
#[derive(Clone, Copy)]
struct Path {
    used: u64,
    chained: u32,
    wants: [bool; 2],
}

fn is_domains(monomial: &[Atom]) -> bool {
    matches!(monomial, [Atom::Scalar(_)])
}

impl Prover<'_> {
    pub(super) fn term(&self, dimension: Dimension) -> Term {
        Term::dimension(dimension, self.surroundings.range(dimension))
    }

    /// The numerator as a term, if it is linear in scalars.
    pub fn numerator(&self, value: &Polynomial) -> Option<Term> {
        let mut sum: Option<Term> = None;
        // The domains know `x - y` better than `-1 * y + x`.
        for is_positive in [true, false] {
            for (monomial, factor) in value.terms().iter().filter(|it| (it.1 > 0) == is_positive) {
                let [Atom::Scalar(dimension)] = **monomial else { return None };
                sum = Some(match (sum, self.term(dimension).times(factor.abs())) {
                    (Some(sum), part) if is_positive => sum.plus(&part),
                    (Some(sum), part) => sum.minus(&part),
                    (None, part) => part.times(factor.signum()),
                });
            }
        }
        let constant = Term::constant(value.constant());
        (!value.is_lost()).then(|| sum.map_or(constant.clone(), |sum| sum.plus(&constant)))
    }

    /// A modulus, and a number that is congruent to the numerator.
    pub(super) fn congruence(&self, value: &Polynomial) -> (i128, i128) {
        let (mut modulus, mut member) = (0, value.constant());
        for (monomial, factor) in value.terms() {
            let own = match **monomial {
                [Atom::Scalar(dimension)] => self.surroundings.congruence(dimension),
                _ => (1, 0),
            };
            self.charge(8);
            let is_small = |number: i128| number.unsigned_abs() < 1 << 40;
            let (step, known) = if is_small(own.0) && is_small(own.1) { own } else { (1, 0) };
            modulus = gcd(modulus, (step * factor).unsigned_abs());
            member += known * factor;
        }
        (modulus as i128, member)
    }

    pub(super) fn is_integer(&self, value: &Polynomial) -> bool {
        let denominator = value.denominator();
        denominator == 1
            || denominator > 1 && {
                let (modulus, member) = self.congruence(value);
                modulus % denominator == 0 && member % denominator == 0
            }
    }

    /// Moves the bounds of a form inwards, to values that it can have.
    pub(super) fn tighten(&self, form: &Polynomial, range: Interval) -> Option<Interval> {
        let (modulus @ 2.., member) = self.congruence(form) else { return Some(range) };
        let member = Interval::point(member);
        range.meet((range - member).divide_exactly(modulus)? * Interval::point(modulus) + member)
    }

    /// The domain's bounds on a primitive form of scalars.
    fn ask(&self, form: &Polynomial) -> Interval {
        if let Some(&Atom::Scalar(dimension)) = form.as_atom() {
            return self.surroundings.range(dimension);
        }
        self.charge(self.answers.borrow().len() as u64);
        if let Some(known) = self.answers.borrow().iter().find(|answer| answer.0 == *form) {
            return known.1;
        }
        self.charge(30 * form.terms().len() as u64);
        let range = self.numerator(form).map_or(Interval::ALL, |it| self.surroundings.bound(&it));
        self.answers.borrow_mut().push((form.clone(), range));
        range
    }

    /// The bounds on a product that its factors give.
    fn factors(&self, monomial: &[Atom], literals: &[&Literal]) -> Interval {
        let mut product = Interval::point(1);
        for power in monomial.chunk_by(|a, b| a == b) {
            let mut range = match &power[0] {
                &Atom::Scalar(dimension) => self.surroundings.range(dimension),
                Atom::Element(location) => Interval::of_type(location.ty),
                _ => Interval::ALL,
            };
            for literal in literals.iter().filter(|it| it.form.as_atom() == Some(&power[0])) {
                range = literal.narrow(range).unwrap_or(range);
            }
            let raised = power[1..].iter().fold(range, |all, _| all * range);
            product = product
                * if power.len() % 2 == 0 { raised.clamp(Interval::NATURAL) } else { raised };
        }
        product
    }

    /// Bounds on the numerator, or `None` if the literals cannot all hold.
    pub(super) fn search(&self, value: &Polynomial, literals: &[&Literal]) -> Option<Interval> {
        let mut steps = MOST_STEPS;
        self.step(value, literals, Path { used: 0, chained: 0, wants: [true; 2] }, &mut steps)
    }

    fn step(
        &self,
        value: &Polynomial,
        literals: &[&Literal],
        mut path: Path,
        steps: &mut u32,
    ) -> Option<Interval> {
        let (form, factor) = value.primitive();
        let constant = Interval::point(value.constant());
        let Some((leading, coefficient)) =
            form.terms().iter().rfind(|it| !is_domains(&it.0)).or(form.terms().last())
        else {
            return Some(if value.is_lost() { Interval::ALL } else { constant });
        };
        self.charge(25 + 2 * literals.len() as u64);
        *steps = steps.saturating_sub(1);
        if factor < 0 {
            path.wants.reverse();
        }
        let is_scalar = is_domains(leading);
        let mut best = if is_scalar {
            self.ask(&form)
        } else {
            let rest = form.combine(1, &Polynomial::monomial(leading.clone()), -coefficient);
            let own = self.factors(leading, literals) * Interval::point(*coefficient);
            match path.through(own) {
                Some(path) => own + self.step(&rest, literals, path, steps)?,
                None => Interval::ALL,
            }
        };
        let same = || literals.iter().filter(|literal| literal.form == form);
        best = same().filter(|it| it.is_inside).try_fold(best, |best, it| it.narrow(best))?;
        for (number, literal) in literals.iter().enumerate().take(64) {
            if *steps == 0
                || best.as_point().is_some()
                || is_scalar && path.chained == LONGEST_CHAIN
            {
                break;
            }
            let terms = literal.form.terms();
            if path.used >> number & 1 == 1
                || !literal.is_inside
                || terms.len() < 2
                || literal.form == form
            {
                continue;
            }
            let pivot = match terms.iter().rfind(|term| form.coefficient(&term.0) != 0) {
                _ if !is_scalar => leading,
                Some(shared) if terms.iter().all(|term| is_domains(&term.0)) => &shared.0,
                _ => continue,
            };
            // `theirs * form` is `rest` plus `ours` times the literal's form.
            let (ours, theirs) = (form.coefficient(pivot), literal.form.coefficient(pivot));
            let (ours, theirs) = (ours * theirs.signum(), theirs.abs());
            let known = literal.range * Interval::point(ours);
            let Some(mut path) = path.through(known).filter(|_| theirs != 0) else { continue };
            self.charge(15);
            let rest = form.combine(theirs, &literal.form, -ours);
            if is_scalar && rest.terms().len() > form.terms().len() {
                continue;
            }
            (path.used, path.chained) =
                (path.used | 1 << number, path.chained + u32::from(is_scalar));
            let found = self.step(&rest, literals, path, steps)? + known;
            best = best.meet(found.divide_exactly(theirs)?)?;
        }
        best = same().try_fold(best, |best, literal| literal.narrow(best))?;
        if best != Interval::ALL {
            best = self.tighten(&form, best)?;
        }
        Some(best * Interval::point(factor) + constant)
    }

    /// Bounds on an integer, by the literals among some clauses and the ground facts. It looks at no
    /// segment, which makes it quick. `None` if they cannot all hold.
    pub(super) fn quick_bound(&self, value: &Polynomial, given: &[Clause]) -> Option<Interval> {
        if value.is_lost() {
            return Some(Interval::ALL);
        }
        let literals: Vec<&Literal> = units(given).chain(units(&self.tables.ground)).collect();
        self.search(value, &literals)?.divide_exactly(value.denominator())
    }

    /// For segmentations. Where nothing can hold, any answer is right, and it gives none.
    pub(super) fn order(&self, difference: &Polynomial) -> Interval {
        self.quick_bound(difference, &[]).unwrap_or(Interval::ALL)
    }
}

impl Path {
    /// The way on, if a form is the next one plus something in `range`, and that leaves a bound.
    fn through(self, range: Interval) -> Option<Self> {
        let wants =
            [self.wants[0] && range.low() > -INFINITY, self.wants[1] && range.high() < INFINITY];
        (wants != [false; 2]).then_some(Self { wants, ..self })
    }
}
