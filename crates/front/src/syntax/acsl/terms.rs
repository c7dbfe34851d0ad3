//! The grammar of terms and predicates, by precedence climbing over the manual's figure 2.4.

use invar_ir::Span;

use super::ast::{Expr, ExprKind, Route};
use super::parser::Parser;
use super::{Kind, Lexeme};
use crate::syntax::token::{Fault, Result};

const COMPARISON: u8 = 12;
const PREFIX: u8 = 16;

impl Parser<'_> {
    /// A whole term, which may have names before it.
    pub fn term(&mut self) -> Result<Expr> {
        let outer = std::mem::take(&mut self.awaits_colon);
        self.names();
        let term = self.operators(0);
        self.awaits_colon = outer;
        term
    }

    /// Takes each `name:`, and gives the first.
    pub fn names(&mut self) -> Option<String> {
        let mut first = None;
        while self.look(1) == ":"
            && !self.awaits_colon
            && (self.is_identifier(0) || self.lexeme(0).kind == Kind::String)
        {
            let name = crate::syntax::written_name(self.peek());
            first.get_or_insert_with(|| name.trim_matches('"').to_owned());
            self.at += 2;
        }
        first
    }

    /// A term, or a range with either bound left out.
    pub fn term_or_range(&mut self) -> Result<Expr> {
        let start = self.lexeme(0).span;
        let low = match self.peek() {
            ".." => None,
            _ => match self.term()? {
                low if self.peek() == ".." => Some(low),
                term => return Ok(term),
            },
        };
        self.take();
        let is_open = matches!(self.peek(), ")" | "]" | "," | ";" | "}");
        let high = (!is_open).then(|| self.term()).transpose()?;
        Ok(self.made(ExprKind::Range(Box::new([low, high])), start))
    }

    fn made(&self, kind: ExprKind, start: Span) -> Expr {
        Expr { kind, span: self.since(start) }
    }

    /// How tightly the next lexeme binds, if it is an infix operator.
    fn precedence(&self) -> Option<u8> {
        Some(match self.peek() {
            "?" => 0,
            "<==>" => 1,
            "==>" => 2,
            "||" => 3,
            "^^" => 4,
            "&&" => 5,
            "<-->" => 6,
            "-->" => 7,
            "|" => 8,
            "^" => 9,
            "&" => 10,
            "\\in" => 11,
            "==" | "!=" if self.is_code => 11,
            "==" | "!=" | "<" | "<=" | ">" | ">=" => COMPARISON,
            "<<" | ">>" => 13,
            "+" | "-" => 14,
            "*" | "/" | "%" => 15,
            _ => return None,
        })
    }

    /// A term whose operators bind at least this tightly.
    fn operators(&mut self, least: u8) -> Result<Expr> {
        self.nested(|parser| {
            let start = parser.lexeme(0).span;
            let mut left = parser.prefixed()?;
            while let Some(level) = parser.precedence().filter(|&level| level >= least) {
                let kind = parser.infix(left, level)?;
                left = parser.made(kind, start);
                parser.deepen()?;
            }
            Ok(left)
        })
    }

    fn infix(&mut self, left: Expr, level: u8) -> Result<ExprKind> {
        let operator = self.lexeme(0);
        Ok(match &*operator.text {
            "==" | "!=" | "<" | "<=" | ">" | ">=" => return self.chain(left, level),
            "&&" | "||" => {
                let mut operands = vec![left];
                while self.accept(&operator.text) {
                    operands.push(self.operators(level + 1)?);
                }
                ExprKind::Logical { is_and: &*operator.text == "&&", operands }
            }
            "?" => {
                self.take();
                let outer = std::mem::replace(&mut self.awaits_colon, true);
                let chosen = self.operators(0)?;
                self.awaits_colon = outer;
                self.expect(":")?;
                ExprKind::Conditional(Box::new([left, chosen, self.operators(0)?]))
            }
            text => {
                self.take();
                let groups_left = !matches!(text, "==>" | "-->");
                let right = self.operators(level + u8::from(groups_left))?;
                ExprKind::Binary(operator.text.clone(), Box::new([left, right]))
            }
        })
    }

    fn chain(&mut self, first: Expr, level: u8) -> Result<ExprKind> {
        let (mut operands, mut operators) = (vec![first], Vec::new());
        let (mut rises, mut falls, mut differs) = (false, false, false);
        while self.precedence() == Some(level) {
            let Lexeme { text, span, .. } = self.take();
            rises |= text.starts_with('<');
            falls |= text.starts_with('>');
            differs |= text.starts_with('!');
            let fault =
                |message| Err(Fault::new(*span, message).help("join the comparisons with `&&`"));
            match () {
                () if operators.is_empty() => {}
                () if self.is_code => return fault("in C, comparisons cannot be chained"),
                () if differs => return fault("`!=` cannot be part of a chain of comparisons"),
                () if rises && falls => return fault("a chain of comparisons must go one way"),
                () => {}
            }
            operators.push(text.clone());
            operands.push(self.operators(level + 1)?);
        }
        Ok(ExprKind::Chain(operands, operators))
    }

    fn prefixed(&mut self) -> Result<Expr> {
        let Lexeme { text, span, .. } = self.lexeme(0);
        let kind = match &**text {
            "sizeof" if self.look(1) == "(" && self.starts_type(2) => {
                self.at += 2;
                let ty = self.type_name()?;
                self.expect(")")?;
                ExprKind::SizeOf(ty.into())
            }
            "-" | "+" | "!" | "~" | "*" | "&" | "sizeof" => {
                self.take();
                ExprKind::Unary(text.clone(), self.operators(PREFIX)?.into())
            }
            "(" if self.starts_type(1) && self.look(2) != ":" => {
                self.take();
                let ty = self.type_name()?;
                self.expect(")")?;
                ExprKind::Cast(ty.into(), self.operators(PREFIX)?.into())
            }
            "\\forall" | "\\exists" | "\\lambda" | "\\let" => self.binding()?,
            _ => return self.postfixed(),
        };
        Ok(self.made(kind, *span))
    }

    fn binding(&mut self) -> Result<ExprKind> {
        let body = |parser: &mut Self| {
            parser.expect(";")?;
            parser.names();
            parser.operators(0)
        };
        let keyword = self.take().text.clone();
        if &*keyword != "\\let" {
            return Ok(ExprKind::Binding(keyword, self.variables()?, body(self)?.into()));
        }
        let name = self.identifier("the name of a variable")?;
        self.expect("=")?;
        Ok(ExprKind::Let(name, Box::new([self.term_or_range()?, body(self)?])))
    }

    fn postfixed(&mut self) -> Result<Expr> {
        let start = self.lexeme(0).span;
        let mut term = self.primary()?;
        loop {
            let kind = match self.peek() {
                "[" => {
                    self.take();
                    let index = self.term_or_range()?;
                    self.expect("]")?;
                    ExprKind::Index(Box::new([term, index]))
                }
                "." | "->" => {
                    let is_indirect = &*self.take().text == "->";
                    let name = self.identifier("the name of a member")?;
                    ExprKind::Member { record: term.into(), name, is_indirect }
                }
                "(" if self.is_code => {
                    self.skip_brackets()?;
                    ExprKind::Unsupported("calls of C functions in contracts")
                }
                _ => return Ok(term),
            };
            term = self.made(kind, start);
            self.deepen()?;
        }
    }

    fn primary(&mut self) -> Result<Expr> {
        let first = self.lexeme(0);
        let kind = match (first.kind, &*first.text) {
            (Kind::Number | Kind::Character, _) => ExprKind::Constant(self.take().clone()),
            (Kind::String, _) => {
                let mut pieces = Vec::new();
                while self.lexeme(0).kind == Kind::String {
                    pieces.push(self.take().text.to_string());
                }
                ExprKind::Strings(pieces)
            }
            (Kind::Word, _) => self.name()?,
            (_, "(") if self.is_code && self.look(1) == "{" => {
                self.skipped("statement expressions")?
            }
            (_, "(") => {
                self.take();
                let inner = self.term_or_range()?;
                self.expect(")")?;
                return Ok(inner);
            }
            (_, "[") if self.look(1).starts_with('|') => self.skipped("lists")?,
            (_, "{") => self.braced()?,
            _ => return Err(self.unexpected("a term")),
        };
        Ok(self.made(kind, first.span))
    }

    fn skipped(&mut self, what: &'static str) -> Result<ExprKind> {
        self.skip_brackets().map(|()| ExprKind::Unsupported(what))
    }

    fn name(&mut self) -> Result<ExprKind> {
        let mut name = self.take().clone();
        match &*name.text {
            "__invar_result" if self.peek() == "(" => {
                self.take();
                let ty = self.type_name()?;
                self.expect(")")?;
                name.text = "\\result".into();
                let kind =
                    ExprKind::Name { name: name.clone(), labels: Vec::new(), arguments: None };
                return Ok(ExprKind::Cast(ty.into(), Box::new(Expr { kind, span: name.span })));
            }
            "__invar_old" => name.text = "\\old".into(),
            "_Generic" | "_Alignof" | "__alignof__" | "__builtin_offsetof" | "\\typeof"
            | "\\type"
                if self.peek() == "(" =>
            {
                return self.skipped("queries about types");
            }
            "\\match" => {
                while !matches!(self.peek(), "{" | "") {
                    self.take();
                }
                return self.skipped("patterns");
            }
            _ => {}
        }
        let labels = self.labels()?;
        let mut arguments = None;
        if self.accept("(") {
            arguments = Some(match (&*name.text, self.peek()) {
                (_, ")") => Vec::new(),
                ("\\reach", _) => self.reach()?,
                _ => self.list(Self::term_or_range)?,
            });
            self.expect(")")?;
        }
        Ok(ExprKind::Name { name, labels, arguments })
    }

    /// `{L, M}`, if that is next.
    pub fn labels(&mut self) -> Result<Vec<Lexeme>> {
        if self.peek() != "{" || !matches!(self.look(2), "," | "}") {
            return Ok(Vec::new());
        }
        self.take();
        let labels = self.list(|parser| parser.identifier("a label"))?;
        self.expect("}").map(|()| labels)
    }

    fn reach(&mut self) -> Result<Vec<Expr>> {
        let from = self.term()?;
        self.expect(",")?;
        let start = self.lexeme(0).span;
        let route = self.route()?;
        let route = self.made(ExprKind::Route(route), start);
        self.expect(",")?;
        Ok(vec![from, route, self.term()?])
    }

    /// A regular expression over members, in which `|` binds least.
    fn route(&mut self) -> Result<Route> {
        let joined = |mut parts: Vec<Route>, join: fn(Vec<Route>) -> Route| match parts.len() {
            1 => parts.remove(0),
            _ => join(parts),
        };
        self.nested(|parser| {
            let (mut choices, mut steps) = (Vec::new(), Vec::new());
            loop {
                steps.push(parser.route_step()?);
                if parser.accept(".") || parser.is_identifier(0) || parser.peek() == "(" {
                    continue;
                }
                choices.push(joined(std::mem::take(&mut steps), Route::Sequence));
                if !parser.accept("|") {
                    return Ok(joined(choices, Route::Either));
                }
            }
        })
    }

    fn route_step(&mut self) -> Result<Route> {
        let part = if self.accept("(") {
            let inner = self.route()?;
            self.expect(")").map(|()| inner)?
        } else {
            Route::Member(self.identifier("the name of a member")?)
        };
        let (mut may_skip, mut may_repeat) = (false, false);
        while matches!(self.peek(), "*" | "+" | "?") {
            may_skip |= self.peek() != "+";
            may_repeat |= self.peek() != "?";
            self.take();
        }
        Ok(match may_skip || may_repeat {
            true => Route::Repeated { part: part.into(), may_skip, may_repeat },
            false => part,
        })
    }

    fn braced(&mut self) -> Result<ExprKind> {
        let open = self.at;
        self.take();
        if self.accept("}") {
            return Ok(ExprKind::Set(Vec::new()));
        }
        if !matches!(self.peek(), "." | "[") {
            // The `|` of a comprehension is no operator.
            let element = self.operators(9)?;
            if self.accept("|") {
                let variables = self.variables()?;
                let condition = self.accept(";").then(|| self.term()).transpose()?.map(Box::new);
                self.expect("}")?;
                return Ok(ExprKind::Comprehension {
                    element: element.into(),
                    variables,
                    condition,
                });
            }
            if self.peek() != "\\with" {
                let mut elements = vec![element];
                if self.accept(",") {
                    elements.extend(self.list(Self::term)?);
                }
                return self.expect("}").map(|()| ExprKind::Set(elements));
            }
        }
        self.at = open;
        self.skipped("struct and array values that are built in a contract")
    }
}
