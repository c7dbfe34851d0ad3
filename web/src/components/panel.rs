//! The panel beside the code: its three tabs, and on a phone the handle of its sheet.

use invar_report::link::View;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlElement};
use yew::prelude::*;

use super::widgets::icon;
use super::{Props, Ui, detail, results, run, slice, watch};
use crate::browser::{self, glue};
use crate::state::Action;
use crate::state::chrome::Sheet;

const TABS: [(View, &str, &str); 3] = [
    (View::Results, "list", "Results"),
    (View::Steps, "steps", "Analysis"),
    (View::Run, "terminal", "Run"),
];
/// A pointer that moves further than this, in pixels, drags the sheet.
const DRAG: i32 = 24;

fn focus(id: &str) {
    let element = browser::document().get_element_by_id(id);
    if let Some(element) = element.as_ref().and_then(JsCast::dyn_ref::<HtmlElement>) {
        element.focus().ok();
    }
}

#[component]
pub fn Panel(Props { ui }: &Props) -> Html {
    let node = use_node_ref();
    let current = match ui.view {
        _ if ui.is_watching() => View::Steps,
        _ if ui.shows_slice() => View::Results,
        other => other,
    };
    let is_first_sight = ui.chrome.is_first_sight;
    let (frame, last_program) = (node.clone(), use_mut_ref(|| 0));
    let subject = (ui.selected().map(|it| it.identity()), ui.shows_slice());
    let shown = (ui.workspace.program, current, subject, ui.workspace.rewrites, is_first_sight);
    use_effect_with(shown, move |&(program, ..)| {
        let Some(frame) = frame.cast::<Element>() else { return };
        if let Ok(Some(body)) = frame.query_selector("#panel") {
            body.set_scroll_top(0);
        }
        // The button that led here is gone, and a keyboard must not have to start over.
        if last_program.replace(program) == program {
            glue::rescue_focus(&frame, "#panel");
        }
    });
    let sheet = match ui.chrome.sheet {
        Sheet::Low => "low",
        Sheet::Half => "half",
        Sheet::Full => "full",
    };
    let content = match current {
        View::Run => html!(<run::Run ui={ui.clone()} />),
        View::Results if ui.shows_slice() => html!(<slice::Slice ui={ui.clone()} />),
        View::Results if subject.0.is_some() => html!(<detail::Detail ui={ui.clone()} />),
        View::Results => html!(<results::Results ui={ui.clone()} />),
        _ => html!(<watch::Watch ui={ui.clone()} />),
    };
    let unless_first = |value: AttrValue| (!is_first_sight).then_some(value);
    html! {
        <section class={classes!("pane", "panel", sheet, is_first_sight.then_some("first"))} aria-label="Explanation" ref={node}>
            if !is_first_sight {
                <div class="bar">{tabs(ui, current)}<Handle ui={ui.clone()} /></div>
            }
            <div
                id="panel" class="panel-body" role={unless_first("tabpanel".into())} tabindex={unless_first("0".into())}
                aria-labelledby={unless_first(format!("tab-{current}").into())}
            >
                {content}
            </div>
        </section>
    }
}

fn tabs(ui: &Ui, current: View) -> Html {
    let (send, watched) =
        (ui.send.clone(), if ui.is_watching() { ui.view } else { ui.view_to_watch() });
    let show = move |tab| Action::Show(if tab == View::Steps { watched } else { tab });
    let onkeydown = move |event: KeyboardEvent| {
        let at = TABS.iter().position(|tab| tab.0 == current).unwrap_or(0);
        let next = match event.key().as_str() {
            "ArrowRight" => at + 1,
            "ArrowLeft" => at + TABS.len() - 1,
            _ => return,
        };
        let view = TABS[next % TABS.len()].0;
        send.emit(show(view));
        focus(&format!("tab-{view}"));
    };
    let tabs = TABS.map(|(view, symbol, label)| {
        let onclick = ui.send.reform(move |_| {
            // Next the arrow keys should step, not change tabs.
            focus("panel");
            show(view)
        });
        html! {
            <button
                id={format!("tab-{view}")} class="tab" role="tab" aria-controls="panel" {onclick}
                aria-selected={(view == current).to_string()} tabindex={if view == current { "0" } else { "-1" }}
            >
                {icon(symbol)}{label}
            </button>
        }
    });
    html!(<div class="tabs" role="tablist" aria-label="Views" {onkeydown}>{for tabs}</div>)
}

#[component]
fn Handle(Props { ui }: &Props) -> Html {
    let grabbed_at = use_mut_ref(|| None);
    let (start, sheet) = (grabbed_at.clone(), ui.chrome.sheet);
    let onpointerdown = move |event: PointerEvent| {
        *start.borrow_mut() = Some(event.client_y());
        event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id()).ok();
    };
    let onpointerup = ui.send.reform(move |event: PointerEvent| {
        Action::SetSheet(match grabbed_at.take().map_or(0, |y| event.client_y() - y) {
            moved if moved < -DRAG => sheet.raised(),
            moved if moved > DRAG => sheet.lowered(),
            _ => sheet.tapped(),
        })
    });
    let send = ui.send.clone();
    // A click without a count comes from a key, which no pointer event precedes.
    let onclick = move |event: MouseEvent| {
        if event.detail() == 0 {
            send.emit(Action::SetSheet(sheet.tapped()));
        }
    };
    let label = if sheet == Sheet::Full { "Lower the panel" } else { "Raise the panel" };
    html!(<button class="handle" aria-label={label} {onpointerdown} {onpointerup} {onclick}>{icon("up")}</button>)
}
