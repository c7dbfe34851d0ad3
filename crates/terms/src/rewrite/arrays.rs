//! Reads and writes at indices that are plainly equal or plainly different.

use crate::{Op, Sort, TermId, Terms};

/// How many stores one read looks past. It bounds the cost of a read, which the solver finishes.
const MOST_SKIPPED: usize = 1024;

impl Terms {
    pub fn select(&mut self, mut array: TermId, index: TermId) -> TermId {
        let (index_sort, element_sort) = self.array_parts(self.sort(array));
        debug_assert_eq!(self.sort(index), index_sort);
        for _ in 0..MOST_SKIPPED {
            self.charge(1);
            match self.matches(array, Op::Store) {
                Some([_, written, element]) if written == index => return element,
                Some([older, written, _]) if self.are_distinct(written, index) => array = older,
                _ => break,
            }
        }
        match self.matches(array, Op::ConstantArray) {
            Some([element]) => element,
            None => self.intern(Op::Select, element_sort, &[array, index]),
        }
    }

    pub fn store(&mut self, array: TermId, index: TermId, element: TermId) -> TermId {
        debug_assert_eq!(
            self.array_parts(self.sort(array)),
            (self.sort(index), self.sort(element))
        );
        let array = match self.matches(array, Op::Store) {
            Some([older, written, _]) if written == index => older,
            _ => array,
        };
        let changes_nothing = self.matches(element, Op::Select) == Some([array, index])
            || self.matches(array, Op::ConstantArray) == Some([element]);
        if changes_nothing {
            array
        } else {
            self.intern(Op::Store, self.sort(array), &[array, index, element])
        }
    }

    /// `sort` is the array's.
    pub fn constant_array(&mut self, sort: Sort, element: TermId) -> TermId {
        debug_assert_eq!(self.array_parts(sort).1, self.sort(element));
        self.intern(Op::ConstantArray, sort, &[element])
    }

    pub fn difference(&mut self, a: TermId, b: TermId) -> TermId {
        debug_assert_eq!(self.sort(a), self.sort(b));
        self.intern(Op::Difference, self.array_parts(self.sort(a)).0, &[a, b])
    }
}
