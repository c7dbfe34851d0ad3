//! Annotations as they are written, with no name resolved.

use std::rc::Rc;

use invar_ir::Span;

use super::Lexeme;
use crate::logic::Mode;

#[derive(Debug)]
pub struct Expr {
    pub kind: ExprKind,
    pub span: Span,
}

#[derive(Debug)]
pub enum ExprKind {
    /// A number or a character.
    Constant(Lexeme),
    Strings(Vec<String>),
    /// A name of C or of the logic, or a `\word`, with its labels and arguments if it has any.
    Name {
        name: Lexeme,
        labels: Vec<Lexeme>,
        arguments: Option<Vec<Expr>>,
    },
    /// `-`, `+`, `!`, `~`, `*`, `&` or `sizeof`.
    Unary(Rc<str>, Box<Expr>),
    Binary(Rc<str>, Box<[Expr; 2]>),
    /// A run of `&&`, or else of `||`.
    Logical {
        is_and: bool,
        operands: Vec<Expr>,
    },
    /// One comparison or more, with an operand more than it has operators.
    Chain(Vec<Expr>, Vec<Rc<str>>),
    Conditional(Box<[Expr; 3]>),
    Index(Box<[Expr; 2]>),
    Member {
        record: Box<Expr>,
        name: Lexeme,
        is_indirect: bool,
    },
    Cast(Box<TypeName>, Box<Expr>),
    SizeOf(Box<TypeName>),
    /// `\forall`, `\exists` or `\lambda`.
    Binding(Rc<str>, Vec<Variable>, Box<Expr>),
    Let(Lexeme, Box<[Expr; 2]>),
    Range(Box<[Option<Expr>; 2]>),
    Set(Vec<Expr>),
    Comprehension {
        element: Box<Expr>,
        variables: Vec<Variable>,
        condition: Option<Box<Expr>>,
    },
    /// The middle argument of `\reach`.
    Route(Route),
    /// What it is, in the plural.
    Unsupported(&'static str),
}

/// A regular expression over members.
#[derive(Debug)]
pub enum Route {
    Member(Lexeme),
    Sequence(Vec<Route>),
    Either(Vec<Route>),
    /// `?` may skip its part, `+` may repeat it, and `*` may do both.
    Repeated {
        part: Box<Route>,
        may_skip: bool,
        may_repeat: bool,
    },
}

impl Route {
    /// How many members it names, once each `a+` is written as `a a*`.
    pub fn links(&self) -> u32 {
        match self {
            Self::Member(_) => 1,
            Self::Sequence(parts) | Self::Either(parts) => {
                parts.iter().map(Self::links).fold(0, u32::saturating_add)
            }
            Self::Repeated { part, may_skip, .. } => {
                part.links().saturating_mul(2 - u32::from(*may_skip))
            }
        }
    }
}

#[derive(Clone, Debug)]
pub struct TypeName {
    /// Such as `unsigned` and `long`, or `struct` and `node`, without qualifiers.
    pub words: Vec<Lexeme>,
    /// Innermost first.
    pub derived: Vec<Derived>,
    /// It has type arguments, or is a function's.
    pub is_unsupported: bool,
}

#[derive(Clone, Debug)]
pub enum Derived {
    Pointer,
    Array(Option<Rc<Expr>>),
}

#[derive(Debug)]
pub struct Variable {
    pub name: Lexeme,
    pub ty: TypeName,
}

/// What an annotation is a list of. An `axiomatic` block is its members.
#[derive(Debug)]
pub enum Item {
    Clause(Clause),
    Definition(Definition),
    Law(Law),
    TypeInvariant(Variable, Law),
    /// `type name;` or `type name = ...;`, with the type that it is another name for.
    Type(Lexeme, Option<TypeName>),
    /// A name that stands for something unsupported, and what that is, in the plural.
    Opaque(Lexeme, &'static str),
    /// A claim outside functions that Invar cannot check.
    Claim(Clause),
}

#[derive(Debug)]
pub struct Clause {
    /// `behavior` starts one, and `extension` is any clause that ACSL does not have.
    pub keyword: &'static str,
    pub mode: Mode,
    pub name: Option<String>,
    /// Those of a `for` prefix, or of `complete behaviors` and `disjoint behaviors`.
    pub behaviors: Vec<Lexeme>,
    /// One formula, or the places of `assigns`. Absent if the clause is not supported.
    pub operands: Option<Vec<Expr>>,
    pub span: Span,
}

impl Clause {
    pub fn bare(keyword: &'static str, span: Span) -> Self {
        Self {
            keyword,
            mode: Mode::Assert,
            name: None,
            behaviors: Vec::new(),
            operands: None,
            span,
        }
    }
}

#[derive(Debug)]
pub struct Definition {
    pub name: Lexeme,
    pub labels: Vec<Lexeme>,
    pub parameters: Vec<Variable>,
    /// Absent for a predicate.
    pub result: Option<TypeName>,
    pub meaning: Meaning,
}

#[derive(Debug)]
pub enum Meaning {
    Body(Expr),
    /// With its `reads` clause.
    Declared(Option<Vec<Expr>>),
    Cases(Vec<Law>),
}

#[derive(Debug)]
pub struct Law {
    /// `lemma`, `axiom`, `case` or `type invariant`.
    pub keyword: &'static str,
    pub mode: Mode,
    pub name: Lexeme,
    pub labels: Vec<Lexeme>,
    pub formula: Expr,
    pub span: Span,
}
