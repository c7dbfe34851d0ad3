//! The Steps view: the abstract interpreter's iteration, one new value at a time.

use invar_report::link::View;
use invar_report::{Binding, FixpointStep};
use web_sys::Element;
use yew::prelude::*;

use super::graph::Graph;
use super::results::trouble;
use super::scrubber::Scrubber;
use super::widgets::{icon, paragraph, place_link, placeholder, prose, switch};
use super::{Props, Ui, table};
use crate::browser::glue;
use crate::state::Action;
use crate::state::steps::Moment;
use crate::words;

/// In a longer state, what has changed comes first, so that it is in view.
const LONG_STATE: usize = 10;
const FIGURES: [(View, &str); 3] =
    [(View::Steps, "Graph"), (View::Equations, "Equations"), (View::Table, "Table")];

#[component]
pub fn Steps(Props { ui }: &Props) -> Html {
    let figure = use_node_ref();
    let (frame, steps) = (figure.clone(), &ui.steps);
    let is_fresh = steps.is_fresh(ui.analysis.job);
    use_effect_with((steps.timeline.position, ui.view, is_fresh), move |_| {
        frame.cast::<Element>().iter().for_each(|frame| glue::keep_in_view(frame, ".active"));
    });
    let figures = FIGURES.map(|(view, label)| {
        html!(<button aria-pressed={(view == ui.view).to_string()} onclick={ui.on(Action::Show(view))}>{label}</button>)
    });
    let content = match steps.moment() {
        Some(moment) => html! {
            <div class={classes!("iteration", (!is_fresh).then_some("stale"))}>
                <div class="player"><Scrubber ui={ui.clone()} />{narration(ui, &moment)}</div>
                <div class="stage" data-figure={ui.view.to_string()}>
                    <div class="figure" ref={figure} tabindex="0" role="group" aria-label="The function's points">
                        {match ui.view {
                            View::Equations => table::equations(&moment),
                            View::Table => table::iterations(ui, &moment),
                            _ => html!(<Graph ui={ui.clone()} />),
                        }}
                    </div>
                    {state(&moment)}
                </div>
                {caveats(ui, &moment)}
            </div>
        },
        None if is_fresh && steps.recording().is_some() => placeholder(
            "steps",
            "Nothing to step through",
            "The program has no function to start at.",
        ),
        None if is_fresh => placeholder(
            "steps",
            "Too long to record",
            "Choose a smaller function as the entry, in Settings.",
        ),
        None if ui.awaits_worker() => placeholder("running", "Recording the analysis…", ""),
        None => Html::default(),
    };
    html! {
        <>
            <div class="toolbar">
                <div class="segments" role="group" aria-label="Figure">{for figures}</div>
                <span title="Intervals alone, widening at once and without thresholds, then narrowing">
                    {switch("Textbook", steps.is_textbook, false, ui.on(Action::ToggleTextbook))}
                </span>
                <span class="spacer" />
                <button
                    class="button small" title="Next widening (W)" onclick={ui.on(Action::NextWidening)}
                    aria-disabled={steps.next_widening().is_none().then_some("true")}
                >
                    {icon("widen")}<span>{"Next widening"}</span>
                </button>
            </div>
            {trouble(ui)}
            {content}
        </>
    }
}

fn narration(ui: &Ui, moment: &Moment) -> Html {
    let FixpointStep { kind, sentence, .. } = moment.step;
    html! {
        <p class="narration" aria-live="polite">
            <span class={classes!("badge", kind.to_string())}>{words::step_kind(*kind)}</span>
            <span class="narration-text">{prose(&words::sentence(sentence))}</span>
            {place_link(ui, &moment.point().location)}
        </p>
    }
}

fn state(moment: &Moment) -> Html {
    let binding = |Binding { name, value, previous }: &Binding| {
        html! {
            <div class={classes!("binding", previous.is_some().then_some("changed"))}>
                <dt>{name}</dt>
                <dd>{value}{for previous.iter().map(|it| html!(<small>{"was "}{it}</small>))}</dd>
            </div>
        }
    };
    html! {
        <div class="state" tabindex="0" role="group" aria-label="State">
            <h2 class="heading">{"State at "}{&moment.point().name}</h2>
            <p class="context"><code>{&moment.step.context}</code></p>
            {match moment.step.state.as_deref() {
                None => paragraph("muted", "⊥: no execution gets here."),
                Some([]) => paragraph("muted", "⊤: any values."),
                Some(bindings) => {
                    let is_lifted = |it: &&Binding| bindings.len() > LONG_STATE && it.previous.is_some();
                    let rest = bindings.iter().filter(|it| !is_lifted(it));
                    html!(<dl>{for bindings.iter().filter(is_lifted).chain(rest).map(binding)}</dl>)
                }
            }}
        </div>
    }
}

/// What the figure and the recording leave out.
fn caveats(ui: &Ui, moment: &Moment) -> Html {
    let (window, points) = (moment.window(), moment.graph.points.len());
    let is_cut = ui.steps.recording().is_some_and(|it| it.truncated);
    html! {
        if window.len() < points || is_cut {
            <p class="footnote">
                if window.len() < points { {format!("Showing the {} nearest of {points} points. ", window.len())} }
                if is_cut { {"The analysis goes on after the last recorded step."} }
            </p>
        }
    }
}
