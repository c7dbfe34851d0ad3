//! Abstract domains: sets of numbers, and of valuations, that an analysis can compute with.
//!
//! [`Lattice`] is all that iteration needs, and [`Numeric`] all that the meaning of statements
//! needs. [`Product`] implements both, for any [`Selection`] of domains.
//!
//! | Module | Its job |
//! |---|---|
//! | `term`, `linear`, `linearisation` | What a domain is asked about |
//! | `values`, `environment` | Sets of single numbers, and a set for each dimension |
//! | `relational` | Domains that relate dimensions |
//! | `product` | Their reduced product, and how it states itself |

mod environment;
mod linear;
mod linearisation;
mod numeric;
mod product;
mod relational;
mod term;
mod values;

pub use invar_lattices::*;
pub use linear::{Linear, Relation};
pub use numeric::{Constraint, Feasible, Infeasible, Numeric};
pub use product::{Product, Selection};
pub use term::{Dimension, Form, Term};
pub use values::Number;
