//! The Results tab, and the cards and rows that its overview and its details are made of.

use invar_report::link::View;
use invar_report::protocol::Request;
use invar_report::{Check, CheckKind, Diagnostic, Input, Knowledge, Report, Status};
use yew::prelude::*;

use super::overview::{self, Growth};
use super::verdict::is_all_proved;
use super::widgets::{button, icon, paragraph, place, place_link, placeholder, prose};
use super::{Props, Ui, contracts, slice};
use crate::state::Action;
use crate::state::analysis::Phase;
use crate::state::selection::Selected;
use crate::state::settings::{switchable_kinds, toggled};
use crate::words::{self, sentence};

/// Further inputs are folded.
const INPUTS: usize = 6;

#[component]
pub fn Results(Props { ui }: &Props) -> Html {
    let factor = use_state(|| 1);
    let growth = Growth { factor: *factor, more: Callback::from(move |_| factor.set(*factor * 4)) };
    let report = ui.analysis.report.as_deref();
    if ui.chrome.is_first_sight && ui.analysis.phase != Phase::Crashed {
        return first_sight(ui, report);
    }
    if ui.workspace.is_blank() {
        let text = "Type or paste C, or drop files here. A function on its own will do, and so will \
                    a few statements from a slide.";
        return placeholder("pencil", "Ready when you are", text);
    }
    html! {
        <div class="stack">
            {trouble(ui)}
            {slice::reminder(ui)}
            if let Some(report) = report {
                <div class={classes!("stack", stale(ui))}>{overview::view(ui, report, &growth)}</div>
            }
        </div>
    }
}

/// The class of what is shown about an earlier text.
pub fn stale(ui: &Ui) -> Option<&'static str> {
    ui.analysis.fresh().is_none().then_some("stale")
}

/// Why the current text has no report, if it will not get one.
pub fn trouble(ui: &Ui) -> Html {
    match (ui.analysis.phase, &ui.analysis.error) {
        (Phase::Crashed, _) => html! {
            <div class="card error" role="alert">
                <h2>{icon("error")}{"The analysis failed twice"}</h2>
                <p>{"Your code is safe. If this happens with any program, check your connection and \
                     reload the page. If it is only this one, you have found a fault in Invar."}</p>
                <div class="actions">{button("", "again", "Try again", ui.on(Action::CheckAgain))}</div>
            </div>
        },
        (_, Some(Diagnostic { message, location, help, source_line })) => {
            let is_foreign =
                location.as_ref().is_some_and(|it| ui.workspace.index_of(&it.file).is_none());
            html! {
                <div class="card error">
                    <h2>{icon("error")}{"Invar cannot read this"}{for location.iter().map(|it| place_link(ui, it))}</h2>
                    {paragraph("message", &sentence(message))}
                    if let Some(line) = source_line.as_ref().filter(|_| is_foreign) { <pre class="formula">{line}</pre> }
                    {for help.iter().map(|help| paragraph("muted", &sentence(help)))}
                </div>
            }
        }
        _ => Html::default(),
    }
}

fn first_sight(ui: &Ui, report: Option<&Report>) -> Html {
    let checks = report.iter().flat_map(|report| &report.checks);
    let violations = checks.filter(|check| check.status == Status::Violated);
    let proved = report.map_or(0, |report| report.tally().proved);
    html! {
        <div class="stack welcome">
            <div class="pitch">
                <h2>{"Tests try some inputs."}<br />{"Invar checks them all."}</h2>
                <p>{"As you type, it proves your C safe, or finds the exact inputs that break it."}</p>
            </div>
            {for violations.map(|check| violation(ui, check))}
            if proved > 0 {
                <button class="row proved" onclick={ui.on(Action::Show(View::Results))}>
                    {icon("proved")}
                    <span class="row-text">{format!("See the {} that no input can break", words::count(proved, "check"))}</span>
                    {icon("right")}
                </button>
            }
        </div>
    }
}

pub fn success(ui: &Ui, report: &Report) -> Html {
    let (tone, title) = match is_all_proved(report) {
        true => ("proved", "No input can make a check fail"),
        false if report.checks.is_empty() => ("unreached", "There is nothing to check"),
        false => ("unreached", "No check is ever reached"),
    };
    let proviso = if report.assumptions.is_empty() { "" } else { ", under the assumptions below" };
    let is_selective = switchable_kinds().any(|kind| !ui.options.checks(kind));
    let text = match report.checks.is_empty() {
        true if is_selective => "Nothing here is of the kinds that the settings look for.".into(),
        true => {
            "Invar sees no operation that could fail. Add an `assert` to say what must hold.".into()
        }
        false => format!("This holds {}{proviso}.", report.scope),
    };
    html! {
        <div class={classes!("card", tone)}>
            <h2>{icon(tone)}{title}</h2>
            {paragraph("", &text)}
            if is_selective { <p class="muted">{"The settings leave some kinds of failure unchecked."}</p> }
            <div class="actions">{watch(ui)}if is_all_proved(report) { {certificate(ui, "quiet")} }</div>
        </div>
    }
}

