// The worker's WebAssembly and the native command line must give one report for equal fuel.

import assert from "node:assert/strict";
import { execFileSync, spawnSync } from "node:child_process";
import { readFileSync, readdirSync } from "node:fs";
import path from "node:path";
import { after, before, test } from "node:test";
import { contentOf, root, startSite } from "./site.js";

/** Enough for every engine to have many turns. */
const FUEL = 20_000_000;
const PROGRAMS = path.join(root, "tests/programs");

function buildCommandLine() {
  execFileSync("cargo", ["build", "--quiet", "--locked", "--package", "invar-cli"], { cwd: root });
  return path.resolve(root, process.env.CARGO_TARGET_DIR ?? "target", "debug/invar");
}

let site, page, invar;
before(async () => {
  invar = process.env.INVAR ?? buildCommandLine();
  site = await startSite();
  page = await site.browser.newPage();
  await page.goto(site.url);
  // The page takes the quick worker, and any later one is a full one.
  await page.getByRole("status").waitFor();
});
after(() => site?.close());

/** In the page: asks a worker of its own, and gives the last report or the error as JSON. */
function askWorker({ files, options, fuel }) {
  const job = (window.jobs = (window.jobs ?? 0) + 1);
  window.analyst ??= new window.invarEarly.Analyst((response) => window.hear(response));
  return new Promise((resolve, reject) => {
    const plain = (_, value) => (value instanceof Map ? Object.fromEntries(value) : value);
    window.hear = (response) => {
      if (response === null) {
        window.analyst = undefined;
        return reject(new Error("the worker died"));
      }
      const { Report: [report, stage] = [], Rejected } = response.job === job ? response.news : {};
      if (Rejected || stage === "Finished" || stage === "Exhausted") {
        resolve(JSON.stringify({ report, error: Rejected }, plain));
      }
    };
    window.analyst.post({ Check: { job, files, options, fuel } });
  });
}

/**
 * What is absent is `null` in JSON and `undefined` in JavaScript. For a property, the command line
 * does not wait for invariants.
 */
function comparable(json, isProperty) {
  const isKept = (key) => !isProperty || (key !== "loops" && key !== "invariant");
  return JSON.parse(json, (key, value) => (isKept(key) ? (value ?? undefined) : undefined));
}

async function compare(folder, name) {
  const read = (file) => ({ name: file, code: readFileSync(path.join(folder, file), "utf8") });
  const marks = [...read(name).code.matchAll(/^\/\/ args:(.*)/gm)].map(([, line]) => line);
  const words = marks.flatMap((line) => line.replace(/--fuel \d+/, "").match(/\S+/g) ?? []);
  const sources = [name, ...words.filter((word) => word.endsWith(".c"))];
  const flags = words.filter((word) => !word.endsWith(".c"));
  const run = (...given) =>
    spawnSync(invar, [...given, ...flags], { cwd: folder, encoding: "utf8", maxBuffer: Infinity });

  const native = run("check", "--no-cache", "--format", "json", "--fuel", `${FUEL}`, ...sources);
  const { options = {} } = contentOf(run("link", "/dev/null").stdout.trim());
  const headers = readdirSync(folder, { recursive: true }).filter((file) => file.endsWith(".h"));
  const files = [...sources, ...headers].map(read);
  const wasm = await page.evaluate(askWorker, { files, options, fuel: FUEL });

  const { report, error } = comparable(wasm, Boolean(options.property));
  if (error) assert.ok(native.stderr.includes(error.message), error.message);
  else assert.deepEqual(report, comparable(native.stdout, Boolean(options.property)));
}

for (const topic of readdirSync(PROGRAMS)) {
  const folder = path.join(PROGRAMS, topic);
  for (const name of readdirSync(folder).filter((name) => name.endsWith(".c"))) {
    test(`wasm and native agree on ${topic}/${name}`, () => compare(folder, name));
  }
}
