//! Source text, and positions in it.

use std::sync::{Arc, OnceLock};

use invar_base::IndexVec;
use invar_report::{Diagnostic, Location, normalize_source};
use line_index::{LineIndex, TextSize, WideEncoding};

use crate::FileId;

/// A range of bytes in [`Source::text`]. What a macro's body produced has the span of its use.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

#[derive(Clone, Debug, Default)]
pub struct Sources {
    pub files: IndexVec<FileId, Source>,
}

#[derive(Clone, Debug)]
pub struct Source {
    pub name: String,
    /// With no byte-order mark, and `\n` at the end of each line.
    pub text: Arc<str>,
    /// A header or model of Invar's own, which users never see.
    pub is_built_in: bool,
    lines: Arc<OnceLock<LineIndex>>,
}

impl Source {
    /// The line and column of a byte, from 1.
    pub fn position(&self, offset: u32) -> (u32, u32) {
        let lines = self.lines.get_or_init(|| LineIndex::new(&self.text));
        let narrow = lines.line_col(TextSize::new(offset));
        let column = lines.to_wide(WideEncoding::Utf32, narrow).map_or(narrow.col, |wide| wide.col);
        (narrow.line + 1, column + 1)
    }
}

impl Sources {
    pub fn add(&mut self, name: &str, text: &str, is_built_in: bool) -> FileId {
        let text = normalize_source(text).into();
        self.files.push(Source { name: name.into(), text, is_built_in, lines: Arc::default() })
    }

    pub fn text(&self, span: Span) -> &str {
        &self.files[span.file].text[span.start as usize..span.end as usize]
    }

    /// A span's text on one line, cut short if it is long, for use in a sentence.
    pub fn excerpt(&self, span: Span) -> String {
        const LONGEST: usize = 60;
        let words = self.text(span).split_whitespace();
        let mut characters =
            words.flat_map(|word| std::iter::once(' ').chain(word.chars())).skip(1);
        let excerpt: String = characters.by_ref().take(LONGEST).collect();
        if characters.next().is_some() { excerpt + "…" } else { excerpt }
    }

    pub fn locate(&self, span: Span) -> Location {
        let source = &self.files[span.file];
        let (line, column) = source.position(span.start);
        let (end_line, end_column) = source.position(span.end);
        Location { file: source.name.clone(), line, column, end_line, end_column }
    }

    pub fn diagnose(&self, span: Span, message: String, help: Option<String>) -> Diagnostic {
        let location = self.locate(span);
        let line = self.files[span.file].text.lines().nth(location.line as usize - 1);
        Diagnostic { message, location: Some(location), help, source_line: line.map(Into::into) }
    }
}
