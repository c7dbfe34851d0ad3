//! Tests of the slicer, through its public interface.

mod differential;
mod generator;
mod lines;
mod scale;
#[path = "../../benches/scale/shapes.rs"]
mod shapes;
mod shown;

use invar_base::Task;
use invar_front::Purpose;
use invar_ir::*;
use invar_report::{Options, SourceFile};
use invar_slice::{Criterion, Slice};

/// On one line, which is line 1.
const PRELUDE: &str = "void abort(void); void exit(int); void *malloc(unsigned long); \
    void free(void *); void *memset(void *, int, unsigned long); void reach_error(void); \
    int __VERIFIER_nondet_int(void); unsigned __VERIFIER_nondet_uint(void); \
    void *__VERIFIER_nondet_pointer(void); void __VERIFIER_assume(int);";

fn compile(code: &str, options: &Options) -> Program {
    let file = SourceFile::new("test.c", format!("{PRELUDE}{code}"));
    invar_front::compile(&[file], options, Purpose::Verify, &|_| None)
        .unwrap_or_else(|fault| panic!("{fault}\n{code}"))
}

/// Options under which nothing guards an access to memory.
fn unguarded() -> Options {
    use CheckKind::*;
    let disabled = [Bounds, NullDereference, Dangling, ReadOnly, InvalidFree, Uninitialized];
    Options { disabled: disabled.into(), ..Options::default() }
}

fn checks_of(program: &Program, kind: CheckKind) -> Criterion {
    Criterion::checks(program.checks.indices().filter(|&it| program.checks[it].kind == kind))
}

fn slice(program: &Program, criterion: &Criterion) -> Slice {
    let slice =
        Task::new(|fuel| async move { invar_slice::slice(program, criterion, &fuel).await });
    let slice = slice.finish();
    assert_eq!(slice.derived.program.validate(), Ok(()));
    slice
}

fn line_of(program: &Program, span: Span) -> u32 {
    program.sources.locate(span).line
}

fn own_file(program: &Program) -> FileId {
    program.sources.files.position(|file| file.name == "test.c").unwrap()
}
