//! A lesson of the guided course, as docs/teaching.md describes it.

mod frame;
pub mod judge;
mod tokens;

use invar_report::Domain;
use invar_report::link::Link;
use serde::Deserialize;

/// What a lesson asks beyond a proof of every check.
#[derive(Clone, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "kebab-case")]
pub struct Task {
    /// What a gap may use although the start does not: `free`, `return`, `total =`.
    pub allow: Vec<String>,
    /// Tokens that the gaps must have.
    pub needs: Vec<String>,
    /// The student picks one or more of these in the settings.
    pub domains: Vec<Domain>,
    /// Steps must end with this variable and value at the head of a loop.
    pub finds: Option<[String; 2]>,
    /// Refinement must end in a proof in its first round.
    pub one_round: bool,
    /// Code that the checks must depend on.
    pub related: Vec<String>,
    /// Code that they must not depend on.
    pub unrelated: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lesson {
    pub id: String,
    pub title: String,
    pub text: Text,
    pub start: Link,
    pub task: Task,
}

/// The parts of `lesson.md`, each as Markdown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Text {
    pub idea: String,
    pub task: String,
    pub hints: Vec<String>,
    /// Shown once the task is solved.
    pub afterwards: String,
}

impl Text {
    pub fn new(markdown: &str) -> Self {
        let mut text = Self::default();
        let (mut part, mut is_fenced) = (&mut text.idea, false);
        for line in markdown.lines() {
            is_fenced ^= line.starts_with("```") || line.starts_with("~~~");
            match line.strip_prefix("## ").filter(|_| !is_fenced).map(str::trim) {
                Some("Task") => part = &mut text.task,
                Some("Afterwards") => part = &mut text.afterwards,
                Some("Hint") => {
                    let index = text.hints.len();
                    text.hints.push(String::new());
                    part = &mut text.hints[index];
                }
                _ => part.extend([line, "\n"]),
            }
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_three_headings_divide_a_text_and_not_inside_a_fence() {
        let text =
            Text::new("a\n## More\n```\n## Hint\n```\n## Task \r\nb\n## Hint\nc\n## Hint\nd");
        assert_eq!(text.idea, "a\n## More\n```\n## Hint\n```\n");
        assert_eq!((text.task.as_str(), text.afterwards.as_str()), ("b\n", ""));
        assert_eq!(text.hints, ["c\n", "d\n"]);
    }
}
