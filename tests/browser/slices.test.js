import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();
const code = await example("weather.c");

const dimSwitch = (tab) => tab.page.getByRole("switch", { name: "Dim unrelated code" });
const dimmed = async (tab) => (await tab.page.locator(".dimmed").allTextContents()).join("");
const rulesEditor = (tab) => tab.page.getByRole("textbox", { name: "Rules" });

/** Clicks a word on the line that has this text. */
async function clickWord(tab, hasText, word) {
  // The text moves until the fonts and the last answers are in.
  await tab.worker();
  await tab.page.locator("[role=status]:not([data-verdict=running])").waitFor();
  await tab.page.evaluate(() => document.fonts.ready);
  const { x, y } = await tab.page.locator(".code .cm-line", { hasText }).evaluate((line, word) => {
    const walker = document.createTreeWalker(line, NodeFilter.SHOW_TEXT);
    while (walker.nextNode() && !walker.currentNode.data.includes(word));
    const [range, text] = [new Range(), walker.currentNode];
    range.setStart(text, text.data.indexOf(word));
    range.setEnd(text, text.data.indexOf(word) + 1);
    return range.getBoundingClientRect().toJSON();
  }, word);
  await tab.page.mouse.click(x + 2, y + 6);
}

test("the switch dims what a clicked variable or check does not depend on", async () => {
  const tab = await open(linkTo({ code }));
  await dimSwitch(tab).click();
  await tab.sees(".subject", "the checks");
  await clickWord(tab, "printf(", "rain");
  await tab.sees(".subject", "rain on line 19");
  await tab.sees(".dimmed", "frosts");
  assert.doesNotMatch(await dimmed(tab), /rain \+=/);
  await clickWord(tab, "assert(frosts", "assert");
  await tab.sees(".subject", "the check at line 20");
  await tab.sees(".dimmed", "millimetres");
  await tab.sees(".walk .present", "frosts <= 30");
  assert.doesNotMatch(await dimmed(tab), /frosts\+\+/);
  await dimSwitch(tab).click();
  await tab.page.locator(".dimmed").first().waitFor({ state: "detached" });
});

test("dependences are followed by keys alone, and a link restores the place", async () => {
  const tab = await open(linkTo({ code }));
  await clickWord(tab, "assert(frosts", "frosts");
  await tab.page.keyboard.press("F9");
  await tab.page.locator(".lead", { hasText: "frosts = 0" }).focus();
  await tab.page.keyboard.press("ArrowDown");
  await tab.sees(".current-line.previewed", "frosts++");
  await tab.page.keyboard.press("ArrowRight");
  await tab.sees(".walk .control .lead", "degrees < 0");
  await tab.sees(".cm-line:has(.note.control)", "degrees < 0");

  const other = await open(await tab.share());
  await other.sees(".present .formula", "frosts++");
  await other.sees(".dimmed", "warmest");
  await other.page.locator(".present").press("ArrowLeft");
  await other.sees(".present .formula", "frosts <= 30");
});

test("each stage shows its size and its C, which can be downloaded", async () => {
  const at = { file: "main.c", line: 20, column: 0, kind: "assertion" };
  const tab = await open(linkTo({ code, at, view: "stages" }));
  await tab.sees(".stages tr:has-text('Sliced') small", "−");
  await tab.click("As written");
  await tab.sees(".listing", "warmest");
  await tab.click("Sliced");
  await tab.page.locator(".written-out:not(.stale)", { hasNotText: "warmest" }).waitFor();
  const [download] = await Promise.all([
    tab.page.waitForEvent("download"),
    tab.click("Download C"),
  ]);
  assert.equal(download.suggestedFilename(), "sliced.c");
  assert.match(await readFile(await download.path(), "utf8"), /frosts/);
  assert.equal(contentOf(await tab.share()).stage, "sliced");
});

test("slicing can be switched off, which shows as a chip", async () => {
  const tab = await open(linkTo({ code }));
  await tab.set("switch", "Slice and simplify first");
  assert.deepEqual(contentOf(await tab.share()).options, { no_slice: true });
  await tab.expectVerdict("proved");
  await tab.click("Remove setting: No slicing");
  assert.equal(contentOf(await tab.share()).options, undefined);
});

test("rules have a tab that says what they inserted, and outlast a reload and a link", async () => {
  const tab = await open();
  await tab.openExample("Lock discipline");
  await tab.expectVerdict("violated");
  await tab.sees(".cm-line:has(.note.past)", "pthread_mutex_unlock");
  await tab.click("Try the fix");
  await tab.expectVerdict("proved");
  await tab.page.locator(".rule .row", { hasText: "unlock" }).click();
  await rulesEditor(tab).waitFor();
  await tab.sees(".c-type", '"insert"');
  await tab.sees(".note", "inserted in 2 places");
  await tab.page.reload();
  await tab.sees(".file", "locks.json");
  const other = await open(await tab.share());
  await other.sees(".rule", "unlock");
});

test("a bad rule is underlined in the JSON", async () => {
  const tab = await open(linkTo({ code: "void f(int a) { int percent = a % 2 + 1; }" }));
  await tab.click("Settings");
  await tab.click("Add a file of rules");
  await tab.sees(".rule", "percentage");
  await rulesEditor(tab).fill('{"rules": [{"on": "stroe"}]}');
  await tab.expectVerdict("error");
  await tab.sees(".mark.error", "stroe");
  await tab.click("Close rules.json");
  await tab.expectVerdict("proved");
});
