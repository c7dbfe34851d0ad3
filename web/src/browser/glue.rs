//! The exports of web/glue/early.ts and web/glue/page.ts.

use serde::Serialize;
use serde_wasm_bindgen::Serializer;
use wasm_bindgen::prelude::*;
use web_sys::Element;

#[wasm_bindgen(js_namespace = invarEarly)]
extern "C" {
    pub type Analyst;
    #[wasm_bindgen(constructor)]
    pub fn new(listener: &Closure<dyn Fn(JsValue)>) -> Analyst;
    #[wasm_bindgen(method)]
    pub fn post(this: &Analyst, request: JsValue);
    #[wasm_bindgen(method)]
    pub fn terminate(this: &Analyst);
}

#[wasm_bindgen(js_namespace = invarGlue)]
extern "C" {
    pub type Editor;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, tell: &Closure<dyn Fn(JsValue)>) -> Editor;
    #[wasm_bindgen(method)]
    pub fn show(this: &Editor, program: u32, name: &str, text: &str, is_rules: bool);
    #[wasm_bindgen(method)]
    pub fn decorate(this: &Editor, layer: &str, overlay: JsValue);
    #[wasm_bindgen(method)]
    pub fn reveal(this: &Editor, span: JsValue, focus: bool);
    #[wasm_bindgen(method, js_name = answerHover)]
    pub fn answer_hover(this: &Editor, known: JsValue);

    pub type Listing;
    #[wasm_bindgen(constructor)]
    pub fn new(parent: &Element, text: &str) -> Listing;
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Listing);

    pub type Arrows;
    #[wasm_bindgen(constructor)]
    pub fn new(drawing: &Element, layer: &Element) -> Arrows;
    #[wasm_bindgen(method)]
    pub fn draw(this: &Arrows);
    #[wasm_bindgen(method)]
    pub fn destroy(this: &Arrows);

    #[wasm_bindgen(js_name = layOutGraph, catch)]
    pub fn lay_out_graph(nodes: JsValue, edges: JsValue) -> Result<JsValue, JsValue>;
    #[wasm_bindgen(js_name = drawHeap)]
    pub fn draw_heap(frame: &Element, picture: JsValue);
    #[wasm_bindgen(js_name = moveFocus)]
    pub fn move_focus(frame: &Element, selector: &str, by: i32);
    #[wasm_bindgen(js_name = copyText)]
    pub fn copy_text(text: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = fetchText)]
    pub fn fetch_text(path: &str) -> js_sys::Promise;
    #[wasm_bindgen(js_name = showMarkdown)]
    pub fn show_markdown(frame: &Element, markdown: &str);
    #[wasm_bindgen(js_name = scrollToEnd)]
    pub fn scroll_to_end(frame: &Element, selector: &str);
    pub fn download(name: &str, text: &str);
    #[wasm_bindgen(js_name = keepInView)]
    pub fn keep_in_view(frame: &Element, selector: &str);
    #[wasm_bindgen(js_name = rescueFocus)]
    pub fn rescue_focus(frame: &Element, selector: &str);
}

pub fn to_js(value: &impl Serialize) -> JsValue {
    // A trace can have more steps than a double counts.
    let serializer = Serializer::new().serialize_large_number_types_as_bigints(true);
    value.serialize(&serializer).expect("only plain data goes to JavaScript")
}
