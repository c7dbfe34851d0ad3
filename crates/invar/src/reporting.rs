//! Puts the findings into the user's terms.

mod answers;
pub(crate) mod proofs;
mod suppression;
mod unknown;
mod unreached;
mod views;

use invar_ir::{CheckId, CheckKind, ClauseKind, Origin, Program};
use invar_report::{Check, Engine, Report, Status, Suggestion, SuggestionKind};
use invar_transform::checks_from;

pub(crate) use self::answers::{Answers, Visitor};
use self::suppression::Suppressions;
pub(crate) use self::views::of_unit;
use crate::units::{Unit, Units, Whole};

pub(crate) fn report(units: &Units) -> Report {
    let Whole { program, options, .. } = &*units.whole;
    let parts: Vec<_> = units.all.iter().map(Unit::answers).collect();
    let Answers { checks, loops, written, mut suggestions, mut warnings, .. } =
        Answers::of_all(parts.iter().map(|part| &**part));
    let mut checks = all_checks(units, checks);

    let is_chosen =
        |name: &String| options.functions.is_empty() || options.functions.contains(name);
    warnings.extend(
        program
            .warnings
            .iter()
            .filter(|it| it.function.is_empty() || is_chosen(&it.function))
            .cloned(),
    );
    warnings.sort_by(|a, b| (&a.location, &a.message).cmp(&(&b.location, &b.message)));
    warnings.dedup();
    let (comments, raised) = (Suppressions::new(&program.sources), warnings.len());
    warnings.retain(|it| !comments.covers(&it.location, it.kind.into()));
    let mut suppressed = raised - warnings.len();
    for check in checks.iter_mut().filter(|check| check.status == Status::Unknown) {
        check.suppressed = comments.covers(&check.location, check.kind.into());
        suppressed += usize::from(check.suppressed);
    }

    suggestions.extend(type_invariants(&units.whole, &suggestions));

    Report {
        verdict: checks.iter().map(|check| check.status).min().unwrap_or(Status::Proved),
        checks,
        assumptions: program.assumptions.clone(),
        suggestions: suggestions.into_iter().filter(|it| is_chosen(&it.function)).collect(),
        warnings,
        suppressed: suppressed as u32,
        loops,
        written,
        rules: Vec::new(),
        scope: scope(program, &options.functions),
        property: options.property,
        data_model: options.data_model,
        integers: options.integers,
    }
}

/// A type invariant depends on all functions, so no unit can offer one. It is looked for only where
/// some function needs something of a struct.
fn type_invariants(whole: &Whole, others: &[Suggestion]) -> Vec<Suggestion> {
    let needs = others.iter().filter(|it| it.kind == SuggestionKind::Precondition);
    let mut names: Vec<_> =
        needs.filter(|it| it.clause.contains("->")).map(|it| &*it.function).collect();
    names.dedup();
    let known = &mut *whole.type_invariants.borrow_mut();
    if let Some(inference) = whole.inference().filter(|_| known.0 != names) {
        let found = (inference.type_invariants)(&whole.program, &names);
        *known = (names.into_iter().map(String::from).collect(), found);
    }
    known.1.clone()
}

