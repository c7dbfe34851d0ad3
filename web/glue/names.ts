// The user's names that a contract can use at some place, found without parsing the half-typed code.

import { CLAUSE_WORDS, C_TYPES, LABELS, TYPES } from "./acsl";

const TOKEN =
  /\/\*[^]*?(?:\*\/|$)|\/\/.*|#.*|"(?:\\.|[^\\"\n])*"|'(?:\\.|[^\\'\n])*'|\w+|->|[{}();.:]/g;
const KEYWORDS = new Set(
  "if else for while do switch case default break continue return goto sizeof static extern inline typedef volatile register restrict".split(
    " ",
  ),
);
/** Only this many characters on each side are read, so that a long file does not slow typing. */
const REACH = 100_000;

export interface Names {
  /** Of the declaration that the place is in, or whose contract it is in. */
  own: Set<string>;
  /** Globals, macros and the definitions of annotations. */
  shared: Set<string>;
  members: Set<string>;
  labels: Set<string>;
  isInBody: boolean;
}

const isName = (word: string) =>
  /^[A-Za-z_]/.test(word) &&
  !KEYWORDS.has(word) &&
  !C_TYPES.has(word) &&
  !Object.hasOwn({ ...TYPES, ...LABELS }, word);

const captures = (text: string, pattern: RegExp) =>
  [...text.matchAll(pattern)].map((match) => match[1] ?? "").filter(isName);

/** `text` has the word that is being typed left out, and `place` is where that was. */
export function namesAt(text: string, place: number): Names {
  const start = place > REACH ? text.indexOf("\n}", place - REACH) + 2 : 0;
  const [shared, members] = [new Set<string>(), new Set<string>()];
  const fresh = () => ({ own: new Set<string>(), labels: new Set<string>() });
  let [declaration, found] = [fresh(), undefined as ReturnType<typeof fresh> | undefined];
  let [braces, brackets, isInBody, isFunction] = [0, 0, false, false];
  let [previous, beforeThat] = ["", ""];
  for (const { 0: token, index } of text.slice(start, place + REACH).matchAll(TOKEN)) {
    const isHere = !found && start + index + token.length >= place;
    if (isHere) [found, isInBody] = [declaration, braces > 0];
    if (/^\/[/*]@/.test(token)) {
      const definition = /\b(?:predicate|logic\s[^(={;]*?)\s+(\w+)\s*[({=]/g;
      captures(token, definition).forEach((name) => shared.add(name));
      // Bound variables and ghost variables are declared in annotations.
      const used = captures(token.replace(/(?!^)\/\/.*/g, ""), /(?<![\\\w.]|->)(\w+)\b(?!\s*:)/g);
      const named = used.filter((name) => !CLAUSE_WORDS.has(name));
      if (isHere || braces > 0) named.forEach((name) => declaration.own.add(name));
      continue;
    }
    captures(token, /^#\s*define\s+(\w+)/g).forEach((name) => shared.add(name));
    if (/^[/#]/.test(token)) continue;
    if (token === "{" && braces === 0) isFunction = previous === ")";
    braces = Math.max(0, braces + Number(token === "{") - Number(token === "}"));
    brackets = Math.max(0, brackets + Number(token === "(") - Number(token === ")"));
    if (token === ":" && isName(previous) && /[;{}]/.test(beforeThat)) {
      declaration.own.delete(previous);
      declaration.labels.add(previous);
    } else if (isName(token) && !["struct", "union", "enum"].includes(previous)) {
      const isMember = previous === "." || previous === "->" || (braces > 0 && !isFunction);
      if (isMember) members.add(token);
      else (braces + brackets > 0 ? declaration.own : shared).add(token);
    }
    if (braces === 0 && (token === ";" || token === "}")) [declaration, brackets] = [fresh(), 0];
    [previous, beforeThat] = [token, previous];
  }
  return { ...(found ?? declaration), shared, members, isInBody };
}
