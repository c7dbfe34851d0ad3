//! Shows that loops end, by a counter that each round moves once towards a test.
//!
//! An endless execution stays at last in one component of the weak topological order, and passes its
//! head again and again. So each component is argued about alone, whatever the loops inside it do.
//! "Ends" allows for an execution that stops in the loop, as at an overflow.

use invar_base::int_ops::BitTest;
use invar_base::{HashMap, Int};
use invar_ir::*;

use crate::modular::CallGraph;

/// How many of a loop's variables are tried as its counter.
const MOST_COUNTERS: usize = 16;

#[derive(Default)]
pub struct Termination {
    /// The nodes of loops and recursions that have not been shown to end.
    pub doubtful: Vec<(FunctionId, NodeId)>,
    /// The assumptions that a counter's step does not overflow, where the loop's test says as much.
    /// Each is in a node of its own.
    pub implied: Vec<(FunctionId, NodeId, usize)>,
}

pub fn termination(program: &Program) -> Termination {
    let mut found = Termination::default();
    let graph = CallGraph::new(program);
    let mut search = Components::new(&graph.successors);
    let mut is_recursive = vec![false; graph.successors.len()];
    for component in search.search(0..graph.successors.len()) {
        let is_cyclic = search.is_cyclic(&component);
        component.into_iter().for_each(|vertex| is_recursive[vertex] = is_cyclic);
    }
    for (id, function) in program.functions.iter_enumerated() {
        let order = &Order::new(function);
        let mut doubted_until = if is_recursive[id.index()] { usize::MAX } else { 0 };
        for (head, position) in order.positions.iter().enumerate() {
            if let Some(end) = position.end.filter(|_| head >= doubted_until) {
                let cycle = Cycle::new(program, function, order, head..end);
                match cycle.counters().find_map(|it| cycle.ends_by(it)) {
                    Some(fits) => found.implied.extend(fits.map(|(node, it)| (id, node, it))),
                    None => doubted_until = end,
                }
            }
            found.doubtful.extend((head < doubted_until).then_some((id, position.node)));
        }
    }
    found
}

/// A variable that a loop assigns in one place.
#[derive(Clone, Copy)]
struct Counter {
    variable: VarId,
    position: usize,
    statement: usize,
}

enum Step {
    /// Adds this much, and does not wrap around.
    Exact(Int),
    Wrapping(Int),
    /// Comes to 0 and stays there.
    Shrinking,
}

/// The values of a counter at which a test leaves the loop, whatever the bound is.
enum Leaving {
    AtLeast(Option<Int>),
    AtMost(Option<Int>),
    /// One value, within these limits.
    One(Int, Int),
}

struct Cycle<'a> {
    program: &'a Program,
    function: &'a Function,
    order: &'a Order,
    span: std::ops::Range<usize>,
    /// How often each variable is assigned in it.
    writes: HashMap<VarId, u32>,
    has_call: bool,
}

impl<'a> Cycle<'a> {
    fn new(
        program: &'a Program,
        function: &'a Function,
        order: &'a Order,
        span: std::ops::Range<usize>,
    ) -> Self {
        let (mut writes, mut has_call) = (HashMap::default(), false);
        for position in &order.positions[span.clone()] {
            for statement in &function.nodes[position.node].statements {
                statement.target().into_iter().for_each(|it| *writes.entry(it).or_default() += 1);
                has_call |=
                    matches!(statement, Statement::Call { .. } | Statement::Unsupported { .. });
            }
        }
        Self { program, function, order, span, writes, has_call }
    }

