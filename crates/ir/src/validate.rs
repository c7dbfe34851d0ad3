//! The typing rules of the IR. Engines rely on them, so debug builds check every lowered program.

use crate::*;

impl Program {
    /// Describes the first rule that the program breaks.
    pub fn validate(&self) -> Result<(), String> {
        for (id, function) in self.functions.iter_enumerated() {
            for (node_id, node) in function.nodes.iter_enumerated() {
                self.validate_node(id, node)
                    .map_err(|fault| format!("{}, n{}: {fault}", function.name, node_id.index()))?;
            }
        }
        let bodies = self.theory.definitions.iter().filter_map(|definition| definition.body);
        for root in bodies.chain(self.theory.laws.iter().map(|law| law.formula)) {
            let is_variable = |id: &ExprId| matches!(self.exprs[*id].kind, ExprKind::Var(_));
            if let Some(id) = self.exprs.walk(root).find(is_variable) {
                return Err(format!("the theory reads {}", self.dump_expr(id)));
            }
            self.validate_expr(FunctionId::new(0), root)?;
        }
        Ok(())
    }

    fn validate_expr(&self, function: FunctionId, root: ExprId) -> Result<(), String> {
        let most = if self.exprs.has_logic(root) { MAX_FORMULA_SIZE } else { MAX_EXPR_SIZE };
        if self.exprs.size(root) > most || self.exprs.depth(root) > MAX_FORMULA_DEPTH {
            return Err("an expression is too large".into());
        }
        match self.exprs.walk(root).find(|&id| !self.is_valid_expr(function, id)) {
            Some(id) => Err(format!("ill-formed expression {}", self.dump_expr(id))),
            None => Ok(()),
        }
    }

