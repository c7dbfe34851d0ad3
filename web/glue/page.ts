// What the Rust page asks of JavaScript, beside analyst.ts. web/src/browser/glue.rs declares it.

export { Arrows } from "./arrows";
export { Editor } from "./editor";
export { layOutGraph } from "./graph";
export { copyText, download, keepInView, rescueFocus } from "./host";
