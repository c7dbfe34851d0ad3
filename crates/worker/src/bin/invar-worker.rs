//! The worker that has every engine.

use invar_worker::Service;
use invar_worker::binding::{Worker, report_panics};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start() -> Worker {
    Worker::serving(Service::full())
}

fn main() {
    report_panics();
}
