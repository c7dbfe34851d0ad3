//! The page's panels. Each draws a part of the state and sends actions; none decides anything.
//!
//! The user's text only ever becomes text nodes and attribute values, never markup. Only a
//! lesson's Markdown does, in web/glue/markdown.ts.

mod condition;
mod contracts;
mod detail;
mod divider;
mod drawing;
mod editor;
mod files;
mod gallery;
mod graph;
mod header;
mod heap_figure;
mod heaps;
mod learn;
mod lesson;
mod memory;
mod outline;
mod overview;
mod panel;
mod plot;
mod reachability;
mod refinement;
mod results;
mod rules;
mod run;
mod scrubber;
mod settings;
mod slice;
mod stages;
mod steps;
mod strips;
mod syllabus;
mod table;
mod tuning;
mod verdict;
mod watch;
mod widgets;

use std::ops::Deref;
use std::rc::Rc;

use yew::prelude::*;

use crate::browser;
use crate::state::{Action, State};

/// The state to draw, and the way to change it.
#[derive(Clone)]
pub struct Ui {
    pub state: Rc<State>,
    pub send: Callback<Action>,
}

impl Ui {
    /// A listener that sends this action.
    fn on<E: 'static>(&self, action: Action) -> Callback<E> {
        self.send.reform(move |_| action.clone())
    }
}

impl Deref for Ui {
    type Target = State;

    fn deref(&self) -> &State {
        &self.state
    }
}

impl PartialEq for Ui {
    fn eq(&self, other: &Self) -> bool {
        Rc::ptr_eq(&self.state, &other.state)
    }
}

#[derive(Properties, PartialEq)]
pub struct Props {
    pub ui: Ui,
}

fn carries_files(event: &DragEvent) -> bool {
    event.data_transfer().is_some_and(|it| it.types().includes(&"Files".into(), 0))
}

#[component]
pub fn Page(Props { ui }: &Props) -> Html {
    let is_dropping = use_state_eq(|| false);
    let (over, left, dropped) = (is_dropping.setter(), is_dropping.setter(), is_dropping.setter());
    let ondragover = move |event: DragEvent| {
        if carries_files(&event) {
            event.prevent_default();
            over.set(true);
        }
    };
    let send = ui.send.clone();
    let ondrop = move |event: DragEvent| {
        dropped.set(false);
        if carries_files(&event) {
            event.prevent_default();
            browser::import(event.data_transfer().and_then(|it| it.files()), send.clone());
        }
    };
    html! {
        <div class="page" {ondragover} {ondrop}>
            <header::Header ui={ui.clone()} />
            <main>
                <verdict::Verdict ui={ui.clone()} />
                <div class="desk" aria-busy={ui.library.wanted.is_some().to_string()}>
                    <lesson::Lesson ui={ui.clone()} />
                    <div class="panes" style={format!("--split: {}%", ui.chrome.split.percent())}>
                        <section class="pane code" aria-label="Code">
                            <files::Files ui={ui.clone()} />
                            <editor::Editor ui={ui.clone()} />
                        </section>
                        <divider::Divider ui={ui.clone()} />
                        <panel::Panel ui={ui.clone()} />
                    </div>
                </div>
            </main>
            if *is_dropping {
                <div class="drop-zone" ondragleave={move |_| left.set(false)}>
                    <p>{widgets::icon("upload")}{"Drop C files and headers to open them"}</p>
                </div>
            }
        </div>
    }
}
