//! The Analysis tab, where one engine or another is watched at work.

use invar_report::link::View;
use yew::prelude::*;

use super::Props;
use super::heaps::Heaps;
use super::refinement::Refinement;
use super::steps::Steps;
use super::widgets::pressable;
use crate::state::Action;

#[component]
pub fn Watch(Props { ui }: &Props) -> Html {
    let is_refinement = ui.view == View::Refinement;
    let (class, about, content) = if is_refinement {
        let about = "Predicate abstraction learns from its false alarms.";
        ("refinement", about, html!(<Refinement ui={ui.clone()} />))
    } else if ui.shows_heaps() {
        ("heaps", "Shape analysis summarises lists and trees.", html!(<Heaps ui={ui.clone()} />))
    } else {
        let about = "Abstract interpretation iterates until nothing changes.";
        ("", about, html!(<Steps ui={ui.clone()} />))
    };
    let has_heaps = ui.shows_heaps() || ui.heaps.applies.answer().is_some_and(|it| **it);
    html! {
        <div class={classes!("stack", "steps", class)}>
            <div class="methods" role="group" aria-label="Method">
                {pressable("Steps", ui.shows_steps(), ui.on(Action::Show(View::Steps)))}
                {pressable("Refinement", is_refinement, ui.on(Action::Show(View::Refinement)))}
                if has_heaps { {pressable("Heap", ui.shows_heaps(), ui.on(Action::Show(View::Heap)))} }
                <span>{about}</span>
            </div>
            {content}
        </div>
    }
}
