//! Random programs, run by the interpreter and by each way of running the encoding.
//!
//! With the input symbols tied to a run's values, the encoding must admit what the run came to.
//! Where it claims to be exact, it must admit nothing else.

use std::rc::Rc;

use fastrand::Rng;
use invar_base::{Fuel, IndexVec, Int, Task};
use invar_ir::*;
use invar_report::{Integers, Options};
use invar_smt::terms::{TermId, Terms};
use invar_smt::{Answer, Solver};

use super::{generator, lowered, seeds};
use crate::path::History;
use crate::{Encoder, Harm, Hazard, Outline, Precision, Recursion, State, Theory, Unroller};

const ENTRY: EntryId = EntryId::from_raw_unchecked(0);

/// A run in which each input always has one value.
struct Run<'a> {
    program: &'a Program,
    outline: Rc<Outline>,
    values: IndexVec<InputId, Int>,
    /// The checks that it fails: a leak, and the one that ends it.
    failed: Vec<CheckId>,
    context: String,
}

fn inputs(values: &IndexVec<InputId, Int>) -> Inputs {
    let stream = |(id, value): (_, &Int)| {
        (Stream::Site(id), vec![Repeat { value: value.clone(), count: 1 << 20 }])
    };
    Inputs { entry: ENTRY, streams: values.iter_enumerated().map(stream).collect() }
}

/// Random values, with a probe that is the final sum, and the checks that they fail.
async fn chosen_run(
    program: &Program,
    random: &mut Rng,
    fuel: &Fuel,
) -> (IndexVec<InputId, Int>, Vec<CheckId>) {
    let mut values = IndexVec::new();
    for site in &program.inputs {
        values.push(site.ty.wrap(match (&site.source, random.u8(..8)) {
            (InputSource::AllocationFails, _) => Int::from(random.u8(..30) == 0),
            _ if site.ty == Scalar::Pointer => Int::from(16 * random.u8(..4)),
            (_, 0) => Int::from(i32::MAX),
            (_, 1 | 2) => Int::from(random.i32(..)),
            _ => Int::from(random.i32(-3..12)),
        }));
    }
    let is_sum =
        |variable: &Variable| variable.declaration.as_ref().is_some_and(|it| it.name == "sum");
    let (mut exprs, mut last) = (Exprs::default(), None);
    let sum =
        exprs.add(Scalar::unsigned(32), ExprKind::Var(program.variables.position(is_sum).unwrap()));
    let mut visit = |_, _, view: &invar_interp::View| {
        last = view.value(&exprs, sum);
        true
    };
    invar_interp::observe(program, &inputs(&values), &mut visit, fuel).await;
    if random.u8(..5) != 0 {
        values[program.inputs.position(|site| site.name == "probe").unwrap()] = last.unwrap();
    }
    let inputs = inputs(&values);
    let mut failed =
        Vec::from_iter(invar_interp::observe(program, &inputs, &mut |_, _, _| true, fuel).await);
    for (id, _) in
        program.checks.iter_enumerated().filter(|(_, check)| check.kind == CheckKind::Leak)
    {
        failed.extend(invar_interp::replay(program, &inputs, id, fuel).await.map(|_| id));
    }
    (values, failed)
}

