//! What rules insert, and what is said of those that are wrong.

use invar_front::Purpose;
use invar_instrument::{EXAMPLES, Instrumented, compile, description};
use invar_report::{Diagnostic, Options, SourceFile};

fn instrument(code: &str, rules: &str) -> Result<Instrumented, Diagnostic> {
    let instrument = vec![SourceFile::new("rules.json", rules)];
    let options = Options { instrument, ..Options::default() };
    compile(&[SourceFile::new("a.c", code)], &options, Purpose::Verify, &|_| None, &[])
}

/// For each rule, the lines at which it applies, and at how many operations it does not.
fn uses(code: &str, rules: &str) -> Vec<(Vec<u32>, u32)> {
    let uses = instrument(code, rules).unwrap().uses.into_iter();
    uses.map(|it| (it.places.iter().map(|place| place.line).collect(), it.saved)).collect()
}

const PROGRAM: &str = "void take(int, char *); struct pair { int a, b; } pair;
int main(void) { int x = 1; struct pair copy = pair; take(x, 0); }";

/// A case is rules with `‸` where the error starts, and then `=>` and words of the error or its help.
#[test]
fn a_bad_rule_is_refused_where_it_is_written() {
    for case in include_str!("errors.txt").split("\n\n") {
        let (marked, words) = case.split_once("\n=> ").unwrap();
        let before = marked.split_once('‸').unwrap().0;
        let line = before.matches('\n').count() as u32 + 1;
        let column = before.rsplit('\n').next().unwrap().chars().count() as u32 + 1;
        let rules = marked.replace('‸', "");
        for saved in [rules.clone(), format!("\u{feff}{}", rules.replace('\n', "\r\n"))] {
            let Err(error) = instrument(PROGRAM, &saved) else { panic!("accepted: {case}") };
            let said = format!("{error} ({})", error.help.as_deref().unwrap_or_default());
            let place = format!("rules.json:{line}:{column}: ");
            assert!(said.starts_with(&place) && said.contains(words.trim()), "{case}\n{said}");
        }
    }
}

#[test]
fn each_limit_is_stated() {
    let rule = r#"{"on": "call", "insert": "m"}"#;
    let nested = r#"{"on": "inserted-call", "insert": "m"}"#;
    let stage = |rule: &str, count| format!(r#"{{"rules": [{}]}}"#, vec![rule; count].join(","));
    let file = |stages: &[String]| {
        format!(r#"{{"monitors": "void m(void) {{}}", "stages": [{}]}}"#, stages.join(","))
    };
    let cases = [
        (file(&vec![stage(rule, 1); 9]), "more than 8 stages"),
        (file(&[stage(rule, 257)]), "more than 256 rules"),
        (file(&[vec![stage(rule, 30)], vec![stage(nested, 30); 7]].concat()), "more than 20000"),
        (" ".repeat(2 << 20), "more than 1048576 bytes"),
        ("[".repeat(100_000), "nesting depth"),
    ];
    for (rules, words) in cases {
        let message = instrument(PROGRAM, &rules).err().unwrap().message;
        assert!(message.contains(words), "{message}");
    }
}

#[test]
fn no_damage_to_an_example_makes_a_panic() {
    let (text, mut random) = (EXAMPLES[2].1, fastrand::Rng::with_seed(1));
    let accepted = (0..400).filter(|_| {
        let mut damaged = text.to_owned();
        let start = random.usize(..text.len());
        let end = text.len().min(start + random.usize(..4));
        let pieces =
            ["", "\"", "\\", "é", "\\ud83d", "\\ud83d\\ude00", "{", "]", "\r", "\\n", "\\r", "-"];
        damaged.replace_range(start..end, random.choice(pieces).unwrap());
        instrument("int percent; int main(void) { percent = 200; }", &damaged).is_ok()
    });
    assert!((1..400).contains(&accepted.count()));
}

#[test]
fn every_example_compiles_and_describes_itself() {
    for (name, rules) in EXAMPLES {
        assert!(!uses(PROGRAM, rules).is_empty(), "{name}");
        assert!(description(&SourceFile::new(name, rules)).is_some(), "{name}");
    }
}

#[test]
fn a_call_is_saved_only_where_its_fact_is_ruled_out() {
    let code = "#include <stdlib.h>
        int unknown(void); void use(int *, int);
        int main(void) {
            int local, *heap = malloc(4), n = unknown();
            use(&local, 5);
            use(heap, n);
            if (!heap || n < 0) abort();
            use(heap, n);
            free(heap);
            use(heap, n % 10);
        }";
    let rule = |condition| {
        format!(r#"{{"on": "call", "function": "use", "if": {condition}, "insert": "m"}}"#)
    };
    let rules = [
        r#"{"may-be-null": "argument 1"}"#,
        r#"{"may-be-freed": "argument 1"}"#,
        r#"{"may-be-outside": "argument 2", "least": 0, "greatest": 9}"#,
        r#"{"may-be-within": "argument 2", "greatest": -1}"#,
        r#"{"any": [{"may-be-null": "argument 1"}, {"may-be-freed": "argument 1"}]}"#,
        r#"[{"may-be-null": "argument 1"}, {"may-be-freed": "argument 1"}]"#,
    ];
    let rules =
        format!(r#"{{"monitors": "void m(void) {{}}", "rules": [{}]}}"#, rules.map(rule).join(","));
    let expected =
        [(vec![6], 3), (vec![10], 3), (vec![6, 8], 2), (vec![6], 3), (vec![6, 10], 2), (vec![], 4)];
    assert_eq!(uses(code, &rules), expected);
}

#[test]
fn a_stage_knows_what_the_monitors_of_earlier_ones_have_checked() {
    let code = "int *find(void); void use(int *);\nint main(void) { use(find()); }";
    let rule = r#"{"on": "call", "function": "use", "if": {"may-be-null": "argument 1"},
        "insert": "m", "arguments": ["argument 1"]}"#;
    let monitors = r#""monitors": "void m(void *p) { assert(p); }""#;
    let together = format!(r#"{{{monitors}, "rules": [{rule}, {rule}]}}"#);
    assert_eq!(uses(code, &together), [(vec![2], 0), (vec![2], 0)]);
    let staged = format!(r#"{{{monitors}, "stages": [{{"rules": {rule}}}, {{"rules": {rule}}}]}}"#);
    assert_eq!(uses(code, &staged), [(vec![2], 0), (vec![], 1)]);
}

#[test]
fn later_stages_see_flags_pointers_and_inserted_calls() {
    let code = include_str!("../../../../tests/programs/instrumentation/stages-and-facts.c");
    let rules = include_str!("../../../../tests/programs/instrumentation/memory.json");
    let expected =
        [(vec![14], 1), (vec![7], 1), (vec![13, 15], 1), (vec![], 1), (vec![10], 1), (vec![14], 0)];
    assert_eq!(uses(code, rules), expected);

    // A pointer from outside may be into any block.
    let foreign = code
        .replace("*lost;", "*(int *)outside();")
        .replace("\nint main", "void *outside(void);\nint main");
    assert_eq!(uses(&foreign, rules)[2], (vec![11, 13, 15], 0));
}
