//! The plot of two variables: an abstract state's shadow, over the dots of real executions.

use std::fmt::Write;

use invar_report::Piece;
use wasm_bindgen::JsCast;
use yew::prelude::*;

use super::Ui;
use super::drawing::text;
use super::tuning::set;
use super::widgets::paragraph;
use crate::plot::{self, Scene, Vertex, Window};
use crate::state::Action;
use crate::state::steps::{Moment, has_axes, has_loop};
use crate::words::{count, shorten};

/// In units of about a third of a pixel, so that whole numbers are fine enough.
const SIZE: [i32; 2] = [1200, 960];
const LETTER: i32 = 35;
/// The room above, right of and below the frame.
const MARGINS: [i32; 3] = [70, 50, 130];

/// Where the window lies in the drawing.
struct Frame {
    window: Window,
    /// The left and right edges, and the bottom and top ones.
    edges: [[i32; 2]; 2],
}

impl Frame {
    fn place(&self, axis: usize, value: f64) -> i32 {
        let ([low, high], [start, end]) = (self.window[axis], self.edges[axis]);
        start + (f64::from(end - start) * (value - low) / (high - low)).round() as i32
    }

    fn holds(&self, vertex: Vertex) -> bool {
        (0..2).all(|axis| (self.window[axis][0]..=self.window[axis][1]).contains(&vertex[axis]))
    }

    /// A closed path through each list of vertices. With round caps, a single vertex is a dot.
    fn path(&self, class: &'static str, lists: &mut dyn Iterator<Item = Vec<Vertex>>) -> Html {
        let mut path = String::new();
        for list in lists.filter(|list| !list.is_empty()) {
            for (index, &[x, y]) in list.iter().enumerate() {
                let command = if index == 0 { 'M' } else { 'L' };
                let _ = write!(path, "{command}{},{}", self.place(0, x), self.place(1, y));
            }
            path.push('Z');
        }
        html!(if !path.is_empty() { <path {class} d={path} /> })
    }

    /// Cut off outside the frame, so that a side that is open has no line.
    fn shapes(&self, class: &'static str, shadow: &[Piece]) -> Html {
        let beyond =
            self.window.map(|[low, high]| [low - (high - low) / 8.0, high + (high - low) / 8.0]);
        self.path(class, &mut shadow.iter().map(|piece| plot::polygon(piece, beyond)))
    }

    /// Marks each edge that the shadow goes on past, with ∞ if it never ends.
    fn exit(&self, shadow: &[Piece], axis: usize, end: usize) -> Option<Html> {
        let mut border = self.window;
        border[axis] = [self.window[axis][end]; 2];
        let corners = shadow.iter().flat_map(|piece| plot::polygon(piece, border));
        let [from, to] = plot::range(&mut corners.map(|corner| corner[1 - axis]))?;
        let is_endless = shadow.iter().any(|piece| plot::is_unbounded(piece, axis, end == 1));
        let label = match is_endless {
            true => [["← −∞", "+∞ →"], ["↓ −∞", "↑ +∞"]],
            false => [["← …", "… →"], ["↓ …", "↑ …"]],
        };
        let [[left, right], [bottom, top]] = self.edges;
        let middle = self.place(1 - axis, (from + to) / 2.0);
        let (x, y) = match axis {
            0 => ([left + 75, right - 75][end], middle.min(bottom - 90).max(top + 90)),
            _ => (middle.min(right - 75).max(left + 75), [bottom - 35, top + 35][end]),
        };
        Some(text("exit", x, y, label[axis][end]))
    }
}

fn number(value: f64) -> String {
    (value as i64).to_string().replace('-', "−")
}

