//! Reading, writing and forgetting variables.
//!
//! An unwritten variable has an arbitrary value that stays the same, so guards refine it like any
//! other.

use invar_domains::{Dimension, Interval, Lattice, Numeric, Term, Truth};
use invar_ir::{ExprId, ExprKind, Program, Scalar, VarId};

use super::evaluate::widened_from;
use super::{Address, Context, Evaluated};
use crate::memory::Value;
use crate::memory::keys::{self, Meaning};
use crate::notes::{Note, Reads};
use crate::state::{Slot, State};
use crate::symbolic::Meanings;

impl<N: Numeric> State<N> {
    pub(super) fn term_of(&self, dimension: Dimension, range: Interval) -> Term {
        Term::dimension(dimension, self.numbers.range(dimension).clamp(range))
    }

    /// A value, with what the numeric domain adds about the dimension that holds it.
    pub fn held_in(&self, dimension: Dimension, value: Value) -> Evaluated {
        match value {
            Value::Int(range) => Evaluated::Int(self.term_of(dimension, range)),
            Value::Float(range) => Evaluated::Float(range),
            Value::Pointer(pointer) => {
                let offset = self.term_of(dimension, pointer.offsets());
                let holder = Some(dimension);
                Evaluated::Pointer(Address { holder, ..Address::new(pointer, offset) })
            }
        }
    }

    pub fn get(&self, holder: Dimension, ty: Scalar) -> Evaluated {
        let slot = if ty.is_integer() { None } else { self.slots.get(holder.0) };
        self.held_in(
            holder,
            slot.and_then(|slot| slot.value.clone()).unwrap_or_else(|| Value::all(ty)),
        )
    }

    pub fn written(&self, holder: Dimension) -> Truth {
        self.slots.get(holder.0).map_or(Truth::Unknown, |slot| slot.written)
    }

    /// Changes what is known of a variable, and not the variable.
    pub(super) fn refine_slot(&mut self, holder: Dimension, refine: impl FnOnce(&mut Slot)) {
        let mut slot = self.slots.get(holder.0).cloned().unwrap_or(Slot::UNKNOWN);
        refine(&mut slot);
        if slot == Slot::UNKNOWN {
            self.slots.remove(holder.0)
        } else {
            self.slots.insert(holder.0, slot)
        }
    }

    pub(super) fn set(&mut self, holder: Dimension, value: &Evaluated) {
        let news = self.track_assignment(holder, value);
        self.set_untracked(holder, value);
        // If that cannot be, the state stands for nothing, and anything may be kept.
        self.tell(&news).ok();
    }

    pub(super) fn set_untracked(&mut self, holder: Dimension, value: &Evaluated) {
        if let Some(term) = value.term() {
            self.numbers.assign(holder, term);
        }
        let value = (!matches!(value, Evaluated::Int(_))).then(|| value.value());
        self.slots.insert(holder.0, Slot { written: Truth::True, value });
    }

    pub(super) fn clear(&mut self, holder: Dimension) {
        self.untrack(holder);
        self.numbers.forget(holder);
        self.slots.remove(holder.0);
    }

    pub(super) fn set_variable(&mut self, cx: &Context, variable: VarId, value: &Evaluated) {
        self.set(keys::variable(variable), value);
        self.invalidate_notes_on(cx, variable);
    }

    pub fn forget_variable(&mut self, cx: &Context, variable: VarId) {
        let holder = keys::variable(variable);
        let is_known = self.slots.get(holder.0).is_some();
        cx.charge(if is_known { 14 } else { 3 });
        self.clear(holder);
        self.invalidate_notes_on(cx, variable);
    }

    /// Keeps only the range of a variable that is still shown, but no longer read.
    pub fn isolate_variable(&mut self, variable: VarId) {
        let holder = keys::variable(variable);
        self.untrack(holder);
        self.numbers.assign(holder, &self.numbers.range(holder).into());
    }

