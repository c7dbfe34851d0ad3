// The tooltip over the code: the checks under the pointer, and what is known on that line.

import { hoverTooltip } from "@codemirror/view";
import { element, icon, prose } from "./dom";
import { messagesAt } from "./overlay";

export interface Known {
  label: string;
  text: string;
}

/** Overlapping checks can be many, and the panel lists them all. */
const MOST_MESSAGES = 4;

export function hover(ask: (line: number, word: string) => Promise<Known[]>) {
  return hoverTooltip(
    async (view, position) => {
      const { state } = view;
      const word = state.wordAt(position);
      const checks = messagesAt(view, position).slice(0, MOST_MESSAGES);
      const line = state.doc.lineAt(position).number;
      const known = await ask(line, word ? state.sliceDoc(word.from, word.to) : "");
      const rows = [
        ...checks.map(({ tone, message }) =>
          element("p", `hover-check ${tone}`, icon(tone), element("span", "", ...prose(message))),
        ),
        ...known.map(({ label, text }) =>
          element("p", "hover-known", element("span", "", label), element("code", "", text)),
        ),
      ];
      if (rows.length === 0) return null;
      const dom = element("div", "hover", ...rows);
      return {
        pos: word?.from ?? position,
        end: word?.to ?? position,
        above: true,
        create: () => ({ dom }),
      };
    },
    { hoverTime: 200, hideOnChange: true },
  );
}
