//! A function's contract where it starts, where it returns, and where it is called.

use invar_ir::{
    CheckKind, ExprId, ExprKind, Function, Lifetime, NodeId, Order, Scalar, Span, Statement,
};

use super::clauses::{Checked, Claim, Doubt};
use super::survey::Survey;
use crate::logic::{Contract, Covering, TypeInvariant};
use crate::lower::Lowerer;
use crate::lower::logic::{Meaning, Scene, Value, refuse};
use crate::tree::{Body, Footprint, RoutineId};
use crate::types::Type;

/// Each pair of behaviors that must be disjoint takes a statement.
const MOST_DISJOINT: usize = 256;

/// An object that a type invariant speaks of.
struct Subject {
    invariant: TypeInvariant,
    scene: Scene,
    /// That it is there at all.
    guard: ExprId,
    name: String,
}

/// A value that a function gets or returns.
pub struct Callable {
    pub value: ExprId,
    pub ty: Type,
    pub name: String,
}

impl Lowerer<'_, '_> {
    /// `first` is a hole before the parameters have their places.
    pub fn begin_contract(&mut self, routine: RoutineId, body: &Body, first: NodeId) {
        let survey = Survey::of_statements(&body.block.statements);
        let has_cleanup = body.declarations.locals.iter().any(|local| local.cleanup.is_some());
        let mut changes = if has_cleanup { Footprint::EVERYTHING } else { survey.writes };
        // A parameter that lives in memory is gone by the time that the postconditions are read.
        if body.parameters.iter().any(|&(local, _)| body.declarations.locals[local].escapes) {
            changes = changes.with(Footprint::MEMORY);
        }
        self.frame.ledger.routine = Some(routine);
        self.frame.ledger.jumps = survey.jumps;
        self.frame.ledger.pre = self.moment("Pre", changes);
        let Some(contract) = self.own_contract() else { return };
        let scene = Scene::of_body(self.frame.ledger.pre);
        contract.unsupported.iter().for_each(|clause| self.unsupported_clause(clause));
        contract.coverings.iter().for_each(|covering| self.check_covering(&contract, covering));
        self.begin_endings(&contract, &scene);
        for (span, limit) in self.limits_of(routine, &scene) {
            match limit {
                Ok(limit) => self.activate(limit, first),
                Err(reason) => self.leave_undecided(CheckKind::Assigns, span, &reason.text),
            }
        }
    }

    fn check_covering(&mut self, contract: &Contract, covering: &Covering) {
        if !self.makes(CheckKind::Behaviors) {
            return;
        }
        let behaviors: Vec<_> =
            covering.behaviors.iter().map(|&it| &contract.behaviors[it]).collect();
        let guards = behaviors.iter().map(|it| self.behavior_guard(it, &Scene::default()));
        let guards = guards.collect::<Meaning<Vec<_>>>().and_then(|guards| {
            let any = self.connect_all(false, &guards);
            Ok((self.measured(any, covering.span)?, guards))
        });
        let guards = guards.and_then(|guards| {
            match covering.is_disjoint && behaviors.len() > MOST_DISJOINT {
                true => refuse("Invar cannot compare so many behaviors", covering.span),
                false => Ok(guards),
            }
        });
        let (any, guards) = match guards {
            Ok(guards) => guards,
            Err(reason) => {
                return self.leave_undecided(CheckKind::Behaviors, covering.span, &reason.text);
            }
        };
        let claim = match covering.is_disjoint {
            true => "no two of the behaviors apply to one call",
            false => "one of the behaviors applies to each call",
        };
        let check = self.check_at(CheckKind::Behaviors, covering.span.into(), claim.into());
        let first = if covering.is_disjoint { self.build.truth(true) } else { any };
        self.emit_clause_check(check, first, "none of the behaviors applies".into());
        let name = |position: usize| behaviors[position].name.as_deref().unwrap_or("default");
        for later in (0..guards.len()).filter(|_| covering.is_disjoint) {
            for earlier in 0..later {
                let both = self.build.and(guards[earlier], guards[later]);
                let holds = self.build.not(both);
                let message =
                    format!("the behaviors `{}` and `{}` both apply", name(earlier), name(later));
                self.emit_clause_check(check, holds, message);
            }
        }
    }

    pub fn check_precondition(&mut self, routine: RoutineId, arguments: &[ExprId], call: Span) {
        let Some(contract) = self.contract_of(routine) else { return };
        let scene = Scene::of_call(arguments.iter().copied());
        let mut claim = Claim::new(CheckKind::Precondition, "the precondition");
        claim.owner = format!(" of `{}`", self.module.routines[routine].name);
        // One call through a pointer may be of several functions.
        (claim.call, claim.number) = (Some(call), (routine.raw() + 1) << 12);
        for behavior in contract.behaviors.iter().filter(|it| !it.requires.is_empty()) {
            self.enter_behavior(&mut claim, behavior, &scene);
            behavior.requires.iter().for_each(|it| _ = self.check_clause(it, &scene, &mut claim));
        }
        self.emit_blockers();
    }

