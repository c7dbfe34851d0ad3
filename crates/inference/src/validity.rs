//! Necessary preconditions on pointers: the ranges of elements that a call is bound to touch.
//!
//! A block has no holes, so a range is valid if its two ends are. C lets a member be touched only
//! in an object of the struct's type, so that asks for the whole struct.

use invar_ir::{CheckId, Shape};

use crate::edit::{Offer, Part};
use crate::formula::Formula;
use crate::sum::{Atom, AtomId, Sum};
use crate::walk::{Demand, Need, State};
use crate::wording::Speaker;

#[derive(Clone)]
struct Stretch {
    /// The position of the first demand for it.
    when: usize,
    base: AtomId,
    /// The pointer, as it is written.
    root: String,
    first: Sum,
    last: Sum,
    is_write: bool,
    conditions: Vec<Formula>,
}

struct Judge<'a> {
    speaker: &'a Speaker<'a>,
    start: &'a State,
}

/// `visits` has all that the walk met, of which `demands` is what can be put together. Each offer comes
/// with the position of its first demand.
pub fn offers(
    speaker: &Speaker,
    start: &State,
    (demands, visits): (&[Demand], &[Demand]),
    is_open: &dyn Fn(CheckId) -> bool,
) -> Vec<(usize, Offer)> {
    let (judge, walker) = (Judge { speaker, start }, speaker.walker);
    let program = walker.program;
    let base_of = |demand: &Demand| match &demand.need {
        Need::Valid { address, .. } => walker.atoms().base(address),
        Need::Holds(_) => None,
    };
    let is_entry = program.entries.iter().any(|entry| entry.subject == walker.function);
    // Where cells are given, it is the heap predicates that say which pointers are valid.
    let own = program.entries.iter_enumerated().filter(|it| it.1.subject == walker.function);
    let roots = own.filter_map(|(entry, _)| program.given_heap(entry)).flat_map(|heap| &heap.roots);
    let roots: Vec<&str> = roots.map(|root| &*program.inputs[root.input].name).collect();
    let is_in_cells = |base: AtomId| {
        let starts = |name: &str, root: &str| {
            name.strip_prefix(root).is_some_and(|rest| rest.is_empty() || rest.starts_with("->"))
        };
        !roots.is_empty()
            && speaker.sum(&base.into()).is_none_or(|it| roots.iter().any(|root| starts(&it, root)))
    };
    let is_unconstrained = |base: AtomId| {
        let is_built =
            |name: String| program.allocations.iter().any(|it| it.given.as_ref() == Some(&name));
        let is_choice = matches!(*walker.atoms().get(base).0, Atom::Choice(..));
        is_entry && !is_choice && speaker.sum(&base.into()).is_some_and(|name| !is_built(name))
    };
    // An index into a member shares its check with the access. While the index may be what fails,
    // that check is no sign of a bad pointer.
    let of_indices = demands.iter().filter(|it| matches!(it.need, Need::Holds(_)));
    let of_indices: Vec<CheckId> = of_indices.flat_map(|it| it.checks.iter().copied()).collect();
    let mut stretches = Vec::new();
    for (when, demand) in demands.iter().enumerate().filter(|it| !it.1.may_stop_early) {
        if base_of(demand).is_some_and(is_in_cells) {
            continue;
        }
        let is_wanted = demand.checks.iter().any(|it| is_open(*it) && !of_indices.contains(it))
            || base_of(demand).is_some_and(is_unconstrained);
        // What depends on the elements can wait until there are any.
        let is_early = |it: &Stretch| {
            let mut tested = it.conditions.iter().flat_map(Formula::atoms);
            is_unconstrained(it.base)
                && tested.any(|atom| atom != it.base && walker.atoms().mentions(atom, it.base))
                && stretches.iter().any(|other: &Stretch| other.base == it.base)
        };
        if let Some(stretch) =
            is_wanted.then(|| judge.stretch(demand)).flatten().filter(|it| !is_early(it))
        {
            // All rounds of a loop stand where the first one does.
            let is_first_round = |it: &Demand| {
                !demand.rounds.is_empty() && it.checks.iter().any(|it| demand.checks.contains(it))
            };
            let when = demands[..when].iter().position(is_first_round).unwrap_or(when);
            judge.add(&mut stretches, Stretch { when, ..stretch });
        }
    }
    // A check counts only if no other pointer can make it fail.
    let foreign = visits.iter().filter(|it| !base_of(it).is_some_and(is_unconstrained));
    let foreign: Vec<CheckId> = foreign.flat_map(|it| it.checks.iter().copied()).collect();
    let offer = |stretch: Stretch| {
        let own = visits.iter().filter(|it| base_of(it) == Some(stretch.base));
        let mut checks: Vec<CheckId> = own.flat_map(|it| it.checks.iter().copied()).collect();
        checks
            .retain(|it| program.checks[*it].function == walker.function && !foreign.contains(it));
        let verb = if stretch.is_write { "writes" } else { "reads" };
        let mut reason =
            format!("The function {verb} through `{}`, and fails unless this holds.", stretch.root);
        let early =
            demands.iter().filter(|it| it.may_stop_early && base_of(it) == Some(stretch.base));
        if let Some(all) = early.filter_map(|it| judge.text(&judge.stretch(it)?)).next() {
            reason += &format!(" A loop that does not stop early needs `{all}`.");
        }
        Some(Offer {
            parts: vec![Part::Requires(judge.text(&stretch)?)],
            is_plain: false,
            reason,
            checks,
        })
    };
    stretches.into_iter().filter_map(|it| Some((it.when, offer(it)?))).collect()
}

