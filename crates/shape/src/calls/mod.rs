//! Relational summaries of procedures.

mod cutting;
mod layers;

pub use cutting::{Frame, Handover};
