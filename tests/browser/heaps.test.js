import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { example, linkTo } from "./site.js";

const open = playground();
const openExample = async (name, link, options) =>
  open(linkTo({ code: await example(name), ...link }), options);

test("Heap is offered only where it applies, and draws the heaps at the cursor", async () => {
  const plain = await openExample("count-up.c", { view: "steps" });
  await plain.sees(".graph");
  assert.equal(await plain.button("Heap").count(), 0);

  const tab = await openExample("chain.c", { view: "steps" });
  await tab.click("Heap");
  await tab.sees(".narration", "this loop");
  await tab.sees(".heap-label", "head");
  await tab.sees(".heap-legend", "may point to");
  const summary = tab.page.locator(".heap-node.is-summary").first();
  assert.equal(await summary.locator("circle").count(), 2);
  await tab.sees(".heap-edge.uncertain", "next");
  await tab.page.locator(".cm-line", { hasText: "head = rest" }).click();
  await tab.sees(".narration", "head = rest");
  await tab.sees(".heap-node.is-freed");
  await (await open(await tab.share())).sees(".narration", "head = rest");
});

test("the keys step through materialisation, update and merge", async () => {
  const tab = await openExample("chain.c", { view: "heap-steps" });
  await tab.sees(".counter", "Step 1 of");
  const unseen = new Set(["Materialise", "Update", "Merge"]);
  const last = Number(await tab.page.getByRole("slider").getAttribute("max"));
  for (let step = 2; unseen.size > 0 && step <= last + 1; step++) {
    await tab.page.keyboard.press("ArrowRight");
    await tab.sees(".counter", `Step ${step} of`);
    unseen.delete(await tab.page.locator(".narration .badge").textContent());
  }
  assert.deepEqual([...unseen], []);
  const other = await open(await tab.share());
  await other.sees(".narration", await tab.page.locator(".narration-text").textContent());
});

test("a summary shows before and after, and which cell is touched", async () => {
  const tab = await open();
  await tab.openExample("Recursive append");
  await tab.sees(".heap-change", /Before.*After/s);
  await tab.sees(".heap-change .heap-node.lit");
});

test("the heaps at a loop are its invariant in the results", async () => {
  const tab = await openExample("chain.c");
  await tab.page.locator(".note", { hasText: "shapes" }).first().click();
  await tab.sees(".shapes .heap-node.is-summary");
  await tab.click("Watch the analysis");
  await tab.sees(".heap-board .heap-node");
});

/** Steps to the end of a trace. Gives each place of each cell, and whether a label was seen moving. */
async function watchCells(reducedMotion) {
  const tab = await openExample("list.c", {}, { reducedMotion });
  await tab.expectVerdict("violated");
  await tab.page.keyboard.press("F8");
  await tab.sees(".cells .heap-frame");
  await tab.page.locator(".cells").evaluate((frame) => {
    const seen = (window.seen = { cells: {}, moves: 0 });
    const look = (changes) => {
      const drawn = changes.some(({ type }) => type === "childList");
      seen.moves += Number(!drawn);
      for (const cell of frame.querySelectorAll(".heap-node")) {
        const name = cell.querySelector("title").textContent.split("\n")[0];
        (seen.cells[name] ??= {})[cell.getAttribute("transform")] = true;
      }
    };
    const options = { subtree: true, childList: true, attributeFilter: ["transform"] };
    new MutationObserver(look).observe(frame, options);
  });
  const last = Number(await tab.page.getByRole("slider").getAttribute("max"));
  for (let step = 0; step < last; step++) {
    await tab.click("Next step");
    await tab.sees(".player:not([aria-busy=true])", `Step ${step + 2} of`);
  }
  await tab.sees(".cells .heap-label.dangling", "first");
  return tab.page.evaluate(() => window.seen);
}

test("a counterexample's cells keep their places, and move only if motion is welcome", async () => {
  for (const motion of ["no-preference", "reduce"]) {
    const { cells, moves } = await watchCells(motion);
    assert.deepEqual(
      Object.values(cells).map((places) => Object.keys(places).length),
      [1, 1, 1],
    );
    assert.equal(moves > 0, motion !== "reduce");
  }
});

test("a false heap contract is shown on the heap that breaks it", async () => {
  const tab = await openExample("backlink.c");
  await tab.click("Show me");
  await tab.click("Last step");
  await tab.sees(".cells .heap-edge", "prev");
  assert.equal(await tab.page.locator(".cells .heap-node").count(), 3);
});
