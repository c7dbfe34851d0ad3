//! Puts the bodies of small and of once-called functions in place of their calls, callees first.
//!
//! A function with one call is *moved*: its variables and objects keep their numbers and go to the
//! caller. Any other is *copied*, with new ones. Since each variable and object has its own stream
//! of unwritten values, a function is copied only if it never reads one.

use invar_base::{HashMap, IndexVec};
use invar_ir::*;
use invar_transform::{Provenance, Refers, Visitor};

use crate::layout::{Field, root};
use crate::objects::Stretch;
use crate::ssa::Ssa;
use crate::work::{Work, contains, operands_at, vacate};

/// Sizes count branches and statements, but for checks. No larger function is copied.
const SMALL: u32 = 12;
/// This much of a copy is no more than the call was, and is not counted as growth.
const TINY: u32 = 3;
/// No function is copied that has more nodes, or more statements of all kinds.
const HEAVIEST: usize = 64;
/// No larger model is moved. The library's loops say nothing to a reader of the result.
const SMALL_MODEL: u32 = 24;
/// Moving makes no function larger than this. What is live at each node grows with its size.
const LARGEST: u32 = 2000;
/// Copies may add half the program's size, and this.
const SPARE_GROWTH: u32 = 400;
/// Each inlined node keeps the calls that lead to it.
const DEEPEST: u32 = 12;
/// How far an object's initialisation is followed.
const LONGEST_INITIALISATION: usize = 64;

#[derive(Clone, Copy, Default)]
struct Summary {
    size: u32,
    depth: u32,
    /// It has something that lasts as long as its call: a mark, or a block from `alloca`.
    needs_frame: bool,
    /// It has something that a copy would have to share with it, or a loop.
    is_unique: bool,
}

/// Whether every byte of an object is written as soon as it is entered, at a node's statement.
fn is_written_at_once(
    exprs: &Exprs,
    function: &Function,
    model: DataModel,
    at: (NodeId, usize),
) -> bool {
    let Statement::Enter { object, size } = function.nodes[at.0].statements[at.1] else {
        return true;
    };
    let next = |node: &&Node| {
        if let Exit::Goto(it) = node.exit { Some(&function.nodes[it]) } else { None }
    };
    let nodes =
        std::iter::successors(Some(&function.nodes[at.0]), next).take(LONGEST_INITIALISATION);
    let (mut written, is_it) = (0, |it: &Expr| it.kind == ExprKind::Object(object));
    for statement in nodes.flat_map(|node| &node.statements).skip(at.1 + 1) {
        let mut operands = statement.operands();
        let bits = match *statement {
            Statement::Store { address, access, .. } => {
                Field::at(exprs, address, access).map(|it| it.1.bits(model))
            }
            Statement::Fill { to, length, .. } => Stretch::at(exprs, to, length).map(Stretch::bits),
            _ => None,
        };
        if let Some(bits) =
            bits.filter(|_| root(exprs, operands[0]).is_some_and(|it| it.0 == object))
        {
            written = if bits.start <= written { bits.end.max(written) } else { written };
            operands.remove(0);
        }
        if operands.into_iter().any(|operand| contains(exprs, operand, &is_it)) {
            return false;
        }
        if exprs.as_int(size).is_some_and(|size| *size <= (written / 8).into()) {
            return true;
        }
    }
    false
}

fn summarise(program: &Program, ssa: &Ssa, id: FunctionId, nodes: &[NodeId]) -> Summary {
    let (function, exprs, mut summary) =
        (&program.functions[id], &program.exprs, Summary::default());
    for &node in nodes {
        let own = &function.nodes[node];
        summary.size += u32::from(own.exit.successors().nth(1).is_some());
        summary.is_unique |= ssa.is_head(id, node);
        for index in 0..=own.statements.len() {
            let point = ssa.point(id, node, index);
            let draws =
                |it: &Expr| matches!(it.kind, ExprKind::Var(v) if ssa.may_be_unwritten(v, point));
            for operand in operands_at(own, index) {
                summary.needs_frame |= exprs.has_logic(operand);
                summary.is_unique = summary.is_unique || contains(exprs, operand, &draws);
            }
            let Some(statement) = own.statements.get(index) else { continue };
            summary.size += u32::from(!matches!(statement, Statement::Check { .. }));
            match *statement {
                Statement::Mark(_) => summary.needs_frame = true,
                Statement::Allocate { site, .. } => {
                    summary.needs_frame |= program.allocations[site].lifetime == Lifetime::Call;
                    summary.is_unique = true;
                }
                Statement::Havoc { .. } => summary.is_unique = true,
                _ if summary.is_unique => {}
                _ => {
                    summary.is_unique =
                        !is_written_at_once(exprs, function, program.data_model, (node, index))
                }
            }
        }
    }
    summary
}

