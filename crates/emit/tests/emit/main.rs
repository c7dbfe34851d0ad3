//! What the C looks like, and that it does what its source does. The tests of `invar` hold it
//! against gcc, after every stage.

mod graphs;
mod meaning;
mod reading;

use invar_base::Task;
use invar_emit::Emitted;
use invar_front::Purpose;
use invar_interp::{Console, Outcome};
use invar_ir::{CheckKind, Program};
use invar_report::{Diagnostic, Options, SourceFile};

const PRELUDE: &str = "#include <assert.h>\n#include <stdio.h>\n#include <stdlib.h>\n#include <string.h>\n\
    int __VERIFIER_nondet_int(void);\n#line 1\n";

fn read(name: &str, code: &str, options: &Options) -> Program {
    invar_front::compile(&[SourceFile::new(name, code)], options, Purpose::Verify, &|_| None)
        .unwrap_or_else(|error| panic!("{error}\n{code}"))
}

fn compile(code: &str, options: &Options) -> Program {
    read("a.c", &format!("{PRELUDE}{code}"), options)
}

fn emit(program: &Program, options: &Options) -> Result<Emitted, Diagnostic> {
    Task::new(|fuel| async move { invar_emit::emit(program, options, None, &fuel).await }).finish()
}

struct Recorder(Vec<u8>);

impl Console for Recorder {
    fn read(&mut self) -> Option<u8> {
        None
    }

    fn write(&mut self, _: bool, bytes: &[u8]) {
        self.0.extend(bytes);
    }
}

/// What a program prints, and the kind of the check that it fails.
fn run(program: &Program) -> (String, Option<CheckKind>) {
    let mut output = Recorder(Vec::new());
    let console = &mut output;
    let failed =
        match Task::new(|fuel| async move { invar_interp::run(program, console, &fuel).await })
            .finish()
        {
            Outcome::Failed { check, .. } => Some(program.checks[check].kind),
            Outcome::Stuck { reason, .. } => panic!("{reason}"),
            Outcome::Exited(_) | Outcome::Aborted => None,
        };
    (String::from_utf8_lossy(&output.0).into(), failed)
}

/// The C of a program, once that is seen to behave like the source.
fn faithful(code: &str, options: &Options) -> String {
    let source = compile(code, options);
    let text = emit(&source, options).unwrap().text;
    assert_eq!(run(&read("b.c", &text, options)), run(&source), "{code}\n{text}");
    text
}
