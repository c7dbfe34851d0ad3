//! Small changes to the inputs of a run.
//!
//! Beside blind ones, some use a comparison that the run made: where an input is one operand, put
//! in the other (input-to-state replacement, as in Redqueen), or else move a value or the length of
//! a repeat by their difference.

use invar_base::Int;
use invar_ir::{Inputs, Repeat, Scalar, Stream};

use super::values::{Domain, Domains, Values, any_length, below, one_in, pick};
use crate::machine::Side;
use crate::value::low_bits;

/// The longest that a mutation makes a repeat.
const MAX_COUNT: u64 = 1 << 40;

/// One repeat of the inputs.
#[derive(Clone, Copy)]
pub(super) struct Spot {
    pub stream: Stream,
    pub index: usize,
}

impl Spot {
    pub fn repeat(self, inputs: &mut Inputs) -> &mut Repeat {
        &mut inputs.streams.entry(self.stream).or_default()[self.index]
    }
}

impl Side {
    /// `left - right`.
    pub(super) fn gap(&self) -> f64 {
        match (self.is_float, self.is_above) {
            (true, _) => f64::from_bits(self.left) - f64::from_bits(self.right),
            (false, true) => self.distance as f64,
            (false, false) => -(self.distance as f64),
        }
    }

    /// An operand as a value of a domain.
    fn operand(&self, bits: u64, domain: &Domain) -> Int {
        if self.is_float {
            domain.near(f64::from_bits(bits))
        } else {
            domain.whole((bits as i64).into())
        }
    }
}

pub(super) struct Mutator<'a, 'b> {
    pub values: &'a mut Values<'b>,
    pub domains: &'a Domains,
    pub inputs: &'a mut Inputs,
}

impl Mutator<'_, '_> {
    /// A repeat at random, more often the last of its stream.
    pub fn spot(&mut self) -> Option<Spot> {
        let (random, streams) = (&mut self.values.random, &self.inputs.streams);
        let (&stream, repeats) = streams.iter().nth(below(random, streams.len().max(1)))?;
        let last = repeats.len().checked_sub(1)?;
        Some(Spot { stream, index: if one_in(random, 4) { last } else { below(random, last + 1) } })
    }

    /// Often cuts one draw out of a longer repeat, so that it can change alone.
    pub fn isolate(&mut self, spot: Spot) -> Spot {
        let (random, Repeat { value, count }) =
            (&mut self.values.random, spot.repeat(self.inputs).clone());
        if count == 1 || one_in(random, 3) {
            return spot;
        }
        let before = [0, count - 1, random.u64(..count)][below(random, 3)];
        let parts = [before, 1, count - before - 1].into_iter().filter(|&count| count > 0);
        let repeats = self.inputs.streams.entry(spot.stream).or_default();
        repeats.splice(
            spot.index..=spot.index,
            parts.map(|count| Repeat { value: value.clone(), count }),
        );
        Spot { index: spot.index + usize::from(before > 0), ..spot }
    }

    /// Makes one change. `hints` are comparisons of the run, and `other` is another run's inputs.
    pub fn mutate(&mut self, hints: &[Side], other: &Inputs) -> Option<()> {
        let spot = self.spot()?;
        let hint = pick(&mut self.values.random, hints);
        match (self.values.random.u32(..16), hint) {
            (0..=2, Some(hint)) if self.replace_operand(hint).is_some() => {}
            (3, _) if self.write_literal(spot).is_some() => {}
            (0..=8, _) => {
                let spot = self.isolate(spot);
                let value = self.changed_value(spot, hint);
                spot.repeat(self.inputs).value = value;
            }
            (9 | 10, _) => {
                let count = self.changed_count(spot, hint);
                spot.repeat(self.inputs).count = count.clamp(1, MAX_COUNT);
            }
            (11, _) => self.change_many(spot),
            _ => self.rearrange(spot, other),
        }
        Some(())
    }

    /// Puts one of the program's strings into a stream of bytes.
    fn write_literal(&mut self, Spot { stream, index }: Spot) -> Option<()> {
        let domain = self.domains.get(&stream)?;
        let is_bytes = domain.is_text || matches!(domain.ty, Scalar::Int { bits: 8, .. });
        let literal = is_bytes.then(|| self.values.literal())??;
        let start = if self.values.random.bool() { 0 } else { index };
        self.inputs.streams.get_mut(&stream)?.splice(start..=index, literal);
        Some(())
    }

    fn replace_operand(&mut self, hint: &Side) -> Option<()> {
        let mut matches = Vec::new();
        for (&stream, repeats) in &self.inputs.streams {
            let domain = self.domains.get(&stream)?;
            let (left, right) = (hint.operand(hint.left, domain), hint.operand(hint.right, domain));
            for (index, repeat) in repeats.iter().enumerate() {
                if repeat.value == left || repeat.value == right {
                    matches.push((
                        Spot { stream, index },
                        if repeat.value == left { hint.right } else { hint.left },
                    ));
                }
            }
        }
        let &(spot, bits) = pick(&mut self.values.random, &matches)?;
        let (spot, domain) = (self.isolate(spot), self.domains.get(&spot.stream)?);
        // For a float, this is a step of one in the last place.
        let nudge = [0, 0, 1, -1][below(&mut self.values.random, 4)];
        spot.repeat(self.inputs).value = domain.admit(hint.operand(bits, domain) + nudge);
        Some(())
    }