    fn validate_node(&self, function: FunctionId, node: &Node) -> Result<(), String> {
        let operands =
            node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand());
        for root in operands {
            self.validate_expr(function, root)?;
        }
        let may_hold_formula = |statement: &&Statement| {
            matches!(
                statement,
                Statement::Assume(_) | Statement::Check { .. } | Statement::Assign(..)
            )
        };
        let plain = node.statements.iter().filter(|statement| !may_hold_formula(statement));
        let mut plain = plain.flat_map(Statement::operands).chain(node.exit.operand());
        if let Some(id) = plain.find(|&id| self.exprs.has_logic(id)) {
            return Err(format!("misplaced formula {}", self.dump_expr(id)));
        }
        if let Some(statement) =
            node.statements.iter().find(|s| !self.is_valid_statement(function, s))
        {
            return Err(format!("ill-formed statement {}", self.dump_statement(statement)));
        }
        if !self.is_valid_exit(&self.functions[function], &node.exit) {
            return Err(format!("ill-formed exit {:?}", node.exit));
        }
        Ok(())
    }

    fn type_of(&self, id: ExprId) -> Scalar {
        self.exprs[id].ty
    }

    fn is_length(&self, id: ExprId) -> bool {
        matches!(self.type_of(id), Scalar::Int { signed: false, .. })
    }

    fn sees(&self, function: FunctionId, variable: VarId) -> bool {
        !matches!(self.variables[variable].storage, VariableStorage::Local(owner) if owner != function)
    }

    fn is_valid_expr(&self, function: FunctionId, id: ExprId) -> bool {
        use BinaryOp::*;
        let Expr { ty, ref kind } = self.exprs[id];
        let of = |id| self.type_of(id);
        let is_pointer = |id| of(id) == Scalar::Pointer;
        let is_float = matches!(ty, Scalar::Float(_));
        let is_bool = ty == Scalar::BOOL;
        let address = Scalar::unsigned(8 * self.data_model.pointer_bytes());
        match *kind {
            ExprKind::Int(ref value) => ty.is_integer() && arithmetic::fits(ty, value),
            ExprKind::Float(_) => is_float,
            ExprKind::Null | ExprKind::Function(_) => ty == Scalar::Pointer,
            ExprKind::Object(object) => {
                let storage = &self.objects[object].storage;
                ty == Scalar::Pointer
                    && !matches!(*storage, ObjectStorage::Local(owner) if owner != function)
            }
            ExprKind::Var(variable) => {
                self.variables[variable].ty == ty && self.sees(function, variable)
            }
            ExprKind::Written(variable) => is_bool && self.sees(function, variable),
            ExprKind::Load(from, access) => is_pointer(from) && access.ty == ty,
            ExprKind::Unary(op, a) => {
                of(a) == ty && (ty.is_integer() || is_float && op == UnaryOp::Negate)
            }
            ExprKind::Binary(ShiftLeft | ShiftRight, a, b) => {
                of(a) == ty && ty.is_integer() && of(b).is_integer()
            }
            ExprKind::Binary(op, a, b) => {
                let has_it =
                    ty.is_integer() || is_float && matches!(op, Add | Subtract | Multiply | Divide);
                has_it && of(a) == ty && of(b) == ty
            }
            ExprKind::Compare(_, a, b) => is_bool && of(a) == of(b),
            ExprKind::Select(c, a, b) => of(c) == Scalar::BOOL && of(a) == ty && of(b) == ty,
            ExprKind::Convert(a) if is_pointer(a) => ty == address,
            ExprKind::Convert(a) => ty != Scalar::Pointer || of(a) == address,
            ExprKind::Math(..) => is_float && kind.operands().all(|a| of(a) == ty),
            ExprKind::Element { base, index, .. } => {
                ty == Scalar::Pointer && is_pointer(base) && of(index).is_integer()
            }
            ExprKind::Distance { to, from, stride } => {
                ty.is_integer() && is_pointer(to) && is_pointer(from) && stride > 0
            }
            ExprKind::BlockSize(a) => ty.is_integer() && is_pointer(a),
            ExprKind::SameBlock(a, b) => ty == Scalar::BOOL && is_pointer(a) && is_pointer(b),
            ExprKind::Fits(a) => {
                let can_overflow = match self.exprs[a].kind {
                    ExprKind::Unary(op, _) => op == UnaryOp::Negate,
                    ExprKind::Binary(op, ..) => {
                        matches!(op, Add | Subtract | Multiply | Divide | ShiftLeft)
                    }
                    ExprKind::Convert(from) => matches!(of(from), Scalar::Float(_)),
                    _ => false,
                };
                is_bool && can_overflow && of(a).is_integer()
            }
            ExprKind::Points(_, a) | ExprKind::Loadable(a, _) => is_bool && is_pointer(a),
            ExprKind::InBounds { address, length } => {
                is_bool && is_pointer(address) && self.is_length(length)
            }
            ExprKind::Logic(Logic::Bound(id)) => self.theory.bound[id].ty == ty,
            ExprKind::Logic(Logic::Quantified(_, _, body)) => is_bool && of(body) == ty,
            ExprKind::Logic(Logic::At(_, a) | Logic::Arguments(a, _)) => of(a) == ty,
            ExprKind::Logic(Logic::Apply(id, _, arguments)) => {
                let Definition { parameters, result, .. } = &self.theory.definitions[id];
                let wanted = parameters.iter().map(|&id| self.theory.bound[id].ty);
                *result == ty && self.exprs.arguments(arguments).map(of).eq(wanted)
            }
        }
    }

    fn is_valid_statement(&self, function: FunctionId, statement: &Statement) -> bool {
        let of = |id| self.type_of(id);
        let is_pointer = |id| of(id) == Scalar::Pointer;
        let declared = |variable: VarId| self.variables[variable].ty;
        let owns = |object: ObjectId| matches!(self.objects[object].storage, ObjectStorage::Local(owner) if owner == function);
        let is_typed = match *statement {
            Statement::Unset(_) | Statement::Mark(_) | Statement::Unsupported { .. } => true,
            Statement::Assign(target, value) => declared(target) == of(value),
            Statement::Input(target, site) => declared(target) == self.inputs[site].ty,
            Statement::Store { address, access, value } => {
                is_pointer(address) && access.ty == of(value)
            }
            Statement::Copy { to, from, length } => {
                is_pointer(to) && is_pointer(from) && self.is_length(length)
            }
            Statement::Fill { to, byte, length } => {
                is_pointer(to) && of(byte) == Scalar::unsigned(8) && self.is_length(length)
            }
            Statement::Havoc { to, length, .. } => {
                is_pointer(to) && length.is_none_or(|id| self.is_length(id))
            }
            Statement::Enter { object, size } => owns(object) && self.is_length(size),
            Statement::Leave(object) => owns(object),
            Statement::Seal(pointer) | Statement::Free(pointer) => is_pointer(pointer),
            Statement::Allocate { result, size, .. } => {
                declared(result) == Scalar::Pointer && self.is_length(size)
            }
            Statement::Call { callee: Callee::Pointer { target, .. }, .. } => is_pointer(target),
            Statement::Call { callee: Callee::Direct(callee), result, ref arguments, .. } => {
                let callee = &self.functions[callee];
                arguments
                    .iter()
                    .map(|&id| of(id))
                    .eq(callee.parameters.iter().map(|&id| declared(id)))
                    && result.zip(callee.result).is_none_or(|(result, ty)| declared(result) == ty)
            }
            Statement::Print(ref print) => {
                [print.flags, print.width, print.precision].map(of) == [Scalar::signed(32); 3]
            }
            Statement::Assume(holds) | Statement::Check { holds, .. } => of(holds) == Scalar::BOOL,
        };
        is_typed && statement.target().is_none_or(|target| self.sees(function, target))
    }

    fn is_valid_exit(&self, function: &Function, exit: &Exit) -> bool {
        let is_typed = match *exit {
            Exit::Goto(_) | Exit::Return(None) | Exit::Halt(None) => true,
            Exit::Branch { condition, .. } => self.type_of(condition) == Scalar::BOOL,
            Exit::Switch { value, ref cases, .. } => {
                self.type_of(value).is_integer()
                    && cases.iter().all(|case| case.least <= case.greatest)
                    && cases.is_sorted_by(|earlier, later| earlier.greatest < later.least)
            }
            Exit::Return(Some(value)) => function.result == Some(self.type_of(value)),
            Exit::Halt(Some(status)) => self.type_of(status).is_integer(),
        };
        is_typed
            && exit
                .successors()
                .all(|next| next != Function::ENTRY && next < function.nodes.len_idx())
    }
}
