//! The lives of locals: declarations, blocks, and jumps into and out of them.
//!
//! C gives an object its whole block to live in. Where no label lets a jump tell the difference, it
//! starts to live at its declaration.

use std::rc::Rc;

use invar_ir::{
    CheckKind, Declaration, ExprId, NodeId, ObjectStorage, Place, Scalar, Scope, ScopeId, Span,
    Statement, Variable, VariableStorage,
};

use super::Lowerer;
use super::calls::Argument;
use super::places::{Location, Memory};
use crate::tree::{BlockId, Body, Content, Footprint, Initializer, LabelId, Local, LocalId, Part};
use crate::types::Type;

/// A longer string is copied from a static object, and not stored byte by byte.
const LONGEST_STORED_STRING: usize = 32;

pub struct OpenBlock {
    id: BlockId,
    outer_scope: ScopeId,
    /// The locals so far that have a `cleanup` attribute.
    cleanups: Vec<LocalId>,
}

impl Lowerer<'_, '_> {
    pub(super) fn body(&self) -> Rc<Body> {
        self.frame.body.clone().expect("only a body has locals")
    }

    pub(super) fn declaration(
        &mut self,
        name: Option<&String>,
        ty: Type,
        span: Span,
    ) -> Option<Declaration> {
        Some(Declaration { name: name?.clone(), c_type: self.source_type(ty), span })
    }

    pub(super) fn local_place(&mut self, id: LocalId) -> Place {
        if let Some(place) = self.frame.places[id] {
            return place;
        }
        let (body, function) = (self.body(), self.frame.id);
        let local = &body.declarations.locals[id];
        let declaration = self.declaration(local.name.as_ref(), local.ty, local.span);
        let place = match self.types().scalar(local.ty).filter(|_| !local.escapes) {
            Some(ty) => {
                let variable =
                    Variable { ty, storage: VariableStorage::Local(function), declaration };
                Place::Variable(self.add_variable(variable, Footprint::of(id)))
            }
            None => Place::Object(self.add_object(
                ObjectStorage::Local(function),
                local.ty,
                local.alignment,
                declaration,
            )),
        };
        *self.frame.places[id].insert(place)
    }

    pub(super) fn locate_local(&mut self, id: LocalId, span: Span) -> Location {
        let (place, body) = (self.local_place(id), self.body());
        let local = &body.declarations.locals[id];
        let is_initialized = self.frame.is_initialized[id] || local.name.is_none();
        self.location_of(place, span, is_initialized && self.stays_written(local.ty, local.escapes))
    }

    /// The value of a local that typing made up.
    pub(super) fn read_local(&mut self, id: LocalId) -> ExprId {
        match self.local_place(id) {
            Place::Variable(variable) => self.read_variable(variable),
            Place::Object(_) => unreachable!("nothing can take its address"),
        }
    }

    pub(super) fn make_visible(&mut self, place: Place) {
        self.frame.scope =
            self.program.symbols.scopes.push(Scope::Declare(place, self.frame.scope));
    }

    /// Gives a local a new life, in which it is unwritten.
    pub(super) fn begin_life(&mut self, id: LocalId) {
        let statement = match self.local_place(id) {
            Place::Variable(variable) => Statement::Unset(variable),
            Place::Object(object) => Statement::Enter {
                object,
                size: self.size_of(self.body().declarations.locals[id].ty),
            },
        };
        self.emit(statement);
    }

