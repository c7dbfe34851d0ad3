//! What a slice is for, and the walk along its dependences.

use invar_report::link::View;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::results::trouble;
use super::widgets::{button, icon, paragraph, place, place_link, placeholder, pressable, prose};
use super::{Props, Ui, stages};
use crate::browser::glue;
use crate::state::Action;
use crate::state::selection::Selected;
use crate::state::slicing::{Lead, Relation, SliceAction};
use crate::words::{self, count, shorten};

const GROUPS: [(Relation, &str); 5] = [
    (Relation::Start, "Start from"),
    (Relation::Data, "Data: its values come from"),
    (Relation::Control, "Control: whether it runs is decided by"),
    (Relation::Assumption, "Assumptions that limit its values"),
    (Relation::Use, "It matters to"),
];
/// The code shows the rest of a longer group.
const ROWS: usize = 50;
/// Of a longer trail, only the end is shown.
const CRUMBS: usize = 6;

/// What is sliced for, in words.
fn subject(ui: &Ui) -> String {
    match (&ui.slicing.variable, ui.selected()) {
        (Some(it), _) => format!("`{}` on line {}", it.name, it.line),
        (_, Some(Selected::Check(check))) => {
            format!("the check at {}", place(ui, &check.location))
        }
        _ => "the checks".into(),
    }
}

/// The way from the results back to the slice that dims the code.
pub fn reminder(ui: &Ui) -> Html {
    html! {
        if ui.slicing.is_on {
            <button class="row reminder" onclick={ui.on(Action::Show(View::Dependences))}>
                {icon("slice")}
                <span class="row-text">{prose(&format!("Follow the dependences of {}", subject(ui)))}</span>
                {icon("right")}
            </button>
        }
    }
}

#[component]
pub fn Slice(Props { ui }: &Props) -> Html {
    let slicing = &ui.slicing;
    let views = [(View::Dependences, "Dependences"), (View::Stages, "Stages")];
    let views = views.map(|(it, label)| pressable(label, it == ui.view, ui.on(Action::Show(it))));
    let is_fresh = slicing.is_fresh(ui.analysis.job);
    let is_narrow = ui.focus() != invar_report::Focus::Checks;
    let hint = match (&slicing.missed, slicing.dependence.answer()) {
        (Some(name), _) => format!("`{name}` is no variable there. "),
        (_, Some(it)) => {
            let (kept, all) = (it.steps.len(), it.steps.len() + it.unrelated.len());
            format!("{} of {}. ", words::number(kept as u64), count(all, "statement"))
        }
        _ => String::new(),
    } + "Click a variable or a check in the code to see its own slice.";
    let content = match slicing.dependence.answer() {
        _ if ui.view == View::Stages => stages::view(ui),
        Some(it) if it.steps.is_empty() => {
            placeholder("slice", "Nothing to follow", "No statement bears on this.")
        }
        Some(_) => html!(<Walk ui={ui.clone()} />),
        None if is_fresh => {
            placeholder("slice", "Too large to slice", "Choose a smaller entry, in Settings.")
        }
        None if ui.analysis.error.is_none() => placeholder("running", "Slicing…", ""),
        None => Html::default(),
    };
    let back = if ui.selected().is_some() { "Back" } else { "All results" };
    html! {
        <div class="stack detail slice">
            <div class="toolbar">
                {button("quiet small back", "left", back, ui.on(Action::Show(View::Results)))}
                <span class="spacer" />
                <div class="segments" role="group" aria-label="Views of the slice">{for views}</div>
            </div>
            {trouble(ui)}
            <div class="subject">
                <h2>{prose(&format!("The slice for {}", subject(ui)))}</h2>
                if is_narrow { {button("quiet small", "", "All checks", ui.on(Action::Slice(SliceAction::Widen)))} }
                {paragraph("footnote", &hint)}
            </div>
            <div class={classes!("stack", (!is_fresh).then_some("stale"))}>{content}</div>
        </div>
    }
}

