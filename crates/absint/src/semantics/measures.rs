//! Two offsets into each single block, which relations can tie to the program's indices: one before
//! which all is written, and one that holds a zero byte.
//!
//! Any offset with its property will do for either, so a measure may be moved or forgotten at will.

use invar_domains::{Feasible, Interval, Numeric, Term, Truth};
use invar_ir::Comparison;

use super::writes::Patch;
use super::{Address, Context};
use crate::memory::keys::{self, Measure};
use crate::memory::{BlockName, Stretch};
use crate::state::State;

impl<N: Numeric> State<N> {
    pub(super) fn measure(&self, name: BlockName, measure: Measure) -> Term {
        self.term_of(keys::measure(name, measure), Interval::ALL)
    }

    /// Whether `length` bytes from an address lie in the written start of a block.
    pub(super) fn is_in_written_prefix(
        &self,
        name: BlockName,
        address: &Address,
        length: &Term,
    ) -> bool {
        self.is_written_before(name, &address.offset.plus(length))
    }

    pub(super) fn is_written_before(&self, name: BlockName, end: &Term) -> bool {
        let written = self.measure(name, Measure::Written);
        written.range.low() >= 0 && self.is_at_most_zero(&end.minus(&written))
    }

    /// `is_certain` says that all bytes of the patch were written from `start` on.
    pub(super) fn update_written_prefix(
        &mut self,
        cx: &Context,
        name: BlockName,
        start: &Term,
        patch: &Patch,
        is_certain: bool,
    ) {
        let (dimension, written) =
            (keys::measure(name, Measure::Written), self.measure(name, Measure::Written));
        if written.range.low() < 0 {
            return;
        }
        if !patch.is_written {
            if !self.is_at_most_zero(&written.minus(start)) {
                self.numbers.assign(dimension, &Term::constant(0));
            }
            return;
        }
        if !is_certain || !self.is_at_most_zero(&start.minus(&written)) {
            return;
        }
        let end = start.plus(&patch.length);
        let growth = end.minus(&written);
        match self.numbers.bound(&growth) {
            range if range.high() <= 0 => {}
            range if range.low() >= 0 => self.numbers.assign(dimension, &end),
            _ => {
                cx.charge(100);
                let mut kept = self.numbers.clone();
                let is_kept = kept.restrict(&growth, Interval::at_most(0)).is_ok();
                if self.numbers.restrict(&growth, Interval::at_least(1)).is_err() {
                    self.numbers = kept;
                    return;
                }
                self.numbers.assign(dimension, &end);
                if is_kept {
                    self.numbers = self.numbers.join(&kept);
                }
            }
        }
    }

    /// How far a block's terminator lies into `length` bytes from an address, if it is among them.
    pub(super) fn terminator_among(&self, address: &Address, length: &Term) -> Option<Term> {
        let terminator = self.measure(address.pointer.single_block()?.0, Measure::Terminator);
        let inside = terminator.minus(&address.offset);
        (terminator.range.low() >= 0
            && self.is_at_most_zero(&inside.clone().times(-1))
            && self.is_at_most_zero(&inside.plus(&Term::constant(1)).minus(length)))
        .then_some(inside)
    }

    pub(super) fn update_terminator(
        &mut self,
        name: BlockName,
        start: &Term,
        patch: &Patch,
        is_certain: bool,
    ) {
        let (dimension, terminator) =
            (keys::measure(name, Measure::Terminator), self.measure(name, Measure::Terminator));
        let (end, one) = (start.plus(&patch.length), Term::constant(1));
        let is_zero = |(_, stretch): (_, &Stretch)| {
            let element = stretch.element.as_ref().filter(|_| stretch.must == 0xff);
            element.is_some_and(|element| element.size == 1 && element.bits() == Some(0))
        };
        let is_spared = || {
            patch.contents.stretches().all(is_zero)
                || self.is_at_most_zero(&end.minus(&terminator))
                || self.is_at_most_zero(&terminator.plus(&one).minus(start))
        };
        let last_bytes = patch.length.range.low() - 1..patch.contents.length();
        match &patch.terminator {
            Some(inside) if is_certain => self.numbers.assign(dimension, &start.plus(inside)),
            _ if is_certain
                && last_bytes.start >= 0
                && patch.contents.overlapping(last_bytes).all(is_zero) =>
            {
                self.numbers.assign(dimension, &end.minus(&one));
            }
            _ if terminator.range.low() < 0 || !is_spared() => self.numbers.forget(dimension),
            _ => {}
        }
    }

    /// Takes in what a guard says of the byte at a valid address.
    pub(super) fn learn_of_byte(
        &mut self,
        cx: &Context,
        address: &Address,
        is_not_zero: Truth,
    ) -> Feasible {
        let Some((name, _)) = address.pointer.single_block() else { return Ok(()) };
        let terminator = self.measure(name, Measure::Terminator);
        let (is_known, beyond) = (terminator.range.low() >= 0, address.offset.minus(&terminator));
        match is_not_zero {
            Truth::True if is_known => {
                return self.assume_difference(cx, &beyond, Comparison::NotEqual);
            }
            // The earliest terminator says most about a walk along the string.
            Truth::False if !is_known || self.is_at_most_zero(&beyond) => {
                self.numbers.assign(keys::measure(name, Measure::Terminator), &address.offset);
            }
            _ => {}
        }
        Ok(())
    }
}
