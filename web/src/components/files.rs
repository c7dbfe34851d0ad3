//! The row of files above the code.

use web_sys::{HtmlElement, HtmlInputElement};
use yew::prelude::*;

use super::widgets::{Field, icon, icon_button, switch};
use super::{Props, Ui};
use crate::browser::{self, glue};
use crate::state::Action;
use crate::state::slicing::SliceAction;
use crate::state::workspace::FileAction;

#[component]
pub fn Files(Props { ui }: &Props) -> Html {
    let (row, chooser) = (use_node_ref(), use_node_ref());
    let workspace = &ui.workspace;
    let (frame, last) = (row.clone(), use_mut_ref(|| (workspace.program, false)));
    let shown = (workspace.program, workspace.open, workspace.files.len(), workspace.is_renaming);
    use_effect_with(shown, move |&(program, _, count, is_renaming)| {
        let (last_program, had_control) = last.replace((program, is_renaming || count > 1));
        let Some(frame) = frame.cast::<HtmlElement>() else { return };
        glue::keep_in_view(&frame, ".open");
        // The name field or the close button that had the focus is gone.
        if had_control && program == last_program && !is_renaming {
            glue::rescue_focus(&frame, ".open .file-name");
        }
    });
    if ui.chrome.is_first_sight {
        return html!(<div class="bar files"><span class="file-name">{&workspace.file().name}</span></div>);
    }
    let (send, input) = (ui.send.clone(), chooser.clone());
    let onchange = move |event: Event| {
        let input: HtmlInputElement = event.target_unchecked_into();
        browser::import(input.files(), send.clone());
        // Choosing the same file again must count as a change.
        input.set_value("");
    };
    let choose =
        Callback::from(move |_| input.cast::<HtmlElement>().iter().for_each(HtmlElement::click));
    html! {
        <div class="bar files">
            <div class="file-row" ref={row} role="group" aria-label="Files">
                {for (0..workspace.files.len()).map(|index| file(ui, index))}
            </div>
            {icon_button("plus", "Add a file", true, ui.on(Action::File(FileAction::Add)))}
            <span class="spacer" />
            {switch("Dim unrelated code", ui.slicing.is_on, false, ui.on(Action::Slice(SliceAction::Toggle)))}
            {icon_button("upload", "Open files", true, choose)}
            <input ref={chooser} type="file" multiple=true accept=".c,.h,.i,.txt,.json" hidden=true {onchange} />
        </div>
    }
}

fn file(ui: &Ui, index: usize) -> Html {
    let (workspace, on) = (&ui.workspace, |action| ui.on(Action::File(action)));
    let name = &workspace.files[index].name;
    let is_open = index == workspace.open;
    if is_open && workspace.is_renaming {
        let on_commit = ui.send.reform(|name| Action::File(FileAction::Rename(name)));
        return html! {
            <div class="file open"><Field label="File name" value={name.clone()} takes_focus=true {on_commit} /></div>
        };
    }
    let checks = ui.analysis.report.iter().flat_map(|report| &report.checks);
    let worst =
        checks.filter(|check| check.location.file == *name).min_by_key(|check| check.status);
    let error = ui.analysis.error.as_ref().and_then(|error| error.location.as_ref());
    let tone = match error.filter(|it| it.file == *name) {
        Some(_) => Some("error"),
        None if workspace.is_rules(&workspace.files[index]) => Some("rules"),
        None => worst.map(|check| ui.analysis.tone(check)),
    };
    let is_one_of_several = workspace.files.len() > 1;
    html! {
        <div class={classes!("file", is_open.then_some("open"))}>
            <button
                class="file-name" aria-current={is_open.then_some("true")}
                onclick={on(FileAction::Open(index))} ondblclick={on(FileAction::StartRenaming)}
            >
                if let Some(tone) = tone.filter(|_| is_one_of_several) { {icon(tone)} }
                {name}
            </button>
            if is_open {
                {icon_button("pencil", &format!("Rename {name}"), true, on(FileAction::StartRenaming))}
                if !workspace.is_last_source() { {icon_button("close", &format!("Close {name}"), true, on(FileAction::Close))} }
            }
        </div>
    }
}
