//! Finds and opens the files that `#include` names.
//!
//! The order is gcc's: beside the including file (for `"name"`), the `-I` folders, then the
//! built-in headers. Last comes any given file of that name, since the playground has no folders.

use std::rc::Rc;

use invar_ir::{FileId, Span};

use super::{Preprocessor, Reader};
use crate::library::{HEADERS, MODELS};
use crate::syntax::lexer::lex;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token, cover};
use crate::syntax::{built_in_source, limits, nearest};

pub struct HeaderName {
    name: String,
    is_quoted: bool,
    span: Span,
}

const CPP_HEADERS: &str = "algorithm array bits/stdc++.h deque fstream iomanip iostream list map \
    memory queue set sstream stack string unordered_map utility vector";

impl Preprocessor<'_> {
    pub(super) fn include(&mut self, operands: &[Token], span: Span, is_next: bool) -> Result {
        let header = self.header_name(operands, span)?;
        let file = self.find(&header, is_next).ok_or_else(|| self.not_found(&header))?;
        if self.once.contains(&file) {
            return Ok(());
        }
        if self.readers.len() > limits::INCLUDE_DEPTH {
            let message = format!("includes are nested more than {} deep", limits::INCLUDE_DEPTH);
            return Err(Fault::new(header.span, message)
                .help("if a header includes itself, start it with `#pragma once`"));
        }
        self.enter(file, header.span)
    }

    pub(super) fn enter(&mut self, file: FileId, from: Span) -> Result {
        let lexed = match self.lexed.get(&file) {
            Some(lexed) => lexed.clone(),
            None => {
                let text = &self.sources.files[file].text;
                self.bytes += text.len();
                if self.bytes > limits::SOURCE_BYTES {
                    let megabytes = limits::SOURCE_BYTES >> 20;
                    let message =
                        format!("the source is larger than the {megabytes} MB that Invar reads");
                    return Err(Fault::new(from, message));
                }
                Rc::new(lex(text, file, self.names)?)
            }
        };
        self.lexed.insert(file, lexed.clone());
        let text_steps = self.sources.files[file].text.len() / limits::BYTES_PER_STEP;
        self.spend(lexed.tokens.len() + lexed.annotations.len() + text_steps, from)?;
        self.readers.push(Reader {
            file,
            lexed,
            next_token: 0,
            next_annotation: 0,
            conditionals: Vec::new(),
            line_shift: 0,
            presumed_name: None,
        });
        Ok(())
    }

    pub(super) fn header_name(&mut self, operands: &[Token], span: Span) -> Result<HeaderName> {
        let tokens = match operands.first() {
            Some(first) if first.kind == Kind::Word => self.expand_all(operands, span)?,
            _ => operands.to_vec(),
        };
        let close = tokens.iter().position(|token| token.symbol == GREATER);
        match (tokens.first(), close) {
            (Some(first), _) if first.kind == Kind::String => {
                let name = self.names[first.symbol].trim_matches('"').to_owned();
                Ok(HeaderName { name, is_quoted: true, span: first.span })
            }
            (Some(first), Some(close)) if first.symbol == LESS => {
                let span = cover(first.span, tokens[close].span);
                Ok(HeaderName { name: self.text_of(&tokens[1..close]), is_quoted: false, span })
            }
            (Some(first), _) if matches!(first.kind, Kind::Stray | Kind::Unterminated) => {
                Err(crate::syntax::prepare::bad_token(first, self.names))
            }
            _ => {
                let span = tokens.last().map_or(span, |last| cover(span, last.span));
                Err(Fault::new(span, "expected a header's name, as in `<stdio.h>` or `\"list.h\"`"))
            }
        }
    }

    /// With `is_next`, the search starts after the place where the current file was found.
    pub(super) fn find(&mut self, header: &HeaderName, is_next: bool) -> Option<FileId> {
        /// What a search costs, in tokens: it may go to the disk.
        const SEARCH_STEPS: usize = 100;
        self.steps += SEARCH_STEPS;
        let current = self.reader().file;
        let current = &self.sources.files[current];
        let (is_built_in, mut paths) = (current.is_built_in, Vec::new());
        if !is_built_in {
            let own_folder = current.name.rfind('/').map_or("", |slash| &current.name[..=slash]);
            let beside = (header.is_quoted || header.name.starts_with('/')).then_some(own_folder);
            let folders = self.environment.options.include_paths.iter().map(String::as_str);
            paths.extend(beside.into_iter().chain(folders).map(|at| join(at, &header.name)));
            let own_path = join("", &current.name);
            if is_next && let Some(own) = paths.iter().rposition(|path| *path == own_path) {
                paths.drain(..=own);
            }
        }
        if let Some(file) = paths.iter().find_map(|path| self.open(path)) {
            return Some(file);
        }
        let of_models = || MODELS.text(&header.name).filter(|_| is_built_in);
        if let Some(text) = HEADERS.text(&header.name).or_else(of_models) {
            return Some(built_in_source(self.sources, &header.name, text));
        }
        let given = self.environment.files.iter().map(|file| &file.name);
        let mut namesakes = given.filter(|name| last_part(name) == last_part(&header.name));
        match (namesakes.next(), namesakes.next()) {
            (Some(only), None) if !is_next => self.open(&join("", only)),
            _ => None,
        }
    }

    fn open(&mut self, path: &str) -> Option<FileId> {
        let is_it = |name: &str| last_part(name) == last_part(path) && join("", name) == path;
        let loaded = self.sources.files.position(|file| !file.is_built_in && is_it(&file.name));
        loaded.or_else(|| match self.environment.files.iter().find(|file| is_it(&file.name)) {
            Some(given) => Some(self.sources.add(&given.name, &given.code, false)),
            None => Some(self.sources.add(path, &(self.environment.read)(path)?, false)),
        })
    }

    fn not_found(&self, header: &HeaderName) -> Box<Fault> {
        let HeaderName { name, span, .. } = header;
        let of_c = name.strip_prefix('c').map(|rest| format!("{rest}.h"));
        let of_c = of_c.filter(|name| HEADERS.text(name).is_some());
        if of_c.is_some() || CPP_HEADERS.split(' ').any(|known| known == name) {
            let fault = Fault::new(*span, format!("`<{name}>` is a C++ header, and Invar reads C"));
            return fault.help(match of_c {
                Some(of_c) => format!("in C it is `<{of_c}>`"),
                None => "C has `<stdio.h>`, `<stdlib.h>` and `<string.h>` for the basics".into(),
            });
        }
        let given = self
            .environment
            .files
            .iter()
            .filter(|file| file.is_header())
            .map(|file| file.name.as_str());
        let fault = Fault::new(*span, format!("cannot find the header `{name}`"));
        match nearest(name, given.chain(HEADERS.files().map(|name| -> &str { name }))) {
            _ if matches!(name.as_str(), "conio.h" | "windows.h") => {
                fault.help("it belongs to Windows, and Invar reads standard C")
            }
            Some(meant) if meant != name => fault.help(format!("did you mean `{meant}`?")),
            _ => fault.help("add the file to the program, or name its folder with `-I`"),
        }
    }
}

fn last_part(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

/// A path from a folder, with no `.` and with `..` only at its start.
fn join(folder: &str, name: &str) -> String {
    let folder = if name.starts_with('/') { "" } else { folder };
    let mut parts = Vec::new();
    for part in folder.split('/').chain(name.split('/')) {
        match part {
            "" | "." => {}
            ".." if parts.last().is_some_and(|last| *last != "..") => drop(parts.pop()),
            _ => parts.push(part),
        }
    }
    let root = if folder.starts_with('/') || name.starts_with('/') { "/" } else { "" };
    root.to_owned() + &parts.join("/")
}
