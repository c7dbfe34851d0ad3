//! The most precise value of a domain that covers all models of a formula (Reps, Sagiv and Yorsh,
//! "Symbolic implementation of the best transformer", 2004), by the bilateral algorithm of Thakur,
//! Elder and Reps (2012).
//!
//! `lower` is the join of the models so far, and `upper` covers all models. Each question takes a
//! consequence of `lower` that `upper` lacks: a model that breaks it raises `lower`, and if there
//! is none it lowers `upper`. So `upper` may be used at any time. Unlike the papers, `upper` starts
//! at what the usual transformers give, and `lower` at runs of the block on chosen values.

use invar_domains::*;

use super::precondition::value_of;
use super::{Block, FormulaId, Formulas, Meanings, NewOracle, Oracle, Reply, Traced};

/// The most dimensions of one block that are looked at.
const MOST_DIMENSIONS: usize = 16;
const RUNS: u32 = 8;
/// The fuel for one block, and for one question before the caller gets control back.
const BUDGET: u64 = 12_000_000;
const SLICE: u64 = 50_000;
/// A bound beyond this is not looked for.
const FARTHEST: i128 = 1 << 66;

/// What one step has found.
pub enum Progress {
    /// This model is now part of the lower value. It may come from a run, with no solver.
    Model {
        values: Vec<(Dimension, i128)>,
        is_run: bool,
    },
    /// No model breaks this constraint, which is now part of the upper value.
    Bound(Constraint),
    Nothing,
    /// The upper value is final.
    Done,
    /// The formula has no model.
    Impossible,
}

pub struct Bilateral {
    formulas: Formulas,
    condition: FormulaId,
    dimensions: Vec<(Dimension, FormulaId)>,
    oracle: Box<dyn Oracle>,
    pub lower: Option<Product>,
    pub upper: Product,
    /// What has been confirmed, or given up. `upper` may be unable to keep it.
    settled: Vec<Constraint>,
    /// A form and a direction for each question about a bound.
    attempts: Vec<(Linear, i128)>,
    /// The question that the oracle has not finished with.
    question: Option<(Constraint, FormulaId)>,
    runs: u32,
    /// The fuel that it has taken.
    pub work: u64,
}

/// The halves of a range of more than one value. Equalities stay whole, as some domains have
/// nothing else.
fn sides(constraint: Constraint) -> Vec<Constraint> {
    let Constraint::Linear(form, range) = &constraint else { return vec![constraint] };
    let halves = [Interval::at_least(range.low()), Interval::at_most(range.high())];
    let halves = halves.into_iter().filter(|&half| half != Interval::ALL);
    let whole = range.as_point().map(|_| *range);
    whole.into_iter().chain(halves).map(|it| Constraint::Linear(form.clone(), it)).collect()
}

impl Bilateral {
    /// For the dimensions that a history touches, and those that the value relates to them.
    /// `None` if there is nothing new to look at.
    pub fn of_history(value: &Traced, meanings: &dyn Meanings, oracle: NewOracle) -> Option<Self> {
        const REACH: usize = 2000;
        let mut block = value.has_news().then(|| Block::ending_in(value, REACH, meanings))??;
        let mut upper = value.product.clone();
        let mut chosen = block.touched.clone();
        for (form, _) in upper.relations() {
            if form.summands().iter().any(|it| block.touched.get(it.0.0).is_some()) {
                form.summands().iter().for_each(|it| chosen.insert(it.0.0, ()));
            }
        }
        chosen.retain(|key| block.values.get(key).is_some());
        let mut dimensions = Vec::new();
        for dimension in chosen.iter().take(MOST_DIMENSIONS).map(|(key, _)| Dimension(key)) {
            let value = value_of(&mut block.formulas, &mut block.values, meanings, dimension);
            let range = upper.range(dimension).clamp(meanings.limits(dimension));
            upper.assign(dimension, &Term::dimension(dimension, range));
            dimensions.push((dimension, value));
        }
        let search = Self::new(block.formulas, block.condition, dimensions, upper, oracle);
        Some(Self { work: block.work, ..search })
    }

    fn new(
        formulas: Formulas,
        condition: FormulaId,
        dimensions: Vec<(Dimension, FormulaId)>,
        upper: Product,
        oracle: NewOracle,
    ) -> Self {
        Self {
            formulas,
            condition,
            dimensions,
            oracle: oracle(condition),
            lower: None,
            upper,
            settled: Vec::new(),
            attempts: Vec::new(),
            question: None,
            runs: 0,
            work: 0,
        }
    }

    pub fn dimensions(&self) -> impl Iterator<Item = Dimension> {
        self.dimensions.iter().map(|each| each.0)
    }

