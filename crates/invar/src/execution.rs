//! Plain runs of a program.

use invar_base::Task;
use invar_front::Purpose;
use invar_interp::{Console, Outcome};
use invar_report::{Check, Diagnostic, Ending, Options, SourceFile, Status};

use crate::{Reader, Roster, reporting};

/// Reads the program, and returns the work of running its `main` on `console`. The run stops at
/// the first check that fails.
pub fn run<'a>(
    files: &[SourceFile],
    options: &Options,
    read: Reader,
    console: impl Console + 'a,
) -> Result<Task<'a, Ending>, Diagnostic> {
    run_with(files, options, read, Roster::FULL, console)
}

/// Like [`run`], for a build that may have no instrumentation.
pub fn run_with<'a>(
    files: &[SourceFile],
    options: &Options,
    read: Reader,
    roster: Roster,
    mut console: impl Console + 'a,
) -> Result<Task<'a, Ending>, Diagnostic> {
    let program = (roster.compile)(files, options, Purpose::Run, read, &[])?.program;
    Ok(Task::new(|fuel| async move {
        match invar_interp::run(&program, &mut console, &fuel).await {
            Outcome::Exited(status) => Ending::Exited(status),
            Outcome::Aborted => Ending::Aborted,
            Outcome::Failed { check, message } => Ending::Failed(Box::new(Check {
                status: Status::Violated,
                message,
                certified: true,
                ..reporting::unanswered(&program, check)
            })),
            Outcome::Stuck { reason, span } => {
                Ending::Stuck { reason, location: span.map(|span| program.sources.locate(span)) }
            }
        }
    }))
}
