//! Names each if-then-else term and each division by a constant with a new variable.
//!
//! The variable is defined in the part where its term first occurs. So it is shared across a cut
//! only if its term is, and an interpolant mentions a branch or a wrap-around only then.

use invar_base::{HashMap, Int};
use invar_terms::{Op, Sort, Substitution, TermId, Terms};

use super::constraint::division;

#[derive(Default)]
pub(super) struct Purifier {
    forward: Substitution,
    names: Names,
}

#[derive(Default)]
struct Names {
    backward: Substitution,
    definitions: HashMap<TermId, TermId>,
    /// The quotient and the remainder of a dividend and a divisor.
    divisions: HashMap<[TermId; 2], [TermId; 2]>,
    /// Definitions that no part has taken yet.
    unplaced: Vec<TermId>,
    quotients: Vec<(TermId, Int)>,
}

impl Purifier {
    /// The formula over names, and the definitions of the names that are new.
    pub fn purify(&mut self, terms: &mut Terms, formula: TermId) -> (TermId, Vec<TermId>) {
        let pure = self
            .forward
            .apply_with(terms, formula, &mut |terms, term| self.names.name(terms, term));
        (pure, std::mem::take(&mut self.names.unplaced))
    }

    /// The formula with each name replaced by what it stands for.
    pub fn restore(&mut self, terms: &mut Terms, formula: TermId) -> TermId {
        self.names.backward.apply(terms, formula)
    }

    pub fn definition(&self, name: TermId) -> Option<TermId> {
        self.names.definitions.get(&name).copied()
    }

    /// The names of the quotients that were made since this was last asked, with their divisors.
    pub fn take_quotients(&mut self) -> Vec<(TermId, Int)> {
        std::mem::take(&mut self.names.quotients)
    }
}

impl Names {
    fn name(&mut self, terms: &mut Terms, term: TermId) -> TermId {
        let op = terms.op(term);
        match (op, terms.operands(term)) {
            (Op::Ite, &[condition, then, otherwise]) if terms.sort(term) != Sort::Bool => {
                let name = self.declare(terms, term);
                let (then, otherwise) = (terms.equal(name, then), terms.equal(name, otherwise));
                let cases = [terms.implies(condition, then), terms.or(condition, otherwise)];
                self.define(terms, &[name], &cases);
                name
            }
            (Op::Divide | Op::Modulo, &[dividend, divisor]) if terms.is_constant(divisor) => {
                if !self.divisions.contains_key(&[dividend, divisor]) {
                    self.divide(terms, term);
                }
                self.divisions[&[dividend, divisor]][usize::from(op == Op::Modulo)]
            }
            _ => term,
        }
    }

    fn divide(&mut self, terms: &mut Terms, term: TermId) {
        let Some((dividend, size)) = division(terms, term, terms.op(term)) else { return };
        let divisor = terms.operands(term)[1];
        let meanings = [terms.divide(dividend, divisor), terms.modulo(dividend, divisor)];
        let [quotient, remainder] = meanings.map(|meaning| self.declare(terms, meaning));
        let (zero, multiple) = (terms.int(0), terms.scale(quotient, &size));
        let total = terms.add(multiple, remainder);
        let facts = [
            terms.equal(dividend, total),
            terms.at_most(zero, remainder),
            terms.less(remainder, divisor),
        ];
        self.define(terms, &[quotient, remainder], &facts);
        self.divisions.insert([dividend, divisor], [quotient, remainder]);
        self.quotients.push((quotient, size));
    }

    fn declare(&mut self, terms: &mut Terms, meaning: TermId) -> TermId {
        let name = terms.variable("", terms.sort(meaning));
        // The names inside it have their meanings already, so this looks at one level only.
        let original = self.backward.apply(terms, meaning);
        self.backward.insert(name, original);
        name
    }

    fn define(&mut self, terms: &mut Terms, names: &[TermId], facts: &[TermId]) {
        let definition = terms.all(facts);
        self.definitions.extend(names.iter().map(|&name| (name, definition)));
        self.unplaced.push(definition);
    }
}
