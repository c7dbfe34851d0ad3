//! No two engines disagree, and none disagrees with running a program on all of its inputs.

use std::collections::BTreeMap;

use fastrand::Rng;
use invar::{Engine, Options, Property, Report, Session, SourceFile, Status, VariantArray};

use crate::{for_each, generator, options, seeds};

const FUEL: u64 = 6_000_000;

/// Inputs with so few values that `testing` can try them all.
const SMALL_INPUTS: &str = "
    _Bool __VERIFIER_nondet_bool(void);
    int __VERIFIER_nondet_int(void) {
        if (__VERIFIER_nondet_bool()) return __VERIFIER_nondet_bool() ? 2147483647 : -3;
        return __VERIFIER_nondet_bool() ? 5 : 0;
    }
    unsigned char __VERIFIER_nondet_uchar(void) { return __VERIFIER_nondet_bool() ? 255 : 2; }";

/// Loops and a recursion that no unrolling exhausts, with assertions that only invariants prove.
fn unbounded(seed: u64) -> String {
    let rng = &mut Rng::with_seed(seed);
    let pick = |rng: &mut Rng, words: &'static str| {
        rng.choice(words.split(',').collect::<Vec<_>>()).unwrap()
    };
    let place = |rng: &mut Rng| pick(rng, "x,x,x,y,y,y,z,z,a[0],a[x & 1],*p");
    let value = |rng: &mut Rng| match rng.u8(..10) {
        0 | 1 => rng.i8(-2..5).to_string(),
        2..=4 => place(rng).into(),
        5..=7 => format!("{} {} {}", place(rng), pick(rng, "+,-"), place(rng)),
        _ => format!("({} {} {})", place(rng), pick(rng, "*,%,/,&,>>,+"), rng.u8(1..4)),
    };
    let condition = |rng: &mut Rng| {
        format!("{} {} {}", value(rng), pick(rng, "<,<=,>=,>=,==,!=,!="), value(rng))
    };
    let update = |rng: &mut Rng| match rng.u8(..12) {
        0 => format!("{} = {};", place(rng), value(rng)),
        1 => format!("if ({}) {}++; else {}--;", condition(rng), place(rng), place(rng)),
        2 => format!("if (__VERIFIER_nondet_bool()) {} += 2;", place(rng)),
        3 => pick(rng, "p = &a[1];,p = &a[0];,z = climb(z);").into(),
        4 => format!("if ({}) break;", condition(rng)),
        _ => format!("{} {} {};", place(rng), pick(rng, "+=,+=,+=,-="), pick(rng, "1,1,2,2,4,y")),
    };
    let ty = pick(rng, "int,int,unsigned,unsigned char,signed char");
    let mut text =
        format!(
        "#include <assert.h>\nint __VERIFIER_nondet_int(void);\n_Bool __VERIFIER_nondet_bool(void);
        {ty} x, y, a[2];
        {ty} climb({ty} n) {{ if (n <= 0 || n > 50) return n; y += {}; return climb(n - 1) + {}; }}
        int main(void) {{ {ty} z = {}, *p = &a[1]; x = {};\n",
        rng.u8(..3), rng.u8(..3), pick(rng, "0,1,__VERIFIER_nondet_int()"), pick(rng, "0,0,3,z"),
    );
    for _ in 0..rng.u8(1..3) {
        let guard = if rng.bool() { "__VERIFIER_nondet_bool()".into() } else { condition(rng) };
        let body: Vec<String> = (0..rng.u8(1..5)).map(|_| update(rng)).collect();
        text += &format!("while ({guard}) {{\n{}\n}}\n", body.join("\n"));
        for _ in 0..3 {
            text += &format!(
                "if (__VERIFIER_nondet_bool()) assert({} || {});\n",
                condition(rng),
                condition(rng)
            );
        }
    }
    text + "}\n"
}

#[derive(Debug, Default)]
struct Tally {
    /// For each engine: its proofs that are certified, its violations, and its proofs of checks
    /// that a run on every input has settled too.
    engines: BTreeMap<String, [u32; 3]>,
}

impl Tally {
    fn compare(&mut self, code: &str, options: &Options) -> Result<(), String> {
        let mut reports: Vec<(Engine, Report)> = Vec::new();
        for &engine in Engine::VARIANTS {
            let options = Options { engine: Some(engine), ..options.clone() };
            let session = Session::new(&[SourceFile::new("program.c", code)], &options, &|_| None);
            let mut session = session.map_err(|error| error.to_string())?;
            let fuel = if engine == Engine::Testing { 4 * FUEL } else { FUEL };
            let run = std::panic::AssertUnwindSafe(|| (session.advance(fuel), session.report()).1);
            reports.push((
                engine,
                std::panic::catch_unwind(run).map_err(|_| format!("{engine} panics"))?,
            ));
        }
        let all = || {
            reports
                .iter()
                .flat_map(|(engine, report)| report.checks.iter().map(move |check| (engine, check)))
        };
        for (engine, check) in all() {
            let place =
                format!("{} at {}:{}", check.kind, check.location.line, check.location.column);
            if check.message.contains("internal error") {
                return Err(format!("{engine}'s evidence for {place} is wrong"));
            }
            let others = || all().filter(|(_, other)| other.id == check.id);
            let counts = self.engines.entry(engine.to_string()).or_default();
            match check.status {
                Status::Proved => {
                    if let Some((other, _)) =
                        others().find(|(_, other)| other.status == Status::Violated)
                    {
                        return Err(format!("{engine} proves {place}, and {other} violates it"));
                    }
                    counts[0] += u32::from(check.certified);
                    counts[2] += u32::from(others().any(|(_, other)| other.runs.is_some()));
                }
                Status::Violated => counts[1] += 1,
                Status::Unknown => {}
            }
        }
        Ok(())
    }

    fn assert_all_took_part(&self, needs_exhaustion: bool) {
        println!("{self:?}");
        for (engine, [certified, violated, exhausted]) in &self.engines {
            let only_proves = ["absint", "deduction", "shape"].contains(&engine.as_str());
            // The checker cannot express a proof by shapes.
            let proved = if engine == "shape" { exhausted } else { certified };
            assert!(*proved > 0 && (*violated > 0 || only_proves), "{engine} did little");
            assert!(
                *exhausted > 0 || !needs_exhaustion,
                "{engine} was never held against all runs"
            );
        }
    }
}

/// All checks at once for most seeds, and else the rules of one property.
fn varied(seed: u64) -> Options {
    let properties = [None, None, None, Some(Property::NoOverflow), Some(Property::ValidMemsafety)];
    Options { property: properties[(seed % 5) as usize], ..options(seed) }
}

#[test]
fn engines_agree_on_programs_with_memory() {
    let mut tally = Tally::default();
    for_each("engines", seeds(30), generator::program, |seed, code| {
        tally.compare(code, &varied(seed))
    });
    tally.assert_all_took_part(false);
}

#[test]
fn engines_agree_on_unbounded_loops() {
    let mut tally = Tally::default();
    for_each("unbounded", seeds(30), unbounded, |seed, code| tally.compare(code, &options(seed)));
    tally.assert_all_took_part(false);
}

#[test]
fn engines_agree_with_runs_on_every_input() {
    let mut tally = Tally::default();
    let make = |seed: u64| if seed.is_multiple_of(3) { unbounded(seed) } else { generator::program(seed) } + SMALL_INPUTS;
    for_each("exhausted", seeds(30), make, |seed, code| tally.compare(code, &varied(seed)));
    tally.assert_all_took_part(true);
}
