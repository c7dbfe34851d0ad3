//! The range of an integer at one point, from the tests and assignments on the ways to it.
//!
//! Each question is a bounded walk backwards, and no fixpoint: where a walk is cut short, the range
//! is what it has learnt so far.

use std::cell::Cell;

use invar_base::{HashMap, Int};
use invar_ir::*;

use super::calls::Writers;
use crate::Lists;

/// The least and the greatest value. It is empty if they are the wrong way round.
pub(super) type Range = (Int, Int);
/// A node, and how many of its statements have run.
pub(super) type Point = (NodeId, usize);

/// How many other variables a range may be traced through.
const DEPTH: u32 = 3;
/// How many statements a walk may pass, and so may all those together that it asks for.
const LONGEST_WALK: usize = 1000;

pub(super) struct Ranges<'a> {
    program: &'a Program,
    function: &'a Function,
    writers: &'a Writers<'a>,
    predecessors: Lists<NodeId>,
    allowance: Cell<usize>,
}

pub(super) fn is_within(inner: &Range, outer: &Range) -> bool {
    outer.0 <= inner.0 && inner.1 <= outer.1
}

/// What an operation gives if it does not wrap.
pub(super) fn exact(operator: BinaryOp, left: &Range, right: &Range) -> Option<Range> {
    let is_natural = left.0 >= Int::ZERO && right.0 >= Int::ZERO;
    Some(match operator {
        BinaryOp::Add => (&left.0 + &right.0, &left.1 + &right.1),
        BinaryOp::Subtract => (&left.0 - &right.1, &left.1 - &right.0),
        BinaryOp::Multiply if is_natural => (&left.0 * &right.0, &left.1 * &right.1),
        BinaryOp::ShiftLeft if is_natural => {
            let most = u8::try_from(&right.1).ok()?;
            (left.0.clone(), &left.1 << usize::from(most))
        }
        BinaryOp::Divide | BinaryOp::ShiftRight if is_natural => (Int::ZERO, left.1.clone()),
        BinaryOp::Remainder if is_natural => (Int::ZERO, &right.1 - 1),
        BinaryOp::And if right.0 >= Int::ZERO => (Int::ZERO, right.1.clone()),
        _ => return None,
    })
}

/// An integer expression without the conversions that keep every value.
pub(super) fn narrowest(exprs: &Exprs, mut id: ExprId) -> ExprId {
    while let ExprKind::Convert(inner) = exprs[id].kind
        && let Some(values) = exprs[inner].ty.range()
        && exprs[id].ty.is_integer()
        && exprs[id].ty.range().is_none_or(|limits| is_within(&values, &limits))
    {
        id = inner;
    }
    id
}

impl<'a> Ranges<'a> {
    pub(super) fn new(
        program: &'a Program,
        function: &'a Function,
        writers: &'a Writers<'a>,
    ) -> Self {
        let mut edges = Vec::new();
        for (id, node) in function.nodes.iter_enumerated() {
            edges.extend(node.exit.successors().map(|next| (next.raw(), id)));
        }
        let predecessors = Lists::new(function.nodes.len(), &edges);
        Self { program, function, writers, predecessors, allowance: Cell::new(0) }
    }

    pub(super) fn predecessors(&self, node: NodeId) -> &[NodeId] {
        &self.predecessors[node.index()]
    }

    /// `None` unless it is a machine integer.
    pub(super) fn of(&self, id: ExprId, point: Point) -> Option<Range> {
        self.allowance.set(LONGEST_WALK);
        self.evaluate(id, point, DEPTH)
    }

    /// Of a variable, where any of these nodes ends.
    pub(super) fn after(&self, variable: VarId, nodes: &[NodeId]) -> Option<Range> {
        self.allowance.set(LONGEST_WALK);
        let ends = nodes.iter().map(|&node| (node, self.function.nodes[node].statements.len()));
        self.walk(variable, ends.collect(), DEPTH)
    }

    /// Whether an operation is sure not to overflow.
    pub(super) fn fits(&self, operation: ExprId, point: Point) -> bool {
        let Expr { ty, kind: ExprKind::Binary(operator, left, right) } =
            self.program.exprs[operation]
        else {
            return false;
        };
        let result = || exact(operator, &self.of(left, point)?, &self.of(right, point)?);
        ty.range().is_some_and(|limits| result().is_some_and(|it| is_within(&it, &limits)))
    }

    fn evaluate(&self, id: ExprId, point: Point, depth: u32) -> Option<Range> {
        let Expr { ty, ref kind } = self.program.exprs[id];
        let limits = ty.range()?;
        let evaluate = |operand| self.evaluate(operand, point, depth);
        let found = match *kind {
            ExprKind::Int(ref value) => Some((value.clone(), value.clone())),
            ExprKind::Var(variable) if depth > 0 => self.walk(variable, vec![point], depth),
            ExprKind::Convert(inner) => evaluate(inner),
            ExprKind::Binary(operator, left, right) => {
                evaluate(left).and_then(|left| exact(operator, &left, &evaluate(right)?))
            }
            _ => None,
        };
        Some(found.filter(|it| it.0 <= it.1 && is_within(it, &limits)).unwrap_or(limits))
    }

