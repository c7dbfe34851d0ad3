//! Definitions, lemmas, axioms and type invariants.
//!
//! The definitions of one annotation may use each other in any order. One that names no label
//! gets one if it reads the program's state. A header's annotation is typed again in each file
//! that includes it, and where it means what it meant before, the earlier definitions stand.

use invar_ir::{MAX_LABELS, Span};

use super::contracts::unsupported_clause;
use super::fingerprint::Fingerprint;
use super::{Entry, Logician, Site, Stop, Typed, at, first_read, truth};
use crate::logic::{
    Clause, Definition, DefinitionId, Formula, FormulaKind, Label, Law, LawKind, Mode, Sort,
    Theory, TypeInvariant,
};
use crate::module::Outcome;
use crate::syntax::acsl::Lexeme;
use crate::syntax::acsl::ast::{self, Item, Meaning};
use crate::syntax::written_name;
use crate::typing::Typer;

/// How much a theory held before an annotation.
#[derive(Clone, Copy)]
struct Extent {
    definitions: DefinitionId,
    laws: usize,
    type_invariants: usize,
    unsupported: usize,
}

/// A result in which an unsupported type has become `Sort::Other`.
fn or_other(sort: Typed<Sort>) -> Outcome<Sort> {
    match sort {
        Ok(sort) => Ok(sort),
        Err(Stop::Unsupported(_)) => Ok(Sort::Other),
        Err(Stop::Error(error)) => Err(error),
    }
}

impl Typer<'_, '_> {
    /// Takes in all the items of an annotation but its clauses.
    pub(super) fn extend_theory(&mut self, items: &[Item], span: Span) -> Outcome<()> {
        let theory = &self.module.theory;
        let before = Extent {
            definitions: theory.definitions.len_idx(),
            laws: theory.laws.len(),
            type_invariants: theory.type_invariants.len(),
            unsupported: theory.unsupported.len(),
        };
        let mut declared = Vec::new();
        for item in items {
            match item {
                Item::Type(name, alias) => {
                    let sort = alias
                        .as_ref()
                        .map(|ty| Logician::new(self, Site::Theory).declared_sort(ty));
                    let sort = or_other(sort.unwrap_or(Ok(Sort::Other)))?;
                    self.vocabulary.types.insert(name.text.clone(), Entry::Type(sort));
                }
                Item::Opaque(name, what) => {
                    self.vocabulary.terms.insert(name.text.clone(), Entry::Unsupported(what));
                }
                Item::Definition(written) => {
                    declared.extend(self.declare_logic(written)?.map(|id| (id, written)))
                }
                _ => {}
            }
        }
        // Those that are used before they are typed have had to be given a label.
        let mut used_early = Vec::new();
        for &(id, written) in &declared {
            Logician::new(self, Site::Theory).define(id, written, &mut used_early)?;
        }
        mark_recursion(&mut self.module.theory, before.definitions);
        for item in items {
            match item {
                Item::Law(written) => {
                    let kind =
                        if written.mode == Mode::Admit { LawKind::Axiom } else { LawKind::Lemma };
                    let law = Logician::new(self, Site::Theory).law(written, kind)?;
                    self.module.theory.laws.push(law);
                }
                Item::TypeInvariant(subject, written) => {
                    Logician::new(self, Site::TypeInvariant).type_invariant(subject, written)?
                }
                Item::Claim(clause) => self
                    .module
                    .theory
                    .unsupported
                    .push(unsupported_clause(clause, &self.module.sources)),
                _ => {}
            }
        }
        self.merge_with_earlier(before, &declared, span);
        Ok(())
    }

    fn declare_logic(&mut self, written: &ast::Definition) -> Outcome<Option<DefinitionId>> {
        let name = &written.name;
        if written.labels.len() > MAX_LABELS {
            self.vocabulary
                .terms
                .insert(name.text.clone(), Entry::Unsupported("definitions with that many labels"));
            return Ok(None);
        }
        let mut logician = Logician::new(self, Site::Theory);
        let result = or_other(
            written.result.as_ref().map_or(Ok(Sort::Boolean), |ty| logician.declared_sort(ty)),
        )?;
        let mut parameters = Vec::new();
        for ast::Variable { name, ty } in &written.parameters {
            let sort = or_other(logician.declared_sort(ty))?;
            parameters.push(logician.fresh(&name.text, sort, name.span).0);
        }
        let (theory, types) = (&self.module.theory, &self.module.types);
        let is_same = |(&first, &second)| match [first, second]
            .map(|it: crate::logic::BinderId| theory.binders[it].sort)
        {
            [Sort::C(first), Sort::C(second)] => types.can_link(first, second),
            [first, second] => first == second && first != Sort::Other,
        };
        let mut overloads = match self.vocabulary.terms.remove(&name.text) {
            Some(Entry::Overloads(all)) => all,
            _ => Vec::new(),
        };
        // A header with no guard declares its definitions again.
        overloads.retain(|&id| theory.definitions[id].span != name.span);
        for earlier in overloads.iter().map(|&id| &theory.definitions[id]) {
            if earlier.parameters.len() == parameters.len()
                && usize::from(earlier.labels).max(1) == written.labels.len().max(1)
                && earlier.parameters.iter().zip(&parameters).all(is_same)
            {
                let place = self.module.sources.locate(earlier.span);
                let message = format!("`{}` is already defined for these parameters", earlier.name);
                return Err(self.error_with(
                    name.span,
                    message,
                    format!("that is on line {} of {}", place.line, place.file),
                ));
            }
        }
        let id = self.module.theory.definitions.push(Definition {
            name: written_name(&name.text).into(),
            span: name.span,
            labels: written.labels.len().max(1) as u8,
            parameters,
            result,
            body: None,
            is_recursive: false,
            reads: None,
        });
        overloads.push(id);
        self.vocabulary.terms.insert(name.text.clone(), Entry::Overloads(overloads));
        Ok(Some(id))
    }

