//! The loop of counterexample-guided abstraction refinement, in one theory.

use std::rc::Rc;

use invar_base::Fuel;
use invar_encode::{Encoder, Harm, Theory};
use invar_ir::{Board, ExprId, Finding, FunctionId};

use super::abstraction::Counterexample;
use super::blocks::{Blocks, Provers, Size, Stops};
use super::generalise::Generaliser;
use super::goals::{Goals, Standing};
use super::graph::Graph;
use super::refinement::Diagnosis;
use super::values::{Interests, Values};
use crate::{Context, Invariants};

/// The fuel for one query in the first pass, and how much more in each next one that needs it.
const FIRST_BUDGET: u64 = 3_000_000;
const BUDGET_GROWTH: u64 = 4;
/// How many vertices are expanded before hazards are looked at: after a start, when loops have yet
/// to show which of their values vary, and after a refinement.
pub const FIRST_PATIENCE: u32 = 300;
const LATER_PATIENCE: u32 = 12;
/// The memory of a vertex, in the encoder's small items.
const ITEMS_OF_A_VERTEX: usize = 8;
/// How many executions that the interpreter does not confirm are tried for one check.
const MOST_UNCONFIRMED: u32 = 4;

pub struct Search<'a> {
    pub context: &'a Context<'a>,
    pub board: &'a Board,
    pub encoder: Encoder<'a>,
    pub size: Size,
    pub stops: Stops,
    /// It has no explicit values and no seeds but `given`, and interpolates whole paths.
    pub is_textbook: bool,
    pub given: &'a [(FunctionId, ExprId)],
    pub goals: Goals,
    pub graph: Graph,
    pub blocks: Blocks,
    pub provers: Provers,
    pub interests: Interests,
    /// For the explicit values of a new point.
    pub extra_room: usize,
    pub generaliser: Generaliser<'a>,
    /// The sets of invariants that the points' facts come from, and how many of the context's have
    /// been looked at.
    pub adopted: Vec<Rc<Invariants>>,
    pub heard: usize,
    pub refinements: u32,
    pub patience: u32,
    /// The fuel for one query.
    pub budget: u64,
    /// The memory of the blocks, in the encoder's small items.
    pub items: usize,
    /// Fuel that is owed.
    pub work: u64,
    /// The checks that integers are too coarse for.
    pub for_bits: Vec<Harm>,
    /// For each harm that executions seem to get to: how often, and why it cannot be confirmed.
    pub unconfirmed: Vec<(Harm, u32, &'static str)>,
    pub bit_encoder: Option<Box<Encoder<'a>>>,
}

impl<'a> Search<'a> {
    pub async fn new(
        context: &'a Context<'a>,
        board: &'a Board,
        theory: Theory,
        fuel: &Fuel,
    ) -> Self {
        let standing = if theory == Theory::Integers { Standing::Active } else { Standing::Closed };
        let mut search = Self {
            context,
            board,
            encoder: Encoder::new(context.program, context.outline(fuel).await, theory),
            size: Size::Large,
            stops: Stops::default(),
            is_textbook: false,
            given: &[],
            goals: Goals::new(context.program, standing),
            graph: Graph::default(),
            blocks: Blocks::default(),
            provers: Provers::default(),
            interests: Interests::default(),
            extra_room: 0,
            generaliser: Generaliser::default(),
            adopted: Vec::new(),
            heard: 0,
            refinements: 0,
            patience: FIRST_PATIENCE,
            budget: FIRST_BUDGET,
            items: 0,
            work: 0,
            for_bits: Vec::new(),
            unconfirmed: Vec::new(),
            bit_encoder: None,
        };
        for entry in context.program.entries.indices() {
            let location = search.encoder.initial(entry).location;
            let point = search.graph.add_point(location, Rc::default(), Vec::new());
            search.graph.points[point].entry = Some(entry);
            search.graph.add_vertex(
                &mut search.encoder.terms,
                point,
                Values::default(),
                Vec::new(),
                None,
            );
        }
        search
    }

