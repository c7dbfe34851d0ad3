//! Every example of the gallery, and what happens while one is fetched.

use super::*;

/// Whether the view that is open has something in it.
pub fn shows_something(state: &State) -> bool {
    match state.view {
        View::Results => state.selection.is_none() || state.selected().is_some(),
        View::Run => true,
        View::Refinement => state.rounds.moment().is_some(),
        _ if state.shows_steps() => state.steps.moment().is_some(),
        _ if state.shows_slice() => !state.slicing.steps().is_empty(),
        _ => state.timeline().length > 0,
    }
}

#[test]
fn each_example_gets_its_verdict_and_opens_on_its_view_and_each_fix_is_proved() {
    let (all, mut wrong) = (entries(Shelf::Examples), Vec::new());
    for Entry { id, verdict, .. } in &all {
        let mut tab = with_example(id);
        if tab.state.analysis.fresh().map(|report| report.verdict) != *verdict {
            wrong.push(format!("{id} is {}", tab.state.analysis.verdict()));
        }
        if tab.state.example.as_ref().is_none_or(|it| it.id != *id) || !shows_something(&tab.state)
        {
            wrong.push(format!("{id} shows nothing. {}", tab.notice()));
        }
        if tab.state.fix().is_some()
            && tab.act(Action::TryFix).wait().analysis.verdict() != "proved"
        {
            wrong.push(format!("the fix of {id} is not proved"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

/// A link passes over keys and views that it does not know, so a slip of the pen would go unseen.
#[test]
fn each_key_under_open_takes_effect() {
    for shelf in [Shelf::Examples, Shelf::Lessons] {
        for Entry { id, open, .. } in entries(shelf) {
            let link = Tab::new(&storage()).act(Action::Open(shelf, id.clone())).state.link();
            let kept: serde_json::Value = serde_json::from_str(&link.to_json()).unwrap();
            assert!(open.keys().all(|key| kept.get(key).is_some()), "{id}");
        }
    }
}

#[test]
fn a_first_visit_fetches_nothing_and_shows_an_example_of_the_gallery() {
    let mut state = State::new(Drafts::new(None, None, now), Theme::System);
    let effects =
        state.reduce(Action::Navigate { fragment: String::new(), bookmark: String::new() });
    assert!(matches!(effects[..], [Effect::Send(_)]));
    assert_eq!(state.example, with_example(&Example::first().id).state.example);
}

#[test]
fn an_address_or_a_reload_opens_an_example() {
    for (fragment, bookmark) in [("#example/ring", "example/bill"), ("", "example/ring")] {
        let tab = Tab::visit(&storage(), fragment, bookmark);
        assert_eq!(tab.state.bookmark(), "example/ring");
    }
    let mut tab = Tab::visit(&storage(), "#example/gone", "");
    assert!(tab.notice().contains("`gone` did not open"));
    assert_eq!(tab.wait().analysis.verdict(), "violated");
}

#[test]
fn a_failed_fetch_leaves_the_program_and_can_be_tried_again() {
    let mut tab = with_example("bill");
    tab.type_in("int mine;");
    assert_eq!(tab.state.reduce(example("ring")), [Effect::Fetch("examples/ring.c".into())]);
    tab.act(Action::Fetched("examples/ring.c".into(), Err("no connection".into())));
    assert!(tab.code() == "int mine;" && tab.notice().contains("no connection"));
    assert!(tab.take_offer().code().contains("ring buffer"));
}

#[test]
fn a_late_file_does_not_replace_what_has_been_typed_since() {
    let mut tab = with_example("bill");
    tab.state.reduce(example("ring"));
    tab.type_in("int mine;").act(Action::Fetched("examples/ring.c".into(), Ok("int late;".into())));
    assert_eq!(tab.code(), "int mine;");
}
