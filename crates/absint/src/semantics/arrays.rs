//! Between the rest of a state and its [`crate::segments`]: spells the program's expressions as
//! polynomials, and passes on each change to a scalar or to memory before it is made.

use invar_domains::{
    Dimension, Feasible, Form, Infeasible, Interval, Lattice, Number, Numeric, Relation, Strided,
    Term, Truth,
};
use invar_ir::{Access, BinaryOp, Comparison, ExprId, ExprKind, UnaryOp, VarId, VariableStorage};

use super::access::valid_offsets;
use super::{Address, Context, Evaluated};
use crate::memory::keys::{self, Meaning, Measure};
use crate::memory::{Base, BlockName, Value};
use crate::notes::Reads;
use crate::segments::{
    Atom, Clause, Element, Held, Literal, Location, Polynomial, Prover, Role, Site, Surroundings,
    Tables, member,
};
use crate::state::State;

/// How many elements one expression can name.
const MOST_SITES: usize = 8;

/// The elements that some expressions read. Their terms have a [`keys::element`] for each.
#[derive(Default)]
pub(super) struct Reading {
    pub sites: Vec<Site>,
    values: Vec<Number>,
}

impl Reading {
    /// For an element whose value is not read.
    pub fn add_site(&mut self, site: Site) {
        self.values.push(Interval::of_type(site.location.ty).into());
        self.sites.push(site);
    }

    /// The range of each element.
    pub fn ranges(&self) -> Vec<Clause> {
        let sites = self.sites.iter().zip(&self.values);
        let telling =
            sites.filter(|(site, value)| value.range() != Interval::of_type(site.location.ty));
        telling
            .filter_map(|(site, value)| {
                Clause::within(&site.location.element().into(), value.range())
            })
            .collect()
    }
}

impl<N: Numeric> Surroundings for State<N> {
    fn range(&self, dimension: Dimension) -> Interval {
        let range = self.numbers.range(dimension);
        match keys::meaning(dimension) {
            Meaning::Block(name, Measure::Size) => {
                self.block(name).map_or(range, |it| range.clamp(it.size))
            }
            _ => self.pointer_in(dimension).map_or(range, |it| range.clamp(it.offsets())),
        }
    }

    fn bound(&self, term: &Term) -> Interval {
        self.numbers.bound(term)
    }

    fn number(&self, term: &Term) -> Number {
        self.numbers.scalar(term)
    }

    fn congruence(&self, dimension: Dimension) -> (i128, i128) {
        let range = self.range(dimension);
        if let Some(value) = range.as_point() {
            return (0, value);
        }
        let targets =
            self.pointer_in(dimension).map(|pointer| pointer.targets().iter().map(|it| it.1));
        match targets.and_then(|offsets| offsets.reduce(|a, b| a.join(&b))) {
            Some(offsets) if offsets.stride() > 1 => (offsets.stride(), member(offsets)),
            _ if self.arrays.has_segments() => {
                self.number(&Term::dimension(dimension, range)).congruence().unwrap_or((1, 0))
            }
            _ => (1, 0),
        }
    }

    fn relations(&self) -> Vec<Relation> {
        // The other measures, and some staged values, change without notice.
        // An array's cells have other names here.
        let is_tracked = |dimension| match keys::meaning(dimension) {
            Meaning::Block(_, measure) => measure == Measure::Size,
            Meaning::Cell(name, ..) => !self.arrays.has_array_in(name),
            Meaning::Variable(_) => true,
            Meaning::Staged => false,
        };
        let mut relations = self.numbers.relations();
        relations.retain(|(form, _)| form.dimensions().all(is_tracked));
        relations
    }

    fn constants(&self) -> Vec<(Dimension, i128)> {
        let variables = self.numbers.dimensions(keys::VARIABLES).into_iter();
        variables.filter_map(|it| Some((it, self.numbers.range(it).as_point()?))).collect()
    }

    fn block_of(&self, holder: Dimension) -> Option<BlockName> {
        Some(self.pointer_in(holder)?.single_block()?.0)
    }

    fn size(&self, name: BlockName) -> Option<Term> {
        self.block(name).filter(|block| !block.may_be_freed).map(|block| self.size_of(name, block))
    }

