//! A parsed file, and the way from lang-c's offsets back to the source.

use invar_ir::Span;
use lang_c::ast::TranslationUnit;
use lang_c::driver::{Config, Flavor, parse_preprocessed};

use super::acsl::Annotation;
use super::grammar::Piece;
use super::selection::Stretch;
use super::token::{Fault, Result, cover};
use super::{Outlined, written_name};

/// One parsed file, with all that it includes.
#[derive(Debug)]
pub struct Unit {
    pub ast: TranslationUnit,
    /// In the order of their offsets.
    pub(crate) annotations: Vec<Annotation>,
    /// The comments that hold ghost code, which is in the tree like any other.
    pub ghosts: Vec<Span>,
    /// The comments that just fail to be annotations.
    pub near_misses: Vec<Span>,
    /// The file had statements outside any function, and `main` was made of them.
    pub has_implicit_main: bool,
    /// Each `asm(...)` outside a function. They are not in the tree.
    pub file_scope_assembly: Vec<Span>,
    /// Where each token starts in lang-c's text, and where it was written. The last is the end.
    offsets: Vec<u32>,
    spans: Vec<Span>,
    /// The offsets at which the packing changes.
    packings: Vec<(usize, u8)>,
}

impl Unit {
    /// Where a node of [`Unit::ast`] was written. A macro's argument keeps its own position, and
    /// what a macro's body produced has the span of the whole use.
    pub fn span(&self, span: lang_c::span::Span) -> Span {
        /// A macro's body shows itself near the ends of a node, so a long one need not be read.
        const NEAR: usize = 12;
        let tokens_before = |offset| self.offsets.partition_point(|&at| (at as usize) < offset);
        let first = tokens_before(span.start).min(self.spans.len() - 1);
        let spans = &self.spans[first..tokens_before(span.end).max(first + 1)];
        let (head, rest) = spans.split_at(spans.len().min(NEAR));
        let tail = &rest[rest.len().saturating_sub(NEAR)..];
        head.iter().chain(tail).copied().fold(spans[0], cover)
    }

    /// The greatest alignment that `#pragma pack` allows just before one of lang-c's offsets.
    /// For a struct, gcc goes by the state at its closing brace: pass the end of its span.
    pub fn packing(&self, offset: usize) -> Option<u64> {
        let changes = &self.packings[..self.packings.partition_point(|change| change.0 < offset)];
        changes.last().map(|change| u64::from(change.1)).filter(|&alignment| alignment > 0)
    }

    /// Hands a selection from a file to lang-c.
    pub(super) fn parse(file: &Outlined, stretches: &[Stretch]) -> Result<Self> {
        let Outlined { names, prepared, outline } = file;
        let mut unit = Self {
            ast: TranslationUnit(Vec::new()),
            annotations: Vec::new(),
            ghosts: prepared.ghosts.clone(),
            near_misses: prepared.near_misses.clone(),
            has_implicit_main: false,
            file_scope_assembly: outline.assembly.clone(),
            offsets: Vec::new(),
            spans: Vec::new(),
            packings: Vec::new(),
        };
        let mut text = String::new();
        // The offset of the first piece that each token gave.
        let mut placed =
            vec![None; if prepared.annotations.is_empty() { 0 } else { prepared.tokens.len() }];
        let mut write = |Piece { symbol, origin }, takes_annotations: bool| {
            let changes = prepared.packings.partition_point(|change| change.0 <= origin);
            let packing = prepared.packings[..changes].last().map_or(0, |change| change.1);
            if packing != unit.packings.last().map_or(0, |change| change.1) {
                unit.packings.push((text.len(), packing));
            }
            if let Some(offset) = placed.get_mut(origin as usize).filter(|_| takes_annotations) {
                offset.get_or_insert(text.len());
            }
            unit.offsets.push(text.len() as u32);
            unit.spans.push(prepared.tokens[origin as usize].span);
            text.push_str(&names[symbol]);
            text.push(' ');
        };
        let end = prepared.tokens.len() as u32 - 1;
        for stretch in stretches.iter().chain([&Stretch::Made(&[super::symbol::NOTHING], end)]) {
            match *stretch {
                Stretch::Pieces(ref range) => {
                    outline.pieces[range.clone()].iter().for_each(|&piece| write(piece, true));
                }
                Stretch::Made(symbols, origin) => {
                    symbols
                        .iter()
                        .for_each(|&symbol| write(Piece { symbol, origin }, origin == end));
                }
            }
        }
        // What follows a token that left no piece stands in for it.
        for index in (1..placed.len()).rev() {
            placed[index - 1] = placed[index - 1].or(placed[index]);
        }
        unit.annotations.extend(prepared.annotations.iter().map(|annotation| Annotation {
            offset: placed[annotation.offset].unwrap_or(text.len()),
            ..annotation.clone()
        }));
        unit.annotations.sort_by_key(|annotation| annotation.offset);

        let config =
            Config { cpp_command: String::new(), cpp_options: Vec::new(), flavor: Flavor::GnuC11 };
        match parse_preprocessed(&config, text) {
            Ok(parsed) => Ok(Self { ast: parsed.unit, ..unit }),
            Err(error) => {
                let index = unit.offsets.partition_point(|&at| at as usize <= error.offset) - 1;
                let word = error.source[unit.offsets[index] as usize..].split(' ').next();
                let word = written_name(word.unwrap_or_default());
                Err(Fault::new(unit.spans[index], format!("`{word}` does not fit here")))
            }
        }
    }
}
