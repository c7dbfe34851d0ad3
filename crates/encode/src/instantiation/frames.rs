//! Relates the values that a recursive function has in two states of memory.
//!
//! If it reads the same blocks in both, they are equal. Otherwise their difference is followed
//! along the recursion, from where that stops. Wherever a model has it change, an element that the
//! function reads there must differ, which unfolding then finds or refutes.

use invar_base::{IndexMap, Int};
use invar_ir::{DefinitionId, Inference, Rule, Scalar};
use invar_smt::terms::{TermId, Value};

use super::relevance::{Ground, Relevance};
use super::template::plain;
use crate::Encoder;

/// An application, with the values of its states of memory and of the argument that it recurses on.
type Point = (Vec<Value>, Int, Ground);

/// The inferences that a model calls for, each with the generation of its subjects.
pub(super) fn inferences(
    encoder: &mut Encoder,
    relevance: &mut Relevance,
) -> Vec<(Inference, u32)> {
    let mut families: IndexMap<(DefinitionId, Vec<Value>), Vec<Point>> = IndexMap::default();
    for ((_, arguments), &ground) in &relevance.applications {
        let Some(definition) = encoder.definition_of(ground.term) else { continue };
        let labels = usize::from(encoder.program.theory.definitions[definition].labels);
        if labels > 0 && encoder.nature(definition).cycle.is_some() {
            let (mut others, mut place) = (arguments.clone(), Int::ZERO);
            if let Some((slot, is_down)) = encoder.descent(definition).step {
                place = others.remove(slot).number() * if is_down { 1 } else { -1 };
            }
            let memories = others.drain(..labels).collect();
            families.entry((definition, others)).or_default().push((memories, place, ground));
        }
    }
    let mut found = Vec::new();
    for ((definition, _), points) in families {
        encoder.work += (points.len() * points.len()) as u64;
        // Each state of memory is compared with the nearest earlier one that has the point.
        let mut pairs: Vec<[&Point; 2]> = Vec::new();
        for later in &points {
            let earlier = points.iter().filter(|other| other.1 == later.1 && other.0 < later.0);
            pairs.extend(earlier.max_by_key(|other| &other.0).map(|earlier| [earlier, later]));
        }
        for &pair in &pairs {
            let generation = pair[0].2.generation.max(pair[1].2.generation);
            let is_before = |other: &&[&Point; 2]| {
                (&other[0].0, &other[1].0) == (&pair[0].0, &pair[1].0) && other[0].1 < pair[0].1
            };
            let before = pairs.iter().filter(is_before).max_by_key(|other| &other[0].1);
            let inference = relate(encoder, relevance, definition, pair, before.copied());
            found.extend(inference.map(|inference| (inference, generation)));
        }
    }
    found
}

fn relate(
    encoder: &mut Encoder,
    relevance: &mut Relevance,
    definition: DefinitionId,
    pair: [&Point; 2],
    before: Option<[&Point; 2]>,
) -> Option<Inference> {
    let twins = pair.map(|point| point.2.term);
    let mut frame = plain(Rule::Frame, &twins);
    for binding in encoder.formulas.mentions[&twins[0]].scope.clone().iter() {
        if encoder.type_of(binding.name) == Scalar::Pointer {
            let base = relevance.value(&encoder.terms, binding.value.base).number().clone();
            frame.values.push(Some(encoder.terms.int(base)));
        }
    }
    if encoder.infer(&mut frame).is_some() {
        return Some(frame);
    }
    let mut difference =
        |pair: [&Point; 2]| match pair.map(|point| relevance.value(&encoder.terms, point.2.term)) {
            [Value::Number(a), Value::Number(b)] => a - b,
            [a, b] => Int::from(a != b),
        };
    (difference(pair) != before.map_or(Int::ZERO, difference)).then_some(())?;
    let descent = encoder.descent(definition);
    let (slot, is_down) = descent.step?;
    let start: TermId = match before {
        Some(before) if &before[0].1 + 1 == pair[0].1 => return None,
        Some(before) => encoder.terms.operands(before[0].2.term)[slot],
        None => {
            let terms = &mut encoder.terms;
            let (own, measure) = (terms.operands(twins[0])[slot], descent.measure(terms, twins[0]));
            (*relevance.value(terms, measure).number() >= Int::ZERO).then_some(())?;
            let steps = terms.offset(measure, &Int::ONE);
            if is_down { terms.subtract(own, steps) } else { terms.add(own, steps) }
        }
    };
    Some(Inference { values: vec![Some(start)], ..plain(Rule::Drift, &twins) })
}
