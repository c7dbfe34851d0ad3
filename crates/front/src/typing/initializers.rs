//! Initialisers, with designators and missing braces, flattened to writes at offsets.

use std::rc::Rc;

use invar_base::HashMap;
use invar_ir::Span;
use lang_c::ast::{self, Designator, Expression, InitializerListItem};
use lang_c::span::Node;

use super::Typer;
use crate::module::Outcome;
use crate::tree::{Content, Initializer, Part, Term, TermKind};
use crate::types::{Kind, Length, RecordId, Type};

/// How many writes the ranges in one initialiser may come to.
const MOST_PARTS: u64 = 1 << 20;

/// The part of the object that the next value goes to.
#[derive(Clone, Copy)]
struct Slot {
    ty: Type,
    offset: u64,
    first_bit: Option<u8>,
}

/// An aggregate that is being filled, and the element or member that is next.
struct Cursor {
    ty: Type,
    offset: u64,
    next: u64,
}

#[derive(Default)]
struct Writes {
    initializer: Initializer,
    /// The member of each union that was written last.
    active: HashMap<(u64, RecordId), u64>,
}

/// The further elements that a range designator gives the same value.
struct Repetition {
    stride: u64,
    count: u64,
}

impl Writes {
    fn push(&mut self, offset: u64, size: u64, content: Content) {
        self.initializer.parts.push(Part { offset, content });
        self.initializer.extent = self.initializer.extent.max(offset + size);
    }

    fn clear(&mut self, offset: u64, size: u64) {
        if offset < self.initializer.extent {
            self.push(offset, size, Content::Zero(size));
        }
    }
}

impl Typer<'_, '_> {
    /// Also gives the type, with its length if the initialiser decides that.
    pub(super) fn initializer(
        &mut self,
        ty: Type,
        node: &Node<ast::Initializer>,
        name: Span,
    ) -> Outcome<(Initializer, Type)> {
        match &node.node {
            ast::Initializer::List(items) => self.initializer_list(ty, items, name),
            ast::Initializer::Expression(expression) => {
                let term = self.expression(expression)?;
                self.initializer_value(ty, term, name)
            }
        }
    }

    pub(super) fn initializer_value(
        &mut self,
        mut ty: Type,
        term: Term,
        name: Span,
    ) -> Outcome<(Initializer, Type)> {
        self.require_initializable(ty, name)?;
        let mut writes = Writes::default();
        if self.types().as_array(ty).is_some() {
            if !self.fills_whole(ty, &term) {
                let help = "list its elements between braces, as in `{1, 2, 3}`";
                return Err(self.error_with(
                    term.span,
                    "an array cannot be initialised from this".into(),
                    help,
                ));
            }
            ty = self.completed(ty, self.length_of(&term), name)?;
        }
        self.write(&mut writes, Slot { ty, offset: 0, first_bit: None }, term)?;
        Ok((writes.initializer, ty))
    }

    pub(super) fn initializer_list(
        &mut self,
        ty: Type,
        items: &[Node<InitializerListItem>],
        span: Span,
    ) -> Outcome<(Initializer, Type)> {
        self.require_initializable(ty, span)?;
        let mut writes = Writes::default();
        let length = self.fill(&mut writes, Slot { ty, offset: 0, first_bit: None }, items)?;
        Ok((writes.initializer, self.completed(ty, length, span)?))
    }

    fn completed(&mut self, ty: Type, length: u64, span: Span) -> Outcome<Type> {
        match self.types().as_array(ty) {
            Some((element, Length::Unknown)) => {
                self.sized_array(element, Length::Fixed(length), span)
            }
            _ => Ok(ty),
        }
    }

    fn require_initializable(&self, ty: Type, span: Span) -> Outcome<()> {
        if self.types().has_variable_size(ty) {
            let message = "an array of variable length cannot have an initialiser".into();
            return Err(self.error_with(
                span,
                message,
                "fill it in a loop, or make its length a constant with `#define`",
            ));
        }
        self.require_complete(self.types().innermost(ty), span, || "this".into())
    }

    /// Whether a value initialises all of an aggregate, and not just its first scalar.
    fn fills_whole(&self, ty: Type, term: &Term) -> bool {
        let types = self.types();
        match (types.as_array(ty), types.as_array(term.ty)) {
            (Some((element, _)), Some((unit, _))) if self.module.literal_bytes(term).is_some() => {
                types.is_integer(element) && types.size(element) == types.size(unit)
            }
            (Some(_), _) => self.is_array_literal(term) && types.can_link(ty, term.ty),
            (None, _) => types.as_record(ty).is_none() || ty.id == term.ty.id,
        }
    }

    fn is_array_literal(&self, term: &Term) -> bool {
        matches!(term.kind, TermKind::Global(id) if self.module.globals[id].name.is_none())
    }

    fn length_of(&self, term: &Term) -> u64 {
        if let Some((_, Length::Fixed(length))) = self.types().as_array(term.ty) {
            length
        } else {
            0
        }
    }

