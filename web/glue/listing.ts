// C that can be read and searched but not edited. Only the lines in view are drawn.

import { searchKeymap } from "@codemirror/search";
import { EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { cWithContracts } from "./language";
import { wrapping } from "./wrapping";

export class Listing {
  private readonly view: EditorView;

  constructor(parent: Element, doc: string) {
    const extensions = [
      lineNumbers(),
      cWithContracts,
      wrapping,
      keymap.of(searchKeymap),
      EditorState.readOnly.of(true),
      EditorView.editable.of(false),
      EditorView.contentAttributes.of({ "aria-label": "The program as C", tabindex: "0" }),
    ];
    this.view = new EditorView({ parent, doc, extensions });
  }

  destroy() {
    this.view.destroy();
  }
}
