//! Writes expressions as C over the user's names, and formulas as ACSL.
//!
//! The text is for reading: integer conversions are left out, as they are in the source.

use invar_base::Int;

use crate::spelling::{Binding, Code, Root};
use crate::*;

/// An address, as so many bytes into something that C can name.
struct Spot {
    root: Root,
    c_type: TypeId,
    offset: i64,
}

impl Symbols {
    /// The outermost part of a `c_type` that starts at `offset` and is `wanted`, with the path to
    /// it: `[2].x`, or nothing for the whole. `wanted` also sees the access of a bit-field.
    pub fn path(
        &self,
        mut c_type: TypeId,
        mut offset: u64,
        wanted: impl Fn(&SourceType, Option<Access>) -> bool,
    ) -> Option<(String, TypeId)> {
        let mut path = String::new();
        while offset != 0 || !wanted(&self.types[c_type], None) {
            match &self.types[c_type].shape {
                Shape::Array { element, .. } => {
                    let size = self.types[*element].size.filter(|&size| size > 0)?;
                    path += &format!("[{}]", offset / size);
                    (c_type, offset) = (*element, offset % size);
                }
                Shape::Record { members, .. } => {
                    let is_it = |member: &&Member| {
                        member.offset == offset
                            && wanted(&self.types[member.c_type], member.bit_field)
                    };
                    let holds_it = |member: &&Member| {
                        let size = self.types[member.c_type].size.unwrap_or(u64::MAX);
                        member.bit_field.is_none()
                            && offset.checked_sub(member.offset).is_some_and(|inside| inside < size)
                    };
                    let exact = members.iter().find(is_it);
                    let member = exact.or_else(|| members.iter().find(holds_it))?;
                    if !member.name.is_empty() {
                        path += &format!(".{}", member.name);
                    }
                    (c_type, offset) = (member.c_type, offset - member.offset);
                    if exact.is_some() {
                        break;
                    }
                }
                _ => return None,
            }
        }
        Some((path, c_type))
    }

    /// The path to the scalar that an access at `offset` reads.
    pub fn scalar_path(
        &self,
        c_type: TypeId,
        offset: u64,
        access: Access,
    ) -> Option<(String, TypeId)> {
        self.path(c_type, offset, |part, bit_field| {
            let ty = match part.shape {
                Shape::Number(ty) => ty,
                Shape::Character => Scalar::signed(8),
                Shape::Pointer(_) => Scalar::Pointer,
                _ => return false,
            };
            bit_field.unwrap_or(Access::whole(ty)) == access
        })
    }
}

impl Program {
    pub fn declaration(&self, place: Place) -> Option<&Declaration> {
        match place {
            Place::Variable(variable) => self.variables[variable].declaration.as_ref(),
            Place::Object(object) => self.objects[object].declaration.as_ref(),
        }
    }

    /// An expression of `exprs` as C. `None` if it uses a temporary or has no spelling in C.
    pub fn to_c(&self, exprs: &Exprs, expr: ExprId) -> Option<String> {
        let is_readable = exprs.size(expr) <= MAX_EXPR_SIZE;
        is_readable
            .then(|| Namer { program: self, exprs }.code(expr))
            .flatten()
            .map(|code| code.text)
    }

    pub fn label_name(&self, label: Label) -> String {
        match label {
            Label::Here => "Here".into(),
            Label::Mark(mark) => self.theory.marks[mark].clone(),
            Label::Parameter(position) => format!("L{}", position + 1),
        }
    }

    /// A definition's name, with the labels that it is applied at unless all of them are `Here`.
    pub fn applied_name(&self, id: DefinitionId, labels: [Label; MAX_LABELS]) -> String {
        let Definition { name, labels: count, .. } = &self.theory.definitions[id];
        let labels = &labels[..usize::from(*count)];
        if labels.iter().all(|&label| label == Label::Here) {
            return name.clone();
        }
        let labels: Vec<_> = labels.iter().map(|&label| self.label_name(label)).collect();
        format!("{name}{{{}}}", labels.join(","))
    }
}

struct Namer<'a> {
    program: &'a Program,
    exprs: &'a Exprs,
}

