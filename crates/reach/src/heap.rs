//! Finite models, and the direct evaluation of formulas in them.
//!
//! This is the logic's semantics. It walks links and tries every address, and shares nothing with
//! the reduction or the lemmas, so it is what checks a model.

use invar_base::{HashMap, Int};
use invar_smt::{Op, Sort, TermId, Terms};

use crate::binder::Binder;
use crate::logic::{Definition, Logic, Meaning, Property, Renaming};
use crate::{BinderId, Field};

/// The number of an address, 0 or 1 for a truth value, or the id of a constant term for a number.
pub(crate) type Word = usize;

/// Evaluation cannot suspend, and nested quantifiers cost exponentially. So it stops at this much.
const MOST_WORK: u64 = 1_000_000;

/// A model: the addresses from 0, which is null, to [`Heap::size`]. A free field or variable that
/// it does not list is null, false or 0.
#[derive(Clone, Default)]
pub struct Heap {
    size: usize,
    values: HashMap<TermId, Word>,
    tables: HashMap<Field, Vec<Word>>,
    closures: Vec<(BinderId, Vec<bool>)>,
    work: u64,
    is_spent: bool,
}

#[derive(Clone, Copy)]
enum Need {
    Term(TermId),
    Field(Field),
}

impl Heap {
    /// One that lists nothing yet.
    pub fn new(size: usize) -> Self {
        Self { size, ..Self::default() }
    }

    /// How many addresses it has besides null.
    pub fn size(&self) -> usize {
        self.size
    }

    pub fn holds(&mut self, logic: &mut Logic, formula: TermId) -> bool {
        self.value(logic, formula) == 1
    }

    /// The number of an address, the value of a number, or 0 or 1 for a formula.
    pub fn number(&mut self, logic: &mut Logic, term: TermId) -> Int {
        let word = self.value(logic, term);
        number_of(&logic.terms, logic.terms.sort(term), word)
    }

    /// Likewise for a field at an address.
    pub fn entry(&mut self, logic: &mut Logic, field: Field, address: usize) -> Int {
        let word = self.table(logic, field)[address];
        number_of(&logic.terms, logic.sort(field), word)
    }

    /// For each address, whether it has a property.
    pub fn members(&mut self, logic: &mut Logic, Property(id): Property) -> Vec<bool> {
        let (binder, mut slots) = (logic.binders[id].clone(), self.enter(logic, id, &[]));
        let addresses = 0..self.size + 1;
        let has = |address| {
            slots[0] = address;
            self.run(logic, &binder, &mut slots)
        };
        addresses.map(has).collect()
    }

    /// Gives variables and free fields new values, written as [`Heap::number`] gives them. A field
    /// has one for each address.
    pub fn set(
        &mut self,
        logic: &mut Logic,
        variables: &[(TermId, i64)],
        fields: &[(Field, Vec<i64>)],
    ) {
        let word = |terms: &mut Terms, sort, value: i64| match sort {
            Sort::Int | Sort::Bits(_) => terms.number(sort, value.into()).index(),
            _ => value as Word,
        };
        self.forget(logic);
        for &(variable, value) in variables {
            let sort = logic.terms.sort(variable);
            self.values.insert(variable, word(&mut logic.terms, sort, value));
        }
        for (field, values) in fields {
            let sort = logic.sort(*field);
            self.tables.insert(
                *field,
                values.iter().map(|&it| word(&mut logic.terms, sort, it)).collect(),
            );
        }
    }

    /// Gives variables and free fields the values that others have now, all at once.
    pub fn assign(&mut self, logic: &mut Logic, renaming: &Renaming) {
        let values: Vec<Word> = renaming.terms.iter().map(|it| self.value(logic, it.1)).collect();
        let tables: Vec<_> =
            renaming.fields.iter().map(|it| self.table(logic, it.1).to_vec()).collect();
        self.forget(logic);
        self.values.extend(renaming.terms.iter().map(|it| it.0).zip(values));
        self.tables.extend(renaming.fields.iter().map(|it| it.0).zip(tables));
    }

    /// Drops all that was computed from the variables and free fields.
    fn forget(&mut self, logic: &Logic) {
        self.work += self.values.len() as u64;
        let is_variable =
            |term| logic.terms.as_variable(term).is_some() && logic.meaning(term).is_none();
        self.values.retain(|&term, _| is_variable(term));
        self.tables.retain(|&field, _| matches!(logic.fields[field].definition, Definition::Free));
        self.closures.clear();
    }

    /// Whether an evaluation was given up as too long. Its values mean nothing from then on.
    pub fn is_spent(&self) -> bool {
        self.is_spent
    }

