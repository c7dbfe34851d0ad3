//! The reducer, with the real worker behind it and no browser.

mod contracts;
mod course;
mod domains;
mod gallery;
mod heaps;
mod keeping;
mod relief;
mod slices;
mod viewing;

use std::cell::Cell;
use std::path::Path;

use invar_worker::{Host, Service};

use super::drafts::{Memory, Store};
use super::*;
use crate::catalogue::{Entry, read_index};

/// One browser tab.
struct Tab {
    state: State,
    worker: Service,
    /// All but the requests to the worker.
    effects: Vec<Effect>,
}

struct Inbox(Vec<Response>);

impl Host for Inbox {
    /// Time flies, so that the worker reports whatever it can.
    fn now(&self) -> f64 {
        100.0 * now() as f64
    }

    fn post(&mut self, response: Response) {
        self.0.push(response);
    }
}

fn now() -> u64 {
    thread_local!(static CLOCK: Cell<u64> = const { Cell::new(0) });
    CLOCK.replace(CLOCK.get() + 1)
}

fn storage() -> Rc<dyn Store> {
    Rc::new(Memory::default())
}

fn link_for(code: &str) -> Link {
    Link::new(vec![SourceFile::new("main.c", code)], Options::default())
}

/// The file that web/shelves.js puts at this address.
fn served(path: &str) -> Result<String, String> {
    let folder = if path.starts_with("rules/") { "../crates/instrument" } else { "../static" };
    let file = Path::new(env!("CARGO_MANIFEST_DIR")).join(folder).join(path);
    std::fs::read_to_string(file).map_err(|error| error.to_string())
}

fn entries(shelf: Shelf) -> Vec<Entry> {
    read_index(&served(&shelf.path("index.json")).unwrap()).unwrap()
}

fn example(id: &str) -> Action {
    Action::Open(Shelf::Examples, id.into())
}

fn example_link(id: &str) -> Link {
    Tab::new(&storage()).act(example(id)).state.example.as_ref().unwrap().link.clone()
}

fn with_example(id: &str) -> Tab {
    let mut tab = Tab::new(&storage());
    tab.act(example(id)).wait();
    tab
}

impl Tab {
    fn visit(storage: &Rc<dyn Store>, fragment: &str, bookmark: &str) -> Self {
        let mut tab = Self::loading(storage, fragment, bookmark);
        tab.relieve();
        tab
    }

    fn showing(link: &Link) -> Self {
        let mut tab = Self::visit(&storage(), &link.encode().unwrap(), "");
        tab.wait();
        tab
    }

    fn relieve(&mut self) -> &mut Self {
        self.worker = Service::full();
        self.act(Action::Relieve)
    }

    /// A tab that has only the quick worker so far.
    fn loading(storage: &Rc<dyn Store>, fragment: &str, bookmark: &str) -> Self {
        let state = State::new(Drafts::new(Some(Rc::clone(storage)), None, now), Theme::System);
        let mut tab = Self { state, worker: Service::quick(), effects: Vec::new() };
        tab.act(Action::Navigate { fragment: fragment.into(), bookmark: bookmark.into() });
        tab
    }

    fn new(storage: &Rc<dyn Store>) -> Self {
        Self::visit(storage, "", "")
    }

    /// Acts, and leaves the worker no time to answer.
    fn act(&mut self, action: Action) -> &mut Self {
        for effect in self.state.reduce(action) {
            match effect {
                Effect::Send(request) => self.worker.receive(request),
                Effect::EndWorker => self.worker = Service::full(),
                Effect::Fetch(path) => _ = self.act(Action::Fetched(path.clone(), served(&path))),
                other => self.effects.push(other),
            }
        }
        self
    }

    /// Lets the worker answer all that is asked.
    fn wait(&mut self) -> &State {
        self.watch(&mut |_| {})
    }

    /// Like `wait`, and shows `observer` the state after each response.
    fn watch(&mut self, observer: &mut dyn FnMut(&State)) -> &State {
        loop {
            let mut inbox = Inbox(Vec::new());
            if !self.worker.work(&mut inbox) && inbox.0.is_empty() {
                return &self.state;
            }
            for response in inbox.0 {
                observer(&self.act(Action::Worker(response.into())).state);
            }
        }
    }

    fn type_in(&mut self, code: &str) -> &mut Self {
        let file = SourceFile::new(&self.state.workspace.file().name, code);
        self.act(Action::File(FileAction::Edit(self.state.workspace.program, file)))
    }

    fn code(&self) -> &str {
        &self.state.workspace.file().code
    }

    fn share(&mut self) -> String {
        self.act(Action::Menu(Menu::Share)).state.fragment.as_deref().unwrap().into()
    }

    fn notice(&self) -> &str {
        self.state.chrome.notice.as_ref().map_or("", |notice| &notice.text)
    }

    fn take_offer(&mut self) -> &mut Self {
        let (_, action) = self.state.chrome.notice.clone().unwrap().offer.unwrap();
        self.act(Action::clone(&action))
    }
}
