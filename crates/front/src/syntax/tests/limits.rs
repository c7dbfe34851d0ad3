//! What people write is below the limits, and what is beyond them is refused.

use super::parse;

/// `count` copies of `before` and of `after` around `middle`, as the body of a function.
fn nest(before: &str, middle: &str, after: &str, count: usize) -> String {
    format!("void f(int x) {{ {}{middle}{}; }}", before.repeat(count), after.repeat(count))
}

fn refusal(code: &str) -> String {
    parse(code).map(drop).expect_err("it is beyond a limit").message
}

#[test]
fn nesting_is_accepted_up_to_the_stated_depth() {
    let test = || {
        for (before, middle, after, count) in [
            ("(", "x", ")", 230),
            ("(int)", "x", "", 230),
            ("f(", "x", ")", 160),
            ("x + ", "x", "", 2300),
            ("x = ", "x", "", 590),
            ("x == 1 ? x : ", "x", "", 590),
            ("{", "x;", "}", 590),
            ("while (x) ", "x", "", 590),
            ("if (x) {", "x;", "}", 390),
            ("if (x) x; else ", "x", "", 1190),
        ] {
            assert_eq!(parse(&nest(before, middle, after, count)).err(), None, "{before}");
            assert!(refusal(&nest(before, middle, after, 50_000)).contains("nested too deeply"));
        }
    };
    std::thread::Builder::new().stack_size(8 << 20).spawn(test).unwrap().join().unwrap();
}

#[test]
fn runs_of_labels_and_of_list_items_do_not_nest() {
    let labels: String = (0..5000).map(|value| format!("case {value}: ")).collect();
    assert!(parse(&format!("void f(int x) {{ switch (x) {{ {labels} break; }} }}")).is_ok());
    assert!(parse(&format!("int a[] = {{ {} }};", "1, ".repeat(20_000))).is_ok());
}

#[test]
fn mixed_and_costly_shapes_are_refused() {
    assert!(
        refusal(&nest("(", "x", &format!("{})", " + x".repeat(22)), 80)).contains("too deeply")
    );
    assert!(refusal(&nest("(int[", "1", "])x", 40)).contains("nested too deeply"));
    assert!(refusal(&nest("struct { void (*f)(", "int", "); }", 40)).contains("nested too deeply"));
}

#[test]
fn runaway_preprocessing_is_refused() {
    let doubling = |body: &str, last: &str| {
        let levels = (1..60).map(|level| format!("#define M{level} M{0} M{0}\n", level - 1));
        format!("#define M0 {body}\n{}{last}", levels.collect::<String>())
    };
    assert!(refusal(&doubling("x x x x x x x x", "M59")).contains("more than 1500000 tokens"));
    assert!(refusal(&doubling("", "M59")).contains("expands to more text"));
    let pasting = "#define J(a) a##a\n#define D(a) J(a)\n".to_owned() + &nest("D(", "x", ")", 60);
    assert!(refusal(&pasting).contains("expands to more text"));
    let long = format!("\"{}\"", "x".repeat(100_000));
    assert!(refusal(&doubling(&long, "M59")).contains("expands to more text"));
    let calls = "#define F(a) a\n".to_owned() + &nest("F(", "x", ")", 300);
    assert!(refusal(&calls).contains("nested more than 200"));
    assert!(refusal(&format!("#if {}", "(".repeat(100_000))).contains("nested too deeply"));
    assert!(refusal("#include \"a.c\"").contains("nested more than 200"));
    assert!(refusal(&" ".repeat(9 << 20)).contains("8 MB"));
}