impl Run<'_> {
    /// Whether a formula has a model in which the input symbols have the run's values.
    async fn admits(
        &self,
        encoder: &mut Encoder<'_>,
        solver: &mut Solver,
        formula: TermId,
        fuel: &Fuel,
    ) -> Option<bool> {
        *solver = Solver::new();
        for history in encoder.paths.histories.clone() {
            if let History::Drew(_, draw) = history
                && let Some(Stream::Site(site)) = draw.stream
                && draw.ty != Scalar::Pointer
            {
                let value = encoder.constant(draw.ty, self.values[site].clone());
                solver.assert(encoder.terms.equal(draw.number, value.term));
            }
        }
        solver.assert(encoder.with_axioms(formula));
        match solver.check(&mut encoder.terms, &[], 20_000_000, fuel).await {
            Answer::Sat => Some(true),
            Answer::Unsat => Some(false),
            Answer::Unknown(_) => None,
        }
    }

    fn any(encoder: &mut Encoder, hazards: &[Hazard], is_wanted: impl Fn(Harm) -> bool) -> TermId {
        let wanted = hazards.iter().filter(|hazard| is_wanted(hazard.harm));
        let conditions: Vec<TermId> = wanted.map(|hazard| encoder.condition(hazard.path)).collect();
        encoder.terms.any(&conditions)
    }

    async fn unrolled(&self, theory: Theory, fuel: &Fuel) {
        let (mut unroller, solver) =
            (Unroller::new(self.program, self.outline.clone(), theory, ENTRY), &mut Solver::new());
        let mut hazards = Vec::new();
        loop {
            hazards.extend(unroller.advance(fuel).await.expect("it is small").hazards);
            let mut is_exhaustive = true;
            for ((function, node), path) in unroller.waiting() {
                let condition = unroller.encoder.condition(path);
                if self.admits(&mut unroller.encoder, solver, condition, fuel).await != Some(false)
                {
                    unroller.allow(function, node, unroller.bound(function, node) + 2);
                    is_exhaustive = false;
                    // Arbitrary pointers can make a list endless.
                    if unroller.bound(function, node) > 24 {
                        return;
                    }
                }
            }
            if is_exhaustive {
                break;
            }
        }
        let (encoder, context) = (&mut unroller.encoder, format!("{theory:?}, {}", self.context));
        for &check in &self.failed {
            let fails = Self::any(encoder, &hazards, |harm| harm == Harm::Check(check));
            let claim = &self.program.checks[check].claim;
            assert_ne!(
                self.admits(encoder, solver, fails, fuel).await,
                Some(false),
                "missed that not {claim}: {context}"
            );
        }
        let is_other = |harm| matches!(harm, Harm::Check(check) if !self.failed.contains(&check) && self.program.checks[check].kind != CheckKind::Leak);
        let fails = Self::any(encoder, &hazards, is_other);
        if self.admits(encoder, solver, fails, fuel).await == Some(true) {
            // Only unwritten memory or an invalid read can lead elsewhere, and then that replays.
            for hazard in hazards.iter().filter(|hazard| is_other(hazard.harm)) {
                let (Harm::Check(check), condition) = (hazard.harm, encoder.condition(hazard.path))
                else {
                    continue;
                };
                if solver.model().satisfies(&encoder.terms, condition)
                    && encoder.precision(condition) == Precision::Exact
                {
                    let inputs = encoder.inputs(ENTRY, &[hazard.path], solver.model());
                    let (replayed, claim) = (
                        invar_interp::replay(self.program, &inputs, check, fuel).await,
                        &self.program.checks[check].claim,
                    );
                    assert!(
                        replayed.is_some(),
                        "made up that not {claim}, on {inputs:?}: {context}"
                    );
                }
            }
        }
    }

    /// Goes from cut point to cut point, through nothing but the vocabulary.
    async fn cut(&self, theory: Theory, fuel: &Fuel) {
        let (encoder, solver) =
            (&mut Encoder::new(self.program, self.outline.clone(), theory), &mut Solver::new());
        let (mut missing, mut pending) =
            (self.failed.clone(), vec![(encoder.initial(ENTRY), Terms::TRUE)]);
        for _ in 0..60 {
            let Some((state, before)) = pending.pop().filter(|_| !missing.is_empty()) else {
                let claims: Vec<_> =
                    missing.iter().map(|&check| &self.program.checks[check].claim).collect();
                return assert!(
                    missing.is_empty(),
                    "cut, missed that not {claims:?}: {theory:?}, {}",
                    self.context
                );
            };
            let outcome = encoder
                .block(state, Recursion::Summarised, &|_, node| node.index() % 16 == 15, fuel)
                .await;
            // With no summary, a recursive call may do anything that its frame allows.
            pending.extend(
                outcome
                    .calls
                    .iter()
                    .map(|call| Self::through_vocabulary(encoder, &call.entry, before)),
            );
            for check in missing.clone() {
                let fails = Self::any(encoder, &outcome.hazards, |harm| harm == Harm::Check(check));
                let fails = encoder.terms.and(before, fails);
                if self.admits(encoder, solver, fails, fuel).await != Some(false) {
                    missing.retain(|&other| other != check);
                }
            }
            for arrival in outcome.arrivals.iter().filter(|arrival| !arrival.location.is_return()) {
                pending.push(Self::through_vocabulary(encoder, arrival, before));
            }
            while let Some(&(_, so_far)) = pending.last()
                && self.admits(encoder, solver, so_far, fuel).await == Some(false)
            {
                pending.pop();
            }
        }
    }

    /// A state of fresh symbols, and the formula that ties them to another's parts.
    fn through_vocabulary(encoder: &mut Encoder, state: &State, before: TermId) -> (State, TermId) {
        let (next, mut all) =
            (encoder.arbitrary(state.location, &[]), vec![before, encoder.condition(state.path)]);
        for &part in &*encoder.parts(state.location) {
            let (old, new) = (encoder.value(state, part), encoder.value(&next, part));
            all.push(encoder.terms.equal(old, new));
        }
        (next, encoder.terms.all(&all))
    }
}

fn try_programs(theory: Theory, is_cut: bool) {
    let (mut failures, mut runs) = (0, 0);
    for seed in seeds(0..60) {
        let random = &mut Rng::with_seed(seed);
        let (code, mut options) = (generator::program(random), Options::default());
        options.data_model = if random.bool() { DataModel::Lp64 } else { DataModel::Ilp32 };
        if random.u8(..3) == 0 {
            use CheckKind::*;
            options.disabled =
                [Bounds, NullDereference, Dangling, ReadOnly, InvalidFree, Uninitialized, Leak]
                    .into();
        }
        if random.u8(..8) == 0 {
            options.integers = Integers::Math;
        }
        let (program, outline) = lowered(&code, &options);
        let (program, body) = (&program, &code[code.rfind("return 0;").unwrap_or(0)..]);
        failures += Task::new(|fuel| async move {
            let (values, failed) = chosen_run(program, random, &fuel).await;
            let context = format!(
                "seed {seed}, {:?}, off: {}, inputs {:?}\n{body}",
                options.data_model,
                options.disabled.len(),
                values.raw
            );
            let run = Run { program, outline, values, failed, context };
            if is_cut {
                run.cut(theory, &fuel).await
            } else {
                run.unrolled(theory, &fuel).await
            }
            run.failed
                .iter()
                .filter(|&&check| program.checks[check].kind == CheckKind::Assertion)
                .count()
        })
        .finish();
        runs += 1;
    }
    assert!(4 * failures + 3 >= runs, "only {failures} of {runs} runs got to their last assertion");
}

#[test]
fn unrollings_over_the_integers_agree_with_runs() {
    try_programs(Theory::Integers, false);
}

#[test]
fn unrollings_over_bits_agree_with_runs() {
    try_programs(Theory::Bits, false);
}

#[test]
fn blocks_over_the_integers_admit_runs() {
    try_programs(Theory::Integers, true);
}

#[test]
fn blocks_over_bits_admit_runs() {
    try_programs(Theory::Bits, true);
}
