//! Which check or loop the panel is about, and how it is found again in each new report.

use invar_report::link::Anchor;
use invar_report::{Check, CheckKind, Location, LoopInvariant, Report};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Selection {
    pub anchor: Anchor,
    /// The check's number or the loop's index. It tells apart the checks of one macro, and follows
    /// a selection that an edit moves. A link does not have it.
    number: Option<u32>,
}

#[derive(Clone, Copy)]
pub enum Selected<'a> {
    Check(&'a Check),
    Loop(usize, &'a LoopInvariant),
}

impl<'a> Selected<'a> {
    fn all(report: &'a Report) -> impl Iterator<Item = Self> + Clone {
        let loops = report.loops.iter().enumerate().map(|(index, it)| Self::Loop(index, it));
        report.checks.iter().map(Self::Check).chain(loops)
    }

    /// What a click beside a line means: its worst check, or its loop if all checks are proved.
    pub fn on_line(report: &'a Report, file: &str, line: u32) -> Option<Self> {
        let is_here = |it: &Self| it.location().line == line && it.location().file == file;
        Self::all(report).filter(is_here).min_by_key(Self::rank)
    }

    pub fn location(&self) -> &'a Location {
        match self {
            Self::Check(check) => &check.location,
            Self::Loop(_, it) => &it.location,
        }
    }

    fn rank(&self) -> (invar_report::Status, bool) {
        match self {
            Self::Check(check) => (check.status, true),
            Self::Loop(..) => (invar_report::Status::Proved, false),
        }
    }

    pub fn identity(&self) -> (Option<CheckKind>, Option<u32>) {
        match self {
            Self::Check(check) => (Some(check.kind), Some(check.id)),
            Self::Loop(index, _) => (None, Some(*index as u32)),
        }
    }

    pub fn selection(&self) -> Selection {
        let (Location { file, line, column, .. }, (kind, number)) =
            (self.location().clone(), self.identity());
        Selection { anchor: Anchor { file, line, column, kind }, number }
    }
}

impl Selection {
    pub fn new(anchor: Anchor) -> Self {
        Self { anchor, number: None }
    }

    /// Whether it names only a line, and so means the worst check there.
    pub fn is_loose(&self) -> bool {
        self.anchor.column == 0
    }

    pub fn resolve<'a>(&self, report: &'a Report) -> Option<Selected<'a>> {
        let Anchor { file, line, column, kind } = &self.anchor;
        let alike = Selected::all(report).filter(|it| it.identity().0 == *kind);
        let has_number = |it: &Selected| it.identity().1 == self.number;
        let in_place = alike.clone().filter(|it| {
            let at = it.location();
            (at.line, &at.file) == (*line, file) && [at.column, 0].contains(column)
        });
        in_place
            .min_by_key(|it| (!has_number(it), it.rank()))
            .or_else(|| alike.clone().find(has_number))
    }
}
