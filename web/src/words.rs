//! The page's names for the report's terms.

use invar_report::{Check, CheckKind, Domain, Engine, Hint, Input, Iteration, Location};
use invar_report::{HeapPoint, PipelineStage, Reduction, RuleUse, Status, StepKind};

pub const NO_INVARIANT: &str = "no invariant found";

/// What goes wrong when a check of this kind fails.
pub fn failure(kind: CheckKind) -> &'static str {
    match kind {
        CheckKind::Assertion => "Failed assertion",
        CheckKind::ReachError => "Error reached",
        CheckKind::Precondition => "Broken precondition",
        CheckKind::Postcondition => "Broken postcondition",
        CheckKind::Invariant => "Broken invariant",
        CheckKind::Variant => "Variant does not decrease",
        CheckKind::Behaviors => "Behaviors do not fit",
        CheckKind::Assigns => "Write outside the frame",
        CheckKind::Overflow => "Signed overflow",
        CheckKind::DivisionByZero => "Division by zero",
        CheckKind::Shift => "Invalid shift",
        CheckKind::Conversion => "Float does not fit",
        CheckKind::Bounds => "Out of bounds",
        CheckKind::NullDereference => "Null dereference",
        CheckKind::Dangling => "Dangling pointer",
        CheckKind::ReadOnly => "Read-only write",
        CheckKind::InvalidFree => "Invalid free",
        CheckKind::Leak => "Memory leak",
        CheckKind::Uninitialized => "Uninitialised read",
        CheckKind::Format => "Wrong format",
        CheckKind::Monitor => "Broken rule",
        CheckKind::Unsupported => "Not supported",
    }
}

pub fn engine(engine: Engine) -> &'static str {
    match engine {
        Engine::Testing => "Testing",
        Engine::Absint => "Abstract interpretation",
        Engine::Bmc => "Bounded model checking",
        Engine::Symex => "Symbolic execution",
        Engine::Induction => "Induction",
        Engine::Predicates => "Predicate abstraction",
        Engine::Deduction => "Deduction",
        Engine::Shape => "Shape analysis",
    }
}

/// What proved a check, in a word or two: the abstract interpreter's rung, or else the engine.
pub fn rung(check: &Check) -> Option<String> {
    let by_engine = || {
        Some(match check.engine? {
            Engine::Testing => "every run",
            Engine::Absint => "abstraction",
            Engine::Bmc => "unrolling",
            Engine::Symex => "every path",
            Engine::Shape => "shapes",
            other => other.into(),
        })
    };
    check.rung.as_deref().or_else(by_engine).map(Into::into)
}

/// A domain's name, and an example of what it can say.
pub fn domain(domain: Domain) -> (&'static str, &'static str) {
    match domain {
        Domain::Signs => ("Signs", "x > 0"),
        Domain::Constants => ("Constants", "x == 7"),
        Domain::Intervals => ("Intervals", "0 <= x <= 9"),
        Domain::Disintervals => ("Disintervals", "x <= 1 || 5 <= x <= 9"),
        Domain::Congruences => ("Congruences", "x % 4 == 1"),
        Domain::Pentagons => ("Pentagons", "0 <= i && i < n"),
        Domain::Equalities => ("Equalities", "y == 2 * x + 1"),
        Domain::Octagons => ("Octagons", "x - y <= 3"),
        Domain::Subpolyhedra => ("SubPolyhedra", "x + 2 * y <= z, for chosen forms"),
        Domain::Polyhedra => ("Polyhedra", "x + 2 * y <= z, for any form"),
        Domain::Segments => ("Segments", "a[0 .. i - 1] are all 0"),
        Domain::Partitions => ("Partitions", "one state for each branch taken"),
    }
}

/// `Intervals × congruences`.
pub fn product(domains: &[Domain]) -> String {
    let names = domains.iter().enumerate().map(|(index, &it)| match index {
        0 => domain(it).0,
        _ if it == Domain::Subpolyhedra => domain(it).0,
        _ => it.into(),
    });
    names.collect::<Vec<_>>().join(" × ")
}

pub fn reduction(reduction: Reduction) -> &'static str {
    match reduction {
        Reduction::Simplex => "Simplex",
        Reduction::Basis => "Basis exploration",
    }
}

pub fn hint(hint: Hint) -> &'static str {
    match hint {
        Hint::Dropped => "Dropped equalities",
        Hint::Templates => "Templates",
        Hint::Hulls => "Planar hulls",
        Hint::Program => "The program",
    }
}

pub fn widening(iteration: Iteration) -> String {
    match (iteration.widening, iteration.widening_delay) {
        (false, _) => "No widening".into(),
        (true, 0) => "Widen at once".into(),
        (true, delay) => format!("Widen after {}", count(delay as usize, "round")),
    }
}

pub fn step_kind(kind: StepKind) -> &'static str {
    match kind {
        StepKind::Start => "Start",
        StepKind::Transfer => "Transfer",
        StepKind::Join => "⊔ Join",
        StepKind::Widening => "∇ Widening",
        StepKind::Narrowing => "Δ Narrowing",
        StepKind::Stable => "Stable",
        StepKind::Model => "Model",
        StepKind::Bound => "Bound",
    }
}

/// A stage's name, and what the program is after it.
pub fn stage(stage: PipelineStage) -> (&'static str, &'static str) {
    match stage {
        PipelineStage::Written => ("As written", "The program as Invar reads it."),
        PipelineStage::Instrumented => ("Instrumented", "With the calls that the rules insert."),
        PipelineStage::Simplified => ("Simplified", "Inlined, folded, and rid of dead code."),
        PipelineStage::Sliced => ("Sliced", "Only what the slice depends on."),
        PipelineStage::Final => ("Simplified again", "The slice, simplified once more."),
    }
}

