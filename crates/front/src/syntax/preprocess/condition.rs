//! The arithmetic of `#if`: 64 bits, signed unless an operand is unsigned, wrapping as gcc's does.

use invar_ir::Span;

use super::Preprocessor;
use crate::syntax::limits;
use crate::syntax::literal::{Element, decode, integer_parts};
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token};

impl Preprocessor<'_> {
    pub(super) fn condition(&mut self, line: &[Token], directive: Span) -> Result<bool> {
        self.is_in_condition = true;
        let tokens = self.expand_all(line, directive)?;
        self.is_in_condition = false;
        let end = Token::new(Kind::End, NOTHING, line.last().map_or(directive, |last| last.span));
        let mut evaluator = Evaluator { tokens: &tokens, end, names: self.names, depth: 0 };
        let value = evaluator.expression(0, true)?;
        evaluator.expect(NOTHING, "an operator")?;
        Ok(value.bits != 0)
    }
}

#[derive(Clone, Copy)]
struct Value {
    bits: u64,
    is_unsigned: bool,
}

impl Value {
    fn signed(value: impl Into<i64>) -> Self {
        Self { bits: value.into() as u64, is_unsigned: false }
    }

    fn exact(self) -> i128 {
        if self.is_unsigned { self.bits.into() } else { (self.bits as i64).into() }
    }
}

struct Evaluator<'a> {
    tokens: &'a [Token],
    end: Token,
    names: &'a Names,
    depth: usize,
}

const CONDITIONAL: u8 = 2;
const PREFIX: u8 = 13;

fn precedence(operator: Symbol) -> Option<u8> {
    Some(match operator {
        COMMA => 1,
        QUESTION => CONDITIONAL,
        OR_OR => 3,
        AND_AND => 4,
        PIPE => 5,
        CARET => 6,
        AMPERSAND => 7,
        EQUAL | NOT_EQUAL => 8,
        LESS | GREATER | LESS_EQUAL | GREATER_EQUAL => 9,
        SHIFT_LEFT | SHIFT_RIGHT => 10,
        PLUS | MINUS => 11,
        STAR | SLASH | PERCENT => 12,
        _ => return None,
    })
}

