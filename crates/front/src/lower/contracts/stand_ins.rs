//! A contract in the place of a body: for a function that has none, and for modular checking.

use invar_ir::{
    Callee, CheckId, CheckKind, ClauseKind, Duty, Exit, ExprId, FunctionId, InputSource, Origin,
    Role, Scalar, Span, Statement, UnknownEffect,
};

use super::callers::Banks;
use super::clauses::Doubt;
use super::endings::Analysis;
use super::frames::{Limit, Target};
use super::functions::Callable;
use super::graph::Graph;
use super::ranges::Bytes;
use crate::logic::{Contract, FormulaKind, Mode};
use crate::lower::Lowerer;
use crate::lower::calls::{Argument, Usage};
use crate::lower::logic::{Reason, Scene};
use crate::module::{External, Provision};
use crate::tree::{Footprint, RoutineId, Term, TermKind};

impl Lowerer<'_, '_> {
    /// The call of a function that has a contract and no body.
    pub fn call_by_contract(
        &mut self,
        routine: RoutineId,
        call: &Term,
        arguments: &[Argument],
    ) -> ExprId {
        let name = self.module.routines[routine].name.clone();
        let contract = self.module.routines[routine].contract.clone();
        self.note_assumption(format!("`{name}`, which has no body, keeps its contract"));
        let values: Vec<_> =
            arguments.iter().map(|it| self.protect(it.value, Footprint::MEMORY)).collect();
        self.check_precondition(routine, &values, call.span);
        self.check_callee_terminates(routine, &values);
        let scene = Scene::of_call(values).since(self.moment("Pre", Footprint::MEMORY));
        let mut limits = Vec::new();
        for (span, limit) in self.limits_of(routine, &scene) {
            limits.extend(limit.map_err(|reason| self.doubt(span, &reason, None)).ok());
        }
        if let Some(limit) =
            limits.iter().find(|it| it.cells.iter().any(|cells| !cells.variables.is_empty()))
        {
            let text = "Invar cannot write just these places for a function with no body".into();
            self.doubt(limit.span, &Reason { text, span: limit.span }, None);
        }
        // It may say that the function frees or allocates.
        for clause in &contract.unsupported {
            let reason = format!("Invar cannot model the `{}` clause of `{name}`", clause.keyword);
            self.unsupported(call.span, reason, UnknownEffect::Memory);
        }
        let source = InputSource::Written(name.clone(), 0);
        let has_frame = self.write_frames(&contract, &limits, &mut |this, limit| {
            for target in this.targets_of(limit) {
                this.note_unknown_write(target, call.span);
            }
            this.havoc_limit(limit, &source, call.span);
        });
        if !has_frame {
            self.write_anything(&name, arguments, call.span);
        }
        self.perhaps_exit(&contract, &scene, call.span);
        if self.module.routines[routine].never_returns {
            self.close(Exit::Halt(None));
        }
        let result = self.any_value(call, InputSource::Result(name));
        self.assume_postcondition(&contract, &scene.returning(Some(result)), Doubt::Kept);
        result
    }

    /// A function with no body may end the program where its `exits` clauses allow that.
    fn perhaps_exit(&mut self, contract: &Contract, scene: &Scene, span: Span) {
        let mut clauses = contract.behaviors.iter().flat_map(|it| &it.exits);
        if clauses.all(|it| matches!(it.formula.kind, FormulaKind::Truth(false))) {
            return;
        }
        let does_exit = self.input(Scalar::BOOL, None, InputSource::Contract, span);
        self.when(does_exit, &mut |this| {
            for behavior in contract.behaviors.iter().filter(|it| !it.exits.is_empty()) {
                let guard = this.behavior_guard(behavior, scene);
                for clause in &behavior.exits {
                    this.assume_clause(clause, Some(&guard), scene, Doubt::Kept);
                }
            }
            if this.uses_exit_handlers()
                && let Provision::Model(External::Routine(exit)) = this.provision("exit")
            {
                let (int, void) = (this.types().int, this.types().void);
                let status = this.input(this.scalar(int), None, InputSource::Contract, span);
                let site = this.site_for(exit, exit, span, Usage::Discarded);
                let call = Term::new(TermKind::Operand, void, span);
                this.call_body(exit, site, &call, vec![Argument { value: status, ty: int }], false);
            } else {
                this.watch_exit(None, span, None);
                this.note_exit();
            }
            this.close(Exit::Halt(None));
        });
    }

    /// `None` is a write of which nothing is known.
    fn note_unknown_write(&mut self, target: Option<Target>, span: Span) {
        let target = target.unwrap_or_else(|| {
            let (address, is_void) = (self.no_value(), self.build.truth(false));
            Target::Bytes(Bytes { address, length: None, is_scalar: false, is_void })
        });
        self.note_write(target, span);
    }

