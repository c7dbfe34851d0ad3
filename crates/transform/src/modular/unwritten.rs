//! Finds the checks for unwritten memory that a modular proof cannot speak for.
//!
//! An entry takes all that it is given to be written, and a `Havoc` writes what a call or a loop
//! only may write. Both are exact where no unwritten byte is in reach, which is the case in a
//! program whose blocks are each written whole before anything else is done with them.

use invar_base::{HashSet, Int};
use invar_ir::*;

use super::graph::statements;

/// How many statements after a block is made may be read to see it written.
const MOST_STATEMENTS: usize = 4096;

#[derive(Default)]
pub struct Unwritten {
    /// Local objects that may have unwritten bytes.
    objects: HashSet<ObjectId>,
    /// Whether a pointer or a copy may get at such bytes.
    is_in_reach: bool,
}

impl Unwritten {
    /// Looks at the functions that are marked.
    pub fn new(program: &Program, is_reached: &[bool]) -> Self {
        let mut found = Self::default();
        // The cells of an entry are written whole, and the table of them is the builder's own.
        let builders: HashSet<_> = program.theory.heaps.iter().map(|it| it.builder).collect();
        let is_looked_at = |id: FunctionId| is_reached[id.index()] && !builders.contains(&id);
        for (_, function) in program.functions.iter_enumerated().filter(|it| is_looked_at(it.0)) {
            for node in &function.nodes {
                for (index, statement) in node.statements.iter().enumerate() {
                    let rest = || following(function, node, index + 1);
                    match *statement {
                        Statement::Enter { object, size }
                            if !is_filled(program, &ExprKind::Object(object), size, rest()) =>
                        {
                            found.objects.insert(object);
                        }
                        Statement::Allocate { result, size, .. } => {
                            found.is_in_reach |=
                                !is_filled(program, &ExprKind::Var(result), size, rest());
                        }
                        _ => {}
                    }
                }
            }
            let values = statements(function).flat_map(values);
            let values = values.chain(function.nodes.iter().filter_map(|it| it.exit.operand()));
            let mut objects = values.flat_map(|value| addresses(&program.exprs, value));
            found.is_in_reach |= objects.any(|object| found.objects.contains(&object));
        }
        found
    }

    /// Whether a check's condition asks if memory is written, and the answer may be no.
    pub fn may_fail(&self, exprs: &Exprs, holds: ExprId) -> bool {
        let ExprKind::Loadable(address, _) = exprs[holds].kind else { return false };
        self.is_in_reach || addresses(exprs, address).iter().any(|it| self.objects.contains(it))
    }
}

/// The statements from one on, as far as there is only one way to go.
fn following<'a>(
    function: &'a Function,
    node: &'a Node,
    index: usize,
) -> impl Iterator<Item = &'a Statement> {
    let next = |node: &&'a Node| match node.exit {
        Exit::Goto(next) => Some(&function.nodes[next]),
        _ => None,
    };
    let later = std::iter::successors(next(&node), next).take(MOST_STATEMENTS);
    node.statements[index..].iter().chain(later.flat_map(|it| &it.statements)).take(MOST_STATEMENTS)
}

/// Whether these statements write a new block from start to end before they use it otherwise.
fn is_filled<'a>(
    program: &Program,
    block: &ExprKind,
    size: ExprId,
    statements: impl Iterator<Item = &'a Statement>,
) -> bool {
    let (exprs, mut end) = (&program.exprs, Int::ZERO);
    let mut statements = statements.peekable();
    // A new block's pointer goes from a temporary straight to a variable.
    let block = match (block, statements.peek()) {
        (ExprKind::Var(_), Some(&&Statement::Assign(variable, value)))
            if exprs[value].kind == *block =>
        {
            statements.next();
            &ExprKind::Var(variable)
        }
        _ => block,
    };
    let offset = |mut pointer: ExprId| {
        let mut offset = Int::ZERO;
        while let ExprKind::Element { base, index, stride } = exprs[pointer].kind {
            (pointer, offset) = (base, offset + exprs.as_int(index)? * stride);
        }
        (exprs[pointer].kind == *block).then_some(offset)
    };
    let mentions = |id| exprs.walk(id).any(|part| exprs[part].kind == *block);
    for statement in statements {
        let (to, length) = match *statement {
            _ if values(statement).into_iter().any(mentions) => {
                return is_result_of(program, statement, block);
            }
            Statement::Store { address, access: Access { ty, first_bit: None }, .. } => {
                (address, Some(ty.bytes(program.data_model).into()))
            }
            Statement::Copy { to, length, .. }
            | Statement::Fill { to, length, .. }
            | Statement::Havoc { to, length: Some(length), .. } => {
                if length == size && offset(to) == Some(Int::ZERO) {
                    return true;
                }
                (to, exprs.as_int(length).cloned())
            }
            Statement::Check { holds, .. }
                if matches!(exprs[holds].kind, ExprKind::Loadable(..)) && mentions(holds) =>
            {
                return false;
            }
            // The variable may be set again, or be read by a callee.
            _ if matches!(block, ExprKind::Var(_))
                && !matches!(statement, Statement::Check { .. }) =>
            {
                return false;
            }
            _ => continue,
        };
        if let Some((start, length)) = offset(to).filter(|start| *start <= end).zip(length) {
            end = end.max(start + length);
            if exprs.as_int(size).is_some_and(|size| end >= *size) {
                return true;
            }
        }
    }
    false
}

/// Whether a statement is a call that surely returns a record in the block.
fn is_result_of(program: &Program, statement: &Statement, block: &ExprKind) -> bool {
    let (Statement::Call { callee: Callee::Direct(callee), arguments, .. }, ExprKind::Object(id)) =
        (statement, block)
    else {
        return false;
    };
    let (callee, exprs) = (&program.functions[*callee], &program.exprs);
    let is_first = arguments.first().is_some_and(|&first| exprs[first].kind == *block);
    if !is_first || program.objects[*id].declaration.is_some() {
        return false;
    }
    let result = ExprKind::Var(callee.parameters[0]);
    let gives =
        |it: &Statement| matches!(*it, Statement::Copy { to, .. } if exprs[to].kind == result);
    let (mut seen, mut pending) = (HashSet::default(), vec![Function::ENTRY]);
    while let Some(id) = pending.pop() {
        let node = &callee.nodes[id];
        if seen.insert(id) && !node.statements.iter().any(gives) {
            if let Exit::Return(_) = node.exit {
                return false;
            }
            pending.extend(node.exit.successors());
        }
    }
    program.variables[callee.parameters[0]].declaration.is_none()
}

/// The operands that a statement hands on, or copies from.
fn values(statement: &Statement) -> Vec<ExprId> {
    match *statement {
        Statement::Assign(_, value) | Statement::Store { value, .. } => vec![value],
        Statement::Copy { from, .. } => vec![from],
        Statement::Call { .. } => statement.operands(),
        _ => Vec::new(),
    }
}

/// The objects whose addresses a value may be made from.
fn addresses(exprs: &Exprs, value: ExprId) -> Vec<ObjectId> {
    let (mut found, mut pending) = (Vec::new(), vec![value]);
    while let Some(id) = pending.pop() {
        match exprs[id].kind {
            ExprKind::Object(object) => found.push(object),
            ExprKind::Load(..) | ExprKind::Compare(..) => {}
            ref kind => pending.extend(kind.operands()),
        }
    }
    found
}
