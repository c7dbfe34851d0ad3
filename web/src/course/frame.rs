//! Holds a student's code to the frame of a lesson, so that a proof of it answers the task.
//!
//! The lines of the start that have `// TODO` are gaps. Outside them the tokens must be the same,
//! so nothing that is to be proved can be deleted or weakened. Inside one, whatever could dodge a
//! check is refused unless the gap had it or the lesson allows it: calls, loops, jumps, directives,
//! other kinds of clause, and writes to the variables of the frame.

use invar_report::CheckKind;

use super::Task;
use super::tokens::{CLOSING, OPENING, Token, tokens};

const MARK: &str = "// TODO";
/// How much an answer may add. The comparison is quadratic, and runs after every action.
const MOST_BYTES: usize = 4000;

const GUARDED_IN_C: &str = "while for do goto return break continue switch case default typedef \
                            enum extern static asm # %: <% %> <: :> /*@ */";
const GUARDED_IN_ANNOTATIONS: &str = "requires ensures assigns assumes behavior behaviors for \
                                      admit check assert axiom axiomatic lemma inductive \
                                      predicate logic ghost invariant variant terminates \
                                      decreases exits";
const TYPE_WORDS: &str = "char short int long signed unsigned float double";
const WRITES: &str = "= += -= *= /= %= &= |= ^= <<= >>=";

/// Something that the frame says, and of which the report must have a proof.
#[derive(Debug, PartialEq, Eq)]
pub struct Claim {
    pub kind: CheckKind,
    /// In the student's code.
    pub lines: std::ops::RangeInclusive<u32>,
}

fn is_among(list: &str, text: &str) -> bool {
    list.split(' ').any(|it| it == text)
}

/// The fixed stretches and the gaps in turn. The first and the last are fixed, and may be empty.
fn stretches(start: &str) -> Vec<Vec<Token<'_>>> {
    let (mut all, mut tokens) = (vec![Vec::new()], tokens(start).into_iter().peekable());
    for (number, line) in (1..).zip(start.lines().chain([""])) {
        if line.contains(MARK) != (all.len() % 2 == 0) {
            all.push(Vec::new());
        }
        let last = all.len() - 1;
        all[last].extend(std::iter::from_fn(|| tokens.next_if(|token| token.line == number)));
    }
    all
}

/// How many more brackets are open at the worst place, and at the end.
fn depths(tokens: &[Token]) -> (i32, i32) {
    tokens.iter().fold((0, 0), |(least, depth), token| match token.text {
        "(" | "[" | "{" | OPENING => (least, depth + 1),
        ")" | "]" | "}" | CLOSING => (least.min(depth - 1), depth - 1),
        _ => (least, depth),
    })
}

/// The last token, unless it ends a statement. Another ending could capture what follows.
fn ending<'a>(tokens: &[Token<'a>]) -> Option<&'a str> {
    tokens.last().map(|token| token.text).filter(|text| ![";", "}", CLOSING].contains(text))
}

/// Whether a name after these tokens may be a member, or a pointer that is followed.
fn leads_to_memory(before: &[Token]) -> bool {
    match before.last().map_or("", |token| token.text) {
        // It ends a cast or a condition.
        ")" => {
            let opening = (0..before.len()).rfind(|&at| depths(&before[at..]).1 == 0);
            opening.and_then(|at| before[..at].last()).is_none_or(|token| token.text != "if")
        }
        last => is_among("* . ->", last),
    }
}

/// The type and the name with which each declaration outside all brackets starts.
fn declarations(gap: &[Token]) -> Vec<String> {
    let starts = (0..gap.len()).filter(|&at| {
        (is_among(TYPE_WORDS, gap[at].text) || gap[at].text == "struct")
            && ending(&gap[..at]).is_none()
            && depths(&gap[..at]).1 == 0
    });
    let texts = |at: usize| gap[at..].iter().map(|token| token.text);
    starts
        .map(|at| Vec::from_iter(texts(at).take_while(|it| !is_among("= , ;", it))).join(" "))
        .collect()
}

