//! What is known on one path, or on several that have been joined.

use std::collections::BTreeMap;
use std::rc::Rc;

use invar_ir::{Access, ObjectStorage, Scalar, VarId, VariableStorage};

use super::Walker;
use crate::formula::{Formula, rejoin};
use crate::sum::{Atom, AtomId, Sum};

/// More paths than this to one node are joined, whatever that loses.
pub const MOST_PATHS: usize = 8;

#[derive(Clone, Default)]
pub struct State {
    /// An execution in which these hold gets here, unless it fails a check first.
    pub conditions: Vec<Formula>,
    /// These hold in each execution that gets here.
    pub facts: Vec<Formula>,
    pub variables: BTreeMap<VarId, Sum>,
    /// Whether the globals that are not listed may have changed.
    pub has_lost_globals: bool,
    /// Each with an id, the earliest first.
    pub writes: Vec<Rc<(AtomId, Write)>>,
}

#[derive(Clone, PartialEq)]
pub enum Write {
    Scalar {
        address: Sum,
        access: Access,
        value: Sum,
    },
    /// Any of these bytes, of which there may be none.
    Bytes {
        address: Sum,
        length: Sum,
    },
    /// These bytes, for each value that a loop's counter had in the rounds before this one.
    Earlier {
        address: Sum,
        length: i128,
    },
    Block(AtomId),
    Anything,
}

impl State {
    pub fn learn(&mut self, fact: Formula) {
        for part in fact.conjuncts() {
            if !self.facts.contains(&part) {
                self.facts.push(part);
            }
        }
    }

    pub fn decide(&mut self, condition: Formula) {
        self.conditions.push(condition.clone());
        self.learn(condition);
    }
}

impl Walker<'_> {
    pub fn is_global(&self, variable: VarId) -> bool {
        matches!(self.program.variables[variable].storage, VariableStorage::Global { .. })
    }

    pub fn entry_value(&self, variable: VarId) -> Sum {
        self.atoms().add(self.program.variables[variable].ty, Atom::Entry(variable)).into()
    }

    pub fn read(&self, state: &State, variable: VarId) -> Sum {
        match state.variables.get(&variable) {
            Some(value) => value.clone(),
            None if self.is_global(variable) && !state.has_lost_globals => {
                self.entry_value(variable)
            }
            None => self.unknown(self.program.variables[variable].ty),
        }
    }

    pub fn write(&self, state: &mut State, write: Write) {
        state.writes.push(Rc::new((self.atoms().unknown(Scalar::BOOL), write)));
    }

    pub fn lose_everything(&self, state: &mut State) {
        state.variables.retain(|&variable, _| !self.is_global(variable));
        state.has_lost_globals = true;
        self.write(state, Write::Anything);
    }

    pub fn bytes(&self, access: Access) -> i128 {
        access.bytes(self.program.data_model).into()
    }

    /// Whether a block is made during the call.
    pub fn is_own(&self, base: AtomId) -> bool {
        match *self.atoms().get(base).0 {
            Atom::Object(id) => matches!(self.program.objects[id].storage, ObjectStorage::Local(_)),
            Atom::Fresh(_) => true,
            _ => false,
        }
    }

    fn are_apart(&self, first: AtomId, second: AtomId) -> bool {
        let atom = |id| self.atoms().get(id).0;
        let is_block = |id| matches!(*atom(id), Atom::Object(_) | Atom::Fresh(_));
        let is_passed = |id| self.atoms().is_given(id) && !matches!(*atom(id), Atom::Choice(..));
        first != second
            && (is_block(first) && is_block(second)
                || self.is_own(first) && is_passed(second)
                || self.is_own(second) && is_passed(first))
    }

    pub fn base_of(&self, write: &Write) -> Option<AtomId> {
        match write {
            Write::Scalar { address, .. }
            | Write::Bytes { address, .. }
            | Write::Earlier { address, .. } => self.atoms().base(address),
            Write::Block(base) => Some(*base),
            Write::Anything => None,
        }
    }

    /// The same place, with no word on the value.
    pub fn blurred(&self, write: &Write) -> Write {
        match write {
            Write::Scalar { address, access, .. } => {
                Write::Bytes { address: address.clone(), length: self.bytes(*access).into() }
            }
            other => other.clone(),
        }
    }

    fn misses(&self, state: &State, write: &Write, at: &Sum, size: i128) -> bool {
        let (Some(written), Some(read)) = (self.base_of(write), self.atoms().base(at)) else {
            return false;
        };
        match self.blurred(write) {
            _ if written != read => self.are_apart(written, read),
            Write::Bytes { address, length } => {
                let (below, above) = (at.shifted(size), &address + &length);
                [(&below, &address), (&above, at)]
                    .iter()
                    .any(|it| self.prover.sees(&state.facts, &Formula::at_most(it.0, it.1)))
            }
            Write::Earlier { address, length } => address == *at && size <= length,
            _ => false,
        }
    }

    pub fn load(&self, state: &State, at: &Sum, wanted: Access) -> Sum {
        let mut since = None;
        for (id, write) in state.writes.iter().rev().map(|it| &**it) {
            self.prover.charge(10);
            match write {
                Write::Scalar { address, access, value } if (address, *access) == (at, wanted) => {
                    return value.clone();
                }
                _ if self.misses(state, write, at, self.bytes(wanted)) => continue,
                _ => since = Some(*id),
            }
            break;
        }
        self.atoms().add(wanted.ty, Atom::Load(at.clone(), wanted, since)).into()
    }

    /// Joins the paths that differ in nothing that is still needed, and others down to `most`.
    pub(super) fn gather(&self, paths: Vec<State>, most: usize) -> Vec<State> {
        let (is_crowded, mut kept) = (paths.len() > most, Vec::<State>::new());
        for mut path in paths {
            while let Some(at) = kept.iter().rposition(|other| {
                (is_crowded || other.variables == path.variables && other.writes == path.writes)
                    && rejoin(&other.conditions, &path.conditions).is_some()
            }) {
                path = self.join(kept.remove(at), &path);
            }
            kept.push(path);
        }
        while kept.len() > most {
            let last = kept.split_off(kept.len() - 2);
            kept.push(self.join(last[0].clone(), &last[1]));
        }
        kept
    }

    fn join(&self, mut state: State, other: &State) -> State {
        self.prover.charge(100 + (state.facts.len() * other.facts.len()) as u64);
        state.conditions =
            rejoin(&state.conditions, &other.conditions).unwrap_or_else(|| vec![self.undecided()]);
        state.facts.retain(|fact| other.facts.contains(fact));
        let all: Vec<VarId> =
            state.variables.keys().chain(other.variables.keys()).copied().collect();
        for variable in all {
            if state.variables.get(&variable) != other.variables.get(&variable) {
                state.variables.insert(variable, self.unknown(self.program.variables[variable].ty));
            }
        }
        state.has_lost_globals |= other.has_lost_globals;
        let shared = state.writes.iter().zip(&other.writes).take_while(|(a, b)| a.0 == b.0).count();
        let own = state.writes.split_off(shared);
        let mut blurred: Vec<Write> = Vec::new();
        for write in own.iter().chain(&other.writes[shared..]).map(|it| self.blurred(&it.1)) {
            if !blurred.contains(&write) {
                blurred.push(write);
            }
        }
        blurred.into_iter().for_each(|write| self.write(&mut state, write));
        state
    }
}
