//! What the results say of contracts: suggestions, written invariants, and the states of a gap.

use invar_report::{Check, Gap, Report, State, Suggestion, WrittenInvariant};
use yew::prelude::*;

use super::Ui;
use super::results::row;
use super::widgets::{icon, paragraph, place, place_link, prose};
use crate::state::Action;
use crate::state::listing::{Need, check_of};
use crate::state::selection::Selected;
use crate::words::{count, sentence};

/// A need lists this many of its checks.
const CHECKS: usize = 50;

/// A clause with the button that writes it into the code. Where it `stands_alone`, it says which
/// function it is for.
pub fn suggestion(ui: &Ui, suggestion: &Suggestion, stands_alone: bool) -> Html {
    let Suggestion { function, clause, reason, location, .. } = suggestion;
    let owner = if stands_alone { format!("For `{function}`. ") } else { String::new() };
    html! {
        <div class="suggestion">
            <div><code>{clause.replace("; loop ", ";\nloop ")}</code>{paragraph("", &(owner + &sentence(reason)))}</div>
            if ui.workspace.index_of(&location.file).is_some() {
                <button
                    class="button small" aria-label={format!("Add {clause}")}
                    title={format!("Write this at {}", place(ui, location))}
                    onclick={ui.on(Action::Apply(suggestion.clone().into()))}
                >
                    {icon("plus")}<span>{"Add"}</span>
                </button>
            }
        </div>
    }
}

/// The suggestions that answer a check's failure.
pub fn offers(ui: &Ui, check: &Check) -> Html {
    let all = ui.analysis.report.iter().flat_map(|report| &report.suggestions);
    all.filter(|it| it.checks.contains(&check.id)).map(|it| suggestion(ui, it, false)).collect()
}

pub fn need(ui: &Ui, Need { function, suggestions, checks }: &Need) -> Html {
    let worst = checks.iter().min_by_key(|check| check.status);
    let tone = worst.map_or("unknown", |check| check.status.into());
    html! {
        <div class={classes!("card", "need", tone)}>
            <h2>
                {icon(tone)}<span>{prose(&format!("`{function}` needs a precondition"))}</span>
                {for worst.map(|check| place_link(ui, &check.location))}
            </h2>
            <p>{"Nothing says what its pointers point to, so a caller may pass any at all."}</p>
            {for suggestions.iter().map(|it| suggestion(ui, it, false))}
            <details>
                <summary>{format!("{} that this is about", count(checks.len(), "check"))}</summary>
                <div class="rows">{for checks.iter().take(CHECKS).map(|it| row(ui, Selected::Check(it)))}</div>
            </details>
        </div>
    }
}

pub fn written(ui: &Ui, report: &Report, invariant: &WrittenInvariant) -> Html {
    let WrittenInvariant { location, text, established, preserved, sufficient } = invariant;
    let duties = [
        (established, "established", "It holds when the loop is first reached"),
        (preserved, "preserved", "If it holds before a round, it holds after it"),
        (sufficient, "sufficient", "The loop's invariants prove the checks that rest on them"),
    ];
    let badges = duties.map(|(answer, duty, title)| {
        let (class, label) = match answer {
            Some(true) => ("stable", format!("✓ {duty}")),
            Some(false) => ("widening", format!("not {duty}")),
            None => ("", format!("{duty}?")),
        };
        html!(<><span class={classes!("badge", class)} {title}>{label}</span>{" "}</>)
    });
    let action = match check_of(report, invariant) {
        Some(check) => Action::Select(Some(Selected::Check(check).selection())),
        None => Action::GoTo(location.clone()),
    };
    html! {
        <button class="row invariant written" onclick={ui.on(action)}>
            {icon("invariant")}
            <span class="duties"><code>{text}</code><span>{for badges}</span></span>
            <span class="place">{place(ui, location)}</span>
        </button>
    }
}

/// A check that holds though the annotations do not prove it. It leads to the states that they allow.
pub fn note(ui: &Ui, (check, gap): (&Check, &Gap)) -> Html {
    let text = format!("Proved by other means. {}", sentence(&gap.message));
    html! {
        <button class="row invariant" onclick={ui.on(Action::Select(Some(Selected::Check(check).selection())))}>
            {icon("invariant")}<span class="row-text">{prose(&text)}</span>
            <span class="place">{place(ui, &check.location)}</span>
        </button>
    }
}

/// The states side by side, with each value marked that differs from the one to its left.
pub fn gap(ui: &Ui, Gap { message, states }: &Gap) -> Html {
    fn value<'a>(state: &'a State, name: &str) -> Option<&'a String> {
        state.values.iter().find(|it| it.0 == name).map(|it| &it.1)
    }
    let mut names: Vec<&str> = Vec::new();
    for (name, _) in states.iter().flat_map(|state| &state.values) {
        if !names.contains(&name.as_str()) {
            names.push(name);
        }
    }
    let cell = |name: &str, index: usize| {
        let now = value(&states[index], name);
        let before = states[..index].last().and_then(|state| value(state, name));
        let differs = now.zip(before).is_some_and(|(now, before)| now != before);
        html! {
            <td class={differs.then_some("changed")}>
                {for now}if differs { <span class="unseen">{" (changed)"}</span> }
            </td>
        }
    };
    let rows = names.iter().map(|&name| {
        html!(<tr><th scope="row">{name}</th>{for (0..states.len()).map(|index| cell(name, index))}</tr>)
    });
    let heads = states.iter().map(|State { title, location, .. }| {
        html!(<th scope="col"><span>{prose(title)}</span>{" "}{place_link(ui, location)}</th>)
    });
    html! {
        <div class="shortfall">
            {paragraph("", &sentence(message))}
            if !names.is_empty() {
                <div class="states" tabindex="0" role="group" aria-label="States">
                    <table>
                        <thead><tr><th scope="col"><span class="unseen">{"Variable"}</span></th>{for heads}</tr></thead>
                        <tbody>{for rows}</tbody>
                    </table>
                </div>
                <p class="footnote">{"The annotations allow this. It need not happen in any real execution."}</p>
            }
        </div>
    }
}
