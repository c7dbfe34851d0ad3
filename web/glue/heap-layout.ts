// Gives each node of a heap a place on a grid, so that lists read from left to right.
//
// One layout can serve several drawings, in which a node then never moves. A general graph layout
// would place each afresh, and turn a list round as its links are reversed.

/** As `HeapEdge` in Rust. */
export interface Pointer {
  name: string;
  target: { node: number } | "null" | "unknown";
  is_certain: boolean;
  is_old: boolean;
}

/** As `HeapNode` in Rust. */
export interface Cell {
  id: number;
  kind: "cell" | "summary" | "variable" | "freed";
  name: string;
  c_type: string;
  length?: string;
  is_optional: boolean;
  is_touched: boolean;
  data: string[];
  edges: Pointer[];
}

/** As `HeapDrawing` in Rust. */
export interface Drawing {
  variables: Pointer[];
  nodes: Cell[];
  text: string;
}

export type Slot = { column: number; row: number };

/** Lists share a row while it has at most this many nodes. */
const COLUMNS = 5;
/** Links with such names go against the reading order, wherever they are declared. */
const BACKWARD = /prev|pred|parent|back|head|owner/i;

export const targetOf = ({ target }: Pointer) => (typeof target === "string" ? null : target.node);

/** A spanning forest, which prefers earlier drawings, and in each the members declared first. */
function forest(drawings: Drawing[]) {
  const nodes = drawings.flatMap((drawing) => drawing.nodes);
  const children = new Map(nodes.map(({ id }) => [id, [] as number[]]));
  const parents = new Map<number, number>();
  const rootOf = (id: number): number => (parents.has(id) ? rootOf(parents.get(id) ?? id) : id);
  for (const drawing of drawings) {
    // A path through a summary that may be empty wins over the edge that passes it by.
    const optional = new Set(drawing.nodes.filter((it) => it.is_optional).map(({ id }) => id));
    const links = drawing.nodes.flatMap(({ id, edges }) =>
      edges.map((edge) => {
        const member = [...new Set(edges.map(({ name }) => name))].indexOf(edge.name);
        const isDetour = optional.has(id) || optional.has(targetOf(edge) ?? -1);
        const rank = member - 0.5 * Number(isDetour) + 100 * Number(BACKWARD.test(edge.name));
        return { from: id, to: edge.is_old ? null : targetOf(edge), rank };
      }),
    );
    for (const { from, to } of links.sort((a, b) => a.rank - b.rank)) {
      if (to === null || !children.has(to) || parents.has(to) || rootOf(from) === to) continue;
      parents.set(to, from);
      children.get(from)?.push(to);
    }
  }
  return { roots: [...children.keys()].filter((id) => !parents.has(id)), children };
}

export function layOutHeap(drawings: Drawing[]): Map<number, Slot> {
  const { roots, children } = forest(drawings);
  const slots = new Map<number, Slot>();
  let free: Slot = { column: 0, row: 0 };
  for (const root of roots) {
    // A node's first child goes on in its row, and each other one starts a row below.
    const tree: [id: number, Slot][] = [];
    let rows = 0;
    const visit = (id: number, column: number) => {
      tree.push([id, { column, row: rows }]);
      const below = children.get(id) ?? [];
      below.forEach((child) => visit(child, column + 1));
      rows += Number(below.length === 0);
    };
    visit(root, 0);
    if (free.column > 0 && (rows > 1 || free.column + tree.length > COLUMNS)) {
      free = { column: 0, row: free.row + 1 };
    }
    for (const [id, { column, row }] of tree) {
      slots.set(id, { column: free.column + column, row: free.row + row });
    }
    if (rows > 1) free.row += rows;
    else free.column += tree.length;
  }
  return slots;
}
