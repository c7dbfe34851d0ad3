//! Runs the loops on small random heaps, by evaluating their terms, to see which cubes occur.
//!
//! The heaps are made of lists and rings, so that many of them meet a precondition. What they miss
//! is found later, as a state on entry that breaks a clause.

use std::ops::Range;

use fastrand::Rng;
use invar_base::{Fuel, Int};
use invar_ir::Scalar;
use invar_reach::{Heap, Sort};

use super::{Invariants, predicates};
use crate::contracts::symbolic::Machine;

const MOST_CELLS: usize = 6;
/// Addresses for the cells that a run allocates.
const SPARE: usize = 5;
const MOST_ROUNDS: usize = 8;
const MOST_HEAPS: usize = 600;
/// It ends once so many runs in a row have shown nothing new.
const PATIENCE: usize = 20;

impl Invariants {
    pub(super) async fn sample(&mut self, machine: &mut Machine<'_>, fuel: &Fuel) {
        let (mut random, mut idle) = (Rng::with_seed(1), 0);
        let known = |all: &Self| all.0.iter().map(|known| known.allowed.len()).sum::<usize>();
        for _ in 0..MOST_HEAPS {
            let (mut heap, before) = (random_heap(machine, &mut random), known(self));
            let has_run = self.run(machine, 0..self.0.len(), &mut heap, &mut random);
            fuel.burn(heap.take_work() + machine.logic.terms.take_work()).await;
            idle = if known(self) > before { 0 } else { idle + usize::from(has_run) };
            if idle == PATIENCE || heap.is_spent() {
                break;
            }
        }
    }

    /// Allows the state that a heap has at a head, and those that come of it.
    pub(super) fn follow(&mut self, machine: &mut Machine, index: usize, heap: &mut Heap) {
        self.run_rounds(machine, index, heap, &mut Rng::with_seed(1));
    }

    /// Runs the outermost of some loops in turn. Tells whether it came to one.
    fn run(
        &mut self,
        machine: &mut Machine,
        loops: Range<usize>,
        heap: &mut Heap,
        random: &mut Rng,
    ) -> bool {
        let (mut outermost, mut end) = (Vec::new(), loops.end);
        while end > loops.start {
            outermost.push(end - 1);
            end -= 1 + machine.record.loops[end - 1].inner;
        }
        let mut has_run = false;
        for index in outermost.into_iter().rev() {
            let cut = &machine.record.loops[index];
            if heap.holds(&mut machine.logic, cut.entry.premise) {
                heap.assign(&mut machine.logic, &cut.renaming(&cut.entry));
                self.run_rounds(machine, index, heap, random);
                has_run = true;
            }
        }
        has_run
    }

    fn run_rounds(
        &mut self,
        machine: &mut Machine,
        index: usize,
        heap: &mut Heap,
        random: &mut Rng,
    ) {
        for _ in 0..MOST_ROUNDS {
            let known = &mut self.0[index];
            for cube in predicates::cubes(&mut machine.logic, &known.predicates, heap) {
                if !known.allowed.contains(&cube) {
                    known.allowed.push(cube);
                }
            }
            choose_again(machine, index, heap, random);
            self.run(machine, index - machine.record.loops[index].inner..index, heap, random);
            let cut = &machine.record.loops[index];
            match cut.back.as_ref().filter(|back| heap.holds(&mut machine.logic, back.premise)) {
                Some(back) => heap.assign(&mut machine.logic, &cut.renaming(back)),
                None => break,
            }
        }
    }
}

fn small_number(sort: Sort, random: &mut Rng) -> i64 {
    if sort == Sort::Bool {
        (random.u8(..4) == 0).into()
    } else {
        [-1, 0, 0, 1, 1, 2, 2, 3, 4][random.u8(..9) as usize]
    }
}

/// Chooses the inputs, the pointers and the new addresses of what comes after a head.
fn choose_again(machine: &mut Machine, index: usize, heap: &mut Heap, random: &mut Rng) {
    let cut = &machine.record.loops[index];
    let sets = [machine.cells(&machine.start), machine.cells(&cut.memories[0])].concat();
    let blocks: Vec<_> = machine.other_blocks().collect();
    let logic = &mut machine.logic;
    let taken: Vec<Int> = blocks.iter().map(|&block| heap.number(logic, block)).collect();
    let mut unused: Vec<usize> = (1..=heap.size()).collect();
    unused.retain(|&it| {
        !taken.contains(&it.into())
            && sets.iter().all(|&set| heap.entry(logic, set, it) == Int::ZERO)
    });
    let cells = machine.allocated.iter().filter(|&it| *it > cut.invariant && !blocks.contains(it));
    let mut values: Vec<_> =
        cells.copied().zip(unused.iter().cycle().map(|&it| it as i64)).collect();
    for draw in
        machine.record.draws.iter().filter(|draw| draw.value > cut.invariant && draw.kind.is_none())
    {
        values.push((draw.value, small_number(logic.terms.sort(draw.value), random)));
    }
    heap.set(logic, &values, &[]);
    // Chance would not meet a callee's postcondition, so its pointers are chosen greedily.
    let mut facts =
        cut.back.as_ref().map_or(Vec::new(), |back| logic.terms.conjuncts(back.premise));
    facts.retain(|&fact| fact > cut.invariant);
    let mut held = cut.values.clone();
    held.retain(|&value| logic.terms.sort(value) == logic.address_sort());
    let mut choices: Vec<i64> = vec![0];
    for address in held.into_iter().filter_map(|it| i64::try_from(heap.number(logic, it)).ok()) {
        choices.extend((!choices.contains(&address)).then_some(address));
    }
    let mentioned = logic.terms.variables(&facts);
    for &pointer in
        machine.chosen.iter().filter(|&it| *it > cut.invariant && mentioned.contains(it))
    {
        let broken = |choice: &i64| {
            heap.set(logic, &[(pointer, *choice)], &[]);
            facts.iter().filter(|&&fact| !heap.holds(logic, fact)).count()
        };
        let best = choices.iter().copied().min_by_key(broken).unwrap_or(0);
        heap.set(logic, &[(pointer, best)], &[]);
    }
}

