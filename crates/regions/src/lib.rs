//! A field-sensitive points-to analysis: which blocks each pointer may reach, and how their bytes
//! are used. The encoding lays memory out by it, and the slicer finds dependences through it.
//!
//! It says nothing of a *foreign* pointer: one that is an input, or comes from unwritten or invalid
//! memory. Each user must allow for those in its own way.

mod closure;
mod map;
mod statements;
mod unify;

use invar_base::Fuel;
use invar_ir::Program;

pub use map::*;
pub use statements::*;

impl Regions {
    /// With `keeps_all_pointers`, bits that hold an address have a lane even if nothing loads them.
    pub async fn new(program: &Program, keeps_all_pointers: bool, fuel: &Fuel) -> Self {
        unify::regions(program, keeps_all_pointers, fuel).await
    }

    /// Checks the map against each statement, by rules of its own.
    pub fn is_closed(&self, program: &Program) -> bool {
        closure::is_closed(program, self)
    }
}
