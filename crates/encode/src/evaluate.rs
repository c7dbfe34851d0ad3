//! The values of expressions.

use invar_base::Int;
use invar_ir::*;
use invar_lattices::Interval;
use invar_smt::terms::{TermId, Terms};

use crate::memory::Address;
use crate::numbers::{EXACT, Number};
use crate::outline::{Placement, Site, Target, can_carry};
use crate::path::Draw;
use crate::pointers::{NOWHERE, NULL, fixed_base};
use crate::state::{object_key, variable_key};
use crate::value::Value;
use crate::{Encoder, Limit, State, Theory};

/// What evaluation notes on the side.
pub(crate) struct Scratch {
    /// When the operand in hand is evaluated at all.
    pub guard: TermId,
    /// Since the last effect. A check and the operation that it guards must see the same value,
    /// even if that is an arbitrary one.
    pub loads: Vec<((ExprId, Access), Value)>,
    /// Each with the condition under which it is met.
    pub limits: Vec<(Limit, TermId)>,
    /// For a formula: whether all that it has read is written.
    pub written: Option<TermId>,
    /// Something was read that the state does not keep.
    pub is_missing: bool,
    /// The formula is a [`Fact`], so bits that nothing asks about count as written.
    pub is_fact: bool,
}

impl Default for Scratch {
    fn default() -> Self {
        Self {
            guard: Terms::TRUE,
            loads: Vec::new(),
            limits: Vec::new(),
            written: None,
            is_missing: false,
            is_fact: false,
        }
    }
}

