//! Turns memory that is known by position, as in a solver's model, into inputs, which a run takes
//! in the order in which it first reads that memory.

use invar_base::{Fuel, Int};
use invar_ir::{CheckId, Inputs, Program, Scalar, Stream};

use crate::code::{Code, Marks};
use crate::execution::advance;
use crate::liveness::Liveness;
use crate::machine::{Drawn, Environment, Event, Machine, Request, Variation};
use crate::tape::{Cursors, append};
use crate::value::BlockId;

/// The most ticks that the run may take.
const LONGEST_RUN: u64 = 20_000_000;

/// Gives the arbitrary scalar that a load is the first to read, or `None` to leave it to its
/// stream. It gets that stream, how many times the stream had made memory arbitrary before it made
/// this block so, the offset in the block, and the type.
pub type Contents<'a> = &'a mut dyn FnMut(Stream, u32, u64, Scalar) -> Option<Int>;

struct Completer<'a> {
    given: &'a Inputs,
    cursors: Cursors,
    contents: Contents<'a>,
    /// Each time that a stream has made bytes of a block arbitrary, in order.
    fillings: Vec<(Stream, BlockId)>,
    drawn: Inputs,
}

impl Environment for Completer<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        let stream = request.stream;
        let known = request.place.and_then(|place| {
            let own = || self.fillings.iter().filter(|(filler, _)| *filler == stream);
            let later = own().rev().position(|&(_, block)| block == place.block);
            let earlier = later.map_or(0, |later| own().count() - later - 1);
            (self.contents)(stream, earlier as u32, place.offset, request.ty)
        });
        let value =
            request.admit(known.unwrap_or_else(|| self.cursors.draw(self.given, stream, false).0));
        append(self.drawn.streams.entry(stream).or_default(), value.clone(), 1);
        Drawn::Value(value, 1)
    }

    fn note(&mut self, event: Event) {
        if let Event::MadeArbitrary(stream, block) = event {
            self.fillings.push((stream, block));
        }
    }
}

/// The inputs of the run that takes its arbitrary memory from `contents` and all else from
/// `inputs`, if that run fails the check.
pub async fn complete(
    program: &Program,
    inputs: &Inputs,
    check: CheckId,
    contents: Contents<'_>,
    fuel: &Fuel,
) -> Option<Inputs> {
    let code = Code::new(program, Marks::None);
    let mut machine = Machine::new(program, &code, Variation::default());
    machine.start(inputs.entry);
    fuel.burn(code.cost() + machine.cost()).await;
    let drawn = Inputs { entry: inputs.entry, streams: Default::default() };
    let mut completer = Completer {
        given: inputs,
        cursors: Cursors::default(),
        contents,
        fillings: Vec::new(),
        drawn,
    };
    let (liveness, wanted) = (&mut Liveness::default(), |lost| lost == check);
    let progress = advance(&mut machine, &mut completer, liveness, LONGEST_RUN, wanted, fuel).await;
    progress.cause(check).map(|_| completer.drawn)
}
