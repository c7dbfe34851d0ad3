//! The C17 preprocessor, with gcc's extensions.
//!
//! Every token keeps a physical position: its own if it was written in the text or in a macro's
//! argument, and that of the macro's use if it came from a body. ACSL comments and changes of
//! `#pragma pack` stay in the output as tokens of their own.

mod condition;
mod definition;
mod directive;
mod expand;
mod include;
mod pragma;
mod predefined;

use std::rc::Rc;

use invar_base::{HashMap, HashSet};
use invar_ir::{FileId, Sources, Span};

use super::lexer::{Lexed, spelling, splice, too_many_tokens};
use super::symbol::*;
use super::token::{Fault, Kind, Result, Token};
use super::{Environment, acsl, limits};
use definition::{Macro, Slot};
use directive::Conditional;

/// The tokens of a file, the last of which is [`Kind::End`], and the comments that just fail to be
/// annotations.
pub fn preprocess(
    file: FileId,
    sources: &mut Sources,
    environment: &Environment,
    reads_annotations: bool,
    names: &mut Names,
) -> Result<(Vec<Token>, Vec<Span>)> {
    let start = Span { file, start: 0, end: 0 };
    let mut preprocessor = Preprocessor {
        sources,
        environment,
        reads_annotations,
        names,
        readers: Vec::new(),
        lexed: HashMap::default(),
        once: HashSet::default(),
        macros: Vec::new(),
        saved_macros: HashMap::default(),
        pending: Vec::new(),
        output: Vec::new(),
        near_misses: Vec::new(),
        packing: 0,
        saved_packings: Vec::new(),
        counter: 0,
        depth: 0,
        steps: 0,
        bytes: 0,
        is_in_condition: false,
        is_space_owed: false,
    };
    preprocessor.enter(file, start)?;
    preprocessor.define_from_options()?;
    preprocessor.run(start)
}

struct Preprocessor<'a> {
    sources: &'a mut Sources,
    environment: &'a Environment<'a>,
    reads_annotations: bool,
    names: &'a mut Names,
    /// The open files, innermost last. The first is never closed.
    readers: Vec<Reader>,
    lexed: HashMap<FileId, Rc<Lexed>>,
    /// The files that are not included again.
    once: HashSet<FileId>,
    /// By symbol.
    macros: Vec<Slot>,
    saved_macros: HashMap<Symbol, Vec<Option<Rc<Macro>>>>,
    /// What is read before the file goes on, next token last.
    pending: Vec<Token>,
    output: Vec<Token>,
    near_misses: Vec<Span>,
    packing: u8,
    saved_packings: Vec<(Option<Symbol>, u8)>,
    counter: u32,
    depth: usize,
    steps: usize,
    bytes: usize,
    is_in_condition: bool,
    /// A macro after white space has expanded, so the next token is after white space.
    is_space_owed: bool,
}

struct Reader {
    file: FileId,
    lexed: Rc<Lexed>,
    next_token: usize,
    next_annotation: usize,
    conditionals: Vec<Conditional>,
    /// What `#line` adds to `__LINE__`, and makes of `__FILE__`.
    line_shift: i64,
    presumed_name: Option<Symbol>,
}

impl Reader {
    fn peek(&self) -> Option<&Token> {
        self.lexed.tokens.get(self.next_token)
    }

    /// Takes the tokens up to the end of the line.
    fn rest_of_line(&mut self) -> Vec<Token> {
        let rest = &self.lexed.tokens[self.next_token..];
        let line: Vec<_> = rest.iter().take_while(|token| !token.starts_line).copied().collect();
        self.next_token += line.len();
        // A comment inside a directive is a space, even in the body of a macro.
        let later = &self.lexed.annotations[self.next_annotation..];
        self.next_annotation += later.partition_point(|&(position, _)| position < self.next_token);
        line
    }

    /// Takes an annotation that comes before the next token.
    fn annotation(&mut self) -> Option<Span> {
        let &(position, span) = self.lexed.annotations.get(self.next_annotation)?;
        self.next_annotation += usize::from(position <= self.next_token);
        (position <= self.next_token).then_some(span)
    }
}

impl Preprocessor<'_> {
    fn run(mut self, start: Span) -> Result<(Vec<Token>, Vec<Span>)> {
        let mut last = start;
        loop {
            let token = self.next_expanded()?;
            if token.kind == Kind::End {
                self.output.push(Token { span: Span { start: last.end, ..last }, ..token });
                return Ok((self.output, self.near_misses));
            }
            if self.output.len() >= limits::TOKENS {
                return Err(too_many_tokens(token.span));
            }
            if token.span.file == start.file {
                last = token.span;
            }
            self.output.push(token);
        }
    }

    fn reader(&mut self) -> &mut Reader {
        self.readers.last_mut().expect("the first file stays open")
    }

    /// The next token of the text, once the directives before it are obeyed.
    fn next_from_file(&mut self) -> Result<Token> {
        loop {
            while let Some(span) = self.reader().annotation() {
                self.annotation(span)?;
            }
            let reader = self.reader();
            let Some(&token) = reader.peek() else {
                if let Some(open) = reader.conditionals.last() {
                    return Err(Fault::new(open.span, "this condition has no `#endif`"));
                }
                let span = Span { file: reader.file, start: 0, end: 0 };
                if self.readers.len() == 1 {
                    return Ok(Token::new(Kind::End, NOTHING, span));
                }
                self.readers.pop();
                continue;
            };
            reader.next_token += 1;
            if !(token.starts_line && token.symbol == HASH) {
                return Ok(token);
            }
            self.directive(token)?;
        }
    }

    /// Puts out the tokens of an annotation, with the macros that are in force here expanded.
    fn annotation(&mut self, span: Span) -> Result {
        if !self.reads_annotations {
            return Ok(());
        }
        if acsl::is_near_miss(&splice(self.sources.text(span)).0) {
            self.near_misses.push(span);
            return Ok(());
        }
        let tokens = acsl::lex(self.sources.text(span), span, self.names)?;
        let (&last, inside) = tokens.split_last().expect("the lexer closes what it opens");
        let is_space_owed = self.is_space_owed;
        let expanded = self.expand_all(&inside[1..], span)?;
        self.is_space_owed = is_space_owed;
        if self.output.len() + expanded.len() >= limits::TOKENS {
            return Err(too_many_tokens(span));
        }
        self.output.extend([inside[0]].into_iter().chain(expanded).chain([last]));
        Ok(())
    }

    fn spend(&mut self, steps: usize, span: Span) -> Result {
        self.steps = self.steps.saturating_add(steps);
        if self.steps > limits::EXPANSION_STEPS {
            return Err(Fault::new(span, "this expands to more text than Invar reads").help(
                format!(
                    "macros and includes may produce {} tokens in all",
                    limits::EXPANSION_STEPS
                ),
            ));
        }
        Ok(())
    }

    /// Tokens as text, with one space where there was any white space.
    fn text_of(&self, tokens: &[Token]) -> String {
        let mut text = String::new();
        for token in tokens {
            if token.is_spaced && !text.is_empty() {
                text.push(' ');
            }
            text.push_str(spelling(token, self.names));
        }
        text
    }

    /// A token that the preprocessor makes up.
    fn made(&mut self, kind: Kind, text: &str, span: Span) -> Token {
        Token::new(kind, self.names.intern(text), span)
    }
}

/// Text with the escapes that it needs between double quotes.
fn escaped(text: &str) -> String {
    text.replace('\\', "\\\\").replace('"', "\\\"").replace('\n', "\\n")
}
