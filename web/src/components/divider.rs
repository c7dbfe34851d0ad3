//! The divider between the panes, which a pointer drags and the arrow keys move.

use web_sys::Element;
use yew::prelude::*;

use super::Props;
use crate::state::Action;
use crate::state::chrome::Split;

/// How far an arrow key moves it, in percent.
const NUDGE: i32 = 4;

#[component]
pub fn Divider(Props { ui }: &Props) -> Html {
    let percent = ui.chrome.split.percent();
    let move_to = ui.send.reform(|percent| Action::SetSplit(Split::new(percent)));
    let onpointerdown = |event: PointerEvent| {
        event.prevent_default();
        event.target_unchecked_into::<Element>().set_pointer_capture(event.pointer_id()).ok();
    };
    let drag_to = move_to.clone();
    let onpointermove = move |event: PointerEvent| {
        let divider: Element = event.target_unchecked_into();
        if let Some(panes) = divider.parent_element()
            && divider.has_pointer_capture(event.pointer_id())
        {
            drag_to.emit(100 * event.client_x() / panes.client_width().max(1));
        }
    };
    let onkeydown = move |event: KeyboardEvent| match event.key().as_str() {
        "ArrowLeft" => move_to.emit(percent - NUDGE),
        "ArrowRight" => move_to.emit(percent + NUDGE),
        _ => {}
    };
    if ui.chrome.is_first_sight {
        return html!(<div />);
    }
    html! {
        <div
            class="divider" role="separator" tabindex="0" aria-orientation="vertical"
            aria-label="Width of the code" aria-valuenow={percent.to_string()}
            {onpointerdown} {onpointermove} {onkeydown}
        />
    }
}
