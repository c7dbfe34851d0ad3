//! The control-flow graph of the function that the iteration is in, with the active point lit.

use invar_report::Point;
use yew::prelude::*;

use super::drawing::{Edge, Figure, PADDING, Size, place, rectangle, text, text_width};
use super::steps::SideProps;
use super::widgets::paragraph;
use crate::state::Action;
use crate::state::steps::Moment;
use crate::state::timeline::Move;
use crate::words::shorten;

const NODE_HEIGHT: i32 = 30;
const LONGEST_TEXT: usize = 26;

fn size(point: &Point) -> Size {
    let width = text_width(&point.name) + text_width(&shorten(&point.text, LONGEST_TEXT));
    Size { width: width + 3 * PADDING, height: NODE_HEIGHT }
}

/// The points in the moment's window, and the edges between them.
fn figure(moment: &Moment) -> Figure {
    let window = moment.window();
    let inside =
        |point: u32| (point as usize).checked_sub(window.start).filter(|&it| it < window.len());
    let edges = moment.graph.edges.iter().filter_map(|edge| {
        let (from, to) = inside(edge.from).zip(inside(edge.to))?;
        Some(Edge { from, to, label: edge.label.clone(), is_back: edge.is_back_edge })
    });
    let (edges, points) = (edges.collect(), &moment.graph.points[window]);
    Figure { nodes: points.iter().map(size).collect(), edges, is_tree: false }
}

#[component]
pub fn Graph(SideProps { ui, side }: &SideProps) -> Html {
    let moment = ui.steps.moment_of(*side);
    let figure = moment.as_ref().map(figure).unwrap_or_default();
    let placement = use_memo(figure.clone(), place);
    let (Some(moment), Some(placement)) = (moment, placement.as_ref()) else {
        return paragraph(
            "muted",
            "This graph cannot be drawn. The equations and the table show it.",
        );
    };
    let (first, active) = (moment.window().start, moment.step.point as usize);
    let has_state = |index: usize| moment.latest[index].is_some_and(|it| it.1.state.is_some());
    let is_lit = |edge: &Edge| first + edge.to == active && has_state(first + edge.from);
    let node = |index, size: Size| {
        let (index, middle) = (first + index, size.height / 2);
        let point: &Point = &moment.graph.points[index];
        let class = classes!(
            "node",
            (index == active).then_some("active"),
            (!has_state(index)).then_some("bottom"),
            point.is_loop_head.then_some("head"),
        );
        let onclick = moment.latest[index].map(|(at, _)| ui.on(Action::Move(Move::To(at))));
        html! {
            <g {class} {onclick}>
                {rectangle(size, if point.is_loop_head { "15" } else { "6" })}
                {text("node-name", PADDING, middle, &point.name)}
                {text("", 2 * PADDING + text_width(&point.name), middle, &shorten(&point.text, LONGEST_TEXT))}
            </g>
        }
    };
    let label = format!("Control flow of {}, at {}", moment.graph.function, moment.point().name);
    placement.draw(&figure, label, &is_lit, &node)
}
