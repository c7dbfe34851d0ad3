//! GNU attributes and inline assembly.

use super::Walker;
use crate::syntax::limits::weight;
use crate::syntax::mended;
use crate::syntax::symbol::*;
use crate::syntax::token::{Kind, Result};

impl Walker<'_> {
    /// How far ahead the first token is that is not part of an attribute.
    pub(super) fn past_attributes(&self, mut ahead: usize) -> usize {
        while self.look(ahead) == ATTRIBUTE {
            ahead = self.past_parentheses(ahead + 1);
        }
        ahead
    }

    pub(super) fn attributes(&mut self) -> Result {
        while self.accept(ATTRIBUTE) {
            self.twice(OPEN_PAREN, OPEN_TWICE)?;
            while self.peek() != CLOSE_PAREN {
                if self.peek() == COMMA {
                    self.skip();
                    continue;
                }
                if self.outline.pieces.last().is_some_and(|last| last.symbol != OPEN_TWICE) {
                    self.insert(&[COMMA]);
                }
                self.attribute()?;
            }
            self.twice(CLOSE_PAREN, CLOSE_TWICE)?;
        }
        Ok(())
    }

    /// lang-c wants the two parentheses of an attribute with no space between them.
    fn twice(&mut self, single: Symbol, double: Symbol) -> Result {
        self.set_aside(|walker| walker.expect(single).and_then(|()| walker.expect(single)))?;
        self.append(&[double]);
        Ok(())
    }

    fn attribute(&mut self) -> Result {
        if self.token(0).kind != Kind::Word {
            return Err(self.unexpected("the name of an attribute"));
        }
        self.take();
        if self.accept(OPEN_PAREN) && !self.accept(CLOSE_PAREN) {
            self.nested(weight::BRACKET, |walker| {
                walker.reread(2);
                walker.list(Self::attribute_argument)
            })?;
            self.expect(CLOSE_PAREN)?;
        }
        Ok(())
    }

    fn attribute_argument(&mut self) -> Result {
        // A word such as the `byte` of `mode(byte)` may happen to name a type too.
        if self.is_type_name(0) {
            self.take();
            return Ok(());
        }
        self.assignment()
    }

    /// Makes lang-c see a declaration where it would take a typedef name for a variable.
    pub(super) fn force_type(&mut self) {
        if self.is_type_name(0) {
            self.insert(&[ATTRIBUTE, OPEN_TWICE, CLOSE_TWICE]);
        }
    }

    pub(super) fn assembly(&mut self) -> Result {
        let start = self.outline.pieces.len();
        self.take();
        while matches!(self.peek(), VOLATILE | INLINE | GOTO) {
            self.skip();
        }
        self.expect(OPEN_PAREN)?;
        self.strings()?;
        for operand in [Self::assembly_operand, Self::assembly_operand, Self::strings] {
            if self.accept(COLON) && !matches!(self.peek(), COLON | CLOSE_PAREN) {
                self.list(operand)?;
            }
        }
        if self.accept(COLON) {
            let keyword = self.outline.pieces[start].origin as usize;
            let name = self.names.intern(mended::ASSEMBLY_GOTO);
            self.outline.pieces.truncate(start);
            self.insert_at(keyword, &[name, OPEN_PAREN]);
            self.list(Self::label_name)?;
        }
        self.expect(CLOSE_PAREN)?;
        self.expect(SEMICOLON)
    }

    fn assembly_operand(&mut self) -> Result {
        if self.accept(OPEN_BRACKET) {
            self.identifier("a name")?;
            self.expect(CLOSE_BRACKET)?;
        }
        self.strings()?;
        self.parenthesized(Self::expression)
    }
}
