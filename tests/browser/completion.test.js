import assert from "node:assert/strict";
import { test } from "node:test";
import { playground } from "./playground.js";
import { linkTo } from "./site.js";

const open = playground();

const PROGRAM = `#define LIMIT 9
struct tank { int level, capacity; };
//@ predicate legal(integer n) = n >= 0;
int other(int lateral) { return lateral; }
/*@ 1 */
int fill(struct tank *tank, int litres) {
    int left = litres;
again:
    /*@ 2 */
    while (left > 0) left--;
    return left;
}`;

/** Types in the place of the first `mark`. */
async function typeAt(tab, code, mark, text) {
  await tab.paste(code.replace(mark, ""));
  await tab.page.keyboard.press("ControlOrMeta+Home");
  const lines = code.slice(0, code.indexOf(mark)).split("\n");
  for (let line = 1; line < lines.length; line++) await tab.page.keyboard.press("ArrowDown");
  for (let left = lines.at(-1).length; left > 0; left--)
    await tab.page.keyboard.press("ArrowRight");
  await tab.page.keyboard.type(text);
}

const openWide = () => open(linkTo({ code: "" }), { viewport: { width: 2400, height: 1000 } });
const texts = (tab, selector) => tab.page.locator(selector).allTextContents();

/** The editor ignores keys for a moment after the list opens, and this outlasts that. */
const pause = (tab) => tab.page.waitForTimeout(400);

test("annotations and the macros of <contracts.h> are highlighted, and other comments are not", async () => {
  const code = `#include <contracts.h>
/* requires nothing */ char *s = "/*@ requires */";
/*@ requires small: check > 0; // ensures
  @ ensures \\at(check, Pre) == \\result; */
int f(int check) { REQUIRES(check < 9); //@ assert check;
    return check; }`;
  const tab = await open(linkTo({ code }));
  const joined = async (selector) => (await texts(tab, selector)).join("");
  assert.equal(await joined(".c-clause"), "requiresensuresREQUIRESassert");
  assert.equal(await joined(".c-contract.c-type"), "\\at\\result");
  assert.equal(await joined(".c-label"), "small:Pre");
  assert.equal(await joined(".cm-line:last-child .c-contract"), "");
});

test("completion offers what fits the place", async () => {
  const tab = await openWide();
  for (const [mark, typed, expected] of [
    [" 1", " re", ["requires"]],
    [" 1", " requires l", ["litres", "left", "legal"]],
    [" 1", " requires tank->c", ["capacity"]],
    [" 1", " requires \\v", ["\\valid", "\\valid_read"]],
    [" 1", " requires \\d", ["\\dll", "\\disjoint"]],
    [" 1", " requires \\list(tank, l", ["level"]],
    [" 1", " requires \\reach(tank, (level|c", ["capacity"]],
    [" 1", " requires \\reach(tank, level*, li", ["litres"]],
    [" 1", " requires \\forall integer index; ind", ["index"]],
    [" 2", " loop i", ["loop invariant"]],
    [" 2", " a", ["assert", "admit"]],
    [" 2", " assert \\at(left, a", ["again"]],
    [" 2", " assert \\at(left, L", ["LoopEntry", "LoopCurrent"]],
  ]) {
    await typeAt(tab, PROGRAM, mark, typed);
    await tab.sees(".cm-completionLabel", expected[0]);
    await pause(tab);
    assert.deepEqual((await texts(tab, ".cm-completionLabel")).sort(), expected.toSorted(), typed);
  }
});

test("Tab takes an offer, and Enter only one that was picked", async () => {
  const tab = await openWide();
  const { keyboard } = tab.page;
  await typeAt(tab, "/*@$ */\nint f(int number);", "$", "");
  for (const [typed, ...keys] of [
    [" req", "Tab"],
    [" n", "Enter"],
    ["> 0; ens", "ArrowDown", "Enter"],
  ]) {
    await keyboard.type(typed);
    await tab.page.getByRole("listbox").waitFor();
    await pause(tab);
    for (const key of keys) await keyboard.press(key);
  }
  assert.equal(await tab.code(), "/*@ requires n\n    > 0; ensures*/\nint f(int number);");
});

test("plain C and plain comments get no offers, but for the header and its macros", async () => {
  const tab = await openWide();
  for (const typed of ["int number; num", "// re", "RE"]) {
    await typeAt(tab, "$", "$", typed);
    await pause(tab);
    assert.equal(await tab.page.getByRole("listbox").count(), 0, typed);
  }
  await typeAt(tab, "$", "$", "#include <con");
  await tab.sees(".cm-completionLabel", "contracts.h");
  await pause(tab);
  await tab.page.keyboard.press("Tab");
  await tab.page.keyboard.type("\nvoid f() { EN");
  await tab.sees(".cm-completionLabel", "ENSURES");
});