    /// The fuel that evaluation has cost since this was last asked.
    pub fn take_work(&mut self) -> u64 {
        std::mem::take(&mut self.work)
    }

    pub(crate) fn set_variable(&mut self, variable: TermId, value: Word) {
        self.values.insert(variable, value);
    }

    pub(crate) fn free_table(&mut self, logic: &mut Logic, field: Field) -> &mut Vec<Word> {
        let sort = logic.sort(field);
        let blank = || vec![default_word(&mut logic.terms, sort); self.size + 1];
        self.tables.entry(field).or_insert_with(blank)
    }

    pub(crate) fn table(&mut self, logic: &mut Logic, field: Field) -> &[Word] {
        self.supply(logic, vec![Need::Field(field)]);
        &self.tables[&field]
    }

    fn value(&mut self, logic: &mut Logic, term: TermId) -> Word {
        self.supply(logic, vec![Need::Term(term)]);
        self.values[&term]
    }

    fn has(&self, need: Need) -> bool {
        match need {
            Need::Term(term) => self.values.contains_key(&term),
            Need::Field(field) => self.tables.contains_key(&field),
        }
    }

    fn supply(&mut self, logic: &mut Logic, mut pending: Vec<Need>) {
        let mut needs = Vec::new();
        while let Some(&need) = pending.last() {
            if self.has(need) {
                pending.pop();
                continue;
            }
            match need {
                Need::Term(term) => {
                    needs.extend(logic.terms.operands(term).iter().map(|&it| Need::Term(it)));
                    operator_needs(logic, term, &mut needs);
                }
                Need::Field(field) => field_needs(logic.fields[field].definition, &mut needs),
            }
            self.work += 4 + needs.len() as u64;
            needs.retain(|&need| !self.has(need));
            match need {
                _ if !needs.is_empty() => pending.append(&mut needs),
                Need::Term(term) => {
                    let operands = logic.terms.operands(term).iter();
                    let operands: Vec<Word> = operands.map(|it| self.values[it]).collect();
                    let value = self.apply(logic, term, &operands);
                    self.values.insert(term, value);
                }
                Need::Field(field) => self.tabulate(logic, field),
            }
        }
    }

    fn tabulate(&mut self, logic: &mut Logic, field: Field) {
        let table = match logic.fields[field].definition {
            Definition::Free => self.free_table(logic, field).clone(),
            Definition::Constant(value) => vec![self.values[&value]; self.size + 1],
            Definition::Stored { base, at, value } => {
                let mut table = self.tables[&base].clone();
                table[self.values[&at]] = self.values[&value];
                table
            }
            Definition::Chosen { condition, then, otherwise } => {
                self.tables[if self.values[&condition] == 1 { &then } else { &otherwise }].clone()
            }
        };
        self.tables.insert(field, table);
    }

    /// A term's operator on these values. What it needs has been supplied.
    fn apply(&mut self, logic: &mut Logic, term: TermId, operands: &[Word]) -> Word {
        let sort = logic.terms.sort(term);
        match (logic.terms.op(term), logic.meaning(term)) {
            (Op::Bool(holds), _) => holds.into(),
            (Op::Number(_), _) => term.index(),
            (Op::Not, _) => 1 - operands[0],
            (Op::And, _) => (!operands.contains(&0)).into(),
            (Op::Ite, _) => operands[2 - operands[0]],
            (Op::Equal, _) => (operands[0] == operands[1]).into(),
            (_, Some(Meaning::Read(field))) => self.tables[&field][operands[0]],
            (_, Some(Meaning::Before(link))) => {
                let table = &self.tables[&link];
                let path = std::iter::successors(Some(operands[0]), |&at| Some(table[at]));
                let met = path.take(table.len()).find(|at| operands[1..].contains(at));
                self.work += self.size as u64 / 4;
                (met == Some(operands[1])).into()
            }
            (_, Some(Meaning::ForAll(_))) if self.is_spent || self.work > MOST_WORK => {
                self.is_spent = true;
                0
            }
            (_, Some(Meaning::ForAll(id))) => {
                let binder = logic.binders[id].clone();
                let mut slots = self.slots(&binder, operands);
                let holds = (0..self.size + 1).all(|address| {
                    slots[operands.len()] = address;
                    self.run(logic, &binder, &mut slots)
                });
                holds.into()
            }
            (_, Some(Meaning::Closure(id))) => {
                let width = self.size + 1;
                self.closure(logic, id)[operands[0] * width + operands[1]].into()
            }
            (_, Some(Meaning::Below(_) | Meaning::Top(_))) => unreachable!("a reduced formula"),
            (Op::Apply(_), None) => default_word(&mut logic.terms, sort),
            _ => {
                let constants: Vec<TermId> = operands.iter().map(|&it| TermId::new(it)).collect();
                let folded = logic.terms.rebuild(term, &constants);
                self.work += 10;
                logic.terms.as_bool(folded).map_or(folded.index(), Word::from)
            }
        }
    }