/// Adds the checks that no unit has, and puts all in the order of the source.
fn all_checks(units: &Units, answered: Vec<Check>) -> Vec<Check> {
    let Whole { program, is_wanted, .. } = &*units.whole;
    let (mut checks, in_doubt) = (vec![None; program.checks.len()], units.checks_in_doubt());
    for check in answered {
        let id = CheckId::from_raw(check.id);
        let stands = check.status != Status::Proved || !in_doubt.contains(&id);
        checks[id.index()] = stands.then_some(check);
    }
    let mut reachable = None;
    for id in program.checks.indices().filter(|&id| is_wanted[id]) {
        checks[id.index()].get_or_insert_with(|| {
            let entries = Vec::from_iter(program.entries.indices());
            let mut check = unanswered(program, id);
            if reachable.get_or_insert_with(|| checks_from(program, &entries)).contains(&id) {
                check.message = format!("could not tell whether {}", check.message);
                return check;
            }
            let cause = format!("no execution calls `{}`", check.function);
            check.never_reached = (check.kind != CheckKind::ReachError).then_some(cause);
            Check { status: Status::Proved, engine: Some(Engine::Absint), certified: true, ..check }
        });
    }
    for &(id, premise) in &program.premises {
        let is_proved =
            |it: &Option<Check>| it.as_ref().is_some_and(|it| it.status == Status::Proved);
        if is_proved(&checks[id.index()]) && !is_proved(&checks[premise.index()]) {
            let (check, premise) = (unanswered(program, id), unanswered(program, premise));
            let (claim, line) = (&check.message, premise.location.line);
            let message =
                format!("could not tell whether {claim}: it rests on a check that is not proved");
            let hint = Some(format!("Look at line {line} first: {}.", premise.message));
            checks[id.index()] = Some(Check { message, hint, ..check });
        }
    }
    // A construct that no execution meets has no bearing on anything.
    let matters = |it: &Check| (it.kind, it.status) != (CheckKind::Unsupported, Status::Proved);
    let mut checks: Vec<Check> = checks.into_iter().flatten().filter(matters).collect();
    checks.sort_by_key(|check| {
        let span = program.checks[CheckId::from_raw(check.id)].span;
        (span.file, span.start, check.kind, check.id)
    });
    checks
}

/// A check's place and claim.
pub(crate) fn unanswered(program: &Program, id: CheckId) -> Check {
    let check = &program.checks[id];
    Check {
        id: id.raw(),
        kind: check.kind,
        status: Status::Unknown,
        function: program.functions[check.function].name.clone(),
        location: program.sources.locate(check.span),
        extent: program.sources.locate(check.extent),
        message: check.claim.clone(),
        engine: None,
        certified: false,
        never_reached: None,
        invariant: None,
        runs: None,
        inputs: Vec::new(),
        calls: Vec::new(),
        hint: None,
        rung: None,
        rank: None,
        gap: None,
        suppressed: false,
    }
}

fn names(names: &[&String]) -> String {
    const MOST_NAMED: usize = 3;
    let names: Vec<String> = names.iter().map(|name| format!("`{name}`")).collect();
    match names.as_slice() {
        [only] => only.clone(),
        [rest @ .., last] if names.len() <= MOST_NAMED => format!("{} and {last}", rest.join(", ")),
        _ => format!("{} functions", names.len()),
    }
}

fn scope(program: &Program, chosen: &[String]) -> String {
    let subjects = program.entries.iter().map(|entry| &program.functions[entry.subject]);
    let (mut has_main, mut free, mut bound) = (false, Vec::new(), Vec::new());
    for subject in subjects.filter(|subject| subject.origin == Origin::User) {
        let mut clauses = subject.contract.iter().flat_map(|contract| &contract.clauses);
        match subject.name.as_str() {
            "main" => has_main = true,
            _ if clauses.any(|it| it.0 == ClauseKind::Requires) => bound.push(&subject.name),
            _ => free.push(&subject.name),
        }
    }
    let whose = if bound.len() == 1 { "its contract allows" } else { "their contracts allow" };
    let parts = [
        has_main.then(|| "the calls that `main` makes".into()),
        (!bound.is_empty()).then(|| format!("every call of {} that {whose}", names(&bound))),
        (!free.is_empty()).then(|| format!("every call of {}", names(&free))),
    ];
    let calls: Vec<String> = parts.into_iter().flatten().collect();
    let calls = if calls.is_empty() {
        "a program with no function to start at".into()
    } else {
        calls.join(", and ")
    };
    match chosen {
        [] => format!("for {calls}"),
        _ => format!("in {} alone, for {calls}", names(&Vec::from_iter(chosen))),
    }
}
