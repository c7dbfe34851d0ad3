//! The ladder: which domains each pass has, how it iterates, and when it is worth its cost.

use std::collections::VecDeque;

use invar_domains::{Product, Selection};
use invar_ir::{CheckId, Expr, ExprKind, Program};
use invar_report::Domain::{self, *};
use invar_report::{Iteration, Options};

use crate::iteration::Alarm;
use crate::memory::keys::{self, Meaning};
use crate::settings::Settings;
use crate::structure::{self, Structure};
use crate::{Equipment, Numbers};

/// How many linear forms a rung bounds beside its domains.
const FORMS: usize = 32;

#[derive(Clone)]
pub struct Rung {
    /// What users know it by.
    pub name: String,
    domains: Vec<Domain>,
    relations: usize,
    pub settings: Settings,
}

/// What may silence an alarm. Each has all of those before it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Need {
    /// For a leak, or what a pointer points to.
    Paths,
    /// For a quantified formula.
    Elements,
    Numbers,
}

impl Need {
    pub fn of(program: &Program, alarm: &Alarm<Numbers>) -> Self {
        let Alarm::Condition(holds, _) = *alarm else { return Self::Paths };
        match program.exprs[holds].kind {
            ExprKind::Points(..) => Self::Paths,
            _ if program.exprs.has_logic(holds) => Self::Elements,
            _ => Self::Numbers,
        }
    }
}

/// The rungs that are left, on two sides: those that know more of each state, and those that follow
/// more paths. Programs need one side or the other, and cannot be told apart beforehand, so the
/// sides take turns by what they have cost.
pub struct Ladder {
    sides: [VecDeque<Rung>; 2],
    spent: [u64; 2],
    /// The side of the last rung.
    side: usize,
}

impl Ladder {
    pub fn new(options: &Options, equipment: Equipment) -> Self {
        let Options { domains, best_transformers, .. } = options;
        let sides = match domains[..] {
            [] => [Self::domains(*best_transformers), Self::paths()],
            _ => {
                let rung = Rung::of_domains(domains, Iteration::default(), *best_transformers);
                [vec![rung.apart_by_blocks()], vec![]]
            }
        };
        let mut sides = sides.map(VecDeque::from);
        if equipment.0.is_none() && domains.is_empty() {
            sides[0].retain(|rung| !rung.is_costly() && !rung.settings.is_traced);
        }
        Self { sides, spent: [0; 2], side: 0 }
    }

    fn domains(is_best: bool) -> Vec<Rung> {
        let relating =
            Settings { best_transformers: is_best, is_traced: is_best, ..Settings::relating() };
        let plain = Settings { keeps_states: false, ..relating };
        let segmented = Settings {
            segments: true,
            splits_on_flags: true,
            threshold_rounds: 3,
            effort: 14_000_000,
            ..plain
        };
        let traced = Settings { is_traced: true, best_transformers: false, ..plain };
        let followed = Settings {
            is_traced: true,
            paths: 1,
            partitions: 8,
            open_rounds: 16,
            ..Settings::unrolled()
        };
        let rich = &[Congruences, Equalities];
        vec![
            Rung::new("intervals", &[], 0, Settings::first()),
            Rung::new("linear bounds", &[], FORMS, relating),
            Rung::new("congruences and disintervals", &[Congruences, Disintervals], FORMS, plain),
            Rung::new("pentagons", &[Congruences, Pentagons], FORMS, plain),
            Rung::new("equalities", rich, FORMS, plain),
            Rung::new("segments", &[Congruences, Disintervals, Equalities], FORMS, segmented),
            Rung::new("octagons", &[Congruences, Equalities, Octagons], FORMS, plain),
            Rung::new("subpolyhedra", &[Congruences, Subpolyhedra], 0, plain),
            Rung::new("partitions", rich, FORMS, plain.partitioned()),
            Rung::new("polyhedra", &[Congruences, Polyhedra], 0, plain),
            Rung::new("backward", rich, FORMS, traced),
            Rung::new("backward", &[], FORMS, followed),
            Rung::new("partitions of polyhedra", &[Congruences, Polyhedra], 0, plain.partitioned()),
        ]
    }

