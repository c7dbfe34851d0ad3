//! Puts values, blocks and failures into the user's terms.

mod arguments;
mod cells;
mod failure;
mod inputs;
mod witnesses;

use std::fmt::Display;

pub(crate) use failure::explain;
pub(crate) use inputs::describe;
use invar_base::Int;
use invar_base::int_ops::RemEuclid;
use invar_ir::*;

use crate::arrival::{Arrival, PassedBlock};
use crate::given::cells_from;
use crate::machine::Machine;
use crate::memory::{Block, Kind};
use crate::value::{NOWHERE, NULL, Pointer, Value};

/// `1 byte`, `7 elements`.
pub(crate) fn count(number: impl Display, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

/// `a`, `a and b`, `a, b and c`.
pub(crate) fn list(items: &[String]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}

/// A character literal, or else the number.
pub(crate) fn character(value: &Int) -> String {
    match u8::try_from(value) {
        Ok(0) => "'\\0'".into(),
        Ok(b'"') => "'\"'".into(),
        Ok(byte @ (b' '..=b'~' | b'\n' | b'\t' | b'\r')) => format!("'{}'", byte.escape_ascii()),
        _ => value.to_string(),
    }
}

/// Whether a stream gives the characters that the user types.
pub(crate) fn is_text(program: &Program, stream: Stream) -> bool {
    let Stream::Site(input) = stream else { return false };
    let InputSite { source, range, .. } = &program.inputs[input];
    let is_byte = || range.as_ref().is_some_and(|(_, greatest)| *greatest == u8::MAX.into());
    *source == InputSource::StdinByte || *source == InputSource::Scanned && is_byte()
}

/// What a block holds, as far as the source says.
#[derive(Clone, Copy)]
pub(crate) enum Contents {
    One(TypeId),
    /// As many as there is room for.
    Many(TypeId),
    Bytes,
}

/// Names for the things of one execution.
#[derive(Clone, Copy)]
pub(crate) struct Names<'a> {
    pub program: &'a Program,
    /// The function that the execution is for.
    pub subject: FunctionId,
    arrival: &'a Arrival,
}

impl<'a> Names<'a> {
    pub fn new(machine: &'a Machine<'a>) -> Self {
        let (program, start) = (machine.program, machine.state.frames[0].function);
        let entry = program.entries.iter().find(|entry| entry.start == start);
        Self {
            program,
            subject: entry.map_or(start, |entry| entry.subject),
            arrival: &machine.arrival,
        }
    }