/// The plot of `moments[side]`.
pub fn view(ui: &Ui, moments: &[Moment], side: usize) -> Html {
    let moment = &moments[side];
    let Some(axes) = moment.setup.axes.as_ref().filter(|axes| has_axes(moment.graph, axes)) else {
        let advice = match moment.graph.variables.len() {
            _ if moment.setup.axes.is_none() && !ui.steps.is_fresh(ui.analysis.job) => {
                return Html::default();
            }
            0 | 1 => "has no two integer variables to plot.",
            _ => "has other variables. Choose two of them above.",
        };
        return paragraph("muted unplotted", &format!("`{}` {advice}", moment.graph.function));
    };
    let scenes: Vec<Scene> =
        moments.iter().map(|it| Scene::new(it, ui.steps.options.follow)).collect();
    let (window, Scene { point, step, before, .. }) = (plot::window(&scenes), &scenes[side]);
    let longest = |axis: usize| {
        window[axis].map(|end| number(end).len() as i32).into_iter().fold(2, i32::max)
    };
    let [top, right, bottom] = [MARGINS[0], SIZE[0] - MARGINS[1], SIZE[1] - MARGINS[2]];
    let left = 20 + LETTER * longest(1);
    let frame = Frame { window, edges: [[left, right], [bottom, top]] };
    let room = (right - left) / (LETTER * (longest(0) + 1));
    let ticks = [plot::ticks(window[0], room.clamp(2, 8) as u32), plot::ticks(window[1], 8)];
    let rule = |axis: usize, value: f64| {
        Vec::from(window[1 - axis].map(|end| if axis == 0 { [value, end] } else { [end, value] }))
    };
    let mut rules = (0..2).flat_map(|axis| ticks[axis].iter().map(move |&it| rule(axis, it)));
    let lattices = step.shadow.iter().flat_map(|piece| plot::lattice(piece, window));
    let (nodes, lines): (Vec<_>, Vec<_>) = lattices.map(Vec::from).partition(|it| it[0] == it[1]);
    let dots = point.dots.iter().map(|dot| dot.map(|it| it as f64)).filter(|&it| frame.holds(it));
    let shown = dots.clone().count();
    let value =
        |model: &[(String, i64)], axis| Some(model.iter().find(|it| it.0 == axes[axis])?.1 as f64);
    let models =
        moment.models().into_iter().filter_map(|it| Some(vec![[value(it, 0)?, value(it, 1)?]]));
    let models: Vec<Vec<Vertex>> = models.collect();
    let has_lattice = !nodes.is_empty() || !lines.is_empty();
    let (absence, state) = match (&step.state, step.shadow.is_empty()) {
        (None, _) => (Some("⊥: not reached"), "no execution gets here".into()),
        (_, true) => (Some("Not in scope here"), "they are not in scope".into()),
        _ => (None, plot::describe(&step.shadow, axes)),
    };
    let label = format!(
        "Plot of {} against {} at {}: {state}. {} of real executions.",
        axes[1],
        axes[0],
        point.name,
        count(point.dots.len(), "state")
    );
    let [x, y, width, height] = [left, top, right - left, bottom - top].map(|it| it.to_string());
    let key = |class: &'static str, label: &str| html!(<li><i {class} />{label}</li>);
    html! {
        <div class="plot">
            <svg viewBox={format!("0 0 {} {}", SIZE[0], SIZE[1])} role="img" aria-label={label}>
                {frame.path("grid", &mut rules)}
                <svg viewBox={format!("{x} {y} {width} {height}")} x={x.clone()} y={y.clone()} width={width.clone()} height={height.clone()}>
                    {frame.shapes(if has_lattice { "halo sparse" } else { "halo" }, &step.shadow)}
                    {frame.shapes("before", before)}
                    {frame.shapes("shape", &step.shadow)}
                    {frame.path("stripes", &mut lines.into_iter())}
                    {frame.path("lattice", &mut nodes.into_iter())}
                    {frame.path("models", &mut models.iter().cloned())}
                    {frame.path("dots", &mut dots.map(|dot| vec![dot]))}
                </svg>
                <rect class="border" {x} {y} {width} {height} />
                {for ticks[0].iter().map(|&it| text("tick", frame.place(0, it), bottom + 38, &number(it)))}
                {for ticks[1].iter().map(|&it| text("tick last", left - 16, frame.place(1, it), &number(it)))}
                {text("axis last", right, bottom + 96, &format!("{} →", shorten(&axes[0], 24)))}
                {text("axis first", left, top - 38, &format!("↑ {}", shorten(&axes[1], 18)))}
                {text("tick last", right, top - 38, &format!("at {}", point.name))}
                {for (0..4).filter_map(|edge| frame.exit(&step.shadow, edge / 2, edge % 2))}
                {for absence.map(|it| text("exit", (left + right) / 2, (top + bottom) / 2, it))}
            </svg>
            <ul class="legend" aria-hidden="true">
                {key(if has_lattice { "lattice" } else { "shape" }, "Abstract state")}
                if !before.is_empty() { {key("before", "Before")} }
                if !models.is_empty() { {key("models", "Models")} }
                if shown > 0 { {key("dots", if shown < point.dots.len() { "Real runs, more outside" } else { "Real runs" })} }
            </ul>
        </div>
    }
}

fn select(ui: &Ui, label: &'static str, choices: Vec<(String, bool, Action)>) -> Html {
    // An option's attribute only sets the first choice, so each choice has an element of its own.
    let options = choices.iter().map(|(text, selected, _)| {
        html!(<option key={format!("{text} {selected}")} selected={*selected}>{text}</option>)
    });
    let options: Html = options.collect();
    let send = ui.send.clone();
    let onchange = move |event: Event| {
        let list = event.target().and_then(|it| it.dyn_into::<web_sys::HtmlSelectElement>().ok());
        if let Some(choice) = list.and_then(|list| choices.get(list.selected_index() as usize)) {
            send.emit(choice.2.clone());
        }
    };
    html!(<select class="field" aria-label={label} {onchange}>{options}</select>)
}

/// The choice of the two variables, among those of the function that the iteration is in.
pub fn axes(ui: &Ui, moment: &Moment) -> Html {
    let (options, variables) = (&ui.steps.options, &moment.graph.variables);
    let Some(axes) = options.axes.as_ref().filter(|_| variables.len() >= 2) else {
        return Html::default();
    };
    let choices = |axis: usize| {
        let foreign = Some(&axes[axis]).filter(|name| !variables.contains(name));
        let choice = |name: &String| {
            // The other axis keeps its variable if it can, and else swaps with this one.
            let mut others = [&axes[1 - axis], &axes[axis]].into_iter().chain(variables);
            let other = others.find(|&other| other != name && variables.contains(other));
            let mut chosen = [name.clone(), other.unwrap_or(name).clone()];
            chosen.swap(0, axis);
            (name.clone(), *name == axes[axis], set(ui, |it| it.axes = Some(chosen)))
        };
        foreign.into_iter().chain(variables).map(choice).collect()
    };
    let points = [("at the loop head", false), ("at each step", true)].map(|(text, follow)| {
        (text.to_owned(), follow == options.follow, set(ui, |it| it.follow = follow))
    });
    html! {
        <div class="axes">
            {select(ui, "Vertical axis", choices(1))}<span>{"against"}</span>{select(ui, "Horizontal axis", choices(0))}
            if has_loop(moment.graph) { {select(ui, "Point to plot", points.into())} }
        </div>
    }
}
