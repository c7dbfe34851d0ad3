//! Expressions and formulas of the IR as terms of the logic.
//!
//! What has no exact term is a new variable. Under a quantifier that would be one value for all
//! cells, so there the whole quantifier is unknown instead.

use invar_base::Int;
use invar_ir::{Logic as Form, *};
use invar_reach::{Field, Route, Sort, TermId, Terms};

use super::memory::{Holder, Kind, has_step};
use super::{Machine, Memory, State, Value};

#[derive(Clone, Copy)]
struct Scope<'a> {
    state: &'a State,
    memory: &'a Memory,
    bound: &'a [Binding],
    is_formula: bool,
}

#[derive(Clone, Copy)]
struct Binding {
    id: BoundId,
    variable: TermId,
    /// It is known to be in this set of cells.
    cells: Field,
}

impl Scope<'_> {
    fn knows(self, cells: Field, address: TermId) -> bool {
        self.bound.iter().any(|it| (it.variable, it.cells) == (address, cells))
    }
}

impl<'a> Machine<'a> {
    pub(super) fn evaluate(&mut self, state: &State, id: ExprId) -> Value {
        let is_formula = self.program.exprs.has_logic(id);
        let scope = Scope { state, memory: &state.memory, bound: &[], is_formula };
        self.value(scope, id).expect("outside quantifiers every expression has a value")
    }

    pub(super) fn select(&mut self, condition: TermId, then: Value, otherwise: Value) -> Value {
        let terms = &mut self.logic.terms;
        let term = terms.ite(condition, then.term, otherwise.term);
        Value { term, offset: terms.ite(condition, then.offset, otherwise.offset) }
    }

    /// A value as one term. A pointer with an offset may be any address.
    pub(super) fn address_of(&mut self, value: Value) -> TermId {
        if value.offset == self.zero {
            return value.term;
        }
        let (is_start, other) =
            (self.logic.terms.equal(value.offset, self.zero), self.logic.address());
        self.logic.terms.ite(is_start, value.term, other)
    }

    fn value(&mut self, scope: Scope, id: ExprId) -> Option<Value> {
        self.work += 4;
        let exact = self.exact_value(scope, id);
        exact.or_else(|| scope.bound.is_empty().then(|| self.arbitrary(self.program.exprs[id].ty)))
    }

    fn term(&mut self, scope: Scope, id: ExprId) -> Option<TermId> {
        Some(self.value(scope, id)?.term)
    }

