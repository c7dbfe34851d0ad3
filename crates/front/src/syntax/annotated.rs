//! Takes the annotations out of a file's tokens, and leaves ghost code in as C.
//!
//! Ghost code may stand only where leaving it out leaves the rest as it is: between statements or
//! declarations, as the `else` of a real `if`, or as more parameters or arguments after a `)`.

use invar_ir::Span;

use super::acsl::{self, Annotation, Lexeme};
use super::prepare::Prepared;
use super::symbol::*;
use super::token::{Fault, Kind, Result, Token};

/// What `<contracts.h>` turns its macros into.
const AS_CODE: [(&str, &str); 2] =
    [("__invar_requires", "REQUIRES"), ("__invar_ensures", "ENSURES")];

/// The attribute that `\ghost` becomes.
pub const GHOST_ATTRIBUTE: &str = "__invar_ghost";

/// How the depth of brackets changes at a token.
fn nesting(token: &Token) -> i32 {
    i32::from(matches!(token.symbol, OPEN_PAREN | OPEN_BRACKET | OPEN_BRACE))
        - i32::from(matches!(token.symbol, CLOSE_PAREN | CLOSE_BRACKET | CLOSE_BRACE))
}

/// The position of the token that closes the bracket at the start.
fn partner(tokens: &[Token]) -> Option<usize> {
    let mut depth = 0;
    tokens.iter().position(|token| {
        depth += nesting(token);
        depth <= 0
    })
}

/// Takes the tokens before the first of this kind, and that one.
fn take_until<'a>(input: &mut &'a [Token], kind: Kind) -> (&'a [Token], Span) {
    let end =
        input.iter().position(|token| token.kind == kind).expect("the lexer closes what it opens");
    let (inside, rest) = input.split_at(end);
    *input = &rest[1..];
    (inside, rest[0].span)
}

