//! What a logic definition reads, and what its recursion descends on.
//!
//! A recursive equation may have no solution, as `f(x) = f(x) + 1` has none. So each definition gets
//! a *measure*, and is unfolded only at arguments where that is not negative and is less at each
//! recursive call. By well-founded recursion some function satisfies all those equations, whichever
//! measure was picked. Picking a good one is thus a heuristic, on which no proof rests.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::*;
use invar_smt::terms::{Op, Substitution, TermId, Terms};

use super::{Binding, Name, Subject};
use crate::Encoder;
use crate::numbers::power;

#[derive(Clone, Default)]
pub(crate) struct Nature {
    /// The definitions that are recursive with each other have the same.
    pub cycle: Option<usize>,
    /// It has a body, with no recursive call under a quantifier.
    pub is_open: bool,
    /// It reads only the blocks that its arguments point into.
    pub is_shallow: bool,
    descent: Option<Rc<Descent>>,
}

/// The condition under which a call is made, and the application.
pub(super) type Call = (TermId, TermId);

pub(crate) struct Descent {
    /// Symbols for the operands of an application, and the measure over them.
    slots: Vec<TermId>,
    measure: TermId,
    /// The one operand that the recursion changes, if there is one, and whether it goes down.
    pub step: Option<(usize, bool)>,
}

impl Descent {
    pub fn measure(&self, terms: &mut Terms, application: TermId) -> TermId {
        let pairs = self.slots.iter().copied().zip(terms.operands(application).iter().copied());
        Substitution::from_iter(pairs).apply(terms, self.measure)
    }
}

fn applied(exprs: &Exprs, root: ExprId) -> impl Iterator<Item = usize> {
    exprs.walk(root).filter_map(|id| match exprs[id].kind {
        ExprKind::Logic(Logic::Apply(definition, ..)) => Some(definition.index()),
        _ => None,
    })
}

/// Whether an expression may be a pointer that comes from no argument.
fn makes_pointer(program: &Program, expr: &Expr) -> bool {
    match expr.kind {
        ExprKind::Logic(Logic::Quantified(_, bound, _)) => {
            program.theory.bound[bound].ty == Scalar::Pointer
        }
        ExprKind::Logic(Logic::Bound(_) | Logic::At(..) | Logic::Arguments(..))
        | ExprKind::Element { .. }
        | ExprKind::Select(..)
        | ExprKind::Null => false,
        _ => expr.ty == Scalar::Pointer,
    }
}

fn natures(program: &Program) -> Vec<Nature> {
    let (exprs, definitions) = (&program.exprs, &program.theory.definitions);
    let called = |it: &Definition| it.body.iter().flat_map(|&body| applied(exprs, body)).collect();
    let graph: Vec<Vec<usize>> = definitions.iter().map(called).collect();
    let (mut natures, mut search) = (vec![Nature::default(); graph.len()], Components::new(&graph));
    for component in search.search(0..graph.len()) {
        let cycle = search.is_cyclic(&component).then_some(component[0]);
        let is_shallow = component.iter().all(|&member| {
            let is_near = |body| !exprs.walk(body).any(|id| makes_pointer(program, &exprs[id]));
            let Definition { labels, body, .. } = definitions[member];
            body.map_or(labels == 0, is_near)
                && graph[member].iter().all(|it| component.contains(it) || natures[*it].is_shallow)
        });
        let hides_call = |id| {
            matches!(exprs[id].kind, ExprKind::Logic(Logic::Quantified(..)))
                && applied(exprs, id).any(|callee| component.contains(&callee))
        };
        for &member in &component {
            let is_open =
                definitions[member].body.is_some_and(|it| !exprs.walk(it).any(hides_call));
            natures[member] = Nature { cycle, is_open, is_shallow, descent: None };
        }
    }
    natures
}

