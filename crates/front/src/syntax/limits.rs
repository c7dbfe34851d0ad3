//! What the front end refuses, so that no input exhausts time, memory or a browser worker's stack.

/// The bytes of one file together with all that it includes.
pub const SOURCE_BYTES: usize = 8 << 20;
/// The tokens of one file, before preprocessing and after it.
pub const TOKENS: usize = 1_500_000;
/// The tokens that preprocessing may read or copy. A long one counts again for each
/// [`BYTES_PER_STEP`] of its text.
pub const EXPANSION_STEPS: usize = 10_000_000;
pub const BYTES_PER_STEP: usize = 8;
pub const INCLUDE_DEPTH: usize = 200;
/// Macro calls inside each other's arguments, and parentheses in an `#if`.
pub const MACRO_DEPTH: usize = 200;

/// The greatest sum of [`weight`]s along a path from the root of the syntax tree.
pub const NESTING: u32 = 4800;
/// How many tokens lang-c may read or copy, where it reads nested types again and keeps a copy of
/// each parenthesised expression at every level around it.
pub const PARSER_STEPS: u64 = 12_000_000;

/// How deeply the terms of an annotation may be nested, as they are written.
pub const ANNOTATION_DEPTH: u32 = 100;
/// How deep a typed term may be. A clause adds a few levels to its terms.
pub const FORMULA_DEPTH: u32 = 200;
/// The nodes that typing may copy for one clause, where it rewrites `a < b < c` and the like.
pub const FORMULA_COPIES: u32 = 50_000;

/// What one level of nesting counts for, in proportion to the stack that lang-c needs for it.
pub mod weight {
    /// A parenthesis, call, index, cast, prefix operator, initialiser list or part of a type.
    pub const BRACKET: u32 = 20;
    /// An assignment, a `?:` or a postfix operator.
    pub const OPERATOR: u32 = 8;
    /// An operator that groups to the left, as in a long sum.
    pub const INFIX: u32 = 2;
    /// A statement inside another, such as one `else if`.
    pub const STATEMENT: u32 = 4;
    /// A block, on top of its weight as a statement. A body is one even with no braces.
    pub const BLOCK: u32 = 4;
}
