//! Checks numbers, characters and strings, and respells the escapes that lang-c lacks.

use std::fmt::Write;

use super::token::{Fault, Result, Token};

/// An integer constant's digits, their radix and its suffix; nothing for any other number.
pub fn integer_parts(text: &str) -> Option<(&str, u32, &str)> {
    let (radix, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, &text[2..]),
        [b'0', b'b' | b'B', ..] => (2, &text[2..]),
        [b'0', ..] => (8, text),
        _ => (10, text),
    };
    let (digits, suffix) = split_digits(rest, radix);
    let is_sign = |letter| matches!(letter, 'u' | 'U');
    let real = suffix.strip_suffix(['i', 'j']).unwrap_or(suffix);
    let size = real.strip_prefix(is_sign).or(real.strip_suffix(is_sign)).unwrap_or(real);
    let is_valid = !digits.is_empty() && matches!(size, "" | "l" | "L" | "ll" | "LL");
    is_valid.then_some((digits, radix, suffix))
}

fn split_digits(text: &str, radix: u32) -> (&str, &str) {
    text.split_at(text.find(|digit: char| !digit.is_digit(radix)).unwrap_or(text.len()))
}

fn is_float(text: &str) -> bool {
    let (radix, marker, rest) = match text.as_bytes() {
        [b'0', b'x' | b'X', ..] => (16, ['p', 'P'], &text[2..]),
        _ => (10, ['e', 'E'], text),
    };
    let (whole, rest) = split_digits(rest, radix);
    let point = rest.strip_prefix('.');
    let (fraction, rest) = point.map_or(("", rest), |rest| split_digits(rest, radix));
    let (is_complete, suffix) = match rest.strip_prefix(marker) {
        Some(power) => {
            let (digits, suffix) =
                split_digits(power.strip_prefix(['+', '-']).unwrap_or(power), 10);
            (!digits.is_empty(), suffix)
        }
        None => (point.is_some() && radix == 10, rest),
    };
    let imaginary = ['i', 'j', 'I', 'J'];
    let suffix =
        suffix.strip_prefix(imaginary).or(suffix.strip_suffix(imaginary)).unwrap_or(suffix);
    let is_known = match suffix.strip_prefix(['f', 'F']) {
        Some(width) => matches!(width, "" | "16" | "32" | "64" | "128" | "32x" | "64x"),
        None => matches!(suffix, "" | "l" | "L" | "df" | "dd" | "dl" | "DF" | "DD" | "DL"),
    };
    is_complete && is_known && whole.len() + fraction.len() > 0
}

pub fn check_number(token: &Token, text: &str) -> Result {
    if integer_parts(text).is_some() || is_float(text) {
        return Ok(());
    }
    let fault = Fault::new(token.span, format!("`{text}` is not a number"));
    let (digits, rest) = split_digits(text, 10);
    Err(if rest.is_empty() {
        fault.help("a number that starts with `0` is octal, and has no digit `8` or `9`")
    } else if rest.contains("..") {
        fault.help("a range needs spaces around its dots, as in `case 1 ... 5:`")
    } else if matches!(rest, "f" | "F") {
        fault.help(format!("write `{digits}.0f`"))
    } else if digits != "0" && !rest.contains('.') {
        fault.help("a name cannot start with a digit, and a product needs a `*`")
    } else {
        fault
    })
}

/// What a character or an escape in a literal stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Element {
    /// To be encoded as the literal's prefix says.
    Character(char),
    /// One code unit, from an octal or hexadecimal escape.
    Unit(u32),
}

/// The prefix and the contents of a character constant or a string that is in the tree.
pub fn decode_literal(text: &str) -> (&str, Vec<Element>) {
    decode(text).unwrap_or_default()
}

