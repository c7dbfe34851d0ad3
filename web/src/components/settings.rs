//! The Settings menu.

use invar_report::{DataModel, Domain, Engine, Integers, Options, Property, VariantArray};
use yew::prelude::*;

use super::Ui;
use super::widgets::{Field, switch};
use crate::state::Action;
use crate::state::chrome::Theme;
use crate::state::settings::{changed, switchable_kinds, toggled};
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

pub fn view(ui: &Ui) -> Html {
    let options = &ui.options;
    let mut properties = vec![(None, "All checks")];
    properties.extend(Property::VARIANTS.iter().map(|&it| (Some(it), <&str>::from(it))));
    let mut engines = vec![(None, "Automatic")];
    engines.extend(Engine::VARIANTS.iter().map(|&it| (Some(it), words::engine(it))));
    let mut domains = vec![(Vec::new(), "Automatic")];
    domains.extend(Domain::VARIANTS.iter().map(|&it| (vec![it], <&str>::from(it))));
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
    let scanf = ui.on(Action::SetOptions(changed(options, |it| it.scanf_may_fail ^= true)));
    html! {
        <>
            {option(ui, "Property", |it| &mut it.property, &properties)}
            {option(ui, "Data model", |it| &mut it.data_model, &models)}
            {option(ui, "Integers", |it| &mut it.integers, &integers)}
            {option(ui, "Engine", |it| &mut it.engine, &engines)}
            {option(ui, "Domain", |it| &mut it.domains, &domains)}
            {text(ui, "Entry", "main, or every function", options.entry.clone().unwrap_or_default(), |it, typed| {
                it.entry = (!typed.is_empty()).then(|| typed.into());
            })}
            {text(ui, "Macros", "DEBUG N=10", options.defines.join(" "), |it, typed| {
                if typed != it.defines.join(" ") {
                    it.defines = typed.split_whitespace().map(Into::into).collect();
                }
            })}
            <div class="setting">
                <span>{"Input"}</span>{switch("`scanf` may fail", options.scanf_may_fail, false, scanf)}
            </div>
            <div class="setting apart" role="group" aria-label="Look for">
                <span>{"Look for"}</span><div class="switches">{for kinds}</div>
            </div>
            <div class="apart">{choices(ui, "Theme", &mut themes)}</div>
        </>
    }
}
