// Tells what in the code the user points at, with a click or with F9 at the cursor.

import { syntaxTree } from "@codemirror/language";
import type { EditorState } from "@codemirror/state";
import { EditorView, keymap } from "@codemirror/view";

/** A line, a column as Rust counts it, and the name there if that may be a variable's. */
export type Spot = [line: number, column: number, name: string];

function spotAtCursor(state: EditorState): Spot {
  const { head } = state.selection.main;
  const [line, word] = [state.doc.lineAt(head), state.wordAt(head)];
  const before = state.sliceDoc(line.from, word?.from ?? head);
  const token = word ? syntaxTree(state).resolveInner(word.from, 1).name : "";
  const isName = token.startsWith("variableName") || token === "contract";
  const isMember = /(\.|->)\s*$/.test(before);
  const isCalled = /^\s*\(/.test(state.sliceDoc(word?.to ?? head, line.to));
  const name = word && isName && !isMember && !isCalled ? state.sliceDoc(word.from, word.to) : "";
  return [line.number, [...before].length + 1, name];
}

export function pointing(tell: (spot: Spot, isByKey: boolean) => void) {
  return [
    keymap.of([{ key: "F9", run: ({ state }) => (tell(spotAtCursor(state), true), true) }]),
    EditorView.domEventObservers({
      click({ target }, { state }) {
        const isOnText = target instanceof Element && !target.closest(".note");
        // Past the end of a line, a click is for typing there.
        const { head, empty } = state.selection.main;
        const isPastEnd = head === state.doc.lineAt(head).to;
        if (isOnText && empty && !isPastEnd) tell(spotAtCursor(state), false);
      },
    }),
  ];
}
