//! Array segmentations, each as a strip of segments between their bounds.

use invar_report::{Segment, Strip};
use yew::prelude::*;

use crate::state::steps::Moment;

/// The room is kept through a whole function, so that the figure does not jump from step to step.
pub fn view(moment: &Moment) -> Html {
    if moment.visit().all(|step| step.strips.is_empty()) {
        return Html::default();
    }
    let mut earlier = moment.history.iter().rev().skip(1).map(|entry| entry.1);
    let before = earlier.find(|step| step.point == moment.step.point);
    let strips = moment.step.strips.iter().map(|it| {
        strip(it, before.and_then(|step| step.strips.iter().find(|old| old.array == it.array)))
    });
    html! {
        <div class="strips" tabindex="0" role="group" aria-label="Array segments">
            {for strips}
            if moment.step.strips.is_empty() { <p class="footnote">{"No array has segments at this point."}</p> }
        </div>
    }
}

fn strip(Strip { array, bounds, segments }: &Strip, before: Option<&Strip>) -> Html {
    let parts = bounds.iter().enumerate().map(|(index, bound)| {
        let is_new = before.is_some_and(|old| !old.bounds.contains(bound));
        html! {
            <>
                <li class={classes!("bound", is_new.then_some("changed"))}>
                    <span class="unseen">{"Index "}</span>{bound.join(" = ")}
                </li>
                {for segments.get(index).map(|it| segment(it, before.is_some_and(|old| !old.segments.contains(it))))}
            </>
        }
    });
    html!(<div class="segmented"><code>{array}</code><ol aria-label={format!("Segments of {array}")}>{for parts}</ol></div>)
}

fn segment(Segment { value, may_be_empty }: &Segment, is_new: bool) -> Html {
    html! {
        <li class={classes!("segment", may_be_empty.then_some("optional"), is_new.then_some("changed"))}>
            <span class="unseen">{"Each element is "}</span>{value}
            if *may_be_empty { {" "}<small>{"may be empty"}</small> }
        </li>
    }
}
