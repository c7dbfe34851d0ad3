//! All that the page knows, and the reducer that changes it.
//!
//! An action changes what the page wants to show. What the worker must be asked then follows from
//! the state alone, so that a new worker picks up where a dead one left off.

mod alignment;
pub mod analysis;
pub mod chrome;
mod conversation;
pub mod course;
pub mod drafts;
pub mod heaps;
pub mod inquiry;
pub mod library;
pub mod listing;
mod program;
pub mod refinement;
pub mod run;
pub mod selection;
pub mod settings;
pub mod slicing;
pub mod steps;
pub mod timeline;
pub mod trace;
pub mod workspace;

use std::rc::Rc;

use invar_report::link::{Link, StepsOptions, View};
use invar_report::protocol::{Request, Response, Standing};
use invar_report::{Check, Condition, Engine, Location, Options, Rank};
use invar_report::{SourceFile, Status, Suggestion};

use self::analysis::{Analysis, Analyst, Phase};
use self::chrome::{Chrome, Menu, Notice, Sharing, Sheet, Split, Theme};
pub use self::conversation::TICK;
use self::course::{Study, StudyAction};
use self::drafts::Drafts;
use self::heaps::Heaps;
use self::inquiry::Inquiry;
use self::library::{Library, Wanted};
use self::refinement::Rounds;
use self::run::Run;
use self::selection::{Selected, Selection};
use self::slicing::{SliceAction, Slicing};
use self::steps::{Steps, Tray};
use self::timeline::{Move, Timeline};
use self::trace::Trace;
use self::workspace::{FileAction, Workspace};
use crate::catalogue::{Example, Shelf};

#[derive(Clone)]
pub struct State {
    pub workspace: Workspace,
    /// Without the files of rules, which are in the workspace.
    pub options: Options,
    pub analysis: Analysis,
    pub view: View,
    pub selection: Option<Selection>,
    /// The least rank of the unknown checks that are listed.
    pub rank: Option<Rank>,
    pub trace: Trace,
    pub steps: Steps,
    pub rounds: Rounds,
    pub heaps: Heaps,
    pub slicing: Slicing,
    /// That of the selected check, with the job.
    pub condition: Inquiry<(u32, Standing), Condition>,
    pub shows_condition: bool,
    /// The request for a file that the user wants, with the job.
    download: Option<(u32, Request)>,
    is_download_asked: bool,
    /// The view that the Analysis tab showed last, for this program.
    watched: Option<View>,
    pub run: Run,
    pub chrome: Chrome,
    pub drafts: Drafts,
    /// The example that is shown, until it is edited.
    pub example: Option<Rc<Example>>,
    pub study: Option<Study>,
    pub library: Library,
    /// The link in the address bar, until the program is edited.
    pub fragment: Option<Rc<str>>,
    pub cursor_line: Option<u32>,
    /// The line and word under the pointer, until the editor has been told what is known there.
    pub hover: Option<(u32, String)>,
    /// The last place that the editor was to scroll to.
    pub reveal: Option<Reveal>,
    /// The ticks for which a busy worker has not been heard.
    silence: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reveal {
    pub location: Location,
    pub takes_focus: bool,
    /// Tells a repeated request from the one before.
    serial: u32,
}

#[derive(Clone, Debug, PartialEq)]
pub enum Action {
    /// The page was loaded, or its address changed. `bookmark` is what [`State::bookmark`] gave.
    Navigate {
        fragment: String,
        bookmark: String,
    },
    /// Opens the example or lesson with this id, once it has been fetched.
    Open(Shelf, String),
    /// The text at an address, or why there is none.
    Fetched(String, Result<String, String>),
    Study(StudyAction),
    OpenDraft(String),
    DeleteDraft(String),
    /// Opens a deleted draft as a new one.
    Recover(Rc<Link>),
    /// Another tab wrote to the storage, or this one is about to be left.
    DefendDraft,
    NewProgram,
    /// Takes back what closed or replaced files.
    Restore(Rc<Link>),
    File(FileAction),
    /// Files from the user's disk, or why one was not read.
    Import(Result<Vec<SourceFile>, String>),
    TryFix,
    /// Writes a suggested clause into the code.
    Apply(Rc<Suggestion>),
    SetOptions(Options),

    Show(View),
    Select(Option<Selection>),
    /// Selects a violation and plays its trace.
    ShowMe(Selection),
    /// Selects what is on this line of the open file.
    Pick(u32),
    /// Selects the next check that is not proved, or the one before.
    NextProblem {
        backwards: bool,
    },
    FilterRank(Option<Rank>),
    GoTo(Location),
    Move(Move),
    NextWidening,
    ToggleTextbook,
    SetSteps(StepsOptions),
    /// Unfolds these choices, or folds them if they are unfolded.
    ToggleTray(Tray),
    NextRound,
    SetPredicates(Vec<String>),
    ToggleCondition,
    Slice(SliceAction),
    ShowHeapsAt(Location),
    Cursor(u32),
    Hover(Option<(u32, String)>),
    DownloadHarness,
    DownloadCertificate,

