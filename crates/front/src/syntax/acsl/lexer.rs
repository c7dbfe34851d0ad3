//! Splits an annotation into preprocessing tokens.
//!
//! They are C's, so that macros work on them, and ACSL's own operators are put together from their
//! parts after expansion: a macro's body may hold them too.

use invar_ir::Span;

use super::keywords;
use crate::syntax::lexer::scan;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token, cover};

const UNICODE: [(char, &str); 18] = [
    ('∀', "\\forall"),
    ('∃', "\\exists"),
    ('∈', "\\in"),
    ('⇒', "==>"),
    ('⟹', "==>"),
    ('⇔', "<==>"),
    ('⟺', "<==>"),
    ('∧', "&&"),
    ('∨', "||"),
    ('⊻', "^^"),
    ('¬', "!"),
    ('≡', "=="),
    ('≢', "!="),
    ('≠', "!="),
    ('≤', "<="),
    ('≥', ">="),
    ('−', "-"),
    ('ℤ', "integer"),
];

/// The tokens of a comment, between a [`Kind::Annotation`] and a [`Kind::EndOfAnnotation`]. Ghost
/// code is between a [`Kind::Ghost`] and a [`Kind::EndOfGhost`], and may hold annotations.
pub fn lex(comment: &str, span: Span, names: &mut Names) -> Result<Vec<Token>> {
    let is_line = comment.starts_with("//");
    let text = if is_line { comment } else { &comment[..comment.len() - 2] };
    let at_bytes = |start: usize, length: usize| {
        let start = span.start + start as u32;
        Span { start, end: start + length as u32, ..span }
    };
    let mut tokens = vec![Token::new(Kind::Annotation, NOTHING, span)];
    let (mut at, mut is_spaced, mut starts_line) = (3, true, false);
    // Where the annotation inside ghost code that is open starts, and whether its line ends it.
    let mut inner: Option<(Span, bool)> = None;
    while let Some(letter) = text.get(at..).and_then(|rest| rest.chars().next()) {
        let (rest, is_ghost) = (&text[at..], tokens[0].kind == Kind::Ghost);
        let mut mark = |kind, length| {
            tokens.push(Token::new(kind, NOTHING, at_bytes(at, length)));
            length
        };
        let skipped = match rest.as_bytes() {
            [b'/', b'/', b'@', ..] if is_line && starts_line => 3,
            [b'/', b'@', ..] | [b'/', b'/', b'@', ..] if is_ghost && inner.is_none() => {
                inner = Some((at_bytes(at, 2), rest.starts_with("//")));
                mark(Kind::Annotation, 2)
            }
            [b'@', b'/', ..] if inner.take_if(|open| !open.1).is_some() => {
                mark(Kind::EndOfAnnotation, 2)
            }
            [b'\n', ..] if inner.take_if(|open| open.1).is_some() => mark(Kind::EndOfAnnotation, 1),
            [b'/', b'/', ..] => rest.find('\n').unwrap_or(rest.len()),
            [b'/', b'*', ..] if is_line => rest[2..].find("*/").map_or(rest.len(), |end| end + 4),
            [b'\\', b'\n' | b'\r', ..] => 1,
            _ if letter.is_whitespace() || letter == '@' => letter.len_utf8(),
            _ => 0,
        };
        if skipped > 0 {
            starts_line = letter == '\n' || starts_line && letter.is_whitespace();
            (at, is_spaced) = (at + skipped, true);
            continue;
        }
        let is_logic = !is_ghost || inner.is_some();
        let (kind, length, spelling) = next_token(rest, letter, is_logic);
        let mut token = Token::new(kind, names.intern(spelling), at_bytes(at, length));
        let last = tokens[tokens.len() - 1];
        // `assert` is also a macro, which must leave the clause alone.
        let starts_clause = matches!(last.symbol, NOTHING | SEMICOLON | COLON) || last.is_painted;
        token.is_painted = is_logic && starts_clause && keywords().any(|word| word == spelling);
        match spelling {
            "ghost" if tokens.len() == 1 && !is_ghost => tokens[0].kind = Kind::Ghost,
            _ => tokens.push(Token { is_spaced, ..token }),
        }
        (at, is_spaced, starts_line) = (at + length, false, false);
    }
    let end = |kind| Token::new(kind, NOTHING, at_bytes(text.trim_end().len(), 0));
    match inner {
        Some((open, false)) => {
            return Err(Fault::new(open, "this annotation never ends").help("close it with `@/`"));
        }
        Some(_) => tokens.push(end(Kind::EndOfAnnotation)),
        None => {}
    }
    let is_ghost = tokens[0].kind == Kind::Ghost;
    tokens.push(end(if is_ghost { Kind::EndOfGhost } else { Kind::EndOfAnnotation }));
    Ok(tokens)
}

