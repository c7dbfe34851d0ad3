//! Refutes the parts by resolution over atoms that each belong to a part.
//!
//! The SAT solver runs with rational arithmetic alone. An assignment that survives goes to a full
//! [`Solver`] as a conjunction, and the core that comes back is one lemma, whatever mixed terms it
//! took to find: lemmas on demand, after de Moura and Rueß. Before it settles for such a lemma, the
//! search tries what keeps the proof in rational arithmetic, whose interpolants are more general:
//! branches on whether a value wraps around, and [`Instances`] of the theories' axioms.

use invar_base::Int;
use invar_sat::{Lit, Status};
use invar_terms::{Model, TermId, Terms};

use super::bounds::{LEMMA, SLICE, SMALLEST_WRAP};
use super::clauses::Clauses;
use super::instances::Instances;
use super::purify::Purifier;
use super::{Meter, farkas};
use crate::{Reason, Solver};

const BRANCHES_PER_QUOTIENT: u8 = 4;
/// After so many conflicts, long ones are split at the cuts.
const CONFLICTS_BEFORE_SPLITTING: u64 = 40;
const MOST_BYTES: u64 = 256 << 20;

pub(super) enum Outcome {
    /// The clauses have a proof.
    Refuted,
    Satisfied(Model),
    Unfinished,
}

struct Quotient {
    name: TermId,
    part: u32,
    branches_left: u8,
}

#[derive(Default)]
pub(super) struct Search {
    pub clauses: Clauses,
    pub purifier: Purifier,
    /// Each part over names, and each definition of a name, with the part that has it.
    formulas: Vec<(TermId, u32)>,
    /// How many of those are not instances of axioms.
    given: usize,
    /// Each part over names.
    roots: Vec<TermId>,
    solver: Solver,
    instances: Option<Instances>,
    quotients: Vec<Quotient>,
    work_paid: u64,
}

impl Search {
    /// Asserts the parts. This comes first.
    pub async fn load(
        &mut self,
        terms: &mut Terms,
        parts: &[TermId],
        meter: &Meter<'_>,
    ) -> Result<(), Reason> {
        for (part, &formula) in parts.iter().enumerate() {
            let root = self.add(terms, formula, part as u32);
            self.roots.push(root);
            meter.burn(terms, self.take_work()).await?;
        }
        self.given = self.formulas.len();
        Ok(())
    }

    /// Searches until the full solver has refuted `rounds` more assignments. It can be called again.
    pub async fn run(
        &mut self,
        terms: &mut Terms,
        mut rounds: u32,
        meter: &Meter<'_>,
    ) -> Result<Outcome, Reason> {
        while rounds > 0 {
            let Clauses { sat, bounds, .. } = &mut self.clauses;
            let status = sat.solve(&[], bounds, SLICE);
            bounds.reports_conflicts = sat.conflicts() > CONFLICTS_BEFORE_SPLITTING;
            if sat.bytes() + bounds.bytes() > MOST_BYTES {
                return Err(Reason::Memory);
            }
            meter.burn(terms, self.take_work()).await?;
            match status {
                Status::Unsat => return Ok(Outcome::Refuted),
                Status::Paused => self.split_conflict(terms, meter).await?,
                Status::Sat if self.branch(terms) => {}
                Status::Sat if self.refute_assignment(terms, meter).await? => rounds -= 1,
                Status::Sat => return Ok(Outcome::Satisfied(self.solver.model().clone())),
            }
        }
        Ok(Outcome::Unfinished)
    }

    /// The conjuncts of each part over names, with the definitions of the names.
    pub fn conjuncts(&self, terms: &Terms) -> Vec<Vec<TermId>> {
        let mut groups = vec![Vec::new(); self.roots.len()];
        for &(formula, part) in &self.formulas[..self.given] {
            groups[part as usize].extend(terms.conjuncts(formula));
        }
        groups
    }

