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
/// After so many refuted assignments, the full solver is asked whether there is a model at all.
const ROUNDS_BEFORE_DOUBT: u32 = 8;
/// A longer core is taken as it comes, since minimising it costs a query a literal.
const LONGEST_MINIMISED: usize = 32;
/// After so many conflicts, and one more for each part, long ones are split at the cuts.
const CONFLICTS_BEFORE_SPLITTING: u64 = 30;
const MOST_BYTES: u64 = 256 << 20;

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
    quotients: Vec<Quotient>,
    work_paid: u64,
}

impl Search {
    /// A model of the parts. Without one, `clauses` has the proof.
    pub async fn run(
        &mut self,
        terms: &mut Terms,
        parts: &[TermId],
        meter: &Meter<'_>,
    ) -> Result<Option<Model>, Reason> {
        let mut roots = Vec::new();
        for (part, &formula) in parts.iter().enumerate() {
            roots.push(self.add(terms, formula, part as u32));
            meter.burn(terms, self.take_work()).await?;
        }
        let (mut solver, mut instances, mut rounds) = (Solver::new(), None, 0);
        loop {
            let Clauses { sat, bounds, .. } = &mut self.clauses;
            let status = sat.solve(&[], bounds, SLICE);
            bounds.reports_conflicts =
                sat.conflicts() > CONFLICTS_BEFORE_SPLITTING + parts.len() as u64;
            if sat.bytes() + bounds.bytes() > MOST_BYTES {
                return Err(Reason::Memory);
            }
            meter.burn(terms, self.take_work()).await?;
            match status {
                Status::Unsat => return Ok(None),
                Status::Paused => {
                    self.split_conflict(terms, meter).await?;
                    continue;
                }
                Status::Sat if self.branch(terms) => continue,
                Status::Sat => {}
            }
            let mut literals = self.clauses.justify(terms, &self.purifier, &roots);
            meter.burn(terms, 10 * self.clauses.nodes.len() as u64).await?;
            let start = meter.fuel.spent();
            if meter.is_satisfiable(terms, &mut solver, &literals).await? {
                let whole = terms.all(parts);
                let is_model = solver.model().satisfies(terms, whole);
                return if is_model {
                    Ok(Some(solver.model().clone()))
                } else {
                    Err(Reason::BadModel)
                };
            }
            let effort = SLICE + 2 * (meter.fuel.spent() - start);
            rounds += 1;
            if rounds == ROUNDS_BEFORE_DOUBT {
                let mut whole = Solver::new();
                parts.iter().for_each(|&part| whole.assert(part));
                if meter.is_satisfiable(terms, &mut whole, &[]).await? {
                    return Ok(Some(whole.model().clone()));
                }
            }
            literals = solver.core().to_vec();
            self.restart();
            let instances = instances.get_or_insert_with(|| Instances::new(terms, &self.formulas));
            let axioms = instances.explain(terms, &self.clauses, &literals);
            for &(axiom, part) in &axioms {
                self.add(terms, axiom, part);
            }
            if axioms.is_empty() {
                if literals.len() <= LONGEST_MINIMISED {
                    meter.minimise(terms, &mut solver, &mut literals, effort).await?;
                }
                let lemma: Vec<Lit> =
                    literals.iter().map(|&each| !self.clauses.literal(terms, each)).collect();
                self.clauses.sat.add_clause(&lemma, LEMMA);
            }
        }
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
