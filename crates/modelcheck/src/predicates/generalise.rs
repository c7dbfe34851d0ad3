//! Notices when refinement merely unrolls a loop or a recursion, and generalises.
//!
//! The sign is a family of atoms that keeps growing: `i <= 0`, `i <= 1`, `i <= 2`. There are two
//! remedies. One fits templates (equations, congruences, bounds) to the loop, over the program's
//! own terms and those that the interpolants suggest. The other gives the loop room to be unrolled
//! by explicit values, which is far quicker than by refinement. Either may be in vain, so each gets
//! fuel in proportion to what the search has spent.

use std::collections::VecDeque;

use invar_base::int_ops::{Abs, BitTest};
use invar_base::{Fuel, IndexSet, Int, Task};
use invar_encode::Theory;
use invar_ir::Route;
use invar_smt::terms::{Import, Sort, TermId, Terms};

use super::graph::Point;
use super::precision::{Family, comparison};
use super::search::Search;
use crate::Context;
use crate::induction::{Fitter, Level};

/// A family that this many refinements have added to is unrolling.
const UNROLLING: u32 = 3;
/// So is a point with this many refinements, whatever its atoms look like. It doubles each time.
const FIRST_PATIENCE: u32 = 8;
/// A state machine needs many refinements anyway, so it gets this many times as many.
const STATE_MACHINE_TOLERANCE: u32 = 4;
/// How many counters each growing form is related to.
const MOST_COUNTERS: usize = 6;
/// A longer step comes from the limits of a type, not from a round of a loop.
const LONGEST_STEP_BITS: usize = 20;
/// The fuel for the concrete runs that templates are first fitted to, and polynomials.
const SAMPLING: [u64; 2] = [40_000, 2_000_000];
/// The fuel that fitting may take beyond what refinement has taken, and how much it takes at once.
const HEAD_START: u64 = 3_000_000;
const SLICE: u64 = 50_000;
/// Roughly the fuel for one explicit round of a small loop.
const COST_OF_A_ROUND: u64 = 1_500;
const ROOMS: [usize; 4] = [400, 1_500, 4_400, 18_000];
/// The last comes again, for the atoms that interpolants have brought since.
const LEVELS: [Level; 7] = [
    Level::Linear,
    Level::Pairs,
    Level::Polynomial,
    Level::Table,
    Level::Slopes,
    Level::Cases,
    Level::Cases,
];

/// What came of looking for a remedy.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    /// The abstraction has changed, and the search has started over.
    Applied,
    /// One is being worked on.
    Pending,
    None,
}

pub struct Generaliser<'a> {
    fitter: Option<Box<Fitter<'a>>>,
    /// It has the fitter while it runs.
    fitting: Option<Task<'a, Option<Box<Fitter<'a>>>>>,
    levels: VecDeque<Level>,
    /// The fuel that fitting has taken.
    spent: u64,
    /// How often a remedy was called for without a family.
    impatient: u32,
    /// The size of the unrolling families when one last was.
    unrolled: usize,
    /// The fuel that had been spent at the last leap.
    leapt: u64,
}

impl Default for Generaliser<'_> {
    fn default() -> Self {
        Self {
            fitter: None,
            fitting: None,
            levels: LEVELS.into(),
            spent: 0,
            impatient: 0,
            unrolled: 0,
            leapt: 0,
        }
    }
}

/// For each point: atoms to tell cases apart by, formulas that may hold, and atoms whose forms may
/// be bounded.
struct Suggestions(Terms, Vec<(Route, [Vec<TermId>; 3])>);

fn is_unrolling(family: &&Family) -> bool {
    family.refinements >= UNROLLING
}

