//! Arithmetic, with a cast only where C's own conversions would not give the IR's types.
//!
//! A [`Value`] has the IR's value exactly, but its C type may differ: a conversion that loses
//! nothing is left out, and put back only by an operator that would compute in another type.
//! Integers that C lacks are computed in the narrowest type that plainly holds them.

use invar_base::Int;
use invar_ir::arithmetic::{exact, fits};
use invar_ir::spelling::{Binding, Code, literal};
use invar_ir::*;

use crate::checks::Operation;
use crate::names::{Symbol, quoted};
use crate::types::container;
use crate::writer::{Value, Writer, atom};

pub(crate) const INT: Scalar = Scalar::signed(32);

type Range = Option<(Int, Int)>;

fn promoted(ty: Scalar) -> Scalar {
    if matches!(ty, Scalar::Int { bits: ..32, .. }) { INT } else { ty }
}

/// The type that C computes in, given operands of these.
fn usual(left: Scalar, right: Scalar) -> Scalar {
    let rank = |ty: &Scalar| match *ty {
        Scalar::Int { bits, signed } => (None, bits, !signed),
        Scalar::Float(format) => (Some(format), 0, false),
        _ => (None, 0, false),
    };
    std::cmp::max_by_key(promoted(left), promoted(right), rank)
}

fn holds(ty: Scalar, range: &Range) -> bool {
    match range {
        Some((least, greatest)) => ty.is_integer() && fits(ty, least) && fits(ty, greatest),
        None => matches!(ty, Scalar::Unbounded { .. }),
    }
}

/// People put parentheses round arithmetic inside bit operations, and so does `gcc -Wall`.
fn clear(code: Code, around: Binding) -> Code {
    let is_plain =
        around >= Binding::Sum || code.binding == around || code.binding >= Binding::Prefix;
    if is_plain { code } else { atom(format!("({})", code.text)) }
}

