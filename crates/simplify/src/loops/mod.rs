//! Replaces a counting loop by its result (acceleration, as in Boigelot's thesis, 1998).
//!
//! The loop must be one path of assignments, checks and ways out. Each variable that outlives a
//! round grows by a step, and each condition is linear in the number of the round. That gives the
//! number of rounds that run to their end, which are done at once. The round after them leaves the
//! loop or fails, and stays as it was written, so that the same check fails as would have.
//!
//! Variables that wrap are computed modulo their width. All else is computed in a type that is wide
//! enough to be exact. A loop that may not end is left alone.

mod builder;
mod linear;
mod round;

use invar_base::Int;
use invar_ir::*;
use invar_transform::Provenance;

use self::builder::{Builder, wide_type};
use self::linear::{Linear, width};
use self::round::{Limit, Motion, Round};
use crate::fold::{Folder, Known};
use crate::ssa::Ssa;
use crate::work::{Work, in_degrees, operands_at};

/// A loop with more nodes and statements is not looked at.
const LONGEST: usize = 64;

/// The nodes of a loop that is one path, from its head on, if they only compute.
fn path(work: &Work, ssa: &Ssa, id: FunctionId, order: &Order, head: usize) -> Option<Vec<NodeId>> {
    let (positions, exprs) = (head..order.positions[head].end?, &work.derived.program.exprs);
    let nodes: Vec<NodeId> =
        order.positions[positions.clone()].iter().take(LONGEST).map(|it| it.node).collect();
    let mut size = positions.len();
    for (position, &node) in nodes.iter().enumerate() {
        let (own, next) = (work.node(id, node), nodes[(position + 1) % nodes.len()]);
        let inside = own.exit.successors().filter(|&it| positions.contains(&order.position_of[it]));
        size += own.statements.len();
        let is_plain = |statement: &Statement| match *statement {
            Statement::Assign(target, _) => !work.survey.is_holder[target],
            _ => matches!(statement, Statement::Check { .. } | Statement::Assume(_)),
        };
        let is_quiet = |index| {
            operands_at(own, index)
                .into_iter()
                .all(|it| ssa.is_quiet(exprs, it, ssa.point(id, node, index)))
        };
        (size <= LONGEST
            && inside.eq([next])
            && !matches!(own.exit, Exit::Switch { .. })
            && own.statements.iter().all(is_plain)
            && (0..=own.statements.len()).all(is_quiet))
        .then_some(())?;
    }
    Some(nodes)
}

/// The limits of a loop, less those that another implies. `live` is what is live at its head.
fn analyse(
    round: &mut Round,
    nodes: &[Node],
    path: &[NodeId],
    live: &[VarId],
) -> Option<Vec<Limit>> {
    let mut limits = Vec::new();
    // The first run finds the motions, which the second needs for the conditions.
    for is_second in [false, true] {
        for statement in nodes.iter().flat_map(|node| &node.statements) {
            let Some(target) = statement.target() else { continue };
            let ty = round.folder.program.variables[target].ty;
            round
                .values
                .insert(target, Some(Linear::atom(round.folder.make(ty, ExprKind::Var(target)))));
        }
        let starts = round.values.clone();
        for (position, node) in nodes.iter().enumerate() {
            let mut add = |round: &mut Round, condition, wanted, guard: Option<&Statement>| {
                for (slack, slope) in
                    if is_second { round.limits(condition, wanted)? } else { vec![] }
                {
                    limits.push(Limit { slack, slope, guard: guard.cloned(), position });
                }
                Some(())
            };
            for statement in &node.statements {
                match *statement {
                    Statement::Assign(target, value) => round.values[&target] = round.value(value),
                    _ => add(round, statement.operands()[0], true, Some(statement))?,
                }
            }
            if let Exit::Branch { condition, then, .. } = node.exit {
                add(round, condition, then == path[(position + 1) % path.len()], None)?;
            }
        }
        for (variable, start) in starts.into_iter().filter(|_| !is_second) {
            let Variable { ty, storage, .. } = round.folder.program.variables[variable];
            if live.contains(&variable) || matches!(storage, VariableStorage::Global { .. }) {
                let (start, end) = (start?, round.values[&variable].clone()?);
                (end.determines(ty) && ty != Scalar::BOOL).then_some(())?;
                let step = end.plus(-1, &start);
                let bits = step.bits.and(width(ty));
                round.motions.push(Motion {
                    variable,
                    atom: start.terms[0].0,
                    step: step.modulo(bits),
                });
            }
        }
    }
    // A way out comes first, so that it is the one to stay of two that imply each other.
    let (exits, guards): (Vec<_>, Vec<_>) = limits.into_iter().partition(|it| it.guard.is_none());
    let (exprs, mut kept) = (&round.folder.program.exprs, Vec::<Limit>::new());
    let is_natural = |sum: &Linear| sum.range(exprs).is_some_and(|range| range.0 >= Int::ZERO);
    for limit in exits.into_iter().chain(guards) {
        let implies = |other: &Limit| {
            other.slope <= limit.slope && is_natural(&limit.slack.clone().plus(-1, &other.slack))
        };
        if !(limit.slope >= Int::ZERO && is_natural(&limit.slack) || kept.iter().any(implies)) {
            kept.push(limit);
        }
    }
    let first = kept.iter().position(|limit| limit.slope < Int::ZERO)?;
    kept[..=first].rotate_right(1);
    Some(kept)
}

