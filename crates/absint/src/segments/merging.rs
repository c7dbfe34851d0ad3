//! Joins and widenings.
//!
//! Each side first takes over those of the other's bounds that it can place, which is the paper's
//! reduction with the scalars. After unification, a segment keeps the facts of any of its parts that
//! hold in all of them. `Merge::Force` adds nothing to the earlier iterate, so it ends.

use std::ops::Range;

use invar_domains::{INFINITY, Interval, Lattice, Merge};

use super::clause::{self, Clause, Literal, units};
use super::polynomial::{Atom, Polynomial};
use super::prover::{Prover, merge_held};
use super::{
    Array, Element, Extent, Held, MOST_ARRAYS, MOST_BOUNDS, Row, Segmentation, Tables, is_same_set,
};

/// Where a growing bound stops: the differences that comparisons leave.
const THRESHOLDS: &[i128] = &[-1, 0, 1];
/// How many disjunctions one join makes up.
const MOST_DISJUNCTIONS: usize = 4;

/// A wrong closed form may be right of so many elements.
const LONGEST_COINCIDENCE: i128 = 3;

/// Facts that hold where some clauses do, in one state.
struct Source<'a> {
    prover: &'a Prover<'a>,
    given: Vec<Clause>,
    facts: &'a [Clause],
}

impl Source<'_> {
    fn stated(&self, form: &Polynomial) -> Option<Interval> {
        units(self.facts).find(|it| it.is_inside && it.form == *form).map(|it| it.range)
    }

    fn entails(&self, fact: &Clause) -> bool {
        self.facts.iter().any(|it| it.implies(fact)) || self.prover.entails(&self.given, fact)
    }
}

/// The part of a range that is worth keeping: bounds that were stated, or that compare two things.
pub(super) fn modest(form: &Polynomial, range: Interval, stated: &[Interval]) -> Option<Clause> {
    let is_kept = |end: fn(Interval) -> i128| {
        stated.iter().any(|&it| end(it) == end(range)) || end(range).abs() <= 1
    };
    let low = if is_kept(Interval::low) { range.low() } else { -INFINITY };
    let high = if is_kept(Interval::high) { range.high() } else { INFINITY };
    // A closed form is a guess, and of no use once it is not exact.
    let is_guess = !form.is_linear() || form.has(&|atom| matches!(atom, Atom::Sum(..)));
    Clause::within(form, Interval::new(low, high)).filter(|_| !is_guess || stated.contains(&range))
}

fn merge_bounds(unit: &Literal, sides: [&[Source]; 2], how: Merge) -> Option<Clause> {
    let form = &unit.form;
    let mut hulls: [Option<Interval>; 2] = [None; 2];
    let mut stated = vec![unit.range];
    for (side, sources) in sides.iter().enumerate() {
        for source in *sources {
            let own = source.stated(form);
            stated.extend(own);
            let range = match own {
                Some(own) if own.is_within(&unit.range) || side == 0 && sources.len() == 1 => {
                    Some(own)
                }
                _ => source.prover.bound(form, &source.given).map(|it| it.clamp(own.unwrap_or(it))),
            };
            hulls[side] = hulls[side].into_iter().chain(range).reduce(|a, b| a.join(&b));
            if hulls[side] == Some(Interval::ALL) {
                return None;
            }
        }
    }
    let how = match how {
        _ if sides[0].iter().all(|source| source.stated(form).is_none()) => Merge::Join,
        Merge::Widen(_) => Merge::Widen(THRESHOLDS),
        how => how,
    };
    let range = hulls.into_iter().flatten().reduce(|a, b| a.merge(&b, how));
    modest(form, range.unwrap_or(unit.range), &stated)
}

