//! Shows that loops end: by a counter that each round moves once towards a test, by variables that
//! move only one way (`progress`), or by a walk through a block (`scans`).
//!
//! An endless execution stays at last in one component of the weak topological order, and passes its
//! head again and again. So each component is argued about alone, whatever the loops inside it do.
//! "Ends" allows for an execution that stops in the loop, as at an overflow.

mod calls;
mod progress;
mod ranges;
mod scans;

use invar_base::int_ops::BitTest;
use invar_base::{HashMap, Int};
use invar_ir::*;

use self::calls::Writers;
use self::progress::{operation_of, recursion_ends};
use self::ranges::{Range, Ranges, narrowest};
use crate::modular::CallGraph;

/// How many of a loop's variables are tried as its counter.
const MOST_COUNTERS: usize = 16;

#[derive(Default)]
pub struct Termination {
    /// The nodes of loops and recursions that have not been shown to end.
    pub doubtful: Vec<(FunctionId, NodeId)>,
    /// The assumptions in the others that an operation does not overflow, where tests say as much.
    /// Those of one node are in ascending order.
    pub implied: Vec<(FunctionId, NodeId, usize)>,
}

pub fn termination(program: &Program) -> Termination {
    let mut found = Termination::default();
    let graph = CallGraph::new(program);
    let mut search = Components::new(&graph.successors);
    let writers = &Writers::new(program, &graph);
    // How many functions call each other with each one: 0 where it is not recursive.
    let mut circle = vec![0; graph.successors.len()];
    for component in search.search(0..graph.successors.len()) {
        let size = if search.is_cyclic(&component) { component.len() } else { 0 };
        component.into_iter().for_each(|vertex| circle[vertex] = size);
    }
    for (id, function) in program.functions.iter_enumerated() {
        let (order, ranges) = (&Order::new(function), &Ranges::new(program, function, writers));
        let (mut doubted_until, mut ended_until) = match circle[id.index()] {
            0 => (0, 0),
            1 if recursion_ends(program, id, ranges) => (0, usize::MAX),
            _ => (usize::MAX, 0),
        };
        for (head, &Position { node, end, .. }) in order.positions.iter().enumerate() {
            if let Some(end) = end.filter(|_| head >= doubted_until) {
                if Cycle::new(program, function, order, ranges, writers, head..end).ends() {
                    ended_until = ended_until.max(end);
                } else {
                    doubted_until = end;
                }
            }
            if head < doubted_until {
                found.doubtful.push((id, node));
            } else if head < ended_until {
                let implied = implied_in(program, function, node, ranges);
                found.implied.extend(implied.into_iter().map(|index| (id, node, index)));
            }
        }
    }
    found
}

/// The indices of a node's assumptions that cannot fail and read no memory, which might draw inputs.
fn implied_in(program: &Program, function: &Function, node: NodeId, ranges: &Ranges) -> Vec<usize> {
    let (exprs, statements) = (&program.exprs, &function.nodes[node].statements);
    let is_implied = |&index: &usize| {
        let Statement::Assume(holds) = statements[index] else { return false };
        let ExprKind::Fits(operation) = exprs[holds].kind else { return false };
        !exprs.walk(operation).any(|it| matches!(exprs[it].kind, ExprKind::Load(..)))
            && ranges.fits(operation, (node, index))
    };
    (0..statements.len()).filter(is_implied).collect()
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
    ranges: &'a Ranges<'a>,
    writers: &'a Writers<'a>,
    span: std::ops::Range<usize>,
    /// How often each variable is assigned in it.
    writes: HashMap<VarId, u32>,
    callees: Vec<Callee>,
}

impl<'a> Cycle<'a> {
    fn new(
        program: &'a Program,
        function: &'a Function,
        order: &'a Order,
        ranges: &'a Ranges<'a>,
        writers: &'a Writers<'a>,
        span: std::ops::Range<usize>,
    ) -> Self {
        let (mut writes, mut callees) = (HashMap::default(), Vec::new());
        for position in &order.positions[span.clone()] {
            for statement in &function.nodes[position.node].statements {
                statement.target().into_iter().for_each(|it| *writes.entry(it).or_default() += 1);
                if let Statement::Call { callee, .. } = *statement {
                    callees.push(callee);
                }
            }
        }
        Self { program, function, order, ranges, writers, span, writes, callees }
    }

    fn ends(&self) -> bool {
        let counters = || self.counters().filter(|&it| self.step(it).is_some());
        counters().take(MOST_COUNTERS).any(|it| self.ends_by(it))
            || self.makes_progress()
            || self.counters().take(MOST_COUNTERS * MOST_COUNTERS).any(|it| self.scans_by(it))
    }

