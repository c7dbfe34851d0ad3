//! What the annotated programs cannot test of the engines.

mod recording;
