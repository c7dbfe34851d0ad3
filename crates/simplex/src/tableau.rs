//! The sparse tableau: each basic variable as a linear form of the non-basic ones.
//!
//! A row is `scale * basic = sum of coefficient * variable`, in coprime integers with a positive
//! scale, so a pivot seeks one common divisor a row and not one an entry. Rows and columns point at
//! each other, and an entry is added or removed in constant time.

use invar_base::IndexVec;

use crate::{Rational, Variable};

invar_base::index_types! {
    pub(crate) struct RowId;
}

#[derive(Clone)]
pub(crate) struct Entry {
    pub variable: Variable,
    pub coefficient: Rational,
    place_in_column: u32,
}

#[derive(Clone)]
pub(crate) struct Row {
    pub basic: Variable,
    pub scale: Rational,
    pub entries: Vec<Entry>,
}

/// Where a non-basic variable occurs.
#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub row: RowId,
    place_in_row: u32,
}

const ABSENT: u32 = u32::MAX;

#[derive(Clone, Default)]
pub(crate) struct Tableau {
    rows: IndexVec<RowId, Row>,
    spare_rows: Vec<RowId>,
    columns: IndexVec<Variable, Vec<Cell>>,
    row_of: IndexVec<Variable, Option<RowId>>,
    /// Each variable's place in the row that is being changed, and otherwise `ABSENT`.
    places: IndexVec<Variable, u32>,
    pub entry_count: u64,
    pub work: u64,
}

impl Tableau {
    pub fn add_variable(&mut self) {
        self.columns.push(Vec::new());
        self.row_of.push(None);
        self.places.push(ABSENT);
    }

    pub fn row(&self, row: RowId) -> &Row {
        &self.rows[row]
    }

    /// The row of a basic variable.
    pub fn row_of(&self, variable: Variable) -> Option<&Row> {
        self.row_of[variable].map(|row| &self.rows[row])
    }

    pub fn is_basic(&self, variable: Variable) -> bool {
        self.row_of[variable].is_some()
    }

    pub fn column(&self, variable: Variable) -> &[Cell] {
        &self.columns[variable]
    }

    pub fn coefficient(&self, cell: Cell) -> &Rational {
        &self.rows[cell.row].entries[cell.place_in_row as usize].coefficient
    }

    /// How much the basic variable of the cell's row moves when the cell's variable moves by one.
    pub fn rate(&self, cell: Cell) -> Rational {
        self.coefficient(cell) / &self.rows[cell.row].scale
    }

    /// Adds the row `basic = form`. The form's variables are distinct, and may be basic.
    pub fn add_row(&mut self, basic: Variable, form: &[(Variable, Rational)]) {
        let row = self.spare_rows.pop().unwrap_or_else(|| {
            self.rows.push(Row { basic, scale: Rational::ONE, entries: Vec::new() })
        });
        let fractions = form.iter().filter(|(_, coefficient)| !coefficient.is_integer());
        let scale = fractions.fold(Rational::ONE, |scale, term| scale.lcm(&term.1.denominator()));
        for (variable, coefficient) in form {
            self.push_entry(row, *variable, coefficient * &scale);
        }
        (self.rows[row].basic, self.rows[row].scale) = (basic, scale);
        self.row_of[basic] = Some(row);
        self.work += 4 + 2 * form.len() as u64;
        for &(variable, _) in form {
            // A basic variable occurs nowhere but in the new row.
            if let Some(source) = self.row_of[variable] {
                self.substitute(self.columns[variable][0], source);
            }
        }
    }

    pub fn remove_row(&mut self, basic: Variable) {
        let Some(row) = self.row_of[basic].take() else { return };
        self.work += self.rows[row].entries.len() as u64;
        for place in (0..self.rows[row].entries.len()).rev() {
            self.remove_entry(row, place);
        }
        self.spare_rows.push(row);
    }

