//! Turns preprocessing tokens into the tokens of the grammar.
//!
//! Bad tokens are refused, each keyword gets one spelling, `[[...]]` becomes `__attribute__`, and
//! annotations and `#pragma pack` move to tables beside the tokens.

use invar_base::HashSet;
use invar_ir::Span;

use super::acsl::Annotation;
use super::literal::{check_number, mend_quoted};
use super::mended::disguise;
use super::symbol::*;
use super::token::{Fault, Kind, Result, Token};

#[derive(Debug, Default)]
pub struct Prepared {
    /// The last is [`Kind::End`].
    pub tokens: Vec<Token>,
    /// The offset of each is the index of the token after it, as is that of a packing.
    pub annotations: Vec<Annotation>,
    pub packings: Vec<(u32, u8)>,
    /// The words in the annotations.
    pub mentioned: HashSet<Symbol>,
    /// The comments that hold ghost code.
    pub ghosts: Vec<Span>,
    /// The comments that just fail to be annotations.
    pub near_misses: Vec<Span>,
    pub reads_contracts: bool,
}

pub fn prepare(input: &[Token], reads_contracts: bool, names: &mut Names) -> Result<Prepared> {
    let tokens = Vec::with_capacity(input.len());
    let mut prepared = Prepared { tokens, reads_contracts, ..Prepared::default() };
    prepared.extend(input, names)?;
    Ok(prepared)
}

impl Prepared {
    pub(super) fn extend(&mut self, mut input: &[Token], names: &mut Names) -> Result {
        while let Some(token) = input.split_off_first() {
            if token.symbol == OPEN_BRACKET
                && input.first().is_some_and(|it| it.symbol == OPEN_BRACKET)
            {
                for token in standard_attribute(token, &mut input, names)? {
                    self.push(token, names)?;
                }
            } else if !self.annotation(token, &mut input, names)? {
                self.push(*token, names)?;
            }
        }
        Ok(())
    }

    pub(super) fn push(&mut self, mut token: Token, names: &mut Names) -> Result {
        let (position, text) = (self.tokens.len() as u32, &names[token.symbol]);
        let respelt = match token.kind {
            Kind::Annotation | Kind::EndOfAnnotation | Kind::Ghost | Kind::EndOfGhost => {
                return Err(Fault::new(token.span, "an annotation cannot stand here"));
            }
            Kind::Pack(alignment) => {
                self.packings.push((position, alignment));
                return Ok(());
            }
            Kind::Stray | Kind::Unterminated => return Err(bad_token(&token, names)),
            Kind::Word if token.symbol == EXTENSION => return Ok(()),
            Kind::Word if text == "__float80" => {
                self.tokens.push(Token { symbol: LONG, ..token });
                Some("double".into())
            }
            Kind::Word if text == "__uint128_t" => {
                self.tokens.push(Token { symbol: UNSIGNED, ..token });
                Some("__int128".into())
            }
            Kind::Word if text.bytes().any(|byte| byte == b'$' || !byte.is_ascii()) => {
                Some(disguise(text, 0))
            }
            Kind::Word => {
                token.symbol = keyword_for(text).unwrap_or(token.symbol);
                None
            }
            Kind::Number => check_number(&token, text).map(|()| None)?,
            Kind::Character | Kind::String => mend_quoted(&token, text)?,
            _ => None,
        };
        let symbol = respelt.map_or(token.symbol, |text| names.intern(&text));
        self.tokens.push(Token { symbol, ..token });
        Ok(())
    }
}

fn keyword_for(alias: &str) -> Option<Symbol> {
    if alias == "asm" {
        return Some(ASM);
    }
    let bare = alias.strip_prefix("__")?;
    Some(match bare.strip_suffix("__").unwrap_or(bare) {
        "alignof" => GNU_ALIGNOF,
        "asm" => ASM,
        "attribute" => ATTRIBUTE,
        "complex" => COMPLEX,
        "const" => CONST,
        "imag" => IMAG,
        "inline" => INLINE,
        "real" => REAL,
        "restrict" => RESTRICT,
        "signed" => SIGNED,
        "typeof" => TYPEOF,
        "volatile" => VOLATILE,
        _ => match bare {
            "float128" => FLOAT128,
            "int128__" | "int128_t" => INT128,
            "thread" => THREAD_LOCAL,
            _ => return None,
        },
    })
}