impl Encoder<'_> {
    /// The encoding is right only where this holds.
    pub(crate) fn require(&mut self, condition: TermId, limit: Limit) {
        let is_met = self.and_not(self.scratch.guard, condition);
        self.scratch.limits.extend((is_met != Terms::FALSE).then_some((limit, is_met)));
    }

    pub(crate) fn is_own(&self, exprs: &Exprs) -> bool {
        std::ptr::eq(exprs, &self.program.exprs)
    }

    fn target(&self, exprs: &Exprs, id: ExprId) -> Option<Target> {
        if self.formulas.scope.is_some() {
            return self.scoped_target(id);
        }
        let own = self.outline.map.exprs.get(id).copied().flatten().filter(|_| self.is_own(exprs));
        own.or_else(|| self.outline.map.target_in(self.program, exprs, id))
    }

    fn is_displaced(&self, exprs: &Exprs, id: ExprId) -> bool {
        match exprs[id].kind {
            _ if self.formulas.scope.is_some() => exprs[id].kind != ExprKind::Null,
            _ if self.is_own(exprs) => self.outline.facts(self.program, id).is_displaced,
            ExprKind::Var(variable) => {
                self.outline.holders.variables.get(variable).is_none_or(|it| it.is_displaced)
            }
            ExprKind::Null | ExprKind::Object(_) | ExprKind::Function(_) => false,
            _ => true,
        }
    }

    pub(crate) fn address_of(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> Address {
        Address { pointer: self.evaluate(state, exprs, id), target: self.target(exprs, id) }
    }

    pub(crate) fn truth(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> TermId {
        self.evaluate(state, exprs, id).number.term
    }

    /// The value of an integer, as a number of type [`EXACT`].
    pub(crate) fn integer(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> Number {
        let value = self.evaluate(state, exprs, id);
        self.exact(exprs[id].ty, value.number)
    }

    /// Evaluates an operand that a run evaluates only if `guard` holds.
    fn evaluate_if(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        id: ExprId,
        guard: TermId,
    ) -> Value {
        let outer = self.scratch.guard;
        self.scratch.guard = self.terms.and(outer, guard);
        let value = self.evaluate(state, exprs, id);
        self.scratch.guard = outer;
        value
    }

    /// The result is always written.
    pub(crate) fn evaluate(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> Value {
        let value = self.evaluate_node(state, exprs, id);
        if self.sources.is_some() && self.is_own(exprs) {
            self.note_source(state, value, id);
        }
        value
    }

    fn evaluate_node(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> Value {
        self.work += 5;
        if self.formulas.scope.is_some()
            && let Some(value) = self.evaluate_scoped(state, id)
        {
            return value;
        }
        let Expr { ty, ref kind } = exprs[id];
        let number = match *kind {
            ExprKind::Int(ref value) => self.constant(ty, value.clone()),
            ExprKind::Float(bits) => self.constant(self.number_type(ty), bits.into()),
            ExprKind::Null => return self.zero(ty),
            ExprKind::Var(variable) => return self.read_variable(state, variable, ty),
            ExprKind::Object(object) => return self.start_of_site(state, Site::Object(object)),
            ExprKind::Function(function) => {
                return self.start_of_site(state, Site::Function(function));
            }
            ExprKind::Load(address, access) => {
                let value = self.loaded(state, exprs, address, access);
                return self.seen(state, ty, value);
            }
            ExprKind::Unary(op, operand) => {
                let value = self.evaluate(state, exprs, operand);
                let number = match ty {
                    Scalar::Float(format) => self.float_negate(format, value.number),
                    _ => self.unary(op, ty, value.number),
                };
                return self.computed(ty, number, value.base);
            }
            ExprKind::Binary(op, left, right) => {
                return self.evaluate_binary(state, exprs, op, [left, right]);
            }
            ExprKind::Select(condition, then, otherwise) => {
                let holds = self.truth(state, exprs, condition);
                if let Some(holds) = self.terms.as_bool(holds) {
                    return self.evaluate(state, exprs, if holds { then } else { otherwise });
                }
                let fails = self.terms.not(holds);
                let [a, b] = [(then, holds), (otherwise, fails)]
                    .map(|(id, guard)| self.evaluate_if(state, exprs, id, guard));
                return self.choose_value(ty, holds, a, b);
            }
            ExprKind::Convert(operand) => {
                return self.evaluate_conversion(state, exprs, operand, ty);
            }
            ExprKind::Math(function, ..) => {
                let operands: Vec<Number> =
                    kind.operands().map(|id| self.evaluate(state, exprs, id).number).collect();
                let Scalar::Float(format) = ty else {
                    unreachable!("a function of <math.h> is on floats")
                };
                self.math(function, format, &operands)
            }
            ExprKind::Element { base, index, stride } => {
                let (pointer, index) =
                    (self.evaluate(state, exprs, base), self.integer(state, exprs, index));
                let step = self.arithmetic_with(BinaryOp::Multiply, index, stride.into());
                return Value { number: self.plus(pointer.number, step), ..pointer };
            }
            ExprKind::Distance { to, from, stride } => {
                let [to, from] = [to, from].map(|id| self.evaluate(state, exprs, id));
                let (bytes, stride) = (self.distance(to, from), self.whole(stride));
                let elements = self.binary(BinaryOp::Divide, EXACT, bytes, stride);
                self.convert(elements, EXACT, ty)
            }
            ExprKind::BlockSize(pointer) => {
                let address = self.address_of(state, exprs, pointer);
                let size = self.block_size(state, address);
                self.convert(size, EXACT, ty)
            }
            ExprKind::Logic(_) => return self.evaluate_logic(state, exprs, id),
            _ => Number::truth(self.evaluate_test(state, exprs, kind)),
        };
        self.plain(number)
    }

    fn evaluate_test(&mut self, state: &mut State, exprs: &Exprs, kind: &ExprKind) -> TermId {
        match *kind {
            ExprKind::Compare(op, left, right) => {
                self.evaluate_comparison(state, exprs, op, [left, right])
            }
            ExprKind::SameBlock(first, second) => {
                let (first, second) =
                    (self.address_of(state, exprs, first), self.evaluate(state, exprs, second));
                self.same_block(state, first, second)
            }
            ExprKind::Fits(operation) => self.evaluate_fits(state, exprs, operation),
            ExprKind::Written(variable) => {
                let value = self.home(state, variable).get(variable_key(variable));
                self.scratch.is_missing |= value.is_none();
                value.map_or(Terms::FALSE, |value| value.written)
            }
            ExprKind::Points(fact, pointer) => {
                let address = self.address_of(state, exprs, pointer);
                self.points(state, fact, address)
            }
            ExprKind::InBounds { address, length } => {
                let (address, length) =
                    (self.address_of(state, exprs, address), self.integer(state, exprs, length));
                self.in_bounds(state, address, length)
            }
            ExprKind::Loadable(address, access) => {
                let is_tracked = self
                    .target(exprs, address)
                    .is_none_or(|it| self.outline.uses[it.region].tracks_written);
                self.scratch.is_missing |= !is_tracked && !self.scratch.is_fact;
                self.loaded(state, exprs, address, access).written
            }
            _ => unreachable!("it is no test"),
        }
    }

    fn read_variable(&mut self, state: &mut State, variable: VarId, ty: Scalar) -> Value {
        let mut value = match self.home(state, variable).get(variable_key(variable)) {
            Some(&value) => value,
            None => {
                let value = self.unwritten(variable);
                self.scratch.is_missing = true;
                self.home(state, variable).insert(variable_key(variable), value);
                value
            }
        };
        if value.number.known().is_some() && !self.terms.is_constant(value.number.term) {
            value.number = self.number(self.number_type(ty), value.number.term, value.number.range);
        }
        if value.written == Terms::TRUE { value } else { self.seen(state, ty, value) }
    }

    fn loaded(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        address: ExprId,
        access: Access,
    ) -> Value {
        if let Some(known) = self.scratch.loads.iter().find(|known| known.0 == (address, access)) {
            return known.1;
        }
        let pointer = self.address_of(state, exprs, address);
        let value = self.load(state, pointer, access);
        self.scratch.loads.push(((address, access), value));
        value
    }

    /// Notes that a run reads a value, and so draws it if it is arbitrary and has not been drawn.
    pub(crate) fn seen(&mut self, state: &mut State, ty: Scalar, value: Value) -> Value {
        let (number, base, guard) = (value.number.term, value.base, self.scratch.guard);
        if let Some(written) = self.scratch.written {
            let is_written = self.terms.implies(guard, value.written);
            self.scratch.written = Some(self.terms.and(written, is_written));
        } else if !self.terms.is_constant(number) || !self.terms.is_constant(base) {
            self.record(state, Draw { stream: None, guard, ty, number, base });
        }
        Value { written: Terms::TRUE, ..value }
    }

    pub(crate) fn start_of_site(&mut self, state: &State, site: Site) -> Value {
        let id = site.id(self.program);
        self.scratch.is_missing |= self.outline.map.sites[id].is_none();
        let base = match (site, self.outline.sites[id].placement) {
            (Site::Object(object), Placement::Pooled) => state
                .frame
                .0
                .get(object_key(object))
                .map_or(self.reserved[NOWHERE], |start| start.base),
            _ => self.terms.int(fixed_base(id)),
        };
        self.start_of(base)
    }

    /// A constant does not depend on any address, so it keeps no base.
    fn computed(&self, ty: Scalar, number: Number, base: TermId) -> Value {
        let keeps_base = can_carry(ty) && number.known().is_none();
        Value { base: if keeps_base { base } else { self.reserved[NULL] }, ..self.plain(number) }
    }

    /// The operands, of which the amount of a shift is of type [`EXACT`].
    pub(crate) fn operands(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        op: BinaryOp,
        [left, right]: [ExprId; 2],
    ) -> [Value; 2] {
        let (a, mut b) = (self.evaluate(state, exprs, left), self.evaluate(state, exprs, right));
        if matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight) {
            b.number = self.exact(exprs[right].ty, b.number);
        }
        [a, b]
    }

    fn evaluate_binary(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        op: BinaryOp,
        [left, right]: [ExprId; 2],
    ) -> Value {
        let ty = exprs[left].ty;
        if let (Scalar::BOOL, BinaryOp::And | BinaryOp::Or) = (ty, op) {
            let a = self.evaluate(state, exprs, left);
            let is_needed = self.terms.literal(a.number.term, op == BinaryOp::And);
            if is_needed == Terms::FALSE {
                return a;
            }
            let b = self.evaluate_if(state, exprs, right, is_needed);
            let number = self.binary(op, ty, a.number, b.number);
            return self.plain(number);
        }
        let [a, b] = self.operands(state, exprs, op, [left, right]);
        let number = match ty {
            Scalar::Float(format) => self.float_binary(op, format, a.number, b.number),
            _ => self.binary(op, ty, a.number, b.number),
        };
        let base = self.combined_base(a.base, b.base, op == BinaryOp::Subtract);
        self.computed(ty, number, base)
    }

    fn evaluate_conversion(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        operand: ExprId,
        to: Scalar,
    ) -> Value {
        let (value, from) = (self.evaluate(state, exprs, operand), exprs[operand].ty);
        let number = match (from, to) {
            _ if from == to => return value,
            // Only a fact does this, to speak of an offset.
            (Scalar::Pointer, Scalar::Int { signed: true, .. }) => {
                let offset = self.convert(value.number.within(Interval::of_type(to)), EXACT, to);
                return self.plain(offset);
            }
            (Scalar::Pointer, _) => return self.pointer_to_integer(value),
            (_, Scalar::Pointer) => {
                let is_suspect = !self.is_own(exprs)
                    || exprs.has_logic(operand)
                    || self.formulas.scope.is_some()
                    || self.outline.facts(self.program, operand).may_be_foreign;
                return self.integer_to_pointer(value, is_suspect);
            }
            (Scalar::Float(_), _) | (_, Scalar::Float(_)) => {
                self.float_convert(value.number, from, to)
            }
            _ => self.convert(value.number, from, to),
        };
        self.computed(to, number, value.base)
    }

    fn evaluate_fits(&mut self, state: &mut State, exprs: &Exprs, operation: ExprId) -> TermId {
        let Expr { ty, ref kind } = exprs[operation];
        match *kind {
            ExprKind::Unary(_, operand) => {
                let (zero, value) =
                    (self.constant(ty, Int::ZERO), self.evaluate(state, exprs, operand));
                self.fits(BinaryOp::Subtract, ty, zero, value.number)
            }
            ExprKind::Binary(op, left, right) => {
                let [a, b] = self.operands(state, exprs, op, [left, right]);
                self.fits(op, ty, a.number, b.number)
            }
            ExprKind::Convert(operand) => match exprs[operand].ty {
                Scalar::Float(format) => {
                    let value = self.evaluate(state, exprs, operand);
                    self.float_fits(format, value.number, ty)
                }
                _ => unreachable!("only a float's conversion can fail"),
            },
            _ => unreachable!("it cannot overflow"),
        }
    }

    fn evaluate_comparison(
        &mut self,
        state: &mut State,
        exprs: &Exprs,
        op: Comparison,
        [left, right]: [ExprId; 2],
    ) -> TermId {
        let (ty, is_equality) =
            (exprs[left].ty, matches!(op, Comparison::Equal | Comparison::NotEqual));
        if let ExprKind::Binary(BinaryOp::Remainder, dividend, divisor) = exprs[left].kind
            && (is_equality, self.theory, exprs.as_int(right))
                == (true, Theory::Integers, Some(&Int::ZERO))
            && self.formulas.scope.is_none()
        {
            let [a, b] = self.operands(state, exprs, BinaryOp::Remainder, [dividend, divisor]);
            let divides = self.divides(ty, a.number, b.number);
            return self.terms.literal(divides, op == Comparison::Equal);
        }
        let [a, b] = [left, right].map(|id| self.evaluate(state, exprs, id));
        let equal = match ty {
            Scalar::Float(format) => return self.float_compare(op, format, a.number, b.number),
            Scalar::Pointer if is_equality => {
                let is_displaced =
                    self.is_displaced(exprs, left) || self.is_displaced(exprs, right);
                self.pointers_equal(a, b, is_displaced)
            }
            Scalar::Pointer => return self.pointers_ordered(op, a, b),
            _ if !is_equality => return self.compare(op, ty, a.number, b.number),
            _ => {
                let equal = self.compare(Comparison::Equal, ty, a.number, b.number);
                let are_apart = self.are_apart(
                    state,
                    ty,
                    [(a, self.target(exprs, left)), (b, self.target(exprs, right))],
                );
                self.and_not(equal, are_apart)
            }
        };
        self.terms.literal(equal, op == Comparison::Equal)
    }

    /// Whether two integers are the addresses of bytes in different live blocks, and so differ.
    fn are_apart(
        &mut self,
        state: &State,
        ty: Scalar,
        integers: [(Value, Option<Target>); 2],
    ) -> TermId {
        let is_exact = |(value, target): &(Value, Option<Target>)| {
            value.base != self.reserved[NULL] && target.is_some_and(|target| !target.is_vague)
        };
        if !integers.iter().all(is_exact)
            || !matches!(ty, Scalar::Int { bits, .. } if bits == self.bits_of(Scalar::Pointer))
        {
            return Terms::FALSE;
        }
        let [a, b] = integers.map(|(value, target)| {
            let number = self.convert(value.number, ty, self.address_type());
            let pointer = self.integer_to_pointer(Value { number, ..value }, false);
            self.is_held(state, Address { pointer, target })
        });
        let (are_held, is_same) =
            (self.terms.and(a, b), self.same_base(integers[0].0.base, integers[1].0.base));
        self.and_not(are_held, is_same)
    }
}
