//! Invar, a C verifier: source files and options in, a report out.
//!
//! ```
//! use invar::{Options, SourceFile, Status};
//!
//! let code = "int half(int a, int b) { return (a + b) / 2; }";
//! let report = invar::check(&[SourceFile::new("half.c", code)], &Options::default())?;
//! assert_eq!(report.verdict, Status::Violated);
//! # Ok::<(), invar::Diagnostic>(())
//! ```
//!
//! [`Session`] does the same a slice of fuel at a time, and explains its answers. [`run`] executes
//! a program. Nothing here touches a clock, a file or a thread.

mod answer;
mod cache;
mod dependence;
mod dots;
mod execution;
mod harness;
mod heaps;
pub mod oracle;
mod pipeline;
mod portfolio;
mod refinement;
mod reporting;
pub mod rules;
mod scanning;
mod session;
mod slicing;
mod units;

pub use cache::{Cache, Statistics};
pub use execution::{run, run_with};
pub use harness::is_harness;
pub use invar_base::{Fuel, Task};
pub use invar_certify::is_certificate;
pub use invar_emit::{Emitted, is_emitted};
pub use invar_front::BadPredicate;
pub use invar_front::library::contracts_header;
pub use invar_interp::{Console, Tracer};
pub use invar_report::*;
pub use invar_simplify::Pass;
pub use portfolio::Roster;
pub use refinement::Refiner;
pub use session::{Progress, Session};
pub use slicing::{SliceRequest, Sliced, Subject};

/// Loads a file that `#include` names and that is not among those given.
pub type Reader<'a> = &'a dyn Fn(&str) -> Option<String>;

/// Verifies the files, with [`DEFAULT_FUEL`].
pub fn check(files: &[SourceFile], options: &Options) -> Result<Report, Diagnostic> {
    let mut session = Session::new(files, options, &|_| None)?;
    session.limit(DEFAULT_FUEL);
    session.advance(u64::MAX);
    Ok(session.report())
}
