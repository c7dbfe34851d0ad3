//! Keeps what the user typed. No text is overwritten except by an edit of that very text.
//!
//! Each draft has a key of its own. Editing a link or an example starts a new draft. When two tabs
//! show one draft and either changes it, the other moves its own text to a new key.

use std::cell::RefCell;
use std::rc::Rc;

use invar_report::link::Link;

const PREFIX: &str = "invar.draft.";
const OWN: &str = "own";
const FROM_LINK: &str = "link";
const OF_LESSON: &str = "lesson/";

/// As the browser's `Storage`.
pub trait Store {
    fn keys(&self) -> Vec<String>;
    fn get(&self, key: &str) -> Option<String>;
    /// Says whether there was room.
    fn set(&self, key: &str, value: &str) -> bool;
    fn remove(&self, key: &str);
}

#[derive(Default)]
pub struct Memory(RefCell<Vec<(String, String)>>);

impl Store for Memory {
    fn keys(&self) -> Vec<String> {
        self.0.borrow().iter().map(|entry| entry.0.clone()).collect()
    }

    fn get(&self, key: &str) -> Option<String> {
        self.0.borrow().iter().find(|entry| entry.0 == key).map(|entry| entry.1.clone())
    }

    fn set(&self, key: &str, value: &str) -> bool {
        self.remove(key);
        self.0.borrow_mut().push((key.into(), value.into()));
        true
    }

    fn remove(&self, key: &str) {
        self.0.borrow_mut().retain(|entry| entry.0 != key);
    }
}

/// How long a saved draft lasts, from best to worst.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Durability {
    #[default]
    Lasting,
    UntilClosed,
    UntilReloaded,
}

/// What a draft started from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    Own,
    Link,
    Lesson(String),
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Draft {
    pub id: String,
    /// In milliseconds since 1970.
    pub saved: u64,
    pub origin: Origin,
    pub link: Link,
}

#[derive(Clone)]
pub struct Drafts {
    /// Best first. A store is absent where the browser blocks it.
    stores: Vec<(Durability, Rc<dyn Store>)>,
    pub now: fn() -> u64,
    /// The draft that this tab edits, and its record as this tab last read or wrote it.
    current: Option<(String, Rc<str>)>,
    origin: Origin,
    pub durability: Durability,
}

impl Drafts {
    pub fn new(
        local: Option<Rc<dyn Store>>,
        session: Option<Rc<dyn Store>>,
        now: fn() -> u64,
    ) -> Self {
        let memory: Rc<dyn Store> = Rc::new(Memory::default());
        let stores = [
            local.map(|store| (Durability::Lasting, store)),
            session.map(|store| (Durability::UntilClosed, store)),
            Some((Durability::UntilReloaded, memory)),
        ];
        let stores = stores.into_iter().flatten().collect();
        Self { stores, now, current: None, origin: Origin::Own, durability: Durability::Lasting }
    }

    pub fn current(&self) -> Option<&str> {
        self.current.as_ref().map(|(id, _)| id.as_str())
    }

    /// A worse store holds a value only while it is newer than the one in a better store.
    fn get(&self, key: &str) -> Option<String> {
        self.stores.iter().rev().find_map(|(_, store)| store.get(key))
    }

    /// Uses the best store that has room, and says how good that is.
    fn set(&self, key: &str, value: &str) -> Option<Durability> {
        let mut stores = self.stores.iter();
        let (durability, _) = stores.find(|(_, store)| store.set(key, value))?;
        stores.for_each(|(_, worse)| worse.remove(key));
        Some(*durability)
    }

    fn record(&self, id: &str) -> Option<String> {
        self.get(&format!("{PREFIX}{id}"))
    }

    /// Something that is kept of a lesson beside the work on it.
    pub fn note(&self, kind: &str, lesson: &str) -> Option<String> {
        self.get(&format!("invar.{kind}.{lesson}"))
    }

    pub fn set_note(&self, kind: &str, lesson: &str, value: &str) {
        self.set(&format!("invar.{kind}.{lesson}"), value);
    }

    pub fn read(&self, id: &str) -> Option<Draft> {
        let record = self.record(id)?;
        let (saved, rest) = record.split_once(' ')?;
        let (origin, json) = rest.split_once(' ')?;
        let (saved, link) = (saved.parse().ok()?, Link::from_json(json).ok()?);
        let origin = match origin.strip_prefix(OF_LESSON) {
            Some(lesson) => Origin::Lesson(lesson.into()),
            None if origin == FROM_LINK => Origin::Link,
            None => Origin::Own,
        };
        Some(Draft { id: id.into(), saved, origin, link })
    }

    /// Newest first.
    pub fn list(&self) -> Vec<Draft> {
        let keys = self.stores.iter().flat_map(|(_, store)| store.keys());
        let mut drafts: Vec<Draft> = Vec::new();
        // A draft can be in several stores.
        for draft in keys.filter_map(|key| self.read(key.strip_prefix(PREFIX)?)) {
            let order = |other: &Draft| (draft.saved, &draft.id).cmp(&(other.saved, &other.id));
            if let Err(index) = drafts.binary_search_by(order) {
                drafts.insert(index, draft);
            }
        }
        drafts
    }

    /// All but the latest work on each lesson, which the lesson itself opens.
    pub fn list_own(&self) -> Vec<Draft> {
        let (mut drafts, mut lessons) = (self.list(), Vec::new());
        drafts.retain(|Draft { origin, .. }| {
            let is_latest = matches!(origin, Origin::Lesson(_)) && !lessons.contains(origin);
            lessons.extend(is_latest.then(|| origin.clone()));
            !is_latest
        });
        drafts
    }

    /// What a new visit continues: the user's own work rather than changes to someone's link.
    pub fn latest(&self) -> Option<Draft> {
        self.list().into_iter().min_by_key(|draft| draft.origin == Origin::Link)
    }

    /// Edits now go to this draft.
    pub fn attach(&mut self, draft: &Draft) {
        self.current = self.record(&draft.id).map(|record| (draft.id.clone(), record.into()));
        self.origin = draft.origin.clone();
    }

    /// The next edit starts a new draft.
    pub fn detach(&mut self, origin: Origin) {
        (self.current, self.origin) = (None, origin);
    }

    pub fn keep(&mut self, link: &Link) {
        let origin = match &self.origin {
            Origin::Own => OWN,
            Origin::Link => FROM_LINK,
            Origin::Lesson(id) => &format!("{OF_LESSON}{id}"),
        };
        self.write(format!("{} {origin} {}", (self.now)(), link.to_json()).into());
    }

    /// Saves this tab's text apart if another tab has changed or deleted its draft.
    pub fn defend(&mut self) {
        if let Some((_, record)) = self.current.clone().filter(|_| self.untouched().is_none()) {
            self.write(record);
        }
    }

    pub fn delete(&mut self, id: &str) {
        self.stores.iter().for_each(|(_, store)| store.remove(&format!("{PREFIX}{id}")));
        self.current.take_if(|(current, _)| current == id);
    }

    /// This tab's draft, unless another tab has written to it.
    fn untouched(&self) -> Option<String> {
        let (id, record) = self.current.as_ref()?;
        (self.record(id)? == **record).then(|| id.clone())
    }

    fn write(&mut self, record: Rc<str>) {
        let mut new_ids = ((self.now)()..).map(|time| time.to_string());
        let id = self.untouched().or_else(|| new_ids.find(|id| self.record(id).is_none()));
        let id = id.expect("some number is not taken");
        self.durability = self.set(&format!("{PREFIX}{id}"), &record).unwrap_or(self.durability);
        self.current = Some((id, record));
    }
}
