//! The Steps view: the abstract interpreter's iteration, one new value at a time.

use invar_report::link::View;
use invar_report::{Binding, FixpointStep, StepKind};
use web_sys::Element;
use yew::prelude::*;

use super::graph::Graph;
use super::results::trouble;
use super::scrubber::Scrubber;
use super::widgets::{icon, paragraph, place_link, placeholder, pressable, prose, switch};
use super::{Props, Ui, plot, strips, table, tuning};
use crate::browser::glue;
use crate::state::Action;
use crate::state::steps::Moment;
use crate::words;

/// In a longer state, what has changed comes first, so that it is in view.
const LONG_STATE: usize = 10;
const FIGURES: [(View, &str); 4] = [
    (View::Steps, "Graph"),
    (View::Equations, "Equations"),
    (View::Table, "Table"),
    (View::Plot, "Plot"),
];

#[derive(Properties, PartialEq)]
pub struct SideProps {
    pub ui: Ui,
    /// Which of the recordings is drawn.
    pub side: usize,
}

#[component]
pub fn Steps(Props { ui }: &Props) -> Html {
    let steps = &ui.steps;
    let is_fresh = steps.is_fresh(ui.analysis.job);
    let applies = |view| view != View::Plot || view == ui.view || steps.can_plot();
    let figures = FIGURES.into_iter().filter(|figure| applies(figure.0));
    let figures =
        figures.map(|(view, label)| pressable(label, view == ui.view, ui.on(Action::Show(view))));
    let moments = steps.moments();
    let content = match moments.first() {
        Some(first) => html! {
            <div class={classes!("iteration", (!is_fresh).then_some("stale"))}>
                <div class="player">
                    <Scrubber ui={ui.clone()} />
                    if moments.len() == 1 { {narration(ui, first)} }
                </div>
                if ui.view == View::Plot { {plot::axes(ui, first)} }
                if moments.len() == 1 {
                    {strips::view(first)}
                    <div class="stage" data-figure={ui.view.to_string()}>
                        <Figure ui={ui.clone()} side=0 />{state(first)}
                    </div>
                } else {
                    <div class="compared" data-figure={ui.view.to_string()}>
                        {for moments.iter().enumerate().map(|(side, moment)| compared(ui, moment, side))}
                    </div>
                }
                {caveats(&moments)}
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
                <span title="Unbounded integers, widening at once and without thresholds, then narrowing">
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
            {tuning::view(ui)}
            {trouble(ui)}
            {content}
        </>
    }
}

#[component]
fn Figure(SideProps { ui, side }: &SideProps) -> Html {
    let (figure, steps) = (use_node_ref(), &ui.steps);
    let frame = figure.clone();
    let shown = (steps.timeline.position, ui.view, steps.is_fresh(ui.analysis.job), steps.tray);
    use_effect_with(shown, move |_| {
        frame.cast::<Element>().iter().for_each(|frame| glue::keep_in_view(frame, ".active"));
    });
    let has_axes =
        steps.recording().is_some_and(|it| it.sides.iter().all(|it| it.0.axes.is_some()));
    let is_drawn = has_axes && ui.view == View::Plot;
    // On a phone the plot would start below the fold.
    let frame = figure.clone();
    use_effect_with((is_drawn, ui.workspace.program), move |it| {
        let panel = frame.cast::<Element>().and_then(|frame| frame.closest("#panel").ok()?);
        panel.iter().filter(|_| it.0).for_each(|panel| glue::keep_in_view(panel, ".plot"));
    });
    let moments = steps.moments();
    let content = moments.get(*side).map(|moment| match ui.view {
        View::Equations => table::equations(moment),
        View::Table => table::iterations(ui, moment),
        View::Plot => plot::view(ui, &moments, *side),
        _ => html!(<Graph ui={ui.clone()} {side} />),
    });
    html! {
        <div class="figure" ref={figure} tabindex="0" role="group" aria-label="The function's points">{content}</div>
    }
}

/// One of two recordings.
fn compared(ui: &Ui, moment: &Moment, side: usize) -> Html {
    let title = words::product(&moment.setup.domains);
    html! {
        <div class={classes!("side", moment.is_waiting.then_some("waits"))} role="group" aria-label={title.clone()}>
            <h2 title={title.clone()}><span>{&title}</span>if moment.is_waiting { <small>{"waits"}</small> }</h2>
            {narration(ui, moment)}
            <Figure ui={ui.clone()} {side} />
            {strips::view(moment)}
            {state(moment)}
        </div>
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
    let title = match moment.step.kind {
        StepKind::Model => "From below, at ",
        StepKind::Bound => "From above, at ",
        _ => "State at ",
    };
    html! {
        <div class="state" tabindex="0" role="group" aria-label="State">
            <h2 class="heading">{title}{&moment.point().name}</h2>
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
            {models(moment)}
        </div>
    }
}

/// What a best transformer has joined into the state so far.
fn models(moment: &Moment) -> Html {
    let models = moment.models();
    let model = |(index, values): (usize, &&[(String, i64)])| {
        let is_new = index == 0 && moment.step.kind == StepKind::Model;
        let values = values.iter().map(|(name, value)| format!("{name} = {value}"));
        html!(<li class={classes!("binding", is_new.then_some("changed"))}>{values.collect::<Vec<_>>().join(", ")}</li>)
    };
    html! {
        if !models.is_empty() {
            <h2 class="heading models">{"Models"}<span class="count">{models.len()}</span></h2>
            <ol class="models" aria-label="Models, the latest first">{for models.iter().enumerate().map(model)}</ol>
        }
    }
}

/// What the figure and the recording leave out.
fn caveats(moments: &[Moment]) -> Html {
    let (window, points) = (moments[0].window(), moments[0].graph.points.len());
    let is_cut = moments.iter().any(|moment| moment.fixpoint.truncated);
    html! {
        if window.len() < points || is_cut {
            <p class="footnote">
                if window.len() < points { {format!("Showing the {} nearest of {points} points. ", window.len())} }
                if is_cut { {"The analysis goes on after the last recorded step."} }
            </p>
        }
    }
}
