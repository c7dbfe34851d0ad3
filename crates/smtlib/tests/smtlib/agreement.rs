//! Random formulas, and random sequences of push, pop, assert and assume. Z3 must give each answer
//! too, accept the values of each model, and refute each core.

use std::collections::BTreeMap;

use crate::generator::{Generator, Theories};
use crate::{respond, seeds, z3};

/// Only non-linear arithmetic may end with no answer inside it.
const FUEL: u64 = 30_000_000;
const BATCH: usize = 200;

enum Command {
    Plain(String),
    Check { assumptions: Vec<String>, probes: Vec<String> },
}

fn check(generator: &mut Generator, assumptions: usize) -> Command {
    let variables = generator.symbols.iter().filter(|symbol| symbol.parameters.is_empty());
    let mut probes: Vec<_> =
        variables.map(|symbol| (symbol.result.clone(), symbol.name.clone())).collect();
    for _ in 0..3 {
        let sort = generator.any_sort();
        probes.push((sort.clone(), generator.term(&sort, 3)));
    }
    // Z3 cannot read the elements of a named sort.
    let probes = probes.into_iter().filter(|(sort, _)| !sort.to_string().contains('U'));
    Command::Check {
        assumptions: (0..assumptions).map(|_| generator.literal()).collect(),
        probes: probes.map(|(_, text)| text).collect(),
    }
}

/// Two seeds in three give one formula, and the third a sequence.
fn commands(seed: u64) -> Vec<Command> {
    let mut generator = Generator::new(seed, Theories::for_seed(seed));
    let mut commands = vec![Command::Plain(generator.declarations())];
    let assertion =
        |generator: &mut Generator| Command::Plain(format!("(assert {})", generator.constraint()));
    if !seed.is_multiple_of(3) {
        for _ in 0..generator.rng.choice([1, 2, 4, 8, 12, 16, 24, 40]).unwrap() {
            commands.push(assertion(&mut generator));
        }
        commands.push(check(&mut generator, 0));
        return commands;
    }
    let mut depth = 0;
    for _ in 0..generator.rng.usize(10..50) {
        match generator.rng.u8(..12) {
            0 | 1 => {
                depth += 1;
                commands.push(Command::Plain("(push 1)".into()));
            }
            2 | 3 if depth > 0 => {
                let count = generator.rng.u32(1..=depth.min(2));
                depth -= count;
                commands.push(Command::Plain(format!("(pop {count})")));
            }
            4..=6 => {
                let assumptions = generator.rng.usize(..6);
                commands.push(check(&mut generator, assumptions));
            }
            _ => commands.push(assertion(&mut generator)),
        }
    }
    commands.push(check(&mut generator, 0));
    commands.push(Command::Plain(format!("(pop {depth})")));
    commands
}

fn script(commands: &[Command]) -> String {
    let mut script = format!("(set-option :reproducible-resource-limit {FUEL})\n");
    for command in commands {
        match command {
            Command::Plain(text) => script += &format!("{text}\n"),
            Command::Check { assumptions, probes } => {
                script += &format!("(check-sat-assuming ({}))\n", assumptions.join(" "));
                let queries =
                    ["(get-info :reason-unknown)".into(), "(get-unsat-assumptions)".into()];
                for query in queries
                    .into_iter()
                    .chain(probes.iter().map(|probe| format!("(get-value ({probe}))")))
                {
                    script += &format!("(echo \",\") {query} ");
                }
                script += "(echo \";\")\n";
            }
        }
    }
    script
}

/// A script for Z3 that restates Invar's responses as claims, and the answers that it must get.
fn claims(commands: &[Command], responses: &str) -> (String, Vec<String>) {
    let (mut claims, mut answers) = (String::new(), Vec::new());
    let mut responses = responses.split("\";\"\n");
    let inside = |list: &str| list[1..list.len() - 1].to_owned();
    for command in commands {
        match command {
            Command::Plain(text) => claims += &format!("{text}\n"),
            Command::Check { assumptions, .. } => {
                let parts: Vec<&str> =
                    responses.next().unwrap().split("\",\"\n").map(str::trim).collect();
                let facts = match parts[0] {
                    "sat" => {
                        let values =
                            parts[3..].iter().map(|pair| format!("(= {})", inside(&inside(pair))));
                        assumptions.iter().cloned().chain(values).collect::<Vec<_>>().join(" ")
                    }
                    "unsat" => inside(parts[2]),
                    _ => {
                        answers.push(parts.get(1).unwrap_or(&parts[0]).to_string());
                        claims += "(echo \"unknown\")\n";
                        continue;
                    }
                };
                answers.push(parts[0].into());
                claims += &format!("(push 1) (assert (and true {facts})) (check-sat) (pop 1)\n");
            }
        }
    }
    (claims, answers)
}

#[test]
#[ignore = "needs z3"]
fn random_scripts_agree_with_z3() {
    let (mut tally, mut faults) = (BTreeMap::<String, u64>::new(), Vec::new());
    let folder = std::path::Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut fault = |seed: u64, what: String, claims: &str| {
        let path = folder.join(format!("seed-{seed}.smt2"));
        std::fs::write(&path, script(&commands(seed))).unwrap();
        std::fs::write(path.with_extension("claims.smt2"), claims).unwrap();
        eprintln!("{}: {what}", path.display());
        faults.push(seed);
    };
    for batch in seeds(800).collect::<Vec<_>>().chunks(BATCH) {
        let attempt = |&seed: &u64| {
            let commands = commands(seed);
            let attempt =
                std::panic::catch_unwind(|| claims(&commands, &respond(&script(&commands))));
            attempt.unwrap_or_else(|_| ("(echo \"unknown\")".into(), vec!["a panic".into()]))
        };
        let (claims, answers): (Vec<_>, Vec<_>) = batch.iter().map(attempt).unzip();
        for (at, judged) in z3::judge(&claims).into_iter().enumerate() {
            let seed = batch[at];
            assert_eq!(judged.len(), answers[at].len(), "seed {seed}: {judged:?}");
            for (number, (ours, theirs)) in answers[at].iter().zip(judged).enumerate() {
                let is_answer = matches!(&**ours, "sat" | "unsat");
                let may_give_up = Theories::for_seed(seed).products && ours.contains("incomplete")
                    || ours.contains("resourceout");
                *tally.entry(format!("{ours}, and Z3 {theirs}")).or_default() += 1;
                if if is_answer { *ours != theirs && theirs != "unknown" } else { !may_give_up } {
                    fault(
                        seed,
                        format!("check {number} gave {ours}, and Z3 {theirs}"),
                        &claims[at],
                    );
                    break;
                } else if ours.contains("resourceout") {
                    eprintln!("seed {seed}: check {number} ran out of fuel");
                }
            }
        }
    }
    eprintln!("{tally:#?}");
    assert!(faults.is_empty(), "these seeds fail: {faults:?}");
    let confirmed = |answer| tally[&format!("{answer}, and Z3 {answer}")];
    let total: u64 = tally.values().sum();
    assert!(confirmed("unsat") * 10 > total && confirmed("sat") * 10 > total);
    assert!((confirmed("sat") + confirmed("unsat")) * 100 > total * 98);
}