impl<'a> Search<'a> {
    /// Works on a remedy if one is called for, as it is when refinement `is_stuck`.
    pub async fn generalise(&mut self, is_stuck: bool, fuel: &Fuel) -> Remedy {
        let precisions = || self.graph.points.iter().map(|point| &point.precision);
        let tolerance = if self.interests.is_state_machine() { STATE_MACHINE_TOLERANCE } else { 1 };
        let families = precisions().flat_map(|precision| precision.families.values());
        let families = families.filter(|family| family.refinements >= tolerance * UNROLLING);
        let unrolled: IndexSet<TermId> =
            families.flat_map(|family| &family.atoms).copied().collect();
        let generaliser = &mut self.generaliser;
        let is_impatient = precisions().any(|it| {
            it.refinements >> generaliser.impatient.min(31) >= tolerance * FIRST_PATIENCE
        });
        let has_cycles = self.graph.points.iter().any(|point| point.entry.is_none());
        let is_due =
            has_cycles && (is_stuck || is_impatient || unrolled.len() > generaliser.unrolled);
        generaliser.impatient += u32::from(is_impatient);
        generaliser.unrolled = unrolled.len();

        let share = HEAD_START + fuel.spent() - generaliser.spent;
        let limit = if is_stuck { share.max(generaliser.spent + self.budget) } else { share };
        // What other engines have established burdens every query, so it too waits until now.
        let mut is_news = is_due && self.adopt();
        while !is_news && self.generaliser.spent < limit {
            if self.generaliser.fitting.is_none() {
                let Some(level) = is_due.then(|| self.generaliser.levels.pop_front()).flatten()
                else {
                    break;
                };
                let (suggestions, fitter) = (self.suggestions(), self.generaliser.fitter.take());
                let (context, theory) = (self.context, self.encoder.theory());
                self.generaliser.fitting = Some(Task::new(|fuel| {
                    fit(fitter, (context, theory), level, suggestions, fuel)
                }));
            }
            let Some(task) = &mut self.generaliser.fitting else { break };
            let before = task.spent();
            let (result, cost) = (task.advance(SLICE), task.spent() - before);
            self.generaliser.spent += cost;
            if let Some(fitter) = result {
                if fitter.is_none() {
                    self.generaliser.levels.clear();
                }
                (self.generaliser.fitter, self.generaliser.fitting) = (fitter, None);
                is_news = self.adopt();
            }
            fuel.burn(cost).await;
        }
        let is_affordable =
            |&&room: &&usize| is_stuck || room as u64 * COST_OF_A_ROUND <= fuel.spent();
        let room = ROOMS.iter().filter(is_affordable).find(|&&room| room > self.extra_room);
        if let Some(&room) = room.filter(|_| is_due && !is_news && !self.is_textbook) {
            is_news = self.make_room(room);
        }
        if !is_news {
            let is_pending =
                self.generaliser.fitting.is_some() || is_due && !self.generaliser.levels.is_empty();
            return if is_pending { Remedy::Pending } else { Remedy::None };
        }
        for point in &mut self.graph.points {
            point.precision.forget(&self.encoder.terms, &unrolled);
        }
        self.start_over();
        Remedy::Applied
    }

    /// Whether it is time to try if a spurious path's inputs fail once its loops have run their
    /// course. They are tried for longer as the search goes on.
    pub fn is_time_to_leap(&mut self, fuel: &Fuel) -> bool {
        let generaliser = &mut self.generaliser;
        let is_unrolling = generaliser.unrolled > 0 || generaliser.impatient > 0;
        let is_time = is_unrolling && !self.is_textbook && fuel.spent() > 2 * generaliser.leapt;
        if is_time {
            generaliser.leapt = fuel.spent();
        }
        is_time
    }

    fn suggestions(&mut self) -> Suggestions {
        let (mut suggestions, mut import) =
            (Suggestions(Terms::new(), Vec::new()), Import::default());
        for point in &self.graph.points {
            let (route, terms) = (self.encoder.route(point.location), &mut self.encoder.terms);
            let mut lists = [
                splits(point),
                point.precision.cartesian.iter().copied().collect(),
                extrapolations(terms, point),
            ];
            for formula in lists.iter_mut().flatten() {
                *formula = import.term(terms, &mut suggestions.0, *formula);
            }
            suggestions.1.push((route, lists));
        }
        suggestions
    }
}

