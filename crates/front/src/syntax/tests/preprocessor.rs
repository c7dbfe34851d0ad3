//! The preprocessor, against `gcc -E` where gcc can judge.

use std::io::Write;
use std::process::{Command, Stdio};

use invar_report::{DataModel, Options};

use super::expand;

/// What gcc makes of some text, split by our own lexer; nothing if gcc rejects it.
fn by_gcc(code: &str, model: DataModel) -> Option<String> {
    let target = if model == DataModel::Lp64 { "-m64" } else { "-m32" };
    let mut gcc = Command::new("gcc")
        .args(["-E", "-P", "-w", "-std=gnu17", target, "-xc", "-"])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::null())
        .spawn()
        .expect("these tests need gcc");
    gcc.stdin.take().unwrap().write_all(code.as_bytes()).unwrap();
    let output = gcc.wait_with_output().unwrap();
    let text = String::from_utf8(output.stdout).unwrap();
    let options = Options { data_model: model, ..Options::default() };
    output.status.success().then(|| expand(&[("a.c", &text)], &options).unwrap())
}

fn assert_agrees(code: &str, data_model: DataModel) -> bool {
    let ours = expand(&[("<stdin>", code)], &Options { data_model, ..Options::default() });
    assert_eq!(ours.as_ref().ok(), by_gcc(code, data_model).as_ref(), "{ours:?} for\n{code}");
    ours.is_ok()
}

#[test]
#[ignore = "needs gcc"]
fn corners_agree_with_gcc() {
    for case in include_str!("corners.c").split("\n\n") {
        let is_accepted = assert_agrees(case, DataModel::Lp64);
        assert_eq!(is_accepted, !case.starts_with("// Rejected"), "{case}");
    }
}

#[test]
#[ignore = "needs gcc"]
fn predefined_macros_agree_with_gcc() {
    let lines = include_str!("../preprocess/predefined.txt").lines();
    let names = lines.filter_map(|line| line.split([' ', '(']).next());
    // On i386 gcc computes in excess precision unless told to use SSE, and Invar does not.
    let same = names.filter(|name| !["__VERSION__", "__FLT_EVAL_METHOD__"].contains(name));
    let of_target = same.filter(|name| !name.starts_with("__GNUC") && !name.contains("DBL_"));
    let code: String = of_target.map(|name| format!("{name}(1)\n")).collect();
    assert!(assert_agrees(&code, DataModel::Lp64) && assert_agrees(&code, DataModel::Ilp32));
}

fn pick<'a>(random: &mut fastrand::Rng, choices: &'a str) -> &'a str {
    random.choice(choices.split('|').collect::<Vec<_>>()).unwrap()
}

fn random_text(random: &mut fastrand::Rng, atoms: &str, depth: u32) -> String {
    let mut text = String::new();
    for _ in 0..random.u32(..5) {
        text += pick(random, "| | ");
        if depth > 0 && random.u32(..3) == 0 {
            let (name, count) =
                [("F", 1), ("G", 2), ("V", random.u32(1..4)), ("", 1)][random.usize(..4)];
            let arguments: Vec<_> =
                (0..count).map(|_| random_text(random, atoms, depth - 1)).collect();
            text += &format!(" {name}({})", arguments.join(","));
        } else {
            text += pick(random, atoms);
            text += pick(random, " | | |+");
        }
    }
    text
}

#[test]
#[ignore = "needs gcc"]
fn random_macros_agree_with_gcc() {
    const COMMON: &str = "A|B|F|G|V|x|1|\"s\\n\"";
    let mut random = fastrand::Rng::with_seed(1);
    let mut accepted = 0;
    for _ in 0..150 {
        let mut code = String::new();
        for (head, own) in [
            ("A", "B"),
            ("B", "A"),
            ("F(a)", "a|a|#a|x##a"),
            ("G(a, b)", "a|b|#b|a##b"),
            ("V(a, ...)", "a|(__VA_ARGS__)|#__VA_ARGS__|__VA_OPT__(a x)|(x,##__VA_ARGS__)"),
        ] {
            code += &format!(
                "#define {head} {}\n",
                random_text(&mut random, &format!("{COMMON}|{own}"), 1)
            );
        }
        code += &random_text(&mut random, COMMON, 3);
        accepted += u32::from(assert_agrees(&code, DataModel::Lp64));
    }
    assert!(accepted > 100, "only {accepted} programs were valid");
}

fn random_condition(random: &mut fastrand::Rng, depth: u32) -> String {
    let form = if depth == 0 { 0 } else { random.u32(..6) };
    let mut operand = || random_condition(random, depth.saturating_sub(1));
    match form {
        0 => pick(
            random,
            "0|1|2|7|63|64|0u|3U|077|0x7fffffffffffffff|0xffffffffffffffff|'a'|'\\377'|x",
        )
        .into(),
        1 => format!("({} ? {} : {})", operand(), operand(), operand()),
        2 => format!("{1} ({0})", operand(), pick(random, "-|~|!|+")),
        3 => format!("{0} {2} (({1}) | 1)", operand(), operand(), pick(random, "/|%")),
        _ => {
            let operators =
                "+ - * << >> < > <= >= == != & ^ | && ||".split(' ').collect::<Vec<_>>();
            format!("{0} {2} {1}", operand(), operand(), random.choice(operators).unwrap())
        }
    }
}

#[test]
#[ignore = "needs gcc"]
fn random_conditions_agree_with_gcc() {
    let mut random = fastrand::Rng::with_seed(2);
    let mut code = String::new();
    for index in 0..1500 {
        let value = random_condition(&mut random, 3);
        code += &format!(
            "#if ({value}) < 0\nnegative{index}\n#elif ({value}) % 3\nodd{index}\n#endif\n"
        );
    }
    assert!(assert_agrees(&code, DataModel::Lp64));
}

#[test]
fn includes_are_searched_in_order() {
    let options =
        Options { include_paths: vec!["lib".into(), "./more/".into()], ..Options::default() };
    let files = [
        (
            "src/a.c",
            "#include \"x.h\"\n#include <x.h>\n#include \"../lib/once.h\"\n#include <once.h>\n#include \"far.h\"",
        ),
        ("src/x.h", "beside __INCLUDE_LEVEL__"),
        ("lib/x.h", "first\n#include_next <x.h>"),
        ("more/x.h", "second __FILE__"),
        ("lib/once.h", "#pragma once\nonce"),
        ("elsewhere/far.h", "far"),
    ];
    assert_eq!(expand(&files, &options).unwrap(), "beside 1 first second \"more/x.h\" once far");
}

#[test]
fn options_define_macros() {
    let defines = ["A", "B=2", "F(x)=x+B", "EMPTY=", "NDEBUG"].map(String::from).to_vec();
    let code = "#include <assert.h>\nA F(3) EMPTY assert(0)";
    let options = Options { defines, ..Options::default() };
    assert_eq!(expand(&[("a.c", code)], &options).unwrap(), "1 3 + 2 ( ( void ) 0 )");
}
