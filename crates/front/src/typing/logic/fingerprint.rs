//! Bytes that two formulas share just if they mean the same, up to the names of their variables
//! and to which file declared their types.

use std::hash::{Hash, Hasher};
use std::ops::Range;

use crate::logic::{BinderId, Formula, FormulaKind, Set, Sort};
use crate::module::Module;

pub struct Fingerprint<'m, 'a> {
    module: &'m Module<'a>,
    bytes: Vec<u8>,
    /// In the order in which they were met.
    binders: Vec<BinderId>,
    /// The definitions with these indices are told apart by their position among them.
    own: Range<usize>,
}

impl Hasher for Fingerprint<'_, '_> {
    fn write(&mut self, bytes: &[u8]) {
        self.bytes.extend(bytes);
    }

    fn finish(&self) -> u64 {
        self.bytes.len() as u64
    }
}

impl<'m, 'a> Fingerprint<'m, 'a> {
    pub fn new(module: &'m Module<'a>, origin: impl Hash, own: Range<usize>) -> Self {
        let mut print = Self { module, bytes: Vec::new(), binders: Vec::new(), own };
        origin.hash(&mut print);
        print
    }

    pub fn finish(self) -> Vec<u8> {
        self.bytes
    }

    pub fn binders(&mut self, binders: &[BinderId]) {
        binders.len().hash(self);
        for &binder in binders {
            let position = self.binders.iter().rposition(|&known| known == binder);
            position.hash(self);
            if position.is_none() {
                self.binders.push(binder);
                self.sort(self.module.theory.binders[binder].sort);
            }
        }
    }

    pub fn sort(&mut self, sort: Sort) {
        std::mem::discriminant(&sort).hash(self);
        let types = &self.module.types;
        if let Sort::C(ty) = sort {
            let element = types.pointee(ty).or(types.as_array(ty).map(|(element, _)| element));
            (types.scalar(ty), types.size(ty), element.and_then(|it| types.size(it))).hash(self);
        }
    }

    fn set(&mut self, set: &Set) {
        for subset in set {
            (subset.ranges.len(), subset.condition.is_some()).hash(self);
            for range in &subset.ranges {
                (range.low.is_some(), range.high.is_some()).hash(self);
                self.binders(&[range.binder]);
            }
        }
        set.len().hash(self);
    }

    pub fn formula(&mut self, formula: &Formula) {
        use FormulaKind::*;
        std::mem::discriminant(&formula.kind).hash(self);
        self.sort(formula.sort);
        match &formula.kind {
            Truth(value) => value.hash(self),
            Int(value) => value.hash(self),
            Float(bits) => bits.hash(self),
            Bound(binder) | Let(binder, _) => self.binders(&[*binder]),
            Local(id) => id.hash(self),
            Parameter(position) => position.hash(self),
            Global(id) => id.hash(self),
            Routine(id) => id.hash(self),
            Member { offset, first_bit, .. } => (offset, first_bit).hash(self),
            Unary(op, _) => op.hash(self),
            Binary(op, _) => op.hash(self),
            Compare(comparison, _) => comparison.hash(self),
            And(all) | Or(all) => all.len().hash(self),
            Quantified(quantifier, binders, _) => {
                quantifier.hash(self);
                self.binders(binders);
            }
            At(label, _) => label.hash(self),
            Apply(id, labels, _) => {
                let position = self.own.clone().position(|index| index == id.index());
                (position.ok_or(id), labels).hash(self);
            }
            Valid { pointers, is_for_writing } => {
                is_for_writing.hash(self);
                self.set(pointers);
            }
            Separated(sets) => sets.iter().for_each(|set| self.set(set)),
            Heap(ty, form, _) => (self.module.types.spell(*ty), form).hash(self),
            Unsupported(_) => formula.span.hash(self),
            Result | Dereference(_) | Index { .. } | Address(_) | Convert(_) | Offset { .. } => {}
            Distance(_) | Not(_) | Implies(_) | Equivalent(_) | Conditional(_) => {}
        }
        formula.kind.visit_operands(&mut |operand| self.formula(operand));
    }
}
