//! Z3 must confirm each interpolant of random splits, and each may have shared symbols only.

use std::collections::{BTreeSet, HashSet};

use crate::splits::{Split, split, tokens};
use crate::{respond, seeds, z3};

const BATCH: usize = 100;
const BY_ZERO: &str =
    "(define-fun @div0 ((x Int)) Int (div x 0)) (define-fun @mod0 ((x Int)) Int (mod x 0))\n";

struct Trial {
    name: &'static str,
    mixes: [&'static str; 7],
    count: u64,
    fuel: u64,
    /// Whether Invar or Z3 may answer `unknown`.
    may_give_up: bool,
}

impl Trial {
    fn script(&self, Split { declarations, parts }: &Split) -> String {
        let limit = format!("(set-option :reproducible-resource-limit {})", self.fuel);
        format!("{limit}\n{declarations}(get-interpolants\n{})\n", parts.join("\n"))
    }
}

/// The items of the list that a text starts with.
fn items(text: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 1);
    for (at, character) in text.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth == 0 || depth == 1 && character.is_whitespace() {
            items.extend(text.get(start..at).filter(|item| !item.is_empty()));
            start = at + 1;
        }
        if depth == 0 {
            break;
        }
    }
    items
}

/// Declares `@diff` for each sort of array.
fn differences(declarations: &str) -> String {
    let sorts = declarations.lines().filter_map(|line| items(line).get(3).copied());
    let arrays: BTreeSet<&str> = sorts.filter(|sort| sort.starts_with("(Array")).collect();
    let declare = |sort: &str| format!("(declare-fun @diff ({sort} {sort}) {})\n", items(sort)[1]);
    arrays.into_iter().map(declare).collect()
}

/// That each `@diff` in an interpolant is an index at which its arrays differ, if they do.
fn axioms(interpolant: &str) -> String {
    let (mut axioms, mut body, mut depth) = (String::new(), interpolant, 0);
    while let ["let", bindings, inner] = items(body)[..] {
        axioms += &format!("(let {bindings}\n");
        (body, depth) = (inner, depth + 1);
    }
    axioms += "(and true";
    let calls = interpolant.match_indices("(@diff ").map(|(at, _)| items(&interpolant[at..]));
    for call in calls.collect::<BTreeSet<_>>() {
        let (a, b, index) = (call[1], call[2], call.join(" "));
        axioms += &format!(
            "\n (or (= {a} {b}) (distinct (select {a} ({index})) (select {b} ({index}))))"
        );
    }
    axioms + &")".repeat(depth + 1)
}

/// The formulas that Z3 must refute, one for each part, or what is wrong with the response.
fn claims(trial: &Trial, split: &Split) -> Result<Vec<String>, String> {
    let response =
        std::panic::catch_unwind(|| respond(&trial.script(split))).map_err(|_| "a panic")?;
    // The reader's functions for division by zero have names that Z3 keeps for itself.
    let response = response.replace("(div0 ", "(@div0 ").replace("(mod0 ", "(@mod0 ");
    let interpolants = items(&response);
    if response.starts_with("(error") || interpolants.len() + 1 != split.parts.len() {
        return Err(response);
    }
    let declared = split.declarations.lines().skip(1).map(|line| items(line)[1]);
    for (cut, interpolant) in interpolants.iter().enumerate() {
        let (before, after) = split.parts.split_at(cut + 1);
        let used: HashSet<&str> = tokens(interpolant).collect();
        for name in declared.clone().filter(|name| used.contains(name)) {
            if [before, after].iter().any(|side| tokens(&side.concat()).all(|token| token != name))
            {
                return Err(format!("{name} is not shared at cut {cut}"));
            }
        }
    }
    let preamble = [&split.declarations, &differences(&split.declarations), BY_ZERO].concat();
    let sequence = [&["true"], &interpolants[..], &["false"]].concat();
    let claim = |(part, ends): (&String, &[&str])| {
        let (before, after) = (ends[0], ends[1]);
        let facts = [before, &axioms(before), part, &format!("(not {after})"), &axioms(after)];
        format!("{preamble}(assert (and\n{}))\n", facts.join("\n"))
    };
    Ok(split.parts.iter().zip(sequence.windows(2)).map(claim).collect())
}

/// Z3's answer to a claim that its default settings left open.
fn second_opinion(claim: &str) -> String {
    let tactics =
        ["(using-params smt :arith.solver 2)", "default", "(then simplify solve-eqs smt)"];
    for (seed, limit) in [(0, 3_000_000), (1, 10_000_000), (2, 100_000_000)] {
        for tactic in tactics {
            let options =
                format!("(set-option :rlimit {limit}) (set-option :smt.random_seed {seed})");
            let answer =
                z3::judge(&[format!("{options}\n{claim}(check-sat-using {tactic})")])[0].concat();
            if answer == "sat" || answer == "unsat" {
                return answer;
            }
        }
    }
    "unknown".into()
}

fn judge(trial: &Trial) {
    let (mut faults, mut confirmed, mut open) = (BTreeSet::new(), 0, 0);
    let split = |seed| split(seed, &trial.mixes);
    let mut fault = |seed: u64, what: &str, claim: &str| {
        let path = format!("{}/{}-{seed}", env!("CARGO_TARGET_TMPDIR"), trial.name);
        std::fs::write(format!("{path}.smt2"), trial.script(&split(seed))).unwrap();
        std::fs::write(format!("{path}.claim.smt2"), format!("{claim}(check-sat)\n")).unwrap();
        eprintln!("{path}.smt2: {}", what.trim());
        faults.insert(seed);
    };
    for batch in seeds(trial.count).collect::<Vec<_>>().chunks(BATCH) {
        let mut steps = Vec::new();
        for &seed in batch {
            match claims(trial, &split(seed)) {
                Ok(claims) => steps.extend(claims.into_iter().map(|claim| (seed, claim))),
                Err(what) if trial.may_give_up && what == "unknown\n" => open += 1,
                Err(what) => fault(seed, &what, ""),
            }
        }
        let scripts: Vec<String> =
            steps.iter().map(|(_, claim)| format!("{claim}(check-sat)")).collect();
        for ((seed, claim), answer) in steps.iter().zip(z3::judge(&scripts)) {
            let is_open = answer == ["unknown"];
            if is_open && trial.may_give_up {
                open += 1;
                continue;
            }
            match if is_open { second_opinion(claim) } else { answer.concat() } {
                answer if answer == "unsat" => confirmed += 1,
                answer => fault(*seed, &format!("Z3 answers {answer}"), claim),
            }
        }
    }
    eprintln!("Z3 confirmed {confirmed} implications, and {open} questions stayed open");
    assert!(confirmed > 10 * open);
    assert!(faults.is_empty(), "these seeds fail: {faults:?}");
}

#[test]
#[ignore = "needs z3"]
fn z3_confirms_the_interpolants_of_random_splits() {
    let mixes = ["i", "nf", "if", "ia", "na", "iaf", "niaf"];
    judge(&Trial { name: "split", mixes, count: 560, fuel: 1_000_000_000, may_give_up: false });
}

#[test]
#[ignore = "needs z3"]
fn bit_vectors_and_products_give_right_interpolants_or_none() {
    let mixes = ["b", "ip", "ba", "bf", "ipf", "ibfa", "ipa"];
    judge(&Trial { name: "beyond", mixes, count: 112, fuel: 20_000_000, may_give_up: true });
}