fn random_heap(machine: &mut Machine, random: &mut Rng) -> Heap {
    let count = random.u32(1..=MOST_CELLS as u32).max(random.u32(..=MOST_CELLS as u32)) as usize;
    let blocks: Vec<_> = machine.other_blocks().collect();
    let size = count + blocks.len() + SPARE.min(2 * (machine.allocated.len() - blocks.len()) + 1);
    let pick = |random: &mut Rng, end: usize| random.u32(..end as u32) as usize;
    let roots = machine.record.draws.iter().filter(|draw| draw.kind.is_some()).count();
    let mut heads: Vec<usize> =
        (0..pick(random, roots + 1)).map(|_| 1 + pick(random, count)).collect();
    heads.push(1);
    // The links of these cells are anything, such as a pointer to nowhere.
    let wild = if random.bool() { count + 1 } else { count.saturating_sub(pick(random, 2)) };
    let head_of =
        |cell: usize| heads.iter().copied().filter(|&head| head <= cell).max().unwrap_or(0);
    let is_last = |cell: usize| cell == count || cell + 1 == wild || heads.contains(&(cell + 1));
    let last_of = |cell: usize| (cell..=count).find(|&it| is_last(it)).unwrap_or(0);
    let kinds = machine.kinds.len().max(1);
    let kind_of: Vec<usize> = (0..=count).map(|_| pick(random, kinds)).collect();
    let (are_rings, mut fields) = (random.u8(..3) == 0, Vec::new());
    for (index, kind) in machine.kinds.iter().enumerate() {
        let is_cell = |cell: usize| (1..=count).contains(&cell) && kind_of[head_of(cell)] == index;
        let table = |of: &mut dyn FnMut(usize) -> i64| {
            (0..=size).map(|it| if is_cell(it) { of(it) } else { 0 }).collect()
        };
        fields.push((machine.start.fields[kind.set], table(&mut |_| 1)));
        for (position, member) in kind.given.members.iter().enumerate() {
            let field = machine.start.fields[kind.role(position)];
            let (style, sort) = (random.u8(..6), machine.logic.sort(field));
            let (is_first_link, mut level) = (kind.followed.first() == Some(&position), 0);
            let mut value = |cell: usize| match style {
                _ if member.ty != Scalar::Pointer && sort != Sort::Int => {
                    small_number(sort, random)
                }
                0 | 1 if sort == Sort::Int => {
                    level = if head_of(cell) == cell { 0 } else { level } + random.i64(0..3);
                    level
                }
                2 if sort == Sort::Int => random.i64(1..5),
                _ if sort == Sort::Int => small_number(sort, random),
                _ if cell >= wild => {
                    [size, pick(random, count + 1)][usize::from(random.u8(..5) > 0)] as i64
                }
                _ if is_first_link && !is_last(cell) => cell as i64 + 1,
                _ if is_first_link => (usize::from(are_rings) * head_of(cell)) as i64,
                0..4 if head_of(cell) != cell => cell as i64 - 1,
                0..4 => (usize::from(are_rings) * last_of(cell)) as i64,
                4 => head_of(cell) as i64,
                _ => pick(random, count + 1) as i64,
            };
            fields.push((field, table(&mut value)));
        }
    }
    let mut values: Vec<_> = blocks.iter().copied().zip(count as i64 + 1..).collect();
    let cells = machine.allocated.iter().copied().filter(|it| !blocks.contains(it));
    values.extend(cells.zip((count + blocks.len() + 1..=size).cycle().map(|it| it as i64)));
    let mut unnamed = heads.clone();
    for draw in &machine.record.draws {
        let value = match random.u8(..8) {
            _ if draw.kind.is_none() => small_number(machine.logic.terms.sort(draw.value), random),
            0 => 0,
            2.. if !unnamed.is_empty() => unnamed.swap_remove(pick(random, unnamed.len())) as i64,
            1 => last_of(1 + pick(random, count)) as i64,
            _ => 1 + pick(random, count) as i64,
        };
        values.push((draw.value, value));
    }
    let stand_ins = machine.record.loops.iter().map(|cut| cut.invariant);
    values.extend(stand_ins.chain(machine.record.passed.iter().map(|it| it.0)).map(|it| (it, 1)));
    let mut heap = Heap::new(size);
    heap.set(&mut machine.logic, &values, &fields);
    heap
}
