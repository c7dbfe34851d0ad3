//! What each pass does, that the interpreter cannot tell the result from the source, and that proofs
//! of the result are certified on the source.

mod differential;
mod generator;
mod lifting;
mod passes;

use invar_base::Task;
use invar_ir::Program;
use invar_report::{Options, SourceFile};
use invar_simplify::Pass;
use invar_transform::Derived;

/// Nothing inlines `show` or looks into its argument, since it is recursive.
const PRELUDE: &str = "#include <assert.h>\n#include <stdlib.h>\n#include <string.h>\n\
    int any(void); void __VERIFIER_assume(int);\n\
    void show(long long value) { if (value == 123456789012345) show(0); }\n";

fn compile(code: &str, options: &Options) -> Program {
    let files = [SourceFile::new("main.c", format!("{PRELUDE}{code}"))];
    invar_front::compile(&files, options, invar_front::Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error:?}\n{code}"))
}

fn simplified(program: &Program, passes: &[Pass]) -> Derived {
    let task =
        Task::new(|fuel| async move { invar_simplify::simplify(program, passes, &fuel).await });
    let derived = task.finish();
    derived.program.validate().unwrap_or_else(|fault| panic!("{fault}\n{}", derived.program));
    derived
}
