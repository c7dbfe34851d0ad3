//! Holds the two shortcuts against plain execution, on seeded random programs: enumeration by sets
//! of values against trying each value, and leaping over loops against running each round.

use std::collections::BTreeSet;

use fastrand::Rng;
use invar_base::{Int, Task};
use invar_front::Purpose;
use invar_interp::{Outcome, View, observe};
use invar_ir::*;

use crate::support::{compile, findings, run};

const TYPES: [&str; 7] =
    ["int", "unsigned", "signed char", "unsigned char", "short", "long", "unsigned long"];
const RELATIONS: [&str; 6] = ["<", "<=", "==", "!=", ">", ">="];
const NAMES: [&str; 4] = ["a", "b", "c", "d"];

fn seeds(quick: u64) -> std::ops::Range<u64> {
    0..std::env::var("INVAR_SEEDS").map_or(quick, |count| count.parse().unwrap())
}

fn pick<'a>(random: &mut Rng, items: &[&'a str]) -> &'a str {
    items[random.u32(..items.len() as u32) as usize]
}

fn place(random: &mut Rng) -> &'static str {
    pick(random, &["a", "a", "b", "c", "d", "u.whole", "u.part[1]", "u.same", "s.low", "*p"])
}

fn value(random: &mut Rng) -> String {
    let (place, other, small) = (place(random), place(random), random.i32(-130..130));
    match random.u32(..12) {
        0..=2 => place.into(),
        3 | 4 => format!("{place} + {small}"),
        5 => format!("({}){place}", pick(random, &TYPES)),
        6 => format!("{place} + {}", pick(random, &["2147483600", "4294967200u", "-2147483600"])),
        7 => format!("({place} {} {other})", pick(random, &["-", "&", "/", "<"])),
        _ => small.to_string(),
    }
}

fn condition(random: &mut Rng) -> String {
    format!("{} {} {}", place(random), pick(random, &RELATIONS), value(random))
}

fn statements(random: &mut Rng, depth: u32) -> String {
    let statement = |random: &mut Rng| match random.u32(..if depth == 0 { 7 } else { 12 }) {
        0..=3 => format!("{} = {};", place(random), value(random)),
        4 => format!("assert({} || {});", condition(random), condition(random)),
        5 => format!("p = {} ? &u.whole : cells + 1;", condition(random)),
        6 => "copy = u; u = other; other = copy;".into(),
        7..=9 => {
            let (then, otherwise) = (statements(random, depth - 1), statements(random, depth - 1));
            format!("if ({}) {{ {then} }} else {{ {otherwise} }}", condition(random))
        }
        10 => format!("for (int i = 0; i < 3; i++) {{ {} }}", statements(random, depth - 1)),
        _ => {
            let (on, body) = (place(random), statements(random, 0));
            format!("switch ({on}) {{ case 1: case 5 ... 20: {body} break; case 0: b = 1; }}")
        }
    };
    (0..random.u32(1..5)).map(|_| statement(random) + "\n").collect()
}

fn watch(
    program: &Program,
    inputs: &Inputs,
    visit: &mut dyn FnMut(FunctionId, NodeId, &View) -> bool,
) -> Option<CheckId> {
    Task::new(|fuel| async move { observe(program, inputs, visit, &fuel).await }).finish()
}

