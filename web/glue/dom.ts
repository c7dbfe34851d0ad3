// Builds elements. Text only ever becomes text nodes, never markup.

export function element(tag: string, className: string, ...children: (Node | string)[]) {
  const made = Object.assign(document.createElement(tag), { className });
  made.append(...children);
  return made;
}

export function svgElement(tag: string, attributes: Record<string, string>) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  return made;
}

/** A symbol of static/icons.svg. */
export function icon(name: string) {
  const made = svgElement("svg", { class: `icon icon-${name}`, "aria-hidden": "true" });
  made.append(svgElement("use", { href: `#icon-${name}` }));
  return made;
}

/** A message, with what stands between backticks as code. */
export function prose(text: string) {
  return text.split("`").map((part, index) => (index % 2 ? element("code", "", part) : part));
}
