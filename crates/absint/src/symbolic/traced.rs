//! A product of domains that can also remember how each of its values came about.
//!
//! A value then stands for what its *history* allows: the operations since some earlier value, on
//! all the paths that were joined. That is never more than the product knows. Widening forgets the
//! history, so iteration ends as it does without one.

use std::cell::RefCell;
use std::ops::RangeInclusive;
use std::rc::Rc;

use invar_base::IndexVec;
use invar_domains::*;
use invar_ir::Comparison;

/// Past so many events in one pass, no value has a history any more.
const MOST_EVENTS: usize = 300_000;

invar_base::index_types! {
    /// An event has a greater id than those before it in a history.
    pub struct EventId;
}

pub enum Event {
    /// Nothing is remembered of how this value came about.
    Start(Product),
    Assign(EventId, Dimension, Term),
    Forget(EventId, Dimension),
    /// The term lies in one of the ranges.
    Restrict(EventId, Term, Vec<Interval>),
    Meet(EventId, Product),
    /// Two paths meet, in a value that covers both.
    Join(EventId, EventId, Product),
    /// The start of an arbitrary round of the loop with this index, and its invariant.
    Head(usize, Product),
}

/// The histories that enter a loop, and those that came back in its last round.
pub struct Rounds {
    pub entry: EventId,
    /// `None` if one had no history.
    pub back: Option<Vec<EventId>>,
}

#[derive(Default)]
pub struct Log {
    pub events: IndexVec<EventId, Event>,
    pub loops: Vec<Rounds>,
}

#[derive(Clone)]
struct Trail {
    log: Rc<RefCell<Log>>,
    last: Option<EventId>,
    /// The dimensions that the history may say something about. Their user must be told of them,
    /// or it would not forget them when their meaning changes.
    mentioned: Map<()>,
    /// About how many assignments and guards it has, and how many of them the value was last
    /// improved for.
    length: u32,
    improved: u32,
}

#[derive(Clone)]
pub struct Traced {
    pub product: Product,
    trail: Option<Trail>,
}

impl From<Product> for Traced {
    fn from(product: Product) -> Self {
        Self { product, trail: None }
    }
}

impl Trail {
    fn mention(&mut self, term: &Term) {
        match &term.form {
            Form::Opaque => {}
            Form::Dimension(dimension) => self.mentioned.insert(dimension.0, ()),
            Form::Wrap(_, inner) => self.mention(inner),
            Form::Binary(_, pair) => {
                self.mention(&pair.0);
                self.mention(&pair.1);
            }
        }
    }

    fn mention_all(&mut self, product: &Product) {
        product.dimensions(0..=u64::MAX).into_iter().for_each(|it| self.mentioned.insert(it.0, ()));
    }

    fn add(&mut self, event: Event) {
        self.length += u32::from(matches!(event, Event::Assign(..) | Event::Restrict(..)));
        self.last = Some(self.log.borrow_mut().events.push(event));
    }
}

impl Traced {
    /// The same value, whose descendants have histories.
    pub fn tracing(product: Product) -> Self {
        let trail = Trail {
            log: Rc::default(),
            last: None,
            mentioned: Map::default(),
            length: 0,
            improved: 0,
        };
        Self { product, trail: Some(trail) }
    }

    /// The log, and the last event of the history.
    pub fn history(&self) -> Option<(&RefCell<Log>, EventId)> {
        self.trail.as_ref().and_then(|trail| Some((&*trail.log, trail.last?)))
    }

    fn last(&self) -> Option<EventId> {
        self.trail.as_ref()?.last
    }

    /// From here on it stands for all that the product allows.
    pub fn forget_history(&mut self) {
        if let Some(trail) = &mut self.trail {
            (trail.last, trail.mentioned) = (None, Map::default());
            (trail.length, trail.improved) = (0, 0);
        }
    }

    /// Whether an assignment or a guard has come since [`Traced::improve`].
    pub fn has_news(&self) -> bool {
        self.trail.as_ref().is_some_and(|trail| trail.length > trail.improved)
    }

    /// Takes another product that covers the history. A long history ends here.
    pub fn improve(&mut self, product: Product) {
        const LONGEST_BLOCK: u32 = 60;
        self.product = product;
        match &mut self.trail {
            Some(trail) if trail.length <= LONGEST_BLOCK => trail.improved = trail.length,
            _ => self.forget_history(),
        }
    }

    /// The trail and its last event, if another may be added.
    fn trail(&mut self) -> Option<(&mut Trail, EventId)> {
        self.trail.take_if(|trail| trail.log.borrow().events.len() > MOST_EVENTS);
        let trail = self.trail.as_mut()?;
        if trail.last.is_none() {
            trail.mention_all(&self.product);
            trail.add(Event::Start(self.product.clone()));
        }
        trail.last.map(|last| (trail, last))
    }

    fn note_restriction(&mut self, term: &Term, ranges: &[Interval]) {
        if let Some((trail, last)) = self.trail() {
            trail.mention(term);
            trail.add(Event::Restrict(last, term.clone(), ranges.to_vec()));
        }
    }

