import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example } from "./site.js";

const open = playground();
const CONTROLS = "button, a, input, select, textarea, [role=textbox], [tabindex='0']";

for (const [width, height] of [
  [1440, 900],
  [360, 740],
]) {
  test(`at ${width} px, a bug, its trace, the proof and a copied link take three clicks`, async () => {
    const tab = await open("", { viewport: { width, height } });
    await tab.expectVerdict("violated");
    assert.equal((await tab.code()).trim().split("\n").length, 12);
    assert.match(await tab.status.textContent(), /^1 bug, \d+ checks proved$/);
    await tab.sees(".mark.violated", "letters");
    await tab.sees(".note.violated", "exam = 100, homework = 100");
    assert.ok((await tab.page.locator(CONTROLS).filter({ visible: true }).count()) <= 8);

    await tab.click("Show me");
    await tab.sees(".narration.violated", "past the end");
    await tab.click("Try the fix");
    await tab.expectVerdict("proved");
    await tab.sees("[role=status]", "Proved for every input");
    assert.equal(contentOf(await tab.share()).code, await example("grade.fixed.c"));
  });
}

test("the fix is an edit like any other, which can be undone", async () => {
  const tab = await open();
  await tab.click("Try the fix");
  await tab.expectVerdict("proved");
  await tab.editor.press("ControlOrMeta+z");
  await tab.expectVerdict("violated");
});

test("a first visit fetches no example, no lesson and no Markdown", async () => {
  const addresses = [];
  const prepare = (page) => page.on("request", (request) => addresses.push(request.url()));
  const tab = await open("", { prepare });
  await tab.click("Try the fix");
  await tab.expectVerdict("proved");
  assert.doesNotMatch(addresses.join(), /examples|lessons|rules|markdown/);
});