/// Shares what it establishes through the context. `None` if the program is too large to fit.
async fn fit<'a>(
    fitter: Option<Box<Fitter<'a>>>,
    (context, theory): (&'a Context<'a>, Theory),
    level: Level,
    Suggestions(terms, points): Suggestions,
    fuel: Fuel,
) -> Option<Box<Fitter<'a>>> {
    let is_new = fitter.is_none();
    let mut fitter = match fitter {
        Some(fitter) => fitter,
        None => Box::new(Fitter::new(context, theory, &fuel).await?),
    };
    let is_polynomial = level == Level::Polynomial;
    if is_polynomial && !fitter.hints.has_products
        || level == Level::Table && !fitter.system.is_recursive()
    {
        return Some(fitter);
    }
    if is_new || is_polynomial {
        fitter.sample(SAMPLING[usize::from(is_polynomial)], &fuel).await;
    }
    for (route, mut lists) in points {
        let Some(location) = fitter.encoder.location(&route) else { continue };
        for list in &mut lists {
            *list = list
                .iter()
                .filter_map(|&formula| fitter.encoder.import(location, &terms, formula))
                .collect();
        }
        fitter.hints.suggest(&fitter.encoder.terms, &lists[0], &lists[1], &lists[2]);
    }
    fitter.strengthen(level, context, &fuel).await;
    Some(fitter)
}

/// The atoms that tell cases apart, and do not count rounds.
fn splits(point: &Point) -> Vec<TermId> {
    let is_counting = |atom: &TermId| {
        point
            .precision
            .families
            .values()
            .filter(is_unrolling)
            .any(|family| family.atoms.contains(atom))
    };
    point.precision.boolean.iter().copied().filter(|atom| !is_counting(atom)).collect()
}

/// Atoms whose forms stay put while a family grows. If `s <= 5` is followed by `s <= 10`, then
/// `s - 5 * i` may be bounded, for a counter `i`. If `x + y` is followed by `x + 2 * y`, `y` may be.
fn extrapolations(terms: &mut Terms, point: &Point) -> Vec<TermId> {
    let (mut forms, mut growing) = (IndexSet::default(), Vec::new());
    for family in point.precision.families.values() {
        let mut latest = family.atoms.iter().rev().filter_map(|&atom| comparison(terms, atom));
        let (Some((form, bound)), earlier) = (latest.next(), latest.next()) else { continue };
        if terms.sort(form) != Sort::Int {
            continue;
        }
        forms.insert(form);
        match earlier {
            Some((other, _)) if other != form => drop(forms.insert(terms.subtract(form, other))),
            Some((_, other)) => {
                let step = terms.subtract(bound, other);
                let step = terms
                    .as_number(step)
                    .map(Abs::abs)
                    .filter(|step| step.bit_len() <= LONGEST_STEP_BITS);
                growing.extend(step.map(|step| (form, step)));
            }
            None => {}
        }
    }
    let counters = point.symbols.iter().filter(|&&symbol| terms.sort(symbol) == Sort::Int);
    let counters: Vec<(TermId, Int)> =
        counters.take(MOST_COUNTERS).map(|&symbol| (symbol, Int::ONE)).collect();
    for (at, (form, step)) in growing.iter().enumerate() {
        for (other, other_step) in growing[..at].iter().chain(&counters) {
            let (left, right) = (terms.scale(*form, other_step), terms.scale(*other, step));
            forms.extend([terms.subtract(left, right), terms.add(left, right)]);
        }
    }
    let zero = terms.int(0);
    let atoms = forms.into_iter().map(|form| terms.at_most(form, zero)).collect::<Vec<_>>();
    atoms.into_iter().map(|atom| terms.polarity(atom).0).collect()
}