    /// The trail of a value that covers two.
    fn joined_trail(&self, other: &Self, product: &Product) -> Option<Trail> {
        self.trail.as_ref()?;
        let (mut ours, mut theirs) = (self.clone(), other.clone());
        let ((trail, first), (other, second)) = (ours.trail()?, theirs.trail()?);
        if first != second {
            trail.mentioned = union(&trail.mentioned, &other.mentioned);
            trail.length = trail.length.max(other.length);
            trail.add(Event::Join(first, second, product.clone()));
        }
        ours.trail
    }
}

fn union(a: &Map<()>, b: &Map<()>) -> Map<()> {
    a.merge(b, Unmatched::Keep, |_, _, _| Some(()))
}

/// One run of a loop to its fixpoint. It ties the head to the history before the loop, which still
/// holds of the dimensions that no round changes.
pub struct Lap {
    entry: Trail,
    index: usize,
}

impl Lap {
    /// `entry` covers all that enters the loop.
    pub fn new(mut entry: Traced) -> Option<Self> {
        let (trail, last) = entry.trail()?;
        let loops = &mut trail.log.borrow_mut().loops;
        loops.push(Rounds { entry: last, back: None });
        Some(Self { entry: trail.clone(), index: loops.len() - 1 })
    }

    pub fn start(&self, head: &mut Traced) {
        let mut trail = self.entry.clone();
        trail.mention_all(&head.product);
        trail.add(Event::Head(self.index, head.product.clone()));
        head.trail = Some(trail);
    }

    pub fn end<'a>(&self, back: impl Iterator<Item = &'a Traced>) {
        self.entry.log.borrow_mut().loops[self.index].back = back.map(Traced::last).collect();
    }
}

impl Lattice for Traced {
    fn is_within(&self, other: &Self) -> bool {
        other.last().is_none_or(|last| self.last() == Some(last))
            && self.product.is_within(&other.product)
    }

    fn merge(&self, other: &Self, how: Merge) -> Self {
        let product = self.product.merge(&other.product, how);
        if matches!(how, Merge::Join) && self.last().or(other.last()).is_some() {
            return Self { trail: self.joined_trail(other, &product), product };
        }
        let mut merged = Self { product, trail: self.trail.clone() };
        merged.forget_history();
        merged
    }
}

impl Numeric for Traced {
    fn range(&self, dimension: Dimension) -> Interval {
        self.product.range(dimension)
    }

    fn bound(&self, term: &Term) -> Interval {
        self.product.bound(term)
    }

    fn decide(&self, difference: &Term, comparison: Comparison) -> Truth {
        self.product.decide(difference, comparison)
    }

    fn scalar(&self, term: &Term) -> Number {
        self.product.scalar(term)
    }

    fn assign(&mut self, dimension: Dimension, value: &Term) {
        if let Some((trail, last)) = self.trail() {
            trail.mention(value);
            trail.mentioned.insert(dimension.0, ());
            trail.add(Event::Assign(last, dimension, value.clone()));
        }
        self.product.assign(dimension, value);
    }

    fn forget(&mut self, dimension: Dimension) {
        if self.trail.as_ref().is_some_and(|trail| trail.mentioned.get(dimension.0).is_some())
            && let Some((trail, last)) = self.trail()
        {
            trail.mentioned.remove(dimension.0);
            trail.add(Event::Forget(last, dimension));
        }
        self.product.forget(dimension);
    }

    fn restrict(&mut self, term: &Term, range: Interval) -> Feasible {
        self.note_restriction(term, &[range]);
        self.product.restrict(term, range)
    }

    fn assume(&mut self, difference: &Term, comparison: Comparison) -> Feasible {
        match Interval::ALL.satisfying(comparison).filter(|_| comparison != Comparison::NotEqual) {
            Some(range) => self.note_restriction(difference, &[range]),
            None => {
                self.note_restriction(difference, &[Interval::at_most(-1), Interval::at_least(1)])
            }
        }
        self.product.assume(difference, comparison)
    }

    fn confine(&mut self, term: &Term, number: &Number) -> Feasible {
        self.note_restriction(term, number.pieces());
        self.product.confine(term, number)
    }

    fn meet(&mut self, other: &Self) -> Feasible {
        let (ours, mut theirs) = (self.product.clone(), other.clone());
        if let Some((trail, last)) = theirs.trail() {
            trail.mention_all(&ours);
            trail.add(Event::Meet(last, ours));
        }
        self.trail = theirs.trail;
        self.product.meet(&other.product)
    }

    fn dimensions(&self, among: RangeInclusive<u64>) -> Vec<Dimension> {
        let dimensions = self.product.dimensions(among.clone());
        let Some(Trail { mentioned, last: Some(_), .. }) = &self.trail else { return dimensions };
        let mut all = mentioned.clone();
        dimensions.into_iter().for_each(|dimension| all.insert(dimension.0, ()));
        all.range(among).map(|(key, _)| Dimension(key)).collect()
    }

    fn relations(&self) -> Vec<(Linear, Interval)> {
        self.product.relations()
    }

    fn constraints(&self) -> Vec<Constraint> {
        self.product.constraints()
    }

    fn take_work(&self) -> u64 {
        self.product.take_work()
    }
}
