//! A random integer program is run, and then asserts that it cannot end as it just did. No pass may
//! prove that. It is a far tighter claim than any domain could make, so it tests what the solver is
//! told.

use fastrand::Rng;
use invar::oracle::EQUIPMENT;
use invar_absint::invariants_of_each_pass;
use invar_base::Task;
use invar_ir::*;
use invar_report::{Domain, Options, VariantArray};

use crate::compile;

const PLACES: [&str; 7] = ["a", "b", "c", "g", "m[0]", "m[1]", "*p"];

fn pick<'a>(rng: &mut Rng, choices: &[&'a str]) -> &'a str {
    choices[rng.u32(..choices.len() as u32) as usize]
}

fn expression(rng: &mut Rng, depth: u8) -> String {
    if depth == 0 {
        return if rng.u8(..4) == 0 {
            rng.i8(-3..9).to_string()
        } else {
            pick(rng, &PLACES).into()
        };
    }
    let [x, y, z] = [depth - 1, rng.u8(..depth), 0].map(|depth| expression(rng, depth));
    match rng.u8(..12) {
        0 => format!("({z} ? {x} : {y})"),
        1 => format!("({x} {} (({y} & 7) + 1))", pick(rng, &["/", "%", ">>"])),
        2 => format!("({})({x})", pick(rng, &["signed char", "unsigned char", "_Bool"])),
        3 => {
            format!("(short)((unsigned){x} {} (unsigned)({y} & 15))", pick(rng, &["*", "<<", "-"]))
        }
        4 => format!("{}({x}, {y})", pick(rng, &["least", "count"])),
        5..8 => format!("({x} {} {y})", pick(rng, &["<", "<=", "==", "!=", "&&", "||"])),
        _ => format!("({x} {} {y})", pick(rng, &["+", "+", "-", "&", "|", "^"])),
    }
}

fn statements(rng: &mut Rng, depth: u8) -> String {
    let statement = |_| {
        let (value, place) = (expression(rng, 2), pick(rng, &PLACES));
        let [body, other] =
            [(); 2].map(|()| if depth > 0 { statements(rng, depth - 1) } else { String::new() });
        match rng.u8(..if depth > 0 { 11 } else { 6 }) {
            0 => format!("m[{} & 1] = {value};\n", expression(rng, 0)),
            1 => format!("p = {value} ? &m[1] : &g;\n"),
            2 => format!("{place}++;\n"),
            3..6 => format!("{place} = {value};\n"),
            6 | 7 => format!("if ({value}) {{\n{body}}} else {{\n{other}}}\n"),
            8 => format!("while (input() > 1) {{\n{body}}}\n"),
            9 => format!("for (int i = 0; i < 3; i++) {{\n{body}if ({value}) break;\n}}\n"),
            _ => format!(
                "switch ({value}) {{\ncase 0: {body}case 2: {other}break;\ndefault: {place}--;\n}}\n"
            ),
        }
    };
    (0..2 + depth).map(statement).collect()
}

fn program(seed: u64, ending: &str) -> String {
    format!(
        "#include <assert.h>
        signed char input(void);
        int g, ended[6];
        int least(int x, int y) {{ if (x < y) return x; return y; }}
        int count(int x, int y) {{ return x <= 0 || x > 5 ? y : count(x - 1, y) + 1; }}
        int main(void) {{
          int a = input(), b = input(), c = input(), m[2] = {{a, 1}}, *p = &m[0];
          {}{ending}
        }}",
        statements(&mut Rng::with_seed(seed), 2)
    )
}

/// The condition that the places have the values that they have at the end of one run, if it ends.
fn ending(seed: u64) -> Option<String> {
    let copies: String = (0..6).map(|it| format!("ended[{it}] = {};\n", PLACES[it])).collect();
    let program = &compile(&program(seed, &(copies + "return 0;")), &Options::default());
    let (mut rng, mut exprs) = (Rng::with_seed(seed), Exprs::default());
    let mut stream = || (0..4).map(|_| Repeat { value: rng.i8(-4..9).into(), count: 1 }).collect();
    let streams = program.inputs.indices().map(|site| (Stream::Site(site), stream())).collect();
    let is_it = |it: &Object| it.declaration.as_ref().is_some_and(|it| it.name == "ended");
    let base = exprs.add(Scalar::Pointer, ExprKind::Object(program.objects.position(is_it)?));
    let loads = [0, 1, 2, 3, 4, 5].map(|index| {
        let (int, index) = (Scalar::signed(32), exprs.int(Scalar::signed(32), index));
        let address = exprs.add(Scalar::Pointer, ExprKind::Element { base, index, stride: 4 });
        exprs.add(int, ExprKind::Load(address, Access::whole(int)))
    });
    let mut values = None;
    let visit = &mut |function: FunctionId, node: NodeId, view: &invar_interp::View| {
        let exit = &program.functions[function].nodes[node].exit;
        if function == program.entries[0].subject && matches!(exit, Exit::Return(_)) {
            values = Some(loads.map(|load| view.value(&exprs, load).unwrap()));
        }
        true
    };
    let inputs = &Inputs { entry: EntryId::new(0), streams };
    Task::new(|fuel| async move { invar_interp::observe(program, inputs, visit, &fuel).await })
        .finish();
    let equations = PLACES.iter().zip(values?).map(|(place, value)| format!("{place} == {value}"));
    Some(equations.collect::<Vec<_>>().join(" && "))
}

#[test]
fn no_pass_rules_out_an_ending_that_a_run_has() {
    let mut endings = 0;
    for seed in crate::seeds(0..12) {
        let Some(ending) = ending(seed) else { continue };
        endings += 1;
        let code = program(seed, &format!("assert(!({ending}));"));
        let program = &compile(&code, &Options::default());
        let claim = program.checks.position(|check| check.kind == CheckKind::Assertion).unwrap();
        let domain = Domain::VARIANTS[seed as usize % Domain::VARIANTS.len()];
        let best = Options { domains: vec![domain], best_transformers: true, ..Options::default() };
        for options in &[Options::default(), best] {
            let passes = Task::new(|fuel| async move {
                invariants_of_each_pass(program, options, EQUIPMENT, 1_000_000, &fuel).await
            });
            let wrong = passes.finish().iter().position(|pass| !pass.1.contains(&claim));
            assert_eq!(wrong, None, "seed {seed}, {:?}:\n{code}", options.domains);
        }
    }
    assert!(endings > 0);
}
