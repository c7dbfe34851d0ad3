//! Checks each write against the frames of the calls that led to it.
//!
//! A caller hands its frames down in *banks* of hidden globals. Each function has a level: the banks
//! below it are its callers', and before a call it sets those from there up to its callee's level.
//! So no bank needs to be restored, and a write is checked against a few banks however many
//! callers there are. Where banks will not do, in a recursion or far down, the callee's own frame
//! must lie in the caller's.

use invar_base::HashMap;
use invar_ir::{
    Callee, Comparison, Duty, ExprId, FunctionId, Lifetime, MarkId, Scalar, Statement, VarId,
};

use super::frames::{Limit, Target};
use super::graph::Graph;
use super::ranges::MOST_JOINED;
use super::{CallNote, WriteNote};
use crate::lower::Lowerer;

const MOST_BANKS: usize = 4;
/// The most ranges of a frame that are handed down.
const MOST_RANGES: usize = 16;
const NUMBER: Scalar = Scalar::unsigned(32);

pub struct Banks {
    banks: Vec<Bank>,
    /// For each component of the call graph.
    above: Vec<Above>,
    frames_numbered: u32,
}

struct Bank {
    /// Which frame it holds, or 0 for none.
    number: VarId,
    /// Whether `mark` was passed at that frame's start.
    has_mark: VarId,
    mark: MarkId,
    /// Whether the frame allows more than the bank says.
    is_partial: VarId,
    ranges: Vec<[VarId; 2]>,
    /// For a global, the number of the last frame that allowed it.
    stamps: HashMap<VarId, VarId>,
}

/// What the frames are like that may hold while a function runs.
#[derive(Clone, Default)]
struct Above {
    level: usize,
    ranges: usize,
    has_fresh_blocks: bool,
    is_partial: bool,
    /// Up to two of their names.
    names: Vec<String>,
}

impl Above {
    fn absorb(&mut self, other: &Self) {
        self.level = self.level.max(other.level);
        self.ranges = self.ranges.max(other.ranges);
        self.has_fresh_blocks |= other.has_fresh_blocks;
        self.is_partial |= other.is_partial;
        for name in &other.names {
            if self.names.len() < 2 && !self.names.contains(name) {
                self.names.push(name.clone());
            }
        }
    }
}

impl Banks {
    fn level(&self, graph: &Graph, vertex: usize) -> usize {
        self.above[graph.component_of[vertex]].level
    }

    fn above(&self, graph: &Graph, vertex: usize) -> Above {
        self.above[graph.component_of[vertex]].clone()
    }
}

impl Lowerer<'_, '_> {
    pub(super) fn is_handed_whole(&self, limit: &Limit) -> bool {
        let is_plain = |cells: &crate::lower::logic::sets::Cells| {
            cells.variables.is_empty() && self.build.as_truth(cells.condition) == Some(true)
        };
        limit.moving.is_none()
            && limit.cells.len() <= MOST_RANGES
            && limit.cells.iter().all(is_plain)
    }

    pub(super) fn plan_banks(&mut self, graph: &Graph) -> Banks {
        let mut above = vec![Above::default(); graph.components.len()];
        for (number, component) in graph.components.iter().enumerate().rev() {
            for &vertex in component {
                let frame = self.contracts.open.raw.get(vertex).and_then(Option::as_ref);
                for (position, &callee) in graph.successors[vertex].iter().enumerate() {
                    if graph.component_of[callee] == number || !graph.deeds(callee).writes {
                        continue;
                    }
                    let mut seen = above[number].clone();
                    let ledger = frame.map(|frame| &frame.ledger);
                    let limits = ledger
                        .iter()
                        .flat_map(|it| it.calls[position].active.iter().map(|&at| &it.limits[at]));
                    for limit in limits.take(MOST_BANKS - seen.level) {
                        seen.absorb(&Above {
                            level: seen.level + 1,
                            ranges: limit.cells.len().min(MOST_RANGES),
                            has_fresh_blocks: graph.deeds(vertex).makes_blocks,
                            is_partial: !self.is_handed_whole(limit),
                            names: vec![limit.name.clone()],
                        });
                    }
                    above[graph.component_of[callee]].absorb(&seen);
                }
            }
        }
        let levels = above.iter().map(|it| it.level).max().unwrap_or(0);
        let banks = (0..levels).map(|_| Bank {
            number: self.own_global(NUMBER),
            has_mark: self.own_global(Scalar::BOOL),
            mark: self.program.theory.marks.push("Pre".into()),
            is_partial: self.own_global(Scalar::BOOL),
            ranges: Vec::new(),
            stamps: HashMap::default(),
        });
        let mut banks: Vec<Bank> = banks.collect();
        let ranges = above.iter().map(|it| it.ranges).max().unwrap_or(0);
        for bank in &mut banks {
            bank.ranges =
                (0..ranges).map(|_| [(); 2].map(|()| self.own_global(Scalar::Pointer))).collect();
        }
        Banks { banks, above, frames_numbered: 0 }
    }

