//! The integer points of a part, in coordinates of our choice.
//!
//! The matrix has a row for each constraint and a column for each parameter. At first the parameters
//! are the unknowns. Adding a whole multiple of one column to another keeps the same points, and
//! Euclid's algorithm on the columns brings one row after another into Hermite normal form: the row
//! then has a single parameter that earlier rows lack, its pivot. For equalities that solves the
//! Diophantine system, since it fixes each pivot in turn. For tight inequalities it finds the cuts of
//! Dillig, Dillig and Aiken, "Cuts from proofs".

use invar_base::HashMap;

use super::part::Part;
use crate::{Form, Rational, Variable};

#[derive(Clone, Default)]
pub(super) struct Column {
    /// The coefficients, sorted by the number of their row.
    pub entries: Form,
    /// The parameter as a form of the unknowns.
    pub form: Form,
    /// The parameter's value in the rational solution.
    pub value: Rational,
}

#[derive(Clone)]
pub(super) struct Lattice {
    pub columns: Vec<Column>,
    /// For each row, the columns that are no pivots and have their first entry there.
    waiting: Vec<Vec<usize>>,
    /// How many entries and terms the columns have gained.
    pub growth: i64,
    pub work: u64,
}

impl Lattice {
    pub fn new(part: &Part) -> Self {
        let (mut columns, mut column_of) = (Vec::new(), HashMap::default());
        for unknown in part.constraints.iter().filter(|row| row.definition.is_none()) {
            column_of.insert(unknown.variable.raw(), columns.len() as u32);
            let form = vec![(unknown.variable, Rational::ONE)];
            columns.push(Column { entries: Form::new(), form, value: unknown.value.clone() });
        }
        let mut work = 0;
        for (row, constraint) in part.constraints.iter().enumerate() {
            let itself = [(constraint.variable, Rational::ONE)];
            for (unknown, factor) in constraint.definition.as_deref().unwrap_or(&itself) {
                let column = &mut columns[column_of[&unknown.raw()] as usize];
                column.entries.push((Variable::from_usize(row), factor.clone()));
                work += 4;
            }
        }
        let mut lattice =
            Self { columns, waiting: vec![Vec::new(); part.constraints.len()], growth: 0, work };
        (0..lattice.columns.len()).for_each(|column| lattice.enqueue(column));
        lattice
    }

    /// No column is ever empty: the rows of the unknowns form an invertible matrix.
    fn enqueue(&mut self, column: usize) {
        self.waiting[self.columns[column].entries[0].0.index()].push(column);
    }

    /// The columns that are no pivots.
    pub fn free_columns(&self) -> Vec<usize> {
        self.waiting.iter().flatten().copied().collect()
    }

    /// Takes `multiple` times the column `source` from the column `target`.
    pub fn subtract(&mut self, target: usize, source: usize, multiple: &Rational) {
        let Ok([target, source]) = self.columns.get_disjoint_mut([target, source]) else { return };
        self.growth -= (target.entries.len() + source.form.len()) as i64;
        self.work += add_multiple(&mut target.entries, &source.entries, &-multiple);
        self.work += add_multiple(&mut source.form, &target.form, multiple);
        self.growth += (target.entries.len() + source.form.len()) as i64;
        source.value += &(multiple * &target.value);
    }

    /// One round of Euclid's algorithm on a row, all earlier ones being done. Returns whether the
    /// row is ready for `take_pivot`.
    pub fn narrow(&mut self, row: usize) -> bool {
        let columns = std::mem::take(&mut self.waiting[row]);
        let size = |&column: &usize| {
            let entries = &self.columns[column].entries;
            (entries[0].1.abs(), entries.len())
        };
        let Some(pivot) = columns.iter().copied().min_by_key(size) else { return true };
        let divisor = self.columns[pivot].entries[0].1.clone();
        for column in columns {
            if column != pivot {
                let multiple = (&self.columns[column].entries[0].1 / &divisor).round();
                self.subtract(column, pivot, &multiple);
            }
            self.enqueue(column);
        }
        self.waiting[row].len() == 1
    }

    /// The pivot of a row that has been narrowed, unless earlier rows determine it.
    pub fn take_pivot(&mut self, row: usize) -> Option<usize> {
        self.waiting[row].pop()
    }

    pub fn coefficient(&self, row: usize, column: usize) -> Option<&Rational> {
        let entries = &self.columns[column].entries;
        let place = entries.binary_search_by_key(&row, |entry| entry.0.index()).ok()?;
        Some(&entries[place].1)
    }

    /// Replaces a parameter by its negation.
    pub fn negate(&mut self, column: usize) {
        let Column { entries, form, value } = &mut self.columns[column];
        for number in entries.iter_mut().chain(form).map(|term| &mut term.1).chain([value]) {
            *number = -&*number;
        }
    }

    /// The rows of the matrix that the given columns form, over their places in that list.
    pub fn rows(&mut self, columns: &[usize]) -> Vec<Form> {
        let mut rows = vec![Form::new(); self.waiting.len()];
        for (place, &column) in columns.iter().enumerate() {
            self.work += 3 * self.columns[column].entries.len() as u64;
            for (row, coefficient) in &self.columns[column].entries {
                rows[row.index()].push((Variable::from_usize(place), coefficient.clone()));
            }
        }
        rows
    }
}

/// Merges a multiple of one sorted form into another, and returns the work that it took.
fn add_multiple(target: &mut Form, source: &Form, multiple: &Rational) -> u64 {
    let mut work = 4 + target.len() as u64 / 2;
    let sum = Form::with_capacity(target.len() + source.len());
    let mut old = std::mem::replace(target, sum).into_iter().peekable();
    for (key, factor) in source {
        while let Some(earlier) = old.next_if(|term| term.0 < *key) {
            target.push(earlier);
        }
        let mut total = factor * multiple;
        if let Some((_, like)) = old.next_if(|term| term.0 == *key) {
            total += &like;
        }
        work += total.cost();
        if !total.is_zero() {
            target.push((*key, total));
        }
    }
    target.extend(old);
    work
}
