//! Runs a program for its own sake, with a console.

use invar_base::{Fuel, Int};
use invar_ir::{CheckId, EntryId, InputSource, Program, Span, Stream};

use crate::code::{Code, Marks};
use crate::execution::advance;
use crate::liveness::Liveness;
use crate::machine::{Drawn, End, Environment, Machine, Request, Variation};
use crate::words::explain;

pub trait Console {
    /// The next byte of standard input, or `None` at its end.
    fn read(&mut self) -> Option<u8>;
    fn write(&mut self, is_error: bool, bytes: &[u8]);
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Outcome {
    Exited(i32),
    Aborted,
    Failed {
        check: CheckId,
        message: String,
    },
    /// The run could not go on: why, as a clause, and where.
    Stuck {
        reason: String,
        span: Option<Span>,
    },
}

struct Terminal<'a> {
    program: &'a Program,
    console: &'a mut dyn Console,
}

impl Environment for Terminal<'_> {
    fn draw(&mut self, request: &Request) -> Drawn {
        match request.stream {
            Stream::Site(input) if self.program.inputs[input].source == InputSource::StdinByte => {
                Drawn::Value(self.console.read().map_or(Int::NEG_ONE, Int::from), 1)
            }
            _ => Drawn::Value(Int::ZERO, if request.may_repeat { u64::MAX } else { 1 }),
        }
    }

    fn reads_output(&self) -> bool {
        true
    }

    fn print(&mut self, is_error: bool, text: &[u8]) {
        self.console.write(is_error, text);
    }
}

/// Runs `main`, or else the first entry, to its end. Inputs other than standard input give the
/// value nearest to 0. A leak does not stop the run: it is the outcome of one that exits.
pub async fn run(program: &Program, console: &mut dyn Console, fuel: &Fuel) -> Outcome {
    let entries = &program.entries;
    let main = entries.position(|entry| program.functions[entry.subject].name == "main");
    let Some(entry) = main.or(entries.first().map(|_| EntryId::new(0))) else {
        return Outcome::Stuck { reason: "there is no function to run".into(), span: None };
    };
    let code = Code::new(program, Marks::None);
    let mut machine = Machine::new(program, &code, Variation::default());
    machine.start(entry);
    let (terminal, liveness) = (&mut Terminal { program, console }, &mut Liveness::default());
    let progress = advance(&mut machine, terminal, liveness, u64::MAX, |_| false, fuel).await;
    let here = Some(machine.user_span());
    let stuck = |reason: &str, span| Outcome::Stuck { reason: reason.into(), span };
    match (progress.end, progress.failures().last()) {
        (Some(End::Unsupported(check)), _) => {
            stuck(&program.checks[check].claim, Some(program.checks[check].span))
        }
        (Some(End::GaveUp(limit)), _) => stuck(limit.reason(), here),
        (Some(End::Aborted), _) => Outcome::Aborted,
        (Some(End::Excluded) | None, _) => stuck("an assumption is false here", here),
        (Some(End::Exited(status)), None) => Outcome::Exited(status),
        (_, Some((check, cause))) => {
            Outcome::Failed { check, message: explain(&machine, check, cause) }
        }
        (Some(End::Failed(_)), None) => unreachable!("a fault is a failure"),
    }
}