fn code(ui: &Ui, step: u32) -> Html {
    let text = ui.slicing.step(step).map_or("", |it| ui.workspace.text(&it.location));
    html!(<code class="row-text">{shorten(text.lines().next().unwrap_or_default(), 120)}</code>)
}

fn row(ui: &Ui, Lead { step, names, .. }: &Lead) -> Html {
    let on = |action| Action::Slice(action);
    html! {
        <button
            class="row lead" onclick={ui.on(on(SliceAction::Follow(*step)))}
            onfocus={ui.on(on(SliceAction::Preview(Some(*step))))} onblur={ui.on(on(SliceAction::Preview(None)))}
        >
            if !names.is_empty() { <code class="carrier">{names}</code> }
            {code(ui, *step)}
            {for ui.slicing.step(*step).map(|it| html!(<span class="place">{place(ui, &it.location)}</span>))}
        </button>
    }
}

#[component]
fn Walk(Props { ui }: &Props) -> Html {
    let (node, slicing) = (use_node_ref(), &ui.slicing);
    let (frame, trail) = (node.clone(), &slicing.trail);
    // The row that was taken is gone.
    use_effect_with(trail.len(), move |_| {
        frame.cast::<Element>().iter().for_each(|frame| glue::rescue_focus(frame, ".present"));
    });
    let retreat = |length| Action::Slice(SliceAction::Retreat(length));
    let (frame, send, depth) = (node.clone(), ui.send.clone(), trail.len());
    let onkeydown = move |event: KeyboardEvent| {
        let Some(frame) = frame.cast::<Element>().filter(|_| !event.alt_key()) else { return };
        let target: HtmlElement = event.target_unchecked_into();
        match event.key().as_str() {
            "ArrowDown" => glue::move_focus(&frame, ".lead", 1),
            "ArrowUp" => glue::move_focus(&frame, ".lead", -1),
            "ArrowRight" => target.click(),
            "ArrowLeft" | "Backspace" => send.emit(retreat(depth.saturating_sub(1))),
            _ => return,
        }
        event.prevent_default();
    };
    let crumbs = (depth.saturating_sub(CRUMBS)..depth).map(|length| {
        let step = length.checked_sub(1).and_then(|index| slicing.step(trail[index]));
        let label = step.map_or("Start".into(), |it| place(ui, &it.location));
        html!(<><button onclick={ui.on(retreat(length))}>{label}</button>{icon("right")}</>)
    });
    let leads = slicing.leads();
    let group = |(relation, title): (Relation, &str)| {
        let own: Vec<&Lead> = leads.iter().filter(|it| it.relation == relation).collect();
        let class = (relation == Relation::Control).then_some("control");
        html! {
            if !own.is_empty() {
                <section {class}>
                    <h2 class="heading">{title}<span class="count">{own.len()}</span></h2>
                    <div class="rows">{for own.iter().take(ROWS).map(|it| row(ui, it))}</div>
                    if own.len() > ROWS { {paragraph("footnote", &format!("These are the first {ROWS}."))} }
                </section>
            }
        }
    };
    let present = slicing.present().and_then(|index| Some((index, slicing.step(index)?)));
    let is_source = present.is_some_and(|(_, it)| it.data.is_empty() && it.control.is_empty());
    html! {
        <div ref={node} {onkeydown}>
            <div class="stack walk" key={depth}>
                <div class="present" tabindex="-1">
                    if depth > 0 { <div class="trail" role="group" aria-label="The way here">{for crumbs}</div> }
                    if let Some((index, step)) = present {
                        <div class="formula located">{code(ui, index)}{place_link(ui, &step.location)}</div>
                    }
                </div>
                if is_source { {paragraph("muted", "No other statement gives it a value, or decides whether it runs.")} }
                {for GROUPS.map(group)}
                <p class="footnote keys">
                    <kbd>{"↑"}</kbd><kbd>{"↓"}</kbd>{"choose"}<kbd>{"→"}</kbd>{"follow"}<kbd>{"←"}</kbd>{"go back"}
                    <kbd>{"F9"}</kbd>{"slice at the cursor"}
                </p>
            </div>
        </div>
    }
}
