//! Globals, static locals and literals. Each joins the program when something first names it.

use std::rc::Rc;

use invar_ir::{
    CheckKind, ExprId, ExprKind, Initial, ObjectStorage, Place, Scalar, Span, UnknownEffect,
    Variable, VariableStorage,
};

use super::graph::Frame;
use super::places::{Location, Memory};
use super::{Job, Lowerer};
use crate::module::{Constant, External, Piece, Provision, Side};
use crate::tree::{Footprint, GlobalId, Term};
use crate::types::Length;

/// The bytes that an `extern` object gets when no file says how large it is.
const UNKNOWN_SIZE: u64 = 1 << 20;

impl Lowerer<'_, '_> {
    /// The library's object, for one that is only declared; for a monitor's, perhaps the program's.
    fn definition(&mut self, id: GlobalId) -> GlobalId {
        let id = self.module.borrowed.get(&id).copied().unwrap_or(id);
        let global = &self.module.globals[id];
        let Some(name) = global.name.clone().filter(|_| !global.is_defined) else { return id };
        match self.provision(&name) {
            Provision::Model(External::Global(model)) => model,
            _ => id,
        }
    }

    /// A model that is loaded later may yet take the address of one of the library's objects.
    fn may_escape(&self, id: GlobalId) -> bool {
        let global = &self.module.globals[id];
        global.escapes || global.side == Side::Library && global.is_at_file_scope
    }

    pub(super) fn global_place(&mut self, id: GlobalId) -> Place {
        let id = self.definition(id);
        if let Some(&place) = self.globals.get(&id) {
            return place;
        }
        let global = &self.module.globals[id];
        let (name, ty, span) = (global.name.clone(), global.ty, global.span);
        let extent = global.initial.as_ref().map_or(0, |image| image.extent);
        let alignment = global.alignment.max(self.types().preferred_alignment(ty));
        let declaration = self.declaration(name.as_ref(), ty, span);
        let place = match self.types().scalar(ty).filter(|_| !self.may_escape(id) && name.is_some())
        {
            Some(ty) => {
                let storage = VariableStorage::Global { initial: self.build.zero(ty) };
                Place::Variable(
                    self.add_variable(Variable { ty, storage, declaration }, Footprint::MEMORY),
                )
            }
            None => {
                let size = self.types().size(ty).unwrap_or(UNKNOWN_SIZE).max(extent);
                let storage = ObjectStorage::Static {
                    size,
                    read_only: self.module.is_read_only(id),
                    initial: Vec::new(),
                };
                Place::Object(self.add_object(storage, ty, alignment, declaration))
            }
        };
        self.globals.insert(id, place);
        self.queue.push_back(Job::Initialize(id, place));
        place
    }

    pub(super) fn locate_global(&mut self, named: GlobalId, term: &Term) -> Location {
        let (id, place) = (self.definition(named), self.global_place(named));
        let (ty, is_read_only) = (self.module.globals[id].ty, self.module.is_read_only(id));
        if !self.types().is_complete(ty) && self.makes(CheckKind::Bounds) {
            let reason = format!("no file says how large `{}` is", self.excerpt(term.span));
            self.unsupported(term.span, reason, UnknownEffect::Nothing);
        }
        let is_written = is_read_only || self.stays_written(ty, self.may_escape(id));
        match self.location_of(place, term.span, is_written) {
            Location::Memory(memory) => {
                let is_inside = self.types().size(term.ty) <= self.types().size(ty);
                Location::Memory(Memory { is_inside, is_writable: !is_read_only, ..memory })
            }
            variable => variable,
        }
    }

    pub(super) fn initialize_static(&mut self, id: GlobalId, place: Place) {
        // The checks of a model whose address is taken here go to the first entry.
        self.frame = Frame::default();
        let global = &self.module.globals[id];
        let (Some(image), span) = (global.initial.clone(), global.span) else { return };
        let mut writes = Vec::with_capacity(image.pieces.len());
        for (offset, piece) in &image.pieces {
            writes.push(match piece {
                Piece::Bytes(bytes) => Initial::Bytes { offset: *offset, bytes: bytes.to_vec() },
                Piece::Value(access, value) => Initial::Value {
                    offset: *offset,
                    access: *access,
                    value: self.constant(value, access.ty, span),
                },
            });
        }
        match place {
            Place::Variable(variable) => {
                if let Some(&Initial::Value { value, .. }) = writes.last() {
                    self.program.variables[variable].storage =
                        VariableStorage::Global { initial: value };
                }
            }
            Place::Object(object) => {
                if let ObjectStorage::Static { initial, .. } =
                    &mut self.program.objects[object].storage
                {
                    *initial = writes;
                }
            }
        }
    }

    fn constant(&mut self, constant: &Constant, ty: Scalar, span: Span) -> ExprId {
        let value = match constant {
            Constant::Float(bits) => return self.build.exprs.add(ty, ExprKind::Float(*bits)),
            Constant::Int(value) => self
                .build
                .int(if ty == Scalar::Pointer { self.build.address } else { ty }, value.clone()),
            Constant::Address(base, offset) => {
                let start = match *base {
                    External::Routine(routine) => self.function_address(routine, span),
                    External::Global(global) => {
                        let place = self.global_place(global);
                        self.address_of(place)
                    }
                };
                self.build.member(start, offset.clone())
            }
        };
        self.build.convert(value, ty)
    }

    /// The address of read-only bytes that the user has no name for.
    pub(super) fn static_bytes(&mut self, bytes: &Rc<[u8]>) -> ExprId {
        let (char, size) = (self.module.types.char(), bytes.len() as u64);
        let ty = self.module.types.array_of(char, Length::Fixed(size));
        let initial = vec![Initial::Bytes { offset: 0, bytes: bytes.to_vec() }];
        let object =
            self.add_object(ObjectStorage::Static { size, read_only: true, initial }, ty, 1, None);
        self.build.object(object)
    }

    pub(super) fn list_globals(&mut self) {
        let is_shown = |id: GlobalId| {
            let global = &self.module.globals[id];
            global.is_at_file_scope
                && global.side == Side::User
                && !self.module.is_built_in(global.span.file)
        };
        let mut shown: Vec<_> = self.globals.iter().filter(|(id, _)| is_shown(**id)).collect();
        shown.sort();
        self.program.symbols.globals = shown.into_iter().map(|(_, place)| *place).collect();
    }
}
