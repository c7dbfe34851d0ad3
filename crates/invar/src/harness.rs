//! Writes C that, compiled with the program, feeds it the inputs of a failing run.
//!
//! The harness is a file of its own and sees none of the program's types. It declares what it
//! needs by scalars alone, which the x86 calling conventions allow.

mod library;
mod passed;

use std::fmt::Write;

use invar_base::{IndexSet, Int};
use invar_interp::{Draw, Holder, Violation};
use invar_ir::spelling::{c_type, comment, literal};
use invar_ir::*;

const FIRST_LINE: &str = "/* A harness written by Invar.";
const SUPPORT: &str = include_str!("harness/support.c");

/// Whether a file's text is a harness, which can be replaced without loss.
pub fn is_harness(text: &str) -> bool {
    text.starts_with(FIRST_LINE)
}

struct Harness<'a> {
    program: &'a Program,
    /// Each value of the run, with its expression in C.
    draws: Vec<(&'a Draw, String)>,
    definitions: String,
    /// Statements that run before `main`.
    preparation: String,
    /// Inputs that C gives no way to set.
    gaps: IndexSet<String>,
    /// The program's globals that the harness names.
    globals: IndexSet<&'a String>,
}

pub(crate) fn write(
    program: &Program,
    check: CheckId,
    entry: EntryId,
    violation: &Violation,
) -> String {
    let mut harness = Harness::new(program, &violation.consumed);
    harness.define_what_is_missing();
    harness.replace_library_inputs();
    harness.make_passed_blocks(&violation.arrival);
    harness.fill_memory();
    let pointers = harness.set_passed_pointers(&violation.arrival);
    for name in &harness.globals {
        let _ = writeln!(harness.definitions, "\nextern char {name}[];");
    }
    harness.start(program.entries[entry].subject, &pointers);

    let Harness { definitions, preparation, gaps, .. } = harness;
    let Check { kind, span, .. } = program.checks[check];
    let place = program.sources.locate(span);
    let model =
        if program.data_model == DataModel::Ilp32 { " -m32 -msse2 -mfpmath=sse" } else { "" };
    let mut text = format!(
        "{FIRST_LINE}\n\n   {}\n\n   To see it happen, compile this file with the program and run the result:\n\n     \
         gcc -g{model} -fsanitize=address,undefined,float-cast-overflow PROGRAM.c HARNESS.c -lm\n",
        comment(&format!("{}, line {}: {}", place.file, place.line, violation.message)),
    );
    if kind == CheckKind::Uninitialized {
        text += "\n   gcc has no sanitizer for uninitialised reads: use Valgrind, or clang's -fsanitize=memory.\n";
    }
    if violation.is_of_contract {
        text += "\n   A compiler does not check contracts. The harness makes the run that breaks this one,\n   for you to follow in a debugger.\n";
    }
    if kind == CheckKind::Monitor {
        text += "\n   A compiler does not insert monitors. The harness makes the run that this one rejects,\n   for you to follow in a debugger.\n";
    }
    for gap in gaps {
        let _ = writeln!(text, "\n   The harness cannot set {}.", comment(&gap));
    }
    let _ = write!(text, "*/\n\n{SUPPORT}{definitions}");
    if !preparation.is_empty() {
        let _ = write!(
            text,
            "\n__attribute__((constructor)) static void invar_prepare(void) {{\n{preparation}}}\n"
        );
    }
    text
}

impl<'a> Harness<'a> {
    fn new(program: &'a Program, consumed: &'a [Draw]) -> Self {
        let (mut preparation, mut blocks) = (String::new(), 0);
        let mut spell = |draw: &Draw| match draw.ty {
            Scalar::Pointer if !draw.repeat.value.is_zero() => {
                let name = format!("invar_block[{blocks}]");
                let _ =
                    writeln!(preparation, "  {name} = __builtin_calloc({}, 1);", draw.repeat.value);
                blocks += 1;
                name
            }
            ty => literal(ty, &draw.repeat.value),
        };
        let draws = consumed
            .iter()
            .filter(|draw| draw.repeat.count > 0)
            .map(|draw| (draw, spell(draw)))
            .collect();
        let definitions = match blocks {
            0 => String::new(),
            _ => format!(
                "\n/* The memory that input pointers point to. */\nstatic void *invar_block[{blocks}];\n"
            ),
        };
        Self {
            program,
            draws,
            definitions,
            preparation,
            gaps: IndexSet::default(),
            globals: IndexSet::default(),
        }
    }

