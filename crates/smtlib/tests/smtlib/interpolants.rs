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

/// The items of a list.
fn items(list: &str) -> Vec<&str> {
    let (mut items, mut depth, mut start) = (Vec::new(), 0, 1);
    for (at, character) in list.char_indices() {
        depth += i32::from(character == '(') - i32::from(character == ')');
        if depth == 0 || depth == 1 && character.is_whitespace() {
            items.extend(list.get(start..at).filter(|item| !item.is_empty()));
            start = at + 1;
        }
    }
    items
}

/// Declares `@diff` for each sort of array, as any index at which two arrays differ.
fn differences(declarations: &str) -> String {
    let sorts = declarations.lines().filter_map(|line| items(line).get(3).copied());
    let arrays: BTreeSet<&str> = sorts.filter(|sort| sort.starts_with("(Array")).collect();
    let declare = |sort: &str| {
        format!(
            "(declare-fun @diff ({sort} {sort}) {})\n(assert (forall ((a {sort}) (b {sort})) (! (or (= a b) \
             (distinct (select a (@diff a b)) (select b (@diff a b)))) :pattern ((@diff a b)))))\n",
            items(sort)[1]
        )
    };
    arrays.into_iter().map(declare).collect()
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
        claims += &format!(
            "(push 1)\n(assert {})\n(assert {part})\n(assert (not {}))\n(check-sat)\n(pop 1)\n",
            ends[0], ends[1]
        );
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
