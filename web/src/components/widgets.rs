//! The small pieces that several panels share.

use invar_report::Location;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::Ui;
use crate::state::Action;
use crate::words;

/// A symbol of static/icons.svg.
pub fn icon(name: &str) -> Html {
    html! {
        <svg class={format!("icon icon-{name}")} aria-hidden="true">
            <@{"use"} href={format!("#icon-{name}")} />
        </svg>
    }
}

/// A message, with what stands between backticks as code.
pub fn prose(text: &str) -> Html {
    let parts = text.split('`').enumerate().filter(|(_, part)| !part.is_empty());
    parts
        .map(|(at, part)| if at % 2 == 1 { html!(<code>{part}</code>) } else { part.into() })
        .collect()
}

pub fn paragraph(class: &'static str, text: &str) -> Html {
    html!(<p {class}>{prose(text)}</p>)
}

pub fn button(
    class: &'static str,
    symbol: &str,
    label: &str,
    onclick: Callback<MouseEvent>,
) -> Html {
    html! {
        <button class={classes!("button", class)} {onclick}>
            if !symbol.is_empty() { {icon(symbol)} }
            <span>{label}</span>
        </button>
    }
}

/// It keeps the focus when it is not `is_enabled`, which a disabled button would drop.
pub fn icon_button(
    symbol: &str,
    label: &str,
    is_enabled: bool,
    onclick: Callback<MouseEvent>,
) -> Html {
    let (label, disabled) = (AttrValue::from(label.to_owned()), (!is_enabled).then_some("true"));
    html! {
        <button class="icon-button" title={&label} aria-label={&label} aria-disabled={disabled} {onclick}>
            {icon(symbol)}
        </button>
    }
}

pub fn switch(label: &str, is_on: bool, disabled: bool, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button class="switch" role="switch" aria-checked={is_on.to_string()} {disabled} {onclick}>
            <span class="switch-track" />
            <span>{prose(label)}</span>
        </button>
    }
}

/// One of a group of buttons that stay down.
pub fn pressable(label: &str, is_pressed: bool, onclick: Callback<MouseEvent>) -> Html {
    html!(<button aria-pressed={is_pressed.to_string()} {onclick}>{label}</button>)
}

pub fn place(ui: &Ui, location: &Location) -> String {
    let is_elsewhere = ui.workspace.files.len() > 1 || location.file != ui.workspace.file().name;
    words::place(location, is_elsewhere)
}

/// A place that puts the cursor there, where it is in one of the user's files.
pub fn place_link(ui: &Ui, location: &Location) -> Html {
    if ui.chrome.is_first_sight || ui.workspace.index_of(&location.file).is_none() {
        return html!(<span class="place">{place(ui, location)}</span>);
    }
    let onclick = ui.on(Action::GoTo(location.clone()));
    html!(<button class="place" title="Go to the code" {onclick}>{place(ui, location)}</button>)
}

/// What stands in a panel that has nothing else to show.
pub fn placeholder(symbol: &str, title: &str, text: &str) -> Html {
    html! {
        <div class="placeholder">{icon(symbol)}<h2>{title}</h2>{paragraph("", text)}</div>
    }
}

#[derive(Properties, PartialEq)]
pub struct FieldProps {
    pub label: AttrValue,
    pub value: AttrValue,
    #[prop_or_default]
    pub placeholder: AttrValue,
    #[prop_or_default]
    pub takes_focus: bool,
    /// Called on Enter and on leaving. Escape gives the old value.
    pub on_commit: Callback<String>,
}

/// A line of text that takes effect when it is complete, not at each key.
#[component]
pub fn Field(props: &FieldProps) -> Html {
    let node = use_node_ref();
    let (input, takes_focus) = (node.clone(), props.takes_focus);
    use_effect_with(props.value.clone(), move |value| {
        if let Some(input) = input.cast::<HtmlInputElement>() {
            input.set_value(value);
            if takes_focus {
                input.focus().ok();
                input.select();
            }
        }
    });
    let typed = |event: &Event| event.target_unchecked_into::<HtmlInputElement>().value();
    let (commit, old) = (props.on_commit.clone(), props.value.clone());
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "Enter" => {
            // The focus may move to a button, which must not get this key too.
            event.prevent_default();
            commit.emit(typed(&event));
        }
        "Escape" => {
            event.target_unchecked_into::<HtmlInputElement>().set_value(&old);
            commit.emit(old.to_string());
        }
        _ => {}
    };
    html! {
        <input
            ref={node} class="field" aria-label={&props.label} placeholder={&props.placeholder}
            spellcheck="false" autocapitalize="off" autocomplete="off"
            {onkeydown} onblur={props.on_commit.reform(move |event: FocusEvent| typed(&event))}
        />
    }
}
