//! One entry's unrolling, and the queries about each wave of it.

use std::cell::Cell;
use std::rc::Rc;

use invar_base::{Fuel, HashSet, IndexMap};
use invar_encode::{Effort, Harm, Hazard, Instantiator, Outline, Path, Theory, Unroller};
use invar_ir::{Board, CheckId, EntryId, Function, FunctionId, NodeId};
use invar_smt::terms::{Evaluator, TermId, Terms};
use invar_smt::{Answer, Reason, Solver};

use crate::tally::{TOO_HARD, TOO_MANY, Tally};
use crate::{Context, witness};

/// A query that costs more is hard.
const PATIENCE: u64 = 5_000_000;
/// The fuel for a query whose answer only saves work, beside a share of what has been spent.
const SIDE_BUDGET: u64 = 200_000;
/// A loop that is known to end within so many more rounds is unrolled to its end in one wave.
const LONGEST_LEAP: u32 = 16;

pub(super) struct Unrolling<'a> {
    context: &'a Context<'a>,
    entry: EntryId,
    unroller: Unroller<'a>,
    solver: Solver,
    /// The terms whose axioms the solver has.
    seen: HashSet<TermId>,
    /// The conditions that are known to have a model.
    feasible: HashSet<TermId>,
    reached: IndexMap<CheckId, Vec<Path>>,
    /// The hazards that have not been decided yet.
    hard: IndexMap<Harm, Vec<Hazard>>,
    /// The fuel for each of those.
    patience: u64,
    is_exhaustive: bool,
    wants_help: &'a Cell<bool>,
}

impl<'a> Unrolling<'a> {
    pub fn new(
        context: &'a Context<'a>,
        outline: &Rc<Outline>,
        theory: Theory,
        entry: EntryId,
        wants_help: &'a Cell<bool>,
    ) -> Self {
        let unroller = Unroller::new(context.program, Rc::clone(outline), theory, entry);
        let (solver, seen, reached) = Default::default();
        Self {
            context,
            entry,
            unroller,
            solver,
            seen,
            feasible: HashSet::from_iter([Terms::TRUE]),
            reached,
            hard: IndexMap::default(),
            patience: PATIENCE,
            is_exhaustive: false,
            wants_help,
        }
    }

    /// Unrolls further, tries the hard hazards again, and says whether the entry is through.
    pub async fn wave(&mut self, tally: &mut Tally<'_>, board: &Board, fuel: &Fuel) -> bool {
        let hard = std::mem::take(&mut self.hard);
        self.patience = self.patience.saturating_mul(if hard.is_empty() { 1 } else { 2 });
        let mut has_room = Some(());
        for hazards in hard.into_values() {
            has_room = has_room.and(self.decide(hazards, self.patience, tally, board, fuel).await);
        }
        if !self.is_exhaustive {
            has_room = has_room.and(self.unroll(tally, board, fuel).await);
        }
        if has_room.is_none() {
            tally.spoil(self.entry, TOO_MANY);
            return true;
        }
        if self.is_exhaustive {
            tally.finish(self.entry, &Vec::from_iter(self.hard.keys().copied()));
        }
        self.is_exhaustive && self.hard.is_empty()
    }

    /// `None` if it has run out of memory.
    async fn unroll(&mut self, tally: &mut Tally<'_>, board: &Board, fuel: &Fuel) -> Option<()> {
        let outcome = self.unroller.advance(fuel).await?;
        for (check, path) in
            outcome.reached.into_iter().filter(|&(check, _)| tally.may_be_unreached(check))
        {
            self.reached.entry(check).or_default().push(path);
        }
        self.decide(outcome.hazards, PATIENCE + fuel.spent() / 4, tally, board, fuel).await?;
        let mut waiting: IndexMap<(FunctionId, NodeId), Vec<Path>> = IndexMap::default();
        for (cycle, path) in self.unroller.waiting() {
            waiting.entry(cycle).or_default().push(path);
        }
        self.is_exhaustive = true;
        for ((function, node), paths) in waiting {
            let (bound, goes_on) = (self.unroller.bound(function, node), self.any(&paths));
            let known = self.context.known_bound(function, node);
            if known.is_some_and(|known| known <= bound)
                || self.ask(goes_on, SIDE_BUDGET + fuel.spent() / 2, false, fuel).await
                    == Answer::Unsat
            {
                self.unroller.discard(function, node);
                continue;
            }
            // A recursion may branch, and then each level costs as much as all before it.
            let growth = if node == Function::ENTRY { bound / 8 } else { bound / 2 };
            let grown = bound.saturating_add(1 + growth);
            let is_near = |known: &u32| node != Function::ENTRY && known - bound <= LONGEST_LEAP;
            let bound = known.filter(is_near).unwrap_or(grown);
            self.unroller.allow(function, node, bound);
            tally.note_rounds((function, node), bound);
            self.is_exhaustive = false;
        }
        if self.is_exhaustive {
            self.find_reached(tally, fuel).await;
        }
        Some(())
    }

