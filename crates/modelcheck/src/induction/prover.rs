//! An incremental solver that is told the encoding's axioms for all that it is asked about.

use invar_base::{Fuel, HashSet};
use invar_encode::Encoder;
use invar_smt::terms::{Evaluator, TermId, Terms};
use invar_smt::{Answer, Reason, Solver};

pub struct Prover {
    pub solver: Solver,
    /// Whether some query would have needed a larger budget.
    pub was_hurried: bool,
    pub budget: u64,
    seen: HashSet<TermId>,
}

impl Prover {
    /// `budget` is the fuel for each query.
    pub fn new(budget: u64) -> Self {
        Self { solver: Solver::new(), was_hurried: false, budget, seen: HashSet::default() }
    }

    pub fn introduce(&mut self, encoder: &mut Encoder, term: TermId) {
        for axiom in encoder.new_axioms(term, &mut self.seen) {
            self.solver.assert(axiom);
        }
    }

    pub fn assert(&mut self, encoder: &mut Encoder, formula: TermId) {
        self.introduce(encoder, formula);
        self.solver.assert(formula);
    }

    pub async fn check(
        &mut self,
        encoder: &mut Encoder<'_>,
        assumptions: &[TermId],
        fuel: &Fuel,
    ) -> Answer {
        if assumptions.contains(&Terms::FALSE) {
            return Answer::Unsat;
        }
        assumptions.iter().for_each(|&assumption| self.introduce(encoder, assumption));
        fuel.charge(encoder.take_work());
        let answer = self.solver.check(&mut encoder.terms, assumptions, self.budget, fuel).await;
        self.was_hurried |= answer == Answer::Unknown(Reason::Budget);
        answer
    }

    pub async fn possible(
        &mut self,
        encoder: &mut Encoder<'_>,
        formulas: &[TermId],
        fuel: &Fuel,
    ) -> Vec<bool> {
        self.possible_given(encoder, &[], formulas, fuel).await
    }

    /// For each formula, whether it may hold. It asks about all at once while that gets answers.
    pub async fn possible_given(
        &mut self,
        encoder: &mut Encoder<'_>,
        given: &[TermId],
        formulas: &[TermId],
        fuel: &Fuel,
    ) -> Vec<bool> {
        let mut may_hold = vec![false; formulas.len()];
        let mut groups = vec![(0..formulas.len()).collect::<Vec<usize>>()];
        while let Some(mut group) = groups.pop() {
            let members: Vec<TermId> = group.iter().map(|&at| formulas[at]).collect();
            let any = encoder.terms.any(&members);
            match self.check(encoder, &[given, &[any]].concat(), fuel).await {
                Answer::Unsat => {}
                Answer::Sat => {
                    let mut evaluator = Evaluator::default();
                    group.retain(|&at| {
                        may_hold[at] =
                            evaluator.holds(&encoder.terms, self.solver.model(), formulas[at]);
                        !may_hold[at]
                    });
                    fuel.charge(evaluator.take_work());
                    groups.push(group);
                }
                Answer::Unknown(_) if group.len() == 1 => may_hold[group[0]] = true,
                Answer::Unknown(_) => {
                    groups.extend(group.chunks(group.len().div_ceil(4)).map(Vec::from))
                }
            }
        }
        may_hold
    }
}
