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

test("each example gets the verdict of its group, and each fix is proved", async () => {
  const tab = await open();
  await tab.click("Examples");
  const examples = await tab.page.locator("#examples > .columns .entry").evaluateAll((entries) =>
    entries.map((entry) => {
      let heading = entry;
      while (!heading.matches("h2")) heading = heading.previousElementSibling;
      return [entry.firstChild.textContent, heading.firstChild.classList[1].replace("icon-", "")];
    }),
  );
  await tab.page.keyboard.press("Escape");
  assert.ok(examples.length > 12);
  for (const [title, symbol] of examples) {
    await tab.openExample(title);
    // The groups about contracts and domains have other symbols, and tests of their own.
    if (!["violated", "proved", "unknown"].includes(symbol)) continue;
    await tab.expectVerdict(symbol);
    if (await tab.button("Try the fix").count()) {
      await tab.click("Try the fix");
      await tab.expectVerdict("proved");
    }
  }
});