impl Encoder<'_> {
    pub(crate) fn nature(&mut self, definition: DefinitionId) -> &Nature {
        if self.formulas.natures.is_empty() {
            self.work += 10 * self.program.exprs.iter().len() as u64;
            self.formulas.natures = natures(self.program);
        }
        &self.formulas.natures[definition.index()]
    }

    pub(crate) fn definition_of(&self, term: TermId) -> Option<DefinitionId> {
        let Subject::Application(definition) = self.formulas.mentions.get(&term)?.subject else {
            return None;
        };
        Some(definition)
    }

    /// The value of a definition's body, the condition under which that is right, and its recursive
    /// calls.
    pub(super) fn body_of(
        &mut self,
        definition: DefinitionId,
        scope: &[Binding],
        guard: TermId,
    ) -> Option<(TermId, TermId, Vec<Call>)> {
        let Definition { body, result, .. } = self.program.theory.definitions[definition];
        let Nature { cycle, is_open, .. } = *self.nature(definition);
        let body = body.filter(|_| is_open)?;
        let (value, guard) = self.within(scope, guard, &mut |this, state| {
            let value = this.evaluate(state, &this.program.exprs, body);
            this.in_sort(this.number_type(result), value.number)
        });
        let mut calls = std::mem::take(&mut self.formulas.calls);
        calls.retain(|&(_, call)| {
            let callee = self.definition_of(call);
            cycle.is_some() && callee.is_some_and(|callee| self.nature(callee).cycle == cycle)
        });
        Some((value, guard, calls))
    }

    pub(crate) fn descent(&mut self, definition: DefinitionId) -> Rc<Descent> {
        if let Some(descent) = &self.nature(definition).descent {
            return Rc::clone(descent);
        }
        let own = &self.program.theory.definitions[definition];
        let labels = (0..own.labels).map(|position| Name::Label(Label::Parameter(position)));
        let names = labels.chain(own.parameters.iter().map(|&it| Name::Bound(it)));
        let scope: Vec<Binding> = names.map(|name| self.placeholder(name)).collect();
        let calls = self.body_of(definition, &scope, Terms::FALSE).map_or(Vec::new(), |it| it.2);
        let mut descent =
            Descent { slots: self.terms_of(&scope), measure: self.terms.int(-1), step: None };
        let mut own_calls: Vec<TermId> = calls.iter().map(|call| call.1).collect();
        own_calls.retain(|&call| self.definition_of(call) == Some(definition));
        let conditions: Vec<TermId> = calls.iter().map(|call| call.0).collect();
        let terms = &mut self.terms;
        let (mut best, mut chosen) = (0, descent.measure);
        for (measure, is_required) in candidates(terms, &descent.slots, &conditions) {
            descent.measure = measure;
            let mut merit = 3;
            for &call in &own_calls {
                let next = descent.measure(terms, call);
                let change = terms.subtract(next, measure);
                merit = merit.min(match terms.as_number(change) {
                    Some(change) => 3 * u8::from(*change < Int::ZERO),
                    None => 2 * u8::from(is_required),
                });
            }
            if merit > best {
                (best, chosen) = (merit, measure);
            }
        }
        descent.measure = chosen;
        let changes =
            |&at: &usize| own_calls.iter().any(|&it| terms.operands(it)[at] != descent.slots[at]);
        if let [only] = (0..descent.slots.len()).filter(changes).collect::<Vec<_>>()[..] {
            let own =
                terms.linear(chosen).monomials.into_iter().find(|it| it.0 == descent.slots[only]);
            descent.step = own.map(|(_, factor)| (only, factor > Int::ZERO));
        }
        Rc::clone(self.formulas.natures[definition.index()].descent.insert(Rc::new(descent)))
    }
}

/// The linear forms that are not negative where a comparison has this truth: for an equation that
/// fails, one for each side of it.
pub(crate) fn margins(terms: &mut Terms, atom: TermId, holds: bool) -> Vec<TermId> {
    let (op, operands) = (terms.op(atom), terms.operands(atom));
    let (Op::AtMost | Op::Equal, &[a, b]) = (op, operands) else { return Vec::new() };
    if terms.sort(a) != invar_smt::terms::Sort::Int || (op, holds) == (Op::Equal, true) {
        return Vec::new();
    }
    let (a, b) = if terms.is_constant(a) { (b, a) } else { (a, b) };
    let (excess, room) = (terms.subtract(a, b), terms.subtract(b, a));
    let [above, below] = [excess, room].map(|it| terms.offset(it, &Int::NEG_ONE));
    match (op, holds) {
        (Op::AtMost, true) => vec![room],
        (Op::AtMost, false) => vec![above],
        _ => vec![above, below],
    }
}

/// Measures, best first, each with whether a recursive call requires it not to be negative.
fn candidates(terms: &mut Terms, slots: &[TermId], conditions: &[TermId]) -> Vec<(TermId, bool)> {
    let mut found = Vec::new();
    for &condition in conditions {
        for literal in terms.conjuncts(condition) {
            let (atom, holds) = terms.polarity(literal);
            found.extend(margins(terms, atom, holds).into_iter().map(|it| (it, true)));
        }
    }
    for atom in terms.subterms(conditions) {
        for holds in [true, false] {
            found.extend(margins(terms, atom, holds).into_iter().map(|it| (it, false)));
        }
    }
    found.retain(|&(form, _)| terms.linear(form).monomials.iter().all(|it| slots.contains(&it.0)));
    // What stops at a value in memory, as the length of a string does, stops within a block.
    for &slot in slots.iter().filter(|_| !conditions.contains(&Terms::TRUE)) {
        if terms.sort(slot) == invar_smt::terms::Sort::Int {
            let opposite = terms.negate(slot);
            found.extend([opposite, slot].map(|it| (terms.offset(it, &power(64u8)), false)));
        }
    }
    found
}
