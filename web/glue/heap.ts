// Shows drawings of heaps, and moves what two drawings share from its old place to its new one.

import { svgElement } from "./dom";
import type { Drawing } from "./heap-layout";
import { sceneOf, type Scene } from "./heap-scene";
import { keepInView } from "./host";

/** As `Picture` in web/src/components/heap_figure.rs. */
interface Picture {
  drawing: Drawing;
  plan: Drawing[];
  changed: number[];
  /** What it grows out of, in place of the picture that was shown before. */
  origin?: Drawing;
}

/** In milliseconds. */
const DURATION = 380;

/** Where each piece of a frame is at present, and the animation that is moving them. */
const shown = new WeakMap<Element, { places: Map<string, number[]>; request: number }>();

const placesOf = ({ pieces }: Scene) =>
  new Map([...pieces].map(([key, { numbers }]) => [key, numbers]));

/** Fills a frame that is otherwise empty. */
export function drawHeap(frame: Element, { drawing, plan, changed, origin }: Picture) {
  const scene = sceneOf(drawing, plan, changed);
  const last = shown.get(frame);
  cancelAnimationFrame(last?.request ?? 0);
  const isStill = matchMedia("(prefers-reduced-motion: reduce)").matches;
  const before = origin ? placesOf(sceneOf(origin, [], [])) : last?.places;
  const starts = isStill ? undefined : before;

  const svg = svgElement("svg", {
    viewBox: `${scene.left} 0 ${scene.width} ${scene.height}`,
    style: `--width: ${scene.width}`,
    role: "img",
    "aria-label": drawing.text,
  });
  for (const [key, { element }] of scene.pieces) {
    element.classList.toggle("new", starts?.has(key) === false);
    svg.append(element);
  }
  frame.replaceChildren(svg);

  const now = { places: new Map<string, number[]>(), request: 0 };
  shown.set(frame, now);
  const began = performance.now();
  const advance = () => {
    const left = starts ? Math.max(0, 1 - (performance.now() - began) / DURATION) : 0;
    for (const [key, { numbers, move }] of scene.pieces) {
      const start = starts?.get(key) ?? numbers;
      const place = numbers.map((end, index) => end + ((start[index] ?? end) - end) * left ** 3);
      now.places.set(key, place);
      move(place);
    }
    if (left > 0) now.request = requestAnimationFrame(advance);
  };
  advance();
  // A keyboard must be able to scroll it.
  const overflows =
    frame.scrollWidth > frame.clientWidth || frame.scrollHeight > frame.clientHeight;
  if (overflows) frame.setAttribute("tabindex", "0");
  else frame.removeAttribute("tabindex");
  keepInView(frame, ".lit");
}
