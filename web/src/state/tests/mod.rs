//! The reducer, with the real worker behind it and no browser.

mod keeping;
mod viewing;

use std::cell::Cell;

use invar_worker::{Host, Service};

use super::drafts::{Memory, Store};
use super::*;

/// One browser tab.
struct Tab {
    state: State,
    worker: Service,
    /// All but the requests to the worker.
    effects: Vec<Effect>,
}

struct Inbox(Vec<Response>);

impl Host for Inbox {
    fn now(&self) -> f64 {
        0.0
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

impl Tab {
    fn visit(storage: &Rc<dyn Store>, fragment: &str, bookmark: &str) -> Self {
        let state = State::new(Drafts::new(Some(Rc::clone(storage)), None, now), Theme::System);
        let mut tab = Self { state, worker: Service::default(), effects: Vec::new() };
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
                Effect::EndWorker => self.worker = Service::default(),
                other => self.effects.push(other),
            }
        }
        self
    }

    /// Lets the worker answer all that is asked.
    fn wait(&mut self) -> &State {
        loop {
            let mut inbox = Inbox(Vec::new());
            if !self.worker.work(&mut inbox) && inbox.0.is_empty() {
                return &self.state;
            }
            for response in inbox.0 {
                self.act(Action::Worker(response.into()));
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