    fn cell(&self, location: &Location) -> Option<Interval> {
        let (offset, access) = (location.offset.as_constant()?, Access::whole(location.ty));
        let inside = 0..=self.size(location.block)?.range.low() - i128::from(location.size);
        let (contents, model) = (&self.block(location.block)?.contents, self.arrays.model()?);
        let value = inside
            .contains(&offset)
            .then(|| contents.read(Interval::point(offset).into(), access, false, model))?;
        let cell = keys::cell(location.block, offset, access)?;
        Some(self.held_in(cell, value.unwrap_or(Value::all(location.ty))).into_int().range)
    }

    fn contents(&self, first: &Location, offsets: Strided, end: Option<Term>) -> Element {
        let known = || {
            let (block, model) = (self.block(first.block)?, self.arrays.model()?);
            let (offsets, access) =
                (valid_offsets(block, offsets, first.size.into())?, Access::whole(first.ty));
            let is_written = block.contents.is_written(offsets, access, model) == Truth::True
                || end.is_some_and(|end| self.is_written_before(first.block, &end));
            let value =
                block.contents.read(offsets, access, is_written, model).filter(|_| is_written);
            let value = value.and_then(|value| self.hold(&value.into()).unless_all(first.ty));
            Some(Element { value, is_written, facts: Vec::new() })
        };
        known().unwrap_or_default()
    }
}

