// What is drawn over the code: underlines, gutter marks, notes and the current line. It comes in
// layers that are replaced one at a time and move with the text in between.

import {
  RangeSet,
  StateEffect,
  StateField,
  Transaction,
  type Range,
  type Text,
} from "@codemirror/state";
import { Decoration, EditorView, GutterMarker, WidgetType, gutter } from "@codemirror/view";
import { element, icon, prose } from "./dom";

/** As `Location` in Rust: from 1, in Unicode scalar values, with an exclusive end. */
export interface Span {
  line: number;
  column: number;
  end_line: number;
  end_column: number;
}

/** As in web/src/overlay.rs. A tone is a class, and the name of an icon. */
export interface Overlay {
  marks: { span: Span; tone: string; selected: boolean; covered: boolean; message: string }[];
  gutter: { line: number; tone: string }[];
  notes: { line: number; tone: string; label: string; text: string }[];
  lines: { line: number; tone: string }[];
  dimmed: Span[];
}

export const LAYERS = ["results", "error", "timeline", "slice"] as const;
export type Layer = (typeof LAYERS)[number];

const lineAt = (doc: Text, line: number) => doc.line(Math.max(1, Math.min(line, doc.lines)));

/** CodeMirror counts UTF-16 units. */
function offset(doc: Text, line: number, column: number): number {
  const { from, text } = lineAt(doc, line);
  if (!/[\ud800-\udbff]/.test(text)) return from + Math.min(Math.max(column - 1, 0), text.length);
  return from + [...text].slice(0, column - 1).join("").length;
}

export function rangeOf(doc: Text, span: Span) {
  const from = offset(doc, span.line, span.column);
  return { from, to: Math.max(from, offset(doc, span.end_line, span.end_column)) };
}

class Note extends WidgetType {
  constructor(readonly note: Overlay["notes"][number]) {
    super();
  }

  override eq({ note }: Note) {
    const { tone, label, text } = this.note;
    return note.tone === tone && note.label === label && note.text === text;
  }

  override ignoreEvent() {
    return false;
  }

  toDOM() {
    const { tone, label, text } = this.note;
    const note = element("span", `note ${tone}`, element("span", "note-label", ...prose(label)));
    if (text) note.append(" ", element("span", "note-code", text));
    // The panel says the same. Here it would be read out as a part of the program.
    note.ariaHidden = "true";
    return note;
  }
}

class Marker extends GutterMarker {
  constructor(readonly tone: string) {
    super();
  }

  override eq(other: Marker) {
    return other.tone === this.tone;
  }

  override toDOM() {
    return element("span", `gutter-mark ${this.tone}`, icon(this.tone));
  }
}

function decorations(doc: Text, { marks, notes, lines, dimmed }: Overlay) {
  const ranges: Range<Decoration>[] = [];
  const underline = (span: Span, spec: Parameters<typeof Decoration.mark>[0]) => {
    const { from, to } = rangeOf(doc, span);
    // A missing token has no width, so the character before it stands in.
    const start = from < to ? from : Math.max(0, from - 1);
    // Line by line, so that no indentation is underlined.
    for (const { index, 0: text } of doc.sliceString(start, to).matchAll(/\S.*/g)) {
      ranges.push(Decoration.mark(spec).range(start + index, start + index + text.length));
    }
  };
  for (const { span, tone, selected, covered, message } of marks) {
    const classes = [tone, covered ? "covered" : "mark", ...(selected ? ["selected"] : [])];
    underline(span, { class: classes.join(" "), tone, message });
  }
  dimmed.forEach((span) => underline(span, { class: "dimmed" }));
  for (const note of notes) {
    const widget = Decoration.widget({ widget: new Note(note), side: 1 });
    ranges.push(widget.range(lineAt(doc, note.line).to));
  }
  for (const { line, tone } of lines) {
    ranges.push(Decoration.line({ class: `current-line ${tone}` }).range(lineAt(doc, line).from));
  }
  return Decoration.set(ranges, true);
}

function markers(doc: Text, overlay: Overlay) {
  const ranges = overlay.gutter.map(({ line, tone }) =>
    new Marker(tone).range(lineAt(doc, line).from),
  );
  return RangeSet.of<GutterMarker>(ranges, true);
}

export const setOverlay = StateEffect.define<{ layer: Layer; overlay: Overlay }>();

const fields = LAYERS.map((layer) =>
  StateField.define({
    create: () => ({ text: Decoration.none, gutter: RangeSet.of<GutterMarker>([]) }),
    update({ text, gutter }, { effects, changes, newDoc }) {
      for (const effect of effects) {
        if (effect.is(setOverlay) && effect.value.layer === layer) {
          const { overlay } = effect.value;
          return { text: decorations(newDoc, overlay), gutter: markers(newDoc, overlay) };
        }
      }
      return { text: text.map(changes), gutter: gutter.map(changes) };
    },
    provide: (field) => EditorView.decorations.from(field, ({ text }) => text),
  }),
);

/** Marks the text that the page itself rewrote, until the user types. */
const rewritten = StateField.define({
  create: () => Decoration.none,
  update(marked, change) {
    if (!change.docChanged) return marked;
    const ranges: Range<Decoration>[] = [];
    if (change.annotation(Transaction.remote)) {
      change.changes.iterChangedRanges((_from, _to, from, to) => {
        if (from < to) ranges.push(Decoration.mark({ class: "rewritten" }).range(from, to));
      });
    }
    return Decoration.set(ranges);
  },
  provide: (field) => EditorView.outerDecorations.from(field),
});

/** What the underlines at a position say. */
export function messagesAt(view: EditorView, position: number) {
  const found: { tone: string; message: string }[] = [];
  for (const field of fields) {
    view.state.field(field).text.between(position, position, (_from, _to, { spec }) => {
      const { tone, message } = spec as { tone: string; message?: string };
      if (message) found.push({ tone, message });
    });
  }
  return found;
}

/** The layers, with `pick` called for a click on a line's gutter mark or note. */
export function overlays(pick: (line: number) => void) {
  const pickAt = (view: EditorView, position: number) => {
    pick(view.state.doc.lineAt(position).number);
    return true;
  };
  return [
    fields,
    rewritten,
    gutter({
      class: "mark-gutter",
      markers: (view) => fields.map((field) => view.state.field(field).gutter),
      domEventHandlers: { click: (view, line) => pickAt(view, line.from) },
    }),
    EditorView.domEventHandlers({
      mousedown({ target }, view) {
        const note = target instanceof Element && target.closest(".note");
        return note ? pickAt(view, view.posAtDOM(note)) : false;
      },
    }),
  ];
}
