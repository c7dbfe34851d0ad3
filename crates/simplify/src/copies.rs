//! Copy propagation: reads a variable, or the address of a local, in place of its copy.
//!
//! Two relatives tidy up after lowering and inlining. A value that is read once, with no branch in
//! between, is computed where it is read. And `t = f(); x = t;` becomes `x = f();`.
//!
//! A variable that may keep a block from leaking is left alone, since how long it is needed counts.

use invar_ir::*;
use invar_transform::map_operands;

use crate::fold::{Folder, Known, is_address};
use crate::ssa::{Point, Ssa, defined};
use crate::survey::Survey;
use crate::work::{Work, contains, in_degrees, operands_at, visit_places};

/// A larger expression reads better with a name of its own.
const LARGEST_MOVED: u32 = 16;

struct Copier<'a> {
    ssa: &'a Ssa,
    /// How often each value is read. One that is read through a phi counts as read often.
    reads: Vec<u32>,
    /// For each point, the first of those that lead to it with no branch, join or call.
    runs: Vec<Point>,
    /// For each point, the statement before it in its run.
    previous: Vec<Option<Point>>,
}

impl<'a> Copier<'a> {
    fn new(program: &Program, ssa: &'a Ssa) -> Self {
        let (mut reads, points) = (vec![0u32; ssa.values.len()], ssa.points() as usize);
        let (mut runs, mut previous, mut pending) = (vec![0; points], vec![None; points], vec![]);
        for (id, nodes) in &ssa.nodes {
            let function = &program.functions[*id];
            let entries = in_degrees(function);
            let (mut run, mut last, mut next) = (0, None, None);
            for &node in nodes {
                if next != Some(node) || entries[node] > 1 {
                    (run, last) = (ssa.start(*id, node), None);
                }
                let own = &function.nodes[node];
                for index in 0..=own.statements.len() {
                    let point = ssa.point(*id, node, index);
                    (runs[point as usize], previous[point as usize]) = (run, last);
                    for operand in operands_at(own, index) {
                        visit_places(&program.exprs, operand, &mut |place| {
                            let value = ssa.reaching(place, point);
                            reads[value as usize] += 1;
                            pending.extend((reads[value as usize] == 1).then_some(value));
                        });
                    }
                    last = own.statements.get(index).map(|_| point).or(last);
                    if let Some(Statement::Call { .. }) = own.statements.get(index) {
                        run = point + 1;
                    }
                }
                next = if let Exit::Goto(next) = own.exit { Some(next) } else { None };
            }
        }
        while let Some(value) = pending.pop() {
            for &(_, operand) in ssa.operands(value) {
                pending.extend((reads[operand as usize] == 0).then_some(operand));
                reads[operand as usize] += 2;
            }
        }
        Self { ssa, reads, runs, previous }
    }

    /// What may stand for a variable at a point, and the point at which it was given that.
    fn source(
        &self,
        program: &Program,
        survey: &Survey,
        variable: VarId,
        point: Point,
    ) -> Option<(ExprId, Point)> {
        let (ssa, exprs) = (self.ssa, &program.exprs);
        let value = ssa.reaching(Place::Variable(variable), point);
        let from = ssa.values[value as usize].point;
        let Statement::Assign(_, source) = *ssa.statement(program, from)? else { return None };
        let is_named = |it: VarId| program.variables[it].declaration.is_some();
        let is_local = matches!(program.variables[variable].storage, VariableStorage::Local(_));
        let asks_memory = |it: &Expr| {
            use ExprKind::*;
            matches!(
                it.kind,
                Points(..) | InBounds { .. } | Loadable(..) | BlockSize(_) | SameBlock(..)
            )
        };
        let is_next =
            is_local && self.reads[value as usize] == 1 && self.runs[point as usize] <= from;
        let is_plain = match exprs[source].kind {
            ExprKind::Var(other) => is_next || is_named(other) || !is_named(variable),
            _ if is_address(exprs, source) => true,
            _ => {
                is_next
                    && exprs.size(source) <= LARGEST_MOVED
                    && !contains(exprs, source, &asks_memory)
            }
        };
        let is_same = is_plain
            && ssa.is_quiet(exprs, source, from)
            && !survey.reads_holder(exprs, source)
            && ssa.is_stable(exprs, source, from, point);
        is_same.then_some((source, from))
    }

