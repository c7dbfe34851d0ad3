//! What statements do to blocks, as the map of regions reads them.

use invar_ir::*;

use crate::Site;

pub fn statements(function: &Function) -> impl Iterator<Item = (NodeId, &Statement)> {
    let nodes = function.nodes.iter_enumerated();
    nodes.flat_map(|(id, node)| node.statements.iter().map(move |statement| (id, statement)))
}

/// For a statement that may write a block from any byte on, a pointer into that block. Taken at its
/// word, it would cut the block's region into bytes.
pub fn forgotten_block(program: &Program, statement: &Statement) -> Option<ExprId> {
    let Statement::Havoc { to, .. } = *statement else { return None };
    let ExprKind::Element { base, index, stride: 1 } = program.exprs[to].kind else { return None };
    let ExprKind::Var(index) = program.exprs[index].kind else { return None };
    let Variable { storage: VariableStorage::Local(owner), declaration: None, .. } =
        program.variables[index]
    else {
        return None;
    };
    let is_choice = |(_, statement): (_, &Statement)| matches!(*statement, Statement::Input(own, input) if own == index && program.inputs[input].source == InputSource::Contract);
    statements(&program.functions[owner]).any(is_choice).then_some(base)
}

/// The expressions of a statement that have a place in the map.
pub(crate) fn operands(program: &Program, statement: &Statement) -> Vec<ExprId> {
    let mut operands = statement.operands();
    forgotten_block(program, statement).into_iter().for_each(|base| operands[0] = base);
    operands
}

/// The pointer through which a statement changes a block that already exists.
pub fn changed_pointer(program: &Program, statement: &Statement) -> Option<ExprId> {
    match *statement {
        Statement::Havoc { to, .. } => forgotten_block(program, statement).or(Some(to)),
        Statement::Store { address: to, .. }
        | Statement::Copy { to, .. }
        | Statement::Fill { to, .. }
        | Statement::Seal(to)
        | Statement::Free(to) => Some(to),
        Statement::Print(ref print) => match print.sink {
            Sink::Memory { to, .. } => Some(to),
            Sink::Stdout | Sink::Stderr => None,
        },
        _ => None,
    }
}

/// The site of which a statement makes a block, and the block's size.
pub fn creation(statement: &Statement) -> Option<(Site, ExprId)> {
    match *statement {
        Statement::Enter { object, size } => Some((Site::Object(object), size)),
        Statement::Allocate { site, size, .. } => Some((Site::Allocation(site), size)),
        _ => None,
    }
}

pub fn has_unknown_effect(statement: &Statement) -> bool {
    matches!(*statement, Statement::Unsupported { effect, .. } if effect != UnknownEffect::Nothing)
}
