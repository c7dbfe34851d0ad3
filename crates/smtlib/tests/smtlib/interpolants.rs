//! Z3 must confirm each interpolant of random splits, and each may have shared symbols only.

use std::collections::{BTreeSet, HashSet};

use crate::splits::{Split, split, tokens};
use crate::{respond, seeds, z3};

/// Ten seconds or so.
const FUEL: u64 = 1_000_000_000;
const BATCH: usize = 100;

fn script(Split { declarations, parts }: &Split) -> String {
    let limit = format!("(set-option :reproducible-resource-limit {FUEL})");
    format!("{limit}\n{declarations}(get-interpolants\n{})\n", parts.join("\n"))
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
fn claims(split: &Split) -> Result<Vec<String>, String> {
    let response = std::panic::catch_unwind(|| respond(&script(split))).map_err(|_| "a panic")?;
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
    // To Invar an uninterpreted sort is infinite, which constant arrays can tell.
    let mut preamble = split.declarations.replace("(declare-sort U 0)", "(define-sort U () Int)");
    preamble += &differences(&split.declarations.replace('U', "Int"));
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

#[test]
#[ignore = "needs z3"]
fn z3_confirms_the_interpolants_of_random_splits() {
    let (mut faults, mut confirmed) = (BTreeSet::new(), 0);
    let mut fault = |seed: u64, what: &str, claim: &str| {
        let path = format!("{}/split-{seed}", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(format!("{path}.smt2"), script(&split(seed))).unwrap();
        std::fs::write(format!("{path}.claim.smt2"), format!("{claim}(check-sat)\n")).unwrap();
        eprintln!("{path}.smt2: {}", what.trim());
        faults.insert(seed);
    };
    for batch in seeds(560).collect::<Vec<_>>().chunks(BATCH) {
        let mut steps = Vec::new();
        for &seed in batch {
            match claims(&split(seed)) {
                Ok(claims) => steps.extend(claims.into_iter().map(|claim| (seed, claim))),
                Err(what) => fault(seed, &what, ""),
            }
        }
        let scripts: Vec<String> =
            steps.iter().map(|(_, claim)| format!("{claim}(check-sat)")).collect();
        for ((seed, claim), answer) in steps.iter().zip(z3::judge(&scripts)) {
            match if answer == ["unknown"] { second_opinion(claim) } else { answer.concat() } {
                answer if answer == "unsat" => confirmed += 1,
                answer => fault(*seed, &format!("Z3 answers {answer}"), claim),
            }
        }
    }
    eprintln!("Z3 confirmed {confirmed} implications");
    assert!(faults.is_empty(), "these seeds fail: {faults:?}");
}
