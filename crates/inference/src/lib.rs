//! Infers contracts, and offers each as an edit of the user's text.
//!
//! | Module | Its job |
//! |---|---|
//! | `sum`, `formula`, `prover` | Linear terms and conditions, and their easy consequences |
//! | `walk` | One symbolic run of a function, with its loops summarised |
//! | `preconditions`, `validity`, `probe` | Necessary preconditions, and whether a call can meet them |
//! | `postconditions`, `loops`, `types` | What holds on return, at a loop's head, and of a struct |
//! | `promises` | Postconditions for callers to use |
//! | `wording`, `edit` | Clauses as ACSL, and their place in the text |

mod edit;
mod formula;
mod loops;
mod postconditions;
mod preconditions;
mod probe;
mod promises;
mod prover;
mod sum;
mod types;
mod validity;
mod walk;
mod wording;

use invar_base::Fuel;
use invar_ir::{CheckId, ExprId, Exprs, FunctionId, Loop, NodeId, Program};
use invar_report::Suggestion;
pub use probe::good_run_probe;
pub use promises::Promise;
pub use types::type_invariants;
use walk::Walker;
use wording::{Point, Speaker};

/// A function, and what the engines have found out about it.
pub struct Subject<'a> {
    pub program: &'a Program,
    pub function: FunctionId,
    /// Whether a check is violated or unknown. Only those call for a precondition.
    pub is_open: &'a dyn Fn(CheckId) -> bool,
    /// Facts that may hold at the head of a loop, put into an arena. They are not trusted.
    pub hints: &'a dyn Fn(NodeId, &mut Exprs) -> Vec<ExprId>,
    /// What has been proved to hold there in every call, as ACSL.
    pub proved: &'a dyn Fn(&Loop) -> Vec<String>,
}

/// The clauses on offer for a function and its loops, with the checks as `program` numbers them.
///
/// The preconditions are necessary, so they rule out every call if every call fails. Offer them
/// only once [`good_run_probe`] has shown that this is not so.
pub fn suggest(subject: &Subject, fuel: &Fuel) -> Vec<Suggestion> {
    let Subject { program, function: id, is_open, hints, proved } = *subject;
    let function = &program.functions[id];
    let walker = &Walker::new(program, id).with_hints(hints);
    let (start, mut suggestions) = (walker.start(), Vec::new());
    if let Some(returns) = walker.walk(start.clone()) {
        let text = &program.sources.files[function.span.file].text;
        let has_limits = text[..function.span.start as usize].contains("<limits.h>");
        let speaker = &Speaker::new(walker, Point::Start, has_limits);
        if function.name != "main" && program.checks.indices().any(is_open) {
            let offers = preconditions::offers(speaker, &start, is_open);
            suggestions = edit::preconditions(program, function, offers);
        }
        // A contract would make any other function an entry, which is more than a user asks for.
        let is_entry =
            function.name != "main" && program.entries.iter().any(|entry| entry.subject == id);
        // What is said of memory can wait until that memory is known to be there.
        if is_entry && !suggestions.iter().any(|it| it.clause.contains("\\valid")) {
            let offers = postconditions::offers(speaker, &start, &returns).into_iter();
            suggestions
                .extend(offers.filter_map(|it| edit::suggestion(program, function, None, it)));
        }
        let summaries = &walker.log.borrow().loops;
        suggestions.extend(function.loops.iter().filter_map(|source| {
            let mut own = summaries.iter().filter(|it| it.head == source.head);
            let summary = own.next().filter(|_| own.next().is_none())?;
            let offer = loops::offer(speaker, source, summary, proved(source))?;
            edit::suggestion(program, function, Some(source), offer)
        }));
    }
    fuel.charge(walker.prover.cost.get());
    suggestions
}
