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
use super::applications::Application;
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
    fn is_exact(&self) -> bool {
        let (largest, is_excluded, pairs) = self.cost();
        pairs == 0 || largest.is_one() && !is_excluded && pairs <= MOST_PAIRS as u64
    }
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

    /// Replaces a variable that is a quotient of shared terms: a multiple of it equals them, or lies
    /// in a range that is too short to hold two multiples.
    pub(super) fn substitute_quotient(&mut self, terms: &mut Terms) -> bool {
        let mut constraints = self.constraints(terms);
        constraints.retain(|each| {
            let mut local =
                each.linear.monomials.iter().filter(|(leaf, _)| self.is_local(terms, *leaf));
            each.relation != Relation::Distinct && local.next().is_some() && local.next().is_none()
        });
        for Constraint { linear, relation } in &constraints {
            let (local, shared) = self.divide_up(terms, linear);
            let (variable, factor) = &local[0];
            let is_opposite = |other: &Constraint| {
                let gap = combine(&Int::ONE, linear, &Int::ONE, &other.linear);
                gap.monomials.is_empty() && -gap.constant < *factor
            };
            let is_determined = *relation == Relation::Equal
                || *factor > Int::ONE && constraints.iter().any(is_opposite);
            if !is_determined || !self.is_local_variable(terms, *variable) {
                continue;
            }
            let (size, sign) = (factor.abs(), factor.signum());
            let dividend = terms.sum(Sort::Int, multiple(&-&sign, &shared));
            let divisor = terms.int(size.clone());
            if *relation == Relation::Equal {
                for mut other in self.take_constraints(terms, *variable) {
                    // Scaling avoids a `div`, but would spoil the coefficients of other variables.
                    if self.divide_up(terms, &other.linear).0.len() == 1 {
                        let cancelling = -coefficient(&other.linear, *variable) * &sign;
                        other.linear = combine(&size, &other.linear, &cancelling, linear);
                    }
                    self.open.push(other.formula(terms));
                }
                let (remainder, zero) = (terms.modulo(dividend, divisor), terms.int(0));
                self.open.push(terms.equal(remainder, zero));
            }
            let quotient = terms.divide(dividend, divisor);
            self.substitute(terms, *variable, quotient);
            return true;
        }
        false
    }

    /// A step of Euclid's algorithm on an equation with several local variables: a change of
    /// variables that leaves each coefficient but the least at its remainder.
    pub(super) fn reduce_equation(&mut self, terms: &mut Terms) -> bool {
        for Constraint { linear, relation } in self.constraints(terms) {
            let (local, _) = self.divide_up(terms, &linear);
            if relation == Relation::Equal
                && local.iter().all(|(leaf, _)| self.is_local_variable(terms, *leaf))
                && let Some(least) = (0..local.len()).min_by_key(|&at| (&local[at].1).abs())
            {
                self.change_variable(terms, local, least);
                return true;
            }
        }
        false
    }

    fn change_variable(&mut self, terms: &mut Terms, mut local: Vec<(TermId, Int)>, least: usize) {
        let (variable, factor) = local.remove(least);
        local.iter_mut().for_each(|(_, other)| *other /= &factor);
        let shift = terms.sum(Sort::Int, Linear { constant: Int::ZERO, monomials: local });
        let shifted = terms.add(variable, shift);
        let name = self.variable_like(terms, shifted);
        let value = terms.subtract(name, shift);
        self.substitute(terms, variable, value);
    }

    /// Eliminates a variable that occurs only in bounds, if that needs no choice.
    pub(super) fn eliminate_exactly(&mut self, terms: &mut Terms) -> bool {
        let mut opaque: Vec<TermId> =
            self.applications.iter().flat_map(Application::sides).collect();
        for &conjunct in &self.open {
            let Some(Constraint { linear, relation }) = Constraint::of(terms, conjunct) else {
                opaque.push(conjunct);
                continue;
            };
            let leaves = linear.monomials.into_iter().map(|(leaf, _)| leaf);
            opaque.extend(
                leaves.filter(|&leaf| {
                    relation == Relation::Equal || terms.as_variable(leaf).is_none()
                }),
            );
        }
        let spared = self.local_variables(terms, &opaque);
        self.eliminate(terms, &spared, true)
    }

    /// Eliminates a variable that no application waits for. All local leaves are variables by now,
    /// and there are no equations.
    pub(super) fn eliminate_by_model(&mut self, terms: &mut Terms) -> bool {
        let spared = self.awaited_variables(terms);
        self.eliminate(terms, &spared, false)
    }

    fn eliminate(&mut self, terms: &mut Terms, spared: &[TermId], must_be_exact: bool) -> bool {
        let mut variables: IndexMap<TermId, Occurrences> = IndexMap::default();
        for Constraint { linear, relation } in self.constraints(terms) {
            for (leaf, factor) in linear.monomials {
                if !self.is_local_variable(terms, leaf) || spared.contains(&leaf) {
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
        variables.retain(|_, known| !must_be_exact || known.is_exact());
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
