//! The controls and keys of a timeline, the same for a trace and for each engine that is watched.

use gloo_events::{EventListener, EventListenerOptions};
use gloo_timers::callback::Interval;
use invar_report::link::View;
use wasm_bindgen::JsCast;
use web_sys::{Element, HtmlInputElement};
use yew::prelude::*;

use super::Props;
use super::widgets::{icon, icon_button};
use crate::browser;
use crate::state::Action;
use crate::state::timeline::Move;
use crate::words::number;

/// The milliseconds for which a step is shown at normal speed.
const PACE: u32 = 800;
/// More marks than this on the slider would merge into a bar.
const MOST_MARKS: usize = 80;
/// Elements that have their own use for the keys.
const TYPING: &str =
    ".cm-editor, textarea, select, input:not([type=range]), [role=tab], .divider, [popover]";

fn key_action(event: &KeyboardEvent) -> Option<Action> {
    let target = event.target()?.dyn_into::<Element>().ok()?;
    let is_within = |selector| matches!(target.closest(selector), Ok(Some(_)));
    if event.ctrl_key() || event.meta_key() || event.alt_key() || is_within(TYPING) {
        return None;
    }
    Some(Action::Move(match event.key().as_str() {
        "ArrowLeft" => Move::Back,
        "ArrowRight" => Move::Forward,
        "Home" => Move::First,
        "End" => Move::Last,
        " " if !is_within("button, summary") => Move::PlayOrPause,
        "w" | "W" => return Some(Action::NextWidening),
        "r" | "R" => return Some(Action::NextRound),
        _ => return None,
    }))
}

#[component]
pub fn Scrubber(Props { ui }: &Props) -> Html {
    let timeline = *ui.timeline();
    let send = ui.send.clone();
    use_effect_with((timeline.is_playing, timeline.speed()), move |&(is_playing, speed)| {
        let advance = move || send.emit(Action::Move(Move::Advance));
        let timer = is_playing.then(|| Interval::new(PACE / speed, advance));
        move || drop(timer)
    });
    let send = ui.send.clone();
    use_effect_with((), move |()| {
        let options = EventListenerOptions::enable_prevent_default();
        let keys =
            EventListener::new_with_options(&browser::window(), "keydown", options, move |event| {
                if let Some(action) = event.dyn_ref().and_then(key_action) {
                    event.prevent_default();
                    send.emit(action);
                }
            });
        move || drop(keys)
    });
    // A slider clamps its value to its maximum, so the value is set once the maximum is in place.
    let slider = use_node_ref();
    let node = slider.clone();
    use_effect(move || {
        if let Some(slider) = node.cast::<HtmlInputElement>() {
            slider.set_value_as_number(timeline.position as f64);
        }
    });

    let on = |step| ui.on(Action::Move(step));
    let oninput = ui.send.reform(|event: InputEvent| {
        let slider: HtmlInputElement = event.target_unchecked_into();
        Action::Move(Move::To(slider.value_as_number() as u64))
    });
    let thousandths =
        |position: u64| (1e3 * position as f64 / timeline.last().max(1) as f64) as u32;
    let round = ui.rounds.moment().filter(|_| ui.view == View::Refinement);
    let milestones: Vec<u64> = match round {
        Some(_) => ui.rounds.starts(),
        None if ui.shows_heaps() => ui.heaps.milestones(ui.view),
        None => ui.steps.widenings().filter(|_| ui.shows_steps()).take(MOST_MARKS + 1).collect(),
    };
    let marks = milestones.iter().filter(|_| milestones.len() <= MOST_MARKS).map(|&position| {
        html!(<span class="slider-mark" style={format!("--at: {}", thousandths(position))} />)
    });
    let (has_before, has_after) = (timeline.position > 0, timeline.position < timeline.last());
    let (symbol, label) = if timeline.is_playing { ("pause", "Pause") } else { ("play", "Play") };
    let counter = match (round, timeline.length) {
        // How many there will be is not known.
        (Some(moment), _) => format!("Round {}", moment.number),
        (_, 0) => String::new(),
        (_, length) => {
            let unit = if ui.view == View::Heap { "Place" } else { "Step" };
            format!("{unit} {} of {}", number(timeline.position + 1), number(length))
        }
    };
    html! {
        <div class="scrubber" role="group" aria-label="Timeline">
            <div class="transport">
                {icon_button("first", "First step", has_before, on(Move::First))}
                {icon_button("left", "Previous step", has_before, on(Move::Back))}
                <button class="icon-button play" title={label} aria-label={label} onclick={on(Move::PlayOrPause)}>
                    {icon(symbol)}
                </button>
                {icon_button("right", "Next step", has_after, on(Move::Forward))}
                {icon_button("last", "Last step", has_after, on(Move::Last))}
            </div>
            <div class="slider" style={format!("--at: {}", thousandths(timeline.position))}>
                {for marks}
                <input
                    ref={slider} type="range" min="0" max={timeline.last().to_string()} {oninput}
                    aria-label="Step" aria-valuetext={counter.clone()}
                />
            </div>
            <span class="counter">{counter}</span>
            <button class="icon-button speed" title="Speed of playing" onclick={on(Move::ChangeSpeed)}>
                {format!("{}×", timeline.speed())}
            </button>
        </div>
    }
}
