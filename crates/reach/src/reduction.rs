//! Rewrites reachability over written links into a binary order on each free link.
//!
//! A write goes by the update rule of ternary reachability (Lahiri and Qadeer, "Back to the future",
//! 2008). A free link is then read as Itzhaky and others do ("Effectively-propositional reasoning
//! about reachability in linked data structures", 2013): with its edges into null left out and one
//! edge of each cycle cut, it is a forest. `below` is the forest's order, and `top` gives the root
//! of a tree. So the path from `x` runs up to `top(x)`, and then once more up from what that links
//! to, which is null or in the same tree.

use invar_smt::{TermId, Terms};

use crate::Field;
use crate::logic::{Definition, Logic, Meaning};

impl Logic {
    /// An equivalent term that reads free fields only, and has no `Before` outside its binders.
    pub(crate) fn reduce(&mut self, root: TermId) -> TermId {
        let mut pending = vec![root];
        while let Some(&term) = pending.last() {
            let depth = pending.len();
            if !self.reduced.contains_key(&term) {
                let mut operands = self.terms.operands(term).to_vec();
                for operand in &mut operands {
                    match self.reduced.get(operand) {
                        Some(&image) => *operand = image,
                        None => pending.push(*operand),
                    }
                }
                if pending.len() > depth {
                    continue;
                }
                let image = match self.unfold(term, &operands) {
                    None => self.terms.rebuild(term, &operands),
                    Some(unfolded) if self.reduced.contains_key(&unfolded) => {
                        self.reduced[&unfolded]
                    }
                    Some(unfolded) => {
                        pending.push(unfolded);
                        continue;
                    }
                };
                self.reduced.insert(term, image);
            }
            pending.pop();
        }
        self.reduced[&root]
    }

    /// One step of the reduction of a term's operator, on these operands.
    fn unfold(&mut self, term: TermId, operands: &[TermId]) -> Option<TermId> {
        let (Meaning::Read(field) | Meaning::Before(field)) = self.meaning(term)? else {
            return None;
        };
        let again = |logic: &mut Self, field| match *operands {
            [from, first, second] => logic.before(field, from, first, second),
            _ => logic.read(field, operands[0]),
        };
        let rebuilt = again(self, field);
        if rebuilt != term {
            return Some(rebuilt);
        }
        Some(match (self.fields[field].definition, operands) {
            (Definition::Chosen { condition, then, otherwise }, _) => {
                let (then, otherwise) = (again(self, then), again(self, otherwise));
                self.terms.ite(condition, then, otherwise)
            }
            (Definition::Stored { base, at, value }, &[x, y, z]) => {
                let mut before = |from, first, second| self.before(base, from, first, second);
                let direct = [before(x, y, z), before(x, y, at)];
                let onward = [before(x, at, z), before(value, y, z), before(value, y, at)];
                let passes = self.terms.not_equal(at, z);
                let skipped = usize::from(y == z);
                let direct = self.terms.all(&direct[skipped..]);
                let onward = self.terms.all(&[passes, onward[0], onward[1 + skipped], onward[2]]);
                self.terms.or(direct, onward)
            }
            (Definition::Stored { base, at, value }, _) => {
                let (is_written, kept) = (self.terms.equal(operands[0], at), again(self, base));
                self.terms.ite(is_written, value, kept)
            }
            (Definition::Free, &[x, y, z]) => self.before_in_forest(field, x, y, z),
            _ => return None,
        })
    }

    fn before_in_forest(&mut self, link: Field, x: TermId, y: TermId, z: TermId) -> TermId {
        if x == self.null() {
            return self.is_null(y);
        }
        let top = self.terms.apply(self.link_symbols(link).top, &[x]);
        let again = self.read(link, top);
        let [y_first, z_first, y_again, z_again, in_order] =
            [(x, y), (x, z), (again, y), (again, z), (y, z)].map(|(lower, upper)| {
                if lower == upper {
                    Terms::TRUE
                } else if lower == self.null() || upper == self.null() {
                    self.terms.equal(lower, upper)
                } else {
                    self.below(link, lower, upper)
                }
            });
        if y == z {
            return self.terms.or(y_first, y_again);
        }
        let in_first = self.terms.implies(z_first, in_order);
        let in_second = [y_again, self.terms.not(z_first), self.terms.implies(z_again, in_order)];
        let in_second = self.terms.all(&in_second);
        self.terms.ite(y_first, in_first, in_second)
    }

    pub(crate) fn below(&mut self, link: Field, lower: TermId, upper: TermId) -> TermId {
        self.terms.apply(self.link_symbols(link).below, &[lower, upper])
    }
}
