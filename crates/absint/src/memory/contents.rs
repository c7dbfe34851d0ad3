//! What a block holds: consecutive stretches of bytes, each a run of like elements (Eva's
//! offset maps).
//!
//! A small array has a stretch for each element, and a large one is smashed into a few. A typed
//! stretch holds whole elements, and the written bytes of each agree with one of its values. What
//! is cut or overwritten in part keeps only its constant bytes.

use std::ops::Range;
use std::rc::Rc;

use invar_domains::{Interval, Lattice, Merge};

use super::{Base, BlockName, Element, Pointer, Value};

#[derive(Clone, Debug, PartialEq)]
pub struct Stretch {
    /// `None` where the bytes may be anything.
    pub element: Option<Element>,
    /// The bits of each byte that are certainly written.
    pub must: u8,
    /// The bits of each byte that are possibly written.
    pub may: u8,
}

impl Stretch {
    pub const UNWRITTEN: Self = Self { element: None, must: 0, may: 0 };
    pub const ARBITRARY: Self = Self { element: None, must: 0xff, may: 0xff };
    pub const UNKNOWN: Self = Self { element: None, must: 0, may: 0xff };

    pub fn of(element: Element) -> Self {
        Self { element: Some(element), ..Self::ARBITRARY }
    }

    pub fn of_byte(byte: u8) -> Self {
        Self::of(Element::byte(Interval::point(byte.into())))
    }

    pub fn element_size(&self) -> i128 {
        self.element.as_ref().map_or(1, |element| element.size.into())
    }

    pub fn untyped(&self) -> Self {
        Self { element: None, ..*self }
    }

    /// The bytes in `part`, which is counted from its start.
    fn view(&self, part: Range<i128>) -> Self {
        let size = self.element_size();
        if size == 1 || part.start % size == 0 && part.end % size == 0 {
            return self.clone();
        }
        let byte = self.element.as_ref().and_then(|element| match part.end - part.start {
            1 => Some(element.bits()?.to_le_bytes()[(part.start % size) as usize]),
            _ => element.uniform_byte(),
        });
        Self { element: byte.map(|byte| Element::byte(Interval::point(byte.into()))), ..*self }
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let element = match (&self.element, &other.element) {
            (_, theirs) if self.may == 0 => theirs.clone(),
            (ours, _) if other.may == 0 => ours.clone(),
            (Some(ours), Some(theirs)) => ours.merge(theirs, how),
            _ => None,
        };
        Self { element, must: self.must & other.must, may: self.may | other.may }
    }
}

/// Stretches from offset 0, each with its end. No two neighbours are equal.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Contents(Rc<Vec<(i128, Stretch)>>);

impl Contents {
    /// Where the contents of every block end, whatever its size.
    pub const END: i128 = 1 << 100;

    /// `length` is positive, and a multiple of the element's size.
    pub fn uniform(length: i128, stretch: Stretch) -> Self {
        Self(Rc::new(vec![(length, stretch)]))
    }

    pub fn of_bytes(bytes: impl IntoIterator<Item = u8>) -> Self {
        let mut contents = Self::default();
        (1..).zip(bytes).for_each(|(end, byte)| contents.push(end, Stretch::of_byte(byte)));
        contents
    }

    pub fn length(&self) -> i128 {
        self.0.last().map_or(0, |last| last.0)
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }

    fn push(&mut self, end: i128, stretch: Stretch) {
        let stretches = Rc::make_mut(&mut self.0);
        match stretches.last_mut() {
            Some(last) if last.1 == stretch => last.0 = end,
            _ => stretches.push((end, stretch)),
        }
    }

    fn index_of(&self, offset: i128) -> usize {
        self.0.partition_point(|stretch| stretch.0 <= offset)
    }

    fn start_of(&self, index: usize) -> i128 {
        index.checked_sub(1).map_or(0, |previous| self.0[previous].0)
    }

    /// The stretches that have a byte in `part`, each with its whole extent.
    pub fn overlapping(&self, part: Range<i128>) -> impl Iterator<Item = (Range<i128>, &Stretch)> {
        (self.index_of(part.start)..self.count())
            .map(|index| (self.start_of(index)..self.0[index].0, &self.0[index].1))
            .take_while(move |(extent, _)| extent.start < part.end && !part.is_empty())
    }

    pub fn stretches(&self) -> impl Iterator<Item = (Range<i128>, &Stretch)> {
        self.overlapping(0..self.length())
    }

    /// Appends a part of `source`. An element that is cut falls into its bytes.
    fn append(&mut self, source: &Self, part: Range<i128>) {
        let shift = self.length() - part.start;
        for (extent, stretch) in source.overlapping(part.clone()) {
            let (size, end) = (stretch.element_size(), part.end.min(extent.end) - extent.start);
            let mut from = part.start.max(extent.start) - extent.start;
            while from < end {
                let whole = if from % size == 0 { (end - from) / size * size } else { 0 };
                let to = from + whole.max(1);
                self.push(extent.start + to + shift, stretch.view(from..to));
                from = to;
            }
        }
    }

