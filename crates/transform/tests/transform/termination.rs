//! A loop that is said to end does so from every start.

use invar_transform::termination;

use crate::compile;

fn ends(body: &str) -> bool {
    let code = format!(
        "int g; unsigned h; void touch(void) {{ h = 0; }} int input(void);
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
        "while (u < m) u++, m++;",
        "while (u < 9) u++, u--;",
        "for (;;) { u++; if (g && u > 9) break; }",
        "for (h = 0; h < 9; h++) touch();",
        "while (u < 9) for (u++; g;);",
        "while (n) n >>= 1;",
        "if (n) main();",
    ] {
        assert!(!ends(body), "{body}");
    }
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
