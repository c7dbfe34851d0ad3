//! Each pass keeps the outcome of every kept check under the interpreter, and the C that is written
//! after it behaves the same: when Invar reads it again, and when gcc builds it.

use std::cell::RefCell;

use fastrand::Rng;
use invar::{
    CheckKind, Options, Pass, PipelineStage, Property, SliceRequest, SourceFile, Subject, Task,
};
use invar_front::Purpose;
use invar_interp::Outcome;
use invar_ir::{CheckId, EntryId, Inputs, Program, Repeat, Stream};
use invar_slice::Criterion;
use invar_transform::Derived;

use crate::oracle::{self, Scratch, read_header};
use crate::{Recorder, csmith_options, for_each, generator, options, seeds};

/// Enough for a run that gcc's build makes in a few milliseconds.
const FUEL: u64 = 30_000_000;

/// Inputs that are the same for the interpreter and for gcc, and that no pass can know.
const INPUTS: &str = "
    unsigned __VERIFIER_nondet_uint(void);
    static unsigned state = SEED;
    int __VERIFIER_nondet_int(void) {
        return (int)(state = state * 69069 + 1 + __VERIFIER_nondet_uint()) >> 24;
    }
    unsigned char __VERIFIER_nondet_uchar(void) { return __VERIFIER_nondet_int(); }
    _Bool __VERIFIER_nondet_bool(void) { return __VERIFIER_nondet_int() < 0; }";

/// What the interpreter chooses when it is given no inputs.
const ZEROS: &str = "
    __attribute__((weak)) unsigned __VERIFIER_nondet_uint(void) { return 0; }
    __attribute__((weak)) _Bool __VERIFIER_nondet_bool(void) { return 0; }";

/// A generated program in which every other assertion is an assumption.
fn assuming(seed: u64) -> String {
    let code = generator::program(seed);
    let words = ["assert(", "__VERIFIER_assume("].into_iter().cycle().skip(seed as usize / 2 % 2);
    let mut parts = code.split("assert(");
    let first = format!("void __VERIFIER_assume(int);\n{}", parts.next().unwrap());
    words.zip(parts).fold(first, |text, (word, part)| text + word + part)
}

fn closed(seed: u64) -> String {
    assuming(seed) + &INPUTS.replace("SEED", &seed.to_string())
}

fn compile(code: &str, options: &Options) -> Result<Program, String> {
    let files = [SourceFile::new("program.c", code)];
    invar_front::compile(&files, options, Purpose::Verify, &read_header)
        .map_err(|it| it.to_string())
}

fn simplified(before: &Derived, passes: &[Pass]) -> Derived {
    let program = &before.program;
    before.then(
        Task::new(|fuel| async move { invar_simplify::simplify(program, passes, &fuel).await })
            .finish(),
    )
}

fn sliced(before: &Derived, criterion: &Criterion) -> Derived {
    let program = &before.program;
    before.then(
        Task::new(|fuel| async move { invar_slice::slice(program, criterion, &fuel).await })
            .finish()
            .derived,
    )
}

/// The program as it is, after one pass, and after each stage.
fn stages(source: &Program, criterion: &Criterion, seed: u64) -> Vec<(String, Derived)> {
    let written = Derived::identity(source.clone());
    let usual =
        SliceRequest::new(Subject::Focus(invar::Focus::Checks), PipelineStage::Final).passes;
    let (pass, passes) = (
        Pass::ALL[seed as usize / 2 % Pass::ALL.len()],
        if seed % 6 < 2 { &Pass::ALL[..] } else { &usual },
    );
    let first = simplified(&written, passes);
    let slice = sliced(&first, criterion);
    vec![
        (pass.name().into(), simplified(&written, &[pass])),
        ("slicing alone".into(), sliced(&written, criterion)),
        ("final".into(), simplified(&slice, passes)),
        ("sliced".into(), slice),
        ("simplified".into(), first),
        ("written".into(), written),
    ]
}

/// The kept checks that an execution fails.
fn failures(program: &Program, inputs: &Inputs, kept: &[CheckId]) -> Vec<CheckId> {
    let run = Task::new(|fuel| async move {
        invar_interp::observe(program, inputs, &mut |_, _, _| true, &fuel).await
    });
    let last = run.finish();
    let leaks = |check| {
        Task::new(|fuel| async move { invar_interp::replay(program, inputs, check, &fuel).await })
            .finish()
            .is_some()
    };
    let fails = |&check: &CheckId| {
        Some(check) == last || program.checks[check].kind == CheckKind::Leak && leaks(check)
    };
    kept.iter().copied().filter(fails).collect()
}

