//! What the program's own text suggests: its conditions, assertions and constants.

use invar_base::int_ops::{Abs, Gcd};
use invar_base::{HashSet, IndexSet, Int};
use invar_encode::Encoder;
use invar_smt::terms::{Op, Sort, TermId, Terms};

use super::system::System;

/// Of each kind of hint, the first so many are kept. Those from the checks come first.
const MOST: usize = 200;
/// A larger formula is no plausible invariant.
const LARGEST: usize = 80;
/// An assertion's path condition is also tried without each of up to this many conjuncts.
const MOST_DROPPED: usize = 5;

/// A term over the vocabulary, and the symbols in it.
pub struct Hint {
    pub term: TermId,
    symbols: Vec<TermId>,
}

pub struct Hints {
    /// The atoms of checks and branches.
    pub atoms: Vec<Hint>,
    /// That some check does not fail in the next block.
    pub assertions: Vec<Hint>,
    /// The vocabulary's symbols, those nearest to the checks first.
    pub symbols: Vec<TermId>,
    /// Where bounds may lie, sorted.
    pub thresholds: Vec<Int>,
    /// A multiple of each modulus that a congruence may have.
    pub period: Int,
    /// How much a variable may grow in a round, for each step of another.
    pub rates: Vec<Int>,
    pub has_products: bool,
}

impl Hints {
    pub fn new(system: &System, encoder: &mut Encoder) -> Self {
        let hazards: Vec<TermId> = system
            .blocks
            .iter()
            .flat_map(|block| &block.hazards)
            .map(|(_, condition)| *condition)
            .collect();
        let mut roots = hazards.clone();
        system.blocks.iter().for_each(|block| roots.extend(block.roots()));
        let subterms = encoder.terms.subterms(&roots);

        let (mut foreign, mut symbols, mut atoms) = (HashSet::default(), Vec::new(), Vec::new());
        let mut thresholds: IndexSet<Int> = [-1, 0, 1].map(Int::from).into_iter().collect();
        let (mut period, mut has_products) = (Int::ONE << 64, false);
        for term in subterms {
            let terms = &encoder.terms;
            let is_variable = terms.as_variable(term).is_some();
            if is_variable && encoder.part_of(term).is_some() {
                symbols.push(term);
            } else if is_variable
                || terms.operands(term).iter().any(|operand| foreign.contains(operand))
            {
                foreign.insert(term);
            } else if terms.sort(term) == Sort::Bool
                && !terms.is_connective(term)
                && !terms.is_constant(term)
            {
                atoms.push(term);
            }
            has_products |= terms.op(term) == Op::Product;
            if let Some(number) = terms
                .as_number(term)
                .filter(|_| terms.sort(term) == Sort::Int && thresholds.len() < MOST)
            {
                thresholds.extend([number.clone(), number + Int::ONE, -number]);
                if (Int::from(3)..Int::from(1000)).contains(&number.abs()) {
                    period = &period / (&period).gcd(number) * number.abs();
                }
            }
        }

        let mut assertions = IndexSet::default();
        for hazard in hazards.into_iter().take(MOST) {
            let mut conjuncts = encoder.terms.conjuncts(hazard);
            conjuncts.retain(|conjunct| !foreign.contains(conjunct));
            let dropped = if conjuncts.len() <= MOST_DROPPED { conjuncts.len() } else { 0 };
            for at in (0..dropped).chain([conjuncts.len()]) {
                let kept = [&conjuncts[..at], conjuncts.get(at + 1..).unwrap_or(&[])].concat();
                let fails = encoder.terms.all(&kept);
                assertions.insert(encoder.terms.not(fails));
            }
        }
        let mut thresholds: Vec<Int> = thresholds.into_iter().collect();
        thresholds.sort_unstable();
        let rates = rates(system, encoder);
        let assertions: Vec<TermId> = assertions.into_iter().collect();
        let (atoms, assertions) =
            (hints(&encoder.terms, &atoms), hints(&encoder.terms, &assertions));
        Self { atoms, assertions, symbols, thresholds, period, rates, has_products }
    }

    /// Takes hints from elsewhere: atoms to tell cases apart by, formulas that may hold, and atoms
    /// whose forms may be bounded.
    pub fn suggest(
        &mut self,
        terms: &Terms,
        splits: &[TermId],
        claims: &[TermId],
        forms: &[TermId],
    ) {
        self.atoms.retain(|hint| !splits.contains(&hint.term));
        self.atoms.splice(..0, hints(terms, splits));
        for (known, new) in [(&mut self.assertions, claims), (&mut self.atoms, forms)] {
            let mut new = hints(terms, new);
            new.retain(|hint| known.iter().all(|other| other.term != hint.term));
            known.extend(new);
        }
    }
}

/// The constants in the loops' bodies and in the ranges of their inputs, smallest first.
fn rates(system: &System, encoder: &mut Encoder) -> Vec<Int> {
    const MOST_RATES: usize = 6;
    let (mut roots, mut seen) = (Vec::new(), HashSet::default());
    for block in system.blocks.iter().filter(|block| block.source.is_some()) {
        for root in block.roots() {
            roots.push(root);
            roots.extend(encoder.new_axioms(root, &mut seen));
        }
    }
    let terms = &encoder.terms;
    let numbers = terms.subterms(&roots).into_iter().filter_map(|term| terms.as_number(term));
    let mut rates: Vec<Int> =
        numbers.map(Abs::abs).filter(|rate| *rate > Int::ONE && *rate <= Int::ONE << 16).collect();
    rates.sort_unstable();
    rates.dedup();
    rates.truncate(MOST_RATES);
    rates
}

fn hints(terms: &Terms, candidates: &[TermId]) -> Vec<Hint> {
    let mut hints = Vec::new();
    for &term in candidates.iter().take(MOST) {
        let mut symbols = terms.subterms(&[term]);
        if symbols.len() <= LARGEST && !terms.is_constant(term) {
            symbols.retain(|&each| terms.as_variable(each).is_some());
            hints.push(Hint { term, symbols });
        }
    }
    hints
}

/// The hints that speak of these symbols only.
pub fn within(hints: &[Hint], symbols: &[TermId]) -> Vec<TermId> {
    let fits = |hint: &&Hint| hint.symbols.iter().all(|symbol| symbols.contains(symbol));
    hints.iter().filter(fits).map(|hint| hint.term).collect()
}
