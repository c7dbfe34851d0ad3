//! Moves remembered answers to the lines where their code now stands.
//!
//! Whatever cannot be moved for certain makes the answers count as forgotten.

use invar_report::Location;
use invar_transform::Lines;

use crate::reporting::{Answers, Visitor};

/// Each stretch of lines as it was, and as it is.
type Moves<'a> = [(&'a Lines, &'a Lines)];

pub(super) fn relocate(answers: &mut Answers, moves: &Moves) -> Option<()> {
    let mut mover = Mover { moves, has_failed: false };
    answers.visit(&mut mover);
    (!mover.has_failed).then_some(())
}

struct Mover<'a> {
    moves: &'a Moves<'a>,
    has_failed: bool,
}

impl Mover<'_> {
    /// With no file, it is a line of any.
    fn line(&mut self, file: Option<&str>, line: u32) -> u32 {
        let around = self.moves.iter().filter(|(then, _)| {
            (then.first..=then.last).contains(&line) && file.is_none_or(|file| file == then.file)
        });
        let mut moved = around.map(|(then, now)| line - then.first + now.first);
        let one = moved.next();
        self.has_failed |= one.is_none() || moved.any(|other| Some(other) != one);
        one.unwrap_or(line)
    }
}

impl Visitor for Mover<'_> {
    fn location(&mut self, location: &mut Location) {
        for line in [&mut location.line, &mut location.end_line] {
            *line = self.line(Some(&location.file), *line);
        }
    }

    /// Sentences name a place as "line 12", and have the user's own text between backticks.
    fn sentence(&mut self, sentence: &mut String) {
        const WORD: &str = "line ";
        let (mut moved, mut rest, mut is_code) = (String::new(), sentence.as_str(), false);
        while let Some(at) = rest.find(WORD) {
            let (before, after) = rest.split_at(at + WORD.len());
            is_code ^= before.matches('`').count() % 2 == 1;
            moved += before;
            rest = after.trim_start_matches(|c: char| c.is_ascii_digit() && !is_code);
            if let Ok(line) = after[..after.len() - rest.len()].parse() {
                moved += &self.line(None, line).to_string();
            }
        }
        *sentence = moved + rest;
    }
}
