//! From formulas to clauses, after Plaisted and Greenbaum, "A structure-preserving clause form
//! translation" (1986).
//!
//! A need for a truth value is passed down from a formula to its atoms. A literal is tied to its
//! formula in each direction when that direction is first needed.

use invar_sat::{Lit, Solver, Tag};
use invar_terms::{Op, Sort, TermId, Terms};

use super::{SLICE, Theories};
use crate::atoms::{Entry, EntryId, Kind, Need};
use crate::theory::Host;

impl Theories {
    /// Adds the clause that asserts `formula`, if `switch` holds.
    pub(super) fn assert(
        &mut self,
        terms: &Terms,
        sat: &mut Solver,
        formula: TermId,
        switch: Option<Lit>,
        need: Need,
    ) -> EntryId {
        let root = self.atoms.entry(terms, formula);
        let mut clause = std::mem::take(&mut self.clause);
        clause.clear();
        clause.extend(switch.map(|switch| !switch));
        match terms.polarity(formula) {
            (denied, false) if terms.op(denied) == Op::And => {
                self.atoms.open(terms, root);
                let denied = self.atoms.operands(root)[0];
                for index in 0..self.atoms.open(terms, denied) {
                    let part = self.atoms.operands(denied)[index];
                    clause.push(!self.require(terms, sat, part, need.only(false)));
                }
            }
            _ => clause.push(self.require(terms, sat, root, need.only(true))),
        }
        sat.add_clause(&clause, Tag::default());
        self.clause = clause;
        root
    }

    pub(super) fn require(
        &mut self,
        terms: &Terms,
        sat: &mut Solver,
        entry: EntryId,
        need: Need,
    ) -> Lit {
        self.tasks.push((entry, need));
        self.atoms.literal_of(terms, sat, entry)
    }

    pub(super) fn has_tasks(&self) -> bool {
        !(self.tasks.is_empty() && self.atoms.requested.is_empty())
    }

    /// Works for a slice, and returns whether every need is met.
    pub(super) fn encode(&mut self, terms: &mut Terms, sat: &mut Solver) -> bool {
        let deadline = sat.work() + SLICE;
        while sat.work() < deadline {
            if let Some((entry, need)) = self.tasks.pop() {
                self.meet(terms, sat, entry, need);
            } else if let Some(formula) = self.atoms.requested.pop() {
                let entry = self.atoms.entry(terms, formula);
                self.tasks.push((entry, Need::LEMMA));
            } else {
                return true;
            }
        }
        false
    }

    fn meet(&mut self, terms: &mut Terms, sat: &mut Solver, id: EntryId, need: Need) {
        let Entry { need: old, kind, .. } = self.atoms.entries[id];
        let need = need.without(old);
        if need == Need::NONE {
            return;
        }
        let count = self.atoms.open(terms, id);
        sat.charge(3 + count as u64);
        self.record(id, need);
        for value in [true, false] {
            if need.has(value) && !old.has(value) {
                self.define(terms, sat, id, value);
            }
        }
        let is_formula = self.atoms.entries[id].lit.is_some();
        for (index, &operand) in self.atoms.operands(id).iter().enumerate().rev() {
            let passed = match kind {
                Kind::Not => need.negated(),
                Kind::And => need,
                Kind::Ite if is_formula && index > 0 => need,
                _ => need.both(),
            };
            if passed.without(self.atoms.entries[operand].need) != Need::NONE {
                self.tasks.push((operand, passed));
            }
        }
    }

    fn record(&mut self, id: EntryId, need: Need) {
        let entry = &mut self.atoms.entries[id];
        if need.is_live() {
            self.needs.push((id, need.without(Need::LEMMA)));
            if !entry.need.is_live() {
                self.live_count += 1;
                self.dead_count -= u64::from(std::mem::replace(&mut entry.was_live, true));
            }
        }
        entry.need = entry.need.with(need);
    }

    /// Sees to it that the term has its meaning whenever its literal has this value.
    fn define(&mut self, terms: &mut Terms, sat: &mut Solver, id: EntryId, value: bool) {
        let Entry { term, kind, is_defined, .. } = self.atoms.entries[id];
        self.atoms.entries[id].is_defined[usize::from(value)] = true;
        if is_defined == [false; 2] {
            self.introduce(terms, sat, id);
        }
        if terms.sort(term) != Sort::Bool {
            return;
        }
        let lit = self.atoms.literal_of(terms, sat, id);
        if matches!(kind, Kind::Not | Kind::Constant) {
            return;
        }
        sat.set_decidable(lit.var(), true);
        let premise = lit ^ !value;
        if kind == Kind::IntegerAtom && sat.value(premise) == Some(true) {
            self.untold.push(premise);
        }
        if is_defined[usize::from(value)] {
            return;
        }
        match kind {
            Kind::And | Kind::Equivalence | Kind::Ite => self.define_gate(terms, sat, id, premise),
            Kind::BitsAtom => {
                self.bits.define(
                    &mut Host { terms, sat, atoms: &mut self.atoms },
                    term,
                    lit,
                    value,
                );
            }
            Kind::Equality if !value => self.add_witness(terms, id),
            _ => {}
        }
    }

    /// Adds the clauses that hold when `premise`, the gate's literal or its negation, does.
    fn define_gate(&mut self, terms: &Terms, sat: &mut Solver, gate: EntryId, premise: Lit) {
        let mut inputs = std::mem::take(&mut self.clause);
        inputs.clear();
        for index in 0..self.atoms.operands(gate).len() {
            inputs.push(self.atoms.literal_of(terms, sat, self.atoms.operands(gate)[index]));
        }
        let is_false = !premise.is_positive();
        let mut add = |clause: &[Lit]| sat.add_clause(clause, Tag::default());
        match (self.atoms.entries[gate].kind, &inputs[..]) {
            (Kind::Equivalence, &[left, right]) => {
                add(&[!premise, !left, right ^ is_false]);
                add(&[!premise, left, !right ^ is_false]);
            }
            (Kind::Ite, &[condition, then, otherwise]) => {
                add(&[!premise, !condition, then ^ is_false]);
                add(&[!premise, condition, otherwise ^ is_false]);
            }
            _ if is_false => {
                inputs.iter_mut().for_each(|input| *input = !*input);
                inputs.push(!premise);
                add(&inputs);
            }
            _ => inputs.iter().for_each(|&input| add(&[!premise, input])),
        }
        self.clause = inputs;
    }
}
