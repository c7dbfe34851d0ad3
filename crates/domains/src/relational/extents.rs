//! How sizes in bytes depend on counts of elements, for domains without coefficients.
//!
//! In a language with arrays, `i < n` is all that `a[i]` needs. In C it needs `4 * i + 4 <= size`,
//! and `size >= 4 * n` is no pentagon and no octagon. So assignments, and guards on extents or on
//! two dimensions, are also kept in a side table. It narrows no range, and answers only questions
//! that mention an extent: of the program's own variables, the domain knows no more than it should.

use std::ops::RangeInclusive;
use std::rc::Rc;

use super::factor::peer;
use super::{Base, Factor, Merging, Relations};
use crate::linearisation::Fraction;
use crate::*;

const CAPACITY: usize = 32;

#[derive(Clone)]
pub(crate) struct Extents {
    relations: Relations,
    is_extent: fn(Dimension) -> bool,
}

impl Extents {
    pub fn new(is_extent: fn(Dimension) -> bool) -> Self {
        Self { relations: Relations::new(CAPACITY), is_extent }
    }
}

impl Factor for Extents {
    fn bound(&self, base: &Base, form: &Linear) -> Interval {
        let is_asked = form.dimensions().any(self.is_extent);
        if is_asked { self.relations.bound(base, form) } else { Interval::ALL }
    }

    fn assign(&mut self, base: &mut Base, target: Dimension, value: &Fraction, range: Interval) {
        self.relations.assign(&mut base.clone(), target, value, range);
    }

    fn forget(&mut self, base: &mut Base, dimension: Dimension) {
        self.relations.forget(&mut base.clone(), dimension);
    }

    fn restrict(&mut self, base: &mut Base, relation: Relation) -> Feasible {
        let is_definition = relation.1.as_point().is_some();
        if relation.0.size() <= 2 || is_definition || relation.0.dimensions().any(self.is_extent) {
            self.relations.restrict(&mut base.clone(), relation).ok();
        }
        Ok(())
    }

    fn absorb(&mut self, _: &mut Base, _: &[Dimension]) -> Feasible {
        Ok(())
    }

    fn relations(&self, mentioning: Option<Dimension>) -> Vec<Relation> {
        self.relations.relations(mentioning)
    }

    fn dimensions(&self, among: RangeInclusive<u64>, found: &mut Vec<Dimension>) {
        self.relations.dimensions(among, found);
    }

    fn is_within(&self, base: &Base, other: &dyn Factor) -> bool {
        self.relations.is_within(base, &peer::<Self>(other).relations)
    }

    fn merge(&self, other: &dyn Factor, merging: &Merging, base: &mut Base) -> Rc<dyn Factor> {
        let other = &peer::<Self>(other).relations;
        let relations = self.relations.merged(other, merging, &mut base.clone());
        Rc::new(Self { relations, is_extent: self.is_extent })
    }
}
