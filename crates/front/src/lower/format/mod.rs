//! Calls of `printf`, `scanf` and their kin whose format is a string literal.
//!
//! The format is read here, once: the arguments are checked against it, and the call becomes
//! straight-line statements. Any other format goes to a model that reads it at run time.

mod fit;
mod parse;
mod print;
mod scan;

use invar_ir::{CheckKind, ExprId, Failure, Span, UnknownEffect};

use super::Lowerer;
use super::calls::{Argument, Usage};
use super::places::Use;
use crate::Purpose;
use crate::library::canonical_name;
use crate::module::{External, Provision, Side};
use crate::tree::{Footprint, RoutineId, Term, TermKind};
use parse::{Class, Direction, Flaw, Piece, parse};

/// What the arguments before the format are.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Medium {
    /// None: it is standard input or output.
    Standard,
    Stream,
    Memory,
    /// An array and its size.
    BoundedMemory,
}

impl Medium {
    fn format_position(self) -> usize {
        match self {
            Self::Standard => 0,
            Self::Stream | Self::Memory => 1,
            Self::BoundedMemory => 2,
        }
    }
}

/// A call with its format read and its arguments evaluated.
struct FormatCall<'a> {
    medium: Medium,
    /// The format's bytes.
    text: &'a [u8],
    pieces: Vec<Piece>,
    terms: &'a [Term],
    arguments: Vec<Argument>,
    span: Span,
    is_used: bool,
}

impl FormatCall<'_> {
    fn format(&self) -> Argument {
        self.arguments[self.medium.format_position()]
    }

    /// The arguments after the format.
    fn rest(&self) -> impl Iterator<Item = (&Term, Argument)> {
        let all = self.terms.iter().zip(self.arguments.iter().copied());
        all.skip(self.medium.format_position() + 1)
    }

    fn has(&self, class: Class) -> bool {
        self.pieces.iter().any(|piece| matches!(piece, Piece::Conversion(it) if it.class == class))
    }
}

impl Lowerer<'_, '_> {
    /// Lowers a call, if it is of a library function that takes a format, and has a literal one.
    #[inline(never)]
    pub(super) fn formatted_call(
        &mut self,
        routine: RoutineId,
        call: &Term,
        terms: &[Term],
        usage: Usage,
    ) -> Option<ExprId> {
        let callee = &self.module.routines[routine];
        if callee.body.is_some() || callee.alias.is_some() {
            return None;
        }
        let (direction, medium) = match canonical_name(&callee.name) {
            "printf" => (Direction::Print, Medium::Standard),
            "fprintf" => (Direction::Print, Medium::Stream),
            "sprintf" => (Direction::Print, Medium::Memory),
            "snprintf" => (Direction::Print, Medium::BoundedMemory),
            "scanf" => (Direction::Scan, Medium::Standard),
            "fscanf" => (Direction::Scan, Medium::Stream),
            "sscanf" => (Direction::Scan, Medium::Memory),
            _ => return None,
        };
        let position = medium.format_position();
        let literal = self.module.literal_bytes(terms.get(position)?)?;
        let text = literal.split(|&byte| byte == 0).next()?;
        // The program may have declared the function with other types.
        let types = self.types();
        let is_as_usual = (0..=position).all(|index| match (medium, index) {
            (Medium::BoundedMemory, 1) => types.is_integer(terms[index].ty),
            _ => types.pointee(terms[index].ty).is_some(),
        });
        if !is_as_usual || !(types.is_integer(call.ty) || types.is_void(call.ty)) {
            return None;
        }

        let stores = direction == Direction::Scan && self.is_thorough();
        let arguments = match (direction, medium) == (Direction::Scan, Medium::Standard)
            && self.lacks_ampersand(text, &terms[position + 1..])
        {
            true => Vec::new(),
            false => self.arguments_for(terms, if stores { Use::Access } else { Use::Address }),
        };
        let is_used = usage != Usage::Discarded && !self.types().is_void(call.ty);
        let mut formatted = FormatCall {
            medium,
            text,
            pieces: Vec::new(),
            terms,
            arguments,
            span: call.span,
            is_used,
        };
        let site = self.library_site(routine, call.span, usage);
        let outer = self.frame.site.replace(site);
        let result = self.check_and_expand(&mut formatted, direction);
        self.frame.site = outer;
        Some(match (result, is_used) {
            (_, false) => self.no_value(),
            (Some(result), true) => self.build.convert(result, self.scalar(call.ty)),
            (None, true) => self.any_value(call, invar_ir::InputSource::Environment),
        })
    }

