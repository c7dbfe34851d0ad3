//! The statements of a C function, over expressions that are already text.

use invar_ir::NodeId;

use crate::names::SymbolId;

/// A condition both ways round.
#[derive(Clone)]
pub(crate) struct Test {
    pub holds: String,
    pub fails: String,
}

impl Test {
    pub(crate) fn negated(self) -> Self {
        Self { holds: self.fails, fails: self.holds }
    }
}

#[derive(Clone)]
pub(crate) enum Item {
    /// An expression statement, without its semicolon.
    Do(String),
    /// Writes all of a variable: as the statement `text`, or else as its initialiser `value`.
    Assign {
        target: SymbolId,
        value: String,
        text: String,
    },
    /// A local starts to live, with no value. That `matters` if it may be read before it gets one.
    Begin {
        local: SymbolId,
        matters: bool,
    },
    End(SymbolId),
    Declare {
        local: SymbolId,
        value: Option<String>,
    },
    Comment(String),

    Label(NodeId),
    /// `case 1` or `default`.
    Case(String),
    Goto(NodeId),
    Break,
    Continue,
    /// A `return`, or a call that never returns.
    Stop(String),

    If {
        test: Test,
        then: Vec<Item>,
        otherwise: Vec<Item>,
    },
    Loop {
        test: Option<String>,
        tests_last: bool,
        /// What a `for` does after each round, and the variable that this writes.
        step: Option<(SymbolId, String)>,
        body: Vec<Item>,
    },
    Switch {
        value: String,
        body: Vec<Item>,
    },
    Block(Vec<Item>),
}

impl Item {
    pub(crate) fn when(test: Test, then: Vec<Self>) -> Self {
        Self::If { test, then, otherwise: Vec::new() }
    }

    pub(crate) fn is_jump(&self) -> bool {
        matches!(self, Self::Goto(_) | Self::Break | Self::Continue | Self::Stop(_))
    }

    /// The text that it has itself, outside its blocks.
    pub(crate) fn texts(&self) -> impl Iterator<Item = &String> {
        let texts = match self {
            Self::Do(text) | Self::Comment(text) | Self::Stop(text) | Self::Case(text) => {
                [Some(text), None]
            }
            Self::Assign { text, .. } | Self::Switch { value: text, .. } => [Some(text), None],
            Self::Declare { value, .. } => [value.as_ref(), None],
            Self::If { test, .. } => [Some(&test.holds), None],
            Self::Loop { test, step, .. } => [test.as_ref(), step.as_ref().map(|step| &step.1)],
            _ => [None, None],
        };
        texts.into_iter().flatten()
    }

    pub(crate) fn blocks(&mut self) -> impl Iterator<Item = &mut Vec<Self>> {
        let blocks = match self {
            Self::If { then, otherwise, .. } => [Some(then), Some(otherwise)],
            Self::Loop { body, .. } | Self::Switch { body, .. } | Self::Block(body) => {
                [Some(body), None]
            }
            _ => [None, None],
        };
        blocks.into_iter().flatten()
    }
}

/// Whether control may run off the end of some statements. It errs towards yes.
pub(crate) fn may_fall(items: &[Item]) -> bool {
    match items.last() {
        Some(Item::If { then, otherwise, .. }) => may_fall(then) || may_fall(otherwise),
        last => !last.is_some_and(Item::is_jump),
    }
}
