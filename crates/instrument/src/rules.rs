//! What rules are, and which operations they match.

use invar_front::monitoring::{Hook, Operation, OperationKind, ValueClass};
use invar_report::{Diagnostic, SourceFile};
use jsonc_parser::common::Range;

use crate::json::Document;
use crate::monitors::Origins;

/// The rules of all files. Each file is one unit of monitors, and each rule has one hook.
#[derive(Default)]
pub struct Rules {
    pub documents: Vec<Document>,
    pub units: Vec<SourceFile>,
    /// For a unit that is written inside its document.
    pub origins: Vec<Option<Origins>>,
    pub all: Vec<Rule>,
    pub hooks: Vec<Hook>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Trigger {
    Operation(OperationKind),
    /// By a rule of an earlier stage in the same file.
    InsertedCall,
}

pub struct Rule {
    pub name: String,
    /// From 0.
    pub stage: usize,
    pub on: Trigger,
    /// Of the callee or the variable.
    pub names: Option<Patterns>,
    pub within: Option<Patterns>,
    pub except: Patterns,
    pub class: Option<ValueClass>,
    /// It matches what the library accesses for the program too.
    pub sees_library: bool,
    /// All of them must be able to hold.
    pub conditions: Vec<Condition>,
    pub flag: Option<String>,
    /// The hook's question that has the pointer which it remembers.
    pub remembered: Option<usize>,
    pub places: Places,
}

/// Where the parts of a rule are in its document.
pub struct Places {
    pub opening: Range,
    pub whole: Range,
    pub monitor: Range,
    pub list: Range,
    pub arguments: Vec<Range>,
    pub questions: Vec<Range>,
}

pub enum Condition {
    /// One of the hook's questions may have the answer yes. One about a pointer's target asks
    /// whether that may be a target of what these rules remember.
    Fact {
        question: usize,
        rememberers: Vec<usize>,
    },
    /// Whether one of these rules applies anywhere in the program.
    Flag {
        setters: Vec<usize>,
        is_set: bool,
    },
    /// Whether one of these rules applies to this very operation.
    Inserted {
        rules: Vec<usize>,
        is_there: bool,
    },
    Any(Vec<Condition>),
}

impl Condition {
    /// Those in it that are made of no others.
    pub fn leaves(&self) -> &[Self] {
        if let Self::Any(leaves) = self { leaves } else { std::slice::from_ref(self) }
    }
}

/// Names, in which `*` stands for any text.
#[derive(Default)]
pub struct Patterns(pub Vec<String>);

impl Patterns {
    pub fn matches(&self, name: &str) -> bool {
        self.0.iter().any(|pattern| {
            let mut pieces = pattern.split('*');
            let Some(rest) = pieces.next().and_then(|first| name.strip_prefix(first)) else {
                return false;
            };
            let Some(last) = pieces.next_back() else { return rest.is_empty() };
            let rest = pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1));
            rest.is_some_and(|rest| rest.ends_with(last))
        })
    }
}

impl Rule {
    pub fn matches(&self, trigger: Trigger, operation: &Operation) -> bool {
        let is_access = matches!(operation.kind, OperationKind::Load | OperationKind::Store);
        let is_named = || match &self.names {
            Some(patterns) => operation.names.iter().any(|name| patterns.matches(name)),
            None => !operation.is_of_register && !operation.is_one_case,
        };
        self.on == trigger
            && is_named()
            && (self.sees_library || !is_access || operation.library.is_none())
            && self.class.is_none_or(|class| class == operation.class)
            && self.within.as_ref().is_none_or(|it| it.matches(operation.function))
            && !self.except.matches(operation.function)
    }
}

impl Rules {
    pub fn stages(&self) -> usize {
        self.all.iter().map(|rule| rule.stage + 1).max().unwrap_or(0)
    }

    pub fn conditions(&self, stage: usize) -> impl Iterator<Item = &Condition> {
        let rules = self.all.iter().filter(move |rule| rule.stage == stage);
        rules.flat_map(|rule| &rule.conditions).flat_map(Condition::leaves)
    }

    pub fn document(&self, rule: usize) -> &Document {
        &self.documents[self.hooks[rule].unit]
    }

    /// Moves an error in monitors that are written inside a document to its place in there.
    pub fn relocate(&self, error: Diagnostic) -> Diagnostic {
        let Some(location) = &error.location else { return error };
        let unit = self.units.iter().position(|unit| unit.name == location.file);
        match unit.and_then(|unit| Some((unit, self.origins[unit].as_ref()?))) {
            Some((unit, origins)) => {
                self.documents[unit].error(origins.range(location), error.message, error.help)
            }
            None => error,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_star_stands_for_any_text() {
        let matches = |pattern: &str, name| Patterns(vec![pattern.into()]).matches(name);
        for (pattern, name) in
            [("f", "f"), ("*", ""), ("a*", "a"), ("*_lock", "m_lock"), ("a*b*b", "abb")]
        {
            assert!(matches(pattern, name), "{pattern} {name}");
        }
        for (pattern, name) in
            [("f", "ff"), ("", "f"), ("a*a", "a"), ("*_lock", "m_unlock"), ("a*b*b", "ab")]
        {
            assert!(!matches(pattern, name), "{pattern} {name}");
        }
    }
}
