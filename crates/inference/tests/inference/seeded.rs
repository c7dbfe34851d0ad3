//! Suggestions against the interpreter: with any one of them applied, a good run stays good, and a
//! bad run stays bad.

use fastrand::Rng;
use invar::{Engine, Options, Roster, Status};

use crate::{apply, check, report};

const PROGRAMS: u64 = 28;
const CALLS: usize = 10;

fn pick<'a>(random: &mut Rng, among: &[&'a str]) -> &'a str {
    among[random.usize(..among.len())]
}

fn value(random: &mut Rng, index: &str) -> String {
    let simple = |random: &mut Rng| {
        pick(random, &["x", "y", "r", "n", "g", "u", "0", "1", "3", "#", "a[#]", "*b"])
            .replace('#', index)
    };
    let (left, right) = (simple(random), simple(random));
    match random.u8(..8) {
        0..3 => left,
        _ => format!("({left} {} {right})", pick(random, &["+", "+", "-", "-", "/", "%", "*"])),
    }
}

fn statement(random: &mut Rng, depth: usize, index: &str) -> String {
    let test = format!(
        "{} {} {}",
        value(random, index),
        pick(random, &["<", "<=", "==", "!="]),
        value(random, index)
    );
    let (new, counter) = (value(random, index), ["j", "i"][depth % 2]);
    match random.u8(..if depth == 0 { 7 } else { 12 }) {
        0..4 => format!(
            "{} = {new};",
            pick(random, &["r", "r", "x", "g", "u", "a[#]", "*b"]).replace('#', index)
        ),
        4 => format!("{};", pick(random, &["r++", "u--", "g++", "a++", "r = half(y)"])),
        5 => format!("assert({test});"),
        6 if index == "0" => format!("if ({test}) {};", pick(random, &["return r", "exit(0)"])),
        6 => format!(
            "if ({test}) {{ {}; }}",
            pick(random, &["return r", "y = 1; break", "continue"])
        ),
        7 | 8 => format!(
            "if ({test}) {{ {} }} else {{ {} }}",
            statement(random, depth - 1, index),
            statement(random, 0, index)
        ),
        _ => {
            let header = pick(
                random,
                &[
                    "int # = 0; # < n; #++",
                    "int # = n - 1; # >= 0; #--",
                    "unsigned # = 1; # < u % 5; #++",
                    "int # = 0; # <= n; # += 2",
                ],
            );
            let body = [depth - 1, 0].map(|depth| statement(random, depth, counter)).join(" ");
            format!("\n  for ({}) {{ {body} }}", header.replace('#', counter))
        }
    }
}

fn function(random: &mut Rng) -> String {
    let body: Vec<_> = (0..random.usize(1..4)).map(|_| statement(random, 2, "0")).collect();
    format!(
        "#include <assert.h>\n#include <stdlib.h>\nint g;\nstatic int half(int v) {{ return 8 / v; }}\n\
         int f(int x, int y, unsigned u, int *a, int *b, int n) {{\n  int r = 0;\n  {}\n  return r;\n}}\n",
        body.join("\n  ")
    )
}

fn caller(random: &mut Rng) -> String {
    let number = |random: &mut Rng| {
        pick(
            random,
            &["0", "1", "1", "2", "2", "3", "5", "-1", "-4", "2147483647", "(-2147483647 - 1)"],
        )
    };
    let [g, x, y, u, first, second, third] = [(); 7].map(|()| number(random));
    let [a, b] =
        [(); 2].map(|()| pick(random, &["t", "t", "t", "t + 1", "t + 3", "&g", "&z", "0"]));
    let n = random.i32(-1..5);
    format!(
        "int main(void) {{ int z = 2, t[4] = {{{first}, {second}, {third}, 1}}; g = {g}; f({x}, {y}, {u}, {a}, {b}, {n}); }}\n"
    )
}

#[test]
fn no_suggestion_changes_whether_a_run_fails() {
    let options =
        Options { entry: Some("main".into()), engine: Some(Engine::Testing), ..Options::default() };
    let fails = |text: &str, caller: &str| {
        report(&format!("{text}{caller}"), &options, Roster::QUICK).verdict == Status::Violated
    };
    let programs = std::env::var("INVAR_PROGRAMS").map_or(PROGRAMS, |it| it.parse().unwrap());
    let (mut offered, mut good, mut changed) = (0, 0, Vec::new());
    for seed in 0..programs {
        let random = &mut Rng::with_seed(seed);
        let text = function(random);
        let callers: Vec<_> =
            (0..CALLS).map(|_| caller(random)).map(|it| (fails(&text, &it), it)).collect();
        for suggestion in check(&text).suggestions {
            let edited = apply(&text, &suggestion);
            offered += 1;
            good += callers.iter().filter(|it| !it.0).count();
            let differs = callers.iter().find(|(failed, caller)| fails(&edited, caller) != *failed);
            changed.extend(differs.map(|(failed, caller)| {
                format!("seed {seed}, failed before: {failed}\n{edited}{caller}")
            }));
        }
    }
    assert!(changed.is_empty(), "{}", changed.join("\n"));
    assert!(
        offered > programs && good > 2 * offered as usize,
        "{offered} offered, {good} good runs"
    );
}
