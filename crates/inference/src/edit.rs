//! Puts clauses into the user's text: where ACSL wants them, and as their neighbours are laid out.

use invar_ir::{CheckId, ClauseKind, Function, Loop, Place, Program, Span};
use invar_report::{Suggestion, SuggestionKind};

use crate::wording::type_name;

/// A longer clause is not worth reading.
const LONGEST: usize = 160;
/// The words that start a clause of a function's contract, in the order in which they may stand.
const ORDER: [&[&str]; 4] = [
    &["requires"],
    &["terminates", "decreases", "exits", "assigns", "allocates", "frees"],
    &["ensures"],
    &["behavior", "complete", "disjoint", "loop", "for"],
];

pub enum Part {
    Requires(String),
    Assigns(String),
    Ensures(String),
    Invariant(String),
    LoopAssigns(String),
    Variant(String),
}

/// A suggestion that has no place yet.
pub struct Offer {
    pub parts: Vec<Part>,
    /// Whether it means the same as C.
    pub is_plain: bool,
    pub reason: String,
    pub checks: Vec<CheckId>,
}

impl Part {
    fn text(&self) -> String {
        let (word, text) = match self {
            Self::Requires(text) => ("requires", text),
            Self::Assigns(text) => ("assigns", text),
            Self::Ensures(text) => ("ensures", text),
            Self::Invariant(text) => ("loop invariant", text),
            Self::LoopAssigns(text) => ("loop assigns", text),
            Self::Variant(text) => ("loop variant", text),
        };
        format!("{word} {text};")
    }
}

/// Text, and the empty span where it goes.
pub type Insertion = (Span, String);

pub fn is_word(c: char) -> bool {
    c.is_alphanumeric() || c == '_'
}

pub fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c| !is_word(c)).filter(|word| !word.is_empty())
}

fn line_start(text: &str, at: usize) -> usize {
    text[..at].rfind('\n').map_or(0, |it| it + 1)
}

pub fn point(beside: Span, at: usize) -> Span {
    Span { start: at as u32, end: at as u32, ..beside }
}

/// A precondition that reads memory or divides has a meaning only where the earlier ones hold, so
/// its edit adds those too.
pub fn preconditions(
    program: &Program,
    function: &Function,
    offers: Vec<Offer>,
) -> Vec<Suggestion> {
    let (mut all, mut clauses) = (Vec::new(), Vec::new());
    for offer in offers {
        let Some(mut new) = suggestion(program, function, None, offer) else { continue };
        clauses.push(new.clause.clone());
        let code = new.clause.replace(" * ", "").replace("(char *)", "");
        if clauses.len() > 1 && (code.contains(['*', '[', '/', '%']) || code.contains("->")) {
            let Some((span, text)) = at_function(program, function, &clauses, None, 0) else {
                continue;
            };
            (new.location, new.text) = (program.sources.locate(span), text);
        }
        all.push(new);
    }
    all
}

pub fn suggestion(
    program: &Program,
    function: &Function,
    source: Option<&Loop>,
    offer: Offer,
) -> Option<Suggestion> {
    let spans: Vec<Span> = match source {
        Some(source) => {
            source.contract.iter().flat_map(|it| &it.invariants).map(|it| it.clause).collect()
        }
        None => function.contract.iter().flat_map(|it| &it.clauses).map(|it| it.1).collect(),
    };
    let letters = |text: &str| text.replace(|c: char| c.is_whitespace() || c == ';', "");
    let mut clauses: Vec<String> = offer.parts.iter().map(Part::text).collect();
    // A clause is no news beside itself, or beside its conclusion.
    let is_said = |new: &str, old: String| {
        let conclusion = new.rsplit_once("==>").map(|it| format!("requires{}", it.1));
        old == letters(new) || conclusion.is_some_and(|it| old == letters(&it))
    };
    clauses
        .retain(|new| !spans.iter().any(|&old| is_said(new, letters(program.sources.text(old)))));
    let file = &program.sources.files[function.span.file];
    // What a macro has made has no text of its own.
    let is_written = !file.is_built_in && program.sources.text(function.span) == function.name;
    if !is_written || clauses.is_empty() || clauses.iter().any(|it| it.len() > LONGEST) {
        return None;
    }
    let plain = offer.parts.first().filter(|_| offer.is_plain);
    let at_rank = |rank| at_function(program, function, &clauses, plain, rank);
    let (kind, (span, text)) = match (source, &offer.parts[0]) {
        (Some(source), _) => (SuggestionKind::LoopInvariant, at_loop(program, source, &clauses)?),
        (_, Part::Requires(_)) => (SuggestionKind::Precondition, at_rank(0)?),
        (_, Part::Assigns(_)) => (SuggestionKind::Postcondition, at_rank(1)?),
        _ => (SuggestionKind::Postcondition, at_rank(2)?),
    };
    let mut checks: Vec<u32> = Vec::new();
    for check in offer.checks {
        checks.extend((!checks.contains(&check.raw())).then_some(check.raw()));
    }
    let (function, location) = (function.name.clone(), program.sources.locate(span));
    Some(Suggestion {
        function,
        clause: clauses.join(" "),
        kind,
        reason: offer.reason,
        checks,
        location,
        text,
    })
}