#[test]
fn each_pass_keeps_the_outcome_of_every_kept_check() {
    let mut failing = 0;
    for_each("passes", seeds(60), assuming, |seed, code| {
        let (source, mut random) = (compile(code, &options(seed))?, Rng::with_seed(seed));
        let share = [1, 1, 2, 4][random.usize(..4)];
        let kept: Vec<_> = source.checks.indices().filter(|_| random.u8(..share) == 0).collect();
        let (criterion, is_exact) = (Criterion::checks(kept.clone()), random.bool());
        let stages = stages(&source, &if is_exact { criterion.exact() } else { criterion }, seed);
        for _ in 0..8 {
            let is_number = |site: &invar_ir::InputId| {
                source.inputs[*site].source != invar_ir::InputSource::AllocationFails
            };
            let mut draws =
                || (0..8).map(|_| Repeat { value: random.i8(-4..12).into(), count: 1 }).collect();
            let streams =
                source.inputs.indices().filter(is_number).map(|site| (Stream::Site(site), draws()));
            let inputs = Inputs { entry: EntryId::new(0), streams: streams.collect() };
            let expected = failures(&source, &inputs, &kept);
            failing += expected.len();
            // A slice that is not exact may also fail where the program stops first.
            for (name, derived) in stages.iter().filter(|_| is_exact || !expected.is_empty()) {
                let actual = failures(&derived.program, &derived.lower_inputs(&inputs), &kept);
                if if is_exact {
                    actual != expected
                } else {
                    !expected.iter().all(|it| actual.contains(it))
                } {
                    return Err(format!("{name} fails {actual:?}, and not {expected:?}"));
                }
            }
        }
        Ok(())
    });
    println!("{failing} failures were kept");
    assert!(failing > 0);
}

#[derive(Debug, PartialEq)]
enum Behaviour {
    Exits(String),
    Fails(CheckKind),
    /// At an assumption, or by `abort`.
    Stops,
    /// It takes too long, or meets what cannot be modelled.
    Unknown,
}

fn behaviour(program: &Program) -> Behaviour {
    let output = RefCell::default();
    let console = &mut Recorder(&output);
    let outcome = Task::new(|fuel| async move { invar_interp::run(program, console, &fuel).await })
        .advance(FUEL);
    match outcome {
        Some(Outcome::Exited(_)) => {
            Behaviour::Exits(String::from_utf8_lossy(&output.take()).into())
        }
        Some(Outcome::Failed { check, .. }) => Behaviour::Fails(program.checks[check].kind),
        Some(Outcome::Aborted) => Behaviour::Stops,
        Some(Outcome::Stuck { reason, .. }) if reason.contains("assumption") => Behaviour::Stops,
        _ => Behaviour::Unknown,
    }
}

type Judge = fn(&str, &Options, &Behaviour) -> Result<(), String>;

fn reads_again(text: &str, options: &Options, expected: &Behaviour) -> Result<(), String> {
    match (expected, behaviour(&compile(text, options)?)) {
        (Behaviour::Fails(_), Behaviour::Fails(_)) => Ok(()),
        (expected, actual) if *expected == actual => Ok(()),
        (expected, actual) => Err(format!("Invar gives {actual:?}, and not {expected:?}")),
    }
}

fn builds(text: &str, options: &Options, expected: &Behaviour) -> Result<(), String> {
    let run = Scratch::new()
        .run(&[text, ZEROS], options.data_model, &oracle::SANITIZERS)?
        .ok_or("gcc's run hangs")?;
    let said = String::from_utf8_lossy(&run.stderr);
    let is_right = match expected {
        Behaviour::Exits(output) => {
            run.stdout == output.as_bytes()
                && (said.is_empty() && run.status.code().is_some_and(|it| it != 134)
                    || said.contains("LeakSanitizer"))
        }
        Behaviour::Stops => !run.status.success(),
        // gcc folds away some operations before it instruments them, so only these are sure to show.
        Behaviour::Fails(CheckKind::Assertion) => said.contains("Assertion"),
        Behaviour::Fails(CheckKind::InvalidFree) => said.contains("AddressSanitizer"),
        Behaviour::Fails(_) | Behaviour::Unknown => true,
    };
    if is_right { Ok(()) } else { Err(format!("gcc's run does not give {expected:?}: {said}")) }
}

