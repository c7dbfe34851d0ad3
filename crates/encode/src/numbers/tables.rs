//! Operations that no theory has, on operands with few values: they are computed for each.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::Scalar;
use invar_smt::terms::{TermId, Terms};

use super::Number;
use crate::Encoder;

const MOST_ROWS: usize = 256;

/// A number's value is that of the first row whose condition holds, or else that of the last.
pub(crate) type Table = Rc<[(TermId, Int)]>;

impl Encoder<'_> {
    fn table(&mut self, ty: Scalar, number: Number) -> Option<Table> {
        if let Some(value) = self.as_int(ty, number) {
            return Some(Rc::new([(Terms::TRUE, value)]));
        }
        if let Some(table) = self.tables.get(&(number.term, ty)) {
            return Some(Rc::clone(table));
        }
        let (low, high) = (number.range.low(), number.range.high());
        if number.range.fits(ty)
            && high.checked_sub(low).is_some_and(|more| more < MOST_ROWS as i128)
        {
            let exact = self.exact(ty, number);
            let row =
                |value: i128| (self.between(exact, &value.into(), &value.into()), value.into());
            return Some((low..=high).map(row).collect());
        }
        let cases =
            Some(self.cases(number.term)).filter(|cases| (1..=MOST_ROWS).contains(&cases.len()))?;
        let row = |&(leaf, condition): &(TermId, TermId)| {
            self.terms.as_number(leaf).map(|value| (condition, ty.wrap(value.clone())))
        };
        cases.iter().map(row).collect()
    }

    /// A function of one or two operands, if they have few values and it has one for each.
    pub(super) fn tabulated(
        &mut self,
        (from, to): (Scalar, Scalar),
        operands: &[Number],
        function: &dyn Fn(&Int, &Int) -> Option<Int>,
    ) -> Option<Number> {
        let (from, to) = (self.number_type(from), self.number_type(to));
        let (first, second) =
            (self.table(from, operands[0])?, self.table(from, *operands.last()?)?);
        let mut rows = Vec::new();
        if first.iter().map(|row| row.0).eq(second.iter().map(|row| row.0)) {
            for ((condition, a), (_, b)) in first.iter().zip(second.iter()) {
                rows.push((*condition, function(a, b)?));
            }
        } else if first.len() * second.len() <= MOST_ROWS {
            // Beside a constant the conditions stay as they are, so that results can be paired up.
            let condition = |table: &Table, index: usize| match index + 1 == table.len() {
                true if first.len().min(second.len()) > 1 => Terms::TRUE,
                _ => table[index].0,
            };
            for (i, j) in (0..first.len()).flat_map(|i| (0..second.len()).map(move |j| (i, j))) {
                let both = self.terms.and(condition(&first, i), condition(&second, j));
                rows.push((both, function(&first[i].1, &second[j].1)?));
            }
        }
        self.work += 10 * rows.len() as u64;
        let ((_, last), earlier) = rows.split_last()?;
        let mut result = self.constant(to, last.clone());
        for (condition, value) in earlier.iter().rev() {
            let value = self.constant(to, value.clone());
            result = self.choose(to, *condition, value, result);
        }
        if rows.len() > 1 {
            self.tables.insert((result.term, to), rows.into());
        }
        Some(result)
    }
}
