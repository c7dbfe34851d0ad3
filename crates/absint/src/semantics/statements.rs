//! The statements that take one state to at most one, and ask nothing of the iterator.

use invar_domains::{Feasible, Interval, Numeric, Term, Truth};
use invar_ir::{InputSite, Print, Scalar, Sink, Statement, UnknownEffect, VariableStorage};

use super::access::is_heap;
use super::{Context, Evaluated};
use crate::memory::keys::{self, Meaning};
use crate::memory::{BlockName, Pointer, Value};
use crate::state::State;

/// All the values of an input.
fn input_value(cx: &Context, site: &InputSite) -> Value {
    match (&site.range, site.ty) {
        (_, Scalar::Pointer) => Value::Pointer(Pointer::given(cx.address_type())),
        (Some((least, greatest)), ty) if ty.is_integer() => Value::Int(Interval::new(
            Interval::of_int(least).low(),
            Interval::of_int(greatest).high(),
        )),
        (_, ty) => Value::all(ty),
    }
}

impl<N: Numeric> State<N> {
    /// A check is taken to pass, and a call is the iterator's business.
    pub fn execute(&mut self, cx: &Context, statement: &Statement) -> Feasible {
        cx.charge(18);
        match *statement {
            Statement::Mark(_) => {}
            Statement::Assign(variable, value) => self.assign(cx, variable, value),
            Statement::Unset(variable) => {
                self.forget_variable(cx, variable);
                self.refine_slot(keys::variable(variable), |slot| slot.written = Truth::False);
            }
            Statement::Input(variable, input) => {
                self.set_variable(cx, variable, &input_value(cx, &cx.program.inputs[input]).into());
            }
            Statement::Store { address, access, value } => self.store(cx, address, access, value),
            Statement::Copy { to, from, length } => self.copy(cx, to, from, length),
            Statement::Fill { to, byte, length } => self.fill(cx, to, byte, length),
            Statement::Havoc { to, length, .. } => {
                self.havoc(
                    cx,
                    &self.address(cx, to),
                    length.map(|length| self.integer(cx, length)),
                );
            }
            Statement::Enter { object, size } => return self.enter_by_cases(cx, object, size),
            Statement::Leave(object) => self.retire(cx, BlockName::of_object(object), false),
            Statement::Seal(pointer) => self.seal(&self.address(cx, pointer).pointer),
            Statement::Allocate { result, size, site } => {
                let pointer = self.allocate(cx, site, self.integer(cx, size));
                self.set_variable(cx, result, &Evaluated::Pointer(pointer.into()));
            }
            Statement::Free(pointer) => self.free(cx, &self.address(cx, pointer).pointer),
            Statement::Print(ref print) => self.print(cx, print),
            Statement::Assume(holds) | Statement::Check { holds, .. } => {
                return self.assume(cx, holds, true);
            }
            Statement::Unsupported { effect: UnknownEffect::Nothing, .. }
            | Statement::Call { .. } => {}
            Statement::Unsupported { .. } => self.suffer_unknown_effect(cx),
        }
        Ok(())
    }

    fn suffer_unknown_effect(&mut self, cx: &Context) {
        self.scramble_memory(cx, false, false);
        self.perhaps_free(|name| is_heap(cx, name));
        self.notes = Default::default();
        let slots = self.slots.iter().map(|(key, _)| invar_domains::Dimension(key));
        for holder in slots.chain(self.numbers.dimensions(keys::VARIABLES)).collect::<Vec<_>>() {
            cx.charge(10);
            if let Meaning::Variable(variable) = keys::meaning(holder)
                && matches!(cx.program.variables[variable].storage, VariableStorage::Global { .. })
            {
                self.set(holder, &Value::all(cx.program.variables[variable].ty).into());
            }
        }
    }

    fn print(&mut self, cx: &Context, print: &Print) {
        if print.length.is_none() && !matches!(print.sink, Sink::Memory { .. }) {
            return;
        }
        let (width, precision) = (self.integer(cx, print.width), self.integer(cx, print.precision));
        let longest = |most: i128| Interval::new(0, precision.range.high().max(0) + most);
        let text = match print.conversion {
            b'c' => Term::constant(1),
            b's' if precision.range.low() >= 0 => precision,
            b'd' | b'u' | b'x' | b'X' | b'o' => {
                let value = self.integer(cx, print.value).range;
                let size = value.high().max(-value.low()).max(1);
                let digits =
                    size.ilog(if matches!(print.conversion, b'd' | b'u') { 10 } else { 8 }) + 1;
                let has_flags = self.integer(cx, print.flags).range != Interval::ZERO;
                let marks = if has_flags { 2 } else { i128::from(value.low() < 0) };
                let least = i128::from(precision.range.high() < 0);
                Interval::new(least, precision.range.high().max(digits.into()) + marks).into()
            }
            b'p' => longest(24).into(),
            b's' => Interval::NATURAL.into(),
            // The largest `long double` has under 5000 digits.
            _ => longest(5000).into(),
        };
        let padded = Interval::new(
            text.range.low().max(width.range.low()),
            text.range.high().max(width.range.high()),
        );
        let length = if width.range.high() <= text.range.low() { text } else { padded.into() };
        let length = if length.range.fits(Scalar::signed(32)) {
            length
        } else {
            Interval::of_type(Scalar::signed(32)).into()
        };
        // The length may speak of cells that the text overwrites, so it is staged.
        self.numbers.assign(keys::STORED, &length);
        let length = self.term_of(keys::STORED, length.range);
        if let Sink::Memory { to, capacity } = print.sink {
            let capacity = self.integer(cx, capacity);
            let (text, room) = (length.range, capacity.range);
            let taken = match () {
                _ if text.low() < 0 => Interval::new(0, room.high()).into(),
                _ if self.is_at_most_zero(&length.minus(&capacity)) => length.clone(),
                _ => Interval::new(text.low().min(room.low()), text.high().min(room.high())).into(),
            };
            self.havoc(cx, &self.address(cx, to), Some(taken));
        }
        if let Some(variable) = print.length {
            self.set_variable(cx, variable, &Evaluated::Int(length));
        }
        self.numbers.forget(keys::STORED);
    }
}
