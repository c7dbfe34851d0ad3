//! Makes up input values.
//!
//! Each run keeps to one *style* for each stream, as in swarm testing (Groce and others): a loop
//! that needs a hundred non-zero values in a row would never get them from independent choices.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use invar_base::Int;
use invar_ir::*;

use crate::machine::Request;
use crate::value::low_bits;
use crate::words::is_text;

/// How many values that have been of use are remembered for each stream.
const POOL_SIZE: usize = 32;
/// After this many, values come in ever longer repeats, which keeps a long run's inputs short.
const SINGLE_DRAWS: usize = 256;
const LONGEST_LITERAL: usize = 64;

/// The values that a stream has been asked for.
#[derive(Clone, Debug)]
pub(super) struct Domain {
    pub ty: Scalar,
    range: Option<(Int, Int)>,
    pub is_text: bool,
}

pub(super) type Domains = BTreeMap<Stream, Domain>;

/// Notes a request. A stream with several types counts as 64-bit integers, unless it is for a
/// pointer and one type of integer behind it.
pub(super) fn learn(domains: &mut Domains, program: &Program, request: &Request) {
    let known = domains.entry(request.stream).or_insert_with(|| Domain::of(program, request));
    known.ty = match (known.ty, request.ty) {
        (old, new) if old == new => return,
        (Scalar::Pointer, ty) | (ty, Scalar::Pointer) if ty.is_integer() => ty,
        _ => Scalar::signed(64),
    };
    known.range = None;
}

impl Domain {
    pub fn of(program: &Program, request: &Request) -> Self {
        Self {
            ty: request.ty,
            range: request.range.cloned(),
            is_text: is_text(program, request.stream),
        }
    }

    fn request(&self) -> Request<'_> {
        Request { range: self.range.as_ref(), ..Request::new(Stream::InvalidRead, self.ty) }
    }

    pub fn admit(&self, number: Int) -> Int {
        self.request().admit(number)
    }

    /// The least and greatest value of an integer.
    pub fn limits(&self) -> Option<(Int, Int)> {
        self.request().bounds().filter(|_| self.ty.is_integer())
    }

    /// The number that a value is, nearly.
    pub fn real(&self, value: &Int) -> f64 {
        match self.ty {
            Scalar::Float(format) => format.to_f64(low_bits(value)),
            _ => value.to_f64().value(),
        }
    }

    /// The value that is near a number.
    pub fn near(&self, real: f64) -> Int {
        match self.ty {
            Scalar::Float(format) => format.from_f64(if real.is_nan() { 0.0 } else { real }).into(),
            _ => self.admit((real as i128).into()),
        }
    }

    pub fn whole(&self, number: i128) -> Int {
        match self.ty {
            Scalar::Float(_) => self.near(number as f64),
            _ => self.admit(number.into()),
        }
    }

    pub fn add(&self, value: &Int, step: i128) -> Int {
        match self.ty {
            Scalar::Float(_) => self.near(self.real(value) + step as f64),
            _ => self.admit(value + step),
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Style {
    Bit,
    /// 1, but 0 once in two to this power.
    MostlyOne(u32),
    MostlyZero(u32),
    /// From 0 up to this.
    Small(u32),
    SmallSigned,
    /// No further than this from 0.
    Near(u32),
    Boundary,
    /// Near one of the program's constants.
    Constant,
    /// Of any length in bits.
    AnyLength,
    Uniform,
    /// Near an earlier value of this run.
    Recent,
    /// A value that has helped this stream before.
    Learned,
    /// The last value of its stream, and then a step of this much or a little more the same way.
    Sorted {
        step: i8,
        is_falling: bool,
    },
    Mixed,
}

pub(super) struct Values<'a> {
    program: &'a Program,
    pub random: Rng,
    constants: Vec<i128>,
    reals: Vec<f64>,
    literals: Vec<&'a [u8]>,
    pools: BTreeMap<Stream, Vec<Int>>,
    /// For this run: the style that streams tend to share, each one's own, and the last values.
    theme: Option<Style>,
    styles: BTreeMap<Stream, Style>,
    recent: Vec<i128>,
    /// Whether a stream that runs out repeats its own values.
    echoes: bool,
    /// Whether entries have memory that must pass a precondition.
    pub has_preconditions: bool,
    /// If this run keeps to small sizes and values, how small.
    scale: Option<u32>,
    /// Whether it also tries to make the arrays overlap.
    overlaps: bool,
}

/// An index that is the same on 32-bit and 64-bit hosts.
pub(super) fn below(random: &mut Rng, length: usize) -> usize {
    random.u32(..length as u32) as usize
}

pub(super) fn pick<'a, T>(random: &mut Rng, items: &'a [T]) -> Option<&'a T> {
    (!items.is_empty()).then(|| &items[below(random, items.len())])
}

