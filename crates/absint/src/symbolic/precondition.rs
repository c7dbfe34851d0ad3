//! Goes backwards through a value's history, and says what must have held for an execution to get
//! to its end. For a state in which a check fails, that is a precondition for failure (Fähndrich
//! and Logozzo, "Static contract checking with abstract interpretation", 2010).
//!
//! The walk crosses assignments, guards, joins and inlined calls. It crosses a loop too, for the
//! dimensions that the loop leaves alone. Where it stops, the forward invariant is taken. Unlike
//! the paper's, the condition is one formula for all paths, in which each assignment is named once
//! (Flanagan and Saxe, 2001), so it is as large as the history is.

use std::collections::BTreeSet;

use invar_base::{HashMap, HashSet};
use invar_domains::*;

use super::traced::{Event, EventId, Log};
use super::{FormulaId, Formulas, Traced};

/// What the user of a domain knows of its dimensions.
pub trait Meanings {
    /// The values that it can have at all.
    fn limits(&self, dimension: Dimension) -> Interval;

    /// Whether only operations change it, and never the way in which states are merged.
    fn is_steady(&self, dimension: Dimension) -> bool;
}

/// The end of a history, as a formula.
pub struct Block {
    pub formulas: Formulas,
    /// Holds of every execution that gets to the end.
    pub condition: FormulaId,
    /// What each dimension is there.
    pub values: Map<FormulaId>,
    /// The dimensions that an operation reads or writes.
    pub touched: Map<()>,
    /// Whether going back further would find no more.
    pub is_whole: bool,
    /// The fuel that it took.
    pub work: u64,
}

/// What is known after an event: the values of dimensions, and the last of a chain of conditions.
#[derive(Clone, Default)]
struct Point {
    values: Map<FormulaId>,
    path: Option<usize>,
}

struct Builder<'a> {
    log: &'a Log,
    meanings: &'a dyn Meanings,
    formulas: Formulas,
    /// Each condition, with the one before it.
    paths: Vec<(Option<usize>, FormulaId)>,
    touched: Map<()>,
    work: u64,
}

impl Block {
    /// Goes back over about `reach` events, and then to the nearest invariant on each path.
    pub fn ending_in(value: &Traced, reach: usize, meanings: &dyn Meanings) -> Option<Self> {
        let (log, last) = value.history()?;
        let log = &*log.borrow();
        let (mut frontier, mut region, mut is_whole) = (BTreeSet::from([last]), Vec::new(), true);
        while let Some(event) = frontier.pop_last() {
            let is_far = region.len() > reach;
            let stops = is_far && matches!(log.events[event], Event::Join(..) | Event::Head(..));
            frontier.extend(log.before(event).into_iter().flatten().filter(|_| !stops));
            is_whole &= !stops;
            region.push((event, stops));
        }
        let (formulas, paths, touched) = Default::default();
        let mut builder = Builder { log, meanings, formulas, paths, touched, work: 0 };
        let mut points: HashMap<EventId, Point> = HashMap::default();
        for &(event, stops) in region.iter().rev() {
            let before = log.before(event).map(|it| points.get(&it.filter(|_| !stops)?).cloned());
            points.insert(event, builder.cross(&log.events[event], before));
        }
        let Point { values, path } = points.remove(&last)?;
        let condition = builder.since(path, None);
        let Builder { formulas, touched, work, .. } = builder;
        let work = work + 30 * region.len() as u64 + 8 * formulas.count() as u64;
        Some(Self { formulas, condition, values, touched, is_whole, work })
    }
}

impl Log {
    fn before(&self, event: EventId) -> [Option<EventId>; 2] {
        match self.events[event] {
            Event::Start(_) => [None, None],
            Event::Assign(before, ..)
            | Event::Forget(before, _)
            | Event::Restrict(before, ..)
            | Event::Meet(before, _) => [Some(before), None],
            Event::Join(first, second, _) => [Some(first), Some(second)],
            Event::Head(index, _) => [Some(self.loops[index].entry), None],
        }
    }
}