    /// If the statement at a point copies a temporary that the one before it has just defined for
    /// that alone, has that one define the copy.
    fn coalesce(&self, work: &mut Work, point: Point, is_gone: &[bool]) -> Option<()> {
        let (ssa, program) = (self.ssa, &work.derived.program);
        let Statement::Assign(copy, source) = *ssa.statement(program, point)? else { return None };
        let ExprKind::Var(temporary) = program.exprs[source].kind else { return None };
        let (before, place) = (self.previous[point as usize]?, Place::Variable(temporary));
        let (id, node, index) = ssa.locate(before);
        let is_spare = !is_gone[before as usize]
            && program.variables[temporary].storage == VariableStorage::Local(id)
            && program.variables[copy].storage == VariableStorage::Local(id)
            && !work.survey.is_holder[temporary]
            && !work.survey.is_holder[copy]
            && defined(&program.exprs, ssa.statement(program, before)?) == Some(place)
            && self.reads[ssa.reaching(place, point) as usize] == 1
            && !ssa.may_be_unwritten(temporary, point);
        match work.node_mut(id, node).statements.get_mut(index.filter(|_| is_spare)?)? {
            Statement::Assign(target, _)
            | Statement::Input(target, _)
            | Statement::Allocate { result: target, .. }
            | Statement::Call { result: Some(target), .. } => *target = copy,
            _ => return None,
        }
        Some(())
    }
}

/// Notes, for each loop around a node that a copy was made outside of, that the two are equal.
fn note_copy(work: &mut Work, ssa: &Ssa, order: &Order, at: Point, copy: (VarId, ExprId, Point)) {
    let ((id, node, _), (variable, source, from)) = (ssa.locate(at), copy);
    let here = order.position_of[node];
    let mut around = order.positions[here].end.map(|_| here).or(order.positions[here].parent);
    while let Some(Position { node: head, parent, .. }) = around.map(|it| order.positions[it])
        && ssa.start(id, head) > from
        && work.note_value(id, head, variable, source)
    {
        around = parent;
    }
}

pub async fn propagate(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let (copier, fuel) = (Copier::new(&work.derived.program, ssa), work.fuel);
    let mut has_changed = false;
    for (id, nodes) in &ssa.nodes {
        let has_loops = nodes.iter().any(|&node| ssa.is_head(*id, node));
        let order = has_loops.then(|| Order::new(&work.derived.program.functions[*id]));
        for &node in nodes {
            for index in 0..=work.node(*id, node).statements.len() {
                let (point, mut used) = (ssa.point(*id, node, index), Vec::new());
                let operands = operands_at(work.node(*id, node), index);
                let (program, survey) = (&mut work.derived.program, &work.survey);
                let known = &mut |program: &Program, place| {
                    let Place::Variable(variable) = place else { return Known::default() };
                    let source = copier.source(program, survey, variable, point);
                    used.extend(source.map(|(source, from)| (variable, source, from)));
                    Known { value: source.map(|it| it.0), is_written: source.is_some() }
                };
                let mut folder = Folder { program, survey, known };
                let folded: Vec<_> = operands.iter().map(|&it| (it, folder.fold(it))).collect();
                if folded.iter().all(|(old, new)| old == new) {
                    continue;
                }
                let map = &mut |old| folded.iter().find(|it| it.0 == old).map_or(old, |it| it.1);
                let own = work.node_mut(*id, node);
                match own.statements.get_mut(index) {
                    Some(statement) => map_operands(statement, map),
                    None => map_operands(&mut own.exit, map),
                }
                has_changed = true;
                for copy in used {
                    if let (Some(order), ExprKind::Var(_)) =
                        (&order, &work.derived.program.exprs[copy.1].kind)
                    {
                        note_copy(work, ssa, order, point, copy);
                    }
                }
            }
            fuel.burn(40).await;
        }
    }
    has_changed
}

pub fn coalesce(work: &mut Work, ssa: &Ssa) -> bool {
    let copier = Copier::new(&work.derived.program, ssa);
    let mut is_gone = vec![false; ssa.points() as usize];
    for point in 0..ssa.points() {
        is_gone[point as usize] = copier.coalesce(work, point, &is_gone).is_some();
    }
    for (id, nodes) in &ssa.nodes {
        for &node in nodes {
            work.retain(*id, node, &|index| !is_gone[ssa.point(*id, node, index) as usize]);
        }
    }
    work.fuel.charge(8 * u64::from(ssa.points()));
    is_gone.contains(&true)
}
