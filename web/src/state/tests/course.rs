//! Every lesson of the course, the ways round a task that must not count, and what is kept.

use invar_report::{CheckKind, Domain};
use serde_json::{Map, Value};

use super::gallery::shows_something;
use super::settings::changed;
use super::*;
use crate::course::judge::Judgement;

fn lesson(id: &str) -> Action {
    Action::Open(Shelf::Lessons, id.into())
}

fn studying(id: &str) -> Tab {
    let mut tab = Tab::new(&storage());
    tab.act(lesson(id)).wait();
    assert!(tab.state.study.is_some(), "{}", tab.notice());
    tab
}

impl Tab {
    fn judgement(&mut self) -> String {
        let study = self.wait().study.as_ref().unwrap();
        match study.judgement.as_deref().filter(|_| !study.is_stale) {
            Some(Judgement::Solved) => "solved".into(),
            Some(Judgement::NotYet(reason, _)) => reason.clone(),
            None => "no judgement".into(),
        }
    }

    fn change(&mut self, old: &str, new: &str) -> &mut Self {
        assert!(self.code().contains(old), "{old}");
        self.type_in(&self.code().replacen(old, new, 1))
    }

    /// Takes the code of `solution.c`, and the keys of a link in `solution.json`.
    fn solve(&mut self) -> &mut Self {
        let id = self.state.study.as_ref().unwrap().lesson.id.clone();
        let mut link: Map<String, Value> =
            serde_json::from_str(&self.state.link().to_json()).unwrap();
        if let Ok(code) = served(&format!("lessons/{id}/solution.c")) {
            link.insert("code".into(), code.into());
        }
        if let Ok(json) = served(&format!("lessons/{id}/solution.json")) {
            link.extend(serde_json::from_str::<Map<_, _>>(&json).unwrap());
        }
        self.act(Action::Restore(Link::from_json(&Value::Object(link).to_string()).unwrap().into()))
    }

    fn set(&mut self, change: impl FnOnce(&mut Options)) -> &mut Self {
        self.act(Action::SetOptions(changed(&self.state.options, change)))
    }

    fn solved(&self) -> Vec<String> {
        let lessons = entries(Shelf::Lessons).into_iter();
        lessons.filter(|it| self.state.has_solved(it)).map(|it| it.id).collect()
    }
}

#[test]
fn each_start_fails_its_task_and_each_solution_passes() {
    let mut wrong = Vec::new();
    for Entry { id, .. } in entries(Shelf::Lessons) {
        let mut tab = studying(&id);
        if tab.state.analysis.fresh().is_none() || !shows_something(&tab.state) {
            wrong.push(format!("{id} shows nothing"));
        }
        let start = tab.judgement();
        if ["solved", "no judgement"].contains(&start.as_str()) {
            wrong.push(format!("the start of {id}: {start}"));
        }
        let end = tab.solve().judgement();
        if end != "solved" {
            wrong.push(format!("the solution of {id}: {end}"));
        }
    }
    assert_eq!(wrong, [""; 0]);
}

#[test]
fn each_text_has_a_task_and_a_hint_and_its_links_lead_somewhere() {
    for Entry { id, .. } in entries(Shelf::Lessons) {
        let markdown = served(&format!("lessons/{id}/lesson.md")).unwrap();
        let text = crate::course::Text::new(&markdown);
        assert!(!text.task.trim().is_empty() && !text.hints.is_empty(), "{id}");
        for address in markdown.split("](").skip(1).filter_map(|rest| rest.split(')').next()) {
            let is_known = match (address.strip_prefix("view:"), Shelf::of(address)) {
                (Some(view), _) => view.parse::<View>().is_ok(),
                (_, Some((shelf, id))) => entries(shelf).iter().any(|entry| entry.id == id),
                _ => address.starts_with("http"),
            };
            assert!(is_known, "{address} in {id}");
        }
    }
}

