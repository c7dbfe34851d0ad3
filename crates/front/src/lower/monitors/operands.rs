//! The values that an operation hands to its monitors, and the probes that ask about them.

use invar_base::Int;
use invar_ir::{Comparison, Exit, ExprId, Failure, PointerFact, Scalar, Statement};

use super::Watch;
use crate::lower::Lowerer;
use crate::lower::calls::Argument;
use crate::monitoring::{Hook, Operand, Part, Probe, Question, ValueClass};
use crate::tree::{Footprint, RoutineId};
use crate::types::{Rank, Type};

#[derive(Default)]
pub struct Operands {
    pub arguments: Vec<Argument>,
    /// What is loaded, stored or returned.
    pub value: Option<Argument>,
    pub address: Option<ExprId>,
    pub size: Option<ExprId>,
}

impl Lowerer<'_, '_> {
    pub(super) fn class_of(&self, ty: Type) -> ValueClass {
        match self.types().scalar(ty) {
            Some(Scalar::Pointer) => ValueClass::Pointer,
            Some(Scalar::Float(_)) => ValueClass::Floating,
            Some(_) => ValueClass::Integer,
            None => ValueClass::Other,
        }
    }

    /// Makes the calls before an operation. Those after it will see the operands as they are now.
    pub(super) fn begin(&mut self, watch: &mut Watch) {
        let hooks = self.monitors.instrumenter.map_or(&[][..], |it| it.hooks());
        let goes_on = watch.insertions.iter().any(|it| hooks[it.hook].is_after);
        let Operands { arguments, value, address, size } = &mut watch.operands;
        let values = arguments.iter_mut().chain(value).map(|it| &mut it.value);
        for value in values.chain(address).chain(size).filter(|_| goes_on) {
            *value = self.protect(*value, Footprint::EVERYTHING);
        }
        self.notify(watch, false);
    }

    fn describe(&self, watch: &Watch) -> String {
        let place = self.module.sources.locate(watch.span);
        format!("`{}` on line {} of {}", self.excerpt(watch.span), place.line, place.file)
    }

    /// Refuses the hook if the operation has no such scalar.
    fn operand(&mut self, watch: &Watch, operand: &Operand, at: (usize, Part)) -> Option<Argument> {
        let Operands { arguments, value, address, size } = &watch.operands;
        let types = &mut self.module.types;
        let (char, size_t) = (types.char(), types.pointer_sized(false));
        let (pointer, text) = (types.pointer_to(types.void), types.pointer_to(char));
        let (int, long) = (types.int, types.integer(Rank::LongLong, true));
        let (found, what, help) = match *operand {
            Operand::Number(ref number) => {
                let value = self.build.int(self.scalar(long), number.clone());
                return Some(Argument { value, ty: long });
            }
            Operand::Line => {
                let line = self.module.sources.locate(watch.span).line;
                return Some(Argument { value: self.build.int(self.scalar(int), line), ty: int });
            }
            Operand::Function | Operand::Name => {
                let function = &self.program.functions[watch.function].name;
                let name = if *operand == Operand::Name { &watch.name } else { function };
                let bytes = name.bytes().chain([0]).collect();
                return Some(Argument { value: self.static_bytes(&bytes), ty: text });
            }
            Operand::Argument(position) => (
                arguments.get(position).copied(),
                format!("argument {}", position + 1),
                "narrow the rule with `function` or `in`",
            ),
            Operand::Result | Operand::Value => (
                *value,
                if *operand == Operand::Value { "value" } else { "result" }.into(),
                "narrow the rule with `type`",
            ),
            Operand::Address => (
                address.map(|value| Argument { value, ty: pointer }),
                "address".into(),
                "a variable has one only if the program takes it with `&`",
            ),
            Operand::Size => (size.map(|value| Argument { value, ty: size_t }), "size".into(), ""),
        };
        let found = found.filter(|it| self.class_of(it.ty) != ValueClass::Other);
        if found.is_none() {
            let message = format!("{} has no {what} that a monitor can take", self.describe(watch));
            self.refuse_hook(at.0, at.1, message, Some(help.into()));
        }
        found
    }

