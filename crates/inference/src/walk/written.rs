//! What the written contract says: the precondition is read off the end of the entry's start
//! function, and the postcondition off the checks before a return.

use invar_ir::{Callee, CheckKind, ExprId, ExprKind, Node, Statement};

use super::{Return, State, Walker, Write};
use crate::formula::Formula;

impl Walker<'_> {
    /// Any state at all, for a function that is no entry.
    pub fn start(&self) -> State {
        State { facts: self.precondition().unwrap_or_default(), ..State::default() }
    }

    /// Forgets what the function has computed, and assumes what a return checks of it.
    pub(super) fn note_promise(&self, node: &Node, value: Option<ExprId>, at: &State) {
        let claims = node.statements.iter().filter_map(|statement| match *statement {
            Statement::Check { check, holds, .. } => {
                (self.program.checks[check].kind == CheckKind::Postcondition).then_some(holds)
            }
            _ => None,
        });
        let claims: Vec<ExprId> = claims.collect();
        let (program, mut state) = (self.program, State { facts: Vec::new(), ..at.clone() });
        let parameters = &program.functions[self.function].parameters;
        let returned = value.and_then(|it| match program.exprs[it].kind {
            ExprKind::Var(variable) => Some(variable),
            _ => None,
        });
        // The checks cannot tell the result from a parameter that is returned.
        let is_apart = returned.is_none_or(|it| !parameters.contains(&it));
        if claims.is_empty() || !is_apart && self.log.borrow().promised.is_some() {
            return;
        }
        for (&variable, value) in &mut state.variables {
            if self.is_global(variable) || is_apart && returned == Some(variable) {
                *value = self.unknown(program.variables[variable].ty);
            }
        }
        self.write(&mut state, Write::Anything);
        for claim in claims {
            let fact = self.evaluator(&mut state).condition(claim);
            state.learn(fact);
        }
        let result = returned.map(|it| self.read(&state, it));
        self.log.borrow_mut().promised = Some(Return { state, result });
    }

    fn precondition(&self) -> Option<Vec<Formula>> {
        let program = self.program;
        let entry = program.entries.iter().find(|entry| entry.subject == self.function)?;
        let nodes = &program.functions[entry.start].nodes;
        let arguments_in = |statement: &Statement| match statement {
            Statement::Call { callee, arguments, .. }
                if *callee == Callee::Direct(self.function) =>
            {
                Some(arguments.clone())
            }
            _ => None,
        };
        let (node, at, arguments) = nodes.iter().find_map(|node| {
            let mut statements = node.statements.iter().enumerate();
            statements.find_map(|(at, it)| Some((node, at, arguments_in(it)?)))
        })?;
        let mut state = State::default();
        for (argument, value) in arguments.into_iter().zip(self.arguments()) {
            if let ExprKind::Var(variable) = program.exprs[argument].kind {
                state.variables.insert(variable, value);
            }
        }
        // From here on, the arguments, the globals and memory are as the call finds them.
        let changes_nothing = |statement: &&Statement| match **statement {
            Statement::Assign(target, _) => {
                !self.is_global(target) && !state.variables.contains_key(&target)
            }
            Statement::Assume(_) | Statement::Seal(_) | Statement::Mark(_) => true,
            _ => false,
        };
        let count = node.statements[..at].iter().rev().take_while(changes_nothing).count();
        for statement in &node.statements[at - count..at] {
            match *statement {
                Statement::Assume(condition) => {
                    let fact = self.evaluator(&mut state).condition(condition);
                    state.learn(fact);
                }
                _ => self.execute(statement, &mut state),
            }
        }
        state.facts.retain(|fact| fact.atoms().iter().all(|&atom| self.atoms().is_given(atom)));
        Some(state.facts)
    }
}
