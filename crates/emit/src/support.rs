//! What the output needs besides the program: prototypes of the C library, and a few helpers.
//!
//! The output includes no header that could clash with the user's names, so it declares these
//! itself. In their texts, `$name` stands for one of them.

use invar_ir::{ExprId, Scalar};

use crate::names::Symbol;
use crate::writer::Writer;

const EXTERNALS: [(&str, &str); 13] = [
    ("abort", "void abort(void);"),
    ("exit", "void exit(int);"),
    ("malloc", "void *malloc(size_t);"),
    ("free", "void free(void *);"),
    ("memcpy", "void *memcpy(void *, const void *, size_t);"),
    ("memmove", "void *memmove(void *, const void *, size_t);"),
    ("memset", "void *memset(void *, int, size_t);"),
    ("printf", "int printf(const char *, ...);"),
    ("fprintf", "struct _IO_FILE;\nint fprintf(struct _IO_FILE *, const char *, ...);"),
    ("stderr", "extern struct _IO_FILE *stderr;"),
    ("vsnprintf", "int vsnprintf(char *, size_t, const char *, __builtin_va_list);"),
    ("__VERIFIER_nondet_uchar", "unsigned char __VERIFIER_nondet_uchar(void);"),
    ("reach_error", "void reach_error(void) { assert(0); }"),
];

/// Each starts with a line that has `// ` and its name.
const HELPERS: &str = include_str!("support.c");

fn helpers() -> impl Iterator<Item = (&'static str, &'static str)> {
    HELPERS.split("// ").filter_map(|part| part.split_once('\n'))
}

impl Writer<'_> {
    /// The mark of a helper, or of something of the library's.
    pub(crate) fn support(&mut self, name: &str) -> String {
        let helper = helpers().find(|helper| helper.0 == name);
        self.mark(helper.map_or(Symbol::External(name.into()), |it| Symbol::Helper(it.0)))
    }

    /// A call of one of those, which takes pointers to `void` and sizes.
    pub(crate) fn invoke(&mut self, name: &str, arguments: &[ExprId]) -> String {
        let list: Vec<_> = arguments.iter().map(|&id| self.untyped(id)).collect();
        format!("{}({})", self.support(name), list.join(", "))
    }

    pub(crate) fn untyped(&mut self, id: ExprId) -> String {
        let ty = self.exprs[id].ty;
        if ty != Scalar::Pointer {
            return self.value(id).code.text;
        }
        let to = self.types.plain(ty);
        self.pointer_as(id, to).code.text
    }

    /// The declaration or definition of one of those.
    pub(crate) fn support_text(&mut self, name: &str) -> String {
        let known = helpers().chain(EXTERNALS).find(|it| it.0 == name);
        let Some((_, template)) = known else { return self.prototypes[name].clone() };
        let mut parts = template.trim_end().split('$');
        let mut text = String::from(parts.next().unwrap_or_default());
        for part in parts {
            let end = part.find(|it: char| !it.is_ascii_alphanumeric() && it != '_');
            let (name, rest) = part.split_at(end.unwrap_or(part.len()));
            text += &(self.support(name) + rest);
        }
        text
    }
}
