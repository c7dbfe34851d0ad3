//! From the formulas of contracts to expressions of the IR.
//!
//! A formula is lowered where it is used, in a [`Scene`] that says what its labels and parameters
//! stand for there. That emits no statement at the place itself: what it needs from an earlier
//! state is saved at that state's [`moments::Moment`].

pub mod definitions;
pub mod heap;
mod integers;
pub mod moments;
pub mod parts;
mod places;
pub mod sets;

use std::rc::Rc;

use invar_base::{HashMap, IndexSet, IndexVec, Int};
use invar_ir::{
    BoundId, BoundVariable, Comparison, ExprId, ExprKind, Logic, MAX_EXPR_SIZE, MAX_FORMULA_DEPTH,
    MAX_FORMULA_SIZE, MAX_LABELS, Quantifier, Scalar, Span,
};
use moments::State;
use sets::Demands;

use super::Lowerer;
use crate::logic::{BinderId, DefinitionId, Formula, FormulaKind, Sort};

/// How many formulas may be read for one clause, and how deep, with its definitions put in.
const MOST_STEPS: u32 = 50_000;
const GREATEST_DEPTH: u32 = 160;

/// Why a formula cannot be decided, and which part of it.
#[derive(Clone)]
pub struct Reason {
    pub text: Rc<str>,
    pub span: Span,
}

pub type Meaning<T> = Result<T, Reason>;

pub fn refuse<T>(text: &str, span: Span) -> Meaning<T> {
    Err(Reason { text: text.into(), span })
}

/// A scalar, or the address of an aggregate and the state in which it is read.
#[derive(Clone, Copy)]
pub struct Value {
    pub expr: ExprId,
    pub state: State,
}

impl From<ExprId> for Value {
    fn from(expr: ExprId) -> Self {
        Self { expr, state: State::Now }
    }
}

#[derive(Clone, Default)]
pub struct Scene {
    /// Where places are read.
    pub state: State,
    pub here: State,
    pub pre: State,
    pub labels: [State; MAX_LABELS],
    /// Absent in the function's own body, where its parameters have them.
    pub arguments: Option<Rc<[ExprId]>>,
    pub result: Option<Value>,
    bindings: Option<Rc<Binding>>,
}

struct Binding {
    binder: BinderId,
    value: Value,
    outer: Option<Rc<Binding>>,
}

impl Scene {
    /// For the contract of a function that is about to be called.
    pub fn of_call(arguments: impl IntoIterator<Item = ExprId>) -> Self {
        Self { arguments: Some(arguments.into_iter().collect()), ..Self::default() }
    }

    pub fn of_body(pre: State) -> Self {
        Self { pre, ..Self::default() }
    }

    pub fn returning(self, result: Option<ExprId>) -> Self {
        Self { result: result.map(Value::from), ..self }
    }

    /// For the same call, once it has moved on from the state `pre`.
    pub fn since(self, pre: State) -> Self {
        Self { pre, ..self }
    }

    /// For a clause that is read as if it stood at an earlier place.
    pub fn back_at(&self, state: State) -> Self {
        Self { state, here: state, ..self.clone() }
    }

    pub fn with(&self, binder: BinderId, value: Value) -> Self {
        let binding = Binding { binder, value, outer: self.bindings.clone() };
        Self { bindings: Some(Rc::new(binding)), ..self.clone() }
    }

    fn value_of(&self, binder: BinderId) -> Option<Value> {
        let mut bindings =
            std::iter::successors(self.bindings.as_deref(), |it| it.outer.as_deref());
        bindings.find(|binding| binding.binder == binder).map(|binding| binding.value)
    }
}

#[derive(Default)]
pub struct Translation {
    /// The integer operations that were made exact, with their least and greatest values.
    exact: HashMap<ExprId, Option<(Int, Int)>>,
    /// One variable for each binder, so that one clause gives one expression wherever it can.
    bound: HashMap<BinderId, BoundId>,
    definitions: IndexVec<DefinitionId, definitions::Status>,
    steps: u32,
    depth: u32,
    /// What `\separated` has come to.
    pub separations: HashMap<ExprId, [sets::Extent; 2]>,
    /// The conditions that say that an extent is valid.
    pub validities: HashMap<sets::Extent, IndexSet<ExprId>>,
    /// While a precondition is assumed, what it asks of pointers.
    pub demands: Option<Demands>,
    pub heaps: heap::Heaps,
}

impl Lowerer<'_, '_> {
    /// The value of a whole clause, or of a whole part of a set.
    pub fn meaning(&mut self, formula: &Formula, scene: &Scene) -> Meaning<ExprId> {
        self.logic.steps = 0;
        self.term(formula, scene)
    }

    fn term(&mut self, formula: &Formula, scene: &Scene) -> Meaning<ExprId> {
        Ok(self.formula(formula, scene)?.expr)
    }

    fn formula(&mut self, formula: &Formula, scene: &Scene) -> Meaning<Value> {
        self.descend(formula.span)?;
        let value = self.translate(formula, scene);
        self.logic.depth -= 1;
        self.measured(value.as_ref().map_err(Reason::clone)?.expr, formula.span)?;
        value
    }