impl Prepared {
    /// Takes all that belongs to a token if it starts an annotation, and says whether it does.
    pub(super) fn annotation(
        &mut self,
        first: &Token,
        input: &mut &[Token],
        names: &mut Names,
    ) -> Result<bool> {
        match first.kind {
            Kind::Annotation => {
                let (inside, end) = take_until(input, Kind::EndOfAnnotation);
                self.set_aside(inside, first.span, end, None, names)?;
            }
            Kind::Ghost => {
                let (inside, _) = take_until(input, Kind::EndOfGhost);
                let next =
                    input.iter().find(|token| token.symbol != NOTHING || token.kind == Kind::Ghost);
                self.ghost(
                    inside,
                    first.span,
                    next.is_some_and(|token| token.symbol == ELSE),
                    names,
                )?;
            }
            Kind::Word if names[first.symbol].starts_with("__invar_") => {
                let Some(&(_, keyword)) =
                    AS_CODE.iter().find(|(name, _)| **name == names[first.symbol])
                else {
                    return Ok(false);
                };
                let close = partner(input).filter(|&close| close > 0);
                let Some(close) = close
                    .filter(|&close| input.get(close + 1).is_some_and(|it| it.symbol == SEMICOLON))
                else {
                    let message =
                        format!("`{keyword}(...)` is a statement, so a `;` must follow it");
                    return Err(Fault::new(first.span, message));
                };
                let inside: Vec<_> =
                    input[1..close].iter().filter(|it| it.symbol != NOTHING).copied().collect();
                let end = Span { start: first.span.end.saturating_sub(1), ..first.span };
                if self.reads_contracts {
                    self.set_aside(&inside, first.span, end, Some(keyword), names)?;
                }
                *input = &input[close + 1..];
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn set_aside(
        &mut self,
        inside: &[Token],
        span: Span,
        end: Span,
        code_keyword: Option<&'static str>,
        names: &mut Names,
    ) -> Result {
        let mut own = Self::default();
        for token in acsl::join_operators(inside, names) {
            match token.kind {
                Kind::Word if names[token.symbol].starts_with('\\') => own.tokens.push(token),
                // A clause that is skipped may hold anything.
                Kind::Stray | Kind::Unterminated => own.tokens.push(token),
                _ => own.push(token, names)?,
            }
        }
        self.mentioned.extend(
            own.tokens.iter().filter(|token| token.kind == Kind::Word).map(|token| token.symbol),
        );
        own.tokens.push(Token::new(Kind::End, NOTHING, end));
        let lexeme = |token: &Token| Lexeme {
            kind: token.kind,
            text: names[token.symbol].into(),
            span: token.span,
        };
        let lexemes = own.tokens.iter().map(lexeme).collect();
        self.annotations.push(Annotation {
            offset: self.tokens.len(),
            span,
            code_keyword,
            lexemes,
        });
        Ok(())
    }

    fn ghost(
        &mut self,
        code: &[Token],
        span: Span,
        precedes_else: bool,
        names: &mut Names,
    ) -> Result {
        let Some(first) = code.first() else { return Ok(()) };
        let before = self.tokens.last().map_or(SEMICOLON, |token| token.symbol);
        self.ghosts.push(span);
        if before == CLOSE_PAREN
            && first.symbol == OPEN_PAREN
            && partner(code) == Some(code.len() - 1)
        {
            self.tokens.pop();
            if let [.., open, void] = self.tokens[..]
                && (open.symbol, void.symbol) == (OPEN_PAREN, VOID)
            {
                self.tokens.pop();
            }
            if self.tokens.last().is_some_and(|last| last.symbol != OPEN_PAREN) {
                self.tokens.push(Token { symbol: COMMA, ..*first });
            }
            return self.extend(&with_attributes(&code[1..], names), names);
        }
        if !matches!(before, SEMICOLON | OPEN_BRACE | CLOSE_BRACE | COLON) || precedes_else {
            return Err(Fault::new(span, "ghost code cannot stand in the middle of a statement")
                .help("put `{` and `}` around the body that it belongs to"));
        }
        let start = self.tokens.len();
        self.extend(&with_attributes(code, names), names)?;
        let mut depth = 0;
        for token in &self.tokens[start..] {
            depth += nesting(token);
            if depth < 0 {
                return Err(Fault::new(
                    token.span,
                    "this closes a bracket that is outside the ghost code",
                ));
            }
        }
        match self.tokens[start..].last() {
            Some(last) if depth > 0 => {
                Err(Fault::new(last.span, "the ghost code ends with a bracket still open"))
            }
            Some(last) if !matches!(last.symbol, SEMICOLON | CLOSE_BRACE | COLON) => {
                Err(Fault::new(Span { start: last.span.end, ..last.span }, "a `;` is missing here")
                    .help("ghost code is made of whole statements and declarations"))
            }
            _ => Ok(()),
        }
    }
}

fn with_attributes(code: &[Token], names: &mut Names) -> Vec<Token> {
    let (qualifier, attribute) = (names.intern("\\ghost"), names.intern(GHOST_ATTRIBUTE));
    let (mut tokens, mut is_logic) = (Vec::with_capacity(code.len()), false);
    for &token in code {
        is_logic =
            token.kind == Kind::Annotation || is_logic && token.kind != Kind::EndOfAnnotation;
        if token.symbol == qualifier && !is_logic {
            let made = |symbol| Token {
                symbol,
                kind: if matches!(symbol, OPEN_PAREN | CLOSE_PAREN) {
                    Kind::Punctuator
                } else {
                    Kind::Word
                },
                ..token
            };
            tokens.extend(
                [ATTRIBUTE, OPEN_PAREN, OPEN_PAREN, attribute, CLOSE_PAREN, CLOSE_PAREN].map(made),
            );
        } else if !is_logic && token.kind == Kind::Word && names[token.symbol].starts_with('\\') {
            tokens.push(Token { kind: Kind::Stray, ..token });
        } else {
            tokens.push(token);
        }
    }
    tokens
}
