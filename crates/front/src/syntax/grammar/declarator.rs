//! Declarators: a name with the pointers, arrays and parameter lists around it.

use super::specifier::Context;
use super::{Meaning, Walker};
use crate::syntax::limits::weight;
use crate::syntax::mended::disguise;
use crate::syntax::symbol::*;
use crate::syntax::token::Result;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Naming {
    Named,
    Abstract,
    /// As for a parameter.
    Either,
}

#[derive(Default)]
pub struct Declarator {
    /// The index of the piece that is its name.
    pub name: Option<usize>,
    pub shape: Shape,
}

/// What the name itself is, whatever that points to, holds or returns.
#[derive(Default)]
pub enum Shape {
    #[default]
    Plain,
    /// With the names that its parameter list declares.
    Function(Vec<(Symbol, Meaning)>),
    /// A function whose parameter list is just these names.
    OldFunction(Vec<Symbol>),
    PointerOrArray,
}

impl Walker<'_> {
    pub(super) fn declarator(&mut self, naming: Naming) -> Result<Declarator> {
        let mut declarator = Declarator::default();
        self.chain(|walker| {
            let attributes = walker.set_aside(Self::attributes)?;
            let start = walker.outline.pieces.len();
            let mut pointers = 0;
            while walker.accept(STAR) {
                pointers += 1;
                while walker.peek().is_qualifier() || walker.peek() == ATTRIBUTE {
                    if walker.peek() == ATTRIBUTE { walker.attributes()? } else { walker.take() }
                }
            }
            declarator = walker.core(naming)?;
            let mut suffixes = 0;
            while matches!(walker.peek(), OPEN_PAREN | OPEN_BRACKET) {
                suffixes += 1;
                let is_named = declarator.name.is_some();
                let shape = walker.nested(weight::BRACKET, |walker| walker.suffix(is_named))?;
                if matches!(declarator.shape, Shape::Plain) {
                    declarator.shape = shape;
                }
            }
            if pointers > 0 && matches!(declarator.shape, Shape::Plain) {
                declarator.shape = Shape::PointerOrArray;
            }
            // lang-c takes attributes before a declarator only if it has a name.
            if let Some(name) = &mut declarator.name {
                *name += attributes.len();
                walker.outline.pieces.splice(start..start, attributes);
            }
            Ok((pointers + suffixes) * weight::BRACKET)
        })?;
        Ok(declarator)
    }

    /// The name, or the declarator in parentheses, that suffixes apply to.
    fn core(&mut self, naming: Naming) -> Result<Declarator> {
        if self.peek() == OPEN_PAREN {
            let first = self.past_attributes(1);
            let is_list = self.look(first) == CLOSE_PAREN || self.starts_declaration(first);
            if naming == Naming::Named || !is_list {
                self.take();
                let inner = self.nested(weight::BRACKET, |walker| walker.declarator(naming))?;
                return self.expect(CLOSE_PAREN).map(|()| inner);
            }
        }
        if naming == Naming::Named || naming == Naming::Either && self.is_identifier(0) {
            self.identifier("a name")?;
            return Ok(Declarator {
                name: Some(self.outline.pieces.len() - 1),
                shape: Shape::Plain,
            });
        }
        Ok(Declarator::default())
    }

    fn suffix(&mut self, is_named: bool) -> Result<Shape> {
        if self.accept(OPEN_BRACKET) {
            while self.peek().is_qualifier() || self.peek() == STATIC {
                self.take();
            }
            if self.peek() == STAR && self.look(1) == CLOSE_BRACKET {
                self.take();
            } else if self.peek() != CLOSE_BRACKET {
                self.assignment()?;
            }
            return self.expect(CLOSE_BRACKET).map(|()| Shape::PointerOrArray);
        }
        self.take();
        let shape = if self.peek() == CLOSE_PAREN {
            Shape::Function(Vec::new())
        } else if is_named && self.is_list_of_names() {
            let mut names = Vec::new();
            self.list(|walker| walker.identifier("a name").map(|name| names.push(name)))?;
            Shape::OldFunction(names)
        } else {
            // In `int (T)`, lang-c would take the type `T` for the name being declared.
            if !is_named && self.is_type_name(0) && self.tokens[self.at - 2].symbol != CLOSE_PAREN {
                self.insert(&[REGISTER]);
            }
            self.scoped(Self::parameters)?
        };
        self.expect(CLOSE_PAREN).map(|()| shape)
    }

    /// Whether this is the parameter list of an old-style definition.
    fn is_list_of_names(&self) -> bool {
        let mut ahead = 0;
        while self.is_identifier(ahead) && !self.is_type_name(ahead) {
            match (self.look(ahead + 1), self.look(ahead + 2)) {
                (COMMA, _) => ahead += 2,
                (CLOSE_PAREN, OPEN_BRACE | CLOSE_PAREN) => return true,
                (CLOSE_PAREN, next) => {
                    return next != ATTRIBUTE && self.starts_declaration(ahead + 2);
                }
                _ => break,
            }
        }
        false
    }

    fn parameters(&mut self) -> Result<Shape> {
        let start = self.hidden.len();
        self.parameter()?;
        while self.accept(COMMA) && !self.accept(ELLIPSIS) {
            self.parameter()?;
        }
        let declared = self.hidden[start..].iter();
        Ok(Shape::Function(
            declared.map(|&(name, _)| (name, self.meanings[name.index()])).collect(),
        ))
    }

    fn parameter(&mut self) -> Result {
        if !self.starts_declaration(0) {
            let is_name = self.is_identifier(0);
            return Err(if is_name {
                self.unknown_type(0)
            } else {
                self.unexpected("a parameter")
            });
        }
        self.specifiers(Context::Declaration)?;
        if let Some(piece) = self.declarator(Naming::Either)?.name {
            let name = self.outline.pieces[piece].symbol;
            // lang-c forgets parameters before a function's body, where one would be a type again.
            let renamed = match self.meanings[name.index()] {
                Meaning::Type => {
                    let disguised = disguise(&self.names[name], 1);
                    self.names.intern(&disguised)
                }
                _ => name,
            };
            self.outline.pieces[piece].symbol = renamed;
            self.declare(name, Meaning::Local(renamed));
        }
        self.attributes()
    }
}
