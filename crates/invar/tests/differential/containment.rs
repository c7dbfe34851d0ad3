//! Every concrete state lies inside the abstract one, and no run fails a check that an engine proves.

use std::collections::{BTreeMap, BTreeSet};

use fastrand::Rng;
use invar::oracle::EQUIPMENT;
use invar::{Domain, Options, SourceFile, Task, VariantArray};
use invar_absint::{Invariants, invariants_of_each_pass};
use invar_base::Int;
use invar_front::Purpose;
use invar_interp::View;
use invar_ir::*;

const ANALYSIS_EFFORT: u64 = 2_000_000;
const TESTING_FUEL: u64 = 300_000;
const RUN_FUEL: u64 = 20_000_000;
/// A point that is passed more often than this is looked at now and then only.
const CLOSE_LOOKS: u32 = 40;

/// Returns how many facts were seen to hold.
pub fn check(code: &str, options: &Options, seed: u64, runs: usize) -> Result<u64, String> {
    let files = [SourceFile::new("program.c", code)];
    let program =
        &invar_front::compile(&files, options, Purpose::Verify, &crate::oracle::read_header)
            .map_err(|error| error.to_string())?;

    // Half of the programs get the hurried analysis that only large programs would get.
    let effort = if seed % 4 < 2 { ANALYSIS_EFFORT } else { 0 };
    let passes = Task::new(|fuel| async move {
        let domains = vec![Domain::VARIANTS[seed as usize % Domain::VARIANTS.len()]];
        let named =
            Options { domains, best_transformers: seed.is_multiple_of(5), ..options.clone() };
        let mut passes = invariants_of_each_pass(program, options, EQUIPMENT, effort, &fuel).await;
        passes.extend(invariants_of_each_pass(program, &named, EQUIPMENT, effort, &fuel).await);
        passes
    })
    .finish();
    let board = &Board::new(program);
    Task::new(|fuel| async move { invar_interp::test(program, board, &fuel).await })
        .advance(TESTING_FUEL);

    let mut rng = Rng::with_seed(seed);
    let mut trials: Vec<Inputs> = (0..runs).map(|_| random_inputs(program, &mut rng)).collect();
    let (mut proved, mut failed) = (BTreeSet::new(), BTreeSet::new());
    for finding in board.collect() {
        match finding {
            Finding::Proved { safe, unreached, .. } => {
                proved.extend(safe.into_iter().chain(unreached))
            }
            Finding::Violated { check, inputs } => {
                failed.insert(check);
                trials.push(inputs);
            }
            Finding::Undecided { .. } | Finding::Gap { .. } | Finding::Ranked { .. } => {}
        }
    }

    let mut held = 0;
    for (number, (invariants, unproved)) in passes.iter().enumerate() {
        proved.extend(program.checks.indices().filter(|check| !unproved.contains(check)));
        let mut watcher = Watcher {
            program,
            invariants,
            exprs: Exprs::default(),
            points: BTreeMap::new(),
            held: 0,
        };
        for inputs in &trials {
            failed
                .extend(watcher.watch(inputs).map_err(|fault| format!("pass {number}: {fault}"))?);
        }
        held += watcher.held;
    }
    match proved.intersection(&failed).next().map(|&check| &program.checks[check]) {
        Some(check) => Err(format!(
            "{} on line {} is proved, and fails",
            check.kind,
            program.sources.locate(check.span).line
        )),
        None => Ok(held),
    }
}

struct Watcher<'a> {
    program: &'a Program,
    invariants: &'a Invariants,
    exprs: Exprs,
    points: BTreeMap<(FunctionId, NodeId), Option<Conjunction>>,
    held: u64,
}

impl Watcher<'_> {
    /// Returns the check that the run fails.
    fn watch(&mut self, inputs: &Inputs) -> Result<Option<CheckId>, String> {
        let program = self.program;
        let mut outcome = Ok(());
        let mut visits = BTreeMap::<_, u32>::new();
        let visit = &mut |function: FunctionId, node: NodeId, view: &View| {
            let visits = visits.entry((function, node)).or_default();
            *visits += 1;
            if *visits <= CLOSE_LOOKS || visits.is_power_of_two() {
                outcome = self.look(function, node, view).map_err(|fault| {
                    let function = &program.functions[function];
                    let line = program.sources.locate(function.nodes[node].span).line;
                    format!("{}, n{}, line {line}: {fault}", function.name, node.index())
                });
            }
            outcome.is_ok()
        };
        let run =
            Task::new(
                |fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await },
            )
            .advance(RUN_FUEL);
        outcome.map(|()| run.flatten())
    }

    fn look(&mut self, function: FunctionId, node: NodeId, view: &View) -> Result<(), String> {
        let Self { program, invariants, exprs, points, held } = self;
        let formulas = points
            .entry((function, node))
            .or_insert_with(|| invariants.formulas(program, function, node, exprs));
        for &formula in formulas.as_ref().ok_or("said to be unreachable")? {
            match view.holds(exprs, formula) {
                Some(true) => *held += 1,
                Some(false) => {
                    let parts = || {
                        format!(
                            "{:?}",
                            exprs.walk(formula).map(|id| &exprs[id].kind).collect::<Vec<_>>()
                        )
                    };
                    return Err(format!(
                        "{} is false",
                        program.to_c(exprs, formula).unwrap_or_else(parts)
                    ));
                }
                None => {}
            }
        }
        Ok(())
    }
}

fn random_inputs(program: &Program, rng: &mut Rng) -> Inputs {
    let mut value = || match rng.u8(..8) {
        0 => Int::from(rng.i32(..)),
        1 => Int::from([i32::MAX, i32::MIN, 255, 128][usize::from(rng.u8(..4))]),
        2..5 => Int::from(rng.u8(..2)),
        _ => Int::from(rng.i8(-4..12)),
    };
    let mut stream = || (0..12).map(|_| Repeat { value: value(), count: 1 }).collect();
    let sites = program.inputs.iter_enumerated().filter(|(_, site)| site.ty.is_integer());
    Inputs {
        entry: EntryId::new(0),
        streams: sites.map(|(id, _)| (Stream::Site(id), stream())).collect(),
    }
}
