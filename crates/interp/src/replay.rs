//! Re-checks a violation, and puts it and its inputs into words.

use invar_base::{Fuel, HashSet, IndexMap};
use invar_ir::*;
use invar_report::{Call, Input};

use crate::arrival::{Arrival, arrival};
use crate::code::{Code, Marks};
use crate::execution::{Cause, advance, is_robust};
use crate::liveness::Liveness;
use crate::machine::{Drawn, Environment, Location, Machine, Request, Variation};
use crate::memory::Kind;
use crate::tape::{Cursors, unused};
use crate::words::{self, Names};

/// After this many draws, a repeated value is logged at its first use.
const MAX_ORDERED_DRAWS: u64 = 1 << 20;
const MAX_SHOWN_CALLS: usize = 8;

#[derive(Clone, Debug)]
pub struct Violation {
    /// What failed, with the values.
    pub message: String,
    pub inputs: Vec<Input>,
    /// The user's calls that were in progress, innermost first.
    pub calls: Vec<Call>,
    /// The values that the run drew, in the order of execution. Past the first million, only the
    /// order within each stream is exact, and no draw has a cell.
    pub consumed: Vec<Draw>,
    pub arrival: Arrival,
    pub is_of_contract: bool,
}

/// One value that a run drew, or several equal integers or floats in a row that were for no cell.
#[derive(Clone, Debug)]
pub struct Draw {
    pub stream: Stream,
    pub ty: Scalar,
    pub repeat: Repeat,
    pub cell: Option<DrawnCell>,
}

/// The bytes that got their value from a draw, when a load first saw them.
#[derive(Clone, Copy, Debug)]
pub struct DrawnCell {
    pub holder: Holder,
    pub offset: u64,
    pub access: Access,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Holder {
    Object(ObjectId),
    Allocated(AllocationId),
    /// The block that this non-null pointer draw of the run made, counted from 0.
    Given(u32),
}

struct Logger<'a> {
    inputs: &'a Inputs,
    cursors: Cursors,
    draws: u64,
    consumed: Vec<Draw>,
    /// The index of each stream's latest draw.
    latest: IndexMap<Stream, usize>,
}

impl Environment for Logger<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        self.draws += 1;
        let may_repeat = request.may_repeat && self.draws > MAX_ORDERED_DRAWS;
        let (value, count) = self.cursors.draw(self.inputs, request.stream, may_repeat);
        let value = request.admit(value);
        let last = self.latest.entry(request.stream).or_default();
        let is_ordered = self.draws <= MAX_ORDERED_DRAWS;
        let cell = request.place.filter(|_| is_ordered).and_then(
            |Location { kind, offset, access, .. }| {
                let holder = match kind {
                    Kind::Object(object) => Holder::Object(object),
                    Kind::Allocated(site) => Holder::Allocated(site),
                    Kind::Given { index, .. } => Holder::Given(index),
                    Kind::Nothing | Kind::Function(_) => return None,
                };
                Some(DrawnCell { holder, offset, access })
            },
        );
        let (stream, ty, length) = (request.stream, request.ty, self.consumed.len());
        let may_join =
            !is_ordered || *last + 1 == length && cell.is_none() && ty != Scalar::Pointer;
        match self.consumed.get_mut(*last).filter(|it| may_join && it.cell.is_none()) {
            Some(draw)
                if (draw.stream, draw.ty, &draw.repeat.value) == (stream, ty, &value)
                    && count == 1 =>
            {
                draw.repeat.count += 1;
            }
            _ => {
                *last = length;
                self.consumed.push(Draw {
                    stream,
                    ty,
                    repeat: Repeat { value: value.clone(), count },
                    cell,
                });
            }
        }
        Drawn::Value(value, count)
    }
}

/// Runs the inputs, and describes the failure if it is one of this check. A failure that comes
/// only from where blocks happen to lie, or from the last bit of a `<math.h>` result, is none.
pub async fn replay(
    program: &Program,
    inputs: &Inputs,
    check: CheckId,
    fuel: &Fuel,
) -> Option<Violation> {
    let code = Code::new(program, Marks::None);
    let mut machine = Machine::new(program, &code, Variation::default());
    machine.start(inputs.entry);
    fuel.burn(code.cost() + machine.cost()).await;
    let mut logger = Logger {
        inputs,
        cursors: Cursors::default(),
        draws: 0,
        consumed: Vec::new(),
        latest: IndexMap::default(),
    };
    let (liveness, wanted) = (&mut Liveness::default(), |lost| lost == check);
    let progress = advance(&mut machine, &mut logger, liveness, u64::MAX, wanted, fuel).await;
    let cause = progress.cause(check)?;
    if !is_robust((program, &code), (inputs, check), machine.state.doubts, progress.ticks, fuel)
        .await
    {
        return None;
    }
    machine.arrival = arrival(program, &code, (inputs, check), fuel).await;
    let Logger { mut consumed, latest, .. } = logger;
    for (stream, last) in latest {
        consumed[last].repeat.count -= unused(&machine.state, stream);
    }
    let inputs =
        words::describe(Names::new(&machine), inputs.entry, &consumed, program.checks[check].span);
    // A leak is reported where its block was allocated, and not where the run now is.
    let calls = if matches!(cause, Cause::Fault(_)) { calls(&machine) } else { Vec::new() };
    let message = words::explain(&machine, check, cause);
    let is_of_contract = matches!(cause, Cause::Fault(fault) if matches!(program.failures[fault.failure], Failure::Clause { .. }));
    Some(Violation { message, inputs, calls, consumed, is_of_contract, arrival: machine.arrival })
}

fn calls(machine: &Machine) -> Vec<Call> {
    let program = machine.program;
    let is_users = |function: FunctionId| program.functions[function].origin == Origin::User;
    let callers = machine.activations().filter(|call| is_users(call.group.function)).skip(1);
    let mut seen = HashSet::default();
    let sites = callers.filter_map(|call| match call.group.effect(program)? {
        // A recursion's call is named once.
        &Statement::Call { span, .. } if seen.insert(span) => Some(span),
        _ => None,
    });
    let describe =
        |span| Call { text: program.sources.excerpt(span), location: program.sources.locate(span) };
    sites.take(MAX_SHOWN_CALLS).map(describe).collect()
}
