// C with contracts, as a tokenizer and no parser: it is much smaller, and does not mind half-typed
// code. CodeMirror's mode reads the C, and sees an annotation as no more than a comment.

import { StreamLanguage, syntaxHighlighting, type StringStream } from "@codemirror/language";
import { c } from "@codemirror/legacy-modes/mode/clike";
import { Tag, tagHighlighter, tags } from "@lezer/highlight";
import { CLAUSE_WORDS, C_TYPES, LABELS, MACROS, TYPES } from "./acsl";

interface Annotation {
  isBlock: boolean;
  /** The last word of the clause's heading: empty before the first, and null once past them all. */
  heading: string | null;
  /** The column of its first word, under which the next lines start. */
  margin: number | null;
}

interface State {
  /** The state of CodeMirror's mode, whose `tokenize` is set in a string or a comment. */
  c: { tokenize: unknown };
  annotation: Annotation | null;
  hasContractMacros: boolean;
}

const [clause, contract] = [Tag.define(), Tag.define()];

/** The name of each token in an annotation starts with `contract`, but for the one that ends it. */
const tokenTable = {
  contract,
  contractMark: tags.comment,
  contractRemark: tags.comment,
  contractClause: clause,
  contractTerm: [contract, tags.typeName],
  contractLabel: [contract, tags.labelName],
  contractLiteral: tags.literal,
};

/** What the name of a clause can come after. */
const OPENINGS = new Set<string | null>([
  ...["", "loop", "type", "global", "complete", "disjoint"],
  ...["behavior", "for", "check", "admit"],
]);

function word(stream: StringStream, annotation: Annotation) {
  const text = stream.current();
  // A variable may well be called `check` or `type`.
  if (OPENINGS.has(annotation.heading) && CLAUSE_WORDS.has(text)) {
    annotation.heading = text;
    return "contractClause";
  }
  if (annotation.heading !== null && stream.match(/^\s*:/)) return "contractLabel";
  annotation.heading = null;
  if (Object.hasOwn(LABELS, text)) return "contractLabel";
  const isBuiltIn = text.startsWith("\\") || Object.hasOwn(TYPES, text) || C_TYPES.has(text);
  return isBuiltIn ? "contractTerm" : "contract";
}

function inAnnotation(stream: StringStream, state: State, annotation: Annotation) {
  if (annotation.isBlock && stream.match(/^@*\*\//)) {
    state.annotation = null;
    return "comment";
  }
  if (stream.eatSpace()) return "contract";
  if (stream.eat("@")) return "contractMark";
  if (stream.match(annotation.isBlock ? /^\/\/.*?(?=\*\/|$)/ : /^\/\/.*/)) return "contractRemark";
  annotation.margin ??= stream.column();
  if (stream.match(/^\\\w*|^[A-Za-z_]\w*/)) return word(stream, annotation);
  const isLiteral = stream.match(/^\d\w*(\.\d\w*)?|^'(\\.|[^\\'])'/);
  annotation.heading = !isLiteral && /[;{}]/.test(stream.next() ?? "") ? "" : null;
  return isLiteral ? "contractLiteral" : "contract";
}

function inCode(stream: StringStream, state: State) {
  if (!state.c.tokenize && stream.match(/^\/[/*]@/)) {
    state.annotation = { isBlock: stream.current() === "/*@", heading: "", margin: null };
    return "contractMark";
  }
  const style = c.token(stream, state.c);
  if (style === "meta") state.hasContractMacros ||= stream.current().includes("contracts.h");
  const isMacro = state.hasContractMacros && Object.hasOwn(MACROS, stream.current());
  return isMacro && style === "variable" ? "macroName" : style;
}

export const language = StreamLanguage.define<State>({
  name: "c",
  startState: (unit) => ({
    c: c.startState?.(unit) as State["c"],
    annotation: null,
    hasContractMacros: false,
  }),
  copyState: (state) => ({
    ...state,
    c: { ...state.c },
    annotation: state.annotation && { ...state.annotation },
  }),
  token(stream, state) {
    const { annotation } = state;
    const style = annotation ? inAnnotation(stream, state, annotation) : inCode(stream, state);
    if (stream.eol() && !state.annotation?.isBlock) state.annotation = null;
    return style;
  },
  indent: ({ annotation, c: inner }, after, context) =>
    annotation ? annotation.margin : (c.indent?.(inner, after, context) ?? null),
  languageData: c.languageData,
  tokenTable,
});

export const highlighter = tagHighlighter([
  { tag: tags.keyword, class: "c-keyword" },
  { tag: tags.typeName, class: "c-type" },
  { tag: [tags.literal, tags.atom], class: "c-literal" },
  { tag: tags.comment, class: "c-comment" },
  { tag: tags.meta, class: "c-keyword" },
  { tag: tags.definition(tags.variableName), class: "c-definition" },
  { tag: [clause, tags.macroName], class: "c-clause" },
  { tag: tags.labelName, class: "c-label" },
  { tag: contract, class: "c-contract" },
]);

export const highlighting = syntaxHighlighting(highlighter);
export const cWithContracts = [language, highlighting];
