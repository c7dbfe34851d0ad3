//! Everything that a user can choose. Links store these, so a name never changes its meaning.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

use crate::{CheckKind, SourceFile, VariantArray, named_enum};

/// The fuel that a verification gets unless its caller sets a time instead.
pub const DEFAULT_FUEL: u64 = 300_000_000;

/// How often a user of the playground can try harder.
pub const MAX_EFFORT: u32 = 5;

/// The fuel in all, after trying harder this often.
pub fn fuel_for(effort: u32) -> u64 {
    DEFAULT_FUEL << (2 * effort.min(MAX_EFFORT))
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct Options {
    /// Follow SV-COMP's rules for one property instead of checking everything.
    pub property: Option<Property>,
    pub data_model: DataModel,
    pub integers: Integers,
    /// Start only at this function.
    pub entry: Option<String>,
    /// Run one engine instead of the portfolio.
    pub engine: Option<Engine>,
    /// The abstract interpreter's domains; empty lets it choose.
    pub domains: Vec<Domain>,
    pub subpolyhedra: SubPolyhedra,
    /// Have the solver compute the most precise abstract value for each assumption and block.
    pub best_transformers: bool,
    /// Judge a call by the callee's contract alone, where it has one.
    pub modular: bool,
    /// Like `modular`, and know nothing of a loop but what its annotations say.
    pub as_written: bool,
    /// Have every engine work on the program as it is written.
    pub no_slice: bool,
    /// Files of rules, in JSON, that insert calls to monitors, and the C files that they name.
    pub instrument: Vec<SourceFile>,
    /// Report only the checks in these functions; empty means all.
    pub functions: Vec<String>,
    /// Kinds of check that are switched off.
    pub disabled: BTreeSet<CheckKind>,
    /// Drop the assumption that `scanf` reads all that it is asked for.
    pub scanf_may_fail: bool,
    /// Macros, each `NAME` or `NAME=VALUE`.
    pub defines: Vec<String>,
    /// Folders in which `#include` looks.
    pub include_paths: Vec<String>,
}

impl Options {
    /// Whether checks of this kind are made and reported.
    pub fn checks(&self, kind: CheckKind) -> bool {
        let wanted = kind == CheckKind::Monitor
            || self.property.is_none_or(|property| property.kinds().contains(&kind));
        kind == CheckKind::Unsupported || wanted && !self.disabled.contains(&kind)
    }
}

named_enum! {
    pub enum Property {
        UnreachCall,
        NoOverflow,
        ValidMemsafety,
    }
}

impl Property {
    /// Reads one of SV-COMP's `.prp` files. Anything but exactly one of our properties is refused,
    /// since an answer to a different question would be a wrong one.
    pub fn from_specification(text: &str) -> Result<Self, String> {
        let mut formulas = BTreeSet::new();
        for (index, line) in text.trim_start_matches('\u{feff}').lines().enumerate() {
            let line: String = line.split_whitespace().collect();
            let formula = line
                .strip_prefix("CHECK(init(main()),LTL(G")
                .and_then(|rest| rest.strip_suffix("))"));
            match formula {
                Some(formula) => drop(formulas.insert(formula.to_owned())),
                None if line.is_empty() => {}
                None => {
                    return Err(format!(
                        "line {} is not `CHECK( init(main()), LTL(G ...) )`",
                        index + 1
                    ));
                }
            }
        }
        match formulas.iter().map(String::as_str).collect::<Vec<_>>()[..] {
            ["!call(reach_error())" | "!call(__VERIFIER_error())"] => Ok(Self::UnreachCall),
            ["!overflow"] => Ok(Self::NoOverflow),
            ["valid-deref", "valid-free", "valid-memtrack"] => Ok(Self::ValidMemsafety),
            _ => Err("the file is not unreach-call, no-overflow or valid-memsafety".into()),
        }
    }

    pub fn kinds(self) -> &'static [CheckKind] {
        use CheckKind::*;
        match self {
            Self::UnreachCall => &[ReachError],
            Self::NoOverflow => &[Overflow],
            Self::ValidMemsafety => &[Bounds, NullDereference, Dangling, InvalidFree, Leak],
        }
    }
}

named_enum! {
    #[derive(Default)]
    pub enum DataModel {
        /// gcc for x86-64.
        #[default]
        #[serde(rename = "LP64")]
        #[strum(serialize = "LP64")]
        Lp64,
        /// gcc for i386.
        #[serde(rename = "ILP32")]
        #[strum(serialize = "ILP32")]
        Ilp32,
    }
}

impl DataModel {
    pub fn pointer_bytes(self) -> u8 {
        match self {
            Self::Lp64 => 8,
            Self::Ilp32 => 4,
        }
    }
}

named_enum! {
    #[derive(Default)]
    pub enum Integers {
        #[default]
        Machine,
        /// Signed integers other than characters are unbounded.
        Math,
    }
}

named_enum! {
    pub enum Engine {
        Testing,
        Absint,
        Bmc,
        Symex,
        Induction,
        Predicates,
        Deduction,
        Shape,
    }
}

named_enum! {
    pub enum Domain {
        Signs,
        Constants,
        Intervals,
        Disintervals,
        Congruences,
        Pentagons,
        Equalities,
        Octagons,
        Subpolyhedra,
        Polyhedra,
        Segments,
        /// Trace partitioning.
        Partitions,
    }
}

/// How the `subpolyhedra` domain works.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(default)]
pub struct SubPolyhedra {
    pub reduction: Reduction,
    pub hints: BTreeSet<Hint>,
}

impl Default for SubPolyhedra {
    fn default() -> Self {
        Self { reduction: Reduction::default(), hints: Hint::VARIANTS.iter().copied().collect() }
    }
}

named_enum! {
    /// How equalities tighten intervals.
    #[derive(Default)]
    pub enum Reduction {
        #[default]
        Simplex,
        /// Basis exploration.
        Basis,
    }
}

named_enum! {
    /// Linear forms whose bounds a join tries to keep.
    pub enum Hint {
        /// Equalities that the join drops.
        Dropped,
        Templates,
        /// Edges of planar convex hulls.
        Hulls,
        /// The program's conditions and annotations.
        Program,
    }
}

/// How the abstract interpreter iterates to a fixpoint.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct Iteration {
    /// Without it a loop is joined until it is stable, which may be never.
    pub widening: bool,
    /// Rounds of a loop that join before the first widening.
    pub widening_delay: u32,
    /// Widen to the program's constants before the type's limit.
    pub thresholds: bool,
    /// The most descending rounds after a loop is stable.
    pub narrowing_rounds: u32,
}

impl Iteration {
    /// What lecture slides show: widen at once, to infinity, then narrow.
    pub const TEXTBOOK: Self =
        Self { widening: true, widening_delay: 0, thresholds: false, narrowing_rounds: 8 };
}

impl Default for Iteration {
    fn default() -> Self {
        Self { widening: true, widening_delay: 2, thresholds: true, narrowing_rounds: 2 }
    }
}
