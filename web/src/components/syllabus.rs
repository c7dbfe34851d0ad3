//! The course in the Learn menu: its lessons, and how far the user has come.

use yew::prelude::*;

use super::Ui;
use super::gallery::{absence, entry, mark};
use super::widgets::icon;
use crate::catalogue::{Entry, Shelf};
use crate::state::Action;
use crate::state::chrome::Menu;

pub fn view(ui: &Ui) -> Html {
    if let Some(absence) = absence(ui, Shelf::Lessons, Menu::Learn) {
        return absence;
    }
    let all = ui.library.entries(Shelf::Lessons);
    let open = |lesson: &Entry| ui.on(Action::Open(Shelf::Lessons, lesson.id.clone()));
    let lessons = all.iter().enumerate().map(|(index, it)| (index, it, ui.has_solved(it)));
    let lessons = Vec::from_iter(lessons);
    let solved = lessons.iter().filter(|it| it.2).count();
    let chapters = lessons.chunk_by(|a, b| a.1.topics[0] == b.1.topics[0]).map(|chapter| {
        let rows = chapter.iter().map(|&(index, it, is_solved)| {
            let mark = match is_solved {
                true => mark("proved", "solved"),
                false => html!(<i class="entry-mark">{(index + 1).to_string()}</i>),
            };
            let is_current = ui.lesson_number() == Some(index);
            entry("learn", mark, [&it.title, &it.summary], is_current, open(it))
        });
        html!(<div class="group"><h3 class="heading">{&chapter[0].1.topics[0]}</h3>{for rows}</div>)
    });
    html! {
        <div class="syllabus">
            <div class="progress-line">
                <div>
                    <h2>{"A course in verification"}</h2>
                    <p class="muted">{format!("{solved} of {} lessons solved", all.len())}</p>
                </div>
                if let Some((_, next, _)) = lessons.iter().find(|it| !it.2) {
                    <button class="button primary" popovertarget="learn" popovertargetaction="hide" onclick={open(next)}>
                        <span>{if solved == 0 { "Start" } else { "Go on" }}</span>{icon("right")}
                    </button>
                }
            </div>
            <div class="groups">{for chapters}</div>
        </div>
    }
}
