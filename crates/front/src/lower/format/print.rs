//! `printf` and its kin, as one `Print` statement for each piece of the format.

use invar_ir::{BinaryOp, Comparison, ExprId, Print, Scalar, Sink, Statement};

use super::parse::{Class, Conversion, Count, Direction, Piece};
use super::{FormatCall, Medium};
use crate::lower::Lowerer;
use crate::lower::calls::Argument;
use crate::lower::places::{Location, Memory};
use crate::tree::Term;

const INT: Scalar = Scalar::signed(32);

impl Lowerer<'_, '_> {
    pub(super) fn expand_print(&mut self, call: &FormatCall) -> ExprId {
        let total = match call.medium {
            Medium::Standard => self.print_pieces(call, Sink::Stdout),
            Medium::Stream if self.is_stream(&call.terms[0], "stdout") => {
                self.print_pieces(call, Sink::Stdout)
            }
            Medium::Stream if self.is_stream(&call.terms[0], "stderr") => {
                self.print_pieces(call, Sink::Stderr)
            }
            Medium::Stream => self.print_to_either(call),
            Medium::Memory => {
                let size = self.build.int(self.build.address, -1);
                self.print_to_memory(call, size)
            }
            Medium::BoundedMemory => {
                let size = self.build.convert(call.arguments[1].value, self.build.address);
                self.print_to_memory(call, size)
            }
        };
        let (greatest, failure) = (self.build.size(i32::MAX as u64), self.build.int(INT, -1));
        let fits = self.build.compare(Comparison::LessOrEqual, total, greatest);
        let total = self.build.convert(total, INT);
        self.build.select(fits, total, failure)
    }

    fn print_to_either(&mut self, call: &FormatCall) -> ExprId {
        let number =
            self.call_helper("__invar_output_sink", vec![call.arguments[0]], call.span, true);
        let first = self.int_argument(1).value;
        let is_stdout = self.build.compare(Comparison::Equal, number, first);
        let (stdout, stderr, end) = (self.new_node(), self.new_node(), self.new_node());
        self.branch_on(is_stdout, stdout, stderr);
        let total = self.temporary(self.build.address);
        for (node, sink) in [(stdout, Sink::Stdout), (stderr, Sink::Stderr)] {
            self.resume(node);
            let length = self.print_pieces(call, sink);
            self.emit(Statement::Assign(total, length));
            self.go_to(end);
        }
        self.resume(end);
        self.read_variable(total)
    }

    /// Writes at most `size` bytes, the terminator included.
    fn print_to_memory(&mut self, call: &FormatCall, size: ExprId) -> ExprId {
        let (to, has_room) = (call.arguments[0].value, self.build.is_nonzero(size));
        let terminator = self.build.convert(has_room, self.build.address);
        let capacity = self.build.binary(BinaryOp::Subtract, size, terminator);
        let capacity = self.limit_size(capacity);
        let total = self.print_pieces(call, Sink::Memory { to, capacity });
        let (end, _) = self.room_after(total, to, capacity);
        self.check_access(&Memory::through(end, call.span), terminator, call.span, true);
        self.write_text_to(call.terms.first());
        let is_cut = self.build.compare(Comparison::Less, capacity, total);
        let text = self.build.select(is_cut, capacity, total);
        let written = self.build.binary(BinaryOp::Add, text, terminator);
        self.check_room(written);
        let byte = self.build.zero(Scalar::unsigned(8));
        self.emit(Statement::Fill { to: end, byte, length: terminator });
        total
    }

    /// The address and the capacity that are left once text of this length is printed.
    fn room_after(&mut self, length: ExprId, to: ExprId, capacity: ExprId) -> (ExprId, ExprId) {
        let is_unbounded = self.build.as_int(capacity).is_some_and(|it| *it > i32::MAX.into());
        if is_unbounded || self.build.as_truth(length) == Some(false) {
            return (self.build.element(to, length, 1), capacity);
        }
        let is_cut = self.build.compare(Comparison::Less, capacity, length);
        let used = self.build.select(is_cut, capacity, length);
        let used = if self.build.as_int(used).is_some() { used } else { self.snapshot(used) };
        let left = self.build.binary(BinaryOp::Subtract, capacity, used);
        let end = self.build.element(to, used, 1);
        (self.limit_size(end), self.limit_size(left))
    }

