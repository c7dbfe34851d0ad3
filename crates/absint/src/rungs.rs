//! The ladder: which domains each pass has, how it iterates, and when it is worth its cost.

use invar_domains::{Product, Selection};
use invar_ir::{CheckId, Expr, ExprKind, Program};
use invar_report::Domain::{self, *};
use invar_report::{Iteration, Options};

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
    pub purpose: Purpose,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Purpose {
    General,
    /// It only knows more about integers, which seldom tells what a pointer points to.
    Numbers,
    /// Its alarms go to the oracle.
    Backward,
}

impl Rung {
    fn new(name: &str, domains: &[Domain], relations: usize, settings: Settings) -> Self {
        let (name, domains) = (name.into(), domains.into());
        Self { name, domains, relations, settings, purpose: Purpose::General }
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
            splits_values: true,
            effort: if is_best { 100_000_000 } else { 12_000_000 },
            ..if domains.contains(&Partitions) { plain.partitioned() } else { plain }
        };
        let purpose = if is_best { Purpose::Backward } else { Purpose::General };
        Self { purpose, ..Self::new(&name, domains, 0, settings) }
    }

    /// The rung that serves best where there is time for only one.
    pub fn all_round(equipment: Equipment) -> Self {
        let domains: &[Domain] =
            if equipment.0.is_some() { &[Congruences, Equalities] } else { &[] };
        let settings = Settings { segments: equipment.0.is_some(), ..Settings::relating() };
        Self::new("equalities", domains, FORMS, settings)
    }

    /// What [`crate::verify`] climbs.
    pub fn ladder(options: &Options, equipment: Equipment) -> Vec<Self> {
        if !options.domains.is_empty() {
            let Options { domains, best_transformers, .. } = options;
            return vec![Self::of_domains(domains, Iteration::default(), *best_transformers)];
        }
        let (relating, unrolled) = (Settings::relating(), Settings::unrolled());
        let hidden = Settings { keeps_states: false, ..relating };
        let on = |purpose, name, domains, relations, settings| Self {
            purpose,
            ..Self::new(name, domains, relations, settings)
        };
        let numeric =
            |name, domains, relations| on(Purpose::Numbers, name, domains, relations, hidden);
        let backward =
            |domains, settings| on(Purpose::Backward, "backward", domains, FORMS, settings);
        let (stepped, rich) = (&[Congruences, Disintervals][..], &[Congruences, Equalities][..]);
        let mut ladder = vec![
            Self::new("intervals", &[], 0, Settings::first()),
            Self::new("linear bounds", &[], FORMS, relating),
            numeric("pentagons", &[Pentagons], FORMS),
            numeric("congruences and disintervals", stepped, FORMS),
            numeric("equalities", rich, FORMS),
            Self::new("unrolling", &[], FORMS, unrolled),
            numeric("octagons", &[Congruences, Equalities, Octagons], FORMS),
            numeric("subpolyhedra", &[Congruences, Subpolyhedra], 0),
            Self::new("segments", rich, FORMS, Settings { segments: true, ..hidden }),
            Self::new("partitions", rich, FORMS, hidden.partitioned()),
            Self::new("unrolling", &[], FORMS, Settings::wide()),
            numeric("polyhedra", &[Congruences, Polyhedra], 0),
            on(Purpose::Numbers, "polyhedra", &[Congruences, Polyhedra], 0, hidden.partitioned()),
            backward(rich, hidden),
            backward(&[], Settings { paths: 1, partitions: 8, open_rounds: 16, ..unrolled }),
            Self::new("unrolling", &[], 0, Settings::exhaustive()),
        ];
        ladder.retain(|rung| {
            let is_light = rung.domains.is_empty() && rung.purpose != Purpose::Backward;
            is_light || equipment.0.is_some()
        });
        if options.best_transformers {
            let is_plain = |rung: &&mut Self| rung.settings.certain_rounds == 0;
            for rung in ladder.iter_mut().skip(1).filter(is_plain) {
                (rung.settings.best_transformers, rung.purpose) = (true, Purpose::Backward);
            }
        }
        ladder
            .iter_mut()
            .for_each(|rung| rung.settings.is_traced = rung.purpose == Purpose::Backward);
        ladder
    }

    /// Whether it can do anything that the rungs before it could not.
    pub fn suits(&self, structure: &Structure, is_about_numbers: bool) -> bool {
        let exprs = &structure.program.exprs;
        let is_index = |(_, expr): (_, &Expr)| matches!(expr.kind, ExprKind::Element { .. });
        (is_about_numbers || self.purpose == Purpose::General && !self.is_costly())
            && (!self.settings.segments || structure.has_cycles() && exprs.iter().any(is_index))
            && (!self.settings.is_traced || self.is_costly() || structure.has_cycles())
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
