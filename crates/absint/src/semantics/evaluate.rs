//! The values of expressions. Recursion follows one expression, whose size the IR bounds.

use invar_domains::{FloatInterval, Interval, Lattice, Numeric, Strided, Term, Truth};
use invar_ir::{BinaryOp, Comparison, ExprId, ExprKind, Scalar, UnaryOp};

use super::{Address, Context, Evaluated};
use crate::memory::{Base, BlockName, Pointer, Value, keys};
use crate::notes::Note;
use crate::state::State;

impl<N: Numeric> State<N> {
    pub fn integer(&self, cx: &Context, expr: ExprId) -> Term {
        self.evaluate(cx, expr).into_int()
    }

    pub(super) fn float(&self, cx: &Context, expr: ExprId) -> FloatInterval {
        self.evaluate(cx, expr).into_float()
    }

    pub fn address(&self, cx: &Context, expr: ExprId) -> Address {
        Address { is_live: self.is_noted_live(cx, expr), ..self.evaluate(cx, expr).into_address() }
    }

    pub fn truth(&self, cx: &Context, condition: ExprId) -> Truth {
        self.integer(cx, condition).range.compare_with_zero(Comparison::NotEqual)
    }

    pub fn evaluate(&self, cx: &Context, expr: ExprId) -> Evaluated {
        cx.charge(5);
        let ty = cx.expr(expr).ty;
        let truth = |truth: Truth| Evaluated::Int(Interval::from(truth).into());
        let pointer_to = |base: Base| Evaluated::Pointer(Pointer::to(base).into());
        match (&cx.expr(expr).kind, ty) {
            (ExprKind::Int(value), _) => Evaluated::Int(Interval::of_int(value).into()),
            (&ExprKind::Logic(formula), _) => self.evaluate_formula(cx, expr, formula),
            _ if cx.structure.is_unguarded[expr] && self.may_be_undefined(cx, expr) => {
                Value::all(ty).into()
            }
            (ExprKind::Null, _) => pointer_to(Base::Null),
            (&ExprKind::Function(function), _) => pointer_to(Base::Function(function)),
            (&ExprKind::Object(object), _) => {
                let name = BlockName::of_object(object);
                pointer_to(self.block(name).map_or(Base::Dead, |_| Base::Block(name)))
            }
            (&ExprKind::Var(variable), _) => {
                cx.cared_for(variable, self.get(keys::variable(variable), ty))
            }
            (&ExprKind::Load(address, access), _) => {
                self.load(cx, expr, &self.address(cx, address), access)
            }
            (&ExprKind::Select(condition, then, otherwise), _) => {
                self.select(cx, condition, then, otherwise)
            }
            (_, Scalar::Float(_)) => {
                Evaluated::Float(self.float_operation(cx, expr).unwrap_or(FloatInterval::ALL))
            }
            (&ExprKind::Convert(operand), Scalar::Pointer) => {
                Evaluated::Pointer(self.pointer_of_integer(cx, operand).into())
            }
            (&ExprKind::Convert(operand), _) => Evaluated::Int(match self.evaluate(cx, operand) {
                Evaluated::Int(term) => self.wrap(term, ty),
                Evaluated::Float(range) => range.truncate().clamp(Interval::of_type(ty)).into(),
                Evaluated::Pointer(address) => {
                    self.integer_of_pointer(cx, &address.pointer).wrap(ty).into()
                }
            }),
            (ExprKind::Unary(..) | ExprKind::Binary(..), _) => {
                Evaluated::Int(self.result_of(self.exact(cx, expr), ty))
            }
            (&ExprKind::Element { base, index, stride }, _) => {
                let (base, distance) =
                    (self.address(cx, base), self.integer(cx, index).times(stride.into()));
                let pointer =
                    base.pointer.plus(Strided::multiples(distance.range, distance.factor()));
                // The index is what relations should speak of, and not the array's fixed start.
                let is_fixed = base.offset.range.as_point().is_some() && !distance.is_opaque();
                let start = if is_fixed { base.offset.range.into() } else { base.offset };
                let address = Address::new(pointer, distance.binary(BinaryOp::Add, start));
                Evaluated::Pointer(Address { holder: base.holder, ..address })
            }
            (&ExprKind::Distance { to, from, stride }, _) => {
                Evaluated::Int(self.distance(cx, to, from, stride, ty))
            }
            (&ExprKind::BlockSize(pointer), _) => {
                Evaluated::Int(self.wrap(self.block_size(&self.address(cx, pointer).pointer), ty))
            }
            (&ExprKind::SameBlock(first, second), _) => {
                let (first, second) = (self.address(cx, first), self.address(cx, second));
                truth(Truth::of_outcomes(first.pointer.may_share_block(&second.pointer), true))
            }
            (&ExprKind::Compare(comparison, left, right), _) => {
                match self.compare(cx, comparison, left, right) {
                    Truth::Unknown if cx.settings.is_traced => {
                        Evaluated::Int(self.indicator(cx, comparison, left, right))
                    }
                    known => truth(known),
                }
            }
            (&ExprKind::Fits(operation), _) => truth(self.fits(cx, operation)),
            (&ExprKind::Written(variable), _) => truth(self.written(keys::variable(variable))),
            (ExprKind::Points(..) | ExprKind::InBounds { .. } | ExprKind::Loadable(..), _) => {
                let verdicts = self.judge_targets(cx, expr).1.into_iter().map(|verdict| verdict.1);
                truth(verdicts.reduce(|a, b| a.join(&b)).unwrap_or(Truth::Unknown))
            }
            (ExprKind::Float(_) | ExprKind::Math(..), _) => Value::all(ty).into(),
        }
    }

