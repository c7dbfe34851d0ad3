//! Removes assignments, stores and branches that have no effect, by marking what is needed.
//!
//! Every loop stays, since it may not end, and so does every read that may draw an input. Where
//! leaks are checked, so does each write of what may hold a block, needed or not.

use invar_ir::*;

use crate::objects::Objects;
use crate::ssa::{Point, Ssa, ValueId};
use crate::work::{Work, contains, visit_places};

/// Each time, the conditions of the branches that were found empty are no longer needed.
const MOST_SWEEPS: usize = 4;

struct Marker<'w, 'a> {
    work: &'w Work<'a>,
    ssa: &'w Ssa,
    is_live: Vec<bool>,
    is_value_live: Vec<bool>,
    pending: Vec<ValueId>,
}

impl Marker<'_, '_> {
    fn need_point(&mut self, point: Point) {
        let (ssa, program) = (self.ssa, &self.work.derived.program);
        let (function, ..) = ssa.locate(point);
        if std::mem::replace(&mut self.is_live[point as usize], true) {
            return;
        }
        for operand in ssa.evaluated(program, point) {
            visit_places(&program.exprs, operand, &mut |place| {
                // Other functions and pointers see all that happens to a global or an object.
                let is_local = matches!(place, Place::Variable(it)
                    if program.variables[it].storage == VariableStorage::Local(function));
                if is_local {
                    self.pending.push(ssa.reaching(place, point));
                } else if !std::mem::replace(
                    &mut self.is_value_live[ssa.slot(place) as usize],
                    true,
                ) {
                    self.pending.extend(ssa.definitions(place));
                }
            });
        }
    }

    fn close(&mut self) {
        while let Some(value) = self.pending.pop() {
            if value >= self.ssa.slots()
                && !std::mem::replace(&mut self.is_value_live[value as usize], true)
            {
                self.need_point(self.ssa.values[value as usize].point);
                self.pending.extend(self.ssa.operands(value).iter().map(|operand| operand.1));
            }
        }
    }
}

/// Whether evaluating the operands at a point matters, even if their values do not.
fn must_evaluate(work: &Work, ssa: &Ssa, point: Point) -> bool {
    let program = &work.derived.program;
    let is_needed_holder = |it: &Expr| {
        matches!(it.kind, ExprKind::Var(variable)
            if work.survey.is_holder[variable] && program.variables[variable].declaration.is_none())
    };
    ssa.evaluated(program, point).into_iter().any(|operand| {
        !ssa.is_quiet(&program.exprs, operand, point)
            || work.survey.watches_leaks && contains(&program.exprs, operand, &is_needed_holder)
    })
}

/// Whether a write of a variable matters though no statement reads it.
fn is_watched(work: &Work, variable: VarId) -> bool {
    let storage = work.derived.program.variables[variable].storage;
    work.survey.is_holder[variable]
        || work.survey.is_open && matches!(storage, VariableStorage::Global { .. })
}

fn has_effect(work: &Work, objects: &Objects, statement: &Statement) -> bool {
    match *statement {
        Statement::Assign(target, _) | Statement::Unset(target) => is_watched(work, target),
        Statement::Enter { .. } | Statement::Leave(_) => false,
        _ => !objects.is_dead_store(&work.derived.program.exprs, statement),
    }
}

/// Leads each edge past the nodes that do nothing, and removes the branches that this leaves empty.
/// Says whether it has changed anything, and whether it has removed a branch.
fn bypass(work: &mut Work, ssa: &Ssa, is_live: &[bool], is_root: &mut [bool]) -> (bool, bool) {
    let (mut has_changed, mut has_lost_branch) = (false, false);
    for (id, nodes) in &ssa.nodes {
        let mut targets: Vec<NodeId> =
            work.derived.program.functions[*id].nodes.indices().collect();
        for &node in nodes.iter().rev() {
            let first = ssa.point(*id, node, 0) as usize;
            let last = first + work.node(*id, node).statements.len();
            let exit = &mut work.node_mut(*id, node).exit;
            has_changed |= exit.successors().any(|next| targets[next.index()] != next);
            exit.retarget(|next| targets[next.index()]);
            let Some(only) = exit.successors().next() else { continue };
            if exit.operand().is_some() {
                if exit.successors().any(|next| next != only)
                    || must_evaluate(work, ssa, last as Point)
                {
                    continue;
                }
                work.node_mut(*id, node).exit = Exit::Goto(only);
                (is_root[last], has_changed, has_lost_branch) = (false, true, true);
            }
            if !is_live[first..last].contains(&true) && !ssa.is_head(*id, node) {
                targets[node.index()] = only;
            }
        }
    }
    (has_changed, has_lost_branch)
}

pub async fn eliminate(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let (objects, fuel, points) = (Objects::new(work), work.fuel, ssa.points());
    let is_root = |point| match ssa.statement(&work.derived.program, point) {
        Some(statement) => has_effect(work, &objects, statement) || must_evaluate(work, ssa, point),
        None => true,
    };
    let mut is_root: Vec<bool> = (0..points).map(is_root).collect();
    let (mut is_live, mut is_value_live, mut has_changed) = (Vec::new(), Vec::new(), false);
    for _ in 0..MOST_SWEEPS {
        fuel.burn(10 * u64::from(points)).await;
        let (marks, values) = (vec![false; points as usize], vec![false; ssa.values.len()]);
        let mut marker =
            Marker { work, ssa, is_live: marks, is_value_live: values, pending: vec![] };
        (0..points).filter(|&it| is_root[it as usize]).for_each(|it| marker.need_point(it));
        marker.close();
        (is_live, is_value_live) = (marker.is_live, marker.is_value_live);
        let (has_moved, has_lost_branch) = bypass(work, ssa, &is_live, &mut is_root);
        has_changed |= has_moved;
        if !has_lost_branch {
            break;
        }
    }
    for (id, nodes) in &ssa.nodes {
        for &node in nodes {
            for index in 0..work.node(*id, node).statements.len() {
                if let Statement::Call { result: Some(variable), .. } =
                    work.node(*id, node).statements[index]
                    && let value = ssa.given(Place::Variable(variable), ssa.point(*id, node, index))
                    && !is_value_live[value as usize]
                    && !is_watched(work, variable)
                    && let Statement::Call { result, callee: Callee::Direct(_), .. } =
                        &mut work.node_mut(*id, node).statements[index]
                {
                    (*result, has_changed) = (None, true);
                }
            }
            has_changed |=
                work.retain(*id, node, &|index| is_live[ssa.point(*id, node, index) as usize]);
        }
    }
    has_changed
}
