// Shows the text of a lesson.

import { highlightCode } from "@lezer/highlight";
import { element } from "./dom";
import { highlighter, language } from "./language";

/** What each frame was last asked to show, and when it will. */
const showing = new WeakMap<Element, Promise<void>>();

function colour(code: Element) {
  const text = code.textContent ?? "";
  code.replaceChildren();
  highlightCode(
    text,
    language.parser.parse(text),
    highlighter,
    (part, classes) => code.append(classes ? element("span", classes, part) : part),
    () => code.append("\n"),
  );
}

function adapt(link: HTMLAnchorElement) {
  const address = link.getAttribute("href") ?? "";
  if (address.startsWith("view:")) {
    const button = element("button", "view-link", ...link.childNodes);
    button.dataset.view = address.slice("view:".length);
    link.replaceWith(button);
  } else if (!address.startsWith("#")) {
    Object.assign(link, { target: "_blank", rel: "noopener noreferrer" });
  }
}

/** If the renderer cannot be fetched, the Markdown shows as it is written. */
export function showMarkdown(frame: Element, markdown: string) {
  const address = new URL(MARKDOWN_FILE, document.baseURI).href;
  const renderer = import(address) as Promise<typeof import("./markdown")>;
  const shown: Promise<void> = renderer
    .catch(() => undefined)
    .then((renderer) => {
      if (showing.get(frame) !== shown) return;
      if (!renderer) return frame.replaceChildren(element("p", "plain", markdown.trim()));
      frame.innerHTML = renderer.toHtml(markdown);
      frame.querySelectorAll("code.language-c").forEach(colour);
      frame.querySelectorAll("a").forEach(adapt);
    });
  showing.set(frame, shown);
}

/** Scrolls to the end of `frame`, once the text in its match of `selector` is there. */
export function scrollToEnd(frame: Element, selector: string) {
  // The text's own component may not have asked for it yet.
  requestAnimationFrame(() => {
    const text = frame.querySelector(`${selector} .markdown`);
    if (text) void showing.get(text)?.then(() => frame.scrollTo({ top: frame.scrollHeight }));
  });
}
