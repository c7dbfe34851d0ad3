// Runs before anything else, so that the two large downloads start at once.

import { unpack } from "./unpack";

export { Analyst } from "./analyst";

/** The first paint waits for this, so it has the compression that browsers undo natively. */
export const pageModule = unpack(PAGE_FILE, (packed) =>
  packed.pipeThrough(new DecompressionStream("deflate-raw")),
);
