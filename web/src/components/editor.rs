//! The code editor, which is CodeMirror behind web/glue/editor.ts, and the strip under it that
//! says what is known at the cursor.

use std::cell::RefCell;
use std::rc::Rc;

use invar_report::SourceFile;
use serde::Deserialize;
use wasm_bindgen::prelude::*;
use yew::prelude::*;

use super::Props;
use crate::browser::glue::{self, to_js};
use crate::overlay::{self, Known, Overlay};
use crate::state::analysis::Phase;
use crate::state::slicing::SliceAction;
use crate::state::workspace::FileAction;
use crate::state::{Action, Reveal, State};

#[derive(Deserialize)]
struct EditorEvent {
    edit: Option<(u32, String, String)>,
    cursor: Option<u32>,
    pick: Option<u32>,
    point: Option<((u32, u32, String), bool)>,
    hover: Option<(u32, String)>,
}

type Layer = (&'static str, fn(&State) -> Option<Overlay>);

const LAYERS: [Layer; 4] = [
    ("results", overlay::results),
    ("error", overlay::error),
    ("timeline", overlay::timeline),
    ("slice", overlay::slice),
];

/// CodeMirror, and what it was last told.
struct Mounted {
    editor: glue::Editor,
    _listener: Closure<dyn Fn(JsValue)>,
    text: Option<(u32, String, u32)>,
    layers: [Option<Overlay>; LAYERS.len()],
    reveal: Option<Reveal>,
}

impl Mounted {
    fn new(parent: &web_sys::Element, send: Callback<Action>) -> Self {
        let listener = Closure::new(move |event| {
            let Ok(EditorEvent { edit, cursor, pick, point, hover }) =
                serde_wasm_bindgen::from_value(event)
            else {
                return;
            };
            let actions = [
                edit.map(|(program, name, code)| {
                    Action::File(FileAction::Edit(program, SourceFile { name, code }))
                }),
                cursor.map(Action::Cursor),
                pick.map(Action::Pick),
                point.map(|((line, column, name), is_by_key)| {
                    Action::Slice(SliceAction::Point { line, column, name, is_by_key })
                }),
                hover.map(|hover| Action::Hover(Some(hover))),
            ];
            actions.into_iter().flatten().for_each(|action| send.emit(action));
        });
        let editor = glue::Editor::new(parent, &listener);
        Self { editor, _listener: listener, text: None, layers: Default::default(), reveal: None }
    }

    /// Typing is not played back: the editor is ahead of the state then.
    fn follow(&mut self, state: &State) {
        let (workspace, file) = (&state.workspace, state.workspace.file());
        let text = Some((workspace.program, file.name.clone(), workspace.rewrites));
        if text != self.text {
            self.editor.show(workspace.program, &file.name, &file.code, workspace.is_rules(file));
            (self.text, self.layers) = (text, Default::default());
        }
        for ((name, compute), drawn) in LAYERS.iter().zip(&mut self.layers) {
            let overlay = compute(state);
            if let Some(overlay) = overlay.as_ref().filter(|_| overlay != *drawn) {
                self.editor.decorate(name, to_js(overlay));
            }
            *drawn = overlay;
        }
        if state.reveal != self.reveal {
            self.reveal.clone_from(&state.reveal);
            if let Some(Reveal { location, takes_focus, .. }) = &self.reveal {
                self.editor.reveal(to_js(location), *takes_focus);
            }
        }
    }
}

/// What is known on a line. Absent while the worker's answer is on its way.
fn known(state: &State, line: u32, word: &str) -> Option<Vec<Known>> {
    if state.analysis.fresh().is_none() {
        return Some(Vec::new());
    }
    let knowledge = state.analysis.line(&state.workspace.file().name, line)?;
    Some(knowledge.map(|it| overlay::known(line, it, word)).unwrap_or_default())
}

#[component]
pub fn Editor(Props { ui }: &Props) -> Html {
    let node = use_node_ref();
    let mounted: Rc<RefCell<Option<Mounted>>> = use_mut_ref(|| None);
    let (parent, shown) = (node.clone(), ui.clone());
    use_effect(move || {
        let Some(parent) = parent.cast() else { return };
        let mut mounted = mounted.borrow_mut();
        let mounted = mounted.get_or_insert_with(|| Mounted::new(&parent, shown.send.clone()));
        mounted.follow(&shown);
        if let Some(known) =
            shown.hover.as_ref().and_then(|(line, word)| known(&shown, *line, word))
        {
            mounted.editor.answer_hover(to_js(&known));
            shown.send.emit(Action::Hover(None));
        }
    });

    // The last answer stays until the next is in, so the strip does not blink at each key.
    let strip = use_mut_ref(Vec::new);
    let now = ui.cursor_line.map_or(Some(Vec::new()), |line| known(ui, line, ""));
    if let Some(now) = now.filter(|_| ui.cursor_line.is_none() || ui.analysis.phase != Phase::Sent)
    {
        *strip.borrow_mut() = now;
    }
    let strip = strip.borrow();
    let rows = strip.iter().map(|Known { label, text }| {
        html!(<p title={text.clone()}><span>{label}</span><code>{text}</code></p>)
    });
    let hint = match ui.workspace.is_rules(ui.workspace.file()) {
        true => "Each rule matches an operation, and inserts a call to a monitor.",
        false => "Point at a line or a variable to see what is known there.",
    };
    let stale = ui.analysis.fresh().is_none().then_some("stale-marks");
    html! {
        <>
            <div class={classes!("editor", stale)} ref={node} />
            <div class="strip">
                if strip.is_empty() {
                    <p><span>{hint}</span></p>
                }
                {for rows}
            </div>
        </>
    }
}
