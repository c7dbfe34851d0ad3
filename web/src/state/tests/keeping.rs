//! Nothing but the user's own edit destroys a draft.

use super::*;

fn link_to(code: &str) -> String {
    link_for(code).encode().unwrap()
}

fn kept(storage: &Rc<dyn Store>) -> Vec<String> {
    let drafts = Drafts::new(Some(Rc::clone(storage)), None, now).list();
    let mut codes: Vec<_> = drafts.into_iter().map(|it| it.link.files[0].code.clone()).collect();
    codes.sort();
    codes
}

#[test]
fn typing_keeps_one_draft_which_a_new_visit_continues() {
    let storage = storage();
    Tab::new(&storage).type_in("a").type_in("ab");
    let mut later = Tab::new(&storage);
    assert!(later.code() == "ab" && !later.state.chrome.is_first_sight);
    later.type_in("abc");
    assert_eq!(kept(&storage), ["abc"]);
}

#[test]
fn two_tabs_on_one_draft_each_keep_their_text() {
    let storage = storage();
    let mut first = Tab::new(&storage);
    first.type_in("first");
    let mut second = Tab::new(&storage);
    second.type_in("second");
    first.act(Action::DefendDraft);
    second.act(Action::DefendDraft);
    assert_eq!(kept(&storage), ["first", "second"]);
    assert_eq!(Tab::visit(&storage, "", &first.state.bookmark()).code(), "first");
    assert_eq!(Tab::visit(&storage, "", &second.state.bookmark()).code(), "second");
}

#[test]
fn an_edited_link_or_example_is_a_draft_of_its_own() {
    let storage = storage();
    Tab::new(&storage).type_in("mine");
    let mut guest = Tab::visit(&storage, &link_to("theirs"), "");
    guest.type_in("theirs, changed");
    assert_eq!(guest.state.fragment, None);
    assert_eq!(Tab::new(&storage).code(), "mine");
    assert_eq!(guest.take_offer().code(), "mine");
    guest.act(example("ring")).type_in("ring");
    assert_eq!(kept(&storage), ["mine", "ring", "theirs, changed"]);
}

#[test]
fn a_reload_after_sharing_continues_the_draft() {
    let storage = storage();
    let mut tab = Tab::new(&storage);
    let link = tab.type_in("a").share();
    Tab::visit(&storage, &link, &tab.state.bookmark()).type_in("ab");
    assert_eq!(kept(&storage), ["ab"]);
}

#[test]
fn a_damaged_link_is_explained_and_changes_nothing() {
    let storage = storage();
    Tab::new(&storage).type_in("mine");
    let tab = Tab::visit(&storage, &link_to("theirs")[..12], "");
    assert!(tab.code() == "mine" && tab.notice().contains("damaged"));
}

#[test]
fn a_full_storage_is_reported_and_the_draft_still_outlives_a_link() {
    struct Full;
    impl Store for Full {
        fn keys(&self) -> Vec<String> {
            Vec::new()
        }
        fn get(&self, _: &str) -> Option<String> {
            None
        }
        fn set(&self, _: &str, _: &str) -> bool {
            false
        }
        fn remove(&self, _: &str) {}
    }
    let mut tab = Tab::new(&(Rc::new(Full) as Rc<dyn Store>));
    assert!(tab.type_in("mine").notice().contains("full or blocked"));
    tab.act(Action::Navigate { fragment: link_to("theirs"), bookmark: String::new() });
    assert_eq!(tab.code(), "theirs");
    assert_eq!(tab.take_offer().code(), "mine");
}

#[test]
fn closing_a_file_replacing_one_and_deleting_a_draft_can_be_undone() {
    let storage = storage();
    let mut tab = Tab::new(&storage);
    tab.type_in("main").act(Action::File(FileAction::Add)).type_in("other");
    assert_eq!(tab.act(Action::File(FileAction::Close)).code(), "main");
    assert_eq!(tab.take_offer().code(), "other");
    let from_disk = Action::Import(Ok(vec![SourceFile::new("file2.c", "from disk")]));
    assert_eq!(tab.act(from_disk).code(), "from disk");
    assert_eq!(tab.take_offer().code(), "other");
    let id = tab.state.drafts.current().unwrap().to_owned();
    tab.act(Action::NewProgram).act(Action::DeleteDraft(id));
    assert!(kept(&storage).is_empty());
    tab.take_offer();
    assert_eq!(kept(&storage), ["main"]);
}
