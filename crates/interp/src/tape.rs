//! Reads run-length-encoded inputs back, one stream at a time.

use std::collections::BTreeMap;

use invar_base::Int;
use invar_ir::{Inputs, Repeat, Stream};

use crate::machine::{Drawn, Environment, Request, State};

#[derive(Clone, Copy, Debug, Default)]
struct Cursor {
    repeat: usize,
    /// How much of that repeat has been handed out.
    inside: u64,
    /// How much of the stream has.
    total: u64,
}

/// How far each stream has been read.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursors(BTreeMap<Stream, Cursor>);

/// How many values of a stream the machine has been handed and has not used.
pub(crate) fn unused(state: &State, stream: Stream) -> u64 {
    let Stream::Site(input) = stream else { return 0 };
    state.ready.get(input.index()).map_or(0, |ready| ready.count)
}

/// Adds values to the end of a stream.
pub(crate) fn append(repeats: &mut Vec<Repeat>, value: Int, count: u64) {
    match repeats.last_mut() {
        _ if count == 0 => {}
        Some(last) if last.value == value => last.count = last.count.saturating_add(count),
        _ => repeats.push(Repeat { value, count }),
    }
}

impl Cursors {
    /// The next value of a stream and how often it repeats, unless the stream is at its end.
    pub fn next(
        &mut self,
        inputs: &Inputs,
        stream: Stream,
        may_repeat: bool,
    ) -> Option<(Int, u64)> {
        let repeats = inputs.streams.get(&stream)?;
        let cursor = self.0.entry(stream).or_default();
        while cursor.inside == repeats.get(cursor.repeat)?.count {
            (cursor.repeat, cursor.inside) = (cursor.repeat + 1, 0);
        }
        let repeat = &repeats[cursor.repeat];
        let count = if may_repeat { repeat.count - cursor.inside } else { 1 };
        cursor.inside += count;
        cursor.total = cursor.total.saturating_add(count);
        Some((repeat.value.clone(), count))
    }

    /// What a stream gives, at its end too.
    pub fn draw(&mut self, inputs: &Inputs, stream: Stream, may_repeat: bool) -> (Int, u64) {
        let rest = || (Int::ZERO, if may_repeat { u64::MAX } else { 1 });
        self.next(inputs, stream, may_repeat).unwrap_or_else(rest)
    }

    /// Cuts off what a run did not use. It must not have gone past the end of a stream.
    pub fn trim(&self, inputs: &mut Inputs, state: &State) {
        inputs.streams.retain(|&stream, repeats| {
            let handed = self.0.get(&stream).map_or(0, |cursor| cursor.total);
            let mut left = handed.saturating_sub(unused(state, stream));
            for Repeat { value, count } in std::mem::take(repeats) {
                append(repeats, value, count.min(left));
                left -= count.min(left);
            }
            !repeats.is_empty()
        });
    }
}

/// The environment that gives fixed inputs, and drops the output.
pub(crate) struct Playback<'a> {
    inputs: &'a Inputs,
    cursors: Cursors,
}

impl<'a> Playback<'a> {
    pub fn new(inputs: &'a Inputs) -> Self {
        Self { inputs, cursors: Cursors::default() }
    }
}

impl Environment for Playback<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        let (value, count) = self.cursors.draw(self.inputs, request.stream, request.may_repeat);
        Drawn::Value(value, count)
    }
}
