//! Makes a local of each global that only one call ever uses. Unlike a global, a local is forgotten
//! where it is dead.

use invar_base::{IndexMap, IndexVec};
use invar_ir::*;

use crate::ssa::Ssa;
use crate::survey::Who;
use crate::work::{Work, visit_places};

/// The functions that no execution runs twice.
fn run_once(work: &Work) -> IndexVec<FunctionId, bool> {
    let (program, survey) = (&work.derived.program, &work.survey);
    let mut is_once: IndexVec<FunctionId, bool> = program.functions.iter().map(|_| false).collect();
    program
        .entries
        .iter()
        .for_each(|entry| is_once[entry.start] = survey.calls[entry.start].sites == 0);
    for &id in survey.functions.iter().rev() {
        let Some(order) = is_once[id].then(|| Order::new(&program.functions[id])) else { continue };
        work.fuel.charge(30 * order.positions.len() as u64);
        for position in order.positions.iter().filter(|it| it.end.or(it.parent).is_none()) {
            for statement in &work.node(id, position.node).statements {
                if let Statement::Call { callee: Callee::Direct(callee), .. } = *statement {
                    is_once[callee] = survey.calls[callee].sites == 1
                        && !survey.calls[callee].has_unknown_callers;
                }
            }
        }
    }
    is_once
}

pub fn localise(work: &mut Work, ssa: &Ssa) -> bool {
    let (program, mut users) = (&work.derived.program, work.survey.writers.clone());
    for point in 0..ssa.points() {
        for operand in ssa.evaluated(program, point) {
            visit_places(&program.exprs, operand, &mut |place| {
                if let Place::Variable(variable) = place {
                    users[variable].add(ssa.locate(point).0);
                }
            });
        }
    }
    let (mut is_once, mut starts) = (None, IndexMap::<FunctionId, Vec<Statement>>::default());
    for (variable, &user) in users.iter_enumerated() {
        if let (Who::Only(id), VariableStorage::Global { initial }) =
            (user, work.derived.program.variables[variable].storage)
            && !work.survey.is_holder[variable]
            && !work.survey.is_open
            && !work.is_closed(id)
            && is_once.get_or_insert_with(|| run_once(work))[id]
        {
            let program = &mut work.derived.program;
            program.variables[variable].storage = VariableStorage::Local(id);
            program.functions[id].locals.push(variable);
            starts.entry(id).or_default().push(Statement::Assign(variable, initial));
        }
    }
    let Program { symbols, variables, .. } = &mut work.derived.program;
    let is_local = |it: VarId| matches!(variables[it].storage, VariableStorage::Local(_));
    symbols.globals.retain(|&place| !matches!(place, Place::Variable(it) if is_local(it)));
    let has_changed = !starts.is_empty();
    starts.into_iter().for_each(|(id, statements)| work.prepend(id, Function::ENTRY, statements));
    has_changed
}
