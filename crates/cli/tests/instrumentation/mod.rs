//! `--instrument`, with each command that takes it.

use invar::{CheckKind, Options, Roster, Session, SourceFile, Task};

use super::*;

const TWICE: &str = "#include <pthread.h>
#include <stdio.h>
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
int main(void) {
    pthread_mutex_lock(&lock);
    if (getchar() == 'y') pthread_mutex_lock(&lock);
    pthread_mutex_unlock(&lock);
}
";
const TICKS: &str = "void tick(void) {}\nint main(void) { tick(); tick(); }";
const COUNTING: &str = r#"{"monitor-file": "count.c", "rules": [{"on": "call", "function": "tick", "insert": "count"}]}"#;

fn counter(most: u32) -> String {
    format!("#include <assert.h>\nint ticks;\nvoid count(void) {{ assert(++ticks <= {most}); }}\n")
}

#[test]
fn an_example_can_be_listed_printed_and_used() {
    let folder = Folder::with(&[("a.c", TWICE)]);
    assert!(folder.invar("rules").stdout.starts_with("locks   Lock discipline"));
    folder.write("mine.json", folder.invar("rules locks").stdout.as_bytes());
    let ran = folder.invar("check a.c --instrument mine.json --instrument files");
    assert_eq!(ran.status, Some(1));
    for words in [
        "violated[monitor]: this lock is held already: `taken_on_line` is 5\n --> a.c:6:27",
        "rules: mine.json: 4 calls inserted, 0 saved by conditions; no match for 6 of 9\n",
        "rules: files.json: 1 call inserted",
    ] {
        assert!(ran.stdout.contains(words), "{}", ran.stdout);
    }
    assert_eq!(folder.invar("check a.c --instrument locks --no-check monitor").status, Some(0));
    for arguments in ["rules lock", "check a.c --instrument lock"] {
        let ran = folder.invar(arguments);
        assert!(ran.status == Some(2) && ran.stderr.contains("`locks`, `files`"), "{}", ran.stderr);
    }
    assert!(folder.invar("check a.c --instrument a.c").stderr.contains("not a file of rules"));
}

#[test]
fn a_fault_in_a_file_of_monitors_is_shown_there() {
    let monitors = "void count(void) {\r\n  tick++;\r\n}";
    let folder = Folder::with(&[("a.c", TICKS), ("r/r.json", COUNTING), ("r/count.c", monitors)]);
    let ran = folder.invar("check a.c --instrument r/r.json");
    assert!(ran.status == Some(2) && ran.stderr.contains("r/count.c:2:3"), "{}", ran.stderr);
}

#[test]
fn a_run_stops_where_a_monitor_fails() {
    let folder = Folder::with(&[("a.c", TWICE)]);
    let run =
        |input| folder.execute(env!("CARGO_BIN_EXE_invar"), "run a.c --instrument locks", input);
    assert_eq!(run("n").status, Some(0));
    let ran = run("y");
    assert!(ran.status == Some(134) && ran.stderr.contains("held already"), "{}", ran.stderr);
}

#[test]
fn a_link_carries_the_rules_and_their_monitors() {
    let folder =
        Folder::with(&[("a.c", TICKS), ("r/r.json", COUNTING), ("r/count.c", &counter(1))]);
    let link = Link::decode(folder.invar("link a.c --instrument r/r.json").stdout.trim()).unwrap();
    let names: Vec<_> = link.options.instrument.iter().map(|file| &file.name).collect();
    assert_eq!(names, ["r.json", "count.c"]);
    assert_eq!(invar::check(&link.files, &link.options).unwrap().verdict, Status::Violated);
    // An analysis that cannot apply rules must not answer without them.
    assert!(Session::with(&link.files, &link.options, &|_| None, Roster::QUICK, None).is_err());
}

#[test]
fn the_cache_forgets_an_answer_when_a_monitor_changes() {
    let (files, cache) = ([SourceFile::new("a.c", TICKS)], invar::Cache::default());
    let check = |most| {
        let instrument =
            vec![SourceFile::new("r.json", COUNTING), SourceFile::new("count.c", counter(most))];
        let options = Options { instrument, ..Options::default() };
        let mut session =
            Session::with(&files, &options, &|_| None, Roster::FULL, Some(&cache)).unwrap();
        session.advance(u64::MAX);
        (session.report().verdict, cache.statistics().recalled)
    };
    assert_eq!(
        [2, 1, 2].map(check),
        [(Status::Proved, 0), (Status::Violated, 0), (Status::Proved, 1)]
    );
}

#[test]
fn a_trace_has_the_steps_of_the_program_and_ends_in_the_monitors_words() {
    let instrument = vec![SourceFile::new("locks.json", invar::rules::EXAMPLES[0].1)];
    let options = Options { instrument, ..Options::default() };
    let mut session = Session::new(&[SourceFile::new("a.c", TWICE)], &options, &|_| None).unwrap();
    session.advance(u64::MAX);
    let checks = session.report().checks;
    let monitors: Vec<_> = checks.iter().filter(|check| check.kind == CheckKind::Monitor).collect();
    assert_eq!(monitors.iter().map(|it| it.location.line).collect::<Vec<_>>(), [5, 6, 7, 8]);
    let mut tracer = session.tracer(monitors[1].id).unwrap();
    let last = Task::new(|fuel| async move { tracer.step(u64::MAX, &fuel).await }).finish();
    assert_eq!((last.location.line, last.stack.len()), (6, 1));
    assert!(last.sentence.contains("this lock is held already"), "{}", last.sentence);
    assert_eq!(last.globals.iter().map(|it| &it.name).collect::<Vec<_>>(), ["lock"]);
}

#[test]
#[ignore = "needs gcc"]
fn a_harness_opens_and_feeds_files_as_in_the_failing_run() {
    let code = r#"#include <stdio.h>
        int main(void) {
            FILE *first = fopen("first", "r");
            if (!first) return 0;
            if (fgetc(first) == 'x' && fopen("second", "w") == NULL) return 7;
            __builtin_abort();
        }"#;
    let folder = Folder::with(&[("a.c", code)]);
    assert_eq!(folder.invar("check a.c --instrument files --harness h.c").status, Some(1));
    assert!(folder.read("h.c").contains("A compiler does not insert monitors"));
    let built = folder.execute("gcc", "a.c h.c -o a", "");
    assert_eq!(built.status, Some(0), "{}", built.stderr);
    assert_eq!(folder.execute(folder.0.path().join("a").to_str().unwrap(), "", "").status, Some(7));
}
