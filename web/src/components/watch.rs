//! The Analysis tab, where one engine or another is watched at work.

use invar_report::link::View;
use yew::prelude::*;

use super::Props;
use super::refinement::Refinement;
use super::steps::Steps;
use super::widgets::pressable;
use crate::state::Action;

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
                {pressable("Steps", !is_refinement, ui.on(Action::Show(View::Steps)))}
                {pressable("Refinement", is_refinement, ui.on(Action::Show(View::Refinement)))}
                <span>{about}</span>
            </div>
            if is_refinement { <Refinement ui={ui.clone()} /> } else { <Steps ui={ui.clone()} /> }
        </div>
    }
}
