//! Where the program comes from and where it goes: links, examples, drafts and the user's disk.

use std::collections::HashSet;

use invar_report::link::{Link, View};
use invar_report::{Options, SourceFile, Suggestion};

use super::chrome::Notice;
use super::drafts::{Draft, Durability, Origin};
use super::heaps::Heaps;
use super::library::Wanted;
use super::refinement::Rounds;
use super::selection::Selection;
use super::slicing::Slicing;
use super::steps::Steps;
use super::trace::Trace;
use super::workspace::{FileAction, Workspace, names_rules, replaced};
use super::{Action, State};
use crate::catalogue::{Example, Shelf};
use crate::words;

impl State {
    /// The program and the view of it, as a link restores them.
    pub fn link(&self) -> Link {
        let has_timeline = self.is_watching() || self.violation().is_some();
        let (files, options) = self.program();
        let mut all = files.iter().chain(&options.instrument);
        let followed = self.slicing.trail.last().filter(|_| self.view == View::Dependences);
        let followed = followed.map_or(0, |&step| u64::from(step) + 1);
        Link {
            input: self.run.input.clone(),
            open: all.position(|file| file.name == self.workspace.file().name).unwrap_or(0),
            view: self.view,
            at: self.selection.as_ref().map(|selection| selection.anchor.clone()),
            step: if has_timeline { self.timeline().position } else { followed },
            textbook: self.steps.is_textbook,
            steps: self.steps.options.clone(),
            rank: self.rank,
            predicates: self.rounds.predicates.clone(),
            effort: self.analysis.effort,
            dim: self.slicing.is_on,
            variable: self.slicing.variable.clone(),
            stage: self.slicing.stage,
            ..Link::new(files, options)
        }
    }

    /// The files and the options as the worker takes them, with the rules among the options.
    pub(super) fn program(&self) -> (Vec<SourceFile>, Options) {
        let (files, instrument) = self.workspace.split();
        (files, Options { instrument, ..self.options.clone() })
    }

    /// What this tab shows, for the browser's history to hand back after a reload.
    pub fn bookmark(&self) -> String {
        let wanted = self.library.wanted.as_ref().filter(|_| self.awaits_first_program());
        match (wanted, self.drafts.current(), &self.study, &self.example) {
            (Some(Wanted { shelf, id, .. }), ..) => format!("{}/{id}", shelf.noun()),
            (_, Some(id), ..) => format!("draft/{id}"),
            (.., Some(study), _) => format!("lesson/{}", study.lesson.id),
            (.., Some(example)) if !self.chrome.is_first_sight => format!("example/{}", example.id),
            _ => String::new(),
        }
    }

    /// Replaces the program. The draft of the old one stays as it is.
    pub(super) fn load(&mut self, link: Link) {
        self.drafts.defend();
        self.drafts.detach(Origin::Own);
        (self.study, self.library.wanted) = (None, None);
        self.replace(link);
    }

    fn replace(&mut self, link: Link) {
        let Link { files, mut options, input, view, at, step, predicates, effort, .. } = link;
        self.workspace.load(files, std::mem::take(&mut options.instrument), link.open);
        self.rank = link.rank;
        (self.options, self.view, self.selection) = (options, view, at.map(Selection::new));
        let step_if = |is_shown| if is_shown { step } else { 0 };
        self.steps = Steps::at(step_if(self.shows_steps()), link.textbook, link.steps);
        self.rounds = Rounds::at(step_if(view == View::Refinement), predicates);
        self.trace = Trace::at(step_if(!self.is_watching() && !self.shows_slice()));
        self.heaps = Heaps::at(view, step);
        let (is_on, followed) =
            (link.dim || self.shows_slice(), step_if(view == View::Dependences));
        self.slicing = Slicing {
            is_on,
            variable: link.variable.filter(|_| is_on),
            stage: link.stage,
            trail: followed.checked_sub(1).and_then(|it| it.try_into().ok()).into_iter().collect(),
            ..Slicing::default()
        };
        (self.condition, self.watched) = Default::default();
        self.run.reset(input);
        self.analysis.restart();
        (self.analysis.report, self.analysis.error, self.analysis.effort) = (None, None, effort);
        (self.example, self.fragment, self.cursor_line, self.reveal) = (None, None, None, None);
        (self.chrome.notice, self.chrome.is_first_sight) = (None, false);
    }

