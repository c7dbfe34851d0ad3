//! What a write to memory does to the tables.
//!
//! A store that certainly happens at one element cuts that element out and replaces it (section
//! 11.6 of the paper). Whatever else may share a byte with the write is weakened: elements of other
//! rows, and the facts of any array that mention them.

use invar_domains::{Interval, Merge};
use invar_ir::Scalar;

use super::clause::{self, Clause, units};
use super::guards::Site;
use super::polynomial::{Atom, Location, Polynomial};
use super::prover::{Prover, merge_held};
use super::{Array, Element, Held, MOST_BOUNDS, Row, Tables};
use crate::memory::BlockName;

/// Some bytes of a block may have changed.
pub struct Write<'a> {
    pub block: BlockName,
    pub start: Polynomial,
    pub length: Polynomial,
    /// What is known of the unknown atoms in those.
    pub given: Vec<Clause>,
    /// Whether every bit that it writes is a written one.
    pub is_written: bool,
    /// Whether all those bytes have changed, and there is no unknown atom.
    pub is_certain: bool,
    pub stored: Option<&'a Stored>,
    /// The element that it is at, if it should become a segment.
    pub site: Option<Site>,
}

/// What a write puts into each element that it covers.
pub enum Stored {
    Scalar {
        ty: Scalar,
        value: Option<Held>,
        expression: Polynomial,
    },
    Byte(u8),
    /// What lies at this offset, in another block, and after it.
    Copy(BlockName, Polynomial),
}

