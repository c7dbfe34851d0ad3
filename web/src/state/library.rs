//! Fetches the indexes, examples and lessons when they are first asked for, and then opens them.
//!
//! The present program stays until all of the next one is here, and stays if that fails.

use std::rc::Rc;

use super::chrome::Notice;
use super::workspace::names_rules;
use super::{Action, Effect, State};
use crate::catalogue::{Entry, Example, Shelf, read_index};

const INDEX: &str = "index.json";

/// Absent until it has been fetched. An error is a clause.
pub type Fetched<T> = Option<Result<T, String>>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Wanted {
    pub shelf: Shelf,
    pub id: String,
    /// The work on a lesson to go on with, if not the latest.
    pub draft: Option<String>,
}

#[derive(Clone, Debug, Default)]
pub struct Library {
    files: Vec<(String, Fetched<Rc<str>>)>,
    /// How many of `files` the browser has been asked for.
    asked: usize,
    indexes: [Fetched<Rc<[Entry]>>; 2],
    /// The examples that this tab has shown.
    shown: Vec<Rc<Example>>,
    /// What opens once its files are here.
    pub wanted: Option<Wanted>,
}

impl Library {
    pub fn contents(&self, shelf: Shelf) -> &Fetched<Rc<[Entry]>> {
        &self.indexes[shelf as usize]
    }

    /// Empty until the index is here.
    pub fn entries(&self, shelf: Shelf) -> &[Entry] {
        self.contents(shelf).iter().flatten().next().map_or(&[], |entries| entries)
    }

    fn file(&self, path: &str) -> Option<&Fetched<Rc<str>>> {
        self.files.iter().find(|file| file.0 == path).map(|file| &file.1)
    }

    fn request(&mut self, path: &str) {
        if self.file(path).is_none() {
            self.files.push((path.into(), None));
        }
    }

    /// Asks for an index, and forgets what has failed so that it is tried again.
    pub fn browse(&mut self, shelf: Shelf) {
        let (path, before) = (shelf.path(INDEX), self.files.len());
        let is_faulty = self.indexes[shelf as usize].take_if(|it| it.is_err()).is_some();
        self.files.retain(|it| !(matches!(it.1, Some(Err(_))) || is_faulty && it.0 == path));
        self.asked -= before - self.files.len();
        self.request(&path);
    }

    pub fn receive(&mut self, path: &str, text: Result<String, String>) {
        let text = text.map_err(|error| format!("`{path}` could not be fetched ({error})"));
        for shelf in [Shelf::Examples, Shelf::Lessons] {
            if path == shelf.path(INDEX) {
                let read =
                    |json: String| read_index(&json).map_err(|it| format!("in `{path}`, {it}"));
                self.indexes[shelf as usize] = Some(text.clone().and_then(read).map(Rc::from));
            }
        }
        if let Some(file) = self.files.iter_mut().find(|file| file.0 == path) {
            file.1 = Some(text.map(Rc::from));
        }
    }

    pub fn fetches(&mut self) -> impl Iterator<Item = Effect> {
        let first = std::mem::replace(&mut self.asked, self.files.len());
        self.files[first..].iter().map(|file| Effect::Fetch(file.0.clone()))
    }

    /// The entry, once all its files are here.
    fn gather(&mut self, Wanted { shelf, id, .. }: &Wanted) -> Fetched<Entry> {
        if let Err(error) = self.contents(*shelf).as_ref()? {
            return Some(Err(error.clone()));
        }
        let Some(entry) = self.entries(*shelf).iter().find(|it| it.id == *id).cloned() else {
            return Some(Err("this site has none of that name".into()));
        };
        let paths = entry.paths(*shelf);
        paths.iter().for_each(|path| self.request(path));
        for path in &paths {
            if let Err(error) = self.file(path)?.as_ref()? {
                return Some(Err(error.clone()));
            }
        }
        Some(Ok(entry))
    }

    fn text(&self, path: &str) -> &str {
        self.file(path).into_iter().flatten().flatten().next().map_or("", |text| text)
    }
}

impl State {
    pub(super) fn want_to_open(&mut self, wanted: Wanted) {
        self.library.browse(wanted.shelf);
        self.library.wanted = Some(wanted);
    }

    /// Whether the page has just loaded, and has no program until the files come.
    pub(super) fn awaits_first_program(&self) -> bool {
        self.library.wanted.is_some() && self.workspace.program == 0
    }

    pub(super) fn open_what_has_come(&mut self) {
        let Some(wanted) = self.library.wanted.clone() else { return };
        let Some(entry) = self.library.gather(&wanted) else { return };
        self.library.wanted = None;
        let Err(error) = entry.and_then(|entry| self.open_entry(&entry, &wanted)) else { return };
        if self.workspace.program == 0 {
            self.open_own_work(None);
        }
        let text = format!("The {} `{}` did not open: {error}.", wanted.shelf.noun(), wanted.id);
        let offer = Some(("Try again", Action::Open(wanted.shelf, wanted.id).into()));
        self.chrome.notice = Some(Notice { text, is_trouble: true, offer });
    }

    fn open_entry(&mut self, entry: &Entry, wanted: &Wanted) -> Result<(), String> {
        let library = &self.library;
        let texts = |path: &str| library.text(path);
        match wanted.shelf {
            Shelf::Examples => self.open_example(entry.example(&texts)?),
            Shelf::Lessons => self.open_lesson(entry.lesson(&texts)?, wanted.draft.as_deref()),
        }
        self.steps.goal = entry.goal;
        self.heaps.is_placed = false;
        Ok(())
    }

    pub(super) fn open_example(&mut self, example: Example) {
        let example = Rc::new(example);
        self.load(example.link.clone());
        self.library.shown.retain(|other| other.id != example.id);
        self.library.shown.push(Rc::clone(&example));
        self.example = Some(example);
    }

    /// The fix that came with an example, for as long as its code is unchanged.
    pub fn fix(&self) -> Option<&str> {
        let (only, rules) = self.workspace.files.split_first()?;
        let example = self.library.shown.iter().find(|it| it.link.files[0].code == only.code)?;
        example.fix.as_deref().filter(|_| rules.iter().all(|file| names_rules(&file.name)))
    }
}
