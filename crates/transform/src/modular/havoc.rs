//! Statements that may do whatever a call or a loop with given [`Effects`] does.

use invar_ir::*;

use super::effects::{Effects, is_global};

/// Collects statements for one place in one function.
pub struct Writer<'a> {
    pub program: &'a mut Program,
    pub function: FunctionId,
    pub span: Span,
    pub statements: Vec<Statement>,
}

impl Writer<'_> {
    fn site(&mut self, ty: Scalar, source: InputSource, name: String) -> InputId {
        self.program.inputs.push(InputSite { ty, range: None, source, name, span: self.span })
    }

    pub fn choice(&mut self, ty: Scalar, source: InputSource) -> ExprId {
        let storage = VariableStorage::Local(self.function);
        let variable = self.program.variables.push(Variable { ty, storage, declaration: None });
        self.program.functions[self.function].locals.push(variable);
        let site = self.site(ty, source, self.program.sources.excerpt(self.span));
        self.statements.push(Statement::Input(variable, site));
        self.program.exprs.add(ty, ExprKind::Var(variable))
    }

    pub fn variable(&mut self, id: VarId) {
        let Variable { ty, ref declaration, .. } = self.program.variables[id];
        let name = declaration.as_ref().map(|it| it.name.clone()).unwrap_or_default();
        let site = self.site(ty, InputSource::Contract, name);
        self.statements.push(Statement::Input(id, site));
    }

    fn bytes_from(&mut self, to: ExprId) {
        let name = self.program.sources.excerpt(self.span);
        let input = self.site(Scalar::unsigned(8), InputSource::Contract, name);
        self.statements.push(Statement::Havoc { to, length: None, input });
    }

    /// Must come before [`Self::globals`], since it reads pointers as they were.
    pub fn memory(&mut self, effects: &Effects) {
        let mut blocks = effects.blocks.clone();
        for id in self.program.objects.indices().filter(|_| effects.writes_all_globals) {
            if let ObjectStorage::Static { read_only: false, .. } = self.program.objects[id].storage
            {
                blocks.insert(self.program.exprs.add(Scalar::Pointer, ExprKind::Object(id)));
            }
        }
        for base in blocks {
            if let ExprKind::Object(_) = self.program.exprs[base].kind {
                self.bytes_from(base);
                continue;
            }
            // One choice of the index is the start of the block.
            let index = self.choice(Scalar::signed(64), InputSource::Contract);
            let start = ExprKind::Element { base, index, stride: 1 };
            let start = self.program.exprs.add(Scalar::Pointer, start);
            self.bytes_from(start);
        }
        if effects.writes_anywhere {
            let anywhere = self.choice(Scalar::Pointer, InputSource::Anywhere);
            self.bytes_from(anywhere);
        }
    }

    pub fn globals(&mut self, effects: &Effects) {
        let program = &*self.program;
        let mut chosen: Vec<VarId> = match effects.writes_all_globals {
            true => program.variables.indices().collect(),
            false => effects.variables.iter().copied().collect(),
        };
        chosen.retain(|&id| is_global(program, id) && program.variables[id].declaration.is_some());
        chosen.into_iter().for_each(|id| self.variable(id));
    }

    /// What no write can stand for, as a construct that cannot be modelled.
    pub fn unknown(&mut self, effects: &Effects, claim: &str) {
        let Some(effect) = effects.unknown else { return };
        let (function, span) = (self.function, self.span);
        let (kind, duty, claim) = (CheckKind::Unsupported, Duty::CallIsCovered, claim.into());
        let check =
            self.program.checks.push(Check { kind, function, span, extent: span, claim, duty });
        self.statements.push(Statement::Unsupported { check, effect });
    }
}
