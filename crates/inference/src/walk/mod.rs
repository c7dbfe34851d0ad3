//! Runs one function symbolically, from any state, with its callees inlined and its loops
//! summarised.
//!
//! Each [`State`] is right in both directions: its facts hold of all executions that get there,
//! which gives postconditions, and all executions that meet its conditions get there or fail, which
//! gives necessary preconditions. Whatever is not understood is an unknown value in both.

mod checks;
mod evaluate;
mod guesses;
mod loops;
mod state;
mod written;

use std::cell::{OnceCell, RefCell};

use invar_base::IndexVec;
use invar_ir::*;

pub use self::checks::{Demand, Need};
use self::evaluate::Evaluator;
pub use self::loops::{Rounds, Summary};
use self::state::MOST_PATHS;
pub use self::state::{State, Write};
use crate::formula::Formula;
use crate::prover::Prover;
use crate::sum::{Atom, Atoms, Sum};

/// The fuel for one function and all that it calls.
const BUDGET: u64 = 800_000;
/// The most calls and loops inside each other.
const DEEPEST: usize = 8;
const MOST_NODES: usize = 600;

/// What has been seen on the way. A round that is walked again takes back what it had added.
#[derive(Default)]
pub struct Log {
    pub demands: Vec<Demand>,
    /// The function's own loops.
    pub loops: Vec<Summary>,
    /// The states in which the function, or one that it calls, ends the program.
    pub halts: Vec<State>,
    /// For one of its returns, all that the written postconditions allow.
    pub promised: Option<Return>,
}

/// Facts that may hold at the head of one of the function's loops, in an arena of their own.
pub type Hints<'a> = &'a dyn Fn(NodeId, &mut Exprs) -> Vec<ExprId>;

pub struct Walker<'a> {
    pub program: &'a Program,
    pub function: FunctionId,
    pub prover: Prover,
    pub log: RefCell<Log>,
    hints: Option<Hints<'a>>,
    /// The functions that are running, each once more for each of its loops that is.
    running: RefCell<Vec<FunctionId>>,
}

/// A function's graph, and where the paths through it have ended.
struct Frame<'a> {
    id: FunctionId,
    function: &'a Function,
    order: Order,
    live: OnceCell<IndexVec<NodeId, Vec<VarId>>>,
    returns: RefCell<Vec<Return>>,
}

pub struct Return {
    pub state: State,
    pub result: Option<Sum>,
}

/// States, each with the position that it goes to.
type Edges = Vec<(usize, State)>;

impl<'a> Walker<'a> {
    pub fn new(program: &'a Program, function: FunctionId) -> Self {
        let (prover, log, running) = Default::default();
        Self { program, function, prover, log, hints: None, running }
    }

    pub fn with_hints(self, hints: Hints<'a>) -> Self {
        Self { hints: Some(hints), ..self }
    }

    pub fn atoms(&self) -> &Atoms {
        &self.prover.atoms
    }

    pub fn unknown(&self, ty: Scalar) -> Sum {
        self.atoms().unknown(ty).into()
    }

    /// A condition of which nothing is known.
    fn undecided(&self) -> Formula {
        Formula::NonZero(self.unknown(Scalar::BOOL))
    }

    pub fn knows(&self, state: &State, formula: &Formula) -> bool {
        self.prover.entails(&state.facts, formula)
    }

    pub fn arguments(&self) -> Vec<Sum> {
        let parameters = &self.program.functions[self.function].parameters;
        parameters.iter().map(|&it| self.entry_value(it)).collect()
    }

    /// How the function returns from a state. `None` if that costs too much to find out.
    pub fn walk(&self, start: State) -> Option<Vec<Return>> {
        self.call(self.function, &self.arguments(), start)
    }

    pub fn call(&self, id: FunctionId, arguments: &[Sum], mut state: State) -> Option<Vec<Return>> {
        let function = &self.program.functions[id];
        if function.nodes.len() > MOST_NODES {
            return None;
        }
        self.prover.charge(30 * function.nodes.len() as u64);
        let (order, (live, returns)) = (Order::new(function), Default::default());
        let frame = Frame { id, function, order, live, returns };
        state.variables.extend(function.parameters.iter().copied().zip(arguments.iter().cloned()));
        self.running.borrow_mut().push(id);
        let ended = self.region(&frame, 0..frame.order.positions.len(), vec![(0, state)]);
        self.running.borrow_mut().pop();
        let mut returns = ended.map(|_| frame.returns.take())?;
        let storage = |variable: VarId| self.program.variables[variable].storage;
        for Return { state, .. } in &mut returns {
            state.variables.retain(|&it, _| storage(it) != VariableStorage::Local(id));
        }
        Some(returns)
    }

