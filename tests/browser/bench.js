// Measures the built site against its budgets: the download, the first verdict, and a keystroke.

import { readFile, readdir } from "node:fs/promises";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { Tab } from "./playground.js";
import { dist, index, startSite } from "./site.js";

const VISITS = 7;
const KEYSTROKES = 9;

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** In the page: times each verdict from the last key, or else from the navigation. */
function watchVerdicts() {
  let since = 0;
  let settle, takeOver;
  window.takeover = new Promise((resolve) => (takeOver = resolve));
  const expect = () => (window.nextVerdict = new Promise((resolve) => (settle = resolve)));
  expect();
  addEventListener("keydown", ({ timeStamp }) => ((since = timeStamp), expect()), true);
  // A slow page can skip `running`, but not the number of its job.
  new MutationObserver(() => {
    const isSettled = document.querySelector("[role=status]:not([data-verdict=running])");
    if (isSettled) settle(performance.now() - since);
    if (document.querySelector("[data-worker=full]")) takeOver(performance.now());
  }).observe(document, {
    subtree: true,
    attributeFilter: ["data-verdict", "data-job", "data-worker"],
  });
}

async function visit(site) {
  const page = await site.browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.addInitScript(watchVerdicts);
  await page.goto(site.url);
  return new Tab(page);
}

const nextVerdict = (tab) => tab.page.evaluate(() => window.nextVerdict);

async function download() {
  const isOnRequest = (name) => /^(licences.txt|examples|lessons|rules|markdown-.*)$/.test(name);
  const names = (await readdir(dist)).filter((name) => !isOnRequest(name));
  const sizes = names.map(async (name) => [
    name,
    gzipSync(await readFile(path.join(dist, name))).length,
  ]);
  return (await Promise.all(sizes)).sort((a, b) => b[1] - a[1]);
}

/** Each visit has a new profile, so nothing is cached. */
async function firstVisits(site) {
  const [verdicts, takeovers] = [[], []];
  while (verdicts.length < VISITS) {
    const tab = await visit(site);
    verdicts.push(await nextVerdict(tab));
    takeovers.push(await tab.page.evaluate(() => window.takeover));
    await tab.page.close();
  }
  return { verdicts, takeovers };
}

async function keystrokes(site) {
  const tab = await visit(site);
  await tab.worker();
  const medians = [];
  for (const { title } of await index("examples")) {
    await tab.openExample(title);
    await tab.editor.press("ControlOrMeta+End");
    const times = [];
    while (times.length < KEYSTROKES) {
      await tab.page.keyboard.press("Space");
      times.push(await nextVerdict(tab));
    }
    medians.push([title, median(times)]);
  }
  return medians;
}

function print(label, value, unit, budget) {
  const against = budget ? `  (budget ${budget} ${unit}${value > budget ? ": OVER" : ""})` : "";
  console.log(`${label.padEnd(46)}${value.toFixed(0).padStart(6)} ${unit}${against}`);
}

function printSizes(label, sizes, budget) {
  print(label, sizes.reduce((sum, [, size]) => sum + size, 0) / 1000, "kB", budget);
  sizes.forEach(([name, size]) => print(`  ${name.replace(/-\w{8,}\./, ".")}`, size / 1000, "kB"));
}

const site = await startSite();
try {
  const sizes = await download();
  const isLater = ([name]) => /^(invar-)?worker-/.test(name);
  printSizes(
    "Download for the first verdict, gzipped",
    sizes.filter((it) => !isLater(it)),
    1500,
  );
  printSizes("The full worker, which loads behind it", sizes.filter(isLater));
  const { verdicts, takeovers } = await firstVisits(site);
  print("Navigation to first verdict, median", median(verdicts), "ms", 500);
  print("Navigation to the full worker, median", median(takeovers), "ms");
  const medians = await keystrokes(site);
  print(
    "Keystroke to verdict, median of the examples",
    median(medians.map(([, time]) => time)),
    "ms",
    50,
  );
  medians.forEach(([title, time]) => print(`  ${title}`, time, "ms"));
} finally {
  await site.close();
}
