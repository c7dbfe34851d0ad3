//! Projects away local integers, by the steps of Pugh's Omega test (1991) under a model.
//!
//! Equations go by Euclid's algorithm on their local coefficients. A variable that has only bounds
//! goes by combining each lower with each upper one. Where that is not exact, a bound is divided by
//! its coefficient with `div` on its shared part, which covers every residue at once and so copes
//! with a modulus of `2^32`. Only where local terms would be under the `div` does the model choose:
//! between the dark shadow and one splinter.

use invar_base::int_ops::{Abs, DivEuclid};
use invar_base::{IndexMap, Int};
use invar_terms::{Linear, Op, Sort, Substitution, TermId, Terms};

use super::Projection;
use crate::interpolation::constraint::{
    Constraint, Relation, coefficient, combine, division, is_unit, multiple,
};

/// With more pairs of bounds than this, only the tightest lower bound is combined.
const MOST_PAIRS: usize = 16;

/// How a variable occurs.
#[derive(Default)]
struct Occurrences {
    /// Lower and upper bounds.
    counts: [u64; 2],
    /// The largest size of a coefficient in each.
    largest: [Int; 2],
    is_excluded: bool,
}

impl Occurrences {
    /// Exact eliminations come first, and among them those that add few constraints.
    fn cost(&self) -> (Int, bool, u64) {
        let [lower, upper] = &self.largest;
        (lower.min(upper).clone(), self.is_excluded, self.counts[0] * self.counts[1])
    }
}

