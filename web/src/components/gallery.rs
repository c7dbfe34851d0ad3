//! The Examples menu: the gallery, with its search and topics, and the user's own drafts.

use web_sys::HtmlInputElement;
use yew::prelude::*;

use super::widgets::{button, icon, icon_button, paragraph};
use super::{Props, Ui};
use crate::catalogue::{Entry, Shelf, grouped};
use crate::state::Action;
use crate::state::chrome::Menu;
use crate::state::drafts::Draft;
use crate::words;

/// A row of a menu, which closes when the row is chosen.
pub fn entry(
    menu: &'static str,
    mark: Html,
    [title, summary]: [&str; 2],
    is_current: bool,
    onclick: Callback<MouseEvent>,
) -> Html {
    html! {
        <button
            class="entry" popovertarget={menu} popovertargetaction="hide"
            aria-current={is_current.then_some("true")} {onclick}
        >
            <strong>{title}</strong><span>{summary}</span>{mark}
        </button>
    }
}

/// An icon that says something by itself.
pub fn mark(symbol: &'static str, meaning: &'static str) -> Html {
    html!(<i class="entry-mark" role="img" aria-label={meaning} title={meaning}>{icon(symbol)}</i>)
}

/// What stands for an index that is not here.
pub fn absence(ui: &Ui, shelf: Shelf, menu: Menu) -> Option<Html> {
    match ui.library.contents(shelf) {
        Some(Ok(_)) => None,
        None => Some(html!(<p class="absence muted">{"Loading…"}</p>)),
        Some(Err(error)) => Some(html! {
            <div class="absence" role="alert">
                {paragraph("", &format!("The {}s did not load: {error}.", shelf.noun()))}
                {button("small", "again", "Try again", ui.on(Action::Menu(menu)))}
            </div>
        }),
    }
}

#[component]
pub fn Gallery(Props { ui }: &Props) -> Html {
    let (search, topic) = (use_state(String::new), use_state(String::new));
    let all = ui.library.entries(Shelf::Examples);
    let is_hit =
        |it: &&Entry| it.matches(&search) && (topic.is_empty() || it.topics.contains(&topic));
    let hits = Vec::from_iter(all.iter().filter(is_hit));
    let topics = std::iter::once("").chain(grouped(all.iter()).into_iter().map(|group| group.0));
    let topics = topics.map(|name| {
        let (set, picked) = (topic.setter(), if *topic == name { "" } else { name }.to_owned());
        html! {
            <button class="topic" aria-pressed={(*topic == name).to_string()} onclick={move |_| set.set(picked.clone())}>
                {if name.is_empty() { "All" } else { name }}
            </button>
        }
    });
    let groups = grouped(hits.iter().copied()).into_iter().map(|(name, entries)| {
        let entries = entries.into_iter().map(|it| example(ui, it));
        html!(<div class="group"><h2 class="heading">{name}</h2>{for entries}</div>)
    });
    let set = search.setter();
    let oninput =
        move |event: InputEvent| set.set(event.target_unchecked_into::<HtmlInputElement>().value());
    let new = ["New program", "Start from an empty file"];
    html! {
        <>
            <div class="finder">
                <input
                    class="field" type="search" aria-label="Search the examples" placeholder="Search the examples"
                    spellcheck="false" autocapitalize="off" autocomplete="off" {oninput}
                />
                <span class="footnote" aria-live="polite">
                    if !all.is_empty() { {words::count(hits.len(), "example")} }
                </span>
                <div class="topics" role="group" aria-label="Topic">{for topics}</div>
            </div>
            <div class="gallery">
                if let Some(absence) = absence(ui, Shelf::Examples, Menu::Examples) {
                    {absence}
                } else if hits.is_empty() {
                    <p class="absence muted">{"No example matches. Try fewer words, or all topics."}</p>
                } else {
                    <div class="groups">{for groups}</div>
                }
            </div>
            <div class="own">
                <h2 class="heading">{icon("pencil")}{"Your own code"}</h2>
                <div class="columns">
                    {entry("examples", Html::default(), new, false, ui.on(Action::NewProgram))}
                    {for ui.chrome.drafts.iter().map(|it| draft(ui, it))}
                </div>
            </div>
        </>
    }
}

fn example(ui: &Ui, Entry { id, title, summary, verdict, .. }: &Entry) -> Html {
    let mark = verdict.map(|it| mark(it.into(), it.into())).unwrap_or_default();
    let is_current = ui.example.as_ref().is_some_and(|it| it.id == *id);
    let open = ui.on(Action::Open(Shelf::Examples, id.clone()));
    entry("examples", mark, [title, summary], is_current, open)
}

fn draft(ui: &Ui, Draft { id, saved, link, .. }: &Draft) -> Html {
    let file = &link.files[0];
    let mut lines = file.code.lines().map(|line| line.trim_start_matches(['/', '*', ' ', '\t']));
    let opening = lines.find(|line| !line.is_empty() && !line.starts_with('#')).unwrap_or("Empty");
    let age = words::age((ui.drafts.now)().saturating_sub(*saved));
    let is_current = ui.drafts.current() == Some(id);
    let (title, summary) = (words::shorten(opening, 60), format!("{}, {age}", file.name));
    html! {
        <div class="draft" key={id.as_str()}>
            {entry("examples", Html::default(), [&title, &summary], is_current, ui.on(Action::OpenDraft(id.clone())))}
            if !is_current {
                {icon_button("trash", "Delete this draft", true, ui.on(Action::DeleteDraft(id.clone())))}
            }
        </div>
    }
}
