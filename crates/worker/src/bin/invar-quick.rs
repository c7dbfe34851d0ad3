//! The worker that gives a page its first answers. The linker drops what it does not name.

use invar_worker::Service;
use invar_worker::binding::{Worker, report_panics};
use wasm_bindgen::prelude::*;

#[wasm_bindgen]
pub fn start() -> Worker {
    Worker::serving(Service::quick())
}

fn main() {
    report_panics();
}
