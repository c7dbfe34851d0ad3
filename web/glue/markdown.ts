// Markdown as HTML that is safe to insert. This is a bundle of its own, which only lessons fetch.

import markdownIt from "markdown-it";

// Raw HTML stays text, and an image could make a request to another site.
const parser = markdownIt({ html: false }).disable("image");

/** The web, a lesson or an example, or a view. Any other link stays text. */
parser.validateLink = (url) => /^(https?:\/\/|#(lesson|example)\/|view:)/i.test(url);

export const toHtml = (markdown: string) => parser.render(markdown);
