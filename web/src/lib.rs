//! The Invar playground. It links no engine: all analysis happens in the worker.
//!
//! [`state`] holds all that the page knows, and changes only by reducing an action. It never
//! touches the browser, so it is tested natively. `components` draw it, one panel each, and `app`
//! carries out the effects that the reducer asks for.

mod app;
mod browser;
pub mod catalogue;
mod cells;
mod components;
pub mod course;
mod overlay;
mod plot;
pub mod state;
mod words;

pub use app::start;
