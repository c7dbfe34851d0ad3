//! Properties that users define: rules, in JSON, that insert calls to monitors, in C.
//!
//! It follows Vitovská, Chalupa and Strejček's sbt-instrumentation, Symbiotic's first pass: rules run
//! in stages, and may depend on static facts, flags and remembered pointers. That pass rewrites
//! LLVM's instructions. Here rules match the operations of the source, as `front` lowers them, and
//! the program is lowered again for each stage that has to know something of the whole.
//!
//! | Module | Its job |
//! |---|---|
//! | `json` | Values with their positions, and errors that point at them |
//! | `rules`, `reading`, `conditions` | What a rule is, and how a file says it |
//! | `monitors` | The monitors' C, and the way from its errors back into the JSON |
//! | `plan` | Which calls go at an operation |
//! | `facts` | Static facts, from the abstract interpreter, the proof checker and the points-to analysis |

mod conditions;
mod facts;
mod json;
mod monitors;
mod plan;
mod reading;
mod rules;

use invar_front::{Predicates, Purpose, compile_with_monitors};
use invar_ir::Program;
use invar_report::{CheckKind, Diagnostic, Options, RuleUse, SourceFile};

pub use crate::monitors::monitor_file;
use crate::plan::{Aim, Plan};
use crate::rules::Rules;

/// The files of rules that come with Invar, each with its name.
pub const EXAMPLES: [(&str, &str); 3] = [
    ("locks", include_str!("../rules/locks.json")),
    ("files", include_str!("../rules/files.json")),
    ("ranges", include_str!("../rules/ranges.json")),
];

pub struct Instrumented {
    pub program: Program,
    pub predicates: Predicates,
    /// Stage by stage.
    pub uses: Vec<RuleUse>,
}

/// The `description` of a file of rules.
pub fn description(rules: &SourceFile) -> Option<String> {
    json::Document::new(rules).top_level_text("description")
}

/// Compiles a program with the calls that the rules in [`Options::instrument`] insert, and with it
/// some C conditions, as [`invar_front::compile_with_predicates`] does.
///
/// # Errors
/// The first fault in the rules, the program or the monitors, at the place where it was written.
pub fn compile(
    files: &[SourceFile],
    options: &Options,
    purpose: Purpose,
    read: &dyn Fn(&str) -> Option<String>,
    predicates: &[String],
) -> Result<Instrumented, Diagnostic> {
    let rules = Rules::read(&options.instrument, read)?;
    if rules.all.is_empty() || !options.checks(CheckKind::Monitor) {
        let (program, predicates) =
            compile_with_monitors(files, options, purpose, read, predicates, None)?;
        return Ok(Instrumented { program, predicates, uses: Vec::new() });
    }
    let lower = |plan: &Plan, predicates| {
        let lowered = compile_with_monitors(files, options, purpose, read, predicates, Some(plan));
        plan.check_size().and(lowered.map_err(|error| rules.relocate(error)))
    };

    let mut plan = Plan::new(&rules);
    for stage in 0..rules.stages() {
        let aims = [Aim::Matches, Aim::Targets, Aim::Values].into_iter();
        for aim in aims.filter(|&aim| rules.conditions(stage).any(|it| Aim::of(it) == Some(aim))) {
            plan.begin_pass(stage, aim);
            let (program, _) = lower(&plan, &[])?;
            plan.learn(&program, options);
        }
    }
    plan.begin_pass(rules.stages(), Aim::Matches);
    let (program, predicates) = lower(&plan, predicates)?;
    let uses = plan.uses(&program.sources);
    Ok(Instrumented { program, predicates, uses })
}
