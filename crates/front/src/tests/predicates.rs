//! The predicates that users give to the refinement loop.

use invar_report::{Options, SourceFile};

use crate::compile_with_predicates;

const CODE: &str = "#define N 8
    struct node { int key; };
    int total;
    static int idle(int spare) { return spare; }
    int twice(int x) { return 2 * x; }
    int main(void) {
        int a[N] = {0}, count = 0;
        struct node first = {1}, *p = &first;
        for (int i = 0; i < N; i++) count += twice(a[i]);
        return 0;
    }";

/// Each formula after its function's name, or the error and its help.
fn read(code: &str, predicate: &str) -> String {
    let (files, texts) = ([SourceFile::new("a.c", code)], [predicate.to_owned()]);
    let options = Options { entry: Some("main".into()), ..Options::default() };
    let (program, given) = compile_with_predicates(&files, &options, &|_| None, &texts).unwrap();
    let lines: Vec<String> = match given {
        Ok(formulas) => (formulas.into_iter())
            .map(|(function, formula)| {
                let text = program.to_c(&program.exprs, formula).unwrap();
                format!("{}: {text}", program.functions[function].name)
            })
            .collect(),
        Err(bad) => [bad.diagnostic.message].into_iter().chain(bad.diagnostic.help).collect(),
    };
    lines.join("; ")
}

#[test]
fn a_predicate_counts_wherever_its_names_are_visible() {
    assert_eq!(read(CODE, "i < N"), "main: i < 8");
    assert_eq!(read(CODE, "x == total"), "twice: x == total");
    assert_eq!(read(CODE, "total"), "main: total != 0; twice: total != 0");
    assert_eq!(
        read(CODE, "p && p->key == a[i] / count"),
        "main: p != NULL && p->key == a[i] / count"
    );
    assert_eq!(read("int n = unknown();\nx = 0;\nwhile (x < n) x++;", "x <= n"), "main: x <= n");
}

#[test]
fn a_bad_predicate_is_explained() {
    for (predicate, said) in [
        ("i < cont", "did you mean `count`?"),
        ("x < i", "the variables of one function"),
        ("i = 0", "cannot change a variable"),
        ("twice(i) < 3", "or call a function"),
        ("i <", "ends too soon"),
        ("(i < 3", "never closed"),
        ("i < 3; x", "no statement"),
        ("spare > 0", "no function that runs"),
        ("p->value", "`value`"),
    ] {
        assert!(read(CODE, predicate).contains(said), "{predicate}: {}", read(CODE, predicate));
    }
}

#[test]
fn predicates_add_no_checks() {
    let (files, options) = ([SourceFile::new("a.c", CODE)], Options::default());
    let checks = |texts: &[String]| {
        compile_with_predicates(&files, &options, &|_| None, texts).unwrap().0.checks.len()
    };
    assert_eq!(checks(&["a[i + 1] / 0 > (p ? p->key : 1 << count)".into()]), checks(&[]));
}
