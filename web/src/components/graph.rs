//! The control-flow graph of the function that the iteration is in, with the active point lit.

use std::fmt::Write;
use std::ops::Range;
use std::rc::Rc;

use invar_report::{FlowEdge, FlowGraph, Point};
use serde::{Deserialize, Serialize};
use yew::prelude::*;

use super::Props;
use super::widgets::paragraph;
use crate::browser::glue::{self, to_js};
use crate::state::Action;
use crate::state::timeline::Move;
use crate::words::shorten;

/// The advance of the monospaced font in the graph, in tenths of a pixel.
const LETTER: i32 = 72;
const NODE_HEIGHT: i32 = 30;
const PADDING: i32 = 10;
const LONGEST_TEXT: usize = 26;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Size {
    width: i32,
    height: i32,
}

#[derive(Serialize)]
struct Edge {
    from: usize,
    to: usize,
    weight: i32,
    width: i32,
    height: i32,
}

#[derive(Clone, Copy, Deserialize)]
struct Position {
    x: i32,
    y: i32,
}

#[derive(Deserialize)]
struct Route {
    points: Vec<Position>,
    label: Position,
}

/// As in web/glue/graph.ts.
#[derive(Deserialize)]
struct Placement {
    size: Size,
    nodes: Vec<Position>,
    edges: Vec<Route>,
}

fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * LETTER / 10
}

fn size(point: &Point) -> Size {
    let width = text_width(&point.name) + text_width(&shorten(&point.text, LONGEST_TEXT));
    Size { width: width + 3 * PADDING, height: NODE_HEIGHT }
}

fn edges_within<'a>(
    graph: &'a FlowGraph,
    window: &'a Range<usize>,
) -> impl Iterator<Item = &'a FlowEdge> {
    let is_inside = |point: u32| window.contains(&(point as usize));
    graph.edges.iter().filter(move |edge| is_inside(edge.from) && is_inside(edge.to))
}

fn place(graph: &FlowGraph, window: &Range<usize>) -> Option<Placement> {
    let nodes: Vec<Size> = graph.points[window.clone()].iter().map(size).collect();
    let edges: Vec<Edge> = edges_within(graph, window)
        .map(|edge| {
            let (from, to) = (edge.from as usize - window.start, edge.to as usize - window.start);
            // The layout then never has to guess which edge of a loop goes up.
            let (from, to) = if edge.is_back_edge { (to, from) } else { (from, to) };
            let height = if edge.label.is_empty() { 0 } else { 14 };
            let weight = if edge.is_back_edge { 1 } else { 4 };
            Edge { from, to, weight, width: text_width(&edge.label), height }
        })
        .collect();
    serde_wasm_bindgen::from_value(glue::lay_out_graph(to_js(&nodes), to_js(&edges)).ok()?).ok()
}

/// A smooth curve that starts and ends where the polyline does.
fn curve(points: &[Position]) -> String {
    let mut path = String::new();
    for (index, Position { x, y }) in points.iter().enumerate() {
        let _ = match (index, points.get(index + 1), points.get(index + 2)) {
            (0, ..) => write!(path, "M{x},{y}"),
            (_, Some(next), Some(_)) => {
                write!(path, "Q{x},{y} {},{}", (x + next.x) / 2, (y + next.y) / 2)
            }
            (_, Some(last), None) => write!(path, "Q{x},{y} {},{}", last.x, last.y),
            (1, None, _) => write!(path, "L{x},{y}"),
            _ => Ok(()),
        };
    }
    path
}

#[component]
pub fn Graph(Props { ui }: &Props) -> Html {
    let moment = ui.steps.moment();
    let drawn = moment.as_ref().map(|moment| (moment.graph.clone(), moment.window()));
    let placement: Rc<Option<Placement>> =
        use_memo(drawn, |drawn| drawn.as_ref().and_then(|(graph, window)| place(graph, window)));
    let (Some(moment), Some(placement)) = (moment, placement.as_ref()) else {
        return paragraph(
            "muted",
            "This graph cannot be drawn. The equations and the table show it.",
        );
    };
    let window = moment.window();
    let edges = edges_within(moment.graph, &window).zip(&placement.edges).map(|(edge, route)| {
        let mut points = route.points.clone();
        if edge.is_back_edge {
            points.reverse();
        }
        let has_state = moment.latest[edge.from as usize].is_some_and(|it| it.1.state.is_some());
        let is_lit = edge.to == moment.step.point && has_state;
        let head = if is_lit { "url(#arrowhead)" } else { "url(#arrowhead-quiet)" };
        html! {
            <g class={classes!("edge", is_lit.then_some("lit"), edge.is_back_edge.then_some("back"))}>
                <path d={curve(&points)} marker-end={head} />
                <text x={route.label.x.to_string()} y={route.label.y.to_string()}>{&edge.label}</text>
            </g>
        }
    });
    let nodes = window.clone().zip(&placement.nodes).map(|(index, centre)| {
        let (point, latest) = (&moment.graph.points[index], moment.latest[index]);
        let Size { width, height } = size(point);
        let class = classes!(
            "node",
            (index == moment.step.point as usize).then_some("active"),
            latest.is_none_or(|it| it.1.state.is_none()).then_some("bottom"),
            point.is_loop_head.then_some("head"),
        );
        let corner = format!("translate({},{})", centre.x - width / 2, centre.y - height / 2);
        let onclick = latest.map(|(position, _)| ui.on(Action::Move(Move::To(position))));
        let (middle, after_name) = ((height / 2).to_string(), 2 * PADDING + text_width(&point.name));
        html! {
            <g {class} transform={corner} {onclick}>
                <rect width={width.to_string()} height={height.to_string()} rx={if point.is_loop_head { "15" } else { "6" }} />
                <text class="node-name" x={PADDING.to_string()} y={middle.clone()}>{&point.name}</text>
                <text x={after_name.to_string()} y={middle}>{shorten(&point.text, LONGEST_TEXT)}</text>
            </g>
        }
    });
    let Size { width, height } = placement.size;
    html! {
        <svg
            class="graph" viewBox={format!("0 0 {width} {height}")} style={format!("--width: {width}")} role="img"
            aria-label={format!("Control flow of {}, at {}", moment.graph.function, moment.point().name)}
        >
            {for edges}{for nodes}
        </svg>
    }
}
