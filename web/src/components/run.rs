//! The Run tab: one ordinary execution, with its input and output.

use invar_report::Ending;
use invar_report::protocol::MAX_OUTPUT;
use web_sys::HtmlTextAreaElement;
use yew::prelude::*;

use super::widgets::{button, icon, place_link, prose};
use super::{Props, Ui};
use crate::state::Action;
use crate::state::run::RunPhase;
use crate::words::{self, sentence};

#[component]
pub fn Run(Props { ui }: &Props) -> Html {
    let run = &ui.run;
    let oninput = ui.send.reform(|event: InputEvent| {
        Action::SetInput(event.target_unchecked_into::<HtmlTextAreaElement>().value())
    });
    let is_stale = run.phase != RunPhase::Idle && run.job != ui.analysis.job;
    html! {
        <div class="stack run">
            <label>
                <span class="heading">{"Input"}</span>
                <textarea
                    class="field" rows="3" spellcheck="false" value={run.input.clone()} {oninput}
                    placeholder="What scanf and getchar read"
                />
            </label>
            <div class="actions">
                if run.is_running() {
                    {button("primary", "stop", "Stop running", ui.on(Action::StopRun))}
                } else {
                    {button("primary", "play", "Run", ui.on(Action::Run))}
                }
                <span class="footnote">{"Runs "}<code>{"main"}</code>{" once, and stops at the first check that fails."}</span>
            </div>
            <section class={classes!("output", is_stale.then_some("stale"))}>
                <h2 class="heading">{"Output"}</h2>
                <pre class="console" tabindex="0" role="log" aria-label="Output">{&run.output.text}</pre>
                if run.output.is_cut {
                    <p class="footnote">{format!("Only the first {} bytes are shown.", words::number(MAX_OUTPUT as u64))}</p>
                }
                <div aria-live="polite">{ending(ui)}</div>
            </section>
        </div>
    }
}

fn ending(ui: &Ui) -> Html {
    let (tone, text, location) = match &ui.run.phase {
        RunPhase::Idle => return Html::default(),
        RunPhase::Unsent | RunPhase::Running => ("running", "Running…".into(), None),
        RunPhase::Stopped => ("stop", "Stopped.".into(), None),
        RunPhase::Ended(Ending::Exited(status)) => {
            ("info", format!("Exited with status {status}."), None)
        }
        RunPhase::Ended(Ending::Aborted) => ("error", "The program aborted.".into(), None),
        RunPhase::Ended(Ending::Failed(check)) => {
            let text = format!("{}: {}", words::failure(check.kind), check.message);
            ("violated", sentence(&text), Some(&check.location))
        }
        RunPhase::Ended(Ending::Stuck { reason, location }) => {
            ("error", sentence(reason), location.as_ref())
        }
    };
    html! {
        <p class={classes!("narration", "ending", tone)}>
            {icon(tone)}<span class="narration-text">{prose(&text)}</span>
            {for location.map(|it| place_link(ui, it))}
        </p>
    }
}
