//! The Heap view: the abstract heaps at a line, the steps that found them, and the summaries.

use invar_report::link::View;
use invar_report::{HeapAnalysis, HeapChange, HeapDrawing, HeapPoint, HeapStep, HeapStepKind};
use invar_report::{HeapSummary, Location};
use yew::prelude::*;

use super::heap_figure::{Picture, legend};
use super::results::trouble;
use super::scrubber::Scrubber;
use super::widgets::{icon, paragraph, place_link, placeholder, pressable, prose};
use super::{Props, Ui};
use crate::state::Action;
use crate::state::heaps::HEAP_VIEWS;
use crate::state::timeline::Move;
use crate::words::{self, count, sentence};

/// The results show this many heaps of a point, and the Heap view has the rest.
const FEW: usize = 4;

#[component]
pub fn Heaps(Props { ui }: &Props) -> Html {
    let heaps = &ui.heaps;
    let is_fresh = heaps.is_fresh(ui.analysis.job);
    let has_summaries = heaps.recording().is_some_and(|it| !it.summaries.is_empty());
    let views = HEAP_VIEWS.into_iter().zip(["At a line", "Step by step", "Summaries"]);
    let views = views.filter(|it| it.0 != View::HeapSummaries || has_summaries || it.0 == ui.view);
    let views = views.map(|(it, label)| pressable(label, it == ui.view, ui.on(Action::Show(it))));
    let shown = match ui.view {
        View::HeapSteps => heaps.step().map(|it| step(ui, it)),
        View::HeapSummaries => heaps.summary().map(|it| summary(ui, it)),
        _ => heaps.point().map(|it| point(ui, it)),
    };
    let content = match (shown, heaps.recording()) {
        (Some(shown), Some(recording)) => html! {
            <div class={classes!("iteration", (!is_fresh).then_some("stale"))}>
                {shown}{caveats(ui, recording)}
            </div>
        },
        (_, Some(HeapAnalysis { gave_up: Some(reason), .. })) => {
            placeholder("summary", "The shape analysis gave up", &sentence(reason))
        }
        (_, Some(it)) if ui.view == View::HeapSummaries && !it.points.is_empty() => {
            placeholder("summary", "No summaries", "The analysis made none for this program.")
        }
        (_, Some(_)) => {
            let text = "This view is for programs that link structs by pointers.";
            placeholder("summary", "No heaps to draw", text)
        }
        _ if is_fresh => {
            placeholder("summary", "Too long to record", "Choose a smaller entry, in Settings.")
        }
        _ if ui.analysis.error.is_none() => placeholder("running", "Recording the analysis…", ""),
        _ => Html::default(),
    };
    html! {
        <>
            <div class="toolbar"><div class="segments" role="group" aria-label="Figure">{for views}</div></div>
            {trouble(ui)}
            {content}
        </>
    }
}

fn drawings<'a>(ui: &'a Ui, indices: &[u32]) -> Vec<&'a HeapDrawing> {
    indices.iter().filter_map(|&index| ui.heaps.drawing(index)).collect()
}

/// The largest come first, since the others are mostly their corner cases.
fn shapes<'a>(ui: &'a Ui, point: &HeapPoint) -> Vec<&'a HeapDrawing> {
    let mut heaps = drawings(ui, &point.heaps);
    heaps.sort_by_key(|it| std::cmp::Reverse(it.nodes.len()));
    heaps
}

/// Heaps of which one holds.
fn cases(drawings: &[&HeapDrawing], picture: &dyn Fn(&HeapDrawing) -> Picture) -> Html {
    html!(<div class="heap-cases">{for drawings.iter().map(|it| picture(it).view())}</div>)
}

fn left_out(how_many: usize) -> Html {
    html!(if how_many > 0 {
        { paragraph("footnote", &format!("This leaves out {how_many} more.")) }
    })
}

fn player(ui: &Ui, badge: Html, text: &str, location: &Location) -> Html {
    html! {
        <div class="player">
            <Scrubber ui={ui.clone()} />
            <p class="narration" aria-live="polite">
                {badge}<span class="narration-text">{prose(text)}</span>{place_link(ui, location)}
            </p>
        </div>
    }
}

fn board(content: Html, drawings: &[&HeapDrawing]) -> Html {
    html! {
        <>
            <div class="heap-board" tabindex="0" role="group" aria-label="Abstract heaps">{content}</div>
            {legend(drawings)}
        </>
    }
}

fn point(ui: &Ui, point: &HeapPoint) -> Html {
    let heaps = shapes(ui, point);
    let code = ui.workspace.text(&point.location).lines().next().unwrap_or_default();
    let when = match (point.is_loop_head, words::shorten(code, 48)) {
        (true, _) => "Each time that this loop comes round".into(),
        (_, code) if code.len() < 2 => format!("Here in `{}`", point.function),
        (_, code) => format!("Before `{code}`"),
    };
    let text = match heaps.len() + point.left_out as usize {
        found if !ui.heaps.is_complete() => {
            format!("The analysis found {} here before it gave up.", count(found, "shape"))
        }
        0 => "No execution gets here.".into(),
        1 => format!("{when}, the heap has this shape."),
        many => format!("{when}, the heap has one of {many} shapes."),
    };
    let is_invariant = point.is_loop_head && ui.heaps.is_complete();
    let badge = html!(if is_invariant { <span class="badge stable">{"Invariant"}</span> });
    let content = html!(<>{cases(&heaps, &Picture::of)}{left_out(point.left_out as usize)}</>);
    html!(<>{player(ui, badge, &text, &point.location)}{board(content, &heaps)}</>)
}

