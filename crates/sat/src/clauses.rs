//! Every clause in one arena, and every watch list in one pool.
//!
//! A clause is two header words, its literals, and its proof step if proofs are on. Its first two
//! literals are the watched ones. A discarded clause stays readable, and may still propagate,
//! until the next collection: it is a consequence of the others, so that is harmless.

use crate::{Lit, StepId};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct ClauseId(pub(crate) u32);

/// Flags in the low byte, then the glue, then where the last search for a watch ended.
#[derive(Clone, Copy)]
pub(crate) struct Header(u32);

impl Header {
    const REDUNDANT: u32 = 1;
    const GARBAGE: u32 = 2;
    pub const VIVIFIED: u32 = 4;
    /// It has been used to subsume and strengthen the others.
    pub const COMPARED: u32 = 8;
    const MOVED: u32 = 16;
    const LIVES_SHIFT: u32 = 6;

    pub const PERMANENT: Self = Self(0);
    /// A reason or a conflict that is never watched.
    pub const TRANSIENT: Self = Self(Self::GARBAGE);

    pub fn learned(glue: u32) -> Self {
        Self(Self::REDUNDANT).with_glue(glue).with_lives(1)
    }

    pub fn has(self, flag: u32) -> bool {
        self.0 & flag != 0
    }

    pub fn with(self, flag: u32, is_set: bool) -> Self {
        Self(if is_set { self.0 | flag } else { self.0 & !flag })
    }

    pub fn is_redundant(self) -> bool {
        self.has(Self::REDUNDANT)
    }

    pub fn is_garbage(self) -> bool {
        self.has(Self::GARBAGE)
    }

    pub fn glue(self) -> u32 {
        self.0 >> 8 & 0xff
    }

    pub fn with_glue(self, glue: u32) -> Self {
        Self(self.0 & !0xff00 | glue.min(0xff) << 8)
    }

    /// How many more reductions it survives without being used.
    pub fn lives(self) -> u32 {
        self.0 >> Self::LIVES_SHIFT & 3
    }

    pub fn with_lives(self, lives: u32) -> Self {
        Self(self.0 & !(3 << Self::LIVES_SHIFT) | lives << Self::LIVES_SHIFT)
    }
}

const HEADER_WORDS: usize = 2;

#[derive(Default)]
pub(crate) struct Clauses {
    words: Vec<Lit>,
    /// The clauses that are or were watched, oldest first.
    pub listed: Vec<ClauseId>,
    pub garbage_words: u64,
    has_steps: bool,
}

impl Clauses {
    pub fn new(has_steps: bool, capacity: usize) -> Self {
        Self { has_steps, words: Vec::with_capacity(capacity), ..Self::default() }
    }

    pub fn word_count(&self) -> u64 {
        self.words.len() as u64
    }

    #[inline]
    pub fn add(&mut self, literals: &[Lit], header: Header, step: StepId) -> ClauseId {
        let id = ClauseId(self.words.len() as u32);
        self.words.extend_from_slice(&[Lit(header.0 & 0xffff), Lit(literals.len() as u32)]);
        self.words.extend_from_slice(literals);
        if self.has_steps {
            self.words.push(Lit(step.raw()));
        }
        if header.is_garbage() {
            self.garbage_words += (HEADER_WORDS + literals.len()) as u64;
        } else {
            self.listed.push(id);
        }
        id
    }

    #[inline(always)]
    pub fn header(&self, id: ClauseId) -> Header {
        Header(self.words[id.0 as usize].0)
    }

    #[inline(always)]
    pub fn set_header(&mut self, id: ClauseId, header: Header) {
        self.words[id.0 as usize].0 = header.0;
    }

    #[inline(always)]
    pub fn size(&self, id: ClauseId) -> usize {
        self.words[id.0 as usize + 1].index()
    }

    #[inline(always)]
    pub fn literals(&self, id: ClauseId) -> &[Lit] {
        &self.words[id.0 as usize + HEADER_WORDS..][..self.size(id)]
    }

    /// The header word, whose high half is the saved search position, and the literals.
    #[inline(always)]
    pub fn open(&mut self, id: ClauseId) -> (&mut u32, &mut [Lit]) {
        let [header, size, rest @ ..] = &mut self.words[id.0 as usize..] else {
            unreachable!("a clause has a header")
        };
        (&mut header.0, &mut rest[..size.index()])
    }

    pub fn step(&self, id: ClauseId) -> StepId {
        let at = id.0 as usize + HEADER_WORDS + self.size(id);
        StepId::from_raw(if self.has_steps { self.words[at].0 } else { 0 })
    }

