//! What follows from the segments, the ground facts and the numeric domain together.
//!
//! A question is split into a few cases: by the segment that each of its elements is in, and by the
//! literals of disjunctions. In each case, equalities are substituted, and [`super::bounds`] does the
//! rest. Every limit here only leaves out something that is known.

use std::cell::RefCell;

use invar_domains::{Feasible, Infeasible, Interval, Lattice, Merge, Term};

use super::clause::{self, Clause, Literal, conjoin, units};
use super::polynomial::{Atom, Location, Polynomial};
use super::{Array, Arrays, Element, Held, Roles, Row, Shared, Surroundings, Tables};

const MOST_CASES: usize = 10;
/// How many elements one case looks up.
const MOST_LOOK_UPS: usize = 8;
/// How many of them are in one block, apart from those in the question.
const MOST_NEIGHBOURS: usize = 2;

pub struct Prover<'a> {
    pub tables: &'a Tables,
    pub(super) surroundings: &'a dyn Surroundings,
    /// Whether it may ask the surroundings about memory. After a write they are out of date.
    pub(super) sees_memory: bool,
    pub(super) answers: RefCell<Vec<(Polynomial, Interval)>>,
    pub(super) shared: &'a Shared,
}

#[derive(Clone)]
struct Case {
    facts: Vec<Clause>,
    /// The elements that have been looked up, with the arrays that are left for the last.
    seen: Vec<Atom>,
    next_array: usize,
}

impl Case {
    fn assume(&mut self, clauses: impl IntoIterator<Item = Clause>) -> Feasible {
        clauses.into_iter().try_for_each(|clause| conjoin(&mut self.facts, clause).map(drop))
    }
}

impl Arrays {
    pub fn prover<'a>(&'a self, surroundings: &'a dyn Surroundings) -> Option<Prover<'a>> {
        let (shared, tables) = self.0.as_ref()?;
        Some(Prover {
            tables,
            surroundings,
            sees_memory: true,
            answers: RefCell::default(),
            shared,
        })
    }
}

