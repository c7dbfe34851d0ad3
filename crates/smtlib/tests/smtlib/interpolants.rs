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

/// A script whose every check must be `unsat`, or what is wrong with the response.
fn claims(split: &Split) -> Result<String, String> {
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
    let mut claims = split.declarations.clone();
    if response.contains("@diff") {
        claims += &differences(&split.declarations);
    }
    let sequence = [&["true"], &interpolants[..], &["false"]].concat();
    for (part, ends) in split.parts.iter().zip(sequence.windows(2)) {
        let facts =
            [ends[0], &axioms(ends[0]), part, &format!("(not {})", ends[1]), &axioms(ends[1])];
        claims +=
            &format!("(push 1)\n(assert (and\n{}))\n(check-sat)\n(pop 1)\n", facts.join("\n"));
    }
    Ok(claims)
}

#[test]
#[ignore = "needs z3"]
fn z3_confirms_the_interpolants_of_random_splits() {
    let (mut faults, mut steps) = (Vec::new(), 0);
    for batch in seeds(560).collect::<Vec<_>>().chunks(BATCH) {
        let splits: Vec<Split> = batch.iter().map(|&seed| split(seed)).collect();
        let outcomes: Vec<_> = splits.iter().map(claims).collect();
        let scripts: Vec<String> =
            outcomes.iter().map(|claims| claims.clone().unwrap_or_default()).collect();
        for (at, answers) in z3::judge(&scripts).into_iter().enumerate() {
            steps += answers.len();
            if answers != vec!["unsat"; splits[at].parts.len()] {
                let path = format!("{}/split-{}", env!("CARGO_TARGET_TMPDIR"), batch[at]);
                std::fs::write(format!("{path}.smt2"), script(&splits[at])).unwrap();
                std::fs::write(format!("{path}.claims.smt2"), &scripts[at]).unwrap();
                eprintln!(
                    "{path}.smt2: {}",
                    outcomes[at].clone().err().unwrap_or(answers.join(" ")).trim()
                );
                faults.push(batch[at]);
            }
        }
    }
    eprintln!("{steps} steps were judged");
    assert!(faults.is_empty(), "these seeds fail: {faults:?}");
}
