import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();
const TWINS = await example("twins.c");

const stage = (tab, name) => tab.sees(".player:not([aria-busy=true]) [aria-current]", name);

async function startFrom(tab, predicates) {
  const field = tab.page.getByLabel("Predicates to start from");
  await field.fill(predicates);
  await field.press("Enter");
}

test("a round goes from the graph to new predicates, and the next one proves the check", async () => {
  const tab = await open(linkTo({ code: TWINS }));
  await tab.click("Watch the analysis");
  await tab.click("Refinement");
  await stage(tab, "Explore");
  await tab.sees(".state", "None yet");
  await tab.sees(".graph .node.failing", "x == y");
  assert.equal(await tab.page.locator(".current-line, .path").count(), 0);

  await tab.page.keyboard.press("ArrowRight");
  await stage(tab, "Counterexample");
  await tab.sees(".graph .node.failing.lit");
  await tab.sees(".current-line", "assert(x == y)");
  await tab.page.keyboard.press("ArrowRight");
  await tab.sees(".path-step.conflict", "x == y");
  await tab.sees(".path-step.aside", "x < n");
  await tab.sees(".current-line.conflict", "x = 0");
  await tab.page.keyboard.press("ArrowRight");
  await tab.sees(".interpolant", /x == y|y == x/);
  await tab.sees(".note", "interpolant");
  await tab.page.keyboard.press("ArrowRight");
  await tab.sees(".predicates .learnt", /x == y|y == x/);

  await tab.click("Next round");
  await tab.sees(".counter", "Round 2");
  await tab.sees(".graph .node.covered", /x == y|y == x/);
  await tab.click("Last step");
  await stage(tab, "Proved");
});

test("the worker runs one round at a time", async () => {
  const prepare = (page) =>
    page.addInitScript(() => {
      const post = Worker.prototype.postMessage;
      window.wanted = [];
      Worker.prototype.postMessage = function (request) {
        if (request.Refine) window.wanted.push(request.Refine.rounds);
        post.call(this, request);
      };
    });
  const tab = await open(linkTo({ code: TWINS, view: "refinement" }), { prepare });
  await stage(tab, "Explore");
  await tab.click("Interpolants");
  assert.deepEqual(await tab.page.evaluate(() => window.wanted), [1]);
  await tab.page.keyboard.press("r");
  await tab.sees(".counter", "Round 2");
  assert.deepEqual(await tab.page.evaluate(() => window.wanted), [1, 2]);
});

test("the user's own predicate saves a round, and a link carries it", async () => {
  const tab = await open();
  await tab.openExample("Guess the predicate");
  await startFrom(tab, "left + right == total, left > 0");
  await tab.sees(".predicates", "left + right == total");
  await tab.click("Proved");
  await tab.sees(".counter", "Round 1");
  const link = await tab.share();
  assert.deepEqual(contentOf(link).predicates, ["left + right == total", "left > 0"]);
  const other = await open(link);
  await stage(other, "Proved");
  await other.sees(".counter", "Round 1");
});

test("a bad predicate is explained, and leaves the verdict alone", async () => {
  const tab = await open(linkTo({ code: await example("seesaw.c"), view: "refinement" }));
  for (const [predicates, said] of [
    ["left > 0, rihgt == total", /rihgt == total.*Did you mean right/s],
    ["left = 0", /cannot change a variable/],
    ["left <", /ends too soon/],
  ]) {
    await startFrom(tab, predicates);
    await tab.sees("[role=alert]", said);
  }
  await tab.expectVerdict("proved");
  await startFrom(tab, "");
  await stage(tab, "Explore");
});

test("a counterexample that is real ends in a bug with its inputs", async () => {
  const code = "void f(int x) { int y = x / 2; assert(y != 21); }";
  const tab = await open(linkTo({ code, view: "refinement" }));
  await tab.click("Real bug");
  await tab.sees(".narration", /x = 4[23]/);
});

test("a link opens at its round, and an edit stays there", async () => {
  const tab = await open(linkTo({ code: TWINS, view: "refinement", step: 6 }));
  await stage(tab, "Proved");
  await tab.paste(TWINS.replaceAll("y", "z"));
  await tab.sees(".predicates", "z");
  await tab.sees(".counter", "Round 2");
});

test("a wide graph is shown whole, until it is enlarged", async () => {
  const arms = [1, 2, 3, 4, 5].map((it) => `case ${it}: total_so_far = ${it} * 1000; break;`);
  const code = `void f(int choice) {
    int total_so_far = 0;
    switch (choice) { ${arms.join("\n")} }
    assert(total_so_far != 7);
  }`;
  const viewport = { width: 1280, height: 800 };
  const tab = await open(linkTo({ code, view: "refinement", step: 1000 }), { viewport });
  const isCut = () => tab.page.locator(".figure").evaluate((it) => it.scrollWidth > it.clientWidth);
  await tab.sees(".cycle .proved");
  assert.equal(await isCut(), false);
  await tab.page.getByRole("switch", { name: "Enlarge" }).click();
  await tab.sees(".enlarged + .graph");
  assert.equal(await isCut(), true);
});
