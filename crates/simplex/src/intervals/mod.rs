//! Bound propagation: integer intervals that follow from bounds through constraints.
//!
//! It works on the constraints as they were stated, not on the tableau, so a chain of assignments
//! costs one step each, and it rounds at every step. It is sound but not complete, and a
//! [`Simplex`](crate::Simplex) has the last word. Numbers are 128 bits wide; what does not fit is
//! ignored. A derived bound is kept only if it settles a watched atom, or gains an eighth of its
//! size or of its interval and is among the first few at its end since the last assertion. So a
//! cycle cannot creep through the range of a type. Each step remembers only its constraint, and is
//! explained on demand.

mod rules;

use std::collections::VecDeque;

use self::rules::Rule;
pub use self::rules::{Branch, Known};
use crate::{Rational, Reason, Side, Variable};

const UNBOUNDED: i128 = i128::MAX;
/// Leaves room to add and to double limits.
const LARGEST: u128 = 1 << 124;
/// How often one end is tightened between two assertions, where that settles nothing.
const MOST_REPEATS: u8 = 2;
const NO_STEP: Step = Step(u32::MAX);

/// Twice a variable plus its side. A lower bound on `x` is held as an upper bound on `-x`.
type End = usize;

fn end_of(variable: Variable, side: Side) -> End {
    2 * variable.index() + side as usize
}

fn narrow(value: &Rational) -> Option<i128> {
    value.to_i128().filter(|value| value.unsigned_abs() < LARGEST)
}

/// One tightening of a bound. It can be explained until it is taken back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Step(pub u32);

/// A watched atom whose truth follows from the bounds of `steps`.
#[derive(Clone, Copy)]
pub struct Implied {
    pub token: u32,
    pub holds: bool,
    pub steps: [Step; 2],
    /// The atom says just what the first step does, and was watched before it.
    pub is_exact: bool,
}

#[derive(Clone, Copy)]
enum Cause {
    Given(Reason),
    /// The previous bound sat on a value that is excluded.
    Excluded(Reason),
    Rule(u32),
}

struct Record {
    end: u32,
    previous: Step,
    cause: Cause,
    limit: i128,
    /// An assertion that says the same, and at which explanations stop.
    alias: Option<Reason>,
    /// How many steps at this end came before it since the last assertion.
    repeats: u8,
    is_seen: bool,
}

struct Watch {
    /// `2k` for the atom `x = k`, and `2k + 1` for `x <= k`.
    key: i128,
    token: u32,
    denial: Option<Reason>,
}

/// A point to backtrack to.
#[derive(Clone, Copy, Default)]
pub struct IntervalsMark {
    steps: usize,
    denials: usize,
    rules: usize,
    watches: usize,
}

/// Intervals of integer variables.
#[derive(Default)]
pub struct Intervals {
    limits: Vec<i128>,
    latest: Vec<Step>,
    /// For each end, the rules that read it.
    readers: Vec<Vec<u32>>,
    /// For each variable, sorted by key.
    watches: Vec<Vec<Watch>>,
    /// The variable, key and token of each watch, the oldest first.
    watched: Vec<(Variable, i128, u32)>,
    /// Each with whether it is in the queue.
    rules: Vec<(Rule, bool)>,
    /// The end and the positive factor of each term of a rule.
    terms: Vec<(u32, i128)>,
    /// What the branch of a choice knows about the variable of a term.
    knowledge: Vec<(u32, Known, i128)>,
    queue: VecDeque<u32>,
    trail: Vec<Record>,
    denials: Vec<(Variable, i128)>,
    /// The length of the trail after the last assertion.
    wave: u32,
    conflict: Option<[Step; 2]>,
    visited: Vec<Step>,
    /// The atoms settled so far, for the caller to drain.
    pub implied: Vec<Implied>,
    /// The work done so far in units of fuel, for the caller to take.
    pub work: u64,
}

impl Intervals {
    /// Makes room for the variables up to this one. Must precede every other use of it.
    pub fn declare(&mut self, variable: Variable) {
        let count = self.watches.len().max(variable.index() + 1);
        self.limits.resize(2 * count, UNBOUNDED);
        self.latest.resize(2 * count, NO_STEP);
        self.readers.resize_with(2 * count, Vec::new);
        self.watches.resize_with(count, Vec::new);
    }

    /// Asks to be told when `variable <= value`, or `variable = value`, is settled.
    pub fn watch(&mut self, variable: Variable, value: &Rational, is_equality: bool, token: u32) {
        let Some(value) = narrow(value) else { return };
        let key = 2 * value + i128::from(!is_equality);
        let watches = &mut self.watches[variable.index()];
        let place = watches.partition_point(|watch| watch.key <= key);
        watches.insert(place, Watch { key, token, denial: None });
        self.watched.push((variable, key, token));
        self.inspect(self.watched.len() - 1);
    }

