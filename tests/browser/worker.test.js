import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { playground } from "./playground.js";
import { dist, linkTo } from "./site.js";

const open = playground();
const [SAFE, BUG] = ["int f(int a) { return a / 2 + 1; }", "int f(int a) { return 2 / a; }"];
const HARD = `${BUG}
void g(unsigned long n) {
    unsigned long steps = 0;
    while (n > 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; }
    assert(steps != 987654321);
}`;

/** Slows the worker to a slice every 100 ms or more, so that a long run outlasts the test. */
const slowDown = (tab) =>
  tab.page.workers()[0].evaluate(() => {
    const post = MessagePort.prototype.postMessage;
    MessagePort.prototype.postMessage = function (message) {
      setTimeout(() => post.call(this, message), 100);
    };
  });

test("answers stream in, Stop keeps them, and an edit drops a long run", async () => {
  const tab = await open(linkTo({ code: SAFE }));
  await tab.expectVerdict("proved");
  await slowDown(tab);
  await tab.paste(HARD);
  await tab.sees("[data-verdict=running]", "1 bug");
  await tab.click("Stop");
  await tab.expectVerdict("violated");
  await tab.sees("[role=status]", /1 unknown.*stopped early/);
  await tab.click("Continue");
  await tab.sees("[data-verdict=running]", "more");
  await tab.paste(SAFE);
  await tab.expectVerdict("proved");
});

const ACCIDENTS = {
  "stopped unexpectedly": () => {
    throw new Error("an accident");
  },
  "stopped responding": () => {
    for (;;);
  },
};

for (const [said, accident] of Object.entries(ACCIDENTS)) {
  test(`a worker that has ${said} is reported and replaced, and the text stays`, async () => {
    const tab = await open(linkTo({ code: SAFE }), { mayThrow: true });
    await tab.expectVerdict("proved");
    await tab.page.workers()[0].evaluate(`void (self.onmessage = ${accident})`);
    await tab.paste(BUG);
    await tab.sees("[role=alert]", said);
    await tab.expectVerdict("violated");
    assert.equal(await tab.code(), BUG);
  });
}

test("a worker that cannot be loaded is reported, and can be tried again", async () => {
  const prepare = (page) => page.context().route("**/invar-worker*", (route) => route.abort());
  const tab = await open("", { prepare, mayThrow: true });
  await tab.expectVerdict("error");
  await tab.page.context().unrouteAll();
  await tab.click("Try again");
  await tab.expectVerdict("violated");
});

test("all that the page loads is named by its content, so no cache mixes two builds", async () => {
  const unhashed = (await readdir(dist)).filter((name) => !/-[0-9A-Za-z]{8,}(_bg)?\./.test(name));
  assert.deepEqual(unhashed.sort(), ["index.html", "licences.txt"]);
  assert.match(await readFile(path.join(dist, "index.html"), "utf8"), /"worker-\w{8}\.js"/);
});
