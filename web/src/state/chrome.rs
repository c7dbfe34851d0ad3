//! What surrounds the work: menus, notices, the theme, and the sheet of a phone.

use std::rc::Rc;

use super::Action;
use super::drafts::Draft;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Menu {
    Examples,
    Learn,
    Share,
    Settings,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Theme {
    #[default]
    System,
    Light,
    Dark,
}

impl Theme {
    pub const ALL: [Self; 3] = [Self::System, Self::Light, Self::Dark];

    pub fn name(self) -> &'static str {
        match self {
            Self::System => "system",
            Self::Light => "light",
            Self::Dark => "dark",
        }
    }
}

/// How much of a phone's screen the panel takes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Sheet {
    Low,
    #[default]
    Half,
    Full,
}

impl Sheet {
    pub fn raised(self) -> Self {
        if self == Self::Low { Self::Half } else { Self::Full }
    }

    pub fn lowered(self) -> Self {
        if self == Self::Full { Self::Half } else { Self::Low }
    }

    /// A tap on the handle goes round all three.
    pub fn tapped(self) -> Self {
        if self == Self::Full { Self::Low } else { self.raised() }
    }
}

/// How much of a wide screen the code takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Split(i32);

impl Split {
    pub fn new(percent: i32) -> Self {
        Self(percent.clamp(25, 70))
    }

    pub fn percent(self) -> i32 {
        self.0
    }
}

impl Default for Split {
    fn default() -> Self {
        Self(51)
    }
}

/// Something that the user must be told, with at most one thing to do about it.
#[derive(Clone, Debug, PartialEq)]
pub struct Notice {
    pub text: String,
    pub is_trouble: bool,
    pub offer: Option<(&'static str, Rc<Action>)>,
}

impl Notice {
    pub fn trouble(text: impl Into<String>) -> Option<Self> {
        Some(Self { text: text.into(), is_trouble: true, offer: None })
    }

    pub fn offering(text: impl Into<String>, label: &'static str, action: Action) -> Option<Self> {
        Some(Self { text: text.into(), is_trouble: false, offer: Some((label, action.into())) })
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Sharing {
    Copying,
    Copied,
    /// The browser refused, so the user copies by hand.
    NotCopied,
    TooLarge,
}

#[derive(Clone, Debug, Default)]
pub struct Chrome {
    /// A first visit shows few controls, until the visitor does anything.
    pub is_first_sight: bool,
    /// The menu that was opened last. The browser itself opens and closes them.
    pub menu: Option<Menu>,
    pub drafts: Rc<[Draft]>,
    pub sharing: Option<Sharing>,
    pub notice: Option<Notice>,
    pub theme: Theme,
    pub sheet: Sheet,
    pub split: Split,
}
