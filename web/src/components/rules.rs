//! What each of the user's rules inserted, and where.

use invar_report::RuleUse;
use yew::prelude::*;

use super::Ui;
use super::overview::Growth;
use super::widgets::{icon, paragraph, place, place_link};
use crate::state::Action;
use crate::words;

const ROWS: usize = 20;
/// The code shows the rest.
const PLACES: usize = 12;

pub fn view(ui: &Ui, rules: &[RuleUse], growth: &Growth) -> Html {
    let has_stages = rules.iter().any(|rule| rule.stage > 1);
    let used = Vec::from_iter(rules.iter().filter(|rule| rule.inserted > 0 || rule.saved > 0));
    let idle = rules.len() - used.len();
    html! {
        if !rules.is_empty() {
            <section>
                <h2 class="heading">{"What the rules inserted"}</h2>
                {growth.rows(used.len(), ROWS, &|at| row(ui, used[at], has_stages))}
                if idle > 0 { {paragraph("footnote", &format!("Nothing matches {}.", words::count(idle, if used.is_empty() { "rule" } else { "other rule" })))} }
            </section>
        }
    }
}

fn row(ui: &Ui, rule: &RuleUse, has_stages: bool) -> Html {
    let places = rule.places.chunk_by(|a, b| (a.line, &a.file) == (b.line, &b.file));
    let more = places.clone().count().saturating_sub(PLACES);
    html! {
        <div class="rule">
            <button class="row" title="Go to the rule" onclick={ui.on(Action::GoTo(rule.location.clone()))}>
                {icon("rules")}
                <span class="row-text"><b>{&rule.name}</b>{": "}{words::insertions(rule)}</span>
                if has_stages { <span class="rung">{format!("stage {}", rule.stage)}</span> }
                <span class="place">{place(ui, &rule.location)}</span>
            </button>
            if !rule.places.is_empty() {
                <p>
                    {for places.take(PLACES).map(|same| place_link(ui, &same[0]))}
                    if more > 0 { <span class="place">{format!("and {more} more")}</span> }
                </p>
            }
        </div>
    }
}