impl<'a> Prover<'a> {
    /// For other tables that describe the same scalars.
    pub fn on<'b>(&self, tables: &'b Tables) -> Prover<'b>
    where
        'a: 'b,
    {
        Prover { tables, answers: self.answers.clone(), ..*self }
    }

    pub fn without_memory(self) -> Self {
        Self { sees_memory: false, ..self }
    }

    pub fn has_segments(&self) -> bool {
        self.shared.has_segments
    }

    pub fn roles(&self) -> &'a Roles {
        &self.shared.roles
    }

    pub(super) fn charge(&self, amount: u64) {
        self.shared.work.set(self.shared.work.get() + amount);
    }

    /// A copy of the tables, to be changed.
    pub fn draft(&self) -> Tables {
        let Tables { arrays, ground, definitions, extents, .. } = self.tables;
        let segments: usize = arrays.iter().map(|array| array.segments.bounds.len()).sum();
        self.charge(
            10 + 8 * (ground.len() + definitions.len() + extents.len() + 4 * segments) as u64,
        );
        self.tables.clone()
    }

    /// Spells a polynomial with the definitions of its variables.
    pub fn resolve(&self, value: &Polynomial) -> Polynomial {
        self.charge(20 + self.tables.definitions.len() as u64);
        value.substitute(&|atom| {
            let &Atom::Scalar(dimension) = atom else { return None };
            let defined = self.tables.definitions.iter().find(|it| it.0 == dimension);
            defined.map(|it| it.1.clone()).or_else(|| {
                let is_still =
                    self.roles().is_offset(dimension) && self.roles().step(atom).is_none();
                self.surroundings.range(dimension).as_point().filter(|_| is_still).map(Into::into)
            })
        })
    }

    /// Which element of a row a location is.
    pub(super) fn index_in(&self, row: &Row, location: &Location) -> Option<Polynomial> {
        let index = || location.offset.minus(&row.first.offset).over(row.stride);
        row.first.is_like(location).then(index).filter(|index| self.is_integer(index))
    }

    /// The segments that a location may be in, unless it may be in none.
    pub(super) fn find(
        &self,
        array: &Array,
        location: &Location,
        given: &[Clause],
    ) -> Option<(Polynomial, std::ops::Range<usize>)> {
        let index = self.index_in(&array.row, location)?;
        let order = |gap: &Polynomial| self.quick_bound(gap, given).unwrap_or(Interval::ALL);
        array.segments.segments_at(&index, &order).map(|segments| (index, segments))
    }

    /// The element that a case looks up next.
    fn unseen(&self, case: &Case, asked: &[Atom]) -> Option<Atom> {
        let is_due = |atom: &&Atom| {
            let Some(location) = atom.location().filter(|_| !case.seen.contains(atom)) else {
                return false;
            };
            let is_near = |it: &&Atom| {
                !asked.contains(it) && it.location().is_some_and(|it| it.block == location.block)
            };
            asked.contains(atom) || case.seen.iter().filter(is_near).count() < MOST_NEIGHBOURS
        };
        let known = case.facts.iter().flat_map(|fact| &fact.0).flat_map(|it| it.form.atoms());
        asked.iter().chain(known).find(is_due).filter(|_| case.seen.len() < MOST_LOOK_UPS).cloned()
    }

    /// Begins to look up an element: what the ground facts and the memory say of it, and how it
    /// relates to those that were looked up before.
    fn meet(&self, case: &mut Case, atom: Atom) -> Feasible {
        let Some(location) = atom.location() else { return Ok(()) };
        let value = Polynomial::from(atom.clone());
        let mut others = case.seen.clone();
        self.tables
            .ground
            .iter()
            .flat_map(|it| &it.0)
            .for_each(|it| it.form.collect_atoms(&mut others));
        for other in others.iter().filter(|&other| *other != atom) {
            let Some(theirs) = other
                .location()
                .filter(|it| other.moved(location.offset.clone()) == atom && it.is_like(location))
            else {
                continue;
            };
            let distance = self.quick_bound(&location.offset.minus(&theirs.offset), &case.facts);
            let (distance, other) = (distance.ok_or(Infeasible)?, Polynomial::from(other.clone()));
            if distance == Interval::ZERO {
                case.assume(Clause::equal(&value, &other))?;
            } else if distance.as_point().is_none() && matches!(atom, Atom::Element(_)) {
                let ends = [
                    (distance.low() >= 0, theirs, location),
                    (distance.high() <= 0, location, theirs),
                ];
                for (_, first, last) in ends.into_iter().filter(|it| it.0) {
                    case.assume(self.monotony(first, last, &case.facts))?;
                }
            }
        }
        case.assume(self.tables.ground.iter().filter(|fact| fact.mentions(&atom)).cloned())?;
        if let Atom::Element(_) = atom
            && self.sees_memory
            && let Some(cell) = self.surroundings.cell(location)
        {
            case.assume(Clause::within(&value, cell))?;
        }
        case.next_array = if matches!(atom, Atom::Element(_)) { 0 } else { usize::MAX };
        case.seen.push(atom);
        Ok(())
    }

    /// How two elements compare, if each one after the first compares so with its predecessor.
    fn monotony(&self, first: &Location, last: &Location, given: &[Clause]) -> Option<Clause> {
        self.tables.arrays.iter().find_map(|array| {
            let [from, to] = [first, last].map(|it| self.index_in(&array.row, it));
            let (from, to, row, index) = (from?, to?, &array.row, Polynomial::from(Atom::Index));
            let element = |shift: i128| Polynomial::from(row.at(&index.shifted(shift)).element());
            let (segment, rise, shift) =
                array.segments.elements.iter().enumerate().find_map(|(segment, it)| {
                    [0, 1].into_iter().find_map(|shift| {
                        let (form, sign) = element(shift).minus(&element(shift - 1)).primitive();
                        let unit =
                            units(&it.facts).find(|unit| unit.is_inside && unit.form == form)?;
                        Some((segment, unit.range * Interval::point(sign), shift))
                    })
                })?;
            let order = |gap: &Polynomial| self.quick_bound(gap, given).unwrap_or(Interval::ALL);
            let bounds = &array.segments.bounds;
            let is_covered = bounds[segment].gap(&from.shifted(1 - shift), &order).low() >= 0
                && bounds[segment + 1].gap(&to.shifted(-shift), &order).high() < 0;
            let steps = order(&to.minus(&from)).clamp(Interval::NATURAL);
            let growth = Polynomial::from(last.element()).minus(&first.element().into());
            Clause::within(&growth, rise * steps).filter(|_| is_covered)
        })
    }

    /// Whether some clauses and a case cannot all hold, at a glance.
    fn excludes(&self, case: &Case, clauses: &[Clause]) -> bool {
        units(clauses).any(|unit| {
            self.quick_bound(&unit.form, &case.facts).and_then(|it| unit.narrow(it)).is_none()
        })
    }

    /// The ways in which a case can go on, each with what it assumes, or `None` if it is complete.
    fn alternatives(&self, case: &mut Case, asked: &[Atom]) -> Feasible<Option<Vec<Vec<Clause>>>> {
        loop {
            let location = case.seen.last().and_then(Atom::location).cloned();
            if let (Some(array), Some(location)) =
                (self.tables.arrays.get(case.next_array), location)
            {
                case.next_array += 1;
                let elements = &array.segments.elements;
                let is_telling =
                    array.row.first.is_like(&location) && elements.iter().any(Element::is_telling);
                let found = is_telling.then(|| self.find(array, &location, &case.facts));
                let Some((index, segments)) = found.flatten() else { continue };
                let mut ways = Vec::new();
                for segment in segments.clone() {
                    let inside = array.confining(segment..segment + 1, &index);
                    if segments.len() == 1 || !self.excludes(case, &inside) {
                        ways.push([inside, array.describing(segment, &index)].concat());
                    }
                }
                self.charge(60 * ways.iter().map(Vec::len).sum::<usize>() as u64);
                return Ok(Some(ways));
            }
            match self.unseen(case, asked) {
                Some(atom) => self.meet(case, atom)?,
                None => break,
            }
        }
        let Some(position) = case.facts.iter().position(|fact| fact.0.len() > 1) else {
            return Ok(None);
        };
        let literals = case.facts.remove(position).0.into_iter();
        Ok(Some(
            literals
                .map(|it| vec![it.into()])
                .filter(|way: &Vec<Clause>| !self.excludes(case, way))
                .collect(),
        ))
    }

    /// Adds the elements whose segments have a disjunction about one that is asked for.
    fn add_conditions(&self, asked: &mut Vec<Atom>) {
        let count = asked.len();
        if !asked.iter().any(Atom::is_memory) {
            return;
        }
        for Array { row, segments } in &self.tables.arrays {
            let facts =
                segments.elements.iter().flat_map(|it| &it.facts).filter(|it| it.0.len() > 1);
            let atoms = facts.flat_map(|it| &it.0).flat_map(|it| it.form.atoms());
            for known in atoms.filter_map(Atom::location).filter(|it| it.block != row.first.block) {
                let wanted =
                    asked[..count].iter().filter_map(Atom::location).find(|it| it.is_like(known));
                let index =
                    wanted.and_then(|it| known.offset.minus(&it.offset).solve(&Atom::Index));
                let own = index.filter(|it| self.is_integer(it)).map(|it| row.at(&it).element());
                asked.extend(own.filter(|it| !asked.contains(it)));
            }
        }
    }

    /// Conjunctions of literals, of which one holds wherever the given clauses do.
    fn cases(&self, goal: &Polynomial, given: &[Clause]) -> Vec<Vec<Clause>> {
        let mut asked = Vec::new();
        goal.collect_atoms(&mut asked);
        given.iter().flat_map(|it| &it.0).for_each(|it| it.form.collect_atoms(&mut asked));
        self.add_conditions(&mut asked);
        // The other ground facts are of use only to the search, which has them all.
        let is_relevant = |fact: &&Clause| {
            let is_rich = |it: &Literal| it.form.reads_memory() || !it.form.is_linear();
            fact.as_unit().is_none_or(is_rich)
                && fact.0.iter().flat_map(|it| it.form.atoms()).any(|atom| asked.contains(atom))
        };
        let mut first = Case { facts: Vec::new(), seen: Vec::new(), next_array: usize::MAX };
        let ground = self.tables.ground.iter().filter(is_relevant);
        self.charge(40 + 25 * given.len() as u64 + 4 * self.tables.ground.len() as u64);
        if first.assume(given.iter().chain(ground).cloned()).is_err() {
            return Vec::new();
        }
        let (mut pending, mut complete) = (vec![first], Vec::new());
        while let Some(mut case) = pending.pop() {
            match self.alternatives(&mut case, &asked) {
                Err(Infeasible) => {}
                Ok(None) => complete.push(case.facts),
                Ok(Some(ways)) if pending.len() + complete.len() + ways.len() > MOST_CASES => {
                    pending.push(case)
                }
                Ok(Some(ways)) => pending.extend(ways.into_iter().filter_map(|way| {
                    let mut case = case.clone();
                    self.charge(10 * case.facts.len() as u64);
                    case.assume(way).ok().map(|()| case)
                })),
            }
        }
        complete
    }

    /// The next atom that an equality lets a case do without. A scalar goes only from the places
    /// where the search would not see it: products, and the offsets of elements.
    fn pivot(
        &self,
        facts: &[Clause],
        goal: &Polynomial,
        done: &[Atom],
    ) -> Option<(Atom, Polynomial)> {
        let forms = || units(facts).map(|unit| &unit.form).chain([goal]);
        let mut hidden: Vec<&Atom> = Vec::new();
        for (monomial, _) in forms().flat_map(Polynomial::terms) {
            hidden.extend(monomial.iter().filter(|_| monomial.len() > 1));
            hidden.extend(
                monomial.iter().filter_map(Atom::location).flat_map(|it| it.offset.atoms()),
            );
        }
        hidden.retain(|atom| !done.contains(atom) && !atom.is_memory());
        let is_plain =
            |value: &Polynomial| !value.reads_memory() && !done.iter().any(|it| value.mentions(it));
        let indices = hidden.iter().filter(|atom| !atom.is_scalar());
        for &atom in indices.chain(hidden.iter().filter(|atom| atom.is_scalar())) {
            let range = match *atom {
                Atom::Scalar(dimension) => Some(self.surroundings.range(dimension)),
                _ => None,
            };
            let mut known =
                clause::solutions(facts, atom).chain(clause::solutions(&self.tables.ground, atom));
            let point =
                || self.quick_bound(&atom.clone().into(), facts)?.as_point().map(Into::into);
            let solution = (range.and_then(Interval::as_point).map(Into::into))
                .or_else(|| known.find(is_plain))
                .or_else(|| range.is_none().then(point)?);
            if let Some(solution) = solution {
                return Some((atom.clone(), solution));
            }
        }
        units(facts).find_map(|unit| {
            let (zero, atom) = (unit.zero()?, unit.form.atoms().last()?);
            let others = unit.form.atoms().filter(|it| !it.is_scalar());
            [atom]
                .into_iter()
                .filter(|it| !it.is_scalar())
                .chain(others)
                .find_map(|it| Some((it.clone(), zero.solve(it)?)))
        })
    }

    /// Bounds on the goal's numerator in one case, or `None` if there is no such case.
    fn solve(
        &self,
        mut facts: Vec<Clause>,
        goal: &Polynomial,
        is_strict: bool,
    ) -> Option<Interval> {
        let (mut goal, mut done) = (goal.times(goal.denominator()), Vec::new());
        // The bounds on a lone element must outlast it.
        let mut best = Interval::ALL;
        while let Some((atom, solution)) =
            self.pivot(&facts, &goal, &done).filter(|_| done.len() < 24)
        {
            if let Some(Atom::Element(location)) = goal.as_atom() {
                best = best.meet(Interval::of_type(location.ty))?;
            }
            let mut solved = Vec::new();
            self.charge(40 * facts.len() as u64);
            for fact in facts.iter().filter_map(|fact| fact.replace(&atom, &solution)) {
                conjoin(&mut solved, fact).ok()?;
            }
            if let Some(kept) =
                Clause::equal(&atom.clone().into(), &solution).filter(|_| atom.is_scalar())
            {
                conjoin(&mut solved, kept).ok()?;
            }
            (facts, goal) = (solved, goal.replace(&atom, &solution));
            done.push(atom);
        }
        for unit in units(&facts).filter(|_| is_strict) {
            self.quick_bound(&unit.form, &facts)?;
        }
        best.meet(self.quick_bound(&goal, &facts)?)
    }

    /// Bounds on an integer where some clauses hold, or `None` if they cannot.
    pub(super) fn bound(&self, value: &Polynomial, given: &[Clause]) -> Option<Interval> {
        if value.is_lost() {
            return Some(Interval::ALL);
        }
        let cases = self.cases(value, given);
        let is_split = cases.len() > 1;
        let ranges = cases.into_iter().filter_map(|case| self.solve(case, value, is_split));
        ranges.reduce(|a, b| a.join(&b))?.divide_exactly(value.denominator())
    }

    pub(super) fn refutes(&self, given: &[Clause]) -> bool {
        let zero = 0.into();
        self.cases(&zero, given).into_iter().all(|case| self.solve(case, &zero, true).is_none())
    }

    pub(super) fn entails(&self, given: &[Clause], goal: &Clause) -> bool {
        given.iter().any(|known| known.implies(goal))
            || self.refutes(&[&goal.negation(), given].concat())
    }

    /// What the segments know of a location. The facts are about it, and have no index.
    pub(super) fn read(&self, location: &Location, given: &[Clause]) -> Element {
        let (mut all, own) = (Element::default(), location.element());
        for array in &self.tables.arrays {
            let Some((index, segments)) = self.find(array, location, given) else { continue };
            let elements = &array.segments.elements[segments.clone()];
            all.is_written |= elements.iter().all(|element| element.is_written);
            let values = elements.iter().map(|element| element.value.clone());
            let value = values.reduce(|a, b| merge_held(a, b, Merge::Join)).flatten();
            all.value = meet_held(all.value, value);
            for fact in elements.iter().flat_map(|element| &element.facts) {
                self.charge(50);
                let Some(instance) = fact.replace(&Atom::Index, &index) else { continue };
                let is_common =
                    elements.iter().all(|it| it.facts.iter().any(|it| it.implies(fact)));
                if instance.mentions(&own)
                    && !all.facts.contains(&instance)
                    && (is_common || self.entails(given, &instance))
                {
                    all.add(Some(instance));
                }
            }
        }
        all.value = meet_held(all.value, self.interleaved(location, given));
        self.tables
            .ground
            .iter()
            .filter(|it| it.mentions(&own))
            .for_each(|it| all.add(Some(it.clone())));
        all
    }

    /// The value at a location that is in one of several rows which take turns, if each has one.
    fn interleaved(&self, location: &Location, given: &[Clause]) -> Option<Held> {
        let size = i128::from(location.size);
        let alike = || self.tables.arrays.iter().filter(|it| it.row.first.is_like(location));
        let wide =
            alike().map(|it| &it.row).find(|row| row.stride > size && row.stride % size == 0)?;
        let is_aligned = self.is_integer(&location.offset.minus(&wide.first.offset).over(size));
        let turns = Some(wide.stride / size)
            .filter(|&it| is_aligned && it <= super::guards::LONGEST_SKIP)?;
        let index = Polynomial::from(Atom::Unknown(u32::MAX));
        let value = |turn: i128| {
            let is_turn = |row: &Row| {
                let shift = row.first.offset.distance_from(&wide.first.offset);
                row.stride == wide.stride
                    && shift.is_some_and(|it| it.rem_euclid(wide.stride) == turn * size)
            };
            let array = alike().find(|it| is_turn(&it.row))?;
            let own = array.row.at(&index);
            let given: Vec<_> =
                given.iter().cloned().chain(Clause::equal(&own.offset, &location.offset)).collect();
            let elements = array.segments.elements[self.find(array, &own, &given)?.1].iter();
            elements.map(|it| it.value.clone()).reduce(|a, b| merge_held(a, b, Merge::Join))?
        };
        (1..turns).try_fold(value(0)?, |all, turn| merge_held(Some(all), value(turn), Merge::Join))
    }

    /// Terms for an element, from those of its facts that relate it to scalars. An equality is first.
    pub fn relatives(&self, element: &Atom, facts: &[Clause]) -> Vec<Term> {
        let mut terms = Vec::new();
        for unit in units(facts).filter(|unit| unit.is_inside) {
            let factor = unit.form.coefficient(std::slice::from_ref(element));
            let rest =
                unit.form.solve(element).filter(|it| factor.abs() == 1 && !it.terms().is_empty());
            let Some(rest) = rest.and_then(|rest| self.numerator(&rest)) else { continue };
            let position = if unit.range.as_point().is_some() { 0 } else { terms.len() };
            terms.insert(position, rest.plus(&(unit.range * Interval::point(factor)).into()));
        }
        terms
    }
}

pub(super) fn merge_held(ours: Option<Held>, theirs: Option<Held>, how: Merge) -> Option<Held> {
    match (ours?, theirs?) {
        (Held::Integer(a), Held::Integer(b)) => Some(Held::Integer(a.merge(&b, how))),
        (Held::Other(a), Held::Other(b)) => Some(Held::Other(a.merge(&b, how))),
        _ => None,
    }
}

fn meet_held(ours: Option<Held>, theirs: Option<Held>) -> Option<Held> {
    match (ours, theirs) {
        (Some(Held::Integer(a)), Some(Held::Integer(b))) => {
            Some(Held::Integer(a.meet(&b).unwrap_or(a)))
        }
        (ours, theirs) => ours.or(theirs),
    }
}
