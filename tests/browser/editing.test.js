import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { example, linkTo } from "./site.js";

const open = playground();

test("typing re-checks, and the last keystroke's verdict is the one that stays", async () => {
  const tab = await open(linkTo({ code: "int f(unsigned char a) {\n    return 9 / (a);\n}" }));
  await tab.expectVerdict("violated");
  await tab.editor.focus();
  for (const key of ["ArrowDown", "End", "ArrowLeft", "ArrowLeft"]) await tab.editor.press(key);
  await tab.page.keyboard.type(" + 1");
  await tab.expectVerdict("proved");
  assert.equal(await tab.page.locator(".mark.violated, .gutter-mark.violated").count(), 0);
  await tab.sees(".gutter-mark.proved");
});

test("a syntax error is shown in place, over the faded results", async () => {
  const tab = await open(linkTo({ code: "int f(int a) {\n    return a / 2 + 1;\n}" }));
  await tab.expectVerdict("proved");
  await tab.editor.focus();
  for (const key of ["ArrowDown", "End", "Backspace"]) await tab.editor.press(key);
  await tab.expectVerdict("error");
  await tab.sees(".cm-line:nth-child(2) .note.error", ";");
  await tab.sees(".card.error", ";");
  await tab.sees(".stale .row.proved");
});

test("violations come first, and link to the code", async () => {
  const code = "int f(unsigned char a) {\n    int b = a + 1;\n    return b / a;\n}";
  const tab = await open(linkTo({ code }));
  await tab.expectVerdict("violated");
  assert.match(await tab.panel.locator(".card, .row").first().textContent(), /Division by zero/);
  await tab.click("line 3");
  await tab.page.keyboard.type("@");
  assert.match(await tab.code(), /return b @\/ a/);
});

test("invariants show at each loop, on hover and at the cursor", async () => {
  const tab = await open(linkTo({ code: await example("count-up.c") }));
  await tab.sees(".note.invariant", "0 <= i && i <= 100");
  const line = tab.page.locator(".cm-line", { hasText: "i = i + 1" });
  await line.hover({ position: { x: 82, y: 12 } });
  await tab.sees(".hover", "0 <= i && i <= 99");
  await line.click();
  await tab.sees(".strip", "1 <= i && i <= 100");
  await tab.page.locator(".note.invariant").click();
  await tab.sees(".card.invariant", "i <= 100");
});

test("a proved check shows why, and an unknown one what to try", async () => {
  const tab = await open();
  await tab.openExample("Ring buffer");
  await tab.page.locator(".row.proved", { hasText: "samples" }).click();
  await tab.sees(".formula", "next <= 15");
  await tab.openExample("Twin counters");
  await tab.page.locator(".gutter-mark.unknown").click();
  await tab.sees(".detail", "One thing to try");
});

test("underlines fall on the right characters after emoji", async () => {
  const tab = await open(linkTo({ code: "/* 😀😀é */ int f(int a) { return 7 / a; }" }));
  await tab.expectVerdict("violated");
  assert.equal((await tab.page.locator(".mark.violated").allTextContents()).join(""), "7 / a");
});

test("markup in code, names, messages and output stays text", async () => {
  const markup = "<img src=x onerror=alert(1)>";
  const code = `#include <stdio.h>\nint main(void) { puts("${markup}"); return "${markup}"[99]; }`;
  const tab = await open(
    linkTo({ code, name: `${markup}.c`, options: { defines: [`M=${markup}`] } }),
  );
  await tab.click("Show me");
  await tab.sees(".console", markup);
  await tab.page.locator(".mark.violated").first().hover();
  await tab.sees(".hover-check");
  await tab.paste(`#error ${markup}`);
  await tab.sees(".note.error", markup);
  assert.equal(await tab.page.locator("img[src=x]").count(), 0);
});
