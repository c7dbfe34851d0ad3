//! Measures SubPolyhedra on one function with 750 related variables, in several shapes. Run by
//! `cargo xtask bench`.

use std::ops::Range;
use std::time::Instant;

use invar::{DEFAULT_FUEL, Domain, Engine, Options, Progress, Session, SourceFile, Status};

/// The command line's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const COUNT: usize = 750;

fn lines(indices: Range<usize>, line: impl Fn(usize) -> String) -> String {
    indices.map(|index| line(index) + "\n").collect()
}

/// Each counts at its own speed, so an equality ties each to all others.
fn counters() -> String {
    let start = lines(0..COUNT, |k| format!("int x{k} = {k};"));
    let round = lines(0..COUNT, |k| format!("x{k} += {};", k + 1));
    let checks = lines(1..COUNT, |k| format!("assert(x{k} - x{} == x0 + 1);", k - 1));
    format!(
        "void f(int n) {{ {start} for (int i = 0; i < n && i < 100000; i++) {{ {round} }} {checks} }}"
    )
}

/// Each may or may not count a round, so an inequality ties each to the number of rounds.
fn tallies() -> String {
    let start = lines(0..COUNT, |k| format!("int x{k} = 0;"));
    let round = lines(0..COUNT, |k| format!("if (__VERIFIER_nondet_int()) x{k}++;"));
    let checks = lines(0..COUNT, |k| format!("assert(x{k} <= i);"));
    format!("void f(int n) {{ int i = 0; {start} for (; i < n; i++) {{ {round} }} {checks} }}")
}

/// Each exceeds the one before by 1 or 2, which only a join finds.
fn chain() -> String {
    let step = |k| format!("int x{k} = x{} + 1; if (__VERIFIER_nondet_int()) x{k}++;", k - 1);
    let (steps, last) = (lines(1..COUNT, step), COUNT - 1);
    let checks = lines(2..COUNT, |k| format!("assert(x{} + 2 <= x{k});", k - 2));
    format!("void f(short x0) {{ {steps} assert(x0 + {last} <= x{last}); {checks} }}")
}

fn main() {
    let domains = vec![Domain::Subpolyhedra];
    let options = Options { engine: Some(Engine::Absint), domains, ..Options::default() };
    for (name, function) in [("counters", counters()), ("tallies", tallies()), ("chain", chain())] {
        let code = format!("#include <assert.h>\nint __VERIFIER_nondet_int(void);\n{function}");
        let (files, start) = ([SourceFile::new("bench.c", &code)], Instant::now());
        let mut session = Session::new(&files, &options, &|_| None).expect("the program is good C");
        session.limit(DEFAULT_FUEL);
        while session.advance(50_000) == Progress::Working && !session.is_exhausted() {}
        let proving = start.elapsed().as_millis();
        session.advance(u64::MAX);
        let (report, time) = (session.report(), start.elapsed().as_millis());
        assert!(report.checks.iter().all(|check| check.status == Status::Proved));
        let certified = report.checks.iter().filter(|check| check.certified).count();
        println!(
            "SubPolyhedra, {COUNT} related variables, {name}: {} checks proved in {proving} ms, and {certified} re-checked by {time} ms",
            report.checks.len()
        );
    }
}
