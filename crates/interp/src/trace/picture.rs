//! Draws a state as the user's variables, arrays, records and heap blocks.
//!
//! A picture has a bounded size, whatever the state: a long array shows its ends and what changed,
//! is read or is pointed to, a deep stack its ends, and a large heap what is nearest to the variables.

use std::collections::BTreeSet;

use invar_base::{HashMap, HashSet, IndexSet};
use invar_ir::*;
use invar_report::{Address, Content, Datum, Frame, HeapBlock};

use super::{Step, is_users};
use crate::machine::{Activation, Event, Machine};
use crate::memory::Kind;
use crate::value::{BlockId, Cell, NOWHERE, Pointer, Value, low_bits};
use crate::words::{Contents, Names};

const OUTER_FRAMES: usize = 4;
const INNER_FRAMES: usize = 60;
const MAX_HEAP_BLOCKS: usize = 64;
/// An array that is no longer than this is shown whole.
const WHOLE_ARRAY: u64 = 32;
/// How many neighbours an element of interest has on each side, and the most such elements.
const NEIGHBOURS: u64 = 4;
const MAX_FOCI: usize = 4;
/// With this many pieces, a variable's arrays are cut short, and so are all with the second.
const MAX_VARIABLE_SIZE: u64 = 1200;
const MAX_SIZE: u64 = 8000;
const MAX_NESTING: u32 = 24;

pub(super) struct Picture {
    pub stack: Vec<Frame>,
    pub hidden_calls: u32,
    pub globals: Vec<Datum>,
    pub heap: Vec<HeapBlock>,
    /// How many pieces it has.
    pub size: u64,
}

struct Painter<'a> {
    machine: &'a Machine<'a>,
    program: &'a Program,
    names: Names<'a>,
    events: &'a [Event],
    /// The ranges of each block that the step wrote, and the offsets that are read or pointed to.
    written: HashMap<BlockId, Vec<(u64, u64)>>,
    pointed: HashMap<BlockId, Vec<u64>>,
    targets: IndexSet<BlockId>,
    drawn: HashSet<BlockId>,
    size: u64,
    size_limit: u64,
}

/// Part of a block, and how deep in its type.
#[derive(Clone, Copy)]
struct Site {
    block: BlockId,
    offset: u64,
    nesting: u32,
}

impl Site {
    fn inside(self, offset: u64) -> Self {
        Self { offset: self.offset.saturating_add(offset), nesting: self.nesting + 1, ..self }
    }

    fn address(self) -> Option<Address> {
        Some(Address { block: self.block.raw(), offset: self.offset.try_into().ok()? })
    }
}

/// `span` is where the step is, and `lost` the block that it leaks.
pub(super) fn draw(machine: &Machine, step: &Step, span: Span, lost: Option<BlockId>) -> Picture {
    let (program, depth) = (machine.program, machine.state.frames.len());
    let (written, pointed, targets, drawn) = Default::default();
    let (names, events) = (Names::new(machine), &step.events);
    let mut painter = Painter {
        machine,
        program,
        names,
        events,
        written,
        pointed,
        targets,
        drawn,
        size: 0,
        size_limit: 0,
    };
    let calls =
        machine.activations().zip((1..=depth).rev()).filter(|it| is_users(program, it.0.group));
    let mut running = 0;
    let calls: Vec<_> = (0..)
        .zip(calls.inspect(|_| running += 1))
        .filter(|(inner, (_, depth))| *inner < INNER_FRAMES || *depth <= 1 + OUTER_FRAMES)
        .collect();
    painter.survey(calls.first().map(|it| &it.1.0));

    let mut stack: Vec<Frame> =
        calls.iter().map(|(_, (call, depth))| painter.frame(call, *depth, step, span)).collect();
    stack.reverse();
    let globals =
        program.symbols.globals.iter().filter_map(|&place| painter.place(place, None)).collect();
    let heap = painter.heap(lost);
    Picture { hidden_calls: running - stack.len() as u32, stack, globals, heap, size: painter.size }
}

