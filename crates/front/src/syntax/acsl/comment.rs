//! Tells ACSL from the other comments that begin with `@`: Doxygen's, Splint's and banners.
//!
//! Where it is in doubt it says ACSL, since a claim that is silently skipped looks proved.

use super::{KEYWORDS, PLAIN_KEYWORDS, is_among};

/// If the comment of this length that starts the text is an annotation, the length of that. It
/// takes in the `//@` lines that follow a `//@` line, so that a clause can span them.
pub fn annotation_length(text: &str, mut length: usize) -> Option<usize> {
    let first = inside(&text[..length])?;
    if !is_acsl(first) {
        return None;
    }
    while text.starts_with("//") && first_word(first) != "ghost" {
        let Some(rest) = text[length..].strip_prefix('\n') else { break };
        let line = rest.split('\n').next().unwrap_or_default();
        let goes_on = line.trim_start().strip_prefix("//@").is_some_and(|next| {
            first_word(next) != "ghost" && (next.starts_with(char::is_whitespace) || is_acsl(next))
        });
        if !goes_on {
            break;
        }
        length += 1 + line.len();
    }
    Some(length)
}

/// Whether a comment would be an annotation but for what stands before its `@`, as in
/// `/* @ ensures ...; */`. Doxygen's commands, such as `/** @invariant ...; */`, are not.
pub fn is_near_miss(comment: &str) -> bool {
    // An annotation that is commented out, as in `// //@ ...`, is meant to be ignored.
    let body = comment.get(2..).unwrap_or_default();
    let body = body.strip_prefix(['/', '!']).unwrap_or(body);
    let text = body.trim_start_matches(|it: char| it.is_whitespace() || it == '*');
    let Some(text) = text.strip_prefix('@').filter(|_| inside(comment).is_none()) else {
        return false;
    };
    let (word, is_attached) = (first_word(text), !text.starts_with(is_margin));
    let is_doxygen = ["/**", "/*!", "///", "//!"].iter().any(|it| comment.starts_with(it));
    let is_keyword = match is_attached {
        true => !is_doxygen && word != "invariant" && is_among(KEYWORDS, word),
        false => is_among(KEYWORDS, word) || is_among(PLAIN_KEYWORDS, word),
    };
    is_keyword && text.contains(';')
}

fn inside(comment: &str) -> Option<&str> {
    comment.strip_prefix("//@").or_else(|| comment.strip_prefix("/*@")?.strip_suffix("*/"))
}

fn is_margin(letter: char) -> bool {
    letter.is_whitespace() || letter == '@'
}

/// The lines that are not blank, without their margins and comments.
fn lines(text: &str) -> impl DoubleEndedIterator<Item = &str> {
    let code = text.lines().map(|line| line.split("//").next().unwrap_or(line));
    code.map(|line| line.trim_matches(is_margin)).filter(|line| !line.is_empty())
}

fn first_word(text: &str) -> &str {
    let line = lines(text).next().unwrap_or_default();
    line.split(|letter: char| !letter.is_alphanumeric() && letter != '_').next().unwrap_or(line)
}

fn is_acsl(text: &str) -> bool {
    let word = first_word(text);
    let is_attached = !text.starts_with(is_margin);
    let is_splint = is_attached && text.ends_with('@') && !text.contains(';');
    let has_formula = || text.contains([';', '<', '>', '=', '\\']);
    let ends_as_clause = || lines(text).next_back().is_some_and(|line| line.ends_with(';'));
    match word {
        _ if word.is_empty() || is_splint => false,
        _ if is_among(KEYWORDS, word) => true,
        // Doxygen has `@returns`.
        _ if is_among(PLAIN_KEYWORDS, word) && !is_attached => has_formula(),
        _ if is_attached => {
            ends_as_clause() && super::super::nearest(word, super::keywords()).is_some()
        }
        // A misspelt keyword, an extension or a macro.
        _ => {
            ends_as_clause()
                || has_formula() && super::super::nearest(word, KEYWORDS.split(' ')).is_some()
        }
    }
}
