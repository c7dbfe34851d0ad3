//! Shows the values that a failing run drew, under the user's names.

use invar_base::{HashSet, IndexMap, Int};
use invar_ir::*;
use invar_report::Input;

use super::arguments::{add_pointers, is_shown_as_argument};
use super::{Contents, Names, character, count, is_text};
use crate::calls::nodes_from;
use crate::memory::Kind;
use crate::replay::{Draw, DrawnCell, Holder};
use crate::tape::append;
use crate::value::low_bits;

/// The most cells of memory from one stream that are shown under names of their own.
const MAX_NAMED_CELLS: usize = 16;
const MAX_SHOWN_REPEATS: usize = 32;
const MAX_SHOWN_CHARACTERS: u64 = 200;

/// A draw, with the name of its cell and the cell's declared type where those are known.
struct Named<'a> {
    draw: &'a Draw,
    cell: Option<(String, TypeId)>,
}

/// The inputs in the order of their first use. `fallback` is for those that have no place.
pub(crate) fn describe(names: Names, entry: EntryId, draws: &[Draw], fallback: Span) -> Vec<Input> {
    let program = names.program;
    let mut streams = name_cells(names, draws);
    let unused = unused_globals(program, entry);
    streams.retain(|stream, _| !matches!(stream, Stream::Site(input) if unused.contains(input)));
    streams.values_mut().for_each(|draws| draws.retain(|it| !is_shown_as_argument(names, it.draw)));
    let mut inputs = Vec::new();
    for (stream, draws) in streams {
        let (name, span) = names.stream(stream);
        let location = program.sources.locate(span.unwrap_or(fallback));
        let mut add = |name, value| inputs.push(Input { name, value, location: location.clone() });
        let (cells, own): (Vec<&Named>, _) = draws.iter().partition(|it| it.draw.cell.is_some());
        let spell = |draw: &Draw| spell(program, draw, None);
        if is_text(program, stream) {
            add(name.clone(), text(&own));
        } else if is_allocation(program, stream)
            && own.iter().all(|it| it.draw.repeat.value.is_zero())
        {
            continue;
        } else if !own.is_empty() {
            add(name.clone(), fold(&own, spell));
        }
        if cells.len() <= MAX_NAMED_CELLS && cells.iter().all(|it| it.cell.is_some()) {
            for (draw, (cell, c_type)) in
                cells.iter().filter_map(|it| Some((it.draw, it.cell.as_ref()?)))
            {
                // What a callee writes must not look like what the caller passed in.
                let is_later = matches!(draw.cell, Some(DrawnCell { holder: Holder::Allocated(site), .. })
                    if names.passed(Kind::Allocated(site)).is_some_and(|_| !is_first_contents(program, stream)));
                let cell = if is_later { &format!("{cell} after {name}") } else { cell };
                add(cell.clone(), self::spell(program, draw, Some(*c_type)));
            }
        } else {
            let name = if own.is_empty() { name } else { format!("what {name} points to") };
            add(name, fold(&cells, spell));
        }
    }
    add_pointers(names, &mut inputs);
    inputs
}

/// Sorts the draws by stream. A block that was given is named after the pointer that it was for.
fn name_cells<'a>(names: Names, draws: &'a [Draw]) -> IndexMap<Stream, Vec<Named<'a>>> {
    let mut streams = IndexMap::<Stream, Vec<Named>>::default();
    let mut given: Vec<Option<(String, Contents)>> = Vec::new();
    for draw in draws {
        let named = streams.entry(draw.stream).or_default();
        let name = |DrawnCell { holder, offset, access }| {
            let kind = match holder {
                Holder::Object(object) => Kind::Object(object),
                Holder::Allocated(site) => Kind::Allocated(site),
                Holder::Given(index) => {
                    let (root, contents) = given.get(index as usize)?.clone()?;
                    let (path, c_type) = names.path_in(contents, false, &offset.into(), access)?;
                    return Some((root + &path, c_type));
                }
            };
            let (root, (path, c_type)) = (names.root(kind)?, names.path(kind, offset, access)?);
            Some((root + &path, c_type))
        };
        let cell = draw.cell.filter(|_| named.len() <= 4 * MAX_NAMED_CELLS).and_then(name);
        if draw.ty == Scalar::Pointer && !draw.repeat.value.is_zero() {
            given.push(match (&cell, draw.cell) {
                (Some((name, c_type)), _) => Some((name.clone(), names.behind(*c_type))),
                (None, None) => names
                    .stream_type(draw.stream)
                    .map(|it| (names.stream(draw.stream).0, names.behind(it))),
                (None, Some(_)) => None,
            });
        }
        named.push(Named { draw, cell });
    }
    streams
}