    /// Gives all that is assumed. A `check requires` holds there too, since each call checks it.
    pub(super) fn assume_precondition(
        &mut self,
        routine: RoutineId,
        given: &[Callable],
    ) -> Vec<ExprId> {
        let (scene, mut assumed) = (Scene::of_call(given.iter().map(|it| it.value)), Vec::new());
        for behavior in self.contract_of(routine).iter().flat_map(|it| &it.behaviors) {
            for clause in &behavior.requires {
                let guard = self.behavior_guard(behavior, &scene);
                assumed.extend(self.assume_clause(clause, Some(&guard), &scene, Doubt::Kept));
            }
        }
        let mut known = self.conjuncts(&assumed);
        for Subject { invariant, scene, guard, .. } in self.subjects_among(routine, given) {
            let is_there = self.is_among(guard, &known);
            let guard = (!is_there).then_some(Ok(guard));
            let more = self.assume_clause(&invariant.clause, guard.as_ref(), &scene, Doubt::Kept);
            known.extend(self.conjuncts(&more));
            assumed.extend(more);
        }
        assumed
    }

    pub(super) fn callables(&self, body: &Body, values: &[ExprId]) -> Vec<Callable> {
        let locals = body.parameters.iter().map(|&(local, _)| &body.declarations.locals[local]);
        let callable = |(local, &value): (&crate::tree::Local, _)| Callable {
            value,
            ty: local.ty,
            name: local.name.clone().unwrap_or_default(),
        };
        locals.zip(values).map(callable).collect()
    }

    /// The objects with type invariants among some values, or one pointer away from them.
    fn subjects_among(&mut self, routine: RoutineId, values: &[Callable]) -> Vec<Subject> {
        let mut subjects = Vec::new();
        if self.module.routines[routine].is_static {
            return subjects;
        }
        for Callable { value, ty, name } in values {
            let target = self.types().pointee(*ty);
            let object = target.unwrap_or(*ty).unqualified();
            let Some(size) = self.types().size(object) else {
                continue;
            };
            for invariant in self.invariants_of(object) {
                let extent = self.single(*value, size);
                let (guard, name) = match target {
                    Some(_) => (self.is_valid(extent, false), format!("*{name}")),
                    None => (self.build.truth(true), name.clone()),
                };
                let scene = Scene::default().with(invariant.subject, Value::from(*value));
                subjects.push(Subject { invariant, scene, guard, name });
            }
        }
        subjects
    }

    fn invariants_of(&self, ty: Type) -> Vec<TypeInvariant> {
        let all = self.module.theory.type_invariants.iter();
        let is_record = self.types().as_record(ty).is_some();
        all.filter(|it| is_record && self.types().can_link(it.ty.unqualified(), ty))
            .cloned()
            .collect()
    }

    /// Whether a type invariant speaks of a value of this type.
    pub(super) fn has_invariant(&self, routine: RoutineId, ty: Type) -> bool {
        let object = self.types().pointee(ty).unwrap_or(ty).unqualified();
        !self.module.routines[routine].is_static && !self.invariants_of(object).is_empty()
    }

    /// That each object has its type's invariants, as far as that can be decided.
    pub(super) fn invariants_hold(
        &mut self,
        routine: RoutineId,
        values: &[Callable],
    ) -> Vec<ExprId> {
        let subjects = self.subjects_among(routine, values).into_iter();
        let parts = subjects.flat_map(|it| {
            self.guarded_parts(&it.invariant.clause, Some(&Ok(it.guard)), &it.scene)
        });
        parts.filter_map(|part| part.holds.ok()).collect()
    }

    /// Checks what must hold on return, and gives what to return.
    pub fn end_contract(
        &mut self,
        mut value: Option<ExprId>,
        is_closing_brace: bool,
    ) -> Option<ExprId> {
        let Some(routine) = self.frame.ledger.routine else { return value };
        let (body, contract) = (self.body(), self.own_contract());
        let behaviors =
            || contract.iter().flat_map(|it| &it.behaviors).filter(|it| !it.ensures.is_empty());
        let types = body.parameters.iter().map(|&(_, ty)| ty).chain([body.result]);
        let has_claims =
            behaviors().next().is_some() || { types }.any(|ty| self.has_invariant(routine, ty));
        let has_returned = std::mem::replace(&mut self.frame.ledger.has_returned, true);
        if !has_claims
            || is_closing_brace && has_returned && !self.reaches(&|id, _| id == self.frame.current)
        {
            return value;
        }
        let result =
            self.frame.result_address.or_else(|| self.named_result(&mut value, body.result));
        let scene = Scene::of_body(self.frame.ledger.pre).returning(result);
        self.end_locals(&body);
        let mut claim = Claim::new(CheckKind::Postcondition, "the postcondition");
        for behavior in behaviors() {
            self.enter_behavior(&mut claim, behavior, &scene);
            for clause in &behavior.ensures {
                let checked = self.check_clause(clause, &scene, &mut claim);
                self.doubt_validity(&checked);
            }
        }
        let mut given = Vec::new();
        for (position, &(local, _)) in body.parameters.iter().enumerate() {
            let crate::tree::Local { ref name, ty, span, .. } = body.declarations.locals[local];
            if self.types().pointee(ty).is_some() && self.has_invariant(routine, ty) {
                let name = name.clone().unwrap_or_default();
                let value = self.argument_on_entry(position, ty, span, &scene);
                given.extend(value.map(|value| Callable { value, ty, name }));
            }
        }
        self.frame.ledger.sees_extents |=
            self.types().pointee(body.result).is_some() && self.has_invariant(routine, body.result);
        given.extend(result.map(|value| Callable {
            value,
            ty: body.result,
            name: "\\result".into(),
        }));
        let mut claim = Claim::new(CheckKind::Invariant, "the type invariant");
        for Subject { invariant, scene, guard, name } in self.subjects_among(routine, &given) {
            let function = &self.module.routines[routine].name;
            claim.occasion = format!(" for `{name}` when `{function}` returns");
            claim.guard = Some(Ok(guard));
            self.check_clause(&invariant.clause, &scene, &mut claim);
        }
        value
    }

