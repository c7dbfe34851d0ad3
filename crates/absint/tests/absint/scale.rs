//! Shapes of program that could make a naive analysis take exponential time or a deep stack.

use invar_report::Domain;

use crate::verify;

const INPUT: &str = "#include <assert.h>\nint __VERIFIER_nondet_int(void);\nint g;\n";

fn assert_proved_cheaply(code: &str) {
    let outcome = verify(&format!("{INPUT}{code}"), &[Domain::Intervals]);
    assert!(outcome.is_proved());
    assert!(outcome.fuel < 30_000_000, "{}", outcome.fuel);
}

#[test]
fn a_tree_of_calls_with_different_arguments() {
    let mut code = "void f0(unsigned x) { g = x % 5; }\n".to_owned();
    for level in 1..=60 {
        code +=
            &format!("void f{level}(unsigned x) {{ f{0}(2 * x); f{0}(2 * x + 1); }}\n", level - 1);
    }
    assert_proved_cheaply(&(code + "int main(void) { f60(1); assert(g < 5); }"));
}

#[test]
fn a_long_chain_of_calls() {
    let mut code = "int f0(int x) { return x; }\n".to_owned();
    for level in 1..=5000 {
        code += &format!("int f{level}(int x) {{ return f{}(x); }}\n", level - 1);
    }
    assert_proved_cheaply(&(code + "int main(void) { assert(f5000(7) == 7); }"));
}

#[test]
fn deeply_nested_loops() {
    let loops: String = (0..40)
        .map(|depth| format!("for (int i{depth} = 0; i{depth} < 10; i{depth}++)\n"))
        .collect();
    assert_proved_cheaply(&format!("int main(void) {{ {loops} assert(i0 >= 0 && i39 < 10); }}"));
}

#[test]
fn many_functions_that_all_call_each_other() {
    let mut code: String = (0..24).map(|own| format!("void f{own}(void);\n")).collect();
    for own in 0..24 {
        let calls: String =
            (0..24).map(|other| format!("if (__VERIFIER_nondet_int()) f{other}();\n")).collect();
        code += &format!("void f{own}(void) {{ g = {own}; {calls} }}\n");
    }
    assert_proved_cheaply(&(code + "int main(void) { f0(); assert(g >= 0); }"));
}

#[test]
fn a_thousand_small_functions() {
    let function = |number: u32| {
        format!(
            "int f{number}(int n) {{ int a[9], sum = 0; if (n < 0 || n > 9) return 0;
              for (int i = 0; i < n; i++) a[i] = i;
              for (int i = 0; i < n; i++) sum += a[i];
              return sum + {number}; }}\n"
        )
    };
    let outcome = verify(&(0..1000).map(function).collect::<String>(), &[]);
    assert!(outcome.is_proved());
    assert!(outcome.fuel < 75_000_000, "{}", outcome.fuel);
}
