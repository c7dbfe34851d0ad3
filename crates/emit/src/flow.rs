//! Undoes what lowering did to a graph: temporaries go back into expressions, and chains of
//! branches into `&&`, `||` and `?:`.
//!
//! C leaves the order of operands open. So a call or an input moves into an expression only if all
//! that C could evaluate before it neither reads what it may write nor can fail.

use invar_base::{HashMap, IndexVec};
use invar_ir::*;

use crate::writer::Writer;

/// The most nodes that folding gives an expression.
const LARGEST: usize = 96;
/// Each round takes one more level of nested conditions back into expressions.
const ROUNDS: usize = 6;

/// How many edges enter each node that the entry reaches.
fn entrances(function: &Function) -> IndexVec<NodeId, u32> {
    let mut counts: IndexVec<NodeId, u32> = function.nodes.iter().map(|_| 0).collect();
    let mut pending = vec![Function::ENTRY];
    counts[Function::ENTRY] = 1;
    while let Some(node) = pending.pop() {
        for next in function.nodes[node].exit.successors() {
            counts[next] += 1;
            pending.extend((counts[next] == 1).then_some(next));
        }
    }
    counts
}

/// Sends each edge past the nodes that do nothing, and drops the branches that decide nothing.
fn skip_empty_nodes(function: &mut Function, order: &Order, drops_branches: bool) {
    let mut target: IndexVec<NodeId, NodeId> = function.nodes.indices().collect();
    for position in order.positions.iter().rev() {
        let node = &mut function.nodes[position.node];
        node.exit.retarget(|next| target[next]);
        let only = node.exit.successors().next();
        if let Some(only) =
            only.filter(|&it| drops_branches && node.exit.successors().all(|next| next == it))
        {
            node.exit = Exit::Goto(only);
        }
        if let ([], &Exit::Goto(next)) = (&node.statements[..], &node.exit) {
            target[position.node] = next;
        }
    }
    for position in &order.positions {
        function.nodes[position.node].exit.retarget(|next| target[next]);
    }
}

/// Appends to a node those that only it leads to.
fn join_successors(function: &mut Function, id: NodeId, entrances: &mut IndexVec<NodeId, u32>) {
    while let Exit::Goto(next) = function.nodes[id].exit
        && entrances[next] == 1
        && next != id
    {
        entrances[next] = 0;
        let statements = std::mem::take(&mut function.nodes[next].statements);
        function.nodes[id].exit =
            std::mem::replace(&mut function.nodes[next].exit, Exit::Halt(None));
        function.nodes[id].statements.extend(statements);
    }
}

/// How often each variable is written, and how often read.
type Uses = HashMap<VarId, [u32; 2]>;

