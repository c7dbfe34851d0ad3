//! Runs one state through the rest of a node.

use invar_ir::*;
use invar_lattices::Interval;

use super::{Analysis, Event, Point};
use crate::contracts;
use crate::heap::{Base, Beyond, Pointer, Root, State, Value};
use crate::numbers::Number;
use crate::semantics::{Evaluated, Evaluator, Need};

/// The most cases that one statement may make of one state.
const MOST_CASES: usize = 2000;

const UNSUPPORTED: Beyond = Beyond("it may get to something that Invar cannot model");

/// Some values, in each case that finding them took.
type Outcomes = Vec<(State, Vec<Value>)>;

impl<'a> Analysis<'a> {
    pub fn evaluate(
        &mut self,
        point: Point,
        state: State,
        work: &dyn Fn(&mut Evaluator) -> Evaluated<Vec<Value>>,
    ) -> Result<Outcomes, Beyond> {
        let (mut outcomes, mut pending) = (Vec::new(), Vec::new());
        let mut next = Some(Evaluator::new(self.world, state));
        for _ in 0..MOST_CASES {
            let Some(mut evaluator) = next.take().or_else(|| pending.pop()) else {
                return Ok(outcomes);
            };
            let before = self.observer.is_some().then(|| evaluator.state.clone());
            let outcome = work(&mut evaluator);
            self.work += 8 + std::mem::take(&mut evaluator.work);
            match outcome {
                Ok(values) => {
                    if let Some(before) = before.as_ref().filter(|_| values.is_empty()) {
                        let (statement, after) = (point.statement, &evaluator.state);
                        self.observe(point, Event::Updated { statement, before, after });
                    }
                    outcomes.push((evaluator.state, values));
                }
                Err(need) => {
                    let opened = if let Need::Open(base) = need { base.node() } else { None };
                    let summary =
                        opened.and_then(|node| evaluator.state.graph.nodes[node].as_summary());
                    let kinds = summary.map_or(0, |it| 2 + it.language.kinds.len() as u64);
                    for case in evaluator.split(need)?.into_iter().rev() {
                        self.work += 2 * case.state.weight() + 40 * kinds;
                        if opened.is_some() {
                            self.observe(
                                point,
                                Event::Opened { before: &evaluator.state, after: &case.state },
                            );
                        }
                        pending.push(case);
                    }
                }
            }
        }
        Err(Beyond::TOO_MANY)
    }

    /// The value of a condition that is a formula, if the state decides it.
    fn formula(&mut self, point: Point, state: &State, condition: ExprId) -> Option<bool> {
        let program = self.world.program;
        let is_formula =
            program.exprs.has_logic(condition) && program.exprs[condition].ty == Scalar::BOOL;
        let layers = is_formula.then(|| self.layers_at(point, state))?;
        let layer_of = |mark| Some(layers.iter().find(|it| it.0 == mark)?.1);
        contracts::holds(program, state, condition, &layer_of, self.fuel)
    }

    /// Each case, with whether a condition holds in it.
    fn decide(
        &mut self,
        point: Point,
        state: State,
        condition: ExprId,
    ) -> Result<impl Iterator<Item = (State, bool)> + use<>, Beyond> {
        let known = self.formula(point, &state, condition);
        let truth = |it: &mut Evaluator| known.map_or_else(|| it.truth(condition), Ok);
        let outcomes = self.evaluate(point, state, &|it| Ok(vec![Value::truth(truth(it)?)]))?;
        Ok(outcomes.into_iter().map(|(state, values)| (state, !values[0].is_zero())))
    }

