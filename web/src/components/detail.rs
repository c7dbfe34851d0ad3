//! The answer to "why?" for one check or loop: the trace, the invariant, or the reason.

use invar_report::{Check, Engine, Knowledge, LoopInvariant, Status};
use yew::prelude::*;

use super::heap_figure::Cells;
use super::memory::Memory;
use super::outline::Outline;
use super::results::{certificate, failure, rank, remedies, stale, trouble, watch};
use super::scrubber::Scrubber;
use super::verdict::go_on;
use super::widgets::{button, icon, paragraph, place_link, prose};
use super::{Props, Ui, condition, contracts, heaps, slice};
use crate::state::Action;
use crate::state::selection::Selected;
use crate::words::{self, sentence};

#[component]
pub fn Detail(Props { ui }: &Props) -> Html {
    let content = match ui.selected() {
        Some(Selected::Check(check)) => match check.status {
            Status::Violated => counterexample(ui, check),
            Status::Unknown => unknown(ui, check),
            Status::Proved => proof(ui, check),
        },
        Some(Selected::Loop(_, invariant)) => a_loop(ui, invariant),
        None => Html::default(),
    };
    html! {
        <div class="stack detail">
            <div class="toolbar">
                {button("quiet small back", "left", "All results", ui.on(Action::Select(None)))}
                <span class="spacer" />
                if let Some(check) = ui.violation() {
                    <span title="C that feeds these inputs to the program under gcc">
                        {button("quiet small", "download", "Download harness", ui.on(Action::DownloadHarness))}
                    </span>
                    {remedies(ui, check)}
                } else if ui.selected_check().is_some_and(|check| check.status == Status::Proved) {
                    {certificate(ui, "quiet small")}
                } else if let Some(check) = ui.selected_check() {
                    {remedies(ui, check)}
                }
            </div>
            {trouble(ui)}
            {slice::reminder(ui)}
            <div class={classes!("stack", stale(ui))}>{content}</div>
        </div>
    }
}

fn counterexample(ui: &Ui, check: &Check) -> Html {
    let step = ui.trace.shown.as_ref();
    let is_failure = step.is_some_and(|step| step.index + 1 == step.length);
    let outline = ui.trace.outline().zip(step);
    let is_aside =
        outline.is_some_and(|(outline, step)| !outline.matters(step.index, step.index + 1));
    html! {
        <>
            <div class="card violated">{failure(ui, check)}</div>
            <div class="player" aria-busy={ui.trace.is_waiting(ui.analysis.job).to_string()}>
                <Scrubber ui={ui.clone()} />
                <p class={classes!("narration", is_failure.then_some("violated"), is_aside.then_some("aside"))} aria-live="polite">
                    if let Some(step) = step {
                        if is_failure { {icon("violated")} }
                        <span class="narration-text">{prose(&sentence(&step.sentence))}</span>
                        if is_aside { <span class="badge">{"Does not affect the failure"}</span> }
                        {place_link(ui, &step.location)}
                    } else {
                        {icon("running")}{"Replaying the failing run…"}
                    }
                </p>
            </div>
            if let Some(step) = step {
                if !ui.trace.plan().is_empty() { <Cells ui={ui.clone()} /> }
                <Outline ui={ui.clone()} />
                <Memory step={step.clone()} />
                if !step.output.is_empty() {
                    <section><h2 class="heading">{"Output so far"}</h2><pre class="console">{&step.output}</pre></section>
                }
                {contracts::offers(ui, check)}
                {condition::view(ui)}
                {paragraph("footnote", &words::evidence(check, false))}
            }
        </>
    }
}

fn section(title: &str, content: Html) -> Html {
    html!(<section><h2 class="heading">{title}</h2>{content}</section>)
}

