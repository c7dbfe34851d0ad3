//! Steps with other domains, side by side, and plotted.

use invar_report::{Domain, Iteration, StepKind};

use super::settings::changed;
use super::*;
use crate::plot::{self, Scene};

fn choose(tab: &mut Tab, change: impl FnOnce(&mut StepsOptions)) -> &State {
    tab.act(Action::SetSteps(changed(&tab.state.steps.options, change))).wait()
}

#[test]
fn each_example_of_a_domain_opens_on_its_point() {
    for example in entries(Shelf::Examples).iter().filter(|it| it.goal.is_some()) {
        let tab = with_example(&example.id);
        let moment = tab.state.steps.moment().unwrap();
        assert_eq!(Some(moment.step.kind), example.goal, "{}", example.id);
        let is_plotted = !moment.step.shadow.is_empty() && !moment.point().dots.is_empty();
        let has_strip = !moment.step.strips.is_empty();
        let has_segments = tab.state.steps.options.domains.contains(&Domain::Segments);
        assert!(is_plotted || tab.state.view != View::Plot, "{}", example.id);
        assert_eq!(has_strip, has_segments, "{}", example.id);
    }
}

#[test]
fn a_choice_in_steps_records_again_and_leaves_the_verdict_alone() {
    let mut tab = with_example("count-up");
    let (job, length) = (tab.state.analysis.job, tab.state.steps.timeline.length);
    tab.act(Action::Move(Move::Last));
    let never = Iteration { widening: false, ..Iteration::TEXTBOOK };
    let State { steps, analysis, .. } = choose(&mut tab, |it| it.iteration = Some(never));
    assert!(steps.timeline.length > length + 100 && steps.widenings().next().is_none());
    assert_eq!((steps.timeline.position, analysis.job), (steps.timeline.last(), job));
    assert_eq!(tab.act(Action::ToggleTextbook).state.steps.iteration(), Iteration::default());
}

#[test]
fn a_late_recording_for_an_earlier_choice_is_dropped() {
    let mut tab = with_example("count-up");
    let pick =
        |domain| Action::SetSteps(StepsOptions { domains: vec![domain], ..Default::default() });
    let mut late = Inbox(Vec::new());
    tab.act(pick(Domain::Signs));
    while tab.worker.work(&mut late) {}
    let job = tab.act(pick(Domain::Constants)).state.analysis.job;
    for response in late.0 {
        assert!(!tab.act(Action::Worker(response.into())).state.steps.is_fresh(job));
    }
    assert_eq!(tab.wait().steps.moment().unwrap().setup.domains, [Domain::Constants]);
}

#[test]
fn one_timeline_takes_every_step_of_both_recordings() {
    let mut tab = with_example("heads");
    let steps = &choose(&mut tab, |it| it.domains = vec![Domain::Signs]).steps;
    let expected = Vec::from_iter(steps.moments().iter().map(|it| it.fixpoint.steps.len()));
    let (mut taken, mut are_stable_together) = (vec![0, 0], false);
    for position in 0..steps.timeline.length {
        let moments = tab.act(Action::Move(Move::To(position))).state.steps.moments();
        (0..2).for_each(|side| taken[side] += usize::from(!moments[side].is_waiting));
        are_stable_together |=
            moments.iter().all(|it| it.step.kind == StepKind::Stable && !it.is_waiting);
    }
    assert!(taken == expected && expected[0] != expected[1] && are_stable_together);
    let link = tab.state.link();
    assert_eq!(Tab::showing(&link).state.link(), link);
}

#[test]
fn a_plot_picks_the_variables_that_a_loop_changes_and_others_when_they_are_gone() {
    let code = "void f(int n, int k) { int i = 0, j = 0; while (i < n) { i++; j = i; } }";
    let mut tab = Tab::showing(&Link { view: View::Plot, ..link_for(code) });
    let axes = |state: &State| state.steps.moment().unwrap().setup.axes.clone().unwrap();
    assert_eq!(axes(&tab.state), ["i", "j"]);
    assert_eq!(axes(tab.type_in(&code.replace('j', "z")).wait()), ["i", "z"]);
    assert!(!tab.type_in("void f(int n) {}").wait().steps.can_plot());
}

#[test]
fn a_stable_shape_covers_every_dot_and_the_window_shows_them() {
    for id in ["heads", "hare", "robot"] {
        let tab = with_example(id);
        let scenes =
            Vec::from_iter(tab.state.steps.moments().iter().map(|it| Scene::new(it, false)));
        let window = plot::window(&scenes);
        for (scene, dot) in
            scenes.iter().flat_map(|it| it.point.dots.iter().map(move |dot| (it, dot)))
        {
            let spot = dot.map(|value| [value as f64; 2]);
            let mut pieces = scene.step.shadow.iter();
            assert!(pieces.any(|piece| !plot::polygon(piece, spot).is_empty()), "{id} {dot:?}");
            assert!((0..2).all(|at| window[at][0] < spot[at][0] && spot[at][0] < window[at][1]));
        }
    }
}
