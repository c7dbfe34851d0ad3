//! Program dependences and slices.
//!
//! [`Dependences`] is a program's graph of data and control dependences. It gives the [`Needs`] of
//! any [`Criterion`], and those make a [`Slice`].
//!
//! No execution is lost: if one of the program fails a check of the criterion, then so does one of
//! the slice. A slice that is not [exact](Slice::is_exact) may have more, so a failure in it is only
//! a candidate. Each input site gives its values in the same order in both. Unwritten memory gets
//! its values as it is loaded, so its streams may be read in another order.

mod build;
mod criterion;
mod cut;
mod effects;
mod flow;
mod foreign;
mod graph;
mod memory;
mod needs;
mod seeds;
mod show;

use invar_base::Fuel;
use invar_ir::Program;
use invar_transform::Derived;

pub use criterion::{Criterion, Keep, Observation};
pub use graph::Dependences;
pub use needs::{Needs, Stops};
pub use show::show;

/// It says nothing of the checks outside its criterion, and has no contracts, output or exit status.
pub struct Slice {
    pub derived: Derived,
    pub dropped: Stops,
}

impl Slice {
    /// Whether it gets to its criterion only where the program does.
    pub fn is_exact(&self) -> bool {
        self.dropped == Stops::default()
    }
}

/// For one criterion. For several, build the [`Dependences`] once.
pub async fn slice(program: &Program, criterion: &Criterion, fuel: &Fuel) -> Slice {
    let graph = Dependences::new(program, fuel).await;
    graph.needs(program, criterion, fuel).await.slice(program, fuel).await
}