/// The inputs for global variables that nothing which the entry can call ever reads.
fn unused_globals(program: &Program, entry: EntryId) -> HashSet<InputId> {
    let nodes = nodes_from(program, entry).unwrap_or_default();
    let statements = || nodes.iter().flat_map(|node| &node.statements);
    let exits = nodes.iter().filter_map(|node| node.exit.operand());
    let parts = statements()
        .flat_map(Statement::operands)
        .chain(exits)
        .flat_map(|it| program.exprs.walk(it));
    let read: HashSet<&ExprKind> = parts.map(|part| &program.exprs[part].kind).collect();
    let unused = statements().filter_map(|statement| match *statement {
        Statement::Input(variable, input)
            if program.inputs[input].source == InputSource::Global =>
        {
            (!read.contains(&ExprKind::Var(variable))).then_some(input)
        }
        _ => None,
    });
    unused.collect()
}

fn is_first_contents(program: &Program, stream: Stream) -> bool {
    matches!(stream, Stream::Site(input) if program.inputs[input].source == InputSource::Given)
}

fn is_allocation(program: &Program, stream: Stream) -> bool {
    matches!(stream, Stream::Site(input) if program.inputs[input].source == InputSource::AllocationFails)
}

fn spell(
    program: &Program,
    Draw { stream, ty, repeat, .. }: &Draw,
    c_type: Option<TypeId>,
) -> String {
    let value = &repeat.value;
    match (ty, c_type.map(|c_type| &program.symbols.types[c_type].shape)) {
        _ if is_allocation(program, *stream) => {
            if value.is_zero() { "succeeds" } else { "NULL" }.into()
        }
        (_, Some(Shape::Character)) => character(value),
        (Scalar::Float(format), _) => format.to_c(low_bits(value)),
        (Scalar::Pointer, _) if value.is_zero() => "NULL".into(),
        (Scalar::Pointer, _) => format!("a block of {}", count(value, "byte")),
        _ => value.to_string(),
    }
}

/// `1, 0 (63 times), 2`.
fn fold(draws: &[&Named], spell: impl Fn(&Draw) -> String) -> String {
    let runs = draws
        .chunk_by(|a, b| (a.draw.ty, &a.draw.repeat.value) == (b.draw.ty, &b.draw.repeat.value));
    let shown = runs.clone().take(MAX_SHOWN_REPEATS).map(|run| {
        match run.iter().fold(0, |sum, it| it.draw.repeat.count.saturating_add(sum)) {
            count @ ..=3 => vec![spell(run[0].draw); count as usize].join(", "),
            count => format!("{} ({count} times)", spell(run[0].draw)),
        }
    });
    let more = runs.clone().nth(MAX_SHOWN_REPEATS).map(|_| "…".into());
    shown.chain(more).collect::<Vec<_>>().join(", ")
}

/// Characters as a string literal: `"ab\n", EOF`.
fn text(draws: &[&Named]) -> String {
    let mut repeats = Vec::new();
    draws
        .iter()
        .for_each(|it| append(&mut repeats, it.draw.repeat.value.clone(), it.draw.repeat.count));
    let ends = repeats.last().is_some_and(|last| last.value < Int::ZERO);
    repeats.retain(|repeat| repeat.value >= Int::ZERO);
    let length = repeats.iter().fold(0, |sum, repeat| repeat.count.saturating_add(sum));
    let bytes = repeats.iter().flat_map(|it| (0..it.count).map(|_| low_bits(&it.value) as u8));
    let escaped = bytes.take(MAX_SHOWN_CHARACTERS as usize).map(|byte| match byte {
        b' '..=b'~' | b'\n' | b'\t' | b'\r' => byte.escape_ascii().to_string(),
        _ => format!("\\{byte:03o}"),
    });
    let literal = match escaped.collect::<String>() {
        start if length > MAX_SHOWN_CHARACTERS => format!("\"{start}…\" ({length} characters)"),
        whole => format!("\"{whole}\""),
    };
    match (length, ends) {
        (0, true) => "EOF".into(),
        (_, true) => literal + ", EOF",
        (_, false) => literal,
    }
}
