//! Files of rules, which insert calls to monitors.

use invar_front::Purpose;
use invar_instrument::Instrumented;
pub use invar_instrument::{EXAMPLES, description, monitor_file};
use invar_report::{Diagnostic, Options, SourceFile};

use crate::Reader;

/// Compiles a program, and some C conditions over its variables.
pub(crate) type Compile =
    fn(&[SourceFile], &Options, Purpose, Reader, &[String]) -> Result<Instrumented, Diagnostic>;

/// For a build that leaves instrumentation out. To pass over the rules would prove too much.
pub(crate) fn compile_without_rules(
    files: &[SourceFile],
    options: &Options,
    purpose: Purpose,
    read: Reader,
    predicates: &[String],
) -> Result<Instrumented, Diagnostic> {
    if !options.instrument.is_empty() {
        let message = "the quick analysis cannot apply rules".into();
        return Err(Diagnostic { message, location: None, help: None, source_line: None });
    }
    let (program, predicates) =
        invar_front::compile_with_monitors(files, options, purpose, read, predicates, None)?;
    Ok(Instrumented { program, predicates, uses: Vec::new() })
}
