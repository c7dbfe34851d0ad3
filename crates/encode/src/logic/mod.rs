//! Formulas: quantifiers, earlier memory and logic definitions.
//!
//! A quantified formula, or an application of a definition, is an uninterpreted function of the
//! values and the states of memory that it depends on. Such a *mention* only has more models than
//! what it stands for, so an engine that knows nothing of it stays sound. Its meaning is recorded
//! beside it, and [`rules`] turn that into valid formulas by evaluating its body again, with other
//! values for its variables. No quantifier ever reaches a solver.
//!
//! Ranges and regions hold only on the path that has computed a value. So each mention has a
//! *guard*, the paths on which it was met, and nothing is said of it elsewhere.

mod definitions;
mod lifting;
mod rules;

use std::rc::Rc;

use invar_base::{HashMap, HashSet, IndexMap, Int};
use invar_ir::*;
use invar_smt::terms::{Sort, TermId, Terms};

use self::definitions::Nature;
pub(crate) use self::definitions::margins;
pub(crate) use self::rules::Consequence;
use crate::axioms::Law as SymbolLaw;
use crate::memory::Snapshots;
use crate::numbers::{EXACT, Number};
use crate::outline::Target;
use crate::value::Value;
use crate::{Encoder, Precision, State, Theory};

/// Something that a formula depends on.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Name {
    /// A subexpression that has none of its variables.
    Leaf(ExprId),
    Bound(BoundId),
    Label(Label),
    /// The memory that the nearest `At` has chosen.
    Ambient,
}

/// A state of memory has its handle as its number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Binding {
    pub name: Name,
    pub value: Value,
    pub target: Option<Target>,
}

/// That `body` has the truth `holds`, for all values of some variables.
#[derive(Clone)]
pub(crate) struct Universal {
    pub variables: Vec<Name>,
    pub body: ExprId,
    pub holds: bool,
    /// For a hypothesis of induction: only where this measure is not negative, and is less than
    /// this term.
    below: Option<(Vec<TermId>, TermId)>,
}

#[derive(Clone)]
pub(crate) enum Subject {
    Application(DefinitionId),
    Universal(Rc<Universal>),
    /// A term that holds for all values of these variables.
    Each(Rc<[TermId]>, TermId),
}

#[derive(Clone)]
pub(crate) struct Mention {
    pub subject: Subject,
    pub scope: Rc<[Binding]>,
    pub guard: TermId,
}

#[derive(Default)]
pub(crate) struct Formulas {
    pub mentions: IndexMap<TermId, Mention>,
    pub snapshots: Snapshots,
    /// Inside a formula: what its names stand for, innermost last.
    pub scope: Option<Vec<Binding>>,
    /// While a mention's body is evaluated, what takes the place of the path.
    guard: Option<TermId>,
    /// The applications that this has met.
    calls: Vec<definitions::Call>,
    /// Each mention, with each path that its guard has.
    guards: HashSet<(TermId, TermId)>,
    lifting: lifting::Lifting,
    natures: Vec<Nature>,
    pub templates: HashMap<TermId, Rc<crate::instantiation::Template>>,
}

fn asks_of_memory(kind: &ExprKind) -> bool {
    use ExprKind::*;
    matches!(
        kind,
        Load(..) | Loadable(..) | Points(..) | InBounds { .. } | BlockSize(_) | SameBlock(..)
    )
}