impl Namer<'_> {
    fn code(&self, id: ExprId) -> Option<Code> {
        let Expr { ty, ref kind } = self.exprs[id];
        let atom = |text: &str| Code::new(text, Binding::Postfix);
        Some(match *kind {
            ExprKind::Int(ref value) if *value < Int::ZERO => {
                Code::new(value.to_string(), Binding::Prefix)
            }
            ExprKind::Int(ref value) => atom(&value.to_string()),
            ExprKind::Float(bits) => {
                let Scalar::Float(format) = ty else { return None };
                Code::new(format.to_c(bits), Binding::Prefix)
            }
            ExprKind::Null => atom("NULL"),
            ExprKind::Var(_) | ExprKind::Load(..) => self.typed(id)?.0,
            ExprKind::Function(function) => atom(&self.program.functions[function].name),
            ExprKind::Object(_) | ExprKind::Element { .. } => self.address(id)?,
            ExprKind::Unary(UnaryOp::Negate, operand) => self.code(operand)?.prefixed("-"),
            ExprKind::Unary(UnaryOp::Not, operand) => {
                self.code(operand)?.prefixed(if ty == Scalar::BOOL { "!" } else { "~" })
            }
            ExprKind::Binary(BinaryOp::Or, left, right)
                if self.exprs.has_logic(id)
                    && ty == Scalar::BOOL
                    && matches!(self.exprs[left].kind, ExprKind::Unary(UnaryOp::Not, _)) =>
            {
                let premise = self.exprs[left].kind.operands().next()?;
                let premise = self.code(premise)?.at_least(Binding::LogicalOr);
                let conclusion = self.code(right)?.at_least(Binding::Implication);
                Code::new(format!("{premise} ==> {conclusion}"), Binding::Implication)
            }
            ExprKind::Binary(op, left, right) => {
                let (operator, binding) = match op {
                    BinaryOp::And if ty == Scalar::BOOL => ("&&", Binding::LogicalAnd),
                    BinaryOp::Or if ty == Scalar::BOOL => ("||", Binding::LogicalOr),
                    _ => (op.symbol(), op.binding()),
                };
                self.code(left)?.infix(operator, binding, &self.code(right)?)
            }
            ExprKind::Compare(op, left, right) => {
                let is_order = matches!(op, Comparison::Less | Comparison::LessOrEqual);
                let binding = if is_order { Binding::Order } else { Binding::Equality };
                self.code(left)?.infix(op.symbol(), binding, &self.code(right)?)
            }
            ExprKind::Select(condition, then, otherwise) => {
                let part = |id| Some(self.code(id)?.at_least(Binding::LogicalOr));
                let text = format!("{} ? {} : {}", part(condition)?, part(then)?, part(otherwise)?);
                Code::new(text, Binding::Conditional)
            }
            ExprKind::Convert(operand) => self.code(operand)?,
            ExprKind::Distance { to, from, .. } => {
                self.code(to)?.infix("-", Binding::Sum, &self.code(from)?)
            }
            ExprKind::Logic(logic) => self.formula(logic)?,
            _ => return None,
        })
    }

    fn formula(&self, logic: Logic) -> Option<Code> {
        let theory = &self.program.theory;
        let text = match logic {
            Logic::Bound(id) => theory.bound.get(id)?.name.clone(),
            Logic::Quantified(quantifier, id, body) => {
                let word = if quantifier == Quantifier::ForAll { "forall" } else { "exists" };
                let BoundVariable { name, ty } = theory.bound.get(id)?;
                let sort = match *ty {
                    Scalar::Int { bits: 8 | 16 | 32 | 64, signed } => {
                        let bits = 8 * ty.bytes(self.program.data_model);
                        format!("{}int{bits}_t", if signed { "" } else { "u" })
                    }
                    Scalar::BOOL => "boolean".into(),
                    Scalar::Unbounded { .. } => "integer".into(),
                    _ => return None,
                };
                let text = format!("\\{word} {sort} {name}; {}", self.code(body)?.text);
                return Some(Code::new(text, Binding::Quantifier));
            }
            Logic::At(label, operand) => return Some(self.at(label, self.code(operand)?)),
            Logic::Apply(id, labels, arguments) => {
                let name = self.program.applied_name(id, labels);
                let arguments = self.exprs.arguments(arguments).map(|id| Some(self.code(id)?.text));
                match arguments.collect::<Option<Vec<_>>>()?.join(", ") {
                    none if none.is_empty() => name,
                    arguments => format!("{name}({arguments})"),
                }
            }
            Logic::Arguments(..) => return None,
        };
        Some(Code::new(text, Binding::Postfix))
    }

    fn at(&self, label: Label, code: Code) -> Code {
        match self.program.label_name(label).as_str() {
            "Here" => code,
            "Pre" => Code::new(format!("\\old({})", code.text), Binding::Postfix),
            name => Code::new(format!("\\at({}, {name})", code.text), Binding::Postfix),
        }
    }

    /// A variable or a load, with its declared type.
    fn typed(&self, id: ExprId) -> Option<(Code, TypeId)> {
        match self.exprs[id].kind {
            ExprKind::Var(variable) => self.named(Place::Variable(variable)),
            ExprKind::Load(address, access) => {
                let (root, c_type, offset) = self.settle(self.spot(address)?)?;
                let (path, c_type) = self.program.symbols.scalar_path(c_type, offset, access)?;
                Some((root.then(&path), c_type))
            }
            ExprKind::Logic(Logic::At(label, operand)) => {
                self.typed(operand).map(|(code, c_type)| (self.at(label, code), c_type))
            }
            _ => None,
        }
    }

    fn named(&self, place: Place) -> Option<(Code, TypeId)> {
        let declaration = self.program.declaration(place)?;
        Some((Code::new(&declaration.name, Binding::Postfix), declaration.c_type))
    }

    fn address(&self, id: ExprId) -> Option<Code> {
        let (root, c_type, offset) = self.settle(self.spot(id)?)?;
        let is_element = |part: &SourceType, _| !matches!(part.shape, Shape::Array { .. });
        let (path, _) = self.program.symbols.path(c_type, offset, is_element)?;
        Some(match root {
            Root::Behind(pointer) if path.is_empty() => pointer,
            _ => root.then(&path).prefixed("&"),
        })
    }

    fn spot(&self, id: ExprId) -> Option<Spot> {
        let types = &self.program.symbols.types;
        match self.exprs[id].kind {
            ExprKind::Object(object) => {
                let (code, c_type) = self.named(Place::Object(object))?;
                Some(Spot { root: Root::Named(code), c_type, offset: 0 })
            }
            ExprKind::Element { base, index, stride } => {
                let spot = self.spot(base)?;
                match self.exprs.as_int(index) {
                    Some(index) => {
                        let offset = i64::try_from(index * stride + spot.offset).ok()?;
                        Some(Spot { offset, ..spot })
                    }
                    None => self.indexed(spot, &self.code(index)?.text, stride.try_into().ok()?),
                }
            }
            _ => {
                let (code, pointer) = self.typed(id)?;
                let Shape::Pointer(c_type) = types[pointer].shape else { return None };
                Some(Spot { root: Root::Behind(code), c_type, offset: 0 })
            }
        }
    }

    /// The element at a variable index of the array that starts at `spot`.
    fn indexed(&self, spot: Spot, index: &str, stride: u64) -> Option<Spot> {
        let symbols = &self.program.symbols;
        let has_stride = |element: TypeId| symbols.types[element].size == Some(stride);
        if let (Root::Behind(pointer), 0) = (&spot.root, spot.offset)
            && has_stride(spot.c_type)
        {
            return Some(Spot { root: Root::element(pointer, index), ..spot });
        }
        let element_of = |part: &SourceType| match part.shape {
            Shape::Array { element, .. } if has_stride(element) => Some(element),
            _ => None,
        };
        let (root, c_type, offset) = self.settle(spot)?;
        let (path, array) = symbols.path(c_type, offset, |part, _| element_of(part).is_some())?;
        let root = Root::element(&root.then(&path), index);
        Some(Spot { root, c_type: element_of(&symbols.types[array])?, offset: 0 })
    }

    /// Turns an offset that leaves a pointer's own target into an index: `p[2]`.
    fn settle(&self, Spot { root, c_type, offset }: Spot) -> Option<(Root, TypeId, u64)> {
        let size =
            self.program.symbols.types[c_type].size.and_then(|size| i64::try_from(size).ok());
        match (&root, size) {
            (Root::Behind(pointer), Some(size @ 1..)) if !(0..size).contains(&offset) => {
                let root = Root::element(pointer, &offset.div_euclid(size).to_string());
                Some((root, c_type, offset.rem_euclid(size).unsigned_abs()))
            }
            _ => Some((root, c_type, offset.try_into().ok()?)),
        }
    }
}

