//! The grammar of type names, and of the variables that quantifiers and definitions declare.

use super::ast::{Derived, TypeName, Variable};
use super::parser::Parser;
use super::{Lexeme, is_among};
use crate::syntax::token::Result;

const BASIC: &str = "void _Bool char short int long float double signed unsigned __int128";
const QUALIFIERS: &str = "const volatile restrict \\ghost";

impl Parser<'_> {
    pub fn starts_type(&self, ahead: usize) -> bool {
        let word = self.look(ahead);
        is_among(BASIC, word)
            || is_among(QUALIFIERS, word)
            || is_among("struct union enum", word)
            || (self.is_known_type)(word)
            || self.new_types.iter().any(|name| **name == *word)
    }

    /// A type with no name in it, as in a cast.
    pub fn type_name(&mut self) -> Result<TypeName> {
        let mut ty = self.base_type()?;
        self.declarator(&mut ty, false)?;
        Ok(ty)
    }

    /// `integer i, j, int *p`.
    pub fn variables(&mut self) -> Result<Vec<Variable>> {
        let (mut base, mut all) = (self.base_type()?, Vec::new());
        loop {
            all.push(self.variable(base.clone())?);
            if !self.accept(",") {
                return Ok(all);
            }
            if self.starts_type(0) || self.is_identifier(0) && !is_among(", ; ) [ }", self.look(1))
            {
                base = self.base_type()?;
            }
        }
    }

    fn variable(&mut self, mut ty: TypeName) -> Result<Variable> {
        if matches!(self.peek(), ";" | "," | ")") {
            let fault = self.unexpected("the name of a variable");
            return Err(fault.help("write its type and then its name, as in `integer i`"));
        }
        let name = self.declarator(&mut ty, true)?;
        Ok(Variable { name: name.expect("a name was asked for"), ty })
    }

    /// The result of a logic function, which only stars can follow.
    pub fn result_type(&mut self) -> Result<TypeName> {
        let mut ty = self.base_type()?;
        self.stars(&mut ty)?;
        Ok(ty)
    }

    fn skip_qualifiers(&mut self) {
        while is_among(QUALIFIERS, self.peek()) {
            self.take();
        }
    }

    fn base_type(&mut self) -> Result<TypeName> {
        let mut ty = TypeName { words: Vec::new(), derived: Vec::new(), is_unsupported: false };
        self.skip_qualifiers();
        while is_among(BASIC, self.peek()) {
            ty.words.push(self.take().clone());
            self.skip_qualifiers();
        }
        if ty.words.is_empty() {
            if is_among("struct union enum", self.peek()) {
                ty.words.push(self.take().clone());
            }
            let is_list = self.peek() == "\\list";
            ty.words.push(if is_list { self.take().clone() } else { self.identifier("a type")? });
            ty.is_unsupported = self.skip_type_arguments()?;
            self.skip_qualifiers();
        }
        Ok(ty)
    }

    /// Whether there were any, as in `set<int *>`.
    pub fn skip_type_arguments(&mut self) -> Result<bool> {
        if !self.accept("<") {
            return Ok(false);
        }
        let mut depth = 1;
        while depth > 0 {
            depth += match self.peek() {
                "" | ";" => return Err(self.unexpected("`>`")),
                "<" => 1,
                ">" => -1,
                ">>" => -2,
                _ => 0,
            };
            self.take();
        }
        Ok(true)
    }

    fn stars(&mut self, ty: &mut TypeName) -> Result {
        while self.accept("*") {
            self.deepen()?;
            ty.derived.push(Derived::Pointer);
            self.skip_qualifiers();
        }
        Ok(())
    }

    fn declarator(&mut self, ty: &mut TypeName, has_name: bool) -> Result<Option<Lexeme>> {
        self.nested(|parser| {
            parser.stars(ty)?;
            let outside = ty.derived.len();
            let mut name = None;
            if parser.peek() == "(" && parser.look(1) == "*" {
                parser.take();
                name = parser.declarator(ty, has_name)?;
                parser.expect(")")?;
            } else if has_name {
                name = Some(parser.identifier("the name of a variable")?);
            }
            loop {
                if parser.peek() == "(" {
                    ty.is_unsupported = true;
                    parser.skip_brackets()?;
                } else if parser.accept("[") {
                    parser.deepen()?;
                    let length = (parser.peek() != "]").then(|| parser.term()).transpose()?;
                    parser.expect("]")?;
                    ty.derived.insert(outside, Derived::Array(length.map(Into::into)));
                } else {
                    return Ok(name);
                }
            }
        })
    }
}
