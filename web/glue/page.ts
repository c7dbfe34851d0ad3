// Starts the Rust page, and gives it what it asks of JavaScript beside early.ts.
// web/src/browser/glue.rs declares that.

import initialise from "invar-web";

export { Arrows } from "./arrows";
export { Editor } from "./editor";
export { layOutGraph } from "./graph";
export { drawHeap } from "./heap";
export { copyText, download, fetchText, keepInView, moveFocus, rescueFocus } from "./host";
export { scrollToEnd, showMarkdown } from "./lesson";
export { Listing } from "./listing";

initialise({ module_or_path: invarEarly.pageModule }).catch(reportError);
