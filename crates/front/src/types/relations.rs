//! Promotions, the usual arithmetic conversions, and when two types are compatible.

use std::rc::Rc;

use invar_ir::FloatFormat;

use super::{Integer, Kind, Length, Rank, Signature, Type, Types};

/// How strictly two types are compared.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Within {
    OneFile,
    /// Each file has its own copy of a record, so records go by their tags and sizes.
    Program,
}

impl Types {
    pub fn promoted(&mut self, ty: Type) -> Type {
        match self.as_integer(ty) {
            Some(Integer { bits: ..32, .. }) => self.int,
            Some(Integer {
                rank: Rank::BitField, bits: bits @ (32 | 64 | 128), signed, ..
            }) => self.integer_of_width(bits, signed),
            Some(integer) => self.intern(Kind::Integer(Integer { enumeration: None, ..integer })),
            None => ty.unqualified(),
        }
    }

    /// The type in which an argument travels where no prototype names one.
    pub fn promoted_argument(&mut self, ty: Type) -> Type {
        let promoted = self.promoted(ty);
        match *self.kind(promoted) {
            Kind::Float(FloatFormat::Single) => self.float(FloatFormat::Double),
            Kind::Integer(Integer { rank: Rank::BitField, bits, signed, .. }) => {
                self.integer_of_width(bits, signed)
            }
            _ => promoted,
        }
    }

    /// The type in which two arithmetic operands meet.
    pub fn common(&mut self, left: Type, right: Type) -> Type {
        let (left, right) = (self.promoted(left), self.promoted(right));
        match (self.kind(left), self.kind(right)) {
            (&Kind::Integer(first), &Kind::Integer(second)) => {
                let strength = |integer: Integer| (integer.bits, integer.rank);
                let (weaker, stronger) = if strength(first) < strength(second) {
                    (first, second)
                } else {
                    (second, first)
                };
                let signed = stronger.signed && (weaker.signed || weaker.bits < stronger.bits);
                self.intern(Kind::Integer(Integer { signed, ..stronger }))
            }
            (Kind::Float(first), Kind::Float(second)) if first < second => right,
            (Kind::Opaque { size: first, .. }, Kind::Opaque { size, .. }) if first < size => right,
            (Kind::Opaque { .. }, _) => left,
            (_, Kind::Opaque { .. }) | (Kind::Integer(_), _) => right,
            _ => left,
        }
    }

    /// Compatibility, but for the outermost qualifiers.
    pub fn are_compatible(&self, left: Type, right: Type) -> bool {
        self.agree(left, right, Within::OneFile)
    }

    /// Whether two files may declare one object with these types.
    pub fn can_link(&self, left: Type, right: Type) -> bool {
        self.agree(left, right, Within::Program)
    }

    fn agree(&self, left: Type, right: Type, within: Within) -> bool {
        let inner = |left: Type, right: Type| {
            let qualifiers = |ty: Type| (ty.is_const, ty.is_volatile);
            (within == Within::Program || qualifiers(left) == qualifiers(right))
                && self.agree(left, right, within)
        };
        match (self.kind(left), self.kind(right)) {
            _ if left.id == right.id => true,
            (Kind::Integer(first), Kind::Integer(second)) => {
                (first.rank, first.bits, first.signed) == (second.rank, second.bits, second.signed)
                    && (within == Within::Program
                        || first.enumeration.zip(second.enumeration).is_none())
            }
            (&Kind::Pointer(first), &Kind::Pointer(second)) => inner(first, second),
            (&Kind::Array(first, length), &Kind::Array(second, other)) => {
                !matches!((length, other), (Length::Fixed(a), Length::Fixed(b)) if a != b)
                    && inner(first, second)
            }
            (&Kind::Record(first), &Kind::Record(second)) => {
                within == Within::Program
                    && self.records[first].tag == self.records[second].tag
                    && self.size(left).zip(self.size(right)).is_none_or(|(a, b)| a == b)
            }
            (Kind::Function(first), Kind::Function(second)) => {
                let parameters_agree = match (&first.parameters, &second.parameters) {
                    (Some(these), Some(those)) => {
                        these.len() == those.len()
                            && first.is_variadic == second.is_variadic
                            && these.iter().zip(those).all(|(&a, &b)| self.agree(a, b, within))
                    }
                    _ => true,
                };
                parameters_agree && self.agree(first.result, second.result, within)
            }
            _ => false,
        }
    }

    /// All that two compatible types say together.
    pub fn composite(&mut self, left: Type, right: Type) -> Type {
        let kind = match (self.kind(left).clone(), self.kind(right).clone()) {
            _ if left.id == right.id => return left,
            (Kind::Pointer(first), Kind::Pointer(second)) => {
                Kind::Pointer(self.composite(first, second))
            }
            (Kind::Array(first, length), Kind::Array(second, other)) => {
                let is_better = length == Length::Unknown || matches!(other, Length::Fixed(_));
                Kind::Array(self.composite(first, second), if is_better { other } else { length })
            }
            (Kind::Function(first), Kind::Function(second)) => {
                let fuller = if first.parameters.is_some() { &first } else { &second };
                let result = self.composite(first.result, second.result);
                Kind::Function(Rc::new(Signature { result, ..Signature::clone(fuller) }))
            }
            _ => return left,
        };
        Type { id: self.intern(kind).id, ..left }
    }
}