    SetInput(String),
    Run,
    StopRun,
    Stop,
    /// Goes on after a stop, or with more fuel.
    Continue,
    CheckAgain,

    Menu(Menu),
    Copied(bool),
    SetTheme(Theme),
    SetSheet(Sheet),
    SetSplit(Split),
    Dismiss,

    Worker(Rc<Response>),
    /// The full worker has taken the place of the quick one, and knows nothing yet.
    Relieve,
    WorkerDied,
    /// [`TICK`] has passed while the worker had work.
    Tick,
}

/// What the reducer asks of the browser.
#[derive(Clone, Debug, PartialEq)]
#[allow(clippy::large_enum_variant, reason = "nearly every effect is a request")]
pub enum Effect {
    /// Starts a worker if there is none.
    Send(Request),
    EndWorker,
    /// Fetches the text at an address that is relative to the page.
    Fetch(String),
    /// Copies the page's address, which by then holds the link.
    CopyAddress,
    Download {
        name: &'static str,
        text: String,
    },
    ApplyTheme(Theme),
}

impl State {
    pub fn new(drafts: Drafts, theme: Theme) -> Self {
        Self {
            workspace: Workspace::default(),
            options: Options::default(),
            analysis: Analysis::default(),
            view: View::Results,
            selection: None,
            rank: None,
            trace: Trace::default(),
            steps: Steps::default(),
            rounds: Rounds::default(),
            heaps: Heaps::default(),
            slicing: Slicing::default(),
            condition: Inquiry::default(),
            shows_condition: false,
            download: None,
            is_download_asked: false,
            watched: None,
            run: Run::default(),
            chrome: Chrome { theme, ..Chrome::default() },
            drafts,
            example: None,
            study: None,
            library: Library::default(),
            fragment: None,
            cursor_line: None,
            hover: None,
            reveal: None,
            silence: 0,
        }
    }

    pub fn reduce(&mut self, action: Action) -> Vec<Effect> {
        let was_reading = self.is_reading_at_length();
        let mut effects = Vec::from_iter(self.apply(action));
        self.open_what_has_come();
        if was_reading && self.analysis.phase == Phase::Unsent {
            // A new worker starts sooner than this one finishes with the stale text.
            self.silence = 0;
            effects.push(Effect::EndWorker);
        }
        if effects.contains(&Effect::EndWorker) {
            // Only a page that has just loaded starts with the quick worker.
            self.analysis.analyst = Analyst::Full;
        }
        if !self.awaits_first_program() {
            effects.extend(self.questions().into_iter().map(Effect::Send));
        }
        self.assess();
        effects.extend(self.library.fetches());
        effects
    }