pub(super) fn one_in(random: &mut Rng, odds: u32) -> bool {
    random.u32(..odds) == 0
}

/// A number whose length in bits is uniform.
pub(super) fn any_length(random: &mut Rng, bits: u32) -> u64 {
    random.u64(..) >> (64 - random.u32(1..=bits.clamp(1, 64)))
}

impl<'a> Values<'a> {
    pub fn new(program: &'a Program, seed: u64) -> Self {
        let (mut constants, mut reals) = (BTreeSet::new(), Vec::new());
        for (_, expr) in program.exprs.iter() {
            match (&expr.kind, expr.ty) {
                (ExprKind::Int(value), _) => constants.extend(i64::try_from(value).map(i128::from)),
                (ExprKind::Float(bits), Scalar::Float(format)) => reals.push(format.to_f64(*bits)),
                _ => {}
            }
        }
        let (random, constants) = (Rng::with_seed(seed), constants.into_iter().collect());
        let initials = program.objects.iter().flat_map(|object| match &object.storage {
            ObjectStorage::Static { initial, .. } => initial.as_slice(),
            ObjectStorage::Local(_) => &[],
        });
        let literals = initials.filter_map(|initial| match initial {
            Initial::Bytes { bytes, .. } => bytes.split(|&byte| byte == 0).next(),
            Initial::Value { .. } => None,
        });
        let literals = literals.filter(|it| (1..=LONGEST_LITERAL).contains(&it.len())).collect();
        let (pools, styles) = Default::default();
        Self {
            program,
            random,
            constants,
            reals,
            literals,
            pools,
            theme: None,
            styles,
            recent: Vec::new(),
            echoes: false,
            has_preconditions: program.allocations.iter().any(|site| site.given.is_some()),
            scale: None,
            overlaps: false,
        }
    }

    pub fn begin_run(&mut self) {
        self.theme = self.random.bool().then(|| self.style());
        self.echoes = one_in(&mut self.random, 3);
        let is_small = self.has_preconditions && !one_in(&mut self.random, 8);
        self.scale = is_small.then(|| [1, 2, 3, 3, 4, 6, 9, 17][below(&mut self.random, 8)]);
        self.echoes &= !is_small;
        self.overlaps = is_small && self.random.bool();
        self.styles.clear();
        self.recent.clear();
    }

    fn style(&mut self) -> Style {
        match self.random.u32(..20) {
            0 | 1 => Style::Bit,
            2 | 3 => Style::MostlyOne(self.random.u32(2..12)),
            4 => Style::MostlyZero(self.random.u32(2..8)),
            5..=7 => Style::Small(2 << self.random.u32(..7)),
            8 => Style::SmallSigned,
            9 | 10 => Style::Boundary,
            11 | 12 => Style::Constant,
            13 => Style::AnyLength,
            14 => Style::Uniform,
            15 => Style::Recent,
            16 | 17 => Style::Learned,
            _ => Style::Mixed,
        }
    }

