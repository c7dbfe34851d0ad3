//! The header, and the menus Examples and Share.
//!
//! Menus are native popovers, so the browser does their dismissal and their focus order.

use invar_report::Status;
use invar_report::link::LinkError;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::widgets::{icon, icon_button, paragraph};
use super::{Props, Ui, learn, settings};
use crate::examples::{EXAMPLES, Group};
use crate::state::Action;
use crate::state::chrome::{Menu, Sharing};
use crate::state::drafts::Draft;
use crate::{browser, words};

/// Some chat programs and mail clients cut an address that is longer.
const LONG_LINK: usize = 8000;

#[component]
pub fn Header(Props { ui }: &Props) -> Html {
    let menu = |menu: Menu, id: &'static str, label: &'static str, content: fn(&Ui) -> Html| {
        html! {
            <>
                <button class={classes!("button", "quiet", id)} popovertarget={id} onclick={ui.on(Action::Menu(menu))}>
                    {icon(id)}<span>{label}</span>
                </button>
                <div {id} class="menu" popover="auto" role="dialog" aria-label={label}>
                    if ui.chrome.menu == Some(menu) { {content(ui)} }
                </div>
            </>
        }
    };
    html! {
        <header class="header">
            <h1 class="brand">{icon("logo")}<span>{"Invar"}</span></h1>
            <p class="tagline">{"A verifier for C, in your browser"}</p>
            <nav aria-label="Menus">
                {menu(Menu::Examples, "examples", "Examples", examples)}
                {menu(Menu::Learn, "learn", "Learn", |_| learn::view())}
                {menu(Menu::Share, "share", "Share", share)}
                {menu(Menu::Settings, "settings", "Settings", settings::view)}
            </nav>
        </header>
    }
}

fn entry(title: &str, summary: &str, is_current: bool, onclick: Callback<MouseEvent>) -> Html {
    html! {
        <button
            class="entry" popovertarget="examples" popovertargetaction="hide"
            aria-current={is_current.then_some("true")} {onclick}
        >
            <strong>{title}</strong><span>{summary}</span>
        </button>
    }
}

fn examples(ui: &Ui) -> Html {
    let group = |group: Group, symbol: &str, title: &str| {
        let entries = EXAMPLES.iter().filter(|it| it.group == group).map(|it| {
            let open = ui.on(Action::OpenExample(it.id));
            entry(it.title, it.summary, ui.example == Some(it.id), open)
        });
        html!(<><h2 class="heading">{icon(symbol)}{title}</h2>{for entries}</>)
    };
    let with = |verdict: Status, title| group(Group::Verdict(verdict), verdict.into(), title);
    html! {
        <>
            <div class="columns">
                <div>{with(Status::Violated, "Find a bug")}</div>
                <div>{with(Status::Proved, "See a proof")}{with(Status::Unknown, "Meet a limit")}</div>
                <div>
                    {group(Group::Contracts, "list", "Write contracts")}
                    {group(Group::Domains, "steps", "Watch a domain")}
                </div>
                <div>
                    {group(Group::Slices, "slice", "Slice and instrument")}
                    {group(Group::Heaps, "summary", "Draw the heap")}
                </div>
            </div>
            <div class="own">
                <h2 class="heading">{icon("pencil")}{"Your own code"}</h2>
                <div class="columns">
                    {entry("New program", "Start from an empty file", false, ui.on(Action::NewProgram))}
                    {for ui.chrome.drafts.iter().map(|it| draft(ui, it))}
                </div>
            </div>
        </>
    }
}

fn draft(ui: &Ui, Draft { id, saved, link, .. }: &Draft) -> Html {
    let file = &link.files[0];
    let mut lines = file.code.lines().map(|line| line.trim_start_matches(['/', '*', ' ', '\t']));
    let opening = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("Empty");
    let age = words::age((ui.drafts.now)().saturating_sub(*saved));
    let is_current = ui.drafts.current() == Some(id);
    let (title, open) = (words::shorten(opening, 60), ui.on(Action::OpenDraft(id.clone())));
    html! {
        <div class="draft" key={id.as_str()}>
            {entry(&title, &format!("{}, {age}", file.name), is_current, open)}
            if !is_current {
                {icon_button("trash", "Delete this draft", true, ui.on(Action::DeleteDraft(id.clone())))}
            }
        </div>
    }
}

fn share(ui: &Ui) -> Html {
    let (symbol, title) = match ui.chrome.sharing {
        Some(Sharing::Copied) => ("proved", "Link copied"),
        Some(Sharing::TooLarge) => {
            let text = LinkError::TooLarge.to_string();
            return html!(<div role="alert"><h2>{"No link was made"}</h2>{paragraph("muted", &text)}</div>);
        }
        _ => ("share", "Copy this link"),
    };
    let address = browser::address(ui.fragment.as_deref());
    let is_long = address.len() > LONG_LINK;
    let onfocus = |event: FocusEvent| event.target_unchecked_into::<HtmlInputElement>().select();
    html! {
        <>
            <h2 class={symbol} aria-live="polite">{icon(symbol)}{title}</h2>
            <input class="field" aria-label="Link" readonly=true value={address} {onfocus} />
            <p class="muted">
                {"It opens this code with these settings, at this very step. \
                  The link holds it all: nothing is uploaded."}
                if is_long { {" It is long, and some chat programs will cut it short."} }
            </p>
        </>
    }
}
