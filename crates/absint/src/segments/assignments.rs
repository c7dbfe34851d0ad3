//! What an assignment to a scalar does to the tables, and what forgetting one does.
//!
//! After an invertible assignment the old value is an expression in the new one, which takes its
//! place everywhere. After any other, it gives way to whatever equalled it, and a bound with no
//! expression left goes (section 11.6 of the paper). Facts also keep what follows from them about
//! the new value.

use invar_domains::{Dimension, Form, Interval, Linear, Strided, Term};
use invar_ir::BinaryOp;

use super::clause::{self, Clause, Literal, units};
use super::guards::Site;
use super::merging::modest;
use super::polynomial::{Atom, Polynomial};
use super::prover::Prover;
use super::{
    Array, Element, Extent, Held, MOST_BOUNDS, MOST_DEFINITIONS, MOST_EXTENTS, Role, Segmentation,
    Tables, member,
};
use crate::memory::keys;

/// How many inequalities a scalar is cancelled against when it goes.
const MOST_PARTNERS: usize = 6;

/// A scalar that goes, and what can stand in for it.
struct Departure<'a> {
    old: Atom,
    /// What equals it, the best first.
    forms: Vec<Polynomial>,
    /// Bounds that mention it, for where nothing but a constant equals it.
    partners: Vec<Literal>,
    /// What it is being assigned, unless the first form is the inverse of that.
    value: Option<&'a Polynomial>,
}

impl Departure<'_> {
    fn images<'a>(&'a self, expression: &'a Polynomial) -> impl Iterator<Item = Polynomial> {
        let is_spared = !expression.mentions(&self.old);
        let forms = self.forms.iter().filter(move |form| !is_spared && !form.reads_memory());
        let images = forms.filter_map(|form| expression.replace(&self.old, form).unless_lost());
        images.chain(is_spared.then(|| expression.clone()))
    }

    /// What follows from some facts without it, of those that mention it.
    fn eliminate(&self, facts: &[Clause]) -> Vec<Clause> {
        let mut found = Vec::new();
        for (position, fact) in facts.iter().enumerate().filter(|it| it.1.mentions(&self.old)) {
            found.extend(self.forms.iter().take(2).find_map(|form| fact.replace(&self.old, form)));
            if let Some(unit) =
                fact.as_unit().filter(|_| self.forms.iter().all(|it| it.as_constant().is_some()))
            {
                let others = units(&facts[..position]).chain(&self.partners);
                // An element whose offset mentions it goes with it.
                let is_going = |atom: &&Atom| Polynomial::from((*atom).clone()).mentions(&self.old);
                let Some(going) = unit.form.atoms().find(is_going) else { continue };
                let sums = others.filter_map(|other| clause::cancel(going, unit, other));
                found.extend(sums.filter(|sum| !sum.mentions(&self.old)));
            }
        }
        found
    }
}

fn of_linear(form: &Linear) -> Polynomial {
    let summands = form.summands().iter();
    summands
        .fold(0.into(), |sum, &(it, factor)| sum.combine(1, &Polynomial::scalar(it), factor.into()))
}

/// A new atom. Each adds a clause to `given`, whose length therefore tells them apart.
fn unknown_in(range: Interval, given: &mut Vec<Clause>) -> Polynomial {
    let unknown = Polynomial::from(Atom::Unknown(given.len() as u32));
    let anything = Literal { form: unknown.clone(), range: Interval::ALL, is_inside: true };
    given.push(Clause::within(&unknown, range).unwrap_or(anything.into()));
    unknown
}

