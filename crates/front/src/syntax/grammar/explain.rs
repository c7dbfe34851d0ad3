//! Puts a departure from the grammar into words, and guesses at its cause.

use std::borrow::Cow;

use invar_base::IndexSet;
use invar_ir::Span;

use super::{Meaning, Walker};
use crate::library::header_of;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result};
use crate::syntax::{nearest, written_name};

impl Walker<'_> {
    pub(super) fn fault(&self, ahead: usize, message: impl Into<String>) -> Box<Fault> {
        Fault::new(self.token(ahead).span, message)
    }

    fn text(&self, token: usize) -> Cow<'_, str> {
        written_name(&self.names[self.tokens[token.min(self.tokens.len() - 1)].symbol])
    }

    /// The next token, for use in a sentence.
    fn found(&self) -> String {
        match self.token(0).kind {
            Kind::End => "the end of the file".into(),
            Kind::String => "a string".into(),
            _ if self.is_type_name(0) => format!("the type `{}`", self.text(self.at)),
            _ => format!("`{}`", self.text(self.at).chars().take(60).collect::<String>()),
        }
    }

    fn previous(&self) -> Symbol {
        self.at.checked_sub(1).map_or(NOTHING, |index| self.tokens[index].symbol)
    }

    fn is_on_new_line(&self) -> bool {
        let (before, after) = (self.tokens[self.at.saturating_sub(1)].span, self.token(0).span);
        let text = &self.sources.files[before.file].text;
        let gap = text.get(before.end as usize..after.start as usize);
        before.file != after.file || gap.is_some_and(|gap| gap.contains('\n'))
    }

    pub(super) fn unexpected(&self, what: &str) -> Box<Fault> {
        if let Some(fault) = self.other_cause() {
            return fault;
        }
        if what == "a name" && self.peek().is_keyword() {
            if self.previous() == COMMA && self.starts_declaration(0) {
                return Fault::new(
                    self.tokens[self.at - 1].span,
                    "expected `;` instead of this `,`",
                );
            }
            return self.fault(0, format!("{} is a keyword, and cannot be a name", self.found()));
        }
        let fault = self.fault(0, format!("expected {what}, but found {}", self.found()));
        match (self.previous(), self.peek()) {
            (_, AMPERSAND) if what == "a name" => cpp(fault.span, "a reference", REFERENCES),
            (_, OPEN_BRACKET) if what == "a name" => {
                fault.help("in C the brackets follow the name, as in `int a[10]`")
            }
            (ASSIGN, LESS) => fault.help("\"at most\" is written `<=`"),
            (ASSIGN, GREATER) => fault.help("\"at least\" is written `>=`"),
            (EQUAL, ASSIGN) => fault.help("C compares with `==`"),
            (LESS, GREATER) => fault.help("\"not equal\" is written `!=`"),
            (ASSIGN, OPEN_BRACE) => fault.help("a list in braces only fits in a declaration"),
            (COLON, ASSIGN) => fault.help("C assigns with `=`"),
            (OPEN_PAREN | COMMA, _) if what == "a value" && self.starts_type(0) => {
                fault.help("the arguments of a call are written without their types")
            }
            _ => fault,
        }
    }

    /// A token is missing. It is reported where it should be typed.
    pub(super) fn missing(&self, wanted: Symbol) -> Box<Fault> {
        if let Some(fault) = self.other_cause() {
            return fault;
        }
        let (text, found) = (&self.names[wanted], self.found());
        match (wanted, self.peek()) {
            (SEMICOLON, CLOSE_PAREN | CLOSE_BRACKET) if self.innermost_bracket().is_none() => {
                return self.fault(0, format!("this {found} closes nothing"));
            }
            (CLOSE_PAREN, AMPERSAND) => return cpp(self.token(0).span, "a reference", REFERENCES),
            (SEMICOLON, COLON)
            | (COLON | COMMA, SEMICOLON)
            | (CLOSE_PAREN, CLOSE_BRACKET)
            | (CLOSE_BRACKET, CLOSE_PAREN) => {
                return self.fault(0, format!("expected `{text}` instead of this {found}"));
            }
            _ => {}
        }
        let before = self.tokens[self.at.saturating_sub(1)].span;
        let span = Span { start: before.end, ..before };
        let is_value_next = self.is_identifier(0)
            || self.starts_type(0)
            || matches!(self.token(0).kind, Kind::Number | Kind::Character | Kind::String);
        let fault = match wanted {
            CLOSE_PAREN if is_value_next && !self.is_on_new_line() => {
                Fault::new(span, format!("missing `)`, `,` or an operator before {found}"))
            }
            _ if self.is_on_new_line() => {
                Fault::new(span, format!("missing `{text}` at the end of this line"))
            }
            _ => Fault::new(span, format!("missing `{text}` before {found}")),
        };
        match (wanted, &*self.text(self.at), self.innermost_bracket()) {
            (_, "and", _) => fault.help("C writes `&&`"),
            (_, "or", _) => fault.help("C writes `||`"),
            (_, "mod", _) => fault.help("C writes `%`"),
            (OPEN_PAREN, ..) if matches!(self.previous(), IF | WHILE | SWITCH) => {
                fault.help("a condition goes in parentheses")
            }
            (SEMICOLON, _, Some(open)) if open > 0 && self.tokens[open - 1].symbol == FOR => {
                fault.help("a `for` has three parts, as in `for (i = 0; i < n; i++)`")
            }
            (CLOSE_PAREN | CLOSE_BRACKET, _, Some(open)) => {
                let place = self.sources.locate(self.tokens[open].span);
                let (open, line, column) = (self.text(open), place.line, place.column);
                fault.help(format!("the `{open}` at line {line}, column {column} is still open"))
            }
            _ => fault,
        }
    }

    /// The index of the `(` or `[` that is open here, within the innermost braces.
    fn innermost_bracket(&self) -> Option<usize> {
        let mut depth = 0;
        let open = self.tokens[..self.at].iter().rposition(|token| {
            match token.symbol {
                CLOSE_PAREN | CLOSE_BRACKET | CLOSE_BRACE => depth += 1,
                OPEN_PAREN | OPEN_BRACKET | OPEN_BRACE => depth -= 1,
                _ => {}
            }
            depth < 0
        });
        open.filter(|&open| self.tokens[open].symbol != OPEN_BRACE)
    }

    /// A likelier cause than the token that the grammar stopped at.
    fn other_cause(&self) -> Option<Box<Fault>> {
        match (self.peek(), self.look(1)) {
            (NOTHING, _) => self.unbalanced_braces(),
            (COLON, COLON) => {
                Some(cpp(self.token(0).span, "`::`", "C has no namespaces or classes"))
            }
            (HASH, _) => Some(self.fault(0, "a `#` directive must start its own line")),
            // A token from a macro's body stands where the macro is used.
            (SEMICOLON, _)
                if self.sources.text(self.token(0).span).starts_with(char::is_alphabetic) =>
            {
                let name = self.sources.excerpt(self.token(0).span);
                let fault = self.fault(0, format!("the macro `{name}` puts a `;` here"));
                Some(fault.help("a `#define` does not end in `;`"))
            }
            _ => None,
        }
    }

    /// An expression statement that began at the token `first` does not end in `;`.
    pub(super) fn unfinished_statement(&self, first: usize) -> Box<Fault> {
        let token = self.tokens[first];
        let word = self.text(first);
        let keywords = ["if", "else", "while", "for", "do", "switch", "return", "case"];
        let is_unknown = self.meanings[token.symbol.index()] == Meaning::Undeclared;
        let is_head = self.at == first + 1 || !self.is_on_new_line() || self.peek() == OPEN_BRACE;
        let meant = match &*word {
            "elif" | "elsif" | "elseif" => Some("else if"),
            word => nearest(word, keywords),
        };
        match meant.filter(|_| token.kind == Kind::Word && is_unknown && is_head) {
            Some(meant) => Fault::new(token.span, format!("`{word}` is not a keyword of C"))
                .help(format!("did you mean `{meant}`?")),
            None => self.missing(SEMICOLON),
        }
    }

    pub(super) fn unknown_type(&self, ahead: usize) -> Box<Fault> {
        let name = self.text(self.at + ahead);
        if let Some(fault) = self.cpp_word(ahead) {
            return fault;
        }
        let fault = self.fault(ahead, format!("`{name}` is not a known type"));
        let symbol = self.look(ahead);
        let tag = [STRUCT, UNION, ENUM]
            .into_iter()
            .find(|&keyword| self.tags.contains(&(keyword, symbol)));
        if let Some(keyword) = tag {
            return fault.help(format!("write `{} {name}`", &self.names[keyword]));
        }
        if let Some(header) = header_of(&name) {
            return fault.help(format!("add `#include <{header}>`"));
        }
        let is_type = |symbol: &Symbol| self.meanings[symbol.index()] == Meaning::Type;
        let types = self.tokens[..self.at].iter().map(|token| token.symbol).filter(is_type);
        let candidates: IndexSet<_> = Symbol::keywords().chain([PLAIN_BOOL]).chain(types).collect();
        match nearest(&name, candidates.into_iter().map(|symbol| &self.names[symbol])) {
            Some(meant) => fault.help(format!("did you mean `{meant}`?")),
            None if matches!(self.look(ahead + 1), COMMA | CLOSE_PAREN) && ahead == 0 => {
                fault.help(format!("each parameter needs a type of its own, as in `int {name}`"))
            }
            None => fault,
        }
    }

    /// A specifier that does not go with those before it.
    pub(super) fn conflict(&self, what: &str) -> Box<Fault> {
        if self.previous() == CLOSE_BRACE || self.is_on_new_line() {
            return self.missing(SEMICOLON);
        }
        self.fault(0, format!("{} is one {what} too many for this declaration", self.found()))
    }

    pub(super) fn not_assignable(&self) -> Box<Fault> {
        let fault =
            self.fault(0, format!("the left side of this {} is not a variable", self.found()));
        if self.peek() == ASSIGN { fault.help("to compare two values, write `==`") } else { fault }
    }

    pub(super) fn stray_else(&self) -> Box<Fault> {
        self.unbalanced_braces().unwrap_or_else(|| {
            self.fault(0, "this `else` has no `if`").help(
                "an `if` takes one statement: put braces around several, and no `;` after its condition",
            )
        })
    }

    pub(super) fn outside_function(&self) -> Box<Fault> {
        self.cpp_word(0).or_else(|| self.unbalanced_braces()).unwrap_or_else(|| {
            if self.token(0).kind != Kind::Word {
                return self.unexpected("a declaration or a function");
            }
            if let word @ ("include" | "define") = &*self.text(self.at) {
                return self.fault(0, format!("missing `#` before `{word}`"));
            }
            self.fault(0, "this statement is outside any function").help("move it into `main`")
        })
    }

    /// Stops at an undeclared name that is used as C++ uses it.
    pub(super) fn refuse_cpp(&self) -> Result {
        self.cpp_word(0).map_or(Ok(()), Err)
    }

    fn cpp_word(&self, ahead: usize) -> Option<Box<Fault>> {
        let word = &self.names[self.look(ahead)];
        let is_word_next = self.token(ahead + 1).kind == Kind::Word;
        let help = match (word, self.look(ahead + 1)) {
            ("cout" | "cerr", SHIFT_LEFT) => "C prints with `printf`, from `<stdio.h>`",
            ("cin", SHIFT_RIGHT) => "C reads with `scanf`, from `<stdio.h>`",
            ("new", _) if is_word_next => "C allocates with `malloc`, from `<stdlib.h>`",
            ("delete", next) if is_word_next || next == OPEN_BRACKET => {
                "C releases memory with `free`"
            }
            ("class", _) if is_word_next => "C has `struct`, with no methods",
            ("public" | "private", next) if is_word_next || next == COLON => "remove it",
            ("using" | "namespace", _) if is_word_next => "C has no namespaces",
            ("std", COLON) => "C has no namespaces",
            ("string", _) if is_word_next => "a string in C is a `char *` or an array of `char`",
            ("template" | "vector" | "static_cast", LESS) => "C has no templates",
            ("try", OPEN_BRACE) => "C has no exceptions",
            ("nullptr", _) => "C writes `NULL`, from `<stddef.h>`",
            _ => return None,
        };
        Some(cpp(self.token(ahead).span, &format!("`{word}`"), help))
    }
}

const REFERENCES: &str = "C passes a pointer instead, as in `int *x`";

fn cpp(span: Span, what: &str, help: &str) -> Box<Fault> {
    Fault::new(span, format!("{what} is C++, and Invar reads C")).help(help)
}