impl<N: Numeric> State<N> {
    pub fn prover(&self) -> Option<Prover<'_>> {
        self.arrays.prover(self)
    }

    fn pointer_in(&self, holder: Dimension) -> Option<&crate::memory::Pointer> {
        self.slots.get(holder.0)?.value.as_ref()?.as_pointer()
    }

    pub(super) fn hold(&self, value: &Evaluated) -> Held {
        match value {
            Evaluated::Int(term) => Held::Integer(self.numbers.scalar(term)),
            _ => Held::Other(value.value()),
        }
    }

    /// Replaces the tables, if they are kept and `change` gives new ones. Returns what that has
    /// shown of the scalars.
    pub(super) fn change_tables(
        &mut self,
        change: impl FnOnce(Prover) -> Option<Tables>,
    ) -> Vec<Literal> {
        self.prover().and_then(change).map_or(Vec::new(), |tables| self.arrays.set(tables))
    }

    /// Passes on to the numeric domain what the tables have shown.
    pub(super) fn tell(&mut self, news: &[Literal]) -> Feasible {
        let mut told = None;
        for literal in news.iter().filter(|it| it.is_inside) {
            if let Some(term) = self.prover().and_then(|prover| prover.numerator(&literal.form))
                && !term.range.is_within(&literal.range)
            {
                told.get_or_insert_with(|| self.numbers.clone()).restrict(&term, literal.range)?;
            }
        }
        told.into_iter().for_each(|numbers| self.numbers = numbers);
        Ok(())
    }

    /// A dimension is about to be given a value. What this returns holds after that.
    pub(super) fn track_assignment(
        &mut self,
        holder: Dimension,
        value: &Evaluated,
    ) -> Vec<Literal> {
        let source = if let Evaluated::Pointer(address) = value { address.holder } else { None };
        let is_followed = self.arrays.has_segments()
            || source.is_some()
            || self.arrays.roles().is_some_and(|roles| roles.of(holder) == Role::Fixed)
            || self.arrays.mentions(holder);
        self.change_tables(|prover| {
            let value = prover.operations().polynomial(value.term().filter(|_| is_followed)?, &[]);
            Some(prover.operations().assign(holder, &value, &[], source))
        })
    }

    /// Nothing more is to be said of a dimension.
    pub(super) fn untrack(&mut self, dimension: Dimension) {
        if self.arrays.mentions(dimension) {
            let news = self.change_tables(|prover| {
                Some(prover.operations().assign(dimension, &Polynomial::LOST, &[], None))
            });
            self.tell(&news).ok();
        }
    }

    pub(super) fn untrack_all(&mut self, is_gone: &dyn Fn(Dimension) -> bool) {
        let gone = self.arrays.tables().map(|tables| tables.dimensions(is_gone));
        gone.into_iter().flatten().for_each(|dimension| self.untrack(dimension));
        // One that had gone may have come back, in the place of another.
        self.drop_from_tables(&|atom| matches!(*atom, Atom::Scalar(it) if is_gone(it)));
    }

    fn drop_from_tables(&mut self, is_gone: &dyn Fn(&Atom) -> bool) {
        let is_row = |tables: &Tables| tables.arrays.iter().any(|it| is_gone(&it.row.each()));
        let is_affected = self.arrays.has(is_gone) || self.arrays.tables().is_some_and(is_row);
        self.change_tables(|prover| {
            let mut tables = is_affected.then(|| prover.draft())?;
            tables.drop_all(is_gone);
            Some(tables)
        });
    }

    /// Whether a parameter that is no longer read still names a bound or an extent.
    pub fn is_needed_by_arrays(&self, cx: &Context, variable: VarId) -> bool {
        let (holder, storage) = (keys::variable(variable), &cx.program.variables[variable].storage);
        self.arrays.roles().is_some_and(|roles| roles.of(holder) == Role::Fixed)
            && matches!(*storage, VariableStorage::Local(owner) if cx.program.functions[owner].parameters.contains(&variable))
            && self.arrays.mentions(holder)
    }

    /// The element that a valid access is at, if it is exactly known.
    pub(super) fn site(
        &self,
        cx: &Context,
        expr: ExprId,
        address: &Address,
        access: Access,
    ) -> Option<Site> {
        let length = Term::constant(access.bytes(cx.model()).into());
        let site = self.site_at(cx, expr, address, access)?;
        self.readable(address, address.pointer.only()?, &length).map(|_| site)
    }

    /// The same, though the access may be invalid.
    pub(super) fn site_at(
        &self,
        cx: &Context,
        expr: ExprId,
        address: &Address,
        access: Access,
    ) -> Option<Site> {
        let prover =
            self.prover().filter(|_| access.first_bit.is_none() && self.arrays.has_segments())?;
        let ((name, _), size) = (address.pointer.single_block()?, access.bytes(cx.model()));
        let block = self.block(name)?;
        let offset = prover.operations().polynomial(&address.offset, &[]).unless_lost()?;
        let alone = crate::segments::Indexing { stride: size.into(), is_array: false };
        let indexing = prover.roles().indexing(cx.program, expr).unwrap_or(alone);
        // The numeric domain has a cell for what is not one of many.
        let is_one_of_many = indexing.is_array && block.size.high() >= 2 * indexing.stride;
        (is_one_of_many || offset.as_constant().is_none()).then_some(Site {
            location: Location { block: name, ty: access.ty, size, offset },
            indexing,
            holder: address.holder,
        })
    }

    /// An integer expression as a term in which the elements that it reads have names.
    pub(super) fn symbolic(&self, cx: &Context, expr: ExprId, reading: &mut Reading) -> Term {
        let ty = cx.expr(expr).ty;
        let is_divisor =
            |expr| cx.program.exprs.as_int(expr).is_some_and(|it| Interval::of_int(it).low() > 0);
        let exact = match cx.expr(expr).kind {
            _ if !cx.structure.reads[expr].overlaps(Reads::MEMORY) => {
                return self.integer(cx, expr);
            }
            ExprKind::Load(address, access) => {
                let term = self.integer(cx, expr);
                let site = self.site(cx, address, &self.address(cx, address), access);
                let Some(site) = site.filter(|_| reading.sites.len() < MOST_SITES) else {
                    return term;
                };
                let own = Number::from(term.range);
                let known = self
                    .prover()
                    .and_then(|prover| prover.operations().read(&site.location, &[]).value);
                reading.values.push(match known {
                    Some(Held::Integer(known)) => known.meet(&own).unwrap_or(own),
                    _ => own,
                });
                reading.sites.push(site);
                return Term::dimension(keys::element(reading.sites.len() - 1), term.range);
            }
            ExprKind::Convert(operand) if cx.expr(operand).ty.is_integer() => {
                return self.wrap(self.symbolic(cx, operand, reading), ty);
            }
            ExprKind::Unary(UnaryOp::Negate, operand) => {
                self.symbolic(cx, operand, reading).times(-1)
            }
            ExprKind::Binary(op, left, right)
                if matches!(op, BinaryOp::Add | BinaryOp::Subtract | BinaryOp::Multiply)
                    || matches!(op, BinaryOp::Divide | BinaryOp::Remainder | BinaryOp::And)
                        && is_divisor(right) =>
            {
                self.symbolic(cx, left, reading).binary(op, self.symbolic(cx, right, reading))
            }
            _ => return self.integer(cx, expr),
        };
        self.result_of(exact, ty)
    }

    /// The values of such a term in the scalar domains.
    fn number_of(&self, term: &Term, reading: &Reading) -> Number {
        let of = |term| self.number_of(term, reading);
        let found = match &term.form {
            Form::Dimension(dimension) => match keys::named_element(*dimension) {
                Some(number) => reading.values[number].clone(),
                None => return self.numbers.scalar(term),
            },
            Form::Binary(op, pair) if !reading.sites.is_empty() => {
                of(&pair.0).binary(*op, &of(&pair.1))
            }
            Form::Wrap(ty, inner) => of(inner).wrap(*ty),
            _ => return self.numbers.scalar(term),
        };
        found.meet(&term.range.into()).unwrap_or(found)
    }

    /// An integer expression as a polynomial, and its values.
    pub(super) fn spell(
        &self,
        cx: &Context,
        prover: &Prover,
        expr: ExprId,
        reading: &mut Reading,
    ) -> (Polynomial, Number) {
        let term = self.symbolic(cx, expr, reading);
        let (value, number) =
            (prover.operations().polynomial(&term, &reading.sites), self.number_of(&term, reading));
        let is_related = value.reads_memory() && value.as_atom().is_none();
        let range =
            is_related.then(|| prover.operations().bound(&value, &reading.ranges())).flatten();
        let number = range.and_then(|range| number.meet(&range.into())).unwrap_or(number);
        let rounded = self.numbers.scalar(&number.range().into());
        let is_range = number.pieces().len() == 1 && number.congruence().is_none();
        (value, number.meet(&rounded).filter(|_| !is_range).unwrap_or(rounded))
    }

    /// Gives a variable the value of an expression, which `evaluated` is.
    pub(super) fn assign_evaluated(
        &mut self,
        cx: &Context,
        variable: VarId,
        expr: ExprId,
        evaluated: &Evaluated,
    ) {
        let has_elements =
            self.arrays.has_segments() && cx.structure.reads[expr].overlaps(Reads::MEMORY);
        let (Evaluated::Int(term), Some(prover)) =
            (evaluated, self.prover().filter(|_| has_elements))
        else {
            return self.set_variable(cx, variable, evaluated);
        };
        let (holder, mut reading) = (keys::variable(variable), Reading::default());
        let (value, number) = self.spell(cx, &prover, expr, &mut reading);
        let tables = prover.operations().assign(holder, &value, &reading.sites, None);
        let news = self.arrays.set(tables);
        self.set_untracked(holder, &Evaluated::Int(term.clone().within(number.range())));
        self.tell(&news).ok();
        self.invalidate_notes_on(cx, variable);
        if number.pieces().len() > 1 || number.congruence().is_some() {
            // If that cannot be, the state stands for nothing, and anything may be kept.
            let mut confined = self.numbers.clone();
            if confined.confine(&self.term_of(holder, Interval::ALL), &number).is_ok() {
                self.numbers = confined;
            }
        }
    }

    /// Assumes `difference comparison 0`, which the numeric domain has been told.
    pub(super) fn track_test(
        &mut self,
        difference: &Term,
        comparison: Comparison,
        reading: &Reading,
    ) -> Feasible {
        let Some(prover) = self.prover().filter(|_| self.arrays.has_segments()) else {
            return Ok(());
        };
        if !reading.sites.is_empty() {
            let values = self.number_of(difference, reading);
            values.range().satisfying(comparison).ok_or(Infeasible)?;
            if comparison == Comparison::Equal && !values.contains(0) {
                return Err(Infeasible);
            }
        }
        let Some(test) = Clause::comparing(
            &prover.operations().polynomial(difference, &reading.sites),
            comparison,
        ) else {
            return Ok(());
        };
        if test == Clause::FALSE {
            return Err(Infeasible);
        }
        let Some(tables) = prover.operations().assume(test, &reading.ranges(), &reading.sites)?
        else {
            return Ok(());
        };
        let news = self.arrays.set(tables);
        self.tell(&news)
    }

    /// For a test, if segments are kept.
    pub(super) fn symbolic_difference(
        &self,
        cx: &Context,
        left: ExprId,
        right: ExprId,
    ) -> Option<(Term, Reading)> {
        let mut reading = self.arrays.has_segments().then(Reading::default)?;
        let difference =
            self.symbolic(cx, left, &mut reading).minus(&self.symbolic(cx, right, &mut reading));
        Some((difference, reading))
    }

    /// What the segments know of a whole scalar at an address in a block.
    pub(super) fn element_at(
        &self,
        cx: &Context,
        address: &Address,
        (block, offsets): (BlockName, Strided),
        access: Access,
    ) -> Option<(Location, Element)> {
        let prover = self
            .prover()
            .filter(|_| self.arrays.has_array_in(block) && access.first_bit.is_none())?;
        let mut given = Vec::new();
        let offset = prover.operations().approximate_offset(&address.offset, offsets, &mut given);
        let location = Location { block, ty: access.ty, size: access.bytes(cx.model()), offset };
        let element = prover.operations().read(&location, &given);
        Some((location, element))
    }

    /// A valid load, with what is known of its element.
    pub(super) fn sharpen_load(
        &self,
        loaded: Evaluated,
        location: &Location,
        element: &Element,
    ) -> Evaluated {
        let (term, value) = match (loaded, &element.value) {
            (Evaluated::Int(term), Some(Held::Integer(number))) => (term, number.range()),
            (Evaluated::Int(term), _) => (term, Interval::ALL),
            (Evaluated::Float(ours), Some(Held::Other(Value::Float(known)))) => {
                return Evaluated::Float(ours.meet(*known).unwrap_or(ours));
            }
            (loaded, Some(Held::Other(known)))
                if known.is_within(&loaded.value()) && !known.eq(&loaded.value()) =>
            {
                return known.clone().into();
            }
            (loaded, _) => return loaded,
        };
        let own = location.element();
        let related =
            self.prover().into_iter().flat_map(|prover| prover.relatives(&own, &element.facts));
        let prover = self.prover().filter(|_| !element.facts.is_empty());
        let implied =
            prover.and_then(|it| it.operations().quick_bound(&own.clone().into(), &element.facts));
        let mut sharpest = term.within(value).within(implied.unwrap_or(Interval::ALL));
        for relative in related {
            let range = sharpest.range.clamp(self.numbers.bound(&relative));
            // One relation can be carried as a term, and the first is an equality if there is one.
            sharpest = if sharpest.is_opaque() { relative } else { sharpest }.within(range);
        }
        Evaluated::Int(sharpest)
    }

    /// Whether the definitions and extents show that `length` bytes from an address are in a block.
    pub(super) fn is_in_extent(
        &self,
        address: &Address,
        name: BlockName,
        size: &Term,
        length: &Term,
    ) -> bool {
        let Some(prover) = self.prover() else { return false };
        let mut given = Vec::new();
        let offsets = address.pointer.offsets_from(Base::Block(name)).unwrap_or(Strided::ALL);
        let start = prover.operations().approximate_offset(&address.offset, offsets, &mut given);
        let end = start.plus(&prover.operations().polynomial(length, &[]));
        let is_holder =
            |holder| Some(holder) == address.holder || self.block_of(holder) == Some(name);
        let is_within = |first: &Polynomial, last: &Polynomial| {
            let is_natural = |gap: Polynomial| {
                prover.operations().quick_bound(&gap, &given).is_none_or(|it| it.low() >= 0)
            };
            is_natural(start.minus(first)) && is_natural(last.minus(&end))
        };
        let mut extents = prover
            .tables
            .extents
            .iter()
            .filter(|it| length.range.low() > 0 && is_holder(it.holder));
        extents.any(|extent| is_within(&extent.start, &extent.end))
            || is_within(&0.into(), &prover.operations().polynomial(size, &[]))
    }

    /// Whether a term is 0 or less, by the numeric domain or by the definitions.
    pub(super) fn is_surely_at_most_zero(&self, term: &Term) -> bool {
        let constant = |prover: Prover| prover.operations().polynomial(term, &[]).as_constant();
        self.is_at_most_zero(term) || self.prover().and_then(constant).is_some_and(|it| it <= 0)
    }

    /// Records that `length` bytes from an address are inside its block, if it has one.
    pub(super) fn track_extent(&mut self, cx: &Context, address: &Address, length: ExprId) {
        let Some(length) = &self.arrays.tables().map(|_| self.integer(cx, length)) else { return };
        self.change_tables(|prover| {
            let start = prover.operations().polynomial(&address.offset, &[]);
            let end = start.plus(&prover.operations().polynomial(length, &[]));
            prover.extend(crate::segments::Extent { holder: address.holder?, start, end })
        });
    }

    /// Drops what is known of the contents of some blocks, and with `is_gone` of their sizes too.
    pub(super) fn untrack_blocks(&mut self, is_chosen: &dyn Fn(BlockName) -> bool, is_gone: bool) {
        self.untrack_all(&|dimension| match keys::meaning(dimension) {
            Meaning::Cell(name, ..) => is_chosen(name),
            Meaning::Block(name, _) => is_gone && is_chosen(name),
            _ => false,
        });
        self.drop_from_tables(&|atom| atom.location().is_some_and(|it| is_chosen(it.block)));
    }
}
