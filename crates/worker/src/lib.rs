//! The Web Worker that runs Invar behind the playground.