/// Gives a callee's variables, objects and scopes their names in the caller.
pub struct Renamer<'p> {
    pub program: &'p mut Program,
    pub places: HashMap<Place, Place>,
    /// What stands for the empty scope.
    pub base: ScopeId,
    pub scopes: HashMap<ScopeId, ScopeId>,
}

impl Visitor for Renamer<'_> {
    fn span(&mut self, _: &mut Span) {}

    fn variable(&mut self, id: &mut VarId) {
        if let Some(&Place::Variable(new)) = self.places.get(&Place::Variable(*id)) {
            *id = new;
        }
    }

    fn object(&mut self, id: &mut ObjectId) {
        if let Some(&Place::Object(new)) = self.places.get(&Place::Object(*id)) {
            *id = new;
        }
    }

    fn expr(&mut self, id: &mut ExprId) {
        if !self.places.is_empty() {
            let Expr { ty, mut kind } = self.program.exprs[*id].clone();
            kind.visit(self);
            *id = self.program.exprs.add(ty, kind);
        }
    }

    fn scope(&mut self, id: &mut ScopeId) {
        let (mut inner, mut outer) = (Vec::new(), *id);
        while !self.scopes.contains_key(&outer)
            && let Scope::Declare(place, next) = self.program.symbols.scopes[outer]
        {
            inner.push((outer, place));
            outer = next;
        }
        *id = self.scopes.get(&outer).copied().unwrap_or(self.base);
        for (old, mut place) in inner.into_iter().rev() {
            place.visit(self);
            *id = self.program.symbols.scopes.push(Scope::Declare(place, *id));
            self.scopes.insert(old, *id);
        }
    }
}

struct Site {
    caller: FunctionId,
    /// The node that ends where the call was.
    node: NodeId,
    /// The call's index in the source's node.
    index: u32,
    callee: FunctionId,
    result: Option<VarId>,
    arguments: Vec<ExprId>,
    is_moved: bool,
}

/// Gives the callee's variables and objects to the caller, or else copies of them.
fn adopt(work: &mut Work, site: &Site, callee: &Function) -> HashMap<Place, Place> {
    let (mut places, caller) = (HashMap::default(), site.caller);
    for &old in &callee.locals {
        let program = &mut work.derived.program;
        let variable =
            Variable { storage: VariableStorage::Local(caller), ..program.variables[old].clone() };
        if site.is_moved {
            program.variables[old] = variable;
            program.functions[caller].locals.push(old);
        } else {
            let meaning = program.exprs.add(variable.ty, ExprKind::Var(old));
            let new = Place::Variable(work.add_variable(variable));
            work.explain(new, meaning);
            places.insert(Place::Variable(old), new);
        }
    }
    for &old in &callee.objects {
        let program = &mut work.derived.program;
        let object =
            Object { storage: ObjectStorage::Local(caller), ..program.objects[old].clone() };
        if site.is_moved {
            program.objects[old] = object;
            program.functions[caller].objects.push(old);
        } else {
            let (meaning, new) = (
                program.exprs.add(Scalar::Pointer, ExprKind::Object(old)),
                program.objects.push(object),
            );
            program.functions[caller].objects.push(new);
            work.explain(Place::Object(new), meaning);
            places.insert(Place::Object(old), Place::Object(new));
        }
    }
    places
}

