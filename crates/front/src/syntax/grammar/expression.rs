//! Expressions. Precedence is left to lang-c: here operands and operators just alternate.

use super::{Meaning, Piece, Walker};
use crate::syntax::limits::weight;
use crate::syntax::mended;
use crate::syntax::symbol::*;
use crate::syntax::token::{Kind, Result};

impl Walker<'_> {
    pub(super) fn expression(&mut self) -> Result {
        self.list(Self::assignment)
    }

    pub(super) fn assignment(&mut self) -> Result {
        self.chain(|walker| {
            // Rows of infix operators hang off a spine of assignments and conditionals.
            let (mut spine, mut row, mut deepest, mut is_alone) = (0, 0, 0, true);
            loop {
                let is_cast = walker.operand()?;
                let operator = walker.peek();
                if operator.is_infix() {
                    walker.take();
                    row += weight::INFIX;
                    deepest = deepest.max(spine + row);
                } else if operator.is_assignment() {
                    if is_cast || !is_alone {
                        return Err(walker.not_assignable());
                    }
                    walker.take();
                    spine += weight::OPERATOR;
                } else if walker.accept(QUESTION) {
                    walker.middle_operand()?;
                    (spine, row) = (spine + weight::OPERATOR, 0);
                } else {
                    return Ok(deepest.max(spine));
                }
                is_alone = operator.is_assignment();
            }
        })
    }

    fn middle_operand(&mut self) -> Result {
        if self.peek() == COLON {
            let omitted = self.names.intern(mended::OMITTED);
            self.append(&[omitted]);
        } else {
            self.nested(weight::BRACKET, Self::expression)?;
        }
        self.expect(COLON)
    }

    /// Walks an operand of a binary operator, and tells whether it is a cast.
    fn operand(&mut self) -> Result<bool> {
        match self.peek() {
            INCREMENT | DECREMENT | AMPERSAND | STAR | PLUS | MINUS | TILDE | BANG => {
                self.take();
                self.nested(weight::BRACKET, Self::operand)?;
            }
            AND_AND if self.is_identifier(1) => {
                self.marked(mended::LABEL_ADDRESS, Self::label_name)?;
            }
            REAL | IMAG => {
                self.marked(mended::COMPLEX_PART, |walker| walker.operand().map(drop))?
            }
            ALIGNOF if self.is_type_in_parentheses(1) => {
                self.take();
                self.parenthesized(Self::type_name)?;
            }
            ALIGNOF | GNU_ALIGNOF => self.marked(mended::ALIGN_OF, |walker| {
                walker.append(&[SIZEOF]);
                walker.measured()
            })?,
            SIZEOF => {
                self.take();
                self.nested(weight::BRACKET, Self::measured)?;
            }
            OPEN_PAREN if self.is_type_in_parentheses(0) => {
                self.parenthesized(Self::type_name)?;
                if self.peek() != OPEN_BRACE {
                    return self.nested(weight::BRACKET, Self::operand).map(|_| true);
                }
                self.postfix(Self::literal_list)?;
            }
            _ => self.postfix(Self::primary)?,
        }
        Ok(false)
    }

    fn is_type_in_parentheses(&self, ahead: usize) -> bool {
        self.look(ahead) == OPEN_PAREN && self.starts_type(ahead + 1)
    }

    /// Writes a prefix operator as a call of `name`.
    fn marked(&mut self, name: &str, operand: fn(&mut Self) -> Result) -> Result {
        self.insert_call(name);
        self.skip();
        self.nested(2 * weight::BRACKET, operand)?;
        self.append(&[CLOSE_PAREN]);
        Ok(())
    }

    /// The operand of `sizeof`.
    fn measured(&mut self) -> Result {
        if !self.is_type_in_parentheses(0) {
            return self.operand().map(drop);
        }
        let (start, origin) = (self.outline.pieces.len(), self.at as u32);
        self.parenthesized(Self::type_name)?;
        // lang-c would stop after the type of a compound literal.
        if self.peek() == OPEN_BRACE {
            self.outline.pieces.insert(start, Piece { symbol: OPEN_PAREN, origin });
            self.postfix(Self::literal_list)?;
            self.append(&[CLOSE_PAREN]);
        }
        Ok(())
    }

    /// The braces of a compound literal.
    fn literal_list(&mut self) -> Result {
        if self.look(1) != CLOSE_BRACE {
            return self.nested(weight::BRACKET, Self::initializer_list);
        }
        self.take();
        self.append(&[ZERO]);
        self.expect(CLOSE_BRACE)
    }

    /// Walks `first` and the postfix operators after it. lang-c reads this once, and copies it.
    fn postfix(&mut self, first: fn(&mut Self) -> Result) -> Result {
        let outer = self.cost;
        self.cost.copies = outer.copies.saturating_add(outer.rereads);
        self.cost.rereads = 1;
        self.chain(|walker| {
            first(walker)?;
            let mut total = 0;
            while walker.postfix_operator()? {
                total += weight::OPERATOR;
            }
            Ok(total)
        })?;
        self.cost = outer;
        Ok(())
    }

    fn postfix_operator(&mut self) -> Result<bool> {
        match self.peek() {
            OPEN_BRACKET => {
                self.take();
                self.nested(weight::BRACKET, Self::expression)?;
                self.expect(CLOSE_BRACKET)?;
            }
            OPEN_PAREN => self.parenthesized(|walker| match walker.peek() {
                CLOSE_PAREN => Ok(()),
                _ => walker.nested(weight::BRACKET, Self::expression),
            })?,
            DOT | ARROW => {
                self.take();
                self.identifier("the name of a member")?;
            }
            INCREMENT | DECREMENT => self.take(),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn primary(&mut self) -> Result {
        let token = *self.token(0);
        match (token.kind, token.symbol) {
            (Kind::Number | Kind::Character, _) => self.take(),
            (Kind::String, _) => self.strings()?,
            (_, OPEN_PAREN) if self.is_cast_to_unknown_type() => return Err(self.unknown_type(1)),
            (_, OPEN_PAREN) => self.parenthesized(|walker| {
                let is_block = walker.peek() == OPEN_BRACE;
                walker
                    .nested(weight::BRACKET, if is_block { Self::block } else { Self::expression })
            })?,
            (_, GENERIC | VA_ARG | OFFSETOF | TYPES_COMPATIBLE) => {
                self.take();
                self.parenthesized(|walker| {
                    walker.nested(weight::BRACKET, |walker| walker.special_arguments(token.symbol))
                })?;
            }
            _ if !self.is_identifier(0) || self.is_type_name(0) => {
                return Err(self.unexpected("a value"));
            }
            (_, name) => match self.meaning(0) {
                Meaning::Local(renamed) => self.take_as(renamed),
                Meaning::Undeclared if name == TRUE => self.take_as(ONE),
                Meaning::Undeclared if name == FALSE => self.take_as(ZERO),
                meaning => {
                    if meaning == Meaning::Undeclared {
                        self.refuse_cpp()?;
                    }
                    self.outline.used.push(name);
                    self.take();
                }
            },
        }
        Ok(())
    }

    /// `(name *)`, or `(name) x` where nothing declares the name.
    fn is_cast_to_unknown_type(&self) -> bool {
        let stars = (2..).take_while(|&ahead| self.look(ahead) == STAR).count();
        let is_operand_next = || {
            self.is_identifier(3) || matches!(self.token(3).kind, Kind::Number | Kind::Character)
        };
        self.is_identifier(1)
            && self.meaning(1) == Meaning::Undeclared
            && self.look(2 + stars) == CLOSE_PAREN
            && (stars > 0 || is_operand_next())
    }

    /// The arguments of the keywords that look like calls, and take types.
    fn special_arguments(&mut self, keyword: Symbol) -> Result {
        match keyword {
            GENERIC => {
                self.assignment()?;
                self.expect(COMMA)?;
                self.list(|walker| {
                    if !walker.accept(DEFAULT) {
                        walker.type_name()?;
                    }
                    walker.expect(COLON)?;
                    walker.assignment()
                })
            }
            VA_ARG => {
                self.assignment()?;
                self.expect(COMMA)?;
                self.type_name()
            }
            OFFSETOF => {
                self.type_name()?;
                self.expect(COMMA)?;
                self.postfix(|walker| walker.identifier("the name of a member").map(drop))
            }
            _ => self.list(|walker| {
                walker.insert(&[SIZEOF, OPEN_PAREN]);
                walker.type_name().map(|()| walker.append(&[CLOSE_PAREN]))
            }),
        }
    }
}