impl Prover<'_> {
    /// A term that speaks of the elements at some sites, or else a lost polynomial.
    pub(super) fn polynomial(&self, term: &Term, sites: &[Site]) -> Polynomial {
        let of = |term| self.polynomial(term, sites);
        self.charge(15);
        let exact = match &term.form {
            &Form::Dimension(dimension) => match keys::named_element(dimension) {
                Some(number) => sites.get(number).map(|site| site.location.element().into()),
                None => (dimension != keys::STORED)
                    .then(|| self.resolve(&Polynomial::scalar(dimension))),
            },
            Form::Binary(BinaryOp::Add, pair) => Some(of(&pair.0).plus(&of(&pair.1))),
            Form::Binary(BinaryOp::Subtract, pair) => Some(of(&pair.0).minus(&of(&pair.1))),
            Form::Binary(BinaryOp::Multiply, pair) => Some(of(&pair.0).product(&of(&pair.1))),
            Form::Binary(BinaryOp::Divide, pair) if pair.1.is_opaque() => {
                let quotient = pair.1.range.as_point().map(|divisor| of(&pair.0).over(divisor));
                // A division that is exact in the first round of a loop need not stay so.
                let is_lasting = |it: &Polynomial| {
                    it.denominator() == 1
                        || pair.0.range.as_point().is_none()
                        || it.has(
                            &|atom| matches!(*atom, Atom::Scalar(it) if self.roles().is_offset(it)),
                        )
                };
                quotient.filter(|it| is_lasting(it) && self.is_integer(it))
            }
            _ => None,
        };
        let constant = || term.range.as_point().map_or(Polynomial::LOST, Into::into);
        exact.and_then(Polynomial::unless_lost).unwrap_or_else(constant)
    }

    /// A polynomial that equals a term, with an unknown atom for each part that is none. Adds what
    /// is known of those to `given`.
    pub(super) fn approximate(&self, term: &Term, given: &mut Vec<Clause>) -> Polynomial {
        let exact = self.polynomial(term, &[]);
        let mut parts = match &term.form {
            Form::Binary(op, pair) if exact.is_lost() => Some((
                *op,
                self.approximate(&pair.0, given),
                self.approximate(&pair.1, given),
                pair,
            )),
            _ if exact.is_lost() => None,
            _ => return exact,
        };
        let combined = parts
            .take_if(|it| matches!(it.0, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply));
        match combined {
            Some((BinaryOp::Add, left, right, _)) => return left.plus(&right),
            Some((BinaryOp::Subtract, left, right, _)) => return left.minus(&right),
            Some((_, left, right, _)) => return left.product(&right),
            None => {}
        }
        let unknown = unknown_in(term.range, given);
        if let Some((op, left, right, pair)) =
            parts.filter(|it| it.3.0.range.low() >= 0 && it.3.1.range.low() > 0)
        {
            given.extend(match (op, pair.1.range.as_point()) {
                (BinaryOp::Divide, Some(by)) => {
                    Clause::within(&left.combine(1, &unknown, -by), Interval::new(0, by - 1))
                }
                (BinaryOp::Remainder, _) => Clause::before(&unknown, &right, 1),
                _ => None,
            });
        }
        unknown
    }

    /// The same for an offset, whose stride a term may not show.
    pub(super) fn approximate_offset(
        &self,
        term: &Term,
        offsets: Strided,
        given: &mut Vec<Clause>,
    ) -> Polynomial {
        let offset = self.approximate(term, given);
        if given.is_empty()
            || offsets.stride() < 2
            || self.congruence(&offset).0 % offsets.stride() == 0
        {
            return offset;
        }
        let aligned =
            unknown_in(Interval::ALL, given).times(offsets.stride()).shifted(member(offsets));
        given.extend(Clause::equal(&aligned, &offset));
        aligned
    }

    /// What a ground fact or the numeric domain says that an atom is, in terms that are not
    /// `is_barred`. At the start of a loop, that is a counter's initial value.
    pub(super) fn initial(
        &self,
        atom: &Atom,
        is_barred: &dyn Fn(&Atom) -> bool,
    ) -> Option<Polynomial> {
        self.charge(10 * self.tables.ground.len() as u64);
        clause::solutions(&self.tables.ground, atom).find(|form| !form.has(is_barred)).or_else(
            || {
                let &Atom::Scalar(dimension) = atom else { return None };
                self.surroundings.range(dimension).as_point().map(Into::into)
            },
        )
    }

    fn departure<'a>(&self, dimension: Dimension, value: &'a Polynomial) -> Departure<'a> {
        let (old, Tables { arrays, ground, definitions, .. }) =
            (Atom::Scalar(dimension), self.tables);
        let solve = |(defined, form): &(Dimension, Polynomial)| {
            form.minus(&Polynomial::scalar(*defined)).solve(&old)
        };
        let defining = definitions.iter().filter_map(solve).min_by_key(Polynomial::denominator);
        let mut forms = Vec::from_iter(defining);
        forms.extend(clause::solutions(ground, &old));
        for bound in arrays.iter().flat_map(|array| &array.segments.bounds) {
            let (with, without): (Vec<_>, Vec<_>) =
                bound.expressions.iter().partition(|it| it.mentions(&old));
            forms.extend(without.iter().filter_map(|other| with.first()?.minus(other).solve(&old)));
        }
        let mut partners: Vec<Clause> =
            ground.iter().filter(|it| it.mentions(&old)).cloned().collect();
        for (form, range) in
            self.surroundings.relations().iter().filter(|it| it.0.coefficient(dimension) != 0)
        {
            self.charge(60);
            clause::derive(&mut partners, Clause::within(&self.resolve(&of_linear(form)), *range));
        }
        let range = self.surroundings.range(dimension);
        let mut partners: Vec<Literal> =
            units(&partners).filter(|it| it.is_inside).take(MOST_PARTNERS).cloned().collect();
        for partner in
            partners.iter_mut().filter(|it| it.zero().is_none() && !it.form.reads_memory())
        {
            let known = self.order(&partner.form);
            partner.range = known.as_point().map_or(partner.range, |_| known);
        }
        forms.extend(partners.iter().filter_map(|partner| partner.zero()?.solve(&old)));
        forms.extend(range.as_point().map(Into::into));
        let mut ordered: Vec<Polynomial> = Vec::new();
        for form in forms {
            let key = |form: &Polynomial| (form.as_constant().is_some(), form.reads_memory());
            if !ordered.contains(&form) {
                ordered.insert(ordered.partition_point(|it| key(it) <= key(&form)), form);
            }
        }
        partners.extend(Clause::within(&old.clone().into(), range).into_iter().flat_map(|it| it.0));
        Departure { old, forms: ordered, partners, value: Some(value).filter(|it| !it.is_lost()) }
    }

    /// A polynomial with the elements replaced that are known to equal something simpler.
    pub(super) fn simplify(&self, value: &Polynomial) -> Polynomial {
        let mut simple = value.clone();
        for atom in value.atoms().filter(|atom| matches!(atom, Atom::Element(_))) {
            let Some(known) = atom.location().map(|location| self.read(location, &[])) else {
                continue;
            };
            let constant = match &known.value {
                Some(Held::Integer(number)) => number.range().as_point().map(Into::into),
                _ => None,
            };
            let form = clause::solutions(&known.facts, atom).find(|form| !form.reads_memory());
            simple = form.or(constant).map_or(simple.clone(), |form| simple.replace(atom, &form));
        }
        simple
    }

    /// If `increment` is added in each round of a loop: what this round adds, and, in the first
    /// round, what has been added in all. Both are written with the loop's counter so that they stay
    /// true in later rounds.
    pub(super) fn summation(
        &self,
        increment: &Polynomial,
        counter: &Atom,
    ) -> Option<(Polynomial, Option<Polynomial>)> {
        let step = self.roles().step(counter)?;
        self.charge(400);
        let sum = self.simplify(increment).antidifference(counter, step)?;
        let next = sum.replace(counter, &Polynomial::from(counter.clone()).shifted(step));
        let start = self.initial(counter, &|atom| atom.is_memory());
        Some((next.minus(&sum), start.map(|start| next.minus(&sum.replace(counter, &start)))))
    }

    /// What some facts say of the new value, where they said it of the old one.
    fn transfer(
        &self,
        departure: &Departure,
        facts: &[Clause],
        given: &dyn Fn() -> Vec<Clause>,
    ) -> Vec<Clause> {
        let (Some(value), old) = (departure.value, &departure.old) else { return Vec::new() };
        let transferred = |fact: &Clause| match fact.as_unit() {
            Some(Literal { form, range, is_inside: true }) => {
                let bounds = self.bound(&form.replace(old, value), &given())?;
                modest(form, bounds, &[*range])?.replace(old, &Atom::Value.into())
            }
            _ => {
                let negation = fact.negation().into_iter().filter_map(|it| it.replace(old, value));
                let is_kept = self.refutes(&negation.chain(given()).collect::<Vec<_>>());
                fact.replace(old, &Atom::Value.into()).filter(|_| is_kept)
            }
        };
        facts.iter().filter(|fact| fact.mentions(old)).filter_map(transferred).collect()
    }

    /// After `for (i = 0; i < n; i++)`, what holds up to `i` holds up to `n`, even if that is negative
    /// and so could not be `cut` in before `i`.
    fn retreat(
        &self,
        segments: &mut Segmentation<Element>,
        from: &Polynomial,
        to: &Polynomial,
        cut: Option<usize>,
    ) {
        let order = |difference: &Polynomial| self.order(difference);
        let Some(position @ 1..) = segments.position_of(from) else { return };
        let is_dispensable = |segment: usize| {
            let [lower, upper] = [segment, segment + 1].map(|it| &segments.bounds[it]);
            !segments.elements[segment].is_telling()
                || lower.gap(&upper.expressions[0], &order).high() <= 0
        };
        if cut.is_none_or(|cut| cut > position)
            && to.as_constant().is_none()
            && order(&from.minus(to)).low() >= 0
            && segments.elements[position - 1] != Element::default()
            && (position..segments.elements.len()).all(is_dispensable)
        {
            segments.clip(position, to, &order);
        }
    }

    /// Before a bound goes, cuts at what is known to be next to it, so that less is lost.
    fn hedge(&self, segments: &mut Segmentation<Element>, departure: &Departure) {
        let old = &departure.old;
        let is_doomed = |bound: &&super::Bound| bound.expressions.iter().all(|it| it.mentions(old));
        let doomed: Vec<Polynomial> =
            segments.bounds.iter().filter(is_doomed).map(|it| it.expressions[0].clone()).collect();
        for expression in &doomed {
            for partner in departure.partners.iter().filter(|it| !it.form.reads_memory()) {
                for end in [partner.range.low(), partner.range.high()]
                    .into_iter()
                    .filter(|it| it.abs() < 1 << 30)
                {
                    let Some(limit) = partner.form.shifted(-end).solve(old) else { continue };
                    let at = expression.replace(old, &limit);
                    if segments.bounds.len() < MOST_BOUNDS && self.is_integer(&at) {
                        let cut = segments.cut(&at, &|it| self.order(it), None);
                        self.retreat(segments, expression, &at, cut);
                    }
                }
            }
        }
    }

    /// Returns whether the array is left.
    fn leave_array(&self, array: &mut Array, departure: &Departure, is_inverse: bool) -> bool {
        let old = &departure.old;
        let Some(origin) = departure.images(&array.row.first.offset).next() else { return false };
        self.charge(150 * array.segments.bounds.len() as u64);
        let row = array.row.clone();
        let cover = |segments: &Segmentation<Element>, part| self.cover(&row, segments, part);
        if departure.forms.iter().all(Polynomial::reads_memory) {
            self.hedge(&mut array.segments, departure);
        }
        let kept =
            |it: &Polynomial| Vec::from_iter(departure.images(it).next().map(|_| it.clone()));
        array.segments.rewrite(&kept, &cover);
        let mut news = Vec::new();
        for (segment, element) in array.segments.elements.iter().enumerate() {
            let transferred =
                self.transfer(departure, &element.facts, &|| array.hypotheses(segment));
            news.push([transferred, departure.eliminate(&element.facts)].concat());
        }
        array.row.first.offset = origin;
        array.segments.rewrite(&|it| departure.images(it).collect(), &cover);
        for (segment, news) in news.into_iter().enumerate() {
            let index = array.only_index(segment).filter(|_| !is_inverse).cloned();
            let (row, element) = (&array.row, &mut array.segments.elements[segment]);
            element.facts.retain(|fact| !fact.mentions(old));
            for fact in news {
                let general = index.as_ref().map(|index| self.generalise(&fact, row, index));
                let facts = general.unwrap_or(vec![fact]).into_iter();
                facts.filter(|it| !it.mentions(old)).for_each(|it| self.learn(row, element, it));
            }
        }
        if !is_inverse {
            array.segments.fuse();
        }
        true
    }

    fn leave(&self, tables: &mut Tables, departure: &Departure, is_inverse: bool) {
        let old = &departure.old;
        let image = |it: &Polynomial| departure.images(it).next();
        tables.definitions.retain_mut(|(defined, form)| {
            image(form).map(|it| *form = it).is_some() && !form.mentions(&Atom::Scalar(*defined))
        });
        tables.extents.retain_mut(|extent| {
            image(&extent.start)
                .zip(image(&extent.end))
                .map(|it| (extent.start, extent.end) = it)
                .is_some()
        });
        let known: Vec<Clause> = self
            .tables
            .ground
            .iter()
            .filter(|it| it.has(&Atom::is_memory) || it.0.len() > 1)
            .cloned()
            .collect();
        let news =
            [self.transfer(departure, &known, &Vec::new), departure.eliminate(&tables.ground)];
        // A bound on the scalar has become one on the element that it was.
        let element =
            departure.forms.first().filter(|form| matches!(form.as_atom(), Some(Atom::Element(_))));
        let is_bound = |it: &&Clause| it.mentions(old) && !it.has(&Atom::is_memory);
        let bounds: Vec<_> = tables
            .ground
            .iter()
            .filter(is_bound)
            .filter_map(|it| it.replace(old, element?))
            .collect();
        bounds.iter().for_each(|fact| self.place(tables, fact, fact));
        tables.arrays.retain_mut(|array| {
            !array.has(&|it| it == old) || self.leave_array(array, departure, is_inverse)
        });
        tables.ground.retain(|fact| !fact.mentions(old));
        tables.news.retain(|literal| !literal.form.mentions(old));
        news.into_iter().flatten().for_each(|fact| tables.remember(Some(fact)));
    }

    /// The tables after a dimension has been given a value, which is lost if it is not known. A
    /// pointer is into the block of the one in `source`.
    pub(super) fn assign(
        &self,
        target: Dimension,
        value: &Polynomial,
        sites: &[Site],
        source: Option<Dimension>,
    ) -> Tables {
        let (old, new) = (Atom::Scalar(target), Polynomial::from(Atom::Value));
        let mut tables = self.draft();
        tables.definitions.retain(|definition| definition.0 != target);
        tables.extents.retain(|extent| extent.holder != target);
        let inherited = self.tables.extents.iter().filter(|extent| Some(extent.holder) == source);
        tables.extents.extend(inherited.map(|extent| Extent { holder: target, ..extent.clone() }));
        tables.extents.truncate(MOST_EXTENTS);

        let mut inverse = value.minus(&new).solve(&old);
        let is_plain = !value.is_lost() && !value.reads_memory();
        let is_defined =
            is_plain && self.roles().of(target) == Role::Fixed && !value.mentions(&old);
        if self.shared.has_segments && !is_defined && inverse.is_none() {
            let equality = Clause::equal(&new, value);
            if let Some(equality) = equality.as_ref().filter(|_| !is_plain) {
                self.open(&mut tables, sites);
                self.place(&mut tables, equality, equality);
            }
            tables.remember(equality);
            for bound in tables.arrays.iter_mut().flat_map(|array| &mut array.segments.bounds) {
                if self.roles().step(&old).is_some() && bound.expressions.contains(value) {
                    bound.insert(&new);
                }
            }
        }
        let increment = value.minus(&old.clone().into());
        let mut atoms = Vec::new();
        increment.collect_atoms(&mut atoms);
        if let Some(counter) = atoms.iter().find(|atom| self.roles().step(atom).is_some())
            && self.shared.has_segments
            && !increment.mentions(&old)
            && let Some((added, total)) = self.summation(&increment, counter)
        {
            inverse = new.minus(&added).unless_lost().filter(|it| !it.mentions(&old)).or(inverse);
            let start = self.initial(&old, &|atom| atom == counter);
            tables.remember(
                start
                    .zip(total)
                    .and_then(|(start, total)| Clause::equal(&new, &start.plus(&total))),
            );
        }

        if tables.has(&|atom| *atom == old) {
            let is_inverse = inverse.as_ref().is_some_and(|it| !it.reads_memory());
            let mut departure = match is_inverse {
                true => Departure {
                    old: old.clone(),
                    forms: Vec::new(),
                    partners: Vec::new(),
                    value: None,
                },
                false => self.departure(target, value),
            };
            departure.forms.splice(0..0, inverse);
            self.leave(&mut tables, &departure, is_inverse);
        }
        if tables.has(&|atom| *atom == Atom::Value) {
            let renaming = Departure {
                old: Atom::Value,
                forms: vec![old.into()],
                partners: Vec::new(),
                value: None,
            };
            self.leave(&mut tables, &renaming, true);
        }
        if is_defined && tables.definitions.len() < MOST_DEFINITIONS {
            tables.definitions.push((target, value.clone()));
        }
        tables
    }

    /// Records that the bytes from `start` up to `end` are in the block of a pointer.
    pub fn extend(&self, extent: Extent) -> Option<Tables> {
        let is_lasting = |it: &Polynomial| !it.is_lost() && self.roles().rank(it) < 3;
        let is_new =
            !self.tables.extents.contains(&extent) && self.tables.extents.len() < MOST_EXTENTS;
        (is_new && is_lasting(&extent.start) && is_lasting(&extent.end)).then(|| {
            let mut tables = self.draft();
            tables.extents.push(extent);
            tables
        })
    }
}

