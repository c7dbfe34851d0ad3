//! Walks C's grammar over the tokens, and writes down the text that lang-c will parse.
//!
//! It builds no tree. It is here because mending, a good error message and a bound on lang-c's
//! stack all need to know where in the grammar a token stands. It accepts only what lang-c then
//! reads rightly, and notes for each top-level item which names it declares and uses.

mod attribute;
mod braces;
mod declaration;
mod declarator;
mod explain;
mod expression;
mod item;
mod specifier;
mod statement;

use std::ops::Range;

use invar_base::{HashMap, HashSet};
use invar_ir::{Sources, Span};

use super::limits;
use super::symbol::*;
use super::token::{Fault, Kind, Result, Token};

/// One token of the mended text.
#[derive(Clone, Copy, Debug)]
pub struct Piece {
    pub symbol: Symbol,
    /// The index of the token that it is, or stands beside.
    pub origin: u32,
}

/// A file, mended and cut into its top-level items.
#[derive(Debug, Default)]
pub struct Outline {
    pub pieces: Vec<Piece>,
    pub items: Vec<Item>,
    /// The file-scope names and tags that the items declare, and those that they use.
    pub declared: Vec<Symbol>,
    pub used: Vec<Symbol>,
    pub assembly: Vec<Span>,
}

#[derive(Debug)]
pub struct Item {
    pub kind: ItemKind,
    /// `typedef`, `static`, `extern` or nothing.
    pub storage: Symbol,
    pub pieces: Range<usize>,
    pub declared: Range<usize>,
    pub used: Range<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ItemKind {
    /// It declares types, functions or `extern` objects.
    Declaration,
    /// It defines objects.
    Objects,
    /// `body` is the index of the piece that opens it.
    Function {
        body: usize,
    },
    /// A statement of a snippet.
    Statement,
    StaticAssertion,
}

/// With `may_be_snippet`, statements may stand outside functions unless there is a `main`.
pub fn outline(
    tokens: &[Token],
    names: &mut Names,
    sources: &Sources,
    may_be_snippet: bool,
) -> Result<Outline> {
    let mut walker = Walker {
        meanings: vec![Meaning::Undeclared; names.count()],
        tokens,
        names,
        sources,
        at: 0,
        outline: Outline { pieces: Vec::with_capacity(tokens.len()), ..Outline::default() },
        hidden: Vec::new(),
        scopes: 0,
        tags: HashSet::default(),
        local_labels: HashMap::default(),
        cost: Cost { depth: 0, rereads: 1, copies: 0 },
        peak: 0,
        steps: 0,
    };
    walker.meanings[VA_LIST.index()] = Meaning::Type;
    walker.file(may_be_snippet)?;
    Ok(walker.outline)
}

/// What an ordinary identifier stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Meaning {
    Undeclared,
    Type,
    Global,
    /// With its name in the mended text.
    Local(Symbol),
}

/// What lang-c spends at one place in the grammar.
#[derive(Clone, Copy)]
struct Cost {
    /// The sum of the weights of the constructs around it.
    depth: u32,
    /// How often it reads each token here.
    rereads: u32,
    /// How many copies of it lang-c keeps.
    copies: u32,
}

struct Walker<'a> {
    tokens: &'a [Token],
    names: &'a mut Names,
    sources: &'a Sources,
    at: usize,
    outline: Outline,
    /// By symbol.
    meanings: Vec<Meaning>,
    /// The meanings that declarations in open scopes have replaced.
    hidden: Vec<(Symbol, Meaning)>,
    /// How many scopes are open besides the file's.
    scopes: usize,
    /// Each with its keyword.
    tags: HashSet<(Symbol, Symbol)>,
    /// What `__label__` has renamed each label to, innermost last.
    local_labels: HashMap<Symbol, Vec<Symbol>>,
    cost: Cost,
    /// The greatest depth in the innermost chain.
    peak: u32,
    steps: u64,
}

