//! Finds values for the variables of a quantified formula, by matching its patterns with the
//! elements and applications that a model rests on.
//!
//! Matching is modulo the model and modulo linear arithmetic: the index `o + 4 * k + 4` matches any
//! index `t` of the same array, with `(t - o - 4) / 4` for `k`. For the formulas of Bradley, Manna
//! and Sipma ("What's decidable about arrays?", 2006), those and the bounds are all that is needed.

use invar_base::{HashSet, Int};
use invar_smt::terms::{Linear, Op, Sort, Substitution, TermId, Terms, Value};

use super::relevance::{Ground, Relevance};
use super::template::{Slots, Template};
use crate::Encoder;
use crate::axioms::Law;

/// The most partial matches of one formula, against one model.
const MOST_MATCHES: usize = 3000;
/// The longest range that is gone through one value at a time.
const LONGEST_RANGE: u32 = 40;

#[derive(Clone)]
pub(super) struct Match {
    pub values: Vec<Option<TermId>>,
    /// The applications that have lent it a pointer or a state of memory.
    pub lenders: Vec<TermId>,
    /// The latest generation that it uses, and how many of its values are mere guesses.
    generation: u32,
    guesses: u32,
}

impl Match {
    pub fn cost(&self) -> u32 {
        self.generation + self.guesses
    }

    fn bound(&self) -> Slots {
        self.values.iter().rev().fold(0, |slots, value| slots << 1 | u64::from(value.is_some()))
    }
}

pub(super) struct Matcher<'r, 'm, 'a> {
    pub encoder: &'r mut Encoder<'a>,
    pub relevance: &'r mut Relevance<'m>,
    pub template: &'r Template,
    /// The counterexamples that the model rests on.
    pub witnesses: &'r [Ground],
    /// No match may cost more.
    pub limit: u32,
    /// Whether each value between a variable's bounds is tried.
    pub is_thorough: bool,
    /// Whether some match has been left out.
    pub is_cut_short: bool,
}

/// `term / divisor`, with the division pushed into sums and choices where it is exact.
pub(super) fn exact_quotient(
    terms: &mut Terms,
    term: TermId,
    divisor: &Int,
    depth: u32,
) -> Option<TermId> {
    let Linear { constant, monomials } = terms.linear(term);
    let mut sum = (&constant % divisor).is_zero().then(|| terms.int(constant / divisor))?;
    for (term, factor) in monomials {
        let summand = if (&factor % divisor).is_zero() {
            terms.scale(term, &(factor / divisor))
        } else {
            let [condition, a, b] = terms.matches(term, Op::Ite).filter(|_| depth > 0)?;
            let [a, b] = [a, b].map(|it| exact_quotient(terms, it, divisor, depth - 1));
            let choice = terms.ite(condition, a?, b?);
            terms.scale(choice, &factor)
        };
        sum = terms.add(sum, summand);
    }
    Some(sum)
}