impl Writer<'_> {
    pub(crate) fn scalar(&self, value: &Value) -> Scalar {
        self.types.scalar_of(value.ty).expect("a value is a scalar")
    }

    pub(crate) fn is_too_wide(&self, ty: Scalar) -> bool {
        match ty {
            Scalar::Int { bits, .. } => bits > 64 && self.types.model == DataModel::Ilp32,
            _ => matches!(ty, Scalar::Unbounded { .. }),
        }
    }

    /// A type of C that holds all these values.
    pub(crate) fn holder(&mut self, ranges: &[Range]) -> Scalar {
        let choices = [INT, Scalar::signed(64), Scalar::unsigned(64), Scalar::signed(128)];
        let holds_all =
            |&ty: &Scalar| !self.is_too_wide(ty) && ranges.iter().all(|it| holds(ty, it));
        choices.into_iter().find(holds_all).unwrap_or_else(|| {
            self.obstacle = Some("integers wider than any that C has");
            INT
        })
    }

    pub(crate) fn variable_range(&self, variable: VarId, depth: u32) -> Range {
        let ty = self.program.variables[variable].ty;
        match self.frame.definitions.get(&variable) {
            Some(&Some(value)) if depth < 3 && self.is_too_wide(ty) => {
                self.range_at(value, depth + 1)
            }
            _ => ty.range(),
        }
    }

    /// The values that an integer plainly keeps to.
    fn range(&self, id: ExprId) -> Range {
        self.range_at(id, 0)
    }

    fn range_at(&self, id: ExprId, depth: u32) -> Range {
        let Expr { ty, ref kind } = self.exprs[self.unfolded(id)];
        let of = |id| self.range_at(id, depth);
        let hull = |all: Vec<Int>| Some((all.iter().min()?.clone(), all.iter().max()?.clone()));
        let compute = || match *kind {
            ExprKind::Int(ref value) => Some((value.clone(), value.clone())),
            ExprKind::Var(variable) => self.variable_range(variable, depth),
            ExprKind::Convert(inner) => of(inner),
            _ if !self.is_too_wide(ty) => None,
            ExprKind::Unary(UnaryOp::Negate, inner) => of(inner).map(|it| (-it.1, -it.0)),
            ExprKind::Unary(UnaryOp::Not, inner) => of(inner).map(|it| (!it.1, !it.0)),
            ExprKind::Select(_, then, otherwise) => {
                let (first, second) = (of(then)?, of(otherwise)?);
                hull(vec![first.0, first.1, second.0, second.1])
            }
            ExprKind::Binary(op, left, right) => {
                let ((a, b), (c, d)) = (of(left)?, of(right)?);
                match op {
                    BinaryOp::And | BinaryOp::Or | BinaryOp::Xor => {
                        let mut choices =
                            [INT, Scalar::signed(64), Scalar::unsigned(64)].into_iter();
                        choices.find(|&ty| [&a, &b, &c, &d].iter().all(|it| fits(ty, it)))?.range()
                    }
                    BinaryOp::Divide if c < Int::ZERO => hull(vec![-&a, -&b, a, b]),
                    BinaryOp::Divide | BinaryOp::Remainder | BinaryOp::ShiftRight => {
                        hull(vec![a, b, Int::ZERO])
                    }
                    _ => {
                        let corners = [(&a, &c), (&a, &d), (&b, &c), (&b, &d)].into_iter();
                        hull(corners.map(|(x, y)| exact(op, x, y)).collect::<Option<_>>()?)
                    }
                }
            }
            _ => None,
        };
        let range = compute();
        if holds(ty, &range) { range } else { ty.range() }
    }

    /// An integer under the conversions that leave its value alone.
    pub(crate) fn unwidened(&self, mut id: ExprId) -> ExprId {
        while let ExprKind::Convert(inner) = self.kind(id)
            && self.exprs[inner].ty.is_integer()
            && holds(self.exprs[id].ty, &self.range(inner))
        {
            id = inner;
        }
        self.unfolded(id)
    }

    /// A constant of this type; or unless `is_exact`, an `int` if it fits.
    pub(crate) fn number(&mut self, value: &Int, ty: Scalar, is_exact: bool) -> Value {
        let ty = match promoted(container(ty)) {
            _ if fits(INT, value) && !is_exact => INT,
            Scalar::Int { bits: 128, .. } if !is_exact && fits(Scalar::signed(64), value) => {
                Scalar::signed(64)
            }
            _ if self.is_too_wide(ty) => self.holder(&[Some((value.clone(), value.clone()))]),
            ty => ty,
        };
        let Scalar::Int { bits, signed } = ty else { unreachable!("it is an integer") };
        let c_type = self.types.plain(ty);
        if bits == 128 {
            return self.cast(&Code::new(literal(ty, value), Binding::BitOr), c_type);
        }
        let long = if self.types.model == DataModel::Lp64 { "L" } else { "LL" };
        let suffix =
            format!("{}{}", if signed { "" } else { "U" }, if bits == 64 { long } else { "" });
        let code = match *value < Int::ZERO {
            true if !fits(ty, &-value) => {
                Code::new(format!("{}{suffix} - 1", value + Int::ONE), Binding::Sum)
            }
            true => Code::new(format!("{value}{suffix}"), Binding::Prefix),
            false => atom(format!("{value}{suffix}")),
        };
        Value::new(code, c_type)
    }

    /// A constant that goes with a value of this type: a character, or an enumerator.
    pub(crate) fn number_like(&mut self, value: &Int, like: TypeId) -> Option<Code> {
        let SourceType { shape, enumerators, .. } = &self.types.table.types[like];
        if let Shape::Character = shape {
            let is_legible = |byte: &u8| matches!(byte, b' '..=b'~' | b'\n' | b'\t');
            return Some(atom(quoted(&[u8::try_from(value).ok().filter(is_legible)?], '\'')));
        }
        let position =
            enumerators.iter().position(|it| it.1 == *value).filter(|_| fits(INT, value))?;
        Some(atom(self.mark(Symbol::Enumerator(like, position))))
    }

    pub(crate) fn float(&mut self, format: FloatFormat, bits: u128) -> Value {
        let ty = self.types.plain(Scalar::Float(format));
        let code = Code::new(literal(Scalar::Float(format), &bits.into()), Binding::Prefix);
        let is_typed = format == FloatFormat::Double || format.to_int(bits).is_some();
        if is_typed { Value::new(code, ty) } else { self.cast(&code, ty) }
    }

    /// Takes a number to a type, which for an integer wraps it.
    fn wrapped(&mut self, value: Value, ty: Scalar) -> Value {
        let from = self.scalar(&value);
        let Scalar::Int { bits, signed } = ty else { return self.in_type(value, ty) };
        if ty != Scalar::BOOL && container(ty) == ty {
            return self.in_type(value, ty);
        }
        let room = promoted(container(ty));
        if !from.is_integer() {
            return self.in_type(value, room);
        }
        let Scalar::Int { bits: width, .. } = room else { return value };
        let value = self.in_type(value, if signed { Scalar::unsigned(width) } else { room });
        let (code, result) = (clear(value.code, Binding::BitAnd), self.types.plain(room));
        if !signed {
            let mask = self.number(&((Int::ONE << usize::from(bits)) - Int::ONE), room, false);
            return Value::new(code.infix("&", Binding::BitAnd, &mask.code), result);
        }
        let spare = atom((width - bits).to_string());
        let raised = self.cast(&code.infix("<<", Binding::Shift, &spare), result);
        Value::new(raised.code.infix(">>", Binding::Shift, &spare), result)
    }

    pub(crate) fn in_type(&mut self, value: Value, ty: Scalar) -> Value {
        if self.scalar(&value) == ty {
            return value;
        }
        let c_type = self.types.plain(ty);
        self.cast(&value.code, c_type)
    }

    pub(crate) fn conversion(&mut self, id: ExprId, inner: ExprId) -> Value {
        let (from, to) = (self.exprs[inner].ty, self.exprs[id].ty);
        if matches!(from, Scalar::Float(_)) && to.is_integer() {
            self.perform(Operation::Arithmetic(self.exprs[id].kind.clone()));
        }
        let value = self.value(inner);
        if from.is_integer() && holds(to, &self.range(inner)) && to != Scalar::Pointer {
            return value;
        }
        if self.is_too_wide(to) {
            self.holder(&[None]);
            return value;
        }
        let value = if to == Scalar::Pointer { self.in_type(value, from) } else { value };
        self.wrapped(value, to)
    }

    /// A number for a place where C itself converts it to the expression's type.
    pub(crate) fn unconverted(&mut self, id: ExprId, may_narrow: bool) -> Value {
        let to = self.exprs[id].ty;
        if let ExprKind::Convert(inner) = self.kind(id)
            && let from = self.exprs[inner].ty
            && (from.is_integer() || matches!((from, to), (Scalar::Float(_), Scalar::Float(_))))
            && to != Scalar::Pointer
            && !self.is_too_wide(to)
            && (may_narrow || !self.is_too_wide(from) && usual(container(from), to) == to)
        {
            return self.value(inner);
        }
        self.value(id)
    }

    /// The type in which C does what the IR does on these expressions.
    fn working_type(&mut self, ids: &[ExprId]) -> Scalar {
        match self.exprs[ids[0]].ty {
            ty if self.is_too_wide(ty) => {
                let ranges: Vec<_> = ids.iter().map(|&id| self.range(id)).collect();
                self.holder(&ranges)
            }
            Scalar::Int { bits, signed } => container(Scalar::Int { bits: bits.max(32), signed }),
            ty => ty,
        }
    }

    fn operand(&mut self, id: ExprId, working: Scalar) -> Value {
        if self.exprs[id].ty == working { self.unconverted(id, false) } else { self.value(id) }
    }

    /// The operand `id`, so that it has the working type itself.
    fn forced(&mut self, id: ExprId, value: Value, working: Scalar) -> Value {
        match self.kind(id) {
            _ if promoted(self.scalar(&value)) == working => value,
            ExprKind::Int(constant) => self.number(&constant, working, true),
            _ => self.in_type(value, working),
        }
    }

    /// Makes C's usual conversions take two operands to the working type.
    fn balanced(
        &mut self,
        ids: [ExprId; 2],
        mut values: [Value; 2],
        working: Scalar,
    ) -> [Value; 2] {
        let is_off = |this: &Self, values: &[Value; 2]| {
            usual(this.scalar(&values[0]), this.scalar(&values[1])) != working
        };
        let first = usize::from(matches!(self.kind(ids[1]), ExprKind::Int(_)));
        for side in [first, 1 - first] {
            if is_off(self, &values) {
                values[side] = self.forced(ids[side], values[side].clone(), working);
            }
        }
        values
    }

    /// Brings a result that was computed in another type back to the IR's.
    fn result(&mut self, id: ExprId, value: Value) -> Value {
        match self.exprs[id].ty {
            ty @ Scalar::Int { signed: false, .. } if !self.is_too_wide(ty) => {
                self.wrapped(value, ty)
            }
            _ => value,
        }
    }

    pub(crate) fn unary(&mut self, id: ExprId, op: UnaryOp, inner: ExprId) -> Value {
        let working = self.working_type(&[id, inner]);
        let value = self.value(inner);
        let value = self.forced(inner, value, working);
        if self.exprs[id].ty == working {
            self.perform(Operation::Arithmetic(ExprKind::Unary(op, inner)));
        }
        let code = value.code.prefixed(if op == UnaryOp::Negate { "-" } else { "~" });
        let value = Value::new(code, self.types.plain(working));
        self.result(id, value)
    }

    pub(crate) fn binary(
        &mut self,
        id: ExprId,
        mut op: BinaryOp,
        left: ExprId,
        right: ExprId,
    ) -> Value {
        let is_shift = matches!(op, BinaryOp::ShiftLeft | BinaryOp::ShiftRight);
        let working = self.working_type(&[id, left, if is_shift { left } else { right }]);
        let first = self.operand(left, working);
        let [first, mut second] = if is_shift {
            [self.forced(left, first, working), self.value(right)]
        } else {
            let values = [first, self.operand(right, working)];
            self.balanced([left, right], values, working)
        };
        if self.exprs[id].ty == working {
            let checked = if op == BinaryOp::Remainder { BinaryOp::Divide } else { op };
            self.perform(Operation::Arithmetic(ExprKind::Binary(checked, left, right)));
        }
        if let ExprKind::Int(constant) = self.kind(right) {
            let digits = constant.to_string();
            let rest = second.code.text.strip_prefix(&digits).filter(|rest| !rest.contains(' '));
            match (op, rest) {
                (BinaryOp::Add, Some(_)) if constant < Int::ZERO => {
                    (op, second.code) = (BinaryOp::Subtract, atom(&second.code.text[1..]));
                }
                (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, Some(suffix))
                    if constant > 9.into() =>
                {
                    second.code = atom(format!("{constant:#x}{suffix}"));
                }
                _ => {}
            }
        }
        let [first, second] = [first, second].map(|value| clear(value.code, op.binding()));
        let value =
            Value::infix(&first, op.symbol(), op.binding(), &second, self.types.plain(working));
        self.result(id, value)
    }

    /// Two numbers of one IR type, so that C's usual conversions give the IR's values.
    pub(crate) fn comparable(&mut self, ids: [ExprId; 2]) -> [Value; 2] {
        let ty = self.exprs[ids[0]].ty;
        let is_native = promoted(container(ty)) == ty && !self.is_too_wide(ty);
        let mut values =
            ids.map(|id| if is_native { self.unconverted(id, false) } else { self.value(id) });
        for side in 0..2 {
            if let ExprKind::Int(constant) = self.kind(ids[side])
                && let Some(code) = self.number_like(&constant, values[1 - side].ty)
            {
                values[side].code = code;
            }
        }
        let common = usual(self.scalar(&values[0]), self.scalar(&values[1]));
        let is_kept = |id: ExprId| {
            let is_bare = !matches!(self.kind(self.unwidened(id)), ExprKind::Convert(_));
            (is_bare || !is_native) && holds(common, &self.range(id))
        };
        if ty.is_integer() && ids.into_iter().all(is_kept) {
            return values;
        }
        let working = self.working_type(&ids);
        self.balanced(ids, values, working)
    }

    pub(crate) fn common_type(&mut self, values: &[Value; 2]) -> TypeId {
        let common = usual(self.scalar(&values[0]), self.scalar(&values[1]));
        self.types.plain(common)
    }

    /// Whether the exact result of an operation lies in its type, without performing it.
    pub(crate) fn fitting(&mut self, operation: ExprId) -> Code {
        let ty = self.exprs[operation].ty;
        let Some((least, greatest)) = ty.range() else { return atom("1") };
        let compare = |this: &mut Self, op, left, right| {
            this.exprs.add(Scalar::BOOL, ExprKind::Compare(op, left, right))
        };
        let [low, high, minus_one] =
            [&least, &greatest, &Int::NEG_ONE].map(|it| self.exprs.int(ty, it.clone()));
        let (connective, first, second) = match self.kind(operation) {
            ExprKind::Unary(_, inner) => {
                let test = compare(self, Comparison::NotEqual, inner, low);
                return self.condition(test, true);
            }
            ExprKind::Binary(BinaryOp::Divide, left, right) => {
                let first = compare(self, Comparison::NotEqual, left, low);
                (BinaryOp::Or, first, compare(self, Comparison::NotEqual, right, minus_one))
            }
            ExprKind::Binary(BinaryOp::ShiftLeft, left, amount) => {
                let [low, high] = [low, high].map(|end| {
                    self.exprs.add(ty, ExprKind::Binary(BinaryOp::ShiftRight, end, amount))
                });
                let first = compare(self, Comparison::LessOrEqual, low, left);
                (BinaryOp::And, first, compare(self, Comparison::LessOrEqual, left, high))
            }
            ExprKind::Binary(op @ (BinaryOp::Add | BinaryOp::Subtract), left, right)
                if self.exprs.as_int(right).is_some() =>
            {
                let step = self.exprs.as_int(right).cloned().unwrap_or_default();
                let step = if op == BinaryOp::Add { step } else { -step };
                let is_up = step >= Int::ZERO;
                let end = self.exprs.int(ty, if is_up { greatest } else { least } - step);
                let (low, high) = if is_up { (left, end) } else { (end, left) };
                let test = compare(self, Comparison::LessOrEqual, low, high);
                return self.condition(test, true);
            }
            ExprKind::Binary(op, left, right) => {
                let name = match op {
                    BinaryOp::Add => "add",
                    BinaryOp::Subtract => "sub",
                    _ => "mul",
                };
                if container(ty) != ty || self.is_too_wide(ty) {
                    self.holder(&[None]);
                }
                let [left, right] = [left, right].map(|id| self.value(id).code.text);
                let c_type = self.types.plain(ty);
                let result = self.types.name(c_type);
                let call = format!("!__builtin_{name}_overflow({left}, {right}, &({result}){{0}})");
                return Code::new(call, Binding::Prefix);
            }
            ExprKind::Convert(float) => {
                let from @ Scalar::Float(format) = self.exprs[float].ty else { return atom("1") };
                let below = &least - Int::ONE;
                let is_exact = format.to_int(format.from_int(&below)).as_ref() == Some(&below);
                let (op, low) = if is_exact {
                    (Comparison::Less, below)
                } else {
                    (Comparison::LessOrEqual, least)
                };
                let [low, high] = [low, greatest + Int::ONE]
                    .map(|end| self.exprs.add(from, ExprKind::Float(format.from_int(&end))));
                let first = compare(self, op, low, float);
                (BinaryOp::And, first, compare(self, Comparison::Less, float, high))
            }
            _ => return atom("1"),
        };
        let both = self.exprs.add(Scalar::BOOL, ExprKind::Binary(connective, first, second));
        self.condition(both, true)
    }
}
