//! The programs of the Examples menu. A test requires each to get its verdict, and each fix to
//! be proved.

use invar_report::link::{Anchor, DEFAULT_NAME, Link, Mention, View};
use invar_report::{
    CheckKind, Domain, Engine, Iteration, Options, Property, SourceFile, Status, StepKind,
};

use crate::state::workspace::names_rules;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Group {
    /// The examples that are there for their verdict.
    Verdict(Status),
    Contracts,
    Domains,
    Slices,
    Heaps,
}

pub struct Example {
    pub id: &'static str,
    pub title: &'static str,
    pub summary: &'static str,
    pub verdict: Status,
    pub group: Group,
    files: &'static [(&'static str, &'static str)],
    /// The first file, mended.
    pub fix: Option<&'static str>,
    prepare: fn(&mut Link),
    /// Steps opens at the first step of this kind.
    pub goal: Option<StepKind>,
}

macro_rules! source {
    ($($path:literal),+) => {
        include_str!(concat!("../../static/examples/", $($path),+))
    };
}

/// An example in the one file `ID.c`. One with a `fix` has `ID.fixed.c` too.
/// Its tab has the default name, which still fits when other code is pasted over it.
macro_rules! example {
    (fix $id:literal, $title:literal, $summary:literal) => {
        Example { fix: Some(source!($id, ".fixed.c")), ..example!(Violated $id, $title, $summary) }
    };
    ($verdict:ident $id:literal, $title:literal, $summary:literal) => {
        Example {
            id: $id,
            title: $title,
            summary: $summary,
            verdict: Status::$verdict,
            group: Group::Verdict(Status::$verdict),
            files: &[(DEFAULT_NAME, source!($id, ".c"))],
            fix: None,
            prepare: |_| {},
            goal: None,
        }
    };
}

/// One of the files of rules that come with Invar.
macro_rules! rules {
    ($name:literal) => {
        include_str!(concat!("../../crates/instrument/rules/", $name))
    };
}

/// What a new file of rules starts with.
pub const FIRST_RULES: &str = rules!("ranges.json");

/// The first is what a first visit shows.
pub const EXAMPLES: &[Example] = &[
    example!(fix "grade", "Top of the class", "One student in 10,201 breaks it"),
    example!(fix "midpoint", "Binary search", "The midpoint that overflows"),
    example!(fix "primes", "Off by one", "A loop that goes one step too far"),
    example!(fix "bill", "Splitting the bill", "A first-year exercise with scanf"),
    example!(fix "list", "Use after free", "A linked list, drawn at each step"),
    example!(fix "greeting", "String copy", "No room for the final zero"),
    example!(fix "leak", "Memory leak", "Only when malloc fails"),
    example!(Violated "slide", "Snippet from a slide", "Bare statements, unwritten variables"),
    Example {
        prepare: |link| (link.view, link.textbook) = (View::Steps, true),
        ..example!(Proved "count-up", "Widening and narrowing", "The textbook loop, step by step")
    },
    Example {
        prepare: |link| link.view = View::Refinement,
        ..example!(Proved "lock", "Lock and unlock", "Refinement learns from false alarms")
    },
    Example {
        prepare: |link| link.view = View::Refinement,
        ..example!(Proved "seesaw", "Guess the predicate", "Start refinement from your own")
    },
    example!(Proved "ring", "Ring buffer", "Safe for ever, by an invariant"),
    example!(Proved "triangle", "Nested loops", "Every index into a matrix"),
    example!(Proved "bits", "Counting bits", "Proved by trying all 256 bytes"),
    Example {
        id: "stack",
        title: "Several files",
        summary: "A stack with its own header",
        verdict: Status::Proved,
        group: Group::Verdict(Status::Proved),
        files: &[
            ("main.c", source!("stack/main.c")),
            ("stack.c", source!("stack/stack.c")),
            ("stack.h", source!("stack/stack.h")),
        ],
        fix: None,
        prepare: |_| {},
        goal: None,
    },
    Example {
        prepare: |link| link.options.property = Some(Property::UnreachCall),
        ..example!(Proved "task", "Competition task", "Checked by SV-COMP's rules")
    },
    Example {
        prepare: |link| {
            link.options.engine = Some(Engine::Absint);
            link.options.domains = vec![Domain::Intervals];
        },
        ..example!(Unknown "twins", "Twin counters", "What intervals cannot express")
    },
    Example {
        group: Group::Contracts,
        ..example!(fix "largest", "A broken promise", "The array that breaks a postcondition")
    },
    Example {
        group: Group::Contracts,
        fix: Some(source!("twice.fixed.c")),
        prepare: |link| {
            link.options.as_written = true;
            let kind = Some(CheckKind::Invariant);
            link.at = Some(Anchor { file: DEFAULT_NAME.into(), line: 9, column: 0, kind });
        },
        ..example!(Unknown "twice", "True, but not inductive", "Two states that break the step")
    },
    Example {
        group: Group::Contracts,
        ..example!(Violated "swap", "Inferred contracts", "Add each clause with one click")
    },
    Example {
        prepare: |link| {
            plot(link, &[Domain::Intervals], ["tosses", "heads"]);
            link.steps.versus = vec![Domain::Octagons];
        },
        ..about_domains(example!(Proved "heads", "Boxes and octagons", "Two domains, side by side"))
    },
    Example {
        prepare: |link| plot(link, &[Domain::Polyhedra], ["tortoise", "hare"]),
        ..about_domains(example!(Proved "hare", "Tortoise and hare", "A polyhedron over real runs"))
    },
    Example {
        prepare: |link| plot(link, &[Domain::Intervals, Domain::Congruences], ["x", "y"]),
        ..about_domains(example!(Proved "robot", "Robot on a grid", "Congruences make a lattice"))
    },
    Example {
        prepare: |link| {
            link.view = View::Steps;
            link.steps.domains = vec![Domain::Intervals, Domain::Segments];
        },
        ..about_domains(example!(Proved "fill", "Filling an array", "Segments move with the index"))
    },
    Example {
        prepare: |link| {
            (link.view, link.steps.best_transformers) = (View::Plot, true);
            link.steps.axes = Some(["x".into(), "y".into()]);
        },
        goal: Some(StepKind::Model),
        ..about_domains(
            example!(Proved "diamond", "The best box", "Best transformers, model by model"),
        )
    },
    Example {
        group: Group::Slices,
        prepare: |link| {
            link.view = View::Dependences;
            link.variable =
                Some(Mention { file: DEFAULT_NAME.into(), line: 20, name: "frosts".into() });
        },
        ..example!(Proved "weather", "A month of weather", "What does one variable depend on?")
    },
    Example {
        group: Group::Slices,
        prepare: |link| instrument(link, "locks.json", rules!("locks.json")),
        ..example!(fix "account", "Lock discipline", "Your own property, in JSON")
    },
    Example {
        group: Group::Slices,
        prepare: |link| instrument(link, "files.json", rules!("files.json")),
        ..example!(fix "copy", "Open and close", "Rules find the file that stays open")
    },
    Example {
        group: Group::Heaps,
        prepare: |link| link.view = View::HeapSteps,
        ..example!(Proved "chain", "A list of any length", "Materialise, update and merge")
    },
    Example {
        group: Group::Heaps,
        prepare: |link| link.view = View::Heap,
        ..example!(Proved "reverse", "Reversal in place", "Its loop invariant, as pictures")
    },
    Example {
        group: Group::Heaps,
        prepare: |link| link.view = View::HeapSummaries,
        ..example!(Proved "append", "Recursive append", "A summary, as before and after")
    },
    Example {
        group: Group::Heaps,
        ..example!(fix "backlink", "A forgotten back link", "The smallest heap that breaks it")
    },
];

