//! States of memory, as formulas see them.
//!
//! A *snapshot* is a copy of a state's memory, which is free. It has a *handle*, an integer symbol,
//! so that what depends on it can be a function. An engine that renames symbols thus keeps two
//! snapshots apart. What a snapshot cannot answer is an uninterpreted function of its handle, and
//! one that stands for any memory at all answers nothing.

use std::rc::Rc;

use invar_base::{HashMap, IndexMap};
use invar_ir::*;
use invar_lattices::Map;
use invar_smt::terms::{Sort, TermId, Terms};

use super::access::Spot;
use super::{Address, Memory, Place, Shared};
use crate::axioms::Law;
use crate::numbers::EXACT;
use crate::outline::{Target, stored_type};
use crate::pointers::Bases;
use crate::value::Value;
use crate::{Encoder, Precision, State};

/// By the depth of a call and a mark.
pub(crate) type Marks = Map<Shared<Memory>>;

#[derive(Default)]
pub(crate) struct Snapshots {
    /// By handle.
    pub states: IndexMap<TermId, Option<State>>,
    handles: HashMap<(u32, u32), TermId>,
    /// The memories that a lemma's check speaks of.
    parameters: HashMap<u8, TermId>,
}

fn mark_key(depth: u32, mark: MarkId) -> u64 {
    u64::from(depth) << 32 | u64::from(mark.raw())
}

