//! Finds a heap of a given size on which a check fails, and has the interpreter confirm it.
//!
//! Loops and recursion are unrolled a little further than there are cells. Sizes are tried in
//! order, so the first heap that is found is a smallest one.

use invar_base::{Fuel, Int};
use invar_ir::*;
use invar_reach::{Answer, Heap, TermId, Terms, model_of_size};

use super::symbolic::{Machine, Mode};

/// For one size.
const BUDGET: u64 = 60_000_000;
/// A replay that takes longer is of an execution that does not end.
const REPLAY_BUDGET: u64 = 5_000_000;

/// Posts the violations that it finds, and takes their checks out of `open`.
pub async fn search(
    program: &Program,
    (entry, size): (EntryId, usize),
    open: &mut Vec<CheckId>,
    board: &Board,
    fuel: &Fuel,
) {
    if open.is_empty() || program.given_heap(entry).is_none() {
        return;
    }
    // What a run has recorded before it stops is still right.
    let (mut machine, _) = Machine::run(program, entry, Mode::Searching(size as u32 + 1));
    fuel.burn(machine.work).await;
    let (cells, deadline) = (machine.cells(&machine.start), fuel.spent() + BUDGET);
    let mut failures: Vec<(CheckId, TermId)> = Vec::new();
    for obligation in &machine.record.obligations {
        let denied = machine.logic.terms.not(obligation.holds);
        let fails = machine.logic.terms.and(obligation.premise, denied);
        let check = obligation.check.filter(|it| fails != Terms::FALSE && open.contains(it));
        failures.extend(check.map(|check| (check, fails)));
    }
    let (is_possible, is_tidy) =
        (pointers_are(&mut machine, false), pointers_are(&mut machine, true));
    while !failures.is_empty() {
        let logic = &mut machine.logic;
        let any = logic.terms.any(&failures.iter().map(|it| it.1).collect::<Vec<_>>());
        let formula = logic.terms.and(any, is_possible);
        let Answer::Sat(mut heap) =
            model_of_size(logic, formula, (size, &cells), deadline, fuel).await
        else {
            return;
        };
        let Some(&(check, fails)) = failures.iter().find(|it| heap.holds(logic, it.1)) else {
            return;
        };
        if !heap.holds(logic, is_tidy) {
            let formula = logic.terms.all(&[fails, is_possible, is_tidy]);
            if let Answer::Sat(tidy) =
                model_of_size(logic, formula, (size, &cells), deadline, fuel).await
            {
                heap = tidy;
            }
        }
        let inputs = inputs(&mut machine, entry, &mut heap);
        if replays(program, &inputs, check, fuel).await {
            board.post(Finding::Violated { check, inputs });
            open.retain(|&other| other != check);
        }
        failures.retain(|it| it.0 != check);
    }
}

async fn replays(program: &Program, inputs: &Inputs, check: CheckId, fuel: &Fuel) -> bool {
    const TURN: u64 = 50_000;
    let mut replay = invar_base::Task::new(|fuel| async move {
        invar_interp::replay(program, inputs, check, &fuel).await.is_some()
    });
    while replay.spent() < REPLAY_BUDGET {
        let before = replay.spent();
        let outcome = replay.advance(TURN);
        fuel.burn(replay.spent() - before).await;
        if let Some(fails) = outcome {
            return fails;
        }
    }
    false
}

/// That no given pointer is to a block that is made later, or with `tidy` that each is null or a
/// cell: the heap that is easiest to read.
fn pointers_are(machine: &mut Machine, tidy: bool) -> TermId {
    let (cells, logic) = (machine.cells(&machine.start), &mut machine.logic);
    let cell = logic.bound(0);
    let roots = machine.record.draws.iter().filter(|draw| draw.kind.is_some());
    let mut pointers: Vec<_> = roots.map(|draw| (draw.guard, draw.value, None)).collect();
    for (kind, &set) in machine.kinds.iter().zip(&cells) {
        for (index, member) in
            kind.given.members.iter().enumerate().filter(|it| it.1.target.is_some())
        {
            let target = logic.read(machine.start.fields[kind.role(index)], cell);
            pointers.push((logic.read(set, cell), target, member.target));
        }
    }
    let mut parts = Vec::new();
    for (guard, pointer, target) in pointers {
        let own =
            (cells.iter().zip(0..)).filter(|it| target.is_none_or(|target| target == it.1) == tidy);
        let mut cases: Vec<TermId> = own.map(|(&set, _)| logic.read(set, pointer)).collect();
        if tidy {
            cases.push(logic.is_null(pointer));
        } else {
            cases.extend(machine.allocated.iter().map(|&block| logic.terms.equal(pointer, block)));
        }
        let is_listed = logic.terms.any(&cases);
        let is_allowed = logic.terms.literal(is_listed, tidy);
        parts.push(logic.terms.implies(guard, is_allowed));
    }
    let all = logic.terms.all(&parts);
    logic.for_all(cell, all)
}

/// The inputs that make the heap, and the execution that it takes.
fn inputs(machine: &mut Machine, entry: EntryId, heap: &mut Heap) -> Inputs {
    let (cells, logic) = (machine.cells(&machine.start), &mut machine.logic);
    let mut numbers: Vec<i64> = (0..=heap.size() as i64).map(|address| -address).collect();
    let mut members = Vec::new();
    for set in cells {
        let mut addresses: Vec<usize> = (1..=heap.size()).collect();
        addresses.retain(|&address| heap.entry(logic, set, address) == Int::ONE);
        addresses.iter().zip(1..).for_each(|(&address, number)| numbers[address] = number);
        members.push(addresses);
    }
    let number = |value: Int, is_cell: bool| match usize::try_from(&value) {
        Ok(address) if is_cell => numbers[address].into(),
        _ => value,
    };
    let mut concrete = ConcreteHeap::default();
    for (kind, addresses) in machine.kinds.iter().zip(members) {
        let cell = |address| {
            let value = |(index, member): (usize, &GivenMember)| {
                let value = heap.entry(logic, machine.start.fields[kind.role(index)], address);
                number(value, member.ty == Scalar::Pointer)
            };
            kind.given.members.iter().enumerate().map(value).collect()
        };
        concrete.cells.push(addresses.into_iter().map(cell).collect());
    }
    let mut inputs = machine.given.expect("only given heaps are searched").inputs(entry, &concrete);
    for draw in &machine.record.draws {
        if heap.holds(logic, draw.guard) {
            let value = number(heap.number(logic, draw.value), draw.kind.is_some());
            inputs
                .streams
                .entry(Stream::Site(draw.site))
                .or_default()
                .push(Repeat { value, count: 1 });
        }
    }
    inputs
}
