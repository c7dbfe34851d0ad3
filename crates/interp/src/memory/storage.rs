//! The bytes of all blocks, in one arena, so that a state is copied or reset in a few `memcpy`s.
//!
//! Each byte has a one-byte *mark*, which lets the fast path test a whole access with one
//! comparison. An aligned pointer keeps its base in one entry for each four bytes. Whatever else
//! a byte can be is kept in a table on the side.

use std::ops::Range;
use std::rc::Rc;

use invar_base::HashMap;
use invar_ir::Scalar;

use crate::value::{BlockId, Value};

/// A block that is larger than this is made of pages, which exist only once they are touched.
pub(super) const PAGE: u64 = 4096;
const SMALLEST: u64 = 8;
const SIZE_CLASSES: usize = (PAGE / SMALLEST).ilog2() as usize + 1;

const PLAIN: u8 = 0;
const UNWRITTEN: u8 = 1;
const ARBITRARY: u8 = 2;
const RARE: u8 = 3;
/// The mark of a pointer's first byte. Those of its other bytes count up from here.
const POINTER: u8 = 0x80;
const POINTER_MARKS: u64 = 0x8786_8584_8382_8180;
const GRANULE: usize = 4;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Byte {
    Plain(u8),
    /// Unwritten, and not read yet.
    Unwritten,
    /// Written with an arbitrary value, and not read yet.
    Arbitrary,
    /// Only the `known` bits of `value` are settled. Its other bits are those of its `twin`,
    /// which all copies of one arbitrary byte share.
    Open {
        value: u8,
        known: u8,
        written: u8,
        twin: Option<u32>,
    },
    /// The byte at `index` of a pointer into `base`, or one that was computed from its address.
    Piece {
        value: u8,
        base: BlockId,
        index: Option<u8>,
    },
    /// The byte at `index` of a stored value that its bytes do not determine.
    Part {
        whole: Rc<(Scalar, Value)>,
        index: u8,
    },
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Storage {
    data: Vec<u8>,
    marks: Vec<u8>,
    bases: Vec<u32>,
    /// An entry counts only while its byte is marked [`RARE`].
    rare: HashMap<u32, Byte>,
    unused: [Vec<u32>; SIZE_CLASSES],
}

fn size_class(size: u64) -> usize {
    (size.max(SMALLEST).next_power_of_two() / SMALLEST).ilog2() as usize
}

#[inline(always)]
fn word<const BYTES: usize>(bytes: &[u8], at: usize) -> u64 {
    let mut word = [0; 8];
    word[..BYTES].copy_from_slice(&bytes[at..at + BYTES]);
    u64::from_le_bytes(word)
}

#[inline(always)]
fn set_word<const BYTES: usize>(bytes: &mut [u8], at: usize, word: u64) {
    bytes[at..at + BYTES].copy_from_slice(&word.to_le_bytes()[..BYTES]);
}

impl Storage {
    /// Room for `size` bytes, at most a page, each equal to `fill`.
    pub(super) fn take(&mut self, size: u64, fill: &Byte) -> u32 {
        let class = size_class(size);
        let at = self.unused[class].pop().unwrap_or_else(|| {
            let end = self.data.len();
            let length = end + ((SMALLEST as usize) << class);
            self.data.resize(length, 0);
            self.marks.resize(length, PLAIN);
            self.bases.resize(length / GRANULE, 0);
            end as u32
        });
        self.fill(at as usize..at as usize + size as usize, fill);
        at
    }

    /// Becomes a copy of another, and keeps the host's memory that it has.
    pub fn reset(&mut self, to: &Self) {
        self.data.clone_from(&to.data);
        self.marks.clone_from(&to.marks);
        self.bases.clone_from(&to.bases);
        self.rare = to.rare.clone();
        self.unused.clone_from(&to.unused);
    }

    pub(super) fn give_back(&mut self, at: u32, size: u64) {
        self.unused[size_class(size)].push(at);
    }

    /// About how much of the host's memory it takes.
    pub fn footprint(&self) -> u64 {
        3 * self.data.len() as u64 + 48 * self.rare.len() as u64
    }

    #[inline(always)]
    pub fn plain<const BYTES: usize>(&self, at: usize) -> Option<u64> {
        (word::<BYTES>(&self.marks, at) == 0).then(|| word::<BYTES>(&self.data, at))
    }

    #[inline(always)]
    pub fn set_plain<const BYTES: usize>(&mut self, at: usize, bits: u64) {
        set_word::<BYTES>(&mut self.data, at, bits);
        set_word::<BYTES>(&mut self.marks, at, 0);
    }

    /// The address and base of an aligned pointer that is whole.
    #[inline(always)]
    pub fn pointer<const BYTES: usize>(&self, at: usize) -> Option<(u64, u32)> {
        let whole = POINTER_MARKS & (u64::MAX >> (64 - 8 * BYTES));
        let base = self.bases[at / GRANULE];
        let is_whole = word::<BYTES>(&self.marks, at) == whole
            && self.bases[(at + BYTES - 1) / GRANULE] == base;
        is_whole.then(|| (word::<BYTES>(&self.data, at), base))
    }

    /// Stores a pointer, if `at` is aligned.
    #[inline(always)]
    pub fn set_pointer<const BYTES: usize>(&mut self, at: usize, address: u64, base: u32) -> bool {
        let is_aligned = at.is_multiple_of(GRANULE);
        if is_aligned {
            set_word::<BYTES>(&mut self.data, at, address);
            set_word::<BYTES>(&mut self.marks, at, POINTER_MARKS);
            self.bases[at / GRANULE] = base;
            self.bases[(at + BYTES - 1) / GRANULE] = base;
        }
        is_aligned
    }

    pub(super) fn get(&self, at: usize) -> Byte {
        match self.marks[at] {
            PLAIN => Byte::Plain(self.data[at]),
            UNWRITTEN => Byte::Unwritten,
            ARBITRARY => Byte::Arbitrary,
            RARE => self.rare[&(at as u32)].clone(),
            mark => Byte::Piece {
                value: self.data[at],
                base: BlockId::from_raw(self.bases[at / GRANULE]),
                index: Some(mark - POINTER),
            },
        }
    }

    pub(super) fn set(&mut self, at: usize, byte: Byte) {
        (self.data[at], self.marks[at]) = match byte {
            Byte::Plain(value) | Byte::Open { value, known: 0xff, written: 0xff, .. } => {
                (value, PLAIN)
            }
            Byte::Unwritten => (0, UNWRITTEN),
            Byte::Arbitrary => (0, ARBITRARY),
            Byte::Piece { value, base, index: Some(index) }
                if at % GRANULE == usize::from(index) % GRANULE && self.may_share(at, base) =>
            {
                self.bases[at / GRANULE] = base.raw();
                (value, POINTER + index)
            }
            _ => {
                self.rare.insert(at as u32, byte);
                (0, RARE)
            }
        };
    }

    /// Whether no other byte of the granule needs a different base.
    fn may_share(&self, at: usize, base: BlockId) -> bool {
        let start = at - at % GRANULE;
        self.bases[at / GRANULE] == base.raw()
            || (start..start + GRANULE).all(|other| other == at || self.marks[other] < POINTER)
    }

    pub(super) fn fill(&mut self, range: Range<usize>, byte: &Byte) {
        let (value, mark) = match *byte {
            Byte::Plain(value) => (value, PLAIN),
            Byte::Unwritten => (0, UNWRITTEN),
            Byte::Arbitrary => (0, ARBITRARY),
            _ => return range.for_each(|at| self.set(at, byte.clone())),
        };
        self.data[range.clone()].fill(value);
        self.marks[range].fill(mark);
    }

    /// Whether some byte has no value yet, and whether some byte keeps a base or is rare.
    pub(super) fn survey(&self, range: Range<usize>) -> (bool, bool) {
        self.marks[range].iter().fold((false, false), |(unread, special), &mark| {
            (unread | (mark == UNWRITTEN || mark == ARBITRARY), special | (mark >= RARE))
        })
    }

    /// Copies in one go, unless a byte is rare or a pointer would share a granule or lose its
    /// alignment. Says whether it did.
    pub(super) fn try_copy(&mut self, from: Range<usize>, to: usize) -> bool {
        if self.survey(from.clone()).1 {
            let is_aligned = (from.start | from.end | to).is_multiple_of(GRANULE);
            if !is_aligned || self.marks[from.clone()].contains(&RARE) {
                return false;
            }
            self.bases.copy_within(from.start / GRANULE..from.end / GRANULE, to / GRANULE);
        }
        self.data.copy_within(from.clone(), to);
        self.marks.copy_within(from, to);
        true
    }
}