/// What a call does first: its variables are unwritten, but for the parameters.
fn prologue(
    work: &Work,
    callee: &Function,
    arguments: &[ExprId],
) -> (Vec<Statement>, Vec<Statement>) {
    let live = &work.live_on_entry(callee)[Function::ENTRY];
    // What the last call left in a variable would hold a block as soon as that is in scope. One
    // that is newer than the survey is a copy, and may be a holder.
    let may_hold = |it: VarId| {
        work.derived.program.variables[it].declaration.is_some()
            && work.survey.is_holder.get(it).copied().unwrap_or(work.survey.watches_leaks)
    };
    let is_seen = |it: &&VarId| {
        (live.binary_search(it).is_ok() || may_hold(**it)) && !callee.parameters.contains(it)
    };
    let unset = callee.locals.iter().filter(is_seen).map(|&it| Statement::Unset(it));
    let passed =
        callee.parameters.iter().zip(arguments).map(|(&it, &value)| Statement::Assign(it, value));
    (unset.collect(), passed.collect())
}

/// Returns the node that goes on after the call.
fn expand(work: &mut Work, site: Site) -> NodeId {
    let Site { caller, node, .. } = site;
    let origins = work.derived.origins_mut(site.callee).clone();
    let mut callee = work.derived.program.functions[site.callee].clone();
    let (mut unset, mut passed) = prologue(work, &callee, &site.arguments);
    let places = adopt(work, &site, &callee);
    if site.is_moved {
        let shell = &mut work.derived.program.functions[site.callee];
        (shell.parameters, shell.locals, shell.objects) = Default::default();
        shell.nodes.iter_mut().for_each(vacate);
    }
    // A value that nothing receives may still draw an input.
    let result = site.result.or_else(|| callee.result.map(|ty| work.add_temporary(caller, ty)));
    let exit = work.node(caller, node).exit.clone();
    let after = work.add_node(caller, node, exit);
    let origin = &mut work.derived.origins_mut(caller)[after];
    origin.start = site.index.saturating_add(1);
    let calls = [&origin.calls[..], &[(origin.function, origin.node, site.index)]].concat();

    let is_entered = |it: &Statement| {
        if let Statement::Enter { object, .. } = *it { Some(object) } else { None }
    };
    let entered: invar_base::IndexSet<ObjectId> =
        callee.nodes.iter().flat_map(|it| &it.statements).filter_map(is_entered).collect();
    let mut leaving: Vec<Statement> = entered.into_iter().map(Statement::Leave).collect();
    let order = Order::new(&callee);
    let (base, scope) = (after.index() + 1, work.node(caller, node).scope);
    let renumbered = |old: NodeId| NodeId::new(base + order.position_of[old]);
    let (program, watches_leaks) = (&mut work.derived.program, work.survey.watches_leaks);
    let mut renamer = Renamer { program, places, base: scope, scopes: HashMap::default() };
    unset.visit(&mut renamer);
    leaving.visit(&mut renamer);
    for statement in &mut passed {
        if let Statement::Assign(parameter, _) = statement {
            parameter.visit(&mut renamer);
        }
    }
    for position in &order.positions {
        let own = &mut callee.nodes[position.node];
        let mut copy = Node { statements: std::mem::take(&mut own.statements), ..own.clone() };
        let mut origin = origins[position.node].clone();
        origin.calls = [&calls[..], &origin.calls].concat();
        copy.statements.visit(&mut renamer);
        copy.exit.visit(&mut renamer);
        match watches_leaks {
            true => copy.scope.visit(&mut renamer),
            false => copy.scope = scope,
        }
        copy.exit.retarget(renumbered);
        if let Exit::Return(value) = copy.exit {
            let returning = match value {
                Some(value) => result.map(|result| Statement::Assign(result, value)),
                None => result.map(Statement::Unset),
            };
            copy.statements.extend(returning);
            origin.statements.resize(copy.statements.len(), Provenance::ELSEWHERE);
            (copy.exit, copy.role) = (Exit::Goto(after), Role::Hidden);
        }
        renamer.program.functions[caller].nodes.push(copy);
        if let Some(origins) = &mut work.derived.origins[caller] {
            origins.push(origin);
        }
    }
    let loops = callee.loops.into_iter().filter(|each| order.is_head(each.head));
    let loops = loops.map(|each| Loop { head: renumbered(each.head), ..each });
    work.derived.program.functions[caller].loops.extend(loops);
    unset.append(&mut passed);
    work.prepend(caller, renumbered(Function::ENTRY), unset);
    work.prepend(caller, after, leaving);
    work.node_mut(caller, node).exit = Exit::Goto(renumbered(Function::ENTRY));
    work.fuel.charge(300 + 150 * callee.nodes.len() as u64);
    after
}

