//! A loop that is said to end does so from every start.

use invar_transform::termination;

use crate::compile;

fn ends(body: &str) -> bool {
    let code = format!(
        "int g; unsigned h; void touch(void) {{ h = 0; }} int input(void); int a[9], *p = a;
         char *text;
         int main(void) {{ int n = input(); unsigned u = n, m = n; unsigned char c = n; {body} }}"
    );
    termination(&compile(&code)).doubtful.is_empty()
}

#[test]
fn counting_loops_end() {
    for body in [
        "for (int i = 0; i < n; i++) for (unsigned j = m; j > 0; j--) g = 1;",
        "while (u--) touch();",
        "while (u != m) u += 3;",
        "do u += 2; while (u <= 100);",
        "while (n > 0 && g) n /= 10;",
        "while (u) u >>= 1;",
        "for (;;) { if (c >= 200) break; c++; }",
        "for (h = 0; h < m; h++) g = 1;",
        "for (g = 0; g < n; g++) touch();",
        "while (u < m) if (g) u++; else m--;",
        "while (n < 99) { if (g) { n += 2; continue; } n++; }",
        "if (m < 99) for (u = 0; u <= m; u++);",
        "if (n > 0) for (long k = 0; k < m; k += n);",
        "for (int k = 1; k < n; k *= 2);",
        "for (u = 1; u < 1000; u <<= 1);",
        "while (n > 0) n >>= 1;",
        "while (u < m) u++, m++;",
        "for (u = 8; u != 400; u += 4);",
        "while (*p) p++;",
        "for (unsigned long i = 0; text[i]; i++);",
    ] {
        assert!(ends(body), "{body}");
    }
}

#[test]
fn loops_that_may_not_end_are_doubted() {
    for body in [
        "for (;;);",
        "while (u != 7) u += 2;",
        "for (u = 0; u <= m; u++);",
        "for (c = 0; c < m; c++);",
        "while (u < m) { if (g) u++; }",
        "while (u < m) { if (g) continue; u++; }",
        "while (u != m) u++, m++;",
        "while (u < 9) u++, u--;",
        "for (;;) { u++; if (g && u > 9) break; }",
        "for (h = 0; h < 9; h++) touch();",
        "while (u < 9) for (u++; g;);",
        "while (n) n >>= 1;",
        "if (n) main();",
        "while (n < 99) if (g) n++; else n--;",
        "while (n < 99) if (g) n++; else n = 0;",
        "while (u < m) if (g) u += 2; else u++;",
        "if (n >= 0) for (long k = 0; k < m; k += n);",
        "if (m < 99) for (u = 0; u <= m; u++) m = -1;",
        "if (h < 99 && h > 0) { touch(); for (long k = 0; k < m; k += h); }",
        "for (int k = 0; k < n; k *= 2);",
        "for (u = 1; u < m; u <<= 1);",
        "for (u = 6; u != 400; u += 4);",
        "for (u = 8; g;) { while (u != 400) u += 4; u++; }",
        "for (;;) { if (g) g = *p; p++; }",
        "while (*p) p++, p = a;",
        "for (c = 0; text[c]; c++);",
        "for (unsigned long i = 0; text[i]; i++) text--;",
    ] {
        assert!(!ends(body), "{body}");
    }
}

#[test]
fn a_recursion_ends_if_a_parameter_moves_one_way() {
    for (function, is_ended) in [
        ("int f(int n) { return n < 2 ? 1 : f(n - 1) ^ f(n - 2); }", true),
        ("int f(unsigned n) { return n ? f(n - 1) + f(n / 2) : 0; }", true),
        ("int f(unsigned n) { return n ? f(n - 2) : 0; }", false),
        ("int f(int n) { return n & 1 ? f(n - 1) : f(n + 1); }", false),
        ("int f(int n) { n++; return f(n - 1); }", false),
        ("int f(int n) { while (n == 3); return n ? f(n - 1) : 0; }", false),
    ] {
        let program = compile(&format!("{function} int main(void) {{ return f(9); }}"));
        assert_eq!(termination(&program).doubtful.is_empty(), is_ended, "{function}");
    }
}

/// A byte under random tests and steps: a run that is longer than it has states is endless.
#[test]
fn random_loops_that_are_said_to_end_do() {
    type Operation = fn(i32, i32) -> i32;
    let steps: [(&str, Operation); 6] = [
        ("+", |a, b| a + b),
        ("-", |a, b| a - b),
        ("*", |a, b| a * b),
        ("/", |a, b| a / b),
        ("<<", |a, b| a << b),
        (">>", |a, b| a >> b),
    ];
    let tests: [(&str, Operation); 5] = [
        ("<", |a, b| (a < b).into()),
        ("<=", |a, b| (a <= b).into()),
        (">", |a, b| (a > b).into()),
        (">=", |a, b| (a >= b).into()),
        ("!=", |a, b| (a != b).into()),
    ];
    let (mut random, mut ended) = (fastrand::Rng::with_seed(7), 0);
    for _ in 0..600 {
        let [enters, stays] = [(); 2].map(|()| {
            (tests[random.usize(..5)], [0, 1, 2, 64, 127, 128, 254, 255][random.usize(..8)])
        });
        let [odd, even] = [(); 2].map(|()| (steps[random.usize(..6)], random.i32(1..4)));
        let text = |((sign, _), by): ((&str, Operation), i32)| format!("c {sign} {by}");
        let [first, test, then, otherwise] = [enters, stays, odd, even].map(text);
        let body =
            format!("if ({first}) while ({test}) if (c & 1) c = {then}; else c = {otherwise};");
        if ends(&body) {
            ended += 1;
            let apply = |((_, operation), by): ((&str, Operation), i32), c| operation(c, by);
            let next = |&c: &i32| Some(apply(if c & 1 == 1 { odd } else { even }, c) & 255);
            for start in (0..256).filter(|&c| apply(enters, c) == 1) {
                let mut run = std::iter::successors(Some(start), next).take(257);
                assert!(run.any(|c| apply(stays, c) == 0), "{body} from {start}");
            }
        }
    }
    assert!(ended > 40, "{ended}");
}

#[test]
fn a_byte_that_is_said_to_end_its_loop_does() {
    type Test = fn(&i32, &i32) -> bool;
    let tests: [(&str, Test); 5] =
        [("<", i32::lt), ("<=", i32::le), (">", i32::gt), (">=", i32::ge), ("!=", i32::ne)];
    let mut ended = 0;
    for (sign, stays) in tests {
        for bound in [0, 1, 2, 7, 252, 253, 254, 255, 256] {
            for step in [1, -1, 2, -2, 3, 4, 256] {
                let leaves =
                    |start: i32| (0..256).any(|k| !stays(&((start + k * step) & 255), &bound));
                let body = format!("while (c {sign} {bound}) c += {step};");
                let is_said = ends(&body);
                assert!(!is_said || (0..256).all(leaves), "{body}");
                ended += u32::from(is_said);
            }
        }
    }
    assert!(ended > 150, "{ended}");
}