    /// The values that a variable may have as the loop is entered.
    fn start_of(&self, variable: VarId) -> Option<Range> {
        let inside = self.order.positions[self.span.clone()].iter();
        let before = inside.flat_map(|it| self.ranges.predecessors(it.node)).copied();
        let outside = before.filter(|&it| self.order.position_of[it] < self.span.start);
        self.ranges.after(variable, &outside.collect::<Vec<_>>())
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

    /// `None` if a call may write it.
    fn writes_of(&self, variable: VarId) -> Option<u32> {
        let is_passed = self.callees.iter().any(|&it| self.writers.may_write(it, variable));
        (!is_passed).then(|| self.writes.get(&variable).copied().unwrap_or(0))
    }

    fn counters(&self) -> impl Iterator<Item = Counter> + '_ {
        let assigned = self.own_positions().flat_map(|position| {
            let statements = self.node(position).statements.iter().enumerate();
            statements.filter_map(move |(statement, it)| {
                Some(Counter { variable: it.target()?, position, statement })
            })
        });
        assigned.filter(|it| self.writes_of(it.variable) == Some(1))
    }

    fn is_unavoidable(&self, position: usize) -> bool {
        self.must_pass(&|it| it == position)
    }

    /// Whether no round gets back to the head without passing one of some positions.
    fn must_pass(&self, is_one: &dyn Fn(usize) -> bool) -> bool {
        let head = self.span.start;
        let (mut is_seen, mut pending) = (vec![false; self.span.len()], vec![head]);
        while let Some(position) = pending.pop() {
            if is_one(position) || std::mem::replace(&mut is_seen[position - head], true) {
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

    /// Whether an expression, after these statements, is a variable or a copy that they made of it.
    fn is_value_of(&self, id: ExprId, variable: VarId, before: &[Statement]) -> bool {
        let exprs = &self.program.exprs;
        let ExprKind::Var(read) = exprs[narrowest(exprs, id)].kind else { return false };
        read == variable
            || self.writes_of(read) == Some(1)
                && before.iter().any(|it| {
                    matches!(*it, Statement::Assign(copy, value)
                        if copy == read && exprs[value].kind == ExprKind::Var(variable))
                })
    }

    fn step(&self, counter: Counter) -> Option<Step> {
        let exprs = &self.program.exprs;
        let (before, own) = self.node(counter.position).statements.split_at(counter.statement);
        let Statement::Assign(_, value) = own[0] else { return None };
        let operation = operation_of(exprs, value);
        let ExprKind::Binary(operator, mut old, mut by) = exprs[operation].kind else {
            return None;
        };
        if operator == BinaryOp::Add && exprs.as_int(old).is_some() {
            (old, by) = (by, old);
        }
        let (by, ty) = (exprs.as_int(by)?, exprs[value].ty);
        // A signed sum that wraps is made in the unsigned type.
        if let (ExprKind::Convert(inner), Scalar::Int { bits, .. }) = (&exprs[old].kind, ty)
            && matches!(operator, BinaryOp::Add | BinaryOp::Subtract)
            && exprs[old].ty == Scalar::unsigned(bits)
        {
            old = *inner;
        }
        (ty.is_integer() && self.is_value_of(old, counter.variable, before)).then_some(())?;
        let is_unsigned = matches!(ty, Scalar::Int { signed: false, .. });
        let adding = if operation == value && !is_unsigned { Step::Exact } else { Step::Wrapping };
        Some(match operator {
            BinaryOp::Add if !by.is_zero() => adding(by.clone()),
            BinaryOp::Subtract if !by.is_zero() => adding(-by),
            BinaryOp::Divide if *by > Int::ONE => Step::Shrinking,
            BinaryOp::ShiftRight if *by > Int::ZERO && is_unsigned => Step::Shrinking,
            _ => return None,
        })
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
        let limits = limits.or(exprs[narrowest(exprs, bound)].ty.range());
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

    fn ends_by(&self, counter: Counter) -> bool {
        let step = self.step(counter).filter(|_| self.is_unavoidable(counter.position));
        let Some(step) = step else { return false };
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
        match &step {
            Step::Exact(by) => {
                let is_ahead = |leaving: &Leaving| match leaving {
                    Leaving::AtLeast(_) => *by > Int::ZERO,
                    Leaving::AtMost(_) => *by < Int::ZERO,
                    Leaving::One(..) => false,
                };
                range.is_some() || tests.any(|it| is_ahead(&it.1))
            }
            // It takes each value of its class, modulo the power of two in its step.
            Step::Wrapping(by) => {
                let gap = Int::ONE << (0..).take_while(|&bit| !by.bit(bit)).count();
                let is_met = |leaving: &Leaving| {
                    matches!(leaving, Leaving::One(low, high) if low == high
                    && room(leaving) == Int::ONE
                    && self.start_of(counter.variable).is_some_and(|(least, greatest)| {
                        least == greatest && ((low - least) % &gap).is_zero()
                    }))
                };
                range.as_ref().is_some_and(|(least, greatest)| gap <= greatest - least)
                    && tests.any(|it| room(&it.1) >= gap || is_met(&it.1))
            }
            Step::Shrinking => tests.any(|it| match it.1 {
                Leaving::AtLeast(from) => from.is_some_and(|it| it <= Int::ZERO),
                Leaving::AtMost(to) => to.is_some_and(|it| it >= Int::ZERO),
                Leaving::One(low, high) => low.is_zero() && high.is_zero(),
            }),
        }
    }
}
