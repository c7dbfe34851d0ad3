//! The primitives that library models are written with, and the checks that each implies.

use invar_ir::{
    AllocationSite, CheckKind, Comparison, Exit, ExprId, ExprKind, Failure, InputSource, Lifetime,
    MathFunction, PointerFact, Print, Scalar, Sink, Span, Statement, UnknownEffect,
};

use super::Lowerer;
use super::calls::Usage;
use super::conditions::Demand;
use super::places::Memory;
use crate::tree::{Intrinsic, Term};
use crate::types::Type;

const MATH_FUNCTIONS: [(&str, MathFunction); 27] = {
    use MathFunction::*;
    [
        ("Abs", Abs),
        ("CopySign", CopySign),
        ("Floor", Floor),
        ("Ceil", Ceil),
        ("Truncate", Truncate),
        ("Round", Round),
        ("RoundEven", RoundEven),
        ("Sqrt", Sqrt),
        ("Cbrt", Cbrt),
        ("Remainder", Remainder),
        ("Pow", Pow),
        ("Hypot", Hypot),
        ("Exp", Exp),
        ("Exp2", Exp2),
        ("Log", Log),
        ("Log2", Log2),
        ("Log10", Log10),
        ("Sin", Sin),
        ("Cos", Cos),
        ("Tan", Tan),
        ("Asin", Asin),
        ("Acos", Acos),
        ("Atan", Atan),
        ("Atan2", Atan2),
        ("Sinh", Sinh),
        ("Cosh", Cosh),
        ("Tanh", Tanh),
    ]
};

impl Lowerer<'_, '_> {
    #[inline(never)]
    pub(super) fn intrinsic(
        &mut self,
        intrinsic: Intrinsic,
        call: &Term,
        terms: &[Term],
        usage: Usage,
    ) -> ExprId {
        let demand = match intrinsic {
            Intrinsic::Assume => Some(Demand::Assume),
            Intrinsic::Assert => Some(Demand::Assert(call.span, terms[0].span)),
            _ => None,
        };
        if let Some(demand) = demand {
            self.demand(&terms[0], demand);
            return self.no_value();
        }
        // The literals that name things are not objects of the program.
        let (texts, operands) = match intrinsic {
            Intrinsic::Check => {
                ([0, 2].map(|position| self.module.literal_text(&terms[position])), &terms[1..2])
            }
            Intrinsic::Assumption | Intrinsic::Input | Intrinsic::Math | Intrinsic::Unsupported => {
                ([self.module.literal_text(&terms[0]), None], &terms[1..])
            }
            _ => ([None, None], terms),
        };
        let values: Vec<_> =
            self.arguments(operands).iter().map(|argument| argument.value).collect();
        match self.perform(intrinsic, call, texts.map(Option::unwrap_or_default), &values, usage) {
            Some(result) => result,
            None => self.unmodelled(
                call,
                &[],
                "this built-in function cannot take these arguments",
                UnknownEffect::Memory,
            ),
        }
    }

    #[inline(never)]
    fn perform(
        &mut self,
        intrinsic: Intrinsic,
        call: &Term,
        [text, message]: [String; 2],
        values: &[ExprId],
        usage: Usage,
    ) -> Option<ExprId> {
        let (span, ty) = (call.span, self.scalar(call.ty));
        match (intrinsic, values) {
            (Intrinsic::Abort, []) => self.close(Exit::Halt(None)),
            (Intrinsic::Exit, &[status]) => {
                self.watch_exit(Some(status), span, None);
                self.note_exit();
                self.close(Exit::Halt(Some(status)));
            }
            (
                Intrinsic::Allocate | Intrinsic::AllocateKept | Intrinsic::AllocateOnStack,
                &[size],
            ) => {
                return Some(self.watched_allocation(
                    size,
                    span,
                    &mut |this, size| match intrinsic {
                        Intrinsic::Allocate => this.allocate_on_heap(size, span),
                        Intrinsic::AllocateKept => {
                            this.allocate(size, Lifetime::Heap { leak: None }, span, None)
                        }
                        _ => this.allocate(size, Lifetime::Call, span, usage.element()),
                    },
                ));
            }
            (Intrinsic::AllocationFails, []) => {
                let fails = self.allocation_fails(span);
                return Some(self.build.convert(fails, ty));
            }
            (Intrinsic::Assumption, []) => self.note_assumption(text),
            (Intrinsic::BlockSize, &[pointer]) => {
                return Some(self.build.exprs.add(ty, ExprKind::BlockSize(pointer)));
            }
            (Intrinsic::Check, &[condition]) => {
                let holds = self.build.is_nonzero(condition);
                self.check(text.parse().ok()?, span.into(), holds, |_: &mut Lowerer| {
                    ("this call is valid".into(), Failure::Plain(message))
                });
            }
            (Intrinsic::CheckRoom, &[length]) => self.check_room(length),
            (Intrinsic::SameBlock, &[first, second]) => {
                let is_same =
                    self.build.exprs.add(Scalar::BOOL, ExprKind::SameBlock(first, second));
                return Some(self.build.convert(is_same, ty));
            }
            (Intrinsic::Copy, &[to, from, length]) => {
                self.check_access(&Memory::through(from, span), length, span, false);
                self.check_access(&Memory::through(to, span), length, span, true);
                self.emit(Statement::Copy { to, from, length });
            }
            (Intrinsic::Fill, &[to, byte, length]) => {
                self.check_access(&Memory::through(to, span), length, span, true);
                let byte = self.build.convert(byte, Scalar::unsigned(8));
                self.emit(Statement::Fill { to, byte, length });
            }
            (Intrinsic::CheckFreeable, &[pointer]) => self.check_freeable(pointer, span),
            (Intrinsic::Free, &[pointer]) => self.watched_free(pointer, span, &mut |this| {
                this.check_freeable(pointer, span);
                this.emit(Statement::Free(pointer));
            }),
            (Intrinsic::IsSignEnough, []) => {
                let is_enough = self
                    .frame
                    .site
                    .as_ref()
                    .is_some_and(|site| !matches!(site.usage, Usage::Value(_)));
                return Some(self.build.int(ty, u8::from(is_enough)));
            }
            (Intrinsic::Input, &[least, greatest]) if ty != Scalar::Pointer => {
                return Some(self.input_between(ty, least, greatest, input_source(&text)?, span));
            }
            (Intrinsic::Math, &[first, ..]) if matches!(ty, Scalar::Float(_)) => {
                let &(_, function) = MATH_FUNCTIONS.iter().find(|(name, _)| *name == text)?;
                return Some(
                    self.build
                        .exprs
                        .add(ty, ExprKind::Math(function, first, values.get(1).copied())),
                );
            }
            (Intrinsic::Print, _) => {
                return self.print_intrinsic(values.try_into().ok()?, call, usage);
            }
            (Intrinsic::Unsupported, []) => self.unsupported(span, text, UnknownEffect::Memory),
            _ => return None,
        }
        Some(self.no_value())
    }