    fn site(&self, draw: &Draw) -> Option<&'a InputSite> {
        let Stream::Site(site) = draw.stream else { return None };
        Some(&self.program.inputs[site])
    }

    /// The values that a source gave directly, and not through memory.
    fn from<'s>(&'s self, source: &'s InputSource) -> impl Iterator<Item = &'s (&'a Draw, String)> {
        let is_it = move |draw: &Draw| {
            draw.cell.is_none() && self.site(draw).is_some_and(|site| site.source == *source)
        };
        self.draws.iter().filter(move |(draw, _)| is_it(draw))
    }

    /// An expression that gives the next of these values each time that it is evaluated.
    fn next<'s>(c_type: &str, values: impl Iterator<Item = &'s (&'s Draw, String)>) -> String {
        let repeats: Vec<String> =
            values.map(|(draw, value)| format!("{{{value}, {}u}}", draw.repeat.count)).collect();
        if repeats.is_empty() {
            return "0".into();
        }
        let lines: Vec<String> = repeats.chunks(6).map(|line| line.join(", ")).collect();
        format!("INVAR_NEXT({c_type}, {})", lines.join(",\n    "))
    }

    fn define_what_is_missing(&mut self) {
        for Undefined { name, kind } in &self.program.undefined {
            let definition = match *kind {
                UndefinedKind::Object { size } => {
                    format!("_Alignas(16) char {name}[{}];", size.unwrap_or(1).max(1))
                }
                UndefinedKind::Function { result, never_returns } => {
                    self.function(name, result, never_returns)
                }
            };
            let _ = writeln!(self.definitions, "\n{definition}");
        }
    }

    fn function(&mut self, name: &str, result: Option<Scalar>, never_returns: bool) -> String {
        let (parameters, body) = match name {
            "reach_error" | "__VERIFIER_error" => {
                ("void".into(), format!("  invar_fail(\"{name}() is called\");\n"))
            }
            "assert" | "__VERIFIER_assert" => (
                "int holds".into(),
                "  if (!holds)\n    invar_fail(\"an assertion is false\");\n".into(),
            ),
            "assume" | "__VERIFIER_assume" => {
                ("int holds".into(), "  if (!holds)\n    __builtin_exit(0);\n".into())
            }
            _ if never_returns => ("void".into(), "  __builtin_exit(0);\n".into()),
            _ => self.writes(name),
        };
        let Some(result) = result else { return format!("void {name}({parameters}) {{\n{body}}}") };
        let result = c_type(result);
        let value = Self::next(&result, self.from(&InputSource::Result(name.into())));
        format!("{result} {name}({parameters}) {{\n{body}  return {value};\n}}")
    }

    /// The parameters and statements with which a function writes through its pointers. The run
    /// tells which values were read and not after which call, so each call writes the next one.
    fn writes(&mut self, name: &str) -> (String, String) {
        let position = |draw: &Draw| match self.site(draw)?.source {
            InputSource::Written(ref writer, position) if writer == name => draw
                .cell
                .as_ref()
                .filter(|cell| !matches!(cell.holder, Holder::Given(_)))
                .map(|_| position),
            _ => None,
        };
        let count = self
            .draws
            .iter()
            .filter_map(|(draw, _)| position(draw))
            .max()
            .map_or(0, |last| last + 1);
        let (mut body, mut is_whole) = (String::new(), true);
        for at in 0..count {
            let values: Vec<_> =
                self.draws.iter().filter(|(draw, _)| position(draw) == Some(at)).collect();
            let shape = |draw: &Draw| draw.cell.as_ref().map(|cell| (cell.offset, draw.ty));
            let shapes: IndexSet<_> = values.iter().filter_map(|(draw, _)| shape(draw)).collect();
            is_whole &= shapes.iter().all(|&(offset, _)| offset == 0);
            // Where the pointer is inside a block is not known, so only a write at its start is sure.
            if let Some(&(_, ty)) = shapes.iter().find(|&&(offset, _)| offset == 0) {
                let values = values.into_iter().filter(|(draw, _)| shape(draw) == Some((0, ty)));
                let _ = writeln!(
                    body,
                    "  INVAR_PUT(p{at}, 0, {0}, {1});",
                    c_type(ty),
                    Self::next(&c_type(ty), values)
                );
            }
        }
        if !is_whole {
            self.gaps.insert(format!("all that `{name}` writes through its arguments"));
        }
        let parameters: Vec<String> = (0..count).map(|at| format!("void *p{at}")).collect();
        (if count == 0 { "void".into() } else { parameters.join(", ") }, body)
    }

    /// Sets the globals, and the blocks behind input pointers.
    fn fill_memory(&mut self) {
        for (draw, value) in &self.draws {
            let site = self.site(draw);
            let (base, offset) = match (draw.cell.as_ref(), site.map(|site| &site.source)) {
                (
                    Some(&invar_interp::DrawnCell { holder: Holder::Given(block), offset, .. }),
                    _,
                ) => (format!("invar_block[{block}]"), offset),
                (
                    Some(&invar_interp::DrawnCell {
                        holder: Holder::Allocated(block), offset, ..
                    }),
                    Some(InputSource::Given),
                ) if self.program.allocations[block].given.is_some() => {
                    (passed::block_name(block), offset)
                }
                (_, Some(InputSource::Given)) => {
                    self.gaps.insert("the arrays, unions and other pointers in the cells".into());
                    continue;
                }
                (cell, Some(InputSource::Global)) => {
                    let name = &site.expect("it has a source").name;
                    self.globals.insert(name);
                    (name.clone(), cell.map_or(0, |cell| cell.offset))
                }
                (_, Some(InputSource::Environment)) => {
                    self.gaps
                        .insert(format!("the result of `{}`", site.expect("it has a source").name));
                    continue;
                }
                (_, None) => {
                    self.gaps.insert("the values of memory that is unwritten or invalid".into());
                    continue;
                }
                _ => continue,
            };
            let _ = match draw.cell.as_ref().map(|cell| cell.access) {
                Some(Access { ty: Scalar::Int { bits, .. }, first_bit: Some(first) }) => {
                    writeln!(
                        self.preparation,
                        "  invar_put_bits({base}, {offset}, {first}, {bits}, {value});"
                    )
                }
                _ => writeln!(
                    self.preparation,
                    "  INVAR_PUT({base}, {offset}, {}, {value});",
                    c_type(draw.ty)
                ),
            };
        }
    }

    /// Calls the entry function, unless that is a `main` that needs no arguments.
    fn start(&mut self, subject: FunctionId, pointers: &[(usize, String)]) {
        let Function { name, parameters, result, .. } = &self.program.functions[subject];
        let has_arguments = self.from(&InputSource::Parameter(0)).next().is_some();
        if name == "main" {
            if has_arguments {
                self.gaps.insert("the command line".into());
            }
            return;
        }
        let (mut types, mut arguments) = (Vec::new(), Vec::new());
        for (position, &parameter) in (0..).zip(parameters) {
            let variable = &self.program.variables[parameter];
            let source = InputSource::Parameter(position);
            let passed =
                pointers.iter().find(|(at, _)| *at == position as usize).map(|(_, value)| value);
            let drawn = passed.or(self.from(&source).next().map(|(_, value)| value)).cloned();
            let is_record = self
                .program
                .inputs
                .iter()
                .any(|site| site.source == source && site.ty != variable.ty);
            if is_record {
                self.gaps.insert("an argument that is a struct".into());
            }
            types.push(c_type(variable.ty));
            arguments.push(drawn.unwrap_or_else(|| literal(variable.ty, &Int::ZERO)));
        }
        let result = result.map_or("void".into(), c_type);
        let types = if types.is_empty() { "void".into() } else { types.join(", ") };
        let _ =
            writeln!(self.definitions, "\n/* It must not be static. */\n{result} {name}({types});");
        self.definitions += "\n/* Never runs, and gives way to the program's own. */\n";
        self.definitions += "__attribute__((weak)) int main(void) {\n  return 0;\n}\n";
        let _ =
            writeln!(self.preparation, "  {name}({});\n  __builtin_exit(0);", arguments.join(", "));
    }
}
