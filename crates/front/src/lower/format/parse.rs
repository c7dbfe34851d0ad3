//! Splits a format of `printf` or `scanf` into text and conversions.

use std::ops::Range;

use invar_ir::Print;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    Print,
    Scan,
}

#[derive(Debug)]
pub enum Piece {
    /// These bytes of the format stand for themselves.
    Text(Range<usize>),
    Conversion(Conversion),
}

#[derive(Debug)]
pub struct Conversion {
    /// As written, for messages.
    pub text: String,
    pub flags: u32,
    /// `scanf`'s `*`: it is read, and not stored.
    pub is_suppressed: bool,
    pub width: Count,
    pub precision: Count,
    pub size: Size,
    pub letter: u8,
    pub class: Class,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Count {
    Absent,
    Fixed(i32),
    /// `printf`'s `*`: an argument gives it.
    Given,
}

/// The length modifier. `z` and `t` are as wide as `l`, and `j` and `L` are `ll`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Size {
    Char,
    Short,
    Plain,
    Long,
    LongLong,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Class {
    Integer {
        signed: bool,
    },
    Real,
    Character,
    String,
    Pointer,
    /// `%n`.
    Progress,
}

#[derive(Debug)]
pub enum Flaw {
    /// The message of the failed check.
    Invalid(String),
    /// It may well be right, and Invar cannot tell.
    Unmodelled(String),
}

/// `format` has no terminator.
pub fn parse(format: &[u8], direction: Direction) -> Result<Vec<Piece>, Flaw> {
    let mut reader = Reader { format, at: 0 };
    let mut pieces = Vec::new();
    while reader.at < format.len() {
        let start = reader.at;
        pieces.push(match format[start..] {
            [b'%', b'%', ..] => {
                reader.at += 2;
                Piece::Text(start..start + 1)
            }
            [b'%', ..] => Piece::Conversion(reader.conversion(direction)?),
            _ => {
                reader.skip_while(|byte| byte != b'%');
                Piece::Text(start..reader.at)
            }
        });
    }
    Ok(pieces)
}

struct Reader<'a> {
    format: &'a [u8],
    at: usize,
}

impl Reader<'_> {
    fn skip_while(&mut self, is_wanted: impl Fn(u8) -> bool) -> &[u8] {
        let start = self.at;
        self.at += self.format[start..].iter().take_while(|&&byte| is_wanted(byte)).count();
        &self.format[start..self.at]
    }

    fn accept(&mut self, text: &str) -> bool {
        let is_next = self.format[self.at..].starts_with(text.as_bytes());
        self.at += if is_next { text.len() } else { 0 };
        is_next
    }

    fn next(&mut self) -> Option<u8> {
        let byte = *self.format.get(self.at)?;
        self.at += 1;
        Some(byte)
    }

    fn count(&mut self, direction: Direction) -> Count {
        if direction == Direction::Print && self.accept("*") {
            return Count::Given;
        }
        let push =
            |count: i32, digit: &u8| count.saturating_mul(10).saturating_add((digit - b'0').into());
        match self.skip_while(|byte| byte.is_ascii_digit()) {
            [] => Count::Absent,
            digits => Count::Fixed(digits.iter().fold(0, push)),
        }
    }

    fn conversion(&mut self, direction: Direction) -> Result<Conversion, Flaw> {
        let (start, is_scan) = (self.at, direction == Direction::Scan);
        self.at += 1;
        let is_suppressed = is_scan && self.accept("*");
        let flags = self.skip_while(|byte| !is_scan && flag(byte).is_some());
        let flags = flags.iter().filter_map(|&byte| flag(byte)).fold(0, |all, bit| all | bit);
        let width = match self.count(direction) {
            Count::Fixed(0) => Count::Absent,
            width => width,
        };
        let precision = match self.accept(".").then(|| self.count(direction)) {
            Some(Count::Absent) => Count::Fixed(0),
            precision => precision.unwrap_or(Count::Absent),
        };
        let size =
            SIZES.iter().find(|(text, _)| self.accept(text)).map_or(Size::Plain, |entry| entry.1);
        let letter = self.next();
        let is_closed = !(is_scan && letter == Some(b'[')) || self.set();

        let written = String::from_utf8_lossy(&self.format[start..self.at]);
        let text = written.escape_debug().to_string();
        let invalid = |cause: &str| Err(Flaw::Invalid(format!("`{text}` {cause}")));
        let class = match (letter.unwrap_or(0), size) {
            _ if is_scan && precision != Count::Absent => {
                return invalid("has a precision, which `scanf` does not take");
            }
            _ if !is_closed => return invalid("has no closing `]`"),
            (b'd' | b'i', _) => Class::Integer { signed: true },
            (b'u' | b'o' | b'x' | b'X', _) => Class::Integer { signed: false },
            (b'n', _) => Class::Progress,
            (_, Size::Char | Size::Short) => return invalid("is no conversion that C knows"),
            (b'a' | b'A' | b'e'..=b'g' | b'E'..=b'G', _) => Class::Real,
            (b'c', Size::Plain) => Class::Character,
            (b's', Size::Plain) => Class::String,
            (b'[', Size::Plain) if is_scan => Class::String,
            (b'p', Size::Plain) => Class::Pointer,
            // Wide characters, numbered arguments, and glibc's own.
            (b'c' | b's' | b'[' | b'C' | b'S' | b'$' | b'1'..=b'9' | b'm' | b'b' | b'B', _) => {
                return Err(Flaw::Unmodelled(format!("Invar cannot model `{text}` in a format")));
            }
            _ => return invalid("is no conversion that C knows; a percent sign is written `%%`"),
        };
        let letter = letter.unwrap_or(0);
        Ok(Conversion { text, flags, is_suppressed, width, precision, size, letter, class })
    }

    /// Skips the rest of a `%[`, and tells whether it ends.
    fn set(&mut self) -> bool {
        self.accept("^");
        self.next();
        self.skip_while(|byte| byte != b']');
        self.accept("]")
    }
}

const SIZES: [(&str, Size); 9] = [
    ("hh", Size::Char),
    ("h", Size::Short),
    ("ll", Size::LongLong),
    ("l", Size::Long),
    ("z", Size::Long),
    ("t", Size::Long),
    ("j", Size::LongLong),
    ("q", Size::LongLong),
    ("L", Size::LongLong),
];

fn flag(byte: u8) -> Option<u32> {
    Some(match byte {
        b'-' => Print::LEFT,
        b'+' => Print::PLUS,
        b' ' => Print::SPACE,
        b'#' => Print::ALTERNATE,
        b'0' => Print::ZERO,
        // The "C" locale groups no digits.
        b'\'' => 0,
        _ => return None,
    })
}
