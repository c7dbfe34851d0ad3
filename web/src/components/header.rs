//! The header, and the Share menu.
//!
//! Menus are native popovers, so the browser does their dismissal and their focus order.

use invar_report::link::LinkError;
use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::widgets::{icon, paragraph};
use super::{Props, Ui, gallery, learn, settings};
use crate::browser;
use crate::state::Action;
use crate::state::chrome::{Menu, Sharing};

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
                {menu(Menu::Examples, "examples", "Examples", |ui| html!(<gallery::Gallery ui={ui.clone()} />))}
                {menu(Menu::Learn, "learn", "Learn", learn::view)}
                {menu(Menu::Share, "share", "Share", share)}
                {menu(Menu::Settings, "settings", "Settings", settings::view)}
            </nav>
        </header>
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
