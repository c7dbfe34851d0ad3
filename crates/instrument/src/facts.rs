//! Static facts about a program with probes. Whatever is not shown impossible is possible.

use std::cell::{LazyCell, RefCell};
use std::rc::Rc;

use invar_absint::Equipment;
use invar_base::{IndexVec, Task};
use invar_certify::{Judgement, Outline, certify};
use invar_ir::{
    Board, CheckId, Expr, ExprId, ExprKind, Finding, Program, Scalar, Statement, VarId,
};
use invar_regions::{RegionId, Regions, changed_pointer};
use invar_report::{CheckKind, Options};

/// The fuel for one stage's facts, and again for re-checking them: so much, and so much more for each node of the program.
const FUEL: u64 = 10_000_000;
const FUEL_FOR_NODE: u64 = 2_000;
const TURN: u64 = 100_000;

/// Which of these checks the abstract interpreter proves, with its cheap domains. A call that is left
/// out has no check that could say `uncertified`, so a proof counts only once it is re-checked.
pub fn proved_checks(program: &Program, asked: &[CheckId]) -> IndexVec<CheckId, bool> {
    let mut is_proved: IndexVec<CheckId, bool> = vec![false; program.checks.len()].into();
    let (board, mut is_asked) = (Board::new(program), is_proved.clone());
    asked.iter().for_each(|&check| is_asked[check] = true);
    program.checks.indices().filter(|&check| !is_asked[check]).for_each(|check| board.close(check));

    let (options, invariants) = (&Options::default(), &RefCell::new(None));
    let (board, nodes) = (&board, program.functions.iter().map(|it| it.nodes.len() as u64));
    let mut task = Task::new(|fuel| async move {
        invar_absint::verify(program, options, Equipment::LIGHT, board, invariants, &fuel).await
    });
    let (limit, mut is_over) = (FUEL + FUEL_FOR_NODE * nodes.sum::<u64>(), false);
    let outline = LazyCell::new(|| {
        Rc::new(Task::new(|fuel| async move { Outline::new(program, &fuel).await }).finish())
    });
    let mut budget = limit;
    while !is_over && board.has_open() && task.spent() < limit && budget > 0 {
        is_over = task.advance(TURN).is_some();
        for finding in board.collect() {
            let Finding::Proved { safe, unreached, proof } = finding else { continue };
            let outline = Rc::clone(&outline);
            let recheck = Task::new(|fuel| async move {
                let judged =
                    certify(program, outline, &proof, &safe, &unreached, budget, &fuel).await;
                (judged, fuel.spent())
            });
            let (judged, spent) = recheck.finish();
            budget = budget.saturating_sub(spent);
            for (check, judgement) in judged {
                is_proved[check] = judgement == Judgement::Certified;
                board.close(check);
            }
        }
    }
    is_proved
}

/// Which pointers may be into one block.
pub struct Aliases {
    /// Absent if the program may have a pointer that the points-to analysis knows nothing of.
    regions: Option<Regions>,
}

/// The regions that some pointers may be into. Absent if they may be anywhere.
pub struct Targets(Option<IndexVec<RegionId, bool>>);

/// Whether a cast or a pun may make a pointer of a number. That may equal any other pointer.
fn has_numbers_as_pointers(program: &Program, regions: &Regions) -> bool {
    let is_cast = |it: &Expr| it.ty == Scalar::Pointer && matches!(it.kind, ExprKind::Convert(_));
    let mut lanes = regions.regions.iter().flat_map(|region| &region.lanes);
    program.exprs.iter().any(|(_, expr)| is_cast(expr))
        || lanes.any(|lane| lane.pointee.is_some() && lane.ty != Scalar::Pointer)
}

impl Aliases {
    pub fn new(program: &Program, options: &Options) -> Self {
        let regions =
            Task::new(|fuel| async move { Regions::new(program, false, &fuel).await }).finish();
        // Without these checks an execution goes on past a read that gives any pointer.
        let guards = [
            CheckKind::Uninitialized,
            CheckKind::Bounds,
            CheckKind::Dangling,
            CheckKind::NullDereference,
        ];
        let may_write_pointer = |to: ExprId| {
            regions.exprs[to].is_none_or(|target| {
                regions.regions[target.region].lanes.iter().any(|lane| lane.pointee.is_some())
            })
        };
        let is_foreign = |statement: &Statement| match *statement {
            Statement::Input(variable, _) => program.variables[variable].ty == Scalar::Pointer,
            Statement::Fill { to, byte, .. } => {
                program.exprs.as_int(byte).is_none_or(|it| !it.is_zero()) && may_write_pointer(to)
            }
            Statement::Havoc { .. } | Statement::Print(_) => {
                changed_pointer(program, statement).is_some_and(may_write_pointer)
            }
            _ => false,
        };
        let nodes = program.functions.iter().flat_map(|function| &function.nodes);
        let is_known = guards.into_iter().all(|kind| options.checks(kind))
            && !has_numbers_as_pointers(program, &regions)
            && !nodes.flat_map(|node| &node.statements).any(is_foreign);
        Self { regions: is_known.then_some(regions) }
    }

    pub fn targets(&self, pointers: &[VarId]) -> Targets {
        let find = || {
            let count = self.regions.as_ref().map_or(0, |it| it.regions.len());
            let mut is_target: IndexVec<RegionId, bool> = vec![false; count].into();
            for &pointer in pointers {
                is_target[self.region(pointer)?] = true;
            }
            Some(is_target)
        };
        Targets(find())
    }

    fn region(&self, pointer: VarId) -> Option<RegionId> {
        Some(self.regions.as_ref()?.variables[pointer]?.region)
    }

    pub fn may_point_into(&self, pointer: VarId, Targets(targets): &Targets) -> bool {
        targets.as_ref().is_none_or(|targets| match self.region(pointer) {
            Some(region) => targets[region],
            None => targets.iter().any(|&is_target| is_target) || self.regions.is_none(),
        })
    }
}
