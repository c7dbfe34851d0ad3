//! Runs random programs and their slices on the interpreter. `INVAR_SEEDS` asks for more.

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_interp::{observe, replay};
use invar_ir::*;
use invar_report::Options;
use invar_slice::{Criterion, Dependences, Keep, Observation, Slice};

use crate::generator::{self, VARIABLES};

const RUNS: usize = 12;
const MOST_NODES: usize = 3000;

#[derive(Debug)]
struct Run {
    failed: Option<CheckId>,
    is_cut_short: bool,
    values: Vec<Option<Int>>,
}

fn run(program: &Program, inputs: &Inputs, watched: Option<&Observation>, most: usize) -> Run {
    let (mut exprs, mut values, mut nodes) = (Exprs::default(), Vec::new(), 0);
    let watched = watched.and_then(|it| match it.place {
        Place::Variable(variable) => {
            let value = exprs.add(program.variables[variable].ty, ExprKind::Var(variable));
            Some(((it.function, it.node), value))
        }
        Place::Object(_) => None,
    });
    let visit = &mut |function, node, view: &invar_interp::View| {
        let here = watched.filter(|it| it.0 == (function, node));
        values.extend(here.map(|it| view.value(&exprs, it.1)));
        nodes += 1;
        nodes < most
    };
    let failed = Task::new(|fuel| async move { observe(program, inputs, visit, &fuel).await });
    let failed = failed.finish();
    Run { failed, is_cut_short: nodes >= most, values }
}

fn leaks(program: &Program, inputs: &Inputs, check: CheckId) -> bool {
    let mut task =
        Task::new(|fuel| async move { replay(program, inputs, check, &fuel).await.is_some() });
    task.advance(200_000) == Some(true)
}

fn random_inputs(program: &Program, random: &mut Rng) -> Inputs {
    let streams = program.inputs.iter_enumerated().map(|(id, site)| {
        let is_rare = site.source == InputSource::AllocationFails;
        let value = |_| if is_rare { random.u8(..9) / 8 } else { random.u8(..20) };
        let repeats = (0..12).map(value).map(|it| Repeat { value: it.into(), count: 1 });
        (Stream::Site(id), repeats.collect())
    });
    Inputs { entry: EntryId::new(0), streams: streams.collect() }
}

/// A program, its graph, and some of its runs.
struct Trial<'a> {
    program: &'a Program,
    graph: Dependences,
    inputs: Vec<Inputs>,
    runs: Vec<Run>,
    code: &'a str,
}

impl Trial<'_> {
    fn slice(&self, criterion: &Criterion) -> Slice {
        let (graph, program) = (&self.graph, self.program);
        let task = Task::new(|fuel| async move {
            graph.needs(program, criterion, &fuel).await.slice(program, &fuel).await
        });
        let slice = task.finish();
        assert_eq!(slice.derived.program.validate(), Ok(()), "{}", self.code);
        slice
    }

    fn variants(criterion: Criterion) -> [Criterion; 3] {
        let least =
            Criterion { assumptions: Keep::Free, other_checks: Keep::Free, ..criterion.clone() };
        [least, criterion.clone(), criterion.exact()]
    }

    /// Returns how many failures it has compared.
    fn compare_checks(&self, checks: &[CheckId]) -> usize {
        let mut count = 0;
        for criterion in Self::variants(Criterion::checks(checks.iter().copied())) {
            let slice = self.slice(&criterion);
            assert!(slice.is_exact() || !criterion.keeps_loops, "{}", self.code);
            for (inputs, whole) in self.inputs.iter().zip(&self.runs) {
                let wanted = whole.failed.filter(|check| checks.contains(check));
                if wanted.is_some() || slice.is_exact() && !whole.is_cut_short {
                    let sliced = run(&slice.derived.program, inputs, None, 2 * MOST_NODES);
                    assert_eq!(sliced.failed, wanted, "{criterion:?} {inputs:?}\n{}", self.code);
                    count += usize::from(wanted.is_some());
                }
            }
        }
        count
    }

    fn compare_leaks(&self, check: CheckId) -> usize {
        let ended = self.inputs.iter().zip(&self.runs).filter(|it| !it.1.is_cut_short);
        let leaking: Vec<_> = ended.filter(|it| leaks(self.program, it.0, check)).collect();
        for criterion in
            Self::variants(Criterion::checks([check])).iter().filter(|_| !leaking.is_empty())
        {
            let slice = self.slice(criterion);
            for (inputs, _) in &leaking {
                assert!(
                    leaks(&slice.derived.program, inputs, check),
                    "{criterion:?} {inputs:?}\n{}",
                    self.code
                );
            }
        }
        leaking.len()
    }

    fn compare_values(&self, observation: Observation) -> usize {
        let mut count = 0;
        let wholes: Vec<_> = self
            .inputs
            .iter()
            .map(|it| run(self.program, it, Some(&observation), MOST_NODES))
            .collect();
        for criterion in
            Self::variants(Criterion { values: vec![observation], ..Criterion::default() })
        {
            let slice = self.slice(&criterion);
            for (inputs, whole) in
                self.inputs.iter().zip(&wholes).filter(|it| !it.1.values.is_empty())
            {
                let sliced =
                    run(&slice.derived.program, inputs, Some(&observation), 2 * MOST_NODES);
                assert!(
                    sliced.values.starts_with(&whole.values),
                    "{criterion:?} {inputs:?}\n{}",
                    self.code
                );
                count += whole.values.len();
            }
        }
        count
    }

    /// A variable at the start of a node that does not write it.
    fn observation(&self, random: &mut Rng) -> Option<Observation> {
        let (program, line) = (self.program, random.u32(10..self.code.lines().count() as u32));
        let name = VARIABLES[random.usize(..VARIABLES.len())];
        let value =
            Criterion::variables(program, crate::own_file(program), line, &[name]).ok()?.values[0];
        let mut statements = program.functions[value.function].nodes[value.node].statements.iter();
        statements.all(|it| it.target().map(Place::Variable) != Some(value.place)).then_some(value)
    }
}

