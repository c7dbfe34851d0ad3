//! The sorts, and the operators that are left after rewriting.

use crate::{ArraySort, NamedSort, NumberId, Symbol};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Sort {
    Bool,
    Int,
    /// At least one bit wide.
    Bits(u32),
    Array(ArraySort),
    /// Uninterpreted, with as many elements as a model needs.
    Named(NamedSort),
}

/// A *constant* is a `Bool` or a `Number`. No operator but `Apply`, `Store` and `ConstantArray` is
/// left with constant operands only.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Op {
    Bool(bool),
    /// An integer, the unsigned value of a bit-vector, or the number of a named sort's element.
    Number(NumberId),
    Apply(Symbol),

    /// Never of a `Not`.
    Not,
    /// Two or more operands, sorted. A disjunction is a negated `And`. A long `And` is not
    /// flattened into its users, so that a growing path condition stays linear in size.
    And,
    /// `[condition, then, otherwise]`, of any sort. The condition is not a `Not`.
    Ite,
    /// Two operands of any one sort; of `Bool`, it is equivalence. Integers are either two terms
    /// that are not `Sum`s, or `[form, constant]` as for `AtMost`.
    Equal,

    /// `[c, k1, t1, k2, t2, ...]` is `c + k1 * t1 + k2 * t2 + ...`, over the integers or modulo a
    /// bit-vector's size. `c` and each `k` are `Number`s, no `k` is 0, and the `t`s are sorted. A
    /// `t` is itself a `Sum` only where that is too long to flatten.
    Sum,
    /// Two or more integers or bit-vectors, sorted, with repeats for powers. A factor is a
    /// constant, a `Sum` or a `Product` only where multiplying out would be too large.
    Product,
    /// `[form, constant]` is `form <= constant`, over the integers. The form has no constant part,
    /// its coefficients have no common factor, and the first is positive.
    AtMost,
    /// Euclidean division of integers, as in SMT-LIB, with `x / 0 = 0`. A constant divisor is at
    /// least 2.
    Divide,
    /// `x - y * (x / y)`: from 0 to `|y| - 1`, and `x` where `y` is 0.
    Modulo,

    Bits(BitsOp),

    /// `[array, index]`
    Select,
    /// `[array, index, element]`
    Store,
    /// `[element]`, at every index.
    ConstantArray,
    /// `[a, b]`: an index at which the two arrays differ, if they do. Otherwise it is an
    /// uninterpreted function of them.
    Difference,
}

/// The operators on bit-vectors other than `Sum`, `Product`, `Equal` and `Ite`. Each means what it
/// does in SMT-LIB, division by zero and long shifts included.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BitsOp {
    Not,
    /// Two operands, sorted. A disjunction is a negated `And`.
    And,
    /// Two operands, sorted.
    Xor,
    UnsignedDivide,
    UnsignedRemainder,
    ShiftLeft,
    ShiftRight,
    ShiftRightSigned,
    /// `[high, low]`
    Concat,
    /// As many bits as the result has, from this one upwards.
    Extract(u32),
    /// To the result's width.
    SignExtend,
    UnsignedLess,
    SignedLess,
}
