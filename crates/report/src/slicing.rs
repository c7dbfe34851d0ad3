//! What a check or a variable depends on, in terms of the source.

use serde::{Deserialize, Serialize};

use crate::Location;

/// What the user asks about.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Focus {
    /// Every check in the report.
    Checks,
    /// The check with this id in the report.
    Check(u32),
    /// The values that a line reads from a variable or gives it, or else the one that it has there.
    Variable { file: String, line: u32, name: String },
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Dependence {
    /// The statements, conditions and declarations that the focus depends on, in source order.
    pub steps: Vec<DependenceStep>,
    /// The statements and conditions that it does not depend on, in source order. What is in
    /// neither list, such as a brace or a function's header, does nothing.
    pub unrelated: Vec<Location>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct DependenceStep {
    pub location: Location,
    /// The focus is here.
    pub is_focus: bool,
    /// It may end an execution early, and so limits the values that get to the focus: an
    /// assumption, or a call of `abort`.
    pub is_assumption: bool,
    /// Where the values that it reads come from.
    pub data: Vec<DataDependence>,
    /// The conditions, or else the calls, that decide whether it runs: indices of steps.
    pub control: Vec<u32>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DataDependence {
    /// What carries the value, as the user writes it: `n`, `p->next`, `length()`.
    pub name: String,
    /// The index of the step that may have written it.
    pub step: u32,
}
