//! Lets a caller watch an execution at the start of every node, to test other engines against it.

use invar_base::{Fuel, Int};
use invar_ir::{ExprId, Exprs, FunctionId, Inputs, NodeId, Program};

use crate::code::{Code, Marks};
use crate::eval::Evaluator;
use crate::execution::pay;
use crate::machine::{End, Machine, SLICE, Stop, Variation};
use crate::tape::Playback;
use crate::value::Value;

/// Evaluation recurses, and does not share the work on equal operands.
const MAX_FORMULA_SIZE: u32 = 2048;

/// The state of an execution. Looking at it changes nothing.
pub struct View<'a> {
    machine: &'a Machine<'a>,
}

impl View<'_> {
    /// The value of an integer formula, or the bits of a float. Locals are those of the innermost
    /// call of their function, which must be running. `None` if it reads something that has no
    /// value yet, makes an invalid access, is a pointer, or has over 2048 nodes.
    pub fn value(&self, exprs: &Exprs, formula: ExprId) -> Option<Int> {
        let is_modest = exprs.size(formula) <= MAX_FORMULA_SIZE;
        match is_modest.then(|| Evaluator::new(self.machine, exprs).value(formula))?.ok()? {
            Value::Int(number) | Value::Address(number, _) => Some(number),
            Value::Float(bits) => Some(bits.into()),
            Value::Pointer(_) | Value::Unknown(..) => None,
        }
    }

    /// Whether a `BOOL` formula holds, if it has a [`View::value`].
    pub fn holds(&self, exprs: &Exprs, formula: ExprId) -> Option<bool> {
        self.value(exprs, formula).map(|value| !value.is_zero())
    }
}

/// Runs an execution, and calls `visit` at the start of each node until that returns `false`.
/// Returns the check that the execution failed at its end, if any. Leaks are not looked for.
pub async fn observe(
    program: &Program,
    inputs: &Inputs,
    visit: &mut dyn FnMut(FunctionId, NodeId, &View) -> bool,
    fuel: &Fuel,
) -> Option<invar_ir::CheckId> {
    let code = Code::new(program, Marks::Nodes);
    let mut machine = Machine::new(program, &code, Variation::default());
    let playback = &mut Playback::new(inputs);
    machine.start(inputs.entry);
    loop {
        let (stop, ticks) = machine.run(SLICE, playback);
        pay(fuel, ticks).await;
        match stop {
            Stop::Marked => {
                let group = machine.group();
                if !visit(group.function, group.node, &View { machine: &machine }) {
                    return None;
                }
                machine.marks_to_skip = 1;
            }
            Stop::Ended(End::Failed(fault)) => return Some(fault.check),
            Stop::Ended(_) => return None,
            Stop::Paused | Stop::Split(_) => {}
        }
    }
}
