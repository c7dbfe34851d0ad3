import assert from "node:assert/strict";
import { readFile } from "node:fs/promises";
import { test } from "node:test";
import { deflateRawSync } from "node:zlib";
import { playground } from "./playground.js";
import { linkTo } from "./site.js";

const open = playground();
const [MINE, THEIRS] = ["int mine;", "int theirs;"];

// Links that were handed out. Add to this file, and never change what is in it.
const links = JSON.parse(await readFile(new URL("links.json", import.meta.url)));
for (const { about, link, verdict, shows } of links) {
  test(`an old link still opens: ${about}`, async () => {
    const tab = await open(link);
    await tab.expectVerdict(verdict);
    for (const [selector, text] of Object.entries(shows)) await tab.sees(selector, text);
  });
}

test("the draft survives a reload, a link, and edits to the link", async () => {
  const tab = await open();
  await tab.paste(MINE);
  // On a busy machine the page can take the edit a moment later.
  await tab.page.waitForFunction(() => localStorage.length > 0);
  await tab.page.reload();
  assert.equal(await tab.code(), MINE);
  await tab.page.goto(tab.page.url() + linkTo({ code: THEIRS }));
  await tab.sees(".cm-line", "theirs");
  await tab.paste("int changed;");
  await tab.page.reload();
  assert.equal(await tab.code(), "int changed;");
  assert.equal(await (await open("", { beside: tab })).code(), MINE);
  await tab.openExample(MINE);
  assert.equal(await tab.code(), MINE);
});

test("two tabs each keep their own text", async () => {
  const first = await open();
  await first.paste(MINE);
  const second = await open("", { beside: first });
  await second.paste(THEIRS);
  for (const [tab, code] of [
    [first, MINE],
    [second, THEIRS],
  ]) {
    await tab.page.reload();
    assert.equal(await tab.code(), code);
  }
});

test("with a full storage the page says so, and a reload still keeps the draft", async () => {
  const tab = await open();
  await tab.page.evaluate(() => {
    for (let size = 1 << 23; size > 0; size >>= 1) {
      try {
        localStorage.setItem(`${size}`, "x".repeat(size));
      } catch {
        // The next, smaller piece may fit.
      }
    }
  });
  await tab.paste(MINE);
  await tab.sees("[role=alert]", "full or blocked");
  await tab.page.reload();
  assert.equal(await tab.code(), MINE);
});

test("with blocked storage the page works, and a link does not take the draft", async () => {
  const block = () => {
    const get = () => {
      throw new DOMException("blocked", "SecurityError");
    };
    Object.defineProperties(window, { localStorage: { get }, sessionStorage: { get } });
  };
  const tab = await open("", { prepare: (page) => page.addInitScript(block) });
  await tab.paste(MINE);
  await tab.sees("[role=alert]", "full or blocked");
  await tab.page.goto(tab.page.url() + linkTo({ code: THEIRS }));
  await tab.click("Back to my draft");
  assert.equal(await tab.code(), MINE);
});

test("a damaged, oversized or newer link gets a clear message, and the draft stays", async () => {
  const tab = await open();
  await tab.paste(MINE);
  const oversized = deflateRawSync(Buffer.alloc(100 << 20, " ")).toString("base64url");
  for (const [link, message] of [
    [linkTo({ code: THEIRS }).slice(0, -6), "damaged"],
    [linkTo({ name: "no code" }), "damaged"],
    [`#v1/${oversized}`, "too large"],
    ["#v2/AAAA", "newer version"],
    [linkTo({ code: THEIRS, options: { telepathy: true } }), "newer version"],
  ]) {
    const other = await open(link, { beside: tab });
    await other.sees("[role=alert]", message);
    assert.equal(await other.code(), MINE);
    await other.page.close();
  }
});

test("a link cannot supply a verdict", async () => {
  const tab = await open(linkTo({ code: "int f(int a) { return 1 / a; }", verdict: "proved" }));
  await tab.expectVerdict("violated");
});
