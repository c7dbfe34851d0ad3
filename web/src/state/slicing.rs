//! The slice that dims the code, a walk along its dependences, and the stages of the pipeline.

use invar_report::link::{Mention, View};
use invar_report::protocol::Request;
use invar_report::{Dependence, DependenceStep, Diagnostic, Focus, Location, PipelineStage, Size};

use super::inquiry::Inquiry;
use super::selection::Selected;
use super::{Effect, State};

#[derive(Clone, Debug, Default)]
pub struct Slicing {
    /// Whether unrelated code is dimmed.
    pub is_on: bool,
    /// What is sliced for, in place of the selected check.
    pub variable: Option<Mention>,
    /// The word that was last pointed at, if that turned out to be no variable.
    pub missed: Option<String>,
    pub stage: Option<PipelineStage>,
    /// The steps that the user has gone to, the present one last.
    pub trail: Vec<u32>,
    /// The step whose row the user is on.
    pub previewed: Option<u32>,
    /// Each by the job, and what was asked.
    pub dependence: Inquiry<(u32, Focus), Dependence>,
    pub sizes: Inquiry<(u32, Focus), Vec<(PipelineStage, Size)>>,
    pub listing: Inquiry<(u32, Focus, PipelineStage), Result<String, Diagnostic>>,
}

#[derive(Clone, Debug, PartialEq)]
pub enum SliceAction {
    Toggle,
    /// The user points at a line and a column, where there may be the name of a variable. A key
    /// does that even while nothing is dimmed.
    Point {
        line: u32,
        column: u32,
        name: String,
        is_by_key: bool,
    },
    /// Slices for all checks again.
    Widen,
    Follow(u32),
    /// Goes back until the trail is this long.
    Retreat(usize),
    Preview(Option<u32>),
    SetStage(PipelineStage),
    Download,
}

/// How a step bears on the present one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Relation {
    /// It is one of several places of the focus.
    Start,
    Data,
    Control,
    Assumption,
    /// It depends on the present one.
    Use,
}

/// A step that can be gone to next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Lead {
    pub relation: Relation,
    pub step: u32,
    /// What carries the value, if anything does.
    pub names: String,
}

impl Slicing {
    pub fn stage(&self) -> PipelineStage {
        self.stage.unwrap_or(PipelineStage::Final)
    }

    pub fn steps(&self) -> &[DependenceStep] {
        self.dependence.answer().map_or(&[], |it| &it.steps)
    }

    pub fn step(&self, index: u32) -> Option<&DependenceStep> {
        self.steps().get(index as usize)
    }

    pub fn is_fresh(&self, job: u32) -> bool {
        self.dependence.answered().is_some_and(|question| question.0 == job)
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        let (slice, sizes) = (self.dependence.awaited(), self.sizes.awaited());
        let jobs = slice.into_iter().chain(sizes).map(|question| question.0);
        jobs.chain(self.listing.awaited().map(|question| question.0)).any(|asked| asked == job)
    }

    /// The step whose dependences are listed. At first that is the focus, if it has one place.
    pub fn present(&self) -> Option<u32> {
        let mut starts = (0..).zip(self.steps()).filter(|(_, step)| step.is_focus);
        let only = starts.next().filter(|_| starts.next().is_none()).map(|(index, _)| index);
        self.trail.last().copied().filter(|&index| self.step(index).is_some()).or(only)
    }

    /// Grouped by relation.
    pub fn leads(&self) -> Vec<Lead> {
        let mut leads: Vec<Lead> = Vec::new();
        let mut add = |relation, step, name: &str| match leads
            .last_mut()
            .filter(|it| (it.relation, it.step) == (relation, step))
        {
            None => leads.push(Lead { relation, step, names: name.into() }),
            Some(lead) if name.is_empty() || lead.names.split(", ").any(|it| it == name) => {}
            Some(lead) => lead.names = format!("{}, {name}", lead.names),
        };
        let (present, steps) = (self.present(), || (0..).zip(self.steps()));
        match present.and_then(|index| self.step(index)) {
            None => {
                steps().filter(|it| it.1.is_focus).for_each(|it| add(Relation::Start, it.0, ""))
            }
            Some(step) => {
                let mut data = Vec::from_iter(&step.data);
                data.sort_by_key(|it| it.step);
                data.into_iter().for_each(|it| add(Relation::Data, it.step, &it.name));
                step.control.iter().for_each(|&it| add(Relation::Control, it, ""));
            }
        }
        if self.trail.is_empty() {
            let assumptions = steps().filter(|it| it.1.is_assumption && !it.1.is_focus);
            assumptions.for_each(|it| add(Relation::Assumption, it.0, ""));
        }
        for (index, step) in steps().filter(|it| Some(it.0) != present) {
            let reads = step.data.iter().filter(|it| Some(it.step) == present);
            reads.for_each(|it| add(Relation::Use, index, &it.name));
            if present.is_some_and(|it| step.control.contains(&it)) {
                add(Relation::Use, index, "");
            }
        }
        leads
    }

    /// Forgets the walk, whose steps belong to another slice.
    pub fn start_over(&mut self) {
        (self.trail, self.previewed, self.missed) = Default::default();
    }

