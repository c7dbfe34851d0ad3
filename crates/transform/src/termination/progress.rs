//! Machine integers that only ever move one way, and so can move only finitely often.

use invar_base::{HashMap, Int};
use invar_ir::*;

use super::ranges::{Point, Ranges, exact, is_within};
use super::{Cycle, MOST_COUNTERS};

#[derive(Clone, Copy, PartialEq, Eq)]
enum Direction {
    Up,
    Down,
}

/// The operation under a value's conversion, if it has one.
pub(super) fn operation_of(exprs: &Exprs, value: ExprId) -> ExprId {
    if let ExprKind::Convert(inner) = exprs[value].kind { inner } else { value }
}

/// On which side of an old value a new one is sure to lie. `is_positive` may know that of the old.
fn direction(
    (exprs, ranges): (&Exprs, &Ranges),
    (value, point): (ExprId, Point),
    is_old: &dyn Fn(ExprId) -> bool,
    is_positive: &dyn Fn() -> bool,
) -> Option<Direction> {
    use BinaryOp::*;
    let operation = operation_of(exprs, value);
    let ExprKind::Binary(operator, mut old, mut by) = exprs[operation].kind else { return None };
    if matches!(operator, Add | Multiply) && !is_old(old) {
        (old, by) = (by, old);
    }
    is_old(old).then_some(())?;
    let (mut old, by) = (ranges.of(old, point)?, ranges.of(by, point)?);
    if matches!(operator, Multiply | ShiftLeft) && old.0 < Int::ONE && is_positive() {
        old.0 = Int::ONE;
    }
    let is_guarded =
        operation == value && matches!(exprs[value].ty, Scalar::Int { signed: true, .. });
    if !is_guarded {
        let result = exact(operator, &old, &by)?;
        let fits = |id: ExprId| exprs[id].ty.range().is_some_and(|it| is_within(&result, &it));
        (fits(operation) && fits(value)).then_some(())?;
    }
    let neutral = Int::from(matches!(operator, Multiply | Divide));
    match operator {
        Add if by.0 > neutral => Some(Direction::Up),
        Subtract if by.1 < neutral => Some(Direction::Up),
        Add if by.1 < neutral => Some(Direction::Down),
        Subtract if by.0 > neutral => Some(Direction::Down),
        _ if old.0 < Int::ONE || by.0 <= neutral => None,
        Multiply | ShiftLeft => Some(Direction::Up),
        Divide | ShiftRight => Some(Direction::Down),
        _ => None,
    }
}

impl Cycle<'_> {
    /// Whether each round moves one of the variables that the loop moves only one way.
    pub(super) fn makes_progress(&self) -> bool {
        let exprs = &self.program.exprs;
        // For each variable, where it moves, and its direction as long as it has only one.
        let mut moves: Vec<(usize, VarId)> = Vec::new();
        let mut directions: HashMap<VarId, Option<Direction>> = HashMap::default();
        for position in self.span.clone() {
            let statements = &self.node(position).statements;
            for (index, statement) in statements.iter().enumerate() {
                let Some(variable) = statement.target() else { continue };
                let earlier = directions.get(&variable).copied();
                let is_wanted = earlier != Some(None)
                    && moves.len() < MOST_COUNTERS * MOST_COUNTERS
                    && self.writes_of(variable).is_some();
                let found = match *statement {
                    Statement::Assign(_, value) if is_wanted => direction(
                        (exprs, self.ranges),
                        (value, (self.order.positions[position].node, index)),
                        &|it| self.is_value_of(it, variable, &statements[..index]),
                        // It stays so if all its moves are upwards.
                        &|| self.start_of(variable).is_some_and(|it| it.0 > Int::ZERO),
                    ),
                    _ => None,
                };
                moves.extend(found.map(|_| (position, variable)));
                directions.insert(variable, found.filter(|_| earlier.is_none_or(|it| it == found)));
            }
        }
        moves.retain(|(_, variable)| directions[variable].is_some());
        self.must_pass(&|position| moves.binary_search_by_key(&position, |it| it.0).is_ok())
    }
}

/// Whether all of a function's calls of itself move one of its parameters the same way.
pub(super) fn recursion_ends(program: &Program, id: FunctionId, ranges: &Ranges) -> bool {
    let (exprs, function) = (&program.exprs, &program.functions[id]);
    function.parameters.iter().enumerate().take(MOST_COUNTERS).any(|(place, &parameter)| {
        let is_old = |it| exprs[super::narrowest(exprs, it)].kind == ExprKind::Var(parameter);
        let mut first = None;
        function.nodes.iter_enumerated().all(|(node, Node { statements, .. })| {
            statements.iter().enumerate().all(|(index, statement)| match statement {
                _ if statement.target() == Some(parameter) => false,
                Statement::Call { callee, arguments, .. } if *callee == Callee::Direct(id) => {
                    let argument = (arguments[place], (node, index));
                    direction((exprs, ranges), argument, &is_old, &|| false)
                        .is_some_and(|found| *first.get_or_insert(found) == found)
                }
                _ => true,
            })
        })
    })
}
