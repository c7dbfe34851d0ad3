// All that the Rust page asks of JavaScript. web/src/browser/glue.rs declares the other side.

export { Analyst } from "./analyst";
export { Arrows } from "./arrows";
export { Editor } from "./editor";
export { layOutGraph } from "./graph";
export { copyText, download, keepInView, rescueFocus } from "./host";
