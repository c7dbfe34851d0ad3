//! Cuts loops, as Hoare's rule does (Barnett and Leino, "Weakest-precondition of unstructured
//! programs", 2005): forget what the loop can change, go on from its head, and stop on coming back.
//!
//! Lowering has put the checks of the invariants on the ways into the head, and their assumptions
//! at its start. A loop that can be entered past its head is never cut. Nor is one that passes a
//! mark which is read after the round, since no statement forgets a mark.

use invar_base::{HashSet, IndexVec};
use invar_ir::*;

use super::Loops;
use super::effects::{Effects, Summaries, is_global};
use super::graph::statements;
use super::havoc::Writer;

/// What cutting the loops of a function has left out.
#[derive(Default)]
pub struct Outcome {
    pub has_cut: bool,
    pub skips_allocations: bool,
}

struct Cut {
    head: NodeId,
    /// The positions of its nodes.
    range: std::ops::Range<usize>,
    header: Span,
    effects: Effects,
    /// What `loop assigns` allows.
    frame: Option<Vec<Statement>>,
    locals: Vec<VarId>,
}

pub fn cut(program: &mut Program, id: FunctionId, summaries: &Summaries, which: Loops) -> Outcome {
    let function = &program.functions[id];
    if which == Loops::Annotated && function.loops.iter().all(|it| it.contract.is_none()) {
        return Outcome::default();
    }
    let order = Order::new(function);
    let mut predecessors: IndexVec<NodeId, Vec<NodeId>> = vec![vec![]; function.nodes.len()].into();
    for &Position { node, .. } in &order.positions {
        function.nodes[node].exit.successors().for_each(|next| predecessors[next].push(node));
    }
    let cuts = plan(program, function, (&order, &predecessors), summaries, which);
    let checked = statements(function).flat_map(Statement::operands);
    let checked = checked.filter_map(|operand| match program.exprs[operand].kind {
        ExprKind::Written(variable) => Some(variable),
        _ => None,
    });
    let checked: HashSet<VarId> = checked.collect();
    for cut in &cuts {
        let mut surgeon = Surgeon { program, id, cut };
        let (start, stop) = (surgeon.forget(&checked), surgeon.stop());
        for &from in &predecessors[cut.head] {
            let target = if cut.range.contains(&order.position_of[from]) { stop } else { start };
            let exit = &mut program.functions[id].nodes[from].exit;
            exit.retarget(|next| if next == cut.head { target } else { next });
        }
    }
    Outcome {
        has_cut: !cuts.is_empty(),
        skips_allocations: cuts.iter().any(|it| it.effects.allocates),
    }
}

fn plan(
    program: &Program,
    function: &Function,
    (order, predecessors): (&Order, &IndexVec<NodeId, Vec<NodeId>>),
    summaries: &Summaries,
    which: Loops,
) -> Vec<Cut> {
    let live = live_on_entry(program, function);
    let mut written: IndexVec<NodeId, Option<&Loop>> = vec![None; function.nodes.len()].into();
    for candidate in &function.loops {
        if written[candidate.head].is_none_or(|it| it.contract.is_none()) {
            written[candidate.head] = Some(candidate);
        }
    }
    let mut cuts = Vec::new();
    for (start, &Position { node: head, end, .. }) in order.positions.iter().enumerate() {
        let contract = written[head].and_then(|it| it.contract.as_ref());
        let Some(end) = end.filter(|_| which == Loops::All || contract.is_some()) else { continue };
        let (range, members) = (start..end, &order.positions[start..end]);
        let mut ways_in = members[1..].iter().flat_map(|member| &predecessors[member.node]);
        let visible: HashSet<Place> = program.symbols.locals(function.nodes[head].scope).collect();
        let nodes = || members.iter().map(|member| &function.nodes[member.node]);
        // A `goto` can run the declaration of a local that lives across the head.
        let mut renewed = HashSet::default();
        let renews_local = nodes().flat_map(|node| &node.statements).any(|it| match *it {
            Statement::Enter { object, .. } | Statement::Leave(object) => {
                renewed.insert(Place::Object(object));
                visible.contains(&Place::Object(object))
            }
            Statement::Unset(variable) => live[head].binary_search(&variable).is_ok(),
            _ => false,
        });
        if renews_local || ways_in.any(|&from| !range.contains(&order.position_of[from])) {
            continue;
        }
        let mut marks = nodes().flat_map(|node| &node.statements).filter_map(|it| match *it {
            Statement::Mark(mark) => Some(mark),
            _ => None,
        });
        if marks.any(|mark| is_read_from(program, function, head, mark)) {
            continue;
        }
        let mut effects = summaries.of_nodes(program, &mut nodes(), &live[head]);
        if which != Loops::All && !effects.only_writes() {
            continue;
        }
        effects.blocks.retain(|&block| match program.exprs[block].kind {
            ExprKind::Object(object) => !renewed.contains(&Place::Object(object)),
            _ => true,
        });
        let is_needed = |&id: &VarId| {
            !is_global(program, id)
                && (live[head].binary_search(&id).is_ok() || visible.contains(&Place::Variable(id)))
        };
        let locals = effects.variables.iter().copied().filter(is_needed).collect();
        let frame = contract.and_then(|it| it.havoc).filter(|_| !effects.changes_library);
        let frame = frame.map(|node| function.nodes[node].statements.clone());
        let header = written[head].map_or(function.nodes[head].span, |it| it.header);
        cuts.push(Cut { head, range, header, effects, frame, locals });
    }
    cuts
}

