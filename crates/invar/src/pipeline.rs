//! Shrinks a program to what some checks depend on: simplify, slice, and simplify again.

use invar_base::{Fuel, HashSet, IndexSet};
use invar_ir::{Callee, Exit, ExprKind, FunctionId, Order, Origin, Place, Program, Statement};
use invar_report::{PipelineStage, Size};
use invar_simplify::{Pass, simplify};
use invar_slice::{Criterion, slice};
use invar_transform::{Derived, Names};

pub(crate) struct Pipeline<'a> {
    pub(crate) criterion: &'a Criterion,
    pub(crate) passes: &'a [Pass],
}

impl Pipeline<'_> {
    /// Goes on from `derived` up to a stage, and shows `see` the program after each.
    pub(crate) async fn run(
        &self,
        mut derived: Derived,
        last: PipelineStage,
        see: &mut dyn FnMut(PipelineStage, &Program),
        fuel: &Fuel,
    ) -> Derived {
        use PipelineStage::*;
        for stage in [Simplified, Sliced, Final].into_iter().filter(|&stage| stage <= last) {
            let next = match stage {
                Sliced => slice(&derived.program, self.criterion, fuel).await.derived,
                _ => simplify(&derived.program, self.passes, fuel).await,
            };
            derived = derived.then(next);
            see(stage, &derived.program);
        }
        derived
    }
}

/// Of the user's functions, as far as the entries can get to them.
pub(crate) fn size(program: &Program) -> Size {
    let mut functions: IndexSet<FunctionId> = program.entries.iter().map(|it| it.start).collect();
    let (mut size, mut next) = (Size::default(), 0);
    let (mut places, mut checks) = (HashSet::default(), HashSet::default());
    let mut addressed = Some(program.exprs.iter().filter_map(|(_, expr)| match expr.kind {
        ExprKind::Function(function) => Some(function),
        _ => None,
    }));
    while let Some(&id) = functions.get_index(next) {
        next += 1;
        let function = &program.functions[id];
        let (mut statements, mut loops) = (0, 0);
        for position in Order::new(function).positions {
            let node = &function.nodes[position.node];
            loops += u32::from(position.end.is_some());
            statements += u32::from(matches!(node.exit, Exit::Branch { .. } | Exit::Switch { .. }));
            for statement in &node.statements {
                match *statement {
                    Statement::Check { check, .. } => _ = checks.insert(check),
                    Statement::Unset(_) | Statement::Enter { .. } | Statement::Leave(_) => {}
                    // A slice keeps some checks as these.
                    Statement::Assume(_) => {}
                    _ => statements += 1,
                }
                match *statement {
                    Statement::Call { callee: Callee::Direct(it), .. } => _ = functions.insert(it),
                    Statement::Call { .. } => {
                        functions.extend(addressed.take().into_iter().flatten())
                    }
                    _ => {}
                }
            }
            let read =
                node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand());
            let parts = read.flat_map(|it| program.exprs.walk(it));
            let written = node.statements.iter().filter_map(Statement::target).map(Place::Variable);
            places.extend(parts.filter_map(|it| program.exprs[it].kind.place()).chain(written));
        }
        if function.origin == Origin::User {
            size.functions += 1;
            size.statements += statements;
            size.loops += loops;
        }
    }
    let is_users = |place: &&Place| {
        let declaration = program.declaration(**place);
        declaration.is_some_and(|it| !program.sources.files[it.span.file].is_built_in)
    };
    Size {
        variables: places.iter().filter(is_users).count() as u32,
        checks: checks.len() as u32,
        ..size
    }
}
