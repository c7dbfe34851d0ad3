//! The verification condition of a check, and the invariants that it rests on.

use invar_report::{Condition, LoopInvariant, Obligation, Premise};
use yew::prelude::*;

use super::Ui;
use super::widgets::{icon, paragraph, place, place_link, prose};
use crate::state::Action;
use crate::words::{count, sentence};

/// The loop invariants that prove the selected check.
pub fn invariants(ui: &Ui) -> Html {
    let invariants = ui.condition.answer().map_or(&[][..], |it| &it.invariants);
    let each = |LoopInvariant { location, knowledge }: &LoopInvariant| html!(<div class="formula located"><code>{knowledge.to_c()}</code>{place_link(ui, location)}</div>);
    let title = if invariants.len() == 1 {
        "The loop invariant that proves it"
    } else {
        "The loop invariants that prove it"
    };
    html! {
        if !invariants.is_empty() {
            <section class="invariants"><h2 class="heading">{title}</h2>{for invariants.iter().map(each)}</section>
        }
    }
}

pub fn view(ui: &Ui) -> Html {
    let is_open = ui.shows_condition;
    let content = || match ui.condition.answer() {
        Some(condition) => obligations(ui, condition),
        None if ui.condition.answered().is_some() => {
            paragraph("muted", "The condition of this check is too large to write out.")
        }
        None => html!(<p class="muted waiting">{icon("running")}{"Working it out…"}</p>),
    };
    html! {
        <section class="condition">
            <h2 class="heading">
                <button class="disclosure" aria-expanded={is_open.to_string()} onclick={ui.on(Action::ToggleCondition)}>
                    {icon("right")}{"Verification condition"}
                </button>
            </h2>
            if is_open { {content()} }
        </section>
    }
}

fn obligations(ui: &Ui, condition: &Condition) -> Html {
    let hidden = condition.hidden_obligations as usize;
    let lead = match condition.obligations.len() {
        0 => "No path leads to this check, so there is nothing to show.",
        1 => "The check cannot fail if what is above the line implies what is below it.",
        _ => {
            "The check cannot fail if, in each of these, what is above the line implies what is below it."
        }
    };
    html! {
        <>
            {paragraph("muted", lead)}
            {for condition.remark.iter().map(|remark| paragraph("muted", &sentence(remark)))}
            {for condition.obligations.iter().map(|it| obligation(ui, it))}
            if hidden > 0 { {paragraph("footnote", &format!("This leaves out {}.", count(hidden, "more implication")))} }
        </>
    }
}

fn obligation(ui: &Ui, Obligation { title, premises, goal, is_valid }: &Obligation) -> Html {
    let premise = |Premise { text, location }: &Premise| {
        html! {
            <li><code>{text}</code>{for location.iter().map(|it| html!(<span class="place">{place(ui, it)}</span>))}</li>
        }
    };
    let badge = is_valid.map(|is_valid| match is_valid {
        true => html!(<span class="badge stable">{"Valid"}</span>),
        false => html!(<span class="badge join">{"Does not follow"}</span>),
    });
    html! {
        <div class="obligation">
            <h3><span>{prose(title)}</span>{badge}</h3>
            <div class="formula">
                <ul aria-label="Premises">
                    {for premises.iter().map(premise)}
                    if premises.is_empty() { <li><code>{"true"}</code></li> }
                </ul>
                <p class="goal"><code>{goal}</code></p>
            </div>
        </div>
    }
}
