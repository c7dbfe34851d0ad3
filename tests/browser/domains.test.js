import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { contentOf, example, linkTo } from "./site.js";

const open = playground();

const settled = (tab) => tab.sees(".iteration:not(.stale)");
const plotted = (tab, name) => tab.page.getByRole("img", { name }).first().waitFor();
const within = (tab, group, name) =>
  tab.page
    .getByRole("group", { name: group, exact: true })
    .getByRole("button", { name, exact: true });
const flip = (tab, name) => tab.page.getByRole("switch", { name, exact: true }).click();

test("Steps follows the domains that are picked, and plots nothing of one variable", async () => {
  const tab = await open();
  await tab.openExample("Widening and narrowing");
  await tab.click("Last step");
  await tab.sees(".state", /100/);
  await tab.click(/^Domains:/);
  await tab.click("Signs");
  await tab.click("Intervals");
  await tab.sees(".opener", /^Signs$/);
  await settled(tab);
  assert.doesNotMatch(await tab.page.locator(".state").innerText(), /100/);
  assert.equal(await tab.button("Plot").or(tab.page.locator(".strips, .chip")).count(), 0);
});

test("Steps follows the delay, the thresholds, narrowing, and no widening at all", async () => {
  const tab = await open(
    linkTo({ code: await example("count-up.c"), view: "steps", textbook: true }),
  );
  const firstWidening = async (expected) => {
    await settled(tab);
    await tab.page.keyboard.press("Home");
    await tab.click("Next widening");
    await tab.sees(".binding.changed", expected);
  };
  await tab.click(/^Widening:/);
  await firstWidening("[0, +∞]was [0, 0]");
  await within(tab, "Delay", "5").click();
  await firstWidening("[0, +∞]was [0, 5]");
  await within(tab, "Narrowing", "0").click();
  await tab.click("Last step");
  await tab.sees(".cm-line", /assert.*\[100, \+∞\]/);
  await flip(tab, "Thresholds");
  await firstWidening(/\[0, (99|100)\]/);
  await flip(tab, "Widening");
  await tab.sees(".counter", /of 2\d\d/);
  assert.equal(await tab.page.locator(".slider-mark").count(), 0);
});

test("a plot picks its axes, and its shape grows over the dots until it is unbounded", async () => {
  const tab = await open(linkTo({ code: await example("heads.c"), view: "steps", textbook: true }));
  await tab.click("Plot");
  await settled(tab);
  await tab.click("Next widening");
  await plotted(tab, /heads against tosses.*[1-9]\d states of real executions/);
  await tab.sees(".plot .exit", "+∞");
  await tab.page.getByLabel("Vertical axis").selectOption("tosses");
  await plotted(tab, /tosses against heads/);
  assert.equal(await tab.page.getByLabel("Horizontal axis").inputValue(), "heads");
  await tab.page.getByLabel("Point to plot").selectOption("at each step");
  assert.deepEqual(contentOf(await tab.share()).steps, { axes: ["heads", "tosses"], follow: true });
});

test("polyhedra have slanted sides, congruences a lattice, and disintervals several pieces", async () => {
  const tab = await open();
  await tab.openExample("Tortoise and hare");
  await plotted(tab, /3 \* tortoise - hare >= 0/);
  await tab.openExample("Robot on a grid");
  await plotted(tab, /x is 0 modulo 2, y is 0 modulo 3/);
  await tab.sees(".plot path.lattice");
  const code = "int f(_Bool b) { int x = b ? 1 : 9, y = 2;\nreturn x + y; }";
  const steps = { domains: ["disintervals"], axes: ["x", "y"] };
  await plotted(await open(linkTo({ code, view: "plot", step: 99, steps })), /; or /);
});

test("two domains go side by side on one scrubber, and a link restores them", async () => {
  const tab = await open();
  await tab.openExample("Boxes and octagons");
  await plotted(tab, /tosses - heads >= 0/);
  assert.equal(await tab.page.getByRole("slider").count(), 1);
  await tab.click(/^Second domain/);
  await within(tab, "Compare with", "Congruences").click();
  await tab.sees(".side > h2", "Congruences × octagons");
  await tab.click("Previous step");
  await tab.click("Table");
  const sides = (tab) => tab.page.locator(".side, .counter").allInnerTexts();
  const other = await open(await tab.share());
  await settled(other);
  assert.deepEqual(await sides(other), await sides(tab));
  await tab.click("Stop comparing");
  await tab.sees(".stage .iterations");
});

test("a best transformer shows each model, and the value growing", async () => {
  const tab = await open();
  await tab.openExample("The best box");
  await tab.sees("ol.models .changed", /x = \d.*y = \d/);
  assert.equal(await tab.page.locator(".plot path.models").count(), 1);
  await tab.click("Last step");
  await tab.sees(".binding", "[1, 7]");
});

test("an array's segments are a strip", async () => {
  const tab = await open();
  await tab.openExample("Filling an array");
  await tab.sees(".segmented", /cells.*0.*7.*i.*n/);
  await tab.sees(".segment.optional", "may be empty");
});