/// These are large enough to exhaust the budgets of the graph.
#[test]
fn coarse_dependences_keep_each_value_too() {
    for (name, generate) in crate::shapes::ALL {
        let code = generate(600);
        let program = &crate::compile(&code, &Options::default());
        let (file, line) = (crate::own_file(program), code.lines().count() as u32);
        let criterion = Criterion::variables(program, file, line, &["x"]).unwrap();
        let (slice, watched) = (crate::slice(program, &criterion), criterion.values.last());
        let (mut random, mut count) = (Rng::with_seed(1), 0);
        for inputs in (0..RUNS).map(|_| random_inputs(program, &mut random)) {
            let whole = run(program, &inputs, watched, 20_000).values;
            assert!(
                run(&slice.derived.program, &inputs, watched, 20_000).values.starts_with(&whole),
                "{name}"
            );
            count += whole.len();
        }
        assert!(count > 0, "{name}");
    }
}

#[test]
fn a_slice_keeps_each_failure_and_value_and_an_exact_one_adds_none() {
    let seeds = std::env::var("INVAR_SEEDS").map_or(60, |it| it.parse().unwrap());
    let (mut failures, mut leaks, mut values) = (0, 0, 0);
    for seed in 0..seeds {
        let (code, mut random) = (generator::program(seed), Rng::with_seed(seed));
        let options = if seed % 3 == 0 { crate::unguarded() } else { Options::default() };
        let program = &crate::compile(&code, &options);
        let inputs: Vec<_> = (0..RUNS).map(|_| random_inputs(program, &mut random)).collect();
        let trial = Trial {
            program,
            graph: Task::new(|fuel| async move { Dependences::new(program, &fuel).await }).finish(),
            runs: inputs.iter().map(|inputs| run(program, inputs, None, MOST_NODES)).collect(),
            inputs,
            code: &code,
        };
        let mut failed: Vec<_> = trial.runs.iter().filter_map(|run| run.failed).collect();
        failed.sort_unstable();
        failed.dedup();
        failures += failed.iter().map(|&check| trial.compare_checks(&[check])).sum::<usize>();
        failures += trial.compare_checks(&crate::checks_of(program, CheckKind::ReachError).checks);
        let watched = crate::checks_of(program, CheckKind::Leak).checks;
        leaks += watched.into_iter().map(|check| trial.compare_leaks(check)).sum::<usize>();
        let observations = (0..6).filter_map(|_| trial.observation(&mut random));
        values += observations.map(|it| trial.compare_values(it)).sum::<usize>();
    }
    println!("{failures} failures, {leaks} leaks and {values} values were compared");
    assert!(failures > 300 && leaks > 5 && values > 1000);
}
