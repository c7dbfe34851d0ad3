//! The places that a formula reads, and the states in which it reads them.

use invar_ir::{ExprId, Place, Scalar, Span, VarId};

use super::moments::State;
use super::{Meaning, Scene, Value, refuse};
use crate::logic::{Formula, FormulaKind, Label, Sort};
use crate::lower::Lowerer;
use crate::types::Type;

/// Where a place is.
#[derive(Clone, Copy)]
pub enum Spot {
    Variable(VarId),
    Memory { address: Value, first_bit: Option<u8> },
}

impl Lowerer<'_, '_> {
    pub(super) fn state_at(&self, label: Label, scene: &Scene, span: Span) -> Meaning<State> {
        let ledger = &self.frame.ledger;
        let state = match label {
            Label::Here => Some(scene.here),
            Label::Pre => Some(scene.pre),
            Label::Parameter(position) => Some(scene.labels[usize::from(position)]),
            Label::LoopEntry => ledger.innermost.map(|it| it.entry),
            Label::LoopCurrent => ledger.innermost.map(|it| it.round),
            Label::Code(label) => ledger.labels.get(&label).copied(),
            Label::Init => None,
        };
        state.map_or_else(|| refuse("Invar cannot look back at this label", span), Ok)
    }

    pub(super) fn scene_at(&self, label: Label, scene: &Scene, span: Span) -> Meaning<Scene> {
        Ok(Scene { state: self.state_at(label, scene, span)?, ..scene.clone() })
    }

    pub(super) fn parameter(
        &mut self,
        position: usize,
        formula: &Formula,
        scene: &Scene,
    ) -> Meaning<Value> {
        let given = match &scene.arguments {
            Some(arguments) => arguments.get(position).copied(),
            None => self.own_parameter(position, formula.span, scene.pre)?,
        };
        let Some(expr) = given else {
            return refuse("the call has no such argument", formula.span);
        };
        self.as_declared(Value { expr, state: scene.pre }, formula)
    }

    fn own_parameter(
        &mut self,
        position: usize,
        span: Span,
        pre: State,
    ) -> Meaning<Option<ExprId>> {
        let body = self.body();
        let Some(&(local, _)) = body.parameters.get(position) else { return Ok(None) };
        let place = self.local_place(local);
        let (spot, sort) = (self.spot_of(place, pre), Sort::C(body.declarations.locals[local].ty));
        Ok(Some(
            self.read_spot(spot, &Formula::new(FormulaKind::Local(local), sort, span), pre)?.expr,
        ))
    }

    /// The declaration that a contract stands on need not agree with a call or a definition.
    pub(super) fn as_declared(&mut self, value: Value, formula: &Formula) -> Meaning<Value> {
        let expr = match (self.build.ty(value.expr), self.sort_type(formula.sort)) {
            (Scalar::Pointer, None) => return Ok(value),
            (from, Some(to))
                if from == to
                    || matches!(from, Scalar::Float(_)) == matches!(to, Scalar::Float(_)) =>
            {
                self.build.convert(value.expr, to)
            }
            _ => return refuse("this has another type than the contract gives it", formula.span),
        };
        self.note_pointer(expr, formula.sort);
        Ok(expr.into())
    }

    fn spot_of(&mut self, place: Place, state: State) -> Spot {
        match place {
            Place::Variable(variable) => Spot::Variable(variable),
            Place::Object(object) => {
                let address = Value { expr: self.build.object(object), state };
                Spot::Memory { address, first_bit: None }
            }
        }
    }

    pub(super) fn spot(&mut self, formula: &Formula, scene: &Scene) -> Meaning<Spot> {
        let state = scene.state;
        let (address, first_bit) = match &formula.kind {
            FormulaKind::Local(local) => {
                let place = self.local_place(*local);
                return Ok(self.spot_of(place, state));
            }
            FormulaKind::Global(global) => {
                let place = self.global_place(*global);
                return Ok(self.spot_of(place, state));
            }
            FormulaKind::Routine(routine) => {
                (self.function_address(*routine, formula.span).into(), None)
            }
            FormulaKind::Dereference(pointer) => {
                (Value { expr: self.term(pointer, scene)?, state }, None)
            }
            FormulaKind::Index { array, index } => {
                let (array, index) = (self.formula(array, scene)?, self.term(index, scene)?);
                let stride = self.size_of_sort(formula.sort, formula.span)?;
                (
                    Value { expr: self.exact_element(array.expr, index, stride as i64), ..array },
                    None,
                )
            }
            FormulaKind::Member { record, offset, first_bit } => {
                let record = self.formula(record, scene)?;
                (Value { expr: self.build.member(record.expr, *offset), ..record }, *first_bit)
            }
            FormulaKind::At(label, place) => {
                return self.spot(place, &self.scene_at(*label, scene, formula.span)?);
            }
            _ => {
                self.formula(formula, scene)?;
                return refuse("this is no place in memory", formula.span);
            }
        };
        Ok(Spot::Memory { address, first_bit })
    }

    pub(super) fn memory_spot(&mut self, place: &Formula, scene: &Scene) -> Meaning<Value> {
        match self.spot(place, scene)? {
            Spot::Memory { address, .. } => Ok(address),
            Spot::Variable(_) => refuse("Invar cannot take this address in a contract", place.span),
        }
    }

    pub(super) fn read_spot(
        &mut self,
        spot: Spot,
        place: &Formula,
        state: State,
    ) -> Meaning<Value> {
        let expr = match (spot, self.sort_type(place.sort)) {
            (Spot::Variable(variable), _) => self.variable_in(state, variable, place)?,
            (Spot::Memory { address, .. }, None) => return Ok(address),
            (Spot::Memory { address, first_bit }, Some(ty)) => {
                self.load_in(address, invar_ir::Access { ty, first_bit }, place.sort)
            }
        };
        self.note_pointer(expr, place.sort);
        Ok(expr.into())
    }

    pub fn argument_on_entry(
        &mut self,
        position: usize,
        ty: Type,
        span: Span,
        scene: &Scene,
    ) -> Meaning<ExprId> {
        self.meaning(&Formula::new(FormulaKind::Parameter(position), Sort::C(ty), span), scene)
    }

    pub(super) fn size_of_sort(&self, sort: Sort, span: Span) -> Meaning<u64> {
        let size = match sort {
            Sort::C(ty) if self.types().is_void(ty) => Some(1),
            Sort::C(ty) => self.types().size(ty),
            _ => None,
        };
        size.map_or_else(|| refuse("Invar does not know how large this is", span), Ok)
    }

    pub(super) fn target_size(&self, pointer: &Formula) -> Meaning<u64> {
        let target = if let Sort::C(ty) = pointer.sort { self.types().pointee(ty) } else { None };
        self.size_of_sort(target.map_or(Sort::Other, Sort::C), pointer.span)
    }
}