    pub(super) fn declare(&mut self, id: LocalId, initializer: Option<&Initializer>) {
        let (place, body) = (self.local_place(id), self.body());
        let local = &body.declarations.locals[id];
        let block =
            &body.declarations.blocks[self.frame.blocks.last().expect("a block is open").id];
        self.make_visible(place);
        self.node().scope = self.frame.scope;
        let is_repeatable = block.first_repeatable.is_some_and(|first| first <= id);
        // While its initialiser runs, a variable must not hold the block of an earlier round.
        let may_hide_leak = self.makes(CheckKind::Leak)
            && (block.parent.is_some() || is_repeatable)
            && self.types().size(local.ty) >= Some(self.types().model.pointer_bytes().into());
        let location = self.location_of(place, local.span, false);
        match (place, initializer) {
            (Place::Variable(_), Some(initializer))
                if !self.may_read_itself(id, initializer) && !may_hide_leak => {}
            (Place::Object(_), _)
                if block.has_labels && !self.types().has_variable_size(local.ty) =>
            {
                if is_repeatable && initializer.is_none() {
                    let unwritten = self.temporary_object(local.ty);
                    let (to, length) = (self.address_of(place), self.size_of(local.ty));
                    self.emit(Statement::Copy { to, from: unwritten, length });
                }
            }
            _ => self.begin_life(id),
        }
        if let Some(initializer) = initializer {
            self.initialize(location, local, initializer);
            self.frame.is_initialized[id] = !block.has_labels;
            if matches!(place, Place::Object(_)) && !is_repeatable {
                self.seal_if_constant(place, local.ty);
            }
        }
        if local.cleanup.is_some() {
            self.frame.blocks.last_mut().expect("a block is open").cleanups.push(id);
        }
    }

    /// `int x = x + 1;` reads an unwritten `x`, in every round of a loop.
    fn may_read_itself(&self, id: LocalId, initializer: &Initializer) -> bool {
        initializer.parts.iter().any(
            |part| matches!(&part.content, Content::Value { term, .. } if term.may_mention(id)),
        )
    }

    pub(super) fn address_of(&mut self, place: Place) -> ExprId {
        let Place::Object(object) = place else { unreachable!("it is in memory") };
        self.build.object(object)
    }

    pub(super) fn seal_if_constant(&mut self, place: Place, ty: Type) {
        if self.types().is_read_only(ty) && self.makes(CheckKind::ReadOnly) {
            let address = self.address_of(place);
            self.emit(Statement::Seal(address));
        }
    }

    pub(super) fn compound_literal(&mut self, id: LocalId, initializer: &Initializer) -> ExprId {
        let (place, body) = (self.local_place(id), self.body());
        let local = &body.declarations.locals[id];
        // In a loop the values may read the literal itself, so they are computed beside it.
        let (scratch, address) = (self.temporary_object(local.ty), self.address_of(place));
        self.initialize(Location::Memory(Memory::named(scratch, local.span)), local, initializer);
        if self.types().is_read_only(local.ty) {
            self.begin_life(id);
        }
        let length = self.size_of(local.ty);
        self.emit(Statement::Copy { to: address, from: scratch, length });
        self.seal_if_constant(place, local.ty);
        address
    }

    fn initialize(&mut self, location: Location, local: &Local, initializer: &Initializer) {
        let (ty, variable) = (local.ty, local.name.as_deref().map(|name| (name, local.span)));
        let Location::Memory(whole) = location else {
            let value = match initializer.parts.last() {
                Some(Part { content: Content::Value { term, .. }, .. }) => self.value(term),
                _ => self.build.zero(self.scalar(ty)),
            };
            return self.write_initial(location, variable, Argument { value, ty });
        };
        let size = self.types().size(ty).unwrap_or(0);
        if !self.covers(initializer, size) {
            self.zero_fill(whole.address, size);
        }
        for Part { offset, content } in &initializer.parts {
            let address = self.build.member(whole.address, *offset);
            match content {
                Content::Value { term, first_bit } => {
                    let value = self.value(term);
                    let part = Location::Memory(Memory { address, first_bit: *first_bit, ..whole });
                    self.write_initial(part, variable, Argument { value, ty: term.ty });
                }
                Content::Zero(size) => self.zero_fill(address, *size),
                Content::Bytes(bytes) => self.store_bytes(address, bytes, whole.pointer),
            }
        }
    }

    fn covers(&self, initializer: &Initializer, size: u64) -> bool {
        let end = initializer.parts.iter().try_fold(0, |end, part| {
            let length = match &part.content {
                Content::Value { term, first_bit: None } => self.types().size(term.ty)?,
                Content::Bytes(bytes) => bytes.len() as u64,
                _ => return None,
            };
            (part.offset == end).then_some(end + length)
        });
        end == Some(size)
    }

    fn zero_fill(&mut self, to: ExprId, size: u64) {
        let (byte, length) = (self.build.zero(Scalar::unsigned(8)), self.build.size(size));
        self.emit(Statement::Fill { to, byte, length });
    }

