// Trunk's last step: bundles the glue, the styles and the worker into the staged site.
//
// Every file is named by a hash of its content, and the page names the worker by that hash. So no
// cache can pair a page with a worker of another build, as it could with Trunk's plain names.

import { readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { build } from "esbuild";

const root = path.resolve(import.meta.dirname, "..");
const site = process.env.TRUNK_STAGING_DIR;
const staged = (name) => path.join(site, name);
const inputs = new Set();

/** Bundles one entry point, and gives the names of the files that it wrote. */
async function bundle(entry, options) {
  const { metafile } = await build({
    absWorkingDir: root,
    entryPoints: [entry],
    outdir: site,
    entryNames: "[name]-[hash]",
    assetNames: "[name]-[hash]",
    loader: { ".wasm": "file", ".woff2": "file" },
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
    const text = await readFile(path.join(root, folder, "LICENSE"), "utf8");
    return `${folder.replace("node_modules/", "")}\n\n${text}`;
  });
  return (await Promise.all(texts)).join("\n\n");
}

const ending = (names, suffix) => names.filter((name) => name.endsWith(suffix));

const alias = {
  "invar-worker": staged("invar-worker.js"),
  "invar-worker-binary": staged("invar-worker_bg.wasm"),
};
const [worker] = ending(await bundle("web/glue/worker.ts", { alias }), ".js");
await Promise.all(Object.values(alias).map((file) => rm(file)));

const [analyst] = await bundle("web/glue/analyst.ts", {
  globalName: "invarAnalyst",
  define: { WORKER_FILE: JSON.stringify(worker) },
});
const [glue] = await bundle("web/glue/page.ts", { globalName: "invarGlue" });
const styles = await bundle("static/styles/page.css");

const head = [
  // Inline and first, so that the largest download starts at once.
  `<script>${await readFile(staged(analyst), "utf8")}</script>`,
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
await rm(staged(analyst));
await writeFile(staged("licences.txt"), await licences());
