//! Relates the values that a recursive function has in two states of memory, or at two steps.
//!
//! If it reads the same blocks in both, they are equal. Otherwise their difference is followed
//! along the recursion, from where that stops. Wherever a model has it change, an element that the
//! function reads there must differ, which unfolding then finds or refutes.

use invar_base::{IndexMap, Int};
use invar_ir::{DefinitionId, Inference, Rule, Scalar};
use invar_smt::terms::{Op, Sort, TermId, Value};

use super::matching::exact_quotient;
use super::relevance::{Ground, Relevance};
use super::template::plain;
use crate::Encoder;

/// An application, with the values of its states of memory and of the argument that it recurses on.
type Point = (Vec<Value>, Int, Ground);

/// The inferences that a model calls for, each with the generation of its subjects.
pub(super) fn frames(encoder: &mut Encoder, relevance: &mut Relevance) -> Vec<(Inference, u32)> {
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
            let generation = pair[0].2.generation.min(pair[1].2.generation);
            let is_before = |other: &&[&Point; 2]| {
                (&other[0].0, &other[1].0) == (&pair[0].0, &pair[1].0) && other[0].1 < pair[0].1
            };
            let before = pairs.iter().filter(is_before).max_by_key(|other| &other[0].1);
            let inference = relate(encoder, relevance, definition, pair, before.copied());
            if inference.as_ref().is_none_or(|it| it.rule != Rule::Frame) && generation == 0 {
                let unfoldings = at_changes(encoder, relevance, pair.map(|point| point.2.term));
                found.extend(unfoldings.into_iter().flatten().map(|unfolding| (unfolding, 0)));
            }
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

/// An unfolding at another step, and what it reads of memory.
fn unfolded_at(
    encoder: &mut Encoder,
    term: TermId,
    step: TermId,
) -> Option<(Inference, Vec<TermId>)> {
    let mut unfolding = Inference { values: vec![Some(step)], ..plain(Rule::Unfolding, &[term]) };
    let conclusion = encoder.infer(&mut unfolding)?.conclusion;
    let is_array = |term| matches!(encoder.terms.sort(term), Sort::Array(_));
    let mut reads = encoder.terms.post_order(&[conclusion], &is_array);
    reads.retain(|&it| encoder.terms.op(it) == Op::Select || encoder.is_recalled(it));
    Some((unfolding, reads))
}

/// The unfoldings of two applications at the steps that read an element in which their states of
/// memory differ. Between those, a drift has nothing to find.
fn at_changes(
    encoder: &mut Encoder,
    relevance: &mut Relevance,
    twins: [TermId; 2],
) -> Option<Vec<Inference>> {
    let [ours, theirs] = twins.map(|term| relevance.value(&encoder.terms, term));
    let definition = encoder.definition_of(twins[0])?;
    let descent = encoder.descent(definition);
    let (slot, is_down) = descent.step.filter(|_| ours != theirs)?;
    let own = encoder.terms.operands(twins[0])[slot];
    let next = encoder.terms.offset(own, &Int::ONE);
    let [before, after] = twins.map(|term| unfolded_at(encoder, term, own).map(|it| it.1));
    let (further, mut found) = (unfolded_at(encoder, twins[1], next)?.1, Vec::new());
    let measure = descent.measure(&mut encoder.terms, twins[0]);
    let measure = relevance.value(&encoder.terms, measure);
    for ((old, new), further) in before?.into_iter().zip(after?).zip(further) {
        let [index, further] = [new, further].map(|it| encoder.terms.operands(it).last().copied());
        let stride = encoder.terms.subtract(further?, index?);
        let Some(stride) = encoder.terms.as_number(stride).filter(|it| !it.is_zero()).cloned()
        else {
            continue;
        };
        for changed in changes(encoder, relevance, [old, new]) {
            let distance = encoder.terms.subtract(changed, index?);
            let Some(steps) = exact_quotient(&mut encoder.terms, distance, &stride, 4) else {
                continue;
            };
            let back =
                relevance.value(&encoder.terms, steps).number() * if is_down { -1 } else { 1 };
            if Int::ZERO <= back && back <= *measure.number() {
                let values = vec![Some(encoder.terms.add(own, steps))];
                found.extend(twins.map(|it| Inference {
                    values: values.clone(),
                    ..plain(Rule::Unfolding, &[it])
                }));
            }
        }
    }
    Some(found)
}

/// The indices at which the memories of two reads are known to differ.
fn changes(
    encoder: &mut Encoder,
    relevance: &mut Relevance,
    [old, new]: [TermId; 2],
) -> Vec<TermId> {
    let mut indices = Vec::new();
    if let Some([array, _]) = encoder.terms.matches(new, Op::Select) {
        let earlier = encoder
            .terms
            .matches(old, Op::Select)
            .map(|[array, _]| relevance.holders(encoder, array));
        for holder in relevance.holders(encoder, array) {
            let store = encoder.terms.matches(holder.0, Op::Store);
            let is_new = earlier.iter().all(|earlier| !earlier.contains(&holder));
            indices.extend(store.filter(|_| is_new).map(|[_, index, _]| index));
        }
    } else if let Op::Apply(symbol) = encoder.terms.op(new) {
        let terms = &encoder.terms;
        let [old, new] = [old, new].map(|read| relevance.value(terms, terms.operands(read)[0]));
        let reads: Vec<_> = relevance
            .applications
            .iter()
            .filter(|it| it.0.0 == symbol && it.0.1[0] == new && it.1.generation == 0)
            .map(|it| (it.0.1.clone(), it.1.term))
            .collect();
        for (mut arguments, read) in reads {
            arguments[0] = old.clone();
            let twin = relevance.applications.get(&(symbol, arguments)).map(|it| it.term);
            if twin.is_some_and(|twin| relevance.value(terms, twin) != relevance.value(terms, read))
            {
                indices.extend(terms.operands(read).last());
            }
        }
    }
    indices
}

/// The unfolding one step further from where the recursion stops, if the model speaks of all that
/// it reads there: code that adds up an array has the next sum before any formula names it.
pub(super) fn next_step(
    encoder: &mut Encoder,
    relevance: &mut Relevance,
    term: TermId,
) -> Option<Inference> {
    let definition = encoder.definition_of(term)?;
    let (slot, is_down) = encoder.descent(definition).step?;
    let own = encoder.terms.operands(term)[slot];
    let next = encoder.terms.offset(own, &if is_down { Int::ONE } else { Int::NEG_ONE });
    let (unfolding, reads) = unfolded_at(encoder, term, next)?;
    let is_read = |&read: &TermId| relevance.is_settled(encoder, read);
    (!reads.is_empty() && reads.iter().all(is_read)).then_some(unfolding)
}
