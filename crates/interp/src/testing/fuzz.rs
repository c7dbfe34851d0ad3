//! Search by mutation.
//!
//! A run becomes a *seed* if it takes a branch a new number of times (by powers of two, past eight), or if it
//! comes nearer than any before to an outcome that none has had: the other side of a comparison,
//! an overflow, the end of a block. Seeds share the time, not the runs, so a slow one starves no
//! other, and one that yields nothing gets less and less.

use std::cmp::Reverse;
use std::collections::BinaryHeap;
use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::{EntryId, Inputs, Scalar};

use super::Tester;
use super::mutate::Mutator;
use super::runner::Runner;
use super::values::{Values, below, one_in, pick};
use crate::code::Op;
use crate::eval::MAX_FORMULA_WORK;
use crate::machine::{Probes, Side, TICKS_PER_UNIT};

/// The least budget of a run, in ticks. One run in two to the `n` gets two to the `n` times more.
const LEAST_BUDGET: u64 = 4_000;
/// Building a caller's memory and evaluating its precondition take this much more.
const PRECONDITION_BUDGET: u64 = 30_000;
const GREATEST_BUDGET: u64 = 1 << 26;
/// Runs that need more memory than this are left to the marathon.
const MAX_FOOTPRINT: u64 = 32 << 20;
/// The fuel that a seed gets at a time.
const ROUND: u64 = 3_000;
/// A seed that only repeats a branch a new number of times starts as if it had had these rounds.
const STALE: u64 = 24;
const HINTS: usize = 6;
const SECANT_STEPS: usize = 6;
const MAX_OVERDUE: usize = 8;
/// The most repeats that all seeds together may hold.
const MAX_KEPT_REPEATS: usize = 1 << 20;

/// A run that is worth changing.
struct Case {
    inputs: Inputs,
    ticks: u64,
    /// Some of its comparisons.
    hints: Vec<Side>,
}

struct Seed {
    case: Rc<Case>,
    /// The probe at which it is the nearest, and what that saw.
    target: Option<(usize, Side)>,
    /// Since it last changed.
    rounds: u64,
}

#[derive(Clone, Copy, Default)]
struct Record {
    buckets: u32,
    nearest: Option<u32>,
}

struct Fuzzer<'a> {
    runner: Runner<'a>,
    values: Values<'a>,
    /// For each side of each probe.
    records: Vec<Record>,
    seeds: Vec<Seed>,
    /// Each seed, by the time at which it is due.
    queue: BinaryHeap<Reverse<(u64, usize)>>,
    now: u64,
    kept_repeats: usize,
}

fn bucket(hits: u32) -> u32 {
    1 << if hits <= 8 { hits - 1 } else { ((hits - 1).ilog2() + 5).min(31) }
}

/// How many steps close a gap, if one step changed it from `before` to `after` and it closes only
/// by wrapping round.
fn modular_root(before: &Side, after: &Side) -> Option<i128> {
    let gap = |side: &Side| side.left.wrapping_sub(side.right);
    let (start, slope) = (gap(before) as i64, gap(after).wrapping_sub(gap(before)) as i64);
    let twos = slope.trailing_zeros();
    if before.is_float || start.checked_rem(slope)? == 0 || start.trailing_zeros() < twos {
        return None;
    }
    // Newton's iteration doubles the right bits of an odd number's inverse, from three.
    let odd = slope >> twos;
    let inverse =
        (0..5).fold(odd, |it, _| it.wrapping_mul(2i64.wrapping_sub(odd.wrapping_mul(it))));
    Some((start >> twos).wrapping_mul(inverse).wrapping_neg().into())
}

fn repeats(inputs: &Inputs) -> usize {
    inputs.streams.values().map(Vec::len).sum()
}

