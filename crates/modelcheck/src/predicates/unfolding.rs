//! The formula of an abstract counterexample, its slice, and its interpolants.
//!
//! Without recursion it is a sequence of blocks. A recursive call adds the blocks that its summary
//! stems from as a branch, so in general it is a tree. Its interpolants come from one sequence for
//! each chain of heaviest branches, much as in Heizmann, Hoenicke and Podelski, "Nested
//! interpolants". Each step's interpolant follows from those of its premises and from its own block.

use invar_base::{Fuel, HashMap, HashSet, IndexMap, IndexSet};
use invar_smt::terms::{Substitution, TermId, Terms};
use invar_smt::{Answer, Interpolation, Reason, Solver, interpolate};

use super::graph::{Passage, VertexId};
use super::precision::atoms;
use super::search::Search;

/// Summaries that use each other more than once unfold to exponentially many steps.
const MOST_STEPS: usize = 20_000;
/// The fuel that each step adds to a query, which even a plain path takes.
const BUDGET_OF_A_STEP: u64 = 5_000;
/// A weakest precondition with more terms than this is no useful predicate.
const LARGEST_ATOM: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Kind {
    /// An established invariant, or the vertex at which the unfolding is cut off.
    Given,
    Condition,
    /// It gives a part its next value.
    Definition,
    Axiom,
    /// It gives a first value to a part that takes many.
    Counter,
}

/// One occurrence of a vertex, or the harm at the root.
pub struct Step {
    pub vertex: Option<VertexId>,
    /// Absent at a leaf.
    pub passage: Option<Passage>,
    /// The steps of its summaries, and last the step of its source.
    pub premises: Vec<usize>,
    pub user: usize,
    depth: usize,
    /// It is in the derivation of a summary, which starts at its function's entry.
    is_in_summary: bool,
    /// The variables by which its user knows its state, and the symbols that they stand for.
    outputs: IndexMap<TermId, TermId>,
    conjuncts: Vec<(TermId, Kind)>,
    definitions: Vec<(TermId, TermId)>,
    /// Its conditions over the block's symbols, and as they are among the conjuncts.
    renamed: Vec<(TermId, TermId)>,
}

impl Step {
    /// The conditions of its block that are in the slice.
    pub fn conflict(&self) -> Vec<TermId> {
        let is_kept = |renamed| self.conjuncts.iter().any(|(conjunct, _)| *conjunct == renamed);
        self.renamed.iter().filter(|pair| is_kept(pair.1)).map(|pair| pair.0).collect()
    }

    /// The formula in the vocabulary, if it speaks of this step's state only.
    fn restate(&self, terms: &mut Terms, formula: TermId) -> Option<TermId> {
        let variables = terms.variables(&[formula]);
        let pairs =
            variables.iter().map(|variable| Some((*variable, *self.outputs.get(variable)?)));
        Some(pairs.collect::<Option<Substitution>>()?.apply(terms, formula))
    }
}

/// Users come before their premises.
pub struct Unfolding {
    pub steps: Vec<Step>,
    /// No branch is cut off, so a model of it is an execution.
    pub is_whole: bool,
}

