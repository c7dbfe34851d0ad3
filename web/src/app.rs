//! The root of the page: it owns the state, feeds it the browser's events, and carries out the
//! effects that the reducer asks for.

use std::rc::Rc;

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Interval;
use wasm_bindgen::JsCast;
use wasm_bindgen_futures::{JsFuture, spawn_local};
use yew::prelude::*;

use crate::browser::{self, Worker, glue};
use crate::components::{Page, Ui};
use crate::state::drafts::Durability;
use crate::state::{Action, Effect, State, TICK};

pub fn start() {
    let root = browser::document().get_element_by_id("app").expect("index.html has #app");
    yew::Renderer::<App>::with_root(root).render();
}

struct App {
    state: Rc<State>,
    send: Callback<Action>,
    worker: Option<Worker>,
    watchdog: Option<Interval>,
    /// Asks before the tab is left, while the only copy of a draft is in memory.
    farewell: Option<EventListener>,
    /// The fragment and bookmark that the browser has.
    address: (Option<Rc<str>>, String),
    _listeners: Vec<EventListener>,
}

fn listen(name: &'static str, handler: impl FnMut(&Event) + 'static) -> EventListener {
    let options = EventListenerOptions::enable_prevent_default();
    EventListener::new_with_options(&browser::window(), name, options, handler)
}

/// The keys that work everywhere. Those of a timeline are in its scrubber.
fn shortcut(event: &Event) -> Option<Action> {
    let key = event.dyn_ref::<KeyboardEvent>()?;
    let action = match key.key().as_str() {
        "Enter" if key.ctrl_key() || key.meta_key() => Action::Run,
        "F8" => Action::NextProblem { backwards: key.shift_key() },
        _ => return None,
    };
    event.prevent_default();
    Some(action)
}

impl App {
    fn perform(&mut self, effect: Effect) {
        match effect {
            Effect::Send(request) => {
                self.worker.get_or_insert_with(|| Worker::start(self.send.clone())).post(&request);
            }
            Effect::EndWorker => self.worker = None,
            Effect::Fetch(path) => {
                let (fetching, send) = (glue::fetch_text(&path), self.send.clone());
                spawn_local(async move {
                    let text = match JsFuture::from(fetching).await {
                        Ok(text) => Ok(text.as_string().unwrap_or_default()),
                        Err(error) => Err(js_sys::Error::from(error).message().into()),
                    };
                    send.emit(Action::Fetched(path, text));
                });
            }
            Effect::CopyAddress => {
                let copying = glue::copy_text(&browser::address(self.state.fragment.as_deref()));
                let send = self.send.clone();
                spawn_local(async move {
                    let is_copied = JsFuture::from(copying).await.is_ok_and(|it| it.is_truthy());
                    send.emit(Action::Copied(is_copied));
                });
            }
            Effect::Download { name, text } => glue::download(name, &text),
            Effect::ApplyTheme(theme) => browser::apply_theme(theme),
        }
    }

    /// Brings the address bar and the timers into line with the state.
    fn synchronise(&mut self, has_navigated: bool) {
        let address = (self.state.fragment.clone(), self.state.bookmark());
        if has_navigated || address != self.address {
            browser::set_address(address.0.as_deref(), &address.1);
            self.address = address;
        }
        let send = self.send.clone();
        let start = || Interval::new(TICK, move || send.emit(Action::Tick));
        self.watchdog =
            self.state.awaits_worker().then(|| self.watchdog.take().unwrap_or_else(start));
        let start = || listen("beforeunload", Event::prevent_default);
        self.farewell = (self.state.drafts.durability == Durability::UntilReloaded)
            .then(|| self.farewell.take().unwrap_or_else(start));
    }
}

impl Component for App {
    type Message = Action;
    type Properties = ();

    fn create(context: &Context<Self>) -> Self {
        let send = context.link().callback(|action| action);
        let on = |name, action: fn(&Event) -> Option<Action>| {
            let send = send.clone();
            listen(name, move |event| action(event).into_iter().for_each(|it| send.emit(it)))
        };
        let listeners = vec![
            on("hashchange", |_| Some(browser::navigation())),
            on("storage", |_| Some(Action::DefendDraft)),
            on("pagehide", |_| Some(Action::DefendDraft)),
            on("keydown", shortcut),
        ];
        let mut app = Self {
            state: State::new(browser::drafts(), browser::theme()).into(),
            send,
            worker: None,
            watchdog: None,
            farewell: None,
            address: Default::default(),
            _listeners: listeners,
        };
        Component::update(&mut app, context, browser::navigation());
        app
    }

    fn update(&mut self, _: &Context<Self>, action: Action) -> bool {
        if action == Action::Tick && !self.worker.as_ref().is_some_and(Worker::has_loaded) {
            return false;
        }
        let has_navigated = matches!(action, Action::Navigate { .. });
        let effects = Rc::make_mut(&mut self.state).reduce(action);
        effects.into_iter().for_each(|effect| self.perform(effect));
        self.synchronise(has_navigated);
        true
    }

    fn view(&self, _: &Context<Self>) -> Html {
        html! { <Page ui={Ui { state: Rc::clone(&self.state), send: self.send.clone() }} /> }
    }
}
