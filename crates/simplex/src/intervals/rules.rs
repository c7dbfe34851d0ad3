//! The constraints through which bounds propagate: equations, choices and products.

use super::{End, Intervals, LARGEST, Step, UNBOUNDED, end_of, narrow};
use crate::{Rational, Side, Variable};

/// Longer sums seldom give a bound, and are read again at every change.
const LONGEST_EQUATION: usize = 48;

#[derive(Clone, Copy)]
pub(super) enum Rule {
    /// The sum of `terms[start..end]`, each with its end flipped by `flip`, is at most zero.
    Sum {
        start: u32,
        end: u32,
        flip: bool,
    },
    /// The end `result` is at most the greater of two sums, `terms[starts[0]..starts[1]]` and
    /// `terms[starts[1]..starts[2]]`. The first term of each holds its constant. What the branches
    /// know is in `knowledge[known[0]..known[1]]`.
    Choice {
        result: u32,
        starts: [u32; 3],
        known: [u32; 2],
    },
    Product {
        result: Variable,
        factors: [Variable; 2],
    },
}

/// What holds of a variable wherever a branch is taken.
#[derive(Clone, Copy)]
pub enum Known {
    Bound(Side),
    Differs,
}

/// One of the two values of a choice: `form + constant`.
pub struct Branch<'a> {
    pub form: &'a [(Variable, Rational)],
    pub constant: &'a Rational,
    pub known: &'a [(Variable, Known, Rational)],
}

/// A multiple of a limit, if it is small enough to be added to those of a whole equation.
#[inline]
fn scale(limit: i128, factor: i128) -> Option<i128> {
    let multiple = match (i64::try_from(limit), i64::try_from(factor)) {
        (Ok(limit), Ok(factor)) => i128::from(limit) * i128::from(factor),
        _ if limit == UNBOUNDED => return None,
        _ => limit.checked_mul(factor)?,
    };
    (multiple.unsigned_abs() < LARGEST / 64).then_some(multiple)
}

fn is_narrow(form: &[(Variable, Rational)]) -> bool {
    form.len() <= LONGEST_EQUATION && form.iter().all(|(_, factor)| narrow(factor).is_some())
}

impl Intervals {
    /// States for good that `variable` equals a form with integer coefficients.
    pub fn define(&mut self, variable: Variable, form: &[(Variable, Rational)]) {
        if !is_narrow(form) {
            return;
        }
        let start = self.terms.len();
        self.terms.push((end_of(variable, Side::Lower) as u32, 1));
        self.push_terms(form);
        for flip in [false, true] {
            let rule = self.add_rule(Rule::Sum {
                start: start as u32,
                end: self.terms.len() as u32,
                flip,
            });
            for &(end, _) in &self.terms[start..] {
                self.readers[end as usize ^ usize::from(!flip)].push(rule);
            }
        }
    }

    /// States for good that `result` equals one of two branches.
    pub fn choose(&mut self, result: Variable, branches: [Branch; 2]) {
        if branches.iter().any(|each| !is_narrow(each.form) || narrow(each.constant).is_none()) {
            return;
        }
        let (mut starts, first_known) = ([self.terms.len() as u32; 3], self.knowledge.len() as u32);
        for (index, Branch { form, constant, known }) in branches.iter().enumerate() {
            self.terms.push((0, narrow(constant).unwrap_or(0)));
            for (variable, known, value) in *known {
                let place = form.iter().position(|term| term.0 == *variable);
                if let Some((place, value)) = place.zip(narrow(value)) {
                    self.knowledge.push(((self.terms.len() + place) as u32, *known, value));
                }
            }
            self.push_terms(form);
            starts[index + 1] = self.terms.len() as u32;
        }
        let known = [first_known, self.knowledge.len() as u32];
        for side in Side::BOTH {
            let rule =
                self.add_rule(Rule::Choice { result: end_of(result, side) as u32, starts, known });
            for (variable, factor) in branches.iter().flat_map(|branch| branch.form) {
                self.readers[end_of(*variable, side.times(factor))].push(rule);
            }
        }
    }

    fn push_terms(&mut self, form: &[(Variable, Rational)]) {
        for (variable, factor) in form {
            let end = end_of(*variable, Side::Upper.times(factor));
            self.terms.push((end as u32, narrow(factor).unwrap_or(1).abs()));
        }
    }

    /// States for good that `result` is the product of the factors.
    pub fn multiply(&mut self, result: Variable, factors: [Variable; 2]) {
        let rule = self.add_rule(Rule::Product { result, factors });
        for factor in factors {
            Side::BOTH.into_iter().for_each(|side| self.readers[end_of(factor, side)].push(rule));
        }
    }

    fn add_rule(&mut self, rule: Rule) -> u32 {
        let id = self.rules.len() as u32;
        self.rules.push((rule, true));
        self.queue.push_back(id);
        id
    }

