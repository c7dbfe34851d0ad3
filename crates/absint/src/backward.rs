//! Refutes the states in which a check fails, by going backwards from each and asking the oracle.
//!
//! Most reasons lie near the check, so it goes a short way first, and further while there is a
//! model and more history.

use invar_base::Fuel;
use invar_ir::CheckId;

use crate::Numbers;
use crate::iteration::{Findings, Spot};
use crate::semantics::Context;
use crate::symbolic::{Block, NewOracle, Reply};

/// How many operations each attempt goes back over.
const REACHES: [usize; 3] = [60, 1500, 30_000];
/// The fuel for one check, and for all.
const BUDGETS: [u64; 2] = [12_000_000, 30_000_000];
const SLICE: u64 = 50_000;

/// Takes back the alarms of those `checks` that no execution can fail.
pub async fn refute(
    cx: &Context<'_>,
    findings: &mut Findings<Numbers>,
    checks: &[CheckId],
    oracle: NewOracle,
    fuel: &Fuel,
) {
    let end = fuel.spent() + BUDGETS[1];
    'checks: for &check in checks {
        let Some(failures) = findings.states.get(&Spot::Failure(check)) else { continue };
        let deadline = end.min(fuel.spent() + BUDGETS[0]);
        'failures: for failure in failures {
            for reach in REACHES {
                let block = (fuel.spent() < deadline)
                    .then(|| Block::ending_in(&failure.numbers, reach, cx.program));
                let Some(block) = block.flatten() else { break };
                fuel.burn(block.work).await;
                let (mut oracle, mut reply) = (oracle(block.condition), Reply::Unfinished);
                while reply == Reply::Unfinished && fuel.spent() < deadline {
                    let work;
                    (reply, work) = oracle.ask(&block.formulas, None, &[], SLICE);
                    fuel.burn(work + 100).await;
                }
                if reply == Reply::Impossible {
                    continue 'failures;
                }
                if block.is_whole {
                    break;
                }
            }
            continue 'checks;
        }
        findings.alarms[check] = None;
    }
}
