//! The lists of the overview: bugs, what is unknown, warnings, suggestions, invariants and proofs.

use std::cmp::Reverse;

use invar_report::{Check, Rank, Report, Status, Warning};
use yew::prelude::*;

use super::results::{row, success, violation};
use super::widgets::{button, icon, paragraph, place, pressable, prose};
use super::{Ui, contracts, rules};
use crate::state::Action;
use crate::state::listing::{Needs, is_problem, rank_of, shortfalls};
use crate::state::selection::Selected;
use crate::words::{count, sentence};

/// A driver has thousands of checks, so a list starts with this many rows and grows on demand.
const ROWS: usize = 50;
/// Suggestions are an aside, and must not push the answers out of sight.
const SUGGESTIONS: usize = 3;
/// Further violations are rows.
const CARDS: usize = 3;

const FILTERS: [(Option<Rank>, &str); 3] =
    [(None, "All"), (Some(Rank::Medium), "Medium and high"), (Some(Rank::High), "High")];

/// How many times its first length each list may be, and the way to make that more.
pub struct Growth {
    pub factor: usize,
    pub more: Callback<MouseEvent>,
}

impl Growth {
    pub fn rows(&self, length: usize, first: usize, row: &dyn Fn(usize) -> Html) -> Html {
        let shown = length.min(first.saturating_mul(self.factor));
        html! {
            <>
                <div class="rows">{for (0..shown).map(row)}</div>
                if shown < length {
                    {button("quiet small", "plus", &format!("Show more of the {} left", length - shown), self.more.clone())}
                }
            </>
        }
    }

    fn list(&self, title: &str, length: usize, first: usize, row: &dyn Fn(usize) -> Html) -> Html {
        html!(if length > 0 { <section>{heading(title, length)}{self.rows(length, first, row)}</section> })
    }
}

fn heading(title: &str, length: usize) -> Html {
    html!(<h2 class="heading">{title}<span class="count">{length}</span></h2>)
}

pub fn view(ui: &Ui, report: &Report, growth: &Growth) -> Html {
    let needs = Needs::of(report);
    let with = |tone| -> Vec<&Check> {
        let checks = report.checks.iter().filter(|check| !needs.has(check.id));
        checks.filter(|check| ui.analysis.tone(check) == tone).collect()
    };
    let list = |title, checks: &[&Check]| {
        growth.list(title, checks.len(), ROWS, &|at| row(ui, Selected::Check(checks[at])))
    };
    let bugs = with("violated");
    let (cards, more_bugs) = bugs.split_at(bugs.len().min(CARDS));
    let mut suggestions = Vec::from_iter(&report.suggestions);
    suggestions
        .retain(|it| !needs.offers(it) && !cards.iter().any(|card| it.checks.contains(&card.id)));
    let notes = shortfalls(report);
    let Report { warnings, written, loops, assumptions, .. } = report;
    let is_editing_rules = ui.workspace.instruments(ui.workspace.file());
    html! {
        <>
            if is_editing_rules { {rules::view(ui, &report.rules, growth)} }
            if report.verdict == Status::Proved { {success(ui, report)} }
            {for cards.iter().map(|check| violation(ui, check))}
            {list("More bugs", more_bugs)}
            if !needs.all.is_empty() {
                <div class="needs">{growth.rows(needs.all.len(), CARDS, &|at| contracts::need(ui, &needs.all[at]))}</div>
            }
            {growth.list("Written invariants", written.len(), ROWS, &|at| contracts::written(ui, report, &written[at]))}
            {list("Still checking", &with("running"))}
            {unknown(ui, &with("unknown"), growth)}
            {growth.list("Warnings", warnings.len(), ROWS, &|at| warning(ui, &warnings[at]))}
            {growth.list("Notes on the annotations", notes.len(), ROWS, &|at| contracts::note(ui, notes[at]))}
            {growth.list("Suggestions", suggestions.len(), SUGGESTIONS, &|at| contracts::suggestion(ui, suggestions[at], true))}
            if !is_editing_rules { {rules::view(ui, &report.rules, growth)} }
            {growth.list("Loop invariants", loops.len(), ROWS, &|at| row(ui, Selected::Loop(at, &loops[at])))}
            {list("Proved", &with("proved"))}
            {list("Never reached", &with("unreached"))}
            {list("Unknown, and suppressed", &with("suppressed"))}
            if !assumptions.is_empty() {
                <section>
                    <h2 class="heading">{"Assuming that"}</h2>
                    <ul class="assumptions">{for assumptions.iter().map(|it| html!(<li>{prose(it)}</li>))}</ul>
                </section>
            }
            if report.suppressed > 0 {
                {paragraph("footnote", &format!("Comments suppress {}.", count(report.suppressed as usize, "warning")))}
            }
            if report.verdict != Status::Proved { {paragraph("footnote", &format!("Checked {}.", report.scope))} }
        </>
    }
}

/// The likeliest to fail come first.
fn unknown(ui: &Ui, checks: &[&Check], growth: &Growth) -> Html {
    let mut shown = checks.to_vec();
    shown.retain(|check| is_problem(check, ui.rank));
    shown.sort_by_key(|check| Reverse(rank_of(check)));
    let can_filter =
        ui.rank.is_some() || checks.len() > 1 && checks.iter().any(|it| it.rank.is_some());
    let least = ui.rank.filter(|&rank| rank > Rank::Low);
    let filters = FILTERS
        .map(|(rank, label)| pressable(label, rank == least, ui.on(Action::FilterRank(rank))));
    let hidden = checks.len() - shown.len();
    html! {
        if !checks.is_empty() {
            <section>
                <div class="filtered">
                    {heading("Unknown", checks.len())}
                    if can_filter { <div class="segments" role="group" aria-label="Ranks to list">{for filters}</div> }
                </div>
                {growth.rows(shown.len(), ROWS, &|at| row(ui, Selected::Check(shown[at])))}
                if hidden > 0 { {paragraph("footnote", &format!("The filter hides {} of lower rank.", count(hidden, "check")))} }
            </section>
        }
    }
}

fn warning(ui: &Ui, Warning { location, message, .. }: &Warning) -> Html {
    html! {
        <button class="row warning" onclick={ui.on(Action::GoTo(location.clone()))}>
            {icon("warning")}<span class="row-text">{prose(&sentence(message))}</span>
            <span class="place">{place(ui, location)}</span>
        </button>
    }
}
