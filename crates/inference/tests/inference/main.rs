//! Suggestions as users meet them: offered by a session, applied to the text, and checked again.

mod edits;
mod examples;
mod seeded;

use invar::{Options, Report, Roster, Session, SourceFile, Suggestion, SuggestionKind};

const FUEL: u64 = 7_000_000;

fn report(text: &str, options: &Options, roster: Roster) -> Report {
    let files = [SourceFile { name: "main.c".into(), code: text.into() }];
    let session = Session::with(&files, options, &|_| None, roster, None);
    let mut session = session.unwrap_or_else(|error| panic!("{}\n{text}", error.message));
    session.limit(FUEL);
    session.advance(u64::MAX);
    session.report()
}

fn check_with(text: &str, options: &Options) -> Report {
    report(text, options, Roster::FULL)
}

fn check(text: &str) -> Report {
    check_with(text, &Options::default())
}

fn apply(text: &str, Suggestion { location, text: new, .. }: &Suggestion) -> String {
    let offset = |line: u32, column: u32| {
        let start: usize = text.split_inclusive('\n').take(line as usize - 1).map(str::len).sum();
        start + text[start..].chars().take(column as usize - 1).map(char::len_utf8).sum::<usize>()
    };
    let (start, end) =
        (offset(location.line, location.column), offset(location.end_line, location.end_column));
    [&text[..start], new, &text[end..]].concat()
}

/// Applies one suggestion of these kinds at a time, until no more is offered.
fn accept_all(text: &str, kinds: &[SuggestionKind]) -> (String, Report) {
    let mut text = text.to_owned();
    for _ in 0..24 {
        let report = check(&text);
        match report.suggestions.iter().find(|it| kinds.contains(&it.kind)) {
            Some(suggestion) => text = apply(&text, suggestion),
            None => return (text, report),
        }
    }
    panic!("the suggestions never end:\n{text}");
}

fn clauses(text: &str, kind: SuggestionKind) -> Vec<String> {
    check(text).suggestions.into_iter().filter(|it| it.kind == kind).map(|it| it.clause).collect()
}
