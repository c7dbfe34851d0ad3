//! The interpreter, through its public interface.

mod contracts;
mod operators;
mod running;
mod shortcuts;
mod support;
mod testing;
mod tracing;
