// A tour of every view, each reached from the one before.

const example = async (tab, title, verdict) => {
  await tab.openExample(title);
  await tab.expectVerdict(verdict);
};

const lastStep = async (tab) => {
  await tab.click("Show me");
  await tab.sees(".narration-text");
  await tab.click("Last step");
  await tab.sees(".narration.violated");
};

export const VIEWS = {
  first: (tab) => tab.expectVerdict("violated"),
  trace: lastStep,
  async proved(tab) {
    await tab.click("Try the fix");
    await tab.expectVerdict("proved");
  },
  share: (tab) => tab.click("Share"),
  async examples(tab) {
    await tab.click("Examples");
    await tab.sees(".gallery .entry");
  },
  async learn(tab) {
    await tab.click("Learn");
    await tab.sees(".syllabus .entry");
  },
  settings: (tab) => tab.click("Settings"),
  results: (tab) => example(tab, "Use after free", "violated"),
  heap: lastStep,
  async graph(tab) {
    await example(tab, "Widening and narrowing", "proved");
    await tab.sees(".graph");
    await tab.click("Next widening");
  },
  equations: (tab) => tab.click("Equations"),
  async table(tab) {
    await tab.click("Table");
    await tab.click("Last step");
  },
  async refinement(tab) {
    await example(tab, "Lock and unlock", "proved");
    await tab.click("Interpolants");
  },
  async predicates(tab) {
    await tab.click("Next round");
    await tab.sees(".counter", "Round 2");
  },
  async proof(tab) {
    await example(tab, "Nested loops", "proved");
    await tab.page.locator(".row.proved", { hasText: "col" }).last().click();
    await tab.click("Verification condition");
    await tab.sees(".obligation");
  },
  async unknown(tab) {
    await example(tab, "Twin counters", "unknown");
    await tab.page.locator(".row.unknown").click();
  },
  promise: (tab) => example(tab, "A broken promise", "violated"),
  async gap(tab) {
    await example(tab, "True, but not inductive", "unknown");
    await tab.sees(".states");
  },
  written: (tab) => tab.click("All results"),
  async suggestions(tab) {
    await example(tab, "Inferred contracts", "violated");
    await tab.sees(".need .suggestion");
  },
  async compared(tab) {
    await example(tab, "Boxes and octagons", "proved");
    await tab.sees(".side .plot");
    await tab.click(/^Widening:/);
  },
  async models(tab) {
    await example(tab, "The best box", "proved");
    await tab.sees(".plot");
    await tab.click(/^Domains:/);
  },
  async strip(tab) {
    await example(tab, "Filling an array", "proved");
    await tab.sees(".segmented");
  },
  async dependences(tab) {
    await example(tab, "A month of weather", "proved");
    await tab.page.locator(".lead", { hasText: "frosts++" }).click();
  },
  async stages(tab) {
    await tab.click("Stages");
    await tab.sees(".listing", "main");
  },
  async rules(tab) {
    await example(tab, "Lock discipline", "violated");
    await tab.click("locks.json");
  },
  async shapes(tab) {
    await example(tab, "Reversal in place", "proved");
    await tab.sees(".heap-node");
  },
  async summaries(tab) {
    await example(tab, "Recursive append", "proved");
    await tab.sees(".heap-change");
  },
  files: (tab) => example(tab, "Several files", "proved"),
  async run(tab) {
    await example(tab, "Splitting the bill", "violated");
    await tab.show("Run");
    await tab.page.getByLabel("Input", { exact: true }).fill("4250 3");
    await tab.click("Run");
    await tab.sees(".ending", "Exited");
  },
  async error(tab) {
    await tab.show("Results");
    await tab.paste((await tab.code()).replace("/ guests", "/ guest"));
    await tab.expectVerdict("error");
  },
};
