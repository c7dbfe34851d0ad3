//! The abstract heaps that an entry's precondition allows.
//!
//! This is symbolic abstraction (Reps, Sagiv and Yorsh, "Symbolic implementation of the best
//! transformer", 2004) in two steps. The logic lists the *skeletons* of the precondition's models:
//! which named cells are the same, and in which order the paths from them meet them. For each it
//! then finds what holds of all members of each named cell, and of the cells in each gap between two.

mod building;
mod patterns;
mod skeleton;

use invar_base::Fuel;
use invar_ir::*;
use invar_reach::{Outcome, Prover};

use self::skeleton::Points;
use super::symbolic::{Machine, Mode};
use crate::heap::{Beyond, Root, State, Value};
use crate::semantics::World;

const MOST_STATES: usize = 1500;
const BUDGET: u64 = 60_000_000;
/// Candidates do as well as models here, so later generations would gain little.
const DEPTH: u32 = 1;

const TOO_MANY: Beyond = Beyond("its precondition allows too many shapes");

/// The states from which an entry's start function runs, but for its globals. Each pointer that it
/// will pick is an anchor.
pub async fn start(world: &World<'_>, entry: EntryId, fuel: &Fuel) -> Result<Vec<State>, Beyond> {
    if let Some(known) = world.given[entry].get() {
        return known.clone();
    }
    let found = states(world.program, entry, fuel).await;
    world.given[entry].get_or_init(|| found).clone()
}

async fn states(program: &Program, entry: EntryId, fuel: &Fuel) -> Result<Vec<State>, Beyond> {
    if program.given_heap(entry).is_none() {
        return Ok(vec![State::default()]);
    }
    let (mut machine, outcome) = Machine::run(program, entry, Mode::Starting);
    fuel.burn(machine.work).await;
    outcome.map_err(Beyond)?;
    let Some(premise) = machine.called else { return Ok(vec![State::default()]) };
    let (points, mut prover) = (Points::new(program, &mut machine), Prover::default());
    prover.assert(&mut machine.logic, premise);
    prover.assert(&mut machine.logic, points.definitions);
    let (mut states, deadline) = (Vec::new(), fuel.spent() + BUDGET);
    loop {
        let mut heap = match prover.check(&mut machine.logic, &[], DEPTH, deadline, fuel).await {
            Outcome::Refuted => return Ok(states),
            Outcome::Model(heap) | Outcome::Open(heap) if states.len() <= MOST_STATES => heap,
            _ => return Err(TOO_MANY),
        };
        let skeleton = points.skeleton(&mut machine, &mut heap).ok_or(TOO_MANY)?;
        let mut patterns = patterns::conjectures(&mut machine, &skeleton);
        loop {
            let logic = &mut machine.logic;
            patterns.retain(|pattern| heap.holds(logic, pattern.formula));
            fuel.burn(heap.take_work()).await;
            let all = logic.terms.all(&patterns.iter().map(|it| it.formula).collect::<Vec<_>>());
            let assumptions = [skeleton.formula, logic.terms.not(all)];
            if patterns.is_empty() {
                break;
            }
            match prover.check(logic, &assumptions, DEPTH + 1, deadline, fuel).await {
                Outcome::Refuted => break,
                Outcome::Model(other) | Outcome::Open(other) => heap = other,
                Outcome::Unknown => return Err(TOO_MANY),
            }
            if heap.holds(logic, all) {
                patterns.clear();
            }
        }
        building::states(program, &machine, &skeleton, &patterns, &mut states)?;
        let other = machine.logic.terms.not(skeleton.formula);
        prover.assert(&mut machine.logic, other);
    }
}

/// The variable and the site of each input of the start function.
fn numbers<'a>(
    program: &'a Program,
    given: &GivenHeap,
) -> impl Iterator<Item = (VarId, InputId)> + 'a {
    let statements = program.functions[given.start].nodes.iter().flat_map(|node| &node.statements);
    statements.filter_map(|statement| match *statement {
        Statement::Input(variable, site) => Some((variable, site)),
        _ => None,
    })
}

/// The result of a call that builds the given cells or picks one, which is not to be run.
pub fn given_call(
    program: &Program,
    state: &mut State,
    callee: FunctionId,
    arguments: &[ExprId],
) -> Option<Value> {
    if program.theory.heaps.iter().any(|given| given.builder == callee) {
        return Some(Value::NULL);
    }
    let mut heaps = program
        .theory
        .heaps
        .iter()
        .filter(|it| it.types.iter().any(|it| it.pick == callee))
        .peekable();
    heaps.peek()?;
    let is_number = |it: &(VarId, InputId)| program.exprs[arguments[1]].kind == ExprKind::Var(it.0);
    let Some((_, site)) = heaps.flat_map(|given| numbers(program, given)).find(is_number) else {
        return Some(Value::Any);
    };
    let anchor = Root::Anchor(site.raw());
    let value = state.get(anchor).clone();
    state.set(anchor, Value::Unwritten);
    Some(if value == Value::Unwritten { Value::Any } else { value })
}
