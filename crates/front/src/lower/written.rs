//! Drops the checks of variables that every path has written, by a forward bit-vector analysis.

use std::collections::BTreeSet;

use invar_base::{IndexSet, IndexVec};
use invar_ir::{ExprKind, Exprs, Function, Node, NodeId, Statement, VarId, Variable};

/// Of the variables that are checked, those that may be unwritten.
type Unwritten = Vec<u64>;

/// A function whose states would take more memory keeps all its checks.
const MOST_WORDS: usize = 1 << 22;

struct Analysis<'a> {
    exprs: &'a Exprs,
    variables: &'a IndexVec<VarId, Variable>,
    checked: IndexSet<VarId>,
}

pub fn drop_needless_checks(
    nodes: &mut IndexVec<NodeId, Node>,
    exprs: &Exprs,
    variables: &IndexVec<VarId, Variable>,
) {
    let mut analysis = Analysis { exprs, variables, checked: IndexSet::default() };
    let statements = nodes.iter().flat_map(|node| &node.statements);
    analysis.checked = statements.filter_map(|statement| analysis.subject(statement)).collect();
    let words = analysis.checked.len().div_ceil(64);
    if words == 0 || words.saturating_mul(nodes.len()) > MOST_WORDS {
        return;
    }
    let mut states: IndexVec<NodeId, Option<Unwritten>> = nodes.iter().map(|_| None).collect();
    states[Function::ENTRY] = Some(vec![u64::MAX; words]);
    let mut pending = BTreeSet::from([Function::ENTRY]);
    while let Some(id) = pending.pop_first() {
        let mut state = states[id].clone().unwrap_or_default();
        for statement in &nodes[id].statements {
            analysis.transfer(statement, &mut state);
        }
        for next in nodes[id].exit.successors() {
            let mut has_grown = states[next].is_none();
            for (known, new) in
                states[next].get_or_insert_with(|| vec![0; words]).iter_mut().zip(&state)
            {
                has_grown |= new & !*known != 0;
                *known |= new;
            }
            pending.extend(has_grown.then_some(next));
        }
    }
    for (node, state) in nodes.iter_mut().zip(states) {
        let mut state = state.unwrap_or_else(|| vec![0; words]);
        node.statements.retain(|statement| !analysis.transfer(statement, &mut state));
    }
}

impl Analysis<'_> {
    /// The variable that a statement checks. A temporary is checked only where a call may have
    /// returned nothing.
    fn subject(&self, statement: &Statement) -> Option<VarId> {
        let Statement::Check { holds, .. } = statement else { return None };
        let ExprKind::Written(variable) = self.exprs[*holds].kind else { return None };
        self.variables[variable].declaration.is_some().then_some(variable)
    }

    /// Says whether the statement is a check that cannot fail.
    fn transfer(&self, statement: &Statement, state: &mut Unwritten) -> bool {
        let subject = self.subject(statement);
        let Some(position) =
            subject.or(statement.target()).and_then(|it| self.checked.get_index_of(&it))
        else {
            return false;
        };
        let (word, bit) = (&mut state[position / 64], 1 << (position % 64));
        let was_written = *word & bit == 0;
        *word = if matches!(statement, Statement::Unset(_)) { *word | bit } else { *word & !bit };
        subject.is_some() && was_written
    }
}
