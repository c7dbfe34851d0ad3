//! What tests and quantified assumptions add.
//!
//! A test of scalars may settle whether segments are empty. A test of an element cuts that element
//! out as a segment of its own, and is kept there in terms of [`Atom::Index`]. That is a guess at
//! what the next rounds of a loop will find of the next elements, which a join then confirms or
//! drops.

use invar_domains::{Dimension, Feasible, Infeasible, Interval, Strided, Term, gcd};

use super::clause::{self, Clause};
use super::polynomial::{Atom, Location, Polynomial};
use super::prover::Prover;
use super::{
    Array, Bound, Element, Held, Indexing, Length, MOST_ARRAYS, MOST_BOUNDS, Row, Segmentation,
    Tables,
};

/// The most elements that a loop may step over and still have a row of its own.
pub(super) const LONGEST_SKIP: i128 = 8;

/// An element that a statement accesses.
#[derive(Clone)]
pub struct Site {
    pub location: Location,
    pub indexing: Indexing,
    /// The pointer that its address comes from.
    pub holder: Option<Dimension>,
}

/// What holds for each value of a variable from `start` up to `end`.
pub struct Claim {
    pub variable: Atom,
    pub start: Polynomial,
    pub end: Polynomial,
    pub facts: Vec<Clause>,
    pub written: Vec<Location>,
}

