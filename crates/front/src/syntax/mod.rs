//! From source text to lang-c's syntax tree, with exact positions.
//!
//! A file is preprocessed into tokens, which are checked against C's grammar and *mended*: what
//! lang-c rejects or misreads is respelt as something that it reads rightly. [`mended`] lists
//! what that leaves in the tree. Declarations from headers that the program does not need are
//! left out. No tree is nested more deeply than [`limits`] allows.

pub(crate) mod acsl;
mod annotated;
mod grammar;
mod lexer;
pub mod limits;
mod literal;
pub mod mended;
mod prepare;
mod preprocess;
mod selection;
mod symbol;
#[cfg(test)]
mod tests;
mod token;
mod unit;

use invar_ir::{FileId, Source, Sources};
use invar_report::{Diagnostic, Options, SourceFile};

pub(crate) use annotated::GHOST_ATTRIBUTE;
use grammar::{Item, ItemKind, Outline};
pub(crate) use literal::integer_parts;
pub use literal::{Element, decode_literal};
pub use mended::written_name;
use prepare::Prepared;
use symbol::Names;
pub(crate) use token::cover;
use token::{Fault, Kind};
pub use unit::Unit;

/// What a file is read against.
#[derive(Clone, Copy)]
pub struct Environment<'a> {
    /// The program's files, where `#include` looks first.
    pub files: &'a [SourceFile],
    pub options: &'a Options,
    /// The program will be run once on real input, and not verified.
    pub is_plain_run: bool,
    /// The program opens files. The models of other programs need no code for them.
    pub opens_files: bool,
    /// The text at a path, for includes that are not among `files`.
    pub read: &'a dyn Fn(&str) -> Option<String>,
}

impl Environment<'_> {
    /// Neither a plain run nor a competition's property has anything to do with contracts.
    fn reads_contracts(&self) -> bool {
        !self.is_plain_run && self.options.property.is_none()
    }
}

/// Preprocesses and parses a file of `sources`, to which it adds the files that are included.
pub fn parse_file(
    file: FileId,
    sources: &mut Sources,
    environment: &Environment,
) -> Result<Unit, Diagnostic> {
    let outlined = Outlined::read(file, sources, environment)?;
    outlined.program(file, sources, environment).map_err(|fault| diagnose(*fault, sources))
}

/// The spelling of each token that the preprocessor makes of a file.
pub fn preprocessed_tokens(
    file: FileId,
    sources: &mut Sources,
    environment: &Environment,
) -> Result<Vec<String>, Diagnostic> {
    let mut names = Names::default();
    let (tokens, _) = preprocess::preprocess(file, sources, environment, false, &mut names)
        .map_err(|fault| diagnose(*fault, sources))?;
    let is_text = |kind| !matches!(kind, Kind::Pack(_) | Kind::End);
    let tokens = tokens.iter().filter(|token| is_text(token.kind));
    Ok(tokens.map(|token| lexer::spelling(token, &names).to_owned()).collect())
}

/// A file that is known to follow the grammar, and that lang-c has not yet seen.
pub(crate) struct Outlined {
    names: Names,
    prepared: Prepared,
    outline: Outline,
}

impl Outlined {
    pub fn read(
        file: FileId,
        sources: &mut Sources,
        environment: &Environment,
    ) -> Result<Self, Diagnostic> {
        let mut names = Names::default();
        let is_alone = environment.files.iter().filter(|file| !file.is_header()).count() <= 1;
        let mut read = || {
            let reads_contracts = environment.reads_contracts();
            let (tokens, near_misses) =
                preprocess::preprocess(file, sources, environment, reads_contracts, &mut names)?;
            let prepared = prepare::prepare(&tokens, reads_contracts, &mut names)?;
            let prepared = Prepared { near_misses, ..prepared };
            let outline = grammar::outline(&prepared.tokens, &mut names, sources, is_alone)?;
            token::Result::Ok((prepared, outline))
        };
        let (prepared, outline) = read().map_err(|fault| diagnose(*fault, sources))?;
        Ok(Self { names, prepared, outline })
    }

