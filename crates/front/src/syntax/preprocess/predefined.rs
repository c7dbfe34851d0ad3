//! The macros that exist before the first line: gcc's, Invar's own, and those of `-D`.

use std::sync::LazyLock;

use invar_base::HashMap;
use invar_ir::{DataModel, Span};
use invar_report::Integers;

use super::definition::{Definition, Macro};
use super::{Preprocessor, escaped};
use crate::library;
use crate::syntax::lexer::lex;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token};

/// A macro whose value depends on where it is used.
#[derive(Clone, Copy, Debug)]
pub enum Computed {
    Line,
    File,
    BaseFile,
    Counter,
    IncludeLevel,
    Pragma,
    HasInclude { is_next: bool },
    HasAttribute,
    HasBuiltin,
}

/// Each name with the rest of its line: its definition, or those for LP64 and ILP32 around a `|`.
/// An empty side means that it is not defined there.
static GCC_MACROS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("predefined.txt").lines();
    lines.filter_map(|line| line.split_at_checked(line.find([' ', '('])?)).collect()
});

const ATTRIBUTES: &str = "alias aligned alloc_size always_inline cleanup cold const constructor \
    deprecated destructor fallthrough format hot malloc may_alias mode noinline nonnull noreturn \
    nothrow packed pure returns_nonnull section sentinel unused used visibility \
    warn_unused_result weak";

/// The built-in functions that are part of the language, and have no model in the library.
const LANGUAGE_BUILTINS: &str = "add_overflow alloca choose_expr constant_p expect mul_overflow \
    offsetof sub_overflow trap types_compatible_p unreachable";

