//! The Refinement view: counterexample-guided abstraction refinement, one stage at a time.

use invar_report::protocol::RefinementEnd;
use invar_report::{PathStep, Predicate, RoundOutcome};
use web_sys::Element;
use yew::prelude::*;

use super::reachability::Reachability;
use super::results::trouble;
use super::scrubber::Scrubber;
use super::widgets::{Field, icon, paragraph, place, placeholder, prose};
use super::{Props, Ui};
use crate::browser::glue;
use crate::state::Action;
use crate::state::refinement::{Moment, Stage, split_predicates, stages};
use crate::state::timeline::Move;
use crate::words::{self, count, sentence};

#[component]
pub fn Refinement(Props { ui }: &Props) -> Html {
    let (figure, side) = (use_node_ref(), use_node_ref());
    let (rounds, frames) = (&ui.rounds, [figure.clone(), side.clone()]);
    let is_fresh = rounds.is_fresh(ui.analysis.job);
    use_effect_with((rounds.timeline.position, rounds.is_ahead(), is_fresh), move |_| {
        for frame in frames.iter().filter_map(NodeRef::cast::<Element>) {
            glue::keep_in_view(&frame, ".failing, .spotlight");
        }
    });
    let end = rounds.recording().and_then(|it| it.end.as_ref());
    let content = match (rounds.moment(), end) {
        (_, Some(RefinementEnd::Refused { predicate, error })) => html! {
            <div class={classes!("card", "error", (!is_fresh).then_some("stale"))} role="alert">
                <h2>{icon("error")}<span>{prose(&format!("Invar cannot use `{}`", words::shorten(predicate, 60)))}</span></h2>
                {paragraph("message", &sentence(&error.message))}
                {for error.help.iter().map(|help| paragraph("muted", &sentence(help)))}
            </div>
        },
        (Some(moment), _) => html! {
            <div class={classes!("iteration", (!is_fresh).then_some("stale"))}>
                <div class="player" aria-busy={rounds.is_ahead().to_string()}>
                    <Scrubber ui={ui.clone()} />{cycle(ui, moment)}{narration(ui, moment)}
                </div>
                <div class="stage">
                    <div class="figure" ref={figure} tabindex="0" role="group" aria-label="Abstract states">
                        <Reachability ui={ui.clone()} />
                    </div>
                    <div class="state" ref={side} tabindex="0" role="group" aria-label="This round">
                        {predicates(moment)}{counterexample(ui, moment)}
                    </div>
                </div>
                {caveats(ui, moment, end)}
            </div>
        },
        (None, Some(RefinementEnd::TooLong)) => placeholder(
            "again",
            "Too long to record",
            "Choose a smaller function as the entry, in Settings.",
        ),
        (None, Some(_)) => placeholder(
            "again",
            "Nothing to refine",
            "Refinement starts from a check that might fail. Add an `assert`.",
        ),
        (None, None) if ui.awaits_worker() => {
            placeholder("running", "Running the first round…", "")
        }
        (None, None) => Html::default(),
    };
    let (send, given) = (ui.send.clone(), rounds.predicates.clone());
    let on_commit = move |typed: String| {
        let predicates = split_predicates(&typed);
        if predicates != given {
            send.emit(Action::SetPredicates(predicates));
        }
    };
    html! {
        <>
            <div class="toolbar">
                <label class="start">
                    <span>{"Predicates"}</span>
                    <Field
                        label="Predicates to start from" placeholder="none, or e.g. x == y, i < n"
                        value={rounds.predicates.join(", ")} {on_commit}
                    />
                </label>
                <button
                    class="button small" title="Next round (R)" onclick={ui.on(Action::NextRound)}
                    aria-disabled={rounds.next_round().is_none().then_some("true")}
                >
                    {icon("harder")}<span>{"Next round"}</span>
                </button>
            </div>
            {trouble(ui)}
            {content}
        </>
    }
}

/// The stages of the round, with the present one lit.
fn cycle(ui: &Ui, moment: Moment) -> Html {
    let all = (moment.start..).zip(stages(moment.round)).map(|(position, &stage)| {
        let (tone, name) = match (stage, &moment.round.outcome) {
            (Stage::Explore, _) => ("", "Explore"),
            (Stage::Counterexample, _) => ("", "Counterexample"),
            (Stage::Infeasible, _) => ("", "Infeasible"),
            (Stage::Interpolants, _) => ("", "Interpolants"),
            (Stage::Predicates, _) => ("", "Refine"),
            (Stage::Verdict, RoundOutcome::Safe) => ("proved", "Proved"),
            (Stage::Verdict, RoundOutcome::Bug { .. }) => ("violated", "Real bug"),
            (Stage::Verdict, _) => ("unknown", "Stuck"),
        };
        let current = (stage == moment.stage).then_some("step");
        html! {
            <button class={tone} aria-current={current} onclick={ui.on(Action::Move(Move::To(position)))}>
                {name}
            </button>
        }
    });
    html!(<div class="cycle" role="group" aria-label="Stages of this round">{for all}</div>)
}

