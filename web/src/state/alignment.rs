//! Puts two recordings of one program on one timeline.
//!
//! They go in step while they are at the same point. When one needs more rounds of a loop, or
//! takes a branch that the other rules out, the other waits for it. A longest common subsequence
//! would as soon pair one's first round with the other's last, so the matching is greedy.

use invar_report::{Fixpoint, StepKind};

use super::steps::is_search;

/// For each recording, the index of the step that it shows.
pub type Row = [usize; 2];

/// What two steps must share to be shown together.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Place {
    /// The function, by its graph in the first recording.
    function: Option<usize>,
    point: u32,
    is_stable: bool,
    is_search: bool,
}

pub fn align(recordings: &[Fixpoint]) -> Vec<Row> {
    let places = |recording: &Fixpoint| -> Vec<Place> {
        let number = |name| recordings[0].graphs.iter().position(|graph| graph.function == name);
        let functions: Vec<_> = recording.graphs.iter().map(|it| number(&*it.function)).collect();
        let places = recording.steps.iter().map(|step| Place {
            function: functions.get(step.graph as usize).copied().flatten(),
            point: step.point,
            is_stable: step.kind == StepKind::Stable,
            is_search: is_search(step),
        });
        places.collect()
    };
    let [left, right] = [0, 1].map(|side| recordings.get(side).map(places).unwrap_or_default());
    interleave(&left, &right)
}

fn interleave(left: &[Place], right: &[Place]) -> Vec<Row> {
    let (mut rows, mut taken) = (Vec::new(), [0, 0]);
    while taken != [left.len(), right.len()] {
        let counts = next_moves(&left[taken[0]..], &right[taken[1]..]);
        for _ in 0..counts[0].max(counts[1]) {
            taken = [0, 1].map(|side| taken[side] + counts[side].min(1));
            rows.push(taken.map(|count| count.saturating_sub(1)));
        }
    }
    rows
}

/// How many steps each takes next: one each, or some for one of them alone.
fn next_moves(left: &[Place], right: &[Place]) -> [usize; 2] {
    let (Some(first), Some(second)) = (left.first(), right.first()) else {
        return [left.len(), right.len()];
    };
    if first == second {
        return [1, 1];
    }
    if first.is_search || second.is_search {
        return [first.is_search.into(), second.is_search.into()];
    }
    let distance = |steps: &[Place], goal: &Place| steps.iter().position(|step| step == goal);
    match (distance(left, second), distance(right, first)) {
        // Whichever has found its loop stable waits, however soon it is back in that loop.
        (Some(steps), _) if second.is_stable && !first.is_stable => [steps, 0],
        (_, Some(steps)) if first.is_stable && !second.is_stable => [0, steps],
        (Some(steps), other) if other.is_none_or(|other| steps <= other) => [steps, 0],
        (_, Some(steps)) => [0, steps],
        _ => [1, 1],
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A letter is a point, and a capital finds it stable. A side that waits shows a dot.
    fn aligned(left: &str, right: &str) -> [String; 2] {
        let place = |letter: char| Place {
            function: Some(0),
            point: letter.to_ascii_lowercase().into(),
            is_stable: letter.is_uppercase(),
            is_search: letter == '?',
        };
        let [first, second] = [left, right].map(|it| Vec::from_iter(it.chars().map(place)));
        let rows = interleave(&first, &second);
        [(0, left), (1, right)].map(|(side, text)| {
            let shown = |at: usize| match at > 0 && rows[at - 1][side] == rows[at][side] {
                true => '.',
                false => text.chars().nth(rows[at][side]).unwrap_or('.'),
            };
            (0..rows.len()).map(shown).collect()
        })
    }

    #[test]
    fn the_side_that_is_stable_first_waits_at_the_head() {
        assert_eq!(aligned("ahbhbHz", "ahbhbhbHz"), ["ahbhb..Hz", "ahbhbhbHz"]);
        assert_eq!(aligned("hbHohbH", "hbhbhbhbHohbH"), ["hb......HohbH", "hbhbhbhbHohbH"]);
    }

    #[test]
    fn a_side_waits_through_narrowing_a_dead_branch_and_a_longer_search() {
        assert_eq!(aligned("hbHbhbHz", "hbHz"), ["hbHbhbHz", "hbH....z"]);
        assert_eq!(aligned("acd", "abcd"), ["a.cd", "abcd"]);
        assert_eq!(aligned("a?bc??", "a???bc?"), ["a?..bc??", "a???bc?."]);
    }

    #[test]
    fn a_single_recording_has_a_row_for_each_step() {
        assert_eq!(aligned("abc", ""), ["abc", "..."]);
    }
}