impl Encoder<'_> {
    pub(crate) fn mark(&mut self, state: &mut State, mark: MarkId) {
        let key = mark_key(self.depth(state.location), mark);
        state.marks.insert(key, Shared(Rc::new(state.memory.clone())));
    }

    /// Drops the marks of the innermost call.
    pub(crate) fn forget_marks(&self, state: &mut State) {
        let first = mark_key(self.depth(state.location), MarkId::new(0));
        for (key, _) in state.marks.clone().range(first..=u64::MAX) {
            state.marks.remove(key);
        }
    }

    /// Gives a state at the head of a loop the marks of the state that entered it, but for those
    /// that the loop sets.
    pub fn keep_marks(&mut self, state: &mut State, entry: &State) {
        state.marks = entry.marks.clone();
        let (function, depth) = (self.function(state.location), self.depth(state.location));
        let order = self.outline.order(function);
        let head = order.position_of[state.location.node];
        let end = order.positions[head].end.filter(|_| state.marks.iter().next().is_some());
        for position in &order.positions[head..end.unwrap_or(head)] {
            for statement in &self.program.functions[function].nodes[position.node].statements {
                if let Statement::Mark(mark) = *statement {
                    state.marks.remove(mark_key(depth, mark));
                }
            }
        }
    }

    /// A mark that only one side has is forgotten.
    pub(crate) fn choose_marks(&mut self, condition: TermId, then: &Marks, other: &Marks) -> Marks {
        let mut merged = then.clone();
        for key in then.differences(other) {
            match then.get(key).zip(other.get(key)) {
                Some((a, b)) => {
                    let memory = self.choose_memory(condition, (*a.0).clone(), (*b.0).clone());
                    merged.insert(key, Shared(Rc::new(memory)));
                }
                None => merged.remove(key),
            }
        }
        merged
    }

    pub(crate) fn unknown_snapshot(&mut self) -> TermId {
        let handle = self.terms.variable("memory", Sort::Int);
        self.formulas.snapshots.states.insert(handle, None);
        handle
    }

    /// The memory at a mark of the innermost call whose function has one.
    fn marked<'s>(&mut self, state: &'s State, mark: MarkId) -> Option<&'s Memory> {
        let mut place = state.location;
        loop {
            if let Some(memory) = state.marks.get(mark_key(self.depth(place), mark)) {
                return Some(&memory.0);
            }
            let nodes = &self.program.functions[self.function(place)].nodes;
            self.work += 2 * nodes.len() as u64;
            let mut statements = nodes.iter().flat_map(|node| &node.statements);
            let is_own = statements.any(|it| matches!(*it, Statement::Mark(own) if own == mark));
            place = self.caller(place).filter(|_| !is_own)?;
        }
    }

    pub(crate) fn snapshot_at(&mut self, state: &State, label: Label) -> TermId {
        let memory = match label {
            Label::Here => &state.memory,
            Label::Mark(mark) => match self.marked(state, mark) {
                Some(memory) => memory,
                None => return self.unknown_snapshot(),
            },
            Label::Parameter(position) => {
                let known = self.formulas.snapshots.parameters.get(&position).copied();
                let handle = known.unwrap_or_else(|| self.unknown_snapshot());
                return *self.formulas.snapshots.parameters.entry(position).or_insert(handle);
            }
        };
        if let Some(&handle) = self.formulas.snapshots.handles.get(&memory.foreign.versions()) {
            return handle;
        }
        let (handle, state) =
            (self.unknown_snapshot(), State { memory: memory.clone(), ..state.clone() });
        self.formulas.snapshots.handles.insert(memory.foreign.versions(), handle);
        self.formulas.snapshots.states.insert(handle, Some(state));
        handle
    }

    /// Whether a term is what a snapshot that stands for any memory has at an address.
    pub(crate) fn is_recalled(&self, term: TermId) -> bool {
        let handle = self.terms.operands(term).first().filter(|_| self.meaning(term).is_some());
        let is_unknown =
            |handle| self.formulas.snapshots.states.get(handle).is_some_and(Option::is_none);
        handle.is_some_and(is_unknown) && !self.is_mention(term)
    }

    /// Whether two snapshots plainly have the same block at a base.
    pub(crate) fn share_block(&self, handles: [TermId; 2], base: TermId) -> bool {
        let [a, b] = handles.map(|handle| {
            let memory = &self.formulas.snapshots.states.get(&handle)?.as_ref()?.memory;
            let is_sure = (memory.scrambled, memory.ravaged) == (Terms::FALSE, Terms::FALSE);
            memory.block(self.as_base(base)?).filter(|_| is_sure)
        });
        let are_alike = |(a, b): (&Rc<super::Block>, _)| Rc::ptr_eq(a, b) || a.is_like(b);
        handles[0] == handles[1] || a.zip(b).is_some_and(are_alike)
    }

    /// A value of which nothing is known but that it depends on the arguments alone.
    pub(crate) fn unspecified(&mut self, name: &str, arguments: &[TermId], ty: Scalar) -> Value {
        let (own, precision) = (self.number_type(ty), Precision::Approximate);
        let kind = match ty {
            Scalar::Int { signed, .. } => ["u", "i"][usize::from(signed)],
            Scalar::Unbounded { .. } => "z",
            Scalar::Float(_) => "f",
            Scalar::Pointer => "p",
        };
        let name = format!("{name}.{kind}{}", self.bits_of(ty));
        if ty == Scalar::Pointer {
            let law = Law::Base(Bases::ARBITRARY);
            let base = self.uninterpreted(&name, arguments, Sort::Int, law, precision);
            return self.start_of(base);
        }
        let term =
            self.uninterpreted(&name, arguments, self.sort_of(own), Law::Range(own), precision);
        let number = self.of_type(own, term);
        self.plain(number)
    }

    /// Evaluates a load, or another question to memory, in a snapshot.
    pub(crate) fn ask_snapshot(&mut self, state: &mut State, handle: TermId, id: ExprId) -> Value {
        let exprs = &self.program.exprs;
        let Expr { ty, ref kind } = exprs[id];
        let (mut addresses, mut arguments) = (Vec::new(), vec![handle]);
        for operand in kind.operands() {
            let mut address = self.address_of(state, exprs, operand);
            match exprs[operand].ty {
                Scalar::Pointer => arguments.push(address.pointer.base),
                own => address.pointer.number = self.exact(own, address.pointer.number),
            }
            arguments.push(self.in_sort(EXACT, address.pointer.number));
            addresses.push(address);
        }
        let name = |question: &str, access: Access| {
            let first = access.first_bit.map_or(8, u32::from);
            format!(
                "{question}{}{first}",
                crate::outline::bits_of(access.ty, self.program.data_model)
            )
        };
        let name = match *kind {
            ExprKind::Load(_, access) => name("read", access),
            ExprKind::Loadable(_, access) => name("written", access),
            ExprKind::Points(PointerFact::NotNull, _) => {
                let holds = self.points(state, PointerFact::NotNull, addresses[0]);
                return self.plain(crate::numbers::Number::truth(holds));
            }
            ExprKind::Points(fact, _) => format!("points{}", fact as u8),
            ExprKind::InBounds { .. } => "in_bounds".into(),
            ExprKind::BlockSize(_) => "block_size".into(),
            _ => "same_block".into(),
        };
        let other = self.unspecified(&name, &arguments, ty);
        let states = &mut self.formulas.snapshots.states;
        let Some(mut snapshot) = states.get_mut(&handle).and_then(Option::take) else {
            return other;
        };
        let answer = self.answer(&mut snapshot, id, &addresses, other);
        self.formulas.snapshots.states.insert(handle, Some(snapshot));
        answer.unwrap_or(other)
    }

    /// Whether an access is made of whole lanes, as those of statements are.
    pub(crate) fn has_lanes_for(&self, target: Target, access: Access) -> bool {
        let region = &self.outline.map.regions[target.region];
        let start = 8 * target.offset + i64::from(access.first_bit.unwrap_or(0));
        let bits = self.width(stored_type(access));
        let covered =
            region.elements(start, bits).into_iter().try_fold(0, |covered, (lane, at)| {
                (at == covered).then(|| covered + region.lanes[lane].bits)
            });
        covered == Some(bits)
    }

    fn answer(
        &mut self,
        snapshot: &mut State,
        id: ExprId,
        addresses: &[Address],
        other: Value,
    ) -> Option<Value> {
        let (Expr { ty, ref kind }, address) = (self.program.exprs[id].clone(), addresses[0]);
        let target = address.target.filter(|target| !target.is_vague)?;
        let truth = match *kind {
            ExprKind::Load(_, access) | ExprKind::Loadable(_, access) => {
                self.has_lanes_for(target, access).then_some(())?;
                if let ExprKind::Load(..) = kind {
                    return Some(self.recall(snapshot, address, access, other));
                }
                self.outline.uses[target.region].tracks_written.then_some(())?;
                self.load(snapshot, address, access).written
            }
            // A pool that never frees does not know which of its blocks have begun.
            ExprKind::Points(fact @ PointerFact::NotDangling, _) if self.is_pooling() => {
                let has_begun = self.terms.less(address.pointer.base, snapshot.memory.next);
                let is_live = self.points(snapshot, fact, address);
                self.terms.and(has_begun, is_live)
            }
            ExprKind::Points(fact, _) => self.points(snapshot, fact, address),
            ExprKind::InBounds { .. } => {
                self.in_bounds(snapshot, address, addresses[1].pointer.number)
            }
            ExprKind::SameBlock(..) => self.same_block(snapshot, address, addresses[1].pointer),
            _ => {
                let size = self.block_size(snapshot, address);
                let size = self.convert(size, EXACT, ty);
                return Some(self.plain(size));
            }
        };
        Some(self.plain(crate::numbers::Number::truth(truth)))
    }

    /// Outside its block, a row that began as an arbitrary array has arbitrary elements, which no
    /// store changes. Those serve as the values of invalid loads, and spare a test of the bounds.
    fn recall(
        &mut self,
        state: &mut State,
        address: Address,
        access: Access,
        other: Value,
    ) -> Value {
        let (length, ty) = (self.whole(access.bytes(self.program.data_model)), stored_type(access));
        let is_overlaid = address.target.is_some_and(|it| self.outline.uses[it.region].is_overlaid);
        let ((statuses, mut is_certain), mut found) = (self.statuses(state, address), Vec::new());
        for status in statuses.iter().filter(|it| !matches!(it.place, Place::Foreign(_))) {
            let mut is_valid = status.live;
            if is_overlaid || status.size.known().is_some() {
                let is_inside = self.is_inside(status, length);
                is_valid = self.terms.and(is_valid, is_inside);
            }
            is_certain &= is_valid == Terms::TRUE;
            let condition = self.terms.and(status.condition, is_valid);
            let (place, offset, size) = (status.place, status.offset, status.size);
            let spot = Spot { place, condition, offset, size, target: address.target };
            let mut value = self.read_spot(state, spot, access.first_bit.unwrap_or(0).into(), ty);
            if ty != access.ty {
                value.number = self.convert(value.number, ty, access.ty);
            }
            found.push((
                condition,
                if ty == Scalar::Pointer { value } else { self.plain(value.number) },
            ));
        }
        let last = found.pop_if(|_| is_certain).map_or(other, |last| last.1);
        let value = found.into_iter().fold(last, |rest, (condition, value)| {
            self.choose_value(access.ty, condition, value, rest)
        });
        let value = self.choose_value(access.ty, state.memory.scrambled, other, value);
        Value { written: Terms::TRUE, ..value }
    }
}
