//! Declarations, function definitions and initialisers.

use invar_base::HashSet;

use super::declarator::{Naming, Shape};
use super::specifier::Context;
use super::{ItemKind, Meaning, Walker};
use crate::syntax::limits::weight;
use crate::syntax::symbol::*;
use crate::syntax::token::Result;

impl Walker<'_> {
    /// Walks a declaration, or at file scope a function definition. Gives its storage class too.
    pub(super) fn declaration(&mut self) -> Result<(ItemKind, Symbol)> {
        let storage = self.specifiers(Context::Declaration)?;
        let mut kind = ItemKind::Declaration;
        if self.accept(SEMICOLON) {
            return Ok((kind, storage));
        }
        if self.tokens[self.at.saturating_sub(1)].symbol == CLOSE_BRACE
            && !self.is_identifier(0)
            && !matches!(self.peek(), STAR | OPEN_PAREN)
        {
            return Err(self.missing(SEMICOLON));
        }
        let mut is_first = true;
        loop {
            let declarator = self.declarator(Naming::Named)?;
            let name = declarator.name.map_or(NOTHING, |piece| self.outline.pieces[piece].symbol);
            let is_function =
                matches!(declarator.shape, Shape::Function(_) | Shape::OldFunction(_));
            if storage == TYPEDEF {
                self.declare(name, Meaning::Type);
            } else {
                self.declare_value(name);
                if is_function || storage == EXTERN {
                    self.outline.used.push(name);
                }
            }
            let has_body =
                self.peek() == OPEN_BRACE || matches!(declarator.shape, Shape::OldFunction(_));
            if is_first && is_function && has_body && storage != TYPEDEF {
                return Ok((self.definition(declarator.shape)?, storage));
            }
            if self.accept(ASM) {
                self.parenthesized(Self::strings)?;
            }
            self.attributes()?;
            let has_value = storage != TYPEDEF && self.accept(ASSIGN);
            if has_value {
                self.initializer()?;
            }
            if has_value || !is_function && matches!(storage, NOTHING | STATIC) {
                kind = ItemKind::Objects;
            }
            if !self.accept(COMMA) {
                return self.expect(SEMICOLON).map(|()| (kind, storage));
            }
            is_first = false;
        }
    }

    fn definition(&mut self, shape: Shape) -> Result<ItemKind> {
        if self.scopes > 0 {
            return Err(self.unbalanced_braces().unwrap_or_else(|| {
                self.fault(0, "a function cannot be defined inside another")
                    .help("move it out, in front of the function that calls it")
            }));
        }
        self.scoped(|walker| {
            match shape {
                Shape::Function(parameters) => {
                    for (name, meaning) in parameters {
                        walker.declare(name, meaning);
                    }
                }
                Shape::OldFunction(names) => walker.old_parameters(&names)?,
                Shape::Plain | Shape::PointerOrArray => {}
            }
            let body = walker.outline.pieces.len();
            walker.block().map(|()| ItemKind::Function { body })
        })
    }

    fn old_parameters(&mut self, names: &[Symbol]) -> Result {
        let start = self.hidden.len();
        while self.starts_declaration(0) {
            self.declaration()?;
        }
        let declared: HashSet<_> = self.hidden[start..].iter().map(|&(name, _)| name).collect();
        for &name in names.iter().filter(|name| !declared.contains(name)) {
            self.append(&[INT, name, SEMICOLON]);
            self.declare_value(name);
        }
        Ok(())
    }

    fn initializer(&mut self) -> Result {
        match self.peek() {
            OPEN_BRACE => self.initializer_list(),
            OPEN_BRACKET => Err(self.fault(0, "a list of values goes in braces: `{1, 2, 3}`")),
            _ => self.assignment(),
        }
    }

    pub(super) fn initializer_list(&mut self) -> Result {
        self.take();
        self.nested(weight::BRACKET, |walker| {
            while walker.peek() != CLOSE_BRACE {
                walker.designation()?;
                walker.initializer()?;
                match walker.peek() {
                    CLOSE_BRACE => {}
                    SEMICOLON | NOTHING => return Err(walker.missing(CLOSE_BRACE)),
                    _ => walker.expect(COMMA)?,
                }
            }
            Ok(())
        })?;
        self.expect(CLOSE_BRACE)
    }

    fn designation(&mut self) -> Result {
        if self.is_identifier(0) && self.look(1) == COLON {
            self.take();
            return self.expect(COLON);
        }
        let mut count = 0;
        while matches!(self.peek(), DOT | OPEN_BRACKET) {
            count += 1;
            if self.accept(DOT) {
                self.identifier("the name of a member")?;
            } else {
                self.take();
                self.value_or_range()?;
                self.expect(CLOSE_BRACKET)?;
            }
        }
        // gcc still takes `[i] value`.
        let is_old = count == 1 && self.tokens[self.at - 1].symbol == CLOSE_BRACKET;
        if is_old && self.peek() != ASSIGN {
            self.append(&[ASSIGN]);
        } else if count > 0 {
            self.expect(ASSIGN)?;
        }
        Ok(())
    }

    pub(super) fn value_or_range(&mut self) -> Result {
        self.assignment()?;
        if self.accept(ELLIPSIS) { self.assignment() } else { Ok(()) }
    }

    pub(super) fn static_assertion(&mut self) -> Result {
        self.take();
        self.parenthesized(|walker| {
            walker.assignment()?;
            if walker.accept(COMMA) {
                return walker.strings();
            }
            walker.append(&[COMMA, EMPTY_STRING]);
            Ok(())
        })?;
        self.expect(SEMICOLON)
    }
}