    fn paths() -> Vec<Rung> {
        let kinds =
            [(FORMS, Settings::unrolled()), (FORMS, Settings::wide()), (0, Settings::exhaustive())];
        kinds.map(|(forms, settings)| Rung::new("unrolling", &[], forms, settings)).into()
    }

    /// The next rung, after the last has cost this much fuel. A rung that follows paths waits until
    /// the other side has spent a part of what it may cost.
    pub fn climb(&mut self, cost: u64) -> Option<Rung> {
        // On a small program too, a few rounds are unrolled before the costliest domains are tried.
        const LEAST_COST: u64 = 180_000;
        self.spent[self.side] += cost.max(LEAST_COST);
        let is_due = |rung: &Rung| self.spent[0] > self.spent[1] + rung.settings.effort / 8;
        let is_shown = self.sides[0].front().map(|rung| rung.settings.keeps_states);
        self.side =
            usize::from(is_shown.is_none_or(|it| !it && self.sides[1].front().is_some_and(is_due)));
        self.sides[self.side].pop_front()
    }
}

impl Rung {
    fn new(name: &str, domains: &[Domain], relations: usize, settings: Settings) -> Self {
        let (name, domains) = (name.into(), domains.into());
        Self { name, domains, relations, settings }
    }

    /// One pass on the product of some domains, with nothing more.
    pub fn of_domains(domains: &[Domain], iteration: Iteration, is_best: bool) -> Self {
        let names: Vec<&str> = domains.iter().map(|domain| domain.into()).collect();
        let name = if names.is_empty() { "intervals".into() } else { names.join(" × ") };
        let plain = Settings::plain(iteration);
        let settings = Settings {
            segments: domains.contains(&Segments),
            best_transformers: is_best,
            is_traced: is_best,
            keeps_relations: true,
            effort: if is_best { 100_000_000 } else { 12_000_000 },
            ..if domains.contains(&Partitions) { plain.partitioned() } else { plain }
        };
        Self::new(&name, domains, 0, settings)
    }

    /// Keeps the states in which an allocation has failed apart from the others. Joined, they
    /// would leave no domain anything to say of the block's size.
    fn apart_by_blocks(mut self) -> Self {
        self.settings.partitions = self.settings.partitions.max(Settings::first().partitions);
        self
    }

    /// The rung that serves best where there is time for only one.
    pub fn all_round(equipment: Equipment) -> Self {
        let domains: &[Domain] =
            if equipment.0.is_some() { &[Congruences, Equalities] } else { &[] };
        let settings = Settings { segments: equipment.0.is_some(), ..Settings::relating() };
        Self::new("equalities", domains, FORMS, settings)
    }

    /// Whether it can do anything that the rungs before it could not.
    pub fn suits(&self, structure: &Structure, need: Need) -> bool {
        let exprs = &structure.program.exprs;
        let is_index = |(_, expr): (_, &Expr)| matches!(expr.kind, ExprKind::Element { .. });
        let least = match () {
            _ if self.settings.segments => Need::Elements,
            _ if self.is_costly() || self.settings.is_traced => Need::Numbers,
            _ => Need::Paths,
        };
        least <= need
            && (!self.settings.segments
                || !structure.program.theory.bound.is_empty()
                || structure.has_cycles() && exprs.iter().any(is_index))
            && (!self.settings.is_traced
                || self.settings.certain_rounds == 0
                || structure.has_cycles())
    }

    /// Whether it relates variables by more than a few forms.
    pub fn is_costly(&self) -> bool {
        !self.domains.is_empty()
    }

    /// The value that knows nothing. Its hints come first from the checks that are `asked`.
    pub fn top(
        &self,
        program: &Program,
        options: &Options,
        equipment: Equipment,
        is_asked: &dyn Fn(CheckId) -> bool,
    ) -> Numbers {
        let is_light = self.domains.iter().all(|it| matches!(it, Intervals | Partitions));
        let product = match equipment.0.filter(|_| !is_light) {
            None => Product::light(self.relations),
            Some(tools) => (tools.product)(&Selection {
                domains: self.domains.clone(),
                relations: self.relations,
                subpolyhedra: options.subpolyhedra.clone(),
                hints: structure::hints(program, is_asked),
                is_extent: |dimension| matches!(keys::meaning(dimension), Meaning::Block(..)),
            }),
        };
        if self.settings.is_traced { Numbers::tracing(product) } else { product.into() }
    }
}
