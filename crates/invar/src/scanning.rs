//! Takes what `scanf` notes about the next byte out of a program that is to be read.
//!
//! The notes matter only beside `getchar`, `ungetc`, `feof` and their kin, or where `scanf` may fail.

use invar_ir::{Callee, Function, Place, Program, Statement};
use invar_transform::Names;

const STATE: &str = "__invar_stdin_state";
/// Stops a run at the end of the input, or after a byte was pushed back.
const START: &str = "__invar_scan_start";
const FINISH: &str = "__invar_scan_finish";
/// These two note neither of those.
const WORD: &str = "__invar_scan_word";
const BYTES: &str = "__invar_scan_bytes";

/// It has the same runs.
pub(crate) fn without_idle_notes(mut program: Program) -> Program {
    let is_state = |place: Place| program.declaration(place).is_some_and(|it| it.name == STATE);
    let uses_state = |function: &&Function| {
        function.nodes.iter().any(|node| {
            let statements = node.statements.iter();
            let read = statements.clone().flat_map(Statement::operands).chain(node.exit.operand());
            let parts = read.flat_map(|it| program.exprs.walk(it));
            let written = statements.filter_map(Statement::target).map(Place::Variable);
            let places = parts.filter_map(|it| program.exprs[it].kind.place());
            places.chain(written).any(is_state)
        })
    };
    let users: Vec<&str> =
        program.functions.iter().filter(uses_state).map(|it| &*it.name).collect();
    let is_known = |name| [START, FINISH, WORD, BYTES].contains(name);
    if !users.contains(&START) || !users.iter().all(is_known) {
        return program;
    }
    let is_idle = |it: &Function| it.name == START || it.name == FINISH && !users.contains(&BYTES);
    let idle: Vec<bool> = program.functions.iter().map(is_idle).collect();
    for node in program.functions.iter_mut().flat_map(|it| &mut it.nodes) {
        node.statements.retain(|statement| {
            !matches!(*statement, Statement::Call { callee: Callee::Direct(it), result: None, .. }
                if idle[it.index()])
        });
    }
    program
}
