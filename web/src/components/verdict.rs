//! The sentence under the header, the chips of changed settings, and notices.

use invar_report::protocol::Stage;
use invar_report::{Report, Status, Tally};
use yew::prelude::*;

use super::widgets::{button, icon, icon_button, prose};
use super::{Props, Ui};
use crate::state::Action;
use crate::state::analysis::{Analysis, Analyst, Phase};
use crate::state::chrome::Notice;
use crate::state::listing::summary;
use crate::state::settings::{Chip, chips};
use crate::words;

/// Whether the report earns "Proved for every input". Checks that are never reached do not.
pub fn is_all_proved(report: &Report) -> bool {
    report.verdict == Status::Proved && report.tally().proved > 0
}

/// The tone, the sentence, and a remark after it. While a new text is read, the old ones stay.
fn sentence(analysis: &Analysis) -> (&'static str, String, String) {
    let fixed = |tone, text: &str| (tone, text.to_owned(), String::new());
    match (analysis.phase, &analysis.error, analysis.report.as_deref()) {
        (Phase::Crashed, ..) => fixed("error", "Invar could not finish"),
        (Phase::Halted, ..) => fixed("unknown", "Stopped before any answer"),
        (_, Some(error), _) => {
            let place = error.location.as_ref().map(|it| format!("line {}: ", it.line));
            let remark = format!("{}{}", place.unwrap_or_default(), error.message);
            ("error", "Cannot check this yet".into(), remark)
        }
        (_, _, None) => fixed("running", "Checking…"),
        (Phase::Reported(Stage::Working), _, Some(report)) => {
            let tally = report.tally();
            let settled = Tally { unknown: 0, ..tally };
            let tone = if tally.violated > 0 { "violated" } else { "running" };
            match settled == Tally::default() {
                true => fixed(tone, "Checking…"),
                false => {
                    (tone, summary(report, settled), format!("checking {} more…", tally.unknown))
                }
            }
        }
        (_, _, Some(report)) if is_all_proved(report) => {
            ("proved", "Proved for every input".into(), report.tally().to_string())
        }
        (_, _, Some(report)) if report.checks.is_empty() => fixed("unreached", "Nothing to check"),
        (phase, _, Some(report)) => {
            let remark = match phase {
                Phase::Reported(Stage::Stopped) => "stopped early",
                Phase::Reported(Stage::Exhausted) if analysis.effort > 0 => {
                    "even after trying harder"
                }
                _ => "",
            };
            let is_vacuous = report.verdict == Status::Proved;
            let tone = if is_vacuous { "unreached" } else { report.verdict.into() };
            (tone, summary(report, report.tally()), remark.into())
        }
    }
}

#[component]
pub fn Verdict(Props { ui }: &Props) -> Html {
    let analysis = &ui.analysis;
    let (tone, sentence, remark) = sentence(analysis);
    let report = analysis.report.as_ref().filter(|_| analysis.error.is_none());
    let warnings = report.map(|it| it.warnings.len()).filter(|&it| it > 0);
    let remarks = [remark, warnings.map(|it| words::count(it, "warning")).unwrap_or_default()];
    let remark = remarks.join(if remarks.contains(&String::new()) { "" } else { ", " });
    let percent = analysis.percent.to_string();
    let is_stale =
        analysis.phase == Phase::Sent && (analysis.report.is_some() || analysis.error.is_some());
    html! {
        <>
            <div class="verdict-bar">
                <div
                    class={classes!("verdict", tone, is_stale.then_some("stale"))} role="status"
                    data-verdict={analysis.verdict()} data-job={analysis.job.to_string()}
                    data-worker={if analysis.analyst == Analyst::Full { "full" } else { "quick" }} aria-busy={analysis.is_running().to_string()}
                >
                    {icon(tone)}<strong>{sentence}</strong>
                    if !remark.is_empty() { {" "}<span class="remark">{prose(&remark)}</span> }
                </div>
                if analysis.is_running() {
                    {button("small stop", "stop", "Stop", ui.on(Action::Stop))}
                    if analysis.percent > 0 {
                        <span class="effort" role="progressbar" aria-label="Effort spent" aria-valuenow={percent.clone()}>
                            {&percent}{"%"}
                        </span>
                    }
                    <span class="progress" style={format!("width: {percent}%")} />
                } else if analysis.phase == Phase::Halted {
                    {button("small", "again", "Check again", ui.on(Action::CheckAgain))}
                } else {
                    {go_on(ui, "small")}
                }
                <div class="chips">{for chips(&ui.options).into_iter().map(|it| chip(ui, it))}</div>
            </div>
            <div class="notices">{for ui.chrome.notice.iter().map(|it| notice(ui, it))}</div>
        </>
    }
}

/// The offer to take a search further, if that could help.
pub fn go_on(ui: &Ui, class: &'static str) -> Html {
    html! {
        if ui.analysis.phase == Phase::Reported(Stage::Stopped) {
            {button(class, "play", "Continue", ui.on(Action::Continue))}
        } else if ui.analysis.can_try_harder() {
            <span title="Go on from here, for three times as long as so far">
                {button(class, "harder", "Try harder", ui.on(Action::Continue))}
            </span>
        }
    }
}

fn chip(ui: &Ui, Chip { label, without }: Chip) -> Html {
    let name = format!("Remove setting: {}", label.replace('`', ""));
    html! {
        <button class="chip" aria-label={name} onclick={ui.on(Action::SetOptions(without))}>
            <span>{prose(&label)}</span>{icon("close")}
        </button>
    }
}

fn notice(ui: &Ui, Notice { text, is_trouble, offer }: &Notice) -> Html {
    let tone = if *is_trouble { "error" } else { "info" };
    html! {
        <div class={classes!("notice", tone)} role="alert">
            {icon(tone)}<p>{prose(text)}</p>
            if let Some((label, action)) = offer { {button("small", "", label, ui.on(Action::clone(action)))} }
            {icon_button("close", "Dismiss", true, ui.on(Action::Dismiss))}
        </div>
    }
}
