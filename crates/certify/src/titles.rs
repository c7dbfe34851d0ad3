//! Names for the places and steps of a proof, in the user's terms. Code is between backticks.

use invar_encode::{Encoder, Location};
use invar_ir::{CheckId, CheckKind, Function, FunctionId, Origin, Program, Span};

use crate::obligations::Goal;

/// Where the user sees a place: a loop's header, or for a library function, its call.
pub fn span(encoder: &Encoder, location: Location) -> Span {
    let function = &encoder.program.functions[encoder.function(location)];
    if function.origin != Origin::User || location.is_return() || location.node == Function::ENTRY {
        return function.span;
    }
    let written = function.loops.iter().find(|each| each.head == location.node);
    written.map_or(function.nodes[location.node].span, |each| each.header)
}

fn line(program: &Program, span: Span) -> u32 {
    program.sources.locate(span).line
}

fn name<'a>(encoder: &Encoder<'a>, function: FunctionId) -> &'a str {
    &encoder.program.functions[function].name
}

pub fn place(encoder: &Encoder, location: Location) -> String {
    let (program, id) = (encoder.program, encoder.function(location));
    let (function, span) = (&program.functions[id], span(encoder, location));
    let (name, line) = (name(encoder, id), line(program, span));
    match () {
        _ if location.is_return() => format!("the end of `{name}`"),
        _ if location.node == Function::ENTRY => format!("the start of `{name}`"),
        _ if function.origin != Origin::User => {
            format!("the loop inside `{}`", program.sources.excerpt(span))
        }
        _ if function.loops.iter().any(|each| each.header == span) => {
            format!("`{}` on line {line}", program.sources.excerpt(span))
        }
        _ => format!("line {line}"),
    }
}

/// The first words of a title, for a path that has passed `from` last.
pub fn origin(encoder: &Encoder, from: Option<Location>) -> String {
    match (from, &encoder.program.entries.raw[..]) {
        (Some(from), _) => format!("From {}", place(encoder, from)),
        (None, [only]) => format!("From the start of `{}`", name(encoder, only.subject)),
        (None, _) => "From the start".into(),
    }
}

pub fn stretch(encoder: &Encoder, from: Option<Location>, to: Location) -> String {
    if to.node == Function::ENTRY && !to.is_return() {
        format!("{} to a call of `{}`", origin(encoder, from), name(encoder, encoder.function(to)))
    } else if from == Some(to) {
        format!("Once round {}", place(encoder, to))
    } else {
        format!("{} to {}", origin(encoder, from), place(encoder, to))
    }
}

pub fn check(program: &Program, check: CheckId) -> String {
    let check = &program.checks[check];
    let location = program.sources.locate(check.span);
    let claim =
        if check.kind == CheckKind::Unsupported { "this is never reached" } else { &check.claim };
    format!("{}:{}:{}: {claim}", location.file, location.line, location.column)
}

pub fn goal(encoder: &Encoder, goal: Goal) -> String {
    match goal {
        Goal::Safe(id) | Goal::Unreached(id) => format!("{}.", check(encoder.program, id)),
        Goal::Unreachable(location) => {
            format!(
                "No execution gets to {} more often than the proof follows it there.",
                place(encoder, location)
            )
        }
        Goal::Covered(location) => {
            format!("The cases at {} cover its invariant.", place(encoder, location))
        }
        Goal::Followed => "No execution does what Invar cannot model.".into(),
    }
}

/// What the formula at a place is called.
fn role(location: Location) -> &'static str {
    match () {
        _ if location.is_return() => "summary",
        _ if location.node == Function::ENTRY => "precondition",
        _ => "invariant",
    }
}

pub fn invariant(encoder: &Encoder, location: Location) -> String {
    format!("The {}, which holds at {}.", role(location), place(encoder, location))
}

pub fn invariant_name(encoder: &Encoder, location: Location) -> String {
    format!("{}-line-{}", role(location), line(encoder.program, span(encoder, location)))
}