    pub(super) fn navigate(&mut self, fragment: &str, bookmark: &str) {
        if !Link::is_link(fragment) {
            return self.resume(if Shelf::of(fragment).is_some() { fragment } else { bookmark });
        }
        match Link::decode(fragment) {
            Ok(link) => self.open_link(link, bookmark),
            Err(error) => {
                if self.workspace.program == 0 {
                    self.open_own_work(bookmark.strip_prefix("draft/"));
                }
                let shown = if self.example.is_some() { "an example" } else { "the last program" };
                self.chrome.notice = Notice::trouble(format!("{error} Below is {shown} instead."));
            }
        }
        self.fragment = Some(fragment.into());
    }

    fn open_link(&mut self, link: Link, bookmark: &str) {
        // Sharing puts the link into the address bar, and a reload then continues the draft.
        let own = bookmark.strip_prefix("draft/").and_then(|id| self.drafts.read(id));
        let own = own.filter(|draft| {
            draft.link.files == link.files
                && draft.link.options.instrument == link.options.instrument
        });
        if let Some(Draft { id, origin: Origin::Lesson(_), .. }) = &own {
            return self.open_draft(id);
        }
        let last = self.drafts.current().map(str::to_owned);
        self.load(link);
        if let Some(draft) = own {
            return self.drafts.attach(&draft);
        }
        self.drafts.detach(Origin::Link);
        if let Some(id) = last.or_else(|| Some(self.drafts.latest()?.id)) {
            let text = "This program is from a link. Your own draft is kept.";
            self.chrome.notice = Notice::offering(text, "Back to my draft", Action::OpenDraft(id));
        }
    }

    fn resume(&mut self, bookmark: &str) {
        if let Some((shelf, id)) = Shelf::of(bookmark) {
            return self.want_to_open(Wanted { shelf, id: id.into(), draft: None });
        }
        let own = bookmark.strip_prefix("draft/").and_then(|id| self.drafts.read(id));
        self.open_or_welcome(own.or_else(|| self.drafts.latest()));
    }

    /// Opens what needs no fetching: this draft or the latest, unless it is of a lesson.
    pub(super) fn open_own_work(&mut self, id: Option<&str>) {
        let drafts = self.drafts.list().into_iter();
        let own = drafts.filter(|draft| !matches!(draft.origin, Origin::Lesson(_)));
        self.open_or_welcome(own.min_by_key(|it| (Some(&*it.id) != id, it.origin == Origin::Link)));
    }

    fn open_or_welcome(&mut self, draft: Option<Draft>) {
        match draft {
            Some(draft) => self.open_draft(&draft.id),
            None => {
                self.open_example(Example::first());
                self.chrome.is_first_sight = true;
            }
        }
    }

    pub(super) fn open_draft(&mut self, id: &str) {
        match self.drafts.read(id) {
            Some(Draft { id: draft, origin: Origin::Lesson(id), .. }) => {
                self.want_to_open(Wanted { shelf: Shelf::Lessons, id, draft: Some(draft) });
            }
            Some(draft) => {
                self.load(draft.link.clone());
                self.drafts.attach(&draft);
            }
            None => self.chrome.notice = Notice::trouble("That draft has been deleted."),
        }
    }

    pub(super) fn delete_draft(&mut self, id: &str) {
        if let Some(draft) = self.drafts.read(id) {
            let text = format!("Deleted the draft of `{}`.", draft.link.files[0].name);
            self.chrome.notice = Notice::offering(text, "Undo", Action::Recover(draft.link.into()));
        }
        self.drafts.delete(id);
        self.chrome.drafts = self.drafts.list_own().into();
    }

    pub(super) fn start_afresh(&mut self, link: Link) {
        self.load(link);
        if !self.workspace.is_blank() {
            self.keep();
        }
    }

    pub(super) fn restore(&mut self, link: Link) {
        self.replace(link);
        self.keep();
    }

    pub(super) fn change_files(&mut self, action: FileAction) {
        let undo = (action == FileAction::Close && !self.workspace.file().code.trim().is_empty())
            .then(|| self.undo(format!("Closed `{}`.", self.workspace.file().name)));
        if let FileAction::Edit(_, file) = &action {
            let before = self.workspace.index_of(&file.name).map(|it| &self.workspace.files[it]);
            self.slicing.follow_edit(&file.name, before.map_or("", |it| &it.code), &file.code);
        } else {
            self.cursor_line = None;
        }
        match self.workspace.reduce(action) {
            Ok(false) => {}
            Ok(true) => {
                self.outgrow_example();
                self.edited();
                self.chrome.notice = undo.flatten().or(self.chrome.notice.take());
            }
            Err(refusal) => self.chrome.notice = Notice::trouble(refusal),
        }
    }

