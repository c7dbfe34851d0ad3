//! Compiles C, and drives the interpreter on it.

use invar_base::Task;
use invar_front::Purpose;
use invar_interp::{Console, Outcome};
use invar_ir::{Board, CheckId, Finding, Inputs, Program};
use invar_report::{Options, SourceFile};

const PRELUDE: &str = "#include <assert.h>\n#include <math.h>\n#include <stdint.h>\n\
    #include <stdio.h>\n#include <stdlib.h>\nint any(void);\n";

/// How many lines come before the code.
pub const PRELUDE_LINES: u32 = 6;

pub fn compile(code: &str, purpose: Purpose) -> Program {
    let files = [SourceFile::new("main.c", format!("{PRELUDE}{code}"))];
    invar_front::compile(&files, &Options::default(), purpose, &|_| None).unwrap()
}

/// What the testing engine posts within this much fuel.
pub fn findings(program: &Program, fuel: u64) -> Vec<Finding> {
    let board = &Board::new(program);
    Task::new(|fuel| async move { invar_interp::test(program, board, &fuel).await }).advance(fuel);
    board.collect()
}

pub fn first_violation(program: &Program, fuel: u64) -> Option<(CheckId, Inputs)> {
    findings(program, fuel).into_iter().find_map(|finding| match finding {
        Finding::Violated { check, inputs } => Some((check, inputs)),
        _ => None,
    })
}

struct Buffers<'a> {
    input: std::str::Bytes<'a>,
    output: Vec<u8>,
}

impl Console for Buffers<'_> {
    fn read(&mut self) -> Option<u8> {
        self.input.next()
    }

    fn write(&mut self, _: bool, bytes: &[u8]) {
        self.output.extend_from_slice(bytes);
    }
}

pub fn run(code: &str, input: &str) -> (Outcome, String) {
    let program = &compile(code, Purpose::Run);
    let mut buffers = Buffers { input: input.bytes(), output: Vec::new() };
    let console = &mut buffers;
    let outcome = Task::new(|fuel| async move { invar_interp::run(program, console, &fuel).await });
    (outcome.finish(), String::from_utf8(buffers.output).unwrap())
}