    fn write_anything(&mut self, name: &str, arguments: &[Argument], span: Span) {
        self.note_assumption(format!(
            "`{name}`, which has no `assigns` clause, may write anything"
        ));
        self.note_unknown_write(None, span);
        self.havoc_arguments(name, arguments, span, false);
        let function = match self.contracts.anything {
            Some(function) => function,
            None => self.add_function(name.into(), Origin::Generated, span, None),
        };
        self.contracts.anything = Some(function);
        self.emit(Statement::Call {
            result: None,
            callee: Callee::Direct(function),
            arguments: Vec::new(),
            span,
        });
    }

    pub(super) fn make_anything(&mut self) {
        let Some(function) = self.contracts.anything else { return };
        self.open_frame(function, None);
        self.choose_globals(false, &InputSource::Contract);
        self.havoc_anywhere(self.program.functions[function].span);
        self.close(Exit::Return(None));
        self.close_frame();
    }

    /// Has `write` go through the narrowest frame that applies, unless none is sure to.
    fn write_frames(
        &mut self,
        contract: &Contract,
        limits: &[Limit],
        write: &mut dyn FnMut(&mut Self, &Limit),
    ) -> bool {
        let is_sure = |limit: &&Limit| self.build.as_truth(limit.guard) == Some(true);
        let (sure, guarded): (Vec<&Limit>, Vec<&Limit>) = limits.iter().partition(is_sure);
        let has_frame = |behavior: &usize| limits.iter().any(|limit| limit.behavior == *behavior);
        let mut coverings = contract.coverings.iter().filter(|_| self.makes(CheckKind::Behaviors));
        if sure.is_empty()
            && !coverings.any(|it| !it.is_disjoint && it.behaviors.iter().all(has_frame))
        {
            return false;
        }
        let done = self.new_node();
        for limit in guarded {
            let [then, otherwise] = [(); 2].map(|()| self.new_node());
            self.branch_on(limit.guard, then, otherwise);
            self.resume(then);
            write(self, limit);
            self.go_to(done);
            self.resume(otherwise);
        }
        match sure.first() {
            Some(limit) => write(self, limit),
            None => {
                let never = self.build.truth(false);
                self.assume(never);
            }
        }
        self.flow_into(done);
        true
    }

    fn havoc_limit(&mut self, limit: &Limit, source: &InputSource, span: Span) {
        limit.cells.iter().for_each(|cells| self.havoc_cells(cells, source, span));
        for &variable in &limit.variables {
            let ty = self.program.variables[variable].ty;
            let site = self.input_site(ty, None, InputSource::Contract, span);
            if let Some(declared) = &self.program.variables[variable].declaration {
                self.program.inputs[site].name = declared.name.clone();
            }
            self.emit(Statement::Input(variable, site));
        }
    }

    fn assume_postcondition(&mut self, contract: &Contract, scene: &Scene, doubt: Doubt) {
        for behavior in contract.behaviors.iter().filter(|it| !it.ensures.is_empty()) {
            let guard = self.behavior_guard(behavior, scene);
            for clause in behavior.ensures.iter().filter(|it| it.mode != Mode::Check) {
                self.assume_clause(clause, Some(&guard), scene, doubt);
            }
        }
    }

    pub(super) fn make_stand_ins(&mut self, graph: &Graph, banks: &mut Banks, endings: &Analysis) {
        let mut is_entry = vec![false; self.program.functions.len()];
        self.program.entries.iter().for_each(|entry| is_entry[entry.subject.index()] = true);
        for id in self.contracts.open.indices() {
            let routine = self.contracts.open[id].as_ref().and_then(|frame| frame.ledger.routine);
            let Some((routine, contract)) =
                routine.zip(routine.and_then(|it| self.contract_of(it)))
            else {
                continue;
            };
            let (stand_in, has_frame) = self.make_stand_in(id, routine, (graph, banks, endings));
            let function = &mut self.program.functions[id];
            // `main` starts in one state only.
            let is_entry = is_entry[id.index()] && function.name != "main";
            function.contract = Some(invar_ir::Contract {
                clauses: clauses_of(&contract),
                stand_in,
                has_frame,
                is_entry,
            });
        }
    }

