//! Notices when refinement merely unrolls a loop or a recursion, and generalises.
//!
//! The sign is a family of atoms that keeps growing: `i <= 0`, `i <= 1`, `i <= 2`. The remedies are
//! tried in turn, cheapest first. Most fit templates (equations, congruences, bounds) to the loop,
//! over the program's own terms and over those that the interpolants suggest. Between them, the
//! loop is given room to be unrolled by explicit values, which is far quicker than by refinement.

use invar_base::int_ops::{Abs, BitTest};
use invar_base::{Fuel, IndexSet, Int};
use invar_smt::terms::{Sort, TermId, Terms};

use super::graph::Point;
use super::precision::{Family, comparison};
use super::search::Search;
use crate::induction::{Fitter, Level};

/// A family that this many refinements have added to is unrolling.
const UNROLLING: u32 = 3;
/// So is a point with this many refinements, whatever its atoms look like. It doubles each time.
const FIRST_PATIENCE: u32 = 8;
/// How many counters each growing form is related to.
const MOST_COUNTERS: usize = 6;
/// A longer step comes from the limits of a type, not from a round of a loop.
const LONGEST_STEP_BITS: usize = 20;
/// The fuel for the concrete runs that templates are first fitted to.
const SAMPLING: u64 = 40_000;

#[derive(Clone, Copy)]
enum Remedy {
    Fit(Level),
    Unroll(usize),
}

const REMEDIES: [Remedy; 9] = [
    Remedy::Fit(Level::Linear),
    Remedy::Unroll(450),
    Remedy::Fit(Level::Pairs),
    Remedy::Fit(Level::Polynomial),
    Remedy::Fit(Level::Cases),
    Remedy::Unroll(4_400),
    Remedy::Fit(Level::Cases),
    Remedy::Unroll(18_000),
    Remedy::Fit(Level::Cases),
];

#[derive(Default)]
pub struct Generaliser<'a> {
    fitter: Option<Box<Fitter<'a>>>,
    /// How many remedies have been tried, and how often one was called for without a family.
    tried: usize,
    impatient: u32,
    /// The size of the unrolling families when a remedy was last tried.
    unrolled: usize,
}

fn is_unrolling(family: &&Family) -> bool {
    family.refinements >= UNROLLING
}

impl Search<'_> {
    /// Tries remedies, if one is called for, until one changes the abstraction. Says how it did.
    pub async fn generalise(&mut self, is_stuck: bool, fuel: &Fuel) -> Option<&'static str> {
        let precisions = || self.graph.points.iter().map(|point| &point.precision);
        let families =
            precisions().flat_map(|precision| precision.families.values()).filter(is_unrolling);
        let unrolled: IndexSet<TermId> =
            families.flat_map(|family| &family.atoms).copied().collect();
        let generaliser = &mut self.generaliser;
        let is_impatient = precisions().any(|precision| {
            precision.refinements >> generaliser.impatient.min(31) >= FIRST_PATIENCE
        });
        if !is_stuck && !is_impatient && unrolled.len() <= generaliser.unrolled {
            return None;
        }
        generaliser.impatient += u32::from(is_impatient);
        generaliser.unrolled = unrolled.len();
        while let Some(&remedy) = REMEDIES.get(self.generaliser.tried) {
            self.generaliser.tried += 1;
            let is_news = match remedy {
                Remedy::Fit(level) => self.fit(level, fuel).await,
                Remedy::Unroll(room) => !self.is_textbook && self.make_room(room),
            };
            if is_news {
                self.graph
                    .points
                    .iter_mut()
                    .for_each(|point| point.precision.forget(&self.encoder.terms, &unrolled));
                self.start_over();
                return Some(
                    "The interpolants only count the rounds of a loop, so these were fitted to the loop instead. They hold in every round.",
                );
            }
        }
        None
    }

    /// Tells whether it has found new invariants.
    async fn fit(&mut self, level: Level, fuel: &Fuel) -> bool {
        if self.generaliser.fitter.is_none() {
            let Some(mut fitter) = Fitter::new(self.context, self.encoder.theory(), fuel).await
            else {
                return false;
            };
            fitter.sample(SAMPLING, fuel).await;
            self.generaliser.fitter = Some(Box::new(fitter));
        }
        let Some(fitter) = &mut self.generaliser.fitter else { return false };
        if level == Level::Polynomial {
            if !fitter.hints.has_products {
                return false;
            }
            fitter.sample(50 * SAMPLING, fuel).await;
        }
        for point in &self.graph.points {
            let Some(location) = fitter.encoder.location(&self.encoder.route(point.location))
            else {
                continue;
            };
            let terms = &mut self.encoder.terms;
            let suggested = [
                splits(point),
                point.precision.cartesian.iter().copied().collect(),
                extrapolations(terms, point),
            ];
            let [splits, claims, forms] = suggested.map(|formulas| {
                formulas
                    .into_iter()
                    .filter_map(|formula| fitter.encoder.import(location, terms, formula))
                    .collect::<Vec<TermId>>()
            });
            fitter.hints.suggest(&fitter.encoder.terms, &splits, &claims, &forms);
        }
        fitter.strengthen(level, self.context, fuel).await;
        self.adopt()
    }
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