    /// Whether `term` is certainly 0 or less.
    pub(super) fn is_at_most_zero(&self, term: &Term) -> bool {
        term.range.high() <= 0 || term.range.low() <= 0 && self.numbers.bound(term).high() <= 0
    }

    /// What an operation gives, from its exact result.
    pub(super) fn result_of(&self, exact: Term, ty: Scalar) -> Term {
        match ty {
            Scalar::Int { signed: false, .. } => self.wrap(exact, ty),
            _ => exact.within(Interval::of_type(ty)),
        }
    }

    pub(super) fn wrap(&self, term: Term, ty: Scalar) -> Term {
        if term.range.fits(ty) {
            return term;
        }
        let range = self.numbers.bound(&term);
        term.within(range).wrap(ty)
    }

    /// An integer operation's result before it is wrapped, or assumed to fit.
    pub(super) fn exact(&self, cx: &Context, operation: ExprId) -> Term {
        let ty = cx.expr(operation).ty;
        match cx.expr(operation).kind {
            ExprKind::Unary(UnaryOp::Negate, operand) => self.integer(cx, operand).times(-1),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                let ones = Interval::point(-1).wrap(ty);
                Term::from(ones).binary(BinaryOp::Subtract, self.integer(cx, operand))
            }
            ExprKind::Binary(op, left, right) => {
                let mut term = self.integer(cx, left).binary(op, self.integer(cx, right));
                if op == BinaryOp::Multiply && left == right && self.is_repeatable(cx, left) {
                    term = term.within(Interval::NATURAL);
                }
                term
            }
            _ => Interval::ALL.into(),
        }
    }

    fn fits(&self, cx: &Context, operation: ExprId) -> Truth {
        let ty = cx.expr(operation).ty;
        let (range, is_number) = match cx.expr(operation).kind {
            ExprKind::Convert(operand) => {
                let operand = self.float(cx, operand);
                (operand.truncate(), operand.is_finite())
            }
            _ => {
                let exact = self.exact(cx, operation);
                (if exact.range.fits(ty) { exact.range } else { self.numbers.bound(&exact) }, true)
            }
        };
        Truth::of_outcomes(
            range.meet(Interval::of_type(ty)).is_some(),
            !(is_number && range.fits(ty)),
        )
    }

    fn float_operation(&self, cx: &Context, expr: ExprId) -> Option<FloatInterval> {
        let Scalar::Float(format) = cx.expr(expr).ty else { return None };
        cx.charge(5);
        Some(match cx.expr(expr).kind {
            ExprKind::Float(bits) => FloatInterval::constant(format, bits),
            ExprKind::Unary(UnaryOp::Negate, operand) => self.float(cx, operand).negate(),
            ExprKind::Binary(BinaryOp::Multiply, left, right)
                if left == right && self.is_repeatable(cx, left) =>
            {
                self.float(cx, left).square(format)
            }
            ExprKind::Binary(op, left, right) => {
                self.float(cx, left).binary(op, self.float(cx, right), format)
            }
            ExprKind::Math(function, first, second) => {
                let second = second.map_or(FloatInterval::ALL, |second| self.float(cx, second));
                self.float(cx, first).math(function, second, format)
            }
            ExprKind::Convert(operand) => match self.evaluate(cx, operand) {
                Evaluated::Int(term) => FloatInterval::of_integers(term.range, format),
                operand => operand.into_float().convert(format),
            },
            _ => return None,
        })
    }

    fn select(
        &self,
        cx: &Context,
        condition: ExprId,
        then: ExprId,
        otherwise: ExprId,
    ) -> Evaluated {
        let arm = |outcome: bool, value: ExprId| {
            if !cx.take_detour() {
                return Some(self.evaluate(cx, value).value());
            }
            let mut state = self.clone();
            state.assume(cx, condition, outcome).ok()?;
            Some(state.evaluate(cx, value).value())
        };
        match self.truth(cx, condition) {
            Truth::True => self.evaluate(cx, then),
            Truth::False => self.evaluate(cx, otherwise),
            Truth::Unknown => {
                let arms = arm(true, then).into_iter().chain(arm(false, otherwise));
                match arms.reduce(|a, b| a.join(&b)) {
                    Some(Value::Int(range)) => {
                        let extreme = self.extreme(cx, condition, [then, otherwise]);
                        let range = extreme.map_or(range, |it| it.clamp(range));
                        Evaluated::Int(match cx.settings.is_traced {
                            true => self.blend(cx, [condition, then, otherwise], range),
                            false => range.into(),
                        })
                    }
                    value => value.unwrap_or_else(|| Value::all(cx.expr(then).ty)).into(),
                }
            }
        }
    }

    /// The range of a choice that is the greater or the lesser of two integers.
    fn extreme(&self, cx: &Context, condition: ExprId, arms: [ExprId; 2]) -> Option<Interval> {
        let ExprKind::Compare(Comparison::Less | Comparison::LessOrEqual, left, right) =
            cx.expr(condition).kind
        else {
            return None;
        };
        let [left, right] = [left, right].map(|it| widened_from(cx, it));
        let pick: fn(i128, i128) -> i128 = match arms.map(|it| widened_from(cx, it)) {
            pair if pair == [right, left] => i128::max,
            pair if pair == [left, right] => i128::min,
            _ => return None,
        };
        let is_sure = cx.take_detour() && arms.iter().all(|&arm| self.is_repeatable(cx, arm));
        let [a, b] = is_sure.then(|| arms.map(|arm| self.integer(cx, arm).range))?;
        Some(Interval::new(pick(a.low(), b.low()), pick(a.high(), b.high())))
    }

    fn compare(&self, cx: &Context, comparison: Comparison, left: ExprId, right: ExprId) -> Truth {
        if let Some([a, b]) = self.compared_pointers(cx, comparison, left, right) {
            return self.compare_pointers(cx, comparison, &a.1, &b.1);
        }
        if let Scalar::Float(format) = cx.expr(left).ty {
            let (a, b) = (self.float(cx, left), self.float(cx, right));
            let may_be = |outcome| a.assume(comparison, b, outcome, format).is_some();
            return Truth::of_outcomes(may_be(true), may_be(false));
        }
        let difference = self.integer(cx, left).binary(BinaryOp::Subtract, self.integer(cx, right));
        match (self.decide(&difference, comparison), comparison) {
            (Truth::Unknown, Comparison::Equal | Comparison::NotEqual)
                if self.differ(cx, left, right) =>
            {
                (comparison == Comparison::NotEqual).into()
            }
            (truth, _) => truth,
        }
    }

    /// Whether `difference comparison 0` holds.
    pub(super) fn decide(&self, difference: &Term, comparison: Comparison) -> Truth {
        match difference.range.compare_with_zero(comparison) {
            Truth::Unknown => self.numbers.decide(difference, comparison),
            known => known,
        }
    }

    /// A few expressions with the value of this one: itself, what it stands for, and so on.
    pub fn spellings(&self, cx: &Context, expr: ExprId) -> impl Iterator<Item = ExprId> {
        let definition = |&expr: &ExprId| match cx.expr(expr).kind {
            ExprKind::Var(variable) => Some(widened_from(cx, self.notes.definition(variable)?)),
            _ => None,
        };
        std::iter::successors(Some(widened_from(cx, expr)), definition).take(4)
    }

    pub(super) fn differ(&self, cx: &Context, left: ExprId, right: ExprId) -> bool {
        let is_same = |noted: ExprId, expr: ExprId| {
            let constant = cx.program.exprs.as_int(noted);
            self.spellings(cx, expr).any(|expr| {
                expr == noted || constant.is_some() && cx.program.exprs.as_int(expr) == constant
            })
        };
        self.notes.iter().any(|note| {
            matches!(note, Note::Differ(a, b)
                if is_same(a, left) && is_same(b, right) || is_same(a, right) && is_same(b, left))
        })
    }
}

/// An integer expression without the outer conversions that change no value.
pub(super) fn widened_from(cx: &Context, mut expr: ExprId) -> ExprId {
    while let ExprKind::Convert(operand) = cx.expr(expr).kind
        && cx.expr(operand).ty.is_integer()
        && Interval::of_type(cx.expr(operand).ty).fits(cx.expr(expr).ty)
    {
        expr = operand;
    }
    expr
}