    /// A style that is likely to pass a precondition: short arrays that are apart or overlap
    /// closely, with elements that are few or in order.
    fn modest_style(&mut self, stream: Stream, domain: &Domain, scale: u32) -> Style {
        let source = match stream {
            Stream::Site(input) => Some(&self.program.inputs[input].source),
            _ => None,
        };
        let is_position = domain.limits().is_some_and(|(least, _)| least < Int::ZERO);
        match (source, self.random.u32(..12)) {
            (Some(InputSource::Layout), 0..=9) if !self.overlaps => Style::Small(0),
            (Some(InputSource::Layout), 0..=7) if is_position => Style::Near(1),
            (Some(InputSource::Layout), 0..=7) => Style::MostlyOne(2),
            (Some(InputSource::Layout), _) if is_position => Style::Near(scale),
            (Some(InputSource::Layout), _) => Style::Small(scale),
            (Some(InputSource::Given), choice @ 0..=4) => {
                Style::Sorted { step: self.random.i8(0..2), is_falling: choice == 0 }
            }
            (_, 0..=7) => Style::Small(scale),
            (_, 8) => Style::Near(scale),
            (_, 9) => Style::Recent,
            _ => self.style(),
        }
    }

    /// The next repeat of a stream that has had the `earlier` ones.
    pub fn next(&mut self, stream: Stream, domain: &Domain, earlier: &[Repeat]) -> Repeat {
        // What took a loop this far is likely to take it round again.
        if let Some(again) = pick(&mut self.random, earlier).filter(|_| self.echoes) {
            let count = if earlier.len() < SINGLE_DRAWS { 1 } else { 1 << 60 };
            return Repeat { value: again.value.clone(), count: again.count.max(count) };
        }
        let known = self.styles.get(&stream).copied();
        let style = known.unwrap_or_else(|| match (stream, self.theme) {
            (Stream::Site(input), _)
                if self.program.inputs[input].source == InputSource::AllocationFails =>
            {
                Style::MostlyZero(self.random.u32(1..12))
            }
            _ if self.scale.is_some() => self.modest_style(stream, domain, self.scale.unwrap_or(1)),
            (_, Some(theme)) if !one_in(&mut self.random, 8) => theme,
            _ => self.style(),
        });
        self.styles.insert(stream, style);
        let is_constant =
            known.is_none() && one_in(&mut self.random, if self.scale.is_some() { 24 } else { 6 });
        let value = match (style, earlier.last()) {
            (Style::Sorted { step, is_falling }, Some(last)) if domain.ty != Scalar::Pointer => {
                let step = i128::from(step + self.random.i8(0..2));
                domain.add(&last.value, if is_falling { -step } else { step })
            }
            _ => self.styled(stream, domain, style),
        };
        let longest = 1 << (earlier.len() / SINGLE_DRAWS * 2).min(40);
        Repeat { value, count: if is_constant { 1 << 60 } else { self.random.u64(1..=longest) } }
    }

    /// A value in any style.
    pub fn any(&mut self, stream: Stream, domain: &Domain) -> Int {
        self.styled(stream, domain, Style::Mixed)
    }

    pub fn constant(&mut self) -> i128 {
        let nudge = [0, 0, 0, 1, -1][below(&mut self.random, 5)];
        pick(&mut self.random, &self.constants).unwrap_or(&0) + nudge
    }

    /// One of the program's strings, and something that may end it.
    pub fn literal(&mut self) -> Option<Vec<Repeat>> {
        let (literal, end) =
            (pick(&mut self.random, &self.literals)?, pick(&mut self.random, b"\0\n ")?);
        Some(
            literal
                .iter()
                .chain([end])
                .map(|&byte| Repeat { value: byte.into(), count: 1 })
                .collect(),
        )
    }

    pub fn remember(&mut self, stream: Stream, value: &Int) {
        let pool = self.pools.entry(stream).or_default();
        if !pool.contains(value) {
            if pool.len() == POOL_SIZE {
                pool.swap_remove(below(&mut self.random, POOL_SIZE));
            }
            pool.push(value.clone());
        }
    }