    fn write(&mut self, writes: &mut Writes, slot: Slot, term: Term) -> Outcome<()> {
        let room = self.types().size(slot.ty);
        if self.types().as_array(slot.ty).is_none() {
            let term = Rc::new(self.assigned(term, slot.ty, &|| "what it initialises".into())?);
            let access =
                self.types().access(slot.ty, slot.first_bit).filter(|_| slot.first_bit.is_some());
            let size =
                access.map_or(room.unwrap_or(0), |access| access.bytes(self.types().model).into());
            writes.push(slot.offset, size, Content::Value { term, first_bit: slot.first_bit });
            return Ok(());
        }
        let size = self.types().size(term.ty).unwrap_or(0).min(room.unwrap_or(u64::MAX));
        writes.clear(slot.offset, room.unwrap_or(0));
        let content = match self.module.literal_bytes(&term) {
            Some(bytes) => Content::Bytes(bytes[..size as usize].into()),
            None => Content::Value { term: Rc::new(term), first_bit: None },
        };
        writes.push(slot.offset, size, content);
        Ok(())
    }

    /// The element or member that a cursor is at; nothing past the last.
    fn slot_at(&self, cursor: &Cursor) -> Option<Slot> {
        let (ty, offset, first_bit) = match *self.types().kind(cursor.ty) {
            Kind::Array(_, Length::Fixed(length)) if cursor.next >= length => return None,
            Kind::Array(element, _) => {
                (element, cursor.next.checked_mul(self.types().size(element)?)?, None)
            }
            Kind::Record(id) => {
                let member = self.types().records[id]
                    .layout
                    .as_ref()?
                    .members
                    .get(usize::try_from(cursor.next).ok()?)?;
                (member.ty, member.offset, member.first_bit)
            }
            _ => return None,
        };
        let offset = cursor
            .offset
            .checked_add(offset)
            .filter(|&offset| offset <= self.types().greatest_size())?;
        Some(Slot { ty, offset, first_bit })
    }

    fn advance(&self, cursor: &mut Cursor) {
        let is_union = self.types().as_record(cursor.ty).is_some_and(|record| record.is_union);
        cursor.next = if is_union { u64::MAX } else { cursor.next.saturating_add(1) };
    }

    /// Fills one object from the items between a pair of braces. Gives how many elements it named.
    fn fill(
        &mut self,
        writes: &mut Writes,
        whole: Slot,
        items: &[Node<InitializerListItem>],
    ) -> Outcome<u64> {
        let is_container = matches!(self.types().kind(whole.ty), Kind::Array(..) | Kind::Record(_));
        let mut path = vec![Cursor { ty: whole.ty, offset: whole.offset, next: 0 }];
        let mut length = 0;
        for (position, Node { node: item, .. }) in items.iter().enumerate() {
            let term = match &item.initializer.node {
                ast::Initializer::Expression(expression) => Some(self.expression(expression)?),
                ast::Initializer::List(_) => None,
            };
            let is_plain_first = position == 0 && item.designation.is_empty();
            let is_string = term.as_ref().is_some_and(|term| {
                self.types().as_array(whole.ty).is_some()
                    && self.module.literal_bytes(term).is_some()
                    && self.fills_whole(whole.ty, term)
            });
            if is_plain_first && (!is_container || is_string) {
                let length = term.as_ref().map_or(0, |term| self.length_of(term));
                return self.fill_slot(writes, whole, term, &item.initializer).map(|()| length);
            }
            let repetitions = self.designate(&mut path, &item.designation)?;
            let Some(slot) = self.find_slot(writes, &mut path, term.as_ref()) else { continue };
            let first_part = writes.initializer.parts.len();
            if !repetitions.is_empty() && self.types().is_aggregate(slot.ty) {
                let size = self.types().size(slot.ty).unwrap_or(0);
                writes.push(slot.offset, size, Content::Zero(size));
            }
            self.fill_slot(writes, slot, term, &item.initializer)?;
            self.repeat(
                &mut writes.initializer.parts,
                first_part,
                &repetitions,
                self.at(&item.initializer),
            )?;
            length = length.max(path[0].next.saturating_add(1));
            self.advance(path.last_mut().expect("the path starts at the whole"));
        }
        Ok(length)
    }

    fn fill_slot(
        &mut self,
        writes: &mut Writes,
        slot: Slot,
        term: Option<Term>,
        node: &Node<ast::Initializer>,
    ) -> Outcome<()> {
        match (term, &node.node) {
            (Some(term), _) => self.write(writes, slot, term),
            (None, ast::Initializer::List(items)) => {
                if slot.first_bit.is_none() {
                    writes.clear(slot.offset, self.types().size(slot.ty).unwrap_or(0));
                }
                self.fill(writes, slot, items).map(drop)
            }
            (None, ast::Initializer::Expression(_)) => Ok(()),
        }
    }