fn instrument(link: &mut Link, name: &str, rules: &str) {
    link.options.instrument.push(SourceFile::new(name, rules));
}

/// It opens where its loop is stable.
const fn about_domains(example: Example) -> Example {
    Example { group: Group::Domains, goal: Some(StepKind::Stable), ..example }
}

/// Widening waits, so that the shape is seen to grow first.
fn plot(link: &mut Link, domains: &[Domain], axes: [&str; 2]) {
    (link.view, link.steps.domains) = (View::Plot, domains.into());
    link.steps.axes = Some(axes.map(Into::into));
    link.steps.iteration = Some(Iteration { widening_delay: 5, ..Iteration::default() });
}

impl Example {
    pub fn find(id: &str) -> Option<&'static Self> {
        EXAMPLES.iter().find(|example| example.id == id)
    }

    pub fn link(&self) -> Link {
        let files = self.files.iter().map(|&(name, code)| SourceFile::new(name, code)).collect();
        let mut link = Link::new(files, Options::default());
        (self.prepare)(&mut link);
        link
    }
}

/// The fix that comes with an example, for as long as its code is unchanged.
pub fn fix_for(files: &[SourceFile]) -> Option<&'static str> {
    let (only, rules) = files.split_first()?;
    if !rules.iter().all(|file| names_rules(&file.name)) {
        return None;
    }
    EXAMPLES.iter().find(|example| example.files[0].1 == only.code)?.fix
}

#[cfg(test)]
mod tests {
    use super::*;

    fn verdict(link: &Link) -> Status {
        invar::check(&link.files, &link.options).unwrap().verdict
    }

    #[test]
    fn each_example_gets_its_verdict_and_each_fix_is_proved() {
        let mut wrong = Vec::new();
        for example in EXAMPLES {
            let mut link = example.link();
            if verdict(&link) != example.verdict {
                wrong.push(example.id.to_owned());
            }
            if let Some(fix) = fix_for(&link.files) {
                link.files[0].code = fix.into();
                if verdict(&link) != Status::Proved {
                    wrong.push(format!("the fix of {}", example.id));
                }
            }
        }
        assert_eq!(wrong, [""; 0]);
    }
}