    fn node(&self, position: usize) -> &'a Node {
        &self.function.nodes[self.order.positions[position].node]
    }

    /// The positions that are in no loop inside this one, and so are passed at most once a round.
    fn own_positions(&self) -> impl Iterator<Item = usize> + '_ {
        self.span.clone().filter(|&it| {
            let Position { end, parent, .. } = self.order.positions[it];
            it == self.span.start || end.is_none() && parent == Some(self.span.start)
        })
    }

    fn writes_of(&self, variable: VarId) -> Option<u32> {
        let is_local =
            matches!(self.program.variables[variable].storage, VariableStorage::Local(_));
        (is_local || !self.has_call).then(|| self.writes.get(&variable).copied().unwrap_or(0))
    }

    fn counters(&self) -> impl Iterator<Item = Counter> + '_ {
        let assigned = self.own_positions().flat_map(|position| {
            let statements = self.node(position).statements.iter().enumerate();
            statements.filter_map(move |(statement, it)| {
                Some(Counter { variable: it.target()?, position, statement })
            })
        });
        let is_counter =
            |it: &Counter| self.writes_of(it.variable) == Some(1) && self.step(*it).is_some();
        assigned.filter(is_counter).take(MOST_COUNTERS)
    }

    /// Whether no round gets back to the head without passing a position.
    fn is_unavoidable(&self, avoided: usize) -> bool {
        let head = self.span.start;
        let (mut is_seen, mut pending) = (vec![false; self.span.len()], vec![head]);
        while let Some(position) = pending.pop() {
            if position == avoided || std::mem::replace(&mut is_seen[position - head], true) {
                continue;
            }
            for next in self.node(position).exit.successors().map(|it| self.order.position_of[it]) {
                if next == head {
                    return false;
                }
                pending.extend(self.span.contains(&next).then_some(next));
            }
        }
        true
    }

    /// An integer expression without the conversions that keep every value.
    fn narrowest(&self, mut id: ExprId) -> ExprId {
        let exprs = &self.program.exprs;
        while let ExprKind::Convert(inner) = exprs[id].kind
            && let Some((least, greatest)) = exprs[inner].ty.range()
            && exprs[id].ty.is_integer()
            && exprs[id].ty.range().is_none_or(|(low, high)| low <= least && greatest <= high)
        {
            id = inner;
        }
        id
    }

    /// Whether an expression, after these statements, is a variable or a copy that they made of it.
    fn is_value_of(&self, id: ExprId, variable: VarId, before: &[Statement]) -> bool {
        let exprs = &self.program.exprs;
        let ExprKind::Var(read) = exprs[self.narrowest(id)].kind else { return false };
        read == variable
            || self.writes_of(read) == Some(1)
                && before.iter().any(|it| {
                    matches!(*it, Statement::Assign(copy, value)
                        if copy == read && exprs[value].kind == ExprKind::Var(variable))
                })
    }

    /// How a counter moves, and the operation that moves it.
    fn step(&self, counter: Counter) -> Option<(Step, ExprId)> {
        let exprs = &self.program.exprs;
        let (before, own) = self.node(counter.position).statements.split_at(counter.statement);
        let Statement::Assign(_, value) = own[0] else { return None };
        let operation = if let ExprKind::Convert(it) = exprs[value].kind { it } else { value };
        let ExprKind::Binary(operator, mut old, mut by) = exprs[operation].kind else {
            return None;
        };
        if operator == BinaryOp::Add && exprs.as_int(old).is_some() {
            (old, by) = (by, old);
        }
        let (by, ty) = (exprs.as_int(by)?, exprs[value].ty);
        (ty.is_integer() && self.is_value_of(old, counter.variable, before)).then_some(())?;
        let is_unsigned = matches!(ty, Scalar::Int { signed: false, .. });
        let adding = if operation == value && !is_unsigned { Step::Exact } else { Step::Wrapping };
        let step = match operator {
            BinaryOp::Add if !by.is_zero() => adding(by.clone()),
            BinaryOp::Subtract if !by.is_zero() => adding(-by),
            BinaryOp::Divide if *by > Int::ONE => Step::Shrinking,
            BinaryOp::ShiftRight if *by > Int::ZERO && is_unsigned => Step::Shrinking,
            _ => return None,
        };
        Some((step, operation))
    }

    fn is_fixed(&self, id: ExprId) -> bool {
        self.program.exprs.walk(id).all(|part| match self.program.exprs[part].kind {
            ExprKind::Var(variable) => self.writes_of(variable) == Some(0),
            ExprKind::Int(_) | ExprKind::Unary(..) | ExprKind::Binary(..) => true,
            ExprKind::Convert(_) => true,
            _ => false,
        })
    }

    /// When the branch at a position leaves the loop, if it compares a counter with a fixed bound.
    fn test(&self, position: usize, variable: VarId) -> Option<Leaving> {
        let (exprs, node) = (&self.program.exprs, self.node(position));
        let Exit::Branch { condition, then, otherwise } = node.exit else { return None };
        let ExprKind::Compare(comparison, left, right) = exprs[condition].kind else { return None };
        let is_inside = |node| self.span.contains(&self.order.position_of[node]);
        let leaves_if = !is_inside(then);
        let is_left = self.is_value_of(left, variable, &node.statements);
        let (counted, bound) = if is_left { (left, right) } else { (right, left) };
        let is_test = is_inside(then) != is_inside(otherwise)
            && self.is_value_of(counted, variable, &node.statements)
            && self.is_fixed(bound);
        is_test.then_some(())?;
        let limits = exprs.as_int(bound).map(|it| (it.clone(), it.clone()));
        let limits = limits.or(exprs[self.narrowest(bound)].ty.range());
        let leaves_at_bound = Int::from((comparison == Comparison::LessOrEqual) == leaves_if);
        Some(match comparison {
            Comparison::Equal | Comparison::NotEqual => {
                ((comparison == Comparison::Equal) == leaves_if).then_some(())?;
                limits.map(|(least, greatest)| Leaving::One(least, greatest))?
            }
            _ if is_left == leaves_if => {
                Leaving::AtMost(limits.map(|it| it.0 - 1 + leaves_at_bound))
            }
            _ => Leaving::AtLeast(limits.map(|it| it.1 + 1 - leaves_at_bound)),
        })
    }

    /// `None` unless the counter shows that the loop ends. Gives the assumption that its step does
    /// not overflow, if a test ensures that.
    fn ends_by(&self, counter: Counter) -> Option<Option<(NodeId, usize)>> {
        let (step, operation) = self.step(counter)?;
        self.is_unavoidable(counter.position).then_some(())?;
        let range = self.program.variables[counter.variable].ty.range();
        let tests =
            self.own_positions().filter_map(|it| Some((it, self.test(it, counter.variable)?)));
        let mut tests = tests.take(MOST_COUNTERS).filter(|it| self.is_unavoidable(it.0));
        // How many values in a row end the loop.
        let room = |leaving: &Leaving| match (leaving, &range) {
            (Leaving::AtLeast(Some(from)), Some((_, greatest))) => greatest - from + 1,
            (Leaving::AtMost(Some(to)), Some((least, _))) => to - least + 1,
            (Leaving::One(low, high), Some((least, greatest))) => {
                Int::from(least <= low && high <= greatest)
            }
            _ => Int::ZERO,
        };
        let is_ended = match &step {
            Step::Exact(by) => {
                let is_ahead = |leaving: &Leaving| match leaving {
                    Leaving::AtLeast(_) => *by > Int::ZERO,
                    Leaving::AtMost(_) => *by < Int::ZERO,
                    Leaving::One(..) => false,
                };
                let ahead = tests.find(|it| is_ahead(&it.1));
                if let Some((position, leaving)) = &ahead
                    && room(leaving) >= by.clone().max(-by)
                    && self.comes_first(*position, counter.position)
                {
                    let is_guard = |statement: &Statement| {
                        let &Statement::Assume(it) = statement else { return false };
                        self.program.exprs[it].kind == ExprKind::Fits(operation)
                    };
                    let before = &self.node(counter.position).statements[..counter.statement];
                    let node = self.order.positions[counter.position].node;
                    return Some(before.iter().rposition(is_guard).map(|index| (node, index)));
                }
                ahead.is_some() || range.is_some()
            }
            // It takes each value of its class, modulo the power of two in its step.
            Step::Wrapping(by) => {
                let gap = Int::ONE << (0..).find(|&bit| by.bit(bit))?;
                let period = range.as_ref().map(|(least, greatest)| greatest - least + 1)?;
                gap < period && tests.any(|it| room(&it.1) >= gap)
            }
            Step::Shrinking => tests.any(|it| match it.1 {
                Leaving::AtLeast(from) => from.is_some_and(|it| it <= Int::ZERO),
                Leaving::AtMost(to) => to.is_some_and(|it| it >= Int::ZERO),
                Leaving::One(low, high) => low.is_zero() && high.is_zero(),
            }),
        };
        is_ended.then_some(None)
    }

    /// Whether of two unavoidable positions the first comes before the second in the first round too.
    fn comes_first(&self, first: usize, second: usize) -> bool {
        let inner = self.span.start + 1..self.span.end;
        let mut outside = (0..self.span.start).flat_map(|it| self.node(it).exit.successors());
        first < second && !outside.any(|next| inner.contains(&self.order.position_of[next]))
    }
}
