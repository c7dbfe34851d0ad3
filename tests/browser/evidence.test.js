// What the panel says of a check, whichever engine answered it.

import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();
const SEESAW = await example("seesaw.c");
const BOUNDED =
  "void f(unsigned x) { unsigned y = x; for (int i = 0; i < 3; i++) y += x; assert(y == 4 * x); }";

const selectAssertion = (tab) => tab.page.locator(".row.proved", { hasText: "holds" }).click();

for (const [name, code] of [
  ["Bounded model checking", BOUNDED],
  ["Symbolic execution", BOUNDED],
  ["Induction", SEESAW],
  ["Predicate abstraction", SEESAW],
]) {
  test(`${name} is a setting, and is named in the evidence`, async () => {
    const tab = await open(linkTo({ code }));
    await tab.set("radio", name);
    await tab.sees(".chip", `${name} only`);
    await tab.expectVerdict("proved");
    await selectAssertion(tab);
    await tab.sees(".detail", `Proved by ${name.toLowerCase()}`);
    await tab.sees(".badge", /^Re-checked/);
  });
}

test("a proof shows its invariant and its condition, and gives its certificate", async () => {
  const tab = await open(linkTo({ code: SEESAW }));
  await selectAssertion(tab);
  await tab.sees(".invariants", /(?=.*left)(?=.*right)(?=.*total)/);
  await tab.click("Verification condition");
  await tab.sees(".obligation .goal", /right == total|total == right/);
  assert.doesNotMatch(
    await tab.page.locator(".condition").innerText(),
    /Does not follow|__|tmp|[@!#]\d/,
  );
  const [download] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.click("Download certificate"),
  ]);
  assert.equal(download.suggestedFilename(), "certificate.smt2");
  assert.match(await readFile(await download.path(), "utf8"), /\(check-sat\)/);
});

test("a violated check shows the condition that does not hold", async () => {
  const tab = await open(linkTo({ code: "int f(short a) { return 100 / (a - 7); }" }));
  await tab.click("Show me");
  await tab.click("Verification condition");
  await tab.sees(".obligation", /Does not follow.*a != 7/s);
});

const OVERRUN = `int main(void) {
    int a[50], noise = 0;
    int n = unknown();
    for (int i = 0; i < n; i++) {
        noise ^= i;
        a[i] = 1;
    }
}`;

test("a trace folds a long loop, and dims the steps that do not matter", async () => {
  const tab = await open(linkTo({ code: OVERRUN }));
  await tab.click("Show me");
  await tab.sees(".inputs", "n = 51");
  await tab.sees(".outline .fold", "48 more rounds");
  assert.ok((await tab.page.locator(".outline li").count()) < 25);
  const dimmed = await tab.page.locator(".outline .aside").allInnerTexts();
  assert.ok(dimmed.length > 0 && dimmed.every((row) => /noise|a\[/.test(row)), dimmed.join());
  await tab.page.locator(".outline .aside", { hasText: "noise" }).last().click();
  await tab.sees(".narration.aside", "Does not affect the failure");
  await tab.page.locator(".outline .fold").click();
  await tab.page.keyboard.press("ArrowRight");
  await tab.sees(".outline .fold.active");
});

test("the inputs that a solver finds are made small", async () => {
  const code = "void f(int a, int b) { if (a > 1000 && b < -7) assert(0); }";
  for (const engine of ["bmc", "symex", "predicates"]) {
    const tab = await open(linkTo({ code, options: { engine } }));
    await tab.sees(".inputs", /a = 1001.*b = -8/s);
  }
});

test("a search that runs out of fuel can be tried harder, and a link says so", async () => {
  // The run takes more than the default fuel, and less than four times as much.
  const code = `int main(void) {
    unsigned x = 1;
    for (int i = 0; i < 600000000; i++) x = x * x + 12345;
    assert(x != 0);
}`;
  const tab = await open(linkTo({ code, options: { engine: "testing" } }));
  tab.page.setDefaultTimeout(240_000);
  await tab.expectVerdict("unknown");
  await tab.click("Try harder");
  await tab.page.getByRole("progressbar").waitFor();
  await tab.click("Stop");
  await tab.click("Continue");
  await tab.expectVerdict("proved");
  assert.equal(contentOf(await tab.share()).effort, 1);
});
