//! Takes out of a conjunction all that the rest of it, or the types, already say.
//!
//! This follows Dillig, Dillig and Aiken, "Small formulas for large programs" (2010): a part goes
//! if it is always true, or always false, wherever it has a say. The result is equivalent.

use invar_base::{Fuel, HashSet, Task};
use invar_smt::terms::{Op, TermId, Terms};
use invar_smt::{Answer, Solver};

use crate::Encoder;

/// The fuel for one query, and for all of them.
const QUERY_BUDGET: u64 = 50_000;
const BUDGET: u64 = 1_000_000;
const DEEPEST: u32 = 4;

struct Simplifier<'e, 'a> {
    encoder: &'e mut Encoder<'a>,
    solver: Solver,
    explained: HashSet<TermId>,
    spent: u64,
}

impl Encoder<'_> {
    /// Simplifies the conjuncts in place, the heaviest first. A needless one becomes true.
    pub fn simplify(&mut self, conjuncts: &mut [TermId], weights: &[usize], fuel: &Fuel) {
        let (solver, explained) = Default::default();
        let mut simplifier = Simplifier { encoder: self, solver, explained, spent: 0 };
        simplifier.each(conjuncts, weights.to_vec(), &mut Vec::new(), 0);
        fuel.charge(simplifier.spent);
    }
}

impl Simplifier<'_, '_> {
    fn each(
        &mut self,
        parts: &mut [TermId],
        mut weights: Vec<usize>,
        known: &mut Vec<TermId>,
        depth: u32,
    ) {
        let mut untried: Vec<usize> = (0..parts.len()).collect();
        while let Some(next) = (0..untried.len()).max_by_key(|&at| weights[at])
            && self.spent < BUDGET
        {
            let ((at, _), outer) = ((untried.remove(next), weights.remove(next)), known.len());
            known.extend(parts[..at].iter().chain(&parts[at + 1..]));
            parts[at] = self.one(parts[at], known, depth);
            known.truncate(outer);
        }
    }

    fn one(&mut self, formula: TermId, known: &mut Vec<TermId>, depth: u32) -> TermId {
        let denial = self.encoder.terms.not(formula);
        if self.is_impossible(denial, known) {
            return Terms::TRUE;
        }
        if depth > 0 && self.is_impossible(formula, known) {
            return Terms::FALSE;
        }
        let terms = &self.encoder.terms;
        let (inner, holds) = terms.polarity(formula);
        if terms.op(inner) != Op::And || depth == DEEPEST {
            return formula;
        }
        let mut parts = terms.operands(inner).to_vec();
        let weights = parts.iter().map(|&part| terms.subterms(&[part]).len()).collect();
        self.each(&mut parts, weights, known, depth + 1);
        let all = self.encoder.terms.all(&parts);
        if holds { all } else { self.encoder.terms.not(all) }
    }

    fn is_impossible(&mut self, formula: TermId, known: &[TermId]) -> bool {
        let (Self { encoder, solver, explained, .. }, all) =
            (&mut *self, [known, &[formula]].concat());
        for &formula in &all {
            encoder.new_axioms(formula, explained).into_iter().for_each(|it| solver.assert(it));
        }
        let mut task = Task::new(|fuel| async move {
            solver.check(&mut encoder.terms, &all, QUERY_BUDGET, &fuel).await
        });
        let (answer, spent) = (task.advance(u64::MAX), task.spent());
        drop(task);
        self.spent += spent + known.len() as u64;
        answer == Some(Answer::Unsat)
    }
}
