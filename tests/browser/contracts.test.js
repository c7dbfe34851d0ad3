import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();

test("a violated contract shows its arguments and their memory, and its fix is proved", async () => {
  const tab = await open();
  await tab.openExample("A broken promise");
  await tab.sees(".card.violated", /Broken postcondition.*n = \d/s);
  await tab.click("Show me");
  await tab.click("Last step");
  await tab.sees(".memory .block .cell");
  await tab.page.locator(".arrow").first().waitFor({ state: "attached" });
  await tab.click("Try the fix");
  await tab.expectVerdict("proved");
});

test("an invariant that is not inductive shows the two states that break the step", async () => {
  const tab = await open();
  await tab.openExample("True, but not inductive");
  await tab.expectVerdict("unknown");
  await tab.sees(".states tr:has(.changed)", "sum");
  assert.equal(await tab.page.locator(".states thead .place").count(), 2);
  assert.equal(
    await tab.page.locator(".states tr", { hasText: /^n/ }).locator(".changed").count(),
    0,
  );
  assert.equal(await tab.page.locator(".violated").count(), 0);
  await tab.click("All results");
  await tab.sees(".written", /i <= n.*✓ established.*✓ preserved/);
  await tab.page.locator(".written", { hasText: "not preserved" }).click();
  await tab.sees(".states");
  await tab.click("Try the fix");
  await tab.expectVerdict("proved");
  await tab.sees(".written", /sum == 2 \* i.*✓ preserved.*✓ sufficient/);
});

test("suggestions are applied with a click each, and taken back by Undo or in the editor", async () => {
  const code = await example("swap.c");
  const tab = await open(linkTo({ code }));
  await tab.sees(".need", "swap needs a precondition");
  assert.equal(await tab.page.locator(".card").count(), 2);
  await tab.click(/^Add requires people/);
  await tab.sees(".cm-line", "requires people");
  await tab.click("Undo");
  await tab.sees(".card.violated", "Division by zero");
  assert.equal(await tab.code(), code);
  await tab.click(/^Add requires people/);
  await tab.sees(".cm-line", "requires people");
  await tab.editor.press("ControlOrMeta+z");
  assert.equal(await tab.code(), code);
  for (const clause of ["\\valid(a)", "\\valid(b)", "people != 0"]) {
    await tab.sees("[role=status]:not(.stale)");
    await tab.click(`Add requires ${clause};`);
    await tab.button(`Add requires ${clause};`).waitFor({ state: "detached" });
  }
  await tab.expectVerdict("proved");
});

test("a proved check names its rung", async () => {
  const tab = await open(
    linkTo({ code: await example("count-up.c"), options: { engine: "absint" } }),
  );
  await tab.page
    .locator(".row.proved", { hasText: /intervals/i })
    .first()
    .click();
  await tab.sees(".detail", /rung “intervals/i);
});

test("unknown checks are ranked and filtered, and a link keeps the filter", async () => {
  const code = `int cells[10];
void f(int n) {
    cells[0] = n + 1;
    for (int i = 0; i <= 10; i++) cells[i] = 0;
}`;
  const tab = await open(linkTo({ code, options: { engine: "absint" } }));
  await tab.expectVerdict("unknown");
  const ranks = (tab) => tab.page.locator(".row.unknown .rank").allTextContents();
  const all = await ranks(tab);
  assert.ok(new Set(all).size > 1, `${all}`);
  await tab.click("High");
  await tab.sees(".footnote", "The filter hides");
  const link = await tab.share();
  assert.equal(contentOf(link).rank, "high");
  const other = await open(link);
  await other.sees(".footnote", "The filter hides");
  assert.deepEqual(
    await ranks(other),
    all.filter((rank) => rank.startsWith("high")),
  );
});

test("warnings are shown and are no bugs, and those that are suppressed are counted", async () => {
  const code = `int f(double x) { return x == 0.1; }
int g(double x) { return x == 0.2; } // invar: ignore
//@ requires n > 0 && n < 0;
int h(int n) { return n / 2; }`;
  const tab = await open(linkTo({ code }));
  await tab.sees("[role=status]", "2 warnings");
  await tab.sees(".row.warning", "line 1");
  await tab.sees(".row.warning", /precondition/);
  await tab.sees(".gutter-mark.warning");
  await tab.sees(".footnote", "Comments suppress 1 warning");
  assert.equal(await tab.page.locator(".violated").count(), 0);
});
