//! Finds the lengths of printed text that the program never uses.
//!
//! Nearly every `printf` adds up a result that its caller drops. Knowing that, the machine need
//! not format anything, and enumeration need not try every value that is printed.

use invar_base::{HashMap, HashSet};
use invar_ir::*;

/// What a value can flow into.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(VarId),
    Result(FunctionId),
    /// Any use but being copied into another holder.
    Use,
}

/// The variables that receive the length of a [`Print`], and on which nothing depends.
pub(super) fn unused_lengths(program: &Program) -> HashSet<VarId> {
    let nodes = || {
        let functions = program.functions.iter_enumerated();
        functions.flat_map(|(id, function)| function.nodes.iter().map(move |node| (id, node)))
    };
    let lengths = nodes().flat_map(|(_, node)| &node.statements).filter_map(|it| match it {
        Statement::Print(print) => print.length,
        _ => None,
    });
    let mut lengths = lengths.peekable();
    if lengths.peek().is_none() {
        return HashSet::default();
    }
    let mut sources = HashMap::<Holder, Vec<Holder>>::default();
    for (_, expr) in program.exprs.iter() {
        if let ExprKind::Function(function) = expr.kind {
            sources.entry(Holder::Use).or_default().push(Holder::Result(function));
        }
    }
    for (function, node) in nodes() {
        for statement in &node.statements {
            let holder = match *statement {
                Statement::Assign(target, _) => holder(program, target),
                Statement::Call {
                    result: Some(result), callee: Callee::Direct(callee), ..
                } => {
                    sources
                        .entry(holder(program, result))
                        .or_default()
                        .push(Holder::Result(callee));
                    Holder::Use
                }
                _ => Holder::Use,
            };
            sources.entry(holder).or_default().extend(reads(program, statement.operands()));
        }
        let is_return = matches!(node.exit, Exit::Return(_));
        let holder = if is_return { Holder::Result(function) } else { Holder::Use };
        sources.entry(holder).or_default().extend(reads(program, node.exit.operand()));
    }
    let (mut used, mut pending) = (HashSet::default(), vec![Holder::Use]);
    while let Some(holder) = pending.pop() {
        if used.insert(holder) {
            pending.extend(sources.remove(&holder).unwrap_or_default());
        }
    }
    lengths.filter(|&length| !used.contains(&holder(program, length))).collect()
}

/// A trace shows the user's variables, so they count as used.
fn holder(program: &Program, variable: VarId) -> Holder {
    let declaration = program.variables[variable].declaration.as_ref();
    let is_shown = declaration.is_some_and(|it| !program.sources.files[it.span.file].is_built_in);
    if is_shown { Holder::Use } else { Holder::Variable(variable) }
}

fn reads(
    program: &Program,
    roots: impl IntoIterator<Item = ExprId>,
) -> impl Iterator<Item = Holder> {
    let parts = roots.into_iter().flat_map(|root| program.exprs.walk(root));
    parts.filter_map(|id| match program.exprs[id].kind {
        ExprKind::Var(variable) => Some(Holder::Variable(variable)),
        _ => None,
    })
}
