//! Where the pointers point when an entry's function is called.
//!
//! The start function builds the caller's memory out of inputs that mean nothing to a user: sizes,
//! and choices among blocks. What they come to is read off here, by running as far as the call.

use invar_base::int_ops::RemEuclid;
use invar_base::{Fuel, Int};
use invar_ir::*;

use crate::code::Code;
use crate::execution::{advance, pay};
use crate::given::{self, PassedCell};
use crate::liveness::Liveness;
use crate::machine::{Drawn, Environment, Event, Location, Machine, Request, Stop, Variation};
use crate::memory::Kind;
use crate::tape::Playback;
use crate::value::{BlockId, Pointer, Value};
use crate::words::Names;

/// A start function that takes more groups than this is not described.
const MAX_STEPS: u32 = 20_000;
const TICKS_PER_STEP: u64 = 200;
/// Only this much of a block is ever shown.
const KEPT_BYTES: u64 = 1024;

#[derive(Clone, Debug, Default)]
pub struct Arrival {
    /// The blocks that the caller has made, and that some pointer leads to.
    pub blocks: Vec<PassedBlock>,
    pub pointers: Vec<PassedPointer>,
    /// The cells, for an entry that speaks of those.
    pub heap: Vec<PassedCell>,
    /// The first values of the numbers in the blocks, as far as the run reads them.
    pub(crate) cells: Vec<(Location, Int)>,
}

#[derive(Clone, Debug)]
pub struct PassedBlock {
    pub site: AllocationId,
    pub size: u64,
    /// The pointer that it is named after, and the offset that that has.
    pub name: String,
    pub anchor: Int,
}

#[derive(Clone, Debug)]
pub struct PassedPointer {
    pub name: String,
    pub home: Home,
    /// Absent for an address at which there is no object.
    pub target: Option<Region>,
    pub offset: Int,
    /// Its value in the user's names.
    pub text: String,
}

/// Where a pointer is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Home {
    Parameter(usize),
    Global(VarId),
    Cell(Region, u64),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Region {
    Object(ObjectId),
    Passed(AllocationId),
    /// By its position in [`Arrival::heap`].
    Cell(usize),
}

impl Region {
    fn of(machine: &Machine, block: BlockId) -> Option<Self> {
        let block = &machine.state.memory.blocks[block];
        if let Some(position) = Names::new(machine).given_cell(block) {
            return Some(Self::Cell(position));
        }
        match block.kind {
            Kind::Object(object) => Some(Self::Object(object)),
            Kind::Allocated(site) => Some(Self::Passed(site)),
            _ => None,
        }
    }
}

struct Watcher<'a> {
    playback: Playback<'a>,
    program: &'a Program,
    /// Until the call.
    events: Option<Vec<Event>>,
    cells: Vec<(Location, Int)>,
}

impl Environment for Watcher<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        let drawn = self.playback.draw(request);
        if let (Stream::Site(input), Some(place), Drawn::Value(value, _)) =
            (request.stream, request.place, &drawn)
            && self.program.inputs[input].source == InputSource::Given
            && request.ty == place.access.ty
            && request.ty != Scalar::Pointer
            && place.offset < KEPT_BYTES
        {
            self.cells.push((place, request.admit(value.clone())));
        }
        drawn
    }

    fn note(&mut self, event: Event) {
        if let Some(events) = self.events.as_mut().filter(|events| !events.contains(&event)) {
            events.push(event);
        }
    }
}

/// For a run that fails the check. Nothing, unless the program builds memory for its entries.
pub(crate) async fn arrival(
    program: &Program,
    code: &Code,
    (inputs, check): (&Inputs, CheckId),
    fuel: &Fuel,
) -> Arrival {
    if program.allocations.iter().all(|site| site.given.is_none())
        && program.theory.heaps.is_empty()
    {
        return Arrival::default();
    }
    let mut machine = Machine::new(program, code, Variation::default());
    machine.start(inputs.entry);
    machine.marks_to_skip = u64::MAX;
    let mut watcher = Watcher {
        playback: Playback::new(inputs),
        program,
        events: Some(Vec::new()),
        cells: Vec::new(),
    };
    let (subject, mut steps) = (program.entries[inputs.entry].subject, 0);
    while machine.state.frames.last().is_some_and(|frame| frame.function != subject) {
        steps += 1;
        if steps > MAX_STEPS || matches!(machine.step(&mut watcher), Some(Stop::Ended(_))) {
            return Arrival::default();
        }
        pay(fuel, TICKS_PER_STEP).await;
    }
    let pointers = survey(&mut machine, subject, &watcher.events.take().unwrap_or_default());
    advance(
        &mut machine,
        &mut watcher,
        &mut Liveness::default(),
        u64::MAX,
        |lost| lost == check,
        fuel,
    )
    .await;
    Arrival { pointers, cells: watcher.cells, ..machine.arrival }
}

