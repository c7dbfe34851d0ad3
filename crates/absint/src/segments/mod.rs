//! What is known of the elements of arrays, in terms of the program's scalars.
//!
//! An array is a row of like scalars in a single block, and has a [`segmentation`]. Its elements
//! are a value of the scalar domains, together with facts that relate each to its index, to scalars
//! and to other elements. Three small tables serve the segments, and make them work with any
//! numeric domain: facts with no index in them, the definitions of variables that do not change,
//! and the extents of pointers.
//!
//! All of it only adds to the rest of a state, and may be forgotten at any time.
//!
//! | Module | Its job |
//! |---|---|
//! | `polynomial`, `clause` | Expressions and facts |
//! | `segmentation` | The functor |
//! | `bounds`, `prover` | What follows from the facts and the numeric domain |
//! | `assignments`, `guards`, `writes` | The transfer functions |
//! | `merging` | Joins and widenings |
//! | `roles` | Which variables count, and which stay as they are |
//! | `operations` | The way in |

mod assignments;
mod bounds;
mod clause;
mod guards;
mod merging;
mod operations;
mod polynomial;
mod prover;
mod roles;
mod segmentation;
#[cfg(test)]
mod tests;
mod writes;

use std::cell::Cell;
use std::ops::Range;
use std::rc::Rc;

pub use clause::{Clause, Literal};
pub use guards::{Claim, Site};
use invar_domains::{Dimension, Interval, Lattice, Merge, Number, Relation, Strided, Term};
use invar_ir::{DataModel, Program};
pub use polynomial::{Atom, Location, Polynomial};
pub use prover::Prover;
pub use roles::{Indexing, Role, Roles};
pub use segmentation::{Bound, Length, Segmentation};
pub use writes::{Stored, Write};

use crate::memory::{Base, BlockName, Value};

const MOST_ARRAYS: usize = 16;
const MOST_BOUNDS: usize = 10;
/// The most facts about the elements of one segment.
const MOST_FACTS: usize = 8;
const MOST_GROUND_FACTS: usize = 16;
const MOST_DEFINITIONS: usize = 32;
const MOST_EXTENTS: usize = 16;

/// What the rest of a state knows.
pub trait Surroundings {
    fn range(&self, dimension: Dimension) -> Interval;
    fn bound(&self, term: &Term) -> Interval;
    fn number(&self, term: &Term) -> Number;
    /// A modulus, and a number that is congruent to all its values. Modulo 0 that is its only one.
    fn congruence(&self, dimension: Dimension) -> (i128, i128);
    fn relations(&self) -> Vec<Relation>;
    /// The variables that have one value, each with it.
    fn constants(&self) -> Vec<(Dimension, i128)>;
    /// The one block that a pointer is into.
    fn block_of(&self, holder: Dimension) -> Option<BlockName>;
    fn size(&self, block: BlockName) -> Option<Term>;
    /// What is at a location with a constant offset, if that is inside its block.
    fn cell(&self, location: &Location) -> Option<Interval>;
    /// What the locations like `first` hold, at those of `offsets` that are inside their block and
    /// end before `end`.
    fn contents(&self, first: &Location, offsets: Strided, end: Option<Term>) -> Element;
}

/// What is known of each element of a segment.
#[derive(Clone, Debug, Default)]
pub struct Element {
    pub value: Option<Held>,
    pub is_written: bool,
    /// They hold for each [`Atom::Index`] in the segment.
    pub facts: Vec<Clause>,
}

impl PartialEq for Element {
    fn eq(&self, other: &Self) -> bool {
        (&self.value, self.is_written) == (&other.value, other.is_written)
            && is_same_set(&self.facts, &other.facts)
    }
}

fn is_same_set(ours: &[Clause], theirs: &[Clause]) -> bool {
    ours.len() == theirs.len() && ours.iter().all(|fact| theirs.contains(fact))
}

impl Element {
    /// Whether it says anything of values.
    pub fn is_telling(&self) -> bool {
        self.value.is_some() || !self.facts.is_empty()
    }

