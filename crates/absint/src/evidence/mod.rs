//! What a pass's proof rests on, as facts in the IR's terms.
//!
//! Each loop is described in each of its contexts, by the states that the iterator kept apart. The
//! checker derives frames itself and drops what it cannot confirm, so a fact may be left out or be
//! too bold: that can cost a certificate, and never a verdict.

mod arrays;
mod blocks;
mod writer;

pub use arrays::instances;
use invar_base::{HashSet, IndexMap};
use invar_domains::Numeric;
use invar_ir::*;

use self::writer::{Focus, Writer};
use crate::iteration::{Findings, Spot};
use crate::semantics::Context;
use crate::state::{State, join_all};
use crate::structure::is_read_later;

/// How many facts a proof may have before its loops are described by one case each.
const MOST_FACTS: usize = 200_000;
/// A state with more variables and blocks is described only as far as its loop changes it.
const LARGEST_IN_FULL: usize = 64;
/// A loop that changes no memory is described by cases if it was followed for more rounds.
const MOST_ROUNDS_REPEATED: u32 = 2;
/// The fuel for writing one fact.
const FACT_COST: u64 = 40;

/// What the body of a loop may change.
#[derive(Default)]
struct Changes {
    variables: HashSet<VarId>,
    callees: Vec<FunctionId>,
    memory: bool,
}

impl Changes {
    fn of_loop(cx: &Context, function: FunctionId, head: NodeId) -> Self {
        let (order, calls) = (&cx.structure.plan(function).order, &cx.structure.calls);
        let start = order.position_of[head];
        let body = &order.positions[start..order.positions[start].end.unwrap_or(start)];
        let mut changes = Self::default();
        for position in body {
            for statement in &cx.program.functions[function].nodes[position.node].statements {
                cx.charge(3);
                changes.variables.extend(statement.target());
                changes.memory |= crate::structure::changes_memory(statement);
                match *statement {
                    Statement::Call { callee: Callee::Direct(callee), .. } => {
                        changes.callees.push(callee)
                    }
                    Statement::Call { .. } => changes.callees.extend(&calls.address_taken),
                    _ => {}
                }
            }
        }
        changes.memory |= changes.callees.iter().any(|&id| calls.footprints[id].changes_memory);
        changes
    }

    fn includes(&self, cx: &Context, variable: VarId) -> bool {
        let footprints = &cx.structure.calls.footprints;
        self.variables.contains(&variable)
            || self.callees.iter().any(|&callee| footprints[callee].touches(variable))
    }
}

struct Export<'a> {
    cx: &'a Context<'a>,
    proof: AnalysedProof,
    written: usize,
}

pub fn proof<N: Numeric>(cx: &Context, findings: &Findings<N>) -> AnalysedProof {
    let mut export = Export { cx, proof: AnalysedProof::default(), written: 0 };
    if !findings.loops.is_empty() || !findings.depths.is_empty() {
        // A state's notes speak in the program's own expressions.
        export.proof.formulas = cx.program.exprs.clone();
        cx.charge(2 * cx.program.exprs.iter().len() as u64);
    }
    let at = |spot| findings.states.get(&spot).map_or(&[][..], Vec::as_slice);
    for (index, (route, course)) in findings.loops.iter().enumerate() {
        let states = [at(Spot::Round(index)), at(Spot::Stable(index))];
        export.describe_loop(route, course.rounds, course.has_repeated, states);
    }
    let mut calls: IndexMap<FunctionId, Vec<[&[State<N>]; 2]>> = IndexMap::default();
    for (&spot, entries) in &findings.states {
        if let Spot::Entered(function, number) = spot {
            calls
                .entry(function)
                .or_default()
                .push([entries, at(Spot::Returned(function, number))]);
        }
    }
    for (function, calls) in calls {
        export.describe_recursion(function, findings.depths[&function], &calls);
    }
    export.proof
}

