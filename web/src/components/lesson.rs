//! The open lesson: its text, its task and hints, and what Invar makes of the answer so far.

use invar_report::link::View;
use web_sys::Element;
use yew::prelude::*;

use super::widgets::{button, icon, icon_button, prose};
use super::{Props, Ui};
use crate::browser::glue;
use crate::catalogue::Shelf;
use crate::course::judge::Judgement;
use crate::state::Action;
use crate::state::course::{Study, StudyAction};

#[derive(Properties, PartialEq)]
struct MarkdownProps {
    text: String,
}

/// The glue owns what is inside.
#[component]
fn Markdown(MarkdownProps { text }: &MarkdownProps) -> Html {
    let node = use_node_ref();
    let frame = node.clone();
    use_effect_with(text.clone(), move |text| {
        if let Some(frame) = frame.cast::<Element>() {
            glue::show_markdown(&frame, text);
        }
    });
    html!(<div class="markdown" ref={node} />)
}

fn markdown(text: &str) -> Html {
    html!(<Markdown text={text.to_owned()} />)
}

/// The view that a link in the text names, if one was clicked.
fn clicked_view(event: &MouseEvent) -> Option<View> {
    let link = event.target_dyn_into::<Element>()?.closest("[data-view]").ok()??;
    link.get_attribute("data-view")?.parse().ok()
}

#[component]
pub fn Lesson(Props { ui }: &Props) -> Html {
    let node = use_node_ref();
    let (frame, last) = (node.clone(), use_mut_ref(|| None));
    let shown = ui.study.as_ref().map(|it| (it.lesson.id.clone(), it.hints, it.is_solved()));
    use_effect_with(shown, move |shown| {
        let (before, Some(frame)) = (last.replace(shown.clone()), frame.cast::<Element>()) else {
            return;
        };
        match (before, shown) {
            (Some(before), Some(now)) if before.0 == now.0 => {
                if now.1 > before.1 {
                    glue::scroll_to_end(&frame, ".hint:last-child");
                    glue::rescue_focus(&frame, ".hint:last-child");
                } else if now.2 {
                    glue::scroll_to_end(&frame, ".afterwards");
                }
            }
            _ => frame.set_scroll_top(0),
        }
    });
    let Some(study @ Study { lesson, is_folded, .. }) = &ui.study else { return Html::default() };
    let (text, act) = (&lesson.text, |action| ui.on(Action::Study(action)));
    let (count, number) =
        (ui.library.entries(Shelf::Lessons).len(), ui.lesson_number().unwrap_or(0));
    let step = |symbol, label, to: usize| {
        let open = open_lesson(ui, to);
        icon_button(symbol, label, open.is_some(), open.unwrap_or_default())
    };
    let hints = (1..).zip(text.hints.iter().take(study.hints)).map(|(number, hint)| {
        html!(<div class="hint" tabindex="-1"><h3 class="heading">{format!("Hint {number}")}</h3>{markdown(hint)}</div>)
    });
    let send = ui.send.clone();
    let onclick = move |event: MouseEvent| {
        if let Some(view) = clicked_view(&event) {
            send.emit(Action::Study(StudyAction::Fold(true)));
            send.emit(Action::Show(view));
        }
    };
    html! {
        <section class={classes!("pane", "lesson", is_folded.then_some("folded"))} aria-label="Lesson">
            <div class="bar">
                {step("left", "Previous lesson", number.wrapping_sub(1))}
                <span class="lesson-number">{format!("Lesson {} of {count}", number + 1)}</span>
                {step("right", "Next lesson", number + 1)}
                <span class="spacer" />
                <button class="button small fold" aria-expanded={(!is_folded).to_string()} onclick={act(StudyAction::Fold(!is_folded))}>
                    {if *is_folded { "Read" } else { "To the code" }}
                </button>
                {icon_button("again", "Start this lesson over", true, act(StudyAction::StartOver))}
                {icon_button("close", "Leave the course", true, act(StudyAction::Leave))}
            </div>
            <div class="lesson-text" ref={node} tabindex="0" role="group" aria-label={lesson.title.clone()} {onclick}>
                <h2>{&lesson.title}</h2>
                {markdown(&text.idea)}
                <div class="task"><h3 class="heading">{icon("pencil")}{"Your task"}</h3>{markdown(&text.task)}</div>
                <div class="hints" aria-live="polite">{for hints}</div>
                if study.hints < text.hints.len() && !study.is_solved() {
                    {button("small", "info", if study.hints == 0 { "Show a hint" } else { "Show another hint" }, act(StudyAction::Hint))}
                }
                if study.is_solved() && !text.afterwards.is_empty() {
                    <div class="afterwards"><h3 class="heading">{icon("proved")}{"What you showed"}</h3>{markdown(&text.afterwards)}</div>
                }
            </div>
            {judgement(ui, study, number)}
        </section>
    }
}

fn open_lesson(ui: &Ui, number: usize) -> Option<Callback<MouseEvent>> {
    let entry = ui.library.entries(Shelf::Lessons).get(number)?;
    Some(ui.on(Action::Open(Shelf::Lessons, entry.id.clone())))
}

fn judgement(ui: &Ui, study: &Study, number: usize) -> Html {
    let (symbol, title, reason, offer) = match study.judgement.as_deref() {
        None => ("running", "Checking…", "", None),
        Some(Judgement::Solved) => {
            let next = open_lesson(ui, number + 1);
            let reason = if next.is_none() { "That was the last lesson." } else { "" };
            ("proved", "Solved.", reason, next.map(|it| button("small primary", "", "Next", it)))
        }
        Some(Judgement::NotYet(reason, offer)) => {
            let offer = offer
                .as_ref()
                .map(|(label, it)| button("small", "", label, ui.on(Action::clone(it))));
            ("unreached", "Not yet.", reason.as_str(), offer)
        }
    };
    let outcome = match study.is_solved() {
        _ if study.is_stale => "running",
        true => "solved",
        false => "open",
    };
    html! {
        <div class={classes!("judgement", symbol, study.is_stale.then_some("stale"))} data-task={outcome}>
            {icon(symbol)}
            <p aria-live="polite"><strong>{title}</strong>{" "}{prose(reason)}</p>
            {offer.unwrap_or_default()}
        </div>
    }
}