    /// Fills the holes before the writes and the calls of the open function.
    pub(super) fn check_writes(&mut self, graph: &Graph, banks: &mut Banks) {
        let id = self.frame.id;
        let (above, makes_blocks) =
            (banks.above(graph, id.index()), graph.deeds(id.index()).makes_blocks);
        for write in std::mem::take(&mut self.frame.ledger.writes) {
            self.fill(write.hole, &mut |this| {
                for &limit in write.active.iter().rev() {
                    this.check_own_limit(&write, limit, makes_blocks);
                }
                if above.level > 0 && this.concerns_callers(write.target) {
                    this.check_banks(&write, &above, banks);
                }
            });
        }
        let mut numbers = vec![None; self.frame.ledger.limits.len()];
        let calls = std::mem::take(&mut self.frame.ledger.calls);
        for call in calls.iter().filter(|call| graph.deeds(graph.vertex(call.callee)).writes) {
            let callee = graph.vertex(call.callee);
            let mut top = banks.level(graph, callee);
            let (handed, rest) = call.active.split_at(call.active.len().min(top - above.level));
            if let Callee::Pointer { .. } = call.callee {
                top = graph.successors[callee]
                    .iter()
                    .fold(top, |top, &it| top.max(banks.level(graph, it)));
            }
            self.fill(call.hole, &mut |this| {
                rest.iter().for_each(|&limit| this.check_inclusion(call, limit, makes_blocks));
                for level in above.level..top {
                    let Some(&limit) = handed.get(level - above.level) else {
                        this.set(banks.banks[level].number, 0);
                        continue;
                    };
                    let number = *numbers[limit].get_or_insert_with(|| {
                        let (start, mark) =
                            (this.frame.ledger.limits[limit].start, banks.banks[level].mark);
                        this.frame.nodes[start]
                            .statements
                            .extend(makes_blocks.then_some(Statement::Mark(mark)));
                        banks.frames_numbered += 1;
                        banks.frames_numbered
                    });
                    this.hand_down(limit, number, &mut banks.banks[level], call, makes_blocks);
                }
            });
        }
        self.frame.ledger.calls = calls;
    }

    fn set(&mut self, variable: VarId, value: u32) {
        let value = self.build.int(self.program.variables[variable].ty, value);
        self.emit(Statement::Assign(variable, value));
    }

    fn stamp(&mut self, bank: &mut Bank, global: VarId) -> VarId {
        *bank.stamps.entry(global).or_insert_with(|| self.own_global(NUMBER))
    }

    fn hand_down(
        &mut self,
        limit: usize,
        number: u32,
        bank: &mut Bank,
        call: &CallNote,
        has_mark: bool,
    ) {
        let limit = self.frame.ledger.limits[limit].clone();
        let (own, none) = (self.build.int(NUMBER, number), self.build.zero(NUMBER));
        let held = self.build.select(limit.guard, own, none);
        self.emit(Statement::Assign(bank.number, held));
        self.set(bank.has_mark, has_mark.into());
        self.set(bank.is_partial, (!self.is_handed_whole(&limit)).into());
        for &variable in &limit.variables {
            if self.concerns_callers(Target::Variable(variable)) {
                let stamp = self.stamp(bank, variable);
                self.set(stamp, number);
            }
        }
        let (null, always) = (self.no_value(), self.build.truth(true));
        let mut plain =
            limit.cells.iter().filter(|it| it.variables.is_empty() && it.condition == always);
        for &holders in &bank.ranges {
            let ends = plain
                .next()
                .map_or([null; 2], |it| [self.start_of(it.extent), self.end_of(it.extent)]);
            for (holder, end) in holders.into_iter().zip(ends) {
                self.emit(Statement::Assign(holder, end));
                // A bank must not keep a block from counting as lost.
                if end != null && self.checks_leaks() {
                    self.frame.nodes[call.node]
                        .statements
                        .insert(1, Statement::Assign(holder, null));
                }
            }
        }
    }

