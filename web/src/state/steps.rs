//! The recordings of the fixpoint iteration, and what they show at one step.
//!
//! There is one recording, or two that are compared. A position of the timeline is a row, which
//! names a step of each.

use std::ops::Range;

use invar_report::link::StepsOptions;
use invar_report::protocol::Request;
use invar_report::{Binding, Domain, Fixpoint, FixpointStep, FlowGraph, Iteration, Options};
use invar_report::{Point, Setup, StepKind};

use super::alignment::{Row, align};
use super::inquiry::Inquiry;
use super::timeline::{Move, Timeline};

/// The most points that are drawn or tabulated at once.
const MOST_POINTS: usize = 60;

/// The groups of choices, of which one at a time is unfolded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tray {
    Domains,
    Versus,
    Widening,
}

#[derive(Clone, Debug, Default)]
pub struct Steps {
    pub timeline: Timeline,
    pub is_textbook: bool,
    pub options: StepsOptions,
    pub tray: Option<Tray>,
    /// The timeline goes to the first step of this kind when the recording arrives.
    pub goal: Option<StepKind>,
    /// By the job and the setups.
    recording: Inquiry<(u32, Vec<Setup>), Recording>,
    requests: u32,
}

#[derive(Debug)]
pub struct Recording {
    pub sides: Vec<(Setup, Fixpoint)>,
    rows: Vec<Row>,
}

/// A step, with the position of the timeline at which it is taken.
pub type Entry<'a> = (u64, &'a FixpointStep);

/// One recording as it stands after one step.
pub struct Moment<'a> {
    pub setup: &'a Setup,
    pub fixpoint: &'a Fixpoint,
    pub step: &'a FixpointStep,
    pub graph: &'a FlowGraph,
    /// It took this step earlier, and waits for the other recording.
    pub is_waiting: bool,
    /// The steps of this analysis of this function so far.
    pub history: Vec<Entry<'a>>,
    /// For each point, the step that gave it its current state.
    pub latest: Vec<Option<Entry<'a>>>,
}

impl Recording {
    /// The steps of one side, in order.
    fn entries(&self, side: usize) -> impl Iterator<Item = Entry<'_>> {
        let (steps, mut next) = (&self.sides[side].1.steps, 0);
        (0..).zip(&self.rows).filter_map(move |(position, row)| {
            let step = steps.get(row[side]).filter(|_| row[side] == next)?;
            next += 1;
            Some((position, step))
        })
    }

    /// The positions at which either side takes a step of this kind, in order.
    fn positions(&self, kind: StepKind) -> impl Iterator<Item = u64> {
        let takes = move |position: usize, side: usize| {
            let index = self.rows[position][side];
            let is_new = position == 0 || self.rows[position - 1][side] != index;
            is_new && self.sides[side].1.steps.get(index).is_some_and(|step| step.kind == kind)
        };
        let is_hit = move |&at: &usize| (0..self.sides.len()).any(|side| takes(at, side));
        (0..self.rows.len()).filter(is_hit).map(|position| position as u64)
    }

    fn graphs(&self) -> impl Iterator<Item = &FlowGraph> {
        self.sides.iter().flat_map(|side| &side.1.graphs)
    }

    /// Two variables of a function with a loop if there is one, and first those that it changes.
    fn likely_axes(&self) -> Option<[String; 2]> {
        let Fixpoint { graphs, steps, .. } = &self.sides.first()?.1;
        let plottable = (0..).zip(graphs).filter(|(_, graph)| graph.variables.len() >= 2);
        let (index, graph) = plottable.min_by_key(|(_, graph)| !has_loop(graph))?;
        let at_heads = steps.iter().filter(|step| {
            step.graph == index
                && graph.points.get(step.point as usize).is_some_and(|it| it.is_loop_head)
        });
        let bindings = at_heads.flat_map(|step| step.state.iter().flatten());
        let interest = |name: &String| {
            let about = bindings.clone().filter(|binding| binding.name == *name);
            about.map(|binding| binding.previous.is_some()).max()
        };
        let best = |taken: Option<&String>| {
            let free = graph.variables.iter().rev().filter(|&name| Some(name) != taken);
            free.max_by_key(|name| interest(name))
        };
        let first = best(None)?;
        Some([first.clone(), best(Some(first))?.clone()])
    }
}