fn unknown(ui: &Ui, check: &Check) -> Html {
    let tone = ui.analysis.tone(check);
    let title = if tone == "running" { "Still checking" } else { "Neither proved nor broken" };
    html! {
        <>
            <div class={classes!("card", tone)}>
                <h2>{icon(tone)}{title}{place_link(ui, &check.location)}</h2>
                if let Some(gap) = &check.gap {
                    {contracts::gap(ui, gap)}
                } else {
                    {paragraph("message", &sentence(&check.message))}
                }
                <p class="muted">
                    {"This is no bug report: the code may well be right. "}
                    if check.suppressed { {"A comment suppresses it. "} }
                    {rank(check)}
                </p>
            </div>
            {for check.hint.iter().filter(|_| tone != "running").map(|hint| section("One thing to try", paragraph("", &sentence(hint))))}
            {contracts::offers(ui, check)}
            {condition::view(ui)}
            <div class="actions">{go_on(ui, "")}{watch(ui)}</div>
        </>
    }
}

fn proof(ui: &Ui, check: &Check) -> Html {
    let tone = ui.analysis.tone(check);
    let title = if check.never_reached.is_some() { "Never reached" } else { "Proved" };
    let scope = ui.analysis.report.as_ref().map_or("", |report| &report.scope);
    let is_busy = ui.analysis.is_busy();
    let is_by_shape = check.engine == Some(Engine::Shape);
    let (badge, label) = match check.certified {
        true => ("stable", "Re-checked"),
        false if is_busy && !is_by_shape => ("", "Re-checking…"),
        false => ("join", "Not re-checked"),
    };
    // These engines give what holds at a loop or of a call, which may be false at the check.
    let role = match check.engine {
        Some(Engine::Induction | Engine::Predicates) => "The part that this check follows from",
        _ => "Whenever execution gets here",
    };
    let evidence = html! {
        <p>{prose(&words::evidence(check, is_busy))}{" "}<span class={classes!("badge", badge)}>{label}</span></p>
    };
    html! {
        <>
            <div class={classes!("card", tone)}>
                <h2>{icon(tone)}{title}{place_link(ui, &check.location)}</h2>
                {paragraph("message", &sentence(&check.message))}
                {paragraph("muted", &format!("This holds {scope}."))}
            </div>
            {for check.never_reached.iter().map(|cause| section("Why nothing gets here", paragraph("", &sentence(cause))))}
            {for check.gap.iter().map(|gap| section("Where the annotations alone fall short", contracts::gap(ui, gap)))}
            {condition::invariants(ui)}
            {for check.invariant.iter().map(|it| section(role, html!(<pre class="formula">{it}</pre>)))}
            if is_by_shape { {shapes(ui, check)} }
            {section("Evidence", evidence)}
            {condition::view(ui)}
            <div class="actions">{watch(ui)}</div>
        </>
    }
}

/// The heaps at a check. One that is no statement, such as a postcondition, has those at the loops
/// of its function.
fn shapes(ui: &Ui, check: &Check) -> Html {
    if ui.shapes_at(&check.location).is_some() {
        return heaps::invariant(ui, &check.location);
    }
    let points = ui.heaps.recording().into_iter().flat_map(|it| &it.points);
    let heads = points.filter(|point| point.is_loop_head && point.function == check.function);
    heads.map(|head| heaps::invariant(ui, &head.location)).collect()
}

fn a_loop(ui: &Ui, LoopInvariant { location, knowledge }: &LoopInvariant) -> Html {
    let (text, facts) = match knowledge {
        Knowledge::NeverReached => ("No execution gets to this loop.", &[][..]),
        Knowledge::Facts(facts) if facts.is_empty() && ui.shapes_at(location).is_none() => {
            ("Invar knows nothing here beyond the types of the variables.", &[][..])
        }
        Knowledge::Facts(facts) => {
            ("This holds each time that the loop's condition is about to be tested.", &facts[..])
        }
    };
    let lines: Vec<&str> = facts.iter().map(|fact| fact.text.as_str()).collect();
    html! {
        <>
            <div class="card invariant">
                <h2>{icon("invariant")}{"Loop invariant"}{place_link(ui, location)}</h2>
                <p>{text}</p>
                if !lines.is_empty() { <pre class="formula">{lines.join(" &&\n")}</pre> }
            </div>
            {heaps::invariant(ui, location)}
            <div class="actions">{watch(ui)}</div>
        </>
    }
}
