//! The command line's grammar.

use std::path::PathBuf;
use std::str::FromStr;
use std::time::Duration;

use clap::builder::{FalseyValueParser, PossibleValuesParser, TypedValueParser};
use clap::{Args, Parser, ValueEnum};
use invar::{
    CheckKind, DEFAULT_FUEL, DataModel, Diagnostic, Domain, Engine, Hint, Integers, Options,
    Property, Rank, Reduction, SubPolyhedra, VariantArray,
};

/// Proves that C programs cannot fail, or shows inputs that make them fail.
#[derive(Parser)]
#[command(name = "invar", version)]
pub enum Command {
    /// Verify a program, or each submission in a folder
    #[command(
        after_help = "Exit status: 0 all proved, 1 something violated, 2 bad input, 3 unknown."
    )]
    Check(CheckArguments),
    /// Write what the checks depend on as C
    Slice(crate::slice::SliceArguments),
    /// Run a program on the interpreter, and stop at the first check that fails
    Run(ProgramArguments),
    /// Print the end of a playground link, from `#`, that opens these files with these options
    Link(VerifyArguments),
    /// Print <contracts.h>, so that a compiler can include it too
    Header,
    /// List the rules for --instrument that come with Invar, or print one file of them
    Rules { name: Option<String> },
    /// Run an SMT-LIB 2 script on Invar's solver
    #[command(after_help = "Exit status: 0 if every command succeeded, and otherwise 2.")]
    Smt {
        #[arg(value_name = "FILE.smt2")]
        file: PathBuf,
    },
}

/// What the program is, and what it means.
#[derive(Args)]
pub struct ProgramArguments {
    /// C files, which are linked together
    #[arg(value_name = "FILE", required = true)]
    pub files: Vec<PathBuf>,
    /// Look for headers in this folder too
    #[arg(short = 'I', value_name = "FOLDER")]
    include_paths: Vec<String>,
    /// Define a macro
    #[arg(short = 'D', value_name = "NAME[=VALUE]")]
    defines: Vec<String>,
    /// The widths of `long` and of pointers
    #[arg(long, value_name = "MODEL", value_parser = named::<DataModel>(), default_value_t)]
    data_model: DataModel,
    /// With `math`, signed integers are unbounded
    #[arg(long, value_parser = named::<Integers>(), default_value_t)]
    integers: Integers,
    /// Switch off these kinds of check
    #[arg(long, value_name = "KIND", value_delimiter = ',', value_parser = switchable_kind())]
    no_check: Vec<CheckKind>,
    /// Insert calls to monitors by these rules: a file, or a name that `invar rules` lists
    #[arg(long, value_name = "FILE.json")]
    instrument: Vec<PathBuf>,
}

/// What to verify, and how.
#[derive(Args)]
pub struct VerifyArguments {
    #[command(flatten)]
    pub program: ProgramArguments,
    /// Follow SV-COMP's rules for unreach-call, no-overflow, valid-memsafety or a .prp file
    #[arg(long, value_parser = property)]
    property: Option<Property>,
    /// Start at this function only
    #[arg(long, value_name = "FUNCTION")]
    entry: Option<String>,
    /// Report only the checks in these functions
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    function: Vec<String>,
    /// Judge a call by the callee's contract alone, where it has one
    #[arg(long)]
    modular: bool,
    /// Like --modular, and infer no loop invariants
    #[arg(long)]
    as_written: bool,
    /// Run one engine instead of all
    #[arg(long, value_parser = named::<Engine>())]
    engine: Option<Engine>,
    /// The abstract interpreter's domains, in a reduced product
    #[arg(long, value_name = "NAME", value_delimiter = ',', value_parser = named::<Domain>())]
    domain: Vec<Domain>,
    /// How the subpolyhedra domain tightens its bounds
    #[arg(long, value_parser = named::<Reduction>(), default_value_t)]
    reduction: Reduction,
    /// Switch off these hints of the subpolyhedra domain
    #[arg(long, value_name = "HINT", value_delimiter = ',', value_parser = named::<Hint>())]
    no_hint: Vec<Hint>,
    /// Have the solver compute the most precise abstract value for each assumption and block
    #[arg(long)]
    best_transformers: bool,
    /// Have every engine work on the program as it is written
    #[arg(long)]
    no_slice: bool,
    /// Do not assume that `scanf` reads all that it is asked for
    #[arg(long)]
    scanf_may_fail: bool,
}

