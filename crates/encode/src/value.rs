//! Scalars, and the terms that they are made of.

use invar_base::Int;
use invar_ir::{Scalar, Stream};
use invar_smt::terms::{Sort, TermId, Terms};

use crate::axioms::{Law, Meaning};
use crate::numbers::{EXACT, Number};
use crate::outline::bits_of;
use crate::pointers::{Bases, NULL};
use crate::{Encoder, Mode, Precision, Theory};

/// A number, or a pointer with its offset as the number.
#[derive(Clone, Copy, PartialEq)]
pub(crate) struct Value {
    pub number: Number,
    /// For an integer, the base of the pointer that it was computed from, or else null.
    pub base: TermId,
    pub written: TermId,
}

/// The terms for a value's number, base and being written, or arrays of them. Those that its
/// [`Shape`] lacks are absent.
pub(crate) type Row = [Option<TermId>; 3];

/// Which terms a holder needs for its values. Without them a value has an offset of 0, a null
/// base, and is written.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub ty: Scalar,
    pub has: [bool; 3],
}

impl Encoder<'_> {
    /// The integer type of the number in a value.
    pub(crate) fn number_type(&self, ty: Scalar) -> Scalar {
        match ty {
            Scalar::Pointer => EXACT,
            Scalar::Float(_) => Scalar::unsigned(self.bits_of(ty)),
            _ => ty,
        }
    }

    /// The same, where a term needs a sort of its own.
    fn kept_type(&self, ty: Scalar) -> Scalar {
        const SPARE_BITS: u8 = 16;
        match (ty, self.theory) {
            (Scalar::Pointer, Theory::Bits) => Scalar::signed(self.bits_of(ty) + SPARE_BITS),
            _ => self.number_type(ty),
        }
    }

    pub(crate) fn bits_of(&self, ty: Scalar) -> u8 {
        bits_of(ty, self.program.data_model)
    }

    /// A term that equals a number, in the sort of its type.
    pub(crate) fn in_sort(&mut self, ty: Scalar, number: Number) -> TermId {
        let number = self.number(ty, number.term, number.range);
        let term = self.normalised(ty, number).term;
        match self.sort_of(ty) {
            Sort::Bits(width) => self.resized(term, width, true),
            _ => term,
        }
    }

    pub(crate) fn plain(&self, number: Number) -> Value {
        Value { number, base: self.reserved[NULL], written: Terms::TRUE }
    }

    /// 0, or null.
    pub(crate) fn zero(&mut self, ty: Scalar) -> Value {
        let number = self.constant(self.number_type(ty), Int::ZERO);
        self.plain(number)
    }

    pub(crate) fn start_of(&mut self, base: TermId) -> Value {
        Value { base, ..self.zero(Scalar::Pointer) }
    }

    /// Any value of a type. With a stream, a run draws it from there when it first reads it.
    pub(crate) fn any_value(&mut self, ty: Scalar, name: &str, stream: Option<Stream>) -> Value {
        let is_pointer = ty == Scalar::Pointer;
        let shape = Shape { ty, has: [!is_pointer, is_pointer, false] };
        let row = self.any_row(shape, &[], name, stream);
        self.join(shape, row)
    }

    /// Arbitrary values under these indices, outermost first. They count as written.
    pub(crate) fn any_row(
        &mut self,
        shape: Shape,
        indices: &[Sort],
        name: &str,
        stream: Option<Stream>,
    ) -> Row {
        let mut row = self.zero_row(shape, indices);
        let (aspect, law) = match shape.ty {
            // Where no state is cut, a symbol is drawn once, so it can have a base of its own.
            Scalar::Pointer if indices.is_empty() && self.mode != Mode::Cutting => {
                let only = Some(self.terms.int(-Int::from(self.symbols.meanings.len() + 1)));
                (1, Law::Base(Bases { only, ..Bases::ARBITRARY }))
            }
            Scalar::Pointer => (1, Law::Base(Bases::ARBITRARY)),
            ty => (0, Law::Range(self.number_type(ty))),
        };
        let precision =
            if aspect == 0 && stream.is_some() { Precision::Exact } else { Precision::Approximate };
        let sort = self.row_sort(shape, aspect, indices);
        row[aspect] = Some(self.variable(name, sort, Meaning { law, precision, stream }));
        row
    }

    pub(crate) fn zero_row(&mut self, shape: Shape, indices: &[Sort]) -> Row {
        let zero = self.zero(shape.ty);
        self.split(shape, zero).map(|term| Some(self.everywhere(term?, indices)))
    }

    /// The array that has one element under all these indices.
    pub(crate) fn everywhere(&mut self, element: TermId, indices: &[Sort]) -> TermId {
        indices.iter().rev().fold(element, |element, &index| {
            let sort = self.terms.array_sort(index, self.terms.sort(element));
            self.terms.constant_array(sort, element)
        })
    }

    pub(crate) fn row_sort(&mut self, shape: Shape, aspect: usize, indices: &[Sort]) -> Sort {
        let element = [self.sort_of(self.kept_type(shape.ty)), Sort::Int, Sort::Bool][aspect];
        indices.iter().rev().fold(element, |element, &index| self.terms.array_sort(index, element))
    }

    pub(crate) fn join(&mut self, shape: Shape, [number, base, written]: Row) -> Value {
        let number = match number {
            Some(term) => self.of_type(self.number_type(shape.ty), term),
            None => self.zero(shape.ty).number,
        };
        Value {
            number,
            base: base.unwrap_or(self.reserved[NULL]),
            written: written.unwrap_or(Terms::TRUE),
        }
    }

    /// A pointer whose offset has no room becomes an arbitrary one.
    pub(crate) fn split(&mut self, shape: Shape, mut value: Value) -> Row {
        let ty = self.kept_type(shape.ty);
        if shape.ty == Scalar::Pointer {
            let room = if shape.has[0] { ty.range() } else { Some((Int::ZERO, Int::ZERO)) };
            let fits =
                room.map_or(Terms::TRUE, |(low, high)| self.between(value.number, &low, &high));
            if fits != Terms::TRUE {
                let any = self.any_value(shape.ty, "pointer", None);
                value = Value {
                    written: value.written,
                    ..self.choose_value(shape.ty, fits, value, any)
                };
            }
            value.number = self.convert(value.number, EXACT, ty);
        }
        let number = shape.has[0].then(|| self.in_sort(ty, value.number));
        [number, shape.has[1].then_some(value.base), shape.has[2].then_some(value.written)]
    }

    pub(crate) fn choose_value(
        &mut self,
        ty: Scalar,
        condition: TermId,
        then: Value,
        otherwise: Value,
    ) -> Value {
        Value {
            number: self.choose(self.number_type(ty), condition, then.number, otherwise.number),
            base: self.terms.ite(condition, then.base, otherwise.base),
            written: self.terms.ite(condition, then.written, otherwise.written),
        }
    }

    pub(crate) fn choose_row(&mut self, condition: TermId, then: Row, otherwise: Row) -> Row {
        [0, 1, 2].map(|aspect| Some(self.terms.ite(condition, then[aspect]?, otherwise[aspect]?)))
    }
}
