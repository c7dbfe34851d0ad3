//! How much each stage of the pipeline removed, and the program as C after one of them.

use std::rc::Rc;

use invar_report::{Diagnostic, PipelineStage, Size};
use yew::prelude::*;

use super::Ui;
use super::widgets::{button, icon, paragraph, placeholder};
use crate::browser::glue;
use crate::state::Action;
use crate::state::slicing::SliceAction;
use crate::words::{self, number, sentence};

pub fn view(ui: &Ui) -> Html {
    let slicing = &ui.slicing;
    let Some(sizes) = slicing.sizes.answer() else {
        return match slicing.sizes.answered() {
            Some(_) => {
                placeholder("slice", "Too large to show", "Choose a smaller entry, in Settings.")
            }
            None if ui.analysis.error.is_none() => {
                placeholder("running", "Running the stages…", "")
            }
            None => Html::default(),
        };
    };
    let largest = sizes.iter().map(|it| it.1.statements).max().unwrap_or(0).max(1);
    let is_idle = |stage| stage == PipelineStage::Instrumented && !ui.workspace.has_rules();
    let mut before = None;
    let rows = sizes.iter().filter(|it| !is_idle(it.0));
    let rows = rows.map(|&(stage, size)| row(ui, stage, size, before.replace(size), largest));
    let titles = ["Stage", "Operations", "Variables", "Loops", "Checks"];
    let is_pending = slicing.listing.answered().is_none();
    let listing = match slicing.listing.answer().map(|it| (it, &**it)) {
        Some((text, Ok(_))) => html!(<Listing text={text} />),
        Some((_, Err(Diagnostic { message, .. }))) => paragraph("muted", &sentence(message)),
        None if is_pending => {
            html!(<p class="muted waiting">{icon("running")}{"Writing it out…"}</p>)
        }
        None => paragraph("muted", "This program is too large to write out."),
    };
    html! {
        <>
            <table class="stages">
                <thead><tr>{for titles.map(|title| html!(<th scope="col">{title}</th>))}</tr></thead>
                <tbody>{for rows}</tbody>
            </table>
            if ui.options.no_slice {
                {paragraph("footnote", "The settings keep the engines from using these stages.")}
            }
            <section class={classes!("written-out", is_pending.then_some("stale"))}>
                <div class="toolbar">
                    {paragraph("muted", words::stage(slicing.stage()).1)}
                    if slicing.listing.answer().is_some_and(|it| it.is_ok()) {
                        {button("small", "download", "Download C", ui.on(Action::Slice(SliceAction::Download)))}
                    }
                </div>
                {listing}
            </section>
        </>
    }
}

fn row(ui: &Ui, stage: PipelineStage, size: Size, before: Option<Size>, largest: u32) -> Html {
    let (now, was) = (size.statements, before.unwrap_or(size).statements);
    let share = |count: u32| 100 * u64::from(count) / u64::from(largest);
    let change = match now.abs_diff(was) {
        0 => String::new(),
        by => format!("{}{}", if now < was { '−' } else { '+' }, number(by.into())),
    };
    let others = [size.variables, size.loops, size.checks];
    html! {
        <tr onclick={ui.on(Action::Slice(SliceAction::SetStage(stage)))}>
            <th scope="row">
                <button aria-pressed={(stage == ui.slicing.stage()).to_string()}>{words::stage(stage).0}</button>
            </th>
            <td>
                <div class="share" style={format!("--now: {}%; --was: {}%", share(now), share(was))}>
                    <span /><b>{number(now.into())}</b><small>{change}</small>
                </div>
            </td>
            {for others.map(|count| html!(<td>{number(count.into())}</td>))}
        </tr>
    }
}

#[derive(Properties, PartialEq)]
struct ListingProps {
    text: Rc<Result<String, Diagnostic>>,
}

#[component]
fn Listing(ListingProps { text }: &ListingProps) -> Html {
    let node = use_node_ref();
    let parent = node.clone();
    use_effect_with(Rc::clone(text), move |text| {
        let place = parent.cast().zip(text.as_deref().ok());
        let listing = place.map(|(parent, text)| glue::Listing::new(&parent, text));
        move || listing.iter().for_each(glue::Listing::destroy)
    });
    html!(<div class="editor listing" ref={node} />)
}
