//! The abstract interpreter on C programs: what it says, and that real executions agree.

mod array_programs;
mod executions;
mod generator;
mod knowledge;
mod scale;
mod segments;
mod steps;
mod symbolic;
mod witnesses;

use std::cell::RefCell;
use std::ops::Range;

use invar::oracle::EQUIPMENT;
use invar_absint::Invariants;
use invar_base::Task;
use invar_front::Purpose;
use invar_ir::{Board, Finding, Program};
use invar_report::{Domain, Options, SourceFile};

/// `INVAR_SEEDS=FIRST..END` chooses other random programs.
fn seeds(quick: Range<u64>) -> Range<u64> {
    let Ok(seeds) = std::env::var("INVAR_SEEDS") else { return quick };
    let (first, end) = seeds.split_once("..").unwrap();
    first.parse().unwrap()..end.parse().unwrap()
}

fn compile(code: &str, options: &Options) -> Program {
    let files = [SourceFile::new("main.c", code)];
    invar_front::compile(&files, options, Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error:?}\n{code}"))
}

struct Outcome {
    program: Program,
    invariants: Invariants,
    findings: Vec<Finding>,
    fuel: u64,
}

impl Outcome {
    fn is_proved(&self) -> bool {
        let proved = self.findings.iter().map(|finding| match finding {
            Finding::Proved { safe, unreached, .. } => safe.len() + unreached.len(),
            _ => 0,
        });
        proved.sum::<usize>() == self.program.checks.len()
    }
}

fn verify(code: &str, domains: &[Domain]) -> Outcome {
    let options = Options { domains: domains.into(), ..Options::default() };
    let program = compile(code, &options);
    let (board, invariants) = (Board::new(&program), RefCell::new(None));
    let fuel = Task::new(|fuel| async {
        let fuel = fuel;
        invar_absint::verify(&program, &options, EQUIPMENT, &board, &invariants, &fuel).await;
        fuel.spent()
    })
    .finish();
    Outcome { findings: board.collect(), invariants: invariants.take().unwrap(), program, fuel }
}
