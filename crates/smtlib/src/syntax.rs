//! S-expressions. A command is one flat list of nodes, so no depth of nesting is too much.

use logos::{Lexer, Logos};

/// What is wrong, and at which byte of the script.
#[derive(Debug)]
pub struct Error {
    pub offset: usize,
    pub message: String,
}

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Logos, Clone, Copy, Debug, PartialEq, Eq)]
#[logos(skip r"[ \t\r\n\x0c]+")]
#[logos(skip(r";[^\r\n]*", allow_greedy = true))]
pub enum Kind {
    #[token("(")]
    List,
    #[token(")")]
    Close,
    #[regex("[0-9]+")]
    Numeral,
    #[regex(r"[0-9]+\.[0-9]+")]
    Decimal,
    #[regex("#x[0-9a-fA-F]+")]
    Hexadecimal,
    #[regex("#b[01]+")]
    Binary,
    #[regex(r#""([^"]|"")*""#)]
    String,
    #[regex(r"[a-zA-Z~!@$%^&*_\-+=<>.?/][0-9a-zA-Z~!@$%^&*_\-+=<>.?/]*")]
    #[regex(r"\|[^|]*\|")]
    Symbol,
    #[regex(r":[0-9a-zA-Z~!@$%^&*_\-+=<>.?/]+")]
    Keyword,
}

#[derive(Clone, Copy)]
struct Node {
    kind: Kind,
    start: u32,
    end: u32,
    /// How many nodes it is made of, itself included.
    size: u32,
}

pub struct Reader<'a> {
    lexer: Lexer<'a, Kind>,
    nodes: Vec<Node>,
    open: Vec<usize>,
}

impl<'a> Reader<'a> {
    pub fn new(text: &'a str) -> Self {
        Self { lexer: Kind::lexer(text), nodes: Vec::new(), open: Vec::new() }
    }

    /// The next top-level expression, or none at the end of the script.
    pub fn command(&mut self) -> Result<Option<Expr<'a, '_>>> {
        let fail = |offset, message: &str| Err(Error { offset, message: message.into() });
        self.nodes.clear();
        while self.nodes.is_empty() || !self.open.is_empty() {
            let Some(token) = self.lexer.next() else {
                return match self.open.last() {
                    Some(&list) => {
                        fail(self.nodes[list].start as usize, "this `(` is never closed")
                    }
                    None => Ok(None),
                };
            };
            let span = self.lexer.span();
            let Ok(end) = u32::try_from(span.end) else {
                return fail(span.start, "the script is longer than 4 GB");
            };
            match token {
                Err(()) => {
                    let stray = self.lexer.source()[span.start..].chars().next().unwrap_or(' ');
                    return match stray {
                        '"' | '|' => fail(span.start, &format!("this `{stray}` is never closed")),
                        _ => fail(span.start, &format!("no token starts with `{stray}` like this")),
                    };
                }
                Ok(Kind::Close) => {
                    let Some(list) = self.open.pop() else {
                        return fail(span.start, "this `)` closes nothing");
                    };
                    (self.nodes[list].end, self.nodes[list].size) =
                        (end, (self.nodes.len() - list) as u32);
                }
                Ok(kind) => {
                    if kind == Kind::List {
                        self.open.push(self.nodes.len());
                    }
                    self.nodes.push(Node { kind, start: span.start as u32, end, size: 1 });
                }
            }
        }
        Ok(Some(Expr { script: self.lexer.source(), nodes: &self.nodes }))
    }
}

/// An atom or a list. Its text outlives the command that it is in.
#[derive(Clone, Copy)]
pub struct Expr<'a, 'command> {
    script: &'a str,
    nodes: &'command [Node],
}

impl<'a, 'c> Expr<'a, 'c> {
    pub fn kind(self) -> Kind {
        self.nodes[0].kind
    }

    /// As it is written.
    pub fn text(self) -> &'a str {
        &self.script[self.nodes[0].start as usize..self.nodes[0].end as usize]
    }

    pub fn fail<T>(self, message: impl Into<String>) -> Result<T> {
        Err(Error { offset: self.nodes[0].start as usize, message: message.into() })
    }

    pub fn expected<T>(self, what: &str) -> Result<T> {
        self.fail(format!("expected {what}"))
    }

    /// A list's items; an atom has none.
    pub fn items(self) -> Items<'a, 'c> {
        Items { script: self.script, nodes: &self.nodes[1..] }
    }

    pub fn list(self, what: &str) -> Result<Items<'a, 'c>> {
        if self.kind() == Kind::List { Ok(self.items()) } else { self.expected(what) }
    }

    /// The items of a list that must have this `form`.
    pub fn exactly<const N: usize>(self, form: &str) -> Result<[Self; N]> {
        let (mut items, mut parts) = (self.items(), [self; N]);
        let filled = parts.iter_mut().zip(items.by_ref()).map(|(part, item)| *part = item).count();
        if filled == N && items.next().is_none() {
            Ok(parts)
        } else {
            self.expected(&format!("`{form}`"))
        }
    }

    /// A symbol's name, without its bars.
    pub fn symbol(self) -> Result<&'a str> {
        if self.kind() == Kind::Symbol {
            Ok(self.text().trim_matches('|'))
        } else {
            self.expected("a symbol")
        }
    }

    pub fn numeral(self) -> Result<u32> {
        self.text().parse().or_else(|_| self.expected("a numeral below 4294967296"))
    }
}

#[derive(Clone)]
pub struct Items<'a, 'command> {
    script: &'a str,
    nodes: &'command [Node],
}

impl<'a, 'c> Iterator for Items<'a, 'c> {
    type Item = Expr<'a, 'c>;

    fn next(&mut self) -> Option<Self::Item> {
        let (nodes, rest) = self.nodes.split_at(self.nodes.first()?.size as usize);
        self.nodes = rest;
        Some(Expr { script: self.script, nodes })
    }
}
