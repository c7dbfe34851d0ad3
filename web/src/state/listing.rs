//! Which of a report's checks and suggestions are listed, and in which groups.

use invar_report::{Check, Location, Rank, Report, Status, Suggestion};
use invar_report::{CheckKind, Gap, Tally, WrittenInvariant};

use crate::words;

/// The failures of one function that come only from pointers about which nothing is required.
pub struct Need<'a> {
    pub function: &'a str,
    pub suggestions: Vec<&'a Suggestion>,
    pub checks: Vec<&'a Check>,
}

/// A report's needs, each of which stands for its checks.
pub struct Needs<'a> {
    pub all: Vec<Need<'a>>,
    /// By a check's number, whether it is in a need.
    members: Vec<bool>,
}

impl<'a> Needs<'a> {
    pub fn of(report: &'a Report) -> Self {
        let count = report.checks.iter().map(|check| check.id as usize + 1).max().unwrap_or(0);
        let mut failures = vec![None; count];
        for check in report.checks.iter().filter(|check| is_problem(check, None)) {
            failures[check.id as usize] = Some(check);
        }
        let mut needs = Self { all: Vec::new(), members: vec![false; count] };
        for suggestion in report.suggestions.iter().filter(|it| it.is_need()) {
            let answered = suggestion.checks.iter().filter_map(|&id| *failures.get(id as usize)?);
            answered.for_each(|check| needs.add(suggestion, check));
        }
        needs
    }

    fn add(&mut self, suggestion: &'a Suggestion, check: &'a Check) {
        let function = &*suggestion.function;
        let index = self.all.iter().rposition(|need| need.function == function);
        let index = index.unwrap_or_else(|| {
            self.all.push(Need { function, suggestions: Vec::new(), checks: Vec::new() });
            self.all.len() - 1
        });
        let Need { suggestions, checks, .. } = &mut self.all[index];
        if suggestions.last() != Some(&suggestion) {
            suggestions.push(suggestion);
        }
        if !std::mem::replace(&mut self.members[check.id as usize], true) {
            checks.insert(checks.partition_point(|it| it.location <= check.location), check);
        }
    }

    pub fn has(&self, check: u32) -> bool {
        self.members.get(check as usize) == Some(&true)
    }

    pub fn starts_at(&self, check: &Check) -> bool {
        let mut firsts = self.all.iter().filter_map(|need| need.checks.first());
        self.has(check.id) && firsts.any(|first| first.id == check.id)
    }

    pub fn offers(&self, suggestion: &Suggestion) -> bool {
        suggestion.is_need() && suggestion.checks.iter().any(|&id| self.has(id))
    }
}

/// A report's tally as a sentence in which each need counts as one thing.
pub fn summary(report: &Report, mut tally: Tally) -> String {
    let needs = Needs::of(report).all;
    for check in needs.iter().flat_map(|need| &need.checks) {
        let is_bug = check.status == Status::Violated;
        let count = if is_bug { &mut tally.violated } else { &mut tally.unknown };
        *count = count.saturating_sub(1);
    }
    let missing = words::count(needs.len(), "missing precondition");
    match (needs.is_empty(), tally == Tally::default()) {
        (true, _) => tally.to_string(),
        (false, true) => missing,
        (false, false) => format!("{missing}, {tally}"),
    }
}

/// A check that has no rank may be as bad as any.
pub fn rank_of(check: &Check) -> Rank {
    check.rank.unwrap_or(Rank::High)
}

/// Whether a check is one to look into, given the least rank that the user wants to see.
pub fn is_problem(check: &Check, least: Option<Rank>) -> bool {
    match check.status {
        Status::Violated => true,
        Status::Unknown => !check.suppressed && Some(rank_of(check)) >= least,
        Status::Proved => false,
    }
}

/// The checks that are proved, but not by the annotations alone, each with what is missing.
pub fn shortfalls(report: &Report) -> Vec<(&Check, &Gap)> {
    let proved = report.checks.iter().filter(|check| check.status == Status::Proved);
    proved.filter_map(|check| Some((check, check.gap.as_ref()?))).collect()
}

/// The check that tells most about a written invariant: where it breaks, or what it fails to prove.
pub fn check_of<'a>(report: &'a Report, written: &WrittenInvariant) -> Option<&'a Check> {
    let Location { file, line, column, end_line, end_column } = &written.location;
    let start = |check: &Check| (check.location.line, check.location.column);
    let clause = (*line, *column)..=(*end_line, *end_column);
    let checks = report.checks.iter().filter(|check| check.location.file == *file);
    let own = checks.filter(|it| it.kind == CheckKind::Invariant && clause.contains(&start(it)));
    let worst = own.min_by_key(|check| (check.status, check.gap.is_none()))?;
    let is_sound = worst.status == Status::Proved && worst.gap.is_none();
    let mut others = report.checks.iter().filter(|check| check.function == worst.function);
    let unproved = others.find(|check| check.gap.is_some());
    Some(unproved.filter(|_| is_sound && written.sufficient == Some(false)).unwrap_or(worst))
}