impl Painter<'_> {
    /// Finds the parts of blocks that are of interest.
    fn survey(&mut self, innermost: Option<&Activation>) {
        for event in self.events {
            let (block, range) = match *event {
                Event::Stored { block, offset, length, .. } => (block, (offset, offset + length)),
                Event::Created(block) | Event::Freed(block) => (block, (0, u64::MAX)),
                Event::Assigned { .. } | Event::MadeArbitrary(..) => continue,
            };
            self.written.entry(block).or_default().push(range);
        }
        // What the statement at hand reads.
        let node = innermost
            .map(|call| &self.program.functions[call.group.function].nodes[call.group.node]);
        let operands = node.into_iter().flat_map(|node| {
            node.statements.iter().flat_map(Statement::operands).chain(node.exit.operand())
        });
        for part in operands.flat_map(|root| self.program.exprs.walk(root)) {
            if let ExprKind::Load(address, _) = self.program.exprs[part].kind
                && let Ok(Value::Pointer(Pointer { base, offset })) =
                    self.machine.look().value(address)
            {
                self.pointed.entry(base).or_default().extend(u64::try_from(offset));
            }
        }
        for &cell in
            innermost.iter().flat_map(|call| call.cells).filter(|it| it.tag < Cell::SPECIAL)
        {
            if let Some(Value::Pointer(Pointer { base, offset })) =
                self.machine.decode(cell, Scalar::Pointer)
            {
                self.pointed.entry(base).or_default().extend(u64::try_from(offset));
            }
        }
    }

    fn frame(&mut self, call: &Activation, depth: usize, step: &Step, span: Span) -> Frame {
        let function = &self.program.functions[call.group.function];
        let node = &function.nodes[call.group.node];
        let origin =
            step.origin.filter(|it| depth == step.depth && it.function == call.group.function);
        let (span, is_new) = match call.group.effect(self.program) {
            Some(Statement::Call { span, .. }) if call.is_waiting => (*span, false),
            _ if origin.is_some() || step.end.is_some() => (span, false),
            _ => (function.span, true),
        };
        let scope = origin
            .filter(|_| step.end.is_none())
            .map_or(node.scope, |it| function.nodes[it.node].scope);
        let mut seen = HashSet::default();
        let mut variables = Vec::new();
        for place in self.program.symbols.locals(scope) {
            let Some(declaration) = self.program.declaration(place) else { continue };
            // A call that has only just begun has not come to the declaration that it stands at.
            let is_ahead =
                is_new && node.role != Role::Hidden && declaration.span.start >= node.span.start;
            if !is_ahead && seen.insert(&declaration.name) {
                let datum = self.place(place, Some((call, depth)));
                variables
                    .extend(datum.map(|datum| Datum { changed: datum.changed || is_new, ..datum }));
            }
        }
        variables.reverse();
        Frame {
            function: function.name.clone(),
            location: self.program.sources.locate(span),
            variables,
        }
    }

    fn place(&mut self, place: Place, call: Option<(&Activation, usize)>) -> Option<Datum> {
        let (machine, Declaration { name, c_type, .. }) =
            (self.machine, self.program.declaration(place)?);
        let slot = match place {
            Place::Variable(variable) => machine.code.variables[variable],
            Place::Object(object) => machine.code.objects[object],
        } as usize;
        let local = call.and_then(|(call, _)| call.cells.get(slot.checked_sub(call.first_slot)?));
        let cell = *local.unwrap_or(&machine.cells[slot]);
        let Place::Variable(variable) = place else {
            let block = BlockId::from_raw(cell.tag);
            return machine.state.memory.blocks[block]
                .is_live
                .then(|| self.block(block, name.clone()));
        };
        let changed = self.events.iter().any(|event| {
            matches!(*event, Event::Assigned { variable: assigned, depth }
                if assigned == variable && (local.is_none() || call.is_some_and(|it| it.1 == depth)))
        });
        let ty = self.program.variables[variable].ty;
        let content = self.scalar(machine.decode(cell, ty), ty, Some(*c_type));
        Some(Datum {
            name: name.clone(),
            c_type: self.type_name(*c_type),
            address: None,
            changed,
            content,
        })
    }

    fn type_name(&self, c_type: TypeId) -> String {
        self.program.symbols.types[c_type].name.clone()
    }

    fn scalar(&mut self, value: Option<Value>, ty: Scalar, c_type: Option<TypeId>) -> Content {
        self.size += 1;
        let Some(value) = value else { return Content::Unwritten };
        let text = self.names.value(self.machine, &value, ty, c_type);
        let Value::Pointer(Pointer { base, offset }) = value else { return Content::Scalar(text) };
        let is_data = base > NOWHERE
            && !matches!(self.machine.state.memory.blocks[base].kind, Kind::Function(_));
        let offset = u32::try_from(offset).ok().filter(|_| is_data);
        self.targets.extend(is_data.then_some(base));
        Content::Pointer {
            text,
            target: offset.map(|offset| Address { block: base.raw(), offset }),
        }
    }

    fn is_written(&self, site: Site, size: u64) -> bool {
        let overlaps = |&(start, end): &(u64, u64)| {
            start < site.offset.saturating_add(size) && site.offset < end
        };
        self.written.get(&site.block).is_some_and(|ranges| ranges.iter().any(overlaps))
    }

    /// The blocks that what is shown points to, nearest first, and then other live ones.
    fn heap(&mut self, lost: Option<BlockId>) -> Vec<HeapBlock> {
        let blocks = &self.machine.state.memory.blocks;
        let changed = self.events.iter().filter_map(|event| match *event {
            Event::Stored { block, .. } | Event::Created(block) | Event::Freed(block) => {
                Some(block)
            }
            Event::Assigned { .. } | Event::MadeArbitrary(..) => None,
        });
        let is_allocated = |&id: &BlockId| matches!(blocks[id].kind, Kind::Allocated(_));
        self.targets.extend(lost.into_iter().chain(changed.filter(is_allocated)));
        // An entry's start makes a block for each pointer, even for one that then points elsewhere.
        let (program, names) = (self.program, self.names);
        let is_spare = |kind| {
            matches!(kind, Kind::Allocated(site) if program.allocations[site].given.is_some() && names.passed(kind).is_none())
                || crate::given::is_table(program, kind)
        };
        self.targets.retain(|&id| !is_spare(blocks[id].kind));
        let mut others = blocks
            .indices()
            .filter(|id| is_allocated(id) && blocks[*id].is_live && !is_spare(blocks[*id].kind));
        let (mut heap, mut next) = (Vec::new(), 0);
        while heap.len() < MAX_HEAP_BLOCKS {
            let target = self.targets.get_index(next).copied();
            next += usize::from(target.is_some());
            let Some(id) = target.or_else(|| others.next()) else { break };
            if !self.drawn.contains(&id) {
                let block = &blocks[id];
                let name = match (self.names.root(block.kind), block.kind) {
                    (Some(name), Kind::Given { .. } | Kind::Allocated(_)) => format!("*{name}"),
                    (name, _) => {
                        name.unwrap_or_else(|| self.names.label(self.machine, &Pointer::to(id)))
                    }
                };
                heap.push((
                    block.number,
                    HeapBlock {
                        datum: self.block(id, name),
                        freed: !block.is_live,
                        leaked: lost == Some(id),
                    },
                ));
            }
        }
        heap.sort_by_key(|(number, _)| *number);
        heap.into_iter().map(|(_, block)| block).collect()
    }

    fn block(&mut self, id: BlockId, name: String) -> Datum {
        self.drawn.insert(id);
        self.size_limit = MAX_SIZE.min(self.size + MAX_VARIABLE_SIZE);
        let (block, site) =
            (&self.machine.state.memory.blocks[id], Site { block: id, offset: 0, nesting: 0 });
        let element = match self.names.contents(block.kind) {
            Contents::One(c_type) => return self.datum(name, c_type, site, None),
            Contents::Many(element) => self.names.size(element).zip(Some(element)),
            Contents::Bytes => None,
        };
        let (c_type, content) = match (element.filter(|&(size, _)| size <= block.size), block.kind)
        {
            (Some((size, element)), Kind::Allocated(_)) if block.size < 2 * size => {
                return self.datum(name, element, site, None);
            }
            (Some((size, element)), kind) => {
                let length = block.size / size;
                let c_type = match kind {
                    Kind::Object(object) => self.type_name(self.program.objects[object].c_type),
                    _ => format!("{}[{length}]", self.type_name(element)),
                };
                (c_type, self.array(site, Some(element), length))
            }
            (None, _) => {
                (format!("unsigned char[{}]", block.size), self.array(site, None, block.size))
            }
        };
        Datum {
            name,
            c_type,
            address: site.address(),
            changed: self.written.contains_key(&id),
            content,
        }
    }

    fn datum(
        &mut self,
        name: String,
        c_type: TypeId,
        site: Site,
        bit_field: Option<Access>,
    ) -> Datum {
        let SourceType { size, shape, .. } = &self.program.symbols.types[c_type];
        let mut read = |ty| self.read(site, bit_field.unwrap_or(Access::whole(ty)), Some(c_type));
        let content = match *shape {
            Shape::Number(ty) => read(ty),
            Shape::Character => read(Scalar::signed(8)),
            Shape::Pointer(_) => read(Scalar::Pointer),
            Shape::Array { element, length } if site.nesting < MAX_NESTING => {
                let room =
                    self.machine.state.memory.blocks[site.block].size.saturating_sub(site.offset);
                let length = self.names.size(element).map(|size| length.unwrap_or(room / size));
                self.array(site, Some(element), length.unwrap_or(0))
            }
            Shape::Record { ref members, .. }
                if site.nesting < MAX_NESTING && self.size < 2 * MAX_SIZE =>
            {
                let mut fields = Vec::new();
                for Member { name, c_type, offset, bit_field } in members {
                    match self.datum(name.clone(), *c_type, site.inside(*offset), *bit_field) {
                        Datum { content: Content::Record(inner), .. } if name.is_empty() => {
                            fields.extend(inner)
                        }
                        field => fields.extend((!name.is_empty()).then_some(field)),
                    }
                }
                Content::Record(fields)
            }
            _ => Content::Scalar("…".into()),
        };
        self.size += 1;
        let size = bit_field.map(|it| it.bytes(self.program.data_model).into()).or(*size);
        let changed = self.is_written(site, size.unwrap_or(u64::MAX));
        Datum { name, c_type: self.type_name(c_type), address: site.address(), changed, content }
    }

    fn read(&mut self, site: Site, access: Access, c_type: Option<TypeId>) -> Content {
        let (look, pointer) =
            (self.machine.look(), Pointer { base: site.block, offset: site.offset.into() });
        let offset = look.memory.span(&pointer, access.bytes(self.program.data_model).into());
        let value = offset.and_then(|offset| look.read(site.block, offset, access).ok());
        if value.is_none() && offset.is_some() && look.is_loadable(&pointer, access) {
            return match self.first_value(site, access) {
                None => Content::Scalar("any value".into()),
                known => self.scalar(known, access.ty, c_type),
            };
        }
        self.scalar(value, access.ty, c_type)
    }

    /// What the run will find in a cell of the caller's memory that it has not read yet.
    fn first_value(&self, site: Site, access: Access) -> Option<Value> {
        let input = self.machine.state.memory.blocks[site.block].havoc?;
        let mut cells = self
            .machine
            .arrival
            .cells
            .iter()
            .filter(|_| self.program.inputs[input].source == InputSource::Given);
        let (_, number) = cells.find(|(it, _)| {
            (it.block, it.offset, it.access) == (site.block, site.offset, access)
        })?;
        Some(match access.ty {
            Scalar::Float(_) => Value::Float(low_bits(number)),
            _ => Value::Int(number.clone()),
        })
    }

    /// With no `element`, it is of bytes.
    fn array(&mut self, site: Site, element: Option<TypeId>, length: u64) -> Content {
        let stride = element.and_then(|element| self.names.size(element)).unwrap_or(1);
        let index_of =
            |offset: u64| Some(offset.checked_sub(site.offset)? / stride).filter(|&it| it < length);
        let written =
            self.written.get(&site.block).into_iter().flatten().rev().map(|range| range.0);
        let pointed = self.pointed.get(&site.block).into_iter().flatten().copied();
        let foci: IndexSet<u64> = written.chain(pointed).filter_map(index_of).collect();
        let mut shown: BTreeSet<u64> = if length <= WHOLE_ARRAY {
            (0..length).collect()
        } else {
            (0..2 * NEIGHBOURS).chain(length - 2..length).collect()
        };
        for &focus in foci.iter().take(MAX_FOCI) {
            shown.extend(focus.saturating_sub(NEIGHBOURS)..length.min(focus + NEIGHBOURS + 1));
        }
        let mut elements = Vec::new();
        for index in shown {
            if self.size >= self.size_limit && foci.first() != Some(&index) {
                continue;
            }
            let (name, site) = (format!("[{index}]"), site.inside(index.saturating_mul(stride)));
            elements.push(match element {
                Some(element) => self.datum(name, element, site, None),
                None => {
                    let content = self.read(site, Access::whole(Scalar::unsigned(8)), None);
                    let (address, changed) = (site.address(), self.is_written(site, 1));
                    Datum { name, c_type: "unsigned char".into(), address, changed, content }
                }
            });
        }
        Content::Array { elements, length }
    }
}
