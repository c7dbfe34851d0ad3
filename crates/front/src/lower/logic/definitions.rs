//! Predicates, logic functions, lemmas and axioms.
//!
//! A definition is put in where it is used, unless it is recursive or has no body, or is all that a
//! law could be matched by: one that a law mentions and that has a quantifier of its own.

use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::{
    CheckKind, ExprId, Failure, InputSource, Label as Memory, Logic, MAX_LABELS, Quantifier,
    Scalar, Span, Statement,
};

use super::moments::State;
use super::{Meaning, Scene, Value};
use crate::logic::{DefinitionId, Formula, FormulaKind, Label, Law, LawKind, Sort};
use crate::lower::Lowerer;
use crate::module::Side;

#[derive(Clone)]
pub enum Status {
    PutIn,
    Wanted,
    Lowered(Meaning<invar_ir::DefinitionId>),
}

impl Lowerer<'_, '_> {
    /// Must come before any global is lowered: one that the theory reads has to lie in memory.
    pub fn choose_definitions(&mut self) {
        let theory = &self.module.theory;
        let has =
            |body: &Formula, test: fn(&FormulaKind) -> bool| body.any(&mut |it| test(&it.kind));
        let mut is_kept: IndexVec<DefinitionId, bool> =
            theory.definitions.iter().map(|it| it.is_recursive || it.body.is_none()).collect();
        let laws = || theory.laws.iter().map(|law| &law.clause.formula);
        self.visit_applied(laws().collect(), &mut |id| {
            let definition = &theory.definitions[id];
            let mut sorts = definition.parameters.iter().map(|&it| theory.binders[it].sort);
            is_kept[id] |= definition.body.as_ref().is_some_and(|body| {
                has(body, |kind| matches!(kind, FormulaKind::Quantified(..)))
                    && !has(body, |kind| {
                        matches!(kind, FormulaKind::Valid { .. } | FormulaKind::Heap(..))
                    })
            }) && sorts.all(|sort| self.sort_type(sort).is_some());
            !is_kept[id]
        });
        let kept = theory.definitions.iter().zip(&is_kept).filter(|(_, is_kept)| **is_kept);
        let mut roots: Vec<_> =
            laws().chain(kept.filter_map(|(it, _)| it.body.as_deref())).collect();
        for subset in theory.definitions.iter().flat_map(|it| it.reads.iter().flatten()) {
            let ends = subset.ranges.iter().flat_map(|it| it.low.iter().chain(&it.high));
            roots.extend(ends.chain(&subset.condition).chain([&subset.element]));
        }
        // With no body, cases or `reads`, a definition may depend on any global.
        let reads_all = theory.definitions.iter_enumerated().any(|(id, it)| {
            let has_cases = || theory.laws.iter().any(|law| law.kind == LawKind::Case(id));
            it.labels > 0 && it.body.is_none() && it.reads.is_none() && !has_cases()
        });
        for global in self.visit_applied(roots, &mut |_| true) {
            self.module.globals[global].escapes = true;
        }
        for global in self.module.globals.iter_mut().filter(|_| reads_all) {
            global.escapes |= global.side == Side::User;
        }
        let status = |is_kept| if is_kept { Status::Wanted } else { Status::PutIn };
        self.logic.definitions = is_kept.into_iter().map(status).collect();
    }