fn narration(ui: &Ui, Moment { round, number, stage, .. }: Moment) -> Html {
    let path = round.outcome.path();
    let text = match (stage, &round.outcome) {
        _ if ui.rounds.is_ahead() => format!("Running round {}…", number + 1),
        (Stage::Explore, _) => {
            let known = match distinct(&round.predicates).len() {
                0 => "With no predicates, a state knows only where it is.".into(),
                1 => "A state knows only where it is, and what it can say of 1 predicate.".into(),
                many => format!(
                    "A state knows only where it is, and what it can say of {many} predicates."
                ),
            };
            let found = count(round.states.len() + round.hidden_states as usize, "state");
            let failure = if path.is_empty() { "" } else { ", until a check may fail" };
            format!("{known} Exploring finds {found}{failure}.")
        }
        (Stage::Counterexample, _) => {
            let place = path.last().map(|step| place(ui, &step.location)).unwrap_or_default();
            format!(
                "The abstraction allows this path to the check at {place}. Can the program take it?"
            )
        }
        (Stage::Infeasible, _) => {
            "No. The marked steps contradict each other, so the counterexample is spurious.".into()
        }
        (Stage::Interpolants, _) => {
            "An interpolant follows from the steps before it, and rules out those after it.".into()
        }
        (_, RoundOutcome::Spurious { remark: Some(remark), .. }) => sentence(remark),
        (_, RoundOutcome::Spurious { learnt, .. }) if learnt.is_empty() => {
            "The interpolants rule this path out with no new predicate.".into()
        }
        (_, RoundOutcome::Spurious { learnt, .. }) => format!(
            "The interpolants give {}, with which the next round cannot take this path.",
            count(distinct(learnt).len(), "new predicate")
        ),
        (_, RoundOutcome::Safe) => {
            "Every state is explored or covered, and no open check can fail in any. The formulas \
             are invariants."
                .into()
        }
        (_, RoundOutcome::Bug { message, inputs, .. }) if inputs.is_empty() => {
            format!("Yes, and it fails: {message}.")
        }
        (_, RoundOutcome::Bug { message, inputs, .. }) => {
            format!("Yes, with `{}`: {message}.", words::shorten(&words::inputs(inputs), 80))
        }
        (_, RoundOutcome::GaveUp { reason, .. }) => format!("Refinement cannot go on: {reason}."),
    };
    html! {
        <p class="narration" aria-live="polite">
            if ui.rounds.is_ahead() { {icon("running")} }
            <span class="narration-text">{prose(&text)}</span>
        </p>
    }
}

/// A predicate that is tracked at several places counts once.
fn distinct(predicates: &[Predicate]) -> Vec<&str> {
    let mut texts: Vec<&str> = Vec::new();
    for Predicate { text, .. } in predicates {
        if !texts.contains(&text.as_str()) {
            texts.push(text);
        }
    }
    texts
}

fn predicates(moment: Moment) -> Html {
    let learnt = match &moment.round.outcome {
        RoundOutcome::Spurious { learnt, .. } if moment.stage == Stage::Predicates => &learnt[..],
        _ => &[],
    };
    let item = |class: &'static str, text: &str| html!(<li {class}><code>{text}</code></li>);
    let (learnt, mut known) = (distinct(learnt), distinct(&moment.round.predicates));
    // An old predicate can be learnt anew for another place.
    known.retain(|text| !learnt.contains(text));
    html! {
        <section>
            <h2 class="heading">{"Predicates"}</h2>
            if known.is_empty() && learnt.is_empty() {
                <p class="muted">{"None yet."}</p>
            } else {
                <ul class="predicates">
                    {for known.iter().map(|it| item("", it))}
                    {for learnt.iter().map(|it| item("learnt spotlight", it))}
                </ul>
            }
        </section>
    }
}

fn counterexample(ui: &Ui, Moment { round, stage, .. }: Moment) -> Html {
    let path = round.outcome.path();
    if stage == Stage::Explore || path.is_empty() {
        return Html::default();
    }
    let is_spurious = matches!(round.outcome, RoundOutcome::Spurious { .. });
    let shows_conflict = is_spurious && stage >= Stage::Infeasible;
    let step = |(index, step): (usize, &PathStep)| {
        let role = if step.is_in_conflict { "conflict" } else { "aside" };
        let lit = |is_lit: bool| is_lit.then_some("spotlight");
        let spotlight = lit(stage == Stage::Infeasible && step.is_in_conflict);
        let outcome = match step.is_true {
            Some(false) if index + 1 == path.len() => "fails",
            Some(is_true) => ["is false", "is true"][usize::from(is_true)],
            None => "",
        };
        html! {
            <li>
                <p class={classes!("path-step", shows_conflict.then_some(role), spotlight)} title={place(ui, &step.location)}>
                    <span class="line">{step.location.line}</span>
                    <span><code>{step.text.trim_end_matches(';')}</code>{" "}<small>{outcome}</small></span>
                </p>
                if let Some(interpolant) = step.interpolant.as_ref().filter(|_| stage >= Stage::Interpolants) {
                    <p class={classes!("interpolant", lit(stage == Stage::Interpolants))}><code>{interpolant}</code></p>
                }
            </li>
        }
    };
    html! {
        <section>
            <h2 class="heading">{"Counterexample"}</h2>
            <ol class="path">{for path.iter().enumerate().map(step)}</ol>
        </section>
    }
}

/// What the figure and the recording leave out.
fn caveats(ui: &Ui, moment: Moment, end: Option<&RefinementEnd>) -> Html {
    let hidden = moment.round.hidden_states as usize;
    let is_cut = end == Some(&RefinementEnd::TooLong) && ui.rounds.next_round().is_none();
    html! {
        if hidden > 0 || is_cut {
            <p class="footnote">
                if hidden > 0 { {format!("The graph leaves out {}. ", count(hidden, "state"))} }
                if is_cut { {"Refinement goes on after this round, for longer than can be recorded."} }
            </p>
        }
    }
}
