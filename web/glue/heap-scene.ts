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
  left: number;
  width: number;
  height: number;
  /** By a key that stays the same from one drawing to the next. */
  pieces: Map<string, Piece>;
}

/** In pixels. A letter is that of the monospaced font, and a stem joins labels to their node. */
const [RADIUS, LINE, LETTER, STEM, MARGIN, LEAST_PITCH] = [17, 14, 6.6, 28, 8, 96];
/** How much higher labels and arches are where an arch may have to clear a summary's loop. */
const LIFT = 26;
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

const ending = ({ target, is_certain }: Pointer) =>
  target !== "null" ? "unknown" : is_certain ? "== NULL" : "may be NULL";

/** The lines under a node. */
function captions({ kind, name, length, data, edges }: Cell) {
  const ends = edges.filter((edge) => targetOf(edge) === null);
  const lines = [
    ...(name ? [name] : []),
    ...(kind === "freed" ? ["freed"] : []),
    ...(length ? [length] : []),
    ...data,
    ...ends.map((edge) => `${nameOf(edge)} ${ending(edge)}`),
  ];
  const shown = MOST_LINES - 1;
  if (lines.length <= MOST_LINES) return lines;
  return [...lines.slice(0, shown), `and ${lines.length - shown} more`];
}

function node(cell: Cell, at: Point, isChanged: boolean, stem: number) {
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
  const arrow = stem > 0 ? [path("stem", `M0,${-RADIUS - stem + 2}V${-RADIUS}`)] : [];
  const isLit = isChanged || cell.is_touched;
  const classes = ["heap-node", `is-${cell.kind}`, cell.is_optional && "optional", isLit && "lit"];
  return standing(group(classes, title, ...outline, ...arrow, ...lines), at);
}

type Grid = ReturnType<typeof measure>;
/** Which of the edges between two nodes this one is, and the width of its label. */
type Lane = { index: number; count: number; width: number };

