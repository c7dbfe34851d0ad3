//! Re-checks a violation, and puts it and its inputs into words.

use invar_base::{Fuel, IndexMap, Int};
use invar_ir::*;
use invar_report::Input;

use crate::code::{Code, Marks};
use crate::execution::{advance, is_robust};
use crate::liveness::Liveness;
use crate::machine::{Drawn, Environment, Machine, Request, State, Variation};
use crate::memory::Kind;
use crate::tape::{Cursors, append, unused};
use crate::value::low_bits;
use crate::words::{self, Names};

/// After this many draws, a repeated value is logged at its first use.
const MAX_ORDERED_DRAWS: u64 = 1 << 20;
/// The most cells of memory from one stream that are shown under names of their own.
const MAX_NAMED_CELLS: usize = 16;
const MAX_SHOWN_REPEATS: usize = 32;

#[derive(Clone, Debug)]
pub struct Violation {
    /// What failed, with the values.
    pub message: String,
    pub inputs: Vec<Input>,
    /// The values that the run drew, in the order of execution. Past the first million, only the
    /// order within each stream is exact, and no draw has a cell.
    pub consumed: Vec<Draw>,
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
    Allocated,
    /// The block that this non-null pointer draw of the run made, counted from 0.
    Given(u32),
}

/// What is shown of one stream.
struct Shown {
    ty: Scalar,
    /// The first values that were read from memory, with the names of their places.
    cells: Vec<(Option<String>, Scalar, Int)>,
    /// The index of its latest draw.
    last: usize,
}

struct Logger<'a> {
    names: Names<'a>,
    inputs: &'a Inputs,
    cursors: Cursors,
    draws: u64,
    consumed: Vec<Draw>,
    shown: IndexMap<Stream, Shown>,
}

impl Environment for Logger<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        self.draws += 1;
        let may_repeat = request.may_repeat && self.draws > MAX_ORDERED_DRAWS;
        let (value, count) = self.cursors.draw(self.inputs, request.stream, may_repeat);
        let value = request.admit(value);
        let fresh = || Shown { ty: request.ty, cells: Vec::new(), last: 0 };
        let Shown { cells, last, .. } = self.shown.entry(request.stream).or_insert_with(fresh);
        if cells.len() <= MAX_NAMED_CELLS {
            let name =
                request.place.and_then(|(kind, at, access)| self.names.cell(kind, at, access));
            cells.push((name, request.ty, value.clone()));
        }
        let is_ordered = self.draws <= MAX_ORDERED_DRAWS;
        let cell = request.place.filter(|_| is_ordered).and_then(|(kind, offset, access)| {
            let holder = match kind {
                Kind::Object(object) => Holder::Object(object),
                Kind::Allocated(_) => Holder::Allocated,
                Kind::Given { index, .. } => Holder::Given(index),
                Kind::Nothing | Kind::Function(_) => return None,
            };
            Some(DrawnCell { holder, offset, access })
        });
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
        names: Names::new(&machine),
        inputs,
        cursors: Cursors::default(),
        draws: 0,
        consumed: Vec::new(),
        shown: IndexMap::default(),
    };
    let (liveness, wanted) = (&mut Liveness::default(), |lost| lost == check);
    let progress = advance(&mut machine, &mut logger, liveness, u64::MAX, wanted, fuel).await;
    let cause = progress.cause(check)?;
    if !is_robust((program, &code), (inputs, check), machine.state.doubts, progress.ticks, fuel)
        .await
    {
        return None;
    }
    logger.drop_unused(&machine.state);
    let inputs = logger.describe(program.checks[check].span);
    Some(Violation {
        message: words::explain(&machine, check, cause),
        inputs,
        consumed: logger.consumed,
    })
}

impl Logger<'_> {
    fn drop_unused(&mut self, state: &State) {
        for (&stream, shown) in &self.shown {
            self.consumed[shown.last].repeat.count -= unused(state, stream);
        }
    }

    /// The inputs in the order of their first use. `fallback` is for those that have no place.
    fn describe(&self, fallback: Span) -> Vec<Input> {
        let program = self.names.program;
        let mut streams = IndexMap::<Stream, Vec<Repeat>>::default();
        for Draw { stream, repeat: Repeat { value, count }, .. } in &self.consumed {
            append(streams.entry(*stream).or_default(), value.clone(), *count);
        }
        let mut inputs = Vec::new();
        for (stream, repeats) in streams {
            let source = match stream {
                Stream::Site(input) => Some(&program.inputs[input].source),
                _ => None,
            };
            let all_succeed = || repeats.iter().all(|repeat| repeat.value.is_zero());
            if source == Some(&InputSource::AllocationFails) && all_succeed() {
                continue;
            }
            let (name, span) = self.names.stream(stream);
            let location = program.sources.locate(span.unwrap_or(fallback));
            let mut add =
                |name, value| inputs.push(Input { name, value, location: location.clone() });
            let Shown { ty, cells, .. } = &self.shown[&stream];
            let is_mixed = cells.iter().any(|(name, other, _)| name.is_some() || other != ty);
            if is_mixed && cells.len() <= MAX_NAMED_CELLS {
                for (index, (own, ty, value)) in cells.iter().enumerate() {
                    let other =
                        || if index == 0 { name.clone() } else { format!("more of {name}") };
                    add(own.clone().unwrap_or_else(other), spell(*ty, source, value));
                }
            } else if *ty == Scalar::Pointer && is_mixed {
                add(name.clone(), spell(*ty, source, &cells[0].2));
                let rest = cells[1..].iter().map(|(_, ty, value)| spell(*ty, source, value));
                add(format!("what {name} points to"), rest.collect::<Vec<_>>().join(", ") + ", …");
            } else {
                add(name, fold(&repeats, |value| spell(*ty, source, value)));
            }
        }
        inputs
    }
}

fn spell(ty: Scalar, source: Option<&InputSource>, value: &Int) -> String {
    match (ty, source) {
        (_, Some(InputSource::AllocationFails)) => {
            if value.is_zero() { "succeeds" } else { "NULL" }.into()
        }
        (_, Some(InputSource::StdinByte)) if *value < Int::ZERO => "EOF".into(),
        (_, Some(InputSource::StdinByte)) => words::character(value),
        (Scalar::Float(format), _) => format.to_c(low_bits(value)),
        (Scalar::Pointer, _) if value.is_zero() => "NULL".into(),
        (Scalar::Pointer, _) => format!("a block of {}", words::count(value, "byte")),
        _ => value.to_string(),
    }
}

/// `1, 0 (63 times), 2`.
fn fold(repeats: &[Repeat], spell: impl Fn(&Int) -> String) -> String {
    let shown = repeats.iter().take(MAX_SHOWN_REPEATS).map(|Repeat { value, count }| match count {
        ..=3 => vec![spell(value); *count as usize].join(", "),
        _ => format!("{} ({count} times)", spell(value)),
    });
    let more = (repeats.len() > MAX_SHOWN_REPEATS).then(|| "…".into());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}