    /// An integer suits any number, and a pointer any pointer. Each is converted as in a call.
    pub(super) fn monitor_arguments(
        &mut self,
        watch: &Watch,
        index: usize,
        hook: &Hook,
        monitor: RoutineId,
    ) -> Option<Vec<Argument>> {
        let body = self.module.routines[monitor].body.clone()?;
        let mut arguments = Vec::new();
        for (position, (operand, &(_, ty))) in
            hook.arguments.iter().zip(&body.parameters).enumerate()
        {
            let part = Part::Argument(position);
            let given = self.operand(watch, operand, (index, part))?;
            let (from, to) = (self.class_of(given.ty), self.class_of(ty));
            let is_null = *operand == Operand::Number(Int::ZERO) && to == ValueClass::Pointer;
            if from != to && (from, to) != (ValueClass::Integer, ValueClass::Floating) && !is_null {
                let (name, types) = (&self.module.routines[monitor].name, self.types());
                let message = format!(
                    "`{name}` takes `{}` here, and would get `{}` from {}",
                    types.spell(ty),
                    types.spell(given.ty.unqualified()),
                    self.describe(watch)
                );
                let help = matches!(operand, Operand::Value | Operand::Result)
                    .then(|| "change the parameter, or narrow the rule with `type`".into());
                self.refuse_hook(index, part, message, help);
                return None;
            }
            arguments.push(Argument { value: self.cast(given.value, ty, watch.span), ty });
        }
        Some(arguments)
    }

    pub(super) fn probe(
        &mut self,
        watch: &Watch,
        index: usize,
        hook: &Hook,
        position: usize,
    ) -> Option<Probe> {
        let ((operand, question), part) = (&hook.questions[position], Part::Question(position));
        let Argument { value, ty } = self.operand(watch, operand, (index, part))?;
        let (wanted, noun) = match question {
            Question::MayBeOutside(..) | Question::MayBeWithin(..) => {
                (ValueClass::Integer, "an integer")
            }
            _ => (ValueClass::Pointer, "a pointer"),
        };
        if self.class_of(ty) != wanted {
            let (ty, source) = (self.types().spell(ty.unqualified()), self.describe(watch));
            let message = format!("this must be {noun}, and would be `{ty}` from {source}");
            self.refuse_hook(index, part, message, None);
            return None;
        }
        let holds = match question {
            // Arithmetic can take a pointer to address 0 from any base.
            Question::MayBeNull => {
                let null = self.build.zero(Scalar::Pointer);
                let has_base = self.build.points(PointerFact::NotNull, value);
                let differs = self.build.compare(Comparison::NotEqual, value, null);
                self.build.and(has_base, differs)
            }
            Question::MayBeFreed => self.build.points(PointerFact::NotDangling, value),
            Question::MayBeOutOfBounds => self.build.in_bounds(value, watch.operands.size?),
            Question::MayBeOutside(least, greatest) => self.is_between(value, [least, greatest]),
            Question::MayBeWithin(least, greatest) => {
                let is_within = self.is_between(value, [least, greatest]);
                self.build.not(is_within)
            }
            Question::Target => {
                let holder = self.temporary(Scalar::Pointer);
                self.emit(Statement::Assign(holder, value));
                return Some(Probe::Pointer(holder));
            }
        };
        // A failed check would end the execution, so only one that is about to end anyway makes it.
        let (is_asked, done) = (self.either(watch.span), self.new_node());
        self.go_on_if(is_asked, done);
        let check = self.monitor_check(watch.function, watch.span, String::new());
        self.emit_monitor_check(check, holds, Failure::Plain(String::new()));
        self.close(Exit::Halt(None));
        self.resume(done);
        Some(Probe::Check(check))
    }

    fn is_between(&mut self, value: ExprId, ends: [&Option<Int>; 2]) -> ExprId {
        let [least, greatest] =
            ends.map(|end| end.clone().map(|end| self.build.int(Scalar::signed(128), end)));
        let mut holds = self.build.truth(true);
        let sides = [least.map(|it| (it, value)), greatest.map(|it| (value, it))];
        for (low, high) in sides.into_iter().flatten() {
            let is_ordered = self.build.compare_exactly(Comparison::LessOrEqual, low, high);
            holds = self.build.and(holds, is_ordered);
        }
        holds
    }
}
