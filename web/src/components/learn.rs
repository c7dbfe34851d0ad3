//! The Learn menu: the course, and under it the answers, the steps and the keys in brief.

use invar_report::StepKind;
use yew::prelude::*;

use super::widgets::{icon, paragraph, prose};
use super::{Ui, syllabus};
use crate::words;

const ANSWERS: [(&str, &str, &str); 4] = [
    ("proved", "Proved", "No input can make it fail."),
    ("violated", "Violated", "Invar found inputs, ran them, and saw it fail."),
    ("unknown", "Unknown", "No proof and no failure. The code may well be right."),
    ("unreached", "Never reached", "It cannot fail, because nothing runs it."),
];

const STEPS: [(StepKind, &str); 7] = [
    (StepKind::Transfer, "A statement turns one state into the next."),
    (StepKind::Join, "Paths meet, and the state covers them all."),
    (StepKind::Widening, "A growing bound leaps ahead, so the loop ends."),
    (StepKind::Narrowing, "Another round wins back what the leap lost."),
    (StepKind::Stable, "Nothing changes: this is the invariant."),
    (StepKind::Model, "The solver finds a state that is still missing."),
    (StepKind::Bound, "The solver confirms that no state is further out."),
];

const KEYS: [(&[&str], &str); 10] = [
    (&["←", "→"], "Step back, forward"),
    (&["Home", "End"], "First, last step"),
    (&["Space"], "Play or pause"),
    (&["W"], "Next widening"),
    (&["R"], "Next round"),
    (&["F8"], "Next problem"),
    (&["F9"], "Slice at the cursor"),
    (&["Ctrl", "Enter"], "Run the program"),
    (&["Ctrl", "F"], "Find in the code"),
    (&["Esc", "Tab"], "Leave the editor"),
];

pub fn view(ui: &Ui) -> Html {
    html!(<>{syllabus::view(ui)}{reference()}</>)
}

fn reference() -> Html {
    let term = |term: Html, meaning: &str| html!(<><dt>{term}</dt><dd>{prose(meaning)}</dd></>);
    let answers = ANSWERS.map(|(tone, name, meaning)| {
        term(html!(<span class={classes!("answer", tone)}>{icon(tone)}{name}</span>), meaning)
    });
    let steps = STEPS.map(|(kind, meaning)| {
        term(html!(<span class={classes!("badge", kind.to_string())}>{words::step_kind(kind)}</span>), meaning)
    });
    let keys = KEYS.map(|(keys, meaning)| {
        term(keys.iter().map(|&key| html!(<kbd>{key}</kbd>)).collect(), meaning)
    });
    html! {
        <div class="columns" tabindex="0">
            <div>
                <h2>{"Three answers"}</h2>
                {paragraph("muted", "Each index, division, signed sum, pointer and `assert` is a check. \
                    Inputs are parameters and whatever `scanf`, `rand` or `unknown()` gives.")}
                <dl class="terms">{for answers}</dl>
                <h2>{"Invariants"}</h2>
                {paragraph("muted", "An invariant holds every time a loop comes round, such as \
                    `0 <= i && i <= 100`. That is how one proof covers any number of rounds. Each loop \
                    shows its own. Point at any line or variable to see what is known there.")}
                <h2>{"Contracts"}</h2>
                {paragraph("muted", "Say what a function needs and gives in a comment before it, \
                    `/*@ requires n > 0; ensures \\result < n; */`, and what a loop keeps with \
                    `//@ loop invariant`. Each caller must then keep its side. Invar suggests \
                    clauses too, and Add writes one in.")}
                <h2>{"Steps"}</h2>
                {paragraph("muted", "Invar finds invariants by running the program on ranges of values \
                    until they stop changing. The Analysis tab replays that, and its Textbook switch does \
                    it as lecture slides do. A domain is the kind of fact that it tracks: pick one, \
                    compare two, and see their shapes in Plot.")}
                <h2>{"Refinement"}</h2>
                {paragraph("muted", "Another way is to track only a few predicates, such as `x == y`. \
                    When they allow a failure that cannot really happen, the reason becomes a new \
                    predicate. Refinement shows each round, and can start from your own.")}
                <h2>{"Heaps"}</h2>
                {paragraph("muted", "A list of any length is drawn with a summary node, which stands for many \
                    cells. The analysis takes a cell out to change it, and merges cells again at each loop. \
                    Heap shows that, for programs with lists or trees.")}
            </div>
            <div>
                <h2>{"Slices"}</h2>
                {paragraph("muted", "Most of a program has no bearing on any one check. Switch on Dim \
                    unrelated code, and click a check or a variable to see what does.")}
                <h2>{"Your own rules"}</h2>
                {paragraph("muted", "A rule in JSON inserts a check of your own wherever an operation \
                    matches, such as that a lock is never taken twice. Settings adds a file of them.")}
                <h2>{"Kinds of step"}</h2>
                <dl class="terms">{for steps}</dl>
                <h2>{"Keys"}</h2>
                <dl class="terms keys">{for keys}</dl>
            </div>
        </div>
    }
}
