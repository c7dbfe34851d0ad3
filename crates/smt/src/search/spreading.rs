//! Moves apart the arguments and indices that are equal only by chance.
//!
//! Theories like the same few values, so `n` free indices all start out equal. Lemmas would part
//! them pair by pair, with an atom for each of the `n * n / 2` pairs.

use invar_sat::Solver;
use invar_terms::{Op, Sort, TermId, Terms};

use super::Theories;
use crate::theory::Host;

/// Fewer disagreements are not worth a restart.
const CROWD: usize = 8;
/// How many low bits of a word are guessed.
const SCATTERED_BITS: usize = 20;

impl Theories {
    /// The relevant arguments and indices of some sorts, once each.
    fn arguments(&self, terms: &Terms, is_wanted: fn(Sort) -> bool) -> Vec<TermId> {
        let mut arguments = Vec::new();
        for &id in self.relevancy.symbols.iter().chain(&self.relevancy.arrays) {
            let term = self.atoms.entries[id].term;
            let operands = match terms.op(term) {
                Op::Apply(_) => terms.operands(term),
                Op::Select | Op::Store => &terms.operands(term)[1..2],
                _ => &[],
            };
            arguments.extend(operands.iter().filter(|&&term| is_wanted(terms.sort(term))));
        }
        arguments.sort_unstable();
        arguments.dedup();
        arguments
    }

    /// Has arithmetic change its values within the present assignment. False if it has no say.
    pub(super) fn spread(&mut self, terms: &mut Terms, sat: &mut Solver) -> bool {
        let arguments = self.arguments(terms, |sort| sort == Sort::Int);
        if !arguments.is_empty() {
            self.arithmetic.spread(&mut Host { terms, sat, atoms: &mut self.atoms }, &arguments);
        }
        !arguments.is_empty()
    }

    /// Whether to answer so many disagreements by new guesses for bit-vectors, and not by lemmas.
    /// It does so ever more rarely, and not the first time, when free words have no literals yet.
    pub(super) fn plans_to_scatter(&mut self, terms: &Terms, disagreements: usize) -> bool {
        if self.has_bits && disagreements >= CROWD {
            self.crowded_rounds += 1;
            if self.crowded_rounds > 1 && self.crowded_rounds.is_power_of_two() {
                self.to_scatter = self.arguments(terms, |sort| matches!(sort, Sort::Bits(_)));
            }
        }
        !self.to_scatter.is_empty()
    }

    /// Has the search decide the inputs of the planned words first, and at random.
    pub(super) fn scatter(&mut self, terms: &Terms, sat: &mut Solver) {
        let mut rng = fastrand::Rng::with_seed(sat.conflicts());
        let words = std::mem::take(&mut self.to_scatter);
        for term in terms.post_order(&words, &|term| !matches!(terms.sort(term), Sort::Bits(_))) {
            sat.charge(5);
            if !matches!(terms.op(term), Op::Apply(_) | Op::Select) {
                continue;
            }
            for lit in (0..SCATTERED_BITS).filter_map(|position| self.bits.literal(term, position))
            {
                sat.set_phase(lit ^ rng.bool());
                sat.bump(lit.var());
                sat.charge(3);
            }
        }
    }
}
