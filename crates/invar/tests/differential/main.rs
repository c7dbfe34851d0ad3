//! Holds Invar against gcc, and its engines against each other, on generated programs. Each test
//! takes a few seeds; `INVAR_SOAK=COUNT` takes more, and `INVAR_SEED=FIRST` other ones.

mod cache;
mod containment;
mod engines;
mod fuel;
mod generator;
mod library;
mod oracle;
mod stages;

use std::cell::RefCell;
use std::ops::Range;

use invar::{CheckKind, Console, DataModel, Ending, Options, Session, SourceFile, Status};

use crate::oracle::{Scratch, read_header};

fn seeds(quick: u64) -> Range<u64> {
    let number = |name| std::env::var(name).ok().map(|text| text.parse::<u64>().unwrap());
    let first = number("INVAR_SEED").unwrap_or(1);
    first..first + number("INVAR_SOAK").unwrap_or(quick)
}

/// Odd seeds take one data model and even ones the other.
fn options(seed: u64) -> Options {
    let data_model = if seed.is_multiple_of(2) { DataModel::Lp64 } else { DataModel::Ilp32 };
    Options { data_model, ..Options::default() }
}

/// Judges every seed, and keeps each failing program in the target folder.
fn for_each(
    name: &str,
    seeds: Range<u64>,
    make: impl Fn(u64) -> String,
    mut judge: impl FnMut(u64, &str) -> Result<(), String>,
) {
    let mut faults = Vec::new();
    for seed in seeds {
        let code = make(seed);
        if let Err(fault) = judge(seed, &code) {
            let path = format!("{}/{name}-{seed}.c", env!("CARGO_TARGET_TMPDIR"));
            std::fs::write(&path, code).unwrap();
            faults.push(format!("{path} ({}): {fault}", options(seed).data_model));
        }
    }
    assert!(faults.is_empty(), "{} programs fail:\n{}", faults.len(), faults.join("\n"));
}

struct Recorder<'a>(&'a RefCell<Vec<u8>>);

impl Console for Recorder<'_> {
    fn read(&mut self) -> Option<u8> {
        None
    }

    fn write(&mut self, _: bool, bytes: &[u8]) {
        self.0.borrow_mut().extend(bytes);
    }
}

fn interpret(code: &str, options: &Options) -> Result<(Ending, Vec<u8>), String> {
    let output = RefCell::default();
    let files = [SourceFile::new("program.c", code)];
    let run = invar::run(&files, options, &read_header, Recorder(&output));
    let ending = run.map_err(|error| error.to_string())?.finish();
    Ok((ending, output.take()))
}

fn csmith_options(seed: u64) -> Options {
    Options { include_paths: vec![oracle::CSMITH_HEADERS.into()], ..options(seed) }
}

#[test]
fn random_programs_stay_inside_their_invariants() {
    let mut facts = 0;
    for_each("contained", seeds(60), generator::program, |seed, code| {
        facts += containment::check(code, &options(seed), seed, 30)?;
        Ok(())
    });
    println!("{facts} facts held");
    assert!(facts > 0);
}

#[test]
#[ignore = "needs Csmith"]
fn csmith_programs_stay_inside_their_invariants() {
    let mut facts = 0;
    for_each("csmith-contained", seeds(6), oracle::csmith, |seed, code| {
        facts += containment::check(code, &csmith_options(seed), seed, 1)?;
        Ok(())
    });
    println!("{facts} facts held");
    assert!(facts > 0);
}

#[test]
#[ignore = "needs gcc and Csmith"]
fn csmith_programs_print_the_checksum_that_gcc_gives() {
    let mut compared = 0;
    for_each("csmith", seeds(16), oracle::csmith, |seed, code| {
        let options = csmith_options(seed);
        let flags = ["-I", oracle::CSMITH_HEADERS];
        // Some of Csmith's programs never end.
        let Some(expected) = Scratch::new().run(&[code], options.data_model, &flags)? else {
            return Ok(());
        };
        compared += 1;
        match interpret(code, &options)? {
            (Ending::Exited(0), output) if output == expected.stdout => Ok(()),
            (ending, output) => {
                Err(format!("{ending:?}, after {}", String::from_utf8_lossy(&output)))
            }
        }
    });
    println!("{compared} checksums agree");
    assert!(compared > 0);
}

#[test]
#[ignore = "needs gcc"]
fn random_programs_print_what_gcc_gives() {
    const INPUTS: &str = "
        static unsigned state = SEED;
        int __VERIFIER_nondet_int(void) { return (int)(state = state * 69069 + 1) >> 24; }
        unsigned char __VERIFIER_nondet_uchar(void) { return __VERIFIER_nondet_int(); }
        _Bool __VERIFIER_nondet_bool(void) { return __VERIFIER_nondet_int() < 0; }";
    let make = |seed| generator::program(seed) + &INPUTS.replace("SEED", &seed.to_string());
    let mut compared = 0;
    for_each("random", seeds(40), make, |seed, code| {
        let options = options(seed);
        let (Ending::Exited(0), output) = interpret(code, &options)? else { return Ok(()) };
        compared += 1;
        // A run that fails no check must give the sanitizers nothing to say either.
        let expected = Scratch::new()
            .run(&[code], options.data_model, &oracle::SANITIZERS)?
            .ok_or("gcc's run hangs")?;
        let said = String::from_utf8_lossy(&expected.stderr);
        match expected.stdout == output && expected.status.success()
            || said.contains("LeakSanitizer")
        {
            true => Ok(()),
            false => Err(format!("gcc's run differs: {said}")),
        }
    });
    println!("{compared} outputs agree");
    assert!(compared > 0);
}

#[test]
#[ignore = "needs gcc"]
fn harnesses_reproduce_violations_under_the_sanitizers() {
    let mut reproduced = 0;
    for_each("harness", seeds(16), generator::program, |seed, code| {
        let options = options(seed);
        let files = [SourceFile::new("program.c", code)];
        let mut session =
            Session::new(&files, &options, &|_| None).map_err(|error| error.to_string())?;
        session.advance(1_000_000);
        // gcc folds away some arithmetic before it instruments it, so only these are sure to show.
        let is_visible = |kind| matches!(kind, CheckKind::Assertion | CheckKind::InvalidFree);
        let checks = session.report().checks;
        let Some(check) =
            checks.iter().find(|check| check.status == Status::Violated && is_visible(check.kind))
        else {
            return Ok(());
        };
        let harness = session.harness(check.id).unwrap();
        let run = Scratch::new().run(&[code, &harness], options.data_model, &oracle::SANITIZERS)?;
        let said = String::from_utf8_lossy(&run.ok_or("gcc's run hangs")?.stderr).into_owned();
        reproduced += 1;
        match said.contains(&format!("0.c:{}", check.location.line)) {
            true => Ok(()),
            false => Err(format!("line {} does not fail: {said}", check.location.line)),
        }
    });
    println!("{reproduced} violations reproduced");
    assert!(reproduced > 0);
}