    /// Parses the definition of one name in a file of models.
    pub fn model(&self, name: &str, sources: &Sources) -> Result<Unit, Diagnostic> {
        let name = self.names.find(name).unwrap_or(symbol::NOTHING);
        let stretches = selection::model(&self.outline, name);
        Unit::parse(self, &stretches).map_err(|fault| diagnose(*fault, sources))
    }

    fn program(
        &self,
        file: FileId,
        sources: &Sources,
        environment: &Environment,
    ) -> token::Result<Unit> {
        let Self { names, prepared, outline } = self;
        let pieces = |item: &Item| &outline.pieces[item.pieces.clone()];
        let file_of = |item: &Item| prepared.tokens[pieces(item)[0].origin as usize].span.file;
        let is_given: Vec<bool> = (sources.files.iter())
            .map(|source| environment.files.iter().any(|given| given.name == source.name))
            .collect();
        let is_kept = selection::needed(outline, |item| {
            let home = file_of(item);
            let is_reserved = |&name: &symbol::Symbol| names[name].starts_with("__");
            let can_go = match (item.kind, item.storage) {
                _ if sources.files[home].is_built_in => {
                    let declared = &outline.declared[item.declared.clone()];
                    !declared.iter().any(|name| prepared.mentioned.contains(name))
                }
                // An annotation can be about any declaration, and mention any name.
                _ if !prepared.annotations.is_empty() => false,
                // What glibc's headers leave in a preprocessed file.
                (ItemKind::Declaration, symbol::EXTERN) => true,
                (ItemKind::Declaration, symbol::TYPEDEF) => {
                    outline.declared[item.declared.clone()].iter().all(is_reserved)
                }
                // A library's helper, unless an attribute such as `constructor` could start it.
                (ItemKind::Function { .. }, symbol::STATIC) => {
                    home != file
                        && !is_given[home.index()]
                        && pieces(item).iter().all(|piece| piece.symbol != symbol::ATTRIBUTE)
                }
                _ => false,
            };
            !can_go || self.acts_unnamed(item)
        });
        let end = prepared.tokens.len() as u32 - 1;
        let stretches = selection::program(outline, &is_kept, |item| file_of(item) == file, end);
        let mut unit = Unit::parse(self, &stretches)?;
        unit.has_implicit_main = outline.items.iter().any(|item| item.kind == ItemKind::Statement);
        Ok(unit)
    }

    /// Whether a declaration has an attribute that matters even if this file never uses its name.
    fn acts_unnamed(&self, item: &Item) -> bool {
        let pieces = self.outline.pieces[item.pieces.clone()].iter();
        pieces.skip_while(|piece| piece.symbol != symbol::ATTRIBUTE).any(|piece| {
            let word = self.names[piece.symbol].trim_matches('_');
            matches!(word, "alias" | "ifunc" | "constructor" | "destructor")
        })
    }
}

fn diagnose(fault: Fault, sources: &Sources) -> Diagnostic {
    sources.diagnose(fault.span, fault.message, fault.help)
}

/// One of Invar's own files among the sources, added if it is not yet there.
pub(crate) fn built_in_source(sources: &mut Sources, name: &str, text: &str) -> FileId {
    // A file of monitors counts as built in too, and may have any name.
    let is_it = |it: &Source| it.is_built_in && it.name == name && *it.text == *text;
    let known = sources.files.position(is_it);
    known.unwrap_or_else(|| sources.add(name, text, true))
}

/// The candidate that a misspelt name most likely stands for.
pub fn nearest<'a>(name: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    const LONGEST: usize = 64;
    let (lowercase, allowed) = (name.to_ascii_lowercase(), name.len() / 3);
    let is_close =
        |other: &&str| name.len() <= LONGEST && other.len().abs_diff(name.len()) <= allowed;
    let distance = |other: &str| strsim::osa_distance(&lowercase, &other.to_ascii_lowercase());
    let scored = candidates.into_iter().filter(is_close).map(|other| (distance(other), other));
    scored.min().filter(|&(distance, _)| distance <= allowed).map(|(_, other)| other)
}
