// Places the nodes and edges of a control-flow graph.

import { Graph, layout } from "@dagrejs/dagre";

interface Size {
  width: number;
  height: number;
}
interface Point {
  x: number;
  y: number;
}
interface Edge extends Size {
  from: number;
  to: number;
  weight: number;
}
/** In whole pixels. */
interface Placement {
  size: Size;
  /** Centres, in the order given. */
  nodes: Point[];
  edges: { points: Point[]; label: Point }[];
}

const MARGIN = 12;

export function layOutGraph(nodes: Size[], edges: Edge[]): Placement {
  const graph = new Graph({ multigraph: true });
  graph.setGraph({ nodesep: 20, ranksep: 26, edgesep: 14, marginx: MARGIN, marginy: MARGIN });
  nodes.forEach((size, index) => graph.setNode(`${index}`, { ...size }));
  const names = edges.map(({ from, to, ...label }, index) => {
    const name = { v: `${from}`, w: `${to}`, name: `${index}` };
    graph.setEdge(name, { ...label, labelpos: "c" });
    return name;
  });
  layout(graph);
  const routes = names.map((name) => graph.edge(name) as Partial<Point> & { points: Point[] });
  // dagre's size leaves out the edges that run round the outside.
  const { width = 0, height = 0 } = graph.graph() as Partial<Size>;
  const xs = routes.flatMap(({ points }) => points.map(({ x }) => x));
  const left = Math.min(0, ...xs.map((x) => x - MARGIN));
  const right = Math.max(width, ...xs.map((x) => x + MARGIN));
  const point = ({ x = 0, y = 0 }: Partial<Point>) => ({
    x: Math.round(x - left),
    y: Math.round(y),
  });
  return {
    size: { width: Math.ceil(right - left), height: Math.ceil(height) },
    nodes: nodes.map((_, index) => point(graph.node(`${index}`) as Point)),
    edges: routes.map((route) => ({ points: route.points.map(point), label: point(route) })),
  };
}
