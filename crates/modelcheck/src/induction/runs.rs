//! Concrete runs on small random inputs, by evaluating the blocks' terms. Unlike the interpreter's,
//! their states are in the vocabulary that invariants are written in.

use fastrand::Rng;
use invar_base::{HashSet, Int};
use invar_encode::Encoder;
use invar_smt::terms::{Evaluator, Model, Sort, TermId, Terms, Value, wrap};

use super::system::{Edge, PointId, System};

/// Recursive calls are followed this deep.
const DEEPEST: u32 = 12;
/// How often a block is tried with other inputs before the run counts as ended.
const ATTEMPTS: u32 = 6;

/// The values of a point's symbols.
pub type Sample = Vec<Value>;

pub struct Runner {
    rng: Rng,
    /// For each block: its variables other than the source's symbols, and its axioms.
    blocks: Vec<(Vec<TermId>, TermId)>,
    /// Inputs are at most this large, and may be as small as `least`.
    greatest: i32,
    least: i32,
    blocks_left: u32,
    visited: Vec<(PointId, Sample)>,
    evaluator: Evaluator,
}

impl Runner {
    pub fn new(system: &System, encoder: &mut Encoder) -> Self {
        let mut blocks = Vec::new();
        for block in &system.blocks {
            let (roots, mut seen, mut axioms) = (block.roots(), HashSet::default(), Vec::new());
            roots.iter().for_each(|&root| axioms.extend(encoder.new_axioms(root, &mut seen)));
            let mut inputs = encoder.terms.variables(&roots);
            inputs.retain(|&input| encoder.part_of(input).is_none());
            blocks.push((inputs, encoder.terms.all(&axioms)));
        }
        let (rng, evaluator) = (Rng::with_seed(1), Evaluator::default());
        Self { rng, blocks, greatest: 0, least: 0, blocks_left: 0, visited: Vec::new(), evaluator }
    }

    pub fn take_work(&mut self) -> u64 {
        2 * self.evaluator.take_work()
    }

    /// The states at the cut points of a run of at most `length` blocks, from this one.
    pub fn run(
        &mut self,
        system: &System,
        terms: &Terms,
        block: usize,
        start: &[Value],
        length: u32,
    ) -> Vec<(PointId, Sample)> {
        self.greatest = [3, 9, 20, 50, 200][self.rng.u32(..5) as usize];
        self.least = if self.rng.u32(..4) == 0 { -self.greatest } else { 0 };
        self.blocks_left = length;
        self.follow(system, terms, block, start.into(), 0);
        std::mem::take(&mut self.visited)
    }

    /// Runs until the function returns, and gives the state there.
    fn follow(
        &mut self,
        system: &System,
        terms: &Terms,
        mut block: usize,
        mut state: Sample,
        depth: u32,
    ) -> Option<Sample> {
        loop {
            self.blocks_left = self.blocks_left.checked_sub(1)?;
            let attempts = if self.blocks[block].0.is_empty() { 1 } else { ATTEMPTS };
            let (point, next) =
                (0..attempts).find_map(|_| self.step(system, terms, block, &state, depth))?;
            self.visited.push((point, next.clone()));
            let Some(onward) = system.points[point].block else { return Some(next) };
            (block, state) = (onward, next);
        }
    }

    fn step(
        &mut self,
        system: &System,
        terms: &Terms,
        index: usize,
        state: &[Value],
        depth: u32,
    ) -> Option<(PointId, Sample)> {
        let block = &system.blocks[index];
        let mut model = model_of(
            terms,
            block.source.map_or(&[], |source| &system.points[source].symbols),
            state,
        );
        for at in 0..self.blocks[index].0.len() {
            let input = self.blocks[index].0[at];
            model.set(terms, input, Vec::new(), self.draw(terms, terms.sort(input)));
        }
        let (calls, arrivals) = block.edges.split_at(block.returns.len());
        for (call, back) in calls.iter().zip(&block.returns) {
            model.set(terms, back.guard, Vec::new(), Value::Bool(true));
            self.evaluator.clear();
            let Some(entry) = self.take(terms, &model, call) else { continue };
            self.visited.push((call.target, entry.clone()));
            let callee = system.points[call.target].block.filter(|_| depth < DEEPEST)?;
            let exit = self.follow(system, terms, callee, entry, depth + 1)?;
            for (&term, value) in back.values.iter().zip(exit) {
                if terms.as_variable(term).is_some() {
                    model.set(terms, term, Vec::new(), value);
                }
            }
        }
        self.evaluator.clear();
        if !self.evaluator.holds(terms, &model, self.blocks[index].1) {
            return None;
        }
        arrivals.iter().find_map(|edge| Some((edge.target, self.take(terms, &model, edge)?)))
    }

    fn take(&mut self, terms: &Terms, model: &Model, edge: &Edge) -> Option<Sample> {
        let is_taken = self.evaluator.holds(terms, model, edge.guard);
        is_taken.then(|| {
            edge.values
                .iter()
                .map(|&value| self.evaluator.value(terms, model, value).clone())
                .collect()
        })
    }

    fn draw(&mut self, terms: &Terms, sort: Sort) -> Value {
        match sort {
            Sort::Bool => Value::Bool(self.rng.bool()),
            // Zero ends the loops that an input drives.
            Sort::Int | Sort::Bits(_) if self.rng.u32(..8) > 0 => {
                Value::Number(wrap(sort, Int::from(self.rng.i32(self.least..=self.greatest))))
            }
            _ => terms.nth_value(sort, 0),
        }
    }
}

pub fn model_of(terms: &Terms, symbols: &[TermId], sample: &[Value]) -> Model {
    let mut model = Model::default();
    for (&symbol, value) in symbols.iter().zip(sample) {
        model.set(terms, symbol, Vec::new(), value.clone());
    }
    model
}