struct Plan {
    summaries: IndexVec<FunctionId, Summary>,
    /// How many calls of each function there are by now.
    sites: IndexVec<FunctionId, u32>,
    /// How much more copies may add.
    budget: u32,
}

impl Plan {
    /// Decides on a call: whether the callee is moved, if it is inlined at all.
    fn admit(&mut self, work: &Work, caller: FunctionId, callee: FunctionId) -> Option<bool> {
        let (program, calls) = (&work.derived.program, &work.survey.calls[callee]);
        let (own, size) = (self.summaries[callee], self.summaries[caller].size);
        let is_users = program.functions[callee].origin == Origin::User;
        let is_wanted = if is_users { work.inlines_users } else { work.opens_library };
        let is_moved = self.sites[callee] == 1
            && !calls.is_address_taken
            && !calls.has_unknown_callers
            && own.size + size <= LARGEST.max(size + SMALL)
            && (is_users || own.size <= SMALL_MODEL);
        let nodes = &program.functions[callee].nodes;
        let is_copied = !own.is_unique
            && own.size <= SMALL.min(self.budget + TINY)
            && nodes.len() <= HEAVIEST
            && nodes.iter().map(|node| node.statements.len()).sum::<usize>() <= HEAVIEST;
        if !is_wanted
            || calls.is_recursive
            || own.needs_frame
            || own.depth >= DEEPEST
            || !(is_moved || is_copied)
        {
            return None;
        }
        self.sites[callee] -= 1;
        if !is_moved {
            self.budget -= own.size.saturating_sub(TINY);
            for statement in
                program.functions[callee].nodes.iter().flat_map(|node| &node.statements)
            {
                if let Statement::Call { callee: Callee::Direct(inner), .. } = *statement {
                    self.sites[inner] += 2;
                }
            }
        }
        let whole = &mut self.summaries[caller];
        (whole.size, whole.depth) = (size + own.size, whole.depth.max(own.depth + 1));
        whole.is_unique |= own.is_unique;
        Some(is_moved)
    }
}

pub async fn inline(work: &mut Work<'_>, ssa: &Ssa) -> bool {
    let program = &work.derived.program;
    let mut summaries: IndexVec<FunctionId, _> =
        vec![Summary::default(); program.functions.len()].into();
    ssa.nodes.iter().for_each(|(id, nodes)| summaries[*id] = summarise(program, ssa, *id, nodes));
    let budget = summaries.iter().map(|summary| summary.size).sum::<u32>() / 2 + SPARE_GROWTH;
    let sites = work.survey.calls.iter().map(|calls| calls.sites).collect();
    let (mut plan, mut has_changed) = (Plan { summaries, sites, budget }, false);
    // A start function keeps all that it has from leaking, and its subject is to stay a function.
    let mut is_start = vec![false; program.functions.len()];
    program.entries.iter().for_each(|entry| is_start[entry.start.index()] = true);
    work.fuel.charge(6 * u64::from(ssa.points()));
    for &(caller, ref nodes) in ssa.nodes.iter().filter(|it| !is_start[it.0.index()]) {
        for mut node in nodes.iter().copied() {
            let is_call = |it: &Statement| matches!(it, Statement::Call { .. });
            if work.is_closed(caller) || !work.node(caller, node).statements.iter().any(is_call) {
                continue;
            }
            for (statement, index) in work.take(caller, node) {
                if let Statement::Call { callee: Callee::Direct(callee), .. } = statement
                    && let Some(is_moved) = plan.admit(work, caller, callee)
                    && let Statement::Call { result, arguments, .. } = statement
                {
                    node = expand(
                        work,
                        Site { caller, node, index, callee, result, arguments, is_moved },
                    );
                    has_changed = true;
                } else {
                    work.append(caller, node, vec![(statement, index)]);
                }
            }
            work.fuel.burn(30).await;
        }
    }
    has_changed
}