    /// A scalar result under a name that messages can show. A missing one is any value.
    fn named_result(&mut self, value: &mut Option<ExprId>, ty: Type) -> Option<ExprId> {
        let scalar = self.types().scalar(ty)?;
        if let Some(ExprKind::Var(variable)) = value.map(|value| &self.build.exprs[value].kind)
            && self.program.variables[*variable].declaration.is_some()
        {
            return *value;
        }
        let result = self.named_temporary("\\result", ty, scalar);
        let read = self.read_variable(result);
        if let Some(value) = value {
            self.emit(Statement::Assign(result, std::mem::replace(value, read)));
        }
        Some(read)
    }

    pub fn named_temporary(&mut self, name: &str, ty: Type, scalar: Scalar) -> invar_ir::VarId {
        let (variable, span) = (self.temporary(scalar), self.program.functions[self.frame.id].span);
        self.program.variables[variable].declaration =
            self.declaration(Some(&name.into()), ty, span);
        variable
    }

    /// A pointer to a local is not `\valid` for the caller.
    fn end_locals(&mut self, body: &Body) {
        for (id, _) in body.declarations.locals.iter_enumerated().filter(|(_, it)| it.escapes) {
            if let Some(invar_ir::Place::Object(object)) = self.frame.places[id] {
                self.emit(Statement::Leave(object));
            }
        }
    }

    /// The blocks of `alloca` end only with the call, after what is checked on return.
    fn doubt_validity(&mut self, checked: &[Checked]) {
        let is_on_stack = |statement: &Statement| {
            matches!(*statement, Statement::Allocate { site, .. }
                if self.program.allocations[site].lifetime == Lifetime::Call)
        };
        let exprs = &self.build.exprs;
        let asks = |it: &&Checked| {
            exprs.walk(it.holds).any(|part| matches!(exprs[part].kind, ExprKind::Points(..)))
        };
        let asking: Vec<_> = checked.iter().filter(asks).map(|it| it.check).collect();
        let mut statements = self.frame.nodes.iter().flat_map(|node| &node.statements);
        if !asking.is_empty() && statements.any(is_on_stack) {
            for check in asking {
                self.give_up(check, "it may speak of memory from `alloca`");
            }
        }
    }

    /// Whether a way leads from the start of the open graph to such a node.
    pub fn reaches(&self, is_wanted: &dyn Fn(NodeId, &invar_ir::Node) -> bool) -> bool {
        let nodes = &self.frame.nodes;
        let (mut is_seen, mut pending) = (vec![false; nodes.len()], vec![Function::ENTRY]);
        while let Some(id) = pending.pop() {
            if !std::mem::replace(&mut is_seen[id.index()], true) {
                if is_wanted(id, &nodes[id]) {
                    return true;
                }
                pending.extend(nodes[id].exit.successors());
            }
        }
        false
    }

    /// The order of the open graph.
    pub(super) fn order(&mut self) -> Order {
        let function = &mut self.program.functions[self.frame.id];
        std::mem::swap(&mut function.nodes, &mut self.frame.nodes);
        let order = Order::new(function);
        std::mem::swap(&mut function.nodes, &mut self.frame.nodes);
        order
    }

    /// Some conditions, taken apart at each `&&`.
    pub(super) fn conjuncts(&self, conditions: &[ExprId]) -> invar_base::IndexSet<ExprId> {
        let (mut found, mut pending) = (invar_base::IndexSet::default(), conditions.to_vec());
        while let Some(id) = pending.pop() {
            match self.build.exprs[id].kind {
                ExprKind::Binary(invar_ir::BinaryOp::And, left, right) => {
                    pending.extend([left, right])
                }
                _ if self.build.as_truth(id) == Some(true) => {}
                _ => _ = found.insert(id),
            }
        }
        found
    }
}