    fn changed_value(&mut self, spot: Spot, hint: Option<&Side>) -> Int {
        let old = spot.repeat(self.inputs).value.clone();
        let Some(domain) = self.domains.get(&spot.stream) else { return old };
        let random = &mut self.values.random;
        let sign = if random.bool() { 1 } else { -1 };
        let bits = match domain.ty {
            Scalar::Int { bits, .. } => bits.into(),
            Scalar::Pointer => return self.values.any(spot.stream, domain),
            _ => 32,
        };
        match (random.u32(..12), hint) {
            (0 | 1, Some(hint)) if hint.is_float => {
                domain.near(domain.real(&old) + sign as f64 * hint.gap())
            }
            (0 | 1, Some(hint)) => {
                let step = i128::from(hint.distance) / [1, 1, 1, 2][below(random, 4)];
                domain.add(&old, sign * (step + i128::from(random.bool())))
            }
            (2 | 3, _) => domain.add(&old, sign * i128::from(1 + any_length(random, 3))),
            (4, _) => domain.admit(old + sign * i128::from(any_length(random, bits))),
            (5, _) => domain.admit(old ^ Int::ONE << random.u32(..bits) as usize),
            (6, _) => domain.near(domain.real(&old) * [2.0, 0.5, -1.0][below(random, 3)]),
            (7, _) => {
                let nudge = [0, 0, 1, -1][below(random, 4)];
                let other =
                    self.spot().map_or(old, |other| other.repeat(self.inputs).value.clone());
                domain.admit(other + nudge)
            }
            _ => self.values.any(spot.stream, domain),
        }
    }

    fn changed_count(&mut self, spot: Spot, hint: Option<&Side>) -> u64 {
        let (old, random) = (spot.repeat(self.inputs).count, &mut self.values.random);
        match (random.u32(..8), hint) {
            (0 | 1, Some(hint)) => old
                .saturating_add(hint.distance / random.u64(1..=2))
                .saturating_add(random.u64(..2)),
            (2, _) => old + 1 + any_length(random, 3),
            (3, _) => old.saturating_sub(1 + any_length(random, 3)),
            (4, _) => old.saturating_mul(2),
            (5, _) => old / 2,
            (6, _) => self.values.constant().unsigned_abs() as u64,
            _ => any_length(random, 24),
        }
    }

    /// Changes all the values that equal one, or moves all values alike, so that the relations
    /// between them survive.
    fn change_many(&mut self, spot: Spot) {
        let (old, new) = (spot.repeat(self.inputs).value.clone(), self.changed_value(spot, None));
        let step = self.values.random.bool().then(|| low_bits(&(&new - &old)) as i128);
        for (stream, repeats) in &mut self.inputs.streams {
            let Some(domain) = self.domains.get(stream) else { continue };
            for Repeat { value, .. } in repeats {
                match step {
                    Some(step) if domain.ty.is_integer() => *value = domain.add(value, step),
                    None if *value == old => *value = domain.admit(new.clone()),
                    _ => {}
                }
            }
        }
    }

    /// Adds, drops or moves repeats. What is dropped from the end of a stream is made up afresh.
    fn rearrange(&mut self, Spot { stream, index }: Spot, other: &Inputs) {
        let fresh = self.domains.get(&stream).map(|domain| self.values.any(stream, domain));
        let random = &mut self.values.random;
        if one_in(random, 6) {
            let kept = random.u32(..=16) as usize;
            for repeats in self.inputs.streams.values_mut() {
                repeats.truncate((repeats.len() * kept).div_ceil(16).max(1));
            }
            return;
        }
        let repeats = self.inputs.streams.entry(stream).or_default();
        let end = repeats.len().min(index + 1 + any_length(random, 3) as usize);
        match (random.u32(..7), other.streams.get(&stream)) {
            (0, _) => drop(repeats.drain(index..end)),
            (1, _) => repeats.insert(index, Repeat { value: fresh.unwrap_or_default(), count: 1 }),
            (2, _) => {
                let (stretch, times) = (repeats[index..end].to_vec(), 1 + any_length(random, 6));
                repeats.splice(index..index, (0..times).flat_map(|_| stretch.clone()));
            }
            (3, _) => repeats.swap(index, end - 1),
            (4, Some(theirs)) => {
                repeats.truncate(index);
                repeats.extend_from_slice(&theirs[below(random, theirs.len().max(1))..]);
            }
            _ => repeats.truncate(index),
        }
    }
}
