//! Every state of a real execution lies inside the invariants of every pass, and no check that it
//! fails is proved.

use fastrand::Rng;
use invar::oracle::EQUIPMENT;
use invar_absint::invariants_of_each_pass;
use invar_base::{HashMap, Task};
use invar_ir::*;
use invar_report::{Domain, Integers, Options, VariantArray};

use crate::{array_programs, compile, generator, seeds};

fn random_inputs(program: &Program, rng: &mut Rng) -> Inputs {
    let sites = program
        .inputs
        .iter_enumerated()
        .map(|(id, site)| (Stream::Site(id), site.source == InputSource::AllocationFails));
    let unwritten = (program.objects.indices().map(Stream::UnwrittenObject))
        .chain(program.allocations.indices().map(Stream::UnwrittenAllocation))
        .chain([Stream::InvalidRead]);
    let streams = sites.chain(unwritten.map(|stream| (stream, false))).map(|(stream, is_rare)| {
        let value = |_| Repeat {
            value: if is_rare { u8::from(rng.u8(..12) == 0) } else { rng.u8(..60) }.into(),
            count: 1,
        };
        (stream, (0..12).map(value).collect())
    });
    Inputs { entry: EntryId::new(0), streams: streams.collect() }
}

/// Unlike an observed run, the testing engine also finds leaks.
fn violated_by_testing(program: &Program) -> Vec<CheckId> {
    let board = &Board::new(program);
    Task::new(|fuel| async move { invar_interp::test(program, board, &fuel).await })
        .advance(300_000);
    let violated = board.collect().into_iter().filter_map(|finding| match finding {
        Finding::Violated { check, .. } => Some(check),
        _ => None,
    });
    violated.collect()
}

/// The whole ladder, one domain alone, and a product with or without best transformers.
fn choices(seed: u64) -> [Options; 3] {
    let mut rng = Rng::with_seed(seed);
    let alone = vec![Domain::VARIANTS[seed as usize % Domain::VARIANTS.len()]];
    let product = Domain::VARIANTS.iter().copied().filter(|_| rng.u8(..4) == 0);
    let product = product.chain([Domain::Intervals]).collect();
    [(Vec::new(), false), (alone, false), (product, rng.bool())].map(
        |(domains, best_transformers)| Options { domains, best_transformers, ..Options::default() },
    )
}

/// Returns how many formulas it could evaluate. Those about a block's contents hold only of written
/// bytes, so it `trusts_cells` only where programs read no others.
fn compare(seed: u64, code: &str, choices: &[Options], trusts_cells: bool) -> u64 {
    const MOST_NODES: u32 = 3000;
    let mut rng = Rng::with_seed(seed);
    // Without checks an execution goes on after an invalid access.
    let is_disabled =
        |kind: &CheckKind| [false, *kind != CheckKind::Leak, rng.bool()][seed as usize % 3];
    let disabled = CheckKind::VARIANTS.iter().copied().filter(is_disabled).collect();
    let data_model = DataModel::VARIANTS[seed as usize % 2];
    let integers = if seed.is_multiple_of(5) { Integers::Math } else { Integers::Machine };
    let program = &compile(code, &Options { disabled, data_model, integers, ..Options::default() });
    let effort = if seed.is_multiple_of(7) { 20_000 } else { 1_200_000 / choices.len() as u64 };
    let passes = Task::new(|fuel| async move {
        let mut passes = Vec::new();
        for options in choices {
            passes
                .extend(invariants_of_each_pass(program, options, EQUIPMENT, effort, &fuel).await);
        }
        passes
    })
    .finish();

    let mut failed = violated_by_testing(program);
    let (mut exprs, mut known, mut evaluated) = (Exprs::default(), HashMap::default(), 0);
    for _ in 0..12 {
        let (inputs, mut nodes) = (random_inputs(program, &mut rng), 0);
        let mut visit = |function: FunctionId, node: NodeId, view: &invar_interp::View| {
            for (pass, (invariants, _)) in passes.iter().enumerate() {
                let place = || {
                    let line =
                        program.sources.locate(program.functions[function].nodes[node].span).line;
                    format!(
                        "seed {seed}, pass {pass}, {} {node:?}, line {line} of\n{code}",
                        program.functions[function].name
                    )
                };
                let formulas = known.entry((pass, function, node)).or_insert_with(|| {
                    let mut plain = invariants.formulas(program, function, node, &mut exprs)?;
                    let is_load = |part: ExprId| matches!(exprs[part].kind, ExprKind::Load(..));
                    plain.retain(|&formula| trusts_cells || !exprs.walk(formula).any(is_load));
                    let each = invariants.instances(program, (function, node), -1..9, &mut exprs);
                    Some([plain, each].concat())
                });
                for &formula in
                    formulas.as_ref().unwrap_or_else(|| panic!("reached after all: {}", place()))
                {
                    let holds = view.holds(&exprs, formula);
                    assert_ne!(
                        holds,
                        Some(false),
                        "{}: {}",
                        Program { exprs: exprs.clone(), ..program.clone() }.dump_expr(formula),
                        place()
                    );
                    evaluated += u64::from(holds.is_some());
                }
            }
            nodes += 1;
            nodes < MOST_NODES
        };
        let (inputs, visit) = (&inputs, &mut visit);
        failed.extend(
            Task::new(
                |fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await },
            )
            .finish(),
        );
    }
    for (pass, (_, unproved)) in passes.iter().enumerate() {
        let proved = failed
            .iter()
            .find(|check| !unproved.contains(check))
            .map(|&check| &program.checks[check]);
        assert!(proved.is_none(), "seed {seed}, pass {pass} proves {proved:?} in\n{code}");
    }
    evaluated
}

#[test]
fn real_executions_lie_inside_every_pass() {
    let evaluated =
        seeds(0..24).map(|seed| compare(seed, &generator::program(seed), &choices(seed), true));
    assert!(evaluated.sum::<u64>() > 0);
}

#[test]
fn real_arrays_lie_inside_their_segments() {
    use Domain::*;
    let others: [&[Domain]; 5] = [
        &[],
        &[Signs],
        &[Octagons],
        &[Congruences, Disintervals, Subpolyhedra],
        &[Equalities, Partitions],
    ];
    let evaluated = seeds(0..24).map(|seed| {
        let domains = [&[Segments], others[(seed / 3 % 5) as usize]].concat();
        compare(
            seed,
            &array_programs::program(seed),
            &[Options { domains, ..Options::default() }],
            false,
        )
    });
    assert!(evaluated.sum::<u64>() > 0);
}
