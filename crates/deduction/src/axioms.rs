//! Notices axioms that contradict each other, from which anything would follow.
//!
//! That cannot be decided. But the instances that the proofs have taken are the ones that matter,
//! so the axioms are tried with those, and with what little they call for by themselves.

use invar_base::Fuel;
use invar_certify::{Attempt, Prover, Question};
use invar_encode::Effort;
use invar_smt::terms::TermId;

use crate::search::BUDGETS;

/// If the proofs so far rest on axioms that conflict, drops those and says which they are.
pub(crate) async fn conflict(prover: &mut Prover<'_>, fuel: &Fuel) -> Option<String> {
    let (mut instances, mut is_used): (Vec<TermId>, _) = (Vec::new(), false);
    for refutation in prover.tasks.iter().filter_map(|task| task.refutation.as_ref()) {
        if prover.laws.iter().any(|law| law.is_axiom && refutation.core.contains(&law.switch)) {
            instances.extend(&refutation.instances);
            is_used = true;
        }
    }
    is_used.then_some(())?;
    let question = Question { asserted: &instances, ..Question::default() };
    let attempt = Attempt { effort: Effort::USUAL, uses_lemmas: false, budget: BUDGETS[0] };
    let core = prover.attempt(question, attempt, fuel).await.ok()?.core;
    let (laws, mut names) = (&prover.obligations.encoder.program.theory.laws, Vec::new());
    for (index, law) in laws.iter().enumerate() {
        names.extend(core.contains(&prover.laws[index].switch).then(|| format!("`{}`", law.name)));
        if law.check.is_none() {
            prover.drop_law(index);
        }
    }
    Some(match names.split_last() {
        Some((only, [])) => format!("the axiom {only} cannot be true, so Invar uses no axiom"),
        Some((last, others)) => {
            format!(
                "the axioms {} and {last} contradict each other, so Invar uses none",
                others.join(", ")
            )
        }
        None => "the axioms contradict each other, so Invar uses none".into(),
    })
}