impl Evaluator<'_> {
    fn peek(&self) -> Token {
        *self.tokens.first().unwrap_or(&self.end)
    }

    fn next(&mut self) -> Token {
        *self.tokens.split_off_first().unwrap_or(&self.end)
    }

    fn expected(&self, what: &str, token: Token) -> Box<Fault> {
        let place = match token.kind {
            Kind::End => "at the end of this condition".into(),
            _ => format!("in this condition, but found `{}`", &self.names[token.symbol]),
        };
        Fault::new(token.span, format!("expected {what} {place}"))
    }

    fn expect(&mut self, symbol: Symbol, what: &str) -> Result {
        let token = self.next();
        if token.symbol == symbol { Ok(()) } else { Err(self.expected(what, token)) }
    }

    /// Reads operators that bind at least as tightly as `least`. Where the value is not needed
    /// (`is_live` is false), dividing by zero is no fault.
    fn expression(&mut self, least: u8, is_live: bool) -> Result<Value> {
        self.depth += 1;
        if self.depth > 2 * limits::MACRO_DEPTH {
            return Err(Fault::new(self.peek().span, "this condition is nested too deeply"));
        }
        let mut left = self.operand(is_live)?;
        while let Some(level) = precedence(self.peek().symbol).filter(|&level| level >= least) {
            let operator = self.next();
            let holds = left.bits != 0;
            left = if operator.symbol == QUESTION {
                let then = self.expression(0, is_live && holds)?;
                self.expect(COLON, "`:`")?;
                let otherwise = self.expression(CONDITIONAL, is_live && !holds)?;
                let bits = if holds { then.bits } else { otherwise.bits };
                Value { bits, is_unsigned: then.is_unsigned || otherwise.is_unsigned }
            } else {
                let is_decided = operator.symbol == if holds { OR_OR } else { AND_AND };
                let right = self.expression(level + 1, is_live && !is_decided)?;
                if is_live && matches!(operator.symbol, SLASH | PERCENT) && right.bits == 0 {
                    return Err(Fault::new(operator.span, "this condition divides by zero"));
                }
                apply(operator.symbol, left, right)
            };
        }
        self.depth -= 1;
        Ok(left)
    }

    fn operand(&mut self, is_live: bool) -> Result<Value> {
        let token = self.next();
        match (token.kind, token.symbol) {
            (_, OPEN_PAREN) => {
                let value = self.expression(0, is_live)?;
                self.expect(CLOSE_PAREN, "`)`").map(|()| value)
            }
            (_, PLUS | MINUS | TILDE | BANG) => {
                let value = self.expression(PREFIX, is_live)?;
                Ok(match token.symbol {
                    MINUS => Value { bits: value.bits.wrapping_neg(), ..value },
                    TILDE => Value { bits: !value.bits, ..value },
                    BANG => Value::signed(value.bits == 0),
                    _ => value,
                })
            }
            (Kind::Word, _) => Ok(Value::signed(0)),
            (Kind::Number, _) => self.number(token),
            (Kind::Character, _) => self.character(token),
            _ => Err(self.expected("a value", token)),
        }
    }

    fn number(&self, token: Token) -> Result<Value> {
        let value = integer_parts(&self.names[token.symbol]).and_then(|(digits, radix, suffix)| {
            let bits = u64::from_str_radix(digits, radix).ok()?;
            Some(Value { bits, is_unsigned: suffix.contains(['u', 'U']) || bits > i64::MAX as u64 })
        });
        value.ok_or_else(|| self.expected("a 64-bit integer", token))
    }

    fn character(&self, token: Token) -> Result<Value> {
        let (prefix, elements) =
            decode(&self.names[token.symbol]).map_err(|message| Fault::new(token.span, message))?;
        let mut units = Vec::new();
        for element in elements {
            match element {
                Element::Character(character) if prefix.is_empty() => {
                    units.extend(character.to_string().bytes().map(u32::from));
                }
                Element::Character(character) => units.push(character.into()),
                Element::Unit(unit) => units.push(unit),
            }
        }
        Ok(match (prefix, &units[..]) {
            (_, []) => return Err(self.expected("a value", token)),
            ("", &[byte]) => Value::signed(byte as i8),
            ("", _) => {
                Value::signed(units.iter().fold(0, |all, byte| all << 8 | byte & 0xff) as i32)
            }
            ("L", &[.., last]) => Value::signed(last as i32),
            (_, &[.., last]) => Value { bits: last.into(), is_unsigned: true },
        })
    }
}

fn apply(operator: Symbol, left: Value, right: Value) -> Value {
    let is_unsigned = left.is_unsigned || right.is_unsigned;
    let (a, b) = (Value { is_unsigned, ..left }.exact(), Value { is_unsigned, ..right }.exact());
    let exact = match operator {
        COMMA => return right,
        OR_OR => return Value::signed(a != 0 || b != 0),
        AND_AND => return Value::signed(a != 0 && b != 0),
        EQUAL => return Value::signed(a == b),
        NOT_EQUAL => return Value::signed(a != b),
        LESS => return Value::signed(a < b),
        GREATER => return Value::signed(a > b),
        LESS_EQUAL => return Value::signed(a <= b),
        GREATER_EQUAL => return Value::signed(a >= b),
        SHIFT_LEFT | SHIFT_RIGHT => {
            // A negative amount shifts the other way.
            let amount = right.exact().unsigned_abs().min(64) as u32;
            let is_left = (operator == SHIFT_LEFT) == (right.exact() >= 0);
            let shifted = if is_left { left.exact() << amount } else { left.exact() >> amount };
            return Value { bits: shifted as u64, ..left };
        }
        PIPE => a | b,
        CARET => a ^ b,
        AMPERSAND => a & b,
        PLUS => a + b,
        MINUS => a - b,
        STAR => a.wrapping_mul(b),
        SLASH => a.checked_div(b).unwrap_or(0),
        _ => a.checked_rem(b).unwrap_or(0),
    };
    Value { bits: exact as u64, is_unsigned }
}
