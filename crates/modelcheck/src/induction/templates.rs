//! What is guessed at a cut point, from cheap to costly.

use invar_base::{IndexSet, Int};
use invar_smt::terms::{Op, Sort, TermId, Terms};

use super::guess::Template;
use super::hints::{Hints, within};

/// How many of a point's numbers, those nearest to the checks, may take part in an equation.
pub const MOST_RELATED: usize = 24;
/// And in sums and differences of two.
const MOST_PAIRED: usize = 10;
/// And in sums of three, or with a factor.
const MOST_SLOPED: usize = 5;
const MOST_SPLITS: usize = 6;
const MOST_CELLS: usize = 100;
/// By the number of a function's arguments, how many values of each, from 0, are in its table.
const TABULATED: [u32; 3] = [0, 65, 9];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Level {
    /// Constants, bounds, congruences, linear equations, and the program's own conditions.
    Linear,
    /// Also bounds and congruences on the sum and the difference of two variables, and constant
    /// elements of arrays.
    Pairs,
    /// Also bounds on sums and differences of three variables, and on `x - k * y`.
    Slopes,
    /// What a recursive function returns for each small value of its arguments.
    Table,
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

/// `arguments` are those symbols of a recursive function's return that hold its arguments.
pub fn templates(
    terms: &mut Terms,
    hints: &Hints,
    symbols: &[TermId],
    arguments: &[TermId],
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
    let (atoms, symbols) = (within(&hints.atoms, symbols), ranked(hints, symbols));
    let having = |is_wanted: fn(Sort) -> bool| -> Vec<TermId> {
        symbols.iter().copied().filter(|&symbol| is_wanted(terms.sort(symbol))).collect()
    };
    let (flags, integers) = (having(|sort| sort == Sort::Bool), having(|sort| sort == Sort::Int));
    let (words, arrays) = (
        having(|sort| matches!(sort, Sort::Bits(_))),
        having(|sort| matches!(sort, Sort::Array(_))),
    );
    let first = |count: usize| &integers[..count.min(integers.len())];
    if level == Level::Table {
        let guards = valuations(terms, arguments);
        let row = |guard| Template { guard, watched: first(MOST_PAIRED).into(), ..plain.clone() };
        return std::iter::once(plain.clone()).chain(guards.into_iter().map(row)).collect();
    }

    plain.claims = within(&hints.assertions, &symbols);
    plain.related = first(MOST_RELATED).into();
    plain.watched = [atoms.as_slice(), &flags].concat();
    for &word in &words {
        plain.watched.extend([word, terms.extract(word, 0, 1), terms.is_negative(word)]);
    }
    let mut forms: IndexSet<TermId> = integers.iter().copied().collect();
    for &atom in &atoms {
        if let [a, b] = *terms.operands(atom)
            && matches!(terms.op(atom), Op::AtMost | Op::Equal)
            && terms.sort(a) == Sort::Int
        {
            forms.insert(if terms.is_constant(b) { a } else { terms.subtract(a, b) });
        }
    }
    if level != Level::Linear {
        forms.extend(pairs(terms, first(MOST_PAIRED)));
        plain.watched.extend(pairs(terms, &words[..MOST_PAIRED.min(words.len())]));
        plain.watched.extend(cells(terms, &arrays, first(MOST_RELATED)));
    }
    if level == Level::Slopes {
        forms.extend(slopes(terms, hints, first(MOST_SLOPED)));
    }
    plain.forms = forms.into_iter().collect();

    let mut templates = vec![plain.clone()];
    if level == Level::Cases {
        let splits = atoms.into_iter().filter(|&atom| !is_limit(terms, atom)).chain(flags);
        for split in splits.take(MOST_SPLITS).collect::<Vec<_>>() {
            templates
                .extend([split, terms.not(split)].map(|guard| Template { guard, ..plain.clone() }));
        }
    }
    templates
}

/// The sum and the difference of each two numbers of one sort.
fn pairs(terms: &mut Terms, numbers: &[TermId]) -> Vec<TermId> {
    let mut pairs = Vec::new();
    for (at, &a) in numbers.iter().enumerate() {
        for &b in &numbers[..at] {
            if terms.sort(a) == terms.sort(b) {
                pairs.extend([terms.add(a, b), terms.subtract(a.min(b), a.max(b))]);
            }
        }
    }
    pairs
}

fn slopes(terms: &mut Terms, hints: &Hints, integers: &[TermId]) -> Vec<TermId> {
    let mut forms = Vec::new();
    for (at, &third) in integers.iter().enumerate() {
        for pair in pairs(terms, &integers[..at]) {
            forms.extend([terms.add(pair, third), terms.subtract(pair, third)]);
        }
        for rate in &hints.rates {
            let scaled = terms.scale(third, rate);
            let others = integers.iter().filter(|&&other| other != third);
            forms.extend(others.map(|&other| terms.subtract(other, scaled)));
        }
    }
    forms
}

/// The elements at each position and just before it, such as the end of a string.
fn cells(terms: &mut Terms, arrays: &[TermId], positions: &[TermId]) -> Vec<TermId> {
    let mut cells = Vec::new();
    for &array in arrays {
        if terms.array_parts(terms.sort(array)) == (Sort::Int, Sort::Int)
            && cells.len() < MOST_CELLS
        {
            for &position in positions {
                let indices = [position, terms.offset(position, &Int::NEG_ONE)];
                cells.extend(indices.map(|index| terms.select(array, index)));
            }
        }
    }
    cells
}

/// That the arguments have certain small values, for each choice of those.
fn valuations(terms: &mut Terms, arguments: &[TermId]) -> Vec<TermId> {
    let Some(&count) = TABULATED.get(arguments.len()) else { return Vec::new() };
    let mut guards = vec![Terms::TRUE];
    for &argument in arguments {
        for guard in std::mem::take(&mut guards) {
            for value in 0..count {
                let value = terms.int(value);
                let has_it = terms.equal(argument, value);
                guards.push(terms.and(guard, has_it));
            }
        }
    }
    guards
}

/// Whether an atom compares with the limit of a type, as the tests for overflow do.
fn is_limit(terms: &Terms, atom: TermId) -> bool {
    let is_huge = |number: &Int| *number >= Int::ONE << 30 || *number <= Int::NEG_ONE << 30;
    terms
        .matches(atom, Op::AtMost)
        .is_some_and(|[_, bound]| terms.as_number(bound).is_some_and(is_huge))
}