impl Prover<'_> {
    /// Whether a location may share a byte with a write, where some clauses hold.
    fn may_overlap(&self, write: &Write, atom: &Atom, given: &dyn Fn() -> Vec<Clause>) -> bool {
        let Some(location) = atom.location().filter(|it| it.block == write.block) else {
            return false;
        };
        let end = location.offset.shifted(location.size.into());
        let overlap = [
            Clause::before(&write.start, &end, 1),
            Clause::before(&location.offset, &write.start.plus(&write.length), 1),
        ];
        matches!(atom, Atom::Sum(..))
            || !self.refutes(
                &[overlap.into_iter().flatten().collect(), given(), write.given.clone()].concat(),
            )
    }

    /// The indices of a segment's elements at which a location in their facts is written, from the
    /// first up to the last.
    fn written_indices(&self, write: &Write, location: &Location) -> Option<[Polynomial; 2]> {
        let index = |offset: &Polynomial| {
            location.offset.minus(offset).solve(&Atom::Index).filter(|it| self.is_integer(it))
        };
        let first = index(&write.start).filter(|_| write.given.is_empty())?;
        if write.length.as_constant() == Some(location.size.into()) {
            return Some([first.clone(), first.shifted(1)]);
        }
        Some([first, index(&write.start.plus(&write.length))?])
            .filter(|_| location.offset.coefficient(&[Atom::Index]) > 0)
    }

    /// What is known of a stored value, as facts about [`Atom::Value`] before the store.
    fn facts_of(&self, write: &Write, value: &Polynomial) -> Vec<Clause> {
        let (new, mut facts) = (Polynomial::from(Atom::Value), Vec::new());
        let is_neighbour = |atom: &Atom| atom.location().is_some_and(|it| it.block == write.block);
        clause::derive(&mut facts, Clause::equal(&new, value));
        if !value.reads_memory() {
            return facts;
        }
        clause::derive(&mut facts, Clause::equal(&new, &self.simplify(value)));
        for atom in value.atoms().filter(|atom| matches!(atom, Atom::Element(_))) {
            let (Some(location), Some(solution)) = (atom.location(), value.minus(&new).solve(atom))
            else {
                continue;
            };
            let inherited = self
                .read(location, &[])
                .facts
                .into_iter()
                .filter_map(|it| it.replace(atom, &solution));
            inherited
                .filter(|it| !it.has(&is_neighbour) && it.mentions(&Atom::Value))
                .for_each(|it| clause::derive(&mut facts, Some(it)));
            if is_neighbour(atom) && location.offset != write.start {
                clause::derive(
                    &mut facts,
                    self.closed_form(write, atom, value).and_then(|it| Clause::equal(&new, &it)),
                );
            }
        }
        facts
    }

    /// In the first round of a loop that computes each element from the one before, a value that is
    /// right in all rounds.
    fn closed_form(
        &self,
        write: &Write,
        previous: &Atom,
        value: &Polynomial,
    ) -> Option<Polynomial> {
        let counter = write.start.atoms().find(|atom| self.roles().step(atom).is_some())?;
        let increment = value.minus(&previous.clone().into());
        let total =
            self.summation(&increment, counter).filter(|_| !increment.mentions(previous))?.1?;
        let first = self.simplify(&previous.clone().into());
        let first = first.replace(counter, &self.initial(counter, &Atom::is_memory)?);
        let location = first.as_atom().and_then(Atom::location).filter(|_| self.sees_memory);
        let constant = location.and_then(|it| self.surroundings.cell(it)?.as_point());
        Some(constant.map_or(first, Into::into).plus(&total))
    }

    /// What a write puts at the location `each`, if it covers that exactly.
    fn content(&self, write: &Write, each: &Location) -> Option<Element> {
        let offset = each.offset.minus(&write.start);
        let size = i128::from(each.size);
        if !self.is_integer(&offset.over(size)) || !self.is_integer(&write.length.over(size)) {
            return None;
        }
        let mut element = Element { is_written: write.is_written, ..Element::default() };
        match write.stored? {
            Stored::Scalar { ty, value, .. } => {
                element.value = (*ty == each.ty).then_some(value)?.clone()
            }
            &Stored::Byte(byte) => {
                let byte = crate::memory::Element::byte(Interval::point(byte.into()));
                element.value = byte.read_as(each.ty, each.size).map(|value| match value {
                    crate::memory::Value::Int(range) => {
                        Held::Integer(self.surroundings.number(&range.into()))
                    }
                    value => Held::Other(value),
                });
            }
            // What was never written has no value that a copy would keep.
            Stored::Copy(block, start)
                if write.is_written
                    && *block != write.block
                    && matches!(each.ty, Scalar::Int { bits, .. } if bits % 8 == 0) =>
            {
                let source = Location { block: *block, offset: start.plus(&offset), ..*each };
                element.add(Clause::equal(&each.element().into(), &source.element().into()));
            }
            Stored::Copy(..) => {}
        }
        Some(element)
    }

    /// Drops from a segment what a write may have made false. `facts` are those of a stored value.
    fn weaken(&self, write: &Write, array: &Array, segment: usize, facts: &[Clause]) -> Element {
        let (mut element, each) = (array.segments.elements[segment].clone(), array.row.each());
        let inside = || array.confining(segment..segment + 1, &Atom::Index.into());
        let mut atoms = vec![each.clone()];
        element.facts.iter().flat_map(|it| &it.0).for_each(|it| it.form.collect_atoms(&mut atoms));
        atoms
            .retain(|atom| element != Element::default() && self.may_overlap(write, atom, &inside));
        let own = each.location().filter(|_| atoms.contains(&each));
        let new = own.and_then(|own| self.content(write, own));
        // A fact about an element alone lasts if the stored value satisfies it too.
        let lasts = |fact: &Clause| {
            let (Some(own), Some(_), Some(Stored::Scalar { .. })) = (own, &new, write.stored)
            else {
                return false;
            };
            let negation =
                fact.negation().into_iter().filter_map(|it| it.replace(&each, &Atom::Value.into()));
            let given = [
                facts,
                &write.given,
                &inside(),
                Clause::equal(&own.offset, &write.start).as_slice(),
            ]
            .concat();
            atoms.iter().all(|atom| *atom == each || !fact.mentions(atom))
                && self.refutes(&negation.chain(given).collect::<Vec<_>>())
        };
        element.facts.retain(|fact| !fact.has(&|atom| atoms.contains(atom)) || lasts(fact));
        if own.is_some() {
            let value =
                merge_held(self.value_of(array, segment), new.and_then(|it| it.value), Merge::Join);
            element.value = value.and_then(|it| it.unless_all(array.row.first.ty));
            element.is_written &= write.is_written;
        }
        element
    }

    /// Cuts an array so that as few elements as possible are in a segment that the write affects.
    /// Returns the segments that it certainly replaces.
    fn prepare(
        &self,
        write: &Write,
        array: &mut Array,
        own_rows: &[Row],
    ) -> Option<std::ops::Range<usize>> {
        let order = |difference: &Polynomial| self.order(difference);
        let (each, mut cuts) = (array.row.each(), Vec::new());
        for segment in 0..array.segments.elements.len() {
            let inside = || array.confining(segment..segment + 1, &Atom::Index.into());
            for atom in array.segments.elements[segment].facts.iter().flat_map(Clause::atoms) {
                let location = atom.location().filter(|it| it.block == write.block && atom != each);
                let ends = location
                    .and_then(|it| self.written_indices(write, it))
                    .filter(|it| !cuts.contains(it));
                cuts.extend(ends.filter(|_| self.may_overlap(write, &atom, &inside)));
            }
        }
        for end in cuts.iter().flatten() {
            if array.segments.bounds.len() + 2 < MOST_BOUNDS {
                array.segments.cut(end, &order, None);
            }
        }
        let own = each.location().filter(|it| it.block == write.block)?;
        let [start, end] = self.written_indices(write, own)?;
        let segments = if end.distance_from(&start) == Some(1) {
            let insists = own_rows.contains(&array.row);
            self.single_out(array, &start, insists)
        } else {
            let has_room = array.segments.bounds.len() + 2 <= MOST_BOUNDS;
            (has_room && order(&write.length).low() >= 0)
                .then(|| array.segments.isolate([&start, &end], &order, None))?
        };
        segments.filter(|_| write.is_certain)
    }

    /// The tables after a write. They still speak of the cells of blocks as they were before it.
    pub(super) fn write(&self, write: &Write) -> Tables {
        let mut tables = self.draft();
        let sites = write.site.as_slice();
        self.open(&mut tables, sites);
        let own_rows: Vec<Row> = sites.iter().flat_map(|site| self.rows(site)).collect();
        let is_touched = |atom: &Atom| atom.location().is_some_and(|it| it.block == write.block);
        let mut overwritten = Vec::new();
        let (mut facts, mut value) = (Vec::new(), None);
        if let Some(Stored::Scalar { expression, value: held, ty }) = write.stored
            && ty.is_integer()
        {
            facts = self.facts_of(write, expression);
            value =
                if let Some(Held::Integer(number)) = held { Some(number.range()) } else { None };
        }
        tables
            .ground
            .iter()
            .chain(&facts)
            .flat_map(|it| &it.0)
            .for_each(|it| it.form.collect_atoms(&mut overwritten));
        overwritten.retain(|atom| self.may_overlap(write, atom, &Vec::new));
        let is_stale = |fact: &Clause| fact.has(&|atom| overwritten.contains(atom));
        let before: Vec<Clause> = facts
            .iter()
            .cloned()
            .chain(value.and_then(|it| Clause::within(&Atom::Value.into(), it)))
            .collect();
        facts.retain(|fact| !is_stale(fact));

        for array in &mut tables.arrays {
            let each = array.row.each();
            if !is_touched(&each) && !array.has(&is_touched) {
                continue;
            }
            let replaced = self.prepare(write, array, &own_rows);
            let new = each
                .location()
                .and_then(|own| Some((own, self.content(write, own)?)))
                .filter(|_| replaced.is_some());
            let elements = (0..array.segments.elements.len()).map(|segment| match &new {
                Some((own, new)) if replaced.as_ref().is_some_and(|it| it.contains(&segment)) => {
                    let (mut element, stored) = (new.clone(), own.at(write.start.clone()));
                    if let Some(index) = self.index_in(&array.row, &stored) {
                        let facts = facts
                            .iter()
                            .filter_map(|it| it.replace(&Atom::Value, &stored.element().into()));
                        let general =
                            facts.flat_map(|fact| self.generalise(&fact, &array.row, &index));
                        general.for_each(|fact| self.learn(&array.row, &mut element, fact));
                    }
                    element
                }
                _ => self.weaken(write, array, segment, &before),
            });
            array.segments.elements = elements.collect();
        }

        // A variable that holds an overwritten element inherits what was known of it.
        let stale: Vec<Clause> = tables.ground.extract_if(.., |fact| is_stale(fact)).collect();
        for atom in &overwritten {
            let Some(heir) =
                clause::solutions(&stale, atom).find(|it| !it.has(&|it| overwritten.contains(it)))
            else {
                continue;
            };
            let known = atom
                .location()
                .filter(|_| matches!(atom, Atom::Element(_)) && heir.as_constant().is_none());
            let known = known.map(|it| self.read(it, &[]).facts).unwrap_or_default();
            let inherited = stale.iter().chain(&known).filter_map(|fact| fact.replace(atom, &heir));
            for fact in inherited.filter(|it| {
                !it.has(&|it| is_touched(it) && self.may_overlap(write, it, &Vec::new))
            }) {
                tables.remember(Some(fact));
            }
        }
        if let (Some(site), Some(direct)) = (&write.site, units(&facts).next()) {
            tables.remember(
                Clause::from(direct.clone()).replace(&Atom::Value, &site.location.element().into()),
            );
        }
        tables
    }
}
