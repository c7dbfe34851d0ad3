//! On the same inputs, the interpreter shows the same values and fails the same checks, whichever
//! passes have run.

use std::collections::BTreeMap;

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_ir::*;
use invar_report::{Integers, Options};
use invar_simplify::Pass;
use invar_transform::Derived;

use crate::{compile, generator, simplified};

/// A run of the source that visits more nodes is not compared.
const LONGEST_RUN: u32 = 6000;

#[derive(Debug, PartialEq)]
struct Behaviour {
    shown: Vec<Option<Int>>,
    failed: Option<CheckId>,
    leaks: Vec<CheckId>,
}

fn behaviour(program: &Program, inputs: &Inputs, most_nodes: u32) -> Option<Behaviour> {
    let show = program.functions.position(|function| function.name == "show");
    let (mut exprs, mut shown, mut nodes) = (Exprs::default(), Vec::new(), 0);
    let parameter = show.map(|show| program.functions[show].parameters[0]);
    let value = parameter.map(|it| exprs.add(program.variables[it].ty, ExprKind::Var(it)));
    let visit = &mut |function, node, view: &invar_interp::View| {
        if Some(function) == show && node == Function::ENTRY {
            shown.push(view.value(&exprs, value.unwrap()));
        }
        nodes += 1;
        nodes < most_nodes
    };
    let run =
        Task::new(|fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await });
    let failed = run.finish();
    (nodes < most_nodes).then_some(())?;
    let is_lost = |&check: &CheckId| {
        let replay =
            Task::new(
                |fuel| async move { invar_interp::replay(program, inputs, check, &fuel).await },
            );
        program.checks[check].kind == CheckKind::Leak && replay.finish().is_some()
    };
    Some(Behaviour { shown, failed, leaks: program.checks.indices().filter(is_lost).collect() })
}

fn random_inputs(program: &Program, random: &mut Rng) -> Inputs {
    let numbers = [0, 1, 2, 3, -1, -4, 9, 100, 254, 32765, i32::MAX, i32::MAX - 9, i32::MIN + 5];
    let is_integer = |id: &VarId| program.variables[*id].ty.is_integer();
    let streams = (program.inputs.indices().map(Stream::Site))
        .chain(program.variables.indices().filter(is_integer).map(Stream::UnwrittenVariable))
        .chain(program.objects.indices().map(Stream::UnwrittenObject))
        .chain([Stream::InvalidRead]);
    let most = [4, 9, numbers.len()][random.usize(..3)];
    let mut repeat = || Repeat { value: numbers[random.usize(..most)].into(), count: 1 };
    let mut streams: BTreeMap<_, _> =
        streams.map(|it| (it, (0..6).map(|_| repeat()).collect())).collect();
    if random.u8(..4) > 0 {
        let failures = program
            .inputs
            .iter_enumerated()
            .filter(|it| it.1.source == InputSource::AllocationFails);
        failures.for_each(|(site, _)| _ = streams.remove(&Stream::Site(site)));
    }
    Inputs {
        entry: program.entries.position(|it| program.functions[it.subject].name == "main").unwrap(),
        streams,
    }
}

fn random_options(random: &mut Rng) -> Options {
    use CheckKind::*;
    let choices: [&[CheckKind]; 5] = [
        &[],
        &[Leak],
        &[Uninitialized],
        &[Uninitialized, Leak, Overflow],
        &[Uninitialized, Leak, Dangling, NullDereference, Bounds],
    ];
    Options {
        disabled: choices[random.usize(..5)].iter().copied().collect(),
        data_model: if random.bool() { DataModel::Lp64 } else { DataModel::Ilp32 },
        integers: if random.u8(..8) == 0 { Integers::Math } else { Integers::default() },
        ..Options::default()
    }
}

fn without_checks(program: &Program, settled: &dyn Fn(CheckId) -> bool) -> Derived {
    Task::new(|fuel| async move { invar_simplify::drop_checks(program, settled, &fuel).await })
        .finish()
}

/// Counts the runs that were compared, and those of them that leak, have a closed loop, or have a
/// promoted object that may be read unwritten.
fn compare(seed: u64) -> [usize; 4] {
    let (code, random) = (generator::program(seed), &mut Rng::with_seed(!seed));
    let options = random_options(random);
    let source = compile(&code, &options);
    let inputs = (0..8).map(|_| random_inputs(&source, random));
    let runs: Vec<_> =
        inputs.filter_map(|it| Some((behaviour(&source, &it, LONGEST_RUN)?, it))).collect();
    let some: Vec<Pass> = Pass::ALL.into_iter().filter(|_| random.bool()).collect();
    let (whole, alone) =
        (simplified(&source, &Pass::ALL), Pass::ALL[seed as usize % Pass::ALL.len()]);
    // To these runs, a check that none of them fails is as good as proved.
    let never_fails =
        |check| runs.iter().all(|(it, _)| it.failed != Some(check) && !it.leaks.contains(&check));
    let fewer = without_checks(&source, &never_fails);
    let results = [
        (format!("{alone:?}"), simplified(&source, &[alone])),
        (format!("{some:?}"), simplified(&source, &some)),
        ("all".into(), whole.clone()),
        ("all, twice".into(), whole.then(simplified(&whole.program, &Pass::ALL))),
        ("fewer checks, then all".into(), fewer.then(simplified(&fewer.program, &Pass::ALL))),
    ];
    for (name, derived) in &results {
        for (expected, inputs) in &runs {
            let lowered = derived.lower_inputs(inputs);
            assert_eq!(&derived.lift_inputs(&source, &lowered), inputs);
            let actual = behaviour(&derived.program, &lowered, 4 * LONGEST_RUN);
            assert!(
                actual.as_ref() == Some(expected),
                "seed {seed}, {name}, without {:?}:\n{expected:?}\n{actual:?}\n{code}\n{source}\n{}",
                options.disabled,
                derived.program
            );
        }
    }
    let leaking = runs.iter().filter(|run| !run.0.leaks.is_empty()).count();
    let unless = |is_missing: bool| if is_missing { 0 } else { runs.len() };
    [runs.len(), leaking, unless(whole.guesses.is_empty()), unless(whole.streams.is_empty())]
}

/// `INVAR_SEEDS=FIRST..END` chooses other programs.
#[test]
fn random_programs_behave_as_before() {
    let seeds = std::env::var("INVAR_SEEDS").unwrap_or("0..300".into());
    let (first, end) = seeds.split_once("..").unwrap();
    let seeds = first.parse().unwrap()..end.parse().unwrap();
    let counts: Vec<[usize; 4]> = seeds.map(compare).collect();
    let totals = [0, 1, 2, 3].map(|kind| counts.iter().map(|it| it[kind]).sum::<usize>());

    assert!(
        totals[0] >= 3 * counts.len() && !totals.contains(&0),
        "too little was tried: {totals:?}"
    );
}
