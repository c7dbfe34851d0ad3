//! Runs passes, from cheap to precise, for as long as checks are open.
//!
//! Each pass stands alone: what it does not find able to fail is proved. One that has found
//! something is soon cut short, since a later pass may prove it all. What was cut short is tried
//! again with more fuel, once the others have had their turn.

use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::*;
use invar_lattices::Interval;

use crate::abstraction::{Abstraction, Settings};
use crate::contracts;
use crate::fixpoint::Analysis;
use crate::heap::Beyond;
use crate::semantics::World;

const SHAPES: Settings =
    Settings { constants: 0, counts: false, recalls: false, keeps_dead: false, folds: true };

/// The settings of each pass.
pub const LADDER: [Settings; 6] = [
    SHAPES,
    Settings { constants: 8, ..SHAPES },
    Settings { counts: true, ..SHAPES },
    Settings { constants: 12, recalls: true, keeps_dead: true, ..SHAPES },
    Settings { constants: 4, counts: true, keeps_dead: true, ..SHAPES },
    Settings { constants: 200, counts: true, keeps_dead: true, folds: false, ..SHAPES },
];

/// The fuel of a pass in each round: while it may prove all that is open, and once it cannot.
const EFFORTS: [(u64, u64); 2] = [(30_000_000, 1_000_000), (200_000_000, 30_000_000)];
/// If passes have used this much and none has met a structure of unbounded size, shapes cannot help.
const IDLE_EFFORT: u64 = 3_000_000;
/// The fuel of a pass with no summaries, which ends only if the heap is bounded.
const EXACT_EFFORT: u64 = 5_000_000;
/// How many of the constants that the program compares with are thresholds for widening.
const MOST_THRESHOLDS: usize = 12;

/// Whether the program links heap blocks, or its contracts speak of linked cells.
pub fn applies(program: &Program) -> bool {
    let statements = || {
        let nodes = program.functions.iter().flat_map(|function| &function.nodes);
        nodes.flat_map(|node| &node.statements)
    };
    let allocates = |statement: &Statement| match *statement {
        Statement::Allocate { site, .. } => program.allocations[site].lifetime != Lifetime::Call,
        _ => false,
    };
    let links = |statement: &Statement| {
        matches!(*statement, Statement::Store { access, value, .. }
            if access.ty == Scalar::Pointer && program.exprs[value].kind != ExprKind::Null)
    };
    !program.theory.heaps.is_empty() || statements().any(allocates) && statements().any(links)
}

impl Abstraction {
    /// For a pass over a program.
    pub fn of(program: &Program, settings: Settings) -> Self {
        let limits =
            [Scalar::signed(32), Scalar::unsigned(32), Scalar::signed(64), Scalar::unsigned(64)];
        let limits = limits.map(Interval::of_type).into_iter().flat_map(|it| [it.low(), it.high()]);
        let compared = program.exprs.iter().filter(|_| settings.counts).filter_map(|(_, expr)| {
            match expr.kind {
                ExprKind::Compare(Comparison::Less | Comparison::LessOrEqual, left, right) => {
                    let constant = program.exprs.as_int(right).or(program.exprs.as_int(left))?;
                    i32::try_from(constant).ok().map(i128::from)
                }
                _ => None,
            }
        });
        let mut thresholds = Vec::new();
        for threshold in
            limits.chain([1]).chain(compared.take(MOST_THRESHOLDS).flat_map(|it| [it - 1, it]))
        {
            if let Err(at) = thresholds.binary_search(&threshold) {
                thresholds.insert(at, threshold);
            }
        }
        Self::new(settings, thresholds.into())
    }
}

/// The `shape` engine. It posts proofs, violations of contracts, and why it leaves a check open.
pub async fn verify(program: &Program, board: &Board, fuel: &Fuel) {
    let left = climb(program, board, fuel).await;
    left.into_iter().for_each(|(check, reason)| board.post(Finding::Undecided { check, reason }));
}