/// What a variable is whenever a loop is entered, in terms that still hold in the loop.
fn entry_value(
    round: &Round,
    ssa: &Ssa,
    id: FunctionId,
    path: &[NodeId],
    variable: VarId,
) -> Option<ExprId> {
    let (program, head) = (&*round.folder.program, ssa.point(id, path[0], 0));
    let operands = ssa.operands(ssa.reaching(Place::Variable(variable), head));
    let mut entering = operands.iter().filter(|it| !path.contains(&it.0)).map(|it| it.1);
    let value = entering.next().filter(|&first| entering.all(|other| other == first))?;
    let point = ssa.values[value as usize].point;
    let Statement::Assign(_, start) = *ssa.statement(program, point)? else { return None };
    let exprs = &program.exprs;
    (ssa.is_quiet(exprs, start, point) && ssa.is_stable(exprs, start, point, head)).then_some(start)
}

struct ClosedForm {
    /// Whether the first limit allows a round.
    starts: ExprId,
    statements: Vec<Statement>,
    /// The position of the node whose way out is sure to be taken after them, if there is one.
    way_out: Option<usize>,
    facts: Vec<ExprId>,
    guesses: Vec<ExprId>,
}

fn solve(
    work: &mut Work,
    ssa: &Ssa,
    id: FunctionId,
    path: &[NodeId],
    live: &[VarId],
) -> Option<ClosedForm> {
    let nodes: Vec<Node> = path.iter().map(|&node| work.node(id, node).clone()).collect();
    let (program, known) = (&mut work.derived.program, &mut |_: &Program, _| Known::default());
    let folder = &mut Folder { program, survey: &work.survey, known };
    let round = &mut Round { folder, values: Default::default(), motions: Vec::new() };
    let limits = analyse(round, &nodes, path, live)?;
    let wide = wide_type(round, &limits)?;
    let head = ssa.point(id, path[0], 0);
    round.motions.iter().all(|it| !ssa.may_be_unwritten(it.variable, head)).then_some(())?;
    let entries: Vec<_> =
        round.motions.iter().map(|it| entry_value(round, ssa, id, path, it.variable)).collect();
    let program = &mut *round.folder.program;
    let counter = program.variables.push(Variable {
        ty: wide,
        storage: VariableStorage::Local(id),
        declaration: None,
    });
    program.functions[id].locals.push(counter);
    let starts = limits[0].slack.is_natural(round.folder, wide);
    let mut builder = Builder { round, wide, entries };
    let (statements, is_plain) = builder.skip(&limits, counter)?;
    let facts = builder.invariant(&limits).unwrap_or_default();
    let guesses = builder.guesses(&limits);
    let mut operands = statements.iter().flat_map(Statement::operands).chain([starts]);
    let way_out = is_plain.then_some(limits[0].position);
    operands.all(|it| work.derived.program.exprs.size(it) <= MAX_EXPR_SIZE).then_some(ClosedForm {
        starts,
        statements,
        way_out,
        guesses,
        facts,
    })
}

fn replace(work: &mut Work, id: FunctionId, path: &[NodeId], form: ClosedForm) {
    let (head, last) = (path[0], form.way_out.unwrap_or(path.len() - 1));
    form.facts.into_iter().for_each(|fact| _ = work.note(id, head, fact));
    let route = work.derived.lift_route(&[(id, head, 0)]);
    for guess in form.guesses {
        let guess = work.derived.in_source_terms(guess);
        work.derived.guesses.push((route.clone(), guess));
    }
    let next = path[(last + 1) % path.len()];
    let exit = &mut work.node_mut(id, path[last]).exit;
    // The last round does not run to its end, so a way out at its end is sure to be taken.
    let way_out = exit.successors().find(|&other| other != next);
    *exit = way_out.map_or(Exit::Halt(None), Exit::Goto);
    let rest = work.add_node(id, head, work.node(id, head).exit.clone());
    let statements = work.take(id, head);
    work.append(id, rest, statements);
    let skip = work.add_node(id, head, Exit::Goto(rest));
    work.append(
        id,
        skip,
        form.statements.into_iter().map(|it| (it, Provenance::ELSEWHERE)).collect(),
    );
    work.node_mut(id, head).exit =
        Exit::Branch { condition: form.starts, then: skip, otherwise: rest };
}

pub async fn close(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let mut forms = Vec::new();
    for &(id, ref nodes) in &ssa.nodes {
        if work.is_closed(id) || !nodes.iter().any(|&node| ssa.is_head(id, node)) {
            continue;
        }
        let function = &work.derived.program.functions[id];
        let (order, mut live) = (Order::new(function), None);
        let entries = in_degrees(function);
        work.fuel.charge(30 * nodes.len() as u64);
        for head in 0..order.positions.len() {
            let Some(path) = path(work, ssa, id, &order, head) else { continue };
            if path[1..].iter().all(|&node| entries[node] == 1) {
                let program = &work.derived.program;
                let live = live.get_or_insert_with(|| work.live_on_entry(&program.functions[id]));
                forms.extend(
                    solve(work, ssa, id, &path, &live[path[0]]).map(|form| (id, path, form)),
                );
                work.fuel.burn(3000).await;
            }
        }
    }
    let has_changed = !forms.is_empty();
    forms.into_iter().for_each(|(id, path, form)| replace(work, id, &path, form));
    has_changed
}
