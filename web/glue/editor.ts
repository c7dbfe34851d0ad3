// The code editor: CodeMirror, with one undo history for each file.

import { closeBrackets, closeBracketsKeymap } from "@codemirror/autocomplete";
import {
  defaultKeymap,
  history,
  historyKeymap,
  indentWithTab,
  isolateHistory,
} from "@codemirror/commands";
import { bracketMatching, indentOnInput, indentUnit } from "@codemirror/language";
import { searchKeymap } from "@codemirror/search";
import { EditorState, Transaction, type Extension } from "@codemirror/state";
import {
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  placeholder,
} from "@codemirror/view";
import { completion } from "./completion";
import { hover, type Known } from "./hover";
import { cWithContracts } from "./language";
import { overlays, rangeOf, setOverlay, type Layer, type Overlay, type Span } from "./overlay";
import { pointing, type Spot } from "./pointing";
import { rules } from "./rules";
import { todos } from "./todos";
import { wrapping } from "./wrapping";

/** As `EditorEvent` in web/src/components/editor.rs. */
type EditorEvent =
  | { edit: [program: number, name: string, text: string] }
  | { cursor: number }
  | { pick: number }
  | { point: [spot: Spot, isByKey: boolean] }
  | { hover: [line: number, word: string] };

/** Tab indents only once the user works in the editor, so tabbing through the page never sticks. */
const passingFocus = EditorView.domEventObservers({
  blur: (_, view) => view.setTabFocusMode(true),
  mousedown: (_, view) => view.setTabFocusMode(false),
  keydown({ key }, view) {
    if (key !== "Tab" && key !== "Shift") view.setTabFocusMode(key === "Escape");
  },
});

const labelled = (label: string) =>
  EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" });

/** The one stretch of whole words in which two texts differ. */
function difference(before: string, after: string) {
  const most = Math.min(before.length, after.length);
  let [head, tail] = [0, 0];
  while (head < most && before[head] === after[head]) head++;
  while (head + tail < most && before.at(-1 - tail) === after.at(-1 - tail)) tail++;
  while (head > 0 && /\S/.test(before.charAt(head - 1))) head--;
  while (tail > 0 && /\S/.test(before.charAt(before.length - tail))) tail--;
  return { from: head, to: before.length - tail, insert: after.slice(head, after.length - tail) };
}

export class Editor {
  private readonly view: EditorView;
  private readonly extensions: Record<"c" | "rules", Extension>;
  private readonly closed = new Map<string, EditorState>();
  private shown = { program: -1, name: "" };
  private answer: (known: Known[]) => void = () => {};

  constructor(parent: Element, tell: (event: EditorEvent) => void) {
    const ask = (line: number, word: string) =>
      new Promise<Known[]>((resolve) => {
        this.answer([]);
        this.answer = resolve;
        tell({ hover: [line, word] });
      });
    const common = [
      overlays((line) => tell({ pick: line })),
      lineNumbers(),
      hover(ask),
      highlightSpecialChars(),
      history(),
      indentOnInput(),
      bracketMatching(),
      closeBrackets(),
      passingFocus,
      keymap.of([
        // The page runs the program on this key.
        { key: "Mod-Enter", run: () => true },
        ...closeBracketsKeymap,
        ...defaultKeymap,
        ...historyKeymap,
        ...searchKeymap,
        indentWithTab,
      ]),
      wrapping,
      todos,
      EditorView.clipboardInputFilter.of((text) => text.replace(/^\ufeff/, "")),
      // The page opens dropped files as tabs.
      EditorView.domEventHandlers({ drop: (event) => Boolean(event.dataTransfer?.files.length) }),
      EditorView.updateListener.of(({ state, docChanged, selectionSet, transactions }) => {
        if (transactions.some((change) => change.annotation(Transaction.remote))) return;
        if (docChanged) tell({ edit: [this.shown.program, this.shown.name, state.doc.toString()] });
        if (docChanged || selectionSet) {
          tell({ cursor: state.doc.lineAt(state.selection.main.head).number });
        }
      }),
    ];
    this.extensions = {
      c: [
        cWithContracts,
        completion,
        pointing((spot, isByKey) => tell({ point: [spot, isByKey] })),
        indentUnit.of("    "),
        placeholder("Type or paste C here, or drop files."),
        labelled("C source code"),
        common,
      ],
      rules: [rules, placeholder("Type rules here, as JSON."), labelled("Rules"), common],
    };
    this.view = new EditorView({ parent });
    this.view.setTabFocusMode(true);
  }

  /** Shows a file. A new `program` number forgets all files' histories. */
  show(program: number, name: string, text: string, isRules: boolean) {
    const { view, shown, closed } = this;
    this.shown = { program, name };
    if (program === shown.program && name === shown.name) return this.rewrite(text);
    if (program === shown.program) closed.set(shown.name, view.state);
    else closed.clear();
    const kept = closed.get(name);
    const isCurrent = kept?.doc.toString() === text;
    const extensions = this.extensions[isRules ? "rules" : "c"];
    view.setState(isCurrent ? kept : EditorState.create({ doc: text, extensions }));
    view.dispatch({
      effects: EditorView.scrollIntoView(view.state.selection.main.head, { y: "center" }),
    });
  }

  /** Changes the text as one step that the user can undo. */
  private rewrite(text: string) {
    const before = this.view.state.doc.toString();
    if (before === text) return;
    const changes = difference(before, text);
    const annotations = [Transaction.remote.of(true), isolateHistory.of("full")];
    this.view.dispatch({
      changes,
      annotations,
      selection: { anchor: changes.from },
      scrollIntoView: true,
    });
  }

  decorate(layer: Layer, overlay: Overlay) {
    this.view.dispatch({ effects: setOverlay.of({ layer, overlay }) });
  }

  /** Scrolls to a place. With `focus`, the cursor goes there too. */
  reveal(span: Span, focus: boolean) {
    const { from } = rangeOf(this.view.state.doc, span);
    const effects = EditorView.scrollIntoView(from, { y: "nearest", yMargin: 72 });
    this.view.dispatch(focus ? { effects, selection: { anchor: from } } : { effects });
    if (focus) this.view.focus();
  }

  answerHover(known: Known[]) {
    this.answer(known);
  }
}