    /// In `scanf("%d", n)` the fault to report is the format's, and not that `n` has no value yet.
    /// The call then fails before it uses an argument, and these can fail in no other way.
    fn lacks_ampersand(&mut self, text: &[u8], terms: &[Term]) -> bool {
        let is_local = |term: &Term| matches!(term.unconverted().kind, TermKind::Local(_));
        let is_plain = |term: &Term| match &term.unconverted().kind {
            TermKind::Address(place) => is_local(place),
            _ => is_local(term),
        };
        self.makes(CheckKind::Format)
            && terms.iter().all(is_plain)
            && parse(text, Direction::Scan).is_ok_and(|pieces| {
                self.misfit(&pieces, Direction::Scan, terms).is_some_and(|misfit| !misfit.is_mild)
            })
    }

    /// Gives the call's result, unless no execution that can be modelled gets past it.
    fn check_and_expand(&mut self, call: &mut FormatCall, direction: Direction) -> Option<ExprId> {
        let misfit = match parse(call.text, direction) {
            Ok(pieces) => {
                call.pieces = pieces;
                let after_format = &call.terms[call.medium.format_position() + 1..];
                let misfit = self.misfit(&call.pieces, direction, after_format);
                misfit.filter(|it| !it.is_mild || self.purpose == Purpose::Verify)
            }
            Err(Flaw::Invalid(message)) => Some(fit::Misfit { message, is_mild: false }),
            Err(Flaw::Unmodelled(reason)) => {
                self.unsupported(call.span, reason, UnknownEffect::Memory);
                return None;
            }
        };
        let only_prints = direction == Direction::Print
            && matches!(call.medium, Medium::Standard | Medium::Stream)
            && !call.has(Class::Progress);

        if misfit.is_some() || call.rest().next().is_some() {
            let holds = self.build.truth(misfit.is_none());
            let message = misfit.as_ref().map(|it| it.message.clone()).unwrap_or_default();
            self.show_check(CheckKind::Format, call.span.into(), holds, |_: &mut Lowerer| {
                ("the arguments fit the format".into(), Failure::Plain(message))
            });
        }
        match misfit {
            Some(_) if self.makes(CheckKind::Format) => return None,
            // With the check off, garbled output that nothing looks at does no harm.
            Some(misfit) if !misfit.is_mild => {
                if call.is_used || !only_prints || self.purpose == Purpose::Run {
                    let reason = format!("Invar cannot model this call: {}", misfit.message);
                    self.unsupported(call.span, reason, UnknownEffect::Memory);
                }
                return None;
            }
            _ => {}
        }

        if !only_prints {
            for argument in &mut call.arguments {
                argument.value = self.protect(argument.value, Footprint::MEMORY);
            }
        }
        Some(match direction {
            Direction::Print => self.expand_print(call),
            Direction::Scan => self.expand_scan(call),
        })
    }

    /// Whether a term is the library's `stdin`, `stdout` or `stderr` of this name.
    fn is_stream(&self, term: &Term, name: &str) -> bool {
        let TermKind::Global(id) = term.unconverted().kind else { return false };
        let global = &self.module.globals[id];
        global.name.as_deref() == Some(name) && (!global.is_defined || global.side == Side::Library)
    }

    /// Makes the helpers that are called from here on keep their text inside `destination`.
    fn write_text_to(&mut self, destination: Option<&Term>) {
        let site = self.frame.site.take();
        self.frame.site = site.map(|site| self.writing_to(site, destination));
    }

    fn int_argument(&mut self, value: impl Into<invar_base::Int>) -> Argument {
        let ty = self.types().int;
        Argument { value: self.build.int(self.scalar(ty), value), ty }
    }

    /// Calls one of the library's helpers on behalf of the user's call. Gives an `int`, if asked.
    fn call_helper(
        &mut self,
        name: &str,
        arguments: Vec<Argument>,
        span: Span,
        is_used: bool,
    ) -> ExprId {
        let ty = self.types().int;
        let call = Term::new(TermKind::Sequence(Vec::new()), ty, span);
        match self.provision(name) {
            Provision::Model(External::Routine(helper)) => {
                self.call_body(helper, self.frame.site.clone(), &call, arguments, is_used)
            }
            _ => self.unmodelled(
                &call,
                &[],
                "Invar's library is incomplete",
                UnknownEffect::Everything,
            ),
        }
    }
}