    /// Makes `entering`, which occurs in the row of `leaving`, basic in its place.
    pub fn pivot(&mut self, leaving: Variable, entering: Variable) {
        let row = self.row_of[leaving].take().expect("the leaving variable is basic");
        let place = self.rows[row].entries.iter().position(|entry| entry.variable == entering);
        let coefficient = self.remove_entry(row, place.expect("the entering variable occurs"));
        let scale = std::mem::replace(&mut self.rows[row].scale, coefficient.abs());
        self.push_entry(row, leaving, -&scale);
        if coefficient.is_positive() {
            for entry in &mut self.rows[row].entries {
                entry.coefficient = -&entry.coefficient;
            }
        }
        self.rows[row].basic = entering;
        self.row_of[entering] = Some(row);
        self.work += 4 + self.rows[row].entries.len() as u64;
        while let Some(&cell) = self.columns[entering].last() {
            self.substitute(cell, row);
        }
    }

    /// Replaces the variable at `cell` by the row `source`, of which it is the basic variable.
    fn substitute(&mut self, cell: Cell, source: RowId) {
        let target = cell.row;
        let mut factor = self.remove_entry(target, cell.place_in_row as usize);
        let mut multiplier = self.rows[source].scale.clone();
        if !multiplier.is_one() {
            let common = factor.gcd(&multiplier);
            factor = factor.divide_exactly(&common);
            multiplier = multiplier.divide_exactly(&common);
        }
        let row = &mut self.rows[target];
        if !multiplier.is_one() {
            row.scale = &row.scale * &multiplier;
            for entry in &mut row.entries {
                entry.coefficient = &entry.coefficient * &multiplier;
            }
        }
        for (place, entry) in row.entries.iter().enumerate() {
            self.places[entry.variable] = place as u32;
        }
        let unit_cost = row.scale.cost().max(factor.cost());
        for index in 0..self.rows[source].entries.len() {
            let entry = &self.rows[source].entries[index];
            let (variable, addend) = (entry.variable, &entry.coefficient * &factor);
            match self.places[variable] {
                ABSENT => self.push_entry(target, variable, addend),
                place => self.rows[target].entries[place as usize].coefficient += &addend,
            }
        }
        let length = self.rows[target].entries.len();
        self.work += 3 + unit_cost * (length / 2 + self.rows[source].entries.len()) as u64;
        for place in (0..length).rev() {
            let entry = &self.rows[target].entries[place];
            self.places[entry.variable] = ABSENT;
            if entry.coefficient.is_zero() {
                self.remove_entry(target, place);
            }
        }
        self.reduce(target);
    }

    fn reduce(&mut self, row: RowId) {
        let row = &mut self.rows[row];
        let mut common = row.scale.clone();
        for entry in &row.entries {
            if common.is_one() {
                return;
            }
            if !entry.coefficient.is_multiple_of(&common) {
                common = common.gcd(&entry.coefficient);
            }
        }
        self.work += row.scale.cost() * row.entries.len() as u64;
        row.scale = row.scale.divide_exactly(&common);
        for entry in &mut row.entries {
            entry.coefficient = entry.coefficient.divide_exactly(&common);
        }
    }

    fn push_entry(&mut self, row: RowId, variable: Variable, coefficient: Rational) {
        let (entries, column) = (&mut self.rows[row].entries, &mut self.columns[variable]);
        let cell = Cell { row, place_in_row: entries.len() as u32 };
        entries.push(Entry { variable, coefficient, place_in_column: column.len() as u32 });
        column.push(cell);
        self.entry_count += 1;
    }

    fn remove_entry(&mut self, row: RowId, place: usize) -> Rational {
        let entries = &mut self.rows[row].entries;
        let removed = entries.swap_remove(place);
        if let Some(moved) = entries.get(place) {
            self.columns[moved.variable][moved.place_in_column as usize].place_in_row =
                place as u32;
        }
        let column = &mut self.columns[removed.variable];
        column.swap_remove(removed.place_in_column as usize);
        if let Some(moved) = column.get(removed.place_in_column as usize) {
            self.rows[moved.row].entries[moved.place_in_row as usize].place_in_column =
                removed.place_in_column;
        }
        self.entry_count -= 1;
        removed.coefficient
    }
}
