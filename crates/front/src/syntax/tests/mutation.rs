//! A seeded slice of what `cargo fuzz` does: damaged programs are refused or compiled, and never
//! make the front end panic. `INVAR_SOAK=COUNT` tries more.

use std::path::Path;

use invar_report::{DataModel, Options, SourceFile};

use crate::syntax::lexer::scan;
use crate::{Purpose, compile};

/// The annotated test programs, each cut into tokens and the white space between them.
fn seeds() -> Vec<Vec<String>> {
    let paths = |folder: &Path| {
        let entries = std::fs::read_dir(folder).into_iter().flatten();
        let mut paths: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
        paths.sort();
        paths
    };
    let topics = paths(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../tests/programs"));
    let files = topics.iter().flat_map(|topic| paths(topic));
    let texts = files.filter_map(|path| std::fs::read_to_string(path).ok());
    let texts = texts.chain(include_str!("corners.c").split("\n\n").map(String::from));
    texts.filter(|text| text.len() < 4000).map(|text| split(&text)).collect()
}

fn split(mut text: &str) -> Vec<String> {
    let mut tokens = Vec::new();
    while !text.is_empty() {
        let (token, rest) = text.split_at(scan(text).1);
        tokens.push(token.to_owned());
        text = rest;
    }
    tokens
}

/// Most changes put a token of a like kind in the place of another, so that many results get past
/// the parser.
fn mutate(tokens: &mut Vec<String>, donor: &[String], random: &mut fastrand::Rng) {
    let at = random.usize(..tokens.len());
    let source = if random.bool() { donor } else { &tokens[..] };
    let from = random.usize(..source.len());
    let stretch = source[from..].iter().take(random.usize(1..12)).cloned().collect::<Vec<_>>();
    let is_like = |other: &&String| scan(other).0 == scan(&tokens[at]).0;
    let like = source[from..].iter().find(is_like).cloned();
    match random.u32(..8) {
        0 => drop(tokens.splice(at..at, stretch)),
        1 if tokens.len() > 1 => drop(tokens.remove(at)),
        _ => tokens[at] = like.unwrap_or_else(|| " ".into()),
    }
}

#[test]
fn damaged_programs_are_refused_or_compiled() {
    let rounds = std::env::var("INVAR_SOAK").map_or(3000, |count| count.parse().unwrap());
    let (seeds, mut random, mut compiled) = (seeds(), fastrand::Rng::with_seed(3), 0);
    for _ in 0..rounds {
        let mut tokens = seeds[random.usize(..seeds.len())].clone();
        for _ in 0..random.u32(1..5) {
            mutate(&mut tokens, &seeds[random.usize(..seeds.len())], &mut random);
        }
        let data_model = if random.bool() { DataModel::Lp64 } else { DataModel::Ilp32 };
        let options = Options { data_model, scanf_may_fail: random.bool(), ..Options::default() };
        let purpose = if random.u32(..4) == 0 { Purpose::Run } else { Purpose::Verify };
        let files = [SourceFile::new("a.c", tokens.concat())];
        let outcome = std::panic::catch_unwind(|| {
            compile(&files, &options, purpose, &|_| None).map(|program| program.validate())
        });
        assert!(matches!(outcome, Ok(Ok(Ok(())) | Err(_))), "this breaks it:\n{}", files[0].code);
        compiled += usize::from(matches!(outcome, Ok(Ok(_))));
    }
    assert!(compiled > rounds / 10, "only {compiled} programs reached lowering");
}
