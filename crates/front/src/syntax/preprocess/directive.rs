//! Lines that start with `#`, and the groups that conditions skip.

use invar_ir::Span;

use super::Preprocessor;
use super::definition::macro_name;
use crate::syntax::nearest;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token, cover};

/// An `#if` whose `#endif` is still to come.
pub struct Conditional {
    pub span: Span,
    was_taken: bool,
    has_else: bool,
}

const DIRECTIVES: &str = "define undef include if ifdef ifndef elif else endif line error pragma";

impl Preprocessor<'_> {
    pub(super) fn directive(&mut self, hash: Token) -> Result {
        let line = self.reader().rest_of_line();
        let Some((name, operands)) = line.split_first() else { return Ok(()) };
        let span = cover(hash.span, name.span);
        let whole = operands.last().map_or(span, |last| cover(span, last.span));
        match &self.names[name.symbol] {
            "define" => self.define(operands, span),
            "undef" => {
                self.set_macro(macro_name(operands, span)?.symbol, None);
                Ok(())
            }
            "include" => self.include(operands, span, false),
            "include_next" => self.include(operands, span, true),
            "if" | "ifdef" | "ifndef" => {
                let opened = Conditional { span, was_taken: false, has_else: false };
                self.reader().conditionals.push(opened);
                self.group(name, operands, span)
            }
            "elif" | "elifdef" | "elifndef" | "else" => self.group(name, operands, span),
            "endif" => match self.reader().conditionals.pop() {
                Some(_) => Ok(()),
                None => Err(Fault::new(span, "this `#endif` has no `#if`")),
            },
            "line" => self.renumber(operands, whole),
            _ if name.kind == Kind::Number => self.renumber(&line, whole),
            "error" => Err(Fault::new(whole, format!("#error {}", self.text_of(operands)))),
            "pragma" => self.pragma(operands, whole),
            "warning" | "ident" | "sccs" => Ok(()),
            other => {
                let fault = Fault::new(span, format!("`#{other}` is not a directive"));
                Err(match nearest(other, DIRECTIVES.split(' ')) {
                    Some(meant) => fault.help(format!("did you mean `#{meant}`?")),
                    None => fault.help("a comment starts with `//`"),
                })
            }
        }
    }

    /// Starts one branch of the innermost conditional, and skips it unless it is the one to take.
    fn group(&mut self, name: &Token, operands: &[Token], span: Span) -> Result {
        let directive = self.names[name.symbol].to_owned();
        let mut conditional = match self.reader().conditionals.pop() {
            None => return Err(Fault::new(span, format!("this `#{directive}` has no `#if`"))),
            Some(Conditional { has_else: true, .. }) => {
                return Err(Fault::new(span, format!("`#{directive}` cannot follow `#else`")));
            }
            Some(conditional) => conditional,
        };
        let is_taken = !conditional.was_taken
            && match directive.trim_start_matches("el") {
                "if" => self.condition(operands, span)?,
                "ifdef" => self.macro_named(macro_name(operands, span)?).is_some(),
                "ifndef" => self.macro_named(macro_name(operands, span)?).is_none(),
                _ => true,
            };
        conditional.was_taken |= is_taken;
        conditional.has_else = name.symbol == ELSE;
        self.reader().conditionals.push(conditional);
        if !is_taken {
            self.skip_group();
        }
        Ok(())
    }

    /// Moves to the directive that ends this branch.
    fn skip_group(&mut self) {
        let Some(reader) = self.readers.last_mut() else { return };
        let mut depth = 0_usize;
        while let Some(token) = reader.peek() {
            if token.starts_line
                && token.symbol == HASH
                && let Some(name) = reader.lexed.tokens.get(reader.next_token + 1)
                && !name.starts_line
            {
                match &self.names[name.symbol] {
                    "if" | "ifdef" | "ifndef" => depth += 1,
                    "elif" | "elifdef" | "elifndef" | "else" | "endif" if depth == 0 => break,
                    "endif" => depth -= 1,
                    _ => {}
                }
            }
            reader.next_token += 1;
        }
        while reader.annotation().is_some() {}
    }

    /// Obeys `#line` or a line marker. Only `__LINE__` and `__FILE__` notice.
    fn renumber(&mut self, operands: &[Token], span: Span) -> Result {
        let operands = self.expand_all(operands, span)?;
        let number =
            operands.first().and_then(|first| self.names[first.symbol].parse::<u32>().ok());
        let number = number.ok_or_else(|| Fault::new(span, "expected a line number"))?;
        let line = self.sources.files[span.file].position(span.end).0;
        let reader = self.reader();
        reader.line_shift = i64::from(number) - i64::from(line) - 1;
        if let Some(name) = operands.get(1).filter(|name| name.kind == Kind::String) {
            reader.presumed_name = Some(name.symbol);
        }
        Ok(())
    }
}
