//! What a check is to the user, and how its failure is put into words.

use crate::{CheckKind, Duty, ExprId, FunctionId, Span, TypeId};

#[derive(Clone, Debug, Hash)]
pub struct Check {
    pub kind: CheckKind,
    /// The user's function that it is reported in.
    pub function: FunctionId,
    /// The operator, access or call. Inside a library model, it is the user's call.
    pub span: Span,
    /// The whole expression around `span`.
    pub extent: Span,
    /// What holds if it is proved, as a clause: "`a + b` fits in `int`". For the check of an
    /// unsupported construct, the reason: "Invar cannot model inline assembly".
    pub claim: String,
    pub duty: Duty,
}

/// What went wrong at one check statement. The expressions are evaluated in the failing state,
/// to name the values.
#[derive(Clone, Debug, Hash)]
pub enum Failure {
    /// This says it all.
    Plain(String),
    /// The check's extent is false; the values of the named variables and loads in `condition`
    /// show why.
    Assertion { condition: ExprId },
    /// A part of a contract is false. The values of the named variables and loads in `condition`,
    /// which may be a formula, show why.
    Clause { message: String, condition: ExprId },
    /// The exact result of `operation`, the operand of a `Fits`, is outside `c_type`.
    Overflow { operation: ExprId, c_type: TypeId },
    /// `divisor`, as the user wrote it, is 0.
    DivisionByZero { divisor: Span },
    /// `amount` is negative, or too large for `c_type`.
    ShiftAmount { amount: ExprId, c_type: TypeId },
    /// `value` is negative, and is shifted left.
    ShiftOfNegative { value: ExprId },
    /// `index` is outside the declared array that the user wrote as `array`.
    Index { index: ExprId, length: ExprId, array: Span },
    /// The check's condition, a `Points`, `InBounds` or `Loadable`, is false of the pointer that
    /// the user wrote as `pointer`. Inside a library model, `model` names the function called.
    Memory { pointer: Span, is_write: bool, model: Option<String> },
}