    /// An example's settings can switch checks off, so they do not pass to code pasted over it.
    fn outgrow_example(&mut self) {
        let Some(example) = self.example.as_ref().map(|it| it.link.clone()) else { return };
        let lines = |files: &[SourceFile]| -> HashSet<String> {
            files.iter().flat_map(|file| file.code.lines()).map(Into::into).collect()
        };
        let (old, new) = (lines(&example.files), lines(&self.workspace.files));
        if 2 * old.intersection(&new).count() < old.len() {
            if self.options == example.options {
                self.options = Options::default();
            }
            if self.steps.options == example.steps {
                self.steps.options = Default::default();
            }
            if self.rounds.predicates == example.predicates {
                self.rounds.start_from(Vec::new());
            }
        }
    }

    pub(super) fn undo(&self, text: String) -> Option<Notice> {
        Notice::offering(text, "Undo", Action::Restore(self.link().into()))
    }

    /// Files join the user's own program, and take the place of an example, a lesson or nothing.
    pub(super) fn import(&mut self, files: Vec<SourceFile>) {
        let what = match files.as_slice() {
            [] => return,
            [only] => format!("`{}`", only.name),
            several => words::count(several.len(), "file"),
        };
        let has_code = files.iter().any(|file| !names_rules(&file.name));
        let is_given = self.example.is_some() || self.study.is_some();
        let stands_alone = has_code && (is_given || self.workspace.is_blank());
        let mut workspace = self.workspace.clone();
        if stands_alone {
            workspace = Workspace::empty();
        }
        if let Err(refusal) = workspace.reduce(FileAction::Merge(files)) {
            self.chrome.notice = Notice::trouble(refusal);
        } else if stands_alone {
            let options = if is_given { Options::default() } else { self.options.clone() };
            let (files, instrument) = workspace.split();
            self.start_afresh(Link::new(files, Options { instrument, ..options }));
        } else {
            let undo = self.undo(format!("Added {what} to this program."));
            self.workspace = workspace;
            self.edited();
            self.chrome.notice = undo;
        }
    }

    pub(super) fn try_fix(&mut self) {
        if let Some(fix) = self.fix() {
            let fixed = SourceFile::new(&self.workspace.files[0].name, fix);
            self.change_files(FileAction::Merge(vec![fixed]));
            self.select(None, Trace::default());
        }
    }

    /// A suggestion about an earlier text is dropped, since its place may have moved.
    pub(super) fn apply_suggestion(&mut self, suggestion: &Suggestion) {
        let is_fresh = self.analysis.fresh().is_some_and(|it| it.suggestions.contains(suggestion));
        let index = self.workspace.index_of(&suggestion.location.file);
        let Some(index) = index.filter(|_| is_fresh) else { return };
        let old = self.workspace.files[index].clone();
        let code = replaced(&old.code, &suggestion.location, &suggestion.text);
        self.change_files(FileAction::Merge(vec![SourceFile::new(&old.name, code)]));
        self.select(None, Trace::default());
        // A warning that the draft cannot be kept matters more.
        self.chrome.notice.take_if(|notice| !notice.is_trouble);
        let text = format!("Added `{}`", words::shorten(&suggestion.clause, 80));
        let undo = Notice::offering(text, "Undo", Action::File(FileAction::Merge(vec![old])));
        self.chrome.notice = self.chrome.notice.take().or(undo);
    }

    /// The question has changed, so all answers are stale.
    pub(super) fn edited(&mut self) {
        // What is still being fetched must not take the editor from one who has gone on typing.
        self.library.wanted = None;
        self.check_again();
        self.keep();
    }

    pub(super) fn check_again(&mut self) {
        self.analysis.restart();
        self.run.stop();
        (self.trace.timeline.is_playing, self.steps.timeline.is_playing) = (false, false);
        self.rounds.timeline.is_playing = false;
        self.heaps.pause();
        self.slicing.start_over();
    }

    pub(super) fn keep(&mut self) {
        (self.example, self.fragment, self.chrome.is_first_sight) = (None, None, false);
        // To undo now would take this edit with it.
        self.chrome.notice.take_if(|notice| {
            notice
                .offer
                .as_ref()
                .is_some_and(|(_, it)| matches!(**it, Action::Restore(_) | Action::File(_)))
        });
        let before = self.drafts.durability;
        self.drafts.keep(&Link { at: None, step: 0, effort: 0, ..self.link() });
        let when = match self.drafts.durability {
            now if now == before => return,
            Durability::Lasting => return,
            Durability::UntilClosed => "close this tab",
            Durability::UntilReloaded => "close or reload this tab",
        };
        self.chrome.notice = Notice::trouble(format!(
            "This browser's storage is full or blocked, so your changes will be lost when you \
             {when}. Use Share to keep them in a link."
        ));
    }
}
