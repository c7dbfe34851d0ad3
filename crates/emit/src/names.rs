//! Identifiers, and the marks that stand for them until all the program's names are known.
//!
//! Text is first written with a mark for each thing that needs a declaration. So the text itself
//! says what it uses, and names can be chosen last, scope by scope.

use invar_base::{HashMap, HashSet};
use invar_ir::{FunctionId, Place};

invar_base::index_types! {
    pub(crate) struct SymbolId;
}

#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) enum Symbol {
    Place(Place),
    Function(FunctionId),
    /// Something of the C library's or the verifier's, whose name cannot change.
    External(String),
    /// A definition that the output brings along.
    Helper(&'static str),
    /// A constant of an enumeration, by its type and position.
    Enumerator(invar_ir::TypeId, usize),
}

/// Stands on both sides of a symbol's number. All else in the text is ASCII.
const MARK: char = '\u{e000}';

pub(crate) fn mark(symbol: SymbolId) -> String {
    format!("{MARK}{}{MARK}", symbol.index())
}

fn marked(number: &str) -> SymbolId {
    SymbolId::new(number.parse().expect("a mark holds a number"))
}

pub(crate) fn mentions(text: &str) -> impl Iterator<Item = SymbolId> + '_ {
    text.split(MARK).skip(1).step_by(2).map(marked)
}

/// The text with names in the place of marks.
pub(crate) fn resolve(text: &str, names: &[String]) -> String {
    let parts = text.split(MARK).enumerate();
    parts.map(|(at, part)| if at % 2 == 0 { part } else { &names[marked(part).index()] }).collect()
}

/// Keywords up to C23, gcc's own, and what gcc, `<assert.h>` and `<stddef.h>` define.
const KEYWORDS: &str = "alignas alignof asm auto bool break case char const constexpr continue \
    default do double else enum extern false float for goto if inline int long nullptr register \
    restrict return short signed sizeof static static_assert struct switch thread_local true \
    typedef typeof typeof_unqual union unsigned void volatile while assert assert_perror NULL \
    offsetof size_t ptrdiff_t wchar_t max_align_t nullptr_t unreachable linux unix i386";

/// Beginnings of names that belong to a compiler or a verifier.
const PREFIXES: [&str; 4] = ["__invar_", "__builtin_", "__CPROVER_", "__assert"];

/// The nearest thing to a name that C allows: `p_x` for `p.x`.
pub(crate) fn identifier(name: &str) -> String {
    let is_reserved = PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let name = name.strip_prefix(PREFIXES[0]).unwrap_or(name);
    let name = if is_reserved { name.trim_start_matches('_') } else { name };
    let words = name.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_');
    let name = words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join("_");
    match name.bytes().next() {
        None | Some(b'0'..=b'9') => format!("v{name}"),
        _ if KEYWORDS.split(' ').any(|keyword| keyword == name) => name + "_",
        _ => name,
    }
}

/// The names that are in use in one name space.
#[derive(Default)]
pub(crate) struct Names {
    taken: HashSet<String>,
    /// The last number that was tried after each name.
    numbers: HashMap<String, u32>,
}

impl Names {
    pub(crate) fn reserve(&mut self, name: &str) {
        self.taken.insert(name.into());
    }

    pub(crate) fn release(&mut self, name: &str) {
        self.taken.remove(name);
    }

    /// Takes the name, or else the name and a number.
    pub(crate) fn fresh(&mut self, wanted: &str) -> String {
        let stem = identifier(wanted);
        let mut name = stem.clone();
        while !self.taken.insert(name.clone()) {
            let number = self.numbers.entry(stem.clone()).or_insert(1);
            *number += 1;
            name = format!("{stem}_{number}");
        }
        name
    }
}

/// A string or character literal that holds just these bytes.
pub(crate) fn quoted(bytes: &[u8], quote: char) -> String {
    let mut text = String::from(quote);
    for &byte in bytes {
        match char::from(byte) {
            '\n' => text += "\\n",
            '\t' => text += "\\t",
            '\\' => text += "\\\\",
            // Two question marks could start a trigraph.
            '?' if text.ends_with('?') => text += "\\?",
            letter if letter == quote => text.extend(['\\', quote]),
            letter @ ' '..='~' => text.push(letter),
            _ if bytes.len() == 1 => text += &format!("\\{byte:o}"),
            _ => text += &format!("\\{byte:03o}"),
        }
    }
    text.push(quote);
    text
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn any_text_becomes_a_name_of_its_own() {
        let mut names = Names::default();
        let wanted = ["p.x", "p_x", "a[2]", "linux", "größe", "*/", "__CPROVER_assume", "2"];
        let given = wanted.map(|name| names.fresh(name));
        assert_eq!(given, ["p_x", "p_x_2", "a_2", "linux_", "gr_e", "v", "CPROVER_assume", "v2"]);
    }

    #[test]
    fn a_literal_cannot_be_left() {
        assert_eq!(quoted(b"\"\\\n??/\x001\xee", '"'), r#""\"\\\n?\?/\0001\356""#);
        assert_eq!(quoted(b"'", '\''), r"'\''");
    }
}
