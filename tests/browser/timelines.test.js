import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { playground } from "./playground.js";
import { example, linkTo } from "./site.js";

const open = playground();

const task = (claim) => `extern void abort(void);
extern void __assert_fail(const char *, const char *, unsigned int, const char *)
    __attribute__ ((__nothrow__ , __leaf__)) __attribute__ ((__noreturn__));
void reach_error() { __assert_fail("0", "stride.c", 4, "reach_error"); }
extern unsigned int __VERIFIER_nondet_uint(void);
void __VERIFIER_assert(int cond) {
  if (!(cond)) { ERROR: {reach_error();abort();} }
  return;
}
int main(void) {
  unsigned int x = __VERIFIER_nondet_uint() % 8;
  while (x < 3000) {
    x += 3;
  }
  __VERIFIER_assert(${claim});
}
`;

const seen = (tab) => tab.page.locator(".player, .stage, .memory, .current-line").allInnerTexts();

async function expectSameInNewProfile(tab) {
  const other = await open(await tab.share());
  await other.sees(".narration-text");
  await other.sees(".current-line");
  assert.deepEqual(await seen(other), await seen(tab));
}

test("a pasted safe task is proved, stepped through, and shared at its step", async () => {
  const tab = await open();
  await tab.paste(task("x <= 3002"));
  await tab.expectVerdict("proved");
  await tab.click("Watch the analysis");
  await tab.sees(".graph .node.active");
  await tab.click("Next widening");
  await tab.sees(".badge", "Widening");
  await tab.sees(".binding.changed", "was");
  await tab.click("Equations");
  await tab.sees(".equations .active", "⊔");
  await expectSameInNewProfile(tab);
});

test("a pasted unsafe task is violated, stepped through, and shared at its step", async () => {
  const tab = await open();
  await tab.paste(task("x != 3001"));
  await tab.expectVerdict("violated");
  await tab.sees(".caller", "__VERIFIER_assert(x != 3001)");
  await tab.sees(".cm-line:has(.note.violated)", /x != 3001.*This call fails/);
  await tab.page.keyboard.press("F8");
  await tab.sees(".counter", /Step 1 of 2,0\d\d/);
  await tab.click("Last step");
  await tab.sees(".frame.active", "__VERIFIER_assert");
  await tab.sees(".frame:not(.active)", "3001");
  await tab.sees(".cm-line:has(.note.violated)", /x != 3001.*in this call/);
  await tab.page.getByRole("slider").fill("1000");
  await tab.sees(".counter", "Step 1,001");
  await tab.page.keyboard.press("ArrowLeft");
  await tab.sees(".counter", "Step 1,000");
  await tab.sees(".note.value", /x = 1[45]\d\d/);
  await tab.sees(".player:not([aria-busy=true])");
  await expectSameInNewProfile(tab);
});

test("the textbook's iteration goes by keys, and fills the table of the slides", async () => {
  const tab = await open();
  await tab.openExample("Widening and narrowing");
  await tab.sees(".counter", "Step 1 of");
  await tab.show("Analysis");
  await tab.page.keyboard.press("w");
  await tab.sees(".state", "[0, +∞]");
  await tab.sees(".current-line", "while");
  await tab.page.keyboard.press("End");
  await tab.click("Table");
  const head = await tab.page.locator(".iterations tr", { hasText: "i < 100" }).innerText();
  assert.match(head, /\[0, 0\].*\[0, \+∞\].*\[0, 100\]/s);
  await tab.show("Analysis");
  await tab.page.keyboard.press("Home");
  await tab.page.keyboard.press("Space");
  await tab.sees(".counter", /Step [3-9] of/);
});

test("a trace draws the heap, with an arrow for each pointer", async () => {
  const tab = await open(linkTo({ code: await example("list.c") }));
  await tab.click("Show me");
  await tab.click("Last step");
  await tab.sees(".block.freed");
  assert.equal(await tab.page.locator(".block").count(), 3);
  assert.equal(await tab.page.locator(".arrow.dangling").count(), 1);
  const pointers = await tab.page.locator("[data-target]").count();
  assert.ok(pointers >= 2);
  assert.equal(await tab.page.locator(".arrow").count(), pointers);
});

test("a trace draws arrays, and its harness can be downloaded", async () => {
  const tab = await open();
  await tab.click("Show me");
  await tab.click("Last step");
  await tab.sees(".array", "'A'");
  const [download] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.click("Download harness"),
  ]);
  assert.equal(download.suggestedFilename(), "harness.c");
  assert.match(await readFile(await download.path(), "utf8"), /grade\(/);
});

test("on a phone, the list of a trace's steps comes before the drawing of memory", async () => {
  const tab = await open("", { viewport: { width: 390, height: 800 } });
  await tab.click("Show me");
  const top = async (selector) => (await tab.page.locator(selector).boundingBox()).y;
  assert.ok((await top(".outline")) < (await top(".memory")));
});
