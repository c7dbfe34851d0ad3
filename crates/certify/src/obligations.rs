//! What must be shown for a proof to stand: paths that cannot be taken, and invariants that must
//! be established.
//!
//! A path assumes an invariant through a Boolean symbol, a *use*, which gets its meaning later.
//! So the program is executed once, whichever conjuncts turn out to be needed and inductive.

use std::rc::Rc;

use invar_base::{Fuel, HashMap, IndexMap, IndexSet};
use invar_encode::{Encoder, Harm, Location, Path, Recursion, State};
use invar_ir::{CheckId, EntryId, FunctionId, NodeId};
use invar_smt::terms::{Sort, TermId, Terms};

use crate::evidence::{Claim, Evidence};
use crate::invariant::{Demand, Invariant};

/// What a proof says of a check.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Asked {
    Nothing,
    Safe,
    Unreached,
}

/// Why a path must be impossible.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Goal {
    /// It fails the check.
    Safe(CheckId),
    /// It gets to the check.
    Unreached(CheckId),
    /// It goes where the proof says that no execution does.
    Unreachable(Location),
    /// It starts in none of the cases that the steps from a cut point start in.
    Covered(Location),
    /// It does what the encoding cannot follow.
    Followed,
}

impl Goal {
    /// With none, every check rests on it.
    pub fn check(self) -> Option<CheckId> {
        match self {
            Self::Safe(check) | Self::Unreached(check) => Some(check),
            Self::Unreachable(_) | Self::Covered(_) | Self::Followed => None,
        }
    }
}

pub struct Obligation {
    pub goal: Goal,
    pub condition: TermId,
    pub path: Path,
    /// The cut point that the path passed last, if any.
    pub from: Option<Location>,
}

pub struct Use {
    pub invariant: usize,
    pub state: State,
}

/// The lengths of the lists, to take back a round of a loop that has to be run again.
pub struct Mark([usize; 6]);

pub struct Obligations<'a> {
    pub encoder: Encoder<'a>,
    pub evidence: Rc<Evidence<'a>>,
    pub asked: Vec<Asked>,
    pub list: Vec<Obligation>,
    pub invariants: Vec<Invariant<'a>>,
    pub uses: IndexMap<TermId, Use>,
    /// The recursive functions that are called by their summaries.
    callees: IndexSet<FunctionId>,
    started: usize,
    /// Where their preconditions and summaries are demanded and used, until [`Self::tie_calls`].
    crossings: Vec<Demand>,
    resumptions: Vec<(TermId, State)>,
    /// The start of each node that was run, if the paths are to be shown.
    pub visited: Option<Vec<(Location, Path)>>,
    /// If the encoder keeps states: those, and the paths to each check.
    pub states: Vec<State>,
    pub reached: Vec<(CheckId, Path)>,
}

impl<'a> Obligations<'a> {
    pub fn new(encoder: Encoder<'a>, evidence: Rc<Evidence<'a>>, asked: Vec<Asked>) -> Self {
        Self {
            encoder,
            evidence,
            asked,
            list: Vec::new(),
            invariants: Vec::new(),
            uses: IndexMap::default(),
            callees: IndexSet::default(),
            started: 0,
            crossings: Vec::new(),
            resumptions: Vec::new(),
            visited: None,
            states: Vec::new(),
            reached: Vec::new(),
        }
    }

    pub fn mark(&self) -> Mark {
        Mark([
            self.list.len(),
            self.invariants.len(),
            self.crossings.len(),
            self.resumptions.len(),
            self.states.len(),
            self.reached.len(),
        ])
    }

    pub fn take_back(
        &mut self,
        &Mark([list, invariants, crossings, resumptions, states, reached]): &Mark,
    ) {
        self.states.truncate(states);
        self.reached.truncate(reached);
        self.list.truncate(list);
        self.invariants.truncate(invariants);
        self.crossings.truncate(crossings);
        self.resumptions.truncate(resumptions);
        while self.uses.last().is_some_and(|(_, last)| last.invariant >= invariants) {
            self.uses.pop();
        }
    }

    pub fn forbid(&mut self, goal: Goal, path: Path, from: Option<Location>) {
        let condition = self.encoder.condition(path);
        if condition != Terms::FALSE {
            self.list.push(Obligation { goal, condition, path, from });
        }
    }