impl Writer<'_> {
    pub(crate) fn tidy(&mut self, function: &mut Function) {
        for node in &mut function.nodes {
            let is_end = |it: &Statement| matches!(*it, Statement::Assume(holds) if self.constant(holds) == Some(0));
            if let Some(end) = node.statements.iter().position(is_end) {
                node.statements.truncate(end);
                node.exit = Exit::Halt(None);
            }
        }
        for round in 0..ROUNDS {
            // Later, a condition may be all that is left of a check.
            skip_empty_nodes(function, &Order::new(function), round == 0);
            let (order, mut entrances) = (Order::new(function), entrances(function));
            for position in &order.positions {
                join_successors(function, position.node, &mut entrances);
            }
            let live: Vec<_> =
                order.positions.iter().map(|it| it.node).filter(|&it| entrances[it] > 0).collect();
            if round == 0 {
                live.iter().for_each(|&node| self.drop_implied_checks(&mut function.nodes[node]));
            }
            let (mut uses, mut has_changed) = (self.count_uses(function, &live), round == 0);
            for &node in live.iter().rev() {
                if entrances[node] == 0 {
                    continue;
                }
                self.fold(&mut function.nodes[node], &uses);
                while self.absorb(function, node, &mut entrances, &mut uses, order.is_head(node)) {
                    has_changed = true;
                }
            }
            if !has_changed {
                break;
            }
        }
    }

    /// An expression's operands, or those of the statement that is folded into it.
    fn children(&self, id: ExprId) -> Vec<ExprId> {
        match self.exprs[id].kind {
            ExprKind::Var(variable) => {
                self.frame.folded.get(&variable).map_or(Vec::new(), Statement::operands)
            }
            ref kind => kind.operands().collect(),
        }
    }

    /// An expression and all that it contains, folded statements included.
    fn parts(&self, roots: Vec<ExprId>) -> Vec<ExprId> {
        let (mut parts, mut done) = (roots, 0);
        while let Some(&part) = parts.get(done) {
            parts.extend(self.children(part));
            done += 1;
        }
        parts
    }

    fn count_uses(&self, function: &Function, live: &[NodeId]) -> Uses {
        let mut uses = Uses::default();
        for &parameter in &function.parameters {
            uses.insert(parameter, [2, 0]);
        }
        for node in live.iter().map(|&node| &function.nodes[node]) {
            for target in node.statements.iter().filter_map(Statement::target) {
                uses.entry(target).or_default()[0] += 1;
            }
            let operands =
                node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand());
            for part in self.parts(operands.collect()) {
                match self.exprs[part].kind {
                    ExprKind::Var(variable) => uses.entry(variable).or_default()[1] += 1,
                    // These are written by repeating their operands, or by naming their variable.
                    ExprKind::Written(variable) => uses.entry(variable).or_default()[1] += 2,
                    ExprKind::Fits(_) | ExprKind::Points(..) | ExprKind::Logic(_) => {
                        for inner in self.exprs.walk(part) {
                            if let ExprKind::Var(variable) = self.exprs[inner].kind {
                                uses.entry(variable).or_default()[1] += 2;
                            }
                        }
                    }
                    _ => {}
                }
            }
        }
        uses
    }

    fn is_temporary(&self, variable: VarId) -> bool {
        let Variable { storage, declaration, .. } = &self.program.variables[variable];
        declaration.is_none() && matches!(storage, VariableStorage::Local(_))
    }

    fn fold(&mut self, node: &mut Node, uses: &Uses) {
        let mut kept: Vec<Statement> = Vec::new();
        for statement in std::mem::take(&mut node.statements) {
            self.fold_into(&mut kept, statement.operands(), Some(&statement), uses);
            kept.push(statement);
        }
        self.fold_into(&mut kept, node.exit.operand().into_iter().collect(), None, uses);
        node.statements = kept;
    }

    /// Folds the last statements into these operands, for as long as that can be done.
    fn fold_into(
        &mut self,
        before: &mut Vec<Statement>,
        operands: Vec<ExprId>,
        user: Option<&Statement>,
        uses: &Uses,
    ) {
        while let Some(last) = before.last()
            && let Some(variable) = last.target().filter(|&it| self.is_temporary(it))
            && uses.get(&variable) == Some(&[1, 1])
            && self.may_fold(last, user)
            && self.parts(operands.clone()).len() + self.parts(last.operands()).len() <= LARGEST
            && self.comes_first(variable, last, &operands) == Some(true)
        {
            self.frame.folded.extend(before.pop().map(|last| (variable, last)));
        }
    }

    fn may_fold(&mut self, statement: &Statement, user: Option<&Statement>) -> bool {
        let is_pure = match *statement {
            Statement::Assign(_, value) if !self.exprs.has_logic(value) => true,
            Statement::Input(_, site) if self.is_plain_input(site) => false,
            Statement::Allocate { .. } if self.options.property.is_some() => false,
            Statement::Call { callee, .. } if self.gives_value(callee) => false,
            _ => return false,
        };
        match user {
            Some(Statement::Print(print)) => is_pure || self.measures(statement, print),
            Some(Statement::Assign(_, value)) => !self.exprs.has_logic(*value),
            Some(Statement::Store { .. } | Statement::Call { .. } | Statement::Free(_)) | None => {
                true
            }
            Some(Statement::Assume(holds)) => {
                let has_fact = |it| {
                    matches!(
                        self.exprs[it].kind,
                        ExprKind::InBounds { .. } | ExprKind::Loadable(..)
                    )
                };
                is_pure || !self.exprs.walk(*holds).any(has_fact) && !self.exprs.has_logic(*holds)
            }
            // An assertion must have no effect: a compiler may leave it out.
            Some(Statement::Check { .. }) => is_pure,
            Some(_) => false,
        }
    }

    /// `None` if the operands do not read the variable. Else whether they always do, and before
    /// anything that could tell that `statement` has moved there.
    fn comes_first(
        &self,
        variable: VarId,
        statement: &Statement,
        operands: &[ExprId],
    ) -> Option<bool> {
        let find = |(at, &id): (usize, &ExprId)| {
            let found = match self.exprs[id].kind {
                ExprKind::Var(read) if read == variable => true,
                ExprKind::Select(..) | ExprKind::Binary(BinaryOp::And | BinaryOp::Or, ..)
                    if self.exprs[id].ty == Scalar::BOOL
                        || matches!(self.exprs[id].kind, ExprKind::Select(..)) =>
                {
                    let parts = self.children(id);
                    let later =
                        || self.comes_first(variable, statement, &parts[1..]).map(|_| false);
                    self.comes_first(variable, statement, &parts[..1]).or_else(later)?
                }
                _ => self.comes_first(variable, statement, &self.children(id))?,
            };
            Some((at, found))
        };
        let (position, found) = operands.iter().enumerate().find_map(find)?;
        let others = [&operands[..position], &operands[position + 1..]].concat();
        let is_call = matches!(statement, Statement::Call { .. });
        let commutes = |&id: &ExprId| match self.exprs[id].kind {
            ExprKind::Var(other) => match self.frame.folded.get(&other) {
                Some(folded) => matches!(folded, Statement::Assign(..)),
                None => {
                    !is_call
                        || matches!(
                            self.program.variables[other].storage,
                            VariableStorage::Local(_)
                        )
                }
            },
            ExprKind::Binary(BinaryOp::And | BinaryOp::Or | BinaryOp::Xor, ..) => true,
            ExprKind::Binary(..) | ExprKind::Unary(UnaryOp::Negate, _) => !is_call,
            ExprKind::Load(..) | ExprKind::BlockSize(_) => !is_call,
            ExprKind::Convert(inner) => {
                !is_call || !matches!(self.exprs[inner].ty, Scalar::Float(_))
            }
            _ => true,
        };
        Some(found && self.parts(others).iter().all(commutes))
    }

    /// Takes into a node's condition what just one of its arms leads to. Says whether it did.
    fn absorb(
        &mut self,
        function: &mut Function,
        id: NodeId,
        entrances: &mut IndexVec<NodeId, u32>,
        uses: &mut Uses,
        is_head: bool,
    ) -> bool {
        let Exit::Branch { condition, then, otherwise } = function.nodes[id].exit else {
            return false;
        };
        for (arm, other) in [(then, otherwise), (otherwise, then)] {
            if entrances[arm] != 1 || arm == id {
                continue;
            }
            let (next, beside) = (&function.nodes[arm], &function.nodes[other]);
            let opposite = self.exprs.add(Scalar::BOOL, ExprKind::Unary(UnaryOp::Not, condition));
            let [taken, skipped] =
                if arm == then { [condition, opposite] } else { [opposite, condition] };
            let mut operands =
                next.statements.iter().flat_map(Statement::operands).chain(next.exit.operand());
            let size = self.parts(operands.by_ref().take(2).chain([condition]).collect()).len();
            if size > 2 * LARGEST {
                continue;
            }
            let mut connect =
                |op, left, right| self.exprs.add(Scalar::BOOL, ExprKind::Binary(op, left, right));
            let (statement, exit) = match (&next.statements[..], &next.exit) {
                ([], &Exit::Branch { condition: second, then, otherwise })
                    if (then == other || otherwise == other)
                        && (!is_head || next.role == Role::Hidden) =>
                {
                    let (op, first) = if then == other {
                        (BinaryOp::Or, skipped)
                    } else {
                        (BinaryOp::And, taken)
                    };
                    entrances[other] -= 1;
                    (None, Exit::Branch { condition: connect(op, first, second), then, otherwise })
                }
                (
                    [only @ (Statement::Check { holds, .. } | Statement::Assume(holds))],
                    &Exit::Goto(after),
                ) if after == other && next.role == Role::Hidden => {
                    let either = connect(BinaryOp::Or, skipped, *holds);
                    if !self.is_stated(only) || !self.is_plain_c(either) {
                        continue;
                    }
                    entrances[other] -= 1;
                    let statement = match *only {
                        Statement::Check { check, failure, .. } => {
                            Statement::Check { check, holds: either, failure }
                        }
                        _ => Statement::Assume(either),
                    };
                    (Some(statement), Exit::Goto(after))
                }
                (&[Statement::Assign(target, first)], &Exit::Goto(after)) => {
                    let (&[Statement::Assign(same, second)], &Exit::Goto(join)) =
                        (&beside.statements[..], &beside.exit)
                    else {
                        continue;
                    };
                    if (same, join, entrances[other]) != (target, after, 1)
                        || !self.is_temporary(target)
                    {
                        continue;
                    }
                    let ty = self.exprs[first].ty;
                    let truths =
                        [first, second].map(|it| self.constant(it).filter(|_| ty == Scalar::BOOL));
                    let kind = match truths {
                        [_, Some(0)] => ExprKind::Binary(BinaryOp::And, taken, first),
                        [_, Some(_)] => ExprKind::Binary(BinaryOp::Or, skipped, first),
                        [Some(0), _] => ExprKind::Binary(BinaryOp::And, skipped, second),
                        [Some(_), _] => ExprKind::Binary(BinaryOp::Or, taken, second),
                        _ => ExprKind::Select(taken, first, second),
                    };
                    if self.parts(vec![second]).len() > LARGEST {
                        continue;
                    }
                    (entrances[other], entrances[after]) = (0, entrances[after] - 1);
                    uses.entry(target).or_default()[0] -= 1;
                    (Some(Statement::Assign(target, self.exprs.add(ty, kind))), Exit::Goto(after))
                }
                _ => continue,
            };
            entrances[arm] = 0;
            function.nodes[id].statements.extend(statement);
            function.nodes[id].exit = exit;
            return true;
        }
        false
    }

    /// Whether an expression has no effect, and no part that only ACSL can say.
    pub(crate) fn is_plain_c(&self, id: ExprId) -> bool {
        self.parts(vec![id]).into_iter().all(|part| match self.exprs[part].kind {
            ExprKind::Var(variable) => self
                .frame
                .folded
                .get(&variable)
                .is_none_or(|it| matches!(it, Statement::Assign(..))),
            ExprKind::Logic(_) | ExprKind::Points(..) | ExprKind::InBounds { .. } => false,
            ExprKind::Written(_) | ExprKind::Loadable(..) => false,
            _ => !self.is_too_wide(self.exprs[part].ty),
        })
    }

    /// Whether an expression may read an object, whose address nothing holds yet.
    pub(crate) fn reads_object(&self, id: ExprId, object: ObjectId) -> bool {
        let parts = self.parts(vec![id]);
        let has =
            |test: &dyn Fn(&ExprKind) -> bool| parts.iter().any(|&it| test(&self.exprs[it].kind));
        has(&|it| *it == ExprKind::Object(object)) && has(&|it| matches!(it, ExprKind::Load(..)))
    }
}
