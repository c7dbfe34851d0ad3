//! One heap, abstract or concrete, as web/glue/heap.ts draws it, and the legend of such drawings.

use std::rc::Rc;

use invar_report::{HeapDrawing, HeapNodeKind, HeapTarget};
use serde::Serialize;
use web_sys::Element;
use yew::prelude::*;

use super::Props;
use super::widgets::icon;
use crate::browser::glue::{self, to_js};
use crate::cells;

/// As in web/glue/heap.ts.
#[derive(Clone, Default, PartialEq, Serialize)]
pub struct Picture {
    pub drawing: HeapDrawing,
    /// Drawings in all of which a node has the same place.
    pub plan: Vec<HeapDrawing>,
    /// The nodes to pick out.
    pub changed: Vec<u32>,
    /// What it grows out of, in place of the picture that was shown before.
    pub origin: Option<HeapDrawing>,
}

impl Picture {
    pub fn of(drawing: &HeapDrawing) -> Self {
        Self { drawing: drawing.clone(), ..Self::default() }
    }

    pub fn view(self) -> Html {
        html!(<HeapFigure picture={Rc::new(self)} />)
    }
}

#[derive(Properties, PartialEq)]
struct FigureProps {
    picture: Rc<Picture>,
}

#[component]
fn HeapFigure(FigureProps { picture }: &FigureProps) -> Html {
    let node = use_node_ref();
    let frame = node.clone();
    use_effect_with(Rc::clone(picture), move |picture| {
        frame.cast().iter().for_each(|frame| glue::draw_heap(frame, to_js(&**picture)));
    });
    let HeapDrawing { variables, nodes, facts, .. } = &picture.drawing;
    let nulls = variables.iter().filter(|it| it.target == HeapTarget::Null);
    let nulls = nulls.map(|it| format!("{} == NULL", it.name));
    let facts = nulls.chain(facts.iter().cloned()).map(|fact| html!(<code>{fact}</code>));
    html! {
        <figure class="heap-figure">
            <div class="heap-frame" ref={node} />
            <figcaption>if nodes.is_empty() { <span>{"No cells"}</span> }{for facts}</figcaption>
        </figure>
    }
}

/// The linked cells at the step that a trace shows.
#[component]
pub fn Cells(Props { ui }: &Props) -> Html {
    let node = use_node_ref();
    let frame = node.clone();
    // Under the inputs of a contract they would start below the fold.
    use_effect_with((), move |()| {
        let panel = frame.cast::<Element>().and_then(|frame| frame.closest("#panel").ok()?);
        panel.iter().for_each(|panel| glue::keep_in_view(panel, ".cells"));
    });
    let drawing = ui.trace.shown.as_deref().map(cells::drawing).unwrap_or_default();
    let picture = Picture { drawing, plan: ui.trace.plan().into(), ..Picture::default() };
    html!(<div class="cells" ref={node}>{picture.view()}</div>)
}

/// Explains the signs that these drawings have.
pub fn legend(drawings: &[&HeapDrawing]) -> Html {
    let nodes = || drawings.iter().flat_map(|drawing| &drawing.nodes);
    let has = |kind| nodes().any(|node| node.kind == kind);
    let edges = || nodes().flat_map(|node| &node.edges);
    let signs = [
        (true, "cell", "one cell"),
        (true, "summary", "many cells"),
        (nodes().any(|node| node.is_optional), "optional", "may be none"),
        (has(HeapNodeKind::Variable), "variable", "a variable"),
        (has(HeapNodeKind::Freed), "freed", "freed"),
        (true, "certain", "points to"),
        (true, "uncertain", "may point to"),
        (edges().any(|edge| edge.is_old), "old", "pointed to before"),
    ];
    let signs = signs.into_iter().filter(|sign| sign.0);
    html! {
        <ul class="heap-legend" aria-label="Legend">
            {for signs.map(|(_, symbol, meaning)| html!(<li>{icon(symbol)}{meaning}</li>))}
        </ul>
    }
}