    fn merge_with_earlier(
        &mut self,
        before: Extent,
        declared: &[(DefinitionId, &ast::Definition)],
        span: Span,
    ) {
        let theory = &self.module.theory;
        let first = before.definitions.index();
        let mut print = Fingerprint::new(self.module, span, first..first + declared.len());
        for (id, _) in declared {
            let definition = &theory.definitions[*id];
            print.binders(&definition.parameters);
            print.sort(definition.result);
            definition.body.iter().for_each(|body| print.formula(body));
        }
        theory.laws[before.laws..].iter().for_each(|law| print.formula(&law.clause.formula));
        theory.type_invariants[before.type_invariants..]
            .iter()
            .for_each(|it| print.formula(&it.clause.formula));
        let key = print.finish();
        // A new `\sum` is known by its place in the theory, which must then stay.
        let has_only_declared = theory.definitions.len() == first + declared.len();
        let Some(&earlier) = self.module.known_logic.get(&key).filter(|_| has_only_declared) else {
            self.module.known_logic.insert(key, before.definitions);
            return;
        };
        let theory = &mut self.module.theory;
        theory.definitions.truncate(first);
        theory.laws.truncate(before.laws);
        theory.type_invariants.truncate(before.type_invariants);
        theory.unsupported.truncate(before.unsupported);
        for (position, (id, written)) in declared.iter().enumerate() {
            if let Some(Entry::Overloads(all)) = self.vocabulary.terms.get_mut(&written.name.text) {
                all.iter_mut()
                    .filter(|known| *known == id)
                    .for_each(|known| *known = earlier + position);
            }
        }
    }
}

/// Marks the definitions from `first` on that lie on a cycle.
fn mark_recursion(theory: &mut Theory, first: DefinitionId) {
    let applied: Vec<Vec<usize>> = (theory.definitions.raw[first.index()..].iter())
        .map(|definition| {
            let mut all = Vec::new();
            definition.body.iter().for_each(|body| {
                visit_applied(body, &mut |id| all.extend(id.index().checked_sub(first.index())))
            });
            all
        })
        .collect();
    // Every cycle has a step that does not lead to an earlier definition.
    let Some(last) = (applied.iter().enumerate())
        .filter_map(|(from, all)| all.iter().filter(|&&to| to >= from).max())
        .max()
    else {
        return;
    };
    for start in 0..=*last {
        let (mut is_reached, mut pending) = (vec![false; applied.len()], applied[start].clone());
        while let Some(next) = pending.pop() {
            if !std::mem::replace(&mut is_reached[next], true) {
                pending.extend(&applied[next]);
            }
        }
        theory.definitions[first + start].is_recursive = is_reached[start];
    }
}

fn visit_applied(formula: &Formula, visit: &mut dyn FnMut(DefinitionId)) {
    formula.any(&mut |inner| {
        if let FormulaKind::Apply(id, ..) = inner.kind {
            visit(id);
        }
        false
    });
}

/// Whether a formula depends on the program's state, other than through one definition.
fn has_state(formula: &Formula, apart_from: Option<DefinitionId>) -> bool {
    formula.any(&mut |inner| match &inner.kind {
        FormulaKind::Apply(id, labels, _) => !labels.is_empty() && Some(*id) != apart_from,
        other => matches!(other, FormulaKind::At(..)),
    })
}

fn drop_label(formula: &mut Formula, of: DefinitionId) {
    if let FormulaKind::Apply(id, labels, _) = &mut formula.kind
        && *id == of
    {
        labels.clear();
    }
    formula.kind.change_operands(&mut |operand| drop_label(operand, of));
}

