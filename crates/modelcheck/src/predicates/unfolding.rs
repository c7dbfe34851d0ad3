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

#[derive(Clone, Copy, PartialEq, Eq)]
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

/// The variables by which a step's user knows its state, and the symbols that they stand for.
type Outputs = IndexMap<TermId, TermId>;

/// One occurrence of a vertex, or the harm at the root.
#[derive(Default)]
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
    outputs: Outputs,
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

/// A step's formula over its block's own symbols.
#[derive(Default)]
struct Draft {
    conjuncts: Vec<(TermId, Kind)>,
    /// Variables of the unfolding, and the values that the block gives them.
    equations: Vec<(TermId, TermId, Kind)>,
    /// The variable of the unfolding for each of the block's that has one so far.
    names: IndexMap<TermId, TermId>,
    /// The summaries that it takes, and their outputs.
    summaries: Vec<(VertexId, Outputs)>,
}

impl Draft {
    fn add(&mut self, terms: &Terms, formula: TermId, kind: Kind) {
        self.conjuncts
            .extend(terms.conjuncts(formula).into_iter().map(|conjunct| (conjunct, kind)));
    }
}

impl Search<'_> {
    /// Unfolds a passage `depth` blocks back. Where it stops short, it assumes the vertex there.
    pub async fn unfold(&mut self, last: &Passage, depth: usize, fuel: &Fuel) -> Unfolding {
        let (mut steps, mut is_whole) = (vec![Step::default()], true);
        for at in 0.. {
            let count = steps.len();
            let Some(step) = steps.get_mut(at) else { break };
            let mut draft = Draft::default();
            step.passage = step
                .vertex
                .map_or(Some(last), |vertex| self.origin(vertex, step.is_in_summary))
                .cloned();
            let is_cut = step.passage.is_some() && (step.depth >= depth || count >= MOST_STEPS);
            if let Some(vertex) = step.vertex.filter(|_| is_cut) {
                (step.passage, is_whole) = (None, false);
                draft.names.extend(step.outputs.iter().map(|(&output, &symbol)| (symbol, output)));
                draft.add(&self.encoder.terms, self.graph.vertices[vertex].formula, Kind::Given);
            }
            self.draft(step, &mut draft);
            self.rename(&mut draft, step);

            let mut premises = Vec::new();
            let mut add = |vertex, outputs, is_in_summary| {
                let (vertex, depth) = (Some(vertex), step.depth + 1);
                premises.push(Step {
                    vertex,
                    user: at,
                    depth,
                    is_in_summary,
                    outputs,
                    ..Step::default()
                });
            };
            draft.summaries.into_iter().for_each(|(summary, outputs)| add(summary, outputs, true));
            if let Some(&Passage { source, .. }) = step.passage.as_ref() {
                let symbols = self.graph.points[self.graph.vertices[source].point].symbols.iter();
                let outputs =
                    symbols.filter_map(|symbol| Some((*draft.names.get(symbol)?, *symbol)));
                add(source, outputs.collect(), step.is_in_summary);
            }
            step.premises = (count..count + premises.len()).collect();
            steps.extend(premises);
            self.pay(fuel).await;
        }
        Unfolding { steps, is_whole }
    }

    /// How a vertex was got to. A summary holds for any call, so its derivation has no caller.
    fn origin(&self, vertex: VertexId, is_in_summary: bool) -> Option<&Passage> {
        let origin = self.graph.vertices[vertex].origin.as_ref()?;
        let block = &self.blocks.all[self.graph.vertices[origin.source].block?];
        let is_call = origin.exit.is_some_and(|exit| exit < block.calls.len());
        (!is_in_summary || !is_call).then_some(origin)
    }

    /// Adds what a step's passage says. A variable that is merely handed on keeps its name.
    fn draft(&mut self, step: &Step, draft: &mut Draft) {
        let Some(passage) = &step.passage else { return };
        let Some(block) = self.graph.vertices[passage.source].block else { return };
        draft.conjuncts.extend(self.facts(block).into_iter().map(|fact| (fact, Kind::Given)));
        let (terms, block) = (&mut self.encoder.terms, &mut self.blocks.all[block]);
        passage.guard.iter().for_each(|&guard| draft.add(terms, guard, Kind::Condition));
        if let Some(link) = passage.exit.map(|exit| &mut block.exits[exit].link) {
            let dropped = &self.graph.points[link.point].tracking.dropped;
            for (&output, &symbol) in &step.outputs {
                let value = link.instantiate(terms, symbol);
                if terms.as_variable(value).is_none()
                    || *draft.names.entry(value).or_insert(output) != output
                {
                    let is_counter = terms.is_constant(value) && dropped.contains(&symbol);
                    draft.equations.push((
                        output,
                        value,
                        if is_counter { Kind::Counter } else { Kind::Definition },
                    ));
                }
            }
        }
        for &(call, summary) in &passage.summaries {
            let (back, mut outputs) = (&block.calls[call].back, Outputs::default());
            for (&symbol, &value) in self.graph.points[back.point].symbols.iter().zip(&back.values)
            {
                let mut output = terms.variable("", terms.sort(symbol));
                let is_taken =
                    draft.names.get(&value).is_some_and(|name| outputs.contains_key(name));
                if terms.as_variable(value).is_some() && !is_taken {
                    output = *draft.names.entry(value).or_insert(output);
                } else {
                    draft.equations.push((output, value, Kind::Definition));
                }
                outputs.insert(output, symbol);
            }
            draft.summaries.push((summary, outputs));
        }
    }

    /// Gives a step its conjuncts: those of the draft and their axioms, over variables of its own.
    fn rename(&mut self, draft: &mut Draft, step: &mut Step) {
        let mut roots: Vec<TermId> = draft.conjuncts.iter().map(|it| it.0).collect();
        roots.extend(draft.equations.iter().map(|equation| equation.1));
        let mut seen = HashSet::default();
        for at in 0..roots.len() {
            let axioms = self.encoder.new_axioms(roots[at], &mut seen);
            draft.conjuncts.extend(axioms.iter().map(|&axiom| (axiom, Kind::Axiom)));
            roots.extend(axioms);
        }
        self.work += 100 + 10 * seen.len() as u64;
        let terms = &mut self.encoder.terms;
        for variable in terms.variables(&roots) {
            draft.names.entry(variable).or_insert_with(|| terms.variable("", terms.sort(variable)));
        }
        let mut renaming: Substitution =
            draft.names.iter().map(|(&old, &new)| (old, new)).collect();
        for &(conjunct, kind) in &draft.conjuncts {
            let renamed = renaming.apply(terms, conjunct);
            step.conjuncts.push((renamed, kind));
            step.renamed.extend((kind == Kind::Condition).then_some((conjunct, renamed)));
        }
        for &(output, value, kind) in &draft.equations {
            let value = renaming.apply(terms, value);
            step.definitions.push((output, value));
            step.conjuncts.push((terms.equal(output, value), kind));
        }
        step.conjuncts.retain(|(conjunct, _)| *conjunct != Terms::TRUE);
    }
}

impl Unfolding {
    /// Decides the formula. If it has no model, only the conjuncts of an unsatisfiable core are
    /// kept, and one that does not count a loop's rounds is preferred.
    pub async fn slice(&mut self, terms: &mut Terms, budget: u64, fuel: &Fuel) -> Answer {
        let budget = budget.saturating_add(BUDGET_OF_A_STEP * self.steps.len() as u64);
        let listed = |kinds: &[Kind]| {
            let mut listed = IndexSet::default();
            for wanted in kinds {
                let conjuncts = self.steps.iter().flat_map(|step| &step.conjuncts);
                listed.extend(conjuncts.filter(|(_, kind)| kind == wanted).map(|it| it.0));
            }
            Vec::from_iter(listed)
        };
        let mut assumptions =
            listed(&[Kind::Given, Kind::Condition, Kind::Definition, Kind::Axiom]);
        let (mut solver, mut counters) = (Solver::new(), listed(&[Kind::Counter]));
        loop {
            match solver.check(terms, &assumptions, budget, fuel).await {
                Answer::Unsat => break,
                answer if counters.is_empty() => return answer,
                _ => assumptions.append(&mut counters),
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
