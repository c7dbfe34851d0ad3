//! The two indexes, of examples and of lessons, and the files that their entries name.
//!
//! docs/teaching.md has the format. Only the example of a first visit is part of the page.

use invar_report::link::{DEFAULT_NAME, Link};
use invar_report::{Options, SourceFile, Status, StepKind, normalize_source};
use serde::Deserialize;
use serde_json::{Map, Value};

use crate::course::{Lesson, Task, Text};

/// What a new file of rules starts with.
pub const FIRST_RULES: &str = include_str!("../../crates/instrument/rules/ranges.json");

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Shelf {
    Examples,
    Lessons,
}

impl Shelf {
    /// As it is in messages, and in addresses such as `#lesson/overflow`.
    pub fn noun(self) -> &'static str {
        match self {
            Self::Examples => "example",
            Self::Lessons => "lesson",
        }
    }

    /// The shelf and the id in an address.
    pub fn of(address: &str) -> Option<(Self, &str)> {
        let (noun, id) = address.trim_start_matches('#').split_once('/')?;
        Some(([Self::Examples, Self::Lessons].into_iter().find(|it| it.noun() == noun)?, id))
    }

    /// The address of one of its files, relative to the page.
    pub fn path(self, file: &str) -> String {
        format!("{}s/{file}", self.noun())
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Entry {
    pub id: String,
    pub title: String,
    pub summary: String,
    /// It is listed under the first.
    pub topics: Vec<String>,
    #[serde(default)]
    files: Vec<String>,
    #[serde(default)]
    rules: Vec<String>,
    /// The options and the view, under the keys of a link.
    #[serde(default)]
    pub open: Map<String, Value>,
    /// Steps opens at the first step of this kind.
    pub goal: Option<StepKind>,
    pub verdict: Option<Status>,
    /// The first file, mended.
    fix: Option<String>,
    #[serde(default)]
    task: Task,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Example {
    pub id: String,
    pub link: Link,
    pub fix: Option<String>,
}

impl Example {
    /// What a first visit shows, with nothing to fetch.
    pub fn first() -> Self {
        let file = SourceFile::new(DEFAULT_NAME, include_str!("../../static/examples/grade.c"));
        let fix = Some(include_str!("../../static/examples/grade.fixed.c").into());
        Self { id: "grade".into(), link: Link::new(vec![file], Options::default()), fix }
    }
}

/// The entries of an index, or what is wrong with it.
pub fn read_index(json: &str) -> Result<Vec<Entry>, String> {
    let entries: Vec<Entry> = serde_json::from_str(json).map_err(|error| error.to_string())?;
    for (at, Entry { id, topics, .. }) in entries.iter().enumerate() {
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_".contains(letter);
        if id.is_empty() || !id.chars().all(is_plain) {
            return Err(format!("the id `{id}` must be letters, digits, `-` and `_`"));
        } else if entries[..at].iter().any(|earlier| earlier.id == *id) {
            return Err(format!("the id `{id}` is there twice"));
        } else if topics.is_empty() {
            return Err(format!("`{id}` has no topic"));
        }
    }
    Ok(entries)
}

/// Gives the text at an address that [`Entry::paths`] has listed.
pub type Texts<'a> = &'a dyn Fn(&str) -> &'a str;

impl Entry {
    /// Whether each word of a search starts a word of its description.
    pub fn matches(&self, search: &str) -> bool {
        let verdict = self.verdict.map_or("", Into::into);
        let about = [&self.title, &self.summary, &self.topics.join(" "), verdict].join(" ");
        let (about, search) = (about.to_ascii_lowercase(), search.to_ascii_lowercase());
        let is_gap = |letter: char| letter.is_ascii() && !letter.is_ascii_alphanumeric();
        search.split(is_gap).all(|start| about.split(is_gap).any(|word| word.starts_with(start)))
    }

    /// The name of each tab, and the address of its text.
    fn sources(&self, shelf: Shelf) -> Vec<(&str, String)> {
        // The default name still fits when other code is pasted over an example.
        let only = match shelf {
            _ if !self.files.is_empty() => None,
            Shelf::Examples => Some(format!("{}.c", self.id)),
            Shelf::Lessons => Some(format!("{}/start.c", self.id)),
        };
        let listed = self.files.iter().map(|file| (last_part(file), shelf.path(file)));
        only.map(|file| (DEFAULT_NAME, shelf.path(&file))).into_iter().chain(listed).collect()
    }

    /// A name with no `.json` is of the rules that come with Invar, as on the command line.
    fn rule_paths(&self, shelf: Shelf) -> impl Iterator<Item = String> {
        self.rules.iter().map(move |name| match name.ends_with(".json") {
            true => shelf.path(name),
            false => format!("rules/{name}.json"),
        })
    }

    /// An example's fix, or a lesson's Markdown.
    fn companion(&self, shelf: Shelf) -> Option<String> {
        match shelf {
            Shelf::Examples => Some(shelf.path(self.fix.as_ref()?)),
            Shelf::Lessons => Some(shelf.path(&format!("{}/lesson.md", self.id))),
        }
    }

    /// All that must be fetched to open it.
    pub fn paths(&self, shelf: Shelf) -> Vec<String> {
        let sources = self.sources(shelf).into_iter().map(|(_, path)| path);
        sources.chain(self.rule_paths(shelf)).chain(self.companion(shelf)).collect()
    }

    fn link(&self, shelf: Shelf, texts: Texts) -> Result<Link, String> {
        let mut json = self.open.clone();
        json.insert("code".into(), "".into());
        let mut link = Link::from_json(&Value::Object(json).to_string()).map_err(|_| {
            format!("the `open` of `{}` has a key or value that is not known", self.id)
        })?;
        let file = |name: &str, path: &str| SourceFile::new(name, normalize_source(texts(path)));
        link.files = self.sources(shelf).iter().map(|(name, path)| file(name, path)).collect();
        let rules = self.rule_paths(shelf).map(|path| file(last_part(&path), &path));
        link.options.instrument = rules.collect();
        Ok(link)
    }

    pub fn example(&self, texts: Texts) -> Result<Example, String> {
        let fix = self.companion(Shelf::Examples).map(|path| texts(&path).into());
        Ok(Example { id: self.id.clone(), link: self.link(Shelf::Examples, texts)?, fix })
    }

    pub fn lesson(&self, texts: Texts) -> Result<Lesson, String> {
        Ok(Lesson {
            id: self.id.clone(),
            title: self.title.clone(),
            text: Text::new(self.companion(Shelf::Lessons).map_or("", |path| texts(&path))),
            start: self.link(Shelf::Lessons, texts)?,
            task: self.task.clone(),
        })
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// The entries under each first topic, in the order of the index.
pub fn grouped<'a>(entries: impl Iterator<Item = &'a Entry>) -> Vec<(&'a str, Vec<&'a Entry>)> {
    let mut groups: Vec<(&str, Vec<&Entry>)> = Vec::new();
    for entry in entries {
        match groups.iter_mut().find(|group| group.0 == entry.topics[0]) {
            Some(group) => group.1.push(entry),
            None => groups.push((&entry.topics[0], vec![entry])),
        }
    }
    groups
}

#[cfg(test)]
mod tests {
    use super::*;

    const ENTRY: &str = r#"{"id": "a", "title": "Ring buffer", "summary": "Safe, by an invariant",
                            "topics": ["Loops"], "verdict": "proved"}"#;

    #[test]
    fn a_search_matches_the_starts_of_words_in_any_order() {
        let entry = &read_index(&format!("[{ENTRY}]")).unwrap()[0];
        assert!(["", " INVAR ring", "loop, proved"].iter().all(|search| entry.matches(search)));
        assert!(!["variant", "ring heap", "é"].iter().any(|search| entry.matches(search)));
    }

    #[test]
    fn a_faulty_index_says_what_is_wrong() {
        let fault = |old, new| read_index(&format!("[{}]", ENTRY.replace(old, new))).unwrap_err();
        assert!(fault("verdict", "verdikt").contains("`verdikt`"));
        assert!(fault("\"a\"", "\"a b\"").contains("`a b`"));
        assert!(fault("\"Loops\"", "").contains("no topic"));
        assert!(read_index(&format!("[{ENTRY},{ENTRY}]")).unwrap_err().contains("twice"));
    }
}