impl Walker<'_> {
    fn token(&self, ahead: usize) -> &Token {
        &self.tokens[(self.at + ahead).min(self.tokens.len() - 1)]
    }

    fn look(&self, ahead: usize) -> Symbol {
        self.token(ahead).symbol
    }

    fn peek(&self) -> Symbol {
        self.tokens[self.at].symbol
    }

    fn is_identifier(&self, ahead: usize) -> bool {
        let token = self.token(ahead);
        token.kind == Kind::Word && !token.symbol.is_keyword()
    }

    fn meaning(&self, ahead: usize) -> Meaning {
        self.meanings[self.look(ahead).index()]
    }

    fn is_type_name(&self, ahead: usize) -> bool {
        match self.meaning(ahead) {
            Meaning::Undeclared => self.look(ahead) == PLAIN_BOOL,
            meaning => meaning == Meaning::Type,
        }
    }

    fn starts_type(&self, ahead: usize) -> bool {
        self.look(ahead).starts_type() || self.is_type_name(ahead)
    }

    fn starts_declaration(&self, ahead: usize) -> bool {
        self.look(ahead).starts_declaration() || self.is_type_name(ahead)
    }

    /// How far ahead the token is that follows the parenthesis that opens at `ahead`.
    fn past_parentheses(&self, mut ahead: usize) -> usize {
        let mut depth = 0;
        loop {
            match self.look(ahead) {
                OPEN_PAREN => depth += 1,
                CLOSE_PAREN => depth -= 1,
                NOTHING => return ahead,
                _ => {}
            }
            ahead += 1;
            if depth <= 0 {
                return ahead;
            }
        }
    }

    fn skip(&mut self) {
        self.at = (self.at + 1).min(self.tokens.len() - 1);
    }

    /// Writes something at the position of the next token.
    fn insert(&mut self, symbols: &[Symbol]) {
        self.insert_at(self.at, symbols);
    }

    /// Writes something at the position of the last token.
    fn append(&mut self, symbols: &[Symbol]) {
        self.insert_at(self.at.saturating_sub(1), symbols);
    }

    fn insert_at(&mut self, token: usize, symbols: &[Symbol]) {
        let pieces = symbols.iter().map(|&symbol| Piece { symbol, origin: token as u32 });
        self.outline.pieces.extend(pieces);
    }

    /// Writes one of the names of [`super::mended`], and a `(`.
    fn insert_call(&mut self, name: &str) {
        let name = self.names.intern(name);
        self.insert(&[name, OPEN_PAREN]);
    }

    fn take_as(&mut self, symbol: Symbol) {
        self.outline.pieces.push(Piece { symbol, origin: self.at as u32 });
        self.steps += u64::from(self.cost.rereads) + u64::from(self.cost.copies);
        self.skip();
    }

    fn take(&mut self) {
        self.take_as(self.peek());
    }

    fn accept(&mut self, symbol: Symbol) -> bool {
        let is_next = self.peek() == symbol;
        if is_next {
            self.take();
        }
        is_next
    }

    fn expect(&mut self, symbol: Symbol) -> Result {
        if self.accept(symbol) { Ok(()) } else { Err(self.missing(symbol)) }
    }

    fn identifier(&mut self, what: &str) -> Result<Symbol> {
        if !self.is_identifier(0) {
            return Err(self.unexpected(what));
        }
        let name = self.peek();
        self.take();
        Ok(name)
    }

    fn strings(&mut self) -> Result {
        if self.token(0).kind != Kind::String {
            return Err(self.unexpected("a string"));
        }
        while self.token(0).kind == Kind::String {
            self.take();
        }
        Ok(())
    }

    /// Walks one element or more, with commas between them.
    fn list(&mut self, mut element: impl FnMut(&mut Self) -> Result) -> Result {
        element(self)?;
        while self.accept(COMMA) {
            element(self)?;
        }
        Ok(())
    }

    fn parenthesized(&mut self, inner: impl FnOnce(&mut Self) -> Result) -> Result {
        self.expect(OPEN_PAREN)?;
        inner(self)?;
        self.expect(CLOSE_PAREN)
    }

    /// Walks something, and gives what it wrote instead of keeping it.
    fn set_aside(&mut self, walk: impl FnOnce(&mut Self) -> Result) -> Result<Vec<Piece>> {
        let start = self.outline.pieces.len();
        walk(self)?;
        Ok(self.outline.pieces.split_off(start))
    }

    /// Walks one level down. Every cycle of calls passes through here.
    fn nested<T>(&mut self, weight: u32, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.cost;
        self.cost.depth += weight;
        self.reach(self.cost.depth)?;
        let result = walk(self)?;
        self.cost = outer;
        Ok(result)
    }

    /// Walks a row of operators, each of which puts all before it one level deeper. `walk` gives
    /// the sum of their weights.
    fn chain(&mut self, walk: impl FnOnce(&mut Self) -> Result<u32>) -> Result {
        let outer = std::mem::replace(&mut self.peak, self.cost.depth);
        let weight = walk(self)?;
        self.reach(outer.max(self.peak + weight))
    }

    fn reach(&mut self, depth: u32) -> Result {
        self.peak = self.peak.max(depth);
        if depth > limits::NESTING || self.steps > limits::PARSER_STEPS {
            let span = self.tokens[self.at.saturating_sub(1)].span;
            return Err(Fault::new(span, "this code is nested too deeply for Invar to read")
                .help("split it into smaller statements, functions or typedefs"));
        }
        Ok(())
    }

    fn reread(&mut self, times: u32) {
        self.cost.rereads = self.cost.rereads.saturating_mul(times);
    }

    fn scoped<T>(&mut self, walk: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let start = self.hidden.len();
        self.scopes += 1;
        let result = walk(self)?;
        self.scopes -= 1;
        for (name, meaning) in self.hidden.drain(start..).rev() {
            self.meanings[name.index()] = meaning;
        }
        Ok(result)
    }

    /// Declares an object, a function or an enumerator under its own name.
    fn declare_value(&mut self, name: Symbol) {
        self.declare(name, if self.scopes == 0 { Meaning::Global } else { Meaning::Local(name) });
    }

    fn declare(&mut self, name: Symbol, meaning: Meaning) {
        let old = std::mem::replace(&mut self.meanings[name.index()], meaning);
        match self.scopes {
            0 => self.outline.declared.push(name),
            _ => self.hidden.push((name, old)),
        }
    }
}