impl Matcher<'_, '_, '_> {
    /// The matches that give all variables a value, or else all pointers and states of memory.
    pub fn matches(&mut self) -> Vec<Match> {
        let (count, lenders) = (self.template.slots.len(), Vec::new());
        let mut pending =
            vec![Match { values: vec![None; count], lenders, generation: 0, guesses: 0 }];
        let (mut found, mut seen, mut next) = (Vec::new(), HashSet::default(), 0);
        while let Some(partial) = pending.get(next).cloned() {
            next += 1;
            let unbound = (0..count).filter(|&slot| partial.values[slot].is_none());
            let (borrowed, mut longer) = (self.template.borrowed, Vec::new());
            for slot in unbound.clone() {
                if longer.is_empty() {
                    self.by_patterns(&partial, slot, &mut longer);
                    if borrowed == 0 && !longer.is_empty() {
                        self.by_guessing(
                            &Match { guesses: partial.guesses + 1, ..partial.clone() },
                            slot,
                            &mut longer,
                        );
                    }
                }
            }
            if longer.is_empty() && borrowed == 0 {
                unbound.take(1).for_each(|slot| self.by_guessing(&partial, slot, &mut longer));
            }
            let wanted = if borrowed == 0 { (1 << count) - 1 } else { borrowed };
            if longer.is_empty() && partial.bound() & wanted == wanted {
                found.push(partial);
            }
            for cost in 0..=self.limit {
                for extended in longer.iter().filter(|it| it.cost() == cost) {
                    let terms = &self.encoder.terms;
                    let value = |term: &Option<TermId>| Some(self.relevance.value(terms, (*term)?));
                    let values: Vec<Option<Value>> = extended.values.iter().map(value).collect();
                    if pending.len() < MOST_MATCHES && seen.insert(values) {
                        pending.push(extended.clone());
                    }
                }
            }
            self.encoder.work += 40 * longer.len() as u64;
            self.is_cut_short |=
                pending.len() >= MOST_MATCHES || longer.iter().any(|it| it.cost() > self.limit);
        }
        found
    }

    fn by_patterns(&mut self, partial: &Match, slot: usize, found: &mut Vec<Match>) {
        let template = self.template;
        for &pattern in
            template.patterns.iter().filter(|&&it| template.slots_in(it) >> slot & 1 == 1)
        {
            let first = found.len();
            match self.encoder.terms.matches(pattern, Op::Select) {
                Some([array, index]) => {
                    for ground in self.indices(array) {
                        let mut extended = partial.clone();
                        extended.generation = extended.generation.max(ground.generation);
                        if self.solve(index, ground.term, &mut extended) == Some(true) {
                            found.push(extended);
                        }
                    }
                }
                None => {
                    let (op, mut next) = (self.encoder.terms.op(pattern), 0);
                    while let Some((key, &ground)) = self.relevance.applications.get_index(next) {
                        next += 1;
                        if Op::Apply(key.0) == op {
                            found.extend(self.match_application(pattern, ground, partial));
                        }
                    }
                    self.encoder.work += next as u64;
                }
            }
            found.extract_if(first.., |it| it.values[slot].is_none()).for_each(drop);
        }
    }

    /// The indices at which the model speaks of an array.
    fn indices(&mut self, array: TermId) -> Vec<Ground> {
        let mut indices = Vec::new();
        for (holder, shift) in self.relevance.holders(self.encoder, array) {
            let (terms, elements) = (&mut self.encoder.terms, &self.relevance.elements);
            let read = elements.iter().filter(|it| it.0.0 == holder).map(|it| *it.1);
            let stored =
                terms.matches(holder, Op::Store).map(|[_, term, _]| Ground { term, generation: 0 });
            for ground in read.chain(stored) {
                let term = shift.map_or(ground.term, |shift| terms.subtract(ground.term, shift));
                indices.push(Ground { term, ..ground });
            }
            self.encoder.work += elements.len() as u64 / 2;
        }
        indices
    }

    fn match_application(
        &mut self,
        pattern: TermId,
        ground: Ground,
        partial: &Match,
    ) -> Option<Match> {
        let terms = &self.encoder.terms;
        let mut pairs: Vec<(TermId, TermId)> = terms
            .operands(pattern)
            .iter()
            .copied()
            .zip(terms.operands(ground.term).iter().copied())
            .collect();
        let mut extended = partial.clone();
        // An argument with two variables waits until others have given one of them.
        for _ in 0..2 {
            for (operand, term) in std::mem::take(&mut pairs) {
                match self.solve(operand, term, &mut extended) {
                    Some(true) => {}
                    // A count of one value over another range is still a reason to try that value.
                    Some(false)
                        if self.template.borrowed == 0 && self.template.edges.is_empty() => {}
                    Some(false) => return None,
                    None => pairs.push((operand, term)),
                }
            }
        }
        extended.generation = extended.generation.max(ground.generation);
        if (extended.bound() ^ partial.bound()) & self.template.borrowed != 0 {
            extended.lenders.push(Some(ground.term).filter(|&it| self.encoder.is_mention(it))?);
        }
        Some(extended)
    }

    /// Makes a pattern equal to a term in the model, by giving its one open slot a value. Says
    /// whether they are equal then, if it can tell.
    fn solve(&mut self, mut pattern: TermId, term: TermId, partial: &mut Match) -> Option<bool> {
        let (template, bound) = (self.template, partial.bound());
        let (sort, terms) = (self.encoder.terms.sort(term), &mut self.encoder.terms);
        self.encoder.work += 15;
        let position = |term| template.slots.iter().position(|&slot| slot == term);
        if terms.sort(pattern) != sort {
            return Some(false);
        }
        if let Some(slot) = position(pattern) {
            pattern = *partial.values[slot].get_or_insert(term);
        }
        if pattern == term
            || position(pattern).is_none()
                && terms.op(pattern) != Op::Sum
                && template.slots_in(pattern) == 0
        {
            return Some(
                pattern == term
                    || self.relevance.value(terms, pattern) == self.relevance.value(terms, term),
            );
        }
        (sort != Sort::Bool).then_some(())?;
        let (mut rest, mut own) = (terms.linear(term), None);
        let Linear { constant, mut monomials } = terms.linear(pattern);
        rest.constant -= constant;
        while let Some((part, factor)) = monomials.pop() {
            let slots = template.slots_in(part);
            match position(part) {
                _ if slots == 0 => rest.add(terms, &-factor, part),
                Some(slot) => match partial.values[slot] {
                    Some(value) => rest.add(terms, &-factor, value),
                    None => own.replace((slot, factor)).is_none().then_some(())?,
                },
                None if slots & !bound == 0 => {
                    let pairs = template.slots.iter().zip(&partial.values);
                    let pairs = pairs.filter_map(|(&slot, &value)| Some((slot, value?)));
                    let value = Substitution::from_iter(pairs).apply(terms, part);
                    rest.add(terms, &-factor, value);
                }
                None => {
                    let inner = unwrapped(terms, part)?;
                    let inner = terms.linear(inner);
                    rest.constant -= inner.constant * &factor;
                    monomials.extend(inner.monomials.into_iter().map(|it| (it.0, it.1 * &factor)));
                }
            }
        }
        let rest = terms.sum(sort, rest);
        let value = self.relevance.value(terms, rest);
        let Some((slot, factor)) = own else { return Some(value.number().is_zero()) };
        if terms.sort(template.slots[slot]) != sort || !(value.number() % &factor).is_zero() {
            return Some(false);
        }
        let divisor = terms.number(sort, factor.clone());
        partial.values[slot] = Some(match sort {
            Sort::Int => exact_quotient(terms, rest, &factor, 4)
                .unwrap_or_else(|| terms.divide(rest, divisor)),
            _ => terms.unsigned_divide(rest, divisor),
        });
        Some(true)
    }

    /// Tries a variable at its bounds, and at the counterexamples of other formulas.
    fn by_guessing(&mut self, partial: &Match, slot: usize, found: &mut Vec<Match>) {
        let (template, sort) = (self.template, self.encoder.terms.sort(self.template.slots[slot]));
        let mut guess = |term, generation: u32, guesses| {
            let mut extended = partial.clone();
            extended.values[slot] = Some(term);
            extended.generation = extended.generation.max(generation);
            extended.guesses = if guesses == 0 { 0 } else { extended.guesses + guesses };
            found.push(extended);
        };
        if sort == Sort::Bool {
            return [Terms::TRUE, Terms::FALSE].into_iter().for_each(|truth| guess(truth, 0, 0));
        }
        let (zero, mut bounds) = (self.encoder.terms.number(sort, Int::ZERO), Vec::new());
        for &edge in &template.edges {
            let mut extended = partial.clone();
            if self.solve(edge, zero, &mut extended) == Some(true)
                && let Some(term) = extended.values[slot]
            {
                bounds.push(self.relevance.value(&self.encoder.terms, term).number().clone());
                guess(term, 0, 1);
            }
        }
        let ty = |term| match self.encoder.meaning(term)?.law {
            Law::Range(ty) => Some(ty),
            _ => None,
        };
        let own = ty(template.slots[slot]);
        for witness in self.witnesses.iter().filter(|it| own.is_some() && ty(it.term) == own) {
            guess(witness.term, witness.generation, 1);
        }
        guess(zero, 0, if bounds.is_empty() { 1 } else { 2 });
        if let Some((first, last)) = bounds.iter().min().zip(bounds.iter().max())
            && self.is_thorough
        {
            // With one bound, the other comes from another variable.
            let first = first.clone().min(Int::ZERO).max(last - Int::from(LONGEST_RANGE));
            self.is_cut_short |= bounds.iter().any(|bound| *bound < first);
            for step in (0..=LONGEST_RANGE).map(|step| &first + step).take_while(|it| it <= last) {
                guess(self.encoder.terms.number(sort, step), 0, 0);
            }
        }
    }
}

/// What a term that may wrap is where it does not.
fn unwrapped(terms: &mut Terms, term: TermId) -> Option<TermId> {
    if let Some([dividend, _]) = terms.matches(term, Op::Modulo) {
        return Some(dividend);
    }
    let [_, then, otherwise] = terms.matches(term, Op::Ite)?;
    let size = |&it: &TermId| {
        let constant = terms.linear(it).constant;
        (terms.is_constant(it), constant.clone().max(-constant))
    };
    [then, otherwise].into_iter().min_by_key(size)
}
