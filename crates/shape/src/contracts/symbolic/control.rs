//! Follows calls and the graphs of functions, in a weak topological order.

use std::ops::Range;
use std::rc::Rc;

use invar_base::IndexVec;
use invar_ir::*;
use invar_reach::{TermId, Terms};

use super::{Machine, Mode, State, Stop, Value};

/// The most calls and loops that may be in progress at once.
const DEEPEST: usize = 24;
/// A run cannot suspend, so it gives up after about this much fuel.
const MOST_WORK: u64 = 1_000_000;

pub(super) struct Layout {
    pub order: Order,
    live: IndexVec<NodeId, Vec<VarId>>,
}

/// A call in progress.
#[derive(Clone)]
pub(super) struct Frame {
    pub function: FunctionId,
    pub layout: Rc<Layout>,
    /// The state before each position of the order, and last the state on return.
    pub waiting: Vec<Option<State>>,
    depth: usize,
}

impl Machine<'_> {
    /// The state on return, with the result in its place.
    pub(super) fn call(
        &mut self,
        mut state: State,
        id: FunctionId,
        arguments: &[Value],
    ) -> Result<Option<State>, Stop> {
        let (program, function) = (self.program, &self.program.functions[id]);
        let running = self.stack.iter().filter(|&&other| other == id).count();
        match self.mode {
            Mode::Searching(most) if running > most as usize => return Ok(None),
            Mode::Proving | Mode::Starting if running > 0 => {
                return Err("a recursive function has no contract that is strong enough");
            }
            _ if self.stack.len() > DEEPEST => return Err("its calls are nested too deeply"),
            _ => {}
        }
        let objects = function.objects.iter().map(|&object| self.place_of(object));
        let own: Vec<usize> = function.locals.iter().map(|it| it.index()).chain(objects).collect();
        let saved: Vec<_> = own.iter().map(|&place| state.places[place].take()).collect();
        let marks = state.marks.clone();
        for (parameter, &argument) in function.parameters.iter().zip(arguments) {
            state.set(parameter.index(), argument);
        }
        let layout = self.layouts[id].get_or_insert_with(|| {
            Rc::new(Layout { order: Order::new(function), live: live_on_entry(program, function) })
        });
        let end = layout.order.positions.len();
        let mut waiting = vec![None; end + 1];
        waiting[0] = Some(state);
        let mut frame = Frame { function: id, layout: Rc::clone(layout), waiting, depth: 0 };
        self.stack.push(id);
        self.run_positions(&mut frame, 0..end)?;
        self.stack.pop();
        Ok(frame.waiting[end].take().map(|mut state| {
            own.iter().zip(saved).for_each(|(&place, content)| state.places[place] = content);
            State { marks, ..state }
        }))
    }

    fn run_positions(&mut self, frame: &mut Frame, range: Range<usize>) -> Result<(), Stop> {
        let mut position = range.start;
        while position < range.end {
            let Some(end) = frame.layout.order.positions[position].end else {
                self.run_node(frame, position)?;
                position += 1;
                continue;
            };
            frame.depth += 1;
            match self.mode {
                _ if frame.depth > 4 => return Err("its loops are nested too deeply"),
                Mode::Searching(most) => {
                    for _ in 0..=most {
                        self.run_round(frame, position..end)?;
                    }
                    frame.waiting[position] = None;
                }
                _ => self.cut_loop(frame, position..end)?,
            }
            frame.depth -= 1;
            position = end;
        }
        Ok(())
    }

    /// Runs a loop from its head, until it is left or is back there.
    pub(super) fn run_round(&mut self, frame: &mut Frame, range: Range<usize>) -> Result<(), Stop> {
        self.run_node(frame, range.start)?;
        self.run_positions(frame, range.start + 1..range.end)
    }

    fn run_node(&mut self, frame: &mut Frame, position: usize) -> Result<(), Stop> {
        let Some(mut state) = frame.waiting[position].take() else { return Ok(()) };
        let function = &self.program.functions[frame.function];
        let node = &function.nodes[frame.layout.order.positions[position].node];
        for statement in &node.statements {
            self.work += 20 + self.logic.terms.take_work();
            if self.work > MOST_WORK {
                return Err("it is too long to be followed in the logic of reachability");
            }
            let Some(next) = self.execute(state, statement)? else { return Ok(()) };
            state = next;
        }
        match node.exit {
            Exit::Goto(next) => self.send(frame, state, Some(next)),
            Exit::Branch { condition, then, otherwise } => {
                let holds = self.evaluate(&state, condition).term;
                self.divert(frame, &mut state, holds, then);
                self.send(frame, state, Some(otherwise));
            }
            Exit::Switch { value, ref cases, default } => {
                let value = self.evaluate(&state, value).term;
                let value = self.integer(value);
                for case in cases {
                    let holds = self.between(case.least.clone(), value, case.greatest.clone());
                    self.divert(frame, &mut state, holds, case.target);
                }
                self.send(frame, state, Some(default));
            }
            Exit::Return(value) => {
                let result = self.result_place();
                state.places[result] = None;
                if let Some(value) = value {
                    let value = self.evaluate(&state, value);
                    state.set(result, value);
                }
                function.objects.iter().for_each(|&object| self.leave(&mut state, object));
                self.send(frame, state, None);
            }
            Exit::Halt(_) => {}
        }
        Ok(())
    }

    /// Sends the executions in which a condition holds to a node, and keeps the others.
    fn divert(&mut self, frame: &mut Frame, state: &mut State, holds: TermId, to: NodeId) {
        let guard = self.logic.terms.and(state.guard, holds);
        self.work += state.places.len() as u64 / 4;
        self.send(frame, State { guard, ..state.clone() }, Some(to));
        let fails = self.logic.terms.not(holds);
        state.guard = self.logic.terms.and(state.guard, fails);
    }

    fn send(&mut self, frame: &mut Frame, state: State, to: Option<NodeId>) {
        if state.guard == Terms::FALSE {
            return;
        }
        let position = to.map_or(frame.waiting.len() - 1, |to| frame.layout.order.position_of[to]);
        let program = self.program;
        frame.waiting[position] = Some(match frame.waiting[position].take() {
            Some(other) => self.merge(other, state, &|place| frame.needs(program, to, place)),
            None => state,
        });
    }
}

impl Frame {
    /// Whether a place may still be read from a node on, or after the return.
    pub fn needs(&self, program: &Program, node: Option<NodeId>, place: usize) -> bool {
        let Some(variable) = program.variables.get(VarId::new(place)) else {
            return node.is_none() || place < program.variables.len() + program.objects.len();
        };
        variable.storage != VariableStorage::Local(self.function)
            || node.is_some_and(|node| self.layout.live[node].binary_search(&place.into()).is_ok())
    }
}
