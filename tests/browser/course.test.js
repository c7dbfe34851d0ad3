import assert from "node:assert/strict";
import { test } from "node:test";
import axe from "axe-core";
import { playground } from "./playground.js";
import { index, lesson } from "./site.js";

const open = playground();
const lessons = await index("lessons");

const isSolved = (tab) => tab.sees(".judgement[data-task=solved]");
const isOpen = (tab, reason) => tab.sees(".judgement[data-task=open]", reason);
const serving = (pattern, body) => (page) => page.route(pattern, (it) => it.fulfill({ body }));

test("a lesson gives hints one at a time, is judged, and leads to the next", async () => {
  const tab = await open();
  await tab.click("Learn");
  await tab.click("Start");
  await isOpen(tab, "line 5 fails");
  for (const [count, label] of ["Show a hint", "Show another hint"].entries()) {
    assert.equal(await tab.page.locator(".hint").count(), count);
    await tab.click(label);
  }
  await tab.sees(".hint:focus", "Division rounds");

  const start = await lesson("assertions/start.c");
  await tab.paste(start.replace("assert(most >=", "//"));
  await tab.expectVerdict("proved");
  await isOpen(tab, "Change only the lines marked");
  await tab.paste(start.replace("// TODO", "assume(a == b);"));
  await isOpen(tab, "Solve it without assume");
  await tab.paste(await lesson("assertions/solution.c"));
  await isSolved(tab);
  await tab.sees(".afterwards", "pairs of inputs");
  await tab.click("Next");
  await tab.sees(".lesson h2", "Overflow");
});

test("progress and work outlast the visit, and the user's draft is kept", async () => {
  const first = await open();
  await first.paste("int mine;");
  await first.openLesson("Overflow");
  const solution = await lesson("overflow/solution.c");
  await first.paste(solution);
  await isSolved(first);

  const tab = await open("", { beside: first });
  await first.page.close();
  await isSolved(tab);
  await tab.click("Start this lesson over");
  await isOpen(tab, "fails");
  await tab.click("Undo");
  await tab.page.reload();
  await isSolved(tab);
  assert.equal(await tab.code(), solution);
  await tab.click("Leave the course");
  assert.equal(await tab.code(), "int mine;");
  await tab.click("Learn");
  await tab.sees(".syllabus", `1 of ${lessons.length} lessons solved`);
});

test("tasks are solved in the settings and in the views", async () => {
  const tab = await open("#lesson/relations");
  await tab.sees(".plot");
  await tab.click(/^Remove setting: .*Intervals/i);
  await isOpen(tab, "Pick the domains yourself");
  await tab.set("button", "Octagons");
  await isSolved(tab);
  await tab.click(/^Remove setting/);
  await tab.click("Restore them");
  await isSolved(tab);

  await tab.openLesson("Narrowing");
  await isOpen(tab, "[0, +∞]");
  await tab.click(/^Widening:/);
  await tab.page.getByRole("group", { name: "Narrowing" }).getByText("2", { exact: true }).click();
  await isSolved(tab);

  await tab.openLesson("Refinement");
  await isOpen(tab, "first round");
  await tab.page.getByRole("textbox", { name: "Predicates" }).fill("tank + pool == litres");
  await tab.page.keyboard.press("Enter");
  await isSolved(tab);

  await tab.openLesson("Slicing");
  await isOpen(tab, "age()");
  await tab.paste(await lesson("slicing/solution.c"));
  await isSolved(tab);
});

test("Markdown makes no HTML of its own, no unsafe link and no request", async () => {
  const text = `<img src=x onerror="document.title='run'"> <b>bold</b> *stress*
    [a](javascript:alert(1)) [b](data:text/html,x) [c](JaVa&#x53;cript:x) ![d](x.png)
    [web](https://example.org/) [run](view:run) [on](#lesson/bounds)`;
  const tab = await open("#lesson/overflow", { prepare: serving("**/overflow/lesson.md", text) });
  await tab.sees(".markdown em", "stress");
  const shown = tab.page.locator(".markdown").first();
  assert.equal(await shown.locator("img, b").count(), 0);
  assert.deepEqual(await shown.locator("a").allTextContents(), ["web", "on"]);
  await tab.click("run");
  await tab.sees("[role=tab][aria-selected=true]", "Run");
  await shown.getByRole("link", { name: "on" }).click();
  await tab.sees(".lesson h2", "Array bounds");
});

test("the index alone orders the course, and a fault in it is named", async () => {
  const reversed = JSON.stringify(lessons.toReversed());
  const tab = await open("#lesson/assertions", { prepare: serving("**/index.json", reversed) });
  await tab.sees(".lesson-number", `Lesson ${lessons.length} of`);
  const faulty = await open("#lesson/assertions", { prepare: serving("**/index.json", "[\n{,") });
  await faulty.sees(".notice", "line 2");
  await faulty.expectVerdict("violated");
});

for (const [width, height, colorScheme] of [
  [1280, 720, "light"],
  [1000, 720, "light"],
  [360, 740, "dark"],
]) {
  test(`a lesson fits ${width} px, and passes axe's checks in the ${colorScheme} theme`, async () => {
    const options = { viewport: { width, height }, colorScheme, reducedMotion: "reduce" };
    const tab = await open("#lesson/preconditions", options);
    await tab.page.evaluate(axe.source);
    const inspect = async () => assert.deepEqual(await tab.faults(), []);
    await isOpen(tab);
    await tab.click("Show a hint");
    await tab.sees(".hint p");
    await inspect();
    await tab.click("Results");
    await tab.paste(await lesson("preconditions/solution.c"));
    await isSolved(tab);
    await inspect();
    if (width < 1200) await tab.click("Read");
    await tab.sees(".afterwards p");
    await inspect();
  });
}
