//! Joins each node to the one before it, where neither has another way in between.
//!
//! A route names loop heads and calls, so a node that is either keeps its number.

use invar_ir::*;
use invar_transform::Provenance;

use crate::work::{Work, in_degrees, vacate};

/// Analyses forget dead variables between nodes, so a longer one would slow them down.
const MOST_STATEMENTS: usize = 16;

pub fn merge(work: &mut Work) {
    for id in work.survey.functions.clone() {
        let function = &work.derived.program.functions[id];
        let entries = in_degrees(function);
        work.fuel.charge(10 * entries.len() as u64);
        for node in entries.indices() {
            while let Exit::Goto(next) = work.node(id, node).exit {
                let (first, second) = (work.node(id, node), work.node(id, next));
                if next == node
                    || entries[next] > 1
                    || first.statements.len() + second.statements.len() > MOST_STATEMENTS
                    || second.statements.iter().any(|it| matches!(it, Statement::Call { .. }))
                    // What is in scope keeps blocks from leaking.
                    || work.survey.watches_leaks && first.scope != second.scope
                {
                    break;
                }
                work.node_mut(id, node).exit = second.exit.clone();
                let moved = work.take(id, next).into_iter().map(|it| (it.0, Provenance::ELSEWHERE));
                work.append(id, node, moved.collect());
                vacate(work.node_mut(id, next));
            }
        }
    }
}
