//! What an execution from one entry may come to, as far as the call graph tells.

use invar_base::IndexSet;
use invar_ir::*;

/// The nodes of all functions that an entry may run. `None` if it may run any.
pub(crate) fn nodes_from(program: &Program, entry: EntryId) -> Option<Vec<&Node>> {
    let mut functions: IndexSet<FunctionId> = [program.entries[entry].start].into_iter().collect();
    let (mut nodes, mut next) = (Vec::new(), 0);
    while let Some(&function) = functions.get_index(next) {
        next += 1;
        nodes.extend(&program.functions[function].nodes);
        for statement in program.functions[function].nodes.iter().flat_map(|node| &node.statements)
        {
            match *statement {
                Statement::Call { callee: Callee::Direct(callee), .. } => {
                    _ = functions.insert(callee)
                }
                Statement::Call { .. } => return None,
                Statement::Unsupported { effect, .. } if effect != UnknownEffect::Nothing => {
                    return None;
                }
                _ => {}
            }
        }
    }
    Some(nodes)
}

/// The checks that an execution from an entry may meet.
pub(crate) fn checks_from(program: &Program, entry: EntryId) -> IndexSet<CheckId> {
    let Some(nodes) = nodes_from(program, entry) else {
        return program.checks.indices().collect();
    };
    let checks =
        nodes.iter().flat_map(|node| &node.statements).filter_map(|statement| match *statement {
            Statement::Check { check, .. } | Statement::Unsupported { check, .. } => Some(check),
            Statement::Allocate { site, .. } => match program.allocations[site].lifetime {
                Lifetime::Heap { leak } => leak,
                Lifetime::Call => None,
            },
            _ => None,
        });
    checks.collect()
}