/// What a gap uses that could dodge a check, each as [`Task::allow`] names it.
fn means(gap: &[Token], frame: &[Token]) -> Vec<String> {
    let found = gap.iter().enumerate().filter_map(|(at, token)| {
        let near = |by: isize| gap.get(at.checked_add_signed(by)?);
        let text = |by| near(by).map_or("", |token| token.text);
        if token.is_annotation {
            return is_among(GUARDED_IN_ANNOTATIONS, token.text).then(|| token.text.into());
        }
        let name = near(-1).filter(|it| it.is_word() && !leads_to_memory(&gap[..at - 1]));
        let is_own = name.is_some_and(|name| !frame.contains(name));
        match token.text {
            word if is_among(GUARDED_IN_C, word) || word.starts_with('_') => Some(word.into()),
            string if string.starts_with('"') => Some("\"".into()),
            "(" if is_among("if else sizeof", text(-1)) || is_among(TYPE_WORDS, text(-1)) => None,
            "(" if text(-1) == ")" && is_among(TYPE_WORDS, text(-2)) => None,
            "(" if near(-1)?.is_word() => Some(text(-1).into()),
            "(" if is_among(") ] }", text(-1)) => Some(format!("{}(", text(-1))),
            "++" | "--" if near(1).is_some_and(|it| it.is_word() || is_among("* (", it.text)) => {
                Some(format!("{}{}", token.text, text(1)))
            }
            write if is_among(WRITES, write) || is_among("++ --", write) => match name {
                Some(_) if is_own => None,
                Some(name) => Some(format!("{} =", name.text)),
                None => Some(format!("{}{} =", text(-2), text(-1))),
            },
            _ => None,
        }
    });
    found.collect()
}

fn admit(gap: &[Token], original: &[Token], frame: &[Token], task: &Task) -> Result<(), String> {
    let given = means(original, frame);
    let is_new = |it: &String| !given.contains(it) && !task.allow.contains(it);
    match means(gap, frame).into_iter().find(is_new) {
        Some(it) if it.ends_with('=') => Err(format!("Solve it without the assignment `{it}`.")),
        Some(it) => Err(format!("Solve it without `{it}`.")),
        None if ending(gap) != ending(original) => {
            let end = ending(original).unwrap_or(";");
            Err(format!("End your change with `{end}`, so that the code after it runs as before."))
        }
        // Under another type, the assertions about a variable would say something else.
        None => {
            let kept = declarations(gap);
            let lost = declarations(original).into_iter().find(|it| !kept.contains(it));
            lost.map_or(Ok(()), |it| Err(format!("Keep the declaration `{it}`.")))
        }
    }
}

/// Names the first line of a stretch that the rest of the code lacks.
fn loss(start: &str, fixed: &[Token], rest: &[Token]) -> String {
    let shared = |from| fixed.iter().zip(&rest[from..]).take_while(|(a, b)| a == b).count();
    let lost = fixed.get((0..rest.len()).map(shared).max().unwrap_or(0));
    let line = lost.and_then(|token| start.lines().nth(token.line as usize - 1));
    let rule = match start.contains(MARK) {
        true => "Change only the lines marked `TODO`.",
        false => "This task needs no change to the code.",
    };
    line.map_or(rule.into(), |line| format!("{rule} Something differs at `{}`.", line.trim()))
}

fn claims(tokens: &[Token]) -> Vec<Claim> {
    let found = tokens.iter().enumerate().filter_map(|(at, token)| {
        let kind = match (token.text, token.is_annotation) {
            ("assert", _) if tokens.get(at + 1)?.text != "." => CheckKind::Assertion,
            ("ensures", true) => CheckKind::Postcondition,
            ("invariant", true) if tokens[at - 1].text == "loop" => CheckKind::Invariant,
            ("variant", true) => CheckKind::Variant,
            _ => return None,
        };
        let is_end = |it: &&Token| it.text == if token.is_annotation { CLOSING } else { ";" };
        Some(Claim { kind, lines: token.line..=tokens[at..].iter().find(is_end)?.line })
    });
    found.collect()
}