/// A quoted literal's prefix and its contents, or what is wrong with one of its escapes.
pub fn decode(text: &str) -> std::result::Result<(&str, Vec<Element>), &'static str> {
    let (prefix, quoted) = text.split_at(text.find(['"', '\'']).unwrap_or(0));
    let mut rest = &quoted[1..quoted.len() - 1];
    let mut elements = Vec::new();
    while let Some(first) = rest.chars().next() {
        rest = &rest[first.len_utf8()..];
        elements.push(if first == '\\' { escape(&mut rest)? } else { Element::Character(first) });
    }
    Ok((prefix, elements))
}

fn escape(rest: &mut &str) -> std::result::Result<Element, &'static str> {
    let text = *rest;
    let letter = text.chars().next().unwrap_or('\\');
    let after = text.get(letter.len_utf8()..).unwrap_or("");
    let mut number = |from: &'_ str, radix, most: usize| {
        let digits = split_digits(from, radix).0;
        let digits = &digits[..digits.len().min(most)];
        *rest = &text[text.len() - from.len() + digits.len()..];
        let push = |value: u32, digit| value.wrapping_mul(radix).wrapping_add(digit);
        (digits.len(), digits.chars().filter_map(|digit| digit.to_digit(radix)).fold(0, push))
    };
    let character = match letter {
        '0'..='7' => return Ok(Element::Unit(number(text, 8, 3).1)),
        'x' => {
            return match number(after, 16, usize::MAX) {
                (0, _) => Err("`\\x` must be followed by hexadecimal digits"),
                (_, value) => Ok(Element::Unit(value)),
            };
        }
        'u' | 'U' => {
            let wanted = if letter == 'u' { 4 } else { 8 };
            let (found, value) = number(after, 16, wanted);
            let character = char::from_u32(value).filter(|_| found == wanted);
            return character.map(Element::Character).ok_or(
                "`\\u` needs the 4 hexadecimal digits of a character and `\\U` needs 8; \
                 a backslash itself is written `\\\\`",
            );
        }
        'a' => '\x07',
        'b' => '\x08',
        'e' | 'E' => '\x1b',
        'f' => '\x0c',
        'n' => '\n',
        'r' => '\r',
        't' => '\t',
        'v' => '\x0b',
        other => other,
    };
    *rest = after;
    Ok(Element::Character(character))
}

/// Checks a character or string, and gives another spelling if lang-c needs one.
pub fn mend_quoted(token: &Token, text: &str) -> Result<Option<String>> {
    if text.contains(char::REPLACEMENT_CHARACTER) {
        return Err(Fault::new(token.span, "this text has bytes that are not UTF-8")
            .help("save the file as UTF-8, or write those bytes as escapes such as `\\xe9`"));
    }
    if text.trim_start_matches(['L', 'u', 'U']) == "''" {
        return Err(Fault::new(token.span, "a character constant cannot be empty")
            .help("the character that ends a string is `'\\0'`, and a space is `' '`"));
    }
    let is_plain = |rest: &str| rest.starts_with(|next| "'\"?abfnrtv01234567".contains(next));
    if text.split('\\').skip(1).all(is_plain) {
        return Ok(None);
    }
    let (prefix, elements) = decode(text).map_err(|message| Fault::new(token.span, message))?;
    let quote = if text.ends_with('"') { '"' } else { '\'' };
    let mut mended = format!("{prefix}{quote}");
    let mut after_hexadecimal = false;
    for element in elements {
        let unit = match element {
            Element::Unit(unit) => unit,
            Element::Character(character) => {
                let is_special = matches!(character, '\\' | '"' | '\'' | '\0'..' ')
                    || after_hexadecimal && character.is_ascii_hexdigit();
                if !is_special {
                    mended.push(character);
                    after_hexadecimal = false;
                    continue;
                }
                character.into()
            }
        };
        after_hexadecimal = unit > 0xff;
        let _ = match after_hexadecimal {
            true => write!(mended, "\\x{unit:x}"),
            false => write!(mended, "\\{unit:03o}"),
        };
    }
    mended.push(quote);
    Ok(Some(mended))
}
