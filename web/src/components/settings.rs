//! The Settings menu.

use invar_report::{DataModel, Domain, Engine, Hint, Integers, Options, Property};
use invar_report::{Reduction, SubPolyhedra, VariantArray};
use yew::prelude::*;

use super::Ui;
use super::widgets::{Field, icon, pressable, switch};
use crate::state::Action;
use crate::state::chrome::Theme;
use crate::state::settings::{changed, switchable_kinds, toggled, with_toggled};
use crate::state::workspace::FileAction;
use crate::words;

/// One of a row of radio buttons.
struct Choice {
    label: &'static str,
    is_chosen: bool,
    action: Action,
}

fn choices(ui: &Ui, title: &'static str, choices: &mut dyn Iterator<Item = Choice>) -> Html {
    let radios = choices.map(|Choice { label, is_chosen, action }| {
        html! {
            <label><input type="radio" name={title} checked={is_chosen} onchange={ui.on(action)} />{label}</label>
        }
    });
    html! {
        <div class="setting" role="radiogroup" aria-label={title}>
            <span>{title}</span><div class="segments">{for radios}</div>
        </div>
    }
}

/// The radio buttons for one field of the options.
fn option<T: Clone>(
    ui: &Ui,
    title: &'static str,
    field: fn(&mut Options) -> &mut T,
    values: &[(T, &'static str)],
) -> Html {
    let mut all = values.iter().map(|&(ref value, label)| {
        let options = changed(&ui.options, |options| field(options).clone_from(value));
        Choice { label, is_chosen: options == ui.options, action: Action::SetOptions(options) }
    });
    choices(ui, title, &mut all)
}

fn text(
    ui: &Ui,
    label: &'static str,
    placeholder: &'static str,
    value: String,
    set: fn(&mut Options, &str),
) -> Html {
    let ui = ui.clone();
    let on_commit = move |typed: String| {
        let options = changed(&ui.options, |options| set(options, typed.trim()));
        if options != ui.options {
            ui.send.emit(Action::SetOptions(options));
        }
    };
    html!(<label class="setting"><span>{label}</span><Field {label} {placeholder} {value} {on_commit} /></label>)
}

/// Buttons that each put a domain into a product, or take it out.
pub fn domain_picker(
    ui: &Ui,
    label: &'static str,
    picked: &[Domain],
    pick: &dyn Fn(Vec<Domain>) -> Action,
) -> Html {
    let buttons = Domain::VARIANTS.iter().map(|&domain| {
        let (name, example) = words::domain(domain);
        html! {
            <button
                aria-pressed={picked.contains(&domain).to_string()} title={format!("Can say: {example}")}
                onclick={ui.on(pick(with_toggled(picked, domain)))}
            >
                {name}
            </button>
        }
    });
    html!(<div class="pills" role="group" aria-label={label}>{for buttons}</div>)
}

fn set(ui: &Ui, change: &dyn Fn(&mut Options)) -> Action {
    Action::SetOptions(changed(&ui.options, change))
}

fn contracts(ui: &Ui) -> Html {
    let now = (ui.options.modular && !ui.options.as_written, ui.options.as_written);
    let modes =
        [("Default", (false, false)), ("Modular", (true, false)), ("As written", (false, true))];
    let mut all = modes.into_iter().map(|(label, mode)| Choice {
        label,
        is_chosen: mode == now,
        action: set(ui, &|it| (it.modular, it.as_written) = mode),
    });
    let about = match now {
        (_, true) => "Like Modular, and nothing is known of a loop but what is written.",
        (true, _) => "A call is judged by the callee's contract alone.",
        _ => "Where a contract is too weak, Invar looks into the body.",
    };
    html!(<>{choices(ui, "Contracts", &mut all)}<div class="setting about"><p class="footnote">{about}</p></div></>)
}

fn domains(ui: &Ui) -> Html {
    let Options { domains, subpolyhedra, best_transformers, .. } = &ui.options;
    let pick = |picked: Vec<Domain>| set(ui, &|it| it.domains.clone_from(&picked));
    let about = match domains.len() {
        0 => "With none picked, Invar climbs from cheap to precise.",
        1 => "Pick more for their reduced product.",
        _ => "Their reduced product.",
    };
    let reductions = [Reduction::Simplex, Reduction::Basis].map(|it| (it, words::reduction(it)));
    let hints = Hint::VARIANTS.iter().map(|&hint| {
        let toggle = set(ui, &|it| it.subpolyhedra.hints = &subpolyhedra.hints ^ &[hint].into());
        pressable(words::hint(hint), subpolyhedra.hints.contains(&hint), ui.on(toggle))
    });
    let in_steps = [&ui.steps.options.domains, &ui.steps.options.versus];
    let is_used =
        in_steps.into_iter().flatten().chain(domains).any(|it| *it == Domain::Subpolyhedra);
    html! {
        <>
            <div class="setting">
                <span>{"Domains"}</span>
                <div>{domain_picker(ui, "Domains", domains, &pick)}<p class="footnote">{about}</p></div>
            </div>
            if is_used || *subpolyhedra != SubPolyhedra::default() {
                {option(ui, "Reduction", |it| &mut it.subpolyhedra.reduction, &reductions)}
                <div class="setting" role="group" aria-label="Hints"><span>{"Hints"}</span><div class="pills">{for hints}</div></div>
            }
            <div class="setting">
                <span>{"Precision"}</span>
                {switch("Best transformers", *best_transformers, false, ui.on(set(ui, &|it| it.best_transformers ^= true)))}
            </div>
        </>
    }
}

pub fn view(ui: &Ui) -> Html {
    let options = &ui.options;
    let mut properties = vec![(None, "All checks")];
    properties.extend(Property::VARIANTS.iter().map(|&it| (Some(it), <&str>::from(it))));
    let mut engines = vec![(None, "Automatic")];
    engines.extend(Engine::VARIANTS.iter().map(|&it| (Some(it), words::engine(it))));
    let models = [(DataModel::Lp64, "64-bit (LP64)"), (DataModel::Ilp32, "32-bit (ILP32)")];
    let integers = [(Integers::Machine, "Machine"), (Integers::Math, "Unbounded")];
    let mut themes = Theme::ALL.into_iter().zip(["System", "Light", "Dark"]).map(|(it, label)| {
        Choice { label, is_chosen: it == ui.chrome.theme, action: Action::SetTheme(it) }
    });
    let kinds = switchable_kinds().map(|kind| {
        let is_excluded = options.property.is_some_and(|it| !it.kinds().contains(&kind));
        let toggle = ui.on(Action::SetOptions(toggled(options, kind)));
        switch(words::failure(kind), options.checks(kind), is_excluded, toggle)
    });
    let scanf = ui.on(set(ui, &|it| it.scanf_may_fail ^= true));
    html! {
        <>
            {option(ui, "Property", |it| &mut it.property, &properties)}
            {option(ui, "Data model", |it| &mut it.data_model, &models)}
            {option(ui, "Integers", |it| &mut it.integers, &integers)}
            {contracts(ui)}
            {text(ui, "Entry", "main, or every function", options.entry.clone().unwrap_or_default(), |it, typed| {
                it.entry = (!typed.is_empty()).then(|| typed.into());
            })}
            {text(ui, "Check only", "all functions", options.functions.join(", "), |it, typed| {
                let names = typed.split([',', ' ']).filter(|name| !name.is_empty());
                it.functions = names.map(Into::into).collect();
            })}
            {text(ui, "Macros", "DEBUG N=10", options.defines.join(" "), |it, typed| {
                if typed != it.defines.join(" ") {
                    it.defines = typed.split_whitespace().map(Into::into).collect();
                }
            })}
            <div class="setting">
                <span>{"Input"}</span>{switch("`scanf` may fail", options.scanf_may_fail, false, scanf)}
            </div>
            <div class="setting">
                <span>{"Your rules"}</span>
                <button class="button small" popovertarget="settings" popovertargetaction="hide" onclick={ui.on(Action::File(FileAction::AddRules))}>
                    {icon("rules")}<span>{"Add a file of rules"}</span>
                </button>
            </div>
            <div class="apart">
                {option(ui, "Engine", |it| &mut it.engine, &engines)}
                <div class="setting">
                    <span>{"Slicing"}</span>
                    {switch("Slice and simplify first", !options.no_slice, false, ui.on(set(ui, &|it| it.no_slice ^= true)))}
                </div>
                {domains(ui)}
            </div>
            <div class="setting apart" role="group" aria-label="Look for">
                <span>{"Look for"}</span><div class="switches">{for kinds}</div>
            </div>
            <div class="apart">{choices(ui, "Theme", &mut themes)}</div>
        </>
    }
}
