//! Integer if-then-else.
//!
//! The result equals one branch or the other, as the condition says. That alone leaves the simplex
//! blind until the search has chosen a path, and a program has exponentially many. So each choice
//! also gets the linear facts that hold on both branches: how far it is from a form that both are
//! near to, in which steps, and the bounds of a minimum, a maximum or an absolute value.

use invar_sat::{Lit, Tag};
use invar_simplex::{Branch, Form, Known, Rational, Side, Variable};
use invar_terms::{Op, TermId, Terms};

use super::Arithmetic;
use super::atoms::{Affine, Relation};
use crate::theory::Host;

/// How many variables are replaced by their anchors in search of a common base.
const ANCHOR_DEPTH: usize = 4;
/// How many conjuncts of a condition are read, the youngest first.
const MOST_CONJUNCTS: usize = 8;

#[derive(Clone, Copy)]
pub(super) struct Switch {
    /// A literal of our own that is equivalent to the condition.
    lit: Lit,
    /// A variable that is 1 if the condition holds, and otherwise 0.
    indicator: Option<Variable>,
}

/// Says that a term is `base` plus a multiple of `stride`, whichever branches are taken.
#[derive(Clone)]
pub(super) struct Anchor {
    base: Affine,
    stride: Rational,
    /// The least and greatest distance from the form of `base`.
    range: Option<[Rational; 2]>,
}

impl Anchor {
    pub fn congruent(base: Affine, stride: Rational) -> Self {
        Self { base, stride, range: None }
    }

    fn exact(base: &Affine) -> Self {
        let range = Some([base.constant.clone(), base.constant.clone()]);
        Self { base: base.clone(), stride: Rational::ZERO, range }
    }

    /// With the youngest variable of the base, whose anchor is `inner`, replaced.
    fn through(&self, inner: &Anchor) -> Option<Self> {
        let mut base = self.base.clone();
        let (_, factor) = base.form.pop()?;
        let range = self.range.as_ref().zip(inner.range.as_ref()).map(|(outer, inner)| {
            Side::BOTH.map(|side| {
                &outer[side as usize] + &(&factor * &inner[side.times(&factor) as usize])
            })
        });
        let stride = self.stride.gcd(&(&factor * &inner.stride));
        Some(Self { base: base.plus(&factor, &inner.base), stride, range })
    }

    /// What holds of either. Both must have the same form.
    fn join(&self, other: &Anchor) -> Self {
        let range = self
            .range
            .clone()
            .zip(other.range.clone())
            .map(|([a, b], [c, d])| [a.min(c), b.max(d)]);
        let stride =
            self.stride.gcd(&other.stride).gcd(&(&self.base.constant - &other.base.constant));
        Self { base: self.base.clone(), stride, range }
    }
}

/// The factor by which `form` is a multiple of `unit`, if it is one.
fn ratio(form: &Form, unit: &Form) -> Option<Rational> {
    let factor = &form.first()?.1 / &unit.first()?.1;
    let is_multiple = form.iter().zip(unit).all(|(a, b)| a.0 == b.0 && a.1 == &b.1 * &factor);
    (is_multiple && form.len() == unit.len()).then_some(factor)
}

impl Arithmetic {
    pub(super) fn define_choice(
        &mut self,
        host: &mut Host,
        condition: TermId,
        branches: [TermId; 2],
    ) -> Variable {
        let switch = self.switch(host, condition);
        let [then, otherwise] = branches.map(|branch| self.linear_form(host.terms, branch));
        let difference = then.clone().minus(&otherwise);
        let known = [true, false].map(|holds| self.knowledge(host.terms, condition, holds));
        let options = [(&then, &known[0]), (&otherwise, &known[1])].map(|(sum, known)| Branch {
            form: &sum.form,
            constant: &sum.constant,
            known,
        });
        if difference.form.is_empty() {
            // All choices on one condition then move together, as far as the simplex can see.
            let indicator = self.indicator(host, condition);
            let result =
                self.name(host, &otherwise.clone().plus(&difference.constant, &indicator.into()));
            if known.iter().flatten().any(|each| then.form.iter().any(|term| term.0 == each.0)) {
                self.intervals.choose(result, options);
            }
            if result != indicator {
                self.anchors.insert(result, Anchor::exact(&then).join(&Anchor::exact(&otherwise)));
            }
            return result;
        }
        let result = self.derived_variable(&[&then, &otherwise]);
        self.set_time(result, condition.raw());
        let gaps = [&then, &otherwise].map(|branch| Affine::from(result).minus(branch));
        self.bound_extremum(host, condition, &difference, &gaps);
        for (gap, guard) in gaps.into_iter().zip([switch.lit, !switch.lit]) {
            self.add_atom(host, gap, Relation::Guarded, guard);
        }
        self.intervals.choose(result, options);
        let [left, right] = [&then, &otherwise].map(|branch| self.anchors_of(host, branch));
        let common = left
            .iter()
            .find_map(|a| Some(a.join(right.iter().find(|b| a.base.form == b.base.form)?)));
        if let Some(anchor) = common {
            self.tie(host, result, anchor);
        }
        result
    }