    /// Follows states through a stretch of the order, and gives those that leave it or go back.
    fn region(
        &self,
        frame: &Frame,
        range: std::ops::Range<usize>,
        mut edges: Edges,
    ) -> Option<Edges> {
        let mut at = range.start;
        while at < range.end {
            let Position { node, end, .. } = frame.order.positions[at];
            let next = end.unwrap_or(at + 1);
            let here = edges.extract_if(.., |edge| (at..next).contains(&edge.0));
            let (targets, mut states): (Vec<_>, Vec<_>) = here.unzip();
            // A jump into a loop is not followed.
            if targets.iter().any(|&target| target != at) {
                return None;
            }
            if states.len() > 1 {
                states.iter_mut().for_each(|state| self.forget_dead(frame, node, state));
            }
            for state in self.gather(states, if end.is_some() { 1 } else { MOST_PATHS }) {
                edges.extend(match end {
                    Some(end) => self.summarise(frame, at..end, state)?,
                    None => self.node(frame, node, state)?,
                });
            }
            at = next;
        }
        Some(edges)
    }

    fn forget_dead(&self, frame: &Frame, node: NodeId, state: &mut State) {
        let live = &frame.live.get_or_init(|| live_on_entry(self.program, frame.function))[node];
        state.variables.retain(|&id, _| {
            self.program.variables[id].storage != VariableStorage::Local(frame.id)
                || live.contains(&id)
                || frame.function.parameters.contains(&id)
        });
    }

    fn evaluator<'e>(&'e self, state: &'e mut State) -> Evaluator<'e> {
        Evaluator { walker: self, exprs: &self.program.exprs, state }
    }

    fn node(&self, frame: &Frame, id: NodeId, state: State) -> Option<Edges> {
        let (node, mut states) = (&frame.function.nodes[id], vec![state]);
        // An assumed contract has been checked, or is trusted: no execution ends there.
        let is_trusted = frame.function.origin == Origin::Generated
            || frame.function.loops.iter().any(|it| it.head == id && it.contract.is_some());
        for (at, statement) in node.statements.iter().enumerate() {
            let mut after = Vec::new();
            for mut state in states {
                self.prover.charge(20);
                match *statement {
                    Statement::Call { result, callee, ref arguments, .. } => {
                        after.extend(self.invoke(result, callee, arguments, state)?);
                        continue;
                    }
                    Statement::Assume(condition) => {
                        match self.evaluator(&mut state).condition(condition) {
                            never if never == Formula::FALSE => continue,
                            fact if is_trusted || self.knows(&state, &fact) => state.learn(fact),
                            condition => state.decide(condition),
                        }
                    }
                    Statement::Check { .. } => self.check(&node.statements, at, &mut state),
                    // What a library model cannot follow is undefined, and so no good run.
                    Statement::Unsupported { .. } if frame.function.origin != Origin::Model => {
                        state.conditions.push(self.undecided());
                        self.execute(statement, &mut state);
                    }
                    _ => self.execute(statement, &mut state),
                }
                after.push(state);
            }
            states = self.gather(after, MOST_PATHS);
        }
        let mut edges = Vec::new();
        states.into_iter().for_each(|state| self.leave(frame, node, state, &mut edges));
        (self.prover.cost.get() < BUDGET).then_some(edges)
    }