pub(super) async fn fuzz(tester: &Tester<'_>, fuel: &Fuel) {
    let mut runner = Runner::new(tester, fuel);
    runner.machine.allowance = runner.machine.boot_footprint() + MAX_FOOTPRINT;
    let probes = runner.machine.probes.insert(Probes::new(tester.code));
    let mut fuzzer = Fuzzer {
        records: vec![Record::default(); probes.sides.len()],
        runner,
        values: Values::new(tester.program, 1),
        seeds: Vec::new(),
        queue: BinaryHeap::new(),
        now: 0,
        kept_repeats: 0,
    };
    // Most changes to a run that passes a precondition make one that does not.
    let ratio = if fuzzer.values.has_preconditions { 2 } else { 4 };
    let mut spent_afresh = 0;
    for entry in (0..tester.program.entries.len()).cycle() {
        let before = fuel.spent();
        fuzzer.run(Inputs { entry: EntryId::new(entry), streams: Default::default() }, 0).await;
        spent_afresh += fuel.spent() - before;
        while fuel.spent() < ratio * spent_afresh
            && spent_afresh > ROUND
            && let Some(Reverse((due, seed))) = fuzzer.queue.pop()
        {
            fuzzer.now = due;
            fuzzer.give_round(seed).await;
        }
    }
}

/// Runs inputs that were cut short again, with a budget that grows each time that it runs out.
pub(super) async fn marathon(tester: &Tester<'_>, fuel: &Fuel) {
    let (mut runner, mut values) = (Runner::new(tester, fuel), Values::new(tester.program, 2));
    let mut budget = 1 << 21;
    loop {
        let Some(mut inputs) = pick(&mut values.random, &tester.overdue.borrow()).cloned() else {
            return;
        };
        // A loop that an input keeps going is most likely to go on if the input stays the same.
        if values.random.bool() {
            let lasts = inputs.streams.values_mut().filter_map(|repeats| repeats.last_mut());
            lasts.for_each(|last| last.count += budget / 64);
        }
        let progress = runner.run(&mut inputs, Some(&mut values), budget).await;
        runner.report(&inputs, &progress).await;
        if progress.end.is_none() {
            budget = (budget * 8).min(1 << 50);
        }
    }
}