    pub fn discard(&mut self, id: ClauseId) {
        self.set_header(id, self.header(id).with(Header::GARBAGE, true));
        self.garbage_words += (HEADER_WORDS + self.size(id)) as u64;
    }

    /// Drops a literal by moving the last one into its place. Not for clauses with a proof step.
    pub fn remove_literal(&mut self, id: ClauseId, position: usize) {
        let (header, literals) = self.open(id);
        *header &= 0xffff & !Header::COMPARED;
        literals[position] = literals[literals.len() - 1];
        self.words[id.0 as usize + 1].0 -= 1;
    }

    /// Copies a clause to another arena, once, and tells where it is there.
    pub fn move_to(&mut self, id: ClauseId, other: &mut Self) -> ClauseId {
        let header = self.header(id);
        if !header.has(Header::MOVED) {
            let moved = other.add(self.literals(id), header, self.step(id));
            self.set_header(id, header.with(Header::MOVED, true));
            self.words[id.0 as usize + 1].0 = moved.0;
        }
        ClauseId(self.words[id.0 as usize + 1].0)
    }
}

/// A clause to visit when a literal becomes false, unless `blocker` is true. The blocker of a binary
/// clause is its other literal, so propagation never reads such a clause.
#[derive(Clone, Copy)]
pub(crate) struct Watch {
    pub blocker: Lit,
    packed: u32,
}

impl Watch {
    const UNUSED: Self = Self { blocker: Lit::TRUE, packed: 0 };

    #[inline(always)]
    pub fn new(blocker: Lit, clause: ClauseId, is_binary: bool) -> Self {
        Self { blocker, packed: clause.0 << 1 | u32::from(is_binary) }
    }

    #[inline(always)]
    pub fn is_binary(self) -> bool {
        self.packed & 1 != 0
    }

    #[inline(always)]
    pub fn clause(self) -> ClauseId {
        ClauseId(self.packed >> 1)
    }
}

#[derive(Clone, Copy, Default)]
struct Span {
    start: u32,
    length: u32,
    capacity: u32,
}

/// A list that outgrows its span moves to the end of the pool. Rebuilding closes the holes.
#[derive(Default)]
pub(crate) struct Watches {
    pool: Vec<Watch>,
    spans: Vec<Span>,
}

impl Watches {
    pub fn add_variable(&mut self) {
        self.spans.extend([Span::default(); 2]);
    }

    pub fn slot_count(&self) -> u64 {
        self.pool.len() as u64
    }

    #[inline(always)]
    pub fn of(&mut self, lit: Lit) -> &mut [Watch] {
        let span = self.spans[lit.index()];
        &mut self.pool[span.start as usize..][..span.length as usize]
    }

    #[inline(always)]
    pub fn truncate(&mut self, lit: Lit, length: usize) {
        self.spans[lit.index()].length = length as u32;
    }

    #[inline(always)]
    pub fn push(&mut self, lit: Lit, watch: Watch) {
        let span = &mut self.spans[lit.index()];
        if span.length == span.capacity {
            Self::grow(&mut self.pool, span);
        }
        self.pool[(span.start + span.length) as usize] = watch;
        span.length += 1;
    }

    #[inline(never)]
    fn grow(pool: &mut Vec<Watch>, span: &mut Span) {
        let (old, start) = (span.start as usize, pool.len());
        span.start = start as u32;
        span.capacity = (2 * span.capacity).max(4);
        pool.extend_from_within(old..old + span.length as usize);
        pool.resize(start + span.capacity as usize, Watch::UNUSED);
    }

    #[inline]
    pub fn attach(&mut self, id: ClauseId, literals: &[Lit]) {
        let is_binary = literals.len() == 2;
        self.push(literals[0], Watch::new(literals[1], id, is_binary));
        self.push(literals[1], Watch::new(literals[0], id, is_binary));
    }

    /// Watches exactly the listed clauses, binary ones first.
    pub fn rebuild(&mut self, clauses: &Clauses) {
        self.spans.fill(Span::default());
        for &id in &clauses.listed {
            clauses.literals(id)[..2].iter().for_each(|lit| self.spans[lit.index()].capacity += 1);
        }
        let mut end = 0;
        for span in &mut self.spans {
            span.start = end;
            span.capacity += span.capacity.div_ceil(2);
            end += span.capacity;
        }
        self.pool.resize(end as usize, Watch::UNUSED);
        for binary in [true, false] {
            for &id in clauses.listed.iter().filter(|&&id| (clauses.size(id) == 2) == binary) {
                self.attach(id, clauses.literals(id));
            }
        }
    }
}
