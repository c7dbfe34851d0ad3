//! Each mistake is reported at its cause, in plain words. In `errors.txt`, `▶` marks the place.

use super::parse;

#[test]
fn mistakes_are_named_at_their_cause() {
    let mut wrong = Vec::new();
    for case in include_str!("errors.txt").trim_end().split("\n\n") {
        let (marked, expected) = case.rsplit_once("\n=> ").expect("each case has its message");
        let before = marked.split('▶').next().unwrap_or_default();
        let place = (
            before.split('\n').count(),
            before.rsplit('\n').next().map_or(0, |line| line.chars().count()) + 1,
        );
        let Err(error) = parse(&marked.replace('▶', "")) else {
            wrong.push(format!("{case}\nwas accepted"));
            continue;
        };
        let text = format!("{} | {}", error.message, error.help.as_deref().unwrap_or_default());
        let location = error.location.expect("a syntax error has a place");
        let found = (location.line as usize, location.column as usize);
        if found != place || !expected.split(" ... ").all(|part| text.contains(part)) {
            wrong.push(format!("{case}\ngave {found:?} {text}"));
        }
    }
    assert!(wrong.is_empty(), "{}", wrong.join("\n\n"));
}
