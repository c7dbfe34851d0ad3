//! The drawing of memory at one step of a trace: the call stack, globals and heap blocks as boxes.
//! web/glue/arrows.ts adds an arrow from each `data-target` to the `data-address` that it names.

use std::rc::Rc;

use invar_report::{Address, Content, Datum, Frame, HeapBlock, TraceStep};
use yew::prelude::*;

use crate::browser::glue::Arrows;
use crate::words;

/// Of a deep recursion, the outermost call and this many innermost ones are drawn.
const INNER_FRAMES: usize = 6;

#[derive(Properties, PartialEq)]
pub struct MemoryProps {
    pub step: Rc<TraceStep>,
}

#[component]
pub fn Memory(MemoryProps { step }: &MemoryProps) -> Html {
    let (drawing, layer, arrows) = (use_node_ref(), use_node_ref(), use_mut_ref(|| None));
    let (nodes, slot) = ((drawing.clone(), layer.clone()), arrows.clone());
    use_effect_with((), move |()| {
        *slot.borrow_mut() = nodes.0.cast().zip(nodes.1.cast()).map(|(a, b)| Arrows::new(&a, &b));
        move || slot.take().iter().for_each(Arrows::destroy)
    });
    use_effect(move || arrows.borrow().iter().for_each(Arrows::draw));

    let depth = step.stack.len();
    let skipped = 1..depth.saturating_sub(INNER_FRAMES);
    let frames = step.stack.iter().enumerate().filter_map(|(index, it)| match index {
        _ if !skipped.contains(&index) => Some(frame(it, index + 1 == depth)),
        1 => Some(html!(<p class="skipped">{words::count(skipped.len() + step.hidden_calls as usize, "more call")}</p>)),
        _ => None,
    });
    html! {
        <div class="memory" ref={drawing}>
            <section>
                <h2 class="heading">{"Call stack"}</h2>
                {for frames}
                if !step.globals.is_empty() {
                    <h2 class="heading">{"Globals"}</h2>
                    <div class="box">{members(&step.globals)}</div>
                }
            </section>
            if !step.heap.is_empty() {
                <section class="heap"><h2 class="heading">{"Heap"}</h2>{for step.heap.iter().map(block)}</section>
            }
            <svg class="arrows" ref={layer} aria-hidden="true" />
        </div>
    }
}

fn frame(Frame { function, location, variables }: &Frame, is_running: bool) -> Html {
    html! {
        <div class={classes!("box", "frame", is_running.then_some("active"))}>
            <h3><code>{function}</code><span>{format!("line {}", location.line)}</span></h3>
            if variables.is_empty() { <p class="skipped">{"No variables yet"}</p> } else { {members(variables)} }
        </div>
    }
}

fn block(HeapBlock { datum, freed, leaked }: &HeapBlock) -> Html {
    let address =
        datum.address.filter(|_| *freed || !matches!(datum.content, Content::Array { .. }));
    html! {
        <div class={classes!("box", "block", freed.then_some("freed"), leaked.then_some("leaked"))} data-block={block_of(datum)} data-address={address.map(name)}>
            <h3 title={datum.c_type.clone()}><code>{&datum.name}</code><span>{if *freed { "freed" } else if *leaked { "leaked" } else { &datum.c_type }}</span></h3>
            if !freed {
                if let Content::Record(fields) = &datum.content { {members(fields)} } else { <div class="lone">{value(datum)}</div> }
            }
        </div>
    }
}

fn name(Address { block, offset }: Address) -> String {
    format!("{block}:{offset}")
}

fn block_of(datum: &Datum) -> Option<String> {
    datum.address.map(|address| address.block.to_string())
}

fn members(data: &[Datum]) -> Html {
    let rows = data.iter().map(|datum| {
        html!(<><dt title={datum.c_type.clone()}>{&datum.name}</dt><dd>{value(datum)}</dd></>)
    });
    html!(<dl class="members">{for rows}</dl>)
}

fn is_simple(datum: &Datum) -> bool {
    !matches!(datum.content, Content::Array { .. } | Content::Record(_))
}

fn value(datum: &Datum) -> Html {
    match &datum.content {
        // An array has no address of its own here: an arrow goes to the very element.
        Content::Array { elements, length } if elements.iter().all(is_simple) => {
            html!(<div class="array" data-block={block_of(datum)}>{cells(elements, *length)}</div>)
        }
        Content::Array { elements, length } => html! {
            <div class="record" data-block={block_of(datum)}>
                {members(elements)}
                if (elements.len() as u64) < *length { <p class="skipped">{format!("{} in all", words::number(*length))}</p> }
            </div>
        },
        Content::Record(fields) => html! {
            <div class="record" data-block={block_of(datum)} data-address={datum.address.map(name)}>{members(fields)}</div>
        },
        _ => simple(datum, "slot"),
    }
}

fn simple(datum: &Datum, class: &'static str) -> Html {
    let content = match &datum.content {
        Content::Scalar(text) | Content::Pointer { text, target: None } => html!({ text }),
        Content::Pointer { text, target: Some(target) } => {
            html!(<>{text}<span class="pointer" data-target={name(*target)} /></>)
        }
        _ => html!(<span class="unwritten" title="Never written">{"?"}</span>),
    };
    html! {
        <span
            class={classes!(class, datum.changed.then_some("changed"))} data-block={block_of(datum)}
            data-address={datum.address.map(name)} title={datum.changed.then_some("Just written")}
        >
            {content}
        </span>
    }
}

/// A strip of elements, with a gap wherever some are left out.
fn cells(elements: &[Datum], length: u64) -> Html {
    let gap = || html!(<span class="gap">{"…"}</span>);
    let (mut drawn, mut next) = (Vec::new(), 0);
    for element in elements {
        let label = element.name.trim_matches(['[', ']']);
        let index = label.parse().unwrap_or(next);
        drawn.extend((index > next).then(gap));
        drawn.push(
            html!(<span class="element">{simple(element, "cell")}<small>{label}</small></span>),
        );
        next = index + 1;
    }
    drawn.extend((next < length).then(gap));
    drawn.into_iter().collect()
}