impl Preprocessor<'_> {
    pub(super) fn predefined(&mut self, name: &Token) -> Option<Macro> {
        let text = Some(&self.names[name.symbol]).filter(|text| text.starts_with('_'))?;
        let computed = |computed| Some(Macro::Computed(computed));
        let options = self.environment.options;
        let definition = match text {
            "__LINE__" => return computed(Computed::Line),
            "__FILE__" => return computed(Computed::File),
            "__BASE_FILE__" => return computed(Computed::BaseFile),
            "__COUNTER__" => return computed(Computed::Counter),
            "__INCLUDE_LEVEL__" => return computed(Computed::IncludeLevel),
            "_Pragma" => return computed(Computed::Pragma),
            "__has_include" => return computed(Computed::HasInclude { is_next: false }),
            "__has_include_next" => return computed(Computed::HasInclude { is_next: true }),
            "__has_attribute" => return computed(Computed::HasAttribute),
            "__has_builtin" => return computed(Computed::HasBuiltin),
            "__INVAR__" => " 1",
            // Only models see these: a program must be the same whether it is run or verified.
            "__INVAR_RUN__" if self.environment.is_plain_run && self.is_model() => " 1",
            "__INVAR_FILES__" if self.environment.opens_files && self.is_model() => " 1",
            "__INVAR_SCANF_MAY_FAIL__" if options.scanf_may_fail && self.is_model() => " 1",
            "__INVAR_PROPERTY__" if options.property.is_some() && self.is_model() => " 1",
            "__INVAR_MATH__" if options.integers == Integers::Math && self.is_model() => " 1",
            // Results must not depend on the clock.
            "__DATE__" => " \"Jan  1 1970\"",
            "__TIME__" => " \"00:00:00\"",
            "__TIMESTAMP__" => " \"Thu Jan  1 00:00:00 1970\"",
            _ => {
                let line = GCC_MACROS.get(text)?;
                match (line.split_once('|'), options.data_model) {
                    (None, _) => line,
                    (Some((side, _)), DataModel::Lp64) | (Some((_, side)), DataModel::Ilp32) => {
                        Some(side).filter(|side| !side.trim().is_empty())?
                    }
                }
            }
        };
        let line = lex(definition, name.span.file, self.names).ok()?;
        Definition::parse(&line.tokens).ok().map(Macro::Written)
    }

    fn is_model(&self) -> bool {
        self.sources.files[self.readers[0].file].is_built_in
    }

    /// Obeys `-D`, which models do not see.
    pub(super) fn define_from_options(&mut self) -> Result {
        if self.is_model() {
            return Ok(());
        }
        for option in &self.environment.options.defines {
            let (name, value) = option.split_once('=').unwrap_or((option, "1"));
            let file = self.sources.add("<command line>", &format!("{name} {value}"), true);
            let line = lex(&self.sources.files[file].text, file, self.names)?;
            self.define(&line.tokens, Span { file, start: 0, end: 0 })?;
        }
        Ok(())
    }

    /// What a computed macro expands to: one token, or none.
    pub(super) fn compute(&mut self, computed: Computed, name: Token) -> Result<Option<Token>> {
        let number = match computed {
            Computed::Line => {
                let line = self.sources.files[name.span.file].position(name.span.start).0;
                i64::from(line) + self.reader().line_shift
            }
            Computed::File => {
                let &mut super::Reader { file, presumed_name, .. } = self.reader();
                return Ok(Some(match presumed_name {
                    Some(presumed) => Token::new(Kind::String, presumed, name.span),
                    None => self.file_name(file, name.span),
                }));
            }
            Computed::BaseFile => return Ok(Some(self.file_name(self.readers[0].file, name.span))),
            Computed::Counter => {
                self.counter += 1;
                i64::from(self.counter) - 1
            }
            Computed::IncludeLevel => self.readers.len() as i64 - 1,
            // In an argument it waits for the rescan, so that it acts where it ends up.
            Computed::Pragma if self.depth > 0 => return Ok(Some(name)),
            Computed::Pragma => {
                let operand = self.operand(name)?;
                return self.pragma_operator(&operand, name.span).map(|()| None);
            }
            Computed::HasInclude { is_next } => {
                let operand = self.operand(name)?;
                let header = self.header_name(&operand, name.span)?;
                self.find(&header, is_next).is_some().into()
            }
            Computed::HasAttribute => {
                let operand = self.operand(name)?;
                let text = self.text_of(&operand);
                ATTRIBUTES.split(' ').any(|known| known == text.trim_matches('_')).into()
            }
            Computed::HasBuiltin => {
                let operand = self.operand(name)?;
                let text = self.text_of(&operand);
                let is_known = |plain| LANGUAGE_BUILTINS.split(' ').any(|known| known == plain);
                let plain = text.strip_prefix("__builtin_");
                plain.is_some_and(|plain| is_known(plain) || library::has_model(&text)).into()
            }
        };
        Ok(Some(self.made(Kind::Number, &number.to_string(), name.span)))
    }

    fn file_name(&mut self, file: invar_ir::FileId, span: Span) -> Token {
        let quoted = format!("\"{}\"", escaped(&self.sources.files[file].name));
        self.made(Kind::String, &quoted, span)
    }

    fn operand(&mut self, name: Token) -> Result<Vec<Token>> {
        if !self.is_call_next() {
            let message = format!("`{}` must be followed by `(`", &self.names[name.symbol]);
            return Err(Fault::new(name.span, message));
        }
        Ok(self.arguments(name, 1)?.0.concat())
    }

    /// Evaluates `defined NAME` or `defined(NAME)`.
    pub(super) fn defined(&mut self, keyword: Token) -> Result<Token> {
        let operand =
            if self.is_call_next() { self.operand(keyword)? } else { vec![self.next_raw()?] };
        let [name @ Token { kind: Kind::Word, .. }] = operand[..] else {
            return Err(Fault::new(keyword.span, "`defined` takes the name of a macro"));
        };
        let value = if self.macro_named(&name).is_some() { ONE } else { ZERO };
        Ok(Token::new(Kind::Number, value, keyword.span))
    }
}
