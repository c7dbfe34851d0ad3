//! The browser's services, as the page needs them.

pub mod glue;

use std::rc::Rc;

use invar_report::SourceFile;
use invar_report::protocol::{Request, Response};
use js_sys::Uint8Array;
use wasm_bindgen::prelude::*;
use wasm_bindgen_futures::JsFuture;
use web_sys::{Document, FileList, Storage, Window};
use yew::Callback;

use crate::state::Action;
use crate::state::chrome::Theme;
use crate::state::drafts::{Drafts, Store};
use crate::state::workspace::{admit, decode};

/// web/index.html reads this too.
const THEME_KEY: &str = "invar.theme";

pub fn window() -> Window {
    web_sys::window().expect("the page runs in a window")
}

pub fn document() -> Document {
    window().document().expect("a window has a document")
}

impl Store for Storage {
    fn keys(&self) -> Vec<String> {
        (0..self.length().unwrap_or(0)).filter_map(|index| self.key(index).ok()?).collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.get_item(key).ok()?
    }

    fn set(&self, key: &str, value: &str) -> bool {
        self.set_item(key, value).is_ok()
    }

    fn remove(&self, key: &str) {
        self.remove_item(key).ok();
    }
}

fn store(storage: Result<Option<Storage>, JsValue>) -> Option<Rc<dyn Store>> {
    Some(Rc::new(storage.ok()??))
}

pub fn drafts() -> Drafts {
    let now = || js_sys::Date::now() as u64;
    Drafts::new(store(window().local_storage()), store(window().session_storage()), now)
}

pub fn theme() -> Theme {
    let stored = store(window().local_storage()).and_then(|store| store.get(THEME_KEY));
    Theme::ALL.into_iter().find(|it| Some(it.name()) == stored.as_deref()).unwrap_or_default()
}

pub fn apply_theme(theme: Theme) {
    if let Some(root) = document().document_element() {
        root.set_attribute("data-theme", theme.name()).ok();
    }
    if let Some(store) = store(window().local_storage()) {
        store.set(THEME_KEY, theme.name());
    }
}

/// Where the address bar and the history say that this tab is.
pub fn navigation() -> Action {
    let bookmark = window().history().and_then(|history| history.state()).ok();
    Action::Navigate {
        fragment: window().location().hash().unwrap_or_default(),
        bookmark: bookmark.and_then(|it| it.as_string()).unwrap_or_default(),
    }
}

/// The page's own address with this fragment.
pub fn address(fragment: Option<&str>) -> String {
    let whole = window().location().href().unwrap_or_default();
    format!("{}{}", whole.split('#').next().unwrap_or_default(), fragment.unwrap_or_default())
}

pub fn set_address(fragment: Option<&str>, bookmark: &str) {
    if let Ok(history) = window().history() {
        history.replace_state_with_url(&bookmark.into(), "", Some(&address(fragment))).ok();
    }
}

/// Reads files that the user chose or dropped, and then imports them.
pub fn import(list: Option<FileList>, send: Callback<Action>) {
    async fn read(files: Vec<web_sys::File>) -> Result<Vec<SourceFile>, String> {
        let mut sources = Vec::new();
        for file in files {
            admit(&file.name(), file.size())?;
            let buffer = JsFuture::from(file.array_buffer()).await.map_err(|_| {
                format!("`{}` could not be read. If it is a folder, choose its files.", file.name())
            })?;
            sources.push(decode(file.name(), &Uint8Array::new(&buffer).to_vec())?);
        }
        Ok(sources)
    }
    let Some(list) = list else { return };
    let files = (0..list.length()).filter_map(|index| list.get(index)).collect();
    wasm_bindgen_futures::spawn_local(async move { send.emit(Action::Import(read(files).await)) });
}

/// A running worker, which ends when this is dropped.
pub struct Worker {
    analyst: glue::Analyst,
    _listener: Closure<dyn Fn(JsValue)>,
    /// Until then the full worker may be downloading, which takes as long as it takes.
    has_loaded: Rc<std::cell::Cell<bool>>,
}

impl Worker {
    pub fn start(send: Callback<Action>) -> Self {
        let has_loaded = Rc::new(std::cell::Cell::new(false));
        let loaded = Rc::clone(&has_loaded);
        let listener = Closure::new(move |message: JsValue| {
            if message == "loaded" {
                loaded.set(true);
                return send.emit(Action::Relieve);
            }
            let response = serde_wasm_bindgen::from_value::<Response>(message);
            send.emit(response.map_or(Action::WorkerDied, |it| Action::Worker(it.into())));
        });
        Self { analyst: glue::Analyst::new(&listener), _listener: listener, has_loaded }
    }

    pub fn has_loaded(&self) -> bool {
        self.has_loaded.get()
    }

    pub fn post(&self, request: &Request) {
        self.analyst.post(glue::to_js(request));
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.analyst.terminate();
    }
}
