// Puts the examples, the lessons and the rules that they name into the site, as plain files.

import { cp } from "node:fs/promises";
import path from "node:path";

const FOLDERS = {
  examples: "static/examples",
  lessons: "static/lessons",
  rules: "crates/instrument/rules",
};

/** Only the tests read the solutions. */
const filter = (file) => path.parse(file).name !== "solution";

export const copyShelves = (root, site) =>
  Promise.all(
    Object.entries(FOLDERS).map(([name, folder]) =>
      cp(path.join(root, folder), path.join(site, name), { recursive: true, filter }),
    ),
  );
