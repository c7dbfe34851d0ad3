// Draws a heap as papers on shape analysis do: variables are labels, a summary node has two
// outlines, and an edge that may not hold is dashed. A link to null has no edge.

import { svgElement } from "./dom";
import { layOutHeap, targetOf, type Cell, type Drawing, type Pointer } from "./heap-layout";

type Point = readonly [x: number, y: number];

/** What moves as one. Its numbers say where it is, and can be interpolated. */
export interface Piece {
  element: SVGElement;
  numbers: number[];
  move: (numbers: number[]) => void;
}

export interface Scene {
  width: number;
  height: number;
  /** By a key that stays the same from one drawing to the next. */
  pieces: Map<string, Piece>;
}

/** In pixels. A letter is that of the monospaced font, and a stem joins labels to their node. */
const [RADIUS, LINE, LETTER, STEM, MARGIN, LEAST_PITCH] = [17, 14, 6.6, 19, 8, 96];
const [LONGEST_TEXT, MOST_LINES] = [24, 5];

function text(className: string, y: number, content: string) {
  const made = svgElement("text", { class: className, y: `${y}` });
  made.append(content.length > LONGEST_TEXT ? `${content.slice(0, LONGEST_TEXT - 1)}…` : content);
  return made;
}

function group(classes: (string | false)[], ...children: SVGElement[]) {
  const made = svgElement("g", { class: classes.filter(Boolean).join(" ") });
  made.append(...children);
  return made;
}

const standing = (element: SVGElement, at: Point): Piece => ({
  element,
  numbers: [...at],
  move: (numbers) => element.setAttribute("transform", `translate(${numbers.join()})`),
});

const nameOf = ({ name, is_old }: Pointer) => (is_old ? `old ${name}` : name);

/** The lines under a node. */
function captions({ kind, name, length, data, edges }: Cell) {
  const ends = edges.filter((edge) => targetOf(edge) === null);
  const lines = [
    ...(kind === "freed" ? ["freed"] : name ? [name] : []),
    ...(length ? [length] : []),
    ...data,
    ...ends.map((edge) => `${nameOf(edge)} ${edge.target === "null" ? "== NULL" : "unknown"}`),
  ];
  const shown = MOST_LINES - 1;
  if (lines.length <= MOST_LINES) return lines;
  return [...lines.slice(0, shown), `and ${lines.length - shown} more`];
}

function node(cell: Cell, at: Point, isChanged: boolean, isLabelled: boolean) {
  const circle = (radius: number) => svgElement("circle", { r: `${radius}` });
  const path = (className: string, d: string) => svgElement("path", { class: className, d });
  const [corner, side] = [`${2 - RADIUS}`, `${2 * RADIUS - 4}`];
  const outline = {
    cell: () => [circle(RADIUS)],
    summary: () => [circle(RADIUS), circle(RADIUS - 4)],
    freed: () => [circle(RADIUS), path("cross", "M-5-5L5,5M5-5L-5,5")],
    variable: () => [svgElement("rect", { x: corner, y: corner, width: side, height: side })],
  }[cell.kind]();
  const title = svgElement("title", {});
  title.append([cell.name, cell.c_type, cell.length, ...cell.data].filter(Boolean).join("\n"));
  const lines = captions(cell).map((line, index) =>
    text(line === cell.length ? "length" : "", RADIUS + 11 + index * LINE, line),
  );
  const stem = isLabelled ? [path("stem", `M0,${-RADIUS - STEM + 2}V${-RADIUS}`)] : [];
  const isLit = isChanged || cell.is_touched;
  const classes = ["heap-node", `is-${cell.kind}`, cell.is_optional && "optional", isLit && "lit"];
  return standing(group(classes, title, ...outline, ...stem, ...lines), at);
}

/** A cubic curve from one node to another, and the place of its label. */
function route(from: Point, to: Point, pitch: number, lane: number, lanes: number): number[] {
  const off = ([x, y]: Point, degrees: number, reach: number): Point => {
    const angle = (degrees * Math.PI) / 180;
    return [x + reach * Math.cos(angle), y - reach * Math.sin(angle)];
  };
  const curve = (leave: number, arrive: number, reach: number, [dx, dy]: Point) => {
    const ends = [off(from, leave, RADIUS), off(to, arrive, RADIUS + 1)] as const;
    const pulls = [off(from, leave, RADIUS + reach), off(to, arrive, RADIUS + reach)] as const;
    const middle = (axis: 0 | 1) =>
      (ends[0][axis] + ends[1][axis] + 3 * (pulls[0][axis] + pulls[1][axis])) / 8;
    return [...ends[0], ...pulls[0], ...pulls[1], ...ends[1], middle(0) + dx, middle(1) + dy];
  };
  const [across, down] = [to[0] - from[0], to[1] - from[1]];
  const facing = (degrees: number, side = across) => (side >= 0 ? degrees : 180 - degrees);
  if (across === 0 && down === 0) {
    const side = lane % 2 ? -1 : 1;
    return curve(facing(68, side), facing(26, side), 26, [4 * side, -9 - LINE * (lane >> 1)]);
  }
  if (down !== 0) {
    const turn = 16 * (lane - (lanes - 1) / 2);
    const reach = across === 0 ? pitch / 2 : Math.abs(across) / 2 - RADIUS / 2;
    return curve(facing(turn), facing(turn, -across), reach, [0, -turn * 1.6]);
  }
  if (Math.abs(across) > pitch) {
    // It arches over the nodes in between, under their labels.
    return curve(facing(48), facing(48, -across), 26 + 12 * lane, [0, -6]);
  }
  const bow = 30 * ((lanes - 1) / 2 - lane);
  return curve(facing(bow), facing(bow, -across), 20, [0, bow < 0 ? 8 : -8]);
}