    pub fn step(&mut self) -> Progress {
        self.work += 200 + self.upper.take_work();
        if self.work > BUDGET {
            return Progress::Done;
        }
        if self.runs < RUNS {
            return self.run();
        }
        let question = match self.question.take() {
            None if self.lower.is_some() => {
                let Some(claim) = self.consequence() else { return Progress::Done };
                let Some(denial) = self.denial(&claim) else {
                    self.settled.push(claim);
                    return Progress::Nothing;
                };
                Some((claim, denial))
            }
            question => question,
        };
        let wanted: Vec<FormulaId> = self.dimensions.iter().map(|each| each.1).collect();
        let denial = question.as_ref().map(|question| question.1);
        let (reply, work) = self.oracle.ask(&self.formulas, denial, &wanted, SLICE);
        self.work += work;
        match (reply, question) {
            (Reply::Unfinished, question) => self.question = question,
            (Reply::Impossible, None) => return Progress::Impossible,
            (Reply::Unknown, None) => return Progress::Done,
            (Reply::Impossible, Some((claim, _))) => {
                self.settled.push(claim.clone());
                return match self.upper.constrain(&claim) {
                    Ok(()) => Progress::Bound(claim),
                    Err(Infeasible) => Progress::Impossible,
                };
            }
            (Reply::Unknown, Some((claim, _))) => self.settled.push(claim),
            (Reply::Model(values), question) => {
                let progress = self.join(&values, false);
                // A model of a weaker formula may leave the claim standing.
                if matches!(progress, Progress::Nothing) {
                    self.settled.extend(question.map(|question| question.0));
                }
                return progress;
            }
        }
        Progress::Nothing
    }

    /// Runs the block with each unknown at an end of its range, or as near to 0 as can be.
    fn run(&mut self) -> Progress {
        let run = self.runs;
        self.runs += 1;
        self.work += 10 * self.formulas.count() as u64;
        let values = self.formulas.evaluate(&mut |id, range| {
            let mixed = (id.raw() + 1).wrapping_mul(0x9e37_79b9).wrapping_mul(2 * run + 1) >> 20;
            let plain = 0.clamp(range.low(), range.high());
            let end =
                [plain, range.low(), range.high()][if run < 3 { run } else { mixed % 3 } as usize];
            if end.abs() < FARTHEST { end } else { plain }
        });
        let model: Option<Vec<i128>> = self.dimensions.iter().map(|it| values[it.1]).collect();
        match model.filter(|_| values[self.condition] == Some(1)) {
            Some(model) => self.join(&model, true),
            None => Progress::Nothing,
        }
    }

    fn join(&mut self, model: &[i128], is_run: bool) -> Progress {
        let values: Vec<_> = self.dimensions().zip(model.iter().copied()).collect();
        let point = self.upper.of_model(&values);
        self.lower = Some(match &self.lower {
            Some(lower) if point.is_within(lower) => return Progress::Nothing,
            Some(lower) => lower.join(&point),
            None => point,
        });
        Progress::Model { values, is_run }
    }

    /// Something that holds of `lower`, and is not known of `upper`.
    fn consequence(&mut self) -> Option<Constraint> {
        let lower = self.lower.as_ref()?;
        let is_open =
            |claim: &Constraint| !self.settled.contains(claim) && !self.upper.entails(claim);
        let claim = lower.formula().into_iter().flat_map(sides).find(is_open)?;
        let Constraint::Linear(form, range) = &claim else { return Some(claim) };
        if range.is_finite() {
            return Some(claim);
        }
        // Seen from the side of the bound, it is an upper one.
        let sign = if range.low() == -INFINITY { 1 } else { -1 };
        let term = form.to_term(&|dimension| self.upper.range(dimension)).times(sign);
        let turned = |range: Interval| if sign == 1 { range } else { -range };
        let confirmed = self.settled.iter().filter_map(|settled| match settled {
            Constraint::Linear(own, range) if own == form => Some(turned(*range).high()),
            _ => None,
        });
        let reached = turned(*range).high();
        let known = self.upper.bound(&term).high().min(FARTHEST);
        let limit = confirmed.filter(|&bound| bound > reached).fold(known, i128::min);
        if reached.abs() >= FARTHEST || reached >= limit {
            return Some(claim);
        }
        let attempt = self.attempts.iter().filter(|each| each.0 == *form && each.1 == sign).count();
        self.attempts.push((form.clone(), sign));
        let halfway = reached + (limit - 1 - reached) / 2;
        // The solver may creep, so the steps grow. If the bound is not near, the usual transformers
        // are likely to be right, and one model shows that.
        let bound = match attempt {
            ..2 => reached,
            4 => limit - 1,
            _ => halfway.min(reached + (1 << (2 * attempt - 3).min(70))),
        };
        Some(Constraint::Linear(form.clone(), turned(Interval::at_most(bound))))
    }

    /// The condition that a model breaks a claim, unless the claim is too large to pursue.
    fn denial(&mut self, claim: &Constraint) -> Option<FormulaId> {
        if let Constraint::Linear(_, range) = claim
            && range.low().abs().min(range.high().abs()) >= FARTHEST
        {
            return None;
        }
        let dimensions = &self.dimensions;
        let holds = self.formulas.constraint(claim, &mut |formulas, dimension| {
            let found = dimensions.iter().find(|each| each.0 == dimension);
            found.map_or_else(|| formulas.unknown(Interval::ALL), |each| each.1)
        });
        Some(self.formulas.negation(holds))
    }
}

/// The least value below `upper` that covers the values of `dimensions` in all models of
/// `condition`, or one between the two if that takes over `fuel`. `None` if there is no model.
pub fn abstraction(
    formulas: Formulas,
    condition: FormulaId,
    dimensions: Vec<(Dimension, FormulaId)>,
    upper: Product,
    oracle: NewOracle,
    fuel: u64,
) -> Option<Product> {
    let mut search = Bilateral::new(formulas, condition, dimensions, upper, oracle);
    while search.work < fuel {
        match search.step() {
            Progress::Done => break,
            Progress::Impossible => return None,
            _ => {}
        }
    }
    Some(search.upper)
}