    fn styled(&mut self, stream: Stream, domain: &Domain, mut style: Style) -> Int {
        while style == Style::Mixed {
            style = self.style();
        }
        let random = &mut self.random;
        let pool = self.pools.get(&stream).filter(|_| style == Style::Learned);
        if let Some(value) = pool.and_then(|pool| pick(random, pool)) {
            return value.clone();
        }
        match domain.ty {
            Scalar::Pointer => [0, 1024, 1024, 1024, 1 << 20][below(random, 5)].into(),
            Scalar::Float(format) => self.real(format, domain, style),
            _ if domain.is_text && matches!(style, Style::Small(_)) => {
                random.u8(b' '..=b'~').into()
            }
            _ => {
                let number = self.integer(domain, style);
                self.recent.push(number);
                domain.admit(number.into())
            }
        }
    }

    fn integer(&mut self, domain: &Domain, style: Style) -> i128 {
        let random = &mut self.random;
        let limits = || {
            let cut =
                |limit: Int| i128::try_from(limit).unwrap_or(i128::MAX).clamp(-1 << 100, 1 << 100);
            domain
                .limits()
                .map_or((-1 << 32, 1 << 32), |(least, greatest)| (cut(least), cut(greatest)))
        };
        let sign = if one_in(random, 4) { -1 } else { 1 };
        match style {
            Style::Bit => random.bool().into(),
            Style::MostlyOne(odds) => (!one_in(random, 1 << odds)).into(),
            Style::MostlyZero(odds) => one_in(random, 1 << odds).into(),
            Style::Small(most) => random.u32(..=most).into(),
            Style::Near(most) => i128::from(random.u32(..=2 * most)) - i128::from(most),
            Style::Boundary => {
                let ((least, greatest), inward) = (limits(), [0, 0, 0, 1, 2][below(random, 5)]);
                match random.u32(..8) {
                    0..=2 => greatest - inward,
                    3 | 4 => least + inward,
                    5 => greatest / 2 + inward,
                    6 => -inward,
                    _ => sign * ((1 << random.u32(..=greatest.max(1).ilog2())) - inward),
                }
            }
            Style::Constant => self.constant() * if one_in(&mut self.random, 8) { -1 } else { 1 },
            Style::AnyLength => {
                sign * i128::from(any_length(random, limits().1.max(1).ilog2() + 1))
            }
            Style::Uniform => {
                let (least, greatest) = limits();
                least + i128::from(random.u64(..)) % (greatest - least + 1).max(1)
            }
            Style::Recent if !self.recent.is_empty() => {
                let last = &self.recent[self.recent.len().saturating_sub(4)..];
                last[below(random, last.len())] + [0, 0, 1, -1][below(random, 4)]
            }
            _ => i128::from(random.u32(..21)) - 10,
        }
    }

    fn real(&mut self, format: FloatFormat, domain: &Domain, style: Style) -> Int {
        let random = &mut self.random;
        let sign = if one_in(random, 3) { -1.0 } else { 1.0 };
        let fraction = f64::from(random.u32(..)) / f64::from(u32::MAX);
        let is_single = format == FloatFormat::Single;
        let real = match style {
            Style::Boundary => {
                let (huge, tiny) =
                    if is_single { (f32::MAX.into(), 1e-45) } else { (f64::MAX, 5e-324) };
                let edges =
                    [0.0, huge, tiny, f64::INFINITY, f64::NAN, 2147483648.0, 16777216.0, 1e19];
                return format.from_f64(edges[below(random, edges.len())].copysign(sign)).into();
            }
            Style::Constant | Style::Recent if !self.reals.is_empty() => {
                let constant = self.reals[below(random, self.reals.len())];
                sign * constant * if random.bool() { 1.0 } else { fraction }
            }
            Style::AnyLength => {
                sign * any_length(random, 64) as f64 / (1 + any_length(random, 40)) as f64
            }
            Style::Uniform if is_single => return random.u32(..).into(),
            Style::Uniform => return format.from_f64(f64::from_bits(random.u64(..))).into(),
            Style::Small(most) if random.bool() => fraction * f64::from(most),
            Style::SmallSigned => sign * fraction,
            _ => self.integer(domain, style) as f64,
        };
        domain.near(real)
    }
}
