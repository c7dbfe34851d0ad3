//! Measures whole verifications of files with many functions, with and without a cache. Run by
//! `cargo xtask bench`.

use std::time::{Duration, Instant};

use invar::{Cache, DEFAULT_FUEL, Options, Roster, Session, SourceFile, Status};

/// The command line's.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

/// Five small functions, in which `NN` makes the names and the constants of each copy its own.
const FUNCTIONS: &str = include_str!("programs/contracts.c");
const PER_COPY: usize = 5;

fn copies(count: usize) -> String {
    (1..=count).map(|copy| FUNCTIONS.replace("NN", &copy.to_string())).collect()
}

fn verify(code: &str, cache: Option<&Cache>) -> Duration {
    let (files, start) = ([SourceFile::new("bench.c", code)], Instant::now());
    let session = Session::with(&files, &Options::default(), &|_| None, Roster::FULL, cache);
    let mut session = session.expect("the program is good C");
    session.limit(DEFAULT_FUEL);
    session.advance(u64::MAX);
    let (report, time) = (session.report(), start.elapsed());
    assert!(report.checks.iter().all(|check| check.status == Status::Proved && check.certified));
    time
}

fn main() {
    let time = verify(&copies(1_000 / PER_COPY), None);
    println!("1,000 small functions, proved and re-checked: {time:.0?}");

    let (code, cache) = (copies(2_000usize.div_ceil(FUNCTIONS.lines().count())), Cache::default());
    let first = verify(&code, Some(&cache));
    let edit = |copy: usize| {
        let body = format!("int clamp{copy}(int x, int low, int high) {{");
        let edited = code.replace(&body, &format!("{body}\n  if (x == low)\n    return x;"));
        assert!(edited != code);
        verify(&edited, Some(&cache))
    };
    let mut times: Vec<Duration> = (1..=21).map(edit).collect();
    times.sort();
    let (lines, median) = (code.lines().count(), times[times.len() / 2]);
    println!("{lines} lines: {first:.0?}, and {median:.1?} after an edit to one function");
}