pub fn watch(ui: &Ui) -> Html {
    button("", "steps", "Watch the analysis", ui.on(Action::Show(ui.view_to_watch())))
}

pub fn certificate(ui: &Ui, class: &'static str) -> Html {
    let symbol = if ui.download() == Some(&Request::Certificate) { "running" } else { "download" };
    html! {
        <span title="The proofs as SMT-LIB, for any solver to check: each answer must be unsat">
            {button(class, symbol, "Download certificate", ui.on(Action::DownloadCertificate))}
        </span>
    }
}

pub fn violation(ui: &Ui, check: &Check) -> Html {
    let show = ui.on(Action::ShowMe(Selected::Check(check).selection()));
    html! {
        <div class="card violated">
            {failure(ui, check)}
            <div class="actions">{button("primary", "play", "Show me", show)}{remedies(ui, check)}</div>
            if !ui.chrome.is_first_sight { {contracts::offers(ui, check)} }
        </div>
    }
}

/// What fails, where, and on which inputs.
pub fn failure(ui: &Ui, check: &Check) -> Html {
    let (first, rest) = check.inputs.split_at(check.inputs.len().min(INPUTS));
    let input = |input: &Input| {
        let title = format!("Read at {}", place(ui, &input.location));
        let is_ambiguous = check.inputs.iter().filter(|other| other.name == input.name).count() > 1;
        html! {
            <li {title}>
                <code>{&input.name}{" = "}<b>{&input.value}</b></code>
                if is_ambiguous { {" "}<span class="place">{place(ui, &input.location)}</span> }
            </li>
        }
    };
    html! {
        <>
            <h2>{icon("violated")}{words::failure(check.kind)}{place_link(ui, &check.location)}</h2>
            {paragraph("message", &sentence(&check.message))}
            if let Some(call) = check.calls.first() {
                <div class="inputs caller">
                    <span>{"In the call"}</span><code>{&call.text}</code>{place_link(ui, &call.location)}
                </div>
            }
            if !check.inputs.is_empty() {
                <div class="inputs">
                    <span>{"Fails with"}</span>
                    <div>
                        <ul aria-label="Inputs">{for first.iter().map(input)}</ul>
                        if !rest.is_empty() {
                            <details>
                                <summary>{format!("and {} more", rest.len())}</summary>
                                <ul>{for rest.iter().map(input)}</ul>
                            </details>
                        }
                    </div>
                </div>
            }
        </>
    }
}

pub fn remedies(ui: &Ui, check: &Check) -> Html {
    let is_uninitialised = check.kind == CheckKind::Uninitialized && ui.options.checks(check.kind);
    html! {
        <>
            if ui.fix().is_some() { {button("", "wand", "Try the fix", ui.on(Action::TryFix))} }
            if is_uninitialised {
                {button("", "input", "Treat as input", ui.on(Action::SetOptions(toggled(&ui.options, check.kind))))}
            }
        </>
    }
}

pub fn row(ui: &Ui, item: Selected) -> Html {
    let (tone, text) = match item {
        Selected::Check(check) => match ui.analysis.tone(check) {
            "running" => ("running", format!("{}?", words::failure(check.kind))),
            // The claim of a check that never runs may well be false, so it shows the cause.
            tone => (tone, check.never_reached.as_ref().unwrap_or(&check.message).clone()),
        },
        Selected::Loop(_, it) => match &it.knowledge {
            Knowledge::NeverReached => ("unreached", "never reached".into()),
            Knowledge::Facts(facts) if facts.is_empty() => {
                let shapes = ui.shapes_at(&it.location).map(words::shapes);
                ("invariant", shapes.unwrap_or(words::NO_INVARIANT.into()))
            }
            known => ("invariant", format!("`{}`", words::shorten(&known.to_c(), 200))),
        },
    };
    let tag = match item {
        Selected::Check(check) if tone == "unknown" => rank(check),
        Selected::Check(check) if tone == "proved" => {
            html!({for words::rung(check).map(|it| html!(<span class="rung" title={format!("Proved by {it}")}>{it}</span>))})
        }
        _ => Html::default(),
    };
    html! {
        <button class={classes!("row", tone)} onclick={ui.on(Action::Select(Some(item.selection())))}>
            {icon(tone)}<span class="row-text">{prose(&text)}</span>{tag}
            <span class="place">{place(ui, item.location())}</span>
        </button>
    }
}

pub fn rank(check: &Check) -> Html {
    let title = "How likely it is to fail, by what the domains know";
    html!({for check.rank.map(|rank| html!(<span class={format!("badge rank {rank}")} {title}>{format!("{rank} risk")}</span>))})
}
