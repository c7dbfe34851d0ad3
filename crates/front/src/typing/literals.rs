//! Numbers, characters and strings.

use std::rc::Rc;

use invar_base::Int;
use invar_ir::{DataModel, FloatFormat, Scalar, Span, arithmetic};
use lang_c::ast::{self, Constant, FloatBase, IntegerBase, IntegerSize};

use super::{Typer, int_term};
use crate::module::{Global, Image, Outcome, Piece};
use crate::syntax::{Element, decode_literal};
use crate::tree::{Term, TermKind};
use crate::types::{Kind, Length, Rank, Type};

impl Typer<'_, '_> {
    pub(super) fn constant(&mut self, constant: &Constant, span: Span) -> Outcome<Term> {
        let (real, is_imaginary) = match constant {
            Constant::Integer(integer) => (self.integer(integer, span)?, integer.suffix.imaginary),
            Constant::Float(float) => (self.float(float, span)?, float.suffix.imaginary),
            Constant::Character(text) => (self.character(text, span), false),
        };
        let ty = if is_imaginary { self.complex(real.ty) } else { real.ty };
        Ok(self.convert(real, ty))
    }

    fn integer(&mut self, integer: &ast::Integer, span: Span) -> Outcome<Term> {
        let radix = match integer.base {
            IntegerBase::Decimal => 10,
            IntegerBase::Octal => 8,
            IntegerBase::Hexadecimal => 16,
            IntegerBase::Binary => 2,
        };
        let digits = if integer.number.is_empty() { "0" } else { &integer.number };
        let too_large =
            |typer: &Self| typer.error(span, "this number is too large for any integer type");
        let value = Int::from(u128::from_str_radix(digits, radix).map_err(|_| too_large(self))?);
        let first = match integer.suffix.size {
            IntegerSize::Int => 0,
            IntegerSize::Long => 1,
            IntegerSize::LongLong => 2,
        };
        let signs: &[bool] = match (integer.suffix.unsigned, radix) {
            (true, _) => &[false],
            (false, 10) => &[true],
            (false, _) => &[true, false],
        };
        let types = self.types_mut();
        for &rank in &[Rank::Int, Rank::Long, Rank::LongLong][first..] {
            for &signed in signs {
                let ty = types.integer(rank, signed);
                if types.as_integer(ty).is_some_and(|it| {
                    arithmetic::fits(Scalar::Int { bits: it.bits, signed }, &value)
                }) {
                    return Ok(int_term(value, ty, span));
                }
            }
        }
        // gcc gives a decimal that is too large for `long long` its widest signed type.
        let widest = types.integer(
            if types.model == DataModel::Lp64 { Rank::Int128 } else { Rank::LongLong },
            true,
        );
        match types.scalar(widest) {
            Some(Scalar::Unbounded { .. }) => Ok(int_term(value, widest, span)),
            Some(scalar) if arithmetic::fits(Scalar::unsigned(64), &value) => {
                Ok(int_term(scalar.wrap(value), widest, span))
            }
            _ => Err(too_large(self)),
        }
    }

    fn float(&mut self, float: &ast::Float, span: Span) -> Outcome<Term> {
        let ty = match &float.suffix.format {
            ast::FloatFormat::Float => self.types_mut().float(FloatFormat::Single),
            ast::FloatFormat::Double => self.types_mut().float(FloatFormat::Double),
            ast::FloatFormat::LongDouble => self.types_mut().float(FloatFormat::Extended),
            ast::FloatFormat::TS18661Format(format) => self.interchange_float(format),
        };
        let Kind::Float(format) = *self.types().kind(ty) else {
            return Ok(self.uncomputable(ty, Vec::new(), ty, span));
        };
        let prefix = if float.base == FloatBase::Hexadecimal { "0x" } else { "" };
        let bits = format.parse(&format!("{prefix}{}", float.number));
        Ok(Term::new(
            TermKind::Float(bits.ok_or_else(|| self.error(span, "this is not a number"))?),
            ty,
            span,
        ))
    }

    fn code_unit_type(&mut self, prefix: &str) -> Type {
        let types = self.types_mut();
        match prefix {
            "L" if types.model == DataModel::Ilp32 => types.integer(Rank::Long, true),
            "L" => types.int,
            "u" => types.integer(Rank::Short, false),
            "U" => types.integer(Rank::Int, false),
            _ => types.char(),
        }
    }

    pub(super) fn character(&mut self, text: &str, span: Span) -> Term {
        let (prefix, elements) = decode_literal(text);
        let ty = self.code_unit_type(prefix);
        let integer = self.types().as_integer(ty).expect("a code unit is an integer");
        let unit = Scalar::Int { bits: integer.bits, signed: integer.signed };
        let units = encode(&elements, integer.bits / 8);
        let value = match units[..] {
            [_, _, ..] if prefix.is_empty() => {
                (units.iter().fold(0, |value: u32, unit| value << 8 | unit & 0xff) as i32).into()
            }
            _ => unit.wrap(units.last().copied().unwrap_or(0).into()),
        };
        int_term(value, if prefix.is_empty() { self.types().int } else { ty }, span)
    }

    pub(super) fn string(&mut self, pieces: &[String], span: Span) -> Term {
        let (mut prefix, mut elements) = ("", Vec::new());
        for piece in pieces {
            let (own, more) = decode_literal(piece);
            prefix = if own.is_empty() { prefix } else { own };
            elements.extend(more);
        }
        let unit = self.code_unit_type(prefix);
        let width = self.types().size(unit).unwrap_or(1) as usize;
        let units = encode(&elements, width as u8).into_iter().chain([0]);
        self.string_object(
            unit,
            units.flat_map(|unit| unit.to_le_bytes().into_iter().take(width)).collect(),
            span,
        )
    }

    /// The array that holds these bytes, which end in a terminator.
    pub(super) fn string_object(&mut self, unit: Type, bytes: Rc<[u8]>, span: Span) -> Term {
        let extent = bytes.len() as u64;
        let length = extent / self.types().size(unit).unwrap_or(1);
        let ty = self.types_mut().array_of(unit, Length::Fixed(length));
        let globals = &mut self.module.globals;
        let id = *self.module.strings.entry((ty, bytes.clone())).or_insert_with(|| {
            let initial = Some(Rc::new(Image {
                pieces: vec![(0, Piece::Bytes(bytes))],
                extent,
                overflow: None,
            }));
            globals.push(Global {
                is_defined: true,
                is_string: true,
                initial,
                ..Global::new(None, ty, span, self.side)
            })
        });
        Term::new(TermKind::Global(id), ty, span)
    }
}

/// The code units of UTF-8, UTF-16 or UTF-32.
fn encode(elements: &[Element], unit_bytes: u8) -> Vec<u32> {
    let mut units = Vec::new();
    for element in elements {
        match (*element, unit_bytes) {
            (Element::Unit(unit), _) => units.push(unit),
            (Element::Character(it), 1) => {
                units.extend(it.encode_utf8(&mut [0; 4]).bytes().map(u32::from))
            }
            (Element::Character(it), 2) => {
                units.extend(it.encode_utf16(&mut [0; 2]).iter().map(|&unit| u32::from(unit)))
            }
            (Element::Character(it), _) => units.push(it.into()),
        }
    }
    units
}
