// What a user can do in the playground, for tests to say in a line.

import assert from "node:assert/strict";
import { after, afterEach, before } from "node:test";
import { startSite } from "./site.js";

/** Generous, since it bounds only how long a failing test takes. */
const PATIENCE = 30_000;

export class Tab {
  constructor(page) {
    this.page = page;
    this.editor = page.getByRole("textbox", { name: "C source code" });
    this.status = page.getByRole("status");
    this.panel = page.getByRole("region", { name: "Explanation" });
  }

  button(name) {
    return this.page.getByRole("button", { name, exact: typeof name === "string" });
  }

  click(name) {
    return this.button(name).first().click();
  }

  show(tab) {
    return this.page.getByRole("tab", { name: tab }).click();
  }

  /** Waits for the verdict on the current text, and requires it. */
  async expectVerdict(expected) {
    await this.page.locator("[role=status]:not([data-verdict=running])").waitFor();
    const said = await this.status.textContent();
    assert.equal(await this.status.getAttribute("data-verdict"), expected, said);
  }

  /** Waits until the full worker has taken over from the quick one, and gives it. */
  async worker() {
    await this.page.locator("[role=status][data-worker=full]").waitFor();
    return this.page.workers().find((worker) => worker.url().includes("/worker-"));
  }

  /** Waits until an element that matches the selector holds the text. */
  sees(selector, hasText) {
    return this.page.locator(selector, { hasText }).first().waitFor();
  }

  /** Replaces the open file's text, as pasting does. */
  async paste(code) {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.editor.evaluate((editor, text) => {
      const clipboardData = new DataTransfer();
      clipboardData.setData("text/plain", text);
      editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true }));
    }, code);
  }

  /** The lines that the editor shows, without the notes beside them. */
  async code() {
    await this.editor.waitFor();
    return this.page.locator(".cm-line").evaluateAll((lines) => {
      const copies = lines.map((line) => line.cloneNode(true));
      for (const copy of copies) {
        copy.querySelectorAll(".note, .cm-placeholder").forEach((note) => note.remove());
      }
      return copies.map((copy) => copy.textContent).join("\n");
    });
  }

  async openExample(title) {
    await this.click("Examples");
    await this.choose(title);
  }

  async openLesson(title) {
    await this.click("Learn");
    await this.choose(title);
  }

  /** Clicks a row of the open menu by its title, and waits for its files. */
  async choose(title) {
    const has = this.page.getByText(title, { exact: true });
    await this.page.locator(".entry", { has }).click();
    await this.arrival();
  }

  /** Waits until no example or lesson is being fetched. */
  arrival() {
    return this.page.locator(".desk[aria-busy=false]").waitFor();
  }

  /** Does something in the Settings menu. */
  async set(role, name) {
    await this.click("Settings");
    await this.page.getByRole(role, { name, exact: true }).click();
    await this.page.keyboard.press("Escape");
  }

  /** What axe finds, once it has been loaded, and the frames that scroll sideways. */
  faults() {
    return this.page.evaluate(async () => {
      // What is stale or unrelated is faint on purpose.
      const exclude = [".stale", ".stale-marks .note", ".dimmed"];
      const { violations } = await window.axe.run({ exclude });
      const frames = [
        ...document.querySelectorAll("html, .panel-body, .lesson-text, .gallery, :popover-open"),
      ];
      return [
        ...violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`)),
        ...frames.filter((it) => it.scrollWidth > it.clientWidth).map((it) => `too wide: ${it.id}`),
      ];
    });
  }

  async share() {
    await this.click("Share");
    await this.sees("#share", "Link copied");
    const link = await this.page.evaluate(() => navigator.clipboard.readText());
    await this.page.keyboard.press("Escape");
    return link;
  }
}

/**
 * Sets a test file up. Each test fails if its page throws or loads anything from elsewhere, unless
 * it was opened with `mayThrow`.
 */
export function playground() {
  let site;
  const [profiles, faults] = [[], []];
  before(async () => (site = await startSite()));
  after(() => site?.close());
  afterEach(async () => {
    await Promise.all(profiles.splice(0).map((profile) => profile.close()));
    assert.deepEqual(faults.splice(0), []);
  });

  async function newProfile(options) {
    const permissions = ["clipboard-read", "clipboard-write"];
    const viewport = { width: 1440, height: 900 };
    const profile = await site.browser.newContext({ viewport, permissions, ...options });
    profile.setDefaultTimeout(PATIENCE);
    profile.on("request", (request) => {
      if (!request.url().startsWith(site.url)) faults.push(`loaded ${request.url()}`);
    });
    profiles.push(profile);
    return profile;
  }

  /** Opens a link or a fragment, in a new browser profile or `beside` another tab. */
  return async function open(link = "", { beside, prepare, mayThrow, ...options } = {}) {
    const profile = beside?.page.context() ?? (await newProfile(options));
    const page = await profile.newPage();
    if (!mayThrow) page.on("pageerror", (error) => faults.push(error.message));
    await prepare?.(page);
    await page.goto(new URL(link, site.url).href);
    const tab = new Tab(page);
    await page.locator(".code .cm-content").waitFor({ state: "attached" });
    await tab.arrival();
    return tab;
  };
}
