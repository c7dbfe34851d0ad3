//! The sorts that type names stand for.

use invar_ir::FloatFormat;

use super::{Entry, Logician, Typed, unsupported};
use crate::logic::{FormulaKind, Sort};
use crate::syntax::acsl::ast::{Derived, TypeName};
use crate::syntax::written_name;
use crate::types::{Length, Rank};
use crate::typing::specifiers::Keywords;
use crate::typing::{Symbol, Typer};

impl Typer<'_, '_> {
    pub(super) fn is_logic_type(&self, name: &str) -> bool {
        match self.look_up(name) {
            Some(symbol) => matches!(symbol, Symbol::Typedef(_)),
            None => {
                matches!(name, "integer" | "real" | "boolean" | "bool")
                    || self.vocabulary.types.contains_key(name)
            }
        }
    }
}

impl Logician<'_, '_, '_> {
    pub(super) fn sort_of(&mut self, name: &TypeName) -> Typed<Sort> {
        match self.declared_sort(name)? {
            Sort::Other => unsupported("sets, lists and logic types as values"),
            sort => Ok(sort),
        }
    }

    /// A `real` is a `double`, since only a term that is exactly one can become one.
    pub(super) fn declared_sort(&mut self, name: &TypeName) -> Typed<Sort> {
        if name.is_unsupported {
            return Ok(Sort::Other);
        }
        let mut ty = match self.base_sort(name)? {
            Sort::C(ty) => ty,
            sort if name.derived.is_empty() => return Ok(sort),
            _ => return Ok(Sort::Other),
        };
        for step in &name.derived {
            ty = match step {
                Derived::Pointer => self.typer.types_mut().pointer_to(ty),
                Derived::Array(None) => return Ok(Sort::Other),
                Derived::Array(Some(length)) => {
                    self.typer
                        .require_complete(ty, length.span, || "an element of this array".into())?;
                    let FormulaKind::Int(count) = self.integer_term(length)?.kind else {
                        return Ok(Sort::Other);
                    };
                    let count = u64::try_from(count).unwrap_or(u64::MAX);
                    self.typer.sized_array(ty, Length::Fixed(count), length.span)?
                }
            };
        }
        Ok(Sort::C(ty.unqualified()))
    }

    fn base_sort(&mut self, name: &TypeName) -> Typed<Sort> {
        let (first, last) = (&name.words[0], &name.words[name.words.len() - 1]);
        if matches!(&*first.text, "struct" | "union" | "enum") {
            let found =
                self.typer.scopes.iter().rev().find_map(|scope| scope.tags.get(&*last.text));
            return match found {
                Some(&ty) => Ok(Sort::C(ty)),
                None => {
                    let message =
                        format!("`{} {}` is not declared", first.text, written_name(&last.text));
                    self.fail_with(last.span, message, "declare it above the annotation")
                }
            };
        }
        let mut keywords = Keywords::default();
        for word in &name.words {
            let types = self.typer.types_mut();
            match &*word.text {
                "void" => keywords.base = Some(types.void),
                "_Bool" => keywords.base = Some(types.integer(Rank::Bool, false)),
                "char" => keywords.base = Some(types.char()),
                "int" => keywords.base = Some(types.int),
                "float" => keywords.base = Some(types.float(FloatFormat::Single)),
                "double" => keywords.base = Some(types.float(FloatFormat::Double)),
                "short" => keywords.shorts = keywords.shorts.saturating_add(1),
                "long" => keywords.longs = (keywords.longs + 1).min(3),
                "__int128" => keywords.longs = 3,
                "signed" | "unsigned" => keywords.signed = Some(&*word.text == "signed"),
                _ => return self.named_sort(name),
            }
        }
        match self.typer.combine(&keywords) {
            Some(ty) => Ok(Sort::C(ty)),
            None => self.fail(last.span, "these words do not make one type"),
        }
    }

    fn named_sort(&mut self, name: &TypeName) -> Typed<Sort> {
        let word = &name.words[0];
        Ok(
            match (
                self.typer.look_up(&word.text),
                self.typer.vocabulary.types.get(&word.text),
                &*word.text,
            ) {
                (.., "integer") if !self.is_code => Sort::Integer,
                (Some(&Symbol::Typedef(ty)), ..) => Sort::C(ty),
                (_, Some(&Entry::Type(sort)), _) => sort,
                (.., "boolean") => Sort::Boolean,
                (.., "bool") => Sort::C(self.typer.types_mut().integer(Rank::Bool, false)),
                (.., "real") => Sort::C(self.typer.types_mut().float(FloatFormat::Double)),
                (.., text) => {
                    let typedefs = self.typer.scopes.iter().flat_map(|scope| &scope.names);
                    let typedefs = typedefs
                        .filter(|(_, it)| matches!(it, Symbol::Typedef(_)))
                        .map(|(name, _)| &**name);
                    let help = (crate::library::header_of(text)
                        .map(|header| format!("add `#include <{header}>`")))
                    .or_else(|| {
                        self.typer.suggestion(text, typedefs.chain(["integer", "boolean", "real"]))
                    });
                    let message = format!("`{}` is not a type", written_name(text));
                    return Err(self.typer.module.error(word.span, message, help).into());
                }
            },
        )
    }
}
