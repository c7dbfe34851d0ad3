//! Keeps the text that a library function writes inside the array that the call names.
//!
//! A model sees only a pointer, and so only the bounds of a block. A member or a row is smaller than
//! its block, so the call's site tells the model how much room there is.

use std::rc::Rc;

use invar_ir::{CheckKind, Comparison, ExprId, Failure, Span};

use super::{Lowerer, Site};
use crate::tree::{Term, TermKind};
use crate::types::Length;

/// An array inside a larger object.
#[derive(Clone, Copy)]
pub struct Room {
    array: Span,
    bytes: u64,
}

impl Lowerer<'_, '_> {
    fn room(&self, destination: &Term) -> Option<Room> {
        let TermKind::Address(array) = &destination.unconverted().kind else { return None };
        let is_part = matches!(array.kind, TermKind::Member { .. } | TermKind::Index { .. });
        let (_, Length::Fixed(1..)) = self.types().as_array(array.ty)? else { return None };
        let room = Room { array: array.span, bytes: self.types().size(array.ty)? };
        (is_part && self.is_thorough()).then_some(room)
    }

    /// The site for a model that writes text to `destination`, if it writes any.
    pub(super) fn writing_to(&mut self, site: Rc<Site>, destination: Option<&Term>) -> Rc<Site> {
        let Some(room) = destination.and_then(|term| self.room(term)) else { return site };
        self.sites_made += 1;
        Rc::new(Site { number: self.sites_made, room: Some(room), ..Site::clone(&site) })
    }

    /// Checks that `length` bytes fit in the array that the current site writes to.
    pub(super) fn check_room(&mut self, length: ExprId) {
        let Some(site) = self.frame.site.clone() else { return };
        let Some(Room { array, bytes }) = site.room else { return };
        let room = self.build.size(bytes);
        let holds = self.build.compare_exactly(Comparison::LessOrEqual, length, room);
        self.check(CheckKind::Bounds, site.span.into(), holds, |this: &mut Lowerer| {
            let (name, array) = (&site.name, this.excerpt(array));
            let size = if bytes == 1 { "1 byte".into() } else { format!("{bytes} bytes") };
            let failure = format!("`{name}` writes past the end of `{array}`, which has {size}");
            (format!("`{name}` stays inside `{array}`"), Failure::Plain(failure))
        });
    }
}
