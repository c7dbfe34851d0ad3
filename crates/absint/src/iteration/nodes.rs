//! Running states through one node: its checks, and the edges that leave it.

use invar_domains::{Interval, Lattice, Truth};
use invar_ir::*;

use super::State;
use super::{Action, Alarm, Analysis, Spot, decisions, paths};

/// Inside one step of the source, or a model, at least so many paths stay apart. That keeps what
/// `a && b` found out until its value is used.
pub(super) const PATHS_IN_A_STEP: usize = 6;

impl<'a> Analysis<'a> {
    pub(super) fn arrive(&mut self, position: usize, states: Vec<State>) {
        let (cx, is_hurried, frame) = (self.cx, self.is_hurried(), self.frame());
        let function = &cx.program.functions[frame.function];
        let node = &function.nodes[frame.plan.order.positions[position].node];
        let is_visible = node.role != Role::Hidden && function.origin == Origin::User;
        let paths = match () {
            _ if is_hurried => 1 + usize::from(!is_visible),
            _ if is_visible => cx.settings.paths,
            _ => cx.settings.paths.max(PATHS_IN_A_STEP),
        };
        let count = states.len();
        let mut states = paths::regroup(cx, states, paths, is_hurried);
        if cx.settings.best_transformers && is_visible && count > 1 {
            states.iter_mut().for_each(|state| state.numbers.forget_history());
        }
        self.observe(position, Action::Arrive(count), &states, &[]);
        self.start_node(position, states);
    }

    pub(super) fn start_node(&mut self, position: usize, states: Vec<State>) {
        let (cx, frame) = (self.cx, self.frame());
        let (function, here) = (frame.function, frame.plan.order.positions[position]);
        frame.node = here.node;
        if cx.settings.keeps_states {
            states.iter().for_each(|state| self.keep(Spot::Before(function, here.node), state));
        }
        self.frame().running.extend(states.into_iter().rev().map(|state| (0, state)));
    }

    fn is_users(&self, function: FunctionId) -> bool {
        self.cx.program.functions[function].origin == Origin::User
    }

    pub(super) fn continue_node(&mut self, first: usize, mut state: State) {
        const MOST_AT_ONCE: usize = 32;
        let (cx, frame) = (self.cx, self.frame());
        let function = frame.function;
        let node = &cx.program.functions[function].nodes[frame.node];
        for (index, statement) in node.statements.iter().enumerate().skip(first) {
            if index == first + MOST_AT_ONCE {
                return self.frame().running.push((index, state));
            }
            cx.begin_statement();
            if cx.settings.decisions > 0
                && self.has_room_to_split()
                && let Some(cases) = decisions::by_values(cx, function, statement, &state)
            {
                return self.frame().running.extend(cases.into_iter().rev().map(|it| (index, it)));
            }
            match *statement {
                Statement::Check { check, holds, .. } if !self.may_fail(check, holds, &state) => {
                    continue;
                }
                Statement::Assume(holds)
                    if cx.structure.has_leak_checks && state.truth(cx, holds) != Truth::True =>
                {
                    self.look_for_leaks(&state);
                }
                Statement::Unsupported { check, effect } => {
                    self.meet_unsupported(check, effect, &state)
                }
                Statement::Allocate { site, .. } => {
                    if let Lifetime::Heap { leak: Some(check) } =
                        cx.program.allocations[site].lifetime
                    {
                        self.journal.reach(check);
                    }
                }
                Statement::Call { callee: Callee::Direct(callee), ref arguments, .. } => {
                    return self.call(index, callee, arguments, state);
                }
                Statement::Call { .. } => {
                    return self.call_through_pointer(index, statement, state);
                }
                _ => {}
            }
            if let Statement::Assume(holds) = *statement
                && cx.settings.paths > 1
            {
                let mut cases = state.split(cx, holds, true);
                if cases.len() > 1 {
                    let numbered = cases.iter_mut().zip(0..);
                    numbered.for_each(|(case, it)| case.decisions.record(cx, function, holds, it));
                }
                return self.resume_at(index + 1, cases);
            }
            if state.execute(cx, statement).is_err() {
                return;
            }
        }
        cx.begin_statement();
        self.leave_node(&node.exit, state);
    }

    fn has_room_to_split(&mut self) -> bool {
        !self.is_hurried() && self.frame().running.len() < self.cx.settings.partitions
    }

    /// Lets states go on inside the current node. One node may split them many times over.
    pub(super) fn resume_at(&mut self, index: usize, mut states: Vec<State>) {
        let (cx, running) = (self.cx, &mut self.frame().running);
        if running.iter().rev().take_while(|waiting| waiting.0 > 0).count()
            > 2 * PATHS_IN_A_STEP.max(cx.settings.paths)
            || self.is_hurried()
        {
            states = paths::regroup(cx, states, 1, true);
        }
        self.frame().running.extend(states.into_iter().rev().map(|state| (index, state)));
    }

    fn may_fail(&mut self, check: CheckId, holds: ExprId, state: &State) -> bool {
        self.journal.reach(check);
        if self.cx.settings.keeps_states {
            self.keep(Spot::Check(check), state);
        }
        if state.truth(self.cx, holds) == Truth::True {
            return false;
        }
        let mut failing = state.clone();
        let may_fail = failing.assume(self.cx, holds, false).is_ok();
        if may_fail {
            self.journal.alarm(check, Alarm::Condition(holds, state.clone()));
            self.look_for_leaks(&failing);
            if self.cx.settings.is_traced {
                self.keep(Spot::Failure(check), &failing);
            }
        }
        may_fail
    }