#[test]
fn enumeration_finds_just_the_checks_that_some_input_fails() {
    for seed in seeds(30) {
        let random = &mut Rng::with_seed(seed);
        let variables = NAMES.map(|name| format!("{} {name} = 0;", pick(random, &TYPES))).concat();
        let code = format!(
            "signed char __VERIFIER_nondet_char(void); _Bool __VERIFIER_nondet_bool(void);
            int main(void) {{ {variables} int cells[2] = {{0}}, *p = cells;
            union {{ int whole; unsigned same; char part[4]; }} u = {{0}}, other = u, copy;
            struct {{ int low : 5; }} s = {{0}};
            a = __VERIFIER_nondet_char(); u.whole = a; {}
            if (__VERIFIER_nondet_bool()) {{ {} }} {} assert({}); }}",
            statements(random, 2),
            statements(random, 1),
            statements(random, 2),
            condition(random),
        );
        let program = &compile(&code, Purpose::Verify);
        let each_input = (0..512).filter_map(|bits: u32| {
            let streams = program.inputs.iter_enumerated().map(|(id, site)| {
                let value = Int::from(if site.ty == Scalar::BOOL { bits } else { bits / 2 });
                (Stream::Site(id), vec![Repeat { value, count: 1 }])
            });
            let inputs = Inputs { entry: EntryId::new(0), streams: streams.collect() };
            watch(program, &inputs, &mut |_, _, _| true)
        });
        let failing: BTreeSet<CheckId> = each_input.collect();
        let (mut violated, mut proved) = (BTreeSet::new(), BTreeSet::new());
        for finding in findings(program, u64::MAX) {
            match finding {
                Finding::Violated { check, inputs } => {
                    assert_eq!(watch(program, &inputs, &mut |_, _, _| true), Some(check), "{code}");
                    violated.insert(check);
                }
                Finding::Proved { safe, unreached, .. } => {
                    proved.extend([safe, unreached].concat())
                }
                other => panic!("{other:?}: {code}"),
            }
        }
        assert_eq!(violated, failing, "{code}");
        assert_eq!(proved, &program.checks.indices().collect::<BTreeSet<_>>() - &failing, "{code}");
    }
}

fn counting_statement(random: &mut Rng) -> String {
    let [x, y] = [(); 2].map(|()| pick(random, &NAMES));
    let (step, relation) = (random.i32(-9..10), pick(random, &RELATIONS));
    match random.u32(..10) {
        0..=3 => format!("{x} += {step};"),
        4 => format!("{x} = {y} * {step};"),
        5 => format!("{x} = plus({y}, {step});"),
        6 => format!("if ({x} {relation} {y}) {x} -= {step}; else {y}++;"),
        7 => format!("if ({x} {relation} {}) {y} += {step};", random.i32(-3000..3000)),
        8 => format!("{x} += {y} {};", pick(random, &["% 2", "% 3", "& 1", "& 6", "& -2"])),
        _ => format!("{x} = {y} {relation} {step} ? {x} : {y};"),
    }
}

#[test]
fn a_leap_lands_where_the_rounds_would() {
    const STARTS: [&str; 7] =
        ["0", "1", "-2000", "2147480000", "-2147480000", "30000", "-1ul / 2 - 3000"];
    for seed in seeds(80) {
        let random = &mut Rng::with_seed(seed);
        let globals =
            NAMES.map(|it| format!("{} {it} = {};", pick(random, &TYPES), pick(random, &STARTS)));
        let body: String = (0..random.u32(1..5)).map(|_| counting_statement(random)).collect();
        let code = format!(
            "{} long plus(long x, int y) {{ return x + y; }}
            int main(void) {{ for (int i = 0; i < 3000; i++) {{ {body} }}
            printf(\"%lu %lu %lu %lu \", a + 0ul, b + 0ul, c + 0ul, d + 0ul); }}",
            globals.concat()
        );
        let (program, mut exprs) = (&compile(&code, Purpose::Run), Exprs::default());
        let reads = program.symbols.globals.iter().map(|&place| {
            let Place::Variable(variable) = place else { unreachable!() };
            exprs.add(program.variables[variable].ty, ExprKind::Var(variable))
        });
        let (reads, mut last): (Vec<ExprId>, Vec<Int>) = (reads.collect(), Vec::new());
        let inputs = Inputs { entry: EntryId::new(0), streams: Default::default() };
        let failed = watch(program, &inputs, &mut |_, _, view| {
            last = reads.iter().filter_map(|&read| view.value(&exprs, read)).collect();
            true
        });
        match run(&code, "") {
            (Outcome::Failed { check, .. }, _) => assert_eq!(Some(check), failed, "{code}"),
            (_, printed) => {
                let last = last.into_iter().map(|it| format!("{} ", Scalar::unsigned(64).wrap(it)));
                assert_eq!((printed, None), (last.collect(), failed), "{code}");
            }
        }
    }
}