    /// Reports a watch if the bounds in force settle it.
    fn inspect(&mut self, index: usize) {
        let (variable, key, token) = self.watched[index];
        let (value, is_equality) = (key >> 1, key & 1 == 0);
        self.work += 1;
        let [lower, upper] = Side::BOTH.map(|side| end_of(variable, side));
        let (least, most) = (-self.limits[lower], self.limits[upper]);
        let (lower, upper) = (self.latest[lower], self.latest[upper]);
        let (holds, steps) = match is_equality {
            _ if least > value => (false, [lower; 2]),
            true if most < value => (false, [upper; 2]),
            true if least == most => (true, [lower, upper]),
            false if most <= value => (true, [upper; 2]),
            _ => return,
        };
        self.implied.push(Implied { token, holds, steps, is_exact: false });
    }

    /// Asserts a bound.
    pub fn bound(&mut self, variable: Variable, side: Side, value: &Rational, reason: Reason) {
        let Some(value) = narrow(value) else { return };
        let limit = if side == Side::Upper { value } else { -value };
        self.tighten(end_of(variable, side), limit, Cause::Given(reason));
        self.wave = self.trail.len() as u32;
    }

    /// Asserts that a watched equality is false.
    pub fn exclude(&mut self, variable: Variable, value: &Rational, reason: Reason) {
        let Some(value) = narrow(value) else { return };
        let Some(watch) = self.equality(variable, value).filter(|watch| watch.denial.is_none())
        else {
            return;
        };
        watch.denial = Some(reason);
        self.denials.push((variable, value));
        for (side, limit) in [(Side::Lower, -value), (Side::Upper, value)] {
            if self.limits[end_of(variable, side)] == limit {
                self.tighten(end_of(variable, side), limit - 1, Cause::Excluded(reason));
            }
        }
    }

    fn equality(&mut self, variable: Variable, value: i128) -> Option<&mut Watch> {
        let watches = &mut self.watches[variable.index()];
        let place = watches.partition_point(|watch| watch.key < 2 * value);
        watches.get_mut(place).filter(|watch| watch.key == 2 * value)
    }

    /// The bound in force, and the step that set it.
    pub fn limit(&self, variable: Variable, side: Side) -> Option<(Rational, Step)> {
        let end = end_of(variable, side);
        let limit = Some(self.limits[end]).filter(|&limit| limit != UNBOUNDED)?;
        Some((
            Rational::from_i128(if side == Side::Upper { limit } else { -limit }),
            self.latest[end],
        ))
    }

    /// The steps of two bounds that contradict each other. Nothing is derived while there are any.
    pub fn conflict(&self) -> Option<[Step; 2]> {
        self.conflict
    }

    /// Keeps a derived bound if it is worth its cost.
    #[inline]
    fn offer(&mut self, end: End, limit: i128, rule: u32) {
        let old = self.limits[end];
        if limit >= old || limit.unsigned_abs() >= LARGEST {
            return;
        }
        let width = old.saturating_add(self.limits[end ^ 1]);
        if old == UNBOUNDED
            || old - limit >= width.min(old.abs()) / 8 && self.repeats(end) < MOST_REPEATS
            || !self.settled(end, old, limit).is_empty()
        {
            self.tighten(end, limit, Cause::Rule(rule));
        }
    }

    fn repeats(&self, end: End) -> u8 {
        let latest = self.latest[end].0;
        let record = self.trail.get(latest as usize).filter(|_| latest >= self.wave);
        record.map_or(0, |record| record.repeats.saturating_add(1))
    }

    /// The places of the watches that are settled when an end moves from `old` to `new`.
    fn settled(&self, end: End, old: i128, new: i128) -> std::ops::Range<usize> {
        if end & 1 == Side::Upper as usize {
            self.between(end, 2 * new + 1, old.saturating_add(old).saturating_add(1))
        } else {
            self.between(end, (-old).saturating_sub(old), -2 * new)
        }
    }

    /// The places of the watches with keys in `from..to`, on the variable of an end.
    fn between(&self, end: End, from: i128, to: i128) -> std::ops::Range<usize> {
        let below = |key: i128| self.watches[end / 2].partition_point(|watch| watch.key < key);
        below(from)..below(to)
    }