pub fn has_loop(graph: &FlowGraph) -> bool {
    graph.points.iter().any(|point| point.is_loop_head)
}

pub fn has_axes(graph: &FlowGraph, axes: &[String; 2]) -> bool {
    axes.iter().all(|axis| graph.variables.contains(axis))
}

impl Steps {
    pub fn at(position: u64, is_textbook: bool, options: StepsOptions) -> Self {
        Self { timeline: Timeline::at(position), is_textbook, options, ..Self::default() }
    }

    pub fn recording(&self) -> Option<&Recording> {
        self.recording.answer().map(|it| &**it)
    }

    pub fn iteration(&self) -> Iteration {
        let preset = if self.is_textbook { Iteration::TEXTBOOK } else { Iteration::default() };
        self.options.iteration.unwrap_or(preset)
    }

    /// The domains of the first recording: those picked here, or else in the settings.
    pub fn domains(&self, settings: &Options) -> Vec<Domain> {
        let picked = [&self.options.domains, &settings.domains];
        picked.into_iter().find(|it| !it.is_empty()).cloned().unwrap_or(vec![Domain::Intervals])
    }

    pub fn is_waiting(&self, job: u32) -> bool {
        self.recording.awaited().is_some_and(|question| question.0 == job)
    }

    pub fn is_fresh(&self, job: u32) -> bool {
        self.recording.answered().is_some_and(|question| question.0 == job)
    }

    pub fn can_plot(&self) -> bool {
        self.recording().is_some_and(|it| it.graphs().any(|graph| graph.variables.len() >= 2))
    }

    /// Picks axes for a plot that has none, or whose variables the program no longer has.
    pub fn choose_axes(&mut self, job: u32) {
        let Some(recording) = self.recording().filter(|_| self.is_fresh(job)) else { return };
        let fits = |axes: &&[String; 2]| recording.graphs().any(|graph| has_axes(graph, axes));
        let kept = self.options.axes.as_ref().filter(fits).cloned();
        self.options.axes = kept.or_else(|| recording.likely_axes());
    }

    pub fn ask(&mut self, job: u32, settings: &Options) -> Option<Request> {
        let setup = |domains| Setup {
            domains,
            iteration: self.iteration(),
            is_unbounded: self.is_textbook,
            best_transformers: self.options.best_transformers || settings.best_transformers,
            axes: self.options.axes.clone(),
        };
        let sides = [self.domains(settings), self.options.versus.clone()];
        let setups: Vec<Setup> = sides.into_iter().filter(|it| !it.is_empty()).map(setup).collect();
        self.recording.ask((job, setups.clone())).then(|| {
            self.requests = self.requests.wrapping_add(1);
            Request::Fixpoint { request: self.requests, setups }
        })
    }

    pub fn accept(&mut self, job: u32, request: u32, fixpoints: Option<Vec<Fixpoint>>) {
        let is_awaited = self.is_waiting(job) && request == self.requests;
        let Some(question) = self.recording.awaited().filter(|_| is_awaited).cloned() else {
            return;
        };
        let recording = fixpoints.map(|fixpoints| Recording {
            rows: align(&fixpoints),
            sides: question.1.iter().cloned().zip(fixpoints).collect(),
        });
        let goal = self.goal.take().zip(recording.as_ref());
        let goal = goal.and_then(|(kind, recording)| recording.positions(kind).next());
        // Whoever looks at the result of one choice wants to see the result of the next.
        let was_at_end = self.timeline.length > 1 && self.timeline.position == self.timeline.last();
        self.timeline.set_length(recording.as_ref().map_or(0, |it| it.rows.len() as u64));
        if let Some(position) = goal.or(was_at_end.then_some(u64::MAX)) {
            self.timeline.reduce(Move::To(position));
        }
        self.recording.accept(&question, recording);
    }

