//! The abstract interpreter's facts, which say more than a function's own expressions can: they
//! mention the variables of waiting calls, a result, and the index of any element.

use invar_ir::*;
use invar_smt::terms::{TermId, Terms};

use super::{Aspect, OF_VALUE, Owner, Part, Subject};
use crate::evaluate::Scratch;
use crate::outline::{Placement, Site};
use crate::state::{object_key, variable_key};
use crate::value::Value;
use crate::{Encoder, State};

const INDEX: Scalar = Scalar::signed(64);

impl Encoder<'_> {
    /// A new symbol for [`AnalysedProof::INDEX`].
    pub fn index_variable(&mut self) -> TermId {
        self.terms.variable("j", self.sort_of(INDEX))
    }

    /// Like [`Self::formula`], for the formula of a [`Fact`]. A variable that is dead has its value
    /// in the first of the `earlier` states that still keeps it.
    pub fn fact(
        &mut self,
        state: &State,
        earlier: &[State],
        exprs: &Exprs,
        formula: ExprId,
        index: TermId,
    ) -> Option<TermId> {
        let mut own = self.with_names_of(state, earlier, exprs, formula)?;
        let index = self.of_type(INDEX, index);
        own.frame.0.insert(variable_key(AnalysedProof::INDEX), self.plain(index));
        self.evaluate_formula(own, exprs, formula, true)
    }

    /// The value of an expression that may mention the variables of waiting calls.
    pub(super) fn value_anywhere(
        &mut self,
        state: &State,
        exprs: &Exprs,
        id: ExprId,
    ) -> Option<Value> {
        let mut own = self.with_names_of(state, &[], exprs, id)?;
        self.scratch = Scratch { written: Some(Terms::TRUE), is_fact: true, ..Scratch::default() };
        let value = self.evaluate(&mut own, exprs, id);
        let Scratch { written, is_missing, .. } = std::mem::take(&mut self.scratch);
        Some(Value { written: written.filter(|_| !is_missing)?, ..value })
    }

    /// The state, with all that a formula names brought into the running call's frame.
    fn with_names_of(
        &mut self,
        state: &State,
        earlier: &[State],
        exprs: &Exprs,
        formula: ExprId,
    ) -> Option<State> {
        let mut own = state.clone();
        for part in exprs.walk(formula).take(super::LARGEST_FORMULA as usize) {
            self.work += 1;
            let (key, owner) = match exprs[part].kind {
                ExprKind::Var(AnalysedProof::INDEX) => continue,
                ExprKind::Var(AnalysedProof::RESULT) | ExprKind::Written(AnalysedProof::RESULT) => {
                    own.frame.0.insert(variable_key(AnalysedProof::RESULT), state.result?);
                    continue;
                }
                ExprKind::Var(variable) | ExprKind::Written(variable) => {
                    let VariableStorage::Local(owner) = self.program.variables[variable].storage
                    else {
                        continue;
                    };
                    if state.location.is_return()
                        && self.outline.holders.variables[variable].is_assigned
                    {
                        own.frame
                            .0
                            .insert(variable_key(variable), self.value_on_entry(state, variable)?);
                        continue;
                    }
                    (variable_key(variable), owner)
                }
                ExprKind::Object(object) => {
                    let Some(owner) = Site::Object(object).owner(self.program) else { continue };
                    (object_key(object), owner)
                }
                _ => continue,
            };
            let mut frames =
                [state].into_iter().chain(earlier).filter_map(|it| self.frame_of(it, owner));
            if let Some(&value) = frames.find_map(|frame| frame.0.get(key)) {
                own.frame.0.insert(key, value);
            }
        }
        Some(own)
    }

    fn value_on_entry(&mut self, state: &State, variable: VarId) -> Option<Value> {
        let (subject, mut row) = (Subject::Variable(variable), [None; 3]);
        let (shape, _) = self.shape(subject)?;
        for (index, aspect) in OF_VALUE.into_iter().enumerate().filter(|it| shape.has[it.0]) {
            row[index] = Some(*state.old.get(&Part { subject, aspect, is_old: true })?);
        }
        Some(self.join(shape, row))
    }

    /// That at most so many of a site's blocks are live, as nearly as a state can tell: a pool
    /// counts those of all its sites together.
    pub fn at_most_live(&mut self, state: &State, site: AllocationId, most: u32) -> Option<TermId> {
        let site = Site::Allocation(site).id(self.program);
        let (owner, aspect) = match self.outline.sites[site].placement {
            Placement::Fixed if most > 0 => return None,
            Placement::Fixed => (Owner::Block(site), Aspect::Live),
            Placement::Pooled => (Owner::Pool(self.outline.map.sites[site]?.region), Aspect::Count),
        };
        let value = self
            .kept_value(state, Part { subject: Subject::Blocks(owner), aspect, is_old: false })?;
        let most = self.terms.int(most);
        Some(if aspect == Aspect::Live {
            self.terms.not(value)
        } else {
            self.terms.at_most(value, most)
        })
    }

    /// Whether a part is plainly this term in a state. [`Self::value`] may instead give the
    /// constant that the path has shown it to be.
    pub fn has_value(&mut self, state: &State, part: Part, term: TermId) -> bool {
        if let Part {
            subject: Subject::Variable(variable),
            aspect: Aspect::Number,
            is_old: false,
        } = part
        {
            let Variable { ty, storage, .. } = self.program.variables[variable];
            let values = match storage {
                VariableStorage::Global { .. } => Some(&state.globals),
                VariableStorage::Local(function) => {
                    self.frame_of(state, function).map(|frame| &frame.0)
                }
            };
            let value = values.and_then(|values| values.get(variable_key(variable)));
            if ty.is_integer()
                && value.is_some_and(|it| it.number.term == term && it.number.range.fits(ty))
            {
                return true;
            }
        }
        self.value(state, part) == term
    }
}
