//! Passes over the open obligations, each with more fuel and more ways to try than the last.

use std::rc::Rc;

use invar_base::{Fuel, HashSet};
use invar_certify::{Attempt, Outline, Prover};
use invar_encode::Effort;
use invar_ir::{AnalysedProof, Board, CheckId, DeducedProof, Finding, Program, Proof};
use invar_smt::terms::{Evaluator, TermId};

use crate::{axioms, gaps};

/// The fuel for running the program once.
pub(crate) const DERIVATION_BUDGET: u64 = 50_000_000;
/// The fuel for one attempt, in each pass.
pub(crate) const BUDGETS: [u64; 3] = [1_000_000, 3_000_000, 24_000_000];

const TOO_LARGE: &str = "the function is too large to verify from its contract";
const NO_PROOF: &str =
    "it does not follow from the contracts, invariants and lemmas, as far as Invar can tell";

/// Whether a reason for giving up that [`deduce`] has posted is a conflict among the axioms.
pub fn blames_axioms(reason: &str) -> bool {
    ![NO_PROOF, TOO_LARGE].contains(&reason)
}

/// The ways to try in a pass. Lemmas and deep instances bring many terms, so they come late.
pub(crate) fn attempts(pass: usize) -> Vec<Attempt> {
    let plain = Effort { generations: 2 + 2 * pass as u32, ..Effort::USUAL };
    let (opaque, inductive) =
        (Effort { unfolds: false, ..plain }, Effort { induction: Some(0), ..plain });
    let ways = [
        (opaque, true, 2),
        (plain, false, 1),
        (plain, true, 1),
        (inductive, false, 3),
        (inductive, true, 3),
    ];
    let attempt = |&(effort, uses_lemmas, share): &(_, _, u64)| Attempt {
        effort,
        uses_lemmas,
        budget: BUDGETS[pass] / share,
    };
    if pass == 0 { &ways[1..2] } else { &ways[..] }.iter().map(attempt).collect()
}

/// `known` says what holds in every round of the loops that are not cut.
pub async fn deduce(
    program: &Program,
    outline: Rc<Outline>,
    known: &AnalysedProof,
    board: &Board,
    fuel: &Fuel,
) {
    let mut open: Vec<CheckId> = program.checks.indices().filter(|&it| board.is_open(it)).collect();
    let give_up =
        |check, reason: &str| board.post(Finding::Undecided { check, reason: reason.into() });
    let Some(mut prover) =
        Prover::under(program, outline, known, &open, DERIVATION_BUDGET, fuel).await
    else {
        return open.into_iter().for_each(|check| give_up(check, TOO_LARGE));
    };
    let (mut conflict, mut explained) = (None, HashSet::default());
    for pass in 0..BUDGETS.len() {
        prover.attempts = attempts(pass);
        prover.forgive();
        let is_settled = |check: &CheckId| !open.contains(check) || !board.is_open(*check);
        program.checks.indices().filter(is_settled).for_each(|check| prover.abandon(check));
        prover.run(fuel).await;
        if let Some(reason) = axioms::conflict(&mut prover, fuel).await {
            conflict = Some(reason);
            prover.run(fuel).await;
        }
        open.retain(|&check| board.is_open(check));
        let proved: Vec<CheckId> =
            open.extract_if(.., |it| prover.failure(it.index()).is_none()).collect();
        if !proved.is_empty() {
            let unreached = unreached(&mut prover, &proved, fuel).await;
            let safe = proved.into_iter().filter(|check| !unreached.contains(check)).collect();
            let proof = Rc::new(Proof::Deduced(Box::new(evidence(&prover, known))));
            board.post(Finding::Proved { safe, unreached, proof });
            fuel.burn(prover.obligations.encoder.terms.count() as u64).await;
        }
        // A lemma may still close a gap in the first pass.
        let is_last =
            pass > 0 || program.theory.laws.is_empty() && program.theory.definitions.is_empty();
        for check in open.clone() {
            if is_last
                && conflict.is_none()
                && board.is_open(check)
                && explained.insert(check)
                && let Some(found) = gaps::counterexample(&mut prover, check, fuel).await
            {
                open.retain(|&other| other != check);
                found.gap.into_iter().for_each(|gap| board.post(Finding::Gap { check, gap }));
                give_up(check, NO_PROOF);
            }
        }
        if open.is_empty() {
            return;
        }
    }
    open.into_iter().for_each(|check| give_up(check, conflict.as_deref().unwrap_or(NO_PROOF)));
}

fn evidence(prover: &Prover, known: &AnalysedProof) -> DeducedProof {
    let mut derivations = Vec::new();
    for (index, task) in prover.tasks.iter().enumerate() {
        if let Some(refutation) = task.refutation.as_ref().filter(|it| !it.inferences.is_empty()) {
            derivations
                .extend(prover.topic(index).0.map(|topic| (topic, refutation.inferences.clone())));
        }
    }
    let terms = if derivations.is_empty() {
        Default::default()
    } else {
        prover.obligations.encoder.terms.clone()
    };
    DeducedProof { known: known.clone(), terms, shared_symbols: prover.shared_symbols, derivations }
}

/// Those of some checks that no path gets to, whatever the formulas say. In doubt, one does.
pub(crate) async fn unreached(
    prover: &mut Prover<'_>,
    checks: &[CheckId],
    fuel: &Fuel,
) -> Vec<CheckId> {
    let (obligations, mut left) = (&mut prover.obligations, checks.to_vec());
    let reached = obligations.reached.iter().filter(|it| checks.binary_search(&it.0).is_ok());
    let mut paths: Vec<(CheckId, TermId)> =
        reached.map(|&(check, path)| (check, obligations.encoder.condition(path))).collect();
    while !paths.is_empty() {
        // The latest path has most on its way.
        let conditions: Vec<TermId> = paths.iter().map(|it| it.1).collect();
        let any = prover.obligations.encoder.terms.any(&conditions);
        let mut failure = None;
        for goal in [conditions[conditions.len() - 1], any] {
            failure = prover.refute_plainly(&[goal], BUDGETS[0], fuel).await.err();
            if failure.is_some() {
                break;
            }
        }
        let Some(failure) = failure else { break };
        let (terms, mut evaluator) = (&prover.obligations.encoder.terms, Evaluator::default());
        for &(check, condition) in &paths {
            if failure != invar_certify::Failure::Broken
                || evaluator.holds(terms, prover.solver.model(), condition)
            {
                left.retain(|&other| other != check);
            }
        }
        paths.retain(|path| left.binary_search(&path.0).is_ok());
        fuel.burn(evaluator.take_work() + (paths.len() * checks.len()) as u64 / 16).await;
    }
    left
}