impl Export<'_> {
    fn facts<N: Numeric>(&mut self, state: &State<N>, focus: &Focus) -> Vec<Fact> {
        let facts = Writer::describe(self.cx.program, state, focus, &mut self.proof.formulas);
        self.written += facts.len();
        self.cx.charge(FACT_COST * facts.len() as u64 + 2 * size_of_state(state) as u64);
        facts
    }

    /// Facts for each state, or for their join where there is no room.
    fn cases<N: Numeric>(&mut self, states: &[&State<N>], focus: &Focus) -> Vec<Vec<Fact>> {
        let mut cases = Vec::new();
        for (index, &state) in states.iter().enumerate() {
            if self.written > MOST_FACTS {
                cases.extend(self.joined(&states[index..], focus));
                break;
            }
            cases.push(self.facts(state, focus));
        }
        cases
    }

    fn joined<N: Numeric>(&mut self, states: &[&State<N>], focus: &Focus) -> Option<Vec<Fact>> {
        self.cx.charge(100 * states.len() as u64);
        let all = join_all(states.iter().copied())?;
        Some(if self.written > 2 * MOST_FACTS { Vec::new() } else { self.facts(&all, focus) })
    }

    fn describe_loop<N: Numeric>(
        &mut self,
        route: &Route,
        rounds: u32,
        has_repeated: bool,
        [unrolled, stable]: [&[State<N>]; 2],
    ) {
        let cx = self.cx;
        let all: Vec<&State<N>> = unrolled.iter().chain(stable).collect();
        let (Some(&(function, head, _)), Some(first)) = (route.last(), all.first()) else { return };
        let changes = Changes::of_loop(cx, function, head);
        let is_live = |variable: VarId| match cx.program.variables[variable].storage {
            VariableStorage::Global { .. } => true,
            VariableStorage::Local(owner) => route.iter().any(|&(id, node, call)| {
                let next = call as usize + usize::from(id != function);
                cx.charge(20);
                id == owner
                    && is_read_later(cx.program, &cx.program.functions[id], (node, next), variable)
            }),
        };
        let changing = |variable| changes.includes(cx, variable);
        let whole = Focus { is_live: &is_live, is_changing: &changing, ..Focus::EVERYTHING };
        // What the loop leaves alone still tells its cases apart.
        let matters = |variable: VarId| {
            let dimension = crate::memory::keys::variable(variable);
            let differs = |state: &&State<N>| {
                state.numbers.range(dimension) != first.numbers.range(dimension)
            };
            changing(variable) || all.iter().rev().take(16).any(differs)
        };
        let narrow = Focus { matters: &matters, has_memory: changes.memory, ..whole };
        let focus = if size_of_state(first) <= LARGEST_IN_FULL { &whole } else { &narrow };

        let always = self.joined(&all, focus).unwrap_or_default();
        // Following a loop again keeps its memory exact, and else costs more than a case for each
        // round.
        let is_followed = !has_repeated
            && (stable.is_empty() || changes.memory || rounds <= MOST_ROUNDS_REPEATED);
        let (rounds, later) =
            if is_followed { (rounds, &all[unrolled.len()..]) } else { (0, &all[..]) };
        let cases = match (all.len(), later.len()) {
            (1, 1) => vec![always.clone()],
            _ => self.cases(later, focus),
        };
        self.proof.loops.push(LoopFacts { route: route.clone(), always, rounds, cases });
    }

    /// `calls` has the states in which each analysed call started and returned.
    fn describe_recursion<N: Numeric>(
        &mut self,
        function: FunctionId,
        depth: u32,
        calls: &[[&[State<N>]; 2]],
    ) {
        let body = &self.cx.program.functions[function];
        let all = |side: usize| calls.iter().flat_map(move |call| call[side]).collect::<Vec<_>>();
        let on_entry = self.cases(&all(0), &Focus::EVERYTHING);
        let returning =
            Focus { result: body.result, parameters: &body.parameters, ..Focus::EVERYTHING };
        let never = Fact::Holds(self.proof.formulas.int(Scalar::BOOL, 0));
        let mut on_return = self.joined(&all(1), &returning).unwrap_or_else(|| vec![never]);

        let is_parameter = |variable| body.parameters.contains(&variable);
        let arguments = Focus { is_named: &is_parameter, has_memory: false, ..Focus::EVERYTHING };
        for [entries, exits] in calls {
            let mut sides = Vec::new();
            for (states, focus) in [(entries, &arguments), (exits, &returning)] {
                let cases = self.cases(&states.iter().collect::<Vec<_>>(), focus);
                sides.push(disjunction(&mut self.proof.formulas, &cases));
            }
            on_return.push(Fact::Holds(implication(&mut self.proof.formulas, sides[0], sides[1])));
        }
        let depth = (depth != u32::MAX).then_some(depth);
        self.proof.recursions.push(RecursionFacts { function, depth, on_entry, on_return });
    }
}

fn size_of_state<N>(state: &State<N>) -> usize {
    state.slots.iter().count() + state.blocks.iter().count()
}

/// `And` or `Or` of any number of formulas, as a balanced tree.
fn connect(exprs: &mut Exprs, op: BinaryOp, parts: &[ExprId]) -> ExprId {
    match parts {
        [] => exprs.int(Scalar::BOOL, u8::from(op == BinaryOp::And)),
        [only] => *only,
        _ => {
            let (left, right) = parts.split_at(parts.len() / 2);
            let (left, right) = (connect(exprs, op, left), connect(exprs, op, right));
            exprs.add(Scalar::BOOL, ExprKind::Binary(op, left, right))
        }
    }
}

fn implication(exprs: &mut Exprs, premise: ExprId, conclusion: ExprId) -> ExprId {
    let otherwise = exprs.add(Scalar::BOOL, ExprKind::Unary(UnaryOp::Not, premise));
    connect(exprs, BinaryOp::Or, &[otherwise, conclusion])
}

fn plain(facts: &[Fact]) -> Conjunction {
    let formula = |fact: &Fact| if let Fact::Holds(formula) = *fact { Some(formula) } else { None };
    facts.iter().filter_map(formula).collect()
}

fn disjunction(exprs: &mut Exprs, cases: &[Vec<Fact>]) -> ExprId {
    let cases: Vec<ExprId> =
        cases.iter().map(|case| connect(exprs, BinaryOp::And, &plain(case))).collect();
    connect(exprs, BinaryOp::Or, &cases)
}

/// The facts of a state that a function could test itself.
pub fn conjunction<N: Numeric>(
    program: &Program,
    function: FunctionId,
    state: &State<N>,
    exprs: &mut Exprs,
) -> Conjunction {
    let focus = Focus { has_notes: false, ..Focus::EVERYTHING };
    let mut formulas = plain(&Writer::describe(program, state, &focus, exprs));
    let is_foreign = |part: ExprId| match exprs[part].kind {
        ExprKind::Var(variable) | ExprKind::Written(variable) => {
            matches!(program.variables[variable].storage, VariableStorage::Local(owner) if owner != function)
        }
        ExprKind::Object(object) => {
            matches!(program.objects[object].storage, ObjectStorage::Local(owner) if owner != function)
        }
        ExprKind::Convert(operand) => exprs[operand].ty == Scalar::Pointer,
        _ => false,
    };
    formulas.retain(|&formula| !exprs.walk(formula).any(is_foreign));
    formulas
}