/// Those of the sources' facts, and of some `guesses`, that hold in all the sources.
fn merge_facts(sides: [&[Source]; 2], guesses: &[&Clause], how: Merge) -> Vec<Clause> {
    let is_closed = matches!(how, Merge::Force) && !sides[0].is_empty();
    let offered = sides[..2 - usize::from(is_closed)].iter().copied().flatten();
    let (mut merged, mut tried) = (Vec::new(), Vec::<&Clause>::new());
    for fact in offered.flat_map(|source| source.facts).chain(guesses.iter().copied()) {
        let inside = |fact: &'_ Clause| fact.as_unit().filter(|it| it.is_inside).cloned();
        let unit = inside(fact);
        let is_alike = |other: &&Clause| match (&unit, other.as_unit()) {
            (Some(ours), Some(theirs)) if theirs.is_inside => ours.form == theirs.form,
            _ => *other == fact,
        };
        if tried.iter().any(is_alike) {
            continue;
        }
        tried.push(fact);
        let is_common = || sides.iter().copied().flatten().all(|source| source.entails(fact));
        let kept = match &unit {
            Some(unit) => merge_bounds(unit, sides, how),
            None => is_common().then(|| fact.clone()),
        };
        clause::derive(&mut merged, kept);
    }
    merged
}

/// An element that stands for those of some segments of each of two arrays.
fn merge_elements(sides: [(&Prover, &Array, Range<usize>); 2], how: Merge) -> Element {
    let parts = [0, 1].map(|side| {
        let (prover, array, segments) = &sides[side];
        let may_have_elements = |&segment: &usize| {
            // What was once merged into the earlier iterate must stay there.
            side == 0 && matches!(how, Merge::Force)
                || array.segments.bounds[segment + 1].length == super::Length::Positive
                || length(prover, array, &(segment..segment + 1)).high() > 0
        };
        segments.clone().filter(may_have_elements).collect::<Vec<_>>()
    });
    let elements = |side: usize| {
        parts[side].iter().map(|&it| &sides[side].1.segments.elements[it]).collect::<Vec<_>>()
    };
    let all = [elements(0), elements(1)];
    let mut each = all.iter().flatten();
    let Some(&first) = each.next() else { return Element::default() };
    // A loop's first rounds may have known too much to find what its later rounds do.
    let is_short = |(prover, array, segments): &(&Prover, &Array, Range<usize>)| {
        length(prover, array, segments).high() <= 1
    };
    let neighbours = sides.iter().flat_map(|(_, array, segments)| {
        let next = [segments.start.checked_sub(1), Some(segments.end)].into_iter().flatten();
        next.filter_map(|it| array.segments.elements.get(it)).flat_map(|it| &it.facts)
    });
    let mut guesses: Vec<&Clause> = neighbours.filter(|it| !first.facts.contains(it)).collect();
    if matches!(how, Merge::Force) || !guesses.is_empty() && !sides.iter().all(is_short) {
        guesses.clear();
    }
    if guesses.is_empty() && each.all(|&element| element == first) {
        return first.clone();
    }
    let [ours, theirs] = [0, 1].map(|side| {
        let (prover, array, _) = sides[side];
        let source = |&segment: &usize| {
            let facts = &array.segments.elements[segment].facts;
            let has_facts = !guesses.is_empty()
                || all.iter().flatten().any(|element| !element.facts.is_empty());
            Source {
                prover,
                given: if has_facts { array.hypotheses(segment) } else { Vec::new() },
                facts,
            }
        };
        parts[side].iter().map(source).collect::<Vec<_>>()
    });
    let facts = merge_facts([&ours, &theirs], &guesses, how);
    let row = &sides[0].1.row;
    let (mut closed, mut others): (Vec<_>, Vec<_>) =
        facts.into_iter().partition(|it| row.is_closed_form(it));
    let is_long = |(prover, array, segments): &(&Prover, &Array, Range<usize>)| {
        length(prover, array, segments).high() > LONGEST_COINCIDENCE
    };
    let is_settled = !closed.is_empty() && sides.iter().any(is_long);
    if is_settled {
        // The closed form says all that the elements' range and their neighbours could.
        let is_foreign = |atom: &Atom| {
            atom.is_scalar() || atom.location().is_some_and(|it| it.block != row.first.block)
        };
        let is_neighbour =
            |atom: &Atom| !is_foreign(atom) && atom.is_memory() && *atom != row.each();
        others.retain(|fact| fact.has(&is_foreign) && !fact.has(&is_neighbour));
    }
    closed.append(&mut others);
    closed.truncate(super::MOST_FACTS);
    let values = [0, 1].into_iter().filter(|_| !is_settled).filter_map(|side| {
        let values = parts[side].iter().map(|&it| sides[side].0.value_of(sides[side].1, it));
        values.reduce(|a, b| merge_held(a, b, Merge::Join))
    });
    let value = values.reduce(|a, b| merge_held(a, b, how)).flatten();
    Element {
        value: value.and_then(|it| it.unless_all(row.first.ty)),
        is_written: all.iter().flatten().all(|element| element.is_written),
        facts: closed,
    }
}

