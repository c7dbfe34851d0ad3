//! Slices and their stages, and files of rules.

use invar_report::{Focus, PipelineStage};

use super::*;
use crate::state::slicing::Relation;

const CODE: &str = "void f(unsigned a, unsigned b) {
    unsigned x = a % 10;
    unsigned noise = b + 1;
    if (a > 5)
        x = 3;
    assert(x < 10);
    assert(noise != 7);
}";

fn slice(tab: &mut Tab, action: SliceAction) -> &State {
    tab.act(Action::Slice(action)).wait()
}

fn point(line: u32, name: &str) -> SliceAction {
    SliceAction::Point { line, column: 5, name: name.into(), is_by_key: false }
}

fn dimmed(state: &State) -> Vec<u32> {
    let unrelated = &state.slicing.dependence.answer().unwrap().unrelated;
    let mut lines = Vec::from_iter(unrelated.iter().map(|it| it.line));
    lines.dedup();
    lines
}

fn dimming() -> Tab {
    let mut tab = Tab::showing(&link_for(CODE));
    slice(&mut tab, SliceAction::Toggle);
    tab
}

#[test]
fn a_click_slices_for_a_variable_or_a_check_but_only_while_the_switch_is_on() {
    let mut tab = Tab::showing(&link_for(CODE));
    assert!(slice(&mut tab, point(6, "x")).slicing.dependence.answer().is_none());
    assert_eq!(slice(&mut tab, SliceAction::Toggle).focus(), Focus::Checks);
    assert!(dimmed(slice(&mut tab, point(6, "x"))).contains(&3));
    let state = slice(&mut tab, point(7, ""));
    assert!(matches!(state.focus(), Focus::Check(_)) && state.view == View::Dependences);
    assert!(dimmed(state).contains(&5) && !dimmed(state).contains(&3));
    assert_eq!(slice(&mut tab, SliceAction::Toggle).view, View::Results);
}

#[test]
fn a_word_that_is_no_variable_is_named_and_the_code_stays_dimmed() {
    let mut tab = dimming();
    let state = slice(&mut tab, point(2, "nothing"));
    assert_eq!((state.slicing.missed.as_deref(), state.focus()), (Some("nothing"), Focus::Checks));
    assert!(state.slicing.dependence.answer().is_some());
}

#[test]
fn a_walk_follows_data_and_control_and_a_link_restores_it() {
    let mut tab = dimming();
    let lead = |state: &State, relation, line| {
        let is_there = |step| state.slicing.step(step).unwrap().location.line == line;
        let mut leads = state.slicing.leads().into_iter();
        leads.find(|it| it.relation == relation && is_there(it.step)).unwrap().step
    };
    let assignment = lead(slice(&mut tab, point(6, "x")), Relation::Data, 5);
    let state = slice(&mut tab, SliceAction::Follow(assignment));
    lead(state, Relation::Use, 6);
    let condition = lead(state, Relation::Control, 4);
    slice(&mut tab, SliceAction::Follow(condition));

    let other = Tab::showing(&tab.state.link());
    assert_eq!(other.state.slicing.present(), Some(condition));
    assert_eq!(other.state.link(), tab.state.link());
    assert_eq!(slice(&mut tab, SliceAction::Retreat(1)).slicing.present(), Some(assignment));
}

#[test]
fn the_variable_follows_its_line_through_an_edit() {
    let mut tab = dimming();
    slice(&mut tab, point(6, "x"));
    assert!(dimmed(tab.type_in(&format!("\n\n{CODE}")).wait()).contains(&5));
    let state = tab.type_in(&format!("\n\n{CODE}\n\n\n")).wait();
    assert_eq!(state.slicing.variable.as_ref().unwrap().line, 8);
}

#[test]
fn the_stages_shrink_the_program_and_each_can_be_downloaded() {
    let mut tab = dimming();
    slice(&mut tab, point(6, ""));
    let sizes = tab.act(Action::Show(View::Stages)).wait().slicing.sizes.answer().unwrap();
    assert!(sizes.last().unwrap().1.statements < sizes[0].1.statements);
    for (stage, has_noise) in [(PipelineStage::Written, true), (PipelineStage::Sliced, false)] {
        slice(&mut tab, SliceAction::SetStage(stage));
        slice(&mut tab, SliceAction::Download);
        let Some(Effect::Download { text, .. }) = tab.effects.pop() else { panic!("no file") };
        assert_eq!(text.contains("noise"), has_noise, "{text}");
    }
}

#[test]
fn rules_are_a_tab_that_links_and_drafts_carry_among_the_options() {
    let storage = storage();
    let mut tab = Tab::new(&storage);
    tab.type_in("void f(int a) { int percent = a; }").act(Action::File(FileAction::AddRules));
    assert_eq!(tab.wait().analysis.verdict(), "violated");
    let link = tab.act(Action::File(FileAction::Add)).state.link();
    assert_eq!((link.files.len(), link.options.instrument.len(), link.open), (2, 1, 1));
    assert_eq!(Tab::showing(&link).state.link(), link);
    assert_eq!(Tab::new(&storage).wait().analysis.fresh().unwrap().rules[0].inserted, 1);

    let error =
        tab.act(Action::File(FileAction::Open(1))).type_in("{\n?").wait().analysis.error.clone();
    let place = error.unwrap().location.unwrap();
    assert_eq!((&*place.file, place.line), ("rules.json", 2));
    assert_eq!(tab.act(Action::File(FileAction::Close)).wait().analysis.verdict(), "proved");
}

#[test]
fn the_last_file_of_c_neither_closes_nor_turns_into_rules() {
    let mut tab = with_example("account");
    let before = tab.state.link();
    tab.act(Action::File(FileAction::Close)).act(Action::File(FileAction::StartRenaming));
    tab.act(Action::File(FileAction::Rename("a.json".into())));
    assert!(tab.notice().contains("is for rules") && tab.state.link() == before);
}

#[test]
fn c_that_a_link_names_like_rules_stays_c() {
    let file = SourceFile::new("a.json", "int f(int a) { return 1 / a; }");
    let link = Link::new(vec![file], Options::default());
    let tab = Tab::showing(&link);
    assert_eq!((tab.state.analysis.verdict(), tab.state.link()), ("violated", link));
}

#[test]
fn rules_wait_for_the_full_worker() {
    let link = example_link("account");
    let mut tab = Tab::loading(&storage(), &link.encode().unwrap(), "");
    assert_eq!(tab.wait().analysis.verdict(), "running");
    assert_eq!(tab.relieve().wait().analysis.verdict(), "violated");
}
