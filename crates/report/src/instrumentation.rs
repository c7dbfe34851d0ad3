//! What the user's rules did to the program.

use serde::{Deserialize, Serialize};

use crate::{Location, SourceFile};

/// How many of the operations that one rule matches got a call to its monitor.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct RuleUse {
    /// Its `name`, or else its monitor's.
    pub name: String,
    /// The rule in its JSON file.
    pub location: Location,
    /// From 1.
    pub stage: u32,
    /// Absent if the rule only sets a flag or remembers a pointer.
    pub monitor: Option<String>,
    /// The operations that it matches and whose conditions may hold.
    pub inserted: u32,
    /// Where those operations are, in source order.
    pub places: Vec<Location>,
    /// The operations that it matches and that its conditions rule out.
    pub saved: u32,
}

impl SourceFile {
    /// Whether one of [`Options::instrument`](crate::Options) is C that rules name, and not rules.
    pub fn is_of_monitors(&self) -> bool {
        self.name.ends_with(".c") || self.is_header()
    }
}
