//! Makes a proof of a derived program into a candidate proof of its source, for the checker.

use std::rc::Rc;

use invar_base::{Fuel, IndexMap};
use invar_encode::{Encoder, Outline, Theory, Translation};
use invar_ir::*;
use invar_smt::terms::{TermId, Terms};
use invar_transform::Derived;

/// A place's contexts are listed up to this many.
const MOST_CONTEXTS: usize = 256;

pub(super) struct Lifting<'a> {
    pub(super) source: &'a Program,
    pub(super) derived: &'a Derived,
    /// Of the source, and of the derived program.
    pub(super) outlines: [Rc<Outline>; 2],
}

impl Lifting<'_> {
    pub(super) async fn lift(&self, proof: &Proof, fuel: &Fuel) -> Proof {
        let analysed = |it| Proof::Analysed(Box::new(self.derived.lift_analysed(self.source, it)));
        match proof {
            Proof::Analysed(proof) => analysed(proof),
            Proof::Unrolled { bounds, .. } => analysed(&self.unrolling(bounds)),
            Proof::Inductive(proof) => {
                Proof::Inductive(Box::new(self.inductive(proof, fuel).await))
            }
            Proof::Exhaustive { .. } | Proof::Deduced(_) | Proof::Shapes(_) => proof.clone(),
        }
    }

    fn loop_heads(&self) -> impl Iterator<Item = (FunctionId, NodeId, u32)> + '_ {
        self.derived.program.functions.indices().flat_map(|function| {
            let positions = self.outlines[1].order(function).positions.iter();
            positions.filter(|it| it.end.is_some()).map(move |it| (function, it.node, 0))
        })
    }

    /// The source may have loops that the derived program has lost, and those must be cut. Only this
    /// form can both unroll and cut.
    fn unrolling(&self, bounds: &[(FunctionId, NodeId, u32)]) -> AnalysedProof {
        let bounds: IndexMap<_, u32> = bounds.iter().map(|it| ((it.0, it.1), it.2)).collect();
        let rounds =
            |function, node| bounds.get(&(function, node)).map_or(1, |it| it.saturating_add(1));
        let loops = self.loop_heads().map(|head| {
            let (always, cases) = Default::default();
            LoopFacts { route: vec![head], always, rounds: rounds(head.0, head.1), cases }
        });
        let functions = self.derived.program.functions.indices();
        let recursions =
            functions.filter(|&it| self.outlines[1].is_recursive(it)).map(|function| {
                let depth = Some(rounds(function, Function::ENTRY));
                RecursionFacts { function, depth, on_entry: vec![vec![]], on_return: vec![] }
            });
        AnalysedProof {
            loops: loops.collect(),
            recursions: recursions.collect(),
            ..Default::default()
        }
    }

    async fn inductive(&self, proof: &InductiveProof, fuel: &Fuel) -> InductiveProof {
        let (derived, theory) =
            (self.derived, if proof.bits { Theory::Bits } else { Theory::Integers });
        let mut ours = Encoder::new(self.source, Rc::clone(&self.outlines[0]), theory);
        let mut theirs = Encoder::new(&derived.program, Rc::clone(&self.outlines[1]), theory);
        let mut places: IndexMap<&Route, (Vec<TermId>, Vec<&Quantified>)> = IndexMap::default();
        for (route, formula) in &proof.invariants {
            places.entry(route).or_default().0.push(*formula);
        }
        for (route, formula) in &proof.quantified {
            places.entry(route).or_default().1.push(formula);
        }

        let (mut invariants, mut quantified) = (Vec::new(), Vec::new());
        let meaning = |variable| derived.meanings.get(&Place::Variable(variable)).copied();
        for (&route, (plain, general)) in &places {
            let lifted = derived.lift_route(route);
            let Some((here, there)) = ours.location(&lifted).zip(theirs.location(route)) else {
                continue;
            };
            let mut translation =
                Translation::new((&mut ours, here), (&mut theirs, there), &meaning);
            for &formula in plain {
                invariants.push((lifted.clone(), translation.formula(&proof.terms, formula)));
            }
            let general =
                general.iter().filter_map(|it| translate(&mut translation, &proof.terms, it));
            quantified.extend(general.map(|it| (lifted.clone(), it)));
            fuel.burn(ours.take_work() + theirs.take_work()).await;
        }

        // The source's other loops are reached, so what the proof leaves unsaid must be spelt out.
        let calls = Calls::of(&derived.program, &self.outlines[1]);
        let heads = self.loop_heads().filter(|_| proof.is_complete);
        for route in heads.flat_map(|head| calls.contexts(vec![head])) {
            let is_unreached = !places.contains_key(&route);
            invariants.extend(is_unreached.then(|| (derived.lift_route(&route), Terms::FALSE)));
        }

        let known = derived.lift_analysed(self.source, &AnalysedProof::default());
        let (calls, index) = (Calls::of(self.source, &self.outlines[0]), ours.index_variable());
        for LoopFacts { route, always, .. } in known.loops.iter().filter(|it| !it.always.is_empty())
        {
            for route in calls.contexts(route.clone()) {
                let Some(location) = ours.location(&route) else { continue };
                let state = ours.canonical(location, &[]);
                for fact in always {
                    let &Fact::Holds(fact) = fact else { continue };
                    let formula = ours.fact(&state, &[], &known.formulas, fact, index);
                    invariants.extend(formula.map(|it| (route.clone(), it)));
                }
                fuel.burn(ours.take_work()).await;
            }
        }
        let (bits, depth) = (proof.bits, proof.depth);
        InductiveProof {
            terms: ours.terms,
            bits,
            invariants,
            quantified,
            is_complete: false,
            depth,
        }
    }
}

fn translate(translation: &mut Translation, terms: &Terms, it: &Quantified) -> Option<Quantified> {
    let variables =
        it.variables.iter().map(|&variable| translation.bind(terms, variable)).collect();
    let body = translation.term(terms, it.body)?;
    let instances = (it.instances.iter())
        .filter_map(|values| values.iter().map(|&value| translation.term(terms, value)).collect());
    Some(Quantified { variables, body, instances: instances.collect() })
}

/// The direct calls of each function that the encoding inlines.
struct Calls(IndexMap<FunctionId, Route>);

impl Calls {
    fn of(program: &Program, outline: &Outline) -> Self {
        let mut calls: IndexMap<FunctionId, Route> = IndexMap::default();
        for (caller, function) in program.functions.iter_enumerated() {
            for node in outline.order(caller).positions.iter().map(|it| it.node) {
                for (index, statement) in (0..).zip(&function.nodes[node].statements) {
                    if let &Statement::Call { callee: Callee::Direct(callee), .. } = statement
                        && !outline.is_recursive(callee)
                    {
                        calls.entry(callee).or_default().push((caller, node, index));
                    }
                }
            }
        }
        Self(calls)
    }

    /// The whole routes that end in this one.
    fn contexts(&self, end: Route) -> Vec<Route> {
        let (mut whole, mut pending) = (Vec::new(), vec![end]);
        while let Some(route) = pending.pop().filter(|_| whole.len() < MOST_CONTEXTS) {
            match self.0.get(&route[0].0) {
                Some(calls) => pending.extend(calls.iter().map(|&it| [&[it], &route[..]].concat())),
                None => whole.push(route),
            }
        }
        whole
    }
}
