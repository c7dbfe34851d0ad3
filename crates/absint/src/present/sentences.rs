//! One sentence for each step of the iteration.

use invar_domains::Interval;
use invar_ir::Scalar;

use super::flow::Source;
use super::wording::{interval, list};

const MOST_CHANGES: usize = 3;

/// A name whose value is not what it was.
pub struct Change {
    pub name: String,
    /// Absent where it had none.
    pub before: Option<String>,
    pub after: String,
    /// For an integer at a widening: its type, and its range before, when joined, and after.
    pub ranges: Option<(Scalar, [Interval; 3])>,
}

fn some_of(changes: &[Change], describe: impl Fn(&Change) -> String) -> String {
    let mut parts: Vec<String> = changes.iter().take(MOST_CHANGES).map(describe).collect();
    if changes.len() > MOST_CHANGES {
        parts.push("so on".into());
    }
    list(parts, "and")
}

fn now(changes: &[Change]) -> String {
    some_of(changes, |change| format!("`{}` is {}", change.name, change.after))
}

fn moved(changes: &[Change], verb: &str) -> String {
    some_of(changes, |Change { name, before, after, .. }| match before {
        Some(before) => format!("`{name}` {verb} from {before} to {after}"),
        None => format!("`{name}` is {after}"),
    })
}

pub fn start(function: &str, is_again: bool, known: &[Change]) -> String {
    let how = if is_again {
        "starts again, as the arguments or the result of its recursive calls grew"
    } else {
        "starts"
    };
    match known {
        [] => format!("`{function}` {how}."),
        _ => format!("`{function}` {how}: {}.", now(known)),
    }
}

/// `changes` are against the state at `source`.
pub fn transfer(source: Option<&Source>, changes: &[Change]) -> String {
    let Some(Source { text, label, .. }) = source else {
        return format!("Here {}.", or_same(changes));
    };
    match (label.as_str(), changes) {
        ("", []) if text == "true" || text.parse::<u32>().is_ok() => {
            format!("The test `{text}` always goes the same way, so the state passes on as it is.")
        }
        ("", []) => format!("`{text}` changes nothing that is known."),
        ("", _) => format!("After `{text}`, {}.", now(changes)),
        ("true" | "false", _) => format!("Where `{text}` is {label}, {}.", or_same(changes)),
        (case, _) => format!("Where `{text}` leads to `{case}`, {}.", or_same(changes)),
    }
}

fn or_same(changes: &[Change]) -> String {
    if changes.is_empty() { "nothing more is known".into() } else { now(changes) }
}

pub fn meeting(changes: &[Change], is_apart: bool) -> String {
    match changes {
        [_, ..] if is_apart => {
            format!("Paths meet here, and stay apart by their decisions: {}.", now(changes))
        }
        [] => "Paths meet here, and their join is the same as before.".into(),
        _ => format!("Paths meet here, and in their join {}.", now(changes)),
    }
}

pub fn loop_entry(known: &[Change]) -> String {
    match known {
        [] => "The loop is entered.".into(),
        _ => format!("On entering the loop, {}.", now(known)),
    }
}

pub fn loop_join(changes: &[Change], widens: bool) -> String {
    let widening = if widens { "Widening waits" } else { "Without widening, this may never end" };
    match changes {
        [] => {
            "The loop comes round with a new state, which is joined in. No name in sight changes."
                .into()
        }
        _ => format!(
            "The loop comes round, and by the join {}. {widening}.",
            moved(changes, "grows")
        ),
    }
}

/// `lost` are the linear forms that no longer have a bound.
pub fn widening(changes: &[Change], lost: &[&str]) -> String {
    let describe = |change: &Change| {
        let name = &change.name;
        let Some((ty, [before, joined, after])) = change.ranges else {
            return format!("widening makes `{name}` {}", change.after);
        };
        let shown = interval(after, ty);
        let (low, high) = shown.trim_matches(['[', ']']).split_once(", ").unwrap_or_default();
        let lower = (after.low() < before.low()).then(|| format!("its lower bound to {low}"));
        let upper = (after.high() > before.high()).then(|| format!("its upper bound to {high}"));
        let grew =
            format!("`{name}` grew from {} to {}", interval(before, ty), interval(joined, ty));
        match after == joined && !shown.contains('∞') {
            true => format!("{grew}, where a threshold stops the widening"),
            false => format!(
                "{grew}, so widening moves {}",
                list(lower.into_iter().chain(upper).collect(), "and")
            ),
        }
    };
    let mut parts: Vec<String> = changes.iter().take(2).map(describe).collect();
    if !lost.is_empty() {
        let forms = lost.iter().take(MOST_CHANGES).map(|form| format!("`{form}`")).collect();
        parts.push(format!("widening drops the bounds on {}", list(forms, "and")));
    }
    match changes.len() {
        0 if parts.is_empty() => {
            return "The state grew, though no name in sight did, so widening is applied.".into();
        }
        ..=2 => {}
        count => parts.push(format!("{} more widened", count - 2)),
    }
    capitalized(&parts.join("; ")) + "."
}

fn capitalized(text: &str) -> String {
    let mut characters = text.chars();
    characters
        .next()
        .map(|first| first.to_ascii_uppercase())
        .into_iter()
        .chain(characters)
        .collect()
}

pub fn narrowing(changes: &[Change]) -> String {
    match changes {
        [] => "Narrowing recomputes the state from the loop's own edges. No name in sight changes."
            .into(),
        _ => format!(
            "Narrowing recomputes the state without widening: {}.",
            moved(changes, "shrinks")
        ),
    }
}

pub fn model(values: &[(String, i64)], is_run: bool) -> String {
    let source = if is_run { "A run of the block" } else { "The solver finds a model that" };
    let values = values.iter().map(|(name, value)| format!("`{name}` = {value}")).collect();
    format!(
        "{source} gets here with {}. The value from below grows to cover it.",
        list(values, "and")
    )
}

pub fn bound(claim: &str) -> String {
    format!("The solver finds no model that breaks `{claim}`, so the value from above shrinks.")
}

pub const NO_MODEL: &str = "The solver finds no model of the way here, so no state takes it.";
pub const STABLE: &str =
    "Another round brings nothing new, so the loop is stable: this is an invariant.";
pub const NARROWED: &str =
    "Narrowing again would change nothing, so this visit to the loop is done.";
pub const UNREACHABLE: &str = "No state gets here any more, so this point is unreachable.";