    /// Adds clauses against the present assignment, unless the theories have a model of it.
    async fn refute_assignment(
        &mut self,
        terms: &mut Terms,
        meter: &Meter<'_>,
    ) -> Result<bool, Reason> {
        let literals = self.clauses.justify(terms, &self.purifier, &self.roots);
        meter.burn(terms, 10 * self.clauses.nodes.len() as u64).await?;
        let start = meter.fuel.spent();
        if meter.is_satisfiable(terms, &mut self.solver, &literals).await? {
            return Ok(false);
        }
        self.restart();
        let mut core = self.solver.core().to_vec();
        let instances = self.instances.get_or_insert_with(|| Instances::new(terms, &self.formulas));
        let axioms = instances.explain(terms, &self.clauses, &core);
        for &(axiom, part) in &axioms {
            self.add(terms, axiom, part);
        }
        if axioms.is_empty() {
            meter.minimise(terms, &mut self.solver, &mut core, start).await?;
            let lemma: Vec<Lit> =
                core.iter().map(|&each| !self.clauses.literal(terms, each)).collect();
            self.clauses.sat.add_clause(&lemma, LEMMA);
        }
        Ok(true)
    }

    /// Asserts a formula in a part, and returns it as it is over names.
    fn add(&mut self, terms: &mut Terms, formula: TermId, part: u32) -> TermId {
        let (pure, mut formulas) = self.purifier.purify(terms, formula);
        formulas.push(pure);
        for formula in formulas {
            self.formulas.push((formula, part));
            for conjunct in terms.conjuncts(formula) {
                self.clauses.assert(terms, conjunct, part);
            }
        }
        for (name, divisor) in self.purifier.take_quotients() {
            if divisor >= Int::from(SMALLEST_WRAP) {
                for limit in [-1, 0] {
                    let limit = terms.int(limit);
                    let atom = terms.at_most(name, limit);
                    self.clauses.branch(terms, atom, part);
                }
                self.quotients.push(Quotient { name, part, branches_left: BRANCHES_PER_QUOTIENT });
            }
        }
        pure
    }

    /// Restates a long conflict as short lemmas that lead from each of its interpolants to the next.
    /// A path through `n` branches is one of `2^n`, and its conflict rules out no other, but the
    /// interpolants are atoms that the search can learn about whatever path led to them.
    async fn split_conflict(&mut self, terms: &mut Terms, meter: &Meter<'_>) -> Result<(), Reason> {
        let causes = std::mem::take(&mut self.clauses.bounds.long_conflict);
        let (parts, groups) =
            self.clauses.group(terms, &causes, &|lit| self.clauses.nodes[lit.var().index()].part);
        if groups.len() < 3 {
            return Ok(());
        }
        let Some(mut sequence) = farkas::interpolate(terms, &groups, meter).await? else {
            return Ok(());
        };
        sequence.push(Terms::FALSE);
        self.restart();
        let mut before = Lit::TRUE;
        for ((group, &part), &interpolant) in groups.iter().zip(&parts).zip(&sequence) {
            let after = self.clauses.branch(terms, interpolant, part);
            let mut lemma = vec![!before, after];
            lemma.extend(group.iter().map(|&literal| !self.clauses.literal(terms, literal)));
            self.clauses.sat.add_lemma(&lemma, LEMMA);
            before = after;
        }
        Ok(())
    }

    /// Splits on the wrap-arounds whose quotients are fractions. Returns whether there were any.
    fn branch(&mut self, terms: &mut Terms) -> bool {
        let mut atoms = Vec::new();
        for quotient in self.quotients.iter_mut().filter(|quotient| quotient.branches_left > 0) {
            if let Some(value) = self.clauses.bounds.value(quotient.name)
                && !value.is_integer()
            {
                quotient.branches_left -= 1;
                let floor = terms.int(value.floor().numerator());
                atoms.push((terms.at_most(quotient.name, floor), quotient.part));
            }
        }
        for &(atom, part) in &atoms {
            self.restart();
            self.clauses.branch(terms, atom, part);
        }
        !atoms.is_empty()
    }

    fn restart(&mut self) {
        self.clauses.sat.backtrack(0, &mut self.clauses.bounds);
    }

    fn take_work(&mut self) -> u64 {
        let work = self.clauses.sat.work();
        work - std::mem::replace(&mut self.work_paid, work)
    }
}
