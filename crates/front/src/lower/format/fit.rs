//! Whether arguments fit a format, and the words for one that does not.
//!
//! An argument fits if it has the kind and the size that its conversion reads or writes.
//! Signedness may differ, as may the name of a type: on i386, `long` fits `%d`.

use invar_ir::FloatFormat;

use super::parse::{Class, Conversion, Count, Direction, Piece, Size};
use crate::lower::Lowerer;
use crate::tree::{Term, TermKind};
use crate::types::{Kind, Rank, Type};

pub struct Misfit {
    pub message: String,
    /// Every misfit is an integer that is too wide, of which gcc's code prints the low bits: on
    /// x86-64, a `size_t` for `%d`.
    pub is_mild: bool,
}

impl Lowerer<'_, '_> {
    /// The first argument that does not fit. `terms` are those after the format.
    pub(super) fn misfit(
        &mut self,
        pieces: &[Piece],
        direction: Direction,
        terms: &[Term],
    ) -> Option<Misfit> {
        let (mut terms, mut first) = (terms.iter(), None);
        for piece in pieces {
            let Piece::Conversion(conversion) = piece else { continue };
            let stars = [conversion.width, conversion.precision].into_iter();
            let stars = stars.filter(|&count| count == Count::Given).map(|_| self.types().int);
            let mut wanted: Vec<_> = stars.collect();
            wanted.extend((!conversion.is_suppressed).then(|| self.wanted(conversion, direction)));
            for wanted in wanted {
                let term = terms.next();
                if term.is_some_and(|term| self.fits(term.ty, wanted)) {
                    continue;
                }
                let is_mild = term.is_some_and(|term| self.is_cut_down(term.ty, wanted));
                let message = self.explain_misfit(conversion, direction, wanted, term);
                first.get_or_insert(Misfit { message, is_mild }).is_mild &= is_mild;
            }
        }
        first
    }

    /// The type of the value that a conversion prints or stores.
    pub(super) fn converted_type(&mut self, conversion: &Conversion, direction: Direction) -> Type {
        let types = &mut self.module.types;
        let rank = match conversion.size {
            Size::Char => Rank::Char,
            Size::Short => Rank::Short,
            Size::Plain => Rank::Int,
            Size::Long => Rank::Long,
            Size::LongLong => Rank::LongLong,
        };
        match conversion.class {
            Class::Integer { signed } => types.integer(rank, signed),
            Class::Progress => types.integer(rank, true),
            Class::Real => types.float(match (conversion.size, direction) {
                (Size::LongLong, _) => FloatFormat::Extended,
                (Size::Plain, Direction::Scan) => FloatFormat::Single,
                _ => FloatFormat::Double,
            }),
            Class::Character | Class::String => types.char(),
            Class::Pointer => types.pointer_to(types.void),
        }
    }

    fn wanted(&mut self, conversion: &Conversion, direction: Direction) -> Type {
        let ty = self.converted_type(conversion, direction);
        match (direction, conversion.class) {
            (Direction::Scan, _) | (_, Class::String | Class::Progress) => {
                self.module.types.pointer_to(ty)
            }
            _ => self.module.types.promoted_argument(ty),
        }
    }

    fn fits(&self, given: Type, wanted: Type) -> bool {
        let types = self.types();
        match (types.kind(given), types.kind(wanted)) {
            (Kind::Integer(integer), Kind::Integer(_)) => {
                integer.rank != Rank::Bool && types.size(given) == types.size(wanted)
            }
            (Kind::Float(given), Kind::Float(wanted)) => given == wanted,
            // `&word` is as good as `word`, and `void *` may point to anything.
            (&Kind::Pointer(given), &Kind::Pointer(wanted)) => {
                types.is_void(wanted)
                    || types.is_void(given)
                    || self.fits(types.innermost(given), wanted)
            }
            _ => false,
        }
    }

    fn is_cut_down(&self, given: Type, wanted: Type) -> bool {
        let types = self.types();
        types.is_integer(given)
            && types.is_integer(wanted)
            && types.size(given) > types.size(wanted)
            && types.argument_slot(given) == types.argument_slot(wanted)
    }

    fn explain_misfit(
        &self,
        conversion: &Conversion,
        direction: Direction,
        wanted: Type,
        term: Option<&Term>,
    ) -> String {
        let needs = format!("`{}` needs {}", conversion.text, self.with_article(wanted));
        let Some(mut term) = term else { return format!("{needs}, but has no argument") };
        // What the user wrote is what was there before its promotion.
        while let TermKind::Convert(inner) = &term.kind
            && inner.span == term.span
        {
            term = inner;
        }
        let (name, target) = (self.excerpt(term.span), self.types().pointee(term.ty));
        let advice = match direction {
            Direction::Scan if target.is_none() && term.is_lvalue() => {
                Some(format!("pass `&{name}`"))
            }
            Direction::Scan => target.and_then(|ty| self.conversion_for(ty, direction)),
            Direction::Print => self.conversion_for(term.ty, direction),
        };
        let advice = advice.map(|advice| format!("; {advice}")).unwrap_or_default();
        format!("{needs}, but `{name}` is {}{advice}", self.with_article(term.ty))
    }

    fn with_article(&self, ty: Type) -> String {
        let name = self.types().spell(ty.unqualified());
        let is_vowel = name.starts_with(['a', 'e', 'i', 'o']) || name.starts_with("unsigned");
        format!("{} `{name}`", if is_vowel { "an" } else { "a" })
    }

    fn conversion_for(&self, ty: Type, direction: Direction) -> Option<String> {
        let is_scan = direction == Direction::Scan;
        let is_character =
            |ty| self.types().as_integer(ty).is_some_and(|it| it.rank == Rank::PlainChar);
        let (size, letter) = match *self.types().kind(ty) {
            _ if is_character(ty) => ("", 'c'),
            Kind::Integer(integer) => {
                let size = match integer.rank {
                    Rank::Char if is_scan => "hh",
                    Rank::Short if is_scan => "h",
                    Rank::Bool if is_scan => return None,
                    Rank::Int128 => return None,
                    Rank::Long => "l",
                    Rank::LongLong => "ll",
                    _ => "",
                };
                (size, if integer.signed { 'd' } else { 'u' })
            }
            Kind::Float(FloatFormat::Extended) => ("L", 'f'),
            Kind::Float(FloatFormat::Double) if is_scan => ("l", 'f'),
            Kind::Float(_) => ("", 'f'),
            Kind::Pointer(target) if !is_scan => ("", if is_character(target) { 's' } else { 'p' }),
            _ => return None,
        };
        Some(format!("use `%{size}{letter}`"))
    }
}