impl Fuzzer<'_> {
    fn probes(&self) -> &Probes {
        self.runner.machine.probes.as_ref().expect("the fuzzer's machine has probes")
    }

    /// Whether some run has had the outcome that this side of a probe was short of.
    fn is_achieved(&self, side: usize) -> bool {
        use Op::*;
        let instruction = self.runner.tester.code.instructions.get(side / 2);
        let is_limit = instruction.is_some_and(|it| it.is_checked || matches!(it.op, Inside));
        !is_limit && self.records[side ^ 1].buckets != 0
    }

    async fn give_round(&mut self, seed: usize) {
        let (fuel, target) = (self.runner.fuel, self.seeds[seed].target);
        if target.is_some_and(|(side, _)| self.is_achieved(side)) {
            return;
        }
        let start = fuel.spent();
        while fuel.spent() < start + ROUND {
            let Seed { case, target, .. } = &self.seeds[seed];
            let (case, target) = (Rc::clone(case), *target);
            match target {
                Some(target) if one_in(&mut self.values.random, 6) => {
                    _ = self.aim(&case, target).await
                }
                _ => self.mutate(&case, target.map(|(_, side)| side)).await,
            }
        }
        self.seeds[seed].rounds += 1;
        let wait = (fuel.spent() - start) * (4 + self.seeds[seed].rounds);
        self.queue.push(Reverse((self.now + wait, seed)));
    }

    async fn mutate(&mut self, case: &Case, target: Option<Side>) {
        let mut inputs = case.inputs.clone();
        let other = below(&mut self.values.random, self.seeds.len());
        let target = target.filter(|_| !one_in(&mut self.values.random, 4));
        let hints = if target.is_some() { target.as_slice() } else { &case.hints };
        let changes = [1, 1, 1, 1, 2, 2, 3, 6][below(&mut self.values.random, 8)];
        {
            let domains = &self.runner.tester.domains.borrow();
            let mut mutator = Mutator { values: &mut self.values, domains, inputs: &mut inputs };
            for _ in 0..changes {
                mutator.mutate(hints, &self.seeds[other].case.inputs);
            }
        }
        self.run(inputs, case.ticks).await;
    }

    /// The secant method: takes the gap at a target as a function of one value or one count, and
    /// looks for where it changes sign.
    async fn aim(&mut self, case: &Case, (side, seen): (usize, Side)) -> Option<()> {
        let mut inputs = case.inputs.clone();
        let (spot, domain) = {
            let domains = &self.runner.tester.domains.borrow();
            let mut mutator = Mutator { values: &mut self.values, domains, inputs: &mut inputs };
            let spot = mutator.spot()?;
            let is_count = one_in(&mut mutator.values.random, 4);
            let domain = domains.get(&spot.stream)?.clone();
            if is_count { (spot, None) } else { (mutator.isolate(spot), Some(domain)) }
        };
        let origin = spot.repeat(&mut inputs).clone();
        let real = domain.as_ref().filter(|it| matches!(it.ty, Scalar::Float(_)));
        let unit = real.map_or(1.0, |domain| domain.real(&origin.value).abs().max(1e-3) / 1024.0);
        let sign = if self.values.random.bool() { 1.0 } else { -1.0 };
        let (mut last, mut step) = (
            (0.0, seen.gap()),
            sign * unit * [1.0, 1.0, 2.0, 64.0][below(&mut self.values.random, 4)],
        );
        for _ in 0..SECANT_STEPS {
            let mut moved = inputs.clone();
            let repeat = spot.repeat(&mut moved);
            match (real, &domain) {
                (Some(domain), _) => repeat.value = domain.near(domain.real(&origin.value) + step),
                (_, Some(domain)) => repeat.value = domain.add(&origin.value, step as i128),
                _ => {
                    repeat.count = origin.count.saturating_add_signed(step as i64).clamp(1, 1 << 40)
                }
            }
            self.run(moved, case.ticks).await;
            let now = self.probes().sides[side];
            if now.hits == 0 || self.is_achieved(side) || now.gap() == last.1 {
                break;
            }
            if let Some(domain) = domain.as_ref().filter(|_| real.is_none() && step.abs() == 1.0)
                && let Some(root) = modular_root(&seen, &now).filter(|_| last.0 == 0.0)
            {
                let mut moved = inputs.clone();
                spot.repeat(&mut moved).value = domain.add(&origin.value, root * step as i128);
                self.run(moved, case.ticks).await;
            }
            let slope = (now.gap() - last.1) / (step - last.0);
            // Where there is no gap left, the way on is the way that it was closing.
            let onward = if now.gap() == 0.0 { -last.1 / slope * 1e-9 } else { -now.gap() / slope };
            last = (step, now.gap());
            step +=
                if real.is_some() { onward * 1.001 } else { onward.abs().ceil().copysign(onward) };
        }
        Some(())
    }

    /// `expected` is how long the run that the inputs come from took.
    async fn run(&mut self, mut inputs: Inputs, expected: u64) {
        // The caller's arrays can be of any length, and long ones seldom show more than short ones.
        let is_of_arrays = self.values.has_preconditions;
        let (random, parts) = (&mut self.values.random, if is_of_arrays { 128 } else { 4 });
        let affordable = (self.runner.fuel.spent() * TICKS_PER_UNIT / parts)
            .clamp(LEAST_BUDGET, GREATEST_BUDGET);
        let budget = (LEAST_BUDGET + expected + expected / 4) << random.u32(..).trailing_zeros();
        let budget = budget.min(affordable) + if is_of_arrays { PRECONDITION_BUDGET } else { 0 };
        self.runner.machine.formula_work = (budget / 2).min(MAX_FORMULA_WORK);
        let progress = self.runner.run(&mut inputs, Some(&mut self.values), budget).await;
        self.runner.report(&inputs, &progress).await;
        if progress.end.is_none() && budget >= affordable.min(16 * LEAST_BUDGET) {
            let mut overdue = self.runner.tester.overdue.borrow_mut();
            if overdue.len() == MAX_OVERDUE {
                overdue.swap_remove(below(&mut self.values.random, MAX_OVERDUE));
            }
            overdue.push(inputs.clone());
        }
        if progress.end.is_some() || !is_of_arrays {
            self.learn_from(inputs, progress.ticks);
        }
    }

    /// Keeps the last run if it did anything new.
    fn learn_from(&mut self, inputs: Inputs, ticks: u64) {
        let Some(probes) = self.runner.machine.probes.take() else { return };
        self.runner.fuel.charge(probes.touched.len() as u64 / 2);
        let touched =
            probes.touched.iter().map(|&side| (side as usize, probes.sides[side as usize]));
        let (mut is_new, mut is_first) = (false, false);
        for (side, seen) in touched.clone() {
            is_first |= self.records[side].buckets == 0;
            is_new |= self.records[side].buckets & bucket(seen.hits) == 0;
            self.records[side].buckets |= bucket(seen.hits);
        }
        let drifts = one_in(&mut self.values.random, 16);
        let is_nearer = |&(side, seen): &(usize, Side)| {
            let holder = self.records[side].nearest.map(|seed| &self.seeds[seed as usize]);
            let beats = |holder: &Seed| {
                holder.target.is_none_or(|(_, best)| {
                    seen.distance < best.distance
                        || seen.distance == best.distance && drifts && ticks <= holder.case.ticks
                })
            };
            holder.is_none_or(beats) && !self.is_achieved(side)
        };
        let nearer: Vec<(usize, Side)> = touched.filter(is_nearer).collect();
        if (is_new || !nearer.is_empty()) && !inputs.streams.is_empty() {
            let random = &mut self.values.random;
            let lasts = probes.touched.iter().rev().take(HINTS);
            let others = (0..HINTS).filter_map(|_| pick(random, &probes.touched));
            let hints = lasts.chain(others).map(|&side| probes.sides[side as usize]).collect();
            self.keep(
                Rc::new(Case { inputs, ticks, hints }),
                is_new.then_some(if is_first { 0 } else { STALE }),
                nearer,
            );
        }
        self.runner.machine.probes = Some(probes);
    }

    /// A case that covers something new is also a seed with no target, and with these `rounds`.
    fn keep(&mut self, case: Rc<Case>, rounds: Option<u64>, nearer: Vec<(usize, Side)>) {
        let size = repeats(&case.inputs);
        let has_room = self.kept_repeats + size <= MAX_KEPT_REPEATS;
        if rounds.is_some() {
            for (&stream, repeats) in &case.inputs.streams {
                if let Some(repeat) = pick(&mut self.values.random, repeats) {
                    self.values.remember(stream, &repeat.value);
                }
            }
        }
        let aimed = nearer.into_iter().map(|target| (Some(target), 0));
        for (target, rounds) in aimed.chain(rounds.map(|rounds| (None, rounds))) {
            let seed = Seed { case: Rc::clone(&case), target, rounds };
            match target.and_then(|(side, _)| self.records[side].nearest) {
                Some(index) => {
                    let old = &mut self.seeds[index as usize];
                    let (old_size, distance) =
                        (repeats(&old.case.inputs), |it: &Seed| it.target.map(|it| it.1.distance));
                    if has_room || size <= old_size {
                        self.kept_repeats = self.kept_repeats + size - old_size;
                        let rounds = if distance(old) == distance(&seed) {
                            old.rounds
                        } else {
                            old.rounds / 2
                        };
                        *old = Seed { rounds, ..seed };
                    }
                }
                None if has_room => {
                    if let Some((side, _)) = target {
                        self.records[side].nearest = Some(self.seeds.len() as u32);
                    }
                    self.kept_repeats += size;
                    self.queue
                        .push(Reverse((self.now + case.ticks + ROUND * rounds, self.seeds.len())));
                    self.seeds.push(seed);
                }
                None => {}
            }
        }
    }
}
