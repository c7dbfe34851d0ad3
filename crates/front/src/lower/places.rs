//! Lvalues: where each is, and the checks that reading or writing it needs.

use invar_ir::{
    CheckKind, ExprId, ExprKind, Failure, Place, PointerFact, Scalar, Span, Statement, VarId,
    VariableStorage,
};
use invar_report::Property;

use super::Lowerer;
use crate::tree::{Footprint, Term, TermKind};
use crate::types::{Length, Type};

#[derive(Clone, Copy)]
pub enum Location {
    Variable { variable: VarId, is_written: bool },
    Memory(Memory),
}

/// An address, and what is plainly true of an access there.
#[derive(Clone, Copy)]
pub struct Memory {
    pub address: ExprId,
    pub first_bit: Option<u8>,
    /// The pointer or the object that the user wrote.
    pub pointer: Span,
    /// It is part of an object that was named, which is therefore alive.
    pub is_named: bool,
    pub is_inside: bool,
    pub is_writable: bool,
    pub is_written: bool,
}

impl Memory {
    pub fn through(address: ExprId, pointer: Span) -> Self {
        Self {
            address,
            first_bit: None,
            pointer,
            is_named: false,
            is_inside: false,
            is_writable: false,
            is_written: false,
        }
    }

    pub fn named(address: ExprId, name: Span) -> Self {
        Self { is_named: true, is_inside: true, is_writable: true, ..Self::through(address, name) }
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Use {
    /// Only its address is computed, which is never an access.
    Address,
    Access,
}

impl Lowerer<'_, '_> {
    pub(super) fn locate(&mut self, term: &Term, used: Use) -> Location {
        let memory = match &term.kind {
            TermKind::Local(local) => return self.locate_local(*local, term.span),
            TermKind::Global(global) => return self.locate_global(*global, term),
            TermKind::Routine(routine) => {
                Memory::through(self.function_address(*routine, term.span), term.span)
            }
            TermKind::Literal(local, initializer) => {
                Memory::named(self.compound_literal(*local, initializer), term.span)
            }
            TermKind::Dereference(pointer) => {
                let written = match &pointer.kind {
                    TermKind::Offset { pointer: base, .. } if pointer.span == term.span => {
                        base.span
                    }
                    _ => pointer.span,
                };
                Memory::through(self.value(pointer), written)
            }
            TermKind::Member { record, offset, first_bit } => {
                let record = self.locate_in_memory(record, used);
                let address = self.build.member(record.address, *offset);
                Memory { address: self.limit_size(address), first_bit: *first_bit, ..record }
            }
            TermKind::Index { array, index } => self.locate_element(term, array, index, used),
            _ => Memory::named(self.value(term), term.span),
        };
        Location::Memory(memory)
    }

    /// For an aggregate, or anything else whose address is taken.
    pub(super) fn locate_in_memory(&mut self, term: &Term, used: Use) -> Memory {
        match self.locate(term, used) {
            Location::Memory(memory) => memory,
            Location::Variable { .. } => unreachable!("typing marks all that has an address"),
        }
    }

    fn locate_element(&mut self, term: &Term, array: &Term, index: &Term, used: Use) -> Memory {
        let mut memory = self.locate_in_memory(array, used);
        memory.address = self.protect(memory.address, index.writes);
        let position = self.value(index);
        let length = match self.types().as_array(array.ty) {
            _ if used == Use::Address || !self.checks_index(array, term.ty) => None,
            // GNU C's array of length 0 stands for one of any length.
            Some((_, Length::Fixed(length @ 1..))) => Some(self.build.size(length)),
            Some((_, Length::Variable(local))) => Some(self.read_local(local)),
            _ => None,
        };
        match length {
            Some(length) => self.check_index(position, length, term.span, array.span, index.span),
            None => memory.is_inside = false,
        }
        Memory { address: self.offset(memory.address, position, term.ty, false), ..memory }
    }

    /// SV-COMP knows only the bounds of whole objects, which an index decides in a plain array.
    fn checks_index(&self, array: &Term, element: Type) -> bool {
        match self.options.property {
            Some(Property::ValidMemsafety) => {
                matches!(array.kind, TermKind::Local(_) | TermKind::Global(_))
                    && !self.types().is_aggregate(element)
            }
            _ => self.makes(CheckKind::Bounds),
        }
    }

    #[inline(never)]
    fn check_index(
        &mut self,
        index: ExprId,
        length: ExprId,
        access: Span,
        array: Span,
        written: Span,
    ) {
        let holds = self.build.is_below(index, length);
        let wording = |this: &mut Lowerer| {
            let failure = match &this.frame.site {
                Some(site) => {
                    Failure::Plain(format!("`{}` goes past the end of an array", site.name))
                }
                None => Failure::Index { index, length, array },
            };
            let claim = match written == access {
                true => format!("`{}` stays inside its array", this.excerpt(access)),
                false => format!(
                    "`{}` is a valid index of `{}`",
                    this.excerpt(written),
                    this.excerpt(array)
                ),
            };
            (claim, failure)
        };
        match self.frame.site {
            None => self.show_check(CheckKind::Bounds, access.into(), holds, wording),
            Some(_) => self.check(CheckKind::Bounds, access.into(), holds, wording),
        }
    }

    fn check_memory(
        &mut self,
        kind: CheckKind,
        memory: &Memory,
        span: Span,
        is_write: bool,
        holds: ExprId,
    ) {
        self.check(kind, span.into(), holds, |this: &mut Lowerer| {
            let (access, pointer) = (this.excerpt(span), this.excerpt(memory.pointer));
            let claim = match kind {
                CheckKind::NullDereference => format!("`{pointer}` is not null"),
                CheckKind::Dangling => format!("`{pointer}` points to live memory"),
                CheckKind::Bounds => format!("`{access}` stays inside its object"),
                CheckKind::ReadOnly => format!("`{access}` is not read-only"),
                CheckKind::Uninitialized => format!("`{access}` has been given a value"),
                _ => format!("`{pointer}` is null or the start of a live heap block"),
            };
            let site = this.frame.site.as_ref();
            let pointer = site.map_or(
                if kind == CheckKind::Uninitialized { span } else { memory.pointer },
                |site| site.span,
            );
            (
                claim,
                Failure::Memory { pointer, is_write, model: site.map(|site| site.name.clone()) },
            )
        });
    }

    pub(super) fn check_fact(
        &mut self,
        fact: PointerFact,
        memory: &Memory,
        span: Span,
        is_write: bool,
        unless: ExprId,
    ) {
        let kind = match fact {
            PointerFact::NotNull => CheckKind::NullDereference,
            PointerFact::NotDangling => CheckKind::Dangling,
            PointerFact::Writable => CheckKind::ReadOnly,
            PointerFact::Freeable => CheckKind::InvalidFree,
        };
        if self.makes(kind) {
            let holds = self.build.points(fact, memory.address);
            let holds = self.build.or(holds, unless);
            self.check_memory(kind, memory, span, is_write, holds);
        }
    }

    /// Checks an access of `length` bytes. One of no bytes is always valid.
    pub(super) fn check_access(
        &mut self,
        memory: &Memory,
        length: ExprId,
        span: Span,
        is_write: bool,
    ) {
        self.check_validity(memory, length, span, is_write);
        if is_write {
            self.note_memory_write(memory.address, Some(length), false, span);
        }
    }

    #[inline(never)]
    fn check_validity(&mut self, memory: &Memory, length: ExprId, span: Span, is_write: bool) {
        self.watch_library(memory, length, is_write);
        let is_some = self.build.is_nonzero(length);
        let is_empty = self.build.not(is_some);
        if !memory.is_named {
            self.check_fact(PointerFact::NotNull, memory, span, is_write, is_empty);
            self.check_fact(PointerFact::NotDangling, memory, span, is_write, is_empty);
        }
        if !memory.is_inside && self.makes(CheckKind::Bounds) {
            let holds = self.build.in_bounds(memory.address, length);
            let holds = self.build.or(holds, is_empty);
            self.check_memory(CheckKind::Bounds, memory, span, is_write, holds);
        }
        if is_write && !memory.is_writable {
            self.check_fact(PointerFact::Writable, memory, span, is_write, is_empty);
        }
    }

    pub(super) fn bytes_accessed(&mut self, ty: Type, first_bit: Option<u8>) -> ExprId {
        match self.types().access(ty, first_bit).filter(|_| first_bit.is_some()) {
            Some(bit_field) => self.build.size(bit_field.bytes(self.types().model).into()),
            None => self.size_of(ty),
        }
    }

    /// Checks an access to an lvalue, and gives the same place with nothing left to check of that.
    pub(super) fn checked(&mut self, location: Location, term: &Term, is_write: bool) -> Location {
        let memory = match location {
            Location::Memory(memory) => memory,
            Location::Variable { variable, .. } => {
                if is_write {
                    self.note_variable_write(variable, term.span);
                }
                return location;
            }
        };
        let length = self.bytes_accessed(term.ty, memory.first_bit);
        self.check_validity(&memory, length, term.span, is_write);
        if is_write {
            let is_scalar = !self.types().is_aggregate(term.ty);
            self.note_memory_write(memory.address, Some(length), is_scalar, term.span);
        }
        let is_writable = memory.is_writable || is_write;
        Location::Memory(Memory { is_named: true, is_inside: true, is_writable, ..memory })
    }

    /// The value of an lvalue; of an aggregate, its address.
    #[inline(never)]
    pub(super) fn read(&mut self, location: Location, term: &Term) -> ExprId {
        let memory = match location {
            Location::Variable { variable, is_written } => {
                if !is_written {
                    self.check_written(
                        variable,
                        term.span,
                        "has been given a value",
                        "is read before it is given a value",
                    );
                }
                return self.read_variable(variable);
            }
            Location::Memory(memory) if self.types().is_void(term.ty) => return memory.address,
            Location::Memory(memory) => memory,
        };
        self.checked(location, term, false);
        let Some(access) = self.types().access(term.ty, memory.first_bit) else {
            return memory.address;
        };
        if !memory.is_written && self.makes(CheckKind::Uninitialized) {
            let holds =
                self.build.exprs.add(Scalar::BOOL, ExprKind::Loadable(memory.address, access));
            self.check_memory(CheckKind::Uninitialized, &memory, term.span, false, holds);
        }
        self.build.load(memory.address, access)
    }

    /// Those that hold on every path are dropped once the graph is whole.
    pub(super) fn check_written(
        &mut self,
        variable: VarId,
        span: Span,
        claim: &str,
        failure: &str,
    ) {
        if self.frame.site.is_none() && self.makes(CheckKind::Uninitialized) {
            let holds = self.build.exprs.add(Scalar::BOOL, ExprKind::Written(variable));
            self.check(CheckKind::Uninitialized, span.into(), holds, |this: &mut Lowerer| {
                let subject = this.excerpt(span);
                (format!("`{subject}` {claim}"), Failure::Plain(format!("`{subject}` {failure}")))
            });
        }
    }

    /// Writes without a check. An aggregate is copied from the address that `value` is.
    pub(super) fn write(&mut self, location: Location, ty: Type, value: ExprId) {
        let memory = match location {
            Location::Variable { variable, .. } => return self.assign_variable(variable, value),
            Location::Memory(memory) => memory,
        };
        let statement = match self.types().access(ty, memory.first_bit) {
            Some(access) => Statement::Store { address: memory.address, access, value },
            None => Statement::Copy { to: memory.address, from: value, length: self.size_of(ty) },
        };
        self.emit(statement);
    }

    /// An input or a call that has just given the value writes straight to a local, and an input
    /// is named after the variable that receives it.
    fn assign_variable(&mut self, variable: VarId, value: ExprId) {
        let converted = match self.build.exprs[value].kind {
            ExprKind::Convert(inner) => inner,
            _ => value,
        };
        let target = &self.program.variables[variable];
        let last = self.frame.nodes[self.frame.current].statements.last_mut();
        if let ExprKind::Var(source) = self.build.exprs[converted].kind
            && self.footprints[source] == Footprint::NOTHING
            && let Some(Statement::Input(result, _) | Statement::Call { result: Some(result), .. }) =
                last
            && *result == source
        {
            let is_direct =
                converted == value && matches!(target.storage, VariableStorage::Local(_));
            if is_direct {
                *result = variable;
            }
            let name = target
                .declaration
                .as_ref()
                .filter(|_| self.frame.site.is_none())
                .map(|it| it.name.clone());
            if let (Some(name), Some(&Statement::Input(_, site))) =
                (name, self.node().statements.last())
            {
                self.program.inputs[site].name = name;
            }
            if is_direct {
                return;
            }
        }
        self.emit(Statement::Assign(variable, value));
    }

    pub(super) fn location_of(&mut self, place: Place, span: Span, is_written: bool) -> Location {
        match place {
            Place::Variable(variable) => Location::Variable { variable, is_written },
            Place::Object(object) => Location::Memory(Memory {
                is_written,
                ..Memory::named(self.build.object(object), span)
            }),
        }
    }

    /// Whether an object that was wholly written stays so. Only a copy can undo a write, and that
    /// needs a pointer or a record.
    pub(super) fn stays_written(&self, ty: Type, escapes: bool) -> bool {
        !escapes && !self.types().is_aggregate(self.types().innermost(ty))
    }
}
