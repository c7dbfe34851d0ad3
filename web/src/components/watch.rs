//! The Analysis tab, where one engine or another is watched at work.

use invar_report::link::View;
use yew::prelude::*;

use super::refinement::Refinement;
use super::steps::Steps;
use super::{Props, Ui};
use crate::state::Action;

fn choice(ui: &Ui, view: View, label: &str, is_shown: bool) -> Html {
    html!(<button aria-pressed={is_shown.to_string()} onclick={ui.on(Action::Show(view))}>{label}</button>)
}

#[component]
pub fn Watch(Props { ui }: &Props) -> Html {
    let is_refinement = ui.view == View::Refinement;
    let about = match is_refinement {
        true => "Predicate abstraction learns from its false alarms.",
        false => "Abstract interpretation iterates until nothing changes.",
    };
    html! {
        <div class={classes!("stack", "steps", is_refinement.then_some("refinement"))}>
            <div class="methods" role="group" aria-label="Method">
                {choice(ui, View::Steps, "Steps", !is_refinement)}
                {choice(ui, View::Refinement, "Refinement", is_refinement)}
                <span>{about}</span>
            </div>
            if is_refinement { <Refinement ui={ui.clone()} /> } else { <Steps ui={ui.clone()} /> }
        </div>
    }
}
