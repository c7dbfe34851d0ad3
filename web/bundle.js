// Trunk's last step: bundles the glue, the styles and the workers into the staged site.
//
// Every file is named by a hash of its content, and the page names the worker by that hash. So no
// cache can pair a page with a worker of another build, as it could with Trunk's plain names.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { createHash } from "node:crypto";
import { readFile, readdir, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { deflateAsync } from "@gfx/zopfli";
import { build } from "esbuild";
import subsetFont from "subset-font";
import { unravel, weave } from "./glue/strands.js";
import { copyShelves } from "./shelves.js";

const BINARIES = ["invar-web", "invar-quick", "invar-worker"];
const root = path.resolve(import.meta.dirname, "..");
const site = process.env.TRUNK_STAGING_DIR;
const staged = (name) => path.join(site, name);
const inputs = new Set();

/** Keeps a font's characters, and drops the weights and code ligatures that no style uses. */
const leanFonts = {
  name: "lean-fonts",
  setup({ onLoad }) {
    const characters = String.fromCodePoint(...Array(0x2800).keys(), 0xfffd);
    const options = {
      targetFormat: "woff2",
      keepFeatures: ["ccmp", "kern", "liga", "mark", "tnum"],
      variationAxes: { wght: { min: 400, max: 700 } },
    };
    onLoad({ filter: /\.woff2$/ }, async (font) => ({
      contents: await subsetFont(await readFile(font.path), characters, options),
      loader: "file",
    }));
  },
};

/** Bundles one entry point, and gives the names of the files that it wrote. */
async function bundle(entry, options) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    outdir: site,
    entryNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    plugins: [leanFonts],
    target: "es2022",
    bundle: true,
    minify: true,
    metafile: true,
    logLevel: "error",
    ...options,
  });
  Object.keys(metafile.inputs).forEach((input) => inputs.add(input));
  return Object.keys(metafile.outputs).map((output) => path.basename(output));
}

/** The licence of each npm package that is part of the site. */
async function licences() {
  const folders = [...inputs].flatMap(
    (input) => input.match(/^node_modules\/(@.+?\/)?[^/]+/)?.[0] ?? [],
  );
  const texts = [...new Set(folders)].sort().map(async (folder) => {
    const read = (name) => readFile(path.join(root, folder, name), "utf8");
    const { license, author } = JSON.parse(await read("package.json"));
    const file = (await readdir(path.join(root, folder))).find((it) => it.startsWith("LICENSE"));
    const text = file ? await read(file) : `${license} licence, by ${author}.\n`;
    return `${folder.replace("node_modules/", "")}\n\n${text}`;
  });
  return (await Promise.all(texts)).join("\n\n");
}

const ending = (names, suffix) => names.filter((name) => name.endsWith(suffix));

/** Nothing in the bytes is aligned, hence `pb=0`. */
function xz(input) {
  const options = ["--check=none", "--threads=1", "--lzma2=preset=9e,dict=8MiB,lc=2,pb=0"];
  return execFileSync("xz", options, { input, maxBuffer: Infinity });
}

const deflate = (input) => deflateAsync(input, { numiterations: 5 });

const made = await readdir(site);
const madeOf = (name, suffix) => staged(ending(made, suffix).find((it) => it.startsWith(name)));

/** Packs a crate's module for web/glue/unpack.ts, and gives the file's name as JavaScript. */
async function pack(name, compress) {
  const module = await readFile(madeOf(name, ".wasm"));
  const unravelled = unravel(module);
  assert(module.equals(weave(unravelled.buffer)), "the module does not survive packing");
  const packed = await compress(unravelled);
  const file = `${name}-${createHash("sha256").update(packed).digest("hex").slice(0, 8)}.bin`;
  await writeFile(staged(file), packed);
  return JSON.stringify(file);
}

/** Gives the name of the worker's script as JavaScript. */
async function bundleWorker(binary, script) {
  const [file] = await bundle("web/glue/worker.ts", {
    entryNames: `${script}-[hash]`,
    alias: { "invar-worker": madeOf(binary, ".js") },
    define: { WORKER_MODULE_FILE: await pack(binary, xz) },
  });
  return JSON.stringify(file);
}

const [early] = await bundle("web/glue/early.ts", {
  globalName: "invarEarly",
  define: {
    QUICK_WORKER_FILE: await bundleWorker("invar-quick", "quick"),
    WORKER_FILE: await bundleWorker("invar-worker", "worker"),
    PAGE_FILE: await pack("invar-web", deflate),
  },
});
const [markdown] = await bundle("web/glue/markdown.ts", { format: "esm" });
const [glue] = await bundle("web/glue/page.ts", {
  alias: { "invar-web": madeOf("invar-web", ".js") },
  globalName: "invarGlue",
  define: { MARKDOWN_FILE: JSON.stringify(markdown) },
});
const styles = await bundle("static/styles/page.css");

const head = [
  `<script>${await readFile(staged(early), "utf8")}</script>`,
  ...ending(styles, ".woff2").map(
    (font) => `<link rel="preload" as="font" href="${font}" crossorigin>`,
  ),
  ...ending(styles, ".css").map((sheet) => `<link rel="stylesheet" href="${sheet}">`),
  `<script defer src="${glue}"></script>`,
];
const icons = await readFile(path.join(root, "static/icons.svg"), "utf8");
const page = (await readFile(staged("index.html"), "utf8"))
  .replace("<!-- bundle.js: head -->", () => head.join("\n"))
  .replace("<!-- bundle.js: icons -->", () => icons);
await writeFile(staged("index.html"), page);
const spent = BINARIES.flatMap((name) => [madeOf(name, ".js"), madeOf(name, ".wasm")]);
await Promise.all([staged(early), ...spent].map((file) => rm(file)));
await copyShelves(root, site);
await writeFile(staged("licences.txt"), await licences());