    fn walk(&self, variable: VarId, starts: Vec<Point>, depth: u32) -> Option<Range> {
        let limits = self.program.variables[variable].ty.range()?;
        let own_allowance = Cell::new(LONGEST_WALK);
        let allowance = if depth == DEPTH { &own_allowance } else { &self.allowance };
        let mut pending: Vec<_> = starts.into_iter().map(|it| (it, limits.clone())).collect();
        let mut seen: HashMap<NodeId, Range> = HashMap::default();
        let mut hull: Option<Range> = None;
        while let Some(((node, count), mut known)) = pending.pop() {
            let has_time = allowance.get() > count;
            allowance.set(allowance.get().saturating_sub(count + 1));
            let goes_on = has_time
                && self.pass_back(variable, (node, count), &mut known, depth - 1)
                && node != Function::ENTRY;
            if known.0 > known.1 {
                continue;
            }
            if !goes_on {
                let (least, greatest) = hull.unwrap_or_else(|| known.clone());
                hull = Some((least.min(known.0), greatest.max(known.1)));
                continue;
            }
            for &before in self.predecessors(node) {
                let Node { statements, exit, .. } = &self.function.nodes[before];
                let (point, mut known) = ((before, statements.len()), known.clone());
                if let Exit::Branch { condition, then, otherwise } = *exit
                    && then != otherwise
                {
                    self.refine(variable, &mut known, (condition, then == node), point, depth - 1);
                }
                if !seen.get(&before).is_some_and(|it| is_within(&known, it)) {
                    seen.insert(before, known.clone());
                    pending.push((point, known));
                }
            }
        }
        Some(hull.unwrap_or(limits))
    }

    /// Goes back to the start of a node. `false` if the variable gets its value on the way.
    fn pass_back(&self, variable: VarId, point: Point, known: &mut Range, depth: u32) -> bool {
        let (node, count) = point;
        let statements = self.function.nodes[node].statements[..count].iter().enumerate();
        for (index, statement) in statements.rev() {
            match *statement {
                Statement::Assign(target, value) if target == variable => {
                    if let Some((least, greatest)) = self.evaluate(value, (node, index), depth) {
                        *known = (least.max(known.0.clone()), greatest.min(known.1.clone()));
                    }
                    return false;
                }
                _ if statement.target() == Some(variable) => return false,
                Statement::Call { callee, .. } if self.writers.may_write(callee, variable) => {
                    return false;
                }
                Statement::Assume(holds) | Statement::Check { holds, .. } => {
                    self.refine(variable, known, (holds, true), (node, index), depth);
                }
                _ => {}
            }
        }
        true
    }

    /// Takes in that a condition has a value.
    fn refine(
        &self,
        variable: VarId,
        known: &mut Range,
        (condition, is_true): (ExprId, bool),
        point: Point,
        depth: u32,
    ) {
        let exprs = &self.program.exprs;
        if exprs.has_logic(condition) {
            return;
        }
        let (comparison, left, right) = match exprs[condition].kind {
            ExprKind::Compare(comparison, left, right) => (comparison, left, right),
            ExprKind::Unary(UnaryOp::Not, inner) => {
                return self.refine(variable, known, (inner, !is_true), point, depth);
            }
            ExprKind::Binary(operator, left, right)
                if operator == if is_true { BinaryOp::And } else { BinaryOp::Or } =>
            {
                self.refine(variable, known, (left, is_true), point, depth);
                return self.refine(variable, known, (right, is_true), point, depth);
            }
            _ => return,
        };
        let is_variable = |side| exprs[narrowest(exprs, side)].kind == ExprKind::Var(variable);
        let is_left = is_variable(left);
        if !is_left && !is_variable(right) {
            return;
        }
        let other = if is_left { right } else { left };
        let Some((least, greatest)) = self.evaluate(other, point, depth) else { return };
        let (low, high) = known.clone();
        let strictness = Int::from((comparison == Comparison::Less) == is_true);
        *known = match comparison {
            Comparison::Less | Comparison::LessOrEqual if is_left == is_true => {
                (low, high.min(greatest - strictness))
            }
            Comparison::Less | Comparison::LessOrEqual => (low.max(least + strictness), high),
            _ if (comparison == Comparison::Equal) == is_true => {
                (low.max(least), high.min(greatest))
            }
            _ if least == greatest && low == least => (low + 1, high),
            _ if least == greatest && high == least => (low, high - 1),
            _ => return,
        };
    }
}