    pub fn pay<'f>(&mut self, fuel: &'f Fuel) -> impl Future<Output = ()> + use<'f> {
        fuel.burn(
            std::mem::take(&mut self.work)
                + self.encoder.take_work()
                + self.encoder.terms.take_work()
                + 40,
        )
    }

    pub fn is_too_large(&self) -> bool {
        self.encoder.is_full(self.items + ITEMS_OF_A_VERTEX * self.graph.vertices.len())
    }

    /// Explores until there is a counterexample. Without one, the graph is complete or too large.
    pub async fn explore(&mut self, fuel: &Fuel) -> Option<Counterexample> {
        while !self.is_too_large() {
            let suspect = self.graph.first_suspect();
            let is_patient = suspect.is_none() || self.patience > 0 && !self.is_textbook;
            if let Some(vertex) = is_patient.then(|| self.graph.next_waiting()).flatten() {
                self.patience = self.patience.saturating_sub(1);
                self.expand(vertex, fuel).await;
            } else if let Some(counterexample) = self.inspect(suspect?, fuel).await {
                return Some(counterexample);
            } else {
                self.graph.clear_first_suspect();
            }
            self.pay(fuel).await;
        }
        None
    }

    /// Works on the active checks until each is answered or put off. Tells whether any is left.
    pub async fn pass(&mut self, fuel: &Fuel) -> bool {
        let (mut since, mut was_hurried) = (fuel.spent(), false);
        while !self.goals.checks(Standing::Active, self.board).is_empty() {
            let Some(counterexample) = self.explore(fuel).await else {
                if self.is_too_large() {
                    self.give_up_all("predicate abstraction ran out of memory");
                    return false;
                }
                self.conclude(fuel).await;
                break;
            };
            let diagnosis = self.diagnose(&counterexample, fuel).await;
            was_hurried |= matches!(diagnosis, Diagnosis::Hurried);
            self.heed(&counterexample, &diagnosis);
            self.goals.charge(counterexample.harm, fuel.spent() - since);
            since = fuel.spent();
            self.patience = self.patience.max(LATER_PATIENCE);
        }
        self.goals.start_pass();
        if was_hurried {
            self.budget = self.budget.saturating_mul(BUDGET_GROWTH);
            self.graph.prune(
                self.graph.live().filter(|&vertex| self.graph.vertices[vertex].is_rough).collect(),
            );
        }
        self.suspect_all();
        !self.goals.checks(Standing::Active, self.board).is_empty()
    }

    pub fn suspect_all(&mut self) {
        for vertex in self
            .graph
            .live()
            .filter(|&vertex| self.graph.vertices[vertex].block.is_some())
            .collect::<Vec<_>>()
        {
            self.graph.suspect(vertex);
        }
    }

    /// Updates the standing of a counterexample's harm.
    pub fn heed(&mut self, counterexample: &Counterexample, diagnosis: &Diagnosis) {
        let harm = counterexample.harm;
        match *diagnosis {
            Diagnosis::Stale | Diagnosis::Spurious(_) => {}
            Diagnosis::Violated => self.goals.set(harm, Standing::Closed),
            Diagnosis::Hurried => self.goals.set(harm, Standing::Postponed),
            Diagnosis::NeedsBits => {
                self.goals.set(harm, Standing::Closed);
                self.for_bits.push(harm);
            }
            Diagnosis::Stuck(reason) => {
                self.graph.vertices[counterexample.passage.source]
                    .excused
                    .push(counterexample.hazard);
                let at =
                    self.unconfirmed.iter().position(|(other, ..)| *other == harm).unwrap_or_else(
                        || {
                            self.unconfirmed.push((harm, 0, reason));
                            self.unconfirmed.len() - 1
                        },
                    );
                self.unconfirmed[at].1 += 1;
                if self.unconfirmed[at].1 >= MOST_UNCONFIRMED || matches!(harm, Harm::Limit(_)) {
                    self.give_up(harm, reason);
                }
            }
        }
    }

    pub fn give_up(&mut self, harm: Harm, reason: &str) {
        self.goals.set(harm, Standing::Closed);
        if let Harm::Check(check) = harm {
            self.board.post(Finding::Undecided { check, reason: reason.into() });
        }
    }

    pub fn give_up_all(&mut self, reason: &str) {
        for standing in [Standing::Active, Standing::Postponed] {
            for check in self.goals.checks(standing, self.board) {
                self.give_up(Harm::Check(check), reason);
            }
        }
    }
}
