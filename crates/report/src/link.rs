//! The playground's links: `#v1/` + base64url(raw deflate(JSON)), unpadded.
//!
//! A link that was ever handed out must open for ever, so keys are only added and never change
//! their meaning. A link holds a question and no answers: those are computed again on opening.

use base64::Engine as _;
use base64::alphabet::URL_SAFE;
use base64::engine::{DecodePaddingMode, GeneralPurpose, GeneralPurposeConfig};
use miniz_oxide::deflate::compress_to_vec;
use miniz_oxide::inflate::{TINFLStatus, decompress_to_vec_with_limit};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::{CheckKind, Domain, Iteration, MAX_EFFORT, Options, PipelineStage, Rank};
use crate::{SourceFile, named_enum};

/// The most JSON that a link may inflate to.
pub const MAX_BYTES: usize = 8 << 20;
/// The longest fragment that is made. Chromium opens no address of more than 2 MiB.
const MAX_FRAGMENT: usize = 2_000_000;
/// The most files that a link may hold.
pub const MAX_FILES: usize = 100;
/// The name of the first file, where a link gives none.
pub const DEFAULT_NAME: &str = "main.c";

const VERSION: u32 = 1;
const BASE64: GeneralPurpose = GeneralPurpose::new(
    &URL_SAFE,
    GeneralPurposeConfig::new()
        .with_encode_padding(false)
        .with_decode_padding_mode(DecodePaddingMode::Indifferent),
);

/// A program, its options, and what the page shows of it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Link {
    /// At least one, each with a name of its own.
    pub files: Vec<SourceFile>,
    pub options: Options,
    /// The standard input of a plain run.
    pub input: String,
    /// The index of the file in the editor. The files of rules count after the others.
    pub open: usize,
    pub view: View,
    /// The check or loop that the view is about.
    pub at: Option<Anchor>,
    /// The position in the view's timeline, from 0.
    pub step: u64,
    /// Whether Steps iterates as a textbook does.
    pub textbook: bool,
    pub steps: StepsOptions,
    /// The least rank of the unknown checks that are listed.
    pub rank: Option<Rank>,
    /// The C conditions that Refinement starts from.
    pub predicates: Vec<String>,
    /// How often the user has asked to try harder.
    pub effort: u32,
    /// Whether the code that the selection does not depend on is dimmed.
    pub dim: bool,
    /// What is sliced for, in place of the selected check.
    pub variable: Option<Mention>,
    /// The stage after which the program is shown. Absent for the last.
    pub stage: Option<PipelineStage>,
}

/// A variable on a line.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Mention {
    pub file: String,
    pub line: u32,
    pub name: String,
}

/// What the Steps view records and plots. None of it changes a verdict.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StepsOptions {
    /// Empty means those of the options.
    #[serde(skip_serializing_if = "is_default")]
    pub domains: Vec<Domain>,
    /// The domains of a second recording, which is shown beside the first.
    #[serde(skip_serializing_if = "is_default")]
    pub versus: Vec<Domain>,
    /// Absent for the textbook's way or the analysis's own, as [`Link::textbook`] says.
    #[serde(skip_serializing_if = "is_default")]
    pub iteration: Option<Iteration>,
    #[serde(skip_serializing_if = "is_default")]
    pub best_transformers: bool,
    /// The variables of the plot. Absent lets the page choose.
    #[serde(skip_serializing_if = "is_default")]
    pub axes: Option<[String; 2]>,
    /// Plot the point of each step, and not the head of the loop.
    #[serde(skip_serializing_if = "is_default")]
    pub follow: bool,
}

named_enum! {
    /// What the panel beside the code shows.
    #[derive(Default)]
    pub enum View {
        Steps,
        Equations,
        Table,
        Plot,
        Refinement,
        Heap,
        HeapSteps,
        HeapSummaries,
        Dependences,
        Stages,
        Run,
        /// Also stands in for the views of later versions.
        #[default]
        #[serde(other)]
        Results,
    }
}