impl Search<'_> {
    /// Unfolds a passage `depth` blocks back. Where it stops short, it assumes the vertex there.
    pub async fn unfold(&mut self, last: &Passage, depth: usize, fuel: &Fuel) -> Unfolding {
        let leaf = |vertex, user, depth, is_in_summary, outputs| Step {
            vertex,
            passage: None,
            premises: Vec::new(),
            user,
            depth,
            is_in_summary,
            outputs,
            conjuncts: Vec::new(),
            definitions: Vec::new(),
            renamed: Vec::new(),
        };
        let (mut steps, mut is_whole) = (vec![leaf(None, 0, 0, false, IndexMap::default())], true);
        for at in 0.. {
            let count = steps.len();
            let Some(step) = steps.get_mut(at) else { break };
            let (mut renaming, mut raw) = (IndexMap::<TermId, TermId>::default(), Vec::new());
            let mut equations: Vec<(TermId, TermId, Kind)> = Vec::new();
            let mut passage = Some(last);
            if let Some(vertex) = step.vertex.map(|vertex| &self.graph.vertices[vertex]) {
                let is_entered = |passage: &&Passage| {
                    let block = self.graph.vertices[passage.source]
                        .block
                        .map(|block| &self.blocks.all[block]);
                    passage.exit.zip(block).is_some_and(|(exit, block)| exit < block.calls.len())
                };
                passage = vertex
                    .origin
                    .as_ref()
                    .filter(|origin| !step.is_in_summary || !is_entered(origin));
                if passage.is_some() && (step.depth >= depth || count >= MOST_STEPS) {
                    (passage, is_whole) = (None, false);
                    renaming.extend(step.outputs.iter().map(|(&output, &symbol)| (symbol, output)));
                    raw.extend(
                        self.encoder
                            .terms
                            .conjuncts(vertex.formula)
                            .into_iter()
                            .map(|conjunct| (conjunct, Kind::Given)),
                    );
                }
            }
            step.passage = passage.cloned();

            let mut premises = Vec::new();
            let block =
                step.passage.as_ref().and_then(|passage| self.graph.vertices[passage.source].block);
            if let Some((passage, block)) = step.passage.as_ref().zip(block) {
                raw.extend(self.facts(block).into_iter().map(|fact| (fact, Kind::Given)));
                let (terms, block) = (&mut self.encoder.terms, &mut self.blocks.all[block]);
                for &guard in &passage.guard {
                    raw.extend(
                        terms
                            .conjuncts(guard)
                            .into_iter()
                            .map(|conjunct| (conjunct, Kind::Condition)),
                    );
                }
                if let Some(link) = passage.exit.map(|exit| &mut block.exits[exit].link) {
                    let dropped = &self.graph.points[link.point].tracking.dropped;
                    for (&output, &symbol) in &step.outputs {
                        let value = link.instantiate(terms, symbol);
                        let is_counter = terms.is_constant(value) && dropped.contains(&symbol);
                        equations.push((
                            output,
                            value,
                            if is_counter { Kind::Counter } else { Kind::Definition },
                        ));
                    }
                }
                // A variable that is merely handed on keeps its name.
                equations.retain(|&(output, value, _)| {
                    terms.as_variable(value).is_none()
                        || *renaming.entry(value).or_insert(output) != output
                });
                for &(call, summary) in &passage.summaries {
                    let (back, mut outputs) = (&block.calls[call].back, IndexMap::default());
                    for (&symbol, &value) in
                        self.graph.points[back.point].symbols.iter().zip(&back.values)
                    {
                        let mut output = terms.variable("", terms.sort(symbol));
                        if terms.as_variable(value).is_some()
                            && !renaming.get(&value).is_some_and(|name| outputs.contains_key(name))
                        {
                            output = *renaming.entry(value).or_insert(output);
                        } else {
                            equations.push((output, value, Kind::Definition));
                        }
                        outputs.insert(output, symbol);
                    }
                    premises.push(leaf(Some(summary), at, step.depth + 1, true, outputs));
                }
            }

            let mut roots: Vec<TermId> = raw
                .iter()
                .map(|(conjunct, _)| *conjunct)
                .chain(equations.iter().map(|equation| equation.1))
                .collect();
            let mut seen = HashSet::default();
            for at in 0..roots.len() {
                let axioms = self.encoder.new_axioms(roots[at], &mut seen);
                raw.extend(axioms.iter().map(|&axiom| (axiom, Kind::Axiom)));
                roots.extend(axioms);
            }
            let terms = &mut self.encoder.terms;
            for variable in terms.variables(&roots) {
                renaming
                    .entry(variable)
                    .or_insert_with(|| terms.variable("", terms.sort(variable)));
            }
            if let Some(passage) = &step.passage {
                let symbols =
                    self.graph.points[self.graph.vertices[passage.source].point].symbols.iter();
                let outputs =
                    symbols.filter_map(|symbol| Some((*renaming.get(symbol)?, *symbol))).collect();
                premises.push(leaf(
                    Some(passage.source),
                    at,
                    step.depth + 1,
                    step.is_in_summary,
                    outputs,
                ));
            }
            let mut renaming: Substitution = renaming.into_iter().collect();
            for (conjunct, kind) in raw {
                let renamed = renaming.apply(terms, conjunct);
                step.conjuncts.push((renamed, kind));
                step.renamed.extend((kind == Kind::Condition).then_some((conjunct, renamed)));
            }
            for (output, value, kind) in equations {
                let value = renaming.apply(terms, value);
                step.definitions.push((output, value));
                step.conjuncts.push((terms.equal(output, value), kind));
            }
            step.conjuncts.retain(|(conjunct, _)| *conjunct != Terms::TRUE);
            step.premises = (count..count + premises.len()).collect();
            steps.extend(premises);
            self.work += 100 + 10 * seen.len() as u64;
            self.pay(fuel).await;
        }
        Unfolding { steps, is_whole }
    }
}

impl Unfolding {
    /// Decides the formula. If it has no model, only the conjuncts of an unsatisfiable core are
    /// kept, and one that does not count a loop's rounds is preferred.
    pub async fn slice(&mut self, terms: &mut Terms, budget: u64, fuel: &Fuel) -> Answer {
        let budget = budget.saturating_add(BUDGET_OF_A_STEP * self.steps.len() as u64);
        let (mut solver, mut assumptions) = (Solver::new(), IndexSet::default());
        for kinds in
            [&[Kind::Given, Kind::Condition, Kind::Definition, Kind::Axiom][..], &[Kind::Counter]]
        {
            for &wanted in kinds {
                let conjuncts = self.steps.iter().flat_map(|step| &step.conjuncts);
                assumptions.extend(
                    conjuncts.filter(|(_, kind)| *kind == wanted).map(|(conjunct, _)| *conjunct),
                );
            }
            let has_counters = || {
                self.steps
                    .iter()
                    .flat_map(|step| &step.conjuncts)
                    .any(|(_, kind)| *kind == Kind::Counter)
            };
            let is_last = kinds == [Kind::Counter] || !has_counters();
            let listed: Vec<TermId> = assumptions.iter().copied().collect();
            match solver.check(terms, &listed, budget, fuel).await {
                Answer::Unsat => break,
                answer if is_last => return answer,
                _ => {}
            }
        }
        let core: HashSet<TermId> = solver.core().iter().copied().collect();
        for step in &mut self.steps {
            step.conjuncts.retain(|(conjunct, _)| core.contains(conjunct));
        }
        Answer::Unsat
    }

