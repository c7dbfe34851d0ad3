//! Labels each clause of a resolution proof with a partial interpolant for every cut at once, after
//! McMillan, "An interpolating theorem prover" (2005).
//!
//! A variable belongs to the last part whose clauses in the proof mention it. At a cut before that
//! part, resolving on it conjoins the labels, and at any other it disjoins them. Since each variable
//! changes sides once, the labels of the empty clause are inductive from cut to cut.

use invar_base::HashMap;
use invar_sat::{Link, Lit, Step, StepId, Tag};
use invar_terms::{TermId, Terms};

use super::bounds::LEMMA;
use super::clauses::Clauses;
use super::{Meter, cover, farkas};
use crate::Reason;

/// How many partial interpolants may be held.
const MOST_HELD: usize = 1 << 25;

/// True at the cuts before `first`, then `formulas`, and false after them. Cut `k` follows part `k`.
struct Label {
    first: u32,
    formulas: Vec<TermId>,
}

impl Label {
    fn at(&self, cut: u32) -> TermId {
        match cut.checked_sub(self.first) {
            Some(place) => self.formulas.get(place as usize).copied().unwrap_or(Terms::FALSE),
            None => Terms::TRUE,
        }
    }

    fn end(&self) -> u32 {
        self.first + self.formulas.len() as u32
    }

    fn push(&mut self, formula: TermId) {
        if self.formulas.is_empty() && formula == Terms::TRUE {
            self.first += 1;
        } else {
            self.formulas.push(formula);
        }
    }
}

struct Labelling<'a> {
    clauses: &'a Clauses,
    /// The part of each variable.
    parts: Vec<u32>,
    labels: HashMap<StepId, Label>,
}

/// The interpolants of clauses that have been refuted.
pub(super) async fn label(
    terms: &mut Terms,
    clauses: &Clauses,
    cuts: usize,
    meter: &Meter<'_>,
) -> Result<Vec<TermId>, Reason> {
    let proof = clauses.sat.proof().expect("the search records its proof");
    let steps = proof.used_steps();
    let mut parts: Vec<u32> = clauses.nodes.iter().map(|node| node.part).collect();
    for &step in &steps {
        if let Step::Given { tag, literals } = proof.step(step)
            && tag != LEMMA
        {
            for lit in literals {
                let part = &mut parts[lit.var().index()];
                *part = part_of(tag).max(*part);
            }
        }
    }
    let (mut labelling, mut held) = (Labelling { clauses, parts, labels: HashMap::default() }, 0);
    for &step in &steps {
        let mut width = 1;
        let mut label = match proof.step(step) {
            Step::Given { tag: LEMMA, literals } => labelling.lemma(terms, literals, meter).await?,
            Step::Given { tag, literals } => labelling.input(terms, part_of(tag), literals),
            Step::Chain { first, links } => {
                width += links.len() as u64;
                labelling.chain(terms, first, links)
            }
        };
        meter.burn(terms, 10 + width * (4 + label.formulas.len() as u64 / 2)).await?;
        while label.formulas.pop_if(|last| *last == Terms::FALSE).is_some() {}
        held += label.formulas.capacity();
        if held > MOST_HELD {
            return Err(Reason::Memory);
        }
        labelling.labels.insert(step, label);
    }
    let conclusion = &labelling.labels[steps.last().expect("a refutation has a conclusion")];
    Ok((0..cuts as u32).map(|cut| conclusion.at(cut)).collect())
}

fn part_of(tag: Tag) -> u32 {
    if tag == Tag::TRUTH { 0 } else { tag.0 }
}

impl Labelling<'_> {
    fn part(&self, lit: Lit) -> u32 {
        self.parts[lit.var().index()]
    }

    /// From its part on, a clause gives those of its literals that belong to later parts.
    fn input(&self, terms: &mut Terms, part: u32, literals: &[Lit]) -> Label {
        let mut label = Label { first: part, formulas: Vec::new() };
        for cut in part..literals.iter().map(|&lit| self.part(lit)).fold(part, u32::max) {
            let later = literals.iter().filter(|&&lit| self.part(lit) > cut);
            let later: Vec<TermId> = later.map(|&lit| self.clauses.formula(terms, lit)).collect();
            label.push(terms.any(&later));
        }
        label
    }

    /// The interpolants of the negated lemma, with each literal in its variable's part.
    async fn lemma(
        &self,
        terms: &mut Terms,
        literals: &[Lit],
        meter: &Meter<'_>,
    ) -> Result<Label, Reason> {
        let denied: Vec<Lit> = literals.iter().map(|&lit| !lit).collect();
        let (parts, groups) = self.clauses.group(terms, &denied, &|lit| self.part(lit));
        let mut label = Label { first: parts.first().copied().unwrap_or(0), formulas: Vec::new() };
        if groups.len() > 1 {
            let sequence = match farkas::interpolate(terms, &groups, meter).await? {
                Some(sequence) => sequence,
                None => cover::interpolate(terms, &groups, meter).await?,
            };
            for (&interpolant, span) in sequence.iter().zip(parts.windows(2)) {
                (span[0]..span[1]).for_each(|_| label.push(interpolant));
            }
        }
        Ok(label)
    }

    fn chain(&self, terms: &mut Terms, first: StepId, links: &[Link]) -> Label {
        let first = &self.labels[&first];
        let links: Vec<(u32, &Label)> =
            links.iter().map(|link| (self.part(link.pivot), &self.labels[&link.with])).collect();
        let start = links.iter().map(|(_, label)| label.first).fold(first.first, u32::min);
        let end = links.iter().map(|(_, label)| label.end()).fold(first.end(), u32::max);
        let (mut label, mut run) = (Label { first: start, formulas: Vec::new() }, Vec::new());
        for cut in start..end {
            // A run of one connective is built as one term.
            let mut is_disjunction = false;
            run.push(first.at(cut));
            for &(part, other) in &links {
                let (disjoins, formula) = (part <= cut, other.at(cut));
                match terms.as_bool(formula) {
                    Some(value) if value != disjoins => continue,
                    Some(_) => run.clear(),
                    None if disjoins != is_disjunction => {
                        let joined = join(terms, &mut run, is_disjunction);
                        run.push(joined);
                    }
                    None => {}
                }
                is_disjunction = disjoins;
                run.push(formula);
            }
            label.push(join(terms, &mut run, is_disjunction));
        }
        label
    }
}

/// Empties `run` into its disjunction or conjunction.
fn join(terms: &mut Terms, run: &mut Vec<TermId>, is_disjunction: bool) -> TermId {
    let joined = match run[..] {
        [only] => only,
        _ if is_disjunction => terms.any(run),
        _ => terms.all(run),
    };
    run.clear();
    joined
}
