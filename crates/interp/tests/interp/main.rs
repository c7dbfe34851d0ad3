//! The interpreter, through its public interface.

mod operators;
