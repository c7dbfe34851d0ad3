//! A way round the quadratic tableau of a long chain of assignments.
//!
//! A repair that spans such a chain makes each of its variables basic, with a row as long as the
//! chain so far. When that happens, the tableau goes back to the definitions, and a copy is solved
//! the way an LP presolver would: equalities eliminate variables of wide range, shortest row first,
//! and their rows leave the tableau, as do inequalities that hold. A conflict of the copy is one of
//! the original. Its solution may break bounds that were left out, and then those are kept for
//! another pass.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use invar_base::IndexVec;

use crate::simplex::State;
use crate::tableau::{Row, Tableau};
use crate::{Rational, Side, Simplex, Status, Variable};

/// A tableau is overgrown with this many entries, and this many times as many as the definitions.
const MANY_ENTRIES: u64 = 50_000;
const GROWTH: u64 = 8;
const MOST_PASSES: u32 = 8;
/// A variable with fewer values would seldom keep its bounds unless it is made to.
const WIDE_RANGE: i64 = 1 << 16;

#[derive(Clone)]
pub(crate) struct Detour {
    copy: Simplex,
    /// The equalities that have yet to eliminate a variable, each as the length that its row had
    /// and then its variable.
    equalities: BinaryHeap<Reverse<u64>>,
    eliminated: Vec<Row>,
    /// The variables whose bounds the copy must keep.
    is_kept: IndexVec<Variable, bool>,
    passes: u32,
    /// The version of the original's bounds.
    version: u64,
}

impl Simplex {
    fn most_entries(&self) -> u64 {
        MANY_ENTRIES.max(GROWTH * self.definitions_size) << (2 * self.failed_detours)
    }

    /// Takes one step of a detour, starting one if the tableau is overgrown. Returns `None` if none is
    /// under way, and otherwise whether the bounds may be feasible.
    pub(crate) fn follow_detour(&mut self) -> Option<bool> {
        let Some(mut detour) = self.detour.take().filter(|detour| detour.version == self.version)
        else {
            if self.is_copy || self.size() <= self.most_entries() {
                return None;
            }
            self.start_pass(self.states.iter().map(|_| false).collect(), 0);
            return Some(true);
        };
        let status = match detour.equalities.pop() {
            Some(Reverse(key)) => {
                detour.eliminate(key);
                Status::Unfinished
            }
            None => detour.copy.check(1000),
        };
        self.tableau.work += detour.copy.take_work();
        match status {
            Status::Infeasible => {
                self.premises = detour.copy.premises;
                return Some(false);
            }
            Status::Unfinished if detour.copy.size() <= self.most_entries() => {
                self.detour = Some(detour)
            }
            Status::Feasible if detour.passes < MOST_PASSES => self.adopt(*detour),
            _ => self.failed_detours = (self.failed_detours + 1).min(16),
        }
        Some(true)
    }

    /// Takes the values of a feasible copy, and starts another pass if they break any bound.
    fn adopt(&mut self, Detour { mut copy, eliminated, mut is_kept, passes, .. }: Detour) {
        for row in eliminated.iter().rev() {
            let terms = row
                .entries
                .iter()
                .map(|entry| &entry.coefficient * &copy.states[entry.variable].value);
            copy.states[row.basic].value =
                &terms.fold(Rational::ZERO, |sum, term| &sum + &term) / &row.scale;
            self.tableau.work += 2 * row.entries.len() as u64;
        }
        for (variable, solved) in copy.states.into_iter_enumerated() {
            let state = &mut self.states[variable];
            if state.definition.is_none() {
                is_kept[variable] |= state.broken_by(&solved.value).is_some();
                state.value = solved.value;
            }
        }
        is_kept.resize(self.states.len(), false);
        self.start_pass(is_kept, passes + 1);
    }

    /// Makes the definitions the tableau again, and prepares a copy unless all bounds then hold.
    fn start_pass(&mut self, mut is_kept: IndexVec<Variable, bool>, passes: u32) {
        let work = self.tableau.work + self.size() / 2 + 30 * self.states.len() as u64;
        self.tableau = Tableau::default();
        self.tableau.work = work;
        (self.round, self.repeats, self.stalls) = (self.round.wrapping_add(1), 0, 0);
        let mut is_solved = true;
        // A definition mentions only older variables.
        for variable in self.variables() {
            self.tableau.add_variable();
            let state = &mut self.states[variable];
            state.is_detached = state.definition.is_some();
            if !state.is_detached {
                let limit = state.broken_by(&state.value).and_then(|side| state.limit(side));
                state.value = limit.unwrap_or(&state.value).clone();
            } else if !state.is_free() {
                self.attach(variable);
                if self.states[variable].broken_by(&self.states[variable].value).is_some() {
                    (is_kept[variable], is_solved) = (true, false);
                    self.suspect(variable);
                }
            }
        }
        if is_solved {
            return;
        }
        let (mut copy, mut equalities) = (self.clone(), BinaryHeap::new());
        copy.is_copy = true;
        copy.take_work();
        for variable in copy.variables() {
            let Some(row) = copy.tableau.row_of(variable) else { continue };
            if copy.states[variable].is_fixed() {
                equalities.push(Reverse(key_of(row)));
            } else if !is_kept[variable] {
                copy.leave_out(variable);
                copy.states[variable].is_detached = true;
            }
        }
        let (eliminated, version) = (Vec::new(), self.version);
        self.detour =
            Some(Box::new(Detour { copy, equalities, eliminated, is_kept, passes, version }));
    }

    fn leave_out(&mut self, basic: Variable) {
        self.states[basic].bounds = [None, None];
        self.tableau.remove_row(basic);
    }
}

fn key_of(row: &Row) -> u64 {
    (row.entries.len() as u64) << 32 | u64::from(row.basic.raw())
}

fn is_wide(state: &State) -> bool {
    let limits = state.limit(Side::Lower).zip(state.limit(Side::Upper));
    limits.is_none_or(|(lower, upper)| upper - lower >= WIDE_RANGE.into())
}

impl Detour {
    fn eliminate(&mut self, key: u64) {
        let (copy, equality) = (&mut self.copy, Variable::from_raw(key as u32));
        copy.tableau.work += 10 + (key >> 32);
        let Some(row) = copy.tableau.row_of(equality) else { return };
        if key_of(row) > key {
            return self.equalities.push(Reverse(key_of(row)));
        }
        let candidates = row.entries.iter().filter(|entry| {
            let state = &copy.states[entry.variable];
            let is_link =
                copy.tableau.column(entry.variable).len() > 1 && entry.coefficient.is_unit();
            is_link && !self.is_kept[entry.variable] && state.definition.is_none() && is_wide(state)
        });
        let Some(entry) =
            candidates.max_by_key(|entry| (copy.states[entry.variable].is_free(), entry.variable))
        else {
            return;
        };
        let (variable, state) = (entry.variable, &copy.states[equality]);
        let gap = state.limit(Side::Lower).expect("it is fixed") - &state.value;
        let step = &(&gap * &row.scale) / &entry.coefficient;
        copy.shift(variable, &step);
        copy.pivot(equality, variable, equality);
        self.eliminated.extend(copy.tableau.row_of(variable).cloned());
        copy.leave_out(variable);
    }
}