    /// Brings the bounds that widening `earlier` by `later` has made infinite back to the limits of
    /// their types, or narrowing would spend a round on just that. A large state is not worth it.
    pub fn stop_at_limits(&mut self, cx: &Context, earlier: &Self, later: &Self) {
        const MOST_VARIABLES: usize = 64;
        if self
            .slots
            .iter()
            .map(drop)
            .chain(self.blocks.iter().map(drop))
            .nth(MOST_VARIABLES)
            .is_some()
        {
            return;
        }
        for dimension in earlier.numbers.dimensions(0..=u64::MAX) {
            cx.charge(6);
            let limits = cx.program.limits(dimension);
            let is_within = |state: &Self| state.numbers.range(dimension).is_within(&limits);
            if !is_within(self) && is_within(earlier) && is_within(later) {
                // An assignment of the dimension to itself narrows nothing else, as a guard would.
                self.numbers.assign(dimension, &self.term_of(dimension, limits));
            }
        }
    }

    /// Whether `narrowed` has a bound where this state has only a type's limit.
    pub fn gains_a_bound(&self, cx: &Context, narrowed: &Self) -> bool {
        narrowed.numbers.dimensions(0..=u64::MAX).into_iter().any(|dimension| {
            let all = cx.program.limits(dimension);
            let [old, new] = [self, narrowed].map(|state| state.numbers.range(dimension));
            old.low() <= all.low() && all.low() < new.low()
                || new.high() < all.high() && all.high() <= old.high()
        })
    }

    pub(super) fn assign(&mut self, cx: &Context, variable: VarId, value: ExprId) {
        if cx.expr(value).kind == ExprKind::Var(variable) {
            return self.refine_slot(keys::variable(variable), |slot| slot.written = Truth::True);
        }
        let is_constant = self.assign_by_cases(cx, variable, value);
        if !is_constant && !mentions(cx, value, variable) {
            let reads = cx.structure.reads[value].and(Reads::of(variable));
            self.notes.add(Note::Equals(variable, value), reads);
        }
    }

    /// Returns whether the value is a constant. Each arm of a choice is assigned on its own, so
    /// that the join has their relations to go by.
    fn assign_by_cases(&mut self, cx: &Context, variable: VarId, value: ExprId) -> bool {
        if let ExprKind::Select(test, then, otherwise) = cx.expr(widened_from(cx, value)).kind
            && cx.settings.keeps_relations
            && cx.expr(value).ty.is_integer()
            && !cx.program.exprs.has_logic(value)
            && self.truth(cx, test) == Truth::Unknown
            && cx.take_detour()
        {
            let mut split = self.clone();
            let outcome = split.either(cx, |state, case| {
                state.assume(cx, test, case == 0)?;
                state.assign_by_cases(cx, variable, [then, otherwise][case]);
                Ok(())
            });
            if outcome.is_ok() {
                *self = split;
                return false;
            }
        }
        let evaluated = cx.cared_for(variable, self.evaluate(cx, value));
        self.assign_evaluated(cx, variable, value, &evaluated);
        matches!(&evaluated, Evaluated::Int(term) if term.range.as_point().is_some())
    }

    pub(super) fn invalidate_notes_on(&mut self, cx: &Context, variable: VarId) {
        self.notes.invalidate(Reads::of(variable), |note| match note {
            Note::Equals(defined, value) => defined == variable || mentions(cx, value, variable),
            Note::Differ(a, b) => mentions(cx, a, variable) || mentions(cx, b, variable),
            Note::Holds(expr) | Note::Within(expr, _) => mentions(cx, expr, variable),
        });
    }

    pub(super) fn invalidate_notes_on_memory(&mut self) {
        self.notes.invalidate(Reads::MEMORY, |_| true);
    }
}

impl Meanings for Program {
    fn limits(&self, dimension: Dimension) -> Interval {
        match keys::meaning(dimension) {
            Meaning::Variable(variable) => Interval::of_type(self.variables[variable].ty),
            Meaning::Cell(_, _, access) => Interval::of_type(access.ty),
            _ => Interval::ALL,
        }
    }

    fn is_steady(&self, dimension: Dimension) -> bool {
        use Meaning::*;
        matches!(keys::meaning(dimension), Variable(_) | Cell(..) | Block(_, keys::Measure::Size))
    }
}

fn mentions(cx: &Context, expr: ExprId, variable: VarId) -> bool {
    cx.structure.reads[expr].overlaps(Reads::of(variable))
        && match &cx.expr(expr).kind {
            ExprKind::Var(found) | ExprKind::Written(found) => *found == variable,
            kind => kind.operands().any(|operand| mentions(cx, operand, variable)),
        }
}
