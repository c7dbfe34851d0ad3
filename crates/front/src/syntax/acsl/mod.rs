//! The syntax of ACSL 1.20, the language of `/*@ ... */` comments.
//!
//! The preprocessor lexes an annotation and expands its macros where it stands. It is parsed only
//! when typing reaches it, since a cast can be told from a product only with the typedefs in scope.

pub mod ast;
mod clauses;
mod comment;
mod lexer;
mod parser;
mod terms;
mod types;

use std::rc::Rc;

use invar_ir::Span;

pub use clauses::parse;
pub(super) use comment::{annotation_length, is_near_miss};
pub(super) use lexer::{join_operators, lex};

pub use super::token::Kind;

/// A token of an annotation, after macro expansion.
#[derive(Clone, Debug)]
pub struct Lexeme {
    pub kind: Kind,
    pub text: Rc<str>,
    pub span: Span,
}

/// An ACSL comment, or a use of `REQUIRES` or `ENSURES`.
#[derive(Clone, Debug)]
pub struct Annotation {
    /// Where it stands among lang-c's spans: the start of the token that follows it.
    pub offset: usize,
    /// The whole comment, with its delimiters.
    pub span: Span,
    /// `REQUIRES` or `ENSURES`, if that is what it is. The lexemes are then its argument.
    pub code_keyword: Option<&'static str>,
    /// The last is [`Kind::End`].
    pub lexemes: Rc<[Lexeme]>,
}

/// The words that begin nothing but a clause or a declaration of ACSL.
const KEYWORDS: &str = "requires ensures assigns assert admit assumes behavior decreases \
    terminates exits allocates frees loop invariant ghost predicate logic lemma axiom axiomatic \
    inductive";

/// The words that begin one, and might as well begin a sentence.
const PLAIN_KEYWORDS: &str = "check complete disjoint for type global strong weak model volatile \
    breaks continues returns module import";

fn is_among(words: &str, word: &str) -> bool {
    words.split(' ').any(|known| known == word)
}

fn keywords() -> impl Iterator<Item = &'static str> {
    KEYWORDS.split(' ').chain(PLAIN_KEYWORDS.split(' '))
}
