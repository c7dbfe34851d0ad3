//! Reads the three forms of proof as one: what is claimed at each place.

use invar_base::HashMap;
use invar_encode::{Encoder, Location};
use invar_ir::*;
use invar_smt::terms::Terms;

/// What a proof says of one place, before it is put into terms.
#[derive(Clone)]
pub enum Claim<'a> {
    /// The proof's formulas and quantified formulas with these indices all hold.
    Terms { proof: &'a InductiveProof, plain: Vec<usize>, quantified: Vec<usize> },
    /// One of these conjunctions holds.
    Facts { formulas: &'a Exprs, cases: Vec<&'a [Fact]> },
    /// No execution gets there.
    Never,
}

impl Claim<'_> {
    /// The claim that says nothing.
    fn nothing(formulas: &Exprs) -> Claim<'_> {
        Claim::Facts { formulas, cases: vec![&[]] }
    }
}

#[derive(Clone, Copy)]
pub enum Form<'a> {
    Unrolled {
        bits: bool,
        bounds: &'a [(FunctionId, NodeId, u32)],
    },
    Inductive(&'a InductiveProof),
    Analysed(&'a AnalysedProof),
    /// No proof at all: what is known of each loop's rounds, and else nothing.
    Known(&'a AnalysedProof),
    /// The same, with inferences to make.
    Deduced(&'a DeducedProof),
}

pub struct Evidence<'a> {
    /// For a deduction, what it knows.
    pub form: Form<'a>,
    pub deduced: Option<&'a DeducedProof>,
    /// The entries of the proof's list, by the last step of their routes.
    entries: HashMap<(FunctionId, NodeId), Vec<usize>>,
}

impl<'a> Evidence<'a> {
    pub fn new(form: Form<'a>) -> Self {
        let mut entries: HashMap<_, Vec<usize>> = HashMap::default();
        let mut count = 0;
        let mut add = |last: Option<&(FunctionId, NodeId, u32)>| {
            if let Some(&(function, node, _)) = last {
                entries.entry((function, node)).or_default().push(count);
            }
            count += 1;
        };
        match form {
            Form::Deduced(proof) => {
                return Self { deduced: Some(proof), ..Self::new(Form::Known(&proof.known)) };
            }
            Form::Unrolled { bounds, .. } => bounds.iter().for_each(|bound| add(Some(bound))),
            Form::Inductive(proof) => {
                proof.invariants.iter().for_each(|(route, _)| add(route.last()));
                proof.quantified.iter().for_each(|(route, _)| add(route.last()));
            }
            Form::Analysed(proof) | Form::Known(proof) => {
                proof.loops.iter().for_each(|facts| add(facts.route.last()));
            }
        }
        Self { form, deduced: None, entries }
    }

    /// The arena of the proof's facts, if it has any.
    pub fn formulas(&self) -> Option<&'a Exprs> {
        let (Form::Analysed(proof) | Form::Known(proof)) = self.form else { return None };
        proof.formulas.iter().next().and(Some(&proof.formulas))
    }

    fn listed(&self, function: FunctionId, node: NodeId) -> &[usize] {
        self.entries.get(&(function, node)).map_or(&[], Vec::as_slice)
    }

    /// Whether the proof has a formula for a node, in some context.
    pub fn mentions(&self, function: FunctionId, node: NodeId) -> bool {
        !self.listed(function, node).is_empty()
    }

    /// How many rounds of a loop are followed one by one, and what is claimed of the later ones.
    /// With no claim, there are none.
    pub fn at_cut(&self, route: &[(FunctionId, NodeId, u32)]) -> (u32, Option<Claim<'a>>) {
        let Some(&(function, node, _)) = route.last() else { return (0, None) };
        let listed = self.listed(function, node);
        match self.form {
            Form::Unrolled { bounds, .. } => {
                (listed.first().map_or(0, |&index| bounds[index].2).saturating_add(1), None)
            }
            Form::Inductive(proof) => {
                let (mut plain, mut quantified) = (Vec::new(), Vec::new());
                for &index in listed {
                    match index.checked_sub(proof.invariants.len()) {
                        None if proof.invariants[index].0 == route => plain.push(index),
                        Some(index) if proof.quantified[index].0 == route => quantified.push(index),
                        _ => {}
                    }
                }
                let is_false = |&index: &usize| proof.invariants[index].1 == Terms::FALSE;
                let is_unreached = plain.iter().any(is_false)
                    || proof.is_complete && plain.is_empty() && quantified.is_empty();
                (0, (!is_unreached).then_some(Claim::Terms { proof, plain, quantified }))
            }
            Form::Analysed(proof)
            | Form::Known(proof)
            | Form::Deduced(DeducedProof { known: proof, .. }) => {
                let is_known = matches!(self.form, Form::Known(_));
                let (mut rounds, mut cases) = (0, Vec::new());
                for facts in listed.iter().map(|&index| &proof.loops[index]) {
                    if route.ends_with(&facts.route) && is_known {
                        cases.push(facts.always.as_slice());
                    } else if route.ends_with(&facts.route) {
                        rounds = facts.rounds.max(rounds);
                        cases.extend(facts.cases.iter().map(Vec::as_slice));
                    }
                }
                let formulas = &proof.formulas;
                match cases.is_empty() {
                    true => (rounds, is_known.then(|| Claim::nothing(formulas))),
                    false => (rounds, Some(Claim::Facts { formulas, cases })),
                }
            }
        }
    }

    /// What is claimed at the entry or the return of a recursive function.
    pub fn at_call(&self, encoder: &Encoder, location: Location) -> Option<Claim<'a>> {
        let (Form::Analysed(proof) | Form::Known(proof)) = self.form else {
            return self.at_cut(&encoder.route(location)).1;
        };
        let (formulas, function) = (&proof.formulas, encoder.function(location));
        let Some(facts) = proof.recursions.iter().find(|facts| facts.function == function) else {
            return matches!(self.form, Form::Known(_)).then(|| Claim::nothing(formulas));
        };
        let cases = match location.is_return() {
            true => vec![facts.on_return.as_slice()],
            false => facts.on_entry.iter().map(Vec::as_slice).collect(),
        };
        Some(Claim::Facts { formulas, cases })
    }

    /// How many calls of a recursive function may be in progress, where they are followed.
    pub fn depth(&self, function: FunctionId) -> u32 {
        match self.form {
            Form::Analysed(proof) => {
                let facts = proof.recursions.iter().find(|facts| facts.function == function);
                facts.and_then(|facts| facts.depth).unwrap_or(0)
            }
            _ => self.at_cut(&[(function, Function::ENTRY, 0)]).0,
        }
    }
}
