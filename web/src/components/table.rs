//! The iteration as a blackboard shows it: the equation system, and the table of points by rounds.

use std::collections::HashMap;

use invar_report::{Binding, StepKind};
use yew::prelude::*;

use super::Ui;
use crate::state::Action;
use crate::state::steps::{Moment, summary};
use crate::state::timeline::Move;
use crate::words::shorten;

/// Earlier rounds than these scroll out of the table.
const ROUNDS: u32 = 12;
const BINDINGS_IN_A_CELL: usize = 6;

pub fn equations(moment: &Moment) -> Html {
    let rows = moment.window().map(|index| {
        let point = &moment.graph.points[index];
        let value = moment.latest[index].map_or("⊥".into(), |(_, step)| summary(step, |_| true));
        html! {
            <li class={(index == moment.step.point as usize).then_some("active")}>
                <code><b>{&point.name}</b>{" = "}{&point.equation}</code>
                <small>{shorten(&value, 160)}</small>
            </li>
        }
    });
    html!(<ol class="equations" aria-label="Equations">{for rows}</ol>)
}

pub fn iterations(ui: &Ui, moment: &Moment) -> Html {
    let last = moment.history.iter().map(|(_, step)| step.round).max().unwrap_or(0);
    let rounds = last.saturating_sub(ROUNDS - 1)..=last;
    let recent = moment.history.iter().filter(|(_, step)| rounds.contains(&step.round));
    let entries: HashMap<_, _> =
        recent.clone().map(|it| ((it.1.point as usize, it.1.round), *it)).collect();
    // A table of one variable names it once.
    let mut names = recent.flat_map(|it| it.1.state.iter().flatten()).map(|it| &it.name);
    let only = names.next().filter(|&first| names.all(|name| name == first));
    let line = |it: &Binding| {
        only.map_or_else(|| format!("{}: {}", it.name, it.value), |_| it.value.clone())
    };
    let cell = |index: usize, round: u32| {
        let Some(&(position, step)) = entries.get(&(index, round)) else { return html!(<td />) };
        let mut lines: Vec<String> = match &step.state {
            Some(state) if !state.is_empty() => {
                let shown = state
                    .iter()
                    .filter(|it| state.len() <= BINDINGS_IN_A_CELL || it.previous.is_some());
                shown.take(BINDINGS_IN_A_CELL).map(line).collect()
            }
            _ => vec![summary(step, |_| true)],
        };
        if step.state.as_ref().is_some_and(|state| state.len() > lines.len()) {
            lines.push("…".into());
        }
        let operator = match step.kind {
            StepKind::Widening => Some("∇"),
            StepKind::Narrowing => Some("Δ"),
            _ => None,
        };
        let class = std::ptr::eq(step, moment.step).then_some("active");
        html! {
            <td {class} onclick={ui.on(Action::Move(Move::To(position)))}>
                {for operator.map(|it| html!(<b title={step.kind.to_string()}>{it}</b>))}{lines.join("\n")}
            </td>
        }
    };
    let rows = moment.window().map(|index| {
        let point = &moment.graph.points[index];
        html! {
            <tr>
                <th scope="row"><b>{&point.name}</b>{" "}{shorten(&point.text, 16)}</th>
                {for rounds.clone().map(|round| cell(index, round))}
            </tr>
        }
    });
    let heads =
        rounds.clone().map(|round| html!(<th scope="col">{format!("Round {}", round + 1)}</th>));
    html! {
        <table class="iterations" aria-label="Points by iterations">
            <thead><tr><th scope="col">{only.map_or("Point".into(), |name| format!("Values of {name}"))}</th>{for heads}</tr></thead>
            <tbody>{for rows}</tbody>
        </table>
    }
}
