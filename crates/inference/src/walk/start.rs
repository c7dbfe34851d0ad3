//! What the written precondition says, read off the end of the entry's start function.

use invar_ir::{Callee, ExprKind, Statement};

use super::{State, Walker};
use crate::formula::Formula;

impl Walker<'_> {
    /// Any state at all, for a function that is no entry.
    pub fn start(&self) -> State {
        State { facts: self.precondition().unwrap_or_default(), ..State::default() }
    }

    fn precondition(&self) -> Option<Vec<Formula>> {
        let program = self.program;
        let entry = program.entries.iter().find(|entry| entry.subject == self.function)?;
        let nodes = &program.functions[entry.start].nodes;
        let arguments_in = |statement: &Statement| match statement {
            Statement::Call { callee, arguments, .. } if *callee == Callee::Direct(self.function) => {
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
            Statement::Assign(target, _) => !self.is_global(target) && !state.variables.contains_key(&target),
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
