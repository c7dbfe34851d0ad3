//! Statements, blocks and labels.

use super::{Meaning, Walker};
use crate::syntax::limits::weight;
use crate::syntax::mended::{self, disguise};
use crate::syntax::symbol::*;
use crate::syntax::token::Result;

impl Walker<'_> {
    pub(super) fn block(&mut self) -> Result {
        self.expect(OPEN_BRACE)?;
        let local_labels = self.declare_local_labels()?;
        self.nested(weight::BLOCK, |walker| {
            walker.scoped(|walker| {
                while !matches!(walker.peek(), CLOSE_BRACE | NOTHING) {
                    walker.block_item()?;
                }
                Ok(())
            })
        })?;
        for label in local_labels {
            self.local_labels.entry(label).or_default().pop();
        }
        self.expect(CLOSE_BRACE)
    }

    fn declare_local_labels(&mut self) -> Result<Vec<Symbol>> {
        let mut labels = Vec::new();
        while self.peek() == LABEL {
            self.set_aside(|walker| {
                walker.take();
                walker.list(|walker| {
                    let label = walker.identifier("the name of a label")?;
                    let disguised = disguise(&walker.names[label], walker.at);
                    let renamed = walker.names.intern(&disguised);
                    walker.local_labels.entry(label).or_default().push(renamed);
                    labels.push(label);
                    Ok(())
                })?;
                walker.expect(SEMICOLON)
            })?;
        }
        Ok(labels)
    }

    pub(super) fn label_name(&mut self) -> Result {
        let label = self.identifier("the name of a label")?;
        let renamed = self.local_labels.get(&label).and_then(|names| names.last());
        if let (Some(&renamed), Some(piece)) = (renamed, self.outline.pieces.last_mut()) {
            piece.symbol = renamed;
        }
        Ok(())
    }

    fn is_label(&self) -> bool {
        matches!(self.peek(), CASE | DEFAULT)
            || self.is_identifier(0) && self.look(1) == COLON && self.look(2) != COLON
    }

    fn label(&mut self) -> Result {
        if self.accept(CASE) {
            self.value_or_range()?;
        } else if !self.accept(DEFAULT) {
            self.label_name()?;
        }
        self.expect(COLON)
    }

    pub(super) fn is_declaration(&self) -> bool {
        !self.is_label() && self.starts_declaration(self.past_attributes(0))
    }

    pub(super) fn block_item(&mut self) -> Result {
        if self.is_label() {
            self.label()?;
            let ends_block = matches!(self.peek(), CLOSE_BRACE | NOTHING);
            // Ending each label of a run keeps hundreds of cases from nesting.
            if ends_block
                || self.is_label()
                || self.is_declaration()
                || self.peek() == STATIC_ASSERT
            {
                self.append(&[SEMICOLON]);
                return Ok(());
            }
        }
        match self.peek() {
            STATIC_ASSERT => self.static_assertion(),
            _ if self.is_declaration() => self.declaration().map(drop),
            _ => self.statement(),
        }
    }

    /// Whether a declaration starts here with a name that is not a type: `Node *next;`.
    pub(super) fn starts_with_unknown_type(&self) -> bool {
        if !self.is_identifier(0) || self.is_type_name(0) || self.meaning(0) != Meaning::Undeclared
        {
            return false;
        }
        let stars = (1..).take_while(|&ahead| self.look(ahead) == STAR).count();
        match stars {
            0 => self.is_identifier(1) || self.starts_declaration(1),
            _ => {
                self.is_identifier(1 + stars) && self.meaning(1 + stars) == Meaning::Undeclared
                    || self.look(2 + stars) == ASSIGN
            }
        }
    }

    /// The statement that another one governs.
    fn body(&mut self) -> Result {
        let weight = if self.peek() == OPEN_BRACE { 0 } else { weight::BLOCK };
        self.nested(weight, Self::statement)
    }

    fn statement(&mut self) -> Result {
        self.nested(weight::STATEMENT, |walker| {
            walker.set_aside(Self::attributes)?;
            match walker.peek() {
                OPEN_BRACE => walker.block(),
                IF => walker.scoped(|walker| {
                    walker.headed_statement()?;
                    match (walker.accept(ELSE), walker.peek()) {
                        (false, _) => Ok(()),
                        (true, IF) => walker.statement(),
                        (true, _) => walker.body(),
                    }
                }),
                WHILE | SWITCH => walker.scoped(Self::headed_statement),
                FOR => walker.scoped(Self::for_statement),
                DO => walker.scoped(|walker| {
                    walker.take();
                    walker.body()?;
                    walker.expect(WHILE)?;
                    walker.parenthesized(Self::expression)?;
                    walker.expect(SEMICOLON)
                }),
                _ if walker.is_label() => walker.label().and_then(|()| walker.body()),
                ASM => walker.assembly(),
                _ => walker.simple_statement(),
            }
        })
    }

    fn headed_statement(&mut self) -> Result {
        self.take();
        self.parenthesized(Self::expression)?;
        self.body()
    }

    fn for_statement(&mut self) -> Result {
        self.take();
        self.expect(OPEN_PAREN)?;
        if self.is_declaration() {
            self.force_type();
            self.declaration()?;
        } else if self.starts_with_unknown_type() {
            return Err(self.unknown_type(0));
        } else {
            self.expression_until(SEMICOLON)?;
        }
        self.expression_until(SEMICOLON)?;
        self.expression_until(CLOSE_PAREN)?;
        self.body()
    }

    fn expression_until(&mut self, end: Symbol) -> Result {
        if self.peek() != end {
            self.expression()?;
        }
        self.expect(end)
    }

    /// A statement that ends in `;` and holds no other.
    fn simple_statement(&mut self) -> Result {
        match self.peek() {
            GOTO if self.look(1) == STAR => {
                self.insert_call(mended::COMPUTED_GOTO);
                self.at += 2;
                self.nested(weight::BRACKET, Self::assignment)?;
                self.append(&[CLOSE_PAREN]);
            }
            GOTO => {
                self.take();
                self.label_name()?;
            }
            BREAK | CONTINUE => self.take(),
            RETURN => {
                self.take();
                if !matches!(self.peek(), SEMICOLON | CLOSE_BRACE) {
                    self.expression()?;
                }
            }
            ELSE => return Err(self.stray_else()),
            CLOSE_BRACE | NOTHING => return Err(self.unexpected("a statement")),
            _ if self.starts_declaration(0) => {
                return Err(self
                    .fault(0, "a declaration cannot be the whole body of a statement")
                    .help("put `{` and `}` around the body"));
            }
            _ if self.starts_with_unknown_type() => return Err(self.unknown_type(0)),
            SEMICOLON => {}
            _ => {
                let first = self.at;
                self.expression()?;
                if self.peek() != SEMICOLON {
                    return Err(self.unfinished_statement(first));
                }
            }
        }
        self.expect(SEMICOLON)
    }
}
