//! The values of terms. Each has one representation, so `==` is equality in the theory.

use std::rc::Rc;

use invar_base::Int;
use rpds::RedBlackTreeMap;

use crate::{Sort, TermId, Terms};

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Value {
    Bool(bool),
    /// An integer, the unsigned value of a bit-vector, or the number of a named sort's element.
    Number(Int),
    Array(Rc<ArrayValue>),
}

/// No entry holds the default, which is the element at the most indices (of several, the least).
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ArrayValue {
    default: Value,
    entries: RedBlackTreeMap<Value, Value>,
}

impl Value {
    pub fn is_true(&self) -> bool {
        *self == Self::Bool(true)
    }

    /// The number of a value that is one.
    pub fn number(&self) -> &Int {
        let Self::Number(number) = self else { unreachable!("not a number") };
        number
    }

    /// The array of a value that is one.
    pub fn array(&self) -> &ArrayValue {
        let Self::Array(array) = self else { unreachable!("not an array") };
        array
    }
}

impl From<ArrayValue> for Value {
    fn from(array: ArrayValue) -> Self {
        Self::Array(Rc::new(array))
    }
}

impl ArrayValue {
    pub fn constant(default: Value) -> Self {
        Self { default, entries: RedBlackTreeMap::new() }
    }

    /// The indices that do not hold the default, in order, with their elements.
    pub fn entries(&self) -> impl Iterator<Item = (&Value, &Value)> {
        self.entries.iter()
    }

    pub fn select(&self, index: &Value) -> &Value {
        self.entries.get(index).unwrap_or(&self.default)
    }

    /// `sort` is the array's. A clone shares its entries, so a chain of stores is cheap.
    pub fn store(&mut self, terms: &Terms, sort: Sort, index: Value, element: Value) {
        self.put(index, element);
        let (index_sort, _) = terms.array_parts(sort);
        let size = terms.cardinality(index_sort);
        if size > 2 * self.entries.size() as u64 {
            return;
        }
        let mut counts = RedBlackTreeMap::new();
        counts.insert_mut(
            self.default.clone(),
            Value::Number((size - self.entries.size() as u64).into()),
        );
        for element in self.entries.values() {
            let count = counts.get(element).map_or(Int::ONE, |count| count.number() + Int::ONE);
            counts.insert_mut(element.clone(), Value::Number(count));
        }
        let commonest =
            counts.iter().reduce(|best, next| if next.1 > best.1 { next } else { best });
        if let Some((commonest, _)) = commonest.filter(|(element, _)| **element != self.default) {
            let old = std::mem::replace(self, Self::constant(commonest.clone()));
            for index in (0..size).map(|n| terms.nth_value(index_sort, n)) {
                self.put(index.clone(), old.select(&index).clone());
            }
        }
    }

    fn put(&mut self, index: Value, element: Value) {
        if element == self.default {
            self.entries.remove_mut(&index);
        } else {
            self.entries.insert_mut(index, element);
        }
    }

    /// An index at which two arrays of this sort differ.
    pub fn difference(&self, other: &Self, terms: &Terms, sort: Sort) -> Option<Value> {
        let (index_sort, _) = terms.array_parts(sort);
        let named = self.entries.keys().chain(other.entries.keys()).cloned();
        let enough = (self.entries.size() + other.entries.size() + 1) as u64;
        let unnamed =
            (0..enough.min(terms.cardinality(index_sort))).map(|n| terms.nth_value(index_sort, n));
        named.chain(unnamed).find(|index| self.select(index) != other.select(index))
    }
}

impl Terms {
    /// How many values a sort has, or `u64::MAX` if that is more.
    pub fn cardinality(&self, sort: Sort) -> u64 {
        match sort {
            Sort::Bool => 2,
            Sort::Int | Sort::Named(_) => u64::MAX,
            Sort::Bits(width) => 2u64.saturating_pow(width),
            Sort::Array(_) => {
                let (index, element) = self.array_parts(sort);
                self.cardinality(element).saturating_pow(self.cardinality(index).min(64) as u32)
            }
        }
    }

    /// A different value for each `n` below the sort's cardinality. The one for 0 is its default.
    pub fn nth_value(&self, sort: Sort, mut n: u64) -> Value {
        match sort {
            Sort::Bool => Value::Bool(n != 0),
            Sort::Int | Sort::Named(_) | Sort::Bits(_) => Value::Number(n.into()),
            Sort::Array(_) => {
                let (index, element) = self.array_parts(sort);
                let mut array = ArrayValue::constant(self.nth_value(element, 0));
                let (base, mut place) = (self.cardinality(element), 0);
                while n > 0 {
                    let digit = self.nth_value(element, n % base);
                    array.store(self, sort, self.nth_value(index, place), digit);
                    (n, place) = (n / base, place + 1);
                }
                array.into()
            }
        }
    }

    /// A term with no symbols that has this value.
    pub fn constant(&mut self, sort: Sort, value: &Value) -> TermId {
        match value {
            Value::Bool(value) => Self::bool(*value),
            Value::Number(number) => self.number(sort, number.clone()),
            Value::Array(array) => {
                let (index_sort, element_sort) = self.array_parts(sort);
                let default = self.constant(element_sort, &array.default);
                array.entries().fold(
                    self.constant_array(sort, default),
                    |term, (index, element)| {
                        let (index, element) = (
                            self.constant(index_sort, index),
                            self.constant(element_sort, element),
                        );
                        self.store(term, index, element)
                    },
                )
            }
        }
    }
}
