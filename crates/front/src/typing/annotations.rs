//! Finds the clauses in ACSL comments, so that each can be reported where it stands.

use invar_ir::{CheckKind, Sources, Span};

use super::Typer;
use crate::tree::{Clause, Statement, StatementKind};

/// How a clause starts, its kind, and whether it belongs to the function that follows it.
const KEYWORDS: &[(&str, CheckKind, bool)] = &[
    ("requires", CheckKind::Precondition, true),
    ("ensures", CheckKind::Postcondition, true),
    ("exits", CheckKind::Postcondition, true),
    ("assigns", CheckKind::Assigns, true),
    ("allocates", CheckKind::Unsupported, true),
    ("frees", CheckKind::Unsupported, true),
    ("decreases", CheckKind::Variant, true),
    ("terminates", CheckKind::Variant, true),
    ("complete behaviors", CheckKind::Behaviors, true),
    ("disjoint behaviors", CheckKind::Behaviors, true),
    ("loop invariant", CheckKind::Invariant, false),
    ("loop assigns", CheckKind::Assigns, false),
    ("loop variant", CheckKind::Variant, false),
    ("type invariant", CheckKind::Invariant, false),
    ("global invariant", CheckKind::Invariant, false),
    ("invariant", CheckKind::Invariant, false),
    ("assert", CheckKind::Assertion, false),
    ("check", CheckKind::Assertion, false),
    ("lemma", CheckKind::Assertion, false),
];

/// These only give something a name, so they claim nothing.
const DEFINITIONS: [&str; 4] = ["predicate", "logic", "inductive", "assumes"];

/// Each takes a `;` that does not end the clause.
const BINDERS: [&str; 4] = ["\\forall", "\\exists", "\\let", "\\lambda"];

impl Typer<'_, '_> {
    fn take_clauses(&mut self, offset: usize) -> Vec<(Clause, bool)> {
        let waiting = &self.unit.annotations[self.annotations_taken..];
        let taken = &waiting[..waiting.partition_point(|annotation| annotation.offset <= offset)];
        self.annotations_taken += taken.len();
        taken.iter().flat_map(|annotation| clauses(&self.module.sources, annotation.span)).collect()
    }

    /// The contract that stands before a declaration at file scope. Other clauses go to the module.
    pub(super) fn take_contract(&mut self, offset: usize) -> Vec<Clause> {
        let mut contract = Vec::new();
        for (clause, is_contract) in self.take_clauses(offset) {
            if is_contract { &mut contract } else { &mut self.module.clauses }.push(clause);
        }
        contract
    }

    pub(super) fn place_clauses(&mut self, offset: usize, out: &mut Vec<Statement>) {
        for (clause, _) in self.take_clauses(offset) {
            out.push(Statement { span: clause.span, kind: StatementKind::Clause(clause) });
        }
    }
}

fn clauses(sources: &Sources, comment: Span) -> Vec<(Clause, bool)> {
    let text = blank_decoration(sources.text(comment));
    let (mut found, mut offset, mut goes_on) = (Vec::new(), 0, false);
    for piece in text.split_inclusive(';') {
        offset += piece.len();
        let has_binder = BINDERS.iter().any(|binder| piece.contains(binder));
        let mut rest = piece.trim_start();
        if let Some((_, body)) = rest.split_once(':').filter(|_| is_header(rest)) {
            rest = body.trim_start();
        }
        let is_new = !std::mem::replace(&mut goes_on, has_binder);
        let Some(first) = words(rest).next().filter(|first| is_new && !DEFINITIONS.contains(first))
        else {
            continue;
        };
        let known = KEYWORDS.iter().copied().find(|(keyword, ..)| starts_with_words(rest, keyword));
        let (keyword, kind, is_contract) = known.unwrap_or((first, CheckKind::Unsupported, false));
        let start = comment.start + (offset - rest.len()) as u32;
        let span = Span { start, end: start + rest.trim_end().len() as u32, ..comment };
        found.push((Clause { kind, keyword: keyword.into(), span }, is_contract));
    }
    found
}

fn is_header(text: &str) -> bool {
    matches!(words(text).next(), Some("behavior" | "for"))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|letter: char| !letter.is_alphanumeric() && !matches!(letter, '_' | '\\'))
        .filter(|word| !word.is_empty())
}

fn starts_with_words(text: &str, keyword: &str) -> bool {
    let mut found = words(text);
    words(keyword).all(|word| found.next() == Some(word))
}

/// The comment with spaces for its delimiters, its `@`s and the comments inside it.
fn blank_decoration(comment: &str) -> String {
    let inside = comment.get(2..).unwrap_or("");
    let mut text = String::from("  ");
    for line in inside.strip_suffix("*/").unwrap_or(inside).split_inclusive('\n') {
        let code = line.split("//").next().unwrap_or(line);
        text += &code.replace('@', " ");
        text += &" ".repeat(line.len() - code.len());
    }
    text
}