    fn descend(&mut self, span: Span) -> Meaning<()> {
        self.logic.steps += 1;
        if self.logic.steps > MOST_STEPS || self.logic.depth >= GREATEST_DEPTH {
            return too_large(span);
        }
        self.logic.depth += 1;
        Ok(())
    }

    /// Leaves room for a few formulas to be put together.
    pub fn measured(&self, expr: ExprId, span: Span) -> Meaning<ExprId> {
        let exprs = &self.build.exprs;
        match exprs.size(expr) <= MAX_FORMULA_SIZE / 4
            && exprs.depth(expr) <= MAX_FORMULA_DEPTH - 32
        {
            true => Ok(expr),
            false => too_large(span),
        }
    }

    /// What is too large for a plain expression may still be a formula.
    pub fn as_operand(&mut self, expr: ExprId) -> ExprId {
        if self.build.exprs.size(expr) > MAX_EXPR_SIZE { self.as_formula(expr) } else { expr }
    }

    fn as_formula(&mut self, expr: ExprId) -> ExprId {
        match self.build.exprs.has_logic(expr) {
            true => expr,
            false => self.labelled(invar_ir::Label::Here, expr),
        }
    }

    /// A small expression with no logic in it, for a statement that takes no formula.
    pub fn as_plain(&mut self, expr: ExprId) -> ExprId {
        let expr = self.as_operand(expr);
        if self.build.exprs.has_logic(expr) { self.snapshot(expr) } else { self.limit_size(expr) }
    }

    fn logic_form(&mut self, ty: Scalar, form: Logic) -> ExprId {
        self.build.exprs.add(ty, ExprKind::Logic(form))
    }

    fn sort_type(&self, sort: Sort) -> Option<Scalar> {
        match sort {
            Sort::Boolean => Some(Scalar::BOOL),
            Sort::Integer => Some(Scalar::INTEGER),
            Sort::C(ty) => self.types().scalar(ty),
            Sort::Other => None,
        }
    }

    fn translate(&mut self, formula: &Formula, scene: &Scene) -> Meaning<Value> {
        use FormulaKind::*;
        let span = formula.span;
        match &formula.kind {
            Bound(binder) => {
                scene.value_of(*binder).map_or_else(|| refuse("this has no value here", span), Ok)
            }
            Parameter(position) => self.parameter(*position, formula, scene),
            Result => match scene.result {
                Some(result) => self.as_declared(result, formula),
                None => refuse("there is no result here", span),
            },
            Local(_) | Global(_) | Routine(_) | Dereference(_) | Index { .. } | Member { .. } => {
                let spot = self.spot(formula, scene)?;
                self.read_spot(spot, formula, scene.state)
            }
            Let(binder, parts) => {
                let value = self.formula(&parts[0], scene)?;
                self.formula(&parts[1], &scene.with(*binder, value))
            }
            At(label, operand) => self.formula(operand, &self.scene_at(*label, scene, span)?),
            Apply(definition, labels, arguments) => {
                self.application(*definition, labels, arguments, scene, span)
            }
            Conditional(parts) => self.choice(parts, scene, span),
            Convert(operand) if self.sort_type(formula.sort).is_none() => {
                self.formula(operand, scene)
            }
            _ => self.operation(formula, scene).map(Value::from),
        }
    }

