//! The interpreter, through its public interface.

mod operators;
mod running;
mod support;
mod testing;
mod tracing;
