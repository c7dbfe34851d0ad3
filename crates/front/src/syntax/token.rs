//! Tokens, and the fault that stops the reading of a file.

use invar_ir::Span;

use super::symbol::Symbol;

#[derive(Clone, Copy, Debug)]
pub struct Token {
    pub kind: Kind,
    /// White space comes before it.
    pub is_spaced: bool,
    /// Only white space comes before it on its line.
    pub starts_line: bool,
    /// It named a macro inside that macro's own expansion, and is never expanded again.
    pub is_painted: bool,
    pub symbol: Symbol,
    pub span: Span,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    /// An identifier or a keyword.
    Word,
    Number,
    Character,
    String,
    Punctuator,
    /// A punctuator in its other spelling, such as `<%`. Its symbol is the usual one.
    Digraph,
    /// A quote with no partner, and the rest of its line.
    Unterminated,
    /// A character that begins no token.
    Stray,
    /// The start of an ACSL comment. Its tokens follow.
    Annotation,
    EndOfAnnotation,
    /// The start of a comment that holds ghost code. Its tokens follow.
    Ghost,
    EndOfGhost,
    /// `#pragma pack` sets the greatest alignment; 0 lifts it.
    Pack(u8),
    /// The end of a file, a directive or a macro's argument.
    End,
    /// The end of the expansion of the macro that its symbol names.
    EndOfMacro,
    /// An empty operand of `##`.
    Placemarker,
}

impl Token {
    pub fn new(kind: Kind, symbol: Symbol, span: Span) -> Self {
        Self { kind, is_spaced: false, starts_line: false, is_painted: false, symbol, span }
    }
}

/// The stretch that covers both spans; the first alone if they are in different files.
pub fn cover(first: Span, second: Span) -> Span {
    if first.file != second.file {
        return first;
    }
    Span { file: first.file, start: first.start.min(second.start), end: first.end.max(second.end) }
}

/// A diagnostic whose line and column are not yet worked out.
#[derive(Debug)]
pub struct Fault {
    pub span: Span,
    pub message: String,
    pub help: Option<String>,
}

/// The fault is boxed to keep the frames of recursive functions small.
pub type Result<T = ()> = std::result::Result<T, Box<Fault>>;

impl Fault {
    pub fn new(span: Span, message: impl Into<String>) -> Box<Self> {
        Box::new(Self { span, message: message.into(), help: None })
    }

    pub fn help(mut self: Box<Self>, help: impl Into<String>) -> Box<Self> {
        self.help = Some(help.into());
        self
    }
}
