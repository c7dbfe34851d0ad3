//! A recording of the abstract interpreter, with the values that real executions give to the two
//! plotted variables.
//!
//! The inputs are seeded, small at first and larger later, so that the dots near the origin are
//! dense and a loop that an input ends runs for different lengths.

use fastrand::Rng;
use invar_absint::Recording;
use invar_base::{Fuel, HashMap, Int, Task};
use invar_interp::View;
use invar_ir::*;
use invar_report::{Fixpoint, Options, Setup};

const RUNS: u64 = 240;
const MOST_DOTS: usize = 300;
/// The most dots that one run gives a point, so that a long loop leaves room for other runs.
const MOST_IN_A_RUN: u32 = 128;
/// The fuel for one run, and for all.
const BUDGETS: [u64; 2] = [150_000, 6_000_000];

fn inputs(program: &Program, run: u64) -> Inputs {
    let mut rng = Rng::with_seed(run);
    let size = [3, 8, 20, 120][(4 * run / RUNS) as usize];
    let zeros = rng.u8(1..24);
    let streams = program.inputs.iter_enumerated().filter_map(|(id, site)| {
        let is_chosen = site.source != InputSource::AllocationFails;
        let mut value = || match site.ty {
            _ if rng.u8(..=zeros) == 0 => 0,
            Scalar::Pointer => 16 * size,
            Scalar::Int { signed: true, .. } | Scalar::Unbounded { .. } => {
                rng.i32(-size / 2..=size)
            }
            _ => rng.i32(0..=size),
        };
        let values = (0..32).map(|_| Repeat { value: Int::from(value()), count: 1 });
        is_chosen.then(|| (Stream::Site(id), values.collect()))
    });
    let entry = EntryId::new(run as usize % program.entries.len());
    Inputs { entry, streams: streams.collect() }
}

/// The steps of the abstract interpreter, with their dots.
pub(crate) async fn record(
    program: &Program,
    options: &Options,
    setup: &Setup,
    fuel: &Fuel,
) -> Fixpoint {
    let Recording { mut fixpoint, probes, exprs } =
        invar_absint::record(program, options, setup, crate::oracle::EQUIPMENT, fuel).await;
    let at: HashMap<_, _> = probes.iter().map(|it| ((it.function, it.node), it)).collect();
    let end = fuel.spent() + BUDGETS[1];
    for run in (0..RUNS).take_while(|_| !probes.is_empty() && fuel.spent() < end) {
        let mut visits: HashMap<_, u32> = HashMap::default();
        let visit = &mut |function: FunctionId, node: NodeId, view: &View| {
            let Some(probe) = at.get(&(function, node)) else { return true };
            let dots = &mut fixpoint.graphs[probe.graph].points[probe.point].dots;
            let visits = visits.entry((function, node)).or_default();
            *visits += 1;
            if *visits <= MOST_IN_A_RUN
                && dots.len() < MOST_DOTS
                && let [Some(x), Some(y)] =
                    probe.axes.map(|axis| i64::try_from(view.value(&exprs, axis)?).ok())
                && !dots.contains(&[x, y])
            {
                dots.push([x, y]);
            }
            true
        };
        let inputs = &inputs(program, run);
        let mut task =
            Task::new(
                |fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await },
            );
        task.advance(BUDGETS[0]);
        let preparation = 40 * program.inputs.len() + 5 * program.exprs.iter().len();
        fuel.burn(task.spent() + preparation as u64).await;
    }
    fixpoint
}
