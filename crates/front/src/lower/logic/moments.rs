//! Earlier states: `\old`, and `\at` a label.
//!
//! Each is a node that stays empty until a formula looks back at it. A value that can be computed
//! there is saved in a temporary, which every engine can follow. Only the rest needs a `Mark`.

use invar_base::IndexMap;
use invar_ir::{
    Access, Declaration, ExprId, ExprKind, Label, Logic, MarkId, NodeId, Statement, VarId,
};

use super::{Meaning, Value, refuse};
use crate::logic::{Formula, Sort};
use crate::lower::Lowerer;
use crate::tree::Footprint;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum State {
    #[default]
    Now,
    /// A position among the moments of the function that is being lowered.
    Earlier(usize),
    /// A label of the definition or law that is being lowered.
    Parameter(u8),
}

pub struct Moment {
    pub node: NodeId,
    name: String,
    /// What may be written between it and any formula that looks back at it.
    changes: Footprint,
    /// This variable and all later ones were made after it.
    first_later: VarId,
    mark: Option<MarkId>,
    /// The temporary that each expression is saved in.
    saved: IndexMap<ExprId, ExprId>,
}

impl Lowerer<'_, '_> {
    /// The state at this place.
    pub fn moment(&mut self, name: &str, changes: Footprint) -> State {
        let (node, first_later) = (self.hole(), self.program.variables.len_idx());
        let (name, saved) = (name.into(), IndexMap::default());
        let (moments, changes) =
            (&mut self.frame.ledger.moments, changes.with(self.monitors.writes));
        moments.push(Moment { node, name, changes, first_later, mark: None, saved });
        State::Earlier(moments.len() - 1)
    }

    fn save(&mut self, moment: usize, value: ExprId, sort: Sort) -> ExprId {
        let Moment { node, name, saved, .. } = &self.frame.ledger.moments[moment];
        if let Some(&known) = saved.get(&value) {
            return known;
        }
        let (node, label) = (*node, name.clone());
        let temporary = self.temporary(self.build.ty(value));
        self.program.variables[temporary].declaration = self.earlier_name(value, sort, &label);
        self.frame.nodes[node].statements.push(Statement::Assign(temporary, value));
        let copy = self.read_variable(temporary);
        self.frame.ledger.moments[moment].saved.insert(value, copy);
        copy
    }

    /// Lets messages and invariants show a saved value as ACSL writes it.
    fn earlier_name(&mut self, value: ExprId, sort: Sort, label: &str) -> Option<Declaration> {
        let Sort::C(ty) = sort else { return None };
        let text = self.program.to_c(&self.build.exprs, value)?;
        let name = if label == "Pre" {
            format!("\\old({})", text.replace("\\old(", "("))
        } else {
            format!("\\at({text}, {label})")
        };
        self.declaration(Some(&name), ty, self.program.functions[self.frame.id].span)
    }

    pub(super) fn variable_in(
        &mut self,
        state: State,
        id: VarId,
        place: &Formula,
    ) -> Meaning<ExprId> {
        let value = self.read_variable(id);
        match state {
            State::Earlier(at)
                if self.footprints[id].meets(self.frame.ledger.moments[at].changes) =>
            {
                Ok(self.save(at, value, place.sort))
            }
            State::Parameter(_) => {
                refuse("Invar cannot read this variable in a definition", place.span)
            }
            _ => Ok(value),
        }
    }

    /// The same memory, known as the present one if nothing can have changed it.
    fn memory_state(&self, state: State) -> State {
        match state {
            State::Earlier(at)
                if !self.frame.memory.meets(self.frame.ledger.moments[at].changes) =>
            {
                State::Now
            }
            _ => state,
        }
    }

    pub(super) fn label_of(&mut self, state: State) -> Label {
        match self.memory_state(state) {
            State::Now => Label::Here,
            State::Parameter(position) => Label::Parameter(position),
            State::Earlier(at) => {
                let Moment { node, name, mark, .. } = &mut self.frame.ledger.moments[at];
                Label::Mark(*mark.get_or_insert_with(|| {
                    let mark = self.program.theory.marks.push(name.clone());
                    self.frame.nodes[*node].statements.push(Statement::Mark(mark));
                    mark
                }))
            }
        }
    }

    pub fn labelled(&mut self, label: Label, expr: ExprId) -> ExprId {
        match self.build.as_int(expr) {
            Some(_) => expr,
            None => self.logic_form(self.build.ty(expr), Logic::At(label, expr)),
        }
    }

    pub(super) fn load_in(
        &mut self,
        Value { expr, state }: Value,
        access: Access,
        sort: Sort,
    ) -> ExprId {
        let address = self.operand_for(state, expr);
        let value = self.build.load(address, access);
        self.asked_in(state, value, sort)
    }

    /// An operand of a question about memory in a state, which must go on reading its own.
    pub fn operand_for(&mut self, state: State, operand: ExprId) -> ExprId {
        if self.memory_state(state) == State::Now { operand } else { self.shielded(operand) }
    }

    pub fn shielded(&mut self, operand: ExprId) -> ExprId {
        match self.build.exprs[operand].kind {
            _ if !self.asks_of_present(operand) => operand,
            ExprKind::Element { base, index, stride } => {
                let (base, index) = (self.shielded(base), self.shielded(index));
                self.exact_element(base, index, stride)
            }
            _ => self.labelled(Label::Here, operand),
        }
    }

    pub fn asks_of_present(&self, expr: ExprId) -> bool {
        use ExprKind::*;
        match &self.build.exprs[expr].kind {
            Logic(invar_ir::Logic::At(..)) => false,
            Load(..) | Points(..) | InBounds { .. } | SameBlock(..) => true,
            kind => kind.operands().any(|operand| self.asks_of_present(operand)),
        }
    }

    /// The answer in a state to a question whose operands come from [`Self::operand_for`].
    pub(super) fn asked_in(&mut self, state: State, question: ExprId, sort: Sort) -> ExprId {
        match self.memory_state(state) {
            State::Now => question,
            _ if self.build.as_int(question).is_some() => question,
            State::Earlier(at) if self.is_known_at(at, question) => self.save(at, question, sort),
            _ => {
                let label = self.label_of(state);
                self.labelled(label, question)
            }
        }
    }

    /// Whether all the variables in an expression already had their values at a moment.
    fn is_known_at(&self, moment: usize, expr: ExprId) -> bool {
        let (exprs, ledger) = (&self.build.exprs, &self.frame.ledger);
        let Moment { changes, first_later, saved, .. } = &ledger.moments[moment];
        let on_entry =
            if let State::Earlier(at) = ledger.pre { &ledger.moments[at].saved } else { saved };
        let is_known = |part: ExprId| match exprs[part].kind {
            ExprKind::Var(id) => {
                id < *first_later && !self.footprints[id].meets(*changes)
                    || saved.values().chain(on_entry.values()).any(|&copy| copy == part)
            }
            _ => true,
        };
        !exprs.has_logic(expr)
            && exprs.size(expr) <= invar_ir::MAX_EXPR_SIZE
            && exprs.walk(expr).all(is_known)
    }
}