    /// Keeps the variable on its line while lines are added or removed above it.
    pub fn follow_edit(&mut self, file: &str, before: &str, after: &str) {
        let Some(variable) = self.variable.as_mut().filter(|it| it.file == file) else { return };
        let [before, after] = [before, after].map(|text| text.split('\n'));
        let kept =
            before.clone().rev().zip(after.clone().rev()).take_while(|(a, b)| a == b).count();
        let below = before.count().saturating_sub(variable.line as usize);
        if below < kept {
            variable.line = (after.count() - below) as u32;
        }
    }

    /// A word that is no variable leaves the code dimmed as it was.
    pub fn accept(&mut self, job: u32, focus: Focus, dependence: Option<Dependence>) {
        let question = (job, focus);
        let is_miss = dependence.is_none() && self.dependence.awaited() == Some(&question);
        match self.variable.take_if(|_| is_miss) {
            Some(variable) => self.missed = Some(variable.name),
            None => _ = self.dependence.accept(&question, dependence),
        }
    }
}

impl State {
    pub fn shows_slice(&self) -> bool {
        matches!(self.view, View::Dependences | View::Stages)
    }

    /// What is sliced for.
    pub fn focus(&self) -> Focus {
        match (self.slicing.variable.clone(), self.selected()) {
            (Some(Mention { file, line, name }), _) => Focus::Variable { file, line, name },
            (None, Some(Selected::Check(check))) => Focus::Check(check.id),
            _ => Focus::Checks,
        }
    }

    pub(super) fn ask_for_slices(&mut self, questions: &mut Vec<Request>) {
        if !self.slicing.is_on {
            return;
        }
        let (job, focus, stage) = (self.analysis.job, self.focus(), self.slicing.stage());
        if self.slicing.dependence.ask((job, focus.clone())) {
            questions.push(Request::Dependence(focus.clone()));
        }
        // By then it is known whether the focus is a variable.
        if self.view == View::Stages && self.slicing.is_fresh(job) {
            if self.slicing.sizes.ask((job, focus.clone())) {
                questions.push(Request::Stages(focus.clone()));
            }
            if self.slicing.listing.ask((job, focus.clone(), stage)) {
                questions.push(Request::Listing(focus, stage));
            }
        }
    }

    pub(super) fn slice(&mut self, action: SliceAction) -> Option<Effect> {
        match action {
            SliceAction::Toggle if self.slicing.is_on => {
                self.slicing = Slicing::default();
                if self.shows_slice() {
                    self.show(View::Results);
                }
            }
            SliceAction::Toggle => {
                self.slicing.is_on = true;
                if self.view == View::Results {
                    self.show(View::Dependences);
                }
            }
            SliceAction::Point { line, column, name, is_by_key } => {
                if is_by_key && !self.shows_slice() {
                    self.show(View::Dependences);
                }
                if self.slicing.is_on {
                    self.point_at(line, column, name);
                }
            }
            SliceAction::Widen => {
                (self.selection, self.slicing.variable) = (None, None);
                self.slicing.start_over();
            }
            SliceAction::Follow(step) => {
                self.slicing.trail.push(step);
                self.arrive();
            }
            SliceAction::Retreat(length) => {
                self.slicing.trail.truncate(length);
                self.arrive();
            }
            SliceAction::Preview(step) => {
                self.slicing.previewed = step;
                self.look_at_step(step?);
            }
            SliceAction::SetStage(stage) => self.slicing.stage = Some(stage),
            SliceAction::Download => {
                let (_, _, stage) = self.slicing.listing.answered()?;
                let text = (**self.slicing.listing.answer()?).clone().ok()?;
                let name = match stage {
                    PipelineStage::Written => "written.c",
                    PipelineStage::Instrumented => "instrumented.c",
                    PipelineStage::Simplified => "simplified.c",
                    PipelineStage::Sliced => "sliced.c",
                    PipelineStage::Final => "final.c",
                };
                return Some(Effect::Download { name, text });
            }
        }
        None
    }

    fn point_at(&mut self, line: u32, column: u32, name: String) {
        let file = self.workspace.file().name.clone();
        if !name.is_empty() {
            self.slicing.variable = Some(Mention { file, line, name });
            return self.slicing.start_over();
        }
        let covers = |it: &Location| {
            it.file == file
                && ((it.line, it.column)..=(it.end_line, it.end_column)).contains(&(line, column))
        };
        let checks = self.analysis.fresh().into_iter().flat_map(|report| &report.checks);
        let checks = checks.filter(|check| covers(&check.location) || covers(&check.extent));
        if let Some(check) = checks.min_by_key(|check| (!covers(&check.location), check.status)) {
            self.pick(Some(Selected::Check(check).selection()));
        }
    }

    fn arrive(&mut self) {
        self.slicing.previewed = None;
        if let Some(step) = self.slicing.present() {
            self.look_at_step(step);
        }
    }

    fn look_at_step(&mut self, step: u32) {
        if let Some(step) = self.slicing.step(step) {
            self.look_at(step.location.clone(), false);
        }
    }
}
