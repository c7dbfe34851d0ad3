//! The GNU attributes that change what a program means. All others are hints, and are dropped.

use invar_ir::{FloatFormat, Span};
use lang_c::ast::{Attribute, Expression, Extension};
use lang_c::span::Node;

use super::Typer;
use crate::module::Outcome;
use crate::types::{Kind, Type};

#[derive(Clone, Default)]
pub struct Attributes {
    pub alignment: Option<u64>,
    pub is_packed: bool,
    pub is_transparent: bool,
    pub is_weak: bool,
    pub is_ghost: bool,
    pub never_returns: bool,
    /// `leaf` or an assembler name, which mark glibc's functions in a preprocessed file.
    pub is_of_system: bool,
    pub mode: Option<(String, Span)>,
    pub vector_size: Option<u64>,
    pub cleanup: Option<(String, Span)>,
    pub alias: Option<(String, Span)>,
    pub assembler_name: Option<String>,
    /// The priority of a constructor.
    pub constructor: Option<u64>,
}

const GREATEST_ALIGNMENT: u64 = 1 << 28;

impl Typer<'_, '_> {
    pub(super) fn read_attributes(
        &mut self,
        extensions: &[Node<Extension>],
        into: &mut Attributes,
    ) -> Outcome<()> {
        for extension in extensions {
            match &extension.node {
                Extension::Attribute(attribute) => {
                    self.read_attribute(attribute, extension, into)?
                }
                Extension::AsmLabel(label) => {
                    into.is_of_system = true;
                    into.assembler_name = Some(label.node.concat().replace('"', ""));
                }
                Extension::AvailabilityAttribute(_) => {}
            }
        }
        Ok(())
    }

    fn read_attribute(
        &mut self,
        attribute: &Attribute,
        whole: &Node<Extension>,
        into: &mut Attributes,
    ) -> Outcome<()> {
        let first = attribute.arguments.first();
        let word = match first.map(|argument| &argument.node) {
            Some(Expression::Identifier(word)) => Some((word.node.name.clone(), self.at(word))),
            _ => None,
        };
        match (attribute.name.node.trim_matches('_'), first) {
            _ if attribute.name.node == crate::syntax::GHOST_ATTRIBUTE => into.is_ghost = true,
            ("packed", _) => into.is_packed = true,
            ("transparent_union", _) => into.is_transparent = true,
            ("weak", _) => into.is_weak = true,
            ("noreturn" | "Noreturn", _) => into.never_returns = true,
            ("leaf", _) => into.is_of_system = true,
            ("mode", _) => into.mode = word,
            ("cleanup", _) => into.cleanup = word,
            ("aligned", None) => into.alignment = into.alignment.max(Some(16)),
            ("aligned", Some(bytes)) => into.alignment = into.alignment.max(self.alignment(bytes)?),
            ("vector_size", Some(bytes)) => into.vector_size = self.alignment(bytes)?,
            ("constructor", None) => into.constructor = Some(u64::MAX),
            ("constructor", Some(priority)) => {
                into.constructor =
                    u64::try_from(self.integer_constant(priority, "a priority")?).ok();
            }
            ("alias", Some(target)) => {
                let term = self.expression(target)?;
                into.alias = self.module.literal_text(&term).map(|name| (name, term.span));
            }
            (
                name @ ("destructor" | "ifunc" | "weakref" | "ms_struct" | "scalar_storage_order"),
                _,
            ) => {
                let reason = format!("Invar cannot model the `{name}` attribute");
                self.module.obstacles.push((self.unit.span(whole.span), reason));
            }
            _ => {}
        }
        Ok(())
    }

    /// A power of two, or nothing for 0.
    pub(super) fn alignment(&mut self, bytes: &Node<Expression>) -> Outcome<Option<u64>> {
        match u64::try_from(self.integer_constant(bytes, "an alignment")?) {
            Ok(0) => Ok(None),
            Ok(bytes @ ..=GREATEST_ALIGNMENT) if bytes.is_power_of_two() => Ok(Some(bytes)),
            _ => Err(self.error(self.at(bytes), "this must be a power of two, up to 2^28")),
        }
    }

    /// Applies `mode` and `vector_size`.
    pub(super) fn resized(&mut self, ty: Type, attributes: &Attributes) -> Outcome<Type> {
        let mut resized = ty;
        if let Some((mode, span)) = &attributes.mode {
            let word = 8 * self.types().model.pointer_bytes();
            let bits = match mode.trim_matches('_') {
                "QI" | "byte" => Some(8),
                "HI" => Some(16),
                "SI" => Some(32),
                "DI" => Some(64),
                "TI" => Some(128),
                "word" | "pointer" | "unwind_word" => Some(word),
                _ => None,
            };
            resized = match (self.types().kind(ty).clone(), bits, mode.trim_matches('_')) {
                (Kind::Integer(old), Some(bits), _) => {
                    self.types_mut().integer_of_width(bits, old.signed)
                }
                (Kind::Pointer(_), Some(bits), _) if bits == word => ty,
                (Kind::Float(_), _, "SF") => self.types_mut().float(FloatFormat::Single),
                (Kind::Float(_), _, "DF") => self.types_mut().float(FloatFormat::Double),
                (Kind::Float(_), _, "XF") => self.types_mut().float(FloatFormat::Extended),
                (Kind::Float(_), _, "TF") => self.opaque("_Float128", None, 16, 16),
                (Kind::Opaque { .. }, _, "TC") => self.opaque("_Complex _Float128", None, 32, 16),
                _ => {
                    let ty = self.spell(ty);
                    return Err(self.error(*span, format!("`{ty}` cannot have the mode `{mode}`")));
                }
            };
        }
        if let Some(size) = attributes.vector_size.filter(|_| self.types().is_arithmetic(resized)) {
            let name = format!("{} __attribute__((vector_size({size})))", self.spell(resized));
            resized = self.opaque(&name, Some(resized), size, size.min(16));
        }
        Ok(self.types_mut().qualified_like(resized, ty))
    }

    pub(super) fn opaque(
        &mut self,
        name: &str,
        part: Option<Type>,
        size: u64,
        alignment: u64,
    ) -> Type {
        self.types_mut().intern(Kind::Opaque { name: name.into(), part, size, alignment })
    }
}
