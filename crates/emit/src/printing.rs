//! Joins the pieces that lowering cut a `printf` into.

use invar_ir::spelling::Binding;
use invar_ir::*;

use crate::names::quoted;
use crate::numbers::INT;
use crate::types::container;
use crate::writer::{Value, Writer, atom};

/// The model that finds how many bytes `%s` takes.
const MEASURE: &str = "__invar_printed_length";

const FLAGS: [(u32, char); 5] = [
    (Print::LEFT, '-'),
    (Print::PLUS, '+'),
    (Print::SPACE, ' '),
    (Print::ALTERNATE, '#'),
    (Print::ZERO, '0'),
];

impl Writer<'_> {
    /// Whether a call only measures the string that is then printed, as `printf` does itself.
    /// Another verifier's `printf` may not look at the string, so not where that is checked for it.
    pub(crate) fn measures(&self, call: &Statement, print: &Print) -> bool {
        let Statement::Call { result: Some(length), callee: Callee::Direct(id), arguments, .. } =
            call
        else {
            return false;
        };
        self.program.functions[*id].name == MEASURE
            && arguments.first() == Some(&print.value)
            && self.exprs[print.precision].kind == ExprKind::Var(*length)
            && (self.options.property.is_none() || !self.options.checks(CheckKind::Bounds))
    }

    /// A call of the model that reads a format at run time, as one of the real `printf`. That can be
    /// done if a pass has made the format a literal, and it takes only `int`s, all of them given.
    pub(crate) fn late_format(&mut self, callee: Callee, arguments: &[ExprId]) -> Option<String> {
        let (Callee::Direct(id), &[format, base]) = (callee, arguments) else { return None };
        let (ExprKind::Object(format), ExprKind::Object(pack)) =
            (self.kind(format), self.kind(base))
        else {
            return None;
        };
        let Program { functions, objects, symbols, data_model, .. } = self.program;
        let is_printf = functions[id].origin == Origin::Model && functions[id].name == "printf";
        let format = self.literal_bytes(format).filter(|_| is_printf)?;
        let letters: Vec<_> =
            format.split(|&byte| byte == b'%').skip(1).map(<[u8]>::first).collect();
        let (size, slot) = (symbols.types[objects[pack].c_type].size?, data_model.pointer_bytes());
        // A slice may have dropped the stores of the arguments, and nothing may check for that.
        if !letters.iter().all(|letter| letter.is_some_and(|it| b"diuxc".contains(it)))
            || letters.len() as u64 * u64::from(slot) > size
            || self.options.property.is_none()
        {
            return None;
        }
        let mut list = vec![quoted(&format, '"')];
        for position in 0..letters.len() {
            let index = self.exprs.int(INT, position);
            let address = self
                .exprs
                .add(Scalar::Pointer, ExprKind::Element { base, index, stride: slot.into() });
            list.push(self.load(address, Access::whole(INT)).code.text);
        }
        Some(format!("{}({})", self.support("printf"), list.join(", ")))
    }

    /// How many of these statements, from the first on, make one call.
    pub(crate) fn printed_together(&self, statements: &[Statement]) -> usize {
        let Some(Statement::Print(first)) = statements.first() else { return 0 };
        let joins = |statement: &&Statement| match statement {
            Statement::Print(print) => {
                let is_stream = !matches!(print.sink, Sink::Memory { .. });
                is_stream
                    && print.sink == first.sink
                    && print.length.is_none()
                    && self.constant(print.flags).is_some()
            }
            _ => false,
        };
        let ends_line = |it: &Statement| matches!(it, Statement::Print(print) if self.fixed_text(print).is_some_and(|text| text.ends_with(b"\n")));
        let count = statements.iter().take(32).take_while(joins).count();
        statements[..count].iter().position(ends_line).map_or(count.max(1), |last| last + 1)
    }

    fn fixed_text(&self, print: &Print) -> Option<Vec<u8>> {
        let (base, offset) = self.base_and_offset(print.value);
        let ExprKind::Object(object) = self.kind(base) else { return None };
        let (start, length) = (
            usize::try_from(offset?).ok()?,
            usize::try_from(self.constant(print.precision)?).ok()?,
        );
        let text = self.literal_bytes(object)?.get(start..)?.get(..length)?.to_vec();
        (print.conversion == b's' && self.constant(print.width) == Some(0) && !text.contains(&0))
            .then_some(text)
    }

    pub(crate) fn print(&mut self, statements: &[Statement]) -> Value {
        let (mut format, mut arguments, mut flags, mut sink) =
            (Vec::new(), Vec::new(), None, Sink::Stdout);
        for statement in statements {
            let Statement::Print(print) = statement else { continue };
            sink = print.sink;
            if let Some(text) = self.fixed_text(print) {
                format.extend(
                    text.iter().flat_map(|&byte| vec![byte; 1 + usize::from(byte == b'%')]),
                );
                continue;
            }
            match self.constant(print.flags) {
                Some(bits) => {
                    let letters = FLAGS.iter().filter(|flag| bits & u64::from(flag.0) != 0);
                    format.extend([b'%'].into_iter().chain(letters.map(|flag| flag.1 as u8)));
                }
                None => flags = Some(self.value(print.flags).code.text),
            }
            format.extend(self.conversion_of(print, &mut arguments).bytes());
        }
        let format = quoted(&format, '"');
        arguments.insert(
            0,
            flags.map_or(format.clone(), |flags| {
                format!("{}({flags}, {format})", self.support("conversion"))
            }),
        );
        let (name, first) = match sink {
            Sink::Stdout => ("printf", String::new()),
            Sink::Stderr => ("fprintf", self.support("stderr") + ", "),
            Sink::Memory { to, capacity } => {
                ("print_into", format!("{}, {}, ", self.untyped(to), self.untyped(capacity)))
            }
        };
        let call = format!("{}({first}{})", self.support(name), arguments.join(", "));
        Value::new(atom(call), self.types.plain(INT))
    }

    /// What follows the flags.
    fn conversion_of(&mut self, print: &Print, arguments: &mut Vec<String>) -> String {
        let measured = match self.exprs[print.precision].kind {
            ExprKind::Var(length) => match self.frame.folded.get(&length) {
                Some(Statement::Call { arguments, .. }) => arguments.get(1).copied(),
                _ => None,
            },
            _ => None,
        };
        let mut text = String::new();
        for (count, start, absent) in
            [(print.width, "", 0), (measured.unwrap_or(print.precision), ".", -1)]
        {
            match self.kind(count) {
                ExprKind::Int(value) if value <= absent.into() => {}
                ExprKind::Int(value) => text += &format!("{start}{value}"),
                _ => {
                    text += &format!("{start}*");
                    arguments.push(self.value(count).code.text);
                }
            }
        }
        let (ty, mut value) = (container(self.exprs[print.value].ty), self.value(print.value));
        match ty {
            Scalar::Pointer if print.conversion == b's' => {
                let character = self.types.plain(Scalar::signed(8));
                value = self.pointing_to(value, character);
                self.accessed(print.value, None, false);
            }
            Scalar::Int { bits: 64.., signed } => {
                text += if self.types.model == DataModel::Lp64 { "l" } else { "ll" };
                value = self.in_type(value, Scalar::Int { bits: 64, signed });
            }
            Scalar::Float(FloatFormat::Extended) => text.push('L'),
            _ => {}
        }
        arguments.push(value.code.at_least(Binding::Conditional));
        text.push(print.conversion.into());
        text
    }
}
