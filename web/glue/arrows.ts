// Draws an arrow from each pointer of the memory drawing to what it points at. The browser lays
// the boxes out, so the arrows follow from measuring them.

import { svgElement } from "./dom";

/** How far an arrow runs straight on before it turns. */
const SWING = 26;

function curve(from: DOMRect, to: DOMRect, isCell: boolean, lane: number): string {
  const [x, y] = [from.x + from.width / 2, from.y + from.height / 2];
  if (isCell) {
    // The cells of an array touch at their sides, so an arrow comes from above or below.
    const middle = to.x + to.width / 2;
    const [edge, away] = y > to.bottom ? [to.bottom + 1, SWING] : [to.top - 1, -SWING];
    return `M${x},${y} C${x + SWING},${y} ${middle},${edge + away} ${middle},${edge}`;
  }
  const level = to.top + Math.min(to.height / 2, 14);
  if (to.left > x) {
    const pull = Math.max(SWING, (to.left - x) / 2);
    return `M${x},${y} C${x + pull},${y} ${to.left - pull},${level} ${to.left - 1},${level}`;
  }
  const outside = Math.max(x, to.right) + SWING + 6 * (lane % 3);
  return `M${x},${y} C${outside},${y} ${outside},${level} ${to.right + 1},${level}`;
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
      return svgElement("path", {
        d: curve(measure(pointer), measure(target), target.matches(".cell"), lane),
        class: target.closest(".freed") ? "arrow dangling" : "arrow",
      });
    });
    this.layer.replaceChildren(...paths);
  }

  destroy() {
    this.observer.disconnect();
  }
}
