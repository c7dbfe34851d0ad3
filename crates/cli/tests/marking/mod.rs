//! Folders of submissions, and CSV.

use crate::Folder;

const DRIVER: &str = "#include <assert.h>\n#include \"task.h\"\nint any(void);
int main(void) { int x = any(); if (x > -100) assert(magnitude(x) >= 0); }";

fn rows(csv: &str) -> Vec<Vec<String>> {
    let mut reader = csv::Reader::from_reader(csv.as_bytes());
    reader.records().map(|row| row.unwrap().iter().map(String::from).collect()).collect()
}

fn homework() -> Folder {
    Folder::with(&[
        ("driver.c", DRIVER),
        ("task.h", "int magnitude(int x);"),
        ("secret.c", "int magnitude(int x) { return 0; }"),
        ("in/ada.c", "\u{feff}int magnitude(int x) {\r\n  return x < 0 ? -x : x;\r\n}"),
        ("in/=1+1.c", "int magnitude(int x) { return x; }"),
        ("in/chloé/src/main.c", "#include \"../mine.h\"\nint magnitude(int x) { return ABS(x); }"),
        ("in/chloé/mine.h", "#define ABS(x) (x < 0 ? -x : x)"),
        ("in/copies.c", "#include \"ada.c\""),
        ("in/dave/notes.txt", ""),
        ("in/peeks.c", "#include \"../secret.c\""),
        ("in/typo.c", "int magnitude(int x) { return x }"),
        ("in/._ada.c", "\0"),
        ("in/marks.txt", ""),
    ])
}

#[test]
fn each_submission_gets_a_row() {
    let ran = homework().invar("check in driver.c");
    let rows = rows(&ran.stdout);
    let verdicts: Vec<_> = rows.iter().map(|row| format!("{} {}", row[0], row[1])).collect();
    let expected = [
        "'=1+1.c violated",
        "ada.c proved",
        "chloé proved",
        "copies.c error",
        "dave error",
        "peeks.c error",
        "typo.c error",
    ];
    assert_eq!(verdicts, expected, "{}", ran.stderr);
    assert_eq!((&*rows[0][2], &*rows[0][8]), ("1", "x = -1"));
    assert!(rows[6][7].contains("typo.c:1:"), "{:?}", rows[6]);
    assert_eq!(ran.status, Some(1));
}

#[test]
fn a_folder_has_the_other_formats_too() {
    let folder = homework();
    assert!(folder.invar("check in driver.c --format text").stdout.contains("\nada.c: proved: "));
    let json = folder.invar("check in driver.c --format json").stdout;
    let json: serde_json::Value = serde_json::from_str(&json).unwrap();
    assert_eq!(json[1]["report"]["verdict"], "proved");
    assert_eq!(json[4]["error"]["message"], "it has no C file");
}

#[test]
fn the_markers_own_mistakes_stop_the_run() {
    let folder = homework();
    for (arguments, cause) in [("in missing.c", "missing.c"), ("in/dave", "no C file")] {
        let ran = folder.invar(&format!("check {arguments}"));
        assert_eq!((ran.status, &*ran.stdout), (Some(2), ""));
        assert!(ran.stderr.contains(cause), "{}", ran.stderr);
    }
}

#[test]
fn a_program_gets_a_row_for_each_check() {
    let folder = Folder::with(&[("@a.c", "int f(int x) { return 1 / x; }")]);
    let rows = rows(&folder.invar("check @a.c --format csv").stdout);
    let division = rows.iter().find(|row| row[4] == "division-by-zero").unwrap();
    assert_eq!(division[..6], ["'@a.c", "1", "25", "f", "division-by-zero", "violated"]);
}
