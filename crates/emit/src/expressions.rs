//! Expressions and conditions.

use invar_ir::spelling::{Binding, Code};
use invar_ir::*;

use crate::checks::Operation;
use crate::names::Symbol;
use crate::numbers::INT;
use crate::tree::Test;
use crate::types::container;
use crate::writer::{Value, Writer, atom};

impl Writer<'_> {
    pub(crate) fn value(&mut self, id: ExprId) -> Value {
        let id = self.unfolded(id);
        let Expr { ty, kind } = self.exprs[id].clone();
        match kind {
            ExprKind::Int(ref value) => self.number(value, ty, false),
            ExprKind::Float(bits) => {
                let Scalar::Float(format) = ty else { unreachable!("it is a float") };
                self.float(format, bits)
            }
            ExprKind::Null => Value::new(atom("NULL"), self.types.plain(ty)),
            ExprKind::Var(variable) => match self.frame.folded.get(&variable).cloned() {
                Some(statement) => self.produced(&statement),
                None => {
                    self.perform(Operation::Read(variable));
                    self.variable(variable)
                }
            },
            ExprKind::Function(function) => {
                let ty = self.function_type(function);
                Value::new(atom(self.callee(function)), self.types.pointer(ty, false))
            }
            ExprKind::Object(_) | ExprKind::Element { .. } => self.address(id, None),
            ExprKind::Load(address, access) => self.load(address, access),
            ExprKind::Compare(..)
            | ExprKind::Fits(_)
            | ExprKind::Unary(UnaryOp::Not, _)
            | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
                if ty == Scalar::BOOL =>
            {
                Value::new(self.condition(id, true), self.types.plain(INT))
            }
            ExprKind::Unary(op, inner) => self.unary(id, op, inner),
            ExprKind::Binary(op, left, right) => self.binary(id, op, left, right),
            ExprKind::Convert(inner) => self.conversion(id, inner),
            ExprKind::Select(condition, then, otherwise) => {
                let test = self.condition(condition, true).at_least(Binding::LogicalOr);
                let arms = self.lazily(|this| this.alike([then, otherwise]));
                let c_type = match ty {
                    Scalar::Pointer => arms[usize::from(arms[0].code.text == "NULL")].ty,
                    _ => self.common_type(&arms),
                };
                let [then, otherwise] = arms.map(|arm| arm.code.at_least(Binding::LogicalOr));
                Value::new(
                    Code::new(format!("{test} ? {then} : {otherwise}"), Binding::Conditional),
                    c_type,
                )
            }
            ExprKind::Math(function, first, second) => self.math(function, first, second),
            ExprKind::Distance { to, from, stride } => self.distance(to, from, stride, ty),
            ExprKind::BlockSize(pointer) => {
                self.note("C cannot ask for the size of a block, so only CBMC gets it exactly");
                let call = self.invoke("block_size", &[pointer]);
                Value::new(atom(call), self.types.plain(ty))
            }
            ExprKind::SameBlock(first, second) => {
                let call = self.invoke("may_share_block", &[first, second]);
                Value::new(atom(call), self.types.plain(INT))
            }
            _ => self.formula(id),
        }
    }

    pub(crate) fn variable(&mut self, variable: VarId) -> Value {
        let name = self.mark(Symbol::Place(Place::Variable(variable)));
        Value::new(atom(name), self.variable_type(variable))
    }

    /// An expression for a place where C converts it to `to`, which holds its type.
    pub(crate) fn converted(&mut self, id: ExprId, to: TypeId) -> Value {
        let ty = self.exprs[id].ty;
        if ty == Scalar::Pointer {
            return self.pointer_as(id, to);
        }
        if let ExprKind::Int(constant) = self.kind(id)
            && let Some(code) = self.number_like(&constant, to)
        {
            return Value::new(code, to);
        }
        let is_implicit = ty != Scalar::BOOL && self.types.scalar_of(to) == Some(ty);
        if is_implicit { self.unconverted(id, true) } else { self.value(id) }
    }

    /// Two operands of one IR type, so that C can compare them or choose between them.
    fn alike(&mut self, ids: [ExprId; 2]) -> [Value; 2] {
        if self.exprs[ids[0]].ty != Scalar::Pointer {
            return self.comparable(ids);
        }
        let is_vague = |id| {
            matches!(self.kind(id), ExprKind::Null | ExprKind::Object(_) | ExprKind::Element { .. })
        };
        let leader = usize::from(is_vague(ids[0]) && self.kind(ids[1]) != ExprKind::Null);
        let first = self.value(ids[leader]);
        let mut second = self.pointer_as(ids[1 - leader], first.ty);
        if second.ty != first.ty && second.code.text != "NULL" {
            second = self.cast(&second.code, first.ty);
        }
        if leader == 0 { [first, second] } else { [second, first] }
    }

    pub(crate) fn test(&mut self, id: ExprId) -> Test {
        Test { holds: self.condition(id, true).text, fails: self.condition(id, false).text }
    }

    /// Code that is 1 where a `BOOL` is `wanted`, and else 0.
    pub(crate) fn condition(&mut self, id: ExprId, wanted: bool) -> Code {
        let code = match self.kind(id) {
            ExprKind::Int(value) => return atom(if value.is_zero() == wanted { "0" } else { "1" }),
            ExprKind::Unary(UnaryOp::Not, inner) => return self.condition(inner, !wanted),
            ExprKind::Binary(op @ (BinaryOp::And | BinaryOp::Or), left, right) => {
                let first = self.condition(left, wanted);
                let second = self.lazily(|this| this.condition(right, wanted));
                let (operator, binding) = match (op == BinaryOp::And) == wanted {
                    true => ("&&", Binding::LogicalAnd),
                    false => ("||", Binding::LogicalOr),
                };
                let [first, second] = [first, second].map(|part| match part.binding == binding {
                    true => part.text,
                    false => part.at_least(Binding::BitOr),
                });
                return Code::new(format!("{first} {operator} {second}"), binding);
            }
            ExprKind::Compare(op, left, right) => {
                return self.comparison(op, [left, right], wanted);
            }
            ExprKind::Fits(operation) => self.fitting(operation),
            _ => self.value(id).code,
        };
        match code.text.strip_prefix("!__builtin") {
            _ if wanted => code,
            Some(_) if code.binding == Binding::Prefix => atom(&code.text[1..]),
            _ => code.prefixed("!"),
        }
    }

    fn comparison(&mut self, op: Comparison, ids: [ExprId; 2], wanted: bool) -> Code {
        let is_order = matches!(op, Comparison::Less | Comparison::LessOrEqual);
        // Nothing but `!` is the opposite of an order where there may be a NaN.
        if is_order && !wanted && matches!(self.exprs[ids[0]].ty, Scalar::Float(_)) {
            return self.comparison(op, ids, true).prefixed("!");
        }
        let is_constant =
            |id| matches!(self.kind(id), ExprKind::Int(_) | ExprKind::Float(_) | ExprKind::Null);
        let is_mirrored = is_constant(ids[0]) && !is_constant(ids[1]);
        let operator = match (op, wanted) {
            (Comparison::Equal, true) | (Comparison::NotEqual, false) => ["==", "=="],
            (Comparison::Equal, false) | (Comparison::NotEqual, true) => ["!=", "!="],
            (Comparison::Less, true) => ["<", ">"],
            (Comparison::Less, false) => [">=", "<="],
            (Comparison::LessOrEqual, true) => ["<=", ">="],
            (Comparison::LessOrEqual, false) => [">", "<"],
        }[usize::from(is_mirrored)];
        let mut sides = self.alike(ids).map(|side| side.code.at_least(Binding::Shift));
        if is_mirrored {
            sides.reverse();
        }
        let binding = if is_order { Binding::Order } else { Binding::Equality };
        Code::new(format!("{} {operator} {}", sides[0], sides[1]), binding)
    }

    fn distance(&mut self, to: ExprId, from: ExprId, stride: u64, ty: Scalar) -> Value {
        let first = self.value(to);
        let element = self.types.target(first.ty).map(|target| target.0);
        let fitting = element.filter(|&element| self.types.size(element) == Some(stride));
        let unit = fitting.unwrap_or_else(|| self.types.plain(Scalar::signed(8)));
        self.types.need(unit);
        let second = self.address(from, Some(unit));
        let [first, second] = [first, second].map(|side| self.pointing_to(side, unit).code);
        let mut code = first.infix("-", Binding::Sum, &second);
        if fitting.is_none() && stride > 1 {
            code = code.infix("/", Binding::Product, &atom(stride.to_string()));
        }
        let difference = self.types.plain(Scalar::signed(8 * self.types.model.pointer_bytes()));
        self.in_type(Value::new(code, difference), container(ty))
    }

    /// What only ACSL can say. The statement then goes into a comment, or is refused.
    fn formula(&mut self, id: ExprId) -> Value {
        let (Expr { ty, kind }, program) = (self.exprs[id].clone(), self.program);
        let mut text = |id| self.value(id).code;
        let (obstacle, code) = match kind {
            ExprKind::Logic(Logic::Bound(bound)) => ("a quantifier", atom(self.bound_name(bound))),
            ExprKind::Logic(Logic::Quantified(quantifier, bound, body)) => {
                let word = if quantifier == Quantifier::ForAll { "forall" } else { "exists" };
                let body = text(body).text;
                let (name, sort) = (self.bound_name(bound), program.theory.bound[bound].ty);
                let declaration = match sort {
                    Scalar::Unbounded { .. } => format!("integer {name}"),
                    _ => {
                        let sort = self.types.plain(sort);
                        self.types.declare(sort, &name, false)
                    }
                };
                (
                    "a quantifier",
                    Code::new(format!("\\{word} {declaration}; {body}"), Binding::Quantifier),
                )
            }
            ExprKind::Logic(Logic::At(label, inner)) => {
                let Value { code, ty, .. } = self.value(inner);
                self.obstacle = Some("an earlier state of memory");
                let label = crate::names::identifier(&program.label_name(label));
                return Value::new(atom(format!("\\at({}, {label})", code.text)), ty);
            }
            ExprKind::Logic(Logic::Apply(definition, labels, arguments)) => {
                let arguments: Vec<_> = self.exprs.arguments(arguments).collect();
                let list: Vec<_> =
                    arguments.into_iter().map(|it| self.value(it).code.text).collect();
                let name = program
                    .applied_name(definition, labels)
                    .replace(|it: char| !it.is_ascii(), "_");
                let call =
                    if list.is_empty() { name } else { format!("{name}({})", list.join(", ")) };
                ("a definition of the logic", atom(call))
            }
            ExprKind::Points(PointerFact::NotNull, pointer) => {
                let null = self.exprs.add(Scalar::Pointer, ExprKind::Null);
                let code = self.comparison(Comparison::NotEqual, [pointer, null], true);
                return Value::new(code, self.types.plain(INT));
            }
            ExprKind::Points(fact, pointer) => {
                let pointer = text(pointer);
                let bytes = format!("(char *){}", pointer.at_least(Binding::Prefix));
                let code = match fact {
                    PointerFact::Freeable => {
                        atom(format!("({0} == NULL || \\freeable({0}))", pointer.text))
                    }
                    PointerFact::Writable => {
                        atom(format!("(\\valid({bytes}) || !\\valid_read({bytes}))"))
                    }
                    _ => Code::new(
                        format!("!\\dangling(&{})", pointer.at_least(Binding::Prefix)),
                        Binding::Prefix,
                    ),
                };
                ("to know whether a pointer is valid", code)
            }
            ExprKind::InBounds { address, length } => {
                let (start, length) =
                    (text(address).at_least(Binding::Prefix), text(length).at_least(Binding::Sum));
                let code = format!("\\valid_read((char *){start} + (0 .. {length} - 1))");
                ("to know whether a pointer is valid", atom(code))
            }
            ExprKind::Loadable(address, _) => (
                "to know what has been written",
                atom(format!("\\initialized({})", text(address).text)),
            ),
            ExprKind::Written(variable) => {
                let name = self.variable(variable).code.text;
                ("to know what has been written", atom(format!("\\initialized(&{name})")))
            }
            _ => unreachable!("C can say all else"),
        };
        self.obstacle = Some(obstacle);
        Value::new(code, self.types.plain(if self.is_too_wide(ty) { INT } else { ty }))
    }

    /// Numbered, so that it hides no variable of the program.
    fn bound_name(&self, bound: BoundId) -> String {
        crate::names::identifier(&self.program.theory.bound[bound].name)
            + "_"
            + &bound.index().to_string()
    }
}
