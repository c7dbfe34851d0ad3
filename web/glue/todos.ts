// Makes `// TODO` stand out, which marks the lines that a lesson asks to have changed.

import { Decoration, MatchDecorator, ViewPlugin, type ViewUpdate } from "@codemirror/view";

const matcher = new MatchDecorator({
  regexp: /\/\/ TODO/g,
  decoration: Decoration.mark({ class: "todo" }),
});

export const todos = ViewPlugin.define(
  (view) => ({
    marks: matcher.createDeco(view),
    update(update: ViewUpdate) {
      this.marks = matcher.updateDeco(update, this.marks);
    },
  }),
  { decorations: (plugin) => plugin.marks },
);
