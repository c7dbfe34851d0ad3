//! Finds out why no execution gets to a check, by looking back from it to the last point that
//! executions do get to.

use std::collections::VecDeque;

use invar_absint::Invariants;
use invar_base::{HashMap, HashSet, IndexVec};
use invar_ir::*;
use invar_report::Status;

use crate::answer::Answer;

pub(super) struct Causes<'a> {
    program: &'a Program,
    answers: &'a IndexVec<CheckId, Answer>,
    invariants: Option<&'a Invariants>,
    /// For each function that has been asked about, the cause for each check in its dead code.
    known: HashMap<FunctionId, HashMap<CheckId, String>>,
}

impl<'a> Causes<'a> {
    pub(super) fn new(
        program: &'a Program,
        answers: &'a IndexVec<CheckId, Answer>,
        invariants: Option<&'a Invariants>,
    ) -> Self {
        Self { program, answers, invariants, known: HashMap::default() }
    }

    pub(super) fn of(&mut self, check: CheckId) -> String {
        let function = self.program.checks[check].function;
        if !self.is_reached(function, Function::ENTRY) {
            return format!("no execution calls `{}`", self.program.functions[function].name);
        }
        if !self.known.contains_key(&function) {
            self.known.insert(function, self.survey(function));
        }
        self.known[&function]
            .get(&check)
            .cloned()
            .unwrap_or_else(|| "no execution gets here".into())
    }

    fn is_reached(&self, function: FunctionId, node: NodeId) -> bool {
        self.invariants.is_none_or(|invariants| invariants.is_reachable(function, node))
    }

    /// Spreads the cause from each place where executions end into the dead code behind it.
    fn survey(&self, id: FunctionId) -> HashMap<CheckId, String> {
        let function = &self.program.functions[id];
        let mut causes = HashMap::default();
        let mut pending = VecDeque::new();
        for (from, node) in function.nodes.iter_enumerated() {
            if self.is_reached(id, from) {
                let dead = node.exit.successors().filter(|&next| !self.is_reached(id, next));
                pending.extend(dead.map(|next| (next, self.dead_end(node))));
            }
        }
        // Code that no edge enters comes last, since a test that is never true says more.
        let entered: HashSet<NodeId> =
            function.nodes.iter().flat_map(|node| node.exit.successors()).collect();
        let orphans = function.nodes.indices().filter(|node| !entered.contains(node));
        pending.extend(
            orphans.map(|node| {
                (node, "the code before it always returns, exits or jumps away".into())
            }),
        );
        let mut seen = HashSet::default();
        while let Some((next, cause)) = pending.pop_front() {
            if !self.is_reached(id, next) && seen.insert(next) {
                let node = &function.nodes[next];
                causes.extend(checks_in(node).map(|check| (check, cause.clone())));
                pending.extend(node.exit.successors().map(|next| (next, cause.clone())));
            }
        }
        causes
    }

    /// Why executions get to `node` and not to a successor.
    fn dead_end(&self, node: &Node) -> String {
        let sources = &self.program.sources;
        let (code, line) = (sources.excerpt(node.span), sources.locate(node.span).line);
        let fails = |check: CheckId| self.answers[check].status() == Status::Violated;
        match node.exit {
            _ if checks_in(node).any(fails) => {
                format!("every execution fails before, on line {line}")
            }
            Exit::Branch { .. } => {
                format!("the test `{code}` on line {line} never leads here")
            }
            Exit::Switch { .. } => format!("`{code}` on line {line} never selects this case"),
            _ => format!("no execution gets past `{code}` on line {line}"),
        }
    }
}

fn checks_in(node: &Node) -> impl Iterator<Item = CheckId> + '_ {
    node.statements.iter().filter_map(|statement| match *statement {
        Statement::Check { check, .. } | Statement::Unsupported { check, .. } => Some(check),
        _ => None,
    })
}