/// Posts what the memory graphs and the logic settle. Returns each check that is left, with why.
async fn climb(program: &Program, board: &Board, fuel: &Fuel) -> Vec<(CheckId, String)> {
    let world = World::new(program);
    let mut unproved: Vec<CheckId> = program.checks.indices().collect();
    let (mut rungs, mut obstacle) = (LADDER.to_vec(), None);
    // The logic goes first where it has no invariant to find, and else after the first pass.
    let mut passes_before_logic =
        (!program.theory.heaps.is_empty()).then(|| u32::from(!contracts::is_direct(program, fuel)));
    let mut obstacle_of_logic = None;
    let mut idle_until = program.theory.heaps.is_empty().then(|| fuel.spent() + IDLE_EFFORT);
    'rounds: for (round, (whole, partial)) in EFFORTS.into_iter().enumerate() {
        if round > 0 && obstacle_of_logic.is_some() {
            obstacle_of_logic =
                Some(contracts::deduce(program, board, round, &mut unproved, fuel).await);
        }
        for settings in std::mem::take(&mut rungs) {
            if passes_before_logic == Some(0) {
                obstacle_of_logic =
                    Some(contracts::deduce(program, board, 0, &mut unproved, fuel).await);
            }
            passes_before_logic = passes_before_logic.and_then(|passes| passes.checked_sub(1));
            unproved.retain(|&check| board.is_open(check));
            if unproved.is_empty() {
                return Vec::new();
            }
            fuel.charge(program.exprs.iter().len() as u64);
            let has_leaks = unproved.iter().any(|&it| program.checks[it].kind == CheckKind::Leak);
            let mut analysis =
                Analysis::new(&world, Abstraction::of(program, settings), has_leaks, fuel);
            let open = || unproved.iter().filter(|&&check| board.is_open(check));
            let is_hopeful = |it: &Analysis| open().any(|&check| !it.may_fail[check]);
            let deadline = fuel.spent() + partial;
            let is_idle = |it: &Analysis| {
                !it.abstraction.has_generalised && idle_until.is_some_and(|end| fuel.spent() > end)
            };
            let is_wanted = |it: &Analysis| {
                fuel.charge(unproved.len() as u64);
                is_hopeful(it) && !is_idle(it)
                    && (fuel.spent() < deadline || open().all(|&check| !it.may_fail[check]))
            };
            match analysis.run(if settings.folds { whole } else { EXACT_EFFORT }, &is_wanted).await
            {
                Ok(true) => post(&analysis, &mut unproved, board),
                Ok(false) if is_idle(&analysis) => {
                    obstacle = Some(Beyond("it met no linked structure that grows without bound"));
                    break 'rounds;
                }
                Ok(false) => {
                    rungs.extend((settings.folds && is_hopeful(&analysis)).then_some(settings))
                }
                Err(beyond) => {
                    rungs
                        .extend((beyond == Beyond::TOO_MANY && settings.folds).then_some(settings));
                    obstacle = obstacle.or(Some(beyond).filter(|_| settings.folds));
                }
            }
            idle_until = idle_until.filter(|_| !analysis.abstraction.has_generalised);
        }
    }
    let reason = match obstacle {
        Some(Beyond(why)) => format!("the analysis of shapes gave up on the program: {why}"),
        None => "the shapes of the heap do not rule out a failure".into(),
    };
    let reason_for = |check: CheckId| match obstacle_of_logic {
        Some(reason) if program.checks[check].kind != CheckKind::Leak => reason.into(),
        _ => reason.clone(),
    };
    unproved.into_iter().map(|check| (check, reason_for(check))).collect()
}

fn post(analysis: &Analysis, unproved: &mut Vec<CheckId>, board: &Board) {
    let proved = unproved.extract_if(.., |check| !analysis.may_fail[*check]);
    let (safe, unreached): (Vec<_>, Vec<_>) = proved.partition(|&check| analysis.is_reached[check]);
    if !safe.is_empty() || !unreached.is_empty() {
        let proof = ShapeProof {
            method: "memory graphs".into(),
            invariants: crate::drawing::invariants(analysis),
        };
        board.post(Finding::Proved {
            safe,
            unreached,
            proof: Rc::new(Proof::Shapes(Box::new(proof))),
        });
    }
}
