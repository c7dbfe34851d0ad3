//! Drawings of abstract heaps, and the same in words.

mod facts;
mod groups;
mod picture;
mod text;

pub use picture::Painter;