impl Stretch {
    fn has(&self, index: &Sum) -> Formula {
        let ends = [Formula::at_most(&self.first, index), Formula::at_most(index, &self.last)];
        Formula::all(self.conditions.iter().cloned().chain(ends))
    }
}

impl Judge<'_> {
    fn follows(&self, premise: Formula, goal: &Formula) -> bool {
        let facts = [self.start.facts.clone(), premise.conjuncts()].concat();
        self.speaker.walker.prover.entails(&facts, goal)
    }

    fn stretch(&self, demand: &Demand) -> Option<Stretch> {
        let Need::Valid { ref address, ref length, is_write } = demand.need else { return None };
        let walker = self.speaker.walker;
        let is_named =
            |&it: &AtomId| matches!(*walker.atoms().get(it).0, Atom::Entry(_) | Atom::Load(..));
        let base = walker.atoms().base(address).filter(is_named)?;
        let (root, mut first, mut last) = match self.speaker.spot(address) {
            Some(spot) => {
                let whole = &walker.program.symbols.types[spot.c_type];
                let (size, first) = (i128::from(whole.size?), spot.index?);
                let (count, rest) = length.split(size);
                let is_inside = matches!(whole.shape, Shape::Record { .. } | Shape::Array { .. })
                    && length.as_constant().is_some_and(|it| (1..=size).contains(&it));
                let is_exact = rest == Sum::default() && spot.rest == Sum::default();
                let last = match is_exact {
                    true => (&first + &count).shifted(-1),
                    false => is_inside.then(|| first.clone())?,
                };
                (spot.root, first, last)
            }
            None => {
                let first = address - &base.into();
                (self.speaker.untyped(base)?, first.clone(), (&first + length).shifted(-1))
            }
        };
        let mut conditions = Formula::all(demand.conditions.iter().cloned()).conjuncts();
        if let Some(rounds) = demand.rounds.first() {
            (&last - &first)
                .as_constant()
                .filter(|&it| it >= 0 && first.factor(rounds.counter) != 0)?;
            (first, last) = (rounds.ends(&first).0, rounds.ends(&last).1);
            conditions.push(Formula::at_most(&rounds.least, &rounds.greatest));
        }
        let mut stretch =
            Stretch { when: 0, base, root, first, last, is_write, conditions: Vec::new() };
        let is_filled = stretch.has(&stretch.first);
        for at in (0..conditions.len()).rev() {
            let condition = conditions.remove(at);
            let others = Formula::all(conditions.iter().chain([&is_filled]).cloned());
            if !self.follows(others, &condition) {
                conditions.insert(at, condition);
            }
        }
        stretch.conditions = conditions;
        self.text(&stretch).map(|_| stretch)
    }

    fn includes(&self, outer: &Stretch, inner: &Stretch) -> bool {
        let ends = Formula::all([outer.has(&inner.first), outer.has(&inner.last)]);
        outer.base == inner.base
            && outer.is_write >= inner.is_write
            && self.follows(inner.has(&inner.first), &ends)
    }

    /// One stretch that says just what two do.
    fn hull(&self, low: &Stretch, high: &Stretch) -> Option<Stretch> {
        let mut hull = Stretch { last: high.last.clone(), ..low.clone() };
        hull.conditions.retain(|it| high.conditions.contains(it));
        // Two that are empty together may have a hull that is not.
        if self.follows(high.has(&high.first), &low.has(&low.first))
            && !self.follows(hull.has(&hull.first), &low.has(&low.first))
        {
            hull.conditions = low.has(&low.first).conjuncts();
        }
        let is_touched =
            |end| self.follows(hull.has(&hull.first), &Formula::any([low.has(end), high.has(end)]));
        let is_same = low.is_write == high.is_write
            && [high, low].iter().all(|it| self.includes(&hull, it))
            && is_touched(&hull.first)
            && is_touched(&hull.last);
        is_same.then_some(hull)
    }

    fn add(&self, all: &mut Vec<Stretch>, new: Stretch) {
        if all.iter().any(|old| self.includes(old, &new)) {
            return;
        }
        let merged = |old: &Stretch| match self.includes(&new, old) {
            true => Some(new.clone()),
            false => self.hull(old, &new).or_else(|| self.hull(&new, old)),
        };
        match all.iter().enumerate().find_map(|(at, old)| Some((at, merged(old)?))) {
            Some((at, merged)) => {
                let later = all.split_off(at + 1);
                all[at] = Stretch { when: all[at].when, ..merged };
                later.into_iter().for_each(|it| self.add(all, it));
            }
            None => all.push(new),
        }
    }

    fn text(
        &self,
        Stretch { root, first, last, is_write, conditions, .. }: &Stretch,
    ) -> Option<String> {
        let speaker = self.speaker;
        let elements = match first == last {
            true => speaker.offset(root, first)?,
            false => format!("{root} + ({} .. {})", speaker.sum(first)?, speaker.sum(last)?),
        };
        let word = if *is_write { "valid" } else { "valid_read" };
        speaker.implication(Vec::new(), conditions, format!("\\{word}({elements})"))
    }
}
