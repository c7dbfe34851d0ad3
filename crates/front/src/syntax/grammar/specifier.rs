//! The words that start a declaration, with the bodies of structs, unions and enums.

use super::declarator::Naming;
use super::{Piece, Walker};
use crate::syntax::limits::weight;
use crate::syntax::mended;
use crate::syntax::symbol::*;
use crate::syntax::token::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Context {
    Declaration,
    /// A member or a type name, which has no storage class.
    Type,
}

/// How much of a type the specifiers so far have named.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Named {
    Nothing,
    /// Words such as `unsigned long`, to which more can be added.
    Words {
        longs: u8,
    },
    Whole,
}

impl Walker<'_> {
    /// Gives the storage class: `typedef`, `static`, `extern` or nothing.
    pub(super) fn specifiers(&mut self, context: Context) -> Result<Symbol> {
        let (mut storage, mut named) = (NOTHING, Named::Nothing);
        loop {
            match self.peek() {
                ATTRIBUTE => self.attributes()?,
                ALIGNAS => self.alignment(context)?,
                word if word.is_qualifier() && !(word == ATOMIC && self.look(1) == OPEN_PAREN) => {
                    self.take();
                }
                word if word.starts_type() => named = self.type_specifier(named)?,
                word if word.starts_declaration() && context == Context::Declaration => {
                    if matches!(word, TYPEDEF | STATIC | EXTERN) {
                        if storage != NOTHING {
                            return Err(self.conflict("storage class"));
                        }
                        storage = word;
                    }
                    self.take();
                }
                _ if named == Named::Nothing && self.is_type_name(0) => {
                    let is_declared = self.meaning(0) == super::Meaning::Type;
                    self.outline.used.push(self.peek());
                    self.take_as(if is_declared { self.peek() } else { BOOL });
                    named = Named::Whole;
                }
                // A name that is being declared is never followed by another.
                _ if self.is_type_name(0) && (self.is_identifier(1) || self.look(1) == STAR) => {
                    return Err(self.conflict("type"));
                }
                _ => break,
            }
        }
        if named == Named::Nothing {
            if self.is_identifier(0)
                && (self.is_identifier(1) || self.look(1) == STAR || self.starts_declaration(1))
                && self.look(1) != ATTRIBUTE
            {
                return Err(self.unknown_type(0));
            }
            self.insert(&[INT]);
        }
        Ok(storage)
    }

    fn type_specifier(&mut self, named: Named) -> Result<Named> {
        let word = self.peek();
        if word.is_basic_type() && !matches!(word, VOID | BOOL) {
            let before = match named {
                Named::Nothing => 0,
                Named::Words { longs } => longs,
                Named::Whole => return Err(self.conflict("type")),
            };
            if word == LONG && before >= 2 || word == INT128 && before > 0 {
                return Err(self.conflict("size"));
            }
            if word == INT128 {
                self.insert(&[LONG, LONG]);
                self.take_as(LONG);
                return Ok(Named::Words { longs: 3 });
            }
            self.take();
            return Ok(Named::Words { longs: before + u8::from(word == LONG) });
        }
        if named != Named::Nothing {
            return Err(self.conflict("type"));
        }
        match word {
            STRUCT | UNION | ENUM => self.tagged_type()?,
            AUTO_TYPE => {
                let name = self.names.intern(mended::AUTO_TYPE);
                self.insert(&[TYPEOF, OPEN_PAREN, name]);
                self.take_as(CLOSE_PAREN);
            }
            ATOMIC => {
                self.take();
                self.parenthesized(Self::type_name)?;
            }
            TYPEOF => {
                self.take();
                self.parenthesized(|walker| {
                    if !walker.starts_type(0) {
                        return walker.nested(weight::BRACKET, Self::expression);
                    }
                    walker.force_type();
                    walker.type_name()
                })?;
            }
            _ => self.take(),
        }
        Ok(Named::Whole)
    }

    fn alignment(&mut self, context: Context) -> Result {
        // lang-c takes no `_Alignas` on a member.
        let is_mended = context == Context::Type;
        if is_mended {
            let aligned = self.names.intern("aligned");
            self.insert(&[ATTRIBUTE, OPEN_TWICE]);
            self.take_as(aligned);
        } else {
            self.take();
        }
        self.parenthesized(|walker| match (walker.starts_type(0), is_mended) {
            (false, _) => walker.nested(weight::BRACKET, Self::assignment),
            (true, false) => walker.type_name(),
            (true, true) => {
                walker.insert(&[ALIGNOF, OPEN_PAREN]);
                walker.type_name().map(|()| walker.append(&[CLOSE_PAREN]))
            }
        })?;
        if is_mended {
            self.append(&[CLOSE_TWICE]);
        }
        Ok(())
    }

    fn tagged_type(&mut self) -> Result {
        let keyword = self.peek();
        self.take();
        let attributes = self.set_aside(Self::attributes)?;
        let tag = match self.peek() {
            OPEN_BRACE => None,
            _ => Some(self.identifier("a name or `{`")?),
        };
        self.outline.used.extend(tag);
        let has_body = self.peek() == OPEN_BRACE;
        if let Some(tag) = tag.filter(|_| has_body || self.peek() == SEMICOLON) {
            self.tags.insert((keyword, tag));
            self.outline.declared.extend(Some(tag).filter(|_| self.scopes == 0));
        }
        if self.accept(OPEN_BRACE) {
            let body = if keyword == ENUM { Self::enumerators } else { Self::members };
            self.nested(2 * weight::BRACKET, body)?;
            self.expect(CLOSE_BRACE)?;
            let origin = self.at as u32 - 1;
            self.outline.pieces.extend(attributes.iter().map(|&piece| Piece { origin, ..piece }));
        }
        Ok(())
    }

    fn enumerators(&mut self) -> Result {
        loop {
            let name = self.identifier("the name of a constant")?;
            self.attributes()?;
            if self.accept(ASSIGN) {
                self.assignment()?;
            }
            self.declare_value(name);
            if self.peek() == CLOSE_BRACE {
                return Ok(());
            }
            self.expect(COMMA)?;
            if self.peek() == CLOSE_BRACE {
                return Ok(());
            }
        }
    }

    fn members(&mut self) -> Result {
        loop {
            match self.peek() {
                CLOSE_BRACE => return Ok(()),
                SEMICOLON => self.skip(),
                STATIC_ASSERT => self.static_assertion()?,
                _ if self.starts_type(0) => self.member()?,
                _ if self.is_identifier(0) => return Err(self.unknown_type(0)),
                _ => return Err(self.unexpected("a member or `}`")),
            }
        }
    }

    fn member(&mut self) -> Result {
        self.specifiers(Context::Type)?;
        let (start, mut is_unnamed) = (self.outline.pieces.len(), self.peek() == COLON);
        if !matches!(self.peek(), SEMICOLON | CLOSE_BRACE) {
            self.list(|walker| {
                if walker.peek() != COLON {
                    walker.nested(0, |walker| {
                        walker.reread(2);
                        walker.declarator(Naming::Named)
                    })?;
                }
                if walker.accept(COLON) {
                    walker.assignment()?;
                }
                // lang-c drops the attributes of a bit-field that has no name.
                let attributes = walker.set_aside(Self::attributes)?;
                let is_moved = std::mem::take(&mut is_unnamed) && walker.peek() != COMMA;
                let at = if is_moved { start } else { walker.outline.pieces.len() };
                walker.outline.pieces.splice(at..at, attributes);
                Ok(())
            })?;
        }
        match self.peek() {
            // gcc forgives the last `;`.
            CLOSE_BRACE => self.append(&[SEMICOLON]),
            ASSIGN => {
                let fault = self.fault(0, "a member cannot have an initial value");
                return Err(fault.help("give the value where a variable of this type is declared"));
            }
            _ => self.expect(SEMICOLON)?,
        }
        Ok(())
    }

    pub(super) fn type_name(&mut self) -> Result {
        if !self.starts_type(0) {
            let is_name = self.is_identifier(0);
            return Err(if is_name { self.unknown_type(0) } else { self.unexpected("a type") });
        }
        self.nested(weight::BRACKET, |walker| {
            walker.reread(4);
            walker.specifiers(Context::Type)?;
            walker.declarator(Naming::Abstract).map(drop)
        })
    }
}