    fn tighten(&mut self, end: End, mut limit: i128, mut cause: Cause) {
        let is_upper = end & 1 == Side::Upper as usize;
        while self.conflict.is_none() && limit < self.limits[end] {
            let step = Step(self.trail.len() as u32);
            let repeats = self.repeats(end);
            let old = std::mem::replace(&mut self.limits[end], limit);
            let previous = std::mem::replace(&mut self.latest[end], step);
            self.trail.push(Record {
                end: end as u32,
                previous,
                cause,
                limit,
                alias: None,
                repeats,
                is_seen: false,
            });
            let width = limit.saturating_add(self.limits[end ^ 1]);
            let both = [step, self.latest[end ^ 1]];
            if width < 0 {
                self.conflict = Some(both);
                return;
            }
            for &id in &self.readers[end] {
                if !std::mem::replace(&mut self.rules[id as usize].1, true) {
                    self.queue.push_back(id);
                }
            }
            let settled = self.settled(end, old, limit);
            self.work += 3 + (settled.len() + self.readers[end].len() / 4) as u64;
            for watch in &self.watches[end / 2][settled] {
                let holds = is_upper && watch.key & 1 == 1;
                let is_exact = watch.key == if is_upper { 2 * limit + 1 } else { -2 * limit - 1 };
                self.implied.push(Implied {
                    token: watch.token,
                    holds,
                    steps: [step; 2],
                    is_exact,
                });
            }
            let value = if is_upper { limit } else { -limit };
            match self.equality(Variable::new(end / 2), value) {
                Some(&mut Watch { denial: Some(reason), .. }) => {
                    (limit, cause) = (limit - 1, Cause::Excluded(reason));
                }
                Some(_) if width == 0 => {
                    for watch in &self.watches[end / 2][self.between(end, 2 * value, 2 * value + 1)]
                    {
                        self.implied.push(Implied {
                            token: watch.token,
                            holds: true,
                            steps: both,
                            is_exact: false,
                        });
                    }
                }
                _ => {}
            }
        }
    }

    /// Has explanations name `reason` where they would pass through `step`.
    pub fn alias(&mut self, step: Step, reason: Reason) {
        self.trail[step.0 as usize].alias = Some(reason);
    }

    /// The bound that a step set.
    pub fn bound_of(&self, step: Step) -> (Variable, Side, Rational) {
        let Record { end, limit, .. } = self.trail[step.0 as usize];
        let side = Side::BOTH[end as usize & 1];
        (Variable::from_raw(end / 2), side, side.signed(&Rational::from_i128(limit)))
    }

    /// The derived steps that the last explanation passed through.
    pub fn passed(&self) -> &[Step] {
        &self.visited
    }

    /// Appends the reasons of the asserted bounds from which the steps follow.
    pub fn explain(&mut self, steps: &[Step], reasons: &mut Vec<Reason>) {
        self.visited.clear();
        steps.iter().for_each(|&step| self.visit(step));
        let (roots, mut next) = (self.visited.len(), 0);
        while let Some(&step) = self.visited.get(next) {
            next += 1;
            let Record { end, previous, cause, alias, .. } = self.trail[step.0 as usize];
            match alias.filter(|_| next > roots).map_or(cause, Cause::Given) {
                Cause::Given(reason) => reasons.push(reason),
                Cause::Excluded(reason) => {
                    reasons.push(reason);
                    self.visit(previous);
                }
                Cause::Rule(id) => self.visit_inputs(id, end, step),
            }
        }
        self.work += 3 * next as u64;
        self.visited.retain(|step| {
            let record = &mut self.trail[step.0 as usize];
            record.is_seen = false;
            record.alias.is_none() && !matches!(record.cause, Cause::Given(_))
        });
    }

    fn visit(&mut self, step: Step) {
        if step != NO_STEP && !std::mem::replace(&mut self.trail[step.0 as usize].is_seen, true) {
            self.visited.push(step);
        }
    }

    /// Visits the bound that was in force at an end when `later` was derived, even if that is the end
    /// of `later`: the result of a choice can occur in its branches.
    fn visit_before(&mut self, end: End, later: Step) {
        let mut step = self.latest[end];
        while step != NO_STEP && step >= later {
            step = self.trail[step.0 as usize].previous;
        }
        self.visit(step);
    }

    pub fn mark(&self) -> IntervalsMark {
        IntervalsMark {
            steps: self.trail.len(),
            denials: self.denials.len(),
            rules: self.rules.len(),
            watches: self.watched.len(),
        }
    }

    /// Takes back all that was asserted or derived since the mark, which must precede any conflict.
    pub fn backtrack(&mut self, mark: IntervalsMark) {
        while self.trail.len() > mark.steps
            && let Some(Record { end, previous, .. }) = self.trail.pop()
        {
            let old = self.trail.get(previous.0 as usize);
            self.limits[end as usize] = old.map_or(UNBOUNDED, |record| record.limit);
            self.latest[end as usize] = previous;
        }
        while self.denials.len() > mark.denials
            && let Some((variable, value)) = self.denials.pop()
        {
            self.equality(variable, value).expect("it was denied").denial = None;
        }
        for id in self.queue.drain(..) {
            self.rules[id as usize].1 = false;
        }
        self.implied.clear();
        self.conflict = None;
        // Younger rules and watches have yet to meet the bounds that are left.
        for id in mark.rules..self.rules.len() {
            self.rules[id].1 = true;
            self.queue.push_back(id as u32);
        }
        (mark.watches..self.watched.len()).for_each(|index| self.inspect(index));
        self.wave = mark.steps as u32;
    }

    /// Roughly the memory in use.
    pub fn bytes(&self) -> u64 {
        48 * (self.trail.len() + 3 * self.watches.len() + self.terms.len()) as u64
    }
}