    fn exact_value(&mut self, scope: Scope, id: ExprId) -> Option<Value> {
        let exprs = &self.program.exprs;
        let Expr { ty, ref kind } = exprs[id];
        let has_float = |id: ExprId| matches!(exprs[id].ty, Scalar::Float(_));
        if has_float(id) || kind.operands().any(has_float) {
            return None;
        }
        let term = match *kind {
            ExprKind::Int(ref value) if ty == Scalar::BOOL => Terms::bool(*value != Int::ZERO),
            ExprKind::Int(ref value) => self.logic.terms.int(value.clone()),
            ExprKind::Null => self.logic.null(),
            ExprKind::Var(variable) => return scope.state.value(variable.index()),
            ExprKind::Written(variable) => {
                scope.state.places[variable.index()].map_or(Terms::FALSE, |content| content[2])
            }
            ExprKind::Object(object) => match self.statics.iter().find(|it| it.0 == object) {
                Some(&(_, address)) => address,
                None => return scope.state.value(self.place_of(object)),
            },
            ExprKind::Load(address, access) => return Some(self.load(scope, address, access)?.0),
            ExprKind::Loadable(address, access) => self.load(scope, address, access)?.1,
            ExprKind::Unary(UnaryOp::Not, operand) if ty == Scalar::BOOL => {
                let operand = self.term(scope, operand)?;
                self.logic.terms.not(operand)
            }
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor), left, right)
                if ty == Scalar::BOOL =>
            {
                let (left, right) = (self.term(scope, left)?, self.term(scope, right)?);
                match op {
                    BinaryOp::And => self.logic.terms.and(left, right),
                    BinaryOp::Or => self.logic.terms.or(left, right),
                    _ => self.logic.terms.not_equal(left, right),
                }
            }
            ExprKind::Unary(..) | ExprKind::Binary(..) => {
                let exact = self.unwrapped(scope, id)?;
                self.finish(ty, exact)
            }
            ExprKind::Fits(operation) => {
                let exact = self.unwrapped(scope, operation)?;
                self.in_range(exprs[operation].ty, exact)
            }
            ExprKind::Compare(comparison, left, right) => {
                let values = [self.value(scope, left)?, self.value(scope, right)?];
                if exprs[left].ty == Scalar::Pointer {
                    self.compare_pointers(scope, comparison, values)?
                } else {
                    let holds = self.compare(comparison, values[0].term, values[1].term);
                    if exprs[left].ty != Scalar::BOOL {
                        self.record.comparisons.push(holds);
                    }
                    holds
                }
            }
            ExprKind::Select(condition, then, otherwise) => {
                let condition = self.term(scope, condition)?;
                let (then, otherwise) = (self.value(scope, then)?, self.value(scope, otherwise)?);
                return Some(self.select(condition, then, otherwise));
            }
            ExprKind::Convert(operand) if ty.is_integer() && exprs[operand].ty.is_integer() => {
                let term = self.term(scope, operand)?;
                self.convert(exprs[operand].ty, ty, term)
            }
            ExprKind::Element { base, index, stride } => {
                let (base, index) = (self.value(scope, base)?, self.term(scope, index)?);
                let index = self.integer(index);
                let distance = self.logic.terms.scale(index, &stride.into());
                return Some(Value { offset: self.logic.terms.add(base.offset, distance), ..base });
            }
            ExprKind::Points(..) | ExprKind::InBounds { .. } | ExprKind::BlockSize(_) => {
                self.pointer_fact(scope, id)?
            }
            ExprKind::SameBlock(left, right) => {
                let (left, right) = (self.term(scope, left)?, self.term(scope, right)?);
                let same = [self.is_live(scope.memory, left), self.logic.terms.equal(left, right)];
                let same = self.logic.terms.all(&same);
                self.unless_opaque(scope, &[left, right], same)?
            }
            ExprKind::Logic(form) => return self.formula(scope, form),
            _ => return None,
        };
        Some(self.plain(term))
    }

    /// The exact result of an arithmetic operation.
    fn unwrapped(&mut self, scope: Scope, id: ExprId) -> Option<TermId> {
        match self.program.exprs[id].kind {
            ExprKind::Unary(op, operand) => {
                let operand = self.term(scope, operand)?;
                Some(self.exact_unary(op, operand))
            }
            ExprKind::Binary(op, left, right) => {
                let (left, right) = (self.term(scope, left)?, self.term(scope, right)?);
                self.exact_binary(op, left, right)
            }
            _ => None,
        }
    }

    pub(super) fn is_live(&mut self, memory: &Memory, address: TermId) -> TermId {
        let cases: Vec<TermId> = self.holders(memory, address).iter().map(|it| it.1).collect();
        self.logic.terms.any(&cases)
    }

    /// That an address is null, or is known to start a block that is or was live.
    fn is_clear(&mut self, scope: Scope, address: TermId) -> TermId {
        if self.is_searching() || self.blocks.iter().any(|block| block.address == address) {
            return Terms::TRUE;
        }
        let mut cases = vec![self.logic.is_null(address)];
        for memory in [scope.memory, &scope.state.memory, &self.start.clone()] {
            cases.push(self.is_live(memory, address));
        }
        self.logic.terms.any(&cases)
    }

    /// A term that is right unless one of the addresses is opaque, and else anything.
    fn unless_opaque(
        &mut self,
        scope: Scope,
        addresses: &[TermId],
        term: TermId,
    ) -> Option<TermId> {
        let clear: Vec<TermId> = addresses.iter().map(|&it| self.is_clear(scope, it)).collect();
        let (are_clear, sort) = (self.logic.terms.all(&clear), self.logic.terms.sort(term));
        let other = scope.bound.is_empty().then(|| self.fresh(sort));
        other
            .or((are_clear == Terms::TRUE).then_some(term))
            .map(|other| self.logic.terms.ite(are_clear, term, other))
    }

    fn compare_pointers(
        &mut self,
        scope: Scope,
        comparison: Comparison,
        [a, b]: [Value; 2],
    ) -> Option<TermId> {
        let is_block = |address| self.blocks.iter().any(|block| block.address == address);
        let are_apart = a.term != b.term
            && [a, b].iter().all(|it| is_block(it.term) || it.term == self.logic.null());
        let same = if are_apart { Terms::FALSE } else { self.logic.terms.equal(a.term, b.term) };
        let mut equal = same;
        if a.offset != b.offset {
            let is_level = self.logic.terms.equal(a.offset, b.offset);
            let otherwise = self.unless_opaque(scope, &[a.term, b.term], Terms::FALSE)?;
            equal = self.logic.terms.ite(is_level, same, otherwise);
        }
        match comparison {
            Comparison::Equal => Some(equal),
            Comparison::NotEqual => Some(self.logic.terms.not(equal)),
            _ => {
                let other = scope.bound.is_empty().then(|| self.fresh(Sort::Bool))?;
                let ordered = self.compare(comparison, a.offset, b.offset);
                Some(self.logic.terms.ite(same, ordered, other))
            }
        }
    }

    /// An unknown value that depends on nothing but the state of memory, an address and `key`.
    fn unknown(
        &mut self,
        scope: Scope,
        key: Option<u64>,
        sort: Sort,
        at: TermId,
    ) -> Option<TermId> {
        let Some(key) = key.filter(|_| scope.is_formula) else {
            return scope.bound.is_empty().then(|| self.fresh(sort));
        };
        let field = self.unknowns.entry((scope.memory.version, key));
        let field = *field.or_insert_with(|| self.logic.field(sort));
        Some(self.logic.read(field, at))
    }

    /// A number that tells apart the questions that can be asked of an address.
    fn key(&mut self, question: u8, constants: [TermId; 2]) -> Option<u64> {
        let [first, second] =
            constants.map(|it| u32::try_from(self.logic.terms.as_number(it)?).ok());
        let second = second.filter(|second| second >> 24 == 0)?;
        Some(u64::from(first?) << 32 | u64::from(second) << 8 | u64::from(question))
    }

    /// A formula is not simplified by what is checked, so that it is the same wherever it stands.
    fn holders_in(&mut self, scope: Scope, address: TermId) -> Vec<(Holder, TermId)> {
        let is_known = |kind: &Kind| scope.knows(scope.memory.fields[kind.set], address);
        if let Some(kind) = self.kinds.iter().position(is_known) {
            vec![(Holder::Cell(kind), Terms::TRUE)]
        } else if scope.is_formula {
            self.holders(scope.memory, address)
        } else {
            self.known_holders(scope.state, address)
        }
    }

    /// The value, and whether it is loadable.
    fn load(&mut self, scope: Scope, address: ExprId, access: Access) -> Option<(Value, TermId)> {
        let (from, ty) = (self.value(scope, address)?, access.ty);
        let length = self.logic.terms.int(self.bytes(access));
        let shape = self
            .shapes
            .iter()
            .position(|shape| shape.ty == ty)
            .filter(|_| access.first_bit.is_none());
        let key = shape.and_then(|shape| self.key(16 + shape as u8, [from.offset, length]));
        let other = self.unknown(scope, key, self.sort_of(ty), from.term)?;
        if !scope.is_formula {
            let fits = self.in_range(ty, other);
            self.define(fits);
        }
        let other_flag = self.unknown(scope, key.map(|key| key | 128), Sort::Bool, from.term)?;
        let (mut value, mut is_loadable, mut in_cell) = (self.plain(other), other_flag, None);
        let holders = self.holders_in(scope, from.term);
        for (holder, is_it) in holders.into_iter().rev() {
            let slots = self.slots(holder).into_iter().enumerate();
            for (index, slot) in slots.filter(|it| Access::whole(it.1.ty) == access) {
                let offset = self.logic.terms.int(slot.offset);
                let cases = [
                    is_it,
                    self.logic.terms.equal(from.offset, offset),
                    self.is_inside(holder, offset, length),
                ];
                let is_here = self.logic.terms.all(&cases);
                if is_here != Terms::FALSE {
                    let (held, is_written) = self.content(scope.memory, (holder, index), from.term);
                    value = self.select(is_here, held, value);
                    is_loadable = self.logic.terms.ite(is_here, is_written, is_loadable);
                    in_cell = in_cell.or(matches!(holder, Holder::Cell(_)).then_some(held.term));
                }
            }
        }
        self.loads.extend(in_cell.filter(|&it| it != value.term).map(|held| (value.term, held)));
        Some((value, is_loadable))
    }

    fn pointer_fact(&mut self, scope: Scope, id: ExprId) -> Option<TermId> {
        let kind = &self.program.exprs[id].kind;
        let pointer = self.value(scope, kind.operands().next()?)?;
        let (address, mut length) = (pointer.term, self.zero);
        let (is_null, is_start) =
            (self.logic.is_null(address), self.logic.terms.equal(pointer.offset, self.zero));
        let (question, mut answer) = match *kind {
            ExprKind::Points(PointerFact::NotNull, _) => (0, self.logic.terms.not(is_null)),
            ExprKind::Points(PointerFact::NotDangling, _) => (1, is_null),
            ExprKind::Points(PointerFact::Writable, _) => (2, Terms::TRUE),
            ExprKind::Points(PointerFact::Freeable, _) => {
                (3, self.logic.terms.and(is_null, is_start))
            }
            ExprKind::InBounds { length: bytes, .. } => {
                let bytes = self.term(scope, bytes)?;
                length = self.integer(bytes);
                (4, Terms::TRUE)
            }
            _ => (5, self.zero),
        };
        let is_clear = self.is_clear(scope, address);
        if is_clear != Terms::TRUE {
            let key = self.key(question, [pointer.offset, length]);
            let other = self.unknown(scope, key, self.logic.terms.sort(answer), address)?;
            answer = self.logic.terms.ite(is_clear, answer, other);
        }
        for (holder, is_it) in self.holders_in(scope, address) {
            let of_block = match question {
                0 | 1 => Terms::TRUE,
                2 => self.is_writable(scope.memory, holder),
                3 if self.is_heap(holder) => is_start,
                3 => Terms::FALSE,
                4 => self.is_inside(holder, pointer.offset, length),
                _ => self.size_of(holder),
            };
            answer = self.logic.terms.ite(is_it, of_block, answer);
        }
        Some(answer)
    }

    fn kind_of(&self, cell: &CellType) -> Option<Kind<'a>> {
        self.kinds.iter().find(|kind| kind.given.cell.number == cell.number).cloned()
    }

    fn memory_at<'s>(scope: Scope<'s>, label: Label) -> Option<&'s Memory> {
        match label {
            Label::Here => Some(&scope.state.memory),
            Label::Mark(mark) => scope.state.marks[mark].as_deref(),
            Label::Parameter(_) => None,
        }
    }

    fn formula(&mut self, scope: Scope, form: Form) -> Option<Value> {
        let term = match form {
            Form::Bound(id) => scope.bound.iter().rfind(|it| it.id == id)?.variable,
            Form::At(label, operand) => {
                return self
                    .value(Scope { memory: Self::memory_at(scope, label)?, ..scope }, operand);
            }
            Form::Quantified(quantifier, id, body) => {
                self.quantified(scope, quantifier, id, body)?
            }
            Form::Apply(definition, [label, ..], arguments) => {
                let program = self.program;
                let predicate = program.theory.definitions[definition].heap.as_ref()?;
                let (HeapPredicate::Cell(cell) | HeapPredicate::Reach(cell, _)) = predicate;
                let kind = self.kind_of(cell)?;
                let memory = Self::memory_at(scope, label)?;
                let (mut ends, mut parts) = (Vec::new(), Vec::new());
                for argument in program.exprs.arguments(arguments) {
                    let value = self.value(scope, argument)?;
                    let is_exact = value.offset == self.zero;
                    let address =
                        (is_exact || scope.bound.is_empty()).then(|| self.address_of(value))?;
                    if !scope.knows(memory.fields[kind.set], address) {
                        parts.push(self.logic.read(memory.fields[kind.set], address));
                    }
                    ends.push(address);
                }
                if let (HeapPredicate::Reach(_, pattern), &[from, to]) = (predicate, &ends[..]) {
                    let followed =
                        kind.followed.iter().filter(|&&it| has_step(pattern, kind.slot(it).offset));
                    self.sources.extend(followed.map(|&member| (from, kind.role(member))));
                    parts.push(self.logic.leads(from, &route(&kind, memory, pattern)?, to));
                }
                self.logic.terms.all(&parts)
            }
            Form::Arguments(..) => return None,
        };
        Some(self.plain(term))
    }

    /// The logic's addresses are finitely many, so the quantifier must be over cells.
    fn quantified(
        &mut self,
        scope: Scope,
        quantifier: Quantifier,
        id: BoundId,
        body: ExprId,
    ) -> Option<TermId> {
        let (cell, label) =
            self.program.theory.cell_guard(&self.program.exprs, quantifier, id, body)?;
        let cells = Self::memory_at(scope, label)?.fields[self.kind_of(cell)?.set];
        let variable = self.logic.bound(scope.bound.len());
        let bound = &[scope.bound, &[Binding { id, variable, cells }]].concat();
        let body = self.term(Scope { bound, ..scope }, body)?;
        let body = self.logic.terms.literal(body, quantifier == Quantifier::ForAll);
        let is_cell = self.logic.read(cells, variable);
        let body = self.logic.terms.implies(is_cell, body);
        let always = self.logic.for_all(variable, body);
        Some(self.logic.terms.literal(always, quantifier == Quantifier::ForAll))
    }
}

fn route(kind: &Kind, memory: &Memory, pattern: &PathPattern) -> Option<Route> {
    let all = |parts: &[PathPattern]| -> Option<Vec<Route>> {
        parts.iter().map(|part| route(kind, memory, part)).collect()
    };
    Some(match pattern {
        PathPattern::Link(offset) => {
            let member =
                kind.followed.iter().find(|&&member| kind.slot(member).offset == *offset)?;
            Route::Step(memory.fields[kind.role(*member)])
        }
        PathPattern::Sequence(parts) => Route::Sequence(all(parts)?),
        PathPattern::Either(parts) => Route::Either(all(parts)?),
        PathPattern::Repeated(part) => Route::Repeated(Box::new(route(kind, memory, part)?)),
    })
}
