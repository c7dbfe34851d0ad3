//! Functions of the IR: the user's, a copy of a model for each call, and stand-ins.

use std::rc::Rc;

use invar_base::IndexVec;
use invar_base::index_vec::index_vec;
use invar_ir::{
    ExprId, ExprKind, Function, FunctionId, MAX_EXPR_SIZE, Origin, Place, Role, Scalar, Span,
    VarId, Variable, VariableStorage,
};

use super::calls::Usage;
use super::externals::Target;
use super::{Job, Lowerer, Site, tidy, written};
use crate::module::Side;
use crate::predicates::plain;
use crate::tree::{
    Block, BlockScope, Body, Declarations, Footprint, Local, LocalId, RoutineId, Statement,
    StatementKind, Term, TermKind,
};
use crate::types::Type;

/// The number of the copy that serves all calls through pointers, so that it has one address.
const THROUGH_POINTERS: u32 = 0;

impl Lowerer<'_, '_> {
    pub(super) fn is_model(&self, routine: RoutineId) -> bool {
        let routine = &self.module.routines[routine];
        routine.side != Side::User || self.module.is_built_in(routine.span.file)
    }

    /// The site that a call of `defined`, which the user knows as `named`, is lowered for.
    pub(super) fn site_for(
        &mut self,
        defined: RoutineId,
        named: RoutineId,
        span: Span,
        usage: Usage,
    ) -> Option<Rc<Site>> {
        self.is_model(defined).then(|| self.library_site(named, span, usage))
    }

    pub(super) fn library_site(&mut self, named: RoutineId, span: Span, usage: Usage) -> Rc<Site> {
        self.sites_made += 1;
        self.frame.site.clone().unwrap_or_else(|| self.site(self.sites_made, named, span, usage))
    }

    fn site(&self, number: u32, named: RoutineId, span: Span, usage: Usage) -> Rc<Site> {
        let (function, span) = self
            .frame
            .site
            .as_ref()
            .map_or((self.frame.id, span), |outer| (outer.function, outer.span));
        Rc::new(Site {
            number,
            function,
            span,
            name: self.module.routines[named].name.clone(),
            usage,
            room: None,
            inserted: None,
        })
    }

    pub(super) fn function(&mut self, routine: RoutineId, site: Option<Rc<Site>>) -> FunctionId {
        let body = self.module.routines[routine].body.clone().expect("it is defined");
        let origin = if site.is_some() { Origin::Model } else { Origin::User };
        self.request(routine, body, site, origin)
    }

    pub(super) fn function_address(&mut self, routine: RoutineId, span: Span) -> ExprId {
        let site = Some(self.site(THROUGH_POINTERS, routine, span, Usage::Value(None)));
        let id = match self.target(routine) {
            Target::Body(defined) => {
                self.function(defined, site.filter(|_| self.is_model(defined)))
            }
            Target::External(_) => {
                let body = Rc::new(self.stand_in(routine, span));
                self.request(routine, body, site, Origin::Generated)
            }
        };
        self.build.exprs.add(Scalar::Pointer, ExprKind::Function(id))
    }

    pub(super) fn add_function(
        &mut self,
        name: String,
        origin: Origin,
        span: Span,
        result: Option<Scalar>,
    ) -> FunctionId {
        self.program.functions.push(Function::new(name, origin, span, result))
    }

    fn request(
        &mut self,
        routine: RoutineId,
        body: Rc<Body>,
        site: Option<Rc<Site>>,
        origin: Origin,
    ) -> FunctionId {
        let key = (routine, site.as_ref().map(|site| site.number));
        if let Some(&id) = self.functions.get(&key) {
            return id;
        }
        let source = &self.module.routines[routine];
        let span = site.as_ref().map_or(source.span, |site| site.span);
        let id =
            self.add_function(source.name.clone(), origin, span, self.types().scalar(body.result));
        self.program.functions[id].c_type =
            Some(self.source_type(self.module.routines[routine].ty));
        self.functions.insert(key, id);
        self.queue.push_back(Job::Function { id, routine, body, site });
        id
    }

    /// A body that calls a function which has none, for pointers to point to.
    fn stand_in(&mut self, routine: RoutineId, span: Span) -> Body {
        let ty = self.module.routines[routine].ty;
        let signature = self.types().signature(ty).expect("it is a function");
        let known = |ty: Type| if self.types().is_complete(ty) { ty } else { self.types().void };
        let (result, mut declarations) = (known(signature.result), Declarations::default());
        let mut declare = |ty| {
            declarations.locals.push(Local {
                name: None,
                ty,
                span,
                alignment: 16,
                escapes: false,
                is_mentioned: true,
                cleanup: None,
            })
        };
        let types =
            signature.parameters.iter().flatten().filter(|&&ty| self.types().is_complete(ty));
        let parameters: Vec<_> = types.map(|&ty| (declare(ty), ty)).collect();
        let pointer = self.module.types.pointer_to(ty);
        let rest = signature.is_variadic.then(|| declare(pointer));

        let function = Box::new(Term::new(TermKind::Routine(routine), ty, span));
        let callee = Box::new(Term::new(TermKind::Address(function), pointer, span));
        let arguments = parameters
            .iter()
            .map(|&(local, ty)| Term::new(TermKind::Local(local), ty, span))
            .collect();
        let call = Term::new(TermKind::Call { callee, arguments }, result, span);
        let statements = vec![Statement { kind: StatementKind::Return(Some(call)), span }];
        let block = Block { id: declarations.blocks.push(BlockScope::default()), statements };
        Body {
            declarations,
            parameters,
            rest,
            result,
            block,
            closing_brace: span,
            always_gives_value: true,
        }
    }