    /// Moves past aggregates that are full, and into those whose braces are left out. Like gcc, we
    /// drop a value for which there is no room.
    fn find_slot(
        &self,
        writes: &mut Writes,
        path: &mut Vec<Cursor>,
        term: Option<&Term>,
    ) -> Option<Slot> {
        loop {
            match self.slot_at(path.last()?) {
                None if path.len() == 1 => return None,
                None => {
                    let empty = path.pop()?;
                    // An array of empty elements would be searched for ever.
                    if empty.next == 0 && self.types().as_array(path.last()?.ty).is_some() {
                        return None;
                    }
                    self.advance(path.last_mut()?);
                }
                Some(slot) if term.is_some_and(|term| !self.fills_whole(slot.ty, term)) => {
                    path.push(Cursor { ty: slot.ty, offset: slot.offset, next: 0 });
                }
                Some(slot) => {
                    for cursor in path.iter() {
                        if let Kind::Record(id) = *self.types().kind(cursor.ty)
                            && self.types().records[id].is_union
                            && writes
                                .active
                                .insert((cursor.offset, id), cursor.next)
                                .is_some_and(|old| old != cursor.next)
                        {
                            writes.clear(cursor.offset, self.types().size(cursor.ty)?);
                        }
                    }
                    return Some(slot);
                }
            }
        }
    }

    /// Points the path at what is designated; for a range, at its last element.
    fn designate(
        &mut self,
        path: &mut Vec<Cursor>,
        designation: &[Node<Designator>],
    ) -> Outcome<Vec<Repetition>> {
        let mut repetitions = Vec::new();
        let Some(whole) = path.first().filter(|_| !designation.is_empty()) else {
            return Ok(repetitions);
        };
        let mut slot = Slot { ty: whole.ty, offset: whole.offset, first_bit: None };
        path.clear();
        for designator in designation {
            let positions = match (&designator.node, self.types().as_array(slot.ty)) {
                (Designator::Member(name), _) => match self
                    .types()
                    .member_path(slot.ty, &name.node.name)
                {
                    Some(members) => members.iter().map(|&(position, _)| position as u64).collect(),
                    None => {
                        return Err(self.no_such_member(slot.ty, &name.node.name, self.at(name)));
                    }
                },
                (Designator::Index(index), Some(_)) => vec![self.designated_index(index)?],
                (Designator::Range(range), Some((element, _))) => {
                    let (first, last) = (
                        self.designated_index(&range.node.from)?,
                        self.designated_index(&range.node.to)?,
                    );
                    let count = last
                        .checked_sub(first)
                        .ok_or_else(|| self.error(self.at(range), "this range is empty"))?;
                    repetitions.push(Repetition {
                        stride: self.types().size(element).unwrap_or(0),
                        count,
                    });
                    vec![last]
                }
                _ => {
                    return Err(self.error(
                        self.at(designator),
                        format!("`{}` is not an array", self.spell(slot.ty)),
                    ));
                }
            };
            for next in positions {
                let cursor = Cursor { ty: slot.ty, offset: slot.offset, next };
                slot = self.slot_at(&cursor).ok_or_else(|| {
                    self.error(self.at(designator), "this index is past the end of the array")
                })?;
                path.push(cursor);
            }
        }
        Ok(repetitions)
    }

    fn designated_index(&mut self, node: &Node<Expression>) -> Outcome<u64> {
        let index = self.integer_constant(node, "an index in an initialiser")?;
        u64::try_from(index)
            .map_err(|_| self.error(self.at(node), "this index is outside the array"))
    }

    /// Copies the parts from `first` on to the earlier elements of each range.
    fn repeat(
        &mut self,
        parts: &mut Vec<Part>,
        first: usize,
        repetitions: &[Repetition],
        span: Span,
    ) -> Outcome<()> {
        if repetitions.is_empty() {
            return Ok(());
        }
        let mut pattern = Vec::new();
        for part in parts.split_off(first) {
            let (once, again) = self.evaluated_once(part.content);
            parts.push(Part { offset: part.offset, content: once });
            pattern.push(Part { offset: part.offset, content: again });
        }
        for &Repetition { stride, count } in repetitions {
            if (pattern.len() as u64).saturating_mul(count).saturating_add(parts.len() as u64)
                > MOST_PARTS
            {
                return Err(self.error(span, "this range has too many elements"));
            }
            let start = parts.len();
            for back in (1..=count).take_while(|_| !pattern.is_empty()) {
                parts.extend(
                    pattern
                        .iter()
                        .map(|part| Part { offset: part.offset - back * stride, ..part.clone() }),
                );
            }
            pattern.extend_from_slice(&parts[start..]);
        }
        Ok(())
    }

    /// The content for the element that is written first, and for the rest, which have no effects.
    fn evaluated_once(&mut self, content: Content) -> (Content, Content) {
        let Content::Value { term, first_bit } = content else { return (content.clone(), content) };
        let (once, again) = match Rc::try_unwrap(term) {
            Ok(term) if term.has_effects() && !self.is_static_initializer => {
                let (ty, span) = (term.ty, term.span);
                let local = self.block_local(None, ty, span);
                let (target, value) = (Box::new(self.local_term(local, span)), Box::new(term));
                (
                    Rc::new(Term::new(TermKind::Assign { target, value }, ty, span)),
                    Rc::new(self.local_term(local, span)),
                )
            }
            other => {
                let term = other.map_or_else(|shared| shared, Rc::new);
                (term.clone(), term)
            }
        };
        (Content::Value { term: once, first_bit }, Content::Value { term: again, first_bit })
    }
}
