//! No pass proves a check that a run of the interpreter fails.

use invar_base::Task;
use invar_ir::{Board, CheckId, Finding, Program};
use invar_report::{DataModel, Options, Property};
use invar_shape::LADDER;
use invar_shape::abstraction::Abstraction;
use invar_shape::fixpoint::Analysis;
use invar_shape::semantics::World;

use crate::{compile, generator, recursive, seeds};

/// The checks that fail as the interpreter goes through the runs, shortest first.
fn failures(program: &Program) -> Vec<CheckId> {
    let board = &Board::new(program);
    let mut task = Task::new(|fuel| async move { invar_interp::test(program, board, &fuel).await });
    let mut failed = Vec::new();
    for _ in 0..100 {
        let is_done = task.advance(40_000).is_some();
        for finding in board.collect() {
            if let Finding::Violated { check, .. } = finding {
                board.close(check);
                failed.push(check);
            }
        }
        if is_done {
            break;
        }
    }
    failed
}

/// For each pass that ends, how many checks it reaches and proves, and which may fail.
fn passes(program: &Program) -> Vec<(usize, Vec<bool>)> {
    let world = &World::new(program);
    let pass = |settings| {
        Task::new(|fuel| async move {
            let mut analysis =
                Analysis::new(world, Abstraction::of(program, settings), true, &fuel);
            analysis.run(3_000_000, &|_| true).await.ok()?;
            let is_safe =
                |&check: &CheckId| analysis.is_reached[check] && !analysis.may_fail[check];
            Some((program.checks.indices().filter(is_safe).count(), analysis.may_fail.raw))
        })
        .finish()
    };
    LADDER.into_iter().filter_map(pass).collect()
}

#[test]
fn what_fails_in_a_run_is_never_proved() {
    compare(generator::program, 0..30);
}

#[test]
fn what_fails_in_a_recursion_is_never_proved() {
    compare(recursive::program, 100..116);
}

fn compare(generate: fn(u64) -> String, quick: std::ops::Range<u64>) {
    let (mut programs, mut proofs, mut confirmed) = (0, 0, 0);
    for seed in seeds(quick) {
        let code = generate(seed);
        let options = |is_limited: u8| Options {
            defines: vec![format!("LIMITED={is_limited}")],
            data_model: if seed % 2 == 0 { DataModel::Lp64 } else { DataModel::Ilp32 },
            property: (seed % 5 == 4).then_some(Property::ValidMemsafety),
            ..Options::default()
        };
        let (program, limited) = (compile(&code, &options(0)), compile(&code, &options(1)));
        let claims = |program: &Program| {
            program.checks.iter().map(|it| it.claim.clone()).collect::<Vec<_>>()
        };
        assert_eq!(claims(&program), claims(&limited));
        let failed = failures(&limited);
        for (pass, (proved, may_fail)) in passes(&program).into_iter().enumerate() {
            for &check in &failed {
                let claim = &program.checks[check].claim;
                assert!(
                    may_fail[check.index()],
                    "UNSOUND, seed {seed}, pass {pass}: {claim}\n{code}"
                );
            }
            (proofs, confirmed) = (proofs + proved, confirmed + failed.len());
        }
        programs += 1;
    }
    println!("{programs} programs, {proofs} proofs, {confirmed} failures");
    assert!(proofs > 100 * programs && confirmed > 5 * programs, "the programs test too little");
}
