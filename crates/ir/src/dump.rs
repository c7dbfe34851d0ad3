//! The IR as text, for those who work on Invar.

use std::fmt::{self, Display, Formatter};

use crate::*;

impl Display for Scalar {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Int { bits, signed } => write!(out, "{}{bits}", if signed { 'i' } else { 'u' }),
            Self::Unbounded { .. } => out.write_str("integer"),
            Self::Float(format) => write!(out, "{format:?}"),
            Self::Pointer => out.write_str("pointer"),
        }
    }
}

impl Display for Access {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.ty)?;
        self.first_bit.map_or(Ok(()), |bit| write!(out, "@{bit}"))
    }
}

impl Display for Program {
    fn fmt(&self, out: &mut Formatter<'_>) -> fmt::Result {
        for (id, variable) in self.variables.iter_enumerated() {
            if let VariableStorage::Global { initial } = variable.storage {
                writeln!(out, "global {} = {}", self.dump_variable(id), self.dump_expr(initial))?;
            }
        }
        for (id, object) in self.objects.iter_enumerated() {
            if let ObjectStorage::Static { size, .. } = object.storage {
                writeln!(out, "static {}, {size} bytes", self.dump_object(id))?;
            }
        }
        for Definition { name, parameters, body, .. } in &self.theory.definitions {
            let names: Vec<_> = parameters.iter().map(|&id| &*self.theory.bound[id].name).collect();
            let body = body.map_or("?".into(), |body| self.dump_expr(body));
            writeln!(out, "logic {name}({}) = {body}", names.join(", "))?;
        }
        for Law { name, formula, check } in &self.theory.laws {
            let kind = if check.is_some() { "lemma" } else { "axiom" };
            writeln!(out, "{kind} {name}: {}", self.dump_expr(*formula))?;
        }
        for (id, function) in self.functions.iter_enumerated() {
            let parameters: Vec<_> =
                function.parameters.iter().map(|&p| self.dump_variable(p)).collect();
            let name = self.dump_function(id);
            writeln!(out, "\n{name}({}), {:?}", parameters.join(", "), function.origin)?;
            for (id, node) in function.nodes.iter_enumerated() {
                let line = self.sources.locate(node.span).line;
                writeln!(out, "  n{}: {:?}, line {line}", id.index(), node.role)?;
                for statement in &node.statements {
                    writeln!(out, "      {}", self.dump_statement(statement))?;
                }
                writeln!(out, "      {}", self.dump_exit(&node.exit))?;
            }
        }
        Ok(())
    }
}

impl Program {
    fn dump_place(&self, place: Place) -> &str {
        self.declaration(place).map_or("", |declaration| &declaration.name)
    }

    fn dump_variable(&self, id: VarId) -> String {
        format!("{}%{}", self.dump_place(Place::Variable(id)), id.index())
    }

    fn dump_object(&self, id: ObjectId) -> String {
        format!("{}@{}", self.dump_place(Place::Object(id)), id.index())
    }

    fn dump_function(&self, id: FunctionId) -> String {
        format!("{}#{}", self.functions[id].name, id.index())
    }

    fn dump_list(&self, exprs: impl IntoIterator<Item = ExprId>) -> String {
        exprs.into_iter().map(|id| self.dump_expr(id)).collect::<Vec<_>>().join(", ")
    }

