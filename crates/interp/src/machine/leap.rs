//! Skips many rounds of a loop that only counts.
//!
//! One round is followed with each value as a *line*, `start + slope * k` in round `k`. Every
//! instruction limits `k` to the rounds in which it does not overflow, wraps by the same amount, or
//! branches the same way. If each variable that the round reads comes out one round further along
//! its line, then by induction all those rounds take this path, and their result is known. The
//! slopes are guessed by first following the round with all of them 0.

use invar_base::IndexMap;
use invar_ir::FunctionId;

use super::Machine;
use crate::code::{Instruction, Label, Op, Slot};
use crate::value::Cell;

/// The most instructions in a round, and the fewest and most rounds in a leap.
const MAX_ROUND: u64 = 96;
const MIN_ROUNDS: i128 = 64;
const MAX_ROUNDS: i128 = 1 << 33;
const TICKS_PER_INSTRUCTION: i64 = 12;

/// The bits of a cell, read as signed, round by round.
#[derive(Clone, Copy, PartialEq, Eq)]
struct Line {
    start: i128,
    slope: i128,
}

impl Line {
    fn level(start: i128) -> Self {
        Self { start, slope: 0 }
    }

    fn plus(self, other: Self, times: i128) -> Option<Self> {
        Some(Self {
            start: self.start.checked_add(other.start.checked_mul(times)?)?,
            slope: self.slope.checked_add(other.slope.checked_mul(times)?)?,
        })
    }

    fn constant(self) -> Option<i128> {
        (self.slope == 0).then_some(self.start)
    }
}

struct Round<'a> {
    machine: &'a Machine<'a>,
    /// The slots that are read before they are written.
    read: IndexMap<Slot, Line>,
    /// `None` is unwritten.
    written: IndexMap<Slot, Option<Line>>,
    /// How often the round takes each input, and how many marks it passes.
    draws: IndexMap<u32, u64>,
    marks: u64,
    calls: Vec<(FunctionId, Label)>,
    /// For how many rounds all that has been followed holds.
    rounds: i128,
    length: u64,
}

impl Machine<'_> {
    /// Tries to skip rounds of a loop that starts here. Says whether it did.
    pub(super) fn leap(&mut self) -> bool {
        let mut round = Round::new(self);
        let is_proved = round.prove().is_some();
        let Round { written, draws, marks, rounds, length, .. } = round;
        self.ticks -= 2 * TICKS_PER_INSTRUCTION * length as i64;
        if !is_proved {
            return false;
        }
        for (slot, line) in written {
            let last =
                line.map(|line| Cell::plain((line.start + line.slope * (rounds - 1)) as u64));
            self.cells[slot as usize] = last.unwrap_or(Cell::UNWRITTEN);
        }
        for (input, times) in draws {
            self.state.ready[input as usize].count -= times * rounds as u64;
        }
        self.marks_to_skip -= marks * rounds as u64;
        self.state.skipped = self.state.skipped.saturating_add(length * rounds as u64);
        true
    }
}

impl<'a> Round<'a> {
    fn new(machine: &'a Machine<'a>) -> Self {
        let (read, written, draws, calls) = Default::default();
        Self { machine, read, written, draws, marks: 0, calls, rounds: MAX_ROUNDS, length: 0 }
    }

    fn prove(&mut self) -> Option<()> {
        self.follow()?;
        let mut read = std::mem::take(&mut self.read);
        for (slot, line) in &mut read {
            line.slope = self.written.get(slot).map_or(Some(*line), |end| *end)?.start - line.start;
        }
        *self = Self { read, ..Self::new(self.machine) };
        self.follow()?;
        for (slot, &line) in &self.read {
            let next = Line { start: line.start + line.slope, ..line };
            (self.written.get(slot).map_or(Some(line), |end| *end)? == next).then_some(())?;
        }
        for (&input, &times) in &self.draws {
            self.rounds =
                self.rounds.min((self.machine.state.ready[input as usize].count / times).into());
        }
        if let Some(rounds) = self.machine.marks_to_skip.checked_div(self.marks) {
            self.rounds = self.rounds.min(rounds.into());
        }
        (self.rounds >= MIN_ROUNDS).then_some(())
    }

    /// Follows the instructions until they come back to where the machine stands.
    fn follow(&mut self) -> Option<()> {
        let (head, mut at) = (self.machine.state.next, self.machine.state.next);
        while self.length == 0 || at != head {
            self.length += 1;
            (self.length <= MAX_ROUND).then_some(())?;
            at = self.instruction(at)?;
        }
        self.calls.is_empty().then_some(())
    }

    fn get(&mut self, slot: Slot) -> Option<Line> {
        if let Some(&line) = self.written.get(&slot) {
            return line;
        }
        let cell = Some(self.machine.cells[slot as usize]).filter(|cell| cell.tag == 0)?;
        Some(*self.read.entry(slot).or_insert(Line::level((cell.bits as i64).into())))
    }

    /// Keeps to the rounds in which a line is within limits, as it must be in the first.
    fn keep(&mut self, line: Line, least: i128, greatest: i128) -> Option<Line> {
        (least..=greatest).contains(&line.start).then_some(())?;
        let room = if line.slope > 0 { greatest } else { least }.checked_sub(line.start)?;
        self.rounds =
            self.rounds.min(room.checked_div(line.slope).map_or(MAX_ROUNDS, |last| last + 1));
        Some(line)
    }

