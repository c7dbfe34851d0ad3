//! What is guessed at a cut point, from cheap to costly.

use invar_base::{IndexSet, Int};
use invar_smt::terms::{Op, Sort, TermId, Terms};

use super::guess::Template;
use super::hints::{Hints, within};

/// How many of a point's numbers, those nearest to the checks, may take part in an equation.
pub const MOST_RELATED: usize = 24;
/// And in sums and differences of two.
const MOST_PAIRED: usize = 10;
const MOST_SPLITS: usize = 6;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Constants, bounds, congruences, linear equations, and the program's own conditions.
    Linear,
    /// Also bounds and congruences on the sum and the difference of two variables.
    Pairs,
    /// Polynomial equations.
    Polynomial,
    /// Like `Pairs`, apart for the states on either side of each of the program's conditions.
    Cases,
}

/// A point's symbols that any block reads, those nearest to the checks first.
pub fn ranked(hints: &Hints, symbols: &[TermId]) -> Vec<TermId> {
    let mut ranked: IndexSet<TermId> =
        hints.symbols.iter().copied().filter(|symbol| symbols.contains(symbol)).collect();
    // A summary's result is read under another name.
    ranked.extend(symbols);
    ranked.into_iter().collect()
}

pub fn templates(
    terms: &mut Terms,
    hints: &Hints,
    symbols: &[TermId],
    level: Level,
) -> Vec<Template> {
    let mut plain = Template {
        guard: Terms::TRUE,
        claims: Vec::new(),
        watched: Vec::new(),
        forms: Vec::new(),
        related: Vec::new(),
    };
    if level == Level::Polynomial {
        return vec![plain];
    }
    let atoms = within(&hints.atoms, symbols);
    plain.claims = within(&hints.assertions, symbols);
    plain.watched.clone_from(&atoms);
    let (mut forms, mut numbers) = (IndexSet::default(), Vec::new());
    for symbol in ranked(hints, symbols) {
        match terms.sort(symbol) {
            Sort::Bool => plain.watched.push(symbol),
            Sort::Int => {
                forms.insert(symbol);
                numbers.push(symbol);
            }
            Sort::Bits(_) => {
                plain.watched.extend([
                    symbol,
                    terms.extract(symbol, 0, 1),
                    terms.is_negative(symbol),
                ]);
                numbers.push(symbol);
            }
            Sort::Array(_) | Sort::Named(_) => {}
        }
    }
    plain.related = forms.iter().copied().take(MOST_RELATED).collect();
    for &atom in &atoms {
        if let [a, b] = *terms.operands(atom)
            && matches!(terms.op(atom), Op::AtMost | Op::Equal)
            && terms.sort(a) == Sort::Int
        {
            forms.insert(if terms.is_constant(b) { a } else { terms.subtract(a, b) });
        }
    }
    numbers.truncate(if level == Level::Linear { 0 } else { MOST_PAIRED });
    for (at, &a) in numbers.iter().enumerate() {
        for &b in &numbers[..at] {
            if terms.sort(a) == terms.sort(b) {
                let pair = [Int::ONE, Int::NEG_ONE].map(|sign| {
                    let signed = terms.scale(a.max(b), &sign);
                    terms.add(a.min(b), signed)
                });
                if terms.sort(a) == Sort::Int {
                    forms.extend(pair)
                } else {
                    plain.watched.extend(pair)
                }
            }
        }
    }
    plain.forms = forms.into_iter().collect();
    if level != Level::Cases {
        return vec![plain];
    }
    let mut cases = Vec::new();
    let flags = symbols.iter().copied().filter(|&symbol| terms.sort(symbol) == Sort::Bool);
    let splits: Vec<TermId> = atoms
        .into_iter()
        .filter(|&atom| !is_limit(terms, atom))
        .chain(flags)
        .take(MOST_SPLITS)
        .collect();
    for split in splits {
        cases.extend([split, terms.not(split)].map(|guard| Template { guard, ..plain.clone() }));
    }
    cases.insert(0, plain);
    cases
}

/// Whether an atom compares with the limit of a type, as the tests for overflow do.
fn is_limit(terms: &Terms, atom: TermId) -> bool {
    let is_huge = |number: &Int| *number >= Int::ONE << 30 || *number <= Int::NEG_ONE << 30;
    terms
        .matches(atom, Op::AtMost)
        .is_some_and(|[_, bound]| terms.as_number(bound).is_some_and(is_huge))
}
