//! What the drawings of graphs share: where web/glue/graph.ts places them, and their edges.

use std::fmt::Write;

use serde::{Deserialize, Serialize};
use yew::prelude::*;

use crate::browser::glue::{self, to_js};

/// The advance of the monospaced font in a graph, in tenths of a pixel.
const LETTER: i32 = 72;
pub const PADDING: i32 = 10;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Size {
    pub width: i32,
    pub height: i32,
}

#[derive(Clone, PartialEq)]
pub struct Edge {
    pub from: usize,
    pub to: usize,
    pub label: String,
    /// It goes up. The layout then never has to guess which edge of a loop does.
    pub is_back: bool,
}

/// A graph to be laid out.
#[derive(Clone, Default, PartialEq)]
pub struct Figure {
    pub nodes: Vec<Size>,
    pub edges: Vec<Edge>,
    /// Its edges then have square corners, between the rows, and so pass behind no node.
    pub is_tree: bool,
}

#[derive(Serialize)]
struct Downward {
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
pub struct Placement {
    size: Size,
    nodes: Vec<Position>,
    edges: Vec<Route>,
}

pub fn text_width(text: &str) -> i32 {
    text.chars().count() as i32 * LETTER / 10
}

pub fn place(figure: &Figure) -> Option<Placement> {
    let edges = figure.edges.iter().map(|&Edge { from, to, ref label, is_back }| {
        let (from, to, weight) = if is_back { (to, from, 1) } else { (from, to, 4) };
        let height = if label.is_empty() { 0 } else { 14 };
        Downward { from, to, weight, width: text_width(label), height }
    });
    let (nodes, edges) = (to_js(&figure.nodes), to_js(&edges.collect::<Vec<_>>()));
    serde_wasm_bindgen::from_value(glue::lay_out_graph(nodes, edges).ok()?).ok()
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

impl Placement {
    pub fn width(&self) -> i32 {
        self.size.width
    }

    fn path(&self, figure: &Figure, edge: &Edge, route: &Route) -> String {
        let mut points = route.points.clone();
        if let Some(between) = points.get(1).filter(|_| figure.is_tree) {
            let (from, to) = (self.nodes[edge.from], self.nodes[edge.to]);
            let bottom = from.y + figure.nodes[edge.from].height / 2;
            let top = to.y - figure.nodes[edge.to].height / 2;
            return format!("M{},{bottom}V{}H{}V{top}", from.x, between.y, to.x);
        }
        if edge.is_back {
            points.reverse();
        }
        curve(&points)
    }

    /// `node` gives what is drawn from the corner of each node, and `is_lit` picks out edges.
    pub fn draw(
        &self,
        figure: &Figure,
        label: String,
        is_lit: &dyn Fn(&Edge) -> bool,
        node: &dyn Fn(usize, Size) -> Html,
    ) -> Html {
        // What is lit lies on top.
        let (lit, plain): (Vec<_>, Vec<_>) =
            figure.edges.iter().zip(&self.edges).partition(|(edge, _)| is_lit(edge));
        let edges = plain.iter().chain(&lit).map(|&(edge, route)| {
            let head = if is_lit(edge) { "url(#arrowhead)" } else { "url(#arrowhead-quiet)" };
            html! {
                <g class={classes!("edge", is_lit(edge).then_some("lit"), edge.is_back.then_some("back"))}>
                    <path d={self.path(figure, edge, route)} marker-end={head} />
                    <text x={route.label.x.to_string()} y={route.label.y.to_string()}>{&edge.label}</text>
                </g>
            }
        });
        let nodes = figure.nodes.iter().zip(&self.nodes).enumerate().map(|(index, (&size, at))| {
            let corner = format!("translate({},{})", at.x - size.width / 2, at.y - size.height / 2);
            html!(<g transform={corner}>{node(index, size)}</g>)
        });
        let Size { width, height } = self.size;
        html! {
            <svg class="graph" viewBox={format!("0 0 {width} {height}")} style={format!("--width: {width}")} role="img" aria-label={label}>
                {for edges}{for nodes}
            </svg>
        }
    }
}

pub fn rectangle(Size { width, height }: Size, radius: &'static str) -> Html {
    html!(<rect width={width.to_string()} height={height.to_string()} rx={radius} />)
}

pub fn text(class: &'static str, x: i32, y: i32, text: &str) -> Html {
    html!(<text {class} x={x.to_string()} y={y.to_string()}>{text}</text>)
}
