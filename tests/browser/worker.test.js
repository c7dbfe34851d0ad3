import assert from "node:assert/strict";
import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { test } from "node:test";
import { playground } from "./playground.js";
import { dist, example, linkTo } from "./site.js";

const open = playground();
const [SAFE, BUG] = ["int f(int a) { return a / 2 + 1; }", "int f(int a) { return 2 / a; }"];
const HARD = `${BUG}
void g(unsigned long n) {
    unsigned long steps = 0;
    while (n > 1) { n = n % 2 ? 3 * n + 1 : n / 2; steps++; }
    assert(steps != 987654321);
}`;

/** Slows the worker to a slice every 100 ms or more, so that a long run outlasts the test. */
const slowDown = async (tab) =>
  (await tab.worker()).evaluate(() => {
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
    await (await tab.worker()).evaluate(`void (self.onmessage = ${accident})`);
    await tab.paste(BUG);
    await tab.sees("[role=alert]", said);
    await tab.expectVerdict("violated");
    assert.equal(await tab.code(), BUG);
  });
}

test("a worker that cannot be loaded is reported, and can be tried again", async () => {
  const prepare = (page) =>
    page.context().route("**/invar-{quick,worker}*", (route) => route.abort());
  const tab = await open("", { prepare, mayThrow: true });
  await tab.expectVerdict("error");
  await tab.page.context().unrouteAll();
  await tab.click("Try again");
  await tab.expectVerdict("violated");
});

/** Opens a link with the full worker held back, and gives the tab and the way to release it. */
async function openQuickly(link) {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const hold = (route) => released.then(() => route.continue());
  const tab = await open(link, { prepare: (page) => page.context().route("**/worker-*.js", hold) });
  return { tab, release };
}

test("the quick worker gives the first visit, and the full one takes over unseen", async () => {
  const { tab, release } = await openQuickly("");
  await tab.click("Show me");
  await tab.click("Last step");
  await tab.sees(".narration.violated");
  await tab.page.evaluate(() => {
    window.sights = new Set();
    const parts = () => [
      ...document.querySelectorAll("[role=status], .narration, .memory, .stale"),
    ];
    const look = () =>
      window.sights.add(`${parts().map((it) => it.dataset.verdict ?? it.innerText)}`);
    look();
    new MutationObserver(look).observe(document, {
      subtree: true,
      childList: true,
      attributes: true,
    });
  });
  release();
  await tab.worker();
  await tab.sees(".player:not([aria-busy=true])");
  assert.equal(await tab.page.evaluate(() => window.sights.size), 1);
  await tab.click("Previous step");
  await tab.sees(".narration:not(.violated)");
});

test("what the quick worker cannot tell waits for the full one", async () => {
  const code = await example("heads.c");
  const { tab, release } = await openQuickly(
    linkTo({ code, options: { engine: "induction" }, view: "steps" }),
  );
  await tab.sees(".gutter-mark.running");
  assert.equal(await tab.status.getAttribute("data-verdict"), "running");
  release();
  await tab.expectVerdict("proved");
  await tab.sees(".graph .node.active");
});

test("the full worker answers if the quick one cannot be loaded", async () => {
  const prepare = (page) => page.context().route("**/invar-quick*", (route) => route.abort());
  const tab = await open("", { prepare, mayThrow: true });
  await tab.expectVerdict("violated");
  assert.equal(await tab.page.getByRole("alert").count(), 0);
});

test("all code that the page loads is named by its content, so no cache mixes two builds", async () => {
  const unhashed = (await readdir(dist)).filter((name) => !/-[0-9A-Za-z]{8,}(_bg)?\./.test(name));
  assert.deepEqual(unhashed.sort(), ["examples", "index.html", "lessons", "licences.txt", "rules"]);
  assert.match(await readFile(path.join(dist, "index.html"), "utf8"), /"worker-\w{8}\.js"/);
});
