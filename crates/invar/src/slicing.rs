//! The program after a stage of the pipeline, as C.

use std::rc::Rc;

use invar_base::{Fuel, Task};
use invar_emit::Emitted;
use invar_front::Purpose;
use invar_ir::{CheckId, Program};
use invar_report::{CheckKind, Diagnostic, Focus, PipelineStage, Size, SourceFile};
use invar_simplify::Pass;
use invar_slice::{Criterion, Keep};
use invar_transform::Derived;

use crate::Session;
use crate::dependence::criterion;
use crate::pipeline::{Pipeline, size};
use crate::scanning::without_idle_notes;
use crate::session::{file_named, text_of};
use crate::units::Whole;

const CAVEAT: &str = "this slice may drop loops, assumptions and other checks, so it may get to \
    places that the program does not";

/// What a slice keeps.
#[derive(Clone, Debug)]
pub enum Subject {
    Focus(Focus),
    /// The checks that are on this line of this file, if given, and of one of these kinds, if any.
    Checks {
        line: Option<(String, u32)>,
        kinds: Vec<CheckKind>,
    },
    Variables {
        file: String,
        line: u32,
        names: Vec<String>,
    },
}

#[derive(Clone, Debug)]
pub struct SliceRequest {
    pub subject: Subject,
    pub stage: PipelineStage,
    pub passes: Vec<Pass>,
    /// Whether to keep all that may stop an execution before it gets to the subject. By default
    /// that is done if the subject is every check, so that the slice has the program's verdict.
    pub is_exact: Option<bool>,
}

pub struct Sliced {
    /// After each stage up to the one that was asked for.
    pub sizes: Vec<(PipelineStage, Size)>,
    pub code: Emitted,
}

impl SliceRequest {
    /// With every pass that leaves calls of the library as calls.
    pub fn new(subject: Subject, stage: PipelineStage) -> Self {
        let passes = Pass::ALL.into_iter().filter(|&pass| pass != Pass::Library).collect();
        Self { subject, stage, passes, is_exact: None }
    }

    /// With whether it is exact.
    fn criterion(&self, whole: &Whole) -> Result<(Criterion, bool), String> {
        let (program, all) = (&whole.program, criterion(whole, &Focus::Checks)?);
        let find =
            |file: &str| file_named(program, file).ok_or(format!("there is no file `{file}`"));
        let chosen = match &self.subject {
            Subject::Focus(focus) => criterion(whole, focus)?,
            Subject::Variables { file, line, names } => {
                Criterion::variables(program, find(file)?, *line, names)?
            }
            Subject::Checks { line, kinds } => {
                let place = line
                    .as_ref()
                    .map(|(file, line)| find(file).map(|it| (it, *line)))
                    .transpose()?;
                let is_meant = |&id: &CheckId| {
                    let invar_ir::Check { kind, span, .. } = program.checks[id];
                    let line = || program.sources.files[span.file].position(span.start).0;
                    (kinds.is_empty() || kinds.contains(&kind))
                        && place.is_none_or(|it| it == (span.file, line()))
                };
                let chosen = Criterion::checks(all.checks.iter().copied().filter(is_meant));
                if chosen.checks.is_empty() {
                    let kind = if kinds.is_empty() { "" } else { " of that kind" };
                    let place = place.map_or("the program".into(), |it| format!("line {}", it.1));
                    return Err(format!("{place} has no check{kind}"));
                }
                chosen
            }
        };
        let is_exact = self.is_exact.unwrap_or(chosen == all);
        // An engine gains from assuming the other checks, and a reader would only be distracted.
        let minimal = Criterion { other_checks: Keep::Free, ..chosen };
        Ok((if is_exact { minimal.exact() } else { minimal }, is_exact))
    }
}

struct Staged {
    sizes: Vec<(PipelineStage, Size)>,
    program: Program,
    is_exact: bool,
}

async fn stage(
    files: &[SourceFile],
    whole: &Whole,
    request: &SliceRequest,
    fuel: &Fuel,
) -> Result<Staged, Diagnostic> {
    let (program, options) = (&without_idle_notes((*whole.program).clone()), &*whole.options);
    let refuse = |message| Diagnostic { message, location: None, help: None, source_line: None };
    let (criterion, is_exact) = request.criterion(whole).map_err(refuse)?;
    let compile =
        || invar_front::compile(files, options, Purpose::Verify, &|name| text_of(program, name));
    let written =
        (!options.instrument.is_empty()).then(compile).transpose()?.map(without_idle_notes);
    let mut sizes = vec![(PipelineStage::Written, size(written.as_ref().unwrap_or(program)))];
    if request.stage == PipelineStage::Written {
        return Ok(Staged {
            sizes,
            program: written.unwrap_or_else(|| program.clone()),
            is_exact: true,
        });
    }
    sizes.push((PipelineStage::Instrumented, size(program)));
    // Simplification keeps the outcomes of checks, and not the values of variables.
    let passes = if criterion.values.is_empty() { &request.passes[..] } else { &[] };
    let see = &mut |stage, program: &Program| sizes.push((stage, size(program)));
    let pipeline = Pipeline { criterion: &criterion, passes };
    let derived = pipeline.run(Derived::identity(program.clone()), request.stage, see, fuel).await;
    Ok(Staged {
        sizes,
        program: derived.program,
        is_exact: is_exact || request.stage < PipelineStage::Sliced,
    })
}

async fn write(
    files: &[SourceFile],
    whole: &Whole,
    request: &SliceRequest,
    fuel: &Fuel,
) -> Result<Sliced, Diagnostic> {
    let Staged { sizes, program, is_exact } = stage(files, whole, request, fuel).await?;
    let caveat = (!is_exact).then_some(CAVEAT);
    Ok(Sliced { sizes, code: invar_emit::emit(&program, &whole.options, caveat, fuel).await? })
}

impl Session {
    /// The program after a stage, as C.
    ///
    /// # Errors
    /// If the subject is not in the program, or C cannot say what the program does.
    pub fn slice(&self, request: SliceRequest) -> Task<'static, Result<Sliced, Diagnostic>> {
        let (files, whole) = (Rc::clone(&self.files), self.whole());
        Task::new(|fuel| async move { write(&files, &whole, &request, &fuel).await })
    }

    /// The text alone of [`Session::slice`].
    pub fn c_text(
        &self,
        stage: PipelineStage,
        focus: &Focus,
    ) -> Task<'static, Result<String, Diagnostic>> {
        let (files, whole) = (Rc::clone(&self.files), self.whole());
        let request = SliceRequest::new(Subject::Focus(focus.clone()), stage);
        Task::new(|fuel| async move { Ok(write(&files, &whole, &request, &fuel).await?.code.text) })
    }

    /// How large the program is after each stage. Empty if the focus is not in the program.
    pub fn stages(&self, focus: &Focus) -> Task<'static, Vec<(PipelineStage, Size)>> {
        let (files, whole) = (Rc::clone(&self.files), self.whole());
        let request = SliceRequest::new(Subject::Focus(focus.clone()), PipelineStage::Final);
        Task::new(|fuel| async move {
            stage(&files, &whole, &request, &fuel).await.map_or(Vec::new(), |it| it.sizes)
        })
    }
}
