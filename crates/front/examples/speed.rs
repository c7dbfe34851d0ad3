//! Times the whole front end: on a first-year exercise, on growing copies of its functions, and on
//! any files that are named. Run it with `cargo run --release -p invar-front --example speed`.

use std::time::{Duration, Instant};

use invar_front::{Purpose, compile};
use invar_report::{Options, SourceFile};

const EXERCISE: &str = include_str!("exercise.c");

fn time(name: &str, code: &str) {
    let files = [SourceFile::new("program.c", code)];
    let (start, mut least) = (Instant::now(), Duration::MAX);
    while start.elapsed() < Duration::from_millis(700) {
        let round = Instant::now();
        let program = compile(&files, &Options::default(), Purpose::Verify, &|_| None);
        drop(program.unwrap_or_else(|error| panic!("{name}: {error}")));
        least = least.min(round.elapsed());
    }
    println!("{name}: {} lines, {} bytes, {least:.2?}", code.lines().count(), code.len());
}

fn main() {
    let paths: Vec<String> = std::env::args().skip(1).collect();
    for path in &paths {
        time(path, &String::from_utf8_lossy(&std::fs::read(path).expect("the file is readable")));
    }
    if paths.is_empty() {
        time("the exercise", EXERCISE);
        for count in [10, 100, 1000] {
            // With no `main`, every copy is an entry and is lowered.
            let names = ["node", "insert", "total", "release", "main"];
            let copy = |index| {
                names.iter().fold(EXERCISE.to_owned(), |code, name| {
                    code.replace(name, &format!("{name}{index}"))
                })
            };
            time(&format!("{count} copies"), &(0..count).map(copy).collect::<String>());
        }
    }
}
