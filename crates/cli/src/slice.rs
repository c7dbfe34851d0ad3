//! `invar slice`.

use std::path::PathBuf;
use std::process::ExitCode;

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use invar::{
    CheckKind, Diagnostic, Focus, Options, Pass, PipelineStage, Property, Session, Size,
    SliceRequest, Sliced, Subject,
};

use crate::arguments::{ProgramArguments, named, property};
use crate::check::write_over;
use crate::{files, print};

#[derive(Args)]
pub struct SliceArguments {
    #[command(flatten)]
    program: ProgramArguments,
    /// Follow SV-COMP's rules for unreach-call, no-overflow, valid-memsafety or a .prp file
    #[arg(long, value_parser = property)]
    property: Option<Property>,
    /// Start at this function only
    #[arg(long, value_name = "FUNCTION")]
    entry: Option<String>,
    /// Do not assume that `scanf` reads all that it is asked for
    #[arg(long)]
    scanf_may_fail: bool,
    /// Keep only the checks in these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function: Vec<String>,
    /// Keep only the checks on this line, of the first file unless it names another
    #[arg(long, value_name = "[FILE:]LINE", value_parser = line)]
    line: Option<(Option<String>, u32)>,
    /// Keep only the checks of these kinds
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = named::<CheckKind>())]
    kind: Vec<CheckKind>,
    /// Keep the values of these variables at --line, instead of checks
    #[arg(long, value_name = "NAME", value_delimiter = ',', requires = "line", conflicts_with_all = ["kind", "function", "passes"])]
    variable: Vec<String>,
    /// Keep every loop, assumption and check that may stop a run first [default: if all checks are kept]
    #[arg(long)]
    exact: bool,
    /// Drop those that decide nothing that is kept
    #[arg(long, conflicts_with = "exact")]
    minimal: bool,
    /// Write the program as it is after this stage
    #[arg(long, value_parser = named::<PipelineStage>(), default_value_t = PipelineStage::Final)]
    stage: PipelineStage,
    /// Simplify by these passes only [default: all but `library`]
    #[arg(long, value_name = "PASS", value_delimiter = ',', value_parser = pass())]
    passes: Vec<Pass>,
    /// Write to this file instead of standard output
    #[arg(short, long, value_name = "FILE.c")]
    output: Option<PathBuf>,
    /// Do not list what each stage removed
    #[arg(short, long)]
    quiet: bool,
}

fn line(text: &str) -> Result<(Option<String>, u32), String> {
    let (file, number) = text.rsplit_once(':').map_or((None, text), |it| (Some(it.0.into()), it.1));
    let number = number.parse().ok().filter(|&number| number > 0);
    Ok((file, number.ok_or("give a line such as 12 or list.c:12")?))
}

fn pass() -> impl TypedValueParser<Value = Pass> {
    let values = Pass::ALL.map(|pass| PossibleValue::new(pass.name()).help(pass.description()));
    PossibleValuesParser::new(values).try_map(|name| Pass::from_name(&name).ok_or("it is no pass"))
}

impl SliceArguments {
    fn request(&self) -> SliceRequest {
        let first = || self.program.files[0].to_string_lossy().into_owned();
        let line = self.line.clone().map(|(file, line)| (file.unwrap_or_else(first), line));
        let subject = match line {
            Some((file, line)) if !self.variable.is_empty() => {
                Subject::Variables { file, line, names: self.variable.clone() }
            }
            None if self.kind.is_empty() => Subject::Focus(Focus::Checks),
            line => Subject::Checks { line, kinds: self.kind.clone() },
        };
        let mut request = SliceRequest::new(subject, self.stage);
        request.is_exact = (self.exact || self.minimal).then_some(self.exact);
        if !self.passes.is_empty() {
            request.passes.clone_from(&self.passes);
        }
        request
    }
}

pub fn slice(arguments: &SliceArguments) -> Result<ExitCode, Diagnostic> {
    let options = Options {
        property: arguments.property,
        entry: arguments.entry.clone(),
        functions: arguments.function.clone(),
        scanf_may_fail: arguments.scanf_may_fail,
        ..arguments.program.options()?
    };
    let sources = files::read_sources(&arguments.program.files)?;
    let session = Session::new(&sources, &options, &files::read_header)?;
    let Sliced { sizes, code } = session.slice(arguments.request()).finish()?;
    match &arguments.output {
        // Even a file that Invar wrote may be the one that is being read.
        Some(path)
            if arguments.program.files.iter().any(|file| {
                file.canonicalize().is_ok_and(|it| path.canonicalize().is_ok_and(|out| out == it))
            }) =>
        {
            return Err(crate::fault(format!(
                "`{}` is one of the program's files, so it was left alone",
                path.display()
            )));
        }
        Some(path) => write_over(path, &code.text, "slice", "output", invar::is_emitted)?,
        None => print(|out| out.write_all(code.text.as_bytes()))?,
    }
    if !arguments.quiet {
        eprintln!(
            "{:<12} {:>10} {:>10} {:>10} {:>7} {:>7}",
            "stage", "statements", "variables", "functions", "loops", "checks"
        );
        let is_shown =
            |stage| stage != PipelineStage::Instrumented || !options.instrument.is_empty();
        for (stage, Size { statements, variables, functions, loops, checks }) in sizes {
            if is_shown(stage) {
                eprintln!(
                    "{stage:<12} {statements:>10} {variables:>10} {functions:>10} {loops:>7} {checks:>7}"
                );
            }
        }
    }
    code.notes.iter().for_each(|note| eprintln!("note: {note}"));
    Ok(ExitCode::SUCCESS)
}