    pub(super) fn meet_unsupported(
        &mut self,
        check: CheckId,
        effect: UnknownEffect,
        state: &State,
    ) {
        self.journal.reach(check);
        self.journal.alarm(check, Alarm::Unsupported);
        self.look_for_leaks(state);
        if effect == UnknownEffect::Everything {
            self.journal.chaos(check);
        }
    }

    fn follow(&mut self, target: NodeId, mut state: State) {
        let (cx, plan) = (self.cx, self.frame().plan);
        for &variable in &plan.dying[target] {
            let Variable { ty, ref declaration, .. } = cx.program.variables[variable];
            let would_hide_a_leak = cx.structure.has_leak_checks && ty == Scalar::Pointer;
            if !would_hide_a_leak && state.is_needed_by_arrays(cx, variable) {
                continue;
            }
            if !cx.settings.keeps_states || declaration.is_none() || would_hide_a_leak {
                state.forget_variable(cx, variable);
            } else if !cx.settings.is_watched {
                state.isolate_variable(variable);
            }
        }
        self.send(target, state);
    }

    /// Follows one outcome of a branch or a switch.
    fn decide(&mut self, subject: ExprId, outcome: u32, target: NodeId, mut state: State) {
        let (cx, function) = (self.cx, self.frame().function);
        if cx.settings.decisions > 0 && self.is_users(function) {
            state.decisions.record(cx, function, subject, outcome);
        }
        self.follow(target, state);
    }

    fn leave_node(&mut self, exit: &Exit, state: State) {
        let (cx, frame) = (self.cx, self.frame());
        let (function, node) = (frame.function, frame.node);
        match *exit {
            Exit::Goto(target) => {
                if cx.settings.keeps_states && self.is_users(function) {
                    self.keep(Spot::After(function, node), &state);
                }
                self.follow(target, state);
            }
            Exit::Branch { condition, then, otherwise } => match state.truth(cx, condition) {
                Truth::True => self.decide(condition, 1, then, state),
                Truth::False => self.decide(condition, 0, otherwise, state),
                Truth::Unknown => {
                    for (state, outcome, target) in
                        [(state.clone(), true, then), (state, false, otherwise)]
                    {
                        cx.begin_statement();
                        for (case, number) in
                            state.split(cx, condition, outcome).into_iter().zip(0..)
                        {
                            self.decide(condition, 2 * number + u32::from(outcome), target, case);
                        }
                    }
                }
            },
            Exit::Switch { value, ref cases, default } => {
                self.switch(value, cases, default, &state)
            }
            Exit::Return(result) => self.return_from(function, result, state),
            Exit::Halt(_) => self.look_for_leaks(&state),
        }
    }

    fn switch(&mut self, value: ExprId, cases: &[Case], default: NodeId, state: &State) {
        let cx = self.cx;
        const MOST_GAPS: usize = 40;
        let range = state.integer(cx, value).range;
        let part_of = |part: Interval| {
            cx.begin_statement();
            let mut state = state.clone();
            state.restrict(cx, value, part).ok().map(|()| state)
        };
        let (mut gaps, mut rest) = (Vec::new(), Some(range));
        for case in cases {
            cx.charge(3);
            let (least, greatest) =
                (Interval::of_int(&case.least), Interval::of_int(&case.greatest));
            let Some(part) = least.join(&greatest).meet(range) else { continue };
            if let Some(state) = part_of(part) {
                self.decide(value, case.target.raw(), case.target, state);
            }
            if let (Some(least), Some(greatest), Some(remaining)) =
                (least.as_point(), greatest.as_point(), rest)
            {
                gaps.extend(remaining.meet(Interval::at_most(least - 1)));
                rest = remaining.meet(Interval::at_least(greatest + 1));
            }
        }
        // A domain with gaps of its own may have no value in any of these.
        gaps.extend(rest);
        if gaps.len() > MOST_GAPS {
            gaps = gaps.into_iter().reduce(|a, b| a.join(&b)).into_iter().collect();
        }
        let others = gaps.into_iter().filter_map(part_of).reduce(|all, part| {
            paths::charge_merge(cx, &all, &part);
            all.join(&part)
        });
        if let Some(others) = others {
            self.decide(value, default.raw(), default, others);
        }
    }

    fn return_from(&mut self, function: FunctionId, result: Option<ExprId>, state: State) {
        let cx = self.cx;
        // A predicate returns once for each answer, so that its caller learns what it tested.
        let is_predicate = |&result: &ExprId| {
            cx.program.exprs[result].ty.is_integer()
                && state.integer(cx, result).range == Truth::Unknown.into()
        };
        let cases = match result.filter(is_predicate) {
            None => vec![(state, Interval::ALL)],
            Some(_) => vec![(state.clone(), Interval::ZERO), (state, Interval::point(1))],
        };
        for (mut case, answer) in cases {
            if result.is_none() {
                case.decisions.merge_those_of(function);
            }
            if case.leave(cx, function, result, answer).is_ok() {
                self.frame().returned.push(case);
            }
        }
    }
}