/// Whether some way from a node looks back at a mark before it passes the mark again.
fn is_read_from(program: &Program, function: &Function, start: NodeId, mark: MarkId) -> bool {
    let reads = |operand: ExprId| {
        let exprs = &program.exprs;
        exprs.has_logic(operand)
            && exprs.walk(operand).any(|part| match exprs[part].kind {
                ExprKind::Logic(Logic::At(label, _)) => label == Label::Mark(mark),
                ExprKind::Logic(Logic::Apply(_, labels, _)) => labels.contains(&Label::Mark(mark)),
                _ => false,
            })
    };
    let (mut seen, mut pending) = (HashSet::default(), vec![start]);
    while let Some(id) = pending.pop() {
        if seen.insert(id) {
            let Node { statements, exit, .. } = &function.nodes[id];
            let set =
                statements.iter().position(|it| matches!(*it, Statement::Mark(own) if own == mark));
            let before = &statements[..set.unwrap_or(statements.len())];
            if before.iter().flat_map(Statement::operands).any(reads) {
                return true;
            }
            pending.extend(exit.successors().filter(|_| set.is_none()));
        }
    }
    false
}

struct Surgeon<'a> {
    program: &'a mut Program,
    id: FunctionId,
    cut: &'a Cut,
}

impl Surgeon<'_> {
    fn writer(&mut self) -> Writer<'_> {
        let (function, span) = (self.id, self.cut.header);
        Writer { program: self.program, function, span, statements: Vec::new() }
    }

    fn add(&mut self, statements: Vec<Statement>, exit: Exit) -> NodeId {
        let nodes = &mut self.program.functions[self.id].nodes;
        let scope = nodes[self.cut.head].scope;
        nodes.push(Node { statements, exit, role: Role::Hidden, span: self.cut.header, scope })
    }

    fn stop(&mut self) -> NodeId {
        let never = self.program.exprs.int(Scalar::BOOL, 0);
        self.add(vec![Statement::Assume(never)], Exit::Halt(None))
    }

    /// The way to the head. Its nodes are made from the last to the first.
    fn forget(&mut self, checked: &HashSet<VarId>) -> NodeId {
        let Cut { head, effects, frame, locals, .. } = self.cut;
        let mut writer = self.writer();
        locals.iter().filter(|id| !checked.contains(id)).for_each(|&id| writer.variable(id));
        writer.globals(effects);
        writer.statements.extend(frame.iter().flatten().cloned());
        let last = writer.statements;
        let mut next = self.add(last, Exit::Goto(*head));
        for &variable in locals.iter().filter(|id| checked.contains(id)) {
            next = self.perhaps_write(variable, next);
        }
        let mut writer = self.writer();
        if frame.is_none() {
            writer.memory(effects);
        }
        writer.unknown(effects, "no loop that is cut frees memory or has what Invar cannot model");
        let first = writer.statements;
        if first.is_empty() { next } else { self.add(first, Exit::Goto(next)) }
    }

    /// A variable that was unwritten may still be.
    fn perhaps_write(&mut self, variable: VarId, next: NodeId) -> NodeId {
        let mut writer = self.writer();
        let is_chosen = writer.choice(Scalar::BOOL, InputSource::Contract);
        let choice = std::mem::take(&mut writer.statements);
        writer.variable(variable);
        let write = writer.statements;
        let write = self.add(write, Exit::Goto(next));
        let exprs = &mut self.program.exprs;
        let is_written = exprs.add(Scalar::BOOL, ExprKind::Written(variable));
        let otherwise =
            self.add(choice, Exit::Branch { condition: is_chosen, then: write, otherwise: next });
        self.add(Vec::new(), Exit::Branch { condition: is_written, then: write, otherwise })
    }
}
