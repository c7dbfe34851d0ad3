//! Which blocks can still be reached: to find leaks, and to recycle the entries of ended blocks.
//!
//! What is unreachable stays so, and so it is enough to look at the end of an execution, and now
//! and then in one that may have no end. A block that only part of a pointer leads to is neither
//! reported as a leak nor counted as held.
//!
//! After `free(list); list = list->next;` the rest of the list is unreachable, but that is the same
//! bug as the dangling access. So a block that a dangling pointer would have led to is *orphaned*,
//! and counts as lost only once the execution has ended in some other way.

use invar_base::IndexVec;
use invar_ir::{CheckId, CheckKind, Lifetime};

use crate::liveness::Liveness;
use crate::machine::{End, Machine};
use crate::memory::{Byte, Kind};
use crate::value::{BlockId, Cell, Doubts, Value};

/// Calls `visit` with each base that a block's bytes keep, and whether a whole pointer does.
/// Returns the ticks that it took.
fn scan(machine: &Machine, block: BlockId, mut visit: impl FnMut(BlockId, bool)) -> u64 {
    let (memory, last) = (&machine.state.memory, machine.program.data_model.pointer_bytes() - 1);
    let (mut expected, mut ticks) = (None, 4 + memory.stored_bytes(block) / 32);
    for (offset, byte) in memory.bytes(block, true) {
        ticks += 2;
        let shared = byte.twin().map(|twin| &memory.twins[twin].byte);
        match *shared.unwrap_or(&byte) {
            Byte::Piece { base, index, .. } => {
                let follows = |index| index == 0 || expected == Some((offset, base, index));
                let index = index.filter(|&index| follows(index));
                expected = index.map(|index| (offset + 1, base, index + 1));
                if index.is_none_or(|index| index == 0 || index == last) {
                    visit(base, index == Some(last));
                }
            }
            Byte::Part { ref whole, .. } => {
                whole.1.base().into_iter().for_each(|it| visit(it, true))
            }
            _ => {}
        }
    }
    ticks
}

/// Recycles the entries of ended blocks that nothing points to. Returns the ticks that it took.
pub(crate) fn collect(machine: &mut Machine) -> u64 {
    let state = &machine.state;
    let mut referenced: IndexVec<BlockId, bool> =
        state.memory.blocks.iter().map(|_| false).collect();
    let mut ticks = 0;
    for cell in machine.all_cells() {
        ticks += 1;
        state.base_of(cell).into_iter().for_each(|base| referenced[base] = true);
    }
    let drawn = machine.invalid_reads.iter().filter_map(|(_, value)| value.base());
    drawn.chain(state.allocas.iter().copied()).for_each(|base| referenced[base] = true);
    for block in state.memory.blocks.indices() {
        ticks += scan(machine, block, |base, _| referenced[base] = true);
    }
    machine.state.memory.recycle(&referenced, ticks);
    ticks
}

/// The heap blocks that a block points to, with their numbers, and the ticks that that took.
pub(crate) fn held_by(machine: &Machine, block: BlockId) -> (Vec<(BlockId, u32)>, u64) {
    let (blocks, mut held) = (&machine.state.memory.blocks, Vec::new());
    let ticks = scan(machine, block, |base, is_whole| {
        if is_whole && blocks[base].number > 0 {
            held.push((base, blocks[base].number));
        }
    });
    (held, 20 + ticks)
}

#[derive(Debug, Default)]
pub(crate) struct Leaks {
    /// The first block that fails each check.
    pub lost: Vec<(CheckId, BlockId)>,
    pub orphaned: Vec<(CheckId, BlockId)>,
    /// There is a block that may or may not count as lost.
    pub is_unsure: bool,
    pub ticks: u64,
}

struct Marking {
    is_marked: IndexVec<BlockId, bool>,
    pending: Vec<BlockId>,
    /// The blocks that part of a pointer leads to.
    glimpsed: Vec<BlockId>,
    /// The blocks that freed ones pointed to.
    bereft: Vec<BlockId>,
    ticks: u64,
}

