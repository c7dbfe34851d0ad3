//! The spellings of tokens, interned. Those that the front end knows are constants.

use std::borrow::Cow;

use invar_base::IndexSet;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Symbol(u32);

impl Symbol {
    pub fn index(self) -> usize {
        self.0 as usize
    }

    /// Holds for the spellings that are left once aliases such as `__const` are replaced.
    pub fn is_keyword(self) -> bool {
        (VOID..=WHILE).contains(&self)
    }

    /// `int`, `unsigned` and the other types that are one word.
    pub fn is_basic_type(self) -> bool {
        (VOID..=DECIMAL128).contains(&self)
    }

    pub fn is_qualifier(self) -> bool {
        (CONST..=ATOMIC).contains(&self)
    }

    pub fn starts_type(self) -> bool {
        (VOID..=ALIGNAS).contains(&self)
    }

    pub fn starts_declaration(self) -> bool {
        (VOID..=NORETURN).contains(&self)
    }

    pub fn is_infix(self) -> bool {
        (STAR..=OR_OR).contains(&self)
    }

    pub fn is_assignment(self) -> bool {
        (ASSIGN..=PIPE_ASSIGN).contains(&self)
    }

    pub fn keywords() -> impl Iterator<Item = Self> {
        (VOID.0..=WHILE.0).map(Self)
    }
}

#[derive(Debug)]
pub struct Names(IndexSet<Cow<'static, str>>);

impl Default for Names {
    fn default() -> Self {
        let mut names = IndexSet::with_capacity_and_hasher(4 * KNOWN.len(), Default::default());
        names.extend(KNOWN.iter().copied().map(Cow::Borrowed));
        Self(names)
    }
}

impl Names {
    pub fn intern(&mut self, text: &str) -> Symbol {
        self.find(text)
            .unwrap_or_else(|| Symbol(self.0.insert_full(text.to_owned().into()).0 as u32))
    }

    pub fn find(&self, text: &str) -> Option<Symbol> {
        self.0.get_index_of(text).map(|index| Symbol(index as u32))
    }

    pub fn count(&self) -> usize {
        self.0.len()
    }
}

impl std::ops::Index<Symbol> for Names {
    type Output = str;

    fn index(&self, symbol: Symbol) -> &str {
        &self.0[symbol.index()]
    }
}

macro_rules! known {
    ($($name:ident $text:literal)*) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Position { $($name),* }
        // Some are only ever used as members of a range.
        $(#[allow(dead_code)] pub const $name: Symbol = Symbol(Position::$name as u32);)*
        const KNOWN: &[&str] = &[$($text),*];
    };
}

// The order matters: the classes above are ranges of this list.
known! {
    NOTHING ""
    OPEN_PAREN "(" CLOSE_PAREN ")" OPEN_BRACKET "[" CLOSE_BRACKET "]" OPEN_BRACE "{" CLOSE_BRACE "}"
    DOT "." ARROW "->" INCREMENT "++" DECREMENT "--" TILDE "~" BANG "!" QUESTION "?" COLON ":"
    SEMICOLON ";" ELLIPSIS "..." COMMA "," HASH "#" PASTE "##" OPEN_TWICE "((" CLOSE_TWICE "))"

    STAR "*" SLASH "/" PERCENT "%" PLUS "+" MINUS "-" SHIFT_LEFT "<<" SHIFT_RIGHT ">>" LESS "<"
    GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!=" AMPERSAND "&"
    CARET "^" PIPE "|" AND_AND "&&" OR_OR "||"

    ASSIGN "=" STAR_ASSIGN "*=" SLASH_ASSIGN "/=" PERCENT_ASSIGN "%=" PLUS_ASSIGN "+="
    MINUS_ASSIGN "-=" SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>=" AMPERSAND_ASSIGN "&="
    CARET_ASSIGN "^=" PIPE_ASSIGN "|="

    VOID "void" BOOL "_Bool" CHAR "char" SHORT "short" INT "int" LONG "long" FLOAT "float"
    DOUBLE "double" SIGNED "signed" UNSIGNED "unsigned" COMPLEX "_Complex" INT128 "__int128"
    FLOAT16 "_Float16" FLOAT32 "_Float32" FLOAT32X "_Float32x" FLOAT64 "_Float64"
    FLOAT64X "_Float64x" FLOAT128 "_Float128" DECIMAL32 "_Decimal32" DECIMAL64 "_Decimal64"
    DECIMAL128 "_Decimal128"
    STRUCT "struct" UNION "union" ENUM "enum" TYPEOF "typeof" AUTO_TYPE "__auto_type"
    CONST "const" VOLATILE "volatile" RESTRICT "restrict" ATOMIC "_Atomic"
    ATTRIBUTE "__attribute__" ALIGNAS "_Alignas"
    TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto" REGISTER "register"
    THREAD_LOCAL "_Thread_local" INLINE "inline" NORETURN "_Noreturn"
    SIZEOF "sizeof" ALIGNOF "_Alignof" GNU_ALIGNOF "__alignof__" GENERIC "_Generic"
    STATIC_ASSERT "_Static_assert" ASM "__asm__" LABEL "__label__" REAL "__real__" IMAG "__imag__"
    OFFSETOF "__builtin_offsetof" VA_ARG "__builtin_va_arg"
    TYPES_COMPATIBLE "__builtin_types_compatible_p"
    BREAK "break" CASE "case" CONTINUE "continue" DEFAULT "default" DO "do" ELSE "else" FOR "for"
    GOTO "goto" IF "if" RETURN "return" SWITCH "switch" WHILE "while"

    EXTENSION "__extension__" VA_LIST "__builtin_va_list" MAIN "main"
    PLAIN_BOOL "bool" TRUE "true" FALSE "false" ZERO "0" ONE "1" EMPTY_STRING "\"\""
    DEFINED "defined" VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__"
}