/** A cubic curve from one node to another, and then the place of its label. */
function route(from: Point, to: Point, { pitch, lift }: Grid, { index, count, width }: Lane) {
  const off = ([x, y]: Point, degrees: number, reach: number): Point => {
    const angle = (degrees * Math.PI) / 180;
    return [x + reach * Math.cos(angle), y - reach * Math.sin(angle)];
  };
  /** The label is `shift` away from the point that is `t` along the curve. */
  const curve = (leave: number, arrive: number, reach: number, t: number, shift: Point) => {
    const [start, end] = [off(from, leave, RADIUS), off(to, arrive, RADIUS + 1)];
    const [first, second] = [off(from, leave, RADIUS + reach), off(to, arrive, RADIUS + reach)];
    const label = ([0, 1] as const).map((axis) => {
      const inner = 3 * t * (1 - t) * ((1 - t) * first[axis] + t * second[axis]);
      return (1 - t) ** 3 * start[axis] + inner + t ** 3 * end[axis] + shift[axis];
    });
    return [...start, ...first, ...second, ...end, ...label];
  };
  const [across, down] = [to[0] - from[0], to[1] - from[1]];
  const facing = (degrees: number, side = across) => (side >= 0 ? degrees : 180 - degrees);
  const offset = (count - 1) / 2 - index;
  if (across === 0 && down === 0) {
    const side = index % 2 ? -1 : 1;
    const shift: Point = [side * (width / 2 - 6), -10 - LINE * (index >> 1)];
    return curve(facing(68, side), facing(26, side), 24, 0.5, shift);
  }
  if (down !== 0) {
    const [slope, turn] = [-28 * Math.sign(down), 18 * offset];
    const reach = across === 0 ? pitch / 2 : Math.abs(across) / 2 - RADIUS / 3;
    const [leave, arrive] = [facing(slope + turn), facing(turn - slope, -across)];
    return curve(leave, arrive, reach, 0.5, [0, -1.6 * turn]);
  }
  if (Math.abs(across) > pitch) {
    // It arches over the nodes in between and under their labels, with its own label between two.
    const isEven = Math.round(across / pitch) % 2 === 0;
    const t = isEven ? 0.5 + (0.42 * pitch) / Math.abs(across) : 0.5;
    const slope = lift > 0 ? 76 : 56;
    return curve(facing(slope), facing(slope, -across), 34 + lift + 12 * index, t, [0, -5]);
  }
  const bow = 30 * offset;
  return curve(facing(bow), facing(bow, -across), 20, 0.5, [0, bow < 0 ? 8 : -8]);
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

/** The letters in the longest line above or under a node. */
function lettersOf(drawing: Drawing, cell: Cell) {
  const lines = [...labelsOf(drawing, cell.id).map(({ name }) => name), ...captions(cell)];
  return Math.min(LONGEST_TEXT, Math.max(0, ...lines.map(({ length }) => length)));
}

/** The centre of each node, with room for whatever any of the drawings writes beside it. */
function measure(drawings: Drawing[]) {
  const slots = layOutHeap(drawings);
  const rows: { above: number; below: number }[] = [];
  let letters = 0;
  for (const drawing of drawings) {
    for (const cell of drawing.nodes) {
      const room = (rows[slots.get(cell.id)?.row ?? 0] ??= { above: 1, below: 0 });
      const [above, below] = [labelsOf(drawing, cell.id), captions(cell)];
      room.above = Math.max(room.above, above.length);
      room.below = Math.max(room.below, below.length);
      // A long line may reach towards a neighbour whose own are short.
      const { column, row } = slots.get(cell.id) ?? { column: 0, row: 0 };
      const isNext = ({ id }: Cell) =>
        slots.get(id)?.row === row && slots.get(id)?.column === column + 1;
      const next = drawing.nodes.find(isNext);
      if (next)
        letters = Math.max(letters, (lettersOf(drawing, cell) + lettersOf(drawing, next)) / 2);
      letters = Math.max(letters, ...cell.edges.map((it) => nameOf(it).length + 6));
    }
  }
  const pitch = Math.max(LEAST_PITCH, Math.round(Math.min(letters, LONGEST_TEXT) * LETTER) + 14);
  const spans = drawings.flatMap(bundles).flatMap(({ from, to }) => {
    const [start, end] = [slots.get(from), slots.get(to)];
    return start && start.row === end?.row ? [Math.abs(start.column - end.column)] : [];
  });
  const lift = spans.includes(0) && spans.some((span) => span > 1) ? LIFT : 0;
  let height = MARGIN;
  const middles = rows.map(({ above, below }) => {
    const middle = height + above * LINE + STEM + lift + RADIUS;
    height = middle + RADIUS + 4 + below * LINE + MARGIN;
    return middle;
  });
  const centres = new Map<number, Point>();
  slots.forEach(({ column, row }, id) =>
    centres.set(id, [(column + 0.5) * pitch, middles[row] ?? 0]),
  );
  const edges = drawings.flatMap((drawing) =>
    drawing.nodes.flatMap((cell) => {
      const [x = 0] = centres.get(cell.id) ?? [];
      const half = Math.max(RADIUS, (lettersOf(drawing, cell) * LETTER) / 2) + MARGIN;
      return [x - half, x + half];
    }),
  );
  return {
    centres,
    pitch,
    lift,
    left: Math.min(pitch / 2, ...edges),
    right: Math.max(pitch, ...edges),
    height,
  };
}

/** Draws a heap, with its nodes where they are in each of the drawings of `plan`. */
export function sceneOf(drawing: Drawing, plan: Drawing[], changed: number[]): Scene {
  const grid = measure([...plan, drawing]);
  const [{ centres, height }, stem] = [grid, STEM + grid.lift];
  let { left, right } = grid;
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
    const label = nameOf({ ...pointer, name: names.join(", ") });
    const lane = {
      index: beside.indexOf(link),
      count: beside.length,
      width: label.length * LETTER,
    };
    const numbers = route(centre(from), centre(to), grid, lane);
    const middle = numbers[8] ?? 0;
    [left, right] = [
      Math.min(left, middle - lane.width / 2),
      Math.max(right, middle + lane.width / 2),
    ];
    // A member of a summary can have several edges.
    const key = `${from} ${label}`;
    const piece = edge(pointer, label, numbers, cells.get(to)?.kind === "freed");
    pieces.set(pieces.has(key) ? `${key} ${to}` : key, piece);
  }
  for (const cell of drawing.nodes) {
    const [[x, y], labels] = [centre(cell.id), labelsOf(drawing, cell.id)];
    pieces.set(`${cell.id}`, node(cell, [x, y], changed.includes(cell.id), labels.length && stem));
    labels.forEach((label, index) => {
      const classes = ["heap-label", label.is_old && "old", cell.kind === "freed" && "dangling"];
      const top = y - RADIUS - stem - (labels.length - index - 0.5) * LINE;
      const key = `& ${label.name}`;
      const piece = standing(group(classes, text("", 0, label.name)), [x, top]);
      pieces.set(pieces.has(key) ? `${key} ${cell.id}` : key, piece);
    });
  }
  return { left, width: right - left, height, pieces };
}
