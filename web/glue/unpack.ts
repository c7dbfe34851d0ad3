// Loads a WebAssembly module that web/bundle.js has packed, which asks nothing of the server.

import { weave } from "./strands.js";

export async function unpack(
  file: string,
  decompress: (packed: NonNullable<Response["body"]>) => ReadableStream,
) {
  const response = await fetch(file);
  if (!response.ok || !response.body) throw new Error(`${file} could not be loaded`);
  return WebAssembly.compile(weave(await new Response(decompress(response.body)).arrayBuffer()));
}