    pub fn toggle_textbook(&mut self) {
        (self.is_textbook, self.options.iteration) = (!self.is_textbook, None);
        self.timeline.reduce(Move::First);
    }

    pub fn widenings(&self) -> impl Iterator<Item = u64> {
        self.recording().into_iter().flat_map(|it| it.positions(StepKind::Widening))
    }

    pub fn next_widening(&self) -> Option<u64> {
        self.widenings().find(|&position| position > self.timeline.position)
    }

    /// The moment of each recording.
    pub fn moments(&self) -> Vec<Moment<'_>> {
        (0..2).map_while(|side| self.moment_of(side)).collect()
    }

    /// The moment of a recording that has just moved, which the code shows.
    pub fn moment(&self) -> Option<Moment<'_>> {
        self.moments().into_iter().min_by_key(|moment| moment.is_waiting)
    }

    pub fn moment_of(&self, side: usize) -> Option<Moment<'_>> {
        let (recording, position) = (self.recording()?, self.timeline.position);
        let (setup, fixpoint) = recording.sides.get(side)?;
        let step =
            fixpoint.steps.get(recording.rows.get(usize::try_from(position).ok()?)?[side])?;
        let graph = fixpoint.graphs.get(step.graph as usize)?;
        let so_far = recording.entries(side).take_while(|entry| entry.0 <= position);
        let history: Vec<_> = so_far.filter(|(_, each)| each.visit == step.visit).collect();
        let mut latest = vec![None; graph.points.len()];
        for &entry in &history {
            *latest.get_mut(entry.1.point as usize)? = Some(entry);
        }
        let is_waiting = history.last()?.0 < position;
        Some(Moment { setup, fixpoint, step, graph, is_waiting, history, latest })
    }
}

impl<'a> Moment<'a> {
    pub fn point(&self) -> &'a Point {
        &self.graph.points[self.step.point as usize]
    }

    /// The points around the active one. The window moves in jumps, so the drawing seldom changes.
    pub fn window(&self) -> Range<usize> {
        let (count, stride) = (self.graph.points.len(), MOST_POINTS / 2);
        let start = (self.step.point as usize / stride * stride).saturating_sub(stride / 2);
        let start = start.min(count.saturating_sub(MOST_POINTS));
        start..count.min(start + MOST_POINTS)
    }

    /// All the steps of this analysis of this function, those to come too.
    pub fn visit(&self) -> impl Iterator<Item = &'a FixpointStep> + use<'a> {
        let visit = self.step.visit;
        self.fixpoint.steps.iter().filter(move |step| step.visit == visit)
    }

    /// The models that the best transformer at work has joined so far, the latest first.
    pub fn models(&self) -> Vec<&'a [(String, i64)]> {
        let steps = self.history.iter().rev().map(|entry| entry.1);
        let search = steps.take_while(|step| is_search(step) && step.point == self.step.point);
        search.filter(|step| step.kind == StepKind::Model).map(|step| &step.model[..]).collect()
    }
}

/// Whether a step is one of a best transformer's, which together make one value.
pub fn is_search(step: &FixpointStep) -> bool {
    matches!(step.kind, StepKind::Model | StepKind::Bound)
}

/// A step's state on one line, with only the variables that are `wanted`.
pub fn summary(step: &FixpointStep, wanted: impl Fn(&Binding) -> bool) -> String {
    match step.state.as_deref() {
        None => "⊥".into(),
        Some([]) => "⊤".into(),
        Some(bindings) => {
            let shown = bindings.iter().filter(|binding| wanted(binding));
            shown.map(|it| format!("{}: {}", it.name, it.value)).collect::<Vec<_>>().join(", ")
        }
    }
}