/// Finds the pointers, and names the machine's blocks after them.
fn survey(machine: &mut Machine, subject: FunctionId, events: &[Event]) -> Vec<PassedPointer> {
    let program = machine.program;
    let parameters = program.functions[subject]
        .parameters
        .iter()
        .enumerate()
        .map(|(position, &it)| (Home::Parameter(position), it));
    let globals = events.iter().filter_map(|event| match *event {
        Event::Assigned { variable, .. }
            if program.symbols.globals.contains(&Place::Variable(variable)) =>
        {
            Some((Home::Global(variable), variable))
        }
        _ => None,
    });
    let mut found = Vec::new();
    for (home, variable) in
        parameters.chain(globals).filter(|(_, it)| program.variables[*it].ty == Scalar::Pointer)
    {
        let value = machine
            .decode(machine.cells[machine.code.variables[variable] as usize], Scalar::Pointer);
        if let (Some(Value::Pointer(pointer)), Some(declaration)) =
            (value, &program.variables[variable].declaration)
        {
            found.push((declaration.name.clone(), home, pointer));
        }
    }
    name_blocks(machine, &found);
    let roots = program.theory.heaps.iter().flat_map(|heap| &heap.roots);
    let held = roots.filter_map(|root| machine.look().pointer(root.pointer).ok());
    let held: Vec<_> = found.iter().map(|it| it.2.base).chain(held.map(|it| it.base)).collect();
    machine.arrival.heap = given::survey(machine, &held);
    // A pointer is stored after those that lead to it.
    for event in events {
        if let Event::Stored {
            block,
            offset,
            access: Some(access @ Access { ty: Scalar::Pointer, .. }),
            ..
        } = *event
            && is_known(machine, block, offset)
            && let Some(cell) = stored(machine, block, offset, access)
            && found.iter().all(|known| known.1 != cell.1)
        {
            found.push(cell);
            name_blocks(machine, &found[found.len() - 1..]);
        }
    }
    let names = Names::new(machine);
    let pointers = found.into_iter().filter_map(|(name, home, pointer)| {
        let kind = machine.state.memory.blocks[pointer.base].kind;
        let target = made_for(program, &name).and_then(|site| site.element);
        let (text, is_foreign) =
            (names.pointer(machine, &pointer, target), matches!(kind, Kind::Given { .. }));
        (!is_foreign).then_some(PassedPointer {
            name,
            home,
            target: Region::of(machine, pointer.base),
            offset: pointer.offset,
            text,
        })
    });
    pointers.collect()
}

/// A block that was made for a pointer is left behind if that comes to point elsewhere.
fn is_known(machine: &Machine, block: BlockId, offset: u64) -> bool {
    let kind = machine.state.memory.blocks[block].kind;
    // The links are shown with their cells.
    if let Some(cells) = given::cells_from(machine.program, kind) {
        return cells.members.iter().all(|member| member.offset != offset);
    }
    match kind {
        Kind::Allocated(site) => machine.arrival.blocks.iter().any(|known| known.site == site),
        _ => true,
    }
}

fn stored(
    machine: &Machine,
    block: BlockId,
    offset: u64,
    access: Access,
) -> Option<(String, Home, Pointer)> {
    let entry = Some(&machine.state.memory.blocks[block]).filter(|it| it.is_live)?;
    let Value::Pointer(pointer) = machine.look().read(block, offset, access).ok()? else {
        return None;
    };
    Some((
        Names::new(machine).scalar_in(entry, offset, access)?,
        Home::Cell(Region::of(machine, block)?, offset),
        pointer,
    ))
}

/// Names a block after the pointer that it was made for, or else after the first that is in it.
fn name_blocks(machine: &mut Machine, pointers: &[(String, Home, Pointer)]) {
    for is_own in [true, false] {
        for (name, _, pointer) in pointers {
            let block = &machine.state.memory.blocks[pointer.base];
            if let Kind::Allocated(site) = block.kind
                && machine.program.allocations[site]
                    .given
                    .as_ref()
                    .is_some_and(|given| (given == name) == is_own)
                && machine.arrival.blocks.iter().all(|known| known.site != site)
            {
                let (name, anchor) = whole_around(machine.program, site, name, &pointer.offset)
                    .unwrap_or_else(|| (name.clone(), pointer.offset.clone()));
                machine.arrival.blocks.push(PassedBlock { site, size: block.size, name, anchor });
            }
        }
    }
}

fn made_for<'a>(program: &'a Program, pointer: &str) -> Option<&'a AllocationSite> {
    program.allocations.iter().find(|site| site.given.as_deref() == Some(pointer))
}

/// For a pointer to a part of a struct that is reached through it: the name of the pointer to that
/// struct, and its offset.
fn whole_around(
    program: &Program,
    site: AllocationId,
    part: &str,
    offset: &Int,
) -> Option<(String, Int)> {
    let AllocationSite { given, element, .. } = &program.allocations[site];
    let own = made_for(program, part)?;
    let size = program.symbols.types[(*element)?].size.filter(|&size| size > 0)?;
    (own.element != *element)
        .then_some((given.clone()?, offset - offset.rem_euclid(Int::from(size))))
}
