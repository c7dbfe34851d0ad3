// Wraps long lines, and starts what is wrapped under the line's own indentation.

import { countColumn, type Range } from "@codemirror/state";
import { Decoration, EditorView, ViewPlugin, type ViewUpdate } from "@codemirror/view";

/** In columns. A deeper line would have no room left on a phone. */
const DEEPEST = 16;

function indents({ state, viewportLineBlocks }: EditorView) {
  const ranges = viewportLineBlocks.map(({ from }): Range<Decoration> => {
    const { text } = state.doc.lineAt(from);
    const indent = countColumn(text, state.tabSize, Math.max(0, text.search(/\S/)));
    const style = `--indent: ${Math.min(indent, DEEPEST)}`;
    return Decoration.line({ attributes: { style } }).range(from);
  });
  return Decoration.set(ranges);
}

const hanging = ViewPlugin.define(
  (view) => ({
    decorations: indents(view),
    update({ docChanged, viewportChanged }: ViewUpdate) {
      if (docChanged || viewportChanged) this.decorations = indents(view);
    },
  }),
  { decorations: ({ decorations }) => decorations },
);

export const wrapping = [EditorView.lineWrapping, hanging];
