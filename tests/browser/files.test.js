import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, linkTo } from "./site.js";

const open = playground();
const MAIN = '#include "limit.h"\nint main(void) { return 10 / limit(); }\n';
const names = (tab) => tab.page.locator(".file-name").allTextContents();

async function choose(tab, files) {
  const [chooser] = await Promise.all([
    tab.page.waitForEvent("filechooser"),
    tab.click("Open files"),
  ]);
  await chooser.setFiles(files.map(([name, buffer]) => ({ name, buffer, mimeType: "text/plain" })));
}

test("files are added, renamed, linked, shared, closed and brought back", async () => {
  const tab = await open(linkTo({ code: MAIN }));
  await tab.expectVerdict("error");
  for (const [name, code] of [
    ["limit.h", "int limit(void);"],
    ["limit.c", "int limit(void) { return 5; }"],
  ]) {
    await tab.click("Add a file");
    await tab.page.keyboard.type(`${name}\n`);
    await tab.paste(code);
  }
  await tab.expectVerdict("proved");
  const other = await open(await tab.share());
  await other.expectVerdict("proved");
  assert.deepEqual(await names(other), ["main.c", "limit.h", "limit.c"]);
  assert.equal(await other.code(), "int limit(void) { return 5; }");

  await tab.click("Rename limit.c");
  await tab.page.keyboard.type("main.c\n");
  await tab.sees("[role=alert]", "already a file");
  await tab.click("Close limit.c");
  await tab.expectVerdict("violated");
  await tab.click("Undo");
  await tab.expectVerdict("proved");
  await tab.click("main.c");
  assert.equal(await tab.code(), MAIN);
});

test("dropped files take the place of the example", async () => {
  const tab = await open();
  const dataTransfer = await tab.page.evaluateHandle((main) => {
    const transfer = new DataTransfer();
    transfer.items.add(new File([main], "a.c"));
    transfer.items.add(new File(["#define limit() 2"], "limit.h"));
    return transfer;
  }, MAIN);
  await tab.editor.dispatchEvent("dragover", { dataTransfer });
  await tab.page.locator(".drop-zone").dispatchEvent("drop", { dataTransfer });
  await tab.sees(".file-name", "limit.h");
  await tab.expectVerdict("proved");
  assert.deepEqual(await names(tab), ["a.c", "limit.h"]);
});

test("a BOM, CRLF and Latin-1 change no result and no line", async () => {
  const code = "// café\nint f(int a) {\n    /* à */ return 1 / a;\n}\n";
  const bytes = Buffer.from(`\xef\xbb\xbf${code.replaceAll("\n", "\r\n")}`, "latin1");
  const tab = await open(linkTo({ code: "" }));
  await choose(tab, [["old.c", bytes]]);
  await tab.sees(".card.violated", "line 3");
  assert.equal((await tab.page.locator(".mark.violated").allTextContents()).join(""), "1 / a");
  assert.equal(contentOf(await tab.share()).code, code.replace(/[éà]/g, "\ufffd"));
});

test("a binary or huge file is refused, and the program stays", async () => {
  const tab = await open(linkTo({ code: "int x;" }));
  await choose(tab, [["a.c", Buffer.from([127, 69, 76, 70, 0])]]);
  await tab.sees("[role=alert]", "not C source");
  await choose(tab, [["b.c", Buffer.alloc(9 << 20, " ")]]);
  await tab.sees("[role=alert]", "too large");
  assert.equal(await tab.code(), "int x;");
});