impl Encoder<'_> {
    /// Whether a quantifier or a logic definition has been met.
    pub fn has_mentions(&self) -> bool {
        !self.formulas.mentions.is_empty()
    }

    /// Whether a term is a quantified formula or an application of a logic definition.
    pub fn is_mention(&self, term: TermId) -> bool {
        self.formulas.mentions.contains_key(&term)
    }

    /// A formula that stands for `body` holding for all values of the variables.
    pub fn each(&mut self, variables: &[TermId], body: TermId) -> TermId {
        let (symbol, subject) =
            (self.terms.variable("each", Sort::Bool), Subject::Each(variables.into(), body));
        let mention = Mention { subject, scope: Rc::default(), guard: Terms::TRUE };
        self.formulas.mentions.insert(symbol, mention);
        symbol
    }

    /// A formula that stands for an axiom or a lemma holding in all states of memory.
    pub fn law(&mut self, index: usize) -> TermId {
        let formula = self.program.theory.laws[index].formula;
        let mut labels = self.free_names(formula).to_vec();
        labels.retain(|name| matches!(name, Name::Label(_) | Name::Ambient));
        let (mut variables, body) = self.prefix(formula, Quantifier::ForAll);
        variables.splice(0..0, labels);
        let universal = Universal { variables, body, holds: true, below: None };
        self.within(&[], Terms::TRUE, &mut |this, state| this.universal(state, &universal, None)).0
    }

    pub(crate) fn type_of(&self, name: Name) -> Scalar {
        match name {
            Name::Leaf(id) => self.program.exprs[id].ty,
            Name::Bound(bound) => self.program.theory.bound[bound].ty,
            Name::Label(_) | Name::Ambient => EXACT,
        }
    }

    /// The terms that make up some bindings: a base and an offset for a pointer, and else one.
    pub(crate) fn terms_of(&self, bindings: &[Binding]) -> Vec<TermId> {
        let mut slots = Vec::new();
        for Binding { name, value, .. } in bindings {
            slots.extend((self.type_of(*name) == Scalar::Pointer).then_some(value.base));
            slots.push(value.number.term);
        }
        slots
    }

    /// The variables of a run of one quantifier, and the body inside it.
    fn prefix(&self, mut body: ExprId, quantifier: Quantifier) -> (Vec<Name>, ExprId) {
        let mut variables = Vec::new();
        while let ExprKind::Logic(Logic::Quantified(own, bound, inner)) =
            self.program.exprs[body].kind
            && own == quantifier
        {
            variables.push(Name::Bound(bound));
            body = inner;
        }
        (variables, body)
    }

    fn bound(&self, name: Name) -> Option<Binding> {
        self.formulas.scope.as_ref()?.iter().rfind(|binding| binding.name == name).copied()
    }

    /// Its term equals its value, and its range is its type's, so that other paths can share it.
    fn binding(&mut self, name: Name, value: Value, target: Option<Target>) -> Binding {
        let ty = self.type_of(name);
        let term = self.in_sort(self.number_type(ty), value.number);
        let number = self.of_type(self.number_type(ty), term);
        match ty {
            Scalar::Pointer => Binding { name, value: Value { number, ..value }, target },
            _ => Binding { name, value: self.plain(number), target: None },
        }
    }

    fn of_handle(&mut self, name: Name, handle: TermId) -> Binding {
        let number = self.of_type(EXACT, handle);
        Binding { name, value: self.plain(number), target: None }
    }

    fn capture(&mut self, state: &mut State, name: Name) -> Binding {
        if let Some(binding) = self.bound(name) {
            return binding;
        }
        let handle = match name {
            Name::Leaf(id) => {
                let is_outermost = self.formulas.scope.is_none();
                self.formulas.scope.get_or_insert_default();
                let address = self.address_of(state, &self.program.exprs, id);
                self.formulas.scope.take_if(|_| is_outermost);
                return self.binding(name, address.pointer, address.target);
            }
            Name::Bound(_) => return self.witness(name),
            _ if self.formulas.guard.is_some() => self.unknown_snapshot(),
            Name::Label(label) => self.snapshot_at(state, label),
            Name::Ambient => self.snapshot_at(state, Label::Here),
        };
        self.of_handle(name, handle)
    }

    /// Any value at all.
    fn witness(&mut self, name: Name) -> Binding {
        let Name::Bound(bound) = name else {
            let handle = self.unknown_snapshot();
            return self.of_handle(name, handle);
        };
        let BoundVariable { name: ref text, ty } = self.program.theory.bound[bound];
        Binding { name, value: self.any_value(ty, text, None), target: None }
    }

    /// Evaluates with these names in scope and no others. Gives also the condition under which the
    /// result is right.
    fn within(
        &mut self,
        scope: &[Binding],
        guard: TermId,
        evaluate: &mut dyn FnMut(&mut Self, &mut State) -> TermId,
    ) -> (TermId, TermId) {
        let (mut state, scratch) = (self.blank_state(), std::mem::take(&mut self.scratch));
        let outer = (self.formulas.scope.replace(scope.into()), self.formulas.guard.replace(guard));
        self.formulas.calls.clear();
        let term = evaluate(self, &mut state);
        (self.formulas.scope, self.formulas.guard) = outer;
        let limits = std::mem::replace(&mut self.scratch, scratch).limits;
        (term, limits.into_iter().fold(guard, |guard, (_, is_met)| self.and_not(guard, is_met)))
    }

    fn note(&mut self, state: &State, term: TermId, subject: Subject, scope: Vec<Binding>) {
        let guard = self.formulas.guard.unwrap_or_else(|| self.condition(state.path));
        let is_new = self.formulas.guards.insert((term, guard));
        let has_more_targets = |known: &Mention| {
            let count = |scope: &[Binding]| scope.iter().filter_map(|it| it.target).count();
            count(&scope) > count(&known.scope)
        };
        match self.formulas.mentions.get_mut(&term) {
            Some(known)
                if is_new
                    && known
                        .scope
                        .iter()
                        .map(|it| it.target)
                        .eq(scope.iter().map(|it| it.target)) =>
            {
                known.guard = self.terms.or(known.guard, guard)
            }
            Some(known) if !has_more_targets(known) => {}
            _ => {
                self.formulas
                    .mentions
                    .insert(term, Mention { subject, scope: scope.into(), guard });
            }
        }
    }

    /// `whole` is the expression, if the formula has just its variables.
    fn universal(
        &mut self,
        state: &mut State,
        universal: &Universal,
        whole: Option<ExprId>,
    ) -> TermId {
        let Universal { body, holds, .. } = *universal;
        let (free, mut variables) = (self.free_names(body), universal.variables.clone());
        variables.retain(|variable| free.contains(variable));
        if variables.is_empty() {
            let truth = self.truth(state, &self.program.exprs, body);
            return self.terms.literal(truth, holds);
        }
        let whole = whole.filter(|_| variables.len() == universal.variables.len());
        let universal = Universal { variables, body, holds, below: None };
        let (name, arguments) = self.lifted(&universal, whole);
        let scope: Vec<Binding> = arguments.into_iter().map(|it| self.capture(state, it)).collect();
        let (slots, precision) = (self.terms_of(&scope), Precision::Approximate);
        let term = self.uninterpreted(&name, &slots, Sort::Bool, SymbolLaw::None, precision);
        self.note(state, term, Subject::Universal(Rc::new(universal)), scope);
        term
    }

    /// `scope` has the definition's labels, and then its parameters.
    fn application(&mut self, state: &State, id: DefinitionId, scope: Vec<Binding>) -> TermId {
        let definition = &self.program.theory.definitions[id];
        let (name, ty) =
            (format!("{}.{}", definition.name, id.raw()), self.number_type(definition.result));
        let (slots, law) = (self.terms_of(&scope), SymbolLaw::Range(ty));
        let term = self.uninterpreted(&name, &slots, self.sort_of(ty), law, Precision::Approximate);
        self.note(state, term, Subject::Application(id), scope);
        if self.formulas.guard.is_some() {
            self.formulas.calls.push((self.scratch.guard, term));
        }
        term
    }

    pub(crate) fn evaluate_logic(&mut self, state: &mut State, exprs: &Exprs, id: ExprId) -> Value {
        let Expr { ty, kind: ExprKind::Logic(logic) } = exprs[id] else {
            unreachable!("it is no formula")
        };
        // A handle is no part of the vocabulary, so an invariant cannot speak of one.
        let is_followed = self.is_own(exprs) && self.scratch.written.is_none();
        self.scratch.is_missing |= !is_followed;
        let is_named = is_followed && self.theory == Theory::Integers;
        let number = match logic {
            Logic::Bound(bound) if is_followed => {
                return self.capture(state, Name::Bound(bound)).value;
            }
            Logic::At(label, operand) if is_followed => {
                let memory = self.capture(state, Name::Label(label));
                let outer = self.formulas.scope.as_ref().map(Vec::len);
                let scope = self.formulas.scope.get_or_insert_default();
                scope.push(Binding { name: Name::Ambient, ..memory });
                let value = self.evaluate(state, exprs, operand);
                match (outer, &mut self.formulas.scope) {
                    (Some(length), Some(scope)) => scope.truncate(length),
                    (_, scope) => *scope = None,
                }
                return value;
            }
            Logic::Quantified(quantifier, ..) if is_named => {
                let ((variables, body), holds) =
                    (self.prefix(id, quantifier), quantifier == Quantifier::ForAll);
                let each = self.universal(
                    state,
                    &Universal { variables, body, holds, below: None },
                    Some(id),
                );
                Number::truth(self.terms.literal(each, holds))
            }
            Logic::Apply(definition, labels, arguments) if is_named && ty != Scalar::Pointer => {
                let (own, mut scope) = (&self.program.theory.definitions[definition], Vec::new());
                for (position, label) in (0..own.labels).zip(labels) {
                    let name = Name::Label(Label::Parameter(position));
                    scope.push(Binding { name, ..self.capture(state, Name::Label(label)) });
                }
                for (&parameter, argument) in own.parameters.iter().zip(exprs.arguments(arguments))
                {
                    let address = self.address_of(state, exprs, argument);
                    let value = Value { written: Terms::TRUE, ..address.pointer };
                    scope.push(self.binding(Name::Bound(parameter), value, address.target));
                }
                let term = self.application(state, definition, scope);
                self.of_type(self.number_type(ty), term)
            }
            _ => return self.any_value(ty, "unknown", None),
        };
        self.plain(number)
    }

    /// The value of an expression inside a formula, unless it is as in a statement.
    pub(crate) fn evaluate_scoped(&mut self, state: &mut State, id: ExprId) -> Option<Value> {
        let exprs = &self.program.exprs;
        let Expr { ty, ref kind } = exprs[id];
        if let Some(binding) = self.bound(Name::Leaf(id)) {
            return Some(binding.value);
        }
        match *kind {
            ExprKind::Binary(op, left, right) if ty.is_integer() && ty != Scalar::BOOL => {
                self.evaluate_partial(state, op, [left, right])
            }
            _ if asks_of_memory(kind) => {
                let handle = self.capture(state, Name::Ambient).value.number.term;
                Some(self.ask_snapshot(state, handle, id))
            }
            _ => None,
        }
    }

    /// No check guards a divisor or the amount of a shift here.
    fn evaluate_partial(
        &mut self,
        state: &mut State,
        op: BinaryOp,
        operands: [ExprId; 2],
    ) -> Option<Value> {
        use BinaryOp::*;
        let exprs = &self.program.exprs;
        let (ty, is_shift) = (exprs[operands[0]].ty, matches!(op, ShiftLeft | ShiftRight));
        (is_shift || matches!(op, Divide | Remainder)).then_some(())?;
        let [a, b] = self.operands(state, exprs, op, operands).map(|value| value.number);
        let (right, zero) = (if is_shift { b } else { self.exact(ty, b) }, self.whole(0));
        let is_defined = match ty {
            Scalar::Int { bits, .. } if is_shift => {
                self.between(right, &Int::ZERO, &(bits - 1).into())
            }
            _ if is_shift => self.at_most(zero, right),
            _ => {
                let is_zero = self.is_zero(right);
                self.terms.not(is_zero)
            }
        };
        let mut number = (is_defined != Terms::FALSE).then(|| self.binary(op, ty, a, b));
        if is_defined != Terms::TRUE {
            let left = self.exact(ty, a);
            let arguments = [left, right].map(|operand| self.in_sort(EXACT, operand));
            let other = self.unspecified(&format!("undefined{}", op as u8), &arguments, ty).number;
            number = Some(self.choose(ty, is_defined, number.unwrap_or(other), other));
        }
        Some(self.plain(number?))
    }

    /// What a pointer inside a formula points to. The map cannot say, since a definition or a law
    /// serves many regions.
    pub(crate) fn scoped_target(&self, id: ExprId) -> Option<Target> {
        let (exprs, map) = (&self.program.exprs, &self.outline.map);
        if let Some(binding) = self.bound(Name::Leaf(id)) {
            return binding.target;
        }
        match exprs[id].kind {
            _ if exprs[id].ty != Scalar::Pointer => None,
            ExprKind::Var(_) | ExprKind::Object(_) | ExprKind::Function(_) => {
                map.target_in(self.program, exprs, id)
            }
            ExprKind::Logic(Logic::Bound(bound)) => self.bound(Name::Bound(bound))?.target,
            ExprKind::Logic(Logic::At(_, operand)) => self.scoped_target(operand),
            ExprKind::Element { base, index, stride } => {
                map.element(self.scoped_target(base)?, exprs, index, stride)
            }
            ExprKind::Select(_, then, otherwise) => {
                let [a, b] = [then, otherwise].map(|it| self.scoped_target(it));
                a.filter(|_| a == b)
            }
            ExprKind::Load(address, _) => {
                let place = self.scoped_target(address)?;
                let region = &map.regions[place.region];
                let &(lane, distance) = region.elements(8 * place.offset, 1).first()?;
                let lane = region.lanes[lane];
                lane.pointee.filter(|_| (lane.ty, distance) == (Scalar::Pointer, 0))
            }
            _ => None,
        }
    }
}
