import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { index } from "./site.js";

const open = playground();
const examples = await index("examples");
const titles = (tab) => tab.page.locator(".gallery .entry strong").allTextContents();

test("each example gets its verdict, and each fix is proved", async () => {
  const tab = await open();
  for (const { title, verdict, fix } of examples) {
    await tab.openExample(title);
    await tab.expectVerdict(verdict);
    if (fix) {
      await tab.click("Try the fix");
      await tab.expectVerdict("proved");
    }
  }
});

test("the gallery is searched by text and by topic", async () => {
  const tab = await open();
  await tab.click("Examples");
  await tab.sees(".finder", `${examples.length} examples`);
  const search = tab.page.getByRole("searchbox");
  await search.fill("Polyhedr");
  assert.deepEqual(await titles(tab), ["Tortoise and hare"]);
  await tab.click("Heaps");
  await tab.sees(".gallery", "No example matches");
  await search.fill("");
  const heaps = examples.filter(({ topics }) => topics.includes("Heaps"));
  assert.deepEqual((await titles(tab)).sort(), heaps.map(({ title }) => title).sort());
  await search.fill("violated back");
  await tab.choose("A forgotten back link");
  await tab.expectVerdict("violated");
});

test("an example has an address, opens on its view, and is there after a reload", async () => {
  const tab = await open("#example/hare");
  await tab.sees(".plot");
  await tab.page.reload();
  await tab.sees(".plot");
  assert.match(await tab.code(), /tortoise/);
});

test("what cannot be fetched is said, changes nothing, and can be tried again", async () => {
  const tab = await open();
  await tab.paste("int mine;");
  await tab.page.route("**/examples/index.json", (route) => route.abort(), { times: 1 });
  await tab.click("Examples");
  await tab.sees(".absence", "no connection");
  await tab.click("Try again");
  await tab.page.route("**/ring.c", (route) => route.fulfill({ status: 404 }), { times: 1 });
  await tab.choose("Ring buffer");
  await tab.sees(".notice", "error 404");
  assert.equal(await tab.code(), "int mine;");
  await tab.click("Try again");
  await tab.sees(".cm-line", "ring buffer");
});
