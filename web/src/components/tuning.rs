//! The choices of the Steps view: the domains, those to compare them with, and the way to widen.

use invar_report::link::StepsOptions;
use invar_report::{Domain, Iteration};
use yew::prelude::*;

use super::Ui;
use super::settings::domain_picker;
use super::widgets::{icon, icon_button, pressable, switch};
use crate::state::Action;
use crate::state::settings::changed;
use crate::state::steps::Tray;
use crate::words;

const DELAYS: [u32; 4] = [0, 1, 2, 5];
const NARROWINGS: [u32; 4] = [0, 1, 2, 8];

pub fn set(ui: &Ui, change: impl FnOnce(&mut StepsOptions)) -> Action {
    Action::SetSteps(changed(&ui.steps.options, change))
}

pub fn view(ui: &Ui) -> Html {
    let (steps, versus) = (&ui.steps, &ui.steps.options.versus);
    let domains = steps.domains(&ui.options);
    let is_best = steps.options.best_transformers || ui.options.best_transformers;
    let opener = |tray: Tray, name: &str, value: String| {
        html! {
            <button
                class="opener" aria-expanded={(steps.tray == Some(tray)).to_string()}
                aria-label={format!("{name}: {value}")} title={value.clone()} onclick={ui.on(Action::ToggleTray(tray))}
            >
                <span>{&value}</span>{icon("up")}
            </button>
        }
    };
    let tray = steps.tray.map(|tray| match tray {
        Tray::Domains => html! {
            <>
                {domain_picker(ui, "Domains", &domains, &|picked| set(ui, |it| it.domains = picked))}
                <span title="The solver finds the most precise value that the domain can state">
                    {switch("Best transformers", is_best, ui.options.best_transformers, ui.on(set(ui, |it| it.best_transformers ^= true)))}
                </span>
                <span class="footnote">{"Pick several for their reduced product."}</span>
            </>
        },
        Tray::Versus => {
            domain_picker(ui, "Compare with", versus, &|picked| set(ui, |it| it.versus = picked))
        }
        Tray::Widening => widening(ui),
    });
    let best = if is_best { ", best transformers" } else { "" };
    html! {
        <div class="tuning">
            <div class="openers">
                {opener(Tray::Domains, "Domains", words::product(&domains) + best)}
                if !versus.is_empty() { <span class="footnote">{"vs"}</span> }
                {opener(Tray::Versus, "Second domain", title(versus))}
                if !versus.is_empty() {
                    {icon_button("close", "Stop comparing", true, ui.on(set(ui, |it| it.versus.clear())))}
                }
                {opener(Tray::Widening, "Widening", words::widening(steps.iteration()))}
            </div>
            if let Some(tray) = tray { <div class="tray">{tray}</div> }
        </div>
    }
}

fn title(versus: &[Domain]) -> String {
    if versus.is_empty() { "Compare".into() } else { words::product(versus) }
}

fn widening(ui: &Ui) -> Html {
    let now = ui.steps.iteration();
    let with = |change: &dyn Fn(&mut Iteration)| {
        ui.on(set(ui, |it| it.iteration = Some(changed(&now, change))))
    };
    let rounds = |label: &'static str, offered: &[u32], field: fn(&mut Iteration) -> &mut u32| {
        let current = *field(&mut { now });
        // A link may hold any number.
        let other = Some(current).filter(|it| !offered.contains(it));
        let buttons = offered.iter().copied().chain(other).map(|count| {
            pressable(&count.to_string(), count == current, with(&|it| *field(it) = count))
        });
        html!(<div class="rounds" role="group" aria-label={label} title="In rounds of the loop">{label}<div class="segments">{for buttons}</div></div>)
    };
    html! {
        <>
            {switch("Widening", now.widening, false, with(&|it| it.widening ^= true))}
            if now.widening {
                {switch("Thresholds", now.thresholds, false, with(&|it| it.thresholds ^= true))}
                {rounds("Delay", &DELAYS, |it| &mut it.widening_delay)}
                {rounds("Narrowing", &NARROWINGS, |it| &mut it.narrowing_rounds)}
            } else {
                <span class="footnote">{"A loop is joined until it is stable, which may be never."}</span>
            }
        </>
    }
}