    #[inline(never)]
    fn operation(&mut self, formula: &Formula, scene: &Scene) -> Meaning<ExprId> {
        use FormulaKind::*;
        let (span, ty) = (formula.span, self.sort_type(formula.sort).unwrap_or(Scalar::Pointer));
        let both = |this: &mut Self, [left, right]: &[Formula; 2]| {
            Ok::<_, Reason>((this.term(left, scene)?, this.term(right, scene)?))
        };
        Ok(match &formula.kind {
            Truth(holds) => self.build.truth(*holds),
            Int(_) if ty == Scalar::Pointer => self.build.zero(ty),
            Int(value) => self.whole(value.clone()),
            Float(bits) => self.build.exprs.add(ty, ExprKind::Float(*bits)),
            Address(place) => self.memory_spot(place, scene)?.expr,
            Convert(operand) => {
                let value = self.term(operand, scene)?;
                match formula.sort {
                    Sort::Integer if self.build.ty(value) != Scalar::BOOL => value,
                    Sort::Integer => self.build.convert(value, Scalar::signed(32)),
                    _ => self.build.convert(value, ty),
                }
            }
            Unary(op, operand) => {
                let value = self.term(operand, scene)?;
                if ty.is_integer() {
                    self.exact_unary(*op, value)
                } else {
                    self.build.unary(*op, value)
                }
            }
            Binary(op, pair) => {
                let (left, right) = both(self, pair)?;
                match ty.is_integer() {
                    true => self.exact(*op, left, right),
                    false => self.build.binary(*op, left, right),
                }
            }
            Compare(comparison, pair) => {
                let (left, right) = both(self, pair)?;
                self.relate(*comparison, left, right)
            }
            Offset { pointer, index } => {
                let (base, index) = (self.term(pointer, scene)?, self.term(index, scene)?);
                let stride = self.target_size(pointer)?;
                self.exact_element(base, index, stride as i64)
            }
            Distance(pair) => {
                let ((to, from), stride) = (both(self, pair)?, self.target_size(&pair[0])?.max(1));
                self.build.exprs.add(Scalar::signed(64), ExprKind::Distance { to, from, stride })
            }
            Not(operand) => {
                let holds = self.term(operand, scene)?;
                self.build.not(holds)
            }
            And(operands) | Or(operands) => {
                let operands = operands.iter().map(|operand| self.term(operand, scene));
                let operands = operands.collect::<Meaning<Vec<_>>>()?;
                self.connect_all(matches!(formula.kind, And(_)), &operands)
            }
            Implies(pair) => {
                let (premise, conclusion) = both(self, pair)?;
                self.implies(premise, conclusion)
            }
            Equivalent(pair) => {
                let (left, right) = both(self, pair)?;
                self.build.compare(Comparison::Equal, left, right)
            }
            Quantified(quantifier, binders, body) => {
                let (inner, variables) = self.bind(binders, scene, span)?;
                let body = self.term(body, &inner)?;
                self.quantify(*quantifier, &variables, body)
            }
            Valid { pointers, is_for_writing } => {
                self.frame.ledger.sees_extents = true;
                self.valid(pointers, *is_for_writing, scene)?
            }
            Separated(sets) => self.separated(sets, scene)?,
            Heap(cell, form, pointers) => {
                self.heap_formula((*cell, form), pointers, scene, span)?
            }
            Unsupported(text) => return Err(Reason { text: text.clone(), span }),
            _ => unreachable!("it is a place, or may be an aggregate"),
        })
    }

    pub fn implies(&mut self, premise: ExprId, conclusion: ExprId) -> ExprId {
        let is_vacuous = self.build.not(premise);
        self.build.or(is_vacuous, conclusion)
    }

    /// Grouped to the left as in the source, but for a long chain, which would be too deep.
    pub fn connect_all(&mut self, is_and: bool, operands: &[ExprId]) -> ExprId {
        if operands.len() > 8 {
            let (first, second) = operands.split_at(operands.len() / 2);
            let halves = [first, second].map(|half| self.connect_all(is_and, half));
            return self.connect_all(is_and, &halves);
        }
        let none = self.build.truth(is_and);
        operands.iter().fold(none, |all, &next| self.build.connect(is_and, all, next))
    }

    fn choice(&mut self, parts: &[Formula; 3], scene: &Scene, span: Span) -> Meaning<Value> {
        let condition = self.term(&parts[0], scene)?;
        let (then, otherwise) = (self.formula(&parts[1], scene)?, self.formula(&parts[2], scene)?);
        if parts[1].sort == Sort::Integer {
            return Ok(self.exact_select(condition, then.expr, otherwise.expr).into());
        }
        if self.sort_type(parts[1].sort).is_none() && then.state != otherwise.state {
            return refuse("Invar cannot choose between structs of two states", span);
        }
        Ok(Value { expr: self.build.select(condition, then.expr, otherwise.expr), ..then })
    }

    fn bound_variable(&mut self, binder: BinderId, span: Span) -> Meaning<(BoundId, ExprId)> {
        let source = &self.module.theory.binders[binder];
        let Some(ty) = self.sort_type(source.sort) else {
            return refuse(
                "Invar cannot pass a struct to a recursive or axiomatic definition",
                span,
            );
        };
        let variable = || BoundVariable { name: source.name.clone(), ty };
        let bound = &mut self.program.theory.bound;
        let id = *self.logic.bound.entry(binder).or_insert_with(|| bound.push(variable()));
        Ok((id, self.logic_form(ty, Logic::Bound(id))))
    }

    fn bind(
        &mut self,
        binders: &[BinderId],
        outer: &Scene,
        span: Span,
    ) -> Meaning<(Scene, Vec<BoundId>)> {
        let (mut scene, mut variables) = (outer.clone(), Vec::new());
        for &binder in binders {
            let (variable, value) = self.bound_variable(binder, span)?;
            scene = scene.with(binder, value.into());
            variables.push(variable);
        }
        Ok((scene, variables))
    }

    pub fn quantify(
        &mut self,
        quantifier: Quantifier,
        variables: &[BoundId],
        body: ExprId,
    ) -> ExprId {
        variables.iter().rev().fold(body, |body, &variable| match self.mentions(body, variable) {
            true => self.logic_form(Scalar::BOOL, Logic::Quantified(quantifier, variable, body)),
            false => body,
        })
    }

    pub fn mentions(&self, expr: ExprId, variable: BoundId) -> bool {
        let (exprs, wanted) = (&self.build.exprs, ExprKind::Logic(Logic::Bound(variable)));
        exprs.has_logic(expr) && exprs.walk(expr).any(|part| exprs[part].kind == wanted)
    }
}

fn too_large<T>(span: Span) -> Meaning<T> {
    refuse("this formula is too large, with its definitions put in", span)
}
