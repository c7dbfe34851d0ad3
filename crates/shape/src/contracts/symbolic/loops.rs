//! Cuts a loop: what a round can change becomes new symbols at its head.
//!
//! What can change is found by running rounds, with more symbols each time, until all else comes
//! back to the head as the very terms that it left with.

use std::ops::Range;
use std::rc::Rc;

use invar_ir::*;
use invar_reach::{Field, Renaming, Sort, TermId};

use super::control::Frame;
use super::{Machine, Memory, State, Stop};

/// A way to the head of a loop, with the values that it gives the loop's symbols.
#[derive(Clone)]
pub struct Arrival {
    pub premise: TermId,
    pub terms: Vec<TermId>,
    pub fields: Vec<Field>,
}

#[derive(Clone)]
pub struct CutLoop {
    /// Stands in premises for the invariant. A proof may take it to imply one that is inductive.
    /// The terms that are older than it have values at the head.
    pub invariant: TermId,
    /// Its premise is that of the head, and its values are the symbols themselves.
    pub head: Arrival,
    pub entry: Arrival,
    pub back: Option<Arrival>,
    /// How many of the loops before it in the record are inside it.
    pub inner: usize,
    /// The values in variables and blocks, at the head and then on entry.
    pub values: Vec<TermId>,
    /// Memory at the head, and on entry.
    pub memories: [Memory; 2],
    /// The fields before this one have values at the head.
    pub later_field: Field,
}

impl CutLoop {
    /// From the symbols to their values on an arrival.
    pub fn renaming(&self, arrival: &Arrival) -> Renaming {
        Renaming {
            terms: self.head.terms.iter().copied().zip(arrival.terms.iter().copied()).collect(),
            fields: self.head.fields.iter().copied().zip(arrival.fields.iter().copied()).collect(),
        }
    }
}

impl Machine<'_> {
    pub(super) fn cut_loop(&mut self, frame: &mut Frame, range: Range<usize>) -> Result<(), Stop> {
        if frame.waiting[range.start + 1..range.end].iter().any(Option::is_some) {
            return Err("a jump leads into the middle of a loop");
        }
        let Some(mut entry) = frame.waiting[range.start].take() else { return Ok(()) };
        let node = frame.layout.order.positions[range.start].node;
        let known: Vec<TermId> = entry.places.iter().flatten().map(|it| it[0]).collect();
        let mut tracked = Vec::new();
        for place in 0..entry.places.len() {
            let variable = self.program.variables.get(VarId::new(place));
            let is_own = variable.filter(|it| it.storage == VariableStorage::Local(frame.function));
            if !frame.needs(self.program, Some(node), place) {
                entry.places[place] = None;
            } else if let (None, Some(variable)) = (entry.places[place], is_own) {
                let like = [self.arbitrary(variable.ty).term; 3];
                entry.places[place] = Some(self.unwritten(like));
            }
            tracked.extend(entry.places[place].map(|_| place));
        }
        entry.checked.clear();
        self.pad(&mut entry.memory);
        let (entered, premise) = (words(&entry, &tracked), self.premise(&entry));
        let mut changed = (vec![false; entered.len()], vec![false; entry.memory.fields.len()]);
        let saved = (frame.clone(), self.record.clone(), self.facts);
        loop {
            let head = self.forget(&entry, &tracked, &changed);
            let (invariant, before) = (self.fresh(Sort::Bool), words(&head, &tracked));
            self.assume(&head, invariant);
            let (head_premise, memory) = (self.premise(&head), head.memory.clone());
            let later_field = self.logic.next_field();
            frame.waiting[range.start] = Some(head);
            self.run_round(frame, range.clone())?;
            let mut back = frame.waiting[range.start].take();
            let mut is_stable = true;
            if let Some(back) = &mut back {
                self.align(&mut entry, back, &tracked, &mut is_stable)?;
                let after = words(back, &tracked);
                let words = before.iter().zip(&after).map(|(a, b)| a != b);
                let fields = memory.fields.iter().zip(&back.memory.fields).map(|(a, b)| a != b);
                for (known, differs) in
                    changed.0.iter_mut().chain(&mut changed.1).zip(words.chain(fields))
                {
                    is_stable &= *known || !differs;
                    *known |= differs;
                }
            }
            if !is_stable {
                (*frame, self.record, self.facts) = saved.clone();
                continue;
            }
            let arrival = |premise, words: &[TermId], memory: &Memory| Arrival {
                premise,
                terms: selected(words, &changed.0),
                fields: selected(&memory.fields, &changed.1),
            };
            let cut = CutLoop {
                invariant,
                head: arrival(head_premise, &before, &memory),
                entry: arrival(premise, &entered, &entry.memory),
                back: back.map(|it| arrival(self.premise(&it), &words(&it, &tracked), &it.memory)),
                inner: self.record.loops.len() - saved.1.loops.len(),
                values: [before, entered, known].concat(),
                memories: [memory, entry.memory],
                later_field,
            };
            self.record.loops.push(cut);
            return Ok(());
        }
    }

    /// The state at the head, with a new symbol for each word and field that is known to change.
    fn forget(
        &mut self,
        entry: &State,
        tracked: &[usize],
        changed: &(Vec<bool>, Vec<bool>),
    ) -> State {
        let mut head = entry.clone();
        let mut changes = changed.0.iter();
        for &place in tracked {
            let ty = self.program.variables.get(VarId::new(place)).map(|it| it.ty);
            for (word, term) in head.places[place].iter_mut().flatten().enumerate() {
                *term = match (changes.next(), ty) {
                    (Some(true), Some(ty)) if word == 0 => self.arbitrary(ty).term,
                    (Some(true), _) => self.fresh(self.logic.terms.sort(*term)),
                    _ => *term,
                };
            }
        }
        for (term, _) in head.memory.words.iter_mut().zip(changes).filter(|it| *it.1) {
            *term = self.fresh(self.logic.terms.sort(*term));
        }
        for role in (0..changed.1.len()).filter(|&role| changed.1[role]) {
            head.memory.fields[role] = self.arbitrary_field(role);
        }
        self.touch(&mut head.memory);
        if changed.1.contains(&true) {
            self.constrain_cells(&head);
        }
        head
    }

    /// Gives a state that is back at the head the places and blocks that `entry` has. A mark that
    /// the round has set again is taken from `entry`, which unsettles the search.
    fn align(
        &mut self,
        entry: &mut State,
        back: &mut State,
        tracked: &[usize],
        is_stable: &mut bool,
    ) -> Result<(), Stop> {
        for &place in tracked {
            if let (None, Some(like)) = (back.places[place], entry.places[place]) {
                back.places[place] = Some(self.unwritten(like));
            }
        }
        for (mark, again) in entry.marks.iter_mut().zip(&back.marks) {
            let is_kept =
                |mark: &mut Rc<Memory>| again.as_ref().is_some_and(|it| Rc::ptr_eq(it, mark));
            *is_stable &= mark.take_if(|mark| !is_kept(mark)).is_none();
        }
        let kept = entry.memory.words.len();
        if self.has_live_block_from(&back.memory, kept) {
            return Err("a loop allocates memory that is no cell");
        }
        back.memory.words.truncate(kept);
        Ok(())
    }
}

fn words(state: &State, tracked: &[usize]) -> Vec<TermId> {
    let contents = tracked.iter().flat_map(|&place| state.places[place]).flatten();
    contents.chain(state.memory.words.iter().copied()).collect()
}

fn selected<T: Copy>(all: &[T], is_wanted: &[bool]) -> Vec<T> {
    all.iter().zip(is_wanted).filter(|it| *it.1).map(|it| *it.0).collect()
}
