//! Runs passes, from cheap to precise, for as long as checks are open.
//!
//! Each pass stands alone: what it does not find able to fail is proved. One that has found
//! something is soon cut short, since a later pass may prove it all. What was cut short goes on
//! with more fuel once the others have had their turn.

use std::rc::Rc;

use invar_base::Fuel;
use invar_ir::*;
use invar_lattices::Interval;

use crate::abstraction::{Abstraction, MOST_BULK, Settings};
use crate::fixpoint::Analysis;
use crate::heap::Beyond;
use crate::semantics::World;
use crate::{contracts, drawing};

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

/// The fuel of one turn of a pass.
#[derive(Clone, Copy)]
struct Effort {
    /// While it may prove all that is open.
    whole: u64,
    /// Once it cannot.
    partial: u64,
}

const FIRST: Effort = Effort { whole: 25_000_000, partial: 1_000_000 };
/// A first turn that is not likely to end.
const BRIEF: Effort = Effort { whole: 4_000_000, ..FIRST };
const SECOND: Effort = Effort { whole: 250_000_000, partial: 30_000_000 };
/// If no structure of unbounded size has been met with this much fuel, shapes cannot help.
const IDLE_EFFORT: u64 = 3_000_000;
const IDLE: Beyond = Beyond("it met no linked structure that grows without bound");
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
    let (world, has_cells) = (World::new(program), !program.theory.heaps.is_empty());
    let mut climber = Climber {
        board,
        unproved: program.checks.indices().collect(),
        idle_until: (!has_cells).then(|| fuel.spent() + IDLE_EFFORT),
        is_crowded: false,
        obstacle: None,
    };
    // The logic goes first where it has no invariant to find, and else after the first pass.
    let logic_before = has_cells.then(|| usize::from(!contracts::is_direct(program, fuel)));
    let (mut suspended, mut obstacle_of_logic) = (Vec::new(), None);
    for (index, settings) in LADDER.into_iter().enumerate() {
        if logic_before == Some(index) {
            obstacle_of_logic =
                Some(contracts::deduce(program, board, 0, &mut climber.unproved, fuel).await);
        }
        if climber.open().next().is_none() || climber.obstacle == Some(IDLE) {
            break;
        }
        fuel.charge(program.exprs.iter().len() as u64);
        let has_leaks = climber.open().any(|check| program.checks[check].kind == CheckKind::Leak);
        let pass = Analysis::new(&world, Abstraction::of(program, settings), has_leaks, fuel);
        let effort = if climber.is_crowded || !settings.folds { BRIEF } else { FIRST };
        suspended.extend(climber.turn(pass, effort).await.filter(|_| settings.folds));
    }
    if obstacle_of_logic.is_some() {
        obstacle_of_logic =
            Some(contracts::deduce(program, board, 1, &mut climber.unproved, fuel).await);
    }
    for pass in suspended {
        if climber.turn(pass, SECOND).await.is_some() {
            climber.obstacle = Some(Beyond::TOO_MANY);
        }
    }
    for check in climber.open() {
        let reason = match (obstacle_of_logic, climber.obstacle) {
            (Some(reason), _) if program.checks[check].kind != CheckKind::Leak => reason.into(),
            (_, Some(Beyond(why))) => {
                format!("the analysis of shapes gave up on the program: {why}")
            }
            _ => "the shapes of the heap do not rule out a failure".into(),
        };
        board.post(Finding::Undecided { check, reason });
    }
}

struct Climber<'a> {
    board: &'a Board,
    unproved: Vec<CheckId>,
    /// When to give up, unless a structure of unbounded size is met before.
    idle_until: Option<u64>,
    /// Whether a pass has used its turn with nothing found. More precise ones have more states.
    is_crowded: bool,
    obstacle: Option<Beyond>,
}

impl Climber<'_> {
    fn open(&self) -> impl Iterator<Item = CheckId> {
        self.unproved.iter().copied().filter(|&check| self.board.is_open(check))
    }

    /// Runs a pass for a while. Gives it back if it has not ended and may yet prove something.
    async fn turn<'p>(&mut self, mut pass: Analysis<'p>, effort: Effort) -> Option<Analysis<'p>> {
        let (fuel, start) = (pass.fuel, pass.fuel.spent());
        let is_hopeful = |pass: &Analysis| self.open().any(|check| !pass.may_fail[check]);
        let is_clean = |pass: &Analysis| self.open().all(|check| !pass.may_fail[check]);
        let is_idle = |pass: &Analysis| {
            !pass.abstraction.has_generalised
                && self.idle_until.is_some_and(|end| fuel.spent() > end)
        };
        let is_wanted = |pass: &Analysis| {
            fuel.charge(self.unproved.len() as u64);
            let effort = if is_clean(pass) { effort.whole } else { effort.partial };
            is_hopeful(pass) && !is_idle(pass) && fuel.spent() - start < effort
        };
        // It can stop and go on only between batches, so it gets some time to finish one.
        let outcome = match is_hopeful(&pass) {
            true => pass.run(effort.whole + FIRST.whole, &is_wanted).await,
            false => return None,
        };
        let (is_idle, is_hopeful, is_clean) = (is_idle(&pass), is_hopeful(&pass), is_clean(&pass));
        self.idle_until = self.idle_until.filter(|_| !pass.abstraction.has_generalised);
        match outcome {
            Ok(true) => self.post(&pass),
            _ if is_idle => self.obstacle = Some(IDLE),
            Ok(false) => {
                self.is_crowded |= is_hopeful && is_clean;
                // Several may be kept at once, so none may be large.
                if pass.bulk <= MOST_BULK / 3 {
                    return is_hopeful.then_some(pass);
                }
                self.obstacle = self.obstacle.or(Some(Beyond::TOO_MANY));
            }
            Err(beyond) if pass.abstraction.settings.folds => {
                self.obstacle = self.obstacle.or(Some(beyond))
            }
            Err(_) => {}
        }
        None
    }

    fn post(&mut self, pass: &Analysis) {
        self.unproved.retain(|&check| self.board.is_open(check));
        let proved = self.unproved.extract_if(.., |check| !pass.may_fail[*check]);
        let (safe, unreached): (Vec<_>, Vec<_>) = proved.partition(|&check| pass.is_reached[check]);
        if !safe.is_empty() || !unreached.is_empty() {
            let proof = ShapeProof {
                method: "memory graphs".into(),
                invariants: drawing::invariants(pass),
            };
            let proof = Rc::new(Proof::Shapes(Box::new(proof)));
            self.board.post(Finding::Proved { safe, unreached, proof });
        }
    }
}
