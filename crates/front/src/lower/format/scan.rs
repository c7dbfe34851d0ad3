//! `scanf` on standard input in verification, as one input for each conversion.
//!
//! Strings, plain runs and rarer conversions go to the model that really parses. Both keep a note
//! of what is known of the next byte of input, so that `getchar` after `%d` never gives a digit.

use invar_base::Int;
use invar_ir::{Comparison, ExprId, InputSource};

use super::parse::{Class, Conversion, Count, Direction, Piece};
use super::print::CHECKED;
use super::{FormatCall, Medium};
use crate::Purpose;
use crate::lower::Lowerer;
use crate::lower::calls::Argument;
use crate::tree::{Term, TermKind};

/// The helper that puts a file in the place of standard input, and back.
const EXCHANGE: &str = "__invar_exchange_stream";

/// What is known of the next byte, numbered as in `models/stream.h`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Next {
    Any = 0,
    Seen = 1,
    NoDigit = 2,
    NoSpace = 3,
    /// A helper has made the note already.
    AsNoted = 7,
}

impl Lowerer<'_, '_> {
    pub(super) fn expand_scan(&mut self, call: &FormatCall) -> ExprId {
        let FormatCall { span, is_used, .. } = *call;
        if call.medium == Medium::Memory {
            self.write_text_to(only_text(call));
            return self.call_helper("__invar_scan_string", call.arguments.clone(), span, is_used);
        }
        let is_parsed = self.purpose == Purpose::Run || !conversions(&call.pieces).all(is_an_input);
        let is_other = call.medium == Medium::Stream && !self.is_stream(&call.terms[0], "stdin");
        let may_be_file = is_other && !is_parsed && self.module.opens_files();
        if is_other {
            let helper = if may_be_file { EXCHANGE } else { "__invar_expect_stdin" };
            self.call_helper(helper, vec![call.arguments[0]], span, false);
        }
        if is_parsed {
            let arguments = call.arguments[call.medium.format_position()..].to_vec();
            self.write_text_to(only_text(call));
            return self.call_helper("__invar_scan_stdin", arguments, span, is_used);
        }

        let wanted = conversions(&call.pieces).filter(|it| !it.is_suppressed).count();
        // Programs read a file until that fails.
        let may_fail = may_be_file || self.options.scanf_may_fail;
        let count = self.start_scan(call, wanted, may_fail);
        let (end, mut next, mut arguments) = (self.new_node(), Next::AsNoted, call.rest());
        let mut stored = 0;
        for piece in &call.pieces {
            next = match piece {
                Piece::Text(range) if is_space(call.text[range.end - 1]) => Next::NoSpace,
                Piece::Text(_) => Next::Any,
                Piece::Conversion(conversion) => {
                    // It is made if a later one is stored, or if all are.
                    let needed = self.int_argument(wanted.min(stored + 1)).value;
                    let is_made = self.build.compare(Comparison::LessOrEqual, needed, count.value);
                    if self.build.as_truth(is_made) != Some(true) {
                        let made = self.new_node();
                        self.branch_on(is_made, made, end);
                        self.resume(made);
                    }
                    let target =
                        (!conversion.is_suppressed).then(|| arguments.next().expect(CHECKED));
                    stored += usize::from(target.is_some());
                    self.scan_one(call, conversion, target, next)
                }
            };
        }
        self.flow_into(end);
        // What follows the last stored conversion can fail without a trace in the result.
        let is_stored = |piece: &Piece| matches!(piece, Piece::Conversion(it) if !it.is_suppressed);
        let mut tail = call.pieces.iter().rev().take_while(|piece| !is_stored(piece));
        if may_fail && tail.any(|piece| !is_blank(call, piece)) {
            next = Next::Seen;
        }
        let arguments = vec![count, self.int_argument(wanted), self.int_argument(next as u8)];
        self.call_helper("__invar_scan_finish", arguments, span, false);
        if may_be_file {
            self.call_helper(EXCHANGE, vec![call.arguments[0]], span, false);
        }
        count.value
    }

    /// Gives the result of the call: how many conversions will be stored, or -1.
    fn start_scan(&mut self, call: &FormatCall, wanted: usize, may_fail: bool) -> Argument {
        let starts_with_byte = matches!(call.pieces.first(), Some(Piece::Conversion(it)) if it.class == Class::Character);
        let (all, starts_with_byte) =
            (self.int_argument(wanted), self.int_argument(starts_with_byte));
        if !may_fail {
            self.call_helper("__invar_scan_start", vec![all, starts_with_byte], call.span, false);
            return all;
        }
        let range = Some((Int::NEG_ONE, wanted.into()));
        let chosen = self.input(self.scalar(all.ty), range, InputSource::ScanCount, call.span);
        if wanted > 0 && !can_mismatch_at_once(call) {
            let is_not_zero = self.build.is_nonzero(chosen);
            self.assume(is_not_zero);
        }
        let arguments = vec![Argument { value: chosen, ..all }, starts_with_byte];
        Argument {
            value: self.call_helper("__invar_scan_count", arguments, call.span, true),
            ..all
        }
    }