/// The kind, the length and the plain spelling of the token that starts a text.
fn next_token(text: &str, first: char, is_logic: bool) -> (Kind, usize, &str) {
    let known = match first {
        'ℝ' => Some("real"),
        '𝔹' => Some("boolean"),
        _ => UNICODE.iter().find(|(letter, _)| *letter == first).map(|(_, plain)| *plain),
    };
    if let Some(plain) = known.filter(|_| is_logic) {
        let is_word = plain.ends_with(char::is_alphabetic);
        return (if is_word { Kind::Word } else { Kind::Punctuator }, first.len_utf8(), plain);
    }
    let (kind, length) = match text.as_bytes() {
        [b'\\', b'a'..=b'z' | b'A'..=b'Z', ..] => (Kind::Word, 1 + scan(&text[1..]).1),
        [b'.', b'.', ..] if is_logic => (Kind::Punctuator, 2),
        _ => match scan(text) {
            (Kind::Number, length, _) => {
                (Kind::Number, text[..length].find("..").unwrap_or(length))
            }
            (Kind::Digraph, ..) => (Kind::Punctuator, 1),
            (kind, length, _) => (kind, length),
        },
    };
    (kind, length, &text[..length])
}

/// Makes single tokens of ACSL's operators and of the `\words` that macros gave.
pub fn join_operators(mut tokens: &[Token], names: &mut Names) -> Vec<Token> {
    let mut joined = Vec::with_capacity(tokens.len());
    while let Some(&first) = tokens.first() {
        let text = names[first.symbol].to_owned();
        let part = |ahead: usize| tokens.get(ahead).filter(|token| !token.is_spaced);
        let symbol = |ahead| part(ahead).map_or(NOTHING, |token| token.symbol);
        let (count, kind, spelling) = match (first.symbol, symbol(1), symbol(2)) {
            (LESS_EQUAL, ASSIGN, GREATER) => (3, first.kind, "<==>".into()),
            (LESS, DECREMENT, GREATER) => (3, first.kind, "<-->".into()),
            (EQUAL, GREATER, _) => (2, first.kind, "==>".into()),
            (DECREMENT, GREATER, _) => (2, first.kind, "-->".into()),
            (CARET, CARET, _) => (2, first.kind, "^^".into()),
            (DOT, DOT, _) => (2, first.kind, "..".into()),
            // <stdbool.h> has expanded the word after the backslash.
            (_, ONE, _) if text == "\\" => (2, Kind::Word, "\\true".into()),
            (_, ZERO, _) if text == "\\" => (2, Kind::Word, "\\false".into()),
            (_, word, _) if text == "\\" && part(1).is_some_and(|it| it.kind == Kind::Word) => {
                (2, Kind::Word, text + &names[word])
            }
            // In a macro's body, `0..n` is one number.
            _ if first.kind == Kind::Number && text.contains("..") => {
                let mut rest = &text[..];
                while let Some(letter) = rest.chars().next() {
                    let (kind, length, spelling) = next_token(rest, letter, true);
                    joined.push(Token::new(kind, names.intern(spelling), first.span));
                    rest = &rest[length..];
                }
                tokens = &tokens[1..];
                continue;
            }
            _ => (1, first.kind, text),
        };
        let span = cover(first.span, tokens[count - 1].span);
        joined.push(Token::new(kind, names.intern(&spelling), span));
        tokens = &tokens[count..];
    }
    joined
}
