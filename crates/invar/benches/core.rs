//! Measures the front end and the interpreter. Run by `cargo xtask bench`.

use std::time::{Duration, Instant};

use invar::{Options, SourceFile, Task};
use invar_front::Purpose;
use invar_ir::{EntryId, Inputs, Program};

/// The command line's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

const EXERCISE: &str = include_str!("programs/exercise.c");
const WORKLOADS: [(&str, &str); 4] = [
    ("arithmetic", include_str!("programs/collatz.c")),
    ("arrays", include_str!("programs/sieve.c")),
    ("calls", include_str!("programs/fibonacci.c")),
    ("heap", include_str!("programs/list.c")),
];

fn main() {
    let lines = EXERCISE.lines().count();
    let time = median(200, || drop(compile(EXERCISE)));
    println!("front end, {lines} lines with <stdio.h> and <stdlib.h>: {time:.2?}");
    for count in [10, 100, 1_000] {
        let code = copies(count);
        let time = median(5, || drop(compile(&code)));
        println!("front end, {} lines: {time:.1?}", code.lines().count());
    }
    for (name, code) in WORKLOADS {
        let program = &compile(code);
        let time = median(3, || run(program));
        let rate = statements_run(program) as f64 / time.as_secs_f64() / 1e6;
        println!("interpreter, {name}: {rate:.0} million IR statements a second");
    }
}

fn median(repeats: usize, work: impl Fn()) -> Duration {
    let time = |_| {
        let start = Instant::now();
        work();
        start.elapsed()
    };
    let mut times: Vec<Duration> = (0..repeats).map(time).collect();
    times.sort();
    times[repeats / 2]
}

fn compile(code: &str) -> Program {
    let files = [SourceFile::new("bench.c", code)];
    invar_front::compile(&files, &Options::default(), Purpose::Verify, &|_| None).unwrap()
}

/// The exercise many times over. With no `main`, every copy is an entry and is lowered.
fn copies(count: usize) -> String {
    let copy = |index| {
        let rename = |code: String, name| code.replace(name, &format!("{name}{index}"));
        ["sort", "average", "grade", "main"].into_iter().fold(EXERCISE.to_owned(), rename)
    };
    (0..count).map(copy).collect()
}

struct Silence;

impl invar::Console for Silence {
    fn read(&mut self) -> Option<u8> {
        None
    }

    fn write(&mut self, _: bool, _: &[u8]) {}
}

fn run(program: &Program) {
    let run =
        Task::new(|fuel| async move { invar_interp::run(program, &mut Silence, &fuel).await });
    assert!(matches!(run.finish(), invar_interp::Outcome::Exited(0)));
}

/// Counted in a run of its own. A branch or a return is a statement, and a plain jump is not.
fn statements_run(program: &Program) -> u64 {
    let mut count = 0;
    let watch = &mut |function, node, _: &invar_interp::View| {
        let function: &invar_ir::Function = &program.functions[function];
        let node: &invar_ir::Node = &function.nodes[node];
        count += node.statements.len() as u64 + u64::from(node.exit.operand().is_some());
        true
    };
    let inputs = &Inputs { entry: EntryId::new(0), streams: Default::default() };
    Task::new(|fuel| async move { invar_interp::observe(program, inputs, watch, &fuel).await })
        .finish();
    count
}