impl Tables {
    /// Drops all that mentions some atoms, with no attempt to keep what follows from it.
    pub fn drop_all(&mut self, is_gone: &dyn Fn(&Atom) -> bool) {
        let names = |dimension: Dimension| is_gone(&Atom::Scalar(dimension));
        self.definitions.retain(|(defined, value)| !names(*defined) && !value.has(is_gone));
        self.extents
            .retain(|it| !names(it.holder) && !it.start.has(is_gone) && !it.end.has(is_gone));
        self.ground.retain(|fact| !fact.has(is_gone));
        self.arrays.retain_mut(|Array { row, segments }| {
            segments.elements.iter_mut().for_each(|it| it.facts.retain(|fact| !fact.has(is_gone)));
            let kept =
                |it: &Polynomial| Vec::from_iter(Some(it.clone()).filter(|it| !it.has(is_gone)));
            segments.rewrite(&kept, &|_, _| Element::default());
            !Polynomial::from(row.each()).has(is_gone)
        });
    }

    /// The dimensions that it mentions and that pass a test.
    pub fn dimensions(&self, test: &dyn Fn(Dimension) -> bool) -> Vec<Dimension> {
        let found = std::cell::RefCell::new(Vec::new());
        self.has(&|atom| {
            if let Atom::Scalar(dimension) = *atom
                && test(dimension)
                && !found.borrow().contains(&dimension)
            {
                found.borrow_mut().push(dimension);
            }
            false
        });
        found.into_inner()
    }
}
