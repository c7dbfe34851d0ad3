//! Turns a solver's model into a violation.
//!
//! The encoding over-approximates, so a model is only a candidate until the interpreter has failed
//! the check on its inputs.

use invar_base::{Fuel, Task};
use invar_encode::{Effort, Encoder, Instantiator, Path};
use invar_ir::{Board, CheckId, EntryId, Finding, Inputs};
use invar_smt::terms::{TermId, Terms};
use invar_smt::{Answer, Solver};

/// Inputs are sought within each of these of 0, before any are taken.
const LIMITS: [u32; 2] = [10, 1000];
/// The fuel for a nicer model, and for a replay, beside a share of what the engine has spent.
const ALLOWANCE: u64 = 1_000_000;
const SLICE: u64 = 50_000;

/// The solver has just found a model of its assertions and `assumptions`, which takes the `paths`
/// to a failure of the check. Posts inputs that replay, small if it can, and says whether it did.
/// The solver's model is not kept.
pub(crate) async fn report(
    encoder: &mut Encoder<'_>,
    solver: &mut Solver,
    assumptions: &[TermId],
    (entry, check): (EntryId, CheckId),
    paths: &[Path],
    board: &Board,
    fuel: &Fuel,
) -> bool {
    let (first, is_separate) = (solver.model().clone(), encoder.is_separate());
    let mut wishes: Vec<Vec<TermId>> =
        LIMITS.map(|limit| encoder.small_inputs(paths, &first, limit)).into();
    wishes.push(Vec::new());
    let mut tried: Vec<Inputs> = Vec::new();
    for wish in wishes.into_iter().map(Some).chain([None]) {
        let wish = wish.map_or(Terms::TRUE, |wish| {
            let small = encoder.terms.all(&wish);
            encoder.terms.and(small, is_separate)
        });
        let wish = encoder.with_axioms(wish);
        let model = if !encoder.has_mentions() && first.satisfies(&encoder.terms, wish) {
            &first
        } else {
            let (assumptions, budget) =
                ([assumptions, &[wish]].concat(), ALLOWANCE + fuel.spent() / 4);
            match Instantiator::check_once(
                encoder,
                solver,
                &assumptions,
                (Effort::THOROUGH, budget),
                fuel,
            )
            .await
            {
                Answer::Sat => solver.model(),
                _ => continue,
            }
        };
        let inputs = encoder.inputs(entry, paths, model);
        fuel.burn(encoder.take_work()).await;
        let (program, is_by_position) = (encoder.program, encoder.has_havocs());
        if tried.contains(&inputs) && !is_by_position {
            continue;
        }
        tried.push(inputs.clone());
        let run = Task::new(|fuel| {
            let (encoder, mut inputs) = (&mut *encoder, inputs);
            async move {
                if is_by_position {
                    let contents = &mut |stream, earlier, offset, ty| {
                        encoder.written_value(model, (stream, earlier), offset, ty)
                    };
                    inputs =
                        invar_interp::complete(program, &inputs, check, contents, &fuel).await?;
                }
                invar_interp::replay(program, &inputs, check, &fuel).await.map(|_| inputs)
            }
        });
        if let Some(inputs) = within_allowance(run, fuel).await {
            board.post(Finding::Violated { check, inputs });
            return true;
        }
    }
    false
}

/// Inputs from a spurious model may run for ever, and a real path runs faster than it was found.
async fn within_allowance(mut run: Task<'_, Option<Inputs>>, fuel: &Fuel) -> Option<Inputs> {
    let budget = ALLOWANCE + fuel.spent() / 8;
    while run.spent() < budget {
        let before = run.spent();
        let answer = run.advance(SLICE);
        fuel.burn(run.spent() - before).await;
        if let Some(inputs) = answer {
            return inputs;
        }
    }
    None
}
