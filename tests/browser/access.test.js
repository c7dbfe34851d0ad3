import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { playground } from "./playground.js";
import { VIEWS } from "./views.js";

const open = playground();

for (const [width, height, colorScheme] of [
  [1440, 900, "light"],
  [360, 740, "dark"],
]) {
  test(`each view fits ${width} px, and passes axe's checks in the ${colorScheme} theme`, async () => {
    const tab = await open("", {
      viewport: { width, height },
      colorScheme,
      reducedMotion: "reduce",
    });
    await tab.page.evaluate(axe.source);
    const faults = [];
    for (const [name, reach] of Object.entries(VIEWS)) {
      await reach(tab);
      const found = await tab.faults();
      faults.push(...found.map((fault) => `${name}: ${fault}`));
      assert.equal(await tab.status.count(), 1);
      await tab.page.keyboard.press("Escape");
    }
    assert.deepEqual(faults, []);
  });
}

/** Presses Tab until the control with this name has the focus, and then Enter. */
async function tabTo(tab, name) {
  for (let presses = 0; presses < 40; presses++) {
    await tab.page.keyboard.press("Tab");
    if (await tab.button(name).and(tab.page.locator(":focus")).count()) {
      return tab.page.keyboard.press("Enter");
    }
  }
  assert.fail(`Tab never gets to ${name}`);
}

test("the first visit needs no mouse", async () => {
  const tab = await open();
  await tab.expectVerdict("violated");
  const code = await tab.code();
  await tabTo(tab, "Show me");
  await tab.sees(".narration-text");
  await tab.page.keyboard.press("End");
  await tab.sees(".narration.violated");
  assert.equal(await tab.code(), code);
  await tabTo(tab, "Try the fix");
  await tab.expectVerdict("proved");
  await tabTo(tab, "Share");
  await tab.sees("#share", "Link copied");
});

test("Tab indents while typing, and leaves the editor after Escape", async () => {
  const tab = await open();
  await tab.paste("");
  await tab.page.keyboard.press("ControlOrMeta+a");
  await tab.page.keyboard.type("x");
  await tab.page.keyboard.press("Tab");
  assert.equal(await tab.code(), "    x");
  await tab.page.keyboard.press("Escape");
  await tab.page.keyboard.press("Tab");
  assert.equal(await tab.page.locator(".cm-content:focus").count(), 0);
});

test("on a phone the panel is a sheet that can be raised and lowered", async () => {
  const tab = await open("", { viewport: { width: 390, height: 844 } });
  await tab.click("Show me");
  const { x, y } = await tab.button("Raise the panel").boundingBox();
  await tab.page.mouse.move(x + 20, y + 10);
  await tab.page.mouse.down();
  await tab.page.mouse.move(x + 20, y + 200);
  await tab.page.mouse.up();
  await tab.page.locator(".memory").waitFor({ state: "hidden" });
  await tab.click("Raise the panel");
  await tab.page.locator(".memory").waitFor();
});

test("the divider between the panes moves by pointer and by key", async () => {
  const tab = await open();
  await tab.click("Show me");
  const divider = tab.page.getByRole("separator");
  await divider.dragTo(tab.editor, { targetPosition: { x: 400, y: 50 } });
  const dragged = (await tab.panel.boundingBox()).width;
  await divider.press("ArrowRight");
  assert.ok(dragged > 850 && (await tab.panel.boundingBox()).width < dragged);
});
