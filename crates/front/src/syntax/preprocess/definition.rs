//! Macros: what `#define` makes of its line, and which are in force.

use std::rc::Rc;

use invar_base::HashMap;
use invar_ir::Span;

use super::Preprocessor;
use super::predefined::Computed;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token};

#[derive(Debug)]
pub enum Macro {
    Written(Definition),
    Computed(Computed),
}

#[derive(Debug)]
pub struct Definition {
    /// How many parameters it has, if it takes arguments at all.
    pub arity: Option<usize>,
    /// The last parameter takes all remaining arguments.
    pub is_variadic: bool,
    pub body: Vec<Part>,
}

/// A token of a body, with the `#` before it and the `##` after it.
#[derive(Debug)]
pub struct Part {
    pub token: Token,
    pub content: Content,
    pub is_stringified: bool,
    pub is_pasted_to_next: bool,
}

#[derive(Debug)]
pub enum Content {
    Token,
    Parameter(usize),
    /// `__VA_OPT__(...)`.
    Optional(Vec<Part>),
}

#[derive(Clone, Debug, Default)]
pub struct Slot {
    /// gcc's own macros are defined only when their name is first met.
    is_known: bool,
    definition: Option<Rc<Macro>>,
    pub is_expanding: bool,
}

impl Preprocessor<'_> {
    pub(super) fn slot(&mut self, name: Symbol) -> &mut Slot {
        if name.index() >= self.macros.len() {
            self.macros.resize(self.names.count(), Slot::default());
        }
        &mut self.macros[name.index()]
    }

    pub(super) fn macro_named(&mut self, name: &Token) -> Option<Rc<Macro>> {
        if !self.slot(name.symbol).is_known {
            let definition = self.predefined(name);
            self.set_macro(name.symbol, definition.map(Rc::new));
        }
        self.macros[name.symbol.index()].definition.clone()
    }

    pub(super) fn set_macro(&mut self, name: Symbol, definition: Option<Rc<Macro>>) {
        let slot = self.slot(name);
        (slot.is_known, slot.definition) = (true, definition);
    }

    /// Obeys `#define`. As in gcc, a new definition replaces an old one.
    pub(super) fn define(&mut self, line: &[Token], directive: Span) -> Result {
        let name = macro_name(line, directive)?;
        if name.symbol == DEFINED {
            return Err(Fault::new(name.span, "`defined` cannot be the name of a macro"));
        }
        let definition = Macro::Written(Definition::parse(&line[1..])?);
        self.set_macro(name.symbol, Some(Rc::new(definition)));
        Ok(())
    }
}

pub fn macro_name(line: &[Token], directive: Span) -> Result<&Token> {
    match line.first() {
        Some(name) if name.kind == Kind::Word => Ok(name),
        other => {
            let span = other.map_or(directive, |token| token.span);
            Err(Fault::new(span, "expected the name of a macro"))
        }
    }
}

#[derive(Default)]
struct Parameters {
    positions: HashMap<Symbol, usize>,
    is_variadic: bool,
}

impl Definition {
    /// Reads what follows a macro's name.
    pub fn parse(mut line: &[Token]) -> Result<Self> {
        let parameters = match line.first() {
            Some(open) if open.symbol == OPEN_PAREN && !open.is_spaced => {
                Some(Parameters::parse(&mut line)?)
            }
            _ => None,
        };
        Ok(Self {
            arity: parameters.as_ref().map(|parameters| parameters.positions.len()),
            is_variadic: parameters.as_ref().is_some_and(|parameters| parameters.is_variadic),
            body: parts(line, parameters.as_ref())?,
        })
    }
}

impl Parameters {
    fn parse(line: &mut &[Token]) -> Result<Self> {
        let open = line[0].span;
        let Some(close) = line.iter().position(|token| token.symbol == CLOSE_PAREN) else {
            return Err(Fault::new(open, "this macro's parameters have no closing `)`"));
        };
        let list = &line[1..close];
        *line = &line[close + 1..];
        let mut parameters = Self::default();
        for written in list.split(|token| token.symbol == COMMA).filter(|_| !list.is_empty()) {
            let span = written.first().map_or(open, |token| token.span);
            let (name, is_variadic) = match written {
                _ if parameters.is_variadic => {
                    return Err(Fault::new(span, "`...` must be a macro's last parameter"));
                }
                [Token { symbol: ELLIPSIS, .. }] => (VA_ARGS, true),
                [name @ Token { kind: Kind::Word, .. }] => (name.symbol, false),
                [name @ Token { kind: Kind::Word, .. }, Token { symbol: ELLIPSIS, .. }] => {
                    (name.symbol, true)
                }
                _ => return Err(Fault::new(span, "a macro's parameter must be just a name")),
            };
            parameters.is_variadic = is_variadic;
            if parameters.positions.insert(name, parameters.positions.len()).is_some() {
                return Err(Fault::new(span, "this macro already has a parameter of that name"));
            }
        }
        Ok(parameters)
    }
}

fn parts(mut line: &[Token], parameters: Option<&Parameters>) -> Result<Vec<Part>> {
    let mut body: Vec<Part> = Vec::with_capacity(line.len());
    while let Some(&first) = line.split_off_first() {
        if first.symbol == PASTE {
            match body.last_mut() {
                Some(left) if !line.is_empty() => left.is_pasted_to_next = true,
                _ => return Err(Fault::new(first.span, "`##` needs something on both sides")),
            }
            continue;
        }
        let is_stringified = first.symbol == HASH && parameters.is_some();
        let operand = if is_stringified { line.split_off_first() } else { None };
        let token = *operand.unwrap_or(&first);
        let content = match parameters {
            Some(parameters) if token.symbol == VA_OPT && parameters.is_variadic => {
                Content::Optional(parts(optional_tokens(&mut line, token.span)?, Some(parameters))?)
            }
            _ => parameters
                .and_then(|parameters| parameters.positions.get(&token.symbol))
                .map_or(Content::Token, |&position| Content::Parameter(position)),
        };
        if is_stringified && matches!(content, Content::Token) {
            return Err(Fault::new(first.span, "`#` must be followed by a parameter of the macro"));
        }
        let token = Token { is_spaced: first.is_spaced && !body.is_empty(), ..token };
        body.push(Part { token, content, is_stringified, is_pasted_to_next: false });
    }
    Ok(body)
}

/// Takes the parenthesised operand of `__VA_OPT__`.
fn optional_tokens<'a>(line: &mut &'a [Token], keyword: Span) -> Result<&'a [Token]> {
    let mut depth = 0;
    for (index, token) in line.iter().enumerate() {
        match token.symbol {
            OPEN_PAREN => depth += 1,
            _ if depth == 0 => break,
            VA_OPT => return Err(Fault::new(token.span, "`__VA_OPT__` cannot be nested")),
            CLOSE_PAREN if depth == 1 => {
                let inner = &line[1..index];
                *line = &line[index + 1..];
                return Ok(inner);
            }
            CLOSE_PAREN => depth -= 1,
            _ => {}
        }
    }
    Err(Fault::new(keyword, "`__VA_OPT__` must be followed by text in parentheses"))
}
