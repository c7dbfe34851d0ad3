//! A failing run as a list of its steps. Those that the failure does not depend on are dimmed.

use invar_report::OutlineRow;
use web_sys::Element;
use yew::prelude::*;

use super::Props;
use super::widgets::{place, prose};
use crate::browser::glue;
use crate::state::Action;
use crate::state::timeline::Move;
use crate::words::{number, sentence};

/// Deeper calls are not indented further.
const DEEPEST: u32 = 6;

#[component]
pub fn Outline(Props { ui }: &Props) -> Html {
    let (list, trace) = (use_node_ref(), &ui.trace);
    let rows = trace.outline().map_or(&[][..], |outline| &outline.rows);
    let active = rows.partition_point(|row| row.step <= trace.timeline.position).saturating_sub(1);
    let frame = list.clone();
    use_effect_with((active, rows.len()), move |_| {
        frame.cast::<Element>().iter().for_each(|frame| glue::keep_in_view(frame, ".active"));
    });
    let Some(outline) = trace.outline() else { return Html::default() };
    let row = |(index, row): (usize, &OutlineRow)| {
        let end = rows.get(index + 1).map_or(row.step + 1, |next| next.step);
        let class = classes!(
            "path-step",
            (index == active).then_some("active"),
            row.is_fold.then_some("fold"),
            (!outline.matters(row.step, end)).then_some("aside"),
            (index + 1 == rows.len()).then_some("violated"),
        );
        let style = format!("--depth: {}", row.depth.min(DEEPEST));
        html! {
            <li {class} {style} title={place(ui, &row.location)} onclick={ui.on(Action::Move(Move::To(row.step)))}>
                if row.is_fold {
                    <span class="line">{"⋮"}</span>
                    <span>{sentence(&row.text).trim_end_matches('.')}<small>{format!(" {} steps", number(end - row.step))}</small></span>
                } else {
                    <span class="line">{row.location.line}</span><span>{prose(&row.text)}</span>
                }
            </li>
        }
    };
    html! {
            <ol class="path outline" ref={list} tabindex="0" aria-label="Steps of the run">
                {for rows.iter().enumerate().map(row)}
            </ol>
    }
}