impl Prover<'_> {
    /// An array with one segment, which says what the block's contents do.
    pub(super) fn fresh(&self, row: &Row) -> Option<Array> {
        let (first, stride) = (&row.first, row.stride);
        let size = self.surroundings.size(first.block)?;
        self.charge(150);
        let whole = [0.into(), self.polynomial(&size, &[])];
        let least = size.range.low().min(1 << 64);
        let extents = (self.tables.extents.iter().rev())
            .filter(|extent| self.surroundings.block_of(extent.holder) == Some(first.block))
            .map(|extent| [extent.start.clone(), extent.end.clone()]);
        let found = extents.chain([whole, [0.into(), (least - least % stride).into()]]).find_map(
            |[start, end]| {
                let skipped = first.offset.distance_from(&start)?;
                let count = end.minus(&start).over(stride);
                let is_whole = (0..=stride - i128::from(first.size)).contains(&skipped);
                (is_whole && self.is_integer(&count)).then_some((count, end))
            },
        );
        let mut segments = Segmentation::UNKNOWN;
        if let Some((count, end)) = found.filter(|it| it.0.as_constant() != Some(0)) {
            let length = Length::of(self.order(&count));
            segments.bounds.push(Bound { expressions: vec![0.into()], length: Length::Positive });
            segments.bounds.push(Bound { expressions: vec![count], length });
            let (modulus, member) = self.congruence(&row.at(&Atom::Index.into()).offset);
            let aligned = Strided::multiples(Interval::ALL, modulus as u128)
                .plus(Interval::point(member).into());
            let offsets = if first.offset.denominator() == 1 { aligned } else { Strided::ALL };
            let end = self.numerator(&end).filter(|_| end.denominator() == 1);
            segments.elements.push(self.surroundings.contents(first, offsets, end));
        }
        Some(Array { row: row.clone(), segments })
    }

    /// The rows that an element belongs to: that of its type, and that of a counter which skips.
    pub(super) fn rows(&self, site: &Site) -> Vec<Row> {
        let Site { location, indexing, holder } = site;
        let extent = self.tables.extents.iter().find(|extent| Some(extent.holder) == *holder);
        let origin = extent.map(|it| it.start.clone()).filter(|it| it.as_constant().is_none());
        let origin = origin.unwrap_or(0.into());
        let relative = location.offset.minus(&origin);
        if relative.denominator() != 1 {
            return Vec::new();
        }
        let (modulus, member) = self.congruence(&relative);
        let step = |(monomial, factor): &(super::polynomial::Monomial, i128)| {
            let step = self.roles().step(&monomial[0])?;
            Some((step * factor).abs()).filter(|_| relative.terms().len() == 1)
        };
        let own = gcd(indexing.stride as u128, modulus as u128) as i128;
        let skipping = relative
            .terms()
            .iter()
            .find_map(step)
            .filter(|&it| it > own && it <= LONGEST_SKIP * own && modulus % it == 0);
        let strides = [own]
            .into_iter()
            .chain(skipping)
            .filter(|&it| it >= location.size.into() && it < 1 << 16);
        strides
            .map(|stride| Row {
                first: location.at(origin.shifted(member.rem_euclid(stride))),
                stride,
            })
            .collect()
    }

    /// Makes sure that there are arrays for some elements.
    pub(super) fn open(&self, tables: &mut Tables, sites: &[Site]) {
        for row in sites.iter().flat_map(|site| self.rows(site)) {
            if tables.arrays.iter().all(|array| array.row != row) {
                if tables.arrays.len() == MOST_ARRAYS {
                    tables.arrays.remove(0);
                }
                tables.arrays.extend(self.fresh(&row));
            }
        }
    }

    /// Other ways to write an index, which a join may need.
    pub(super) fn synonyms(&self, index: &Polynomial) -> Vec<Polynomial> {
        let mut synonyms = Vec::new();
        if let Some(constant) = index.as_constant() {
            let counters = self.surroundings.constants().into_iter().filter(|&(counter, value)| {
                self.roles().step(&Atom::Scalar(counter)).is_some()
                    && !self.roles().is_offset(counter)
                    && value == constant
            });
            synonyms.extend(counters.map(|(counter, _)| Polynomial::scalar(counter)));
            return synonyms;
        }
        for atom in index.atoms().filter(|atom| self.roles().mobility(atom) > 1) {
            let forms = self.initial(atom, &|_| false).filter(|it| !it.reads_memory());
            synonyms.extend(forms.map(|form| index.replace(atom, &form)));
        }
        synonyms
    }

    /// Cuts out the element at an index, and returns the segments that hold it. Only if it `insists`
    /// may that lose what is known of others.
    pub(super) fn single_out(
        &self,
        array: &mut Array,
        index: &Polynomial,
        insists: bool,
    ) -> Option<std::ops::Range<usize>> {
        let Array { row, segments } = array;
        let next = index.shifted(1);
        if segments.bounds.len() + 2 > MOST_BOUNDS
            && segments.position_of(index).and(segments.position_of(&next)).is_none()
        {
            return None;
        }
        self.charge(60 * segments.bounds.len() as u64);
        let cover = |segments: &Segmentation<Element>, part| self.cover(row, segments, part);
        let found = segments.isolate(
            [index, &next],
            &|it| self.order(it),
            if insists { Some(&cover) } else { None },
        )?;
        for synonym in self.synonyms(index) {
            for (position, synonym) in [(found.end, synonym.shifted(1)), (found.start, synonym)] {
                if segments.position_of(&synonym).is_none() {
                    segments.bounds[position].insert(&synonym);
                }
            }
        }
        Some(found)
    }

    /// A fact about the element at `index`, as facts about [`Atom::Index`] that say the same there.
    pub(super) fn generalise(&self, fact: &Clause, row: &Row, index: &Polynomial) -> Vec<Clause> {
        let (roles, own) = (self.roles(), row.at(index).element());
        let zero = index.minus(&Atom::Index.into());
        let elsewhere = fact.replace(&own, &Atom::Value.into());
        let preference = |atom: &&Atom| {
            (roles.mobility(atom), elsewhere.as_ref().is_some_and(|it| it.mentions(atom)))
        };
        let pivot = index.atoms().filter(|atom| zero.solve(atom).is_some()).max_by_key(preference);
        let Some((pivot, solution)) = pivot.and_then(|pivot| Some((pivot, zero.solve(pivot)?)))
        else {
            return Vec::from_iter(fact.replace(&own, &row.each().into()));
        };
        // In a loop's first round, another counter can be told by how far this one has come.
        let in_step = |other: &Atom| {
            let (ours, theirs) =
                (roles.step(pivot)?, roles.step(other).filter(|_| !index.mentions(other))?);
            let is_moving = |atom: &Atom| atom == pivot || atom == other || atom.is_memory();
            let (from, to) = (self.initial(pivot, &is_moving)?, self.initial(other, &is_moving)?);
            Some(Polynomial::from(pivot.clone()).minus(&from).times(theirs).over(ours).plus(&to))
        };
        let followers: Vec<_> =
            fact.atoms().into_iter().filter_map(|it| Some((in_step(&it)?, it))).collect();
        let follow = |atom: &Atom| followers.iter().find(|it| it.1 == *atom).map(|it| it.0.clone());
        let variant = fact.substitute(&follow).filter(|_| !followers.is_empty());
        self.charge(150);
        variant.iter().chain([fact]).filter_map(|fact| fact.replace(pivot, &solution)).collect()
    }

    /// Adds to what is known of each element of a segment. Bounds on the element alone belong to
    /// its value.
    pub(super) fn learn(&self, row: &Row, element: &mut Element, fact: Clause) {
        let own = fact.as_unit().filter(|unit| unit.form.as_atom() == Some(&row.each()));
        let known =
            if let Some(Held::Integer(known)) = &element.value { Some(known) } else { None };
        match own {
            Some(unit) if unit.is_inside => {
                let number = self
                    .surroundings
                    .number(&unit.range.clamp(Interval::of_type(row.first.ty)).into());
                let number = known.and_then(|known| known.meet(&number)).unwrap_or(number);
                element.value = Held::Integer(number).unless_all(row.first.ty);
            }
            Some(unit) if known.is_some_and(|it| it.meet(&unit.range.into()).is_none()) => {}
            _ if fact.has(&Atom::is_memory) => element.add(Some(fact)),
            _ => {}
        }
    }

    /// Keeps a ground fact in each array that a test speaks of, at the element that moves most.
    pub(super) fn place(&self, tables: &mut Tables, fact: &Clause, test: &Clause) {
        let atoms = test.atoms();
        for array in &mut tables.arrays {
            let locations =
                atoms.iter().filter(|it| matches!(it, Atom::Element(_))).filter_map(Atom::location);
            let indices = locations.filter_map(|location| self.index_in(&array.row, location));
            let index = indices.reduce(|best, next| {
                let [ours, theirs] = [&best, &next].map(|it| self.roles().rank(it));
                if (theirs, next.distance_from(&best).unwrap_or(0)) > (ours, 0) {
                    next
                } else {
                    best
                }
            });
            let Some(index) = index else { continue };
            for segment in self.single_out(array, &index, false).into_iter().flatten() {
                for fact in self.generalise(fact, &array.row, &index) {
                    self.learn(&array.row, &mut array.segments.elements[segment], fact);
                }
            }
        }
    }

    /// An element cannot be in a segment whose facts contradict a test of it.
    fn exclude_segments(&self, test: &Clause) -> Vec<Clause> {
        let mut found = Vec::new();
        for atom in test.atoms().iter().filter(|atom| matches!(atom, Atom::Element(_))) {
            for array in &self.tables.arrays {
                let located = atom.location().and_then(|location| self.find(array, location, &[]));
                let Some((index, all)) = located.filter(|it| it.1.len() > 1) else { continue };
                let is_possible = |&segment: &usize| {
                    let inside = array.confining(segment..segment + 1, &index);
                    !array.segments.elements[segment].is_telling()
                        || !self.refutes(
                            &[vec![test.clone()], inside, array.describing(segment, &index)]
                                .concat(),
                        )
                };
                let first = all.clone().find(is_possible).unwrap_or(all.start);
                let last = (first..all.end).rfind(is_possible).unwrap_or(first);
                if (first..last + 1) != all {
                    found.extend(array.confining(first..last + 1, &index));
                }
            }
        }
        found
    }

    /// Assumes a test, given the ranges of the elements that it reads. Returns the new tables, if
    /// there are any.
    pub(super) fn assume(
        &self,
        mut test: Clause,
        given: &[Clause],
        sites: &[Site],
    ) -> Feasible<Option<Tables>> {
        let atoms = test.atoms();
        let is_rich = |fact: &Clause| {
            fact.as_unit().is_none_or(|it| it.form.reads_memory() || !it.form.is_linear())
        };
        let is_related = |fact: &&Clause| {
            fact.0.iter().flat_map(|it| it.form.atoms()).any(|it| atoms.contains(it))
        };
        let mut found = Vec::new();
        let mut tables = self.draft();
        if is_rich(&test) || self.tables.ground.iter().filter(is_related).any(is_rich) {
            if self.refutes(&[std::slice::from_ref(&test), given].concat()) {
                return Err(Infeasible);
            }
            // The numeric domain has just been told of a cell, which makes it no less of a discovery.
            if is_rich(&test) && self.on(self.tables).without_memory().entails(given, &test) {
                return Ok(None);
            }
            // A variable that holds an element stands for it.
            let held = |atom: &Atom| {
                let mut forms =
                    clause::solutions(&self.tables.ground, atom).filter(|_| atom.is_scalar());
                test.replace(
                    atom,
                    &forms.find(|form| matches!(form.as_atom(), Some(Atom::Element(_))))?,
                )
            };
            let spellings = atoms.iter().filter_map(held).chain([test.clone()]);
            self.open(&mut tables, sites);
            for spelling in spellings.filter(|it| it.has(&Atom::is_memory)) {
                found.extend(self.exclude_segments(&spelling));
                found.iter().for_each(|fact| tables.remember(Some(fact.clone())));
                let known = tables.clone();
                self.on(&known).place(&mut tables, &spelling, &spelling);
                tables.remember(Some(spelling));
            }
        } else if let [unit] = &mut test.0[..] {
            let known = self.quick_bound(&unit.form, &[]).ok_or(Infeasible)?;
            let left = self
                .tighten(&unit.form, unit.narrow(known).ok_or(Infeasible)?)
                .ok_or(Infeasible)?;
            let news = match () {
                _ if unit.is_inside => self.tighten(&unit.form, unit.range),
                _ if left.low() > unit.range.high() => Some(Interval::at_least(left.low())),
                _ => {
                    Some(Interval::at_most(left.high())).filter(|_| left.high() < unit.range.low())
                }
            };
            let news = left.as_point().map(Interval::point).filter(|_| known != left).or(news);
            if let Some(news) =
                news.filter(|&it| it != unit.range).and_then(|it| Clause::within(&unit.form, it))
            {
                test = news;
                found.push(test.clone());
            }
        }
        tables.remember(Some(test));
        let known = Tables { ground: tables.ground.clone(), ..Tables::default() };
        let prover = self.on(&known);
        for array in &mut tables.arrays {
            let mut expressions = array.segments.bounds.iter().flat_map(|bound| &bound.expressions);
            if !found.is_empty() || expressions.any(|it| it.has(&|atom| atoms.contains(atom))) {
                let equal = array.segments.reduce(&|it| prover.order(it))?;
                found.extend(equal.iter().filter_map(|[a, b]| Clause::equal(a, b)));
            }
        }
        found.iter().for_each(|fact| tables.remember(Some(fact.clone())));
        tables.news.extend(clause::units(&found).filter(|it| it.form.terms().len() > 1).cloned());
        Ok(Some(tables))
    }

    /// The segments that hold the elements that a claim is about, and the variable in terms of their
    /// index.
    fn span(
        &self,
        array: &mut Array,
        location: &Location,
        claim: &Claim,
    ) -> Option<(std::ops::Range<usize>, Polynomial)> {
        let index = self.index_in(&array.row, location)?;
        let variable = index.minus(&Atom::Index.into()).solve(&claim.variable)?;
        let at = |value: &Polynomial| index.replace(&claim.variable, value);
        let [start, end] = match at(&1.into()).distance_from(&at(&0.into()))? {
            1 => [at(&claim.start), at(&claim.end)],
            -1 => [at(&claim.end).shifted(1), at(&claim.start).shifted(1)],
            _ => return None,
        };
        let length = Length::of(self.order(&end.minus(&start)));
        if !self.is_integer(&start) || !self.is_integer(&end) {
            return None;
        }
        let segments = &mut array.segments;
        let is_present = |segments: &Segmentation<Element>| {
            segments
                .position_of(&start)
                .is_some_and(|it| segments.position_of(&end) == Some(it + 1))
        };
        if length == Length::Any
            && !is_present(segments)
            && !segments.elements.iter().any(Element::is_telling)
        {
            segments.bounds = [(&start, Length::Positive), (&end, length)]
                .map(|(it, length)| Bound { expressions: vec![it.clone()], length })
                .into();
            segments.elements = vec![Element::default()];
        }
        let is_ordered = length != Length::Any || is_present(segments);
        let has_room = array.segments.bounds.len() + 2 <= MOST_BOUNDS;
        let mut isolate = || array.segments.isolate([&start, &end], &|it| self.order(it), None);
        Some(((is_ordered && has_room).then(&mut isolate)??, variable))
    }

    /// Values of a claim's variable at which something is known that may contradict it.
    pub(super) fn witnesses(&self, claim: &Claim, sites: &[Site]) -> Vec<Term> {
        let mut known = Vec::new();
        self.tables.ground.iter().rev().for_each(|fact| known.extend(fact.atoms()));
        for array in &self.tables.arrays {
            let starts = array
                .segments
                .bounds
                .iter()
                .zip(&array.segments.elements)
                .filter(|it| it.1.is_telling());
            known.extend(starts.map(|(bound, _)| array.row.at(&bound.expressions[0]).element()));
        }
        let mut values = Vec::new();
        for Site { location, .. } in sites {
            let alike = known.iter().filter_map(Atom::location).filter(|it| it.is_like(location));
            values.extend(
                alike.filter_map(|it| location.offset.minus(&it.offset).solve(&claim.variable)),
            );
        }
        values.extend([claim.start.clone(), claim.end.shifted(-1)]);
        values.dedup();
        values
            .iter()
            .filter(|it| it.denominator() == 1)
            .filter_map(|it| self.numerator(it))
            .collect()
    }

    pub(super) fn assume_each(&self, claim: &Claim, sites: &[Site]) -> Tables {
        let mut tables = self.draft();
        self.open(&mut tables, sites);
        for array in &mut tables.arrays {
            for location in &claim.written {
                for segment in self.span(array, location, claim).into_iter().flat_map(|it| it.0) {
                    array.segments.elements[segment].is_written = true;
                }
            }
            for fact in &claim.facts {
                let atoms = fact.atoms();
                let mut locations = atoms.iter().rev().filter_map(Atom::location);
                let Some((segments, variable)) =
                    locations.find_map(|it| self.span(array, it, claim))
                else {
                    continue;
                };
                for segment in segments {
                    let general = fact.replace(&claim.variable, &variable).into_iter();
                    general.for_each(|it| {
                        self.learn(&array.row, &mut array.segments.elements[segment], it)
                    });
                }
            }
        }
        tables
    }
}