/// `inserted 3 times, needless in 2 places`.
pub fn insertions(rule: &RuleUse) -> String {
    let verb = if rule.monitor.is_some() { "inserted" } else { "applied" };
    let done = format!("{verb} in {}", count(rule.inserted as usize, "place"));
    match (rule.inserted, rule.saved) {
        (0, 0) => "matches nothing".into(),
        (_, 0) => done,
        (0, saved) => format!("needless in {}", count(saved as usize, "place")),
        (_, saved) => format!("{done}, needless in {saved}"),
    }
}

/// `the heap has one of 3 shapes`.
pub fn shapes(point: &HeapPoint) -> String {
    match point.heaps.len() + point.left_out as usize {
        1 => "the heap has one shape".into(),
        many => format!("the heap has one of {many} shapes"),
    }
}

/// `exam = 100, homework = 100`.
pub fn inputs(inputs: &[Input]) -> String {
    let each = inputs.iter().map(|input| format!("{} = {}", input.name, input.value));
    each.collect::<Vec<_>>().join(", ")
}

/// How a check got its answer, and whether anything vouches for the engine, or still may.
pub fn evidence(check: &Check, is_busy: bool) -> String {
    let by = check.engine.map_or("the analysis", engine).to_lowercase();
    let rung = check.rung.as_ref().map(|rung| format!(", on the rung “{rung}” of its ladder"));
    let how = match check.engine {
        Some(Engine::Absint) => {
            rung.as_deref().unwrap_or(", which follows whole sets of states at once")
        }
        Some(Engine::Deduction) => " from the contracts and invariants that are written",
        Some(Engine::Bmc) => ", which unrolled every loop to its end",
        Some(Engine::Symex) => ", which followed every path to its end",
        Some(Engine::Induction) => " over the rounds of each loop",
        Some(Engine::Predicates) => ", which learns what to track from its false alarms",
        Some(Engine::Shape) => ", which summarises lists and trees of any size",
        Some(Engine::Testing) | None => "",
    };
    match check.runs {
        _ if check.status == Status::Violated => {
            format!("Found by {by}, and confirmed by running the program on these inputs.")
        }
        Some(1) => "The program has only one execution, and Invar ran it.".into(),
        Some(runs) => format!("Invar ran all {} possible executions.", number(runs.into())),
        None if check.certified => {
            format!("Proved by {by}{how}. A separate checker confirmed the proof.")
        }
        None if check.engine == Some(Engine::Shape) => {
            format!("Proved by {by}{how}. The separate checker cannot express such a proof.")
        }
        None if is_busy => {
            format!("Proved by {by}{how}. A separate checker will go over the proof.")
        }
        None => format!("Proved by {by}{how}. The separate checker has not confirmed the proof."),
    }
}

/// `line 7`, or `stack.c:7` where there are several files.
pub fn place(location: &Location, has_several_files: bool) -> String {
    match has_several_files {
        true => format!("{}:{}", location.file, location.line),
        false => format!("line {}", location.line),
    }
}

/// `1,234,567`.
pub fn number(value: u64) -> String {
    match value / 1000 {
        0 => value.to_string(),
        thousands => format!("{},{:03}", number(thousands), value % 1000),
    }
}

pub fn count(how_many: usize, noun: &str) -> String {
    format!("{} {noun}{}", number(how_many as u64), if how_many == 1 { "" } else { "s" })
}

pub fn shorten(text: &str, most: usize) -> String {
    match text.char_indices().nth(most) {
        Some((end, _)) => format!("{}…", text[..end].trim_end()),
        None => text.into(),
    }
}

/// A message as a sentence. Code at its start keeps its case, since a backtick comes first.
pub fn sentence(message: &str) -> String {
    let mut letters = message.chars();
    let first = letters.next().map(|first| first.to_ascii_uppercase());
    let stop = if message.ends_with(['.', '?', '!']) { "" } else { "." };
    first.into_iter().chain(letters).chain(stop.chars()).collect()
}

/// Whether a line of C mentions the variable that `name` is, or is a part of.
pub fn mentions(line: &str, name: &str) -> bool {
    fn words(text: &str) -> impl Iterator<Item = &str> {
        text.split(|c: char| !c.is_alphanumeric() && c != '_').filter(|word| !word.is_empty())
    }
    words(name).next().is_some_and(|variable| words(line).any(|word| word == variable))
}

pub fn age(milliseconds: u64) -> String {
    match (milliseconds / 60_000) as usize {
        0 => "just now".into(),
        minutes @ ..60 => format!("{} ago", count(minutes, "minute")),
        minutes @ ..1440 => format!("{} ago", count(minutes / 60, "hour")),
        minutes => format!("{} ago", count(minutes / 1440, "day")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn words_are_well_formed() {
        assert_eq!(number(2_000_047), "2,000,047");
        assert_eq!((shorten("née x", 4), shorten("née", 3)), ("née…".into(), "née".into()));
        assert_eq!((sentence("`i` is 3"), sentence("why?")), ("`i` is 3.".into(), "Why?".into()));
        assert_eq!(age(7_300_000), "2 hours ago");
        assert!(mentions("*p = idx;", "p->next") && !mentions("*p = idx;", "i"));
    }
}