    fn any(&mut self, paths: &[Path]) -> TermId {
        let encoder = &mut self.unroller.encoder;
        let conditions: Vec<TermId> = paths.iter().map(|&path| encoder.condition(path)).collect();
        encoder.terms.any(&conditions)
    }

    /// What has no model is asserted not to hold, which later queries can use.
    async fn ask(
        &mut self,
        formula: TermId,
        budget: u64,
        needs_model: bool,
        fuel: &Fuel,
    ) -> Answer {
        if !needs_model && self.feasible.contains(&formula) {
            return Answer::Sat;
        }
        let encoder = &mut self.unroller.encoder;
        for axiom in encoder.new_axioms(formula, &mut self.seen) {
            self.solver.assert(axiom);
        }
        fuel.burn(encoder.take_work()).await;
        let limits = (Effort::USUAL, budget);
        let answer =
            Instantiator::check_once(encoder, &mut self.solver, &[formula], limits, fuel).await;
        match answer {
            Answer::Sat => _ = self.feasible.insert(formula),
            Answer::Unsat => self.solver.assert(encoder.terms.not(formula)),
            Answer::Unknown(_) => {}
        }
        answer
    }

    /// Those of some paths that the solver's model takes.
    fn taken(&mut self, paths: &[Path], fuel: &Fuel) -> Vec<bool> {
        let (encoder, mut evaluator) = (&mut self.unroller.encoder, Evaluator::default());
        let mut is_taken = |path| {
            let condition = encoder.condition(path);
            evaluator.holds(&encoder.terms, self.solver.model(), condition)
        };
        let taken = paths.iter().map(|&path| is_taken(path)).collect();
        fuel.charge(evaluator.take_work());
        taken
    }

    /// Finds out which hazards can come about. `None` if the solver has run out of memory.
    async fn decide(
        &mut self,
        mut hazards: Vec<Hazard>,
        budget: u64,
        tally: &mut Tally<'_>,
        board: &Board,
        fuel: &Fuel,
    ) -> Option<()> {
        let entry = self.entry;
        loop {
            hazards.retain(|hazard| tally.is_wanted(entry, hazard.harm));
            if hazards.is_empty() {
                return Some(());
            }
            let paths: Vec<Path> = hazards.iter().map(|hazard| hazard.path).collect();
            let any = self.any(&paths);
            match self.ask(any, budget, true, fuel).await {
                Answer::Unsat => return Some(()),
                Answer::Unknown(Reason::Memory) => return None,
                Answer::Unknown(reason) => {
                    self.wants_help.set(true);
                    let harm = hazards[0].harm;
                    if reason != Reason::Budget && hazards.iter().all(|it| it.harm == harm) {
                        tally.doubt(entry, harm, TOO_HARD);
                        return Some(());
                    }
                    hazards.drain(..).for_each(|it| self.hard.entry(it.harm).or_default().push(it));
                }
                Answer::Sat => {
                    let first = self.taken(&paths, fuel).iter().position(|&is_taken| is_taken);
                    let hazard = hazards[first.expect("a model of a disjunction satisfies a part")];
                    self.examine(hazard, tally, board, fuel).await;
                    hazards.retain(|other| other.harm != hazard.harm);
                }
            }
        }
    }

    /// The solver's model takes a hazard's path.
    async fn examine(
        &mut self,
        Hazard { harm, path }: Hazard,
        tally: &mut Tally<'_>,
        board: &Board,
        fuel: &Fuel,
    ) {
        let encoder = &mut self.unroller.encoder;
        let condition = encoder.condition(path);
        if let Harm::Check(check) = harm
            && witness::report(
                encoder,
                &mut self.solver,
                &[condition],
                (self.entry, check),
                &[path],
                board,
                fuel,
            )
            .await
        {
            return tally.note_violation(check);
        }
        let precision = encoder.precision(condition);
        self.wants_help.set(self.wants_help.get() || encoder.needs_bits(condition));
        tally.note_false_alarm(self.entry, harm, precision);
    }

    /// Tells the checks that some execution gets to from the others. In doubt, one does.
    async fn find_reached(&mut self, tally: &mut Tally<'_>, fuel: &Fuel) {
        let deadline = fuel.spent() + fuel.spent() / 2 + 10 * SIDE_BUDGET;
        loop {
            let mut left: Vec<(CheckId, Path)> = Vec::new();
            for (&check, paths) in
                self.reached.iter().filter(|(check, _)| tally.may_be_unreached(**check))
            {
                left.extend(paths.iter().map(|&path| (check, path)));
            }
            let paths: Vec<Path> = left.iter().map(|pair| pair.1).collect();
            let any = self.any(&paths);
            let taken = match deadline.saturating_sub(fuel.spent()) {
                _ if left.is_empty() => return,
                0 => vec![true; left.len()],
                budget => match self.ask(any, budget, true, fuel).await {
                    Answer::Unsat => return,
                    Answer::Sat => self.taken(&paths, fuel),
                    Answer::Unknown(_) => vec![true; left.len()],
                },
            };
            for ((check, _), _) in left.into_iter().zip(taken).filter(|pair| pair.1) {
                tally.note_reached(check);
            }
        }
    }
}
