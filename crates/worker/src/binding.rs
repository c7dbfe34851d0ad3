//! Binds [`Service`] to JavaScript. The event loop that calls it is web/glue/worker.ts.

use invar::protocol::Response;
use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;

use crate::{Host, Service};

#[wasm_bindgen]
extern "C" {
    #[wasm_bindgen(js_name = postMessage)]
    fn post_message(message: JsValue);
    #[wasm_bindgen(js_namespace = performance)]
    fn now() -> f64;
    #[wasm_bindgen(js_namespace = console, js_name = error)]
    fn log_error(message: String);
}

struct Browser;

impl Host for Browser {
    fn now(&self) -> f64 {
        now()
    }

    fn post(&mut self, response: Response) {
        // A trace can have more steps than a double counts.
        let serializer = Serializer::new().serialize_large_number_types_as_bigints(true);
        post_message(response.serialize(&serializer).expect("a response is plain data"));
    }
}

#[wasm_bindgen]
pub struct Worker(Service);

impl Worker {
    pub fn serving(service: Service) -> Self {
        Self(service)
    }
}

#[wasm_bindgen]
impl Worker {
    pub fn receive(&mut self, request: JsValue) -> Result<(), JsValue> {
        self.0.receive(serde_wasm_bindgen::from_value(request)?);
        Ok(())
    }

    pub fn work(&mut self) -> bool {
        self.0.work(&mut Browser)
    }
}

pub fn report_panics() {
    std::panic::set_hook(Box::new(|panic| log_error(panic.to_string())));
}