impl Marking {
    fn reach(&mut self, block: BlockId, is_whole: bool) {
        if !is_whole {
            self.glimpsed.push(block);
        } else if !std::mem::replace(&mut self.is_marked[block], true) {
            self.pending.push(block);
        }
    }

    fn reach_from(&mut self, machine: &Machine, cell: Cell) {
        self.ticks += 2;
        let is_partial = cell.is_boxed()
            && matches!(&machine.state.boxes[cell.bits as usize], Value::Address(_, provenance)
                if provenance.count < machine.program.data_model.pointer_bytes());
        if let Some(base) = machine.state.base_of(cell) {
            self.reach(base, !is_partial);
        }
    }

    fn close(&mut self, machine: &Machine) {
        while let Some(block) = self.pending.pop() {
            self.ticks += scan(machine, block, |base, is_whole| self.reach(base, is_whole));
            let blocks = &machine.state.memory.blocks;
            let held = blocks[block].freed.iter().flat_map(|freed| &freed.held);
            self.bereft.extend(held.filter(|it| blocks[it.0].number == it.1).map(|it| it.0));
        }
    }
}

/// `end` is how the execution has ended, if it has.
pub(crate) fn find_leaks(machine: &Machine, liveness: &mut Liveness, end: Option<End>) -> Leaks {
    let (program, blocks) = (machine.program, &machine.state.memory.blocks);
    let lifetime = |id: BlockId| match blocks[id].kind {
        Kind::Allocated(site) => program.allocations[site].lifetime,
        _ => Lifetime::Call,
    };
    let live = blocks.indices().filter(|&id| blocks[id].is_live);
    let watched = live.clone().filter_map(|id| match lifetime(id) {
        Lifetime::Heap { leak } => Some((leak?, id)),
        Lifetime::Call => None,
    });
    let ticks = blocks.len() as u64;
    if watched.clone().next().is_none() {
        return Leaks { ticks, ..Leaks::default() };
    }
    let is_marked = blocks.iter().map(|_| false).collect();
    let mut marking =
        Marking { is_marked, pending: Vec::new(), glimpsed: Vec::new(), bereft: Vec::new(), ticks };
    live.filter(|&id| lifetime(id) == Lifetime::Call).for_each(|id| marking.reach(id, true));
    let globals = &machine.cells[machine.code.globals.clone()];
    globals.iter().chain([&machine.state.returned]).for_each(|&it| marking.reach_from(machine, it));
    for (call, depth) in machine.activations().zip((0..machine.state.frames.len()).rev()) {
        if depth == 0 {
            // The start function stands for a caller, which keeps all that it has.
            call.cells.iter().for_each(|&cell| marking.reach_from(machine, cell));
        }
        for held in liveness.held(program, &call).iter() {
            marking.reach_from(machine, call.variable(machine, held.variable));
        }
    }
    marking.close(machine);
    let unheld: Vec<_> = watched.filter(|&(_, id)| !marking.is_marked[id]).collect();
    while let Some(block) = marking.glimpsed.pop() {
        marking.reach(block, true);
        marking.close(machine);
    }
    let is_hidden = machine.state.doubts.has(Doubts::HIDDEN_POINTER);
    let (unsure, unheld): (Vec<_>, Vec<_>) =
        unheld.into_iter().partition(|&(_, id)| is_hidden || marking.is_marked[id]);
    let spares_orphans = end.is_none_or(|end| {
        matches!(end, End::Failed(fault)
            if matches!(program.checks[fault.check].kind, CheckKind::Dangling | CheckKind::InvalidFree))
    });
    while let Some(block) = marking.bereft.pop().filter(|_| spares_orphans) {
        marking.reach(block, true);
        marking.close(machine);
    }
    let ticks = 100 + marking.ticks + std::mem::take(&mut liveness.work);
    let mut leaks = Leaks { ticks, is_unsure: !unsure.is_empty(), ..Leaks::default() };
    for (check, id) in unheld {
        let firsts = if marking.is_marked[id] { &mut leaks.orphaned } else { &mut leaks.lost };
        if firsts.iter().all(|&(known, _)| known != check) {
            firsts.push((check, id));
        }
    }
    leaks
}
