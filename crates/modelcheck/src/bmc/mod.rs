//! Bounded model checking (Biere, Cimatti, Clarke and Zhu, 1999; Clarke, Kroening and Lerda, 2004).
//!
//! Each entry is unrolled in waves, into one incremental solver. A wave takes up just the paths
//! that the bounds stopped, and a loop's bound grows only while some execution gets to it. When
//! none does, the unrolling is exhaustive and proves what has not failed.
//!
//! It starts in the theory that suits the program. If that meets a hard query, or a model that only
//! bit-vectors can rule out, the other theory starts too and they take turns.

mod unrolling;

use std::cell::Cell;

use invar_base::{Fuel, Task};
use invar_encode::Theory;
use invar_ir::Board;

use self::unrolling::Unrolling;
use crate::Context;
use crate::tally::Tally;

const TURN: u64 = 50_000;

pub async fn bmc(context: &Context<'_>, board: &Board, fuel: &Fuel) {
    let wants_help = &Cell::new(false);
    let start = |theory| {
        Task::new(|fuel| async move { search(context, theory, board, wants_help, &fuel).await })
    };
    let first = Theory::suited_to(context.program);
    let second = if first == Theory::Bits { Theory::Integers } else { Theory::Bits };
    let (mut tasks, mut second) =
        (vec![start(first)], Some(second).filter(|it| it.can_encode(context.program)));
    while !tasks.is_empty() && board.has_open() {
        let mut task = tasks.remove(0);
        let before = task.spent();
        let is_done = task.advance(TURN).is_some();
        fuel.burn(task.spent() - before).await;
        tasks.extend((!is_done).then_some(task));
        tasks.extend(second.take_if(|_| wants_help.get()).map(start));
    }
}

/// Gives the entries a wave each in turn, the one that has cost least first.
async fn search(
    context: &Context<'_>,
    theory: Theory,
    board: &Board,
    wants_help: &Cell<bool>,
    fuel: &Fuel,
) {
    let (program, outline) = (context.program, context.outline(fuel).await);
    let mut tally = Tally::new(program, &outline, theory, board);
    let mut open: Vec<_> = program.entries.indices().map(|entry| (0, entry, None)).collect();
    while let Some(index) = (0..open.len()).min_by_key(|&index| open[index].0) {
        let ((spent, entry, unrolling), before) = (&mut open[index], fuel.spent());
        let is_done = !tally.has_work(*entry) || {
            let unrolling = unrolling.get_or_insert_with(|| {
                Box::new(Unrolling::new(context, &outline, theory, *entry, wants_help))
            });
            unrolling.wave(&mut tally, board, fuel).await
        };
        *spent += 1 + fuel.spent() - before;
        if is_done {
            tally.finish(open.remove(index).1, &[]);
        }
        fuel.burn(open.len() as u64).await;
    }
}
