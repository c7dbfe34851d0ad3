//! Drives a machine through one execution: pays for it in slices, and looks for leaks.

use invar_base::Fuel;
use invar_ir::{CheckId, Inputs, Program};

use crate::code::Code;
use crate::liveness::Liveness;
use crate::machine::{End, Environment, Fault, Machine, SLICE, Stop, TICKS_PER_UNIT, Variation};
use crate::reach::find_leaks;
use crate::tape::Playback;
use crate::value::{BlockId, Doubts};

/// The search for leaks takes no more than one part in this of a run.
const LEAK_SEARCH_SHARE: u64 = 16;

pub(crate) async fn pay(fuel: &Fuel, ticks: u64) {
    fuel.burn(ticks.div_ceil(TICKS_PER_UNIT)).await;
}

/// How a check failed.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Fault(Fault),
    Leak(BlockId),
}

/// How far an execution has got.
#[derive(Debug, Default)]
pub(crate) struct Progress {
    /// `None` while it can go on.
    pub end: Option<End>,
    pub lost: Vec<(CheckId, BlockId)>,
    pub ticks: u64,
}

impl Progress {
    pub fn failures(&self) -> impl Iterator<Item = (CheckId, Cause)> {
        let fault = match self.end {
            Some(End::Failed(fault)) => Some((fault.check, Cause::Fault(fault))),
            _ => None,
        };
        self.lost.iter().map(|&(check, block)| (check, Cause::Leak(block))).chain(fault)
    }

    pub fn cause(&self, check: CheckId) -> Option<Cause> {
        self.failures().find_map(|(failed, cause)| (failed == check).then_some(cause))
    }
}

/// Runs until the execution ends, has taken about `budget` ticks, outgrows the machine's
/// allowance, or leaks at a `wanted` check.
pub(crate) async fn advance(
    machine: &mut Machine<'_>,
    environment: &mut dyn Environment,
    liveness: &mut Liveness,
    budget: u64,
    wanted: impl Fn(CheckId) -> bool,
    fuel: &Fuel,
) -> Progress {
    let (mut progress, mut search_at) = (Progress::default(), 0);
    loop {
        let (stop, mut ticks) = machine.run(SLICE.min(budget - progress.ticks), environment);
        progress.ticks += ticks;
        let is_large = machine.state.footprint() > machine.allowance;
        progress.end = match stop {
            Stop::Ended(End::GaveUp(_)) if is_large => None,
            Stop::Ended(end) => Some(end),
            _ => None,
        };
        let is_over = progress.end.is_some() || progress.ticks >= budget || is_large;
        if is_over || progress.ticks >= search_at {
            let leaks = find_leaks(machine, liveness, progress.end);
            search_at = progress.ticks + (LEAK_SEARCH_SHARE * leaks.ticks).max(progress.ticks / 8);
            progress.lost = leaks.lost;
            ticks += leaks.ticks;
        }
        pay(fuel, ticks).await;
        if is_over || progress.lost.iter().any(|&(check, _)| wanted(check)) {
            return progress;
        }
    }
}

/// Whether a failure that a run with these doubts came to is the program's own: whether it also
/// happens with blocks at other addresses and with `<math.h>` rounding otherwise.
pub(crate) async fn is_robust(
    (program, code): (&Program, &Code),
    (inputs, check): (&Inputs, CheckId),
    doubts: Doubts,
    ticks: u64,
    fuel: &Fuel,
) -> bool {
    if !doubts.may_vary() || doubts.has(Doubts::COARSE) {
        return !doubts.may_vary();
    }
    let (liveness, budget) =
        (&mut Liveness::default(), ticks.saturating_mul(4).saturating_add(SLICE));
    for variation in Variation::OTHERS {
        let mut machine = Machine::new(program, code, variation);
        machine.start(inputs.entry);
        fuel.charge(machine.cost());
        let playback = &mut Playback::new(inputs);
        let progress =
            advance(&mut machine, playback, liveness, budget, |it| it == check, fuel).await;
        if progress.cause(check).is_none() {
            return false;
        }
    }
    true
}
