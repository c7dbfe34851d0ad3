//! A unit's part of a report, and how the parts of several views and units add up.

use std::collections::BTreeMap;

use invar_base::IndexSet;
use invar_report::*;
use serde::{Deserialize, Serialize};

#[derive(Clone, Default, Serialize, Deserialize)]
pub(crate) struct Answers {
    pub(crate) checks: Vec<Check>,
    pub(crate) loops: Vec<LoopInvariant>,
    /// The loops whose invariants are not in yet.
    pub(crate) awaited: Vec<Location>,
    pub(crate) written: Vec<WrittenInvariant>,
    pub(crate) suggestions: Vec<Suggestion>,
    pub(crate) warnings: Vec<Warning>,
}

/// Sees all that says where something stands.
pub(crate) trait Visitor {
    fn location(&mut self, location: &mut Location);
    fn sentence(&mut self, sentence: &mut String);
}

impl Answers {
    pub(crate) fn has_unknown(&self) -> bool {
        self.checks.iter().any(|check| check.status == Status::Unknown)
    }

    /// Gives the checks other numbers, and drops those that get none.
    pub(crate) fn renumber(&mut self, new: &dyn Fn(u32) -> Option<u32>) {
        let renumber = |id: &mut u32| new(*id).map(|new| *id = new).is_some();
        self.checks.retain_mut(|check| renumber(&mut check.id));
        self.suggestions.iter_mut().for_each(|it| it.checks.retain_mut(renumber));
    }

    pub(crate) fn visit(&mut self, visitor: &mut dyn Visitor) {
        let Self { checks, loops, awaited, written, suggestions, warnings } = self;
        let (mut locations, mut sentences) = (Vec::new(), Vec::new());
        for check in checks {
            locations.extend([&mut check.location, &mut check.extent]);
            sentences.push(&mut check.message);
            sentences.extend(check.never_reached.iter_mut().chain(&mut check.hint));
            sentences.extend(&mut check.invariant);
            for Input { name, value, location } in &mut check.inputs {
                locations.push(location);
                sentences.extend([name, value]);
            }
            locations.extend(check.calls.iter_mut().map(|call| &mut call.location));
            if let Some(Gap { message, states }) = &mut check.gap {
                sentences.push(message);
                for State { title, location, values } in states {
                    locations.push(location);
                    sentences.extend(values.iter_mut().map(|it| &mut it.1).chain([title]));
                }
            }
        }
        for LoopInvariant { location, knowledge } in loops {
            locations.push(location);
            if let Knowledge::Facts(facts) = knowledge {
                sentences.extend(facts.iter_mut().map(|fact| &mut fact.text));
            }
        }
        locations.extend(awaited);
        locations.extend(written.iter_mut().map(|it| &mut it.location));
        let remarks = suggestions.iter_mut().map(|it| (&mut it.location, &mut it.reason));
        for (location, sentence) in
            remarks.chain(warnings.iter_mut().map(|it| (&mut it.location, &mut it.message)))
        {
            locations.push(location);
            sentences.push(sentence);
        }
        locations.into_iter().for_each(|location| visitor.location(location));
        sentences.into_iter().for_each(|sentence| visitor.sentence(sentence));
    }

    /// Adds up answers about different executions: a check is proved if it is in all.
    pub(crate) fn of_all<'a>(parts: impl Iterator<Item = &'a Self>) -> Self {
        let (mut all, mut checks) = (Self::default(), BTreeMap::<u32, Vec<&Check>>::new());
        let mut loops = BTreeMap::<&Location, Vec<Knowledge>>::new();
        for part in parts {
            part.checks.iter().for_each(|it| checks.entry(it.id).or_default().push(it));
            for each in &part.loops {
                loops.entry(&each.location).or_default().push(each.knowledge.clone());
            }
            all.awaited.extend_from_slice(&part.awaited);
            all.written.extend_from_slice(&part.written);
            all.suggestions.extend_from_slice(&part.suggestions);
            all.warnings.extend_from_slice(&part.warnings);
        }
        all.checks = checks.into_values().map(|answers| worst(&answers)).collect();
        all.awaited.iter().for_each(|location| _ = loops.remove(location));
        for (location, each) in loops {
            let (location, knowledge) = (location.clone(), Knowledge::either(each));
            all.loops.push(LoopInvariant { location, knowledge });
        }
        all.written.sort_by(|a, b| a.location.cmp(&b.location));
        all.written.dedup_by(|later, first| {
            let is_same = (&later.location, &later.text) == (&first.location, &first.text);
            if is_same {
                first.established = both(first.established, later.established);
                first.preserved = both(first.preserved, later.preserved);
                first.sufficient = both(first.sufficient, later.sufficient);
            }
            is_same
        });
        let mut seen = IndexSet::default();
        all.suggestions.retain(|it| {
            seen.insert(format!("{} {} {}", it.function, it.location.line, it.clause))
        });
        all
    }
}

fn both(first: Option<bool>, second: Option<bool>) -> Option<bool> {
    if second == Some(false) {
        second
    } else {
        first.and_then(|holds| if holds { second } else { first })
    }
}

fn worst(answers: &[&Check]) -> Check {
    let order = |it: &&&Check| (it.status, it.never_reached.is_some(), std::cmp::Reverse(it.rank));
    let mut worst = (**answers.iter().min_by_key(order).expect("a unit has it")).clone();
    worst.gap = worst.gap.or_else(|| answers.iter().find_map(|it| it.gap.clone()));
    if worst.status == Status::Proved && answers.len() > 1 {
        worst.certified = answers.iter().all(|it| it.certified);
        worst.runs = answers.iter().try_fold(0u32, |sum, it| Some(sum.saturating_add(it.runs?)));
        let reached = answers.iter().filter(|it| it.never_reached.is_none());
        let each: Option<IndexSet<&str>> = reached.map(|it| it.invariant.as_deref()).collect();
        worst.invariant = each.filter(|each| !each.is_empty()).map(|each| match each.len() {
            1 => each[0].into(),
            _ => format!("({})", Vec::from_iter(each).join(") || (")),
        });
    }
    worst
}
