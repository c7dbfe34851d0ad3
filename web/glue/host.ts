// Small services of the browser.

/** Whether the text got to the clipboard, which a page served over plain HTTP does not have. */
export async function copyText(text: string): Promise<boolean> {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    return false;
  }
}

/** The file has no hash in its name, so the server is asked whether it has changed. */
export async function fetchText(path: string): Promise<string> {
  const offline = () => Promise.reject(new Error("no connection"));
  const response = await fetch(path, { cache: "no-cache" }).catch(offline);
  if (!response.ok) throw new Error(`error ${response.status}`);
  return response.text().catch(offline);
}

export function download(name: string, text: string) {
  const href = URL.createObjectURL(new Blob([text], { type: "text/plain" }));
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** Scrolls `frame` alone, and only if need be, so that its first match of `selector` shows. */
export function keepInView(frame: Element, selector: string) {
  const inner = frame.querySelector(selector)?.getBoundingClientRect();
  if (!inner) return;
  const { top, left, bottom, right } = frame.getBoundingClientRect();
  // What sticks to the top hides that much.
  const hidden = parseFloat(getComputedStyle(frame).scrollPaddingTop) || 0;
  const outer = { top: top + hidden, left, bottom, right };
  const shift = (start: "top" | "left", end: "bottom" | "right") =>
    inner[start] >= outer[start] && inner[end] <= outer[end]
      ? 0
      : (inner[start] + inner[end] - outer[start] - outer[end]) / 2;
  frame.scrollBy(shift("left", "right"), shift("top", "bottom"));
}

/** Gives the focus to the first match in `frame`, if the element that had it has gone. */
export function rescueFocus(frame: Element, selector: string) {
  if (document.activeElement !== document.body) return;
  frame.querySelector<HTMLElement>(selector)?.focus({ preventScroll: true });
}

/** Moves the focus among the matches in `frame`, and round from the last to the first. */
export function moveFocus(frame: Element, selector: string, by: number) {
  const all = [...frame.querySelectorAll<HTMLElement>(selector)];
  const at = all.findIndex((it) => it === document.activeElement);
  all.at(at < 0 ? Math.min(by, 0) : (at + by) % all.length)?.focus();
}