impl BinaryOp {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Add => "+",
            Self::Subtract => "-",
            Self::Multiply => "*",
            Self::Divide => "/",
            Self::Remainder => "%",
            Self::ShiftLeft => "<<",
            Self::ShiftRight => ">>",
            Self::And => "&",
            Self::Or => "|",
            Self::Xor => "^",
        }
    }

    pub fn binding(self) -> Binding {
        match self {
            Self::Add | Self::Subtract => Binding::Sum,
            Self::Multiply | Self::Divide | Self::Remainder => Binding::Product,
            Self::ShiftLeft | Self::ShiftRight => Binding::Shift,
            Self::And => Binding::BitAnd,
            Self::Or => Binding::BitOr,
            Self::Xor => Binding::BitXor,
        }
    }
}

impl Comparison {
    pub fn symbol(self) -> &'static str {
        match self {
            Self::Equal => "==",
            Self::NotEqual => "!=",
            Self::Less => "<",
            Self::LessOrEqual => "<=",
        }
    }
}

impl FloatFormat {
    /// The shortest decimal that reads back as this value, or its name in `<math.h>`. An extended
    /// value is rounded to `double` first.
    pub fn to_c(self, bits: u128) -> String {
        match self.to_f64(bits) {
            value if value.is_nan() => "NAN".into(),
            f64::INFINITY => "INFINITY".into(),
            f64::NEG_INFINITY => "-INFINITY".into(),
            value if self == Self::Single => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        }
    }
}
