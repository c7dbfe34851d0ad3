//! How constructs that lang-c lacks appear in the tree.
//!
//! | Written | In the tree |
//! |---|---|
//! | `__int128` | `long long long`, which users cannot write |
//! | `struct __attribute__((a)) s { ... }` | `struct s { ... } __attribute__((a))` |
//! | `[[noreturn]]`, `[[gnu::a]]` | `__attribute__((noreturn))`, `__attribute__((a))` |
//! | `__builtin_types_compatible_p(A, B)` | the same call, on `sizeof(A)` and `sizeof(B)` |
//! | `__thread` | `_Thread_local` |
//! | implicit `int`, undeclared old-style parameters | `int` |
//! | undeclared `bool`, `true`, `false` | `_Bool`, `1`, `0` |
//! | `__label__ a;` | nothing; the label has a name of its own in that block |
//! | a run of labels in a block | each labels an empty statement, but for the last |
//! | `(T){}` | `(T){0}` |
//! | `_Alignas(n)` on a member | `__attribute__((aligned(n)))` |
//! | `typeof(T)` and `for (T x ...` for a typedef name | an empty `__attribute__(())` before `T` |
//! | `'\e'` | `'\033'` |
//!
//! The rest use the names below.

use std::borrow::Cow;

/// `x ?: y` is `x ? OMITTED : y`.
pub const OMITTED: &str = "__invar_omitted";
/// `__auto_type x = e` is `typeof(AUTO_TYPE) x = e`.
pub const AUTO_TYPE: &str = "__invar_auto_type";
/// GNU's `__alignof__ X`, of a type or an expression, is `ALIGN_OF(sizeof X)`.
pub const ALIGN_OF: &str = "__invar_alignof";
/// `goto *e;` is `COMPUTED_GOTO(e);`.
pub const COMPUTED_GOTO: &str = "__invar_goto";
/// `&&label` is `LABEL_ADDRESS(label)`, with the label as an identifier.
pub const LABEL_ADDRESS: &str = "__invar_label_address";
/// `__real__ e` and `__imag__ e` are `COMPLEX_PART(e)`.
pub const COMPLEX_PART: &str = "__invar_complex_part";
/// `asm goto (... : a, b);` is `ASSEMBLY_GOTO(a, b);`, with the labels as identifiers.
pub const ASSEMBLY_GOTO: &str = "__invar_asm_goto";

const DISGUISE: &str = "__invar_name_";

/// An identifier that lang-c can read, from which [`written_name`] recovers `name`. Each
/// `version` gives another.
pub(super) fn disguise(name: &str, version: usize) -> String {
    let bytes: String = written_name(name).bytes().map(|byte| format!("{byte:02x}")).collect();
    format!("{DISGUISE}{version}_{bytes}")
}

/// An identifier of the tree as the user wrote it. The two differ for a name that lang-c cannot
/// take, such as `größe`; look names up as they are in the tree, and show this.
pub fn written_name(name: &str) -> Cow<'_, str> {
    let recovered = || {
        let digits = name.strip_prefix(DISGUISE)?.split_once('_')?.1;
        let byte = |at| u8::from_str_radix(digits.get(at..at + 2)?, 16).ok();
        String::from_utf8((0..digits.len()).step_by(2).map(byte).collect::<Option<_>>()?).ok()
    };
    recovered().map_or(name.into(), Cow::Owned)
}