    /// A block that the entry's caller has made.
    pub fn passed(&self, kind: Kind) -> Option<&'a PassedBlock> {
        self.arrival.blocks.iter().find(|block| kind == Kind::Allocated(block.site))
    }

    /// The position of a cell among those that the entry was given.
    pub fn given_cell(&self, block: &Block) -> Option<usize> {
        self.arrival.heap.iter().position(|cell| cell.number == block.number)
    }

    /// As [`Self::cell`], and also `cell2->next` in a given cell.
    pub fn scalar_in(&self, block: &Block, offset: u64, access: Access) -> Option<String> {
        let root =
            self.given_cell(block).map(cells::cell_name).or_else(|| self.root(block.kind))?;
        Some(root + &self.path(block.kind, offset, access)?.0)
    }

    /// `{3, 1}`, for a pointer that an array of numbers was passed in by.
    pub fn passed_array(&self, pointer: &str) -> Option<String> {
        let block = self.arrival.blocks.iter().find(|block| block.name == pointer)?;
        let (name, elements) = arguments::contents(*self, block).ok()?;
        Some(format!("`{name}` = {elements}"))
    }

    /// The offset of the element that has the index 0.
    fn anchor(&self, kind: Kind) -> Int {
        self.passed(kind).map_or(Int::ZERO, |block| block.anchor.clone())
    }

    pub fn line(&self, span: Span) -> u32 {
        self.program.sources.files[span.file].position(span.start).0
    }

    pub fn size(&self, c_type: TypeId) -> Option<u64> {
        self.program.symbols.types[c_type].size.filter(|&size| size > 0)
    }

    /// Whether the user declared it, and not the library.
    pub fn is_users(&self, place: Place) -> bool {
        let files = &self.program.sources.files;
        self.program.declaration(place).is_some_and(|it| !files[it.span.file].is_built_in)
    }

    /// What a stream gives values to, and where that is.
    pub fn stream(&self, stream: Stream) -> (String, Option<Span>) {
        let declared = |place| match self.program.declaration(place) {
            Some(declaration) => (declaration.name.clone(), Some(declaration.span)),
            None => ("a value that was never set".into(), None),
        };
        match stream {
            Stream::Site(input) => {
                (self.program.inputs[input].name.clone(), Some(self.program.inputs[input].span))
            }
            Stream::UnwrittenVariable(variable) => declared(Place::Variable(variable)),
            Stream::UnwrittenObject(object) => declared(Place::Object(object)),
            Stream::UnwrittenAllocation(site) => {
                let span = self.program.allocations[site].span;
                (format!("memory from {}", self.program.sources.excerpt(span)), Some(span))
            }
            Stream::InvalidRead => ("an invalid read".into(), None),
        }
    }

    /// The declared type of what a stream gives values to.
    fn stream_type(&self, stream: Stream) -> Option<TypeId> {
        let program = self.program;
        let place = match stream {
            Stream::UnwrittenVariable(variable) => Place::Variable(variable),
            Stream::Site(input) => {
                let InputSite { source, name, .. } = &program.inputs[input];
                let subject = &program.functions[self.subject];
                let mut places: Vec<Place> = match source {
                    InputSource::Parameter(_) => {
                        let objects = subject.objects.iter().map(|&object| Place::Object(object));
                        subject
                            .parameters
                            .iter()
                            .map(|&it| Place::Variable(it))
                            .chain(objects)
                            .collect()
                    }
                    InputSource::Global => program.symbols.globals.clone(),
                    _ => return None,
                };
                places
                    .retain(|&place| program.declaration(place).is_some_and(|it| it.name == *name));
                *places.first()?
            }
            _ => return None,
        };
        Some(program.declaration(place)?.c_type)
    }

    fn many(&self, element: Option<TypeId>) -> Contents {
        element.filter(|&it| self.size(it).is_some()).map_or(Contents::Bytes, Contents::Many)
    }

    /// What a pointer of this type points to.
    fn behind(&self, pointer: TypeId) -> Contents {
        match self.program.symbols.types[pointer].shape {
            Shape::Pointer(target) => self.many(Some(target)),
            _ => Contents::Bytes,
        }
    }

    pub fn contents(&self, kind: Kind) -> Contents {
        match kind {
            Kind::Object(object) => {
                let c_type = self.program.objects[object].c_type;
                match self.program.symbols.types[c_type].shape {
                    Shape::Array { element, .. } => self.many(Some(element)),
                    _ => Contents::One(c_type),
                }
            }
            Kind::Allocated(site) => self.many(self.program.allocations[site].element),
            Kind::Given { stream, is_nested: false, .. } => {
                self.stream_type(stream).map_or(Contents::Bytes, |c_type| self.behind(c_type))
            }
            _ => Contents::Bytes,
        }
    }

    /// The name by which C reaches the start of a block.
    pub fn root(&self, kind: Kind) -> Option<String> {
        match kind {
            Kind::Object(object) if self.is_users(Place::Object(object)) => {
                Some(self.program.objects[object].declaration.as_ref()?.name.clone())
            }
            Kind::Given { stream, is_nested: false, .. } => Some(self.stream(stream).0),
            _ => self.passed(kind).map(|PassedBlock { name, .. }| match name.starts_with('*') {
                true => format!("({name})"),
                false => name.clone(),
            }),
        }
    }

    /// The path from the start of a block to the scalar that an access reads, and its type.
    pub fn path(&self, kind: Kind, offset: u64, access: Access) -> Option<(String, TypeId)> {
        self.path_in(
            self.contents(kind),
            matches!(kind, Kind::Object(_)),
            &(offset - self.anchor(kind)),
            access,
        )
    }

    /// Unless it `is_object`, the path starts from a pointer.
    fn path_in(
        &self,
        contents: Contents,
        is_object: bool,
        offset: &Int,
        access: Access,
    ) -> Option<(String, TypeId)> {
        let symbols = &self.program.symbols;
        match contents {
            Contents::One(c_type) => symbols.scalar_path(c_type, offset.try_into().ok()?, access),
            Contents::Many(element) => {
                let (index, inside) = self.element_at(element, offset)?;
                let (path, c_type) = symbols.scalar_path(element, inside, access)?;
                Some(match path.strip_prefix('.') {
                    Some(member) if index.is_zero() && !is_object => {
                        (format!("->{member}"), c_type)
                    }
                    _ => (format!("[{index}]{path}"), c_type),
                })
            }
            Contents::Bytes => None,
        }
    }

    /// The index of the element that an offset lies in, and the offset inside that.
    fn element_at(&self, element: TypeId, offset: &Int) -> Option<(Int, u64)> {
        let size = self.size(element)?;
        let inside = u64::try_from(offset.rem_euclid(Int::from(size))).ok()?;
        Some(((offset - inside) / size, inside))
    }

    /// `a[2].x`, for the scalar that an access reads.
    pub fn cell(&self, kind: Kind, offset: u64, access: Access) -> Option<String> {
        Some(self.root(kind)? + &self.path(kind, offset, access)?.0)
    }

    /// A block as a noun phrase.
    pub fn block(&self, kind: Kind) -> String {
        match kind {
            Kind::Object(object) => {
                match (self.root(kind), &self.program.objects[object].storage) {
                    (Some(name), _) => format!("`{name}`"),
                    (None, ObjectStorage::Static { read_only: true, .. }) => {
                        "a string literal".into()
                    }
                    (None, _) => "an unnamed object".into(),
                }
            }
            Kind::Allocated(site) => match self.passed(kind) {
                Some(PassedBlock { name, anchor, .. }) => {
                    format!(
                        "the memory that `{name}` points {}",
                        if anchor.is_zero() { "to" } else { "into" }
                    )
                }
                None if cells_from(self.program, kind).is_some() => {
                    "a cell that was passed in".into()
                }
                None => format!(
                    "the block allocated on line {}",
                    self.line(self.program.allocations[site].span)
                ),
            },
            Kind::Given { stream, is_nested, .. } => {
                let verb = if is_nested { "leads" } else { "points" };
                format!("the memory that `{}` {verb} to", self.stream(stream).0)
            }
            Kind::Function(function) => {
                format!("the function `{}`", self.program.functions[function].name)
            }
            Kind::Nothing => "nothing".into(),
        }
    }

    /// A pointer as C, where C has words for it. `target` is the type that it points to.
    pub fn pointer(&self, machine: &Machine, pointer: &Pointer, target: Option<TypeId>) -> String {
        let block = &machine.state.memory.blocks[pointer.base];
        let offset = &(&pointer.offset - self.anchor(block.kind));
        let displaced = |start: String| match offset.cmp(&Int::ZERO) {
            std::cmp::Ordering::Equal => start,
            std::cmp::Ordering::Greater => format!("{start} + {}", count(offset, "byte")),
            std::cmp::Ordering::Less => format!("{start} - {}", count(-offset, "byte")),
        };
        let root = match block.kind {
            _ if pointer.base == NULL => return displaced("NULL".into()),
            _ if pointer.base == NOWHERE => return format!("{offset:#x}"),
            Kind::Function(function) => {
                return displaced(self.program.functions[function].name.clone());
            }
            kind => self.root(kind).unwrap_or_else(|| self.label(machine, pointer)),
        };
        let is_target =
            |part: &SourceType, _| match target.map(|it| &self.program.symbols.types[it]) {
                Some(target) if target.size.is_some() => part.size == target.size,
                _ => true,
            };
        let inner = |c_type, offset| Some(self.program.symbols.path(c_type, offset, is_target)?.0);
        let is_object = matches!(block.kind, Kind::Object(_));
        let is_named = is_object && self.root(block.kind).is_some();
        let text = match self.contents(block.kind) {
            Contents::One(c_type) => u64::try_from(offset)
                .ok()
                .and_then(|offset| inner(c_type, offset))
                .map(|path| format!("&{root}{path}")),
            Contents::Many(element) => {
                self.element_at(element, offset).and_then(|(index, inside)| {
                    let path = inner(element, inside)?;
                    Some(match path.strip_prefix('.') {
                        None if offset.is_zero() && path.is_empty() && !is_named => root.clone(),
                        Some(member) if index.is_zero() && !is_object => {
                            format!("&{root}->{member}")
                        }
                        _ => format!("&{root}[{index}]{path}"),
                    })
                })
            }
            Contents::Bytes => None,
        };
        text.unwrap_or_else(|| displaced(if is_object { format!("&{root}") } else { root }))
    }

    /// What stands for a block that has no name: the text of a literal, or `block3`.
    pub fn label(&self, machine: &Machine, pointer: &Pointer) -> String {
        const LONGEST: u64 = 24;
        let (memory, id) = (&machine.state.memory, pointer.base);
        let block = &memory.blocks[id];
        match block.kind {
            Kind::Object(_) if block.is_live && block.is_read_only => {}
            Kind::Object(_) => return "unnamed".into(),
            _ => {
                let given = self.given_cell(block).map(cells::cell_name);
                return given.unwrap_or_else(|| format!("block{}", block.number));
            }
        }
        let length = block.size.saturating_sub(1);
        let bytes: Vec<u8> =
            (0..length.min(LONGEST)).map(|at| memory.byte(id, at).bits().value).collect();
        format!("\"{}{}\"", bytes.escape_ascii(), if length > LONGEST { "…" } else { "" })
    }

    /// A value as C. Its declared type, if that is known, says how to show characters and pointers.
    pub fn value(
        &self,
        machine: &Machine,
        value: &Value,
        ty: Scalar,
        c_type: Option<TypeId>,
    ) -> String {
        const MOST_DIGITS: usize = 60;
        match (value, ty, c_type.map(|c_type| &self.program.symbols.types[c_type].shape)) {
            (Value::Pointer(pointer), _, Some(&Shape::Pointer(target))) => {
                self.pointer(machine, pointer, Some(target))
            }
            (Value::Pointer(pointer), ..) => self.pointer(machine, pointer, None),
            (Value::Float(bits), Scalar::Float(format), _) => format.to_c(*bits),
            (Value::Int(number), _, Some(Shape::Character)) => character(number),
            (Value::Int(number), ..) => match number.to_string() {
                long if long.len() > MOST_DIGITS => {
                    format!("{}… ({} digits)", &long[..20], long.trim_start_matches('-').len())
                }
                text => text,
            },
            (Value::Address(number, _), ..) => format!("{number:#x}"),
            (Value::Float(_) | Value::Unknown(..), ..) => "?".into(),
        }
    }
}
