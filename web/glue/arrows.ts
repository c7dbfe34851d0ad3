// Draws an arrow from each pointer of the memory drawing to what it points at. The browser lays
// the boxes out, so the arrows follow from measuring them.

import { svgElement } from "./dom";

type Point = readonly [x: number, y: number];

/** In pixels: the gap between a box and its first lane, between lanes, and a corner's radius. */
const [CLEARANCE, LANE, RADIUS] = [11, 5, 7];
const LANES = 3;

/** Leaves the pointer's box on the right, and runs down a lane there, so it crosses no value. */
function route(dot: DOMRect, box: DOMRect, to: DOMRect, isCell: boolean, lane: number): Point[] {
  const y = dot.y + dot.height / 2;
  const x = box.right + CLEARANCE + LANE * (LANES - 1 - (lane % LANES));
  const start: Point[] = [
    [dot.right, y],
    [x, y],
  ];
  if (isCell) {
    // The cells of an array touch at their sides, so an arrow comes from above.
    const [middle, above] = [to.x + to.width / 2, to.top - CLEARANCE];
    return [...start, [x, above], [middle, above], [middle, to.top]];
  }
  const level = to.top + Math.min(to.height / 2, 14);
  return [...start, [x, level], [to.left > x ? to.left : to.right, level]];
}

function rounded(points: Point[]): string {
  const towards = ([x, y]: Point, [otherX, otherY]: Point) => {
    const share = Math.min(0.5, RADIUS / Math.hypot(otherX - x, otherY - y));
    return `${x + (otherX - x) * share},${y + (otherY - y) * share}`;
  };
  const segments = points.map((point, index) => {
    const [before, after] = [points[index - 1], points[index + 1]];
    if (!before || !after) return `${before ? "L" : "M"}${point.join()}`;
    return `L${towards(point, before)} Q${point.join()} ${towards(point, after)}`;
  });
  return segments.join(" ");
}

export class Arrows {
  private readonly observer = new ResizeObserver(() => this.draw());

  /** `layer` is an empty SVG element that covers `drawing`. */
  constructor(
    private readonly drawing: Element,
    private readonly layer: Element,
  ) {
    this.observer.observe(drawing);
  }

  draw() {
    const origin = this.drawing.getBoundingClientRect();
    const measure = (box: Element) => {
      const { x, y, width, height } = box.getBoundingClientRect();
      return new DOMRect(x - origin.x, y - origin.y, width, height);
    };
    const pointers = [...this.drawing.querySelectorAll<HTMLElement>("[data-target]")];
    const paths = pointers.flatMap((pointer, lane) => {
      const address = pointer.dataset.target ?? "";
      const target =
        this.drawing.querySelector(`[data-address="${address}"]`) ??
        this.drawing.querySelector(`[data-block="${address.split(":")[0]}"]`);
      if (!target) return [];
      const box = measure(pointer.closest(".box") ?? pointer);
      return svgElement("path", {
        d: rounded(route(measure(pointer), box, measure(target), target.matches(".cell"), lane)),
        class: target.closest(".freed") ? "arrow dangling" : "arrow",
      });
    });
    this.layer.replaceChildren(...paths);
  }

  destroy() {
    this.observer.disconnect();
  }
}