fn at_loop(program: &Program, source: &Loop, clauses: &[String]) -> Option<Insertion> {
    let (header, text) = (source.header, &*program.sources.files[source.header.file].text);
    words(program.sources.text(header)).next().filter(|it| ["for", "while", "do"].contains(it))?;
    if source.contract.is_none() {
        return Some(new_comment(text, point(header, header.start as usize), clauses));
    }
    let before = &text[..header.start as usize];
    let comment = Comment::around(text, before.rfind("/*@").max(before.rfind("//@"))? + 3)?;
    comment.insert(header, clauses, 0)
}

/// `rank` is the clauses' place in [`ORDER`]. `plain` is the only one, if it can be written as code.
fn at_function(
    program: &Program,
    function: &Function,
    clauses: &[String],
    plain: Option<&Part>,
    rank: usize,
) -> Option<Insertion> {
    let written = function.contract.iter().flat_map(|it| &it.clauses);
    for &(_, span) in written.clone() {
        let source = &program.sources.files[span.file];
        if let Some(comment) = Comment::around(&source.text, span.start as usize)
            && !source.is_built_in
            && has_same_names(program, function, &source.text[comment.end..])
        {
            return comment.insert(span, clauses, rank);
        }
    }
    let text = &*program.sources.files[function.span.file].text;
    let in_body =
        written.filter(|it| it.1.file == function.span.file && it.1.start > function.span.end);
    let in_body = in_body.filter(|it| Comment::around(text, it.1.start as usize).is_none());
    let last = in_body.max_by_key(|it| (it.0 == ClauseKind::Requires && rank == 0, it.1.start));
    let as_code = last.zip(plain).and_then(|(it, part)| as_macro(text, it.1, function, part));
    as_code.or_else(|| {
        Some(new_comment(
            text,
            point(function.span, declaration_start(text, function.span)),
            clauses,
        ))
    })
}

fn as_macro(text: &str, after: Span, function: &Function, part: &Part) -> Option<Insertion> {
    let call = match part {
        Part::Requires(condition) => format!("REQUIRES({condition});"),
        Part::Ensures(condition) => {
            let result = function.result.and_then(type_name).map(|it| format!("RESULT({it})"));
            let condition = condition.replace("\\result", result.as_deref().unwrap_or("\\"));
            format!("ENSURES({});", condition.replace("\\old", "OLD"))
        }
        _ => return None,
    };
    let line = &text[line_start(text, after.start as usize)..];
    let indent = &line[..line.len() - line.trim_start().len()];
    let from = after.end as usize - 1;
    let end = from + text.get(from..)?.find(';')? + 1;
    (!call.contains('\\')).then(|| (point(after, end), format!("\n{indent}{call}")))
}

/// Whether the declaration that a text starts with names the parameters as the definition does.
fn has_same_names(program: &Program, function: &Function, text: &str) -> bool {
    let list = text.split([';', '{']).next().and_then(|it| it.split_once(&function.name));
    let mut written = list.iter().flat_map(|it| it.1.split(','));
    let declared =
        function.parameters.iter().filter_map(|&it| program.declaration(Place::Variable(it)));
    let mut names = declared.map(|it| it.name.as_str());
    list.is_some()
        && names.all(|name| written.next().is_some_and(|it| words(it).any(|word| word == name)))
}

