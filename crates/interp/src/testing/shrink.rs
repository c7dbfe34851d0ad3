//! Makes failing inputs short, small and easy to read.
//!
//! A candidate is kept if it fails the same check and is simpler: its run is far shorter, or it
//! draws fewer values, or as many but plainer ones. So the search ends, and it is also bounded by fuel.

use invar_base::int_ops::UnsignedAbs;
use invar_base::{Fuel, Int};
use invar_ir::{CheckId, Inputs, Repeat, Scalar, Stream};

use super::runner::Runner;
use super::values::Domain;
use super::{Tester, Witness};
use crate::machine::TICKS_PER_UNIT;
use crate::tape::append;
use crate::value::low_bits;

const LEAST_FUEL: u64 = 150_000;
const MOST_FUEL: u64 = 10_000_000;
/// A type's limit is as easy to read as a number of this size.
const SIZE_OF_A_LIMIT: u32 = 100_000;
/// The characters that are tried in text, plainest first.
const PLAIN_CHARACTERS: [u8; 6] = *b"a\n 0Ab";
/// Runs with fewer ticks than this all count as short.
const SHORT_RUN: u64 = 20_000;

struct Shrinker<'a> {
    runner: Runner<'a>,
    check: CheckId,
    best: Witness,
    size: Size,
    deadline: u64,
}

pub(super) async fn shrink(
    tester: &Tester<'_>,
    check: CheckId,
    witness: Witness,
    fuel: &Fuel,
) -> Witness {
    if witness.inputs.streams.is_empty() {
        return witness;
    }
    let deadline = fuel.spent() + (100 * witness.ticks).clamp(LEAST_FUEL, MOST_FUEL);
    let size = size(tester, &witness);
    let mut shrinker =
        Shrinker { runner: Runner::new(tester, fuel), check, best: witness, size, deadline };
    loop {
        let before = shrinker.size;
        shrinker.pass().await;
        if shrinker.size == before {
            return shrinker.best;
        }
    }
}

fn value_size(domain: &Domain, value: &Int) -> u128 {
    if let Scalar::Float(format) = domain.ty {
        let digits = format.to_c(low_bits(value)).len() as u128;
        return if value.is_zero() {
            0
        } else {
            digits << 16 | domain.real(value).abs() as u16 as u128
        };
    }
    if domain.is_text {
        let byte = u8::try_from(value).ok();
        let plain = PLAIN_CHARACTERS.iter().position(|&plain| Some(plain) == byte);
        let other = |byte: u8| u128::from(byte) + if byte.is_ascii_graphic() { 0 } else { 256 };
        return plain.map_or(byte.map_or(0, other), |index| 1 + index as u128);
    }
    let size = u128::try_from(value.unsigned_abs()).unwrap_or(u128::MAX).min(1 << 100);
    let is_limit =
        || domain.limits().is_some_and(|(least, greatest)| [least, greatest].contains(value));
    let size =
        if size > SIZE_OF_A_LIMIT.into() && is_limit() { SIZE_OF_A_LIMIT.into() } else { size };
    2 * size + u128::from(*value < Int::ZERO)
}

/// Roughly how long the run is, how many values it draws, and how hard they are to read.
type Size = (u32, u128, u128);

fn size(tester: &Tester, Witness { inputs, ticks, skipped, .. }: &Witness) -> Size {
    let length =
        (ticks.saturating_add(*skipped) / SHORT_RUN).checked_ilog(16).map_or(0, |it| it + 1);
    let domains = tester.domains.borrow();
    let (mut draws, mut sizes) = (0, 0u128);
    for (domain, repeats) in
        inputs.streams.iter().filter_map(|(id, it)| Some((domains.get(id)?, it)))
    {
        for Repeat { value, count } in repeats {
            draws += u128::from(*count);
            sizes = sizes.saturating_add(value_size(domain, value).saturating_mul((*count).into()));
        }
    }
    (length, draws, sizes)
}

fn length(repeats: &[Repeat]) -> u64 {
    repeats.iter().fold(0, |sum, repeat| sum.saturating_add(repeat.count))
}

