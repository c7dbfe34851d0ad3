//! What is worked out once from the shape of a program, before any state is.

mod calls;
mod liveness;
mod plan;
mod relevance;

use std::cell::OnceCell;

pub use calls::{CallGraph, changes_memory};
use invar_base::IndexVec;
pub use invar_ir::Order;
use invar_ir::*;
pub use liveness::is_read_later;
pub use plan::Plan;
pub use relevance::{hints, relevant_variables};

use crate::memory::{BlockName, Site};
use crate::notes::Reads;

pub struct Structure<'p> {
    pub program: &'p Program,
    pub calls: CallGraph,
    pub reads: IndexVec<ExprId, Reads>,
    /// Whether a pointer to an object may be kept anywhere. Other objects are only accessed by
    /// name.
    pub is_exposed: IndexVec<ObjectId, bool>,
    /// Whether a variable is only ever given constants and truth values, like a mode or a lock.
    pub is_flag: IndexVec<VarId, bool>,
    /// Whether a flag is given several different constants, like the state of an automaton.
    pub is_mode: IndexVec<VarId, bool>,
    pub has_leak_checks: bool,
    /// Whether it assumes that some pointer is valid, as a precondition does.
    pub has_extents: bool,
    /// Whether an operation stands in a formula, where no check keeps it from being undefined.
    pub is_unguarded: IndexVec<ExprId, bool>,
    plans: IndexVec<FunctionId, OnceCell<Plan>>,
}

pub fn statements(function: &Function) -> impl Iterator<Item = &Statement> {
    function.nodes.iter().flat_map(|node| &node.statements)
}

/// The expressions that a function's statements and exits evaluate.
pub fn operands(function: &Function) -> impl Iterator<Item = ExprId> {
    let exits = function.nodes.iter().filter_map(|node| node.exit.operand());
    statements(function).flat_map(Statement::operands).chain(exits)
}

impl<'p> Structure<'p> {
    pub fn new(program: &'p Program) -> Self {
        let is_checked =
            |site: &AllocationSite| matches!(site.lifetime, Lifetime::Heap { leak: Some(_) });
        let (is_flag, is_mode) = flags(program);
        Self {
            program,
            calls: CallGraph::new(program),
            reads: reads(program),
            has_extents: has_extents(program),
            is_unguarded: unguarded(program),
            is_exposed: program.exposed_objects(),
            is_flag,
            is_mode,
            has_leak_checks: program.allocations.iter().any(is_checked),
            plans: program.functions.iter().map(|_| OnceCell::new()).collect(),
        }
    }

    /// Whether no pointer to a block is ever kept.
    pub fn is_hidden(&self, name: BlockName) -> bool {
        matches!(name.site(), Site::Object(object) if !self.is_exposed[object])
    }

    /// Whether the program has a loop or a recursion.
    pub fn has_cycles(&self) -> bool {
        let has_loop = |id| self.plan(id).order.positions.iter().any(|each| each.end.is_some());
        self.calls.footprints.iter().any(|footprint| footprint.is_recursive)
            || self.program.functions.indices().any(has_loop)
    }

    pub fn plan(&self, function: FunctionId) -> &Plan {
        self.plans[function].get_or_init(|| Plan::new(self.program, function, self.has_leak_checks))
    }
}

fn reads(program: &Program) -> IndexVec<ExprId, Reads> {
    let mut reads: IndexVec<ExprId, Reads> = IndexVec::new();
    for (_, expr) in program.exprs.iter() {
        use ExprKind::*;
        let own = match expr.kind {
            Var(variable) | Written(variable) => Reads::of(variable),
            Object(_) | Load(..) | Loadable(..) | Points(..) | InBounds { .. } | BlockSize(_) => {
                Reads::MEMORY
            }
            SameBlock(..) | Logic(self::Logic::At(..) | self::Logic::Apply(..)) => Reads::MEMORY,
            _ => Reads::default(),
        };
        reads.push(expr.kind.operands().fold(own, |all, operand| all.and(reads[operand])));
    }
    reads
}

fn has_extents(program: &Program) -> bool {
    let is_extent = |part: ExprId| matches!(program.exprs[part].kind, ExprKind::InBounds { .. });
    program.functions.iter().filter(|it| it.origin == Origin::Generated).flat_map(statements).any(
        |it| matches!(*it, Statement::Assume(holds) if program.exprs.walk(holds).any(is_extent)),
    )
}

fn unguarded(program: &Program) -> IndexVec<ExprId, bool> {
    let exprs = &program.exprs;
    let mut flags: IndexVec<ExprId, bool> = exprs.iter().map(|it| exprs.has_logic(it.0)).collect();
    for id in flags.indices().rev() {
        use BinaryOp::*;
        let (Expr { ty, kind }, is_in_formula) = (&exprs[id], flags[id]);
        kind.operands().for_each(|operand| flags[operand] |= is_in_formula);
        flags[id] &= ty.is_integer()
            && match *kind {
                ExprKind::Binary(op, ..) => {
                    matches!(op, Divide | Remainder | ShiftLeft | ShiftRight)
                }
                ExprKind::Convert(operand) => matches!(exprs[operand].ty, Scalar::Float(_)),
                _ => false,
            };
    }
    flags
}

fn flags(program: &Program) -> (IndexVec<VarId, bool>, IndexVec<VarId, bool>) {
    const FEWEST_MODES: usize = 4;
    let mut constants: IndexVec<VarId, Vec<ExprId>> =
        program.variables.iter().map(|_| Vec::new()).collect();
    let mut is_flag: IndexVec<VarId, bool> =
        program.variables.iter().map(|v| v.ty.is_integer()).collect();
    let mut copies = Vec::new();
    for statement in program.functions.iter().flat_map(statements) {
        let Statement::Assign(target, value) = *statement else { continue };
        let mut parts = program.exprs.walk(value).map(|part| &program.exprs[part]);
        match parts.find(|part| !matches!(part.kind, ExprKind::Convert(_))) {
            Some(Expr { kind: ExprKind::Int(_), .. }) => {
                if constants[target].len() < FEWEST_MODES && !constants[target].contains(&value) {
                    constants[target].push(value);
                }
            }
            Some(Expr { ty: Scalar::BOOL, .. }) => {}
            Some(&Expr { kind: ExprKind::Var(source), .. }) => copies.push((target, source)),
            _ => is_flag[target] = false,
        }
    }
    // Two sweeps catch most copies of counters, and a wrong guess only wastes partitions.
    copies.iter().chain(&copies).for_each(|&(target, source)| is_flag[target] &= is_flag[source]);
    let is_mode = is_flag
        .iter()
        .zip(&constants)
        .map(|(&is_flag, constants)| is_flag && constants.len() == FEWEST_MODES)
        .collect();
    (is_flag, is_mode)
}