    fn apply(&mut self, action: Action) -> Option<Effect> {
        match action {
            Action::Navigate { fragment, bookmark } => self.navigate(&fragment, &bookmark),
            Action::Open(shelf, id) => self.want_to_open(Wanted { shelf, id, draft: None }),
            Action::Fetched(path, text) => self.library.receive(&path, text),
            Action::Study(action) => self.study(action),
            Action::OpenDraft(id) => self.open_draft(&id),
            Action::DeleteDraft(id) => self.delete_draft(&id),
            Action::DefendDraft => self.drafts.defend(),
            Action::Recover(link) => self.start_afresh(Rc::unwrap_or_clone(link)),
            Action::NewProgram => self.start_afresh(Link::new(Vec::new(), Options::default())),
            Action::Restore(link) => self.restore(Rc::unwrap_or_clone(link)),
            Action::File(action) => self.change_files(action),
            Action::Import(Ok(files)) => self.import(files),
            Action::Import(Err(refusal)) => self.chrome.notice = Notice::trouble(refusal),
            Action::TryFix => self.try_fix(),
            Action::Apply(suggestion) => self.apply_suggestion(&suggestion),
            Action::SetOptions(options) => {
                self.options = options;
                self.edited();
            }

            Action::Show(view) => self.show(view),
            Action::Select(selection) => self.select(selection, Trace::default()),
            Action::ShowMe(selection) => self.select(Some(selection), Trace::playing()),
            Action::Pick(line) if self.view == View::Heap => {
                return self.apply(Action::Cursor(line));
            }
            Action::Pick(line) => {
                let (report, file) = (self.analysis.fresh()?, &self.workspace.file().name);
                let picked = Selected::on_line(report, file, line).map(|it| it.selection());
                let mut warnings = report.warnings.iter().map(|warning| &warning.location);
                // Warnings are in the overview.
                if picked.is_some() || warnings.any(|it| it.line == line && it.file == *file) {
                    self.pick(picked);
                }
            }
            Action::NextProblem { backwards } => {
                self.select(Some(self.next_problem(backwards)?), Trace::default());
            }
            Action::FilterRank(rank) => self.rank = rank,
            Action::GoTo(location) => {
                self.chrome.sheet = Sheet::Half;
                self.look_at(location, true);
            }
            Action::Move(step) if self.shows_steps() => {
                self.steps.timeline.reduce(step);
                self.follow_steps();
            }
            Action::Move(step) if self.view == View::Refinement => {
                self.rounds.timeline.reduce(step);
                self.follow_steps();
            }
            Action::Move(step) if self.shows_heaps() => {
                self.heaps.reduce(self.view, step);
                self.follow_steps();
            }
            Action::Move(step) => self.trace.timeline.reduce(step),
            Action::NextWidening => {
                let position = self.steps.next_widening().filter(|_| self.shows_steps())?;
                return self.apply(Action::Move(Move::To(position)));
            }
            Action::ToggleTextbook => self.steps.toggle_textbook(),
            Action::SetSteps(options) => self.steps.options = options,
            Action::ToggleTray(tray) => {
                self.steps.tray = Some(tray).filter(|_| self.steps.tray != Some(tray));
            }
            Action::NextRound => {
                let position =
                    self.rounds.next_round().filter(|_| self.view == View::Refinement)?;
                return self.apply(Action::Move(Move::To(position)));
            }
            Action::SetPredicates(predicates) => {
                self.rounds.start_from(predicates);
                self.keep();
            }
            Action::ToggleCondition => self.shows_condition ^= true,
            Action::Slice(action) => return self.slice(action),
            Action::ShowHeapsAt(location) => {
                self.show(View::Heap);
                self.heaps.go_to(&location.file, location.line);
                self.follow_steps();
            }
            Action::Cursor(line) => {
                self.cursor_line = Some(line);
                if self.view == View::Heap && self.heaps.is_fresh(self.analysis.job) {
                    self.heaps.go_to(&self.workspace.file().name, line);
                }
            }
            Action::Hover(hover) => self.hover = hover,
            Action::DownloadHarness => self.want(Request::Harness { check: self.violation()?.id }),
            Action::DownloadCertificate => self.want(Request::Certificate),

            Action::SetInput(input) => {
                self.run.input = input;
                self.keep();
            }
            Action::Run => {
                if matches!(self.analysis.phase, Phase::Halted | Phase::Crashed) {
                    self.analysis.restart();
                }
                self.show(View::Run);
                self.run.start(self.analysis.job);
            }
            Action::StopRun => {
                self.run.stop();
                return Some(Effect::Send(Request::StopRun));
            }
            Action::Stop => return self.stop(),
            Action::Continue => return self.analysis.go_on().map(Effect::Send),
            Action::CheckAgain => self.check_again(),

            Action::Menu(menu) => return self.open_menu(menu),
            Action::Copied(true) => self.chrome.sharing = Some(Sharing::Copied),
            Action::Copied(false) => self.chrome.sharing = Some(Sharing::NotCopied),
            Action::SetTheme(theme) => {
                self.chrome.theme = theme;
                return Some(Effect::ApplyTheme(theme));
            }
            Action::SetSheet(sheet) => self.chrome.sheet = sheet,
            Action::SetSplit(split) => self.chrome.split = split,
            Action::Dismiss => self.chrome.notice = None,

            Action::Worker(response) => return self.hear(Rc::unwrap_or_clone(response)),
            Action::Relieve => self.relieve(),
            Action::WorkerDied => return self.lose_worker("stopped unexpectedly"),
            Action::Tick => return self.tick(),
        }
        None
    }

    pub fn shows_steps(&self) -> bool {
        matches!(self.view, View::Steps | View::Equations | View::Table | View::Plot)
    }

    /// Whether the Analysis tab is open.
    pub fn is_watching(&self) -> bool {
        self.shows_steps() || self.shows_heaps() || self.view == View::Refinement
    }

    /// The view that the Analysis tab opens at: that of the engine in question, or the last one.
    pub fn view_to_watch(&self) -> View {
        let engine = self.selected_check().and_then(|check| check.engine).or(self.options.engine);
        match engine {
            Some(Engine::Predicates) => View::Refinement,
            Some(Engine::Shape) => View::Heap,
            _ if self.has_shape_proofs() => self.watched.unwrap_or(View::Heap),
            _ => self.watched.unwrap_or(View::Steps),
        }
    }

