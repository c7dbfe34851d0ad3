//! The words that open a declaration: `static const unsigned long`.

use std::rc::Rc;

use invar_ir::{DataModel, FloatFormat, Span};
use lang_c::ast::{
    AlignmentSpecifier, DeclarationSpecifier, Expression, Extension, FunctionSpecifier,
    SpecifierQualifier, StorageClassSpecifier, TS18661FloatFormat, TS18661FloatType, TypeOf,
    TypeQualifier, TypeSpecifier,
};
use lang_c::span::Node;

use super::attributes::Attributes;
use super::{Symbol, Typer};
use crate::module::Outcome;
use crate::syntax::{mended, written_name};
use crate::types::{Field, Kind, Length, Rank, Record, RecordLayout, Type};

pub struct Specifiers {
    pub ty: Type,
    pub storage: Storage,
    pub is_inline: bool,
    /// `__auto_type`: `ty` has only the qualifiers.
    pub is_inferred: bool,
    pub attributes: Attributes,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Storage {
    Plain,
    Typedef,
    Extern,
    Static,
}

/// What lang-c's two kinds of specifier list have in common.
#[derive(Clone, Copy)]
pub enum Word<'t> {
    Type(&'t Node<TypeSpecifier>),
    Qualifier(&'t TypeQualifier),
    Extension(&'t [Node<Extension>]),
    Storage(&'t Node<StorageClassSpecifier>),
    Function(&'t FunctionSpecifier),
    Alignment(&'t AlignmentSpecifier),
}

pub trait Specifier {
    fn word(&self) -> Word<'_>;
}

impl Specifier for DeclarationSpecifier {
    fn word(&self) -> Word<'_> {
        match self {
            Self::TypeSpecifier(it) => Word::Type(it),
            Self::TypeQualifier(it) => Word::Qualifier(&it.node),
            Self::Extension(it) => Word::Extension(it),
            Self::StorageClass(it) => Word::Storage(it),
            Self::Function(it) => Word::Function(&it.node),
            Self::Alignment(it) => Word::Alignment(&it.node),
        }
    }
}

impl Specifier for SpecifierQualifier {
    fn word(&self) -> Word<'_> {
        match self {
            Self::TypeSpecifier(it) => Word::Type(it),
            Self::TypeQualifier(it) => Word::Qualifier(&it.node),
            Self::Extension(it) => Word::Extension(it),
        }
    }
}

/// The keywords that make up a number's type, in any order.
#[derive(Default)]
pub struct Keywords {
    pub base: Option<Type>,
    pub shorts: u8,
    pub longs: u8,
    pub signed: Option<bool>,
    is_complex: bool,
}

impl Typer<'_, '_> {
    /// `stands_alone` says that no declarator follows, as in `struct node;`.
    pub(super) fn specifiers(
        &mut self,
        list: &[Node<impl Specifier>],
        stands_alone: bool,
    ) -> Outcome<Specifiers> {
        let words: Vec<Word> = list.iter().map(|specifier| specifier.node.word()).collect();
        self.read_words(&words, stands_alone)
    }

    fn read_words(&mut self, mut words: &[Word], stands_alone: bool) -> Outcome<Specifiers> {
        let mut read = Specifiers {
            ty: self.types().int,
            storage: Storage::Plain,
            is_inline: false,
            is_inferred: false,
            attributes: Attributes::default(),
        };
        let (mut keywords, mut last_type) = (Keywords::default(), None);
        let (mut is_const, mut is_volatile) = (false, false);
        while let Some((&word, rest)) = words.split_first() {
            words = rest;
            match word {
                Word::Type(specifier) => {
                    let own = self.attributes_of_definition(&specifier.node, &mut words)?;
                    read.is_inferred |= is_auto_type(&specifier.node);
                    self.type_word(specifier, &own, stands_alone, &mut keywords)?;
                    last_type = Some(specifier);
                }
                Word::Qualifier(qualifier) => {
                    is_const |= *qualifier == TypeQualifier::Const;
                    is_volatile |= *qualifier == TypeQualifier::Volatile;
                }
                Word::Extension(extensions) => {
                    self.read_attributes(extensions, &mut read.attributes)?
                }
                Word::Storage(class) => {
                    let storage = match class.node {
                        StorageClassSpecifier::Typedef => Storage::Typedef,
                        StorageClassSpecifier::Extern => Storage::Extern,
                        StorageClassSpecifier::Static => Storage::Static,
                        _ => continue,
                    };
                    if std::mem::replace(&mut read.storage, storage) != Storage::Plain {
                        let message =
                            "a declaration can have only one of `static`, `extern` and `typedef`";
                        return Err(self.error(self.at(class), message));
                    }
                }
                Word::Function(FunctionSpecifier::Inline) => read.is_inline = true,
                Word::Function(FunctionSpecifier::Noreturn) => read.attributes.never_returns = true,
                Word::Alignment(alignment) => {
                    let bytes = match alignment {
                        AlignmentSpecifier::Constant(bytes) => self.alignment(bytes)?,
                        AlignmentSpecifier::Type(name) => {
                            let ty = self.type_name(name)?;
                            Some(self.types().alignment(ty))
                        }
                    };
                    read.attributes.alignment = read.attributes.alignment.max(bytes);
                }
            }
        }
        if let Some(last) = last_type {
            read.ty =
                self.combine(&keywords).ok_or_else(|| self.mismatched_words(self.at(last)))?;
        }
        read.ty = self.types_mut().qualified(read.ty, is_const, is_volatile);
        read.ty.is_ghost |= std::mem::take(&mut read.attributes.is_ghost);
        Ok(read)
    }

    /// The attributes just after a closing brace belong to the type that it defines.
    fn attributes_of_definition(
        &mut self,
        specifier: &TypeSpecifier,
        following: &mut &[Word],
    ) -> Outcome<Attributes> {
        let mut attributes = Attributes::default();
        let is_definition = match specifier {
            TypeSpecifier::Struct(record) => record.node.declarations.is_some(),
            TypeSpecifier::Enum(enumeration) => !enumeration.node.enumerators.is_empty(),
            _ => false,
        };
        while is_definition && let [Word::Extension(extensions), rest @ ..] = *following {
            self.read_attributes(extensions, &mut attributes)?;
            *following = rest;
        }
        Ok(attributes)
    }

    fn mismatched_words(&self, span: Span) -> Box<invar_report::Diagnostic> {
        self.error_with(
            span,
            "these words do not make one type".into(),
            "is a `;` missing before it?",
        )
    }

    fn type_word(
        &mut self,
        specifier: &Node<TypeSpecifier>,
        attributes: &Attributes,
        stands_alone: bool,
        keywords: &mut Keywords,
    ) -> Outcome<()> {
        let types = self.types_mut();
        let base = match &specifier.node {
            TypeSpecifier::Void => Some(types.void),
            TypeSpecifier::Char => Some(types.char()),
            TypeSpecifier::Int => Some(types.int),
            TypeSpecifier::Bool => Some(types.integer(Rank::Bool, false)),
            TypeSpecifier::Float => Some(types.float(FloatFormat::Single)),
            TypeSpecifier::Double => Some(types.float(FloatFormat::Double)),
            TypeSpecifier::TS18661Float(format) => Some(self.interchange_float(format)),
            TypeSpecifier::Atomic(name) => Some(self.type_name(name)?),
            TypeSpecifier::Struct(record) => Some(self.record(record, attributes, stands_alone)?),
            TypeSpecifier::Enum(enumeration) => Some(self.enumeration(enumeration, attributes)?),
            TypeSpecifier::TypedefName(name) => Some(self.typedef(&name.node.name, specifier)?),
            TypeSpecifier::TypeOf(_) if is_auto_type(&specifier.node) => Some(types.int),
            TypeSpecifier::TypeOf(operand) => Some(match &operand.node {
                TypeOf::Type(name) => self.type_name(name)?,
                TypeOf::Expression(expression) => self.expression(expression)?.ty,
            }),
            _ => None,
        };
        let is_repeated = match specifier.node {
            TypeSpecifier::Signed => keywords.signed.replace(true).is_some(),
            TypeSpecifier::Unsigned => keywords.signed.replace(false).is_some(),
            _ => base.is_some_and(|base| keywords.base.replace(base).is_some()),
        };
        keywords.shorts += u8::from(matches!(specifier.node, TypeSpecifier::Short));
        keywords.longs += u8::from(matches!(specifier.node, TypeSpecifier::Long));
        keywords.is_complex |= matches!(specifier.node, TypeSpecifier::Complex);
        if is_repeated || keywords.shorts > 1 || keywords.longs > 3 {
            return Err(self.mismatched_words(self.at(specifier)));
        }
        Ok(())
    }

    pub(super) fn combine(&mut self, keywords: &Keywords) -> Option<Type> {
        let &Keywords { base, shorts, longs, signed, is_complex } = keywords;
        let types = self.types_mut();
        let (int, char, double) = (types.int, types.char(), types.float(FloatFormat::Double));
        let real = match (base, shorts, longs, signed) {
            (Some(base), 0, 0, None) => base,
            (None, 0, 0, None) => double,
            (Some(base), 0, 0, Some(signed)) if base == char => types.integer(Rank::Char, signed),
            (Some(base), 0, 1, None) if base == double => types.float(FloatFormat::Extended),
            (_, 0, ..) | (_, 1, 0, _) if base.is_none_or(|base| base == int) => {
                let ranks = [Rank::Int, Rank::Long, Rank::LongLong, Rank::Int128];
                let rank = if shorts == 1 { Rank::Short } else { ranks[usize::from(longs)] };
                types.integer(rank, signed.unwrap_or(true))
            }
            _ => return None,
        };
        Some(if is_complex { self.complex(real) } else { real })
    }

    pub(super) fn complex(&mut self, real: Type) -> Type {
        let (size, alignment) =
            (self.types().size(real).unwrap_or(0), self.types().alignment(real));
        self.opaque(&format!("_Complex {}", self.spell(real)), Some(real), 2 * size, alignment)
    }

    pub(super) fn interchange_float(&mut self, ty: &TS18661FloatType) -> Type {
        use TS18661FloatFormat::*;
        let bytes = ty.width as u64 / 8;
        let format = match (&ty.format, ty.width) {
            (BinaryInterchange, 32) => FloatFormat::Single,
            (BinaryInterchange, 64) | (BinaryExtended, 32) => FloatFormat::Double,
            (BinaryExtended, 64) => FloatFormat::Extended,
            (BinaryInterchange | BinaryExtended, bits) => {
                return self.opaque(&format!("_Float{bits}"), None, bytes, bytes);
            }
            (_, bits) => return self.opaque(&format!("_Decimal{bits}"), None, bytes, bytes),
        };
        self.types_mut().float(format)
    }

    fn typedef(&mut self, name: &str, at: &Node<TypeSpecifier>) -> Outcome<Type> {
        self.check_ghost_name(name, false, at)?;
        match self.look_up(name) {
            Some(Symbol::Typedef(ty)) => Ok(*ty),
            None if name == "__builtin_va_list" => Ok(self.va_list()),
            _ => Err(self.error(self.at(at), format!("`{}` is not a type", written_name(name)))),
        }
    }

    /// It has gcc's size and shape, and starts with a pointer to the next argument.
    fn va_list(&mut self) -> Type {
        let types = &mut self.module.types;
        let char = types.char();
        let cursor = types.pointer_to(char);
        if types.model == DataModel::Ilp32 {
            return cursor;
        }
        *self.module.va_list.get_or_insert_with(|| {
            let mut layout = RecordLayout::new(false, None);
            let ty = types.array_of(cursor, Length::Fixed(3));
            let field =
                Field { name: "next".into(), ty, width: None, is_packed: false, alignment: None };
            layout.add(types, field).expect("the record has no other member");
            let layout = Some(Rc::new(layout.finish(1)));
            let id = types.records.push(Record {
                alias: Some("va_list".into()),
                layout,
                ..Record::default()
            });
            let record = types.intern(Kind::Record(id));
            types.array_of(record, Length::Fixed(1))
        })
    }
}

fn is_auto_type(specifier: &TypeSpecifier) -> bool {
    let TypeSpecifier::TypeOf(Node { node: TypeOf::Expression(operand), .. }) = specifier else {
        return false;
    };
    matches!(&operand.node, Expression::Identifier(name) if name.node.name == mended::AUTO_TYPE)
}
