//! `#pragma` and `_Pragma`. Those that do not change what a program means are ignored.

use invar_ir::Span;

use super::Preprocessor;
use crate::syntax::lexer::lex;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Kind, Result, Token};

impl Preprocessor<'_> {
    pub(super) fn pragma(&mut self, line: &[Token], span: Span) -> Result {
        let words: Vec<&str> = line.iter().map(|token| &self.names[token.symbol]).collect();
        match words[..] {
            ["once"] => {
                let file = self.reader().file;
                self.once.insert(file);
            }
            ["pack", "(", .., ")"] => self.pack(&line[2..line.len() - 1], span),
            [action @ ("push_macro" | "pop_macro"), "(", quoted, ")"] => {
                let (is_push, name) = (action == "push_macro", quoted.trim_matches('"').to_owned());
                let name = self.made(Kind::Word, &name, span);
                let current = self.macro_named(&name);
                let saved = self.saved_macros.entry(name.symbol).or_default();
                if is_push {
                    saved.push(current);
                } else if let Some(definition) = saved.pop() {
                    self.set_macro(name.symbol, definition);
                }
            }
            ["GCC", "error", message, ..] => {
                return Err(Fault::new(span, message.trim_matches('"')));
            }
            [name @ ("scalar_storage_order" | "redefine_extname"), ..]
            | [name @ "weak", _, "=", ..] => {
                return Err(Fault::new(span, format!("Invar cannot model this `#pragma {name}`")));
            }
            _ => {}
        }
        Ok(())
    }

    /// Obeys `_Pragma` with this operand.
    pub(super) fn pragma_operator(&mut self, operand: &[Token], span: Span) -> Result {
        let [string @ Token { kind: Kind::String, .. }] = self.expand_all(operand, span)?[..]
        else {
            return Err(Fault::new(span, "`_Pragma` takes one string"));
        };
        let quoted = self.names[string.symbol].trim_start_matches(['L', 'u', 'U', '8']);
        let text = quoted[1..quoted.len() - 1].replace("\\\"", "\"").replace("\\\\", "\\");
        self.spend(text.len(), span)?;
        let line =
            lex(&text, span.file, self.names).map_err(|fault| Fault::new(span, fault.message))?;
        self.pragma(&line.tokens, span)
    }

    /// As in gcc, macros are not expanded here, and a malformed list does nothing.
    fn pack(&mut self, list: &[Token], span: Span) {
        let (mut action, mut label, mut alignment) = (None, None, None);
        for token in list.iter().filter(|token| token.symbol != COMMA) {
            match (token.kind, &self.names[token.symbol]) {
                (Kind::Number, text) => match text.parse() {
                    Ok(bytes @ (0 | 1 | 2 | 4 | 8 | 16)) => alignment = Some(bytes),
                    _ => return,
                },
                (_, text) if action.is_none() => action = Some(text),
                _ => label = Some(token.symbol),
            }
        }
        match action {
            None => self.packing = alignment.unwrap_or(0),
            Some("push") => {
                self.saved_packings.push((label, self.packing));
                self.packing = alignment.unwrap_or(self.packing);
            }
            Some("pop") if alignment.is_none() => {
                let saved = &mut self.saved_packings;
                let is_named = |entry: &(_, u8)| label.is_none() || entry.0 == label;
                let found = saved.iter().rposition(is_named);
                self.steps += saved.len() - found.unwrap_or(0);
                saved.truncate(found.map_or(saved.len(), |index| index + 1));
                self.packing = saved.pop().map_or(self.packing, |entry| entry.1);
            }
            Some(_) => return,
        }
        self.output.push(Token::new(Kind::Pack(self.packing), NOTHING, span));
    }
}