    pub fn assume(&mut self, invariant: usize, state: &mut State) {
        let symbol = self.encoder.terms.variable("invariant", Sort::Bool);
        self.encoder.assume(state, symbol);
        self.uses.insert(symbol, Use { invariant, state: state.clone() });
    }

    /// Runs to the next cut points, and returns the states there. What must hold on the way is
    /// noted, unless it `is_granted`.
    pub async fn run(
        &mut self,
        (state, from): (State, Option<Location>),
        recursion: Recursion,
        stops: &dyn Fn(FunctionId, NodeId) -> bool,
        is_granted: bool,
        fuel: &Fuel,
    ) -> Option<Vec<State>> {
        let outcome = self.encoder.block(state, recursion, stops, fuel).await;
        for hazard in outcome.hazards.into_iter().filter(|_| !is_granted) {
            match hazard.harm {
                Harm::Check(check) if self.asked[check.index()] == Asked::Nothing => {}
                Harm::Check(check) => self.forbid(Goal::Safe(check), hazard.path, from),
                Harm::Limit(_) => self.forbid(Goal::Followed, hazard.path, from),
            }
        }
        self.states.extend(outcome.states);
        self.reached.extend(outcome.reached.iter().filter(|_| self.encoder.keeps_states));
        for (check, path) in outcome.reached {
            if !is_granted && self.asked[check.index()] == Asked::Unreached {
                self.forbid(Goal::Unreached(check), path, from);
            }
        }
        for call in outcome.calls {
            self.callees.insert(self.encoder.function(call.entry.location));
            if !is_granted {
                self.crossings.push(Demand { state: call.entry, from });
            }
            self.resumptions.push((call.returns, call.exit));
        }
        if let Some(visited) = &mut self.visited {
            visited.extend(outcome.visited);
        }
        fuel.burn(self.encoder.take_work() + 20).await;
        let mut arrivals = Vec::new();
        for state in outcome.arrivals {
            if !state.location.is_return() {
                arrivals.push(state);
            } else if !is_granted {
                self.crossings.push(Demand { state, from });
            }
        }
        (!self.encoder.is_full(self.list.len())).then_some(arrivals)
    }

    /// The next state that executions start from: each entry's, and then any state in which a
    /// recursive function may be called.
    pub fn next_start(&mut self) -> Option<(State, Option<Location>)> {
        let entries = self.encoder.program.entries.len();
        loop {
            self.started += 1;
            let Some(index) = (self.started - 1).checked_sub(entries) else {
                return Some((self.encoder.initial(EntryId::new(self.started - 1)), None));
            };
            let Some(&callee) = self.callees.get_index(index) else {
                self.started -= 1;
                return None;
            };
            let entry = self.encoder.entry_of(callee);
            if self.evidence.at_call(&self.encoder, entry).is_some() {
                let mut state = self.encoder.canonical(entry, &[]);
                let symbol = self.encoder.terms.variable("precondition", Sort::Bool);
                self.encoder.assume(&mut state, symbol);
                self.resumptions.push((symbol, state.clone()));
                return Some((state, Some(entry)));
            }
        }
    }

    /// The index of the invariant at a place that has no frame. `places` remembers it.
    pub fn invariant_at(
        &mut self,
        places: &mut HashMap<Location, usize>,
        location: Location,
        claim: Claim<'a>,
    ) -> usize {
        *places.entry(location).or_insert_with(|| {
            self.invariants.push(Invariant::new(self.encoder.canonical(location, &[]), claim));
            self.invariants.len() - 1
        })
    }

    /// Gives each call and return of a recursive function its precondition or summary.
    pub fn tie_calls(&mut self) {
        let mut places = HashMap::default();
        for demand in std::mem::take(&mut self.crossings) {
            let location = demand.state.location;
            match self.evidence.at_call(&self.encoder, location) {
                // A function that is said never to be called has not been run.
                None => self.forbid(Goal::Unreachable(location), demand.state.path, demand.from),
                Some(claim) => {
                    let invariant = self.invariant_at(&mut places, location, claim);
                    self.invariants[invariant].demands.push(demand);
                }
            }
        }
        for (symbol, state) in std::mem::take(&mut self.resumptions) {
            let claim = self.evidence.at_call(&self.encoder, state.location);
            let invariant =
                self.invariant_at(&mut places, state.location, claim.unwrap_or(Claim::Never));
            self.uses.insert(symbol, Use { invariant, state });
        }
    }
}