/// A segment with the closed form that its neighbour has settled on needs no bound against that.
fn spread_closed_forms(row: &Row, elements: &mut [Element]) {
    // That may be a loop's first element, which is like its neighbour by chance.
    let is_constant = |element: &Element| matches!(&element.value, Some(Held::Integer(it)) if it.range().as_point().is_some());
    for upper in 1..elements.len() {
        for [from, to] in [[upper - 1, upper], [upper, upper - 1]] {
            let Element { value, is_written, facts } = &elements[from];
            if value.is_none()
                && *is_written == elements[to].is_written
                && facts.iter().any(|fact| row.is_closed_form(fact))
                && is_same_set(facts, &elements[to].facts)
                && !is_constant(&elements[to])
            {
                elements[to] = elements[from].clone();
            }
        }
    }
}

/// How many elements some adjacent segments have.
fn length(prover: &Prover, array: &Array, segments: &Range<usize>) -> Interval {
    let [lower, upper] = [segments.start, segments.end].map(|it| &array.segments.bounds[it]);
    lower.gap(&upper.expressions[0], &|it| prover.order(it))
}

impl Prover<'_> {
    /// The value of a segment's elements, which a closed form may have taken the place of.
    pub(super) fn value_of(&self, array: &Array, segment: usize) -> Option<Held> {
        let Element { value, facts, .. } = &array.segments.elements[segment];
        value.clone().or_else(|| {
            facts.iter().find(|fact| array.row.is_closed_form(fact))?;
            let range = self.quick_bound(&array.row.each().into(), &array.hypotheses(segment))?;
            Some(Held::Integer(self.surroundings.number(&range.into())))
        })
    }

    /// An element that stands for those of some adjacent segments.
    pub(super) fn cover(
        &self,
        row: &Row,
        segments: &Segmentation<Element>,
        part: Range<usize>,
    ) -> Element {
        let array = Array { row: row.clone(), segments: segments.clone() };
        merge_elements([(self, &array, part), (self, &array, 0..0)], Merge::Join)
    }

    /// Gives a segmentation the bounds of another, as far as that loses nothing.
    fn adopt(&self, segments: &mut Segmentation<Element>, foreign: &Segmentation<Element>) {
        let order = |difference: &Polynomial| self.order(difference);
        let cut = |segments: &mut Segmentation<Element>, at: &Polynomial| {
            let mut finer = segments.clone();
            let is_cut = finer.bounds.len() < MOST_BOUNDS
                && self.is_integer(at)
                && finer.cut(at, &order, None).is_some_and(|it| !finer.crosses(it, at, foreign));
            if is_cut {
                *segments = finer;
            }
            is_cut
        };
        // A segment that is empty here costs nothing, and keeps all that the other side knows of it.
        for (pair, _) in foreign
            .bounds
            .windows(2)
            .zip(&foreign.elements)
            .filter(|it| *it.1 != Element::default())
        {
            for start in &pair[0].expressions {
                for end in &pair[1].expressions {
                    let is_new =
                        segments.position_of(start).and(segments.position_of(end)).is_none();
                    if is_new
                        && self.is_integer(end)
                        && self.is_integer(start)
                        && order(&end.minus(start)) == Interval::ZERO
                        && cut(segments, start)
                    {
                        cut(segments, end);
                    }
                }
            }
        }
        for bound in &foreign.bounds {
            let mut is_present = false;
            for may_cut in [false, true, false] {
                for expression in bound.expressions.iter().rev() {
                    if segments.position_of(expression).is_some() {
                        is_present = true;
                    } else if may_cut {
                        is_present = is_present || cut(segments, expression);
                    } else if self.is_integer(expression) {
                        let is_equal = |&it: &usize| {
                            !segments.crosses(it, expression, foreign)
                                && segments.bounds[it].gap(expression, &order) == Interval::ZERO
                        };
                        if let Some(equal) = (0..segments.bounds.len()).find(is_equal) {
                            segments.bounds[equal].insert(expression);
                            is_present = true;
                        }
                    }
                }
                if bound.expressions.iter().all(|it| segments.position_of(it).is_some()) {
                    break;
                }
            }
        }
    }

    /// Whether an extent of another state holds here too.
    fn has_extent(&self, extent: &Extent) -> bool {
        let Extent { holder, start, end } = extent;
        let is_in_block = || {
            let size = self.surroundings.size(self.surroundings.block_of(*holder)?)?;
            let room = self.polynomial(&size, &[]).minus(end);
            Some(self.order(start).low() >= 0 && self.order(&room).low() >= 0)
        };
        let is_larger = |own: &Extent| {
            own.holder == *holder
                && self.order(&start.minus(&own.start)).low() >= 0
                && self.order(&own.end.minus(end)).low() >= 0
        };
        self.tables.extents.contains(extent)
            || self.is_integer(start)
                && self.is_integer(end)
                && (self.order(&end.minus(start)).high() <= 0
                    || self.tables.extents.iter().any(is_larger)
                    || is_in_block() == Some(true))
    }

    /// What holds here because of a test whose outcome was the opposite in another state, as
    /// disjunctions that hold in both: `a[i] == b[i] || same == 0`, or that one of two arrays ends
    /// before the other starts. Each comes with the test.
    fn consequences(&self, other: &Prover) -> Vec<[Clause; 2]> {
        let is_own = |fact: &&Clause| !other.tables.ground.iter().any(|it| it.implies(fact));
        let own = |prover: &Prover, is_own: &dyn Fn(&&Clause) -> bool| -> Vec<Clause> {
            prover
                .tables
                .ground
                .iter()
                .rev()
                .filter(|it| it.0.len() == 1)
                .filter(is_own)
                .cloned()
                .collect()
        };
        let ours = own(self, &is_own);
        let is_layout = |fact: &&Clause| {
            let roles = self.roles();
            fact.has(&|atom| matches!(*atom, Atom::Scalar(it) if roles.is_offset(it)))
                && !fact.has(&|atom| roles.mobility(atom) != 1)
        };
        let theirs = own(other, &|fact| is_layout(fact) && !self.tables.ground.contains(fact));
        let mut found = Vec::new();
        for fact in ours.iter().filter(is_layout) {
            found.extend(theirs.iter().filter_map(|it| Some([fact.or(it)?, fact.clone()])));
        }
        let reads_memory = |fact: &&Clause| fact.has(&Atom::is_memory);
        let is_opposed = |fact: &&Clause| {
            let opposite = &fact.negation()[0];
            other.tables.ground.iter().any(|it| it.implies(opposite))
        };
        if let Some(test) = ours.iter().filter(reads_memory).find(is_opposed) {
            let is_news = |&(flag, value): &(_, i128)| {
                self.roles().of(flag) == super::Role::Varying
                    && other.surroundings.range(flag) != Interval::point(value)
            };
            let flags = self.surroundings.constants().into_iter().filter(is_news);
            let flags = flags.filter_map(|(flag, value)| {
                Clause::equal(&Polynomial::scalar(flag), &value.into())
            });
            let stores = ours.iter().filter(reads_memory).take_while(|it| *it != test);
            let is_in_step = |it: &&Clause| {
                !it.has(&|atom| self.roles().step(atom).is_some() && !test.mentions(atom))
            };
            let stores = stores.filter(is_in_step).cloned();
            found.extend(
                stores
                    .chain(flags)
                    .filter_map(|effect| Some([test.negation()[0].or(&effect)?, test.clone()])),
            );
        }
        found.truncate(MOST_DISJUNCTIONS);
        found
    }

    /// An upper bound of this state's tables, which are the earlier iterate, and another's.
    pub(super) fn merge(&self, other: &Prover, how: Merge) -> Tables {
        let mut shared = Vec::new();
        if matches!(how, Merge::Join) {
            shared = [self.consequences(other), other.consequences(self)].concat();
        }
        if shared.is_empty() {
            return self.merge_tables(other, how);
        }
        let [ours, theirs] = [self, other].map(|prover| {
            let mut tables = prover.draft();
            for [fact, test] in &shared {
                prover.place(&mut tables, fact, test);
                tables.remember(Some(fact.clone()));
            }
            tables
        });
        self.on(&ours).merge_tables(&other.on(&theirs), how)
    }

    fn merge_tables(&self, other: &Prover, how: Merge) -> Tables {
        let (ours, theirs, is_forced) = (self.tables, other.tables, matches!(how, Merge::Force));
        let mut merged = Tables::default();
        self.charge(40 + 10 * ours.definitions.len() as u64);
        merged
            .definitions
            .extend(ours.definitions.iter().filter(|it| theirs.definitions.contains(it)).cloned());
        merged.extents.extend(ours.extents.iter().filter(|it| other.has_extent(it)).cloned());
        let is_new = |extent: &&Extent| !is_forced && !ours.extents.contains(extent);
        merged
            .extents
            .extend(theirs.extents.iter().filter(is_new).filter(|it| self.has_extent(it)).cloned());
        merged.extents.truncate(super::MOST_EXTENTS);
        let sources = [self, other]
            .map(|prover| [Source { prover, given: Vec::new(), facts: &prover.tables.ground }]);
        merge_facts([&sources[0], &sources[1]], &[], how)
            .into_iter()
            .for_each(|fact| merged.remember(Some(fact)));

        let is_new =
            |array: &&Array| !is_forced && ours.arrays.iter().all(|it| it.row != array.row);
        for Array { row, .. } in
            ours.arrays.iter().chain(theirs.arrays.iter().filter(is_new)).take(MOST_ARRAYS)
        {
            let find = |prover: &Prover| {
                let own = prover.tables.arrays.iter().find(|array| array.row == *row);
                own.cloned().or_else(|| prover.fresh(row))
            };
            let (Some(mut first), Some(mut second)) = (find(self), find(other)) else { continue };
            self.charge(80 * first.segments.bounds.len() as u64);
            if first != second {
                second.segments.fuse();
                if !is_forced {
                    first.segments.fuse();
                    self.adopt(&mut first.segments, &second.segments);
                }
                other.adopt(&mut second.segments, &first.segments);
                let rank = |it: &Polynomial| {
                    if it.as_constant() == Some(0) { u8::MAX } else { self.roles().rank(it) }
                };
                let combine = |[ours, theirs]: [Range<usize>; 2]| {
                    merge_elements([(self, &first, ours), (other, &second, theirs)], how)
                };
                let mut segments = first.segments.merge(&second.segments, &rank, &combine);
                spread_closed_forms(row, &mut segments.elements);
                segments.fuse();
                first.segments = segments;
            }
            merged.arrays.push(first);
        }
        merged
    }

    /// Whether all that another state's tables say holds here.
    pub(super) fn is_within(&self, other: &Prover) -> bool {
        let (merged, theirs) = (other.merge_tables(self, Merge::Force), other.tables);
        merged.arrays == theirs.arrays
            && merged.definitions == theirs.definitions
            && merged.extents == theirs.extents
            && is_same_set(&merged.ground, &theirs.ground)
    }
}