fn step(ui: &Ui, step: &HeapStep) -> Html {
    let (tone, name) = match step.kind {
        HeapStepKind::Assume => ("", "Assume"),
        HeapStepKind::Materialise => ("narrowing", "Materialise"),
        HeapStepKind::Update => ("", "Update"),
        HeapStepKind::Merge => ("widening", "Merge"),
        HeapStepKind::Join => ("join", "⊔ Join"),
        HeapStepKind::Stable => ("stable", "Stable"),
        HeapStepKind::Call => ("join", "Call"),
    };
    let (before, after) = (drawings(ui, &step.before), drawings(ui, &step.after));
    let origin = before.first().copied();
    let picture = |drawing: &HeapDrawing| {
        // An update only turns links, and that is best seen on nodes that stay where they are.
        let plan = origin.filter(|_| step.kind == HeapStepKind::Update).cloned();
        let (plan, changed) = (Vec::from_iter(plan), step.changed.clone());
        Picture { plan, changed, origin: origin.cloned(), ..Picture::of(drawing) }
    };
    let title = match after.len() {
        0 | 1 => "After".into(),
        many => format!("After: one of {}", count(many, "case")),
    };
    let content = html! {
        <>
            if !before.is_empty() {
                <section class="before"><h2 class="heading">{"Before"}</h2>{cases(&before, &Picture::of)}</section>
            }
            if !after.is_empty() {
                <section><h2 class="heading">{title}</h2>{cases(&after, &picture)}</section>
            }
        </>
    };
    let badge = html!(<span class={classes!("badge", tone)}>{name}</span>);
    let all = [&before[..], &after].concat();
    html!(<>{player(ui, badge, &sentence(&step.sentence), &step.location)}{board(content, &all)}</>)
}

fn summary(ui: &Ui, summary: &HeapSummary) -> Html {
    let position = ui.timeline().position;
    let functions = (0..).zip(ui.heaps.recording().into_iter().flat_map(|it| &it.summaries));
    let functions = functions.map(|(index, it)| {
        pressable(&it.function, index == position, ui.on(Action::Move(Move::To(index))))
    });
    let case = |HeapChange { before, after, sentence: text }: &HeapChange| {
        let both = drawings(ui, &[*before, *after]);
        let plan: Vec<HeapDrawing> = both.iter().map(|&it| it.clone()).collect();
        let sides = both.iter().zip(["Before", "After"]).map(|(drawing, title)| {
            let picture = Picture { plan: plan.clone(), ..Picture::of(drawing) };
            html!(<div><h2>{title}</h2>{picture.view()}</div>)
        });
        html!(<section class="heap-change">{paragraph("", &sentence(text))}<div>{for sides}</div></section>)
    };
    let indices: Vec<u32> = summary.cases.iter().flat_map(|it| [it.before, it.after]).collect();
    let text = match summary.cases.len() + summary.left_out as usize {
        0 => format!("No call of `{}` returns.", summary.function),
        1 => format!("Every call of `{}` that returns does this.", summary.function),
        many => {
            format!("Every call of `{}` that returns is one of {many} cases.", summary.function)
        }
    };
    let content =
        html!(<>{for summary.cases.iter().map(case)}{left_out(summary.left_out as usize)}</>);
    html! {
        <>
            <div class="player">
                <div class="pills" role="group" aria-label="Functions">{for functions}</div>
                <p class="narration"><span class="narration-text">{prose(&text)}</span>{place_link(ui, &summary.location)}</p>
            </div>
            {board(content, &drawings(ui, &indices))}
        </>
    }
}

fn caveats(ui: &Ui, recording: &HeapAnalysis) -> Html {
    let timeline = ui.timeline();
    let is_at_end = ui.view == View::HeapSteps && timeline.position == timeline.last();
    html! {
        if let Some(reason) = &recording.gave_up {
            {paragraph("footnote", &format!("There may be other heaps, since the analysis gave up: {reason}."))}
        } else if recording.truncated && is_at_end {
            {paragraph("footnote", "The analysis goes on after the last recorded step.")}
        }
    }
}

/// The heaps at a loop or a check, as a part of its result.
pub fn invariant(ui: &Ui, location: &Location) -> Html {
    let Some(point) = ui.shapes_at(location) else { return Html::default() };
    let mut heaps = shapes(ui, point);
    heaps.truncate(FEW);
    let title = match (point.is_loop_head, words::shapes(point)) {
        (true, shapes) => format!("At the head of the loop, {shapes}"),
        (false, shapes) => format!("Whenever execution gets here, {shapes}"),
    };
    let all = point.heaps.len() + point.left_out as usize;
    html! {
        <section class="shapes">
            <h2 class="heading">{title}{place_link(ui, &point.location)}</h2>
            {cases(&heaps, &Picture::of)}
            if all > heaps.len() {
                <button class="row" onclick={ui.on(Action::ShowHeapsAt(point.location.clone()))}>
                    <span class="row-text">{format!("See all {all}")}</span>{icon("right")}
                </button>
            }
            {legend(&heaps)}
        </section>
    }
}