    fn store_bytes(&mut self, to: ExprId, bytes: &Rc<[u8]>, span: Span) {
        let char = self.module.types.char();
        if bytes.len() > LONGEST_STORED_STRING {
            let (from, length) = (self.static_bytes(bytes), self.build.size(bytes.len() as u64));
            return self.emit(Statement::Copy { to, from, length });
        }
        for (offset, &byte) in bytes.iter().enumerate() {
            let (address, value) =
                (self.build.member(to, offset), self.build.int(Scalar::signed(8), byte));
            self.write(Location::Memory(Memory::named(address, span)), char, value);
        }
    }

    pub(super) fn enter_block(&mut self, id: BlockId) {
        self.begin_lives(id);
        self.frame.blocks.push(OpenBlock {
            id,
            outer_scope: self.frame.scope,
            cleanups: Vec::new(),
        });
    }

    /// Starts a block's compound literals, and the locals whose declarations a jump may pass.
    fn begin_lives(&mut self, id: BlockId) {
        let body = self.body();
        let block = &body.declarations.blocks[id];
        for &id in &block.locals {
            let local = &body.declarations.locals[id];
            let is_passable = block.has_labels && !self.types().has_variable_size(local.ty);
            // A call starts with its variables unwritten.
            let is_fresh =
                block.parent.is_none() && !local.escapes && !self.types().is_aggregate(local.ty);
            if local.name.is_none() || is_passable && !is_fresh {
                self.begin_life(id);
            }
        }
    }

    pub(super) fn exit_block(&mut self) {
        self.leave_blocks(self.frame.blocks.len() - 1, true);
        self.frame.scope = self.frame.blocks.pop().expect("a block is open").outer_scope;
    }

    pub(super) fn has_cleanups(&self) -> bool {
        self.frame.blocks.iter().any(|block| !block.cleanups.is_empty())
    }

    /// Does what leaving all but the outermost `kept` blocks takes. A return ends objects itself.
    pub(super) fn leave_blocks(&mut self, kept: usize, ends_objects: bool) {
        let body = self.body();
        for depth in (kept..self.frame.blocks.len()).rev() {
            self.clean_up(depth, LocalId::new(0));
            let locals = &body.declarations.blocks[self.frame.blocks[depth].id].locals;
            for &local in locals.iter().rev().filter(|_| ends_objects) {
                if let Some(Place::Object(object)) = self.frame.places[local] {
                    self.emit(Statement::Leave(object));
                }
            }
        }
    }

    /// Calls the cleanups of one open block's locals, from the last back to `first`.
    fn clean_up(&mut self, depth: usize, first: LocalId) {
        let body = self.body();
        for local in self.frame.blocks[depth]
            .cleanups
            .clone()
            .into_iter()
            .rev()
            .filter(|&local| local >= first)
        {
            body.declarations.locals[local].cleanup.iter().for_each(|call| self.discard(call));
        }
    }

    pub(super) fn label_node(&mut self, label: LabelId) -> NodeId {
        let node = self.frame.labels[label].unwrap_or_else(|| self.new_node());
        *self.frame.labels[label].insert(node)
    }

    /// Ends the current node with a jump, out of some blocks and into others.
    pub(super) fn jump(&mut self, label: LabelId) {
        let body = self.body();
        let blocks = &body.declarations.blocks;
        let position = body.declarations.labels[label].expect("typing has found every label");
        let (mut common, mut entered) = (position.block, Vec::new());
        while self.frame.blocks.get(blocks[common].depth).is_none_or(|open| open.id != common) {
            entered.push(common);
            common = blocks[common].parent.expect("the function's own block is open");
        }
        self.leave_blocks(blocks[common].depth + 1, true);
        self.clean_up(blocks[common].depth, position.next_local);
        for &local in blocks[common].locals.iter().filter(|&&local| local >= position.next_local) {
            // Unlike other locals, one of variable size ends at a jump to before its declaration.
            if let Some(Place::Object(object)) = self.frame.places[local]
                && self.types().has_variable_size(body.declarations.locals[local].ty)
            {
                self.emit(Statement::Leave(object));
            }
        }
        entered.into_iter().rev().for_each(|block| self.begin_lives(block));
        let target = self.label_node(label);
        self.go_to(target);
    }
}
