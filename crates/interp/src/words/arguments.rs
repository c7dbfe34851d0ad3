//! Shows the memory that an entry's caller passes in: `a = {3, 1}`, `b = a`.

use invar_base::Int;
use invar_ir::*;
use invar_report::Input;

use super::cells::Chains;
use super::{Contents, Names, character, count};
use crate::arrival::{Home, PassedBlock, PassedPointer, Region};
use crate::memory::Kind;
use crate::replay::{Draw, DrawnCell, Holder};
use crate::value::low_bits;

const MAX_SHOWN_ELEMENTS: u64 = 32;

/// The type of a block's elements, if it is an array of numbers.
fn numbers(names: Names, site: AllocationId) -> Option<(TypeId, u64)> {
    let Contents::Many(element) = names.contents(Kind::Allocated(site)) else { return None };
    let is_number =
        matches!(names.program.symbols.types[element].shape, Shape::Number(_) | Shape::Character);
    names.size(element).filter(|_| is_number).map(|size| (element, size))
}

/// The index of the element that an access reads, if [`contents`] shows that.
fn shown_index(names: Names, site: AllocationId, offset: u64, access: Access) -> Option<usize> {
    let (_, size) = numbers(names, site)?;
    let is_whole =
        u64::from(access.bytes(names.program.data_model)) == size && offset.is_multiple_of(size);
    (is_whole && offset / size < MAX_SHOWN_ELEMENTS).then_some((offset / size) as usize)
}

/// Whether [`add_pointers`] shows what came of a draw.
pub(super) fn is_shown_as_argument(names: Names, draw: &Draw) -> bool {
    let Stream::Site(input) = draw.stream else { return false };
    match (&names.program.inputs[input].source, draw.cell) {
        (
            InputSource::Given,
            Some(DrawnCell { holder: Holder::Allocated(site), offset, access }),
        ) => shown_index(names, site, offset, access).is_some(),
        (source, cell) => {
            matches!(source, InputSource::Layout | InputSource::Contract) && cell.is_none()
        }
    }
}

/// Adds the pointers to the other inputs, and puts the parameters first.
pub(super) fn add_pointers(names: Names, inputs: &mut Vec<Input>) {
    let (program, arrival) = (names.program, names.arrival);
    let subject = &program.functions[names.subject];
    let declaration = |variable: VarId| program.variables[variable].declaration.as_ref();
    let (mut added, mut chains) = (Vec::new(), Chains::new(&arrival.heap));
    for PassedPointer { name, home, target, text, .. } in &arrival.pointers {
        let span = match *home {
            Home::Parameter(position) => {
                declaration(subject.parameters[position]).map(|it| it.span)
            }
            Home::Global(variable) => declaration(variable).map(|it| it.span),
            Home::Cell(..) => None,
        };
        // What was drawn for it has been overwritten.
        inputs.retain(|input| input.name != *name);
        let own = arrival
            .blocks
            .iter()
            .find(|block| block.name == *name && *target == Some(Region::Passed(block.site)));
        let has_cells = || {
            let others =
                inputs.iter().map(|it| &it.name).chain(arrival.pointers.iter().map(|it| &it.name));
            others.filter_map(|other| other.strip_prefix(name)).any(|rest| rest.starts_with("->"))
        };
        let (name, value) = match own.map(|block| contents(names, block)) {
            Some(Ok(shown)) => shown,
            Some(Err((1, _))) if has_cells() => continue,
            Some(Err((length, unit))) => {
                (name.clone(), format!("a block of {}", count(length, unit)))
            }
            None if target.is_none() && text != "NULL" => {
                (name.clone(), "a pointer to nothing".into())
            }
            None => match *target {
                Some(Region::Cell(position)) => (name.clone(), chains.from(position)),
                _ => (name.clone(), text.clone()),
            },
        };
        added.push(Input {
            name,
            value,
            location: program.sources.locate(span.unwrap_or(subject.span)),
        });
    }
    let location = || program.sources.locate(subject.span);
    added.extend(chains.rest().into_iter().map(|(name, value)| Input {
        name,
        value,
        location: location(),
    }));
    if added.is_empty() && arrival.blocks.is_empty() {
        return;
    }
    added.append(inputs);
    for parameter in subject.parameters.iter().filter_map(|&it| declaration(it)) {
        let is_part =
            |input: &mut Input| input.name.split(['[', '-', '.']).next() == Some(&parameter.name);
        inputs.extend(added.extract_if(.., is_part));
    }
    inputs.append(&mut added);
}

/// The name and the elements of an array of numbers, or else the length of the block. An element
/// that the run never read can be anything, and is shown as 0.
pub(super) fn contents(
    names: Names,
    block: &PassedBlock,
) -> Result<(String, String), (u64, &'static str)> {
    let Some((element, size)) = numbers(names, block.site) else {
        let Contents::Many(element) = names.contents(Kind::Allocated(block.site)) else {
            return Err((block.size, "byte"));
        };
        return Err((block.size / names.size(element).unwrap_or(1), "element"));
    };
    let (length, first) = (block.size / size, -&block.anchor / size);
    let mut values = vec![Int::ZERO; length.min(MAX_SHOWN_ELEMENTS) as usize];
    for (place, value) in
        names.arrival.cells.iter().filter(|(place, _)| place.kind == Kind::Allocated(block.site))
    {
        if let Some(index) = shown_index(names, block.site, place.offset, place.access) {
            values[index] = value.clone();
        }
    }
    let spell = |value: &Int| match names.program.symbols.types[element].shape {
        Shape::Number(Scalar::Float(format)) => format.to_c(low_bits(value)),
        Shape::Character => character(value),
        _ => value.to_string(),
    };
    let mut shown: Vec<_> = values.iter().map(spell).collect();
    if length > MAX_SHOWN_ELEMENTS {
        shown.truncate(values.iter().rposition(|it| !it.is_zero()).map_or(1, |last| last + 2));
        shown.push(format!("… ({length} elements)"));
    }
    let name = match first.is_zero() || length == 0 {
        true => block.name.clone(),
        false => format!("{}[{first} .. {}]", block.name, &first + length - 1),
    };
    Ok((name, format!("{{{}}}", shown.join(", "))))
}
