//! Calls in progress. A call that is not recursive is followed in a context of its own.

use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::*;

use super::{Analysis, ContextId, Point};
use crate::heap::{Beyond, Root, State, Value};

/// What is known of a function's graph.
pub(super) struct Layout {
    pub order: Order,
    pub live: IndexVec<NodeId, Vec<VarId>>,
}

pub struct Context {
    pub function: FunctionId,
    /// The call, unless this is the outermost.
    pub caller: Option<Point>,
    /// What the outermost call was started with: nothing for an entry.
    pub tag: Option<u32>,
    pub(super) layout: Rc<Layout>,
    /// The callers' variables that are in scope and are never read again.
    pub(super) dead: Vec<VarId>,
    /// What the rank of each of its points starts with.
    pub(super) rank: Vec<u32>,
}

impl Analysis<'_> {
    fn layout(&mut self, id: FunctionId) -> Rc<Layout> {
        let program = self.world.program;
        Rc::clone(self.layouts[id].get_or_insert_with(|| {
            let function = &program.functions[id];
            let live = live_on_entry(program, function);
            self.work += live.iter().map(|live| 150 + 4 * live.len() as u64).sum::<u64>();
            Rc::new(Layout { order: Order::new(function), live })
        }))
    }

    /// The start of a new outermost call. Those with greater tags run first, and entries last.
    pub fn start(&mut self, function: FunctionId, tag: Option<u32>) -> Point {
        let (layout, rank) =
            (self.layout(function), vec![tag.map_or(u32::MAX, |it| u32::MAX - 1 - it)]);
        let context = Context { function, caller: None, tag, layout, dead: Vec::new(), rank };
        Point { context: self.contexts.push(context), node: Function::ENTRY, statement: 0 }
    }

    /// Whether a function is in progress in a context.
    pub fn is_running(&self, context: ContextId, function: FunctionId) -> bool {
        let callers =
            std::iter::successors(Some(context), |&it| Some(self.contexts[it].caller?.context));
        callers.into_iter().any(|it| self.contexts[it].function == function)
    }

    /// Makes the call at a point. The arguments point into no summary.
    pub(super) fn call(
        &mut self,
        point: Point,
        mut state: State,
        function: FunctionId,
        arguments: Vec<Value>,
    ) -> Result<(), Beyond> {
        let (program, held) = (self.world.program, self.held(point, true));
        self.prune(point, &held, &mut state);
        if self.is_running(point.context, function) {
            return self.call_by_summary(point, state, function, arguments);
        }
        let context = match self.callees.get(&(point, function)) {
            Some(&context) => context,
            None => {
                let (layout, caller) = (self.layout(function), &self.contexts[point.context]);
                let (dead, rank) =
                    ([&caller.dead[..], &held.dead].concat(), self.rank(point, false));
                self.work += 50 + (dead.len() + rank.len()) as u64;
                let context =
                    Context { function, caller: Some(point), tag: caller.tag, layout, dead, rank };
                *self.callees.entry((point, function)).or_insert(self.contexts.push(context))
            }
        };
        for (&parameter, value) in program.functions[function].parameters.iter().zip(arguments) {
            state.assign(program, parameter, value);
        }
        self.schedule(Point { context, node: Function::ENTRY, statement: 0 }, state);
        Ok(())
    }

    /// Returns from the running call.
    pub(super) fn leave(
        &mut self,
        point: Point,
        mut state: State,
        result: Value,
    ) -> Result<(), Beyond> {
        let Context { function, caller, tag, .. } = self.contexts[point.context];
        self.unmark(point, &mut state);
        state.set(Root::Result, result);
        match caller {
            Some(call) => {
                state.leave(self.world.program, function);
                self.resume(call, state);
            }
            None => match tag {
                Some(tag) => {
                    state.leave(self.world.program, function);
                    self.leave_summary(point, tag, state)?;
                }
                None => self.end(point, state),
            },
        }
        Ok(())
    }

    /// Goes on after a call, whose result is at [`Root::Result`].
    pub fn resume(&mut self, call: Point, mut state: State) {
        let (program, result) = (self.world.program, state.get(Root::Result).clone());
        state.set(Root::Result, Value::Unwritten);
        if let Some(variable) = self.node(call).statements[call.statement as usize].target() {
            state.assign(program, variable, result);
        }
        self.schedule(call.next(), state);
    }
}