    fn add(&mut self, fact: Option<Clause>) {
        if self.facts.len() < MOST_FACTS {
            clause::derive(&mut self.facts, fact);
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Held {
    Integer(Number),
    /// A float or a pointer.
    Other(Value),
}

impl Held {
    /// Nothing, if the type says as much.
    pub fn unless_all(self, ty: invar_ir::Scalar) -> Option<Self> {
        let is_all = match &self {
            Self::Integer(number) => Number::from(Interval::of_type(ty)).is_within(number),
            Self::Other(value) => Value::all(ty).is_within(value),
        };
        (!is_all).then_some(self)
    }
}

/// The locations `first`, `first + stride`, and so on in both directions.
#[derive(Clone, Debug, PartialEq)]
pub struct Row {
    pub first: Location,
    pub stride: i128,
}

impl Row {
    pub fn at(&self, index: &Polynomial) -> Location {
        self.first.at(self.first.offset.combine(1, index, self.stride))
    }

    /// Whether a fact gives each element as a polynomial in its index.
    fn is_closed_form(&self, fact: &Clause) -> bool {
        let solution = fact.as_unit().and_then(|unit| unit.zero()?.solve(&self.each()));
        solution.is_some_and(|it| !it.has(&|atom| *atom != Atom::Index))
    }

    /// The element that a segment's facts are about.
    pub fn each(&self) -> Atom {
        self.at(&Atom::Index.into()).element()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Array {
    pub row: Row,
    pub segments: Segmentation<Element>,
}

impl Array {
    /// That an index is in some adjacent segments.
    fn confining(&self, segments: Range<usize>, index: &Polynomial) -> Vec<Clause> {
        let [lower, upper] = [segments.start, segments.end].map(|it| &self.segments.bounds[it]);
        let mut clauses = Vec::new();
        for start in &lower.expressions {
            clause::derive(&mut clauses, Clause::before(start, index, 0));
        }
        for end in &upper.expressions {
            clause::derive(&mut clauses, Clause::before(index, end, 1));
        }
        clauses
    }

    /// What holds of the element at an index, if that is in a segment.
    fn describing(&self, segment: usize, index: &Polynomial) -> Vec<Clause> {
        let Element { value, facts, .. } = &self.segments.elements[segment];
        let mut clauses =
            Vec::from_iter(facts.iter().filter_map(|it| it.replace(&Atom::Index, index)));
        if let Some(Held::Integer(number)) = value {
            let element = self.row.at(index).element().into();
            clauses.extend(Clause::within(&element, number.range()));
            for pair in number.pieces().windows(2) {
                let gap = Interval::new(pair[0].high() + 1, pair[1].low() - 1);
                clauses.extend(Clause::new(&element, gap, false));
            }
        }
        clauses
    }

    /// All that holds of [`Atom::Index`] if it is in a segment.
    fn hypotheses(&self, segment: usize) -> Vec<Clause> {
        let index = Atom::Index.into();
        [self.confining(segment..segment + 1, &index), self.describing(segment, &index)].concat()
    }

    /// The index of a segment that has exactly one element.
    fn only_index(&self, segment: usize) -> Option<&Polynomial> {
        let [lower, upper] = [segment, segment + 1].map(|it| &self.segments.bounds[it].expressions);
        lower.iter().rev().find(|start| upper.iter().any(|end| end.distance_from(start) == Some(1)))
    }

    fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        let Segmentation { bounds, elements } = &self.segments;
        self.row.first.offset.has(test)
            || bounds.iter().flat_map(|bound| &bound.expressions).any(|it| it.has(test))
            || elements.iter().flat_map(|element| &element.facts).any(|it| it.has(test))
    }
}

/// If the pointer in `holder` is into a live block, the offsets from `start` up to `end` are in it.
#[derive(Clone, Debug, PartialEq)]
pub struct Extent {
    pub holder: Dimension,
    pub start: Polynomial,
    pub end: Polynomial,
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Tables {
    pub arrays: Vec<Array>,
    /// The oldest first.
    pub ground: Vec<Clause>,
    /// What a dimension equals. It is spelt that way in all that is learned of it.
    pub definitions: Vec<(Dimension, Polynomial)>,
    pub extents: Vec<Extent>,
    /// What one operation has found out for the numeric domain. A state's tables have none.
    news: Vec<Literal>,
}

impl Tables {
    fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        let names = |dimension: Dimension| test(&Atom::Scalar(dimension));
        self.definitions.iter().any(|(defined, value)| names(*defined) || value.has(test))
            || self
                .extents
                .iter()
                .any(|it| names(it.holder) || it.start.has(test) || it.end.has(test))
            || self.ground.iter().any(|fact| fact.has(test))
            || self.arrays.iter().any(|array| array.has(test))
    }

    /// The bounds on a single scalar are left to the numeric domain.
    fn remember(&mut self, fact: Option<Clause>) {
        let is_plain = |unit: &Literal| unit.form.as_atom().is_some_and(Atom::is_scalar);
        match fact.as_ref().and_then(Clause::as_unit).filter(|unit| is_plain(unit)) {
            Some(unit) => self.news.push(unit.clone()),
            None => clause::derive(&mut self.ground, fact),
        }
        if self.ground.len() > MOST_GROUND_FACTS {
            let is_equality = |fact: &Clause| fact.as_unit().is_some_and(|it| it.zero().is_some());
            self.ground.remove(self.ground.iter().position(|it| !is_equality(it)).unwrap_or(0));
        }
    }
}

/// What the states of one pass share.
#[derive(Debug)]
struct Shared {
    roles: Roles,
    has_segments: bool,
    model: DataModel,
    linkage: operations::Linkage,
    work: Cell<u64>,
}

/// This part of a state. The default is switched off, and stays empty.
#[derive(Clone, Debug, Default)]
pub struct Arrays(Option<(Rc<Shared>, Rc<Tables>)>);

impl Arrays {
    /// Without `has_segments` it keeps only definitions and extents.
    pub fn new(program: &Program, has_segments: bool) -> Self {
        let (roles, model) = (Roles::new(program), program.data_model);
        let shared =
            Shared { roles, has_segments, model, linkage: |prover| prover, work: Cell::new(0) };
        Self(Some((Rc::new(shared), Rc::default())))
    }

    pub fn has_segments(&self) -> bool {
        self.0.as_ref().is_some_and(|(shared, _)| shared.has_segments)
    }

    pub fn tables(&self) -> Option<&Tables> {
        Some(&self.0.as_ref()?.1)
    }

    pub fn roles(&self) -> Option<&Roles> {
        Some(&self.0.as_ref()?.0.roles)
    }

    pub fn model(&self) -> Option<DataModel> {
        Some(self.0.as_ref()?.0.model)
    }

    /// Each side comes with the rest of its state.
    pub fn is_within(
        &self,
        here: &dyn Surroundings,
        other: &Self,
        there: &dyn Surroundings,
    ) -> bool {
        let Some(theirs) = other.prover(there) else { return true };
        self.prover(here).is_some_and(|ours| {
            ours.tables == theirs.tables || ours.operations().is_within(&theirs)
        })
    }

    pub fn merge(
        &self,
        here: &dyn Surroundings,
        other: &Self,
        there: &dyn Surroundings,
        how: Merge,
    ) -> Self {
        let (Some(ours), Some(theirs)) = (self.prover(here), other.prover(there)) else {
            return Self::default();
        };
        let mut merged = self.clone();
        if !std::ptr::eq(ours.tables, theirs.tables) {
            merged.set(ours.operations().merge(&theirs, how));
        }
        merged
    }

    /// Makes every pointer to a block point to `new` bases instead.
    pub fn rename(&mut self, old: BlockName, new: &[Base]) {
        let has_pointers = |array: &Array| array.row.first.ty == invar_ir::Scalar::Pointer;
        let Some((_, tables)) = self.0.as_mut().filter(|it| it.1.arrays.iter().any(has_pointers))
        else {
            return;
        };
        for element in
            Rc::make_mut(tables).arrays.iter_mut().flat_map(|it| &mut it.segments.elements)
        {
            if let Some(Held::Other(Value::Pointer(pointer))) = &mut element.value {
                *pointer = pointer.renamed(old, new).unwrap_or(pointer.clone());
            }
        }
    }

    /// Adds to what holds after a call what its caller knew of the scalars that it left alone.
    pub fn restore(&mut self, caller: &Self, changes_memory: bool) {
        let (Some((_, tables)), Some(mut known)) = (&mut self.0, caller.tables().cloned()) else {
            return;
        };
        let tables = Rc::make_mut(tables);
        if changes_memory {
            known.drop_all(&Atom::is_memory);
        } else {
            tables.arrays.retain(|array| known.arrays.iter().all(|it| it.row != array.row));
            tables.arrays.splice(0..0, known.arrays);
            tables.arrays.truncate(MOST_ARRAYS);
        }
        known.ground.into_iter().for_each(|fact| tables.remember(Some(fact)));
        tables.news.clear();
        tables.definitions.retain(|own| known.definitions.iter().all(|it| it.0 != own.0));
        tables.definitions.splice(0..0, known.definitions);
        tables.definitions.truncate(MOST_DEFINITIONS);
        tables.extents.retain(|extent| !known.extents.contains(extent));
        tables.extents.splice(0..0, known.extents);
        tables.extents.truncate(MOST_EXTENTS);
    }

    /// Returns the tables' news.
    pub fn set(&mut self, mut tables: Tables) -> Vec<Literal> {
        let news = std::mem::take(&mut tables.news);
        if let Some((_, own)) = &mut self.0 {
            *own = Rc::new(tables);
        }
        news
    }

    pub fn has_array_in(&self, block: BlockName) -> bool {
        self.tables().is_some_and(|it| it.arrays.iter().any(|it| it.row.first.block == block))
    }

    pub fn has(&self, test: &dyn Fn(&Atom) -> bool) -> bool {
        let Some((shared, tables)) = &self.0 else { return false };
        let size = tables.definitions.len() + tables.ground.len() + 6 * tables.arrays.len();
        shared.work.set(shared.work.get() + 2 * size as u64);
        tables.has(test)
    }

    pub fn mentions(&self, dimension: Dimension) -> bool {
        self.has(&|atom| *atom == Atom::Scalar(dimension))
    }

    /// The fuel that the states of this pass have spent here since it was last taken.
    pub fn take_work(&self) -> u64 {
        self.0.as_ref().map_or(0, |(shared, _)| shared.work.take())
    }
}

/// A number that is congruent to all of some offsets.
pub fn member(offsets: Strided) -> i128 {
    let (range, stride) = (offsets.range(), offsets.stride());
    let mut candidates = [range.low(), range.high()].into_iter().chain(0..stride);
    candidates.find(|&it| offsets.is_aligned(it, stride)).map_or(0, |it| it % stride)
}