    pub(super) fn checks_leaks(&mut self) -> bool {
        let mut sites = self.program.allocations.iter();
        *self.contracts.checks_leaks.get_or_insert_with(|| {
            sites.any(|site| matches!(site.lifetime, Lifetime::Heap { leak: Some(_) }))
        })
    }

    /// Whether what a bank says allows a write.
    fn bank_allows(&mut self, bank: &mut Bank, above: &Above, target: Target) -> ExprId {
        let (number, none) = (self.read_variable(bank.number), self.build.zero(NUMBER));
        let mut ways = vec![self.build.compare(Comparison::Equal, number, none)];
        let bytes = match target {
            Target::Bytes(bytes) => bytes,
            Target::Variable(global) => {
                let stamp = self.stamp(bank, global);
                let stamp = self.read_variable(stamp);
                ways.push(self.build.compare(Comparison::Equal, stamp, number));
                return self.any_of(&ways);
            }
        };
        let ranges =
            bank.ranges[..above.ranges].iter().map(|ends| ends.map(|it| self.read_variable(it)));
        let ranges: Vec<_> = ranges.collect();
        ways.push(bytes.is_void);
        ways.extend(ranges.iter().map(|&range| self.lies_between(range, bytes)));
        ways.push(self.spans_ranges(&ranges, bytes));
        if above.has_fresh_blocks && self.place_written(target).is_none() {
            let (has_mark, is_fresh) =
                (self.read_variable(bank.has_mark), self.is_fresh(bytes, bank.mark));
            ways.push(self.build.and(has_mark, is_fresh));
        }
        self.any_of(&ways)
    }

    fn check_banks(&mut self, write: &WriteNote, above: &Above, banks: &mut Banks) {
        let (each, one) = match &above.names[..] {
            [name] => (&**name, &**name),
            _ => ("the `assigns` clauses of all callers", "the `assigns` clause of a caller"),
        };
        let (check, subject) = self.write_check(write.span, Duty::CallersFrame, each);
        for bank in banks.banks[..above.level].iter_mut().rev() {
            let mut holds = self.bank_allows(bank, above, write.target);
            if let Target::Bytes(bytes) = write.target {
                let is_unsure =
                    match (!bytes.is_scalar && above.ranges > MOST_JOINED, above.is_partial) {
                        (true, _) => self.build.truth(true),
                        (_, true) => self.read_variable(bank.is_partial),
                        _ => self.build.truth(false),
                    };
                if self.build.as_truth(is_unsure) != Some(false) {
                    let perhaps = self.undecided(write.span);
                    let perhaps = self.build.and(is_unsure, perhaps);
                    holds = self.build.or(holds, perhaps);
                }
            }
            self.emit_write_check(check, holds, write.target, format!("{subject} is not in {one}"));
        }
    }

    /// The conditions under which no write of a function that keeps to a frame leaves those of its
    /// callers. With no frame, it may write anything.
    pub(super) fn frame_is_covered(
        &mut self,
        function: FunctionId,
        limit: Option<&Limit>,
        graph: &Graph,
        banks: &mut Banks,
    ) -> Vec<ExprId> {
        let (above, mut all) = (banks.above(graph, function.index()), Vec::new());
        if above.level == 0 {
            return all;
        }
        let targets = limit.map_or(vec![None], |limit| self.targets_of(limit));
        for bank in &mut banks.banks[..above.level] {
            for target in &targets {
                all.push(match target {
                    Some(target) => self.bank_allows(bank, &above, target.as_one()),
                    None => {
                        let (number, none) =
                            (self.read_variable(bank.number), self.build.zero(NUMBER));
                        self.build.compare(Comparison::Equal, number, none)
                    }
                });
            }
        }
        all
    }
}