#[test]
fn a_proof_of_something_else_solves_nothing() {
    for (id, old, new, reason) in [
        ("assertions", "assert(most >= a && most >= b);", "", "Change only"),
        ("assertions", "most >= a && most >= b", "most >= a || most >= b", "Change only"),
        ("assertions", "// TODO", "if (most < a || most < b) return 0;", "without `return`"),
        ("assertions", "// TODO", "a = b = most;", "without the assignment"),
        ("assertions", "// TODO", "assume(a == b);", "without `assume`"),
        ("invariants", "loop invariant \\true;", "admit loop invariant i <= n;", "`admit`"),
        ("termination", "loop variant high;", "", "needs `variant`"),
    ] {
        let mut tab = studying(id);
        let judgement = tab.change(old, new).judgement();
        assert!(judgement.contains(reason), "{new}: {judgement}");
        assert!(tab.solved().is_empty());
    }
}

#[test]
fn a_clause_that_says_too_much_or_too_little_solves_nothing() {
    for id in
        ["preconditions", "postconditions", "aliasing", "invariants", "arrays", "heap-contracts"]
    {
        for clause in ["\\false;", "\\true; // invar: ignore\n"] {
            assert_ne!(studying(id).change("\\true;", clause).judgement(), "solved", "{id}");
        }
    }
    assert!(
        studying("preconditions").change("\\true", "guests == 1").judgement().contains("fails")
    );
    assert_ne!(studying("widening").change("at != floors", "0").judgement(), "solved");
    assert!(studying("slicing").change("post + wrap + tip", "0").judgement().contains("lost"));
}

#[test]
fn other_settings_files_or_rules_solve_nothing() {
    let mut tab = studying("overflow");
    tab.set(|it| it.disabled = [CheckKind::Overflow, CheckKind::Assertion].into());
    assert!(tab.judgement().contains("own settings"));
    assert!(
        studying("invariants").set(|it| it.as_written = false).judgement().contains("settings")
    );
    assert!(studying("relations").set(|it| it.domains.clear()).judgement().contains("yourself"));
    let mut tab = studying("products");
    assert!(tab.set(|it| it.domains = vec![Domain::Partitions]).judgement().contains("without"));
    let mut tab = studying("rules");
    tab.act(Action::File(FileAction::Open(1))).act(Action::File(FileAction::Close));
    assert!(tab.judgement().contains("lesson's files"));
}

#[test]
fn an_answer_about_an_earlier_text_solves_nothing() {
    let mut tab = studying("assertions");
    tab.solve().change("a > b", "a < b");
    assert!(tab.judgement().contains("fails") && tab.solved().is_empty());
}

#[test]
fn the_work_the_hints_and_the_progress_are_kept_and_so_is_the_users_draft() {
    let storage = storage();
    let mut tab = Tab::new(&storage);
    tab.type_in("int mine;").act(lesson("overflow")).act(Action::Study(StudyAction::Hint));
    let solution = tab.solve().wait().workspace.file().code.clone();
    let bookmark = tab.act(lesson("bounds")).type_in("int begun;").state.bookmark();

    let mut tab = Tab::visit(&storage, "", &bookmark);
    assert_eq!((tab.code(), tab.state.bookmark()), ("int begun;", bookmark));
    assert_eq!(tab.act(lesson("overflow")).code(), solution);
    assert_eq!(
        (tab.state.study.as_ref().unwrap().hints, tab.solved()),
        (1, vec!["overflow".into()])
    );
    assert_ne!(tab.act(Action::Study(StudyAction::StartOver)).code(), solution);
    assert_eq!(tab.take_offer().judgement(), "solved");
    assert_eq!(tab.act(Action::Menu(Menu::Examples)).state.chrome.drafts.len(), 1);
    assert_eq!(tab.act(Action::Study(StudyAction::Leave)).code(), "int mine;");
    assert!(tab.state.study.is_none());
}

#[test]
fn two_tabs_on_one_lesson_lose_neither_text() {
    let storage = storage();
    let mut first = Tab::visit(&storage, "#lesson/bounds", "");
    first.type_in("int first;");
    Tab::visit(&storage, "#lesson/bounds", "").type_in("int second;");
    first.act(Action::DefendDraft).act(Action::Menu(Menu::Examples));
    assert_eq!(first.state.chrome.drafts[0].link.files[0].code, "int first;");
    assert_eq!(Tab::visit(&storage, "#lesson/bounds", "").code(), "int second;");
}