    fn leave(&self, frame: &Frame, node: &Node, mut state: State, edges: &mut Edges) {
        self.prover.charge(10 * (state.facts.len() + state.variables.len()) as u64);
        let (forks, last) = match node.exit {
            Exit::Goto(next) => (Vec::new(), next),
            Exit::Branch { condition, then, otherwise } => {
                (vec![(self.evaluator(&mut state).condition(condition), then)], otherwise)
            }
            Exit::Switch { value, ref cases, default } => {
                let value = self.evaluator(&mut state).value(value);
                let test = |case: &Case| match [&case.least, &case.greatest].map(i64::try_from) {
                    [Ok(a), Ok(b)] if a == b => Formula::equal(&value, &i128::from(a).into()),
                    [Ok(a), Ok(b)] => Formula::within(&value, (a.into(), b.into())),
                    _ => self.undecided(),
                };
                (cases.iter().map(|case| (test(case), case.target)).collect(), default)
            }
            Exit::Return(value) => {
                if frame.id == self.function && frame.function.contract.is_some() {
                    self.note_promise(node, value, &state);
                }
                let result = value.map(|value| self.evaluator(&mut state).value(value));
                return frame.returns.borrow_mut().push(Return { state, result });
            }
            Exit::Halt(_) => return self.log.borrow_mut().halts.push(state),
        };
        for (condition, target) in forks {
            if self.prover.sees(&state.facts, &condition) {
                return edges.push((frame.order.position_of[target], state));
            }
            if !self.prover.sees(&state.facts, &condition.not()) {
                let mut taken = state.clone();
                state.decide(condition.not());
                taken.decide(condition);
                edges.push((frame.order.position_of[target], taken));
            }
        }
        edges.push((frame.order.position_of[last], state));
    }

    fn invoke(
        &self,
        result: Option<VarId>,
        callee: Callee,
        arguments: &[ExprId],
        mut state: State,
    ) -> Option<Vec<State>> {
        let arguments = arguments.iter().map(|&it| self.evaluator(&mut state).value(it));
        let (arguments, running): (Vec<Sum>, _) =
            (arguments.collect(), self.running.borrow().clone());
        let callee = if let Callee::Direct(id) = callee { Some(id) } else { None };
        let returns = match callee.filter(|id| running.len() < DEEPEST && !running.contains(id)) {
            Some(id) => self.call(id, &arguments, state)?,
            None => {
                state.conditions.push(self.undecided());
                self.lose_everything(&mut state);
                vec![Return { state, result: None }]
            }
        };
        let assign = |Return { mut state, result: value }| {
            if let Some(id) = result {
                let unknown = || self.unknown(self.program.variables[id].ty);
                state.variables.insert(id, Option::unwrap_or_else(value, unknown));
            }
            state
        };
        Some(returns.into_iter().map(assign).collect())
    }

    fn execute(&self, statement: &Statement, state: &mut State) {
        let mut value = |id| self.evaluator(state).value(id);
        let block =
            |pointer: Sum| self.atoms().base(&pointer).map_or(Write::Anything, Write::Block);
        let (mut assigned, mut write) = (None, None);
        match *statement {
            Statement::Assign(_, new) => assigned = Some(value(new)),
            Statement::Input(_, input) => {
                let InputSite { ty, range, .. } = &self.program.inputs[input];
                let ends = range.as_ref().map(|(a, b)| (i64::try_from(a), i64::try_from(b)));
                let input = assigned.insert(self.unknown(*ty));
                if let Some((Ok(least), Ok(greatest))) = ends {
                    state.learn(Formula::within(input, (least.into(), greatest.into())));
                }
            }
            Statement::Allocate { .. } => {
                let block = self.atoms().add(Scalar::Pointer, Atom::Fresh(self.atoms().next()));
                assigned = Some(block.into());
            }
            Statement::Store { address, access, value: new } => {
                write = Some(Write::Scalar { address: value(address), access, value: value(new) });
            }
            Statement::Copy { to, length, .. }
            | Statement::Fill { to, length, .. }
            | Statement::Havoc { to, length: Some(length), .. } => {
                write = Some(Write::Bytes { address: value(to), length: value(length) });
            }
            Statement::Havoc { to, length: None, .. } | Statement::Free(to) => {
                write = Some(block(value(to)));
            }
            Statement::Enter { object, .. } => {
                write = Some(Write::Block(self.atoms().add(Scalar::Pointer, Atom::Object(object))));
            }
            Statement::Print(ref print) => {
                if let Sink::Memory { to, .. } = print.sink {
                    write = Some(block(value(to)));
                }
            }
            Statement::Unsupported { effect, .. } if effect != UnknownEffect::Nothing => {
                self.lose_everything(state);
            }
            _ => {}
        }
        write.into_iter().for_each(|write| self.write(state, write));
        if let Some(target) = statement.target() {
            let unknown = || self.unknown(self.program.variables[target].ty);
            state.variables.insert(target, assigned.unwrap_or_else(unknown));
        }
    }
}
