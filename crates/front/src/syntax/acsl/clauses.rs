//! The grammar of clauses, definitions and laws.

use invar_ir::Span;

use super::ast::{Clause, Definition, Expr, ExprKind, Item, Law, Meaning};
use super::parser::Parser;
use super::{Annotation, Lexeme, is_among, keywords};
use crate::logic::Mode;
use crate::syntax::nearest;
use crate::syntax::token::{Fault, Result};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Shape {
    Formula,
    /// A term, and perhaps `for` and an order of its own.
    Measure,
    Places,
    Behaviors,
    /// A claim that Invar cannot check.
    Skipped,
    /// Advice to another tool, which claims nothing.
    Hint,
}

const CLAUSES: [(&str, Shape); 30] = [
    ("requires", Shape::Formula),
    ("ensures", Shape::Formula),
    ("exits", Shape::Formula),
    ("assumes", Shape::Formula),
    ("terminates", Shape::Formula),
    ("assert", Shape::Formula),
    ("loop invariant", Shape::Formula),
    ("invariant", Shape::Formula),
    ("decreases", Shape::Measure),
    ("loop variant", Shape::Measure),
    ("assigns", Shape::Places),
    ("loop assigns", Shape::Places),
    ("complete behaviors", Shape::Behaviors),
    ("disjoint behaviors", Shape::Behaviors),
    ("allocates", Shape::Skipped),
    ("frees", Shape::Skipped),
    ("breaks", Shape::Skipped),
    ("continues", Shape::Skipped),
    ("returns", Shape::Skipped),
    ("loop allocates", Shape::Skipped),
    ("loop frees", Shape::Skipped),
    ("global invariant", Shape::Skipped),
    ("loop pragma", Shape::Hint),
    ("loop unroll", Shape::Hint),
    ("loop unfold", Shape::Hint),
    ("loop widen_hints", Shape::Hint),
    ("widen_hints", Shape::Hint),
    ("slice pragma", Shape::Hint),
    ("impact pragma", Shape::Hint),
    ("volatile", Shape::Hint),
];

/// `is_known_type` says whether a name is that of a type where the annotation stands.
pub fn parse(annotation: &Annotation, is_known_type: &dyn Fn(&str) -> bool) -> Result<Vec<Item>> {
    let mut parser = Parser {
        lexemes: &annotation.lexemes,
        at: 0,
        is_code: annotation.code_keyword.is_some(),
        is_known_type,
        new_types: Vec::new(),
        depth: 0,
        peak: 0,
        awaits_colon: false,
    };
    let mut items = Vec::new();
    if let Some(keyword) = annotation.code_keyword {
        let operands = Some(vec![parser.term()?]);
        if !parser.is_at_end() {
            return Err(parser.unexpected("`)`"));
        }
        items.push(Item::Clause(Clause { operands, ..Clause::bare(keyword, annotation.span) }));
    }
    parser.items(&mut items)?;
    if !parser.is_at_end() {
        return Err(parser.unexpected("a clause"));
    }
    Ok(items)
}

