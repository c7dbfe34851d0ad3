//! Domains that relate dimensions. Each is a [`Factor`] of the product.

mod equalities;
mod extents;
mod factor;
mod pairs;
mod relations;
mod search;
mod systems;
mod table;

pub(crate) use equalities::Equalities;
pub(crate) use extents::Extents;
pub(crate) use factor::{Base, Factor, Merging, beyond};
pub(crate) use pairs::{OCTAGONS, PENTAGONS, Pairs};
pub(crate) use relations::Relations;
pub(crate) use search::search;
pub(crate) use systems::System;