    fn check_freeable(&mut self, pointer: ExprId, span: Span) {
        let (memory, never) = (Memory::through(pointer, span), self.build.truth(false));
        self.check_fact(PointerFact::Freeable, &memory, span, true, never);
    }

    fn allocation_fails(&mut self, span: Span) -> ExprId {
        if self.is_thorough() {
            return self.input(Scalar::BOOL, None, InputSource::AllocationFails, span);
        }
        self.note_assumption("allocation never fails".into());
        self.build.truth(false)
    }

    fn allocate_on_heap(&mut self, size: ExprId, span: Span) -> ExprId {
        let site = self.frame.site.clone();
        let (span, element) = site.map_or((span, None), |site| (site.span, site.usage.element()));
        let leak = (self.makes(CheckKind::Leak) && self.inserted().is_none()).then(|| {
            let claim = format!("the memory from `{}` is never lost", self.excerpt(span));
            self.check_at(CheckKind::Leak, span.into(), claim)
        });
        self.allocate(size, Lifetime::Heap { leak }, span, element)
    }

    pub(super) fn allocate(
        &mut self,
        size: ExprId,
        lifetime: Lifetime,
        span: Span,
        element: Option<Type>,
    ) -> ExprId {
        let element = element.map(|ty| self.source_type(ty.unqualified()));
        let span = self.frame.site.as_ref().map_or(span, |site| site.span);
        let site = self.program.allocations.push(AllocationSite {
            lifetime,
            span,
            element,
            given: None,
            cell_types: 0,
        });
        let (result, size) =
            (self.temporary(Scalar::Pointer), self.build.convert(size, self.build.address));
        self.emit(Statement::Allocate { result, size, site });
        self.read_variable(result)
    }

    fn print_intrinsic(
        &mut self,
        values: [ExprId; 8],
        call: &Term,
        usage: Usage,
    ) -> Option<ExprId> {
        let [conversion, flags, width, precision, value, stream, to, capacity] = values;
        let constant = |id| u8::try_from(self.build.as_int(id)?).ok();
        let conversion =
            constant(conversion).filter(|letter| b"duoxXcspfFeEgGaA".contains(letter))?;
        let sink = match constant(stream)? {
            0 => Sink::Memory { to, capacity },
            1 => Sink::Stdout,
            _ => Sink::Stderr,
        };
        let [flags, width, precision] =
            [flags, width, precision].map(|id| self.build.convert(id, Scalar::signed(32)));
        let length = self.print(
            Print { conversion, flags, width, precision, value, sink, length: None },
            call.span,
            usage != Usage::Discarded,
        );
        Some(self.build.convert(length, self.scalar(call.ty)))
    }

    /// Makes one conversion, with the checks of what it reads and writes. Gives its length if that
    /// is used, and else 0.
    pub(super) fn print(&mut self, print: Print, span: Span, is_used: bool) -> ExprId {
        if print.conversion == b's' {
            let taken = self.build.convert(print.precision, self.build.address);
            self.check_access(&Memory::through(print.value, span), taken, span, false);
        }
        if let Sink::Memory { to, capacity } = print.sink
            && self.build.as_truth(capacity) != Some(false)
        {
            let sink = Sink::Memory { to, capacity: self.build.size(0) };
            let length = self.emit_print(Print { sink, ..print.clone() }, true);
            let needed = self.build.convert(length, self.build.ty(capacity));
            let is_cut = self.build.compare(Comparison::Less, capacity, needed);
            let written = self.build.select(is_cut, capacity, needed);
            let written = self.snapshot(written);
            self.check_access(&Memory::through(to, span), written, span, true);
            self.emit_print(print, false);
            return length;
        }
        self.emit_print(print, is_used)
    }

    fn emit_print(&mut self, print: Print, is_measured: bool) -> ExprId {
        let length = is_measured.then(|| self.temporary(Scalar::signed(32)));
        self.emit(Statement::Print(Box::new(Print { length, ..print })));
        match length {
            Some(length) => self.read_variable(length),
            None => self.build.zero(Scalar::signed(32)),
        }
    }
}

fn input_source(name: &str) -> Option<InputSource> {
    Some(match name {
        "random" => InputSource::Random,
        "stdin" => InputSource::StdinByte,
        "scanned" => InputSource::Scanned,
        "scan-count" => InputSource::ScanCount,
        "opening" => InputSource::Result("fopen".into()),
        "file-byte" => InputSource::Result("fgetc".into()),
        "environment" => InputSource::Environment,
        _ => return None,
    })
}