    pub fn slice(&self, part: Range<i128>) -> Self {
        let mut slice = Self::default();
        slice.append(self, part);
        slice
    }

    /// Overwrites the bytes from `start` on.
    pub fn write(&mut self, start: i128, patch: &Self) {
        let end = start + patch.length();
        // One more stretch on each side, which the new ones may fuse with.
        let first = self.index_of(start).saturating_sub(1);
        let last = (self.index_of(end) + 1).min(self.count() - 1);
        let origin = self.start_of(first);
        let mut window = self.slice(origin..start);
        window.append(patch, 0..patch.length());
        window.append(self, end..self.0[last].0);
        let window = window.0.iter().map(|(end, stretch)| (origin + end, stretch.clone()));
        Rc::make_mut(&mut self.0).splice(first..=last, window);
    }

    /// Perhaps overwrites the bytes from `start` on: any of the pieces of `grain` bytes that the
    /// patch is made of, or with a grain of 0, all or none.
    pub fn write_weakly(&mut self, start: i128, patch: &Self, grain: i128) {
        let old = self.slice(start..start + patch.length());
        let merged = old.join(patch);
        let is_fresh = old.stretches().all(|(_, stretch)| stretch.may == 0);
        let merged = merged.map(|extent, stretch| {
            let size = stretch.element_size();
            let may_tear = grain != 0 && (grain % size != 0 || extent.start % size != 0);
            let is_uniform = stretch.element.as_ref().and_then(Element::uniform_byte).is_some();
            if may_tear && !is_fresh && !is_uniform { stretch.untyped() } else { stretch.clone() }
        });
        self.write(start, &merged);
    }

    pub fn map(&self, mut change: impl FnMut(Range<i128>, &Stretch) -> Stretch) -> Self {
        let mut changed = Self::default();
        self.stretches()
            .for_each(|(extent, stretch)| changed.push(extent.end, change(extent, stretch)));
        changed
    }

    /// Brings the number of stretches down to `limit`, by joining neighbours of one type if that
    /// is enough.
    pub fn smash(&mut self, limit: usize) {
        for keeps_types in [true, false] {
            if self.count() <= limit {
                return;
            }
            let kind = |stretch: &Stretch| {
                (stretch.element.as_ref().map(|element| element.ty), stretch.must)
            };
            Rc::make_mut(&mut self.0).dedup_by(|(end, later), (kept_end, kept)| {
                if keeps_types && kind(later) == kind(kept) {
                    (*kept_end, *kept) = (*end, kept.merge(later, Merge::Join));
                } else if !keeps_types && (*end < Self::END || later.must == kept.must) {
                    (*kept_end, *kept) = (*end, kept.merge(later, Merge::Join).untyped());
                }
                kept_end == end
            });
            *self = self.map(|_, stretch| stretch.clone());
        }
    }

    pub fn pointers(&self) -> impl Iterator<Item = (Range<i128>, &Stretch, &Pointer)> {
        self.stretches().filter_map(|(extent, stretch)| {
            Some((extent, stretch, stretch.element.as_ref()?.value.as_pointer()?))
        })
    }

    /// With `new` bases in the place of a block, if it may hold a pointer there.
    pub fn renamed(&self, old: BlockName, new: &[Base]) -> Option<Self> {
        self.pointers().find(|(.., pointer)| pointer.offsets_from(Base::Block(old)).is_some())?;
        Some(self.map(|_, stretch| {
            let renamed = stretch.element.as_ref().and_then(|element| {
                let value = Value::Pointer(element.value.as_pointer()?.renamed(old, new)?);
                Some(Stretch { element: Some(Element { value, ..*element }), ..*stretch })
            });
            renamed.unwrap_or_else(|| stretch.clone())
        }))
    }
}

/// Both sides have one length.
impl Lattice for Contents {
    fn is_within(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.0, &other.0) || other.join(self) == *other
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        if Rc::ptr_eq(&self.0, &other.0) {
            return self.clone();
        }
        let mut merged = Self::default();
        let mut next = 0;
        for (extent, ours) in self.stretches() {
            let mut from = extent.start;
            let mut pieces = Vec::new();
            while from < extent.end {
                let (start, (end, theirs)) = (other.start_of(next), &other.0[next]);
                let to = extent.end.min(*end);
                let ours = ours.view(from - extent.start..to - extent.start);
                pieces.push((to, ours.merge(&theirs.view(from - start..to - start), how)));
                next += usize::from(to == *end);
                from = to;
            }
            // New cuts could go on appearing for ever.
            if matches!(how, Merge::Force) && pieces.iter().any(|piece| piece.1 != pieces[0].1) {
                let all = pieces
                    .iter()
                    .fold(ours.untyped(), |all, piece| all.merge(&piece.1, how).untyped());
                pieces = vec![(extent.end, all)];
            }
            pieces.into_iter().for_each(|(end, stretch)| merged.push(end, stretch));
        }
        merged
    }
}
