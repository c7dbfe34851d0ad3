//! The strongest formula of a given template that holds of all the states seen so far.
//!
//! A new state only ever weakens it, and each part can weaken only so often, so feeding it the
//! counterexamples to its own inductiveness ends.

use invar_base::int_ops::{BitTest, Gcd};
use invar_base::{IndexMap, Int};
use invar_smt::terms::{Evaluator, Linear, Model, Sort, TermId, Terms};

use super::hints::Hints;
use super::hull::Hull;

/// How many counterexamples may push a bound on to the next threshold before it goes.
const LIVES: u8 = 3;
/// How many equations, once broken, live on as bounds and congruences.
const MOST_DEMOTED: usize = 16;
/// An equation with longer coefficients is taken for chance, and does not live on.
const LONGEST_DEMOTED_BITS: usize = 7;

/// What to guess about the states in which `guard` holds.
#[derive(Clone)]
pub struct Template {
    pub guard: TermId,
    /// Formulas that may hold.
    pub claims: Vec<TermId>,
    /// Terms of any sort that may be constant.
    pub watched: Vec<TermId>,
    /// Integer terms that may have bounds and a congruence.
    pub forms: Vec<TermId>,
    /// Integer terms among which linear equations may hold.
    pub related: Vec<TermId>,
}

/// What is known of one integer term's values.
#[derive(Clone)]
struct Extent {
    least: Option<Int>,
    greatest: Option<Int>,
    /// All are congruent to `anchor` modulo `stride`, which is 0 while all are equal.
    anchor: Int,
    stride: Int,
    lives: [u8; 2],
}

impl Extent {
    fn only(value: Int) -> Self {
        Self {
            least: Some(value.clone()),
            greatest: Some(value.clone()),
            anchor: value,
            stride: Int::ZERO,
            lives: [LIVES; 2],
        }
    }

    fn absorb(&mut self, value: &Int, hints: &Hints, is_counterexample: bool) {
        let mut survives = |side: usize| {
            self.lives[side] = self.lives[side].saturating_sub(is_counterexample.into());
            self.lives[side] > 0
        };
        if self.least.as_ref().is_some_and(|least| value < least) {
            self.least = hints
                .thresholds
                .iter()
                .rfind(|&next| next <= value)
                .filter(|_| survives(0))
                .cloned();
        }
        if self.greatest.as_ref().is_some_and(|greatest| value > greatest) {
            self.greatest = hints
                .thresholds
                .iter()
                .find(|&next| next >= value)
                .filter(|_| survives(1))
                .cloned();
        }
        if !self.stride.is_one() && *value != self.anchor {
            let multiple = if self.stride.is_zero() { &hints.period } else { &self.stride };
            self.stride = multiple.gcd(value - &self.anchor).into();
        }
    }
}

pub struct Guess {
    template: Template,
    /// Absent until a state satisfies the guard.
    hull: Option<Hull>,
    extents: IndexMap<TermId, Extent>,
}

impl Guess {
    pub fn new(template: Template) -> Self {
        Self { template, hull: None, extents: IndexMap::default() }
    }