impl Projection<'_> {
    pub(super) fn constraints(&mut self, terms: &Terms) -> Vec<Constraint> {
        self.work += 30 * self.open.len() as u64;
        self.open.iter().filter_map(|&literal| Constraint::of(terms, literal)).collect()
    }

    /// Removes the constraints on a variable from the conjuncts.
    fn take_constraints(&mut self, terms: &Terms, variable: TermId) -> Vec<Constraint> {
        let mut taken = Vec::new();
        self.open.retain(|&literal| {
            let own = Constraint::of(terms, literal)
                .filter(|constraint| !coefficient(&constraint.linear, variable).is_zero());
            own.map(|constraint| taken.push(constraint)).is_none()
        });
        taken
    }

    pub(super) fn evaluate(&mut self, terms: &Terms, linear: &Linear) -> Int {
        let mut sum = linear.constant.clone();
        for (leaf, factor) in &linear.monomials {
            sum += factor * self.evaluator.value(terms, &self.model, *leaf).number();
        }
        sum
    }

    /// The local monomials, and the rest.
    fn divide_up(&mut self, terms: &Terms, linear: &Linear) -> (Vec<(TermId, Int)>, Linear) {
        let (local, monomials) =
            linear.monomials.iter().cloned().partition(|(leaf, _)| self.is_local(terms, *leaf));
        (local, Linear { constant: linear.constant.clone(), monomials })
    }

    /// Replaces the quotient and the remainder of one local division by a variable with bounds.
    pub(super) fn name_quotient(&mut self, terms: &mut Terms) -> bool {
        let mut roots = self.open.clone();
        roots.extend(self.applications.iter().map(|application| application.term));
        for term in terms.subterms(&roots) {
            let op @ (Op::Divide | Op::Modulo) = terms.op(term) else { continue };
            let Some((dividend, size)) = division(terms, term, op) else { continue };
            if !self.is_local(terms, dividend) {
                continue;
            }
            let divisor = terms.operands(term)[1];
            let originals = [terms.divide(dividend, divisor), terms.modulo(dividend, divisor)];
            let quotient = self.variable_like(terms, originals[0]);
            let whole = terms.scale(quotient, &size);
            let remainder = terms.subtract(dividend, whole);
            let mut names = Substitution::default();
            names.insert(term, if op == Op::Divide { quotient } else { remainder });
            for (original, name) in originals.into_iter().zip([quotient, remainder]) {
                if terms.operands(original) == [dividend, divisor] {
                    names.insert(original, name);
                }
            }
            self.rewrite(terms, names, |_, _, term| term);
            self.open.extend([terms.at_most(whole, dividend), terms.less(remainder, divisor)]);
            return true;
        }
        false
    }

    /// One step on an equation in which no local variable has the coefficient 1 or -1.
    pub(super) fn reduce_equation(&mut self, terms: &mut Terms) -> bool {
        let constraints = self.constraints(terms);
        let Some(equation) = constraints.iter().find(|each| each.relation == Relation::Equal)
        else {
            return false;
        };
        let (mut local, shared) = self.divide_up(terms, &equation.linear);
        let Some(least) = (0..local.len()).min_by_key(|&place| (&local[place].1).abs()) else {
            return false;
        };
        let (variable, factor) = local.remove(least);
        if !local.is_empty() {
            // A change of variables leaves each other coefficient at its remainder.
            local.iter_mut().for_each(|(_, other)| *other /= &factor);
            let shift = terms.sum(Sort::Int, Linear { constant: Int::ZERO, monomials: local });
            let shifted = terms.add(variable, shift);
            let name = self.variable_like(terms, shifted);
            let value = terms.subtract(name, shift);
            self.substitute(terms, variable, value);
            return true;
        }
        let (size, sign) = ((&factor).abs(), factor.signum());
        for mut constraint in self.take_constraints(terms, variable) {
            // Scaling avoids a `div`, but would spoil the coefficients of other local variables.
            if self.divide_up(terms, &constraint.linear).0.len() == 1 {
                let cancelling = -coefficient(&constraint.linear, variable) * &sign;
                constraint.linear =
                    combine(&size, &constraint.linear, &cancelling, &equation.linear);
            }
            self.open.push(constraint.formula(terms));
        }
        let (dividend, divisor) =
            (terms.sum(Sort::Int, multiple(&-sign, &shared)), terms.int(size));
        let (remainder, zero) = (terms.modulo(dividend, divisor), terms.int(0));
        self.open.push(terms.equal(remainder, zero));
        let quotient = terms.divide(dividend, divisor);
        self.substitute(terms, variable, quotient);
        true
    }

    /// One step on the cheapest variable that no application waits for. There are no equations.
    pub(super) fn eliminate_integer(&mut self, terms: &mut Terms) -> bool {
        let awaited = self.awaited_variables(terms);
        let mut variables: IndexMap<TermId, Occurrences> = IndexMap::default();
        for Constraint { linear, relation } in self.constraints(terms) {
            for (leaf, factor) in linear.monomials {
                if !self.is_local_variable(terms, leaf) || awaited.contains(&leaf) {
                    continue;
                }
                let (known, side) =
                    (variables.entry(leaf).or_default(), usize::from(factor > Int::ZERO));
                if relation == Relation::AtMost {
                    known.counts[side] += 1;
                    known.largest[side] =
                        factor.abs().max(std::mem::take(&mut known.largest[side]));
                } else {
                    known.is_excluded = true;
                }
            }
        }
        let Some((&variable, _)) = variables.iter().min_by_key(|(_, known)| known.cost()) else {
            return false;
        };
        let (mut sides, mut excluded) = ([Vec::new(), Vec::new()], Vec::new());
        for Constraint { linear, relation } in self.take_constraints(terms, variable) {
            match relation {
                Relation::AtMost => {
                    sides[usize::from(coefficient(&linear, variable) > Int::ZERO)].push(linear);
                }
                _ => excluded.push(linear),
            }
        }
        if sides.iter().any(Vec::is_empty) || has_room(&sides, variable, excluded.len()) {
            return true;
        }
        for linear in excluded {
            let sign = -self.evaluate(terms, &linear).signum();
            let mut bound = multiple(&sign, &linear);
            bound.constant += Int::ONE;
            sides[usize::from(coefficient(&bound, variable) > Int::ZERO)].push(bound);
        }
        self.combine_bounds(terms, variable, sides);
        true
    }

    fn combine_bounds(&mut self, terms: &mut Terms, variable: TermId, sides: [Vec<Linear>; 2]) {
        let size = |bound: &Linear| coefficient(bound, variable).abs();
        let [lowers, uppers] = &sides;
        let (mut chosen, mut results) = (&lowers[..], Vec::new());
        if lowers.len() * uppers.len() > MOST_PAIRS.max(lowers.len() + uppers.len()) {
            // At most zero where `a` is no tighter than `b`.
            let excess = |a: &Linear, b: &Linear| combine(&size(b), a, &-size(a), b);
            for lower in lowers {
                if self.evaluate(terms, &excess(lower, &chosen[0])) >= Int::ZERO {
                    chosen = std::slice::from_ref(lower);
                }
            }
            results.extend(lowers.iter().map(|lower| excess(lower, &chosen[0])));
        }
        for (lower, upper) in
            chosen.iter().flat_map(|lower| uppers.iter().map(move |upper| (lower, upper)))
        {
            self.work += 100;
            if let Some(shadow) = self.shadow(terms, variable, lower, upper) {
                results.push(shadow);
                continue;
            }
            // The variable is close to one of the two bounds, and that is an equation.
            let slacks = [lower, upper].map(|bound| (-self.evaluate(terms, bound), bound));
            let (slack, bound) = &slacks[usize::from(slacks[1].0 < slacks[0].0)];
            let mut splinter = Linear::clone(bound);
            splinter.constant += slack;
            self.open.push(terms.equal_to_zero(splinter));
            self.open.extend(sides.concat().into_iter().map(|bound| terms.at_most_zero(bound)));
            return;
        }
        self.open.extend(results.into_iter().map(|result| terms.at_most_zero(result)));
    }

    /// A form without the variable that is at most zero in the model, and only where an integer
    /// lies between the two bounds.
    fn shadow(
        &mut self,
        terms: &mut Terms,
        variable: TermId,
        lower: &Linear,
        upper: &Linear,
    ) -> Option<Linear> {
        let (a, b) = (-coefficient(lower, variable), coefficient(upper, variable));
        let mut dark = combine(&b, lower, &a, upper);
        dark.constant += (&a - Int::ONE) * (&b - Int::ONE);
        let holds = self.evaluate(terms, &dark) <= Int::ZERO;
        if a.is_one() || b.is_one() || holds && dark.monomials.is_empty() {
            Some(dark)
        } else if let Some(upper) = self.divide_bound(terms, upper, &b) {
            Some(combine(&Int::ONE, lower, &a, &upper))
        } else if let Some(lower) = self.divide_bound(terms, lower, &a) {
            Some(combine(&b, &lower, &Int::ONE, upper))
        } else {
            holds.then_some(dark)
        }
    }

    /// The same bound with its local coefficients divided by `divisor`, if they are multiples of it.
    fn divide_bound(&mut self, terms: &mut Terms, bound: &Linear, divisor: &Int) -> Option<Linear> {
        let (mut local, shared) = self.divide_up(terms, bound);
        if local.iter().any(|(_, factor)| !(factor % divisor).is_zero()) {
            return None;
        }
        local.iter_mut().for_each(|(_, factor)| *factor = (&*factor).div_euclid(divisor));
        let (limit, divisor) =
            (terms.sum(Sort::Int, multiple(&Int::NEG_ONE, &shared)), terms.int(divisor.clone()));
        let limit = terms.divide(limit, divisor);
        let mut divided = Linear { constant: Int::ZERO, monomials: local };
        divided.add(terms, &Int::NEG_ONE, limit);
        divided.normalize(Sort::Int);
        Some(divided)
    }
}

/// Whether two bounds a constant apart leave the variable more values than are excluded.
fn has_room([lowers, uppers]: &[Vec<Linear>; 2], variable: TermId, excluded: usize) -> bool {
    let ([lower], [upper]) = (&lowers[..], &uppers[..]) else { return false };
    let gap = combine(&Int::ONE, lower, &Int::ONE, upper);
    is_unit(&coefficient(lower, variable))
        && gap.monomials.is_empty()
        && -gap.constant >= Int::from(excluded)
}