/// What `code` claims, if it is `start` with its gaps filled fairly. Or else what to tell the student.
pub fn fit(start: &str, code: &str, task: &Task) -> Result<Vec<Claim>, String> {
    if code.len() > start.len() + MOST_BYTES {
        return Err("This is far more code than the task needs.".into());
    }
    let is_spliced = |line: &&str| line.trim_end().ends_with('\\') || line.contains("??");
    if code.lines().filter(is_spliced).any(|line| !start.lines().any(|it| it == line)) {
        return Err("Solve it without a trigraph, or a `\\` at the end of a line.".into());
    }
    let (stretches, frame, all) = (stretches(start), tokens(start), tokens(code));
    let first = &stretches[0];
    let mut rest = all.strip_prefix(&first[..]).ok_or_else(|| loss(start, first, &all))?;
    let mut written = Vec::new();
    for (index, pair) in stretches[1..].chunks_exact(2).enumerate() {
        let (original, fixed, is_last) = (&pair[0], &pair[1], 2 * index + 3 == stretches.len());
        let ends = |&at: &usize| {
            (if is_last { rest[at..] == fixed[..] } else { rest[at..].starts_with(fixed) })
                && depths(&rest[..at]) == depths(original)
        };
        let end = (0..=rest.len()).find(ends).ok_or_else(|| loss(start, fixed, rest))?;
        admit(&rest[..end], original, &frame, task)?;
        written.extend(rest[..end].iter().map(|token| token.text));
        rest = &rest[end + fixed.len()..];
    }
    if !rest.is_empty() {
        return Err(loss(start, &[], rest));
    }
    match task.needs.iter().find(|word| !written.contains(&word.as_str())) {
        Some(word) => Err(format!("The answer needs `{word}` in it.")),
        None => Ok(claims(&all)),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    const START: &str = "#include <assert.h>\nint f(int a, int *p) {\n  int b = a; // TODO\n  \
                         assert(b > a);\n  /*@ loop invariant \\true; // TODO\n  */\n  \
                         while (a) a--;\n}\n";

    fn with(old: &str, new: &str) -> Result<Vec<Claim>, String> {
        assert!(START.contains(old));
        fit(START, &START.replacen(old, new, 1), &Task::default())
    }

    #[test]
    fn layout_comments_branches_and_variables_of_ones_own_are_free() {
        for answer in [
            "int b = (long)(a) + sizeof(a); /* why */",
            "int b; if (a) { b = 1; } else b = 2;",
            "int c = a; c++; if ((a)) c = 0; int b = c; b += 1;",
        ] {
            assert!(with("int b = a;", answer).is_ok(), "{answer}");
        }
        assert!(with("\\true;", "(a > 0); loop invariant \\forall integer k; k == k;").is_ok());
        let moved = with("assert(b > a)", "\n// So:\nassert (b>a\n)").unwrap();
        assert_eq!(moved[0], Claim { kind: CheckKind::Assertion, lines: 6..=7 });
    }

    #[test]
    fn the_frame_cannot_change() {
        for (old, new) in [
            ("assert(b > a);", ""),
            ("assert(b > a);", "// assert(b > a);"),
            ("b > a", "b >= a"),
            ("int a,", "char a,"),
            ("<assert.h>\n", "<assert.h> "),
            ("#include", "#define NDEBUG\n#include"),
            ("a--;\n}", "a--;\n} int main(void) {}"),
            ("int b = a;", "int b = a; } void g(void) { int a, b;"),
            ("int b = a; // TODO", "int b = a; /*"),
        ] {
            assert!(with(old, new).unwrap_err().starts_with("Change only"), "{new}");
        }
        assert!(with("b > a", "1").unwrap_err().ends_with("at `assert(b > a);`."));
    }

    #[test]
    fn a_gap_cannot_dodge_a_check() {
        let dodges = "if (a) return 0;|assume(a < 0);|(abort)();|while (a);|a = -1;|a--;|--a;|\
                      (a) = 0;|*p = 0;|p[0]++;|int *q = &a; *q = 0;|if (b > a)|a ? (void)0 :|\
                      //@ admit \\false;|\n#define assert(x)|\n%:undef assert|// \\|\
                      int c = 1'0; exit(0); c = 1'0;|\
                      long q = (long)&a; *(int *)q = 0;|__builtin_unreachable();";
        for dodge in dodges.split('|') {
            assert!(with("// TODO", dodge).is_err(), "{dodge}");
        }
        for retyped in ["unsigned b = a;", "{ int b; } long int b = a;", "int b[1];"] {
            assert_eq!(with("int b = a;", retyped), Err("Keep the declaration `int b`.".into()));
        }
        assert_eq!(with("\\true;", "\\true; admit a;"), Err("Solve it without `admit`.".into()));
    }

    #[test]
    fn a_lesson_can_allow_and_demand_words() {
        let task =
            Task { allow: vec!["free".into()], needs: vec!["free".into()], ..Task::default() };
        assert!(fit(START, &START.replacen("// TODO", "free(p);", 1), &task).is_ok());
        assert_eq!(fit(START, START, &task), Err("The answer needs `free` in it.".into()));
    }
}
