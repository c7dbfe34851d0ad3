//! Splits text into preprocessing tokens.
//!
//! Spans count the bytes of the text as it was written, line splices included. Only an
//! unterminated comment is a fault here: a bad token may yet be skipped by `#if`.

use std::borrow::Cow;

use invar_ir::{FileId, Span};

use super::acsl::{annotation_length, is_near_miss};
use super::limits;
use super::symbol::*;
use super::token::{Fault, Kind, Result, Token};

#[derive(Debug, Default)]
pub struct Lexed {
    pub tokens: Vec<Token>,
    /// Each ACSL comment or near miss of one, with the number of tokens before it.
    pub annotations: Vec<(usize, Span)>,
}

pub fn lex(written: &str, file: FileId, names: &mut Names) -> Result<Lexed> {
    let (text, splices) = splice(written);
    let span = |start: usize, end: usize| {
        let removed = |count: usize| count.checked_sub(1).map_or(0, |last| splices[last].1);
        let start = start + removed(splices.partition_point(|splice| splice.0 <= start));
        let end = end + removed(splices.partition_point(|splice| splice.0 < end));
        Span { file, start: start as u32, end: end as u32 }
    };
    let mut lexed = Lexed { tokens: Vec::with_capacity(text.len() / 4), annotations: Vec::new() };
    let (mut at, mut is_spaced, mut starts_line) = (0, false, true);
    let bytes = text.as_bytes();
    while at < bytes.len() {
        let length = match bytes[at..] {
            [b'\n', ..] => {
                starts_line = true;
                1
            }
            [b' ' | b'\t' | 0x0b | 0x0c | b'\r', ..] => 1,
            [b'/', style @ (b'/' | b'*'), ..] => {
                let rest = &text[at + 2..];
                let mut length = match style {
                    b'/' => 2 + rest.find('\n').unwrap_or(rest.len()),
                    _ => 4 + rest.find("*/").ok_or_else(|| unterminated(span(at, at + 2)))?,
                };
                let near_miss = || is_near_miss(&text[at..at + length]).then_some(length);
                if let Some(whole) = annotation_length(&text[at..], length).or_else(near_miss) {
                    length = whole;
                    lexed.annotations.push((lexed.tokens.len(), span(at, at + length)));
                }
                length
            }
            _ => {
                let (kind, length, known) = scan(&text[at..]);
                let symbol = known.unwrap_or_else(|| names.intern(&text[at..at + length]));
                let token = Token::new(kind, symbol, span(at, at + length));
                if lexed.tokens.len() >= limits::TOKENS {
                    return Err(too_many_tokens(token.span));
                }
                lexed.tokens.push(Token { is_spaced, starts_line, ..token });
                (at, is_spaced, starts_line) = (at + length, false, false);
                continue;
            }
        };
        at += length;
        is_spaced = true;
    }
    Ok(lexed)
}

pub fn too_many_tokens(span: Span) -> Box<Fault> {
    let count = limits::TOKENS;
    Fault::new(
        span,
        format!("the file has more than {count} tokens, which is more than Invar reads"),
    )
}

fn unterminated(span: Span) -> Box<Fault> {
    Fault::new(span, "this comment never ends").help("close it with `*/`")
}

/// Joins the lines that end in a backslash. For each join, gives its offset in the result and
/// the bytes removed so far.
pub fn splice(text: &str) -> (Cow<'_, str>, Vec<(usize, usize)>) {
    let (mut joined, mut splices, mut copied) = (String::new(), Vec::new(), 0);
    for (at, _) in text.match_indices('\\') {
        if let Some(rest) = text[at + 1..].trim_start_matches([' ', '\t']).strip_prefix('\n') {
            joined.push_str(&text[copied..at]);
            copied = text.len() - rest.len();
            splices.push((joined.len(), copied - joined.len()));
        }
    }
    if splices.is_empty() {
        return (text.into(), splices);
    }
    ((joined + &text[copied..]).into(), splices)
}