impl Logician<'_, '_, '_> {
    fn declare_labels(&mut self, labels: &[Lexeme]) {
        self.labels = labels.iter().map(|label| label.text.clone()).collect();
        self.current = (labels.len() <= 1).then_some(Label::Parameter(0));
    }

    /// Puts all that a formula reads under a label.
    fn closed(&self, formula: Formula) -> Outcome<Formula> {
        let is_unsupported = |read| {
            formula.any(&mut |it| it.span == read && matches!(it.kind, FormulaKind::Unsupported(_)))
        };
        match first_read(&formula) {
            Some(read) if self.current.is_none() && !is_unsupported(read) => {
                Err(self.needs_label(read))
            }
            _ => Ok(at(Label::Parameter(0), formula)),
        }
    }

    fn define(
        &mut self,
        id: DefinitionId,
        written: &ast::Definition,
        used_early: &mut Vec<DefinitionId>,
    ) -> Outcome<()> {
        let theory = &self.typer.module.theory;
        let (result, first_law) = (theory.definitions[id].result, theory.laws.len());
        let first_fold = theory.definitions.len();
        for (variable, &binder) in written.parameters.iter().zip(&theory.definitions[id].parameters)
        {
            let formula = Formula::new(
                FormulaKind::Bound(binder),
                theory.binders[binder].sort,
                variable.name.span,
            );
            self.variables.push((variable.name.text.clone(), formula));
        }
        if result == Sort::Other || self.variables.iter().any(|(_, it)| it.sort == Sort::Other) {
            return Ok(());
        }
        self.declare_labels(&written.labels);
        let (mut body, mut reads) = (None, None);
        let is_pointer =
            |sort| matches!(sort, Sort::C(ty) if self.typer.module.types.pointee(ty).is_some());
        let takes_pointer = self.variables.iter().any(|(_, it)| is_pointer(it.sort));
        match &written.meaning {
            Meaning::Body(expr) => {
                let formula = self.or_unsupported(result, expr.span, |this| {
                    let term = this.term(expr)?;
                    this.coerced(term, result)
                })?;
                body = Some(self.closed(formula)?);
            }
            Meaning::Declared(None) => {}
            Meaning::Declared(Some(places)) => reads = Some(self.places(places)?),
            Meaning::Cases(cases) => {
                self.variables.clear();
                for case in cases {
                    let law = self.law(case, LawKind::Case(id))?;
                    self.typer.module.theory.laws.push(law);
                }
            }
        }
        let theory = &mut self.typer.module.theory;
        let mut keeps_label = !written.labels.is_empty()
            || used_early.contains(&id)
            || reads.as_ref().is_some_and(|set| !set.is_empty())
            // Its axioms may speak of what a pointer points to.
            || matches!(written.meaning, Meaning::Declared(None)) && takes_pointer;
        for fold in theory.definitions.raw[first_fold..].iter().filter_map(|it| it.body.as_ref()) {
            visit_applied(fold, &mut |other| used_early.push(other));
        }
        let cases = &mut theory.laws[first_law..];
        for formula in body.iter().chain(cases.iter().map(|case| &case.clause.formula)) {
            keeps_label |= has_state(formula, Some(id));
            visit_applied(formula, &mut |other| used_early.extend((other > id).then_some(other)));
        }
        if !keeps_label {
            body.iter_mut().for_each(|body| drop_label(body, id));
            for case in cases {
                drop_label(&mut case.clause.formula, id);
                case.labels = 0;
            }
            theory.definitions[id].labels = 0;
        }
        let definition = &mut theory.definitions[id];
        (definition.body, definition.reads) = (body.map(Into::into), reads);
        Ok(())
    }

    fn law(&mut self, written: &ast::Law, kind: LawKind) -> Outcome<Law> {
        self.declare_labels(&written.labels);
        self.is_lemma = !matches!(kind, LawKind::Axiom)
            && matches!(written.formula.kind, ast::ExprKind::Binding(..));
        let mut formula = self.predicate(&written.formula)?;
        if written.labels.len() > MAX_LABELS {
            let reason = "Invar does not support laws with that many labels".into();
            formula = truth(FormulaKind::Unsupported(reason), formula.span);
        }
        let formula = self.closed(formula)?;
        let labels =
            written.labels.len().max(has_state(&formula, None).into()).min(MAX_LABELS) as u8;
        Ok(Law { kind, labels, clause: named_clause(written, formula) })
    }

    fn type_invariant(&mut self, subject: &ast::Variable, written: &ast::Law) -> Outcome<()> {
        let Sort::C(ty) = or_other(self.declared_sort(&subject.ty))? else {
            return Err(self
                .typer
                .error(subject.name.span, "a type invariant must be about a type of C"));
        };
        let binder = self.bind(&subject.name.text, Sort::C(ty), subject.name.span);
        let clause = named_clause(written, self.predicate(&written.formula)?);
        let theory = &mut self.typer.module.theory;
        // A typedef of a number or a pointer is no type of its own.
        if self.typer.module.types.as_record(ty).is_some() {
            theory.type_invariants.push(TypeInvariant { subject: binder, ty, clause });
        } else {
            let reason = "Invar supports type invariants only on structs and unions".into();
            theory.unsupported.push(Clause {
                formula: truth(FormulaKind::Unsupported(reason), clause.span),
                ..clause
            });
        }
        Ok(())
    }
}

fn named_clause(written: &ast::Law, formula: Formula) -> Clause {
    let name = Some(written_name(&written.name.text).into());
    Clause { keyword: written.keyword, name, mode: written.mode, formula, span: written.span }
}