/// Judges the C after each stage that `is_taken` accepts by its position, and counts them.
fn compare(
    code: &str,
    options: &Options,
    seed: u64,
    is_taken: &dyn Fn(u64) -> bool,
    judge: Judge,
) -> Result<usize, String> {
    let source = compile(code, options)?;
    let (whole, mut count) = (behaviour(&source), 0);
    if whole == Behaviour::Unknown {
        return Ok(0);
    }
    let criterion = Criterion::checks(source.checks.indices()).exact();
    for (position, (name, Derived { program, .. })) in (0..).zip(&stages(&source, &criterion, seed))
    {
        let expected = behaviour(program);
        if expected != whole
            && [&expected, &whole].iter().any(|it| matches!(it, Behaviour::Fails(_)))
        {
            return Err(format!("{name} gives {expected:?}, and not {whole:?}"));
        }
        // A slice goes on past an assumption after which nothing can fail, and there C is undefined.
        if is_taken(position) && (whole != Behaviour::Stops || options.property.is_none()) {
            let emitted =
                Task::new(
                    |fuel| async move { invar_emit::emit(program, options, None, &fuel).await },
                )
                .finish();
            let invar::Emitted { text, notes } =
                emitted.map_err(|error| format!("{name}: {error}"))?;
            if expected == Behaviour::Fails(CheckKind::Dangling)
                && notes.iter().any(|it| it.contains("lives longer"))
            {
                continue;
            }
            judge(&text, options, &expected).map_err(|fault| {
                let path = format!("{}/emitted-{seed}.c", env!("CARGO_TARGET_TMPDIR"));
                std::fs::write(&path, &text).unwrap();
                format!("{name}, {:?}, in {path}: {fault}", options.property)
            })?;
            count += 1;
        }
    }
    Ok(count)
}

/// With all checks, and then under a property that has no say in any other fault of the run.
fn compare_generated(
    code: &str,
    seed: u64,
    is_taken: &dyn Fn(u64) -> bool,
    judge: Judge,
) -> Result<usize, String> {
    let count = compare(code, &options(seed), seed, is_taken, judge)?;
    let properties = [Property::NoOverflow, Property::ValidMemsafety, Property::UnreachCall];
    let whole = behaviour(&compile(code, &options(seed))?);
    let property = match whole {
        Behaviour::Exits(_) => Some(properties[seed as usize % 3]),
        Behaviour::Fails(kind) => properties.into_iter().find(|it| it.kinds().contains(&kind)),
        _ => None,
    };
    let options = Options { property, ..options(seed) };
    match property.is_some() && behaviour(&compile(code, &options)?) == whole {
        true => Ok(count + compare(code, &options, seed, is_taken, judge)?),
        false => Ok(count),
    }
}

#[test]
fn the_c_of_each_stage_means_the_same_to_invar() {
    let mut compared = 0;
    for_each("read-again", seeds(30), closed, |seed, code| {
        compared += compare_generated(code, seed, &|_| true, reads_again)?;
        Ok(())
    });
    println!("{compared} texts agree");
    assert!(compared > 0);
}

#[test]
#[ignore = "needs gcc"]
fn the_c_of_each_stage_means_the_same_to_gcc() {
    let mut compared = 0;
    for_each("built", seeds(18), closed, |seed, code| {
        compared += compare_generated(code, seed, &|position| position == seed / 3 % 6, builds)?;
        Ok(())
    });
    println!("{compared} builds agree");
    assert!(compared > 0);
}

/// An assertion that fails on just the right checksum makes a slice keep all that leads to it.
#[test]
#[ignore = "needs gcc and Csmith"]
fn the_c_of_csmith_programs_keeps_their_checksums() {
    let mut compared = 0;
    for_each("csmith-stages", seeds(6), oracle::csmith, |seed, code| {
        let options = csmith_options(seed);
        let code = code
            .replace("int argc, char* argv[]", "void")
            .replace("argc == 2 && strcmp(argv[1], \"1\") == 0", "0");
        let Behaviour::Exits(output) = behaviour(&compile(&code, &options)?) else { return Ok(()) };
        let checksum = output.trim().strip_prefix("checksum = ").ok_or("there is no checksum")?;
        let assertion =
            format!("assert((crc32_context ^ 0xFFFFFFFFU) != 0x{checksum}U); platform_main_end(");
        let code =
            format!("#include <assert.h>\n{}", code.replace("platform_main_end(", &assertion));
        match compare(&code, &options, seed, &|position| position % 3 == seed % 3, builds) {
            // Csmith itself takes the addresses of packed members.
            Err(fault) if fault.contains("misaligned") && code.contains("#pragma pack") => {}
            count => compared += count?,
        }
        Ok(())
    });
    println!("{compared} builds agree");
    assert!(compared > 0);
}
