//! One plain pass, watched step by step.

use std::cell::Cell;

use invar_base::Fuel;
use invar_ir::Program;
use invar_report::{Options, Setup};

use crate::Equipment;
use crate::iteration::Analysis;
use crate::ladder::{PREPARATION, size};
use crate::present::{Recorder, Recording};
use crate::rungs::Rung;
use crate::semantics::Context;
use crate::settings::Settings;
use crate::structure::Structure;

const EFFORT: u64 = 100_000_000;

/// The steps of one pass, which unrolls nothing. Of the options it takes how SubPolyhedra works.
pub async fn record(
    program: &Program,
    options: &Options,
    setup: &Setup,
    equipment: Equipment,
    fuel: &Fuel,
) -> Recording {
    fuel.burn(PREPARATION * size(program)).await;
    let structure = Structure::new(program);
    let rung = Rung::of_domains(&setup.domains, setup.iteration, setup.best_transformers);
    let settings =
        Settings { effort: EFFORT, certain_rounds: 0, is_watched: true, ..rung.settings };
    let mut cx = Context::new(&structure, settings);
    cx.tools = equipment.0;
    let is_truncated = Cell::new(false);
    let mut recorder = Recorder::new(program, setup.axes.as_ref(), &is_truncated);
    let top = rung.top(program, options, equipment, &|_| true);
    let analysis = Analysis::new(&cx, Some(&mut recorder));
    if analysis.run(top, fuel, EFFORT, &|_| !is_truncated.get()).await.is_none() {
        is_truncated.set(true);
    }
    recorder.finish()
}
