//! The top level of a file, where a snippet may also have statements.

use super::{Item, ItemKind, Meaning, Walker};
use crate::syntax::symbol::*;
use crate::syntax::token::{Result, cover};

impl Walker<'_> {
    pub(super) fn file(&mut self, may_be_snippet: bool) -> Result {
        let may_be_snippet = may_be_snippet && !self.declares_main();
        while self.peek() != NOTHING {
            let outline = &self.outline;
            let starts = (outline.pieces.len(), outline.declared.len(), outline.used.len());
            if let Some((kind, storage)) = self.item(may_be_snippet)? {
                let outline = &mut self.outline;
                outline.items.push(Item {
                    kind,
                    storage,
                    pieces: starts.0..outline.pieces.len(),
                    declared: starts.1..outline.declared.len(),
                    used: starts.2..outline.used.len(),
                });
            }
        }
        self.reach(0)
    }

    fn declares_main(&self) -> bool {
        self.tokens.windows(2).any(|pair| pair[0].symbol == MAIN && pair[1].symbol == OPEN_PAREN)
    }

    fn item(&mut self, may_be_snippet: bool) -> Result<Option<(ItemKind, Symbol)>> {
        let kind = match self.peek() {
            SEMICOLON => {
                self.skip();
                return Ok(None);
            }
            ASM if self.look(1) == OPEN_PAREN => {
                let start = self.token(0).span;
                self.set_aside(Self::assembly)?;
                self.outline.assembly.push(cover(start, self.tokens[self.at - 1].span));
                return Ok(None);
            }
            STATIC_ASSERT => self.static_assertion().map(|()| ItemKind::StaticAssertion)?,
            OPEN_BRACE if self.follows_prototype() => {
                self.at -= 1;
                let fault = self.fault(0, "this `;` parts the function from its body");
                return Err(fault.help("remove it"));
            }
            _ if self.starts_with_unknown_type() => return Err(self.unknown_type(0)),
            _ if self.starts_declaration(0) || self.has_implicit_int(may_be_snippet) => {
                return self.declaration().map(Some);
            }
            _ if may_be_snippet && self.peek() != CLOSE_BRACE => {
                self.scoped(Self::block_item).map(|()| ItemKind::Statement)?
            }
            _ => return Err(self.outside_function()),
        };
        Ok(Some((kind, NOTHING)))
    }

    fn follows_prototype(&self) -> bool {
        let before = &self.tokens[self.at.saturating_sub(2)..self.at];
        before.iter().map(|token| token.symbol).eq([CLOSE_PAREN, SEMICOLON])
            && self.outline.items.last().is_some_and(|item| item.kind == ItemKind::Declaration)
    }

    /// Whether an old-style declaration with no type starts here: `main() {` or `count = 0;`.
    fn has_implicit_int(&self, may_be_snippet: bool) -> bool {
        if !self.is_identifier(0) {
            let is_pointer = self.peek() == STAR && self.meaning(1) == Meaning::Undeclared;
            return is_pointer && !may_be_snippet;
        }
        let is_new = self.meaning(0) == Meaning::Undeclared && !may_be_snippet;
        match self.look(1) {
            OPEN_PAREN => {
                let after = self.past_parentheses(1);
                let has_names =
                    self.is_identifier(2) && matches!(self.look(3), COMMA | CLOSE_PAREN);
                let has_types = self.starts_declaration(2);
                let is_empty = self.look(2) == CLOSE_PAREN;
                match self.look(after) {
                    OPEN_BRACE => has_names || has_types || is_empty,
                    _ if has_names => {
                        (!may_be_snippet || self.meaning(2) == Meaning::Undeclared)
                            && self.starts_declaration(after)
                    }
                    _ => has_types || is_empty && is_new,
                }
            }
            ASSIGN | SEMICOLON | COMMA | OPEN_BRACKET => is_new,
            _ => false,
        }
    }
}
