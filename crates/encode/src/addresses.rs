//! Pointers as integers.
//!
//! A block's address is an unknown function of its base. An integer that comes from a pointer is its
//! true numeric value, and keeps the base beside it. So no integer operator needs to know of
//! pointers, and the way back subtracts the address, which mostly cancels at once.

use invar_base::Int;
use invar_ir::{BinaryOp, Comparison, Scalar};
use invar_lattices::Interval;
use invar_smt::terms::{Sort, TermId, Terms};

use crate::axioms::Law;
use crate::numbers::{EXACT, Number, power};
use crate::outline::{Site, SiteId};
use crate::pointers::{FIRST_SITE, MIXED, NOWHERE, NULL};
use crate::value::Value;
use crate::{Encoder, Precision};

impl Encoder<'_> {
    fn alignment(&self, site: SiteId) -> u64 {
        match Site::of(self.program, site) {
            Site::Function(_) => 1,
            Site::Object(object) => self.program.objects[object].alignment.clamp(1, 1 << 16),
            Site::Allocation(_) => 2 * u64::from(self.program.data_model.pointer_bytes()),
        }
    }

    /// The addresses of a site's blocks, in units of their alignment.
    fn slots(&self, site: SiteId) -> Interval {
        let last = Interval::of_type(self.address_type()).high();
        let size = self.outline.sites[site].size.map(i128::from).filter(|&size| size < last / 2);
        Interval::new(1, (last - size.unwrap_or(0)) / i128::from(self.alignment(site)))
    }

    fn address_function(&mut self, name: &str, base: TermId, law: Law) -> Number {
        let ty = self.address_type();
        let term = self.uninterpreted(name, &[base], self.sort_of(ty), law, Precision::Approximate);
        self.of_type(ty, term)
    }

    /// A known block's address is a multiple of its alignment, so that tags in its low bits fold.
    fn leaf_address(&mut self, leaf: TermId) -> Number {
        let (ty, base) = (self.address_type(), self.as_base(leaf));
        match base.and_then(|base| self.site_of(base)) {
            Some(site) => {
                let slot = self.address_function("slot", leaf, Law::Slot).within(self.slots(site));
                let alignment = self.constant(ty, self.alignment(site).into());
                self.binary(BinaryOp::Multiply, ty, slot, alignment)
            }
            None if base.is_some_and(|base| base < FIRST_SITE) => self.constant(ty, Int::ZERO),
            None => self.address_function("address", leaf, Law::Address),
        }
    }

    pub(crate) fn address(&mut self, base: TermId) -> Number {
        let mut address = None;
        for &(leaf, condition) in &*self.cases(base) {
            let own = self.leaf_address(leaf);
            address = Some(
                address.map_or(own, |rest| self.choose(self.address_type(), condition, own, rest)),
            );
        }
        address.unwrap_or_else(|| self.leaf_address(base))
    }

    pub(crate) fn slot_law(&mut self, slot: TermId, base: TermId) -> TermId {
        let Some(site) = self.as_base(base).and_then(|base| self.site_of(base)) else {
            return Terms::TRUE;
        };
        let (slot, slots) = (self.unbounded(slot), self.slots(site));
        self.between(slot, &slots.low().into(), &slots.high().into())
    }

    /// A term of the type of addresses, with no claim about its range.
    fn unbounded(&mut self, term: TermId) -> Number {
        let number = self.of_type(self.address_type(), term);
        Number { range: Interval::ALL, ..self.exact(self.address_type(), number) }
    }

    pub(crate) fn address_law(&mut self, address: TermId, base: TermId) -> TermId {
        if self
            .as_base(base)
            .is_some_and(|base| base < self.first_pooled_base() || self.site_of(base).is_some())
        {
            let known = self.leaf_address(base);
            return self.terms.equal(address, known.term);
        }
        let (address, last) = (self.unbounded(address), power(self.bits_of(Scalar::Pointer)) - 1);
        let (is_zero, is_inside) = (self.is_zero(address), self.between(address, &Int::ONE, &last));
        let (is_absolute, is_mixed) = (self.is_absolute(base), self.has_base(base, MIXED));
        let has_none = self.terms.or(is_absolute, is_mixed);
        self.terms.ite(has_none, is_zero, is_inside)
    }

    pub(crate) fn pointer_at_law(&mut self, base: TermId, address: TermId) -> TermId {
        let (own, number) =
            (self.address_function("address", base, Law::Address), self.unbounded(address));
        let last = power(self.bits_of(Scalar::Pointer)) - 1;
        let (is_address, is_there) =
            (self.between(number, &Int::ONE, &last), self.terms.equal(own.term, address));
        let laws =
            [self.terms.less(base, self.reserved[NULL]), self.terms.implies(is_address, is_there)];
        self.terms.all(&laws)
    }

    pub(crate) fn pointer_to_integer(&mut self, pointer: Value) -> Value {
        let ty = self.address_type();
        let (address, offset) =
            (self.address(pointer.base), self.convert(pointer.number, EXACT, ty));
        let is_nowhere = self.has_base(pointer.base, NOWHERE);
        let base = self.terms.ite(is_nowhere, self.reserved[NULL], pointer.base);
        Value { number: self.binary(BinaryOp::Add, ty, address, offset), base, ..pointer }
    }

    /// `is_suspect` says that an integer with no base may have had one, in memory that the encoding
    /// does not follow.
    pub(crate) fn integer_to_pointer(&mut self, integer: Value, is_suspect: bool) -> Value {
        let (ty, null) = (self.address_type(), self.zero(Scalar::Pointer));
        let number = self.normalised(ty, integer.number);
        let (is_absolute, is_mixed) =
            (self.is_absolute(integer.base), self.has_base(integer.base, MIXED));
        let has_none = self.terms.or(is_absolute, is_mixed);
        let mut pointer =
            Value { number: self.exact(ty, number), base: self.reserved[NOWHERE], ..null };
        if has_none != Terms::FALSE {
            let is_suspect = is_suspect && number.known().is_none();
            let is_unknown = if is_suspect { self.is_entangled() } else { Terms::FALSE };
            let is_unknown = self.terms.or(is_unknown, is_mixed);
            if is_unknown != Terms::FALSE {
                let base = self.uninterpreted(
                    "pointer_at",
                    &[number.term],
                    Sort::Int,
                    Law::PointerAt,
                    Precision::Approximate,
                );
                pointer =
                    self.choose_value(Scalar::Pointer, is_unknown, Value { base, ..null }, pointer);
            }
        }
        if has_none != Terms::TRUE {
            let (address, signed) = (self.address(integer.base), Scalar::signed(self.bits_of(ty)));
            let offset = self.binary(BinaryOp::Subtract, ty, integer.number, address);
            let offset = self.convert(offset, ty, signed);
            let based = Value { number: self.exact(signed, offset), ..integer };
            if has_none == Terms::FALSE && based.number.known().is_some() {
                return based;
            }
            pointer = self.choose_value(Scalar::Pointer, has_none, pointer, based);
        }
        let zero = self.constant(ty, Int::ZERO);
        let is_zero = self.compare(Comparison::Equal, ty, integer.number, zero);
        Value {
            written: integer.written,
            ..self.choose_value(Scalar::Pointer, is_zero, null, pointer)
        }
    }

    /// The base that an integer keeps, when it is computed from two others.
    pub(crate) fn combined_base(&mut self, a: TermId, b: TermId, is_difference: bool) -> TermId {
        let [null, _, mixed] = self.reserved;
        if a == null || b == null {
            return if a == null { b } else { a };
        }
        let (is_same, is_mixed) = (self.same_base(a, b), self.has_base(a, MIXED));
        let common = if is_difference { self.terms.ite(is_mixed, mixed, null) } else { a };
        let (is_a_plain, is_b_plain) = (self.has_base(a, NULL), self.has_base(b, NULL));
        let base = self.terms.ite(is_same, common, mixed);
        let base = self.terms.ite(is_b_plain, a, base);
        self.terms.ite(is_a_plain, b, base)
    }
}