    /// What a condition with the given truth value plainly says about single variables.
    fn knowledge(
        &self,
        terms: &Terms,
        condition: TermId,
        holds: bool,
    ) -> Vec<(Variable, Known, Rational)> {
        let is_conjunction = holds && terms.op(condition) == Op::And;
        let conjuncts = if is_conjunction { terms.operands(condition) } else { &[condition] };
        let mut known = Vec::new();
        for &conjunct in conjuncts.iter().rev().take(MOST_CONJUNCTS) {
            let (atom, is_positive) = terms.polarity(conjunct);
            let (op @ (Op::AtMost | Op::Equal), [left, right]) =
                (terms.op(atom), terms.operands(atom))
            else {
                continue;
            };
            let Some((&variable, value)) = self.leaves.get(left).zip(terms.as_number(*right))
            else {
                continue;
            };
            let value = Rational::from(value);
            match (op, is_positive == holds) {
                (Op::AtMost, true) => known.push((variable, Known::Bound(Side::Upper), value)),
                (Op::AtMost, false) => {
                    known.push((variable, Known::Bound(Side::Lower), &value + &Rational::ONE))
                }
                (_, true) => known
                    .extend(Side::BOTH.map(|side| (variable, Known::Bound(side), value.clone()))),
                (_, false) => known.push((variable, Known::Differs, value)),
            }
        }
        known
    }

    fn switch(&mut self, host: &mut Host, condition: TermId) -> Switch {
        *self.switches.entry(condition).or_insert_with(|| {
            let (given, lit) = (host.literal(condition), host.sat.new_var().positive());
            host.sat.add_clause(&[!given, lit], Tag::default());
            host.sat.add_clause(&[given, !lit], Tag::default());
            Switch { lit, indicator: None }
        })
    }

    fn indicator(&mut self, host: &mut Host, condition: TermId) -> Variable {
        let Switch { lit, indicator } = self.switch(host, condition);
        indicator.unwrap_or_else(|| {
            let variable = self.new_variable();
            self.set_time(variable, condition.raw());
            self.confine(host, &variable.into(), &Rational::ZERO, &Rational::ONE);
            self.add_atom(host, variable.into(), Relation::AtMost, !lit);
            self.switches.insert(condition, Switch { lit, indicator: Some(variable) });
            variable
        })
    }

    /// Where the condition compares the branches, bounds the `gaps` between the result and each.
    fn bound_extremum(
        &mut self,
        host: &mut Host,
        condition: TermId,
        difference: &Affine,
        gaps: &[Affine; 2],
    ) {
        let Some([form, limit]) = host.terms.matches(condition, Op::AtMost) else { return };
        let Some(form) = self.known_form(host.terms, form) else { return };
        let Some(factor) = ratio(&difference.form, &form.form) else { return };
        let limit = self.linear_form(host.terms, limit).constant;
        // The difference where the condition only just holds, and where it only just fails.
        let holding = &(&factor * &limit) + &difference.constant;
        let failing = &holding + &factor;
        let sign = Side::Upper.times(&factor).signed(&Rational::ONE);
        for (gap, extreme) in gaps.iter().zip([-&failing, holding]) {
            let extreme = (&extreme * &sign).max(Rational::ZERO);
            self.add_atom(
                host,
                gap.times(&sign).minus(&extreme.into()),
                Relation::AtMost,
                Lit::TRUE,
            );
        }
    }

    /// Anchors of a sum, the nearest first.
    fn anchors_of(&self, host: &mut Host, sum: &Affine) -> Vec<Anchor> {
        let deeper =
            |anchor: &Anchor| anchor.through(self.anchors.get(&anchor.base.form.last()?.0)?);
        let anchors: Vec<_> =
            std::iter::successors(Some(Anchor::exact(sum)), deeper).take(ANCHOR_DEPTH).collect();
        host.sat.charge((anchors.len() * (10 + 3 * sum.form.len())) as u64);
        anchors
    }

    /// States what an anchor says of a variable.
    fn tie(&mut self, host: &mut Host, variable: Variable, anchor: Anchor) {
        let Anchor { base, stride, range } = &anchor;
        let mut distance = Affine::from(variable).minus(base);
        if *stride > Rational::ONE {
            let multiple = Affine::from(self.derived_variable(&[&distance])).times(stride);
            self.add_atom(host, distance.minus(&multiple), Relation::Guarded, Lit::TRUE);
            distance = multiple;
        } else if range.is_none() {
            return;
        }
        if let Some([low, high]) = range {
            self.confine(host, &distance, &(low - &base.constant), &(high - &base.constant));
        }
        self.anchors.insert(variable, anchor);
    }
}