impl Builder<'_> {
    fn cross(&mut self, event: &Event, [first, second]: [Option<Point>; 2]) -> Point {
        let mut point = first.unwrap_or_default();
        match (event, second) {
            (Event::Assign(_, dimension, term), _) => {
                let value = self.term(&mut point, term);
                point.values.insert(dimension.0, value);
                self.touched.insert(dimension.0, ());
            }
            (Event::Forget(_, dimension), _) => point.values.remove(dimension.0),
            (Event::Restrict(_, term, ranges), _) => {
                let value = self.term(&mut point, term);
                let cases = ranges.iter().map(|&it| self.formulas.within(value, it)).collect();
                let condition = self.formulas.any(cases);
                self.require(&mut point, condition);
            }
            (Event::Join(..), Some(other)) => return self.join(point, other),
            (&Event::Head(index, ref invariant), _) => {
                let changed = point.values.iter().next().and_then(|_| self.changed_by(index));
                point.values.retain(|key| {
                    changed.as_ref().is_some_and(|changed| !changed.contains(&key))
                        && self.meanings.is_steady(Dimension(key))
                });
                self.meet(&mut point, invariant);
            }
            (Event::Start(known) | Event::Meet(_, known) | Event::Join(.., known), _) => {
                self.meet(&mut point, known)
            }
        }
        point
    }

    /// The dimensions that a round of a loop may change, unless that may be any.
    fn changed_by(&mut self, index: usize) -> Option<HashSet<u64>> {
        let (mut changed, mut seen) = (HashSet::default(), HashSet::default());
        let mut pending = self.log.loops[index].back.clone()?;
        while let Some(event) = pending.pop() {
            self.work += 5;
            if !seen.insert(event) {
                continue;
            }
            match self.log.events[event] {
                Event::Start(_) => return None,
                Event::Head(own, _) if own == index => continue,
                Event::Head(inner, _) => pending.extend(self.log.loops[inner].back.as_ref()?),
                Event::Assign(_, dimension, _) | Event::Forget(_, dimension) => {
                    changed.insert(dimension.0);
                }
                Event::Restrict(..) | Event::Meet(..) | Event::Join(..) => {}
            }
            pending.extend(self.log.before(event).into_iter().flatten());
        }
        Some(changed)
    }

    fn require(&mut self, point: &mut Point, condition: FormulaId) {
        self.paths.push((point.path, condition));
        point.path = Some(self.paths.len() - 1);
    }

    /// The conditions on a path that come after an earlier part of it.
    fn since(&mut self, mut path: Option<usize>, fork: Option<usize>) -> FormulaId {
        let mut conditions = Vec::new();
        while let Some(index) = path.filter(|_| path != fork) {
            conditions.push(self.paths[index].1);
            path = self.paths[index].0;
        }
        self.work += conditions.len() as u64;
        self.formulas.all(conditions)
    }

    fn join(&mut self, mut ours: Point, mut theirs: Point) -> Point {
        let mut fork = [ours.path, theirs.path];
        while fork[0] != fork[1] {
            let later = usize::from(fork[0] < fork[1]);
            fork[later] = fork[later].and_then(|index| self.paths[index].0);
        }
        let side = self.formulas.unknown(Interval::new(0, 1));
        let sides = [0, 1].map(|number| self.formulas.within(side, Interval::point(number)));
        let cases = [(sides[0], ours.path), (sides[1], theirs.path)].map(|(side, path)| {
            let own = self.since(path, fork[0]);
            self.formulas.all(vec![side, own])
        });
        let mut joined = Point { values: ours.values.clone(), path: fork[0] };
        for key in ours.values.differences(&theirs.values) {
            let [a, b] = [&mut ours, &mut theirs].map(|side| {
                value_of(&mut self.formulas, &mut side.values, self.meanings, Dimension(key))
            });
            joined.values.insert(key, self.formulas.choice(sides[0], a, b));
        }
        let either = self.formulas.any(cases.into());
        self.require(&mut joined, either);
        joined
    }

    /// Takes in what the forward analysis knows.
    fn meet(&mut self, point: &mut Point, known: &Product) {
        for dimension in known.dimensions(0..=u64::MAX) {
            self.work += 10;
            let range = self.meanings.limits(dimension).clamp(known.range(dimension));
            match point.values.get(dimension.0) {
                Some(&value) => drop(self.narrow(point, value, range)),
                None => point.values.insert(dimension.0, self.formulas.unknown(range)),
            }
        }
        for constraint in known.constraints() {
            let condition = self.formulas.constraint(&constraint, &mut |formulas, dimension| {
                value_of(formulas, &mut point.values, self.meanings, dimension)
            });
            self.require(point, condition);
        }
    }

    fn narrow(&mut self, point: &mut Point, value: FormulaId, range: Interval) -> FormulaId {
        if self.formulas.range(value).is_within(&range) {
            return value;
        }
        let condition = self.formulas.within(value, range);
        self.require(point, condition);
        self.formulas.clamp(value, range)
    }

    /// Recursion follows one term, whose size the IR bounds.
    fn term(&mut self, point: &mut Point, term: &Term) -> FormulaId {
        let value = match &term.form {
            Form::Opaque => self.formulas.unknown(term.range),
            &Form::Dimension(dimension) => {
                self.touched.insert(dimension.0, ());
                value_of(&mut self.formulas, &mut point.values, self.meanings, dimension)
            }
            Form::Binary(op, pair) => {
                let (a, b) = (self.term(point, &pair.0), self.term(point, &pair.1));
                self.formulas.binary(*op, a, b)
            }
            Form::Wrap(ty, inner) => {
                let inner = self.term(point, inner);
                self.formulas.wrap(*ty, inner)
            }
        };
        self.narrow(point, value, term.range)
    }
}

/// A dimension that nothing has mentioned gets a name, and keeps it.
pub fn value_of(
    formulas: &mut Formulas,
    values: &mut Map<FormulaId>,
    meanings: &dyn Meanings,
    dimension: Dimension,
) -> FormulaId {
    values.get(dimension.0).copied().unwrap_or_else(|| {
        let value = formulas.unknown(meanings.limits(dimension));
        values.insert(dimension.0, value);
        value
    })
}
