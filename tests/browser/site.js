// Serves the built site from a sub-path, as any plain file server would, and opens it in Chromium.

import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { createServer } from "node:http";
import path from "node:path";
import { deflateRawSync, inflateRawSync } from "node:zlib";
import { chromium } from "playwright-core";

export const root = path.resolve(import.meta.dirname, "../..");
export const dist = process.env.INVAR_DIST ?? path.join(root, "dist");

const FOLDER = "/some/folder/";
const TYPES = {
  ".html": "text/html",
  ".js": "text/javascript",
  ".css": "text/css",
  ".wasm": "application/wasm",
  ".svg": "image/svg+xml",
};
const BROWSERS = ["chromium", "chromium-browser", "google-chrome", "google-chrome-stable"];

/** `CHROMIUM`, or the first browser on PATH, or else the one that Playwright installs. */
function findChromium() {
  const folders = (process.env.PATH ?? "").split(path.delimiter);
  const onPath = BROWSERS.flatMap((name) => folders.map((folder) => path.join(folder, name)));
  return process.env.CHROMIUM ?? onPath.find(existsSync);
}

async function respond(request, response) {
  const { pathname } = new URL(request.url, "http://localhost");
  const name = pathname.slice(FOLDER.length) || "index.html";
  const isInside = pathname.startsWith(FOLDER);
  const content = isInside && (await readFile(path.join(dist, name)).catch(() => false));
  const type = TYPES[path.extname(name)] ?? "application/octet-stream";
  response.writeHead(content ? 200 : 404, { "content-type": type }).end(content || "");
}

export async function startSite() {
  if (!existsSync(path.join(dist, "index.html"))) {
    throw new Error(`${dist} holds no site. Build it with \`cargo xtask build\`.`);
  }
  const browser = await chromium.launch({ executablePath: findChromium() });
  const server = createServer(respond);
  await new Promise((resolve) => server.listen(0, "127.0.0.1", resolve));
  const url = `http://127.0.0.1:${server.address().port}${FOLDER}`;
  const close = async () => {
    await browser.close();
    server.close();
  };
  return { browser, url, close };
}

/** The link format, written a second time from its description. */
export const linkTo = (json) => `#v1/${deflateRawSync(JSON.stringify(json)).toString("base64url")}`;
export const contentOf = (link) =>
  JSON.parse(inflateRawSync(Buffer.from(link.split("#v1/")[1], "base64url")));

/** The entries of `examples` or `lessons`. */
export const index = async (shelf) =>
  JSON.parse(await readFile(path.join(root, "static", shelf, "index.json")));
export const lesson = (name) => readFile(path.join(root, "static/lessons", name), "utf8");
export const example = (name) => readFile(path.join(root, "static/examples", name), "utf8");
