// A worker's native stack is small and cannot be enlarged. Whatever nesting the front end accepts
// must fit in it, so each test searches for the deepest that is accepted.

import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { linkTo } from "./site.js";

const open = playground();
const TOO_DEEP = 4096;

const nest = (depth, before, core, after) => before.repeat(depth) + core + after.repeat(depth);
const inFunction = (body) => `int f(unsigned a) {\n${body}\nreturn 1 / a;\n}`;
const expression =
  (...parts) =>
  (depth) =>
    inFunction(`a = ${nest(depth, ...parts)};`);
const statement =
  (...parts) =>
  (depth) =>
    inFunction(nest(depth, ...parts));

/** Each with a depth that docs/limits.md promises. */
const SHAPES = {
  parentheses: [230, expression("(", "a", ")")],
  casts: [230, expression("(unsigned)", "a", "")],
  calls: [
    170,
    (depth) => `unsigned g(unsigned a) { return a; }\n${expression("g(", "a", ")")(depth)}`,
  ],
  "terms of a sum": [2300, expression("a + ", "a", "")],
  "operands of &&": [2300, expression("a && ", "a", "")],
  conditionals: [590, expression("a == 7 ? 1 : ", "a", "")],
  blocks: [590, statement("{", "a++;", "}")],
  loops: [590, statement("while (a > 9) ", "a--;", "")],
  "bodies of ifs": [390, statement("if (a > 9) {", "a--;", "}")],
  assignments: [590, expression("a = ", "a + 1", "")],
  indices: [170, (depth) => `unsigned t[1];\n${expression("t[", "0", "]")(depth)}`],
  "initialiser lists": [230, (depth) => inFunction(`int b = ${nest(depth, "{", "1", "}")};`)],
  "else ifs": [1150, statement("if (a == 7) a++; else ", "a--;", "")],
  "macro calls": [200, (depth) => `#define M(x) x\n${expression("M(", "a", ")")(depth)}`],
};

for (const [name, [promised, program]] of Object.entries(SHAPES)) {
  test(`${name} work as deep as they are accepted, and deeper ones are refused`, async () => {
    const tab = await open(linkTo({ code: "", view: "steps" }));
    const isAccepted = async (depth) => {
      await tab.paste(program(depth));
      await tab.sees("[role=status]:not([data-verdict=running])");
      const said = await tab.status.textContent();
      const isRefused = (await tab.status.getAttribute("data-verdict")) === "error";
      if (isRefused) assert.match(said, /deep|nest/, `at depth ${depth}`);
      else await tab.sees(".iteration:not(.stale), .placeholder:has(.icon-steps)");
      assert.deepEqual(
        await tab.page.getByRole("alert").allTextContents(),
        [],
        `at depth ${depth}`,
      );
      return !isRefused;
    };
    let [accepted, refused] = [promised, TOO_DEEP];
    assert.ok(await isAccepted(accepted), `depth ${accepted} is refused`);
    assert.ok(!(await isAccepted(refused)), `depth ${refused} is accepted`);
    while (refused - accepted > 1) {
      // The limit lies just above the promise, and deep programs are slow to check.
      const depth = Math.min((accepted + refused) >> 1, accepted + 64);
      if (await isAccepted(depth)) accepted = depth;
      else refused = depth;
    }
  });
}
