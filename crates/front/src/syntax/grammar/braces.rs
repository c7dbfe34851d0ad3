//! Finds which brace is at fault when braces do not balance.
//!
//! The grammar notices only at the end of the file or of a function. Indentation shows where the
//! writer's idea of the blocks first differs from the text's.

use super::Walker;
use crate::syntax::symbol::*;
use crate::syntax::token::{Fault, Token};

impl Walker<'_> {
    pub(super) fn unbalanced_braces(&self) -> Option<Box<Fault>> {
        // Each open brace, with the indentation of the statement that it belongs to.
        let mut open: Vec<(&Token, Option<usize>)> = Vec::new();
        let (mut closed_late, mut closed_early, mut unmatched) = (None, None, None);
        let (mut indentation, mut parentheses) = (None, 0);
        for token in self.tokens {
            let own = self.indentation(token);
            if parentheses == 0 && own.is_some() {
                indentation = own;
            }
            match token.symbol {
                OPEN_PAREN => parentheses += 1,
                CLOSE_PAREN => parentheses -= 1,
                OPEN_BRACE => open.push((token, indentation)),
                CLOSE_BRACE => match (open.pop(), own) {
                    (None, _) => unmatched = unmatched.or(Some(token)),
                    (Some((opening, Some(expected))), Some(own)) if own < expected => {
                        closed_late = closed_late.or(Some(opening));
                    }
                    (Some((_, Some(expected))), Some(own)) if own > expected => {
                        closed_early = closed_early.or(Some(token));
                    }
                    _ => {}
                },
                _ => {}
            }
        }
        if let Some(unmatched) = unmatched {
            let culprit = closed_early.unwrap_or(unmatched);
            return Some(
                Fault::new(culprit.span, "this `}` has no `{` of its own")
                    .help("remove it, or add the `{` that is missing above"),
            );
        }
        let culprit = closed_late.unwrap_or(open.last()?.0);
        let fault = Fault::new(culprit.span, "this `{` is never closed");
        (!open.is_empty()).then(|| fault.help("add a `}` where the block ends"))
    }

    /// The width of the white space before a token, if it is the first of its line.
    fn indentation(&self, token: &Token) -> Option<usize> {
        const WIDEST: usize = 200;
        let text = self.sources.files[token.span.file].text.as_bytes();
        let mut width = 0;
        for byte in text[..token.span.start as usize].iter().rev() {
            width += match byte {
                b'\n' => break,
                b' ' if width < WIDEST => 1,
                b'\t' if width < WIDEST => 4,
                _ => return None,
            };
        }
        Some(width)
    }
}