    /// Derives bounds for about `allowance` units of work. Returns whether it came to an end.
    pub fn propagate(&mut self, allowance: u64) -> bool {
        let deadline = self.work.saturating_add(allowance);
        while self.conflict.is_none()
            && let Some(id) = self.queue.pop_front()
        {
            self.rules[id as usize].1 = false;
            match self.rules[id as usize].0 {
                Rule::Sum { start, end, flip } => {
                    self.apply_sum(id, start as usize..end as usize, flip)
                }
                Rule::Choice { result, starts, known } => {
                    self.apply_choice(id, result as End, starts, known)
                }
                Rule::Product { result, factors } => self.apply_product(id, result, factors),
            }
            if self.work > deadline {
                return false;
            }
        }
        true
    }

    /// How far below zero a term can be, if that is known.
    #[inline]
    fn depth(&self, term: usize, flip: bool) -> Option<i128> {
        let (end, factor) = self.terms[term];
        scale(self.limits[end as usize ^ usize::from(!flip)], factor)
    }

    fn apply_sum(&mut self, id: u32, terms: std::ops::Range<usize>, flip: bool) {
        let (mut total, mut unbounded) = (0, None);
        for term in terms.clone() {
            self.work += 1;
            match self.depth(term, flip) {
                Some(depth) => total += depth,
                None if unbounded.replace(term).is_some() => return,
                None => {}
            }
        }
        for term in unbounded.map_or(terms, |term| term..term + 1) {
            let (end, factor) = self.terms[term];
            let end = end as usize ^ usize::from(flip);
            let room = total - self.depth(term, flip).unwrap_or(0);
            // Most terms gain nothing, and are spared the division.
            if scale(self.limits[end], factor).is_none_or(|height| height > room) {
                self.work += 2;
                self.offer(end, if factor == 1 { room } else { room.div_euclid(factor) }, id);
            }
        }
    }

    fn apply_choice(&mut self, id: u32, result: End, starts: [u32; 3], known: [u32; 2]) {
        self.work += u64::from(starts[2] - starts[0]) / 2;
        let is_upper = result & 1 == Side::Upper as usize;
        let mut most = -UNBOUNDED;
        for option in starts.windows(2) {
            let constant = self.terms[option[0] as usize].1;
            let mut total = if is_upper { constant } else { -constant };
            for term in option[0] + 1..option[1] {
                let (end, factor) = self.terms[term as usize];
                let end = end as usize ^ usize::from(!is_upper);
                let (mut limit, side) = (self.limits[end], Side::BOTH[end & 1]);
                let knowledge = &self.knowledge[known[0] as usize..known[1] as usize];
                for &(_, known, value) in knowledge.iter().filter(|each| each.0 == term) {
                    let value = if side == Side::Upper { value } else { -value };
                    limit = match known {
                        Known::Bound(bounded) if bounded == side => limit.min(value),
                        Known::Differs if limit == value => limit - 1,
                        _ => limit,
                    };
                }
                let Some(multiple) = scale(limit, factor) else { return };
                total += multiple;
            }
            most = most.max(total);
        }
        self.offer(result, most, id);
    }

    fn apply_product(&mut self, id: u32, result: Variable, factors: [Variable; 2]) {
        self.work += 6;
        let [xs, ys] = factors.map(|factor| {
            [-self.limits[end_of(factor, Side::Lower)], self.limits[end_of(factor, Side::Upper)]]
        });
        // Saturation only ever moves a corner towards zero and leaves it beyond `LARGEST`.
        let corners = [(0, 0), (0, 1), (1, 0), (1, 1)].map(|(i, j)| xs[i].saturating_mul(ys[j]));
        let mut least = corners.into_iter().fold(UNBOUNDED, i128::min);
        let most = corners.into_iter().fold(-UNBOUNDED, i128::max);
        if factors[0] == factors[1] {
            least = if xs[0] < 0 && xs[1] > 0 { 0 } else { corners[0].min(corners[3]) };
        }
        self.offer(end_of(result, Side::Lower), least.saturating_neg(), id);
        self.offer(end_of(result, Side::Upper), most, id);
    }

    /// Visits the bounds from which a rule derived `step`, at `end`.
    pub(super) fn visit_inputs(&mut self, id: u32, end: u32, step: Step) {
        match self.rules[id as usize].0 {
            Rule::Sum { start, end: stop, flip } => {
                for term in start as usize..stop as usize {
                    let read = self.terms[term].0 ^ u32::from(!flip);
                    if read / 2 != end / 2 {
                        self.visit_before(read as usize, step);
                    }
                }
            }
            Rule::Choice { starts, .. } => {
                for term in (starts[0] + 1..starts[2]).filter(|&term| term != starts[1]) {
                    self.visit_before((self.terms[term as usize].0 ^ (!end & 1)) as End, step);
                }
            }
            Rule::Product { factors, .. } => {
                for factor in factors {
                    for side in Side::BOTH {
                        self.visit_before(end_of(factor, side), step);
                    }
                }
            }
        }
    }
}