#[derive(Args)]
pub struct CheckArguments {
    #[command(flatten)]
    pub verify: VerifyArguments,
    /// Work for this long, instead of for a fixed amount of fuel
    #[arg(long, value_name = "SECONDS", value_parser = seconds)]
    pub timeout: Option<Duration>,
    /// Give each entry at most this much fuel: about 100,000,000 a second, with the same result on any machine
    #[arg(long, value_name = "AMOUNT", default_value_t = DEFAULT_FUEL, conflicts_with = "timeout")]
    pub fuel: u64,
    /// The form of the report [default: text, or csv for a folder]
    #[arg(long, value_enum)]
    pub format: Option<Format>,
    /// In text, also list proved checks and loop invariants
    #[arg(short, long)]
    pub verbose: bool,
    /// In text, list only the unknown checks of at least this rank
    #[arg(long, value_name = "RANK", value_parser = named::<Rank>(), default_value_t = Rank::Low)]
    pub min_rank: Rank,
    /// Keep each function's answers in this folder [default: `invar` among the user's caches]
    #[arg(long, value_name = "FOLDER", env = "INVAR_CACHE")]
    pub cache: Option<PathBuf>,
    /// Neither use nor keep earlier answers
    #[arg(long, env = "INVAR_NO_CACHE", value_parser = FalseyValueParser::new())]
    pub no_cache: bool,
    /// Write C that, compiled with the program, reproduces the first violation
    #[arg(long, value_name = "FILE.c")]
    pub harness: Option<PathBuf>,
    /// Write the proofs' obligations as SMT-LIB, in which every (check-sat) must answer unsat
    #[arg(long, value_name = "FILE.smt2")]
    pub certificate: Option<PathBuf>,
    /// Print the intermediate representation instead of checking it
    #[arg(long, hide = true)]
    pub dump_ir: bool,
}

#[derive(Clone, Copy, ValueEnum)]
pub enum Format {
    Text,
    Json,
    Csv,
}

impl ProgramArguments {
    pub fn options(&self) -> Result<Options, Diagnostic> {
        Ok(Options {
            instrument: crate::rules::read(&self.instrument)?,
            data_model: self.data_model,
            integers: self.integers,
            disabled: self.no_check.iter().copied().collect(),
            defines: self.defines.clone(),
            include_paths: self.include_paths.clone(),
            ..Options::default()
        })
    }
}

impl VerifyArguments {
    pub fn options(&self) -> Result<Options, Diagnostic> {
        let hints = Hint::VARIANTS.iter().copied().filter(|hint| !self.no_hint.contains(hint));
        Ok(Options {
            functions: self.function.clone(),
            modular: self.modular,
            as_written: self.as_written,
            subpolyhedra: SubPolyhedra { reduction: self.reduction, hints: hints.collect() },
            best_transformers: self.best_transformers,
            no_slice: self.no_slice,
            property: self.property,
            entry: self.entry.clone(),
            engine: self.engine,
            domains: self.domain.clone(),
            scanf_may_fail: self.scanf_may_fail,
            ..self.program.options()?
        })
    }
}

fn one_of<T>(values: impl Iterator<Item = T>) -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync>
        + Into<&'static str>
        + Clone
        + Send
        + Sync
        + 'static,
{
    PossibleValuesParser::new(values.map(Into::into)).try_map(|name| name.parse::<T>())
}

pub fn named<T>() -> impl TypedValueParser<Value = T>
where
    T: FromStr<Err: std::error::Error + Send + Sync>
        + Into<&'static str>
        + VariantArray
        + Copy
        + Send
        + Sync,
{
    one_of(T::VARIANTS.iter().copied())
}

fn switchable_kind() -> impl TypedValueParser<Value = CheckKind> {
    one_of(CheckKind::VARIANTS.iter().copied().filter(|&kind| kind != CheckKind::Unsupported))
}

fn seconds(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    seconds.ok_or_else(|| "give a number of seconds, such as 10 or 0.5".into())
}

pub fn property(text: &str) -> Result<Property, String> {
    if let Ok(property) = text.parse() {
        return Ok(property);
    }
    let specification = crate::files::read_text(text.as_ref()).map_err(|error| {
        format!("it is not unreach-call, no-overflow or valid-memsafety, nor a file ({error})")
    })?;
    Property::from_specification(&specification)
}
