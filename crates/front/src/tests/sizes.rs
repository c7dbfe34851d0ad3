//! Long and deep programs fit a small stack, and give an IR in proportion.

use invar_report::Options;

use super::link;

/// Most of it is for lang-c, which clones a parenthesised expression recursively.
const STACK: usize = 4 << 20;

/// How many statements and nodes a body comes to, or why it is refused.
fn measure(body: String) -> Result<usize, String> {
    let code = format!(
        "struct s {{ struct s *next; }} *p; int a[2]; int g(int n) {{ return n; }} int f(int n) {{ {body} }}"
    );
    let work = move || {
        let program = link(&[&code], &Options::default()).map_err(|error| error.message)?;
        let nodes = program.functions.iter().flat_map(|function| &function.nodes);
        Ok(nodes.map(|node| 1 + node.statements.len()).sum())
    };
    std::thread::Builder::new().stack_size(STACK).spawn(work).unwrap().join().unwrap()
}

#[test]
fn long_chains_grow_linearly() {
    let shapes: [fn(usize) -> String; 7] = [
        |count| format!("return n{};", " + n".repeat(count)),
        |count| format!("static int k = 1{}; return k;", " + 1".repeat(count)),
        |count| format!("return n{};", " && a[n]".repeat(count)),
        |count| format!("assert(n{});", " || n == 1".repeat(count)),
        |count| format!("return n{};", " == n".repeat(count)),
        |count| format!("{} return 0;", "if (n == 1) n = 2; else ".repeat(count)),
        |count| {
            format!(
                "switch (n) {{ {} return 1; }}",
                (0..10 * count).map(|case| format!("case {case}: ")).collect::<String>()
            )
        },
    ];
    for shape in shapes {
        let (small, large) = (measure(shape(100)).unwrap(), measure(shape(1000)).unwrap());
        assert!(large <= 11 * small, "{}: {small}, then {large}", shape(1));
    }
}

#[test]
fn deep_nesting_is_lowered_or_refused() {
    let chain = " + n".repeat(22);
    let nestings = [
        ("g(", "n", ")"),
        ("a[", "n", "]"),
        ("-(", "n", ")"),
        ("(char)(int)", "n", ""),
        ("n = ", "n", ""),
        ("n += ", "n", ""),
        ("n ? n : ", "n", ""),
        ("!(n && ", "n", ")"),
        ("({ ", "n", "; })"),
        ("({ while (n) ", "n", "; 1; })"),
        ("({ __auto_type k = ", "n", "; k; })"),
        ("(int){", "n", "}"),
        ("sizeof(int[", "n", "])"),
        ("", "p", "->next"),
        ("(", "n", &format!("{chain})")),
        ("({ ", "n", &format!("; }}){chain}")),
    ];
    for (before, inside, after) in nestings {
        let nest = |depth| format!("{}{inside}{};", before.repeat(depth), after.repeat(depth));
        assert!(measure(nest(10)).is_ok(), "{}", nest(1));
        for depth in [25, 50, 100, 140, 210, 340, 540, 1000] {
            let refusal = measure(nest(depth)).err();
            assert!(
                refusal.as_ref().is_none_or(|it| it.contains("nested") || it.contains("complex")),
                "{refusal:?}"
            );
        }
    }
}