/// Takes the rest of `[[...]]`, and gives GNU's spelling of the attributes in it that gcc obeys.
fn standard_attribute(open: &Token, input: &mut &[Token], names: &Names) -> Result<Vec<Token>> {
    let mut depth = 1;
    let close = input.iter().position(|token| {
        depth += i32::from(token.symbol == OPEN_BRACKET) - i32::from(token.symbol == CLOSE_BRACKET);
        depth == 0
    });
    let close = close.filter(|&close| input[close - 1].symbol == CLOSE_BRACKET);
    let close = close.ok_or_else(|| Fault::new(open.span, "this attribute has no closing `]]`"))?;
    let list = &input[1..close - 1];
    *input = &input[close + 1..];

    let made = |kind, symbol| Token::new(kind, symbol, open.span);
    let mut result = Vec::new();
    for attribute in list.split(|token| {
        depth += i32::from(token.symbol == OPEN_PAREN) - i32::from(token.symbol == CLOSE_PAREN);
        depth == 0 && token.symbol == COMMA
    }) {
        let words: Vec<_> =
            attribute.iter().map(|token| names[token.symbol].trim_matches('_')).collect();
        let obeyed = match words[..] {
            ["gnu", ":", ":", ..] => &attribute[3..],
            ["noreturn"] => attribute,
            _ => continue,
        };
        result.push(made(Kind::Word, ATTRIBUTE));
        result.extend([made(Kind::Punctuator, OPEN_PAREN); 2]);
        result.extend(obeyed);
        result.extend([made(Kind::Punctuator, CLOSE_PAREN); 2]);
    }
    Ok(result)
}

/// Explains a [`Kind::Stray`] or [`Kind::Unterminated`] token.
pub fn bad_token(token: &Token, names: &Names) -> Box<Fault> {
    let text = &names[token.symbol];
    let fault = |message: &str| Fault::new(token.span, message);
    let character = text.trim_start_matches(['L', 'u', 'U', '8']).chars().next().unwrap_or(' ');
    let code = u32::from(character);
    let (what, meant) = match character {
        '"' => {
            return fault("this string has no closing `\"`").help("a string ends on its own line");
        }
        '\'' => return fault("this character constant has no closing `'`"),
        '\\' => return fault("a `\\` belongs inside quotes, or at the very end of a line"),
        char::REPLACEMENT_CHARACTER => {
            return fault("there are bytes here that are not UTF-8").help("save the file as UTF-8");
        }
        '“' | '”' | '„' | '″' | '«' | '»' => ("a curly quote", "\"".into()),
        '‘' | '’' | '‚' | '′' | '´' => ("a curly quote", "'".into()),
        '‐'..='―' | '−' => ("a typographic dash", "-".into()),
        '×' | '∗' | '·' => ("a mathematical sign", "*".into()),
        '÷' => ("a mathematical sign", "/".into()),
        '≤' | '⩽' => ("a mathematical sign", "<=".into()),
        '≥' | '⩾' => ("a mathematical sign", ">=".into()),
        '≠' => ("a mathematical sign", "!=".into()),
        '∧' => ("a mathematical sign", "&&".into()),
        '∨' => ("a mathematical sign", "||".into()),
        '¬' => ("a mathematical sign", "!".into()),
        '←' | '≔' => ("a mathematical sign", "=".into()),
        '→' => ("a typographic arrow", "->".into()),
        '…' => ("a typographic ellipsis", "...".into()),
        '\u{37e}' => ("a Greek question mark", ";".into()),
        '！'..='～' => ("a full-width character", String::from((code - 0xfee0) as u8 as char)),
        _ if character.is_whitespace() => {
            return fault(&format!(
                "this is a special space (U+{code:04X}), which C does not accept"
            ))
            .help("replace it with an ordinary space");
        }
        '\0'..' ' | '\x7f'..='\u{9f}' | '\u{ad}' | '\u{200b}'..='\u{206f}' | '\u{feff}'
            if character != '•' =>
        {
            return fault(&format!("there is an invisible character (U+{code:04X}) here"))
                .help("delete it");
        }
        _ => return fault(&format!("`{text}` has no meaning in C outside a string or a comment")),
    };
    fault(&format!("`{text}` is {what}, which C does not accept"))
        .help(format!("type `{meant}` instead; slides and word processors often change it"))
}