    fn make_stand_in(
        &mut self,
        original: FunctionId,
        routine: RoutineId,
        (graph, banks, endings): (&Graph, &mut Banks, &Analysis),
    ) -> (FunctionId, bool) {
        let contract = self.module.routines[routine].contract.clone();
        let body = self.module.routines[routine].body.clone().expect("it is defined");
        let invar_ir::Function { name, span, result, .. } = &self.program.functions[original];
        let (name, span, result) = (name.clone(), *span, *result);
        self.frame = self.contracts.open[original].take().expect("it is open");
        let may_give_nothing = self.reaches(&|_, node| matches!(node.exit, Exit::Return(None)));
        self.put_aside();

        let id = self.add_function(name.clone(), Origin::Generated, span, result);
        self.open_frame(id, None);
        let mut values = Vec::new();
        for parameter in self.program.functions[original].parameters.clone() {
            let invar_ir::Variable { ty, declaration, .. } =
                self.program.variables[parameter].clone();
            let copy = self.temporary(ty);
            self.program.variables[copy].declaration = declaration;
            self.program.functions[id].parameters.push(copy);
            values.push(self.read_variable(copy));
        }
        let record = self.types().is_aggregate(body.result).then(|| values.remove(0));
        let mut given = self.callables(&body, &values);
        let scene = Scene::of_call(values).since(self.moment("Pre", Footprint::MEMORY));
        let invariants = self.invariants_hold(routine, &given);
        let claim = format!("what `{name}` is given has its type's invariants");
        self.check_side_conditions(&invariants, Duty::CallIsCovered, claim);
        let conditions = self.cells_are_covered(routine, original, &given);
        let claim = format!("the structs that `{name}` is given are heap blocks of their own");
        self.check_side_conditions(&conditions, Duty::CallIsCovered, claim);
        let limits = self.limits_of(routine, &scene).into_iter().filter_map(|(_, it)| it.ok());
        let limits: Vec<_> = limits.collect();
        if graph.deeds(original.index()).exits && !self.never_exits(original) {
            let does_exit = self.input(Scalar::BOOL, None, InputSource::Contract, span);
            self.when(does_exit, &mut |this| {
                this.check_callers_exits(endings);
                this.close(Exit::Halt(None));
            });
        }

        self.step(Role::End, span);
        let claim =
            format!("all that the contract of `{name}` lets it write is in its callers' frames");
        let has_frame = self.write_frames(&contract, &limits, &mut |this, limit| {
            let conditions = this.frame_is_covered(original, Some(limit), graph, banks);
            this.check_side_conditions(&conditions, Duty::FrameIsCovered, claim.clone());
            this.havoc_limit(limit, &InputSource::Contract, span);
        });
        if !has_frame {
            let conditions = self.frame_is_covered(original, None, graph, banks);
            self.check_side_conditions(&conditions, Duty::FrameIsCovered, claim);
        }
        let value = result.map(|ty| {
            let variable = self.named_temporary("\\result", body.result, ty);
            let site = self.input_site(ty, None, InputSource::Contract, span);
            self.emit(Statement::Input(variable, site));
            self.read_variable(variable)
        });
        if let Some(to) = record {
            let (length, byte) = (Some(self.size_of(body.result)), Scalar::unsigned(8));
            let input = self.input_site(byte, None, InputSource::Contract, span);
            self.emit(Statement::Havoc { to, length, input });
        }
        self.assume_postcondition(&contract, &scene.returning(value.or(record)), Doubt::Ignored);
        given.retain(|it| self.types().pointee(it.ty).is_some());
        given.extend(value.or(record).map(|value| Callable {
            value,
            ty: body.result,
            name: String::new(),
        }));
        for holds in self.invariants_hold(routine, &given) {
            self.assume(holds);
        }
        if value.is_some() && may_give_nothing {
            let gives_nothing = self.input(Scalar::BOOL, None, InputSource::Contract, span);
            self.when(gives_nothing, &mut |this| this.close(Exit::Return(None)));
        }
        self.close(Exit::Return(value));
        self.close_frame();
        (id, has_frame)
    }

    /// An execution may go on where one fails, so that all else is proved without them.
    fn check_side_conditions(&mut self, conditions: &[ExprId], duty: Duty, claim: String) {
        let mut conditions = conditions.to_vec();
        conditions.retain(|&holds| self.build.as_truth(holds) != Some(true));
        if conditions.is_empty() {
            return;
        }
        let span = self.program.functions[self.frame.id].span;
        let check: CheckId =
            self.numbered_check(CheckKind::Precondition, span.into(), duty as u32, claim.clone());
        self.program.checks[check].duty = duty;
        let goes_on = self.input(Scalar::BOOL, None, InputSource::Contract, span);
        for holds in conditions {
            let holds = self.build.or(holds, goes_on);
            self.emit_clause_check(check, holds, format!("it is not true that {claim}"));
        }
    }
}

fn clauses_of(contract: &Contract) -> Vec<(ClauseKind, Span)> {
    let mut all = Vec::new();
    for behavior in &contract.behaviors {
        let lists = [
            (ClauseKind::Other, &behavior.assumes),
            (ClauseKind::Requires, &behavior.requires),
            (ClauseKind::Ensures, &behavior.ensures),
            (ClauseKind::Other, &behavior.exits),
        ];
        for (kind, clauses) in lists {
            all.extend(clauses.iter().map(|clause| (kind, clause.span)));
        }
        all.extend(behavior.assigns.iter().map(|frame| (ClauseKind::Assigns, frame.span)));
    }
    let others = contract.decreases.iter().chain(&contract.terminates).chain(&contract.unsupported);
    let others =
        others.map(|clause| clause.span).chain(contract.coverings.iter().map(|it| it.span));
    all.extend(others.map(|span| (ClauseKind::Other, span)));
    all
}