    pub(super) fn lower_function(
        &mut self,
        id: FunctionId,
        routine: RoutineId,
        body: Rc<Body>,
        site: Option<Rc<Site>>,
    ) {
        self.open_frame(id, site);
        let locals = &body.declarations.locals;
        for (id, local) in locals.iter_enumerated() {
            if local.escapes || self.types().is_aggregate(local.ty) {
                self.frame.memory = self.frame.memory.with(Footprint::of(id));
            }
        }
        self.frame.places = index_vec![None; locals.len()];
        self.frame.is_initialized = index_vec![false; locals.len()];
        self.frame.labels = index_vec![None; body.declarations.labels.len()];
        self.frame.is_main = self.module.routines[routine].name == "main";
        (self.frame.body, self.frame.routine) = (Some(body.clone()), Some(routine));
        let first = (self.contracts.is_on && self.frame.site.is_none()).then(|| self.hole());

        if self.types().is_aggregate(body.result) {
            let address = self.hidden_parameter(Scalar::Pointer);
            self.frame.result_address = Some(self.read_variable(address));
        }
        for &(local, arrives_as) in &body.parameters {
            self.receive(local, &locals[local], arrives_as);
        }
        if let Some(rest) = body.rest {
            self.receive(rest, &locals[rest], locals[rest].ty);
        }
        for &local in &body.declarations.undeclared {
            let (name, place) =
                (locals[local].name.as_deref().unwrap_or_default(), self.local_place(local));
            self.note_assumption(format!("`{name}`, which is not declared, is an `int`"));
            if let Place::Object(_) = place {
                self.begin_life(local);
            }
            self.make_visible(place);
        }
        self.node().scope = self.frame.scope;
        if let Some(first) = first {
            self.begin_contract(routine, &body, first);
        }
        self.watch_entry(routine, &body);

        self.enter_block(body.block.id);
        self.statements(&body.block.statements);
        self.step(Role::End, body.closing_brace);
        self.return_from_function(None, body.closing_brace);
        if self.frame.site.is_none() {
            self.predicates(&body.declarations.predicates);
        }
        self.close_frame();
    }

    /// Makes formulas of the user's predicates, in nodes that nothing reaches.
    fn predicates(&mut self, predicates: &[(usize, Term)]) {
        self.frame.is_pure = true;
        for (index, term) in predicates {
            let (formula, exprs) = ((self.frame.id, self.truth(term)), &self.build.exprs);
            let is_temporary = |part| match exprs[part].kind {
                ExprKind::Var(variable) => self.program.variables[variable].declaration.is_none(),
                _ => false,
            };
            let given = &mut self.module.predicates[*index];
            if exprs.size(formula.1) > MAX_EXPR_SIZE || exprs.walk(formula.1).any(is_temporary) {
                given.refuse(plain("this predicate is too complex", "split it into simpler ones"));
            } else if !given.formulas.contains(&formula) {
                given.formulas.push(formula);
            }
        }
        self.frame.is_pure = false;
    }

    fn hidden_parameter(&mut self, ty: Scalar) -> VarId {
        let variable =
            Variable { ty, storage: VariableStorage::Local(self.frame.id), declaration: None };
        let variable = self.add_variable(variable, Footprint::MEMORY);
        self.program.functions[self.frame.id].parameters.push(variable);
        variable
    }

    /// A parameter that lives in memory, or whose argument was promoted, starts as a copy.
    fn receive(&mut self, id: LocalId, local: &Local, arrives_as: Type) {
        let place = self.local_place(id);
        match place {
            Place::Variable(variable) if self.scalar(arrives_as) == self.scalar(local.ty) => {
                self.program.functions[self.frame.id].parameters.push(variable);
            }
            _ => {
                let argument = self.hidden_parameter(self.scalar(arrives_as));
                let value = self.read_variable(argument);
                let (value, location) = (
                    self.cast(value, local.ty, local.span),
                    self.location_of(place, local.span, false),
                );
                self.begin_life(id);
                self.write(location, local.ty, value);
                if let Place::Object(_) = place {
                    self.seal_if_constant(place, local.ty);
                }
                // The copy that arrived must not keep a heap block from counting as lost.
                self.emit(invar_ir::Statement::Unset(argument));
            }
        }
        self.frame.is_initialized[id] = true;
        if local.name.is_some() {
            self.make_visible(place);
        }
    }

    pub(super) fn close_frame(&mut self) {
        if self.contracts.is_on {
            return self.put_aside();
        }
        let mut nodes: IndexVec<_, _> = std::mem::take(&mut self.frame.nodes);
        let mut loops = std::mem::take(&mut self.frame.loops);
        written::drop_needless_checks(&mut nodes, &self.build.exprs, &self.program.variables);
        let keeps_dead_code = self.is_thorough() && self.frame.site.is_none();
        let function = &mut self.program.functions[self.frame.id];
        function.nodes = tidy::simplify(nodes, &mut loops, keeps_dead_code);
        function.loops = loops;
    }
}
