//! Which of a report's checks and suggestions are listed, and in which groups.

use invar_report::{Check, Location, Rank, Report, Status, Suggestion, SuggestionKind};
use invar_report::{CheckKind, WrittenInvariant};

/// The failures of one function that come only from pointers about which nothing is required.
pub struct Need<'a> {
    pub function: &'a str,
    pub suggestions: Vec<&'a Suggestion>,
    pub checks: Vec<&'a Check>,
}

fn constrains_pointer(suggestion: &Suggestion) -> bool {
    suggestion.kind == SuggestionKind::Precondition && suggestion.clause.contains("\\valid")
}

pub fn needs(report: &Report) -> Vec<Need<'_>> {
    let mut needs: Vec<Need> = Vec::new();
    for suggestion in report.suggestions.iter().filter(|it| constrains_pointer(it)) {
        match needs.iter_mut().find(|need| need.function == suggestion.function) {
            Some(need) => need.suggestions.push(suggestion),
            None => needs.push(Need {
                function: &suggestion.function,
                suggestions: vec![suggestion],
                checks: Vec::new(),
            }),
        }
    }
    for check in report.checks.iter().filter(|it| it.status != Status::Proved && !it.suppressed) {
        let answers = |need: &Need| need.suggestions.iter().any(|it| it.checks.contains(&check.id));
        if let Some(need) = needs.iter_mut().find(|need| answers(need)) {
            need.checks.push(check);
        }
    }
    needs.retain(|need| !need.checks.is_empty());
    needs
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