/// Names a check by its place and kind, or a loop by its place. Unlike a check's number, that does
/// not depend on the version of Invar.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Anchor {
    pub file: String,
    pub line: u32,
    pub column: u32,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub kind: Option<CheckKind>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkError {
    Damaged,
    TooLarge,
    /// It has a later format, or an option that this version does not know.
    Newer,
}

impl std::fmt::Display for LinkError {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Damaged => out.write_str(
                "This link is damaged. It may have been cut short when it was copied: \
                 ask for the whole link again.",
            ),
            Self::TooLarge => write!(
                out,
                "This link is too large. A link holds at most {} MB in {MAX_FILES} files, \
                 and {} MB once compressed.",
                MAX_BYTES >> 20,
                MAX_FRAGMENT / 1_000_000
            ),
            Self::Newer => out.write_str(
                "This link was made by a newer version of Invar. \
                 Reload the page, or open the link where it was made.",
            ),
        }
    }
}

impl std::error::Error for LinkError {}

/// The JSON of version 1. Whatever has its default value is left out.
#[derive(Serialize, Deserialize)]
struct Stored {
    code: String,
    #[serde(default, skip_serializing_if = "is_default")]
    name: Option<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    files: Vec<SourceFile>,
    #[serde(default, skip_serializing_if = "is_default")]
    options: Map<String, Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    input: String,
    #[serde(default, skip_serializing_if = "is_default")]
    open: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    view: View,
    #[serde(default, skip_serializing_if = "is_default")]
    at: Option<Anchor>,
    #[serde(default, skip_serializing_if = "is_default")]
    step: u64,
    #[serde(default, skip_serializing_if = "is_default")]
    textbook: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    steps: Option<Value>,
    #[serde(default, skip_serializing_if = "is_default")]
    rank: Option<Rank>,
    #[serde(default, skip_serializing_if = "is_default")]
    predicates: Vec<String>,
    #[serde(default, skip_serializing_if = "is_default")]
    effort: u32,
    #[serde(default, skip_serializing_if = "is_default")]
    dim: bool,
    #[serde(default, skip_serializing_if = "is_default")]
    variable: Option<Mention>,
    #[serde(default, skip_serializing_if = "is_default")]
    stage: Option<String>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Link {
    /// A link to the results for these files. No files at all stand for one empty file.
    pub fn new(mut files: Vec<SourceFile>, options: Options) -> Self {
        if files.is_empty() {
            files.push(SourceFile::new(DEFAULT_NAME, ""));
        }
        Self {
            files,
            options,
            input: String::new(),
            open: 0,
            view: View::default(),
            at: None,
            step: 0,
            textbook: false,
            steps: StepsOptions::default(),
            rank: None,
            predicates: Vec::new(),
            effort: 0,
            dim: false,
            variable: None,
            stage: None,
        }
    }

    /// The fragment, `#` included. Fails rather than make a link that would not open.
    pub fn encode(&self) -> Result<String, LinkError> {
        let json = self.to_json();
        if json.len() > MAX_BYTES || self.files.len() + self.options.instrument.len() > MAX_FILES {
            return Err(LinkError::TooLarge);
        }
        let fragment =
            format!("#v{VERSION}/{}", BASE64.encode(compress_to_vec(json.as_bytes(), 9)));
        (fragment.len() <= MAX_FRAGMENT).then_some(fragment).ok_or(LinkError::TooLarge)
    }

    /// Whether a fragment is meant as a link of any version, however damaged.
    pub fn is_link(fragment: &str) -> bool {
        let rest = fragment.trim_start_matches('#').strip_prefix('v');
        rest.is_some_and(|rest| rest.starts_with(|first: char| first.is_ascii_digit()))
    }

    /// Reads a fragment, with or without its `#`.
    pub fn decode(fragment: &str) -> Result<Self, LinkError> {
        let (version, payload) =
            fragment.trim_start_matches('#').split_once('/').ok_or(LinkError::Damaged)?;
        match version.strip_prefix('v').and_then(|number| number.parse::<u32>().ok()) {
            Some(VERSION) => {}
            Some(later) if later > VERSION => return Err(LinkError::Newer),
            _ => return Err(LinkError::Damaged),
        }
        // Deflate hardly expands anything, and base64 adds a third.
        if payload.len() > 2 * MAX_BYTES {
            return Err(LinkError::TooLarge);
        }
        // Chat programs take the punctuation that follows a link for a part of it.
        let payload = payload.trim_end_matches(['.', ',', ';', ')', '!', '?', ' ', '\n']);
        let deflated = BASE64.decode(payload).map_err(|_| LinkError::Damaged)?;
        let json =
            decompress_to_vec_with_limit(&deflated, MAX_BYTES).map_err(|error| {
                match error.status {
                    TINFLStatus::HasMoreOutput => LinkError::TooLarge,
                    _ => LinkError::Damaged,
                }
            })?;
        Self::from_json(std::str::from_utf8(&json).map_err(|_| LinkError::Damaged)?)
    }

    /// The JSON inside the link, which is also how the page stores a draft.
    pub fn to_json(&self) -> String {
        let first = self.files.first();
        let defaults = fields(&Options::default());
        let mut options = fields(&self.options);
        options.retain(|key, value| defaults.get(key) != Some(value));
        let stored = Stored {
            code: first.map(|file| file.code.clone()).unwrap_or_default(),
            name: first.map(|file| file.name.clone()).filter(|name| name != DEFAULT_NAME),
            files: self.files.iter().skip(1).cloned().collect(),
            options,
            input: self.input.clone(),
            open: self.open as u32,
            view: self.view,
            at: self.at.clone(),
            step: self.step,
            textbook: self.textbook,
            steps: serde_json::to_value(&self.steps).ok().filter(|_| !is_default(&self.steps)),
            rank: self.rank,
            predicates: self.predicates.clone(),
            effort: self.effort,
            dim: self.dim,
            variable: self.variable.clone(),
            stage: self.stage.map(|stage| stage.to_string()),
        };
        serde_json::to_string(&stored).expect("all keys are strings")
    }

    pub fn from_json(json: &str) -> Result<Self, LinkError> {
        let stored: Stored = serde_json::from_str(json).map_err(|_| LinkError::Damaged)?;
        let Stored { code, name, mut files, .. } = stored;
        files.insert(0, SourceFile::new(name.as_deref().unwrap_or(DEFAULT_NAME), code));
        let options = read_options(stored.options)?;
        let all = || files.iter().chain(&options.instrument);
        if all().count() > MAX_FILES {
            return Err(LinkError::TooLarge);
        }
        let is_unique = |name| all().filter(|file| file.name == name).count() == 1;
        if !all().all(|file| !file.name.is_empty() && is_unique(&*file.name)) {
            return Err(LinkError::Damaged);
        }
        // To show another domain under this one's name would mislead.
        let steps = stored.steps.map(serde_json::from_value).transpose();
        Ok(Self {
            open: (stored.open as usize).min(all().count() - 1),
            files,
            options,
            input: stored.input,
            view: stored.view,
            at: stored.at,
            step: stored.step,
            textbook: stored.textbook,
            steps: steps.map_err(|_| LinkError::Newer)?.unwrap_or_default(),
            rank: stored.rank,
            predicates: stored.predicates,
            effort: stored.effort.min(MAX_EFFORT),
            dim: stored.dim,
            variable: stored.variable,
            stage: stored.stage.and_then(|name| name.parse().ok()),
        })
    }
}

fn fields(options: &Options) -> Map<String, Value> {
    match serde_json::to_value(options) {
        Ok(Value::Object(fields)) => fields,
        _ => unreachable!("options are a struct"),
    }
}

/// To ignore an unknown option would answer another question than the one that the link asks.
fn read_options(stored: Map<String, Value>) -> Result<Options, LinkError> {
    let known = fields(&Options::default());
    if !stored.keys().all(|key| known.contains_key(key)) {
        return Err(LinkError::Newer);
    }
    serde_json::from_value(Value::Object(stored)).map_err(|_| LinkError::Newer)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::{DataModel, Property};

    fn link_of(json: &[u8]) -> String {
        format!("#v1/{}", BASE64.encode(compress_to_vec(json, 1)))
    }

    fn refusal(json: &str) -> LinkError {
        Link::decode(&link_of(json.as_bytes())).unwrap_err()
    }

    fn full() -> Link {
        let files = vec![SourceFile::new("a.c", "int é;\r\n"), SourceFile::new("a.h", "// 😀")];
        let options = Options {
            property: Some(Property::NoOverflow),
            data_model: DataModel::Ilp32,
            disabled: [CheckKind::Leak].into(),
            instrument: vec![SourceFile::new("rules.json", "{}")],
            ..Options::default()
        };
        let at = Anchor { file: "a.c".into(), line: 1, column: 5, kind: Some(CheckKind::Bounds) };
        Link {
            input: "1 2\n".into(),
            open: 2,
            view: View::Table,
            at: Some(at),
            step: 1 << 40,
            textbook: true,
            steps: StepsOptions {
                domains: vec![Domain::Signs, Domain::Congruences],
                versus: vec![Domain::Octagons],
                iteration: Some(Iteration { widening: false, ..Iteration::default() }),
                best_transformers: true,
                axes: Some(["i".into(), "j".into()]),
                follow: true,
            },
            rank: Some(Rank::High),
            predicates: vec!["x < 3".into()],
            effort: 2,
            dim: true,
            variable: Some(Mention { file: "a.c".into(), line: 1, name: "x".into() }),
            stage: Some(PipelineStage::Sliced),
            ..Link::new(files, options)
        }
    }

    #[test]
    fn everything_survives_the_round_trip() {
        let fragment = full().encode().unwrap();
        assert!(Link::is_link(&fragment) && !fragment.contains('='));
        assert_eq!(Link::decode(&fragment), Ok(full()));
        assert_eq!(Link::decode(&format!("{fragment}).")), Ok(full()));
    }

    #[test]
    fn defaults_are_left_out() {
        let link = Link::new(vec![SourceFile::new("main.c", "int x;")], Options::default());
        assert_eq!(link.to_json(), r#"{"code":"int x;"}"#);
    }

    #[test]
    fn a_link_cut_anywhere_is_damaged() {
        let fragment = full().encode().unwrap();
        for length in 0..fragment.len() - 2 {
            assert_eq!(Link::decode(&fragment[..length]), Err(LinkError::Damaged), "{length}");
        }
    }

    #[test]
    fn json_of_another_shape_is_damaged() {
        let twice = r#"{"code":"","files":[{"name":"main.c","code":""}]}"#;
        let rules = r#"{"code":"","options":{"instrument":[{"name":"main.c","code":""}]}}"#;
        for json in ["", "{}", "7", r#"{"code":1}"#, r#"{"code":"","name":""}"#, twice, rules] {
            assert_eq!(refusal(json), LinkError::Damaged, "{json}");
        }
    }

    #[test]
    fn later_formats_and_options_are_refused_but_later_views_are_not() {
        assert_eq!(Link::decode("#v2/anything"), Err(LinkError::Newer));
        assert_eq!(refusal(r#"{"code":"","options":{"psychic":true}}"#), LinkError::Newer);
        assert_eq!(refusal(r#"{"code":"","options":{"engine":"psychic"}}"#), LinkError::Newer);
        assert_eq!(refusal(r#"{"code":"","steps":{"versus":["psychic"]}}"#), LinkError::Newer);
        let link = Link::from_json(r#"{"code":"","view":"hologram","zoom":2,"open":9}"#).unwrap();
        assert_eq!((link.view, link.open), (View::Results, 0));
    }

    #[test]
    fn what_is_too_large_is_neither_read_nor_written() {
        assert_eq!(Link::decode(&link_of(&vec![b' '; MAX_BYTES + 1])), Err(LinkError::TooLarge));
        let file = SourceFile::new("main.c", " ".repeat(MAX_BYTES));
        assert_eq!(Link::new(vec![file], Options::default()).encode(), Err(LinkError::TooLarge));
    }
}
