//! The abstract reachability graph of one round, with its counterexample lit.

use invar_report::{AbstractState, Round};
use yew::prelude::*;

use super::Props;
use super::drawing::{Edge, Figure, PADDING, Size, place, rectangle, text, text_width};
use super::widgets::paragraph;
use crate::state::Action;
use crate::state::refinement::Stage;
use crate::words::shorten;

const LONGEST_LINE: usize = 28;
const MOST_FORMULA_LINES: usize = 4;
const LINE_HEIGHT: i32 = 17;

/// A state's place, and under it its formula, broken before `&&` and `||`.
fn lines(state: &AbstractState) -> Vec<String> {
    if state.is_error {
        return vec![shorten(&state.place, LONGEST_LINE), "may fail".into()];
    }
    let formula = state.formula.replace(" && ", "\n&& ").replace(" || ", "\n|| ");
    let mut lines = vec![state.place.clone()];
    for part in formula.lines() {
        match &mut lines[1..] {
            [.., last] if last.len() + part.len() < LONGEST_LINE => *last += &format!(" {part}"),
            _ => lines.push(part.into()),
        }
    }
    if lines.len() > 1 + MOST_FORMULA_LINES {
        lines.truncate(MOST_FORMULA_LINES);
        lines.push("…".into());
    }
    lines.iter().map(|line| shorten(line, LONGEST_LINE)).collect()
}

fn figure(round: &Round) -> Figure {
    let mut figure = Figure::default();
    for (index, state) in round.states.iter().enumerate() {
        let lines = lines(state);
        let width = lines.iter().map(|line| text_width(line)).max().unwrap_or(0) + 2 * PADDING;
        figure.nodes.push(Size { width, height: LINE_HEIGHT * lines.len() as i32 + PADDING });
        if let Some(parent) = state.parent {
            let label = String::new();
            figure.edges.push(Edge { from: parent as usize, to: index, label, is_back: false });
        }
        if let Some(cover) = state.covered_by {
            let label = "covered by".into();
            figure.edges.push(Edge { from: index, to: cover as usize, label, is_back: true });
        }
    }
    figure
}

#[component]
pub fn Reachability(Props { ui }: &Props) -> Html {
    let moment = ui.rounds.moment();
    let figure = moment.map(|moment| figure(moment.round)).unwrap_or_default();
    let placement = use_memo(figure.clone(), place);
    let (Some(moment), Some(placement)) = (moment, placement.as_ref()) else {
        return paragraph("muted", "This graph cannot be drawn.");
    };
    let states = &moment.round.states;
    let mut is_on_path = vec![false; states.len()];
    let mut last = moment.round.outcome.path().iter().rev().find_map(|step| step.state);
    while let Some(index) = last.filter(|_| moment.stage > Stage::Explore) {
        is_on_path[index as usize] = true;
        last = states[index as usize].parent;
    }
    let node = |index: usize, size| {
        let state = &states[index];
        let class = classes!(
            "node",
            state.is_error.then_some("failing"),
            (state.covered_by.is_some() || state.formula == "false").then_some("covered"),
            is_on_path[index].then_some("lit"),
        );
        let lines = (0..).zip(lines(state)).map(|(row, line)| {
            let class = if row == 0 { "node-place" } else { "node-formula" };
            text(class, PADDING, (PADDING + LINE_HEIGHT) / 2 + row * LINE_HEIGHT, &line)
        });
        html! {
            <g {class} onclick={ui.on(Action::GoTo(state.location.clone()))}>
                <@{"desc"}>{&state.formula}</@>{rectangle(size, "6")}{for lines}
            </g>
        }
    };
    let label = format!("Abstract reachability graph of round {}", moment.number);
    placement.draw(&figure, label, &|edge| !edge.is_back && is_on_path[edge.to], &node)
}