impl Parser<'_> {
    fn items(&mut self, items: &mut Vec<Item>) -> Result {
        // A `for` prefix lasts through the loop clauses that follow it.
        let mut behaviors = Vec::new();
        while !self.is_at_end() && self.peek() != "}" {
            self.peak = self.depth;
            if self.accept("for") {
                behaviors = self.list(|parser| parser.identifier("the name of a behavior"))?;
                self.expect(":")?;
            }
            let before = items.len();
            self.item(items)?;
            if let Some(Item::Clause(clause)) = items.get_mut(before) {
                if !behaviors.is_empty() {
                    clause.behaviors.clone_from(&behaviors);
                }
                if !clause.keyword.starts_with("loop") {
                    behaviors.clear();
                }
            }
        }
        Ok(())
    }

    /// Takes the words of a keyword, if they are next.
    fn accept_words(&mut self, keyword: &str) -> bool {
        let is_next = keyword.split(' ').enumerate().all(|(ahead, word)| self.look(ahead) == word);
        self.at += if is_next { keyword.split(' ').count() } else { 0 };
        is_next
    }

    fn item(&mut self, items: &mut Vec<Item>) -> Result {
        let start = self.lexeme(0).span;
        let mode = match self.peek() {
            "check" => Mode::Check,
            "admit" => Mode::Admit,
            _ => Mode::Assert,
        };
        if mode != Mode::Assert {
            let keyword = if &*self.take().text == "check" { "check" } else { "admit" };
            let is_prefix = is_among("requires ensures exits loop invariant lemma", self.peek());
            if !is_prefix {
                return self.clause(
                    Clause { mode, ..Clause::bare(keyword, start) },
                    Shape::Formula,
                    items,
                );
            }
        }
        if is_among("strong weak", self.peek()) && is_among("type global", self.look(1)) {
            self.take();
        }
        if let Some(&(keyword, shape)) = CLAUSES.iter().find(|(words, _)| self.accept_words(words))
        {
            return self.clause(Clause { mode, ..Clause::bare(keyword, start) }, shape, items);
        }
        if self.accept(";") {
            return Ok(());
        }
        let word = self.identifier("a clause, such as `requires` or `assert`,")?;
        match &*word.text {
            "behavior" => {
                let name = Some(self.identifier("the name of the behavior")?.text.to_string());
                self.expect(":")?;
                items.push(Item::Clause(Clause {
                    name,
                    ..Clause::bare("behavior", self.since(start))
                }));
            }
            "predicate" | "logic" | "inductive" => items.push(self.definition(&word.text)?),
            "lemma" => items.push(Item::Law(self.law("lemma", mode, start)?)),
            "axiom" => items.push(Item::Law(self.law("axiom", Mode::Admit, start)?)),
            "axiomatic" => {
                self.identifier("the name of the block")?;
                self.expect("{")?;
                self.nested(|parser| parser.items(items))?;
                self.expect("}")?;
            }
            "type" if self.accept("invariant") => items.push(self.type_invariant(start)?),
            "type" => self.logic_type(items)?,
            "model" => {
                self.result_type()?;
                self.expect("{")?;
                let fields = self.variables()?.into_iter();
                items.extend(fields.map(|field| Item::Opaque(field.name, "model fields")));
                self.accept(";");
                self.expect("}")?;
            }
            "module" => {
                while !matches!(self.peek(), "{" | "") {
                    self.take();
                }
                self.skip_brackets()?;
                items.push(Item::Claim(Clause::bare("module", word.span)));
            }
            "ghost" => {
                return Err(Fault::new(word.span, "ghost code needs a comment of its own")
                    .help("start a new one with `/*@ ghost`"));
            }
            _ => {
                self.refuse_misspelling(&word)?;
                return self.clause(Clause::bare("extension", start), Shape::Skipped, items);
            }
        }
        Ok(())
    }

    fn refuse_misspelling(&self, word: &Lexeme) -> Result {
        let pair = format!("{} {}", word.text, self.peek());
        let clauses = || CLAUSES.iter().map(|(words, _)| *words);
        let (written, meant) = match &*word.text {
            "loop" | "complete" | "disjoint" | "global" => (&*pair, nearest(&pair, clauses())),
            "variant" => ("variant", Some("loop variant")),
            "assume" if !self.lexemes.iter().any(|it| &*it.text == "behavior") => {
                ("assume", Some("admit"))
            }
            "modifies" => ("modifies", Some("assigns")),
            "import" => return Ok(()),
            other => match nearest(other, keywords().chain(clauses())) {
                None => return Ok(()),
                meant => (other, meant),
            },
        };
        let fault = Fault::new(word.span, format!("`{}` is not a clause of ACSL", written.trim()));
        Err(match meant {
            Some(meant) => fault.help(format!("did you mean `{meant}`?")),
            None if &*word.text == "loop" => {
                fault.help("a loop has `loop invariant`, `loop assigns` and `loop variant`")
            }
            None => fault,
        })
    }

    fn clause(&mut self, mut clause: Clause, shape: Shape, items: &mut Vec<Item>) -> Result {
        match shape {
            Shape::Hint => return self.skip_clause(),
            Shape::Skipped => self.skip_clause()?,
            Shape::Behaviors if self.peek() == ";" => {}
            Shape::Behaviors => {
                clause.behaviors =
                    self.list(|parser| parser.identifier("the name of a behavior"))?;
            }
            Shape::Places => {
                clause.name = self.names();
                clause.operands = Some(self.list(Self::term_or_range)?);
                if self.accept("\\from") {
                    self.list(Self::term_or_range)?;
                    self.accept("=").then(|| self.term()).transpose()?;
                }
            }
            Shape::Formula | Shape::Measure => {
                clause.name = self.names();
                let mut term = self.term()?;
                if shape == Shape::Measure && self.accept("for") {
                    self.identifier("the name of an order")?;
                    term.kind = ExprKind::Unsupported("measures with an order of their own");
                }
                clause.operands = Some(vec![term]);
            }
        }
        if shape != Shape::Skipped {
            self.expect(";")?;
        }
        clause.span = self.since(clause.span);
        let is_global = clause.keyword == "global invariant";
        items.push(if is_global { Item::Claim(clause) } else { Item::Clause(clause) });
        Ok(())
    }

    fn definition(&mut self, keyword: &str) -> Result<Item> {
        let result = (keyword == "logic").then(|| self.result_type()).transpose()?;
        let name = self.identifier("the name of the definition")?;
        let labels = self.labels()?;
        if self.skip_type_arguments()? {
            while keyword == "inductive" && self.peek() != "{" && !self.is_at_end() {
                self.take();
            }
            if keyword == "inductive" {
                self.skip_brackets()?
            } else {
                self.skip_clause()?
            }
            return Ok(Item::Opaque(name, "polymorphic definitions"));
        }
        let mut parameters = Vec::new();
        if self.accept("(") && !self.accept(")") {
            parameters = self.variables()?;
            self.expect(")")?;
        }
        let meaning = if keyword == "inductive" {
            self.expect("{")?;
            let mut cases = Vec::new();
            while !self.accept("}") {
                let start = self.lexeme(0).span;
                self.expect("case")?;
                cases.push(self.law("case", Mode::Admit, start)?);
            }
            Meaning::Cases(cases)
        } else {
            let meaning = match self.accept("=") {
                true => Meaning::Body(self.term_or_range()?),
                false => Meaning::Declared(
                    self.accept("reads").then(|| self.list(Self::term_or_range)).transpose()?,
                ),
            };
            self.expect(";")?;
            meaning
        };
        Ok(Item::Definition(Definition { name, labels, parameters, result, meaning }))
    }

    fn law(&mut self, keyword: &'static str, mode: Mode, start: Span) -> Result<Law> {
        let name = self.identifier(&format!("the name of the {keyword}"))?;
        let labels = self.labels()?;
        let formula = if self.skip_type_arguments()? {
            self.skip_clause()?;
            Expr { kind: ExprKind::Unsupported("polymorphic laws"), span: name.span }
        } else {
            self.expect(":")?;
            let formula = self.term()?;
            self.expect(";").map(|()| formula)?
        };
        Ok(Law { keyword, mode, name, labels, formula, span: self.since(start) })
    }

    fn type_invariant(&mut self, start: Span) -> Result<Item> {
        let name = self.identifier("the name of the invariant")?;
        self.expect("(")?;
        let Ok([subject]) = <[_; 1]>::try_from(self.variables()?) else {
            return Err(Fault::new(name.span, "a type invariant has one parameter"));
        };
        self.expect(")")?;
        self.expect("=")?;
        let formula = self.term()?;
        self.expect(";")?;
        let (keyword, span) = ("type invariant", self.since(start));
        let law = Law { keyword, mode: Mode::Assert, name, labels: Vec::new(), formula, span };
        Ok(Item::TypeInvariant(subject, law))
    }

    fn logic_type(&mut self, items: &mut Vec<Item>) -> Result {
        let name = self.identifier("the name of the type")?;
        self.new_types.push(name.text.clone());
        let is_polymorphic = self.skip_type_arguments()?;
        let mut alias = None;
        if self.accept("=") {
            if self.starts_type(0) && !is_polymorphic {
                alias = Some(self.type_name()?);
            }
            while !matches!(self.peek(), ";" | "") {
                if self.is_identifier(0) {
                    items.push(Item::Opaque(self.lexeme(0).clone(), "logic types"));
                }
                self.skip_brackets()?;
            }
        }
        items.push(Item::Type(name, alias));
        self.expect(";")
    }
}