    fn scan_one(
        &mut self,
        call: &FormatCall,
        conversion: &Conversion,
        target: Option<(&Term, Argument)>,
        before: Next,
    ) -> Next {
        let width = match conversion.width {
            Count::Fixed(width) => Some(width),
            Count::Absent | Count::Given => None,
        };
        if matches!(conversion.class, Class::Character | Class::String) {
            let to = target.map_or(call.format(), |(_, to)| to);
            let mut arguments = vec![
                to,
                self.int_argument(target.is_some()),
                self.int_argument(width.unwrap_or(0)),
            ];
            if conversion.class == Class::String {
                let site = self.frame.site.clone();
                self.write_text_to(target.map(|(term, _)| term));
                self.call_helper("__invar_scan_word", arguments, call.span, false);
                self.frame.site = site;
            } else {
                arguments.push(self.int_argument(before as u8));
                self.call_helper("__invar_scan_bytes", arguments, call.span, false);
            }
            return Next::AsNoted;
        }
        if let Some((term, to)) = target {
            self.scan_number(call, conversion, width, term, to.value);
        }
        let takes_all_digits =
            width.is_none() && matches!(conversion.letter, b'd' | b'u' | b'x' | b'X');
        if takes_all_digits { Next::NoDigit } else { Next::Seen }
    }

    fn scan_number(
        &mut self,
        call: &FormatCall,
        conversion: &Conversion,
        width: Option<i32>,
        term: &Term,
        to: ExprId,
    ) {
        let ty = self.converted_type(conversion, Direction::Scan);
        let ty = self.scalar(ty);
        // A number too large for its type is cut down to any value of it.
        let range = width.filter(|&digits| digits < 20).map(|digits| {
            let power = Int::from(10).pow(digits as usize - 1);
            (Int::ONE - &power, power * 10 - Int::ONE)
        });
        let range = range.filter(|(_, greatest)| invar_ir::arithmetic::fits(ty, greatest));
        let value = self.input(ty, range, InputSource::Scanned, call.span);
        let name = match &term.unconverted().kind {
            TermKind::Address(variable) => self.excerpt(variable.span),
            _ => format!("*{}", self.excerpt(term.span)),
        };
        if let Some(site) = self.program.inputs.last_mut() {
            site.name = name;
        }
        self.store_converted(call, conversion, to, value);
    }
}

fn conversions(pieces: &[Piece]) -> impl Iterator<Item = &Conversion> {
    pieces.iter().filter_map(|piece| match piece {
        Piece::Conversion(conversion) => Some(conversion),
        Piece::Text(_) => None,
    })
}

/// Where the call stores text, if that is in just one place. The parser has room for only one.
fn only_text<'a>(call: &'a FormatCall) -> Option<&'a Term> {
    let stored = conversions(&call.pieces).filter(|it| !it.is_suppressed).zip(call.rest());
    let mut texts = stored.filter(|(it, _)| matches!(it.class, Class::Character | Class::String));
    texts.next().filter(|_| texts.next().is_none()).map(|(_, (term, _))| term)
}

/// Whether the values that a conversion can give are simply a range.
fn is_an_input(conversion: &Conversion) -> bool {
    match conversion.class {
        Class::Integer { .. } | Class::Real => {
            conversion.width == Count::Absent || conversion.letter == b'd'
        }
        Class::Character | Class::String => conversion.letter != b'[',
        Class::Pointer | Class::Progress => false,
    }
}

fn is_space(byte: u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

fn is_blank(call: &FormatCall, piece: &Piece) -> bool {
    matches!(piece, Piece::Text(range) if call.text[range.clone()].iter().copied().all(is_space))
}

/// Whether input that has not ended can stop the call before it stores anything.
fn can_mismatch_at_once(call: &FormatCall) -> bool {
    for piece in &call.pieces {
        match piece {
            _ if is_blank(call, piece) => {}
            Piece::Conversion(it) if matches!(it.class, Class::Character | Class::String) => {
                if !it.is_suppressed {
                    return false;
                }
            }
            _ => return true,
        }
    }
    false
}
