//! Cuts C and its annotations into tokens, so that two texts compare whatever their layout.
//!
//! The page links no front end. This knows only what a comparison needs: where comments,
//! annotations, literals and directives end, and which operators write.

/// Stands for `/*@` and `//@`.
pub const OPENING: &str = "/*@";
/// Stands for the end of an annotation.
pub const CLOSING: &str = "*/";

/// Longest first.
const OPERATORS: &str = "<<= >>= == != <= >= += -= *= /= %= &= |= ^= ++ -- -> << >> && || \
                         %: <% %> <: :>";

#[derive(Clone, Copy, Debug)]
pub struct Token<'a> {
    pub text: &'a str,
    /// From 1.
    pub line: u32,
    pub is_annotation: bool,
}

impl PartialEq for Token<'_> {
    fn eq(&self, other: &Self) -> bool {
        self.text == other.text
    }
}

impl Token<'_> {
    pub fn is_word(&self) -> bool {
        self.text.starts_with(is_of_word)
    }
}

fn is_of_word(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || matches!(letter, '_' | '$' | '\\')
}

pub fn tokens(code: &str) -> Vec<Token<'_>> {
    let mut all = Vec::new();
    scan(code, 1, false, &mut all);
    all
}

/// The bytes of a string or a character constant. One that is left open ends with its line.
fn literal_length(text: &str, quote: char) -> usize {
    // The opening quote ends nothing.
    let mut is_escaped = true;
    let end = text.find(|letter| {
        let is_end = letter == '\n' || letter == quote && !is_escaped;
        is_escaped = letter == '\\' && !is_escaped;
        is_end
    });
    end.map_or(text.len(), |at| at + usize::from(!text[at..].starts_with('\n')))
}

fn token_length(text: &str, first: char) -> usize {
    match first {
        '"' | '\'' => literal_length(text, first),
        _ if is_of_word(first) => {
            // In C23 a quote separates digits.
            let goes_on = |letter| is_of_word(letter) || letter == '\'' && first.is_ascii_digit();
            text.find(|letter| !goes_on(letter)).unwrap_or(text.len())
        }
        _ => {
            let operator = OPERATORS.split(' ').find(|operator| text.starts_with(operator));
            operator.map_or(first.len_utf8(), str::len)
        }
    }
}

fn scan<'a>(mut rest: &'a str, mut line: u32, is_annotation: bool, all: &mut Vec<Token<'a>>) {
    let mut is_in_directive = false;
    while let Some(first) = rest.chars().next() {
        let token = move |text| Token { text, line, is_annotation };
        let is_block = !is_annotation && rest.starts_with("/*");
        let length = if is_block || rest.starts_with("//") {
            let (comment, end) = (&rest[2..], if is_block { CLOSING } else { "\n" });
            let comment = comment.split(end).next().unwrap_or(comment);
            if let Some(body) = comment.strip_prefix('@').filter(|_| !is_annotation) {
                all.push(token(OPENING));
                scan(body, line, true, all);
                all.push(Token { line: line + newlines(body), ..token(CLOSING) });
            }
            rest.len().min(comment.len() + if is_block { 4 } else { 2 })
        } else {
            let length = token_length(rest, first);
            let is_space = first.is_ascii_whitespace() || first == '@' && is_annotation;
            // A directive that is joined to the next line would swallow it.
            if !is_space || first == '\n' && std::mem::take(&mut is_in_directive) {
                all.push(token(&rest[..length]));
            }
            is_in_directive |= first == '#';
            length
        };
        line += newlines(&rest[..length]);
        rest = &rest[length..];
    }
}

fn newlines(text: &str) -> u32 {
    text.matches('\n').count() as u32
}

#[cfg(test)]
mod tests {
    use super::*;

    fn spaced(code: &str) -> String {
        Vec::from_iter(tokens(code).iter().map(|token| token.text)).join(" ")
    }

    #[test]
    fn comments_go_and_annotations_literals_and_the_ends_of_directives_stay() {
        assert_eq!(spaced("a/*b*/>>=1'0//c\n'\\''\"/*\\\\\"é"), "a >>= 1'0 '\\'' \"/*\\\\\" é");
        assert_eq!(spaced("/*@ a @ // b\n\\c // d */e//@ f\ng"), "/*@ a \\c */ e /*@ f */ g");
        assert_eq!(spaced("#if a\nb\nc '\nd /* e"), "# if a \n b c ' d");
        assert_eq!(tokens("/*\n*/a /*@\nb */").iter().map(|it| it.line).sum::<u32>(), 10);
    }
}