/// Replaces the draws in a range by as many of one value, or by none.
fn splice(repeats: &mut Vec<Repeat>, range: std::ops::Range<u64>, replacement: Option<&Int>) {
    let mut at = 0;
    for Repeat { value, count } in std::mem::take(repeats) {
        let [start, end] = [range.start, range.end].map(|edge| edge.clamp(at, at + count) - at);
        append(repeats, value.clone(), start);
        replacement.into_iter().for_each(|new| append(repeats, new.clone(), end - start));
        append(repeats, value, count - end);
        at += count;
    }
}

impl Shrinker<'_> {
    fn is_spent(&self) -> bool {
        self.runner.fuel.spent() + self.best.ticks / TICKS_PER_UNIT > self.deadline
    }

    /// Tries a change, and says whether it was kept.
    async fn attempt(&mut self, change: &dyn Fn(&mut Inputs)) -> bool {
        if self.is_spent() {
            return false;
        }
        let mut inputs = self.best.inputs.clone();
        change(&mut inputs);
        if inputs == self.best.inputs {
            self.runner
                .fuel
                .charge(20 + inputs.streams.values().map(|it| it.len() as u64).sum::<u64>());
            return false;
        }
        let progress = self.runner.run(&mut inputs, None, 2 * self.best.ticks + 2_000).await;
        let witness = self.runner.witness(inputs, &progress);
        let size = progress.cause(self.check).map(|_| size(self.runner.tester, &witness));
        let Some(size) = size.filter(|&size| size < self.size) else { return false };
        (self.best, self.size) = (witness, size);
        true
    }

    fn repeats(&self, stream: Stream) -> &[Repeat] {
        self.best.inputs.streams.get(&stream).map_or(&[], Vec::as_slice)
    }

    async fn pass(&mut self) {
        let mut streams: Vec<Stream> = self.best.inputs.streams.keys().copied().collect();
        // A lone value often sets the length of the other streams.
        streams.sort_by_key(|&stream| length(self.repeats(stream)));
        for &stream in &streams {
            self.attempt(&|inputs| _ = inputs.streams.remove(&stream)).await;
        }
        for &stream in &streams {
            let first = self.repeats(stream).first().map(|repeat| repeat.value.clone());
            for value in [Int::ONE].into_iter().chain(first) {
                if self.repeats(stream).len() > 1 {
                    let change = |inputs: &mut Inputs| {
                        splice(
                            inputs.streams.entry(stream).or_default(),
                            0..u64::MAX,
                            Some(&value),
                        );
                    };
                    self.attempt(&change).await;
                }
            }
        }
        let (short, long) =
            streams.split_at(streams.partition_point(|&it| length(self.repeats(it)) <= 1));
        for &stream in short {
            self.simplify_values(stream).await;
        }
        for &stream in short {
            self.shorten(stream, long).await;
        }
        if long.len() > 1 {
            self.cut(long, None).await;
        }
        for &stream in long {
            self.cut(&[stream], None).await;
            self.cut(&[stream], Some(&Int::ZERO)).await;
            self.simplify_values(stream).await;
        }
    }

    /// Lowers a lone value that may be a length, and drops as many first draws of the long streams.
    /// That keeps a failure at the end of an array there.
    async fn shorten(&mut self, count: Stream, long: &[Stream]) -> Option<()> {
        let domain = self.runner.tester.domains.borrow().get(&count).cloned()?;
        let mut step = long.iter().map(|&it| length(self.repeats(it))).max()? / 2;
        while step > 0 && domain.ty.is_integer() {
            let value = self.repeats(count).first()?.value.clone();
            let lower = domain.admit(&value - step);
            let change = |inputs: &mut Inputs| {
                for (id, repeats) in &mut inputs.streams {
                    match *id == count {
                        true => splice(repeats, 0..1, Some(&lower)),
                        false if long.contains(id) => splice(repeats, 0..step, None),
                        false => {}
                    }
                }
            };
            if value <= step.into() || !self.attempt(&change).await {
                step /= 2;
            }
        }
        Some(())
    }

    /// Drops or replaces stretches of draws, the same in each stream, from long ones to short.
    async fn cut(&mut self, streams: &[Stream], replacement: Option<&Int>) {
        const MOST_STRETCHES: u64 = 32;
        let longest =
            |this: &Self| streams.iter().map(|&it| length(this.repeats(it))).max().unwrap_or(0);
        let mut stretch = longest(self).div_ceil(2);
        while stretch > 0 {
            let (mut start, mut failures) = (0, 0);
            // Inside one long repeat, all stretches are alike.
            let repeats = streams.iter().map(|&it| self.repeats(it).len() as u64).sum::<u64>();
            while start < longest(self)
                && failures < MOST_STRETCHES.min(2 * repeats)
                && !self.is_spent()
            {
                let change = |inputs: &mut Inputs| {
                    for (_, repeats) in
                        inputs.streams.iter_mut().filter(|(id, _)| streams.contains(id))
                    {
                        splice(repeats, start..start + stretch, replacement);
                    }
                };
                let is_kept = self.attempt(&change).await;
                failures += u64::from(!is_kept);
                start += if is_kept && replacement.is_none() { 0 } else { stretch };
            }
            stretch /= 2;
        }
    }

    async fn simplify_values(&mut self, stream: Stream) {
        let Some(domain) = self.runner.tester.domains.borrow().get(&stream).cloned() else {
            return;
        };
        let mut index = 0;
        while let Some(Repeat { value, .. }) = self.repeats(stream).get(index).cloned()
            && !self.is_spent()
        {
            let all = self.best.inputs.streams.values().flatten();
            if all.filter(|repeat| repeat.value == value).count() > 1 {
                self.simplify(stream, index, &domain, true).await;
            }
            self.simplify(stream, index, &domain, false).await;
            index += 1;
        }
    }

    /// Simplifies one value, and `with_equals` all that are equal to it alike.
    async fn simplify(
        &mut self,
        stream: Stream,
        index: usize,
        domain: &Domain,
        with_equals: bool,
    ) -> Option<()> {
        let current = |this: &Self| Some(this.repeats(stream).get(index)?.value.clone());
        let offer = async |this: &mut Self, new: Int| {
            let is_long = this.size.0 > 0;
            let may_help =
                |old: &Int| is_long || value_size(domain, &new) < value_size(domain, old);
            let Some(old) = current(this).filter(may_help) else { return false };
            let change = |inputs: &mut Inputs| {
                for (&id, repeats) in &mut inputs.streams {
                    for (at, repeat) in repeats.iter_mut().enumerate() {
                        if repeat.value == old && (with_equals || (id, at) == (stream, index)) {
                            repeat.value = new.clone();
                        }
                    }
                }
            };
            this.attempt(&change).await
        };
        let (start, real) = current(self).map(|value| (value.clone(), domain.real(&value)))?;
        let mut candidates: Vec<Int> = [0, 1, -1, 2].map(|small| domain.whole(small)).into();
        if domain.is_text {
            candidates = PLAIN_CHARACTERS.map(Int::from).into();
        } else if let Scalar::Float(_) = domain.ty {
            let powers = [1e1, 1e2, 1e3, 1e6, 1e10, 1e20, 1e30, 1e100, 1e300, 0.5, 0.1];
            let rounded = (0..8).filter_map(|digits| format!("{real:.digits$e}").parse().ok());
            candidates.extend(
                powers
                    .map(|it: f64| it.copysign(real))
                    .into_iter()
                    .chain(rounded)
                    .map(|it| domain.near(it)),
            );
        } else {
            candidates.push(domain.admit(-&start));
            candidates.extend(domain.limits().into_iter().flat_map(|(least, most)| [most, least]));
        }
        for candidate in candidates {
            if offer(self, candidate).await {
                break;
            }
        }
        let value =
            current(self).filter(|_| !domain.is_text && !matches!(domain.ty, Scalar::Float(_)))?;
        let (sign, mut passing, mut failing) = (value.signum(), 2, value_size(domain, &value) / 2);
        while passing + 1 < failing && !self.is_spent() {
            // Small values are the likeliest, so the number of digits is searched for first.
            let middle = if failing > 4 * passing {
                passing.saturating_mul(failing).isqrt()
            } else {
                passing.midpoint(failing)
            };
            let middle = middle.clamp(passing + 1, failing - 1);
            if offer(self, domain.admit(&sign * middle)).await {
                failing = middle
            } else {
                passing = middle
            }
        }
        Some(())
    }
}