/// The kind and length of the token that starts a text, and its symbol if it is a punctuator.
pub fn scan(text: &str) -> (Kind, usize, Option<Symbol>) {
    let (kind, length) = match text.as_bytes() {
        [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => (Kind::Number, number_length(text)),
        [b'"' | b'\'', ..] => quoted(text, 0),
        [b'L' | b'u' | b'U', b'"' | b'\'', ..] => quoted(text, 1),
        [b'u', b'8', b'"', ..] => quoted(text, 2),
        [b'a'..=b'z' | b'A'..=b'Z' | b'_', ..] => (Kind::Word, word_length(text)),
        bytes => match (digraph(bytes), punctuator(bytes)) {
            (Some((symbol, length)), _) => return (Kind::Digraph, length, Some(symbol)),
            (_, Some((symbol, length))) => return (Kind::Punctuator, length, Some(symbol)),
            _ => match word_length(text) {
                0 => (Kind::Stray, text.chars().next().map_or(0, char::len_utf8)),
                length => (Kind::Word, length),
            },
        },
    };
    (kind, length, None)
}

fn word_length(text: &str) -> usize {
    let mut length = 0;
    loop {
        length += match text.as_bytes().get(length) {
            Some(b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'$') => 1,
            Some(0x80..) => match text[length..].chars().next() {
                Some(letter) if letter.is_alphabetic() => letter.len_utf8(),
                _ => return length,
            },
            _ => return length,
        };
    }
}

fn number_length(text: &str) -> usize {
    let mut length = 1;
    loop {
        length += match text.as_bytes()[length..] {
            [b'e' | b'E' | b'p' | b'P', b'+' | b'-', ..] => 2,
            [b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9' | b'_' | b'.', ..] => 1,
            _ => return length,
        };
    }
}

fn quoted(text: &str, prefix: usize) -> (Kind, usize) {
    let bytes = text.as_bytes();
    let quote = bytes[prefix];
    let mut at = prefix + 1;
    while at < bytes.len() && bytes[at] != b'\n' {
        if bytes[at] == quote {
            return (if quote == b'"' { Kind::String } else { Kind::Character }, at + 1);
        }
        at += if bytes[at] == b'\\' { 2 } else { 1 };
    }
    (Kind::Unterminated, at.min(bytes.len()))
}

const DIGRAPHS: [(&str, Symbol); 6] = [
    ("%:%:", PASTE),
    ("%:", HASH),
    ("<:", OPEN_BRACKET),
    (":>", CLOSE_BRACKET),
    ("<%", OPEN_BRACE),
    ("%>", CLOSE_BRACE),
];

fn digraph(bytes: &[u8]) -> Option<(Symbol, usize)> {
    let [b'%' | b'<' | b':', b':' | b'>' | b'%', ..] = bytes else { return None };
    let (text, symbol) = DIGRAPHS.iter().find(|(text, _)| bytes.starts_with(text.as_bytes()))?;
    Some((*symbol, text.len()))
}

/// A token as it was written.
pub fn spelling<'a>(token: &Token, names: &'a Names) -> &'a str {
    let digraph = || DIGRAPHS.iter().find(|(_, symbol)| *symbol == token.symbol);
    match (token.kind == Kind::Digraph).then(digraph).flatten() {
        Some((text, _)) => text,
        None => &names[token.symbol],
    }
}

fn punctuator(bytes: &[u8]) -> Option<(Symbol, usize)> {
    let or_with_equals = |alone, with| match bytes {
        [_, b'=', ..] => (with, 2),
        _ => (alone, 1),
    };
    Some(match bytes {
        [b'(', ..] => (OPEN_PAREN, 1),
        [b')', ..] => (CLOSE_PAREN, 1),
        [b'[', ..] => (OPEN_BRACKET, 1),
        [b']', ..] => (CLOSE_BRACKET, 1),
        [b'{', ..] => (OPEN_BRACE, 1),
        [b'}', ..] => (CLOSE_BRACE, 1),
        [b';', ..] => (SEMICOLON, 1),
        [b',', ..] => (COMMA, 1),
        [b'~', ..] => (TILDE, 1),
        [b'?', ..] => (QUESTION, 1),
        [b':', ..] => (COLON, 1),
        [b'.', b'.', b'.', ..] => (ELLIPSIS, 3),
        [b'.', ..] => (DOT, 1),
        [b'#', b'#', ..] => (PASTE, 2),
        [b'#', ..] => (HASH, 1),
        [b'-', b'>', ..] => (ARROW, 2),
        [b'-', b'-', ..] => (DECREMENT, 2),
        [b'+', b'+', ..] => (INCREMENT, 2),
        [b'&', b'&', ..] => (AND_AND, 2),
        [b'|', b'|', ..] => (OR_OR, 2),
        [b'<', b'<', b'=', ..] => (SHIFT_LEFT_ASSIGN, 3),
        [b'>', b'>', b'=', ..] => (SHIFT_RIGHT_ASSIGN, 3),
        [b'<', b'<', ..] => (SHIFT_LEFT, 2),
        [b'>', b'>', ..] => (SHIFT_RIGHT, 2),
        [b'<', ..] => or_with_equals(LESS, LESS_EQUAL),
        [b'>', ..] => or_with_equals(GREATER, GREATER_EQUAL),
        [b'=', ..] => or_with_equals(ASSIGN, EQUAL),
        [b'!', ..] => or_with_equals(BANG, NOT_EQUAL),
        [b'*', ..] => or_with_equals(STAR, STAR_ASSIGN),
        [b'/', ..] => or_with_equals(SLASH, SLASH_ASSIGN),
        [b'%', ..] => or_with_equals(PERCENT, PERCENT_ASSIGN),
        [b'+', ..] => or_with_equals(PLUS, PLUS_ASSIGN),
        [b'-', ..] => or_with_equals(MINUS, MINUS_ASSIGN),
        [b'&', ..] => or_with_equals(AMPERSAND, AMPERSAND_ASSIGN),
        [b'^', ..] => or_with_equals(CARET, CARET_ASSIGN),
        [b'|', ..] => or_with_equals(PIPE, PIPE_ASSIGN),
        _ => return None,
    })
}