    pub fn selected(&self) -> Option<Selected<'_>> {
        self.selection.as_ref()?.resolve(self.analysis.report.as_ref()?)
    }

    /// The check that the panel is about.
    pub fn selected_check(&self) -> Option<&Check> {
        match self.selected().filter(|_| self.view == View::Results)? {
            Selected::Check(check) => Some(check),
            Selected::Loop(..) => None,
        }
    }

    /// The violated check whose trace the panel shows.
    pub fn violation(&self) -> Option<&Check> {
        self.selected_check().filter(|check| check.status == Status::Violated)
    }

    pub fn timeline(&self) -> &Timeline {
        match self.view {
            View::Refinement => &self.rounds.timeline,
            _ if self.shows_steps() => &self.steps.timeline,
            _ if self.shows_heaps() => self.heaps.timeline(self.view),
            _ => &self.trace.timeline,
        }
    }

    fn show(&mut self, view: View) {
        let showed_steps = self.shows_steps();
        self.watched = Some(self.view).filter(|_| self.is_watching()).or(self.watched);
        if self.view == View::Results && self.selection.is_some() && view == View::Heap {
            self.heaps.is_placed = false;
        }
        self.view = view;
        self.slicing.is_on |= self.shows_slice();
        self.heaps.pause();
        self.place_heaps();
        self.rounds.timeline.is_playing = false;
        self.chrome.is_first_sight = false;
        self.trace.timeline.is_playing = false;
        self.steps.timeline.is_playing &= showed_steps;
        if self.chrome.sheet == Sheet::Low {
            self.chrome.sheet = Sheet::Half;
        }
        self.follow_steps();
    }

    fn select(&mut self, selection: Option<Selection>, trace: Trace) {
        self.show(View::Results);
        (self.selection, self.trace, self.condition) = (selection, trace, Inquiry::default());
        self.slicing.variable = None;
        self.slicing.start_over();
        if let Some(selected) = self.selected() {
            self.look_at(selected.location().clone(), false);
        }
    }

    /// Selects something in the code. A view of the slice stays, and is then about that.
    fn pick(&mut self, selection: Option<Selection>) {
        let view = if self.shows_slice() { self.view } else { View::Results };
        self.select(selection, Trace::default());
        self.view = view;
    }

    fn next_problem(&self, backwards: bool) -> Option<Selection> {
        let checks = self.analysis.fresh()?.checks.iter();
        let problems = checks.filter(|check| listing::is_problem(check, self.rank));
        let mut problems: Vec<_> = problems.map(|it| Selected::Check(it).selection()).collect();
        if backwards {
            problems.reverse();
        }
        let current = problems.iter().position(|it| Some(it) == self.selection.as_ref());
        problems.get(current.map_or(0, |index| (index + 1) % problems.len())).cloned()
    }

    fn follow_steps(&mut self) {
        if let Some(moment) = self.steps.moment().filter(|_| self.shows_steps()) {
            self.look_at(moment.point().location.clone(), false);
        } else if let Some(moment) = self.rounds.moment().filter(|_| self.view == View::Refinement)
            && moment.stage == refinement::Stage::Counterexample
            && let Some(last) = moment.round.outcome.path().last()
        {
            self.look_at(last.location.clone(), false);
        } else if let Some(location) = self.heaps.location(self.view) {
            self.look_at(location.clone(), false);
        }
    }

    /// Brings a place into view, unless it is in one of Invar's own headers.
    fn look_at(&mut self, location: Location, takes_focus: bool) {
        let Some(index) = self.workspace.index_of(&location.file) else { return };
        if std::mem::replace(&mut self.workspace.open, index) != index {
            self.cursor_line = None;
        }
        let serial = self.reveal.as_ref().map_or(0, |last| last.serial.wrapping_add(1));
        self.reveal = Some(Reveal { location, takes_focus, serial });
    }

    fn open_menu(&mut self, menu: Menu) -> Option<Effect> {
        self.chrome.menu = Some(menu);
        match menu {
            Menu::Examples => {
                self.chrome.drafts = self.drafts.list_own().into();
                self.library.browse(Shelf::Examples);
            }
            Menu::Learn => self.library.browse(Shelf::Lessons),
            Menu::Share => {
                self.fragment = self.link().encode().ok().map(Rc::from);
                let sharing =
                    self.fragment.as_ref().map_or(Sharing::TooLarge, |_| Sharing::Copying);
                self.chrome.sharing = Some(sharing);
                return self.fragment.as_ref().map(|_| Effect::CopyAddress);
            }
            Menu::Settings => {}
        }
        None
    }
}

#[cfg(test)]
mod tests;