    /// Supplies what the binder's body needs, and gives the slots to [`Heap::run`] it in.
    pub(crate) fn enter(&mut self, logic: &mut Logic, id: BinderId, first: &[Word]) -> Vec<Word> {
        let mut needs = Vec::new();
        binder_needs(logic, id, &mut needs);
        self.supply(logic, needs);
        self.slots(&logic.binders[id], first)
    }

    fn slots(&self, binder: &Binder, first: &[Word]) -> Vec<Word> {
        let mut slots = first.to_vec();
        slots.resize(binder.variables.len(), 0);
        slots.extend(binder.closed.iter().map(|part| self.values[part]));
        slots
    }

    /// Whether the body holds of the values in the first slots. It fills the others.
    pub(crate) fn run(
        &mut self,
        logic: &mut Logic,
        binder: &Binder,
        slots: &mut Vec<Word>,
    ) -> bool {
        slots.truncate(binder.first_step());
        for step in &binder.steps {
            let end = slots.len();
            step.slots.iter().for_each(|&slot| slots.push(slots[slot]));
            let value = self.apply(logic, step.term, &slots[end..]);
            slots.truncate(end);
            slots.push(value);
        }
        self.work += 2 + binder.steps.len() as u64;
        slots.last() == Some(&1)
    }

    /// The relation that a closure's body is, row by row.
    pub(crate) fn steps(&mut self, logic: &mut Logic, id: BinderId) -> Vec<bool> {
        let (binder, width) = (logic.binders[id].clone(), self.size + 1);
        let mut slots = self.enter(logic, id, &[]);
        let related = |pair| {
            (slots[0], slots[1]) = (pair / width, pair % width);
            self.run(logic, &binder, &mut slots)
        };
        (0..width * width).map(related).collect()
    }

    pub(crate) fn closure(&mut self, logic: &mut Logic, id: BinderId) -> &[bool] {
        if let Some(known) = self.closures.iter().position(|(other, _)| *other == id) {
            return &self.closures[known].1;
        }
        let (mut related, width) = (self.steps(logic, id), self.size + 1);
        for middle in 0..width {
            related[middle * width + middle] = true;
            for pair in 0..width * width {
                let (from, to) = (pair / width, pair % width);
                related[pair] |= related[from * width + middle] && related[middle * width + to];
            }
        }
        self.work += (width * width * width) as u64 / 4;
        self.closures.push((id, related));
        &self.closures[self.closures.len() - 1].1
    }
}

fn operator_needs(logic: &Logic, term: TermId, needs: &mut Vec<Need>) {
    match logic.meaning(term) {
        Some(Meaning::Read(field) | Meaning::Before(field)) => needs.push(Need::Field(field)),
        Some(Meaning::ForAll(id) | Meaning::Closure(id)) => binder_needs(logic, id, needs),
        _ => {}
    }
}

fn binder_needs(logic: &Logic, id: BinderId, needs: &mut Vec<Need>) {
    let binder = &logic.binders[id];
    needs.extend(binder.closed.iter().map(|&part| Need::Term(part)));
    binder.steps.iter().for_each(|step| operator_needs(logic, step.term, needs));
}

fn field_needs(definition: Definition, needs: &mut Vec<Need>) {
    match definition {
        Definition::Free => {}
        Definition::Constant(value) => needs.push(Need::Term(value)),
        Definition::Stored { base, at, value } => {
            needs.extend([Need::Field(base), Need::Term(at), Need::Term(value)]);
        }
        Definition::Chosen { condition, then, otherwise } => {
            needs.extend([Need::Term(condition), Need::Field(then), Need::Field(otherwise)]);
        }
    }
}

fn default_word(terms: &mut Terms, sort: Sort) -> Word {
    match sort {
        Sort::Int | Sort::Bits(_) => terms.number(sort, Int::ZERO).index(),
        _ => 0,
    }
}

fn number_of(terms: &Terms, sort: Sort, word: Word) -> Int {
    match sort {
        Sort::Int | Sort::Bits(_) => {
            terms.as_number(TermId::new(word)).cloned().unwrap_or_default()
        }
        _ => word.into(),
    }
}
