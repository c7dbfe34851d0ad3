//! Times the slicer on generated programs, each at one size and at ten times that:
//! `cargo bench -p invar-slice`. The front end is not counted.

mod shapes;

use std::time::Instant;

use invar_base::Task;
use invar_front::Purpose;
use invar_ir::{CheckId, CheckKind};
use invar_report::{Options, SourceFile};
use invar_slice::Criterion;
use peak_alloc::PeakAlloc;

#[global_allocator]
static ALLOCATOR: PeakAlloc = PeakAlloc;

const SIZES: [usize; 2] = [3000, 30_000];

fn main() {
    println!("| Shape | Source | Time | Memory | Fuel |\n|---|---|---|---|---|");
    for (name, generate) in shapes::ALL {
        for code in SIZES.map(generate) {
            let files = [SourceFile::new("shape.c", &code)];
            let program =
                invar_front::compile(&files, &Options::default(), Purpose::Verify, &|_| None);
            let program = &program.expect("a generated program compiles");
            let is_error = |&check: &CheckId| program.checks[check].kind == CheckKind::ReachError;
            let criterion = &Criterion::checks(program.checks.indices().filter(is_error));
            ALLOCATOR.reset_peak_usage();
            let (before, start) = (ALLOCATOR.current_usage(), Instant::now());
            let task = Task::new(|fuel| async move {
                invar_slice::slice(program, criterion, &fuel).await;
                fuel.spent()
            });
            let (fuel, time) = (task.finish(), start.elapsed().as_millis());
            let memory = (ALLOCATOR.peak_usage() - before) >> 20;
            println!("| {name} | {} kB | {time} ms | {memory} MB | {fuel} |", code.len() / 1000);
        }
    }
}