    pub fn dump_expr(&self, id: ExprId) -> String {
        let Expr { ty, ref kind } = self.exprs[id];
        let infix = |left, op: &str, right| {
            format!("({} {op} {})", self.dump_expr(left), self.dump_expr(right))
        };
        let head = match *kind {
            ExprKind::Int(ref value) => return format!("{value}:{ty}"),
            ExprKind::Float(bits) => return format!("{bits:#x}:{ty}"),
            ExprKind::Null => return "null".into(),
            ExprKind::Var(variable) => return self.dump_variable(variable),
            ExprKind::Object(object) => return format!("&{}", self.dump_object(object)),
            ExprKind::Function(function) => return self.dump_function(function),
            ExprKind::Written(variable) => {
                return format!("Written({})", self.dump_variable(variable));
            }
            ExprKind::Binary(op, left, right) => return infix(left, op.symbol(), right),
            ExprKind::Compare(op, left, right) => return infix(left, op.symbol(), right),
            ExprKind::Load(_, access) => format!("Load<{access}>"),
            ExprKind::Loadable(_, access) => format!("Loadable<{access}>"),
            ExprKind::Unary(op, _) => format!("{op:?}"),
            ExprKind::Math(function, ..) => format!("{function:?}"),
            ExprKind::Points(fact, _) => format!("{fact:?}"),
            ExprKind::Convert(_) => ty.to_string(),
            ExprKind::Element { stride, .. } => format!("Element<{stride}>"),
            ExprKind::Distance { stride, .. } => format!("Distance<{stride}>"),
            ExprKind::Select(..) => "Select".into(),
            ExprKind::BlockSize(_) => "BlockSize".into(),
            ExprKind::SameBlock(..) => "SameBlock".into(),
            ExprKind::Fits(_) => "Fits".into(),
            ExprKind::InBounds { .. } => "InBounds".into(),
            ExprKind::Logic(Logic::Bound(id)) => return self.theory.bound[id].name.clone(),
            ExprKind::Logic(Logic::Quantified(quantifier, id, _)) => {
                format!("{quantifier:?}<{}>", self.theory.bound[id].name)
            }
            ExprKind::Logic(Logic::At(label, _)) => format!("At<{}>", self.label_name(label)),
            ExprKind::Logic(Logic::Apply(id, labels, arguments)) => {
                let arguments = self.dump_list(self.exprs.arguments(arguments));
                return format!("{}({arguments})", self.applied_name(id, labels));
            }
            ExprKind::Logic(Logic::Arguments(..)) => String::new(),
        };
        format!("{head}({})", self.dump_list(kind.operands()))
    }

    pub fn dump_statement(&self, statement: &Statement) -> String {
        let check = |id: CheckId| format!("{} {}", self.checks[id].kind, id.index());
        let head = match *statement {
            Statement::Assign(..) => String::new(),
            Statement::Unset(_) => "unset".into(),
            Statement::Input(_, site) => format!("input {:?}", self.inputs[site].source),
            Statement::Store { access, .. } => format!("store<{access}>"),
            Statement::Copy { .. } => "copy".into(),
            Statement::Fill { .. } => "fill".into(),
            Statement::Havoc { .. } => "havoc".into(),
            Statement::Enter { object, .. } => format!("enter {}", self.dump_object(object)),
            Statement::Leave(object) => format!("leave {}", self.dump_object(object)),
            Statement::Seal(_) => "seal".into(),
            Statement::Allocate { .. } => "allocate".into(),
            Statement::Free(_) => "free".into(),
            Statement::Call { callee: Callee::Direct(id), .. } => {
                format!("call {}", self.dump_function(id))
            }
            Statement::Call { .. } => "call the last of".into(),
            Statement::Print(ref print) => format!("print %{}", char::from(print.conversion)),
            Statement::Mark(mark) => format!("mark {}", self.theory.marks[mark]),
            Statement::Assume(_) => "assume".into(),
            Statement::Check { check: id, .. } => format!("check [{}]", check(id)),
            Statement::Unsupported { check: id, effect } => {
                format!("unsupported [{}] {effect:?}", check(id))
            }
        };
        let target = statement.target().map(|target| self.dump_variable(target) + " =");
        let parts = [target.unwrap_or_default(), head, self.dump_list(statement.operands())];
        parts.into_iter().filter(|part| !part.is_empty()).collect::<Vec<_>>().join(" ")
    }

    fn dump_exit(&self, exit: &Exit) -> String {
        let head = match exit {
            Exit::Goto(_) => "goto",
            Exit::Branch { .. } => "branch",
            Exit::Switch { .. } => "switch",
            Exit::Return(_) => "return",
            Exit::Halt(_) => "halt",
        };
        let operand = exit.operand().map(|id| self.dump_expr(id));
        let targets = exit.successors().map(|node| format!("n{}", node.index()));
        [head.into()].into_iter().chain(operand).chain(targets).collect::<Vec<_>>().join(" ")
    }
}