    /// Goes on into the definitions that `enters` accepts, and gives the globals that it meets.
    fn visit_applied<'f>(
        &'f self,
        mut pending: Vec<&'f Formula>,
        enters: &mut dyn FnMut(DefinitionId) -> bool,
    ) -> Vec<crate::tree::GlobalId> {
        let definitions = &self.module.theory.definitions;
        let (mut is_seen, mut globals) = (vec![false; definitions.len()], Vec::new());
        while let Some(formula) = pending.pop() {
            formula.any(&mut |part| {
                match part.kind {
                    FormulaKind::Global(global) => globals.push(global),
                    FormulaKind::Apply(id, ..)
                        if !std::mem::replace(&mut is_seen[id.index()], true) && enters(id) =>
                    {
                        pending.extend(definitions[id].body.as_deref());
                    }
                    _ => {}
                }
                false
            });
        }
        globals
    }

    /// The body of a definition that is put in, and what its parameters stand for.
    pub(super) fn unfolding(
        &mut self,
        id: DefinitionId,
        labels: &[Label],
        arguments: &[Formula],
        scene: &Scene,
        span: Span,
    ) -> Meaning<Option<(Rc<Formula>, Scene)>> {
        let definition = &self.module.theory.definitions[id];
        let (Status::PutIn, Some(body)) = (&self.logic.definitions[id], definition.body.clone())
        else {
            return Ok(None);
        };
        let mut inner = Scene { bindings: None, ..scene.clone() };
        for (binder, argument) in definition.parameters.clone().into_iter().zip(arguments) {
            inner = inner.with(binder, self.formula(argument, scene)?);
        }
        for (position, &label) in labels.iter().enumerate() {
            inner.labels[position] = self.state_at(label, scene, span)?;
        }
        Ok(Some((body, inner)))
    }

    #[inline(never)]
    pub(super) fn application(
        &mut self,
        id: DefinitionId,
        labels: &[Label],
        arguments: &[Formula],
        scene: &Scene,
        span: Span,
    ) -> Meaning<Value> {
        if let Some((body, inner)) = self.unfolding(id, labels, arguments, scene, span)? {
            return self.formula(&body, &inner);
        }
        let applied = self.kept_definition(id)?;
        let mut memories = [Memory::Here; MAX_LABELS];
        for (memory, &label) in memories.iter_mut().zip(labels) {
            let state = self.state_at(label, scene, span)?;
            *memory = self.label_of(state);
        }
        let mut list = None;
        for (position, argument) in arguments.iter().enumerate().rev() {
            let theory = &self.program.theory;
            let ty = theory.bound[theory.definitions[applied].parameters[position]].ty;
            let value = self.term(argument, scene)?;
            let value = self.build.convert(value, ty);
            list = Some(self.logic_form(ty, Logic::Arguments(value, list)));
        }
        let result = self.program.theory.definitions[applied].result;
        Ok(self.logic_form(result, Logic::Apply(applied, memories, list)).into())
    }

    fn kept_definition(&mut self, id: DefinitionId) -> Meaning<invar_ir::DefinitionId> {
        if let Status::Lowered(known) = &self.logic.definitions[id] {
            return known.clone();
        }
        let entry = (self.logic.demands.take(), std::mem::take(&mut self.logic.heaps.given));
        let lowered = self.lower_definition(id);
        (self.logic.demands, self.logic.heaps.given) = entry;
        self.logic.definitions[id] = Status::Lowered(lowered.clone());
        lowered
    }

    /// If the body cannot be lowered, what has applied it meanwhile knows nothing of it.
    #[inline(never)]
    fn lower_definition(&mut self, id: DefinitionId) -> Meaning<invar_ir::DefinitionId> {
        let source = self.module.theory.definitions[id].clone();
        let (mut scene, mut parameters) = (any_states(), Vec::new());
        for &binder in &source.parameters {
            let (parameter, value) = self.bound_variable(binder, source.span)?;
            scene = scene.with(binder, value.into());
            parameters.push(parameter);
        }
        let Some(result) = self.sort_type(source.result) else {
            return super::refuse("Invar cannot follow a definition of this type", source.span);
        };
        let (name, span, labels) = (source.name, source.span, source.labels);
        let definition =
            invar_ir::Definition { name, span, labels, parameters, result, body: None, heap: None };
        let lowered = self.program.theory.definitions.push(definition);
        self.logic.definitions[id] = Status::Lowered(Ok(lowered));
        if let Some(body) = source.body {
            let body = self.term(&body, &scene)?;
            let body = self.build.convert(body, result);
            self.program.theory.definitions[lowered].body = Some(self.as_operand(body));
        }
        Ok(lowered)
    }

    /// A condition of which nothing is known, so that no run and no proof gets past it.
    pub fn undecided(&mut self, span: Span) -> ExprId {
        let applied = self.program.theory.definitions.push(invar_ir::Definition {
            name: "undecided".into(),
            span,
            labels: 0,
            parameters: Vec::new(),
            result: Scalar::BOOL,
            body: None,
            heap: None,
        });
        self.logic_form(Scalar::BOOL, Logic::Apply(applied, [Memory::Here; MAX_LABELS], None))
    }

    /// Each lemma gets an entry of its own, where nothing else can rely on it unproved.
    pub fn lower_laws(&mut self) {
        for law in self.module.theory.laws.clone() {
            let (name, span) = (law.clause.name.clone().unwrap_or_default(), law.clause.span);
            let meaning = self.meaning(&law.clause.formula, &any_states());
            let meaning = meaning.map(|formula| self.as_operand(formula));
            let is_checked = law.kind == LawKind::Lemma && self.makes(CheckKind::Assertion);
            let check = is_checked.then(|| self.lemma(&law, &name, &meaning));
            match meaning {
                Ok(formula) => {
                    let is_harmless =
                        matches!(law.kind, LawKind::Case(id) if concludes(&law.clause.formula, id));
                    if !is_checked && !is_harmless {
                        self.note_assumption(format!("the {} `{name}` holds", law.clause.keyword));
                    }
                    self.program.theory.laws.push(invar_ir::Law { name, formula, check });
                }
                Err(reason) if !is_checked => self.warn_unused(&name, span, &reason),
                Err(_) => {}
            }
        }
    }

    fn lemma(&mut self, law: &Law, name: &str, meaning: &Meaning<ExprId>) -> invar_ir::CheckId {
        let span = law.clause.span;
        self.open_claim(name, span);
        let claim = match meaning {
            Ok(_) => format!("the lemma `{name}` holds"),
            Err(reason) => reason.text.to_string(),
        };
        let check = self.check_at(CheckKind::Assertion, span.into(), claim);
        match meaning {
            Ok(formula) => {
                let holds = self.instance(&law.clause.formula).unwrap_or(*formula);
                let message = format!("the lemma `{name}` is false");
                let failure =
                    self.program.failures.push(Failure::Clause { message, condition: holds });
                self.emit(Statement::Check { check, holds, failure });
            }
            Err(_) => self
                .emit(Statement::Unsupported { check, effect: invar_ir::UnknownEffect::Nothing }),
        }
        self.close_claim();
        check
    }

    /// A lemma of plain arithmetic at inputs for its outer variables, so that a run can refute it.
    fn instance(&mut self, lemma: &Formula) -> Option<ExprId> {
        let (mut body, mut binders) = (lemma, Vec::<crate::logic::BinderId>::new());
        while let FormulaKind::Quantified(Quantifier::ForAll, more, inner) = &body.kind {
            binders.extend(more);
            body = inner;
        }
        let is_number = |sort| self.sort_type(sort).is_some_and(|ty| ty != Scalar::Pointer);
        let mut is_plain = binders.iter().all(|&it| is_number(self.module.theory.binders[it].sort));
        let globals = self.visit_applied(vec![body], &mut |id| {
            is_plain &= matches!(self.logic.definitions[id], Status::PutIn);
            true
        });
        if !is_plain || !globals.is_empty() {
            return None;
        }
        let mut scene = any_states();
        for binder in binders {
            let crate::logic::Binder { name, sort } = self.module.theory.binders[binder].clone();
            let shown = if let Sort::C(ty) = sort { ty } else { self.types().int };
            let ty = self.sort_type(sort)?;
            let (variable, site) =
                (self.temporary(ty), self.input_site(ty, None, InputSource::Contract, lemma.span));
            self.program.variables[variable].declaration =
                self.declaration(Some(&name), shown, lemma.span);
            self.program.inputs[site].name = name;
            self.emit(Statement::Input(variable, site));
            scene = scene.with(binder, self.read_variable(variable).into());
        }
        let holds = self.meaning(body, &scene).ok()?;
        Some(self.as_operand(holds))
    }
}

/// Whether a case only ever says that its predicate holds, so that no two can contradict each other.
fn concludes(case: &Formula, predicate: DefinitionId) -> bool {
    match &case.kind {
        FormulaKind::Apply(id, ..) => *id == predicate,
        FormulaKind::At(_, rest) | FormulaKind::Quantified(_, _, rest) => {
            concludes(rest, predicate)
        }
        FormulaKind::Implies(pair) | FormulaKind::Let(_, pair) => concludes(&pair[1], predicate),
        FormulaKind::And(all) => all.iter().all(|it| concludes(it, predicate)),
        _ => false,
    }
}

/// The scene of a definition or a law.
fn any_states() -> Scene {
    let first = State::Parameter(0);
    let labels = std::array::from_fn(|position| State::Parameter(position as u8));
    Scene { state: first, here: first, pre: first, labels, ..Scene::default() }
}