    /// An interpolant for each step, in the vocabulary. The formula must have no model.
    pub async fn interpolants(
        &self,
        terms: &mut Terms,
        budget: u64,
        fuel: &Fuel,
    ) -> Result<Vec<TermId>, Reason> {
        let steps = &self.steps;
        let own: Vec<TermId> = steps
            .iter()
            .map(|step| {
                terms.all(&step.conjuncts.iter().map(|(conjunct, _)| *conjunct).collect::<Vec<_>>())
            })
            .collect();
        // What is known of each step: its whole branch, until it has an interpolant.
        let (mut known, mut sizes) = (own.clone(), vec![1; steps.len()]);
        for (at, step) in steps.iter().enumerate().skip(1).rev() {
            known[step.user] = terms.and(known[step.user], known[at]);
            sizes[step.user] += sizes[at];
        }
        let mut is_done = vec![false; steps.len()];
        (known[0], is_done[0]) = (Terms::FALSE, true);
        for top in 0..steps.len() {
            if is_done[top] {
                continue;
            }
            let user = steps[top].user;
            let mut chain = vec![user, top];
            while let Some(&heaviest) =
                steps[chain[chain.len() - 1]].premises.iter().max_by_key(|&&premise| sizes[premise])
            {
                chain.push(heaviest);
            }
            let mut parts = Vec::with_capacity(chain.len());
            for (position, &at) in chain.iter().enumerate().rev() {
                let beside = steps[at]
                    .premises
                    .iter()
                    .filter(|&premise| chain.get(position + 1) != Some(premise));
                let mut conjuncts: Vec<TermId> =
                    beside.map(|&premise| known[premise]).chain([own[at]]).collect();
                conjuncts.extend((position == 0).then(|| terms.not(known[at])));
                parts.push(terms.all(&conjuncts));
            }
            let budget = budget.saturating_add(BUDGET_OF_A_STEP * parts.len() as u64);
            let found = match known[top] {
                Terms::TRUE => Interpolation::Interpolants(vec![Terms::TRUE; chain.len() - 1]),
                _ => interpolate(terms, &parts, budget, fuel).await,
            };
            let sequence = match found {
                Interpolation::Interpolants(sequence) => sequence,
                Interpolation::Sat(_) => return Err(Reason::BadModel),
                Interpolation::Unknown(reason) => return Err(reason),
            };
            for (&at, interpolant) in chain.iter().rev().zip(sequence) {
                (known[at], is_done[at]) = (interpolant, true);
            }
        }
        Ok(steps
            .iter()
            .zip(known)
            .map(|(step, interpolant)| step.restate(terms, interpolant).unwrap_or(Terms::TRUE))
            .collect())
    }

    /// For each step, the atoms of the slice's later conditions that speak of its state. With
    /// `pulls_back`, these are the atoms of weakest preconditions, and of what the step assigns.
    pub fn conditions(&self, terms: &mut Terms, pulls_back: bool) -> Vec<Vec<TermId>> {
        let (mut handed, mut found) = (Vec::<Vec<TermId>>::new(), Vec::new());
        for step in &self.steps {
            let mut later = handed.get(step.user).cloned().unwrap_or_default();
            let wanted = |kind: Kind| kind == Kind::Condition || pulls_back && kind != Kind::Axiom;
            let own: Vec<TermId> = step
                .conjuncts
                .iter()
                .filter(|(_, kind)| wanted(*kind))
                .map(|(conjunct, _)| *conjunct)
                .collect();
            let mut restated = Vec::new();
            later.retain(|&atom| {
                step.restate(terms, atom).map(|atom| restated.push(atom)).is_some()
            });
            let mut own = small_atoms(terms, &own);
            if pulls_back {
                restated.extend(own.iter().filter_map(|&atom| step.restate(terms, atom)));
                let mut definitions: Substitution = step.definitions.iter().copied().collect();
                let pulled: Vec<TermId> =
                    later.iter().map(|&atom| definitions.apply(terms, atom)).collect();
                later = small_atoms(terms, &pulled);
            }
            own.retain(|atom| !later.contains(atom));
            handed.push([later, own].concat());
            found.push(restated);
        }
        found
    }
}

fn small_atoms(terms: &Terms, formulas: &[TermId]) -> Vec<TermId> {
    // The size as a tree is an upper bound that takes one pass.
    let mut sizes = HashMap::<TermId, usize>::default();
    for term in terms.subterms(formulas) {
        let size = terms.operands(term).iter().map(|operand| sizes[operand]).sum::<usize>() + 1;
        sizes.insert(term, size.min(LARGEST_ATOM + 1));
    }
    let mut atoms = atoms(terms, formulas);
    atoms.retain(|atom| sizes[atom] <= LARGEST_ATOM);
    atoms
}