/// Where the specifiers start that stand before a function's name.
fn declaration_start(text: &str, name: Span) -> usize {
    let (mut start, mut end) = (name.start as usize, name.start as usize);
    loop {
        let first = line_start(text, end);
        let line = &text[first..end];
        let is_above = end < name.start as usize;
        let continues = text[..first].ends_with("\\\n");
        if line.contains("//")
            || line.trim_start().starts_with('#')
            || continues
            || is_above && line.trim().is_empty()
        {
            return start;
        }
        let stop = line.rfind([';', '}', '/']);
        let own = line[stop.map_or(0, |it| it + 1)..].trim_start();
        start = if own.is_empty() { start } else { end - own.len() };
        if stop.is_some() || first == 0 {
            return start;
        }
        end = first - 1;
    }
}

fn new_comment(text: &str, at: Span, clauses: &[String]) -> Insertion {
    let indent = &text[line_start(text, at.start as usize)..at.start as usize];
    let comment = match indent.trim().is_empty() {
        true => format!("/*@ {} */\n{indent}", clauses.join(&format!("\n{indent}    "))),
        false => format!("/*@ {} */ ", clauses.join(" ")),
    };
    (at, comment)
}

/// An annotation: a block comment, or a run of line comments.
struct Comment<'a> {
    text: &'a str,
    /// Just after its `@`, and just after its last character.
    start: usize,
    end: usize,
}

impl<'a> Comment<'a> {
    fn around(text: &'a str, at: usize) -> Option<Self> {
        if let Some(start) = text[..at].rfind("/*@").filter(|&it| !text[it..at].contains("*/")) {
            return Some(Self { text, start: start + 3, end: at + text[at..].find("*/")? + 2 });
        }
        let first = line_start(text, at);
        let mut start = first + text[first..at].find("//@")? + 3;
        let is_part = |line: &&str| line.trim_start().starts_with("//@");
        let mut top = first;
        for line in text[..first].split_inclusive('\n').rev().take_while(is_part) {
            top -= line.len();
            start = top + line.find('@')? + 1;
        }
        let mut lines = text[at..].split_inclusive('\n');
        let length = lines.next()?.len() + lines.take_while(is_part).map(str::len).sum::<usize>();
        Some(Self { text, start, end: at + length })
    }

    /// Each clause's rank, start and end.
    fn clauses(&self) -> Vec<(usize, usize, usize)> {
        let (mut all, mut at, mut may_start) =
            (Vec::<(usize, usize, usize)>::new(), self.start, true);
        while let Some(next) = self.text[at..self.end].chars().next() {
            let rest = &self.text[at..self.end];
            let mut length = next.len_utf8();
            if rest.starts_with("//@") {
                length = 3;
            } else if rest.starts_with("//") {
                length = rest.find('\n').unwrap_or(rest.len());
            } else if next == ';' {
                all.last_mut().into_iter().for_each(|clause| clause.2 = at + 1);
                may_start = true;
            } else if !next.is_whitespace() && next != '@' && std::mem::take(&mut may_start) {
                let word = words(rest)
                    .find(|it| !["check", "admit"].contains(it))
                    .filter(|_| is_word(next));
                let rank = word.and_then(|word| ORDER.iter().position(|it| it.contains(&word)));
                all.extend(rank.map(|rank| (rank, at, at)));
            }
            at += length;
        }
        all
    }

    /// Puts clauses after those that may stand before them.
    fn insert(&self, beside: Span, new: &[String], rank: usize) -> Option<Insertion> {
        let all = self.clauses();
        let earlier = all.iter().take_while(|it| it.0 <= rank).last();
        let &(_, start, end) = earlier.or(all.first())?;
        let before = &self.text[line_start(self.text, start)..start];
        let margin = before.replacen("/*@", "   ", 1);
        let is_first = margin.chars().all(|it| it.is_whitespace() || "/@".contains(it));
        let gap = if is_first { format!("\n{margin}") } else { " ".into() };
        Some(match earlier {
            Some(_) => (point(beside, end), format!("{gap}{}", new.join(&gap))),
            None => (point(beside, start), format!("{}{gap}", new.join(&gap))),
        })
    }
}