    /// Adds to `next` the states in which the following statement starts, unless a call is made.
    pub(super) fn step(
        &mut self,
        point: Point,
        mut state: State,
        statement: &Statement,
        next: &mut Vec<State>,
    ) -> Result<(), Beyond> {
        match *statement {
            Statement::Check { holds, .. }
                if self.is_for_effect(point) && self.world.program.exprs.has_logic(holds) =>
            {
                next.push(state);
            }
            Statement::Assume(condition) | Statement::Check { holds: condition, .. } => {
                let check = if let Statement::Check { check, .. } = *statement {
                    Some(check)
                } else {
                    None
                };
                check.into_iter().for_each(|check| self.is_reached[check] = true);
                for (state, holds) in self.decide(point, state, condition)? {
                    if holds {
                        next.push(state);
                    } else {
                        check.into_iter().for_each(|check| self.alarm(check));
                        self.end(point, state);
                    }
                }
            }
            Statement::Unsupported { check, effect } => {
                self.alarm(check);
                if effect != UnknownEffect::Nothing {
                    return Err(UNSUPPORTED);
                }
                self.end(point, state.clone());
                next.push(state);
            }
            Statement::Call { result, callee, ref arguments, .. } => {
                let operands = statement.operands();
                let evaluate = |it: &mut Evaluator| {
                    let values = operands.iter().map(|&id| it.opened(id));
                    values.chain([Ok(Value::Any)]).collect()
                };
                for (mut state, mut values) in self.evaluate(point, state, &evaluate)? {
                    let target = values.drain(arguments.len()..).next().unwrap_or(Value::Any);
                    let function = self.callee(callee, &target, arguments, result)?;
                    let program = self.world.program;
                    match (
                        function,
                        function.and_then(|it| {
                            contracts::given_call(program, &mut state, it, arguments)
                        }),
                    ) {
                        (Some(function), None) => self.call(point, state, function, values)?,
                        (_, given) => {
                            state.set(Root::Result, given.unwrap_or(Value::Any));
                            self.resume(point, state);
                        }
                    }
                }
            }
            Statement::Mark(mark) => {
                self.mark(point, &mut state, mark);
                next.push(state);
            }
            _ => {
                if let Statement::Assign(variable, value) = *statement
                    && let Some(holds) = self.formula(point, &state, value)
                {
                    state.set(Root::Variable(variable), Value::truth(holds));
                    next.push(state);
                    return Ok(());
                }
                if let Statement::Allocate { site, .. } = *statement
                    && let Lifetime::Heap { leak: Some(check) } =
                        self.world.program.allocations[site].lifetime
                {
                    self.is_reached[check] = true;
                }
                let function = self.contexts[point.context].function;
                let outcomes = self.evaluate(point, state, &|it| {
                    it.execute(function, statement).map(|()| Vec::new())
                })?;
                next.extend(outcomes.into_iter().map(|outcome| outcome.0));
            }
        }
        Ok(())
    }

    /// The function that a call runs, if its target is one.
    fn callee(
        &mut self,
        callee: Callee,
        target: &Value,
        arguments: &[ExprId],
        result: Option<VarId>,
    ) -> Result<Option<FunctionId>, Beyond> {
        let program = self.world.program;
        let id = match (callee, target) {
            (Callee::Direct(function), _) => return Ok(Some(function)),
            (_, Value::Pointer(Pointer { base: Base::Function(id), offset }))
                if *offset == Number::ZERO =>
            {
                *id
            }
            (_, Value::Pointer(pointer)) if !matches!(pointer.base, Base::Function(_)) => {
                return Ok(None);
            }
            _ => return Err(Beyond("it calls through a pointer whose target is not known")),
        };
        let (function, result) =
            (&program.functions[id], result.map(|it| program.variables[it].ty));
        let wanted = function.parameters.iter().map(|&it| program.variables[it].ty);
        let fits = wanted.eq(arguments.iter().map(|&it| program.exprs[it].ty))
            && result.zip(function.result).is_none_or(|(wanted, given)| wanted == given);
        if fits { Ok(Some(id)) } else { Err(UNSUPPORTED) }
    }

    pub(super) fn exit(&mut self, point: Point, state: State, exit: &Exit) -> Result<(), Beyond> {
        let to = |node| Point { node, statement: 0, ..point };
        match *exit {
            Exit::Goto(next) => self.schedule(to(next), state),
            Exit::Branch { condition, then, otherwise } => {
                for (state, holds) in self.decide(point, state, condition)? {
                    self.schedule(to(if holds { then } else { otherwise }), state);
                }
            }
            Exit::Switch { value, ref cases, default } => {
                for (state, values) in
                    self.evaluate(point, state, &|it| Ok(vec![Value::Int(it.number(value)?)]))?
                {
                    let [Value::Int(number)] = &values[..] else { continue };
                    let mut rest = Some(state.graph.facts.range(number));
                    let known = rest;
                    for case in cases {
                        let (least, greatest) =
                            (Interval::of_int(&case.least), Interval::of_int(&case.greatest));
                        let range = Interval::new(least.low(), greatest.high());
                        let Some(inside) = known.and_then(|known| known.meet(range.into())) else {
                            continue;
                        };
                        self.work += 2 * state.weight();
                        let mut state = state.clone();
                        if state.graph.facts.assume(number, inside) {
                            self.schedule(to(case.target), state);
                        }
                        if range.is_finite() {
                            rest = rest.and_then(|rest| rest.outside(range));
                        }
                    }
                    let mut state = state;
                    if rest.is_some_and(|rest| state.graph.facts.assume(number, rest)) {
                        self.schedule(to(default), state);
                    }
                }
            }
            Exit::Return(None) => self.leave(point, state, Value::Unwritten)?,
            Exit::Return(Some(result)) => {
                for (state, mut values) in
                    self.evaluate(point, state, &|it| Ok(vec![it.opened(result)?]))?
                {
                    self.leave(point, state, values.pop().unwrap_or(Value::Any))?;
                }
            }
            Exit::Halt(_) => self.end(point, state),
        }
        Ok(())
    }
}
