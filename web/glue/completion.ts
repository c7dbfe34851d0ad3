// Completes contracts. It stays out of the way of typing: it offers nothing in plain C, and no
// key takes an offer but Tab, or Enter after an arrow key has picked one.

import {
  acceptCompletion,
  autocompletion,
  moveCompletionSelection,
  selectedCompletion,
  type Completion,
  type CompletionContext,
} from "@codemirror/autocomplete";
import { ensureSyntaxTree } from "@codemirror/language";
import { keymap, type Command } from "@codemirror/view";
import { INNER_CLAUSES, LABELS, MACROS, OUTER_CLAUSES, TERMS, TYPES } from "./acsl";
import { namesAt } from "./names";

/** The milliseconds that the tokenizer may take to get to the cursor. */
const PATIENCE = 20;
/** How far back the start of a clause is looked for. */
const CLAUSE_LENGTH = 500;

/** Of equally good matches, the one that is listed first comes first. */
const explained = (words: Record<string, string>): Completion[] =>
  Object.entries(words).map(([label, detail], index) => ({ label, detail, boost: -index }));

const plain = (names: Iterable<string>, boost: number): Completion[] =>
  [...names].map((label) => ({ label, boost }));

/** Which arguments of each heap predicate are made of members, from 0. */
const MEMBER_ARGUMENTS: Record<string, number[]> = {
  list: [1],
  dll: [1, 2],
  cyclic: [1],
  reach: [1],
  disjoint: [2],
  unshared: [1],
};

/** Whether what comes next is a link in a heap predicate, such as `next` in `\list(x, next)`. */
function wantsLink(before: string) {
  const open: { name: string; commas: number }[] = [];
  for (const [token, name = ""] of before.matchAll(/(?:\\(\w+)\s*)?\(|[,)]/g)) {
    const inner = open.at(-1);
    if (token === ")") open.pop();
    else if (token !== ",") open.push({ name, commas: 0 });
    else if (inner) inner.commas++;
  }
  // A route has brackets of its own.
  const call = open.filter(({ name }) => name).at(-1);
  return (
    call &&
    Object.hasOwn(MEMBER_ARGUMENTS, call.name) &&
    MEMBER_ARGUMENTS[call.name]?.includes(call.commas)
  );
}

function inContract({ state, pos }: CompletionContext, from: number) {
  const before = state.sliceDoc(Math.max(0, from - CLAUSE_LENGTH), from);
  const text = state.sliceDoc(0, from) + state.sliceDoc(pos);
  const { own, shared, members, labels, isInBody } = namesAt(text, from);
  if (/(->|[^.]\.)$/.test(before) || wantsLink(before)) return { from, options: plain(members, 0) };
  if (/\\at\s*\([^;]*,\s*$/.test(before)) {
    return { from, options: [...explained(LABELS), ...plain(labels, 0)] };
  }
  // The `;` of a quantifier ends no clause.
  const statements = before.replace(/\\(forall|exists|let)\b[^;]*;/g, "_").replace(/\/\/ .*/g, "");
  const heading = /(?:[;{]|\/[/*]@|behavior\s+\w+\s*:)[\s@]*((?:loop|type|complete|disjoint) +)?$/;
  const start = heading.exec(statements);
  if (start) {
    const options = explained(isInBody ? INNER_CLAUSES : OUTER_CLAUSES);
    return { from: from - (start[1]?.length ?? 0), options };
  }
  const others = [...shared].filter((name) => !own.has(name));
  const builtIn = explained(/\\(forall|exists)\s+$/.test(before) ? TYPES : TERMS);
  return { from, options: [...plain(own, 2), ...plain(others, 1), ...builtIn] };
}

function offers(context: CompletionContext, from: number) {
  const { state, pos } = context;
  const token = ensureSyntaxTree(state, pos, PATIENCE)?.resolveInner(pos, -1).name ?? "";
  if (token === "contractRemark" || token === "contractLiteral") return null;
  if (token.startsWith("contract")) return inContract(context, from);
  const header = context.matchBefore(/^\s*#\s*include\s*<con[\w.]*$/);
  if (header) {
    const options = [{ label: "contracts.h>", displayLabel: "contracts.h" }];
    return { from: header.from + header.text.indexOf("<") + 1, options };
  }
  const isCapital =
    token.startsWith("variableName") && /^[A-Z]{2,}$/.test(state.sliceDoc(from, pos));
  const hasMacros = isCapital && /#\s*include\s*<contracts\.h>/.test(state.sliceDoc(0, pos));
  return hasMacros ? { from, options: explained(MACROS) } : null;
}

function complete(context: CompletionContext) {
  const { state, pos, explicit } = context;
  const from = context.matchBefore(/\\?\w*/)?.from ?? pos;
  if (from === pos && !explicit) return null;
  const found = offers(context, from);
  if (!found) return null;
  // Only what continues the word is offered, and nothing once the word is a whole one.
  const typed = state.sliceDoc(found.from, pos);
  if (!explicit && found.options.some(({ label }) => label === typed)) return null;
  const continues = ({ label }: Completion) =>
    label.startsWith(typed) || (typed.length > 2 && label.startsWith(`\\${typed}`));
  return { from: found.from, options: found.options.filter(continues) };
}

const takeOffer: Command = (view) =>
  (Boolean(selectedCompletion(view.state)) || moveCompletionSelection(true)(view)) &&
  acceptCompletion(view);

export const completion = [
  autocompletion({ override: [complete], selectOnOpen: false, icons: false }),
  keymap.of([{ key: "Tab", run: takeOffer }]),
];
