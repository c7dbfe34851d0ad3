//! A hash of all that the answers about a program depend on, but for where its lines stand.

use std::cell::OnceCell;
use std::hash::Hash;

use invar_base::IndexVec;
use invar_ir::{FileId, Origin, Program, Sources, Span};
use serde::{Deserialize, Serialize};
use xxhash_rust::xxh3::{Xxh3Default, xxh3_128};

use crate::references::{Refers, Visitor};

pub struct Fingerprint {
    pub hash: u128,
    /// The user's lines that the program stands on. With equal hashes, these have equal text.
    pub lines: Vec<Lines>,
}

/// A stretch of lines, counted from 1.
#[derive(Clone, Serialize, Deserialize)]
pub struct Lines {
    pub file: String,
    pub first: u32,
    pub last: u32,
}

/// Where each line of each file starts, and the hash of its text, worked out once for all the
/// programs with these sources.
pub struct LineTable(IndexVec<FileId, OnceCell<Vec<(u32, u128)>>>);

impl LineTable {
    pub fn new(sources: &Sources) -> Self {
        Self(sources.files.iter().map(|_| OnceCell::new()).collect())
    }

    fn of(&self, sources: &Sources, file: FileId) -> &[(u32, u128)] {
        self.0[file].get_or_init(|| {
            let (mut start, lines) = (0, sources.files[file].text.split('\n'));
            let entry = |line: &str| {
                start += line.len() as u32 + 1;
                (start - line.len() as u32 - 1, xxh3_128(line.as_bytes()))
            };
            lines.map(entry).collect()
        })
    }
}

/// Takes the spans out of a program.
struct Blanker(Vec<Span>);

impl Visitor for Blanker {
    fn span(&mut self, span: &mut Span) {
        self.0.push(std::mem::replace(span, Span { file: FileId::new(0), start: 0, end: 0 }));
    }
}

impl Blanker {
    fn hash<T: Refers + Hash + Clone>(&mut self, items: &[T], hasher: &mut Xxh3Default) {
        items.len().hash(hasher);
        for item in items {
            let mut item = item.clone();
            item.visit(self);
            item.hash(hasher);
        }
    }
}

impl Fingerprint {
    pub fn hasher() -> Xxh3Default {
        Xxh3Default::new()
    }

    pub fn new(program: &Program, table: &LineTable) -> Self {
        let Program {
            data_model,
            entries,
            functions,
            variables,
            objects,
            exprs,
            checks,
            failures,
            inputs,
            allocations,
            theory,
            symbols,
            sources,
            // No engine looks at these.
            assumptions: _,
            undefined: _,
            warnings: _,
            premises: _,
        } = program;
        let (hasher, mut blanker) = (&mut Self::hasher(), Blanker(Vec::new()));
        (data_model, entries, symbols, &theory.bound, &theory.marks, &theory.laws).hash(hasher);
        theory.heaps.hash(hasher);
        exprs.iter().for_each(|expr| expr.hash(hasher));

        // The text between the statements of a function counts too: a suggestion is put there.
        let mut stretches = Vec::new();
        for function in functions {
            blanker.hash(std::slice::from_ref(function), hasher);
            let ends = function
                .nodes
                .iter()
                .map(|node| node.span)
                .filter(|it| it.file == function.span.file);
            let end = ends.map(|span| span.end).fold(function.span.end, u32::max);
            let is_written = function.origin == Origin::User;
            stretches.extend(is_written.then_some(Span { end, ..function.span }));
        }
        blanker.hash(&variables.raw, hasher);
        blanker.hash(&objects.raw, hasher);
        blanker.hash(&checks.raw, hasher);
        blanker.hash(&failures.raw, hasher);
        blanker.hash(&inputs.raw, hasher);
        blanker.hash(&allocations.raw, hasher);
        blanker.hash(&theory.definitions.raw, hasher);

        let spans = blanker.0;
        let is_users = |span: &&Span| !sources.files[span.file].is_built_in;
        let line_of =
            |file, offset| table.of(sources, file).partition_point(|line| line.0 <= offset) - 1;
        let mut covered: Vec<(FileId, usize, usize)> = (spans
            .iter()
            .chain(&stretches)
            .filter(is_users))
        .map(|span| (span.file, line_of(span.file, span.start), line_of(span.file, span.end)))
        .collect();
        covered.sort_unstable();
        covered.dedup_by(|later, kept| {
            let overlaps = later.0 == kept.0 && later.1 <= kept.2;
            kept.2 = if overlaps { kept.2.max(later.2) } else { kept.2 };
            overlaps
        });
        let mut lines = Vec::new();
        for &(file, first, last) in &covered {
            let name = &sources.files[file].name;
            (name, last - first).hash(hasher);
            table.of(sources, file)[first..=last].iter().for_each(|line| line.1.hash(hasher));
            lines.push(Lines {
                file: name.clone(),
                first: first as u32 + 1,
                last: last as u32 + 1,
            });
        }
        for span @ &Span { file, start, end } in &spans {
            if !is_users(&span) {
                (&sources.files[file].name, start, end).hash(hasher);
                continue;
            }
            let line = line_of(file, start);
            let stretch = covered.partition_point(|it| (it.0, it.1) <= (file, line)) - 1;
            let origin = table.of(sources, file)[covered[stretch].1].0;
            (stretch, start - origin, end - origin).hash(hasher);
        }
        Self { hash: hasher.digest128(), lines }
    }
}
