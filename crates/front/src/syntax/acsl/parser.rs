//! The cursor that the three parts of the grammar share, and its error messages.

use std::rc::Rc;

use invar_ir::Span;

use super::{Kind, Lexeme};
use crate::syntax::limits;
use crate::syntax::token::{Fault, Result, cover};
use crate::syntax::written_name;

pub struct Parser<'a> {
    pub lexemes: &'a [Lexeme],
    pub at: usize,
    /// The text is C, from `REQUIRES` or `ENSURES`.
    pub is_code: bool,
    pub is_known_type: &'a dyn Fn(&str) -> bool,
    /// The logic types that this annotation has declared.
    pub new_types: Vec<Rc<str>>,
    /// An upper bound on the depth of the tree above what is being read.
    pub depth: u32,
    /// The greatest such bound in the innermost run of operators.
    pub peak: u32,
    /// A `:` here belongs to a `?`, and names nothing.
    pub awaits_colon: bool,
}

impl<'a> Parser<'a> {
    pub fn lexeme(&self, ahead: usize) -> &'a Lexeme {
        &self.lexemes[(self.at + ahead).min(self.lexemes.len() - 1)]
    }

    pub fn look(&self, ahead: usize) -> &'a str {
        &self.lexeme(ahead).text
    }

    pub fn peek(&self) -> &'a str {
        self.look(0)
    }

    pub fn is_at_end(&self) -> bool {
        self.lexeme(0).kind == Kind::End
    }

    pub fn is_identifier(&self, ahead: usize) -> bool {
        self.lexeme(ahead).kind == Kind::Word && !self.look(ahead).starts_with('\\')
    }

    pub fn take(&mut self) -> &'a Lexeme {
        let lexeme = self.lexeme(0);
        self.at += usize::from(!self.is_at_end());
        lexeme
    }

    pub fn accept(&mut self, text: &str) -> bool {
        let is_next = self.peek() == text;
        self.at += usize::from(is_next);
        is_next
    }

    pub fn expect(&mut self, text: &str) -> Result {
        if self.accept(text) {
            return Ok(());
        }
        let fault = self.unexpected(&format!("`{text}`"));
        let ends_clause = self.is_at_end() || super::keywords().any(|word| word == self.peek());
        Err(match text {
            ";" if ends_clause => {
                let last = self.last_span();
                Fault::new(Span { start: last.end, ..last }, "a `;` is missing here")
                    .help("every clause ends with `;`")
            }
            _ => fault,
        })
    }

    pub fn identifier(&mut self, what: &str) -> Result<Lexeme> {
        if self.is_identifier(0) { Ok(self.take().clone()) } else { Err(self.unexpected(what)) }
    }

    pub fn unexpected(&self, wanted: &str) -> Box<Fault> {
        let Lexeme { text, span, .. } = self.lexeme(0);
        if self.is_at_end() {
            return Fault::new(*span, format!("the annotation ends where {wanted} is needed"));
        }
        let fault =
            Fault::new(*span, format!("expected {wanted}, but found `{}`", written_name(text)));
        match (&**text, self.look(1)) {
            ("=", ">") => fault.help("an implication is written `==>`"),
            ("=", _) => fault.help("to compare, write `==`"),
            ("++" | "--" | "+=" | "-=" | "*=" | "/=", _) => {
                fault.help("a contract cannot change a variable")
            }
            (">", _) if self.at > 0 && &*self.lexemes[self.at - 1].text == "<=" => {
                fault.help("an equivalence is written `<==>`")
            }
            ("and", _) => fault.help("write `&&`"),
            ("or", _) => fault.help("write `||`"),
            _ if self.at > 0 && matches!(&*self.lexemes[self.at - 1].text, "forall" | "exists") => {
                fault.help("a quantifier starts with a backslash: `\\forall integer i; ...`")
            }
            _ => fault,
        }
    }

    fn last_span(&self) -> Span {
        self.lexemes[self.at.saturating_sub(1)].span
    }

    /// From a span to the last lexeme that was taken.
    pub fn since(&self, start: Span) -> Span {
        cover(start, self.last_span())
    }

    /// One element or more, with commas between them.
    pub fn list<T>(&mut self, element: fn(&mut Self) -> Result<T>) -> Result<Vec<T>> {
        let mut all = vec![element(self)?];
        while self.accept(",") {
            all.push(element(self)?);
        }
        Ok(all)
    }

    /// Reads something one level down. Every cycle of calls passes through here.
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.depth += 1;
        let outer = std::mem::replace(&mut self.peak, self.depth - 1);
        self.deepen()?;
        let result = read(self)?;
        self.depth -= 1;
        self.peak = self.peak.max(outer);
        Ok(result)
    }

    /// Puts all that this level has read one level deeper, under an operator.
    pub fn deepen(&mut self) -> Result {
        self.peak += 1;
        if self.peak <= limits::ANNOTATION_DEPTH {
            return Ok(());
        }
        Err(Fault::new(self.last_span(), "this annotation is nested too deeply for Invar to read")
            .help("give parts of it names, with `predicate` or `logic`"))
    }

    /// Skips a bracket and all up to its partner.
    pub fn skip_brackets(&mut self) -> Result {
        let (open, mut depth) = (self.lexeme(0), 0);
        loop {
            if self.is_at_end() {
                return Err(Fault::new(open.span, format!("this `{}` is never closed", open.text)));
            }
            match &*self.take().text {
                "(" | "[" | "{" => depth += 1,
                ")" | "]" | "}" => depth -= 1,
                _ => {}
            }
            if depth <= 0 {
                return Ok(());
            }
        }
    }

    /// Skips past the `;` that ends a clause.
    pub fn skip_clause(&mut self) -> Result {
        let mut binders = 0;
        while !self.is_at_end() && (self.peek() != ";" || binders > 0) {
            match self.peek() {
                "\\forall" | "\\exists" | "\\let" | "\\lambda" => binders += 1,
                ";" => binders -= 1,
                _ => {}
            }
            if matches!(self.peek(), "(" | "[" | "{") {
                self.skip_brackets()?;
            } else {
                self.take();
            }
        }
        self.expect(";")
    }
}