    /// Gives the length of the whole text, if anything depends on it.
    fn print_pieces(&mut self, call: &FormatCall, whole: Sink) -> ExprId {
        let is_measured =
            call.is_used || call.has(Class::Progress) || matches!(whole, Sink::Memory { .. });
        let (mut arguments, mut total) = (call.rest(), self.build.size(0));
        for piece in &call.pieces {
            let sink = match whole {
                Sink::Memory { to, capacity } => {
                    let (to, capacity) = self.room_after(total, to, capacity);
                    Sink::Memory { to, capacity }
                }
                stream => stream,
            };
            let length = match piece {
                Piece::Text(range) => {
                    let value = self.build.member(call.format().value, range.start);
                    let (zero, precision) =
                        (self.build.zero(INT), self.build.int(INT, range.len()));
                    let print = Print {
                        conversion: b's',
                        flags: zero,
                        width: zero,
                        precision,
                        value,
                        sink,
                        length: None,
                    };
                    self.print(print, call.span, false);
                    precision
                }
                Piece::Conversion(conversion) if conversion.class == Class::Progress => {
                    let counts = [conversion.width, conversion.precision];
                    let (_, to) = arguments
                        .nth(counts.iter().filter(|&&it| it == Count::Given).count())
                        .expect(CHECKED);
                    self.store_converted(call, conversion, to.value, total);
                    continue;
                }
                Piece::Conversion(conversion) => {
                    let print = self.conversion_to_print(call, conversion, sink, &mut arguments);
                    self.expect_apart(call, &print);
                    self.print(print, call.span, is_measured)
                }
            };
            if is_measured {
                let length = self.build.convert(length, self.build.address);
                let sum = self.build.binary(BinaryOp::Add, total, length);
                total = if self.build.as_int(sum).is_some() { sum } else { self.snapshot(sum) };
            }
        }
        total
    }

    /// `sprintf(s, "%s!", s)` gives different text with different compiler options.
    fn expect_apart(&mut self, call: &FormatCall, print: &Print) {
        if let Sink::Memory { to, .. } = print.sink
            && print.conversion == b's'
            && self.is_thorough()
        {
            let pointer = |value| Argument { value, ..call.format() };
            let length = Argument { value: print.precision, ty: self.types().int };
            let arguments = vec![pointer(to), pointer(print.value), length];
            self.call_helper("__invar_expect_apart", arguments, call.span, false);
        }
    }

    /// Stores a value of any number type where a conversion's argument points.
    pub(super) fn store_converted(
        &mut self,
        call: &FormatCall,
        conversion: &Conversion,
        to: ExprId,
        value: ExprId,
    ) {
        let ty = self.converted_type(conversion, Direction::Scan);
        let (memory, size) = (Memory::through(to, call.span), self.size_of(ty));
        self.check_access(&memory, size, call.span, true);
        let value = self.build.convert(value, self.scalar(ty));
        self.write(Location::Memory(memory), ty, value);
    }

    fn conversion_to_print(
        &mut self,
        call: &FormatCall,
        conversion: &Conversion,
        sink: Sink,
        arguments: &mut dyn Iterator<Item = (&Term, Argument)>,
    ) -> Print {
        let [width, precision] =
            [(conversion.width, 0), (conversion.precision, -1)].map(|count| match count {
                (Count::Absent, value) | (Count::Fixed(value), _) => self.build.int(INT, value),
                (Count::Given, _) => {
                    self.build.convert(arguments.next().expect(CHECKED).1.value, INT)
                }
            });
        let (flags, width) = self.flags_and_width(conversion.flags, width);
        let (term, argument) = arguments.next().expect(CHECKED);
        let (precision, value) = match conversion.class {
            Class::String => (self.printed_length(call, term, argument, precision), argument.value),
            _ => {
                let ty = self.converted_type(conversion, Direction::Print);
                (precision, self.build.convert(argument.value, self.scalar(ty)))
            }
        };
        let conversion = if conversion.letter == b'i' { b'd' } else { conversion.letter };
        Print { conversion, flags, width, precision, value, sink, length: None }
    }

    /// A negative width is the flag `-` and a positive one.
    fn flags_and_width(&mut self, flags: u32, width: ExprId) -> (ExprId, ExprId) {
        let is_plain = self.build.is_not_negative(width);
        let (plain, left) = (self.build.int(INT, flags), self.build.int(INT, flags | Print::LEFT));
        let flags = self.build.select(is_plain, plain, left);
        let (zero, greatest) = (self.build.zero(INT), self.build.int(INT, i32::MAX));
        let negated = self.build.wrapping(BinaryOp::Subtract, zero, width);
        let negated = self.build.binary(BinaryOp::And, negated, greatest);
        let width = self.build.select(is_plain, width, negated);
        (self.limit_size(flags), self.limit_size(width))
    }

    /// How many bytes `%s` takes of its argument.
    fn printed_length(
        &mut self,
        call: &FormatCall,
        term: &Term,
        text: Argument,
        precision: ExprId,
    ) -> ExprId {
        let literal = self.module.literal_bytes(term);
        let length = literal.and_then(|bytes| bytes.iter().position(|&byte| byte == 0));
        if let (Some(length), Some(precision)) = (length, self.build.as_int(precision)) {
            let most = usize::try_from(precision).unwrap_or(length);
            return self.build.int(INT, length.min(most));
        }
        let ty = self.types().int;
        let precision = Argument { value: self.build.convert(precision, self.scalar(ty)), ty };
        let length =
            self.call_helper("__invar_printed_length", vec![text, precision], call.span, true);
        self.build.convert(length, INT)
    }
}

pub const CHECKED: &str = "the arguments were checked against the format";
