//! Macro expansion, as gcc does it.
//!
//! An expansion is pushed back in front of the input, with a marker at its end. Until the marker
//! is read the macro is switched off, and its name is painted wherever it is met.

use invar_ir::Span;

use super::definition::{Content, Definition, Macro, Part};
use super::{Preprocessor, escaped};
use crate::syntax::lexer::{scan, spelling};
use crate::syntax::limits;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token, cover};

/// One use of a macro.
struct Call {
    span: Span,
    arguments: Vec<Vec<Token>>,
    /// Each argument is expanded at most once, which `__COUNTER__` can tell.
    expanded: Vec<Option<Vec<Token>>>,
    /// The position of the variadic argument.
    rest: Option<usize>,
    /// Not even an empty variadic argument was written.
    is_rest_absent: bool,
}

impl Preprocessor<'_> {
    /// The next token as it stands. [`Kind::End`] is never taken, so it comes again and again.
    pub(super) fn next_raw(&mut self) -> Result<Token> {
        let mut token = match self.peek_pending() {
            Some(end) if end.kind == Kind::End => return Ok(end),
            Some(token) => {
                self.pending.pop();
                token
            }
            None => self.next_from_file()?,
        };
        token.is_painted |= token.kind == Kind::Word && self.slot(token.symbol).is_expanding;
        Ok(token)
    }

    fn peek_pending(&mut self) -> Option<Token> {
        while let Some(marker) = self.pending.pop_if(|token| token.kind == Kind::EndOfMacro) {
            self.slot(marker.symbol).is_expanding = false;
        }
        self.pending.last().copied()
    }

    pub(super) fn is_call_next(&mut self) -> bool {
        let next = self.peek_pending().or_else(|| self.reader().peek().copied());
        next.is_some_and(|token| token.symbol == OPEN_PAREN)
    }

    pub(super) fn next_expanded(&mut self) -> Result<Token> {
        loop {
            let mut token = self.next_raw()?;
            token.is_spaced |= std::mem::take(&mut self.is_space_owed);
            if token.kind != Kind::Word || token.is_painted {
                return Ok(token);
            }
            if token.symbol == DEFINED && self.is_in_condition {
                return self.defined(token);
            }
            match self.macro_named(&token).as_deref() {
                Some(&Macro::Computed(computed)) => {
                    if let Some(result) = self.compute(computed, token)? {
                        return Ok(Token { is_spaced: token.is_spaced, ..result });
                    }
                }
                Some(Macro::Written(definition))
                    if definition.arity.is_none() || self.is_call_next() =>
                {
                    self.expand(token, definition)?;
                }
                _ => return Ok(token),
            }
        }
    }

    /// Expands tokens as if nothing followed them.
    pub(super) fn expand_all(&mut self, tokens: &[Token], span: Span) -> Result<Vec<Token>> {
        if self.depth >= limits::MACRO_DEPTH {
            let message = format!("macro calls are nested more than {} deep", limits::MACRO_DEPTH);
            return Err(Fault::new(span, message));
        }
        self.spend(tokens.len(), span)?;
        self.depth += 1;
        self.pending.push(Token::new(Kind::End, NOTHING, span));
        self.pending.extend(tokens.iter().rev());
        let mut result = Vec::with_capacity(tokens.len());
        loop {
            match self.next_expanded()? {
                Token { kind: Kind::End, .. } => break,
                token => result.push(token),
            }
        }
        self.pending.pop();
        self.depth -= 1;
        Ok(result)
    }

    fn expand(&mut self, name: Token, definition: &Definition) -> Result {
        let mut call = self.call(name, definition)?;
        let result = self.substitute(&definition.body, &mut call)?;
        let bytes =
            result.iter().map(|token| self.names[token.symbol].len() / limits::BYTES_PER_STEP);
        self.spend(bytes.fold(1, usize::saturating_add), call.span)?;
        self.slot(name.symbol).is_expanding = true;
        self.pending.push(Token::new(Kind::EndOfMacro, name.symbol, call.span));
        self.pending.extend(result.iter().rev().filter(|token| token.kind != Kind::Placemarker));
        self.is_space_owed = name.is_spaced;
        Ok(())
    }

    /// Reads a parenthesised list, split at its commas into at most `most` parts.
    pub(super) fn arguments(
        &mut self,
        name: Token,
        most: usize,
    ) -> Result<(Vec<Vec<Token>>, Span)> {
        self.next_raw()?;
        let (mut arguments, mut current, mut depth) = (Vec::new(), Vec::new(), 0_usize);
        loop {
            let token = self.next_raw()?;
            self.spend(1, name.span)?;
            match token.symbol {
                _ if token.kind == Kind::End => {
                    let name_text = &self.names[name.symbol];
                    let message = format!("the arguments of `{name_text}` have no closing `)`");
                    return Err(Fault::new(name.span, message));
                }
                // It has swallowed the rest of its line, and is the likelier cause of any fault.
                _ if token.kind == Kind::Unterminated => {
                    return Err(crate::syntax::prepare::bad_token(&token, self.names));
                }
                CLOSE_PAREN if depth == 0 => {
                    arguments.push(current);
                    return Ok((arguments, cover(name.span, token.span)));
                }
                COMMA if depth == 0 && arguments.len() + 1 < most => {
                    arguments.push(std::mem::take(&mut current));
                    continue;
                }
                OPEN_PAREN => depth += 1,
                CLOSE_PAREN => depth -= 1,
                _ => {}
            }
            current.push(token);
        }
    }

    fn call(&mut self, name: Token, definition: &Definition) -> Result<Call> {
        let &Definition { arity, is_variadic, .. } = definition;
        let (mut arguments, span) = match arity {
            Some(arity) => self.arguments(name, if is_variadic { arity } else { usize::MAX })?,
            None => (Vec::new(), name.span),
        };
        let arity = arity.unwrap_or(0);
        if arguments.len() == 1 && arguments[0].is_empty() && arity == usize::from(is_variadic) {
            arguments.clear();
        }
        let is_rest_absent = is_variadic && arguments.len() + 1 == arity;
        if is_rest_absent {
            arguments.push(Vec::new());
        }
        if arguments.len() != arity {
            let wanted = arity - usize::from(is_variadic);
            let message = format!(
                "the macro `{}` takes {}{wanted} argument{}, but is given {}",
                &self.names[name.symbol],
                if is_variadic { "at least " } else { "" },
                if wanted == 1 { "" } else { "s" },
                arguments.len(),
            );
            return Err(Fault::new(span, message));
        }
        let rest = is_variadic.then(|| arity - 1);
        Ok(Call { span, arguments, expanded: vec![None; arity], rest, is_rest_absent })
    }

    fn expanded_argument<'a>(&mut self, call: &'a mut Call, index: usize) -> Result<&'a [Token]> {
        if call.expanded[index].is_none() {
            call.expanded[index] = Some(self.expand_all(&call.arguments[index], call.span)?);
        }
        Ok(call.expanded[index].as_deref().unwrap_or_default())
    }

    fn substitute(&mut self, body: &[Part], call: &mut Call) -> Result<Vec<Token>> {
        let mut result: Vec<Token> = Vec::with_capacity(body.len());
        let (mut is_pasted, mut is_space_owed) = (false, false);
        for part in body {
            let start = result.len();
            let is_literal = is_pasted || part.is_pasted_to_next || part.is_stringified;
            match part.content {
                Content::Token => result.push(Token { span: call.span, ..part.token }),
                Content::Parameter(index) if is_literal => result.extend(&call.arguments[index]),
                Content::Parameter(index) => result.extend(self.expanded_argument(call, index)?),
                Content::Optional(ref inner) => {
                    let rest = call.rest.unwrap_or_default();
                    if !self.expanded_argument(call, rest)?.is_empty() {
                        result.extend(self.substitute(inner, call)?);
                    }
                }
            }
            self.spend(result.len() - start + 1, call.span)?;
            if part.is_stringified {
                let string = self.stringify(&result.split_off(start), call.span)?;
                result.push(string);
            }
            if result.len() == start {
                result.push(Token::new(Kind::Placemarker, NOTHING, call.span));
            }
            // GNU's `, ## __VA_ARGS__` pastes nothing, and drops the comma before no argument.
            let is_rest = matches!(part.content, Content::Parameter(at) if Some(at) == call.rest);
            if is_pasted && is_rest && !part.is_stringified && result[start - 1].symbol == COMMA {
                if call.is_rest_absent {
                    result.remove(start - 1);
                }
            } else if is_pasted {
                let right = result.remove(start);
                result[start - 1] = self.paste(result[start - 1], right, call.span)?;
            } else {
                result[start].is_spaced = part.token.is_spaced || is_space_owed;
            }
            let is_empty_after_space =
                |last: &Token| last.kind == Kind::Placemarker && last.is_spaced;
            is_space_owed = result.last().is_some_and(is_empty_after_space);
            is_pasted = part.is_pasted_to_next;
        }
        Ok(result)
    }

    fn stringify(&mut self, tokens: &[Token], span: Span) -> Result<Token> {
        let mut text = String::from('"');
        for token in tokens.iter().filter(|token| token.kind != Kind::Placemarker) {
            if token.is_spaced && text.len() > 1 {
                text.push(' ');
            }
            let before = text.len();
            match (token.kind, spelling(token, self.names)) {
                (Kind::String | Kind::Character, literal) => text.push_str(&escaped(literal)),
                (_, other) => text.push_str(other),
            }
            self.spend(text.len() - before, span)?;
        }
        text.push('"');
        if scan(&text) != (Kind::String, text.len(), None) {
            return Err(Fault::new(span, "`#` does not make a valid string of this argument"));
        }
        Ok(self.made(Kind::String, &text, span))
    }

    fn paste(&mut self, left: Token, right: Token, span: Span) -> Result<Token> {
        let pasted = match (left.kind, right.kind) {
            (_, Kind::Placemarker) => left,
            (Kind::Placemarker, _) => right,
            _ => {
                let (first, second) = (spelling(&left, self.names), spelling(&right, self.names));
                let text = [first, second].concat();
                let (kind, length, known) = scan(&text);
                if length < text.len() {
                    let message = format!("`##` cannot make one token of `{first}` and `{second}`");
                    return Err(Fault::new(span, message));
                }
                self.spend(length, span)?;
                Token::new(kind, known.unwrap_or_else(|| self.names.intern(&text)), span)
            }
        };
        Ok(Token { is_spaced: left.is_spaced, ..pasted })
    }
}