function edge(pointer: Pointer, label: string, numbers: number[], isDangling: boolean): Piece {
  const [path, name] = [svgElement("path", {}), text("", 0, label)];
  const { is_certain, is_old } = pointer;
  const classes = [
    "heap-edge",
    !is_certain && "uncertain",
    is_old && "old",
    isDangling && "dangling",
  ];
  const move = (now: number[]) => {
    path.setAttribute("d", `M${now.slice(0, 2).join()}C${now.slice(2, 8).join()}`);
    name.setAttribute("transform", `translate(${now.slice(8).join()})`);
  };
  return { element: group(classes, path, name), numbers, move };
}

/** The edges of a drawing. Those that differ only in their names are drawn as one. */
function bundles({ nodes }: Drawing) {
  const all = new Map<string, { from: number; to: number; pointer: Pointer; names: string[] }>();
  for (const { id: from, edges } of nodes) {
    for (const pointer of edges) {
      const to = targetOf(pointer);
      if (to === null) continue;
      const key = [from, to, pointer.is_certain, pointer.is_old].join();
      if (!all.has(key)) all.set(key, { from, to, pointer, names: [] });
      all.get(key)?.names.push(pointer.name);
    }
  }
  return [...all.values()];
}

const labelsOf = ({ variables }: Drawing, id: number) =>
  variables.filter((variable) => targetOf(variable) === id);

/** The centre of each node, with room for whatever any of the drawings writes beside it. */
function measure(drawings: Drawing[]) {
  const slots = layOutHeap(drawings);
  const rows: { above: number; below: number }[] = [];
  let letters = 0;
  for (const drawing of drawings) {
    for (const cell of drawing.nodes) {
      const room = (rows[slots.get(cell.id)?.row ?? 0] ??= { above: 1, below: 0 });
      const [above, below] = [labelsOf(drawing, cell.id).map(nameOf), captions(cell)];
      room.above = Math.max(room.above, above.length);
      room.below = Math.max(room.below, below.length);
      letters = Math.max(letters, ...[...above, ...below].map(({ length }) => length));
      letters = Math.max(letters, ...cell.edges.map((it) => nameOf(it).length + 6));
    }
  }
  const pitch = Math.max(LEAST_PITCH, Math.round(Math.min(letters, LONGEST_TEXT) * LETTER) + 14);
  let height = MARGIN;
  const middles = rows.map(({ above, below }) => {
    const middle = height + above * LINE + STEM + RADIUS;
    height = middle + RADIUS + 4 + below * LINE + MARGIN;
    return middle;
  });
  const centres = new Map<number, Point>();
  slots.forEach(({ column, row }, id) =>
    centres.set(id, [(column + 0.5) * pitch, middles[row] ?? 0]),
  );
  const width = Math.max(0, ...[...centres.values()].map(([x]) => x)) + pitch / 2;
  return { centres, pitch, width, height };
}

/** Draws a heap, with its nodes where they are in each of the drawings of `plan`. */
export function sceneOf(drawing: Drawing, plan: Drawing[], changed: number[]): Scene {
  const { centres, pitch, width, height } = measure([...plan, drawing]);
  const pieces = new Map<string, Piece>();
  const cells = new Map(drawing.nodes.map((cell) => [cell.id, cell]));
  const centre = (id: number) => centres.get(id) ?? ([0, 0] as const);
  const links = bundles(drawing).filter(({ to }) => cells.has(to));
  // Of the edges between two nodes, those that go rightwards are uppermost.
  links.sort(
    (a, b) =>
      Number(centre(a.from)[0] > centre(a.to)[0]) - Number(centre(b.from)[0] > centre(b.to)[0]),
  );
  for (const link of links) {
    const { from, to, pointer, names } = link;
    const beside = links.filter(
      (it) => (it.from === from && it.to === to) || (it.from === to && it.to === from),
    );
    const numbers = route(centre(from), centre(to), pitch, beside.indexOf(link), beside.length);
    const label = nameOf({ ...pointer, name: names.join(", ") });
    // A member of a summary can have several edges.
    const key = `${from} ${label}`;
    const piece = edge(pointer, label, numbers, cells.get(to)?.kind === "freed");
    pieces.set(pieces.has(key) ? `${key} ${to}` : key, piece);
  }
  for (const cell of drawing.nodes) {
    const [[x, y], labels] = [centre(cell.id), labelsOf(drawing, cell.id)];
    pieces.set(`${cell.id}`, node(cell, [x, y], changed.includes(cell.id), labels.length > 0));
    labels.forEach((label, index) => {
      const classes = ["heap-label", label.is_old && "old", cell.kind === "freed" && "dangling"];
      const top = y - RADIUS - STEM - (labels.length - index - 0.5) * LINE;
      const key = `& ${nameOf(label)}`;
      const piece = standing(group(classes, text("", 0, nameOf(label))), [x, top]);
      pieces.set(pieces.has(key) ? `${key} ${cell.id}` : key, piece);
    });
  }
  return { width, height, pieces };
}
