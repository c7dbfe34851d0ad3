//! The answer for a whole program.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{Check, DataModel, Integers, Location, Property, RuleUse, Status, named_enum};

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Report {
    pub verdict: Status,
    /// Every check, in source order.
    pub checks: Vec<Check>,
    /// What the answers take for granted.
    pub assumptions: Vec<String>,
    pub suggestions: Vec<Suggestion>,
    pub warnings: Vec<Warning>,
    /// How many warnings and unknown checks comments have suppressed.
    pub suppressed: u32,
    pub loops: Vec<LoopInvariant>,
    /// How each written loop invariant fares with nothing inferred.
    pub written: Vec<WrittenInvariant>,
    /// What each of the user's rules inserted.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub rules: Vec<RuleUse>,
    /// The executions that the answers cover: "for the calls that `main` makes".
    pub scope: String,
    pub property: Option<Property>,
    pub data_model: DataModel,
    pub integers: Integers,
}

/// A contract clause that Invar offers for a function.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Suggestion {
    pub function: String,
    /// As ACSL: `requires n >= 0;`.
    pub clause: String,
    pub kind: SuggestionKind,
    /// Why it is offered, as a sentence.
    pub reason: String,
    /// The checks whose failures it answers.
    pub checks: Vec<u32>,
    /// Applying it replaces the text at this place, which may be empty, with `text`.
    pub location: Location,
    pub text: String,
}

impl Suggestion {
    /// Whether its checks fail only for a pointer that nothing constrains. They are shown as one:
    /// "needs a precondition".
    pub fn is_need(&self) -> bool {
        self.clause.contains("\\valid") && !self.checks.is_empty()
    }
}

named_enum! {
    pub enum SuggestionKind {
        Precondition,
        Postcondition,
        TypeInvariant,
        LoopInvariant,
    }
}

/// Something that is probably a mistake, though no check fails.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Warning {
    pub kind: WarningKind,
    pub function: String,
    #[serde(flatten)]
    pub location: Location,
    pub message: String,
}

named_enum! {
    pub enum WarningKind {
        FloatEquality,
        /// Nothing satisfies a precondition.
        UnsatisfiablePrecondition,
        /// Annotations that Invar reads and does not use.
        UnsupportedAnnotation,
    }
}

/// The three things that Hoare logic asks of a loop invariant. Each is absent where the solver
/// could not tell.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct WrittenInvariant {
    /// The clause.
    pub location: Location,
    pub text: String,
    pub established: Option<bool>,
    pub preserved: Option<bool>,
    /// Whether the loop's invariants together prove the checks that rest on them.
    pub sufficient: Option<bool>,
}

/// What holds each time a loop's condition is about to be tested.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LoopInvariant {
    /// The loop's header: `while (i < n)`.
    pub location: Location,
    pub knowledge: Knowledge,
}

/// What holds whenever execution gets to a point.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Knowledge {
    NeverReached,
    /// All of these. None at all means that nothing is known beyond the types.
    Facts(Vec<Fact>),
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Fact {
    /// The variables that it speaks of.
    pub variables: Vec<String>,
    /// A C expression over the user's names: `0 <= i && i <= 100`.
    pub text: String,
}

impl Knowledge {
    /// What holds where one of several things does: what they share, and the choice among the rest.
    pub fn either(choices: Vec<Self>) -> Self {
        /// A longer choice is not worth reading.
        const LONGEST: usize = 600;
        let mut each: Vec<Vec<Fact>> = Vec::new();
        for choice in choices {
            if let Self::Facts(facts) = choice
                && !each.contains(&facts)
            {
                each.push(facts);
            }
        }
        let Some(mut common) = each.first().cloned() else { return Self::NeverReached };
        common.retain(|fact| each.iter().all(|facts| facts.contains(fact)));
        each.iter_mut().for_each(|facts| facts.retain(|fact| !common.contains(fact)));
        if each.iter().all(|facts| !facts.is_empty()) {
            let variables: BTreeSet<_> =
                each.iter().flatten().flat_map(|fact| fact.variables.clone()).collect();
            let texts: Vec<String> = each.into_iter().map(|it| Self::Facts(it).to_c()).collect();
            let text = format!("({})", texts.join(" || "));
            let variables = variables.into_iter().collect();
            common.extend((text.len() <= LONGEST).then_some(Fact { variables, text }));
        }
        Self::Facts(common)
    }

    /// Whether it is of a point that is reached, and says more than the types do.
    pub fn says_something(&self) -> bool {
        matches!(self, Self::Facts(facts) if !facts.is_empty())
    }

    /// The conjunction as one C expression.
    pub fn to_c(&self) -> String {
        match self {
            Self::NeverReached => "false".into(),
            Self::Facts(facts) if facts.is_empty() => "true".into(),
            Self::Facts(facts) => {
                facts.iter().map(|fact| fact.text.as_str()).collect::<Vec<_>>().join(" && ")
            }
        }
    }
}

/// What holds around the statements of one line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct LineKnowledge {
    pub before: Knowledge,
    /// Absent where the line branches or returns.
    pub after: Option<Knowledge>,
}

/// How many checks have each answer.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Tally {
    pub violated: usize,
    pub unknown: usize,
    pub proved: usize,
    pub never_reached: usize,
}

impl Report {
    pub fn tally(&self) -> Tally {
        let mut tally = Tally::default();
        for check in &self.checks {
            *match check.status {
                Status::Violated => &mut tally.violated,
                Status::Unknown => &mut tally.unknown,
                Status::Proved if check.never_reached.is_some() => &mut tally.never_reached,
                Status::Proved => &mut tally.proved,
            } += 1;
        }
        tally
    }
}

/// One sentence: "1 bug, 6 checks proved".
impl std::fmt::Display for Tally {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        let parts = [
            (self.violated, "bug", "bugs"),
            (self.proved, "check proved", "checks proved"),
            (self.unknown, "unknown", "unknown"),
            (self.never_reached, "never reached", "never reached"),
        ];
        let parts: Vec<String> = parts
            .iter()
            .filter(|(count, ..)| *count > 0)
            .map(|&(count, one, many)| format!("{count} {}", if count == 1 { one } else { many }))
            .collect();
        if parts.is_empty() {
            return out.write_str("Nothing here can fail");
        }
        out.write_str(&parts.join(", "))
    }
}