    /// Weakens the guess to hold in `state`, and returns the fuel that this took. `evaluator` must
    /// be for that state.
    pub fn absorb(
        &mut self,
        terms: &mut Terms,
        (state, evaluator): (&Model, &mut Evaluator),
        hints: &Hints,
        is_counterexample: bool,
    ) -> u64 {
        let Template { guard, claims, watched, forms, related } = &mut self.template;
        if !evaluator.holds(terms, state, *guard) {
            return 0;
        }
        for term in std::mem::take(watched) {
            let value = evaluator.value(terms, state, term).clone();
            let constant = terms.constant(terms.sort(term), &value);
            claims.push(terms.equal(term, constant));
        }
        claims.retain(|&claim| evaluator.holds(terms, state, claim));

        let mut vector = vec![Int::ONE];
        vector.extend(
            related.iter().map(|&term| evaluator.value(terms, state, term).number().clone()),
        );
        let is_first = self.hull.is_none();
        let hull = self.hull.get_or_insert_with(|| Hull::new(vector.len(), None));
        let broken = hull.absorb(&vector);
        if is_first {
            for &form in &*forms {
                self.extents.insert(
                    form,
                    Extent::only(evaluator.value(terms, state, form).number().clone()),
                );
            }
        }
        for equation in
            broken.iter().filter(|_| is_counterexample && !is_first && !forms.is_empty())
        {
            if self.extents.len() < forms.len() + MOST_DEMOTED
                && equation[1..].iter().all(|factor| factor.bit_len() <= LONGEST_DEMOTED_BITS)
            {
                let form = combination(terms, Int::ZERO, &equation[1..], related);
                let form = terms.sum(Sort::Int, form);
                self.extents.entry(form).or_insert_with(|| Extent::only(-&equation[0]));
            }
        }
        for (&form, extent) in &mut self.extents {
            if extent.least.is_some() || extent.greatest.is_some() || !extent.stride.is_one() {
                extent.absorb(
                    evaluator.value(terms, state, form).number(),
                    hints,
                    is_counterexample,
                );
            }
        }
        2 * std::mem::take(&mut hull.work) + 4 * self.extents.len() as u64
    }

    /// The guess as conjuncts, without the guard. `None` if no state has satisfied that.
    pub fn facts(&self, terms: &mut Terms) -> Option<Vec<TermId>> {
        let mut facts = self.template.claims.clone();
        for equation in &self.hull.as_ref()?.equations {
            let sum =
                combination(terms, equation[0].clone(), &equation[1..], &self.template.related);
            facts.push(terms.equal_to_zero(sum));
        }
        for (&form, extent) in &self.extents {
            let implied = self.implied(terms, form);
            if extent.stride.is_zero() {
                let value = terms.int(extent.anchor.clone());
                facts.extend(
                    implied
                        .is_none_or(|known| !known.stride.is_zero())
                        .then(|| terms.equal(form, value)),
                );
                continue;
            }
            let (least, greatest, stride) = implied.map_or((None, None, Int::ONE), |known| {
                (known.least, known.greatest, known.stride)
            });
            if let Some(bound) =
                extent.least.clone().filter(|bound| least.is_none_or(|known| *bound > known))
            {
                let bound = terms.int(bound);
                facts.push(terms.at_most(bound, form));
            }
            if let Some(bound) =
                extent.greatest.clone().filter(|bound| greatest.is_none_or(|known| *bound < known))
            {
                let bound = terms.int(bound);
                facts.push(terms.at_most(form, bound));
            }
            if !(stride % &extent.stride).is_zero() {
                let (anchor, stride) =
                    (terms.int(extent.anchor.clone()), terms.int(extent.stride.clone()));
                let remainders = [form, anchor].map(|term| terms.modulo(term, stride));
                facts.push(terms.equal(remainders[0], remainders[1]));
            }
        }
        Some(facts)
    }

    pub fn guard(&self) -> TermId {
        self.template.guard
    }

    /// What the extents of a sum's terms say about it, which need not be said again.
    fn implied(&self, terms: &Terms, form: TermId) -> Option<Extent> {
        let (constant, monomials) = terms.as_sum(form)?;
        let mut sum = Extent::only(constant.clone());
        for (term, factor) in monomials {
            let Extent { least, greatest, stride, .. } = self.extents.get(&term)?;
            let (low, high) =
                if *factor > Int::ZERO { (least, greatest) } else { (greatest, least) };
            sum.least = sum.least.zip(low.as_ref()).map(|(sum, bound)| sum + factor * bound);
            sum.greatest = sum.greatest.zip(high.as_ref()).map(|(sum, bound)| sum + factor * bound);
            if !stride.is_zero() {
                sum.stride = sum.stride.gcd(factor * stride).into();
            }
        }
        Some(sum)
    }
}

fn combination(terms: &Terms, constant: Int, factors: &[Int], related: &[TermId]) -> Linear {
    let mut sum = Linear { constant, monomials: Vec::new() };
    factors.iter().zip(related).for_each(|(factor, &term)| sum.add(terms, factor, term));
    sum
}
