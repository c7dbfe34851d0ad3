//! The abstract reachability graph of one round, with its counterexample lit.
//!
//! It is drawn as a tree. A covered state names the one that covers it, since arrows back up the
//! tree would double its width.

use invar_report::Round;
use yew::prelude::*;

use super::Props;
use super::drawing::{Edge, Figure, PADDING, Size, place, rectangle, text, text_width};
use super::widgets::{paragraph, switch};
use crate::state::Action;
use crate::state::refinement::Stage;
use crate::words::shorten;

const LONGEST_LINE: usize = 26;
const MOST_FORMULA_LINES: usize = 4;
const LINE_HEIGHT: i32 = 16;
/// A wider graph could not be read beside the counterexample.
const WIDE: i32 = 440;

/// A formula, broken before `&&` and `||`.
fn wrap(formula: &str) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for part in formula.replace(" && ", "\n&& ").replace(" || ", "\n|| ").lines() {
        match lines.last_mut() {
            Some(last) if last.len() + part.len() < LONGEST_LINE => *last += &format!(" {part}"),
            _ => lines.push(shorten(part, LONGEST_LINE)),
        }
    }
    if lines.len() > MOST_FORMULA_LINES {
        lines.truncate(MOST_FORMULA_LINES - 1);
        lines.push("…".into());
    }
    lines
}

/// The lines of a state's box, each with its class: its number and place, and what it knows.
fn lines(round: &Round, index: usize) -> Vec<(&'static str, String)> {
    let state = &round.states[index];
    let place = shorten(state.place.trim_end_matches(';'), LONGEST_LINE - 4);
    let mut lines = vec![("node-place", format!("#{} {place}", index + 1))];
    let formula = if state.is_error { "may fail" } else { &state.formula };
    lines.extend(wrap(formula).into_iter().map(|line| ("node-formula", line)));
    lines.extend(state.covered_by.map(|it| ("node-place", format!("covered by #{}", it + 1))));
    lines
}

fn figure(round: &Round) -> Figure {
    let mut figure = Figure { is_tree: true, ..Figure::default() };
    for (index, state) in round.states.iter().enumerate() {
        let lines = lines(round, index);
        let width = lines.iter().map(|line| text_width(&line.1)).max().unwrap_or(0) + 2 * PADDING;
        figure.nodes.push(Size { width, height: LINE_HEIGHT * lines.len() as i32 + PADDING });
        if let Some(parent) = state.parent {
            let label = String::new();
            figure.edges.push(Edge { from: parent as usize, to: index, label, is_back: false });
        }
    }
    figure
}

#[component]
pub fn Reachability(Props { ui }: &Props) -> Html {
    let moment = ui.rounds.moment();
    let figure = moment.map(|moment| figure(moment.round)).unwrap_or_default();
    let placement = use_memo(figure.clone(), place);
    let is_enlarged = use_state(|| false);
    let (Some(moment), Some(placement)) = (moment, placement.as_ref()) else {
        return paragraph("muted", "This graph cannot be drawn.");
    };
    let states = &moment.round.states;
    let mut is_on_path = vec![false; states.len()];
    let mut last = moment.round.outcome.path().iter().rev().find_map(|step| step.state);
    while let Some(index) = last.filter(|_| moment.stage > Stage::Explore)
        && let Some(state) = states.get(index as usize)
    {
        is_on_path[index as usize] = true;
        last = state.parent;
    }
    let node = |index: usize, size| {
        let state = &states[index];
        let class = classes!(
            "node",
            state.is_error.then_some("failing"),
            (state.covered_by.is_some() || state.formula == "false").then_some("covered"),
            is_on_path[index].then_some("lit"),
        );
        let lines = (0..).zip(lines(moment.round, index)).map(|(row, (class, line))| {
            text(class, PADDING, (PADDING + LINE_HEIGHT) / 2 + row * LINE_HEIGHT, &line)
        });
        html! {
            <g {class} onclick={ui.on(Action::GoTo(state.location.clone()))}>
                <title>{&state.formula}</title>{rectangle(size, "6")}{for lines}
            </g>
        }
    };
    let label = format!("Abstract reachability graph of round {}", moment.number);
    let (is_wide, is_large) = (placement.width() > WIDE, *is_enlarged);
    let toggle = Callback::from(move |_| is_enlarged.set(!is_large));
    html! {
        <>
            if is_wide { <div class={classes!("wide", is_large.then_some("enlarged"))}>{switch("Enlarge", is_large, false, toggle)}</div> }
            {placement.draw(&figure, label, &|edge| is_on_path[edge.to], &node)}
        </>
    }
}
