//! Types the user's predicates in the scope of a block.

use super::Typer;
use crate::module::Side;
use crate::predicates::{expression, plain};

impl Typer<'_, '_> {
    /// Keeps each predicate that makes sense at the end of the innermost block.
    pub(super) fn try_predicates(&mut self) {
        if self.side != Side::User || self.context.function.is_none() {
            return;
        }
        // A predicate that holds a block of its own must not try itself there.
        let predicates = std::mem::take(&mut self.predicates);
        let (unit, taken) = (self.unit, self.waiting.taken);
        let (scopes, block) = (self.scopes.len(), self.context.block);
        for (index, parsed) in predicates.iter().enumerate() {
            let Some(parsed) = parsed.as_deref() else { continue };
            let Some(node) = expression(parsed) else { continue };
            (self.unit, self.waiting.taken) = (parsed, parsed.annotations.len());
            let typed = self.scalar_value(node);
            self.scopes.truncate(scopes);
            self.context.block = block;
            let given = &mut self.module.predicates[index];
            match typed {
                Ok(term) if term.has_effects() => given.refuse(plain(
                    "a predicate cannot change a variable or call a function",
                    "to compare, write `==`",
                )),
                Ok(term) => {
                    given.is_typed = true;
                    self.context.declarations.predicates.push((index, term));
                }
                Err(error) => given.refuse(*error),
            }
        }
        (self.unit, self.waiting.taken, self.predicates) = (unit, taken, predicates);
    }
}
