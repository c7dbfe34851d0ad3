//! Which domains a product is made of.

use std::rc::Rc;

use invar_report::{Domain, SubPolyhedra, VariantArray};

use super::{Plan, Product};
use crate::relational::*;
use crate::values::Kinds;
use crate::{Dimension, Linear};

#[derive(Clone, Debug)]
pub struct Selection {
    /// Those that are not numeric are ignored, and none at all means intervals.
    pub domains: Vec<Domain>,
    /// How many forms the cheap relational domain keeps beside them.
    pub relations: usize,
    pub subpolyhedra: SubPolyhedra,
    /// The forms of the program's conditions and annotations, whose bounds a join tries to keep.
    pub hints: Vec<Linear>,
    /// Whether a dimension measures a block of memory in bytes.
    pub is_extent: fn(Dimension) -> bool,
}

impl Default for Selection {
    fn default() -> Self {
        Self {
            domains: Vec::new(),
            relations: 0,
            subpolyhedra: SubPolyhedra::default(),
            hints: Vec::new(),
            is_extent: |_| false,
        }
    }
}

/// The scalar domain that is part of a domain.
fn kinds(domain: Domain) -> Kinds {
    match domain {
        Domain::Signs => Kinds::SIGNS,
        Domain::Constants | Domain::Equalities => Kinds::CONSTANTS,
        Domain::Disintervals => Kinds::DISINTERVALS,
        Domain::Congruences => Kinds::CONGRUENCES,
        Domain::Intervals
        | Domain::Pentagons
        | Domain::Octagons
        | Domain::Subpolyhedra
        | Domain::Polyhedra => Kinds::INTERVALS,
        Domain::Segments | Domain::Partitions => Kinds::default(),
    }
}

impl Product {
    /// Intervals, and bounds on at most `relations` short linear forms. A program that makes its
    /// products only here links no other relational domain.
    pub fn light(relations: usize) -> Self {
        let mut blanks: Vec<Rc<dyn Factor>> = Vec::new();
        if relations > 0 {
            blanks.push(Rc::new(Relations::new(relations)));
        }
        Self::of_plan(Plan { kinds: Kinds::INTERVALS, blanks, is_lazy: false, is_extent: None })
    }

    /// Knows nothing.
    pub fn new(selection: &Selection) -> Self {
        let related = if selection.relations > 0 { Kinds::INTERVALS } else { Kinds::default() };
        let kinds = selection.domains.iter().fold(related, |all, &domain| all | kinds(domain));
        let has = |domain| selection.domains.contains(&domain);
        let system =
            |options, is_convex| Rc::new(System::new(options, &selection.hints, is_convex));
        let mut blanks = Self::light(selection.relations).plan.blanks.clone();
        for &domain in Domain::VARIANTS.iter().filter(|&&domain| has(domain)) {
            blanks.push(match domain {
                Domain::Pentagons => Rc::new(Pairs::new(&PENTAGONS)),
                Domain::Octagons => Rc::new(Pairs::new(&OCTAGONS)),
                Domain::Equalities => Rc::new(Equalities::default()),
                Domain::Subpolyhedra => system(selection.subpolyhedra.clone(), false),
                Domain::Polyhedra => system(SubPolyhedra::default(), true),
                _ => continue,
            });
        }
        let has_pairs = has(Domain::Pentagons) || has(Domain::Octagons);
        let has_system = has(Domain::Subpolyhedra) || has(Domain::Polyhedra);
        let needs_extents = has_pairs && !has_system && selection.relations == 0;
        if needs_extents {
            blanks.push(Rc::new(Extents::new(selection.is_extent)));
        }
        Self::of_plan(Plan {
            kinds: kinds.or_intervals(),
            blanks,
            is_lazy: has_pairs || has_system,
            is_extent: needs_extents.then_some(selection.is_extent),
        })
    }
}
