import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();

const SCANF = '#include <stdio.h>\nint main(void) { int n; scanf("%d", &n); return n > 0; }';
const WEAK = `//@ ensures \\result >= 0;
int one(void) { return 1; }
int main(void) { return 5 / one(); }`;
const CASES = [
  ["radio", "Modular", WEAK, "proved", "unknown"],
  ["radio", "As written", await example("twice.c"), "proved", "unknown"],
  ["switch", "Signed overflow", "int f(int a) { return a + 1; }", "violated", "proved"],
  ["radio", "Unbounded", "int f(int a) { return a + 1; }", "violated", "proved"],
  ["radio", "32-bit (ILP32)", "long f(int a) { return a + 1L; }", "proved", "violated"],
  ["radio", "unreach-call", "int main(void) { int a[1]; return a[2]; }", "violated", "proved"],
  ["radio", "Abstract interpretation", "int f(int a) { return 1 / a; }", "violated", "unknown"],
  ["switch", "scanf may fail", SCANF, "proved", "violated"],
];

for (const [role, name, code, before, after] of CASES) {
  test(`"${name}" changes the verdict, and removing its chip changes it back`, async () => {
    const tab = await open(linkTo({ code }));
    await tab.expectVerdict(before);
    await tab.set(role, name);
    await tab.expectVerdict(after);
    await tab.click(/^Remove setting/);
    await tab.expectVerdict(before);
  });
}

test("the entry is typed in, and travels in the link", async () => {
  const tab = await open(
    linkTo({ code: "int f(int a) { return 1 / a; }\nint g(void) { return f(1); }" }),
  );
  await tab.expectVerdict("violated");
  await tab.click("Settings");
  await tab.page.getByLabel("Entry").fill("g");
  await tab.page.keyboard.press("Enter");
  await tab.page.keyboard.press("Escape");
  await tab.expectVerdict("proved");
  assert.deepEqual(contentOf(await tab.share()).options, { entry: "g" });
});

test("domains, their options and chosen functions are chips, and travel in the link", async () => {
  const tab = await open(
    linkTo({ code: "int f(int a) { return 1 / a; }\nint g(int a) { return a / 2 + 1; }" }),
  );
  await tab.click("Settings");
  assert.equal(await tab.button("Templates").count(), 0);
  for (const name of ["SubPolyhedra", "Signs", "Templates"]) await tab.click(name);
  await tab.page.getByRole("radio", { name: "Basis exploration" }).click();
  await tab.page.getByRole("switch", { name: "Best transformers" }).click();
  await tab.page.getByRole("textbox", { name: "Check only" }).fill("g");
  await tab.page.keyboard.press("Enter");
  await tab.page.keyboard.press("Escape");
  await tab.expectVerdict("proved");
  const link = await tab.share();
  assert.deepEqual(contentOf(link).options, {
    domains: ["signs", "subpolyhedra"],
    subpolyhedra: { reduction: "basis", hints: ["dropped", "hulls", "program"] },
    best_transformers: true,
    functions: ["g"],
  });
  const other = await open(link);
  await other.sees(".chip", "Signs × SubPolyhedra");
  for (let left = 5; left > 0; left--) await other.click(/^Remove setting/);
  await other.expectVerdict("violated");
  assert.equal(contentOf(await other.share()).options, undefined);
});

test("an uninitialised read can be treated as an input", async () => {
  const tab = await open(linkTo({ code: await example("slide.c") }));
  await tab.click("Treat as input");
  await tab.expectVerdict("proved");
  await tab.sees(".chip", "Uninitialised values are inputs");
});

test("the theme follows the system until one is chosen, which is remembered", async () => {
  const tab = await open("", { colorScheme: "dark" });
  const paper = () => tab.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
  const dark = await paper();
  await tab.set("radio", "Light");
  const light = await paper();
  await tab.page.reload();
  assert.notEqual(light, dark);
  assert.equal(await paper(), light);
});

test("Run reads the input, shows the output, and stops at a failure or on request", async () => {
  const tab = await open(linkTo({ code: await example("bill.c"), view: "run" }));
  await tab.page.getByLabel("Input", { exact: true }).fill("1250 4");
  await tab.click("Run");
  await tab.sees(".ending", "Exited with status 0");
  assert.equal(await tab.page.getByRole("log").textContent(), "Each pays 3.12\n");
  await tab.page.getByLabel("Input", { exact: true }).fill("1250 0");
  await tab.page.keyboard.press("ControlOrMeta+Enter");
  await tab.sees(".ending", "Division by zero");
  await tab.paste('#include <stdio.h>\nint main(void) { for (;;) puts("y"); }');
  await tab.click("Run");
  await tab.sees(".console", "y");
  await tab.click("Stop running");
  await tab.sees(".ending", "Stopped");
});
