//! The costly parts of the analysis, which a caller hands in. What it does not name, the linker
//! drops, so a small build has only the cheap rungs.

use std::pin::Pin;

use invar_base::Fuel;
use invar_domains::{Product, Selection};
use invar_ir::{CheckId, Program};
use invar_report::{Domain, Options};

use crate::Numbers;
use crate::iteration::Findings;
use crate::segments::Arrays;
use crate::semantics::Context;
use crate::symbolic::{Bilateral, NewOracle, Progress};

#[derive(Clone, Copy)]
pub struct Equipment(pub(crate) Option<Tools>);

type Refute = for<'a> fn(
    &'a Context<'a>,
    &'a mut Findings<Numbers>,
    &'a [CheckId],
    NewOracle,
    &'a Fuel,
) -> Pin<Box<dyn Future<Output = ()> + 'a>>;

#[derive(Clone, Copy)]
pub(crate) struct Tools {
    pub oracle: NewOracle,
    pub product: fn(&Selection) -> Product,
    pub arrays: fn(&Program, bool) -> Arrays,
    pub refute: Refute,
    pub start_best: fn(&Numbers, &Program, NewOracle) -> Option<Bilateral>,
    pub step_best: fn(&mut Bilateral) -> Progress,
}

impl Equipment {
    /// Intervals, bounds on a few linear forms, partitions and unrolling.
    pub const LIGHT: Self = Self(None);

    /// Every domain, backward propagation and best transformers.
    pub const fn full(oracle: NewOracle) -> Self {
        Self(Some(Tools {
            oracle,
            product: Product::new,
            arrays: Arrays::new,
            refute: |cx, findings, checks, oracle, fuel| {
                Box::pin(crate::backward::refute(cx, findings, checks, oracle, fuel))
            },
            start_best: |value, program, oracle| Bilateral::of_history(value, program, oracle),
            step_best: Bilateral::step,
        }))
    }

    /// Whether it has all that the options name. If not, the analysis proves nothing.
    pub fn can_honour(self, options: &Options) -> bool {
        let is_light = |domain| matches!(domain, &Domain::Intervals | &Domain::Partitions);
        self.0.is_some() || !options.best_transformers && options.domains.iter().all(is_light)
    }
}
