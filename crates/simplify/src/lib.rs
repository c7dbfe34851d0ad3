//! Makes a program smaller and plainer, and keeps the outcome of every check on every input.
//!
//! No pass exploits undefined behaviour. An operation that would fail its guard is not folded, and
//! a read that may draw an arbitrary value is neither dropped nor moved, so each input stream is
//! read in the same order as before.
//!
//! | Module | Its job |
//! |---|---|
//! | `work` | The program in hand, and edits that keep the way back |
//! | `survey` | Calls, writers of globals, and variables that may keep a block from leaking |
//! | `ssa` | Which definition reaches each point, and whether it may be unwritten |
//! | `fold`, `layout` | Local rules for expressions; constant addresses and initial contents |
//! | `constants`, `copies`, `dead`, `inline`, `promote` and `globals`, `loops`, `merge` | The passes |
//! | `objects` | How each object is used |
//! | `checks` | Removes checks that are proved |

mod checks;
mod constants;
mod copies;
mod dead;
mod fold;
mod globals;
mod inline;
mod layout;
mod loops;
mod merge;
mod objects;
mod promote;
mod ssa;
mod survey;
mod work;

pub use checks::drop_checks;
use invar_base::Fuel;
use invar_ir::Program;
use invar_transform::Derived;

use crate::ssa::Ssa;
use crate::work::Work;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Pass {
    Constants,
    Copies,
    DeadCode,
    Inline,
    /// Without it, a call of the C library or of a function with no body stays a call, to a model
    /// that takes any arguments.
    Library,
    Promote,
    ClosedForms,
    Merge,
}

impl Pass {
    pub const ALL: [Self; 8] = [
        Self::Constants,
        Self::Copies,
        Self::DeadCode,
        Self::Inline,
        Self::Library,
        Self::Promote,
        Self::ClosedForms,
        Self::Merge,
    ];

    /// What users call it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Constants => "constants",
            Self::Copies => "copies",
            Self::DeadCode => "dead-code",
            Self::Inline => "inline",
            Self::Library => "library",
            Self::Promote => "promote",
            Self::ClosedForms => "closed-forms",
            Self::Merge => "merge",
        }
    }

    pub fn from_name(name: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|pass| pass.name() == name)
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Constants => {
                "Work out values, branches and checks that are the same on every run"
            }
            Self::Copies => "Read a variable in place of its copy",
            Self::DeadCode => "Remove assignments, stores and branches that have no effect",
            Self::Inline => "Put the body of a small or once-called function in place of its call",
            Self::Library => "Do the same with small functions of the C library",
            Self::Promote => "Keep in variables the memory that no pointer can reach",
            Self::ClosedForms => "Replace a counting loop by its result",
            Self::Merge => "Join statements that always run one after another",
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Step {
    Constants,
    /// Constants again if the step before has changed anything: promotion leaves checks that
    /// variables are written, and most of them hold.
    Tidy,
    Copies,
    Coalesce,
    DeadCode,
    Inline,
    Promote,
    ClosedForms,
}

impl Step {
    fn is_among(self, passes: &[Pass]) -> bool {
        passes.contains(&match self {
            Self::Constants | Self::Tidy => Pass::Constants,
            Self::Copies | Self::Coalesce => Pass::Copies,
            Self::DeadCode => Pass::DeadCode,
            Self::Inline if passes.contains(&Pass::Library) => Pass::Library,
            Self::Inline => Pass::Inline,
            Self::Promote => Pass::Promote,
            Self::ClosedForms => Pass::ClosedForms,
        })
    }
}

/// Promotion before inlining frees callees of their objects, so that they can be copied.
const OPENING: [Step; 5] =
    [Step::Constants, Step::DeadCode, Step::Promote, Step::Tidy, Step::Inline];
/// It is repeated while promotion or closed forms find something.
const ROUND: [Step; 6] =
    [Step::Copies, Step::Constants, Step::DeadCode, Step::Promote, Step::Tidy, Step::ClosedForms];
const MOST_ROUNDS: usize = 4;

/// Runs a set of passes, in an order of its own and some of them several times.
///
/// A check that is found never to fail loses its statements, so one that the result never reaches
/// may be reached in `program`. The result has no stand-ins for modular checking.
pub async fn simplify(program: &Program, passes: &[Pass], fuel: &Fuel) -> Derived {
    let mut work = Work::new(program, passes, fuel);
    let rounds = std::iter::repeat_n(ROUND, MOST_ROUNDS).flatten();
    let steps = OPENING.into_iter().chain(rounds).chain([Step::Coalesce]);
    // The SSA form of the program, unless that has changed since.
    let mut known = None;
    let (mut wants_round, mut is_in_round) = (true, true);
    for step in steps {
        if step == ROUND[0] {
            is_in_round = std::mem::take(&mut wants_round);
        }
        let is_due = match step {
            Step::Tidy => known.is_none() && is_in_round,
            _ => is_in_round || step == Step::Coalesce,
        };
        if !is_due || !step.is_among(passes) {
            continue;
        }
        if known.is_none() {
            known = Ssa::of_program(&mut work).await;
        }
        let Some(ssa) = &known else { break };
        let has_changed = match step {
            Step::Constants | Step::Tidy => constants::propagate(&mut work, ssa).await,
            Step::Copies => copies::propagate(&mut work, ssa).await,
            Step::DeadCode => dead::eliminate(&mut work, ssa).await,
            Step::Inline => inline::inline(&mut work, ssa).await,
            Step::Promote => promote::promote(&mut work, ssa).await,
            Step::ClosedForms => loops::close(&mut work, ssa).await,
            Step::Coalesce => copies::coalesce(&mut work, ssa),
        };
        known.take_if(|_| has_changed);
        wants_round |= has_changed && matches!(step, Step::Promote | Step::ClosedForms);
    }
    if known.is_none() {
        work.survey();
    }
    if passes.contains(&Pass::Merge) {
        merge::merge(&mut work);
    }
    work.finish()
}
