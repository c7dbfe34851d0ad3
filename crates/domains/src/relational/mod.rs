//! Domains that relate dimensions. Each is a [`Factor`] of the product.

mod factor;
mod relations;
mod search;

pub(crate) use factor::{Base, Factor, Merging};
pub(crate) use relations::Relations;
pub(crate) use search::search;