    /// Wraps a line into `bits` bits.
    fn wrap(&mut self, line: Line, bits: u8, is_signed: bool) -> Option<Line> {
        let least = if is_signed { -1 << (bits - 1) } else { 0 };
        let start = line.start.checked_sub(least)?.rem_euclid(1 << bits) + least;
        self.keep(Line { start, ..line }, least, least + (1 << bits) - 1)
    }

    fn compare(&mut self, op: Op, mut a: Line, mut b: Line) -> Option<bool> {
        const FAR: i128 = 1 << 100;
        if matches!(op, Op::Below | Op::BranchBelow) {
            (a, b) = (self.wrap(a, 64, false)?, self.wrap(b, 64, false)?);
        }
        let (gap, is_equality) = (a.plus(b, -1)?, matches!(op, Op::Equal | Op::BranchEqual));
        let (least, greatest) = match gap.start {
            ..0 => (-FAR, -1),
            0 if is_equality => (0, 0),
            _ => (is_equality.into(), FAR),
        };
        self.keep(gap, least, greatest)?;
        Some(if is_equality { gap.start == 0 } else { gap.start < 0 })
    }

    fn arithmetic(&mut self, op: Op, bits: u8, mut a: Line, mut b: Line) -> Option<Line> {
        use Op::*;
        let is_signed = matches!(op, AddSigned | SubtractSigned | MultiplySigned | RemainderSigned);
        if op == Remainder {
            (a, b) = (self.wrap(a, 64, false)?, self.wrap(b, 64, false)?);
        }
        let scaled = |line, by: Line| Line::level(0).plus(line, by.constant()?);
        let exact = match op {
            Add | AddSigned => a.plus(b, 1)?,
            Subtract | SubtractSigned => a.plus(b, -1)?,
            Multiply | MultiplySigned => scaled(a, b).or(scaled(b, a))?,
            Remainder | RemainderSigned => {
                let divisor =
                    b.constant().filter(|&divisor| divisor > 0 && a.slope % divisor == 0)?;
                let (least, greatest) =
                    if a.start < 0 { (i64::MIN.into(), 0) } else { (0, u64::MAX.into()) };
                Line::level(self.keep(a, least, greatest)?.start % divisor)
            }
            And => {
                let span = |mask: i128| {
                    u64::try_from(mask).ok()?.checked_add(1)?.checked_next_power_of_two()
                };
                let is_level = |mask| {
                    a.slope == 0 || span(mask).is_some_and(|it| a.slope % i128::from(it) == 0)
                };
                return Some(Line::level(a.start & b.constant().filter(|&mask| is_level(mask))?));
            }
            Or => return Some(Line::level(a.constant()? | b.constant()?)),
            Xor => return Some(Line::level(a.constant()? ^ b.constant()?)),
            _ => return None,
        };
        if is_signed {
            self.keep(exact, -1 << (bits - 1), (1 << (bits - 1)) - 1)
        } else {
            self.wrap(exact, bits, bits == 64)
        }
    }

    /// Follows one instruction, and gives the next.
    fn instruction(&mut self, at: Label) -> Option<Label> {
        let (machine, code) = (self.machine, self.machine.code);
        let Instruction { op, spare, flag, to, a, b, c, .. } = machine.instructions[at as usize];
        let (a, b, bits) = (self.get(a)?, self.get(b)?, 64 - spare);
        let result = match op {
            Op::Jump => return Some(to),
            Op::BranchEqual | Op::BranchLess | Op::BranchBelow => {
                return Some(if self.compare(op, a, b)? { to } else { c });
            }
            Op::Mark => {
                self.marks += 1;
                return Some(at + 1);
            }
            Op::Call => return self.call(FunctionId::from_raw(to), c, at),
            Op::Return => {
                let call = code.owners[self.calls.pop()?.1 as usize];
                self.written.extend(code.groups[call].result.map(|slot| (slot, flag.then_some(a))));
                return Some(code.groups[call + 1].start);
            }
            Op::Unset => None,
            Op::Move => Some(a),
            Op::Input => {
                *self.draws.entry(c).or_default() += 1;
                let ready = machine.state.ready.get(c as usize).filter(|ready| ready.count > 0)?;
                Some(Line::level((ready.bits as i64).into()))
            }
            Op::Select => Some([self.get(c)?, b][usize::from(a.constant()? != 0)]),
            Op::Equal | Op::Less | Op::Below => {
                Some(Line::level((self.compare(op, a, b)? != flag).into()))
            }
            Op::Wrap | Op::WrapSigned => Some(self.wrap(a, bits, op == Op::WrapSigned)?),
            _ => Some(self.arithmetic(op, bits, a, b)?),
        };
        self.written.insert(to, result);
        Some(at + 1)
    }

    /// Enters a function that has no cells to save.
    fn call(&mut self, function: FunctionId, arguments: u32, at: Label) -> Option<Label> {
        let (code, routine) = (self.machine.code, &self.machine.code.routines[function]);
        let is_running =
            self.machine.state.is_running(function) || self.calls.iter().any(|it| it.0 == function);
        (!is_running && routine.slots().len() as u64 <= MAX_ROUND).then_some(())?;
        self.written.extend(routine.slots().map(|slot| (slot as Slot, None)));
        for (&parameter, &argument) in
            routine.parameters.iter().zip(&code.arguments[arguments as usize..])
        {
            let line = self.get(argument)?;
            self.written.insert(parameter, Some(line));
        }
        self.calls.push((function, at));
        Some(routine.nodes[invar_ir::Function::ENTRY])
    }
}
