// JSON, for files of instrumentation rules.

import { StreamLanguage } from "@codemirror/language";
import { highlighting } from "./language";

const language = StreamLanguage.define<{ depth: number }>({
  name: "json",
  startState: () => ({ depth: 0 }),
  token(stream, state) {
    if (stream.match(/^"(\\.|[^\\"])*"?/))
      return stream.match(/^\s*:/, false) ? "typeName" : "string";
    if (stream.match(/^-?\d[\w.+-]*|^(true|false|null)\b/)) return "keyword";
    const letter = stream.next() ?? "";
    state.depth = Math.max(
      0,
      state.depth + Number(/[[{]/.test(letter)) - Number(/[\]}]/.test(letter)),
    );
    return null;
  },
  indent: ({ depth }, after, { unit }) => unit * Math.max(0, depth - Number(/^[\]}]/.test(after))),
  languageData: { indentOnInput: /^\s*[\]}]$/, closeBrackets: { brackets: ["[", "{", '"'] } },
});

export const rules = [language, highlighting];
